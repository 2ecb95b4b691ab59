"""Expectations, variances and covariances under a law."""

from __future__ import annotations

import itertools

import sympy
from sympy import Add, Expr, Mul, Symbol

from symcompat.exact.expressions import defined, substitute
from symcompat.notation.parser import parse
from symcompat.notation.reading import Reader
from symcompat.probability.distribution import Distribution
from symcompat.probability.infinite.gaussian import Gaussian
from symcompat.probability.infinite.law import Law

MOST_STATES = 256


def moment(law: Distribution | Law, kind: str, inner: str) -> Expr | None:
    """`E[inner]`, `Var(inner)`, `SD(inner)` or `Cov(inner)`, if it can be worked out."""
    kind, texts = kind.lower(), inner.split(",")
    if "|" in inner or len(texts) != 1 + (kind == "cov"):
        return None
    reader, names = Reader(law.parameters()), set(law.variables)
    # As in LaTeX, XY is a product.
    formulas = [reader.formula(parse(f"${text}$", names)) for text in texts]
    if kind == "e":
        return _mean(law, formulas[0])
    first, last = formulas[0], formulas[-1]
    both, one, other = (_mean(law, formula) for formula in (first * last, first, last))
    if both is None or one is None or other is None:
        return None
    return sympy.sqrt(both - one * other) if kind == "sd" else both - one * other


def _mean(law: Distribution | Law, formula: Expr) -> Expr | None:
    symbols = list(map(Symbol, law.variables))
    used = [v for v in law.space if v.symbol in formula.free_symbols]
    if not used or formula.free_symbols - set(symbols) - law.parameters():
        return None
    if isinstance(law, Gaussian):
        return _normal_mean(law, formula, symbols)
    if not all(v.levels and v.numeric for v in used) or Mul(*map(len, used)) > MOST_STATES:
        return None
    terms = []
    for places in itertools.product(*(range(len(v)) for v in used)):
        state = list(zip(used, places, strict=True))
        value = defined(substitute(formula, {v.symbol: v.values[k] for v, k in state}))
        terms.append(value * law.prob({v.name: v.levels[k] for v, k in state}))
    return Add(*terms)


def _normal_mean(law: Gaussian, formula: Expr, symbols: list[Symbol]) -> Expr | None:
    """A quadratic is its own Taylor series about the mean."""
    curvature = sympy.hessian(formula, symbols)
    if not formula.is_polynomial(*symbols) or curvature.free_symbols & set(symbols):
        return None
    at_mean = substitute(formula, dict(zip(symbols, law.mean, strict=True)))
    return at_mean + (curvature * law.covariance).trace() / 2
