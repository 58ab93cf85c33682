"""Mixed models that are too large for the engine's own quadrature, or for any."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit

import logitbook as lb
from logitbook.model.mixed import engine, estimate

pytest.importorskip("glmm")
pytestmark = pytest.mark.filterwarnings("ignore::logitbook.LogitbookWarning")


def simulate(groups, size, sd, slope_sd=0.0, seed=0):
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(groups), size)
    x = rng.normal(size=len(g))
    arm = g % 2
    shift, slope = rng.normal(size=(2, groups))[:, g]
    eta = -1 + 0.5 * arm + sd * shift + (0.5 + slope_sd * slope) * x
    level = rng.integers(6, size=len(g))
    y = rng.binomial(1, expit(eta))
    return pd.DataFrame({"y": y, "x": x, "arm": arm, "level": level, "g": g})


def both_routes(formula, rows):
    """Fit by our Newton's method, and by the engine alone."""
    fits = []
    for patience in (0, np.inf):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(estimate, "PATIENCE", patience)
            fits.append(lb.fit(formula, rows))
    return fits


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(3, 12), st.sampled_from([0, 0.3, 1, 2.5]), st.integers(0, 999))
def test_one_intercept_does_not_depend_on_the_route(size, sd, seed):
    rows = simulate(80, size, sd, seed=seed)
    ours, engines = both_routes("y ~ x + arm + C(level) + (1 | g)", rows)
    assert_allclose(ours.params, engines.params, atol=1e-3)
    assert_allclose(ours.covariance, engines.covariance, atol=1e-4)
    assert_allclose(ours.variances()["sd"], engines.variances()["sd"], atol=2e-3)


def test_a_slope_in_small_groups_does_not_depend_on_the_route():
    rows = simulate(200, 6, sd=1, slope_sd=0.8)
    ours, _ = both_routes("y ~ x + arm + (1 + x | g)", rows)
    engines = lb.fit("y ~ x + arm + (1 + x | g)", rows, nodes=15)
    assert_allclose(ours.coefficients(), engines.coefficients(), rtol=2e-3, atol=1e-4)
    assert_allclose(ours.variances(), engines.variances(), atol=5e-3)


def test_a_wide_model_gives_the_engine_two_columns_and_finds_the_truth(monkeypatch):
    widths = []
    maximise = engine.maximise

    def watched(problem, nodes):
        widths.append(problem.x.shape[1])
        return maximise(problem, nodes)

    monkeypatch.setattr(engine, "maximise", watched)
    rows = simulate(3000, 6, sd=1)
    rows["level"] = np.random.default_rng(1).integers(100, size=len(rows))
    model = lb.fit("y ~ x + arm + C(level) + (1 | g)", rows)
    assert widths == [2]
    table = model.coefficients().loc[["x", "arm"]]
    assert (abs(table["estimate"] - 0.5) < 3 * table["std_error"]).all()
    assert model.variances()["sd"].iloc[0] == pytest.approx(1, abs=0.1)


def test_two_huge_crossed_groupings_are_refused_at_once():
    rows = simulate(15_000, 4, sd=1)
    rows["item"] = np.random.default_rng(1).permutation(rows["g"])
    with pytest.raises(lb.LimitError, match="15,000 by 15,000 groups would take hours"):
        lb.fit("y ~ x + (1 | g) + (1 | item)", rows)


def test_hours_of_the_engines_quadrature_are_refused_at_once():
    rows = simulate(50_000, 10, sd=1)
    with pytest.raises(lb.LimitError, match="would take hours, with 4 coefficients"):
        lb.fit("y ~ x + arm + level + (1 + x + level | g)", rows, nodes=25)
