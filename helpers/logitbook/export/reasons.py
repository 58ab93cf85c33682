"""Say why each row's risk is as high as it is."""

import numpy as np
import pandas as pd

from logitbook.errors import check_count
from logitbook.export.contributions import contributions, typical_rows
from logitbook.model.model import Model, fit_of
from logitbook.model.rows import Rows
from logitbook.progress import shows_progress


@shows_progress
def reasons(
    model: Model,
    new: Rows,
    *,
    top: int = 3,
    data: Rows | None = None,
    extrapolate: bool = False,
) -> pd.DataFrame:
    """Name the variables that raise each row's risk the most.

    A variable's part is the sum of its terms in the row, less the average of that
    sum, so it does not depend on reference levels or centring. Variables that
    interact are one reason. These describe the model, and are not causes.

    Parameters
    ----------
    model
        Any model but a matched one.
    new
        The rows to explain.
    top
        How many reasons to give, at most.
    data
        The rows to compare with, such as accepted applicants. By default, the
        training rows. A loaded model needs it.
    extrapolate
        As in ``Model.predict``.

    Returns
    -------
    pandas.DataFrame
        For each row of ``new``: ``probability``, then ``reason_1`` and ``log_odds_1``
        (how much it adds), and so on. Only what raises the risk is a reason, and the
        places left over are missing.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> new = {"arsenic": [4.0, 1.0], "distance": [20, 20]}
    >>> lb.reasons(model, new)["reason_1"].tolist()
    ['arsenic', 'distance']
    """
    fit = fit_of(model)
    fit.refuse("lb.reasons", matched=True, averaged=True)
    top = check_count("top", top, 1)
    rows, size = typical_rows(fit, data)
    average = size @ contributions(fit, rows).to_numpy() / size.sum()
    parts = contributions(fit, new) - average
    names = parts.columns.to_numpy()
    values = parts.to_numpy()
    order = np.argsort(-values, axis=1, kind="stable")[:, :top]
    columns = {"probability": model.predict(new, extrapolate=extrapolate).to_numpy()}
    for rank, which in enumerate(order.T, start=1):
        added = values[np.arange(len(values)), which]
        raises = added > 1e-12  # a row at the average has only rounding error
        columns[f"reason_{rank}"] = pd.array(
            np.where(raises, names[which], None), "str"
        )
        columns[f"log_odds_{rank}"] = np.where(raises, added, np.nan)
    return fit.labelled(pd.DataFrame(columns, parts.index))
