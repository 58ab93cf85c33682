"""Table 2, against R and closed forms, for each kind of fit."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import logitbook as lb

pytestmark = pytest.mark.filterwarnings("ignore:Left out")
RATIO = ["estimate", "low", "high", "p_value"]
CELLS = pd.DataFrame({"y": [1, 0, 1, 0], "g": [*"aabb"], "n": [10, 40, 30, 20]})


def row(table, *key):
    return table.numbers.loc[key][RATIO].tolist()


def test_the_crude_column_uses_the_adjusted_rows(nhefs, r):
    model = lb.fit("death ~ qsmk + age + sbp", nhefs)
    table = lb.regression_table(model, crude=True, per={"age": 10})
    assert row(table, "Crude", "qsmk", "1") == approx(r["crude"])
    assert row(table, "Adjusted", "qsmk", "1") == approx(r["adjusted"])
    assert row(table, "Adjusted", "age", "") == approx(r["per_ten"])
    assert "1,552 observations" in table.notes[1] and "77 left out" in table.notes[1]


def test_models_on_different_rows_each_get_their_own(nhefs, r):
    terms = ["age", "age + sex", "sbp"]
    models = [lb.fit(f"death ~ qsmk + {more}", nhefs) for more in terms]
    table = lb.regression_table(*models, crude=True, show="qsmk", names=[*"ABC"])
    blocks = ["A: Crude", "A", "B", "C: Crude", "C"]
    assert table.numbers.index.unique("model").tolist() == blocks
    assert row(table, "C: Crude", "qsmk", "1") == approx(r["crude"])
    assert table.numbers.n.groupby("model").sum()[["B", "C"]].tolist() == [1629, 1552]


def test_curves_and_interactions_are_contrasts(nhefs, r):
    model = lb.fit("death ~ qsmk * ns(age, df=3) + wt71", nhefs)
    table = lb.regression_table(model, crude=True, at={"age": [50, 60]})
    assert row(table, "Adjusted", "age", "60, qsmk = 1") == approx(r["age_in_quitters"])
    assert row(table, "Adjusted", "qsmk", "1, age = 60") == approx(r["quitting_at_60"])
    assert row(table, "Crude", "qsmk", "1, age = 60") == approx(r["crude_at_60"])


@pytest.mark.parametrize("curve", ["poly(age, 2)", "age + I(age**2)", "bs(age, df=4)"])
def test_a_curve_is_shown_at_its_quartiles(nhefs, curve):
    model = lb.fit(f"death ~ {curve}", nhefs)
    table = lb.regression_table(model)
    assert [line[0] for line in table.body] == ["age", "33", "44", "53"]
    assert table.body[2][1] == "1 (reference)"
    expected = lb.contrast(model, {"age": 53}, {"age": 44}).iloc[0].tolist()
    assert row(table, "Model", "age", "53")[:3] == approx(expected)


def test_a_lone_transform_keeps_its_own_unit(nhefs):
    formula = 'death ~ log2(age) + scale(ht) + I(wt71 / smokeyrs) + I(sex == "female")'
    model = lb.fit(formula, nhefs)
    table = lb.regression_table(model, crude=True)
    assert [line[0] for line in table.body[:2]] == ["age, per doubling", "ht, per SD"]
    ours = table.numbers.xs("Adjusted").estimate.tolist()
    assert ours == approx(np.exp(model.params.iloc[1:]).tolist())


@pytest.mark.parametrize("kind", ["weights", "trials", "no intercept"])
def test_a_two_by_two_table_by_hand(kind):
    if kind == "trials":
        model = lb.fit("y ~ g", CELLS[::2].assign(y=[10, 30], n=50), trials="n")
    else:
        model = lb.fit(
            "y ~ g" if kind == "weights" else "y ~ g - 1", CELLS, weights="n"
        )
    table = lb.regression_table(model, crude=True, labels={("g", "b"): "Exposed"})
    assert table.body[1][:3] == ["a", "10/50 (20.0)", "1 (reference)"]
    woolf = ["6.00 (2.45 to 14.68)", "< 0.001"]
    assert table.body[2] == ["Exposed", "30/50 (60.0)", *woolf, *woolf]
    assert "100 observations, 40 events" in table.notes[1]


def test_firth_profiles_a_combination(nhefs, r):
    model = lb.fit("death ~ qsmk * age", nhefs.head(80), method="firth")
    table = lb.regression_table(model, show="qsmk", at={"age": [60]})
    expected = approx(r["firth_at_60"], rel=1e-4)
    assert row(table, "Adjusted", "qsmk", "1, age = 60") == expected


def test_survey_and_matched_fits(r):
    survey = lb.Survey("weight", strata="stratum", cluster="psu")
    formula = 'hi_chol ~ C(sex, reference="male") + agecat'
    table = lb.regression_table(
        lb.fit(formula, lb.load("nhanes"), survey=survey), crude=True
    )
    assert row(table, "Crude", "sex", "female") == approx(r["survey_crude"])
    assert table.numbers.share["Crude", "sex", "female"] == approx(r["survey_share"])
    women = lb.load("infert").assign(prior=lambda rows: rows.induced > 0)
    model = lb.fit("case ~ spontaneous + prior", women, matched="stratum")
    table = lb.regression_table(model, crude=True)
    assert row(table, "Crude", "spontaneous", "") == approx(r["matched_crude"])
    assert table.body[2][:2] == ["No", "47 of 143"]  # not a risk, so no percentage


@pytest.mark.parametrize("kind", ["cluster", "firth", "pooled", "offset"])
def test_a_crude_fit_is_of_the_same_kind(nhefs, kind):
    completed = lb.impute(nhefs[["death", "sbp", "sex"]], imputations=3)

    def fit(terms):
        formula = f"death ~ {terms}" + (
            " + offset(ht / 50)" if kind == "offset" else ""
        )
        if kind == "pooled":
            return lb.pool(lb.fit(formula, table) for table in completed)
        cluster = None if kind == "offset" else "smokeyrs"
        method = "firth" if kind == "firth" else "ml"
        return lb.fit(
            formula, nhefs.dropna(subset="sbp"), cluster=cluster, method=method
        )

    model = fit("sbp + sex")
    table = lb.regression_table(model, crude=True)
    for name, own in {"Crude": fit("sbp"), "Adjusted": model}.items():
        expected = own.odds_ratios().loc["sbp", RATIO].tolist()
        assert row(table, name, "sbp", "") == approx(expected)


def test_a_saved_model_gives_what_needs_no_rows(nhefs, tmp_path):
    model = lb.fit("death ~ sex + cr(age, df=3)", nhefs)
    model.save(tmp_path / "model.json")
    loaded, at = lb.load_model(tmp_path / "model.json"), {"age": [40, 60]}
    expected = lb.regression_table(model, at=at, counts=False).body
    assert lb.regression_table(loaded, at=at).body == expected
    for options in ({}, {"at": at, "crude": True}):
        with pytest.raises(lb.ModelError, match="training rows"):
            lb.regression_table(loaded, **options)


def test_refusals_name_their_cause(nhefs):
    model = lb.fit("death ~ sex + cr(age, df=3)", nhefs)
    for options, cause in [
        ({"per": {"age": 10}}, "at="),
        ({"per": {"age": 0}}, "other than 0"),
        ({"at": {"age": [50, 200]}}, "within its range"),
        ({"at": {"sex": ["m"]}}, "'male'"),
        ({"show": "ht"}, "show= names 'ht'"),
        ({"names": ["a", "b"]}, "one for each"),
    ]:
        with pytest.raises(lb.DataError, match=cause):
            lb.regression_table(model, **options)
    with pytest.raises(lb.ModelError, match="shrunken"):
        lb.regression_table(model.shrink(0.9))
    with pytest.raises(lb.ModelError, match="ridge"):
        lb.regression_table(lb.fit("death ~ age", nhefs, method="ridge"))
