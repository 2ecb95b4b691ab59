"""Equations and tables, arranged to fit the width of a page."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from symcompat.display.blocks import Equations, Grid, Inline
from symcompat.display.escapes import prose
from symcompat.display.pieces import Rank, Row, broken, width
from symcompat.display.writer import Writer
from symcompat.notation import syntax
from symcompat.notation.syntax import Node, Text

MOST_LINES = 128
SHOWN_LINES = 16


class Line(NamedTuple):
    """One line of a list of equations, on each side of the point of alignment."""

    left: Row
    right: Row
    indented: bool = False


def aligned(block: Equations, writer: Writer, indent: float) -> list[Line]:
    """Equations aligned at their first relations or, where that is too wide, flush left."""
    writer, nodes = replace(writer, abridged=not block.whole), block.lines
    if writer.abridged and len(nodes) > MOST_LINES:
        note = Text(f"... and {len(nodes) - SHOWN_LINES:,} more lines")
        nodes = (*nodes[:SHOWN_LINES], note)
    sides = [_sides(node, writer.row(node)) for node in nodes]
    margin = max((width(left) for left, _ in sides), default=0)
    room = writer.room - margin
    if margin <= writer.room / 2 or all(width(right) <= room for _, right in sides):
        lines = [line for left, right in sides for line in _lines(left, right, room, indent)]
        if all(width(line.right) + indent * line.indented <= room for line in lines):
            return lines
    return [
        line._replace(indented=k > 0)
        for left, right in sides
        for k, line in enumerate(_lines([], left + right, writer.room, indent))
    ]


def _sides(node: Node, row: Row) -> tuple[Row, Row]:
    if isinstance(node, syntax.Relation | syntax.Levels | syntax.Range):
        ranks = [piece.rank for piece in row]
        if Rank.RELATION in ranks and Rank.CLAUSE not in ranks:
            place = ranks.index(Rank.RELATION)
            return row[:place], row[place:]
    return [], row


def _lines(left: Row, right: Row, room: float, indent: float) -> Iterator[Line]:
    first, *rest = broken(right, room, indent)
    yield Line(left, first)
    for row in rest:
        yield Line([], row, not left or row[0].rank != Rank.RELATION)


@dataclass(frozen=True)
class Panel:
    """As many columns of a table as fit side by side. A cell is a list of lines."""

    rows: list[list[list[Row]]]
    """The header, and then the body."""
    rules: frozenset[int]
    """The columns that have a rule on their left."""
    flush: list[bool]
    """Whether each column is set flush left."""
    totals: bool
    """Whether the last row has a rule above it."""

    def lines(self, place: int) -> list[tuple[Row, ...]]:
        """The lines of a row, each with a part for every column."""
        return list(itertools.zip_longest(*self.rows[place], fillvalue=[]))

    def is_ruled(self, place: int) -> bool:
        """Whether a row has a rule above it."""
        return place == 1 or (self.totals and place == len(self.rows) - 1)


def panels(grid: Grid, writer: Writer, padding: float) -> list[Panel]:
    """A table, split by columns if it is too wide. Each part repeats the labels."""
    columns = list(zip(grid.header, *grid.rows, strict=True))
    count = min(grid.labels, len(columns))

    def column(k: int, room: float) -> list[list[Row]]:
        within = replace(writer, room=room - padding, abridged=True)
        nodes = (Text(prose(cell)) if isinstance(cell, str) else cell for cell in columns[k])
        return [broken(within.row(node), within.room) for node in nodes]

    def narrow(first: int, rooms: list[float]) -> None:
        for k, room in enumerate(rooms, first):
            if spans[k] > room:
                written[k] = column(k, room)
                spans[k] = span(written[k])

    def span(cells: list[list[Row]]) -> float:
        return max(width(line) for cell in cells for line in cell) + padding

    written = [column(k, writer.room) for k in range(len(columns))]
    spans = list(map(span, written))
    rooms = _shares(spans, writer.room)
    is_roomy = all(r >= min(s, writer.room / 4) for r, s in zip(rooms, spans, strict=True))
    if is_roomy and any(map(_is_prose, columns[count:])):
        # Sentences are better wrapped than parted from the rest of their row.
        narrow(0, rooms)
    else:
        spare = max(writer.room - max(spans[count:], default=0), writer.room * 0.6)
        narrow(0, _shares(spans[:count], spare))
        narrow(count, [writer.room - sum(spans[:count])] * (len(columns) - count))
    return [
        Panel(
            [list(row) for row in zip(*(written[k] for k in places), strict=True)],
            frozenset(
                at
                for at, k in enumerate(places)
                if at and (at == count or (grid.margins and k == len(columns) - 1))
            ),
            [k < count or _is_prose(columns[k]) or max(map(len, written[k])) > 1 for k in places],
            grid.margins,
        )
        for group in _groups(spans, count, writer.room)
        for places in [[*range(count), *group]]
    ]


def _is_prose(cells: tuple[Inline, ...]) -> bool:
    return any(isinstance(cell, str) and cell[:1].isalpha() for cell in cells[1:])


def _shares(spans: list[float], room: float) -> list[float]:
    """Widths that sum to at most `room`, taken from the widest columns."""
    shares = list(spans)
    for done, k in enumerate(sorted(range(len(spans)), key=spans.__getitem__)):
        shares[k] = min(spans[k], room / (len(spans) - done))
        room -= shares[k]
    return shares


def _groups(spans: list[float], labels: int, room: float) -> list[list[int]]:
    """The other columns in the fewest groups that fit beside the labels, of about equal size."""

    def packed(most: int) -> list[list[int]]:
        groups: list[list[int]] = [[]]
        for k in range(labels, len(spans)):
            used = sum(spans[:labels]) + sum(spans[j] for j in groups[-1])
            if groups[-1] and (used + spans[k] > room + 0.01 or len(groups[-1]) == most):
                groups.append([])
            groups[-1].append(k)
        return groups

    fewest = packed(len(spans))
    return min(packed(-((labels - len(spans)) // len(fewest))), fewest, key=len)
