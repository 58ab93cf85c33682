"""The lasso: the likelihood, less a penalty on the sizes of standardised coefficients.

The estimates maximise loglik / n - penalty * sum(|b|), where b leaves out the intercept
and is per standard deviation of each column. This is glmnet's lambda. The penalty has
a corner at 0, so a coefficient stays at exactly 0 unless its score exceeds n * penalty.

Each step replaces the log-likelihood by Newton's quadratic, and maximises that with
the penalty (a proximal Newton step). Read ``maximise``, which takes the steps, and then
``maximise_quadratic``, which finds each one.

References
----------
Tibshirani (1996), Regression shrinkage and selection via the lasso.
Friedman, Hastie and Tibshirani (2010), Regularization paths for generalized linear
models via coordinate descent.
"""

from typing import NamedTuple

import numpy as np

from logitbook.errors import ConvergenceError
from logitbook.formula.coded import Matrix, has_intercept, row_variances
from logitbook.progress import progress
from logitbook.solver.basis import Basis
from logitbook.solver.estimate import Estimate
from logitbook.solver.likelihood import derivatives
from logitbook.solver.penalties import Penalised, centre_columns, left_out_deviance

MOST_STEPS = 200
PENALTIES = 0.8 ** np.arange(42)  # down to 1/10,000 of the largest, as in glmnet
PATIENCE = 5  # the search stops after this many penalties that do no better
DAMPING = 1e-9  # lets repeated columns be solved; it changes a step, not the maximum
TOLERANCE = 1e-7  # a change in the log-odds that is too small to matter
SEARCH_TOLERANCE = 1e-2  # fits that only compare penalties can be rough
OVERWHELMING = 1e100  # a penalty that leaves only the intercept


class Rows(NamedTuple):
    """What is fitted. ``scale`` is each column's n * SD, or 0 for the intercept."""

    x: Matrix
    y: np.ndarray
    weights: np.ndarray
    offset: np.ndarray | None
    scale: np.ndarray


class Point(NamedTuple):
    """Coefficients, with the plain log-likelihood and its derivatives there."""

    beta: np.ndarray
    loglik: float
    score: np.ndarray
    information: np.ndarray


def lasso_estimate(
    x: Matrix,
    y: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray | None = None,
    penalty: float | None = None,
) -> Penalised:
    """Fit with this penalty, or with the one that best predicts each left-out row."""
    z, centre, spread = centre_columns(x, weights)
    scale = weights.sum() * spread
    if has_intercept(x):
        scale[0] = 0
    rows = Rows(z, y, weights, offset, scale)
    point = _evaluate(rows, np.zeros(len(scale)))
    if penalty is None:
        penalty, point = choose_penalty(rows, point)
    point = maximise(rows, penalty, point, TOLERANCE)

    basis = Basis(centre, np.diag(1 / spread))
    information = point.information / np.outer(spread, spread)
    information += DAMPING * weights.sum() * np.eye(len(scale))
    path = [(basis.back @ (point.beta * spread), point.loglik)]
    estimate = Estimate(basis, point.beta * spread, information, path, point.loglik)
    # The lasso's degrees of freedom are the coefficients that are not 0.
    return Penalised(estimate, penalty, df=float(np.count_nonzero(point.beta)))


def maximise(rows: Rows, penalty: float, point: Point, tolerance: float) -> Point:
    """Take proximal Newton steps until one moves the log-odds less than this.

    That last step is taken, but the derivatives are from before it: evaluate the
    result again before you start from it.
    """
    thresholds = penalty * rows.scale

    def objective(at: Point) -> float:
        return at.loglik - thresholds @ np.abs(at.beta)

    for _ in range(MOST_STEPS):
        step = maximise_quadratic(point, thresholds) - point.beta
        mean_square_move = step @ point.information @ step / rows.weights.sum()
        if mean_square_move < tolerance**2:
            return point._replace(beta=point.beta + step)
        floor = objective(point) - 1e-10 * abs(point.loglik)  # allow for rounding
        trial = _evaluate(rows, point.beta + step)
        while objective(trial) < floor:
            step /= 2
            trial = _evaluate(rows, point.beta + step)
        point = trial
    raise ConvergenceError(
        f"The lasso with a penalty of {penalty:.3g} did not converge. Use a larger "
        "penalty, or look for extreme values."
    )


def maximise_quadratic(point: Point, thresholds: np.ndarray) -> np.ndarray:
    """Maximise Newton's quadratic less thresholds @ |b|, by an active-set search.

    With U and H for the score and information at the point b0, the quadratic's gradient
    at b is U + H b0 - H b. At the maximum, one of these holds for each coefficient:

    - it is not 0 (it is "active"), and its gradient is its threshold times its sign;
    - it is 0, and the size of its gradient is at most its threshold.

    If we knew the signs, the first condition would be a system of linear equations. So
    we guess the signs and solve it. A coefficient that would change sign is set to 0,
    one that breaks the second condition is made active, and we solve again.
    """
    diagonal = np.maximum(point.information.diagonal(), 1e-100)
    curvature = point.information + DAMPING * np.diag(diagonal)
    gradient_at_zero = point.score + curvature @ point.beta
    beta = point.beta.copy()
    signs = np.sign(beta)
    free = thresholds == 0  # unpenalised, like the intercept
    for _ in range(MOST_STEPS * len(beta)):
        active = free | (signs != 0)
        target = np.zeros(len(beta))
        target[active] = np.linalg.solve(
            curvature[np.ix_(active, active)],
            (gradient_at_zero - thresholds * signs)[active],
        )
        crossing = np.flatnonzero(~free & (target * signs < 0))
        if len(crossing):  # go as far as the first to reach 0, and leave that one out
            shares = beta[crossing] / (beta[crossing] - target[crossing])
            beta += shares.min() * (target - beta)
            leaving = crossing[shares.argmin()]
            beta[leaving] = 0
            signs[leaving] = 0
            continue
        beta = target
        gradient = gradient_at_zero - curvature @ beta
        excess = np.where(active, 0, np.abs(gradient) / np.where(free, 1, thresholds))
        if excess.max() <= 1 + 1e-8:  # no score beats its threshold, rounding apart
            break
        entering = excess.argmax()
        signs[entering] = np.sign(gradient[entering])
    return beta


def choose_penalty(rows: Rows, point: Point) -> tuple[float, Point]:
    """Start where every slope is 0, and lower the penalty while prediction improves."""
    point = maximise(rows, OVERWHELMING, point, TOLERANCE)
    penalised = rows.scale > 0
    excess = np.abs(point.score[penalised]) / rows.scale[penalised]
    largest = 1.0001 * excess.max(initial=1e-12)  # so that rounding lets no slope in
    fits = []
    deviances = []
    with progress(len(PENALTIES), "penalties") as bar:
        for penalty in largest * PENALTIES:
            point = maximise(rows, penalty, point, SEARCH_TOLERANCE)
            fits.append((float(penalty), point))
            deviances.append(_left_out_deviance(rows, point))
            if len(fits) - np.argmin(deviances) > PATIENCE:
                break
            point = _evaluate(rows, point.beta)
            bar.update()
    penalty, point = fits[np.argmin(deviances)]
    return penalty, _evaluate(rows, point.beta)


def _left_out_deviance(rows: Rows, point: Point) -> float:
    """Leaving out one row seldom changes which coefficients are 0, so hold those."""
    active = point.beta != 0
    information = point.information[np.ix_(active, active)]
    information += DAMPING * np.diag(information.diagonal())
    root = np.zeros((len(active), active.sum()))
    root[active] = np.linalg.inv(np.linalg.cholesky(information)).T
    eta = rows.x @ point.beta + (0 if rows.offset is None else rows.offset)
    return left_out_deviance(eta, rows.y, rows.weights, row_variances(rows.x, root))


def _evaluate(rows: Rows, beta: np.ndarray) -> Point:
    plain = derivatives(rows.x, rows.y, rows.weights[None], beta[None], rows.offset)
    return Point(beta, float(plain.loglik[0]), plain.score[0], plain.information[0])
