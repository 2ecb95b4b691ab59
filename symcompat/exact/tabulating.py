"""A formula at every combination of its symbols' values, with each distinct part computed once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from sympy import Basic, Symbol

from symcompat.exact.expressions import rebuilt
from symcompat.exact.sweep import Array
from symcompat.limits import limits

Coded = tuple[Array, Sequence[Any]]
"""An array of positions in a list of distinct values."""


def tabulate(expr: Basic, axes: Mapping[Symbol, Sequence[Basic]]) -> Coded:
    """The values of `expr`, and which of them it takes at each point. Each symbol has an axis.

    A sum of twenty binary variables has a million points, but only 21 values.

    >>> from sympy import S
    >>> from sympy.abc import a, b
    >>> places, values = tabulate(a + b, {a: [S(0), S(1)], b: [S(0), S(1)]})
    >>> places.tolist(), values
    ([[0, 1], [1, 2]], [0, 1, 2])
    """
    shape = tuple(map(len, axes.values()))
    positions = dict(zip(axes, np.indices(shape, sparse=True), strict=True))

    @cache
    def visit(part: Basic) -> Coded:
        if part in axes:
            return positions[part], axes[part]
        if not part.args:
            return np.zeros((), int), [part]
        parts = map(visit, part.args)
        if part.is_Add or part.is_Mul:
            return reduce(partial(_combined, part), parts)
        return _combined(part, *parts)

    places, values = visit(expr)
    return np.broadcast_to(places, shape), values


def _combined(part: Basic, *arguments: Coded) -> Coded:
    """The function at the head of `part`, on each combination of arguments that occurs."""
    places = np.zeros((), int)
    combinations: list[tuple[Basic, ...]] = [()]
    for codes, values in arguments:
        pairs = places * len(values) + codes
        found, inverse = np.unique(pairs, return_inverse=True)
        limits.require("formula_cells", len(found), "Values of a formula", "Use fewer variables")
        places = inverse.reshape(pairs.shape)
        combinations = [
            (*combinations[k // len(values)], values[k % len(values)]) for k in found.tolist()
        ]
    distinct: dict[Basic, int] = {}
    merged = [distinct.setdefault(rebuilt(part, c), len(distinct)) for c in combinations]
    return np.array(merged)[places], list(distinct)
