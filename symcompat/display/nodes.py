"""Parts of formulas that are shown but never typed."""

from __future__ import annotations

from dataclasses import dataclass

from symcompat.notation.syntax import Node


@dataclass(frozen=True, slots=True)
class Phrase(Node):
    """Words (`Text`, with its own spaces) and formulas, side by side."""

    parts: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class Subscript(Node):
    base: Node
    index: Node


@dataclass(frozen=True, slots=True)
class Iterated(Node):
    """The `sum`, `product` or `integral` of `body` over `variable`, with two `limits` or none."""

    operator: str
    body: Node
    variable: Node
    limits: tuple[Node, ...] = ()


@dataclass(frozen=True, slots=True)
class Matrix(Node):
    """Entries, row by row."""

    entries: tuple[Node, ...]
    columns: int


@dataclass(frozen=True, slots=True)
class Cases(Node):
    """The first of `values` whose condition holds. A last value without one holds otherwise."""

    values: tuple[Node, ...]
    conditions: tuple[Node, ...]
