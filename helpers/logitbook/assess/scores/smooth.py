"""A calibration curve that needs no groups: lowess, or locally weighted regression.

At each probability, a straight line is fitted to the nearest rows. One at distance d
has the tricube weight (1 - (d / reach)³)³, and the curve is the line's height there.

Reference: Harrell (2015), Regression Modeling Strategies.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logitbook.assess.arguments import check_number
from logitbook.assess.groups import Ranked, rank
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.intervals import wilson
from logitbook.assess.rows import labelled
from logitbook.assess.scores.variances import widening
from logitbook.progress import progress, shows_progress


def _anchors(x: np.ndarray) -> np.ndarray:
    """Pick, as R's lowess does, values about 1% of the range apart to fit at."""
    step = (x[-1] - x[0]) / 100
    chosen = [0]
    while chosen[-1] < len(x) - 1:
        furthest = int(np.searchsorted(x, x[chosen[-1]] + step, "right")) - 1
        chosen.append(max(chosen[-1] + 1, furthest))
    return x[chosen]


def _local_lines(
    ranked: Ranked, anchors: np.ndarray, span: float
) -> Iterator[np.ndarray]:
    """Yield, for each anchor, what one row at each distinct value adds to the curve."""
    x = ranked.values
    weights = ranked.weights
    n = round(ranked.n)
    size = min(n, max(2, int(span * n + 1e-7)))  # rounded as in R
    # The two ends of every run of that many neighbouring rows.
    starts = np.unique(np.minimum(ranked.through - weights, n - size))
    left, right = ranked.at([starts, starts + size - 1])
    for anchor in anchors:
        reach = np.maximum(anchor - left, right - anchor).min()
        distance = np.minimum(np.abs(x - anchor) / (reach or 1e-300), 1)
        near = 1 - distance * distance * distance  # much quicker than ** 3
        near = near * near * near
        near /= near @ weights
        centre = (near * weights) @ x
        variance = (near * weights) @ (x - centre) ** 2
        # As in R, rows that hardly differ give a mean, and not a line.
        if np.sqrt(variance) > (x[-1] - x[0]) / 1000:
            near *= 1 + (anchor - centre) * (x - centre) / variance
        yield near


@shows_progress
def smooth_calibration(
    y: Outcomes,
    p: Probabilities = None,
    *,
    span: float = 2 / 3,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Trace the observed event rate against the predicted one, as a smooth curve.

    The curve is the lowess of y on p, as in R's ``rms::val.prob``. Each point is a
    weighted mean of outcomes, and has Wilson's interval for the number of rows that
    those weights are worth. The intervals hold point by point, not all at once.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    span : float
        The share of the rows that each point of the curve draws on.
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
        By point of the curve: ``predicted``, ``observed``, ``low``, ``high``, and the
        number ``n`` of rows nearest to it. ``attrs`` sums up the rows' distances from
        the diagonal: their mean ``"ici"`` (the integrated calibration index), their
        90th percentile ``"e90"``, and the largest, ``"emax"``.

    Examples
    --------
    >>> import logitbook as lb
    >>> train, test = lb.split(lb.load("wells"))
    >>> model = lb.fit("switch ~ arsenic + distance", train)
    >>> curve = lb.smooth_calibration(test["switch"], model.predict(test))
    >>> round(curve.attrs["ici"], 2)
    0.02
    """
    check_number("span", span, 0.01, 1)
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    ranked = rank(rows.p, rows.weights)
    x = ranked.values
    weights = ranked.weights
    place = np.searchsorted(x, rows.p)
    events = np.bincount(place, rows.weights * rows.y)
    anchors = _anchors(x)
    points = []
    with progress(len(anchors), "points") as bar:
        for shares in _local_lines(ranked, anchors, span):
            rate = shares @ events
            wider = 1.0
            if rows.sampling is not None:
                used = shares[place] != 0
                parts = shares[place] * (rows.y - rate)
                wider = widening(parts[used], rows.take(used))
            points.append((rate, 1 / (shares**2 @ weights), wider))
            bar.update()
    curve, size, factors = np.array(points).T
    observed, low, high = wilson(curve.clip(0, 1) * size, size, factors, level)
    nearest = np.searchsorted((anchors[1:] + anchors[:-1]) / 2, rows.p)
    n = np.bincount(nearest, None if rows.weighted else rows.weights).astype(int)
    table = pd.DataFrame(
        {"predicted": anchors, "observed": observed, "low": low, "high": high, "n": n}
    )
    errors = np.abs(x - np.interp(x, anchors, curve))
    position = 0.9 * (rows.n - 1)  # of the 90th percentile, among the sorted errors
    below, above = rank(errors, weights).at([int(position), np.ceil(position)])
    table.attrs = {
        "ici": float(weights @ errors / rows.n),
        "e90": float(below + (above - below) * (position % 1)),
        "emax": float(errors.max()),
    }
    return labelled(table, rows)
