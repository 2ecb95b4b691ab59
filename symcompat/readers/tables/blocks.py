"""Finding the tables on a sheet, among titles, notes and empty rows."""

from __future__ import annotations

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from symcompat.errors import ModelError, TooLarge
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.probability.labelling.labels import is_total, settings_in
from symcompat.readers.tables.cells import NUMERIC, place
from symcompat.readers.tables.headings import (
    Heading,
    axes_in,
    ends_in_percent,
    heading_in,
    heading_within,
    measures_in,
    require_plain_scale,
    says_percent,
    without_percent,
)
from symcompat.readers.tables.sheets import Grid

MOST_COLUMNS = 16_384
_NAME = re.compile(r"[^\W\d][\w. ]*")
_NOTATION = re.compile(r"(\w+ ?)?\(?Pr?\([^()]*\)+ ?[=∝]")


@dataclass
class Block:
    """A header and the rows under it, by their positions on the sheet."""

    header: list[str]
    top: int = 0
    left: int = 0
    title: Heading | None = None
    across: str | None = None
    """A name that stands alone above the columns."""
    rows: dict[int, list[str]] = field(default_factory=dict)
    percent: list[str] = field(default_factory=list)
    """The titles and notes that speak of percentages."""
    percent_columns: set[int] = field(init=False)
    """The columns whose headers say so."""

    def __post_init__(self) -> None:
        self.percent_columns = {k for k, cell in enumerate(self.header) if says_percent(cell)}
        self.header = list(map(without_percent, self.header))

    def place(self, row: int, column: int) -> str:
        return place(row, self.left + column)

    def column(self, column: int) -> list[str]:
        return [row[column] for row in self.rows.values()]


def blocks_in(grid: Grid, title: str = "") -> list[Block]:
    """The tables on a sheet. They can stand above or beside each other."""
    width = max(map(len, grid), default=0)
    if width > MOST_COLUMNS:
        raise TooLarge(f"a row has {width:,} cells, more than a spreadsheet holds. Use long form.")
    rows = {k: row for k, row in enumerate(grid) if any(row)}
    for k, row in rows.items():
        if any(map(_NOTATION.match, row)):
            raise ModelError(f"row {k + 1} is notation. Put it in a .txt file, and load both.")
    limits.require("states", width * len(rows), "Cells on the sheet", "Split it")
    rows = {k: row + [""] * (width - len(row)) for k, row in rows.items()}
    used = [any(column) for column in zip(*rows.values(), strict=True)]
    runs = [list(run) for kept, run in itertools.groupby(range(width), used.__getitem__) if kept]
    panes = [_pane(rows, run) for run in runs]
    if len(runs) > 1 and all(len(run) > 1 for run in runs) and all(map(_headers, panes)):
        return [
            b for run, pane in zip(runs, panes, strict=True) for b in _stacked(pane, run[0], "")
        ]
    if not runs:
        return []
    return list(_stacked(_pane(rows, range(runs[0][0], runs[-1][-1] + 1)), runs[0][0], title))


def is_prose(grid: Grid) -> bool:
    """Whether a sheet has only notes: no numbers, no notation and no cells side by side."""
    filled = [row for row in grid if any(row)]
    return all(_is_note(row) and not any(map(_NOTATION.match, row)) for row in filled)


def _pane(rows: dict[int, list[str]], columns: Sequence[int]) -> dict[int, list[str]]:
    cut = {k: row[columns[0] : columns[-1] + 1] for k, row in rows.items()}
    return {k: row for k, row in cut.items() if any(row)}


def _stacked(rows: dict[int, list[str]], left: int, title: str) -> Iterator[Block]:
    rows = _unstacked(rows)
    numbers = list(rows)
    first = next(iter(rows.values()))
    if len(first) == 2 and _is_statement(first):
        yield Block(["", "probability"], numbers[0], left, rows=rows)
        return
    tops = _headers(rows) or [_widest(rows)]
    above = [k for k in numbers if k < tops[0]]
    if len(figures := [k for k in above if any(map(NUMERIC.fullmatch, rows[k][1:]))]) > 1:
        raise ModelError(
            f"row {figures[0] + 1} has numbers, but is above the header in row {tops[0] + 1}. "
            "Remove the rows above the header, or head them P(X | Y)."
        )
    upper: list[str] = []
    for top, end in itertools.pairwise([*tops, numbers[-1] + 1]):
        block = Block(_joined(upper, rows[top]), top, left)
        titles = {f"row {k + 1}": ", ".join(filter(None, rows[k])) for k in above}
        for where, text in {"the name of the sheet": title, **titles}.items():
            block.percent += [text] if says_percent(text) else []
            block.title = (heading := heading_within(text)) or block.title
            with blaming(where):
                require_plain_scale(text, beside_heading=bool(heading))
        for k in above:
            texts = [cell for cell in rows[k] if cell]
            is_spanner = k == top - 1 and len(texts) == 1 and not rows[k][0]
            block.across = texts[0] if is_spanner and not heading_within(texts[0]) else None
        body = [k for k in range(top + 1, end) if k in rows]
        if not body and end in rows and any(map(settings_in, rows[top])):
            upper = block.header
            continue
        # Notes follow an empty row, and titles lead to a header.
        notes = list(itertools.takewhile(lambda k: _is_note(rows[k]), reversed(body)))[::-1]
        starts = (k for k in notes if k - 1 not in rows or heading_within(rows[k][0]))
        stop = next(starts, end) if len(first) > 1 else end
        above, upper = [k for k in body if k >= stop], []
        if end not in rows:
            block.percent += filter(ends_in_percent, (rows[k][0] for k in above))
        block.rows = {k: rows[k] for k in body if k < stop and not _is_comment(rows[k])}
        if not block.rows:
            raise ModelError(f"the header in row {top + 1} has no rows under it. Add them.")
        yield block


def _unstacked(rows: dict[int, list[str]]) -> dict[int, list[str]]:
    """The rows, with one header where pandas wrote a row for each variable across.

    Each of those has a name and then levels. A last row has only the names of the variables down.
    """
    numbers = list(rows)
    last = next((k for k in numbers[2:-1] if rows[k][0] and not any(rows[k][-2:])), 0)
    down = list(itertools.takewhile(bool, rows.get(last, ())))
    size = len(down)
    stack = [rows[k] for k in numbers if k < last and rows[k][size : size + 1] not in ([], [""])]
    names = ["".join(row[:size]) for row in stack]
    if len(stack) < 2 or any(rows[last][size:]) or not all(map(_NAME.fullmatch, names + down)):
        return rows
    columns: list[tuple[str, ...]] = []
    for labels in zip(*(row[size:] for row in stack), strict=True):
        # An outer label is written once, or its cells are merged.
        blanks = len(list(itertools.takewhile(lambda label: not label, labels)))
        columns.append(columns[-1][:blanks] + labels[blanks:] if blanks else labels)
    outer = {labels[0] for labels in columns if not is_total(labels[0])}
    if not 1 < len(outer) < len(columns) == len(set(columns)):
        return rows
    header = [
        ", ".join(
            f'"{name}"="{label}"' if re.search("[=,;|]", label) else f'"{name}"={label}'
            for name, label in zip(names, labels, strict=True)
            if label
        )
        for labels in columns
    ]
    kept = {k: row for k, row in rows.items() if k >= last or row not in stack}
    return kept | {last: down + header}


def _joined(upper: list[str], header: list[str]) -> list[str]:
    """A header, with the settings in the one above. Each of those spans the blanks after it."""
    spans: Iterator[str] = itertools.accumulate(upper, lambda last, cell: cell or last)
    return [
        f"{over}, {cell}" if settings_in(over) and settings_in(cell) else cell or lone
        for over, lone, cell in itertools.zip_longest(spans, upper, header, fillvalue="")
    ]


def _headers(rows: dict[int, list[str]]) -> list[int]:
    """The rows that are headers by what they say, or by following a title such as P(X | Y)."""
    found, titled = [], False
    for (k, row), below in itertools.zip_longest(rows.items(), list(rows.values())[1:]):
        if sum(map(bool, row)) == 1 and heading_within("".join(row)):
            titled = True
        elif is_header(row, below or row) or (
            titled and not _is_note(row) and not (below and is_header(below, below))
        ):
            found.append(k)
            titled = False
    return found


def is_header(row: Sequence[str], below: Sequence[str]) -> bool:
    """Whether a row says that it heads a table of entries."""
    if sum(map(bool, row)) < 2:
        return False
    row = list(map(without_percent, row))
    headings = [heading for heading in map(heading_in, row) if heading]
    if any(not heading.settings for heading in headings) or any(map(axes_in, row)):
        return True
    if any(map(NUMERIC.fullmatch, row)):
        return False
    variables = Counter(tuple(found) for found in map(settings_in, row) if found)
    if any(len(h.settings) < len(h.names) for h in headings) or max([0, *variables.values()]) > 1:
        return True
    return any(len(row[k]) > 1 or NUMERIC.fullmatch(below[k]) for k in measures_in(row))


def _widest(rows: dict[int, list[str]]) -> int:
    """The first row that reaches as far as most do, and is not a note."""
    reach = {k: max(j for j, cell in enumerate(row) if cell) for k, row in rows.items()}
    usual = max(Counter(reach.values()).items(), key=lambda item: item[::-1])[0]
    full = (k for k, row in rows.items() if reach[k] >= usual and not (usual and _is_note(row)))
    return next(full, next(iter(rows)))


def _is_statement(row: Sequence[str]) -> bool:
    heading = heading_in(row[0])
    return heading is not None and len(heading.settings) == len(heading.names) and bool(row[1])


def _is_note(row: Sequence[str]) -> bool:
    texts = [cell for cell in row if cell]
    return len(texts) == 1 and not NUMERIC.fullmatch(texts[0]) and not settings_in(texts[0])


def _is_comment(row: Sequence[str]) -> bool:
    return row[0].startswith("# ")
