"""An awkward study whose size can be changed in five ways, and its models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from inputs import scaled
from scipy.special import expit

import logitbook as lb


def uneven(rng: np.random.Generator, count: int, rows: int) -> np.ndarray:
    """Draw codes whose frequencies fall with the root of their rank."""
    shares = np.arange(1, count + 1) ** -0.5
    return rng.choice(count, rows, p=shares / shares.sum())


@dataclass(frozen=True)
class Study:
    """Patients in wards, in hospitals, seen by doctors: skewed, and uneven in size."""

    rows: int = scaled(5_000, 2_000)
    groups: int = 100  # wards, five to a hospital; there are half as many doctors
    levels: int = 12
    columns: int = 10
    incomplete: int = 1  # columns that lack a fifth of their values

    @cached_property
    def data(self) -> pd.DataFrame:
        rng = np.random.default_rng(6)
        shared = rng.normal(size=(self.rows, 1))
        z = (shared + 2 * rng.normal(size=(self.rows, self.columns))) / 5**0.5
        data = pd.DataFrame(np.exp(z / 2)).add_prefix("x")
        data["drug"] = rng.binomial(1, expit(z[:, 1]))
        data["kind"] = [f"k{code}" for code in uneven(rng, self.levels, self.rows)]
        data["ward"] = uneven(rng, self.groups, self.rows)
        data["hospital"] = data["ward"] // 5
        data["doctor"] = uneven(rng, self.groups // 2, self.rows)
        eta = 0.5 * data["drug"] + 0.4 * z[:, :3].sum(axis=1) - 1.7
        for name in ["ward", "hospital", "doctor"]:
            eta += rng.normal(0, 0.4, self.groups)[data[name]]
        eta += rng.normal(0, 0.3, self.groups)[data["ward"]] * data["drug"]
        return data.assign(y=rng.binomial(1, expit(eta)))

    @cached_property
    def gaps(self) -> pd.DataFrame:
        rng = np.random.default_rng(7)
        values = self.data.iloc[:, : self.incomplete]
        return self.data.assign(**values.mask(rng.random(values.shape) < 0.2))

    @property
    def numbers(self) -> list[str]:
        return [f"x{j}" for j in range(self.columns)]

    @property
    def formula(self) -> str:
        return "y ~ drug + C(kind, reference='k0') + " + " + ".join(self.numbers)

    def fit(self, random: str = "", **options) -> lb.Model:
        return lb.fit(self.formula + random, self.data, **options)

    def imputed(self) -> lb.Model:
        return lb.fit(self.formula, self.gaps, impute=20)

    def mixed(self) -> lb.Model:
        return self.fit("+ (1 | ward)")

    def gee(self) -> lb.Model:
        return self.fit(cluster="ward", correlation="exchangeable")

    def quasi(self) -> lb.Model:
        counts = self.data.assign(y=self.data["y"] + self.data["drug"], n=3)
        return lb.fit(self.formula, counts, trials="n", covariance="quasi")

    def prepared(self) -> lb.Model:
        filled = [f"fill({x}) + missing({x})" for x in self.numbers[: self.incomplete]]
        terms = ["lump(kind, 30)", *filled, *self.numbers[self.incomplete :]]
        return lb.fit("y ~ drug + " + " + ".join(terms), self.gaps)
