"""Blocks as plain text, for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable

from symcompat.display.blocks import Block, Equations, Grid, Heading, Inline, Numbered, Paragraph
from symcompat.display.escapes import columns, prose
from symcompat.display.inline import plain_text
from symcompat.display.layout import Panel, aligned, panels
from symcompat.display.pieces import broken
from symcompat.display.plain import PlainWriter

WIDTH = 88
INDENT = "    "


def as_text(blocks: Iterable[Block], room: int = WIDTH) -> str:
    """The blocks, with a blank line between them."""
    return "\n\n".join(filter(None, (_block(block, room) for block in blocks)))


def inline_text(part: Inline) -> str:
    """Words or a formula."""
    return part if isinstance(part, str) else plain_text(part)


def _block(block: Block, room: int) -> str:
    writer = PlainWriter(room - len(INDENT), abridged=True)
    match block:
        case Heading(text, level):
            return (
                f"{prose(text)}\n{('=' if level == 1 else '-') * min(columns(prose(text)), room)}"
            )
        case Paragraph(parts):
            # A formula is only broken if it is longer than a line.
            words = "".join(
                prose(part)
                if isinstance(part, str)
                else " ".join(
                    writer.line(row).strip().replace(" ", "\0")
                    for row in broken(writer.row(part), writer.room)
                )
                for part in parts
            )
            filled = textwrap.fill(words, room, break_long_words=False, break_on_hyphens=False)
            return filled.replace("\0", " ")
        case Equations():
            return "\n".join(INDENT + line.rstrip() for line in _equations(block, writer))
        case Grid():
            return "\n\n".join(_panel(panel, writer) for panel in panels(block, writer, 3))
        case Numbered():
            return "\n\n".join(
                label
                + textwrap.indent(as_text(item, room - len(label)), " " * len(label))[len(label) :]
                for number, item in enumerate(block.items, block.start)
                for label in [f"{number}. "]
            )


def _equations(block: Equations, writer: PlainWriter) -> Iterable[str]:
    margin = 0
    for line in aligned(block, writer, len(INDENT)):
        left, right = writer.line(line.left), writer.line(line.right)
        if line.indented:
            yield " " * margin + INDENT[1:] + right.lstrip()
        elif left or not right.startswith(" "):
            margin = columns(left)
            yield left + right
        else:
            yield " " * margin + right


def _panel(panel: Panel, writer: PlainWriter) -> str:
    rows = [
        [[writer.line(part).strip() for part in line] for line in panel.lines(k)]
        for k in range(len(panel.rows))
    ]
    widths = [max(map(columns, cells)) for cells in zip(*(x for r in rows for x in r), strict=True)]

    def ruled(cells: list[str], fill: str, rule: str) -> str:
        parts = (
            (fill + rule + fill if k in panel.rules else fill * 2) * (k > 0)
            + cell
            + fill * (size - columns(cell))
            for k, (cell, size) in enumerate(zip(cells, widths, strict=True))
        )
        return (INDENT + "".join(parts)).rstrip()

    lines = []
    for k, row in enumerate(rows):
        lines += [ruled([""] * len(widths), "-", "+")] * panel.is_ruled(k)
        lines += [ruled(cells, " ", "|") for cells in row]
    return "\n".join(lines)
