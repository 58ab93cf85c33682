"""Cross-validation: predict each row from a model that never saw it.

The rows are divided into folds, and each fold is predicted by a model that is fitted
to the others. With a fold for each centre it is internal-external cross-validation.

Reference: Steyerberg and Harrell (2016), Prediction models need appropriate internal,
internal-external, and external validation.
"""

from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from logitbook.assess.heldout import outcome_table, usable
from logitbook.assess.sampling import in_survey
from logitbook.assess.validation import refit
from logitbook.data.columns import as_frame, column, group_codes
from logitbook.data.folds import Fold
from logitbook.data.folds import folds as make_folds
from logitbook.data.split import complete_column
from logitbook.errors import DataError, ModelError, listing, warn
from logitbook.model.model import Model, fit_of
from logitbook.model.predictions import log_odds
from logitbook.model.result import Fit
from logitbook.model.sample import missing_note, take_sample
from logitbook.progress import progress, shows_progress


def known_levels(model: Model, rows: pd.DataFrame) -> np.ndarray:
    """Mark the rows whose levels the model has all seen."""
    return refit.known_levels(fit_of(model), rows)


@shows_progress
def cross_validate(
    model: Model,
    data: pd.DataFrame,
    *,
    folds: int = 10,
    group: str | None = None,
    time: str | None = None,
    by: str | None = None,
    seed: int = 1,
) -> pd.DataFrame:
    """Predict each row from a model that was fitted without it.

    Everything that the model learnt is learnt again in each fold: centres, knots,
    levels, the values of ``fill``, a chosen penalty and the imputations. The folds are
    those of ``lb.folds``, stratified on the outcome.

    Parameters
    ----------
    model : Model
        Gives the formula, the event and the method.
    data : DataFrame
        The rows to divide.
    folds : int
        How many folds.
    group : str, optional
        A column whose groups each stay in one fold. By default, the model's clusters
        or its survey's sampling units.
    time : str, optional
        A column of dates or numbers. Each period is predicted from earlier ones, so
        the rows of the first are not returned.
    by : str, optional
        A column of centres. Each is left out in turn, and gives its name to a ``fold``.
    seed : int
        Fixes the random choice.

    Returns
    -------
    DataFrame
        ``fold``, ``y`` and ``probability`` by row, and what the model has of ``count``,
        ``cluster``, ``sampling_weight``, ``stratum`` and ``stratum_size``. Give it
        whole to ``scores`` and its kin. A fold that is separated or loses a level
        leaves NaN in the rows that it cannot predict, with a warning, and
        ``attrs["failures"]`` counts those rows by cause.

    Examples
    --------
    >>> import logitbook as lb
    >>> wells = lb.load("wells")
    >>> held = lb.cross_validate(lb.fit("switch ~ arsenic + distance", wells), wells)
    >>> lb.scores(held).loc["auc"].round(2).tolist()
    [0.64, 0.62, 0.66]
    """
    fit = fit_of(model)
    refit.need_refittable(fit, "cross_validate")
    data = as_frame(data)
    if by is not None and (group or time):
        raise DataError("by= makes the folds by itself. Leave out group= and time=.")
    roles = fit.specification.roles
    if (roles.weights or roles.trials) and not (by or group or time or roles.cluster):
        raise ModelError(
            "With weights= or trials= a row holds many outcomes, which random folds "
            "would not divide. Use lb.validate, or hold out whole groups with group=, "
            "time= or by=."
        )
    used = _rows_to_divide(fit, data)
    table = outcome_table(fit, data).iloc[used]
    rows = data.iloc[used]
    if by is None:
        pairs = _random_folds(table, rows, folds, group, time, seed)
    else:
        pairs = _centres(complete_column(rows, by))

    fold = np.zeros(len(rows), dtype=int)
    probability = np.full(len(rows), np.nan)
    failures: Counter[str] = Counter()
    with progress(len(pairs), "folds") as bar:
        for number, (train, test) in enumerate(pairs, start=1):
            fold[test] = number
            probability[test] = _predict(
                fit, rows.iloc[train], rows.iloc[test], failures
            )
            bar.update()
    _report(failures, np.isnan(probability).all())

    table.insert(0, "fold", fold if by is None else rows[by].array)
    table.insert(2, "probability", probability)
    table = table[fold > 0]
    table.attrs = {"failures": dict(failures)}
    return fit.marked(table, y=table["y"], p=table["probability"])


def _rows_to_divide(fit: Fit, data: pd.DataFrame) -> np.ndarray:
    """Return the positions of the rows that a fit would use."""
    if fit.plan:
        return np.flatnonzero(usable(outcome_table(fit, data), fit))
    frozen = fit.specification
    numbered = data.reset_index(drop=True)
    formula = frozen.design.formula
    sample = take_sample(formula, numbered, frozen.roles, coding=frozen.coding)
    if sample.dropped:
        warn(missing_note(sample))
    return sample.data.index.to_numpy()


def _random_folds(
    table: pd.DataFrame,
    rows: pd.DataFrame,
    count: int,
    group: str | None,
    time: str | None,
    seed: int,
) -> list[Fold]:
    keys = {name: column(rows, name).array for name in (group, time) if name}
    suffix = "".join(keys)  # makes names that neither key has
    outcome = f"outcome{suffix}"
    keys[outcome] = table["y"].array
    if group is None and "cluster" in table.columns:
        group = f"cluster{suffix}"
        keys[group] = in_survey(
            len(rows), table["cluster"], table.get("stratum")
        ).cluster
    layout = pd.DataFrame(keys, rows.index)
    return make_folds(
        layout, count=count, stratify=outcome, group=group, time=time, seed=seed
    )


def _centres(centre: pd.Series) -> list[Fold]:
    codes, names = group_codes(centre)
    if len(names) < 2:
        raise DataError(f"Column {centre.name!r} has one value, and by= needs two.")
    return [
        (np.flatnonzero(codes != code), np.flatnonzero(codes == code))
        for code in range(len(names))
    ]


def _predict(
    fit: Fit, train: pd.DataFrame, test: pd.DataFrame, failures: Counter[str]
) -> np.ndarray:
    """Fit to some rows and predict others. Failures are NaN, and are counted."""
    probability = np.full(len(test), np.nan)
    try:
        again = refit.fit_again(fit, train)
    except tuple(refit.FAILURES) as error:
        failures[refit.cause_of(error)] += len(test)
        return probability
    known = refit.known_levels(again, test)
    if known.any():
        probability[known] = expit(log_odds(again, test[known]))
    failures += Counter({"lost a level": int((~known).sum())})
    failures += Counter({"a missing value": int(np.isnan(probability[known]).sum())})
    return probability


def _report(failures: Counter[str], nothing_left: bool) -> None:
    if not failures:
        return
    causes = listing(f"{cause} ({n:,})" for cause, n in sorted(failures.items()))
    message = (
        f"{failures.total():,} rows have no prediction, because their fold has no fit "
        f"for them: {causes}."
    )
    if failures["lost a level"] or failures["separated"]:
        message += ' Merge rare levels, or use method="firth".'
        if nothing_left:
            message += " A column that makes the folds cannot be a term."
    if nothing_left:
        raise ModelError(message)
    warn(message)
