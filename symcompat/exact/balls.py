"""Rigorous enclosures of SymPy expressions, in ball arithmetic."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import sympy
from flint import arb, ctx, fmpq, fmpz_poly
from sympy import Expr, S

from symcompat.errors import ModelError, Unsupported

Interval = tuple[Fraction, Fraction]

WIDEST = 2**22  # binary exponents past this are not written out as fractions

_ALIKE = "exp log erf erfc erfinv gamma sin cos tan atan tanh"  # named so in SymPy and in FLINT
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sympy.Add: lambda *terms: sum(terms),
    sympy.Mul: lambda *factors: math.prod(factors),
    sympy.Pow: pow,
    sympy.Abs: abs,
    sympy.Min: lambda *values: reduce(arb.min, values),
    sympy.Max: lambda *values: reduce(arb.max, values),
    sympy.factorial: lambda n: (n + 1).gamma(),
    sympy.binomial: lambda n, k: (n + 1).gamma() * (k + 1).rgamma() * (n - k + 1).rgamma(),
    sympy.beta: lambda a, b: a.gamma() * b.gamma() * (a + b).rgamma(),
    sympy.betainc: lambda a, b, x, y: y.beta_lower(a, b) - x.beta_lower(a, b),
    sympy.loggamma: arb.lgamma,
    sympy.Ei: arb.ei,
    sympy.expint: lambda order, x: x.expint(order),
    sympy.lowergamma: lambda shape, x: x.gamma_lower(shape),
    sympy.uppergamma: lambda shape, x: x.gamma_upper(shape),
    type(S.Pi): arb.pi,
    type(S.Exp1): arb.const_e,
    type(S.EulerGamma): arb.const_euler,
    **{getattr(sympy, name): getattr(arb, name) for name in _ALIKE.split()},
}


def balls(exprs: Sequence[Expr], bits: int, point: Mapping[Expr, Expr] | None = None) -> list[Any]:
    """A ball round each expression at `point`. It is not finite where nothing is known."""
    known: dict[Expr, Any] = {}

    def visit(expr: Expr) -> Any:
        if expr.is_Rational:
            return arb(fmpq(expr.p, expr.q))
        if expr not in known:
            if point and expr in point:
                known[expr] = visit(point[expr])
            elif expr.is_Pow and expr.exp.is_Integer:
                known[expr] = visit(expr.base) ** expr.exp.p
            elif expr.func in _FUNCTIONS:
                known[expr] = _FUNCTIONS[expr.func](*map(visit, expr.args))
            elif hasattr(expr, "enclose"):
                known[expr] = expr.enclose(*map(visit, expr.args))
            elif isinstance(expr, sympy.CRootOf) and expr.is_real:
                # FLINT and SymPy both list the real roots first, in rising order.
                polynomial = fmpz_poly([int(c) for c in reversed(expr.poly.all_coeffs())])
                known[expr] = polynomial.complex_roots()[expr.index][0].real
            else:
                known[expr] = arb.nan()
        return known[expr]

    with ctx.workprec(bits):
        return [visit(expr) for expr in exprs]


def ball_sign(expr: Expr, bits: int, point: Mapping[Expr, Expr] | None = None) -> int | None:
    """1 or -1 if a ball of this precision shows the sign."""
    (ball,) = balls([expr], bits, point)
    return 1 if ball > 0 else -1 if ball < 0 else None


def has_independent_columns(rows: Sequence[Sequence[Expr]], bits: int) -> bool:
    """Whether elimination in balls proves that of a matrix of constants."""
    width = len(rows[0]) if rows else 1
    flat = balls([entry for row in rows for entry in row], bits)
    left = [flat[k : k + width] for k in range(0, len(flat), width)]
    with ctx.workprec(bits):
        for _ in range(width):
            if (pivot := next((row for row in left if row[0] > 0 or row[0] < 0), None)) is None:
                return False
            left = [
                [a - row[0] / pivot[0] * b for a, b in zip(row[1:], pivot[1:], strict=True)]
                for row in left
                if row is not pivot
            ]
    return True


def require_numbers(symbols: Iterable[Expr]) -> None:
    """Refuse to give digits while there are parameters."""
    if names := ", ".join(sorted(map(str, symbols))):
        raise ModelError(f"Digits need values for {names}. Give them with .subs().")


def rough_size(constant: Expr) -> float:
    """A lower bound on the absolute value of a constant, to compare with a limit."""
    (ball,) = balls([constant], 64)
    return min(float(ball.abs_lower()), 1e18) if ball.is_finite() else 0.0


def intervals(exprs: Sequence[Expr], bits: int) -> list[Interval | None]:
    """Rational bounds on each constant, where there are any at this precision.

    >>> low, high = intervals([sympy.log(2)], 64)[0]
    >>> Fraction("0.693147") < low < high < Fraction("0.693148")
    True
    """
    return [_interval(ball) for ball in balls(exprs, bits)]


def floors(exprs: Sequence[Expr], bits: int) -> list[int]:
    """Non-negative constants in units of `2**-bits`, rounded down by less than 2 units."""
    found = {expr: (expr.p << bits) // expr.q for expr in exprs if expr.is_Rational}
    for extra in (32, 1024, 2**16):
        pending = [expr for expr in dict.fromkeys(exprs) if expr not in found]
        for expr, ends in zip(pending, intervals(pending, bits + extra), strict=True):
            if ends is not None and (ends[1] - ends[0]) * 2**bits < 1:
                found[expr] = max(0, math.floor(ends[0] * 2**bits))
    if pending := [expr for expr in exprs if expr not in found]:
        require_numbers(set().union(*(expr.free_symbols for expr in pending)))
        raise Unsupported("The digits of a probability could not be certified.")
    return [found[expr] for expr in exprs]


def _interval(ball: Any) -> Interval | None:
    if not ball.is_finite():
        return None
    parts = [tuple(map(int, part.man_exp())) for part in (ball.mid(), ball.rad())]
    if any(abs(exponent) > WIDEST for _, exponent in parts):
        return None
    middle, radius = (Fraction(m << e) if e >= 0 else Fraction(m, 1 << -e) for m, e in parts)
    return middle - radius, middle + radius
