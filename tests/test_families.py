"""Count, positive and mixed conditionals, against known answers and numerical integration."""

import json
import math
import pickle
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
import pytest
import sympy
from click.testing import CliRunner
from scipy import integrate, special, stats
from sympy import Eq, Rational, S, symbols

import symcompat as sc
from symcompat.cli.commands import symcompat

MODELS = Path(__file__).parents[1] / "notebooks" / "models"
POISSON = "X | Y ~ Poisson(exp(1 - Y/2)); Y | X ~ Poisson(exp(0.3 - X/2))"
EXPONENTIAL = "X | Y ~ Exponential(rate=Y); Y | X ~ Exponential(rate=X)"
COUNTS = "N | L ~ Poisson(3L); L | N ~ Gamma(2 + N, rate=4)"
NORMALS = "Y | X ~ Normal(X, var=1); X | Y ~ Normal(Y/2, var=1/2)"
X, Y, a, b, d, v = symbols("X Y a b d v")


def model(text, **options):
    return sc.model(text.replace(";", "\n"), **options)


def joint(text):
    return model(text).check().joint


def near(value, expected, rel=1e-9):
    return float(sympy.N(value)) == pytest.approx(expected, rel=rel)


def test_poisson_slopes_must_be_equal_and_not_positive():
    verdict = sc.load(MODELS / "poisson-pair.txt").check()
    assert verdict.conditions == Eq(b, d) & (b <= 0)
    found = [verdict.subs(b=p, d=q).status for p, q in [(-1, -1), (0, 0), (-1, -2), (1, 1)]]
    assert found == ["compatible", "compatible", "incompatible", "incompatible"]
    assert "infinite mass" in str(verdict.subs(b="1e-30", d="1e-30").witness)


def test_poisson_probabilities_are_sums_with_digits():
    x, y = np.ogrid[:60, :60]
    cells = np.exp(x + 0.3 * y - x * y / 2 - special.gammaln(x + 1) - special.gammaln(y + 1))
    law = joint(POISSON)
    assert law.normalizer.has(sympy.Sum)
    assert near(law.normalizer, cells.sum())
    assert near(law.prob("X=1, Y=2"), cells[1, 2] / cells.sum())
    assert near(law.prob("X >= 2, Y < 3"), cells[2:, :3].sum() / cells.sum())
    assert near(law.prob("X > 1 | Y > 0"), cells[2:, 1:].sum() / cells[:, 1:].sum())
    assert near(law.prob({"X": 0}), cells[0].sum() / cells.sum())
    assert law.prob("X = 1/2") == 0
    assert not law.evalf(8).certified
    assert "not certified" in " ".join(str(law.evalf(8)).split())
    with pytest.raises(sc.Unsupported, match=r"sympy\.N"):
        law.prob("X=0", digits=8)


def test_a_sum_whose_terms_first_rise_for_long():
    law = joint("X | Y ~ Poisson(200 exp(-Y/1000)); Y | X ~ Poisson(300 exp(-X/1000))")
    y = np.arange(2000)
    logs = y * math.log(300) - special.gammaln(y + 1) + 200 * np.exp(-y / 1000)
    assert near(law.normalizer, math.exp(special.logsumexp(logs)))


def test_exponentials_on_the_half_line_are_improper():
    verdict = model(EXPONENTIAL).check()
    assert verdict.status == "incompatible"
    assert "infinite mass" in str(verdict.witness)
    with pytest.raises(sc.Unsupported, match="compatible conditionals"):
        model(EXPONENTIAL).stationary()


def test_truncated_exponentials_have_the_known_normaliser():
    pair = sc.load(MODELS / "truncated-exponentials.txt")
    law = pair.check().joint
    assert law.kernel == sympy.exp(-X * Y)
    assert str(law.evalf(9).normalizer) == "3.79609149"
    assert law.evalf(9).certified
    part, _ = integrate.dblquad(lambda y, x: math.exp(-x * y), 1, 2, 0, 3)
    assert near(law.prob("1 < X < 2, Y < 3"), part / 3.79609149, 1e-8)
    assert near(law.prob("X < 1 | Y = 2"), math.expm1(-2) / math.expm1(-10))
    assert near(law.marginal("X").prob("X < 1"), float(law.prob("X < 1")))
    assert pair.stationary().kernel == law.kernel


def test_the_beta_binomial_marginals():
    law = sc.load(MODELS / "beta-binomial.txt").check().joint
    (marginal,) = law.marginal("X").conditionals()
    assert (marginal.family, marginal.arguments) == ("Beta", (2, 4))
    assert law.prob("X < 1/2") == Rational(13, 16)
    assert np.allclose(
        np.array(law.marginal("Y").cells, float), stats.betabinom.pmf(range(17), 16, 2, 4)
    )
    assert law.conditional("X").arguments == (Y + 2, 20 - Y)
    assert sc.Model(law.conditionals()).check().status == "compatible"


def test_a_logit_slope_must_be_the_mean_shift_over_the_variance():
    verdict = sc.load(MODELS / "logit-and-normal.txt").check()
    assert sympy.solve(verdict.conditions, b) == [d / v]
    assert verdict.subs(b=1, d=2, v=3).status == "incompatible"
    law = verdict.subs(a=-1, b="1/2", m=0, d=2, v=4).joint
    assert near(law.prob("Y=1"), special.expit(-0.5))
    assert near(law.prob("Y=1 | X=3"), special.expit(0.5))
    assert near(law.prob("X < 1 | Y=1"), stats.norm.cdf(1, 2, 2))


def test_a_quadratic_mean_against_a_linear_one():
    verdict = model("X | Y ~ Normal(Y^2, var=1); Y | X ~ Normal(X, var=1)").check()
    assert verdict.status == "incompatible"
    assert set(verdict.witness.values) == {0, 1}


@pytest.mark.parametrize(("slope", "status"), [("0.67", "approximate"), ("0.70", "incompatible")])
def test_rounded_logit_and_normal(slope, status):
    text = f"logit P(Y=1 | X) = -0.2 + {slope} X; X | Y ~ Normal(0.1 + 2.00 Y, var=3.00)"
    assert model(text, rounded=True).check().status == status


def kernels(support, kernel):
    return f"X, Y in {support}; P(X | Y) ∝ {kernel}; P(Y | X) ∝ {kernel}"


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("X | Y ~ Normal(0, var=1/(1 + Y^2)); Y | X ~ Normal(0, var=1/(1 + X^2))", "compatible"),
        ("X | Y ~ Normal(0, var=1 + Y^2); Y | X ~ Normal(0, var=1 + X^2)", "incompatible"),
        (
            "X | Y ~ Normal((Y + 4)/(1 + Y^2), var=1/(1 + Y^2)); "
            "Y | X ~ Normal((X + 4)/(1 + X^2), var=1/(1 + X^2))",
            "compatible",
        ),
        ("X | Y ~ Poisson(exp(-Y)); Y | X ~ Normal(-X, var=1)", "incompatible"),
        ("X | Y ~ Poisson(Y); Y | X ~ Gamma(X + 2, rate=1)", "incompatible"),
        ("X | Y ~ Poisson(2 Y); Y | X ~ Gamma(X + 2, scale=1/3)", "compatible"),
        ("X | Y ~ Poisson(1 + Y); Y | X ~ Poisson(1 + X)", "incompatible"),
        ("X | Y ~ Geometric(Y, start=0); Y | X ~ Beta(1, X + 2)", "incompatible"),
        ("X | Y ~ Geometric(Y, start=1); Y | X ~ Beta(3, X + 2)", "compatible"),
        ("X, Y in (0, oo); X | Y ~ Normal(Y/2, sd=1); Y | X ~ Normal(X/2, sd=1)", "compatible"),
        ("X in (0, 5); " + EXPONENTIAL, "incompatible"),
        ("X, Y in (1, oo); " + EXPONENTIAL, "compatible"),
        ("X | Y ~ Bernoulli(Y); Y | X ~ Beta(1 + X^2, 2 - X)", "compatible"),
        ("P(X=1 | Y) = Y; Y | X ~ Beta(1 + X, 2)", "incompatible"),
        ("logit P(Y=1 | X) = X; X | Y ~ Normal(0, var=1 + Y)", "incompatible"),
        ("logit P(Y=1 | X) = X^2/4; X | Y ~ Normal(0, var=1 + Y)", "compatible"),
        ("X | Y ~ Poisson(Y); Y | X ~ Poisson(X)", "undecided"),
        ("X | Y ~ Poisson(a + Y); Y | X ~ Poisson(b + X)", "undecided"),
        (kernels("(0, oo)", "1/(1 + X + Y)^3"), "compatible"),
        (kernels("(0, oo)", "1/(1 + X + Y)^2"), "incompatible"),
        (kernels("(0, oo)", "1/(X + Y)^3"), "incompatible"),
        (kernels("(1, oo)", "1/(X + Y)^3"), "compatible"),
        (kernels("(-oo, oo)", "exp(-abs(X - Y))"), "incompatible"),
        (kernels("{0, 1, ...}", "exp(-(X - Y)^2)"), "incompatible"),
        (kernels("(0, 1)", "[X < Y]"), "undecided"),
        (kernels("(0, 1)", "(1 + X Y)^2 + X"), "compatible"),
        (kernels("(0, 1)", "exp(X^2 Y)"), "compatible"),
        (kernels("(-oo, oo)", "exp(-abs(X) - abs(Y) - (X Y)^2)"), "compatible"),
        (kernels("{1, 2, ...}", "2^(-X Y)"), "compatible"),
        ("X, Y in (0, 1); P(X | Y) ∝ X + Y; P(Y | X) ∝ X + 2 Y", "incompatible"),
        ("X in (0, 1); P(X) ∝ 1/X", "incompatible"),
        ("X in (0, 1); P(X) ∝ 1/sqrt(X)", "compatible"),
        ("X in (-oo, oo); P(X) ∝ 1/(1 + X^2)", "compatible"),
        ("X in (-oo, oo); P(X) ∝ 1/sqrt(1 + X^2)", "incompatible"),
        ("X in (-1, 1); P(X) ∝ 1/X^2", "undecided"),
        ("X in {1, 2, ...}; P(X) ∝ 1/X", "incompatible"),
        ("X in {0, 1, ...}; P(X) ∝ 3^X/X!^2", "compatible"),
        (
            "X | rest ~ Exponential(rate=1 + Y + Z); "
            "Y | rest ~ Exponential(rate=1 + X); "
            "Z | rest ~ Exponential(rate=2 + X)",
            "compatible",
        ),
        (
            "X | rest ~ Poisson(exp(Z - Y)); "
            "Y | rest ~ Poisson(exp(-X)); "
            "Z | rest ~ Poisson(exp(X))",
            "incompatible",
        ),
        (
            "logit P(Z=1 | rest) = X Y; "
            "X | rest ~ Normal(Y Z, var=1); "
            "Y | rest ~ Normal(X Z, var=1)",
            "incompatible",
        ),
        (
            "logit P(Z=1 | rest) = X Y/2; "
            "X | rest ~ Normal(Y Z/2, var=1); "
            "Y | rest ~ Normal(X Z/2, var=1)",
            "compatible",
        ),
        (
            "C in {p, q, r}; "
            "log(P(C=q | X)/P(C=p | X)) = X; "
            "log(P(C=r | X)/P(C=p | X)) = -X; "
            "X | C ~ Normal(1 - [C=p] - 2 [C=r], var=1)",
            "compatible",
        ),
    ],
)
def test_statuses(text, status):
    verdict = model(text).check()
    assert verdict.status == status
    assert verdict.explain().latex()


def test_conditions_from_tails():
    assert model("X in (1, oo); P(X) ∝ X^a").check().conditions == (a < -1)
    counts = model("X | Y ~ Poisson(exp(b Y)); Y | X ~ Normal(b X, var=1)")
    assert counts.check().conditions == Eq(b, 0)
    gamma = model("X | Y ~ Poisson(Y); Y | X ~ Gamma(X + 2, rate=b)")
    assert gamma.check().conditions == (b > 1)


def test_closed_marginals():
    law = joint("N | L ~ Poisson(L); L | N ~ Gamma(N + 2, rate=4)")
    assert str(law.marginal("L")).strip() == "L ~ Gamma(2, rate=3)"
    assert law.prob("N = 1") == Rational(9, 32)
    assert near(law.prob("N > 2"), stats.nbinom.sf(2, 2, 0.75))
    assert near(law.prob("L > 1"), stats.gamma.sf(1, 2, scale=1 / 3))
    student = joint("M | T ~ Normal(1, var=1/T); T | M ~ Gamma(3, rate=1 + (M - 1)^2/2)")
    assert near(student.prob("M > 2"), stats.t.sf(2.5**0.5, 5))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("X in (-oo, oo); P(X) ∝ 1/(1 + X^2)", math.pi),
        ("X in {1, 2, ...}; P(X) ∝ 1/X^2", math.pi**2 / 6),
        ("X in (0, 1); P(X) ∝ 1/(1 + X)", math.log(2)),
        (
            "X | Y ~ Exponential(rate=1 + Y); Y | X ~ Exponential(rate=1 + X)",
            math.e * special.exp1(1),
        ),
        (
            "X | Y ~ Normal(0, var=1/(1 + Y^2)); Y | X ~ Normal(0, var=1/(1 + X^2))",
            (2 * math.pi) ** 0.5 * special.k0e(0.25),
        ),
        (
            kernels("(0, 1)", "exp(X^2 Y^2)"),
            integrate.dblquad(lambda x, y: math.exp((x * y) ** 2), 0, 1, 0, 1)[0],
        ),
    ],
)
def test_normalisers(text, expected):
    assert near(joint(text).normalizer, expected)


LINES = {
    "normal": ("Normal({c} + {b} {v}, var=1)", lambda x, u: stats.norm.logpdf(x, u)),
    "poisson": ("Poisson(exp({c} + {b} {v}))", lambda x, u: stats.poisson.logpmf(x, np.exp(u))),
    "binomial": (
        "Binomial(3, expit({c} + {b} {v}))",
        lambda x, u: stats.binom.logpmf(x, 3, special.expit(u)),
    ),
    "exponential": (
        "Exponential(rate=-({c} + {b} {v}))",
        lambda x, u: stats.expon.logpdf(x, scale=-1 / u),
    ),
    "gamma": (
        "Gamma(3, rate=-({c} + {b} {v}))",
        lambda x, u: stats.gamma.logpdf(x, 3, scale=-1 / u),
    ),
    "geometric": (
        "Geometric(1 - exp({c} + {b} {v}), start=0)",
        lambda x, u: stats.geom.logpmf(x + 1, -np.expm1(u)),
    ),
}


@pytest.mark.parametrize(("first", "second"), list(combinations_with_replacement(LINES, 2)))
def test_mixed_pairs_have_their_own_conditionals(first, second):
    """In their natural parameters, two families share a kernel just when their slopes agree."""

    def pair(slope):
        x = LINES[first][0].format(c="-1", b="(-1/2)", v="Y")
        return model(f"X | Y ~ {x}; Y | X ~ {LINES[second][0].format(c='-2', b=slope, v='X')}")

    if first == "normal" and second in ("exponential", "gamma", "geometric"):
        with pytest.raises(sc.ModelError, match="out of range"):
            pair("(-1/2)")
        return
    assert pair("(-1/3)").check().status == "incompatible"
    verdict = pair("(-1/2)").check()
    if (first, second) == ("normal", "poisson"):
        assert "infinite mass" in str(verdict)
        return
    x_given_y, y_given_x = (c.expr for c in verdict.joint.conditionals())
    assert near(x_given_y.subs({X: 2, Y: 1}), np.exp(LINES[first][1](2, -1.5)))
    assert near(y_given_x.subs({X: 2, Y: 1}), np.exp(LINES[second][1](1, -3.0)))
    assert near(verdict.joint.prob("X <= 1") + verdict.joint.prob("X > 1"), 1)


def test_a_narrow_peak_far_from_the_origin():
    law = joint("X in (-oo, oo); P(X) ∝ exp(-(X - 1000)^4)")
    assert near(law.prob("X > 1000"), 0.5)


def test_a_second_mode_is_not_missed():
    counts = joint("X | Y ~ Poisson(100 exp(-Y)); Y | X ~ Poisson(100 exp(-X))")
    assert near(counts.prob("X = 0"), 0.5)
    assert near(joint("X in (-oo, oo); P(X) ∝ exp(-((X - 10)(X - 40))^2)").prob("X > 25"), 0.5)


def test_far_tails_keep_their_digits():
    tail = joint("X ~ Poisson(1)").prob("X > 100")
    assert near(tail / stats.poisson.sf(100, 1), 1)
    assert near(joint("X ~ Beta(1.5, 0.1)").prob("X > 1/4"), stats.beta.sf(0.25, 1.5, 0.1))
    x, y = np.ogrid[:120, :60]
    cells = np.exp(x + 0.3 * y - x * y / 2 - special.gammaln(x + 1) - special.gammaln(y + 1))
    for k in (10, 80):
        assert near(joint(POISSON).prob(f"X >= {k}") / (cells[k:].sum() / cells.sum()), 1)
    assert joint("X in (1, oo); P(X) ∝ X^(-1.01)").normalizer == 100


def test_the_witness_can_be_a_cross_ratio():
    pair = model("assume a > 1; X, Y in (0, 1); P(X | Y) ∝ exp(X/(a + Y)); P(Y | X) ∝ exp(X Y)")
    first, second = pair.check().witness.values
    assert (first * second).subs(a, 2) < 0
    assert "log(p(" in str(pair.check())


def test_a_mixture_is_the_product_of_its_conditionals():
    mixture = model("P(Y=1) = 0.3; X | Y=0 ~ Normal(0, sd=1); X | Y=1 ~ Normal(2, sd=3)")
    for law in (mixture.check().joint, mixture.stationary()):
        assert law.prob("Y=1") == Rational(3, 10)
        assert near(law.prob("X > 1"), 0.7 * stats.norm.sf(1) + 0.3 * stats.norm.sf(1, 2, 3))
    assert "summed out" in str(mixture.check())


@pytest.mark.parametrize(
    ("line", "reference", "point"),
    [
        ("Normal(1, sd=2)", stats.norm(1, 2), 2),
        ("Normal(var=2, mean=1)", stats.norm(1, 2**0.5), 2),
        ("Exponential(scale=2)", stats.expon(scale=2), 1),
        ("Gamma(2.5, rate=2)", stats.gamma(2.5, scale=0.5), 1),
        ("Beta(1.5, 2.5)", stats.beta(1.5, 2.5), S.Half),
        ("Poisson(3)", stats.poisson(3), 2),
        ("Geometric(0.3, start=1)", stats.geom(0.3), 2),
        ("Geometric(0.3, start=0)", stats.geom(0.3, loc=-1), 2),
        ("Binomial(5, 0.3)", stats.binom(5, 0.3), 2),
        ("Bernoulli(0.3)", stats.bernoulli(0.3), 0),
    ],
)
def test_families_against_scipy(line, reference, point):
    one = model(f"X ~ {line}")
    density = reference.pmf if hasattr(reference, "pmf") else reference.pdf
    assert near(one.conditionals[0].expr.subs(X, point), density(float(point)))
    assert near(one.check().joint.prob(f"X <= {point}"), reference.cdf(float(point)))


def test_a_truncated_density_is_rescaled():
    (density,) = model("X in (0, 2); X ~ Normal(1, sd=2)").conditionals
    assert near(density.expr.subs(X, 1), stats.truncnorm.pdf(1, -0.5, 0.5, 1, 2))


def test_finite_supports_take_the_finite_routes():
    pair = model("X | Y ~ Binomial(2, expit(a + b Y)); Y | X ~ Bernoulli(expit(c + d X))")
    assert pair.check().conditions == Eq(b, d)
    cut = model("X in {0, 1, 2}; X | Y ~ Poisson(1 + Y); Y | X ~ Bernoulli(X/2)")
    assert cut.conditionals[0].rows == tuple(
        tuple(Rational(k, 5) for k in r) for r in [(2, 2, 1), (1, 2, 2)]
    )
    assert sum(cut.stationary().cells) == 1
    thinned = model("N, X in {0, 1, 2}; N ~ Binomial(2, 1/2); X | N ~ Binomial(N, 1/2)")
    assert thinned.check().joint.marginal("X").weights == (9, 6, 1)


def test_kernels_from_python():
    kernel = sympy.exp(-X - Y - X * Y)
    parts = [sc.conditional(t, g, kernel, normalize=True) for t, g in ("XY", "YX")]
    pair = sc.Model(parts, dict.fromkeys("XY", sympy.Interval(0, sympy.oo)))
    assert near(pair.check().joint.normalizer, math.e * special.exp1(1))


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("X ~ Normal(0, 1)", r"var=\.\.\. or sd="),
        ("X ~ Exponential(2)", r"rate=\.\.\. or scale="),
        ("X ~ Gamma(2, 3)", r"rate=\.\.\. or scale="),
        ("X ~ Geometric(0.5)", "start=0"),
        ("X ~ Geometric(0.5, start=2)", "start=0"),
        ("X ~ Normal(0, var=1, sd=1)", "twice"),
        ("X ~ Normal(0, tau=1)", "no argument named tau"),
        ("X ~ Normal(0, sd=-1)", "must be positive"),
        ("X ~ Normal(X, sd=1)", "its own arguments"),
        ("X ~ Cauchy(0)", "not a family"),
        ("X ~ Poisson(1, 2)", "too many"),
        ("X ~ Poisson(-1)", "out of range"),
        ("X ~ Binomial(2.5, 0.5)", "whole number"),
        ("X ~ Bernoulli(1.5)", "out of range"),
        ("X, Y ~ Normal(0, sd=1)", "one variable"),
        ("X ~ Normal(Y, sd=1); Y ~ Normal(0, sd=1)", "behind the bar"),
        ("X | Y ~ Exponential(rate=Y); Y ~ Normal(0, sd=1)", "out of range"),
        ("X in (0, 5); X ~ Poisson(1)", "is a count"),
        ("X in {0, 1}; X ~ Normal(0, sd=1)", "never takes"),
        ("X in (2, 3); X ~ Beta(1, 1)", "never takes"),
        ("X in (5, 0); X ~ Normal(0, sd=1)", "first end"),
        ("X in (0, t); X ~ Normal(0, sd=1)", "numbers or oo"),
        ("t in (0, 1); X ~ Bernoulli(t)", "assume"),
        ("X in (-1, 1); P(X) ∝ X", "out of range"),
        ("X in (0, 1); P(X=0.5) = 1", "infinitely many"),
        ("X | Y=0 ~ Normal(0, sd=1)", "Y=1"),
        ("X ~ Normal(0, sd=1); X ~ Normal(1, sd=1)", "exactly one"),
    ],
)
def test_bad_input_shows_the_fix(text, advice):
    with pytest.raises(sc.ModelError, match=advice):
        model(text)


def test_laws_pickle_and_substitute():
    law = sc.load(MODELS / "poisson-pair.txt").check().joint
    again = pickle.loads(pickle.dumps(law)).subs(a=0, c=0, b=0, d=0)
    assert again.normalizer == sympy.exp(2)
    assert pickle.loads(pickle.dumps(law.normalizer)) == law.normalizer


@pytest.mark.parametrize(
    "text",
    [
        "X ~ Normal(0, sd=s)",
        "X | Y ~ Normal(Y/2, sd=s); Y | X ~ Normal(X/2, sd=2 s)",
        "X ~ Exponential(scale=2 s)",
        "X ~ Gamma(2, scale=s)",
        "P(Y=1) = 1/2; X | Y=0 ~ Normal(0, sd=s); X | Y=1 ~ Normal(0, var=2)",
    ],
)
def test_a_spread_stays_positive(text):
    stated = model(text)
    assert [bool(stated.domain.subs("s", k)) for k in (-1, 0, 1)] == [False, False, True]
    for result in (stated, stated.stationary(), stated.subs(s="t + 1")):
        (name,) = result.free_symbols
        with pytest.raises(sc.ModelError, match=r"the (sd|scale) must be positive"):
            result.subs(name, -2)


def test_a_spread_that_is_a_variable_must_be_positive():
    with pytest.raises(sc.ModelError, match="sd must be positive"):
        model("Y ~ Normal(0, sd=1); X | Y ~ Normal(0, sd=Y)")


def test_kernel_laws_are_equal_when_their_densities_are():
    law = joint(COUNTS)
    for same in (model(COUNTS).stationary(), pickle.loads(pickle.dumps(law))):
        assert same == law and hash(same) == hash(law)
    assert law == joint("N | L ~ Poisson(3L); L ~ Gamma(2, rate=1)")
    assert law != joint(COUNTS.replace("rate=4", "rate=5"))
    assert law != law.marginal("L")
    assert joint("X in (0, 1); P(X) ∝ 2 + 2X") == joint("X in (0, 1); P(X) ∝ 1 + X")
    assert joint("X ~ Poisson(a)") == joint("X ~ Poisson(a)") != joint("X ~ Poisson(b)")
    mixed = "logit P(Y=1 | X) = X; X | Y ~ Normal({}, var=1)"
    assert joint(mixed.format("Y^2")) == joint(mixed.format("Y"))
    with pytest.raises(sc.Unsupported, match="could not be proved"):
        _ = joint("X in (0, 1); P(X) ∝ 1 + abs(X - 0.999)") == joint(
            "X in (0, 1); P(X) ∝ 1.999 - X"
        )


@pytest.mark.parametrize(
    ("assumed", "first", "second"),
    [("a > 1", "abs(a - 1)", "a - 1"), ("a < 0", "sqrt(a^2)", "-a"), ("a > 1", "max(a, 1)", "a")],
)
def test_laws_do_not_differ_by_a_point_outside_their_domain(assumed, first, second):
    text = f"assume {assumed}; X ~ Exponential(rate={{}})"
    with pytest.raises(sc.Unsupported, match="could not be proved"):
        _ = joint(text.format(first)) == joint(text.format(second))
    assert joint(text.format(second)) != joint(text.format("a^2"))


def test_a_negative_factor_of_a_positive_formula():
    law = joint("Y in (-oo, 0); P(Y) ∝ exp(Y); X | Y ~ Exponential(rate=-Y)")
    assert law.prob("X > 1") == Rational(1, 2)
    assert joint("assume a < 0; X ~ Poisson(-a)").prob("X = 1") == -a * sympy.exp(a)


def test_the_ends_of_an_interval_and_the_members_of_a_set():
    law = joint("X ~ Exponential(rate=1)")
    assert law.prob("X in (1, oo)") == 1 - law.prob("X in (-oo, 1]") == sympy.exp(-1)
    for event in ("X in (1, -oo)", "X in (oo, 1)"):
        with pytest.raises(sc.ModelError, match="start at -oo"):
            law.prob(event)
    with pytest.raises(sc.Unsupported, match="with a number"):
        joint("N ~ Poisson(1)").prob("N in {1, N}")


def test_a_conditional_that_is_listed_twice():
    (c,) = model("X ~ Exponential(rate=1)").conditionals
    verdict = sc.Model([c, c], levels={"X": sympy.Interval(0, sympy.oo)}).check()
    assert verdict.joint.prob("X > 1") == sympy.exp(-1)


@pytest.mark.parametrize(
    ("event", "kept", "given"),
    [
        ("N > 2.5", range(3, 400), range(400)),
        ("N > 30", range(31, 400), range(400)),
        ("N != 0", range(1, 400), range(400)),
        ("N != 1/2", range(400), range(400)),
        ("N in {1, 3, 3, -1}", [1, 3], range(400)),
        ("N < 4, N != 2 | N != 0", [1, 3], range(1, 400)),
        ("N = 1 | N != 1", [], range(400)),
        ("N = 1, L != 1", [1], range(400)),
    ],
)
def test_events_on_a_count_are_fractions(event, kept, given):
    found, pmf = joint(COUNTS).prob(event), stats.nbinom(2, 0.25).pmf
    assert found.is_Rational
    assert near(found, sum(map(pmf, kept)) / sum(map(pmf, given)))


@pytest.mark.parametrize(
    ("support", "kernel", "function"),
    [
        ((0, 1), "X + Y", lambda x, y: x + y),
        ((-1, 2), "(3 + X Y)^2 (X + 1)", lambda x, y: (3 + x * y) ** 2 * (x + 1)),
        ((0, sympy.oo), "(1 + X + 2 Y)^(-4)", lambda x, y: (1 + x + 2 * y) ** -4),
        ((0, sympy.oo), "(1 + 3 X + Y)^(-11/2)", lambda x, y: (1 + 3 * x + y) ** -5.5),
    ],
)
def test_algebraic_kernels_have_closed_forms(support, kernel, function):
    law, (low, high) = joint(kernels(support, kernel)), map(float, support)
    whole, part = (
        integrate.dblquad(function, low, high, low, end, epsabs=1e-11)[0] for end in (high, 0.5)
    )
    assert near(law.normalizer, whole, 1e-7) and not law.normalizer.has(sympy.Integral)
    for source in (law, law.marginal("X")):
        assert near(source.prob("X < 1/2", digits=12), part / whole, 1e-7)


def test_a_polynomial_on_a_cube():
    law = joint("X, Y, W in (0, 1);" + ";".join(f"P({x} | rest) ∝ 1 + X Y W" for x in "XYW"))
    assert (law.normalizer, law.prob("X < 1/2")) == (Rational(9, 8), Rational(17, 36))


def test_a_long_polynomial_is_not_multiplied_out():
    law = joint(kernels("(0, 1)", "(1 + X^2 + Y^2)^40"))
    assert law.normalizer.has(sympy.Integral)


def test_marginals_keep_a_closed_normaliser():
    student = joint("M | T ~ Normal(1, var=1/T); T | M ~ Gamma(3, rate=1 + (M - 1)^2/2)")
    density = student.marginal("M").density
    assert not density.has(sympy.Integral)
    assert near(density.subs("M", 2), stats.t.pdf(2, 5, 1, 2.5**-0.5))
    mixture = joint("logit P(Y=1 | X) = -1 + 2 X; X | Y ~ Normal(2 Y, var=1)")
    assert mixture.marginal("Y").cells == (1 / (1 + sympy.E), sympy.E / (1 + sympy.E))
    below = special.expit(-1) * stats.norm.cdf(1) + special.expit(1) * stats.norm.cdf(-1)
    assert near(mixture.marginal("X").prob("X < 1", digits=12), below)


def test_the_symbolic_beta_binomial():
    law = joint("Y | X ~ Binomial(10, X); X | Y ~ Beta(Y + a, 10 - Y + b)")
    assert law.normalizer == sympy.gamma(a) * sympy.gamma(b) / sympy.gamma(a + b)
    assert law.domain == (a > 0) & (b > 0)
    assert list(law.mean) == [10 * a / (a + b), a / (a + b)]


@pytest.mark.parametrize(
    ("text", "means"),
    [
        (COUNTS, [6, 2]),
        ("X ~ Geometric(0.3, start=1)", [stats.geom.mean(0.3)]),
        ("X ~ Gamma(2.5, scale=2)", [5]),
        ("X in (-2, 1); X ~ Normal(0, sd=1)", [stats.truncnorm.mean(-2, 1)]),
        ("X in (-oo, 1); X ~ Normal(1, sd=2)", [stats.truncnorm.mean(-np.inf, 0, 1, 2)]),
        ("X in {2, 3, ...}; X ~ Poisson(3)", [stats.poisson(3).expect(lb=2, conditional=True)]),
        ("X in (1, oo); P(X) ∝ X^(-3)", [stats.pareto.mean(2)]),
        ("X in (-1, 1); P(X) ∝ exp(-X^4)", [0]),
        ("P(Y=1) = 0.3; X | Y ~ Normal(1 - 5 Y, sd=2)", [0.3, -0.5]),
        (kernels("(0, 1)", "X + Y"), [7 / 12, 7 / 12]),
    ],
)
def test_means(text, means):
    law = joint(text)
    assert [float(sympy.N(m)) for m in law.mean] == pytest.approx(means)
    assert law.marginal(law.variables[-1]).mean[0] == law.mean[-1]


@pytest.mark.parametrize(
    "text", ["X in (1, oo); P(X) ∝ X^(-2)", "X in (-oo, oo); P(X) ∝ 1/(1 + X^2)"]
)
def test_a_mean_that_does_not_exist_is_not_given(text):
    with pytest.raises(sc.Unsupported, match="not proved finite"):
        _ = joint(text).mean


def test_geometric_conditionals_with_powers():
    law = joint(
        "X | Y ~ Geometric(1 - (1/2)^(Y + 1), start=0);"
        "Y | X ~ Geometric(1 - (1/2)^(X + 1), start=0)"
    )
    x, y = np.ogrid[:80, :80]
    cells = 0.5 ** (x * y + x + y)
    assert near(law.prob("X = 1"), cells[1].sum() / cells.sum())


@pytest.mark.parametrize("slope", ["-3", "1/2", "1", "2"])
@pytest.mark.parametrize("scale", [1, 7])
def test_normals_on_a_quadrant_need_a_slope_below_one(slope, scale):
    """With U = X/scale the exponent is -(U - Y)^2/2 + (slope - 1) U Y, and U Y is positive."""
    text = (
        f"X, Y in (0, oo); X | Y ~ Normal(({slope}) * {scale} Y, sd={scale});"
        f"Y | X ~ Normal(({slope}) X/{scale}, sd=1)"
    )
    assert bool(model(text).check()) == (Rational(slope) < 1)


def test_a_ridge_that_falls_is_not_taken_for_infinite_mass():
    pair = "X, Y in (0, oo); X | Y ~ Normal({0} Y - 9, var=1); Y | X ~ Normal({0} X - 9, var=1)"
    assert model(pair.format(1)).check().status == "undecided"  # at most exp(-9 X - 9 Y)
    assert model(pair.format(2)).check().status == "incompatible"


@pytest.mark.parametrize(
    ("support", "kernel"),
    [("(0, oo)", "exp(X Y)"), ("(0, oo)", "1/(1 + X + Y)"), ("{0, 1, ...}", "2^(-X Y)")],
)
def test_a_conditional_with_infinite_mass_is_refused(support, kernel):
    with pytest.raises(sc.ModelError, match="kernel of X is not a distribution"):
        model(kernels(support, kernel)).check()


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("X ~ Normal(0, var=1);" + NORMALS, "compatible"),
        ("X ~ Normal(0, var=1); Y ~ Normal(0, var=2);" + NORMALS, "compatible"),
        ("X ~ Normal(0, var=1); Y ~ Normal(1, var=2);" + NORMALS, "incompatible"),
        ("X ~ Normal(0, var=2);" + NORMALS, "incompatible"),
        ("X ~ Normal(0, var=v);" + NORMALS, "undecided"),
        ("X ~ Normal(0, var=1);" + NORMALS.replace("Y/2", "Y/3"), "incompatible"),
        ("L ~ Gamma(2, rate=1);" + COUNTS, "compatible"),
        ("L ~ Gamma(3, rate=1);" + COUNTS, "incompatible"),
        ("P(Y=1) = 1/2; logit P(Y=1 | X) = 2 X - 2; X | Y ~ Normal(2 Y, var=1)", "compatible"),
        ("P(Y=1) = 1/3; logit P(Y=1 | X) = 2 X - 2; X | Y ~ Normal(2 Y, var=1)", "incompatible"),
    ],
)
def test_a_marginal_beside_full_conditionals(text, status):
    verdict = model(text).check()
    assert verdict.status == status
    assert status in str(verdict.explain()).lower()


def test_rounded_inputs_are_not_ruled_out_by_a_marginal():
    assert model("X ~ Normal(0, var=1.01);" + NORMALS, rounded=True).check().status == "undecided"


def test_derivations_read_as_prose():
    text = " ".join(str(joint(COUNTS).marginal("L").explain()).split())
    assert "log(N!)" in text and "p(N, L) =" in text and "Z" not in text
    assert "Total the kernel over N" in text
    assert "()" not in str(sc.report(model("X | Y ~ Poisson(1 + Y); Y | X ~ Poisson(1 + X)")))


def test_command_line():
    path = str(MODELS / "truncated-exponentials.txt")
    result = CliRunner().invoke(
        symcompat, ["stationary", path, "--digits", "9", "--format", "json"]
    )
    data = json.loads(result.stdout)
    assert (data["kernel"], data["normalizer"], data["certified"]) == (
        "exp(-X*Y)",
        "3.79609149",
        True,
    )
    assert "Compatible" in CliRunner().invoke(symcompat, ["report", path]).stdout


@pytest.mark.parametrize(
    ("density", "logit", "status"),
    [
        ("Normal(d Y, var=v)", "c + X d/v", "compatible"),
        ("Gamma(2 + b Y, rate=1)", "c + d log(X)", "conditional"),
        ("Normal(Y, var=1)", "b sqrt(X)", "undecided"),
    ],
)
def test_a_logit_may_divide_or_take_logarithms_beside_a_real_predictor(density, logit, status):
    for event in ("Y=1", "Y>0"):
        verdict = sc.model(f"X | Y ~ {density} \n logit P({event} | X) = {logit}").check()
        assert verdict.status == status
        assert "X" not in {symbol.name for symbol in verdict.domain.free_symbols}


def test_the_gamma_function_is_not_read_as_a_parameter_in_a_kernel():
    with pytest.raises(sc.ModelError, match="factorial"):
        sc.model("N in {0, 1, ...} \n P(N) ∝ gamma(N + 1/2)/N!/2^N")
    assert sc.model("P(X) ∝ exp(gamma*(1 - X))").free_symbols == {sympy.Symbol("gamma")}


def test_the_law_within_a_sweep_needs_finite_states():
    with pytest.raises(sc.Unsupported, match="finite list of states"):
        model("X ~ Exponential(rate=1); Y | X ~ Poisson(X)").scan().within_sweep()


def test_a_scan_with_no_known_law_can_still_be_shown():
    scan = model("X | Y ~ Exponential(rate=1 + Y); Y | X ~ Exponential(rate=1 + 2X)").scan()
    assert "updates X and then Y" in repr(scan) and "incompatible" in repr(scan)
    with pytest.raises(sc.Unsupported, match="incompatible"):
        scan.explain()


def test_many_probit_terms_are_shown_to_be_independent():
    text = "probit P(X=1|Y) = 0.25 - 0.5 Y - 0.5 w; Y | X ~ Exponential(scale=2 + 2 X)"
    assert model("given w; w in {0, 1};" + text).check().status == "incompatible"
