"""Compatibility when some variable has infinitely many values, with estimates at their centres."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from graphlib import CycleError, TopologicalSorter

import sympy
from sympy import Add, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.infinite.integrability import InfiniteMass, Integrability
from symcompat.compatibility.infinite.separation import (
    Expansion,
    TermClashes,
    coefficient_blocks,
    log_kernel,
)
from symcompat.compatibility.infinite.tails import finite_at_ends
from symcompat.compatibility.parameters.conditions import Equation, settle
from symcompat.compatibility.witnesses import Witness
from symcompat.display.blocks import Block, Equations, Paragraph
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.expressions import substitute
from symcompat.exact.matrices import inverse, reduced, symmetric
from symcompat.exact.zero import equal
from symcompat.notation.syntax import Call, Name
from symcompat.probability.conditional import Conditional
from symcompat.probability.infinite.density import KERNEL, Density
from symcompat.probability.infinite.gaussian import Gaussian, Regressions
from symcompat.probability.infinite.integration import without
from symcompat.probability.infinite.kernel_law import law_of
from symcompat.probability.infinite.kernels import joined, proportional, with_factorials
from symcompat.probability.infinite.law import Law
from symcompat.probability.infinite.region import Region, legible, never
from symcompat.probability.infinite.wording import stating
from symcompat.probability.regression import Regression
from symcompat.probability.result import Origin
from symcompat.probability.specification import Specification, defined_by

PROBES = 6  # values of its discrete predictors at which a kernel's mass is looked at
SHOWN = 6  # conditionals whose log kernels are written out


@dataclass(frozen=True)
class Outcome:
    """A finding, with the steps to it. `law(origin=..., domain=..., style=...)` makes a joint."""

    finding: Finding
    law: Callable[..., Law] | None = None
    steps: Callable[[], Sequence[Block]] = tuple
    others: bool = True
    """Whether a joint that is not `unique` is proved not to be the only one."""
    mass_steps: Callable[[], Sequence[Block]] = tuple
    """The steps after those, which show that a shared kernel has finite mass."""


@dataclass(frozen=True, repr=False)
class Implied(Witness):
    """A conditional that differs from the one in the only joint of some others."""

    stated: Conditional
    implied: Conditional

    def blocks(self) -> Sequence[Block]:
        return [
            Paragraph("The other conditionals allow at most one joint, in which"),
            *self.implied.blocks(),
            Paragraph("But the model states"),
            *self.stated.blocks(),
        ]


def undecided(reason: str) -> Outcome:
    return Outcome(Finding("undecided", reason=reason))


def decide(stated: Specification) -> Outcome:
    """Whether one joint distribution has all the conditionals."""
    region = Region(stated.space + stated.covariates, stated.parameter_domain)
    region.domain.require_values()
    targets = [name for c in stated.conditionals for name in c.target]
    if len(targets) != len(stated.conditionals):
        return undecided("beyond tables, each conditional must have one target")
    for c in stated.conditionals:
        if not _is_positive(c, region):
            return undecided(
                f"the conditional of {c.target[0]} is not proved positive and continuous "
                "throughout the supports"
            )
        _require_proper(c, region)
    if len(set(targets)) < len(targets):
        return _repeated(stated, region)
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


def _require_proper(conditional: Conditional, region: Region) -> None:
    """Refuse a kernel that has infinite mass on a set of conditions with positive probability."""
    if not isinstance(conditional, Density) or conditional.family != KERNEL:
        return
    if not conditional.response.support or not conditional.given:
        return  # a kernel with nothing behind its bar is a joint's, whose mass is the question
    kernel = log_kernel(conditional, region)
    counts = [v for v in conditional.predictors if not v.support or v.support.discrete]
    for point in region.points(PROBES if counts else 1, counts):
        ends = finite_at_ends(substitute(kernel, point), conditional.response, region.bounded)
        for end in (end for end, condition in ends.items() if condition is S.false):
            name = conditional.target[0]
            where = " at " * bool(point) + ", ".join(f"{x} = {v}" for x, v in point.items())
            raise ModelError(
                f"The kernel of {name} is not a distribution{where}: its mass is infinite as "
                f"{name} tends to {end}. Correct it, or narrow the support of {name}."
            )


def _repeated(stated: Specification, region: Region) -> Outcome:
    """With several conditionals for a variable: the joint of one for each must have the others."""
    ranked = sorted(enumerate(stated.conditionals), key=lambda pair: stated.is_full(pair[1]))
    chosen = sorted({c.target[0]: k for k, c in ranked}.values())
    found = decide(replace(stated, conditionals=tuple(stated.conditionals[k] for k in chosen)))
    if found.finding.status == "incompatible":
        return found
    doubt = undecided(
        "a variable has several conditionals, and they could not be compared in closed form"
    )
    if found.finding.status != "compatible" or not found.finding.unique or found.law is None:
        return doubt
    law = found.law(origin=Origin(stated, decide), domain=stated.domain, style=stated.style)
    agreed, extras = [], [c for k, c in ranked if k not in chosen]
    for c in extras:
        with suppress(Unsupported):
            implied = law.conditional(c.target, None if c.full else c.given)
            kernels = log_kernel(c, region), log_kernel(implied, region)
            if (same := proportional(*kernels, c.targets, region)) is False:
                finding = Finding("incompatible", witness=Implied(c, implied))
                return replace(found, finding=finding, law=None)
            agreed += [implied] if same else []
    if len(agreed) < len(extras):
        return doubt
    words = "So one conditional for each variable fixes the joint. It has the others, as stated:"
    return replace(
        found,
        mass_steps=lambda: [
            *found.mass_steps(),
            Paragraph(words),
            *(block for c in agreed for block in c.blocks()),
        ],
    )


def _full(stated: Specification, region: Region) -> Outcome:
    expansion = Expansion.of(stated, region)
    finding = _separated(expansion)
    if finding.status in ("incompatible", "undecided"):
        return Outcome(finding, steps=partial(_steps, expansion, False))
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
        criterion = criteria.definite(regressions.complement, stated.space, variances)
        if criterion.condition is not None and region.varies(criterion.condition):
            criterion = criteria.of(kernel, stated.space)  # which tries each level of a covariate
        law = partial(_gaussian, regressions, space=stated.space)
    steps, finite = partial(_steps, expansion, True), criterion.condition
    if finite is S.false or (finite is not None and never(finite, domain)):
        witness = InfiniteMass(kernel, criterion, stated)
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
    lead = "The kernel must also have finite mass. "
    mass_steps = partial(criterion.blocks, stated, lead)
    return Outcome(finding, law, steps, mass_steps=mass_steps if criterion.reason else tuple)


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


def _steps(expansion: Expansion, agreeing: bool) -> list[Block]:
    stated, mates = expansion.stated, expansion.mates
    lines = []
    for c in stated.conditionals if len(stated.space) <= SHOWN else ():
        own = joined({a: found[c.target[0]] for a, found in mates.items() if c.target[0] in found})
        line = stating(Call("log", (c.heading,)), with_factorials(own), stated.style)
        lines.append(replace(line, operands=(line.operands[0], line.operands[1] + Name("..."))))
    blocks: list[Block] = []
    if lines:
        blocks += [
            Paragraph("Take logarithms, and keep the terms that involve the target:"),
            Equations(*lines),
        ]
    shared = {atom: found for atom, found in mates.items() if len(found) > 1}
    if shared and agreeing:
        words = "These must be terms of one log density, so the terms that are shared must agree:"
        blocks += [Paragraph(words), *coefficient_blocks(stated, shared)]
    return blocks
