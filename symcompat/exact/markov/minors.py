"""A chain's null vector as principal minors, expanded without division.

This suits many generators and few states: elimination would multiply large polynomials together
only to divide them again, while expansion only ever multiplies by an entry.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

from flint import fmpq_mpoly

from symcompat.limits import limits
from symcompat.progress import progress

Matrix: TypeAlias = Sequence[Sequence[fmpq_mpoly]]

# Work is counted in products of two terms, about 10 ns each.
OVERHEAD = 200  # of one product of polynomials
PILOT = 3_000_000


class Forecast(NamedTuple):
    """The terms of a whole null vector, and the work of finding it."""

    terms: float
    work: float


def require_terms(terms: float) -> None:
    limits.require(
        "terms",
        terms,
        "Estimated terms in solving for the symbolic law",
        "Give some of the parameters values",
    )


def cofactors(rows: Matrix) -> list[fmpq_mpoly]:
    """For each state, the minor of -A without that state's row and column."""
    n = len(rows)
    minors, _ = _expand(rows, n - 1, math.inf)
    vector = [minors.pop((1 << n) - 1 - (1 << i), 0 * rows[0][0]) for i in range(n)]
    return [-minor if i % 2 else minor for i, minor in enumerate(vector)]


def forecast(rows: Matrix) -> Forecast:
    """Expand the leading minors that are quick, and extrapolate to the rest."""
    n = len(rows)
    terms: list[int] = []
    works: list[int] = []
    while len(terms) < n - 1:
        order = len(terms) + 1
        minors, work = _expand(rows[:order], order, PILOT * (10 if order < 4 else 1))
        if not minors:
            break
        terms.append(max(1, *map(len, minors.values())))
        works.append(work)
    known = len(terms)
    if known < 2:
        size = min(max(len(entry) for row in rows for entry in row) ** (n - 1), 10**100)
        return Forecast(n * size, n * size)
    # Terms grow by a falling ratio, for which a power of the order is a fair and low guess.
    earlier = max(1, known - 2)
    power = math.log(terms[-1] / terms[earlier - 1]) / math.log(known / earlier)
    growth = math.log(works[-1] / works[earlier - 1]) / (known - earlier)
    return Forecast(
        n * terms[-1] * math.exp(min(200, power * math.log((n - 1) / known))),
        n * works[-1] * math.exp(min(200, growth * (n - 1 - known))),
    )


def _expand(rows: Matrix, order: int, budget: float) -> tuple[dict[int, fmpq_mpoly], int]:
    """Minors of the first `order` columns by their rows' bit mask, and the work they took.

    There are none if the work passes `budget`.
    """
    minors, work = {0: rows[0][0].context().constant(1)}, 0
    spare, spent = len(rows) - order, 0
    ends = [max((j for j in range(order) if row[j]), default=0) for row in rows]
    for j in range(order):
        column = [(1 << i, row[j]) for i, row in enumerate(rows) if row[j]]
        # In a sparse matrix most sets of rows are dead ends: they skip rows that have run out.
        spent |= sum(1 << i for i, end in enumerate(ends) if end == j)
        wanted = {used | bit for used in minors for bit, _ in column if not used & bit}
        larger, held = {}, 0
        for used in progress(wanted, f"Expanding minors of order {j + 1} of {order}"):
            if (spent & ~used).bit_count() > spare:
                continue
            total: fmpq_mpoly = 0
            for bit, entry in column:
                if used & bit and (minor := minors.get(used ^ bit)):
                    work += OVERHEAD + len(entry) * len(minor)
                    if work > budget:
                        return {}, work
                    total += (-entry if (used // bit).bit_count() % 2 == 0 else entry) * minor
            if total:
                larger[used] = total
                held += len(total)
                if budget == math.inf:
                    require_terms(held / 4)  # the forecast can be low; memory must not run out
        minors = larger
    return minors, work
