"""What the notation means, and what it refuses."""

import contextlib

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st
from sympy import Rational, Symbol

import symcompat as sc

from cases import STABLE_CHAIN


def rows(text):
    return sc.model(text).conditionals[0].rows


@pytest.mark.parametrize(
    "line",
    [
        "logit P(X=1 | Y=y) = -0.4 + 0.7y",
        "logit(P(X = 1|Y)) = 0.7*Y - .4  # a comment",
        "logit P(X=1 ∣ Y) = −0.4 + 0.7 × Y",
        "logit P(X=0 | Y) = 4e-1 - (7/10) Y",
        "logit P(X=1 | rest) = -0.4 + 0.7 [Y=1] \n Y in {0, 1} \n X in {0, 1}",
        r"\operatorname{logit}P(X=1\mid Y=y)=-0.4+0.7y",
        r"$$\text{logit}\,\Pr\left(X=1 \mid Y=y\right) &= -\frac{2}{5}+\frac7{10}\cdot y. $$",
        "log(P(X=1 | Y)/P(X=0 | Y)) = -0.4 + 0.7 Y^2",
        "P(X=1 | Y) = expit(-0.4 + 0.7Y)",
        r"P(X=1\mid Y)=\frac{e^{-0.4+0.7Y}}{1+e^{-0.4+0.7Y}}",
        "P(X | Y) ∝ exp(X (0.7Y - 0.4))",
        "P(X | Y) propto e^(0.7 X Y) e^(-0.4X)",
        "logit P(X=1 | Y=0) = -0.4 \n logit P(X=1 | Y=1) = 0.3",
        "\ufefflogit\u00a0P(X=1|Y)=-40%+70%*Y\r\n",
    ],
)
def test_spellings_of_one_logistic_model(line):
    expected = [1 / (1 + sympy.exp(Rational(u))) for u in ("0.4", "-0.3")]
    assert [row[1] for row in rows(line)] == expected


@pytest.mark.parametrize(
    "text",
    [
        "P(X=1 | Y) = 0.2 + 0.6 Y",
        "P(X=0 | Y=1) = 1/5 \n P(X=1 | Y=0) = 20%",
        "P(X=0 | Y) = 0.8 - 0.6Y \n P(X=1 | Y) = 0.2 + 0.6Y",
        "P(X | Y) = 0.2 + 0.6 [X = Y]",
        "P(X=x | Y=y) ∝ 4^(x y + (1-x)(1-y))",
        "P(X=1 | Y=0) ∝ 1 \n P(X=0 | Y=0) ∝ 4 \n P(X | Y=1) ∝ 1 + 3X",
    ],
)
def test_spellings_of_one_table(text):
    assert rows(text) == ((Rational(4, 5), Rational(1, 5)), (Rational(1, 5), Rational(4, 5)))


@pytest.mark.parametrize(
    "name", ["beta", "lambda", "E", "I", "N", "S", "gamma", "age_2", "größe", "exp", "e", "in"]
)
def test_any_name_is_a_parameter(name):
    assert rows(f"P(X=1) = {name}") == ((1 - Symbol(name), Symbol(name)),)


def test_greek_reads_the_same_three_ways():
    lines = ["beta_0 + beta_1 Y", "β₀ + β₁·Y", r"\beta_0+\beta_{1}Y"]
    assert len({rows(f"logit P(X=1 | Y) = {line}") for line in lines}) == 1


def test_adjacent_letters_multiply_only_in_latex():
    assert sc.model(r"\operatorname{logit} P(sick=1 \mid Y) = a+bY+cd").free_symbols == set(
        sympy.symbols("a:d")
    )
    assert sc.model("logit P(X=1 | Y) = cd").free_symbols == {Symbol("cd")}
    assert sc.model("param by \n logit P(X=1 | Y) = by").free_symbols == {Symbol("by")}


def test_a_declared_level_wins_over_binding():
    assert rows("Y in {y, n} \n P(X=1 | Y=y) = 1/3 \n P(X=1 | Y=n) = 1")[1] == (0, 1)


def test_levels_and_their_order():
    model = sc.model('P(B=1 | A) = 1/2 \n A in {-1, 0.5, "30+"} \n D in {1, 2, ..., 6} \n P(D) ∝ D')
    assert model.levels == {"B": (0, 1), "D": (1, 2, 3, 4, 5, 6), "A": (-1, Rational(1, 2), "30+")}
    assert sc.model("Y in {0, 1} \n X in {0, 1}" + STABLE_CHAIN).variables == ("Y", "X")


def test_an_unstated_row():
    assert rows("P(X=1 | Y=0) = 1/4 \n P(X | Y=1) = ?") == ((Rational(3, 4), Rational(1, 4)), None)


def test_assumptions_bound_substitution():
    model = sc.model("assume 0 < t < 1/2 \n P(X=1) = t")
    assert model.subs(t=0.25).stationary().weights == (3, 1)
    with pytest.raises(sc.ModelError, match="assumption"):
        model.subs(t=0.75)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "P(X=1 | Y=0) = 0.2 \n P(X=0 | Y=0) = 0.7 \n P(X=1 | Y=1) = 0.5",
            r"Line 2.*Y=0.*sums to 0\.9",
        ),
        ("\n P(X=1 | Y) = 0.5 + 0.7Y", r"Line 2.*Y=1.*1\.2.*outside \[0, 1\]"),
        ("P(X=1) = -0.2", r"Line 1.*-0\.2"),
        ("P(X=0) = -0.2", r"Line 1.*-0\.2"),
        ("P(X=1 | Y=0) = 0.2", r"P\(X \| Y=1\) is missing"),
        ("P(X=1 | Y) = 0.2 \n P(X=1 | Y=0) = 0.2", "Line 2.*repeated: line 1"),
        ("logit P(X=1 | Y) = 1 \n logit P(X=1 | Y) = 2", "Line 2.*repeats line 1"),
        ("P(X=2 | Y) = 0.2", "2 is not a level of X"),
        ("Y in {no, yes} \n P(X=1 | Y=yse) = 0.2", "Line 2.*yse is not a level of Y"),
        ("P(X=yes | Y=no) = 0.5", "not a level"),
        ("P(X=1 | Y = 0.2", "Line 1.*syntax error"),
        ("P(X=1 | Y) = 0.2 +", "ends too soon"),
        ("P(X=1) = 0,2", r"point: 0\.2"),
        ("logit P(X=1 | Y) = a + b y", "y is not bound.*Y=y"),
        ("logit P(X=1 | Y) = a + bY", r"b\*Y"),
        ("logit P(X=1 | Y) = a + by", r"b\*Y.*param by"),
        ("logit P(X=1 | Y=y) = a + b1y", r"b1\*y"),
        ("logit P(X=1 | Y) = βY", r"beta\*Y"),
        ("logit P(X=1 | Y) = Z \n P(Z=1) = 0.5", "Z is in the formula"),
        ("P(X=1 | Y) = X", "X is in the formula"),
        ("Y in {no, yes} \n logit P(X=1 | Y) = 2 Y", r"not numbers.*\[Y=yes\]"),
        ("logit P(X=1 | Y) = 1/2 Y", r"\(1/2\) Y"),
        ("logit P(X=1 | Y) = e^2Y", "ambiguous"),
        ("logit P(X=1 | Y) = log 2 Y", "ambiguous"),
        ("P(X=1) = 0. 5", "no sign between"),
        ("P(X=1) = ½", "1/2"),
        ("C in {a, b, c} \n logit P(C=b) = 1", "two levels"),
        ("C in {a, b, c} \n P(C=b) = 0.5", "C=a; C=c"),
        ("C in {a, b, c} \n log(P(C=b)/P(C=a)) = 1", "C=c"),
        ("C in {a, b, a} \n P(C=b) = 0.5", "twice"),
        ("P(X=1) = 1/0", "division by zero"),
        ("logit P(X=1 | Y) = log(Y)", "not a finite"),
        ("logit P(X=1) = sqrt(-2)", "not a finite real"),
        ("logit P(X=1) = (-8)^(1/3)", "real"),
        ("logit P(X=1) = log(1 - pi)", "real"),
        ("P(X=1) = __import__('os').system('true')", "syntax error"),
        ("# nothing", "no conditional"),
    ],
)
def test_refusals_name_the_place_and_the_fix(text, message):
    with pytest.raises(sc.ModelError, match=message):
        sc.model(text).check()


@pytest.mark.parametrize(
    "formula",
    [
        "9^9^9",
        "1e999999999",
        "1e-999999999",
        "abs(exp(exp(exp(exp(exp(3))))) - 1)",
        "10^99999*" * 200 + "1",
        "exp(10^9 log(2))",
        "(1 + t)^(10^9)",
        "((t^100)^100)^100",
        "(10^9)!",
        "choose(10^9, 10^8)",
        "(" * 5000 + "1" + ")" * 5000,
        "-" * 5000 + "1",
        "2^" * 5000 + "1",
        "1" + "/2" * 5000,
        "(2 + Y)^10^9",
    ],
    ids=lambda formula: formula[:20],
)
def test_hostile_sizes_are_refused(formula):
    with pytest.raises(sc.TooLarge, match="limit"):
        sc.model(f"logit P(X=1 | Y) = {formula} \n logit P(Y=1 | X) = X").check()


PIECES = (
    r"P( P(X=1|Y) P(Y=1|X) P(X|rest) logit log exp sqrt ( ) [ ] { } | = = ∝ ~ , X Y y t e 0 1 "
    r"2 0.5 + - * / ^ ! ? < in given param assume ... \frac \mid \text _ $ % # \n \n " + '"'
).split()


@given(
    st.sampled_from(["", "P(X=1|Y) = ", "logit P(X=1|Y=y) = ", "P(Y=1|X)=t\nP(X|Y) ∝ "]),
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=9),
)
def test_only_answers_and_refusals_come_out(start, pieces):
    with contextlib.suppress(sc.SymcompatError):
        assert str(sc.report(sc.model(start + " ".join(pieces).replace(r"\n", "\n"))))


@pytest.mark.parametrize(
    ("formula", "fix"),
    [
        ("a + bYZ", r"b\*Y\*Z"),
        ("YZW", r"Y\*Z\*W"),
        ("invlogit(Y)", "not a function"),
        ("log2(4)", "not a function"),
        ("2 Exp(Y)^2", "not a function"),
    ],
)
def test_products_and_functions_in_disguise_are_refused(formula, fix):
    with pytest.raises(sc.ModelError, match=fix):
        sc.model(f"logit P(X=1 | Y, Z, W) = {formula}")


def test_words_are_still_parameters():
    model = sc.model("logit P(X=1 | Y, Z) = byz + slope(Y + Z) + phi(1 - Y) + sign*(Z)")
    assert {s.name for s in model.free_symbols} == {"byz", "slope", "phi", "sign"}


@pytest.mark.parametrize(
    "cuts",
    [
        "P(Y<=low | X) = 1/4 \n P(Y<=mid | X) = 1/2 + X/4",
        "logit P(Y<mid | X) = -log(3) \n logit P(Y>=high | X) = -X log(3)",
        "P(Y>low | X) = 3/4 \n P(Y≤mid | X=0) = 1/2 \n log P(Y>mid | X=1) = -log(4)",
    ],
)
def test_cumulative_lines(cuts):
    found = rows("Y in {low, mid, high} \n" + cuts)
    assert [[4 * p for p in row] for row in found] == [[1, 1, 2], [1, 2, 1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Y in {1, 2, 3} \n P(Y<=1) = 0.6 \n P(Y<=2) = 0.5", "outside"),
        ("Y in {1, 2, 3} \n P(Y<=1) = 0.6", "nothing is stated"),
        ("Y in {1, 2, 3} \n P(Y<=1) = 0.6 \n P(Y<=3) = 1", "cuts the levels"),
        ("Y in {1, 2, 3} \n P(Y<=1) = 0.6 \n P(Y=2) = 0.1", "different kinds"),
        ("Y in {3, 2, 1} \n P(Y<=2) = 0.6 \n P(Y<=1) = 0.5", "do not rise"),
    ],
)
def test_bad_cumulative_lines(text, cause):
    with pytest.raises(sc.ModelError, match=cause):
        sc.model(text)


def test_an_unstated_row_has_no_value_in_the_formula():
    expr = sc.model("P(X=1 | Y=0) = 0.8 \n P(X | Y=1) = ?").conditionals[0].expr
    assert [expr.subs({"X": 1, "Y": y}) for y in (0, 1)] == [Rational(4, 5), sympy.nan]


def test_a_binary_covariate_shows_its_levels():
    lines = "given age \n logit P(X=1) = age"
    assert "age in {0, 1}" in str(sc.model("age in {0, 1} \n" + lines))
    assert "age in" not in str(sc.model(lines))


def test_a_letter_joined_to_a_very_long_variable_is_refused():
    name = "long" * 60
    with pytest.raises(sc.ModelError, match="looks like a product"):
        sc.model(f"logit P(X=1 | {name}) = b{name}")
