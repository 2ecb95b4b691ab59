"""Advice about the Python API, reworded for the command that is running."""

from __future__ import annotations

import re
from collections.abc import Iterable

import click

from symcompat.display.blocks import Block
from symcompat.display.hints import hinted, with_hints

# What a flag does in place of some Python. The first whose flag the command has is used.
_FLAGS = [
    (r"\.subs\(\)", "--set NAME=VALUE"),
    (r"\.exact\(\)( or \.cells)?", "--exact"),
    (r"\.exact\(\)( or \.cells)?", "--format json"),
    (r"\.evalf\(digits\) or \.prob\(event, digits\), which need", "--digits N, which needs"),
    (r"\.evalf\(\w*\)", "--digits N"),
    (r"rounded=True", "--rounded"),
]
_LIMIT = re.compile(r"symcompat\.limits\.\w+ \((--limit \S+) on the command line\)")
_METHOD = re.compile(r"(?<![^ (])(sc)?\.[a-z_]+\b(?! file)")


def reworded(message: str) -> str:
    """A refusal with flags for Python. Advice that has no flag says that it is for Python."""
    first, *rest = hinted(_with_flags(message))
    return first + "".join(
        f" In Python, {text[1].lower()}{text[2:]}" if _METHOD.search(text) else text
        for text in rest
    )


def advised(blocks: Iterable[Block]) -> tuple[Block, ...]:
    """The blocks with flags in their hints, and without the hints that have none."""
    return with_hints(blocks, lambda hint: "" if _METHOD.search(new := _with_flags(hint)) else new)


def _with_flags(text: str) -> str:
    flags = {flag for option in click.get_current_context().command.params for flag in option.opts}
    for python, words in _FLAGS:
        if words.split()[0] in flags:
            text = re.sub(python, words, text)
    return _LIMIT.sub(r"the limit with \1", text)
