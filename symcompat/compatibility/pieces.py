"""Formulas that are defined by cases, which can be zero on a whole range of values."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from sympy import Abs, Expr, Max, Min, Piecewise, default_sort_key

from symcompat.exact.zero import is_zero

MOST = 256  # pieces of one formula that are tried


def vanishes_on_a_piece(expr: Expr) -> bool:
    """Whether some choice of cases makes a formula zero, or there are too many choices to try.

    >>> from sympy.abc import t
    >>> vanishes_on_a_piece(1 - Min(t, 1)), vanishes_on_a_piece(1 - Abs(t))
    (True, False)
    """
    if not expr.has(Piecewise, Min, Max, Abs):
        return False
    pieces = list(itertools.islice(_pieces(expr), MOST + 1))
    return len(pieces) > MOST or any(map(is_zero, pieces))


def _pieces(expr: Expr) -> Iterator[Expr]:
    forks = [part for part in expr.atoms(Piecewise, Min, Max, Abs) if part.free_symbols]
    if not forks:
        yield expr
        return
    fork = min(forks, key=default_sort_key)
    if isinstance(fork, Piecewise):
        values = [value for value, _ in fork.args]
    else:
        values = [fork.args[0], -fork.args[0]] if isinstance(fork, Abs) else fork.args
    for value in values:
        yield from _pieces(expr.xreplace({fork: value}))
