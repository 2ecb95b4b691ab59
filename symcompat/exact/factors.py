"""Formulas as products of irreducible polynomials in symbols, exponentials and other functions."""

from __future__ import annotations

import math
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import sympy
from sympy import Add, Dummy, Expr, Mul, Rational, S, cacheit

from symcompat.errors import TooLarge
from symcompat.exact.expressions import exponential, merged
from symcompat.exact.polynomials import Ring, generators_of

HIGHEST_POWER = 24  # of an exponential that stands for its multiples
LONGEST = 1000  # terms, past which a formula says more as it was written than multiplied out


class Factor(NamedTuple):
    """A polynomial with coprime integer coefficients: `terms` holds the powers of `generators`."""

    generators: tuple[Expr, ...]
    terms: tuple[tuple[tuple[int, ...], int], ...]

    @property
    def is_multilinear(self) -> bool:
        """Whether the generators are symbols, and none is raised to a power."""
        is_linear = all(k <= 1 for powers, _ in self.terms for k in powers)
        return is_linear and all(generator.is_Symbol for generator in self.generators)

    @property
    @cacheit  # type: ignore[untyped-decorator]
    def summands(self) -> tuple[Expr, ...]:
        return tuple(
            merged(Mul(c, *(g**k for g, k in zip(self.generators, powers, strict=True) if k)))
            for powers, c in self.terms
        )

    @property
    def expr(self) -> Expr:
        return Add(*self.summands)

    def coefficients(self, generator: Expr) -> list[Expr]:
        """The coefficient of each power of a generator, from the constant term up."""
        place, parts = self.generators.index(generator), defaultdict(list)
        for powers, c in self.terms:
            parts[powers[place]].append(((*powers[:place], 0, *powers[place + 1 :]), c))
        return [Factor(self.generators, tuple(parts[k])).expr for k in range(max(parts) + 1)]


@lru_cache(maxsize=4096)
def factored(expr: Expr) -> tuple[Rational, tuple[tuple[Factor, int], ...]]:
    """A fraction, and factors with their powers, which are negative in the denominator.

    >>> from sympy.abc import a
    >>> constant, factors = factored((sympy.exp(2 * a) - sympy.exp(a)) / 3)
    >>> constant, {factor.expr for factor, _ in factors} == {1 - sympy.exp(a), sympy.exp(a)}
    (-1/3, True)
    """
    powers, names = _powers(generators_of([expr]))
    renamed = expr.xreplace(powers)
    ordered = sorted(
        generators_of([renamed]), key=lambda g: sympy.default_sort_key(names.get(g, g))
    )
    ring, generators = Ring(ordered), [names.get(g, g) for g in ordered]
    unopened = Factor((expr,), (((1,), 1),))
    try:
        top, bottom = ring.fraction(renamed)
    except (TooLarge, ZeroDivisionError):
        return S.One, ((unopened, 1),)
    if len(top) + len(bottom) > LONGEST:
        return S.One, ((unopened, 1),)
    if top.is_zero():
        return S.Zero, ()
    constant, found = S.One, []
    for polynomial, way in ((top, 1), (bottom, -1)):
        scale, parts = ring.factors(polynomial)
        constant *= scale**way
        for part, k in parts:
            used = [j for j, degree in enumerate(part.degrees()) if degree > 0]
            terms = [(tuple(int(m[j]) for j in used), c) for m, c in part.terms()]
            common = math.lcm(*(int(c.q) for _, c in terms))
            whole = tuple((m, int(c * common)) for m, c in terms)
            constant /= S(common) ** (k * way)
            found.append((Factor(tuple(generators[j] for j in used), whole), k * way))
    return constant, tuple(found)


def _powers(generators: list[Expr]) -> tuple[dict[Expr, Expr], dict[Expr, Expr]]:
    """Exponentials and roots as powers of a few new symbols, and what those stand for."""
    exponents = {
        g: g.args[0].as_coefficients_dict() for g in generators if isinstance(g, sympy.exp)
    }
    multiples = defaultdict(list)
    for exponent in exponents.values():
        for monomial, multiple in exponent.items():
            multiples[monomial].append(multiple)
    units = {
        monomial: Rational(math.gcd(*(k.p for k in found)), math.lcm(*(k.q for k in found)))
        for monomial, found in multiples.items()
    }
    symbols: dict[Expr, Expr] = defaultdict(Dummy)

    def power(monomial: Expr, multiple: Rational) -> Expr:
        is_low = max(map(abs, multiples[monomial])) <= HIGHEST_POWER * units[monomial]
        unit = units[monomial] if is_low else abs(multiple)
        return symbols[exponential(unit * monomial)] ** (multiple / unit)

    powers = {g: Mul(*(power(*item) for item in u.items())) for g, u in exponents.items()}
    for g in generators:
        if g.is_Pow and g.exp.is_Rational and g.free_symbols:
            powers[g] = symbols[g.base ** Rational(1, g.exp.q)] ** g.exp.p
    return powers, {symbol: value for value, symbol in symbols.items()}
