"""Each file to its reader, where they are not all notation."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

from symcompat.errors import ModelError
from symcompat.notation import syntax
from symcompat.notation.parser import blaming, parse_lines
from symcompat.probability.conditional import Conditional
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space
from symcompat.readers.merging import merged, variables_of
from symcompat.readers.regressions.coefficients import is_coefficient_table, read_coefficients
from symcompat.readers.tables.blocks import blocks_in, is_prose
from symcompat.readers.tables.cells import with_points
from symcompat.readers.tables.layouts import read_block
from symcompat.readers.tables.options import Options
from symcompat.readers.tables.sheets import Grid

FOR_TABLES = ("target", "given", "levels", "counts", "totals", "data", "dropna")
FOR_FITS = ("response", "levels", "numeric", "link", "odds_ratios", "variance", "precision")

Texts: TypeAlias = Sequence[tuple[str, str]]


def assembled(
    files: Sequence[tuple[str, str | Specification | Mapping[str, Grid]]],
    rounded: bool,
    options: Mapping[str, Any],
    read_notation: Callable[[Texts, bool], Specification],
) -> Specification:
    """The model of named files, with its conditionals in the order of the files."""
    if unknown := [name for name in options if name not in FOR_TABLES + FOR_FITS]:
        known = ", ".join(dict.fromkeys(FOR_TABLES + FOR_FITS))
        raise ModelError(f"load has no option {unknown[0]}. It has rounded, encoding, {known}.")
    said = Options.of(**{k: v for k, v in options.items() if k in FOR_TABLES}, rounded=rounded)
    parts: dict[str, list[Conditional]] = {}
    wholes, texts, fits, has_tables = [], [], [], False
    for name, content in files:
        if isinstance(content, str):
            parts.setdefault(name, [])
            texts.append((name, content))
        elif isinstance(content, Specification):
            parts[name] = list(content.conditionals)
            wholes.append(content)
        else:
            for place, title, grid in _sheets(name, content):
                parts[place] = []
                if is_coefficient_table(grid):
                    fits.append((place, with_points(grid)))
                    continue
                has_tables = True
                with blaming(place):
                    for block in blocks_in(grid, title):
                        parts[place] += read_block(block, said)
    usable = FOR_TABLES * has_tables + FOR_FITS * bool(fits)
    if idle := [name for name in options if name not in usable]:
        kind = "tables" if idle[0] in FOR_TABLES else "tables of coefficients"
        raise ModelError(f"{idle[0]} is an option for {kind}, but no file has one. Leave it out.")
    if fits:
        wholes.append(read_coefficients(fits, **{k: options[k] for k in FOR_FITS if k in options}))
        parts[fits[0][0]] += wholes[-1].conditionals
    if texts:
        known_elsewhere = variables_of([part for listed in parts.values() for part in listed])
        wholes.append(_notation(texts, known_elsewhere, rounded, read_notation, parts))
    listed = [(place, part) for place, found in parts.items() for part in found]
    if len(wholes) == 1 and not has_tables:
        return wholes[0]
    return merged(listed, wholes, said.levels)


def _sheets(name: str, grids: Mapping[str, Grid]) -> list[tuple[str, str, Grid]]:
    """The place, the title and the cells of each sheet that has more than notes."""
    filled = {title: grid for title, grid in grids.items() if any(map(any, grid))}
    if not filled:
        raise ModelError(f"{name}: the file is empty. Save it again.")
    kept = {title: grid for title, grid in filled.items() if not is_prose(grid)} or filled
    return [(f"{name}, sheet {t}" if t else name, t, grid) for t, grid in kept.items()]


def _notation(
    texts: Texts,
    variables: Space,
    rounded: bool,
    read_notation: Callable[[Texts, bool], Specification],
    parts: dict[str, list[Conditional]],
) -> Specification:
    """Read texts that may use the `variables` of other files, and file their conditionals."""
    nodes = {}
    for name, text in texts:
        with blaming(name):
            nodes[name] = [line.node for line in parse_lines(text)]
    declared = {
        name
        for listed in nodes.values()
        for node in listed
        if isinstance(node, syntax.Levels)
        for name in node.names
    }
    declarations = "\n".join(
        f"`{v.name}` in {{{', '.join(map(_typed, v.levels))}}}"
        for v in variables
        if v.name not in declared and v.levels
    )
    whole = read_notation([*texts, ("the tables", declarations)], rounded)
    for part in whole.conditionals:
        homes = (name for name in nodes if part.typed and part.typed[0] in nodes[name])
        parts[next(homes, texts[0][0])].append(part)
    return whole


def _typed(level: Any) -> str:
    return f"`{level}`" if isinstance(level, str) else str(level + 0)
