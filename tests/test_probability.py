"""Conditionals from Python, and what a distribution gives."""

import copy
import dataclasses
import pickle
import random
import re
from fractions import Fraction

import numpy as np
import pytest
import sympy
from sympy import Rational, Symbol, exp, log
from sympy.abc import X, Y, a, b

import symcompat as sc

import oracle
from cases import LOGISTIC_PAIR, STABLE_CHAIN, SYMBOLIC_CHAIN

BINARY = {"X": [0, 1], "Y": [0, 1]}


@pytest.mark.parametrize(
    "conditional",
    [
        sc.table("X", "Y", [[0.8, 1 - 0.8], [0.2, 0.8]]),
        sc.table(["X"], [Y], [["4/5", "0.2"], [Fraction(1, 5), Rational(4, 5)]]),
        sc.table(X, Y, np.array([[0.8, 0.2], [0.2, 0.8]], np.float32)),
        sc.table("X", "Y", sympy.Matrix([[4, 1], [1, 4]]) / 5),
        sc.logit("X", -log(4) + log(16) * Y),
        sc.logit("X", "log(4) (2Y - 1)"),
        sc.conditional("X", "Y", (0.2 + 0.6 * Y) ** X * (0.8 - 0.6 * Y) ** (1 - X)),
        sc.conditional("X", "Y", 1 + 3 * sympy.KroneckerDelta(X, Y), normalize=True),
        sc.table("X", "Y", [[1 - a, a], [a, 1 - a]]).subs(a=0.2),
        sc.model(STABLE_CHAIN).conditionals[0],
    ],
)
def test_one_conditional_entered_many_ways(conditional):
    model = sc.Model([conditional, sc.table("Y", "X", [[0.8, 0.2], [0.5, 0.5]])])
    assert model.stationary().weights == (20, 5, 8, 8)
    for part in (conditional, model.conditionals[0]):
        assert [part.expr.subs({X: 1, Y: y}) for y in (0, 1)] == [Rational(1, 5), Rational(4, 5)]
        assert part.expr.subs({X: 0, Y: 0}) == Rational(4, 5)


def test_levels_are_inferred_from_the_tables():
    rng, shape = random.Random(0), (3, 2, 4)
    tables = [oracle.random_table(rng, shape, [axis]) for axis in range(3)]
    conditionals = [
        sc.table(f"V{t[0]}", [f"V{g}" for g in given], rows) for t, given, rows in tables
    ]
    assert sc.Model(conditionals).stationary() == oracle.model_of(shape, tables).stationary()


def test_named_levels_in_formulas():
    smoker, yes = sympy.symbols("smoker yes")
    sick = sc.logit("sick", a + b * sympy.Piecewise((1, sympy.Eq(smoker, yes)), (0, True)))
    model = sc.Model(
        [sick, sc.table("smoker", [], [0.5, 0.5])], {"smoker": ["no", "yes"], "sick": [0, 1]}
    )
    assert model.free_symbols == {a, b}
    assert model.conditionals[0].expr.subs({"sick": 1, smoker: yes}) == exp(a + b) / (
        1 + exp(a + b)
    )
    with pytest.raises(sc.ModelError, match="not numbers"):
        sc.Model([sc.logit("sick", b * smoker)], {"smoker": ["no", "yes"]})


def test_symbols_come_back_as_they_were_given():
    t, y = Symbol("t", positive=True), Symbol("Y", integer=True)
    law = sc.Model([sc.logit("X", t * y), sc.logit("Y", t * X)]).check().joint
    assert law.free_symbols == {t}
    assert law.weights == (1, 1, 1, exp(t))
    assert law.subs(t="log(2)").weights == (1, 1, 1, 2)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[0.5, 0.5], [0.5, 0.4]], r"Row 2.*Y=1.*9/10"),
        ([[0.5, 0.5], [1.5, -0.5]], r"Row 2.*outside"),
        ([[0.5, 0.5], [a, b]], "1 minus the others"),
        ([[0.5, 0.5]], "Nothing is given for Y=1"),
        ([[0.5, 0.5], [1]], "row 2 has 1 entries"),
        ([[0.5, 0.5], [0.5, None]], "whole row"),
        ([[0.5, 0.5], [float("nan"), 1]], "row 2, entry 1.*nan"),
        ([[0.5, 0.5], [object(), 1]], "not a number"),
        ([[0.5, 0.5], ["1/0", 1]], "division by zero"),
        ("0.5", "list of lists"),
    ],
)
def test_bad_tables(rows, message):
    with pytest.raises(sc.ModelError, match=message):
        sc.Model([sc.table("X", "Y", rows)], BINARY)


def test_a_row_within_its_radii_is_rescaled_and_says_so():
    third = sc.Model([sc.table("X", [], ["0.333"] * 3, rounded=True)])
    assert third.stationary().weights == (1, 1, 1)
    assert "rescaled" in str(third)


def test_a_table_keeps_no_link_to_its_input():
    rows = [[Fraction(1, 2)] * 2, [Fraction(1, 3), Fraction(2, 3)]]
    table = sc.table("X", "Y", rows)
    rows[1].reverse()
    assert table.rows[1] == (Rational(1, 3), Rational(2, 3))


def test_events():
    law = sc.joint({"N": [1, 2, 3], "s": ["no", "yes"]}, [[1, 2], [3, 4], [5, 6]])
    expected = {
        "N=2": "7/21",
        "P(s=yes | N=3)": "6/11",
        r"P(s=\text{yes} \mid N \ge 2)": "10/18",
        "N != 2, s = no": "6/21",
        "1 < N <= 2": "7/21",
        "N in {1, 3}": "14/21",
        "N + [s=yes] = 3": "9/21",
        "N=1 | N=2": "0",
    }
    assert {event: law.prob(event) for event in expected} == {
        e: Rational(p) for e, p in expected.items()
    }
    assert law.prob({"s": "yes"}) == Rational(4, 7)
    assert law[3, "no"] == Rational(5, 21)
    for event, message in [
        ("Q=1", "'Q' is not a variable"),
        ("s=maybe", "not a level"),
        ("N > t", "'t'"),
        ("N", "gives levels"),
    ]:
        with pytest.raises(sc.ModelError, match=message):
            law.prob(event)
    with pytest.raises(sc.ModelError, match="probability 0"):
        sc.joint(BINARY, [1, 0, 1, 0]).prob("X=1 | Y=1")


@pytest.mark.parametrize("seed", range(10))
def test_a_joint_survives_conditionals_and_logits(seed):
    rng = random.Random(seed)
    levels = {"A": ["p", "q", "r"], "B": [0, 1], "C": [2, 5]}
    law = sc.joint(levels, [rng.randint(1, 20) for _ in range(12)])
    assert sc.Model(law.conditionals()).check().joint == law
    assert sc.Model([law.logit(name) for name in levels]).check().joint == law
    assert law.marginal("C", "A").cells[1] == law.prob("C=2, A=q")
    assert law.conditional(["C", "B"], "A").rows[2][1] == law.prob("C=2, B=1 | A=r")


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2, 3], "4 states"),
        ([0.3, 0.3, 0.3, 0.3], "sums to 1.2"),
        ([1, -1, 2, 2], "negative"),
        ([0] * 4, "all 0"),
    ],
)
def test_bad_joints(cells, message):
    with pytest.raises(sc.ModelError, match=message):
        sc.joint(BINARY, cells)


def results():
    for text in (STABLE_CHAIN, SYMBOLIC_CHAIN, LOGISTIC_PAIR):
        model = sc.model(text)
        law = model.stationary()
        yield from (model, model.conditionals[0], model.check(), model.scan(), law)
        yield from (law.marginal("X"), law.conditional("X"), model.scan().after(2, (0, 0)))
        yield from (model.scan().diagnose(), model.compare_orders())


@pytest.mark.parametrize("result", list(results()), ids=lambda result: type(result).__name__)
def test_every_result_shows_pickles_and_substitutes(result):
    text = str(result)
    assert str(pickle.loads(pickle.dumps(result))) == str(copy.deepcopy(result)) == text
    assert result.latex() and result._repr_markdown_() and result._repr_latex_()
    assert sympy.latex(result) and sympy.sstr(result) and result.explain().latex()
    assert not result.subs(dict.fromkeys(result.free_symbols, "1/3")).free_symbols
    with pytest.raises(dataclasses.FrozenInstanceError):
        setattr(result, dataclasses.fields(result)[0].name, None)
    with pytest.raises(sc.ModelError, match="not a parameter"):
        result.subs(unknown=1)


def test_substitution_is_simultaneous():
    law = sc.model(SYMBOLIC_CHAIN).stationary()
    assert law.subs(a=b, b=a).subs(a=0.8, b=0.2, c=0.2, d=0.5).weights == (20, 5, 8, 8)


def test_huge_numbers_print_and_pickle():
    big = 10**5000 + 1
    law = sc.joint({"X": [0, 1]}, [big, 2 * big + 1])
    assert "0.3333" in str(law) and "0.3333" in law.latex()
    assert "1" + "0" * 4999 + "1" in re.sub(r"[\s\\]", "", str(law.exact()))
    assert pickle.loads(pickle.dumps(law)).total == 3 * big + 1


def test_a_table_whose_levels_are_open_still_shows_itself():
    table = sc.table("X", ["Y", "Z"], [[0.5, 0.5]] * 6)
    assert "levels" in repr(table)
    assert sc.Model([table], {"X": [0, 1], "Y": [0, 1], "Z": [0, 1, 2]}).check()


def test_a_variable_is_not_substituted_silently():
    with pytest.raises(sc.ModelError, match="Y is a variable"):
        sc.Model([sc.logit("X", a + b * Y).subs(Y=1), sc.logit("Y", X)])


def test_a_symbol_keeps_to_its_own_assumptions():
    p = Symbol("p", positive=True)
    verdict = sc.Model([sc.logit("X", sympy.sqrt(p**2) * Y), sc.logit("Y", X)]).check()
    assert verdict.subs(p=1)
    with pytest.raises(sc.ModelError, match="exclude this value"):
        verdict.subs(p=-1)
    with pytest.raises(sc.ModelError, match="real"):
        sc.Model([sc.logit("X", Symbol("z", imaginary=True) ** 2)])


@pytest.mark.parametrize(
    "call",
    [
        lambda: sc.model("P(X=1|Y=0) = t \n P(X=1|Y=1) = -t \n P(Y=1|X) = 1/2").stationary(),
        lambda: sc.chain([[1 - (m := Symbol("m", negative=True)), m], [0.5, 0.5]]),
        lambda: sc.joint(BINARY, [a, -a, 0.5, 0.5]),
    ],
)
def test_no_law_comes_from_an_empty_domain(call):
    with pytest.raises(sc.ModelError, match="No value of"):
        call()


def test_a_logit_needs_a_value_at_every_level_of_a_covariate():
    with pytest.raises(sc.ModelError, match="c=0"):
        sc.model("given c \n c in {0, 1} \n logit P(X=1) = log(c)")


def test_sets_of_levels_stand_anywhere_in_an_event():
    law = sc.joint({"X": [1, 2, 3], "Y": ["a", "b", "c"]}, range(1, 10))
    assert law.prob("Y=a | X in {1, 3}") == law.prob("P(Y=a | X ∈ {1, 3})") == Rational(8, 30)
    assert law.prob("X in {1, 2} and Y in {b, c}") == Rational(16, 45)
    loose = sc.model("X in {1, 2, 3} \n P(X) = 1/3 \n P(Y=1) = 1/2").check()
    assert loose.bounds("X in {1, 2} & Y=1") == (Rational(1, 6), Rational(1, 2))
    normal = sc.model("X ~ Normal(0, var=1)").check().joint
    assert normal.prob("X > 0 | X in (-1, 1)", 5) == normal.prob("X > 0", 5)


def test_an_entry_of_many_pages_is_shown_as_a_decimal_or_not_at_all():
    def shown(entry):
        for k in range(8):
            entry = (entry + exp(-k - 1)) / (2 + entry)
        return entry, str(sc.table("X", None, [1 - entry, entry]))

    entry, text = shown(exp(-1))
    assert f"≈ {float(entry):.4f}" in text
    assert "too long to show" in shown(a)[1]
