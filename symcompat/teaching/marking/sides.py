"""One side of an equation: its formula, and the digits that it shows."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction

from sympy import Expr, Rational, Symbol, Tuple

from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.digits import Rounding
from symcompat.exact.numbers import decimal, last_place, numeral
from symcompat.exact.zero import sign
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import (
    Call,
    Name,
    Negation,
    Node,
    Number,
    Probability,
    Product,
    Sum,
    ungrouped,
)
from symcompat.teaching.marking.page import Unread


@dataclass(frozen=True)
class Numeral:
    """A written number, and the value of a unit in its last digit."""

    value: Rational
    unit: Rational
    whole: bool
    dotted: bool = False
    """Whether dots stand for its later digits, as in `0.666...`."""

    @classmethod
    def of(cls, node: Node) -> Numeral | None:
        factor, node = 1, ungrouped(node)
        if isinstance(node, Product) and node.factors[1:] == (Name("..."),):
            found = cls.of(node.factors[0])
            return replace(found, dotted=True) if found and not found.whole else None
        if isinstance(node, Negation):
            factor, node = -1, ungrouped(node.operand)
        if not isinstance(node, Number):
            return None
        return cls(factor * decimal(node.text), last_place(node.text), node.text.isdigit())

    @property
    def significant(self) -> int:
        return len(numeral(abs(self.value / self.unit).p).lstrip("0"))

    def rounds(self, value: Expr) -> bool | None:
        """Whether it is `value` to the digits shown."""
        if self.dotted:
            bare, end = replace(self, dotted=False), abs(self.value) + self.unit
            is_nines = abs(value) == end and (end / self.unit) % 10 == 0 and value * self.value > 0
            return is_nines or bare.truncates(value) or bare.rounds(value)
        if value.free_symbols or any(
            sign(k * (value - self.value) - self.unit) == 1 for k in (1, -1)
        ):
            return False
        try:
            found: Decimal = Rounding(0, fixed=True).of(value / self.unit)
        except Unsupported:
            return None
        return Fraction(found) == int(self.value / self.unit)

    def truncates(self, value: Expr) -> bool:
        """Whether it is `value` with the later digits cut off."""
        half = -self.unit / 2 if self.value < 0 else self.unit / 2
        return bool(self.rounds(value - half))


@dataclass(frozen=True)
class Side:
    """A formula as written. Each name and each `P(...)` in it is a symbol."""

    node: Node
    formula: Expr

    @property
    def is_name(self) -> bool:
        return isinstance(ungrouped(self.node), Name | Probability) and self.formula.is_Symbol

    @property
    def is_subject(self) -> bool:
        """Whether it can stand to the left of a definition, as `p` and `logit P(X=1)` do."""
        node = ungrouped(self.node)
        if isinstance(node, Call) and node.function in ("logit", "log", "ln"):
            return isinstance(ungrouped(node.arguments[0]), Name | Probability)
        return self.is_name

    @property
    def is_total(self) -> bool:
        """Whether it is a plain sum of different names."""
        terms = node.terms if isinstance(node := ungrouped(self.node), Sum) else ()
        are_names = all(isinstance(term, Name | Probability) for term in terms)
        return are_names and len(terms) == len(self.formula.free_symbols) > 1

    @property
    def numeral(self) -> Numeral | None:
        return Numeral.of(self.node)

    def shown(self, operator: str) -> Numeral | None:
        """The number, if it may be a rounded one: a whole number is exact unless after ≈."""
        found = self.numeral
        return found if found and (operator == "≈" or not found.whole) else None

    def numerals(self) -> list[Numeral]:
        """The different numbers inside the formula."""
        found = (Numeral.of(part) for part in parts(self.node) if isinstance(part, Number))
        return list(dict.fromkeys(filter(None, found)))


@dataclass(frozen=True)
class Step:
    """The link `left operator right`, in a run of equal values that began at `head`."""

    head: Side
    left: Side
    operator: str
    right: Side
    is_algebra: bool = False

    @property
    def shown(self) -> Numeral | None:
        """The number on the right, if it may be a rounded one."""
        return None if self.is_algebra else self.right.shown(self.operator)


def parts(node: Node) -> Iterator[Node]:
    """A formula and the formulas in it, apart from the events inside `P(...)`."""
    yield node
    if not isinstance(node, Probability):
        for child in node.children():
            yield from parts(child)


class SideReader(Reader):
    """Reads `P(...)` as a symbol, and a number in `standing` as what it stands for."""

    def __init__(self, symbols: Iterable[Symbol]) -> None:
        super().__init__(symbols)
        self.events: dict[Symbol, Probability] = {}
        self.standing: Mapping[Expr, Iterator[Expr]] = {}

    def side(self, node: Node) -> Side:
        if isinstance(node, Unread):
            raise ModelError(node.reason)
        if (number := Numeral.of(node)) and number.dotted:
            return Side(node, number.value)
        return Side(node, self.formula(node))

    def restored(self, side: Side, standing: Mapping[Expr, Expr]) -> Expr:
        """The formula of a side, with other values for some of its numbers.

        A tuple has a value for each place where its number stands.
        """
        if not standing or side.numeral:
            return standing.get(side.formula, side.formula) if side.numeral else side.formula
        self.standing = {
            old: itertools.cycle(new if isinstance(new, Tuple) else [new])
            for old, new in standing.items()
        }
        try:
            return self.formula(side.node)
        finally:
            self.standing = {}

    def number(self, text: str) -> Expr:
        value = super().number(text)
        return next(self.standing[value]) if value in self.standing else value

    def name(self, name: str) -> Expr:
        if name == "oo":
            raise ModelError("infinity is not a number that can be marked. Leave the line out.")
        return self.symbols.get(name) or (self.expr(_E) if name == "e" else super().name(name))

    def probability(self, node: Probability) -> Expr:
        ordered = (tuple(sorted(side, key=plain_text)) for side in (node.event, node.given))
        symbol = Symbol(plain_text(Probability(*ordered)))
        self.events.setdefault(symbol, node)
        return symbol


_E = Call("exp", (Number("1"),))
