"""Separation: does the maximum-likelihood estimate exist?

It does not if some b has x'b >= 0 for every event and x'b <= 0 for every non-event,
not all with equality: the likelihood then rises for ever along b. The linear programme
in ``solver/overlap.py`` looks for such a b, and this file says why there is one.

References
----------
Heinze and Schemper (2002), A solution to the problem of separation in logistic
regression.
"""

from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
import pandas as pd

from logitbook.data.columns import as_frame
from logitbook.errors import ConvergenceError, SeparationError, listing, warn
from logitbook.formula.coded import Matrix
from logitbook.formula.design import Design
from logitbook.formula.levels import level_codes
from logitbook.formula.resolve import resolve
from logitbook.model.aliases import find_aliases, with_aliases
from logitbook.model.sample import Roles, Sample, binary_rows, missing_note, take_sample
from logitbook.progress import shows_progress
from logitbook.solver.estimate import PerfectRows, estimate
from logitbook.solver.overlap import perfectly_predicted, undetermined


@dataclass(frozen=True, repr=False)
class Separation:
    """The verdict of ``separation``.

    Attributes
    ----------
    kind
        "none", "quasi" (some rows are predicted perfectly) or "complete" (all are).
    terms
        Under quasi-complete separation, the coefficients with no finite estimate.
        Under complete separation none has one, and these are terms that are enough
        to separate. The intercept is not listed.
    rows
        How many rows are predicted perfectly.
    cells
        Levels, or combinations of levels, in which every row has the same outcome.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.separation("switch ~ arsenic + distance", lb.load("wells"))
    No separation: every coefficient has a finite estimate.
    """

    kind: Literal["none", "quasi", "complete"]
    terms: list[str]
    rows: int
    cells: list[str]

    def __repr__(self) -> str:
        if self.kind == "none":
            return "No separation: every coefficient has a finite estimate."
        kind = "Complete" if self.kind == "complete" else "Quasi-complete"
        cells = ""
        if self.cells:
            cells = f" There is one outcome only in {listing(self.cells)}."
        return (
            f"{kind} separation: {self.rows:,} rows are predicted perfectly, so there "
            f"is no finite estimate for {listing(self.terms)}.{cells}"
        )


def _enough_terms(design: Design, sample: Sample, y: np.ndarray) -> np.ndarray:
    """Drop each term without which the separation is still complete."""
    terms = np.array([column.term for column in design.columns])
    keep = np.ones(len(terms), dtype=bool)
    candidates = [term for term in dict.fromkeys(terms) if term != "Intercept"]
    # Each try costs a linear programme, so try many terms at once, the last first.
    runs = [candidates[:30]]
    while runs:
        run = runs.pop()
        fewer = keep & ~np.isin(terms, run)
        x = design.compact(sample.data, list(compress(design.columns, fewer)))
        if fewer.any() and perfectly_predicted(x[sample.binary()[0]], y).all():
            keep = fewer
        elif len(run) > 1:
            half = len(run) // 2
            runs += [run[:half], run[half:]]
    return keep


def _one_sided_cells(design: Design, sample: Sample, perfect: np.ndarray) -> list[str]:
    """Name the levels of categorical terms in which one outcome never occurs."""
    rows, y, _ = sample.binary()
    cells = []
    for term in design.formula.terms:
        if not term or any(factor.text not in design.levels for factor in term):
            continue
        levels = [design.levels[factor.text] for factor in term]
        codes = [
            level_codes(sample.data[factor.columns[0]], names)[rows]
            for factor, names in zip(term, levels, strict=True)
        ]
        sizes = [len(names) for names in levels]
        cell = np.ravel_multi_index(codes, sizes)
        count, events, sure = (np.bincount(cell, v) for v in (None, y, perfect))
        alike = (count > 0) & (sure == count) & ((events == 0) | (events == count))
        for key in np.flatnonzero(alike):
            parts = zip(term, levels, np.unravel_index(key, sizes), strict=True)
            cells.append(" with ".join(f"{f.name} {names[i]}" for f, names, i in parts))
    return cells


def describe(
    design: Design, sample: Sample, x: Matrix, y: np.ndarray, refusal: Exception
) -> Separation:
    """Find the perfectly predicted rows, and say why in the formula's words."""
    known = refusal.__cause__
    perfect = (
        known.args[0] if isinstance(known, PerfectRows) else perfectly_predicted(x, y)
    )
    if not perfect.any():
        return Separation("none", [], 0, [])
    guilty = (
        _enough_terms(design, sample, y) if perfect.all() else undetermined(x, perfect)
    )
    return Separation(
        "complete" if perfect.all() else "quasi",
        [c.name for c, g in zip(design.columns, guilty, strict=True) if g and c.parts],
        int(perfect.sum()),
        _one_sided_cells(design, sample, perfect),
    )


@shows_progress
def separation(
    formula: str,
    data: pd.DataFrame,
    *,
    event: object = None,
    weights: str | None = None,
    trials: str | None = None,
) -> Separation:
    """Check exactly whether some combination of the terms predicts perfectly.

    The data are separated when some b has x'b >= 0 for every event and x'b <= 0
    for every non-event, not all with equality.

    Parameters
    ----------
    formula, data, event, weights, trials
        As in ``fit``. An offset in the formula makes no difference.

    Returns
    -------
    Separation
        The kind of separation, if any, and the terms and levels that cause it.

    Examples
    --------
    >>> import logitbook as lb
    >>> passengers = lb.load("titanic").query("travel_class != 'Crew'")
    >>> found = lb.separation(
    ...     "survived ~ travel_class * age", passengers, event="Yes", weights="people"
    ... )
    >>> found.kind
    'quasi'
    """
    data = as_frame(data)
    parsed = resolve(formula, data, [weights, trials])
    sample = take_sample(parsed, data, Roles(weights, trials), event)
    if sample.dropped:
        warn(missing_note(sample))
    design = Design.learn(parsed, sample.data, sample.size)
    design = with_aliases(design, find_aliases(design, sample.data))
    x, y, counts = binary_rows(design, sample)
    try:  # a converged fit proves overlap, and is far quicker than the programme
        estimate(x, y, counts, names=design.names)
    except (SeparationError, ConvergenceError) as refusal:
        return describe(design, sample, x, y, refusal)
    return Separation("none", [], 0, [])
