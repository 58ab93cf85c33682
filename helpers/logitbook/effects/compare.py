"""Likelihood-ratio tests and information criteria, for models of the same rows.

If the smaller of two nested models is right, twice their difference in log-likelihood
is chi-squared, with a degree of freedom for each extra coefficient.

References
----------
McCullagh and Nelder (1989), Generalized Linear Models.
"""

import numpy as np
import pandas as pd

from logitbook.errors import ModelError, warn
from logitbook.model.mixed import nesting
from logitbook.model.mixed.nesting import parameter_count
from logitbook.model.model import Model, fit_of
from logitbook.model.result import Fit
from logitbook.progress import shows_progress
from logitbook.solver.basis import blocks

NO_LIKELIHOOD = ["firth", "estimates_only", "cluster", "survey", "pooled"]
NOTICEABLE = 0.5  # in a log-likelihood: one unit of AIC


@shows_progress
def compare(*models: Model, **named: Model) -> pd.DataFrame:
    """Tabulate fit statistics, with likelihood-ratio tests between nested models.

    Parameters
    ----------
    *models, **named
        Fits to the same rows. Each is named by its keyword, or else by its formula.

    Returns
    -------
    DataFrame
        ``parameters, loglik, deviance, aic, bic, mcfadden`` by model, and a test
        ``against`` the nearest earlier model that is nested in it, or that it is
        nested in. ``statistic`` is twice the difference in log-likelihood, with its
        ``df`` and ``p_value``. With no such model the test is left empty. A test
        of one more random effect allows for a variance never being negative. A mixed
        model is refitted with fewer nodes if another has fewer for the same groups.

    Examples
    --------
    >>> import logitbook as lb
    >>> wells = lb.load("wells")
    >>> line = lb.fit("switch ~ arsenic", wells)
    >>> curve = lb.fit("switch ~ cr(arsenic, df=3)", wells)
    >>> lb.compare(line=line, curve=curve)[["parameters", "against", "df"]]
           parameters against   df
    model
    line            2     NaN  NaN
    curve           4    line  2.0
    """
    fits = [fit_of(model) for model in (*models, *named.values())]
    if not fits:
        raise ModelError("Give compare at least one model.")
    for fit in fits:
        refused = dict.fromkeys(NO_LIKELIHOOD, True)
        refused["cluster"] = "mixed" not in fit.kinds  # its likelihood allows for them
        fit.refuse("compare", **refused)
        _check_same_rows(fits[0], fit)
    names = [*(model.formula for model in models), *named]
    fits = _integrated_alike(fits, names)
    rows = []
    for i, fit in enumerate(fits):
        row: dict[str, object] = {"parameters": parameter_count(fit), **fit.summary}
        for j in reversed(range(i)):
            small, large = sorted([fits[j], fit], key=parameter_count)
            if _nested(small, large):
                gain = max(0, 2 * (large.summary["loglik"] - small.summary["loglik"]))
                df = parameter_count(large) - parameter_count(small)
                row |= {"against": names[j], "statistic": gain, "df": df}
                row["p_value"] = nesting.likelihood_ratio_p(small, large, gain, df)
                break
        rows.append(row)
    columns = ["parameters", "loglik", "deviance", "aic", "bic", "mcfadden"]
    columns += ["against", "statistic", "df", "p_value"]
    return fits[0].labelled(pd.DataFrame(rows, pd.Index(names, name="model"), columns))


def _integrated_alike(fits: list[Fit], names: list[str]) -> list[Fit]:
    """Put mixed models on one footing, and say so where the table will show it."""
    alike = nesting.integrated_alike(fits)
    for name, fit, refit in zip(names, fits, alike, strict=True):
        change = refit.summary["loglik"] - fit.summary["loglik"]
        if abs(change) > NOTICEABLE:
            warn(
                f"{name!r} was refitted with as few nodes as another of these models, "
                "so that both likelihoods have the same error. That moved its "
                f"log-likelihood by {change:.1f}."
            )
    return alike


def _check_same_rows(first: Fit, other: Fit) -> None:
    a = first.trained("compare").sample
    b = other.trained("compare").sample
    if (a.coding is None) != (b.coding is None):
        raise ModelError(
            "A fit with trials= and a fit to binary rows have likelihoods on different "
            "scales. Fit both the same way."
        )
    if not a.data.index.equals(b.data.index):
        gaps = sorted({*a.missing, *b.missing})
        cause = f" Drop the rows that lack {', '.join(gaps)} first." if gaps else ""
        raise ModelError(
            f"The models were fitted on different rows ({len(a.data):,} and "
            f"{len(b.data):,}), or in a different order. Fit both to one table.{cause}",
            see="My models were fitted to different rows",
        )
    for part in ("successes", "trials", "copies"):
        if not np.array_equal(getattr(a, part), getattr(b, part)):
            raise ModelError(
                "The models were fitted on different rows: their outcomes, events, "
                "weights or trials differ. Fit both to one table, in the same way."
            )
    if _sets(first) != _sets(other):
        raise ModelError(
            "A fit with matched= can be compared only with fits to the same sets."
        )


def _sets(fit: Fit) -> list[int]:
    """Number each row's matched set by its first appearance, whatever it is called."""
    name = fit.specification.roles.matched
    if name is None:
        return []
    return pd.factorize(fit.trained("compare").sample.data[name])[0].tolist()


def _shares_columns(small: Fit, large: Fit) -> bool:
    """Spot the usual case: the same columns of the same data, and some more."""
    few = small.specification.design
    many = large.specification.design
    a = small.trained("compare").sample.data
    b = large.trained("compare").sample.data
    return (
        not few.states  # centres and knots may have been learned on other rows
        and few.formula.offsets == many.formula.offsets
        and set(few.columns) <= set(many.columns)
        and all(many.levels.get(name) == levels for name, levels in few.levels.items())
        and all(a[name].equals(b[name]) for name in few.formula.regressors)
    )


def _nested(small: Fit, large: Fit) -> bool:
    """Tell whether the larger model can reproduce any log-odds of the smaller."""
    if parameter_count(small) >= parameter_count(large):
        return False
    if not nesting.random_effects(small) <= nesting.random_effects(large):
        return False
    if _shares_columns(small, large):
        return True
    rows = large.trained("compare").sample.data
    # A matched fit's intercepts, one for each set, take up any constant.
    constant = int("matched" in large.kinds)
    k = len(large.beta) + constant
    gram = np.zeros((k + len(small.beta) + 1,) * 2)
    for block in blocks(len(rows), 2**20 // k):
        wide, offset = _columns(large, block)
        narrow, other = _columns(small, block)
        z = np.column_stack(
            [np.ones((len(wide), constant)), wide, narrow, other - offset]
        )
        z /= np.linalg.norm(z, axis=1, keepdims=True) + 1e-300  # no row dominates
        gram += z.T @ z
    # Regress the smaller model's columns on the larger's. Only rounding may be left.
    explained = np.vecdot(gram[k:, :k], np.linalg.solve(gram[:k, :k], gram[:k, k:]).T)
    return bool((explained >= (1 - 1e-11) * np.diag(gram)[k:]).all())


def _columns(fit: Fit, block: slice) -> tuple[np.ndarray, np.ndarray]:
    """Return some training rows' columns, well scaled, and their offset."""
    training = fit.trained("compare")
    design = fit.specification.design
    rows = training.sample.data.iloc[block]
    return training.estimate.basis.apply(design.matrix(rows)), design.offset(rows)
