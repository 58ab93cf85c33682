"""One column as the chain sees it: a predictor of the others, and values to draw from.

Every imputed value is copied from a row where it was observed, its donor. So a
column keeps its type, and gains no value that it never had.
"""

from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.special import ndtri

from logitbook.data.columns import (
    TIME_KINDS,
    as_floats,
    distinct,
    is_missing,
    is_numeric,
)
from logitbook.errors import DataError
from logitbook.formula.compute import check_finite
from logitbook.formula.levels import find_levels

MOST_LEVELS = 100
MOST_BINS = 20  # rounding to so many loses about half a percent of the variance
TAIL_DONORS = 3  # the fewest in a bin at either end
NOVELTY = 0.03  # an optional basis function must have this share of its variance new


class Variable:
    """A column, with the row that each of its values is at present taken from."""

    def __init__(
        self, values: pd.Series, rng: np.random.Generator, impute: bool
    ) -> None:
        self.values = values
        self.missing = is_missing(values) & impute
        self.seen = np.flatnonzero(~self.missing)
        self.unseen = np.flatnonzero(self.missing)
        self.donors = np.arange(len(values))
        self.donors[self.unseen] = rng.choice(self.seen, len(self.unseen))
        self.is_number = values.dtype != "category" and is_numeric(values)
        # What the formula makes of this column alone, such as log(x) or a spline.
        self.curves: list[np.ndarray] = []
        self.lumped = False  # if so, levels that the formula merges are imputed as one

    def completed(self) -> pd.Series:
        return self.values.take(self.donors).set_axis(self.values.index)

    @cached_property
    def numbers(self) -> np.ndarray:
        """Each row's number, or else its level's rank by frequency. Read by donor."""
        if self.is_number:
            x = as_floats(self.values)[self.donors]
            # Only a column that is not imputed still has missing values here.
            return np.where(np.isnan(x), np.nanmean(x), x)
        codes = distinct(self.values)[0][self.donors]
        codes = np.where(codes < 0, codes.max() + 1, codes)
        if self.lumped:
            codes = np.unique(self.curves, axis=1, return_inverse=True)[1].ravel()
        commonest_first = np.argsort(-np.bincount(codes[self.seen]), kind="stable")
        return np.argsort(commonest_first)[codes]

    @cached_property
    def is_measured(self) -> bool:
        """Whether it is a number with more than two values."""
        x = self.numbers
        return self.is_number and bool(((x > x.min()) & (x < x.max())).any())

    @cached_property
    def features(self) -> np.ndarray:
        """The columns by which it predicts others. Read by donor."""
        x = self.numbers
        if self.is_measured:
            return orthonormal(
                self.curves if len(self.curves) == 1 else [x, *self.curves]
            )
        indicators = 1.0 * (x[:, None] == np.unique(x)[1:])
        return indicators - indicators.mean(axis=0)

    def current(self) -> np.ndarray:
        """Return the features of the values that the rows hold now."""
        return self.at_donors(self.features)

    def at_donors(self, by_row: np.ndarray) -> np.ndarray:
        """Give each row its donor's entry. In a complete column, that is its own."""
        return by_row.take(self.donors, axis=0) if len(self.unseen) else by_row

    def check(self, advice: tuple[object, ...]) -> None:
        """Refuse a column that cannot be a predictor."""
        seen = self.values.iloc[self.seen]
        if self.is_number:
            check_finite(as_floats(seen), f"Column {seen.name!r}", seen.to_frame())
            return
        levels = len(distinct(seen)[1])
        too_many = levels > min(MOST_LEVELS, max(10, len(seen) / 2))
        if too_many or infer_dtype(seen) in TIME_KINDS:
            raise DataError(
                f"Column {seen.name!r} looks like ids or dates: it has {levels:,} "
                "values that are not numbers. Merge its levels, or ",
                *advice,
                ".",
            )
        if levels > 1:
            find_levels(seen, False, None)  # refuses a stray word among numbers


class Bins:
    """The observed values of a column, sorted into bins of near-equal values."""

    def __init__(self, variable: Variable, rows: np.ndarray) -> None:
        self.rows = rows
        x = variable.numbers[rows]
        _, self.of_row, counts = np.unique(x, return_inverse=True, return_counts=True)
        midranks = np.cumsum(counts) - counts / 2
        scores = ndtri(midranks / len(x))[self.of_row]
        wanted = int(np.clip(np.sqrt(len(x)), 4, MOST_BINS))
        if variable.is_number and len(counts) > wanted:
            # Equal steps in the normal score keep the bins narrow in the tails.
            reach = min(-ndtri(min(TAIL_DONORS / len(x), 0.25)), 2.5)
            keys = [np.digitize(scores, np.linspace(-reach, reach, wanted - 1))]
            # No bin may straddle a step of the formula, such as I(x >= 30).
            keys += [c[rows] for c in variable.curves if np.isin(c, [0, 1]).all()]
            self.of_row = np.zeros(len(x), dtype=int)
            for key in keys:
                combined = self.of_row * (MOST_BINS + 1) + key
                self.of_row = np.unique(combined, return_inverse=True)[1]
        self.sizes = np.bincount(self.of_row)
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.sorted_rows = rows[np.lexsort([x, self.of_row])]
        features = variable.features[rows]
        if variable.is_measured:  # let its spread and its skew vary too
            features = orthonormal(list(features.T), optional=[x, scores, scores**2])
        sums = [np.bincount(self.of_row, feature) for feature in features.T]
        self.basis = np.reshape(sums, (-1, len(self.sizes))).T / self.sizes[:, None]

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average over each bin's rows."""
        return np.bincount(self.of_row, values[self.rows]) / self.sizes

    def middle_rows(self) -> np.ndarray:
        return self.sorted_rows[self.starts + self.sizes // 2]

    def donors(self, bins: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Choose one row at random from each of these bins."""
        return self.sorted_rows[self.starts[bins] + rng.integers(self.sizes[bins])]


def orthonormal(
    needed: list[np.ndarray], optional: list[np.ndarray] | None = None
) -> np.ndarray:
    """Centre, decorrelate and scale columns in turn, by Gram and Schmidt's method."""
    kept: list[np.ndarray] = []
    for j, values in enumerate([*needed, *(optional or [])]):
        new = values - values.mean()
        variance = new.var()
        for earlier in kept:
            new = new - earlier * (earlier @ new) / len(new)
        if new.var() > variance * (1e-10 if j < len(needed) else NOVELTY):
            kept.append(new / new.std())
    return np.reshape(kept, (len(kept), len(needed[0]))).T
