"""Formulas in covariates, taken apart into coefficients that do not mention them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symcompat.exact.domain import Domain
from symcompat.exact.expressions import Undefined, defined, merged, substitute
from symcompat.exact.inequalities import Fact
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.zero import is_zero, sign
from symcompat.probability.regression import term_expr, terms_of
from symcompat.probability.variables import Space


class Covariates:
    """The variables that have no model. A verdict must hold at each of their values.

    >>> from sympy.abc import a, b, x
    >>> from symcompat.probability.variables import Variable
    >>> given = Covariates(Space((Variable("x", ()),)))
    >>> given.aligned([a + b * (x - 1), 2 * x]) == {1: [a - b, 0], x: [b, 2]}
    True
    """

    def __init__(self, space: Space) -> None:
        self.symbols = frozenset(variable.symbol for variable in space)
        self.categorical = Space(tuple(variable for variable in space if variable.levels))
        self.real = frozenset(variable.symbol for variable in space if not variable.levels)

    def occur_in(self, *exprs: Expr) -> bool:
        """Whether any of the formulas mentions a covariate."""
        return bool(self.symbols) and any(e.free_symbols & self.symbols for e in exprs)

    def aligned(self, exprs: Sequence[Expr]) -> dict[Expr, list[Expr]]:
        """The coefficient in each formula of each feature, which is a function of the covariates.

        Equal coefficients make equal formulas. The converse needs `independent` features.
        """
        if not self.occur_in(*exprs):
            return {S.One: list(exprs)}
        parts: dict[Expr, list[list[Expr]]] = defaultdict(lambda: [[] for _ in exprs])
        for k, expr in enumerate(exprs):
            for term, value in terms_of(expr, self.categorical).items():
                levels = term_expr(term, self.categorical)
                for summand in self._summands(value):
                    split = summand.replace(sympy.exp, self._split) if self.real else summand
                    coefficient, feature = split.as_independent(*self.real, as_Add=False)
                    parts[levels * merged(feature)][k].append(coefficient)
        return {feature: [Add(*terms) for terms in lists] for feature, lists in parts.items()}

    def independent(self, features: Iterable[Expr]) -> bool:
        """Whether no combination of distinct features is zero on an open set of real covariates.

        That is so for products of powers, logarithms and exponentials of the covariates.
        """
        factors = (factor for feature in features for factor in Mul.make_args(feature))
        return all(self._is_plain(f) for f in factors if f.free_symbols & self.real)

    def range_freely(self, domain: Domain) -> bool:
        """Whether a domain leaves every level, and an open set of the real covariates."""
        levelled = self.at_all_levels(domain).facts if len(self.categorical) else ()
        if not domain.is_whole or not all(fact.expr.free_symbols for fact in levelled):
            return False
        bounds = [fact for fact in domain.assumed if fact.expr.free_symbols & self.symbols]
        if any(fact.expr.free_symbols & (self.symbols - self.real) for fact in bounds):
            return False
        return all(0 not in fact.signs for fact in bounds) or Domain(facts=bounds).has_interior

    def at_all_levels(self, domain: Domain) -> Domain:
        """The domain with its entries positive at each level, less what is then plainly true."""
        if not len(self.categorical):
            return domain
        facts = [
            Fact(value, fact.signs)
            for fact in domain.facts[len(set(domain.assumed)) :]
            for (value,) in self.at_each_level([fact.expr])
            if value.free_symbols or sign(value) not in fact.signs
        ]
        return Domain(facts=[*domain.assumed, *facts])

    def may_vanish(self, entry: Expr) -> bool:
        """Whether some level makes an entry 0, undefined, or a constant not proved positive."""
        if not len(self.categorical):
            return False
        try:
            values = (defined(value) for (value,) in self.at_each_level([entry]))
            return any(
                is_zero(v) if v.free_symbols else sign(v) != 1 for v in dict.fromkeys(values)
            )
        except Undefined:
            return True

    def is_affine(self, expr: Expr) -> bool:
        """Whether a formula is a sum of features, with no parameter tangled up in them."""
        factors = (f for term in Add.make_args(expr) for f in Mul.make_args(term))
        return all(f.free_symbols <= self.symbols for f in factors if self.occur_in(f))

    def at_each_level(self, exprs: Sequence[Expr]) -> list[list[Expr]]:
        """The formulas at each configuration of the categorical covariates in them."""
        names = {symbol.name for expr in exprs for symbol in expr.free_symbols & self.symbols}
        used = self.categorical.only(sorted(name for name in names if name in self.categorical))
        used.require("formula_cells", "Configurations of covariates", "Give some of them values")
        return [[substitute(expr, point) for expr in exprs] for point in used.points()]

    def _summands(self, expr: Expr) -> Iterable[Expr]:
        for summand in Add.make_args(expr):
            varying = [f for f in Mul.make_args(summand) if f.free_symbols & self.real]
            if any(factor.as_base_exp()[0].is_Add for factor in varying):
                ring = Ring(generators_of([summand]))
                top, bottom = map(ring.expr, ring.fraction(summand))
                yield from (part / bottom for part in Add.make_args(top))
            else:
                yield summand

    def _split(self, exponent: Expr) -> Expr:
        return Mul(*map(sympy.exp, exponent.as_independent(*self.real, as_Add=True)))

    def _is_plain(self, factor: Expr) -> bool:
        base, exponent = factor.as_base_exp()
        if base is S.Exp1:
            return all(term.as_coeff_Mul()[1] in self.real for term in Add.make_args(exponent))
        inner: Symbol = base.args[0] if isinstance(base, sympy.log) else base
        return bool(exponent.is_Rational) and inner in self.real
