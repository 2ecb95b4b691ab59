"""Square sparse systems over the rationals."""

from __future__ import annotations

import heapq
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from flint import fmpq, fmpq_mat

# A pivot that updates more entries than this is better left to FLINT's dense solver.
FILL = 100


class Pivot(NamedTuple):
    """One elimination: `multiples` of `row` were taken from other rows, to clear `column`."""

    row: int
    column: int
    value: fmpq
    rest: dict[int, fmpq]
    multiples: dict[int, fmpq]


class Factors:
    """A square matrix as cheap pivots, in Markowitz's order, and the dense core that they leave.

    Rows and columns keep their labels, and entries outside `columns` are ignored. Solving a
    singular system raises `ZeroDivisionError`.

    >>> Factors({0: {5: 2, 7: 1}, 1: {7: 3}}, [5, 7]).solve({0: 1, 1: 1}) == {
    ...     5: fmpq(1, 3), 7: fmpq(1, 3)}
    True
    """

    def __init__(self, rows: Mapping[int, Mapping[int, int]], columns: Iterable[int]) -> None:
        holders: dict[int, set[int]] = {j: set() for j in columns}
        active = {
            i: {j: fmpq(a) for j, a in row.items() if j in holders} for i, row in rows.items()
        }
        for i, row in active.items():
            for j in row:
                holders[j].add(i)
        self.pivots = _eliminate(active, holders)
        self.rows, self.columns = list(active), list(holders)
        self.core = fmpq_mat(len(active), len(holders))
        place = {j: k for k, j in enumerate(holders)}
        for k, row in enumerate(active.values()):
            for j, entry in row.items():
                self.core[k, place[j]] = entry

    def solve(self, target: Mapping[int, int]) -> dict[int, fmpq]:
        """The x with A x = target. Either may leave zeros out."""
        left = dict(target)
        for pivot in self.pivots:
            if value := left.get(pivot.row):
                _subtract(left, value, pivot.multiples)
        x = _dense(self.core, [left.get(i, 0) for i in self.rows], self.columns)
        for pivot in reversed(self.pivots):
            if value := left.get(pivot.row, 0) - _dot(pivot.rest, x):
                x[pivot.column] = value / pivot.value
        return x

    def solve_left(self, target: Mapping[int, int]) -> dict[int, fmpq]:
        """The y with y A = target."""
        left, y = dict(target), {}
        for pivot in self.pivots:
            if value := left.get(pivot.column):
                y[pivot.row] = value / pivot.value
                _subtract(left, y[pivot.row], pivot.rest)
        y |= _dense(self.core.transpose(), [left.get(j, 0) for j in self.columns], self.rows)
        for pivot in reversed(self.pivots):
            if value := _dot(pivot.multiples, y):
                y[pivot.row] = y.get(pivot.row, 0) - value
        return y

    def dependent(self) -> tuple[set[int], set[int]]:
        """Rows and columns without which the matrix is invertible."""
        rows = {self.rows[k] for k in echelon(self.core.transpose())}
        columns = {self.columns[k] for k in echelon(self.core)}
        return set(self.rows) - rows, set(self.columns) - columns


def echelon(matrix: fmpq_mat) -> dict[int, list[fmpq]]:
    """The non-zero rows of the reduced echelon form, each under the column of its leading 1."""
    reduced, rank = matrix.rref()
    return {row.index(1): row for row in reduced.tolist()[:rank]}


def _eliminate(rows: dict[int, dict[int, fmpq]], holders: dict[int, set[int]]) -> list[Pivot]:
    """Remove the cheap pivots from `rows`, and from `holders`, the rows that use each column."""
    pivots = []
    # Costs in the queue are guesses, put right when they reach the front.
    queue = [(0, i) for i in sorted(rows)]
    while queue:
        guess, i = heapq.heappop(queue)
        if guess > FILL:
            break
        if not (row := rows.get(i)):
            continue
        column = min(row, key=lambda j: len(holders[j]))
        if (cost := (len(row) - 1) * (len(holders[column]) - 1)) > guess:
            heapq.heappush(queue, (cost, i))
            continue
        value = rows.pop(i).pop(column)
        multiples = {k: rows[k].pop(column) / value for k in holders.pop(column) - {i}}
        for k, multiple in multiples.items():
            other = rows[k]
            _subtract(other, multiple, row)
            for j in row:
                if other[j]:
                    holders[j].add(k)
                else:
                    del other[j]
                    holders[j].remove(k)
            heapq.heappush(queue, (len(other) - 1, k))
        for j in row:
            holders[j].remove(i)
            if len(holders[j]) == 1:
                heapq.heappush(queue, (0, min(holders[j])))
        pivots.append(Pivot(i, column, value, row, multiples))
    return pivots


def _subtract(vector: dict[int, fmpq], multiple: fmpq, other: dict[int, fmpq]) -> None:
    for k, entry in other.items():
        vector[k] = vector.get(k, 0) - multiple * entry


def _dot(first: dict[int, fmpq], second: dict[int, fmpq]) -> fmpq:
    return sum(entry * second[k] for k, entry in first.items() if k in second)


def _dense(matrix: fmpq_mat, target: list[fmpq], labels: list[int]) -> dict[int, fmpq]:
    if not labels:
        return {}
    solution = matrix.solve(fmpq_mat(len(labels), 1, target))
    return dict(zip(labels, solution.entries(), strict=True))
