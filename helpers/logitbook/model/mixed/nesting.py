"""What a likelihood-ratio test must know about two models' random terms.

A variance cannot be negative, so under the null hypothesis its estimate is zero half
the time. With one more random effect, the statistic is an equal mixture of chi-squared
on df and on df - 1: Stram and Lee (1994), "Variance components testing in the
longitudinal mixed effects model", Biometrics 50, 1171-1177.
"""

from dataclasses import replace

from scipy.special import chdtrc

from logitbook.model.estimation import fit_sample
from logitbook.model.mixed.engine import MOST_NODES
from logitbook.model.mixed.problem import lower_entries
from logitbook.model.mixed.terms import RandomTerm
from logitbook.model.result import Fit


def parameter_count(fit: Fit) -> int:
    """Count the coefficients, with any variances and covariances."""
    if not fit.variances:
        return len(fit.beta)
    return len(fit.beta) + len(lower_entries(fit.variances.covariances))


def _terms(fit: Fit) -> list[tuple[RandomTerm, bytes, int]]:
    """List the random terms, each with its rows' groups and its number of nodes.

    Groups are known by their rows, since class and school:class can be the same.
    """
    mixed = fit.specification.mixed
    if not mixed or not fit.variances:
        return []
    solved = fit.variances.solved[0]
    terms = []
    for term, place in zip(mixed.terms, solved.order, strict=True):
        groups = solved.problem.groupings[place].codes.astype(int).tobytes()
        nodes = min(solved.nodes_for(place), MOST_NODES)  # any more are as good
        terms.append((term, groups, nodes))
    return terms


def random_effects(fit: Fit) -> set[tuple[bytes, str]]:
    """List a fit's random effects, each by its groups and its column."""
    design = fit.specification.design
    return {
        (groups, name)
        for term, groups, _ in _terms(fit)
        for name in ["Intercept", *(design.names[j] for j in term.places(design))]
    }


def integrated_alike(fits: list[Fit]) -> list[Fit]:
    """Refit any model that has more nodes than another for the same groups.

    An integral's error cancels between two likelihoods that share it. In one alone,
    it would pass for a difference between the models.
    """
    fewest: dict[bytes, int] = {}
    for fit in fits:
        for _, groups, nodes in _terms(fit):
            fewest[groups] = min(nodes, fewest.get(groups, nodes))
    for i, fit in enumerate(fits):
        mixed = fit.specification.mixed
        fewer = [fewest[g] for _, g, nodes in _terms(fit) if fewest[g] < nodes]
        if mixed and fewer:
            rougher = replace(fit.specification, mixed=replace(mixed, nodes=min(fewer)))
            refit = fit_sample(rougher, fit.trained("compare").sample)
            return integrated_alike([*fits[:i], refit, *fits[i + 1 :]])
    return fits


def likelihood_ratio_p(small: Fit, large: Fit, statistic: float, df: int) -> float:
    """Return the p-value. With several more random effects, it errs high."""
    if len(random_effects(large) - random_effects(small)) != 1 or statistic < 1e-6:
        return chdtrc(df, statistic)
    fewer = chdtrc(df - 1, statistic) if df > 1 else 0
    return (fewer + chdtrc(df, statistic)) / 2
