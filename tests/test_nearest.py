"""The nearest joint. Each answer is held to its joint and to its multipliers."""

import pickle
import random

import numpy as np
import pytest
from scipy.optimize import linprog
from sympy import Rational

import symcompat as sc

from cases import CONDITIONALS, LOGISTIC_PAIR, STABLE_CHAIN, model_of
from joints import dot, gaps, planted, random_model


def attained_and_proved(near):
    """The joint's largest gap, and the lower bound that the multipliers give."""
    equations, multipliers = gaps(near.specification), near.multipliers
    assert sum(map(abs, multipliers.values())) <= 1
    columns = zip(*(equations[place][1] for place in multipliers), strict=True)
    attained = max((abs(dot(gap, near.joint.cells)) for _, gap in equations.values()), key=float)
    coefficients = (dot(multipliers.values(), column) for column in columns)
    return attained, min(coefficients, key=float, default=0)


def test_the_stable_chain():
    near = pickle.loads(pickle.dumps(sc.model(STABLE_CHAIN).nearest()))
    assert near.epsilon == Rational(6, 205)
    assert attained_and_proved(near) == near.interval == (near.epsilon,) * 2
    assert "6/205" in repr(near) and r"\frac{6}{205}" in near.latex()
    assert pickle.loads(pickle.dumps(near.joint)) == near.joint


def test_epsilon_is_positive_just_when_there_is_no_joint():
    models = [*map(model_of, CONDITIONALS), *(random_model(random.Random(k)) for k in range(80))]
    for model in models:
        near = model.nearest()
        assert attained_and_proved(near) == (near.epsilon,) * 2
        assert (near.epsilon > 0) == (model.check().status == "incompatible")


def test_a_compatible_model_gives_its_own_joint_at_any_size():
    law = planted(random.Random(0), (80, 80))
    near = sc.Model(law.conditionals()).nearest()
    assert (near.epsilon, near.joint) == (0, law)


def test_a_gap_too_small_for_floats():
    near = sc.model("P(X=1|Y) = 1/2 + 1e-40 Y \n P(Y=1|X) = 1/2").nearest()
    assert 0 < near.epsilon < Rational(1, 10**40)
    assert attained_and_proved(near) == (near.epsilon,) * 2


def test_logistic_entries_give_certified_digits():
    model = sc.model(LOGISTIC_PAIR).subs(a=0, b=1, c=0, d=2)
    near = model.nearest()
    (low, high), (attained, proved) = near.interval, attained_and_proved(near)
    assert low <= proved <= attained <= high < low + Rational(1, 10**15)
    rows = np.array([gap for _, gap in gaps(model.specification).values()], float)
    matrix = np.hstack([np.vstack([rows, -rows]), -np.ones((16, 1))])
    floating = linprog([0, 0, 0, 0, 1], matrix, [0] * 16, [[1, 1, 1, 1, 0]], [1]).fun
    assert near.epsilon.is_Float and float(near.epsilon) == pytest.approx(floating, rel=1e-8)
    assert sc.model(LOGISTIC_PAIR).subs(a=0, b=1, c=0, d=1).nearest().epsilon == 0


def test_refusals():
    with pytest.raises(sc.ModelError, match="values for a, b, c, d"):
        sc.model(LOGISTIC_PAIR).nearest()
    many = "\n".join(f"logit P(X{k}=1 | rest) = X{(k + 1) % 30}" for k in range(30))
    with pytest.raises(sc.TooLarge, match="gaps"):
        sc.model(many).nearest()
