"""Marginals, block targets and other conditionals that are not full."""

import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pytest
import sympy
from sympy import Rational
from sympy.abc import a, b, c, d, t

import symcompat as sc
from symcompat.compatibility import routes
from symcompat.compatibility.overlapping import factoring, program
from symcompat.exact.zero import equal, sign
from symcompat.probability.events import Event

from cases import case_named, model_of
from joints import fits, float_range, proves, random_model

MARGINS = "P(X=1) = 1/2 \n P(Y=1) = 1/3"
SLOPE = "P(X=1 | Y) = 0.2 + 0.6 Y"
COPIES = "P(X=1 | Y) = Y \n P(Y=1 | X) = X"


def words(result):
    return " ".join(repr(result).split())


def test_every_route_agrees_with_the_program_and_proves_its_answer():
    seen = Counter()
    for seed in range(200):
        model = random_model(random.Random(seed), full_only=seed % 4 == 0)
        stated, verdict = model.specification, model.check()
        direct = program.decide(stated)
        rewritten = factoring.decide(stated, routes.exact_route)
        for found in filter(None, [verdict.finding, rewritten, direct]):
            assert found.status == direct.status
            if found.status != "incompatible":
                assert found.unique == direct.unique
                assert (found.widest().support == direct.widest().support).all()
                assert fits(stated, found.widest().weights.values, found.status == "compatible")
            if found.status != "compatible":
                assert proves(found.proof(), stated, found.empty)
        if verdict.status != "incompatible" and stated.space.size <= 9:
            vertices = {tuple(m.weights.values) for m in program.joints(stated)}
            assert {joint.weights for joint in verdict.joints} == vertices
            assert direct.unique == (len(vertices) == 1)
        assert verdict.status.capitalize() in repr(verdict)
        seen.update([verdict.status, type(verdict.witness).__name__])
    assert min(seen[kind] for kind in ("compatible", "partial", "Imbalance", "Forced", "Loop")) > 2


def test_bounds_agree_with_floating_point():
    widths = set()
    for seed in range(80):
        model = random_model(random.Random(seed), full_only=seed % 4 == 0)
        for text in ("W=1", "W=0 | X=0"):
            event = Event.of(text, model.specification.space)
            expected = float_range(model.specification, event.states, event.condition)
            if expected is None:
                with pytest.raises(sc.ModelError):
                    model.check().bounds(text)
            else:
                low, high = model.check().bounds(text)
                assert np.allclose([float(low), float(high)], expected)
                widths.add(high - low)
    assert {0, 1} < widths


def test_two_margins_have_the_frechet_bounds():
    verdict = sc.model(MARGINS).check()
    assert verdict.bounds("X=1, Y=1") == verdict.bounds({"X": 1, "Y": 1}) == (0, Rational(1, 3))
    assert verdict.bounds("X + Y >= 1") == (Rational(1, 2), Rational(5, 6))
    assert verdict.bounds("Y in {1}") == (Rational(1, 3),) * 2
    with pytest.raises(sc.NotUnique, match="bounds"):
        verdict.joint  # noqa: B018
    with pytest.raises(sc.ModelError, match="variables are X, Y"):
        verdict.bounds("X=1 | Q=1")


def test_three_margins_clash_in_three_entries():
    witness = model_of(case_named("three-pairwise-margins")).check().witness
    assert sorted(witness.multipliers.values()) == [-1, 1, 1]
    assert witness.values == (0, Rational(7, 20))


@pytest.mark.parametrize(
    ("margin", "status"),
    [("0.5", "compatible"), ("0.8", "partial"), ("0.8 + 1e-40", "incompatible")],
)
def test_a_margin_must_lie_between_the_rows(margin, status):
    verdict = sc.model(f"P(X=1) = {margin} \n {SLOPE}").check()
    assert verdict.status == status
    assert ("none has the row P(X | Y=0)" in words(verdict)) == (status == "partial")


def test_unstated_rows_leave_a_family():
    verdict = sc.model("P(X=1) = 1/2 \n P(Y=1 | X=0) = 1/4 \n P(Y=1 | X=1) = ?").check()
    assert verdict.bounds("Y=1") == (Rational(1, 8), Rational(5, 8))


def test_a_chain_rule_with_parameters():
    model = sc.model("P(X=1) = a \n P(Y=1 | X=0) = b \n P(Y=1 | X=1) = c")
    joint = model.check().joint
    assert all(map(equal, joint.cells, [(1 - a) * (1 - b), (1 - a) * b, a * (1 - c), a * c]))
    assert pickle.loads(pickle.dumps(joint)) == joint
    assert model.check().subs(a=1).status == "partial"


def test_a_logistic_product_keeps_its_margin():
    joint = sc.model("P(X=1) = 0.3 \n logit P(Y=1 | X) = 0.2 + X").check().joint
    assert (joint.total, joint.prob("X=1")) == (1, Rational(3, 10))
    assert equal(joint.prob("Y=1 | X=1"), 1 / (1 + sympy.exp(Rational(-6, 5))))


def test_a_network_has_its_product_among_other_joints():
    model = sc.model("P(X=1) = t \n logit P(Y=1 | X) = a + X \n P(Z=1 | Y) = 0.2 + 0.6 Y")
    verdict = model.check()
    assert verdict.status == "compatible" and not verdict.finding.unique
    assert fits(model.specification, verdict.example.cells, strictly=True)
    assert verdict.bounds("X=1") == (t, t)
    with pytest.raises(sc.Unsupported, match="subs"):
        verdict.bounds("Z=1 | X=1")


def test_large_networks_are_not_listed():
    def chain(first, link):
        return sc.model("\n".join([first, *(link.format(k + 1, k) for k in range(200))])).check()

    assert chain("P(X0=1) = a", "logit P(X{0}=1 | X{1}) = b + X{1}").status == "compatible"
    halving = chain("P(X0=1) = 1/2", "P(X{0}=1 | X{1}) = X{1}/2")
    assert halving.finding.unique and halving.bounds("X3=1") == (Rational(1, 16),) * 2
    assert chain("P(X0=1) = 0", "P(X{0}=1 | X{1}) = X{1}/2").status == "partial"


@pytest.mark.parametrize(("last", "status"), [("1/6", "compatible"), ("1/3", "incompatible")])
def test_a_long_chain_of_overlapping_margins(last, status):
    cells = [["1/3", "1/6", "1/6", "1/3"]] * 29 + [["1/3", last, "1/6", f"1/2 - {last}"]]
    tables = [sc.table([f"X{k}", f"X{k + 1}"], [], row) for k, row in enumerate(cells)]
    assert sc.Model(tables).check().status == status


@pytest.mark.parametrize(
    "text",
    [
        "P(X=1) = a \n P(Y=1 | X=0) = b \n P(Y=1 | X=1) = c \n P(Y=1) = d",
        "P(X=1|Y=0) = a \n P(X=1|Y=1) = b \n P(Y=1|X=0) = c \n P(Y=1|X=1) = d \n P(Y=1) = 1/2",
        "P(X=1) = a \n P(Y=1 | X) = b \n P(Y=1) = c \n P(Z=1 | Y) = d",
        "P(X=1) = a \n P(Y=1 | X, Z) = b + (c - b) Z \n P(Z=1 | X, Y) = 1/4 + (d - 1/4) Y",
    ],
)
def test_conditions_agree_with_the_program_at_every_point(text):
    model, answers = sc.model(text), set()
    conditions = model.check().conditions
    for values in itertools.product([Rational(k, 4) for k in (1, 2, 3)], repeat=4):
        point = dict(zip((a, b, c, d), values, strict=True))
        is_compatible = program.decide(model.subs(point).specification).status == "compatible"
        assert bool(conditions.subs(point)) == is_compatible
        answers.add(is_compatible)
    assert answers == {True, False}


def test_a_margin_with_full_regressions_of_the_other_variables():
    text = "P(X=1) = t \n logit P(Y=1 | rest) = a + X + b Z \n logit P(Z=1 | rest) = c + d Y"
    model = sc.model(text)
    assert model.check().conditions == sympy.Eq(b, d)
    same = model.subs(d="b")
    assert fits(same.specification, same.check().joint.cells, strictly=True)


@pytest.mark.parametrize(
    "text",
    [
        "P(X=1) = 0.3 \n logit P(Y=1 | X) = X \n P(Y=1) = 0.5",
        "logit P(X=1 | Y) = Y \n logit P(Y=1 | X) = X \n P(Y=1) = 0.9",
        "logit P(X=1|Y) = Y \n logit P(Y=1|X) = X \n logit P(Z=1|X,Y) = X + Y \n P(Z=1|X) = 0.5",
        "P(X=1) = 1 \n logit P(Y=1 | X) = 1 + X",
    ],
)
def test_irrational_entries_have_multipliers(text):
    model = sc.model(text)
    found = model.check().finding
    assert proves(found.proof(), model.specification, found.empty)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("P(X=1) = 0.73 \n logit P(X=1 | Y) = Y", "compatible"),
        ("P(X=1) = 0.74 \n logit P(X=1 | Y) = Y", "incompatible"),
        ("P(X=1) = 0.5 \n logit P(X=1 | Y) = Y", "undecided"),
        ("logit P(X=1|Y) = Y \n logit P(Y=1|Z) = -Z \n logit P(Z=1|X) = 2 X", "compatible"),
        ("logit P(X=1|Y) = 3-6Y \n logit P(Y=1|Z) = 2-5Z \n logit P(Z=1|X) = 3-6X", "incompatible"),
    ],
)
def test_overlapping_logistic_conditionals(text, status):
    model = sc.model(text)
    verdict = model.check()
    assert verdict.status == status
    if status == "compatible":
        assert fits(model.specification, verdict.example.cells)
        assert {sign(weight) for weight in verdict.example.weights} == {1}
        assert verdict.finding.unique == (len(model.variables) == 2)
    if status == "incompatible":
        assert proves(verdict.finding.proof(), model.specification)
        assert sign(verdict.witness.values[1]) == 1 and "expit" in repr(verdict)


def test_a_clash_in_a_margin_decides_the_whole():
    text = "logit P(X=1|Y) = Y \n logit P(Y=1|X) = 2 X \n P(Y=1|Z) = 0.5 \n P(Z=1|X) = t"
    assert sc.model(text).check().witness.values == (sympy.E, sympy.exp(2))


def test_a_full_conditional_says_more_than_its_margin():
    rest = "P(X=1) = 1/2 \n P(Z=1 | X) = X \n P(Y=1 | Z) = 0.2 + 0.6 Z \n"
    assert sc.model(rest + "P(Y=1) = 1/2").check().status == "compatible"
    assert sc.model(rest + "P(Y=1 | rest) = 1/2").check().status == "incompatible"


def test_covariates():
    real = sc.model("given age \n logit P(X=1) = age \n logit P(Y=1 | X) = X + b age").check()
    assert real.status == "compatible" and real.joint.subs(age=0).prob("X=1") == Rational(1, 2)
    text = "G in {{f, m}} \n given G \n P(X=1) = 0.5 + {} [G=m] \n" + SLOPE
    joint = sc.model(text.format("0.1")).check().joint
    assert joint.total == 1 and joint.subs(G="m").prob("Y=1") == Rational(2, 3)
    clash = sc.model(text.format("0.4")).check()
    assert clash.status == "incompatible" and "at G=m" in words(clash)


def test_what_needs_inequalities_is_undecided():
    verdict = sc.model(f"P(X=1) = t \n {SLOPE}").check()
    assert (verdict.status, verdict.conditions) == ("undecided", None)
    with pytest.raises(sc.Unsupported, match="subs"):
        verdict.bounds("Y=1")
    assert verdict.subs(t="0.35").joint.prob("Y=1") == Rational(1, 4)


def test_rounded_inputs_pass_through_their_precision():
    text = "P(X=1) = 0.50 \n P(Y=1 | X=0) = 0.20 \n P(Y=1 | X=1) = 0.81 \n P(Y=1) = 0.50"
    assert sc.model(text).check().witness.values == (Rational(101, 200), Rational(1, 2))
    verdict = sc.model(text, rounded=True).check()
    assert verdict.status == "approximate" and "one such model" in words(verdict)


def test_limits(monkeypatch):
    ring = "\n".join(f"P(X{k}=1 | X{(k + 1) % 40}) = 1/2" for k in range(40))
    with pytest.raises(sc.TooLarge, match="program_states"):
        sc.model(ring).check()
    monkeypatch.setattr(sc.limits, "joints", 1)
    for text in (MARGINS, COPIES):
        verdict = sc.model(text).check()
        with pytest.raises(sc.TooLarge, match="limit"):
            verdict.joints  # noqa: B018
        assert "One of them is" in repr(verdict) and verdict.bounds("X=1, Y=1")[0] == 0


def test_readings():
    both = model_of(case_named("heckerman-one-arc")).check()
    assert "Reading: P(X) has Y summed out." in words(both) and "Incompatible" in repr(both)
    alike = sc.model(MARGINS).check()
    assert "Reading" in repr(alike) and "instead" not in repr(alike)
    assert alike.full_reading.joint == alike.example
    assert sc.model(f"P(X=1) = 0.5 \n {SLOPE}").check().full_reading is None
    assert "Reading" not in repr(sc.model(COPIES).check())


def test_mixtures():
    verdict = sc.model(MARGINS).check()
    family = pickle.loads(pickle.dumps(verdict.mixture()))
    assert "w_1 + w_2 = 1" in words(verdict)
    assert fits(verdict.specification, family.cells)
    assert (family.subs(w_1=1), family.subs(w_1=0)) == verdict.joints
    assert family.subs(w_1="1/2") == verdict.mixture([0.5, 0.5]) == verdict.example
    for weights in ([1], [0.5, 0.6], [2, -1], [None, None], "ab"):
        with pytest.raises(sc.ModelError, match="weights"):
            verdict.mixture(weights)


def test_weights_do_not_take_a_name_that_is_in_use():
    verdict = sc.model("P(X=1 | Y=0) = w_1 \n P(X=1 | Y=1) = 1/2").check()
    assert {symbol.name for symbol in verdict.mixture().free_symbols} == {"w_1", "u_1"}
