"""Z3 proves Theorems 2 to 4 again, with none of the steps and its own definitions.

Only the closed forms come from `proofs`. Each false neighbour has a counterexample, so it is
false, and not merely unproved.
"""

import operator
from functools import reduce

import pytest
import z3

from proofs import binary_pair, scan_order, stationary_law

a, b, c, d = z3.Reals("a b c d")
CUBE = [z3.And(entry > 0, entry < 1) for entry in (a, b, c, d)]
CELLS = [(0, 0), (0, 1), (1, 0), (1, 1)]
X_GIVEN_Y = {(0, 0): 1 - a, (1, 0): a, (0, 1): 1 - b, (1, 1): b}
Y_GIVEN_X = {(0, 0): 1 - c, (0, 1): c, (1, 0): 1 - d, (1, 1): d}
P = {(x, y): z3.Real(f"p{x}{y}") for x, y in CELLS}


def polynomial(expr):
    if expr.is_Symbol:
        return z3.Real(expr.name)
    if expr.is_Integer:
        return z3.RealVal(int(expr))
    if expr.is_Pow and expr.exp > 0:
        return reduce(operator.mul, [polynomial(expr.base)] * int(expr.exp))
    assert expr.is_Add or expr.is_Mul
    return reduce(operator.add if expr.is_Add else operator.mul, map(polynomial, expr.args))


def cleared(table, denominator):
    """A law times its denominator. The statements about it are homogeneous."""
    return {s: polynomial((cell * denominator).cancel()) for s, cell in table.items()}


def redraw_x(p):
    return {(x, y): X_GIVEN_Y[x, y] * (p[0, y] + p[1, y]) for x, y in CELLS}


def redraw_y(p):
    return {(x, y): Y_GIVEN_X[x, y] * (p[x, 0] + p[x, 1]) for x, y in CELLS}


def sweep(p):
    return redraw_y(redraw_x(p))


def same(p, q):
    return z3.And([p[s] == q[s] for s in CELLS])


def is_joint(p):
    return z3.And(same(p, redraw_x(p)), same(p, redraw_y(p)))


def positive(p):
    return z3.And([cell > 0 for cell in p.values()])


def scaled(p, factor):
    return {s: factor * cell for s, cell in p.items()}


def x_is_1(p):
    return p[1, 0] + p[1, 1]


def y_is_1(p):
    return p[0, 1] + p[1, 1]


def cross_multiplied(left, right):
    (p, q), (r, s) = (map(polynomial, side.as_numer_denom()) for side in (left, right))
    return p * s == r * q


ODDS = cross_multiplied(*binary_pair.CONDITION.args)
D, RATE = polynomial(stationary_law.DENOMINATOR), polynomial(stationary_law.RATE)
XY = cleared(stationary_law.LAW_XY, stationary_law.DENOMINATOR)
YX = cleared(stationary_law.LAW_YX, stationary_law.DENOMINATOR)
P_X, P_Y, GAP = (
    polynomial(expr * stationary_law.DENOMINATOR)
    for expr in (stationary_law.P_X, stationary_law.P_Y, scan_order.DISCREPANCY)
)
W = cleared(binary_pair.WEIGHTS, (1 - binary_pair.a) * (1 - binary_pair.c) * (1 - binary_pair.d))
#: Any table of mass 1.
START = P | {(0, 0): 1 - P[0, 1] - P[1, 0] - P[1, 1]}
INSTANCE = z3.And(5 * a == 1, 5 * b == 4, 5 * c == 1, 2 * d == 1)


def contracts_by(rate):
    return D * y_is_1(sweep(START)) - P_Y == rate * (D * y_is_1(START) - P_Y)


def only_solution(equations, weights):
    return z3.Implies(equations, same(scaled(START, sum(weights.values())), weights))


TRUE = {
    "2: necessity": z3.Implies(is_joint(START), ODDS),
    "2: sufficiency": z3.Implies(ODDS, z3.And(is_joint(W), positive(W))),
    "2: uniqueness": only_solution(is_joint(START), W),
    "3: the denominator is positive": D > 0,
    "3: the laws are positive": z3.And(positive(XY), positive(YX)),
    "3: they have mass 1": z3.And(sum(XY.values()) == D, sum(YX.values()) == D),
    "3: they are stationary": z3.And(same(XY, sweep(XY)), same(YX, redraw_x(redraw_y(YX)))),
    "3: uniqueness": only_solution(same(START, sweep(START)), XY),
    "3: uniqueness, other order": only_solution(same(START, redraw_x(redraw_y(START))), YX),
    "3: the margins": z3.And(x_is_1(XY) == P_X, y_is_1(XY) == P_Y),
    "3: the instance": z3.Implies(INSTANCE, z3.And(41 * P_X == 16 * D, 41 * P_Y == 13 * D)),
    "3: the rate is below 1": z3.And(RATE > -1, RATE < 1),
    "3: contraction": contracts_by(RATE),
    "3: contraction in each cell": z3.And(
        [D * sweep(sweep(START))[s] - XY[s] == RATE * (D * sweep(START)[s] - XY[s]) for s in CELLS]
    ),
    "4: the last update": z3.And(same(XY, redraw_y(XY)), same(YX, redraw_x(YX))),
    "4: the first update": same(XY, redraw_x(XY)) == ODDS,
    "4: the first update, other order": same(YX, redraw_y(YX)) == ODDS,
    "4: the orders agree": same(XY, YX) == ODDS,
    "4: the margins agree": z3.And(x_is_1(XY) == x_is_1(YX), y_is_1(XY) == y_is_1(YX)),
    "4: the discrepancy": z3.And([XY[s] - YX[s] == (-1) ** sum(s) * GAP for s in CELLS]),
}
FALSE = {
    "2: a joint forces a = c": z3.Implies(is_joint(START), a == c),
    "2: equal risk differences suffice": z3.Implies(b - a == d - c, is_joint(W)),
    "2: a joint always exists": is_joint(W),
    "3: the other order's law": same(YX, sweep(YX)),
    "3: flipped rate": contracts_by(-RATE),
    "3: the rate is positive": RATE >= 0,
    "4: the first update is always reproduced": same(XY, redraw_x(XY)),
    "4: the orders agree iff b = d": same(XY, YX) == (b == d),
    "4: equal margins mean compatible": z3.Implies(x_is_1(XY) == x_is_1(YX), ODDS),
}


def counterexample(statement, hypotheses=CUBE):
    solver = z3.SolverFor("QF_NRA")
    solver.set(timeout=60_000)
    solver.add(*hypotheses, z3.Not(statement))
    return solver.check()


@pytest.mark.parametrize("name", TRUE)
def test_z3_proves(name):
    assert counterexample(TRUE[name]) == z3.unsat


@pytest.mark.parametrize("name", FALSE)
def test_z3_refutes(name):
    assert counterexample(FALSE[name]) == z3.sat


@pytest.mark.parametrize("name", ["2: sufficiency", "3: the denominator is positive"])
def test_the_closed_cube_is_not_enough(name):
    closed = [z3.And(entry >= 0, entry <= 1) for entry in (a, b, c, d)]
    assert counterexample(TRUE[name], closed) == z3.sat
