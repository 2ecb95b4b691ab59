"""Exercise sheets. Every answer is worked out again from the printed tables, in fractions."""

import json
import pickle
import random
import re
from fractions import Fraction

import pytest
from click.testing import CliRunner

import symcompat as sc
from symcompat.cli.sheets import exercise as command
from symcompat.teaching.exercise import exercise

import oracle

WEATHER = """
sky in {sun, cloud, rain}
coat in {no, yes}
P(sky | coat) ∝ 1
P(coat=yes | sky) = t
"""
THREE = "logit P(A=1 | rest) = B \n logit P(B=1 | rest) = A \n logit P(C=1 | rest) = 1"
ALWAYS_COMPATIBLE = "P(X=1) = 0.5 \n P(Y=1 | X) = 0.5"


def tables_of(model):
    def axes(names):
        return [model.variables.index(name) for name in names]

    shape = [len(levels) for levels in model.levels.values()]
    return shape, [
        (axes(c.target), axes(c.given), [row and oracle.fractions(row) for row in c.rows])
        for c in model.conditionals
    ]


def settled(shape, tables):
    kernel = oracle.product(*(oracle.update(shape, table) for table in tables))
    return oracle.stationary(kernel, range(len(kernel)))


def compatible(shape, tables):
    """Positive full conditionals are compatible if and only if each update keeps one law."""
    law = [list(settled(shape, tables))]
    return all(oracle.product(law, oracle.update(shape, table)) == law for table in tables)


def missing_row(shape, tables):
    """The unstated row, from ratios of cells along the rows that are stated."""
    weights, states = {(0,) * len(shape): Fraction(1)}, oracle.states(shape)
    for _ in states:
        for target, given, rows in tables:
            for old, new in ((old, new) for old in list(weights) for new in states):
                row = rows[oracle.number(old, given, shape)]
                if row and all(old[axis] == new[axis] for axis in given):
                    weights[new] = weights[old] * row[new[target[0]]] / row[old[target[0]]]
    (given, rows), *_ = ((given, rows) for _, given, rows in tables if None in rows)
    cells = [weights[s] for s in states if oracle.number(s, given, shape) == rows.index(None)]
    return [cell / sum(cells) for cell in cells]


def expected(problem):
    """The answer to the question as it is worded."""
    shape, tables = tables_of(problem.model)
    names, levels = problem.model.variables, problem.model.levels
    if problem.kind == "compatible":
        return "compatible" if compatible(shape, tables) else "incompatible"
    if problem.kind == "missing":
        name, level = re.search(r"Find P\((\w+)=(\w+)", problem.question).groups()
        return missing_row(shape, tables)[list(map(str, levels[name])).index(level)]
    words = re.findall(r"\w+", problem.question.split("updates")[1].split(".")[0])
    order = [names.index(word) for word in words if word in names]
    return settled(shape, sorted(tables, key=lambda table: order.index(table[0][0])))


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)))


@pytest.fixture(scope="module")
def for_a_class():
    return exercise(seed=7, count=6, variants=30)


@pytest.mark.parametrize("text", [None, WEATHER, THREE])
def test_answers_agree_with_the_oracle(text):
    sheet = exercise(text and sc.model(text), seed=3, count=3, variants=4 if text else 20)
    assert {p.kind for p in sheet.problems} == {"compatible", "missing", "stationary"}
    for problem in sheet.problems:
        answer = problem.answer
        if problem.kind != "compatible":
            is_law = problem.kind == "stationary"
            answer = oracle.fractions(answer.cells) if is_law else Fraction(answer.p, answer.q)
        assert answer == expected(problem)


def test_a_class_shares_no_problem(for_a_class):
    assert [len(problems) for problems in for_a_class.variants] == [6] * 30
    assert len({str(problem.model) for problem in for_a_class.problems}) == 180


def test_fractions_are_small(for_a_class):
    problems = for_a_class.problems
    rows = [row for p in problems for c in p.model.conditionals for row in c.rows if row]
    assert max(entry.q for row in rows for entry in row) <= 13
    assert all(0 < entry < 1 for row in rows for entry in row)
    totals = sorted(p.answer.total for p in problems if p.kind == "stationary")
    assert totals[len(totals) // 2] < 100


def test_either_verdict_is_as_likely():
    answers = [p.answer for p in exercise(seed=7, kind="compatible", variants=80).problems]
    assert 160 <= answers.count("compatible") <= 240  # within four standard deviations


def test_no_problem_prints_the_row_that_another_leaves_out():
    problems = exercise(seed=1, count=200, kind=["compatible", "missing"]).problems
    printed = [[rows for _, _, rows in tables_of(p.model)[1]] for p in problems[::2]]
    for problem in problems[1::2]:
        shape, tables = tables_of(problem.model)
        row = tuple(missing_row(shape, tables))
        assert [[stated or row for stated in rows] for _, _, rows in tables] not in printed


def test_a_seed_gives_the_same_sheet_for_good():
    state = random.getstate()
    problems = exercise(seed=1, count=3).problems
    entries = [
        " ".join(str(row[1]) if row else "?" for c in p.model.conditionals for row in c.rows)
        for p in problems
    ]
    assert entries == ["4/11 5/6 1/8 5/9", "7/8 1/6 ? 1/8", "4/5 2/5 7/8 3/4"]
    assert str(exercise(seed=1)) != str(exercise(seed=-1))
    assert random.getstate() == state


def test_more_variants_leave_the_earlier_ones_alone(for_a_class):
    fewer = exercise(seed=7, count=6, variants=2).problems
    assert list(map(str, fewer)) == list(map(str, for_a_class.problems[:12]))


def test_a_model_lends_its_shape_but_not_its_numbers():
    model = sc.model(WEATHER)
    for problem in exercise(model).problems:
        assert problem.model.levels == model.levels and not problem.model.free_symbols
        assert [c.given for c in problem.model.conditionals] == [("coat",), ("sky",)]


def test_kinds_that_do_not_suit_a_model_are_left_out():
    assert {p.kind for p in exercise(sc.model(ALWAYS_COMPATIBLE)).problems} == {"stationary"}


@pytest.mark.parametrize("form", ["text", "latex", "markdown", "html", "json"])
def test_the_problem_sheet_holds_no_answer(form, tmp_path):
    sheet, solutions = tmp_path / "sheet", tmp_path / "solutions"
    options = ["--seed", 918273, "--count", 12, "--format", form]
    assert run(*options, "-o", sheet, "--solutions", solutions).exit_code == 0
    asked, solved = (path.read_text("utf-8") for path in (sheet, solutions))
    assert asked == run(*options).stdout
    totals = [p.answer.total for p in exercise(seed=918273, count=12).problems[2::3]]
    for secret in ("918273", "incompatible", str(max(totals))):
        assert secret in solved and secret not in asked
    assert max(totals) > 13  # so it cannot be the denominator of a stated entry


def test_json_holds_only_what_is_printed(tmp_path):
    path = tmp_path / "answers.json"
    asked = json.loads(run("--seed", 2, "--format", "json", "--solutions", path).stdout)
    assert set(asked) == {"title", "variants"}
    assert {key for p in asked["variants"][0] for key in p} == {
        "kind",
        "question",
        "levels",
        "tables",
    }
    assert sum(table["rows"].count(None) for table in asked["variants"][0][1]["tables"]) == 1
    verdict, entry, law = (
        p["answer"] for p in json.loads(path.read_text("utf-8"))["variants"][0][:3]
    )
    answers = [verdict, Fraction(entry), tuple(map(Fraction, law["cells"]))]
    assert answers == list(map(expected, exercise(seed=2).problems[:3]))


def test_a_solution_ends_at_the_missing_entry():
    for problem in exercise(kind="missing").problems:
        assert str(problem.explain()).endswith(f"= {expected(problem)}")


def test_the_solutions_open_with_a_key():
    sheet = exercise(seed=2, count=3)
    key = "".join(str(sheet.solutions()).split("Working")[0].split())
    verdict, entry, law = map(expected, sheet.problems)
    assert f"1.{verdict.capitalize()}" in key and f"={entry}.3." in key
    a, b, c, d = (cell * 57 for cell in law)
    assert f"X=0|{a}/57{b}/57|{a + b}/57X=1|{c}/57{d}/57|{c + d}/57" in key


def test_each_variant_starts_a_page_and_sheets_pickle():
    sheet = exercise(count=3, variants=3, title="R&D 100%")
    for shown in (sheet, sheet.solutions()):
        assert shown.latex().count(r"\clearpage") == 2 and r"R\&D 100\%" in shown.latex()
    assert str(pickle.loads(pickle.dumps(sheet)).solutions()) == str(sheet.solutions())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"count": 0}, "count is 0"),
        ({"variants": 2.5}, "variants is 2.5"),
        ({"seed": None}, "seed must be a whole number"),
        ({"kind": "hard"}, "Choose from compatible, missing, stationary"),
        ({"kind": []}, "not a kind"),
        ({"variants": 10**9}, "past the limit"),
        ({"model": 1}, "not a model"),
        ({"model": sc.model("P(X=1) = 0.5"), "variants": 30}, "ran out"),
        ({"model": sc.model(ALWAYS_COMPATIBLE), "kind": "compatible"}, "do not clash"),
        ({"model": sc.model(ALWAYS_COMPATIBLE), "kind": "missing"}, "do not fix the joint"),
        ({"model": sc.model("P(X=1 | Y) = 0.5")}, "each variable one conditional"),
        ({"model": sc.model("X ~ Normal(0, var=1)")}, "list of levels"),
        ({"model": sc.model("X ~ Binomial(40, 0.5)")}, "past the limit"),
        ({"model": sc.model("X in {1} \n P(X=1) = 1")}, "only one level"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(sc.SymcompatError, match=message):
        exercise(**options)


def test_the_command_reads_a_model_and_overwrites_no_input(tmp_path):
    model, out = tmp_path / "weather.txt", tmp_path / "sheet.tex"
    model.write_text(WEATHER, "utf-8")
    assert "P(sky | coat)" in run(model, "--kind", "missing,stationary").stdout
    for options in (["--solutions", model], ["-o", model], ["-o", out, "--solutions", out]):
        assert run(model, *options).exit_code == 2
    assert model.read_text("utf-8") == WEATHER and not out.exists()
