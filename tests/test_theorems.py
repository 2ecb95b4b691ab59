"""The engine's answers are the formulas that proofs/ establishes without it."""

import pytest
import sympy
from sympy import Rational

import symcompat as sc
from proofs import (
    binary_pair,
    full_conditionals,
    laws,
    logistic_pair,
    paths,
    random_scan,
    rank_one,
    scan_order,
    stationary_law,
    three_variables,
    zeros,
)


def engine(model):
    """A model of the proofs, as one of the engine."""
    shape = [size + 1 for size in max(model[0])]
    names = "XYZW"[: len(shape)]
    tables = [
        sc.table(
            names[i],
            [name for name in names if name != names[i]],
            [[table[t] for t in laws.line(table, i, s)] for s in table if s[i] == 0],
        )
        for i, table in enumerate(model)
    ]
    return sc.Model(tables, dict(zip(names, map(range, shape), strict=True)))


def same(cells, table):
    return all(sympy.cancel(sympy.expand(p - q)) == 0 for p, q in zip(cells, table, strict=True))


def regressions(model_size, logit):
    symbols = sympy.symbols("X Y Z W")[:model_size]
    return sc.Model([sc.logit(s, logit(i, symbols)) for i, s in enumerate(symbols)])


def test_the_logistic_pair():
    a, b, c, d = sympy.symbols("a b c d")
    verdict = regressions(2, lambda i, v: [a + b * v[1], c + d * v[0]][i]).check()
    assert verdict.conditions == logistic_pair.CONDITION
    assert same(verdict.joint.cells, logistic_pair.JOINT.values())
    assert engine(logistic_pair.MODEL).check().conditions == logistic_pair.CONDITION


def test_the_binary_pair():
    verdict = engine(binary_pair.MODEL).check()
    assert same(verdict.conditions.args, binary_pair.CONDITION.args)
    (d,) = verdict.solve("d")
    assert same(
        *(
            [p.subs("d", d) for p in law]
            for law in (verdict.joint.cells, binary_pair.JOINT.values())
        )
    )


def test_its_stationary_laws_and_their_discrepancy():
    model = engine(binary_pair.MODEL)
    xy, yx = model.stationary("X,Y"), model.stationary("Y,X")
    assert same(xy.cells, stationary_law.LAW_XY.values())
    assert same(yx.cells, stationary_law.LAW_YX.values())
    assert same([xy.prob("X=1"), yx.prob("Y=1")], [stationary_law.P_X, stationary_law.P_Y])
    assert same([model.scan().rate.args[0] ** 2], [stationary_law.RATE**2])
    assert same([xy.cells[0] - yx.cells[0]], [scan_order.DISCREPANCY])
    assert model.scan().diagnose().reproduced == {"X": False, "Y": True}


def test_random_scans():
    w = random_scan.w
    assert same(
        engine(binary_pair.MODEL).random_scan([w, 1 - w]).stationary().cells,
        random_scan.LAW.values(),
    )
    model = engine(three_variables.MODEL)
    assert {law.prob("X=1") for law in model.compare_orders().laws.values()} == {
        three_variables.P_X_FIXED
    }
    assert model.random_scan().stationary().prob("X=1") == three_variables.P_X_RANDOM


@pytest.mark.parametrize("shape", [(3, 4), (2, 3, 2)])
@pytest.mark.parametrize("spoiled", [False, True])
def test_rank_one_squares_and_brooks_product(shape, spoiled):
    weights = {s: Rational(1 + (3 * k) % 7) for k, s in enumerate(laws.states(shape))}
    other = {**weights, max(weights): Rational(9)} if spoiled else weights
    sources = [other, *[weights] * (len(shape) - 1)]
    model = [{s: w[s] / laws.line_sum(w, i, s) for s in w} for i, w in enumerate(sources)]
    verdict = engine(model).check()
    assert (
        bool(verdict)
        == all(paths.ratio(model, square) == 1 for square in paths.squares(model))
        != spoiled
    )
    if len(shape) == 2:
        assert (
            sympy.Matrix(*shape, list(rank_one.ratio_matrix(model).values())).rank() == 1
        ) == bool(verdict)
    if verdict:
        assert verdict.joint.cells == tuple(laws.normalised(paths.brook(model)).values())


def test_symmetric_coefficients():
    def logit(i, symbols):
        terms = (term for term in full_conditionals.terms((1, 1, 1)) if i in term)
        return sum(
            full_conditionals.coefficient(i, t) * sympy.prod(symbols[j] for j in t if j != i)
            for t in terms
        )

    verdict, symmetry = regressions(3, logit).check(), full_conditionals.symmetry(3)
    assert {frozenset(e.args) for e in verdict.conditions.args} == set(
        map(frozenset, symmetry.items())
    )
    assert verdict.joint.weights == tuple(full_conditionals.log_linear(3).values())


@pytest.mark.parametrize("model", [zeros.HEXAGON, zeros.TRIPLE])
def test_the_counterexamples_with_zeros(model):
    verdict = engine(model).check()
    assert verdict.status == "incompatible"
    assert len(verdict.witness.moves) == 6
