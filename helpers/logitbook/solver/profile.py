"""Profile-likelihood intervals, and likelihood-ratio tests.

Hold one coefficient at a value t, and refit the rest. The log-likelihood falls from its
maximum, and the likelihood-ratio statistic is twice that fall. Its root is

    r(t) = sqrt(2 (loglik at the estimates - loglik with the coefficient held at t)).

The 95% interval holds every t with r(t) < 1.96, and r(0) tests for no effect.

``plain_limit`` is the whole method: read it first. ``Profile`` is tested against it.
It finds many limits at once in a few refits, and serves Firth's likelihood too, which
can have more than one peak.

References
----------
Venzon and Moolgavkar (1988), A method for computing profile-likelihood-based
confidence intervals.
"""

from copy import copy

import numpy as np
from scipy.special import log_expit, ndtri

from logitbook.errors import ConvergenceError
from logitbook.formula.coded import Matrix
from logitbook.progress import progress
from logitbook.solver.basis import blocks
from logitbook.solver.columns import working_columns
from logitbook.solver.estimate import Estimate
from logitbook.solver.firth import HIGHER, other_starts, penalised
from logitbook.solver.likelihood import derivatives, log_odds
from logitbook.solver.newton import PATIENT_STEPS, Solution, newton, plain_newton
from logitbook.solver.threads import one_thread


def plain_limit(
    x: np.ndarray, y: np.ndarray, column: int, beyond: float, critical: float = 1.96
) -> float:
    """Return the limit that lies between a column's estimate and a value beyond it."""
    from scipy.optimize import brentq

    def maximum(columns: np.ndarray, offset: np.ndarray | float) -> float:
        eta = columns @ plain_newton(columns, y, offset) + offset
        return np.sum(y * log_expit(eta) + (1 - y) * log_expit(-eta))

    def excess(t: float) -> float:
        # A term whose coefficient is held at t is an offset.
        held = maximum(np.delete(x, column, axis=1), offset=t * x[:, column])
        return 2 * (maximum(x, offset=0) - held) - critical**2

    return brentq(excess, plain_newton(x, y)[column], beyond)


# The fast path. The first axis of each array below is the hypothesis: ``held`` has a
# matrix for each, and the hypothesis says what ``held @ b`` is.

# A refit stops at a step of about this many standard errors, and still takes that step.
REFIT_TOLERANCE = 3e-2
FIRTH_TOLERANCE = 3e-3  # tighter, as Firth's steps leave a little of the way to go
ROUGH_STEPS = 60  # enough to tell which peak a start leads to
MOST_ROUNDS = 300  # of the search for a limit; two or three are usual
ON_TARGET = 3e-4  # r is this near the critical value, and one more step is taken
CLOSED = 1e-9  # a bracket this narrow, relative to its place, has met a jump in r
PEAK_MARGIN = 0.01  # a peak with r nearer than this to the critical value is left out
GROSS_FALL = 100  # in the log-likelihood: from lower down, a refit is slow to recover
MOST_HALVINGS = 100
CELLS_AT_ONCE = 2**22  # 32 MB of working arrays
LOST = (
    "The profile likelihood could not be followed. Look for extreme values, "
    'simplify the model, or use interval="wald".'
)


class Profile:
    """A fit's likelihood, or Firth's, from which constrained fits are measured."""

    def __init__(
        self,
        estimate: Estimate,
        x: Matrix,
        y: np.ndarray,
        weights: np.ndarray,
        offset: np.ndarray | None = None,
        *,
        firth: bool,
    ) -> None:
        with one_thread(x):
            self.z, basis = working_columns(x, [""] * x.shape[1])
        self.y = y
        self.weights = weights
        self.offset = offset
        self.objective = penalised if firth else derivatives
        tolerance = FIRTH_TOLERANCE if firth else REFIT_TOLERANCE
        self.tolerance = tolerance / np.sqrt(weights.sum())

        # Refits work on the columns z. Row j of this matrix turns their coefficients
        # into the model's coefficient j.
        self.combinations = basis.back
        self.estimates = estimate.coefficients
        slopes = estimate.basis.rotation @ estimate.rotated
        start = np.linalg.solve(basis.rotation, slopes)
        top = self._refit(start[None], held=None)
        self.maximum = top.loglik[0]
        self.beta = top.coefficients[0]
        self.root = top.root[0]

        # The plain likelihood has one peak. In sparse data, Firth's may have others.
        self.other_starts = np.empty(0)
        self.peaks = self.beta[None]
        self.peak_roots = self.root[None]
        self.peak_statistics = np.zeros(1)
        if firth:
            self.other_starts = other_starts(self.z, self.beta, self.root)
        if len(self.other_starts):
            others = self._refit(self.other_starts, held=None, rough=True)
            self.peaks = np.vstack([self.peaks, others.coefficients])
            self.peak_roots = np.vstack([self.peak_roots, others.root])
            self.peak_statistics = np.append(0, self._root_statistic(others))

    def along(self, weights: np.ndarray) -> "Profile":
        """Profile weighted sums of the coefficients, one to a row, in their place."""
        other = copy(self)
        other.combinations = weights @ self.combinations
        other.estimates = weights @ self.estimates
        return other

    def table(self, level: float = 0.95) -> np.ndarray:
        """Return the low limit, the high limit and r(0), for each coefficient."""
        critical = float(ndtri((1 + level) / 2))
        k = len(self.estimates)
        cells_each = self.z.size * (1 + len(self.other_starts))
        table = np.empty((k, 3))
        with one_thread(self.z), progress(k, "coefficients") as bar:
            for batch in blocks(k, max(1, CELLS_AT_ONCE // cells_each)):
                j = np.arange(k)[batch]
                table[j, 0] = self.estimates[j] - self._reach(j, -1, critical)
                table[j, 1] = self.estimates[j] + self._reach(j, 1, critical)
                table[j, 2] = self.tests(j[:, None])
                bar.update(len(j))
        return table

    def tests(self, columns: np.ndarray) -> np.ndarray:
        """Return r for each hypothesis: that a row of these coefficients are all 0."""
        held = self.combinations[columns]
        zeros = np.zeros(columns.shape)
        starts = _move(self.beta, self.root, held, zeros)
        # Far from the estimate that start can be worse than no effects at all.
        no_effects = self._loglik(np.zeros_like(starts[:1]))
        starts[self._loglik(starts) < no_effects] = 0
        refit = self._refit(starts, held)
        return self._root_statistic(self._highest(refit, held, zeros))

    def _reach(self, columns: np.ndarray, side: int, critical: float) -> np.ndarray:
        """Return how far each coefficient goes, up or down, until r is ``critical``.

        Start from Wald's limit. Each round refits there, and corrects the guess.
        """
        held = side * self.combinations[columns, None]
        origin = held @ self.beta
        beta, root = self._outermost_peaks(held, critical)
        direction = _direction(root, held)
        distance = np.vecdot(held[:, 0], beta - self.beta)
        std_error = np.linalg.norm(held @ root, axis=(1, 2))
        guess = distance + critical * std_error

        # Each limit lies between a distance known to be inside, and one outside.
        inside = distance.copy()
        outside = np.full(len(columns), np.inf)
        settled = np.zeros(len(columns), dtype=bool)
        i = np.arange(len(columns))  # the limits that are still being sought
        for _ in range(MOST_ROUNDS):
            # 1. Go to the guess, or as near as is safe, and refit the rest.
            stride = guess[i] - distance[i]
            stride *= self._safe_share(beta[i], stride[:, None] * direction[i])
            distance[i] += stride
            t = distance[i]
            refit = self._refit(beta[i] + stride[:, None] * direction[i], held[i])
            # Before finishing, look for a higher peak: it puts the limit further out.
            last_look = settled[i].all()
            if last_look:
                refit = self._highest(refit, held[i], origin[i] + t[:, None])
                outside[i] = np.inf
            beta[i] = refit.coefficients
            direction[i] = _direction(refit.root, held[i])

            # 2. Narrow the bracket.
            r = self._root_statistic(refit)
            is_inside = r < critical
            inside[i[is_inside]] = t[is_inside]
            outside[i[~is_inside]] = t[~is_inside]
            on_target = np.abs(r - critical) < ON_TARGET
            closed = outside[i] - inside[i] < CLOSED * t
            settled[i] = on_target | closed

            # 3. r(t) is nearly straight, so follow its tangent, whose slope is
            # -loglik'(t) / r. If that leaves the bracket, bisect. At most, double t.
            loglik_slope = np.vecdot(refit.score, direction[i])
            with np.errstate(all="ignore"):
                tangent = t - (critical - r) * r / loglik_slope
            usable = (inside[i] < tangent) & (tangent < np.minimum(outside[i], 2 * t))
            halfway = np.minimum((inside[i] + outside[i]) / 2, 2 * t)
            fallback = np.where(settled[i], t, halfway)
            guess[i] = np.where(usable, tangent, fallback)

            if last_look or not len(self.other_starts):
                i = i[~settled[i]]
            if not len(i):
                return guess
        raise ConvergenceError(LOST)

    def _outermost_peaks(
        self, held: np.ndarray, critical: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the furthest peak that the test accepts, and its covariance's root."""
        accepted = np.flatnonzero(self.peak_statistics < critical - PEAK_MARGIN)
        places = held[:, 0] @ self.peaks[accepted].T
        outermost = accepted[places.argmax(axis=1)]
        return self.peaks[outermost], self.peak_roots[outermost]

    def _refit(
        self, starts: np.ndarray, held: np.ndarray | None, rough: bool = False
    ) -> Solution:
        """Maximise from each start, while ``held @ b`` stays as it is there."""
        with one_thread(self.z):
            solution = newton(
                self.z,
                self.y,
                np.broadcast_to(self.weights, (len(starts), len(self.y))),
                starts,
                offset=self.offset,
                objective=self.objective,
                held=held,
                exists=True,
                tolerance=3 * self.tolerance if rough else self.tolerance,
                max_steps=ROUGH_STEPS if rough else PATIENT_STEPS,
            )
        if not (rough or solution.converged.all()):
            raise ConvergenceError(LOST)
        return solution

    def _highest(
        self, refit: Solution, held: np.ndarray, values: np.ndarray
    ) -> Solution:
        """Look for a higher peak than each refit's, under the same constraint."""
        tries = len(self.other_starts)
        if not tries:
            return refit
        # Pair every hypothesis with every start.
        each_held = np.repeat(held, tries, axis=0)
        each_value = np.repeat(values, tries, axis=0)
        starts = np.tile(self.other_starts, (len(held), 1))
        starts = _move(starts, self.root, each_held, each_value)
        peaks = self._refit(starts, each_held, rough=True)

        first_try = tries * np.arange(len(held))
        best = first_try + peaks.loglik.reshape(-1, tries).argmax(axis=1)
        higher = peaks.loglik[best] > refit.loglik + HIGHER
        if not higher.any():
            return refit
        starts = np.where(higher[:, None], peaks.coefficients[best], refit.coefficients)
        return self._refit(starts, held)

    def _root_statistic(self, refit: Solution) -> np.ndarray:
        return np.sqrt(2 * np.maximum(self.maximum - refit.loglik, 0))

    def _loglik(self, beta: np.ndarray) -> np.ndarray:
        """The plain log-likelihood alone, which is cheaper than its derivatives."""
        eta = log_odds(self.z, beta)
        if self.offset is not None:
            eta += self.offset
        eta *= 2 * self.y - 1  # now the log-odds of the outcome that was observed
        log_p = np.minimum(eta, 0) - np.log1p(np.exp(-np.abs(eta)))  # a fast log_expit
        return log_p @ self.weights

    def _safe_share(self, beta: np.ndarray, move: np.ndarray) -> np.ndarray:
        """Halve each move until it leaves no extreme row grossly misfitted."""
        share = np.ones(len(beta))
        floor = self._loglik(self.beta[None]) - GROSS_FALL
        for _ in range(MOST_HALVINGS):
            too_far = self._loglik(beta + share[:, None] * move) < floor
            if not too_far.any():
                break
            share[too_far] /= 2
        return share


def _move(
    beta: np.ndarray, root: np.ndarray, held: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """Set held @ b to the values. The rest of b follows as its covariance says.

    With V = LL' and A = held, that is b + VA'(AVA')^-1 (values - Ab).
    """
    gap = values[..., None] - held @ beta[..., None]
    return beta + (root @ np.linalg.pinv(held @ root, 0) @ gap)[..., 0]


def _direction(root: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Return how all of b moves when the one held combination rises by 1."""
    return _move(np.zeros(root.shape[:2]), root, held, np.ones((len(held), 1)))
