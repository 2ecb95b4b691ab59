"""The simplex method in exact arithmetic, from any starting basis.

Every row reads `a x + s = b`. Variables are numbered with the x first and then each row's slack s.
All are non-negative, and the slack of an equation is held at zero. From an optimal basis the
method makes no pivot, and is then just the proof that the basis is optimal.
"""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from flint import fmpq, fmpz

from symcompat.exact.programs.elimination import Factors
from symcompat.progress import progress


@dataclass(frozen=True)
class Form:
    """Integer rows in `size` variables. `fixed` numbers the slacks of the equations."""

    size: int
    rows: list[dict[int, int]]
    bounds: list[int]
    fixed: frozenset[int]

    @property
    def slacks(self) -> range:
        return range(self.size, self.size + len(self.rows))


class Vector(NamedTuple):
    """An integer for every variable, over one positive denominator."""

    numerators: list[int]
    denominator: int


class Basis:
    """The variables that are solved for while the others stay at zero.

    A choice that is singular in exact arithmetic is mended with slacks.
    """

    def __init__(self, form: Form, basic: Iterable[int]) -> None:
        self.form, self.basic = form, frozenset(basic)
        self._priced: tuple[Mapping[int, int], Vector] | None = None
        bounds = dict(enumerate(form.bounds))
        self._factors = self._factor()
        try:
            self.point = self.solve(bounds)
        except ZeroDivisionError:
            rows, columns = self._factors.dependent()
            self.basic = self.basic - columns | {form.size + i for i in rows}
            self._factors = self._factor()
            self.point = self.solve(bounds)

    def _factor(self) -> Factors:
        # A row with a basic slack only defines that slack.
        size, rows = self.form.size, self.form.rows
        tight = {i: row for i, row in enumerate(rows) if size + i not in self.basic}
        return Factors(tight, [j for j in self.basic if j < size])

    @cached_property
    def violations(self) -> dict[int, int]:
        """The numerators of the variables that are out of bounds."""
        fixed, values = self.form.fixed, self.point.numerators
        return {j: x for j, x in enumerate(values) if x < 0 or (x and j in fixed)}

    def solve(self, target: Mapping[int, int]) -> Vector:
        """The values at which the rows equal `target`."""
        form = self.form
        known, denominator = _over_one_denominator(self._factors.solve(target))
        values = [known.get(j, 0) for j in range(form.size)]
        for i, row in enumerate(form.rows):
            values.append(
                target.get(i, 0) * denominator - sum([a * values[j] for j, a in row.items()])
            )
        return Vector(values, denominator)

    def reduce(self, cost: Mapping[int, int]) -> Vector:
        """`cost`, less the multiples of the rows that make it zero on the basic variables."""
        if self._priced is not None and self._priced[0] == cost:
            return self._priced[1]
        form = self.form
        rest = [cost.get(j, 0) for j in range(form.slacks.stop)]
        slacks = {j - form.size: c for j, c in cost.items() if j >= form.size and j in self.basic}
        self._subtract_rows(rest, slacks)
        duals, denominator = _over_one_denominator(self._factors.solve_left(dict(enumerate(rest))))
        reduced = Vector([c * denominator for c in rest], denominator)
        self._subtract_rows(reduced.numerators, duals)
        self._priced = cost, reduced
        return reduced

    def _subtract_rows(self, cost: list[int], multiples: Mapping[int, int]) -> None:
        for i, multiple in multiples.items():
            cost[self.form.size + i] -= multiple
            for j, a in self.form.rows[i].items():
                cost[j] -= multiple * a

    def gains(self, cost: Mapping[int, int]) -> dict[int, int]:
        """The numerators of the reduced costs of variables whose increase would lower `cost`."""
        reduced = self.reduce(cost).numerators
        return {j: c for j, c in enumerate(reduced) if c < 0 and j not in self.form.fixed}

    def repairs(self, variable: int) -> dict[int, int]:
        """The variables whose increase brings a violated one towards zero, and how fast."""
        return self.gains({variable: 1 if self.violations[variable] > 0 else -1})

    def direction(self, variable: int) -> Vector:
        """How every variable moves as a non-basic one rises by 1."""
        size, rows = self.form.size, self.form.rows
        if variable < size:
            move = self.solve({i: -row[variable] for i, row in enumerate(rows) if variable in row})
        else:
            move = self.solve({variable - size: -1})
        move.numerators[variable] += move.denominator
        return move

    def pivot(self, entering: int, leaving: int) -> Basis:
        return Basis(self.form, self.basic - {leaving} | {entering})


def dual_simplex(basis: Basis, cost: Mapping[int, int]) -> tuple[Basis, int | None]:
    """Reach a feasible basis, or one with a violated variable that nothing repairs."""
    if not basis.violations:
        return basis, None
    # Any cost with no gains will do. One near the true cost leaves less for the primal method,
    # and noise breaks the ties that would stall this one.
    noise = random.Random(0)
    guide = {
        j: (max(c, 0) << 40) + noise.randrange(1, 2**20)
        for j, c in enumerate(basis.reduce(cost).numerators)
        if j not in basis.basic
    }
    rule = _Rule()
    for _ in progress(itertools.count(), "Seeking a feasible point"):
        if not basis.violations:
            break
        leaving = rule.choose(basis, basis.violations)
        if not (repairs := basis.repairs(leaving)):
            return basis, leaving
        basis = basis.pivot(_ratio_test(basis.reduce(guide), repairs), leaving)
    return basis, None


def primal_simplex(basis: Basis, cost: Mapping[int, int]) -> tuple[Basis, Vector | None]:
    """From a feasible basis reach an optimal one, or a ray on which `cost` falls for ever."""
    rule, fixed = _Rule(), basis.form.fixed
    for _ in progress(itertools.count(), "Seeking the optimum"):
        if not (gains := basis.gains(cost)):
            break
        entering = rule.choose(basis, gains)
        move = basis.direction(entering)
        blocks = {j: v for j, v in enumerate(move.numerators) if v < 0 or (v and j in fixed)}
        if not blocks:
            return basis, move
        basis = basis.pivot(entering, _ratio_test(basis.point, blocks))
    return basis, None


class _Rule:
    """Dantzig's choice of the largest, until a basis recurs. Then Bland's, which cannot cycle."""

    def __init__(self) -> None:
        self.seen: set[int] = set()
        self.cycled = False

    def choose(self, basis: Basis, candidates: Mapping[int, int]) -> int:
        self.cycled |= hash(basis.basic) in self.seen
        self.seen.add(hash(basis.basic))
        return min(candidates) if self.cycled else max(candidates, key=lambda j: abs(candidates[j]))


def _ratio_test(room: Vector, rates: Mapping[int, int]) -> int:
    """The first variable to use up its room, the lowest in number if several tie."""
    best = min(rates)
    for j in sorted(rates):
        if room.numerators[j] * abs(rates[best]) < room.numerators[best] * abs(rates[j]):
            best = j
    return best


def _over_one_denominator(values: Mapping[int, fmpq]) -> tuple[dict[int, int], int]:
    common = fmpz(1)
    for value in values.values():
        common = common.lcm(value.q)
    return {k: int(v.p * (common // v.q)) for k, v in values.items() if v}, int(common)
