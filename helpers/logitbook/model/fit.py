"""Fit a logistic regression, with every check on.

``solver/estimate.py`` finds the estimates, by the steps in ``solver/newton.py``.
"""

from collections.abc import Iterable, Sequence

import pandas as pd

from logitbook.data.columns import as_frame
from logitbook.errors import ModelError, check_choice, warn
from logitbook.formula.design import Design
from logitbook.formula.resolve import resolve
from logitbook.missing.analysis import (
    as_counted,
    complete,
    completed_sample,
    imputation_notes,
    make_plan,
    pool_completed,
)
from logitbook.model.cautions import (
    refuse_emptied_columns,
    refuse_tiny_sets,
    weights_note,
)
from logitbook.model.designs import dependence
from logitbook.model.designs.covariance import read_clusters
from logitbook.model.designs.survey import Survey
from logitbook.model.estimation import PENALISED, fit_sample, notes
from logitbook.model.model import Model
from logitbook.model.options import check_options, check_penalty
from logitbook.model.sample import Roles, take_sample
from logitbook.model.specification import Specification, WithinSets
from logitbook.progress import shows_progress


@shows_progress
def fit(
    formula: str,
    data: pd.DataFrame,
    *,
    event: object = None,
    method: str = "ml",
    penalty: float | None = None,
    weights: str | None = None,
    trials: str | None = None,
    cluster: str | Sequence[str] | None = None,
    covariance: str | None = None,
    correlation: str | None = None,
    nodes: int | None = None,
    survey: Survey | None = None,
    matched: str | None = None,
    impute: int | None = None,
    auxiliary: Iterable[str] | None = None,
    seed: int = 1,
) -> Model:
    """Fit log(p / (1 - p)) = x'b, or say why that cannot be done.

    Parameters
    ----------
    formula
        ``"outcome ~ a + b"``, with ``a * b`` for an interaction and its two terms.
        ``(1 | g)`` and ``(1 + x | g)`` add random effects, which makes a mixed
        model. The notes list the functions that a term may use.
    data
        Rows with a missing value in a column that is used are left out, with a
        warning, unless ``impute`` is given.
    event
        The outcome's value that counts as 1. Not needed for 0/1, booleans, yes/no
        and true/false.
    method
        "ml" for maximum likelihood, "firth" for Firth's penalised likelihood, or
        "ridge" or "lasso" for a prediction model with shrunken coefficients and no
        intervals. The lasso sets some coefficients to 0.
    penalty
        Their penalty on standardised coefficients, as glmnet's lambda. By default,
        the one that best predicts each row from the others.
    weights
        A column of frequencies. The fit is as if each row were repeated that often.
        Sampling weights go in ``survey``.
    trials
        A column of numbers of trials. The outcome then counts the successes.
    cluster
        A column of ids. Standard errors then allow for dependence within an id, and
        intervals use Student's t with one degree of freedom fewer than there are ids.
        A list of two columns allows for dependence through either.
    covariance
        With ``cluster``: "jackknife" (the default) or "hc1". Without it: "robust"
        for the sandwich HC3, or "quasi" to scale by the dispersion of ``trials``.
    correlation
        With ``cluster``, fit GEE: "exchangeable", "independence" or "ar1(visit)",
        where ``visit`` numbers a cluster's rows. ``covariance="robust"`` is geepack's.
    nodes
        A mixed model's quadrature nodes: 1 is Laplace's method. By default 25 or
        more for one random intercept, and else 1, except in small groups: 5 to 11
        for slopes, and 15 or more for an intercept among several terms.
    survey
        A ``Survey``: sampling or propensity weights, with any strata, clusters and
        subpopulation. Standard errors are linearised, and intervals use Student's t.
    matched
        A column of matched sets, for conditional logistic regression. The model has
        no intercept, and gives odds ratios but no probabilities.
    impute
        A number of imputations, such as 20. Missing values, taken to be missing at
        random, are drawn that many times in a way that fits the formula and the
        design. The fits are pooled by Rubin's rules. A row with no outcome is left
        out, unless there are auxiliaries or a survey to impute it from.
    auxiliary
        With ``impute``: columns outside the formula that predict the missing values.
    seed
        With ``impute``: the same seed gives the same imputations.

    Returns
    -------
    Model
        The fit, with all that is needed to score new rows. Print it for a summary.

    Notes
    -----
    A formula is parsed and never run, so it has only these functions. Centres, knots
    and levels are learnt from ``data``, and kept for new rows.

    - Arithmetic and tests: ``I(a / b)``, ``I(a**2)``, ``I(a > 3)``.
    - Transformations: ``log``, ``log2``, ``log10``, ``log1p``, ``exp``, ``sqrt``,
      ``abs``, ``center`` and ``scale``.
    - A floor and a cap: ``pmax(a, 0)`` and ``pmin(a, 100)``.
    - Curves: ``poly(a, 2)``; the natural splines ``rcs(a, 4)``, with 4 knots, and
      ``cr(a, df=3)`` or ``ns(a, df=3)``; the B-spline ``bs(a, df=5)``.
    - Levels: ``C(g, reference="x")``; ``lump(g, 10)``, which joins those with fewer
      than 10 rows; ``cut(a, [20, 40])``, which makes bands.
    - Gaps: ``fill(a)`` puts in the median, or a level of their own, and
      ``missing(a)`` flags them.
    - A term whose coefficient is 1: ``offset(log(t))``.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> model.params.round(3).to_dict()
    {'Intercept': 0.003, 'arsenic': 0.461, 'distance': -0.009}
    """
    check_choice("method", method, ["ml", "firth", *PENALISED])
    penalty = check_penalty(penalty, method, cluster)
    first, second = read_clusters(cluster)
    roles = Roles(weights, trials, first, survey, matched, second_cluster=second)
    formula, mixed, roles = dependence.read_random_terms(
        formula,
        nodes,
        roles,
        method=None if method == "ml" else method,
        covariance=covariance,
        correlation=correlation,
    )
    if correlation is None:
        covariance = check_options(roles, method, covariance)
    else:
        roles, covariance = dependence.read_correlation(
            correlation, roles, method, covariance
        )
    if isinstance(formula, str):  # if not, resolve explains the order of the arguments
        data = as_frame(data)
    plan = make_plan(impute, auxiliary, seed)
    parsed = resolve(formula, data, roles.columns + (plan.auxiliary if plan else []))
    if plan:
        imputed = complete(parsed, data, roles, plan)
        sample = completed_sample(parsed, imputed, 0, roles, event=event)
    else:
        sample = take_sample(parsed, data, roles, event)
    refuse_emptied_columns(parsed, sample)
    design = Design.learn(parsed, sample.data, sample.copies * sample.trials)
    if matched is not None:
        design = WithinSets.of(design)
        if not design.columns:
            raise ModelError("A fit with matched= has no intercept: give it a term.")
    specification = Specification(
        design,
        sample.coding,
        roles,
        method,
        covariance,
        penalty,
        correlation=correlation,
    )
    if mixed:
        specification = dependence.with_random_terms(specification, mixed, sample.data)
    result = fit_sample(specification, sample)
    refuse_tiny_sets(design, sample, method)
    if plan:
        result = pool_completed(result, imputed, plan)
    doubt = weights_note(data, roles, as_counted(sample, imputed) if plan else sample)
    doubts = dependence.id_notes(specification, data, sample)
    doubts += imputation_notes(result)
    for note in notes(result, sample) + ([doubt] if doubt else []) + doubts:
        warn(note)
    return Model(result)
