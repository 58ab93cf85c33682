"""A mixed model's variances and its groups' own effects, and risks that use those."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from logitbook.data.columns import column, distinct
from logitbook.data.outcome import label
from logitbook.errors import ModelError, listing
from logitbook.model.intervals import check_level, with_level
from logitbook.model.mixed.groups import first_rows
from logitbook.model.mixed.risks import average, random_columns
from logitbook.model.mixed.terms import Mixed, RandomTerm
from logitbook.model.mixed.variances import Variances
from logitbook.model.predictions import matrix_and_offset, may_lack
from logitbook.model.result import Fit
from logitbook.model.rows import Rows, as_table, linear
from logitbook.model.sample import complete_rows


def random_part(fit: Fit, request: str) -> tuple[Mixed, Variances]:
    """Return a mixed fit's terms and variances, and refuse any other fit."""
    if not fit.specification.mixed or not fit.variances:
        raise ModelError(
            f"{request} needs a random term in the formula, as in (1 | g)."
        )
    return fit.specification.mixed, fit.variances


def effect_names(fit: Fit, term: RandomTerm) -> list[str]:
    design = fit.specification.design
    return ["Intercept", *(design.names[j] for j in term.places(design))]


def variance_table(fit: Fit, level: float) -> pd.DataFrame:
    """Tabulate each variance, with Wald's interval for the log of its square root."""
    mixed, variances = random_part(fit, "variances()")
    errors = iter(np.linalg.norm(variances.joint_root[len(fit.beta) :], axis=1))
    critical = ndtri((1 + check_level(level)) / 2)
    rows = {}
    each = zip(mixed.terms, variances.covariances, variances.between, strict=True)
    for term, covariance, between in each:
        names = effect_names(fit, term)
        sd = np.sqrt(covariance.diagonal())
        for i, name in enumerate(names):
            error = [next(errors) for _ in range(i + 1)][-1]  # the diagonal comes last
            with np.errstate(all="ignore"):  # a variance of zero has no logarithm
                margin = np.exp(critical * error / (2 * sd[i] ** 2))
                correlations = covariance[i] / (sd[i] * sd)
            row = {"groups": between.groups, "variance": sd[i] ** 2, "sd": sd[i]}
            row |= {"low": sd[i] / margin, "high": sd[i] * margin}
            for j, other in enumerate(names[:i]):
                row[f"correlation with {other}" if j else "correlation"] = correlations[
                    j
                ]
            rows[term.name, name] = row
    index = pd.MultiIndex.from_tuples(list(rows), names=["group", "term"])
    return with_level(fit.labelled(pd.DataFrame(list(rows.values()), index)), level)


class Estimated(NamedTuple):
    """One term's groups, with a row for each and a column for each effect."""

    ids: pd.DataFrame
    effects: np.ndarray  # the conditional modes
    variances: np.ndarray  # their conditional variances


def _estimated(fit: Fit, request: str) -> list[Estimated]:
    """Find each term's most probable effects, pooled over any imputations."""
    mixed, variances = random_part(fit, request)
    if not variances.solved:
        raise ModelError(
            f"{request} needs the training rows and their groups, which a saved model "
            "does not keep. Use model.refit(data) first."
        )
    if fit.imputations:
        count = len(fit.imputations)
        pooled = []
        for parts in zip(
            *(_estimated(f, request) for f in fit.imputations), strict=True
        ):
            effects = np.array([part.effects for part in parts])
            within = np.mean([part.variances for part in parts], axis=0)
            total = within + (1 + 1 / count) * effects.var(axis=0, ddof=1)
            pooled.append(Estimated(parts[0].ids, effects.mean(axis=0), total))
        return pooled

    sample = fit.trained(request).sample
    (solved,) = variances.solved
    groupings = solved.problem.groupings
    starts = np.cumsum([0, *(g.width for g in groupings)])
    mode = solved.mode
    modes = solved.problem.by_term(mode.u)
    rows = np.arange(len(sample.data))[sample.binary()[0]]
    factors = solved.factors(solved.best.theta)
    estimated = []
    for term, place, factor in zip(mixed.terms, solved.order, factors, strict=True):
        firsts = first_rows(groupings[place].codes)
        block = slice(starts[place], starts[place + 1])
        of_u = mode.covariances[firsts, block, block]
        ids = sample.data[list(term.columns)].iloc[rows[firsts]]
        spread = np.einsum("ab,gbc,ac->ga", factor, of_u, factor)
        estimated.append(Estimated(ids, modes[place] @ factor.T, spread))
    return estimated


def effects_table(fit: Fit, level: float) -> pd.DataFrame:
    """Tabulate each group's conditional modes, and their conditional errors."""
    mixed, _ = random_part(fit, "random_effects()")
    critical = ndtri((1 + check_level(level)) / 2)
    tables = {}
    for term, groups in zip(
        mixed.terms, _estimated(fit, "random_effects()"), strict=True
    ):
        keys = _keys(groups.ids, term)
        names = groups.ids.iloc[:, 0] if keys.nlevels == 1 else keys.map(":".join)
        index = pd.Index(names.tolist(), dtype=object)
        for j, name in enumerate(effect_names(fit, term)):
            error = np.sqrt(groups.variances[:, j])
            values = {"estimate": groups.effects[:, j], "std_error": error}
            tables[term.name, name] = pd.DataFrame(values, index)
    table = pd.concat(tables, names=["group", "term", "id"])
    table["low"] = table["estimate"] - critical * table["std_error"]
    table["high"] = table["estimate"] + critical * table["std_error"]
    return with_level(fit.labelled(table), level)


def _keys(data: pd.DataFrame, term: RandomTerm) -> pd.MultiIndex:
    """Spell each row's group as text, so that 1 and 1.0 are one id."""
    parts = []
    for name in term.columns:
        codes, values = distinct(column(data, name))
        parts.append(np.array([*map(label, values), ""])[codes])
    return pd.MultiIndex.from_arrays(parts)


def own_group_risks(fit: Fit, new: Rows) -> tuple[pd.Series, list[str]]:
    """Add each known group's own effects, and average over those of a new group."""
    mixed, variances = random_part(fit, "own_group=True")
    estimated = _estimated(fit, "own_group=True")
    design = fit.specification.design
    data = as_table(new)
    required = [name for name in design.formula.required if name not in may_lack(fit)]
    complete, _ = complete_rows(data, [*required, *mixed.columns])
    rows = data[complete]
    risks = pd.Series(np.nan, data.index, name="own group probability")
    if rows.empty:
        return risks, []
    x, offset = matrix_and_offset(fit, rows)
    eta = linear(x, fit.beta) + offset
    variance = np.zeros(len(rows))
    notes = []
    columns = random_columns(fit, x)
    each = zip(mixed.terms, columns, variances.covariances, estimated, strict=True)
    for term, z, covariance, (ids, effects, _) in each:
        keys = _keys(rows, term)
        places = _keys(ids, term).get_indexer(keys)
        known = places >= 0
        eta += known * np.vecdot(z, effects[places])
        variance += ~known * np.vecdot(z @ covariance, z)
        if not known.all():
            unseen = listing(map(":".join, keys[~known].unique()))
            notes.append(
                f"{(~known).sum():,} of {len(data):,} rows are in groups of "
                f"{term.name!r} that the model has not seen ({unseen}). Their risks "
                "are averaged over that term's random effects."
            )
    risks[complete] = average(eta, variance).p
    return risks, notes
