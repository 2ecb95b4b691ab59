"""Every verdict is confirmed by the checker, and no false claim is."""

import itertools
import json
import random
import subprocess
import sys
import time
from fractions import Fraction
from pathlib import Path

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational

import symcompat as sc
from symcompat import checker
from symcompat.checker.data import Budget
from symcompat.checker.formulas import Evaluator
from symcompat.compatibility.certificate import nearest_certificate
from symcompat.probability.storage.stored import from_data, to_data

from cases import CONDITIONALS, DATA, LOGISTIC_PAIR, STABLE_CHAIN, SYMBOLIC_CHAIN, model_of
from damage import JUNK, REMOVED, at, places, replaced

STATUSES = ("compatible", "incompatible", "partial")
FROZEN = json.loads((DATA / "certificates-v1.json").read_text("utf-8"))
SQUARE = {"states": [[1, 0], [0, 0], [0, 1], [1, 1]], "conditionals": [0, 1, 0, 1]}
XY = {"term": {"X": 1, "Y": 1}, "conditionals": [0, 1]}
T = ["symbol", "t"]


def claim(text, status, proof, point=None, rounded=False):
    """A certificate that the engine had no part in, beyond reading the model."""
    model = to_data(sc.model(text.replace(";", "\n"), rounded=rounded).specification)
    head = {"format": "symcompat certificate", "version": 1, "status": status}
    return {**head, "model": model, "point": point or {}, "proof": proof}


def confirm(model):
    """The status, once it is confirmed and its proof is refused for each other status."""
    verdict = model.check()
    certificate = verdict.certificate()
    assert certificate["status"] == verdict.status and sc.recheck(json.dumps(certificate))
    proof = certificate["proof"]
    for status in set(STATUSES) - {verdict.status}:
        for keys in ({"joint"}, proof.keys(), proof.keys() - {"joint", "condition"}):
            cut = {key: proof[key] for key in keys & proof.keys()}
            assert not sc.recheck({**certificate, "status": status, "proof": cut})
    return verdict.status


@pytest.mark.parametrize("case", CONDITIONALS, ids=lambda case: case["id"])
def test_known_cases(case):
    assert confirm(model_of(case)) in STATUSES
    assert confirm(model_of(case, full=True)) in STATUSES


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("logit P(X=1|Y) = a + b Y; logit P(Y=1|X) = c + b X", "compatible"),
        ("logit P(X=1|Y) = a + 0.7 Y; logit P(Y=1|X) = c + 0.5 X", "incompatible"),
        ("logit P(X=1|Y) = log(6) Y; logit P(Y=1|X) = (log(2) + log(3)) X", "compatible"),
        ("logit P(X=1|Y) = pi Y; logit P(Y=1|X) = (355/113) X", "incompatible"),
        ("assume b > d; logit P(X=1|Y) = b Y; logit P(Y=1|X) = d X", "incompatible"),
        ("assume b != d; logit P(X=1|Y) = b Y; logit P(Y=1|X) = d X", "incompatible"),
        ("logit P(X=1|Y,Z) = Y + Y Z; logit P(Y=1|X,Z) = 0", "incompatible"),
        ("logit P(X=1|Y,Z) = Y + Y Z; logit P(Y=1|X,Z) = X", "partial"),
        ("logit P(X=1|Y) = a + log(4) Y; P(Y=1|X) = 0.2 + 0.3 X", "compatible"),
        ("logit P(X=1|Y) = a + 0.7 Y; P(Y=1|X) = 0.2 + 0.3 X", "incompatible"),
        ("P(X=1|Y) = a + (b - a) Y; P(Y=1|X) = a + (b - a) X", "compatible"),
        ("assume 0.3 < t < 0.31; P(X=1|Y) = t + 0.6 Y; P(Y=1|X) = t + 0.6 X", "compatible"),
        ("P(X=1|Y) = t; P(Y=1|X) = 0.2 + 0.3 X", "incompatible"),
        ("P(X=1|Y) = Y; P(Y=1|X) = s X", "partial"),
        ("P(X=1|Y) = Phi(a + b Y); P(Y=1|X) = Phi(a + b X)", "compatible"),
        ("P(X=1|Y) = Phi(0.3 + Y); P(Y=1|X) = Phi(0.2 + X)", "incompatible"),
        ("P(X=1|Y) = 1/sqrt(2 + Y); P(Y=1|X) = 1/sqrt(2 + X)", "compatible"),
        ("X in {0, 1, 2}; P(X|Y) ∝ 1 + t X Y; P(Y|X) ∝ 1 + t X Y", "compatible"),
        ("X | Y ~ Binomial(3, expit(a + b Y)); logit P(Y=1|X) = b X", "compatible"),
        ("given age; logit P(X=1|Y) = log(age) + age Y; logit P(Y=1|X) = age X", "compatible"),
        ("given age; logit P(X=1|Y) = 0.5 age Y; logit P(Y=1|X) = age X", "incompatible"),
        ("given age; P(X=1|Y) = Phi(age Y); P(Y=1|X) = 0.5", "incompatible"),
        ("g in {u, v, w}; given g; logit P(X=1|Y) = [g=w] Y; logit P(Y=1|X) = 0", "incompatible"),
        ("P(X=1) = t/2; logit P(Y=1|X) = a + b X; P(Z=1|Y) = Phi(Y + c)", "compatible"),
        ("logit P(X=1|Y) = Y; logit P(Y=1|X) = 2 X; P(Z=1|X) = t", "incompatible"),
        ("P(X=1) = 0.3; P(Y=1|X) = expit(X); P(Y=1) = 0.5", "incompatible"),
        ("g in {0, 1}; given g; logit P(X=1|Y) = g^2 Y; logit P(Y=1|X) = g X", "compatible"),
        ("P(X=1|Y) = (a + Y)/(b + 2 Y); P(Y=1|X) = ?; P(Z=1|X) = t", "compatible"),
        ("logit P(X=1|Y) = Y; P(Y=1|X) = t", "incompatible"),
        ("given g; P(Y=1|X) = 1/3; P(X=1) = 1/2; logit P(Y=1) = g", "incompatible"),
        ("P(X=1) = 0.5; P(X=1|Y) = 0.5 + 0.1 Y", "partial"),
    ],
)
def test_formulas(text, status):
    assert confirm(sc.model(text.replace(";", "\n"))) == status


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (STABLE_CHAIN, "incompatible"),
        ("P(X=1|Y) = 0.20 + 0.60 Y; P(Y=1|X) = 0.20 + 0.60 X", "compatible"),
        ("logit P(X=1|Y) = 0.71 Y; logit P(Y=1|X) = 0.50 X", "incompatible"),
        ("P(X=1) = 0.30; P(X=1|Y) = 0.50 + 0.10 Y", "incompatible"),
        ("P(Z=1) = 0.5; P(X=1|rest) = 0.20 + 0.60 Y; P(Y=1|rest) = 0.20 + 0.30 X", "incompatible"),
    ],
)
def test_estimates(text, status):
    assert confirm(sc.model(text.replace(";", "\n"), rounded=True)) == status


def test_conditionals_read_off_a_symbolic_law():
    assert confirm(sc.Model(sc.model(SYMBOLIC_CHAIN).stationary().conditionals())) == "compatible"


def test_a_coefficient_that_is_zero_over_zero_matches_nothing():
    root = ["^", str(1009**2), "1/2"]
    forged = claim("logit P(X=1|Y) = t Y; logit P(Y=1|X) = -1009 X", "compatible", {}, {"t": "1"})
    forged["model"]["conditionals"][0]["logits"][1] = ["*", root, T, ["symbol", "Y"]]
    forged["model"]["conditionals"][1]["logits"][1] = ["*", "-1009", T, ["symbol", "X"]]
    zero = ["+", ["*", root, T], ["*", "-1009", T]]
    anything = ["*", root, T, zero, ["^", zero, "-1"]]
    forged["proof"] = {"terms": [{"term": {"X": 1, "Y": 1}, "coefficient": anything}]}
    assert checker.flaw(forged) == "a regression does not have the terms of the joint"


def random_model(rng):
    """Conditionals of a joint that may have zeros, some with a row changed or left unstated."""
    levels = {name: list(range(rng.choice([2, 2, 3]))) for name in "XYZ"[: rng.randint(2, 3)]}
    states = [dict(zip(levels, s, strict=True)) for s in itertools.product(*levels.values())]
    counts = rng.choice([[1, 2, 3], [0, 1, 2], [0, 0, 1]])
    weights, tables, is_full = [rng.choice(counts) for _ in states], [], rng.random() < 0.4
    for _ in range(rng.randint(2, 3)):
        names = rng.sample(list(levels), len(levels) if is_full else rng.randint(1, len(levels)))
        cut = rng.choice([1, 1, 1, 2])
        target, behind, rows = names[:cut], names[cut:], []
        for context in itertools.product(*(levels[name] for name in behind)):
            row = [
                sum(
                    w
                    for s, w in zip(states, weights, strict=True)
                    if cell + context == tuple(map(s.get, names))
                )
                for cell in itertools.product(*(levels[name] for name in target))
            ]
            if rng.random() < 0.1:
                row = [rng.choice(counts) for _ in row]
            rows.append([Fraction(w, sum(row)) for w in row] if sum(row) else None)
        if any(rows):
            tables.append(sc.table(target, behind, rows, full=rng.random() < 0.15))
    return sc.Model(tables, levels) if tables else random_model(rng)


def test_random_tables_on_every_route():
    rng, seen = random.Random(1), set()
    for _ in range(150):
        model = random_model(rng)
        status = confirm(model)
        seen |= {(status, key) for key in model.check().certificate()["proof"]}
    assert seen >= set(itertools.product(STATUSES[1:], ["zeros", "loops", "multipliers"]))
    assert seen >= {("compatible", "joint"), ("incompatible", "part")}


def test_a_proof_for_one_model_proves_nothing_false_of_another():
    rng, groups = random.Random(2), {}
    for model in (random_model(rng) for _ in range(150)):
        groups.setdefault(str(model.levels), []).append(model.check().certificate())
    for group in groups.values():
        for one, other in itertools.permutations(group[:25], 2):
            if one["status"] != other["status"]:
                assert not sc.recheck({**one, "model": other["model"]})


def test_nearest():
    rng = random.Random(3)
    for model in [sc.model(STABLE_CHAIN), *(random_model(rng) for _ in range(25))]:
        certificate = nearest_certificate(model.nearest())
        epsilon = Fraction(certificate["proof"]["epsilon"])
        assert epsilon == model.nearest().epsilon and sc.recheck(certificate)
        for other in (epsilon + Fraction(1, 10**9), epsilon - Fraction(1, 10**9)):
            assert not sc.recheck(replaced(certificate, ["proof", "epsilon"], str(other)))


def test_a_thousand_regressions_need_no_states():
    lines = [
        f"logit P(V{k}=1 | rest) = 0.5 V{(k - 1) % 1000} + 0.5 V{(k + 1) % 1000}"
        for k in range(1000)
    ]
    certificate = sc.model("\n".join(lines)).check().certificate()
    assert len(certificate["proof"]["terms"]) == 1000
    certificate["model"]["conditionals"][0]["logits"][1] = ["*", "1/2", ["symbol", "V999"]]
    assert not sc.recheck(certificate)
    clash = {"term": {"V0": 1, "V1": 1}, "conditionals": [0, 1]}
    assert sc.recheck({**certificate, "status": "incompatible", "proof": {"clash": clash}})


def test_long_integers_leave_the_process_limit_alone():
    limit, tiny = sys.get_int_max_str_digits(), Rational(1, 7**6000)
    rows = [[tiny, 1 - tiny], [1 - tiny, tiny]]
    assert confirm(sc.Model([sc.table("X", "Y", rows), sc.table("Y", "X", rows)])) == "compatible"
    assert sys.get_int_max_str_digits() == limit


def test_other_statuses_have_no_certificate():
    with pytest.raises(sc.Unsupported, match=r"'conditional'.*subs"):
        sc.model(LOGISTIC_PAIR).check().certificate()
    close = sc.model("logit P(X=1|Y) = 0.71 Y \n logit P(Y=1|X) = 0.7 X", rounded=True)
    with pytest.raises(sc.Unsupported, match="'approximate'"):
        close.check().certificate()


@pytest.mark.parametrize("name", FROZEN)
def test_frozen_certificates_pass(name):
    """data/certificates-v1.json is as users have it: never edit it to make this pass."""
    assert sc.recheck(FROZEN[name]) is True


def changes(value):
    """Near misses for one part of a certificate."""
    yield from (REMOVED, {"extra": 1})
    if isinstance(value, bool):
        yield from (not value, int(value))
    elif isinstance(value, int):
        yield from (value + 1, value - 1, float(value), str(value))
    elif isinstance(value, str):
        yield from (value + "1", "-" + value, "0", "1") if value != "0" else ("1", "-1")
    elif isinstance(value, list):
        yield from ([*value, *value[-1:]], value[::-1])
    elif isinstance(value, dict):
        yield {**value, "extra": 1}


def is_true(certificate):
    """The engine's opinion of a certificate's claim."""
    model = sc.Model(from_data(certificate["model"]))
    if certificate["status"] == "nearest":
        return model.nearest().epsilon == Rational(certificate["proof"]["epsilon"])
    return model.check().status == certificate["status"]


@pytest.mark.parametrize("name", FROZEN)
def test_tampering_with_any_field(name):
    """A change is refused, unless what it leaves is still a true claim about a valid model."""
    certificate = FROZEN[name]
    for place in places(certificate):
        refused = 0
        for value in changes(at(certificate, place)):
            if sc.recheck(changed := replaced(certificate, place, value)):
                assert is_true(changed), (place, value)
            else:
                refused += 1
        assert refused, place


@pytest.mark.parametrize("name", ["joint", "terms", "loop", "clash", "nearest"])
def test_each_number_in_a_tight_proof_matters(name):
    certificate = FROZEN[name]
    for place in places(certificate["proof"], ("proof",)):
        if isinstance(value := at(certificate, place), int):
            assert not sc.recheck(replaced(certificate, place, value + 1)), place
        elif isinstance(value, str):
            assert not sc.recheck(replaced(certificate, place, value + "1")), place


PAIR = "P(X=1|Y) = 0.2 + 0.6 Y; P(Y=1|X) = 0.2 + 0.6 X"
FORGERIES = {
    "no reason at all": claim(PAIR, "incompatible", {}),
    "a loop that closes": claim(PAIR, "incompatible", {"loops": [SQUARE]}),
    "no mass": claim(PAIR, "compatible", {"joint": ["0"] * 4}),
    "negative mass": claim("P(X=1|Y) = 1/2", "compatible", {"joint": ["2", "-1", "2", "-1"]}),
    "a condition with no mass": claim("P(X=1|Y) = 1/2", "compatible", {"joint": ["1", "0"] * 2}),
    "a full conditional read as a margin": claim(
        "P(X=1|rest) = 1/2; P(Y=1|X) = X", "compatible", {"joint": ["1", "0", "0", "1"]}
    ),
    "a loop through margins": claim(
        "P(X=1) = 1/2; P(Y=1|X) = 0.2 + 0.3 X", "incompatible", {"loops": [SQUARE]}
    ),
    "a loop through an unstated row": claim(
        "P(X=1|Y=0) = 0.2; P(X=1|Y=1) = ?; P(Y=1|X) = 0.5", "incompatible", {"loops": [SQUARE]}
    ),
    "a loop through a zero": claim(
        "P(X=1|Y) = Y/2; P(Y=1|X) = 1/2 + X/2", "incompatible", {"loops": [SQUARE]}
    ),
    "a zero spread to another group": claim(
        "P(X=1|Y) = Y; P(Y=1|X) = X/2",
        "incompatible",
        {"zeros": [{"state": [1, 0], "conditional": 0}]},
    ),
    "an unstated row that has no mass": claim(
        "P(X=1|Y=0) = 0.2; P(X=1|Y=1) = ?; P(Y=1) = 0",
        "partial",
        {"joint": ["4", "0", "1", "0"], "condition": {"conditional": 0, "given": {"Y": 1}}},
    ),
    "a condition that only this joint leaves out": claim(
        "P(X=1|Y) = 1/2",
        "partial",
        {"joint": ["1", "0"] * 2, "condition": {"conditional": 0, "given": {"Y": 1}}},
    ),
    "a slack that is negative somewhere": claim(
        "P(X=1) = 1/2",
        "incompatible",
        {"multipliers": [{"conditional": 0, "given": {}, "values": ["1", "0"]}]},
    ),
    "a part that drops a predictor": claim(
        "P(X=1|Y) = Y; P(X=1) = 1/2",
        "incompatible",
        {"part": {"variables": ["X"], "conditionals": [0, 1]}},
    ),
    "a clash at one level of a variable with no model": claim(
        "logit P(X=1|Y,Z) = Y - Y Z; logit P(Y=1|X,Z) = 0", "incompatible", {"clash": XY}
    ),
    "a clash between margins": claim(
        "logit P(X=1) = 0; logit P(Y=1|X) = X", "incompatible", {"clash": XY}
    ),
    "a clash for most parameters": claim(
        "logit P(X=1|Y) = t^2 Y; logit P(Y=1|X) = 0", "incompatible", {"clash": XY}, {"t": "1"}
    ),
    "a loop for most parameters": claim(
        "P(X=1|Y) = 1/2 + t Y; P(Y=1|X) = 1/2", "incompatible", {"loops": [SQUARE]}, {"t": "1/4"}
    ),
    "a joint for one parameter": claim(
        "P(X=1) = t", "compatible", {"joint": ["1", "1"]}, {"t": "1/2"}
    ),
    "a joint that can vanish": claim(
        "P(X=1) = 1/2; assume t >= 0", "compatible", {"joint": [T, T]}, {"t": "1"}
    ),
    "a joint for one covariate": claim(
        "given t; logit P(X=1|Y) = t Y; logit P(Y=1|X) = 0", "compatible", {"terms": []}, {"t": "0"}
    ),
    "a covariate outside its assumptions": claim(
        "given t; assume t > 0; logit P(X=1|Y) = abs(t) Y; logit P(Y=1|X) = t X",
        "incompatible",
        {"clash": XY},
        {"t": "-1"},
    ),
    "a covariate between its levels": claim(
        "t in {0, 1}; given t; logit P(X=1|Y) = t^2 Y; logit P(Y=1|X) = t X",
        "incompatible",
        {"clash": XY},
        {"t": 2},
    ),
    "a clash within the radii": claim(
        "logit P(X=1|Y) = 0.71 Y; logit P(Y=1|X) = 0.72 X",
        "incompatible",
        {"clash": XY},
        None,
        True,
    ),
    "a zero that is only rounded": claim(
        "P(X=1) = 0.00; P(X=1|Y) = 1", "incompatible", {}, None, True
    ),
    "logarithms of large numbers that agree": claim(
        "logit P(X=1|Y) = log(1022117) Y; logit P(Y=1|X) = (log(1009) + log(1013)) X",
        "incompatible",
        {"clash": XY},
    ),
}


@pytest.mark.parametrize("relation", ["!=", "<", ">", "<=", ">="])
def test_only_a_strict_assumption_proves_a_clash(relation):
    text = f"assume b {relation} d; logit P(X=1|Y) = b Y; logit P(Y=1|X) = d X"
    point = {"b": "-1" if "<" in relation else "1", "d": "0"}
    certificate = claim(text, "incompatible", {"clash": XY}, point)
    assert sc.recheck(certificate) is (relation not in ("<=", ">="))


@pytest.mark.parametrize("name", FORGERIES)
def test_forgeries(name):
    assert "malformed" not in checker.flaw(FORGERIES[name])
    assert sc.recheck(FORGERIES[name]) is False


@pytest.mark.parametrize(
    "row",
    [
        ["1/2", "1/4"],
        ["3/2", "-1/2"],
        ["0", "0"],
        [T, T],
        [["+", "1", ["^", T, "2"]], ["*", "-1", ["^", T, "2"]]],
        [["+", "1", ["*", "-1", ["log", "-1"]]], ["log", "-1"]],
        [["+", "1", ["abs", T], ["*", "-1", T]], ["+", T, ["*", "-1", ["abs", T]]]],
    ],
)
def test_a_row_must_be_a_distribution(row):
    honest = claim("P(X=1) = 1/2; assume t > 0", "compatible", {"joint": ["1", "1"]}, {"t": "1/2"})
    assert sc.recheck(honest)
    forged = replaced(honest, ["model", "conditionals", 0, "rows", 0], row)
    assert not sc.recheck({**forged, "proof": {"joint": row}})


def nested(wrap, depth, tree="9"):
    for _ in range(depth):
        tree = wrap(tree)
    return tree


HUGE = {
    "tower": ["^", "9", ["^", "9", "9"]],
    "exponent": "1e999999999",
    "digits": "7" * 3_000_000,
    "power by logarithm": ["exp", ["*", "1000000000.5", ["log", "9"]]],
    "exponentials": ["+", "-1", ["abs", nested(lambda x: ["exp", x], 8)]],
    "factorial": ["factorial", "1e9"],
    "expansion": ["^", ["+", "1", ["pi"], ["e"], ["log", "2"], ["log", "3"]], "500"],
    "depth": nested(lambda x: ["+", x], 5000),
    "shared parts": nested(lambda x: ["+", x, x], 100),
    "squares": nested(lambda x: ["^", x, "2"], 60),
}


@pytest.mark.parametrize("name", HUGE)
def test_huge_formulas_are_refused_quickly(name):
    certificate, start = (
        replaced(FROZEN["joint"], ["proof", "joint", 0], HUGE[name]),
        time.process_time(),
    )
    assert sc.recheck(certificate) is False
    assert time.process_time() - start < 8


def test_huge_spaces_and_bad_text_are_refused_quickly():
    wide, start = json.loads(json.dumps(FROZEN["loop"])), time.process_time()
    wide["model"]["variables"] += [{"name": f"V{k}", "levels": [0, 1]} for k in range(5000)]
    cyclic = dict(FROZEN["loop"])
    cyclic["proof"] = cyclic
    twice = json.dumps(FROZEN["loop"]).replace('"status"', '"status": "compatible", "status"')
    for bad in (wide, cyclic, twice, "[" * 10**6, "9" * 10**6, "1e999999999", b"\xff", None, sc):
        assert sc.recheck(bad) is False
    assert time.process_time() - start < 2


@given(st.sampled_from([(c, place) for c in FROZEN.values() for place in places(c)]), JUNK)
def test_junk_never_raises_or_proves_a_falsehood(where, value):
    changed = replaced(*where, value)
    assert not sc.recheck(changed) or is_true(changed)


def random_constant(rng, depth):
    """A tree, and its value by mpmath."""
    if not depth:
        top, bottom = rng.randint(1, 12), rng.randint(1, 4)
        return f"{top}/{bottom}", mpmath.mpf(top) / bottom
    (s, x), (t, y) = (random_constant(rng, rng.randrange(depth)) for _ in range(2))
    positive, size = ["+", "1", ["*", s, s]], 1 + x * x
    return rng.choice(
        [
            (["+", s, ["*", "-1", t]], x - y),
            (["*", t, ["^", positive, "-1"]], y / size),
            (["^", positive, "3/2"], size**1.5),
            (["exp", ["min", s, "3"]], mpmath.exp(min(x, 3))),
            (["log", positive], mpmath.log(size)),
            (["erf", s], mpmath.erf(x)),
            (["max", s, ["*", t, ["pi"]]], max(x, y * mpmath.pi)),
        ]
    )


def test_signs_of_constants_agree_with_mpmath():
    rng = random.Random(4)
    with mpmath.workdps(90):
        for _ in range(80):
            tree, value = random_constant(rng, 3)
            evaluator, floor = Evaluator(Budget([]), {}, {}), int(mpmath.floor(value * 10**40))
            for step, sign in ((-1, 1), (2, -1)):
                gap = evaluator.value(["+", tree, f"{-(floor + step)}/{10**40}"])
                assert evaluator.signs.sign(gap) == sign, tree


def test_fractions_need_only_the_standard_library():
    """The checker runs with no installed package, and with the rest of symcompat out of reach."""
    script = f"""
import json, sys, types
sys.modules["symcompat"] = package = types.ModuleType("symcompat")
package.__path__ = [{str(Path(sc.__file__).parent)!r}]
from symcompat.checker import recheck
print(all(map(recheck, json.load(sys.stdin))))
print([name for name in sys.modules if name.startswith("symcompat.") and "checker" not in name])
"""
    rational = json.dumps([FROZEN[name] for name in ("joint", "loop", "zero", "farkas", "terms")])
    command = [sys.executable, "-I", "-S", "-c", script]
    done = subprocess.run(command, input=rational, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["True", "[]"]


def test_a_point_is_found_in_a_narrow_curved_domain():
    verdict = sc.model("P(X=1 | Y) = 2s^2 - 1/2 \n P(Y=1 | X) = 8 - 15s^2").check()
    assert sc.recheck(verdict.certificate())


@pytest.mark.parametrize("levels", ["", "w in {0, 1}"])
def test_rounded_tables_are_refuted_at_one_value_of_a_covariate(levels):
    text = f"given w \n {levels} \n logit P(X=1|Y) = 0.5 Y + 0.5 w \n probit P(Y=1|X) = 1.0 X"
    certificate = sc.model(text, rounded=True).check().certificate()
    assert certificate["status"] == "incompatible" and sc.recheck(certificate)
