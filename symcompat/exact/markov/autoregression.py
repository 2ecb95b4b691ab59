"""Whether a sweep of linear updates with noise settles, and on what covariance.

A sweep takes x to `A x + e`, where e has covariance N. Write `p(z) = det(I - A z)` and
`adj(I - A z) = sum M_j z^j`. Then `x_t = sum M_j u_(t-j)`, where each coordinate of u is a scalar
autoregression with polynomial p. That is stable just when the Schur-Cohn matrix S of p is positive
definite, and the inverse of S then holds its autocovariances g. So the Lyapunov equation is solved
by `sum g(i - j) M_i N M_j'`, with one system of n unknowns in place of n(n + 1)/2.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Add, Expr, S

from symcompat.exact.matrices import Rows, Scalars, by_monomial, symmetric
from symcompat.exact.sweep import Array
from symcompat.progress import progress


class Autoregression:
    """For each i of `order` in turn, `x_i` becomes `slopes[i] . x` plus noise of `variances[i]`.

    >>> sweep = Autoregression([[S(0), S.Half], [S(1), S(0)]], [S(1), S(1)], [0, 1])
    >>> list(sweep.minors()), sweep.covariance()
    ([1, 3/4], [[5/3, 5/3], [5/3, 8/3]])
    """

    def __init__(self, slopes: Rows, variances: Sequence[Expr], order: Sequence[int]) -> None:
        # The covariance is linear in the variances, so rational slopes keep to rational arithmetic.
        self._parts: dict[Expr, Sequence[Expr]] = {S.One: variances}
        if all(slope.is_Rational for row in slopes for slope in row):
            self._parts = by_monomial(variances)
        self.scalars = Scalars(e for row in (*slopes, *self._parts.values()) for e in row)
        self._rows, self.order, self._size = self.scalars.array(slopes), order, len(slopes)
        self._transition = self.scalars.identity(self._size)
        for i in order:
            self._transition[i] = self.scalars.product(self._rows[i : i + 1], self._transition)[0]

    def matrices(self) -> tuple[Rows, Rows]:
        """A and N."""
        return self.scalars.exprs(self._transition), self._combined(lambda noise: (noise, 1))

    def minors(self) -> Iterator[Expr]:
        """Formulas that are all positive just when A's eigenvalues are inside the unit circle."""
        return self.scalars.minors(self._schur_cohn)

    def covariance(self) -> Rows:
        """The solution of `C = A C A' + N`, for a stable A."""
        scalars, adjugates, size = self.scalars, self._expansion[1], self._size
        lags, bottom = scalars.solve(self._schur_cohn, scalars.identity(size)[:, :1])
        toeplitz = lags.ravel()[[[abs(i - j) for j in range(size)] for i in range(size)]]
        mixed = scalars.product(toeplitz, np.array([m.T.ravel() for m in adjugates]))

        def solved(noise: Array) -> tuple[Array, Any]:
            scaled = np.hstack([scalars.product(m, noise) for m in progress(adjugates, "Summing")])
            return scalars.product(scaled, mixed.reshape(size * size, size)), bottom

        return self._combined(solved)

    def _combined(self, linear: Callable[[Array], tuple[Array, Any]]) -> Rows:
        """A linear function of N, which gives a symmetric matrix over one denominator."""
        found = [(m, *linear(self._noise(part))) for m, part in self._parts.items()]
        return symmetric(
            self._size,
            lambda i, j: Add(*(m * self.scalars.expr(tops[i, j], d) for m, tops, d in found)),
        )

    def _noise(self, variances: Sequence[Expr]) -> Array:
        scalars, noise = self.scalars, self._transition * 0
        (added,) = scalars.array([variances])
        for i in self.order:
            row = self._rows[i : i + 1]
            cross = scalars.product(row, noise)
            noise[i], noise[:, i] = cross[0], cross[0]
            noise[i, i] = scalars.product(cross, row.T)[0, 0] + added[i]
        return noise

    @cached_property
    def _expansion(self) -> tuple[list[Any], list[Array]]:
        """The coefficients of p and the matrices M, by the recurrence of Faddeev and LeVerrier."""
        scalars, size = self.scalars, self._size
        coefficients, adjugates, matrix = [scalars.one], [], scalars.identity(size)
        for k in progress(range(1, size + 1), "Expanding the determinant"):
            adjugates.append(matrix)
            matrix = scalars.product(self._transition, matrix)
            coefficients.append(-sum(matrix.diagonal()) / k)
            for i in range(size):
                matrix[i, i] += coefficients[-1]
        return coefficients, adjugates

    @cached_property
    def _schur_cohn(self) -> Array:
        p, size = self._expansion[0], self._size
        matrix = self._transition * 0
        for i, j in np.ndindex(size, size):
            before = matrix[i - 1, j - 1] if i and j else 0
            matrix[i, j] = before + p[i] * p[j] - p[size - i] * p[size - j]
        return matrix
