"""Models are written as JSON and read back exactly, and damaged JSON is refused by place."""

import json
import sys
import time
from fractions import Fraction

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, Symbol

import symcompat as sc
from symcompat.exact.numbers import Estimate
from symcompat.probability.storage.stored import from_data, from_json, to_data, to_json

from cases import CONDITIONALS, DATA, LOGISTIC_PAIR, STABLE_CHAIN, SYMBOLIC_CHAIN, model_of
from damage import JUNK, places, replaced

FROZEN = (DATA / "model-v1.json").read_text("utf-8")
TEXTS = [
    STABLE_CHAIN,
    SYMBOLIC_CHAIN,
    LOGISTIC_PAIR,
    "P(X=1 | Y=0) = 0.2 \n P(X=1 | Y=1) = ? \n P(Y=1) = 12.5%",
    "P(X=1 | rest) = 1/3 \n P(Y=1 | rest) = Phi(0.3 + X) \n P(Z=1 | X) = 1/sqrt(2 + X)",
    "X in {0, 1, 2} \n P(X | Y) ∝ 1 + t X Y \n P(Y | X) ∝ t^(X Y) \n assume 0 < t < pi",
    "C in {a, b, c} \n log(P(C=b | rest)/P(C=a | rest)) = 1 + X \n"
    "log(P(C=c | rest)/P(C=a | rest)) = log(2) X \n logit P(X=1 | rest) = [C=a] + e^(u) [C=c]",
    "g in {u, v} \n given age, g \n logit P(X=1 | Y) = [age > 3] + [g=v] Y + max(age, 1) + abs(b)",
    "X | Y ~ Binomial(3, expit(a + b Y)) \n logit P(Y=1 | X) = b X",
    "X | Y ~ Normal(b Y, var=1) \n Y | X ~ Normal(0.5 X, sd=2)",
    "X in (0, 5) \n X | N ~ Exponential(rate=1 + N) \n N | X ~ Poisson(X)",
    "X in (0, 1) \n P(X | Y) ∝ X^(1 + Y) \n logit P(Y=1 | X) = log(X)",
]


def parts(stated):
    """Everything that a model means, with estimates known by their order of appearance."""
    numbers = {}

    def plain(expr):
        found = sorted(expr.atoms(Estimate), key=lambda e: (e.value, e.radius))
        names = {
            e: f"{numbers.setdefault(e, len(numbers))} {e.value} {e.radius} {e.error}"
            for e in found
        }
        return expr.xreplace({estimate: Symbol(name) for estimate, name in names.items()})

    described = [repr(stated.space), repr(stated.covariates), set(stated.assumptions)]
    for c in stated.conditionals:
        described += [type(c), c.targets, c.predictors, c.full, dict(c.spellings), c.approximate]
        if hasattr(c, "logits") or hasattr(c, "arguments"):
            described += [getattr(c, "family", "")]
            described += map(plain, getattr(c, "logits", None) or c.arguments)
        else:
            described += [c.rows, c.rescaled, [r and list(map(plain, r)) for r in c.loose or ()]]
    return described


def restored(model):
    again = from_json(model.to_json())
    assert parts(again) == parts(model.specification)
    assert sc.Model(again) == model and hash(sc.Model(again)) == hash(model)
    return sc.Model(again)


@pytest.mark.parametrize("rounded", [False, True])
@pytest.mark.parametrize("text", TEXTS)
def test_notation_comes_back(text, rounded):
    model = sc.model(text, rounded=rounded)
    assert str(restored(model)) == str(model)


def test_known_cases_come_back():
    for case in CONDITIONALS:
        for full in (False, True):
            model = model_of(case, full)
            assert restored(model).to_json() == model.to_json()


def test_conditionals_read_off_a_law_come_back():
    restored(sc.Model(sc.model(SYMBOLIC_CHAIN).stationary().conditionals()))


def test_levels_keep_their_types():
    levels = {
        "A": [False, True],
        "B": ["0", "1/2", "1.0", "true", 'a "b"\\', "größe"],
        "C": [Fraction(1, 2), -3, 2**70],
    }
    tables = [sc.table(name, [], [Fraction(1, len(v))] * len(v)) for name, v in levels.items()]
    found = restored(sc.Model(tables, levels)).levels
    assert found == {name: tuple(values) for name, values in levels.items()}
    assert [type(level) for level in found["A"] + found["C"][1:]] == [bool, bool, int, int]


def test_long_fractions_leave_the_process_limit_alone():
    limit, tiny = sys.get_int_max_str_digits(), Rational(1, 7**9000)
    model = sc.Model([sc.table("X", [], [tiny, 1 - tiny])])
    assert from_json(model.to_json()).conditionals[0].rows == ((tiny, 1 - tiny),)
    assert sys.get_int_max_str_digits() == limit


def test_shared_estimates_stay_shared_and_equal_ones_apart():
    shared, a, b = (Estimate(Rational(1, 2), Rational(1, 200), Rational(1, 9)) for _ in range(3))
    x, y = sympy.symbols("X Y")
    model = sc.Model([sc.logit("X", a + shared * y), sc.logit("Y", b + shared * x)])
    first, second = (c.logits[1].atoms(Estimate) for c in from_json(model.to_json()).conditionals)
    assert (len(first & second), len(first | second)) == (1, 3)
    assert {(e.value, e.radius, e.error) for e in first} == {(a.value, a.radius, a.error)}


def test_rescaled_rows_stay_rescaled():
    table = restored(sc.Model([sc.table("X", [], ["0.333"] * 3, rounded=True)])).conditionals[0]
    assert table.rescaled and table.rows == ((Rational(1, 3),) * 3,)


def test_symbols_keep_their_assumptions():
    t = Symbol("t", positive=True)
    model = sc.Model([sc.table("X", [], [1 / (1 + t), t / (1 + t)])])
    assert restored(model).free_symbols == {t}


def test_a_function_with_no_name_in_the_format_is_refused():
    model = sc.Model([sc.logit("X", sympy.LambertW(Symbol("t")))])
    with pytest.raises(sc.Unsupported, match="LambertW"):
        model.to_json()


def test_the_frozen_sample_opens():
    """data/model-v1.json is as users have it: never edit it to make this pass."""
    stated = from_json(FROZEN)
    a, t, age = Symbol("a"), Symbol("t", positive=True), Symbol("age")
    smoker, dose, sick, flag, weight, visits, share = stated.conditionals
    assert stated.space["dose"].levels == (0, Rational(1, 2), 2)
    assert stated.space["flag"].levels == (False, True)
    assert stated.space["share"].support.high == 1 and stated.space["visits"].support.discrete
    assert stated.free_symbols == {a, t, age, Symbol("site")} and stated.assumptions == (t < 5,)
    assert smoker.rows == ((Rational(4, 5), Rational(1, 5)), None) and not smoker.full
    assert smoker.spellings == {Rational(1, 5): "0.20"}
    assert dose.rows == ((1 / (3 + t), t / (3 + t), 2 / (3 + t)),)
    assert sick.full and sick.approximate and len(sick.terms) == 3
    assert sick.logits[1].atoms(Estimate) == flag.loose[0][1].atoms(Estimate)
    assert (weight.family, weight.arguments) == ("Normal", (70 + 2 * Symbol("dose"), t))
    assert (visits.family, share.family) == ("Poisson", "kernel")
    assert parts(from_json(to_json(stated))) == parts(stated)


@pytest.mark.parametrize(
    ("place", "value", "message"),
    [
        (["format"], "other", "not a model"),
        (["version"], 2, "version: .* upgrade"),
        (["version"], True, "version"),
        (["variables", 0, "levels"], ["no", "no"], r"variables\[0\]: .* twice"),
        (["variables", 1, "levels", 1], 0.5, r"variables\[1\]: levels\[1\]: 0.5 is not a level"),
        (["variables", 1, "name"], "smoker", "'smoker' is there twice"),
        (["variables", 6, "interval"], ["1", "0"], r"variables\[6\]: interval"),
        (["estimates", 0, "radius"], "-1", r"estimates\[0\]: radius: .*negative"),
        (["parameters", 0, "is"], {"positive": True, "negative": True}, "contradict"),
        (["conditionals", 0, "ful"], True, r"conditionals\[0\]: 'ful' is not a field"),
        (["conditionals", 0, "full"], "false", r"conditionals\[0\]: full: .*true or false"),
        (["conditionals", 0, "given"], ["W"], r"given\[0\]: 'W' is not a variable"),
        (["conditionals", 0, "given"], ["weight"], r"conditionals\[0\]: rows: .*not suit"),
        (["conditionals", 0, "rows"], [None], r"conditionals\[0\]: rows: .*2 item"),
        (["conditionals", 0, "rows", 0, 0], "0.7", r"conditionals\[0\]: rows: .*sums to 0.9"),
        (["conditionals", 0, "rows", 0, 0], 0.8, r"rows\[0\]: entry\[0\]: 0.8 is not a number"),
        (["conditionals", 0, "rows", 0, 0], "1/0", r"rows\[0\]: entry\[0\]"),
        (["conditionals", 0, "rows", 0, 0], "__import__('os')", "is not a number"),
        (["conditionals", 1, "weights", 0, 0], ["symbol", "dose"], "variable dose cannot"),
        (["conditionals", 2, "logits", 1], ["eval", "1"], r"logits\[1\]: .*start with 'eval'"),
        (["conditionals", 2, "logits", 1], ["symbol", "smoker"], r"logits\[1\]: .*not numbers"),
        (["conditionals", 2, "logits", 1], ["estimate", -1], r"logits\[1\]: .*wrong arguments"),
        (["conditionals", 2, "logits", 1], ["log", "-1"], r"logits\[1\]: .*not a finite real"),
        (["conditionals", 4, "family", "var"], "-1", r"conditionals\[4\]: family: .*positive"),
        (["assumptions", 0], ["symbol", "t"], r"assumptions\[0\]: a comparison"),
    ],
)
def test_damage_is_named(place, value, message):
    with pytest.raises(sc.ModelError, match=message):
        from_json(json.dumps(replaced(json.loads(FROZEN), place, value)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FROZEN[:200], r"Line \d+, column \d+"),
        ("", "Line 1, column 1"),
        ("[" * 100_000, "nested too deeply"),
        (
            FROZEN.replace('"full": false', '"full": false, "full": true', 1),
            "'full' is there twice",
        ),
    ],
    ids=["cut", "empty", "deep", "repeated"],
)
def test_what_is_not_json_is_refused(text, message):
    with pytest.raises(sc.ModelError, match=message):
        from_json(text)


def test_limits_hold():
    deep = ["symbol", "a"]
    for _ in range(400):
        deep = ["abs", deep]
    huge = [["^", "9", ["^", "9", "9"]], "1e999999999", ["factorial", "1e9"], "1/" + "7" * 10**6]
    start = time.process_time()
    for tree in [*huge, deep]:
        with pytest.raises(sc.TooLarge, match=r"logits\[1\]"):
            from_data(replaced(json.loads(FROZEN), ["conditionals", 2, "logits", 1], tree))
    assert time.process_time() - start < 2


@given(st.sampled_from(list(places(json.loads(FROZEN)))), JUNK)
def test_any_damage_gives_a_model_or_a_refusal(place, value):
    try:
        stated = from_data(replaced(json.loads(FROZEN), place, value))
    except sc.SymcompatError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert from_data(to_data(stated)).space == stated.space


def test_a_truncated_support_comes_back():
    x = Symbol("X")
    kernel = sc.conditional("X", [], sympy.exp(-x), normalize=True)
    model = sc.Model([kernel], {"X": sympy.Interval(Rational(1, 2), 5)})
    assert to_data(restored(model).specification)["variables"][0]["interval"] == ["1/2", "5"]


@pytest.mark.parametrize(
    "line", ["P(X=1 | Y) = 0.2 + 0.6Y", "P(Y=1 | X) = 0.2 + 0.5X", "P(X=1 | Y) = (", "given Y", ""]
)
def test_stored_lines_are_shown_only_if_they_state_the_numbers(line):
    data = json.loads(sc.model("P(X=1|Y)=.2+.5Y \n P(Y=1)=1/2").to_json())
    assert ".2 + .5Y" in str(from_data(data))
    data["conditionals"][0]["lines"] = [line]
    first = from_data(data).conditionals[0]
    assert not first.typed and first.rows[1][1] == Rational(7, 10)


def test_models_are_equal_only_with_the_same_parts():
    text = "P(X=1 | Y) = 0.2 + t Y \n P(Y=1) = 0.5"
    model = sc.model(text)
    assert model == sc.model(text.replace("0.5", "1/2")) != text
    others = [text.replace("t", "u"), text.replace("| Y", "| rest"), text + "\n assume t > 0"]
    assert model not in [*map(sc.model, others), sc.model(text, rounded=True)]


def test_a_standard_deviation_stays_positive():
    model = sc.model("X | Y ~ Normal(Y/2, sd=s) \n Y | X ~ Normal(X/2, var=1)")
    assert restored(model).domain == model.domain
