"""Simulated subscribers, month by month, with a known chance of cancelling."""

from collections.abc import Callable
from types import MappingProxyType

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit

from logitbook.course.simulation import random_numbers
from logitbook.data.columns import is_finite
from logitbook.errors import DataError, LogitbookError, check_count
from logitbook.progress import shows_progress

# The true log-odds of cancelling within a month, per unit of each column.
SUBSCRIBER_TRUTH = MappingProxyType(
    {
        "Intercept": -2.8,
        "monthly_fee": 0.04,
        "usage_hours": -0.08,
        "support_tickets": 0.7,
        "late_payment": 1.2,
        "restlessness": 0.5,
        "called": -0.7,
    }
)
CAUSES = [name for name in SUBSCRIBER_TRUTH if name not in ("Intercept", "called")]
TICKET_SHARES = (0.2, 0.05, 0.01)  # with at least one, two and three tickets
# Restless subscribers leave first, so the mix takes years to settle.
WARM_UP_MONTHS = 150
VISIBLE = [
    *("subscriber", "month", "tenure", "age", "monthly_fee"),
    *("usage_hours", "support_tickets", "late_payment"),
]

Columns = dict[str, np.ndarray]
Policy = Callable[[pd.DataFrame], ArrayLike]


@shows_progress
def simulate_subscribers(
    n: int = 20_000,
    *,
    months: int = 24,
    seed: int | np.random.Generator,
    drift_from: int | None = None,
    usage_drift: float = 0.0,
    intercept_drift: float = 0.0,
    call: Policy | None = None,
) -> pd.DataFrame:
    """Simulate a subscription service in which about 3% cancel each month.

    logit P(cancel this month) = Σ ``SUBSCRIBER_TRUTH[name]`` · column ``name``, plus
    the intercept. Whoever cancels is replaced next month by a new subscriber.
    ``age`` has no effect. Nor has ``tenure``, though it predicts a little, because
    the restless leave early. One seed gives the same random draws whatever the
    drift and the calls, so two runs differ only by what was changed.

    Parameters
    ----------
    n, months : int
        The number of subscribers in each month, and of months, counted from 1.
    seed : int or numpy.random.Generator
        The same seed gives the same subscribers.
    drift_from : int, optional
        The first month to which the two drifts apply.
    usage_drift : float
        Drift in an input: −0.3 means that everyone uses the service 30% less.
    intercept_drift : float
        Drift that no input shows: this is added to the true log-odds.
    call : function, optional
        Given one month's visible columns, returns True for each row to call.

    Returns
    -------
    DataFrame
        One row per subscriber and month. Visible at the start of the month:
        ``subscriber``, ``month``, ``tenure`` (months), ``age`` (on joining),
        ``monthly_fee``, and last month's ``usage_hours``, ``support_tickets`` and
        ``late_payment``. Known by its end: ``called`` and ``cancelled``. Known only
        to the simulator: the lasting trait ``restlessness``, ``true_probability``
        (with no call), ``true_probability_if_called``, and the potential outcomes
        ``cancel_if_not_called`` and ``cancel_if_called``.

    Examples
    --------
    >>> import logitbook as lb
    >>> def late_payers(month):
    ...     return month["late_payment"] == 1
    >>> rows = lb.simulate_subscribers(500, months=6, seed=1, call=late_payers)
    >>> len(rows)
    3000
    """
    check_count("n", n, 1)
    check_count("months", months, 1)
    _check_drift(drift_from, usage_drift, intercept_drift, months)
    rng = random_numbers(seed)
    people = _newcomers(rng, n) | {"subscriber": np.arange(n)}
    history = []
    for month in range(1 - WARM_UP_MONTHS, months + 1):
        drifted = drift_from is not None and month >= drift_from
        rows = people | _behaviour(rng, people, 1 + usage_drift * drifted)
        log_odds = np.full(n, SUBSCRIBER_TRUTH["Intercept"] + intercept_drift * drifted)
        log_odds += sum(SUBSCRIBER_TRUTH[name] * rows[name] for name in CAUSES)
        luck = rng.random(n)
        if month < 1:
            leaving = luck < expit(log_odds)
        else:
            rows["month"] = np.full(n, month)
            history.append(_month(rows, log_odds, luck, call))
            leaving = history[-1]["cancelled"].to_numpy() == 1
        people = _next_month(rng, people, leaving)
        if month == 0:
            people["subscriber"] = np.arange(1, n + 1)
    return pd.concat(history, ignore_index=True)


def _newcomers(rng: np.random.Generator, n: int) -> Columns:
    return {
        "tenure": np.zeros(n, dtype=int),
        "age": rng.integers(18, 76, n),
        "monthly_fee": rng.uniform(8, 30, n).round(2),
        "usual_hours": rng.uniform(1, 35, n),
        "restlessness": rng.standard_normal(n),
    }


def _behaviour(rng: np.random.Generator, people: Columns, usage: float) -> Columns:
    wobble, trouble, lateness = rng.random((3, len(people["tenure"])))
    return {
        "usage_hours": (usage * people["usual_hours"] * (0.8 + 0.4 * wobble)).round(1),
        "support_tickets": np.sum([trouble < share for share in TICKET_SHARES], axis=0),
        "late_payment": (lateness < 0.06).astype(int),
    }


def _month(
    rows: Columns, log_odds: np.ndarray, luck: np.ndarray, call: Policy | None
) -> pd.DataFrame:
    visible = pd.DataFrame({name: rows[name] for name in VISIBLE})
    called = np.zeros(len(luck), dtype=int) if call is None else _ask(call, visible)
    left_alone, if_called = expit([log_odds, log_odds + SUBSCRIBER_TRUTH["called"]])
    # One draw settles both potential outcomes, so a call never makes anyone leave.
    return visible.assign(
        called=called,
        cancelled=(luck < np.where(called, if_called, left_alone)).astype(int),
        restlessness=rows["restlessness"],
        true_probability=left_alone,
        true_probability_if_called=if_called,
        cancel_if_not_called=(luck < left_alone).astype(int),
        cancel_if_called=(luck < if_called).astype(int),
    )


def _ask(call: Policy, visible: pd.DataFrame) -> np.ndarray:
    answer = call(visible.copy())
    if isinstance(answer, pd.Series):
        answer = answer.reindex(visible.index)
    called = np.asarray(answer)
    if called.shape != (len(visible),) or not np.isin(called, [0, 1]).all():
        raise DataError(
            f"call= must return True or False for each of a month's {len(visible):,} "
            "rows, as in call=lambda month: month['late_payment'] == 1."
        )
    return called.astype(int)


def _next_month(
    rng: np.random.Generator, people: Columns, leaving: np.ndarray
) -> Columns:
    """Replace those who leave. Drawing for every place keeps runs comparable."""
    new = _newcomers(rng, len(leaving))
    new["subscriber"] = people["subscriber"].max() + np.cumsum(leaving)
    staying = people | {"tenure": people["tenure"] + 1}
    return {name: np.where(leaving, new[name], staying[name]) for name in people}


def _check_drift(
    start: int | None, usage: float, intercept: float, months: int
) -> None:
    if not (is_finite(usage) and is_finite(intercept)):
        raise LogitbookError("Give usage_drift and intercept_drift as finite numbers.")
    if usage < -1:
        raise LogitbookError(
            f"usage_drift={usage} would make usage negative. For 30% less, give -0.3."
        )
    if (start is not None or usage or intercept) and start not in range(1, months + 1):
        raise LogitbookError(
            f"drift_from={start!r} is not a month. Give one from 1 to {months}."
        )
