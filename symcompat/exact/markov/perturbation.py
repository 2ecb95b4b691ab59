"""A rational sweep so close to a real one that their stationary laws provably agree.

By the Markov chain tree theorem, a law on N states is a ratio of sums of products of N - 1
transition probabilities. If each probability of n steps is changed by a factor within 1 + e, each
cell therefore changes by a factor within (1 + e)^(2nN), however slowly the chain mixes.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from sympy import Expr

from symcompat.errors import Unsupported
from symcompat.exact.balls import intervals
from symcompat.exact.sweep import Step, Sweep
from symcompat.exact.weights import objects


def rational_neighbour(sweep: Sweep, bits: int) -> Sweep:
    """A sweep of integers with the same zeros, whose laws are within `2**-bits` in L1."""
    # (1 + e)^k - 1 <= 2ke for small e, and each weight is rounded with e < 2^(2 - precision).
    precision = bits + (16 * (len(sweep.steps) + 1) * math.prod(sweep.shape)).bit_length()
    steps = []
    for step in sweep.steps:
        if isinstance(step.weights.flat[0], Expr):
            weights = objects(_scaled(list(step.weights.flat), precision)).reshape(
                step.weights.shape
            )
            step = Step(step.axes, weights, weights.sum(step.axes, keepdims=True))
        steps.append(step)
    is_real = any(isinstance(chance, Expr) for chance in sweep.mix)
    mix = tuple(_scaled(sweep.mix, precision)) if is_real else sweep.mix
    return Sweep(sweep.shape, tuple(steps), sweep.kind, mix)


def _scaled(values: Sequence[Expr], precision: int) -> list[int]:
    """Integers just below one multiple of the values, by a fraction under `2**(2 - precision)`."""
    positive = [value for value in dict.fromkeys(values) if value != 0]
    for extra in (32, 1024, 2**16):
        found = [b for b in intervals(positive, precision + extra) if b is not None]
        if len(found) == len(positive) and all((b - a) * 2**precision < a for a, b in found):
            scale = 2**precision * 2 ** math.ceil(1 / min(low for low, _ in found)).bit_length()
            floors = {v: int(low * scale) for v, (low, _) in zip(positive, found, strict=True)}
            return [floors.get(value, 0) for value in values]
    raise Unsupported("The digits of a transition probability could not be certified.")
