"""The optimism bootstrap: correct a score for being measured on the training rows.

Each resample plays the sample, and the original rows play the population:

    optimism = mean of (a refit's score on its resample - on the original rows)
    corrected = apparent - optimism

References: Efron (1983), Estimating the error rate of a prediction rule; Harrell
(2015), Regression Modeling Strategies.
"""

from collections import Counter

import numpy as np
import pandas as pd

from logitbook.assess.validation.fast import can_be_fast, fast_refits
from logitbook.assess.validation.limits import limits
from logitbook.assess.validation.optimism import (
    SCORES,
    SLOPE,
    Original,
    Resampled,
    mean_gap,
)
from logitbook.assess.validation.procedures import (
    Procedure,
    model_refits,
    procedure_refits,
)
from logitbook.assess.validation.refit import need_refittable
from logitbook.assess.validation.resampling import Refits, draw_counts
from logitbook.data.columns import as_frame
from logitbook.errors import ModelError, check_count, listing, warn
from logitbook.model.intervals import check_level, with_level
from logitbook.model.model import Model, fit_of
from logitbook.progress import progress, shows_progress
from logitbook.solver.basis import blocks

CELLS_PER_BATCH = 2**19  # bounds the memory, however many resamples are asked for
CELLS_PER_PIECE = 2**15  # scoring is quickest on what fits in the processor's cache


@shows_progress
def validate(
    model: Model | Procedure,
    *,
    data: pd.DataFrame | None = None,
    resamples: int | None = None,
    seed: int = 1,
    level: float = 0.95,
) -> pd.DataFrame:
    """Estimate, by the bootstrap, how a model will score on new rows.

    The model is refitted to each resample, and scored both on that resample and on
    the original rows. The mean difference is the ``optimism``, and ``corrected`` is
    ``apparent`` minus that. ``slope`` and ``intercept`` are those of the logistic
    regression of the outcome on the predicted log-odds, fitted together as in R's
    ``rms::validate``. They are NaN where that line does not exist.

    What the model holds is done again in each resample: imputation, ``fill``, ``lump``
    and the choice of a penalty. Its terms stay as they are, and so does a penalty or
    shrinkage factor that you gave. To correct for choices made by looking at the rows,
    such as selecting terms, put them in a function and pass that.

    Parameters
    ----------
    model : Model or function
        A fitted model, or a procedure: a function from a table to a ``Model``.
        Clusters and a survey's units are resampled whole; weights and trials are
        resampled as the single outcomes that they stand for.
    data : DataFrame, optional
        The rows for a procedure. Its model must be able to predict every one.
    resamples : int, optional
        By default 1,000, or 200 where there is more than coefficients to fit again.
        The intervals need 200 or more to be steady.
    seed : int
        Fixes the resamples.
    level : float
        The confidence level.

    Returns
    -------
    DataFrame
        For ``auc``, ``brier``, ``log_loss``, ``slope`` and ``intercept``: the columns
        ``apparent``, ``optimism`` and ``corrected``, and ``low`` and ``high``, an
        interval for this model's score in the population.

    Notes
    -----
    The intervals are Harrell's, from ``rms::validate``, and need no further refits.
    Here they are built on the logit scale for the AUC and the log scale for the
    losses, and widened where the signal is too weak for the bootstrap to judge.

    A resample that is separated or loses a level has no estimates. These are left
    out with a warning, and counted in ``attrs["failures"]``. They are the most
    overfitted ones, so the optimism is then too small. If they are more than half,
    it is an error.

    Examples
    --------
    >>> import logitbook as lb
    >>> wells = lb.load("wells").iloc[::10]
    >>> table = lb.validate(lb.fit("switch ~ arsenic + distance", wells))
    >>> table.loc["auc", ["corrected", "low", "high"]].round(2).tolist()
    [0.68, 0.6, 0.73]

    A procedure, which picks the better of two models:

    >>> def choose(rows):
    ...     models = [lb.fit(f"switch ~ {x}", rows) for x in ["arsenic", "distance"]]
    ...     return min(models, key=lambda model: model.statistics()["aic"])
    >>> table = lb.validate(choose, data=wells, resamples=50)
    """
    rng = np.random.default_rng(check_count("seed", seed, 0))
    if callable(model) != (data is not None):
        raise ModelError(
            "Give either a model, which is validated on its training rows, or a "
            "function from a table to a model together with data=."
        )
    level = check_level(level)
    if callable(model):
        refits = procedure_refits(model, as_frame(data))
        fast = False
    else:
        fit = fit_of(model)
        need_refittable(fit, "validate")
        fast = can_be_fast(fit)
        refits = fast_refits(fit) if fast else model_refits(fit)
    if resamples is None:
        resamples = 1000 if fast and refits.fit.method != "ridge" else 200
    resamples = check_count("resamples", resamples, 1)
    rows = refits.rows
    original = Original(rows.y, rows.weights, refits.eta, refits.calibrated)
    batch = 256 if fast else 2  # slow refits move the progress bar often
    resampled, failures = _bootstrap(refits, original, resamples, batch, rng)
    _report(failures, resamples)

    flat = np.isnan(resampled.test[:, SLOPE]).sum()
    if np.isfinite(original.apparent[SLOPE]) and flat:
        warn(
            f"{flat:,} resamples predict a constant or separate the outcomes, and so "
            "add nothing to the slope."
        )
    optimism = mean_gap(resampled.train, resampled.test)
    low, high = limits(original, resampled, refits, level)
    columns = {
        "apparent": original.apparent,
        "optimism": optimism,
        "corrected": original.apparent - optimism,
        "low": low,
        "high": high,
    }
    table = pd.DataFrame(columns, pd.Index(SCORES, name="score"))
    table.attrs |= {"resamples": resamples, "failures": dict(failures)}
    return with_level(refits.fit.labelled(table), level)


def _report(failures: Counter[str], resamples: int) -> None:
    if not failures:
        return
    causes = listing(f"{n:,} {cause}" for cause, n in sorted(failures.items()))
    report = f"{failures.total():,} of {resamples:,} resamples have no fit: {causes}."
    advice = 'Merge rare levels, use fewer terms, or use method="firth".'
    if failures.total() > resamples / 2:
        raise ModelError(f"{report} Too few are left to trust. {advice}")
    warn(f"{report} Without them, the optimism is too small. {advice}")


def _bootstrap(
    refits: Refits,
    original: Original,
    resamples: int,
    batch: int,
    rng: np.random.Generator,
) -> tuple[Resampled, Counter[str]]:
    """Return each refit's scores on its resample and on the original rows."""
    rows = refits.rows
    n = len(rows.y)
    k = len(refits.fit.beta)
    batch = int(np.clip(CELLS_PER_BATCH // max(n, k**2), 1, batch))
    failures: Counter[str] = Counter()
    scores = [np.empty((2, 0, len(SCORES)))]
    luck = []
    with progress(resamples, "resamples") as bar:
        for counts in draw_counts(rows.weights, rows.sampling, resamples, batch, rng):
            eta = refits.refit(counts, failures)
            fitted = np.flatnonzero(~np.isnan(eta[:, 0]))
            for piece in blocks(len(fitted), max(1, CELLS_PER_PIECE // n)):
                scores.append(original.score(eta[fitted[piece]], counts[fitted[piece]]))
            luck.append(original.luck(counts[fitted]))
            bar.update(len(counts))
    train, test = np.concatenate(scores, axis=1)
    return Resampled(train, test, np.concatenate(luck)), failures
