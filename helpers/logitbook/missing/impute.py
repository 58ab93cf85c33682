"""Completed tables, for whoever wants to fit and pool them by hand."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from logitbook.data.columns import as_frame, column
from logitbook.errors import DataError, Option, check_count
from logitbook.formula.resolve import resolve
from logitbook.missing.chain import BURN_IN, Chain
from logitbook.missing.conditional import Structure
from logitbook.missing.served import with_note
from logitbook.progress import shows_progress


@shows_progress
def impute(
    data: pd.DataFrame,
    *,
    imputations: int = 20,
    seed: int = 1,
    iterations: int = 10,
    formula: str | None = None,
    exclude: Iterable[str] = (),
) -> list[pd.DataFrame]:
    """Fill in the missing values several times, to carry their uncertainty.

    ``fit(..., impute=20)`` does this for you, and also knows the model's clusters,
    survey or matched sets. Use this function when you want the tables themselves.
    Each incomplete column in turn is drawn given all the others, and every value comes
    from a row that has one. This assumes that values are missing at random.

    Parameters
    ----------
    data
        The outcome, the regressors and anything else that predicts what is missing.
    imputations
        How many tables to make. Use at least the percentage of incomplete rows.
    seed
        The same seed gives the same tables.
    iterations
        How many sweeps through the columns come before the first table. A quarter as
        many, or more if much is missing, come between tables.
    formula
        The model that will be fitted. ``pool`` refuses a curve or an interaction that
        is not in it, because imputing would have flattened that term.
    exclude
        Columns to carry along as they are, such as ids and dates.

    Returns
    -------
    list of DataFrame
        Completed copies of ``data``. Fit a model to each, and ``pool`` them.

    Examples
    --------
    >>> import logitbook as lb
    >>> smokers = lb.load("nhefs")[["death", "qsmk", "age", "income"]]
    >>> tables = lb.impute(smokers, imputations=5, seed=1)
    >>> int(smokers["income"].isna().sum()), int(tables[0]["income"].isna().sum())
    (62, 0)
    """
    data = as_frame(data)
    imputations = check_count("imputations", imputations, 1)
    iterations = check_count("iterations", iterations, 1)
    rng = np.random.default_rng(check_count("seed", seed, 0))
    excluded = [exclude] if isinstance(exclude, str) else list(exclude)
    for name in [*excluded, *data.columns]:
        column(data, name)
    used = data.drop(columns=excluded)
    parsed = None if formula is None else resolve(formula, data, excluded)
    for name in [*parsed.outcome.columns, *parsed.regressors] if parsed else []:
        column(data, name)
        if name in excluded:
            raise DataError(
                f"The formula uses {name!r}, so the imputation needs it too. Take it "
                "out of ",
                Option("exclude"),
                ".",
            )
    advice = ("name it in ", Option("exclude"))
    chain = Chain(used, Structure(parsed), rng, advice)
    spacing = max(chain.spacing(), iterations // BURN_IN)
    tables = []
    for donors in chain.run(imputations, iterations, spacing).donors:
        table = data.copy()
        for name, rows in donors.items():
            table[name] = data[name].array.take(rows)
        tables.append(with_note(table, list(used), parsed.text if parsed else None))
    return tables
