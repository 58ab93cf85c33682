"""Simulate a study, with any of the complications, from one known logistic model.

There are two exposures, ``a`` (0 or 1) and ``dose``. They are confounded by the
numbers ``x`` and ``z`` and by the three levels of ``g``.
Nothing here calls the package.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtr

SHARED_LUCK = 0.2  # the correlation, within a cluster, of the noise behind the outcome
SLOPE_SD = 0.4  # of a random slope for x
PEOPLE_BEHIND_A_SET = 30  # from whom one case and two controls are drawn
PERIODS = 20  # the second kind of cluster, which crosses the first
ROOMS = 4  # the kind that is nested in each cluster
REGION = 5  # clusters in each
# The kinds of dependence that have random effects.
MIXED = ("intercepts", "slopes", "nested", "three levels", "crossed")


@dataclass(frozen=True)
class Study:
    """What a study has to cope with."""

    rows: int = 600
    curve: bool = False  # the outcome and both exposures bend with x
    interaction: bool = False  # a:x and dose:g
    rare: bool = False
    clusters: int = 0
    dependence: str = "luck"  # or "two ways", or one of MIXED
    group_sd: float = 0.8  # of the random intercepts together
    survey: bool = False
    matched: bool = False
    incomplete: tuple[str, ...] = ()  # the columns with missing values
    mechanism: str = "MAR"  # or "MCAR", or "auxiliary": MAR given ``proxy``
    signal: float = 1.0  # multiplies every slope

    @property
    def formula(self) -> str:
        terms = ["a", "dose", "x", "z", "g"]
        if self.curve:
            terms.append("I(x**2)")
        if self.interaction:
            terms += ["a:x", "dose:g"]
        if self.clusters and not self.matched:
            terms.append("rural")  # it varies only between clusters: the hard case
        return "y ~ " + " + ".join(terms)

    @property
    def coefficients(self) -> pd.Series:
        """The true ones, under the names that a fit gives them."""
        slopes = {
            "a": 0.5,
            "dose": 0.3,
            "x": 0.5,
            "z": -0.3,
            "g[T.b]": 0.4,
            "g[T.c]": -0.4,
            "I(x ** 2)": 0.4 * self.curve,
            "a:x": 0.5 * self.interaction,
            "dose:g[T.b]": -0.5 * self.interaction,
            "dose:g[T.c]": 0.3 * self.interaction,
            "rural": 0.3 * bool(self.clusters),
        }
        truth = self.signal * pd.Series(slopes)
        truth["Intercept"] = -4.0 if self.rare else -1.0
        truth["Intercept"] -= 0.5 * self.curve + 0.2 * self.interaction
        return truth


def log_odds(study: Study, people: pd.DataFrame) -> np.ndarray:
    """The true linear predictor, without random effects."""
    a, dose, x, z, g, rural = (
        people[name].to_numpy() for name in ["a", "dose", "x", "z", "g", "rural"]
    )
    columns = [a, dose, x, z, g == "b", g == "c", x**2, a * x]
    columns += [dose * (g == "b"), dose * (g == "c"), rural, np.ones(len(a))]
    return np.column_stack(columns) @ study.coefficients.to_numpy()


def risk(study: Study, people: pd.DataFrame) -> np.ndarray:
    """Each person's true risk, averaged over any random effects."""
    eta = log_odds(study, people)
    if study.dependence not in MIXED:
        return expit(eta)
    variance = np.full(len(people), study.group_sd**2)
    if study.dependence == "slopes":
        variance += (SLOPE_SD * people["x"].to_numpy()) ** 2
    nodes, weights = np.polynomial.hermite_e.hermegauss(30)
    shifted = eta[:, None] + np.sqrt(variance)[:, None] * nodes
    return expit(shifted) @ weights / weights.sum()


def simulate(study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """Draw the sample, before any value goes missing."""
    size = study.rows
    if study.survey:
        size *= 2
    if study.matched:
        size = size // 3 * PEOPLE_BEHIND_A_SET
    people = _people(study, size, rng)
    people["y"] = _outcomes(study, people, rng)
    people["proxy"] = 1.5 * people["y"] + rng.normal(size=size)
    people["weight"] = 1.0
    if study.survey:
        people = _select(study, people, rng)
    if study.matched:
        place = people.groupby(["set", "y"]).cumcount()
        people = people[place < 2 - people["y"]]
        people = people[people.groupby("set")["y"].transform("size") == 3]
    return people.reset_index(drop=True)


def hide_values(
    study: Study, sample: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Lose about 30% of one column, or 15% of each of several."""
    damaged = sample.copy()
    share = 0.3 if len(study.incomplete) == 1 else 0.15
    for name in study.incomplete:
        chance = share * _relative_chance(study, name, sample)
        damaged[name] = sample[name].mask(rng.random(len(sample)) < chance)
    return damaged


def _relative_chance(study: Study, name: str, sample: pd.DataFrame) -> np.ndarray:
    """The chance depends only on what stays in view, and biases complete cases."""
    if study.mechanism == "MCAR":
        return np.ones(len(sample))
    partner = sample["z"] > 0 if "a" in study.incomplete else sample["a"] == 1
    if study.mechanism == "auxiliary":
        often_lost = partner & (sample["proxy"] > 0.75)
    elif "y" in study.incomplete:
        often_lost = partner
    else:
        often_lost = partner & (sample["y"] == 1)
    return np.where(often_lost, 1.7, 0.75)


def _people(study: Study, size: int, rng: np.random.Generator) -> pd.DataFrame:
    sets = np.arange(size) // PEOPLE_BEHIND_A_SET
    count = max(study.clusters, 1)
    if study.matched:
        cluster = sets % count
    else:  # of unequal sizes, and none tiny
        shares = rng.lognormal(0, 0.5, count)
        others = rng.choice(count, size - size // 2, p=shares / shares.sum())
        cluster = np.r_[np.arange(size // 2) % count, others]
    set_level = study.matched * rng.normal(size=sets[-1] + 1)[sets]
    cluster_level = bool(study.clusters) * rng.normal(size=count)[cluster]
    z = rng.normal(size=size)
    x = 0.4 * z + 0.4 * cluster_level + 0.6 * set_level + 0.8 * rng.normal(size=size)
    g = np.digitize(0.5 * z + 0.3 * x + rng.normal(size=size), [-0.5, 0.5])
    bend = study.curve * (x**2 - 1)
    columns = {
        "a": rng.binomial(1, expit(0.5 * x + 0.8 * bend + 0.4 * (g - 1))),
        "dose": 0.4 * x + 0.3 * bend + 0.3 * (g == 1) + 0.9 * rng.normal(size=size),
        "x": x,
        "z": z,
        "g": pd.Categorical.from_codes(g, ["a", "b", "c"]),
        "cluster": cluster,
        "rural": cluster % 2,
        "region": cluster // REGION,
        "period": rng.integers(PERIODS, size=size),
        "set": sets,
        "set_level": set_level,
    }
    return pd.DataFrame(columns).assign(room=columns["period"] % ROOMS)


def _outcomes(
    study: Study, people: pd.DataFrame, rng: np.random.Generator
) -> np.ndarray:
    eta = log_odds(study, people) + 0.7 * people["set_level"].to_numpy()
    noise = rng.normal(size=len(people))
    if not study.clusters:
        return (ndtr(noise) < expit(eta)).astype(int)
    cluster = people["cluster"].to_numpy()
    shared = rng.normal(size=study.clusters)[cluster]
    if study.dependence in ("two ways", "crossed"):
        by_period = rng.normal(size=PERIODS)[people["period"]]
        shared = (shared + by_period) / np.sqrt(2)
    if study.dependence == "three levels":
        by_region = rng.normal(size=study.clusters)[people["region"]]
        shared = (shared + by_region) / np.sqrt(2)
    if study.dependence in ("nested", "three levels"):
        by_room = rng.normal(size=(study.clusters, ROOMS))[cluster, people["room"]]
        shared = (shared + by_room) / np.sqrt(2)
    if study.dependence == "slopes":
        slopes = rng.normal(0, SLOPE_SD, study.clusters)[cluster]
        eta += slopes * people["x"].to_numpy()
    if study.dependence in MIXED or study.matched:
        eta += study.group_sd * shared
    else:  # the noise stays normal, so each person's own risk is still expit(eta)
        noise = np.sqrt(SHARED_LUCK) * shared + np.sqrt(1 - SHARED_LUCK) * noise
    return (ndtr(noise) < expit(eta)).astype(int)


def _select(
    study: Study, people: pd.DataFrame, rng: np.random.Generator
) -> pd.DataFrame:
    """Oversample by stratum, and events with a high z: the weights then matter."""
    unit = people["cluster"] if study.clusters else people["period"]
    stratum = unit // 2
    if_control = expit(stratum % 3 / 2 - 0.6)
    if_case = expit(logit(if_control) + 1.2 * people["z"].clip(-1, 1))
    chance = np.where(people["y"], if_case, if_control)
    chosen = rng.random(len(people)) < chance
    while unit[chosen].nunique() < unit.nunique():  # rarely, a whole unit is missed
        chosen = rng.random(len(people)) < chance
    return people.assign(
        stratum=stratum, weight=1 / chance, ratio=if_case / if_control
    )[chosen]
