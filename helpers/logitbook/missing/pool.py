"""Combine the fits to several imputed tables by Rubin's rules."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from logitbook.errors import ModelError, warn
from logitbook.missing.rubin import combine
from logitbook.missing.served import check_served
from logitbook.model.estimation import fit_sample
from logitbook.model.model import Model, fit_of
from logitbook.model.result import Fit
from logitbook.progress import shows_progress

LEAST_AGREEMENT = 0.25  # beyond chance: about the share of values that were observed


@shows_progress
def pool(models: Iterable[Model]) -> Model:
    """Pool one model for each imputation into a single model.

    The estimate is the mean of the m estimates. Its covariance is the mean of their
    covariances, plus 1 + 1/m times the covariance between them. Intervals use
    Student's t with Barnard and Rubin's degrees of freedom. Every model is given the
    first one's knots, centres and levels, so that a coefficient has one meaning.

    Parameters
    ----------
    models
        Two or more fits of one formula, each to one completed table. The tables may
        come from ``impute``, ``Model.completed`` or another program. A model is refused
        if it has a column, a term or a design that the imputation is known to have
        ignored.

    Returns
    -------
    Model
        Its ``coefficients()`` also have ``df``, and ``missing_information``: the
        fraction of the information about each that the missing values cost.

    Examples
    --------
    >>> import logitbook as lb
    >>> smokers = lb.load("nhefs")[["death", "qsmk", "age", "income"]]
    >>> tables = lb.impute(smokers, imputations=5, seed=1)
    >>> fits = [lb.fit("death ~ income", t) for t in tables]
    >>> lb.pool(fits)
    Pooled logistic regression for death = 1: ... 5 imputations)
    """
    fits = [fit_of(m) for m in models] if isinstance(models, Iterable) else []
    if len(fits) < 2:
        raise ModelError("pool needs a list of two or more models, one an imputation.")
    first = fits[0]
    fits = [_like(first, fit) for fit in fits]
    doubt = check_served(fits)
    if doubt:
        warn(doubt)
    return Model(combine(fits))


def _like(first: Fit, fit: Fit) -> Fit:
    """Check that a fit answers the first one's question, and give it its columns."""
    fit.refuse("pool", shrunk=True)
    sample = fit.trained("pool").sample
    ours = first.specification
    theirs = fit.specification
    differences = {
        "terms": (ours.design.formula.terms, theirs.design.formula.terms),
        "offsets": (ours.design.formula.offsets, theirs.design.formula.offsets),
        "outcomes": (first.outcome, fit.outcome),
        "events": (first.event, fit.event),
        "methods": (first.method, fit.method),
        "random terms": (
            ours.mixed and ours.mixed.terms,
            theirs.mixed and theirs.mixed.terms,
        ),
        "correlations": (ours.correlation, theirs.correlation),
        "options": ((ours.roles, ours.covariance), (theirs.roles, theirs.covariance)),
    }
    for what, (one, other) in differences.items():
        if one != other:
            raise ModelError(
                f"The models have different {what}. Fit each imputation in one way."
            )
    same_rows = _same_rows(first.trained("pool").sample.data, sample.data)
    if not same_rows and not (ours.roles.survey and ours.roles.survey.subpopulation):
        raise ModelError(
            "The models were fitted on different rows. pool combines imputations of "
            "one table, so choose the rows before imputing. If the tables are stacked, "
            "leave out the original, which mice numbers 0."
        )
    same_columns = (
        ours.design.levels == theirs.design.levels
        and ours.design.states == theirs.design.states
    )
    return fit if same_columns else fit_sample(ours, sample)


def _same_rows(one: pd.DataFrame, other: pd.DataFrame) -> bool:
    """Tell by their labels or, since stacking changes those, by Cohen's kappa."""
    if len(one) != len(other):
        return False
    if one.index.equals(other.index):
        return True
    kappas = []
    for name in one:
        codes = pd.factorize(
            pd.concat([one[name], other[name]]), use_na_sentinel=False
        )[0]
        agree = np.mean(codes[: len(one)] == codes[len(one) :])
        chance = np.sum((np.bincount(codes) / len(codes)) ** 2)
        kappas.append((agree - chance) / (1 - chance) if chance < 1 else 0)
    return bool(np.mean(kappas) > LEAST_AGREEMENT)
