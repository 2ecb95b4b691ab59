"""The answer to whether conditionals are compatible."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.finding import Finding, Status
from symcompat.compatibility.routes import decide
from symcompat.compatibility.witnesses import Witness
from symcompat.display.blocks import Block, Equations, Paragraph
from symcompat.errors import ModelError, NotUnique, SymcompatError, Unsupported
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import Masses
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.tabulation import domain_blocks

_HEADLINES = {
    "compatible": "Compatible: a joint distribution has all these conditionals.",
    "incompatible": "Incompatible: no joint distribution has all these conditionals.",
    "partial": "Partial: joints exist, but each leaves out a stated row.",
    "conditional": "Conditional: the conditionals are compatible if and only if",
    "approximate": "Approximate: a compatible model lies within the precision of the inputs.",
    "undecided": "Undecided:",
}


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """Whether one joint distribution has all the conditionals, with the joint or a witness.

    >>> import symcompat as sc
    >>> verdict = sc.model("logit P(X=1 | Y) = a + b*Y \\n logit P(Y=1 | X) = c + d*X").check()
    >>> verdict.status, verdict.conditions
    ('conditional', Eq(b, d))
    """

    specification: Specification

    def __post_init__(self) -> None:
        self.finding  # noqa: B018 - a refusal belongs to check(), not to a later look at the result

    @cached_property
    def finding(self) -> Finding:
        return decide(self.specification)

    @property
    def status(self) -> Status:
        """`compatible`, `incompatible`, `partial`, `conditional`, `approximate` or `undecided`."""
        return self.finding.status

    @property
    def conditions(self) -> Boolean | None:
        """When the conditionals are compatible, on the `domain`; None if that is undecided."""
        if self.status == "undecided":
            return None
        return self.finding.conditions if self.status in ("compatible", "conditional") else S.false

    @property
    def domain(self) -> Boolean:
        """The values of the parameters that the verdict is about."""
        return self.specification.domain

    @property
    def witness(self) -> Witness | None:
        """The smallest reason found why no joint has every stated row."""
        return self.finding.witness

    @cached_property
    def joints(self) -> tuple[Distribution, ...]:
        """The extreme joints. Every joint is a mixture of them."""
        found = self.finding.joints()
        return tuple(self._law(m, partial(_extreme, k, len(found))) for k, m in enumerate(found))

    @cached_property
    def joint(self) -> Distribution:
        """The one joint distribution, under the `conditions` if there are any."""
        if self.status == "incompatible":
            raise ModelError(
                "The conditionals are incompatible, so there is no joint. See .witness."
            )
        if self.status == "undecided":
            raise Unsupported(f"No joint is known: {self.finding.reason}.")
        if not self.finding.unique:
            raise NotUnique(
                "Several joints have these conditionals. See .joints for the extreme ones."
            )
        return self._law(self.finding.joints()[0], attrgetter("joint"))

    def certificate(self) -> dict[str, Any]:
        """JSON data with the model and a proof of the status, which `sc.recheck` checks."""
        from symcompat.compatibility.certificate import certificate

        return certificate(self)

    def solve(self, parameter: Any) -> list[Expr]:
        """The values of a parameter that make the conditionals compatible."""
        from symcompat.compatibility.solving import solve

        return solve(self, parameter)

    def _law(self, masses: Masses, derive: Any) -> Distribution:
        stated = self.specification
        domain = sympy.And(stated.domain, self.finding.conditions)
        return Distribution(stated.space, masses, Origin(self, derive), domain, stated.style)

    def __bool__(self) -> bool:
        if self.status not in ("compatible", "incompatible"):
            raise SymcompatError(
                f"This verdict is {self.status!r}, which is neither true nor false. Compare its "
                ".status, or look at .conditions and .witness."
            )
        return self.status == "compatible"

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.specification.free_symbols

    def substituted(self, substitution: Substitution) -> Verdict:
        return Verdict(self.specification.substituted(substitution))

    def blocks(self) -> Sequence[Block]:
        finding, style = self.finding, self.specification.style
        blocks: list[Block] = [
            Paragraph(_HEADLINES[self.status], f" {finding.reason}." * bool(finding.reason))
        ]
        if self.status == "conditional":
            blocks.append(
                Equations(*map(style.node, sympy.ordered(sympy.And.make_args(finding.conditions))))
            )
        if finding.witness is not None:
            blocks += finding.witness.blocks()
        if self.status in ("incompatible", "undecided"):
            return [*blocks, *domain_blocks(self.domain, style)]
        if not finding.unique:
            return [*blocks, Paragraph("There are many joints: the mixtures of those in .joints.")]
        lead = "The joint is then" if self.status == "conditional" else "The only joint is"
        return [*blocks, Paragraph(lead), *self.joint.blocks()]


def _extreme(index: int, count: int, verdict: Verdict) -> Distribution:
    if len(verdict.joints) != count:
        raise NotUnique(
            "At these values the extreme joints are different ones. Substitute in the verdict."
        )
    return verdict.joints[index]
