"""The imputation model's own numerics, against a multinomial fit by statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from logitbook.missing import odds_ratio_model
from logitbook.missing.odds_ratio_model import OddsRatioModel


@pytest.mark.parametrize("costly", [np.inf, 0], ids=["fresh", "information kept"])
def test_draws_follow_the_sampling_distribution_of_a_multinomial_fit(
    costly, monkeypatch
):
    monkeypatch.setattr(odds_ratio_model, "COSTLY", costly)
    rng = np.random.default_rng(5)
    w = rng.normal(size=(1500, 2))
    level = np.digitize(w @ [1, -0.5] + rng.logistic(size=1500), [-1, 1])
    reference = sm.MNLogit(level, sm.add_constant(w)).fit(disp=False)
    model = OddsRatioModel(np.eye(3)[:, 1:], [2, 2], np.full(2, -1))
    for _ in range(4):  # as in a chain, the first visits see values that are wrong
        model.draw_coefficients(rng.permutation(w), level, None, rng)
    draws = []
    for _ in range(1000):
        model.draw_coefficients(w, level, None, rng)
        draws.append(model.coefficients[3:])
    assert_allclose(model.mode[3:], reference.params[1:].T.ravel(), atol=0.01)
    assert_allclose(np.std(draws, axis=0), reference.bse[1:].T.ravel(), rtol=0.1)
