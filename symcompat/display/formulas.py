"""SymPy values as syntax trees, written the way a person would write them."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

import sympy
from sympy import Add, Basic, Expr, Mul, Rational, S, Symbol, cacheit
from sympy.core.symbol import Str
from sympy.printing.str import StrPrinter

from symcompat.display.constructs import construct
from symcompat.display.nodes import Phrase
from symcompat.errors import SymcompatError
from symcompat.exact.digits import Rounding
from symcompat.exact.expressions import Indicator, exponent_of
from symcompat.exact.numbers import Estimate, first_place, numeral
from symcompat.exact.polynomials import generators_of
from symcompat.notation.characters import GREEK
from symcompat.notation.syntax import (
    Call,
    Group,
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

Powers: TypeAlias = list[tuple[Expr, Expr]]
"""The base and the exponent of each factor of a product."""

# Each Greek letter sorts beside the Latin letter with the same place in its alphabet.
_GREEK_KEYS = {
    name: chr(ord(letter) - ord("α") + ord("a")) + name
    for name, letter in GREEK.items()
    if "α" <= letter <= "ω"
}
_PHI = sympy.Function("Phi")


@dataclass(frozen=True)
class Style:
    """How to write numbers: as the user typed them, and in decimals if any were.

    Symbols named in `last` are variables, which follow their coefficients. Parameters keep the
    `order` in which they were first typed.

    >>> from symcompat.display.inline import plain_text
    >>> from sympy.abc import y
    >>> plain_text(Style({Rational(7, 10): "0.70"}).node(7 * y / 10 - Rational(2, 5)))
    '-0.4 + 0.70y'
    """

    spellings: Mapping[Rational, str] = field(default_factory=dict)
    last: frozenset[str] = frozenset()
    order: Mapping[str, int] = field(default_factory=dict)

    def node(self, value: Any) -> Node:
        """A number, an expression, a condition or a matrix."""
        if isinstance(value, int):
            return Negation(self.node(-value)) if value < 0 else Number(numeral(value))
        return self._node(_unsigned_logarithm(value))

    def _node(self, expr: Any) -> Node:
        if isinstance(expr, sympy.MatrixBase):
            return construct(expr, self.node)
        if isinstance(expr, Estimate):
            # An estimate is a decimal, even where nothing else is, and ends at its radius.
            places = first_place(expr.radius)
            if expr.radius and 10**places % expr.value.q:
                return decimal_node(Rounding(places, fixed=True).of(expr.value))
            return replace(self, spellings=self.spellings or {S.Zero: "0"}).node(expr.value)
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
        return construct(expr, self.node)

    def valued(self, value: Expr, *before: Node) -> Node:
        """The chain `before = exact ≈ decimal`, without any part that would add nothing."""
        sides, operators = list(before), ["="] * len(before)
        rounded = approximation(value)
        exact = self.node(value) if rounded is None or not is_long(value) else None
        if exact is not None:
            sides.append(exact)
            operators.append("=")
        if rounded is not None and (exact is None or not _is_numeral(exact)):
            is_exact = _is_exactly(value, rounded)
            operators[-1:] = ["=" if is_exact else "≈"][: len(operators)]
            sides.append(decimal_node(rounded.normalize() if is_exact else rounded))
        else:
            operators.pop()
        if len(sides) > 1:
            return Relation(tuple(sides), tuple(operators))
        return sides[0] if sides[0] is exact else Phrase((Text("≈ "), sides[0]))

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
        terms = sorted(_with_normal_cdf(expr), key=self._term_order)
        nodes = list(map(self._node, terms))
        positive = [k for k, node in enumerate(nodes) if not isinstance(node, Negation)]
        if positive and not self._starts_with_intercept(terms):
            terms.insert(0, terms.pop(positive[0]))
            nodes.insert(0, nodes.pop(positive[0]))
        if isinstance(nodes[0], Negation):
            nodes[0] = self.node(terms[0])
        return Sum(tuple(nodes)) if len(nodes) > 1 else nodes[0]

    def _starts_with_intercept(self, terms: list[Expr]) -> bool:
        """Whether a sum reads as a linear predictor, whose constant leads even if negative."""
        if len(terms) == 2 and terms[0].is_Integer and terms[1].is_Symbol:
            return False  # Y - 1
        if isinstance(terms[0], Estimate):
            return True
        if any(name in self.last for name in _names(terms[-1])):
            return not any(name in self.last for name in _names(terms[0]))
        return bool(self.spellings and terms[0].is_Rational and not terms[0].is_Integer)

    def _term_order(self, term: Expr) -> tuple[Any, ...]:
        names = _names(term)
        variables = [_natural(name) for name in names if name in self.last]
        rest = term.as_coeff_Mul()[1]
        order = len(names), self._places(names), _key(rest)
        return len(variables), variables, not term.is_Rational, *order

    def _places(self, names: Iterable[str]) -> list[Any]:
        return sorted((self.order.get(name, len(self.order)), _natural(name)) for name in names)

    def _product(self, expr: Expr) -> Node:
        coefficient, rest = expr.as_coeff_Mul()
        powers = [
            (f, S.One) if f is S.ImaginaryUnit else f.as_base_exp() for f in Mul.make_args(rest)
        ]
        # Signs go into factors such as `t - 1`, which for a probability reads better as `1 - t`.
        turned = [j for j, (base, k) in enumerate(powers) if self._is_less_one(base) and k.is_odd]
        turned.sort(key=lambda j: bool(powers[j][1].is_negative))  # one left over is above the line
        if coefficient.is_negative and not turned:
            return _negated(self._node(-expr))
        for j in turned[(len(turned) + bool(coefficient.is_negative)) % 2 :]:
            powers[j], coefficient = (-powers[j][0], powers[j][1]), -coefficient
        for factor in Mul.make_args(rest):
            if isinstance(factor, Estimate) and factor.value < 0:
                opposite = Estimate(-factor.value, factor.radius)
                return _negated(self._node(expr / factor * opposite))
        coefficient, powers = _under_one_root(coefficient, powers)
        exponent = Add(*(k for base, k in powers if base is S.Exp1))
        above: list[Node] = []
        below: list[Node] = []
        for base, k in sorted(powers, key=lambda pair: self._factor_order(pair[0])):
            if base is S.Exp1:
                continue
            if k.is_Integer and k < 0 and (odds := _odds(base)) is not None:
                scale, u = odds
                predictor = -u - sympy.log(scale)
                if exponent + k * u == 0:
                    exponent, coefficient, predictor = S.Zero, coefficient * scale**k, -predictor
                above.append(_raised(Call("expit", (self.node(predictor),)), self.node(-k)))
            elif k.as_coeff_Mul()[0].is_negative:
                below.append(self._power(base, -k))
            else:
                above.append(self._power(base, k))
        if exponent != 0:
            above.insert(0, Power(Name("e"), self.node(exponent)))
        number = self.node(coefficient)
        parts = (number.top, number.bottom) if isinstance(number, Quotient) else (number,)
        if (
            not below
            and parts[0] != Number("1")
            and any(base.is_Rational for base, k in powers if not k.is_number)
        ):
            parts = (number,)  # a geometric term leads with its whole coefficient
        for factors, part in zip((above, below), parts, strict=False):
            if part != Number("1"):
                factors.insert(0, part)
        return Quotient(product(above), product(below)) if below else product(above)

    def _is_less_one(self, base: Expr) -> bool:
        """Whether a factor is a formula in parameters, less 1."""
        if not base.is_Add or S.NegativeOne not in base.args:
            return False
        return bool(names := _names(base)) and self.last.isdisjoint(names)

    def _power(self, base: Expr, exponent: Expr) -> Node:
        if exponent is S.Half:
            return Call("sqrt", (self.node(base),))
        written = self.node(base)
        # A power of a parameter that is called e must not read as an exponential.
        is_ambiguous = written == Name("e") and exponent != 1
        return _raised(Group(written) if is_ambiguous else written, self.node(exponent))

    def _factor_order(self, base: Expr) -> tuple[Any, ...]:
        is_variable = base.is_Symbol and base.name in self.last
        is_last = isinstance(base, Indicator | sympy.Sum | sympy.Integral)
        names = self._places(_names(base))
        return (
            is_last,
            isinstance(base, sympy.log),
            is_variable,
            base.is_Add,
            not base.is_Atom,
            names,
        )


def product(factors: list[Node]) -> Node:
    """The product of any number of factors."""
    return Product(tuple(factors)) if len(factors) > 1 else factors[0] if factors else Number("1")


def approximation(value: Expr) -> Decimal | None:
    """A constant to four places, or to three digits if it is tiny or huge."""
    if not isinstance(value, Expr) or value.is_Matrix or value.is_Float:
        return None
    if any(part.free_symbols for part in generators_of([value])):  # each shared part only once
        return None
    try:
        fixed = Rounding(PLACES, fixed=True).of(value)
        return fixed if -3 <= fixed.adjusted() < 11 else readable(fixed, Rounding(3).of(value))
    except SymcompatError:
        return None


def readable(fixed: Decimal, significant: Decimal) -> Decimal:
    """Of two roundings of a number, the one to show."""
    return fixed if not significant or -4 <= significant.adjusted() < 12 else significant


def decimal_node(number: Decimal) -> Node:
    """A decimal, with its trailing zeros."""
    # Zeros that only fill up to the point would look like digits.
    is_plain = -5 < number.adjusted() < (16 if number.as_tuple().exponent <= 0 else 6)  # type: ignore[operator]
    digits = Number(f"{number.copy_abs():{'f' if is_plain or not number else 'e'}}")
    return Negation(digits) if number < 0 else digits


def is_long(value: Expr) -> bool:
    """Whether a value is too long to be worth reading in exact form."""
    if value.is_Rational:
        return bool(max(abs(value.p), value.q).bit_length() > LONGEST_FRACTION)
    # A formula in the many digits of fitted coefficients says less than its own decimal does.
    parts = list(itertools.islice(sympy.preorder_traversal(value), 402))
    return len(parts) > 401 or (
        any(p.is_Rational and p.q > 10**12 for p in parts) and value.is_number
    )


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


def _is_exactly(value: Expr, rounded: Decimal) -> bool:
    return bool(value.is_Rational and Fraction(value.p, value.q) == Fraction(rounded))


def _negated(node: Node) -> Node:
    return node.operand if isinstance(node, Negation) else Negation(node)


def _unsigned_logarithm(expr: Any) -> Any:
    """`-log(3)` as `log(1/3)`, which is how odds are quoted."""
    if isinstance(expr, Mul) and len(expr.args) == 2 and expr.args[0] is S.NegativeOne:
        if isinstance(factor := expr.args[1], sympy.log) and factor.args[0].is_Rational:
            return sympy.log(1 / factor.args[0], evaluate=False)
    return expr


def _under_one_root(coefficient: Expr, powers: Powers) -> tuple[Expr, Powers]:
    """A product with one square root above the line, and one below, where that is the same."""
    if sum(k.is_Rational and k.q == 2 for _, k in powers) < 2:
        return coefficient, powers
    above, below = ([base for base, k in powers if k == half] for half in (S.Half, -S.Half))
    if len(above + below) < 2 or any(
        sum(not base.is_positive for base in bases) > 1 for bases in (above, below)
    ):
        return coefficient, powers
    # SymPy writes 1/sqrt(2 pi) as sqrt(2)/(2 sqrt(pi)).
    for base in [base for base in above if base.is_Integer and below and coefficient.is_Rational]:
        if coefficient.q % base == 0:
            above.remove(base)
            below.insert(0, base)
            coefficient *= base
    roots = [
        (Mul(*bases, evaluate=False), k)
        for bases, k in ((above, S.Half), (below, -S.Half))
        if bases
    ]
    return coefficient, [pair for pair in powers if pair[1] not in (S.Half, -S.Half)] + roots


def _odds(total: Expr) -> tuple[Expr, Expr] | None:
    """The positive `c` and the `u` of a sum `1 + c exp(u)`."""
    if not total.is_Add or len(total.args) != 2 or total.args[0] is not S.One:
        return None
    scale, rest = total.args[1].as_coeff_Mul()
    exponent = exponent_of(rest)
    return (scale, exponent) if scale.is_Rational and scale > 0 and exponent is not None else None


def _with_normal_cdf(total: Expr) -> list[Expr]:
    """The terms of a sum, with `c + c erf(z / sqrt(2))` gathered into `2 c Phi(z)`."""
    terms = list(total.args)
    for term in terms:
        coefficient, rest = term.as_coeff_Mul()
        if not isinstance(rest, sympy.erf):
            continue
        if (constant := total.as_coeff_Add()[0]) in (coefficient, -coefficient):
            z = sympy.expand_mul(coefficient / constant * sympy.sqrt(2) * rest.args[0])
            return [2 * constant * _PHI(z), *(t for t in terms if t not in (term, constant))]
    return terms


@cacheit  # type: ignore[untyped-decorator]
def _names(expr: Expr) -> tuple[str, ...]:
    symbols = (symbol for symbol in expr.free_symbols if not isinstance(symbol, Estimate))
    return tuple(sorted((symbol.name for symbol in symbols), key=_natural))


def _natural(name: str) -> tuple[str, int, str]:
    """An order on names in which `X2` comes before `X10`, and `gamma` before `delta`."""
    stem = name.rstrip("0123456789")
    return _GREEK_KEYS.get(stem.rstrip("_"), stem), len(name) - len(stem), name


def _is_numeral(node: Node) -> bool:
    return isinstance(node.operand if isinstance(node, Negation) else node, Number)


def _key(expr: Expr) -> Any:
    """An order on terms that does not print numbers, which may be too long for that."""
    if expr.is_Rational:
        return 0, expr
    if expr.is_Atom:
        return 1, expr.name if type(expr) is Symbol else str(expr), ()
    return 2, type(expr).__name__, (*map(_key, expr.args),)
