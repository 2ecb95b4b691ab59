"""Exact laws of rational sweeps, against the null space of the whole kernel."""

import math
import random

import numpy as np
import pytest
from flint import fmpq, fmpq_mat

from symcompat.exact.lifting import fixed_point
from symcompat.exact.sweep import Step, Sweep


def step(axes, weights):
    weights = np.array(weights, object)
    totals = weights.sum(axis=axes, keepdims=True)
    dtype = np.int64 if totals.max() < 2**63 else object
    return Step(axes, weights.astype(dtype), totals.astype(dtype))


def table(rng, shape, axes, entry):
    """A step whose weights come from `entry(rng)`, with no empty row."""
    weights = np.array([entry(rng) for _ in range(math.prod(shape))], object).reshape(shape)
    return step(axes, weights + (weights.sum(axis=axes, keepdims=True) == 0))


def gibbs(rng, shape, entry, kind="fixed"):
    steps = tuple(table(rng, shape, (axis,), entry) for axis in range(len(shape)))
    return Sweep(shape, steps, kind, (1,) * len(steps) if kind == "random" else ())


def irregular(rng, entry):
    """Blocks, repeated and missing visits, ignored variables and unused steps."""
    shape = tuple(rng.choice([1, 2, 2, 2, 3, 3]) for _ in range(rng.randint(1, 4)))
    steps = []
    for _ in range(rng.randint(1, 7)):
        axes = tuple(rng.sample(range(len(shape)), min(len(shape), rng.choice([1, 1, 1, 2]))))
        seen = [n if axis in axes or rng.random() < 0.8 else 1 for axis, n in enumerate(shape)]
        steps.append(table(rng, seen, axes, entry))
    if rng.random() < 0.6:
        return Sweep(shape, tuple(steps))
    mix = (1 + entry(rng), *(entry(rng) for _ in steps[1:]))
    return Sweep(shape, tuple(steps), "random", mix)


def kernel(sweep):
    """The transition matrix, state by state from the definition."""
    states = list(np.ndindex(sweep.shape))
    matrices = []
    for s in sweep.steps:
        weights, totals = (np.broadcast_to(a, sweep.shape) for a in (s.weights, s.totals))
        kept = [tuple(v for axis, v in enumerate(x) if axis not in s.axes) for x in states]
        chances = [fmpq(int(weights[y]), int(totals[y])) for y in states]
        rows = [[p if a == b else 0 for b, p in zip(kept, chances, strict=True)] for a in kept]
        matrices.append(fmpq_mat(rows))
    if sweep.kind == "fixed":
        return math.prod(matrices[1:], start=matrices[0])
    first, *rest = (m * fmpq(c, sum(sweep.mix)) for m, c in zip(matrices, sweep.mix, strict=True))
    return sum(rest, first)


def oracle(sweep):
    """The stationary law as coprime integers, or None if there are several."""
    matrix = kernel(sweep).transpose()
    for i in range(matrix.nrows()):
        matrix[i, i] -= 1
    basis, nullity = matrix.numer_denom()[0].nullspace()
    if nullity > 1:
        return None
    weights = [abs(int(basis[i, 0])) for i in range(matrix.nrows())]
    divisor = math.gcd(*weights)
    return [weight // divisor for weight in weights]


ENTRIES = {
    "counts": lambda rng: rng.randint(1, 99),
    "zeros": lambda rng: rng.choice([0, 0, 1, 2, 7]),
    "nearly deterministic": lambda rng: int(rng.random() < 0.3),
    "edge of int64": lambda rng: rng.getrandbits(rng.randint(43, 46)),
    "all of int64": lambda rng: rng.getrandbits(61),
    "wide": lambda rng: rng.getrandbits(200),
}
STIFF = {
    "stiff": lambda rng: rng.choice([0, 1, 3, 10**5]),
    "stiffer than floats": lambda rng: rng.choice([0, 1, 10**9, 10**20]),
    "beyond floats": lambda rng: rng.choice([1, 10**400]),
}


def cases(entry, count):
    for seed in range(count):
        sweep = irregular(random.Random(seed), entry)
        yield sweep, oracle(sweep)


@pytest.mark.parametrize("name", ENTRIES)
def test_irregular_sweeps_match_the_oracle(name):
    unique = [(sweep, law) for sweep, law in cases(ENTRIES[name], 60) if law]
    assert len(unique) > 25
    for sweep, law in unique:
        assert fixed_point(sweep) == law
