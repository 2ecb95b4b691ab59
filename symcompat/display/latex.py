"""Blocks as LaTeX."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from symcompat.display.blocks import Block, Equations, Grid, Heading, Numbered, Paragraph
from symcompat.display.escapes import latex_prose, prose
from symcompat.display.inline import LatexWriter
from symcompat.display.layout import Line, Panel, aligned, panels
from symcompat.display.nodes import Phrase
from symcompat.display.pieces import Row, broken, is_tall, segments, width
from symcompat.display.typeset import ROOM
from symcompat.notation.syntax import Node, Text

PREAMBLE = r"""\documentclass[11pt]{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern}
\usepackage{amsmath}
\usepackage{longtable}
\usepackage[hmargin=3.2cm, vmargin=2.5cm]{geometry}
\setlength{\parindent}{0pt}
\setlength{\parskip}{0.5em}
\setlength{\emergencystretch}{12em}
\AtBeginDocument{\abovedisplayshortskip=\abovedisplayskip}
"""
WRITER = LatexWriter(ROOM, abridged=True)
PAGE_WRITER = WRITER.varied(room=39)  # the margins above leave 39.5 ems
LIST_INDENT = 2.5
KEPT_LINES = 12  # the most that are kept on one page
ALIGNED_LINES = 200  # amsmath holds a whole alignment in memory, and reads it twice

# KaTeX ignores the space in \\[1em] after a deep line, so space is made in other ways.
_BETWEEN_FRACTIONS = r" \rule[-1.2em]{0pt}{1em}"
_BETWEEN_BLOCKS = r" \\ {} \\[-0.8em]" + "\n"


def as_latex(blocks: Iterable[Block], writer: LatexWriter = WRITER) -> str:
    """A fragment for the body of a document that loads `amsmath` and `longtable`."""
    text = ""
    for block in blocks:
        for part in _parts(block, writer):
            # A blank line before a display would set an empty line above it.
            is_display = part.startswith((r"\[", r"\begin{align*}"))
            text += ("\n" if is_display else "\n\n") + part
    return text.lstrip("\n")


def as_latex_document(blocks: Iterable[Block]) -> str:
    """A whole document."""
    return f"{PREAMBLE}\\begin{{document}}\n\n{as_latex(blocks, PAGE_WRITER)}\n\n\\end{{document}}"


def as_math(blocks: Iterable[Block], writer: LatexWriter = WRITER) -> str:
    """One formula, for math mode."""
    lines = _BETWEEN_BLOCKS.join(part for block in blocks for part in displays(block, writer))
    return f"\\begin{{gathered}}\n{lines}\n\\end{{gathered}}"


def displays(block: Block, writer: LatexWriter) -> list[str]:
    """One block as formulas for math mode, to be set one below another."""
    match block:
        case Heading(text):
            lines = broken(writer.row(Text(prose(text))), writer.room * 0.85)
            return [writer.line(line).replace(r"\text{", r"\textbf{") for line in lines]
        case Paragraph(parts):
            phrase = Phrase(tuple(Text(prose(p)) if isinstance(p, str) else p for p in parts))
            rows = broken(writer.row(phrase), writer.room)
            return [writer.array([[writer.line(row)] for row in rows], "l")]
        case Equations():
            lines_ = aligned(block, writer, 1)
            return [_aligned(lines_, writer)] if lines_ else []
        case Grid():
            return [_array(panel, writer) for panel in panels(block, writer, 1.1)]
        case Numbered():
            return [
                part
                for number, item in enumerate(block.items, block.start)
                for inner in (Heading(f"{number}."), *item)
                for part in displays(inner, writer)
            ]


def in_line(node: Node, writer: LatexWriter) -> list[str]:
    """A formula in a sentence, in parts between which a line may end."""
    rows = segments(writer.row(node), writer.room / 2)
    return [("{}" * (k > 0) + writer.line(row)).strip() for k, row in enumerate(rows)]


def _parts(block: Block, writer: LatexWriter) -> Iterator[str]:
    match block:
        case Heading(text, level, new_page):
            yield from [r"\clearpage"] * new_page
            yield rf"\{'sub' * (min(level, 3) - 1)}section*{{{latex_prose(text)}}}"
        case Paragraph(parts):
            yield "".join(
                latex_prose(part)
                if isinstance(part, str)
                else "\\allowbreak\n".join(f"${p}$" for p in in_line(part, writer) if p)
                for part in parts
            )
        case Equations():
            lines = aligned(block, writer, 1)
            if 0 < len(lines) <= KEPT_LINES:
                yield f"\\[\n{_aligned(lines, writer)}\n\\]"
                return
            for k in range(0, len(lines), ALIGNED_LINES):
                body = _alignment(lines[k : k + ALIGNED_LINES], writer, r" \displaybreak[0]")
                yield f"\\begin{{align*}}\n{body}\n\\end{{align*}}"
        case Grid():
            for panel in panels(block, writer, 1.2):
                if sum(len(panel.lines(k)) for k in range(len(panel.rows))) <= KEPT_LINES:
                    yield f"\\[\n{_array(panel, writer)}\n\\]"
                else:
                    yield _longtable(panel, writer)
        case Numbered(items, start) if items:
            narrow = writer.varied(room=writer.room - LIST_INDENT)
            body = "\n\n".join(
                rf"\item[{number}.] {as_latex(item, narrow)}"
                for number, item in enumerate(items, start)
            )
            yield f"\\begin{{enumerate}}\n{body}\n\\end{{enumerate}}"


def _aligned(lines: list[Line], writer: LatexWriter) -> str:
    if len(lines) == 1:
        return writer.line(lines[0].left + lines[0].right)
    # Without the braces, amsmath would take a leading [ for an option.
    return f"\\begin{{aligned}}{{}}\n{_alignment(lines, writer)}\n\\end{{aligned}}"


def _alignment(lines: list[Line], writer: LatexWriter, before_newline: str = "") -> str:
    text = ""
    for k, (left, right, indented) in enumerate(lines):
        start = writer.line(left)
        text += "{}" * start.startswith("[") + start + " &" + r"\quad {}" * indented
        text += writer.line(right).strip()
        if k < len(lines) - 1:
            is_spaced = is_tall(left + right) and is_tall(lines[k + 1].left + lines[k + 1].right)
            text += _BETWEEN_FRACTIONS * is_spaced + before_newline + " \\\\\n"
    return text


def _columns(panel: Panel) -> str:
    return "".join(
        "|" * (k in panel.rules) + ("l" if flush else "c") for k, flush in enumerate(panel.flush)
    )


def _cell(row: Row, writer: LatexWriter, is_continued: bool = False) -> str:
    markup = writer.line(row).strip()
    return r"\displaystyle " * is_tall(row) + "{}" * (is_continued and bool(markup)) + markup


def _rows(panel: Panel, writer: LatexWriter, template: str, newline: str) -> list[str]:
    """The rows of a table. The lines within one are joined by `newline`."""
    rows = []
    is_wrapped = any(len(cell) > 1 for row in panel.rows[1:] for cell in row)
    for k in range(len(panel.rows)):
        lines = []
        for depth, parts in enumerate(panel.lines(k)):
            # An invisible rule keeps fractions clear of each other and of the ruled lines.
            drop, height = (1, 2.7) if any(map(is_tall, parts)) else (0.4, 1.5)
            if is_wrapped and k > 0 and depth == 0:  # space shows where each row begins
                height += 0.6
            size = f"[-{drop:g}em]{{0pt}}{{{height:g}em}}"
            first, *rest = (_cell(part, writer, depth > 0) for part in parts)
            cells = (template % markup for markup in (rf"\rule{size} {first}", *rest))
            lines.append(" & ".join(c if c != "$$" else "" for c in cells))
        rows.append("\\hline\n" * panel.is_ruled(k) + f" {newline}\n".join(lines))
    return rows


def _array(panel: Panel, writer: LatexWriter) -> str:
    body = " \\\\\n".join(_rows(panel, writer, "%s", r"\\"))
    return f"\\begin{{array}}{{{_columns(panel)}}}\n{body}\n\\end{{array}}"


def _longtable(panel: Panel, writer: LatexWriter) -> str:
    header, *rows = _rows(panel, writer, "$%s$", r"\\*")
    body = " \\\\\n".join(rows).removeprefix("\\hline\n")
    start = f"\\begin{{longtable}}{{{_columns(panel)}}}"
    # The header is set before the body is measured, so it is shown the widest cells first.
    widest = (max(itertools.chain(*cells), key=width) for cells in zip(*panel.rows, strict=True))
    ruler = " & ".join(f"${{}}{_cell(row, writer)}$" for row in widest)
    return f"{start}\n{ruler} \\kill\n{header} \\\\\n\\hline\n\\endhead\n{body}\n\\end{{longtable}}"
