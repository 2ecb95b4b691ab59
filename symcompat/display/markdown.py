"""Blocks as Markdown with LaTeX formulas, as notebooks show it."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symcompat.display.blocks import Block, Heading, Paragraph
from symcompat.display.inline import latex_math
from symcompat.display.latex import display_math


def as_markdown(blocks: Iterable[Block]) -> str:
    """The blocks, with a blank line between them."""
    return "\n\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Paragraph(parts):
            return "".join(
                _escaped(p) if isinstance(p, str) else f"${latex_math(p)}$" for p in parts
            )
    return f"$$\n{display_math(block)}\n$$"


def _escaped(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>&$#|~]", lambda match: f"&#{ord(match[0])};", text)
