"""Tables that carry labels: pandas frames and series, and pgmpy's `TabularCPD`.

They are known by their attributes, so neither library is imported.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Expr

from symcompat.errors import ModelError
from symcompat.exact.numbers import Estimate, decimal
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.notation.reading import Reader
from symcompat.probability.labelling.annotations import Annotations
from symcompat.probability.labelling.labelled import Labelled, aligned
from symcompat.probability.labelling.labels import is_total, level_in, settings_in
from symcompat.probability.table import Table
from symcompat.probability.variables import Level, Space, as_level


def is_frame(value: Any) -> bool:
    """Whether `value` is a pandas frame or series."""
    return hasattr(value, "axes") and hasattr(value, "to_numpy")


def has_labels(value: Any) -> bool:
    """Whether `value` is a frame or series with more to its axes than the default numbering."""
    return is_frame(value) and not all(map(is_numbering, value.axes))


def is_numbering(axis: Any) -> bool:
    return axis.name is None and hasattr(axis, "step") and (axis.start, axis.step) == (0, 1)


def is_cpd(value: Any) -> bool:
    """Whether `value` is a pgmpy `TabularCPD`."""
    return all(hasattr(value, name) for name in ("variable", "variables", "state_names", "values"))


def from_cpd(cpd: Any, rounded: bool = False) -> Table:
    """The conditional that a `TabularCPD` states."""
    # The axes of `values` follow `variables`, whereas `get_evidence()` reverses the parents.
    names = tuple(map(str, cpd.variables))
    levels = [list(map(as_level, cpd.state_names[variable])) for variable in cpd.variables]
    with blaming(f"The CPD for {names[0]}"):
        values = list(np.asarray(cpd.values).flat)
        labelled = _labelled(names, list(itertools.product(*levels)), values, rounded)
        labelled = replace(labelled, counts=False, levels=dict(zip(names, levels, strict=True)))
        return labelled.read(names[:1], names[1:], stated=True)


def from_frame(frame: Any, rounded: bool = False, totals: bool | None = None) -> Labelled:
    """The entries of a frame or series, less its margins."""
    limits.require("states", frame.size, "Entries of a table", "Use fewer levels")
    axes = [_axis(axis) for axis in frame.axes]
    names = tuple(name for axis_names, _ in axes for name in axis_names)
    keys = [sum(parts, ()) for parts in itertools.product(*(keys for _, keys in axes))]
    listed = zip(frame.to_numpy().flat, frame.isna().to_numpy().flat, strict=True)
    values = [None if is_missing else value for value, is_missing in listed]
    labelled = _labelled(names, keys, values, rounded).without_totals(totals)
    ordered = {
        str(name): list(map(label_level, level.categories))
        for axis in frame.axes
        for name, level in zip(axis.names, getattr(axis, "levels", [axis]), strict=True)
        if name is not None and hasattr(level, "categories")
    }
    return replace(labelled, sparse=True, levels=ordered)


def frame_table(frame: Any, target: Sequence[str], given: Sequence[str], rounded: bool) -> Table:
    """A frame of probabilities. Axes with no names have `given` down and `target` across."""
    labelled = replace(from_frame(frame, rounded).named([*given, *target]), counts=False)
    return labelled.read(target, given, stated=True)


def frame_cells(frame: Any, space: Space) -> list[Expr]:
    """The cells of a joint distribution, from a frame of counts or of probabilities."""
    labelled = from_frame(frame).named(space.names)
    counts = all(value is not None and value.is_Integer for value in labelled.cells.values())
    table = replace(labelled, counts=counts, levels=space.levels).read(
        space.names, (), stated=False
    )
    return cells_of(aligned(table, space))


def cells_of(joint: Table) -> list[Expr]:
    """The one row of a table with nothing behind the bar."""
    return list(joint.rows[0] or ())


def label_level(label: Any) -> Level:
    """The level that a label in a frame stands for."""
    if label is None or str(label) in ("nan", "<NA>", "NaT"):
        raise ModelError("a label is missing (NaN). Drop that row or column, or give it a name.")
    return level_in(label.strip()) if isinstance(label, str) else as_level(label)


def _axis(axis: Any) -> tuple[list[str | None], list[tuple[Level, ...]]]:
    """The variables along an axis, and the levels at each position."""
    names: list[str | None] = []
    columns: list[list[Level]] = []
    for depth, name in enumerate(axis.names):
        found = list(axis.get_level_values(depth))
        settings = [settings_in(label) or {} for label in found]
        named = {tuple(s) for s, label in zip(settings, found, strict=True) if not is_total(label)}
        if len(named) == 1 and (variables := named.pop()):
            names += variables
            columns += [
                [s.get(v, x) for s, x in zip(settings, found, strict=True)] for v in variables
            ]
        else:
            # These are the names that `crosstab` makes up for arrays.
            names.append(None if name in (None, f"row_{depth}", f"col_{depth}") else str(name))
            columns.append(list(map(label_level, found)))
    return names, list(zip(*columns, strict=True))


def _labelled(
    names: tuple[str | None, ...], keys: Sequence[tuple[Level, ...]], values: Any, rounded: bool
) -> Labelled:
    reader = Reader(rounded=rounded)
    annotations = Annotations(value.strip() for value in values if isinstance(value, str))
    cells: dict[tuple[Level, ...], Expr | None] = {}
    for key, value in zip(keys, values, strict=True):
        with blaming(f"the entry at {', '.join(map(str, key))}"):
            if key in cells:
                raise ModelError("these labels are repeated. Keep one.")
            if isinstance(value, str):
                annotations.require_none(value.strip())
            is_unstated = value is None or (isinstance(value, str) and value == "?")
            cells[key] = None if is_unstated else _entry(value, reader)
    return Labelled(names, cells, spellings=reader.spellings)


def _entry(value: Any, reader: Reader) -> Expr:
    """A float32 that needs over 6 digits was computed, and is as good as its last bits."""
    if isinstance(value, np.float32) and np.isfinite(value) and np.float32(f"{value:.6g}") != value:
        return Estimate(decimal(str(value)), abs(decimal(str(value))) / 10**6)
    return reader.value(value)
