"""Does the model treat groups of people alike?

The usual measures of fairness, each within every group: calibration, the share flagged,
the two error rates and the precision. Where event rates differ, they cannot all agree.

Reference: Chouldechova (2017), Fair prediction with disparate impact.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logitbook.assess.arguments import check_number
from logitbook.assess.decisions.thresholds import share
from logitbook.assess.groups import levels
from logitbook.assess.inputs import (
    Outcomes,
    Probabilities,
    Weights,
    after_table,
    checked,
)
from logitbook.assess.intervals import auc_score_interval, with_ends
from logitbook.assess.rows import Checked, labelled
from logitbook.assess.scores.variances import delong_auc, widening
from logitbook.progress import shows_progress


def _auc(rows: Checked) -> np.ndarray:
    if rows.y.min() == rows.y.max():
        return np.full(3, np.nan)
    area = delong_auc(rows, rows.p)
    wider = widening(area.parts, rows)
    if np.isnan(wider):
        return np.array([area.estimate, np.nan, np.nan])
    events = rows.events / wider**2
    others = (rows.n - rows.events) / wider**2
    return auc_score_interval(area.estimate, events, others, rows.level)


def _measures(rows: Checked, threshold: float) -> dict[str, np.ndarray]:
    """Give one group's rates and its AUC, each with its interval."""
    event = rows.y == 1
    flagged = rows.p >= threshold
    everyone = np.ones(len(event), dtype=bool)
    return {
        **with_ends("observed", share(event, everyone, rows)),
        **with_ends("flagged", share(flagged, everyone, rows)),
        **with_ends("false_positive_rate", share(flagged, ~event, rows)),
        **with_ends("false_negative_rate", share(~flagged, event, rows)),
        **with_ends("precision", share(event, flagged, rows)),
        **with_ends("auc", _auc(rows)),
    }


@shows_progress
def metrics_by_group(
    y: Outcomes,
    p: Probabilities = None,
    group: ArrayLike | None = None,
    *,
    threshold: float = 0.5,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Give calibration, error rates and the AUC within each group.

    The false positive rate is FP / (FP + TN), the false negative rate FN / (FN + TP)
    and precision TP / (TP + FP). Rates have Wilson's intervals, and the AUC has a
    score interval, since DeLong's is too narrow in small groups. What a group cannot
    show is NaN: an AUC with one outcome only, say.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    group : array-like or str
        Each row's group, or the column of the table that holds it.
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
        By group: ``n``, ``events`` and the ``predicted`` rate; then the ``observed``
        rate, the share ``flagged``, ``false_positive_rate``, ``false_negative_rate``,
        ``precision`` and ``auc``, each with an interval such as ``auc_low``,
        ``auc_high``.

    Examples
    --------
    >>> import logitbook as lb
    >>> y, p = [0, 1, 1, 0, 0], [0.2, 0.4, 0.9, 0.1, 0.7]
    >>> audit = lb.metrics_by_group(y, p, ["a", "a", "a", "b", "b"])
    >>> audit[["n", "false_positive_rate", "false_negative_rate"]]
           n  false_positive_rate  false_negative_rate
    group
    a      3                  0.0                  0.5
    b      2                  0.5                  NaN
    """
    check_number("threshold", threshold, 0, 1)
    p, group = after_table(y, p, group, "group")
    rows = checked(y, p, event, weights, cluster=cluster, level=level, group=group)
    grouped = levels(rows.others["group"], "group", rows.weights)
    ends = np.cumsum(np.bincount(grouped.codes))[:-1]
    members = np.split(np.argsort(grouped.codes), ends)
    measures = pd.DataFrame([_measures(rows.take(each), threshold) for each in members])
    table = grouped.table(
        events=grouped.count(rows.y),
        predicted=grouped.sum(rows.p) / grouped.n,
        **{name: values.to_numpy() for name, values in measures.items()},
    )
    return labelled(table, rows)
