"""The conditionals that a scan was given, against those that its stationary law has."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Symbol

from symcompat.display.blocks import Block, Grid, Inline, Paragraph, listing
from symcompat.display.formulas import approximation, decimal_node, is_long
from symcompat.errors import TooLarge
from symcompat.exact.balls import floors
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects, summed, total
from symcompat.exact.zero import equal
from symcompat.notation.syntax import Node
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import Masses
from symcompat.probability.result import Result, Substitution
from symcompat.probability.table import Table, probability
from symcompat.probability.tabulation import domain_blocks, rounded

if TYPE_CHECKING:
    from symcompat.chains.scan import Scan

SHOWN = 9  # entries of each conditional
BITS = 128

MARKS = {True: "yes", False: "no", None: "undecided"}
_VERDICTS = {
    "compatible": "and the conditionals are compatible.",
    "incompatible": "but the conditionals are incompatible: no joint distribution has them all.",
    "partial": "but no joint distribution has every stated row.",
    "conditional": "whatever the parameters, but the conditionals are compatible only for some.",
    "approximate": "and the conditionals are compatible only to within their precision.",
    "undecided": "and it is undecided whether the conditionals are compatible.",
}


@dataclass(frozen=True, eq=False, repr=False)
class Diagnosis(Result):
    """Specified against achieved conditionals, for a scan with one stationary law.

    >>> import symcompat as sc
    >>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.3 X")
    >>> found = pair.scan().diagnose()
    >>> found.reproduced, found.achieved["X"].rows
    ({'X': False, 'Y': True}, ((5/7, 2/7), (5/13, 8/13)))
    """

    scan: Scan

    def __post_init__(self) -> None:
        self.law  # noqa: B018 - several laws are refused at once

    @cached_property
    def law(self) -> Distribution:
        """The stationary law."""
        return self.scan.stationary()

    @cached_property
    def specified(self) -> dict[Any, Table]:
        """Each conditional under its target, or under its position if two have one target."""
        conditionals = self.scan.specification.conditionals
        targets = [c.target[0] if len(c.target) == 1 else c.target for c in conditionals]
        return {
            target if targets.count(target) == 1 else k: c.table.completed(self.scan.space)
            for k, (target, c) in enumerate(zip(targets, conditionals, strict=True))
        }

    @property
    def achieved(self) -> dict[Any, Conditional]:
        """The same conditionals of the stationary law. A row that it never visits is unstated."""
        return {key: self.law.conditional(t.target, t.given) for key, t in self.specified.items()}

    @property
    def reproduced(self) -> dict[Any, bool | None]:
        """Whether the law has each conditional, in the rows that it visits; None if undecided.

        With parameters, True means for all their values.
        """
        found = {
            key: set(marks[self._visited(self.specified[key])].flat)
            for key, marks in self._marks.items()
        }
        return {
            key: False if False in s else None if None in s else True for key, s in found.items()
        }

    def _masses(self, table: Table) -> Masses:
        return self.law.marginal(table.given + table.target).masses

    def _visited(self, table: Table) -> Array:
        return self._masses(table).support.reshape(table.weights.shape).any(axis=1) & table.stated

    @cached_property
    def _marks(self) -> dict[Any, Array]:
        """For each entry, whether it is reproduced."""
        certain = set(self.scan.order) if self.scan.known_law() else set()
        if self.scan.kind == "fixed":
            certain.add(self.scan.order[-1])  # nothing moves after the last update
        return {
            key: np.full(table.weights.shape, True, object)
            if k in certain
            else self._compared(table)
            for k, (key, table) in enumerate(self.specified.items())
        }

    def _compared(self, table: Table) -> Array:
        masses, shape = self._masses(table), table.weights.shape
        marks = np.full(shape, None, object)
        rows = np.flatnonzero(self._visited(table)).tolist()
        if not masses.quick and not masses.free_symbols and not table.free_symbols:
            cells = masses.lower_bounds(BITS).reshape(shape)
            missing, sums = (1 << BITS) - cells.sum(), cells.sum(axis=1)
            # A completed table repeats a few entries many times.
            chances = np.frompyfunc(cache(probability), 2, 1)(
                table.weights[rows], table.totals[rows, None]
            )
            lows = objects(floors(list(chances.flat), BITS)).reshape(chances.shape)
            cells, sums = cells[rows], sums[rows, None]
            # `floors` is at most 2 below, and no more than the missing mass can be added.
            below = (cells + missing) << BITS < lows * sums
            above = cells << BITS > (lows + 2) * (sums + missing)
            marks[rows] = np.where(below | above, False, None)  # type: ignore[call-overload]
        if not (pending := [(r, c) for r in rows for c in range(shape[1]) if marks[r, c] is None]):
            return marks
        try:
            weights = masses.weights
        except TooLarge:
            return marks
        values = weights.values.reshape(shape)
        sums = summed(values, (1,))
        if weights.rational and table.rational:
            same = values * table.totals[:, None].astype(object) == sums * table.weights.astype(
                object
            )
            return np.asarray(same).astype(object)
        for row, column in pending:
            (achieved,) = weights.unsimplified([values[row, column]], sums[row, 0])
            marks[row, column] = equal(achieved, table.value(row, column))
        return marks

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.scan.free_symbols

    def substituted(self, substitution: Substitution) -> Diagnosis:
        return replace(self, scan=self.scan.substituted(substitution))

    def blocks(self) -> Sequence[Block]:
        rows = [
            row
            for key, table in self.specified.items()
            for row in self._rows(table, self._marks[key])
        ]
        header = (
            "",
            "specified",
            "achieved",
            "always reproduced" if self.free_symbols else "reproduced",
        )
        blocks: list[Block] = [Grid(header, tuple(rows))]
        if any(len(_entries(table)) > SHOWN for table in self.specified.values()):
            blocks.append(
                Paragraph(f"Only the first {SHOWN} entries of each conditional are listed.")
            )
        return [*blocks, self.statement(), *domain_blocks(self.law.domain, self.scan.style)]

    def statement(self) -> Paragraph:
        """What the law reproduces, and the two questions kept apart."""
        parts: list[Inline] = []
        reproduced = self.reproduced
        misses = "does not in general reproduce" if self.free_symbols else "does not reproduce"
        for mark, verb in (
            (True, "reproduces"),
            (False, misses),
            (None, "may or may not reproduce"),
        ):
            headings: list[Inline] = [
                self.specified[key].heading for key in reproduced if reproduced[key] is mark
            ]
            if headings:
                subject = "It" if parts else "The stationary law"
                parts += [
                    f"{subject} {verb} ",
                    *listing(headings, "or" if mark is False else "and"),
                    ". ",
                ]
        motion = "settles" if self.scan.periods == (1,) else "has one stationary law"
        verdict = _VERDICTS[self.scan.judge.verdict(self.scan.specification).status]
        separate = " Settling is a property of the updates, and is no evidence of compatibility."
        return Paragraph(*parts, f"The chain {motion}, {verdict}", separate)

    def _rows(self, table: Table, marks: Array) -> list[tuple[Inline, ...]]:
        masses, style, visited = self._masses(table), self.scan.style, self._visited(table)
        rows: list[tuple[Inline, ...]] = []
        for index in _entries(table)[:SHOWN]:
            row, column = divmod(index, table.targets.size)
            if not table.stated[row]:
                continue
            specified = style.valued(value := table.value(row, column))
            if not visited[row]:
                rows.append((table.entry(row, column), specified, "never visited", ""))
                continue
            achieved: Inline = specified
            if not marks[row, column]:
                achieved = self._achieved(masses, table, row, column)
            elif not value.is_Rational and (digits := approximation(value)) is not None:
                achieved = decimal_node(digits)  # like its neighbours, and it saves a wide column
            rows.append((table.entry(row, column), specified, achieved, MARKS[marks[row, column]]))
        return rows

    def _achieved(self, masses: Masses, table: Table, row: int, column: int) -> Node | str:
        def ratio(values: Array) -> tuple[list[Any], Any]:
            cells = values.reshape(table.weights.shape)[row]
            return [cells[column]], total(cells)

        if masses.quick and (masses.weights.rational or masses.free_symbols):
            value = masses.weights.ratios(*ratio(masses.weights.values))[0]
            if not is_long(value):
                return self.scan.style.valued(value)
        return "a long formula" if masses.free_symbols else rounded(masses, ratio)[0]


def _entries(table: Table) -> range:
    """The places of the entries worth listing. The first of a binary row adds nothing."""
    return range(table.weights.size)[1::2] if table.targets.size == 2 else range(table.weights.size)
