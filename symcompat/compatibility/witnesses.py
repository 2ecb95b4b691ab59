"""Reasons why no joint has all the conditionals, small enough to check by hand."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from sympy import Expr, S, Symbol

from symcompat.display.blocks import Block, Equations, Grid, Inline, Paragraph, listing
from symcompat.display.formulas import LONGEST_DECIMAL, PLACES, decimal_node, product
from symcompat.exact.digits import Rounding
from symcompat.exact.expressions import exponential, merged, product_of
from symcompat.exact.numbers import Estimate, centre
from symcompat.notation.syntax import Conditioned, Name, Node, Probability, Text
from symcompat.probability.regression import Term, term_expr
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table

SHOWN = 12


class Witness(Result):
    """The reason for an `incompatible` or `partial` verdict."""

    origin: Origin

    @property
    def values(self) -> tuple[Expr, ...]:
        """The quantities that would have to be equal, and are not."""
        return ()

    def of(self, verdict: Result) -> Witness:
        """The same reason, tied to the verdict through which `.subs()` and `.explain()` go."""
        tied = copy(self)
        vars(tied).update(vars(self), origin=Origin(verdict, attrgetter("witness")))
        return tied

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.origin.source.free_symbols

    def substituted(self, substitution: Substitution) -> Witness:
        return self.origin.substituted(substitution)  # type: ignore[no-any-return]

    def derivation(self) -> Sequence[Block]:
        return self.origin.source.derivation()

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {k: v for k, v in vars(self).items() if k == "origin"}


class Move(NamedTuple):
    """Between two states in one row of a conditional, which fixes the ratio of their masses."""

    conditional: int
    start: int
    end: int


@dataclass(frozen=True, repr=False)
class Entry:
    """The entry of a full conditional that a state falls in."""

    specification: Specification
    conditional: int
    state: int

    @cached_property
    def _place(self) -> tuple[Table, int, int]:
        table, space = (
            self.specification.conditionals[self.conditional].table,
            self.specification.space,
        )
        state = space.state(self.state)
        row, column = (
            part.number([state[axis] for axis in space.axes(part.names)])
            for part in (table.predictors, table.targets)
        )
        return table, row, column

    @property
    def weight(self) -> Expr:
        table, row, column = self._place
        weight = table.weights[row, column]
        return S(int(weight)) if table.rational else weight

    @property
    def value(self) -> Expr:
        table, row, column = self._place
        return table.value(row, column)

    @property
    def node(self) -> Probability:
        space = self.specification.space
        target = self.specification.conditionals[self.conditional].target
        nodes = dict(zip(space.names, space.nodes(self.state), strict=True))
        return Probability(tuple(nodes.pop(name) for name in target), tuple(nodes.values()))


def ratio_product(ratios: Sequence[tuple[Entry, Entry]]) -> Expr:
    """The product of some ratios, each of two entries in one row."""
    return merged(product_of([top.weight / bottom.weight for top, bottom in ratios]))


@dataclass(frozen=True, repr=False)
class Loop(Witness):
    """Moves that return to their first state. In a joint, their ratios multiply to 1.

    The two `values` are the product of the ratios from the first move's conditional, and the
    reciprocal of the product of the others. Round a square they are two odds ratios.
    """

    specification: Specification
    moves: tuple[Move, ...]

    @cached_property
    def sides(self) -> tuple[list[tuple[Entry, Entry]], ...]:
        """The numerator and denominator of each ratio, on each side of the equation."""
        left, right = [], []
        for conditional, start, end in self.moves:
            before, after = (
                Entry(self.specification, conditional, state) for state in (start, end)
            )
            if conditional == self.moves[0].conditional:
                left.append((after, before))
            else:
                right.append((before, after))
        return left, right

    @cached_property
    def values(self) -> tuple[Expr, ...]:
        return tuple(map(ratio_product, self.sides))

    @property
    def is_square(self) -> bool:
        conditionals = [move.conditional for move in self.moves]
        return len(conditionals) == 4 and conditionals[:2] == conditionals[2:]

    def blocks(self) -> Sequence[Block]:
        style, space = self.specification.style, self.specification.space
        lines = []
        for side, value in zip(self.sides, self.values, strict=True):
            tops, bottoms = (product([pair[k].node for pair in side]) for k in (0, 1))
            lines.append(style.valued(value, *[tops / bottoms] * (len(side) <= SHOWN)))
        if self.is_square:
            words = "A joint has one odds ratio for these cells, but the conditionals give two:"
            return [Paragraph(words), Equations(*lines)]
        stops = [f"({space.describe(move.start)})" for move in self.moves]
        route = ", ".join(stops[:SHOWN]) + ", ..." * (len(stops) > SHOWN)
        words = f"Round the loop of cells {route} and back, a joint would make these two equal:"
        return [Paragraph(words), Equations(*lines)]


def first_square(stated: Specification) -> Loop | None:
    """The square at the first state that the first two full conditionals make, if they make one."""
    axes = stated.space.axes(c.target[0] for c in stated.conditionals[:2])
    shape = stated.space.shape
    if len({axis for axis in axes if shape[axis] > 1}) < 2:
        return None
    a, b = (math.prod(shape[axis + 1 :]) for axis in axes)
    return Loop(stated, (Move(0, b, a + b), Move(1, a + b, a), Move(0, a, 0), Move(1, 0, b)))


@dataclass(frozen=True, repr=False)
class OneSidedZero(Witness):
    """A state that one conditional forbids and another allows."""

    forbidding: Entry
    allowing: Entry

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.forbidding.value, self.allowing.value

    def blocks(self) -> Sequence[Block]:
        style = self.allowing.specification.style
        lines = (
            style.valued(entry.value, entry.node) for entry in (self.forbidding, self.allowing)
        )
        condition = Conditioned(self.allowing.node.given)
        end: list[Inline] = (
            [" So ", condition, " must have probability 0."] if condition.event else []
        )
        return [
            Paragraph("One conditional rules out a cell that another allows.", *end),
            Equations(*lines),
        ]


@dataclass(frozen=True, repr=False)
class Obstacles(Witness):
    """One reason for each part of the states, where the conditionals link no part to another."""

    reasons: Sequence[Witness]

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.reasons[0].values

    def blocks(self) -> Sequence[Block]:
        first = " The first three reasons follow." * (len(self.reasons) > 3)
        intro = Paragraph(
            f"The cells fall into {len(self.reasons):,} groups, and each is ruled out.{first}"
        )
        return [
            intro,
            *(
                block
                for k in range(min(3, len(self.reasons)))
                for block in self.reasons[k].blocks()
            ),
        ]


@dataclass(frozen=True, repr=False)
class EmptyRow(Witness):
    """A stated row whose `condition` has probability zero in every joint."""

    row: Probability
    cause: Witness | None = None

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.cause.values if self.cause else ()

    def blocks(self) -> Sequence[Block]:
        condition = Conditioned(self.row.given)
        words = Paragraph(
            "Every joint gives ", condition, " probability 0, so none has the row ", self.row, "."
        )
        return [words, *(self.cause.blocks() if self.cause else ())]


@dataclass(frozen=True)
class Clash:
    """A log-linear term, and its coefficient in each regression that must have it."""

    term: Term
    coefficients: dict[int, Expr]


@dataclass(frozen=True, repr=False)
class Clashes(Witness):
    """Every term on which regressions disagree. The `values` are the first one's odds ratios."""

    specification: Specification
    clashes: tuple[Clash, ...]

    @property
    def values(self) -> tuple[Expr, ...]:
        return tuple(exponential(centre(c)) for c in self.clashes[0].coefficients.values())

    def blocks(self) -> Sequence[Block]:
        stated, style = self.specification, self.specification.style
        if [[len(stated.space[name]) for name, _ in c.term] for c in self.clashes] == [[2, 2]]:
            names = [
                Name(name) for name in sorted(dict(self.clashes[0].term), key=stated.space.axis)
            ]
            sources = (stated.conditionals[k].target[0] for k in self.clashes[0].coefficients)
            lines = (
                style.valued(value, Text(f"from the model for {source}, OR"))
                for source, value in zip(sources, self.values, strict=True)
            )
            words = Paragraph(
                "A joint has one odds ratio for ", *listing([*names]), ", but the models differ:"
            )
            return [words, Equations(*lines)]
        rows = tuple(
            (
                term_node(clash.term, stated) if not k else "",
                Name(stated.conditionals[c].target[0]),
                value,
            )
            for clash in self.clashes
            for k, (c, value) in enumerate(
                zip(
                    clash.coefficients, told_apart(clash.coefficients.values(), stated), strict=True
                )
            )
        )
        words = Paragraph(
            "A joint gives a term one coefficient in the models of all the variables in it, and an "
            "absent term counts as 0. These terms clash:"
        )
        return [words, Grid(("term", "model for", "coefficient"), rows, labels=2)]


def row_node(stated: Specification, conditional: int, row: int) -> Probability:
    """The formula `P(X | Y=0)` for a row, with a full conditional given all the other variables."""
    table = stated.conditionals[conditional].table.completed(stated.space)
    return Probability(tuple(map(Name, table.target)), table.predictors.nodes(row))


def term_node(term: Term, stated: Specification) -> Node:
    """A log-linear term as a product of indicators."""
    return stated.style.node(term_expr(term, stated.space))


def told_apart(coefficients: Collection[Expr], stated: Specification) -> list[Node]:
    """Coefficients as they are or, if some are estimates, to enough places to show any gap."""
    values = list(map(centre, coefficients))
    if any(c.has(Estimate) for c in coefficients) and all(value.is_Rational for value in values):
        for places in range(PLACES, LONGEST_DECIMAL):
            digits = Rounding(places, fixed=True).each(values)
            if len(set(digits)) == len(set(values)):
                return list(map(decimal_node, digits))
    return list(map(stated.style.node, values))
