"""Read a formula such as ``y ~ a + log(b)`` without ever running it.

formulaic finds the structure. It sees only stand-in names, so any column name is
safe. ``terms`` expands the operators, and ``expression`` checks each factor.
"""

import ast
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate

from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser

from logitbook import limits
from logitbook.errors import FormulaError, LimitError
from logitbook.formula import hints
from logitbook.formula.expression import (
    Factor,
    bare_columns,
    function_name,
    quote,
    read_factor,
    text_tests,
)
from logitbook.formula.terms import expand

TOKEN = re.compile(
    r"""(?P<quoted>`(?:[^`]|``)+`)
    | (?P<text>"[^"]*"|'[^']*')
    | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)(?![\w.])
    | (?P<name>(?:\w+::(?=\w+\())?\w[\w.]*)(?P<after>\s*(?:\(|=(?!=)))?
    | (?P<symbol>[-+*/:^~(),\[\]<>=!\s])
    | (?P<logic>&&?|\|\|?)
    | (?P<other>.)""",
    re.VERBOSE | re.DOTALL,
)


@dataclass(frozen=True)
class Formula:
    """An outcome, and terms that are each a product of factors."""

    text: str
    outcome: Factor
    terms: tuple[tuple[Factor, ...], ...]  # the intercept is the empty product
    offsets: tuple[Factor, ...] = ()  # added to the log-odds with coefficient 1

    @property
    def factors(self) -> list[Factor]:
        """Everything on the right-hand side, offsets last."""
        every = (*self.terms, self.offsets)
        return list(dict.fromkeys(f for term in every for f in term))

    @property
    def regressors(self) -> list[str]:
        """The columns on the right-hand side."""
        return list(dict.fromkeys(c for f in self.factors for c in f.columns))

    @property
    def required(self) -> list[str]:
        """The regressors that a row must have: those not in fill() or missing()."""
        bare = (name for f in self.factors for name in bare_columns(f.tree))
        return list(dict.fromkeys(bare))

    @property
    def prepares(self) -> bool:
        """Whether fill() or lump() learns from the rows, as each resample must too."""
        calls = (node for f in self.factors for node in ast.walk(f.tree))
        return any(
            isinstance(call, ast.Call) and ast.unparse(call.func) in ("fill", "lump")
            for call in calls
        )

    @cached_property
    def text_columns(self) -> list[str]:
        """The columns on either side that are compared with quoted text."""
        every = [self.outcome, *self.factors]
        return list(dict.fromkeys(c for f in every for c, _ in text_tests(f.tree)))


def _with_stand_ins(text: str) -> tuple[str, dict[str, ast.expr]]:
    """Replace each column name and string by v0, v1, ..."""
    aliases: dict[str, str] = {}
    meanings: dict[str, ast.expr] = {}
    calls: list[bool] = []  # for each open bracket, whether it is a function's

    def follows_right(match: re.Match[str]) -> bool:
        return bool(re.search(r"\bright\s*=\s*$", text[: match.start()]))

    def replace(match: re.Match[str]) -> str:
        word = match[0]
        if match["other"] or (match["logic"] and not any(calls)):
            hint = hints.SYMBOLS.get(word[0], hints.BACKTICKS)
            raise FormulaError(f"{word!r} is not allowed here in a formula. {hint}")
        if match["logic"]:
            return " and " if word[0] == "&" else " or "
        if word == ")" and calls:
            calls.pop()
        if word.endswith("("):
            calls.append(word != "(")
            return f"{function_name(match['name'])}(" if match["name"] else word
        if match["after"] or match["symbol"] or match["number"]:
            return "".join(word.split()) or " "
        if word.title() in ("True", "False") and follows_right(match):
            return word.title()  # anywhere else it could be a column's name
        meaning: ast.expr
        if match["text"]:
            meaning = ast.Constant(word[1:-1])
        else:
            word = quote(word[1:-1].replace("``", "`") if match["quoted"] else word)
            meaning = ast.Name(word)
        alias = aliases.setdefault(word, f"v{len(aliases)}")
        meanings[alias] = meaning
        return f" {alias} "

    return TOKEN.sub(replace, text), meanings


def parse(text: str) -> Formula:
    """Check a formula and expand it into terms.

    >>> formula = parse("y ~ `Dose (mg)` * log(age)")
    >>> [[factor.name for factor in term] for term in formula.terms]
    [[], ['Dose (mg)'], ['log(age)'], ['Dose (mg)', 'log(age)']]
    """
    if not isinstance(text, str):
        raise FormulaError('The formula comes first and is text, such as "y ~ a + b".')
    if len(text) > limits.FORMULA_CHARACTERS:
        raise LimitError(
            f"The formula has {len(text):,} characters, and the limit is "
            f"{limits.FORMULA_CHARACTERS:,}. Shorten the column names."
        )
    return _parse(text)


@lru_cache(maxsize=128)
def _parse(text: str) -> Formula:
    safe, meanings = _with_stand_ins(text)
    depth = accumulate((c in "([") - (c in ")]") for c in safe)
    if max(depth, default=0) > limits.FORMULA_NESTING:
        raise LimitError(
            f"The formula nests brackets more than {limits.FORMULA_NESTING} deep. "
            "Compute the column beforehand."
        )
    sides = safe.split("~")
    if len(sides) != 2 or not all(side.strip() for side in sides):
        raise FormulaError('A formula has the form "outcome ~ a + b", with one ~.')
    if re.fullmatch(r"\s*v\d+\s*\+\s*v\d+\s*", sides[0]):
        raise FormulaError(f"The outcome is one column. {hints.COUNTS}")
    outcome = read_factor(sides[0], meanings)
    factors: dict[str, Factor] = {}

    def name(code: str) -> str:
        factor = read_factor(code, meanings)
        factors[factor.text] = factor
        return factor.text

    try:
        root = DefaultFormulaParser().get_ast(re.sub(r" +", " ", sides[1]))
    except (RecursionError, MemoryError):
        raise LimitError("A term is too long. Compute the column beforehand.") from None
    except (FormulaicError, SyntaxError, AttributeError) as error:  # the last for [)
        raise FormulaError(
            f"Cannot read the formula {text[:200]!r}. Check its brackets, join terms "
            "with +, and put a name with spaces or symbols in backticks. " + hints.LOGIC
        ) from error
    every = [tuple(factors[f] for f in term) for term in expand(root, name)]
    fixed = [term for term in every if any(f.function == "offset" for f in term)]
    if any(len(term) > 1 for term in fixed):
        raise FormulaError(
            "An offset has no coefficient, so it cannot be in an interaction. Add it "
            "by itself: y ~ a * b + offset(x)."
        )
    terms = tuple(term for term in every if term not in fixed)
    formula = Formula(text, outcome, terms, tuple(term[0] for term in fixed))
    if not terms:
        raise FormulaError("The formula has no terms. For an intercept write y ~ 1.")
    both = set(outcome.columns) & set(formula.regressors)
    if both:
        raise FormulaError(f"The outcome {both.pop()!r} cannot also be a regressor.")
    _refuse_half_filled(formula)
    if outcome.function not in (None, "I"):
        raise FormulaError(
            "The outcome is a column by itself, whatever its type, or a test such as "
            'I(mark >= 10) or I(status == "Lost").'
        )
    return formula


def _refuse_half_filled(formula: Formula) -> None:
    """Refuse ``x + missing(x)``, in which x would drop the rows that have a gap."""
    required = set(formula.required)
    for factor in formula.factors:
        for name in required.intersection(factor.columns) - {
            *bare_columns(factor.tree)
        }:
            raise FormulaError(
                f"{factor.text} keeps the rows that lack {name!r}, but another term "
                f"would drop them. Write fill({quote(name)}) there too."
            )
