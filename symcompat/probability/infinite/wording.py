"""Sentences and numbers that the results on infinitely many states write in the same way."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr, Rational

from symcompat.display.blocks import Block, Inline, Paragraph
from symcompat.display.formulas import Style, approximation, decimal_node
from symcompat.display.nodes import Phrase
from symcompat.exact.digits import Rounding, as_float
from symcompat.notation.syntax import Node, Relation, Text

DIGITS = 6  # of a long coefficient inside a formula
LONGEST = 10**12  # denominator that is worth reading


def introduced(lead: Sequence[Inline], blocks: Sequence[Block]) -> list[Block]:
    """Blocks that complete a sentence such as "The joint is". Their first words run on."""
    match blocks:
        case [Paragraph((str(words), *parts)), *rest]:
            return [Paragraph(*lead, f" {words[0].lower()}{words[1:]}", *parts), *rest]
    return [Paragraph(*lead), *blocks]


def shortened(expr: Expr) -> Expr:
    """A formula or a matrix to display, with decimals for the long fractions that fits lead to."""
    long = (number for number in expr.atoms(Rational) if number.q > LONGEST)
    return expr.xreplace({r: as_float(Rounding(DIGITS).of(r), DIGITS) for r in long})


def stating(left: Node, value: Expr, style: Style) -> Relation:
    """The line `left = value`, or `left ≈ value` if it has to be shortened."""
    short = shortened(value)
    return Relation((left, style.node(short)), ("=" if short == value else "≈",))


def brief(value: Expr, style: Style) -> Node:
    """A value with its decimal, or only the decimal if its fractions are long."""
    if (short := shortened(value)) == value:
        return style.valued(value)
    rounded = approximation(value)
    return Phrase((Text("≈ "), style.node(short) if rounded is None else decimal_node(rounded)))
