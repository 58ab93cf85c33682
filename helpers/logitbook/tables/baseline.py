"""A paper's Table 1: who was in the study, by group."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from logitbook.data.columns import as_frame, column, group_codes, is_missing
from logitbook.errors import DataError, warn
from logitbook.model.designs.survey import Survey, sampling_weights
from logitbook.model.sample import Roles, counts
from logitbook.progress import shows_progress
from logitbook.tables.characteristics import (
    Groups,
    category,
    is_measurement,
    level_masks,
    measurement,
)
from logitbook.tables.table import Table, check_decimals, plain_text
from logitbook.tables.wording import Labels, as_list, check_names, fixed, p_text

TESTS = (
    "p-values treat every row as independent, with no clusters: "
    "Welch's test for means, "
    "Kruskal-Wallis for medians, and Pearson's chi-squared for counts. With small "
    "expected counts, Fisher's exact test for a two-by-two table, and otherwise none."
)
CLUSTERED_TESTS = (
    "p-values allow for clusters: Wald tests of equal means, mean ranks or shares, "
    "with the cluster jackknife's covariance."
)


@shows_progress
def baseline_table(
    data: pd.DataFrame,
    *,
    by: str | None = None,
    columns: Collection[str] | None = None,
    labels: Mapping[Any, str] | None = None,
    median: Collection[str] = (),
    weights: str | None = None,
    survey: Survey | None = None,
    cluster: str | None = None,
    overall: bool = True,
    smd: bool = False,
    p_values: bool = False,
    decimals: int | Mapping[str, int] | None = None,
    title: str = "",
    note: str = "",
) -> Table:
    """Describe the people in a study, as a paper's Table 1 does.

    Parameters
    ----------
    data
        The rows as observed, before any imputation. Missing values are counted.
    by
        The column whose levels are the groups, usually the exposure.
    columns
        The characteristics, in order. By default, every other column. Numbers get a
        mean and standard deviation; text, categories and 0/1 columns get counts.
    labels
        Names to print: ``{"age": "Age, years", ("sex", "F"): "Women"}``.
    median
        The columns to give as a median and quartiles.
    weights
        A column of frequencies, as in ``fit``.
    survey
        Sampling or propensity weights, as in ``fit``. Percentages, means and medians
        are weighted, and counts are not.
    cluster
        A column of ids, such as patients, centres or matched sets, for the p-values.
    overall
        Whether to add a column for everyone.
    smd
        Whether to add absolute standardised mean differences between the groups.
    p_values
        Whether to add tests. They measure neither imbalance nor confounding.
    decimals
        For means and medians: one number, or one for each named column.
    title, note
        A heading, and a footnote of your own.

    Returns
    -------
    Table
        Its ``numbers`` have a row for each variable, level and statistic.

    Examples
    --------
    >>> import logitbook as lb
    >>> trial = lb.load("indo_rct")
    >>> table = lb.baseline_table(trial, by="rx", columns=["age", "gender"], smd=True)
    >>> table.body[0]
    ['age, mean (SD)', '45.3 (13.3)', '46.0 (13.1)', '44.5 (13.5)', '0.12']
    """
    if isinstance(data, list):
        raise DataError(
            "baseline_table describes what was observed, so give it the table as it "
            "was before lb.impute. It counts the missing values."
        )
    data = as_frame(data)
    names = Labels(labels)
    roles = Roles(weights=weights, cluster=cluster, survey=survey)
    if p_values and survey:
        raise DataError("p_values= does not work with survey=. Use smd=True.")
    if not (weights or survey):
        _question_counts(data)
    data, groups = _groups(data, by, roles, names, overall)
    if (smd or p_values) and len(groups.compared) < 2:
        raise DataError("smd= and p_values= compare groups: give by= two or more.")
    others = [name for name in data.columns if name not in (by, *roles.columns)]
    chosen = others if columns is None else as_list(columns)
    if not chosen:
        raise DataError("There is no column to describe.")
    measured = [name for name in chosen if is_measurement(column(data, name))]
    median = as_list(median)
    check_names("median", median, measured)
    places = (
        decimals if isinstance(decimals, Mapping) else dict.fromkeys(measured, decimals)
    )
    check_names("decimals", places, measured)
    check_decimals(n for n in places.values() if n is not None)

    extras = ["SMD"] if smd else []
    extras += ["p-value"] if p_values else []
    body: list[list[str]] = []
    indented: set[int] = set()
    numbers: dict[tuple, dict[str, float]] = {}
    for name in chosen:
        values = data[name]
        middle = name in median
        if name in measured:
            digits = places.get(name)
            described = measurement(
                values, groups, names, median=middle, places=digits, test=p_values
            )
        else:
            described = category(values, groups, names, test=p_values)
        first, *levels = described.lines
        statistics = dict(described.numbers)
        gaps = is_missing(values)
        if gaps.any():
            statistics["", "missing"] = [groups.count(m & gaps) for m in groups.masks]
            levels.append(
                ["Missing, n", *(f"{n:,.0f}" for n in statistics["", "missing"])]
            )
        for key, row in statistics.items():
            numbers[name, *key] = dict(zip(groups.names, row, strict=True))
        if smd:
            first.append(fixed(described.smd, 2))
            numbers[name, "", "smd"] = {"SMD": described.smd}
        if p_values:
            first.append(p_text(described.p_value))
            numbers[name, "", "p_value"] = {"p-value": described.p_value}
        indented.update(range(len(body) + 1, len(body) + 1 + len(levels)))
        body += [first, *(line + [""] * len(extras) for line in levels)]

    sizes = map(groups.count, groups.masks)
    heads = [f"{g} (n = {n:,.0f})" for g, n in zip(groups.names, sizes, strict=True)]
    frame = pd.DataFrame(numbers.values(), pd.MultiIndex.from_tuples(list(numbers)))
    notes = _notes(groups, data[chosen], measured, median, smd)
    notes += [
        (CLUSTERED_TESTS if cluster else TESTS) if p_values else "",
        plain_text(note),
    ]
    return Table(
        ["Characteristic", *heads, *extras],
        body,
        ["left", *["right"] * len(heads + extras)],
        plain_text(title),
        tuple(filter(None, notes)),
        frozenset(indented),
        frame.rename_axis(["variable", "level", "statistic"]),
    )


def _groups(
    data: pd.DataFrame, by: str | None, roles: Roles, labels: Labels, overall: bool
) -> tuple[pd.DataFrame, Groups]:
    """Drop the rows that stand for nobody, and divide the rest among the columns."""
    for name in roles.columns:
        column(data, name)
    if roles.survey and roles.weights:
        raise DataError("Give weights= for frequencies or survey=, but not both.")
    if roles.survey:
        weights = sampling_weights(data, roles.survey)
    else:
        weights = counts(data, roles.weights, "frequencies")
    data = data[weights > 0]
    weights = weights[weights > 0]
    if not len(data):
        raise DataError("There are no rows to describe.")
    everyone = overall or by is None
    columns = [("Overall", np.ones(len(data), dtype=bool))] if everyone else []
    compared = []
    if by is not None:
        for level, mask in level_masks(column(data, by)).items():
            text = labels.level(by, level)
            # On its own, "yes" or "1" would not say what the group is.
            bare = text.isdigit() or text.lower() in ("yes", "no", "overall")
            compared.append(len(columns))
            columns.append((f"{labels.column(by)}: {text}" if bare else text, mask))
        gaps = is_missing(data[by])
        if gaps.any():
            columns.append((f"{labels.column(by)} missing", gaps))
    names, masks = map(list, zip(*columns, strict=True))
    if len(set(names)) < len(names):
        raise DataError(f"Two groups of {by!r} have the same label. Rename one.")
    clusters = None if roles.cluster is None else group_codes(data[roles.cluster])[0]
    if clusters is not None and (clusters < 0).any():
        raise DataError(f"Every row needs its cluster, but {roles.cluster!r} has gaps.")
    sampled = roles.survey is not None
    return data, Groups(names, masks, compared, weights, sampled, clusters)


def _question_counts(data: pd.DataFrame) -> None:
    """Warn of a table with one row for each combination of levels, and a count."""
    numbers = [name for name in data if is_measurement(column(data, name))]
    levels = data.drop(columns=numbers)
    if not 1 <= len(numbers) <= 2 or levels.shape[1] < 2 or len(data) < 4:
        return
    x = data[numbers].to_numpy(dtype=float, na_value=np.nan)
    if not ((x >= 0) & (x == np.round(x))).all():
        return
    levels = levels.astype(str)
    # People would repeat a combination long before they filled half of them.
    if (
        2 * len(data) >= levels.nunique().astype(float).prod()
        and not levels.duplicated().any()
    ):
        warn(
            f"Is this a table of counts? Its {len(data):,} rows are each taken as one "
            f"person. If {numbers[-1]!r} counts people, give weights={numbers[-1]!r}."
        )


def _notes(
    groups: Groups, data: pd.DataFrame, measured: list, median: list, smd: bool
) -> list[str]:
    largest = ", the largest between two groups" if len(groups.compared) > 2 else ""
    short = {
        "IQR, interquartile range": bool(median),
        "SD, standard deviation": len(measured) > len(median),
        f"SMD, absolute standardised mean difference{largest}": smd,
    }
    gaps = any(is_missing(data[name]).any() for name in data)
    sentences = {
        "; ".join(text for text, used in short.items() if used) + ".": any(
            short.values()
        ),
        "Counts are unweighted; all other figures are weighted.": groups.sampled,
        "Percentages and summaries are of those with a known value.": gaps,
    }
    return [" ".join(text for text, used in sentences.items() if used)]
