"""The analysis model inside the chain: how well does each candidate explain y?

A candidate value of x is weighted by P(y | x, the other regressors), with every curve
and product of the formula worked out at that value. That makes the imputations
compatible with the analysis.

References
----------
Bartlett, Seaman, White and Carpenter (2015). Multiple imputation of covariates by
fully conditional specification: accommodating the substantive model. Statistical
Methods in Medical Research 24, 462-487.
"""

import math
from collections.abc import Mapping

import numpy as np
import pandas as pd

from logitbook.data.columns import distinct
from logitbook.data.outcome import encode_outcome, outcome_coding
from logitbook.errors import DataError
from logitbook.formula.compute import UndefinedError, compute
from logitbook.formula.design import Design
from logitbook.formula.expression import steps
from logitbook.formula.layout import Column, Part
from logitbook.formula.parse import Formula
from logitbook.missing.odds_ratio_model import OddsRatioModel
from logitbook.missing.variable import Bins, Variable, orthonormal
from logitbook.model.stand_ins import parts_of

CERTAIN = 30.0  # log-odds are held within this, so no candidate is impossible


class OutcomeModel:
    """The formula's logistic regression, on the values that the rows hold now."""

    def __init__(self, formula: Formula, variables: Mapping[str, Variable]) -> None:
        self.formula = formula
        self.variables = variables
        table = self.table([*formula.outcome.columns, *formula.regressors])
        self.design = Design.learn(formula, table, np.ones(len(table)))
        self.columns = [c.parts for c in self.design.columns if c.parts]
        self.offsets = [((factor, None),) for factor in formula.offsets]
        parts = parts_of(self.design)
        values = self.evaluate(table, parts).T
        self.start = {c.parts[0]: v for c, v in zip(parts, values, strict=True)}
        self.start_y = self.read_outcome(table)
        for (factor, _), curve in self.start.items():
            if len(factor.columns) == 1:
                variables[factor.columns[0]].curves.append(curve)
                variables[factor.columns[0]].lumped |= "lump" in steps(factor.tree)
        if formula.outcome.function and len(formula.outcome.columns) == 1:
            variable = variables[formula.outcome.columns[0]]
            variable.curves += [variable.numbers, self.start_y]
        self.scaling = _scaling(self.matrix())
        width = self.scaling.shape[1]
        self.model = OddsRatioModel(
            np.array([[0.0], [1.0]]), [width], np.full(width, -1)
        )

    def table(self, names: list[str] | tuple[str, ...]) -> pd.DataFrame:
        return pd.DataFrame({n: self.variables[n].completed() for n in names})

    def evaluate(self, table: pd.DataFrame, parts: list[Column]) -> np.ndarray:
        try:
            return self.design.matrix(table, parts)
        except UndefinedError as error:
            if all(len(c.parts[0][0].columns) == 1 for c in parts):
                raise
            raise DataError(
                f"{error} If only imputed values can cause this, make that term a "
                "column of the table, so that it is imputed as a whole."
            ) from None

    def read_outcome(self, table: pd.DataFrame) -> np.ndarray:
        outcome = self.formula.outcome
        if outcome.function:
            values = pd.Series(compute(outcome.tree, table, {}), name=outcome.name)
        else:
            values = table[outcome.name]
        either = distinct(values)[1][0]  # which one is the event makes no difference
        coding = outcome_coding(values, 1 if outcome.function else either)
        return encode_outcome(values, coding)

    def y(self) -> np.ndarray:
        names = self.formula.outcome.columns
        if len(names) == 1:
            return self.variables[names[0]].at_donors(self.start_y)
        return self.read_outcome(self.table(names))

    def value(self, part: Part) -> np.ndarray:
        """Return one part of a column. If it reads one variable, donors supply it."""
        names = part[0].columns
        if len(names) == 1:
            return self.variables[names[0]].at_donors(self.start[part])
        if not any(len(self.variables[name].unseen) for name in names):
            return self.start[part]
        return self.evaluate(self.table(names), [Column("", "", (part,))])[:, 0]

    def candidates(self, part: Part, name: str, bins: Bins) -> np.ndarray:
        """Return one part, as bins by rows, with this variable set to each bin."""
        names = part[0].columns
        if name not in names:
            return self.value(part)
        if len(names) == 1:
            return bins.mean(self.start[part])[:, None]
        table = self.table(names)
        rows = np.tile(np.arange(len(table)), len(bins.sizes))
        values = table[name].take(bins.middle_rows().repeat(len(table)))
        stacked = table.take(rows).assign(**{name: values.array})
        return self.evaluate(stacked, [Column("", "", (part,))]).reshape(-1, len(table))

    def matrix(self) -> np.ndarray:
        values = [math.prod(map(self.value, parts)) for parts in self.columns]
        return np.reshape(values, (len(values), len(self.start_y))).T

    def draw_coefficients(self, rng: np.random.Generator) -> None:
        """Fit the completed rows, and draw coefficients from the posterior."""
        x = self.matrix()
        centre = x.mean(axis=0)
        offset = sum((self.value(p) for (p,) in self.offsets), np.zeros(len(x)))
        known = np.exp(np.outer([0, 1], offset.clip(-CERTAIN, CERTAIN)))
        scaled = (x - centre) @ self.scaling
        self.model.draw_coefficients(scaled, self.y().astype(int), known, rng)
        drawn = self.model.coefficients
        self.slopes = self.scaling @ drawn[2:]
        self.intercept = drawn[1] - drawn[0] - centre @ self.slopes

    def likelihood(self, name: str, bins: Bins) -> np.ndarray | None:
        """Return P(y | regressors) as bins by rows, with this variable in each bin."""
        y = self.y()
        if self.formula.outcome.columns == (name,):
            y = bins.mean(self.start_y)[:, None]
        elif name not in self.formula.regressors:
            return None
        fixed = np.full(len(self.start_y), self.intercept)
        varying: np.ndarray = np.zeros((len(bins.sizes), 1))
        slopes = [*self.slopes, *np.ones(len(self.offsets))]
        for slope, parts in zip(slopes, self.columns + self.offsets, strict=True):
            term = math.prod(
                (self.candidates(p, name, bins) for p in parts), start=slope
            )
            if np.ndim(term) == 1:
                fixed += term
            else:
                varying = varying + term
        against = (fixed + varying) * (1 - 2 * y)
        return 1 / (1 + np.exp(against.clip(-CERTAIN, CERTAIN)))


def _scaling(x: np.ndarray) -> np.ndarray:
    """Return the matrix that puts the design's columns on the scale of the prior.

    Indicators stay as they are. The rest are decorrelated, or else the large and
    opposite coefficients of age and its square would be shrunk.
    """
    indicator = ((x == 0) | (x == 1)).all(axis=0)
    scaling = np.eye(x.shape[1])[:, indicator]
    if indicator.all():
        return scaling
    measured = x[:, ~indicator] - x[:, ~indicator].mean(axis=0)
    spread = np.maximum(measured.std(axis=0), 1e-300)
    solved = np.linalg.lstsq(measured / spread, orthonormal(list(measured.T)))[0]
    return np.hstack([scaling, np.eye(x.shape[1])[:, ~indicator] / spread @ solved])
