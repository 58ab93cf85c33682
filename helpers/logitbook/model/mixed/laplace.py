"""Laplace's approximation, for what the engine does not report.

With A the rows' loadings, W their weights p(1 - p) and u at its mode,

    log L = log P(y | u) - u'u / 2 - log det(H) / 2,   where H = A'WA + I.

The engine maximises this, but gives only the coefficients' covariance. A risk that is
averaged over groups depends on the variances too, so we need the derivatives in theta.
"""

from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import SuperLU, splu
from scipy.special import expit

from logitbook.errors import ConvergenceError, LimitError
from logitbook.model.mixed.engine import NOT_CONVERGED
from logitbook.model.mixed.problem import Maximum, Problem
from logitbook.progress import progress

MOST_CELLS = 200_000_000  # of the inverse of H that are held at once: 1.6 GB
NUDGE = 1e-6  # the step in theta by which the score is differentiated


def factorise(a: sparse.csr_array, w: np.ndarray) -> SuperLU:
    """Factorise H. With the largest grouping first, its zeros stay zeros."""
    h = (a.T * w) @ a + sparse.eye_array(a.shape[1])
    return splu(sparse.csc_matrix(h), permc_spec="NATURAL", diag_pivot_thresh=0)


class Mode:
    """The most probable u for given beta and theta, and the curvature there."""

    def __init__(
        self, problem: Problem, beta: np.ndarray, theta: np.ndarray, start: np.ndarray
    ) -> None:
        self.problem = problem
        self.theta = theta
        self.loadings = problem.loadings(theta)
        self.a = problem.spread_out(self.loadings)
        fixed = problem.offset + problem.x @ beta
        self.u = start
        for _ in range(50):  # Newton's method, from a start that is already close
            self.p = expit(fixed + self.a @ self.u)
            self.residual = problem.weights * (problem.y - self.p)
            self.w = problem.weights * self.p * (1 - self.p)
            self.h = factorise(self.a, self.w)
            step = self.h.solve(self.a.T @ self.residual - self.u)
            if np.abs(step).max() < 1e-10:
                return
            self.u = self.u + step / max(1, np.abs(step).max())
        raise ConvergenceError(NOT_CONVERGED)

    @cached_property
    def covariances(self) -> np.ndarray:
        """For each row, the part of the inverse of H that belongs to its own u's."""
        problem = self.problem
        first = problem.groupings[0]
        q = first.width
        split = problem.starts[1]
        total = problem.starts[-1]
        if total * (total - split) > MOST_CELLS:
            raise LimitError(
                f"With {split:,} random effects in one term and {total - split:,} in "
                "the others, their uncertainty is too large a matrix to hold. The "
                "coefficients stand; for risks, drop a random term or use cluster=."
            )
        width = self.loadings.shape[1]
        inverse = np.empty((len(self.p), width, width))
        # Solve for the columns of the smaller groupings.
        columns = self.h.solve(np.eye(total, total - split, -split))
        places = problem.places
        inverse[:, :, q:] = columns[places[:, :, None], places[:, None, q:] - split]
        inverse[:, q:, :q] = inverse[:, :q, q:].mT
        # Each block of the largest then follows, since H times its inverse is I.
        inner = self.loadings[:, :q]
        others = np.einsum("ia,iab->ib", self.loadings[:, q:], inverse[:, q:, :q])
        shared = first.totals(np.einsum("i,ia,ib->iab", self.w, inner, others))
        own = first.products(self.w, inner) + np.eye(q)
        inverse[:, :q, :q] = np.linalg.solve(own, np.eye(q) - shared)[first.codes]
        return inverse

    def score(self) -> np.ndarray:
        """Differentiate log L in beta and theta."""
        problem = self.problem
        # log det(H) depends on a row's log-odds through its weight...
        solved = np.einsum("iab,ib->ia", self.covariances, self.loadings)
        leverage = self.w * np.vecdot(solved, self.loadings)
        pull = leverage * (self.p - 0.5)
        # ...and the mode moves with the parameters, which changes the weights again.
        drift = self.h.solve(self.a.T @ pull)
        by_log_odds = self.residual + pull - self.w * (self.a @ drift)
        by_loading = (
            by_log_odds[:, None] * self.u[problem.places]
            + self.residual[:, None] * drift[problem.places]
            - self.w[:, None] * solved
        )
        return problem.by_parameter(by_log_odds, by_loading)


def theta_information(problem: Problem, best: Maximum) -> np.ndarray:
    """Return theta's rows of the observed information, by differences of the score."""
    centre = Mode(problem, best.beta, best.theta, best.modes)
    score = centre.score()
    rows = []
    with progress(len(best.theta), "variances") as bar:
        for step in NUDGE * np.eye(len(best.theta)):
            nudged = Mode(problem, best.beta, best.theta + step, centre.u)
            rows.append((score - nudged.score()) / NUDGE)
            bar.update()
    return np.array(rows)
