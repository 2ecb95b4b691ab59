"""From the equations that a joint needs to conditions on the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import sympy
from sympy import Expr, S

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.parameters.covariates import Covariates
from symcompat.compatibility.parameters.identities import identities
from symcompat.compatibility.parameters.reduction import condition, separated
from symcompat.compatibility.parameters.roots import Sides
from symcompat.compatibility.witnesses import SHOWN, Clashes, Witness
from symcompat.display.blocks import Block, Paragraph
from symcompat.display.messages import brief
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import conjunction
from symcompat.exact.zero import equal
from symcompat.probability.specification import Specification


class Equation(NamedTuple):
    """`left = right`, which is not known to be an identity, and the witness if it fails."""

    left: Expr
    right: Expr
    witness: Witness


@dataclass(frozen=True, repr=False)
class Conflict(Witness):
    """Requirements that no values of the parameters meet all at once."""

    reasons: tuple[Witness, ...]

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.reasons[0].values

    def blocks(self) -> Sequence[Block]:
        count = len(self.reasons)
        first = f" The first {SHOWN} follow." * (count > SHOWN)
        intro = Paragraph(f"These {count:,} requirements cannot all be met at once.{first}")
        return [intro, *(block for reason in self.reasons[:SHOWN] for block in reason.blocks())]


def settle(
    equations: Sequence[Equation], stated: Specification, whole: Finding, everywhere: bool = True
) -> Finding:
    """The verdict on a model that is compatible, as in `whole`, just when all `equations` hold.

    `everywhere` says that a failing equation leaves no joint at all, rather than fewer.
    """
    domain, covariates = stated.parameter_domain, Covariates(stated.covariates)
    if is_free := covariates.range_freely(domain):
        domain = covariates.at_all_levels(domain)
    needed: list[Equation] = []
    doubt = ""
    for equation in equations:
        left, right, witness = equation
        parts: list[Sides] | None = [(left, right)]
        if covariates.occur_in(left, right):
            parts = identities(left, right, covariates, domain, is_free)
        if parts is None or any(not (a - b).free_symbols and equal(a, b) is None for a, b in parts):
            first, second = (brief(side, stated.style) for side in (left, right))
            doubt = doubt or f"it is not proved whether, or when, {first} equals {second}"
        else:
            needed += [Equation(a, b, witness) for a, b in parts]
    sides = [(left, right) for left, right, _ in needed]
    conditions, failed = [], []
    for group in separated(sides, domain):
        conditions.append(condition([sides[k] for k in group], domain))
        if conditions[-1] is S.false:
            failed.append([needed[k] for k in group])
    if failed:
        domain.require_values()
        return _failure(failed, stated, domain) if everywhere else _FEWER
    found = conjunction(*conditions)
    if constant := [r for r in sympy.ordered(found.atoms(sympy.Eq)) if not r.free_symbols]:
        doubt = doubt or f"it is not proved whether {brief(constant[0], stated.style)}"
    if doubt:
        return Finding("undecided", reason=doubt)
    if found is S.true:
        return whole
    return replace(whole, status="conditional", conditions=found, equations=tuple(equations))


_FEWER = Finding(
    "undecided",
    reason="no values of the parameters let a joint have every row, and whether any joint is left "
    "depends on them",
)


def _failure(
    groups: Sequence[Sequence[Equation]], stated: Specification, domain: Domain
) -> Finding:
    """The verdict when each of some groups of equations has no solution."""
    reasons = [equation.witness for equation in _fewest(groups[0], domain)]
    witness = reasons[0] if len(set(map(id, reasons))) == 1 else Conflict(tuple(reasons))
    if all(isinstance(equation.witness, Clashes) for group in groups for equation in group):
        found = (equation.witness for group in groups for equation in _fewest(group, domain))
        clashes = {c.term: c for w in found if isinstance(w, Clashes) for c in w.clashes}
        witness = Clashes(stated, tuple(clashes.values()))
    has_parameters = stated.free_symbols - Covariates(stated.covariates).symbols
    reason = "That is so at all values of the parameters" if has_parameters else ""
    return Finding("incompatible", witness=witness, reason=reason)


def _fewest(equations: Sequence[Equation], domain: Domain) -> Sequence[Equation]:
    """Some of a group of equations that already have no solution."""

    def fail(some: Sequence[Equation]) -> bool:
        return condition([(left, right) for left, right, _ in some], domain) is S.false

    kept, size = list(equations), len(equations) // 2
    # Drop halves, then quarters, and so on, while that stays cheap.
    while size and len(kept) <= 8 * size:
        for start in reversed(range(0, len(kept), size)):
            if fail(rest := kept[:start] + kept[start + size :]):
                kept = rest
        size = (size + 1) // 2 if size > 1 else 0
    return kept
