"""A written formula as a row of pieces, and where to break it into lines."""

from __future__ import annotations

from collections.abc import Iterable
from enum import IntEnum
from operator import attrgetter
from typing import NamedTuple, TypeAlias


class Rank(IntEnum):
    """Places to break a line, best first. Each enclosing bracket adds `NESTED`."""

    CLAUSE = 0
    COMMA = 1
    RELATION = 2
    TERM = 3
    FACTOR = 4
    NESTED = 5
    WORD = 1000


class Piece(NamedTuple):
    """Markup that stays on one line or, with a `rank`, a place where a line may end."""

    markup: str = ""
    width: float = 0
    tall: bool = False
    rank: int | None = None
    hyphen: str = ""
    """What ends the line, if it is broken here."""


Row: TypeAlias = list[Piece]

_WIDTH, _TALL = attrgetter("width"), attrgetter("tall")


def joint(rank: int, hyphen: str = "") -> Row:
    """A place where a line may end."""
    return [Piece(rank=rank, hyphen=hyphen)]


def width(row: Row) -> float:
    return sum(map(_WIDTH, row))  # type: ignore[no-any-return]


def is_tall(row: Row) -> bool:
    return any(map(_TALL, row))


def joined(separator: Row, rows: Iterable[Row]) -> Row:
    """The rows with `separator` between them."""
    return [piece for row in rows for piece in separator + row][len(separator) :]


def nested(row: Row) -> Row:
    """`row`, made a worse place to break than what is around it."""
    return [p if p.rank is None else p._replace(rank=p.rank + Rank.NESTED) for p in row]


def broken(row: Row, room: float, indent: float = 0) -> list[Row]:
    """Lines no wider than `room`, where possible, with `indent` left free after the first.

    Each line after the first begins with the place at which it was broken off.
    """
    if width(row) <= room - 2:  # with space to spare for a hyphen, no place is even considered
        return [row]
    lines, start = [], 0
    while (end := _line_end(row, start, room - indent * bool(start))) < len(row):
        lines.append([*row[start:end], Piece(row[end].hyphen)])
        start = end
    return [*lines, row[start:]]


def parted(row: Row, rank: int) -> list[Row]:
    """Lines that end at every place of one rank."""
    ends = [k for k, piece in enumerate(row) if k and piece.rank == rank]
    return [row[start:end] for start, end in zip([0, *ends], [*ends, len(row)], strict=True)]


def segments(row: Row, room: float) -> list[Row]:
    """Parts of a formula in a sentence, between which a line may or may not end."""
    *parts, last = broken(row, room)
    return [*(part[:-1] for part in parts), last]


def _line_end(row: Row, start: int, room: float) -> int:
    used, best = 0.0, None
    for k in range(start, len(row)):
        rank = row[k].rank
        if rank is not None and used and used + 2 * bool(row[k].hyphen) <= room:
            # Only a relation is worth leaving most of a line empty for.
            is_early = used < room / 4 and (rank > Rank.RELATION or used < room / 8)
            choice = (is_early, 0 if is_early else rank, -k)
            best = min(best or choice, choice)
        elif rank is not None and used and best is None:
            return k
        used += row[k].width
        if used > room and best is not None:
            return -best[2]
    return len(row)
