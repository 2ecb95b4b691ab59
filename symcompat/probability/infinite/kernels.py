"""Kernels as sums of logarithmic terms, and back."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import TypeAlias

import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symcompat.exact.expressions import apply, log_odds, power, substitute
from symcompat.exact.zero import is_zero
from symcompat.limits import limits
from symcompat.probability.formula import variables_in
from symcompat.probability.infinite.region import LISTED, Region
from symcompat.probability.variables import Space

Terms: TypeAlias = dict[Expr, Expr]
"""A sum, as the coefficient of each product of functions of the variables."""

PROBES = 24  # points at which two kernels are compared
FACTORED = 60  # operations in the longest sum whose factors are looked for


def split(expr: Expr, symbols: Collection[Symbol]) -> Terms:
    """A formula multiplied out in some symbols, with its coefficients left as they are.

    >>> from sympy.abc import a, x, y
    >>> split(x * (a * y + sympy.log(y)) + 1, {x, y}) == {1: 1, x * y: a, x * sympy.log(y): 1}
    True
    """
    wanted = frozenset(symbols)
    return _split(expr, lambda part: not wanted.isdisjoint(part.free_symbols))


def joined(terms: Terms) -> Expr:
    """The sum of some terms."""
    return Add(*(coefficient * atom for atom, coefficient in terms.items()))


def log_of(expr: Expr, region: Region, factor: bool = True) -> Expr:
    """The logarithm of a positive formula, as a sum over whichever factors are positive too."""
    if isinstance(expr, sympy.exp) or expr is S.Exp1:
        return expr.as_base_exp()[1]
    if isinstance(expr, sympy.factorial):
        return sympy.log(apply(sympy.gamma, expr.args[0] + 1))
    if expr.is_Pow:
        if not expr.exp.is_Integer or expr.exp % 2 or region.positive(expr.base):
            return expr.exp * log_of(expr.base, region, factor)
        if region.positive(-expr.base):
            return expr.exp * log_of(-expr.base, region, factor)
    elif expr.is_Mul:
        rest, logs = S.One, []
        for part in expr.args:
            side = next(
                (s for s in (1, -1) if not part.is_Rational and region.positive(s * part)), 0
            )
            rest *= side or part
            if side > 0:
                logs.append(log_of(part, region, factor))
            elif side < 0:  # -x is a product too, and must not be taken apart again
                base, k = part.as_base_exp()
                logs.append(
                    k * (log_of(-base, region, factor) if base.is_Add else sympy.log(-base))
                )
        if logs:
            return Add(*logs, log_of(rest, region, False))
    elif expr.is_Add and factor and region.varies(expr) and sympy.count_ops(expr) < FACTORED:
        if all(abs(p.exp) < FACTORED for p in expr.atoms(sympy.Pow) if p.exp.is_Rational):
            # Exponentials are hidden, or SymPy would read exp(0.123 y) as a power of high degree.
            powers = {p for p in expr.atoms(sympy.exp, sympy.Pow) if not p.exp.is_Rational}
            hidden = {p: sympy.Dummy() for p in sympy.ordered(powers | expr.atoms(sympy.exp))}
            product = sympy.factor(expr.xreplace(hidden)).xreplace(
                {v: k for k, v in hidden.items()}
            )
            return log_of(product, region, False)
    return sympy.log(expr)


def logit_of(probability: Expr, region: Region) -> Expr:
    """The log odds of a probability that is strictly between 0 and 1."""
    if (predictor := log_odds(probability)) is not None:
        return predictor
    return log_of(probability, region) - log_of(1 - probability, region)


def exp_of(expr: Expr) -> Expr:
    """The kernel whose logarithm is `expr`.

    >>> from sympy.abc import x, y
    >>> exp_of((y + 1) * sympy.log(x) - x - sympy.log(sympy.gamma(y + 1)))
    x**(y + 1)*exp(-x)/factorial(y)
    """
    factors, exponent = [], []
    for atom, coefficient in _split(expr, lambda part: part.has(sympy.log)).items():
        if not isinstance(atom, sympy.log):
            exponent.append(coefficient * atom)
            continue
        factors.append(power(with_factorials(atom.args[0]), coefficient))
    return Mul(*factors, sympy.exp(Add(*exponent)))


def with_factorials(expr: Expr) -> Expr:
    """A formula with `x!` for each `gamma(x + 1)`, which is how it stands in a log kernel."""
    counts = {part: part.args[0] - 1 for part in expr.atoms(sympy.gamma)}
    return expr.xreplace({part: sympy.factorial(x) for part, x in counts.items() if x.is_Symbol})


def common_factor(exprs: Iterable[Expr]) -> Expr:
    """The product of the factors that all the formulas show."""
    return Mul(*set.intersection(*(set(Mul.make_args(expr)) for expr in exprs)))


def proportional(first: Expr, second: Expr, targets: Space, region: Region) -> bool | None:
    """Whether two log kernels differ only by what is free of the `targets`.

    True and False each hold throughout the domain of the parameters.
    """
    gap = joined(split(first - second, region.symbols))
    # A real covariate stays a symbol, since assumptions may bound it.
    used = [v for v in variables_in([gap], region.space) if v.levels or v.support]
    points = list(region.points(PROBES, used))
    base = {v.symbol: points[0][v.symbol] for v in used if v.name in targets}
    gap -= substitute(gap, base)
    finite = Space(tuple(v for v in used if v.levels))
    if gap == 0 or (
        finite.size <= LISTED and all(is_zero(substitute(gap, at)) for at in finite.points())
    ):
        return True
    return False if any(0 not in region.signs(substitute(gap, at)) for at in points) else None


def _split(expr: Expr, varies: Callable[[Expr], bool]) -> Terms:
    if not varies(expr):
        return {S.One: expr} if expr != 0 else {}
    if expr.is_Add:
        return _collected([pair for part in expr.args for pair in _split(part, varies).items()])
    if expr.is_Mul:
        factors = [_split(part, varies) for part in expr.args]
    elif expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and expr.exp > 0:
        factors = [_split(expr.base, varies)] * int(expr.exp)
        size = math.comb(len(factors) + len(factors[0]), len(factors)) * len(factors)
        limits.require("terms", 100 * size, "Terms in a kernel", "Use a smaller power")
    else:
        return {expr: S.One}
    product = factors[0]
    for factor in factors[1:]:
        size = 100 * len(product) * len(factor)  # SymPy is that much slower than FLINT
        limits.require("terms", size, "Terms in a kernel", "Use a shorter formula")
        product = _collected(
            [(a * b, c * d) for a, c in product.items() for b, d in factor.items()]
        )
    return product


def _collected(pairs: list[tuple[Expr, Expr]]) -> Terms:
    parts = defaultdict(list)
    for atom, coefficient in pairs:
        parts[atom].append(coefficient)
    sums = {atom: Add(*coefficients) for atom, coefficients in parts.items()}
    return {atom: coefficient for atom, coefficient in sums.items() if coefficient != 0}
