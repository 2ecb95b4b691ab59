"""How margins, conditionals and logistic coefficients are read off a joint distribution."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from sympy import Expr

from symcompat.display.blocks import Block, Inline, listing
from symcompat.display.formulas import product
from symcompat.notation.syntax import Call, Name, Node, Probability
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import LogLinear
from symcompat.probability.regression import Regression, Term
from symcompat.probability.variables import Space
from symcompat.probability.working import (
    SHORT,
    Working,
    added,
    held_by,
    indexed,
    short_cells,
    size,
)

CELLS = 64  # of a joint that is worked with
LINES = 8
TERMS = 8  # of a sum that is written out


class Cells:
    """The cells of a law as they are written in a step: by value, or by name if they are long."""

    def __init__(self, work: Working, space: Space, cells: Sequence[Expr]) -> None:
        self.work, self.space, self.source = work, space, held_by(space, cells)
        self.nodes = list(map(work.node, cells))
        self.named = any(size(node) > SHORT // 3 for node in self.nodes)
        if self.named:
            self.nodes = [Probability(space.nodes(k)) for k in range(space.size)]

    def within(self, settings: Sequence[Node]) -> list[Node]:
        """The cells at which some variables have the levels that `settings` give them."""
        return [n for k, n in enumerate(self.nodes) if set(settings) <= set(self.space.nodes(k))]

    def mass(self, settings: Sequence[Node]) -> Node:
        """A margin: as a sum of cells, or by its value if there are many."""
        cells, margin = self.within(settings), Probability(tuple(settings))
        if len(cells) <= TERMS:
            return added(cells)
        return margin if self.named else self.work.node(self.value(margin))

    def value(self, probability: Probability) -> Expr:
        return self.work.chance(probability, self.source)

    def ratio(self, entry: Probability) -> Node:
        """A conditional probability as a share of the mass of its condition."""
        top = self.mass(entry.event + entry.given)
        return top / self.mass(entry.given) if entry.given else top


def of_marginal(law: Distribution, margin: Distribution) -> list[Block]:
    """A margin as sums of cells."""
    work, cells = _begun(law)
    if not (dropped := law.space.without(margin.variables).names):
        work.say("The cells stay as they are, with the variables in the order asked for:")
        return [*work.blocks, *margin.blocks()]
    work.say("Add the cells over the levels of ", *named(dropped), _first(margin.space.size, cells))
    if cells is not None:
        with work.passage():
            values, lines = margin.masses.cells(), []
            for k in range(min(LINES, margin.space.size)):
                event = margin.space.nodes(k)
                lines.append(work.line(values[k], Probability(event), cells.mass(event)))
            work.show(*lines)
        work.say("So the margin is")
    return [*work.blocks, *margin.blocks()]


def of_conditional(law: Distribution, conditional: Conditional) -> list[Block]:
    """A conditional as cells over the mass of their row."""
    work, cells = _begun(law)
    table = conditional.table
    columns = range(table.targets.size == 2, table.targets.size)
    rows = table.stated.nonzero()[0].tolist()
    work.say(
        "Divide the probability of the event and the condition together by that of the condition",
        _first(len(rows) * len(columns), cells),
    )
    if cells is not None:
        with work.passage():
            places = list(itertools.islice(itertools.product(rows, columns), LINES))
            entries = ((table.value(*place), table.entry(*place)) for place in places)
            work.show(*(work.line(value, entry, cells.ratio(entry)) for value, entry in entries))
    if len(rows) < len(table.stated):
        work.say("A row whose condition has probability 0 has no conditional, and is left as ?.")
    work.say("So the conditional is")
    return [*work.blocks, *conditional.blocks()]


def of_logit(law: Distribution, regression: Regression) -> list[Block]:
    """The coefficients of a saturated regression as logarithms of ratios of cells."""
    work, cells = _begun(law)
    response, space = regression.response, law.space
    if cells is None and isinstance(law.masses, LogLinear):
        work.say(
            "In the odds of ",
            Name(response.name),
            ", each term of the exponent that lacks that variable cancels. The others remain:",
        )
        return [*work.blocks, *regression.blocks()]
    work.say(
        "The odds of one level of ",
        Name(response.name),
        " against ",
        response.at(0),
        " are a ratio of two cells. The intercept is the log odds where every other variable is "
        "at its first level. A slope is the change in the log odds when one variable leaves that "
        "level, so it is the log of an odds ratio.",
        " An interaction is the change in a slope." * (len(space) > 2),
    )
    if cells is not None:
        with work.passage():
            letter = work.letter("bcag")
            states = [
                k
                for k in sorted(range(space.size), key=lambda k: len(_term(space, k)))
                if response.name in dict(_term(space, k)) and len(_term(space, k)) <= 3
            ][:LINES]
            work.say(
                "Write ",
                letter,
                " for a coefficient, marked with the levels of ",
                *named(space.names),
                " at which its term first counts:",
            )
            lines = []
            for state in states:
                value = regression.terms.get(_term(space, state), work.expr(added([])))
                name = work.let(indexed(letter, space, state), value)
                lines.append(work.line(value, name, Call("log", (_contrast(cells, state),))))
            work.show(*lines)
    work.say("So the regression is")
    return [*work.blocks, *regression.blocks()]


def named(names: Sequence[str]) -> list[Inline]:
    """The words `X, Y and Z`, cut short if there are many."""
    shown: list[Inline] = [*map(Name, names)]
    return listing(shown if len(shown) <= 6 else [*shown[:3], f"{len(shown) - 3:,} more"])


def _begun(law: Distribution) -> tuple[Working, Cells | None]:
    work = Working(law.space, law.style, law.parameters())
    work.say("Start from the joint distribution:")
    work.blocks += law.blocks()
    if (values := short_cells(law, CELLS)) is None:
        return work, None
    cells = Cells(work, law.space, values)
    work.source = cells.source
    return work, cells


def _first(count: int, cells: Cells | None) -> str:
    if cells is None:
        return "."
    return f". The first {LINES} of {count:,} are" if count > LINES else ":"


def _term(space: Space, state: int) -> Term:
    return frozenset((n, k) for n, k in zip(space.names, space.state(state), strict=True) if k)


def _contrast(cells: Cells, state: int) -> Node:
    """The ratio of the corners of the box between the first state and this one."""
    places = cells.space.state(state)
    sides: tuple[list[Node], list[Node]] = [], []
    for corner in itertools.product(*((k, 0) if k else (0,) for k in places)):
        lowered = sum(k != place for k, place in zip(corner, places, strict=True))
        sides[lowered % 2].append(cells.nodes[cells.space.number(corner)])
    return product(sides[0]) / product(sides[1])
