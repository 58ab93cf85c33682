"""Compare two profiles: an odds ratio, a risk ratio or a risk difference.

With risks p1 and p0 at the design rows x1 and x0, these are exp((x1 - x0)'b), p1 / p0
and p1 - p0. ``delta.py`` gives their intervals.

References
----------
Arel-Bundock, Model to Meaning.
"""

import numpy as np
import pandas as pd

from logitbook.effects.delta import SCALES, delta_method
from logitbook.errors import DataError, ModelError, check_choice
from logitbook.model.coefficients import chosen_interval, coefficient_table
from logitbook.model.intervals import check_level, with_level
from logitbook.model.mixed.risks import log_odds_and_gradient, with_variances
from logitbook.model.model import Model, fit_of
from logitbook.model.result import Fit
from logitbook.model.rows import Rows, as_table, linear
from logitbook.model.sample import complete_rows
from logitbook.progress import shows_progress
from logitbook.solver.basis import blocks

LIMITS = ["estimate", "low", "high"]


def _log_odds(fit: Fit, rows: pd.DataFrame) -> np.ndarray:
    """Return each row's log-odds, and then their gradient, which is its design row."""
    design = fit.specification.design
    complete, _ = complete_rows(rows, design.formula.required)
    result = np.full((len(rows), 1 + len(with_variances(fit).root)), np.nan)
    rows = rows if complete.all() else rows[complete]
    if len(rows) and "averaged" in fit.kinds:
        x = design.matrix(rows)
        result[complete] = log_odds_and_gradient(fit, x, design.offset(rows))
    elif len(rows):
        x = design.matrix(rows)
        result[complete, 0] = linear(x, fit.beta) + design.offset(rows)
        result[complete, 1:] = x
    return result


def _profiled(fit: Fit, pairs: np.ndarray, level: float) -> np.ndarray:
    """Return odds ratios with profile limits, as ``Model.odds_ratios`` finds them."""
    difference = pairs[:, 0] - pairs[:, 1]
    log_ratio = difference[:, 0]
    limits = np.repeat(log_ratio[:, None], 3, axis=1)
    moving = np.isfinite(log_ratio) & difference[:, 1:].any(axis=1)
    if moving.any():
        weights, which = np.unique(difference[moving, 1:], axis=0, return_inverse=True)
        table = coefficient_table(fit, "profile", weights, level=level)
        margins = table[LIMITS].sub(table["estimate"], axis=0).to_numpy()
        limits[moving] += margins[which]
    with np.errstate(over="ignore"):
        return np.exp(limits)


def _paired(changed: Rows, baseline: Rows) -> tuple[list[pd.DataFrame], pd.Index]:
    """Check that the two sides' rows belong together, and name the pairs."""
    a = as_table(changed)
    b = as_table(baseline)
    if len(a) == 1 or len(b) == 1:
        return [a, b], a.index if len(b) == 1 else b.index
    if len(a) != len(b):
        raise DataError(
            f"changed has {len(a)} rows and baseline has {len(b)}. Give the same "
            "number, or a single row on one side."
        )
    labelled = a is changed and b is baseline
    if labelled and not a.index.equals(b.index):
        raise DataError(
            "changed and baseline have different indexes, so their rows may not match. "
            "Align them, as in baseline.loc[changed.index], or pair them by position "
            "with baseline.set_axis(changed.index)."
        )
    return [a, b], (b if isinstance(baseline, pd.DataFrame) else a).index


@shows_progress
def contrast(
    model: Model,
    changed: Rows,
    baseline: Rows,
    *,
    scale: str = "odds_ratio",
    interval: str | None = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Compare profiles, which are chosen values of the regressors, row by row.

    Parameters
    ----------
    model : Model
        A fitted model. One with ``matched=`` gives only odds ratios. A mixed
        model's are for the population: ``model.typical()`` gives those within a group.
    changed, baseline : DataFrame or dict
        The two sides. Two tables must share an index. A single row on either side is
        compared with every row on the other.
    scale : {"odds_ratio", "risk_ratio", "risk_difference"}
        How ``changed`` is compared with ``baseline``.
    interval : {"wald", "profile"}, optional
        For odds ratios, as in ``Model.odds_ratios``: a Firth fit's are profiled.
    level : float
        The intervals' confidence level.

    Returns
    -------
    DataFrame
        ``estimate, low, high``, or NaN where an input is missing. A ratio's Wald limits
        come from the delta method on the log scale. A difference's are its least and
        greatest values round the Wald ellipse of the two log-odds, which still covers
        when a risk is small.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("deny ~ pirat", lb.load("hmda"))
    >>> lb.contrast(model, {"pirat": [0.4, 0.5]}, {"pirat": 0.3}).round(2)
       estimate   low  high
    0      1.80  1.56  2.08
    1      3.24  2.43  4.33
    """
    fit = fit_of(model)
    check_choice("scale", scale, SCALES)
    fit.refuse(f"scale={scale!r}", matched=scale != "odds_ratio")
    check_level(level)
    if scale != "odds_ratio" and interval not in (None, "wald"):
        raise ModelError('interval= is for scale="odds_ratio". Leave it out.')
    profile = scale == "odds_ratio" and chosen_interval(fit, interval) == "profile"
    sides, index = _paired(changed, baseline)
    table = np.empty((len(index), len(LIMITS)))
    for block in blocks(len(index), 2**20 // (len(fit.beta) + 9)):  # about 8 MB each
        both = [_log_odds(fit, s if len(s) == 1 else s.iloc[block]) for s in sides]
        pairs = np.stack(np.broadcast_arrays(*both), axis=1)
        if profile:
            table[block] = _profiled(fit, pairs, level)
        else:
            wald = delta_method(fit, SCALES[scale], pairs[None], level)
            table[block] = wald[:, [0, 2, 3]]
    result = pd.DataFrame(table, index, LIMITS).rename_axis(columns=fit.risks_for)
    return with_level(fit.labelled(result), level)
