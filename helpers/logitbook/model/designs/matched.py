"""Conditional logistic regression: cases are compared only with their own set.

Given that a set has one case, the chance that it is the row observed is
exp(x'b) / Σ exp(x'b), with the sum over the set. The set's own intercept has cancelled.
``solver/conditional.py`` maximises the product of these chances.

References
----------
Breslow and Day (1980), Statistical Methods in Cancer Research, volume 1.
"""

from itertools import compress

import numpy as np
import pandas as pd

from logitbook.data.columns import distinct
from logitbook.errors import (
    ConvergenceError,
    DataError,
    LimitError,
    SeparationError,
    listing,
)
from logitbook.model.sample import Sample
from logitbook.solver.basis import find_basis
from logitbook.solver.conditional import maximise
from logitbook.solver.estimate import Estimate
from logitbook.solver.overlap import perfectly_predicted, undetermined

MOST_WORK = 10**9  # cells of the recursion, in large sets with several cases
SMALL_SET = 20  # rows: up to this, the work only grows as the table does
NO_INFORMATION = 1e-6  # on unit-sized columns, a standard error of 1,000


def count_sets(sample: Sample, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each row's set, and each set's numbers of cases and of controls."""
    codes = distinct(sample.data[name])[0]
    cases = np.bincount(codes, sample.successes)
    return codes, cases, np.bincount(codes) - cases


def matched_estimate(
    sample: Sample,
    name: str,
    x: np.ndarray,
    offset: np.ndarray | None,
    names: list[str],
) -> Estimate:
    """Maximise the exact conditional likelihood, as R's ``survival::clogit`` does."""
    codes, cases, controls = count_sets(sample, name)
    y = sample.successes
    k = len(names)
    fewer = np.minimum(cases, controls)
    if not fewer.any():
        raise DataError(
            f"No set of {name!r} has both a case and a control, so there is nothing to "
            "compare. matched= takes the column that a case shares with its controls."
        )
    sizes = cases + controls
    work = sizes * fewer * np.minimum(sizes, k + 1) ** 2
    if work[(fewer > 1) & (sizes > SMALL_SET)].sum() > MOST_WORK:
        raise LimitError(
            f"The sets of {name!r} are too large for the conditional likelihood: one "
            f"has {sizes.max():,.0f} rows. Sets this large can each have "
            f"an intercept: drop matched=, and add C({name}) to the formula."
        )
    x = x if offset is None else np.column_stack([x, offset])
    if not fewer.all():
        keep = fewer[codes] > 0
        x = x[keep]
        y = y[keep]
        codes = np.unique(codes[keep], return_inverse=True)[1]

    # Only differences within a set matter, so measure from one of its rows.
    origin = np.empty(codes.max() + 1, dtype=int)
    origin[codes] = np.arange(len(codes))
    size = np.abs(x).max(axis=0)
    x = (x.T - x.T.take(origin[codes], axis=1)).T
    fixed = (np.abs(x).max(axis=0) <= 1e-14 * size)[:k]  # all but rounding has gone
    if fixed.any():
        raise DataError(
            f"{names[fixed.argmax()]} does not vary within any set of {name!r} that "
            "has a case and a control, so its effect cannot be estimated. Matching "
            "has adjusted for it: drop the term, or keep it only in an interaction."
        )
    basis = find_basis(x[:, :k], names)
    z = np.vstack([basis.apply(x[:, :k]).T, x.T[k:]]).T
    solution = maximise(z, y, codes, k)
    if not solution.converged[0] or _is_flat(solution.information[0]):
        _refuse_separation(x[:, :k], y, codes, names, name)
    if not solution.converged[0]:
        raise ConvergenceError(
            f"The sets of {name!r} are so nearly separated that the estimates cannot "
            "be computed accurately. Look for extreme values, or simplify the model."
        )
    path = [(basis.back @ beta[0], float(loglik[0])) for beta, loglik in solution.path]
    return Estimate(
        basis, solution.coefficients[0], solution.information[0], path, path[-1][1]
    )


def _is_flat(information: np.ndarray) -> bool:
    """Tell whether the likelihood is level in some direction, as under separation."""
    return np.linalg.eigvalsh(information)[0] < NO_INFORMATION


def _refuse_separation(
    x: np.ndarray, y: np.ndarray, codes: np.ndarray, names: list[str], name: str
) -> None:
    """Sets are separated if some score ranks no control above a case of its set."""
    rows = pd.DataFrame({"set": codes, "row": np.arange(len(y))})
    pairs = rows[y == 1].merge(rows[y == 0], on="set")
    gaps = x[pairs["row_x"]] - x[pairs["row_y"]]
    perfect = perfectly_predicted(gaps, np.ones(len(gaps)))
    if perfect.any():
        raise SeparationError(
            f"Separation within the sets of {name!r}: wherever a case and its control "
            "differ, they differ in the same direction, so there is no finite estimate "
            f"for {listing(compress(names, undetermined(gaps, perfect)))}. Merge "
            "levels, or drop the term."
        )
