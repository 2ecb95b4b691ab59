"""The vertices of a polyhedron, by Motzkin's double description method.

The points x >= 0 with A x = b are the slice t = 1 of the cone (x, t) >= 0, A x = b t. Requiring
only the free variables of those equations to be non-negative gives a cone with obvious rays, and
the other variables then cut it one at a time. Degenerate vertices, which tables of probabilities
are full of, cost nothing extra.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction

from flint import fmpq_mat

from symcompat.errors import TooLarge
from symcompat.exact.programs.elimination import echelon
from symcompat.exact.programs.simplex import Form
from symcompat.progress import progress

# The cones on the way may have more rays than the last one. This many times the limit is allowed.
HEADROOM = 4

Ray = list[int]


def vertices(form: Form, limit: int) -> list[tuple[Fraction, ...]]:
    """Every vertex, in decreasing order. Raises `TooLarge` if there are more than `limit`."""
    rays, done, waiting = _first_cone(form)
    dimension = len(rays)
    for _ in progress(range(len(waiting)), "Listing the vertices"):
        cut = min(waiting, key=lambda j: _pairs(rays, j))
        kept = [ray for ray in rays if ray[cut] >= 0]
        for above, below in _crossing_edges(rays, cut, done, dimension):
            ray = [above[cut] * b - below[cut] * a for a, b in zip(above, below, strict=True)]
            divisor = math.gcd(*ray)
            kept.append([entry // divisor for entry in ray])
            if len(kept) > dimension + HEADROOM * max(limit, 250):
                raise TooLarge(
                    f"Listing the vertices takes more than {len(kept) - 1:,} candidates, too many "
                    f"for the limit of {limit:,}. Ask for bounds on single quantities instead."
                )
        rays = kept
        waiting.remove(cut)
        done.append(cut)
    rays = [ray for ray in rays if ray[-1]]
    if len(rays) > limit:
        raise TooLarge(
            f"There are {len(rays):,} vertices, past the limit of {limit:,}. "
            "Ask for bounds on single quantities instead."
        )
    points = (tuple(Fraction(x, ray[-1]) for x in ray[: form.size]) for ray in rays)
    return sorted(points, reverse=True)


def _first_cone(form: Form) -> tuple[list[Ray], list[int], list[int]]:
    """A ray for each free variable, those variables, and the others. The last variable is t."""
    loose = [i for i, slack in enumerate(form.slacks) if slack not in form.fixed]
    width = form.size + len(loose) + 1
    matrix = fmpq_mat(len(form.rows), width)
    for i, row in enumerate(form.rows):
        for j, entry in row.items():
            matrix[i, j] = entry
        matrix[i, width - 1] = -form.bounds[i]
    for j, i in enumerate(loose, form.size):
        matrix[i, j] = 1
    solved = echelon(matrix)
    free = [j for j in range(width) if j not in solved]
    rays = []
    for j in free:
        ray = [0] * width
        ray[j] = math.lcm(*(int(row[j].q) for row in solved.values()))
        for k, equation in solved.items():
            ray[k] = -int(equation[j] * ray[j])
        rays.append(ray)
    return rays, free, list(solved)


def _pairs(rays: list[Ray], cut: int) -> int:
    return sum(ray[cut] > 0 for ray in rays) * sum(ray[cut] < 0 for ray in rays)


def _crossing_edges(
    rays: list[Ray], cut: int, done: list[int], dimension: int
) -> Iterator[tuple[Ray, Ray]]:
    """Adjacent rays on either side of zero in `cut`: no third is zero wherever both are."""
    if not _pairs(rays, cut):
        return
    supports = [sum(1 << j for j in done if ray[j]) for ray in rays]
    users = {j: sum(1 << k for k, ray in enumerate(rays) if ray[j]) for j in done}
    below = [k for k, ray in enumerate(rays) if ray[cut] < 0]
    widest = len(done) - dimension + 2  # an edge lies on at least `dimension - 2` facets
    for ray, support in zip(rays, supports, strict=True):
        if ray[cut] <= 0:
            continue
        for k in below:
            if (either := support | supports[k]).bit_count() <= widest:
                outside = 0
                for j, members in users.items():
                    if not either >> j & 1:
                        outside |= members
                if outside.bit_count() == len(rays) - 2:
                    yield ray, rays[k]
