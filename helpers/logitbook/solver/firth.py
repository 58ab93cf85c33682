"""Firth's penalised likelihood, which has a maximum even under separation.

The estimates maximise loglik + log det(X'WX) / 2. The penalty falls without limit as
probabilities near 0 or 1, which keeps the estimates finite. The score becomes

    U* = X'(y - p + h (1/2 - p)),

where h = p (1 - p) x'(X'WX)^-1 x is each row's leverage. It is as if each row gained h
observations, half of them events.

``plain_firth`` is the whole method: read it first. ``firth_estimate`` is tested against
it. It also looks for a higher peak, since in sparse data there can be several.

References
----------
Firth (1993), Bias reduction of maximum likelihood estimates.
Heinze and Schemper (2002), A solution to the problem of separation in logistic
regression.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit

from logitbook.errors import ConvergenceError
from logitbook.formula.coded import Matrix, cross_products, dense_part, row_variances
from logitbook.solver.basis import outlyingness
from logitbook.solver.columns import working_columns
from logitbook.solver.estimate import Estimate, as_estimate
from logitbook.solver.factorise import sure_root
from logitbook.solver.likelihood import Derivatives, derivatives, log_odds, row_blocks
from logitbook.solver.newton import PATIENT_STEPS, TOLERANCE, Solution, newton

NOT_CONVERGED = (
    "Firth's method did not converge. Look for extreme values, or simplify the model."
)


def plain_firth(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return Firth's estimates, by Newton's method with the modified score.

    In a two-by-two table, that adds a half to each cell: (2.5 / 0.5)² is 25.

    >>> x = np.array([[1, 0], [1, 0], [1, 1], [1, 1]])
    >>> print(np.exp(plain_firth(x, np.array([0, 0, 1, 1]))[1]).round(4))
    25.0
    """
    beta = np.zeros(x.shape[1])
    for _ in range(PATIENT_STEPS):
        p = expit(x @ beta)
        covariance = np.linalg.inv((x.T * p * (1 - p)) @ x)
        leverage = p * (1 - p) * np.sum(x @ covariance * x, axis=1)
        score = x.T @ (y - p + leverage * (1 / 2 - p))
        step = covariance @ score
        beta += step
        if np.abs(x @ step).max() < TOLERANCE:
            return beta
    raise ConvergenceError(NOT_CONVERGED)


# The same estimates for ``newton``, with weights, offsets and a search among peaks.

UNCERTAIN = 0.5  # a variance of some row's log-odds, past which peaks are searched for
STEEPNESS = [0, 2, 4, 8, 1, 3]  # multiples of the estimates, from which to search
FEWEST_STARTS = 4  # these have no jitter
# The starts times the design's cells, so that a small table gets more; and most starts.
FIRST_SEARCH = (2**15, 48)
THOROUGH_SEARCH = (2**21, 300)
DISTINCT = 0.01  # rough climbs whose heights differ by this much found different peaks
FAR_OUT = 5  # log-odds
EXTREME = 10  # typical distances from the medians, past which a row is extreme
HIGHER = 1e-4  # a peak that gains less log-likelihood than this is the same peak


def firth_estimate(
    x: Matrix,
    y: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray | None = None,
    *,
    names: Sequence[str],
) -> Estimate:
    """Return Firth's estimates, with the covariance that R's logistf reports."""
    z, basis = working_columns(x, names)
    climb = partial(
        newton,
        z,
        y,
        offset=offset,
        objective=penalised,
        exists=True,
        max_steps=PATIENT_STEPS,
    )
    sample = weights[None]
    zero = np.zeros(z.shape[1])
    # A few plain steps cost a third as much, and in well-filled data they come close.
    plain = newton(z, y, sample, zero, offset=offset, tolerance=0.03, max_steps=6)
    best = climb(sample, plain.coefficients if plain.converged[0] else zero)

    def roughly(starts: np.ndarray) -> Solution:
        """Climb most of the way from every start. Only the highest is then finished."""
        samples = np.broadcast_to(weights, (len(starts), len(y)))
        from_afar = partial(penalised, far_out=FAR_OUT)
        return climb(
            samples, starts, objective=from_afar, tolerance=1e-3, max_steps=100
        )

    starts = other_starts(z, best.coefficients[0], best.root[0])
    if len(starts):
        # An extreme row has a peak of its own. Start too from the fit that ignores it.
        distance = outlyingness(dense_part(z)[0]) / EXTREME
        if distance.max() > 1:
            # Information grows as the distance squared, so this more than cancels it.
            downweighted = sample * distance.clip(min=1) ** -4
            usual = climb(downweighted, zero, tolerance=1e-4)
            starts = np.vstack([starts, usual.coefficients])
        peaks = roughly(starts)
        if np.ptp(peaks.loglik) > DISTINCT:  # where there are two, there are often many
            more = other_starts(z, best.coefficients[0], best.root[0], thorough=True)
            peaks = roughly(np.vstack([peaks.coefficients, more[FEWEST_STARTS:]]))
        if peaks.loglik.max() > best.loglik[0] + HIGHER or not best.converged[0]:
            best = climb(sample, peaks.coefficients[peaks.loglik.argmax()])
    if not best.converged[0]:
        raise ConvergenceError(NOT_CONVERGED)
    unpenalised = derivatives(z, y, sample, best.coefficients, offset)
    return replace(as_estimate(z, basis, best), loglik=float(unpenalised.loglik[0]))


def penalised(
    x: Matrix,
    y: np.ndarray,
    weights: np.ndarray,
    beta: np.ndarray,
    offset: np.ndarray | None = None,
    floor: np.ndarray | float = -np.inf,
    far_out: float = np.inf,
) -> Derivatives:
    """Return loglik + log det(X'WX) / 2, with its slope and a curvature to step by.

    The curvature is the information of the data with their added observations.
    A value that is sure to be under ``floor`` comes back as -inf.

    Where a row's log-odds are far from 0 its penalty is nearly a straight line, and
    Newton's step would overshoot hugely. Past ``far_out``, its added observations get
    the curvature with which their own step would bring the log-odds back to 0.
    """
    loglik, score, information, working = derivatives(x, y, weights, beta, offset)

    # A determinant is at most the product of the diagonal. That rules out most steps
    # that went too far, whose nearly singular information is slow to factorise.
    diagonal = information.diagonal(axis1=1, axis2=2).clip(min=1e-50)  # no log of 0
    largest_penalty = np.log(diagonal).sum(axis=1) / 2
    hopeless = loglik + largest_penalty < floor - 1  # with 1 to spare for rounding
    loglik[hopeless] = -np.inf
    information[hopeless] = np.eye(x.shape[1])
    if hopeless.all():
        return Derivatives(loglik, score, information, working)

    # The root L is triangular and LL' inverts X'WX, so the penalty is -Σ log L_jj.
    root = sure_root(x, information, working)
    loglik -= np.log(np.abs(root.diagonal(axis1=1, axis2=2))).sum(axis=1)
    for rows, block in row_blocks(x, len(beta)):
        leverage = np.minimum(working[:, rows] * row_variances(block, root), 1)
        eta = log_odds(block, beta)
        if offset is not None:
            eta += offset[rows]
        half_minus_p = -np.tanh(eta / 2) / 2  # 1/2 - p, with no loss of digits
        score += (leverage * half_minus_p) @ block
        counts = weights[:, rows].clip(min=1e-300)  # a resample leaves some rows out
        added = working[:, rows] * leverage / counts  # h p (1 - p)
        far = np.abs(eta) > far_out
        added[far] = -leverage[far] * half_minus_p[far] / eta[far]
        information += cross_products(block, added)
        working[:, rows] += added
    return Derivatives(loglik, score, information, working)


def other_starts(
    z: Matrix, beta: np.ndarray, root: np.ndarray, thorough: bool = False
) -> np.ndarray:
    """Return places from which to look for a higher peak: none in well-filled data.

    The penalty rewards rows with probabilities far from 0 and 1. Where a few rows
    could carry much of the fit, each choice of them can make a peak. The starts are
    the fit made flatter and steeper, with a jitter that is the same every time.
    """
    dense, places = dense_part(z)
    has_dummies = len(places) < len(beta)
    middle = dense.mean(axis=0) if has_dummies else 0
    if row_variances(dense - middle, root[places]).max() < UNCERTAIN:
        return np.empty((0, len(beta)))
    cells, most = THOROUGH_SEARCH if thorough else FIRST_SEARCH
    count = int(np.clip(cells // z.size, FEWEST_STARTS, most))
    steepness = np.resize(STEEPNESS, count)[:, None]
    jitter = np.random.default_rng(0).normal(size=(count, len(beta))) @ root.T
    jitter[:FEWEST_STARTS] = 0
    return steepness * beta + (1 + steepness / 2) * jitter
