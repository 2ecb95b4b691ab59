"""Strict reading of JSON data, and the allowance of work that keeps a check short."""

from __future__ import annotations

import json
import re
from fractions import Fraction
from typing import Any, TypeAlias

Rational: TypeAlias = int | Fraction

MOST_DIGITS = 200_000
MOST_BITS = 8 * MOST_DIGITS
MOST_DEPTH = 210
FREE_STEPS = 3_000_000  # a step is about one operation on small integers
STEPS_PER_CHARACTER = 25

_FRACTION = re.compile(r"(-?)([0-9]+)(?:/([0-9]+))?")
_DECIMAL = re.compile(r"(-?)([0-9]*)(?:\.([0-9]*))?(?:[eE]([-+]?[0-9]{1,9}))?")


class Flaw(Exception):
    """Why a certificate is refused."""


def require(condition: Any, otherwise: str) -> None:
    if not condition:
        raise Flaw(otherwise)


class Budget:
    """Steps of work, in proportion to the length of a certificate."""

    def __init__(self, data: Any) -> None:
        self.left = FREE_STEPS + STEPS_PER_CHARACTER * _length(data, set(), 0)
        self._numbers: dict[str, Rational] = {}

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise Flaw("the check would take too long for a certificate of this length")

    def paid(self, number: Rational) -> Rational:
        """The result of an operation, charged for by its size."""
        bits = number.numerator.bit_length() + number.denominator.bit_length()
        require(bits <= MOST_BITS, "a number is too long")
        self.spend((1 if type(number) is int else 4) + (bits >> 11) ** 2)
        return number.numerator if number.denominator == 1 else number

    def number(self, data: Any) -> Rational:
        """The value of an integer, or of a fraction or a decimal in a string."""
        if type(data) is int:
            return self.paid(data)
        if data not in self._numbers:
            self._numbers[data] = self.paid(_number(data))
        return self._numbers[data]


def loaded(text: str | bytes) -> Any:
    """JSON text as data. A repeated key could show a reader one claim and the checker another."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        require(len(found := dict(pairs)) == len(pairs), "a field is repeated")
        return found

    return json.loads(text, object_pairs_hook=unique, parse_int=_number)


def fields(data: Any, needed: str, optional: str = "") -> dict[str, Any]:
    """An object with all the `needed` keys, and no others but the `optional` ones."""
    keys = set(needed.split())
    require(
        keys <= mapping(data).keys() <= keys | set(optional.split()),
        f"an object does not have just the fields {needed} {optional}".strip(),
    )
    return mapping(data)


def mapping(data: Any) -> dict[str, Any]:
    if type(data) is not dict:
        raise Flaw("an object was expected")
    return data


def listed(data: Any, length: int | None = None) -> list[Any]:
    if type(data) is not list or length not in (None, len(data)):
        raise Flaw("a list is missing, or has the wrong length")
    return data


def position(data: Any, length: int) -> int:
    require(type(data) is int and 0 <= data < length, "a position is out of range")
    return int(data)


def _number(text: str) -> Rational:
    if match := _FRACTION.fullmatch(text):
        top, bottom = _integer(match[2]), _integer(match[3] or "1")
    elif (match := _DECIMAL.fullmatch(text)) and (digits := match[2] + (match[3] or "")):
        shift = int(match[4] or 0) - len(match[3] or "")
        require(abs(shift) <= MOST_DIGITS, "a number is too long")
        top, bottom = _integer(digits) * 10 ** max(shift, 0), 10 ** max(-shift, 0)
    else:
        raise Flaw("a number was expected")
    top = -top if match[1] else top
    return top if bottom == 1 else Fraction(top, bottom)


def _integer(digits: str) -> int:
    """`int(digits)` by halves, since Python refuses long numerals."""
    require(len(digits) <= MOST_DIGITS, "a number is too long")
    if (half := len(digits) // 2) < 300:
        return int(digits)
    return int(_integer(digits[:-half]) * 10**half + _integer(digits[-half:]))


def _length(data: Any, seen: set[int], depth: int) -> int:
    """About the length of the data as text, with a part that Python shares counted once."""
    if type(data) is str:
        return len(data) + 3
    if type(data) not in (list, dict):
        require(data is None or type(data) in (int, bool), "a value is not exact JSON data")
        return 3
    require(depth < MOST_DEPTH, "the data is nested too deeply")
    if id(data) in seen:
        return 3
    seen.add(id(data))
    parts = data.values() if type(data) is dict else data
    return 3 + sum(_length(part, seen, depth + 1) for part in parts)
