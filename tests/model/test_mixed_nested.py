"""Quadrature for nested intercepts, against a plain sum over a fine grid."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, log_expit, logsumexp
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import logitbook as lb
from logitbook.model.mixed import smallest

FORMULA = "y ~ x + (1 | village/family)"
SHAPE = (30, 8, 2)  # villages, families in each, children in each


def children(family_sd, village_sd, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(list(np.ndindex(SHAPE)), columns=["village", "family", "child"])
    x = rng.normal(size=SHAPE)
    eta = x + rng.normal(0, family_sd, (*SHAPE[:2], 1))
    eta += rng.normal(0, village_sd, (SHAPE[0], 1, 1))
    return rows.assign(x=x.ravel(), y=rng.binomial(1, expit(eta)).ravel())


def loglik(parameters, rows):
    """By the trapezium rule, with the same points for every group."""
    intercept, slope, village_sd, family_sd = parameters
    z = np.linspace(-6, 6, 31)
    log_mass = -(z**2) / 2 - logsumexp(-(z**2) / 2)
    x = rows["x"].to_numpy().reshape(*SHAPE, 1, 1)
    sign = 2 * rows["y"].to_numpy().reshape(*SHAPE, 1, 1) - 1
    eta = intercept + slope * x + village_sd * z[:, None] + family_sd * z
    families = np.exp(log_expit(sign * eta).sum(axis=2)) @ np.exp(log_mass)
    return logsumexp(np.log(families).sum(axis=1) + log_mass, axis=1).sum()


def test_small_nested_groups_get_the_exact_maximum_by_default():
    rows = children(2, 1)
    model = lb.fit(FORMULA, rows)
    variances = model.variances()
    best = np.array([*model.params, *variances["sd"]])
    assert model.statistics()["loglik"] == pytest.approx(loglik(best, rows), abs=1e-3)
    covariance = np.linalg.inv(-approx_hess(best, loglik, args=(rows,)))
    score = approx_fprime(best, loglik, args=(rows,), centered=True)
    assert_allclose(covariance @ score, 0, atol=1e-3)
    errors = np.sqrt(covariance.diagonal())
    assert_allclose(model.coefficients()["std_error"], errors[:2], rtol=2e-3)
    log_errors = np.log(variances["high"] / variances["sd"]) / 1.96
    assert_allclose(log_errors, errors[2:] / best[2:], rtol=1e-2)
    laplace = lb.fit(FORMULA, rows, nodes=1).variances()["sd"].iloc[1]
    assert laplace < 0.9 * best[3]


def test_a_nested_variance_of_zero_leaves_the_model_without_that_term():
    rows = children(0, 1)
    # Each family gets one child from the top of its village and one from the bottom.
    rows = rows.sort_values(["village", "y"], kind="stable")
    rows["family"] = np.arange(len(rows)) % SHAPE[1]
    with pytest.warns(lb.LogitbookWarning, match="estimated as zero"):
        model = lb.fit(FORMULA, rows)
    assert_allclose(model.params, lb.fit("y ~ x + (1 | village)", rows).params, 1e-3)


def test_laplace_warns_of_small_groups_although_it_underestimates_their_spread(
    monkeypatch,
):
    monkeypatch.setattr(smallest, "MOST_EFFECTS", 10)  # as if too large for quadrature
    rows = children(2, 1).assign(nurse=lambda d: d.index % 11)
    rows.loc[rows["nurse"] == 0, "y"] = 1
    with pytest.warns(lb.LogitbookWarning, match="Laplace's approximation may be far"):
        model = lb.fit(FORMULA + " + (1 | nurse)", rows)
    assert model.variances()["sd"].max() < 2
