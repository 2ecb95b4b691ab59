"""Advice for someone at a Python prompt, which a handout leaves out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import replace

from symcompat.display.blocks import Block, Numbered, Paragraph

_SENTENCE_END = re.compile(r"(?<=\.)(?= [A-Z])")
_PYTHON_NAME = re.compile(r"(?<![^ (])(sc|symcompat)?\.[a-z]")


class Hint(str):
    """A part of a paragraph that names a method or an attribute. The rest reads well without it."""

    __slots__ = ()


def hinted(message: str) -> list[str]:
    """The sentences of a refusal, which can only be plain text, with its hints marked.

    >>> without_hints([Paragraph(*hinted("It is too large. Use .rows. Or wait."))])[0].parts
    ('It is too large.', ' Or wait.')
    """
    first, *rest = _SENTENCE_END.split(message)
    return [first, *(Hint(text) if _PYTHON_NAME.search(text) else text for text in rest)]


def without_hints(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """The blocks as a student should see them."""
    return with_hints(blocks, lambda hint: "")


def with_hints(blocks: Iterable[Block], reword: Callable[[str], str]) -> tuple[Block, ...]:
    """The blocks with each hint reworded, or left out if that leaves nothing of it."""
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Numbered):
            kept.append(replace(block, items=tuple(with_hints(i, reword) for i in block.items)))
        elif not isinstance(block, Paragraph):
            kept.append(block)
        else:
            parts = (Hint(reword(p)) if isinstance(p, Hint) else p for p in block.parts)
            if said := [part for part in parts if part != ""]:
                kept.append(Paragraph(*said))
    return tuple(kept)
