"""Formulas in the notation, so that what is shown can be typed back in."""

from __future__ import annotations

import re
from collections.abc import Sequence

from symcompat.display.escapes import columns, visible
from symcompat.display.pieces import Piece, Row, joined
from symcompat.display.writer import E, Writer, remembered
from symcompat.notation.characters import plain
from symcompat.notation.functions import FOREIGN, FUNCTIONS, LINKS
from symcompat.notation.syntax import (
    Call,
    Group,
    Name,
    Negation,
    Node,
    Number,
    Power,
    Product,
    Relation,
    Sum,
    Text,
    ungrouped,
)

_RESERVED = {*FUNCTIONS, *LINKS, "in", "propto", "given", "param", "assume"}
_PROBABILITY = (Name("P"), Name("Pr"))
_NAME = re.compile(r"[^\W\d]\w*(\.[^\W\d]\w*)*'*")


class PlainWriter(Writer):
    """Widths are columns of a terminal."""

    @property
    def hyphen(self) -> str:
        return "\\"

    def readable(self, text: str) -> str:
        return visible(text)

    def word(self, text: str) -> Row:
        return [Piece(text, columns(text))]

    def digits(self, text: str) -> Row:
        return self.word(text)

    def function(self, name: str) -> Row:
        return self.word(visible(name))

    @remembered
    def name(self, text: str) -> Row:
        is_word = _NAME.fullmatch(text) and re.sub("[.']", "", text).isidentifier()
        if text == "..." or (is_word and text not in _RESERVED and plain(text) == text):
            return self.text(text)
        return self.text(f"`{text}`" if '"' in text else f'"{text}"')

    def sign(self, sign: str) -> Row:
        return self.word(", " if sign == "," else sign)

    def operator(self, operator: str) -> Row:
        return self.word(f" {operator} ")

    def level(self, node: Node) -> Node:
        return Name(node.text) if isinstance(node, Text) else node

    def item(self, node: Node) -> Row:
        if isinstance(node, Relation) and node.operators == ("=",):
            return joined(self.sign("="), (self.row(self.level(side)) for side in node.operands))
        return self.row(node)

    def product(self, factors: Sequence[Node]) -> Row:
        return super().product([*map(_closed, factors[:-1]), factors[-1]])

    def gap(self, before: Node, after: Node) -> Row:
        end = before.exponent if isinstance(before, Power) else before
        is_function = end in _PROBABILITY or (isinstance(end, Name) and end.text.lower() in FOREIGN)
        if isinstance(after, Number) or (isinstance(after, Group) and is_function):
            return self.infix("*")
        if isinstance(after, Group):
            is_letter = isinstance(before, Name) and len(before.text) == 1
            is_tight = is_letter or isinstance(before, Number | Sum | Group)
            return self.between_factors() + self.sign("" if is_tight else " ")
        is_letter = isinstance(after, Name) and len(after.text) == 1 and after.text not in "eE_"
        return (
            []
            if is_letter and isinstance(before, Number)
            else self.between_factors() + self.sign(" ")
        )

    def call(self, function: str, arguments: tuple[Node, ...]) -> Row:
        if function in ("min", "max") and len(arguments) > 2:  # the notation takes two at a time
            halves = arguments[: len(arguments) // 2], arguments[len(arguments) // 2 :]
            arguments = tuple(Call(function, h) if len(h) > 1 else h[0] for h in halves)
        return super().call(function, arguments)

    def power(self, node: Power) -> Row:
        is_atom = isinstance(node.exponent, Name | Number | Call)
        exponent = self.row(ungrouped(node.exponent))
        return (
            self.base(node.base) + self.sign("^") + (exponent if is_atom else self.fenced(exponent))
        )

    def subscript(self, base: Row, index: Node) -> Row:
        is_atom = isinstance(index, Name | Number | Text)
        return (
            base + self.sign("_") + (self.row(index) if is_atom else self.fenced(self.row(index)))
        )


def _closed(factor: Node) -> Node:
    """A factor that another can follow: `e^a b` could be read in two ways."""
    match factor:
        case Power(base, exponent) if base == E:
            return Power(base, Group(exponent))
        case Negation(operand):
            return Negation(_closed(operand))
        case Product((*rest, last)):
            return Product((*rest, _closed(last)))
    return factor
