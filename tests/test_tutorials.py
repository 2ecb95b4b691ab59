"""The figures of two tutorials: "Why a Pair of Logistic Models Needs a Compatibility Check" and
"A Stable Chain With Incompatible Conditionals". Cells are in the order 00, 01, 10, 11."""

import pytest
import sympy
from sympy import Rational, exp, log
from sympy.abc import X, Y, a, b, c, d

import symcompat as sc

from cases import LOGISTIC_PAIR, STABLE_CHAIN, SYMBOLIC_CHAIN


def pair(*coefficients):
    return sc.model(LOGISTIC_PAIR).subs(dict(zip("abcd", coefficients, strict=True)))


def digits(values):
    return " ".join(map(str, values))


def test_the_logistic_pair_is_compatible_when_its_slopes_agree():
    verdict = sc.model(LOGISTIC_PAIR).check()
    assert (verdict.status, verdict.conditions) == ("conditional", sympy.Eq(b, d))
    for law in (verdict.joint, verdict.subs(d="b").joint):
        assert law.weights == (1, exp(c), exp(a), exp(a + b + c))
        assert law.odds_ratio() == exp(b)
        assert "e^(a + b + c)/Z" in str(law)
    with pytest.raises(sc.SymcompatError, match="neither true nor false"):
        bool(verdict)


def test_constructing_a_joint():
    model = pair(-0.4, 0.7, 0.2, 0.7)
    law = model.check().joint
    assert digits(law.evalf(4).cells) == "0.2202 0.2690 0.1476 0.3631"
    assert [round(float(w), 4) for w in (*law.weights, law.total)] == [
        1,
        1.2214,
        0.6703,
        1.6487,
        4.5404,
    ]
    assert digits(law.prob(f"X=1 | Y={y}", 4) for y in (0, 1)) == "0.4013 0.5744"
    assert law.odds_ratio() == exp(Rational(7, 10))
    assert str(law.evalf(4).odds_ratio()) == "2.014"
    assert model.stationary() == model.stationary("Y,X") == law


def test_a_mismatch():
    model = pair(-0.4, 0.7, 0.2, 0.2)
    assert not model.check()
    assert model.check().witness.values == (exp(Rational(7, 10)), exp(Rational(1, 5)))
    assert (
        digits(model.stationary().evalf(8).cells) == "0.22474966 0.27450986 0.20095333 0.29978715"
    )
    assert len(str(model.stationary().prob("X=1"))) < 200
    assert not pair(-0.4, 1.7918, 0.2, 1.7917).check()


def test_recovering_slopes():
    law = sc.joint({"X": [0, 1], "Y": [0, 1]}, ["0.30", "0.10", "0.20", "0.40"])
    assert law.logit("X").coefficients == {1: log(Rational(2, 3)), Y: log(6)}
    assert law.logit("Y").coefficients == {1: log(Rational(1, 3)), X: log(6)}
    assert pair("log(2/3)", "log(6)", "log(1/3)", "log(2) + log(3)").check().joint == law


def test_the_exercises():
    assert str(pair(0.3, -0.5, -0.1, -0.5).check().joint.evalf(4).odds_ratio()) == "0.6065"
    assert digits(v.evalf(4) for v in pair(a, 0.4, c, 0.6).check().witness.values) == "1.492 1.822"
    law = sc.model(LOGISTIC_PAIR).check().joint
    assert sympy.simplify(law.prob("X=1 | Y=0") / law.prob("X=0 | Y=0")) == exp(a)
    assert law.prob("X=1").has(c)
    assert sc.joint({"X": [0, 1], "Y": [0, 1]}, [1, 1, 1, 3]).logit("X").coefficients[Y] == log(3)


def test_the_stable_chain():
    model = sc.model(STABLE_CHAIN)
    assert (model.check().status, model.check().witness.values) == ("incompatible", (16, 4))
    law = model.stationary(["X", "Y"])
    assert (law.weights, law.total) == ((20, 5, 8, 8), 41)
    assert digits(map(law.prob, ["Y=1", "X=1", "X=1 | Y=0", "X=1 | Y=1"])) == "13/41 16/41 2/7 8/13"
    assert law.conditional("Y").rows == model.conditionals[1].rows
    assert model.stationary(["Y", "X"]).weights == (112, 13, 28, 52)


def test_the_stable_chain_in_symbols():
    model = sc.model(SYMBOLIC_CHAIN)
    assert model.stationary().prob("X=1") == (a + c * (b - a)) / (1 - (b - a) * (d - c))
    condition = model.check().conditions
    assert {condition.lhs, condition.rhs} == {
        b * (1 - a) / (a * (1 - b)),
        d * (1 - c) / (c * (1 - d)),
    }
