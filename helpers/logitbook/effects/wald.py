"""Wald's test that several coefficients, or sums of them, are all zero.

For the hypothesis Lb = 0, the statistic is W = (Lb)' (LVL')^-1 (Lb). It is chi-squared
if V is known well. If V is estimated on d degrees of freedom from clusters, W is
Hotelling's T², and W (d - q + 1) / (qd) is F on q and d - q + 1, where L has q rows.

References
----------
Harrell (2015), Regression Modeling Strategies.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import chdtrc, fdtrc

from logitbook.errors import ModelError, listing
from logitbook.formula.expression import Factor
from logitbook.formula.layout import Column
from logitbook.model.mixed.freedom import joint_df
from logitbook.model.model import Model, fit_of
from logitbook.model.result import Fit, Pooling
from logitbook.progress import shows_progress

SPLINES = ("bs", "cr", "ns", "rcs")


class Test(NamedTuple):
    """A joint test. It is blank if the clusters cannot support it."""

    statistic: float
    df: int
    p_value: float


@shows_progress
def wald_test(model: Model, *terms: str) -> pd.Series:
    """Test the null hypothesis that some coefficients are all zero.

    The statistic is b'V^-1 b, referred to chi-squared. With clusters or a survey it
    is referred to Hotelling's T-squared, and with ``covariance=`` alone to F. A pooled
    model gets Li, Raghunathan and Rubin's test, known as D1. Wald's test fails on
    separated terms, so a Firth fit with no clusters gets the penalised
    likelihood-ratio test, as its ``coefficients()`` do.

    Parameters
    ----------
    model
        A fitted model.
    *terms
        Each is a column of the data, for every coefficient that involves it, or a
        term of the formula, or one coefficient. To test for a bend, use ``anova``.

    Returns
    -------
    Series
        ``statistic, df, p_value``.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ cr(arsenic, df=3) + distance", lb.load("wells"))
    >>> print(lb.wald_test(model, "arsenic")[["df", "p_value"]].round(3).to_dict())
    {'df': 3.0, 'p_value': 0.0}
    """
    fit = fit_of(model)
    fit.refuse("wald_test", estimates_only=True)
    columns = fit.specification.design.columns
    chosen = _choose(columns, terms)
    _refuse_part_of_a_spline(columns, chosen)
    hypothesis = np.eye(len(columns))[chosen]
    if fit.rests_on_one_cluster(hypothesis).any():
        raise ModelError(
            "Some of these coefficients rest on a single cluster, as a cluster's own "
            "dummy does, so they have no robust test."
        )
    test = joint_test(fit, hypothesis)
    if np.isnan(test.p_value):
        raise ModelError(
            f"The clusters give {fit.df:g} degrees of freedom, too few to test "
            f"{test.df} coefficients at once."
        )
    return fit.labelled(pd.Series(test._asdict()))


def joint_test(fit: Fit, hypothesis: np.ndarray) -> Test:
    """Test that ``hypothesis @ b`` is zero. Its rows must be independent."""
    q = len(hypothesis)
    clustered = bool(fit.kinds & {"cluster", "survey"}) and not fit.variances
    if (clustered and q > fit.df) or fit.rests_on_one_cluster(hypothesis).any():
        return Test(np.nan, q, np.nan)
    if fit.method == "firth" and not fit.clusters and not fit.pooling:
        profile = fit.likelihood("A joint test after Firth's method").along(hypothesis)
        statistic = profile.tests(np.arange(q)[None])[0] ** 2
        return Test(statistic, q, chdtrc(q, statistic))

    estimates = hypothesis @ fit.beta
    root = np.linalg.qr((hypothesis @ fit.root).T, mode="r").T
    statistic = np.sum(np.linalg.solve(root, estimates) ** 2)
    if q == 1:
        p_value = fit.interval(estimates[0], hypothesis[0]).p_value
        return Test(statistic, q, float(p_value))

    df = fit.pooling.complete_df if fit.pooling else fit.df
    if fit.between_units and fit.compares_units(hypothesis).any():
        df = max(fit.between_units.df, q)
    if fit.variances:
        df = joint_df(fit.variances.between, hypothesis, fit.root)
    scale = 1.0
    if clustered:  # Hotelling's
        scale = (df - q + 1) / df
        df = df - q + 1
    if fit.pooling:
        statistic, imputed_df = _pooled_test(estimates, root, fit.pooling, hypothesis)
        df = min(df, imputed_df)  # no more than complete data would have had
    if np.isinf(df):
        return Test(statistic, q, chdtrc(q, statistic))
    return Test(statistic, q, fdtrc(q, df, scale * statistic / q))


def _choose(columns: list[Column], terms: tuple[str, ...]) -> np.ndarray:
    """Mark the coefficients that the names stand for."""
    if not terms or not all(isinstance(name, str) for name in terms):
        raise ModelError('Name what to test, as in wald_test(model, "a", "b").')
    chosen = np.zeros(len(columns), dtype=bool)
    for name in terms:
        named = [name in (c.name, c.term) or c.uses(name) for c in columns]
        if not any(named):
            named = [_parts(name) in (_parts(c.name), _parts(c.term)) for c in columns]
        if not any(named):
            raise ModelError(
                f"{name!r} is not in the model. Name one or more of "
                f"{listing(dict.fromkeys(c.term for c in columns), 20)}."
            )
        chosen |= named
    return chosen


def _parts(term: str) -> list[str]:
    """Spell a term so that b:a is a:b, and I(x**2) is I(x ** 2)."""
    parts = [part.strip() for part in term.split(":")]
    return sorted(part.replace(" ", "") if "(" in part else part for part in parts)


def curves(columns: list[Column], factor: Factor) -> list[list[int]]:
    """Gather a factor's columns into curves: one for each thing that it multiplies."""
    places = defaultdict(list)
    for j, column in enumerate(columns):
        others = tuple(part for part in column.parts if part[0] != factor)
        if len(others) < len(column.parts):
            places[others].append(j)
    return list(places.values())


def _refuse_part_of_a_spline(columns: list[Column], chosen: np.ndarray) -> None:
    factors = {factor for column in columns for factor, _ in column.parts}
    for factor in (f for f in factors if f.function in SPLINES):
        for curve in curves(columns, factor):
            if chosen[curve].any() and not chosen[curve].all():
                raise ModelError(
                    f"One column of {factor.name} means nothing alone: each holds part "
                    "of the straight line and part of the bend. To test for a bend, "
                    "read the non-linear row of lb.anova(model)."
                )


def _pooled_test(
    estimates: np.ndarray,
    root: np.ndarray,
    pooling: Pooling,
    hypothesis: np.ndarray,
) -> tuple[float, float]:
    """Return D1 and its degrees of freedom.

    It scales the within variance by the average increase that imputing causes.
    """
    q = len(estimates)
    between = hypothesis @ pooling.root @ pooling.root.T @ hypothesis.T
    within = root @ root.T - between
    increase = max(np.trace(np.linalg.solve(within, between)) / q, 1e-12)
    statistic = estimates @ np.linalg.solve(within, estimates) / (1 + increase)
    t = q * (pooling.count - 1)
    if t > 4:
        df = 4 + (t - 4) * (1 + (1 - 2 / t) / increase) ** 2
    else:
        df = t * (1 + 1 / q) * (1 + 1 / increase) ** 2 / 2
    return statistic, df
