"""Entries that carry their labels, and the conditional that they must mean."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sympy import Add, Expr

from symcompat.errors import ModelError
from symcompat.exact.numbers import FLOAT_RADIUS, Estimate, centre, from_float
from symcompat.exact.sweep import Array
from symcompat.probability.labelling import labels
from symcompat.probability.labelling.margins import Cells, without_totals
from symcompat.probability.table import Row, Table, row_name
from symcompat.probability.variables import Level, Space, Variable

NAME_THE_TARGET = "Name the target (target=, or --target), or head the table P(X | Y) or P(X, Y)."
_ABSENT = object()


@dataclass(frozen=True)
class Labelled:
    """A value for each of some combinations of labels. A name is None where it is not recorded.

    The unnamed variables of the rows come before those of the columns.
    """

    names: tuple[str | None, ...]
    cells: Cells
    counts: bool | None = None
    """Whether the entries are counts rather than probabilities, if that is known."""
    levels: Mapping[str, Sequence[Level]] = field(default_factory=dict)
    """The levels of any variables for which they are declared."""
    sparse: bool = False
    """Whether the source leaves out the rows that it never saw, or fills them with zeros."""
    spellings: Mapping[Any, str] = field(default_factory=dict)

    def without_totals(self, totals: bool | None = None) -> Labelled:
        return replace(self, cells=without_totals(self.cells, totals))

    def read(self, target: Sequence[str], given: Sequence[str] | None, stated: bool) -> Table:
        """The one table that the entries can mean. With no target or given, it may be a joint.

        If the entries are not `stated` to be this conditional, they may be a joint that has it.
        """
        if None in self.names:
            return self._oriented(target, given or (), stated)
        if self._could_be_percentages:
            for table in _attempts([partial(self.as_percentages().read, target, given, stated)])[0]:
                return table
        if not target and given is None:
            return self._inferred()
        target, others = self._known(target), self._known(given or ())
        rest = [name for name in self._space.names if name not in target + others]
        target, others = target or rest, others if given is not None else rest
        if not target or len({*target, *others}) < len(target) + len(others):
            raise ModelError("name each variable once, and at least one as the target.")
        if not stated and not self._are_counts and self._is_joint:
            return self._table(target, others, normalize=True)
        return self._table(target, others, self._are_counts, remainder=bool(others) or stated)

    def named(self, names: Sequence[str]) -> Labelled:
        """The same, with those of `names` that it lacks given in turn to its unnamed variables."""
        unused = [name for name in names if labels.matching(name, self.names) is None]
        if len(unused) != self.names.count(None):
            known = ", ".join(name for name in self.names if name) or "no variable"
            raise ModelError(
                f"the table has {len(self.names)} variable(s), and its labels name {known}. Label "
                "levels as in X=0, or name them all (target= and given=, or --target and --given)."
            )
        return replace(self, names=tuple(name or unused.pop(0) for name in self.names))

    def _oriented(self, target: Sequence[str], given: Sequence[str], stated: bool) -> Table:
        ways = [self.named([*given, *target]), self.named([*target, *given])]
        if ways[0].names == ways[1].names:
            return ways[0].read(target, given or None, stated)
        tables, errors = _attempts(partial(way.read, target, given, stated) for way in ways)
        if not tables:
            raise errors[0]
        if len({(t.targets, t.predictors, t.rows) for t in tables}) > 1:
            raise ModelError(
                f"nothing says whether {', '.join(target)} runs across or down. Label its levels "
                f"as in {target[0]}={tables[0].targets.label(0)[0]}, or name the frame's axes."
            )
        return tables[0]

    def _inferred(self) -> Table:
        names = self._space.names
        joint = partial(self._table, names, (), self._are_counts)
        if self.counts or len(names) == 1:
            return joint()
        # Whole numbers are counts, unless they could be percentages.
        source = self.as_percentages() if self._are_counts else self
        # The target is one variable, or all those down or across a crosstab.
        ends = (end for k in range(2, len(names)) for end in (names[:k], names[-k:]))
        groups = [*((name,) for name in names), *ends]
        splits = ((group, [name for name in names if name not in group]) for group in groups)
        tables, errors = _attempts([joint, *(partial(source._table, *split) for split in splits)])
        if len(tables) == 1:
            return tables[0]
        if tables:
            shown = " or ".join(
                f"P({' | '.join(', '.join(side) for side in (t.target, t.given) if side)})"
                for t in tables
            )
            counted = " For counts, say counts=True (--counts)." * self._are_counts
            raise ModelError(f"the entries could be {shown}. {NAME_THE_TARGET}{counted}")
        raise ModelError(
            f"the entries do not sum to 1 over all cells, or over any one variable. As a joint: "
            f"{errors[0]} {NAME_THE_TARGET}"
        )

    @cached_property
    def _values(self) -> list[Expr]:
        return [centre(value) for value in self.cells.values() if value is not None]

    @cached_property
    def _are_counts(self) -> bool:
        if self.counts is None:
            numbers = [value for value in self._values if not value.free_symbols]
            return all(n.is_Integer for n in numbers) and any(n.p > 1 for n in numbers)
        return self.counts

    @property
    def exceeds_one(self) -> bool:
        """Whether some entry is too large to be a probability."""
        return any(value.is_Rational and value > 1 for value in self._values)

    @property
    def _could_be_percentages(self) -> bool:
        """Whether the entries are neither counts nor probabilities, and have sums to go by."""
        has_sums = all(len(set(column)) > 1 for column in zip(*self.cells, strict=True))
        return self.counts is None and not self._are_counts and self.exceeds_one and has_sums

    def as_percentages(self) -> Labelled:
        """The same, in hundredths."""
        cells = {key: None if v is None else _hundredth(v) for key, v in self.cells.items()}
        return replace(self, cells=cells, counts=False)

    @property
    def _is_joint(self) -> bool:
        return bool(_attempts([partial(self._table, self._space.names, ())])[0])

    def _known(self, names: Sequence[str]) -> list[str]:
        return [self._space[labels.matching(name, self.names) or name].name for name in names]

    @cached_property
    def _space(self) -> Space:
        if not self.cells:
            raise ModelError("the table has no entries. Add its rows.")
        if len(set(self.names)) < len(self.names):
            twice = next(name for name in self.names if self.names.count(name) > 1)
            raise ModelError(f"two variables are both named {twice}. Rename one.")
        columns = [list(dict.fromkeys(column)) for column in zip(*self.cells, strict=True)]
        merged = math.prod(len(set(map(labels.folded, column))) for column in columns)
        variables = []
        for name, seen in zip(map(str, self.names), columns, strict=True):
            if any(level == "" and not isinstance(level, labels.Quoted) for level in seen):
                raise ModelError(f"an entry has no label for {name}. Fill it in.")
            declared = labels.matching(name, self.levels)
            if not declared and (alike := labels.lookalikes(seen)):
                if len(self.cells) == merged:  # the table is complete if they are one level
                    seen = [level for level in seen if level not in alike]
                elif len(self.cells) < merged:
                    raise labels.lookalike_error(name, alike)
            levels = self.levels[declared] if declared else labels.in_order(seen)
            variables.append(Variable.of(name, levels))
        return Space(tuple(variables))

    def _array(self, space: Space) -> Array:
        """The entries, with an axis for each variable."""
        space.require("states", "Cells of the table", "Use fewer variables or levels")
        array = np.full(space.shape, _ABSENT, object)
        places = [
            {level: labels.place_of(level, variable) for level in set(column)}
            for variable, column in zip(space, zip(*self.cells, strict=True), strict=True)
        ]
        for key, value in self.cells.items():
            state = tuple(place[level] for place, level in zip(places, key, strict=True))
            if array[state] is not _ABSENT:
                raise ModelError(f"{space.describe(space.number(state))} is given twice. Keep one.")
            array[state] = value
        return array

    def _table(
        self,
        target: Sequence[str],
        given: Sequence[str],
        normalize: bool = False,
        remainder: bool = False,
    ) -> Table:
        space = self._space
        if remainder and not normalize and space.only(target).shape == (1,):
            if any(value != 1 for value in self._values) or given:
                name, (level,) = target[0], space[target[0]].levels
                binary = Variable.of(name, labels.both_levels(name, level))
                space = Space(tuple(binary if v.name == name else v for v in space))
        targets, predictors, rest = space.only(target), space.only(given), space.without(target)
        rest = rest.without(given)
        array = self._array(space).transpose(space.axes([*given, *target, *rest.names]))
        array = array.reshape(predictors.size, targets.size, rest.size)
        fields: dict[str, Any] = {"targets": targets, "predictors": predictors}
        if normalize and all(v is not None and v.is_Integer for v in self.cells.values()):
            counts = np.frompyfunc(lambda v: 0 if v is _ABSENT else v.p, 1, 1)(array)
            if counts.min() < 0 or not counts.any():
                raise ModelError("counts cannot be negative, or all 0. Correct them.")
            return Table.from_counts(counts.sum(axis=2), **fields)
        if self._are_counts and any(value.free_symbols for value in self._values):
            odd = next(value for value in self._values if value.free_symbols)
            raise ModelError(f"the count {odd} is not a number. Correct it.")
        if rest.size > 1 and not normalize:
            raise ModelError(
                f"the entries also vary with {', '.join(rest.names)}. Name it as given, too."
            )
        space.require("formula_cells", "Labelled probabilities", "Give sc.table an array")
        # Only a level that no row mentions is left over. Any other gap may be a misspelt label.
        unseen = np.flatnonzero([all(v is _ABSENT for v in c.flat) for c in array.swapaxes(0, 1)])
        is_open = remainder and not normalize and (targets.size == 2 or not self.sparse)
        left = int(unseen[0]) if is_open and len(unseen) == 1 else None
        rows = [
            self._row(row, normalize, left, partial(row_name, targets, predictors, number))
            for number, row in enumerate(array)
        ]
        if not any(rows):
            raise ModelError("no row is stated. Give at least one.")
        return Table.of(rows, normalize, spellings=self.spellings, **fields)

    def _row(self, row: Array, normalize: bool, left: int | None, name: Callable[[], str]) -> Row:
        present = [value for value in row.flat if value is not _ABSENT]
        if not present and not (normalize or self.sparse):
            raise ModelError(f"the row {name()} is missing. Add it, with ? for unstated entries.")
        is_blank = normalize or (self.sparse and left is None)
        if all(v is None or (v == 0 and is_blank) for v in present):
            return None
        if None in present:
            raise ModelError(f"{name()} is only partly stated. Give all its entries or none.")
        if normalize and any(centre(value).is_negative for value in present):
            raise ModelError(f"{name()} has a negative entry. Correct it.")
        entries = [Add(*(value for value in cell if value is not _ABSENT)) for cell in row]
        if left is not None:
            entries[left] = 1 - Add(*present)
        return entries


def _hundredth(value: Expr) -> Expr:
    """A percentage as a probability. A computed float is read afresh, as it may be a fraction."""
    if isinstance(value, Estimate) and value.radius == value.value * FLOAT_RADIUS:
        return from_float(float(value.value / 100))
    return value / 100


def _attempts(readings: Iterable[Callable[[], Table]]) -> tuple[list[Table], list[ModelError]]:
    """The readings that give a valid table, and the faults of the others."""
    tables, errors = [], []
    for reading in readings:
        try:
            tables.append(reading())
        except ModelError as error:
            errors.append(error)
    return tables, errors


def aligned(table: Table, space: Space) -> Table:
    """A table with its variables spelled, and their levels ordered, as they are in `space`."""
    sides, orders = [], []
    for side in (table.predictors, table.targets):
        sides.append(space.only(labels.matching(name, space.names) or name for name in side.names))
        places = [_places(ours, theirs) for ours, theirs in zip(side, sides[-1], strict=True)]
        orders.append(np.arange(side.size).reshape(side.shape)[np.ix_(*places)].ravel())
    rows, columns = orders
    loose = table.loose and tuple(
        row and tuple(row[k] for k in columns.tolist())
        for row in (table.loose[r] for r in rows.tolist())
    )
    return replace(
        table,
        predictors=sides[0],
        targets=sides[1],
        weights=table.weights[np.ix_(rows, columns)],
        totals=table.totals[rows],
        loose=loose,
        formula=None,
        origin=None,
    )


def _places(ours: Variable, theirs: Variable) -> list[int]:
    """Where each of their levels is among ours."""
    try:
        places = [labels.place_of(level, ours) for level in theirs.levels]
    except ModelError:
        places = []
    if sorted(places) != list(range(len(ours))):
        raise ModelError(
            f"{ours.name} has the levels {list(ours.levels)} in one place and "
            f"{list(theirs.levels)} in another. Use the same labels in both."
        )
    return places
