"""Exact laws of rational sweeps, against the null space of the whole kernel."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq, fmpq_mat, fmpz

from symcompat.exact.markov import lifting, refinement
from symcompat.exact.markov.cycle import cycle_of, shortened
from symcompat.exact.markov.lifting import fixed_point
from symcompat.exact.reduction import reduced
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
    return coprime([abs(int(basis[i, 0])) for i in range(matrix.nrows())])


def reversible(joint, kind="fixed"):
    """The Gibbs sampler of `joint`, which is therefore its law."""
    steps = tuple(step((axis,), joint) for axis in range(joint.ndim))
    return Sweep(joint.shape, steps, kind, (1,) * joint.ndim if kind == "random" else ())


def ring(n, coupling):
    """An Ising ring in an uneven field. A strong coupling makes its sampler mix slowly."""
    spins = np.indices((2,) * n)
    agreements = (spins == np.roll(spins, 1, axis=0)).sum(axis=0).astype(object)
    return coupling**agreements * (1 + spins[0]) * (3 - spins[n // 2])


def coprime(weights):
    divisor = math.gcd(*weights)
    return [weight // divisor for weight in weights]


pytestmark = pytest.mark.filterwarnings("error")

ENTRIES = {
    "counts": lambda rng: rng.randint(1, 99),
    "zeros": lambda rng: rng.choice([0, 0, 1, 2, 7]),
    "nearly deterministic": lambda rng: int(rng.random() < 0.3),
    "edge of int64": lambda rng: rng.getrandbits(rng.randint(36, 39)),
    "all of int64": lambda rng: rng.getrandbits(61),
    "wide": lambda rng: rng.getrandbits(100),
}
STIFF = {
    "stiff": lambda rng: rng.choice([0, 1, 3, 10**5]),
    "stiffer than floats": lambda rng: rng.choice([0, 1, 10**9, 10**20]),
    "beyond floats": lambda rng: rng.choice([1, 10**330]),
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


@pytest.mark.parametrize("name", STIFF)
def test_stiff_sweeps_are_right_or_declined(name):
    small = [(s, law) for s, law in cases(STIFF[name], 60) if law and len(law) <= 12]
    found = [(fixed_point(sweep), law) for sweep, law in small]
    assert all(answer in (None, law) for answer, law in found)
    assert sum(answer is not None for answer, _ in found) > 0.7 * len(found) > 0


@pytest.mark.parametrize("bits", [36, 45])
def test_ill_conditioned_tables_do_not_overflow_the_residual(bits):
    def entry(rng):
        return rng.choice(
            [2**bits + rng.getrandbits(20), rng.getrandbits(rng.choice([5, 15, 25])) + 1]
        )

    for seed in range(150):
        sweep = gibbs(random.Random(seed), (2,) * 4, entry)
        assert fixed_point(sweep) == oracle(sweep)


@pytest.mark.parametrize("kind", ["fixed", "random"])
@pytest.mark.parametrize("shape", [(2,) * 7, (3,) * 4, (4, 2, 5, 3), (40, 3)])
@pytest.mark.parametrize("solver", ["inverse", "iteration or GMRES"])
def test_every_solver_matches_the_oracle(shape, kind, solver, monkeypatch):
    if solver != "inverse":
        monkeypatch.setattr(refinement, "CACHED", 0)
        monkeypatch.setattr(lifting, "DENSE", 0)
    sweep = gibbs(random.Random(1), shape, lambda rng: rng.randint(1, 9), kind)
    assert fixed_point(sweep) == oracle(sweep)


@pytest.mark.parametrize(("n", "coupling"), [(9, 10**6), (12, 2), (14, 10)])
def test_a_gibbs_sampler_returns_its_joint(n, coupling):
    joint = ring(n, coupling)
    assert fixed_point(reversible(joint)) == coprime(joint.ravel().tolist())


def test_a_periodic_chain_spreads_evenly_over_its_cycle():
    differ, copy = step((0,), [[0, 1], [1, 0]]), step((1,), [[1, 0], [0, 1]])
    assert fixed_point(Sweep((2, 2), (differ, copy))) == [1, 0, 0, 1]


def test_numpy_integers_can_weight_a_random_scan():
    steps = gibbs(random.Random(2), (2, 3), ENTRIES["counts"]).steps
    sweep = Sweep((2, 3), steps, "random", tuple(np.array([2, 5])))
    assert fixed_point(sweep) == oracle(Sweep((2, 3), steps, "random", (2, 5)))


def test_what_floats_cannot_solve_is_declined():
    assert fixed_point(reversible(ring(4, 10**30))) is None
    assert fixed_point(reversible(ring(4, 2), "shuffled")) is None


@pytest.mark.parametrize("seed", range(20))
def test_steps_taken_two_at_a_time_keep_the_law(seed):
    rng, shape = random.Random(seed), (2, 2, 2)
    axes = [0, 1, 2, *rng.choices(range(3), k=seed % 4)]
    sweep = Sweep(shape, tuple(table(rng, shape, (a,), lambda r: r.randint(1, 99)) for a in axes))
    cycle = shortened(cycle_of(sweep))
    assert len(cycle.links) == (len(axes) + 1) // 2
    law = lifting._verified(cycle, next(lifting._candidates(cycle)))
    assert coprime([int(weight) for weight in law]) == oracle(sweep)


def test_the_exact_check_rejects_a_near_miss():
    joint = ring(4, 3)
    cycle = cycle_of(reversible(joint))
    shares = np.array([fmpz(total) for total in joint.sum(axis=-1).ravel()], object)
    shares = shares * (math.prod(cycle.totals[-1].tolist()) // cycle.totals[-1].astype(object))
    law = lifting._verified(cycle, shares)
    assert coprime([int(weight) for weight in law]) == coprime(joint.ravel().tolist())
    assert lifting._verified(cycle, shares * 0) is None
    shares[3] += 1
    assert lifting._verified(cycle, shares) is None


@pytest.mark.parametrize("bits", [8, 100, 3000])
def test_reduced_agrees_with_fraction(bits):
    rng = random.Random(bits)
    factors = [2, 2, 2, 3, 3, 7, 1 + rng.getrandbits(bits), 1 + rng.getrandbits(bits)]
    total = math.prod(factors)
    for most in (0, 2, len(factors)):
        shared = [math.prod(rng.sample(factors, rng.randint(0, most))) for _ in range(30)]
        weights = [0, *(part * rng.getrandbits(bits) for part in shared)]
        assert reduced(weights, total) == [Fraction(w, total).as_integer_ratio() for w in weights]
    assert reduced([0, total], total) == [(0, 1), (1, 1)]
