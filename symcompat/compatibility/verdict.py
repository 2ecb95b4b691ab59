"""The answer to whether conditionals are compatible."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.finding import Finding, Status
from symcompat.compatibility.mixture import Mixture, family_blocks
from symcompat.compatibility.ranges import bounds
from symcompat.compatibility.routes import decide
from symcompat.compatibility.witnesses import Witness
from symcompat.display.blocks import Block, Equations, Inline, Paragraph, listing
from symcompat.display.formulas import Style
from symcompat.display.hints import Hint, hinted
from symcompat.errors import ModelError, NotUnique, SymcompatError, TooLarge, Unsupported
from symcompat.exact.expressions import conjunction
from symcompat.notation.syntax import Name, Node
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import Masses
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.tabulation import LISTED_STATES, domain_blocks

FAMILY_CELLS = 27  # with the next, the most for which extreme joints are shown side by side
FAMILY_JOINTS = 8

_HEADLINES = {
    "compatible": "Compatible: a joint distribution has all these conditionals.",
    "incompatible": "Incompatible: no joint distribution has all these conditionals.",
    "partial": "Partial: joints exist, but each leaves out a stated row.",
    "conditional": "Conditional: the conditionals are compatible if and only if",
    "approximate": "Approximate: a compatible model lies within the precision of the inputs.",
    "undecided": "Undecided:",
}
_SAMPLE = "This is about these numbers: estimates that differ are not a test of the population."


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
        return self.specification.domain_in_strata

    @cached_property
    def witness(self) -> Witness | None:
        """The smallest reason found why no joint has every stated row."""
        return self.finding.witness and self.finding.witness.of(self)

    @cached_property
    def joints(self) -> tuple[Distribution, ...]:
        """The extreme joints, up to `limits.joints` of them. Every joint is a mixture of them.

        An extreme joint may give a stated condition probability zero.
        """
        if self.status == "undecided":
            self._require_joint()
        found = self.finding.joints()
        return tuple(self._law(m, partial(_extreme, k, len(found))) for k, m in enumerate(found))

    @cached_property
    def joint(self) -> Distribution:
        """The one joint distribution, under the `conditions` if there are any."""
        self._require_joint()
        if not self.finding.unique:
            raise NotUnique(
                "Several joints have these conditionals. See .example for one, .joints for the "
                "extreme ones, and .bounds(event) for what they agree on."
            )
        return self._law(self.finding.widest(), attrgetter("joint"))

    @cached_property
    def example(self) -> Distribution:
        """A joint that is positive wherever any joint is. For a Bayesian network, its product.

        >>> import symcompat as sc
        >>> sc.model("P(X=1) = 1/2 \\n P(Y=1) = 1/3").check().example.cells
        (1/3, 1/6, 1/3, 1/6)
        """
        self._require_joint()
        return self._law(self.finding.widest(), attrgetter("example"))

    def bounds(self, event: Any) -> tuple[Expr, Expr]:
        """The least and greatest probability of an event, over the mixtures of the `joints`.

        Those in which the event's condition has probability zero are left out.

        >>> import symcompat as sc
        >>> sc.model("P(X=1) = 1/2 \\n P(Y=1) = 1/3").check().bounds("X=1 | Y=0")
        (1/4, 3/4)
        """
        self._require_joint()
        return bounds(self.specification, self.finding, event)

    def mixture(self, weights: Any = None) -> Distribution:
        """The `joints` mixed with `weights` that sum to 1, by default new parameters.

        >>> import symcompat as sc
        >>> sc.model("P(X=1 | Y) = Y \\n P(Y=1 | X) = X").check().mixture().cells
        (w_1, 0, 0, 1 - w_1)
        """
        self._require_joint()
        return Mixture.of(self, weights).law()

    @cached_property
    def full_reading(self) -> Verdict | None:
        """The verdict if each conditional were given all the other variables, and ignored some.

        It is None unless that is another reading, with one conditional for each variable.

        >>> import symcompat as sc
        >>> verdict = sc.model("P(X=1) = 1/2 \\n P(Y=1 | X) = 0.2 + 0.6 X").check()
        >>> verdict.status, verdict.full_reading.status
        ('compatible', 'incompatible')
        """
        stated = self.specification
        targets = sorted(name for c in stated.conditionals for name in c.target)
        if all(map(stated.is_full, stated.conditionals)) or targets != sorted(stated.space.names):
            return None
        full = (replace(c, full=True, typed=(), origin=None) for c in stated.conditionals)
        return replace(self, specification=replace(stated, conditionals=tuple(full)))

    def _require_joint(self) -> None:
        if self.status == "incompatible":
            raise ModelError(
                "The conditionals are incompatible, so there is no joint. See .witness."
            )
        if self.status == "undecided":
            raise Unsupported(f"No joint is known: {self.finding.reason}.")

    def certificate(self) -> dict[str, Any]:
        """JSON data with the model and a proof of the status, which `sc.recheck` checks."""
        from symcompat.compatibility.certificate import certificate

        return certificate(self)

    def solve(self, parameter: Any) -> list[Expr]:
        """The values of a parameter that make the conditionals compatible."""
        from symcompat.compatibility.parameters.solving import solve

        return solve(self, parameter)

    def _law(self, masses: Masses, derive: Any) -> Distribution:
        stated = self.specification
        domain = conjunction(self.domain, self.finding.conditions)
        return Distribution(
            stated.space, masses, Origin(self, derive, _explained), domain, stated.style
        )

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
        return replace(self, specification=self.specification.substituted(substitution))

    def blocks(self) -> Sequence[Block]:
        return [*self._status_blocks(), *self._outcome_blocks(), *self._reading_blocks()]

    def derivation(self) -> Sequence[Block]:
        from symcompat.compatibility.explanations.derivations import steps

        return [*steps(self), *self._headline(), *self._outcome_blocks(), *self._reading_blocks()]

    def _reading_blocks(self) -> list[Block]:
        blocks: list[Block] = []
        stated = self.specification
        if (first := next((c for c in stated.conditionals if not stated.is_full(c)), None)) is None:
            return blocks
        others = stated.space.without(first.target + first.given).names
        summed: list[Inline] = listing([*map(Name, others)]) if len(others) < 4 else ["the rest"]
        blocks.append(Paragraph("Reading: ", first.heading, " has ", *summed, " summed out."))
        with suppress(TooLarge):  # the second reading is an aside, and must not block the first
            if (full := self.full_reading) is not None and full.status != self.status:
                words = "If instead each is a full conditional that ignores what it leaves out:"
                blocks += [Paragraph(words), *full._status_blocks()]
        return blocks

    def _status_blocks(self) -> list[Block]:
        return [*self._headline(), *(self.witness.blocks() if self.witness else ())]

    def _headline(self) -> list[Block]:
        finding, style = self.finding, self.specification.style
        headline, reason = _HEADLINES[self.status], f"{finding.reason}." * bool(finding.reason)
        blocks: list[Block] = [Paragraph(*hinted(f"{headline} {reason}".strip()))]
        if self.status == "conditional":
            parts = sympy.ordered(sympy.And.make_args(finding.conditions))
            blocks = [Paragraph(headline), Equations(*(_condition(p, style) for p in parts))]
            blocks += [Paragraph(*hinted(reason))] * bool(reason)
        return blocks

    def _outcome_blocks(self) -> list[Block]:
        if self.status == "undecided":
            return []
        if self.status != "incompatible":
            return self._joint_blocks()
        stated = self.specification
        is_estimated = any(c.approximate for c in stated.conditionals)
        return [*domain_blocks(self.domain, stated.style), *[Paragraph(_SAMPLE)] * is_estimated]

    def _joint_blocks(self) -> list[Block]:
        domain = domain_blocks(self.domain, self.specification.style)
        if self.status == "approximate":
            lead = "The" if self.finding.unique else "A"
            return [Paragraph(f"{lead} joint of one such model is"), *self.example.blocks()]
        if self.finding.unique:
            lead = "The joint is then" if self.status == "conditional" else "The only joint is"
            return [Paragraph(lead), *self.joint.blocks()]
        size = self.specification.space.size
        with suppress(TooLarge, Unsupported):  # one example will have to do
            if size <= FAMILY_CELLS and len(self.joints) <= FAMILY_JOINTS:
                return [*family_blocks(self), *domain]
        if size > LISTED_STATES:
            return [
                Paragraph("There are many joints.", Hint(" See .example and .bounds(event).")),
                *domain,
            ]
        return [Paragraph("There are many joints. One of them is"), *self.example.blocks()]


def _condition(part: Boolean, style: Style) -> Node:
    """A root that has no radicals is told from the others by its decimal."""
    if isinstance(part, sympy.Eq) and isinstance(part.rhs, sympy.CRootOf):
        return style.valued(part.rhs, style.node(part.lhs))
    return style.node(part)


def _explained(verdict: Verdict, law: Distribution) -> Sequence[Block]:
    from symcompat.compatibility.explanations.derivations import steps

    return [*steps(verdict, law), Paragraph("The joint is"), *law.blocks()]


def _extreme(index: int, count: int, verdict: Verdict) -> Distribution:
    if len(verdict.joints) != count:
        raise NotUnique(
            "At these values the extreme joints are different ones. Substitute in the verdict."
        )
    return verdict.joints[index]
