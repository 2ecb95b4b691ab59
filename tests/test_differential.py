"""A seeded slice of the differential run, and the models on which a long one found faults."""

from collections import Counter

import pytest
from sympy import Eq, Rational, S, Symbol
from sympy.abc import X, Y, t

import symcompat as sc
from symcompat.checker import flaw

import differential


def model(text):
    return sc.model(text.replace(";", "\n"))


def stratified(text):
    return model("given c; c in {0, 1};" + text)


@pytest.mark.parametrize("first", [0, 40, 80])
def test_the_engine_agrees_with_brute_force(first):
    counts = Counter()
    assert not "\n".join(differential.disagreements(range(first, first + 40), counts))
    assert all(counts[f"status: {s}"] for s in ("compatible", "incompatible", "partial"))
    assert all(counts[f"agreed: {what}"] for what in ("certificate", "chain", "bounds", "nearest"))


def test_a_wrong_oracle_is_noticed(monkeypatch):
    monkeypatch.setattr(differential, "status_of", lambda *_: "compatible")
    assert "AssertionError" in next(differential.disagreements(range(20), Counter()))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("P(X=1|Y) = (1 + c)/2; P(Y=1|X) = 1/2", "partial"),
        ("P(X=1|Y) = (1 - c) t; P(Y=1|X) = 1/2", "partial"),
        ("P(X=1|Y) = (1 + c)/2; P(Y=1|X) = 1/2; assume c < 1", "compatible"),
        ("P(X=1|Y) = c Y + (1 - c)/2; P(Y=1|X) = c X + (1 - c)/2", "compatible"),
        ("P(X=1|Y) = c Y + (1 - c)/2; P(Y=1|X) = c (1 - X) + (1 - c)/2", "incompatible"),
    ],
)
def test_an_entry_can_be_zero_at_one_level_of_a_covariate(text, status):
    verdict = stratified(text).check()
    assert verdict.status == status
    assert status != "incompatible" or sc.recheck(verdict.certificate())


def test_strata_with_different_zeros_share_their_parameters():
    verdict = stratified("P(X=1|Y) = c Y + (1 - c)(1 + Y)/4; P(Y=1|X) = c X + (1 - c)(t + X/4)")
    assert verdict.check().conditions == Eq(t, Rational(1, 4)) | Eq(t, Rational(1, 2))
    with pytest.raises(sc.NotUnique):
        verdict.check().joint  # noqa: B018


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("P(X=1|Y) = (1 + c)/2; P(Y=1|X) = 1/2", S.true),
        ("P(X=1|Y) = (1 + c)/4; P(Y=1|X) = 1/2", S.true),
        ("P(X=1|Y) = t + c/2; P(Y=1|X) = 1/2", (t > 0) & (t < S.Half)),
        ("P(X=1|Y) = t + c/2; P(Y=1|X) = 1/2; assume c < 1", (t > 0) & (t < 1) & (Symbol("c") < 1)),
    ],
)
def test_a_verdict_holds_at_the_levels_of_a_covariate_and_not_between(text, domain):
    verdict = stratified(text).check()
    assert verdict.domain == verdict.joint.domain == domain


def test_a_stratum_that_assumptions_forbid_asks_nothing_of_the_parameters():
    text = "given d; d in {0, 1}; assume c + d > 1; P(X=1|Y) = t - (1 - c)/2; P(Y=1|X) = 1/2 + d/4"
    domain = stratified(text).check().domain
    assert domain.subs({"c": 1, "d": 1}) == (t > 0) & (t < 1)


@pytest.mark.parametrize("entry", ["t/c", "t sqrt(c - 1/2)"])
def test_an_entry_needs_a_value_at_every_level_that_is_allowed(entry):
    text = f"P(X=1|Y) = {entry}; P(Y=1|X) = 1/2"
    with pytest.raises(sc.ModelError, match="not a finite real number"):
        stratified(text).check()
    assert stratified(text + "; assume c > 0").check().status == "compatible"


def test_an_entry_can_be_zero_in_disguise_at_one_level():
    verdict = stratified("P(X=1|Y) = t/(t + s) + c s/(t + s); P(Y=1|X) = 1/2").check()
    assert verdict.status == "partial" and verdict.domain.subs({"s": 1, "t": 1})


def test_a_derivation_lists_no_more_strata_than_it_needs():
    names = [f"c{k}" for k in range(20)]
    given = f"given {', '.join(names)}; {', '.join(names)} in {{0, 1}};"
    text = f"logit P(X=1|Y) = 2 Y + ({' + '.join(names)}) Y; logit P(Y=1|X) = X"
    steps = str(model(given + text).check().explain())
    assert "OR_Y" in steps and "left out" not in steps


def test_strata_with_different_zeros_are_explained_in_turn():
    text = "P(X=1|Y) = c Y + (1 - c)(1 + Y)/4; P(Y=1|X) = c X + (1 - c)(t + X/4)"
    first, second = str(stratified(text).check().explain()).split("Take c=")[1:]
    assert "OR_X = 1/(1/3) = 3" in first and "The other cells have weight 0" in second


def test_one_stratum_explains_why_there_is_no_joint():
    text = "P(X=1|Y) = c Y + (1 - c)/2; P(Y=1|X) = c (1 - X) + (1 - c)/2"
    (steps,) = str(stratified(text).check().explain()).split("Take c=")[1:]
    assert steps.startswith("1.") and "P(Y=0 | X=0) = 0" in steps


def test_a_step_may_hold_only_at_the_levels_of_a_covariate():
    text = "logit P(X=1|Y) = c^2 Y; logit P(Y=1|X) = c X"
    steps = str(stratified(text).check().explain())
    assert "The two agree" in steps and "hold only at the levels of c" in steps
    assert "The two agree" not in str(model("given c; c in {0, 2};" + text).check().explain())


def test_two_models_of_one_variable_have_coefficients_of_their_own():
    conditionals = [sc.logit("X", Y), sc.logit("Y", 2 * X), sc.logit("Y", 3 * X)]
    steps = str(sc.Model(conditionals).check().explain())
    assert "b_(Y, 1) = 2 - 0 = 2" in steps and "b_(Y, 2) = 3 - 0 = 3" in steps


def test_bounds_cover_the_levels_at_which_another_entry_is_zero():
    low, high = stratified("P(Y=1) = (1 - c)/2; P(X=1|Y) = c").check().bounds("Y=1")
    assert low == high and [low.subs("c", level) for level in (0, 1)] == [Rational(1, 2), 0]


def test_an_entry_past_one_at_a_level_is_refused():
    with pytest.raises(sc.ModelError):
        model("given c; c in {0, 1, 2}; P(X=1|Y) = 0.2 + 0.6 c; P(Y=1|X) = 1/2").check()


def test_the_checker_tries_every_level_of_a_covariate():
    text = "given c; c in {0, 1}; P(X=1|Y) = (1 + c)/4; P(Y=1|X) = 1/2"
    certificate = model(text).check().certificate()
    assert flaw(certificate) is None
    certificate["model"]["covariates"][0]["levels"] = [0, 3]
    certificate["point"] = {"c": 0}
    assert "every level" in flaw(certificate)


@pytest.mark.parametrize("entry", ["[t > 1]", "min(t, 1)", "1 + t - abs(t)"])
def test_an_entry_that_is_one_on_a_whole_range_needs_a_value(entry):
    verdict = model(f"P(X=1|Y) = Y ({entry}); P(Y=1|X) = X").check()
    assert (verdict.status, verdict.subs(t=2).status) == ("undecided", "compatible")


def test_an_integer_cannot_meet_a_fractional_condition():
    def check(value):
        return sc.Model([sc.logit("X", n * Y), sc.logit("Y", value * X)]).check()

    n = Symbol("n", integer=True)
    assert (check(Rational(1, 2)).status, check(2).conditions) == ("incompatible", Eq(n, 2))


def test_logarithms_that_cancel_leave_a_table_of_fractions():
    second = "; P(Y=1|X) = 1/3"
    logistic = model("logit P(X=1|Y) = log(4) - 2 log(2) Y" + second)
    table = model("P(X=1|Y) = 4/5 - 3 Y/10" + second)
    assert logistic.nearest().interval == table.nearest().interval
