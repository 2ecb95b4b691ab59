"""Blocks as Markdown with LaTeX formulas, as notebooks and GitHub show it."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable

from symcompat.display.blocks import Block, Heading, Inline, Numbered, Paragraph
from symcompat.display.escapes import markdown_prose
from symcompat.display.inline import LatexWriter
from symcompat.display.latex import displays, in_line
from symcompat.display.plain import PlainWriter
from symcompat.display.typeset import ROOM

WRITER = LatexWriter(ROOM + 6, abridged=True, unicode=True)

# GitHub reads Markdown before formulas, so these are spelled without its punctuation.
_SPELLED = {
    r"\,": r"\thinspace ",
    r"\{": r"\lbrace ",
    r"\}": r"\rbrace ",
    "<": r"\lt ",
    ">": r"\gt ",
}
_STILL_MARKUP = re.compile(r"\\[^A-Za-z ]|[^A-Za-z0-9]_|\]\(|&")


def as_markdown(blocks: Iterable[Block]) -> str:
    """The blocks, with a blank line between them."""
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {markdown_prose(text)}"
        case Paragraph(parts):
            line = "".join(map(_inline, parts)).strip()
            # At the start of a line, these would begin a list or a rule.
            return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[-+]))(.)", r"\1\\\2", line)
        case Numbered(items, start):
            return "\n\n".join(
                label + textwrap.indent(as_markdown(item), " " * len(label))[len(label) :]
                for number, item in enumerate(items, start)
                for label in [f"{number}. "]
            )
    return "\n\n".join(f"$$\n{_spelled(formula)}\n$$" for formula in displays(block, WRITER))


def _inline(part: Inline) -> str:
    if isinstance(part, str):
        return markdown_prose(part)
    formulas = [_spelled(formula).strip() for formula in in_line(part, WRITER) if formula]
    if any(map(_STILL_MARKUP.search, formulas)):
        return markdown_prose(PlainWriter(abridged=True).write(part))
    return " ".join(f"${formula}$" for formula in formulas)


def _spelled(formula: str) -> str:
    return re.sub(r"\\.|[<>]", lambda match: _SPELLED.get(match[0], match[0]), formula)
