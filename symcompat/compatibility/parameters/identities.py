"""What it takes for an equation to hold at every value of the covariates."""

from __future__ import annotations

import itertools

from sympy import Expr, Rel, S

from symcompat.compatibility.parameters.covariates import Covariates
from symcompat.compatibility.parameters.roots import Sides, vanishing
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import by_name, exponent_of
from symcompat.exact.zero import is_zero, sign

TRIALS = (S.Zero, S.One, S.Half, S(1) / 100, S(50), -S.One)


def identities(
    left: Expr, right: Expr, covariates: Covariates, domain: Domain, is_free: bool
) -> list[Sides] | None:
    """Equations without covariates that are equivalent to `left = right`, if any are found.

    `is_free` says that the covariates `range_freely` in the domain.
    """
    exponents = exponent_of(left), exponent_of(right)
    if exponents[0] is not None and exponents[1] is not None:
        left, right = exponents[0], exponents[1]
    if is_free:
        is_affine = covariates.is_affine(left) and covariates.is_affine(right)
        if is_affine and covariates.independent(parts := covariates.aligned([left, right])):
            return [(a, b) for a, b in parts.values() if a != b]
        levels = covariates.at_each_level([left, right])
        found = [_of_reals(a, b, covariates, domain) for a, b in levels]
        if None not in found:
            return [equation for some in found for equation in some or ()]
    return _counterexample(left, right, covariates, domain)


def _of_reals(
    left: Expr, right: Expr, covariates: Covariates, domain: Domain
) -> list[Sides] | None:
    """The same where the only covariates are real."""
    if not covariates.occur_in(left, right):
        return [(left, right)]
    if (factors := vanishing(left - right, domain)) is None:
        return []
    if not factors:
        return [(S.Zero, S.One)]
    for sides in [(left, right), (factors[0].expr, S.Zero)][: 2 if len(factors) == 1 else 1]:
        if covariates.independent(parts := covariates.aligned(sides)):
            return [(a, b) for a, b in parts.values() if a != b]
    return None


def _counterexample(
    left: Expr, right: Expr, covariates: Covariates, domain: Domain
) -> list[Sides] | None:
    """A false equation that this one becomes at some point that is proved to be in the domain."""
    gap = left - right
    if is_zero(gap):
        return []
    near = domain.about(gap.free_symbols).defining([left, right])
    symbols = gap.free_symbols.union(*(fact.expr.free_symbols for fact in near.facts))
    if not (symbols <= covariates.symbols and domain.is_whole):
        return None
    ordered, levels = sorted(symbols, key=by_name), covariates.categorical
    steps = {r.rhs + way for r in gap.atoms(Rel) if r.rhs.is_Rational for way in (-1, 1)}
    trials = (*sorted(steps), *TRIALS)
    choices = [levels[s.name].values if s.name in levels else trials for s in ordered]
    for values in itertools.islice(itertools.product(*choices), 200):
        point = dict(zip(ordered, values, strict=True))
        if all(not e.free_symbols and sign(e) in signs for e, signs in near.at(point).facts):
            if sign(gap.xreplace(point)):
                return [(S.Zero, S.One)]
    return None
