"""A model as points to add up: a clinical score, or a credit scorecard.

Points are log-odds in other units. With u = per_doubling / log 2, a variable whose part
of the log-odds is f(x) earns u (f(x) - f(x0)), where x0 is the listed value that earns
least. The total is then a straight line in the log-odds (Siddiqi, 2017).
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from logitbook.data.columns import is_finite
from logitbook.data.outcome import label
from logitbook.errors import DataError, ModelError
from logitbook.export.contributions import (
    contribution,
    contributions,
    pieces,
    title,
)
from logitbook.export.grid import value_grids
from logitbook.model.model import Model, fit_of
from logitbook.model.rows import Rows
from logitbook.progress import shows_progress

# The probabilities whose totals are listed, with one half and their complements.
RISKS = [0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4]


@dataclass(frozen=True, eq=False, repr=False)
class Points:
    """A model's log-odds on a scale of points, made by ``lb.points``.

    Attributes
    ----------
    table
        ``variable, given, value, points``. Where variables interact, ``given`` holds
        the values of the others.
    risks
        ``total, probability``, at round probabilities that the table can reach.
    base
        The points that every row starts with.
    per_doubling
        The points that double the odds of the event.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> card = lb.points(model, per_doubling=10)
    >>> card.score({"arsenic": 3.0, "distance": 50})["probability"].round(2).tolist()
    [0.72]
    """

    table: pd.DataFrame
    risks: pd.DataFrame
    base: float
    per_doubling: float
    _model: Model
    _zeros: pd.Series  # each variable's part of the log-odds at 0 points
    _even: float  # the total at which the probability is one half

    def __repr__(self) -> str:
        table = self.table.round({"points": 1})
        table = table if table["given"].any() else table.drop(columns="given")
        return (
            f"Start at {self.base:.1f} points. The odds double with every "
            f"{self.per_doubling:+.1f}.\n{table.to_string(index=False)}"
        )

    @shows_progress
    def score(self, new: Rows, *, extrapolate: bool = False) -> pd.DataFrame:
        """Return each row's points by variable, its ``total`` and its ``probability``.

        Nothing is rounded or read off the table, so this is the model's probability.

        Parameters
        ----------
        new : DataFrame or dict
            The rows to score.
        extrapolate : bool
            Do not warn of values far outside the training range.

        Returns
        -------
        DataFrame
            A column for each variable, then ``total`` and ``probability``.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
        >>> scored = lb.points(model).score({"arsenic": 3.0, "distance": 50})
        """
        fit = fit_of(self._model)
        parts = contributions(fit, new, pieces(fit)) - self._zeros
        parts *= self.per_doubling / math.log(2)
        parts += 0.0  # turns -0.0 into 0.0
        total = (self.base + parts.sum(axis=1, skipna=False)).rename("total")
        parts = parts.rename(columns={c: f"{c} (points)" for c in self.risks})
        risk = self._model.predict(new, extrapolate=extrapolate)
        return fit.marked(pd.concat([parts, total, risk], axis=1), p=risk)

    def probability(self, total: Any) -> Any:
        """Return the probability of the event at a total, which includes ``base``.

        Parameters
        ----------
        total : float or array-like
            Totals of points.

        Returns
        -------
        float or array
            The probability at each.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
        >>> card = lb.points(model, per_doubling=20, anchor=(600, 0.5))
        >>> card.probability([600, 620]).round(3).tolist()
        [0.5, 0.667]
        """
        return expit(np.subtract(total, self._even) * math.log(2) / self.per_doubling)


def _listed(grid: pd.DataFrame, points: np.ndarray) -> pd.DataFrame:
    *others, last = grid.columns
    given = [
        ", ".join(f"{name} = {label(row[name])}" for name in others)
        for row in grid.to_dict("records")
    ]
    value = grid[last].astype(object)
    return pd.DataFrame(
        {"variable": last, "given": given, "value": value, "points": points}
    )


@shows_progress
def points(
    model: Model,
    *,
    per_doubling: float | None = None,
    anchor: tuple[float, float] | None = None,
    at: Mapping[str, Iterable[Any]] | None = None,
    data: Rows | None = None,
) -> Points:
    """Restate a model as points for each variable, whose total gives the probability.

    Points are log-odds on another scale, shifted so that each variable's least in
    the table is 0.

    Parameters
    ----------
    model
        Any model that has an equation.
    per_doubling
        The points that double the odds of the event. Make it negative for a score on
        which higher is safer. By default the strongest variable spans 100 points.
    anchor
        A total and its probability, such as ``(600, 0.02)``. By default every row
        starts at 0.
    at
        The values to list, by variable. By default every level, and round numbers
        that span the 1st to the 99th percentile.
    data
        The rows from which to choose those numbers, if not the training rows. A
        loaded model needs this or ``at``.

    Returns
    -------
    Points
        The ``table``, the ``risks`` at each total, and ``score(new)``.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> at = {"arsenic": [1, 3, 5], "distance": [0, 100]}
    >>> lb.points(model, at=at).table["points"].round().tolist()
    [0.0, 50.0, 100.0, 49.0, 0.0]
    """
    fit = fit_of(model)
    fit.refuse("lb.points", matched=True, averaged=True)
    if per_doubling is not None and not (is_finite(per_doubling) and per_doubling):
        raise DataError(f"per_doubling must be a number, and not 0: {per_doubling!r}.")
    if not isinstance(at, Mapping | None):
        raise DataError('Give at= values by variable, as in {"age": [40, 60, 80]}.')
    grids = value_grids(fit, data, at or {})
    parts = {
        title(group): contribution(fit, group, counted, grids[group].values)
        for group, counted in pieces(fit).items()
    }
    if per_doubling is None:
        widest = max(np.ptp(part) for part in parts.values())
        if not widest:
            raise ModelError("No variable changes the risk: list more values in at=.")
        per_doubling = 100 * math.log(2) / widest
    unit = per_doubling / math.log(2)  # the points for one unit of log-odds
    zeros = pd.Series({name: p[(unit * p).argmin()] for name, p in parts.items()})
    earned = [np.abs(unit * (part - zeros[name])) for name, part in parts.items()]
    columns = fit.specification.design.columns
    lowest = fit.beta[[not column.parts for column in columns]].sum() + zeros.sum()
    match anchor:
        case None:
            base = 0.0
        case (total, risk) if is_finite(total) and is_finite(risk) and 0 < risk < 1:
            base = total + unit * (lowest - logit(risk))
        case _:
            raise DataError(
                "anchor is a total and its probability, such as (600, 0.02)."
            )
    even = base - unit * lowest  # the total at which the log-odds are 0
    most = base + sum(each.max() for each in earned)
    chances = np.array([*RISKS, 0.5, *(1 - np.flip(RISKS)).round(3)])
    risks = pd.DataFrame(
        {"total": even + unit * logit(chances), "probability": chances}
    )
    risks = risks[risks["total"].between(base, most)].reset_index(drop=True)
    if len(risks) < 2:
        ends = np.array([base, most])
        risks = pd.DataFrame(
            {"total": ends, "probability": expit((ends - even) / unit)}
        )
    names = [grid.names for grid in grids.values()]
    table = pd.concat(map(_listed, names, earned), ignore_index=True)
    table.attrs["totals"] = [float(base), float(most)]
    return Points(
        fit.labelled(table),
        fit.labelled(risks),
        float(base),
        float(per_doubling),
        model,
        zeros,
        even,
    )
