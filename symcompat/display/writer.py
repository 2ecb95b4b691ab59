"""Where the brackets, signs and line breaks of a formula go, in every format."""

from __future__ import annotations

import itertools
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from sympy import cacheit

from symcompat.display.nodes import Cases, Iterated, Matrix, Phrase, Subscript
from symcompat.display.pieces import Rank, Row, joined, joint, nested, width
from symcompat.notation import syntax
from symcompat.notation.functions import LINKS
from symcompat.notation.syntax import (
    Call,
    Group,
    Name,
    Negation,
    Node,
    Number,
    Power,
    Product,
    Quotient,
    Relation,
    Sum,
    Text,
    ungrouped,
)

MOST_DIGITS = 300
MOST_TERMS = 64
LONGEST_WORD = 24
E = Name("e")
DOTS = Name("...")
SUMS = (Sum, Relation, Phrase)
COMPOUND = (*SUMS, Negation, Product, Quotient, Power, Iterated, Cases)
_RANKS = {"and": Rank.CLAUSE, "or": Rank.CLAUSE, "|": Rank.CLAUSE, "*": Rank.FACTOR}


W = TypeVar("W", bound="Writer")


def remembered(spell: Callable[[W, str], Row]) -> Callable[[W, str], Row]:
    """Spell each short text once, since the same names, numbers and signs keep recurring."""
    known = cacheit(spell)
    return lambda self, text: list((known if len(text) <= LONGEST_WORD else spell)(self, text))


@dataclass(frozen=True, eq=False)
class Writer(ABC):
    """Writes a formula along one line. A subclass says how each piece is spelled."""

    room: float = math.inf
    """The width of a line, in the unit of the pieces' widths."""
    abridged: bool = False
    """Whether the middle of a very long number, sum or list is left out."""

    def varied(self: W, **changes: Any) -> W:
        """A writer with other settings. It is the same one each time, so it remembers."""
        return _varied(self, **changes)  # type: ignore[no-any-return]

    def write(self, node: Node) -> str:
        """`node`, unbroken."""
        return self.line(self.row(node))

    def line(self, row: Row) -> str:
        """The markup of a row."""
        return "".join(piece.markup for piece in row)

    def row(self, node: Node) -> Row:
        match node:
            case Number(text):
                return self.number(text)
            case Name(text):
                return self.name(text)
            case Text(text):
                return self.text(text)
            case syntax.Unstated():
                return self.text("?")
            case Group(inner):
                return self.fenced(self.row(inner))
            case Negation(operand):
                return self.sign("-") + self.unsigned(operand, SUMS)
            case Sum(terms):
                first, *rest = self.kept(terms)
                return [*self.row(first), *itertools.chain.from_iterable(map(self.term, rest))]
            case Product(factors):
                return self.product(self.kept(factors))
            case Quotient(top, bottom):
                return self.quotient(node, self.row(ungrouped(top)), self.row(ungrouped(bottom)))
            case Power():
                return self.power(node)
            case Call("factorial", (operand,)):
                return self.base(ungrouped(operand)) + self.sign("!")
            case Call(function, (argument,)) if _is_link(node):
                return self.function(function) + self.sign(" ") + self.row(argument)
            case Call(function, arguments):
                return self.call(function, tuple(map(ungrouped, arguments)))
            case Relation(operands, operators):
                row = self.side(operands[0], "".join(operators[:1]))
                for operator, operand in zip(operators, operands[1:], strict=True):
                    row += self.infix(operator) + self.side(operand, operator)
                return row
            case syntax.Bracket(relations):
                return self.fenced(self.listed(relations), "[]")
            case syntax.Conditioned(event, given):
                return joined(self.infix("|"), (self.listed(s) for s in (event, given) if s))
            case syntax.Probability(event, given):
                return self.function("P") + self.fenced(self.row(syntax.Conditioned(event, given)))
            case syntax.Levels(names, levels):
                return self.member(names, self.fenced(self.listed(map(self.level, levels)), "{}"))
            case syntax.Range(names, low, high, brackets):
                return self.member(names, self.fenced(self.listed((low, high)), brackets))
            case syntax.Declaration(keyword, items):
                return self.text(keyword + " ") + self.listed(items)
            case Phrase(parts):
                rows = (self.row(p) if isinstance(p, Text) else nested(self.row(p)) for p in parts)
                return joined([], rows)
            case Subscript(base, index):
                return self.subscript(self.base(base), index)
            case Iterated():
                return self.iterated(node)
            case Matrix(entries, columns):
                cells = list(map(self.row, entries))
                return self.matrix([cells[k : k + columns] for k in range(0, len(cells), columns)])
            case Cases(values, conditions):
                when = [self.text("if ") + self.row(condition) for condition in conditions]
                clauses = zip(map(self.row, values), [*when, self.text("otherwise")], strict=False)
                return self.cases(list(map(list, clauses)))
        raise TypeError(node)

    def kept(self, nodes: Sequence[Node]) -> Sequence[Node]:
        """The terms or items to show."""
        is_long = self.abridged and len(nodes) > MOST_TERMS
        return (*nodes[:8], DOTS, nodes[-1]) if is_long else nodes

    def number(self, text: str) -> Row:
        if self.abridged and len(text) > MOST_DIGITS:
            count = sum(map(str.isdigit, text.lower().partition("e")[0]))
            ends = self.digits(text[:12]) + self.row(DOTS) + self.number(text[-12:])
            return ends + self.text(f" ({count:,} digits)")
        return self.breakable(text, self.digits)

    @remembered
    def text(self, text: str) -> Row:
        words = re.split(r"(?<= )(?=[^ ])", self.readable(text))
        return joined(joint(Rank.FACTOR), (self.breakable(word, self.word) for word in words))

    def breakable(self, text: str, spell: Callable[[str], Row]) -> Row:
        """A word or a number, which can be broken if it is very long."""
        if len(text) <= LONGEST_WORD and width(whole := spell(text)) <= self.room - 2:
            return whole
        step = 5 if self.room > 10 else 2
        parts = (spell(text[k : k + step]) for k in range(0, len(text), step))
        return joined(joint(Rank.WORD, self.hyphen), parts)

    def between_factors(self) -> Row:
        """A place where a product can be broken, if a sign is put in."""
        return joint(Rank.FACTOR, self.line(self.operator("*")).rstrip())

    @remembered
    def infix(self, operator: str) -> Row:
        rank = Rank.TERM if operator in "+-" else _RANKS.get(operator, Rank.RELATION)
        return joint(rank) + self.operator(operator)

    def fenced(self, inner: Row, brackets: str = "()") -> Row:
        last_resort = joint(Rank.WORD) * (width(inner) > self.room / 2)
        return self.sign(brackets[0]) + last_resort + nested(inner) + self.sign(brackets[1])

    def unsigned(self, node: Node, compound: tuple[type, ...]) -> Row:
        """`node`, in brackets if it is of a `compound` kind or begins with a minus."""
        row = self.row(node)
        return self.fenced(row) if isinstance(node, compound) or _is_signed(node) else row

    def base(self, node: Node) -> Row:
        row = self.row(node)
        return self.fenced(row) if self.is_compound(node) or _is_link(node) else row

    def is_compound(self, node: Node) -> bool:
        return isinstance(node, COMPOUND)

    def term(self, node: Node) -> Row:
        """A term of a sum, with the sign before it."""
        if isinstance(node, Negation):
            return self.infix("-") + self.unsigned(node.operand, SUMS)
        return self.infix("+") + self.unsigned(node, (Relation, Phrase))

    def side(self, node: Node, operator: str) -> Row:
        row = self.row(node)
        is_mixed = isinstance(node, Relation) and {"and", "or"} & {*node.operators} - {operator}
        return self.fenced(row) if is_mixed else row

    def listed(self, nodes: Iterable[Node]) -> Row:
        return joined(self.sign(",") + joint(Rank.COMMA), map(self.item, self.kept(tuple(nodes))))

    def item(self, node: Node) -> Row:
        return self.row(node)

    def level(self, node: Node) -> Node:
        return node

    def member(self, names: Iterable[str], collection: Row) -> Row:
        return self.listed(map(Name, names)) + self.infix("in") + collection

    def product(self, factors: Sequence[Node]) -> Row:
        row: Row = []
        for k, factor in enumerate(factors):
            part = self.row(factor)
            is_last = k == len(factors) - 1
            bracketed = (
                isinstance(factor, (*SUMS, Cases))
                or (_ends_in_slash(factor) and self.is_slashed(part))
                or (k > 0 and _is_signed(factor))
                or (not is_last and (isinstance(factor, Iterated) or _is_link(factor)))
            )
            if k:
                row += self.gap(
                    _last(factors[k - 1]), Group(factor) if bracketed else _first(factor)
                )
            row += self.fenced(part) if bracketed else part
        return row

    def is_slashed(self, row: Row) -> bool:
        """Whether a quotient, written as `row`, is on one line."""
        return True

    def quotient(self, node: Quotient, top: Row, bottom: Row) -> Row:
        if isinstance(node.top, (*SUMS, Group, Iterated, Cases)) or _ends_in_slash(node.top):
            top = self.fenced(top)
        if not isinstance(node.bottom, Power):
            if isinstance(node.bottom, Group) or self.is_compound(node.bottom):
                bottom = self.fenced(bottom)
        return top + joint(Rank.FACTOR) + self.sign("/") + bottom

    def call(self, function: str, arguments: tuple[Node, ...]) -> Row:
        return self.function(function) + self.fenced(self.listed(arguments))

    def iterated(self, node: Iterated) -> Row:
        over = self.row(node.variable)
        if node.limits:
            low, high = map(self.row, node.limits)
            over += self.text(" from ") + low + self.text(" to ") + high
        inside = self.row(node.body) + self.sign(",") + joint(Rank.CLAUSE) + over
        return self.function(node.operator) + self.fenced(inside)

    def matrix(self, rows: list[list[Row]]) -> Row:
        comma = self.sign(",") + joint(Rank.COMMA)
        return self.fenced(joined(comma, (self.fenced(joined(comma, r), "[]") for r in rows)), "[]")

    def cases(self, rows: list[list[Row]]) -> Row:
        clauses = (value + self.text(" ") + condition for value, condition in rows)
        return self.fenced(joined(self.text("; ") + joint(Rank.CLAUSE), clauses), "{}")

    @property
    @abstractmethod
    def hyphen(self) -> str:
        """The mark at the end of a line that is broken inside a number or a name."""

    @abstractmethod
    def readable(self, text: str) -> str:
        """`text` without characters that the format cannot show."""

    @abstractmethod
    def gap(self, before: Node, after: Node) -> Row:
        """What stands between two factors, given the parts of them that meet."""

    @abstractmethod
    def digits(self, text: str) -> Row: ...
    @abstractmethod
    def name(self, text: str) -> Row: ...
    @abstractmethod
    def word(self, text: str) -> Row: ...
    @abstractmethod
    def function(self, name: str) -> Row: ...
    @abstractmethod
    def sign(self, sign: str) -> Row: ...
    @abstractmethod
    def operator(self, operator: str) -> Row: ...
    @abstractmethod
    def power(self, node: Power) -> Row: ...
    @abstractmethod
    def subscript(self, base: Row, index: Node) -> Row: ...


_varied = cacheit(replace)


def _first(node: Node) -> Node:
    """The part of a factor that is written first."""
    match node:
        case Product((first, *_)) | Power(first, _) | Call("factorial", (first,)):
            if isinstance(node, Call):
                first = ungrouped(first)
            is_bare = isinstance(node, Product) and not isinstance(first, SUMS)
            return _first(first) if is_bare or not isinstance(first, COMPOUND) else Group(first)
    return node


def _last(node: Node) -> Node:
    """The part of a factor that is written last."""
    match node:
        case Product((*_, last)) | Negation(last):
            return _last(last)
    return node


def _is_signed(node: Node) -> bool:
    match node:
        case Product((first, *_)) | Quotient(first, _):
            return not isinstance(first, Sum) and _is_signed(first)
        case Sum((first, *_)):
            return _is_signed(first)
    return isinstance(node, Negation)


def _ends_in_slash(node: Node) -> bool:
    return (
        _ends_in_slash(node.operand) if isinstance(node, Negation) else isinstance(node, Quotient)
    )


def _is_link(node: Node) -> bool:
    """Whether `node` is like `logit P(X=1)`, which takes no brackets."""
    match node:
        case Call(function, (syntax.Probability(),)):
            return function == "logit" or function in LINKS
    return False
