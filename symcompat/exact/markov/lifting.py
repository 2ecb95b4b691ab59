"""The exact stationary law of a rational sweep, lifted from floating point.

Refinement yields digits until lattice reduction finds their common denominator. The law is
returned only if one exact sweep leaves it unchanged.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from flint import fmpz, fmpz_mat

from symcompat.exact.markov.cycle import Cycle, cycle_of, shortened
from symcompat.exact.markov.refinement import Digit, assemble, digits
from symcompat.exact.sweep import Array, Sweep
from symcompat.exact.weights import objects
from symcompat.progress import progress

DENSE = 4096  # the largest head that is inverted: 128 MB, repaid over thousands of digits
PROBES = 3  # more save digits but slow the lattice: 4 cost 6% on 10 variables, and 6 cost 25%
BATCH = 16  # digits between lattice reductions; 8 to 32 are within 15%
COEFFICIENT = 32  # bounds the probes' coefficients, so that their sums fit in int64

_divmod: Callable[[Array, Array], Any] = np.frompyfunc(divmod, 2, 2)


@np.errstate(all="ignore")  # floats that overflow just end the digits
def fixed_point(sweep: Sweep) -> list[int] | None:
    """The stationary law of a sweep with one closed class, as coprime integers in C order.

    None means that the sweep is shuffled, or mixes too slowly for floating point.

    >>> from symcompat.exact.sweep import Step
    >>> x = Step((0,), np.array([[4, 1], [1, 4]]), np.array([[5, 5]]))
    >>> y = Step((1,), np.array([[4, 1], [1, 1]]), np.array([[5], [2]]))
    >>> fixed_point(Sweep((2, 2), (x, y)))
    [20, 5, 8, 8]
    """
    cycle = cycle_of(sweep)
    if cycle is None:
        return None
    for shares in _candidates(shortened(cycle)):
        if (law := _verified(cycle, shares)) is not None:
            divisor = fmpz(0)
            for weight in law:
                divisor = divisor.gcd(weight)
            return [int(weight // divisor) for weight in law]
    return None


def _candidates(cycle: Cycle) -> Iterator[Array]:
    """Guesses at the head's shares as integers. The first is nearly always right."""
    size = len(cycle.totals[-1])
    # Hadamard's bound on the denominator. Twice as many bits always determine it.
    most = 2 * (cycle.width + 1) * sum(map(len, cycle.totals)) + 2 * BATCH * 48
    lattice = _Lattice(size)
    known: list[Digit] = []
    fed, bits, tried = 0, 0, None
    for digit in progress(digits(cycle, dense=size <= DENSE), "Solving exactly"):
        known.append(digit)
        bits += digit.shift
        # Batches start small, so that a short answer is found early.
        if len(known) - fed < min(BATCH, 3 + fed // 4):
            continue
        denominator = lattice.feed(known[fed:])
        fed = len(known)
        if denominator not in (None, tried):
            tried = denominator
            # Probes can all miss a small factor, by chance or through their own coefficients.
            yield _numerators(known, denominator * math.lcm(*range(1, COEFFICIENT + 1)))
        if bits > most:
            return


class _Lattice:
    """Finds the denominator shared by a few random combinations of the shares, the *probes*.

    A row of the basis is a multiplier q, then how far q times each probe is from an integer, in
    units of the last digit. Only the true denominator's row stays short as digits arrive. With k
    probes it stands out after 1 + 1/k times its own length, where a continued fraction needs 2.
    """

    def __init__(self, size: int) -> None:
        self.coefficients = np.random.default_rng(0).integers(1, COEFFICIENT, (size, PROBES))
        self.basis = np.identity(PROBES + 1, object) * fmpz(1)

    def feed(self, batch: Sequence[Digit]) -> fmpz | None:
        """Take in more digits, and return the denominator if one stands out."""
        values = np.array([digit.values for digit in batch])
        # Digits have up to 53 bits, so each half is summed on its own to stay within int64.
        high, low = (half @ self.coefficients for half in (values >> 26, values & (1 << 26) - 1))
        probes = np.zeros(PROBES, object)
        for digit, row in zip(batch, (high.astype(object) << 26) + low, strict=True):
            probes = (probes << digit.shift) + row
        # The basis was reduced, so its leading bits are enough to choose the next reduction.
        spare = max(0, min(self._lengths()) - 64)
        self.basis[:, 1:] <<= sum(digit.shift for digit in batch)
        self.basis[:, 1:] += self.basis[:, :1] * probes
        _, change = fmpz_mat((self.basis >> spare).tolist()).lll(transform=True, delta=0.75)
        self.basis = objects(change.entries()).reshape(self.basis.shape) @ self.basis
        first, second = self._lengths()[:2]
        # Rows of a reduced basis differ by a few bits, unless one is short for a reason.
        return abs(self.basis[0, 0]) if first + 32 < second else None

    def _lengths(self) -> list[int]:
        return [max(entry.bit_length() for entry in row) for row in self.basis]


def _numerators(known: Sequence[Digit], denominator: fmpz) -> Array:
    """The nearest integers to `denominator` times the shares."""
    places = np.cumsum([digit.shift for digit in known])
    count = min(len(known), int(places.searchsorted(denominator.bit_length() + 64)) + 1)
    place = int(places[count - 1])
    return (assemble(known[:count]) * denominator + (fmpz(1) << place - 1)) >> place  # type: ignore[no-any-return]


def _verified(cycle: Cycle, head: Array) -> Array | None:
    """A multiple of the law, if the shares `head` come back unchanged from an exact sweep."""
    shares, scale = head, fmpz(1)
    for k in progress(range(len(cycle.links)), "Checking the law"):
        mass, totals = cycle.links[k](shares), cycle.totals[k]
        shares, remainders = _divmod(mass, totals)
        if remainders.any():  # this stage's denominator has a factor that the head's lacks
            factor = fmpz(1)
            for total, remainder in zip(totals.tolist(), remainders, strict=True):
                factor = factor.lcm(total // remainder.gcd(total))
            shares, scale = shares * factor + remainders * factor // totals, scale * factor
        if k == cycle.end:
            law = cycle.law(shares)
    return law if head.any() and np.array_equal(shares, head * scale) else None
