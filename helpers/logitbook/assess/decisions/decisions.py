"""What acting on the probabilities would cost, or gain: decision curve analysis.

    expected cost = (C_FP FP + C_FN FN) / n
    net benefit at threshold t = TP / n - (FP / n) t / (1 - t)

Reference: Vickers, van Calster and Steyerberg (2019), A simple, step-by-step guide to
interpreting decision curve analysis.
"""

from collections.abc import Callable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logitbook.assess.decisions.thresholds import check_costs, counts_along
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.intervals import add_intervals, ratio, wilson
from logitbook.assess.rows import Checked, labelled
from logitbook.assess.scores.variances import mean_widening
from logitbook.errors import LogitbookError
from logitbook.progress import shows_progress


def _share_correlation(first: np.ndarray, second: np.ndarray, n: float) -> np.ndarray:
    """Correlate two shares of the same n rows: a row in one cannot be in the other."""
    return -np.sqrt(np.nan_to_num(ratio(first, n - first) * ratio(second, n - second)))


def _widenings(rows: Checked, thresholds: pd.Index, worth: Callable) -> np.ndarray:
    """Find how much the design widens the rows' mean worth, at each threshold."""
    if rows.sampling is None:
        return np.ones(len(thresholds))
    return np.array([mean_widening(worth(rows.p >= t, t), rows) for t in thresholds])


@shows_progress
def expected_cost(
    y: Outcomes,
    p: Probabilities = None,
    *,
    false_positive: float,
    false_negative: float,
    thresholds: ArrayLike | None = None,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Give the cost of mistakes per row, (C_FP FP + C_FN FN) / n, at many thresholds.

    The interval combines Wilson's intervals for FP / n and FN / n. It holds for a
    threshold chosen beforehand: the lowest point of the curve is optimistic.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    false_positive, false_negative : float
        The cost of flagging a non-event, and of missing an event.
    thresholds : array-like, optional
        By default 0, 0.01, ..., 1.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.
    cluster : array-like or str, optional
        Each row's cluster. With a model: a column, and by default the model's.
    level : float
        The confidence level.

    Returns
    -------
    DataFrame
        By threshold: ``cost``, ``low`` and ``high``.

    Examples
    --------
    >>> import logitbook as lb
    >>> y, p = [0, 0, 1, 1], [0.1, 0.4, 0.3, 0.8]
    >>> costs = lb.expected_cost(y, p, false_positive=1, false_negative=4)
    >>> costs.loc[[0.2, 0.5], "cost"].tolist()
    [0.25, 1.0]
    """
    check_costs(false_positive, false_negative)
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    index, (_, fp, fn, _) = counts_along(rows, thresholds)
    n = rows.n
    if_flagged = false_positive * (1 - rows.y)
    if_not = false_negative * rows.y
    wider = _widenings(rows, index, lambda flag, _: np.where(flag, if_flagged, if_not))
    cost = add_intervals(
        false_positive * wilson(fp, n, wider, level),
        false_negative * wilson(fn, n, wider, level),
        _share_correlation(fp, fn, n),
    )
    cost = cost.clip(0, max(false_positive, false_negative))
    table = pd.DataFrame(cost.T, index=index, columns=["cost", "low", "high"])
    return labelled(table, rows)


@shows_progress
def decision_curve(
    y: Outcomes,
    p: Probabilities = None,
    *,
    thresholds: ArrayLike | None = None,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Give the net benefit of flagging at each threshold t, beside flagging everyone.

    Net benefit is TP / n - (FP / n) t / (1 - t): whoever acts at t values a false
    positive at t / (1 - t) of a true one. Flagging nobody has net benefit 0. The
    interval combines Wilson's intervals for TP / n and FP / n.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    thresholds : array-like, optional
        Below 1. By default 0.01, 0.02, ..., 0.99.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.
    cluster : array-like or str, optional
        Each row's cluster. With a model: a column, and by default the model's.
    level : float
        The confidence level.

    Returns
    -------
    DataFrame
        By threshold: ``net_benefit``, ``low``, ``high`` and ``treat_all``.

    Examples
    --------
    >>> import logitbook as lb
    >>> curve = lb.decision_curve([0, 0, 1, 1], [0.1, 0.4, 0.3, 0.8])
    >>> curve.loc[0.2, ["net_benefit", "treat_all"]].tolist()
    [0.4375, 0.375]
    """
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    grid = np.arange(1, 100) / 100 if thresholds is None else thresholds
    index, (tp, fp, _, _) = counts_along(rows, grid)
    if index.max() == 1:
        raise LogitbookError("Net benefit needs thresholds below 1. Leave 1 out.")
    odds = index.to_numpy() / (1 - index.to_numpy())
    n = rows.n
    rate = rows.events / n
    wider = _widenings(rows, index, lambda flag, t: flag * (rows.y - t) / (1 - t))
    # Subtracting the harm swaps its ends, and the sign of the correlation.
    harm = -odds * wilson(fp, n, wider, level)[[0, 2, 1]]
    net = add_intervals(
        wilson(tp, n, wider, level), harm, -_share_correlation(tp, fp, n)
    )
    table = pd.DataFrame(net.T, index=index, columns=["net_benefit", "low", "high"])
    table["treat_all"] = rate - (1 - rate) * odds
    return labelled(table, rows)
