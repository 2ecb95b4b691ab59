"""Linear programs over the rationals, with a certificate for every answer.

HiGHS proposes a basis in floating point. The exact simplex method then proves it right or, when
it is not, pivots on from it.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from symcompat.exact.programs.proposal import Proposer
from symcompat.exact.programs.simplex import Basis, Form, Vector, dual_simplex, primal_simplex
from symcompat.exact.programs.vertices import vertices

Row: TypeAlias = Mapping[int, int | Fraction]
"""Coefficients by variable number. Zeros may be left out."""

REFINEMENTS = 8

_ZERO = Fraction(0)


class Constraint(NamedTuple):
    """`sum(row[j] * x[j])` compared with `bound`. A plain tuple serves as well."""

    row: Row
    sense: Literal["<=", "==", ">="]
    bound: int | Fraction


@dataclass(frozen=True)
class Optimum:
    """The best `value`, a vertex `point` that attains it, and one of `duals` per constraint.

    The bounds weighted by the duals sum to `value`. For a minimum, the rows so weighted sum to at
    most the objective in every variable, and a dual is >= 0 on a `>=` and <= 0 on a `<=`. For a
    maximum, these three inequalities are reversed.
    """

    value: Fraction
    point: tuple[Fraction, ...]
    duals: tuple[Fraction, ...]


@dataclass(frozen=True)
class Infeasible:
    """No point exists. `farkas` proves it with coprime integers, one per constraint.

    They are >= 0 on a `>=` and <= 0 on a `<=`. The rows so weighted sum to at most zero in every
    variable, yet the bounds so weighted have a positive sum.
    """

    farkas: tuple[int, ...]


@dataclass(frozen=True)
class Unbounded:
    """The objective improves without end from the feasible `point` along `ray`."""

    point: tuple[Fraction, ...]
    ray: tuple[Fraction, ...]


class Program:
    """The points x >= 0 in `size` variables that meet `constraints`.

    Keep one program for many objectives: each starts from the basis of the one before. Sparse rows
    are much the quickest, so give a sum that many rows share a variable of its own.

    >>> program = Program(2, [({0: 1, 1: 1}, "==", 1), ({0: 3, 1: -1}, ">=", 0)])
    >>> program.minimize({0: 1})
    Optimum(value=Fraction(1, 4), point=(Fraction(1, 4), Fraction(3, 4)),
            duals=(Fraction(1, 4), Fraction(1, 4)))
    >>> program.maximize({0: 1}).value
    Fraction(1, 1)
    >>> Program(2, [({0: 1, 1: 1}, "==", 1), ({0: 1}, ">=", 2)]).feasible()
    Infeasible(farkas=(-1, 1))
    """

    def __init__(self, size: int, constraints: Iterable[tuple[Row, str, int | Fraction]]) -> None:
        rows, bounds, fixed = [], [], []
        self._scales = []  # what each constraint was multiplied by, to read `<=` in integers
        for slack, (row, sense, bound) in enumerate(constraints, size):
            if sense not in ("<=", "==", ">="):
                raise ValueError(f"A constraint's sense is <=, == or >=, not {sense!r}.")
            integers, scale = _cleared(row, size, bound.denominator * (-1 if sense == ">=" else 1))
            rows.append(integers)
            bounds.append(int(bound.numerator) * (scale // bound.denominator))
            self._scales.append(scale)
            if sense == "==":
                fixed.append(slack)
        self._form = Form(size, rows, bounds, frozenset(fixed))
        self._basis: Basis | None = None
        self._infeasible: Infeasible | None = None

    def feasible(self) -> Optimum | Infeasible:
        """Some vertex, as the optimum of a zero objective, or a proof that there is none."""
        result = self.minimize({})
        assert not isinstance(result, Unbounded)
        return result

    def minimize(self, objective: Row) -> Optimum | Infeasible | Unbounded:
        """The least value of `sum(objective[j] * x[j])`."""
        return self._solve(*_cleared(objective, self._form.size, 1))

    def maximize(self, objective: Row) -> Optimum | Infeasible | Unbounded:
        """The greatest value of `sum(objective[j] * x[j])`."""
        return self._solve(*_cleared(objective, self._form.size, -1))

    def vertices(self, limit: int = 1000) -> list[tuple[Fraction, ...]]:
        """Every vertex, in decreasing order, and so none if the program is infeasible.

        Raises `TooLarge` if there are more than `limit`, or far more candidates on the way.

        >>> [list(map(str, x)) for x in Program(3, [({0: 1, 1: 2, 2: -1}, "==", 1)]).vertices()]
        [['1', '0', '0'], ['0', '1/2', '0']]
        """
        return vertices(self._form, limit)

    @cached_property
    def _proposer(self) -> Proposer:
        return Proposer(self._form)

    def _solve(self, cost: dict[int, int], scale: int) -> Optimum | Infeasible | Unbounded:
        if self._infeasible:
            return self._infeasible
        basis, culprit = self._start(cost)
        if culprit is None:
            basis, culprit = dual_simplex(basis, cost)
        if culprit is not None:
            self._infeasible = self._refutation(basis, culprit)
            return self._infeasible
        basis, ray = primal_simplex(basis, cost)
        self._basis, point = basis, self._fractions(basis.point)
        if ray is not None:
            return Unbounded(point, self._fractions(ray))
        values, denominator = basis.point
        value = Fraction(sum(c * values[j] for j, c in cost.items()), denominator * scale)
        reduced, denominator = basis.reduce(cost)
        duals = (Fraction(y, denominator * scale) if y else _ZERO for y in self._duals(reduced))
        return Optimum(value, point, tuple(duals))

    def _start(self, cost: dict[int, int]) -> tuple[Basis, int | None]:
        """The best basis that floating point finds, and any variable that proves infeasibility."""
        form, basis = self._form, self._basis
        proposal = self._proposer.propose(cost) if any(form.rows) else None
        for _ in range(REFINEMENTS):
            if proposal is None:
                break
            if basis is None or basis.basic != proposal.basic:
                basis = Basis(form, proposal.basic)
            if proposal.culprit in basis.violations and not basis.repairs(proposal.culprit):
                return basis, proposal.culprit
            if not basis.violations and not basis.gains(cost):
                break
            previous, proposal = proposal, self._proposer.refine(basis, cost)
            if proposal == previous:
                break
        return basis or Basis(form, form.slacks), None

    def _refutation(self, basis: Basis, culprit: int) -> Infeasible:
        sign = 1 if basis.violations[culprit] > 0 else -1
        reduced, denominator = basis.reduce({culprit: sign})
        farkas = self._duals(
            [c - sign * denominator * (j == culprit) for j, c in enumerate(reduced)]
        )
        divisor = math.gcd(*farkas)
        return Infeasible(tuple(y // divisor for y in farkas))

    def _duals(self, reduced: list[int]) -> list[int]:
        """The multiples of the constraints that were taken from a cost, read off its slacks."""
        slacks = reduced[self._form.size :]
        return [-c * scale for c, scale in zip(slacks, self._scales, strict=True)]

    def _fractions(self, vector: Vector) -> tuple[Fraction, ...]:
        numerators = vector.numerators[: self._form.size]
        return tuple(Fraction(x, vector.denominator) if x else _ZERO for x in numerators)


def _cleared(row: Row, size: int, unit: int) -> tuple[dict[int, int], int]:
    """`row` times the least multiple of `unit` that makes it integers, and that multiple."""
    if row and not 0 <= min(row) <= max(row) < size:
        raise ValueError(f"Variables are numbered from 0 to {size - 1}, but a row has {list(row)}.")
    ratios = [(j, int(a.numerator), a.denominator) for j, a in row.items()]
    scale = math.lcm(unit, *[q for _, _, q in ratios]) * (1 if unit > 0 else -1)
    return {j: p * (scale // q) for j, p, q in ratios if p}, scale
