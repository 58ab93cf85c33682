"""Which rows a risk is averaged over, and which values a variable is set to."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from numbers import Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from logitbook.data.columns import column, group_codes, is_numeric
from logitbook.data.outcome import label
from logitbook.effects.averaged import AveragedPopulation
from logitbook.effects.standardise import Population, with_values
from logitbook.errors import DataError, ModelError, check_choice, listing, warn
from logitbook.formula.levels import level_codes
from logitbook.model.designs.survey import sampling_weights
from logitbook.model.result import Fit
from logitbook.model.rows import Rows, as_table
from logitbook.model.sample import complete_rows, counts
from logitbook.progress import progress

By: TypeAlias = str | Sequence[str] | None
Data: TypeAlias = Rows | list[pd.DataFrame] | None
At: TypeAlias = Mapping[str, Any] | None

MOST_GROUPS = 50  # a number with more values than this is a measurement
NARROWEST = 0.8  # the least share of a saved model's range that its data spanned


def check_at(fit: Fit, at: At) -> dict[str, list[Any]]:
    """Return ``at`` as a list of values for each variable."""
    if not isinstance(at, Mapping | None):
        raise DataError('Give at= as a dict of values, such as at={"age": [30, 50]}.')
    chosen = {}
    for name, given in (at or {}).items():
        check_choice("at", name, fit.specification.design.formula.regressors)
        chosen[name] = check_values(fit, name, given)
    return chosen


def check_values(fit: Fit, name: str, given: Any) -> list[Any]:
    """Return the values that a variable is set to, if the model can take them."""
    values = list(given) if pd.api.types.is_list_like(given) else [given]
    if not values or any(np.ndim(value) or pd.isna(value) for value in values):
        raise DataError(f"Set {name!r} to one value or a list, with none missing.")
    if len(set(map(label, values))) < len(values):
        raise DataError(f"The values for {name!r} repeat: {listing(values)}.")
    levels = levels_of(fit, name)
    for value in values if levels else []:
        in_a_band = getattr(levels, "bands", None) and isinstance(value, Real)
        if not in_a_band:
            check_choice(name, label(value), levels)
    return values


def _training(fit: Fit) -> list[pd.DataFrame]:
    fits = fit.imputations or (fit,)
    return [part.training.sample.data for part in fits if part.training]


def levels_of(fit: Fit, name: str) -> list[str]:
    """Return a variable's levels, reference first, or none if it is a number."""
    design = fit.specification.design
    levels: list[str] = design.levels_by_column.get(name, [])
    if not levels and name in design.formula.text_columns:  # as in I(g == "a")
        return sorted({label(v) for t in _training(fit) for v in t[name].unique()})
    return levels


def counted_rows(fit: Fit, data: Rows | None, by: list[str], at: At) -> tuple[Any, Any]:
    """Return the rows to average over, and how much each counts."""
    if data is None:
        if fit.training is None:
            raise ModelError("A saved model keeps no rows to average over: give data=.")
        sample = fit.training.sample
        absent = [name for name in by if name not in sample.data]
        if absent:
            raise DataError(
                f"by={absent[0]!r} is not in the model, which keeps only its own "
                "columns. Add it to the formula, or give the table as data=."
            )
        return sample.data, sample.size
    rows = as_table(data)
    roles = fit.specification.roles
    size = np.ones(len(rows))
    counted = []
    if len(rows) > 1:  # a single row is its own average, whatever its weight
        _check_weight_columns(fit, rows)
        counted = [name for name in (roles.weights, roles.trials) if name]
        if roles.survey:
            size = sampling_weights(rows, roles.survey, blank=_unanswered(fit, rows))
    formula = fit.specification.design.formula
    free = [name for name in formula.regressors if name not in (at or {})]
    kept = list(dict.fromkeys([*free, *counted, *by]))
    filled = set(formula.regressors) - set(formula.required)
    for name in filled.intersection(kept):
        column(rows, name)  # one that may have gaps must still be there
    rows = rows[size > 0]
    complete, missing = complete_rows(rows, [n for n in kept if n not in filled])
    rows = rows.loc[complete, kept]
    size = size[size > 0][complete]
    for name in counted:
        size = size * counts(rows, name, "counts")
    if not size.sum():
        raise DataError("data has no complete rows to average over.")
    if missing:
        warn(f"Left out {(~complete).sum():,} rows that lack {listing(missing)}.")
    return rows[size > 0], size[size > 0]


def _unanswered(fit: Fit, rows: pd.DataFrame) -> np.ndarray:
    """Mark the rows that a fit would leave out, and which so need no weight."""
    formula = fit.specification.design.formula
    names = [n for n in [*formula.outcome.columns, *formula.required] if n in rows]
    return ~complete_rows(rows, names)[0]


def _check_weight_columns(fit: Fit, rows: pd.DataFrame) -> None:
    """Refuse a table that lacks a column by which the model's rows count."""
    roles = fit.specification.roles
    names = [roles.weights, roles.trials]
    if roles.survey:
        names += [roles.survey.weights, roles.survey.subpopulation]
    for name in names:
        if name is not None and name not in rows:
            raise DataError(
                f"The model counts its rows by {name!r}, and data has no such column. "
                "Keep it in the table or, if every row counts once, set it to 1."
            )


def check_offset(fit: Fit, data: Data, at: Mapping[str, Any]) -> None:
    """Refuse to guess whether an offset is part of the risk or of the sampling."""
    formula = fit.specification.design.formula
    in_terms = {name for term in formula.terms for f in term for name in f.columns}
    in_offsets = [name for factor in formula.offsets for name in factor.columns]
    unset = [name for name in in_offsets if name not in in_terms and name not in at]
    if unset and data is None:
        raise ModelError(
            f"The offset of {unset[0]!r} may correct for case-control sampling, and "
            "then the sample's risks are not the population's. Give lb.adjusted_risks "
            f"or lb.marginal_effects the {unset[0]!r} that makes the offset 0 in at=, "
            "and the population's rows, or else the controls, as data=. If the offset "
            "is part of each person's risk, give the sample as data=."
        )


def _group_column(fit: Fit, values: pd.Series) -> pd.Series:
    """Return the values to group by: the model's levels, where it makes its own."""
    name = str(values.name)
    values = values.reset_index(drop=True)
    levels = fit.specification.design.levels_by_column.get(name)
    if levels and (levels.gap or levels.other or levels.bands):
        return pd.Series(np.take(levels, level_codes(values, levels)))
    if not levels_of(fit, name):
        group_codes(values)  # refuses a value that is spelt in two ways
        if values.isna().any():
            raise DataError(f"by={name!r} has gaps. Make them a level of their own.")
        if is_numeric(values) and values.nunique() > MOST_GROUPS:
            raise DataError(
                f"by={name!r} has {values.nunique():,} values. Group them with "
                f"pd.cut, or choose some, as in at={{{name!r}: [...]}}."
            )
    return values


def _groups(fit: Fit, rows: pd.DataFrame, by: list[str]) -> tuple[list, np.ndarray]:
    """Return the subgroups' keys, reference level first, and each row's place there."""
    if not by:
        return [()], np.zeros(len(rows), dtype=np.intp)
    columns = pd.DataFrame({name: _group_column(fit, rows[name]) for name in by})
    grouped = columns.groupby(by, observed=True)
    keys = list(grouped.size().index.to_frame().itertuples(index=False, name=None))
    ranks = [{v: i for i, v in enumerate(levels_of(fit, name))} for name in by]

    def rank(group: int) -> list[int]:
        return [r.get(label(v), 0) for r, v in zip(ranks, keys[group], strict=True)]

    order = sorted(range(len(keys)), key=rank)
    return [keys[i] for i in order], np.argsort(order)[grouped.ngroup().to_numpy()]


class Averages:
    """The populations that ``data``, ``by`` and ``at`` describe, in each imputation."""

    def __init__(self, fit: Fit, data: Data, by: By, at: At) -> None:
        fit.refuse("A standardised risk", matched=True, estimates_only=True)
        self.fit = fit
        self.at = check_at(fit, at)
        check_offset(fit, data, self.at)
        names = [] if by is None else [by] if isinstance(by, str) else list(by)
        self.by = [name for name in dict.fromkeys(names) if name not in self.at]
        self.names = [*self.by, *self.at]
        each_imputation = data is None or isinstance(data, list)
        self.fits = (fit.imputations if each_imputation else ()) or (fit,)
        given = data if isinstance(data, list) else [data] * len(self.fits)
        if len(given) != len(self.fits):
            raise DataError(
                "Give data= one table. A list is for the completed tables of a model "
                "from lb.pool, one for each imputation."
            )
        pairs = zip(self.fits, given, strict=True)
        self.tables = [counted_rows(part, rows, self.by, at) for part, rows in pairs]
        self.groups = [_groups(fit, rows, self.by) for rows, _ in self.tables]
        subgroups = self.groups[0][0]
        if any(keys != subgroups for keys, _ in self.groups):
            raise DataError(
                f"The imputations disagree on which groups of {listing(self.by)} "
                "exist. Merge the rare ones, or choose values with at=."
            )
        self.settings = list(product(*self.at.values()))
        self.keys = [g + s for g in subgroups for s in self.settings]

    @classmethod
    def for_variable(
        cls, fit: Fit, name: str, data: Data, by: By, at: At
    ) -> tuple["Averages", list[Any]]:
        """Return the populations, and the values that one variable takes in each."""
        check_choice("variable", name, fit.specification.design.formula.regressors)
        others = check_at(fit, at)
        chosen = others.pop(name, None)
        if chosen and not isinstance(data, list | None):
            # The table need not have the column.
            data = with_values(as_table(data), {name: chosen[0]})
        averages = cls(fit, data, by, others)
        values = chosen or averages.values(name, most=10)
        if not values:
            raise DataError(
                f"{name!r} is a measurement, so choose its values, as in "
                f"at={{{name!r}: [low, high]}}."
            )
        return averages, values

    def compute(self, task: Callable[[Population], Any]) -> np.ndarray:
        """Run a task in each imputation and setting, ready for the delta method.

        A task returns a list of results, each a list of the log-odds that it needs.
        The rows come back in the order of ``index``.
        """
        results = []
        kind = AveragedPopulation if "averaged" in self.fit.kinds else Population
        each = zip(self.fits, self.tables, self.groups, strict=True)
        with progress(len(self.tables) * len(self.settings), "tables") as bar:
            for (fit, (rows, size), (_, group)), setting in product(
                each, self.settings
            ):
                chosen = with_values(rows, dict(zip(self.at, setting, strict=True)))
                results.append(task(kind(fit, chosen, size, group)))
                bar.update()
        stacked = np.array(results)
        stacked = stacked.reshape(len(self.fits), -1, *stacked.shape[1:])
        # t: table, s: setting, r: result, a: argument, g: group, v: value and gradient
        stacked = np.einsum("tsragv->trgsav", stacked)
        return stacked.reshape(len(self.fits), -1, *stacked.shape[-2:])

    def forced_note(self, name: str) -> str:
        """Say so if the model cannot let a variable's effect differ between groups."""
        compared = [n for n, v in self.at.items() if len(v) > 1]
        groups = self.by + [n for n in compared if levels_of(self.fit, n)]
        columns = self.fit.specification.design.columns
        forced = [
            group
            for group in groups
            if group != name
            and not any(c.uses(name) and c.uses(group) for c in columns)
        ]
        if not forced:
            return ""
        return (
            f"The model has no product of {name} and {listing(forced)}, so it forces "
            "one odds ratio on all these groups."
        )

    def index(self, name: str, labels: list[Any]) -> pd.Index:
        """Name the rows of a result: each label, for each key in turn."""
        if not self.names:
            return pd.Index(labels, name=name)
        rows = [(first, *key) for first in labels for key in self.keys]
        return ordered_index(rows, [name, *self.names])

    def values(self, name: str, most: int = 2) -> list[Any]:
        """Return a variable's levels, or its values if there are few enough."""
        design = self.fit.specification.design
        tables = _training(self.fit)
        seen = [t[name].dropna() for t in tables or [self.tables[0][0]] if name in t]
        levels = levels_of(self.fit, name)
        if levels:
            typed = {label(v): v for one in seen[:1] for v in one.unique()}
            return [typed.get(level, level) for level in levels]
        if name in design.binary:
            return [False, True] if seen and seen[0].dtype.kind == "b" else [0, 1]
        if not seen or seen[0].iloc[:50].nunique() > most:  # settles most at a glance
            return []
        values = sorted({value for one in seen for value in one.unique()})
        # A saved model knows only a range, widened by up to a fifth. Two values that
        # do not span it are two profiles of a measurement.
        known = None if tables or most > 2 else self.fit.ranges.get(name)
        if known and (values[-1] - values[0]) / NARROWEST < known.high - known.low:
            return []
        return values if 2 <= len(values) <= most else []


def ordered_index(rows: list[tuple], names: list[str]) -> pd.MultiIndex:
    """Keep levels in order of appearance, so that ``.loc`` finds the index sorted."""
    coded = [pd.Index(list(level)).factorize() for level in zip(*rows, strict=True)]
    return pd.MultiIndex([c[1] for c in coded], [c[0] for c in coded], names=names)
