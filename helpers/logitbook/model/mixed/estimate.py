"""The generalised linear mixed model: logit p = x'b + z'a, with each group's a normal.

The likelihood is an integral over the a's. One random intercept is integrated by
adaptive quadrature, because Laplace's method is far out when groups are small and
differ greatly: Lesaffre and Spiessens (2001), "On the effect of the number of
quadrature points in a logistic random-effects model", Applied Statistics 50, 325-335.
Other models have quadrature too if their groups are small: throughout for one term with
slopes or two nested intercepts, and otherwise for the smallest groups. Large groups
have Laplace's method, unless given ``nodes``.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from logitbook.errors import ConvergenceError, DataError, ModelError
from logitbook.formula.coded import Matrix
from logitbook.model.mixed import engine, groups, smallest
from logitbook.model.mixed.freedom import between_groups
from logitbook.model.mixed.problem import Grouping, Maximum, Problem
from logitbook.model.mixed.refine import is_partly_laplace, refine, rough_start
from logitbook.model.mixed.terms import Mixed
from logitbook.model.mixed.variances import Solved, Variances
from logitbook.model.sample import Sample
from logitbook.model.specification import Specification
from logitbook.solver.estimate import Estimate

WIDE = 1.5  # a standard deviation up to which the engine's 25 nodes give five decimals
VERY_WIDE = 3  # among several terms, where nodes cost more, 75 are used only past this
NODES_IF_WIDE = 75  # enough for four decimals when it is 4
MOST_NODES = 151
PATIENCE = 0.5  # seconds of the engine's quadrature, past which ours is quicker
SMALL = 10  # a group is small with fewer outcomes than this for each random effect
# By the number of random effects. The work grows as the nodes to that power.
NODES_FOR_SLOPES = {2: 7, 3: 5}
NODES_TO_REFINE = 11  # with fewer, the derivatives that ``refine`` steps by are rough
NODES_IF_SEVERAL = 15  # for an intercept among several terms
# The standard deviation, in small groups, past which so many nodes get a warning.
# Laplace's limit is low, because the estimate that is held to it is itself too low.
TRUSTED_SPREAD = {1: 1, 5: 2, 7: 2, NODES_TO_REFINE: 2, NODES_IF_SEVERAL: 4}


def has_small_groups(grouping: Grouping, outcomes: float) -> bool:
    """Say whether the average group says too little for Laplace's method."""
    return outcomes / grouping.count < SMALL * grouping.width


def has_quadrature(problem: Problem) -> bool:
    """Say whether these random terms can be given more than one node."""
    if is_partly_laplace(problem):
        return smallest.is_possible(problem)
    return problem.groupings[0].width <= engine.MOST_DIMENSIONS


def default_nodes(problem: Problem) -> int:
    """Choose quadrature wherever it is both needed and possible."""
    first, *others = problem.groupings  # the first has the smallest groups
    if first.width == 1 and not others:
        return engine.MOST_NODES
    if not has_small_groups(first, problem.weights.sum()):
        return 1
    if not has_quadrature(problem):
        return 1
    if not others:
        return NODES_FOR_SLOPES[first.width]
    return NODES_IF_SEVERAL if first.width == 1 else NODES_TO_REFINE


def check_nodes(nodes: object, problem: Problem) -> int:
    """Return the number of nodes, if these random terms allow it."""
    widths = [grouping.width for grouping in problem.groupings]
    one_intercept = widths == [1]
    allowed = list(range(1, engine.MOST_NODES + 1, 2))
    if one_intercept:
        allowed += range(engine.MOST_NODES + 1, MOST_NODES + 1)
    if isinstance(nodes, bool) or nodes not in allowed:
        raise ModelError(
            f"nodes must be an odd number up to {engine.MOST_NODES} or, for one random "
            f"intercept, any number from there to {MOST_NODES}, not {nodes!r}."
        )
    if nodes != 1 and not has_quadrature(problem):
        raise ModelError(
            "Quadrature needs a single random term, with at most "
            f"{engine.MOST_DIMENSIONS - 1} slopes; or several, with at most one slope "
            "for the smallest groups and not thousands of the others. Leave nodes= out."
        )
    return allowed[allowed.index(nodes)]


def mixed_estimate(
    specification: Specification,
    mixed: Mixed,
    sample: Sample,
    plain: Estimate,
    x: Matrix,
    y: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray | None,
) -> tuple[Estimate, Variances]:
    """Fit the model. ``plain``, the fit with no groups, lends well-scaled columns."""
    groupings = []
    unscale = []
    for term in mixed.terms:
        key = groups.key_columns(
            term, None if mixed.crossed else specification.roles.cluster
        )
        codes = groups.number_groups(sample.data, key)[sample.binary()[0]]
        groups.check_groups(term, codes, y, weights)
        places = term.places(specification.design)
        slopes = x @ np.eye(x.shape[1])[:, places]
        z, back = _standardised(slopes)
        groupings.append(Grouping(codes, z))
        unscale.append(back)
    groups.check_distinct(mixed.terms, [g.codes for g in groupings])
    widths = [g.width for g in groupings]

    ranked = np.argsort([-g.count * g.width for g in groupings], kind="stable")
    order = np.argsort(ranked).tolist()
    offset = np.zeros(len(y)) if offset is None else offset
    problem = Problem(x, y, weights, offset, [groupings[i] for i in ranked])
    chosen = mixed.nodes is not None
    nodes = check_nodes(mixed.nodes, problem) if chosen else default_nodes(problem)
    if nodes == 1:  # only the engine can fit it: ask before dummies fill the memory
        engine.refuse_hours(problem, nodes)
    problem = replace(problem, x=plain.basis.apply(x))
    best, nodes = _maximise(problem, plain.rotated, nodes, chosen=chosen)
    if not chosen and widths == [1] and best.theta[0] > WIDE:
        nodes = NODES_IF_WIDE
        best = refine(problem, best, nodes)

    solved = Solved(problem, best, nodes, plain.basis.back, order, unscale)
    parts = between_groups(problem, best, plain.basis.back)
    between = [parts[i] for i in order]
    for term, part in zip(mixed.terms, between, strict=True):
        if part.groups - part.used < 0.5:  # under 1, allowing for rounding
            raise DataError(
                f"The fixed terms already tell the {part.groups} groups of "
                f"{term.name!r} apart, so nothing is left to estimate their variance "
                f"from. Drop terms that describe whole groups, or drop {term.text}."
            )
    covariances = [f @ f.T for f in solved.factors(best.theta)]
    information = np.linalg.inv(best.covariance)
    estimate = Estimate(plain.basis, best.beta, information, loglik=best.loglik)
    return estimate, Variances(covariances, between, (solved,))


def _maximise(
    problem: Problem, plain: np.ndarray, nodes: int, *, chosen: bool
) -> tuple[Maximum, int]:
    """Use the engine, unless it lacks this quadrature or would be slow at it.

    Also return the number of nodes, which may be more than the default. A number that
    was chosen stays with the engine, whose result for it is that of R's ``glmer``.
    """
    first, *others = problem.groupings
    if is_partly_laplace(problem) and nodes > 1 and first.width == 1 and not chosen:
        start = rough_start(problem, plain)
        with suppress(ConvergenceError):  # too few nodes, if groups differ very much
            best = refine(problem, start, nodes)
            if best.theta[0] <= VERY_WIDE:
                return best, nodes
        return refine(problem, start, NODES_IF_WIDE), NODES_IF_WIDE
    if nodes > engine.MOST_NODES or (others and nodes > 1):
        return refine(problem, rough_start(problem, plain), nodes), nodes
    can_refine = nodes > 1 and first.width <= 2 and not chosen
    if can_refine and engine.expected_seconds(problem, nodes) > PATIENCE:
        ours = max(nodes, NODES_TO_REFINE)
        with suppress(ConvergenceError):  # the engine is surer when groups differ a lot
            return refine(problem, rough_start(problem, plain), ours), ours
    return engine.maximise(problem, nodes), nodes


def _standardised(slopes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return ones beside the standardised columns, and the way back for effects."""
    centre = slopes.mean(axis=0)
    spread = slopes.std(axis=0)
    back = np.diag([1.0, *(1 / spread)])
    back[0, 1:] = -centre / spread
    return np.column_stack([np.ones(len(slopes)), (slopes - centre) / spread]), back


def mixed_notes(mixed: Mixed, variances: Variances, sample: Sample) -> list[str]:
    """List what the caller should know about the random effects."""
    notes = []
    solved = variances.solved[0]
    factors = solved.problem.factors(solved.best.theta)
    for term, place in zip(mixed.terms, solved.order, strict=True):
        count = solved.problem.groupings[place].count
        factor = factors[place]  # for standardised columns, so its size has a meaning
        if count < groups.FEW_GROUPS:
            notes.append(
                f"{term.name!r} has only {count} groups. With fewer than "
                f"{groups.FEW_GROUPS}, their variance and the intervals are rough."
            )
        if not factor.any():
            notes.append(
                f"The variance of {term.text} is estimated as zero: its groups differ "
                "no more than chance would make them. The fit stands, and its "
                "coefficients are those of a model without that term."
            )
        elif np.abs(factor.diagonal()).min() < 1e-4:
            notes.append(
                f"The covariance of {term.text} is singular: a variance is zero, or a "
                "correlation is 1 or -1. The fit stands, but the data cannot show that "
                "all these effects vary between groups."
            )
        # On the toenail trial, with 6.5 outcomes a patient and a standard deviation
        # of 4, Laplace's intercept is out by two standard errors.
        small = has_small_groups(solved.problem.groupings[place], sample.size.sum())
        spread = np.linalg.norm(factor)
        nodes = solved.nodes_for(place)
        rough = mixed.nodes is None and nodes < engine.MOST_NODES
        if rough and small and spread > TRUSTED_SPREAD[nodes]:
            if nodes == 1:
                method = "Laplace's approximation"
                other = f"a fit with only (1 | {term.name}), which uses quadrature"
            else:
                method = f"quadrature with {nodes} nodes"
                other = "nodes=15" if nodes < 15 else "nodes=25"
            notes.append(
                f"The groups of {term.name!r} are small and differ greatly (by "
                f"{spread:.1f} in log-odds), so {method} may be far out. "
                f"Compare with {other}."
            )
    return notes
