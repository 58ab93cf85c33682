"""Mixed models and GEE: their formulas, their hard cases and their intervals."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import logitbook as lb
from logitbook.model.mixed.terms import split_random

pytest.importorskip("glmm")
RESPIRATORY = Path(__file__).parents[1] / "reference" / "data" / "respiratory.csv"


def simulate(groups=30, size=20, sd=1.0, seed=1):
    """x varies within groups, and arm between them. Their true slopes are 0.5."""
    rng = np.random.default_rng(seed)
    g = np.repeat(np.arange(groups), size)
    x = rng.normal(size=len(g))
    eta = -0.5 + 0.5 * x + 0.5 * (g % 2) + sd * rng.normal(size=groups)[g]
    y = (rng.random(len(g)) < expit(eta)).astype(int)
    visit = np.tile(np.arange(size), groups)
    return pd.DataFrame({"y": y, "x": x, "arm": g % 2, "g": g, "visit": visit})


@pytest.fixture(scope="module")
def data():
    return simulate()


@pytest.mark.parametrize(
    ("formula", "fixed", "terms"),
    [
        ("y ~ (1|g)", "y ~ 1", ["(1 | g)"]),
        ("y ~ (x | g) + x", "y ~ x", ["(1 + x | g)"]),
        ("y ~ x + (1 | `a|b`) - 1", "y ~ x - 1", ["(1 | `a|b`)"]),
        ("y ~ (a + b):c + (1 | s:t)", "y ~ (a + b):c", ["(1 | s:t)"]),
        ("y ~ I((a > 1 | b > 1))", "y ~ I((a > 1 | b > 1))", []),
        ("y ~ (I(a | b) | g) + (1 | h)", "y ~ 1", ["(1 + I(a | b) | g)", "(1 | h)"]),
    ],
)
def test_random_terms_are_split_off(formula, fixed, terms):
    rest, random = split_random(formula)
    assert (rest, [term.text for term in random]) == (fixed, terms)


@pytest.mark.parametrize(
    ("right", "options", "message"),
    [
        ("x * (1 | g)", {}, "added with +"),
        ("x + (1 + x || g)", {}, "Uncorrelated"),
        ("x + (0 + x | g)", {}, "needs its intercept"),
        ("arm + (1 + x | g)", {}, "fixed part needs x"),
        ("x + (1 | g) + (x | g)", {}, "two random terms"),
        ("x + (1 | g + arm)", {}, "column of ids"),
        ("x + (1 | )", {}, "column of ids"),
        ("x + (1 | y)", {}, "outcome cannot be the group"),
        ("x + (1 | school)", {}, "no column 'school'"),
        ("x + (1 | arm)", {}, "too few groups"),
        ("x + (1 | g:visit)", {}, "one outcome"),
        ("x + (1 | g/arm)", {}, "same groups"),
        ("C(visit) + (1 | visit)", {}, "already tell the 20 groups"),
        ("x + (1 | g)", {"cluster": "g"}, "cluster= does not work with a mixed"),
        ("x + (1 | g)", {"method": "firth"}, "firth. does not work with a mixed"),
        ("x + (1 | g)", {"nodes": 4}, "odd number"),
        (
            "x + visit + (x + visit | g) + (1 | visit)",
            {"nodes": 5},
            "single random term",
        ),
        ("x", {"nodes": 5}, "needs a random term"),
        ("x", {"correlation": "exchangeable"}, "needs cluster="),
        ("x", {"cluster": "g", "correlation": "ar1"}, r"ar1\(visit\)"),
        ("x", {"cluster": "g", "correlation": "ar1(x)"}, "whole numbers"),
        ("x", {"cluster": "g", "correlation": "ar1(arm)"}, "two outcomes at one"),
    ],
)
def test_what_cannot_be_fitted_is_named(data, right, options, message):
    with pytest.raises(lb.LogitbookError, match=message):
        lb.fit(f"y ~ {right}", data, **options)


def test_a_variance_of_zero_gives_the_plain_fit_and_says_so(tmp_path):
    alike = simulate(sd=0, seed=2)
    with pytest.warns(lb.LogitbookWarning, match="estimated as zero"):
        model = lb.fit("y ~ x + arm + (1 | g)", alike)
    plain = lb.fit("y ~ x + arm", alike)
    np.testing.assert_allclose(model.params, plain.params, atol=1e-5)
    assert model.variances()["variance"].item() == 0
    assert not model.random_effects().any(axis=None)
    ours, theirs = (lb.marginal_effects(m).iloc[:, :2] for m in (model, plain))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)
    model.save(tmp_path / "model.json")
    assert lb.load_model(tmp_path / "model.json").version == model.version


def test_a_singular_covariance_still_gives_risks(data):
    with pytest.warns(lb.LogitbookWarning, match="singular"):
        model = lb.fit("y ~ x + arm + (1 + x | g)", data)
    simpler = lb.fit("y ~ x + arm + (1 | g)", data)
    ours, theirs = (lb.marginal_effects(m).iloc[:, :2] for m in (model, simpler))
    np.testing.assert_allclose(ours, theirs, rtol=0.1)


@pytest.mark.parametrize(
    ("random", "options"),
    [("+ (1 | g)", {}), ("", {"cluster": "g", "correlation": "exchangeable"})],
)
class TestBothKinds:
    def test_separation_names_the_term(self, data, random, options):
        rare = data.assign(rare=data.y * (data.x > 1.5))
        with pytest.raises(lb.SeparationError, match="rare"):
            lb.fit(f"y ~ x + rare {random}", rare, **options)

    def test_an_outcome_that_is_constant_in_each_group(self, data, random, options):
        constant = data.assign(y=data.g % 3 == 0)
        with pytest.raises(lb.LogitbookError, match="(never varies|hardly vary) with"):
            lb.fit(f"y ~ x {random}", constant, **options)

    def test_counts_are_repeated_rows(self, data, random, options):
        rows = data.assign(x=data.x > 0)
        cells = rows.groupby(["g", "x"], as_index=False)["y"].agg(y="sum", n="size")
        counted = rows.value_counts(["g", "x", "y"]).reset_index()
        formula = f"y ~ x {random}"
        expected = lb.fit(formula, rows, **options).coefficients()
        for model in (
            lb.fit(formula, cells, trials="n", **options),
            lb.fit(formula, counted, weights="count", **options),
        ):
            np.testing.assert_allclose(model.coefficients(), expected, rtol=1e-3)

    def test_ids_that_start_again_in_each_centre(self, random, options):
        trial = pd.read_csv(RESPIRATORY).rename(columns={"id": "g"})
        with pytest.warns(lb.LogitbookWarning, match="start again in each 'center'"):
            lb.fit(f"outcome ~ treat {random}", trial, **options)

    def test_a_saved_model_is_whole_and_has_no_ids(
        self, data, random, options, tmp_path
    ):
        named = data.assign(g="patient " + data.g.astype(str))
        model = lb.fit(f"y ~ x + arm {random}", named, **options)
        model.save(tmp_path / "model.json")
        text = (tmp_path / "model.json").read_text()
        assert "patient" not in text
        assert json.loads(text)["format_version"] == 3
        loaded = lb.load_model(tmp_path / "model.json")
        assert (loaded.version, str(loaded)) == (model.version, str(model))
        assert loaded.predict_interval(data).equals(model.predict_interval(data))
        assert loaded.refit(named).version == model.version

    @pytest.mark.filterwarnings("ignore::logitbook.LogitbookWarning")
    def test_ten_groups_cover_the_truth(self, random, options):
        # Normal intervals cover about 87% for arm. This tells that from 95%.
        # GEE's truth is the population's slope, which a huge plain fit finds.
        truth = 0.5 if random else lb.fit("y ~ x + arm", simulate(40_000, 5)).params
        covered = []
        for seed in range(150):
            sample = simulate(10, 30, seed=seed)
            table = lb.fit(f"y ~ x + arm {random}", sample, **options).coefficients()
            covered.append((table["low"] < truth) & (table["high"] > truth))
        assert np.mean(covered, axis=0)[1:].min() > 0.91


def test_separation_within_groups_does_not_converge(data):
    ranked = data.assign(y=data.x > data.g / 15 - 1)
    with pytest.raises(lb.ConvergenceError, match="separate the outcome within"):
        lb.fit("y ~ x + (1 | g)", ranked)


def test_few_groups_get_a_warning():
    with pytest.warns(lb.LogitbookWarning, match="only 5 groups"):
        lb.fit("y ~ x + (1 | g)", simulate(5, 60))


def test_classes_numbered_within_schools():
    rng = np.random.default_rng(4)
    rows = simulate(90, 12).rename(columns={"g": "unique"})
    rows = rows.assign(school=rows["unique"] // 5, room=rows["unique"] % 5)
    lucky = (rng.random(18) < 0.5)[rows["school"]] & (rng.random(len(rows)) < 0.5)
    rows["y"] |= lucky
    nested = lb.fit("y ~ x + (1 | school/room)", rows)
    same = lb.fit("y ~ x + (1 | unique) + (1 | school)", rows)
    np.testing.assert_allclose(nested.coefficients(), same.coefficients(), rtol=1e-3)
    with pytest.warns(lb.LogitbookWarning) as caught:
        lb.fit("y ~ x + (1 | school) + (1 | room)", rows)
    assert any("write (1 | school/room)" in str(w.message) for w in caught)


def test_a_rough_integral_is_doubted_where_it_fails():
    visits = lb.load("toenail")
    with pytest.warns(lb.LogitbookWarning, match="7 nodes.* nodes=15"):
        lb.fit("outcome ~ month + (1 + month | id)", visits)
    with pytest.warns(lb.LogitbookWarning) as caught:
        lb.fit("outcome ~ treatment + (1 | id) + (1 | visit)", visits)
    assert not any("far out" in str(w.message) for w in caught)  # it has 75 nodes


@pytest.mark.parametrize(("size", "nodes"), [(8, 15), (25, 1)])
def test_a_random_slope_has_quadrature_only_in_small_groups(size, nodes):
    rng = np.random.default_rng(0)
    g = np.repeat(np.arange(100), size)
    x = rng.normal(size=len(g))
    shift, slope = rng.normal(size=(2, 100))[:, g]
    y = rng.logistic(size=len(g)) < shift + (0.8 + 0.7 * slope) * x
    rows = pd.DataFrame({"y": y, "x": x, "g": g})
    columns = ["estimate", "std_error"]
    default = lb.fit("y ~ x + (1 + x | g)", rows).coefficients()[columns]
    chosen = lb.fit("y ~ x + (1 + x | g)", rows, nodes=nodes).coefficients()[columns]
    np.testing.assert_allclose(default, chosen, atol=1e-3)


def test_the_units_of_a_random_slope_do_not_matter():
    women = lb.load("contraception").assign(town=lambda d: 1.0 * (d.urban == "yes"))
    formula = "use ~ age + town + (1 + town | district)"
    usual = lb.fit(formula, women)
    odd = women.assign(town=1e5 + 1e3 * women.town)
    bands = lb.fit(formula, odd).predict_interval(odd[:20])
    np.testing.assert_allclose(bands, usual.predict_interval(women[:20]), atol=1e-5)


def test_a_correlation_too_negative_for_a_large_cluster_is_set_to_zero(data):
    pairs = data.assign(g=np.maximum(np.arange(len(data)) // 2, 10))
    pairs["y"] = np.where(pairs.index % 2, 1 - pairs.y.shift(fill_value=0), pairs.y)
    with pytest.warns(lb.LogitbookWarning, match="so 0 was used"):
        model = lb.fit("y ~ x", pairs, cluster="g", correlation="exchangeable")
    expected = lb.fit("y ~ x", pairs, cluster="g").coefficients()
    np.testing.assert_allclose(model.coefficients(), expected, rtol=1e-6)


def test_without_the_engine_only_fitting_is_lost(data, monkeypatch, tmp_path):
    lb.fit("y ~ x + (1 | g)", data).save(tmp_path / "model.json")
    monkeypatch.setitem(sys.modules, "glmm", None)
    with pytest.raises(lb.ModelError, match="need the package glmm"):
        lb.fit("y ~ x + (1 | g)", data)
    assert lb.load_model(tmp_path / "model.json").predict(data).between(0, 1).all()
