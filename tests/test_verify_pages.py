"""Marking pages as students write them: with words, shortcuts and lines that cannot be read."""

import pickle

import pytest
from click.testing import CliRunner
from sympy import Rational

import symcompat as sc
from symcompat.cli.marking import verify as command

TABLES = "P(X=1|Y=0)=0.3 ⏎ P(X=1|Y=1)=0.6 ⏎ P(Y=1|X=0)=0.25 ⏎ P(Y=1|X=1)=0.9"
NORMALS = "Y|X ~ Normal(0.5 X, var=1) ⏎ X|Y ~ Normal(0.5 Y, var=1)"


def typed(text):
    return text.replace(" ⏎ ", "\n")


M = sc.model(typed(TABLES))  # P(Y=1) = 89/161 and P(X=1) = 75/161
GAUSSIAN = sc.model(typed(NORMALS))


def marks(text, law=None):
    lines = sc.verify(typed(text), law).lines
    return " ".join("given" if line.given else line.status for line in lines)


def shown(text, law=None):
    return " ".join(str(sc.verify(typed(text), law)).split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(Y=1) = 0.553 ⏎ P(X=1) = 0.3*0.447 + 0.6*0.553 = 0.4659", "rounded carried"),
        ("P(Y=1) = 0.553 ⏎ P(X=1) = 0.3*0.457 + 0.6*0.553", "rounded wrong"),
        ("P(Y=1) = 0.553 ⏎ P(X=1) = 0.3*0.447 + 0.6*0.553 = 0.4669", "rounded wrong"),
        ("P(Y=1) = 0.7 ⏎ P(Y=0) = 0.3", "wrong carried"),
        ("P(Y=1) = 0.7 ⏎ P(Y=0) = 0.2", "wrong wrong"),
        ("P(Y=1) = 0.7 ⏎ P(X=0) = 0.3", "wrong wrong"),
        (
            "P(Y=1) = 0.7 ⏎ P(X=1) = 0.3*0.3 + 0.6*0.7 = 0.51 ⏎ P(X=0) = 0.49",
            "wrong carried carried",
        ),
        ("P(Y=1) = 0.7 ⏎ P(X=1) = 0.3*0.3 + 0.6*0.7 = 0.4658", "wrong wrong"),
        ("P(Y=1) = 0.7 ⏎ P(X=1) = 0.3 P(Y=0) + 0.6 P(Y=1) = 0.51", "wrong carried"),
        ("P(Y=1) = 5/9 ⏎ P(X=1) = 0.3(4/9) + 0.6(5/9) = 7/15", "wrong carried"),
        (
            "q = P(Y=1) = 0.55 ⏎ P(X=1) = 0.3 + 0.3q = 0.465 ⏎ P(X=0) = 0.535",
            "rounded carried carried",
        ),
    ],
)
def test_a_complement_is_carried(text, expected):
    assert marks(text, M) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("q = 0.20 + 0.14 = 0.20 ⏎ 0.20 + 0.50 = 0.84", "wrong wrong"),
        ("q = 0.20 + 0.14 = 0.20 ⏎ r = 0.20 + 0.50 = 0.84", "wrong wrong"),
        ("x = 1/3 = 0.3 ⏎ 0.3 + 0.4 = 0.73", "rounded wrong"),
        ("x = 1/3 = 0.3 ⏎ y = 0.3 + 0.4 = 0.73", "rounded wrong"),
        ("1/4 = 0.3 ⏎ 0.3*10 = 2.5 ⏎ 2.5 = 0.3*10 ⏎ 5/2 = 0.3*10", "rounded wrong wrong wrong"),
        ("1/4 = 0.35 ⏎ 2(1/4) = 2(0.35) = 0.7", "wrong carried"),
        ("1/3 = 0.333 ⏎ 0.333 * 100 = 33.33", "rounded carried"),
        (
            "w = e^0.5 = 1.6487 ⏎ Z = 1 + 1.6487 = 2.6487 ⏎ p = w/Z = 0.6225 ⏎ p = expit(0.5)",
            "rounded rounded rounded exact",
        ),
        ("1/3 = 0.333 ⏎ y = 3 * 0.333 = 0.999 ⏎ y = 1 ⏎ y = 0.998", "rounded carried exact wrong"),
        ("q = 13/41 = 0.3171 ⏎ r = 0.3171 ⏎ r = 13/41", "rounded given exact"),
    ],
)
def test_what_a_copied_number_stands_for(text, expected):
    assert marks(text) == expected


def test_a_number_of_the_model_is_no_copy_of_a_mistake():
    assert marks("P(X=1|Y=0)=0.3 ⏎ OR = (0.6/0.4)/(0.3/0.7)=3.5", M) == "wrong exact"
    assert marks("P(Y=1)=0.25 ⏎ odds = 0.25/0.75 = 1/3", M) == "wrong exact"
    line = sc.verify("x = 1/4 = 0.35\ny = 2(0.35)").lines[1]
    assert (line.status, line.value) == ("carried", Rational(1, 2))


@pytest.mark.parametrize(
    "form",
    [
        "q = 1/4 = {} as required",
        "q = 2*0.125 = {} (by symmetry)",
        r"q = \frac14 = {} \text{{ by symmetry}}",
        r"p = 0.5 \times 0.5 = {} \quad \text{{(by independence)}}",
        "q = 1/4 = {}, by Bayes' rule.",
        "q = 1/4 = {} from (2)",
        "q = 1/4 = {} (2 d.p.)",
        r"q = \frac14 = {} \quad \text{{(to 2 s.f.)}}",
        "q = 1/4 = {} ✓",
        "odds ratio = (0.2/0.8)/(0.5/0.5) = {}",
        "So the log odds ratio = 1/4 = {}",
        "(a) 1/4 = {}",
        "(ii) 1/4 = {}",
        "2) 1/4 = {}",
        "2. 1/4 = {}",
        "- q = 1/4 = {}",
        "• 1/4 = {}",
        r"\item $\frac14 = {}$",
        "Answer: 1/4 = {}",
        "Step 2: 1/4 = {}",
        "The odds are 0.2/0.8 = {}",
        "So the probability is 0.5 * 0.5 = {} (given)",
        "We find that 0.05+0.2 = {} here.",
        r"We find that $\frac14 = {}$, as required.",
        "By the law of total probability, q = 1/4 = {}",
        "0.5 x 0.5 = {}",
        "0.5 x (1 - 0.5) = {}",
        "OR(X|Y) = 1/4 = {}",
        r"\operatorname{{OR}}(X \mid Y) = \frac14 = {}",
        r"\mathbb{{E}}\left[X\right] = \frac14 = {}",
        "Cov(X, Y) = 1/4 = {}",
        "pi(0) = 1/4 = {}",
    ],
)
def test_words_and_labels_leave_the_mark_alone(form):
    assert (marks(form.format("0.25")), marks(form.format("0.35"))) == ("exact", "wrong")


@pytest.mark.parametrize(
    "text",
    [
        "twice 0.2 = 0.4",
        "The probability that X is 1 = 0.3",
        "twice 0.2 = 0.2",
        "0.25 = 0.5 squared",
        "1/4 = 25 percent",
        "1/4 = 25 as a percentage",
        "x = 0.3 roughly",
        r"\frac14 = 0.25 roughly",
        r"\frac14 = 0.25 \text{ give or take}",
        "2x = 2 since x = 1",
        "7/2 = 4 (0 d.p.)",
        "- 0.2 + 0.3 = 0.5",
        "(2) (0.3)(0.5) = 0.15",
        "(a) (b) = 6",
        "q = 6 by symmetry - 1",
        "log10(100) = 3",
        "f(t) = t^2",
        "y = (2",
        "p = 1; q = 2; 2pq = 4",
        "0.666... * 3 = 2",
        "X | Y ~ Normal(Y, var=1)",
    ],
)
def test_what_is_not_certain_is_undecided(text):
    first, line, last = sc.verify(f"x = 1\n{text}\n1 + 1 = 3").lines
    assert (first.given, line.status, last.status) == (True, "undecided", "wrong")
    assert line.note


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- 0.4 + 0.7 = 0.3 ⏎ (2) (3) = 6", "exact exact"),
        ("- q = 0.2 ⏎ - 0.2 + 0.3 = 0.5", "given exact"),
        ("rate = 2 ⏎ time = 3 ⏎ rate time = 6 ⏎ 2 rate = 5", "given given exact wrong"),
        ("answer = 2 ⏎ the answer = 3", "given wrong"),
        ("odds ratio = 2 ⏎ log(odds ratio) = 0.693 ⏎ odds ratio = 3", "given rounded wrong"),
        ("x = 2 ⏎ 3 x (1 + 1) = 12", "given exact"),
        ("q = 0.2 ⏎ q(0.5) = 0.1 ⏎ q(1 - q) = 0.3", "given exact wrong"),
        ("a(b + c) = a b + c", "wrong"),
        ("pi(0) = 0.5 ⏎ 0.7pi(0) = 0.35 ⏎ 0.7pi(0) = 0", "given exact wrong"),
        ("E[X] = 2 ⏎ 2E[X] = 4 ⏎ 1e2(3) = 300", "given exact exact"),
        ("Var(X) = 4/3 ⏎ 3 Var(X) = 4 ⏎ E[X]^2 + Var(X) = 0 + E[X^2]", "given exact undecided"),
    ],
)
def test_names_are_not_taken_for_words(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a) P(Y=1) = 89/161 ⏎ - P(Y=1) = 0.553 ⏎ - P(Y=1) = 0.9", "exact rounded wrong"),
        ("P(X=1 ∩ Y=1) = P(X=1) x P(Y=1 | X=1) = 135/322", "exact"),
        ("E[X] = P(X=1) = 75/161 ⏎ E(Y) = 0.5", "exact wrong"),
        ("Var(X) = (75/161)(86/161) ⏎ Cov(X, Y) = E[XY] - E[X] E[Y] = 0.1617", "exact rounded"),
        ("E[X | Y=1] = 0.1", "undecided"),
    ],
)
def test_shorthand_about_a_law(text, expected):
    assert marks(text, M) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"1/3000 = 3.33 \times 10^{-4}", "rounded"),
        ("-1/3000 ≈ -3.33 × 10⁻⁴", "rounded"),
        ("1/3000 = 3.34 x 10^-4", "wrong"),
        ("12345 = 1.23*10^4", "rounded"),
        ("2400 = 2*10^3", "wrong"),
        ("2/3 = 0.666...", "rounded"),
        (r"-\frac23 = -0.666\ldots", "rounded"),
        ("0.333… = 1/3", "rounded"),
        ("0.999... = 1", "rounded"),
        ("2/3 = 0.665...", "wrong"),
        ("x = 0.666... ⏎ 3x = 2", "given undecided"),
    ],
)
def test_digits_in_other_forms(text, expected):
    assert marks(text) == expected


BALANCE = "pi_0 = 0.7 pi_0 + 0.4 pi_1 ⏎ pi_1 = 0.3 pi_0 + 0.6 pi_1 ⏎ pi_0 + pi_1 = 1"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"{BALANCE} ⏎ pi_0 = 4/7", "given exact given exact"),
        (f"{BALANCE} ⏎ pi_0 = 3/7", "given exact given wrong"),
        ("p = 0.3 ⏎ q = 0.6 ⏎ p + q = 1", "given given wrong"),
        ("p + q = 2 ⏎ r + r = 1 ⏎ s + 2t = 1", "wrong wrong wrong"),
        ("sqrt(x^2) = x", "wrong"),
        ("x > 0 ⏎ sqrt(x^2) = x", "given undecided"),
        ("0.2 + 0.6q = q ⏎ q = 1/2", "given exact"),
        ("0.3q + 0.6q = q", "wrong"),
        ("p = 0.3 ⏎ p + q = 1 ⏎ q = 0.6", "given given wrong"),
        ("X in {0, 1} ⏎ P(X=1) = 0.3 ⏎ P(X=0) = 0.6", "given given wrong"),
        ("P(X=1) = 0.3 ⏎ P(X=0) = 0.7", "given exact"),
        ("P(X=1) = 0.3 ⏎ P(X=0) = 0.6 ⏎ P(X=2) = 0.1", "given given given"),
        ("X in {0, 1, 2} ⏎ P(X=1) = 0.3 ⏎ P(X=0) = 0.6", "given given given"),
    ],
)
def test_what_is_taken_as_given(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(X=0) = e^-2 ⏎ P(X=1) = 2e^-2 ⏎ P(X=0) + P(X=1) = 0.4060", "given undecided rounded"),
        ("P(X=0) = e^-2 ⏎ P(X=1) = 2e^-2 = 0.2708", "given wrong"),
        ("P(X=0) = (1 - p)^3 ⏎ P(X=1) = 3p (1 - p)^2", "given undecided"),
        ("P(X=1) = 0.3 ⏎ P(X=0) = 0.6 ⏎ P(X=0) = 0.5", "given undecided wrong"),
        ("P(X=1) = 0.3 ⏎ P(X=0) = 0.8", "given wrong"),
        ("P(X=1) = 0.3 ⏎ P(X=0) = 1 - 0.4", "given wrong"),
        ("P(X=1) = 0.3 ⏎ P(X=0) = 1 - P(X=1) = 0.6", "given wrong"),
        ("P(X=1) = 0.3 ⏎ P(X=0) = 0.7 ⏎ P(X=0) = 0.6", "given exact wrong"),
    ],
)
def test_an_undeclared_variable_may_be_a_count(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("P(A) = 0.4 ⏎ P(A, B) = P(A) P(B | A) = 0.4 x 0.7 = 0.28", "given undecided"),
        ("P(A) = 0.4 ⏎ P(A, B) = P(A) P(B | A) = 0.4 x 0.7 = 0.29", "given wrong"),
        ("Step 1 find p and q ⏎ p = 0.2 ⏎ q = 1 - p = 0.7", "undecided given wrong"),
        ("p = 1/3 or so ⏎ p = 0.33 ⏎ 3p = 1", "undecided given undecided"),
    ],
)
def test_an_undecided_link_hides_no_false_one(text, expected):
    assert marks(text) == expected


def test_a_quotient_of_rounded_numbers_is_restored_once():
    page = "P(Y=1) = 0.553 ⏎ P(X=1, Y=1) = 0.419 ⏎ P(X=1 | Y=1) = 0.419/0.553 = "
    assert marks(page + "0.758", M) == "rounded rounded carried"
    assert marks(page + "0.759", M) == "rounded rounded wrong"


def test_a_continuous_law():
    page = "P(X>0) = 1/2 ⏎ P(X>0) = 0.4 ⏎ P(X>1 | Y=0) = 0.1587 ⏎ Var(X) = 4/3 ⏎ Cov(X,Y) = 1"
    expected = "exact wrong rounded exact wrong"
    for law in (GAUSSIAN, GAUSSIAN.stationary(), GAUSSIAN.check()):
        assert marks(page, law) == expected
    for law in (None, GAUSSIAN):
        assert marks(f"{NORMALS} ⏎ {page}", law) == f"given given {expected}"
    assert marks("P(X > Y) = 0.1 ⏎ P(X'>0 | Y>0) = 0.1", GAUSSIAN) == "undecided undecided"


def test_a_density_whose_digits_or_law_are_not_known():
    square = "X, Y in (0, 5) ⏎ X | Y ~ Exponential(rate=Y) ⏎ Y | X ~ Exponential(rate=X)"
    assert marks(f"{square} ⏎ P(X>0) = 1").endswith("given exact")
    counts = "X | Y ~ Poisson(exp(-Y)) ⏎ Y | X ~ Poisson(exp({}X))"
    assert marks(counts.format("-") + " ⏎ P(X=0) = 0.4") == "given given undecided"
    assert marks(counts.format("-2") + " ⏎ P(X=0) = 0.4") == "given given undecided"


@pytest.mark.parametrize(
    ("text", "law", "expected"),
    [
        ("x = 2 @ 1 ⏎ 2x = 4 ⏎ 2y = 4", None, "undecided undecided wrong"),
        ("x = 2 @ 1 ⏎ y = 2x ⏎ y + 1 = 5", None, "undecided given undecided"),
        ("x = 1 ⏎ y = (2 ⏎ = 2 ⏎ x = 1", None, "given undecided undecided exact"),
        ("q is 0.3 ⏎ 2q = 0.6", None, "undecided undecided"),
        (
            "P(Y=1) = 0.7 ?! ⏎ P(X=1) = 0.3 + 0.3*0.7 ⏎ P(X=1, Y=1) = 0.9",
            M,
            "undecided undecided wrong",
        ),
        ("P(W=1) = 0.2 + 0.3 = 0.6", M, "wrong"),
        ("1/0 = 3 ⏎ log(-1) = 0 ⏎ 1 = 1", None, "wrong wrong exact"),
        (
            f"My homework! ⏎ {TABLES} ⏎ P(Y=1) = 0.9",
            None,
            "undecided given given given given wrong",
        ),
        (f"{TABLES} roughly ⏎ P(Y=1) = 0.553", None, "given given given given undecided"),
    ],
)
def test_an_unread_line_costs_only_what_rests_on_it(text, law, expected):
    assert marks(text, law) == expected


def test_an_unread_line_is_shown_with_its_reason():
    marking = sc.verify("x = 1\ny = (2 & <b> 5%")
    assert marking.status == "undecided" and "has no matching" in marking.lines[1].note
    assert "y = (2 & <b> 5%" in str(marking) and r"\&" in marking.latex()
    assert str(pickle.loads(pickle.dumps(marking))) == str(marking)


ODDS = """a = P(X=1|Y=0) = 0.3
OR(X|Y) = (P(X=1|Y=1)/P(X=0|Y=1))/(P(X=1|Y=0)/P(X=0|Y=0)) = 3.5
OR(Y|X) = (P(Y=1|X=1)/P(Y=0|X=1))/(P(Y=1|X=0)/P(Y=0|X=0)) = 27
OR(X|Y) ≠ OR(Y|X)"""


def test_marking_against_the_model_as_specified(tmp_path):
    assert marks(ODDS, M.check()) == "exact exact exact exact"
    assert marks("P(X=1|Y=0) = 0.4 ⏎ P(X=1) = 0.4", M.check()) == "wrong undecided"
    compatible = sc.model("P(X=1|Y) = 0.2 + 0.6Y\nP(Y=1|X) = 0.2 + 0.6X")
    assert marks("P(X=1, Y=1) = 0.4 ⏎ P(X=1) = 0.3", compatible.check()) == "exact wrong"
    assert "model.check()" in sc.verify(ODDS, M).lines[0].note
    (work := tmp_path / "work.txt").write_text(ODDS, "utf-8")
    (model := tmp_path / "model.txt").write_text(typed(TABLES))
    runs = [work, model], [work, model, "--specified"], [work, "--specified"]
    assert [CliRunner().invoke(command, list(map(str, r))).exit_code for r in runs] == [1, 0, 2]


@pytest.mark.parametrize("slip", ["1.195q = 0.445", "0.805q = 0.455"])
def test_badly_collected_terms_get_the_right_equation(slip):
    for start, law in (("q = P(Y=1) ⏎ ", M), ("", M), ("", None)):
        assert "It should be 0.805q = 0.445." in shown(f"{start}q = 0.445 + 0.195q ⏎ {slip}", law)


def test_a_line_is_shown_as_it_was_written():
    assert "e^(a + b)/(1 + e^a) = 1/2" in shown(r"\frac{e^{a+b}}{1 + e^{a}} = \frac{1}{2}")
    assert "| E[X] = odds ratio" in shown("odds ratio = 2 ⏎ E[X] = odds ratio")
