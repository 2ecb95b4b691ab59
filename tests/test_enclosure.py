"""Proved bounds on stationary laws, against exact ones."""

import random
from fractions import Fraction

import numpy as np
import pytest
from flint import fmpq_mat
from test_lifting import ENTRIES, STIFF, cases, gibbs, kernel, oracle, reversible, ring, step

from symcompat.exact.markov import enclosure
from symcompat.exact.markov.cycle import cycle_of
from symcompat.exact.markov.enclosure import enclose
from symcompat.exact.sweep import Sweep

pytestmark = pytest.mark.filterwarnings("error")


def distance(weights, law):
    """The L1 distance between two laws, in units of `weights`."""
    mass, total = sum(weights), sum(law)
    return Fraction(
        sum(abs(w * total - p * mass) for w, p in zip(weights, law, strict=True)), total
    )


def assert_encloses(found, law, bits):
    weights, error = found
    assert min(weights) >= 0
    assert sum(weights) > 0
    assert distance(weights, law) <= error
    assert error << bits <= sum(weights)


@pytest.mark.parametrize("name", ENTRIES | STIFF)
def test_irregular_sweeps_are_enclosed_and_split_ones_declined(name):
    proved = 0
    for seed, (sweep, law) in enumerate(cases((ENTRIES | STIFF)[name], 50)):
        bits = [0, 20, 130, 700][seed % 4]
        found = enclose(sweep, bits)
        if law is None:
            assert found is None
        elif found is not None or name in ENTRIES:
            assert_encloses(found, law, bits)
            proved += 1
    assert proved > 20


@pytest.mark.parametrize("name", ["counts", "zeros", "stiff", "stiffer than floats"])
def test_the_bound_holds_whatever_is_proposed(name):
    rng, checked = random.Random(0), 0
    for sweep, law in cases((ENTRIES | STIFF)[name], 80):
        cycle = cycle_of(sweep)
        size = len(cycle.totals[-1])
        wait = enclosure._hitting_time(cycle, rng.randrange(size))
        if wait is None:
            continue
        # A point mass in a slow chain hardly moves, though it is far from the law.
        for bits, filled in [(2, size), (80, size), (80, 1)]:
            head = np.zeros(size, object)
            head[rng.sample(range(size), filled)] = [rng.getrandbits(bits) for _ in range(filled)]
            weights, error = enclosure._bounded(cycle, head, wait)
            assert distance(weights, law) <= error
        checked += 1
    assert checked > 25


@pytest.mark.parametrize("name", ["counts", "stiff", "stiffer than floats"])
def test_the_hitting_time_bound_is_above_the_true_means(name):
    checked = 0
    for seed in range(30):
        sweep = gibbs(random.Random(seed), (2, 2, 2), (ENTRIES | STIFF)[name])
        if (wait := enclosure._hitting_time(cycle_of(sweep), 0)) is not None:
            # The last step's context 0 is the states 0 and 1.
            moves, rest = kernel(sweep), range(2, 8)
            system = fmpq_mat([[int(i == j) - moves[i, j] for j in rest] for i in rest])
            assert max(system.solve(fmpq_mat([[1]] * 6)).entries()) <= wait
            checked += 1
    assert checked > 10


@pytest.mark.parametrize(
    ("n", "coupling", "kind"),
    [(16, 2, "fixed"), (13, 1000, "fixed"), (11, 5, "random")],
)
def test_a_large_gibbs_sampler_encloses_its_joint(n, coupling, kind):
    joint = ring(n, coupling)
    assert_encloses(enclose(reversible(joint, kind), 130), joint.ravel().tolist(), 130)


def test_wide_entries_are_enclosed():
    sweep = gibbs(random.Random(0), (2,) * 5, lambda rng: rng.getrandbits(200))
    assert_encloses(enclose(sweep, 150), oracle(sweep), 150)


def test_a_periodic_chain_is_enclosed():
    differ, copy = step((0,), [[0, 1], [1, 0]]), step((1,), [[1, 0], [0, 1]])
    assert_encloses(enclose(Sweep((2, 2), (differ, copy)), 100), [1, 0, 0, 1], 100)


def test_a_shuffled_sweep_is_declined():
    assert enclose(reversible(ring(3, 2), "shuffled"), 10) is None
