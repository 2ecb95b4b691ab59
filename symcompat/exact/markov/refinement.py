"""Ever more digits of a cycle's stationary shares, by iterative refinement.

Floating point proposes about 48 bits at a time, and the residual is carried exactly. Nothing here
is trusted: whoever uses the digits checks the result in integers.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from flint import fmpz

from symcompat.exact.markov.cycle import Cycle, Link
from symcompat.exact.sweep import Array
from symcompat.progress import progress

Solver = Callable[[Array], Array]

# Up to this size an inverse stays in cache. On binary variables it beats plain iteration at 1,024
# contexts (0.5 s against 0.8 s for the whole solve), and loses at 2,048 (3.6 s against 3.0 s).
CACHED = 1024
# Plain iteration is used if it gains a digit in this many sweeps. Random tables take about 15.
SWEEPS = 24
COLUMNS = 32  # of the kernel written at once: few enough to stay in cache
KRYLOV = 200  # the most vectors that GMRES keeps; a chain that needs more just gains fewer bits


class Digit(NamedTuple):
    """Turns an approximation `x` of the head's shares into `(x << shift) + values`."""

    shift: int
    values: Array


def digits(cycle: Cycle, dense: bool) -> Iterator[Digit]:
    """Digits of the head's shares, in units of the largest, for as long as floats make progress.

    `dense` allows an inverse, which costs cubic time once but copes with chains that mix slowly.
    """
    links = [_divided(*stage) for stage in zip(cycle.links, cycle.totals, strict=True)]
    totals = np.concatenate(cycle.totals)
    ends = np.cumsum([len(stage) for stage in cycle.totals]).tolist()
    stages = [slice(*span) for span in zip([0, *ends], ends, strict=False)]
    head = stages[-1]
    size = head.stop - head.start
    mass = (totals[head] / totals[head].max()).astype(float)
    mass /= mass.sum()

    def system(shares: Array) -> Array:
        # The last term removes the null space, and vanishes on the solutions that are wanted.
        image = shares
        for link in links:
            image = link(image)
        return shares - image + mass @ shares  # type: ignore[no-any-return]

    solve = _iteration(system, size) if size > CACHED else None
    try:
        solve = solve or (_inverse(system, size) if dense else _gmres(system))
    except np.linalg.LinAlgError:
        return
    law = solve(np.ones(size))
    pivot = law.argmax()
    if not 0 < law[pivot] < math.inf:
        return
    law /= law[pivot]

    # All the exact links as one matrix, on the stages laid end to end.
    ring = Link.joined(
        (sources + stages[k - 1].start, weights)
        for k, link in enumerate(cycle.links)
        for sources, weights in link.blocks
    )

    # The largest share is fixed at 1. Every stage gets digits, which keeps all residuals small.
    shift, values = 0, np.zeros(len(totals), np.int64)
    values[head][pivot] = 1
    residual, error = np.zeros_like(totals), np.empty(len(totals))
    divisors = totals if totals.dtype == object else totals.astype(float)
    parts = [error[stage] for stage in stages]
    while True:
        yield Digit(shift, values[head].copy())
        # In int64 the products wrap round, but they cancel to a small residual that is right.
        exact = values.astype(totals.dtype, copy=False)
        residual <<= shift
        residual -= totals * exact
        residual += ring(exact)

        # Carry all residuals to the head, solve there, and spread the correction round the ring.
        error[:] = residual / divisors
        carried = parts[0]
        for link, part in zip(links[1:], parts[1:], strict=True):
            carried = link(carried)
            carried += part
        correction = solve(carried)
        parts[-1][:] = correction - correction[pivot] * law
        for k, link in enumerate(links[:-1]):
            parts[k] += link(parts[k - 1])

        # Take as many whole bytes as a float holds, and stop when that is none.
        largest = np.abs(error).max()
        if not largest < 2.0**45:
            return
        shift = min(48, (53 - math.frexp(largest)[1]) // 8 * 8)
        values = np.rint(error * 2.0**shift).astype(np.int64)


def assemble(digits: Sequence[Digit]) -> Array:
    """The integers that `digits` spell, as an array of `fmpz`."""
    size = len(digits[0].values)
    table = np.empty((size, sum(digit.shift for digit in digits[1:]) // 8 + 8), np.uint8)
    place, carry = 0, np.zeros(size, np.int64)
    for shift, values in reversed(digits):
        # The next digit overwrites the bytes that are carried into it.
        carry += values
        table[:, place : place + 8].view("<i8")[:, 0] = carry
        carry >>= shift
        place += shift // 8
    return np.fromiter((fmpz(int.from_bytes(row, "little", signed=True)) for row in table), object)


def _divided(link: Link, totals: Array) -> Link:
    """`link / totals` in floating point."""
    blocks = []
    for sources, weights in link.blocks:
        divisors, totals = totals[: weights.shape[1]], totals[weights.shape[1] :]
        blocks.append((sources, (weights / divisors).astype(float, copy=False)))
    return Link(tuple(blocks))


def _inverse(system: Solver, size: int) -> Solver:
    matrix = np.empty((size, size))
    for start in progress(range(0, size, COLUMNS), "Writing out the kernel"):
        units = np.eye(size, min(COLUMNS, size - start), -start)
        matrix[:, start : start + COLUMNS] = system(units)
    return np.linalg.inv(matrix).dot


def _iteration(system: Solver, size: int) -> Solver | None:
    """Neumann's series, cut off where it leaves nothing of a random vector, if that is soon."""

    def solve(sweeps: int, target: Array) -> Array:
        solution = target.copy()
        for _ in range(sweeps - 1):
            solution += target - system(solution)
        return solution

    left = np.random.default_rng(0).random(size)
    for sweeps in range(1, SWEEPS + 1):
        left -= system(left)
        if np.abs(left).max() < 2.0**-46:  # a digit's 48 bits, less the noise of a sweep
            return partial(solve, sweeps)
    return None


def _gmres(system: Solver) -> Solver:
    """Saad and Schultz's minimal residual method, without restarts: refinement supplies those."""

    def solve(target: Array) -> Array:
        norm = np.linalg.norm(target)
        if not norm:
            return target
        basis = np.empty((KRYLOV + 1, len(target)))
        basis[0] = target / norm
        hessenberg = np.zeros((KRYLOV + 1, KRYLOV))
        # The left null vector of the Hessenberg matrix: the residual is `norm` over its length.
        null = np.ones(KRYLOV + 1)
        for k in progress(range(1, KRYLOV + 1), "Approximating the law"):
            vector, column = system(basis[k - 1]), hessenberg[:, k - 1]
            for _ in range(2):  # one pass of Gram-Schmidt loses orthogonality
                overlap = basis[:k] @ vector
                vector -= overlap @ basis[:k]
                column[:k] += overlap
            column[k] = np.linalg.norm(vector)
            excess = null[:k] @ column[:k]
            if column[k] <= 2.0**-50 * abs(excess):
                break
            null[k] = -excess / column[k]
            basis[k] = vector / column[k]
        q, r = np.linalg.qr(hessenberg[: k + 1, :k])
        if not r.diagonal().all():
            return np.full(len(target), np.nan)
        return np.linalg.solve(r, norm * q[0]) @ basis[:k]

    return solve
