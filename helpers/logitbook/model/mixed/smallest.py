"""Quadrature for the smallest groups, and Laplace's method for the other terms.

Take people crossed with items, with standard normal effects u and v. Given v, the
people are independent, so quadrature gives the log-likelihood Q(v). An item has more
outcomes than a person, so what is left is nearly normal in v. At its peak,

    log L = Q(v) - v'v / 2 - log det(S) / 2,   where S = I + A'GA.

A holds the rows' loadings on v. G is Louis's information in the rows' log-odds: the
mean of p (1 - p) over a person's nodes, less the variance of their residuals.
Most arrays here have a line for each node, and a column for each row.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import LinAlgError, cho_solve, cholesky
from scipy.linalg.lapack import dpotri
from scipy.special import expit

from logitbook.errors import ConvergenceError
from logitbook.model.mixed.engine import NOT_CONVERGED
from logitbook.model.mixed.laplace import NUDGE, Mode
from logitbook.model.mixed.problem import Problem
from logitbook.model.mixed.quadrature import Nodes

MOST_EFFECTS = 3_000  # in v, since every step inverts S
MOST_ROWS = {1: 1_000_000, 2: 200_000}  # by a person's effects: all nodes are held
MOST_STEPS = 50
ROUNDING = 1e-6  # a log-likelihood that falls by this much has not fallen


def is_possible(problem: Problem) -> bool:
    """Tell whether the first term has few enough slopes, and the others few groups."""
    most_rows = MOST_ROWS.get(problem.groupings[0].width, 0)
    effects = problem.starts[-1] - problem.starts[1]
    return bool(len(problem.y) <= most_rows and effects <= MOST_EFFECTS)


class _Cells:
    """A cell is a person with one of their rows' v's. G links one person's cells."""

    def __init__(self, problem: Problem) -> None:
        people = problem.groupings[0]
        self.places = problem.places[:, people.width :] - problem.starts[1]  # in v
        self.size = problem.starts[-1] - problem.starts[1]
        keys = people.codes[:, None].astype(np.int64) * self.size + self.places
        keys, self.of_row = np.unique(keys, return_inverse=True)
        person, place = np.divmod(keys, self.size)
        members = sparse.csr_array((np.ones(len(keys)), (person, np.arange(len(keys)))))
        self.pairs = (members.T @ members).tocoo().coords
        self.paired_places = (place[self.pairs[0]], place[self.pairs[1]])

    def totals(self, values: np.ndarray, loadings: np.ndarray) -> np.ndarray:
        """Return A'd for each person and node, where d is that node's values."""
        cells = self.of_row.ravel()
        terms = ((one[:, None] * loadings).ravel() for one in values)
        return np.array([np.bincount(cells, one) for one in terms])

    def squares(self, totals: np.ndarray) -> np.ndarray:
        """Add up A'dd'A over the people and the nodes."""
        first, second = self.pairs
        products = sum(one[first] * one[second] for one in totals)
        shape = (self.size, self.size)
        return sparse.coo_array((products, self.paired_places), shape).toarray()

    def times(self, matrix: np.ndarray, totals: np.ndarray) -> np.ndarray:
        """Multiply each A'd by a matrix, and read the result at each row's own v's."""
        blocks = sparse.coo_array((matrix[self.paired_places], self.pairs))
        return (totals @ blocks)[:, self.of_row]


class _Peak:
    """The most probable v for given beta and theta, and the curvature there."""

    def __init__(
        self,
        nodes: Nodes,
        cells: _Cells,
        beta: np.ndarray,
        theta: np.ndarray,
        start: np.ndarray,
    ) -> None:
        problem = nodes.problem
        self.cells = cells
        self.problem = problem
        self.people = problem.groupings[0]
        loadings = problem.loadings(theta)
        self.own, self.loadings = np.hsplit(loadings, [self.people.width])
        self.a = problem.spread_out(loadings)[:, problem.starts[1] :]
        self.u = np.array([nodes.at(point)[self.people.codes] for point in nodes.grid])
        fixed = problem.offset + problem.x @ beta
        self.v = start
        step = np.zeros(len(start))
        highest = -np.inf
        for _ in range(MOST_STEPS):  # Newton's method
            self._weigh(nodes, fixed + self.a @ self.v)
            if self.height < highest - ROUNDING:  # go half of the way back
                step = step / 2
                self.v = self.v - step
                continue
            highest = self.height
            self.root = self._root_of_s()
            step = self.solve(self.a.T @ self.mean(self.residuals) - self.v)
            if np.abs(step).max() < 1e-11:
                return
            step = step / max(1, np.abs(step).max())
            self.v = self.v + step
        raise ConvergenceError(NOT_CONVERGED)

    def _weigh(self, nodes: Nodes, given_v: np.ndarray) -> None:
        """Find Q(v) - v'v / 2, and the residuals at each node."""
        q, posteriors = nodes.weigh(given_v, self.own)
        self.height = q - self.v @ self.v / 2
        self.posteriors = posteriors[:, self.people.codes]
        self.p = expit(given_v + np.einsum("ia,qia->qi", self.own, self.u))
        self.w = self.problem.weights * self.p * (1 - self.p)
        self.residuals = self.problem.weights * (self.problem.y - self.p)
        self.deviations = self.residuals - self.mean(self.residuals)
        self.scaled = np.sqrt(self.posteriors) * self.deviations

    def _root_of_s(self) -> np.ndarray:
        """Return Cholesky's factor. It is dense, since crossed groups fill it."""
        s = ((self.a.T * self.mean(self.w)) @ self.a).toarray()
        s -= self.cells.squares(self.cells.totals(self.scaled, self.loadings))
        s[np.diag_indices_from(s)] += 1
        try:
            return cholesky(s, lower=True)
        except LinAlgError:  # the nodes are too few for these groups
            raise ConvergenceError(NOT_CONVERGED) from None

    def solve(self, values: np.ndarray) -> np.ndarray:
        """Multiply by inv(S)."""
        return cho_solve((self.root, True), values)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Average over the nodes."""
        return np.sum(self.posteriors * values, axis=0)

    def of_person(self, values: np.ndarray) -> np.ndarray:
        """Give each row the total over its person's rows."""
        return self.people.totals(values.T)[self.people.codes].T

    def loglik(self) -> float:
        return self.height - np.log(self.root.diagonal()).sum()

    def score(self) -> np.ndarray:
        """Differentiate log L in beta and theta."""
        pull, by_loading = self._determinant_slopes()
        # The peak moves with the parameters, which changes S again.
        drift = self.solve(self.a.T @ self.mean(pull))
        moved = self.a @ drift
        through_weights = self.of_person(moved * self.deviations) * self.residuals
        by_node = self.residuals + pull + through_weights - moved * self.w
        by_log_odds = self.mean(by_node)
        by_own = np.einsum("qi,qia->ia", self.posteriors * by_node, self.u)
        by_loading += by_log_odds[:, None] * self.v[self.cells.places]
        by_loading += self.mean(self.residuals)[:, None] * drift[self.cells.places]
        return self.problem.by_parameter(by_log_odds, np.hstack([by_own, by_loading]))

    def _determinant_slopes(self) -> tuple[np.ndarray, np.ndarray]:
        """Differentiate -log det(S) / 2 in the nodes' log-odds, and in A, at this v."""
        inverse, _ = dpotri(self.root, lower=True)
        inverse += np.tril(inverse, -1).T
        places = self.cells.places
        of_row = inverse[places[:, :, None], places[:, None, :]]
        solved = np.einsum("iab,ib->ia", of_row, self.loadings)
        variance = np.vecdot(solved, self.loadings)  # of a row's log-odds, from v
        totals = self.cells.totals(self.deviations, self.loadings)
        shared = self.cells.times(inverse, totals)
        linked = np.einsum("qia,ia->qi", shared, self.loadings)
        trace = self.of_person(variance * self.w - linked * self.deviations)
        through_weights = (trace - self.mean(trace)) * self.residuals / 2
        pull = self.w * (variance * (self.p - 0.5) - linked) - through_weights
        by_loading = np.einsum("qi,qia->ia", self.posteriors * self.deviations, shared)
        return pull, by_loading - self.mean(self.w)[:, None] * solved

    def beta_information(self) -> np.ndarray:
        """Return X'GX, less what v takes up. The curvature of det(S) is slight."""
        x = self.problem.x
        gx = self.mean(self.w)[:, None] * x
        for one in self.scaled:
            root = self.people.by_group(one)  # of the variance over the nodes
            gx -= root.T @ (root @ x)
        between = self.a.T @ gx
        return x.T @ gx - between.T @ self.solve(between)


def integrate(
    problem: Problem, beta: np.ndarray, mode: Mode, count: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the log-likelihood, with its score and information in beta and theta."""
    nodes = Nodes(mode, count)
    cells = _Cells(problem)
    peak = _Peak(nodes, cells, beta, mode.theta, mode.u[problem.starts[1] :])
    score = peak.score()
    k = len(beta)
    information = np.empty((len(score), len(score)))
    information[:k, :k] = peak.beta_information()
    for j, step in enumerate(NUDGE * np.eye(len(mode.theta)), start=k):
        nudged = _Peak(nodes, cells, beta, mode.theta + step, peak.v)
        information[j] = (score - nudged.score()) / NUDGE
        information[:, j] = information[j]
    return peak.loglik(), score, information
