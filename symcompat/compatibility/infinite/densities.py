"""Compatibility when some variable has infinitely many values, with estimates at their centres."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter

import sympy
from sympy import Add, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.infinite.integrability import Criterion, InfiniteMass, Integrability
from symcompat.compatibility.infinite.separation import (
    Expansion,
    TermClashes,
    coefficient_blocks,
    log_kernel,
)
from symcompat.compatibility.parameters.conditions import Equation, settle
from symcompat.display.blocks import Block, Equations, Paragraph
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import substitute
from symcompat.exact.matrices import inverse, reduced, symmetric
from symcompat.exact.zero import equal
from symcompat.notation.syntax import Call, Name, Relation
from symcompat.probability.conditional import Conditional
from symcompat.probability.infinite.density import KERNEL, Density
from symcompat.probability.infinite.gaussian import Gaussian, Regressions
from symcompat.probability.infinite.integration import without
from symcompat.probability.infinite.kernel_law import law_of
from symcompat.probability.infinite.kernels import joined
from symcompat.probability.infinite.law import Law
from symcompat.probability.infinite.region import Region, legible, never
from symcompat.probability.regression import Regression
from symcompat.probability.specification import Specification, defined_by

SHOWN = 6  # conditionals whose log kernels are written out


@dataclass(frozen=True)
class Outcome:
    """A finding, with the steps to it. `law(origin=..., domain=..., style=...)` makes a joint."""

    finding: Finding
    law: Callable[..., Law] | None = None
    steps: Callable[[], Sequence[Block]] = tuple
    others: bool = True
    """Whether a joint that is not `unique` is proved not to be the only one."""


def undecided(reason: str) -> Outcome:
    return Outcome(Finding("undecided", reason=reason))


def decide(stated: Specification) -> Outcome:
    """Whether one joint distribution has all the conditionals."""
    region = Region(stated.space + stated.covariates, Domain.of(stated))
    region.domain.require_values()
    targets = [name for c in stated.conditionals for name in c.target]
    if not len(targets) == len(set(targets)) == len(stated.conditionals):
        return undecided("beyond tables, each variable can have one conditional, to itself")
    for c in stated.conditionals:
        if not _is_positive(c, region):
            return undecided(
                f"the conditional of {c.target[0]} is not proved positive and continuous "
                "throughout the supports"
            )
    missing = stated.space.without(targets).names
    if not missing and all(map(stated.is_full, stated.conditionals)):
        return _full(stated, region)
    if _is_network(stated):
        return _network(stated, region, bool(missing))
    if missing:
        return undecided(
            f"{missing[0]} has no conditional. Add one, or declare it a covariate: "
            f"given {missing[0]}"
        )
    # In a joint of the full reading, leaving out what a conditional ignores does not change it.
    found = _full(stated, region)
    if found.finding.status == "compatible":
        return replace(found, finding=replace(found.finding, unique=False), others=False)
    return undecided(
        "beyond tables, no test is known for conditionals that leave variables out. If they are "
        "meant to ignore those variables, write rest behind the bar"
    )


def proper(stated: Specification) -> set[str]:
    """The variables whose conditionals have finite mass because of their families."""
    return {
        c.target[0] for c in stated.conditionals if not isinstance(c, Density) or c.family != KERNEL
    }


def _is_positive(conditional: Conditional, region: Region) -> bool:
    if isinstance(conditional, Density):
        return conditional.positive_in(region)
    if isinstance(conditional, Regression):
        return all(map(region.continuous, conditional.centred))
    return conditional.positive


def _full(stated: Specification, region: Region) -> Outcome:
    expansion = Expansion(stated, {c.target[0]: log_kernel(c, region) for c in stated.conditionals})
    finding = _separated(expansion)
    if finding.status in ("incompatible", "undecided"):
        return Outcome(finding, steps=partial(_steps, expansion, None))
    values = _eliminations(finding.conditions)
    kernel = substitute(expansion.joint(), values)
    domain = region.domain.given(finding.conditions).at(values)
    criteria = Integrability(Region(region.space, domain), proper(stated), stated.style)
    law: Callable[..., Law]
    if (regressions := Regressions.of(stated.conditionals, stated.space)) is None:
        criterion = criteria.of(kernel, stated.space)
        fixed = _eliminations(criterion.condition) if criterion.condition is not None else {}
        law = partial(law_of, substitute(kernel, fixed), stated.space)
    else:
        rows = [regressions.intercepts, regressions.variances, *regressions.slopes]
        intercepts, variances, *slopes = ([substitute(e, values) for e in row] for row in rows)
        regressions = Regressions(intercepts, slopes, variances)
        criterion = criteria.definite(regressions.complement, stated.space)
        if criterion.condition is not None and region.varies(criterion.condition):
            criterion = criteria.of(kernel, stated.space)  # which tries each level of a covariate
        law = partial(_gaussian, regressions, space=stated.space)
    steps, finite = partial(_steps, expansion, criterion), criterion.condition
    if finite is S.false or (finite is not None and never(finite, domain)):
        witness = InfiniteMass(kernel, criterion.reason, stated.style)
        reason = "That is so at all values of the parameters" * (
            finding.status == "conditional" or finite is not S.false
        )
        return Outcome(Finding("incompatible", witness=witness, reason=reason), steps=steps)
    if finite is None or not all(_is_on_parameters(r, region) for r in finite.atoms(sympy.Rel)):
        reason = "the conditionals can share a kernel, but it is not known if its mass is finite"
        return replace(undecided(reason), steps=steps)
    if finite is not S.true:
        finding = replace(
            finding, status="conditional", conditions=finding.conditions & legible(finite)
        )
    return Outcome(finding, law, steps)


def _separated(expansion: Expansion) -> Finding:
    """The verdict if infinite mass were no obstacle."""
    stated, differing, equations = expansion.stated, {}, []
    for atom, found in expansion.mates.items():
        first, *others = found.values()
        if unequal := [other for other in others if not equal(first, other)]:
            differing[atom] = found
            equations += [Equation(first, b, TermClashes(stated, {atom: found})) for b in unequal]
    if not differing:
        return Finding("compatible")
    if not expansion.independent(differing):
        if (witness := expansion.rectangle(differing)) is not None:
            return Finding("incompatible", witness=witness)
        return Finding(
            "undecided",
            reason="it is not proved whether, or when, the log ratio of the conditionals separates",
        )
    clashes = {
        atom: found
        for a, b, witness in equations
        if isinstance(witness, TermClashes) and not (a - b).free_symbols and equal(a, b) is False
        for atom, found in witness.mates.items()
    }
    if clashes:
        return Finding("incompatible", witness=TermClashes(stated, clashes))
    return settle(equations, stated, Finding("compatible"))


def _eliminations(conditions: Boolean) -> Mapping[Symbol, Expr]:
    """Values for the parameters that linear equations fix. Of `a = b`, it is `a` that stays."""
    values: dict[Symbol, Expr] = {}
    for equation in sympy.ordered(sympy.And.make_args(conditions)):
        if isinstance(equation, sympy.Eq):
            sides = (substitute(side, values) for side in equation.args[::-1])
            new = defined_by(sympy.Eq(*sides, evaluate=False))
            values = {x: substitute(value, new) for x, value in values.items()} | new
    return values


def _is_on_parameters(relation: Boolean, region: Region) -> bool:
    return bool(relation.free_symbols) and not region.varies(relation)


def _gaussian(regressions: Regressions, **fields: object) -> Gaussian:
    rows, variances = inverse(regressions.complement), regressions.variances
    covariances = symmetric(len(rows), lambda i, j: reduced(rows[i][j] * variances[j]))
    return Gaussian(means=regressions.means(), covariances=covariances, **fields)  # type: ignore[arg-type]


def _is_network(stated: Specification) -> bool:
    """Whether the variables can be drawn in turn, with those whose conditionals are full last."""
    parents = {name for c in stated.conditionals for name in c.given}
    try:
        TopologicalSorter({c.target[0]: c.given for c in stated.conditionals}).prepare()
    except CycleError:
        return False
    return not any(c.full and c.target[0] in parents for c in stated.conditionals)


def _network(stated: Specification, region: Region, free: bool) -> Outcome:
    logs = [_log_density(c, region) for c in stated.conditionals]
    for conditional, log in zip(stated.conditionals, logs, strict=True):
        if log is None and (name := conditional.target[0]) not in proper(stated):
            criteria = Integrability(region, (), stated.style)
            if (
                criteria.of(log_kernel(conditional, region), conditional.targets).condition
                is not S.true
            ):
                return undecided(f"the kernel of {name} is not proved to have finite mass")
    counts = sorted(len(c.given) for c in stated.conditionals if not c.full)
    unique = not free and counts == list(range(len(counts)))
    law = None if free or None in logs else partial(law_of, Add(*logs), stated.space)
    words = "Each variable is drawn given earlier ones, so the conditionals multiply to a joint."
    return Outcome(Finding("compatible", unique=unique), law, lambda: [Paragraph(words)])


def _log_density(conditional: Conditional, region: Region) -> Expr | None:
    kernel = log_kernel(conditional, region)
    total = without(kernel, conditional.targets.variables[0], region)
    return None if total is None else kernel - total


def _steps(expansion: Expansion, criterion: Criterion | None) -> list[Block]:
    stated, mates = expansion.stated, expansion.mates
    lines = []
    for c in stated.conditionals if len(stated.space) <= SHOWN else ():
        own = joined({a: found[c.target[0]] for a, found in mates.items() if c.target[0] in found})
        lines.append(
            Relation((Call("log", (c.heading,)), stated.style.node(own) + Name("...")), ("=",))
        )
    blocks: list[Block] = []
    if lines:
        blocks += [
            Paragraph("Take logarithms, and keep the terms that involve the target:"),
            Equations(*lines),
        ]
    shared = {atom: found for atom, found in mates.items() if len(found) > 1}
    if shared and criterion is not None:
        words = "These must be terms of one log density, so the terms that are shared must agree:"
        blocks += [Paragraph(words), *coefficient_blocks(stated, shared)]
    if criterion is not None and criterion.reason and criterion.condition is not S.false:
        blocks.append(Paragraph("The kernel must also have finite mass. ", *criterion.reason))
    return blocks
