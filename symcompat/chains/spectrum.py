"""How fast a chain settles, and its law after a symbolic number of sweeps."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
import sympy
from sympy import Add, Dummy, Expr, Poly, S, Symbol, Tuple

from symcompat.chains.operator import Operator
from symcompat.chains.stationary import Reduction
from symcompat.errors import Unsupported
from symcompat.exact.expressions import Indicator
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.spectrum import (
    SecondRadius,
    characteristic_factors,
    largest,
    magnitude,
    radius,
    x,
)
from symcompat.exact.sweep import Sweep
from symcompat.exact.weights import Weights, objects, total
from symcompat.limits import limits

DISTANCES = "Use .distances(start, sweeps, digits) or .sweeps_within(tolerance)"


def rate(sweep: Sweep, classes: int) -> Expr:
    """The largest modulus of an eigenvalue other than the 1 of each closed class."""
    reduction = _reduction(sweep, "eigenvalues", DISTANCES)
    operator = Operator.of(sweep)
    if operator.nested:
        if classes > 1:
            raise Unsupported(
                f"No rate is known for several classes of so many formulas. {DISTANCES}."
            )
        kernel = reduction.kernel(operator) / operator.scale
        return SecondRadius(*kernel.flat) if len(kernel) > 2 else magnitude(np.trace(kernel) - 1)
    names, values = _names(operator)
    factors = characteristic_factors(
        reduction.kernel(operator), operator.scale, operator.ring, names
    )
    return largest(
        [
            radius(
                [_tidied(c / (factor.LC() if values else 1), values) for c in factor.all_coeffs()]
            )
            for factor, _ in factors
            if factor.eval(1) != 0
        ]
    )


def closed_form(sweep: Sweep, start: Weights, k: Symbol) -> tuple[Weights, list[Expr]]:
    """The weights after `k` sweeps, and the formulas in parameters that they divide by.

    If q annihilates the kernel K, then `start K^k` is the sum of the residues of `x^k N(x)/q(x)`,
    where `N(x) = start (q(x) - q(K))/(x - K)` needs only the first few sweeps.
    """
    instead = "Give a whole number of sweeps"
    reduction = _reduction(sweep, "closed_form", instead)
    operator = Operator.of(sweep, start)
    if operator.nested or operator.start is None:
        raise Unsupported(f"This chain has too many formulas for a closed form in {k}. {instead}.")
    names, values = _names(operator)
    factors = dict(
        characteristic_factors(reduction.kernel(operator), operator.scale, operator.ring, names)
    )
    if values and max(factor.degree() for factor in factors) > 2:
        raise Unsupported(
            f"The eigenvalues are not in radicals, so there is no closed form in {k}. {instead}."
        )
    field = sympy.QQ.frac_field(*names) if names else sympy.QQ
    factors = {Poly(f.as_expr(), x, domain=field).monic(): m for f, m in factors.items()}
    zero = Poly(x, x, domain=field)
    factors[zero] = factors.get(zero, 0) + 1  # for the states that the reduction forgets
    q = math.prod((factor**m for factor, m in factors.items()), start=zero**0)
    numerators = [zero * 0] * len(operator.start.ravel())
    masses = operator.start.reshape(sweep.shape)
    for j in range(q.degree()):
        weights, tail = Weights(masses.ravel(), operator.ring), q.quo(zero ** (j + 1))
        mass = weights.expr(total(masses), names)
        shares = (field.from_sympy(weights.expr(w, names) / mass) for w in weights.values)
        numerators = [
            n + tail.mul_ground(share) for n, share in zip(numerators, shares, strict=True)
        ]
        masses = operator(masses)
    terms: list[list[Expr]] = [[] for _ in numerators]
    for factor, m in factors.items():
        roots = _roots(factor, values)
        growths = {
            (i, n): Add(*(root**n * _growth(root, i, k) for root in roots))
            for i in range(m)
            for n in range(factor.degree())
        }
        if names:  # each is one more generator, so that sums of cells cancel as they should
            for key, growth in growths.items():
                if not growth.is_Rational:
                    growths[key] = Dummy()
                    values[growths[key]] = growth
        for cell, numerator in zip(terms, numerators, strict=True):
            for i, residue in enumerate(_residues(numerator, q, factor, m)):
                cell += [c * growths[i, n] for n, c in enumerate(reversed(residue.all_coeffs()))]
    cells = [Add(*cell) for cell in terms]
    if not names:
        return Weights(objects(cells)), []
    tops, bottom = Ring(list(values)).over_common_denominator(cells)
    ring = Ring(list(values.values()))
    divisors = (ring.compact(factor) for factor, _ in ring.factors(bottom)[1])
    return Weights(objects(tops), ring), [d for d in divisors if d.free_symbols]


def _reduction(sweep: Sweep, limit: str, instead: str) -> Reduction:
    reduction = Reduction.of(sweep, np.ones(math.prod(sweep.shape), bool))
    # Formulas cost far more than fractions do.
    size = reduction.size if sweep.rational else reduction.size**2
    limits.require(limit, size, "States, squared if the entries are formulas", instead)
    return reduction


def _names(operator: Operator) -> tuple[list[Symbol], dict[Symbol, Expr]]:
    """A symbol for each generator, and what each stands for."""
    values = {Dummy(): g for g in (operator.ring.generators if operator.ring else ())}
    return list(values), values


def _tidied(value: Expr, values: dict[Symbol, Expr]) -> Expr:
    """A fraction in named generators, factored and with the names replaced."""
    if value.is_Rational:
        return value
    ring = Ring([name for name in values if name in set(generators_of([value]))])
    top, bottom = (
        ring.compact(p, [values[g] for g in ring.generators]) for p in ring.fraction(value)
    )
    return top / bottom


def _roots(factor: Poly, values: dict[Symbol, Expr]) -> Sequence[Expr]:
    if factor.degree() > 2:
        return [
            sympy.CRootOf(factor.as_expr().subs(x, Symbol("x")), n) for n in range(factor.degree())
        ]
    _, middle, *last = factor.all_coeffs()
    if not last:
        return [_tidied(-middle, values)]
    gap = sympy.sqrt(_tidied(middle**2 / 4 - last[0], values))
    return [_tidied(-middle / 2, values) + side * gap for side in (1, -1)]


def _residues(numerator: Poly, q: Poly, factor: Poly, multiplicity: int) -> list[Poly]:
    """The coefficients of `1/(x - r)`, `1/(x - r)^2`, ... in `numerator/q`, in terms of r."""
    above = list(itertools.islice(_taylor(numerator, factor), multiplicity))
    below = list(itertools.islice(_taylor(q, factor), multiplicity, 2 * multiplicity))
    inverse = below[0].invert(factor)
    series: list[Poly] = []
    for n, coefficient in enumerate(above):
        known = sum((series[j] * below[n - j] for j in range(n)), coefficient * 0)
        series.append(((coefficient - known) * inverse).rem(factor))
    return series[::-1]


def _taylor(polynomial: Poly, factor: Poly) -> Iterator[Poly]:
    for n in itertools.count(1):
        yield polynomial.rem(factor)
        polynomial = polynomial.diff(x).quo_ground(n)


def _growth(root: Expr, order: int, k: Symbol) -> Expr:
    """The residue of `x^k / (x - root)^(order + 1)`."""
    if root == 0:
        return (
            S.Zero
            if (k - order).is_zero is False and order == 0
            else Indicator(k, S(order), Tuple())
        )
    # SymPy writes (1/2)^k as 2^-k in some products, and the two forms do not cancel.
    is_unit = root.is_Rational and root.p == 1
    growth = S(root.q) ** (order - k) if is_unit else root ** (k - order)
    return math.prod((k - j) / (j + 1) for j in range(order)) * growth
