"""Write a model's probability as one SQL expression.

Where NumPy gives infinity or NaN, a database may abort the whole query, and PostgreSQL
does so for an underflow too. So the expression is a CASE. It first tests each step's
inputs, in the order that they are needed, and gives NULL to a row that fails a test.
"""

import ast
import math
from collections import Counter

import pandas as pd

from logitbook.errors import ModelError
from logitbook.export.algebra import (
    Curve,
    Lookup,
    Multiplier,
    Product,
    StandIn,
    products,
    ties,
)
from logitbook.export.cells import Cells, indicator
from logitbook.export.dialects import COMMON, dialect_name, number, templates, translate
from logitbook.formula.compute import compute
from logitbook.formula.expression import column_name, text_test
from logitbook.model.aliases import ROUNDING
from logitbook.model.result import Fit

OPERATORS: dict[type, str] = {
    ast.Add: "({} + {})",
    ast.Sub: "({} - {})",
    ast.Mult: "({} * {})",
    ast.Div: "({} / {})",
    ast.Pow: "POWER({}, {})",
    ast.USub: "(- {})",
    ast.UAdd: "{}",
    ast.BitAnd: "({} * {})",
    ast.BitOr: "(1 - (1 - {}) * (1 - {}))",
    ast.Lt: "{} < {}",
    ast.LtE: "{} <= {}",
    ast.Gt: "{} > {}",
    ast.GtE: "{} >= {}",
    ast.Eq: "{} = {}",
    ast.NotEq: "{} <> {}",
}
# A double holds 1e-308 to 1e308. Values within 1e±100 can be multiplied by one another
# and by a coefficient, and exp(230) is about 1e100.
DIGITS = 100
LARGEST_LOG = 230
FUNCTIONS = {  # the SQL, and the condition under which it is defined
    "log": ("LN({})", "{} > 0"),
    "log2": ("(LN({}) / LN(2e0))", "{} > 0"),
    "log10": ("(LN({}) / LN(10e0))", "{} > 0"),
    "log1p": ("LN(1 + {})", "{} > -1"),
    "sqrt": ("SQRT({})", "{} >= 0"),
    "exp": ("EXP({})", f"ABS({{}}) < {LARGEST_LOG}"),
    "abs": ("ABS({})", ""),
    "pmax": ("CASE WHEN {0} > {1} THEN {0} ELSE {1} END", ""),
    "pmin": ("CASE WHEN {0} < {1} THEN {0} ELSE {1} END", ""),
    "fill": ("COALESCE({}, {})", ""),
}
PER_BRACKET = 50  # databases limit how deep an expression is, and a + b + c nests
LONGEST_TERM = 100_000  # characters; each nested pmax() doubles them


def to_sql(fit: Fit, dialect: str | None, extrapolate: bool) -> str:
    """Return ``CASE`` (a row that cannot be scored) ``ELSE`` (the probability)."""
    fit.refuse("SQL for the probability", matched=True, averaged=True)
    name = None if dialect is None else dialect_name(dialect)
    words = templates(name) if name else COMMON
    _check_names(fit.specification.design.formula.regressors, name)
    writer = _Writer(fit, words)
    total = writer.total(products(fit), "\n    ")
    for needed, summands in ties(fit):
        excused = f" AND NOT ({writer.lacking(needed)})" if needed else ""
        writer.refuse(f"ABS({writer.total(summands)}) > {number(ROUNDING)}{excused}")
    for column, seen in fit.ranges.items():  # the rows that ``score`` withholds
        value = writer.number(column)
        codes = ", ".join(map(str, seen.codes()))
        if codes:
            writer.refuse(f"{value} IN ({codes})")
        if not extrapolate:
            least, most, least_but_zero = seen.margins()
            writer.require(f"{value} BETWEEN {number(least)} AND {number(most)}")
            if least_but_zero > least:
                writer.require(f"NULLIF({value}, 0) >= {number(least_but_zero)}")
    log_odds = words.clamped.format(f"CAST(\n    {total}\n  AS {words.double})")
    sql = f"1 / (1 + EXP(- {log_odds}))"
    if writer.refusals:
        tests = "".join(f"\n  WHEN {test} THEN NULL" for test in writer.refusals)
        sql = f"CASE{tests}\n  ELSE {sql}\nEND"
    return translate(sql, name) if name else sql


def _check_names(columns: list[str], dialect: str | None) -> None:
    for name, times in Counter(column.lower() for column in columns).items():
        if times > 1:
            raise ModelError(
                f"SQL ignores case, so it cannot tell the columns called {name!r} "
                "apart. Rename one, and fit again."
            )
        if dialect is None and "\\" in name:
            raise ModelError(
                f"Databases differ on the backslash in the name {name!r}. Give "
                "dialect=, or rename the column and fit again."
            )


def _constant(node: ast.expr) -> float | None:
    """Work out arithmetic on numbers alone, such as 1 / 3."""
    nodes = list(ast.walk(node))
    functions = [each.func for each in nodes if isinstance(each, ast.Call)]
    if any(isinstance(each, ast.Name) and each not in functions for each in nodes):
        return None
    return float(compute(node, pd.DataFrame(), {}))


class _Writer(Cells):
    """Writes the algebra of ``products``, with a test before each risky step."""

    def moderate(self, value: str, digits: int = DIGITS) -> str:
        """Require a value to be 0, or neither huge nor tiny."""
        self.require(f"NULLIF(ABS({value}), 0) BETWEEN 1e-{digits} AND 1e{digits}")
        return value

    def expression(self, node: ast.expr) -> str:
        """Write arithmetic whose value, in a row that passes the tests, is moderate."""
        constant = _constant(node)
        if constant is not None:
            return number(constant)
        match node:
            case ast.Name():
                return self.moderate(self.number(column_name(node)))
            case ast.Call(ast.Name("missing"), [ast.Name() as column]):
                return indicator(self.gap(column_name(column)))
            case ast.Call(ast.Name(function), arguments):
                template, domain = FUNCTIONS[function]
                values = [self.expression(argument) for argument in arguments]
                if sum(map(len, values)) > LONGEST_TERM:
                    raise ModelError("A term is too long for SQL. Compute it first.")
                if domain:
                    self.require(domain.format(*values))
                return template.format(*values)
            case ast.UnaryOp(sign, operand):
                return OPERATORS[type(sign)].format(self.expression(operand))
            case ast.Compare(left, [test], [right]):
                tested = text_test(node)
                if tested:
                    same = self.equals(*tested)
                    return indicator(
                        same if isinstance(test, ast.Eq) else f"NOT ({same})"
                    )
                sides = self.expression(left), self.expression(right)
                return indicator(OPERATORS[type(test)].format(*sides))
        assert isinstance(node, ast.BinOp)
        return self.binary(node)

    def binary(self, node: ast.BinOp) -> str:
        left = self.expression(node.left)
        right = self.expression(node.right)
        constant = _constant(node.right)
        if isinstance(node.op, ast.Div) and constant is None:
            self.require(f"{right} <> 0")
        if isinstance(node.op, ast.Pow):
            if constant is None or constant < 0:
                self.require(f"{left} <> 0 OR {right} >= 0")
            if constant is None or not constant.is_integer():
                self.require(f"{left} >= 0 OR {right} = FLOOR({right})")
            self.require(f"ABS({right} * LN(NULLIF(ABS({left}), 0))) < {LARGEST_LOG}")
        value = OPERATORS[type(node.op)].format(left, right)
        return (
            self.moderate(value) if isinstance(node.op, ast.Mult | ast.Div) else value
        )

    def curve(self, part: Curve) -> str:
        degree = max(len(piece.coefficients) for piece in part.pieces) - 1
        x = self.moderate(self.expression(part.x), min(DIGITS, 2 * DIGITS // degree))
        values = []
        for piece in part.pieces:
            distance = f"({x} - {number(piece.origin)})"
            value, *lower = map(number, piece.coefficients[::-1])
            for coefficient in lower:  # Horner's rule
                value = f"({coefficient} + {distance} * {value})"
            values.append(value)
        cases = [
            f"\n      WHEN {x} < {number(piece.end)} THEN {value}"
            for piece, value in zip(part.pieces, values, strict=True)
            if piece.end < math.inf
        ]
        return f"CASE{''.join(cases)}\n      ELSE {values[-1]} END" if cases else value

    def stand_in(self, part: StandIn) -> str:
        usual = self.multiplier(part.usual)
        estimate = [number(part.mean)]
        for columns, summands in part.adjustments:
            term = self.total(summands)
            if columns:
                term = f"CASE WHEN {self.lacking(columns)} THEN 0e0 ELSE {term} END"
            estimate.append(term)
        total = _bracketed(estimate, "\n      ")
        return f"CASE WHEN {self.lacking(part.columns)} THEN {total} ELSE {usual} END"

    def lacking(self, columns: list[str]) -> str:
        return " OR ".join(map(self.gap, columns))

    def multiplier(self, part: Multiplier) -> str:
        if isinstance(part, Lookup):
            return self.lookup(part)
        if isinstance(part, StandIn):
            return self.stand_in(part)
        if isinstance(part, Curve):
            return self.curve(part)
        return self.expression(part)

    def product(self, coefficient: float, parts: list[Multiplier]) -> str:
        numbers = [self.multiplier(p) for p in parts if not isinstance(p, Lookup)]
        while len(numbers) > 1:  # two at a time, each first shown to be moderate
            pair = self.moderate(numbers.pop()), self.moderate(numbers.pop())
            numbers.append(self.moderate("({} * {})".format(*pair)))
        lookups = [self.lookup(p) for p in parts if isinstance(p, Lookup)]
        size = [] if coefficient == 1 and parts else [number(coefficient)]
        return " * ".join([*size, *lookups, *numbers])

    def total(self, summands: list[Product], gap: str = " ") -> str:
        return _bracketed([self.product(*summand) for summand in summands], gap)


def _bracketed(summands: list[str], gap: str) -> str:
    plus = f"{gap}+ "
    starts = range(0, len(summands), PER_BRACKET)
    return plus.join(f"({plus.join(summands[j : j + PER_BRACKET])})" for j in starts)
