"""The verdict on conditionals in which some variable has infinitely many values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import Any

import sympy
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.approximate import densities as loose_densities
from symcompat.compatibility.approximate.precision import statement
from symcompat.compatibility.finding import Finding
from symcompat.compatibility.infinite import densities
from symcompat.compatibility.infinite.densities import Outcome
from symcompat.compatibility.verdict import Verdict
from symcompat.display.blocks import Block, Paragraph
from symcompat.display.hints import hinted
from symcompat.errors import NotUnique, TooLarge, Unsupported
from symcompat.probability.infinite.wording import introduced
from symcompat.probability.result import Origin
from symcompat.probability.tabulation import domain_blocks


@dataclass(frozen=True, eq=False, repr=False)
class DensityVerdict(Verdict):
    """A verdict whose joint is a `Gaussian` or a `KernelLaw`.

    >>> import symcompat as sc
    >>> sc.model("Y | X ~ Normal(a X, var=1) \\n X | Y ~ Normal(b Y, var=1)").check().conditions
    Eq(a, b) & (Abs(a) < 1)
    """

    @cached_property
    def outcome(self) -> Outcome:
        stated = self.specification
        found = densities.decide(stated)
        if found.finding.status == "conditional" or not any(
            c.approximate for c in stated.conditionals
        ):
            return found
        if found.finding.status != "compatible":
            found = loose_densities.decide(stated, found)
        reason = ". ".join(filter(None, [found.finding.reason, statement(stated)]))
        return replace(found, finding=replace(found.finding, reason=reason))

    @cached_property
    def finding(self) -> Finding:
        return self.outcome.finding

    @property
    def domain(self) -> Boolean:
        return self.specification.domain  # densities are not decided stratum by stratum

    @cached_property
    def joint(self) -> Any:
        self._require_joint()
        if not self.finding.unique and self.outcome.others:
            raise NotUnique("Several joints have these conditionals. See .example for one.")
        if not self.finding.unique:
            raise Unsupported(
                "It is not known whether only one joint has these conditionals. See .example for "
                "one, or write rest behind each bar if they are full conditionals."
            )
        return self._built("joint")

    @cached_property
    def example(self) -> Any:
        self._require_joint()
        return self._built("example")

    @cached_property
    def joints(self) -> tuple[Any, ...]:
        if self.status == "incompatible":
            return ()
        if not self.finding.unique:
            self.specification.space.require_finite("A list of extreme joints")
        return (self.joint,)

    def bounds(self, event: Any) -> tuple[Any, Any]:
        self._require_joint()
        return (self.joints[0].prob(event),) * 2

    def mixture(self, weights: Any = None) -> Any:
        self.specification.space.require_finite("A mixture of joints")

    def certificate(self) -> Any:
        self.specification.space.require_finite("A certificate")

    def _built(self, name: str) -> Any:
        stated = self.specification
        if self.outcome.law is None:
            raise Unsupported(
                "There is a joint, but no formula for one is known. It needs a conditional for "
                "each variable, whose mass has a closed form."
            )
        domain = sympy.And(stated.domain, self.finding.conditions)
        return self.outcome.law(
            origin=Origin(self, attrgetter(name), _explained), domain=domain, style=stated.style
        )

    def derivation(self) -> Sequence[Block]:
        return [*self.outcome.steps(), *self.outcome.mass_steps(), *self.blocks()]

    def _joint_blocks(self) -> list[Block]:
        domain = domain_blocks(self.domain, self.specification.style)
        if self.outcome.law is None:
            return [*[Paragraph("There are many joints.")] * (not self.finding.unique), *domain]
        if not self.finding.unique:
            lead = (
                "There are many joints. One of them is"
                if self.outcome.others
                else "One joint, which may not be the only one, is"
            )
        else:
            lead = {
                "conditional": "The joint is then",
                "approximate": "The joint of one such model is",
            }.get(self.status, "The only joint is")
        try:
            return introduced([lead], self.example.blocks())
        except TooLarge as error:  # the verdict stands without its joint
            return [Paragraph("The joint is not shown. ", *hinted(str(error))), *domain]


def _explained(verdict: DensityVerdict, law: Any) -> Sequence[Block]:
    return verdict.derivation()
