"""Finish a fit by quadrature, with Newton's method, from where the engine left it.

The engine has no quadrature for several terms, and none with over 25 nodes. Its own
uses no derivatives, so it takes minutes when there are many rows or coefficients.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import orth

from logitbook.errors import ConvergenceError
from logitbook.model.mixed import engine, nested, quadrature, smallest
from logitbook.model.mixed.laplace import Mode
from logitbook.model.mixed.problem import Maximum, Problem, lower_entries

MOST_STEPS = 50
LONGEST_STEP = 0.5  # in a standard deviation, since Laplace's start can be far out
SHORTEST_LIMIT = 0.05  # the nodes move too, so a small fall need not be an overshoot
LARGEST_START = 3  # in very small groups, Laplace's method can run away to 40
LEAST_START = 0.1  # a standard deviation of zero has no score, whatever the data
ZERO = 1e-3  # a standard deviation below this is on its way to zero
SETTLED = 1e-9  # a step's squared length, in standard errors
FLAT = 1e-6  # a curvature: at a variance of zero, some directions change nothing


def rough_start(problem: Problem, plain: np.ndarray) -> Maximum:
    """Fit by Laplace's method, with the plain fit's log-odds in place of the columns.

    Random effects stretch the coefficients all alike, or nearly. So one multiple of the
    plain ones is a good start, and the engine's time does not grow with their number.
    """
    z = np.hstack([grouping.z for grouping in problem.groupings])
    varying = np.linalg.solve(problem.x.T @ problem.x, problem.x.T @ z)
    few = orth(np.column_stack([varying, plain]), rcond=1e-6)
    best = engine.maximise(replace(problem, x=problem.x @ few), nodes=1)
    shrink = max(1, np.abs(best.theta).max() / LARGEST_START)
    return replace(
        best,
        beta=few @ best.beta / shrink,
        theta=best.theta / shrink,
        covariance=few @ best.covariance @ few.T,
    )


def integrate(
    problem: Problem, beta: np.ndarray, mode: Mode, nodes: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the log-likelihood, score and information, as exactly as terms allow."""
    if is_partly_laplace(problem):
        return smallest.integrate(problem, beta, mode, nodes)
    method = quadrature if len(problem.groupings) == 1 else nested
    return method.integrate(problem, beta, mode, nodes)


def is_partly_laplace(problem: Problem) -> bool:
    """Tell whether quadrature can reach only the first of the random terms."""
    return len(problem.groupings) > 1 and not nested.parents(problem.groupings)


def refine(problem: Problem, start: Maximum, nodes: int) -> Maximum:
    """Take Newton steps to the maximum of the likelihood with so many nodes."""
    k = len(start.beta)
    beta = start.beta
    is_spread = lower_entries([np.eye(g.width) for g in problem.groupings]) == 1
    theta = np.where(is_spread, np.maximum(start.theta, LEAST_START), start.theta)
    u = start.modes
    longest = LONGEST_STEP
    step = np.zeros(k + len(theta))
    last = -np.inf
    for _ in range(MOST_STEPS):
        mode = Mode(problem, beta, theta, u)
        loglik, score, information = integrate(problem, beta, mode, nodes)
        if loglik < last:  # that step overshot, and a like one would overshoot back
            longest = max(np.abs(step[k:]).max() / 2, SHORTEST_LIMIT)
        last = loglik
        # Far from the peak a curvature can be negative. Use its size, to go uphill.
        curvatures, directions = np.linalg.eigh(information)
        covariance = directions / np.maximum(np.abs(curvatures), FLAT) @ directions.T
        step = covariance @ score
        if step @ score < SETTLED and curvatures[0] > -FLAT:
            theta = np.where(np.abs(theta) < ZERO, 0, theta)
            return Maximum(beta, theta, covariance[:k, :k], loglik, mode.u, mode.p)
        step /= max(1, np.abs(step[k:]).max() / longest)
        beta = beta + step[:k]
        # A column of L can change sign and leave LL' as it is. Keep its top positive.
        factors = problem.factors(theta + step[k:])
        theta = lower_entries([f * np.copysign(1, f.diagonal()) for f in factors])
        u = mode.u
    raise ConvergenceError(engine.NOT_CONVERGED)
