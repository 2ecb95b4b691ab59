"""The joint that draws more variables, one conditional after another, from a margin."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul

import numpy as np
from sympy import Add, Dummy, Expr, Rational, S, Symbol

from symcompat.compatibility.overlapping.parts import cells_of
from symcompat.exact.expressions import by_name
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights, objects
from symcompat.probability.conditional import Conditional
from symcompat.probability.masses import Masses
from symcompat.probability.variables import Space

EXPANDED = 256  # states up to which products are multiplied out, so that their sum is plainly 1


@dataclass(frozen=True, eq=False)
class Product(Masses):
    """A `margin` on the variables `core`, times `factors`. What they leave open is uniform."""

    space: Space
    core: Space
    margin: Masses
    factors: tuple[Conditional, ...]

    @property
    def quick(self) -> bool:
        return self.space.size <= EXPANDED

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.margin.free_symbols.union(*(factor.free_symbols for factor in self.factors))

    @property
    def support(self) -> Array:
        self.space.require("states", "Cells of a joint table", "Use fewer variables")
        tables = (factor.table for factor in self.factors)
        allowed = [table.support | ~table.stated[:, None] for table in tables]
        return self._multiplied([self.margin.support, *allowed])

    def solve(self) -> Weights:
        self.space.require("states", "Cells of a joint table", "Use fewer variables")
        margin, tables = self.margin.weights, [factor.table for factor in self.factors]
        if margin.rational and all(table.rational for table in tables):
            arrays = [margin.values]
            for table in tables:
                counts = np.where(table.stated[:, None], table.weights, 1).astype(object)
                totals = counts.sum(axis=1, keepdims=True)
                arrays.append(counts * (math.lcm(*totals.flat) // totals))
            return Weights.coprime(self._multiplied(arrays).tolist())
        self.space.require("formula_cells", "Cells with formulas", "Use fewer variables")
        factors: list[list[Sequence[Expr]]] = [[cells_of(self.margin)]]
        for table in tables:
            uniform = [Rational(1, table.targets.size)] * table.targets.size
            factors.append([row or uniform for row in table.rows])
        if not self.quick:
            return Weights(self._multiplied([np.array(rows, object) for rows in factors]))
        ring, arrays = as_polynomials(factors)
        return Weights.reduced(list(self._multiplied(arrays)), ring)

    def _multiplied(self, arrays: Sequence[Array]) -> Array:
        """The flat product of an array like the margin, and of one like each factor's table."""
        parts = [self.core, *(factor.predictors + factor.targets for factor in self.factors)]
        spread = (
            self.space.spread(array.reshape(part.shape), part.names)
            for array, part in zip(arrays, parts, strict=True)
        )
        return np.broadcast_to(reduce(mul, spread), self.space.shape).ravel()


def as_polynomials(tables: Sequence[Sequence[Sequence[Expr]]]) -> tuple[Ring, list[Array]]:
    """Tables of probabilities, each flat and over one denominator, with irrational ones named."""
    names: dict[Expr, Dummy] = {}
    flat = [[entry for row in rows for entry in _named(row, names)] for rows in tables]
    plain = {g for entries in flat for g in generators_of(entries)} - set(names.values())
    symbols = sorted(plain, key=by_name)
    ring = Ring([*symbols, *names.values()])
    return Ring([*symbols, *names]), [objects(ring.over_common_denominator(f)[0]) for f in flat]


def _named(row: Sequence[Expr], names: dict[Expr, Dummy]) -> Sequence[Expr]:
    """A row as rational functions: the first irrational entry is 1 minus names for the others."""
    places = [k for k, p in enumerate(row) if not all(g.is_Symbol for g in generators_of([p]))]
    named = list(row)
    for k in places:
        named[k] = S.Zero if k == places[0] else names.setdefault(row[k], Dummy())
    if places:
        named[places[0]] = 1 - Add(*named)
    return named
