"""Choose terms that let the confounders take any shape, for a refit.

A confounder biases a comparison only through shapes that also predict the exposure.
So after a spline for each, we add the products and steps that best predict the
exposure, by forward selection. Choosing by the exposure, and not by the outcome, leaves
the test of the exposure valid (compare Belloni, Chernozhukov and Hansen, 2014).
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import orth

from logitbook.assess.checks.interaction import main_effects
from logitbook.assess.checks.measurements import Measurement, bends, measurements
from logitbook.report.study import Study

OUTCOMES_PER_TERM = 8  # of the rarer kind, for each term of a curve
FEWEST_CURVE_TERMS = 4
MOST_CURVE_TERMS = 40
OUTCOMES_FOR_FIVE_KNOTS = 100  # with fewer, a spline has four
MOST_PRODUCTS = 5
WIDEST_PRODUCT = 9  # coefficients
MOST_STEPS = 8
CLEAR = 3.5  # the t statistic at which a product or a step predicts the exposure
THIN = 0.01  # the least share of the rows on either side of a step
FEWEST_OUTCOMES = 5  # of each kind, for a whole number to get its own coefficient
NEW = 1e-3  # the least share of a term's length that the other terms must leave


@dataclass(frozen=True)
class Freedom:
    """Terms to add to a formula."""

    curves: list[str]
    extras: list[str]  # products and steps
    straight: list[str]  # the columns for which there were too few outcomes


class ExposureModel:
    """A least-squares regression of the exposure, to which columns are added."""

    def __init__(self, study: Study) -> None:
        design = study.design
        data = study.complete
        name = str(study.asked.exposure)
        # Scaled by the root of its count, a row acts as that many people.
        self.root = np.sqrt(study.counts["n"].loc[data.index].to_numpy())[:, None]
        fewest = min(len(c.parts) for c in design.columns if c.uses(name))
        its = [c for c in design.columns if c.uses(name) and len(c.parts) == fewest]
        others = [c for c in design.columns if not c.uses(name)]
        self.exposure = design.matrix(data, its) * self.root
        known = design.matrix(data, others) * self.root
        self.basis = orth(known / np.linalg.norm(known, axis=0))

    def unexplained(self, columns: np.ndarray) -> np.ndarray:
        return columns - self.basis @ (self.basis.T @ columns)

    def residuals(self) -> np.ndarray:
        """Give what is still unexplained of the exposure, with a variance of 1."""
        left = self.unexplained(self.exposure)
        return left / np.sqrt((left**2).sum(axis=0) / (self.root**2).sum()).clip(1e-12)

    def strength(self, columns: np.ndarray) -> float:
        """Give these columns' chi-squared for the exposure, less its mean."""
        new = orth(self.unexplained(columns * self.root))
        gains = ((new.T @ self.residuals()) ** 2).sum(axis=0)
        return float(gains.max()) - new.shape[1]

    def add(self, columns: np.ndarray) -> bool:
        """Add columns, unless one of them repeats what is there."""
        columns = (columns - columns.mean(axis=0)) * self.root
        lengths = np.linalg.norm(columns, axis=0).clip(1e-300)
        new, triangle = np.linalg.qr(self.unexplained(columns / lengths))
        if np.abs(triangle.diagonal()).min() < NEW:
            return False
        self.basis = np.hstack([self.basis, new])
        return True


def free_confounders(study: Study, first: list[str]) -> Freedom:
    """Choose the terms. Columns in ``first`` get their curves before any other."""
    exposure = study.asked.exposure
    numeric = [
        one
        for one in measurements(study.design, study.complete)
        if one.name != exposure and not any(exposure in f.columns for f in one.factors)
    ]
    model = ExposureModel(study)
    offers = {one.name: _curve(one, study) for one in numeric}
    offers = {name: terms for name, terms in offers.items() if terms}

    def urgency(name: str) -> tuple[bool, float]:
        return name in first, model.strength(np.column_stack([*offers[name].values()]))

    affordable = study.rarer(study.complete) // OUTCOMES_PER_TERM
    budget = np.clip(affordable, FEWEST_CURVE_TERMS, MOST_CURVE_TERMS)
    curves: list[str] = []
    straight = []
    for name in sorted(offers, key=urgency, reverse=True):
        if len(curves) < budget:
            curves += [t for t, x in offers[name].items() if model.add(x[:, None])]
        else:
            straight.append(name)
    amounts = [one for one in numeric if not one.may_be_codes]
    extras = _products(study, model) + _steps(amounts, model)
    return Freedom(curves, extras, straight)


def _curve(one: Measurement, study: Study) -> dict[str, np.ndarray]:
    """Give a spline's terms or, for a few whole numbers, one term for each."""
    counts = study.counts.loc[study.complete.index]
    if one.may_be_codes:
        totals = counts.groupby(one.values).sum()
        rarer = np.minimum(totals["events"], totals["n"] - totals["events"])
        common = totals.index[rarer >= FEWEST_OUTCOMES]
        return {f"I({one.text} == {v!r})": 1.0 * (one.values == v) for v in common}
    knots = 5 if study.rarer(counts) >= OUTCOMES_FOR_FIVE_KNOTS else 4
    # A cut lacks the line itself. Where the model has it, it will be passed over.
    return {f"I(0 + {one.text})": one.values} | bends(one, knots)


def _products(study: Study, model: ExposureModel) -> list[str]:
    """Add the products of two confounders that clearly predict the exposure."""
    mains = [
        (factor, x)
        for factor, x in main_effects(study.design, study.complete).items()
        if x is not None and study.asked.exposure not in factor.columns
    ]
    if len(mains) < 2:
        return []
    x = np.hstack([columns for _, columns in mains])
    owner = np.repeat(np.arange(len(mains)), [c.shape[1] for _, c in mains])
    # One matrix product gives the score of every pair, and another its variance.
    t = np.zeros((len(owner), len(owner)))
    for residual in model.residuals().T:
        scores = (x.T * residual * model.root.T) @ x
        variances = (x.T**2 * residual**2) @ x**2
        t = np.maximum(t, np.abs(scores) / np.sqrt(variances).clip(1e-12))
    clear = np.argwhere((t > CLEAR) & (owner[:, None] < owner))
    clear = clear[np.argsort(-t[tuple(clear.T)])]
    terms: list[str] = []
    for i, j in dict.fromkeys(map(tuple, owner[clear])):
        a, first = mains[i]
        b, second = mains[j]
        product = (first[:, :, None] * second[:, None, :]).reshape(len(x), -1)
        if product.shape[1] <= WIDEST_PRODUCT and model.add(product):
            terms.append(f"{a.text}:{b.text}")
        if len(terms) == MOST_PRODUCTS:
            break
    return terms


def _steps(amounts: list[Measurement], model: ExposureModel) -> list[str]:
    """Add a step wherever the exposure jumps, as it does at a guideline's threshold."""
    terms: list[str] = []
    searches = [_StepSearch(one.values, model) for one in amounts]
    while amounts and len(terms) < MOST_STEPS:
        residuals = model.residuals()
        best = [search.best(residuals) for search in searches]
        t, cut = max(best)
        one = amounts[best.index((t, cut))]
        if t < CLEAR or not model.add(1.0 * (one.values[:, None] > cut)):
            break
        terms.append(f"I({one.text} > {cut!r})")
    return terms


class _StepSearch:
    """Every step in one column. Running sums over the sorted rows try all at once."""

    def __init__(self, values: np.ndarray, model: ExposureModel) -> None:
        self.values = values
        self.model = model
        self.order = np.argsort(values)
        # Each step's sum of squares that the model explains, with so many columns.
        self.explained = np.zeros(len(values))
        self.counted = 0

    def running_sums(self, columns: np.ndarray) -> np.ndarray:
        """Give each column's product with each step, as columns by steps."""
        return (columns * self.model.root).T.take(self.order, axis=1).cumsum(axis=1)

    def best(self, residuals: np.ndarray) -> tuple[float, float]:
        """Give the greatest t statistic of a step, and its place."""
        new = self.model.basis[:, self.counted :]
        self.explained += (self.running_sums(new) ** 2).sum(axis=0)
        self.counted += new.shape[1]
        values = self.values[self.order]
        (below,) = self.running_sums(self.model.root)
        scores = np.abs(self.running_sums(residuals)).max(axis=0)
        t = (scores / np.sqrt((below - self.explained).clip(NEW * below)))[:-1]
        thick = np.minimum(below, below[-1] - below)[:-1] >= THIN * below[-1]
        place = int(np.argmax(t * (thick & (np.diff(values) > 0))))
        usable = thick[place] and values[place] < values[place + 1]
        return float(t[place] * usable), float(values[place : place + 2].mean())
