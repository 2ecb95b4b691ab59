"""Blocks as plain text, for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable

from symcompat.display.blocks import Block, Equations, Grid, Heading, Inline, Paragraph
from symcompat.display.inline import plain_text

WIDTH = 88


def as_text(blocks: Iterable[Block]) -> str:
    """The blocks, with a blank line between them."""
    return "\n\n".join(map(_block, blocks))


def inline_text(part: Inline) -> str:
    """Words or a formula."""
    return part if isinstance(part, str) else plain_text(part)


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{text}\n{('=' if level == 1 else '-') * len(text)}"
        case Paragraph(parts):
            # A formula is not broken across lines.
            words = "".join(
                p if isinstance(p, str) else plain_text(p).replace(" ", "\0") for p in parts
            )
            filled = textwrap.fill(words, WIDTH, break_long_words=False, break_on_hyphens=False)
            return filled.replace("\0", " ")
        case Equations(lines):
            return "\n".join(f"    {plain_text(line)}" for line in lines)
        case Grid():
            return _grid(block)


def _grid(grid: Grid) -> str:
    rows = [[inline_text(cell) for cell in row] for row in (grid.header, *grid.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    rules = {grid.labels, len(widths) - 1} if grid.margins else {grid.labels}

    def line(cells: list[str], fill: str, rule: str) -> str:
        parts = (
            (fill + rule + fill if k in rules else fill * 2) * (k > 0) + cell.ljust(width, fill)
            for k, (cell, width) in enumerate(zip(cells, widths, strict=True))
        )
        return "    " + "".join(parts).rstrip()

    lines = [line(row, " ", "|") for row in rows]
    for place in (-1, 1) if grid.margins else (1,):
        lines.insert(place, line([""] * len(widths), "-", "+"))
    return "\n".join(lines)
