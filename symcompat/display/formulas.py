"""SymPy values as syntax trees, written the way a person would write them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Mul, Rational, S
from sympy.core.symbol import Str
from sympy.printing.str import StrPrinter

from symcompat.errors import SymcompatError
from symcompat.exact.digits import Rounding
from symcompat.exact.expressions import Indicator, exponent_of
from symcompat.exact.numbers import Estimate, numeral
from symcompat.notation.syntax import (
    Bracket,
    Call,
    Name,
    Negation,
    Node,
    Number,
    Power,
    Product,
    Quotient,
    Relation,
    Sum,
    Text,
)

PLACES = 4  # of the decimal that is shown beside an exact value
LONGEST_DECIMAL = 20
LONGEST_FRACTION = 200  # bits, past which only the decimal is shown

_FUNCTIONS = {"Abs": "abs", "Min": "min", "Max": "max", "binomial": "choose"}


@dataclass(frozen=True)
class Style:
    """How to write numbers: as the user typed them, and in decimals if any were.

    Symbols named in `last` are variables, which follow their coefficients.

    >>> from symcompat.display.inline import plain_text
    >>> from sympy.abc import y
    >>> plain_text(Style({Rational(7, 10): "0.70"}).node(7 * y / 10 - Rational(2, 5)))
    '-0.4 + 0.70y'
    """

    spellings: Mapping[Rational, str] = field(default_factory=dict)
    last: frozenset[str] = frozenset()

    def node(self, value: Any) -> Node:
        """A number, an expression or a condition."""
        expr = Rational(value) if isinstance(value, int) else value
        if isinstance(expr, Estimate):
            return self.node(expr.value)
        if isinstance(expr, Str):
            return Text(expr.name)
        if expr.is_Rational:
            return Negation(self._number(-expr)) if expr.p < 0 else self._number(expr)
        if expr.is_Float:
            return decimal_node(Decimal(str(expr)))
        if expr.is_Symbol:
            return Name(expr.name)
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul or expr.is_Pow or isinstance(expr, sympy.exp):
            return self._product(expr)
        if expr.is_Relational:
            operator = "=" if expr.rel_op == "==" else expr.rel_op
            return Relation((self.node(expr.lhs), self.node(expr.rhs)), (operator,))
        if isinstance(expr, sympy.And | sympy.Or):
            parts = tuple(map(self.node, sympy.ordered(expr.args)))
            return Relation(parts, (type(expr).__name__.lower(),) * (len(parts) - 1))
        if isinstance(expr, Indicator):
            return Bracket((Relation(tuple(map(self.node, expr.args[:2])), ("=",)),))
        if isinstance(expr, sympy.Piecewise) and [arg.expr for arg in expr.args] == [1, 0]:
            return Bracket(tuple(map(self.node, sympy.And.make_args(expr.args[0].cond))))
        if expr is S.Exp1:
            return Name("e")
        if expr is S.NegativeInfinity:
            return Negation(Name("oo"))
        if not expr.args:
            return Name(str(expr)) if isinstance(expr, Expr) else Text(str(expr).lower())
        name = type(expr).__name__
        return Call(_FUNCTIONS.get(name, name), tuple(map(self.node, expr.args)))

    def valued(self, value: Expr, *before: Node) -> Node:
        """The chain `before = exact ≈ decimal`, without any part that would add nothing."""
        exact, sides, operators = self.node(value), list(before), ["="] * len(before)
        rounded = approximation(value)
        if rounded is None or not is_long(value):
            sides.append(exact)
            operators.append("=")
        if rounded is not None and (is_long(value) or not _is_numeral(exact)):
            operators[-1:] = ["=" if value == Rational(str(rounded)) else "≈"][: len(operators)]
            sides.append(decimal_node(rounded))
        else:
            operators.pop()
        return Relation(tuple(sides), tuple(operators)) if len(sides) > 1 else sides[0]

    def _number(self, number: Rational) -> Node:
        if number.q == 1:
            return Number(numeral(number.p))
        if number in self.spellings:
            return Number(self.spellings[number])
        if self.spellings and 10**LONGEST_DECIMAL % number.q == 0:
            places = next(k for k in range(LONGEST_DECIMAL + 1) if 10**k % number.q == 0)
            # The complement of 0.20 is 0.80.
            places = max(places, len(self.spellings.get(1 - number, "").partition(".")[2]))
            return Number(f"{Rounding(places, fixed=True).of(number):f}")
        return Quotient(Number(numeral(number.p)), Number(numeral(number.q)))

    def _sum(self, expr: Expr) -> Node:
        terms = [self.node(term) for term in sorted(expr.args, key=self._term_order)]
        is_constant = any(term.is_Rational for term in expr.args)
        positive = [k for k, term in enumerate(terms) if not isinstance(term, Negation)]
        if positive and not (is_constant and self.spellings):
            terms.insert(0, terms.pop(positive[0]))
        return Sum(tuple(terms))

    def _term_order(self, term: Expr) -> tuple[Any, ...]:
        names = sorted(symbol.name for symbol in term.free_symbols)
        variables = [name for name in names if name in self.last]
        rest = term.as_coeff_Mul()[1]
        return len(variables), variables, not term.is_Rational, len(names), names, _key(rest)

    def _product(self, expr: Expr) -> Node:
        coefficient, rest = expr.as_coeff_Mul()
        if coefficient.is_negative:
            return Negation(self.node(-expr))
        powers = [factor.as_base_exp() for factor in Mul.make_args(rest)]
        exponent = Add(*(k for base, k in powers if base is S.Exp1))
        above: list[Node] = []
        below: list[Node] = []
        for base, k in sorted(powers, key=lambda pair: self._factor_order(pair[0])):
            if base is S.Exp1:
                continue
            if base.is_Add and k.is_Integer and k < 0 and (u := exponent_of(base - 1)) is not None:
                if exponent + k * u == 0:
                    exponent, u = S.Zero, -u
                above.append(_raised(Call("expit", (self.node(-u),)), self.node(-k)))
            elif k.as_coeff_Mul()[0].is_negative:
                below.append(self._power(base, -k))
            else:
                above.append(self._power(base, k))
        if exponent != 0:
            above.insert(0, _raised(Name("e"), self.node(exponent)))
        number = self.node(coefficient)
        parts = (number.top, number.bottom) if isinstance(number, Quotient) else (number,)
        for factors, part in zip((above, below), parts, strict=False):
            if part != Number("1"):
                factors.insert(0, part)
        return Quotient(product(above), product(below)) if below else product(above)

    def _power(self, base: Expr, exponent: Expr) -> Node:
        if exponent is S.Half:
            return Call("sqrt", (self.node(base),))
        return _raised(self.node(base), self.node(exponent))

    def _factor_order(self, base: Expr) -> tuple[Any, ...]:
        is_variable = base.is_Symbol and base.name in self.last
        names = sorted(symbol.name for symbol in base.free_symbols)
        return isinstance(base, Indicator), is_variable, base.is_Add, not base.is_Atom, names


def product(factors: list[Node]) -> Node:
    """The product of any number of factors."""
    return Product(tuple(factors)) if len(factors) > 1 else factors[0] if factors else Number("1")


def approximation(value: Expr) -> Decimal | None:
    """A constant to four places, or to three digits if it is tiny or huge."""
    if value.is_Float or not isinstance(value, Expr):
        return None
    try:
        return readable(Rounding(PLACES, fixed=True).of(value), Rounding(3).of(value))
    except SymcompatError:
        return None


def readable(fixed: Decimal, significant: Decimal) -> Decimal:
    """Of two roundings of a number, the one to show."""
    return fixed if not significant or -4 <= significant.adjusted() < 12 else significant


def decimal_node(number: Decimal) -> Node:
    """A decimal, with its trailing zeros."""
    digits = Number(
        f"{number.copy_abs():{'f' if -5 < number.adjusted() < 16 or not number else 'e'}}"
    )
    return Negation(digits) if number < 0 else digits


def is_long(value: Expr) -> bool:
    """Whether a value is too long to be worth reading in exact form."""
    if value.is_Rational:
        return bool(max(abs(value.p), value.q).bit_length() > LONGEST_FRACTION)
    return any(k > 400 for k, _ in enumerate(sympy.preorder_traversal(value)))


def exact_text(value: Basic) -> str:
    """`str(value)`, at any length.

    >>> len(exact_text(Rational(1, 10**5000)))
    5003
    """
    return str(_Printer({"order": "none"} if len(value.args) > 100 else {}).doprint(value))


class _Printer(StrPrinter):  # type: ignore[misc]
    def _print_Integer(self, expr: Rational) -> str:
        return numeral(expr.p)

    def _print_Rational(self, expr: Rational) -> str:
        return f"{numeral(expr.p)}/{numeral(expr.q)}" if expr.q > 1 else numeral(expr.p)


def _raised(base: Node, exponent: Node) -> Node:
    return base if exponent == Number("1") else Power(base, exponent)


def _is_numeral(node: Node) -> bool:
    return isinstance(node.operand if isinstance(node, Negation) else node, Number)


def _key(expr: Expr) -> Any:
    """An order on terms that does not print numbers, which may be too long for that."""
    if expr.is_Rational:
        return 0, expr
    return (
        (1, str(expr), ()) if expr.is_Atom else (2, type(expr).__name__, (*map(_key, expr.args),))
    )
