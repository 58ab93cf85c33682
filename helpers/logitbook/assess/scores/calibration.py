"""Calibration: do events happen as often as the probabilities say?

In groups, the observed rate is set beside the mean probability. Cox's calibration line
is the logistic regression logit P(event) = a + b logit(p), ideally a = 0 and b = 1.

Reference: Steyerberg and others (2010), Assessing the performance of prediction models.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import chdtrc, expit, logit

from logitbook.assess.groups import GroupsOption, cut
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.intervals import interval_table, normal, wilson
from logitbook.assess.rows import Checked, labelled, need_both_outcomes
from logitbook.assess.scores.variances import widening, widening_by_group
from logitbook.data.origin import origin_of
from logitbook.errors import DataError, SeparationError
from logitbook.progress import shows_progress
from logitbook.solver.estimate import estimate

NOT_INDEPENDENT = (
    "The Hosmer-Lemeshow test assumes a simple random sample, and these rows have "
    "clusters (cluster=) or sampling weights. Read lb.calibration instead."
)


@shows_progress
def calibration(
    y: Outcomes,
    p: Probabilities = None,
    *,
    groups: GroupsOption = 10,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Set the observed event rate beside the mean probability, in groups.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    groups : int or list of float
        How many groups of about equal size, or their edges. Equal probabilities
        share a group, so there may be fewer.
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
        By group: ``n``, ``predicted`` (Σp / n), ``observed`` (Σy / n), and Wilson's
        ``low`` and ``high`` for the observed rate.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.calibration([0, 0, 1, 1], [0.1, 0.3, 0.6, 0.8], groups=2).round(2)
           n  predicted  observed   low  high
    group
    1      2        0.2       0.0  0.00  0.66
    2      2        0.7       1.0  0.34  1.00
    """
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    return _grouped(rows, groups)


def _grouped(rows: Checked, groups: GroupsOption) -> pd.DataFrame:
    grouped = cut(rows.p, groups, rows.weights)
    wider = widening_by_group(rows.y, grouped, rows)
    observed, low, high = wilson(grouped.sum(rows.y), grouped.n, wider, rows.level)
    predicted = grouped.sum(rows.p) / grouped.n
    table = grouped.table(predicted=predicted, observed=observed, low=low, high=high)
    return labelled(table, rows)


def fit_line(rows: Checked, *, slope: bool) -> tuple[np.ndarray, np.ndarray]:
    """Regress the outcomes on logit(p), or with ``slope=False`` only shift it.

    Returns the coefficients, intercept first, and their standard errors.
    """
    need_both_outcomes(rows, "A calibration line")
    log_odds = logit(rows.p)
    if np.isinf(log_odds).any():
        raise DataError(
            f"p is exactly 0 or 1 in {np.isinf(log_odds).sum():,} rows, whose log-odds "
            "are infinite. Use lb.calibration, or choose a limit yourself, as in "
            "np.clip(p, 1e-6, 1 - 1e-6)."
        )
    x = np.ones((len(log_odds), 1))
    if slope:
        _need_overlap(log_odds[rows.y == 1], log_odds[rows.y == 0])
        x = np.column_stack([x, log_odds])
        start = 0
        offset = None
    else:
        # Newton's method stalls if it starts with every probability near 0 or 1.
        middle = np.quantile(log_odds, 0.5, weights=rows.weights, method="inverted_cdf")
        start = logit(rows.events / rows.n) - middle
        offset = log_odds + start
    names = ["intercept", "logit(p)"][: x.shape[1]]
    fit = estimate(x, rows.y, rows.weights, offset=offset, names=names)
    errors = np.sqrt(np.diag(fit.covariance))
    if rows.sampling is not None:
        eta = x @ fit.coefficients + (0 if offset is None else offset)
        parts = (x @ fit.covariance).T * (rows.y - expit(eta))
        if rows.weighted:  # the likelihood is not the sample's, so use the sandwich
            errors = np.sqrt(parts**2 @ rows.weights)
        errors = errors * [widening(each, rows) for each in parts]
    return start + fit.coefficients, errors


def _need_overlap(events: np.ndarray, others: np.ndarray) -> None:
    if events.min() == events.max() == others.min() == others.max():
        raise DataError(
            "p is the same in every row, so it has no calibration slope. "
            "Use lb.calibration to compare it with the event rate."
        )
    if events.min() >= others.max() or events.max() <= others.min():
        raise SeparationError(
            "One threshold on p separates the outcomes, so the calibration slope is "
            "infinite. Use more rows, or lb.calibration."
        )


@shows_progress
def calibration_line(
    y: Outcomes,
    p: Probabilities = None,
    *,
    event: object = None,
    weights: Weights = None,
    cluster: ArrayLike | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Measure whether probabilities are too high or low, and too bold or timid.

    ``calibration_in_the_large`` is a in logit P(event) = a + logit(p): above 0, the
    probabilities are too low on the whole. The ``slope`` is b in a second fit,
    logit P(event) = c + b logit(p): below 1, they are too extreme. The intercept c
    of that second fit is given by ``recalibrate``.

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
        Rows ``calibration_in_the_large`` and ``slope``; columns ``estimate`` and
        Wald's ``low`` and ``high``.

    Examples
    --------
    >>> import logitbook as lb
    >>> y = [1, 0, 0, 0] * 25 + [1, 1, 1, 0] * 25
    >>> lb.calibration_line(y, [0.1] * 100 + [0.9] * 100).loc["slope"].round(2).tolist()
    [0.5, 0.35, 0.65]
    """
    rows = checked(y, p, event, weights, cluster=cluster, level=level)
    line = {}
    for term in ("calibration_in_the_large", "slope"):
        coefficients, std_errors = fit_line(rows, slope=term == "slope")
        line[term] = normal(coefficients[-1], std_errors[-1], level)
    return labelled(interval_table(line, "term"), rows)


@shows_progress
def hosmer_lemeshow(
    y: Outcomes,
    p: Probabilities = None,
    *,
    groups: GroupsOption = 10,
    fitted: bool = True,
    event: object = None,
    weights: Weights = None,
) -> pd.Series:
    """Test whether the grouped event rates agree with the probabilities.

    The statistic is Σ n (observed - predicted)² / (predicted (1 - predicted)) over
    the G groups of ``calibration``, and is referred to a chi-squared distribution.

    Parameters
    ----------
    y, p
        Outcomes and their probabilities; or a model and a table of rows; or, alone,
        the table from ``cross_validate``.
    groups : int or list of float
        How many groups, or their edges. The verdict can depend on this choice.
    fitted : bool
        Whether the model was fitted to these rows. The test has G - 2 degrees of
        freedom if it was, and G on held-out rows.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.

    Returns
    -------
    Series
        ``statistic``, ``df`` and ``p_value``.

    Examples
    --------
    >>> import logitbook as lb
    >>> y, p = [0, 1, 1, 1], [0.2, 0.2, 0.8, 0.8]
    >>> lb.hosmer_lemeshow(y, p, fitted=False).round(3).to_dict()
    {'statistic': 1.625, 'df': 2.0, 'p_value': 0.444}
    """
    origins = [origin_of(y, "y"), origin_of(p, "p")]
    if any(origin and "cluster" in origin.roles for origin in origins):
        raise DataError(NOT_INDEPENDENT)
    rows = checked(y, p, event, weights, cluster=None)
    if rows.sampling is not None:
        raise DataError(NOT_INDEPENDENT)
    table = _grouped(rows, groups)
    df = len(table) - 2 if fitted else len(table)
    if df < 1:
        raise DataError(
            f"The test needs 3 groups on fitted rows, but p falls into {len(table)}. "
            "Ask for more groups, or read lb.calibration instead."
        )
    n, predicted, observed = table[["n", "predicted", "observed"]].to_numpy().T
    variance = predicted * (1 - predicted) / n
    if (variance == 0).any():
        raise DataError(
            "p is exactly 0, or exactly 1, throughout a group, so the test would "
            "divide by zero. Read lb.calibration instead."
        )
    statistic = ((observed - predicted) ** 2 / variance).sum()
    test = pd.Series(
        {"statistic": statistic, "df": df, "p_value": chdtrc(df, statistic)}
    )
    test.attrs = table.attrs
    return test
