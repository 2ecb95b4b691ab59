"""Compatibility within the radii, when some variable has infinitely many values.

A term's coefficient in a normal conditional is a slope times the precision w of that conditional,
and in others w is 1. The terms can agree just when `w_i low_i <= w_j high_j` for the ranges of each
two slopes that share a term. Bellman and Ford's relaxation solves such a system exactly.
"""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from sympy import Dummy, Expr, Rational, S

from symcompat.compatibility.approximate.radii import Affine, estimates_in, reach, unsettled
from symcompat.compatibility.finding import Finding
from symcompat.compatibility.infinite import densities
from symcompat.compatibility.infinite.densities import Outcome
from symcompat.compatibility.infinite.integrability import Integrability
from symcompat.compatibility.infinite.separation import (
    Expansion,
    TermClashes,
    coefficient_blocks,
    log_kernel,
)
from symcompat.display.blocks import Block, Paragraph
from symcompat.exact.balls import Interval
from symcompat.exact.expressions import substitute
from symcompat.exact.numbers import Estimate, centre
from symcompat.probability.conditional import Conditional
from symcompat.probability.infinite.density import Density
from symcompat.probability.infinite.region import Region
from symcompat.probability.regression import Regression
from symcompat.probability.specification import Specification

Ranges = Mapping[str, Interval]
MOST_ESTIMATES = 16  # that are treated as parameters of a kernel's mass
MARGIN = Rational(1001, 1000)  # an open box that holds the closed one


def decide(stated: Specification, central: Outcome) -> Outcome:
    """The verdict on a model with estimates that is not compatible as written."""
    doubt = replace(central, finding=unsettled(central.finding))
    loose_table = any(
        c.approximate and not isinstance(c, Density | Regression) for c in stated.conditionals
    )
    repeated = len({c.target for c in stated.conditionals}) < len(stated.conditionals)
    if central.finding.status != "incompatible" or loose_table or repeated:
        return doubt
    region = Region(stated.space + stated.covariates, stated.parameter_domain)
    variances = {c.target[0]: _variance(c) for c in stated.conditionals}
    kernels = {c.target[0]: log_kernel(_standard(c), region, False) for c in stated.conditionals}
    expansion = Expansion(stated, kernels)
    shared = {atom: found for atom, found in expansion.mates.items() if len(found) > 1}
    slopes = {atom: ranges for atom, found in shared.items() if (ranges := _ranges(found))}
    spreads = _ranges(variances)
    if not spreads or any(low <= 0 for low, _ in spreads.values()):
        return doubt
    scales = {name: (1 / high, 1 / low) for name, (low, high) in spreads.items()}
    if (widest := _precisions(slopes, scales)) is None:
        if not expansion.independent(shared):
            return doubt
        failing = {
            atom: ranges
            for atom, ranges in slopes.items()
            if not _precisions({atom: ranges}, scales)
        }
        mates = {
            atom: {name: centre(b / variances[name]) for name, b in shared[atom].items()}
            for atom in failing or slopes
        }
        mates = {atom: found for atom, found in mates.items() if len(set(found.values())) > 1}
        reason = "" if failing else "No one choice of the variances reconciles all these terms"
        return replace(
            central,
            finding=Finding("incompatible", witness=TermClashes(stated, mates), reason=reason),
        )
    centres = _ranges({name: 1 / centre(variance) for name, variance in variances.items()})
    for precisions in filter(None, (_precisions(slopes, centres) if centres else None, widest)):
        values: dict[Expr, Expr] = {}
        for name, precision in precisions.items():
            values |= _moved(variances[name], 1 / precision)
        for atom, ranges in slopes.items():
            lows, highs = (
                [ends[k] * precisions[name] for name, ends in ranges.items()] for k in (0, 1)
            )
            for name, slope in shared[atom].items():
                values |= _moved(slope, (max(lows) + min(highs)) / 2 / precisions[name])
        found = densities.decide(
            replace(stated, conditionals=tuple(_at(c, values) for c in stated.conditionals))
        )
        found = replace(found, steps=partial(_steps, central))
        if found.finding.status == "compatible":
            return replace(found, finding=replace(found.finding, status="approximate"))
        if (
            found.finding.status == "incompatible"
            and expansion.independent(shared)
            and _always_infinite(stated, region)
        ):
            return found
    return doubt


def _steps(central: Outcome) -> list[Block]:
    """The terms of the model as it was stated, and the move from it to a model nearby."""
    blocks = list(central.steps())
    if isinstance(clashes := central.finding.witness, TermClashes):
        words = "A joint gives each term one coefficient. As written, these are not exactly equal:"
        table = coefficient_blocks(clashes.specification, clashes.mates, apart=False)
        blocks += [Paragraph(words), *table]
    words = (
        "The inputs can be moved, each within its precision, so that the shared terms agree "
        "exactly. What follows is about one such model."
    )
    return [*blocks, Paragraph(words)]


def _variance(conditional: Conditional) -> Expr:
    """The constant that divides every term of a log kernel."""
    if isinstance(conditional, Density) and conditional.family == "Normal":
        if not centre(conditional.arguments[1]).free_symbols:
            return conditional.arguments[1]
    return S.One


def _standard(conditional: Conditional) -> Conditional:
    if _variance(conditional) == 1 or not isinstance(conditional, Density):
        return conditional
    return replace(conditional, arguments=(conditional.arguments[0], S.One), spread=S.One)


def _ranges(formulas: Mapping[str, Expr]) -> Ranges | None:
    if any(centre(formula).free_symbols for formula in formulas.values()):
        return None
    found = {name: ends for name, formula in formulas.items() if (ends := reach(formula))}
    return found if len(found) == len(formulas) else None


def _precisions(slopes: Mapping[Expr, Ranges], scales: Ranges) -> dict[str, Fraction] | None:
    """The greatest precisions in their ranges that let all the terms agree, if there are any."""
    bounds = []  # each says that w[i] <= ratio * w[j]
    for ranges in slopes.values():
        for (i, (low, _)), (j, (_, high)) in itertools.permutations(ranges.items(), 2):
            if low > 0 < high:
                bounds.append((i, j, high / low))
            elif low < 0 > high:
                bounds.append((j, i, low / high))
            elif low > high:
                return None
    found = {name: high for name, (_, high) in scales.items()}
    for _ in range(len(found) + 1):
        before = dict(found)
        for i, j, ratio in bounds:
            found[i] = min(found[i], ratio * found[j])
        if any(found[name] < low for name, (low, _) in scales.items()):
            return None
        if found == before:
            return found
    return None


def _moved(formula: Expr, value: Fraction) -> dict[Expr, Expr]:
    """Values within the radii that give an affine formula a value, if there are any."""
    form = Affine.of(formula)
    if form is None or not form.radius or abs(share := (value - form.centre) / form.radius) > 1:
        return {}
    return {
        e: e.value + e.radius * Rational(share if k > 0 else -share) for e, k in form.slopes.items()
    }


def _at(conditional: Conditional, values: Mapping[Expr, Expr]) -> Conditional:
    if isinstance(conditional, Density):
        return replace(
            conditional, arguments=tuple(substitute(u, values) for u in conditional.arguments)
        )
    if isinstance(conditional, Regression):
        return replace(conditional, logits=tuple(substitute(u, values) for u in conditional.logits))
    return conditional


def _always_infinite(stated: Specification, region: Region) -> bool:
    """Whether the kernel has infinite mass wherever the estimates are in their radii."""
    kernel = Expansion.of(stated, region, centred=False).joint()
    names: dict[Estimate, Expr] = {
        estimate: Dummy(f"e{k}") for k, estimate in enumerate(estimates_in(kernel))
    }
    if len(names) > MOST_ESTIMATES:
        return False
    bounds = [
        side * (x - e.value) < e.radius * MARGIN for e, x in names.items() for side in (1, -1)
    ]
    box = Region(region.space, region.domain.given(*bounds))
    found = Integrability(box, densities.proper(stated), stated.style).of(
        kernel.xreplace(names), stated.space
    )
    return found.condition is S.false
