"""Exact linear programs. Every answer is held to its own certificate."""

import itertools
import math
import random
from fractions import Fraction

import pytest
import sympy

from symcompat.errors import TooLarge
from symcompat.exact.programs.lp import Infeasible, Optimum, Program, Unbounded
from symcompat.exact.programs.simplex import Basis, Form, dual_simplex, primal_simplex

TINY = Fraction(1, 10**30)
SIGNS = {"<=": -1, "==": 0, ">=": 1}


def dot(row, point):
    return sum(a * point[j] for j, a in row.items())


def holds(constraints, point, homogeneous=False):
    gaps = [(dot(row, point) - (0 if homogeneous else b), s) for row, s, b in constraints]
    return all(x >= 0 for x in point) and all(g == 0 or g * SIGNS[s] > 0 for g, s in gaps)


def lower_bound(size, constraints, multipliers, objective):
    """The bound on `objective` that `multipliers` prove."""
    combined, bound = [0] * size, 0
    for y, (row, sense, b) in zip(multipliers, constraints, strict=True):
        assert y * SIGNS[sense] >= 0
        bound += y * b
        for j, a in row.items():
            combined[j] += y * a
    assert all(combined[j] <= objective.get(j, 0) for j in range(size))
    return bound


def certified(size, constraints, objective, program=None, sign=1):
    program = program or Program(size, constraints)
    result = (program.minimize if sign > 0 else program.maximize)(objective)
    cost = {j: sign * c for j, c in objective.items()}
    if isinstance(result, Infeasible):
        assert lower_bound(size, constraints, result.farkas, {}) > 0
        assert {type(y) for y in result.farkas} == {int} and math.gcd(*result.farkas) == 1
        return result
    assert holds(constraints, result.point)
    if isinstance(result, Unbounded):
        assert holds(constraints, result.ray, homogeneous=True) and dot(cost, result.ray) < 0
        return result
    assert dot(objective, result.point) == result.value
    duals = [sign * y for y in result.duals]
    assert lower_bound(size, constraints, duals, cost) == sign * result.value
    assert {type(x.numerator) for x in (result.value, *result.point, *result.duals)} == {int}
    return result


def nearest(x_given_y, y_given_x):
    """The program for the nearest joint. Both tables are indexed [x][y]; epsilon is last."""
    n = len(x_given_y)
    size = n * n + 2 * n + 1
    constraints = [({n * n + k: 1 for k in range(n)}, "==", 1)]
    for k in range(n):
        constraints.append(({**{x * n + k: 1 for x in range(n)}, n * n + k: -1}, "==", 0))
        constraints.append(({**{k * n + y: 1 for y in range(n)}, n * n + n + k: -1}, "==", 0))
    for x, y in itertools.product(range(n), repeat=2):
        for margin, table in (n * n + y, x_given_y), (n * n + n + x, y_given_x):
            row = {x * n + y: 1, margin: -table[x][y]}
            constraints += [({**row, size - 1: -1}, "<=", 0), ({**row, size - 1: 1}, ">=", 0)]
    return size, constraints, {size - 1: 1}


def conditionals(joint):
    columns = [sum(column) for column in zip(*joint, strict=True)]
    return (
        [[Fraction(w) / total for w, total in zip(row, columns, strict=True)] for row in joint],
        [[Fraction(w) / sum(row) for w in row] for row in joint],
    )


def random_joint(rng, n):
    return [[rng.randint(1, 30) for _ in range(n)] for _ in range(n)]


NUMBERS = {
    "small": lambda rng: rng.randint(-2, 3),
    "fractions": lambda rng: Fraction(rng.randint(-9, 12), rng.randint(1, 9)),
    "near ties": lambda rng: rng.randint(-1, 2) + rng.randint(-1, 1) * TINY,
    "huge": lambda rng: rng.randint(-2, 3) * Fraction(10) ** rng.choice([-400, 0, 0, 25, 400]),
}


def random_program(rng, number, most=7):
    size = rng.randint(1, most)

    def row():
        return {j: number(rng) for j in range(size) if rng.random() < 0.7}

    senses = rng.choices(["<=", "<=", "==", ">="], k=rng.randint(0, most))
    return size, [(row(), sense, number(rng)) for sense in senses], row


@pytest.mark.parametrize("kind", NUMBERS)
def test_random_programs_carry_certificates(kind, capfd):
    rng, outcomes = random.Random(kind), set()
    for _ in range(150):
        size, constraints, row = random_program(rng, NUMBERS[kind])
        program = Program(size, constraints)
        outcomes |= {type(certified(size, constraints, row(), program, s)) for s in (1, -1, 1)}
    assert outcomes == {Optimum, Infeasible, Unbounded}
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("kind", NUMBERS)
def test_the_simplex_method_alone_gives_the_same_answers(kind, monkeypatch):
    rng = random.Random(kind)
    for _ in range(100):
        size, constraints, row = random_program(rng, NUMBERS[kind])
        objective = row()
        proposed = certified(size, constraints, objective)
        with monkeypatch.context() as patch:
            patch.setattr("symcompat.exact.programs.lp.REFINEMENTS", 0)  # no proposal is looked at
            alone = certified(size, constraints, objective)
        assert type(alone) is type(proposed)
        assert getattr(alone, "value", None) == getattr(proposed, "value", None)


def test_dense_rows():
    rng = random.Random(3)
    constraints = [({j: rng.randint(-99, 99) for j in range(60)}, "==", 1) for _ in range(20)]
    assert certified(60, constraints, dict.fromkeys(range(60), 1)).value > 0


def test_nearest_joint_of_the_stable_chain():
    fifth, half = Fraction(1, 5), Fraction(1, 2)
    tables = [[4 * fifth, fifth], [fifth, 4 * fifth]], [[4 * fifth, fifth], [half, half]]
    assert certified(*nearest(*tables)).value == Fraction(6, 205)


def test_nearest_joint_of_large_tables():
    rng = random.Random(1)
    first, second = conditionals(random_joint(rng, 15)), conditionals(random_joint(rng, 15))
    assert certified(*nearest(*first)).value == 0
    assert certified(*nearest(first[0], second[1])).value > 0


def test_nearest_joint_closer_than_floats_can_see():
    rng = random.Random(2)
    joint = random_joint(rng, 12)
    moved = [[w + rng.randint(0, 9) * TINY for w in row] for row in joint]
    assert 0 < certified(*nearest(conditionals(joint)[0], conditionals(moved)[1])).value < TINY


@pytest.mark.parametrize("gap", [TINY, 0, -TINY])
def test_a_tiny_gap_decides_feasibility(gap):
    constraints = [({0: 1, 1: 1}, "==", 1), ({0: 3}, ">=", 1), ({1: 3}, ">=", 2 + gap)]
    assert isinstance(certified(2, constraints, {}), Infeasible) == (gap > 0)


@pytest.mark.parametrize("best", range(3))
def test_a_tiny_gap_decides_the_optimum(best):
    objective = {j: 1 - TINY * (j == best) for j in range(3)}
    assert certified(3, [({0: 1, 1: 1, 2: 1}, "==", 1)], objective).point[best] == 1


def test_rows_that_floats_take_for_parallel():
    constraints = [({0: 1, 1: -1}, "==", 0), ({0: 1 + TINY, 1: -1}, "==", 1)]
    assert Program(2, constraints).feasible().point == (10**30, 10**30)


def test_bad_rows_are_refused():
    with pytest.raises(ValueError, match="from 0 to 1"):
        Program(2, [({2: 1}, "<=", 1)])
    with pytest.raises(ValueError, match="sense"):
        Program(2, [({0: 1}, "<", 1)])


def test_the_simplex_method_leaves_a_cycle():
    # The textbook program on which the largest-coefficient rule cycles. Its slacks are variables
    # 4 and 5, so that scaling the rows to integers does not change the rule's choices.
    rows = [{0: 1, 1: -11, 2: -5, 3: 18, 4: 2}, {0: 1, 1: -3, 2: -1, 3: 2, 5: 2}, {0: 1}]
    form = Form(6, rows, [0, 0, 1], frozenset({6, 7}))
    basis, ray = primal_simplex(Basis(form, {4, 5, 8}), {0: -10, 1: 57, 2: 9, 3: 24})
    assert ray is None
    assert [Fraction(x, basis.point.denominator) for x in basis.point.numerators[:4]] == [
        1,
        0,
        1,
        0,
    ]


def test_the_simplex_method_starts_from_any_basis():
    rows = [{0: 1, 1: 1, 2: 1}, {0: 2, 1: 2, 2: 2}, {0: 1, 1: 1, 2: -1}]
    form, cost = Form(3, rows, [4, 8, 2], frozenset({3, 4})), {0: -1, 1: -2}
    for basic in itertools.combinations(range(6), 3):  # most are singular
        basis, culprit = dual_simplex(Basis(form, basic), cost)
        (values, denominator) = primal_simplex(basis, cost)[0].point
        assert culprit is None and values[:3] == [0, 3 * denominator, denominator]


def brute_force_vertices(size, constraints):
    planes = [[row.get(j, 0) for j in range(size)] + [b] for row, _, b in constraints]
    planes += [[int(j == k) for j in range(size + 1)] for k in range(size)]
    found = set()
    for chosen in itertools.combinations(planes, size):
        reduced, pivots = sympy.Matrix(chosen).rref()
        if pivots == tuple(range(size)):
            found.add(tuple(Fraction(x.p, x.q) for x in reduced[:, -1]))
    return sorted((x for x in found if holds(constraints, x)), reverse=True)


@pytest.mark.parametrize("kind", ["small", "near ties"])
def test_vertices_match_brute_force(kind):
    rng, counts = random.Random(kind), set()
    for _ in range(80):
        size, constraints, _ = random_program(rng, NUMBERS[kind], most=4)
        found = Program(size, constraints).vertices()
        assert found == brute_force_vertices(size, constraints)
        counts.add(len(found))
    assert counts >= {0, 1, 2, 3, 4}


def birkhoff(n):
    lines = [range(k * n, k * n + n) for k in range(n)] + [range(k, n * n, n) for k in range(n)]
    return Program(n * n, [(dict.fromkeys(line, 1), "==", 1) for line in lines])


def test_doubly_stochastic_vertices_are_the_permutations():
    matrices = {
        tuple(int(j == k) for k in order for j in range(5))
        for order in itertools.permutations(range(5))
    }
    assert birkhoff(5).vertices(limit=120) == sorted(matrices, reverse=True)


@pytest.mark.parametrize(("n", "limit"), [(5, 119), (12, 1000)])
def test_too_many_vertices_are_refused(n, limit):
    with pytest.raises(TooLarge, match="limit"):
        birkhoff(n).vertices(limit)
