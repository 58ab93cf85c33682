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


def integrate(
    problem: Problem, beta: np.ndarray, mode: Mode, nodes: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the log-likelihood, with its score and information in beta and theta."""
    (groups,) = problem.groupings
    (centres,) = problem.by_term(mode.u)
    curvature = groups.products(mode.w, mode.loadings) + np.eye(groups.width)
    scales = np.linalg.cholesky(np.linalg.inv(curvature))
    points, masses = roots_hermitenorm(nodes)
    grid = np.array(list(product(points, repeat=groups.width)))
    mass = np.prod(list(product(masses / masses.sum(), repeat=groups.width)), axis=1)
    fixed = problem.offset + problem.x @ beta
    sign = 2 * problem.y - 1

    # Each node's part in each group's likelihood.
    parts = np.empty((len(grid), groups.count))
    for j, point in enumerate(grid):
        u = centres + scales @ point
        eta = fixed + np.einsum("ia,ia->i", mode.loadings, u[groups.codes])
        rows = groups.totals(problem.weights * log_expit(sign * eta))
        parts[j] = rows + (point @ point - np.vecdot(u, u)) / 2 + np.log(mass[j])
    by_group = logsumexp(parts, axis=0)
    loglik = by_group.sum() + np.log(scales.diagonal(axis1=1, axis2=2)).sum()

    a, b = np.tril_indices(groups.width)
    given_u = GivenEffects(problem, len(a))
    scores = np.zeros((groups.count, len(beta) + len(a)))
    squares = np.zeros((scores.shape[1],) * 2)
    for point, posterior in zip(grid, np.exp(parts - by_group), strict=True):
        if posterior.max() < NEGLIGIBLE:
            continue
        u = (centres + scales @ point)[groups.codes]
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
