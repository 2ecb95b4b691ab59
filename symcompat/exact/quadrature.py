"""Sums and integrals with no closed form. Their digits are numerical, and not certified."""

from __future__ import annotations

import itertools
from typing import Any

import mpmath
import sympy
from sympy import Expr, Float

from symcompat.errors import Unsupported

EVALUATIONS = 400_000  # of one integrand
TERMS = 3000  # that are added before a slow series is extrapolated
GUARD = 24  # bits
CANCELLED = 256  # bits that the terms of an integrand may have in common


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

    def inner(extra: int, *point: Any) -> Any:
        if len(point) == len(ranges):
            if next(calls) > EVALUATIONS:
                raise _unsettled()
            with mpmath.extraprec(extra):
                return abs(function(*point))
        discrete, _, low, high = ranges[len(point)]
        if discrete:
            return _sum(lambda k: inner(extra, *point, mpmath.mpf(k)), int(low), tolerance)
        return _integral(lambda x: inner(extra, *point, x), low, high, tolerance)

    # The terms of a difference such as 1 - erf(x) can cancel, so it is tried at two precisions.
    cancels = any(part.has(sympy.Function) for part in body.atoms(sympy.Add))
    with mpmath.workprec(prec + GUARD):
        value = inner(CANCELLED * cancels)
        if not value or (cancels and abs(inner(2 * CANCELLED) - value) > 16 * tolerance * value):
            raise _unsettled()
        return Float(value, precision=prec)


def _sum(term: Any, first: int, tolerance: Any) -> Any:
    # A second mode can follow a run of negligible terms, so look far ahead for any rise.
    probes = sorted({first + int(step) for step in _steps(0)})
    values = list(map(term, probes))
    rises = (k for k, a, b in zip(probes[1:], values, values[1:], strict=False) if b > a)
    last, total, previous = max(rises, default=first), mpmath.mpf(0), mpmath.mpf(0)
    for k in range(first, first + EVALUATIONS if last < first + EVALUATIONS else first):
        total += (value := term(k))
        falling, previous = k > last and value <= previous, value
        if falling and value * (k - first) <= total * tolerance / 256:
            return total
        if falling and k - last >= TERMS:
            tail, error = mpmath.sumem(term, [k + 1, mpmath.inf], error=True)
            if error <= total * tolerance:
                return total + tail
            break
    raise _unsettled()


def _integral(function: Any, low: Expr, high: Expr, tolerance: Any) -> Any:
    low, high = (end._to_mpmath(mpmath.mp.prec, allow_ints=False) for end in (low, high))
    grid = _grid(low, high)
    values = list(map(function, grid))
    # mpmath's nodes crowd towards the ends of each piece, so cut at each mode and beside it.
    modes = [k for k in range(1, len(grid) - 1) if values[k - 1] < values[k] >= values[k + 1]]
    peaks = [_peak(function, grid[k - 1], grid[k + 1]) for k in modes]
    scale = max([*values, *map(function, peaks)]) or 1  # its tolerance is absolute
    for cuts in ([], [grid[k + side] for k in modes for side in (-1, 1)] + grid[::8]):
        points = sorted({low, *peaks, *cuts, high})
        value, error = mpmath.quad(lambda x: function(x) / scale, points, error=True)
        if value < mpmath.inf and error <= value * tolerance:
            return value * scale
    raise _unsettled()


def _steps(start: int) -> list[Any]:
    """Distances that grow by a quarter each time, up to some ten million."""
    return [0, *(mpmath.mpf(1.25) ** k for k in range(start, 73))]


def _grid(low: Any, high: Any) -> list[Any]:
    if mpmath.isfinite(high - low):
        return [low + (high - low) * k / 64 for k in range(1, 64)]
    middle = low if mpmath.isfinite(low) else high if mpmath.isfinite(high) else 0
    points = {middle + side * step for step in _steps(-12) for side in (-1, 1)}
    return sorted(point for point in points if low < point < high)


def _peak(function: Any, left: Any, right: Any) -> Any:
    """A point near a maximum, by ternary search."""
    for _ in range(40):
        a, b = (2 * left + right) / 3, (left + 2 * right) / 3
        left, right = (a, right) if function(a) < function(b) else (left, b)
    return left


def _unsettled() -> Unsupported:
    return Unsupported(
        "The digits of this sum or integral did not settle within the work allowed. Ask for fewer."
    )
