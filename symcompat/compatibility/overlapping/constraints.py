"""The stated entries as linear equations in the masses of the states.

Each entry says that its gap `p(a, b) - P(a | b) p(b)` is zero. The solutions with p >= 0 are a cone
whose rays are the joints, and every question here is a linear program over it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from symcompat.compatibility.finding import Place
from symcompat.compatibility.forest import Layer
from symcompat.exact.programs.lp import Constraint, Optimum, Program, Row
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects
from symcompat.limits import limits
from symcompat.probability.table import Table
from symcompat.probability.variables import Space

PRUNED = 24  # multipliers up to which each is tried for whether it can be left out

Point = Sequence[Fraction]


class Closest(NamedTuple):
    """Masses whose largest gap is `epsilon`, and the multipliers that prove none do better."""

    epsilon: Fraction
    point: Point
    multipliers: dict[Place, Fraction]


class Constraints:
    """The equations of rational tables.

    The unknowns are the masses of the states, and then the mass of each stated row, which keeps
    the equations sparse.
    """

    def __init__(self, space: Space, tables: Iterable[Table]) -> None:
        space.require("program_states", "States in a linear program", "Use fewer variables")
        self.layers = [Layer.of(table, space) for table in tables]
        self.size = self.width = space.size
        self.sums: list[Constraint] = []
        self.gaps: dict[Place, dict[int, int | Fraction]] = {}
        for k, layer in enumerate(self.layers):
            table = layer.table
            cells = layer.states.reshape(*table.weights.shape, -1).tolist()
            for row in np.flatnonzero(table.stated).tolist():
                mass, total = self.width, int(table.totals[row])
                self.width += 1
                members = dict.fromkeys(layer.states[row].tolist(), 1)
                self.sums.append(Constraint({**members, mass: -1}, "==", 0))
                for column, weight in enumerate(table.weights[row].tolist()):
                    self.gaps[Place(k, row, column)] = {
                        **dict.fromkeys(cells[row][column], 1),
                        mass: Fraction(-weight, total),
                    }

    @cached_property
    def _cone(self) -> list[Constraint]:
        # The gaps of a row sum to zero, so one of them can be left out.
        gaps = (gap for place, gap in self.gaps.items() if place.column)
        return [*self.sums, *(Constraint(gap, "==", 0) for gap in gaps)]

    def program(self, unit: Array | None = None) -> Program:
        """The multiples of joints that give mass 1 to the states `unit`, by default all."""
        return Program(self.width, [*self._cone, Constraint(self.mass(unit), "==", 1)])

    def mass(self, states: Array | None) -> dict[int, int]:
        """The sum over some states, by default all."""
        listed = range(self.size) if states is None else np.flatnonzero(states).tolist()
        return dict.fromkeys(listed, 1)

    def widest(self, some: Point) -> Point:
        """From `some` joint, a multiple of one that is positive wherever any joint is."""
        point = list(some[: self.size])
        possible = np.logical_and.reduce([layer.allowed for layer in self.layers])
        missing = [j for j in np.flatnonzero(possible).tolist() if not point[j]]
        if not missing:
            return point
        # Each missing state gets a second unknown, at most 1, that adds to its mass. A cone is
        # closed under sums and multiples, so all that can be positive reach 1 together.
        extra = {j: self.width + k for k, j in enumerate(missing)}
        rows = [
            Constraint({**row, **{extra[j]: a for j, a in row.items() if j in extra}}, "==", 0)
            for row, _, _ in self._cone
        ]
        rows += [Constraint({j: 1}, "<=", 1) for j in extra.values()]
        found = Program(self.width + len(extra), rows).maximize(dict.fromkeys(extra.values(), 1))
        assert isinstance(found, Optimum)
        for j in range(self.size):
            point[j] += found.point[j] + (found.point[extra[j]] if j in extra else 0)
        return point

    def vertices(self) -> list[Point]:
        """The extreme joints."""
        return [point[: self.size] for point in self.program().vertices(limits.joints)]

    def closest(self, unit: Array | None = None, places: Iterable[Place] | None = None) -> Closest:
        """The masses, summing to 1 over `unit`, whose largest gap at `places` is least.

        By duality the multipliers have the least absolute sum that proves as much, so they are few.
        """
        places, epsilon = list(self.gaps if places is None else places), self.width
        rows: list[tuple[Row, str, int | Fraction]] = [
            ({**self.gaps[place], epsilon: sign}, sense, 0)
            for place in places
            for sign, sense in ((-1, "<="), (1, ">="))
        ]
        rows += [*self.sums, Constraint(self.mass(unit), "==", 1)]
        found = Program(self.width + 1, rows).minimize({epsilon: 1})
        assert isinstance(found, Optimum)
        duals = zip(places, found.duals[::2], found.duals[1::2], strict=False)
        multipliers = {place: -(a + b) for place, a, b in duals if (a or b) and a != -b}
        return Closest(found.value, found.point[: self.size], multipliers)

    def refutation(self, unit: Array | None = None) -> dict[Place, int]:
        """Few multipliers, in whole numbers, that show that no joint gives `unit` any mass."""
        multipliers = self.closest(unit).multipliers
        for place in list(multipliers) if len(multipliers) <= PRUNED else ():
            if place in multipliers:
                fewer = self.closest(unit, (other for other in multipliers if other != place))
                multipliers = fewer.multipliers if fewer.epsilon else multipliers
        return dict(zip(multipliers, whole(list(multipliers.values())), strict=True))

    def coefficients(self, multipliers: Mapping[Place, int | Fraction]) -> Array:
        """The coefficient of each state's mass in a sum of multiples of gaps."""
        tables = [np.zeros(layer.table.weights.shape, object) for layer in self.layers]
        scale = math.lcm(*(y.denominator for y in multipliers.values()))
        for (k, row, column), y in multipliers.items():
            tables[k][row, column] = y.numerator * (scale // y.denominator)
        common = math.lcm(*(int(self.layers[k].table.totals[row]) for k, row, _ in multipliers))
        found = np.zeros(self.size, object)
        for layer, table in zip(self.layers, tables, strict=True):
            totals = np.maximum(layer.table.totals, 1).astype(object)
            means = (table * layer.table.weights).sum(axis=1) * common // totals
            found += (table * common - means[:, None])[layer.rows, layer.columns]
        return objects([Fraction(n, scale * common) for n in found])


def whole(values: Point) -> list[int]:
    """Coprime integers in the same proportions."""
    scale = math.lcm(*{value.denominator for value in values})
    integers = [value.numerator * (scale // value.denominator) for value in values]
    common = math.gcd(*integers)
    return [n // common for n in integers]
