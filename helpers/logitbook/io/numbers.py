"""Read numbers, however they are spelt."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitbook.errors import Option
from logitbook.io.column import Column
from logitbook.io.grid import SURE_POINT, flags, matches
from logitbook.io.reading import BAND, FEW_CODES

LARGEST_EXACT = 2**53  # past this, a double skips whole numbers
PEEK = 200
GAPS = " '’\xa0\u2009\u202f"  # these only ever separate thousands
UNIT = "[$€£¥₹%]"
LEDGER_MINUS = r"^\((.+)\)$|^(.+[.,]\d+)-$"  # (2.25) and 2.25- are negative
CODE = r"(?-i:[A-Z])\S* ?\d+"  # V27.1, A/5 21171
FIGURE = re.compile(rf"[-+−–(\s$€£¥₹]*[.,]?\d[-+\d.,:/eETZ%$€£¥₹){GAPS}{SURE_POINT}]*")


def _spelling(mark: str, other: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:[{other}{GAPS}]\d{{3}})+"
    lakhs = rf"[1-9]\d?(?:[{other}]\d\d)+[{other}]\d{{3}}" if other == "," else grouped
    point = f"[{mark}{SURE_POINT}]"
    digits = rf"(?:\d+|{grouped}|{lakhs})(?:{point}\d*)?|{point}\d+"
    return rf"[-+]?(?:(?:{digits})(?:e[-+]?\d+)?|inf|infinity)"


SPELLINGS = {".": _spelling(".", ","), ",": _spelling(",", ".")}


def is_figure(cell: str | None) -> bool:
    """Tell at a glance whether a cell is a number or a date, and so not a name."""
    return bool(cell and FIGURE.fullmatch(cell))


def shown_mark(cells: pa.ChunkedArray) -> str | None:
    """Give the decimal mark of a column that is not being read, if it shows one."""
    fits = {mark: matches(cells, spelling) for mark, spelling in SPELLINGS.items()}
    marks = [mark for mark, other in (".,", ",.") if (fits[mark] & ~fits[other]).any()]
    numeric = 2 * (fits["."] | fits[","]).sum() > len(cells)
    return marks[0] if numeric and len(marks) == 1 else None


def rough_numbers(cells: pa.ChunkedArray, mark: str) -> np.ndarray:
    """Read cells as numbers with this decimal mark. Anything else counts as 0."""
    # The class of every alphabet's letters takes a millisecond to compile.
    letters = "a-zA-Z" if pc.all(pc.string_is_ascii(cells)).as_py() else r"\pL"
    text = pc.replace_substring_regex(cells, rf"[^-\d{letters}{mark}{SURE_POINT}]", "")
    text = pc.replace_substring_regex(text, f"[,{SURE_POINT}]", ".")
    return np.asarray(pc.if_else(matches(text, r"-?\d*\.?\d+"), text, "0").cast("f8"))


def plain_numbers(
    cells: pa.ChunkedArray, absent: list[str]
) -> tuple[np.ndarray, str | None] | None:
    """Convert in one step the numbers that a program wrote, and give their mark."""
    head = _nulled(cells[:PEEK], absent)
    pointed = matches(head, r".*\.(\d{1,2}|\d{4,})(e.*)?|-?0\.\d+").any()
    kind = pa.float64() if pointed else pa.int64()
    try:
        head.cast(kind)  # fails sooner than the whole column would
        numbers = _to_numpy(_cast(cells, kind, absent))
    except pa.ArrowInvalid:
        return None
    if any(map(_has_leading_zero, cells.chunks)):
        return None
    if pointed:
        return numbers, "."
    too_long = (numbers >= LARGEST_EXACT) | (numbers <= -LARGEST_EXACT)
    return None if too_long.any() else (numbers, None)


def _to_numpy(numbers: pa.ChunkedArray) -> np.ndarray:
    """Join the chunks into an array that can be written to, copying only once."""
    return np.concatenate([np.asarray(chunk) for chunk in numbers.chunks])


def _has_leading_zero(cells: pa.Array) -> bool:
    """Look for 007 or 08.4 in Arrow's own bytes, far faster than a pattern could."""
    _, offsets, text = cells.buffers()
    starts = np.frombuffer(offsets, "i4", len(cells) + 1, 4 * cells.offset)
    text = np.frombuffer(text, "u1")
    if not len(text):
        return False
    zeros = np.flatnonzero(text.take(starts[:-1], mode="clip") == ord("0"))
    second = starts.take(zeros) + 1
    digit = text.take(second, mode="clip") >= ord("0")
    return bool((digit & (second < starts.take(zeros + 1))).any())


def _cast(
    cells: pa.ChunkedArray, kind: pa.DataType, absent: list[str]
) -> pa.ChunkedArray:
    try:
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return _nulled(cells, absent).cast(kind)


def _nulled(cells: pa.ChunkedArray, absent: list[str]) -> pa.ChunkedArray:
    return pc.if_else(pc.is_in(cells, pa.array(absent)), None, cells)


@dataclass
class Numbers:
    """A column of numbers, whose decimal mark may rest on the other columns."""

    column: Column
    digits: pa.Array  # of each distinct value, with no unit; null where missing
    percent: bool
    mark: str | None  # the decimal mark, if the column itself shows it

    def convert(self, usual_mark: str | None) -> np.ndarray:
        """Return one number for each row."""
        mark = self.mark or usual_mark
        if mark is None:
            unsure = matches(self.digits, ".*[.,].*")
            if unsure.any():
                raise self.column.error(
                    f"has {self.column.example(unsure)}, where the mark may set off "
                    "either decimals or thousands",
                    "Name the decimal mark with ",
                    Option("decimal", "."),
                    " or ",
                    Option("decimal", ","),
                )
        thousands = "." if mark == "," else ","
        text = pc.replace_substring_regex(self.digits, rf"^\+|[{thousands}{GAPS}]", "")
        text = pc.replace_substring_regex(text, f"[,{SURE_POINT}]", ".")
        if self.percent:  # dividing by 100 would round a second time
            text = pc.replace_substring_regex(text, r"^(.+)$", r"\1e-2")
        numbers = np.asarray(text.cast(pa.float64()))
        if matches(text, r"-?\d{1,16}").all() and abs(numbers).max() < LARGEST_EXACT:
            numbers = numbers.astype(np.int64)
        return numbers[self.column.codes]


def find_numbers(
    column: Column, present: np.ndarray, decimal: str | None, known: bool
) -> Numbers | None:
    """Recognise a column of numbers. Codes are not numbers, unless ``known`` to be."""
    digits = pc.if_else(present, column.values, None)
    has_unit = matches(digits, f".*{UNIT}.*")
    digits = pc.replace_substring_regex(digits, "[−–]", "-")
    if matches(digits, r"\(.*\)|.*\d-").any() and matches(digits, r".*\d").any():
        digits = pc.replace_substring_regex(digits, LEDGER_MINUS, r"-\1\2")
    if has_unit.any():
        around = rf"^([-+]?)[$€£¥₹][{GAPS}]?|[{GAPS}]?{UNIT}$"
        digits = pc.replace_substring_regex(digits, around, r"\1")
    fits = {mark: matches(digits, spelling) for mark, spelling in SPELLINGS.items()}
    numeric = fits["."] | fits[","]
    if not known and (
        not column.mostly(numeric, present)
        or _are_codes(digits.filter(numeric))
        or _are_labels(digits.filter(numeric), digits.filter(present & ~numeric))
    ):
        return None
    column.refuse_strays(present & ~numeric, "numbers")

    only = {mark: present & ~fits[other] for mark, other in (".,", ",.")}
    if decimal is not None:
        wrong = present & ~fits[decimal]
        column.refuse_strays(wrong, f"numbers to be read with decimal={decimal!r}")
    if only["."].any() and only[","].any():
        raise column.error(
            f"mixes decimal marks: {column.example(only['.'])} and "
            f"{column.example(only[','])}",
            "Correct one of them",
        )
    percent = has_unit.any() and _check_units(column, present, has_unit)
    mark = next((mark for mark in only if only[mark].any()), decimal)
    return Numbers(column, digits, bool(percent), mark)


def _are_codes(numbers: pa.Array) -> bool:
    """A leading zero marks codes, as does a whole number too long for a double."""
    if matches(numbers, r"0\d.*").any():
        return True
    if matches(numbers, f".*[.,{SURE_POINT}].*").any():
        return False
    long = numbers.filter(matches(numbers, r"-?\d{16,}")).cast(pa.float64())
    return bool((abs(np.asarray(long)) >= LARGEST_EXACT).any())


def _are_labels(numbers: pa.Array, others: pa.Array) -> bool:
    """Tell whether the rest make labels of the numbers: 0, 1, 2, 3+ or 401.9, V27.1.

    Many numbers beside "<5" are a measurement with a limit, and one "O.5" is a slip.
    """
    if len(others) and matches(others, BAND.pattern).all():
        return len(numbers) <= FEW_CODES and bool(matches(numbers, r"\d+").all())
    # While the numbers are the more, a formula still refuses the column without C().
    return len(numbers) > len(others) and bool(matches(others, CODE).sum() > FEW_CODES)


def _check_units(column: Column, present: np.ndarray, has_unit: np.ndarray) -> bool:
    """Refuse a mix of units, and tell whether the one unit is per cent."""
    unit = re.findall(UNIT, column.values[int(has_unit.argmax())].as_py())[0]
    same = flags(pc.match_substring(column.values, unit))
    # A bare 5 among prices is a price, but among percentages it may be 5% or 500%.
    other = (present if unit == "%" else has_unit) & ~same
    if other.any():
        raise column.error(
            f"mixes units: {column.example(same)} and {column.example(other)}",
            "Write every value in one unit",
        )
    column.refuse_strays(matches(column.values, ".*[ef].*%"), "plain percentages")
    return unit == "%"
