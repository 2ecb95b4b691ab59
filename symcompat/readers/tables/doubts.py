"""Tables on a sheet that could be read, but are more likely to hold a slip."""

from __future__ import annotations

import math
from collections import Counter

from symcompat.errors import ModelError
from symcompat.probability.labelling.labelled import Labelled
from symcompat.probability.labelling.labels import folded, matching
from symcompat.readers.tables.options import Options


def require_no_slip(table: Labelled) -> None:
    """Refuse a label that is used once and leaves one gap elsewhere, as a misspelling would."""
    tallies = [Counter(map(folded, column)) for column in zip(*table.cells, strict=True)]
    size = math.prod(map(len, tallies))
    for name, tally in zip(table.names, tallies, strict=True):
        others = size // len(tally)
        if others > 1 and len(table.cells) == size - others and name not in table.levels:
            once = [level for level, count in tally.items() if count == 1]
            if len(tally) > 2 and any(isinstance(level, str) for level in once):
                raise ModelError(
                    f"{' or '.join(map(repr, once[:2]))} labels only one entry, and may be "
                    "misspelt. Correct the label, or add rows of 0 for the missing entries."
                )


def require_no_spare(table: Labelled, options: Options) -> None:
    """Refuse to guess whether a column that tells no rows apart is a variable or a note."""
    keys = {tuple(map(folded, key)) for key in table.cells}
    sizes = [len(set(column)) for column in zip(*keys, strict=True)]
    for axis, name in reversed(list(enumerate(table.names))):
        if len(sizes) > 1 and name and not matching(name, options.names):
            others = {key[:axis] + key[axis + 1 :] for key in keys}
            if len(others) == len(table.cells) == math.prod(sizes) // sizes[axis]:
                raise ModelError(
                    f"{name} may be a variable or only a note, as the other labels settle it. "
                    "Remove it, or name the variables in a heading such as P(X | Y) or n(X, Y)."
                )
