"""What the helpers raise. A message names the column, the cause and the next step.

A message is given in parts: text, and an ``Option`` wherever it names one. The same
error then reads ``header=3`` in Python and ``--header 3`` on the command line.

An error also carries a note, which Python prints beneath the message. It names a
heading of appendices/trouble.qmd: the one given as ``see=``, or else the usual one
for its class.
"""

import inspect
import pickle
import shlex
import sys
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice, takewhile
from numbers import Integral
from traceback import walk_stack

from logitbook.progress import line


@dataclass(frozen=True)
class Option:
    """A keyword that a message names, and the value to give it, if there is one.

    >>> option = Option("missing", ["not known", -99])
    >>> print(option, option.as_flag(), sep="\\n")
    missing=['not known', -99]
    --missing 'not known' --missing -99
    """

    name: str
    value: object = None

    def __str__(self) -> str:
        return f"{self.name}=" + ("" if self.value is None else repr(self.value))

    def as_flag(self) -> str:
        """Write the option as it is typed in a shell."""
        flag = self.name.replace("_", "-")
        if self.value is None or isinstance(self.value, bool):
            return f"--no-{flag}" if self.value is False else f"--{flag}"
        values = self.value if isinstance(self.value, list) else [self.value]
        return " ".join(f"--{flag} {shlex.quote(str(one))}" for one in values)


class _Message(Exception):
    """An exception whose ``args`` are the parts of its message."""

    def __str__(self) -> str:
        return "".join(map(str, self.args))

    @property
    def option(self) -> str | None:
        """The first option that the message names, or None."""
        return next((p.name for p in self.args if isinstance(p, Option)), None)

    @property
    def value(self) -> object:
        """The value that the message gives that option, or None."""
        return next((p.value for p in self.args if isinstance(p, Option)), None)


class LogitbookError(_Message, ValueError):
    """Base class of every error that bad input causes.

    Attributes
    ----------
    option : str or None
        The first keyword that the message names.
    value : object
        The value that the message gives that keyword, or None.

    Examples
    --------
    >>> import logitbook as lb
    >>> try:
    ...     lb.split(lb.load("credit"), seed=0.5)
    ... except lb.LogitbookError as error:
    ...     print(error.option, error.value)
    seed 0.5
    """

    _usual_section: str | None = None

    def __init__(self, *parts: object, see: str | None = None) -> None:
        super().__init__(*parts)
        section = see or self._usual_section
        if section:
            self.add_note(f'See "{section}" on the book\'s Troubleshooting page.')


class DataError(LogitbookError):
    """A file, column or value cannot be used as it stands.

    Examples
    --------
    >>> import logitbook as lb
    >>> try:
    ...     lb.event_rates([0, 1, 2], ["a", "a", "b"])
    ... except lb.DataError:
    ...     print("An outcome has two values.")
    An outcome has two values.
    """

    _usual_section = "My file or column is refused"


class LevelError(DataError):
    """A level is absent from the rows that are fitted, or new in those scored."""


class FormulaError(LogitbookError):
    """A formula is malformed, ambiguous or not allowed.

    Examples
    --------
    >>> import logitbook as lb
    >>> try:
    ...     lb.fit("switch ~ arsenic +", lb.load("wells"))
    ... except lb.FormulaError:
    ...     print("The formula is unfinished.")
    The formula is unfinished.
    """

    _usual_section = "My formula is refused"


class ModelError(LogitbookError):
    """The request does not apply to this model, or a saved model is unreadable.

    Examples
    --------
    >>> import logitbook as lb
    >>> model = lb.fit("switch ~ arsenic", lb.load("wells"), method="ridge")
    >>> try:
    ...     lb.wald_test(model, "arsenic")
    ... except lb.ModelError:
    ...     print("A ridge fit has no p-values.")
    A ridge fit has no p-values.
    """

    _usual_section = "A method is refused for my model"


class SeparationError(LogitbookError):
    """Some outcomes are predicted perfectly, so the likelihood has no maximum.

    Examples
    --------
    >>> import logitbook as lb
    >>> import pandas as pd
    >>> data = pd.DataFrame({"dose": [1, 2, 3, 4], "died": [0, 0, 1, 1]})
    >>> try:
    ...     model = lb.fit("died ~ dose", data)
    ... except lb.SeparationError:
    ...     model = lb.fit("died ~ dose", data, method="firth")
    >>> model.method
    'firth'
    """

    _usual_section = "Perfect separation or prediction detected"


class ConvergenceError(LogitbookError):
    """The estimates could not be computed accurately.

    Examples
    --------
    >>> import logitbook as lb
    >>> wells = lb.load("wells")
    >>> try:
    ...     model = lb.fit("switch ~ poly(arsenic, 5)", wells)
    ... except lb.ConvergenceError:  # Fall back on a simpler model.
    ...     model = lb.fit("switch ~ arsenic", wells)
    """

    _usual_section = "My model won't converge"


class LimitError(LogitbookError):
    """The input is past one of the limits in ``logitbook.limits``.

    Examples
    --------
    >>> import logitbook as lb
    >>> wells = lb.load("wells")
    >>> try:
    ...     lb.fit("switch ~ C(distance)", wells)
    ... except lb.LimitError:
    ...     print("Too many levels.")
    Too many levels.
    """

    _usual_section = "My input is past a limit"


class LogitbookWarning(_Message, UserWarning):
    """The result is right, but rests on something that the caller should know.

    Examples
    --------
    >>> import logitbook as lb
    >>> import warnings
    >>> model = lb.fit("switch ~ arsenic + distance", lb.load("wells"))
    >>> with warnings.catch_warnings(record=True, action="always") as caught:
    ...     p = model.predict({"arsenic": 500, "distance": 10})
    >>> caught[0].category is lb.LogitbookWarning
    True
    """


def warn(*parts: str | Option) -> None:
    """Warn from the user's own line, however deep in the package the cause was met."""
    here = inspect.currentframe()
    modules = (frame.f_globals.get("__name__", "") for frame, _ in walk_stack(here))
    inside = takewhile(lambda module: module.startswith("logitbook."), modules)
    line.wipe()
    warnings.warn(LogitbookWarning(*parts), stacklevel=len(list(inside)) + 1)


def in_flags(problem: LogitbookError | LogitbookWarning) -> str:
    """Word an error or a warning for someone who typed flags, not keywords."""
    return "".join(
        p.as_flag() if isinstance(p, Option) else str(p) for p in problem.args
    )


def pickle_last() -> str:
    """In a notebook's kernel, pack the last error for the runner, if it is ours."""
    error = sys.last_value
    ours = isinstance(error, LogitbookError) and type(error).__module__ == __name__
    return pickle.dumps(error if ours else None).hex()


def listing(items: Iterable[object], most: int = 8) -> str:
    """Join the first few items for a message."""
    first = [str(item) for item in islice(items, most + 1)]
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def check_choice(name: str, value: object, choices: Iterable[str]) -> None:
    """Refuse an option that is not one of its choices."""
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise LogitbookError(
            Option(name, value),
            f" is not known. Use one of {listing(map(repr, choices), 40)}.",
        )


def check_count(name: str, value: object, least: int) -> int:
    """Return an option as an integer, if it is a whole number and large enough."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise LogitbookError(
            f"{name} must be a whole number, {least} or more, not {value!r}."
        )
    return int(value)
