"""Raw data, with a row for each case."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence

from sympy import Integer

from symcompat.errors import ModelError
from symcompat.notation.parser import blaming
from symcompat.probability.labelling import labels
from symcompat.probability.labelling.labelled import Labelled
from symcompat.probability.table import Table
from symcompat.probability.variables import Level
from symcompat.readers.tables import cells
from symcompat.readers.tables.blocks import Block
from symcompat.readers.tables.headings import name_in
from symcompat.readers.tables.options import Options


def chosen(names: Sequence[str], options: Options) -> list[int]:
    """The columns that matter: those named by both `target` and `given`, or else all."""
    for name in options.names:
        if labels.matching(name, names) is None:
            raise ModelError(f"there is no column {name}. The columns are {', '.join(names):.200}.")
    wanted = {labels.matching(name, names) for name in options.names}
    everything = not options.target or options.given is None
    return [k for k, name in enumerate(names) if everything or name in wanted]


def tallied(
    names: Sequence[str], cases: Iterable[tuple[int, tuple[Level | None, ...]]], options: Options
) -> Table:
    """The observed distribution of numbered cases, in which None is a missing value."""
    tally: Counter[tuple[Level, ...]] = Counter()
    for number, case in cases:
        if None not in case:
            tally[case] += 1
        elif not options.dropna:
            raise ModelError(
                f"row {number} has no value for {names[case.index(None)]}. Fill it in, or drop "
                "every row that has a missing value (dropna=True, or --dropna)."
            )
    if not tally:
        raise ModelError("there is no complete row of data. Give at least one.")
    levels = dict(options.levels)
    for name, column in zip(names, zip(*tally, strict=True), strict=True):
        if labels.matching(name, options.levels) is None:
            seen = sorted(
                set(column), key=lambda x: (True, x) if isinstance(x, str) else (False, x + 0)
            )
            if alike := labels.lookalikes(seen):
                raise labels.lookalike_error(name, alike)
            levels[name] = seen
    counts = {case: Integer(count) for case, count in tally.items()}
    labelled = Labelled(tuple(names), counts, counts=True, levels=levels)
    return labelled.read(options.target, options.given, stated=False)


def is_data(block: Block) -> bool:
    """Whether the rows must be cases: a table of entries never repeats a row."""
    names = [cell for k, cell in enumerate(block.header) if not is_row_numbers(block, k)]
    kept = [k for k in range(len(block.header)) if not is_row_numbers(block, k)]
    distinct = {tuple(row[k] for k in kept) for row in block.rows.values()}
    return len(distinct) < len(block.rows) and not any(map(cells.NUMERIC.fullmatch, names))


def is_row_numbers(block: Block, column: int) -> bool:
    """Whether a column holds the row numbers that R and pandas write under no header."""
    if block.header[column]:
        return False
    texts = block.column(column)
    return not any(texts) or (all(map(str.isdigit, texts)) and len(set(texts)) == len(texts))


def read_records(block: Block, options: Options) -> Table:
    """The observed distribution of the rows of a sheet."""
    columns = [k for k in range(len(block.header)) if not is_row_numbers(block, k)]
    columns = [columns[k] for k in chosen([name_in(block.header[k]) for k in columns], options)]
    names = [name_in(block.header[k]) for k in columns]
    read: list[dict[str, Level | None]] = []
    for name, k in zip(names, columns, strict=True):
        texts = Counter(block.column(k))
        if not name or cells.NUMERIC.fullmatch(name) or block.header[k] in texts:
            raise ModelError(
                f"{block.place(block.top, k)}: {name!r} is not the name of a variable. Begin the "
                "data with one row of names."
            )
        known: dict[str, Level | None] = {}
        for number, row in block.rows.items():
            if (text := row[k]) not in known:
                with blaming(block.place(number, k)):
                    known[text] = None if labels.MISSING.fullmatch(text) else cells.label(text)
        read.append(known)
    cases = {
        number + 1: tuple(known[row[k]] for known, k in zip(read, columns, strict=True))
        for number, row in block.rows.items()
    }
    if not options.levels:
        _require_cases(names, cases)
    return tallied(names, cases.items(), options)


def _require_cases(names: Sequence[str], cases: dict[int, tuple[Level | None, ...]]) -> None:
    """Refuse a stray row, such as totals or units, that would pass for a case with new levels."""
    tallies = [Counter(column) for column in zip(*cases.values(), strict=True)]
    words = [sum(n for x, n in tally.items() if isinstance(x, str)) for tally in tallies]
    for number, case in cases.items():
        is_new = [tally[level] == 1 for tally, level in zip(tallies, case, strict=True)]
        for k, level in enumerate(case):
            if isinstance(level, str) and is_new[k] and len(cases) > 3:
                if labels.is_total(level) or words[k] == 1 or (all(is_new) and len(case) > 1):
                    raise ModelError(
                        f"row {number} does not look like a case: no other has {names[k]}={level}. "
                        "Remove it or, if it is one, list the levels (levels=, or --levels)."
                    )
