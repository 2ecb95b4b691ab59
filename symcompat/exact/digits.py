"""Certified decimals, correctly rounded with ties away from zero."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction

from flint import fmpz
from sympy import Expr, Float, Function, Rational, cacheit

from symcompat.errors import ModelError, Unsupported, quoted
from symcompat.exact.balls import Interval, intervals, require_numbers
from symcompat.exact.numbers import decimal, numeral
from symcompat.exact.zero import is_zero
from symcompat.limits import limits


@dataclass(frozen=True)
class Rounding:
    """To `digits` significant digits or, if `fixed`, to that many places after the point.

    >>> from sympy import exp
    >>> Rounding(4).of(exp(Rational(7, 10))), Rounding(2, fixed=True).of(Rational(1, 8))
    (Decimal('2.014'), Decimal('0.13'))
    """

    digits: int
    fixed: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.digits, int) or (self.digits < 1 and not self.fixed):
            raise ModelError(f"{quoted(self.digits)} digits: ask for a whole number, 1 or more.")
        limits.require("digits", abs(self.digits), "Digits asked for", "Ask for fewer")

    @property
    def bits(self) -> int:
        """A working precision that is nearly always enough."""
        return int(max(self.digits, 0) * 3.33) + 32

    def ratio(self, top: int, bottom: int) -> Decimal:
        """`top / bottom`, for a positive `bottom`."""
        if not top and not self.fixed:
            return Decimal(0)
        sign, top = "-" * (top < 0), abs(top)
        places = self.digits
        if not self.fixed:
            # Start at or below the right number of places, and move up.
            places -= math.ceil((top.bit_length() - bottom.bit_length() + 1) * math.log10(2)) + 1
            while _scaled(top, bottom, places, 0) < 10 ** (self.digits - 1):
                places += 1
        scaled = _scaled(top, bottom, places, 1)
        if not self.fixed and scaled == 10**self.digits:
            scaled, places = scaled // 10, places - 1
        return Decimal(f"{sign if scaled else ''}{numeral(scaled)}e{-places}")

    def ends(self, interval: Interval) -> tuple[Decimal, Decimal]:
        """Both ends of an interval."""
        low, high = (self.ratio(end.numerator, end.denominator) for end in interval)
        return low, high

    def of(self, value: Expr) -> Decimal:
        """A constant."""
        return self.each([value])[0]

    def each(self, values: Sequence[Expr]) -> list[Decimal]:
        """Constants, which may have parts in common."""
        found = {k: self.ratio(v.p, v.q) for k, v in enumerate(values) if v.is_Rational}
        for attempt, bits in enumerate(
            [self.bits, 4 * self.bits, self.bits + 4096, self.bits + 2**16]
        ):
            if not (pending := [k for k in range(len(values)) if k not in found]):
                break
            for k, interval in zip(
                pending, intervals([values[k] for k in pending], bits), strict=True
            ):
                if interval is None:
                    continue
                low, high = self.ends(interval)
                if low == high:
                    found[k] = low
                elif attempt == 1:  # no ball decides a value that is zero, or exactly a tie
                    tie = (
                        (Fraction(low) + Fraction(high)) / 2 if low * high > 0 or self.fixed else 0
                    )
                    if is_zero(values[k] - Rational(tie)):
                        found[k] = self.ratio(tie.numerator, tie.denominator)
        for k, value in enumerate(values):
            if k not in found:
                require_numbers(value.free_symbols)
                raise Unsupported("The digits of this value could not be certified.")
        return [found[k] for k in range(len(values))]


class Certified(Function):  # type: ignore[misc]
    """A real function whose digits come from `enclose`, which maps balls to a ball."""

    is_real = True

    def _eval_evalf(self, prec: int) -> Expr | None:
        # SymPy asks again for every copy in a formula, at slightly different precisions.
        return self._digits(prec // 96 * 32 + 34)

    @cacheit  # type: ignore[untyped-decorator]
    def _digits(self, digits: int) -> Expr | None:
        if self.free_symbols:
            return None
        exact = self.xreplace({number: Rational(number) for number in self.atoms(Float)})
        return as_float(Rounding(digits).of(exact), digits)


def as_float(number: Decimal, digits: int) -> Float:
    """The SymPy `Float` that prints as `number`."""
    return Float(decimal(f"{number:e}"), digits)


def _scaled(top: int, bottom: int, places: int, halves: int) -> int:
    """The floor of `top / bottom * 10**places + halves / 2`."""
    top, bottom = (top * 10**places, bottom) if places >= 0 else (top, bottom * 10**-places)
    divisor = fmpz(bottom) if abs(places) > 1000 else bottom  # Python divides in quadratic time
    return int((2 * top + halves * bottom) // (2 * divisor))
