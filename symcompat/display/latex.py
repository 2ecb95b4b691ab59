"""Blocks as LaTeX."""

from __future__ import annotations

from collections.abc import Iterable

from symcompat.display.blocks import Block, Equations, Grid, Heading, Inline, Paragraph
from symcompat.display.inline import LatexWriter, escaped, latex_math
from symcompat.notation.syntax import Node, Relation, Text

PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage{amsmath}
\usepackage[margin=2.5cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.6em}
"""


def as_latex(blocks: Iterable[Block]) -> str:
    """A fragment for the body of a document that loads `amsmath`."""
    return "\n\n".join(map(_block, blocks))


def as_latex_document(blocks: Iterable[Block]) -> str:
    """A whole document."""
    return f"{PREAMBLE}\\begin{{document}}\n\n{as_latex(blocks)}\n\n\\end{{document}}"


def as_math(blocks: Iterable[Block]) -> str:
    """One formula, for math mode."""
    lines = " \\\\\n".join(map(display_math, blocks))
    return f"\\begin{{gathered}}\n{lines}\n\\end{{gathered}}"


def display_math(block: Block) -> str:
    """One block, for math mode."""
    match block:
        case Heading(text):
            return rf"\textbf{{{escaped(text)}}}"
        case Paragraph(parts):
            return " ".join(map(_cell, parts))
        case Equations((line,)):
            return latex_math(line)
        case Equations(lines):
            body = " \\\\\n".join(map(_aligned, lines))
            return f"\\begin{{aligned}}\n{body}\n\\end{{aligned}}"
        case Grid():
            return _array(block)


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return rf"\{'sub' * (level - 1)}section*{{{escaped(text)}}}"
        case Paragraph(parts):
            return "".join(
                escaped(p) if isinstance(p, str) else f"${latex_math(p)}$" for p in parts
            )
    return f"\\[\n{display_math(block)}\n\\]"


def _aligned(line: Node) -> str:
    if not isinstance(line, Relation) or line.operators[0] in ("and", "or"):
        return "&" + latex_math(line)
    rest = (
        Relation(line.operands[1:], line.operators[1:]) if line.operators[1:] else line.operands[1]
    )
    operator = LatexWriter().operator(line.operators[0])
    return f"{{{latex_math(line.operands[0])}}} &{operator}{latex_math(rest)}"


def _cell(cell: Inline) -> str:
    return latex_math(Text(cell) if isinstance(cell, str) else cell) if cell else ""


def _array(grid: Grid) -> str:
    values = len(grid.header) - grid.labels
    columns = (
        "l" * grid.labels + "|" + ("c" * (values - 1) + "|c" if grid.margins else "c" * values)
    )
    rows = ["{}" + " & ".join(map(_cell, row)) + r" \\[0.4em]" for row in (grid.header, *grid.rows)]
    for place in (-1, 1) if grid.margins else (1,):
        rows.insert(place, r"\hline")
    return "\n".join([rf"\begin{{array}}{{{columns}}}", *rows, r"\end{array}"])
