"""``fit(impute=)``: impute for the whole analysis, fit each table, and pool."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from logitbook.data.columns import as_floats, column, group_codes, is_missing
from logitbook.errors import DataError, LimitError, ModelError, Option, check_count
from logitbook.formula.parse import Formula
from logitbook.missing.chain import BURN_IN, Chain
from logitbook.missing.conditional import Structure
from logitbook.missing.groups import Grouping
from logitbook.missing.rubin import combine
from logitbook.missing.served import with_note
from logitbook.model.estimation import fit_sample
from logitbook.model.imputed import Imputed, Plan
from logitbook.model.result import Fit
from logitbook.model.sample import Roles, Sample, complete_rows, counts, take_sample
from logitbook.model.stand_ins import StandIns
from logitbook.progress import progress

MOST_IMPUTATIONS = 1000
MOST_PEOPLE = 1_000_000  # in a table of counts, which is imputed person by person
QUICK = 3  # imputations, and sweeps before the first, in a resample
LOG_WEIGHT = "\0weight"  # a name that no column has
ADVICE = ("take it out of the formula and of ", Option("auxiliary"))


def make_plan(
    impute: object, auxiliary: Iterable[str] | None, seed: object
) -> Plan | None:
    """Check ``fit``'s three options for imputing."""
    if impute is None:
        if auxiliary is not None:
            raise ModelError(Option("auxiliary"), " needs ", Option("impute", 20), ".")
        return None
    count = check_count("impute", impute, 2)
    if count > MOST_IMPUTATIONS:
        raise LimitError(
            f"The limit is {MOST_IMPUTATIONS:,} imputations. Ask for fewer."
        )
    if isinstance(auxiliary, str):
        auxiliary = [auxiliary]
    names = [] if auxiliary is None else list(auxiliary)
    if not all(isinstance(name, str) for name in names):
        raise DataError("Give ", Option("auxiliary"), " the names of columns, as text.")
    return Plan(count, list(dict.fromkeys(names)), check_count("seed", seed, 0))


def complete(
    formula: Formula, data: pd.DataFrame, roles: Roles, plan: Plan, quick: bool = False
) -> Imputed:
    """Draw the missing values of the formula's columns and the auxiliaries."""
    if roles.trials is not None:
        raise ModelError(
            Option("impute"),
            " does not work with trials=, because each trial of a row may have had its "
            "own missing value. Give each row's events and non-events a row each, and "
            "their numbers as weights=.",
        )
    analysed = [*formula.outcome.columns, *formula.regressors]
    auxiliary = [c for c in plan.auxiliary if c not in analysed + roles.columns]
    names = analysed + auxiliary
    for name in names:
        column(data, name)
    used = _usable(data, formula, roles, bool(auxiliary))
    rows = _one_for_each_person(data, used, roles.weights)
    inside = used[rows]
    people = rows[inside]
    table = data[names].take(people)
    weight = None
    if roles.survey:
        weight = LOG_WEIGHT
        table[weight] = np.log(as_floats(data[roles.survey.weights])[people])
    groupings = _groupings(data, people, roles)
    structure = Structure(formula, groupings, weight, roles.matched is not None)
    chain = Chain(table, structure, np.random.default_rng(plan.seed), ADVICE)
    if quick:
        draws = chain.run(QUICK, QUICK, 1)
    else:
        spacing = chain.spacing()
        draws = chain.run(plan.count, BURN_IN * spacing, spacing)
    for donors in draws.donors:  # from the chain's numbering of rows to the table's
        for name, drawn in donors.items():
            donors[name] = rows.copy()
            donors[name][inside] = people[drawn]
    return Imputed(
        data.copy(deep=False), used, rows, draws.donors, draws.trace, roles.weights
    )


def _usable(
    data: pd.DataFrame, formula: Formula, roles: Roles, auxiliary: bool
) -> np.ndarray:
    """Mark the rows to impute: those that the fit could use if they were complete.

    A row with no outcome says nothing about P(y | x), and imputing y would only add
    noise. That changes if an auxiliary, or a survey's design, predicts the outcome.
    """
    informed = (auxiliary or roles.survey) and roles.matched is None
    needed = roles.columns if informed else [*roles.columns, *formula.outcome.columns]
    used = complete_rows(data, needed)[0]
    survey = roles.survey
    for name in [survey.weights, survey.subpopulation] if survey else [roles.weights]:
        if name is not None:
            values = as_floats(data[name])
            used &= (values > 0) & np.isfinite(values)
    if not used.any():
        raise DataError(
            "There are no rows to fit: each lacks its outcome, its weight or its id."
        )
    return used


def _one_for_each_person(
    data: pd.DataFrame, used: np.ndarray, weights: str | None
) -> np.ndarray:
    """Repeat each row as often as it counts: its people need not share one value."""
    copies = np.ones(len(data), dtype=int)
    if weights is not None:
        frequencies = counts(data[used], weights, "frequencies")
        if frequencies.sum() > MOST_PEOPLE:
            raise LimitError(
                f"{weights!r} counts {frequencies.sum():,.0f} people. Each is imputed "
                f"separately, and the limit is {MOST_PEOPLE:,}. If these are sampling "
                f"weights, use survey=lb.Survey({weights!r})."
            )
        copies[used] = frequencies
    return np.arange(len(data)).repeat(copies)


def _groupings(data: pd.DataFrame, people: np.ndarray, roles: Roles) -> list[Grouping]:
    """Number the clusters, the matched sets, or a survey's units and strata."""
    ids_of = [roles.cluster, roles.second_cluster, roles.matched, *(roles.groups or ())]
    keys = [[name] for name in ids_of]
    if roles.survey:
        keys = [[roles.survey.strata, roles.survey.cluster], [roles.survey.strata]]
    groupings = []
    for names in dict.fromkeys(tuple(filter(None, key)) for key in keys):
        codes = np.zeros(len(people), dtype=np.int64)
        for name in names:  # a unit's id may start again in each stratum
            ids = group_codes(data[name].take(people))[0]
            codes = pd.factorize(codes * len(people) + ids)[0]
        if 1 < codes.max() + 1 < len(people):
            groupings.append(Grouping(codes))
    return groupings


def completed_sample(
    formula: Formula, imputed: Imputed, which: int, roles: Roles, **outcome: object
) -> Sample:
    """Take the rows of one completed table, with ``event`` or ``coding`` given."""
    names = [*formula.outcome.columns, *formula.regressors, *roles.columns]
    table = imputed.table(which, list(dict.fromkeys(names)))
    sample = take_sample(formula, table, roles, **outcome)  # type: ignore[arg-type]
    # A row that was left out still lacks its regressors, but they were not the cause.
    causes = {c: n for c, n in sample.missing.items() if c not in formula.required}
    return replace(sample, missing=causes)


def as_counted(sample: Sample, imputed: Imputed) -> Sample:
    """Put a table of counts back into its rows, so that the counts can be judged."""
    if imputed.counts is None:
        return sample
    people = imputed.rows[imputed.used[imputed.rows]]
    _, first, copies = np.unique(people, return_index=True, return_counts=True)
    return replace(
        sample,
        data=sample.data.iloc[first],
        successes=sample.successes[first],
        trials=sample.trials[first],
        copies=copies.astype(float),
    )


def pool_completed(
    first: Fit, imputed: Imputed, plan: Plan, lacking: Iterable[str] = ()
) -> Fit:
    """Fit the other tables as the first was fitted, and combine them all.

    New rows may lack the regressors that were imputed, and those in ``lacking``.
    """
    frozen = first.specification
    formula = frozen.design.formula
    _refuse_random_slopes(first, imputed)
    samples = [first.trained("impute=").sample]
    fits = [first]
    with progress(len(imputed.donors) - 1, "imputations") as bar:
        for which in range(1, len(imputed.donors)):
            samples.append(
                completed_sample(
                    formula, imputed, which, frozen.roles, coding=frozen.coding
                )
            )
            fits.append(fit_sample(frozen, samples[-1]))
            bar.update()
    people = imputed.rows[imputed.used[imputed.rows]]
    missing = {
        c: int(is_missing(imputed.data[c])[people].sum()) for c in imputed.donors[0]
    }
    incomplete = [
        name
        for name in formula.required
        if name in lacking or is_missing(imputed.data[name]).any()
    ]
    stand_ins = None
    if incomplete and frozen.roles.matched is None:
        tables = [sample.data for sample in samples]
        sizes = [sample.size for sample in samples]
        stand_ins = StandIns.learn(frozen.design, incomplete, tables, sizes)
    for sample in samples:  # a table of crude estimates pools other fits to these rows
        with_note(sample.data, list(sample.data), formula.text, frozen.roles)
    plan = replace(plan, missing=missing)
    return replace(combine(fits), plan=plan, imputed=imputed, stand_ins=stand_ins)


def _refuse_random_slopes(fit: Fit, imputed: Imputed) -> None:
    """Refuse to impute either end of a relation that varies from group to group."""
    frozen = fit.specification
    for random in frozen.mixed.terms if frozen.mixed else []:
        terms = random.slope_terms(frozen.design)
        slopes = [name for term in terms for factor in term for name in factor.columns]
        for name in [*slopes, *frozen.design.formula.outcome.columns] if slopes else []:
            if name in imputed.donors[0]:
                raise ModelError(
                    f"Imputing {name!r} would flatten the random slope in "
                    f"{random.text}, because every group would be given the same "
                    f"slope. Leave out the rows that lack {name!r} first, with "
                    f"data.dropna(subset={name!r})."
                )


def refit_imputed(
    fit: Fit, data: pd.DataFrame, *, quick: bool = False, seed: int | None = None
) -> Fit:
    """Impute other rows as this fit's were, and estimate the same terms on them.

    ``quick`` makes a few imputations from a short chain: enough for the estimates,
    which is all that a resample needs, but not for their errors.
    """
    if fit.plan is None:
        raise ModelError(
            "A model from lb.pool does not know how its tables were imputed, so it "
            "cannot be fitted again. Use lb.fit(..., impute=20)."
        )
    plan = fit.plan if seed is None else replace(fit.plan, seed=seed)
    frozen = fit.specification
    formula = frozen.design.formula
    imputed = complete(formula, data, frozen.roles, plan, quick)
    sample = completed_sample(formula, imputed, 0, frozen.roles, coding=frozen.coding)
    lacking = fit.stand_ins.columns if fit.stand_ins else []
    return pool_completed(fit_sample(frozen, sample), imputed, plan, lacking)


def imputation_notes(fit: Fit) -> list[str]:
    """Say why some rows were left out of a fit that was asked to impute."""
    if fit.imputed is None:
        return []
    outcome = list(fit.specification.design.formula.outcome.columns)
    if (
        fit.specification.roles.survey
        or complete_rows(fit.imputed.data, outcome)[0].all()
    ):
        return []
    if fit.plan and any(name in fit.plan.missing for name in outcome):
        return []
    if fit.specification.roles.matched is not None:
        return [f"{fit.outcome!r} is not imputed, because sets are chosen by it."]
    return [
        f"{fit.outcome!r} is not imputed: a row with no outcome adds nothing to the "
        "estimates, unless auxiliary= names a column that predicts it."
    ]
