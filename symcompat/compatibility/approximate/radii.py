"""The values that a formula can take while each estimate in it stays within its radius."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

from sympy import Add, Expr, Function, Pow, Rational

from symcompat.compatibility.finding import Finding
from symcompat.exact.balls import Interval, intervals
from symcompat.exact.numbers import Estimate, centre
from symcompat.probability.specification import Specification

Route: TypeAlias = Callable[[Specification], Finding]

BITS = 128


class Affine(NamedTuple):
    """A fraction plus fractional multiples of estimates."""

    constant: Fraction
    slopes: dict[Estimate, Fraction]

    @classmethod
    def of(cls, expr: Expr) -> Affine | None:
        """The formula in this form, if it has it."""
        constant, slopes = Fraction(0), {}
        for term in Add.make_args(expr):
            slope, rest = term.as_coeff_Mul()
            if isinstance(rest, Estimate):
                slopes[rest] = as_fraction(slope)
            elif term.is_Rational:
                constant += as_fraction(term)
            else:
                return None
        return cls(constant, slopes)

    @property
    def centre(self) -> Fraction:
        return sum((k * as_fraction(e.value) for e, k in self.slopes.items()), self.constant)

    @property
    def radius(self) -> Fraction:
        return sum((abs(k) * as_fraction(e.radius) for e, k in self.slopes.items()), Fraction(0))


class _Within(Function):  # type: ignore[misc]
    """Any number within a radius of a value, for ball arithmetic. A label keeps two apart."""

    @staticmethod
    def enclose(value: Any, radius: Any, _: Any) -> Any:
        return (value - radius).union(value + radius)


def reach(expr: Expr) -> Interval | None:
    """Bounds on a formula over the radii, which are attained if it is affine.

    >>> reach(1 - 2 * Estimate(Rational(1, 4), Rational(1, 8)))
    (Fraction(1, 4), Fraction(3, 4))
    """
    if isinstance(expr, Estimate):
        middle, radius = as_fraction(expr.value), as_fraction(expr.radius)
    elif (form := Affine.of(expr)) is not None:
        middle, radius = form.centre, form.radius
    else:
        widened = {e: _Within(e.value, e.radius, k) for k, e in enumerate(estimates_in(expr))}
        return intervals([expr.xreplace(widened)], BITS)[0]
    return middle - radius, middle + radius


def estimates_in(expr: Expr) -> set[Estimate]:
    """The approximate inputs of a formula."""
    return {expr} if isinstance(expr, Estimate) else expr.atoms(Estimate)


def as_fraction(number: Rational) -> Fraction:
    return Fraction(number.p, number.q)


def confirmed(nearby: Specification, exact_route: Route) -> Finding | None:
    """The verdict `approximate`, if a model from inside the radii proves to be compatible."""
    found = exact_route(nearby)
    if found.status != "compatible":
        return None
    return replace(found, status="approximate")


def unsettled(central: Finding) -> Finding:
    """The verdict when a compatible model was neither found inside the radii nor ruled out."""
    if central.status == "undecided":
        return central
    reason = (
        "the conditionals are not compatible as written, and a compatible model within their "
        "precision was neither found nor ruled out"
    )
    return Finding("undecided", reason=reason)


def standard_error(coefficient: Expr) -> Expr | None:
    """The standard error of a multiple of one estimate. A sum would need their covariance.

    A variance that divides it is taken as known.
    """
    divisors = {p: centre(p) for p in coefficient.atoms(Pow) if p.exp.is_negative}
    form = Affine.of(coefficient.xreplace(divisors))
    if form is None or len(form.slopes) != 1:
        return None
    ((estimate, slope),) = form.slopes.items()
    return None if estimate.error is None else estimate.error * Rational(abs(slope))
