"""The syntax tree of formulas and statements. Typed text and displayed results share it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar


class Node:
    """A formula as it is written, with its terms in order and nothing simplified."""

    __slots__ = ()
    __match_args__: ClassVar[tuple[str, ...]]  # the fields, which `dataclass` lists here

    def __add__(self, other: Node) -> Node:
        return Sum((*self.terms, other) if isinstance(self, Sum) else (self, other))

    def __sub__(self, other: Node) -> Node:
        return self + Negation(other)

    def __mul__(self, other: Node) -> Node:
        return Product((*self.factors, other) if isinstance(self, Product) else (self, other))

    def __truediv__(self, other: Node) -> Node:
        return Quotient(self, other)

    def children(self) -> Iterator[Node]:
        for name in self.__match_args__:
            value = getattr(self, name)
            for part in value if isinstance(value, tuple) else (value,):
                if isinstance(part, Node):
                    yield part

    def mapped(self, function: Callable[[Node], Node]) -> Node:
        """The same node with `function` applied to each of its children."""

        def image(value: Any) -> Any:
            if isinstance(value, tuple):
                return tuple(map(image, value))
            return function(value) if isinstance(value, Node) else value

        return type(self)(*(image(getattr(self, name)) for name in self.__match_args__))

    def walk(self) -> Iterator[Node]:
        """This node and all below it, in reading order."""
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(reversed(list(node.children())))


@dataclass(frozen=True, slots=True)
class Number(Node):
    """An unsigned numeral, as typed: `0.20`, `1e-3`, `20%`."""

    text: str


@dataclass(frozen=True, slots=True)
class Name(Node):
    text: str


@dataclass(frozen=True, slots=True)
class Text(Node):
    """Words inside a displayed formula, such as a named level."""

    text: str


@dataclass(frozen=True, slots=True)
class Unstated(Node):
    """The `?` of a row that is left open."""


@dataclass(frozen=True, slots=True)
class Group(Node):
    """Brackets that the writer put in."""

    inner: Node


@dataclass(frozen=True, slots=True)
class Negation(Node):
    operand: Node


@dataclass(frozen=True, slots=True)
class Sum(Node):
    terms: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Product(Node):
    factors: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Quotient(Node):
    top: Node
    bottom: Node


@dataclass(frozen=True, slots=True)
class Power(Node):
    base: Node
    exponent: Node


@dataclass(frozen=True, slots=True)
class Call(Node):
    """A function or a family of distributions. `var=1` is a `Relation` among the arguments."""

    function: str
    arguments: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Relation(Node):
    """A chain such as `0 < t <= 1` or `q = 13/41 ≈ 0.3171`.

    The operators are `=`, `!=`, `<`, `<=`, `>`, `>=`, `≈`, `∝` and `~`.
    """

    operands: tuple[Node, ...]
    operators: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Bracket(Node):
    """`[smoker=yes]`: 1 if all the relations hold, and otherwise 0."""

    relations: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Conditioned(Node):
    """`X=1, Z | Y`: names or relations on each side of a bar."""

    event: tuple[Node, ...]
    given: tuple[Node, ...] = ()


@dataclass(frozen=True, slots=True)
class Probability(Node):
    """`P(X=1, Z | Y)`."""

    event: tuple[Node, ...]
    given: tuple[Node, ...] = ()


@dataclass(frozen=True, slots=True)
class Levels(Node):
    """`X, Y in {0, 1, 2}`."""

    names: tuple[str, ...]
    levels: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Range(Node):
    """`X in (0, 5]`."""

    names: tuple[str, ...]
    low: Node
    high: Node
    brackets: str


@dataclass(frozen=True, slots=True)
class Declaration(Node):
    """A `given`, `param` or `assume` line."""

    keyword: str
    items: tuple[Node, ...]


def equation(*sides: Node) -> Relation:
    """The chain `a = b = ...`."""
    return Relation(sides, ("=",) * (len(sides) - 1))


def ungrouped(node: Node) -> Node:
    """`node` without brackets round the whole of it."""
    while isinstance(node, Group):
        node = node.inner
    return node
