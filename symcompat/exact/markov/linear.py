"""The left null vector of a chain's generator, over the rationals or over polynomials."""

from __future__ import annotations

from collections.abc import Sequence
from operator import mul
from typing import Any

from flint import fmpq_mat, fmpq_mpoly

from symcompat.exact.markov.interpolation import Interpolation
from symcompat.exact.markov.minors import Matrix, cofactors, forecast, require_terms
from symcompat.limits import limits
from symcompat.progress import progress

QUICK = 5_000_000  # work, some 50 ms, below which expansion by minors needs no rival
WORK_PER_TERM = 2000  # many states make expansion hopeless even when the answer is short


def null_vector(rows: Sequence[Sequence[Any]]) -> list[Any]:
    """The vector x with x A = 0 and no common factor, for an irreducible chain's A = K - s I.

    Rational entries give positive integers. Polynomials of one context give polynomials, up to a
    constant factor, or `TooLarge` if their forecast size is past `limits.terms`.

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


def _polynomial(rows: Matrix) -> list[fmpq_mpoly]:
    expansion = forecast(rows)
    if expansion.work > QUICK or expansion.terms > limits.terms:
        plan = Interpolation(rows, limits.terms)
        fits = plan.forecast.terms <= limits.terms
        if fits and plan.forecast.work < expansion.work:
            return _coprime(_interpolated(rows, plan))
        if not fits:
            require_terms(max(expansion.terms, expansion.work / WORK_PER_TERM))
    return _coprime(cofactors(rows))


def _interpolated(rows: Matrix, plan: Interpolation) -> list[fmpq_mpoly]:
    """The plan's candidate, once it passes an exact check. A plan can be unlucky, but not often."""
    for seed in range(1, 4):
        vector = plan.solve()
        columns = progress(list(zip(*rows, strict=True)), "Checking the law")
        if any(vector) and not any(sum(map(mul, vector, column)) for column in columns):
            return vector
        plan = Interpolation(rows, limits.terms, seed)
    raise ZeroDivisionError("The chain is not irreducible.")


def _coprime(vector: list[fmpq_mpoly]) -> list[fmpq_mpoly]:
    common, *others = sorted(vector, key=len)
    for entry in others:
        common = common.gcd(entry)
        if common.is_one():
            return vector
    return [entry / common for entry in vector]
