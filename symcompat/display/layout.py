"""Equations and tables, arranged to fit the width of a page."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from symcompat.display.blocks import Equations, Grid, Inline
from symcompat.display.escapes import prose
from symcompat.display.pieces import Rank, Row, broken, parted, width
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
    writer, nodes = writer.varied(abridged=not block.whole), block.lines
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


@dataclass(frozen=True)
class Column:
    """The cells of a column, header first, each written as lines."""

    nodes: tuple[Node, ...]
    cells: list[list[Row]]
    padding: float

    @classmethod
    def of(cls, entries: Iterable[Inline], writer: Writer, padding: float) -> Column:
        nodes = tuple(Text(prose(cell)) if isinstance(cell, str) else cell for cell in entries)
        return cls(nodes, [[writer.row(node)] for node in nodes], padding)

    @cached_property
    def span(self) -> float:
        return max(width(line) for cell in self.cells for line in cell) + self.padding

    def stacked(self) -> Column:
        """With the decimal of each `exact ≈ decimal` on a line of its own."""
        cells = [
            parted(row, Rank.RELATION) if getattr(node, "operators", ()) == ("≈",) else [row]
            for node, (row,) in zip(self.nodes, self.cells, strict=True)
        ]
        return replace(self, cells=cells)

    def within(self, room: float, writer: Writer) -> Column:
        """Wrapped to a width. Fractions and numbers stay whole unless they are wider than it."""
        if self.span <= room:
            return self
        narrow, cells = writer.varied(room=room - self.padding), []
        for node, (row,) in zip(self.nodes, self.cells, strict=True):
            lines = broken(row, narrow.room)
            is_over = max(map(width, lines)) > narrow.room
            cells.append(broken(narrow.row(node), narrow.room) if is_over else lines)
        return replace(self, cells=cells)


def panels(grid: Grid, writer: Writer, padding: float) -> list[Panel]:
    """A table, split by columns if it cannot be made to fit. Each part repeats the labels."""
    writer = writer.varied(abridged=True)
    inner = writer.varied(room=writer.room - padding)
    entries = list(zip(grid.header, *grid.rows, strict=True))
    count = min(grid.labels, len(entries))
    columns = [Column.of(cells, inner, padding) for cells in entries]
    if _span(columns) > writer.room:
        has_prose = any(map(_is_prose, entries[count:]))
        columns = _squeezed(columns, count, writer) or _wrapped(columns, count, writer, has_prose)
    return [
        Panel(
            [list(row) for row in zip(*(columns[k].cells for k in places), strict=True)],
            frozenset(
                at
                for at, k in enumerate(places)
                if at and (at == count or (grid.margins and k == len(columns) - 1))
            ),
            [
                k < count or _is_prose(entries[k]) or max(map(len, columns[k].cells)) > 1
                for k in places
            ],
            grid.margins,
        )
        for group in _groups([column.span for column in columns], count, writer.room)
        for places in [[*range(count), *group]]
    ]


def _span(columns: Iterable[Column]) -> float:
    return sum(column.span for column in columns)


def _squeezed(columns: list[Column], count: int, writer: Writer) -> list[Column] | None:
    """The table in one part, if that can be had without breaking up a value.

    Only as far as needed, it names its variable once, stacks decimals, and wraps its labels.
    """
    labels, values = columns[:count], _named_once(columns[count:], writer)
    stacked = [column.stacked() for column in values]
    if (spare := writer.room - _span(stacked)) < min(_span(labels), writer.room / 3):
        return None
    labels = _shared(labels, spare, writer)
    return next((labels + v for v in (values, stacked) if _span(labels + v) <= writer.room), None)


def _named_once(columns: list[Column], writer: Writer) -> list[Column]:
    """The headers `mode = walk`, `mode = bus` as `mode = walk`, `bus`."""
    found, last = [], None
    for column in columns:
        match column.nodes[0]:
            case syntax.Conditioned((syntax.Relation((name, level), ("=",)),), ()):
                if name == last:
                    column = replace(column, cells=[[writer.row(level)], *column.cells[1:]])
                last = name
        found.append(column)
    return found


def _wrapped(columns: list[Column], count: int, writer: Writer, has_prose: bool) -> list[Column]:
    """Columns that each fit beside the labels."""
    room, spans = writer.room, [column.span for column in columns]
    shares = zip(_shares(spans, room), spans, strict=True)
    if has_prose and all(share >= min(span, room / 4) for share, span in shares):
        # Sentences are better wrapped than parted from the rest of their row.
        return _shared(columns, room, writer)
    labels = _shared(columns[:count], max(room - max(spans[count:], default=0), room * 0.6), writer)
    return labels + [column.within(room - _span(labels), writer) for column in columns[count:]]


def _shared(columns: list[Column], room: float, writer: Writer) -> list[Column]:
    shares = _shares([column.span for column in columns], room)
    return [column.within(share, writer) for column, share in zip(columns, shares, strict=True)]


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
