"""What follows a fit, or comes before it: effects, validation and imputation."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from inputs import Input, numeric, scaled, with_factor
from peers import R
from sklearn.metrics import roc_auc_score
from timing import LINEAR, Row, beside, peak_memory, race, verdict, within

import logitbook as lb

RESAMPLES = scaled(500, 100)


def effects():
    given = with_factor(20_000, 300)
    work = "`lb.marginal_effects(by=)`"
    ours = partial(lb.marginal_effects, given.fit(), by="g")
    yield within(work, given.label, ours, 1)
    used = peak_memory(ours)
    target = "At most 300 MB"
    yield Row(work, given.label, f"{used:.0f} MB", "", target, verdict(used <= 300))

    given = numeric(100_000, 11)
    given = given.changed(x0=(given.data["x0"] > 0).astype(int))
    ratio = partial(
        lb.marginal_effects, given.fit(), variables="x0", scale="risk_ratio"
    )
    yield race(
        "A standardised risk ratio",
        given.label,
        lambda: ratio()[["estimate", "low", "high"]],
        {"marginaleffects": R("marginaleffects", given.data)},
        100,
        tolerance=1e-4,
    )


def _corrected_auc(model: lb.Model, resamples: int = RESAMPLES) -> float:
    return lb.validate(model, resamples=resamples, seed=1).loc["auc", "corrected"]


def _bootstrap_loop(data: pd.DataFrame) -> float:
    """Correct the AUC alone, on the very resamples that lb.validate draws."""
    x, y = sm.add_constant(data.drop(columns="y").to_numpy()), data["y"].to_numpy()
    rng, gaps = np.random.default_rng(1), []
    for _ in range(RESAMPLES):
        rows = rng.integers(len(y), size=len(y))
        eta = x @ sm.Logit(y[rows], x[rows]).fit(disp=0).params
        gaps.append(roc_auc_score(y[rows], eta[rows]) - roc_auc_score(y, eta))
    return roc_auc_score(y, x @ sm.Logit(y, x).fit(disp=0).params) - np.mean(gaps)


def validate():
    work, given = f"`lb.validate`, {RESAMPLES} resamples", numeric(500, 3)
    ours, peers = (
        partial(_corrected_auc, given.fit()),
        {"rms": R("rms", given.data, RESAMPLES)},
    )
    yield race(work, given.label, ours, peers, 75, tolerance=0.005)

    given = numeric(5_000, 20)
    peers = {"a loop of statsmodels": partial(_bootstrap_loop, given.data)}
    yield race(work, given.label, partial(_corrected_auc, given.fit()), peers, 10)


def firth_validate():
    few, many = numeric(5_000, 20), numeric(50_000, 20)
    small, large = (
        partial(_corrected_auc, g.fit(method="firth"), 50) for g in (few, many)
    )
    work = "`lb.validate`, Firth, 50 resamples"
    yield beside(work, many.label, large, "a tenth of the rows", small, LINEAR)


def _incomplete(given: Input) -> Input:
    """Make two columns 0/1, and lose a fifth of each of five."""
    data = given.data.copy()
    data[["x3", "x4"]] = 1.0 * (data[["x3", "x4"]] > 0)
    columns = [f"x{j}" for j in range(5)]
    lost = np.random.default_rng(3).random((len(data), 5)) < 0.2
    data[columns] = data[columns].mask(lost)
    label = f"{len(data):,} × {data.shape[1]}, five columns incomplete"
    return Input(label, data, given.formula)


def impute():
    given = _incomplete(numeric(5_000, 12))
    count = scaled(20, 8)
    yield race(
        f"`lb.fit(impute={count})`",
        given.label,
        lambda: given.fit(impute=count).params,
        {"mice": R("mice", given.data, count)},
        5,
        tolerance=3 / np.sqrt(len(given.data)),  # about one standard error
    )
    given = _incomplete(numeric(800, 9))
    resamples = scaled(200, 20)
    ours = partial(lb.validate, given.fit(impute=count), resamples=resamples)
    work = f"`lb.validate` of an imputed model, {resamples} resamples"
    yield within(work, given.label, ours, 20)


CASES = [effects, validate, firth_validate, impute]
