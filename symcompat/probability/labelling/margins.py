"""Telling the totals of a table from its cells."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import TypeAlias

from sympy import Expr

from symcompat.errors import ModelError
from symcompat.exact.numbers import centre
from symcompat.probability.labelling.labels import folded, is_total
from symcompat.probability.variables import Level

Cells: TypeAlias = Mapping[tuple[Level, ...], Expr | None]
"""Entries by their labels. None is an entry that is unstated."""

_ASK = (
    "Say that it holds totals (totals=True, or --totals), or that it is a level (totals=False, "
    "or --no-totals)."
)


def without_totals(cells: Cells, totals: bool | None) -> Cells:
    """The cells, less the rows and columns of totals.

    Unless `totals` settles it, a line goes only if both its label and its numbers say so.
    """
    if totals is False:
        return cells
    cells = _without(cells, lambda levels: list(filter(is_total, levels)), totals)
    # Totals come last, under a label that can be in any language.
    return _without(cells, lambda levels: [x for x in levels[2:][-1:] if type(x) is str], totals)


def _without(
    cells: Cells, suspects: Callable[[list[Level]], list[Level]], totals: bool | None
) -> Cells:
    margins = []
    for axis, labels in enumerate(zip(*cells, strict=True)):
        levels = list(dict.fromkeys(labels))
        margins += [
            (axis, x) for x in suspects(levels) if _is_margin(cells, axis, x, levels, totals)
        ]
    if not margins:
        return cells
    return {key: v for key, v in cells.items() if all(key[axis] != m for axis, m in margins)}


def _is_margin(
    cells: Cells, axis: int, level: str, levels: list[Level], totals: bool | None
) -> bool:
    if totals and is_total(level):
        return True
    lines = _lines(cells, axis, level)
    counted = all(x.is_Integer for total, parts in lines for x in (total, *parts))
    slack = 0 if counted else 1 / 100  # rounded entries do not quite add up
    is_sum = all(abs(total - sum(parts)) <= slack * len(parts) for total, parts in lines)
    if not is_total(level):
        is_sum = is_sum and counted and len(lines) > 1 and all(total > 1 for total, _ in lines)
        if is_sum and not totals:
            raise ModelError(f"the line {level!r} is the sum of the others. {_ASK}")
        return is_sum
    # Beside conditional probabilities, pandas puts their weighted mean.
    is_mean = level == levels[-1] and all(
        min(parts) <= total <= max(parts) for total, parts in lines
    )
    # On a scale from none to all, or partial to total, the last label is a level.
    if level == "all" or {"none", "some", "partial"} & set(map(folded, levels)):
        if not is_sum:
            return False
    elif is_sum or (is_mean and not counted):
        return True
    raise ModelError(
        f"the line {level!r} "
        + ("is the sum of the others. " if is_sum else "is not the sum of the others. ")
        + f"Check the entries. {_ASK}"
    )


def _lines(cells: Cells, axis: int, level: str) -> list[tuple[Expr, list[Expr]]]:
    """Each numeric entry labelled `level`, with the entries that it would be the total of."""
    numbers = {key: centre(value) for key, value in cells.items() if value is not None}
    found = {key: v for key, v in numbers.items() if key[axis] == level and v.is_Rational}
    # A total has a blank or a total for the label of each variable that it sums over.
    kept = {
        key: tuple(k for k, x in enumerate(key) if k != axis and x != "" and not is_total(x))
        for key in found
    }
    parts = defaultdict(list)
    for axes in set(kept.values()):
        for key, value in numbers.items():
            if key[axis] != level and not any(map(is_total, key)):
                parts[axes, tuple(key[k] for k in axes)].append(value)
    lines = ((found[key], parts[axes, tuple(key[k] for k in axes)]) for key, axes in kept.items())
    return [(total, part) for total, part in lines if part and all(p.is_Rational for p in part)]
