"""Formulas in two dimensions, as LaTeX and MathML both set them."""

from __future__ import annotations

import itertools
import re
from abc import abstractmethod
from dataclasses import dataclass

from symcompat.display.escapes import visible
from symcompat.display.nodes import Iterated
from symcompat.display.pieces import Piece, Rank, Row, is_tall, joined, joint, nested, width
from symcompat.display.writer import SUMS, E, Writer, remembered
from symcompat.notation.characters import GREEK, spelled
from symcompat.notation.syntax import (
    Bracket,
    Call,
    Group,
    Name,
    Node,
    Number,
    Power,
    Probability,
    Product,
    Quotient,
    ungrouped,
)

ROOM = 34
"""Ems in a line. A standard LaTeX article has 34.5."""
WIDEST_EXPONENT = 13
MOST_MATRIX_ROWS = 16
SCRIPT = 0.8  # the width of an exponent, as a share of its full width

LETTERS = {**GREEK, "oo": "∞", "...": "…"}
_FUNCTION_LETTERS = {"P": "P", "Phi": "Phi", "gamma": "Gamma"}
_LETTER = re.compile(
    rf"([A-Za-z]|{'|'.join(map(re.escape, LETTERS))})(?:_?([0-9]{{1,9}}))?('{{,4}})"
)
_EMS = {
    **dict.fromkeys("il,'|[]", 0.28),
    **dict.fromkeys("fj -.:;!", 0.34),
    **dict.fromkeys("rstI()", 0.4),
    **dict.fromkeys("cez", 0.45),
    **dict.fromkeys("0123456789/ago", 0.5),
    **dict.fromkeys('bdhknpquvxyJS$*?{}\\^`"', 0.56),
    **dict.fromkeys("ABCDEFGHKLNOPQRTUVXYZw_+=<>~&", 0.78),
    **dict.fromkeys("m#%", 0.84),
}
_ITALIC_EMS = {
    **dict.fromkeys("abcdefghijklnopqrstuvxyz", 0.6),
    **dict.fromkeys("ABCDEFGIJLOPQRSTUVYZw", 0.84),
    **dict.fromkeys("HKNXm", 0.93),
    **dict.fromkeys("αβγδεζηθικλμνξπρστυφχψω", 0.7),
    "…": 1.2,
}


def ems(text: str) -> float:
    """About how wide `text` is in Computer Modern, erring on the wide side."""
    return sum(map(_EMS.get, text, itertools.repeat(1.05)))


@dataclass(frozen=True, eq=False)
class Typesetter(Writer):
    """Stacks fractions and raises powers where they fit in a line. Widths are ems."""

    flat: bool = False
    """Whether fractions take a slash, as they do in an exponent."""

    def fits(self, size: float, spare: float = 7) -> bool:
        """Whether something that cannot be broken leaves space for a few signs around it."""
        return size <= self.room - spare

    def stacked(self, shape: str, size: float, *parts: Row, tall: bool = True) -> Row:
        return [Piece(self.shape(shape, *map(self.line, parts)), size, tall)]

    def readable(self, text: str) -> str:
        return visible(text)

    @remembered
    def number(self, text: str) -> Row:
        mantissa, _, exponent = text.lower().rstrip("%").partition("e")
        row = super().number(mantissa)
        if exponent:
            size = Number(exponent.lstrip("+-0") or "0")
            power = self.sign("-") * exponent.startswith("-") + self.row(size)
            row += self.operator("*") + self.attached("power", self.digits("10"), power)
        return row + self.word("%") if text.endswith("%") else row

    def is_compound(self, node: Node) -> bool:
        return super().is_compound(node) or (isinstance(node, Number) and "e" in node.text.lower())

    @remembered
    def name(self, text: str) -> Row:
        if not (match := _LETTER.fullmatch(spelled(text))):
            return self.text(text)
        stem, index, primes = match.groups()
        row = [Piece(self.letter(stem), _ITALIC_EMS.get(LETTERS.get(stem, stem), 1.1))]
        if index:
            row = self.attached("index", row, self.digits(index))
        return self.attached("power", row, self.sign("′") * len(primes)) if primes else row

    @remembered
    def function(self, name: str) -> Row:
        if name in _FUNCTION_LETTERS:
            return self.name(_FUNCTION_LETTERS[name])
        if len(name) == 1:
            return self.name(name)
        name = "B" if name == "beta" else self.readable(name)
        return [Piece(self.upright(name), ems(name) + 0.2)]

    def gap(self, before: Node, after: Node) -> Row:
        is_probability = before == Name("P") and isinstance(after, Group)
        if isinstance(after, Number | Quotient) or is_probability or Name("...") in (before, after):
            return self.infix("*")
        while isinstance(before, Power):
            before = before.base
        if all(isinstance(side, Name) and _is_word(side) for side in (before, after)):
            return self.infix("*")
        is_spaced = any(map(_is_word, (before, after))) or isinstance(before, Probability)
        is_short = isinstance(before, Number) and not isinstance(after, Group | Probability)
        return self.between_factors() * (not is_short) + self.sign(" ") * is_spaced

    def fenced(self, inner: Row, brackets: str = "()") -> Row:
        if not is_tall(inner):
            return super().fenced(inner, brackets)
        if width(inner) < self.room / 3:
            return [Piece(self.stretched(self.line(inner), brackets), width(inner) + 1.9, True)]
        left, right = (Piece(self.large(mark), 0.8, True) for mark in brackets)
        return [left, *joint(Rank.WORD), *nested(inner), right]

    def is_slashed(self, row: Row) -> bool:
        return self.flat or len(row) > 2

    def quotient(self, node: Quotient, top: Row, bottom: Row) -> Row:
        # A fraction of numbers inside another would be set in tiny type, so it takes a slash.
        above, below = (
            self.script(part) if _is_fraction(ungrouped(part)) else row
            for part, row in ((node.top, top), (node.bottom, bottom))
        )
        size = max(width(above), width(below)) + 0.3
        if not self.flat and self.fits(size, spare=4):
            return self.stacked("fraction", size, above, below)
        if not self.flat and (ratios := _ratios(node)):
            return joined(self.infix("*"), map(self.row, ratios))
        return super().quotient(node, top, bottom)

    def script(self, node: Node) -> Row:
        return self.varied(flat=True).row(ungrouped(node))

    def attached(self, shape: str, base: Row, script: Row) -> Row:
        """`base` with an exponent or an index on its last piece."""
        size = base[-1].width + width(script) * (1 if self.flat else SCRIPT)
        return base[:-1] + self.stacked(shape, size, base[-1:], script, tall=base[-1].tall)

    def power(self, node: Power) -> Row:
        if node == Power(E, Number("1")):
            return self.row(E)
        exponent = self.script(node.exponent)
        size = width(exponent) * SCRIPT
        if node.base == E and (size > WIDEST_EXPONENT or not self.fits(size)):
            return self.function("exp") + self._lowered(node, exponent)
        base = self.base(node.base)
        if not self.fits(size + base[-1].width):
            return base + self.word("^") + self._lowered(node, exponent)
        return self.attached("power", base, exponent)

    def _lowered(self, node: Power, exponent: Row) -> Row:
        """An exponent that is too wide to raise, in brackets on the line."""
        return self.fenced(exponent if self.flat else self.row(ungrouped(node.exponent)))

    def subscript(self, base: Row, index: Node) -> Row:
        row = self.script(index)
        if not self.fits(width(row)):
            return base + self.fenced(row, "[]")
        return self.attached("index", base, row)

    def call(self, function: str, arguments: tuple[Node, ...]) -> Row:
        if function == "abs":
            return self.fenced(self.listed(arguments), "||")
        if (function, len(arguments)) not in (("sqrt", 1), ("choose", 2)):
            return super().call(function, arguments)
        parts = list(map(self.row, arguments))
        if self.fits(size := max(map(width, parts)) + (1.1 if function == "sqrt" else 1.6)):
            return self.stacked(function, size, *parts, tall=len(parts) > 1 or is_tall(parts[0]))
        inside = parts[0] if len(parts) == 1 else parts[0] + self.sign(",") + parts[1]
        return self.function(function) + self.fenced(inside)

    def iterated(self, node: Iterated) -> Row:
        variable = self.row(node.variable)
        low, high = map(self.script, node.limits) if node.limits else ([], [])
        if node.operator == "integral":
            after = self.sign(" ") + self.name("d") + variable
        else:
            low, after = variable + self.operator("=") * bool(low) + low, []
        size = max(width(low), width(high)) * SCRIPT + 1.7
        if not self.fits(size):
            return super().iterated(node)
        body = self.unsigned(node.body, SUMS)
        return self.stacked(node.operator, size, low, high) + joint(Rank.WORD) + body + after

    def matrix(self, rows: list[list[Row]]) -> Row:
        table = self._table(rows, "c")
        if not self.fits(table.width + 1.9) or len(rows) > MOST_MATRIX_ROWS:
            return super().matrix(rows)
        return [Piece(self.stretched(table.markup, "()"), table.width + 1.9, True)]

    def cases(self, rows: list[list[Row]]) -> Row:
        table = self._table(rows, "l")
        if not self.fits(table.width + 1.2) or len(rows) > MOST_MATRIX_ROWS:
            return super().cases(rows)
        return [Piece(self.stretched(table.markup, "{."), table.width + 1.2, True)]

    def _table(self, rows: list[list[Row]], alignment: str) -> Piece:
        size = sum(max(map(width, column)) + 1 for column in zip(*rows, strict=True))
        return Piece(self.array([list(map(self.line, row)) for row in rows], alignment), size)

    def digits(self, text: str) -> Row:
        return [Piece(self.shape("digits", text), ems(text))]

    def word(self, text: str) -> Row:
        return [Piece(self.words(text), ems(text))]

    @remembered
    def sign(self, sign: str) -> Row:
        return [
            Piece(
                self.mark(sign),
                {" ": 0.17, ",": 0.45, "-": 0.78, "(": 0.39, ")": 0.39}.get(sign, 0.5),
            )
        ]

    def operator(self, operator: str) -> Row:
        if operator in ("and", "or"):
            return self.sign(" ") + self.word(f" {operator} ") + self.sign(" ")
        size = {"|": 0.85, "+": 1.23, "-": 1.23, "*": 1.23, "→": 1.6}.get(operator, 1.35)
        return [Piece(self.between(operator), size)]

    @abstractmethod
    def shape(self, shape: str, *parts: str) -> str:
        """A fraction, power, root or the like, from the markup of its parts."""

    @abstractmethod
    def stretched(self, inner: str, brackets: str) -> str:
        """`inner` in brackets of its own height. A full stop is no bracket."""

    @abstractmethod
    def large(self, bracket: str) -> str:
        """A bracket as high as a fraction, whose mate may be on another line."""

    @abstractmethod
    def array(self, rows: list[list[str]], alignment: str) -> str: ...
    @abstractmethod
    def letter(self, name: str) -> str: ...
    @abstractmethod
    def upright(self, name: str) -> str: ...
    @abstractmethod
    def words(self, text: str) -> str: ...
    @abstractmethod
    def mark(self, sign: str) -> str: ...
    @abstractmethod
    def between(self, operator: str) -> str: ...


def _is_fraction(node: Node) -> bool:
    return isinstance(node, Quotient) and all(isinstance(n, Number) for n in node.children())


def _ratios(node: Quotient) -> list[Node]:
    """`P(a) P(b) / (P(c) P(d))` as the factors `P(a) / P(c)` and `P(b) / P(d)`."""
    match node:
        case Quotient(Product(above), Product(below)) if len(above) == len(below):
            if all(isinstance(factor, Probability) for factor in above + below):
                return list(map(Quotient, above, below))
    return []


def _is_word(node: Node) -> bool:
    """Whether a factor would run into its neighbour without a thin space."""
    if isinstance(node, Name):
        return not _LETTER.fullmatch(spelled(node.text))
    return isinstance(node, Call | Bracket) and getattr(node, "function", "") != "sqrt"
