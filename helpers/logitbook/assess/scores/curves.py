"""ROC and precision-recall curves: what each possible threshold would flag.

A row is flagged where p ≥ threshold. As the threshold falls, the true positives TP and
the false positives FP both grow, and each curve plots one ratio of them against
another.

Reference: Hosmer, Lemeshow and Sturdivant (2013), Applied Logistic Regression.
"""

import numpy as np
import pandas as pd

from logitbook.assess.groups import rank
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.rows import Checked, labelled, need_both_outcomes
from logitbook.errors import DataError
from logitbook.progress import shows_progress


def count_flagged(rows: Checked, outcome: int, thresholds: np.ndarray) -> np.ndarray:
    """Count the rows with this outcome that are at or above each threshold."""
    chosen = rows.y == outcome
    ranked = rank(rows.p[chosen], rows.weights[chosen])
    below = np.append(0, ranked.through)
    return below[-1] - below[np.searchsorted(ranked.values, thresholds)]


def _tally(rows: Checked) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each distinct probability, highest first, with its TP and FP."""
    rising = np.unique(rows.p)
    tp = count_flagged(rows, 1, rising)
    fp = count_flagged(rows, 0, rising)
    return rising[::-1], tp[::-1], fp[::-1]


@shows_progress
def roc_curve(
    y: Outcomes,
    p: Probabilities = None,
    *,
    event: object = None,
    weights: Weights = None,
) -> pd.DataFrame:
    """Trace sensitivity against the false positive rate, as the threshold falls.

    Sensitivity is TP / (TP + FN), and the false positive rate is FP / (FP + TN).

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.

    Returns
    -------
    DataFrame
        ``threshold``, ``false_positive_rate`` and ``sensitivity``, for each distinct
        probability. The first row has an infinite threshold, and flags nothing.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.roc_curve([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8])
       threshold  false_positive_rate  sensitivity
    0        inf                  0.0          0.0
    1        0.8                  0.0          0.5
    2        0.4                  0.5          1.0
    3        0.1                  1.0          1.0
    """
    rows = checked(y, p, event, weights)
    need_both_outcomes(rows, "An ROC curve")
    threshold, tp, fp = _tally(rows)
    curve = {
        "threshold": np.append(np.inf, threshold),
        "false_positive_rate": np.append(0, fp / fp[-1]),
        "sensitivity": np.append(0, tp / tp[-1]),
    }
    return labelled(pd.DataFrame(curve, copy=False), rows)


@shows_progress
def precision_recall_curve(
    y: Outcomes,
    p: Probabilities = None,
    *,
    event: object = None,
    weights: Weights = None,
) -> pd.DataFrame:
    """Trace precision, TP / (TP + FP), against recall, TP / (TP + FN).

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.

    Returns
    -------
    DataFrame
        ``threshold``, ``recall`` and ``precision``, for each distinct probability,
        highest first. ``attrs["event_rate"]`` is the precision of flagging at random.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.precision_recall_curve([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.8]).round(2)
       threshold  recall  precision
    0        0.8     0.5       1.00
    1        0.4     1.0       0.67
    2        0.1     1.0       0.50
    """
    rows = checked(y, p, event, weights)
    if not rows.y.any():
        raise DataError("Recall needs an event, but y has none. Use more rows.")
    threshold, tp, fp = _tally(rows)
    curve = pd.DataFrame(
        {"threshold": threshold, "recall": tp / tp[-1], "precision": tp / (tp + fp)}
    )
    curve.attrs["event_rate"] = rows.events / rows.n
    return labelled(curve, rows)
