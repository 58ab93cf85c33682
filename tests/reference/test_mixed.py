"""Mixed models against glmer's quadrature, and against glmmTMB."""

import numpy as np
import pytest
from scipy.special import logit

from logitbook.model.mixed import estimate
from logitbook.model.mixed.risks import log_odds_and_gradient, with_variances

pytest.importorskip("glmm")


def near(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=0, atol=1e-3, equal_nan=False)


@pytest.mark.parametrize("route", ["usual", "that of large models"])
def test_estimates_variances_and_risks(case, route, monkeypatch):
    if route != "usual":
        monkeypatch.setattr(estimate, "PATIENCE", 0)
    model = case.run()
    table = model.coefficients()
    near(table["estimate"], case["estimate"])
    near(table["std_error"], case["std_error"])
    if case["loglik"] is not None:
        near(model.statistics()["loglik"], case["loglik"])

    variances = model.variances()
    near(np.sort(variances["sd"]), case["sd"])
    if case["correlation"]:
        near(variances["correlation"].dropna(), case["correlation"])
    if case["effect_range"]:
        effects = model.random_effects().agg(["min", "max"])
        near(effects["estimate"], case["effect_range"])
        near(effects["std_error"], case["effect_error_range"])

    near(logit(model.predict(case.rows)), logit(case["risk"]))
    near(model.predict(case.rows, own_group=True), case["own_group_risk"])
    design = model._fit.specification.design
    rows = design.matrix(case.rows), design.offset(case.rows)
    gradient = log_odds_and_gradient(model._fit, *rows)[:, 1:]
    errors = with_variances(model._fit).standard_error(gradient)
    near(errors, case["risk_log_odds_error"])
