"""Every theorem checks, and false neighbours of each are rejected."""

import ast
import doctest
import shutil
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from sympy import S, exp
from sympy.abc import a, b, c, d, s, t, w

from proofs import __main__ as command
from proofs import (
    binary_pair,
    full_conditionals,
    gaussian_pair,
    kernel,
    laws,
    logistic_pair,
    random_scan,
    rank_one,
    scan_order,
    stationary_law,
    three_variables,
    zeros,
)
from proofs.kernel import ProofError, check, check_theorem, eq, ge, gt
from proofs.paths import brook
from proofs.stationary_law import LAW_XY, LAW_YX


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("proofs") / "proofs.tex"
    return CliRunner().invoke(command.main, ["--latex", str(path)]), path


def test_all_nine_theorems_check(run):
    result, _ = run
    assert result.exit_code == 0, result.output
    assert [line[0] for line in result.output.splitlines()] == list("123456789")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_document_compiles_within_its_margins(run):
    _, path = run
    assert path.read_text().count(r"\begin{theorem}") == 9
    arguments = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", path.name]
    result = subprocess.run(arguments, cwd=path.parent, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    assert "Overfull" not in result.stdout


def test_a_failed_step_is_named_and_nothing_is_written(monkeypatch, tmp_path):
    monkeypatch.setattr(logistic_pair, "theorem", partial(logistic_pair.theorem, eq(a, c)))
    result = CliRunner().invoke(command.main, ["--latex", str(tmp_path / "proofs.tex")])
    assert result.exit_code == 1
    assert "Theorem 1, A joint: necessity" in result.output
    assert not list(tmp_path.iterdir())


def test_an_unwritable_path_is_a_clear_error(monkeypatch, tmp_path):
    monkeypatch.setattr(command, "MODULES", [logistic_pair])
    result = CliRunner().invoke(command.main, ["--latex", str(tmp_path / "absent" / "proofs.tex")])
    assert result.exit_code == 1
    assert "cannot write" in result.output


def test_the_proofs_import_nothing_from_the_engine():
    imported = set()
    for path in Path(kernel.__file__).parent.glob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module.split(".")[0])
    assert "sympy" in imported
    assert "symcompat" not in imported


def test_the_checker_example():
    failed, attempted = doctest.testmod(kernel)
    assert attempted
    assert not failed


def without_three_way_symmetry(n):
    pairs = full_conditionals.symmetry(n).items()
    return {left: right for left, right in pairs if not left.name.endswith("123")}


def compatible_hexagon():
    joint = laws.table((3, 3), [1, 2, 0, 0, 1, 2, 2, 0, 1])
    return [{k: joint[k] / laws.line_sum(joint, i, k) for k in joint} for i in (0, 1)]


def sixths(*rows):
    return laws.binary([[S(n) / 6 for n in row] for row in rows])


ODDS_X, ODDS_Y = binary_pair.ODDS_RATIO_X, binary_pair.ODDS_RATIO_Y
NORMAL, LIMIT = gaussian_pair.JOINT, gaussian_pair.STATIONARY

FALSE_NEIGHBOURS = {
    "1: a = c": (logistic_pair, {"slopes": eq(a, c)}),
    "1: b = -d": (logistic_pair, {"slopes": eq(b, -d)}),
    "1: no interaction": (logistic_pair, {"weights": logistic_pair.WEIGHTS | {(1, 1): exp(a + c)}}),
    "2: reciprocal odds ratios": (binary_pair, {"odds": eq(ODDS_X, 1 / ODDS_Y)}),
    "2: risk ratios": (binary_pair, {"odds": eq(b / a, d / c)}),
    "2: risk differences": (binary_pair, {"odds": eq(b - a, d - c)}),
    "3: the other order's law": (stationary_law, {"law": LAW_YX}),
    "3: flipped rate": (stationary_law, {"rate": (a - b) * (d - c)}),
    "4: risk differences": (scan_order, {"odds": eq(b - a, d - c)}),
    "4: the first update is reproduced": (scan_order, {"xy": LAW_YX, "yx": LAW_XY}),
    "4: the orders always agree": (scan_order, {"yx": LAW_XY}),
    "5: swapped weights": (random_scan, {"law": laws.mixture([LAW_XY, LAW_YX], [w, 1 - w])}),
    "5: equal weights": (random_scan, {"law": laws.mixture([LAW_XY, LAW_YX], [S.Half] * 2)}),
    "5: independent variables": (random_scan, {"triple": laws.binary([[S(3) / 8] * 4] * 3)}),
    "6: products": (rank_one, {"matrix": lambda m: {k: m[0][k] * m[1][k] for k in m[0]}}),
    "6: one table alone": (rank_one, {"matrix": lambda m: m[0]}),
    "7: Brook's product inverted": (
        full_conditionals,
        {"product": lambda m: {k: 1 / cell for k, cell in brook(m).items()}},
    ),
    "7: interactions are free": (full_conditionals, {"equal": without_three_way_symmetry}),
    "8: a compatible hexagon": (zeros, {"hexagon": compatible_hexagon()}),
    "8: a compatible triple": (zeros, {"triple": sixths(*[[6, 3, 3, 0]] * 3)}),
    "9: equal slopes": (gaussian_pair, {"balance": eq(b, d)}),
    "9: swapped variances": (gaussian_pair, {"balance": eq(b * s, d * t)}),
    "9: bd <= 1": (gaussian_pair, {"proper": ge(1, b * d)}),
    "9: bd > -1": (gaussian_pair, {"proper": gt(b * d, -1)}),
    "9: flipped covariance": (gaussian_pair, {"joint": NORMAL._replace(cov=-NORMAL.cov)}),
    "9: flipped rate": (gaussian_pair, {"rate": -b * d}),
    "9: the limit is always the joint": (gaussian_pair, {"limit": NORMAL}),
    "9: the other order's covariance": (
        gaussian_pair,
        {"limit": LIMIT._replace(cov=b * LIMIT.var_y)},
    ),
}


@pytest.mark.parametrize(("module", "changes"), FALSE_NEIGHBOURS.values(), ids=FALSE_NEIGHBOURS)
def test_false_neighbours_are_rejected(module, changes):
    with pytest.raises(ProofError):
        check_theorem(module.theorem(**changes))


@pytest.mark.parametrize(
    ("module", "title", "hypothesis"),
    [
        (logistic_pair, "sufficiency", "Suppose that"),
        (binary_pair, "necessity", "The entries lie in the open cube"),
        (binary_pair, "sufficiency", "Suppose that"),
        (stationary_law, "uniqueness", "The entries lie in the open cube"),
        (scan_order, "The orders agree: if", "Suppose that"),
        (scan_order, "The orders agree: only if", "The entries lie in the open cube"),
        (random_scan, "uniqueness", "Both variables are redrawn"),
        (rank_one, "necessity", "The entries are positive"),
        (rank_one, "sufficiency", "Suppose that"),
        (full_conditionals, "sufficiency", "Each conditional sums to 1"),
        (full_conditionals, "$n = 3$: sufficiency", "Suppose that"),
        (zeros, "has no joint", "Let $p$ be any solution of"),
        (gaussian_pair, "Sufficiency", "The variances are positive"),
        (gaussian_pair, "Convergence: if", "Suppose that"),
    ],
)
def test_a_dropped_hypothesis_is_missed(module, title, hypothesis):
    claim = next(claim for claim in module.theorem().claims if title in claim.title)
    given = dict(claim.given)
    del given[hypothesis]
    with pytest.raises(ProofError):
        check(replace(claim, given=given))


def holds(fact, point):
    return fact.as_relational().xreplace(point) is S.true


@pytest.mark.parametrize("shape", [(2, 3), (2, 3, 2)])
def test_the_conditionals_of_a_joint_meet_the_hypotheses(shape):
    """Contradictory hypotheses would prove anything."""
    cells = laws.states(shape)
    joint = laws.normalised(laws.table(shape, [k**2 + 1 for k in range(len(cells))]))
    point = {symbol: joint[k] for k, symbol in laws.symbolic("p", cells).items()}
    for i, table in enumerate(laws.generic(shape)[0]):
        point |= {table[k]: joint[k] / laws.line_sum(joint, i, k) for k in cells}
    claims = full_conditionals.by_squares(shape, brook)
    if len(shape) == 2:
        claims += rank_one.at_size(shape, rank_one.ratio_matrix)
    for claim in claims:
        facts = [fact for group in (*claim.given.values(), claim.goal) for fact in group]
        assert all(holds(fact, point) for fact in facts)


def test_the_formulas_give_the_figures_in_the_statements():
    at = stationary_law.INSTANCE
    assert [41 * cell.subs(at) for cell in LAW_XY.values()] == [20, 5, 8, 8]
    assert (ODDS_X.subs(at), ODDS_Y.subs(at)) == (16, 4)
    assert binary_pair.CONDITION.subs(at) is S.false
    assert binary_pair.CONDITION.subs(at | {d: S(4) / 5}) is S.true
    update = partial(laws.random_update, model=three_variables.MODEL, weights=[S(1) / 3] * 3)
    law, _ = three_variables.solve_scan("", update)
    assert laws.marginal(law, 0) == S(11) / 30


def test_the_normal_joint_is_the_one_whose_regressions_were_taken():
    # Means 1 and 2, variances 4 and 9, covariance 3.
    at = {a: S(1) / 3, b: S(1) / 3, s: 3, c: S(5) / 4, d: S(3) / 4, t: S(27) / 4}
    assert gaussian_pair.CONDITION.subs(at) is S.true
    assert [moment.subs(at) for moment in NORMAL] == [1, 2, 4, 9, 3]
