"""The family of joints, as mixtures of the extreme ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import sympy
from sympy import Add, Expr, Symbol

from symcompat.display.blocks import Block, Grid, Paragraph
from symcompat.errors import ModelError, NotUnique
from symcompat.exact.weights import Weights
from symcompat.notation.parser import blaming
from symcompat.notation.syntax import Conditioned, Name, Number, Sum, equation
from symcompat.probability.distribution import Distribution
from symcompat.probability.entries import as_list, read_entries
from symcompat.probability.masses import Known
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table
from symcompat.probability.tabulation import unused
from symcompat.probability.variables import Space, Variable

if TYPE_CHECKING:
    from symcompat.compatibility.verdict import Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Mixture(Result):
    """The extreme joints of a verdict, and a table of the `shares` that they get."""

    verdict: Verdict
    shares: Table

    @classmethod
    def of(cls, verdict: Verdict, weights: Any) -> Mixture:
        count = len(verdict.joints)
        if weights is None:
            symbols = _symbols(verdict)[:-1]
            weights = [*symbols, 1 - Add(*symbols)]
        if (listed := as_list(weights)) is None or len(listed) != count:
            raise ModelError(f"Give a list of {count} weights, one for each of .joints.")
        joint = Variable("joint", tuple(range(1, count + 1)))
        with blaming("The weights"):
            shares = read_entries([listed]).table(targets=Space((joint,)), predictors=Space(()))
            if not shares.stated.all():
                raise ModelError("none can be unstated. Give each a value.")
        return cls(verdict, shares)

    def law(self) -> Distribution:
        joints, stated = self.verdict.joints, self.verdict.specification
        if len(joints) != self.shares.targets.size:
            raise NotUnique(
                "At these values the extreme joints are different ones. Substitute in the verdict."
            )
        shares: Sequence[Expr] = self.shares.rows[0] or ()
        cells = [
            Add(*(share * cell for share, cell in zip(shares, column, strict=True)))
            for column in zip(*(joint.cells for joint in joints), strict=True)
        ]
        own = Specification(self.shares.targets, (self.shares,)).domain
        domain = sympy.And(joints[0].domain, own)
        origin = Origin(self, Mixture.law)
        return Distribution(stated.space, Known(Weights.of(cells)), origin, domain, stated.style)

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.verdict.free_symbols | self.shares.free_symbols

    def substituted(self, substitution: Substitution) -> Mixture:
        with blaming("The weights"):
            shares = self.shares.substituted(substitution)
        return Mixture(self.verdict.substituted(substitution), shares)

    def blocks(self) -> Sequence[Block]:
        return self.verdict.blocks()


def family_blocks(verdict: Verdict) -> list[Block]:
    """The extreme joints side by side, each under its weight."""
    space, style = verdict.specification.space, verdict.specification.style
    weights = tuple(Name(symbol.name) for symbol in _symbols(verdict))
    rows = tuple(
        (Conditioned(space.nodes(k)), *map(style.node, cells))
        for k, cells in enumerate(zip(*(joint.cells for joint in verdict.joints), strict=True))
    )
    words = Paragraph(
        f"The joints are the mixtures of these {len(weights)}, with weights ",
        equation(Sum(weights), Number("1")),
        ":",
    )
    return [words, Grid(("weight", *weights), rows)]


def _symbols(verdict: Verdict) -> list[Symbol]:
    """A new name for the weight of each extreme joint."""
    taken = {*verdict.specification.space.names, *(s.name for s in verdict.free_symbols)}
    letter = unused(taken, "wuv")
    return [Symbol(f"{letter}_{k + 1}") for k in range(len(verdict.joints))]
