"""Notice, from the completed tables alone, an imputation that left out the outcome.

If values are missing at random, a column depends on the outcome in the same way where
it was imputed as where it was observed. An imputation that never saw the outcome leaves
no such dependence, and so pulls the column's coefficient towards zero. We regress the
column on the outcome and the other regressors, in both sets of rows, and compare.
"""

import numpy as np

from logitbook.model.result import Fit

LEAST_KEPT = 1 / 3  # of the dependence that was observed
STANDARD_ERRORS = 3


def lost_outcome(fits: list[Fit], name: str, imputed: np.ndarray) -> bool:
    """Tell whether a column goes with the outcome only where it was observed."""
    in_observed, errors = _dependence(fits[0], name, ~imputed)
    in_imputed = np.array([_dependence(fit, name, imputed)[0] for fit in fits])
    mean = in_imputed.mean(axis=0)
    errors = np.sqrt(errors**2 + in_imputed.var(axis=0, ddof=1) / len(fits))
    clearly_less = np.abs(in_observed - mean) > STANDARD_ERRORS * errors
    nearly_none = np.abs(mean) < LEAST_KEPT * np.abs(in_observed)
    return bool((clearly_less & nearly_none).any())


def _dependence(fit: Fit, name: str, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give the outcome's coefficient, and its error, for each of a column's terms."""
    design = fit.specification.design
    sample = fit.trained("pool").sample
    x = design.matrix(sample.data)[rows]
    reads = [
        {c for f, _ in column.parts for c in f.columns} for column in design.columns
    ]
    own = x[:, [columns == {name} for columns in reads]]
    others = x[:, [name not in columns for columns in reads]]
    others = np.column_stack([np.ones(len(x)), others])

    # Take the other regressors out of both sides. A simple regression is then left.
    both = np.column_stack([sample.successes[rows], own])
    fitted, _, rank, _ = np.linalg.lstsq(others, both)
    y, own = np.hsplit(both - others @ fitted, [1])
    df = len(x) - rank - 1
    if df < 1 or np.sum(y**2) < 1e-6:  # the outcome does not vary here
        return np.full((2, own.shape[1]), np.nan)
    slopes = np.sum(y * own, axis=0) / np.sum(y**2)
    residuals = own - y * slopes
    return slopes, np.sqrt(np.sum((y * residuals) ** 2, axis=0)) / np.sum(y**2)
