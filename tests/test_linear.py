"""Null vectors of chains, over the rationals and over polynomials."""

import functools
import itertools
import math
import random
import time

import pytest
from flint import fmpq, fmpq_mpoly_ctx

from symcompat.errors import TooLarge
from symcompat.exact.markov.interpolation import Grid, Interpolation
from symcompat.exact.markov.linear import null_vector
from symcompat.exact.markov.minors import cofactors, forecast
from symcompat.limits import limits


def generators(count):
    return fmpq_mpoly_ctx.get(("t", count)).gens()


def sweep(shape, entry):
    """K - I for a sweep, without the variable it redraws first. `entry()` fills the tables."""

    @functools.cache
    def table(axis, context):
        stated = [entry() for _ in range(shape[axis] - 1)]
        return [*stated, 1 - sum(stated)]

    states, rows = list(itertools.product(*map(range, shape[1:]))), []
    for start in states:
        law = {(0, *start): 1}
        for k in range(len(shape)):
            law = {
                (*s[:k], level, *s[k + 1 :]): mass * chance
                for s, mass in law.items()
                for level, chance in enumerate(table(k, s[:k] + s[k + 1 :]))
            }
        rows.append([sum(law[(x, *s)] for x in range(shape[0])) - int(s == start) for s in states])
    return rows


def free_sweep(shape):
    count = sum(math.prod(shape) // levels * (levels - 1) for levels in shape)
    return sweep(shape, iter(generators(count)).__next__)


def affine_sweep(variables, parameters):
    rng, ts = random.Random(variables), generators(parameters)
    return sweep(
        (2,) * variables,
        lambda: (rng.randint(5, 70) + sum(rng.randint(1, 9) * t for t in ts)) / 100,
    )


def from_rates(n, rate):
    rows = [[rate(i, j) for j in range(n)] for i in range(n)]
    for i, row in enumerate(rows):
        row[i] -= sum(row)
    return rows


def is_null(vector, rows):
    sums = (sum(x * row[j] for x, row in zip(vector, rows, strict=True)) for j in range(len(rows)))
    return any(vector) and not any(sums)


def proportional(first, second):
    """Whether two vectors of polynomials differ by a constant factor."""
    ratio = first[0].leading_coefficient() / second[0].leading_coefficient()
    return first == [ratio * entry for entry in second]


def test_rational_chains():
    rng = random.Random(0)
    for n in range(1, 12):
        rows = from_rates(n, lambda i, j: fmpq(rng.randint(1, 9), rng.randint(1, 9)))
        vector = null_vector(rows)
        assert is_null(vector, rows) and min(vector) > 0 and math.gcd(*vector) == 1
        assert {type(x) for x in vector} == {int}


def test_small_symbolic_chains():
    a, b = generators(2)
    assert null_vector([[0 * a]]) == [1]
    assert null_vector([[-a, a], [b, -b]]) == [b, a]
    assert null_vector([[-a * b, a * b], [b * b, -b * b]]) == [b, a]


@pytest.mark.parametrize(
    "build",
    [
        lambda: free_sweep((2, 2, 2)),
        lambda: free_sweep((5, 5)),
        lambda: free_sweep((2, 2, 3)),
        lambda: affine_sweep(6, 1),
        lambda: affine_sweep(5, 2),
    ],
    ids=["12 symbols", "40 symbols", "20 symbols", "one parameter", "two parameters"],
)
def test_sweeps(build):
    rows = build()
    vector = null_vector(rows)
    assert is_null(vector, rows)
    assert functools.reduce(lambda x, y: x.gcd(y), vector).is_one()


def test_minors_and_interpolation_agree():
    rng = random.Random(1)
    for _ in range(60):
        n, ts = rng.randint(2, 6), generators(rng.randint(1, 3))

        def rate(i, j, n=n, ts=ts):
            # These vanish at 0 or 1, so the chain splits at some points of the grid.
            t = rng.choice(ts)
            present = j == (i + 1) % n or rng.random() < 0.4
            return int(present) * rng.choice([t, 1 - t, t * ts[0] / 7, t**3, t**0 * 10**30])

        rows = from_rates(n, rate)
        vector = cofactors(rows)
        assert is_null(vector, rows) and vector[0](*[fmpq(1, 2)] * len(ts)) > 0
        assert proportional(vector, Interpolation(rows, 10**6).solve())


@pytest.mark.parametrize("n", [4, 20])
def test_a_reversible_chain_loses_its_large_common_factor(n):
    (t,), rng = generators(1), random.Random(2)
    law = [1 + k * t for k in range(n)]
    links = {(i, j): rng.randint(1, 9) + t for i in range(n) for j in range(i + 1)}
    rows = from_rates(n, lambda i, j: links[max(i, j), min(i, j)] * law[j])
    assert proportional(null_vector(rows), law)


def test_a_long_birth_and_death_chain():
    n, ts = 40, generators(78)
    up, down = ts[: n - 1], ts[n - 1 :]
    rows = from_rates(n, lambda i, j: up[i] if j == i + 1 else down[j] if j == i - 1 else 0 * up[0])
    assert null_vector(rows) == [math.prod(up[:k] + down[k:]) for k in range(n)]


def test_high_sparse_powers():
    (t,), rng = generators(1), random.Random(3)
    rows = from_rates(11, lambda i, j: rng.randint(1, 9) + rng.randint(1, 9) * t**5000)
    assert is_null(null_vector(rows), rows)


def test_a_wrong_degree_is_caught(monkeypatch):
    rows = affine_sweep(5, 1)
    expected, probe, lies = null_vector(rows), Interpolation._probe, [Grid((3,), 3)]
    monkeypatch.setattr(Interpolation, "_probe", lambda *args: lies.pop() if lies else probe(*args))
    assert null_vector(rows) == expected and not lies


def test_the_forecast_is_near_the_size_of_the_answer():
    # Four binary variables with every entry free: the solved vector has 1,636,937 terms.
    assert 10**6 < forecast(free_sweep((2,) * 4)).terms < limits.terms


@pytest.mark.parametrize(
    "build", [lambda: free_sweep((2,) * 5), lambda: free_sweep((9, 9)), lambda: affine_sweep(5, 5)]
)
def test_hopeless_chains_are_refused_quickly(build):
    rows, started = build(), time.process_time()
    with pytest.raises(TooLarge, match=r"limits\.terms"):
        null_vector(rows)
    assert time.process_time() - started < 10


def test_the_limit_can_be_lowered(monkeypatch):
    monkeypatch.setattr(limits, "terms", 100)
    with pytest.raises(TooLarge):
        null_vector(free_sweep((2, 2, 2)))
