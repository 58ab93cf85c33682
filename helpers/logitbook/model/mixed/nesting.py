"""What a likelihood-ratio test must know about two models' random terms.

A variance cannot be negative, so under the null hypothesis its estimate is zero half
the time. With one more random effect, the statistic is an equal mixture of chi-squared
on df and on df - 1: Stram and Lee (1994), "Variance components testing in the
longitudinal mixed effects model", Biometrics 50, 1171-1177.
"""

from scipy.special import chdtrc

from logitbook.errors import ModelError
from logitbook.model.mixed.problem import lower_entries
from logitbook.model.mixed.refine import is_partly_laplace
from logitbook.model.mixed.variances import Solved
from logitbook.model.result import Fit


def parameter_count(fit: Fit) -> int:
    """Count the coefficients, with any variances and covariances."""
    if not fit.variances:
        return len(fit.beta)
    return len(fit.beta) + len(lower_entries(fit.variances.covariances))


def random_effects(fit: Fit) -> set[tuple[frozenset[str], str]]:
    """List a fit's random effects, each by its grouping and its column."""
    design = fit.specification.design
    mixed = fit.specification.mixed
    return {
        (frozenset(term.columns), name)
        for term in (mixed.terms if mixed else ())
        for name in ["Intercept", *(design.names[j] for j in term.places(design))]
    }


def _integration(solved: Solved) -> str:
    if solved.nodes == 1:
        return "Laplace"
    if is_partly_laplace(solved.problem):
        return f"quadrature for {solved.problem.groupings[0].count} groups alone"
    return "quadrature"


def check_same_integration(fits: list[Fit]) -> None:
    """Refuse likelihoods that differ by how they were approximated."""
    solved = [fit.variances.solved[0] for fit in fits if fit.variances]
    if len(set(map(_integration, solved))) > 1:
        raise ModelError(
            "Some of these likelihoods come from quadrature and some from Laplace's "
            "method, so they cannot be compared. Fit each with the same nodes=, such "
            "as nodes=1."
        )


def likelihood_ratio_p(small: Fit, large: Fit, statistic: float, df: int) -> float:
    """Return the p-value. With several more random effects, it errs high."""
    if len(random_effects(large) - random_effects(small)) != 1 or statistic < 1e-6:
        return chdtrc(df, statistic)
    fewer = chdtrc(df - 1, statistic) if df > 1 else 0
    return (fewer + chdtrc(df, statistic)) / 2
