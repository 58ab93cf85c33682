"""Residuals, leverage and Cook's distance for each training row."""

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, xlogy

from logitbook.model.model import Model, fit_of
from logitbook.progress import shows_progress
from logitbook.solver.basis import Basis, blocks


@shows_progress
def influence(model: Model) -> pd.DataFrame:
    """Find the training rows that the model fits badly, or that it leans on.

    The raw residual is y - p, and Pearson's divides it by its standard deviation.
    The deviance residual is the signed root of the row's share of the deviance.
    Leverage is h = p(1 - p) x'(X'WX)^-1 x, and Cook's distance is
    pearson^2 h / (k (1 - h)^2) for k coefficients. With ``weights`` the values are
    those of one copy of the row; with ``trials``, of the whole group. With
    ``cluster`` they still describe single rows, not clusters.

    Parameters
    ----------
    model : Model
        A maximum-likelihood fit, with its training rows.

    Returns
    -------
    DataFrame
        ``fitted``, ``raw``, ``pearson``, ``deviance``, ``leverage`` and ``cooks``.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> most_influential = lb.influence(model).nlargest(3, "cooks")
    """
    fit_of(model).refuse(
        "influence", firth=True, estimates_only=True, survey=True, matched=True
    )
    fit_of(model).refuse("influence", mixed=True, gee=True)
    training = fit_of(model).trained("influence")
    sample = training.sample
    estimate = training.estimate
    x = fit_of(model).specification.design.compact(sample.data)
    # In this basis the information is the identity, which keeps the leverage accurate.
    standard = Basis(
        estimate.basis.centre, estimate.basis.rotation @ estimate.rotated_root
    )
    beta = np.linalg.solve(estimate.rotated_root, estimate.rotated)
    eta = np.empty(len(x))
    distance = np.empty(len(x))  # x'(X'WX)^-1 x
    for rows in blocks(len(x), 2048):
        z = standard.apply(x[rows])
        eta[rows] = z @ beta
        distance[rows] = np.einsum("ij,ij->i", z, z)
    eta += fit_of(model).specification.design.offset(sample.data)

    trials = sample.trials
    y = sample.successes / trials
    p = expit(eta)
    q = expit(-eta)
    raw = y * q - (1 - y) * p  # y - p, without losing digits when p is close to 1
    log_p = log_expit(eta)
    surprise = (1 - y) * (eta - log_p) - y * log_p
    if sample.coding is None:
        surprise += xlogy(y, y) + xlogy(1 - y, 1 - y)
    leverage = trials * p * q * distance
    pearson = raw * np.sqrt(trials / np.maximum(p * q, 1e-300))
    # A row that has a coefficient to itself cannot be left out.
    free = np.where(leverage < 1 - 1e-7, 1 - leverage, np.nan)
    table = {
        "fitted": p,
        "raw": raw,
        "pearson": pearson,
        "deviance": np.sign(raw) * np.sqrt(2 * trials * np.maximum(surprise, 0)),
        "leverage": leverage,
        "cooks": (pearson / free) ** 2 * leverage / len(beta),
    }
    return fit_of(model).labelled(pd.DataFrame(table, sample.data.index, copy=False))
