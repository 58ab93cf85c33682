"""How often the event happens, across the values of one variable.

With e events in n rows the rate is e / n, and the empirical logit is
log((e + 0.5) / (n - e + 0.5)). The halves keep it finite where e is 0 or n.
"""

import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from logitbook.assess.groups import GroupsOption, group_by
from logitbook.assess.inputs import checked_outcomes
from logitbook.assess.intervals import wilson, with_ends
from logitbook.assess.rows import labelled
from logitbook.assess.scores.variances import widening_by_group
from logitbook.progress import shows_progress


@shows_progress
def event_rates(
    y: ArrayLike,
    by: ArrayLike,
    *,
    groups: GroupsOption = 10,
    event: object = None,
    weights: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Give the event rate and the empirical logit in groups of one variable.

    With e events in n rows, the empirical logit is log((e + 0.5) / (n - e + 0.5)).
    Its interval is the logit of the rate's, so one end is infinite when e is 0 or n.
    The rate's is Wilson's, widened where one outcome occurs one to three times.

    Parameters
    ----------
    y : array-like
        Outcomes, coded as for ``fit``.
    by : array-like
        Numbers, which are cut into groups, or categories.
    groups : int or list of float
        How many groups of about equal size, or their edges. Equal values share a
        group, so there may be fewer. A value on an edge joins the lower group.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights.
    cluster : array-like, optional
        Each row's cluster, which widens the intervals.
    level : float
        The confidence level.

    Returns
    -------
    DataFrame
        By group: ``n``, ``events``, ``mean`` (of ``by``, if numeric), ``rate`` with
        Wilson's ``low`` and ``high``, and ``logit``, ``logit_low``, ``logit_high``.

    Examples
    --------
    >>> import logitbook as lb
    >>> rates = lb.event_rates([0, 0, 1, 0, 1, 1], [21, 25, 30, 44, 52, 60], groups=2)
    >>> rates[["n", "events", "rate", "logit"]].round(2)
              n  events  rate  logit
    by
    21 to 30  3       1  0.33  -0.51
    44 to 60  3       2  0.67   0.51
    """
    rows = checked_outcomes(y, event, weights, level=level, cluster=cluster, by=by)
    grouped = group_by(rows.others["by"], groups, rows.weights)
    events = grouped.sum(rows.y)
    wider = widening_by_group(rows.y, grouped, rows)
    rate, low, high = wilson(events, grouped.n, wider, level)
    padded = (events + 0.5) / (grouped.n + 1)
    table = grouped.table(
        events=grouped.count(rows.y),
        **grouped.centres(),
        rate=rate,
        low=low,
        high=high,
        **with_ends("logit", logit([padded, low, high])),
    )
    return labelled(table, rows)
