"""A distribution as a NumPy array, a pandas table or CSV."""

from __future__ import annotations

import csv
import io
import itertools
import re
from decimal import Decimal
from typing import TYPE_CHECKING, Any

import numpy as np

from symcompat.display.formulas import exact_text
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.digits import Rounding
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects, total
from symcompat.probability.labelling.labels import MISSING, is_total, level_in
from symcompat.probability.variables import Level
from symcompat.saving import saved

if TYPE_CHECKING:
    from symcompat.probability.distribution import Distribution

JOINT, DECIMAL = "joint probability", "decimal"
"""The headers of the exact cells, and of their digits."""

# A spreadsheet leaves a word alone, but takes Mar1 for a date.
_WORD = re.compile(r"[^\W\d_]+(_[^\W\d_]+)*|[^\W\d_]_?\d{1,3}")


def to_array(law: Distribution, dtype: Any = None) -> Array:
    """The cells with an axis per variable: the nearest floats, or exact with `dtype=object`.

    >>> import symcompat as sc
    >>> np.asarray(sc.joint({"X": [0, 1], "Y": [0, 1]}, [1, 1, 2, 4]))
    array([[0.125, 0.125],
           [0.25 , 0.5  ]])
    """
    kind = np.dtype(float if dtype is None else dtype)
    if kind.kind not in "fcO":
        raise ModelError(f"Probabilities do not fit {kind}. Use float, or object for exact cells.")
    cells = objects(law.cells) if kind.kind == "O" else np.array(_floats(law), kind)
    return cells.reshape(law.space.shape)


def to_pandas(law: Distribution, wide: bool = False) -> Any:
    """The cells as a series indexed by levels or, if `wide`, with the last variable across.

    They are exact SymPy values, or floats after `evalf`.
    """
    try:
        import pandas as pd
    except ImportError:
        raise Unsupported("This needs pandas: pip install 'symcompat[data]'.") from None

    def index(names: tuple[str, ...]) -> Any:
        if len(names) == 1:
            return pd.Index(law.levels[names[0]], name=names[0])
        return pd.MultiIndex.from_tuples(
            list(itertools.product(*(law.levels[name] for name in names))), names=names
        )

    cells, names = to_array(law, object if law.digits is None else float), law.variables
    if not wide:
        return pd.Series(cells.ravel(), index(names), name="probability")
    rows = index(names[:-1]) if names[:-1] else ["probability"]
    return pd.DataFrame(cells.reshape(len(rows), -1), rows, index(names[-1:]))


def to_csv(law: Distribution, path: Any = None) -> str:
    """One line per cell, with its exact value and, where it is a number, its digits.

    A spreadsheet would take 1/3 for a date, so an apostrophe marks each exact value as text.
    After `evalf` there are only the digits.

    >>> import symcompat as sc
    >>> print(to_csv(sc.joint({"X": [0, 1]}, [1, 2])))
    X,joint probability,decimal
    0,'1/3,0.333333333333333
    1,'2/3,0.666666666666667
    """
    columns: dict[str, list[str]] = {}
    if law.digits is None:
        columns[JOINT] = [_guarded(exact_text(cell)) for cell in law.cells]
    if not law.free_symbols:
        columns[JOINT if law.digits else DECIMAL] = [
            f"{number:g}" for number in _decimals(law, law.digits or 15)
        ]
    states = itertools.product(*(map(_label, levels) for levels in law.levels.values()))
    writer = csv.writer(buffer := io.StringIO(), lineterminator="\n")
    writer.writerow([*(f'"{n}"' if n == DECIMAL else _label(n) for n in law.variables), *columns])
    writer.writerows([*s, *cells] for s, *cells in zip(states, *columns.values(), strict=True))
    text = buffer.getvalue()
    # Without a byte-order mark, Excel does not read other letters as UTF-8.
    return saved(text, path, "ascii" if text.isascii() else "utf-8-sig")


def _label(level: Level) -> str:
    """A label that both a spreadsheet and `load` take for what it is."""
    if not isinstance(level, str):
        return str(level) if isinstance(level, bool) else _guarded(str(level))
    is_plain = _WORD.fullmatch(level) and not (MISSING.fullmatch(level) or is_total(level))
    return level if is_plain and level_in(level) == level else f'"{level}"'


def _guarded(value: str) -> str:
    return value if re.fullmatch(r"\d{1,15}", value) else f"'{value}"


def _decimals(law: Distribution, digits: int) -> list[Decimal]:
    return law.masses.decimals(lambda values: (values, total(values)), Rounding(digits))


def _floats(law: Distribution) -> list[float]:
    """The nearest double to each cell, or to its digits after `evalf`."""
    if law.digits is not None:
        return list(map(float, _decimals(law, law.digits)))
    # Rounding twice is safe once the decimals on either side give the same double. A cell that
    # lies exactly between two doubles has at most 768 digits.
    for digits in (30, 800):
        decimals = _decimals(law, digits)
        if all(map(_is_settled, decimals)):
            break
    return list(map(float, decimals))


def _is_settled(number: Decimal) -> bool:
    _, figures, exponent = number.as_tuple()
    whole = int("".join(map(str, figures)))
    return not whole or float(f"{whole - 1}e{exponent}") == float(f"{whole + 1}e{exponent}")
