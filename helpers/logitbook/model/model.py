"""A fitted logistic regression, as its user sees it."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from logitbook.errors import ModelError, warn
from logitbook.export.calculator import save_page, to_html
from logitbook.export.equation import equation
from logitbook.export.sql import to_sql
from logitbook.missing.analysis import imputation_notes, refit_imputed
from logitbook.missing.served import completed_tables
from logitbook.model import coefficients, predictions
from logitbook.model.bridge import as_statsmodels
from logitbook.model.estimation import fit_sample, notes
from logitbook.model.mixed import tables as random_tables
from logitbook.model.mixed.risks import for_typical_group
from logitbook.model.result import Fit
from logitbook.model.rows import Rows, as_table, by_row
from logitbook.model.sample import take_sample
from logitbook.model.shrinkage import shrink
from logitbook.model.storage import fingerprint, read_fit, record, save_fit
from logitbook.progress import shows_progress


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A fitted logistic regression, made by ``fit``, ``pool`` or ``load_model``.

    ``print(model)`` shows its summary. New rows can be given as a pandas, polars or
    Arrow table, as a dict of values or lists, or as a Series for a single row.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic", lb.load("wells"))
    >>> model
    Logistic regression for switch = yes: switch ~ arsenic (3,020 rows, 1,737 events)
    """

    _fit: Fit

    def __repr__(self) -> str:
        return coefficients.headline(self._fit)

    def __str__(self) -> str:
        return str(self.summary())

    @property
    def formula(self) -> str:
        """The formula, as it was given."""
        return self._fit.specification.formula_text

    @property
    def outcome(self) -> str:
        """The outcome's name."""
        return self._fit.outcome

    @property
    def event(self) -> str:
        """The outcome's value whose probability is modelled."""
        return self._fit.event

    @property
    def method(self) -> str:
        """One of "ml", "firth", "ridge", "lasso" and "published"."""
        return self._fit.method

    @property
    def params(self) -> pd.Series:
        """The estimates, by term."""
        fit = self._fit
        terms = coefficients.term_index(fit)
        return fit.labelled(pd.Series(fit.beta, terms, name="estimate"))

    @property
    def covariance(self) -> pd.DataFrame:
        """The estimates' covariance matrix."""
        fit = self._fit
        terms = coefficients.term_index(self._fit)
        fit.refuse("covariance", estimates_only=True)
        matrix = fit.root @ fit.root.T
        blank = fit.rests_on_one_cluster(np.eye(len(terms)))
        matrix[blank] = matrix[:, blank] = np.nan
        return pd.DataFrame(matrix, terms, terms)

    @property
    def y(self) -> pd.Series:
        """The training outcomes as 0 and 1, or as proportions of the trials."""
        sample = self._fit.trained("y").sample
        values = sample.successes / sample.trials
        y = pd.Series(values, sample.data.index, name=self.outcome)
        return self._fit.marked(y, y=y)

    @property
    def fitted(self) -> pd.Series:
        """The training rows' probabilities."""
        return self.predict(self._fit.trained("fitted").sample.data, extrapolate=True)

    @property
    def iterations(self) -> pd.DataFrame:
        """The coefficients and Bernoulli log-likelihood at each Newton step."""
        fit = self._fit
        fit.refuse("iterations", firth=True, estimates_only=True, matched=True)
        fit.refuse("iterations", mixed=True, gee=True)
        steps = [[*b, loglik] for b, loglik in fit.trained("iterations").estimate.path]
        names = [*fit.specification.design.names, "loglik"]
        return pd.DataFrame(steps, columns=names).rename_axis("step")

    @cached_property
    def statsmodels(self) -> Any:
        """The same fit as a statsmodels GLM result, which can predict new rows."""
        return as_statsmodels(self._fit)

    @cached_property
    def version(self) -> str:
        """A fingerprint of the specification and estimates. Saving keeps it."""
        return fingerprint(record(self._fit))

    @shows_progress
    def summary(self, *, level: float = 0.95) -> coefficients.Summary:
        """Set out the kind of fit, its coefficients and its statistics.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        Summary
            Text, to read. ``coefficients`` and ``statistics`` give the numbers.

        Examples
        --------
        >>> import logitbook as lb
        >>> lb.fit("switch ~ arsenic", lb.load("wells")).summary()
        Logistic regression for switch = yes: ...
                   estimate  std_error     z p_value     low    high
        Intercept   -0.3055    0.07030 -4.35 1.4e-05 -0.4433 -0.1677
        arsenic      0.3791    0.03853  9.84 7.6e-23  0.3036  0.4547
        ...
        """
        return coefficients.summarise(self._fit, level)

    def statistics(self) -> pd.Series:
        """Count what was fitted, and say how well.

        Returns
        -------
        Series
            ``n, events, dropped`` and, where the fit has a likelihood, ``loglik,
            deviance, aic, bic, mcfadden``. The likelihood is the ordinary one at the
            estimates: it has no penalty and takes no account of clusters. A ridge
            or lasso fit adds its ``penalty`` and ``effective_df``.

        Examples
        --------
        >>> import logitbook as lb
        >>> round(lb.fit("switch ~ arsenic", lb.load("wells")).statistics()["deviance"])
        4009
        """
        return self._fit.labelled(pd.Series(self._fit.summary))

    @shows_progress
    def coefficients(
        self, *, interval: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Tabulate the estimates in log-odds, with tests and confidence intervals.

        Parameters
        ----------
        interval
            "wald" (the default) or "profile" (the default for Firth fits). The test
            agrees with the interval: with "profile", ``z`` is the signed root of the
            likelihood-ratio statistic.
        level
            The confidence level.

        Returns
        -------
        DataFrame
            ``estimate, std_error, z, p_value, low, high`` by term.

        Examples
        --------
        >>> import logitbook as lb
        >>> lb.fit("switch ~ arsenic", lb.load("wells")).coefficients().round(3)
                   estimate  std_error      z  p_value    low   high
        term
        Intercept    -0.306      0.070 -4.346      0.0 -0.443 -0.168
        arsenic       0.379      0.039  9.840      0.0  0.304  0.455
        """
        return coefficients.coefficient_table(self._fit, interval, level=level)

    @shows_progress
    def odds_ratios(
        self, *, interval: str | None = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Tabulate exp(b). The intercept's row is an odds.

        One column of a spline or a polynomial has no odds ratio. Its row is empty,
        and a ``note`` points to ``contrast``.

        Parameters
        ----------
        interval, level
            As in ``coefficients``.

        Returns
        -------
        DataFrame
            ``estimate, low, high, p_value`` by term.

        Examples
        --------
        >>> import logitbook as lb
        >>> lb.fit("switch ~ association", lb.load("wells")).odds_ratios().round(3)
                            estimate    low   high  p_value
        term
        Intercept              1.441  1.310  1.586    0.000
        association[T.yes]     0.863  0.746  0.999    0.048
        """
        return coefficients.odds_ratio_table(self._fit, interval, level)

    @shows_progress
    def variances(self, *, level: float = 0.95) -> pd.DataFrame:
        """Tabulate how much a mixed model's groups differ, in log-odds.

        Parameters
        ----------
        level
            The confidence level.

        Returns
        -------
        DataFrame
            ``groups, variance, sd, low, high`` by group and term, and each slope's
            ``correlation`` with the intercept. The limits are for ``sd``. They are
            Wald's on the log scale, which are rough for few groups or a small ``sd``.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("outcome ~ treatment * month + (1 | id)", lb.load("toenail"))
        >>> model.variances().round(2)
                         groups  variance    sd   low  high
        group term
        id    Intercept     294     16.05  4.01  3.33  4.82
        """
        return random_tables.variance_table(self._fit, level)

    @shows_progress
    def random_effects(self, *, level: float = 0.95) -> pd.DataFrame:
        """Tabulate each group's most probable effects, in log-odds.

        They are shrunk towards zero, most of all in small groups. A saved model
        leaves them out.

        Parameters
        ----------
        level
            The probability that an interval holds the group's effect, if the
            coefficients and variances are as estimated.

        Returns
        -------
        DataFrame
            ``estimate, std_error, low, high`` by group, term and id.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("use ~ urban + (1 | district)", lb.load("contraception"))
        >>> len(model.random_effects())
        60
        """
        return random_tables.effects_table(self._fit, level)

    @shows_progress
    def typical(self) -> "Model":
        """Turn a mixed model to a typical group, whose random effects are all zero.

        Returns
        -------
        Model
            With the same coefficients. Its risks and effects, in every helper, are for
            that group, and no longer averaged over the population of groups.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("outcome ~ treatment * month + (1 | id)", lb.load("toenail"))
        >>> start = {"treatment": 0, "month": 0}
        >>> [round(m.predict(start).item(), 2) for m in (model, model.typical())]
        [0.36, 0.17]
        """
        random_tables.random_part(self._fit, "typical()")
        return Model(for_typical_group(self._fit))

    @shows_progress
    def design(self, new: Rows | None = None) -> pd.DataFrame:
        """Build the design matrix.

        Parameters
        ----------
        new
            The rows to build it for; by default, the training rows.

        Returns
        -------
        DataFrame
            One column for each coefficient, with NaN where an input is missing.

        Examples
        --------
        >>> import logitbook as lb
        >>> lb.fit("switch ~ log(arsenic)", lb.load("wells")).design({"arsenic": 1})
           Intercept  log(arsenic)
        0        1.0           0.0
        """
        design = self._fit.specification.design
        rows = self._fit.trained("design()").sample.data if new is None else new
        return by_row(design, rows, design.matrix, design.names)

    @shows_progress
    def log_odds(self, new: Rows, *, extrapolate: bool = False) -> pd.Series:
        """Give each row's linear predictor: x'b, plus any offset.

        Parameters
        ----------
        new, extrapolate
            As in ``predict``.

        Returns
        -------
        Series
            With the rows' index, and NaN where an input is missing.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic", lb.load("wells"))
        >>> model.log_odds({"arsenic": [1, 2]}).round(3).tolist()
        [0.074, 0.453]
        """
        eta = predictions.log_odds(self._fit, new)
        if not extrapolate:
            predictions.warn_of_extrapolation(self._fit, new)
        return self._fit.marked(eta, p=expit(eta))

    @shows_progress
    def predict(
        self, new: Rows, *, extrapolate: bool = False, own_group: bool = False
    ) -> pd.Series:
        """Give each row's probability of the event.

        Parameters
        ----------
        new
            Rows with the formula's columns. A level that is new is an error. A model
            fitted with ``impute=`` scores a row that lacks a column which its own
            rows lacked, from that row's other regressors.
        extrapolate
            Whether values far outside the training range are meant. If not, they
            give a warning, since wrong units and missing-value codes look like that.
        own_group
            For a mixed model, whether to use the estimated effects of each row's own
            groups. By default risks are for the population, and need no ids.

        Returns
        -------
        Series
            With the rows' index, and NaN where an input is missing.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic", lb.load("wells"))
        >>> model.predict({"arsenic": [1, 2]}).round(3).tolist()
        [0.518, 0.611]
        """
        eta = predictions.log_odds(self._fit, new)
        if not extrapolate:
            predictions.warn_of_extrapolation(self._fit, new)
        whose = self._fit.risks_for
        p = expit(eta).rename(f"{whose} probability" if whose else "probability")
        if own_group:
            p, unseen = random_tables.own_group_risks(self._fit, new)
            for remark in unseen:
                warn(remark)
        return self._fit.marked(p, p=p)

    @shows_progress
    def predict_interval(
        self, new: Rows, *, extrapolate: bool = False, level: float = 0.95
    ) -> pd.DataFrame:
        """Give each row's probability, with its confidence interval.

        Parameters
        ----------
        new, extrapolate
            As in ``predict``.
        level
            The confidence level.

        Returns
        -------
        DataFrame
            ``probability, low, high``: a Wald interval for the log-odds, transformed.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic", lb.load("wells"))
        >>> model.predict_interval({"arsenic": 1}).round(3)
           probability    low   high
        0        0.518  0.497  0.539
        """
        band = predictions.probability_band(self._fit, new, level)
        if not extrapolate:
            predictions.warn_of_extrapolation(self._fit, new)
        return self._fit.marked(band, p=band["probability"])

    @shows_progress
    def refit(self, data: pd.DataFrame) -> "Model":
        """Estimate the same terms, centres, knots and levels on other rows.

        Parameters
        ----------
        data
            Rows with the outcome, the regressors and any weights or ids.

        Returns
        -------
        Model
            Of the same kind. A shrunken model is shrunk by the same factor, and one
            that was fitted with ``impute=`` imputes these rows afresh.

        Examples
        --------
        >>> import logitbook as lb
        >>> wells = lb.load("wells")
        >>> lb.fit("switch ~ center(arsenic)", wells[:1000]).refit(wells)
        Logistic regression for switch = yes: ... (3,020 rows, 1,737 events)
        """
        frozen = self._fit.specification
        factor = self._fit.shrinkage
        if frozen.method == "published":
            frozen = replace(frozen, method="ml")
        formula = frozen.design.formula
        rows = as_table(data)
        if self._fit.pooling:
            fit = refit_imputed(self._fit, rows)
            sample = fit.imputations[0].trained("refit").sample
        else:
            sample = take_sample(formula, rows, frozen.roles, coding=frozen.coding)
            fit = fit_sample(frozen, sample)
        for note in notes(fit, sample) + imputation_notes(fit):
            warn(note)
        return Model(shrink(fit, factor) if factor else fit)

    @shows_progress
    def completed(self) -> list[pd.DataFrame]:
        """Return the completed tables of a model that was fitted with ``impute=``.

        Returns
        -------
        list of DataFrame
            The table as it was given, once for each imputation. Examine them, or
            change the imputed values, fit each and ``pool`` the fits.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("death ~ age + income", lb.load("nhefs"), impute=5)
        >>> [int(table["income"].isna().sum()) for table in model.completed()]
        [0, 0, 0, 0, 0]
        """
        return completed_tables(self._fit)

    def trace(self) -> pd.DataFrame:
        """Follow the chain that made the imputations of ``impute=``.

        Returns
        -------
        DataFrame
            By sweep, the mean of each column's imputed values, or the share of them
            at its commonest level. A chain that has settled shows no trend.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("death ~ age + income", lb.load("nhefs"), impute=5)
        >>> model.trace().columns.tolist()
        ['income']
        """
        return self._fit.imputation("trace()").trace.copy()

    def shrink(self, factor: float) -> "Model":
        """Multiply the slopes by a factor, and estimate the intercept again.

        Parameters
        ----------
        factor
            Above 0 and at most 1: usually the corrected calibration slope from
            ``validate``.

        Returns
        -------
        Model
            One that predicts and can be saved, but has no intervals.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic", lb.load("wells"))
        >>> model.shrink(0.9).params.round(3).to_dict()
        {'Intercept': -0.247, 'arsenic': 0.341}
        """
        return Model(shrink(self._fit, factor))

    def equation(self, *, digits: int | None = None) -> str:
        """Write the model out, so that a reader can work a probability by hand.

        Centres and scales are filled in, and a spline is a polynomial between each
        pair of knots.

        Parameters
        ----------
        digits
            The coefficients' significant digits. By default, enough to give the
            training rows' probabilities to about four decimals, or 12 if loaded.

        Returns
        -------
        str
            Lines of plain text, to print.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ log(arsenic)", lb.load("wells"))
        >>> print(model.equation(digits=3).splitlines()[3])
            + 0.708 * log(arsenic)
        """
        return equation(self._fit, digits)

    def to_sql(self, *, dialect: str | None = None, extrapolate: bool = False) -> str:
        """Write the probability as one SQL expression.

        Parameters
        ----------
        dialect
            "sqlite", "duckdb", "postgres" or "mysql", which are tested, or another that
            sqlglot writes. With none, it runs in the first three and fails in MySQL.
        extrapolate
            Whether to score a value far outside the training range.

        Returns
        -------
        str
            An expression in the table's columns. It gives ``predict``'s value, or NULL
            for a row that cannot be scored. As in ``logitbook score``, that includes a
            value far outside the training range, and a code such as -99 beyond it.

        Examples
        --------
        >>> import logitbook as lb
        >>> import sqlite3
        >>> model = lb.fit("switch ~ log(arsenic)", lb.load("wells"))
        >>> query = f"SELECT ROUND({model.to_sql()}, 2) FROM (SELECT 2.0 AS arsenic)"
        >>> database = sqlite3.connect(":memory:")
        >>> database.execute(query).fetchall()
        [(0.64,)]
        >>> database.close()
        """
        return to_sql(self._fit, dialect, extrapolate)

    def to_html(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        title: str | None = None,
        labels: dict[str, str] | None = None,
    ) -> str | None:
        """Make a risk calculator: one web page, which works offline and holds no rows.

        It refuses a value outside the model's range, and takes a gap where the model
        does.

        Parameters
        ----------
        path
            Where to write it. An earlier calculator is replaced, but no other file.
        title
            The page's heading.
        labels
            Names for the inputs and the outcome, such as ``{"age": "Age (years)"}``.

        Returns
        -------
        str or None
            The page, if there is no ``path``.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
        >>> model.to_html("wells.html", labels={"distance": "Distance (m)"})
        """
        page = to_html(self._fit, title, labels)
        if path is None:
            return page
        save_page(page, path)
        return None

    @shows_progress
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as JSON, with no rows in it. ``load_model`` reads it.

        Parameters
        ----------
        path
            An earlier model there is replaced, but no other kind of file.

        Examples
        --------
        >>> import logitbook as lb
        >>> lb.fit("switch ~ arsenic", lb.load("wells")).save("wells-model.json")
        """
        save_fit(self._fit, path)


def fit_of(model: object) -> Fit:
    """Return the numbers behind a model, and refuse anything else."""
    if not isinstance(model, Model):
        raise ModelError(f"Give a model from lb.fit, not a {type(model).__name__}.")
    return model._fit


def load_model(path: str | os.PathLike[str]) -> Model:
    """Read a model written by ``Model.save``. Nothing in the file is ever run.

    Parameters
    ----------
    path
        A model file of this release or an earlier one.

    Returns
    -------
    Model
        It predicts exactly as the original did, but has no training rows.

    Examples
    --------
    >>> import logitbook as lb
    >>> lb.fit("switch ~ arsenic", lb.load("wells")).save("wells-model.json")
    >>> lb.load_model("wells-model.json").predict({"arsenic": 2}).round(3).tolist()
    [0.611]
    """
    return Model(read_fit(path))
