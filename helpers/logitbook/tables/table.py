"""Show a table the same way in JupyterLab, on the site, in print and as plain text."""

import math
import os
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from numbers import Integral, Real
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from tabulate import tabulate

from logitbook.errors import DataError, listing
from logitbook.io.write import write_atomically
from logitbook.model.intervals import USUAL_LEVEL, level_of, level_text
from logitbook.progress import shows_progress
from logitbook.tables.formats import as_csv, as_html, as_latex
from logitbook.tables.headers import AXIS_NAMES, COUNTS, HEADERS, RESULT_AXES
from logitbook.tables.layout import Layout, indent
from logitbook.tables.word import as_docx, as_openxml

MISSING = "–"
BLANK = "\u2800"  # as wide as a space, which tabulate would trim
WRITERS: dict[str, Callable[[Layout], str | bytes]] = {
    ".docx": as_docx,
    ".html": as_html,
    ".tex": as_latex,
    ".csv": as_csv,
}
CONTROLS = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")  # XML cannot hold them
ESTIMATES = ("estimate", "low", "high")
# Marks that Markdown or Quarto would act on, including dashes and dots in a run.
MARKUP = re.compile(r"""[`*_\[\]{}<>|~^@#&"']|(?<=-)-|(?<=\.)\.""")


@dataclass(frozen=True, repr=False)
class Table(Layout):
    """Formatted cells, which a notebook shows as Markdown and ``save`` writes.

    ``lb.table`` makes one, and so does each helper whose name ends in ``_table``,
    other than ``read_table``.

    Attributes
    ----------
    header, body, align
        The columns' names, the rows of cells as text, and each column's alignment.
    indented, rules
        The positions in ``body`` of the rows that are set in, or have a rule above.
    title, notes
        The heading and the footnotes.
    numbers
        The values behind the cells, unrounded, as a DataFrame.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.table(lb.load("wells")[["arsenic"]].head(2), index=False).body
    [['2.360'], ['0.710']]
    """

    numbers: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the table, with its title and notes, whole or not at all.

        Parameters
        ----------
        path
            A file that ends in .docx, .html, .tex or .csv. It is replaced if it exists.

        Examples
        --------
        >>> import logitbook as lb
        >>> table = lb.baseline_table(lb.load("wells"), by="switch")
        >>> table.save("table1.docx")
        """
        writer = WRITERS.get(Path(path).suffix.lower())
        if writer is None:
            raise DataError(f"Cannot write {path}: end its name in {listing(WRITERS)}.")
        write_atomically(path, writer(self))

    def for_word(self) -> str:
        """Write the table as a block that Quarto passes to Word, styled as by ``save``.

        Returns
        -------
        str
            Print it in a cell with ``#| output: asis``. Other formats leave it out.

        Examples
        --------
        >>> import logitbook as lb
        >>> lb.baseline_table(lb.load("wells"), by="switch").for_word()[:13]
        '```{=openxml}'
        """
        return f"```{{=openxml}}\n{as_openxml(self)}\n```"

    def __repr__(self) -> str:
        grid = self._grid(self.header, indent(self, self.body, 2 * BLANK), "simple")
        grid = grid.replace(BLANK, " ")
        return "\n".join(filter(None, [self.title, grid, *map(fill, self.notes)]))

    def _repr_markdown_(self) -> str:
        header, *body = ([*map(escape_markdown, x)] for x in [self.header, *self.body])
        grid = self._grid(header, indent(self, body, "&emsp;"), "pipe")
        title = self.title and f"**{escape_markdown(self.title)}**"
        notes = [f"<small>{escape_markdown(note)}</small>" for note in self.notes]
        return "\n\n".join(filter(None, [title, grid, *notes]))

    def _grid(self, header: list[str], body: list[list[str]], style: str) -> str:
        body = body or [[MISSING] * len(header)]
        return tabulate(
            body, header, tablefmt=style, colalign=self.align, disable_numparse=True
        )


@shows_progress
def table(
    data: pd.DataFrame | pd.Series,
    *,
    decimals: int | Mapping[Any, int] = 3,
    headers: Mapping[Any, str] | None = None,
    rows: Mapping[Any, str] | None = None,
    percent: Collection[Hashable] = (),
    index: bool = True,
    title: str = "",
    note: str = "",
) -> Table:
    """Format every row of a table for a reader.

    Parameters
    ----------
    data
        A DataFrame, or a Series, which becomes one column.
    decimals
        One number, or a number for each named column (or row); others then get 3.
        Whole-number columns get none, and a ``p_value`` gets 3. A value that would
        round to zero keeps two significant digits, and a narrow interval gets enough
        to show its width, unless their columns are named here.
    headers, rows
        New names for columns (and the index) and for rows. The package's own names,
        such as ``std_error``, are made readable without being listed.
    percent
        Columns (or rows) of proportions to show as percentages, to one decimal.
    index
        Whether to show the row names.
    title, note
        A heading and a footnote, which ``save`` writes too.

    Returns
    -------
    Table

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> lb.table(model.odds_ratios().drop("Intercept"), decimals=2)
    Term        Estimate    95% low    95% high    p-value
    --------  ----------  ---------  ----------  ---------
    arsenic         1.59       1.46        1.72    < 0.001
    distance       0.991      0.989       0.993    < 0.001
    """
    if isinstance(data, pd.Series):
        data = data.to_frame("Value" if data.name is None else data.name)
    if not isinstance(data, pd.DataFrame) or data.columns.empty:
        raise DataError("lb.table needs a pandas DataFrame or Series with a column.")
    chosen = dict(decimals) if isinstance(decimals, Mapping) else {}
    usual = 3 if isinstance(decimals, Mapping) else decimals
    percent = [percent] if isinstance(percent, str) else list(percent)
    _check_options(data, usual, chosen, percent)
    headers = _level_headers(data) | dict(headers or {})
    limits_in_rows = data.index.names[-1] in RESULT_AXES and "low" not in data
    rows = (_level_headers(data) if limits_in_rows else {}) | dict(rows or {})

    header = []
    columns = []
    align = []
    for level, name in enumerate(data.index.names if index else []):
        plain = str(name).capitalize() if name in AXIS_NAMES else name or ""
        header.append(plain_text(headers.get(name, HEADERS.get(name, plain))))
        columns.append(_row_names(data.index, level, rows))
        align.append("left")
    header += _names(data.columns, headers)
    results = data.index.names[-1] in RESULT_AXES
    needed = _decimals_for_intervals(data)
    for name, values in data.items():
        numbers = [value for value in values if _is_number(value)]
        whole = all(_is_whole(value) for value in numbers if math.isfinite(value))
        cells = []
        for least, (row, value) in zip(needed, values.items(), strict=True):
            keys = _parts(name) + _parts(row)
            asked = next((chosen[key] for key in keys if key in chosen), None)
            roles = keys if results else _parts(name)
            share = any(key in percent for key in keys)
            places = max(usual, least) if name in ESTIMATES else usual
            cells.append(
                format_cell(value, roles, asked, places, whole=whole, share=share)
            )
        columns.append(cells)
        align.append("right" if numbers or values.isna().all() else "left")
    body = [list(line) for line in zip(*columns, strict=True)]
    notes = (plain_text(note),) if note else ()
    return Table(header, body, align, plain_text(title), notes, numbers=data)


def _level_headers(data: pd.DataFrame) -> dict[Any, str]:
    """Name the limits for their level, if a result records an unusual one."""
    level = level_of(data)
    if level == USUAL_LEVEL:
        return {}
    usual = level_text(USUAL_LEVEL)
    limits = {name: text for name, text in HEADERS.items() if usual in text}
    return {
        name: text.replace(usual, level_text(level)) for name, text in limits.items()
    }


def _decimals_for_intervals(data: pd.DataFrame) -> list[int]:
    """Find for each row the decimals that keep its interval's ends well apart."""
    if not all(data.columns.tolist().count(name) == 1 for name in ESTIMATES):
        return [0] * len(data)
    ends = data[["low", "high"]].itertuples(index=False)
    widths = [b - a if _is_number(a) and _is_number(b) else 0 for a, b in ends]
    return [
        min(15, math.ceil(math.log10(4 / width))) if 0 < width < math.inf else 0
        for width in widths
    ]


def check_decimals(places: Iterable[object]) -> None:
    if not all(isinstance(n, int | np.integer) and 0 <= n <= 15 for n in places):
        raise DataError("decimals must be whole numbers from 0 to 15.")


def _check_options(data: pd.DataFrame, usual: int, chosen: dict, percent: list) -> None:
    check_decimals([usual, *chosen.values()])
    known = {key for name in (*data.columns, *data.index) for key in _parts(name)}
    unknown = [name for name in (*chosen, *percent) if name not in known]
    if unknown:
        raise DataError(
            f"decimals or percent names {listing(map(repr, unknown))}, which is no "
            f"column or row. The columns are {listing(map(repr, data.columns), 20)}."
        )


def format_cell(
    value: Any, roles: list, asked: int | None, usual: int, *, whole: bool, share: bool
) -> str:
    """Format one value. ``asked`` is the decimals chosen for it by name, if any."""
    if not _is_number(value):
        return plain_text(value)
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if share:
        value = 100 * value
        usual = min(usual, 1)
    elif any(str(role).endswith("p_value") for role in roles):
        asked = 3 if asked is None else asked
        if 0 <= value < 10**-asked:
            return f"< {10**-asked:.{asked}f}"
    elif whole or (COUNTS.intersection(roles) and _is_whole(value)):
        usual = 0
    places = usual if asked is None else asked
    exact = isinstance(value, Integral) and places == 0
    shown = f"{value:,}" if exact else f"{float(value):z,.{places}f}"
    if asked is None and value != 0 and not shown.strip("0."):
        shown = f"{float(value):.2g}"
    return shown.replace("-", "−") + ("%" if share else "")


def _names(labels: pd.Index, renamed: Mapping[Any, str]) -> list[str]:
    """Name each label: as the caller asks, else readably if it is one of ours."""
    ours = {key for label in labels for key in _parts(label)} & HEADERS.keys()
    # On their own, "low" and "high" are more likely levels than an interval's ends.
    results = labels.names[-1] in RESULT_AXES or ours == set(labels)
    standard = results and ours - {"low", "high"}
    names = {**(HEADERS if standard else {}), **renamed}
    return [
        ", ".join(plain_text(names.get(part, part)) for part in label if part != "")
        if isinstance(label, tuple) and label not in names
        else plain_text(names.get(label, label))
        for label in labels
    ]


def _row_names(index: pd.Index, level: int, renamed: Mapping[Any, str]) -> list[str]:
    """Name one level of the rows; an outer level is written once for each run."""
    names = _names(index.get_level_values(level), renamed)
    if level == index.nlevels - 1:
        return names
    runs = [label[: level + 1] for label in index]
    return ["" if i and runs[i] == runs[i - 1] else n for i, n in enumerate(names)]


def _parts(label: Hashable) -> list:
    return [label, *label] if isinstance(label, tuple) else [label]


def _is_number(value: Any) -> bool:
    counted = isinstance(value, Real) and not isinstance(value, bool | np.timedelta64)
    return counted and not math.isnan(value)


def _is_whole(value: Any) -> bool:
    return float(value).is_integer()


def plain_text(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "Yes" if value else "No"
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return MISSING
    if isinstance(value, float | np.floating):
        return f"{value:z.10g}".replace("-", "−")
    if isinstance(value, pd.Timestamp):
        return str(value).removesuffix(" 00:00:00")
    return " ".join(CONTROLS.sub(" ", str(value)).split())


def escape_markdown(words: str) -> str:
    """Keep text as typed. MathJax ignores escapes, but not across elements."""
    return re.sub(
        rf"([$\\])|{MARKUP.pattern}",
        lambda m: f"<span>&#{ord(m[0])};</span>" if m[1] else "\\" + m[0],
        words,
    )
