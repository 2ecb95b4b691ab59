"""Numbers that print at any length, where Python's `str` refuses past 4,300 digits."""

from __future__ import annotations

from typing import Any

from sympy import Rational
from sympy.printing.pretty.stringpict import prettyForm

from symcompat.exact.digits import Rounding
from symcompat.exact.numbers import fraction, numeral

LONG = 14_000  # bits: a little under 4,300 digits


class LongInteger(int):
    """An `int` whose digits FLINT writes. Arithmetic on it gives plain integers."""

    def __repr__(self) -> str:
        return numeral(int(self))


class LongFraction(Rational):  # type: ignore[misc]
    """A `Rational` that prints in full, and that a notebook shows as a certified decimal.

    SymPy's `==` on sums and products compares the classes of their numbers, so compare a formula
    that holds one of these by subtracting.
    """

    __slots__ = ()

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return printable_fraction, (self.p, self.q)

    def __hash__(self) -> int:
        return hash(fraction(self.p, self.q))  # SymPy's hash includes the name of the class

    def _sympystr(self, printer: Any) -> str:
        return f"{numeral(self.p)}/{numeral(self.q)}"

    def _pretty(self, printer: Any) -> prettyForm:
        return prettyForm(self._sympystr(printer))

    def _latex(self, printer: Any) -> str:
        return rf"\frac{{{numeral(self.p)}}}{{{numeral(self.q)}}}"

    def _repr_latex_(self) -> str:
        mantissa, _, exponent = f"{Rounding(15).ratio(self.p, self.q):g}".partition("e")
        power = rf" \cdot 10^{{{int(exponent)}}}" if exponent else ""
        return rf"$\approx {mantissa}{power} \quad \text{{(print it for the exact fraction)}}$"


def printable_integer(number: int) -> int:
    """`number`, as a `LongInteger` if it needs to be.

    >>> len(str(printable_integer(10**5000)))
    5001
    """
    return LongInteger(number) if number.bit_length() > LONG else number


def printable_fraction(numerator: int, denominator: int) -> Rational:
    """The `Rational` with these coprime parts, as a `LongFraction` if it needs to be.

    >>> len(str(printable_fraction(1, 10**5000)))
    5003
    """
    is_long = max(numerator.bit_length(), denominator.bit_length()) > LONG
    return (LongFraction if is_long else Rational).from_coprime_ints(numerator, denominator)
