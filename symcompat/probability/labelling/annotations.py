"""Cells that hold more than their entry, and would pass for formulas."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symcompat.errors import ModelError, quoted
from symcompat.notation.characters import GREEK

LONGEST = 200  # characters in a cell that could be one of these

_NUMBER = r"(\d[\d.,]*|[.,]\d+)([eE][-+]?\d+)?( ?%)?"
_SEVERAL = re.compile(
    rf"{_NUMBER}(/\d+)? ?[(\[]"  # 8 (80%) and 0.3 (SE 0.02), but not 0.5(1 - 0.2)
    r"((?!1 ?[-−])[-+−–\d.,;%/ eE]*|[a-zA-Z]+[ =:]+[\d.,%]+)[)\]]\W*"
    rf"|(?!1 ?[-−] ?(0?[.,]\d+|0)$|100 ?% ?[-−]){_NUMBER} ?([-−–—±]|\+/?-|to) ?{_NUMBER}"  # 0.2-0.3
    rf"|{_NUMBER} ?[⁰¹²³⁴-⁹]+"  # a footnote
)
_NAME = re.compile(r"[^\W\d]\w*")
_MARKED = re.compile(rf"{_NUMBER} ?[(^]?(?P<name>[^\W\d_]+)\)?")
_WORD = re.compile(r"(?P<name>[^\W\d_]{2,})([ -][^\W\d_]{2,})*")


class Annotations:
    """Tells notes from formulas among the cells of one table.

    A name that could be a footnote or a remark is a parameter if another cell computes with it.

    >>> Annotations(["0.3a", "1 - 0.3a"]).require_none("0.3a")
    """

    def __init__(self, texts: Iterable[str]) -> None:
        distinct = {text.removeprefix("'") for text in texts}
        formulas = (text for text in distinct if not _suspect(text))
        self.parameters = {*GREEK, *(name for text in formulas for name in _NAME.findall(text))}
        self.has_numbers = any(re.fullmatch(r"[\d.,/% ]+", text) for text in distinct)

    def require_none(self, text: str) -> None:
        """Refuse a cell such as `8 (80%)`, `0.2-0.3`, `0.30a` or `missing`."""
        if len(text) <= LONGEST and _SEVERAL.fullmatch(text):
            raise ModelError(
                f"{quoted(text)} holds more than one number. Keep only the count or the "
                "probability, with no range, error or footnote."
            )
        if not (found := _suspect(text)) or (name := found["name"]) in self.parameters:
            return
        if found.re is _MARKED:
            raise ModelError(
                f"{quoted(text)} is not a number. Write the number alone or, if {name} is a "
                f"parameter, write the product with a sign, as in 0.3*{name}."
            )
        if self.has_numbers:
            raise ModelError(
                f"{quoted(text)} is not a number. Write its value, or ? throughout a row that is "
                f"unstated. If it is a parameter, put it in backquotes: `{name}`."
            )


def _suspect(text: str) -> re.Match[str] | None:
    return _MARKED.fullmatch(text) or _WORD.fullmatch(text) if len(text) <= LONGEST else None
