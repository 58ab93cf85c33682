"""Designs that real studies have, and that are easily refused or misread."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import t as student

import logitbook as lb
from logitbook.formula import design

INPUTS = Path(__file__).parents[1] / "inputs"
NHANES = lb.Survey("w", strata="st", cluster="psu")
ENDS = ["estimate", "low", "high"]


def degrees_of_freedom(model, term):
    row = model.coefficients().loc[term]
    critical = (row["high"] - row["estimate"]) / row["std_error"]
    return 1 + np.argmin(np.abs(student.ppf(0.975, np.arange(1, 99)) - critical))


@pytest.mark.parametrize(
    ("more", "expected"), [("", [1.92, 1.50, 2.46]), (" + age", [1.93, 1.51, 2.47])]
)
def test_a_survey_has_its_designs_degrees_of_freedom(more, expected):
    people = pd.read_csv(INPUTS / "survey_df.csv")
    model = lb.fit(f"y ~ x + race + edu + mar{more}", people, survey=NHANES)
    assert_allclose(model.odds_ratios().loc["x", ENDS], expected, atol=0.005)


def test_only_columns_between_a_stratums_units_get_fewer_degrees_of_freedom(tmp_path):
    people = pd.read_csv(INPUTS / "survey_df.csv")
    people["town"] = people.groupby(["st", "psu"])["age"].transform("mean")
    model = lb.fit("y ~ x + st + town", people, survey=NHANES)
    model.save(tmp_path / "model.json")
    for one in (model, lb.load_model(tmp_path / "model.json")):
        assert degrees_of_freedom(one, "x") == degrees_of_freedom(one, "st") == 15
        assert degrees_of_freedom(one, "town") < 14
        assert_allclose(lb.anova(one), lb.anova(model))
    assert lb.marginal_effects(model)["low"].notna().all()


def test_a_row_that_is_left_out_needs_no_weight_or_place():
    people = pd.read_csv(INPUTS / "subsample.csv")
    unplaced = people.assign(psu=people["psu"].where(people["y"].notna()))
    for table in (people, unplaced):
        with pytest.warns(lb.LogitbookWarning, match="Left out 842"):
            model = lb.fit("y ~ x + age", table, survey=NHANES)
        assert np.exp(model.params["x"]) == pytest.approx(1.444, abs=5e-4)
    assert_allclose(
        lb.adjusted_risks(model, "x", data=people), lb.adjusted_risks(model, "x")
    )


def test_a_survey_with_a_handful_of_units_says_so():
    people = pd.read_csv(INPUTS / "survey_df.csv").query("st < 3")
    with pytest.warns(lb.LogitbookWarning, match="6 sampling units.*3 degrees"):
        lb.fit("y ~ x", people, survey=NHANES)


@pytest.mark.parametrize("cluster", [None, "home", "town"])
def test_a_surveys_quick_route_for_many_levels_is_the_plain_one(monkeypatch, cluster):
    rng = np.random.default_rng(0)
    rows = np.arange(2400)
    people = pd.DataFrame(
        {"g": rng.integers(30, size=2400), "x": rng.normal(size=2400)}
    )
    people = people.assign(y=rng.integers(2, size=2400), w=1 + rng.random(2400))
    people = people.assign(home=rows // 3, town=rows // 100, st=rows // 600)
    survey = lb.Survey("w", strata="st", cluster=cluster)
    coded = lb.fit("y ~ x + C(g)", people, survey=survey).coefficients()
    monkeypatch.setattr(design, "MANY_LEVELS", 1000)
    plain = lb.fit("y ~ x + C(g)", people, survey=survey).coefficients()
    assert_allclose(coded, plain, rtol=1e-7)


@pytest.fixture(scope="module")
def customers():
    table = pd.read_csv(INPUTS / "shared_level.csv")
    with pytest.warns(lb.LogitbookWarning, match=r"Left out support\[T.no plan\]"):
        return table, lb.fit("left ~ plan + support", table)


def test_a_shared_level_gives_glms_estimates(customers, tmp_path):
    table, model = customers
    assert_allclose(model.params, [0.2005, 0.8426, -1.4471, -1.1817], atol=5e-5)
    assert lb.separation("left ~ plan + support", table).kind == "none"
    model.save(tmp_path / "model.json")
    for one in (model, lb.load_model(tmp_path / "model.json")):
        assert_allclose(one.predict(table), model.fitted)
        with pytest.raises(lb.DataError, match="never occur together"):
            one.predict({"plan": "cable", "support": "no plan"})


def test_a_shared_level_gets_no_effect_of_its_own(customers):
    table, model = customers
    with pytest.raises(lb.DataError, match="never occur together"):
        lb.adjusted_risks(model, "plan")
    planned = table[table["plan"] != "none"]
    effect = lb.marginal_effects(
        model, variables={"support": ["no", "yes"]}, data=planned
    )
    risks = [model.predict(planned.assign(support=s)).mean() for s in ("no", "yes")]
    assert effect["estimate"].item() == pytest.approx(risks[1] - risks[0])
    ratios = lb.regression_table(model, crude=True).numbers["estimate"]
    assert ("Crude", "support", "no plan") in ratios.index
    assert not {"none", "no plan"} & set(ratios["Adjusted"].index.unique("level"))


@pytest.mark.parametrize(
    "terms",
    ["support + flag", "flag + support", "0 + plan + C(support, reference='no plan')"],
)
def test_a_level_may_be_shared_with_a_flag_or_be_the_reference(customers, terms):
    table = customers[0].assign(flag=lambda rows: rows["plan"] != "none")
    with pytest.warns(lb.LogitbookWarning, match="share a level"):
        model = lb.fit(f"left ~ {terms}", table)
    same = customers[1] if "plan +" in terms else lb.fit("left ~ support", table)
    assert_allclose(model.fitted, same.fitted)


def test_a_factor_that_repeats_another_is_still_refused(customers):
    table = customers[0].assign(copy=lambda rows: rows["plan"])
    with pytest.raises(lb.DataError, match="computed exactly"):
        lb.fit("left ~ plan + copy", table)


def test_dummies_for_the_clusters_leave_the_slopes_their_jackknife(simulate):
    data = simulate(1000)
    model = lb.fit("y ~ a + b + C(site)", data, cluster="site")
    x = model.design().to_numpy()
    p = model.fitted.to_numpy()
    steps = []
    for site in range(25):
        inside = (data["site"] == site).to_numpy()
        rest = (x.T * p * (1 - p) * ~inside) @ x
        steps.append(
            np.linalg.pinv(rest, 1e-10) @ x[inside].T @ (data["y"] - p)[inside]
        )
    expected = pd.Series(np.linalg.norm(steps, axis=0), model.params.index)
    errors = model.coefficients()["std_error"].dropna()
    assert errors.index.tolist() == ["a", "b"]
    assert_allclose(errors, expected[["a", "b"]], rtol=1e-6)
    assert lb.anova(model)["p_value"].dropna().index.unique(0).tolist() == ["a", "b"]
    assert lb.marginal_effects(model, variables="a")["low"].notna().all()
    with pytest.raises(lb.ModelError, match="single cluster"):
        lb.wald_test(model, "site")


def test_gaps_that_remove_a_level_are_named_as_the_cause(simulate):
    data = simulate()
    data["partner"] = data["b"].where(data["g"] == "p")
    with pytest.raises(lb.DataError, match="lack 'partner' removed .* 'g' is not 'p'"):
        lb.fit("y ~ g + partner", data)


def test_a_case_control_offset_is_not_taken_for_part_of_the_risk():
    cells = pd.DataFrame({"x": [0, 1], "cases": [80, 160], "n": [179.2, 258.4]})
    cells = cells.assign(n=(10 * cells["n"]).round(), cases=10 * cells["cases"])
    cells["shift"] = np.log(100)  # every case, and one in a hundred of the others
    model = lb.fit("cases ~ x + offset(shift)", cells, trials="n")
    for helper in (lb.risk_table, lb.adjusted_risks):
        with pytest.raises(lb.ModelError, match="case-control"):
            helper(model, "x")
    risks = lb.adjusted_risks(model, "x", at={"shift": 0})
    assert_allclose(risks["estimate"], [0.008, 0.016])


def test_subgroups_say_when_the_model_forces_one_odds_ratio(simulate):
    for terms, forced in [("w + g", True), ("w * g", False)]:
        model = lb.fit(f"y ~ {terms}", simulate().assign(w=lambda d: d["w"] > 1))
        assert ("note" in lb.marginal_effects(model, by="g")) == forced
        assert ("forces one" in lb.risk_table(model, "w", by="g").notes[0]) == forced


def test_one_column_of_a_spline_is_not_a_test_of_its_bend(simulate):
    model = lb.fit("y ~ rcs(a, 3)", simulate())
    with pytest.raises(lb.ModelError, match="lb.anova"):
        lb.wald_test(model, model.params.index[2])


def test_a_bend_is_tested_alike_however_the_curve_is_written(simulate):
    data = simulate(300)
    for options in [
        {},
        {"cluster": "site"},
        {"method": "firth"},
        {"matched": "site"},
        {"covariance": "robust"},
        {"survey": lb.Survey("b", cluster="site")},
    ]:
        powers = lb.fit("y ~ a + I(a**2) + I(a**3)", data, **options)
        spline = lb.anova(lb.fit("y ~ bs(a, df=3)", data, **options))
        assert_allclose(spline, lb.anova(powers), rtol=1e-4)
        by_name = lb.wald_test(powers, "I(a**2)", "I(a**3)")
        assert_allclose(spline.loc["a", "non-linear"], by_name, rtol=1e-4)


def test_sets_of_one_name_must_be_the_same_sets():
    women = lb.load("infert")
    first = lb.fit("case ~ induced", women, matched="stratum")
    merged = women.assign(stratum=women["stratum"] // 2)
    with pytest.raises(lb.ModelError, match="same sets"):
        lb.compare(
            first, lb.fit("case ~ induced + spontaneous", merged, matched="stratum")
        )
    with pytest.raises(lb.ModelError, match="matched="):
        lb.fit("case ~ induced + C(stratum)", women, method="ridge")


def test_a_matched_fit_with_many_levels_has_errors_of_the_right_size():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"set": np.arange(16_000) // 4, "y": [1, 1, 0, 0] * 4000})
    rows["g"] = rng.integers(300, size=len(rows))
    model = lb.fit("y ~ C(g)", rows, matched="set")
    # No level matters, so the statistic is chi-squared on 299 degrees of freedom.
    beta = model.params.to_numpy()
    statistic = beta @ np.linalg.solve(model.covariance, beta)
    assert statistic == pytest.approx(299, abs=3 * np.sqrt(2 * 299))


@pytest.mark.parametrize("level", [0.95, 0.8])
def test_a_firth_contrast_is_its_odds_ratio(two_by_two, level):
    model = lb.fit("y ~ x", two_by_two(6, 194, 0, 200), weights="w", method="firth")
    ratio = model.odds_ratios(level=level).loc[["x"], ENDS]
    assert_allclose(lb.contrast(model, {"x": 1}, {"x": 0}, level=level), ratio)


def test_firths_standardised_risks_add_up_to_the_events():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(800, 8)), columns=list("abcdefgh"))
    rows["y"] = rng.random(800) < expit(-3.3 + rows["a"] / 2)
    model = lb.fit("y ~ . - none + offset(none)", rows.assign(none=0.0), method="firth")
    risk = lb.adjusted_risks(model, "none", at={"none": 0}, data=rows)[
        "estimate"
    ].item()
    # Firth adds about half an event for each coefficient. The logit keeps one half.
    assert model.fitted.sum() - rows["y"].sum() > 3.5
    assert 800 * risk - rows["y"].sum() == pytest.approx(0.5, abs=0.4)


@pytest.mark.parametrize("scale", ["risk_difference", "risk_ratio", "odds_ratio"])
@pytest.mark.parametrize("options", [{}, {"cluster": "site"}])
def test_an_effects_interval_touches_no_effect_at_its_p_value(simulate, scale, options):
    model = lb.fit("y ~ a + b + g", simulate(), **options)
    effects = lb.marginal_effects(model, scale=scale)
    usable = effects["p_value"][effects["p_value"].between(1e-6, 0.5)]
    assert len(usable) > 1
    for name, p in usable.items():
        row = lb.marginal_effects(model, scale=scale, level=1 - p).loc[name]
        null = 0 if scale == "risk_difference" else 1
        assert min(abs(row["low"] - null), abs(row["high"] - null)) < 1e-6


def test_effects_follow_the_terms_that_prepare_a_column(simulate):
    data = simulate(300).assign(a=lambda d: d["a"].where(d["site"] > 3))
    model = lb.fit("y ~ fill(a) + missing(a) + cut(b, [2])", data)
    p = model.fitted[data["a"].notna()]
    slope = lb.marginal_effects(model, data=data).loc["a", "estimate"]
    assert slope == pytest.approx((p * (1 - p)).mean() * model.params["fill(a)"])
    assert len(lb.marginal_effects(model, by="b")) == 2
    ratios = lb.regression_table(model, per={"a": 2}).numbers["estimate"]
    expected = model.params[["fill(a)", "missing(a)"]] * [2, 1]
    assert_allclose(ratios.iloc[:2], np.exp(expected))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"covariance": "quasi"}, "needs trials="),
        ({"covariance": "hc1"}, "needs cluster="),
        ({"covariance": "robust", "cluster": "site"}, "independent rows"),
        ({"covariance": "robust", "method": "firth"}, 'method="firth"'),
        ({"cluster": ["site", "g", "w"]}, "two different"),
        ({"cluster": ["site", "g"], "correlation": "exchangeable"}, "one column"),
    ],
)
def test_errors_that_do_not_apply_are_refused(simulate, options, message):
    with pytest.raises(lb.ModelError, match=message):
        lb.fit("y ~ a", simulate(), **options)


def test_overdispersed_fits_refuse_what_needs_the_binomial_likelihood(simulate):
    model = lb.fit("hits ~ a", simulate(), trials="trials", covariance="quasi")
    for use in [
        lb.compare,
        lambda m: m.odds_ratios(interval="profile"),
        lambda m: m.statsmodels,
    ]:
        with pytest.raises(lb.ModelError, match="covariance="):
            use(model)


def test_a_third_outcome_points_to_its_chapter(simulate):
    with pytest.raises(lb.DataError, match='chapter 30, "More than two outcomes"'):
        lb.fit("g ~ a", simulate())
