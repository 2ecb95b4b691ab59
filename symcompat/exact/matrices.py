"""Linear algebra on matrices of fractions or formulas, done over integers or polynomials."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias

import numpy as np
from flint import fmpq, fmpq_mat
from sympy import Add, Expr, Mul

from symcompat.exact.numbers import fraction
from symcompat.exact.polynomials import Ring, generators_of, lowest_terms
from symcompat.exact.sweep import Array
from symcompat.limits import limits
from symcompat.progress import progress

Rows: TypeAlias = Sequence[Sequence[Expr]]

OVERHEAD = 10  # in terms, of a polynomial that takes part in a product
WORK_PER_TERM = 400  # products of terms that `limits.terms` allows for each of its terms


class Scalars:
    """The least ring that holds some formulas: the rationals, or polynomials in their parts."""

    def __init__(self, exprs: Iterable[Expr]) -> None:
        self.ring = Ring(parts) if (parts := _parts(exprs)) else None
        self.one = self.ring.one if self.ring else fmpq(1)
        self._work = 0

    def array(self, rows: Rows) -> Array:
        ring = self.ring
        return _array(
            [[ring.fraction(e)[0] if ring else fmpq(e.p, e.q) for e in row] for row in rows]
        )

    def identity(self, size: int) -> Array:
        return _array([[self.one * int(i == j) for j in range(size)] for i in range(size)])

    def expr(self, top: Any, bottom: Any = 1) -> Expr:
        """The formula for `top / bottom`."""
        if self.ring is None:
            value = top / bottom
            return fraction(int(value.p), int(value.q))
        value = _quotient(self.ring, *lowest_terms(top, self.one * bottom))
        return reduced(value) if any(part.is_Pow for part in self.ring.generators) else value

    def exprs(self, tops: Array, bottom: Any = 1) -> list[list[Expr]]:
        return [[self.expr(top, bottom) for top in row] for row in tops]

    def product(self, left: Array, right: Array) -> Array:
        if self.ring is None:
            return _array((fmpq_mat(left.tolist()) * fmpq_mat(right.tolist())).tolist())
        self._spend(_size(left.flat) * _size(right.flat) // len(right))
        return left @ right

    def solve(self, matrix: Array, sides: Array) -> tuple[Array, Any]:
        """The numerators of `matrix^-1 sides`, and their denominator."""
        if self.ring is None:
            solution = fmpq_mat(matrix.tolist()).solve(fmpq_mat(sides.tolist()))
            tops, bottom = solution.numer_denom()
            return _array(fmpq_mat(tops).tolist()), bottom
        rows, size, previous = np.hstack([matrix, sides]).tolist(), len(matrix), self.one
        for k in progress(range(size), "Eliminating"):
            pivot = next((i for i in range(k, size) if rows[i][k]), None)
            if pivot is None:
                raise ZeroDivisionError("The matrix is singular.")
            rows[k], rows[pivot] = rows[pivot], rows[k]
            previous = self._clear(rows, k, [i for i in range(size) if i != k], previous)
        return _array([row[size:] for row in rows]), previous

    def minors(self, matrix: Array) -> Iterator[Expr]:
        """The leading principal minors, up to the first that is zero."""
        rows, previous = matrix.tolist(), self.one
        for k in progress(range(len(rows)), "Finding minors"):
            yield self.expr(rows[k][k])
            if not rows[k][k]:
                return
            previous = self._clear(rows, k, range(k + 1, len(rows)), previous)

    def _spend(self, work: int) -> None:
        self._work += work
        _require(self._work // WORK_PER_TERM)

    def _clear(self, rows: list[list[Any]], k: int, others: Iterable[int], previous: Any) -> Any:
        """One step of Bareiss's elimination, whose divisions are exact."""
        pivot = rows[k]
        if self.ring is not None:
            self._spend(3 * _size([pivot[k]]) * _size(e for row in rows for e in row[k:]))
        for i in others:
            row = rows[i]
            pairs = zip(row[k + 1 :], pivot[k + 1 :], strict=True)
            row[k + 1 :] = [(a * pivot[k] - row[k] * b) / previous for a, b in pairs]
        return pivot[k]


def reduced(expr: Expr) -> Expr:
    """A formula as one fraction in lowest terms."""
    if expr.is_Rational:
        return expr
    ring = Ring(sorted(generators_of([expr]), key=lambda part: part.sort_key()))
    return _quotient(ring, *ring.fraction(expr))


def _quotient(ring: Ring, top: Any, bottom: Any) -> Expr:
    _require(1000 * len(top))  # SymPy is that much slower than FLINT
    scale = bottom.coeffs()[-1]
    return ring.compact(top / scale) / ring.expr(bottom / scale)


def leading_minors(rows: Rows) -> Iterator[Expr]:
    """The leading principal minors, up to the first that is zero.

    >>> from sympy import S, Symbol
    >>> list(leading_minors([[S(1), Symbol("a")], [S(2), S(3)]]))
    [1, 3 - 2*a]
    """
    scalars = Scalars(e for row in rows for e in row)
    return scalars.minors(scalars.array(rows))


def inverse(rows: Rows) -> list[list[Expr]]:
    """The inverse of a matrix that has one.

    >>> from sympy import S
    >>> inverse([[S(2), S(1)], [S(1), S(1)]])
    [[1, -1], [-1, 2]]
    """
    scalars = Scalars(e for row in rows for e in row)
    return scalars.exprs(*scalars.solve(scalars.array(rows), scalars.identity(len(rows))))


def solution(rows: Rows, side: Sequence[Expr]) -> list[Expr]:
    """The vector x with `rows x = side`, for a matrix that has an inverse."""
    scalars = Scalars(e for row in rows for e in row)
    if scalars.ring is not None:
        scalars = Scalars(e for row in (*rows, side) for e in row)
        found = scalars.solve(scalars.array(rows), scalars.array([[e] for e in side]))
        return [row[0] for row in scalars.exprs(*found)]
    # A rational matrix acts on the coefficients of each monomial, such as a covariate, in turn.
    parts = by_monomial(side)
    columns = scalars.solve(scalars.array(rows), scalars.array(list(parts.values())).T)
    return [Add(*map(Mul, row, parts)) for row in scalars.exprs(*columns)]


def by_monomial(exprs: Sequence[Expr]) -> dict[Expr, Sequence[Expr]]:
    """A vector as a sum of monomials, each times a rational vector."""
    parts = [expr.as_coefficients_dict() for expr in exprs]
    return {m: [Add(other.get(m, 0)) for other in parts] for part in parts for m in part}


def symmetric(size: int, entry: Callable[[int, int], Expr]) -> Rows:
    """The symmetric matrix with these entries on and below its diagonal."""
    lower = [[entry(i, j) for j in range(i + 1)] for i in range(size)]
    return [[lower[max(i, j)][min(i, j)] for j in range(size)] for i in range(size)]


def _array(rows: list[list[Any]]) -> Array:
    array = np.empty((len(rows), len(rows[0])), object)
    for i, row in enumerate(rows):
        for j, entry in enumerate(row):
            array[i, j] = entry
    return array


def _parts(exprs: Iterable[Expr]) -> list[Expr]:
    """Generators in which the formulas are polynomials, so each reciprocal is one."""
    found: dict[Expr, None] = {}
    for expr in exprs:
        if expr.is_Add or expr.is_Mul:
            found |= dict.fromkeys(_parts(expr.args))
        elif expr.is_Pow and expr.exp.is_Integer:
            found |= dict.fromkeys([expr] if expr.exp < 0 else _parts([expr.base]))
        else:
            found |= dict.fromkeys(generators_of([expr]))
    return sorted(found, key=lambda part: part.sort_key())


def _size(polynomials: Iterable[Any]) -> int:
    """The number of terms, in which a long coefficient counts as several."""
    words = ((len(p), p.leading_coefficient().height_bits() // 64) for p in polynomials if p)
    return sum(OVERHEAD + count * (1 + length) for count, length in words)


def _require(terms: int) -> None:
    limits.require("terms", terms, "Work on a symbolic matrix", "Give some parameters values")
