"""Quadrature for the smallest of several groupings, against sums over a fine grid."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logsumexp
from statsmodels.tools.numdiff import approx_fprime, approx_hess

import logitbook as lb

pytest.importorskip("glmm")
pytestmark = pytest.mark.filterwarnings("ignore:.*has only 3 groups")
FORMULA = "y ~ arm + (1 | person) + (1 | item)"
PEOPLE = 400


@pytest.fixture(scope="module")
def answers():
    """Each person answers the same three items."""
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(list(np.ndindex(PEOPLE, 3)), columns=["person", "item"])
    rows["arm"] = rows["person"] % 2
    eta = rows["arm"] + 0.8 * rows["item"] - 1.5
    eta += rng.normal(0, 2, PEOPLE)[rows["person"]]
    return rows.assign(y=rng.binomial(1, expit(eta)))


def loglik(parameters, rows):
    """By the trapezium rule, over a person's effect and all three items' log-odds."""
    intercept, slope, person_sd, item_sd = parameters
    z = np.linspace(-6, 6, 31)
    mass = np.exp(-(z**2) / 2 - logsumexp(-(z**2) / 2))
    level, gap = np.linspace(-2.6, 1.2, 33, retstep=True)
    prior = np.log(gap / item_sd / np.sqrt(2 * np.pi))
    prior -= ((level - intercept) / item_sd) ** 2 / 2
    total = prior[:, None, None] + prior[:, None] + prior
    patterns = rows.pivot_table("y", ["person", "arm"], "item").reset_index("arm")
    for (arm, *ys), count in patterns.value_counts().items():
        eta = level[:, None] + slope * arm + person_sd * z
        a, b, c = (expit((2 * y - 1) * eta) for y in ys)
        total += count * np.log((a[:, None] * b * mass) @ c.T)
    return logsumexp(total)


def test_small_crossed_groups_get_the_exact_maximum_by_default(answers):
    model = lb.fit(FORMULA, answers)
    best = np.array([*model.params, *model.variances()["sd"]])
    exact = loglik(best, answers)
    assert model.statistics()["loglik"] == pytest.approx(exact, abs=0.01)
    covariance = np.linalg.inv(-approx_hess(best, loglik, args=(answers,)))
    score = approx_fprime(best, loglik, args=(answers,), centered=True)
    assert_allclose(covariance @ score, 0, atol=2e-3)
    errors = np.sqrt(covariance.diagonal())
    assert_allclose(model.coefficients()["std_error"], errors[:2], rtol=2e-3)
    laplace = lb.fit(FORMULA, answers, nodes=1).variances()["sd"].iloc[0]
    assert laplace < 0.95 * best[2]


def test_counts_and_offsets_act_as_they_do_in_any_fit(answers):
    rows = answers.assign(count=1 + (answers.index % 5 == 0), shift=answers["arm"] / 2)
    repeated = lb.fit(FORMULA, rows.loc[rows.index.repeat(rows["count"])])
    counted = lb.fit(FORMULA + " + offset(shift)", rows, weights="count")
    assert_allclose(counted.params + np.array([0, 0.5]), repeated.params, atol=1e-4)
    assert_allclose(counted.variances()["sd"], repeated.variances()["sd"], atol=1e-4)


@pytest.mark.parametrize(("kept", "nodes"), [("person", 15), ("item", 1)])
def test_compare_gives_shared_groups_the_same_nodes(answers, kept, nodes):
    fewer = f"y ~ arm + (1 | {kept})"
    crossed = lb.fit(FORMULA, answers)
    table = lb.compare(lb.fit(fewer, answers), crossed)
    alike = [lb.fit(fewer, answers, nodes=nodes), crossed]
    expected = [model.statistics()["loglik"] for model in alike]
    assert_allclose(table["loglik"], expected, rtol=1e-10)


def test_three_nested_levels_are_recovered():
    rng = np.random.default_rng(0)
    shape = (100, 6, 8, 2)
    names = ["region", "village", "family", "child"]
    rows = pd.DataFrame(list(np.ndindex(shape)), columns=names)
    x = rng.normal(size=shape)
    eta = x - 1
    spreads = [0.5, 1, 2]
    for depth, sd in enumerate(spreads, start=1):
        eta += rng.normal(0, sd, shape[:depth] + (1,) * (4 - depth))
    rows = rows.assign(x=x.ravel(), y=rng.binomial(1, expit(eta)).ravel())
    formula = "y ~ x + (1 | region/village/family)"
    found = lb.fit(formula, rows).variances()
    assert (found["low"] < spreads).all()
    assert (found["high"] > spreads).all()
    assert lb.fit(formula, rows, nodes=1).variances()["high"].iloc[2] < 2


def test_one_refit_by_laplaces_method_can_call_for_another(answers):
    rows = answers.assign(home=answers["person"] // 4)
    nested = "y ~ arm + (1 | home/person)"
    formulas = [nested, nested + " + (1 | item)"]
    with warnings.catch_warnings(action="ignore"):  # homes do not differ
        models = [lb.fit(formula, rows) for formula in formulas]
        laplace = [lb.fit(formula, rows, nodes=1) for formula in formulas]
    with pytest.warns(lb.LogitbookWarning, match="refitted with as few nodes"):
        table = lb.compare(*models)
    assert_allclose(table["loglik"], [m.statistics()["loglik"] for m in laplace])


def test_groups_are_known_by_their_rows_and_not_by_their_name(answers):
    rows = answers.assign(home=answers["person"] // 4)
    with warnings.catch_warnings(action="ignore"):  # homes do not differ
        homes = lb.fit("y ~ arm + (1 | home/person)", rows)
    table = lb.compare(people=lb.fit("y ~ arm + (1 | person)", rows), homes=homes)
    assert table.loc["homes", ["against", "df"]].tolist() == ["people", 1]


def test_own_groups_score_a_gap_until_the_model_is_saved(answers, tmp_path):
    rows = answers.assign(arm=answers["arm"].mask(answers["person"] < 20))
    model = lb.fit(FORMULA, rows, impute=2)
    # With no other regressor, the stand-in for a gap is the completed tables' mean.
    mean = np.mean([table["arm"] for table in model.completed()])
    expected = model.predict(rows.fillna(mean), own_group=True, extrapolate=True)
    assert_allclose(model.predict(rows, own_group=True), expected, equal_nan=False)
    model.save(tmp_path / "model.json")
    with pytest.raises(lb.ModelError, match="a saved model does not keep"):
        lb.load_model(tmp_path / "model.json").predict(rows, own_group=True)
