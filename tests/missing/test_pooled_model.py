"""What a model fitted with ``impute=`` can do, and which tables ``pool`` accepts."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pytest import approx

import logitbook as lb

SAVED = Path(__file__).parents[1] / "inputs/saved"
RELEASED = json.loads((SAVED / "model-2-results.json").read_text())
FORMULA = "y ~ cr(a, df=3) + b * g"


@pytest.fixture(scope="module")
def data(simulate):
    data = simulate(600)
    data["a"] += data["b"] - 2
    data.loc[::4, "a"] = np.nan
    data.loc[::7, "g"] = None
    return data


@pytest.fixture(scope="module")
def model(data):
    return lb.fit(FORMULA, data, impute=4, auxiliary=["w"], seed=3)


def test_the_seed_settles_the_result_and_the_table_is_left_alone(data, model):
    before = data.copy()
    options = {"impute": 4, "auxiliary": ["w"]}
    assert lb.fit(FORMULA, data, **options, seed=3).version == model.version
    assert lb.fit(FORMULA, data, **options, seed=4).version != model.version
    assert data.equals(before)


def test_a_missing_input_is_replaced_by_its_regression_on_the_others(data):
    model = lb.fit("y ~ a + b", data, impute=20)
    line = np.polyfit(*pd.concat(model.completed())[["b", "a"]].T.to_numpy(), 1)
    expected = model.log_odds({"a": np.polyval(line, 2.8), "b": 2.8})
    assert_allclose(model.log_odds({"a": None, "b": 2.8}), expected, atol=0.02)
    assert model.predict({"a": 0, "b": None}).isna().all()  # b was never missing
    band = model.predict_interval({"a": None, "b": 2.8}).iloc[0]
    assert 0 < band.probability < 1 and band[["low", "high"]].isna().all()


@given(st.lists(st.integers(0, 599), min_size=1, max_size=6))
def test_a_score_depends_on_neither_the_outcome_nor_the_batch(data, model, rows):
    inputs = data.loc[rows, ["a", "b", "g"]]
    assert model.predict(inputs).tolist() == model.predict(data)[rows].tolist()


def test_a_saved_model_scores_and_imputes_as_before(data, model, tmp_path):
    model.save(tmp_path / "model.json")
    loaded = lb.load_model(tmp_path / "model.json")
    assert loaded.version == model.version == loaded.refit(data).version
    assert loaded.predict(data).equals(model.predict(data))
    text = (tmp_path / "model.json").read_text()
    assert not any(repr(value) in text for value in data["b"])
    with pytest.raises(lb.ModelError, match=r"model\.refit\(data\)"):
        loaded.trace()


def test_a_refit_still_scores_what_the_first_could(data, model):
    refitted = model.shrink(0.9).refit(data.dropna(subset="g"))
    assert refitted.predict(data, extrapolate=True).notna().all()
    assert "Pooled shrunken" in repr(refitted)


def test_the_trace_ends_at_the_last_table(data, model):
    last = model.completed()[-1]
    end = model.trace().iloc[-1]
    level = end.index[1].removeprefix("g = ")
    assert end["a"] == approx(last.a[data.a.isna()].mean())
    assert end.iloc[1] == approx((last.g[data.g.isna()] == level).mean())


def test_effects_and_tables_equal_those_of_the_tables_pooled_by_hand(model):
    by_hand = lb.pool([lb.fit(FORMULA, table) for table in model.completed()])
    row = {"a": 0, "b": 2, "g": "p"}
    for use in [
        lambda m: lb.adjusted_risks(m, "g"),
        lambda m: lb.marginal_effects(m, variables="a"),
        lambda m: lb.contrast(m, row | {"a": 1}, row),
        lambda m: lb.wald_test(m, "b:g"),
        lambda m: lb.risk_table(m, "g").numbers,
        lambda m: lb.regression_table(m, crude=True).numbers,
    ]:
        assert use(model).equals(use(by_hand))


@pytest.mark.parametrize(
    "imputing, formula, options, cause",
    [
        ({}, "y ~ a * b", {}, "did not know of a:b"),
        ({}, "y ~ a + I(a**2)", {}, r"did not know of I\(a"),
        ({"formula": "y ~ a * g"}, "y ~ a * b", {}, "did not know of a:b"),
        ({"exclude": "y"}, "y ~ a", {}, "uses 'y', which the imputation did not"),
        ({"exclude": "b"}, "y ~ a + b", {}, "uses 'b'"),
        ({}, "y ~ a", {"matched": "site"}, "ignored the design in 'site'"),
        ({}, "y ~ a", {"survey": lb.Survey("w")}, "ignored the design in 'w'"),
        ({}, "y ~ a", {"weights": "w"}, "counts several people"),
    ],
)
def test_pool_refuses_what_the_imputation_could_not_serve(
    data, imputing, formula, options, cause
):
    tables = lb.impute(
        data[["y", "a", "b", "g", "w", "site"]], imputations=2, **imputing
    )
    with pytest.raises(lb.ModelError, match=cause):
        lb.pool([lb.fit(formula, table, **options) for table in tables])


def test_stacked_tables_from_elsewhere_give_the_same_numbers(data, tmp_path):
    tables = lb.impute(data[["y", "a", "b", "g"]], imputations=3)
    formula = "y ~ I(a / 10) + center(b) + g"
    direct = lb.pool([lb.fit(formula, table) for table in tables])
    pd.concat(tables, keys=[1, 2, 3], names=["imp", "id"]).to_csv(tmp_path / "long.csv")
    stacked = pd.read_csv(tmp_path / "long.csv")
    pooled = lb.pool([lb.fit(formula, table) for _, table in stacked.groupby("imp")])
    assert_allclose(pooled.coefficients(), direct.coefficients(), rtol=1e-8)
    with pytest.warns(lb.LogitbookWarning, match="cannot tell whether .* a:b"):
        lb.pool([lb.fit("y ~ a * b", table) for _, table in stacked.groupby("imp")])
    with pytest.raises(lb.ModelError, match="different rows"):
        lb.pool([lb.fit(formula, stacked[:300]), lb.fit(formula, stacked[300:600])])
    with pytest.raises(lb.ModelError, match="impute=20"):
        pooled.refit(data)


@pytest.mark.parametrize("incomplete", ["x", "g"])
def test_with_no_note_an_imputation_without_the_outcome_is_noticed(incomplete):
    rng = np.random.default_rng(0)
    x, z = rng.normal(size=(2, 1500))
    g = rng.choice(["a", "b", "c"], 1500)
    y = rng.logistic(size=1500) < 0.7 * x + 0.3 * z + 1.2 * (g == "b")
    rows = pd.DataFrame({"y": y, "x": x, "z": z, "g": g})
    gaps = rng.random(1500) < 0.2 + 0.2 * y
    rows[incomplete] = rows[incomplete].mask(gaps)

    def pooled(exclude=(), shift=0):
        tables = lb.impute(rows, imputations=5, exclude=exclude)
        for table in tables:
            table.attrs.clear()  # as merge does
            table["x"] += shift * gaps
        return lb.pool([lb.fit("y ~ x + z + g", table) for table in tables])

    with pytest.raises(lb.ModelError, match=f"'{incomplete}' goes with the outcome"):
        pooled(exclude=["y"])
    assert pooled().params["x"] == pytest.approx(0.7, abs=0.2)
    assert pooled(shift=0.5).params["x"] > 0.5  # a sensitivity analysis still works


@pytest.mark.parametrize("kind", [kind for kind in RELEASED if kind != "rows"])
def test_a_version_2_model_opens_whole_and_predicts_as_before(kind, tmp_path):
    before = RELEASED[kind]
    rows = lb.load("nhefs").loc[RELEASED["rows"]]
    opened = lb.load_model(SAVED / f"model-2-{kind}.json")
    opened.save(tmp_path / "again.json")
    for model in [opened, lb.load_model(tmp_path / "again.json")]:
        assert model.version == before["version"]
        assert model.params.tolist() == before["estimates"]
        if "probabilities" in before:  # the last row lacks an input, and gets none
            expected = np.array(before["probabilities"], dtype=float)
            assert_allclose(model.predict(rows), expected, rtol=1e-12)
        if "low" in before:
            assert_allclose(model.coefficients(interval="wald").low, before["low"])


def test_validation_imputes_again_and_never_sees_a_scored_rows_outcome():
    # x is pure noise. Scoring rows completed with their outcomes would find a signal.
    rng = np.random.default_rng(4)
    noise = pd.DataFrame(rng.normal(size=(200, 6)), columns=list("abcdef"))
    noise = noise.mask(rng.random(noise.shape) < [0.4, 0.4, 0, 0, 0, 0])
    noise["y"] = rng.integers(2, size=200)
    model = lb.fit("y ~ .", noise, impute=5)
    auc = lb.validate(model, resamples=30).loc["auc"]
    assert auc["corrected"] < auc["apparent"] - 0.03
    assert auc["corrected"] == approx(0.5, abs=0.08)
    held_out = lb.cross_validate(model, noise, folds=5)
    assert len(held_out) == 200 and held_out.notna().all(axis=None)
    assert lb.scores(held_out).estimate["auc"] < 0.58
