"""Tables in wide or long form: which columns are labels, and what each entry is labelled with."""

from __future__ import annotations

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from sympy import Expr

from symcompat.errors import ModelError, TooLarge, quoted
from symcompat.notation.parser import blaming
from symcompat.probability.export import DECIMAL, JOINT
from symcompat.probability.labelling.labelled import Labelled
from symcompat.probability.labelling.labels import is_total, matching, settings_in
from symcompat.probability.table import Table
from symcompat.probability.variables import MOST_AXES, Level
from symcompat.readers.tables import cells, doubts, records
from symcompat.readers.tables.blocks import Block, is_header
from symcompat.readers.tables.headings import (
    COUNTS,
    PROBABILITIES,
    Heading,
    axes_in,
    heading_in,
    is_in_percent,
    measures_in,
    name_in,
    require_plain_scale,
)
from symcompat.readers.tables.options import Options

Settings = dict[Any, Level]
"""Levels by the name of their variable or, if it has none, by the column that gives them."""

_ACROSS = -1
_TARGET, _GIVEN = {"target", "event"}, {"given", "condition"}


@dataclass
class _Layout:
    """The columns of labels with their variables, and those of entries with their settings."""

    stubs: dict[int, str | None]
    values: dict[int, Settings]
    heading: Heading | None
    headings: dict[int, Heading] = field(default_factory=dict)
    counts: bool | None = None
    exported: bool = False
    """Whether `to_csv` wrote it, so that the levels come in their own order."""


def read_block(block: Block, options: Options) -> list[Table]:
    """The conditionals or joints that a table on a sheet states."""
    is_plain = not block.title and not is_header(block.header, next(iter(block.rows.values())))
    if is_plain and not options.counts and records.is_data(block):
        options = replace(options, data=True)
    if options.data:
        return [records.read_records(block, options)]
    with blaming(f"the header in row {block.top + 1}"):
        layout = _layout(block, options)
    groups: dict[Heading | None, list[tuple[Settings, int, int]]] = {}
    for row, (heading, settings) in _row_labels(block, layout).items():
        for column, more in layout.values.items():
            stated = layout.headings.get(column) or heading or layout.heading
            fixed = {**(layout.heading.settings if layout.heading else {})}
            groups.setdefault(stated, []).append(({**fixed, **settings, **more}, row, column))
    return [_table(block, layout, heading, group, options) for heading, group in groups.items()]


def _layout(block: Block, options: Options) -> _Layout:
    header = block.header
    used = [k for k, cell in enumerate(header) if cell or any(block.column(k))]
    headings = {k: heading for k in used if (heading := heading_in(header[k]))}
    values: dict[int, Settings] = {k: {**s} for k in used if (s := settings_in(header[k]))}
    values |= {k: {**heading.settings} for k, heading in headings.items() if heading.settings}
    named = {k: name_in(header[k]) or None for k in used if k not in values and k not in headings}
    first = next(iter(block.rows.values()))
    known = [*named.values(), *(name for k in named for name in settings_in(first[k]) or ())]
    for k, heading in headings.items():
        if all(matching(name, known) for name in heading.names):
            values.setdefault(k, {})
    corners = {k: headings.pop(k) for k in list(headings) if k not in values}
    if len(set(corners.values())) > 1:
        raise ModelError("it has two headings. Put an empty column between the tables.")
    heading = next(iter(corners.values()), block.title)
    stubs = dict(sorted({**named, **dict.fromkeys(corners)}.items()))
    layout = _Layout(stubs, values, heading, headings)
    across = block.across
    for k in named:
        if axes := axes_in(header[k]):
            stubs[k], across = axes
    if values:
        layout.stubs = {k: name for k, name in stubs.items() if not is_total(name)}
    elif measures := measures_in(header):
        _find_measure(block, layout, measures)
    else:
        _find_levels(block, layout, across, options)
    for k in list(layout.stubs):
        if not any(block.column(k)) and not layout.stubs[k]:
            del layout.stubs[k]
        elif k > max(layout.values) and not header[k]:
            raise ModelError(
                f"column {block.left + k + 1} has entries but no header. If they are halves of "
                "numbers with decimal commas, separate the columns with semicolons."
            )
    if len(layout.stubs) > 2 * MOST_AXES:
        raise TooLarge(f"{len(layout.stubs):,} columns of labels are too many. Use fewer.")
    if len(layout.stubs) > 1 and all(name or k == 0 for k, name in layout.stubs.items()):
        if records.is_row_numbers(block, 0):
            layout.stubs.pop(0, None)
    return layout


def _find_measure(block: Block, layout: _Layout, measures: Sequence[int]) -> None:
    """Long form: one column has the entries, and the others label them."""
    words = {k: block.header[k].casefold() for k in measures}
    if joint := [k for k in measures if words[k] == JOINT]:
        measures = joint
        # The labels come first, and anything after the entries is a note.
        named = {k: n for k, n in layout.stubs.items() if block.header[k].lower() != DECIMAL}
        has_labels = min(named) < joint[0]
        layout.stubs = {k: name for k, name in named.items() if k <= joint[0] or not has_labels}
    if len(measures) > 1:
        raise ModelError(
            f"both {' and '.join(block.header[k] for k in measures[:2])} could hold the entries. "
            "Keep one, or head it with what it is, as in P(X | Y)."
        )
    word = words[measures[0]]
    layout.values[measures[0]] = {}
    del layout.stubs[measures[0]]
    layout.counts = word in COUNTS if word in COUNTS | PROBABILITIES else None
    if joint and not layout.heading:
        layout.exported = True
        layout.heading = Heading(tuple(name for name in layout.stubs.values() if name))


def _find_levels(block: Block, layout: _Layout, across: str | None, options: Options) -> None:
    """Wide form in which the header has bare levels, as in `Y, no, yes`."""
    header, columns = block.header, layout.stubs
    names = layout.heading.names if layout.heading else options.names
    has_numbers = any(cells.NUMERIC.fullmatch(cell) for cell in header)
    stubs = {
        k: name
        for k, name in columns.items()
        if name is None
        or axes_in(header[k])
        or matching(name, names)
        or (has_numbers and not any(map(cells.NUMERIC.fullmatch, header[: k + 1])))
    } or dict([next(iter(columns.items()))])
    others = [k for k in columns if k not in stubs]
    placed = [*stubs.values(), *(layout.heading.settings if layout.heading else ())]
    lacking = [name for name in names if not matching(name, placed)]
    if names and not lacking and len(others) == 1 and (layout.heading or options.counts):
        require_plain_scale(header[others[0]])
        layout.values[others[0]] = {}
    elif others and (across or lacking):
        if not layout.heading:
            _require_all_stubs(block, list(stubs), others, options)
        for k in others:
            layout.values[k] = {across or _ACROSS: cells.label(header[k])}
    else:
        raise ModelError(
            "it does not say what the columns hold. Head the entries P(X | Y), probability or "
            "count, or label them X=0, X=1, or name the variable across (target= or given=). If "
            "each row is one case, say data=True (--data)."
        )
    layout.stubs = stubs


def _require_all_stubs(
    block: Block, stubs: list[int], others: Sequence[int], options: Options
) -> None:
    """Ask about the next columns, if it takes them to tell the rows apart."""

    def are_distinct(columns: Sequence[int]) -> bool:
        keys: list[list[str]] = []
        for row in block.rows.values():
            above = keys[-1] if keys else [""] * len(columns)
            keys.append([row[k] or over for k, over in zip(columns, above, strict=True)])
        return len(set(map(tuple, keys))) == len(keys)

    tries = (stubs + list(others[:count]) for count in range(min(len(others) - 1, MOST_AXES)))
    if (needed := next(filter(are_distinct, tries), stubs)) != stubs:
        names = [name_in(block.header[k]) for k in needed]
        given = [name for name in names if not matching(name, options.target)]
        given += [name for name in options.given or () if not matching(name, given)]
        raise ModelError(
            f"it takes {' and '.join(names)} to tell the rows apart. If these are all variables, "
            f"say so: given={given}, or {' '.join(f'--given {shlex.quote(n)}' for n in given)}. "
            "Otherwise correct the labels that are repeated or missing."
        )


def _row_labels(block: Block, layout: _Layout) -> dict[int, tuple[Heading | None, Settings]]:
    """What the labels of each row say."""
    roles = {k: block.header[k].casefold() for k in layout.stubs}
    usual = {k: next(filter(None, map(settings_in, block.column(k))), {}) for k in layout.stubs}
    found, last = {}, dict.fromkeys(layout.stubs, "")
    for number, row in block.rows.items():
        texts = {k: row[k] for k in layout.stubs}
        is_margin = any(map(is_total, texts.values()))
        # An outer label is written once, or its cells are merged.
        for k in list(texts)[:-1]:
            if texts[k] or is_margin:
                break
            texts[k] = last[k]
        last, heading = texts, None
        settings: Settings = {}
        sides: dict[str, tuple[str, ...]] = {}
        for k, text in texts.items():
            name = layout.stubs[k]
            with blaming(block.place(number, k)):
                if own := settings_in(text):
                    sides[roles[k]] = tuple(own)
                elif (heading := heading_in(text) or heading) and heading_in(text):
                    own = {**heading.settings}
                elif usual[k] and text and not is_total(text):
                    raise ModelError(f"{quoted(text)} is not a label like the others. Write it so.")
                elif usual[k] or (not text and roles[k] in _GIVEN):
                    own = dict.fromkeys(usual[k] if is_margin else (), text)
                else:
                    settings[name or k] = _Unread(text, block.place(number, k))
                settings |= own or {}
        if target := next((sides[role] for role in _TARGET if role in sides), None):
            heading = Heading(target, next((sides[r] for r in _GIVEN if r in sides), ()))
        found[number] = heading, settings
    return found


@dataclass(frozen=True)
class _Unread:
    """The text of a label, which is only read if its column turns out to matter."""

    text: str
    place: str = field(compare=False)


def _table(
    block: Block,
    layout: _Layout,
    heading: Heading | None,
    entries: Sequence[tuple[Settings, int, int]],
    options: Options,
) -> Table:
    known = list(heading.names if heading else ())
    keys = [_respelled(settings, known) for settings, _, _ in entries]
    variables = _variables(keys, heading, options)
    said = (options.counts, heading.counts if heading else None, layout.counts)
    counts = next((word for word in said if word is not None), None)
    texts = [block.rows[row][column] for _, row, column in entries]
    numbers = cells.Numbers(texts, options.rounded and not counts)
    if not variables:
        raise ModelError(f"row {entries[0][1] + 1} has no labels. Add them, as in X=0.")
    found: dict[tuple[Level, ...], Expr | None] = {}
    for settings, text, (_, row, column) in zip(keys, texts, entries, strict=True):
        key = tuple(_levels(settings, variables))
        with blaming(block.place(row, column)):
            if key in found:
                raise ModelError(
                    f"the labels {', '.join(map(str, key))} are repeated. Keep one entry or, if "
                    "each row is one case, say data=True (--data)."
                )
            try:
                found[key] = numbers.value(text)
            except ModelError:
                if options.totals is False or not any(is_total(x) and x != "all" for x in key):
                    raise
                found[key] = None  # a total is not needed
    names = tuple(name if isinstance(name, str) else None for name in variables)
    with blaming(f"the table in rows {block.top + 1} to {max(block.rows) + 1}"):
        table = Labelled(names, found, counts, options.levels, spellings=numbers.reader.spellings)
        table = table.without_totals(options.totals)
        if layout.exported:
            columns = (list(dict.fromkeys(column)) for column in zip(*table.cells, strict=True))
            listed = dict(zip(map(str, names), columns, strict=False))
            table = replace(table, levels={**listed, **options.levels})
        if not table.cells:
            raise ModelError("it has only totals. Add the other rows.")
        doubts.require_no_slip(table)
        corners = {k for k in layout.stubs if heading_in(block.header[k])}
        headed = block.percent_columns & {*corners, *(column for _, _, column in entries)}
        if (block.percent or headed) and not counts:
            if not any("%" in text for text in texts):
                is_plain = headed or any(map(is_in_percent, block.percent))
                doubt = "" if is_plain else block.percent[0]
                return _from_percentages(table, heading, options, doubt)
            if bare := [t for t in texts if "%" not in t and t.strip("0.,?")]:
                raise ModelError(f"{bare[0]} has no % sign, unlike other entries. Write all alike.")
        return _read(table, heading, options)


def _from_percentages(
    table: Labelled, heading: Heading | None, options: Options, doubt: str
) -> Table:
    """The table in hundredths. `doubt` is a title that only mentions percent."""
    unscaled = None
    if not table.exceeds_one:
        with suppress(ModelError):
            unscaled = _read(table, heading, options)
    try:
        scaled = _read(table.as_percentages(), heading, options)
    except ModelError:
        # Some programs head shares with percent. Then they sum to 1, and cannot sum to 100.
        if unscaled is not None:
            return unscaled
        with blaming("as percentages"):
            raise
    if doubt and unscaled is not None:
        raise ModelError(
            f"{quoted(doubt)} may or may not mean that the entries are percentages. If they are, "
            "add (%) to the heading. If not, remove the mention."
        )
    return scaled


def _read(table: Labelled, heading: Heading | None, options: Options) -> Table:
    if heading is None:
        if not options.target or options.given is None:
            doubts.require_no_spare(table, options)
        return table.read(options.target, options.given, stated=False)
    if options.target and not heading.given and not heading.full and len(heading.target) > 1:
        table = table.named(heading.names) if None not in table.names else table
        return table.read(options.target, options.given, stated=False)
    given = heading.given or (None if heading.full else ())
    return replace(table.read(heading.target, given, stated=True), full=heading.full)


def _respelled(settings: Settings, known: list[str]) -> Settings:
    """Settings with each name spelled as it first was, whatever its letter case."""
    spelled: Settings = {}
    for name, level in settings.items():
        if isinstance(name, str):
            if (first := matching(name, known)) is None or first in spelled or first in settings:
                first = name
            known += [first] * (first not in known)
            name = first
        spelled[name] = level
    return spelled


def _variables(
    keys: Sequence[Settings], heading: Heading | None, options: Options
) -> list[str | int]:
    """The variables of a table. Where they are all named, other columns are only notes."""
    every = list(dict.fromkeys(name for key in keys for name in key))
    is_asked = heading is None and options.target and options.given is not None
    names = heading.names if heading and not heading.full else options.names if is_asked else ()
    wanted = [name for name in every if isinstance(name, int) or matching(name, names)]
    is_enough = len({tuple(map(key.get, wanted)) for key in keys}) == len(keys)
    return wanted if names and is_enough else every


def _levels(settings: Settings, variables: Sequence[str | int]) -> Iterator[Level]:
    is_margin = any(is_total(x.text if isinstance(x, _Unread) else x) for x in settings.values())
    for name in variables:
        level = settings.get(name, "")
        if isinstance(level, _Unread):
            with blaming(level.place):
                level = "" if is_margin and not level.text else cells.label(level.text)
        yield level
