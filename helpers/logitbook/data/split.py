"""Split a table into training rows and test rows."""

import unicodedata
from numbers import Real

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from logitbook.data.columns import TIME_KINDS, as_frame, column, group_codes, is_numeric
from logitbook.data.outcome import label
from logitbook.data.r_random import sample, set_seed
from logitbook.errors import DataError, LogitbookError, Option, listing, warn
from logitbook.progress import shows_progress

MOST_NUMERIC_STRATA = 5  # with more values than this, rsample sees a measurement
SIGNS = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"  # as R sorts them, ahead of the digits


@shows_progress
def split(
    data: pd.DataFrame,
    *,
    train: float = 0.5,
    stratify: str | None = None,
    seed: int = 1,
    group: str | None = None,
    time: str | None = None,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Split rows into ``(train, test)``, keeping their index and their order.

    Each stratum of n rows gives ⌊n·train⌋ of them to training. These are the rows
    that ``set.seed(seed); rsample::initial_split(data, train, strata)`` picks in R.

    Parameters
    ----------
    data : DataFrame
        The rows to split.
    train : float
        The share for training, between 0 and 1.
    stratify : str, optional
        A column, usually the outcome, whose values keep their shares on both
        sides. Without it the split cannot know the outcome, and may leave one
        side with no events.
    seed : int
        Fixes the random choice, so the same call always gives the same rows.
    group : str, optional
        A column whose groups stay whole. ``train`` is then a share of the groups,
        and a group's stratum is the rarest one among its rows.
    time : str, optional
        A column of dates or numbers. Earlier rows go to training, up to the change
        of time that comes nearest to ``train``, so tied times stay together.
        ``stratify`` then only checks that both sides have every stratum.

    Returns
    -------
    train, test : DataFrame

    Notes
    -----
    With both ``group`` and ``time``, training has the earlier rows of some groups
    and the test has the later rows of the others. The later rows of the training
    groups and the earlier rows of the test groups are left out, with a warning.

    rsample pools a stratum that has under 10% of the rows. Here a rare stratum
    stays one, as with rsample's ``pool = 0``. Strata are drawn in the alphabetical
    order of their labels, as in an English locale, so new labels can change the
    rows and a new dtype cannot. ``group`` and ``time`` do not follow rsample.

    Examples
    --------
    >>> import logitbook as lb
    >>> train, test = lb.split(lb.load("wells"), train=0.8, stratify="switch")
    >>> len(train), len(test)
    (2415, 605)
    """
    data = as_frame(data)
    if not isinstance(train, Real) or not 0 < float(train) < 1:
        raise LogitbookError(
            f"train={train!r} is not a share. Give a number between 0 and 1, "
            "as in train=0.8."
        )
    if len(data) < 2:
        raise DataError(f"A split needs at least 2 rows, but data has {len(data)}.")
    if stratify is None:
        strata = np.zeros(len(data), dtype=np.uint8)
        names = []
    else:
        strata, names = _strata(complete_column(data, stratify))

    sides = []
    if group is not None:
        sides.append(_draw_groups(complete_column(data, group), strata, train, seed))
    if time is not None:
        sides.append(_earlier(complete_column(data, time), train))
    sides = sides or [_draw(strata, train, seed)]
    in_train = np.flatnonzero(np.all(sides, axis=0))
    in_test = np.flatnonzero(~np.any(sides, axis=0))

    _check_sides(strata[in_train], strata[in_test], names, stratify)
    left_out = len(data) - len(in_train) - len(in_test)
    if left_out:
        warn(
            f"{left_out:,} of {len(data):,} rows are left out, so that the sides "
            f"share no {group!r} and no {time!r}: the later rows of the training "
            "groups, and the earlier rows of the test groups."
        )
    return data.take(in_train), data.take(in_test)


def complete_column(data: pd.DataFrame, name: str) -> pd.Series:
    """Return a column that decides where rows go, if no row lacks it."""
    values = column(data, name)
    missing = values.isna().to_numpy()
    if missing.any():
        raise DataError(
            f"Column {name!r} is missing in {missing.sum():,} of {len(data):,} rows "
            f"({listing(data.index[missing])}), so they belong on neither side. "
            "Drop those rows or fill them in."
        )
    return values


def _alphabetical(text: str) -> tuple[list[int], str]:
    """Order labels as a dictionary does: accents and capitals only break ties."""
    letters = unicodedata.normalize("NFD", text)
    plain = [c for c in letters.casefold() if not unicodedata.combining(c)]
    ranks = [SIGNS.find(c) if c in SIGNS else len(SIGNS) + ord(c) for c in plain]
    return ranks, letters.swapcase()


def _strata(values: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Number the strata in the order in which R draws from them."""
    codes, uniques = pd.factorize(values)
    if len(uniques) > MOST_NUMERIC_STRATA and is_numeric(values):
        raise DataError(
            f"Column {values.name!r} holds {len(uniques):,} different numbers, too "
            "many to stratify on. Cut it into bands with pd.qcut, or if the numbers "
            "are codes, convert it with .astype('category')."
        )
    labels = [label(value) for value in uniques]
    names = sorted(set(labels), key=_alphabetical)
    numbers = pd.Index(names).get_indexer(pd.Index(labels))
    # Small integers sort in linear time.
    return numbers.astype(np.min_scalar_type(len(names)))[codes], names


def _draw(strata: np.ndarray, train: float, seed: int) -> np.ndarray:
    generator = set_seed(seed)
    if not strata.any():
        return sample(generator, len(strata), int(len(strata) * train))
    picks = [sample(generator, n, int(n * train)) for n in np.bincount(strata).tolist()]
    picked = np.empty(len(strata), dtype=bool)
    picked[np.argsort(strata, kind="stable")] = np.concatenate(picks)
    return picked


def _draw_groups(
    values: pd.Series, strata: np.ndarray, train: float, seed: int
) -> np.ndarray:
    groups, ids = group_codes(values)
    rarity = np.argsort(np.argsort(-np.bincount(strata), kind="stable"))
    rarest = np.zeros(len(ids), dtype=rarity.dtype)
    np.maximum.at(rarest, groups, rarity[strata])
    return _draw(rarest, train, seed)[groups]


def time_order(values: pd.Series) -> np.ndarray:
    """Number the distinct times 0, 1, 2, ... from the earliest."""
    ordered = isinstance(values.dtype, pd.CategoricalDtype) and values.cat.ordered
    if values.dtype == "category" and not ordered:
        values = values.astype(values.cat.categories.dtype)
    if not (ordered or is_numeric(values) or infer_dtype(values) in TIME_KINDS):
        raise DataError(
            f"Column {values.name!r} must hold dates or numbers to put rows in order "
            f"of time, but it holds values such as {values.iloc[0]!r}. Convert it "
            "with pd.to_datetime, or make it an ordered categorical."
        )
    times, moments = pd.factorize(values, sort=True)
    if len(moments) < 2:
        raise DataError(
            f"Column {values.name!r} has one value, so no row is later than "
            "another. Split without ",
            Option("time"),
            ".",
        )
    return times


def _earlier(values: pd.Series, train: float) -> np.ndarray:
    times = time_order(values)
    rows_so_far = np.cumsum(np.bincount(times))[:-1]
    return times <= np.argmin(np.abs(rows_so_far - train * len(times)))


def _check_sides(
    train: np.ndarray, test: np.ndarray, names: list[str], stratify: str | None
) -> None:
    advice = "Change train=, or use more rows or groups"
    if not len(train) or not len(test):
        raise DataError(
            f"The split leaves {len(train):,} training rows and {len(test):,} test "
            f"rows. {advice}."
        )
    counts = [np.bincount(side, minlength=len(names)) for side in (train, test)]
    absent = np.flatnonzero(np.minimum(*counts) == 0)
    if len(absent):
        details = listing(
            f"{names[i]!r} ({counts[0][i]:,} training, {counts[1][i]:,} test)"
            for i in absent
        )
        raise DataError(
            f"The split leaves one side with no rows of a value of {stratify!r}: "
            f"{details}. {advice}, or merge rare values."
        )
