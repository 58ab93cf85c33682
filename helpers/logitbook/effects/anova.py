"""Joint Wald tests of each variable, its bends and its interactions, as in R's rms.

Each test is a hypothesis Lb = 0. That a variable does nothing sets all its coefficients
to zero. That a spline is straight does not: it says that the spline's coefficients are
a multiple of those that draw a straight line.

References
----------
Harrell (2015), Regression Modeling Strategies.
"""

import ast

import numpy as np
import pandas as pd
from scipy.linalg import null_space, orth

from logitbook.effects.populations import ordered_index
from logitbook.effects.wald import SPLINES, curves, joint_test
from logitbook.errors import ModelError
from logitbook.formula.design import Design
from logitbook.formula.expression import Factor
from logitbook.formula.transforms import TRANSFORMS
from logitbook.model.model import Model, fit_of
from logitbook.progress import progress, shows_progress

STRAIGHT = ("center", "scale", "fill")


@shows_progress
def anova(model: Model) -> pd.DataFrame:
    """Test each variable as a whole, then its non-linear part and its interactions.

    Each test holds the other terms in the model, so their order does not matter. The
    tests are those of ``wald_test``, and allow for the fit's design in the same way.

    Parameters
    ----------
    model
        A fitted model. Ridge and shrunken models have no tests.

    Returns
    -------
    DataFrame
        ``statistic, df, p_value`` by variable and test. The test is "overall",
        "non-linear" or "interactions", and covers every term that the variable is in.
        Each product has rows of its own, and "Total" is the whole model. A test that
        the clusters are too few for is blank.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ rcs(arsenic, 4) + distance", lb.load("wells"))
    >>> lb.anova(model)["df"].to_dict()["arsenic", "non-linear"]
    2
    """
    fit = fit_of(model)
    fit.refuse("anova", estimates_only=True)
    hypotheses = _hypotheses(fit.specification.design)
    if not hypotheses:
        raise ModelError(
            "The model has only an intercept, so there is nothing to test."
        )
    tests = []
    with progress(len(hypotheses), "tests") as bar:
        for hypothesis in hypotheses.values():
            tests.append(joint_test(fit, hypothesis))
            bar.update()
    index = ordered_index(list(hypotheses), ["variable", "test"])
    return fit.labelled(pd.DataFrame(tests, index))


def _hypotheses(design: Design) -> dict[tuple[str, str], np.ndarray]:
    """Return the matrix L of each row of the table."""
    involved = [
        list(dict.fromkeys(name for f, _ in column.parts for name in f.columns))
        for column in design.columns
    ]
    products = np.array([len(names) > 1 for names in involved])
    # Which columns each heading covers, and the variables whose bends count for it.
    subjects: dict[str, tuple[np.ndarray, list[str]]] = {}
    variables = list(dict.fromkeys(name for names in involved for name in names))
    sets = {frozenset(names): names for names in involved if len(names) > 1}
    for subject in [*([name] for name in variables), *sets.values()]:
        covered = np.array([set(subject) <= set(names) for names in involved])
        subjects[":".join(subject)] = covered, subject
    total = "Total" if "Total" not in subjects else "Whole model"
    subjects[total] = np.array([bool(names) for names in involved]), variables

    identity = np.eye(len(involved))
    bends = {name: _bends(design, name) for name in variables}
    hypotheses = {}
    for heading, (covered, subject) in subjects.items() if variables else []:
        hypotheses[heading, "overall"] = identity[covered]
        bent = np.vstack([bends[name] for name in subject])
        bent = bent[~bent[:, ~covered].any(axis=1)]
        if len(bent):
            hypotheses[heading, "non-linear"] = _independent(bent)
        if (covered & products).any() and (len(subject) == 1 or heading == total):
            hypotheses[heading, "interactions"] = identity[covered & products]
    return hypotheses


def _independent(rows: np.ndarray) -> np.ndarray:
    """Return rows that say the same without repeating, on the same columns only."""
    used = rows.any(axis=0)
    basis = orth(rows[:, used].T, rcond=1e-9).T
    result = np.zeros((len(basis), len(used)))
    result[:, used] = basis
    return result


def _bends(design: Design, name: str) -> np.ndarray:
    """Return rows L such that Lb = 0 if the variable enters only as a straight line."""
    numeric = dict.fromkeys(
        factor
        for column in design.columns
        for factor, _ in column.parts
        if list(factor.columns) == [name]
        and factor.text not in design.levels
        and factor.function != "missing"
    )
    identity = np.eye(len(design.columns))
    rows = [identity[:0]]
    for factor in numeric:
        if factor.function in (*SPLINES, "poly"):
            bend = _departures(design, factor)
        elif not _is_straight(factor.tree) and any(
            _is_straight(f.tree) for f in numeric
        ):
            bend = np.ones((1, 1))  # such as the square in x + I(x**2)
        else:
            continue
        rows += [bend @ identity[curve] for curve in curves(design.columns, factor)]
    return np.vstack(rows)


def _is_straight(tree: ast.expr) -> bool:
    if isinstance(tree, ast.Call) and getattr(tree.func, "id", "") in STRAIGHT:
        return _is_straight(tree.args[0])
    return isinstance(tree, ast.Name)


def _departures(design: Design, factor: Factor) -> np.ndarray:
    """Return the directions in which a curve's coefficients can leave a line."""
    state = design.states[factor.text]
    if factor.function == "poly":  # its first column is the line
        return np.eye(len(state["centres"]))[1:]
    knots = state["knots"]
    # Six points between each pair of knots pin down a piece of degree five.
    x = np.interp(np.arange(6 * len(knots) - 5) / 6, np.arange(len(knots)), knots)
    basis = TRANSFORMS[str(factor.function)].apply(x, state)
    line = np.linalg.lstsq(basis - basis.mean(axis=0), x - x.mean())[0]
    return null_space(line[None]).T
