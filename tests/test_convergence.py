"""How fast chains settle, what they get wrong, and how their orders differ."""

import pickle
import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy import Rational

import symcompat as sc
from symcompat.exact.digits import Rounding

import oracle
from cases import LOGISTIC_PAIR, STABLE_CHAIN, SYMBOLIC_CHAIN, case_named, model_of
from test_chains import logistic_model, random_chain

k = sympy.Symbol("k")


def test_the_stable_chain_in_time():
    chain = sc.model(STABLE_CHAIN).scan()
    assert chain.rate == Rational(9, 50)
    assert chain.after(k, "X=0, Y=0").prob("Y=1") == Rational(13, 41) * (1 - Rational(9, 50) ** k)
    distances = chain.distances((0, 0), 3)
    assert distances[0] == Rational(21, 41)
    assert distances[3] / distances[2] == Rational(9, 50)
    assert chain.sweeps_within(distances[3], (0, 0)) == 3
    assert chain.sweeps_within(distances[3] - Rational(1, 10**80), (0, 0)) == 4


def test_symbolic_and_logistic_rates():
    a, b, c, d = sympy.symbols("a b c d")
    assert (
        sympy.expand(sc.model(SYMBOLIC_CHAIN).scan().rate.args[0] ** 2 - ((b - a) * (d - c)) ** 2)
        == 0
    )
    for count in (2, 3, 4):
        chain = logistic_model(count, 7)[0].scan()
        moduli = sorted(
            abs(
                np.linalg.eigvals(
                    np.array(Rounding(17).each(list(chain.kernel)), float).reshape(2**count, -1)
                )
            )
        )
        assert abs(sympy.N(chain.rate) - moduli[-2]) < 1e-12


@pytest.mark.parametrize("seed", range(40))
def test_time_against_brute_force(seed):
    chain, kernel = random_chain(seed, zeros=[0, 0.5][seed % 2])
    state, powers = chain.space.label(0), [[[int(i == 0) for i in range(len(kernel))]]]
    for _ in range(30):
        powers.append(oracle.product(powers[-1], kernel))
    assert oracle.fractions(chain.after(30, state).cells) == tuple(powers[30][0])
    moduli = sorted(abs(np.linalg.eigvals(np.array(kernel, float))))
    # A repeated zero is only found to a root of the rounding error.
    assert abs(sympy.N(chain.rate) - [0, *moduli][-1 - len(chain.periods)]) < 1e-4
    if set(chain.periods) == {1}:
        limit = oracle.fractions(chain.limit(state).cells)
        expected = [
            sum(abs(p - q) for p, q in zip(row, limit, strict=True)) / 2 for (row,) in powers
        ]
        assert list(oracle.fractions(chain.distances(state, 5))) == expected[:6]
        tolerance = expected[20] + Fraction(1, 10**40)
        assert chain.sweeps_within(tolerance, state) == next(
            n for n, d in enumerate(expected) if d <= tolerance
        )


@pytest.mark.parametrize(
    "matrix",
    [
        [["1/2", "1/2", 0], [0, "1/2", "1/2"], [0, 0, 1]],
        [[0, 1, 0], [0, 0, 1], [1, 0, 0]],
        [[0, 1, 0], [0, 0, 1], [0, 0, 1]],
        [["1/2", 0, "1/2"], ["1/4", "3/4", 0], ["1/4", "3/4", 0]],
        [["1/2", "1/2", 0, 0], [0, "1/3", "2/3", 0], [0, 0, "1/4", "3/4"], ["4/5", 0, 0, "1/5"]],
    ],
)
def test_closed_forms_in_k(matrix):
    chain = sc.chain(matrix)
    law = chain.after(k, 0)
    roots = {root: root.eval_approx(20) for root in law.cells[0].atoms(sympy.CRootOf)}
    for n in range(5):
        exact = chain.after(n, 0)
        assert all(
            abs(sympy.N(f.xreplace(roots).subs(k, n), 12) - c) < 1e-10
            for f, c in zip(law.cells, exact.cells, strict=True)
        )
        assert law.subs(k=n) == exact


@pytest.mark.parametrize("text", [SYMBOLIC_CHAIN, LOGISTIC_PAIR])
def test_closed_forms_with_parameters(text):
    law = sc.model(text).scan().after("k", (1, 0))
    for n in range(3):
        point = {
            "a": Rational(1, 3),
            "b": Rational(3, 4),
            "c": Rational(1, 5),
            "d": Rational(1, 2),
            "k": n,
        }
        assert all(
            abs(sympy.N(f.subs(point) - c)) < 1e-12
            for f, c in zip(law.cells, law.subs(point).cells, strict=True)
        )


def test_a_very_slow_chain():
    chain = sc.chain([["0.99999999999999999", "1e-17"], ["2e-17", "0.99999999999999998"]])
    # From state 1 the distance is (2/3) rate^k.
    expected = sympy.ceiling(sympy.N(sympy.log(Rational(3, 200)) / sympy.log(chain.rate), 50))
    assert chain.sweeps_within("0.01") == expected
    assert abs(chain.after(10**17, 0).prob("state=1", digits=12) - (1 - sympy.exp(-3)) / 3) < 1e-11
    with pytest.raises(sc.TooLarge):
        chain.after(10**17, 0).cells  # noqa: B018


def test_large_logistic_chains_in_time():
    chain = logistic_model(6, 3)[0].scan()
    start = (0,) * 6
    distances = chain.distances(start, 6, digits=10)
    assert list(distances) == sorted(distances, reverse=True)
    assert chain.sweeps_within(Rational(str(distances[4])) * Rational(1001, 1000), start) == 4
    assert chain.diagnose().reproduced == {f"V{i}": i == 5 for i in range(6)}


def test_diagnosis_keeps_the_two_questions_apart():
    found = sc.model(STABLE_CHAIN).scan().diagnose()
    assert found.reproduced == {"X": False, "Y": True}
    text = " ".join(str(found).split())
    assert "2/7" in text and "8/13" in text
    assert "The chain settles, but the conditionals are incompatible" in text
    assert sc.model(STABLE_CHAIN).random_scan().diagnose().reproduced == {"X": False, "Y": False}
    symbolic = sc.model(LOGISTIC_PAIR).scan().diagnose()
    assert symbolic.reproduced == {"X": False, "Y": True}
    assert symbolic.subs(d="b").reproduced == {"X": True, "Y": True}


def test_compatible_conditionals_whose_scan_is_wrong():
    case = case_named("compatible-but-scan-wrong")
    model, joint = model_of(case), tuple(map(Rational, case["expected"]["joints"][0]))
    found = model.compare_orders()
    assert {order for order, law in found.laws.items() if law.cells == joint} == {
        ("X", "Z", "Y"),
        ("Z", "Y", "X"),
    }
    assert (("X", "Z", "Y"), ("Z", "Y", "X")) in found.groups
    assert all(model.scan("X,Z,Y").diagnose().reproduced.values())
    assert not all(model.scan("X,Y,Z").diagnose().reproduced.values())


@pytest.mark.parametrize("seed", range(6))
def test_all_orders_agree_with_separate_solves(seed):
    rng, shape = random.Random(seed), (2, 2, 2, 2)
    givens = [[g for g in range(4) if g != axis and rng.random() < 0.6] for axis in range(4)]
    model = oracle.model_of(
        shape, [oracle.random_table(rng, shape, [a], g) for a, g in enumerate(givens)]
    )
    found = pickle.loads(pickle.dumps(model.compare_orders()))
    cells = {order: oracle.fractions(model.stationary(order).cells) for order in found.laws}
    assert {order: oracle.fractions(law.cells) for order, law in found.laws.items()} == cells
    assert len(found.groups) == len(set(cells.values()))
    assert all(len({cells[order] for order in group}) == 1 for group in found.groups)
    assert oracle.fractions(found.average.cells) == tuple(
        sum(c) / 24 for c in zip(*cells.values(), strict=True)
    )
    first, last = cells[found.groups[0][0]], cells[found.groups[-1][0]]
    assert found.distances[0, -1] == sum(abs(p - q) for p, q in zip(first, last, strict=True)) / 2
    assert str(found)


def test_orders_of_formulas():
    assert len(sc.model(LOGISTIC_PAIR).compare_orders().groups) == 2
    assert len(sc.model(LOGISTIC_PAIR).subs(d="b").compare_orders().groups) == 1
    found = logistic_model(5, 1)[0].compare_orders(["V0,V1,V2,V3,V4", "V1,V2,V3,V4,V0"])
    alone = logistic_model(5, 1)[0].stationary("V1,V2,V3,V4,V0")
    assert list(found.laws.values())[1].evalf(20).cells == alone.evalf(20).cells
    assert "average" in str(found)


@pytest.mark.parametrize("kind", ["scan", "random_scan", "shuffled_scan"])
def test_simulation_is_seeded_and_near_the_exact_law(kind):
    chain = getattr(sc.model(STABLE_CHAIN), kind)()
    trace = chain.simulate(20_000, seed=4)
    assert trace.states.tolist()[:50] == chain.simulate(50, seed=4).states.tolist()
    assert trace.states.tolist()[:50] != chain.simulate(50, seed=5).states.tolist()
    assert trace.empirical.distance(chain.stationary()) < 0.02
    assert trace.running("X=1 | Y=0")[-1] == pytest.approx(float(trace.frequency("X=1 | Y=0")))
    assert "stationary" in str(trace)


def test_a_tolerance_above_one_is_met_at_once():
    assert sc.chain([[0.9, 0.1], [0.5, 0.5]]).sweeps_within("1e100") == 0


def test_a_closed_form_in_k_has_no_denominator_in_disguise():
    rng = random.Random(5)
    for _ in range(20):
        stays = [Fraction(rng.randint(0, 3), 4) for _ in range(3)]
        rows = [[stays[0], 1 - stays[0], 0], [0, stays[1], 1 - stays[1]], [0, 0, 1]]
        assert sc.chain(rows).after(k, 0).total == 1
    assert sc.chain([["1/2", "1/2"], [0, 1]]).after(k, 0).prob("state=0") == 2**-k


@pytest.mark.parametrize("value", [0, Rational(1, 5), Rational(-1, 5), 0.25])
def test_a_symbolic_rate_takes_values(value):
    for text in (
        "P(X=1 | Y) = 0.3 + b Y \n P(Y=1 | X) = 0.1 + 0.5 X",
        "P(X=1 | Y) = 0.3 + b Y \n P(Y=1 | Z) = 0.1 + 0.5 Z \n P(Z=1 | X) = 0.2 + 0.3 X",
    ):
        chain = sc.model(text).random_scan()
        kernel = np.array(chain.subs(b=value).kernel, float)
        second = np.sort(np.abs(np.linalg.eigvals(kernel)))[-2]
        assert float(sympy.N(chain.rate.subs("b", value))) == pytest.approx(second, abs=1e-4)


def test_the_digits_of_a_shuffled_scan_are_those_of_its_exact_law():
    line = "P(V{}=1 | rest) = 0.05 + 0.{} V{}"
    model = sc.model("\n".join(line.format(j, j + 2, (j + 1) % 7) for j in range(7)))
    law = model.shuffled_scan().stationary()
    masses, error = law.masses.enclosure(100)
    exact = [Fraction(weight, law.total) for weight in law.weights]
    gap = sum(abs(mass - p * masses.sum()) for mass, p in zip(masses, exact, strict=True))
    assert 0 < gap <= error <= masses.sum() >> 100


def test_sweeps_within_names_what_is_missing():
    with pytest.raises(sc.ModelError, match="values for a, b, c, d"):
        sc.model(SYMBOLIC_CHAIN).scan().sweeps_within(0.1)
    with pytest.raises(sc.NotUnique, match="Give a start"):
        sc.chain([[0, 1], [1, 0]]).sweeps_within(0.1)


def test_the_distance_to_a_list_of_cells():
    assert sc.model(STABLE_CHAIN).stationary().distance([0.25] * 4) == Rational(39, 164)


def test_digits_need_a_parameter_that_the_first_state_never_meets():
    chain = sc.chain([["1/2", "1/2"], ["p", "1 - p"]])
    for ask in (lambda: chain.simulate(20, 0), lambda: chain.sweeps_within("0.01")):
        with pytest.raises(sc.ModelError, match="need values for p"):
            ask()


def test_orders_are_compared_at_the_named_levels_of_a_covariate():
    text = "given w \n w in {m, f} \n P(X=1|Y) = 0.2 + 0.1 [w=m] Y \n P(Y=1|X) = 0.3 + 0.1 X"
    assert len(sc.model(text).compare_orders().groups) == 2
