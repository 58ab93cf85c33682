"""What a model remembers of its inputs, so that it can tell when they are not alike.

A person judges a temperature by differences, and a concentration by ratios: a
creatinine of 1 is near 32 on a ruler, but is a thirtieth of it. So a column is
remembered both ways. Single values are held to its ends. A whole batch is held to its
deciles, by a binomial test, and to its geometric mean, by a z test of the logarithms.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtrc

TAIL = 0.1  # the share of the training rows beyond each end of the usual range
SAMPLED_ROWS = 20_000  # enough to place the deciles and the geometric mean
# A batch has moved only if chance is this unlikely, or it is this many standard errors
# out. Both are strict, because a model may have fifty columns.
CHANCE = 2e-5
STANDARD_ERRORS = 3.5
LEAST_RATIO = 2.5  # a smaller change in a geometric mean may be one of population
FEWEST_VALUES = 3  # fewer odd values are the rows' own trouble, and not the batch's
# What files commonly hold in place of a missing value.
MISSING_CODES = [
    *(9, 99, 999, 9999, 99999, 999999),
    *(98, 998, 9998, 99998, 777, 888, 7777, 8888),
    *(-1, -7, -8, -9, -77, -88, -98, -99, -888, -998, -999, -9999, -99999),
]


@dataclass(frozen=True)
class Range:
    """Where a numeric column lay in training. Rounded outwards: no one's own value."""

    low: float
    usual_low: float
    usual_high: float
    high: float
    binary: bool
    # Of log10 |x| where x is not 0. Models saved in formats 1 and 2 have neither.
    log_mean: float | None = None
    log_spread: float | None = None

    @classmethod
    def learn(cls, values: np.ndarray, weights: np.ndarray) -> "Range":
        """Summarise a column. Each row counts as often as its weight."""
        known = ~np.isnan(values)
        if not known.all():
            values = values[known]
            weights = weights[known]
        if (values.min(), values.max()) == (0, 1) and np.isin(values, [0, 1]).all():
            return cls(0.0, 0.0, 1.0, 1.0, True)
        low, high = _outwards(values.min(), values.max())
        if len(values) > SAMPLED_ROWS:
            rows = np.random.default_rng(0).integers(len(values), size=SAMPLED_ROWS)
            values = values[rows]
            weights = weights[rows]
        deciles = np.quantile(
            values, [TAIL, 1 - TAIL], weights=weights, method="inverted_cdf"
        )
        ends = cls(low, *_outwards(*deciles), high, False)
        if not values.any():
            return ends
        logs = _logs(values)
        mean = np.average(logs, weights=weights[values != 0])
        variance = np.average((logs - mean) ** 2, weights=weights[values != 0])
        spread = round(float(np.sqrt(variance)), 2)
        return replace(ends, log_mean=round(float(mean), 2), log_spread=spread)

    def with_zero(self) -> "Range":
        """Stretch the range to take in 0."""
        return replace(
            self,
            low=min(self.low, 0.0),
            usual_low=min(self.usual_low, 0.0),
            usual_high=max(self.usual_high, 0.0),
            high=max(self.high, 0.0),
        )

    def beyond(self, values: np.ndarray) -> np.ndarray:
        """Mark values outside the range."""
        return (values < self.low) | (values > self.high)

    def far(self, values: np.ndarray) -> np.ndarray:
        """Mark values well outside the range, of a new sign, or like a code."""
        least, most, least_but_zero = self.margins()
        odd = (values < least_but_zero) | self.coded(values)
        return (values < least) | (values > most) | (odd & (values != 0))

    def margins(self) -> tuple[float, float, float]:
        """Give the least and the most that are not far, and the least other than 0."""
        if self.binary:
            return self.low, self.high, self.low
        least, most = _margins(self.low, self.usual_low, self.usual_high, self.high)
        if self.low >= 0:
            least = max(least, 0)
        return least, most, max(least, self._least_by_ratio())

    def codes(self) -> np.ndarray:
        """List the values outside the range that usually stand for "missing"."""
        # 0 is such a code in a column that keeps well away from it, as a weight does.
        zero = [0] if self._least_by_ratio() > self.low / 10 > 0 else []
        codes = np.array([*MISSING_CODES, *zero])
        return codes[self.beyond(codes)]

    def coded(self, values: np.ndarray) -> np.ndarray:
        """Mark the values that are among those codes."""
        return np.isin(values, self.codes())

    def moved(self, values: np.ndarray) -> bool:
        """Tell whether a batch has moved as a whole, as it does in other units."""
        values = values[np.isfinite(values) & ~self.coded(values)]
        far = self.far(values)
        if far.sum() == 1:  # one slip is withheld, and must not stop a small batch
            values = values[~far]
        return self._in_one_tail(values) or self._rescaled(values)

    def _least_by_ratio(self) -> float:
        """Give a positive column's lower margin on a log scale; for any other, -inf."""
        ends = [self.low, self.usual_low, self.usual_high, self.high]
        return float(np.exp(_margins(*np.log(ends))[0])) if min(ends) > 0 else -np.inf

    def _in_one_tail(self, values: np.ndarray) -> bool:
        beyond = max((values < self.usual_low).sum(), (values > self.usual_high).sum())
        chance = bdtrc(beyond - 1, len(values), TAIL)
        return bool(beyond > len(values) / 2 and chance < CHANCE)

    def _rescaled(self, values: np.ndarray) -> bool:
        logs = _logs(values)
        if self.log_mean is None or self.log_spread is None:
            return False
        if len(logs) < FEWEST_VALUES:
            return False
        shifts = logs - self.log_mean
        # The mean of a few values is not yet normal, so it gets more room.
        errors = STANDARD_ERRORS * (1 + FEWEST_VALUES / len(logs))
        by_chance = errors * self.log_spread / np.sqrt(len(logs))
        # A few wild rows can move a mean, so the median has to have moved too.
        most_rows = abs(np.median(shifts)) > np.log10(LEAST_RATIO) / 2
        return bool(
            most_rows and abs(shifts.mean()) > max(by_chance, np.log10(LEAST_RATIO))
        )


def _logs(values: np.ndarray) -> np.ndarray:
    """Give the order of magnitude of each value but 0, which has none."""
    return np.log10(np.abs(values[values != 0]))


def _margins(
    low: float, usual_low: float, usual_high: float, high: float
) -> tuple[float, float]:
    """Extend a range by half its width. A long tail has more to come, and gets more."""
    half = (high - low) / 2
    least = low - max(half, 2 * (usual_low - low))
    most = high + max(half, 2 * (high - usual_high))
    return least, most


def _outwards(low: float, high: float) -> tuple[float, float]:
    """Widen to round numbers, by at most a tenth of the width at each end."""
    width = high - low or abs(high) or 1
    # A positive end also stays within a tenth of itself, so that ratios survive.
    below = _round_down(low, min(width, low) if low > 0 else width)
    above = 0.0 - _round_down(-high, width)
    return (max(below, 0.0) if low >= 0 else below), above


def _round_down(value: float, size: float) -> float:
    """Give the next number below ``value``, in steps of ``size``'s second digit."""
    digits = 1 - int(np.floor(np.log10(size)))
    steps = np.ceil(value * 10.0**digits - 1e-9) - 1  # 1e-9 absorbs rounding error
    return round(float(steps * 10.0**-digits), digits)
