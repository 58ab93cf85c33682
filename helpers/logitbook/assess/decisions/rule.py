"""A decision rule, kept apart from the model and tied to one version of it."""

import hashlib
import json
from dataclasses import KW_ONLY, asdict, dataclass
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import pandas as pd

from logitbook import limits
from logitbook.assess.arguments import check_number
from logitbook.assess.decisions.capacity import cut_off
from logitbook.data.columns import as_frame
from logitbook.errors import LimitError, LogitbookError, ModelError, check_count
from logitbook.io.write import write_atomically
from logitbook.progress import shows_progress

FORMAT = "logitbook decision rule"
FORMAT_VERSION = 2


class Scorer(Protocol):
    """What a rule needs of a model."""

    @property
    def version(self) -> str: ...

    def predict(self, new: pd.DataFrame, /) -> pd.Series: ...


def _fingerprint(rule: object) -> str:
    return hashlib.sha256(json.dumps(rule, sort_keys=True).encode()).hexdigest()[:16]


def _draw_lots(rows: pd.DataFrame) -> np.ndarray:
    """Order rows by a hash of their contents, and identical rows by their labels."""
    text = rows.astype(str).rename(columns=str).sort_index(axis="columns")
    contents = pd.util.hash_pandas_object(text, index=False)
    labels = pd.util.hash_pandas_object(rows.index)
    return np.lexsort([labels.to_numpy(), contents.to_numpy()])


def _highest(score: np.ndarray, capacity: int, data: pd.DataFrame) -> np.ndarray:
    known = score[~np.isnan(score)]
    if not len(known):
        return np.zeros(len(score), dtype=bool)
    cutoff, places_left = cut_off(known, capacity, np.ones(len(known)))
    chosen = score > cutoff
    tied = np.flatnonzero(score == cutoff)
    winners = _draw_lots(data.iloc[tied])[: int(places_left)]
    chosen[tied[winners]] = True
    return chosen


@dataclass(frozen=True)
class DecisionRule:
    """Act on scores from a threshold up, or on as many of the highest as fit.

    Parameters
    ----------
    version : str
        The ``model.version`` that the rule was tuned for.
    threshold : float, optional
        Act where score ≥ threshold.
    capacity : int, optional
        Act on this many rows of each batch. Give this or ``threshold``.

    Examples
    --------
    >>> import logitbook as lb
    >>> wells = lb.load("wells")
    >>> model = lb.fit("switch ~ arsenic + distance", wells)
    >>> lb.DecisionRule(model.version, threshold=0.7).threshold
    0.7
    """

    version: str
    _: KW_ONLY
    threshold: float | None = None
    capacity: int | None = None

    def __post_init__(self) -> None:
        if not isinstance(self.version, str) or not self.version:
            raise LogitbookError("version must be text: pass model.version.")
        if (self.threshold is None) == (self.capacity is None):
            raise LogitbookError("Give exactly one of threshold= and capacity=.")
        if self.capacity is None:
            check_number("threshold", self.threshold, 0, 1)
        else:
            check_count("capacity", self.capacity, 1)

    @shows_progress
    def decide(self, model: Scorer, data: pd.DataFrame) -> pd.DataFrame:
        """Give each row of ``data`` its ``score``, ``decision`` and model ``version``.

        A row that cannot be scored has a missing decision, and takes no place. Rows
        tied for the last places draw lots by a hash of their contents, so the same
        ones are chosen in any order.

        Parameters
        ----------
        model : Model
            The model that the rule was tuned for.
        data : DataFrame
            One batch of rows.

        Returns
        -------
        DataFrame
            ``score``, ``decision`` and ``version``, on the index of ``data``.

        Examples
        --------
        >>> import logitbook as lb
        >>> wells = lb.load("wells")
        >>> model = lb.fit("switch ~ arsenic + distance", wells)
        >>> rule = lb.DecisionRule(model.version, capacity=100)
        >>> print(rule.decide(model, wells)["decision"].sum())
        100
        """
        if model.version != self.version:
            raise ModelError(
                f"This rule was tuned for model version {self.version!r}, not "
                f"{model.version!r}. Load that model, or tune a rule for this one."
            )
        data = as_frame(data)
        score = np.asarray(model.predict(data), dtype=float)
        if self.capacity is None:
            chosen = score >= self.threshold
        else:
            chosen = _highest(score, self.capacity, data)
        decision = pd.arrays.BooleanArray(chosen, mask=np.isnan(score))
        columns = {"score": score, "decision": decision, "version": self.version}
        return pd.DataFrame(columns, index=data.index)

    def save(self, path: str | Path) -> None:
        """Write the rule as versioned JSON, with a fingerprint that shows any edit.

        Parameters
        ----------
        path : str or Path
            The file to write.

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic", lb.load("wells"))
        >>> lb.DecisionRule(model.version, threshold=0.7).save("rule.json")
        """
        rule = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in asdict(self).items()
        }
        saved = {"format": FORMAT, "format_version": FORMAT_VERSION, "rule": rule}
        text = json.dumps(saved | {"fingerprint": _fingerprint(rule)}, indent=2)
        write_atomically(path, text + "\n")

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a rule that ``save`` wrote, and refuse one that was edited since.

        Parameters
        ----------
        path : str or Path
            The file to read.

        Returns
        -------
        DecisionRule

        Examples
        --------
        >>> import logitbook as lb
        >>> model = lb.fit("switch ~ arsenic", lb.load("wells"))
        >>> lb.DecisionRule(model.version, capacity=100).save("rule.json")
        >>> lb.DecisionRule.load("rule.json").capacity
        100
        """
        path = Path(path)
        if not path.is_file():
            raise ModelError(f"There is no file {str(path)!r}. Check the path.")
        if path.stat().st_size > limits.MODEL_FILE_BYTES:
            raise LimitError(f"{str(path)!r} is too large to be a decision rule.")
        try:
            match json.loads(path.read_bytes()):
                case {"format": kind, "format_version": int(number)} if (
                    kind == FORMAT and number > FORMAT_VERSION
                ):
                    cause = f"Its format, {number}, needs a newer logitbook."
                case {
                    "format": kind,
                    "format_version": 1 | 2 as number,
                    "rule": rule,
                    **rest,
                } if kind == FORMAT:
                    unsigned = number == 1 and "fingerprint" not in rest
                    if unsigned or rest.get("fingerprint") == _fingerprint(rule):
                        return cls(**rule)
                    cause = "It was changed after it was saved. Save a new rule."
                case _:
                    cause = "It was not written by DecisionRule.save."
        except (OSError, ValueError, TypeError, RecursionError) as error:
            cause = f"It is damaged ({error}). Save the rule again."
        raise ModelError(f"{str(path)!r} cannot be read as a decision rule. {cause}")
