"""Risks that are averaged over random effects, against plain integration."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad
from scipy.special import expit
from scipy.stats import chi2

import logitbook as lb
from logitbook.model.mixed.problem import lower_entries
from logitbook.model.mixed.risks import average

pytest.importorskip("glmm")


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(3)
    g = np.repeat(np.arange(60), 25)
    x = rng.normal(2, 1, len(g))
    arm = g % 2
    intercepts, slopes = rng.normal(size=(2, 60))
    eta = -1 + 0.5 * x + 0.6 * arm + intercepts[g] + 0.6 * slopes[g] * (x - 2)
    y = (rng.random(len(g)) < expit(eta)).astype(int)
    return pd.DataFrame({"y": y, "x": x, "arm": arm, "g": g})


@pytest.fixture(scope="module")
def model(data):
    return lb.fit("y ~ x + arm + (1 + x | g)", data)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(-12, 12), st.floats(0, 12))
def test_the_average_is_the_integral(eta, sd):
    def inside(e):
        return expit(eta + sd * e) * np.exp(-e * e / 2) / np.sqrt(2 * np.pi)

    exact = quad(inside, -12, 12, epsabs=1e-13, limit=200)[0]
    risks = average(np.array([eta]), np.array([sd**2]))
    assert risks.p[0] == pytest.approx(exact, rel=1e-6, abs=1e-9)
    assert risks.p[0] + risks.q[0] == pytest.approx(1)


def mean_risk(parameters, rows):
    """Integrate by Gauss-Hermite, sharing no code with the package."""
    b0, b1, b2, v00, v10, v11 = parameters
    x = rows["x"].to_numpy()
    sd = np.sqrt(v00 + 2 * v10 * x + v11 * x**2)
    points, masses = np.polynomial.hermite_e.hermegauss(60)
    eta = (b0 + b1 * x + b2 * rows["arm"].to_numpy())[:, None] + sd[:, None] * points
    return (expit(eta) @ masses).mean() / masses.sum()


def test_effects_and_their_errors_allow_for_the_variances(model, data):
    def effects(parameters):
        slope = mean_risk(parameters, data.assign(x=data.x + 1e-3))
        slope -= mean_risk(parameters, data.assign(x=data.x - 1e-3))
        change = mean_risk(parameters, data.assign(arm=1))
        change -= mean_risk(parameters, data.assign(arm=0))
        return np.array([slope / 2e-3, change])

    variances = model._fit.variances
    at = np.concatenate([model.params, lower_entries(variances.covariances)])
    gradient = np.transpose(
        [(effects(at + h) - effects(at - h)) / 2e-4 for h in 1e-4 * np.eye(6)]
    )
    table = lb.marginal_effects(model)
    np.testing.assert_allclose(table["estimate"], effects(at), rtol=1e-5)
    errors = np.linalg.norm(gradient @ variances.joint_root, axis=1)
    np.testing.assert_allclose(table["std_error"], errors, rtol=1e-4)


def test_a_risk_says_whose_it_is(model, data):
    row = {"x": 1.0, "arm": 1}
    for one, whose in [(model, "population"), (model.typical(), "typical group")]:
        assert whose in one.predict(row).name
        assert whose in repr(one)
        risks = lb.adjusted_risks(one, "arm")
        tables = [risks, lb.marginal_effects(one), one.predict_interval(row)]
        tables.append(lb.contrast(one, row, {"x": 1.0, "arm": 0}))
        assert all(whose in str(table) for table in tables)
        treated = one.predict(data.assign(arm=1)).mean()
        assert risks.loc[1, "estimate"] == pytest.approx(treated)
    assert model.typical().predict(row).item() == pytest.approx(
        expit(model.params.sum())
    )


def test_the_population_odds_ratio_is_nearer_to_one(model):
    sides = {"x": 2, "arm": 1}, {"x": 2, "arm": 0}
    within = lb.contrast(model.typical(), *sides).iloc[0]
    np.testing.assert_allclose(within, model.odds_ratios().loc["arm"].iloc[:3])
    assert 1 < lb.contrast(model, *sides)["estimate"].item() < within["estimate"]


def test_a_new_group_gets_the_population_risk_and_a_warning(model):
    rows = pd.DataFrame({"x": 1.0, "arm": 1, "g": [7.0, 999, np.nan]})
    with pytest.warns(lb.LogitbookWarning, match="1 of 3 rows .* not seen .999"):
        risks = model.predict(rows, own_group=True)
    effects = model.random_effects().xs(7, level="id")["estimate"]
    assert risks[0] == pytest.approx(expit(model.params.sum() + effects.sum()))
    assert risks[1] == pytest.approx(model.predict(rows)[1])
    assert np.isnan(risks[2])


def test_likelihood_ratio_tests_of_variances_use_the_mixture(model, data):
    plain = lb.fit("y ~ x + arm", data)
    intercepts = lb.fit("y ~ x + arm + (1 | g)", data, nodes=1)
    table = lb.compare(plain=plain, intercepts=intercepts, slopes=model)
    assert table["parameters"].tolist() == [3, 4, 6]
    one, two = table["statistic"].iloc[1:]
    expected = [chi2.sf(one, 1) / 2, (chi2.sf(two, 1) + chi2.sf(two, 2)) / 2]
    np.testing.assert_allclose(table["p_value"].iloc[1:], expected)
    by_quadrature = lb.fit("y ~ x + arm + (1 | g)", data)
    refitted = lb.compare(plain=plain, intercepts=by_quadrature, slopes=model)
    pd.testing.assert_frame_equal(refitted, table)
