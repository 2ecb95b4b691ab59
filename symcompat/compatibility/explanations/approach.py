"""The two halves of the argument for a nearest joint: it comes that close, and none is closer."""

from __future__ import annotations

from sympy import Add, Dummy, Expr, S

from symcompat.compatibility.explanations.construction import working
from symcompat.compatibility.nearest import Nearest
from symcompat.display.blocks import Block
from symcompat.display.hints import Hint
from symcompat.display.nodes import Subscript
from symcompat.notation.syntax import Node, Number, Probability, equation
from symcompat.probability.table import Table
from symcompat.probability.working import Working, WrongStep, added, held_by, short_cells, times

CELLS = 16
GAPS = 8


def steps(nearest: Nearest) -> list[Block]:
    """What a gap is, the least largest one with its joint, and the proof of both bounds."""
    stated, work = nearest.specification, working(nearest.specification)
    work.say(
        "A joint with these conditionals would meet the product rule at every stated entry. Call "
        "the amount by which it misses the entry's gap. Making the largest gap as small as it can "
        "be is a linear program in the cells."
    )
    work.blocks += nearest.blocks()
    low, high = nearest.interval
    if high == 0:
        return work.blocks
    cells = short_cells(nearest.joint, CELLS) if low == high else None
    if cells is None or len(nearest.multipliers) > GAPS:
        work.say(
            "No joint does better. Some multiples of the gaps, whose sizes add up to at most 1, "
            "have a sum in which every cell has at least that coefficient.",
            Hint(" They are in .multipliers."),
        )
        return work.blocks
    with work.passage():
        places = [
            (stated.conditionals[k].table.completed(stated.space), row, column)
            for k, row, column in nearest.multipliers
        ]
        _bounds(work, nearest, [_gap(work, *place) for place in places], cells)
    return work.blocks


def _bounds(work: Working, nearest: Nearest, gaps: list[Node], cells: list[Expr]) -> None:
    space, epsilon = nearest.specification.space, nearest.interval[0]
    multipliers, letter = list(nearest.multipliers.values()), work.letter("gdhk")
    names = [Subscript(letter, Number(str(k + 1))) for k in range(len(gaps))]
    work.say("These entries have gaps of just that size in it:")
    # A multiplier is not 0 only where the gap is as large as it may be, and of its own sign.
    sizes = [epsilon if y > 0 else -epsilon for y in multipliers]
    lines = (
        work.line(value, work.let(name, value), gap, digits=False)
        for name, gap, value in zip(names, gaps, sizes, strict=True)
    )
    work.show(*lines, under=held_by(space, cells))
    unknowns = [Dummy() for _ in range(space.size - 1)]
    work.source = held_by(space, [1 - Add(*unknowns), *unknowns])
    for name, gap in zip(names, gaps, strict=True):
        work.let(name, work.expr(gap))
    mean = added([times(work.node(y), name) for y, name in zip(multipliers, names, strict=True)])
    corners = [
        dict.fromkeys(unknowns, S.Zero) | point for point in ({}, *({u: S.One} for u in unknowns))
    ]
    excess = [work.expr(mean).xreplace(corner) - epsilon for corner in corners]
    if min(excess) < 0:
        raise WrongStep("The multipliers do not bound the gaps.")
    extra = [times(work.node(c), Probability(space.nodes(k))) for k, c in enumerate(excess) if c]
    work.say("No joint does better. Whatever the cells are, so long as they add up to 1,")
    work.show(equation(mean, added([work.node(epsilon), *extra])))
    work.say(
        "The sizes of the multiples on the left add up to at most 1, so one of these gaps is at "
        "least ",
        work.node(epsilon),
        " in size.",
    )


def _gap(work: Working, table: Table, row: int, column: int) -> Node:
    entry, value = table.entry(row, column), work.node(table.value(row, column))
    share = times(value, Probability(entry.given)) if entry.given else value
    return Probability(entry.event + entry.given) - share
