"""Run every check on a fitted model, and give each a verdict."""

from dataclasses import replace

import pandas as pd

from logitbook.assess.checks import support
from logitbook.assess.checks.coding import coding
from logitbook.assess.checks.dispersion import dispersion
from logitbook.assess.checks.evidence import Evidence
from logitbook.assess.checks.gaps import gaps_of, missing
from logitbook.assess.checks.interaction import interaction
from logitbook.assess.checks.leak import leak
from logitbook.assess.checks.overlap import overlap
from logitbook.assess.checks.shape import shape
from logitbook.errors import check_choice
from logitbook.model.estimation import fit_sample
from logitbook.model.model import Model, fit_of
from logitbook.model.result import Fit
from logitbook.progress import shows_progress


@shows_progress
def diagnose(model: Model, *, exposure: str | None = None) -> pd.DataFrame:
    """Check a model's form, and how well its rows support it.

    A bend, an interaction or a coding is a "concern" only if it passes a test that
    allows for the search, and for clusters or a survey's design. Where none is found,
    the verdict is "fine" only if a strong one would probably have been. What
    could not be examined is "not checked".

    Parameters
    ----------
    model
        A fit with its training rows, and with no ridge penalty or shrinkage. A pooled
        model is checked on its first imputation. For a mixed model or GEE, the fixed
        terms are checked in an ordinary fit with clustered errors.
    exposure
        The column whose effect is wanted, for the check of overlap.

    Returns
    -------
    DataFrame
        By check (``sample_size, separation, shape, interaction, coding, leak,
        influence, collinearity, dispersion, overlap, missing``): the ``verdict``
        ("fine", "concern", "cannot tell" or "not checked"), every column that it is
        ``about``, the ``detail`` in words, and any ``formula`` that would mend it.

    Examples
    --------
    >>> import logitbook as lb
    >>> checks = lb.diagnose(lb.fit("switch ~ arsenic + distance", lb.load("wells")))
    >>> checks.loc["shape", ["verdict", "formula"]].tolist()
    ['concern', 'switch ~ cr(arsenic, df=3) + distance']
    """
    fit = fit_of(model)
    fit.refuse("diagnose", estimates_only=True)
    if exposure is not None:
        check_choice("exposure", exposure, fit.specification.design.formula.regressors)
    evidence = Evidence(_examined(fit), exposure)
    gaps = gaps_of(fit)
    findings = {
        "sample_size": support.sample_size(evidence),
        "separation": support.separation(evidence),
        "shape": shape(evidence),
        "interaction": interaction(evidence),
        "coding": coding(evidence),
        "leak": leak(evidence, gaps),
        "influence": support.influence(evidence),
        "collinearity": support.collinearity(evidence),
        "dispersion": dispersion(evidence),
        "overlap": overlap(evidence),
        "missing": missing(gaps),
    }
    mixed = fit.specification.mixed
    if mixed:  # a mended formula keeps its random terms
        random = "".join(f" + {term.text}" for term in mixed.terms)
        findings = {
            check: one._replace(formula=one.formula and one.formula + random)
            for check, one in findings.items()
        }
    checks = pd.Index(list(findings), name="check")
    return fit.labelled(pd.DataFrame(list(findings.values()), checks))


def _examined(fit: Fit) -> Fit:
    """Give a fit to one table whose residuals are those of the ordinary likelihood."""
    fit = fit.imputations[0] if fit.imputations else fit
    if not fit.kinds & {"mixed", "gee"}:
        return fit
    roles = replace(fit.specification.roles, groups=None, visit=None)
    plain = replace(
        fit.specification,
        roles=roles,
        covariance="jackknife",
        mixed=None,
        correlation=None,
    )
    return fit_sample(plain, fit.trained("diagnose").sample)
