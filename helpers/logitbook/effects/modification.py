"""Effect modification: how one variable's effect differs with the level of another.

Each measure compares four standardised risks, as ``effect_modification`` sets out.

References
----------
VanderWeele and Knol (2014), A tutorial on interaction.
"""

import numpy as np
import pandas as pd
from scipy.special import log_expit

from logitbook.data.outcome import label
from logitbook.effects.delta import COLUMNS, SCALES, Measure, delta_method
from logitbook.effects.populations import At, Averages, Data, ordered_index
from logitbook.errors import DataError, warn
from logitbook.model.intervals import with_level
from logitbook.model.model import Model, fit_of
from logitbook.progress import shows_progress


def _second_difference(effect: Measure) -> Measure:
    """Compare an effect in one group, a against b, with that in another."""
    f = effect.function
    return Measure(lambda a, b, c, d: f(a, b) - f(c, d), effect.ratio)


def _reri(*log_odds: np.ndarray) -> np.ndarray:
    both, group_only, exposure_only, neither = map(log_expit, log_odds)
    ratios = np.exp([risk - neither for risk in (both, group_only, exposure_only)])
    return ratios[0] - ratios[1] - ratios[2] + 1


MEASURES = {name: _second_difference(effect) for name, effect in SCALES.items()}
# The RERI is zero exactly when the second difference is, so they share a p-value.
ADDITIVE = MEASURES["risk_difference"].function
MEASURES["risk_difference"] = Measure(ADDITIVE, curved_null=ADDITIVE)
MEASURES["reri"] = Measure(_reri, curved_null=ADDITIVE)


@shows_progress
def effect_modification(
    model: Model,
    variable: str,
    *,
    by: str,
    at: At = None,
    data: Data = None,
    level: float = 0.95,
) -> pd.DataFrame:
    """Compare a variable's effect in each group with its effect in the reference group.

    With R(x, z) the standardised risk at value x in group z, the rows are:

    - ``risk_difference``: [R(1, 1) - R(0, 1)] - [R(1, 0) - R(0, 0)], the second
      difference. It is 0 if the effect is the same on the additive scale.
    - ``risk_ratio``, ``odds_ratio``: group 1's ratio divided by group 0's, which is 1
      if the effect is the same on that scale.
    - ``reri``: the relative excess risk due to interaction, which is the second
      difference divided by R(0, 0).

    Parameters
    ----------
    model : Model
        A fitted model, with a product term for ``variable`` and ``by``.
    variable : str
        The exposure. For a number, give the values to compare in ``at``.
    by : str
        The modifier. Each group is standardised to its own rows, unless ``at`` lists
        values for it: then each is set in all the rows, and the groups share one mix.
    at : dict, optional
        Values for ``variable`` or ``by``, reference first, or one for any other.
    data : DataFrame or dict, optional
        The rows to average over, as in ``adjusted_risks``.
    level : float
        The intervals' confidence level.

    Returns
    -------
    DataFrame
        ``estimate, std_error, low, high, p_value`` by measure. The p-value tests for no
        modification on that scale, and agrees with the interval. If either variable
        has over two values, the index also names the comparison of each.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("deny ~ afam * single + pirat", lb.load("hmda"))
    >>> lb.effect_modification(model, "afam", by="single").iloc[:, :4].round(2)
                     estimate  std_error   low  high
    measure
    risk_difference     -0.04       0.05 -0.14  0.05
    risk_ratio           0.64       0.14  0.42  0.99
    odds_ratio           0.61       0.17  0.35  1.06
    reri                -0.54       0.62 -1.84  0.65
    """
    fit = fit_of(model)
    if not isinstance(by, str) or by == variable:
        raise DataError(f"Give by= the name of one column other than {variable!r}.")
    averages, values = Averages.for_variable(fit, variable, data, by, at)
    if any(len(v) > 1 for name, v in averages.at.items() if name != by):
        raise DataError(f"In at=, only {variable!r} and {by!r} take several values.")
    groups = [key[averages.names.index(by)] for key in averages.keys]
    for name, compared in [(variable, values), (by, groups)]:
        if len(compared) < 2:
            raise DataError(f"{name!r} has one value here, and a comparison needs two.")
    if not any(
        c.uses(variable) and c.uses(by) for c in fit.specification.design.columns
    ):
        warn(
            f"The model has no product of {variable} and {by}, so these results are "
            f"its assumption, not evidence. Fit it with {variable} * {by}."
        )
    risks = averages.compute(
        lambda rows: [[rows.log_odds(variable, v)] for v in values]
    )[:, :, 0]
    cell = np.arange(len(values) * len(groups)).reshape(len(values), len(groups))
    pairs = [(i, j) for i in range(1, len(values)) for j in range(1, len(groups))]
    # Each comparison needs R(i, j), R(0, j), R(i, 0) and R(0, 0).
    corners = risks[:, [cell[[i, 0, i, 0], [j, j, 0, 0]] for i, j in pairs]]
    table = np.vstack([delta_method(fit, m, corners, level) for m in MEASURES.values()])
    index = pd.Index(list(MEASURES), name="measure")
    if len(pairs) > 1:
        names = [(_versus(values, i), _versus(groups, j)) for i, j in pairs]
        rows = [(measure, *pair) for measure in MEASURES for pair in names]
        index = ordered_index(rows, ["measure", variable, by])
    result = pd.DataFrame(table, index, [*COLUMNS, "p_value"])
    result.columns.name = fit.risks_for
    return with_level(fit.labelled(result), level)


def _versus(values: list, which: int) -> str:
    return f"{label(values[which])} vs {label(values[0])}"
