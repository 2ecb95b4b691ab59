"""Regressions compared by their coefficients, their gaps and their repair."""

import itertools
import pickle
import random

import pytest
import sympy
from sympy import Rational, Symbol, exp
from sympy.abc import X, Y, Z, a, b, c, d

import symcompat as sc
from symcompat.exact.numbers import Estimate

from cases import LOGISTIC_PAIR, STABLE_CHAIN


def model(*lines, **options):
    return sc.model("\n".join(lines), **options)


def clashing(verdict):
    return {"".join(sorted(name for name, _ in clash.term)) for clash in verdict.witness.clashes}


def test_the_joint_under_the_condition():
    pair = sc.model(LOGISTIC_PAIR)
    joint = pair.subs(d="b").check().joint
    assert joint.weights == (1, exp(c), exp(a), exp(a + b + c))
    assert joint.formula == exp(a * X + c * Y + b * X * Y) == pair.check().joint.formula


def test_every_clashing_term_is_listed():
    verdict = model(
        "given age",
        "logit P(X=1 | rest) = Y + 2Z + age W",
        "logit P(Y=1 | rest) = X + 3 X Z + b W",
        "logit P(Z=1 | rest) = X",
        "logit P(W=1 | rest) = X + d Y",
    ).check()
    assert clashing(verdict) == {"XZ", "XYZ", "WX"}


def test_a_multinomial_with_a_categorical_predictor():
    lines = [
        "C in {low, mid, high}",
        "logit P(X=1 | rest) = 1 + 2[C=mid] + 3[C=high]",
        "log(P(C=low | rest)/P(C=high | rest)) = a X",
        "log(P(C=mid | rest)/P(C=high | rest)) = 5 + b X",
    ]
    assert model(*lines).check().conditions == sympy.Eq(a, -3) & sympy.Eq(b, -1)


def test_spins_are_recoded():
    spins = "X in {-1, 1} \n Y in {-1, 1} \n logit P(X=1 | Y) = b Y"
    assert model(spins, "logit P(Y=1 | X) = b X").check().status == "compatible"
    mixed = model("X in {-1, 1}", "logit P(X=1 | Y) = 3Y", "logit P(Y=1 | X) = d X")
    assert mixed.check().solve("d") == [Rational(3, 2)]


def test_a_predictor_with_no_model_leaves_many_joints():
    verdict = model("logit P(X=1 | Y, Z) = Y + Z", "logit P(Y=1 | X, Z) = X - Z").check()
    assert (verdict.status, len(verdict.joints)) == ("compatible", 2)


@pytest.mark.parametrize(
    ("x", "status"),
    [
        ("Y + Y Z", "partial"),  # a joint can keep to Z = 0
        ("2Y - Y Z", "partial"),  # or to Z = 1
        ("2Y + Y Z", "incompatible"),
        ("2Y + Z", "incompatible"),
        ("Y + b Y Z", "conditional"),
    ],
)
def test_a_clash_that_depends_on_a_variable_with_no_model(x, status):
    fitted = model(f"logit P(X=1 | Y, Z) = {x}", "logit P(Y=1 | X, Z) = X")
    listed = sc.Model([part.table for part in fitted.conditionals])
    assert fitted.check().status == listed.check().status == status


@pytest.mark.parametrize("link", ["probit", "cloglog"])
def test_other_links_go_through_tables(link):
    first = f"{link} P(X=1 | Y) = 0.2 + 0.5Y"
    assert model(first, f"{link} P(Y=1 | X) = 0.2 + 0.5X").check().status == "compatible"
    assert model(first, f"{link} P(Y=1 | X) = 0.3 + 0.5X").check().status == "incompatible"


def test_an_ordered_logit_goes_through_tables():
    ordered = [
        "C in {0, 1, 2}",
        "P(C=0 | X) = expit(-b X)",
        "P(C=2 | X) = 1 - expit(log(3) - b X)",
    ]
    # At b = log 3 the rows are (1/2, 1/4, 1/4) and (1/4, 1/4, 1/2).
    fitting = model(*ordered, "logit P(X=1 | C) = log(2) C")
    assert fitting.subs(b="log(3)").check().status == "compatible"
    assert fitting.subs(b=1).check().status == "incompatible"
    assert fitting.check().solve("b") == [sympy.log(3)]


def planted(rng, levels):
    """The kernels of a random log-linear joint, in variables that keep their numeric levels."""
    symbols = list(map(Symbol, levels))
    groups = [g for size in (1, 2, 3) for g in itertools.combinations(symbols, size)]
    terms = [
        rng.randint(-2, 2) * sympy.Mul(*(s ** rng.randint(1, 2) for s in group)) / 4
        for group in groups
    ]
    return {s.name: sum(term for term in terms if term.has(s)) + s for s in symbols}


def from_kernels(kernels, levels):
    parts = [
        sc.conditional(name, [n for n in levels if n != name], exp(u), normalize=True, full=True)
        for name, u in kernels.items()
    ]
    return sc.Model(parts, levels)


@pytest.mark.parametrize("seed", range(8))
def test_coefficients_agree_with_tables(seed):
    rng = random.Random(seed)
    levels = {name: rng.choice([[0, 1], [-1, 1], [2, 1], [0, 1, 2]]) for name in "XYZ"}
    kernels = planted(rng, levels)
    if seed % 2:
        kernels["X"] += X * rng.choice([Y, Z, Y * Z])
    fitted = from_kernels(kernels, levels)
    listed = sc.Model([part.table for part in fitted.conditionals], levels)
    expected = "incompatible" if seed % 2 else "compatible"
    assert fitted.check().status == listed.check().status == expected
    assert (fitted.gaps().largest > 0) == bool(seed % 2)
    assert fitted.repaired().check().status == "compatible"
    if not seed % 2:
        assert fitted.check().joint == listed.check().joint == fitted.repaired().check().joint


def ring(size, slope):
    return model(
        *(
            f"logit P(V{k}=1 | rest) = 1"
            + "".join(f" + {slope(k, j % size)} V{j % size}" for j in (k - 1, k + 1))
            for k in range(size)
        )
    )


def test_a_thousand_variables():
    verdict = ring(1000, lambda k, j: 3 if (k, j) == (500, 501) else 2).check()
    assert clashing(verdict) == {"V500V501"}


def test_many_symbolic_coefficients():
    verdict = ring(300, lambda k, j: f"b_{k}_{j}").check()
    assert len(verdict.conditions.args) == 300
    assert len(ring(300, lambda k, j: f"b_{k}").check().conditions.args) == 299


def test_gaps_and_repair():
    lines = [
        "logit P(X=1 | rest) = 1 + Y + 3 Y Z",
        "logit P(Y=1 | rest) = 2X",
        "logit P(Z=1|rest) = 5",
    ]
    fitted = model(*lines)
    found = fitted.gaps()
    assert {gap.term: gap.gap for gap in found.terms} == {X * Y: 1, X * Y * Z: 3}
    assert [mate[:2] for mate in found.terms[1].mates] == [("X", 3), ("Y", 0), ("Z", 0)]
    assert pickle.loads(pickle.dumps(found)).terms == found.terms
    assert "population" not in str(found)
    repaired = fitted.repaired()
    assert repaired.check().joint.formula == exp(X + 5 * Z + 3 * X * Y / 2 + X * Y * Z)
    assert "No gaps" in str(repaired.gaps())
    assert repaired.stationary() == repaired.check().joint


def test_symbolic_gaps():
    pair = sc.model(LOGISTIC_PAIR)
    assert pair.gaps().largest == abs(b - d)
    assert pair.gaps().subs(b=1, d=4).largest == 3
    assert pair.repaired().check().joint.formula.has((b + d) / 2)


def test_gaps_by_covariate():
    fitted = model("given age", "logit P(X=1|Y) = (1 + 2age) Y", "logit P(Y=1|X) = (1 + 5age) X")
    assert {g.term: g.gap for g in fitted.gaps().terms} == {X * Y: 0, X * Y * Symbol("age"): 3}
    assert fitted.repaired().check().status == "compatible"


def test_gaps_stand_beside_standard_errors():
    radius = Rational(1, 10**6)
    first = Estimate(Rational(18, 10), radius, Rational(45, 100))
    second = Estimate(Rational(17, 10), radius)
    found = sc.Model([sc.logit("X", first * Y), sc.logit("Y", second * X)]).gaps()
    assert [mate.error for mate in found.terms[0].mates] == [Rational(45, 100), None]
    text = " ".join(str(found).split())
    assert "standard error" in text
    assert "0.4500" in text
    assert "not a test of the population" in text


@pytest.mark.parametrize("method", ["gaps", "repaired"])
def test_tables_have_no_gaps(method):
    with pytest.raises(sc.Unsupported, match="nearest"):
        getattr(sc.model(STABLE_CHAIN), method)()


def test_a_large_joint_gives_its_conditionals_back():
    line = "logit P(V{}=1 | rest) = 0.1 + 0.5 V{} + 0.5 V{}"
    model = sc.model("\n".join(line.format(k, (k - 1) % 30, (k + 1) % 30) for k in range(30)))
    found = model.check().joint.conditionals()
    assert [c.coefficients for c in found] == [c.coefficients for c in model.conditionals]
