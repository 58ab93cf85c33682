"""Maximise a mixed model's likelihood with glmm. No other file imports it."""

import warnings

import numpy as np
import pandas as pd
from scipy.linalg import null_space

from logitbook.errors import ConvergenceError, LimitError, ModelError
from logitbook.model.mixed.groups import is_nested
from logitbook.model.mixed.problem import Maximum, Problem, lower_entries
from logitbook.progress import line

MOST_NODES = 25  # the engine's limits for quadrature
MOST_DIMENSIONS = 3
LAPLACE_COST = 3  # in quadrature points
NOTICEABLE = 0.2  # expected seconds, which can be a tenth of the real ones
LONGEST = 2 * 3600
NOT_CONVERGED = (
    "The mixed model did not converge: the data cannot support its random effects, or "
    "the regressors separate the outcome within groups. Drop a random slope or a "
    "rare level, or take the random terms out and give cluster=."
)


def expected_seconds(problem: Problem, nodes: int) -> float:
    """Guess the engine's time on one core, from how it was seen to grow."""
    return sum(_costs(problem, nodes))


def _costs(problem: Problem, nodes: int) -> tuple[float, float]:
    """Split the time into that for the parameters, and that for crossed groups."""
    first, *others = problem.groupings
    thetas = sum(g.width * (g.width + 1) // 2 for g in problem.groupings)
    parameters = problem.x.shape[1] + thetas
    points = max(nodes**first.width, LAPLACE_COST)
    crossing = [g for g in others if not is_nested(first.codes, g.codes)]
    crossed = sum(g.count * g.width for g in crossing)  # they make a dense matrix
    return 1e-8 * len(problem.y) * points * parameters**2, 5e-9 * crossed**3


def refuse_hours(problem: Problem, nodes: int) -> None:
    """Refuse a fit that nobody would wait for. Only the shape of ``x`` is read."""
    for_parameters, for_crossing = _costs(problem, nodes)
    if for_crossing > LONGEST:
        counts = " by ".join(f"{g.count:,}" for g in problem.groupings)
        raise LimitError(
            f"Crossed random effects for {counts} groups would take hours. Take the "
            "random terms out, and give both columns as cluster=."
        )
    if for_parameters > LONGEST:
        rows, k = problem.x.shape
        raise LimitError(
            f"This mixed model would take hours, with {k:,} coefficients and {rows:,} "
            "rows. Merge levels with lump(), leave out any nodes=, or take the random "
            "terms out and give cluster=."
        )


def maximise(problem: Problem, nodes: int) -> Maximum:
    """Fit by adaptive quadrature. With one node, that is Laplace's method."""
    try:
        import glmm
    except ImportError:
        raise ModelError(
            "Random effects need the package glmm, which is not installed. It has "
            "wheels only for Windows, Macs with Apple's chips and Linux on x86-64. "
            "Try pip install glmm, or use cluster= with correlation= instead."
        ) from None

    refuse_hours(problem, nodes)

    # The engine sees only numbers, under names of ours.
    change, slope_places = _slopes_first(problem)
    fixed = {f"x{j}": column for j, column in enumerate(change.T @ problem.x.T)}
    data: dict[str, object] = {"y": problem.y, **fixed}
    formula = "y ~ 0 + " + " + ".join(fixed)
    for i, grouping in enumerate(problem.groupings):
        slopes = [f"x{j}" for j in slope_places[i]]
        data[f"g{i}"] = pd.Categorical.from_codes(grouping.codes, range(grouping.count))
        formula += f" + ({' + '.join(['1', *slopes])} | g{i})"
    if expected_seconds(problem, nodes) > NOTICEABLE:
        line.draw()  # no other thread can run until the engine is done
    with warnings.catch_warnings(action="ignore"):  # its flags are read below
        result = glmm.fit(
            data,
            formula,
            "binomial",
            weights=None if (problem.weights == 1).all() else problem.weights,
            offset=problem.offset if problem.offset.any() else None,
            nagq=nodes,
            anova_test="Wald",
        )
    # Without the Hessian, the engine falls back on errors that are too small.
    doubts = {warning["kind"] for warning in result.warnings}
    if (
        not result.converged
        or result.diagnostics["boundary"] not in ("interior", "at_boundary")
        or "hessian_se_fallback" in doubts
        or not np.isfinite(result.vcov).all()
    ):
        raise ConvergenceError(NOT_CONVERGED)

    factors = []
    modes = []
    order = [name for name, _ in result.re_groups]
    for i, grouping in enumerate(problem.groupings):
        place = order.index(f"g{i}")
        factor = _factor(result.varcorr[place], grouping.width)
        block = result.ranef_blocks[place]
        effects = block["values"][np.argsort(np.array(block["levels"], dtype=int))]
        factors.append(factor)
        modes.append((effects @ np.linalg.pinv(factor, rcond=1e-6).T).ravel())
    return Maximum(
        change @ result.beta,
        lower_entries(factors),
        change @ result.vcov @ change.T,
        result.loglik,
        np.concatenate(modes),
        result.fitted,
    )


def _slopes_first(problem: Problem) -> tuple[np.ndarray, list[list[int]]]:
    """Recombine the fixed columns so that each random slope's column is one of them.

    The engine asks for that. Return the change, and the places of each term's slopes.
    """
    x = problem.x
    slopes: dict[bytes, np.ndarray] = {}  # two terms may share one
    places = []
    for grouping in problem.groupings:
        keys = [column.tobytes() for column in grouping.z.T[1:]]
        slopes |= dict(zip(keys, grouping.z.T[1:], strict=True))
        places.append([list(slopes).index(key) for key in keys])
    if not slopes:
        return np.eye(x.shape[1]), places
    first = np.linalg.solve(x.T @ x, x.T @ np.transpose(list(slopes.values())))
    return np.hstack([first, null_space(first.T)]), places


def _factor(packed: list[float], width: int) -> np.ndarray:
    """Return Cholesky's L of the engine's covariance, even if that is singular."""
    rest = np.zeros((width, width))
    rest[np.triu_indices(width)] = packed
    rest += np.triu(rest, 1).T
    factor = np.zeros((width, width))
    for j in range(width):
        if rest[j, j] > 1e-10:  # anything less is rounding, and the column stays zero
            factor[j:, j] = rest[j:, j] / np.sqrt(rest[j, j])
            rest -= np.outer(factor[:, j], factor[:, j])
    return factor
