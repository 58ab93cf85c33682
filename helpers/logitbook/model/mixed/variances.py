"""What a mixed fit holds beside its coefficients: the random effects' covariances."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from logitbook.model.mixed import laplace
from logitbook.model.mixed.freedom import Between
from logitbook.model.mixed.problem import Maximum, Problem, lower_entries
from logitbook.model.mixed.refine import integrate, is_partly_laplace


@dataclass(frozen=True, eq=False)
class Solved:
    """A problem with its maximum, and the way back to the formula's own columns."""

    problem: Problem
    best: Maximum
    nodes: int
    back: np.ndarray  # turns the problem's coefficients into the design's
    order: list[int]  # where each of the formula's terms stands in the problem
    unscale: list[np.ndarray]  # turns each term's effects into the design's units

    def factors(self, theta: np.ndarray) -> list[np.ndarray]:
        """Return a root of each term's covariance, in the design's units."""
        factors = self.problem.factors(theta)
        return [t @ factors[i] for t, i in zip(self.unscale, self.order, strict=True)]

    def nodes_for(self, place: int) -> int:
        """Count the nodes of one of the problem's terms."""
        return 1 if place and is_partly_laplace(self.problem) else self.nodes

    @cached_property
    def mode(self) -> laplace.Mode:
        best = self.best
        return laplace.Mode(self.problem, best.beta, best.theta, best.modes)

    @cached_property
    def joint_root(self) -> np.ndarray:
        """A root of the covariance of the coefficients, then the covariances' entries.

        With J the information, theta given beta has the covariance inv(J_tt), and
        follows beta with the slopes -inv(J_tt) J_tb.
        """
        problem, best = self.problem, self.best
        k = len(best.beta)
        m = len(best.theta)
        if self.nodes == 1:
            rows = laplace.theta_information(problem, best)
        else:
            rows = integrate(problem, best.beta, self.mode, self.nodes)[2]
        sizes, directions = np.linalg.eigh(rows[-m:, k:])
        # At a variance of zero, some directions change nothing and have no curvature.
        curved = sizes > 1e-6 * max(sizes[-1], 1)
        given_beta = directions * curved / np.sqrt(np.where(curved, sizes, 1))
        root = np.linalg.cholesky(best.covariance)
        following = -given_beta @ given_beta.T @ rows[-m:, :k] @ root

        # The delta method, from L to LL'.
        factors = self.factors(best.theta)
        jacobian = []
        for step in np.eye(m):
            moves = zip(self.factors(step), factors, strict=True)
            jacobian.append(lower_entries([d @ f.T + f @ d.T for d, f in moves]))
        top = np.hstack([self.back @ root, np.zeros((k, m))])
        bottom = np.transpose(jacobian) @ np.hstack([following, given_beta])
        return np.vstack([top, bottom])


@dataclass(frozen=True, eq=False)
class Variances:
    """Each random term's covariance matrix, and how well it is known."""

    covariances: list[np.ndarray]
    between: list[Between]
    solved: tuple[Solved, ...] = ()  # one for each imputation; none if loaded
    imputed_root: np.ndarray | None = None  # the part of joint_root between imputations
    saved_root: np.ndarray | None = None

    @cached_property
    def joint_root(self) -> np.ndarray:
        """As ``Solved.joint_root``. It is found when first needed, as few uses do."""
        if self.saved_root is not None:
            return self.saved_root
        if self.imputed_root is None:
            return self.solved[0].joint_root
        within = _mean_root([one.joint_root for one in self.solved])
        return _square(np.hstack([within, self.imputed_root]))


def pool_variances(parts: list[Variances], betas: np.ndarray) -> Variances:
    """Apply Rubin's rules to the coefficients and the covariances together."""
    count = len(parts)
    estimates = np.hstack([betas, [lower_entries(p.covariances) for p in parts]])
    spread = (estimates - estimates.mean(axis=0)).T
    covariances = zip(*(p.covariances for p in parts), strict=True)
    between = [
        Between(
            _mean_root([one.root for one in term]),
            _mean_root([one.bias_root for one in term]),
            term[0].groups,
            float(np.mean([one.used for one in term])),
        )
        for term in zip(*(p.between for p in parts), strict=True)
    ]
    return Variances(
        [np.mean(term, axis=0) for term in covariances],
        between,
        solved=tuple(one for p in parts for one in p.solved),
        imputed_root=_square(spread * np.sqrt((1 + 1 / count) / (count - 1))),
    )


def _square(root: np.ndarray) -> np.ndarray:
    """Return a root of the same covariance, with no more columns than rows."""
    return np.linalg.qr(root.T, mode="r").T


def _mean_root(roots: list[np.ndarray]) -> np.ndarray:
    return _square(np.hstack(roots) / np.sqrt(len(roots)))
