"""Verdicts on approximate inputs, against oracles that use the ends of their intervals."""

import itertools
import math
import random
from fractions import Fraction
from statistics import NormalDist

import numpy as np
import pytest
from sympy import Rational
from sympy.abc import X, Y

import symcompat as sc
from symcompat.exact.numbers import Estimate


def check(*lines):
    return sc.model("\n".join(lines), rounded=True).check()


def logits(x, y, link="logit"):
    return f"{link} P(X=1 | Y) = {x} \n {link} P(Y=1 | X) = {y}"


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    ("x", "y", "status"),
    [
        ("0.3 + 1.79Y", "1.79X", "compatible"),
        ("0.3 + 1.79Y", "1.792X", "approximate"),
        ("1.79Y", "1.80X", "approximate"),  # they meet at 1.795 only
        ("1.79Y", "1.796X", "incompatible"),
        ("0.0Y", "1", "compatible"),
        ("1e-2 Y", "1", "incompatible"),
        ("log(6) Y", "1.792X", "approximate"),
        ("log(6) Y", "1.791X", "incompatible"),
        ("log(6.0) Y", "1.785X", "approximate"),
        ("log(6.0) Y", "1.780X", "incompatible"),
        ("(b + 1.0) Y", "2.0X", "conditional"),
    ],
)
def test_rounded_coefficients(x, y, status):
    assert check(logits(x, y)).status == status


def test_the_exhibited_joint_is_inside_the_radii():
    verdict = check(logits("0.3 + 1.79Y", "0.1 + 1.792X"))
    slope = verdict.joint.logit("X").coefficients[Y]
    assert Rational("1.7915") <= slope <= Rational("1.7925")
    assert "from ±0.0005 to ±0.05" in words(verdict)


def test_floats_from_a_fit():
    verdict = sc.Model(
        [sc.logit("X", 1.791759469228054 * Y), sc.logit("Y", math.log(6) * X)]
    ).check()
    assert verdict.status == "approximate"
    assert "1e-12 of their size" in words(verdict)


def test_only_terms_past_their_radii_clash():
    verdict = check(
        "logit P(X=1 | rest) = 1.0Y + 2.0Z",
        "logit P(Y=1 | rest) = 1.04X",
        "logit P(Z=1|rest) = 2.2X",
    )
    assert [sorted(dict(clash.term)) for clash in verdict.witness.clashes] == [["X", "Z"]]


def test_covariates_are_matched_term_by_term():
    first = "(1.0 + 0.50 age) Y"
    assert check("given age", logits(first, "(1.02 + 0.503 age) X")).status == "approximate"
    assert check("given age", logits(first, "(1.02 + 0.52 age) X")).status == "incompatible"
    assert check("given age", logits("0.5 age + 1.0Y", "2.0X", "probit")).status == "incompatible"


@pytest.mark.parametrize(("second", "status"), [("2.08", "approximate"), ("1.92", "incompatible")])
def test_an_estimate_that_two_terms_share(second, status):
    """Alone each term could be met, but 1.04 pulls the shared slope up."""
    verdict = check(
        "C in {0, 1, 2}",
        "logit P(X=1 | rest) = 1.0 C",
        "log(P(C=1 | rest)/P(C=0 | rest)) = 1.04X",
        f"log(P(C=2 | rest)/P(C=0 | rest)) = {second}X",
    )
    assert verdict.status == status


def odds_ratios(first, second):
    """The least and greatest odds ratio of two probabilities that are rounded to two places."""
    ends = ([Fraction(p) + Fraction(way, 200) for way in (-1, 1)] for p in (first, second))
    ratios = [q * (1 - p) / (p * (1 - q)) for p, q in itertools.product(*ends)]
    return min(ratios), max(ratios)


def test_rounded_pairs_against_intervals_of_odds_ratios():
    rng, seen = random.Random(1), set()
    for _ in range(60):
        p, q, r = (rng.uniform(0.25, 0.75) for _ in range(3))
        odds = q * (1 - p) / (p * (1 - q)) * r / (1 - r) * rng.uniform(0.85, 1.15)
        entries = [f"{x:.2f}" for x in (p, q, r, odds / (1 + odds))]
        names = ["X=1|Y=0", "X=1|Y=1", "Y=1|X=0", "Y=1|X=1"]
        verdict = check(*(f"P({name}) = {x}" for name, x in zip(names, entries, strict=True)))
        (a, b), (c, d) = odds_ratios(*entries[:2]), odds_ratios(*entries[2:])
        assert verdict.status in (
            ("compatible", "approximate") if a <= d and c <= b else ("incompatible",)
        )
        seen.add(verdict.status)
        if verdict.status == "approximate":
            for name, entry in zip(names, entries, strict=True):
                assert abs(verdict.joint.prob(name) - Rational(entry)) <= Rational(1, 200)
    assert seen >= {"approximate", "incompatible"}


@pytest.mark.parametrize("link", ["probit", "cloglog", ""])
def test_links_against_the_corners_of_the_radii(link):
    inverse = {
        "probit": NormalDist().cdf,
        "cloglog": lambda u: 1 - math.exp(-math.exp(u)),
        "": float,
    }

    def span(a, b):
        corners = itertools.product((a - 0.005, a + 0.005), (b - 0.005, b + 0.005))
        pairs = [(inverse[link](u), inverse[link](u + v)) for u, v in corners]
        ratios = [q * (1 - p) / (p * (1 - q)) for p, q in pairs]
        return min(ratios), max(ratios)

    seen = []
    for slope in (0.30, 0.31, 0.32, 0.33, 0.36):
        status = check(logits("0.20 + 0.30Y", f"0.23 + {slope:.2f}X", link)).status
        (a, b), (c, d) = span(0.2, 0.3), span(0.23, slope)
        assert status in (("approximate",) if a <= d and c <= b else ("incompatible", "undecided"))
        seen.append(status)
    assert (seen[0], seen[-1]) == ("approximate", "incompatible")


def float_pair(joint):
    return joint.T / joint.sum(axis=0)[:, None], joint / joint.sum(axis=1)[:, None]


def check_pair(x, y, **options):
    return sc.Model([sc.table("X", "Y", x, **options), sc.table("Y", "X", y, **options)]).check()


@pytest.mark.parametrize("zeros", [False, True])
def test_float_tables_too_large_for_a_program(zeros):
    joint = np.random.default_rng(0).random((65, 65)) + 0.01
    joint[5:9, 0] *= not zeros
    x, y = float_pair(joint)
    verdict = check_pair(x, y)
    assert verdict.status == "approximate"
    weights = np.array([w / verdict.joint.total for w in verdict.joint.weights]).reshape(65, 65)
    assert weights == pytest.approx(joint / joint.sum(), rel=1e-11)
    y[30, 20:22] += 1e-9, -1e-9
    assert check_pair(x, y).status == "incompatible"


def test_floats_that_happen_to_be_short():
    x, y = float_pair(np.random.default_rng(0).random((100, 100)) + 0.01)
    assert any(float(f"{p:.12g}") == p for p in np.concatenate([x, y]).flat)
    assert check_pair(x, y).status == "approximate"


def test_a_one_sided_zero_among_floats():
    joint = np.random.default_rng(0).random((65, 65)) + 0.01
    x, _ = float_pair(joint)
    joint[3, 4] = 0
    verdict = check_pair(x, float_pair(joint)[1])
    assert (verdict.status, verdict.witness.values[0]) == ("incompatible", 0)


def test_an_exact_table_stays_exact():
    counts = np.random.default_rng(1).integers(10**6, 10**7, (3, 3))
    exact = [[Fraction(int(n), int(row.sum())) for n in row] for row in counts]
    verdict = check_pair(float_pair(counts)[0], exact)
    assert verdict.status == "approximate"
    assert verdict.joint.conditional("Y").rows == tuple(tuple(map(Rational, row)) for row in exact)


@pytest.mark.parametrize("seed", range(6))
def test_rounding_never_makes_a_joint_incompatible(seed):
    joint = np.random.default_rng(seed).random((3, 4)) ** 4  # some entries round to 0.00
    tables = [[[f"{p:.2f}" for p in row] for row in table] for table in float_pair(joint)]
    verdict = check_pair(*tables, rounded=True)
    assert verdict.status in ("approximate", "compatible")
    for part, typed in zip(verdict.joint.conditionals(), tables, strict=True):
        pairs = zip(itertools.chain(*part.rows), itertools.chain(*typed), strict=True)
        assert all(abs(p - Rational(text)) <= Rational(1, 200) for p, text in pairs)


@pytest.mark.parametrize(("margin", "status"), [("0.36", "approximate"), ("0.37", "incompatible")])
def test_rounded_margins(margin, status):
    lines = ["P(X=1) = 0.33", "P(Y=1 | X=0) = 0.25", "P(Y=1 | X=1) = 0.57", f"P(Y=1) = {margin}"]
    assert check(*lines).status == status


def test_float_margins_too_large_for_a_program():
    joint = np.random.default_rng(0).dirichlet(np.ones(65**2)).reshape(65, 65)
    margins = [sc.table(name, None, joint.sum(axis)) for axis, name in enumerate("YX")]
    model = sc.Model([*margins, sc.table("Y", "X", float_pair(joint)[1])])
    assert model.check().status == "approximate"


def test_a_clash_at_some_levels_of_a_predictor_stays_partial():
    assert check("logit P(X=1|Y,Z) = 1.0Y + 1.0Y Z", "logit P(Y=1|X,Z) = 1.0X").status == "partial"


def test_a_rounded_zero_may_be_positive():
    lines = ["P(X=1|Y=0) = {}", "P(X=1|Y=1) = 0.50", "P(Y=1|X=0) = 0.50", "P(Y=1|X=1) = 0.997"]
    text = "\n".join(lines)
    assert check(text.format("0.00")).status == "approximate"
    assert check(text.format("0")).status == "incompatible"


def test_kernels_are_not_read_as_probabilities():
    """Weights 0.3 and 0.7 sum to 1, and yet their ratio can reach 0.75 / 0.25."""
    radius = Rational(1, 20)
    low, high = Estimate(Rational(3, 10), radius), Estimate(Rational(7, 10), radius / 100)
    kernel = sc.conditional("X", None, low * (1 - X) + high * X, normalize=True)
    assert sc.Model([kernel, sc.table("X", None, [0.28, 0.72])]).check().status != "incompatible"


@pytest.mark.parametrize(
    "text",
    [
        "logit P(X=1|Y) = 0.0 w Y \n logit P(Y=1|X) = 0.03 w X",
        "P(X=1|Y) = 0.5 + 0.0 w Y \n P(Y=1|X) = 0.5 + 0.003 w X",
    ],
)
def test_a_covariate_is_replaced_where_its_estimate_is_zero(text):
    there = sc.model("given w \n" + text, rounded=True).subs(w=1)
    assert there.check().status == "approximate" and '"w"' not in there.to_json()


def test_an_approximate_value_must_meet_the_assumptions():
    model = sc.model("logit P(X=1|Y) = a Y \n logit P(Y=1|X) = X \n assume a > 1")
    with pytest.raises(sc.ModelError, match="break the assumption"):
        model.subs(a=math.log(2))
    assert "assume" not in str(model.subs(a=math.log(3)))


@pytest.mark.parametrize("assumption", ["a >= sqrt(2)", "a <= sqrt(2)", "a^2 <= 2", "a^2 = 2"])
def test_a_float_may_stand_on_the_boundary_of_an_assumption(assumption):
    model = sc.model(f"logit P(X=1|Y) = a Y \n logit P(Y=1|X) = X \n assume {assumption}")
    assert model.subs(a=math.sqrt(2)).check().status == "incompatible"
