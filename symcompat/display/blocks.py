"""The parts of a displayed result, as data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

from symcompat.notation.syntax import Node

Inline: TypeAlias = str | Node
"""Words, which are never read as markup, or a formula."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    new_page: bool = False


@dataclass(frozen=True, init=False)
class Paragraph:
    parts: tuple[Inline, ...]

    def __init__(self, *parts: Inline) -> None:
        object.__setattr__(self, "parts", parts)


@dataclass(frozen=True, init=False)
class Equations:
    """Formulas on lines of their own, aligned at their first relation.

    Very long numbers, sums and lists of lines are shortened, unless they are wanted `whole`.
    """

    lines: tuple[Node, ...]
    whole: bool

    def __init__(self, *lines: Node, whole: bool = False) -> None:
        object.__setattr__(self, "lines", lines)
        object.__setattr__(self, "whole", whole)


@dataclass(frozen=True)
class Grid:
    """A table. Its first `labels` columns name the rows.

    With `margins`, the last row and the last column are totals.
    """

    header: tuple[Inline, ...]
    rows: tuple[tuple[Inline, ...], ...]
    labels: int = 1
    margins: bool = False


@dataclass(frozen=True)
class Numbered:
    """A numbered list, such as the problems of a sheet. Each item is some blocks."""

    items: tuple[tuple[Block, ...], ...]
    start: int = 1


Block: TypeAlias = Heading | Paragraph | Equations | Grid | Numbered


def listing(items: list[Inline], conjunction: str = "and") -> list[Inline]:
    """The parts of a paragraph that say `a, b and c`."""
    parts: list[Inline] = []
    for k, item in enumerate(items):
        parts += [f" {conjunction} " if k == len(items) - 1 else ", ", item] if k else [item]
    return parts
