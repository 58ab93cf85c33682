"""``logitbook score``: one probability for each row of a file."""

import argparse
import re
import unicodedata
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from logitbook.cli.flags import reading_options
from logitbook.cli.output import conclude, drafts, tell
from logitbook.data.columns import distinct
from logitbook.data.outcome import label
from logitbook.errors import DataError, listing
from logitbook.export.batch import score_batch
from logitbook.io.cells import MISSING
from logitbook.io.read import read_table
from logitbook.io.write import spreadsheet_text
from logitbook.model.model import fit_of, load_model
from logitbook.model.result import Fit

OWN_COLUMNS = ["row", "probability", "model_version", "note"]
TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d.*")


def run(given: argparse.Namespace) -> None:
    """Score the file, and say how many rows could not be scored."""
    source = Path(given.model).expanduser()
    file = Path(given.file).expanduser()
    out = Path(given.out).expanduser()
    keep = list(dict.fromkeys(given.keep))
    clash = set(keep) & set(OWN_COLUMNS)
    if clash:
        raise DataError(
            f"--keep cannot copy {clash.pop()!r}, because the scores have a column of "
            "that name. Rename it in the file."
        )
    name = Path(out.name)
    with drafts(out.parent, [name], force=given.force, inputs=[source, file]) as folder:
        model = load_model(source)
        fit = fit_of(model)
        fit.refuse("Scoring", matched=True)
        rows, kept = read_batch(fit, file, keep, reading_options(given))
        tell(f"Scoring {len(rows):,} rows")
        probability, notes = score_batch(fit, rows, extrapolate=given.extrapolate)
        unscored = probability.isna().sum()
        commonest = Counter(notes.counts).most_common()
        reasons = listing((f"{kind} ({n:,})" for kind, n in commonest), 6)
        if unscored == len(rows) and rows.notna().all(axis=1).any():
            raise DataError(f"No row can be scored: {reasons}.")
        scores = kept.assign(
            probability=as_digits(probability),
            model_version=model.version,
            note=as_text(notes.text),
        )
        scores.to_csv(folder / name, index_label="row", lineterminator="\r\n")
    if unscored:
        tell(f"{unscored:,} of {len(rows):,} rows have no probability.")
    if reasons:
        tell(f"See the column of notes: {reasons}.")
    conclude(f"Wrote {out}: the probability that {model.outcome} is {model.event}.")


def read_batch(
    fit: Fit, file: Path, keep: list[str], options: dict[str, Any]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the inputs as the model needs them, and the columns to keep as text.

    Both are numbered as in the file, and have its empty rows.
    """
    design = fit.specification.design
    inputs = design.formula.regressors
    levels = {
        name: known.listed
        for name, known in design.levels_by_column.items()
        if not known.bands and not TIMESTAMP.fullmatch(known[0])
    }
    # Left to itself, the reader would type a column by what else is in the batch.
    written = [*levels, *design.formula.text_columns, *(set(keep) - set(inputs))]
    like = {name: {"kind": "written"} for name in written} | fit.reading
    columns = list(dict.fromkeys([*inputs, *keep])) or None
    table = read_table(file, columns=columns, like=like, numbered=True, **options)
    first, last = table.attrs["rows"]
    every = pd.RangeIndex(first, last + 1).difference(table.attrs["headers"])
    kept = pd.DataFrame({spreadsheet_text(c): as_text(table[c]) for c in keep}, every)
    for name in {*levels, *design.formula.text_columns} & set(inputs):
        codes, cells = distinct(table[name])
        matched = [as_level(label(cell), levels.get(name, [])) for cell in cells]
        table[name] = np.array([*matched, None], dtype=object)[codes]
    return table[inputs].reindex(every), kept


def as_level(cell: str, levels: list[str]) -> str | None:
    """Match a cell to a level as ``read_table`` would have spelt it; None if missing.

    >>> as_level("NA", ["EU", "NA"]), as_level("NA", ["EU", "US"])
    ('NA', None)
    >>> as_level("2.0", ["1", "2"]), as_level("TRUE", ["False", "True"])
    ('2', 'True')
    """
    if cell in levels:
        return cell
    if cell in MISSING:
        return None
    spellings = [unicodedata.normalize("NFC", re.sub("[\xa0\u202f]", " ", cell))]
    if cell.lower() in ("yes", "no", "true", "false"):
        spellings += [level for level in levels if level.lower() == cell.lower()]
    with suppress(ValueError):
        if all(label(float(level)) == level for level in levels):  # 1, but not 01
            spellings.append(label(float(re.sub(r",(?!\d{3}$)", ".", cell))))
    return next((spelling for spelling in spellings if spelling in levels), cell)


def as_digits(values: pd.Series) -> pd.Series:
    """Write numbers in full. Arrow does it several times as fast as ``to_csv``."""
    digits = pa.array(values, from_pandas=True).cast(pa.string())
    return pd.Series(digits.to_numpy(zero_copy_only=False), values.index, dtype=object)


def as_text(values: pd.Series) -> pd.Series:
    """Spell each distinct value once, so that a spreadsheet will not run it."""
    codes, cells = distinct(values)
    spelt = [spreadsheet_text(label(cell)) for cell in cells.tolist()]
    return pd.Series(np.array([*spelt, None], dtype=object)[codes], values.index)
