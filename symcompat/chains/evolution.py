"""Masses carried forward through sweeps: exactly, or between proved bounds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np
from sympy import Expr, Symbol

from symcompat.chains.operator import Operator
from symcompat.chains.powers import Powers
from symcompat.chains.stationary import DIGITS
from symcompat.errors import Unsupported
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.probability.distance import distance, distance_between
from symcompat.probability.masses import Masses

if TYPE_CHECKING:
    from symcompat.chains.chain import Chain


@dataclass(frozen=True, eq=False)
class Pushed(Masses):
    """The masses `start`, after some whole `sweeps` of a chain and then its first few `steps`."""

    chain: Chain
    start: Masses
    sweeps: int
    steps: int = 0

    def solve(self) -> Weights:
        sweep = self.chain.sweep
        operator = Operator.of(sweep, self.start.weights)
        assert operator.start is not None
        if operator.nested:
            limits.require(
                "terms",
                self.chain.space.size ** min(self.sweeps + 1, 30),
                "Terms in the closed form",
                DIGITS,
            )
        elif operator.ring is None:
            limits.require(
                "digits",
                self.sweeps * math.log10(operator.scale),
                "Digits of the exact law",
                DIGITS,
            )
        operator.require_terms(1, self.sweeps)
        masses = Powers(operator).advance(operator.start.reshape(1, -1), self.sweeps)
        masses = operator.steps(masses.reshape(sweep.shape), range(self.steps))
        return Weights.reduced(list(masses.flat), operator.ring)

    @property
    def quick(self) -> bool:
        if "weights" in vars(self) or not self.start.quick:
            return "weights" in vars(self)
        size = self.chain.space.size
        return (
            self.sweeps <= 100 and size <= 256
            if self.chain.sweep.rational
            else (self.sweeps + 1) * size <= 16
        )

    @property
    def free_symbols(self) -> set[Symbol]:
        symbols = self.chain.free_symbols | self.start.free_symbols
        return self.weights.free_symbols if symbols and self.quick else symbols

    @cached_property
    def support(self) -> Array:
        sweep = self.chain.sweep
        operator = Operator.of_support(sweep)
        states = Powers(operator).advance(self.start.support.reshape(1, -1), self.sweeps)
        return operator.steps(states.reshape(sweep.shape), range(self.steps)).ravel()

    def enclosure(self, bits: int) -> tuple[Array, int] | None:
        if self.quick:
            return None
        bits += (
            (self.sweeps + 1) * self.chain.space.size * len(self.chain.sweep.steps)
        ).bit_length()
        powers = Powers.below(self.chain.sweep, bits)
        masses = powers.advance(self.start.lower_bounds(bits).reshape(1, -1), self.sweeps)
        masses = masses.reshape(self.chain.space.shape)
        masses = powers.operator.steps(masses, range(self.steps)).ravel() >> bits * self.steps
        # Every rounding was downwards, so the mass that is missing bounds the error.
        return masses, (1 << bits) - masses.sum()


def first_within(chain: Chain, starts: Sequence[tuple[Masses, Masses]], tolerance: Expr) -> int:
    """The first sweep after which each start is within `tolerance` of its limit.

    The distance never grows, so strides can double until they overshoot, and then halve. A start
    that is within while others are not plays no further part.
    """
    bits = 192 + 2 * max(0, tolerance.q.bit_length() - tolerance.p.bit_length())
    limits.require("digits", 10 * bits, "Work for so small a tolerance", "Allow a wider one")
    powers = Powers.below(chain.sweep, bits)
    rows, ends = (np.array([pair[k].lower_bounds(bits) for pair in starts]) for k in (0, 1))
    bound = Fraction(tolerance.p, tolerance.q)

    def is_within(row: Array, place: int, sweeps: int) -> bool:
        low, high = distance_between(row, ends[place], bits)
        if not low <= bound < high:
            return high <= bound
        start, limit = starts[place]
        if (side := sign(distance(Pushed(chain, start, sweeps), limit) - tolerance)) is None:
            raise Unsupported(
                f"The distance after {sweeps} sweeps could not be told from the tolerance."
            )
        return side <= 0

    places = list(range(len(starts)))
    done, stride, growing = 0, 1, True
    if all(is_within(row, k, 0) for row, k in zip(rows, places, strict=True)):
        return 0
    while stride:
        limits.require(
            "sweeps", done >> 100, "Sweeps, in units of 2^100", "Allow a wider tolerance"
        )
        ahead = powers.advance(rows, stride)
        far = [not is_within(row, k, done + stride) for row, k in zip(ahead, places, strict=True)]
        if any(far):
            rows, places, done = ahead[far], list(compress(places, far)), done + stride
        else:
            growing = False
        stride = stride * 2 if growing else stride // 2
    return done + 1
