"""Read a table from a file, without guessing in silence."""

import os
from collections.abc import Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd

from logitbook import limits
from logitbook.errors import DataError, LogitbookError, Option, listing, warn
from logitbook.io.options import (
    COMPRESSED,
    Notes,
    Options,
    as_texts,
    check_size,
    format_of,
)
from logitbook.io.reading import checked_reading
from logitbook.io.spelling import merge_spellings
from logitbook.progress import shows_progress

GRID_OPTIONS = {"header", "footer", "names", "text", "decimal"}
GRID_OPTIONS |= {"dayfirst", "first_year"}
TEXT_OPTIONS = GRID_OPTIONS | {"encoding", "separator", "pad"}

# Extension: the module that reads it (imported on demand), and the options it takes.
FORMATS: dict[str, tuple[str, set[str]]] = {
    ".csv": ("text", TEXT_OPTIONS),
    ".tsv": ("text", TEXT_OPTIONS),
    ".txt": ("text", TEXT_OPTIONS),
    ".tab": ("text", TEXT_OPTIONS),
    ".dat": ("text", TEXT_OPTIONS),
    ".data": ("text", TEXT_OPTIONS),
    ".xlsx": ("excel", GRID_OPTIONS | {"sheet"}),
    ".xlsm": ("excel", GRID_OPTIONS | {"sheet"}),
    ".xls": ("excel", GRID_OPTIONS | {"sheet"}),
    ".parquet": ("parquet", set()),
    ".rda": ("r", {"name", "encoding"}),
    ".rdata": ("r", {"name", "encoding"}),
    ".rds": ("r", {"name", "encoding"}),
    ".dta": ("stata", set()),
    ".sav": ("readstat", {"encoding"}),
    ".zsav": ("readstat", {"encoding"}),
    ".sas7bdat": ("readstat", {"encoding"}),
    ".xpt": ("readstat", {"encoding"}),
}

# How a file starts: what it is, and the extensions that it may have.
SIGNATURES: dict[bytes, tuple[str, list[str]]] = {
    b"PK\x03\x04": (
        "an Excel workbook (.xlsx) or a zip archive",
        [".xlsx", ".xlsm", ".zip"],
    ),
    b"PAR1\x15": ("a Parquet file (.parquet)", [".parquet"]),
    b"<stata_dta>": ("a Stata file (.dta)", [".dta"]),
    b"\x1f\x8b": ("an R file (.rds) or gzip (.gz)", [".rds", ".rda", ".rdata", ".gz"]),
    b"\xd0\xcf\x11\xe0": ("an old (.xls) or password-protected workbook", [".xls"]),
    b"%PDF-": ("a PDF document", []),
    b"<!DOCTYPE": ("a web page", []),
    b"<!doctype": ("a web page", []),
    b"<html": ("a web page", []),
    b"<?xml": ("an XML document", []),
}


@shows_progress
def read_table(
    path: str | os.PathLike[str],
    *,
    columns: Iterable[str] | None = None,
    like: Mapping[str, Mapping[str, Any]] | None = None,
    numbered: bool = False,
    sheet: str | None = None,
    name: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: int | None = None,
    footer: int | None = None,
    names: Iterable[str] = (),
    pad: bool = False,
    decimal: str | None = None,
    dayfirst: bool | None = None,
    first_year: int | None = None,
    missing: Iterable[str | float] | Mapping[Any, Any] = (),
    text: Iterable[str] = (),
    ignore_case: Iterable[str] = (),
) -> pd.DataFrame:
    """Read a table from a text, Excel, Parquet, R, Stata, SPSS or SAS file.

    Most files need no option. Where a file can be read in two ways, the error
    names the place, the value and the option that settles it.

    Parameters
    ----------
    path
        A file on this computer. Its extension gives the format.
    columns
        The columns to read, which come in the file's order. By default, all.
    like
        ``attrs["reading"]`` of an earlier table, to read its columns in the same
        way: the same types, missing codes, decimal marks and order of dates.
    numbered
        Whether the index holds each row's number as a spreadsheet shows it.
        ``attrs["rows"]`` then has the first and last number, empty rows included,
        and ``attrs["headers"]`` the rows between them that repeat the header.
    sheet, name
        Which sheet of a workbook, or which data frame of an R file.
    encoding, separator
        Of a text file, such as ``"cp1250"`` and ``";"``.
    header
        The line that holds the column names, counting from 1; 0 if none does.
    footer
        How many rows to leave out at the end, not counting empty ones.
    names
        Column names to use in place of the file's.
    pad
        Whether a line with too few cells ends in missing values.
    decimal
        The decimal mark, ``"."`` or ``","``.
    dayfirst
        Whether 01/02/2024 is 1 February.
    first_year
        Two-digit years fall in the hundred years that start with this one.
    missing
        Further values that mean "missing", such as ``["unknown", -99]``, or
        those of each column, such as ``{"age": [999]}``. There, the key ``None``
        stands for every column.
    text
        Columns to keep as they are written.
    ignore_case
        Columns in which "Year 1" and "year 1" are one value.

    Returns
    -------
    DataFrame
        With ``str`` column names, and rows numbered from 0. ``attrs["reading"]``
        says how each column was read, in values that JSON can hold.

    Examples
    --------
    >>> import logitbook as lb
    >>> from pathlib import Path
    >>> from tempfile import mkdtemp
    >>> path = Path(mkdtemp(), "trial.csv")
    >>> _ = path.write_text("id;dose;cover\\n007;2,5;None\\n012;-99;Full\\n")
    >>> trial = lb.read_table(path, missing={"dose": [-99]})
    >>> trial
        id  dose cover
    0  007   2.5  None
    1  012   NaN  Full

    A later file is read in the same way:

    >>> _ = path.write_text("id;dose;cover\\n120;1,250;Full\\n121;-99;Full\\n")
    >>> lb.read_table(path, columns=["id", "dose"], like=trial.attrs["reading"])
        id  dose
    0  120  1.25
    1  121   NaN
    """
    options = Options(
        sheet=sheet,
        name=name,
        encoding=encoding,
        separator=separator,
        header=header,
        footer=footer,
        names=as_texts(names),
        pad=pad,
        decimal=decimal,
        dayfirst=dayfirst,
        first_year=first_year,
        columns=None if columns is None else as_texts(columns),
        like=checked_reading(like),
        missing=(
            {c if c is None else str(c): as_texts(v) for c, v in missing.items()}
            if isinstance(missing, Mapping)
            else as_texts(missing)
        ),
        text=as_texts(text),
        ignore_case=as_texts(ignore_case),
    )
    file = _local_path(path)
    notes: Notes = []
    try:
        reader = import_module(f"logitbook.io.{_choose_reader(file, options)}")
        table = reader.read(file, options, notes)
    except LogitbookError as error:
        raise type(error)(f"{file.name}: ", *error.args) from None
    except (ImportError, MemoryError):
        raise
    except PermissionError as error:
        raise DataError(
            f"{file.name}: Permission to read it was denied. Close it in other "
            "programs, or check who may read it."
        ) from error
    except Exception as error:  # parsers raise all sorts of things on bad input
        raise DataError(
            f"{file.name}: It cannot be read as a {file.suffix.lower()} file "
            f"({type(error).__name__}: {str(error)[:200]}). Copy it again, or save "
            "it as CSV from the program that opens it."
        ) from error
    merge_spellings(table, options)
    for note in notes:
        warn(f"{file.name}: ", *note)
    if not numbered:
        table.index = pd.RangeIndex(len(table))
        table.attrs = {"reading": table.attrs["reading"]}
    return table


def _local_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise DataError(f"Give the path of a file, not a {type(path).__name__}.")
    if "://" in str(path):
        raise DataError(f"{path} is a URL. Download the file, and give its path.")
    file = Path(os.path.expanduser(path))
    if os.path.isdir(file):
        raise DataError(f"{file} is a folder. Give the path of a file in it.")
    if not os.path.isfile(file):
        raise DataError(
            f"There is no file {str(file)!r}. Check the spelling, and the folder: "
            f"relative paths start at {Path.cwd()}."
        )
    return file


def _choose_reader(file: Path, options: Options) -> str:
    suffix = format_of(file)
    if suffix not in FORMATS:
        raise DataError(
            f"The extension {file.suffix!r} is not known. Unpack the file, or save "
            f"it as one of {listing(FORMATS, len(FORMATS))}."
        )
    reader, allowed = FORMATS[suffix]
    if file.suffix.lower() in COMPRESSED and reader not in ("text", "r"):
        raise DataError(f"A {suffix} file cannot be read while packed. Unpack it.")
    unused = sorted(options.given() - allowed)
    if unused:
        raise DataError(
            Option(unused[0]), f" does not apply to a {suffix} file. Leave it out."
        )
    size = file.stat().st_size
    if size == 0:
        raise DataError("The file is empty. Save or copy it again.")
    check_size(size, limits.TABLE_FILE_BYTES, "bytes")
    with file.open("rb") as stream:
        start = stream.read(16)
    for signature, (kind, suffixes) in SIGNATURES.items():
        if start.startswith(signature) and file.suffix.lower() not in suffixes:
            raise DataError(
                f"Despite its extension, this is {kind}. Rename it, unpack it or "
                "save it as CSV."
            )
    return reader
