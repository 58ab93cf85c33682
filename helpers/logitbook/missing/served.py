"""Could these imputations have served this model?

Imputed values keep only the relations that the imputation knew of. Any other is
flattened, and a model that looks for it is biased. The package's completed tables
carry a note of what was known. The note decides only whether ``pool`` refuses: it
never changes a number. Tables with no note are judged by ``ignored.py``.
"""

from typing import Any

import numpy as np
import pandas as pd

from logitbook.data.columns import is_missing
from logitbook.errors import ModelError, listing
from logitbook.formula.design import Design
from logitbook.formula.expression import Factor
from logitbook.formula.layout import Column
from logitbook.formula.parse import parse
from logitbook.missing.ignored import lost_outcome
from logitbook.model.result import Fit
from logitbook.model.sample import Roles

NOTE = "imputation"
ROUTE = (
    "Give the incomplete table to lb.fit(..., impute=20), which imputes for the model."
)


def with_note(
    table: pd.DataFrame,
    columns: list[str],
    formula: str | None,
    roles: Roles | None = None,
) -> pd.DataFrame:
    """Record on a completed table what its imputation knew."""
    table.attrs[NOTE] = {
        "columns": columns,
        "formula": formula,
        "design": roles.columns if roles else [],
    }
    return table


def completed_tables(fit: Fit) -> list[pd.DataFrame]:
    """Return the tables of ``fit(impute=)``, each with its note."""
    imputed = fit.imputation("completed()")
    formula = fit.specification.design.formula
    roles = fit.specification.roles
    auxiliary = fit.plan.auxiliary if fit.plan else []
    columns = [
        *formula.outcome.columns,
        *formula.regressors,
        *auxiliary,
        *roles.columns,
    ]
    tables = map(imputed.table, range(len(imputed.donors)))
    return [with_note(table, columns, formula.text, roles) for table in tables]


def _is_straight(factor: Factor, design: Design, data: pd.DataFrame) -> bool:
    """Tell whether a factor is a column itself, in any units, or its levels."""
    if len(factor.columns) > 1:
        return False
    values = data[factor.columns[0]]
    if factor.function is None or values.nunique() <= 2:
        return True
    if not pd.api.types.is_numeric_dtype(values):
        return True
    parts = {p for c in design.columns for p in c.parts if p[0] == factor}
    x = design.matrix(data, [Column("", "", (part,)) for part in parts])
    return x.shape[1] == 1 and abs(np.corrcoef(x[:, 0], values)[0, 1]) > 1 - 1e-9


def _unknown_terms(fit: Fit, formula: str | None) -> list[str]:
    """List the model's curves and products that this formula does not have."""
    design = fit.specification.design
    data = fit.trained("pool").sample.data
    known = [] if formula is None else parse(formula).terms
    unknown = []
    for term in design.formula.terms:
        curves = {f for f in term if not _is_straight(f, design, data)}
        columns = {c for f in term for c in f.columns}
        if not curves and len(columns) <= 1:
            continue
        if not any(
            curves <= set(other) and columns <= {c for f in other for c in f.columns}
            for other in known
        ):
            unknown.append(":".join(f.text for f in term))
    return unknown


def _changed(fits: list[Fit]) -> dict[str, np.ndarray]:
    """Mark, for each column in which the completed tables differ, where they do."""
    first, *others = (fit.trained("pool").sample.data for fit in fits)
    changed = {name: np.zeros(len(first), dtype=bool) for name in first}
    if any(len(other) != len(first) for other in others):
        return changed  # a subpopulation was itself imputed, so no rows can be paired
    for name in first:
        for other in others:
            seen = ~is_missing(first[name]) & ~is_missing(other[name])
            differs = seen.copy()
            differs[seen] = first[name].to_numpy()[seen] != other[name].to_numpy()[seen]
            changed[name] |= differs
    return {name: rows for name, rows in changed.items() if rows.any()}


def _refuse_lost_outcome(fits: list[Fit], changed: dict[str, np.ndarray]) -> None:
    for name in fits[0].specification.design.formula.regressors:
        if (
            name in changed
            and changed[name].any()
            and lost_outcome(fits, name, changed[name])
        ):
            raise ModelError(
                f"{name!r} goes with the outcome where it was observed, and hardly at "
                "all where it was imputed. That biases the estimates, and happens if "
                f"the imputation leaves out the outcome, or a curve. {ROUTE}"
            )


def check_served(fits: list[Fit]) -> str | None:
    """Refuse a model that its tables cannot serve. Word a doubt if nobody can tell."""
    first = fits[0]
    sample = first.trained("pool").sample
    formula = first.specification.design.formula
    changed = _changed(fits)
    several = sample.copies * sample.trials > 1
    if any(several[rows].any() for rows in changed.values()):
        raise ModelError(
            "A row that counts several people was given one imputed value for them "
            "all, which makes the intervals far too wide. Give each outcome's count as "
            "weights= to lb.fit(..., impute=20), which imputes person by person."
        )
    if not changed:
        return None
    roles = first.specification.roles
    design = [c for c in roles.columns if c not in (roles.weights, roles.trials)]
    if roles.survey:
        design = [c for c in design if c != roles.survey.subpopulation]
    note: dict[str, Any] | None = sample.data.attrs.get(NOTE)
    if note is None:
        _refuse_lost_outcome(fits, changed)
        needs = [*_unknown_terms(first, None), *design]
        if not needs:
            return None
        return (
            f"pool cannot tell whether these imputations allowed for {listing(needs)}. "
            f"If they did not, the result is biased. {ROUTE}"
        )
    used = [*formula.outcome.columns, *formula.regressors]
    absent = [name for name in used if name not in note["columns"]]
    if absent:
        raise ModelError(
            f"The model uses {listing(map(repr, absent))}, which the imputation did "
            f"not, so the imputed values are unrelated to it. {ROUTE} Derive any new "
            "column in the formula."
        )
    unknown = _unknown_terms(first, note["formula"])
    if unknown:
        raise ModelError(
            f"The imputation did not know of {listing(unknown)}, and has flattened it. "
            f"{ROUTE} Or give lb.impute this model's formula=."
        )
    ignored = [name for name in design if name not in note["design"]]
    if ignored:
        raise ModelError(
            f"The imputation ignored the design in {listing(map(repr, ignored))}, so "
            f"the result would be biased. {ROUTE}"
        )
    return None
