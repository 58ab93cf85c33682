"""Have the scores or inputs moved? This needs no outcomes, so labels may lag.

Both batches are cut into the same groups, of which the reference has shares r and the
current batch shares c. The population stability index is Σ (c - r) log(c / r).

Reference: Yurdakul and Naranjo (2020), Statistical properties of the population
stability index.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype

from logitbook.assess.arguments import is_one, probabilities, same_rows, weight_values
from logitbook.assess.groups import Ranked, quantile_cuts, rank
from logitbook.assess.origins import need_weights
from logitbook.data.columns import (
    TIME_KINDS,
    as_floats,
    as_frame,
    column,
    distinct,
    is_missing,
    is_numeric,
)
from logitbook.data.origin import origin_of
from logitbook.data.outcome import label
from logitbook.errors import DataError, check_count
from logitbook.progress import shows_progress

PILE = 0.01  # a tied value with this share of the rows is kept clear of every cut
USUAL_GROUPS = 10  # up to this many levels are never merged
NOISE = 0.02  # the index that chance may give to a column of levels; 0.1 is an alarm


def _cuts(ranked: Ranked, groups: int) -> np.ndarray:
    """Cut at quantiles, but halfway between groups where many rows share one value.

    A cut right beside such a value would turn its smallest move into a large index.
    """
    values = ranked.values
    if len(values) == 1:  # a constant has moved if it is 5% away
        return values[0] + np.array([-0.05, 0.05]) * (abs(values[0]) or 1)
    cuts = quantile_cuts(ranked, min(groups, round(ranked.n)))
    above = np.searchsorted(values, cuts, side="right")  # the first value past each cut
    inside = (above > 0) & (above < len(values))
    above, first = np.unique(above[inside], return_index=True)
    cuts = cuts[inside][first]
    piled = (ranked.weights > 1) & (ranked.weights >= PILE * ranked.n)

    ends = np.r_[0, ranked.through[above - 1], ranked.n]
    medians = ranked.at((ends[:-1] + ends[1:] - 1) // 2)
    gap = np.searchsorted(values, (medians[:-1] + medians[1:]) / 2, side="right")
    gap = gap.clip(1, len(values) - 1)
    halfway = (values[gap - 1] + values[gap]) / 2
    cuts = np.where(piled[above - 1] | piled[above], halfway, cuts)
    # Past a pile at either end lies a group of its own, so that a move there shows.
    step = np.ptp(values) / 2 / max(len(cuts), 1)
    outer = np.compress(piled[[0, -1]], [values[0] - step, values[-1] + step])
    return np.unique(np.r_[cuts, outer])


def _stability(counts: np.ndarray) -> dict[str, float]:
    """Return the index for two rows of counts by group, and how many are empty."""
    counts = counts[:, counts.any(axis=0)]
    r, c = np.where(counts == 0, 0.5, counts) / counts.sum(axis=1, keepdims=True)
    return {"psi": ((c - r) * np.log(c / r)).sum(), "empty_groups": (counts == 0).sum()}


def _compare(old: Ranked, new: Ranked, groups: int) -> tuple[np.ndarray, dict]:
    """Count two batches of numbers by group, and measure their distance and shift."""
    cuts = _cuts(old, groups)
    counts = [np.diff(np.r_[0, batch.up_to(cuts), batch.n]) for batch in (old, new)]
    points = np.concatenate([old.values, new.values])
    gaps = old.up_to(points) / old.n - new.up_to(points) / new.n
    shift = new.weights @ new.values / new.n - old.weights @ old.values / old.n
    return np.array(counts), {"ks": np.abs(gaps).max(), "mean_shift": shift}


def _ranked_scores(p: ArrayLike, weights: ArrayLike | None, role: str) -> Ranked:
    origin = origin_of(p, "p")
    need_weights(origin, weights, "Give weights= as a pair, one for each batch")
    if weights is None or is_one(weights):
        (values,) = same_rows(**{role: p})
        return rank(probabilities(values, role), np.ones(len(values)))
    values, given = same_rows(**{role: p, "weights": weights})
    counts = weight_values(given)
    used = counts > 0
    if (counts % 1).any():  # sampling weights, whose scale means nothing
        counts = counts / counts[used].mean()
    return rank(probabilities(values, role)[used], counts[used])


@shows_progress
def score_drift(
    reference: ArrayLike,
    current: ArrayLike,
    *,
    groups: int = 10,
    weights: tuple[ArrayLike | None, ArrayLike | None] | int | None = None,
) -> pd.Series:
    """Measure how far a batch of probabilities has moved from an earlier one.

    - ``psi``: the population stability index, Σ (c - r) log(c / r), where r and c
      are the batches' shares of each group. A group that is empty in one batch
      would make it infinite, so it counts as half a row there.
    - ``ks``: the Kolmogorov-Smirnov distance, the widest gap between the two
      cumulative distributions. It sees order alone, so where many scores are equal
      the smallest move makes it large.
    - ``mean_shift``: the current mean minus the reference mean.

    Parameters
    ----------
    reference, current : array-like
        Two batches of probabilities, of any lengths.
    groups : int
        How many quantile groups of ``reference`` the index uses. Equal scores share
        a group, whose edges lie halfway to its neighbours.
    weights : pair of array-like, optional
        The counts or sampling weights of the two batches, or 1 to count rows once.

    Returns
    -------
    Series
        ``psi``, ``ks``, ``mean_shift``, and the number of ``empty_groups``. Where
        there are any, the size of ``psi`` rests on the half row.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.score_drift([0.1, 0.2, 0.3, 0.4], [0.2, 0.3, 0.4, 0.5], groups=2).round(3)
    psi             0.275
    ks              0.250
    mean_shift      0.100
    empty_groups    0.000
    dtype: float64
    """
    pair: Any = [weights] * 2 if weights is None or np.isscalar(weights) else weights
    if len(pair) != 2:
        raise DataError("Give weights= as a pair: the reference's, and the current's.")
    first, second = pair
    old = _ranked_scores(reference, first, "reference")
    new = _ranked_scores(current, second, "current")
    counts, distances = _compare(old, new, check_count("groups", groups, 2))
    measures = pd.Series(_stability(counts) | distances)
    return measures[["psi", "ks", "mean_shift", "empty_groups"]]


def _count_levels(values: pd.Series) -> pd.Series:
    codes, levels = distinct(values)
    return pd.Series(np.bincount(codes), map(label, levels)).groupby(level=0).sum()


def _merge_rare(counts: np.ndarray, groups: int) -> np.ndarray:
    """Merge rare levels, until chance alone gives a small index.

    With k groups and batches of n and m rows, it gives about (k - 1)(1/n + 1/m). Levels
    are ranked by both batches together, which favours neither, and cut into k groups
    of about equal size. So a common level keeps a group to itself.
    """
    sizes = counts.sum(axis=1, keepdims=True)
    most = max(groups, USUAL_GROUPS, int(NOISE / (1 / sizes).sum()))
    if counts.shape[1] <= most:
        return counts
    together = counts.sum(axis=0)
    order = np.argsort(-together, kind="stable")
    before = np.cumsum(together[order]) - together[order]
    group = (most * before // together.sum()).astype(int)
    return np.array([np.bincount(group, batch[order]) for batch in counts])


def _ranked_numbers(values: pd.Series) -> Ranked:
    numbers = as_floats(values)
    if np.isinf(numbers).any():
        raise DataError(f"Column {values.name!r} holds infinite values. Correct them.")
    return rank(numbers, np.ones(len(numbers)))


def _column_drift(old: pd.Series, new: pd.Series, groups: int) -> dict[str, float]:
    if infer_dtype(old) in TIME_KINDS:
        raise DataError(
            f"Column {old.name!r} holds dates, which always move. Name the model's "
            "inputs with columns=."
        )
    old_gaps = is_missing(old)
    new_gaps = is_missing(new)
    old = old[~old_gaps]
    new = new[~new_gaps]
    measures: dict[str, Any] = {}
    if old.empty or new.empty:
        counts = np.array([[len(old)], [len(new)]])
    elif is_numeric(old) and old.dtype != "category":
        counts, measures = _compare(_ranked_numbers(old), _ranked_numbers(new), groups)
    else:
        table = pd.concat([_count_levels(old), _count_levels(new)], axis=1, sort=True)
        counts = table.fillna(0).to_numpy().T
        measures["unseen"] = counts[1, counts[0] == 0].sum() / len(new_gaps)
        counts = _merge_rare(counts, groups)
    counts = np.column_stack([counts, [old_gaps.sum(), new_gaps.sum()]])
    measures["missing_shift"] = new_gaps.mean() - old_gaps.mean()
    return _stability(counts) | measures


@shows_progress
def input_drift(
    reference: pd.DataFrame,
    current: pd.DataFrame,
    *,
    columns: Sequence[str] | None = None,
    groups: int = 10,
) -> pd.DataFrame:
    """Measure how far each column of a batch has moved from an earlier batch.

    The measures are those of ``score_drift``. For the index, each level of a column
    of categories is a group, and so are the missing values of any column. Where
    there are so many levels that chance alone would raise it, rare ones share groups.

    Parameters
    ----------
    reference, current : DataFrame
        Two batches of rows, such as the training rows and this month's.
    columns : list of str, optional
        The columns to compare. By default, every column of ``reference``.
    groups : int
        How many quantile groups the index uses for a column of numbers.

    Returns
    -------
    DataFrame
        By column: ``psi``; for numbers, ``ks`` and ``mean_shift``; for categories,
        the share of current rows with an ``unseen`` level; the change in the share
        that is missing, ``missing_shift``; and the number of ``empty_groups``.

    Examples
    --------
    >>> import logitbook as lb
    >>> old, new = lb.split(lb.load("wells"))
    >>> new["distance"] *= 3.28  # feet for metres
    >>> lb.input_drift(old, new)["psi"].idxmax()
    'distance'
    """
    old = as_frame(reference, "reference")
    new = as_frame(current, "current")
    if old.empty or new.empty:
        raise DataError("A batch has no rows. Check the filter that chose them.")
    groups = check_count("groups", groups, 2)
    names = [columns] if isinstance(columns, str) else columns
    names = list(old.columns if names is None else names)
    return pd.DataFrame(
        [_column_drift(column(old, name), column(new, name), groups) for name in names],
        index=pd.Index(names, name="column"),
        columns=["psi", "ks", "mean_shift", "unseen", "missing_shift", "empty_groups"],
    )
