"""Mean residuals in groups, which show what single binary residuals cannot."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logitbook.assess.groups import GroupsOption, cut, group_by
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.intervals import critical
from logitbook.assess.rows import labelled
from logitbook.assess.scores.variances import widening_by_group
from logitbook.progress import shows_progress


@shows_progress
def grouped_residuals(
    y: Outcomes,
    p: Probabilities = None,
    *,
    by: ArrayLike | None = None,
    groups: GroupsOption = 10,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Average y - p in groups, beside the band that chance alone would fill.

    If the probabilities are right, the mean residual of a group of n rows lies
    within ±1.96 sqrt(Σ p(1 - p)) / n about 95% of the time. Where p is near 0
    or 1 the residuals are skewed, so the band's long side is moved out by
    (1.96² - 1) / 6 × Σ p(1 - p)(1 - 2p) / Σ p(1 - p) / n: less than half an event.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    by : array-like or str, optional
        The numbers or categories to group by, or their column. The default is ``p``.
    groups : int or list of float
        How many groups, or their edges, as in ``event_rates``.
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
        By group: ``n``, ``mean`` (of ``by``, if numeric), ``residual``, the band's
        ``low`` and ``high``, and whether the residual is ``outside`` it.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.grouped_residuals([0, 1, 1, 1], [0.2, 0.2, 0.9, 0.9]).round(2)
           n  mean  residual   low  high  outside
    group
    1      2   0.2       0.3 -0.55  0.70    False
    2      2   0.9       0.1 -0.61  0.42    False
    """
    rows = checked(y, p, event, weights, by=by, cluster=cluster, level=level)
    if by is None:
        grouped = cut(rows.p, groups, rows.weights)
    else:
        grouped = group_by(rows.others["by"], groups, rows.weights)
    residual = grouped.sum(rows.y - rows.p) / grouped.n
    variances = rows.p * (1 - rows.p)
    variance = grouped.sum(variances)
    third_moment = grouped.sum(variances * (1 - 2 * rows.p))
    z = critical(level)
    skew = (z**2 - 1) / 6 * third_moment / np.where(variance > 0, variance, 1)
    margin = z * np.sqrt(variance) * widening_by_group(rows.y - rows.p, grouped, rows)
    low = (np.minimum(skew, 0) - margin) / grouped.n
    high = (np.maximum(skew, 0) + margin) / grouped.n
    table = grouped.table(
        **grouped.centres(),
        residual=residual,
        low=low,
        high=high,
        outside=(residual < low) | (residual > high),
    )
    return labelled(table, rows)
