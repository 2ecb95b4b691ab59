"""A stationary law as nested formulas, by the state reduction of Grassmann, Taksar and Heyman.

Nothing is expanded or subtracted, so the result stays small in memory where a polynomial in the
same entries would have millions of terms.
"""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Add, Expr, S


def reduce_states(rates: Sequence[Sequence[Expr]]) -> list[Expr]:
    """Weights in proportion to the law of an irreducible chain. The diagonal is not used.

    >>> from sympy.abc import p, q
    >>> reduce_states([[1 - p, p], [q, 1 - q]])
    [1, p/q]
    """
    rows = [list(row) for row in rates]
    for last in range(len(rows) - 1, 0, -1):
        stay = 1 / Add(*rows[last][:last])
        for i in range(last):
            rows[i][last] *= stay
            for j in range(last):
                if i != j:
                    rows[i][j] += rows[i][last] * rows[last][j]
    weights = [S.One]
    for j in range(1, len(rows)):
        weights.append(Add(*(weight * rows[i][j] for i, weight in enumerate(weights))))
    return weights
