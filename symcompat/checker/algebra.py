"""Exact arithmetic on fractions, and on formulas expanded as quotients of polynomials.

Whatever is not a sum, a product or a whole power is an atom, treated as an unknown. Two formulas
with one expansion are equal. Two with different expansions may still be, so that proves nothing.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from symcompat.checker.data import MOST_BITS, Budget, Rational, require

Monomial: TypeAlias = tuple[tuple[int, Rational], ...]
"""The numbers of atoms, in order, each with its power."""
Polynomial: TypeAlias = tuple[tuple[Monomial, Rational], ...]

ONE: Polynomial = (((), 1),)
HIGHEST_POWER = 10_000


@dataclass(frozen=True)
class Formula:
    """`top / bottom`, which is not a plain fraction. It has the sign of the product `factors`."""

    top: Polynomial
    bottom: Polynomial = ONE
    factors: tuple[Value, ...] = field(default=(), compare=False)


Value: TypeAlias = int | Fraction | Formula


class Atom(NamedTuple):
    """A function of values, or else a symbol. An `exp` can be raised to any rational power."""

    head: str
    arguments: tuple[Any, ...]
    constant: bool


class Algebra:
    """The operations, each charged to a budget."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.atoms: list[Atom] = []
        self._numbers: dict[Atom, int] = {}
        self._roots: dict[int, int] = {}  # the n of each atom exp(log(n))

    def atom(self, head: str, *arguments: Any, constant: bool | None = None) -> Formula:
        if constant is None:
            constant = all(map(self.is_constant, arguments))
        atom = Atom(head, arguments, constant)
        if (number := self._numbers.setdefault(atom, len(self.atoms))) == len(self.atoms):
            self.atoms.append(atom)
        return Formula(((((number, 1),), 1),))

    def is_constant(self, value: Value) -> bool:
        if not isinstance(value, Formula):
            return True
        terms = value.top + value.bottom
        self.budget.spend(len(terms))
        return all(self.atoms[k].constant for monomial, _ in terms for k, _ in monomial)

    def total(self, values: Iterable[Value]) -> Value:
        number: Rational = 0
        tops: dict[Polynomial, list[tuple[Monomial, Rational]]] = defaultdict(list)
        for value in values:
            if isinstance(value, Formula):
                self.budget.spend(len(value.top) + len(value.bottom))
                tops[value.bottom] += value.top
            else:
                number = self.budget.paid(number + value)
        if not tops:
            return number
        top, bottom = quotient(number)
        for below, terms in tops.items():
            above = self._collected(terms)
            top = self._collected(self._times(top, below) + self._times(above, bottom))
            bottom = self._times(bottom, below)
        return self._formula(top, bottom)

    def product(self, *values: Value) -> Value:
        number: Rational = 1
        formulas = []
        for value in values:
            if isinstance(value, Formula):
                formulas.append(value)
            else:
                number = self.budget.paid(number * value)
        if not formulas:
            return number
        top, bottom = quotient(number)
        for formula in formulas:
            top, bottom = self._times(top, formula.top), self._times(bottom, formula.bottom)
        return self._formula(top, bottom, values)

    def minus(self, left: Value, right: Value) -> Value:
        return 0 if left == right else self.total((left, self.product(-1, right)))

    def power(self, base: Value, exponent: int) -> Value:
        require(base != 0 or exponent >= 0, "there is a division by zero")
        if not isinstance(base, Formula):
            bits = max(abs(base.numerator), base.denominator).bit_length() - 1
            require(bits * abs(exponent) <= MOST_BITS // 2, "a power is too large")
            return self.budget.paid(Fraction(base) ** (exponent if bits else _parity(exponent)))
        require(abs(exponent) <= HIGHEST_POWER, "a power is too large")
        if exponent < 0:
            base = self._formula(base.bottom, base.top, (base,))
        return self.product(*[base] * abs(exponent))

    def exp(self, value: Value) -> Value:
        top, bottom = quotient(value)
        factors = []
        for monomial, multiple in top:
            unit = self._formula(((monomial, 1),), bottom)
            number = self.atom("exp", unit).top[0][0][0][0]
            if bottom == ONE and [power for _, power in monomial] == [1]:
                inner = self.atoms[monomial[0][0]]
                if inner.head == "log" and multiple.denominator == 1:
                    factors.append(self.power(inner.arguments[0], int(multiple)))
                    continue
                if inner.head == "log" and type(inner.arguments[0]) is int:
                    self._roots[number] = inner.arguments[0]
            factors.append(Formula(((((number, multiple),), 1),)))
        return self.product(*factors)

    def log(self, value: Value) -> Value:
        """The logarithm of a value that is positive."""
        top, bottom = quotient(value)
        monomial, coefficient = top[0]
        if len(top) > 1 or bottom != ONE or not self.is_exponential(monomial):
            return self.atom("log", value)
        require(coefficient > 0, "there is a logarithm of a negative number")
        parts = [self.product(power, *self.atoms[k].arguments) for k, power in monomial]
        for whole, sign in ((coefficient.numerator, 1), (coefficient.denominator, -1)):
            for divisor in range(2, min(whole, 1000)):
                while self.budget.paid(whole) % divisor == 0:
                    whole //= divisor
                    parts.append(self.product(sign, self.atom("log", divisor)))
            if whole > 1:
                parts.append(self.product(sign, self.atom("log", whole)))
        return self.total(parts)

    def is_exponential(self, monomial: Monomial) -> bool:
        return all(self.atoms[k].head == "exp" for k, _ in monomial)

    def _formula(
        self, top: Polynomial, bottom: Polynomial, factors: tuple[Value, ...] = ()
    ) -> Value:
        if not top:
            return 0
        if bottom != ONE:
            # The bottom starts with the coefficient 1, and a lone exponential goes on top.
            monomial, lead = bottom[0]
            moves = len(bottom) == 1 and self.is_exponential(monomial)
            inverse = tuple((k, -power) for k, power in monomial if moves)
            top, bottom = (self._times(p, ((inverse, 1 / Fraction(lead)),)) for p in (top, bottom))
        if top == bottom:
            return 1
        if bottom == ONE and len(top) == 1 and not top[0][0]:
            return top[0][1]
        return Formula(top, bottom, factors)

    def _times(self, left: Polynomial, right: Polynomial) -> Polynomial:
        if right == ONE:
            return left
        self.budget.spend(10 * len(left) * len(right))
        return self._collected(self._term(m + n, a * b) for m, a in left for n, b in right)

    def _term(self, factors: Monomial, coefficient: Rational) -> tuple[Monomial, Rational]:
        powers: dict[int, Rational] = {}
        for k, power in factors:
            powers[k] = self.budget.paid(powers.get(k, 0) + power)
        for k in self._roots.keys() & powers.keys():
            whole, powers[k] = divmod(powers[k], 1)
            coefficient *= self.power(self._roots[k], whole)  # type: ignore[operator]
        if indicators := [k for k in powers if self.atoms[k].head == "indicator"]:
            powers |= dict.fromkeys(indicators, 1)
            if len({self.atoms[k].arguments[0] for k in indicators}) < len(indicators):
                coefficient = 0  # two levels of one covariate
        return tuple(sorted(item for item in powers.items() if item[1])), coefficient

    def _collected(self, terms: Iterable[tuple[Monomial, Rational]]) -> Polynomial:
        sums: dict[Monomial, Rational] = {}
        for monomial, coefficient in terms:
            sums[monomial] = self.budget.paid(sums.get(monomial, 0) + coefficient)
        return tuple(sorted(term for term in sums.items() if term[1]))


def quotient(value: Value) -> tuple[Polynomial, Polynomial]:
    if isinstance(value, Formula):
        return value.top, value.bottom
    return (((), value),) if value else (), ONE


def _parity(exponent: int) -> int:
    """An exponent that does the same to 0, 1 and -1."""
    return exponent and 2 - exponent % 2
