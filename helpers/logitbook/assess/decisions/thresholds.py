"""The confusion matrix, and the rates that come from it.

A row is flagged when p ≥ threshold. A flagged event is a true positive (TP) and a
missed one a false negative (FN); the other rows are false positives (FP) and true
negatives (TN).

Reference: Hosmer, Lemeshow and Sturdivant (2013), Applied Logistic Regression.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logitbook.assess.arguments import check_number, probabilities, same_rows
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.intervals import add_intervals, interval_table, ratio, wilson
from logitbook.assess.rows import Checked, labelled
from logitbook.assess.scores.curves import count_flagged
from logitbook.assess.scores.variances import mean_widening
from logitbook.errors import LogitbookError
from logitbook.progress import shows_progress


class Counts(NamedTuple):
    """True and false positives and negatives, at each of several thresholds."""

    tp: np.ndarray
    fp: np.ndarray
    fn: np.ndarray
    tn: np.ndarray


def counts_along(
    rows: Checked, thresholds: ArrayLike | None
) -> tuple[pd.Index, Counts]:
    """Count the four kinds of row at each threshold: by default 0, 0.01, ..., 1."""
    if thresholds is None:
        thresholds = np.arange(101) / 100
    (given,) = same_rows(thresholds=np.atleast_1d(thresholds))
    grid = probabilities(given, "thresholds")
    # A threshold of 0 flags every row, so it gives the totals.
    tp = count_flagged(rows, 1, np.append(grid, 0))
    fp = count_flagged(rows, 0, np.append(grid, 0))
    counts = Counts(tp[:-1], fp[:-1], tp[-1] - tp[:-1], fp[-1] - fp[:-1])
    return pd.Index(grid, name="threshold"), counts


def share(marked: np.ndarray, among: np.ndarray, rows: Checked) -> np.ndarray:
    """Return the share of some rows that are marked, with Wilson's interval."""
    wider = mean_widening(marked, rows, among)
    count = rows.weights @ (marked & among)
    return wilson(count, rows.weights @ among, wider, rows.level)


@shows_progress
def confusion(
    y: Outcomes,
    p: Probabilities = None,
    *,
    threshold: float = 0.5,
    event: object = None,
    weights: Weights = None,
) -> pd.DataFrame:
    """Count rows by what was observed and what was predicted.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    threshold : float
        The event is predicted where p ≥ threshold.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.

    Returns
    -------
    DataFrame
        [[TN, FP], [FN, TP]], with observed outcomes down the side.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.confusion(["no", "no", "yes", "yes"], [0.1, 0.5, 0.6, 0.8])
    predicted  no  yes
    observed
    no          1    1
    yes         0    2
    """
    rows = checked(y, p, event, weights)
    check_number("threshold", threshold, 0, 1)
    cells = 2 * rows.y.astype(int) + (rows.p >= threshold)
    counts = rows.totals(np.bincount(cells, rows.weights, minlength=4))
    labels = [rows.coding.other, rows.coding.event]
    table = pd.DataFrame(
        counts.reshape(2, 2),
        index=pd.Index(labels, name="observed"),
        columns=pd.Index(labels, name="predicted"),
    )
    table.attrs["event_label"] = rows.coding.event
    return labelled(table, rows)


@shows_progress
def classification_metrics(
    y: Outcomes,
    p: Probabilities = None,
    *,
    threshold: float = 0.5,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Summarise the confusion matrix at one threshold, with intervals.

    ``accuracy`` is (TP + TN) / n, ``sensitivity`` TP / (TP + FN), ``specificity``
    TN / (TN + FP), ``precision`` TP / (TP + FP), ``balanced_accuracy`` the mean of
    sensitivity and specificity, and ``f1`` 2TP / (2TP + FP + FN). The intervals are
    Wilson's, or built from Wilson's. A metric that would divide by zero is NaN.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    threshold : float
        A row is flagged where p ≥ threshold.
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
        One row for each metric; columns ``estimate``, ``low`` and ``high``.

    Examples
    --------
    >>> import logitbook as lb
    >>> table = lb.classification_metrics([0, 0, 1, 1], [0.1, 0.5, 0.6, 0.8])
    >>> table.loc["precision"].round(2).tolist()
    [0.67, 0.21, 0.98]
    """
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    check_number("threshold", threshold, 0, 1)
    happened = rows.y == 1
    flagged = rows.p >= threshold
    sensitivity = share(flagged, happened, rows)
    specificity = share(~flagged, ~happened, rows)
    # F1 is a rising function of this share, so it inherits the interval.
    overlap = share(flagged & happened, flagged | happened, rows)
    metrics = {
        "accuracy": share(flagged == happened, np.ones_like(flagged), rows),
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": share(happened, flagged, rows),
        "balanced_accuracy": add_intervals(sensitivity, specificity) / 2,
        "f1": 2 * overlap / (1 + overlap),
    }
    return labelled(interval_table(metrics, "metric"), rows)


@shows_progress
def threshold_curve(
    y: Outcomes,
    p: Probabilities = None,
    *,
    thresholds: ArrayLike | None = None,
    event: object = None,
    weights: Weights = None,
) -> pd.DataFrame:
    """Give the counts and the metrics of ``classification_metrics`` at many thresholds.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    thresholds : array-like, optional
        By default 0, 0.01, ..., 1. ``np.unique(p)`` gives every one that matters.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.

    Returns
    -------
    DataFrame
        By threshold: ``tp``, ``fp``, ``fn``, ``tn``, the share ``flagged``, and the
        six metrics.

    Examples
    --------
    >>> import logitbook as lb
    >>> curve = lb.threshold_curve([0, 0, 1, 1], [0.1, 0.5, 0.6, 0.8])
    >>> curve.loc[[0.5, 0.7], ["tp", "fp", "flagged", "sensitivity"]]
               tp  fp  flagged  sensitivity
    threshold
    0.5         2   1     0.75          1.0
    0.7         1   0     0.25          0.5
    """
    rows = checked(y, p, event, weights)
    index, counts = counts_along(rows, thresholds)
    tp, fp, fn, tn = counts
    sensitivity = ratio(tp, tp + fn)
    specificity = ratio(tn, tn + fp)
    columns = {
        **{name: rows.totals(sums) for name, sums in counts._asdict().items()},
        "flagged": (tp + fp) / rows.n,
        "accuracy": (tp + tn) / rows.n,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "precision": ratio(tp, tp + fp),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "f1": ratio(2 * tp, 2 * tp + fp + fn),
    }
    return labelled(pd.DataFrame(columns, index=index), rows)


def cost_threshold(*, false_positive: float, false_negative: float) -> float:
    """Give the threshold with the least expected cost, C_FP / (C_FP + C_FN).

    It is the best one only if the probabilities are calibrated.

    Parameters
    ----------
    false_positive, false_negative : float
        The cost of flagging a non-event, and of missing an event, in the same unit.

    Returns
    -------
    float
        The probability at which both actions cost the same.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.cost_threshold(false_positive=1, false_negative=4)
    0.2
    """
    check_costs(false_positive, false_negative)
    return float(false_positive / (false_positive + false_negative))


def check_costs(false_positive: float, false_negative: float) -> None:
    """Refuse costs that are negative, or both zero."""
    check_number("false_positive", false_positive, 0, np.inf)
    check_number("false_negative", false_negative, 0, np.inf)
    if false_positive == false_negative == 0:
        raise LogitbookError("Both costs are 0. Give a cost to at least one mistake.")
