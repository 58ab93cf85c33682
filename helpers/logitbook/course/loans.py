"""The book's running case: simulated borrowers, some of whom default."""

from types import MappingProxyType

import numpy as np
import pandas as pd
from scipy.special import expit

from logitbook.course.simulation import random_numbers
from logitbook.data.columns import as_floats, column
from logitbook.errors import DataError, check_count
from logitbook.progress import shows_progress

# The true log-odds of default, per 50 points of score and 10,000 dollars of income.
LOAN_TRUTH = MappingProxyType(
    {"Intercept": 11.0, "score_50": -0.75, "income_10k": -0.3}
)
LOAN_SEED = 9  # gives data/loans.rda; data/choose_loans_seed.py found it
PAYMENTS = 10


@shows_progress
def simulate_loans(n: int = 1000, *, seed: int | np.random.Generator) -> pd.DataFrame:
    """Simulate borrowers whose true chance of default is known.

    logit P(default) = 11 − 0.75·credit_score/50 − 0.3·income/10,000, which is
    ``LOAN_TRUTH``. Age, education, marriage and home ownership go with score and
    income, but add nothing to them. ``successes`` out of ``trials`` counts payments
    made on time, and is a consequence of the outcome.

    Parameters
    ----------
    n : int
        The number of borrowers.
    seed : int or numpy.random.Generator
        ``LOAN_SEED`` gives the book's own file.

    Returns
    -------
    DataFrame
        The nine columns of ``load("loans")``, all floats, as R stores them.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.simulate_loans(200, seed=1).shape
    (200, 9)
    """
    check_count("n", n, 1)
    rng = random_numbers(seed)
    age = rng.normal(40, 10, n).round().clip(18, 65)
    decades = (age - 40) / 10
    education = rng.normal(13.9 + 1.8 * decades, 1.5).round().clip(10, 20)
    log_income = rng.normal(0.14 * decades + 0.07 * (education - 14), 0.47)
    income = (62_000 * np.exp(log_income)).round(-2).clip(20_000, 200_000)
    married = rng.random(n) < expit(-0.85 + 1.3 * decades)
    owns_home = rng.random(n) < expit(-1.9 + 0.7 * decades + 0.7 * log_income)
    typical_score = 729 + 78 * decades + 15 * (education - 14) + 22 * log_income
    score = rng.normal(typical_score + 15 * owns_home, 30).round().clip(300, 850)
    defaulted = rng.random(n) < expit(
        LOAN_TRUTH["Intercept"]
        + LOAN_TRUTH["score_50"] * score / 50
        + LOAN_TRUTH["income_10k"] * income / 10_000
    )
    columns = {
        "age": age,
        "income": income,
        "education_years": education,
        "married": married,
        "owns_home": owns_home,
        "credit_score": score,
        "defaulted": defaulted,
        "successes": rng.binomial(PAYMENTS, np.where(defaulted, 0.5, 0.8)),
        "trials": np.full(n, PAYMENTS),
    }
    return pd.DataFrame(np.array([*columns.values()]).T, columns=[*columns])


@shows_progress
def prepare_loans(raw: pd.DataFrame) -> pd.DataFrame:
    """Code and scale the raw loans, as chapter 2 does by hand.

    Parameters
    ----------
    raw : DataFrame
        From ``load("loans")``, ``load("cookbook_loans")`` or ``simulate_loans``.

    Returns
    -------
    DataFrame
        A copy without ``successes`` and ``trials``. ``defaulted`` holds the integers
        0 and 1; ``married`` and ``owns_home`` are "No" or "Yes". The new columns are
        ``outcome`` ("No default" or "Default"), ``score_50`` = credit_score / 50 and
        ``income_10k`` = income / 10,000.

    Examples
    --------
    >>> import logitbook as lb
    >>> loans = lb.prepare_loans(lb.load("loans"))
    >>> list(loans["outcome"].cat.categories)
    ['No default', 'Default']
    """
    defaulted = _zeros_and_ones(raw, "defaulted")
    no_yes = pd.Index(["No", "Yes"])
    return raw.drop(columns=["successes", "trials"], errors="ignore").assign(
        married=pd.Categorical.from_codes(_zeros_and_ones(raw, "married"), no_yes),
        owns_home=pd.Categorical.from_codes(_zeros_and_ones(raw, "owns_home"), no_yes),
        defaulted=defaulted,
        outcome=pd.Categorical.from_codes(defaulted, ["No default", "Default"]),
        score_50=as_floats(column(raw, "credit_score")) / 50,
        income_10k=as_floats(column(raw, "income")) / 10_000,
    )


def _zeros_and_ones(raw: pd.DataFrame, name: str) -> np.ndarray:
    values = column(raw, name)
    others = values[~values.isin([0, 1]).to_numpy()]
    if len(others):
        raise DataError(
            f"Column {name!r} must hold only 0 and 1, but row {others.index[0]} holds "
            f"{others.tolist()[0]!r}. Correct it, or start again from the raw loans."
        )
    return values.to_numpy(dtype=np.int64)
