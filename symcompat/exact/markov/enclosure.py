"""The stationary law of a rational sweep to a proved accuracy.

Suppose that from every state the chain reaches some target within m sweeps with probability at
least p. Then hitting times average at most m/p, the Poisson equation of a function bounded by 1
has a solution bounded by 2m/p, and any law that one sweep moves by r in L1 is within 2rm/p of the
stationary law. Both r and p are bounded in integers; floating point only proposes the law.
"""

from __future__ import annotations

import itertools

import numpy as np

from symcompat.exact.markov.cycle import Cycle, bit_lengths, cycle_of
from symcompat.exact.markov.lifting import DENSE
from symcompat.exact.markov.refinement import Digit, assemble, digits
from symcompat.exact.sweep import Array, Sweep
from symcompat.progress import progress

# A few digits repay an inverse only on a small head. Up to `DENSE` it is the second try.
DENSE_FIRST = 512

_NEVER = 2**61  # the cost of an impossible move; two of them still fit in int64


@np.errstate(all="ignore")  # floats that overflow just end the digits
def enclose(sweep: Sweep, bits: int) -> tuple[list[int], int] | None:
    """Integers `(weights, error)` that pin down the stationary law of a sweep.

    The L1 distance from `weights / sum(weights)`, in C order, to the law is at most
    `error / sum(weights)`, which is at most `2**-bits`. None means that no such bound was proved.

    >>> from symcompat.exact.sweep import Step
    >>> coin = Step((0,), np.array([1, 2]), np.array([3]))
    >>> weights, error = enclose(Sweep((2,), (coin,)), 100)
    >>> weights[0] * 10**20 // sum(weights), error * 2**100 <= sum(weights)
    (33333333333333333333, True)
    """
    cycle = cycle_of(sweep)
    if cycle is None:
        return None
    size = len(cycle.totals[-1])
    found = _enclose(cycle, bits, dense=size <= DENSE_FIRST)
    if found is None and DENSE_FIRST < size <= DENSE:
        found = _enclose(cycle, bits, dense=True)
    return found


def _enclose(cycle: Cycle, bits: int, dense: bool) -> tuple[list[int], int] | None:
    stream = digits(cycle, dense)
    first = next(stream, None)
    if first is None or (wait := _hitting_time(cycle, int(first.values.argmax()))) is None:
        return None
    # Each share can be off by a few units in its last digit.
    needed = max(0, bits) + (wait * sum(map(len, cycle.totals))).bit_length() + 8
    known: list[Digit] = [first]
    place = 0
    for digit in progress(stream, "Refining the law"):
        known.append(digit)
        place += digit.shift
        if place >= needed:
            weights, error = _bounded(cycle, np.maximum(assemble(known), 0), wait)
            if error << max(0, bits) <= sum(weights):
                return weights, error
            if place > needed + 256:  # the digits have stopped converging
                break
    return None


def _hitting_time(cycle: Cycle, target: int) -> int | None:
    """A bound on the mean number of sweeps to the head's context `target`, from any start.

    Each context's likeliest path there has probability at least `2**-cost`: a weight of b bits
    is at least `2**(b - 1)`, and its total is below `2**width`. None means that some context has no
    path, so a bound also proves that there is one closed class.
    """
    moves = [
        link.map(lambda weights: np.where(weights, cycle.width + 1 - bit_lengths(weights), _NEVER))
        for link in cycle.links
    ]
    costs = np.full(len(cycle.totals[-1]), _NEVER)
    costs[target] = 0
    for sweeps in progress(itertools.count(1), "Bounding the mixing time"):
        after = costs
        for k in reversed(range(len(moves))):
            before = np.full(len(cycle.totals[k - 1]), _NEVER)
            for sources, prices in moves[k].blocks:
                onward, after = after[: prices.shape[1]], after[prices.shape[1] :]
                np.minimum.at(before, sources.ravel(), (prices + onward).ravel())
            after = before
        stranded = np.count_nonzero(costs == _NEVER)
        costs = np.minimum(costs, after)
        if costs.max() < _NEVER:
            return sweeps << int(costs.max())
        if np.count_nonzero(costs == _NEVER) == stranded:
            break
    return None


def _bounded(cycle: Cycle, head: Array, wait: int) -> tuple[list[int], int]:
    """The law that follows from the shares `head`, and a bound on its error in the same units."""
    shares = head
    for k in progress(range(len(cycle.links)), "Checking the law"):
        shares = cycle.links[k](shares) // cycle.totals[k]
        if k == cycle.end:
            law = cycle.law(shares)
    # Rounding down only removes mass, so the mass that is missing bounds its whole effect.
    change = (head - shares) * cycle.totals[-1]
    lost = change.sum()
    moved = np.abs(change).sum() + lost
    # The law lacks at most `lost` too, and rescaling it to make that up costs as much again.
    return [int(weight) for weight in law], int(2 * wait * moved + 2 * lost)
