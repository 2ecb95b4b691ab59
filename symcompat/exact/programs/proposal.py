"""Bases proposed by HiGHS in floating point. Nothing here is trusted."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from symcompat.exact.programs.simplex import Basis, Form
from symcompat.exact.sweep import Array

FAR = 10**9  # larger bounds and costs are cut to this, which HiGHS can still work with


class Proposal(NamedTuple):
    """The basic variables and, if the rows look infeasible, the one that seems past repair."""

    basic: frozenset[int]
    culprit: int | None


class Proposer:
    """A floating-point copy of a form, which starts each objective from the last one's basis."""

    def __init__(self, form: Form) -> None:
        self.form = form
        tops = [max(map(abs, row.values()), default=1) for row in form.rows]
        # Rows are divided by their largest entries, so slacks are measured in those units.
        self.units = [1] * form.size + tops
        self.starts = np.cumsum([0, *map(len, form.rows)], dtype=np.int32)
        self.indices = np.array([j for row in form.rows for j in row], np.int32)
        self.entries = np.array(
            [a / top for row, top in zip(form.rows, tops, strict=True) for a in row.values()], float
        )
        self.fixed = np.isin(np.arange(len(self.units)), list(form.fixed))
        upper = np.array([_quotient(b, top) for b, top in zip(form.bounds, tops, strict=True)])
        self.highs = self._model(np.where(self.fixed[form.size :], upper, -np.inf), upper)

    def propose(self, cost: Mapping[int, int]) -> Proposal | None:
        """Where HiGHS stops when it minimises `cost`."""
        size, top = self.form.size, max(map(abs, cost.values()), default=1)
        costs = np.array([cost.get(j, 0) / top for j in range(size)])
        self.highs.changeColsCost(size, np.arange(size, dtype=np.int32), costs)
        self.primal, self.dual = _Lens(0), _Lens(-top.bit_length())
        return self._run(self.highs)

    def refine(self, basis: Basis, cost: Mapping[int, int]) -> Proposal | None:
        """Propose again, with the errors of `basis` magnified until floating point sees them.

        This is the iterative refinement of Gleixner, Steffy and Wolter.
        """
        import highspy

        units, size, height = self.units, self.form.size, len(self.form.rows)
        point, reduced = basis.point, basis.reduce(cost)
        values = [(x, point.denominator * u) for x, u in zip(point.numerators, units, strict=True)]
        costs = [
            (c * u, reduced.denominator) for c, u in zip(reduced.numerators, units, strict=True)
        ]
        lower = -self.primal.magnify(values, basis.violations)
        prices = np.where(self.fixed, 0, self.dual.magnify(costs, basis.gains(cost)))
        # Slacks now have costs, so they need columns of their own.
        highs = self._model(np.zeros(height), np.zeros(height))
        rows, zeros = np.arange(height, dtype=np.int32), np.zeros(height)
        highs.addCols(height, zeros, zeros, zeros, height, rows, rows, np.ones(height))
        every = np.arange(size + height, dtype=np.int32)
        highs.changeColsBounds(len(every), every, lower, np.where(self.fixed, lower, np.inf))
        highs.changeColsCost(len(every), every, prices)
        start, status = highspy.HighsBasis(), highspy.HighsBasisStatus
        start.col_status = [status.kBasic if j in basis.basic else status.kLower for j in every]
        start.row_status = [status.kLower] * height
        highs.setBasis(start)
        return self._run(highs)

    def _model(self, lower: Array, upper: Array) -> Any:
        import highspy

        highs: Any = highspy.Highs()  # type: ignore[no-untyped-call]
        size, height = self.form.size, len(self.form.rows)
        highs.setOptionValue("output_flag", False)
        # Presolve can settle a program without leaving a basis.
        highs.setOptionValue("presolve", "off")
        highs.setOptionValue("simplex_iteration_limit", 1000 + 20 * (size + height))
        highs.addVars(size, np.zeros(size), np.full(size, np.inf))
        highs.addRows(
            height, lower, upper, len(self.entries), self.starts, self.indices, self.entries
        )
        return highs

    def _run(self, highs: Any) -> Proposal | None:
        import highspy

        highs.run()
        found, size = highs.getBasis(), self.form.size
        columns = [j for j, status in enumerate(found.col_status) if status.value == 1]
        slacks = [j for j, status in enumerate(found.row_status, size) if status.value == 1]
        basic = frozenset(columns + slacks)
        if not found.valid or len(basic) != len(self.form.rows):
            return None
        if highs.getModelStatus() != highspy.HighsModelStatus.kInfeasible:
            return Proposal(basic, None)
        # The dual ray is a row of the basis's inverse: it meets just one basic column.
        ray = highs.getDualRay()[2]
        terms = self.entries * np.repeat(ray, np.diff(self.starts))
        overlaps = np.abs([*np.bincount(self.indices, terms, size), *ray])
        return Proposal(basic, max(basic, key=overlaps.__getitem__))


class _Lens:
    """A magnification that brings the worst error to about 1.

    With no error in sight it stays as it was: otherwise primal and dual errors take turns for ever.
    """

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def magnify(self, ratios: list[tuple[int, int]], errors: Iterable[int]) -> Array:
        smallness = (ratios[j][1].bit_length() - ratios[j][0].bit_length() for j in errors)
        self.bits = min(smallness, default=self.bits)
        up, down = max(self.bits, 0), max(-self.bits, 0)
        return np.array([_quotient(p << up, q << down) for p, q in ratios])


def _quotient(numerator: int, denominator: int) -> float:
    return max(-FAR * denominator, min(numerator, FAR * denominator)) / denominator
