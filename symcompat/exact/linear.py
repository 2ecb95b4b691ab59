"""The left null vector of a chain's generator, over the rationals or over polynomials."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from flint import fmpq_mat, fmpq_mpoly


def null_vector(rows: Sequence[Sequence[Any]]) -> list[Any]:
    """The vector x with x A = 0 and no common factor, for an irreducible chain's A = K - s I.

    >>> null_vector([[-2, 2], [3, -3]])
    [3, 2]
    """
    if isinstance(rows[0][0], fmpq_mpoly):
        return _polynomial(rows)
    if len(rows) == 1:
        return [1]
    *head, last = (list(row[:-1]) for row in rows)
    ratios = fmpq_mat(head).transpose().solve(-fmpq_mat([last]).transpose())
    numerators, denominator = ratios.numer_denom()
    return [*map(int, numerators.entries()), int(denominator)]


def _polynomial(rows: Sequence[Sequence[Any]]) -> list[Any]:
    n, ring = len(rows), rows[0][0].context()
    minors = {(): ring.constant(1)}
    for j in range(n - 1):
        minors = {
            s: sum((-1) ** k * rows[i][j] * minors[s[:k] + s[k + 1 :]] for k, i in enumerate(s))
            for s in combinations(range(n), j + 1)
        }
    vector = [(-1) ** i * minor for i, minor in enumerate(reversed(minors.values()))]
    common = ring.constant(0)
    for entry in vector:
        common = common.gcd(entry)
    return [entry / common for entry in vector]
