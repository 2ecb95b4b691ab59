"""Intervals that are sure to hold every value of a formula."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from typing import Any

from mpmath.ctx_iv import MPIntervalContext

from symcompat.checker.algebra import HIGHEST_POWER, Algebra, Polynomial, Value, quotient
from symcompat.checker.data import Rational, require

LARGEST_EXPONENT = 10**6  # past which exp is only bounded on one side
FLAT_ERF = 12  # past which erf is bounded by its tail


@cache
def _context(bits: int) -> Any:
    context = MPIntervalContext()  # of its own, so that mpmath's global precision is left alone
    context.prec = bits
    return context


class Intervals:
    """Interval arithmetic to so many bits, with some atoms between `lows` and `highs`."""

    def __init__(
        self,
        algebra: Algebra,
        lows: Mapping[int, Rational],
        highs: Mapping[int, Rational],
        bits: int,
    ) -> None:
        self.algebra, self.lows, self.highs = algebra, lows, highs
        self.iv = iv = _context(bits)
        self.anything = iv.mpf(["-inf", "inf"])
        # mpmath rounds its functions outwards, but does not promise their last bit.
        self.slack = 1 + iv.mpf([-1, 1]) / 2 ** (bits - 8)
        self.cost = 30 + bits**2 // 20_000
        self._atoms: dict[int, Any] = {}

    def sign(self, terms: Polynomial) -> int:
        """1 or -1, or 0 if the interval holds zero."""
        interval = self._polynomial(terms)
        return 1 if interval.a > 0 else -1 if interval.b < 0 else 0

    def _value(self, value: Value) -> Any:
        top, bottom = map(self._polynomial, quotient(value))
        return self.anything if 0 in bottom else top / bottom

    def _number(self, number: Rational) -> Any:
        return self.iv.mpf(self.algebra.budget.paid(number).numerator) / number.denominator

    def _polynomial(self, terms: Polynomial) -> Any:
        total = self.iv.mpf(0)
        for monomial, coefficient in terms:
            self.algebra.budget.spend(self.cost * (1 + len(monomial)))
            term = self._number(coefficient)
            for k, power in monomial:
                if k not in self._atoms:
                    self._atoms[k] = self._atom(k)
                if self.algebra.atoms[k].head == "exp":
                    term *= self._exp(self._atoms[k] * self._number(power))
                else:
                    require(power <= HIGHEST_POWER, "a power is too large")
                    term *= self._atoms[k] ** int(power)
            total += term
        return total

    def _atom(self, k: int) -> Any:
        """The values of an atom, or of the argument of an exponential."""
        head, arguments, _ = self.algebra.atoms[k]
        iv = self.iv
        if head in ("symbol", "estimate"):
            low = self._number(self.lows[k]).a if k in self.lows else "-inf"
            return iv.mpf([low, self._number(self.highs[k]).b if k in self.highs else "inf"])
        if head in ("indicator", "truth"):
            return iv.mpf([0, 1])
        if head == "pi":
            return iv.pi * self.slack
        x = self._value(arguments[0])
        if head == "exp":
            return x
        if head == "log" and x.a > 0:
            return iv.ln(x) * self.slack
        if head == "erf":
            return iv.mpf([self._erf(x.a).a, self._erf(x.b).b])
        return abs(x) if head == "abs" else self.anything

    def _exp(self, x: Any) -> Any:
        iv, most = self.iv, LARGEST_EXPONENT
        low = 0 if x.a < -most else (iv.exp(min(x.a, iv.mpf(most))) * self.slack).a
        high = "inf" if x.b > most else (iv.exp(max(x.b, iv.mpf(-most))) * self.slack).b
        return iv.mpf([low, high])

    def _erf(self, x: Any) -> Any:
        if x < 0:
            return -self._erf(-x)
        iv, decay = self.iv, self._exp(-(x**2))
        if x > FLAT_ERF:
            return 1 - decay * iv.mpf([0, 1])
        # erf(x) is 2 exp(-x^2) / sqrt(pi) times the sum of 2^n x^(2n+1) / (1 3 5 ... (2n+1)).
        total, term, odd, ratio = iv.mpf(0), x, 1, 2 * x**2
        while odd < 2 * ratio.b or (term * 2**iv.prec).b > total.b:
            self.algebra.budget.spend(self.cost * 3)
            total, odd = total + term, odd + 2
            term = term * ratio / odd
        # The terms that are left at least halve each time.
        return (total + term * iv.mpf([0, 2])) * 2 * decay / iv.sqrt(iv.pi * self.slack)
