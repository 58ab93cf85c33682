"""Multiple imputation by chained equations, compatible with the analysis.

One sweep draws the analysis model's coefficients, and then each incomplete column x
in turn from

    P(x | the rest)  proportional to  P(y | x, other regressors) * g(x | other columns).

``outcome.py`` has the first factor, and ``conditional.py`` the second. After a
burn-in, the values at every few sweeps are kept as one imputation.

References
----------
van Buuren (2018). Flexible Imputation of Missing Data.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from logitbook.data.columns import distinct, is_missing
from logitbook.data.outcome import label
from logitbook.errors import DataError
from logitbook.missing.conditional import Conditional, Structure
from logitbook.missing.derived import refuse_derived
from logitbook.missing.outcome import OutcomeModel
from logitbook.missing.variable import Variable
from logitbook.progress import progress
from logitbook.solver.threads import alone

BURN_IN = 4  # spacings, before the first imputation is kept
WIDEST_SPACING = 10


class Draws(NamedTuple):
    """What a chain leaves: each imputation's donors by column, and its path."""

    donors: list[dict[str, np.ndarray]]
    trace: pd.DataFrame  # the means of the imputed values, after each sweep


class Chain:
    """A table whose missing values are drawn again and again."""

    def __init__(
        self,
        data: pd.DataFrame,
        structure: Structure,
        rng: np.random.Generator,
        advice: tuple[object, ...],
    ) -> None:
        """Start from values drawn at random. ``advice`` says how to drop a column."""
        self.rng = rng
        self.structure = structure
        formula = structure.formula
        # fill() and missing() ask for a column's missing values as they are.
        exempt = {*formula.regressors} - {*formula.required} if formula else set()
        _check_observed(data, exempt, advice)
        self.variables = {n: Variable(data[n], rng, n not in exempt) for n in data}
        analysed = [*formula.outcome.columns, *formula.regressors] if formula else []
        for name, variable in self.variables.items():
            if name not in analysed:
                variable.check(advice)
        self.outcome = OutcomeModel(formula, self.variables) if formula else None
        self.incomplete = {n: v for n, v in self.variables.items() if len(v.unseen)}
        refuse_derived(self.variables, advice)
        conditionals = [
            Conditional(n, self.variables, structure) for n in self.incomplete
        ]
        self.conditionals = [c for c in conditionals if len(c.unseen)]

    def spacing(self) -> int:
        """Choose how many sweeps it takes the chain to forget its last values."""
        if len(self.conditionals) <= 1 and not self.structure.groupings:
            return 1  # its predictors are all observed, so there is little to forget
        share = max((v.missing.mean() for v in self.incomplete.values()), default=0)
        # A sweep keeps about that share of the last one's error, so 1.5 / (1 - share)
        # sweeps leave at most exp(-1.5), which is under a quarter.
        return min(round(1.5 / (1 - share)), WIDEST_SPACING)

    def sweep(self) -> None:
        """Draw each incomplete column once."""
        # Matched sets are sampled by outcome, so P(y | x) does not describe them. The
        # odds ratios of x with y, which they keep, are among the predictors.
        outcome = None if self.structure.matched else self.outcome
        if outcome and not outcome.columns:
            outcome = None
        if outcome and self.conditionals:
            outcome.draw_coefficients(self.rng)
        for conditional in self.conditionals:
            likelihood = None
            if outcome and not conditional.level:
                likelihood = outcome.likelihood(conditional.name, conditional.bins)
            conditional.redraw(likelihood, self.rng)

    def run(self, count: int, burn_in: int, spacing: int) -> Draws:
        """Sweep, and keep ``count`` imputations."""
        kept = [burn_in + spacing * i for i in range(count)]
        donors = []
        traced = self.traced()
        means = {title: np.empty(kept[-1]) for title in traced}
        with progress(kept[-1], "sweeps") as bar, alone():
            for sweep in range(kept[-1]):
                self.sweep()
                for title, (variable, values) in traced.items():
                    means[title][sweep] = values[
                        variable.donors[variable.unseen]
                    ].mean()
                if sweep + 1 in kept:
                    donors.append(
                        {n: v.donors.copy() for n, v in self.incomplete.items()}
                    )
                bar.update()
        sweeps = pd.RangeIndex(1, kept[-1] + 1, name="sweep")
        return Draws(donors, pd.DataFrame(means, sweeps))

    def traced(self) -> dict[str, tuple[Variable, np.ndarray]]:
        """Name what to follow: a number itself, or the share of the commonest level."""
        traced = {}
        for name, variable in self.incomplete.items():
            if variable.is_number:
                traced[name] = variable, variable.numbers
            else:
                codes, levels = distinct(variable.values)
                commonest = np.bincount(codes[variable.seen]).argmax()
                title = f"{name} = {label(levels[commonest])}"
                traced[title] = variable, codes == commonest
        return traced


def _check_observed(
    data: pd.DataFrame, exempt: set[str], advice: tuple[object, ...]
) -> None:
    """Refuse a column that has nothing to impute it from."""
    observed = np.array([~is_missing(data[name]) for name in data])
    for name, seen in zip(data, observed, strict=True):
        if seen.all() or name in exempt:
            continue
        if not seen.any():
            raise DataError(
                f"Column {name!r} has no values to impute from. Drop it, or ",
                *advice,
                ".",
            )
        if observed[:, seen].sum() == seen.sum():
            raise DataError(
                f"No other column is observed together with {name!r}, so there is "
                "nothing to impute it from. Include the outcome and the regressors."
            )
