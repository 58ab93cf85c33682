"""Standardised risks, and average marginal effects.

The standardised risk R(a) is the mean of the rows' risks, with a variable set to a in
every row. A level's effect compares R(level) with R(reference). A number's is the mean
slope of the rows' risks, or the change over a stated step. ``standardise.py`` works
them out.

References
----------
Arel-Bundock, Model to Meaning.
"""

import ast
from collections.abc import Mapping, Sequence
from itertools import product
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from logitbook.data.columns import as_floats
from logitbook.data.outcome import label
from logitbook.effects.delta import COLUMNS, RISK, SCALES, SLOPE, delta_method
from logitbook.effects.populations import (
    At,
    Averages,
    By,
    Data,
    check_values,
    levels_of,
)
from logitbook.effects.standardise import Population
from logitbook.errors import DataError, ModelError, check_choice, listing, warn
from logitbook.model.aliases import tied_variables
from logitbook.model.intervals import check_level, with_level
from logitbook.model.model import Model, fit_of
from logitbook.progress import shows_progress


@shows_progress
def adjusted_risks(
    model: Model,
    variable: str,
    *,
    by: By = None,
    at: At = None,
    data: Data = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Find the mean risk if every row had each value of one variable in turn.

    These are standardised risks, also called predictive margins or g-computation:
    the other regressors keep their values, so each risk is for the same mix of rows.
    After Firth's method, which pulls risks towards a half, that bias is taken off.

    Parameters
    ----------
    model : Model
        A fitted model.
    variable : str
        The regressor to set. For a number with over ten values, list some in ``at``.
    by : str or list of str, optional
        Average within each group of these columns, over that group's own rows.
    at : dict, optional
        Values to give to regressors in every row, such as ``{"age": [30, 50]}``.
        The result has each combination.
    data : DataFrame or dict, optional
        The rows to average over, by default the training rows. It needs any columns
        of weights or trials that the model names. A pooled model also takes its list
        of completed tables.
    level : float
        The intervals' confidence level.

    Returns
    -------
    DataFrame
        ``estimate, std_error, low, high``, by value and then by ``by`` and ``at``.
        The rows are held fixed, and the limits are found on the log-odds scale.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("deny ~ afam + pirat + lvrat", lb.load("hmda"))
    >>> lb.adjusted_risks(model, "afam").round(3)
          estimate  std_error    low   high
    afam
    no       0.097      0.006  0.085  0.110
    yes      0.233      0.021  0.194  0.277
    """
    averages, values = Averages.for_variable(fit_of(model), variable, data, by, at)
    log_odds = averages.compute(
        lambda rows: [[rows.log_odds(variable, v)] for v in values]
    )
    table = delta_method(averages.fit, RISK, log_odds, level)[:, : len(COLUMNS)]
    result = pd.DataFrame(table, averages.index(variable, values), COLUMNS)
    result.columns.name = averages.fit.risks_for
    return with_level(averages.fit.labelled(result), level)


class _Comparison(NamedTuple):
    """One variable's rows of the result."""

    name: str
    titles: list[str]
    values: list[Any]  # each is compared with the first
    step: float | None = None  # with neither values nor a step, it is a slope

    @property
    def kind(self) -> str:
        return "change" if self.values or self.step else "slope"

    def __call__(self, rows: Population) -> Any:
        if not self.values:
            rows = rows.having(self.name)
        if self.kind == "slope":
            return [rows.slope(self.name)]
        values = self.values
        if self.step:
            start = as_floats(rows.rows[self.name])
            values = [start, start + self.step]
        base, *others = (rows.log_odds(self.name, value) for value in values)
        return [[other, base] for other in others]


def _comparison(averages: Averages, name: str, given: Any, scale: str) -> _Comparison:
    """Settle what a variable's effect means: a change, a step or a slope."""
    fit = averages.fit
    design = fit.specification.design
    if given is not None and not pd.api.types.is_list_like(given):
        sound = isinstance(given, Real) and 0 < abs(float(given)) < np.inf
        if levels_of(fit, name) or not sound:
            raise DataError(
                f"In variables=, give {name!r} the values to compare, reference first, "
                f"or a step if it is a number, not {given!r}."
            )
        return _Comparison(name, [f"{name}: {given:+g}"], [], float(given))
    values = averages.values(name) if given is None else check_values(fit, name, given)
    if len(values) == 1:
        raise DataError(f"In variables=, give {name!r} two or more values to compare.")
    if given is None and name in design.binary and not levels_of(fit, name):
        return _Comparison(name, [name], values)
    if values:
        titles = [f"{name}: {label(v)} vs {label(values[0])}" for v in values[1:]]
        return _Comparison(name, titles, values)
    trees = [factor.tree for factor in design.formula.factors if name in factor.columns]
    if any(isinstance(node, ast.Compare) for t in trees for node in ast.walk(t)):
        raise ModelError(
            f"{name} enters through a step, where the probability has no slope. Give "
            f"two values to compare, as in variables={{{name!r}: [low, high]}}."
        )
    if scale == "risk_difference":
        return _Comparison(name, [name], [])
    return _Comparison(name, [f"{name}: +1"], [], 1.0)


@shows_progress
def marginal_effects(
    model: Model,
    *,
    variables: str | Sequence[str] | Mapping[str, Any] | None = None,
    scale: str = "risk_difference",
    by: By = None,
    at: At = None,
    data: Data = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Average each variable's effect on the risk, through every term that it enters.

    A variable with levels, or with only two values, gives a change: each standardised
    risk against the reference's. Any other number gives the mean slope dp/dx or, on a
    ratio's scale, the change from adding 1 in every row.

    Parameters
    ----------
    model : Model
        A fitted model.
    variables : str, list or dict, optional
        The regressors to report, by default all but those in ``by``. A dict chooses
        each comparison: ``{"age": [30, 50]}`` is 50 against 30, and ``{"age": 10}``
        adds 10 to each row.
    scale : {"risk_difference", "risk_ratio", "odds_ratio"}
        Ratios are of standardised risks, so this odds ratio is the marginal one, and
        differs from the conditional one in ``model.odds_ratios()``.
    by, at, data : optional
        Subgroups, fixed values and the rows to average over, as in ``adjusted_risks``.
    level : float
        The intervals' confidence level.

    Returns
    -------
    DataFrame
        ``estimate, std_error, low, high, p_value`` and ``kind`` ("slope" or "change"),
        by variable and then by ``by`` and ``at``. The p-value is under 1 - ``level``
        exactly when the interval leaves out no effect. A ``note`` is added if the
        model forces one odds ratio on the subgroups.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("deny ~ afam + pirat + lvrat", lb.load("hmda"))
    >>> lb.marginal_effects(model).round(3)
                     estimate  std_error    low   high  p_value    kind
    variable
    afam: yes vs no     0.137      0.022  0.095  0.182      0.0  change
    pirat               0.494      0.070  0.359  0.636      0.0   slope
    lvrat               0.251      0.042  0.169  0.336      0.0   slope
    >>> lb.marginal_effects(model, variables="afam", scale="risk_ratio").round(2)
                     estimate  std_error   low  high  p_value    kind
    variable
    afam: yes vs no      2.41       0.27  1.93  3.01      0.0  change
    """
    fit = fit_of(model)
    check_choice("scale", scale, SCALES)
    check_level(level)
    averages = Averages(fit, data, by, at)
    given = variables if isinstance(variables, Mapping) else {}
    wanted = [
        _comparison(averages, name, given.get(name), scale)
        for name in _chosen_variables(averages, variables)
    ]
    table = np.empty((0, len(COLUMNS) + 1))
    if wanted:
        log_odds = averages.compute(lambda rows: [r for w in wanted for r in w(rows)])
        sizes = [len(one.titles) * len(averages.keys) for one in wanted]
        parts = np.split(log_odds, np.cumsum(sizes)[:-1], axis=1)
        measures = [SLOPE if one.kind == "slope" else SCALES[scale] for one in wanted]
        table = np.vstack(
            [
                delta_method(fit, *pair, level)
                for pair in zip(measures, parts, strict=True)
            ]
        )

    titles = [title for one in wanted for title in one.titles]
    index = averages.index("variable", titles)
    result = pd.DataFrame(table, index, [*COLUMNS, "p_value"])
    by_row = [one for one in wanted for _ in product(one.titles, averages.keys)]
    result["kind"] = [one.kind for one in by_row]
    notes = {one.name: averages.forced_note(one.name) for one in wanted}
    if any(notes.values()):
        result["note"] = [notes[one.name] for one in by_row]
    result.columns.name = fit.risks_for
    return with_level(fit.labelled(result), level)


def _chosen_variables(averages: Averages, variables: Any) -> list[str]:
    """Return the variables asked for, or all that are fitted and are not groups."""
    design = averages.fit.specification.design
    known = design.formula.regressors
    if variables is None:
        factors = {factor for column in design.columns for factor, _ in column.parts}
        read = {name for f in factors if f.function != "missing" for name in f.columns}
        tied = tied_variables(design)
        if tied:
            warn(
                f"Left out {listing(tied)}: they share a level, so one cannot change "
                "alone. Compare their other levels with variables=, in rows that have "
                "those levels as data=."
            )
        fitted = [name for name in known if name in read and name not in tied]
        return [name for name in fitted if name not in averages.by] or fitted
    names = list(variables) if pd.api.types.is_list_like(variables) else [variables]
    for name in names:
        check_choice("variables", name, known)
    return list(dict.fromkeys(names))
