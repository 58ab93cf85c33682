"""What a team gets when it can act on only the highest scores: precision at k.

precision = events among the k highest / k        lift = precision / event rate
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logitbook.assess.groups import rank
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.intervals import ratio, wilson, with_ends
from logitbook.assess.rows import Checked, labelled
from logitbook.assess.scores.variances import mean_widening
from logitbook.errors import check_count
from logitbook.progress import shows_progress


def cut_off(p: np.ndarray, places: float, weights: np.ndarray) -> tuple[float, float]:
    """Find the lowest score that gets a place, and the places left for its ties."""
    ranked = rank(p, weights)
    places = min(places, ranked.n)
    cutoff = float(ranked.at(ranked.n - places))
    return cutoff, places - weights @ (p > cutoff)


def _rate(rows: Checked, chosen: np.ndarray) -> float:
    return float(np.average(rows.y[chosen], weights=rows.weights[chosen]))


def _effective_size(rows: Checked, flagged: float, precision: float) -> float:
    """Discount the list's length, because its cut-off varies between samples too."""
    if not 0 < precision < 1:
        return flagged
    n = rows.n
    reach = int(np.sqrt(n))  # the rows this near the cut-off give the event rate at it
    ranks = np.clip([n - flagged - reach, n - flagged + reach], 0, n - 1)
    lowest, highest = rank(rows.p, rows.weights).at(ranks)
    at_edge = _rate(rows, (rows.p >= lowest) & (rows.p <= highest))
    extra = (1 - flagged / n) * (precision - at_edge) ** 2
    return flagged / (1 + extra / (precision * (1 - precision)))


@shows_progress
def at_capacity(
    y: Outcomes,
    p: Probabilities = None,
    *,
    capacity: int,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.Series:
    """Judge the list of the ``capacity`` highest probabilities.

    Precision is events caught / rows flagged, recall is events caught / all events,
    and lift is precision / event rate. Rows tied at the cut-off share the last
    places equally, which gives the average over all ways of breaking the tie.
    Precision has Wilson's interval, widened because the cut-off is itself estimated.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    capacity : int
        How many rows can be flagged. With weights, how many of those that they count.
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
    Series
        Rows ``flagged``, events ``caught``, the ``cutoff`` score, ``precision``
        with Wilson's ``precision_low`` and ``precision_high``, ``recall`` and
        ``lift``. With no events, recall and lift are NaN.

    Examples
    --------
    >>> import logitbook as lb
    >>> top = lb.at_capacity([1, 1, 0, 0], [0.9, 0.6, 0.6, 0.1], capacity=2)
    >>> top[["cutoff", "precision", "recall", "lift"]].tolist()
    [0.6, 0.75, 0.75, 1.5]
    """
    capacity = check_count("capacity", capacity, 1)
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    flagged = min(capacity / rows.scale, rows.n)
    cutoff, places_left = cut_off(rows.p, flagged, rows.weights)
    above = (rows.weights * rows.y) @ (rows.p > cutoff)
    caught = above + places_left * _rate(rows, rows.p == cutoff)
    precision = caught / flagged
    size = _effective_size(rows, flagged, precision)
    wider = mean_widening(rows.y, rows, rows.p >= cutoff)
    result = {
        "flagged": flagged * rows.scale,
        "caught": caught * rows.scale,
        "cutoff": cutoff,
        **with_ends("precision", wilson(precision * size, size, wider, level)),
        "recall": ratio(caught, rows.events),
        "lift": ratio(precision, rows.events / rows.n),
    }
    return labelled(pd.Series(result, dtype=float), rows)
