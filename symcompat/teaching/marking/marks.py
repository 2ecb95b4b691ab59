"""Marks for links and for lines."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from sympy import Expr

from symcompat.notation.syntax import Node

Status = Literal["exact", "rounded", "carried", "undecided", "wrong"]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Mark:
    """The mark for one link."""

    status: Status
    value: Expr | None = None
    """The right value, where what is written differs from it."""
    slip: str | None = None
    note: str = ""
    given: bool = False
    """Whether the link defines or assumes something, so that there was nothing to check."""
    collected: Expr | None = None
    """What the left side multiplies out to, where the link is a wrong step of algebra."""
    equation: tuple[Expr, Expr] | None = None
    """The sides that the link should have, where it collects the terms of an equation above."""
    unread: bool = False
    """Whether a side could not be read."""


GIVEN = Mark("exact", given=True)


@dataclass(frozen=True)
class Link:
    """`left operator right`, with its mark. A statement that is no relation has only a `right`."""

    left: Node | None
    operator: str
    right: Node
    mark: Mark
    continues: bool = False


@dataclass(frozen=True)
class MarkedLine:
    """A line of working. Its status, right value and slip are those of its first worst link."""

    number: int
    text: str
    links: tuple[Link, ...]

    @property
    def _mark(self) -> Mark:
        return worst(link.mark for link in self.links)

    @property
    def status(self) -> Status:
        return self._mark.status

    @property
    def value(self) -> Expr | None:
        """The right value, where what is written differs from it."""
        return self._mark.value

    @property
    def slip(self) -> str | None:
        """The likely slip, if one explains a wrong number."""
        return self._mark.slip

    @property
    def note(self) -> str:
        return self._mark.note

    @property
    def given(self) -> bool:
        """Whether the line only defines or assumes, so that there was nothing to check."""
        return all(link.mark.given for link in self.links)

    def __repr__(self) -> str:
        return f"<line {self.number}, {self.status}: {self.text}>"


def worst(marks: Iterable[Mark]) -> Mark:
    """The first of the worst marks. A checked link counts before one that was given."""
    return max(marks, key=lambda mark: (STATUSES.index(mark.status), not mark.given))
