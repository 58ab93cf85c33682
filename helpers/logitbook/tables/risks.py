"""A paper's table of risks: each group's risk, their difference and their ratio."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import pandas as pd

from logitbook.effects.marginal import adjusted_risks, marginal_effects
from logitbook.errors import ModelError
from logitbook.model.intervals import level_text, with_level
from logitbook.model.model import Model, fit_of
from logitbook.progress import shows_progress
from logitbook.tables.comparisons import has_levels, samples
from logitbook.tables.estimates import count_cell, model_note
from logitbook.tables.table import Table, check_decimals, plain_text
from logitbook.tables.wording import Labels, count_text, fixed, ratio_text

LIMITS = ["estimate", "low", "high"]
HEADER = [
    "Events/total (%)",
    "Standardised risk ({} CI), %",
    "Risk difference ({} CI), points",
    "Risk ratio ({} CI)",
]


@shows_progress
def risk_table(
    model: Model,
    variable: str,
    *,
    by: str | None = None,
    labels: Mapping[Any, str] | None = None,
    level: float = 0.95,
    decimals: int = 1,
    title: str = "",
    note: str = "",
) -> Table:
    """Set out standardised risks as a paper does, with their differences and ratios.

    The numbers are those of ``adjusted_risks`` and ``marginal_effects``. A model with
    no other regressor gives the crude ones.

    Parameters
    ----------
    model
        A fit that gives probabilities with intervals, and still has its rows.
    variable
        The treatment or exposure: a regressor with levels, or of 0 and 1.
    by
        Another such regressor, for a section on each subgroup. The model needs its
        interaction with ``variable`` if the odds ratio may differ between them.
    labels
        Names to print: ``{"rx": "Treatment", ("sex", "F"): "Women"}``.
    level
        The intervals' confidence level.
    decimals
        For risks and differences, which are percentages. Ratios get two.
    title, note
        A heading, and a footnote of your own.

    Returns
    -------
    Table
        Its ``numbers`` hold ``estimate, low, high`` by group, level and measure
        (``risk``, ``risk_difference`` or ``risk_ratio``), beside the counts.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("outcome ~ rx + risk", lb.load("indo_rct"))
    >>> lb.risk_table(model, "rx").body[-1][:2]
    ['indomethacin', '27/295 (9.2)']
    """
    fit = fit_of(model)
    words = Labels(labels)
    fit.refuse("risk_table", estimates_only=True, matched=True)
    check_decimals([decimals])
    tables = samples(fit, "risk_table")
    for name in [variable] if by is None else [variable, by]:
        if not has_levels(fit.specification.design, name):
            raise ModelError(
                f"risk_table needs regressors with levels, or of 0 and 1, and {name!r} "
                "is not one. For a number, use lb.adjusted_risks with at=."
            )

    def by_group(table: pd.DataFrame) -> pd.DataFrame:
        groups = [""] if by is None else table.index.get_level_values(by)
        return table[LIMITS].set_axis(groups)

    risks = adjusted_risks(model, variable, by=by, level=level)
    arms = list(risks.index.unique(0))
    arm_of_row = risks.index.get_level_values(0)
    results = {arm: {"risk": by_group(risks[arm_of_row == arm])} for arm in arms}
    for arm, scale in product(arms[1:], ["risk_difference", "risk_ratio"]):
        pair = {variable: [arms[0], arm]}
        effect = marginal_effects(
            model, variables=pair, scale=scale, by=by, level=level
        )
        results[arm][scale] = by_group(effect)

    indented: set[int] = set()
    body = []
    numbers = {}
    for group in results[arms[0]]["risk"].index:
        if by is not None:
            body.append([f"{words.column(by)}: {words.level(by, group)}", *[""] * 4])
            indented.update(range(len(body), len(body) + len(arms)))
        for arm in arms:
            cell = {variable: arm} if by is None else {variable: arm, by: group}
            counts = pd.DataFrame(count_cell(fit, s, cell) for s in tables).mean()
            measures = {key: table.loc[group] for key, table in results[arm].items()}
            for key, values in measures.items():
                numbers[group, arm, key] = {**values, **counts}
            name = words.level(variable, arm)
            body.append([name, count_text(**counts), *_cells(measures, decimals)])

    everyone = "everyone" if by is None else "everyone in the subgroup"
    whose = {
        "population": " Risks are averaged over the random effects.",
        "typical group": " Risks are for a group whose random effects are zero.",
    }.get(str(fit.risks_for), "")
    columns = fit.specification.design.columns
    forced = ""
    if by is not None and not any(c.uses(variable) and c.uses(by) for c in columns):
        forced = (
            f"The model has no product of {words.column(variable)} and "
            f"{words.column(by)}, so it forces one odds ratio on all subgroups. Their "
            "results are not evidence that the effect is the same, or that it differs."
        )
    notes = [
        forced,
        f"CI, confidence interval. A standardised risk is the mean predicted risk if "
        f"{everyone} had that level. Differences are in percentage points.{whose}",
        f"Model: {model_note(fit, words, 'wald')}",
        "Percentages are weighted and counts are not." if "survey" in fit.kinds else "",
        "Counts are averaged over imputations." if "pooled" in fit.kinds else "",
        plain_text(note),
    ]
    index = pd.MultiIndex.from_tuples(numbers, names=["group", "level", "measure"])
    frame = pd.DataFrame(numbers.values(), index)
    return Table(
        [words.column(variable), *(h.format(level_text(level)) for h in HEADER)],
        body,
        ["left", *["right"] * len(HEADER)],
        plain_text(title),
        tuple(filter(None, notes)),
        frozenset(indented),
        with_level(frame.droplevel("group") if by is None else frame, level),
    )


def _cells(measures: dict[str, pd.Series], decimals: int) -> list[str]:
    def points(values: pd.Series) -> str:
        return "{} ({} to {})".format(*(fixed(100 * v, decimals) for v in values))

    if "risk_ratio" not in measures:
        return [points(measures["risk"]), "0 (reference)", "1 (reference)"]
    estimate, low, high = measures["risk_ratio"]
    ratio = ratio_text(estimate, low, high, 2)
    return [points(measures["risk"]), points(measures["risk_difference"]), ratio]
