"""The labels of rows and columns, read as variables and levels."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence

from sympy import Rational

from symcompat.errors import ModelError
from symcompat.exact.numbers import decimal
from symcompat.probability.variables import Level, Variable

MISSING = re.compile(r"|\.|na|n/a|n\.a\.|nan|<na>|null|#.*[!?]|#n/a", re.IGNORECASE)
TOTAL = re.compile(r"all|sum|overall|(\w+ |sub)?totals?:?", re.IGNORECASE)

_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)(\.[0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_FRACTION = re.compile(r"(-?[0-9]{1,50})/([1-9][0-9]{0,50})")
_ITEM = r'\s*("[^"]*"|[^\W\d][^=<>!,;|"]*?)\s*(?:=\s*("[^"]*"|[^=,;|"]*[^=,;|"\s]))?\s*'
_PAIRS = [(0, 1), ("no", "yes"), ("n", "y")]


class Quoted(str):
    """A label in double quotes: a name as it stands, and never a number or a total."""


def unquoted(text: str) -> str:
    """A name without the quotes that may protect it."""
    return Quoted(text[1:-1]) if len(text) > 1 and text[0] == text[-1] == '"' else text


def level_in(text: str) -> Level:
    """The level that a label spells.

    >>> [level_in(text) for text in ("2.0", "0.5", "TRUE", "01", '"2"')]
    [2, 1/2, True, '01', '2']
    """
    if text.casefold() in ("true", "false"):
        return text.casefold() == "true"
    if fraction := _FRACTION.fullmatch(text):
        number = Rational(int(fraction[1]), int(fraction[2]))
    elif len(text) < 100 and _NUMBER.fullmatch(text):
        number = decimal(text)
    else:
        return unquoted(text)
    return number.p if number.q == 1 else number


def items_in(text: str) -> dict[str, Level | None] | None:
    """The variables in a list, with any levels that it gives them; None if it is no such list.

    >>> items_in("X=1, smoker = yes, Z")
    {'X': 1, 'smoker': 'yes', 'Z': None}
    """
    if len(text) > 2000:
        return None
    items: dict[str, Level | None] = {}
    for part in re.split(r'[,;](?=(?:[^"]*"[^"]*")*[^"]*$)', " ".join(text.split())):
        if not (match := re.fullmatch(_ITEM, part)) or (name := str(unquoted(match[1]))) in items:
            return None
        items[name] = match[2] and level_in(match[2])
    return items


def settings_in(label: object) -> dict[str, Level] | None:
    """The levels that a label such as `X=1, Y=0` sets, or None for any other label."""
    items = items_in(label) if isinstance(label, str) and "=" in label else None
    return items if items and None not in items.values() else None


def is_total(level: Level) -> bool:
    """Whether a label is one that programs give to a row of sums."""
    return type(level) is str and bool(TOTAL.fullmatch(level))


def folded(level: Level) -> Level:
    """What labels that differ only in letter case have in common."""
    return level.casefold() if isinstance(level, str) else level


def matching(name: str, names: Collection[str | None]) -> str | None:
    """The one of `names` that is `name`, or else the only one that is so in another case."""
    if name in names:
        return name
    alike = [other for other in names if folded(other) == folded(name)]
    return alike[0] if len(alike) == 1 else None


def place_of(level: Level, variable: Variable) -> int:
    """The position of a level, which may be in another letter case if that leaves no doubt."""
    if (place := variable.find(level)) is not None:
        return place
    alike = [k for k, other in enumerate(variable.levels) if folded(other) == folded(level)]
    return alike[0] if len(alike) == 1 else variable.index(level)


def in_order(levels: Iterable[Level]) -> list[Level]:
    """Distinct levels: rising if they are numbers, no before yes, and otherwise as they come."""
    distinct = list(dict.fromkeys(levels))
    if not any(isinstance(level, str) for level in distinct):
        return sorted(distinct, key=lambda level: level + 0)
    return distinct[::-1] if tuple(map(folded, reversed(distinct))) in _PAIRS else distinct


def both_levels(name: str, level: Level) -> Sequence[Level]:
    """The two levels of a binary variable, from one of them."""
    for pair in [(False, True)] if isinstance(level, bool) else _PAIRS:
        if folded(level) in pair:
            return [level if folded(level) == other else other for other in pair]
    raise ModelError(
        f"only {name}={level} is given, and the other level has no name. Add its entries, or "
        f"list the levels (levels=, or --levels {name}=...)."
    )


def lookalikes(levels: Iterable[Level]) -> dict[Level, Level]:
    """Each level that repeats an earlier one in another letter case, with that earlier one."""
    first: dict[Level, Level] = {}
    pairs = ((level, first.setdefault(folded(level), level)) for level in levels)
    return {level: earlier for level, earlier in pairs if level != earlier}


def lookalike_error(name: str | None, alike: dict[Level, Level]) -> ModelError:
    later, earlier = next(iter(alike.items()))
    return ModelError(
        f"{name or 'A variable'} has both {earlier!r} and {later!r}, which may be one level or "
        "two. Spell each level one way, or list the levels (levels=, or --levels)."
    )
