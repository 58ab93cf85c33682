"""How good are the probabilities, and are they better than another model's?

The log loss and the Brier score are proper scoring rules: the mean of
-log(probability of what happened), and of (y - p)². The AUC and the average precision
judge the ranking alone.

Reference: Steyerberg and others (2010), Assessing the performance of prediction models.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from logitbook.assess.arguments import probabilities
from logitbook.assess.events import labels_of
from logitbook.assess.inputs import (
    Outcomes,
    Probabilities,
    Weights,
    after_table,
    checked,
)
from logitbook.assess.intervals import (
    interval_table,
    normal,
    on_log_scale,
    on_logit_scale,
)
from logitbook.assess.rows import Checked, labelled
from logitbook.assess.scores.measures import log_losses, squared_errors
from logitbook.assess.scores.variances import (
    Score,
    average_precision,
    delong_auc,
    mean_score,
)
from logitbook.data.origin import origin_of
from logitbook.errors import DataError, warn
from logitbook.progress import shows_progress

INFINITE_LOSS = (
    "{} gives a probability of exactly 0 to an outcome that happened, so its log loss "
    "is infinite and has no interval. Pass unrounded probabilities, not classes."
)


def all_scores(rows: Checked, p: np.ndarray) -> dict[str, Score]:
    """Score ``p``. The two scores of ranking are NaN if an outcome is absent."""
    y = rows.y
    losses = {
        "log_loss": mean_score(log_losses(y, p), rows.weights, rows.weighted),
        "brier": mean_score(squared_errors(y, p), rows.weights, rows.weighted),
    }
    if y.min() == y.max():
        undefined = Score(np.nan, np.full(len(y), np.nan))
        return losses | {"auc": undefined, "average_precision": undefined}
    return losses | {
        "auc": delong_auc(rows, p),
        "average_precision": average_precision(rows, p),
    }


def _note_one_outcome(rows: Checked) -> None:
    if rows.y.min() == rows.y.max():
        warn("y has one outcome only, so the AUC and average precision are NaN.")


@shows_progress
def scores(
    y: Outcomes,
    p: Probabilities = None,
    *,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Score probabilities against what happened, with intervals.

    - ``log_loss``: the mean of -y log(p) - (1 - y) log(1 - p). Lower is better.
    - ``brier``: the mean of (y - p)². Lower is better.
    - ``auc``: the chance that an event has a higher p than a non-event, with a tie
      counting half.
    - ``average_precision``: the mean, over events, of the precision when that
      event's p is the threshold. A constant p gets the event rate.

    The AUC has DeLong's interval. The others are skewed, so their intervals are
    built on the log scale (log loss) or the logit scale, from jackknife standard
    errors. All treat the model as fixed. With one outcome only, the AUC and average
    precision are NaN.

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
    cluster : array-like or str, optional
        Each row's cluster. With a model: a column, and by default the model's.
    level : float
        The confidence level.

    Returns
    -------
    DataFrame
        One row for each score; columns ``estimate``, ``low`` and ``high``.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.scores([0, 0, 1, 1] * 25, [0.1, 0.4, 0.35, 0.8] * 25).round(2)
                       estimate   low  high
    score
    log_loss               0.47  0.41  0.55
    brier                  0.16  0.13  0.19
    auc                    0.75  0.65  0.85
    average_precision      0.83  0.75  0.89
    """
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    _note_one_outcome(rows)
    loss, brier, auc, precision = all_scores(rows, rows.p).values()
    if np.isinf(loss.estimate):
        warn(INFINITE_LOSS.format("p"))
    if auc.estimate in (0, 1):
        warn(
            "p separates the outcomes, so the AUC's interval has no width and "
            "understates the uncertainty. Use more rows, and check for a leak."
        )
    # DeLong's symmetric interval misses too often when there are few clusters.
    auc_interval = normal if rows.sampling is None else on_logit_scale
    table = {
        "log_loss": on_log_scale(loss.estimate, loss.std_error(rows), level),
        "brier": on_logit_scale(brier.estimate, brier.std_error(rows), level),
        "auc": np.clip(auc_interval(auc.estimate, auc.std_error(rows), level), 0, 1),
        "average_precision": on_logit_scale(
            precision.estimate, precision.std_error(rows), level
        ),
    }
    return labelled(interval_table(table, "score"), rows)


@shows_progress
def compare_scores(
    y: Outcomes,
    p: Probabilities = None,
    reference: Outcomes | None = None,
    *,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Give each score of ``p`` minus that of ``reference``, on the same rows.

    ``p`` is the better where the difference is negative for ``log_loss`` and
    ``brier``, and positive for ``auc`` and ``average_precision``. The interval is
    the difference ± z paired standard errors: DeLong's for the AUC, and the
    jackknife's for the others.

    Parameters
    ----------
    y, p, reference
        Outcomes and two sets of probabilities; or a model, a table of rows and another
        model; or two tables from ``cross_validate``.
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
        The rows of ``scores``; columns ``estimate``, ``low`` and ``high``.

    Examples
    --------
    >>> import logitbook as lb
    >>> y, p = [0, 0, 1, 1] * 25, [0.1, 0.4, 0.35, 0.8] * 25
    >>> lb.compare_scores(y, p, [0.5] * 100).loc["auc"].round(2).tolist()
    [0.25, 0.15, 0.35]
    """
    p, reference = after_table(y, p, reference, "reference")
    rows = checked(
        y, p, event, weights, level=level, reference=reference, cluster=cluster
    )
    rival = origin_of(reference, "p")
    its_other = rival and labels_of(rival.outcome, rival.coding.swapped())
    if rival and rival.unchanged and its_other == rows.coding:
        raise DataError(
            f"reference is the probability that {rival.outcome} is "
            f"{rival.coding.event!r}, the other outcome. Pass 1 - reference."
        )
    _note_one_outcome(rows)
    ours = all_scores(rows, rows.p)
    theirs = all_scores(rows, probabilities(rows.others["reference"], "reference"))
    for role, scored in (("p", ours), ("reference", theirs)):
        if np.isinf(scored["log_loss"].estimate):
            warn(INFINITE_LOSS.format(role))
    table = {}
    for name, score in ours.items():
        other = theirs[name]
        gap = Score(score.estimate - other.estimate, score.parts - other.parts)
        most = np.inf if name == "log_loss" else 1
        interval = normal(gap.estimate, gap.std_error(rows), level)
        table[name] = np.clip(interval, -most, most)
    return labelled(interval_table(table, "score"), rows)
