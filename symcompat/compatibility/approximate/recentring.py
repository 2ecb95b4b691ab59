"""A floating-point guess at where, inside the radii, estimates that rows share are compatible."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sympy import Expr, Rational

from symcompat.compatibility.approximate.bounds import Loose
from symcompat.compatibility.approximate.radii import reach
from symcompat.exact.expressions import substitute
from symcompat.exact.numbers import Estimate
from symcompat.exact.sweep import Array

MOST_WORK = 4000  # entries times estimates
ROOM = Rational(1, 100)  # of each radius, which is kept round the guess


def recentred(loose: Sequence[Loose], states: Sequence[Array], size: int) -> list[Loose] | None:
    """The same rows in estimates with smaller radii, which lie inside the old ones.

    `states[k][row, :, column]` are those of an entry, of `size` in all.
    """
    from scipy.optimize import least_squares

    estimates = list(dict.fromkeys(e for part in loose for e in part.estimates))
    rows = [
        (row, cells)
        for part, layout in zip(loose, states, strict=True)
        for row, cells in zip(part.rows, layout, strict=True)
        if row
    ]
    if sum(len(row) for row, _ in rows) * len(estimates) > MOST_WORK:
        return None

    def values(shifts: Array) -> dict[Estimate, Expr]:
        pairs = zip(estimates, shifts, strict=True)
        return {e: e.value + e.radius * Rational(round(shift * 10**9), 10**9) for e, shift in pairs}

    def entries(shifts: Array) -> Array:
        point = values(shifts)
        found = [[_as_float(substitute(entry, point)) for entry in row] for row, _ in rows]
        return np.concatenate([np.divide(row, sum(row)) for row in found])

    def conditionals(logs: Array) -> Array:
        masses = [np.exp(logs[cells]).sum(axis=0) for _, cells in rows]
        return np.concatenate([mass / mass.sum() for mass in masses])

    count, most = len(estimates), float(1 - ROOM)
    shifts, logs, base = np.zeros(count), np.zeros(size), entries(np.zeros(count))
    slopes = np.array([entries(step / 2) - entries(-step / 2) for step in np.eye(count)]).T
    if not (np.isfinite(slopes).all() and slopes.any()):
        return None
    limits = np.concatenate([np.full(count, most), np.full(size, 40)])
    for _ in range(3):  # the entries are nearly linear over their radii

        def misses(x: Array, base: Array = base) -> Array:
            return (base + slopes @ x[:count] - conditionals(x[count:])) / abs(slopes).max()  # type: ignore[no-any-return]

        start = np.concatenate([shifts, logs])
        found = least_squares(misses, start, bounds=(-limits, limits), max_nfev=60).x
        shifts, logs = found[:count], found[count:]
        if not np.isfinite(base := entries(shifts) - slopes @ shifts).all():
            return None
    narrow = {
        e: Estimate(value, e.radius - abs(value - e.value)) for e, value in values(shifts).items()
    }
    return [
        replace(part, rows=[row and [substitute(e, narrow) for e in row] for row in part.rows])
        for part in loose
    ]


def _as_float(value: Expr) -> float:
    return float(ends[0]) if (ends := reach(value)) else np.nan
