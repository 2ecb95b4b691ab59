"""Known answers, and full conditionals by the graph of their ratios."""

import pickle
import random

import pytest
import sympy
from sympy import Rational
from sympy.abc import a, b

import symcompat as sc
from symcompat.compatibility import graph
from symcompat.compatibility.overlapping import program
from symcompat.compatibility.witnesses import Loop

from cases import CONDITIONALS, STABLE_CHAIN, case_named, laws, model_of
from joints import fits, planted, proves

SHAPES = [(2, 2), (4, 5), (2, 2, 2), (3, 2, 4), (2, 2, 2, 2)]


def tables_of(law, moved=None):
    """The full conditionals of a law, with one entry doubled if a random source is given."""
    tables = [(c.target, c.given, list(c.rows)) for c in law.conditionals()]
    if moved:
        rows = moved.choice(tables)[2]
        row = moved.choice([k for k, row in enumerate(rows) if row])
        entries = list(rows[row])
        column = moved.randrange(len(entries))
        entries[column] = 2 * entries[column] or 1
        rows[row] = [entry / sum(entries) for entry in entries]
    return sc.Model([sc.table(*table) for table in tables], law.levels)


@pytest.mark.parametrize("case", CONDITIONALS, ids=lambda case: case["id"])
def test_known_answers(case):
    model, expected = model_of(case), case["expected"]
    verdict = model.check()
    assert verdict.status == expected["status"]
    assert {joint.cells for joint in verdict.joints} == laws(expected["joints"])
    assert program.decide(model.specification).status == expected["status"]
    if "status_if_full" in expected:
        assert model_of(case, full=True).check().status == expected["status_if_full"]
    if verdict.status != "compatible":
        assert proves(verdict.finding.proof(), model.specification, verdict.finding.empty)
    copy = pickle.loads(pickle.dumps(verdict))
    assert (repr(copy), copy.latex()) == (repr(verdict), verdict.latex())
    assert pickle.loads(pickle.dumps(verdict.joints)) == verdict.joints
    assert repr(pickle.loads(pickle.dumps(verdict.witness))) == repr(verdict.witness)


def test_the_stable_chain_has_two_odds_ratios():
    verdict = sc.model(STABLE_CHAIN).check()
    assert not verdict and verdict.witness.values == (16, 4)
    for ask in (lambda: verdict.joint, lambda: verdict.example, lambda: verdict.bounds("X=1")):
        with pytest.raises(sc.ModelError, match="incompatible"):
            ask()


def test_zeros_can_leave_only_a_long_loop():
    assert len(model_of(case_named("arnold-gokhale-hexagon")).check().witness.moves) == 6


def test_a_partial_verdict_names_the_row_that_its_cause_rules_out():
    verdict = model_of(case_named("emerson-weak-not-strong")).check()
    assert "P(Y | X=3)" in repr(verdict) and verdict.joint.prob("X=3") == 0
    with pytest.raises(sc.SymcompatError, match="neither true nor false"):
        bool(verdict)


@pytest.mark.parametrize("shape", SHAPES)
def test_positive_joints_come_back_and_a_moved_entry_gives_a_square(shape):
    rng = random.Random(str(shape))
    for _ in range(10):
        law = planted(rng, shape)
        assert tables_of(law).check().joint == law
        model = tables_of(law, rng)
        verdict = model.check()
        assert verdict.status == "incompatible" and verdict.witness.is_square
        assert proves(verdict.finding.proof(), model.specification)


@pytest.mark.parametrize("shape", SHAPES)
def test_joints_with_zeros_are_in_the_family_and_agree_with_the_program(shape):
    rng, statuses = random.Random(str(shape)), set()
    for _ in range(15):
        law = planted(rng, shape, zeros=0.45)
        verdict = tables_of(law).check()
        assert verdict.status == "compatible"
        shares = [
            sum(p for p, q in zip(law.cells, joint.cells, strict=True) if q)
            for joint in verdict.joints
        ]
        assert verdict.mixture(shares) == law
        stated = tables_of(law, rng).specification
        ours, theirs = graph.decide(stated), program.decide(stated)
        assert ours.status == theirs.status
        assert {tuple(m.weights.values) for m in ours.joints()} == {
            tuple(m.weights.values) for m in theirs.joints()
        }
        statuses.add(ours.status)
    assert len(statuses) > 1


def test_weights_past_machine_integers():
    rng = random.Random(0)
    law = sc.joint({"X": range(4), "Y": range(4)}, [rng.randrange(2**70) for _ in range(16)])
    assert tables_of(law).check().joint == law
    # Each entry is small, but the ratios multiply along a staircase.
    cells = [3 ** (x + y) * (0 <= y - x <= 1) for x in range(40) for y in range(40)]
    law = sc.joint({"X": range(40), "Y": range(40)}, cells)
    assert tables_of(law).check().joint == law


@pytest.mark.parametrize("shape", SHAPES[:4])
def test_coefficients_graph_and_program_agree(shape):
    rng = random.Random(str(shape))
    for is_one_law in (True, False):
        first, second = planted(rng, shape), planted(rng, shape)
        sources = [first if is_one_law or name != "X" else second for name in first.variables]
        pairs = list(zip(sources, first.variables, strict=True))
        regressions = sc.Model([law.logit(name) for law, name in pairs], first.levels)
        tables = sc.Model([law.conditional(name) for law, name in pairs], first.levels)
        findings = [
            regressions.check().finding,
            graph.decide(regressions.specification),
            graph.decide(tables.specification),
            program.decide(tables.specification),
        ]
        assert {f.status for f in findings} == {"compatible" if is_one_law else "incompatible"}
        assert not is_one_law or regressions.check().joint == tables.check().joint == first


def test_a_variable_without_a_model_can_avoid_a_clash():
    model = sc.model("X in {0, 1} \n logit P(Y=1|X,Z) = Z + X*Z \n logit P(Z=1|X,Y) = Y")
    assert model.check().status == "partial" and model.check().joint.prob("X=0") == 1


def test_irrational_tables():
    def pair(slope):
        rows = ([[1 / (1 + k), k / (1 + k)] for k in (sympy.S.One, odds)] for odds in slope)
        return sc.Model([sc.table(*n, r) for n, r in zip(("XY", "YX"), rows, strict=True)])

    same = pair([sympy.sqrt(2) * sympy.sqrt(3 + 2 * sympy.sqrt(2)) ** 2, 4 + 3 * sympy.sqrt(2)])
    assert fits(same.specification, same.check().joint.cells)
    close = pair([sympy.E, sympy.exp(1 + Rational(1, 10**40))]).check()
    assert close.status == "incompatible" and isinstance(close.witness, Loop)


def test_symbolic_tables_with_zeros():
    x = sc.table("X", "Y", [[a, 1 - a, 0], [b, 1 - b, 0], [0, 0, 1]])
    y = sc.table("Y", "X", [["1/2", "1/2", 0], ["1/2", "1/2", 0], [0, 0, 1]])
    verdict = sc.Model([x, y]).check()
    assert (verdict.status, verdict.conditions) == ("conditional", sympy.Eq(a, b))
    assert len(verdict.joints) == 2 and verdict.bounds("X=2") == (0, 1)
    assert verdict.subs(a="1/3", b="1/3").status == "compatible"
    assert verdict.subs(a="1/3", b="1/4").status == "partial"


def test_a_symbolic_tree_of_cells_needs_no_condition():
    x = sc.table("X", "Y", [[1, 0], [a, 1 - a]])
    y = sc.table("Y", "X", [[b, 1 - b], [0, 1]])
    model = sc.Model([x, y])
    assert model.check().status == "compatible"
    assert fits(model.specification, model.check().joint.cells, strictly=True)
    clash = sc.Model([x, sc.table("Y", "X", [[b, 1 - b], [b, 1 - b]])]).check()
    assert clash.status == "incompatible" and clash.witness.values == (0, b)
