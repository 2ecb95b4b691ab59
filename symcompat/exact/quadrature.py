"""Sums and integrals with no closed form. Their digits are numerical, and not certified."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import mpmath
import sympy
from sympy import Expr, Float

from symcompat.errors import Unsupported

EVALUATIONS = 400_000  # of one integrand
TERMS = 3000  # that are added before a slow series is extrapolated
GUARD = 24  # bits


class Sum(sympy.Sum):  # type: ignore[misc]
    """SymPy's `Sum` of positive terms, which `sympy.N` evaluates in bounded time.

    >>> from sympy.abc import k
    >>> sympy.N(Sum(1 / sympy.factorial(k), (k, 0, sympy.oo)), 6)
    2.71828
    """

    def _eval_evalf(self, prec: int) -> Expr | None:
        return _value(self, prec)


class Integral(sympy.Integral):  # type: ignore[misc]
    """SymPy's `Integral` of a positive function, which `sympy.N` evaluates in bounded time."""

    def _eval_evalf(self, prec: int) -> Expr | None:
        return _value(self, prec)


def _value(total: Expr, prec: int) -> Expr | None:
    if total.free_symbols:
        return None
    body, ranges = total, []
    while isinstance(body, Sum | Integral):
        ranges += [(isinstance(body, Sum), *limit) for limit in reversed(body.limits)]
        body = body.function
    # Only numbers and SymPy's own functions are compiled: every name is replaced first.
    dummies = {limit[1]: sympy.Dummy() for limit in ranges}
    function = sympy.lambdify(list(dummies.values()), body.xreplace(dummies), "mpmath")
    calls, tolerance = itertools.count(), mpmath.ldexp(1, -min(prec, max(prec - 16, 53)))

    def inner(*point: Any) -> Any:
        if len(point) == len(ranges):
            if next(calls) > EVALUATIONS:
                raise _unsettled()
            return function(*point)
        discrete, _, low, high = ranges[len(point)]
        if discrete:
            return _sum(lambda k: inner(*point, mpmath.mpf(k)), int(low), tolerance)
        return _integral(lambda x: inner(*point, x), low, high, tolerance)

    with mpmath.workprec(prec + GUARD):
        return Float(inner(), precision=prec)


def _sum(term: Any, first: int, tolerance: Any) -> Any:
    total, previous, small = mpmath.mpf(0), mpmath.mpf(0), 0
    for k in range(first, first + EVALUATIONS):
        total += (value := term(k))
        falling, previous = value < previous, value
        small = small + 1 if falling and value * (k - first) < total * tolerance / 256 else 0
        if small > 3:
            return total
        if falling and k - first >= TERMS:
            tail, error = mpmath.sumem(term, [k + 1, mpmath.inf], error=True)
            if error <= total * tolerance:
                return total + tail
            break
    raise _unsettled()


def _integral(function: Any, low: Expr, high: Expr, tolerance: Any) -> Any:
    low, high = (end._to_mpmath(mpmath.mp.prec, allow_ints=False) for end in (low, high))
    grid = list(_grid(low, high))
    peak = _peak(function, [low, *grid, high])
    # mpmath's tolerance is absolute, and its nodes crowd towards the ends of each piece.
    scale = function(peak)
    for cuts in ([peak], [peak, *grid[::2]]):
        points = sorted({low, *cuts, high})
        value, error = mpmath.quad(lambda x: function(x) / scale, points, error=True)
        if 0 < value < mpmath.inf and error <= value * tolerance:
            return value * scale
    raise _unsettled()


def _grid(low: Any, high: Any) -> Iterator[Any]:
    if mpmath.isfinite(high - low):
        return (low + (high - low) * k / 16 for k in range(1, 16))
    steps = [mpmath.ldexp(1, k) for k in range(-4, 24, 2)]
    middle = low if mpmath.isfinite(low) else high if mpmath.isfinite(high) else 0
    points = [*(middle - step for step in steps[::-1]), *(middle + step for step in steps)]
    return (point for point in points if low < point < high)


def _peak(function: Any, points: Sequence[Any]) -> Any:
    """A point near the highest of the inner `points`, found by ternary search."""
    k = max(range(1, len(points) - 1), key=lambda k: function(points[k]))
    if k in (1, len(points) - 2):
        return points[k]
    left, right = points[k - 1], points[k + 1]
    for _ in range(30):
        a, b = (2 * left + right) / 3, (left + 2 * right) / 3
        left, right = (a, right) if function(a) < function(b) else (left, b)
    return left


def _unsettled() -> Unsupported:
    return Unsupported(
        "The digits of this sum or integral did not settle within the work allowed. Ask for fewer."
    )
