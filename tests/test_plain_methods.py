"""Each fast path gives what the plain method beside it gives."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit

import logitbook as lb
from logitbook.effects.standardise import Population, plain_risk
from logitbook.errors import ConvergenceError
from logitbook.model.designs.sandwich import plain_sandwich
from logitbook.model.model import fit_of
from logitbook.solver import conditional
from logitbook.solver.estimate import estimate
from logitbook.solver.firth import firth_estimate, plain_firth
from logitbook.solver.newton import newton, plain_newton
from logitbook.solver.profile import Profile, plain_limit

ROWS = 120
NAMES = ["Intercept", "a", "b"]


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


@pytest.fixture
def rows(rng):
    x = np.column_stack([np.ones(ROWS), rng.normal(size=(ROWS, 2))])
    return x, rng.binomial(1, expit(x @ [-0.5, 1, 0.3])).astype(float)


def test_resamples_fitted_together_are_each_fitted_as_if_alone(rows, rng):
    x, y = rows
    offset = rng.normal(size=ROWS)
    drawn = rng.integers(ROWS, size=(5, ROWS))
    counts = np.array([np.bincount(one, minlength=ROWS) for one in drawn], dtype=float)
    far_off = np.array([8.0, -9, 7])  # so that steps overshoot, and are shortened
    together = newton(x, y, counts, far_off, offset=offset, max_steps=100)
    alone = [plain_newton(x[one], y[one], offset[one]) for one in drawn]
    assert together.converged.all()
    assert_allclose(together.coefficients, alone, atol=1e-9)


def test_the_plain_method_gives_no_answer_for_separated_rows():
    x = np.array([[1.0, -1], [1, -1], [1, 1], [1, 1]])
    with pytest.raises(ConvergenceError):
        plain_newton(x, np.array([0, 0, 1, 1]))


def test_profile_limits(rows):
    x, y = rows
    fit = estimate(x, y, names=NAMES)
    fast = Profile(fit, x, y, np.ones(ROWS), firth=False).table()[:, :2]
    plain = [
        [plain_limit(x, y, j, beta + side, critical=1.959964) for side in (-1, 1)]
        for j, beta in enumerate(fit.coefficients)
    ]
    assert_allclose(fast, plain, atol=1e-5)


def test_firth(rows):
    x, y = rows
    x[:, 2] = (x[:, 2] > 1) & (y == 1)  # a level with events alone
    fast = firth_estimate(x, y, np.ones(ROWS), names=NAMES)
    assert_allclose(fast.coefficients, plain_firth(x, y), atol=1e-6)


@pytest.mark.parametrize("columns", [3, 9])  # fewer than a set's rows, and more
def test_the_conditional_recursion_is_the_sum_over_every_choice(rng, columns):
    sets = [(size, cases) for size in range(2, 8) for cases in range(1, size)] * 2
    codes = np.concatenate([np.full(size, i) for i, (size, _) in enumerate(sets)])
    y = np.concatenate([np.arange(size) < cases for size, cases in sets]).astype(float)
    order = rng.permutation(len(y))
    codes = codes[order]
    y = y[order]
    x = rng.normal(size=(len(y), columns))
    beta = rng.normal(size=columns)
    fast = conditional.derivatives(list(conditional.stack_sets(x, y, codes)), beta)
    plain = [
        conditional.plain_derivatives(x[codes == i], y[codes == i], beta)
        for i in range(len(sets))
    ]
    for total, by_set in zip(fast, zip(*plain, strict=True), strict=True):
        assert_allclose(total, sum(by_set), atol=1e-10)


def test_the_sandwich(rows, rng):
    x, y = rows
    unit = rng.integers(30, size=ROWS)
    data = pd.DataFrame({"y": y, "a": x[:, 1], "b": x[:, 2], "unit": unit})
    model = lb.fit("y ~ a + b", data, cluster="unit", covariance="hc1")
    units = len(set(unit))
    plain = plain_sandwich(x, y, model.predict(data).to_numpy(), unit)
    correction = units / (units - 1) * (ROWS - 1) / (ROWS - 3)
    assert_allclose(model.covariance, plain * correction, rtol=1e-6)


@pytest.mark.parametrize(("name", "value"), [("a", 0.5), ("b", -1), ("g", "v")])
def test_standardisation(rows, rng, name, value):
    x, y = rows
    g = rng.choice(["u", "v", "w"], ROWS)
    data = pd.DataFrame({"y": y, "a": x[:, 1], "b": x[:, 2], "g": g})
    fit = fit_of(lb.fit("y ~ a * g + b", data))
    everyone = Population(fit, data, np.ones(ROWS), np.zeros(ROWS, dtype=int))
    risk, gradient = plain_risk(fit, data, name, value)
    plain = [logit(risk), *gradient / (risk * (1 - risk))]
    assert_allclose(everyone.log_odds(name, value)[0], plain, atol=1e-10)
