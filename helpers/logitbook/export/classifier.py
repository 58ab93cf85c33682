"""A formula model as a scikit-learn estimator."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from logitbook.data.columns import column, distinct, is_numeric
from logitbook.data.outcome import key, label, outcome_coding
from logitbook.errors import DataError, FormulaError, check_choice, check_count, listing
from logitbook.formula.expression import Factor, quote, steps
from logitbook.formula.parse import TOKEN, Formula
from logitbook.formula.prepare import has_levels
from logitbook.formula.resolve import has_dot, resolve, written_out
from logitbook.model.designs.survey import Survey
from logitbook.model.estimation import fit_sample
from logitbook.model.fit import fit
from logitbook.model.model import Model, fit_of
from logitbook.model.sample import complete_rows
from logitbook.progress import shows_progress

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils import assert_all_finite, check_array
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data
except ImportError:  # help(lb) must work without it, so only an instance fails

    class ClassifierMixin:  # type: ignore[no-redef]
        pass

    class BaseEstimator:  # type: ignore[no-redef]
        def __new__(cls, *args: Any, **options: Any) -> Self:
            raise ImportError("LogitClassifier needs: pip install scikit-learn")


# A column of so few values that fixes the outcome of so many rows is the outcome.
FEW_VALUES = 10
MANY_ROWS = 50


def _gives_away(values: pd.Series, outcome: pd.Series) -> bool:
    """Tell whether the outcome is a recoding of a column, or a cut-off in it."""
    if is_numeric(values) and values.nunique() > FEW_VALUES:
        ends = values.groupby(outcome.to_numpy()).agg(["min", "max"])
        return bool(ends["max"].min() < ends["min"].max())
    codes, _ = distinct(values)
    return bool(outcome.groupby(codes).nunique().max() == 1)


def _refuse_leaks(rows: pd.DataFrame, outcome: pd.Series) -> None:
    """Refuse a column that ``.`` took in, and that is the outcome by another name."""
    for name, values in rows.items() if len(rows) >= MANY_ROWS else []:
        few = values.iloc[:MANY_ROWS].nunique() <= FEW_VALUES  # settles most quickly
        if few and values.nunique() <= FEW_VALUES and _gives_away(values, outcome):
            raise DataError(
                f"Column {name!r} gives the outcome away in every row. Drop it from X "
                "or, if it is known beforehand, name it in the formula."
            )


def _lumped(formula: Formula, rows: pd.DataFrame, min_count: int) -> dict[Factor, str]:
    """Write lump() round each factor of levels that has neither lump() nor cut()."""
    lumped = {}
    for factor in formula.factors:
        settled = steps(factor.tree).keys() & {"lump", "cut"}
        if not settled and has_levels(factor, column(rows, factor.columns[0])):
            lumped[factor] = f"lump({factor.text}, {min_count})"
    return lumped


def _weights(given: Any, count: int) -> np.ndarray:
    weights = check_array(
        given, ensure_2d=False, dtype=float, input_name="sample_weight"
    )
    if weights.shape != (count,) or weights.min() < 0 or not weights.any():
        raise DataError(
            f"sample_weight needs a weight for each of the {count:,} rows, with none "
            "negative and not all zero."
        )
    return weights


def _fit_weighted(
    formula: str, rows: pd.DataFrame, weights: np.ndarray, options: dict[str, Any]
) -> Model:
    name = "sample_weight"
    while name in rows:
        name += "_"
    rows = rows.assign(**{name: weights})[weights > 0]
    weights = weights[weights > 0]
    if (weights == weights.round()).all():
        return fit(formula, rows, weights=name, **options)
    if options["method"] not in ("ridge", "lasso"):
        return fit(formula, rows, survey=Survey(name), **options)
    # A penalised fit has no standard errors, so relative weights can act as counts.
    # lb.fit checks the rows and learns the design; only the estimates are found again.
    unweighted = fit_of(fit(formula, rows, **options))
    sample = unweighted.trained("sample_weight").sample
    sample = replace(sample, copies=weights / weights.mean())
    frozen = replace(unweighted.specification, penalty=options["penalty"])
    return Model(fit_sample(frozen, sample))


class LogitClassifier(ClassifierMixin, BaseEstimator):
    """A logistic regression for scikit-learn's pipelines, searches and scores.

    Knots, centres and levels are learnt in each ``fit``, so none leaks between folds.
    As everywhere in scikit-learn, probabilities come in the order of ``classes_``.
    A missing value is refused unless the formula has ``fill`` for it. It needs
    scikit-learn, which logitbook does not install.

    Parameters
    ----------
    formula
        The right-hand side only. An array's columns are called x0, x1 and so on.
    event
        The outcome whose probability ``model_`` gives, as in ``lb.fit``. It does not
        reorder the columns of ``predict_proba``.
    method, penalty
        As in ``lb.fit``, but ridge by default, so that no fold fails by separation.
    min_count
        Each column of levels enters as ``lump(column, min_count)``.
    unseen
        With "other", a new level is left to ``lump``. With "error", it is refused.
    extrapolate
        As in ``Model.predict``: true silences the warning about values far outside
        the training range.

    Attributes
    ----------
    model_
        The ``Model``, which gives the same probabilities, in Python or as SQL. It
        needs ``event`` unless the outcome is 0/1, boolean or yes/no.
    levels_
        By column, the training rows of each level, before any merging.

    Examples
    --------
    >>> import logitbook as lb
    >>> from sklearn.model_selection import cross_val_score
    >>> wells = lb.load("wells")
    >>> classifier = lb.LogitClassifier("cr(arsenic, df=3) + distance + C(education)")
    >>> cross_val_score(classifier, wells, wells["switch"], scoring="roc_auc").shape
    (5,)
    """

    def __init__(
        self,
        formula: str = ".",
        *,
        event: object = None,
        method: str = "ridge",
        penalty: float | None = None,
        min_count: int = 10,
        unseen: str = "other",
        extrapolate: bool = False,
    ) -> None:
        self.formula = formula
        self.event = event
        self.method = method
        self.penalty = penalty
        self.min_count = min_count
        self.unseen = unseen
        self.extrapolate = extrapolate

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _table(self, X: Any, reset: bool) -> pd.DataFrame:
        framed = isinstance(X, pd.DataFrame)
        if framed and not reset and hasattr(self, "feature_names_in_"):
            return X  # the formula finds its columns by name, and needs no others
        X = validate_data(self, X, reset=reset, skip_check_array=framed)
        numbered = [f"x{j}" for j in range(self.n_features_in_)]
        names = list(getattr(self, "feature_names_in_", numbered))
        return pd.DataFrame(X).set_axis(names, axis=1)

    def _check_complete(self, rows: pd.DataFrame) -> None:
        missing = complete_rows(rows, self._required)[1]
        if missing:
            raise DataError(
                f"X has missing values (NaN) in {listing(map(repr, missing))}. Write "
                "fill(x) + missing(x) in the formula, or impute in an earlier step."
            )

    def _outcome(self, y: Any, rows: pd.DataFrame) -> pd.Series:
        """Check y, and give it a name that no regressor has."""
        values = column_or_1d(y, warn=True)
        assert_all_finite(values, input_name="y")
        check_classification_targets(values)
        self.classes_ = np.unique(values)
        if len(self.classes_) != 2:
            raise DataError(
                "Only binary classification is supported. The outcome has "
                f"{len(self.classes_)} class(es): {listing(self.classes_)}."
            )
        if len(values) != len(rows):
            raise DataError(f"X has {len(rows):,} rows, but y has {len(values):,}.")
        name = str(getattr(y, "name", None) or "y")
        outcome = pd.Series(values, rows.index)
        # If X holds the outcome too, sharing its name keeps it out of the formula.
        while name in rows and not _gives_away(column(rows, name), outcome):
            name += "_"
        return outcome.rename(name)

    @shows_progress
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit the model to a table and its outcomes.

        Parameters
        ----------
        X : DataFrame or array
            Rows with the formula's regressors.
        y : array-like
            Their outcomes, of two classes.
        sample_weight : array-like, optional
            Whole numbers are frequencies. Any others are relative weights.

        Returns
        -------
        LogitClassifier
            Itself, fitted.

        Examples
        --------
        >>> import logitbook as lb
        >>> wells = lb.load("wells")
        >>> classifier = lb.LogitClassifier("arsenic + distance")
        >>> classifier = classifier.fit(wells, wells["switch"])
        """
        check_choice("unseen", self.unseen, ["other", "error"])
        check_count("min_count", self.min_count, 1)
        if any(token[0] == "~" for token in TOKEN.finditer(str(self.formula))):
            raise FormulaError('Give only the right-hand side, such as "a + b".')
        indexed = isinstance(X, pd.DataFrame) and isinstance(y, pd.Series)
        if indexed and not y.index.equals(X.index) and set(y.index) == set(X.index):
            raise DataError("X and y have their rows in different orders.")
        rows = self._table(X, reset=True)
        outcome = self._outcome(y, rows)
        formula = resolve(f"{quote(str(outcome.name))} ~ {self.formula}", rows)
        if has_dot(self.formula) and isinstance(X, pd.DataFrame):
            _refuse_leaks(rows[formula.regressors], outcome)
        self._required = formula.required
        self._check_complete(rows)
        lumped = _lumped(formula, rows, self.min_count)
        names = [factor.columns[0] for factor in lumped]
        self.levels_ = {c: rows[c].dropna().map(label).value_counts() for c in names}

        event = self.classes_[1]
        self._no_event = None
        try:
            event = outcome_coding(outcome, self.event).event
        except DataError as error:
            if self.event is not None:
                raise
            self._no_event = error.args  # scikit-learn needs none, but model_ does
        self._sign = 1 if key(event) == key(self.classes_[1]) else -1

        text = written_out(formula, lumped) if lumped else formula.text
        rows = rows[formula.regressors]
        rows[outcome.name] = outcome.to_numpy()
        options: dict[str, Any] = {
            "event": event,
            "method": self.method,
            "penalty": self.penalty,
        }
        if sample_weight is None:
            self._model = fit(text, rows, **options)
        else:
            weights = _weights(sample_weight, len(rows))
            if outcome[weights > 0].nunique() < 2:
                raise DataError(
                    "sample_weight leaves only one class. A model needs two."
                )
            self._model = _fit_weighted(text, rows, weights, options)
        return self

    @property
    def model_(self) -> Model:
        """Return the fitted ``Model``, if it is clear which outcome is the event."""
        check_is_fitted(self, "_model")
        if self._no_event:
            raise DataError(*self._no_event, " Give it to LogitClassifier, and refit.")
        return self._model

    def _refuse_new_levels(self, rows: pd.DataFrame) -> None:
        for name, counts in self.levels_.items():
            labels = map(label, distinct(column(rows, name))[1])
            new = [level for level in labels if level not in counts.index]
            if new:
                raise DataError(
                    f"Column {name!r} has {listing(map(repr, new))}, not seen in "
                    'training. Recode these rows, or give unseen="other".'
                )

    @shows_progress
    def decision_function(self, X: Any) -> np.ndarray:
        """Return each row's log-odds of ``classes_[1]``.

        Parameters
        ----------
        X : DataFrame or array
            Rows with the formula's regressors.

        Returns
        -------
        ndarray
            One number for each row.

        Examples
        --------
        >>> import logitbook as lb
        >>> wells = lb.load("wells")
        >>> classifier = lb.LogitClassifier("arsenic + distance")
        >>> classifier = classifier.fit(wells, wells["switch"])
        >>> log_odds = classifier.decision_function(wells)
        """
        check_is_fitted(self, "_model")
        rows = self._table(X, reset=False)
        self._check_complete(rows)
        if self.unseen == "error":
            self._refuse_new_levels(rows)
        return self._sign * np.array(
            self._model.log_odds(rows, extrapolate=self.extrapolate)
        )

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return each row's probability of each class.

        Parameters
        ----------
        X : DataFrame or array
            Rows with the formula's regressors.

        Returns
        -------
        ndarray
            A row for each row, and a column for each of ``classes_``.

        Examples
        --------
        >>> import logitbook as lb
        >>> wells = lb.load("wells")
        >>> classifier = lb.LogitClassifier("arsenic + distance")
        >>> classifier = classifier.fit(wells, wells["switch"])
        >>> p = classifier.predict_proba(wells)[:, 1]
        """
        eta = self.decision_function(X)
        return expit(np.column_stack([-eta, eta]))

    def predict(self, X: Any) -> np.ndarray:
        """Return the likelier class. For a decision with costs, choose a threshold.

        Parameters
        ----------
        X : DataFrame or array
            Rows with the formula's regressors.

        Returns
        -------
        ndarray
            One of ``classes_`` for each row.

        Examples
        --------
        >>> import logitbook as lb
        >>> wells = lb.load("wells")
        >>> classifier = lb.LogitClassifier("arsenic + distance")
        >>> classifier = classifier.fit(wells, wells["switch"])
        >>> classifier.predict(wells.head(2)).tolist()
        ['yes', 'no']
        """
        likelier = self.decision_function(X) > 0
        return self.classes_[likelier.astype(int)]
