"""Conditional logistic regression, for matched sets.

Given that a set has m cases, the chance that they are the rows observed is

    exp(s'b) / Σ exp(s'b), summed over every choice of m rows,

where s is the sum of the chosen rows' x. The set's own intercept cancels. The score is
the observed s less its mean over the choices, and the information is its covariance
over them. Newton's method does the rest.

``plain_derivatives`` lists every choice: read it first. A set of 30 with 15 cases has
155 million, so ``derivatives`` uses a recursion instead, and is tested against it.

References
----------
Gail, Lubin and Rubinstein (1981), Likelihood calculations for matched case-control
studies and survival studies with tied death times.
"""

from collections.abc import Iterator
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy.special import logsumexp

from logitbook.solver.basis import blocks
from logitbook.solver.likelihood import CELLS_PER_BLOCK, Derivatives
from logitbook.solver.newton import Solution, newton


def plain_derivatives(
    x: np.ndarray, y: np.ndarray, beta: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return one set's conditional log-likelihood, score and information."""
    observed = y @ x
    sums = np.array([sum(rows) for rows in combinations(x, int(y.sum()))])
    log_total = logsumexp(sums @ beta)
    chance = np.exp(sums @ beta - log_total)
    mean = chance @ sums
    covariance = ((sums - mean).T * chance) @ (sums - mean)
    return observed @ beta - log_total, observed - mean, covariance


# The fast path: many sets of one size at a time, and no list of choices.

MOST_STEPS = 60  # a fit that takes more is checked for separation
IMPOSSIBLE = -1e300  # the log of 0, but finite, so that two can be subtracted


class Stack(NamedTuple):
    """Sets of one size. The axes of ``x`` are column, place in the set, and set."""

    x: np.ndarray
    cases: np.ndarray  # by set: either all are 1, or none is
    observed: np.ndarray  # the cases' x, summed over all these sets


class Moments(NamedTuple):
    """What s does over the choices, added up over a stack's sets."""

    log_total: float  # the log of Σ exp(s'b)
    mean: np.ndarray
    covariance: np.ndarray


def maximise(z: np.ndarray, y: np.ndarray, codes: np.ndarray, k: int) -> Solution:
    """Fit the first k columns by Newton's method. Any further one is an offset."""
    stacks = list(stack_sets(z, y, codes))
    offset_coefficients = np.ones(z.shape[1] - k)

    def objective(x: Any, y: Any, weights: Any, beta: Any, *_: Any) -> Derivatives:
        """Answer ``newton``, for its one sample. The stacks already hold the rows."""
        every_coefficient = np.append(beta, offset_coefficients)
        loglik, score, information = derivatives(stacks, every_coefficient)
        return Derivatives(
            np.array([loglik]),
            score[None, :k],
            information[None, :k, :k],
            working_weights=np.empty((1, 0)),  # this information is no X'WX
        )

    weights = np.ones((1, len(y)))
    return newton(
        z[:, :k], y, weights, np.zeros(k), objective=objective, max_steps=MOST_STEPS
    )


def derivatives(
    stacks: list[Stack], beta: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the conditional log-likelihood, its score and its information."""
    k = len(beta)
    loglik = 0.0
    score = np.zeros(k)
    information = np.zeros((k, k))
    for x, cases, observed in stacks:
        eta = np.tensordot(beta, x, axes=1)
        moments = _one_case(x, eta) if cases[0] == 1 else _several_cases(x, eta, cases)
        loglik += observed @ beta - moments.log_total
        score += observed - moments.mean
        information += moments.covariance
    return loglik, score, information


def stack_sets(x: np.ndarray, y: np.ndarray, codes: np.ndarray) -> Iterator[Stack]:
    """Arrange sets that have both outcomes into arrays, to be handled at once."""
    k = x.shape[1]
    order = np.argsort(codes, kind="stable")
    sizes = np.bincount(codes)
    starts = np.cumsum(sizes) - sizes
    cases = np.bincount(codes, y).astype(int)
    # Choosing the controls instead is the same problem with -x, and may be shorter.
    sign = np.where(2 * cases > sizes, -1, 1)
    cases = np.minimum(cases, sizes - cases)

    for size in np.unique(sizes):
        for several in (False, True):
            alike = np.flatnonzero((sizes == size) & ((cases > 1) == several))
            if not len(alike):
                continue
            # The recursion keeps a covariance for each number of cases.
            cells_each = k * size + several * min(k, size) ** 2 * cases[alike].max()
            for block in blocks(len(alike), max(1, CELLS_PER_BLOCK // cells_each)):
                sets = alike[block]
                rows = order[starts[sets] + np.arange(size)[:, None]]
                stacked = x.T.take(rows, axis=1) * sign[sets]
                chosen = y[rows] == (sign[sets] > 0)
                observed = stacked.reshape(k, -1) @ chosen.ravel()
                yield Stack(stacked, cases[sets], observed)


def _one_case(x: np.ndarray, eta: np.ndarray) -> Moments:
    """With one case, each row is chosen in proportion to its odds."""
    largest = eta.max(axis=0)  # taken out, so that exp cannot overflow
    odds = np.exp(eta - largest)
    total = odds.sum(axis=0)
    chance = odds / total
    mean = np.einsum("kis,is->ks", x, chance)
    deviations = ((x - mean[:, None]) * np.sqrt(chance)).reshape(len(x), -1)
    log_total = largest + np.log(total)
    return Moments(log_total.sum(), mean.sum(axis=1), deviations @ deviations.T)


def _several_cases(x: np.ndarray, eta: np.ndarray, cases: np.ndarray) -> Moments:
    """Find the moments of s, by way of the rows if there are fewer than columns."""
    k, size, sets = x.shape
    if k <= size:
        log_total, mean, covariance = _recursion(x, eta, cases)
        return Moments(log_total.sum(), mean.sum(axis=-1), covariance.sum(axis=-1))
    # s is X'c, where c marks the chosen rows. So its covariance is X' Cov(c) X.
    marks = np.broadcast_to(np.eye(size)[:, :, None], (size, size, sets))
    log_total, mean, covariance = _recursion(marks, eta, cases)
    by_set = x.transpose(2, 1, 0)
    spread = covariance.transpose(2, 0, 1) @ by_set
    rows = by_set.reshape(-1, k)
    return Moments(
        log_total.sum(), mean.T.ravel() @ rows, rows.T @ spread.reshape(-1, k)
    )


def _recursion(
    x: np.ndarray, eta: np.ndarray, cases: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Add the rows one at a time, keeping the moments for every number chosen.

    A choice of j rows either leaves the new row out, or is the new row and j - 1
    earlier ones. So the total B of exp(s'b) becomes B(j) + exp(x'b) B(j - 1), and the
    mean and covariance become those of a mixture of the two kinds of choice.
    """
    k, _, sets = x.shape
    # The last two axes are j and the set. So [1:] is B(j), and [:-1] is B(j - 1).
    log_total = np.full((cases.max() + 1, sets), IMPOSSIBLE)
    log_total[0] = 0  # there is one way to choose no rows
    mean = np.zeros((k, *log_total.shape))
    covariance = np.zeros((k, k, *log_total.shape))
    for row, row_eta in zip(x.transpose(1, 0, 2), eta, strict=True):
        log_with_row = log_total[:-1] + row_eta
        log_total[1:] = np.logaddexp(log_total[1:], log_with_row)
        chance = np.exp(log_with_row - log_total[1:])  # that the new row is chosen
        # A mixture's covariance has a part within its two kinds, and one between them.
        gap = mean[:, :-1] + row[:, None] - mean[:, 1:]
        within = covariance[:, :, :-1] - covariance[:, :, 1:]
        between = (1 - chance) * gap * gap[:, None]
        covariance[:, :, 1:] += chance * (within + between)
        mean[:, 1:] += chance * gap
    actual = (..., cases, np.arange(sets))  # each set at its own number of cases
    return log_total[actual], mean[actual], covariance[actual]
