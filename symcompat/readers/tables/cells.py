"""Numbers and labels as spreadsheets write them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from sympy import Expr

from symcompat.errors import ModelError, quoted
from symcompat.exact.numbers import SHORT_FLOAT
from symcompat.notation.reading import Reader
from symcompat.probability.labelling.annotations import Annotations
from symcompat.probability.labelling.labels import MISSING, level_in
from symcompat.probability.variables import Level

NUMERIC = re.compile(r"[-+−]?[.,]?\d[\d.,' ]*([eE][-+]?\d+)?\s*%?|'?\d+/\d+")

_MONTH = "(jan|feb|mar|mär|mrz|apr|ma[yi]|jun|jul|aug|sept?|o[ck]t|nov|de[cz])"
_DATE = re.compile(
    rf"\d{{1,2}}(-|\. ?){_MONTH}\.?([- ]\d+)?|{_MONTH}-\d\d|\d{{4}}-\d\d-\d\d(T.*| \d.*)?"
    r"|\d{1,2}(?P<mark>[/.])\d{1,2}(?P=mark)(\d\d|\d{4})|\d{1,2}:\d\d:\d\d.*",
    re.IGNORECASE,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")
_DOUBTFUL = re.compile(r"[1-9]\d{0,2}([.,])\d{3}")
_DECIMAL = re.compile(r"[-+]?\d*([.,])\d+([eE][-+]?\d+)?\s*%?")
_DOUBLE_DIGITS = 17


def place(row: int, column: int) -> str:
    """A cell in a message, from its position counted from 0."""
    return f"row {row + 1}, column {column + 1}"


def label(text: str) -> Level:
    """The level in a cell."""
    _require_plain(text)
    if MISSING.fullmatch(text):
        raise ModelError(f"the label is missing ({text!r}). Fill it in.")
    return level_in(text.replace(",", ".") if _DECIMAL.fullmatch(text) else text.removeprefix("'"))


def _require_plain(text: str) -> None:
    if _DATE.fullmatch(text):
        raise ModelError(
            f"{text} is a date. A spreadsheet makes one of an entry such as 1/3 or 1-2. Type it "
            "again after an apostrophe: '1/3."
        )
    if text.startswith("="):
        raise ModelError(
            f"{text:.40} is a formula that has no saved value. Open the file in a spreadsheet "
            "and save it again, or type the value."
        )


class Numbers:
    """Reads the entries of one table, whose cells show which mark is its decimal point.

    >>> numbers = Numbers(["0,25", "1.200"])
    >>> numbers.value("0,25"), numbers.value("1.200"), numbers.value("12,5 %")
    (1/4, 1200, 1/8)
    """

    def __init__(self, texts: Sequence[str], rounded: bool = False) -> None:
        self.annotations = Annotations(texts)
        self.reader = Reader(rounded=rounded)
        decimals = (_DECIMAL.fullmatch(text) for text in texts if not _DOUBTFUL.fullmatch(text))
        self.points = {match[1] for match in decimals if match}

    def value(self, text: str) -> Expr | None:
        """The entry in a cell, or None for `?`."""
        if text == "?":
            return None
        if MISSING.fullmatch(text) or re.fullmatch(r"[-–—]+|[-+]?(inf|infinity|∞)", text.lower()):
            raise ModelError(
                f"{f'{text} is not a number' if text else 'the cell is empty'}. Write its value, "
                "0 for none, or ? throughout a row that is unstated."
            )
        text, is_calculated = re.subn(r"^=(?=[-+*/().\d ]+$)", "", text.removeprefix("'"))
        _require_plain(text)
        if not is_calculated:
            self.annotations.require_none(text)
        if NUMERIC.fullmatch(text):
            text = self._pointed(text.replace("−", "-"))
        elif re.search(r"[^\W\d]{2,}\.? +[\d.]+$|\d +[^\W\d]{3,}$|^[<>~≈]", text[-200:]):
            raise ModelError(f"{quoted(text)} is not a number. Write the number alone.")
        if _DECIMAL.fullmatch(text) and text[-1] != "%" and len(text) < 25:
            digits = "".join(map(str, Decimal(text).as_tuple().digits)).strip("0")
            if SHORT_FLOAT + 1 < len(digits) <= _DOUBLE_DIGITS and float(text):
                return self.reader.value(float(text))  # a program printed it
        return self.reader.value(text)

    def _pointed(self, text: str) -> str:
        """A numeral with a decimal point, and no marks between thousands."""
        if doubtful := _DOUBTFUL.fullmatch(text):
            if len(self.points) != 1:
                whole, decimal = text.replace(doubtful[1], ""), text.replace(",", ".").rstrip("0")
                raise ModelError(
                    f"{text} may be {whole} or {decimal.rstrip('.')}. Write it with no mark "
                    "between thousands, or with more or fewer decimals."
                )
            if doubtful[1] in self.points:
                return text.replace(",", ".")
        if grouped := _GROUPED.fullmatch(text):
            text = text.replace(grouped[1], "")
        return text.replace(",", ".") if _DECIMAL.fullmatch(text) else text


def with_points(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """The rows, with points for commas if they plainly have decimal commas."""
    has_commas = Numbers([cell for row in rows for cell in row]).points == {","}
    return [
        [
            cell.replace(",", ".") if has_commas and _DECIMAL.fullmatch(cell) else cell
            for cell in row
        ]
        for row in rows
    ]
