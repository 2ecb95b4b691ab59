"""Numbers, levels and formulas as JSON data. Reading them evaluates no text."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy
from sympy import Basic, Expr, Rational, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.errors import ModelError, Unsupported
from symcompat.exact.expressions import LAYERS_OF_A_CALL, Indicator, apply, defined
from symcompat.exact.numbers import Estimate, decimal, integer, numeral
from symcompat.limits import limits
from symcompat.probability.formula import arithmetic_error
from symcompat.probability.storage.records import described
from symcompat.probability.variables import Level, Space, as_level

DECIMAL = re.compile(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?( ?%)?")
_FRACTION = re.compile(r"(-?[0-9]+)/([0-9]+)")
_SAFE_INTEGER = 2**53  # past which other readers of JSON lose digits

_CONSTANTS = {"e": S.Exp1, "pi": S.Pi}
_ONE_ARGUMENT = "exp log erf erfc sin cos tan asin acos atan sinh cosh tanh sign"

# Each operation with its number of arguments, or None for any number from one.
_ARITHMETIC: dict[str, tuple[Any, int | None]] = {
    "+": (sympy.Add, None),
    "*": (sympy.Mul, None),
    "^": (sympy.Pow, 2),
    "abs": (sympy.Abs, 1),
    "min": (sympy.Min, None),
    "max": (sympy.Max, None),
    "gamma": (sympy.gamma, 1),
    "factorial": (sympy.factorial, 1),
    "choose": (sympy.binomial, 2),
    "delta": (sympy.KroneckerDelta, 2),
    **{name: (getattr(sympy, name), 1) for name in _ONE_ARGUMENT.split()},
}
_COMPARISONS: dict[str, tuple[Any, int | None]] = {
    "=": (sympy.Eq, 2),
    "!=": (sympy.Ne, 2),
    "<": (sympy.Lt, 2),
    "<=": (sympy.Le, 2),
    ">": (sympy.Gt, 2),
    ">=": (sympy.Ge, 2),
}
_LOGIC: dict[str, tuple[Any, int | None]] = {
    "and": (sympy.And, None),
    "or": (sympy.Or, None),
    "not": (sympy.Not, 1),
    "if": (sympy.ITE, 3),
}
_HEADS = {function: head for head, (function, _) in (_ARITHMETIC | _COMPARISONS | _LOGIC).items()}


def fraction_text(numerator: int, denominator: int = 1) -> str:
    """A fraction in lowest terms as text, at any length."""
    return numeral(numerator) + (f"/{numeral(denominator)}" if denominator > 1 else "")


def number_of(data: Any) -> Rational:
    """The value of an integer, or of a fraction or a decimal in a string.

    >>> number_of("-2/6"), number_of("0.20"), number_of(3)
    (-1/3, 1/5, 3)
    """
    if type(data) is int:
        return Rational(data)
    if isinstance(data, str):
        if match := _FRACTION.fullmatch(data):
            longest = max(map(len, match.groups()))
            limits.require("digits", longest, "Digits in a fraction", "Use a shorter number")
            if denominator := integer(match[2]):
                return Rational(integer(match[1]), denominator)
        elif DECIMAL.fullmatch(unsigned := data.removeprefix("-")):
            return decimal(unsigned) if unsigned == data else -decimal(unsigned)
    raise ModelError(f'{described(data)} is not a number. Write one in quotes, as "1/3" or "0.2".')


def level_data(level: Level) -> Any:
    """A level as JSON data, in which a name is never mistaken for a number."""
    if isinstance(level, str | bool) or (isinstance(level, int) and abs(level) < _SAFE_INTEGER):
        return level
    return {"number": fraction_text(level.numerator, level.denominator)}


def level_from(data: Any) -> Level:
    if isinstance(data, str | int):
        return data
    if isinstance(data, dict) and list(data) == ["number"]:
        return as_level(number_of(data["number"]))
    raise ModelError(
        f'{described(data)} is not a level. Write an integer, true, false, a "name" or '
        '{"number": "1/2"}.'
    )


@dataclass
class TreeWriter:
    """Turns formulas in the variables of `known` into trees, numbering the estimates it meets.

    >>> from sympy.abc import t
    >>> TreeWriter(Space(())).tree(sympy.exp(t / 2))
    ['exp', ['*', '1/2', ['symbol', 't']]]
    """

    known: Space
    estimates: dict[Estimate, int] = field(default_factory=dict)

    def tree(self, expr: Basic) -> Any:
        if expr.is_Rational:
            return fraction_text(expr.p, expr.q)
        if isinstance(expr, Estimate):
            return ["estimate", self.estimates.setdefault(expr, len(self.estimates))]
        if isinstance(expr, Symbol):
            return ["symbol", expr.name]
        if isinstance(expr, Indicator) and expr.args[0].is_Symbol:
            variable = self.known[expr.args[0].name]
            level = variable.levels[variable.values.index(expr.args[1])]
            return ["indicator", variable.name, level_data(level)]
        if isinstance(expr, sympy.Piecewise):
            return ["cases", *(self.tree(part) for case in expr.args for part in case.args)]
        if expr is S.true or expr is S.false:
            return bool(expr)
        if expr.func in _HEADS:
            return [_HEADS[expr.func], *map(self.tree, expr.args)]
        for head, constant in _CONSTANTS.items():
            if expr is constant:
                return [head]
        raise Unsupported(
            f"A formula with {expr.func.__name__} cannot be stored. Write it with the functions "
            "of the notation."
        )


@dataclass(frozen=True)
class TreeReader:
    """Gives trees their values. A name that is not in `known` or `symbols` is a plain symbol."""

    known: Space
    symbols: Mapping[str, Symbol]
    estimates: Sequence[Estimate]

    def formula(self, tree: Any, depth: int = 0) -> Expr:
        if not isinstance(tree, list):
            return number_of(tree)
        match tree:
            case ["symbol", str(name)] if name:
                if name in self.known and not self.known[name].numeric:
                    raise arithmetic_error(self.known[name])
                return self.symbols.get(name) or Symbol(name)
            case ["estimate", int(number)] if 0 <= number < len(self.estimates):
                return self.estimates[number]
            case ["indicator", str(name), level]:
                return self.known[name].indicator(self.known[name].index(level_from(level)))
            case [str(head)] if head in _CONSTANTS:
                return _CONSTANTS[head]
            case ["cases", *parts] if parts and len(parts) % 2 == 0:
                values = [self.formula(part, _deeper(depth)) for part in parts[::2]]
                conditions = [self.condition(part, _deeper(depth)) for part in parts[1::2]]
                return defined(sympy.Piecewise(*zip(values, conditions, strict=True)))
            case [str(head), *parts] if head in _ARITHMETIC:
                values = [self.formula(part, _deeper(depth)) for part in parts]
                return defined(_applied(head, *_ARITHMETIC[head], values))
            case ["symbol" | "estimate" | "indicator" | "cases" as head, *_]:
                raise ModelError(f"this {head!r} has the wrong arguments. Correct them.")
        raise ModelError(
            f"a formula cannot start with {described(tree[0] if tree else None)}. Write one like "
            '["+", "1", ["symbol", "t"]].'
        )

    def condition(self, tree: Any, depth: int = 0) -> Boolean:
        match tree:
            case bool():
                return S(tree)
            case [str(head), *parts] if head in _COMPARISONS:
                sides = [self.formula(part, _deeper(depth)) for part in parts]
                return _applied(head, *_COMPARISONS[head], sides)
            case [str(head), *parts] if head in _LOGIC:
                conditions = [self.condition(part, _deeper(depth)) for part in parts]
                return _applied(head, *_LOGIC[head], conditions)
        raise ModelError('a comparison was expected, such as [">", ["symbol", "t"], "0"].')


def _deeper(depth: int) -> int:
    limits.require("nesting", depth // LAYERS_OF_A_CALL, "Depth of a formula", "Simplify it")
    return depth + 1


def _applied(head: str, function: Any, count: int | None, arguments: Sequence[Basic]) -> Any:
    if not arguments or count not in (None, len(arguments)):
        raise ModelError(f"{head!r} takes {count or 'one or more'} argument(s). Correct them.")
    try:
        return apply(function, *arguments)
    except (TypeError, ValueError):  # SymPy's words for ordering what is not real
        raise ModelError(f"the arguments of {head!r} must be real numbers.") from None
