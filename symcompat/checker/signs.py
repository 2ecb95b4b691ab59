"""Proofs that a formula is positive, negative or not zero throughout a domain."""

from __future__ import annotations

from fractions import Fraction
from functools import partial

from symcompat.checker.algebra import ONE, Algebra, Formula, Monomial, Polynomial, Value, quotient
from symcompat.checker.data import Rational

PRECISIONS = (100, 1000, 8000)  # bits


class Signs:
    """What is assumed about the symbols, and what follows from it."""

    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.lows: dict[int, Rational] = {}
        self.highs: dict[int, Rational] = {}
        self._signs: dict[Value, int] = {}
        self._nonzero: set[Value] = set()

    def assume(self, value: Value, relation: str) -> None:
        """Take it that `value` stands to 0 in the relation `>`, `>=` or `!=`."""
        if not isinstance(value, Formula):
            return
        shape, sign = self._shape(value)
        if relation == "!=":
            self._nonzero.add(shape)
            return
        if relation == ">":
            self._signs[shape] = sign
        terms = dict(value.top)
        constant = terms.pop((), 0)
        match list(terms.items()):
            case [(((k, 1),), slope)] if value.bottom == ONE:
                bound = -Fraction(constant) / slope
                bounds, tighter = (self.lows, max) if slope > 0 else (self.highs, min)
                bounds[k] = tighter(bounds.get(k, bound), bound)

    def sign(self, value: Value) -> int | None:
        """The sign, -1, 0 or 1, that a value has everywhere, or None if none is proved."""
        if not isinstance(value, Formula):
            return (value > 0) - (value < 0)
        shape, lead = self._shape(value)
        if shape not in self._signs:
            found = self._of_product(value.factors) or self._of_quotient(value)
            if not found:
                return None
            self._signs[shape] = found * lead
        return self._signs[shape] * lead

    def differ(self, left: Value, right: Value) -> bool:
        """Whether two values are proved to be unequal everywhere."""
        gap = self.algebra.minus(left, right)
        if isinstance(gap, Formula) and self._shape(gap)[0] in self._nonzero:
            return True
        return bool(self.sign(gap))

    def differ_in_ratio(self, left: Value, right: Value) -> bool:
        """The same for positive values, whose ratio may be simple once common factors cancel."""
        if self.differ(left, right):
            return True
        algebra = self.algebra
        top, bottom = quotient(algebra.product(left, algebra.power(right, -1)))
        for term in top:
            common = set(term[0]) & set(bottom[0][0])
            above, below = (
                Formula(((tuple(f for f in monomial if f not in common), coefficient),))
                for monomial, coefficient in (term, bottom[0])
            )
            if algebra.minus(algebra.product(left, below), algebra.product(right, above)) == 0:
                return self.differ(above, below)
        return False

    def _shape(self, value: Formula) -> tuple[Value, int]:
        """The multiple of a formula that starts with 1, and the sign of the multiplier."""
        lead = value.top[0][1]
        return self.algebra.product(value, 1 / Fraction(lead)), 1 if lead > 0 else -1

    def _of_product(self, factors: tuple[Value, ...]) -> int:
        """Here and below, 0 means that no sign is proved."""
        found = 1 if factors else 0
        for factor in factors:
            found = found and found * (self.sign(factor) or 0)
        return found

    def _of_quotient(self, value: Formula) -> int:
        if value.bottom == ONE:
            return self._of_polynomial(value.top)
        return self._of_product(tuple(self.algebra.product(Formula(p)) for p in quotient(value)))

    def _of_polynomial(self, terms: Polynomial) -> int:
        signs = {self._of_monomial(m) * (1 if c > 0 else -1) for m, c in terms}
        if signs in ({1}, {-1}):
            return signs.pop()
        from symcompat.checker.intervals import Intervals

        attempts = PRECISIONS if self.algebra.is_constant(Formula(terms)) else PRECISIONS[:1]
        within = partial(Intervals, self.algebra, self.lows, self.highs)
        return next(filter(None, (within(bits).sign(terms) for bits in attempts)), 0)

    def _of_monomial(self, monomial: Monomial) -> int:
        found = 1
        for k, power in monomial:
            if self.algebra.atoms[k].head != "exp":
                sign = self._signs.get(Formula(((((k, 1),), 1),)), 0)
                found *= sign if power % 2 else abs(sign)
        return found
