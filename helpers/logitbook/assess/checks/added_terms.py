"""Test whether a model needs any of some further terms, by Rao's score test.

For added columns Z, less the part that the model's own columns express, the score is
U = Z'(y - p), its variance is V = Z'WZ, and U'V^-1 U is chi-squared. No refit is
needed (Pregibon, 1982, "Score tests in GLIM with applications"). With clusters, V is
the variance of the clusters' sums. Where the verdict is in doubt, the terms are fitted
and tested as a user would test them. Bonferroni's rule allows for the search.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, chdtri, chndtr

from logitbook.assess.checks.evidence import (
    CANNOT_TELL,
    CONCERN,
    FINE,
    Evidence,
    Finding,
    p_is,
)
from logitbook.effects.wald import wald_test
from logitbook.errors import LogitbookError
from logitbook.formula.parse import parse
from logitbook.model.estimation import fit_sample
from logitbook.model.model import Model
from logitbook.progress import progress

MOST_LEVEL = 0.006  # the chance of a false alarm that any one test may have
MOST_REFITS = 4
MOST_REFIT_WORK = 5e7  # rows × coefficients², over one check's refits
FIRTH_COST = 20  # plain fits for each of Firth's, with its test
STRONG = 0.35  # log-odds for each squared, or multiplied, standard deviation
ENOUGH_POWER = 0.8
BLOCK_CELLS = 2**20  # of added columns at a time: one matrix product serves them all


class Candidate(NamedTuple):
    """Terms to try. The product of ``parts``, column by column, gives their design."""

    about: str
    mend: str  # what to write in the formula, if they are needed
    parts: tuple[np.ndarray, ...]
    # For a curve that already bends: "strong" then describes what it cannot follow.
    further: bool = False

    def columns(self) -> np.ndarray:
        """Give the added columns, one to a row."""
        product = self.parts[0].T
        for part in self.parts[1:]:
            product = (product[:, None] * part.T).reshape(-1, len(part))
        return product


class Test(NamedTuple):
    """The evidence for one candidate."""

    candidate: Candidate
    p_value: float
    cautious: float  # the p-value that a few extreme rows cannot make small
    power: float  # for a strong departure
    independent: np.ndarray  # combines the columns into ones that the model lacks
    shift: float = np.nan  # how far the terms move the mean row's probability


def search(evidence: Evidence, candidates: list[Candidate], level: float) -> list[Test]:
    """Give one test for each ``about``, strongest first. List usual terms first."""
    by_subject: dict[str, list[Test]] = {}
    with progress(len(candidates), "terms") as bar:
        for candidate, added, unexplained in _in_blocks(evidence, candidates):
            test = _score_test(evidence, candidate, added, unexplained, level)
            by_subject.setdefault(candidate.about, []).append(test)
            bar.update()
    tests = [_preferred(tests, level) for tests in by_subject.values()]
    tests.sort(key=lambda test: test.p_value)

    refits = _affordable_refits(evidence)
    settled = []
    for place, test in enumerate(tests):
        in_doubt = test.p_value < 20 * level and test.cautious > level / 10
        # The strongest is refitted anyway, to see how much it matters.
        if refits and (in_doubt or (place == 0 and test.p_value < level)):
            settled.append(_refit(evidence, test))
            refits -= 1
        else:
            settled.append(test._replace(p_value=test.cautious))
    return sorted(settled, key=lambda test: test.p_value)


def _affordable_refits(evidence: Evidence) -> int:
    """A large fit gets one refit or, by Firth's method, none: it is far slower."""
    work = len(evidence.y) * len(evidence.fit.beta) ** 2
    if evidence.fit.method == "firth":
        return min(MOST_REFITS, int(MOST_REFIT_WORK / (FIRTH_COST * work)))
    return min(MOST_REFITS, 1 + int(MOST_REFIT_WORK / work))


def _preferred(tests: list[Test], level: float) -> Test:
    """Take the first test that is decisive, or else the strongest."""
    decisive = [test for test in tests if test.p_value < level / 10]
    chosen = decisive[0] if decisive else min(tests, key=lambda test: test.p_value)
    return chosen._replace(power=max(test.power for test in tests))


def _in_blocks(
    evidence: Evidence, candidates: list[Candidate]
) -> Iterator[tuple[Candidate, np.ndarray, np.ndarray]]:
    """Yield each candidate with its columns, and with what is new in them."""
    widths = [np.prod([part.shape[1] for part in c.parts]) for c in candidates]
    size = max(1, int(BLOCK_CELLS / (len(evidence.y) * np.mean(widths))))
    for start in range(0, len(candidates), size):
        block = candidates[start : start + size]
        added = [candidate.columns()[:, evidence.rows] for candidate in block]
        ends = np.cumsum([len(columns) for columns in added])[:-1]
        unexplained = np.split(evidence.unexplained(np.vstack(added)), ends)
        yield from zip(block, added, unexplained, strict=True)


def _score_test(
    evidence: Evidence,
    candidate: Candidate,
    added: np.ndarray,
    z: np.ndarray,
    level: float,
) -> Test:
    variance = evidence.variance
    information, axes = np.linalg.eigh((z * variance) @ z.T)
    real = information > 1e-8 * (added**2 @ variance).max()  # more than rounding error
    independent = axes[:, real] / np.sqrt(information[real])
    df = int(real.sum())
    if df == 0:  # the model has these terms already, so nothing can be missed
        return Test(candidate, 1.0, 1.0, 1.0 * candidate.further, independent)
    # In these units, independent rows give the total score a variance of 1.
    scores = np.dot(independent.T, z) * (evidence.weights * (evidence.y - evidence.p))
    total = scores.sum(axis=1)
    if evidence.groups is None:
        statistic = total @ total
        seen = np.sum(scores**2 / evidence.weights) / df  # their variance in the data
        cautious = statistic / max(1, seen)
        inflation = 1.0
    else:
        sums = np.array([np.bincount(evidence.groups, row) for row in scores])
        statistic = cautious = total @ np.linalg.pinv(sums @ sums.T) @ total
        inflation = max(1.0, np.sum(sums**2) / df)
    # The square of a standard normal, our measure of a bend, has a variance of 2.
    size = 2 * variance.sum() if candidate.further else information.max()
    power = 1 - chndtr(chdtri(df, level), df, STRONG**2 * size / inflation)
    return Test(
        candidate, chdtrc(df, statistic), chdtrc(df, cautious), power, independent
    )


def _refit(evidence: Evidence, test: Test) -> Test:
    """Fit the terms, and give them the test that suits the kind of fit."""
    fit = evidence.fit
    columns = test.independent.T @ test.candidate.columns()
    added = {f"added_by_diagnose_{j}": column for j, column in enumerate(columns)}
    sample = replace(evidence.sample, data=evidence.sample.data.assign(**added))
    formula = parse(" + ".join([evidence.design.formula.text, *added]))
    design = replace(evidence.design, formula=formula)
    try:
        larger = fit_sample(replace(fit.specification, design=design), sample)
        if fit.method == "ml" and not (fit.specification.covariance or sample.units):
            gain = 2 * (larger.summary["loglik"] - fit.summary["loglik"])
            p_value = chdtrc(len(added), max(gain, 0))
        else:
            p_value = wald_test(Model(larger), *added)["p_value"]
    except LogitbookError:  # the terms separate the outcomes
        return test._replace(p_value=test.cautious)
    if evidence.matched:
        return test._replace(p_value=p_value)
    change = np.abs(Evidence(larger).p - evidence.p)
    shift = float(np.average(change, weights=evidence.weights))
    return test._replace(p_value=p_value, shift=shift)


def failing(tests: list[Test], level: float) -> list[Test]:
    """Keep the tests that call for their terms or, with none, a borderline one."""
    clear = [test for test in tests if test.p_value < level]
    return clear or [t for t in tests[:1] if t.p_value < max(0.001, 2 * level)]


def fault(
    tests: list[Test], level: float, claim: str, tried: str, mended: str
) -> Finding:
    """Word the result of ``failing``."""
    best = tests[0]
    names = (name for test in tests for name in test.candidate.about.split(", "))
    about = ", ".join(dict.fromkeys(names))
    p_values = dict.fromkeys(p_is(test.p_value) for test in tests)
    stated = f"{claim} ({'; '.join(p_values)})"
    if best.p_value >= level:
        detail = f"{stated}, but after trying {tried} that may be chance."
        return Finding(CANNOT_TELL, about, detail, mended)
    detail = f"{stated}."
    if np.isfinite(best.shift):
        detail += (
            f" Mending {'it' if len(tests) == 1 else 'the first'} moves risks by "
            f"{100 * best.shift:.1f} percentage points on average."
        )
    return Finding(CONCERN, about, detail, mended)


def no_fault(nothing: str, powerful: bool, where: str = "") -> Finding:
    """Word a search that found nothing, which reassures only if it had the power."""
    if powerful:
        detail = f"{nothing}, and a strong one would probably have shown."
        return Finding(FINE, "", detail)
    detail = f"{nothing}, but even a strong one could be missed{where}."
    return Finding(CANNOT_TELL, "", detail)
