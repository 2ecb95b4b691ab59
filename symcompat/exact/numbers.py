"""Numbers in and out: typed decimals, floats, approximate inputs and very long integers."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any

from flint import fmpz
from sympy import Dummy, Expr, Rational

from symcompat.errors import ModelError
from symcompat.limits import limits

SHORT_FLOAT = 12  # significant digits up to which a float is taken as typed
SNAP_DENOMINATOR = 10**5
SNAP_DISTANCE = Fraction(1, 10**15)
FLOAT_RADIUS = Rational(1, 10**12)


class Estimate(Dummy):  # type: ignore[misc]
    """An approximate input: some number within `radius` of `value`.

    It is a symbol of its own, so two estimates that happen to be equal still vary separately.
    `error` is its standard error, where one is known.
    """

    __slots__ = ("error", "radius", "value")
    value: Rational
    radius: Rational
    error: Rational | None

    def __new__(
        cls,
        value: Rational,
        radius: Rational,
        error: Rational | None = None,
        dummy_index: int | None = None,
    ) -> Estimate:
        self: Estimate = super().__new__(cls, "estimate", dummy_index)
        self.value, self.radius, self.error = value, radius, error
        return self

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.value, self.radius, self.error, self.dummy_index), {}


def decimal(text: str) -> Rational:
    """The exact value of a decimal numeral, which may have an exponent or a percent sign.

    >>> decimal("0.20"), decimal("1e-3"), decimal("12.5%")
    (1/5, 1/1000, 1/8)
    """
    digits, shift = _scientific(text)
    return fraction(digits * 10**shift, 1) if shift >= 0 else Rational(digits, 10**-shift)


def first_place(size: Rational) -> int:
    """How far after the point a positive fraction's first digit is, or one place less."""
    return max(len(numeral(size.q)) - len(numeral(size.p)), 0)


def last_place(text: str) -> Rational:
    """The value of a unit in the last digit of a numeral.

    >>> last_place("0.20"), last_place("12.5%")
    (1/100, 1/1000)
    """
    return Rational(10) ** _scientific(text)[1]


def _scientific(text: str) -> tuple[int, int]:
    mantissa, _, exponent = text.lower().rstrip("% ").partition("e")
    whole, _, places = mantissa.lstrip("+").partition(".")
    power = float(exponent or 0)
    limits.require(
        "digits", len(mantissa) + abs(power), f"Digits in {text[:20]}", "Use a shorter number"
    )
    return integer(whole + places), int(power) - len(places) - 2 * text.endswith("%")


def from_float(number: Any) -> Expr:
    """What a Python, NumPy or SymPy float stands for: a `Rational`, or else an `Estimate`.

    >>> from_float(0.2), from_float(1 - 0.8), from_float(2 / 3)
    (1/5, 1/5, 2/3)
    >>> from_float(math.log(6)).value
    358351893845611/200000000000000
    """
    if not isinstance(number, Expr) and not math.isfinite(number):
        raise ModelError(f"{number} is not a finite number. Give a value, or None for no value.")
    # SymPy prints a double to 15 digits, which is too few to tell it from its neighbours.
    is_double = isinstance(number, Expr) and number._prec == 53 and 1e-300 < abs(number) < 1e300
    text = repr(float(number)) if is_double else str(number)
    value = decimal(text)
    if len("".join(map(str, Decimal(text).as_tuple().digits)).strip("0")) <= SHORT_FLOAT:
        return value
    exact = Fraction(value.p, value.q)
    near = exact.limit_denominator(SNAP_DENOMINATOR)
    if near not in (0, 1) and abs(near - exact) <= SNAP_DISTANCE:
        return fraction(near.numerator, near.denominator)
    return Estimate(value, abs(value) * FLOAT_RADIUS)


def centre(expr: Expr) -> Expr:
    """`expr` with each estimate at its value."""
    if isinstance(expr, Estimate):
        return expr.value
    return expr.xreplace({estimate: estimate.value for estimate in expr.atoms(Estimate)})


def fraction(numerator: int, denominator: int) -> Rational:
    """The `Rational` with these coprime parts, without a search for common factors."""
    return Rational.from_coprime_ints(numerator, denominator)


def integer(text: str) -> int:
    """`int(text)`, at any length."""
    return int(text) if len(text) < 600 else int(fmpz(text))


def numeral(number: int) -> str:
    """`str(number)`, at any length."""
    return str(number) if number.bit_length() < 2000 else str(fmpz(number))
