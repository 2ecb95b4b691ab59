"""Whether the coefficients of each term can be made equal within their radii."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from sympy import Expr, Rational, S

from symcompat.compatibility.approximate.radii import (
    Affine,
    Route,
    as_fraction,
    confirmed,
    estimates_in,
    reach,
    unsettled,
)
from symcompat.compatibility.coefficients import mates
from symcompat.compatibility.finding import Finding
from symcompat.compatibility.parameters.covariates import Covariates
from symcompat.compatibility.parameters.roots import roots
from symcompat.compatibility.witnesses import Clash, Clashes
from symcompat.exact.domain import Domain, linked
from symcompat.exact.numbers import Estimate, centre
from symcompat.exact.programs.lp import Constraint, Infeasible, Program
from symcompat.exact.zero import sign
from symcompat.probability.regression import Regression
from symcompat.probability.specification import Specification


class _Tie(NamedTuple):
    """Coefficients that a joint makes equal. If not `needed`, that may not be the only way."""

    clash: Clash
    values: list[Expr]
    needed: bool


def decide(stated: Specification, central: Finding, exact_route: Route) -> Finding:
    """The verdict on full logistic regressions that are not compatible at their centres."""
    ties = _ties(stated)
    failed = [tie for tie in ties if tie.needed and _are_apart(tie.values)]
    moves: dict[Estimate, Expr] = {}
    for places in linked([set().union(*map(estimates_in, tie.values)) for tie in ties]):
        group = [ties[k] for k in places]
        if any(_are_apart(tie.values) for tie in group):
            continue
        if all(len(set(map(centre, tie.values))) == 1 for tie in group):
            continue
        uses = Counter(e for tie in group for value in tie.values for e in estimates_in(value))
        if max(uses.values(), default=1) == 1:
            moves |= _met(group[0].values)
        elif isinstance(found := _programmed(group, list(uses)), dict):
            moves |= found
        elif all(tie.needed for tie in found):
            failed += found
    if failed and central.status != "incompatible":
        return central
    if failed:
        clashes = {tie.clash.term: tie.clash for tie in failed}
        return Finding("incompatible", witness=Clashes(stated, tuple(clashes.values())))
    if all(_is_inside(value, estimate) for estimate, value in moves.items()):
        moved = tuple(
            replace(c, logits=tuple(centre(u.xreplace(moves)) for u in c.logits), typed=())
            for c in stated.conditionals
            if isinstance(c, Regression)
        )
        if finding := confirmed(replace(stated, conditionals=moved), exact_route):
            return finding
    return unsettled(central)


def _ties(stated: Specification) -> list[_Tie]:
    covariates, ties = Covariates(stated.covariates), []
    is_open = covariates.range_freely(stated.parameter_domain)
    for term, coefficients in mates(stated).items():
        if len(coefficients) > 1:
            parts = covariates.aligned(list(coefficients.values()))
            needed = covariates.independent(parts) and (is_open or list(parts) == [S.One])
            ties += [_Tie(Clash(term, coefficients), values, needed) for values in parts.values()]
    return ties


def _is_inside(value: Expr, estimate: Estimate) -> bool:
    offset = value - estimate.value
    return all(sign(estimate.radius + way * offset) in (0, 1) for way in (-1, 1))


def _are_apart(values: Sequence[Expr]) -> bool:
    bounds = list(filter(None, map(reach, values)))
    return bool(bounds) and max(low for low, _ in bounds) > min(high for _, high in bounds)


def _met(values: Sequence[Expr]) -> dict[Estimate, Expr]:
    """Values for estimates, each used once, that would bring some coefficients together."""
    bounds = list(filter(None, map(reach, values)))
    target = next((value for value in values if not estimates_in(value)), None)
    if len(bounds) < len(values):
        return {}
    if target is None:
        target = _short(max(low for low, _ in bounds), min(high for _, high in bounds))
    moves: dict[Estimate, Expr] = {}
    for value in values:
        if (form := Affine.of(value)) is None:
            for estimate in list(estimates_in(value))[:1]:
                others = {e: e.value for e in estimates_in(value) - {estimate}}
                found = roots(value.xreplace(others) - target, estimate, Domain()) or []
                moves.update((estimate, root) for root in found if _is_inside(root, estimate))
        elif form.radius:
            share = (target - Rational(form.centre)) / Rational(form.radius)
            for estimate, slope in form.slopes.items():
                moves[estimate] = estimate.value + estimate.radius * share * (-1) ** (slope < 0)
    return moves


def _short(low: Fraction, high: Fraction) -> Rational:
    """The midpoint, rounded to as few decimal places as keep it in the middle half."""
    middle = (low + high) / 2
    roundings = (round(middle, k) for k in itertools.count()) if low < high else [middle]
    return Rational(next(r for r in roundings if 4 * abs(r - middle) <= high - low))


def _programmed(
    ties: Sequence[_Tie], estimates: Sequence[Estimate]
) -> dict[Estimate, Expr] | list[_Tie]:
    """Values for shared estimates that meet the affine ties, or some ties that no values meet."""
    # Variable j is how far its estimate is above its lowest value, in radii.
    places = {estimate: j for j, estimate in enumerate(estimates)}
    constraints, sources = [], []
    for tie in ties:
        for value in tie.values[1:]:
            if (gap := Affine.of(value - tie.values[0])) is not None:
                row = {places[e]: k * as_fraction(e.radius) for e, k in gap.slopes.items()}
                constraints.append(Constraint(row, "==", sum(row.values()) - gap.centre))
                sources.append(tie)
    constraints += [Constraint({j: 1}, "<=", 2) for j in places.values()]
    found = Program(len(places), constraints).feasible()
    if isinstance(found, Infeasible):
        return [tie for tie, multiple in zip(sources, found.farkas, strict=False) if multiple]
    return {e: e.value + e.radius * Rational(found.point[j] - 1) for e, j in places.items()}
