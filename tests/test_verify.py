"""Marking hand calculations."""

import json
import pickle
import time
from pathlib import Path

import pytest
from click.testing import CliRunner
from sympy import Rational, Symbol

import symcompat as sc
from symcompat.cli.marking import verify as command

ROOT = Path(__file__).parent.parent
MODEL = ROOT / "notebooks/models/stable-chain.txt"
WORKING = ROOT / "notebooks/working/stable-chain.txt"
CHAIN = sc.model(MODEL.read_text("utf-8"))
PAIR = "logit P(X=1 | Y) = a + b Y\nlogit P(Y=1 | X) = c + b X"


def marks(text, law=None, **options):
    """The mark of each line. A bar with two spaces on each side breaks the line."""
    lines = sc.verify(text.replace("  |  ", "\n"), law, **options).lines
    return " ".join("given" if line.given else line.status for line in lines)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1/4 = 0.25 = 25%", "exact"),
        ("13/41 = 0.3171", "rounded"),
        ("13/41 ≈ 31.7% ≈ 32%", "rounded"),
        ("13/41 ≈ 0.32 = 0.3171", "rounded"),
        ("0.3171 = 13/41 = 26/82", "rounded"),
        ("1/3000 = 3.33e-4", "rounded"),
        ("log(2/3) = -0.4055", "rounded"),
        ("e ≈ 2.718, pi ≈ 3.14", "rounded"),
        ("13/41 = 0.3170", "wrong"),
        ("13/41 = 0.31710", "wrong"),
        ("13/41 = 31.71", "wrong"),
        ("7/2 = 4", "wrong"),
        ("1/3 = 0", "wrong"),
        ("0 = 1/3", "wrong"),
        ("41/10 ≈ 4", "rounded"),
        ("41/10 ≈ 5", "wrong"),
        ("9/20 = 0.5", "rounded"),
        ("9/20 = 0.50", "wrong"),
        ("9/20 = 1/2", "wrong"),
        ("0.449 ≈ 0.5", "wrong"),
        ("0.5 = 0.45", "wrong"),
        ("0.449 ≈ 0.45 ≈ 0.5", "carried"),
        ("P(X=1) = 1.2", "wrong"),
        ("9/20 ≈ 0.5 = 0.47", "wrong"),
        ("0.45 * 2 = 0.5 * 2", "wrong"),
        ("1/(1 + e^0.4) = 1/(1 + 1.4918) ≈ 0.4013", "rounded"),
        ("1/(1 + e^0.4) = 1/(1 + 1.4918) = 1/2.4918", "carried"),
        ("1/(1 + e^0.4) = 1/(1 + 1.4919)", "wrong"),
        ("q/3 = 0.333q", "rounded"),
        ("pi ≈ 22/7", "undecided"),
        ("pi ≈ 22/5", "wrong"),
        ("1 + 10^(-400) = 1", "wrong"),
    ],
)
def test_numbers(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("q = 1/3 ≈ 0.33  |  3q = 0.99  |  3q = 1  |  3q = 0.98", "rounded carried exact wrong"),
        ("1/3 ≈ 0.33  |  3 * 0.33 = 1  |  3 * 0.33 = 1.1", "rounded carried wrong"),
        ("x = 9/20 ≈ 0.5  |  2x = 1  |  2x = 0.94", "rounded carried wrong"),
        ("0.1 + 0.1 = 0.3  |  0.4 / 2 = 0.3", "wrong wrong"),
        ("x = 2 + 3 = 6  |  y = 2x = 12  |  y + 1 = 13  |  y = 14", "wrong carried carried wrong"),
        ("x = 1/4 = 0.35  |  y = 2(0.35) = 0.7", "wrong carried"),
        ("1/2 + 1/3  |  = 2/5  |  = 0.4  |  = 5/6", "wrong carried exact"),
        ("x = 1/3 ≈ 0.33  |  y = 2/3 ≈ 0.67  |  x + 2y = 0.33 + 4/3", "rounded rounded carried"),
        ("x = 1/3 ≈ 0.33  |  x < 0.331", "rounded carried"),
    ],
)
def test_carried_values(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("(a + b)^2 = a^2 + 2 a b + b^2", "exact"),
        ("(a + b)^2 = a^2 + b^2", "wrong"),
        ("logit(expit(a)) = a", "exact"),
        ("e^(a + b) = e^a + e^b", "wrong"),
        ("0.82q = 0.26", "wrong"),
        ("assume 0.82q = 0.26  |  q = 13/41  |  q = 14/41", "given exact wrong"),
        ("q = 0.26 + 0.18q  |  0.82q = 0.26  |  q = 0.3171", "given exact rounded"),
        ("q = 0.26 + 0.18q  |  1.18q = 0.26  |  q = 13/59", "given wrong carried"),
        ("p = 0.2(1 - q) + 0.8q  |  p = 0.2 + 0.6q  |  p = 0.2 + 0.7q", "given exact wrong"),
        ("p = 0.2(1 - q) + 0.8q = 0.2 + 0.6r", "wrong"),
        ("q = q + 1", "wrong"),
        ("q = 0.26 + 0.18q  |  0.83q = 0.26", "given wrong"),
        ("q = 0.26 + 0.18q  |  0.83q ≈ 0.26", "given rounded"),
        ("q = 13/41  |  0.83q = 0.26", "given rounded"),
        ("OR = e^b  |  OR = 3  |  b = log(3) ≈ 1.099", "given given rounded"),
        ("logit p = 0.3  |  p ≈ 0.5744", "given rounded"),
        ("q = q^2 + 0.21  |  q^2 - q = -0.21  |  q = 0.3", "given exact exact"),
        ("q = q^2 + 0.21  |  q = 1/2", "given wrong"),
        ("q = q^2 + 0.21  |  q = 0.4", "given wrong"),
        ("q = q^2 + 0.1  |  q ≈ 0.1127  |  2q = 0.2254", "given rounded carried"),
        ("q = q^2 + 0.21  |  2q = 0.6", "given undecided"),
        ("x = e^(-x)  |  x ≈ 0.567", "given undecided"),
        ("assume a b = a  |  b + 1 = 2", "given undecided"),
        ("x = 0  |  1/x = 3", "given wrong"),
        ("P(X=1, Y=1)/P(Y=1) = 1 - P(X=0 | Y=1)", "undecided"),
        ("1 + 1", "undecided"),
        ("x = 1  |  ---  |  x = 2", "given given"),
        ("x = 1  |  x = 2", "given wrong"),
    ],
)
def test_unknowns(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("16 ≠ 4, 1/3 < 0.34 <= 0.34", "exact"),
        ("1/2 ≠ 0.5", "wrong"),
        ("e^0.7 < 2", "wrong"),
        ("e^0.7 ≈ 2.014 > 2", "rounded"),
        ("1 + e^a > 1, a^2 + 1 > 0", "exact"),
        ("e^a < 0", "wrong"),
        ("a^2 > 0", "undecided"),
        ("0 < t < 1  |  t = 2", "given wrong"),
        ("0 < t < 1  |  t = 1/2", "given given"),
        ("b ≠ d  |  b = d", "given wrong"),
    ],
)
def test_comparisons(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x = 1; y = 2 => x + y = 3, so x - y = -1.", "exact"),
        ("x = 1/2 +  |  1/3 = 5/6", "exact"),
        ("1/2  |  + 1/3  |  = 5/6", "exact"),
        ("1/2 =  |  0.6", "wrong"),
        ("x = 20% and y = 2x = 40%  # of all", "exact"),
        (r"OR = \frac{8}{2} = 4 \quad\Rightarrow\quad \log OR \approx 1.386 % of it", "rounded"),
        (
            r"\begin{align*}  |  q &= \tfrac{13}{41} \\[2pt]  |  &\approx 32\% \\  |  \end{align*}",
            "given rounded",
        ),
        (r"a &= 2 \\ b &= 3 \\ ab &= \frac{12}{2}", "exact"),
        ("x = 1/2  |  x² × 4 − 1 = 0", "given exact"),
    ],
)
def test_layout(text, expected):
    assert marks(text) == expected


@pytest.mark.parametrize(
    ("text", "value", "slip"),
    [
        ("P(X=1 | Y=0) = 0.20", "2/7", "specified taken for achieved"),
        ("P(Y=1 | X=1) = 8/13", "1/2", "the conditional reversed"),
        ("P(X=1 | Y=0) = 8/41", "2/7", "the joint taken for the conditional"),
        ("P(X=1, Y=1) = 52/205", "8/41", "the other scan order"),
        ("r = P(X=1, Y=1); r ≈ 0.2537", "8/41", "the other scan order"),
        ("P(X=1) = 16/25", "16/41", "odds for probability"),
        ("P(X=1)/P(X=0) = 0.39", "16/25", "probability for odds"),
        ("P(Y=1) = 0.3170", "13/41", "truncation"),
        ("0.3170 = P(Y=1)", "13/41", "truncation"),
        ("-2/3 = -0.666", "-2/3", "truncation"),
        ("P(Y=1) = 28/41", "13/41", "the complement"),
        ("log(6) = 0.778", "log(6)", "a logarithm to base 10"),
        ("P(Y=1) = 0.77", "13/41", None),
    ],
)
def test_slips(text, value, slip):
    (line,) = sc.verify(text, CHAIN.stationary()).lines
    assert (line.status, str(line.value), line.slip) == ("wrong", value, slip)


def test_a_law_is_a_distribution_a_chain_or_a_model():
    for law in (CHAIN, CHAIN.scan(), CHAIN.stationary(), CHAIN.stationary().evalf(3)):
        assert marks("P(X=1, Y=1) = 8/41", law) == "exact"
    assert marks("P(X=1, Y=1) = 52/205", CHAIN, order="Y,X") == "exact"
    assert marks(MODEL.read_text("utf-8") + "P(X=1, Y=1) = 52/205", order="Y,X").endswith("n exact")


def test_primes_mean_after_a_sweep():
    assert marks("P(X'=1 | Y=0) = 0.2  |  P(X'=1 | Y'=0) = 2/7", CHAIN) == "exact exact"
    assert marks("P(X'=1 | X=1) = 0.5 * 0.2 + 0.5 * 0.8", CHAIN) == "exact"


def test_a_general_statement_holds_at_every_level():
    assert marks("P(Y=1 | X) = 0.2 + 0.3X  |  P(Y=1 | rest) = 0.2 + 0.3X", CHAIN) == "exact exact"
    assert marks("P(Y=1 | X=x) = 0.2 + 0.4x", CHAIN) == "wrong"
    assert marks("P(X, Y) = P(X) P(Y | X)  |  P(X, Y) = P(X) P(Y)", CHAIN) == "exact wrong"
    law = sc.joint({"smoker": ["no", "yes"]}, [3, 1])
    assert marks("P(smoker) = 3/4 - [smoker=yes]/2", law) == "exact"


def test_rounded_cells_of_the_law_may_be_used():
    law = sc.model(PAIR).subs(a="-0.4", b="0.7", c="0.2")
    assert marks("P(X=1 | Y=0) = 0.1476/(0.2202 + 0.1476) ≈ 0.4013", law) == "rounded"
    assert marks("P(X=1 | Y=0) = 0.1477/(0.2202 + 0.1477)", law) == "wrong"


def test_parameters_are_not_unknowns():
    pair = sc.model(PAIR)
    assert marks("P(X=1, Y=1) = e^(a+b+c)/(1 + e^a + e^c + e^(a+b+c))", pair) == "exact"
    assert marks("P(X=1 | Y=0) = expit(c)", pair) == "wrong"
    assert marks("a = logit P(X=1 | Y=1)", pair) == "wrong"
    assert marks("a = -0.4  |  P(X=1 | Y=0) ≈ 0.4013", pair) == "given rounded"
    marking = sc.verify("P(X=1 | Y=0) ≈ 0.4013", pair)
    assert (marking.status, marking.subs(a="-0.4").status) == ("wrong", "rounded")
    assert Symbol("a") in marking.free_symbols


def test_working_may_restate_its_whole_model():
    assert sc.verify(WORKING.read_text("utf-8"), CHAIN).status == "rounded"
    assert marks("P(X=1 | Y) = 0.2 + 0.6Y  |  P(X=1) = 16/41", CHAIN) == "wrong exact"
    assert marks(MODEL.read_text("utf-8") + "assume 2q = 1  |  q = 0.4").endswith("given wrong")


def test_what_was_not_checked_is_said():
    assert "P(...) is taken as given on line 1" in str(sc.verify("P(X=1) = 0.9"))


def test_a_wrong_step_of_algebra_shows_the_right_one():
    marking = sc.verify("q = 0.20 + 0.30(0.20 + 0.60q) = 0.26 + 0.28q")
    assert "The left side is 0.26 + 0.18q." in " ".join(str(marking).split())


def test_where_the_model_ends():
    model = MODEL.read_text("utf-8")
    for line, status in [
        ("P(X=1) = 16/41", "exact"),
        ("P(X=1) = 1/2", "wrong"),
        ("P(X=1 | Y=0) = 2/7", "exact"),
        ("P(Y=0 | X=1) = 0.6", "wrong"),
    ]:
        assert marks(model + line) == "given " * 4 + status
    assert marks("logit P(X=1 | Y) = -0.4 + 0.7Y  |  P(X=1 | Y=1) = 0.5744") == "given rounded"
    # The scan of these would make X and Y independent, but they state a joint.
    assert marks("P(X=1 | Y) = 0.2 + 0.6Y  |  P(Y=1) = 0.3  |  P(X=1, Y=1) = 0.24").endswith(
        "exact"
    )


@pytest.mark.parametrize(
    ("text", "law", "message"),
    [
        ("\ny = (2\nz = 3)", None, "Line 2 .* no matching"),
        ("= 3", None, "Line 1 .* nothing stands before"),
        ("# nothing", None, "no working"),
        (3, None, "as text"),
        ("1 = 1", "law", "must be a distribution"),
        ("\nP(W=1) = 0.5", CHAIN, "Line 2 .* not a variable"),
        ("P(X=2) = 0.5", CHAIN, "not a level"),
        ("x = __import__('os').getcwd()", None, "Line 1"),
    ],
)
def test_bad_input(text, law, message):
    with pytest.raises(sc.ModelError, match=message):
        sc.verify(text, law)


def test_a_model_without_one_law_is_refused_when_it_is_needed():
    stuck = sc.model("P(X=1 | Y) = Y \n P(Y=1 | X) = X")
    assert marks("P(X=1 | Y=1) = 1", stuck) == "exact"
    with pytest.raises(sc.NotUnique):
        sc.verify("P(X=1) = 1/2", stuck)


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9^9 = 1",
        "1e999999999 = 1",
        "(" * 5000 + "1" + ")" * 5000 + " = 1",
        "1 = 1\n" * 1000,
        "x0 = 3\n" + "".join(f"x{k + 1} = x{k} (x{k} + 1)\n" for k in range(60)),
        "".join(f"x{k + 1} = x{k} (x{k} + 1)\n" for k in range(60)),
        "x = 10^9; 2^x = 1",
        "(a + b + c + d + f)^500 = (a + b + c + d + f)^499 (a + b + c + d + f + 0 g) + 1/3 = a",
        "q = (q + r + s + t)^200",
    ],
    ids=range(9),
)
def test_huge_work_ends_quickly(text):
    start = time.process_time()
    try:
        assert sc.verify(text).status in ("wrong", "undecided")
    except sc.TooLarge as error:
        assert "limit" in str(error)
    assert time.process_time() - start < 5


def test_the_marked_page():
    marking = sc.verify('"R&D" = 1/4\nP(X=1 | Y=0) = 0.20', CHAIN)
    line = marking.lines[1]
    assert (line.number, line.text, line.value) == (2, "P(X=1 | Y=0) = 0.20", Rational(2, 7))
    shown = " ".join(str(marking).split())
    assert "The right value is 2/7 ≈ 0.2857. Likely slip: specified taken for achieved." in shown
    assert "Lines: 1 given, 1 wrong." in shown
    assert r"\&" in marking.latex() and "R&D" not in marking.latex()
    assert str(pickle.loads(pickle.dumps(marking))) == str(marking)
    assert "right value is 1/3" in str(sc.verify("1/3 = 0.33").explain())


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


@pytest.mark.parametrize("form", ["text", "latex", "markdown", "html", "json"])
def test_the_command_passes_the_sample(form):
    result = run(WORKING, "--format", form)
    assert result.exit_code == 0 and "rounded" in result.output and "wrong" not in result.output


def test_the_command_exits_with_1_for_a_wrong_line(tmp_path):
    (work := tmp_path / "work.txt").write_text("P(X=1, Y=1) = 52/205\n")
    for model in ([MODEL], ["--model", MODEL]):
        result = run(work, *model, "--format", "json")
        data = json.loads(result.output)
        assert (result.exit_code, data["status"]) == (1, "wrong")
        assert (data["lines"][0]["value"], data["lines"][0]["slip"]) == (
            "8/41",
            "the other scan order",
        )
    assert run(work, MODEL, "--order", "Y,X").exit_code == 0
    assert run(work, "--order", "Y,X").exit_code == 2
    assert run(tmp_path / "missing.txt").exit_code == 2
    assert run(work, MODEL, "-o", work).exit_code == 2
