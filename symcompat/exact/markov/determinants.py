"""A stationary law as determinants that are left unexpanded.

By the Markov chain tree theorem, a state's mass is the principal minor of I - K without that
state. Written so, a law stays short where a polynomial in the same entries has millions of terms.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

from flint import arb_mat
from sympy import Add, Expr, Matrix, S

from symcompat.exact.digits import Certified


class Det(Certified):
    """The determinant of a square matrix, whose entries are given row by row.

    >>> from sympy import E
    >>> Det(*[E * int(i == j) + 1 for i in range(4) for j in range(4)]).evalf(6)
    134.940
    """

    @classmethod
    def eval(cls, *entries: Expr) -> Expr | None:
        size = math.isqrt(len(entries))
        if size <= 3:  # by the first row, since SymPy's methods all expand or simplify
            minors = (
                cls(*(e for n, e in enumerate(entries[size:]) if n % size != j))
                for j in range(size)
            )
            return (
                Add(*((-1) ** j * entries[j] * m for j, m in enumerate(minors))) if size else S.One
            )
        return Matrix(size, size, entries).det() if all(e.is_Rational for e in entries) else None

    @staticmethod
    def enclose(*entries: Any) -> Any:
        size = math.isqrt(len(entries))
        return arb_mat(size, size, list(entries)).det()

    def _sympystr(self, printer: Any) -> str:
        # A law's minors share their entries, which are long.
        written = vars(printer).setdefault("entries_of_determinants", cache(printer._print))
        return f"Det({', '.join(map(written, self.args))})"

    def _latex(self, printer: Any) -> str:
        size = math.isqrt(len(self.args))
        return rf"\det(\cdots)_{{{size} \times {size}}}"


def principal_minors(rates: Sequence[Sequence[Expr]]) -> list[Expr]:
    """Weights in proportion to the law of an irreducible chain. The diagonal is not used.

    >>> from sympy.abc import p, q
    >>> principal_minors([[1 - p, p], [q, 1 - q]])
    [q, p]
    """
    states = range(len(rates))
    rows = [
        [Add(*row[:i], *row[i + 1 :]) if i == j else -row[j] for j in states]
        for i, row in enumerate(rates)
    ]
    return [Det(*(rows[i][j] for i in states for j in states if k not in (i, j))) for k in states]
