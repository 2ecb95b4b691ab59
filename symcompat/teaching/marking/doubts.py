"""What may depend on a line that could not be read, and so cannot be called wrong."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symcompat.notation.characters import plain, spelled

_TERM = re.compile(r"Pr?\([^()]*\)|(?<!\d)(?:\d*\.\d+|\d+/\d+)|[^\W\d]\w*")


class Doubts:
    """The names, probabilities and numbers on such lines, each with the number of its line."""

    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.related: set[str] = set()
        """The terms that were in a relation, and not just mentioned in a sentence."""

    def add(self, text: str, number: int, is_prose: bool = False) -> None:
        terms = _terms(text)
        products = (term for term in terms if len(term) == 2 and term.isalpha())
        found = dict.fromkeys([*terms, *"".join(products)], number)
        self.lines |= found
        self.related.update(() if is_prose else found)

    def settle(self, name: str) -> None:
        """A name that only a sentence had mentioned is certain once it is given a value."""
        for term in set(_terms(name)) - self.related:
            self.lines.pop(term, None)

    def about(self, texts: Iterable[str]) -> int | None:
        """The number of a doubtful line that has a term in common with some formulas."""
        terms = (term for text in texts for term in _terms(text)) if self.lines else ()
        return next((self.lines[term] for term in terms if term in self.lines), None)


def _terms(text: str) -> list[str]:
    text = re.sub(r"_\{(\w+)\}", r"_\1", plain(text)).replace(r"\mid", "|")
    return [spelled(term.replace(" ", "")) for term in _TERM.findall(text)]
