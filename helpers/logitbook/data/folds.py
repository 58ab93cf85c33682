"""Cut a table into folds for cross-validation, respecting groups and time."""

import numpy as np
import pandas as pd

from logitbook.data.columns import as_frame, distinct, group_codes
from logitbook.data.split import complete_column, time_order
from logitbook.errors import DataError, check_count
from logitbook.progress import shows_progress

Fold = tuple[np.ndarray, np.ndarray]


def _deal(
    units: np.ndarray, strata: np.ndarray, count: int, seed: object
) -> np.ndarray:
    """Shuffle the units, then deal them round the folds one stratum after another."""
    rng = np.random.default_rng(check_count("seed", seed, 0))
    order = rng.permutation(units.max() + 1)
    if len(order) < count:
        raise DataError(
            f"{len(order):,} rows or groups cannot fill {count} folds. Use fewer folds."
        )
    stratum = np.bincount(units, strata) / np.bincount(units)  # its rows' mean
    pack = order[np.argsort(stratum[order], kind="stable")]
    fold = np.empty(len(pack), dtype=int)
    fold[pack] = np.arange(len(pack)) % count
    return fold[units]


def _periods(values: pd.Series, count: int) -> np.ndarray:
    """Cut the distinct times into count + 1 runs of about equally many."""
    times = time_order(values)
    moments = times.max() + 1
    if moments <= count:
        raise DataError(
            f"Column {values.name!r} has {moments} different times, and {count} folds "
            f"need {count + 1}. Use fewer folds."
        )
    return times * (count + 1) // moments


@shows_progress
def folds(
    data: pd.DataFrame,
    *,
    count: int = 10,
    stratify: str | None = None,
    group: str | None = None,
    time: str | None = None,
    seed: int = 1,
) -> list[Fold]:
    """Return (training, test) pairs of row positions, as scikit-learn's ``cv=`` takes.

    Parameters
    ----------
    data : DataFrame
        The rows to divide.
    count : int
        How many folds.
    stratify : str, optional
        A column whose values are spread evenly over the folds.
    group : str, optional
        A column whose groups each stay in one fold.
    time : str, optional
        A column of dates or numbers. The times are cut into ``count + 1`` periods,
        and each period but the first is predicted from all those before it. With
        ``group``, it is predicted one fold of groups at a time, from the earlier
        rows of the other groups: up to ``count ** 2`` pairs.
    seed : int
        Fixes the random choice.

    Returns
    -------
    list of (ndarray, ndarray)

    Examples
    --------
    >>> import logitbook as lb
    >>> pairs = lb.folds(lb.load("wells"), count=5, stratify="switch")
    >>> [len(test) for train, test in pairs]
    [604, 604, 604, 604, 604]
    """
    data = as_frame(data)
    count = check_count("count", count, 2)
    n = len(data)
    if not n:
        raise DataError("data has no rows to put in folds.")

    def codes(name: str | None, default: np.ndarray) -> np.ndarray:
        if name is None:
            return default
        number = group_codes if name == group else distinct
        return number(complete_column(data, name))[0]

    everyone = np.ones(n, dtype=bool)
    by_unit = by_time = [(everyone, everyone)]
    if group is not None or time is None:
        fold = _deal(
            codes(group, np.arange(n)), codes(stratify, np.zeros(n)), count, seed
        )
        by_unit = [(fold != k, fold == k) for k in range(count)]
    if time is not None:
        period = _periods(complete_column(data, time), count)
        by_time = [(period < k, period == k) for k in range(1, count + 1)]
    return [
        (np.flatnonzero(others & before), np.flatnonzero(held & now))
        for before, now in by_time
        for others, held in by_unit
        if (held & now).any()
    ]
