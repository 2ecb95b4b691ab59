"""Characteristic polynomials, and the exact size of their largest root."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import sympy
from flint import acb_poly, arb, arb_mat, ctx, fmpq, fmpq_mat, fmpz_mat
from sympy import Abs, Dummy, Expr, Mul, Poly, S

from symcompat.exact.balls import balls
from symcompat.exact.digits import Certified
from symcompat.exact.numbers import fraction
from symcompat.exact.polynomials import Ring
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects
from symcompat.exact.zero import sign

x = Dummy("x")


class RootRadius(Certified):
    """The largest modulus of a root of the polynomial with these coefficients, highest first.

    >>> RootRadius(1, 0, 0, -2).evalf(6)
    1.25992
    """

    is_nonnegative = True

    @classmethod
    def eval(cls, *coefficients: Expr) -> Expr | None:
        if all(c.is_Rational for c in coefficients):  # balls cannot isolate a repeated root
            simple = Poly(coefficients, x).sqf_part().all_coeffs()
            if 1 < len(simple) < len(coefficients):
                return radius(simple)
        return None

    @staticmethod
    def enclose(*coefficients: Any) -> Any:
        try:
            roots = acb_poly(list(coefficients[::-1])).roots(
                2.0 ** -min(ctx.prec // 2, 1000), 4 * ctx.prec
            )
        except ValueError:  # the roots cannot be told apart at this precision
            return arb.nan()
        return reduce(arb.max, map(abs, roots))


class SecondRadius(Certified):
    """The largest modulus of an eigenvalue of a stochastic matrix, apart from one that is 1.

    The entries are given row by row.

    >>> SecondRadius(*(S(k) / 4 for k in (3, 1, 2, 2))).evalf(3)
    0.250
    """

    is_nonnegative = True

    @staticmethod
    def enclose(*entries: Any) -> Any:
        size = math.isqrt(len(entries))
        coefficients = arb_mat(size, size, list(entries)).charpoly().coeffs()[::-1]
        return RootRadius.enclose(*itertools.accumulate(coefficients[:-1]))  # divided by x - 1


def characteristic_factors(
    matrix: Array, scale: Any, ring: Ring | None, names: Sequence[Expr] = ()
) -> list[tuple[Poly, int]]:
    """The irreducible factors, in `x`, of the characteristic polynomial of `matrix / scale`.

    The entries are integers, or else polynomials of `ring`, whose generators are given `names`.

    >>> factors = characteristic_factors(np.array([[3, 1], [1, 3]]), 4, None)
    >>> [(factor.all_coeffs(), k) for factor, k in factors]
    [([1, -1], 1), ([2, -1], 1)]
    """
    if ring is None:
        polynomial = (fmpq_mat(fmpz_mat(matrix.tolist())) * fmpq(1, scale)).charpoly()
        return [
            (Poly([fraction(int(c.p), int(c.q)) for c in reversed(factor.coeffs())], x), int(k))
            for factor, k in sorted(
                polynomial.factor()[1], key=lambda pair: pair[0].numer().height_bits()
            )
        ]
    wider = Ring([*names, x])
    *generators, variable = wider.context.gens()
    lifted = [
        c.compose(*generators, ctx=wider.context) for c in (scale, *_leverrier(matrix, ring.one))
    ]
    polynomial = reduce(lambda high, low: high * variable * lifted[0] + low, lifted[1:])
    factors = ((Poly(wider.expr(factor), x), int(k)) for factor, k in polynomial.factor()[1])
    return [(factor, k) for factor, k in factors if factor.degree() > 0]


def _leverrier(matrix: Array, one: Any) -> list[Any]:
    """The coefficients of a characteristic polynomial, highest first, dividing only by integers."""
    coefficients, product = [one], matrix.copy()
    for k in range(1, len(matrix) + 1):
        coefficients.append(-np.trace(product) / k)
        if k < len(matrix):
            product[np.diag_indices_from(product)] += objects(coefficients[-1:])
            product = matrix @ product
    return coefficients


def radius(coefficients: Sequence[Expr]) -> Expr:
    """The largest modulus of a root: in radicals up to degree 2, and otherwise a `RootRadius`."""
    if len(coefficients) == 2:
        return magnitude(coefficients[1] / coefficients[0])
    if len(coefficients) == 3:
        half, product = coefficients[1] / coefficients[0] / 2, coefficients[2] / coefficients[0]
        if not (gap := half**2 - product).free_symbols and (side := sign(gap)) is not None:
            return sympy.sqrt(product) if side <= 0 else magnitude(half) + sympy.sqrt(gap)
        if gap.free_symbols:
            real = magnitude(half) + sympy.sqrt(gap), sympy.Ge(gap, 0, evaluate=False)
            return sympy.Piecewise(real, (sympy.sqrt(product), True), evaluate=False)
    return RootRadius(*coefficients)


def magnitude(value: Expr) -> Expr:
    """The absolute value, with the sign of each constant factor decided exactly."""
    factors = Mul.make_args(value)
    signs = [None if factor.free_symbols else sign(factor) for factor in factors]
    unknown = Mul(*(factor for factor, side in zip(factors, signs, strict=True) if side is None))
    known = (side * factor for factor, side in zip(factors, signs, strict=True) if side is not None)
    return Mul(*known, S.One if unknown == 1 else Abs(unknown, evaluate=False))


def largest(values: Sequence[Expr]) -> Expr:
    """The greatest of some non-negative values, as a `Max` of any that cannot be told apart."""
    values = list(dict.fromkeys(value for value in values if value != 0)) or [S.Zero]
    if all(value.is_Rational for value in values):
        return max(values)
    found = balls(values, 256)
    values = [v for v, ball in zip(values, found, strict=True) if not any(o > ball for o in found)]
    return values[0] if len(values) == 1 else sympy.Max(*values, evaluate=False)
