"""Hard numerical cases, each with an answer that is known another way."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy.optimize import brentq, minimize_scalar
from scipy.special import expit, log_expit
from scipy.stats import chi2

import logitbook as lb
from logitbook.model.model import fit_of

FALL = chi2.ppf(0.95, 1) / 2


def assert_maximum(model):
    """At the maximum the score is zero, and the covariance inverts X'WX."""
    x, p = model.design().to_numpy(), model.fitted.to_numpy()
    assert_allclose(x.T @ (model.y - p), 0, atol=1e-7)
    expected = np.linalg.inv((x.T * p * (1 - p)) @ x)
    assert_allclose(model.covariance, expected, rtol=1e-6, atol=1e-10)


@pytest.mark.parametrize("n", [100, 12_000])
@pytest.mark.parametrize("size", [1e6, 1e9, 1e12, 1e20])
@pytest.mark.parametrize("columns", [["a"], ["a", "b"]])
def test_a_wild_row_that_is_predicted_well_adds_nothing(simulate, n, size, columns):
    data = simulate(n)
    expected = lb.fit("y ~ a + b", data.drop(index=1)).coefficients()
    data.loc[1, columns], data.loc[1, "y"] = size, 1
    assert_allclose(lb.fit("y ~ a + b", data).coefficients(), expected, atol=1e-6)


@pytest.mark.parametrize("n", [100, 12_000])
@pytest.mark.parametrize("size", [1e9, 1e12, 1e20])
def test_a_wild_row_that_goes_against_the_rest_flattens_its_slope(simulate, n, size):
    data = simulate(n)
    rest = lb.fit("y ~ b", data.drop(index=1))
    pull = data["a"].drop(index=1) @ (rest.y - rest.fitted)
    data.loc[1, ["a", "y"]] = size, 0
    model = lb.fit("y ~ b + a", data)
    assert fit_of(model).beta[:2] == approx(fit_of(rest).beta, abs=1e-6)
    assert model.fitted[1] * size == approx(pull, rel=1e-4)  # the score for a is zero


@pytest.mark.parametrize("size", [1e6, 1e12])
def test_firth_is_not_trapped_by_a_wild_row(simulate, size):
    data = simulate(1000)
    expected = lb.fit("y ~ a", data.drop(index=1), method="firth").params.to_numpy()
    data.loc[1, ["a", "y"]] = size, 1
    assert lb.fit("y ~ a", data, method="firth").params.to_numpy() == approx(
        expected, abs=1e-6
    )


def test_a_gross_misfit_counts_in_full():
    data = pd.DataFrame({"x": [0, 0, 1, 1, 2000], "y": [0, 1, 0, 1, 0]})
    data["w"] = [1e7, 1e7, 1e7, 3e7, 1]
    model = lb.fit("y ~ x", data, weights="w")
    expected = data["w"] @ log_expit((2 * data["y"] - 1) * model.log_odds(data))
    assert model.statistics()["loglik"] == approx(expected, rel=1e-12)


@pytest.mark.parametrize("overlap", [1e-2, 1e-5, 1e-8])
def test_a_tiny_overlap(overlap):
    x, y = np.array([-2, -1, overlap, -overlap, 1, 2]), np.array([0, 0, 0, 1, 1, 1])
    model = lb.fit("y ~ x", pd.DataFrame({"x": x, "y": y}))
    found = model.coefficients(interval="profile").loc["x"]
    # By symmetry the best intercept is zero at every slope.
    signed = x * (2 * y - 1)
    slope = brentq(lambda b: signed @ expit(-b * signed), 0, 100)
    floor = log_expit(slope * signed).sum() - FALL
    limits = [
        brentq(lambda b: log_expit(b * signed).sum() - floor, slope, end)
        for end in (0, 1e12)
    ]
    assert found["estimate"] == approx(slope, rel=1e-6)
    assert found[["low", "high"]].tolist() == approx(limits, rel=1e-3)


@pytest.mark.parametrize("big", [1, 1e6, 1e10])
@pytest.mark.parametrize("method, extra", [("ml", 0), ("firth", 0.5)])
def test_a_two_by_two_table_with_huge_weights(two_by_two, big, method, extra):
    cells = np.array([1, 3, 2 * big, big])
    model = lb.fit("y ~ x", two_by_two(*cells), weights="w", method=method)
    assert model.params["x"] == approx(np.log(cells + extra) @ [1, -1, -1, 1], abs=1e-5)


@pytest.mark.parametrize("degree", [2, 3, 4])
def test_raw_powers_of_years(simulate, degree):
    data = simulate().assign(year=lambda rows: 1995 + rows["site"])
    powers = " + ".join(f"I(year**{j + 1})" for j in range(degree))
    raw, neat = (lb.fit(f"y ~ {t}", data) for t in (powers, f"poly(year, {degree})"))
    assert_allclose(raw.predict_interval(data), neat.predict_interval(data), atol=1e-5)
    assert lb.compare(lb.fit("y ~ year", data), raw)["df"].iloc[1] == degree - 1


@pytest.mark.parametrize("order", ["y", "a", "g"])
@pytest.mark.parametrize("terms", ["a + g", "0 + g + a", "0 + a", "1"])
def test_large_sorted_tables_with_a_rare_level(simulate, order, terms):
    data = simulate(12_000).sort_values(order, ignore_index=True)
    data.loc[[0, 31, 50], "g"], data.loc[[0, 31, 50], "y"] = "s", [0, 1, 1]
    assert_maximum(lb.fit(f"y ~ {terms}", data))


@pytest.mark.parametrize(
    "method, extra, cells",
    [
        ("ml", 0, (9, 1, 2, 7)),
        ("firth", 0.5, (9, 0, 2, 7)),
        ("firth", 0.5, (3, 0, 0, 2)),
    ],
)
def test_profile_of_a_two_by_two_table(two_by_two, method, extra, cells):
    """In a saturated model, Firth's penalty adds a half to each cell."""
    model = lb.fit("y ~ x", two_by_two(*cells), weights="w", method=method)
    found = model.coefficients(interval="profile").loc["x"]

    def deficit(slope):
        def loss(c):
            eta = np.array([c + slope, -c - slope, c, -c])
            return -np.add(cells, extra) @ log_expit(eta)

        return minimize_scalar(loss).fun

    fall = [deficit(b) - deficit(found.estimate) for b in (found.low, found.high, 0)]
    assert fall == approx([FALL, FALL, found["z"] ** 2 / 2], abs=1e-4)


def test_firth_on_small_separated_designs():
    rng = np.random.default_rng(0)
    for _ in range(8):
        x = rng.normal(size=(rng.integers(6, 20), 2))
        data = pd.DataFrame(x, columns=["a", "b"])
        data["y"] = x.sum(axis=1) > np.median(x.sum(axis=1))
        model = lb.fit("y ~ a + b", data, method="firth")
        design, p = model.design().to_numpy(), model.fitted.to_numpy()
        root = design * np.sqrt(p * (1 - p))[:, None]
        leverage = np.diag(root @ np.linalg.pinv(root))
        assert_allclose(design.T @ (model.y - p + leverage * (0.5 - p)), 0, atol=1e-6)
        table = model.coefficients()
        assert table["estimate"].between(table["low"], table["high"], "neither").all()
        assert ((table["p_value"] < 0.05) == (table["low"] * table["high"] > 0)).all()


@pytest.mark.parametrize("seed", [0, 29, 37, 40])
def test_firth_finds_the_highest_peak_and_the_whole_interval(seed):
    """Each sample has several peaks. A fine grid shows them all."""
    rng = np.random.default_rng(seed)
    x = rng.standard_cauchy(10).clip(-30, 30)
    y = x + rng.logistic(size=10) / 2 > 0
    model = lb.fit("y ~ x", pd.DataFrame({"x": x, "y": y}), method="firth")
    found = model.coefficients().loc["x"]
    slopes = np.sinh(np.linspace(-1, 5, 700)) / 2
    eta = np.linspace(-15, 15, 200)[:, None, None] + slopes[:, None] * x
    w = expit(eta) * expit(-eta)
    determinant = np.einsum("asi,asj,ij->as", w, w, (x[:, None] - x) ** 2 / 2)
    height = log_expit((2 * y - 1) * eta).sum(axis=2) + np.log(determinant + 1e-300) / 2
    best = height.max(axis=0)
    inside = slopes[best > best.max() - FALL]
    expected = [slopes[best.argmax()], inside[0], inside[-1]]
    assert found[["estimate", "low", "high"]].tolist() == approx(expected, 0.04, 0.01)


@pytest.mark.parametrize("size", [1e6, 1e9])
def test_a_profile_stops_at_an_extreme_row(simulate, size):
    """Without that row the slope's interval holds zero. With it, it cannot."""
    data = simulate(40).assign(a=lambda rows: rows["a"].to_numpy()[::-1])
    data["a"] *= np.sign(lb.fit("y ~ a", data[1:]).params["a"])
    rest = lb.fit("y ~ a", data[1:]).coefficients(interval="profile").loc["a"]
    data.loc[0, ["a", "y"]] = size, 1
    found = lb.fit("y ~ a", data).coefficients(interval="profile").loc["a"]
    assert rest["low"] < 0
    assert [found["low"], found["high"]] == approx([0, rest["high"]], abs=1e-4)


def test_firth_searches_further_where_it_meets_several_peaks():
    rng = np.random.default_rng(18)
    z = rng.lognormal(0, 1.5, (150, 10))
    y = 2 * z @ rng.normal(size=10) + rng.logistic(size=150) > 0
    rows = pd.DataFrame(z).add_prefix("x").assign(y=y)
    x = np.column_stack([np.ones(150), z])
    eta = x @ lb.fit("y ~ .", rows, method="firth").params.to_numpy()
    penalty = np.linalg.slogdet(x.T * expit(eta) * expit(-eta) @ x).logabsdet / 2
    # The highest that SciPy's BFGS reaches from 2,000 random starts.
    assert log_expit((2 * y - 1) * eta).sum() + penalty == approx(6.5805, abs=1e-3)
