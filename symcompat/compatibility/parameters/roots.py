"""One equation: the simpler ones of which it is the union, and its solutions for a symbol."""

from __future__ import annotations

from typing import TypeAlias

import sympy
from sympy import Add, Expr, Mul, Symbol

from symcompat.exact.domain import Domain
from symcompat.exact.expressions import exponent_of, exponential, logarithm, merged, power
from symcompat.exact.factors import Factor, factored
from symcompat.exact.inequalities import HIGHEST_DEGREE, ZERO
from symcompat.exact.zero import is_zero, sign

Sides: TypeAlias = tuple[Expr, Expr]


def vanishing(expr: Expr, domain: Domain) -> list[Factor] | None:
    """Factors of which one is zero just where `expr` is, or None if it is zero everywhere.

    Exponentials are undone where that is possible.

    >>> from sympy.abc import a, b
    >>> (factor,) = vanishing(a * (sympy.exp(2 * a) - sympy.exp(2 * b)), Domain([a > 0]))
    >>> factor.expr == b - a
    True
    """
    if is_nothing := is_zero(expr):
        return None
    if is_nothing is False and not expr.free_symbols:
        return []
    found: list[Factor] = []
    for factor in (factor for factor, k in factored(expr)[1] if k > 0):
        signs = domain.signs(factor.expr)
        if 0 not in signs:
            continue
        simpler = _undone(factor, domain)
        parts = [factor] if simpler is None else vanishing(simpler, domain)
        if signs == ZERO or parts is None:
            return None
        found += parts
    return list(dict.fromkeys(found))


def _undone(factor: Factor, domain: Domain) -> Expr | None:
    """`u - v` for a factor that says `f(u) = f(v)`, with f one to one."""
    summands = factor.summands
    if len(summands) != 2:
        return None
    (a, left), (b, right) = (summand.as_coeff_Mul() for summand in summands)
    if isinstance(left, sympy.erf) and isinstance(right, sympy.erf) and abs(a) == abs(b):
        return left.args[0] + b / a * right.args[0]
    if isinstance(left, sympy.log) and isinstance(right, sympy.log) and a == -b:
        return left.args[0] - right.args[0] if factor.expr.free_symbols else None
    scale, rest = merged(-summands[1] / summands[0]).as_independent(
        *factor.expr.free_symbols, as_Add=False
    )
    if rest.free_symbols and (u := exponent_of(rest)) is not None and domain.sign(scale) == 1:
        return u + logarithm(scale)
    return None


def sides(factor: Factor) -> Sides:
    """`factor = 0`, with the negative terms moved across."""
    summands = factor.summands
    below = Add(*(-term for term in summands if term.as_coeff_Mul()[0] < 0))
    above = Add(*(term for term in summands if term.as_coeff_Mul()[0] > 0))
    return (above, below) if summands[0].as_coeff_Mul()[0] > 0 else (below, above)


def roots(expr: Expr, symbol: Symbol, domain: Domain, generic: bool = False) -> list[Expr] | None:
    """The real solutions of `expr = 0` that are not proved to be outside the domain.

    None means that they were not found. A `generic` solution need only hold where it is defined.

    >>> from sympy.abc import t
    >>> roots(t**2 - 2, t, Domain([t > 0]))
    [sqrt(2)]
    """
    if (factors := vanishing(expr, domain)) is None:
        return None
    found: list[Expr] = []
    for factor in factors:
        if (values := factor_roots(factor, symbol, domain, generic)) is None:
            return None
        found += values
    return list(dict.fromkeys(found))


def factor_roots(
    factor: Factor, symbol: Symbol, domain: Domain, generic: bool = False
) -> list[Expr] | None:
    """The same for an irreducible factor, in which the symbol must have just one generator."""
    holders = [g for g in factor.generators if symbol in g.free_symbols]
    if len(holders) != 1:
        return None
    values = _polynomial_roots(factor.coefficients(holders[0]), domain, generic)
    if values is None:
        return None
    found: list[Expr] = []
    for value in values:
        if (inverted := _inverted(holders[0], value, symbol, domain, generic)) is None:
            return None
        found += inverted
    if symbol.is_integer:
        found = [value for value in found if value.is_integer is not False]
    near = domain.about([symbol])
    return [value for value in found if not near.at({symbol: value}).empty]


def _polynomial_roots(coefficients: list[Expr], domain: Domain, generic: bool) -> list[Expr] | None:
    degree, leading = len(coefficients) - 1, coefficients[-1]
    if 0 in domain.signs(leading) and not (generic and is_zero(leading) is False):
        return None
    if degree == 1:
        return [tidy(-coefficients[0] / leading)]
    if all(c.is_Rational for c in coefficients) and degree <= HIGHEST_DEGREE:
        # SymPy searches a discriminant for square factors, which is slow if it is long.
        is_short = all(abs(c.p) < 10**30 for c in coefficients)
        polynomial = sympy.Poly(coefficients[::-1], Symbol("x"))
        return list(polynomial.real_roots(radicals=is_short))
    if degree == 2:
        c, b, a = coefficients
        discriminant = tidy(b**2 - 4 * a * c)
        if (signs := domain.signs(discriminant)) == {-1}:
            return []
        if -1 not in signs or (generic and discriminant.free_symbols):
            return [(-b + way * sympy.sqrt(discriminant)) / (2 * a) for way in (-1, 1)]
    return None


def _inverted(
    generator: Expr, value: Expr, symbol: Symbol, domain: Domain, generic: bool
) -> list[Expr] | None:
    """The solutions of `generator = value`."""
    if generator == symbol:
        return [value]
    signs, inner = domain.signs(value), generator.args[0]
    is_unknown = generic and bool(value.free_symbols)
    if isinstance(generator, sympy.log):
        return roots(inner - exponential(value), symbol, domain, generic)
    base, exponent = generator.as_base_exp()
    if symbol not in base.free_symbols and sign(base) == 1:
        if 1 not in signs:
            return []
        if signs == {1} or is_unknown:
            return roots(exponent * sympy.log(base) - logarithm(value), symbol, domain, generic)
    is_root = exponent.is_Rational and exponent.q > 1
    if (is_root or isinstance(generator, sympy.Abs)) and signs == {-1}:
        return []
    if is_root and signs <= ({0, 1} if exponent > 0 else {1}):
        return roots(base - power(value, 1 / exponent), symbol, domain, generic)
    if isinstance(generator, sympy.Abs) and -1 not in signs:
        return roots(inner**2 - value**2, symbol, domain, generic)
    if isinstance(generator, sympy.erf) and not value.free_symbols:
        if (room := domain.sign(1 - value**2)) != 1:
            return None if room is None else []
        return roots(inner - sympy.erfinv(value), symbol, domain, generic)
    return None


def tidy(expr: Expr) -> Expr:
    """A formula in lowest terms, and factored unless it is a plain sum."""
    constant, factors = factored(expr)
    return merged(Mul(constant, *(factor.expr**k for factor, k in factors)))
