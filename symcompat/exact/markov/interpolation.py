"""A chain's null vector over few generators, from its values at integer points.

Adding a column u to the first column of A gives a matrix M with x M = (x u, 0, ..., 0), whose
determinant is x u when x is the vector of cofactors. So one determinant and one solve give x at a
point, on a scale that is the same at every point.
"""

from __future__ import annotations

import itertools
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from flint import fmpq_mpoly, fmpz, fmpz_mat, nmod, nmod_mat, nmod_poly

from symcompat.exact.markov.minors import Forecast, Matrix
from symcompat.progress import progress

Monomial: TypeAlias = tuple[int, ...]

# A coefficient of this many bits counts as one more term.
TERM_BITS = 1000


class Grid(NamedTuple):
    """The exponents within `degrees` that sum to at most `total`. They are the points as well."""

    degrees: tuple[int, ...]
    total: int

    def size(self) -> int:
        counts = [1] + [0] * self.total  # of the exponents so far, by their sum
        for degree in self.degrees:
            sums = [0, *itertools.accumulate(counts)]
            counts = [sums[k + 1] - sums[max(0, k - degree)] for k in range(self.total + 1)]
        return sum(counts)


class Interpolation:
    """A plan to solve `rows` on a grid of at most about `most` terms in all.

    Degrees are read off modulo a random prime, so the result is only a candidate. If they are too
    high for `most`, probing stops early and `forecast` is a lower bound that is past it.
    """

    def __init__(self, rows: Matrix, most: int, seed: int = 0) -> None:
        self.ring, self.n = rows[0][0].context(), len(rows)
        self.random = random.Random(seed)
        # M is held transposed, as the cells (column, row, coefficient) of each monomial.
        terms = defaultdict(list)
        terms[(0,) * self.ring.nvars()] = [
            (0, i, self.random.getrandbits(48)) for i in range(self.n)
        ]
        bits = 0
        for j in range(self.n):
            # Scaling a column to integers leaves the null vector alone.
            column = [(i, e, c) for i, row in enumerate(rows) for e, c in row[j].terms()]
            scale = math.lcm(*{int(c.q) for _, _, c in column})
            bits += max(((c * scale).p.bit_length() for _, _, c in column), default=0)
            for i, exponents, c in column:
                terms[exponents].append((j, i, (c * scale).p))
        self.terms = {tuple(map(int, e)): cells for e, cells in terms.items()}
        weight = self.n * (1 + bits // TERM_BITS)
        # Values at the far points are several bits a degree long, so high degrees count twice.
        highest = min(most // weight, math.isqrt(most // self.n * TERM_BITS // 10))
        self.grid = self._probe(most // weight, highest)
        points = self.grid.size() if self.grid.total < highest else most + 1
        # The work at a point: Python's overhead, the solve, and its share of interpolating.
        each = 10_000 + 10 * self.n**3 * (1 + bits // TERM_BITS) + 400 * sum(self.grid.degrees)
        self.forecast = Forecast(points * weight, points * each)

    def solve(self) -> list[fmpq_mpoly]:
        """The cofactors, scaled to coprime integer coefficients."""
        matrices = {exponents: self._matrix(cells) for exponents, cells in self.terms.items()}
        points = _evaluate(matrices, *self.grid)
        values = {
            point: _cofactors(matrix)
            for point, matrix in progress(points, "Solving at points", self.grid.size())
        }
        _interpolate(values)
        table = {exponents: vector.entries() for exponents, vector in values.items()}
        content = fmpz(0)
        for coefficient in itertools.chain(*table.values()):
            content = content.gcd(coefficient)
        divisor = (content or 1) * (-1) ** (self.n - 1)
        return [
            self.ring.from_dict({e: vector[i] for e, vector in table.items()}) / divisor
            for i in range(self.n)
        ]

    def _matrix(self, cells: Sequence[tuple[int, int, fmpz]]) -> fmpz_mat:
        matrix = fmpz_mat(self.n, self.n)
        for j, i, coefficient in cells:
            matrix[j, i] += coefficient
        return matrix

    def _probe(self, most: int, highest: int) -> Grid:
        """The degrees of det M, found by stretching a random point along each axis in turn."""
        numbers = itertools.count(self.random.randrange(2**61, 2**62))
        prime = next(p for p in numbers if fmpz(p).is_prime())
        point = [self.random.randrange(prime) for _ in range(self.ring.nvars())]
        values = {
            e: math.prod(pow(x, k, prime) for x, k in zip(point, e, strict=True) if k) % prime
            for e in self.terms
        }

        def degree(axes: slice) -> int:
            parts: dict[int, list[int]] = defaultdict(lambda: [0] * self.n**2)
            for exponents, cells in self.terms.items():
                part, value = parts[sum(exponents[axes])], values[exponents]
                for j, i, coefficient in cells:
                    part[j * self.n + i] += coefficient * value
            matrices = {k: nmod_mat(self.n, self.n, part, prime) for k, part in parts.items()}
            return _degree(matrices, nmod(self.random.randrange(prime), prime), highest)

        grid = Grid((), degree(slice(None)))
        for axis in range(len(point)):
            grid = Grid((*grid.degrees, degree(slice(axis, axis + 1))), grid.total)
            if grid.size() > most:
                break
        return grid


def _degree(matrices: dict[int, nmod_mat], start: nmod, highest: int) -> int:
    """The degree in s of det(sum of matrices[k] s^k): interpolate until a value is foreseen."""
    fit, nodes = nmod_poly([], start.modulus()), nmod_poly([1], start.modulus())
    for count in progress(range(highest + 1), "Finding the degree"):
        s = start + count
        first, *others = (matrix * s**k for k, matrix in matrices.items())
        if not (error := sum(others, first).det() - fit(s)):
            break
        fit += nodes * (error / nodes(s))
        nodes *= nmod_poly([-s, 1], start.modulus())
    return max(0, int(fit.degree()))


def _evaluate(
    matrices: dict[Monomial, fmpz_mat], degrees: tuple[int, ...], total: int
) -> Iterator[tuple[Monomial, fmpz_mat]]:
    """Each point of a grid, with the value there of a polynomial with matrix coefficients."""
    if not degrees:
        yield (), matrices[()]
        return
    for x in range(min(degrees[0], total) + 1):
        inner: dict[Monomial, fmpz_mat] = {}
        for exponents, matrix in matrices.items():
            if x or not exponents[0]:
                term, rest = matrix * x ** exponents[0], exponents[1:]
                inner[rest] = inner[rest] + term if rest in inner else term
        for point, value in _evaluate(inner, degrees[1:], total - x):
            yield (x, *point), value


def _cofactors(matrix: fmpz_mat) -> fmpz_mat:
    n = matrix.nrows()
    # The chain may split at this point. Then x is zero, as is the determinant.
    if not (determinant := matrix.det()):
        return fmpz_mat(n, 1)
    return matrix.solve(fmpz_mat(n, 1, [determinant] + [0] * (n - 1))).numer_denom()[0]


def _interpolate(values: dict[Monomial, fmpz_mat]) -> None:
    """Turn values on a grid, in increasing order, into coefficients.

    A grid with a corner cut off needs Newton's form on every axis before any is multiplied out.
    """
    axes = range(len(next(iter(values))))
    for convert, axis in itertools.product((_to_newton, _from_newton), axes):
        lines = defaultdict(list)
        for point in values:
            lines[point[:axis] + point[axis + 1 :]].append(point)
        for line in progress(lines.values(), "Interpolating"):
            values.update(zip(line, convert([values[point] for point in line]), strict=True))


def _to_newton(line: list[fmpz_mat]) -> list[fmpz_mat]:
    for k in range(1, len(line)):
        line[k:] = [after - before for before, after in itertools.pairwise(line[k - 1 :])]
    return [difference / math.factorial(k) for k, difference in enumerate(line)]


def _from_newton(line: list[fmpz_mat]) -> list[fmpz_mat]:
    for k in reversed(range(1, len(line) - 1)):
        line[k:-1] = [low - high * k for low, high in itertools.pairwise(line[k:])]
    return line
