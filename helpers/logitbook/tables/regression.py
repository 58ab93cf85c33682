"""A paper's Table 2: crude and adjusted odds ratios, side by side."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from logitbook.errors import ModelError, check_choice
from logitbook.model.intervals import USUAL_LEVEL, check_level, level_text, with_level
from logitbook.model.model import fit_of
from logitbook.model.result import Fit
from logitbook.progress import progress, shows_progress
from logitbook.tables import estimates
from logitbook.tables.coefficients import coefficients_table
from logitbook.tables.comparisons import Comparison, comparisons, unit_of
from logitbook.tables.options import (
    checked_names,
    chosen_values,
    chosen_variables,
    model_names,
)
from logitbook.tables.table import MISSING, Table, check_decimals, plain_text
from logitbook.tables.wording import Labels, count_text, p_text, ratio_text

DECIMALS = {"odds_ratios": 2, "coefficients": 3}


@dataclass(frozen=True)
class Block:
    """The counts, the crude odds ratios or one model's odds ratios."""

    name: str
    numbers: estimates.Numbers
    counts: bool = False


@shows_progress
def regression_table(
    *models: Any,
    style: str = "odds_ratios",
    crude: bool = False,
    show: Collection[str] | None = None,
    labels: Mapping[Any, str] | None = None,
    per: Mapping[str, float] | None = None,
    at: Mapping[str, Sequence] | None = None,
    names: Sequence[str] | None = None,
    counts: bool = True,
    p_values: bool = True,
    interval: str | None = None,
    level: float = 0.95,
    stars: bool = False,
    fixed_effects: Collection[str] = (),
    decimals: int | None = None,
    title: str = "",
    note: str = "",
) -> Table:
    """Set out odds ratios as a paper does, with reference rows, counts and footnotes.

    A curve is shown as odds ratios between chosen values. A variable in an
    interaction is shown at each level, or at chosen values, of its partners.

    Parameters
    ----------
    *models
        One or more fits. Ridge and shrunken models have no intervals, and are refused.
    style
        "odds_ratios", or "coefficients" for the table of the social sciences: each
        coefficient over its standard error, then the models' sizes and fit. That style
        takes statsmodels results too, such as a probit or a linear model.
    crude
        Whether to add each variable's odds ratios without the others, from the same
        rows and the same kind of fit.
    show
        The variables to show, in order: often just the exposure. By default, all.
    labels
        Names to print: ``{"age": "Age, years", ("sex", "F"): "Women"}``.
    per
        The step for a number that enters as a straight line: ``{"age": 10}``.
    at
        Values to compare, the reference first: ``{"age": [50, 60, 70]}``. By default,
        a curve's quartiles are compared with its median.
    names
        A heading for each model.
    counts, p_values
        Whether to show the events at each level, and p-values.
    interval, level
        "wald" or "profile", and the confidence level, as in ``Model.odds_ratios``.
    stars
        For coefficients: whether to mark p-values under 0.05, 0.01 and 0.001.
    fixed_effects
        For coefficients: columns whose dummies are to be one row of Yes and No.
        Matched sets, and dummies for the clusters, are shown so already.
    decimals
        2 for odds ratios and 3 for coefficients. A narrow interval gets more.
    title, note
        A heading, and a footnote of your own.

    Returns
    -------
    Table
        Its ``numbers`` hold ``estimate, low, high, p_value`` and the counts, by
        model, variable and level. For coefficients, ``estimate, std_error, p_value``.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("death ~ qsmk + age + sex", lb.load("nhefs"))
    >>> table = lb.regression_table(model, crude=True, show="age", per={"age": 10})
    >>> table.header[:2], table.body[0][0]
    (['Variable', 'Crude OR (95% CI)'], 'age, per 10')
    """
    check_choice("style", style, DECIMALS)
    if not models:
        raise ModelError("Give regression_table one or more models from lb.fit.")
    decimals = DECIMALS[style] if decimals is None else decimals
    check_decimals([decimals])
    words = Labels(labels)
    if style == "coefficients":
        _refuse(style, crude=crude, per=per, at=at, level=level != USUAL_LEVEL)
        numbered = [f"({number + 1})" for number in range(len(models))]
        return coefficients_table(
            models,
            numbered if names is None else checked_names(names, len(models)),
            words,
            show=show,
            fixed_effects=fixed_effects,
            stars=stars,
            interval=interval,
            decimals=decimals,
            title=title,
            note=note,
        )

    _refuse(style, stars=stars, fixed_effects=fixed_effects)
    check_level(level)
    fits = [fit_of(model) for model in models]
    for fit in fits:
        fit.refuse("regression_table", estimates_only=True)
    titles = model_names(names, fits, crude)
    shown = chosen_variables(show, fits)
    steps, values = chosen_values(per, at, fits)
    by_model = [
        [
            row
            for name in shown
            if any(column.uses(name) for column in fit.specification.design.columns)
            for row in comparisons(fit, name, steps, values)
        ]
        for fit in fits
    ]
    every = _blocks(fits, by_model, titles, crude, counts, interval, level)
    blocks = [block for block in every if block.numbers]

    headings = (h for block in blocks for h in _headings(block, p_values, level))
    header = ["Variable", *headings]
    rows = list(dict.fromkeys(row for rows in by_model for row in rows))
    body, indented = _body(rows, shown, blocks, words, decimals, p_values)
    notes = [_legend(fits, blocks, crude)]
    for name, fit in zip(titles, fits, strict=True):
        notes.append(f"{name or 'Model'}: {estimates.model_note(fit, words, interval)}")
    return Table(
        header,
        body,
        ["left", *["right"] * (len(header) - 1)],
        plain_text(title),
        tuple(filter(None, [*notes, plain_text(note)])),
        frozenset(indented),
        with_level(_numbers(every), level),
    )


def _refuse(style: str, **options: object) -> None:
    """Refuse options that belong to the other style, and would be ignored."""
    for name, given in options.items():
        if given:
            raise ModelError(
                f'{name}= does not apply to style="{style}". Leave it out.'
            )


def _body(
    compared: list[Comparison],
    shown: list[str],
    blocks: list[Block],
    words: Labels,
    decimals: int,
    p_values: bool,
) -> tuple[list[list[str]], set[int]]:
    """Return the rows of text, with each variable's levels set in under its name."""
    sections: dict[tuple, list[Comparison]] = {}
    for row in compared:
        key = (row.variable, row.given, row.reference, row.step, row.factor)
        sections.setdefault(key, []).append(row)
    order = {name: place for place, name in enumerate(shown)}
    body: list[list[str]] = []
    indented: set[int] = set()
    for rows in sorted(sections.values(), key=lambda r: order.get(r[0].variable, -1)):
        heading = _heading(rows[0], words)
        lines = [
            [
                text
                for block in blocks
                for text in _cells(block, row, decimals, p_values)
            ]
            for row in rows
        ]
        if rows[0].level is None:
            body += [[heading, *line] for line in lines]
            continue
        body.append([heading, *[""] * len(lines[0])])
        indented.update(range(len(body), len(body) + len(rows)))
        for row, line in zip(rows, lines, strict=True):
            body.append([words.level(row.variable, row.level), *line])
    return body, indented


def _blocks(
    fits: list[Fit],
    by_model: list[list[Comparison]],
    titles: list[str],
    crude: bool,
    counts: bool,
    interval: str | None,
    level: float,
) -> list[Block]:
    """Neighbouring models on the same rows share their counts and crude estimates."""
    runs: list[list[int]] = []
    for i, fit in enumerate(fits):
        if not (i and estimates.same_rows(fits[i - 1], fit)):
            runs.append([])
        runs[-1].append(i)
    blocks = []
    with progress(len(fits), "models") as bar:
        for run in runs:
            prefix = f"{titles[run[0]]}: " if len(runs) > 1 else ""
            tally: estimates.Numbers = {}
            alone: estimates.Numbers = {}
            adjusted = []
            for i in run:
                if counts:
                    tally |= estimates.level_counts(fits[i], by_model[i])
                if crude:
                    new = [row for row in by_model[i] if row not in alone]
                    alone |= estimates.crude_ratios(fits[i], new, interval, level)
                values = estimates.odds_ratios(fits[i], by_model[i], interval, level)
                adjusted.append(Block(titles[i], values))
                bar.update(1)
            blocks += [Block(prefix, tally, counts=True)]
            blocks += [Block(f"{prefix}Crude", alone)] if crude else []
            blocks += adjusted
    return blocks


def _headings(block: Block, p_values: bool, level: float) -> list[str]:
    if block.counts:
        risks = any(np.isfinite(values["share"]) for values in block.numbers.values())
        return [block.name + ("Events/total (%)" if risks else "Events")]
    ratio = f"{block.name} OR ({level_text(level)} CI)".strip()
    return [ratio, "p-value"] if p_values else [ratio]


def _cells(block: Block, row: Comparison, decimals: int, p_values: bool) -> list[str]:
    values = block.numbers.get(row)
    if block.counts:
        return ["" if values is None else count_text(**values)]
    if values is None:
        cells = [MISSING, ""]
    elif np.isnan(values["low"]) and values["estimate"] == 1:
        cells = ["1 (reference)", ""]
    else:
        ratio = ratio_text(values["estimate"], values["low"], values["high"], decimals)
        cells = [ratio, p_text(values["p_value"])]
    return cells if p_values else cells[:1]


def _heading(row: Comparison, labels: Labels) -> str:
    text = labels.column(row.variable)
    if row.step:
        text += f", per {plain_text(row.step)}" if row.step != 1 else ", per unit"
    elif row.factor and row.factor.function == "missing":
        text = labels.given.get(row.factor.text, f"{text}, missing")
    elif row.factor:
        unit = row.factor.text not in labels.given and unit_of(row.factor)
        text = f"{text}, {unit}" if unit else labels.column(row.factor.text)
    given = [f"{labels.column(n)} = {labels.level(n, v)}" for n, v in row.given]
    return f"{text} ({'; '.join(given)})" if given else text


def _legend(fits: list[Fit], blocks: list[Block], crude: bool) -> str:
    kinds = set().union(*(fit.kinds for fit in fits))
    counted = any(block.counts for block in blocks)
    modified = any(row.given for block in blocks for row in block.numbers)
    alone = "alone, or with those that it interacts with" if modified else "alone"
    sentences = {
        "CI, confidence interval; OR, odds ratio.": True,
        f"Crude: each variable {alone}, in the same observations as the model.": crude,
        "In a weighted model, percentages are weighted and counts are not.": counted
        and "survey" in kinds,
        "Counts are averaged over imputations.": counted and "pooled" in kinds,
        "A mixed model's odds ratios are within a group.": "mixed" in kinds,
    }
    return " ".join(text for text, used in sentences.items() if used)


def _numbers(blocks: list[Block]) -> pd.DataFrame:
    """Index the odds ratios by the data's own names, with their counts beside them."""
    plain = Labels(None)
    keys = []
    records = []
    tally: estimates.Numbers = {}
    for block in blocks:
        if block.counts:
            tally = block.numbers
            continue
        for row, values in block.numbers.items():
            level = "" if row.level is None else plain.level(row.variable, row.level)
            given = [f"{name} = {plain.level(name, v)}" for name, v in row.given]
            level = ", ".join(filter(None, [level, *given]))
            name = row.factor.text if row.factor else row.variable
            keys.append((block.name or "Model", name, level))
            records.append(values | tally.get(row, {}))
    index = pd.MultiIndex.from_tuples(keys, names=["model", "variable", "level"])
    return pd.DataFrame(records, index)
