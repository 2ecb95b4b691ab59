"""Derivations and handouts: the steps that they show, and the check behind each step."""

import itertools
import pickle
import random
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest
import sympy
from sympy import Rational, S

import symcompat as sc
from symcompat.display.blocks import Equations, Heading
from symcompat.display.formulas import Style
from symcompat.exact.weights import Weights
from symcompat.notation.parser import parse
from symcompat.notation.syntax import Name, Number, Relation, equation
from symcompat.probability.masses import Known
from symcompat.probability.variables import Space
from symcompat.probability.working import Working, WrongStep, held_by, in_any_joint, stated_in

import gallery

MODELS = Path(__file__).parents[1] / "notebooks" / "models"
STABLE = "P(X=1|Y=0) = 0.20 \n P(X=1|Y=1) = 0.80 \n P(Y=1|X=0) = 0.20 \n P(Y=1|X=1) = 0.50"
SYMBOLIC = "logit P(X=1|Y) = a + b Y \n logit P(Y=1|X) = c + d X"
LOGISTIC = "logit P(X=1|Y=y) = -0.4 + 0.7y \n logit P(Y=1|X=x) = 0.2 + {}x"
THREE = """
    P(X=1|rest) = 0.2 + 0.3Y + 0.1Z
    P(Y=1|rest) = 0.2 + 0.2X + 0.5Z
    P(Z=1|rest) = 0.5 + 0.1X - 0.2Y
"""
COPIES = "P(X=1|Y) = Y \n P(Y=1|X) = X"
FLIPS = "P(X=1|Y) = Y \n P(Y=1|X) = 1 - X"


def text(shown):
    found = " ".join(str(shown).split())
    assert "working is left out" not in found
    return found


def has(result, *steps):
    """The steps are in the derivation, in this order."""
    rest = text(result.explain())
    for step in steps:
        assert step in rest
        rest = rest[rest.index(step) + len(step) :]


def headings(document):
    return [block.text for block in document.blocks() if isinstance(block, Heading)]


def test_the_stable_chain_is_solved_as_on_a_blackboard():
    law = sc.model(STABLE).stationary()
    has(
        law,
        "p = 0.20(1 - q) + 0.80q",
        "q = 0.20(1 - p) + 0.50p",
        "= 0.26 + 0.18q",
        "q = 13/41 ≈ 0.3171",
        "= 16/41 ≈ 0.3902",
        "P(X=1, Y=1) = (16/41) * 0.50 = 8/41",
        "2/7",
        "8/13",
        "It does not reproduce P(X | Y)",
    )
    assert text(law.explain()).count("20/41 5/41") == 1


def test_the_other_order_has_the_same_wording():
    has(sc.model(STABLE).stationary("Y,X"), "q = P(X=1)", "p = 0.20(1 - q) + 0.50q", "q = 16/41")


def test_letters_keep_clear_of_the_names_in_the_model():
    model = sc.model(
        "p, Z in {no, yes} \n P(Z=yes|p) = 1/3 - [p=yes]/12 \n"
        "P(p=yes|Z=no) = q \n P(p=yes|Z=yes) = w"
    )
    has(model.stationary(), "Let s = P(p=yes)", "r = P(Z=yes)", "q(1 - r) + w r")
    has(model.check(), "v_(no, no) = 1")


def test_logistic_entries_get_names():
    has(sc.model(SYMBOLIC).stationary(), "u_1 = P(X=1 | Y=1) = expit(a + b)", "u_0 (1 - q) + u_1 q")


def test_the_odds_ratio_of_a_settled_logistic_pair_is_that_of_its_last_update():
    model = sc.model(SYMBOLIC)
    assert model.stationary("X,Y").odds_ratio() == sympy.exp(sympy.Symbol("d"))
    assert model.stationary("Y,X").odds_ratio() == sympy.exp(sympy.Symbol("b"))


@pytest.mark.parametrize(
    ("model", "steps"),
    [
        (STABLE, ["0.80/0.20 = 4", "OR_X = 4/0.25 = 16", "16 != 4", "Incompatible"]),
        (SYMBOLIC, ["e^(a + b)/e^a = e^b", "only if b = d", "enough", "w_11 = e^(a + c + b)"]),
        (LOGISTIC.format(0.7), ["e^0.5 ≈ 1.6487", "≈ 4.5404", "expit(0.3) ≈ 0.5744", "0.2690"]),
        (LOGISTIC.format(0.2), ["e^0.7 ≈ 2.0138", "e^0.2 ≈ 1.2214", "intercepts cancel"]),
        (THREE, ["P(X=1 | Y=0, Z=0)", "4 != 8/3"]),
        (COPIES, ["do not link all the cells", "Compatible"]),
        (FLIPS, ["groups", "the cell P(X=0, Y=0) is 0", "Incompatible"]),
        ("P(X=1|Y) = Y/2 \n P(Y=1|X) = X", ["P(Y=1) is 0 too", "Partial"]),
        ("P(X=1) = 0.3 \n P(Y=1|X) = 0.2 + 0.6X", ["multiply", "0.3 * 0.8 = 0.24"]),
        ("P(X=1) = 0.3 \n P(Y=1|X) = 0.2 + 0.6X \n P(Y=1) = 0.5", ["0.14 + 0.24", "0.38 != 0.5"]),
        (
            "P(X=1|Y) = .1 + .8Y \n P(Y=1|Z) = .1 + .8Z \n P(Z=1|X) = .9 - .8X \n P(X=1) = .2",
            ["linear equation", "Add them up", "Incompatible"],
        ),
        (STABLE + "\n P(Z=1|X) = 0.5", ["extended by drawing Z", "16 != 4"]),
        (
            "logit P(X=1|rest) = -0.4 + 0.7Y \n logit P(Y=1|rest) = 0.2X + Z \n"
            "logit P(Z=1|rest) = Y",
            ["b_X = 0.3 - (-0.4) = 0.7", "differ on 1 term"],
        ),
        (
            "P(X=1|Y) = a + (b - a)Y \n P(Y=1|X) = c + (d - c)X",
            ["OR_X", "= c/(1 - c)", "Conditional"],
        ),
        ("P(X=1|Y) = t \n P(Y=1|Z) = t Z \n P(Z=1|X) = t X", ["Undecided"]),
    ],
)
def test_verdicts(model, steps):
    has(sc.model(model).check(), *steps)


def test_a_loop_of_six_cells():
    x = sc.table("X", "Y", [[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]])
    y = sc.table("Y", "X", [["1/3", 0, "2/3"], [0.5, 0.5, 0], [0, 0.5, 0.5]])
    has(sc.Model([x, y]).check(), "Go round the cells", "L = ", "R = ", "1 != 0.5")


def test_estimates_are_not_written_to_all_their_digits():
    x, y, z = sympy.symbols("X Y Z")
    slopes = 0.30155066580737694, 0.30156066580737123
    pair = [sc.logit("X", slopes[0] * y), sc.logit("Y", slopes[1] * x)]
    for model in (sc.Model(pair), sc.Model([*pair, sc.logit("Z", 0 * z + 1)])):
        assert "3015506658073" not in text(model.check().explain())
    has(model.check(), "0.30155", "0.30156")
    rounded = "P(X=1|Y) = 0.40 + 0.40Y \n P(Y=1|X) = 0.25 + 0.42X"
    has(sc.model(rounded, rounded=True).check(), "6 != 67/11", "Approximate")


def test_what_is_read_off_a_joint():
    law = sc.joint({"X": [0, 1], "Y": [0, 1]}, ["0.30", "0.10", "0.20", "0.40"])
    has(law.marginal("Y"), "P(Y=1) = 0.10 + 0.40 = 0.50")
    has(law.conditional("X"), "P(X=1 | Y=1) = 0.40/(0.10 + 0.40) = 0.80")
    has(law.logit("X"), "log(0.20/0.30) = log(2/3) ≈ -0.4055", "= log(6) ≈ 1.7918")
    has(law.logit("Y"), "log(0.10/0.30) = log(1/3) ≈ -1.0986", "= log(6)")


def test_coefficients_of_a_law_with_logistic_cells():
    law = sc.model(LOGISTIC.format(0.2)).stationary()
    has(law.logit("X"), "b_10 = log(", "b_11 = log(", "≈ 0.2000")
    has(law, "odds ratio is that of the last update", "e^0.2")


def test_a_parameter_may_cancel_from_a_step():
    model = sc.model("logit P(X=1|Y) = a + Y \n logit P(Y=1|X) = 0.3 + 0X")
    has(model.scan().after(1, (0, 0)), "expit(a)", "≈ 0.4256")


def test_both_halves_of_the_nearest_joint():
    nearest = sc.model(STABLE).nearest()
    for result in (nearest, nearest.joint):
        has(result, "6/205", "- 0.20 P(Y=0) = 6/205", "No joint does better", "g_4 = 6/205")


def test_chains_of_every_kind():
    stable = sc.model(STABLE)
    has(sc.model(THREE).stationary(), "0.8 * 0.8 * 0.5 + 0.2 * 0.6 * 0.4 = 0.368", "p_00 = 0.368")
    has(stable.random_scan().stationary(), "p_00 = 0.80 p_00 + 0.40 p_01 + 0.40 p_10", "106/205")
    has(stable.shuffled_scan().stationary(), "= 0.64", "p_00 = 0.64 p_00")
    has(stable.scan().after(2, (0, 0)), "0.74 * 0.26 + 0.26 * 0.44 = 0.3068")
    has(stable.scan().after("k", (0, 0)), "eigenvalue", "After k sweeps")
    has(stable.scan().within_sweep()[0], "13/41", "Updating X gives", "112/205")
    has(sc.model(COPIES).scan(), "2 closed classes", "Class 1 is (X=0, Y=0)", "Class 2")
    has(sc.model(FLIPS).stationary(), "multiple of 2 sweeps", "q = 1/2")
    has(sc.model(LOGISTIC.format(0.7)).stationary(), "belong to one joint", "0.2690")
    ruin = sc.chain([[1, 0, 0], ["1/6", "1/2", "1/3"], [0, 0, 1]])
    has(ruin.limit(1), "h_1 = (1/6) h_0 + (1/2) h_1 = 1/3", "a_2 = 2/3")


def test_derivations_survive_pickling():
    model = sc.model(STABLE)
    law = model.stationary()
    results = [law, law.marginal("X"), law.conditional("X"), law.logit("Y"), model.nearest().joint]
    results += [model.scan().limit((0, 0)), *model.scan().within_sweep()]
    for result in [*results, sc.model(SYMBOLIC).check().joint]:
        assert str(pickle.loads(pickle.dumps(result)).explain()) == str(result.explain())


@pytest.mark.parametrize(
    ("line", "holds"),
    [
        ("q = 0.26 + 0.18 q = 13/41 ≈ 0.3171", True),
        ("q = 0.26 + 0.19 q", False),
        ("q = 13/41 ≈ 0.3170", False),
        ("q = 13/41 = 0.3171", False),
        ("q != 13/41", False),
        ("e^(a + q)/e^a = e^q", True),
        ("e^(a + q)/e^q = e^q", False),
    ],
)
def test_a_step_is_shown_only_if_it_is_true(line, holds):
    work = Working(Space(()), Style())
    work.let(Name("q"), Rational(13, 41))
    if holds:
        work.show(parse(line))
    else:
        with pytest.raises(WrongStep):
            work.show(parse(line))
    assert len(work.blocks) == holds


def test_probabilities_are_looked_up_rather_than_trusted():
    model = sc.model(STABLE)
    stated = model.specification
    work, entry = Working(stated.space, stated.style), model.conditionals[0].entry(0, 1)
    specified = equation(entry, Number("0.20"))
    work.show(specified, under=stated_in(stated))
    for source in (held_by(stated.space, model.stationary().cells), in_any_joint):
        with pytest.raises(WrongStep):
            work.show(specified, under=source)


def test_a_step_that_cannot_be_proved_is_left_out():
    work = Working(Space(()), Style())
    work.let(Name("u"), sympy.sin(1) ** 2 + sympy.cos(1) ** 2)
    with work.passage():
        work.show(Relation((Name("u"), Number("1")), ("=",)))
    assert not any(isinstance(block, Equations) for block in work.blocks)
    assert "left out" in work.blocks[0].parts[0]


def test_a_wrong_answer_cannot_be_explained():
    compatible = sc.Model(sc.joint({"X": [0, 1], "Y": [0, 1]}, [1, 2, 3, 5]).conditionals())
    stable = sc.model(STABLE)
    laws = [stable.stationary(), stable.random_scan().stationary(), sc.model(THREE).stationary()]
    for law in [*laws, compatible.check().joint, laws[0].marginal("X")]:
        weights = [weight + (k == 0) for k, weight in enumerate(law.weights)]
        with pytest.raises(WrongStep):
            replace(law, masses=Known(Weights.of(list(map(S, weights))))).explain()


def random_model(rng):
    levels = {name: list(range(rng.choice([2, 2, 3]))) for name in "XYZ"[: rng.choice([2, 2, 3])]}
    least = rng.choice([0, 1])

    def counts(size):
        return [rng.randint(least, 3) for _ in range(size - 1)] + [rng.randint(1, 3)]

    law = sc.joint(levels, counts(len(list(itertools.product(*levels.values())))))
    is_planted, is_full, conditionals = rng.random() < 0.5, rng.random() < 0.6, []
    for name in levels:
        given = [other for other in levels if other != name and (is_full or rng.random() < 0.6)]
        found = law.conditional(name, given)
        rows = [counts(len(levels[name])) for _ in found.rows]
        rows = [[Fraction(count, sum(row)) for count in row] for row in rows]
        conditionals.append(found if is_planted else sc.table(name, given, rows))
    return sc.Model(conditionals, levels)


@pytest.mark.parametrize("seed", range(40))
def test_every_step_about_a_random_model_is_proved(seed):
    model = random_model(random.Random(seed))
    verdict = model.check()
    assert verdict.status.capitalize() in text(sc.report(model))
    results = [*verdict.joints[:2]] if verdict.status != "incompatible" else []
    if all(row is not None for conditional in model.conditionals for row in conditional.rows):
        for scan in (model.scan(), model.random_scan(), model.shuffled_scan()):
            results += [scan, scan.after(2, (0,) * len(model.variables))]
    for result in results:
        assert text(result.explain())


def test_a_report_keeps_the_two_questions_apart():
    handout = sc.report(sc.model(STABLE))
    assert headings(handout) == [
        "Conditionals for X and Y",
        "The model",
        "Is there a joint distribution?",
        "Where does the scan settle?",
        "How fast does it settle?",
        "Does it keep the conditionals?",
        "Does the order matter?",
        "How far is it from compatible?",
    ]
    for part in (
        "16 != 4",
        "6/205",
        "13/41",
        "r = 0.18",
        "no evidence of compatibility",
        "112/205",
    ):
        assert part in text(handout)


def test_a_report_repairs_regressions():
    assert "logit P(X=1 | Y) = -0.4 + 0.45" in text(sc.report(sc.model(LOGISTIC.format(0.2))))


@pytest.mark.parametrize("path", sorted(MODELS.iterdir()), ids=lambda path: path.name)
def test_every_example_has_a_report(path):
    model = sc.load(path)
    assert model.check().status.capitalize() in text(sc.report(model))


def test_a_report_says_why_a_part_is_missing_but_refuses_a_bad_order():
    assert "Y has no conditional" in text(sc.report(sc.model("P(X=1|Y) = 0.2 + 0.6Y")))
    with pytest.raises(sc.ModelError, match="'W' is not a variable"):
        sc.report(sc.model(STABLE), ["X", "W"])


def test_a_large_model_has_a_short_report():
    lines = (f"logit P(X{k}=1|rest) = 0.5 X{(k + 1) % 200}" for k in range(200))
    handout = str(sc.report(sc.model("\n".join(lines))))
    assert "Incompatible" in handout and "past the limit" in handout
    assert handout.count("\n") < 250


@pytest.mark.parametrize(
    ("model", "fact"),
    [
        (SYMBOLIC, "each order may have its own law."),
        (
            "X in {0, 1, 2} \n P(X|Y) ∝ exp(X/2 + X Y) \n logit P(Y=1|X) = 0.3 + 0.7X",
            "The exact cells are too long to show.",
        ),
        (gallery.WEATHER, "every cell has at least that coefficient."),
        (
            "P(X=1|Y) = a + Y/4 \n P(Y=1|Z) = 0.2 + Z/4 \n P(Z=1|X) = 0.3 + X/2",
            "program on numbers.",
        ),
    ],
)
def test_handouts_keep_the_facts_and_name_no_python(model, fact):
    handout = text(sc.report(sc.model(model)))
    assert fact in handout
    assert not re.search(r" \.[a-z]", handout)


def test_hints_are_shown_at_the_prompt():
    has(sc.model(gallery.WEATHER).nearest(), "that coefficient. They are in .multipliers.")


def test_the_worked_conditional_is_one_that_the_law_misses():
    has(
        sc.model(gallery.WEATHER).stationary(), "example, P(mode=bike | weather=sun) = ", "= 85/171"
    )


def test_a_diagnosis_lists_every_entry_or_says_that_it_does_not():
    whole = text(sc.model(gallery.WEATHER).scan().diagnose())
    assert "P(mode=bus | weather=rain) | 0.9" in whole and "Only the first" not in whole
    cut = sc.model("X in {0, 1, 2} \n Y in {0, 1, 2, 3} \n P(X|Y) ∝ 1 + X Y \n P(Y|X) ∝ 1 + X + Y")
    assert "Only the first 9 entries" in text(cut.scan().diagnose())


def test_a_report_takes_values_and_only_a_model():
    model = sc.model("P(X=1 | Y) = 0.2 + b Y \n P(Y=1 | X) = 0.2 + 0.3 X")
    handout = sc.report(model, ["Y", "X"])
    assert handout.free_symbols == model.free_symbols
    assert str(handout.subs(b=0.6)) == str(sc.report(model.subs(b=0.6), ["Y", "X"]))
    with pytest.raises(sc.ModelError, match="not a model"):
        sc.report("P(X=1) = 0.5")


def test_parameters_keep_their_typed_order():
    model = sc.model("logit P(X=1 | Y) = mu + beta Y \n logit P(Y=1 | X) = alpha + beta X")
    assert "e^(mu + beta + alpha)/Z" in str(model.check())


def test_roots_are_named_once_and_bounds_are_joined():
    lines = "P(X=1|Y=0) = 1/2 \n P(X=1|Y=1) = 2t \n P(Y=1|X=0) = t^2 \n P(Y=1|X=1) = 1 - t"
    shown = str(sc.model(lines).check())
    assert "t = root 2 of 4x^4 - 3x^3 - x^2 + 3x - 1 ≈ 0.4" in shown
    assert "0 < t < 1/2" in shown
    cycle = sc.chain([["1/2", "1/2", 0], [0, "1/2", "1/2"], ["1/2", 0, "1/2"]])
    assert str(cycle.after("k", 0)).count("sqrt(3)") == 2
