"""Conditionals and joints from tables and data that are already in Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

from symcompat.errors import ModelError
from symcompat.notation.parser import blaming
from symcompat.probability import drafts
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution, joint
from symcompat.probability.entries import as_list, read_entries
from symcompat.probability.labelling import indexed
from symcompat.probability.labelling.labels import MISSING, matching
from symcompat.probability.table import Table
from symcompat.probability.variables import Level
from symcompat.readers.tables import records
from symcompat.readers.tables.blocks import Block, is_header
from symcompat.readers.tables.layouts import read_block
from symcompat.readers.tables.options import Options


def from_table(
    table: Any,
    target: Any = None,
    given: Any = None,
    *,
    levels: Mapping[Any, Any] | None = None,
    counts: bool | None = None,
    totals: bool | None = None,
    full: bool = False,
    rounded: bool = False,
) -> Conditional | Distribution:
    """A conditional or a joint from a pandas frame or series, a `TabularCPD`, or rows of counts.

    Entries are matched by label. With a `target` the result is its conditional, by default given
    all the other variables. Without one, counts give a joint, and probabilities give whatever
    sums to 1. `counts` says whether the entries are counts, and `totals` whether a line such as
    `All` holds totals, where the table leaves a doubt. Rows with no labels are as in `sc.table`.

    >>> from_table([[30, 10], [20, 40]], "X", "Y").rows
    ((3/4, 1/4), (1/3, 2/3))
    """
    options = Options.of(target, given, levels, counts=counts, totals=totals, rounded=rounded)
    if indexed.is_cpd(table):
        return replace(_from_cpd(table, options), full=full)
    with blaming("The table"):
        if (block := _as_sheet(table)) is not None:
            found, *more = read_block(block, options)
            if more:
                raise ModelError("it holds several conditionals. Give one at a time.")
        elif indexed.has_labels(table):
            labelled = indexed.from_frame(table, rounded and not counts, totals)
            labelled = replace(
                labelled, counts=counts, levels={**labelled.levels, **options.levels}
            )
            found = labelled.read(options.target, options.given, stated=False)
        else:
            return _by_position(table, options, full)
    return _result(found, options, full)


def from_data(
    rows: Any,
    target: Any = None,
    given: Any = None,
    *,
    levels: Mapping[Any, Any] | None = None,
    dropna: bool = False,
    full: bool = False,
) -> Conditional | Distribution:
    """The observed joint of some cases or, with a `target`, its observed conditional.

    The cases are a pandas frame, a list of mappings, or a mapping of columns. `given` is by
    default all the other columns. A missing value is refused, unless `dropna` drops its row.

    >>> cases = [{"X": 0, "Y": "no"}, {"X": 1, "Y": "no"}, {"X": 1, "Y": "yes"}]
    >>> from_data(cases).prob("X=1"), from_data(cases, "X").rows
    (2/3, ((1/2, 1/2), (0, 1)))
    """
    options = Options.of(target, given, levels, dropna=dropna)
    with blaming("The data"):
        names, columns = _columns(rows)
        kept = records.chosen(names, options)
        ordered = {
            names[k]: list(map(indexed.label_level, columns[k].cat.categories))
            for k in kept
            if hasattr(columns[k], "cat") and not matching(names[k], options.levels)
        }
        options = replace(options, levels={**ordered, **options.levels})
        cases = zip(
            *(_levels(columns[k], options.levels.get(names[k], ())) for k in kept), strict=True
        )
        found = records.tallied([names[k] for k in kept], enumerate(cases, 1), options)
    return _result(found, options, full)


def _result(table: Table, options: Options, full: bool) -> Conditional | Distribution:
    if options.target or table.given:
        return replace(table, full=full or table.full)
    return joint(table.targets.levels, table.loose[0] if table.loose else table.rows[0])


def _from_cpd(cpd: Any, options: Options) -> Table:
    table = indexed.from_cpd(cpd, options.rounded)
    given = table.given if options.given is None else options.given
    if options.target not in ((), table.target) or set(given) != set(table.given):
        raise ModelError(
            f"This CPD is of {table.target[0]} given {', '.join(table.given) or 'nothing'}. Leave "
            "out target and given."
        )
    return table


def _as_sheet(frame: Any) -> Block | None:
    """A frame that has its labels in columns, as the cells of a sheet."""
    if not indexed.is_frame(frame) or frame.ndim != 2 or not frame.size:
        return None
    if any(name is not None for axis in frame.axes for name in axis.names):
        return None
    header = [str(label).strip() for label in frame.columns]
    rows = [[str(cell).strip() for cell in row] for row in frame.astype(object).to_numpy()]
    has_stubs = indexed.is_numbering(frame.index) or any(map(str.isidentifier, header))
    if not has_stubs or not is_header(header, rows[0]):
        return None
    return Block(header, rows=dict(enumerate(rows, 1)))


def _by_position(table: Any, options: Options, full: bool) -> Conditional:
    if not options.target:
        raise ModelError(
            "it has no labels. Name the target and what it is given, as in from_table(rows, 'X', "
            "'Y'), or use sc.joint for a joint."
        )
    rows = as_list(table)
    listed = read_entries(rows).rows()
    entries = [entry for row in listed for entry in row or ()]
    if options.counts or (options.counts is None and all(e.is_Integer for e in entries)):
        if not all(entry.is_Rational and entry >= 0 for entry in entries):
            raise ModelError("counts must be numbers, and cannot be negative. Correct them.")
        rows = [
            [Fraction(e / sum(row)) for e in row] if row and any(row) else None for row in listed
        ]
    draft = drafts.table(options.target, options.given, rows, full=full, rounded=options.rounded)
    if not options.levels:
        return draft
    return drafts.specify([draft], options.levels).conditionals[0]


def _columns(rows: Any) -> tuple[list[str], Sequence[Any]]:
    if isinstance(rows, Mapping) or (indexed.is_frame(rows) and rows.ndim == 2):
        names, columns = [name for name, _ in rows.items()], [column for _, column in rows.items()]
        columns = [column if indexed.is_frame(column) else as_list(column) for column in columns]
    elif (
        not indexed.is_frame(rows)
        and (cases := as_list(rows))
        and all(isinstance(case, Mapping) for case in cases)
    ):
        names = list(dict.fromkeys(name for case in cases for name in case))
        columns = [[case.get(name) for case in cases] for name in names]
    else:
        names = columns = []
    if not names or any(c is None or len(c) != len(columns[0]) for c in columns):
        raise ModelError(
            "give a pandas frame, a list of rows such as {'X': 0, 'Y': 1}, or a mapping of names "
            "to columns of one length."
        )
    return list(map(str, names)), columns


def _levels(column: Iterable[Any], declared: Sequence[Level]) -> Iterable[Level | None]:
    """The level of each value, or None where it is missing."""
    known: dict[str, Level | None] = {str(level): level for level in declared}
    for value in column:
        if (text := str(value).strip()) not in known:
            is_missing = value is None or text == "NaT" or MISSING.fullmatch(text)
            known[text] = None if is_missing else indexed.label_level(value)
        yield known[text]
