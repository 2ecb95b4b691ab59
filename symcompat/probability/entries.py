"""The entries of a table, from lists, arrays and matrices."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from operator import attrgetter
from typing import Any

import numpy as np
from sympy import Expr, Integer, Rational
from sympy.core.numbers import Half, One, Zero

from symcompat.errors import ModelError
from symcompat.exact.numbers import fraction
from symcompat.exact.sweep import Array
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.notation.reading import Reader
from symcompat.probability.labelling.indexed import has_labels, is_cpd, is_frame
from symcompat.probability.table import Row, Table, narrowed
from symcompat.probability.variables import Space

_SYMPY_FRACTIONS = {Rational, Integer, Half, One, Zero}


@dataclass(frozen=True)
class Entries:
    """A copy of a user's rows: SymPy values, or else arrays of numerators and denominators."""

    shape: tuple[int, int]
    values: tuple[Row, ...] = ()
    parts: tuple[Array, Array] | None = None
    spellings: Mapping[Any, str] = field(default_factory=dict)

    def rows(self) -> Sequence[Row]:
        if self.parts is None:
            return self.values
        return [
            list(map(fraction, *row)) for row in zip(*(p.tolist() for p in self.parts), strict=True)
        ]

    def table(self, **fields: Any) -> Table:
        """The validated table."""
        if self.parts is not None and (counts := _counts(*self.parts)) is not None:
            return Table.from_counts(counts, spellings=self.spellings, **fields)
        rows = self.rows()
        try:
            return Table.of(rows, spellings=self.spellings, **fields)
        except ModelError:
            self._blame(rows, fields["targets"], fields["predictors"])
            raise

    @staticmethod
    def _blame(rows: Sequence[Row], targets: Space, predictors: Space) -> None:
        """Name the bad row as the user would count it, and say if the table is on its side."""
        stated = [row for row in rows if row is not None]
        is_transposed = len(stated) > 1 and all(sum(c) == 1 for c in zip(*stated, strict=True))
        hint = " The columns, not the rows, sum to 1: transpose it." * is_transposed
        for number, row in enumerate(rows):
            try:
                Table.validate(row, targets, predictors, number)
            except ModelError as error:
                raise ModelError(
                    f"Row {number + 1}, " * (len(rows) > 1) + f"{error}{hint}"
                ) from None


def read_entries(rows: Any, rounded: bool = False) -> Entries:
    """Rows of numbers, SymPy expressions or text. A row of None or "?" is unstated."""
    listed = as_list(rows)
    if listed is None or not listed:
        raise ModelError("the rows must be a list of lists, such as [[0.8, 0.2], [0.5, 0.5]].")
    if all(as_list(row) is None and not _is_unstated(row) for row in listed):
        listed = [listed]  # a marginal distribution has only one row
    lists: list[list[Any] | None] = listed
    if set(map(type, listed)) != {list} or not all(listed):  # plain rows need no second look
        lists = [None if _is_unstated(row) else as_list(row) or [row] for row in listed]
    width = next((len(row) for row in lists if row is not None), 0)
    for number, row in enumerate(lists, 1):
        if row is not None and len(row) != width:
            raise ModelError(
                f"row {number} has {len(row)} entries, but another has {width}. Give each level "
                "one."
            )
    shape = len(lists), width
    limits.require("states", len(lists) * width, "Entries of a table", "Use fewer levels")
    flat = list(itertools.chain.from_iterable(row or [None] for row in lists))
    reader, kinds = Reader(rounded=rounded), set(map(type, flat))
    if kinds <= {Fraction, int}:
        return Entries(shape, parts=_parts(flat, "numerator", "denominator", shape))
    if not kinds <= _SYMPY_FRACTIONS:
        known: dict[Any, Expr] = {}
        values = tuple(_row(row, number, reader, known) for number, row in enumerate(lists, 1))
        flat = list(itertools.chain.from_iterable(row or [None] for row in values))
        if not set(map(type, flat)) <= _SYMPY_FRACTIONS:
            return Entries(shape, values, spellings=reader.spellings)
    return Entries(shape, parts=_parts(flat, "p", "q", shape), spellings=reader.spellings)


def as_list(values: Any) -> list[Any] | None:
    """The items of a list, an array or a matrix, or None for anything else."""
    if isinstance(values, list):
        return values
    if has_labels(values) or is_cpd(values):
        raise ModelError(
            "this frame, series or CPD has labels, which would be lost here. Read it with "
            "sc.from_table, or put it in order and take .to_numpy()."
        )
    if is_frame(values):
        values = values.to_numpy()
    if isinstance(values, np.ndarray) and values.dtype.kind == "f" and values.itemsize < 8:
        return list(np.asarray(values)) if values.ndim else None  # widening would invent digits
    if hasattr(values, "tolist") and getattr(values, "shape", None):
        return list(values.tolist())
    if isinstance(values, str | bytes | Mapping | set | frozenset) or not isinstance(
        values, Iterable
    ):
        return None
    return list(values)


def _is_unstated(value: Any) -> bool:
    return value is None or (isinstance(value, str) and value.strip() == "?")


def _row(row: list[Any] | None, number: int, reader: Reader, known: dict[Any, Expr]) -> Row:
    if row is None or all(map(_is_unstated, row)):
        return None
    values: list[Expr] = []
    for entry in row:
        key = entry if type(entry) in (str, float) else None
        value = known.get(key)
        if value is None:
            with blaming(f"row {number}, entry {len(values) + 1}"):
                if _is_unstated(entry):
                    raise ModelError(
                        "only a whole row can be unstated. Give all its entries or none."
                    )
                value = reader.value(entry)
            if key is not None and value.is_Rational:
                known[key] = value
        values.append(value)
    return tuple(values)


def _parts(flat: list[Any], top: str, bottom: str, shape: tuple[int, int]) -> tuple[Array, Array]:
    arrays = []
    for name in (top, bottom):
        try:
            array = np.fromiter(map(attrgetter(name), flat), np.int64, len(flat))
        except OverflowError:
            array = np.fromiter(map(attrgetter(name), flat), object, len(flat))
        arrays.append(array.reshape(shape))
    return arrays[0], arrays[1]


def _counts(tops: Array, bottoms: Array) -> Array | None:
    """Each row over its least common denominator, or None if any is not a distribution."""
    if (tops < 0).any() or (tops > bottoms).any():
        return None
    # The largest denominator is usually a multiple of the others.
    scales = bottoms.max(axis=1).astype(object)
    for row in np.flatnonzero((bottoms.max(axis=1, keepdims=True) % bottoms).any(axis=1)):
        scales[row] = math.lcm(*set(bottoms[row].tolist()))
    scales = narrowed(scales, tops.shape[1])
    counts = tops * (scales[:, None] // bottoms)
    return counts if (counts.sum(axis=1) == scales).all() else None
