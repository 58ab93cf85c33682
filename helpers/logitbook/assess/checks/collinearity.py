"""The generalised variance inflation factor (Fox and Monette, 1992)."""

import numpy as np
import pandas as pd

from logitbook.errors import ModelError
from logitbook.model.model import Model, fit_of
from logitbook.progress import shows_progress


@shows_progress
def collinearity(model: Model) -> pd.DataFrame:
    """Measure how much each term's overlap with the others widens its intervals.

    With R the correlation matrix of the slopes' estimates, the generalised variance
    inflation factor is det(R_term) det(R_rest) / det(R). ``inflation`` is
    vif ** (1 / (2 df)): how many times wider the term's intervals are than they
    would be if it were unrelated to the others.

    Parameters
    ----------
    model
        A fit with an intercept, or to matched sets.

    Returns
    -------
    DataFrame
        ``df, vif, inflation`` by term.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> lb.collinearity(model)["vif"].round(1).to_dict()
    {'arsenic': 1.1, 'distance': 1.1}
    """
    fit = fit_of(model)
    fit.refuse("collinearity", cluster=True, survey=True, estimates_only=True)
    columns = [column for column in fit.specification.design.columns if column.parts]
    if not columns or (len(columns) == len(fit.beta) and "matched" not in fit.kinds):
        raise ModelError("collinearity needs an intercept and at least one regressor.")
    return variance_inflation(fit.root[-len(columns) :], [c.term for c in columns])


def variance_inflation(root: np.ndarray, names: list[str]) -> pd.DataFrame:
    """Return each named group's inflation, from a root of the slopes' covariance."""
    root = root / np.linalg.norm(root, axis=1, keepdims=True)
    inverse = np.linalg.inv(np.linalg.qr(root.T, mode="r"))
    terms = np.array(names)
    rows = {}
    for term in dict.fromkeys(terms.tolist()):
        inside = terms == term
        # det(R_rest) / det(R) is the determinant of the term's block of R^-1.
        parts = [
            np.linalg.qr(m[inside].T, mode="r").diagonal() for m in (root, inverse)
        ]
        vif = np.prod(parts[0] * parts[1]) ** 2
        df = int(inside.sum())
        rows[term] = {"df": df, "vif": vif, "inflation": vif ** (0.5 / df)}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("term")
