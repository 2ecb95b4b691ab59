"""The stationary law of a small chain, from its transition matrix and balance equations."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from sympy import Add, Expr, Rational, S

from symcompat.chains.chain import Chain
from symcompat.chains.operator import Operator
from symcompat.chains.scan import Scan
from symcompat.display.blocks import Grid, Inline
from symcompat.display.formulas import approximation, decimal_node, is_long, product
from symcompat.display.hints import Hint
from symcompat.exact.weights import Weights, summed
from symcompat.notation.syntax import Conditioned, Name, Node, Probability, equation
from symcompat.probability.derivations import named
from symcompat.probability.distribution import Distribution
from symcompat.probability.variables import Space
from symcompat.probability.working import (
    ONE,
    SHORT,
    Working,
    added,
    held_by,
    indexed,
    short_cells,
    size,
    stated_in,
    times,
)

STATES = 8  # of a matrix that is written out
CELLS = 64  # of the chain that it sums up
PATHS = 4  # in an entry that is worked out
UPDATES = 4
UNSOLVED = "The law solves the balance equations: a sweep must leave each probability unchanged."

Path = tuple[Expr, list[tuple[Probability, Expr]], tuple[int, ...]]
"""The chance of a choice of updates, the entries that they draw, and the state that they reach."""


def remembered(chain: Chain) -> Space:
    """The variables whose values can affect where a sweep ends."""
    if isinstance(chain, Scan) and chain.kind == "fixed":
        return chain.space.without(chain.updates[0].target)
    return chain.space


def applies(chain: Chain) -> bool:
    """Whether the matrix is small enough to be read."""
    if chain.space.size > CELLS or not 1 < remembered(chain).size <= STATES:
        return False
    return chain.sweep.rational or (len(chain.sweep.steps) <= 3 and remembered(chain).size <= 4)


class Transitions:
    """The chances of moving in one sweep between the states of the `kept` variables."""

    def __init__(self, chain: Chain) -> None:
        self.chain, self.kept = chain, remembered(chain)

    def start(self, state: int) -> tuple[int, ...]:
        """A state of all the variables that has this state of the kept ones."""
        places = dict(zip(self.kept.names, self.kept.state(state), strict=True))
        return tuple(places.get(name, 0) for name in self.chain.space.names)

    @cached_property
    def rows(self) -> list[list[Expr]]:
        space, count = self.chain.space, self.kept.size
        operator = Operator.of(self.chain.sweep)
        operator.require_terms(count)
        starts = np.array([space.number(self.start(k)) for k in range(count)])
        dropped = tuple(1 + axis for axis in space.axes(space.without(self.kept.names).names))
        entries = summed(operator(operator.points(starts, space.shape)), dropped).ravel()
        flat = Weights(entries, operator.ring).ratios(entries, operator.scale)
        return [flat[k * count : (k + 1) * count] for k in range(count)]

    def write(self, work: Working) -> bool:
        """Write the matrix, and say whether its entries are exact."""
        chain, kept = self.chain, self.kept
        flat = [entry for row in self.rows for entry in row]
        is_exact = not any(is_long(entry) or size(work.node(entry)) > SHORT for entry in flat)
        is_exact &= all(entry.is_Rational or entry.free_symbols for entry in flat)
        if len(kept) < len(chain.space):
            forgotten = chain.space.without(kept.names).names
            work.say(
                "The first update overwrites ",
                *named(forgotten),
                ", so it is enough to follow ",
                *named(kept.names),
                " from sweep to sweep.",
            )
        if isinstance(chain, Scan):
            self._write_entry(work, chain)
        if not is_exact and chain.free_symbols:
            work.say("The matrix of these chances is too long to show.", Hint(" It is in .kernel."))
            return False
        states = [_levels(kept, k) for k in range(kept.size)]
        rows = (
            (state, *(work.node(e) if is_exact else _rounded(e) for e in row))
            for state, row in zip(states, self.rows, strict=True)
        )
        work.say(
            "The transition matrix has a row for where a sweep starts, and a column for where it "
            "ends" + ". To four places" * (not is_exact) + ":"
        )
        work.blocks.append(Grid((Conditioned(tuple(map(Name, kept.names))), *states), tuple(rows)))
        return is_exact

    def _write_entry(self, work: Working, scan: Scan) -> None:
        """The chance of staying in the first state, from the conditionals themselves."""
        if len(scan.order) > UPDATES:
            return
        axes = scan.space.axes(self.kept.names)
        paths = [p for p in _paths(scan, self.start(0)) if not any(p[2][axis] for axis in axes)]
        if not 0 < len(paths) <= PATHS or len({c.target for c in scan.updates}) < len(scan.order):
            return
        source = stated_in(scan.specification, *scan.order)
        terms = [times(work.node(chance), *(e for e, _ in entries)) for chance, entries, _ in paths]
        values = [
            times(work.node(chance), *(work.node(value) for _, value in entries))
            for chance, entries, _ in paths
        ]
        work.say(
            "For the chance of a move, multiply along each way of making it, and add. From ",
            Conditioned(self.kept.nodes(0)),
            " back to itself, that is",
        )
        entry = self.rows[0][0]
        name = work.let(work.letter("kKmM"), entry)
        line = work.line(entry, name, added(terms), added(values), exact=entry.is_Rational)
        work.show(line, under=source)

    def balance(self, work: Working, law: Distribution, letter: Node) -> None:
        """Write the equations that a stationary law solves, and their solution."""
        kept, margin = self.kept, law.marginal(self.kept.names)
        if (values := short_cells(margin, STATES)) is None:
            work.say(UNSOLVED)
            return
        states = np.flatnonzero(margin.masses.support).tolist()
        names = {k: work.let(indexed(letter, kept, k), values[k]) for k in states}
        work.say(
            "Write ",
            letter,
            " for the stationary probabilities, marked with the levels of ",
            *named(kept.names),
            ". A sweep must leave each unchanged, and they add up to 1:",
        )
        lines = []
        for end in states:
            starts = [k for k in states if self.rows[k][end] != 0]
            inflow = added([times(work.node(self.rows[k][end]), names[k]) for k in starts])
            lines.append(equation(names[end], inflow))
        work.show(*lines, equation(ONE, added(list(names.values()))))
        work.say("These have one solution:")
        if len(kept) < len(law.space):
            work.show(*(work.line(values[k], names[k]) for k in states))
            self._write_cell(work, law, names)

    def _write_cell(self, work: Working, law: Distribution, names: dict[int, Node]) -> None:
        assert isinstance(self.chain, Scan)
        state, terms = int(law.masses.support.argmax()), []
        cells = short_cells(law, CELLS)
        if cells is None or len(self.chain.order) > UPDATES:
            work.say("One sweep from there gives the cells:")
            return
        for start, name in names.items():
            paths = _paths(self.chain, self.start(start))
            for _, entries, end in paths:
                if end == law.space.state(state):
                    terms.append(product([*(work.node(value) for _, value in entries), name]))
        work.say("One sweep from there gives the cells. For example,")
        line = work.line(cells[state], Probability(law.space.nodes(state)), added(terms))
        work.show(line, under=held_by(law.space, cells))
        work.say("and the whole law is")


def _paths(scan: Scan, start: tuple[int, ...]) -> Iterator[Path]:
    """Every way in which a sweep can go from a state."""
    plans: list[tuple[Expr, tuple[int, ...]]]
    if scan.kind == "random":
        plans = [(w / Add(*scan.mix), (k,)) for k, w in zip(scan.order, scan.mix, strict=True)]
    elif scan.kind == "shuffled":
        chance = Rational(1, math.factorial(len(scan.order)))
        plans = [(chance, order) for order in itertools.permutations(scan.order)]
    else:
        plans = [(S.One, scan.order)]
    for chance, order in plans:
        for entries, end in _draws(scan, order, dict(zip(scan.space.names, start, strict=True))):
            yield chance, entries, end


def _draws(
    scan: Scan, order: Sequence[int], places: dict[str, int]
) -> Iterator[tuple[list[tuple[Probability, Expr]], tuple[int, ...]]]:
    if not order:
        yield [], tuple(places.values())
        return
    table = scan.specification.conditionals[order[0]].table
    row = table.predictors.number([places[name] for name in table.given])
    for column in np.flatnonzero(table.support[row]).tolist():
        drawn = places | dict(zip(table.target, table.targets.state(column), strict=True))
        for entries, end in _draws(scan, order[1:], drawn):
            yield [(table.entry(row, column), table.value(row, column)), *entries], end


def _levels(space: Space, state: int) -> Inline:
    return Conditioned(
        tuple(v.level_node(k) for v, k in zip(space, space.state(state), strict=True))
    )


def _rounded(value: Expr) -> Inline:
    digits = approximation(value)
    return "?" if digits is None else decimal_node(digits)
