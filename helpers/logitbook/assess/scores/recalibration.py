"""Logistic recalibration: repair probabilities without refitting the model.

    logit(new p) = a + b logit(p)

Reference: Vergouwe and others (2017), A closed testing procedure to select an
appropriate method for updating prediction models.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit, logit

from logitbook.assess.arguments import check_number, probabilities, same_rows
from logitbook.assess.inputs import Outcomes, Probabilities, Weights, checked
from logitbook.assess.scores.calibration import fit_line
from logitbook.data.origin import attach, origin_of
from logitbook.errors import warn
from logitbook.progress import shows_progress


@dataclass(frozen=True)
class Recalibration:
    """The map logit(new p) = intercept + slope × logit(p).

    Parameters
    ----------
    intercept, slope : float
        The line. ``recalibrate`` estimates both together.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.Recalibration(intercept=0.0, slope=0.5).predict([0.1, 0.9]).round(2).tolist()
    [0.25, 0.75]
    """

    intercept: float
    slope: float = 1.0

    def predict(self, p: ArrayLike) -> pd.Series:
        """Map probabilities.

        Parameters
        ----------
        p : array-like or float
            The model's probabilities.

        Returns
        -------
        Series
            The new probabilities, on the index of ``p``.

        Examples
        --------
        >>> import logitbook as lb
        >>> lb.Recalibration(intercept=-0.4).predict(0.6).round(2).tolist()
        [0.5]
        """
        (values,) = same_rows(p=np.atleast_1d(p) if np.isscalar(p) else p)
        log_odds = logit(probabilities(values))
        moved = self.slope * log_odds if self.slope else np.zeros(len(values))
        result = pd.Series(
            expit(self.intercept + moved), values.index, name=values.name
        )
        result.attrs = dict(values.attrs)
        origin = origin_of(values, "p")
        if origin and origin.unchanged:
            attach(result, origin, p=result)
        return result


@shows_progress
def recalibrate(
    y: Outcomes,
    p: Probabilities = None,
    *,
    slope: bool = True,
    event: object = None,
    weights: Weights = None,
) -> Recalibration:
    """Fit logit P(event) = a + b logit(p), to correct later probabilities.

    Judge the result on other rows: on these, it is calibrated by construction.

    Parameters
    ----------
    y, p
        Recent outcomes and their probabilities; or a model and a table of rows; or,
        alone, the table from ``cross_validate``.
    slope : bool
        Whether to estimate b. Holding it at 1 needs fewer rows.
    event : optional
        The value of ``y`` that counts as the event. By default 1, true or yes.
    weights : array-like, str or Survey, optional
        Whole numbers are counts, of which ``y`` may be a share. Fractions are sampling
        weights. With a model: a column or a ``Survey``, and by default the model's.

    Returns
    -------
    Recalibration
        With ``intercept``, ``slope`` and ``predict(p)``.

    Examples
    --------
    >>> import logitbook as lb
    >>> repair = lb.recalibrate([1, 0, 0, 0], [0.5, 0.5, 0.5, 0.5], slope=False)
    >>> repair.predict([0.5, 0.75]).round(2).tolist()
    [0.25, 0.5]
    """
    coefficients, _ = fit_line(checked(y, p, event, weights), slope=slope)
    repair = Recalibration(*coefficients.tolist())
    if repair.slope < 0:
        warn(
            f"The slope is {repair.slope:.3g}, so recalibrating reverses the ranking. "
            "Check that p is the probability of the event, or use slope=False."
        )
    return repair


def correct_prior(
    p: ArrayLike, *, sample_rate: float, population_rate: float
) -> pd.Series:
    """Undo case-control sampling, undersampling or class weights.

    Each row's log-odds move by logit(population_rate) - logit(sample_rate).

    Parameters
    ----------
    p : array-like
        Probabilities from a model fitted to the altered sample.
    sample_rate : float
        The event rate that the model saw: 0.5 for balanced class weights.
    population_rate : float
        The event rate where the model is used.

    Returns
    -------
    Series
        The corrected probabilities, on the index of ``p``.

    Examples
    --------
    >>> import logitbook as lb
    >>> corrected = lb.correct_prior([0.5, 0.9], sample_rate=0.5, population_rate=0.1)
    >>> corrected.round(2).tolist()
    [0.1, 0.5]
    """
    check_number("sample_rate", sample_rate, 0, 1, ends=False)
    check_number("population_rate", population_rate, 0, 1, ends=False)
    return Recalibration(logit(population_rate) - logit(sample_rate)).predict(p)
