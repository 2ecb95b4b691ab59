"""The signs that formulas have on the supports of their variables."""

from __future__ import annotations

import math
import random
from collections.abc import Iterable, Iterator
from functools import cached_property

import sympy
from sympy import Add, Basic, Dummy, Expr, Mul, Rational, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.exact.domain import Domain
from symcompat.exact.expressions import log_odds, substitute
from symcompat.exact.factors import factored
from symcompat.exact.inequalities import POSITIVE, Fact
from symcompat.exact.zero import sign
from symcompat.probability.formula import variables_in
from symcompat.probability.variables import REALS, Space, Variable

LISTED = 1024  # states of finite variables that are tried one at a time
HIGHEST_DEGREE = 40
COMPARED = 12  # conditions of which each is tested against the others
LONGEST = 600  # parts and machine words of a condition that is worth trying to settle

_RELATIONS = {
    frozenset([1]): sympy.Gt,
    frozenset([0, 1]): sympy.Ge,
    frozenset([0]): sympy.Eq,
    frozenset([-1, 0]): sympy.Le,
    frozenset([-1]): sympy.Lt,
    frozenset([-1, 1]): sympy.Ne,
}


class Region:
    """Variables on their supports, with parameters in a `domain`.

    >>> from symcompat.probability.variables import POSITIVES
    >>> y, (a, b) = Variable.on("Y", POSITIVES), sympy.symbols("a b")
    >>> region = Region(Space((y,)))
    >>> region.positive(1 + 2 * y.symbol), region.requirements(a + b * y.symbol)
    (True, [a, b])
    """

    def __init__(self, space: Space, domain: Domain | None = None) -> None:
        self.space, self.domain = space, domain or Domain()
        self.symbols = frozenset(variable.symbol for variable in space)

    def varies(self, expr: Expr) -> bool:
        return not self.symbols.isdisjoint(expr.free_symbols)

    def signs(self, expr: Expr) -> frozenset[int]:
        """The signs that are not ruled out."""
        if not self.varies(expr):
            return self.domain.signs(expr)
        return frozenset().union(*map(self.bounded.signs, self._cases(expr)))

    def positive(self, expr: Expr) -> bool:
        """Whether it is proved that a formula is finite and positive everywhere."""
        needs = self.requirements(expr)
        if needs is not None and all(self.domain.sign(need) == 1 for need in needs):
            return True
        return self.continuous(expr) and self.signs(expr) == {1}

    def continuous(self, expr: Expr) -> bool:
        """Whether it is proved that a formula is finite and continuous in the variables."""
        if expr.is_Atom or not self.varies(expr):
            return True
        if expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0):
            nonzero = self.positive(expr.base) or (
                expr.exp.is_Integer and self.positive(-expr.base)
            )
            return bool(nonzero and self.continuous(expr.exp))
        if isinstance(expr, sympy.log | sympy.gamma | sympy.factorial):
            return self.positive(expr.args[0] + isinstance(expr, sympy.factorial) * S.One)
        smooth = (Add, Mul, sympy.Pow, sympy.exp, sympy.erf, sympy.Abs, sympy.Min, sympy.Max)
        if isinstance(expr, smooth):
            return all(map(self.continuous, expr.args))
        return all(v.levels or (v.support or REALS).discrete for v in self._used(expr))

    def requirements(self, expr: Expr) -> list[Expr] | None:
        """Formulas in parameters that make `expr` positive if they are, or None."""
        if not expr.free_symbols:
            return [] if sign(expr) == 1 else None
        if isinstance(expr, sympy.exp):
            return [] if self.continuous(expr) else None
        for predictor in (log_odds(expr), log_odds(1 - expr)):
            if predictor is not None and self.continuous(predictor):
                return []
        if isinstance(1 - expr, sympy.exp):
            return self.requirements(-(1 - expr).args[0])
        if expr.is_Add and self.varies(expr):
            powers = [factor.as_base_exp() for factor in Mul.make_args(1 - expr)]
            if all(base.is_number and sign(base) == 1 for base, _ in powers):
                return self.requirements(-Add(*(k * sympy.log(base) for base, k in powers)))
        if not self.varies(expr):
            return [1 / expr if expr.is_Pow and expr.exp == -1 else expr]
        if expr.is_Mul:
            constant, rest = expr.as_independent(*self.symbols)
            if (needs := self._all([constant, *Mul.make_args(rest)])) is not None:
                return needs
        elif expr.is_Pow and self.continuous(expr.exp):
            if (needs := self.requirements(expr.base)) is not None:
                return needs
        elif isinstance(expr, sympy.gamma | sympy.factorial):
            return self.requirements(expr.args[0] + isinstance(expr, sympy.factorial) * S.One)
        elif isinstance(expr, sympy.binomial):
            return self._all([expr.args[1] + 1, expr.args[0] - expr.args[1] + 1])
        cases = self._cases(expr)
        if cases != [expr]:
            return self._all(cases)
        needs = self._of_polynomial(expr)
        return [] if needs is None and self.continuous(expr) and self.signs(expr) == {1} else needs

    def points(self, count: int, used: Iterable[Variable]) -> Iterator[dict[Symbol, Basic]]:
        """Some points of the supports, which are always the same ones."""
        choose, variables = random.Random(0).choice, list(used)
        for k in range(count):
            yield {v.symbol: choose(_samples(v)[: 2 + k // 2]) for v in variables}

    def _used(self, expr: Expr) -> Space:
        return variables_in([expr], self.space)

    def _cases(self, expr: Expr) -> list[Expr]:
        """A formula at each state of its finite variables, unless there are too many."""
        finite = Space(tuple(v for v in self._used(expr) if v.levels))
        if not len(finite) or finite.size > LISTED:
            return [expr]
        return list(dict.fromkeys(substitute(expr, point) for point in finite.points()))

    def _all(self, exprs: Iterable[Expr]) -> list[Expr] | None:
        needs: list[Expr] = []
        for expr in exprs:
            if (found := self.requirements(expr)) is None:
                return None
            needs += found
        return list(dict.fromkeys(needs))

    def _of_polynomial(self, expr: Expr) -> list[Expr] | None:
        """Map each support to the positive numbers, and ask for positive coefficients."""
        used = list(self._used(expr))
        powers = [p.exp for p in expr.atoms(sympy.Pow) if p.exp.is_Integer and p.exp > 0]
        if not expr.is_polynomial(*self.symbols) or math.prod(powers) > HIGHEST_DEGREE**2:
            return None
        if any(v.levels for v in used) or max(powers, default=0) > HIGHEST_DEGREE:
            return None
        fresh, may_vanish = [Dummy() for _ in used], set()
        for k, (v, u) in enumerate(zip(used, fresh, strict=True)):
            support, polynomial = v.support or REALS, sympy.Poly(expr, v.symbol)
            low, high, degree = support.low, support.high, polynomial.degree()
            top, bottom = low + u, S.One
            if low.is_infinite and high.is_infinite:
                if any(power % 2 for (power,) in polynomial.monoms()):
                    return None
                top = u
            elif low.is_infinite:
                top = high - u
            elif high.is_finite:
                top, bottom = low + high * u, 1 + u
            may_vanish |= {k} if support.discrete or (top == u and low.is_infinite) else set()
            expr = Add(*(c * top**j * bottom ** (degree - j) for (j,), c in polynomial.terms()))
        terms = sympy.Poly(expr, *fresh).terms()
        if all(any(powers[k] for k in may_vanish) for powers, _ in terms):
            return None
        return self._all(coefficient for _, coefficient in reversed(terms))

    @cached_property
    def bounded(self) -> Domain:
        """The domain, with the bounds of each variable as if it were a parameter."""
        bounds = []
        for v in self.space:
            if v.support is not None:
                low, high, x = v.support.low, v.support.high, v.symbol
                bounds += [x >= low if v.support.discrete else x > low] * bool(low.is_finite)
                bounds += [x < high] * bool(high.is_finite)
            elif v.levels and v.numeric:
                bounds += [v.symbol >= min(v.values), v.symbol <= max(v.values)]
        return self.domain.given(*bounds)


def essential(needs: Iterable[Expr]) -> list[Expr]:
    """Of formulas that must be positive, those that the others are not proved to make so.

    >>> from sympy.abc import a, b
    >>> essential([a + 2, a, b, a * b])
    [a, b]
    """
    least: dict[Expr, Expr] = {}
    for constant, rest in (need.as_coeff_Add() for need in needs):
        least[rest] = min(constant, least.get(rest, constant))
    kept = [constant + rest for rest, constant in least.items()]
    for need in sorted(kept, key=sympy.count_ops)[::-1] if 1 < len(kept) <= COMPARED else ():
        others = [other for other in kept if other != need]
        if Domain(facts=(Fact(other, POSITIVE) for other in others)).sign(need) == 1:
            kept = others
    return kept


def comparison(expr: Expr, wanted: Iterable[int], domain: Domain) -> Boolean:
    """The condition that a formula has one of the `wanted` signs, settled where that is proved.

    >>> from sympy.abc import a
    >>> comparison(3 * a**2, [-1, 0], Domain()), comparison(1 + a**2, [1], Domain())
    (Eq(a, 0), True)
    """
    if _is_long(expr):
        return _RELATIONS[frozenset(wanted)](expr, 0, evaluate=False)
    possible = domain.signs(expr)
    signs = possible & frozenset(wanted)
    if not signs or signs == possible:
        return S(bool(signs))
    constant, factors = factored(expr) if expr.free_symbols else (S.One, ())
    side, kept = int(sympy.sign(constant)), []
    for factor, k in factors:
        if known := domain.sign(factor.expr):
            side *= known ** abs(k)
        elif signs != {0} or k > 0:
            kept.append(factor.expr ** (1 if signs == {0} else k))
    left = sympy.expand(Mul(*kept)) if kept else expr
    side = side if kept else 1
    return _RELATIONS[frozenset(side * s for s in signs)](left, 0, evaluate=False)


def never(condition: Boolean, domain: Domain) -> bool:
    """Whether it is proved that a condition holds nowhere in a domain."""
    return domain.given(*(c for c in sympy.And.make_args(condition) if not _is_long(c))).empty


def _is_long(expr: Basic) -> bool:
    parts = sympy.preorder_traversal(expr) if expr.free_symbols else ()
    return sum(1 + (p.p.bit_length() // 16 if p.is_Rational else 0) for p in parts) > LONGEST


def legible(condition: Boolean) -> Boolean:
    """A condition from `comparison`, written as a person would write it.

    >>> from sympy.abc import a, b
    >>> legible(1 - a**2 * b**2 > 0), legible(2 * a - 1 < 0)
    (Abs(a*b) < 1, a < 1/2)
    """
    return condition.xreplace({r: _legible(r) for r in condition.atoms(sympy.Rel) if r.rhs == 0})


def _legible(relation: Boolean) -> Boolean:
    constant, rest = relation.lhs.as_coeff_Add()
    scale, monomial = rest.as_coeff_Mul()
    if rest.is_Add:
        above = Add(*(term for term in relation.lhs.args if term.as_coeff_Mul()[0] > 0))
        below = above - relation.lhs
        if above.is_Rational:
            return relation.reversed.func(below, above, evaluate=False)
        return relation.func(above, below, evaluate=False)
    kind, bound = (relation if scale > 0 else relation.reversed).func, -constant / scale
    powers = monomial.as_powers_dict()
    if bound > 0 and all(k == 2 for k in powers.values()) and sympy.sqrt(bound).is_Rational:
        return kind(sympy.Abs(Mul(*powers), evaluate=False), sympy.sqrt(bound), evaluate=False)
    return kind(monomial, bound, evaluate=False)


def _samples(variable: Variable) -> list[Basic]:
    if variable.levels:
        return list(variable.values)
    support = variable.support or REALS
    low, high = support.low, support.high
    if support.discrete:
        return [low + k for k in (0, 1, 2, 3, 5, 8, 30)]
    steps = [*map(Rational, ("1", "2", "3", "1/2", "5", "1/3", "1/50", "50"))]
    if low.is_finite and high.is_finite:
        return [(low + high * u) / (1 + u) for u in steps]
    if low.is_infinite and high.is_infinite:
        return [S.Zero, *(side * u for u in steps for side in (1, -1))]
    return [low + u if low.is_finite else high - u for u in steps]
