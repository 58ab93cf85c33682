"""Adaptive Gauss-Hermite quadrature, for a model with one random term.

A group's likelihood is the integral of P(y | u) over a standard normal u. The nodes
are centred on the group's most probable u, and scaled by the curvature there.
The score is the posterior mean of the score given u. The information is the posterior
mean of the information given u, less the posterior variance of that score: Louis
(1982), "Finding the observed information matrix when using the EM algorithm",
Journal of the Royal Statistical Society B 44, 226-233.
"""

from itertools import product

import numpy as np
from scipy.special import expit, log_expit, logsumexp, roots_hermitenorm

from logitbook.model.mixed.laplace import Mode
from logitbook.model.mixed.problem import Problem

NEGLIGIBLE = 1e-12  # a node with less posterior weight in every group is skipped


class Nodes:
    """The nodes of each group in the first term."""

    def __init__(self, mode: Mode, count: int) -> None:
        self.problem = mode.problem
        groups = self.problem.groupings[0]
        width = groups.width
        self.centres = self.problem.by_term(mode.u)[0]
        curvature = groups.products(mode.w, mode.loadings[:, :width]) + np.eye(width)
        self.scales = np.linalg.cholesky(np.linalg.inv(curvature))
        points, masses = roots_hermitenorm(count)
        self.grid = np.array(list(product(points, repeat=width)))
        self.mass = np.prod(list(product(masses / masses.sum(), repeat=width)), axis=1)

    def at(self, point: np.ndarray) -> np.ndarray:
        """Return each group's u at one point of the grid."""
        return self.centres + self.scales @ point

    def weigh(
        self, fixed: np.ndarray, loadings: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """Return the log-likelihood, and each node's posterior weight in each group."""
        problem = self.problem
        groups = problem.groupings[0]
        sign = 2 * problem.y - 1
        parts = np.empty((len(self.grid), groups.count))
        for j, point in enumerate(self.grid):
            u = self.at(point)
            eta = fixed + np.einsum("ia,ia->i", loadings, u[groups.codes])
            rows = groups.totals(problem.weights * log_expit(sign * eta))
            prior = (point @ point - np.vecdot(u, u)) / 2
            parts[j] = rows + prior + np.log(self.mass[j])
        by_group = logsumexp(parts, axis=0)
        volume = np.log(self.scales.diagonal(axis1=1, axis2=2)).sum()
        return by_group.sum() + volume, np.exp(parts - by_group)


def integrate(
    problem: Problem, beta: np.ndarray, mode: Mode, count: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the log-likelihood, with its score and information in beta and theta."""
    (groups,) = problem.groupings
    nodes = Nodes(mode, count)
    fixed = problem.offset + problem.x @ beta
    loglik, posteriors = nodes.weigh(fixed, mode.loadings)

    a, b = np.tril_indices(groups.width)
    given_u = GivenEffects(problem, len(a))
    scores = np.zeros((groups.count, len(beta) + len(a)))
    squares = np.zeros((scores.shape[1],) * 2)
    for point, posterior in zip(nodes.grid, posteriors, strict=True):
        if posterior.max() < NEGLIGIBLE:
            continue
        u = nodes.at(point)[groups.codes]
        p = expit(fixed + np.einsum("ia,ia->i", mode.loadings, u))
        score = given_u.add(groups.z[:, a] * u[:, b], p, posterior)
        scores += posterior[:, None] * score
        squares += sum_of_squares(score, posterior)
    variance = squares - scores.T @ scores
    return loglik, scores.sum(axis=0), given_u.mean_information() - variance


class GivenEffects:
    """Given u, the model is a logistic regression in which theta multiplies z u.

    The columns x are the same at every node. So the rows' weights are averaged over
    the nodes first, and X'WX is found only once.
    """

    def __init__(self, problem: Problem, thetas: int) -> None:
        self.problem = problem
        self.groups = problem.groupings[0]
        self.x = np.ascontiguousarray(problem.x)
        self.w = np.zeros(len(self.x))
        self.w_zu = np.zeros((len(self.x), thetas))
        self.zu_w_zu = np.zeros((thetas, thetas))

    def add(self, zu: np.ndarray, p: np.ndarray, posterior: np.ndarray) -> np.ndarray:
        """Count one node, by each group's posterior. Return the groups' scores."""
        w = posterior[self.groups.codes] * self.problem.weights * p * (1 - p)
        w_zu = w[:, None] * zu
        self.w += w
        self.w_zu += w_zu
        self.zu_w_zu += zu.T @ w_zu
        residuals = self.groups.by_group(self.problem.weights * (self.problem.y - p))
        return np.hstack([residuals @ self.x, residuals @ zu])

    def mean_information(self) -> np.ndarray:
        between = self.x.T @ self.w_zu
        within = sum_of_squares(self.x, self.w)
        return np.block([[within, between], [between.T, self.zu_w_zu]])


def sum_of_squares(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the sum of w r r' over the rows r."""
    scaled = rows * np.sqrt(weights)[:, None]
    return scaled.T @ scaled
