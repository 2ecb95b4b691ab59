"""Whether a sweep of linear updates with noise settles, and on what covariance.

A sweep takes x to `A x + e`, where e has covariance N. Write `p(z) = det(I - A z)` and
`adj(I - A z) = sum M_j z^j`. Then `x_t = sum M_j u_(t-j)`, where each coordinate of u is a scalar
autoregression with polynomial p. That is stable just when the Schur-Cohn matrix S of p is positive
definite, and the inverse of S then holds its autocovariances g. So the Lyapunov equation is solved
by `sum g(i - j) M_i N M_j'`, with one system of n unknowns in place of n(n + 1)/2.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr

from symcompat.exact.matrices import Rows, Scalars
from symcompat.exact.sweep import Array


class Autoregression:
    """For each i of `order` in turn, `x_i` becomes `slopes[i] . x` plus noise of `variances[i]`.

    >>> from sympy import S
    >>> sweep = Autoregression([[S(0), S.Half], [S(1), S(0)]], [S(1), S(1)], [0, 1])
    >>> list(sweep.minors()), sweep.covariance()
    ([1, 3/4], [[5/3, 5/3], [5/3, 8/3]])
    """

    def __init__(self, slopes: Rows, variances: Sequence[Expr], order: Sequence[int]) -> None:
        self.scalars = scalars = Scalars(e for row in (*slopes, variances) for e in row)
        size, rows, noises = len(slopes), scalars.array(slopes), scalars.array([variances])[0]
        self.transition = scalars.identity(size)
        self.noise = self.transition * 0
        for i in order:
            row = rows[i : i + 1]
            self.transition[i] = scalars.product(row, self.transition)[0]
            cross = scalars.product(row, self.noise)
            self.noise[i], self.noise[:, i] = cross[0], cross[0]
            self.noise[i, i] = scalars.product(cross, row.T)[0, 0] + noises[i]

    def matrices(self) -> tuple[Rows, Rows]:
        """A and N."""
        return self.scalars.exprs(self.transition), self.scalars.exprs(self.noise)

    def characteristic(self) -> list[Expr]:
        """The coefficients of the characteristic polynomial of A, highest first."""
        return list(map(self.scalars.expr, self._expansion[0]))

    def minors(self) -> Iterator[Expr]:
        """Formulas that are all positive just when the eigenvalues of A are in the open unit disc."""
        return self.scalars.minors(self._schur_cohn)

    def covariance(self) -> list[list[Expr]]:
        """The solution of `C = A C A' + N`, for a stable A."""
        scalars, adjugates = self.scalars, self._expansion[1]
        size, count = len(self.noise), len(adjugates)
        lags, bottom = scalars.solve(self._schur_cohn, scalars.identity(size)[:, :1])
        toeplitz = lags[abs(np.subtract.outer(range(count), range(count))), 0]
        mixed = scalars.product(toeplitz, np.array([m.T.ravel() for m in adjugates]))
        scaled = np.hstack([scalars.product(m, self.noise) for m in adjugates])
        tops = scalars.product(scaled, mixed.reshape(count * size, size))
        lower = [[scalars.expr(top, bottom) for top in row[: i + 1]] for i, row in enumerate(tops)]
        return [[lower[max(i, j)][min(i, j)] for j in range(size)] for i in range(size)]

    @cached_property
    def _expansion(self) -> tuple[list[Any], list[Array]]:
        """The coefficients of p and the matrices M, by the recurrence of Faddeev and LeVerrier."""
        scalars, size = self.scalars, len(self.noise)
        coefficients, adjugates, matrix = [scalars.one], [], scalars.identity(size)
        for k in range(1, size + 1):
            adjugates.append(matrix)
            matrix = scalars.product(self.transition, matrix)
            coefficients.append(-sum(matrix.diagonal()) / k)
            for i in range(size):
                matrix[i, i] += coefficients[-1]
        return coefficients, adjugates

    @cached_property
    def _schur_cohn(self) -> Array:
        p, size = self._expansion[0], len(self.noise)
        matrix = self.noise * 0
        for i, j in np.ndindex(size, size):
            before = matrix[i - 1, j - 1] if i and j else 0
            matrix[i, j] = before + p[i] * p[j] - p[size - i] * p[size - j]
        return matrix
