"""Where chains go: known answers, and a brute-force kernel."""

import itertools
import math
import pickle
import random

import numpy as np
import pytest
import sympy
from sympy import Rational

import symcompat as sc

import oracle
from cases import CHAINS, CONDITIONALS, STABLE_CHAIN, SYMBOLIC_CHAIN, case_named, laws, model_of

SHAPES = [(2, 2), (3, 2), (2, 3), (3, 3), (2, 2, 2), (2, 3, 2), (4,), (1, 3)]


def random_chain(seed, zeros):
    """A scan of any kind, with blocks and non-full conditionals, and its kernel."""
    rng = random.Random(seed)
    shape = rng.choice(SHAPES)
    axes = list(range(len(shape)))
    targets = [[axis] for axis in axes]
    if len(shape) == 3 and rng.random() < 0.4:
        targets = [[2, 0], [1]] + [[0]] * rng.randint(0, 1)
    tables = []
    for target in targets:
        given = [
            axis
            for axis in rng.sample(axes, len(axes))
            if axis not in target and rng.random() < 0.9
        ]
        tables.append(oracle.random_table(rng, shape, target, given, zeros))
    model, updates = oracle.model_of(shape, tables), [oracle.update(shape, t) for t in tables]
    kind, positions = rng.choice(["fixed", "fixed", "random", "shuffled"]), range(len(tables))
    if kind == "random":
        weights = [rng.randint(0 if zeros and k else 1, 3) for k in positions]
        return model.random_scan(weights), oracle.blend(updates, weights)
    if kind == "shuffled":
        sweeps = [oracle.product(*order) for order in itertools.permutations(updates)]
        return model.shuffled_scan(), oracle.blend(sweeps, [1] * len(sweeps))
    order = rng.sample(positions, len(positions)) + rng.choices(positions, k=rng.randint(0, 2))
    return model.scan(order), oracle.product(*(updates[k] for k in order))


@pytest.mark.parametrize(
    "case", [c for c in CONDITIONALS if "stationary" in c["expected"]], ids=lambda c: c["id"]
)
def test_known_stationary_laws(case):
    model = model_of(case)
    for order, expected in case["expected"]["stationary"].items():
        assert {law.cells for law in model.scan(order).stationary_laws()} == laws(expected)


def test_known_random_scans():
    assert sc.model(STABLE_CHAIN).random_scan().stationary().weights == (106, 19, 34, 46)
    found = [(c, key) for c in CONDITIONALS for key in c["expected"] if key.startswith("random")]
    assert found
    for case, key in found:
        assert {law.cells for law in model_of(case).random_scan().stationary_laws()} == laws(
            case["expected"][key]
        )


@pytest.mark.parametrize("case", [c for c in CHAINS if "laws" in c], ids=lambda c: c["id"])
def test_known_matrices(case):
    exact = [list(map(Rational, row)) for row in case["matrix"]]
    for matrix in (case["matrix"], sympy.Matrix(exact), np.array(exact)):
        chain = sc.chain(matrix)
        assert {law.cells for law in chain.stationary_laws()} == laws(case["laws"])
        assert list(chain.periods) == case.get("periods", [1] * len(case["laws"]))
        assert chain.kernel == sympy.Matrix(exact)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("row-too-heavy", "Row 2.*9/5"),
        ("transposed", "columns, not the rows"),
        ("negative", r"-1/2.*outside \[0, 1\]"),
    ],
)
def test_bad_matrices(name, message):
    with pytest.raises(sc.ModelError, match=message):
        sc.chain(next(case["matrix"] for case in CHAINS if case["id"] == name))


@pytest.mark.parametrize("seed", range(120))
def test_against_brute_force(seed):
    chain, kernel = random_chain(seed, zeros=[0, 0.4, 0.7, 0.9][seed % 4])
    if seed % 5 == 0:
        chain = sc.chain(kernel)
    classes = oracle.closed_classes(kernel)
    assert [oracle.fractions(row) for row in chain.kernel.tolist()] == list(map(tuple, kernel))
    assert list(chain.periods) == [oracle.period(kernel, members) for members in classes]
    expected = [oracle.stationary(kernel, members) for members in classes]
    assert [oracle.fractions(law.cells) for law in chain.stationary_laws()] == expected
    assert len(chain.transient_states) == len(kernel) - sum(map(len, classes))
    start = seed % len(kernel)
    state = chain.space.label(start)
    chances = [oracle.absorption(kernel, start, members) for members in classes]
    assert list(oracle.fractions(chain.absorption(state))) == chances
    assert oracle.fractions(chain.after(3, state).cells) == tuple(
        oracle.product(*[kernel] * 3)[start]
    )
    far = np.linalg.matrix_power(np.array(kernel, float), 2**14 * 9)[start]
    if np.allclose(far, far @ np.array(kernel, float)):
        assert oracle.fractions(chain.limit(state).cells) == tuple(
            oracle.blend([[e] for e in expected], chances)[0]
        )
    else:
        with pytest.raises(sc.NotUnique, match="cycles"):
            chain.limit(state)


def test_a_periodic_law_is_not_called_a_limit():
    chain = model_of(case_named("periodic-scan")).scan()
    assert chain.periods == (2,)
    assert chain.rate == 1
    assert "not a limit" in str(chain)
    assert "converges" not in str(chain)
    assert "settles" not in str(chain.diagnose())
    with pytest.raises(sc.NotUnique, match="period 2"):
        chain.limit("X=0, Y=1")
    assert chain.limit(chain.stationary()) == chain.stationary()


def test_a_transient_start_can_balance_a_cycle():
    chain = sc.chain([[0, "1/2", "1/2"], [0, 0, 1], [0, 1, 0]])
    assert chain.limit(0).weights == (0, 1, 1)


def test_several_classes_have_no_single_law():
    with pytest.raises(sc.NotUnique, match="2 closed classes"):
        model_of(case_named("poole-crowley-degenerate-equal")).stationary()


def test_a_derived_variable():
    model = sc.model("""
        S in {0, 1, 2}
        P(X=1 | rest) = 1/3
        P(Y=1 | rest) = 1/4
        P(S | X, Y) = [S = X + Y]
    """)
    assert model.stationary().marginal("S").weights == (6, 5, 1)
    assert model.stationary("S,X,Y").prob("S = X + Y") < 1


def test_the_law_after_each_update():
    model = sc.model(STABLE_CHAIN)
    assert model.scan().within_sweep() == [model.stationary("Y,X"), model.stationary("X,Y")]
    first, _ = sc.model(SYMBOLIC_CHAIN).scan().within_sweep()
    assert first == sc.model(SYMBOLIC_CHAIN).stationary("Y,X")


@pytest.mark.parametrize("seed", range(25))
def test_symbolic_laws_at_random_and_boundary_points(seed):
    rng, (s, t) = random.Random(seed), sympy.symbols("s t")
    shape = rng.choice([(2, 2), (2, 2, 2)])
    entries = [s, t, s * t, 1 - s, s / (1 + t), Rational(1, 3), (s + t) / 2]
    tables = [oracle.random_table(rng, shape, [axis]) for axis in range(len(shape))]
    tables = [(a, b, [[1 - (p := rng.choice(entries)), p] for _ in rows]) for a, b, rows in tables]
    model = oracle.model_of(shape, tables)
    law = model.stationary()
    for point in (
        {s: Rational(2, 7), t: Rational(3, 5)},
        {s: rng.randint(0, 1), t: rng.randint(0, 1)},
    ):
        filled = [
            (a, b, [oracle.fractions(e.subs(point) for e in r) for r in rows])
            for a, b, rows in tables
        ]
        kernel = oracle.product(*(oracle.update(shape, table) for table in filled))
        values = {symbol: point[symbol] for symbol in model.free_symbols}
        if len(classes := oracle.closed_classes(kernel)) > 1:
            with pytest.raises(sc.NotUnique):
                law.subs(values)
            continue
        assert oracle.fractions(law.subs(values).cells) == oracle.stationary(kernel, classes[0])
        if law.domain.subs(point):
            assert tuple(cell.subs(point) for cell in law.cells) == law.subs(values).cells


def test_a_boundary_that_splits_the_chain_is_refused():
    with pytest.raises(sc.NotUnique):
        sc.model(SYMBOLIC_CHAIN).stationary().subs(a=0, b=1, c=0, d=1)


def test_symbolic_weights_mix_the_two_orders():
    model, w = sc.model(STABLE_CHAIN), sympy.Symbol("w")
    law = model.random_scan([w, 1 - w]).stationary()
    pairs = zip(
        law.cells, model.stationary("Y,X").cells, model.stationary("X,Y").cells, strict=True
    )
    assert all(sympy.cancel(cell - w * p - (1 - w) * q) == 0 for cell, p, q in pairs)
    assert law.subs(w="1/2").weights == (106, 19, 34, 46)


def logistic_model(count, seed, symmetric=False):
    rng = random.Random(seed)
    slopes = [[rng.randint(-9999, 9999) / 10**4 for _ in range(count)] for _ in range(count)]
    if symmetric:
        slopes = [[slopes[min(i, j)][max(i, j)] for j in range(count)] for i in range(count)]
    terms = [
        " + ".join(f"({c}){f' V{j}' * (i != j)}" for j, c in enumerate(r))
        for i, r in enumerate(slopes)
    ]
    return sc.model("\n".join(f"logit P(V{i}=1 | rest) = {t}" for i, t in enumerate(terms))), slopes


def power_iteration(slopes):
    count = len(slopes)
    values = np.indices((2,) * count)
    law = np.full((2,) * count, 0.5**count)
    for i in [*range(count)] * 200:
        eta = slopes[i][i] + sum(slopes[i][j] * values[j] for j in range(count) if j != i)
        law = law.sum(i, keepdims=True) * np.exp(eta * values[i]) / (1 + np.exp(eta))
    return law.ravel()


@pytest.mark.parametrize("count", [2, 3, 4])
def test_logistic_closed_forms(count):
    model, slopes = logistic_model(count, count)
    law = model.stationary()
    expected = power_iteration(slopes)
    assert np.allclose([float(cell) for cell in law.evalf(15).cells], expected, rtol=1e-12)
    assert math.isclose(sympy.N(law.cells[-1]), expected[-1], rel_tol=1e-12)


@pytest.mark.parametrize("count", [5, 10])
def test_digits_without_a_closed_form(count):
    model, slopes = logistic_model(count, count)
    law, expected = model.stationary(), power_iteration(slopes)
    with pytest.raises(sc.TooLarge, match="evalf"):
        law.cells  # noqa: B018
    assert np.allclose([float(cell) for cell in law.evalf(30).cells], expected, rtol=1e-12)
    assert abs(sum(law.evalf(30).cells) - 1) < 1e-27
    assert math.isclose(
        law.prob("V0=1", digits=20), expected[2 ** (count - 1) :].sum(), rel_tol=1e-12
    )
    assert "0." in str(law)


def test_compatible_regressions_need_no_solve():
    model, slopes = logistic_model(7, 0, symmetric=True)
    law = model.stationary([f"V{i}" for i in reversed(range(7))])
    assert law.cells == model.check().joint.cells
    assert np.allclose([float(cell) for cell in law.evalf(15).cells], power_iteration(slopes))


@pytest.mark.parametrize("kind", ["scan", "random_scan"])
def test_digits_agree_with_the_exact_law(kind):
    rng, shape = random.Random(1), (2,) * 9
    model = oracle.model_of(shape, [oracle.random_table(rng, shape, [axis]) for axis in range(9)])
    digits = getattr(model, kind)().stationary().evalf(25).cells
    law = getattr(model, kind)().stationary()
    assert all(
        abs(Rational(str(d)) / c - 1) < Rational(5, 10**25)
        for d, c in zip(digits, law.cells, strict=True)
    )
    assert pickle.loads(pickle.dumps(law)).weights == law.weights


def test_a_tie_is_rounded_away_from_zero_without_a_closed_form():
    lines = [f"P(V{i}=1 | rest) = 0.3 + 0.1 V{i - 1} + 0.2 V{i % 8 + 1}" for i in range(1, 9)]
    law = sc.model("\n".join(["P(V0=1 | rest) = 0.125", *lines])).stationary()
    assert str(law.prob("V0=1", digits=2)) == "0.13"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: m.scan(["X"]), "never updates Y"),
        (lambda m: m.scan(["X", "Q"]), "'Q' is not a variable"),
        (lambda m: m.random_scan([1]), "needs 2 weights"),
        (lambda m: m.random_scan([1, -1]), "weight of Y is -1"),
        (lambda m: m.scan().after(-1, (0, 0)), "not a number of sweeps"),
        (lambda m: m.scan().after(1, "X=0"), "not one state"),
        (lambda m: m.scan().after(1, (0, 2)), "2 is not a level of Y"),
        (lambda m: sc.model("P(X=1 | Y) = 0.5").scan(), "Y has no conditional"),
        (
            lambda m: sc.model("P(X=1|Y=0) = 0.5 \n P(X=1|Y=1) = ? \n P(Y=1) = 0.5").scan(),
            r"P\(X \| Y=1\) is unstated",
        ),
        (
            lambda m: sc.model(STABLE_CHAIN + "P(X=1) = 0.5").scan(),
            "Two conditionals have the target X",
        ),
    ],
)
def test_bad_scans(call, message):
    with pytest.raises(sc.ModelError, match=message):
        call(sc.model(STABLE_CHAIN))
