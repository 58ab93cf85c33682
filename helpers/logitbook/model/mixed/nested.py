"""Adaptive Gauss-Hermite quadrature for two nested random intercepts.

Take families in villages, with standard normal effects u and v. Given v, a village's
families are independent, so its likelihood needs only integrals of one dimension:

    L = integral over v of the product over families of (integral over u of P(y | u, v))

Laplace's method halves the families' standard deviation in the data of Rodríguez and
Goldman (2001), "Improved estimation procedures for multilevel models with binary
response: a case-study", Journal of the Royal Statistical Society A 164, 339-355.
The score and the information are Louis's, as in ``quadrature``.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logsumexp, roots_hermitenorm

from logitbook.model.mixed.laplace import Mode
from logitbook.model.mixed.problem import Grouping, Problem
from logitbook.model.mixed.quadrature import NEGLIGIBLE, GivenEffects, sum_of_squares


def parents(groupings: list[Grouping]) -> Grouping | None:
    """Return each small group's large one, or None unless two intercepts nest."""
    if [grouping.width for grouping in groupings] != [1, 1]:
        return None
    outer, inner = sorted(groupings, key=lambda grouping: grouping.count)
    codes = np.zeros(inner.count, dtype=outer.codes.dtype)
    codes[inner.codes] = outer.codes
    if (codes[inner.codes] != outer.codes).any():
        return None
    return Grouping(codes, np.ones((inner.count, 1)))


class _Node(NamedTuple):
    """One value of each village's v, with the families' own nodes given that."""

    v: np.ndarray
    u: np.ndarray  # a line for each inner node, and a column for each family
    posterior: np.ndarray  # of those, given v
    part: np.ndarray  # the log of this node's part in each village's likelihood


def _place_nodes(
    problem: Problem, village: Grouping, fixed: np.ndarray, mode: Mode, count: int
) -> list[_Node]:
    """Centre and scale the nodes by Laplace's normal approximation to u and v."""
    family, _ = problem.groupings
    sd_u, sd_v = mode.loadings[0]
    u_mode, v_mode = np.split(mode.u, [family.count])
    w = family.totals(mode.w)
    u_precision = 1 + sd_u**2 * w  # given v
    v_precision = 1 + sd_v**2 * village.totals(w / u_precision)
    u_on_v = -sd_u * sd_v * w / u_precision  # a higher v leaves less for u to explain
    points, masses = roots_hermitenorm(count)
    log_weights = np.log(masses / masses.sum()) + points**2 / 2
    sign = 2 * problem.y - 1

    nodes = []
    for point, log_weight in zip(points, log_weights, strict=True):
        move = point / np.sqrt(v_precision)
        v = v_mode + move
        centres = u_mode + u_on_v * move[village.codes]
        u = centres + points[:, None] / np.sqrt(u_precision)
        eta = fixed + (sd_u * u + sd_v * v[village.codes])[:, family.codes]
        given_both = family.totals((problem.weights * log_expit(sign * eta)).T).T
        parts = given_both + log_weights[:, None] - (u**2 + np.log(u_precision)) / 2
        by_family = logsumexp(parts, axis=0)
        part = village.totals(by_family) + log_weight - (v**2 + np.log(v_precision)) / 2
        nodes.append(_Node(v, u, np.exp(parts - by_family), part))
    return nodes


def integrate(
    problem: Problem, beta: np.ndarray, mode: Mode, count: int
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the log-likelihood, with its score and information in beta and theta."""
    family, _ = problem.groupings
    village = parents(problem.groupings)
    assert village is not None
    fixed = problem.offset + problem.x @ beta
    nodes = _place_nodes(problem, village, fixed, mode, count)
    by_village = logsumexp([node.part for node in nodes], axis=0)

    given_both = GivenEffects(problem, thetas=2)
    width = len(beta) + 2
    scores = np.zeros((village.count, width))
    variance = np.zeros((width, width))
    for node in nodes:
        village_posterior = np.exp(node.part - by_village)
        above = village_posterior[village.codes]
        given_v = np.zeros((family.count, width))  # each family's mean score
        for u, posterior in zip(node.u, node.posterior, strict=True):
            joint = above * posterior
            if joint.max() < NEGLIGIBLE:
                continue
            effects = np.column_stack([u, node.v[village.codes]])
            effects = effects.take(family.codes, axis=0)
            p = expit(fixed + effects @ mode.loadings[0])
            score = given_both.add(effects, p, joint)
            variance += sum_of_squares(score, joint)
            given_v += posterior[:, None] * score
        # The score's variance is that within families given v, plus that over v.
        total = village.totals(given_v)
        variance -= sum_of_squares(given_v, above)
        variance += sum_of_squares(total, village_posterior)
        scores += village_posterior[:, None] * total
    variance -= scores.T @ scores
    information = given_both.mean_information() - variance
    return by_village.sum(), scores.sum(axis=0), information
