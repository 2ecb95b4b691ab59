"""SymPy expressions as FLINT polynomials, and back.

Whatever is not a sum, a product or an integer power becomes a generator. Relations between
generators, such as `exp(1/2)**2 = exp(1)`, are the business of the zero test.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import sympy
from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx
from sympy import Add, Expr, Mul, Pow, S

from symcompat.exact.numbers import fraction
from symcompat.limits import limits

Polynomial = Any  # an fmpq_mpoly

COMPACT = 40  # terms up to which a shorter way to write a polynomial is looked for


def generators_of(exprs: Iterable[Expr]) -> list[Expr]:
    """The parts of `exprs` that are not sums, products, integer powers or fractions."""
    seen: set[Expr] = set()
    found, stack = [], list(exprs)[::-1]
    while stack:
        expr = stack.pop()
        if expr.is_Rational or expr in seen:
            continue
        seen.add(expr)
        if expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer):
            stack.extend(expr.args)
        else:
            found.append(expr)
    return found


class Ring:
    """Polynomials over the rationals in `generators`.

    >>> from sympy.abc import a, b
    >>> ring = Ring([a, b])
    >>> top, bottom = ring.fraction((a**2 - b**2) / (a - b) + 1 / a)
    >>> ring.expr(top), ring.expr(bottom)
    (a**2 + a*b + 1, a)
    """

    def __init__(self, generators: Sequence[Expr]) -> None:
        self.generators = tuple(generators)
        self._written: dict[tuple[Any, ...], Expr] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Ring, (self.generators,)

    @cached_property
    def context(self) -> Any:
        return fmpq_mpoly_ctx.get(("x", max(1, len(self.generators))), "lex")

    @cached_property
    def one(self) -> Polynomial:
        return self.context.constant(1)

    @cached_property
    def _known(self) -> dict[Expr, tuple[Polynomial, Polynomial]]:
        pairs = zip(self.generators, self.context.gens(), strict=False)
        return {expr: (generator, self.one) for expr, generator in pairs}

    def fraction(self, expr: Expr) -> tuple[Polynomial, Polynomial]:
        """The numerator and the monic denominator of `expr`, in lowest terms."""
        if expr.is_Rational:
            return self.context.constant(fmpq(expr.p, expr.q)), self.one
        if expr not in self._known:
            if expr.is_Pow:
                top, bottom = self.fraction(expr.base)[:: 1 if expr.exp > 0 else -1]
                top, bottom = _power(top, abs(expr.exp.p)), _power(bottom, abs(expr.exp.p))
            else:
                (top, bottom), *rest = map(self.fraction, expr.args)
                for other_top, other_bottom in rest:
                    if expr.is_Mul:
                        top, bottom = _times(top, other_top), _times(bottom, other_bottom)
                    elif bottom == other_bottom:
                        top = top + other_top
                    else:
                        common = bottom.gcd(other_bottom)
                        cofactor = other_bottom / common
                        top = _times(top, cofactor) + _times(other_top, bottom / common)
                        bottom = _times(bottom, cofactor)
            self._known[expr] = lowest_terms(top, bottom)
        return self._known[expr]

    def over_common_denominator(self, exprs: Iterable[Expr]) -> tuple[list[Polynomial], Polynomial]:
        """The numerators of `exprs` over their least common denominator, and that denominator."""
        fractions = [self.fraction(expr) for expr in exprs]
        common = self.one
        for _, bottom in fractions:
            if not bottom.is_one():
                common = _times(common, bottom / common.gcd(bottom))
        return [_times(top, common / bottom) for top, bottom in fractions], common

    def expr(self, polynomial: Polynomial, names: Sequence[Expr] | None = None) -> Expr:
        """The expanded polynomial, in the generators or in other `names` for them."""
        names = self.generators if names is None else names
        if all(name.is_Symbol for name in names) and len(set(names)) == len(names):
            return _assembled(polynomial, names)
        return Add(
            *(
                Mul(_rational(c), *(g ** int(k) for g, k in zip(names, powers, strict=False) if k))
                for powers, c in polynomial.terms()
            )
        )

    def unsimplified(self, polynomial: Polynomial) -> Expr:
        """The expanded polynomial in a form that is far quicker to build, but not fit to show."""
        terms = []
        for powers, c in polynomial.terms():
            pairs = zip(self.generators, powers, strict=False)
            factors = [g if k == 1 else Pow(g, int(k), evaluate=False) for g, k in pairs if k]
            terms.append(Mul._from_args([_rational(c), *factors], is_commutative=True))
        return Add._from_args(terms, is_commutative=True)

    def compact(self, polynomial: Polynomial, names: Sequence[Expr] | None = None) -> Expr:
        """The polynomial written briefly, with what factors it and its parts have.

        >>> from sympy.abc import a, b, c, d
        >>> ring = Ring([a, b, c, d])
        >>> polynomial, _ = ring.fraction(1 - b * d + b * c + a * d - a * c)
        >>> ring.compact(polynomial) == 1 - (b - a) * (d - c)
        True
        """
        if len(polynomial) == 1 or polynomial.total_degree() <= 1:
            return self.expr(polynomial, names)
        constant, factors = self.factors(polynomial)
        written = ((self._nested(factor, names), k) for factor, k in factors)
        parts = [part if k == 1 else part**k for part, k in written]
        return parts[0] if constant == 1 and len(parts) == 1 else Mul(constant, *parts)

    def factors(self, polynomial: Polynomial) -> tuple[Expr, list[tuple[Polynomial, int]]]:
        """A constant and powers of factors, each with a positive last term.

        The factors are irreducible unless the polynomial is too long for that to be quick.
        """
        if len(polynomial) > 25 * COMPACT or polynomial.total_degree() > 200:
            return S.One, [(polynomial, 1)]
        constant, factors = polynomial.factor()
        signed = []
        for factor, k in factors:
            if factor.coeffs()[-1] < 0:
                factor, constant = -factor, constant * (-1) ** k
            signed.append((factor, int(k)))
        return _rational(constant), signed

    def _nested(self, polynomial: Polynomial, names: Sequence[Expr] | None) -> Expr:
        """An irreducible polynomial, split into two parts that may have factors."""
        if not 2 < len(polynomial) <= COMPACT or polynomial.total_degree() <= 1:
            return self.expr(polynomial, names)
        used = [k for k, degree in enumerate(polynomial.degrees()) if degree > 0]
        if len(used) == 1:
            return self.expr(polynomial, names)
        # The cells of a law share their factors.
        if (key := (str(polynomial), *(names or ()))) not in self._written:
            constant = polynomial.subs(dict.fromkeys(used, 0))
            if constant and len(self.factors(polynomial - constant)[1]) > 1:
                part = constant
            else:
                part = min((polynomial.subs({k: 0}) for k in reversed(used)), key=len)
            self._written[key] = self.compact(part, names) + self.compact(polynomial - part, names)
        return self._written[key]


def lowest_terms(top: Polynomial, bottom: Polynomial) -> tuple[Polynomial, Polynomial]:
    """`top / bottom` without a common factor, and with a monic denominator."""
    if bottom.is_one():
        return top, bottom
    if bottom.is_zero():
        raise ZeroDivisionError
    common = top.gcd(bottom) * bottom.leading_coefficient()
    return top / common, bottom / common


def is_polynomial(value: object) -> bool:
    """Whether `value` is an element of a `Ring`."""
    return isinstance(value, fmpq_mpoly)


def _rational(number: Any) -> Expr:
    return fraction(int(number.p), int(number.q))


def _assembled(polynomial: Polynomial, symbols: Sequence[Expr]) -> Expr:
    """What `Add` and `Mul` would build, without their search for like terms: there are none."""
    used = (k for k, degree in enumerate(polynomial.degrees()) if degree > 0)
    order = sorted(used, key=lambda k: _CANONICAL(symbols[k]))
    terms, constant = [], []
    for powers, coefficient in polynomial.terms():
        factors = [symbols[k] for k in order if powers[k] == 1]
        if higher := [symbols[k] ** int(powers[k]) for k in order if powers[k] > 1]:
            factors = sorted(factors + higher, key=_CANONICAL)
        if not factors:
            constant.append(_rational(coefficient))
            continue
        if coefficient != 1:
            factors.insert(0, _rational(coefficient))
        terms.append(Mul._from_args(factors, is_commutative=True))
    return Add._from_args([*constant, *sorted(terms, key=_CANONICAL)], is_commutative=True)


_CANONICAL = sympy.core.basic._args_sortkey


def _times(left: Polynomial, right: Polynomial) -> Polynomial:
    if len(left) * len(right) > 10_000:
        # Like terms usually merge, but there are none unless the factors share a generator.
        overlap = any(min(pair) > 0 for pair in zip(left.degrees(), right.degrees(), strict=True))
        _require_terms(len(left) * len(right) / (10 if overlap else 1))
    return left * right


def _power(polynomial: Polynomial, exponent: int) -> Polynomial:
    if exponent > 1 and len(polynomial) > 1:
        ways = sympy.binomial(exponent + len(polynomial) - 1, exponent)
        _require_terms(int(ways) * max(1, exponent // 10))
    return polynomial**exponent


def _require_terms(count: float) -> None:
    limits.require("terms", count, "Terms in an expanded formula", "Give some parameters values")
