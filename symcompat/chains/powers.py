"""Many sweeps, exactly or with every mass rounded down."""

from __future__ import annotations

import math

import numpy as np
from sympy import Expr, S

from symcompat.chains.operator import Operator
from symcompat.exact.balls import floors
from symcompat.exact.sweep import Array, Sweep
from symcompat.exact.weights import objects
from symcompat.limits import limits
from symcompat.probability.table import probability
from symcompat.progress import progress

SQUARING = 32  # states, up to which many sweeps are taken by squaring the kernel
PER_SWEEP = 512  # updates of one state that count as one sweep
FEWER = "Ask for fewer, or for .limit(start)"


class Powers:
    """Takes rows of masses through many sweeps.

    With `bits`, masses are in units of `2**-bits`, and each result is rounded down.
    """

    def __init__(self, operator: Operator, bits: int = 0) -> None:
        self.operator, self.bits = operator, bits
        self.size = math.prod(operator.sweep.shape)
        self.squares: list[Array] = []

    @classmethod
    def below(cls, sweep: Sweep, bits: int) -> Powers:
        """Powers that give a lower bound on every mass."""
        weights = []
        for step in sweep.steps:
            if isinstance(step.weights.flat[0], Expr):
                chances = np.frompyfunc(probability, 2, 1)(step.weights, step.totals)
                weights.append(objects(floors(list(chances.flat), bits)).reshape(chances.shape))
            else:
                weights.append((step.weights.astype(object) << bits) // step.totals.astype(object))
        mix = floors([S(chance) / sum(sweep.mix) for chance in sweep.mix], bits)
        if mix:  # the rest goes to no step at all, so that the scale is a true one
            mix.append((1 << bits) - sum(mix))
        return cls(Operator(sweep, tuple(weights), (1 << bits,) * len(weights), tuple(mix)), bits)

    def advance(self, rows: Array, sweeps: int) -> Array:
        operator = self.operator
        if self.size > SQUARING or sweeps < 2 * self.size or operator.ring or operator.nested:
            work = sweeps * max(1, rows.size * operator.work // PER_SWEEP)
            limits.require("sweeps", work, "Sweeps, weighted by their size", FEWER)
            for _ in progress(range(sweeps), "Sweeping"):
                rows = self._swept(rows)
            return rows
        if not self.squares:
            points = operator.points(np.arange(self.size), (self.size,))
            self.squares.append(self._swept(points << self.bits if self.bits else points))
        for bit in range(sweeps.bit_length()):
            if bit == len(self.squares):
                self.squares.append(self._product(self.squares[-1], self.squares[-1]))
            if sweeps >> bit & 1:
                rows = self._product(rows, self.squares[bit])
        return rows

    def _swept(self, rows: Array) -> Array:
        operator, masses = self.operator, rows.reshape(-1, *self.operator.sweep.shape)
        if self.bits and operator.sweep.kind == "fixed":  # rounding each step keeps numbers short
            for k in range(len(operator.weights)):
                masses = operator.step(masses, k) >> self.bits
            return masses.reshape(rows.shape)
        images = operator(masses).reshape(rows.shape)
        return images // operator.scale if self.bits else images

    def _product(self, left: Array, right: Array) -> Array:
        return (left @ right) >> self.bits if self.bits else left @ right


def iterated(sweep: Sweep, bits: int) -> tuple[Array, int] | None:
    """An enclosure of the law of positive updates, if it takes fewer sweeps than a kernel would.

    A sweep leads to each state with a chance of at least the product of the least entries, which
    is `2**-slack` in all. So a law is within `2**slack` times the distance that a sweep moves it.
    """
    size, rough = math.prod(sweep.shape), Powers.below(sweep, 256).operator.weights
    if not (least := size * math.prod(int(weights.min()) for weights in rough)):
        return None
    slack = 256 * len(rough) - least.bit_length() + 1
    powers = Powers.below(sweep, bits + slack + (size * len(rough)).bit_length() + 16)
    masses = objects([(1 << powers.bits) // size] * size).reshape(1, -1)
    for _ in progress(range(size), "Sweeping"):
        image = powers.advance(masses, 1)
        # Every rounding was downwards, so the mass that went missing bounds its effect.
        error = (np.abs(image - masses).sum() + masses.sum() - image.sum()) << slack
        if error << bits <= masses.sum():
            return masses.ravel(), error
        masses = image
    return None
