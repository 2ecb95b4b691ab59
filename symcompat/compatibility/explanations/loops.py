"""The steps of an argument by odds ratios, or round a longer loop of cells."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr

from symcompat.compatibility.witnesses import SHOWN, Entry, Loop, first_square, ratio_product
from symcompat.display.blocks import Inline, listing
from symcompat.display.formulas import product
from symcompat.display.nodes import Subscript
from symcompat.exact.expressions import merged
from symcompat.notation.syntax import Conditioned, Name, Node, Number, Probability, Text, equation
from symcompat.probability.specification import Specification
from symcompat.probability.working import Working, in_any_joint, stated_in

Ratio = tuple[Entry, Entry]


def only_square(stated: Specification) -> Loop | None:
    """The one loop of two binary variables, if each has a positive conditional given the other."""
    conditionals = stated.conditionals
    if stated.space.shape != (2, 2) or len(conditionals) != 2:
        return None
    targets = [c.target for c in conditionals]
    if sorted(targets) != sorted(zip(stated.space.names)) or not all(
        stated.is_full(c) and c.positive for c in conditionals
    ):
        return None
    return first_square(stated)


def compare(work: Working, loop: Loop) -> tuple[Node, Node]:
    """Write why a joint makes two products equal, and their values, which are returned."""
    if loop.is_square:
        return _odds_ratios(work, loop)
    if len(loop.moves) > SHOWN:
        work.say(
            "Within a row, a conditional fixes the ratio of any two cells. Round a loop of cells "
            "those ratios must multiply to 1."
        )
        work.blocks += loop.blocks()
        return work.node(loop.values[0]), work.node(loop.values[1])
    stops: list[Inline] = [
        Probability(loop.specification.space.nodes(move.start)) for move in loop.moves
    ]
    work.say(
        "Within a row, a conditional fixes the ratio of any two cells. Go round the cells ",
        *listing(stops),
        ", and back to the first. Each cell is once above the line and once below, so in a joint "
        "that is positive there,",
    )
    sides = [product([top.node / bottom.node for top, bottom in side]) for side in loop.sides]
    work.show(equation(*sides), under=in_any_joint)
    work.say("With the stated probabilities, the left and right sides are")
    lines = []
    for letters, side, value in zip(("LAU", "RBV"), loop.sides, loop.values, strict=True):
        name = work.let(work.letter(letters), value)
        lines.append(work.line(value, name, product([_filled(work, ratio) for ratio in side])))
    work.show(*lines)
    return work.node(loop.values[0]), work.node(loop.values[1])


def _odds_ratios(work: Working, loop: Loop) -> tuple[Node, Node]:
    stated, sides = loop.specification, loop.sides
    corners = sorted(move.start for move in loop.moves)
    if corners[-1] not in [top.state for top, _ in sides[0]]:
        sides = tuple([(bottom, top) for top, bottom in side] for side in sides)
    # Each side becomes the odds in the row of the first corner, then in the row of the last.
    odds = []
    for side in sides:
        low, high = sorted(side, key=lambda ratio: ratio[0].state)
        odds.append((low[::-1], high))
    cells = [Probability(stated.space.nodes(state)) for state in corners]
    work.say(
        "In a joint distribution, conditional odds are a ratio of two cells. So whichever "
        "conditional is used, dividing the odds in one row by those in another gives the same "
        "odds ratio:"
    )
    cross = product([cells[3], cells[0]]) / product([cells[1], cells[2]])
    name = Text("OR")
    work.show(equation(work.let(name, _generic(work, odds[0])), cross), under=in_any_joint)
    work.proved(equation(work.let(name, _generic(work, odds[1])), cross), under=in_any_joint)
    found = []
    for k, (low, high) in enumerate(odds):
        conditional = stated.conditionals[low[0].conditional]
        targets = tuple(map(Name, conditional.target))
        label: Node = Conditioned(targets) if targets[1:] else targets[0]
        if len({stated.conditionals[m.conditional].target for m in loop.moves}) == 1:
            label = Number(str(k + 1))
        first, second = ratio_product([low]), ratio_product([high])
        value = merged(second / first)
        work.say("From ", conditional.heading, ", the two odds and their ratio are")
        named = work.let(Subscript(name, label), value)
        is_short = work.is_short(first) and work.is_short(second)
        division = [work.node(second) / work.node(first)] if is_short else []
        work.show(
            _odds(work, low),
            _odds(work, high),
            work.line(value, named, *division),
            under=stated_in(stated, low[0].conditional),
        )
        found.append(work.node(value) if work.is_short(value) else named)
    return found[0], found[1]


def _generic(work: Working, odds: Sequence[Ratio]) -> Expr:
    low, high = (
        work.chance(a.node, in_any_joint) / work.chance(b.node, in_any_joint) for a, b in odds
    )
    return high / low


def _odds(work: Working, ratio: Ratio) -> Node:
    filled = [_filled(work, ratio)] * all(
        e.value.is_Rational and work.is_short(e.value) for e in ratio
    )
    return work.line(ratio_product([ratio]), ratio[0].node / ratio[1].node, *filled, digits=False)


def _filled(work: Working, ratio: Ratio) -> Node:
    if all(entry.value.is_Rational for entry in ratio):
        return work.node(ratio[0].value) / work.node(ratio[1].value)
    return work.node(ratio_product([ratio]))
