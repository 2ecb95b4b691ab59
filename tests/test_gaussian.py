"""Linear normal regressions, against the proved pair formulas and a direct Lyapunov solve."""

import json
import pickle
import random
import re
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest
import sympy
from click.testing import CliRunner
from scipy import linalg, stats
from sympy import Abs, Eq, Matrix, Rational, S, symbols

import symcompat as sc
from proofs import gaussian_pair as proved
from symcompat.cli.commands import symcompat
from symcompat.exact.numbers import Estimate
from symcompat.probability.infinite.density import normal
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space, Variable

PAIR = Path(__file__).parents[1] / "notebooks" / "models" / "gaussian-pair.txt"
GENERAL = "X | Y ~ Normal(a + b Y, var=s); Y | X ~ Normal(c + d X, var=t)"
a, b = symbols("a b")


def model(text, **options):
    return sc.model(text.replace(";", "\n"), **options)


def regressions(intercepts, slopes, variances):
    size = len(variances)
    means = (
        " + ".join(f"({slopes[i, j]})*X{j}" for j in range(size) if j != i) for i in range(size)
    )
    return model(
        ";".join(
            f"X{i} | rest ~ Normal({intercepts[i]} + {mean}, var={variances[i]})"
            for i, mean in enumerate(means)
        )
    )


def drawn(size, seed, reach):
    pick = random.Random(seed).randint
    slopes = Matrix(size, size, lambda i, j: Rational(pick(-reach, reach), 100) * int(i != j))
    return Matrix([pick(-5, 5) for _ in range(size)]), slopes, [pick(1, 9) for _ in range(size)]


def sweep(intercepts, slopes, variances, order):
    """One sweep as x -> A x + c + noise, from the product of its updates."""
    size = len(variances)
    matrix, shift, noise = sympy.eye(size), sympy.zeros(size, 1), sympy.zeros(size)
    for i in order:
        step = sympy.eye(size)
        step[i, :] = slopes[i, :]
        matrix, shift, noise = step * matrix, step * shift, step * noise * step.T
        shift[i] += intercepts[i]
        noise[i, i] += variances[i]
    return matrix, shift, noise


def moments(law):
    return [*law.mean, law.covariance[0, 0], law.covariance[1, 1], law.covariance[0, 1]]


def same(left, right):
    return all(sympy.cancel(u - v) == 0 for u, v in zip(left, right, strict=True))


def test_the_pair_is_compatible_when_slopes_are_equal_and_below_one():
    verdict = sc.load(PAIR).check()
    assert verdict.status == "conditional"
    assert verdict.conditions == Eq(a, b) & (Abs(a) < 1)
    assert same(verdict.joint.covariance, Matrix([[1, a], [a, 1]]) / (1 - a**2))


def test_the_pair_converges_when_the_product_of_slopes_is_below_one():
    scan = sc.load(PAIR).scan(["Y", "X"])
    assert scan.converges == (Abs(a * b) < 1)
    var_y, var_x = (1 + a**2) / (1 - a**2 * b**2), (1 + b**2) / (1 - a**2 * b**2)
    assert same(moments(scan.stationary()), [0, 0, var_y, var_x, b * var_y])


def test_the_general_pair_has_the_proved_formulas():
    pair = model(GENERAL)
    assert same(moments(pair.check().joint), proved.JOINT)
    assert same(moments(pair.stationary()), proved.STATIONARY)


@pytest.mark.parametrize("first", ["-2", "-1", "0", "1/2", "1"])
@pytest.mark.parametrize("second", ["-1", "0", "1/4", "1", "2"])
def test_conditions_agree_with_the_theorem_and_with_substitution(first, second):
    values = {"a": 1, "c": -2, "s": 1, "t": 2, "b": Rational(first), "d": Rational(second)}
    pair, point = model(GENERAL), {sympy.Symbol(k): v for k, v in values.items()}
    compatible, converges = (bool(c.subs(point)) for c in (proved.CONDITION, proved.CONVERGES))
    assert (
        bool(pair.check().conditions.subs(point)) == bool(pair.check().subs(values)) == compatible
    )
    assert (
        bool(pair.scan().converges.subs(point))
        == bool(pair.scan().subs(values).converges)
        == converges
    )


def test_solving_respects_the_inequalities():
    verdict = sc.load(PAIR).check()
    assert verdict.solve("b") == [a]
    assert verdict.subs(b="1/2").solve("a") == [S.Half]
    roots = model("X | Y ~ Normal(a Y, var=1); Y | X ~ Normal((a^2 - 2a) X, var=1)").check()
    assert roots.solve("a") == [0]
    with pytest.raises(sc.NotUnique, match="range"):
        verdict.subs(b="a").solve("a")


def test_a_law_is_not_substituted_outside_its_domain():
    pair = sc.load(PAIR)
    with pytest.raises(sc.ModelError, match="diverges"):
        pair.stationary().subs(a=2, b="1/2")
    with pytest.raises(sc.ModelError, match="incompatible"):
        pair.check().joint.subs(a=2, b=2)
    with pytest.raises(sc.ModelError, match="must be positive"):
        model(GENERAL).subs(s=0)


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("assume -1 < a < 1; X | Y ~ Normal(a Y, var=1); Y | X ~ Normal(a X, var=1)", "compatible"),
        ("assume a > 1; X | Y ~ Normal(a Y, var=1); Y | X ~ Normal(b X, var=1)", "incompatible"),
        ("X | Y ~ Normal(2 Y, var=1); Y | X ~ Normal(b X, var=1)", "incompatible"),
        ("X | Y ~ Normal(Y, var=1); Y | X ~ Normal(X, var=1)", "incompatible"),
        ("X | Y ~ Normal(Y/sqrt(2), sd=1); Y | X ~ Normal(sqrt(2) X/2, sd=1)", "compatible"),
        (
            "given w; w in {0, 1}; X | Y ~ Normal(w Y/2, sd=1); Y | X ~ Normal(w X/2, sd=1)",
            "compatible",
        ),
        ("given w; X | Y ~ Normal(w Y, var=1); Y | X ~ Normal(X/2, var=1)", "incompatible"),
        ("given w; X | Y ~ Normal(w Y, var=1); Y | X ~ Normal(w X, var=1)", "undecided"),
    ],
)
def test_statuses(text, status):
    assert model(text).check().status == status


def test_a_modulus_that_floats_round_to_one_is_decided():
    pair = model("X | Y ~ Normal(b Y, var=1); Y | X ~ Normal(X, var=1)")
    tiny = Rational(1, 10**40)
    found = [pair.subs(b=slope).scan().converges for slope in (1 - tiny, 1, 1 + tiny, -1)]
    assert found == [True, False, False, False]


@pytest.mark.parametrize("seed", range(12))
def test_scans_solve_the_lyapunov_equation(seed):
    size = 2 + seed % 4
    parts = drawn(size, seed, 110)
    order = random.Random(seed).sample(range(size), size) + [0] * (seed % 2)
    scan = regressions(*parts).scan([f"X{i}" for i in order])
    matrix, shift, noise = sweep(*parts, order)
    radius = max(abs(np.linalg.eigvals(np.array(matrix, float))))
    assert abs(radius - 1) > 1e-6
    assert bool(scan.converges) == (radius < 1)
    for law in scan.stationary_laws():
        assert law.covariance == matrix * law.covariance * matrix.T + noise
        assert law.mean == matrix * law.mean + shift


def test_convergence_can_depend_on_the_order():
    def outcomes(seed):
        three = regressions(*drawn(3, seed, 150))
        return {bool(three.scan(list(order)).converges) for order in permutations(range(3))}

    assert any(len(outcomes(seed)) == 2 for seed in range(10))


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_joint_is_recovered(seed):
    size = 3 + seed
    mean, root, _ = drawn(size, seed, 200)
    precision = root * root.T + sympy.eye(size)
    slopes = sympy.eye(size) - sympy.diag(*precision.diagonal()).inv() * precision
    planted = regressions(mean - slopes * mean, slopes, [1 / q for q in precision.diagonal()])
    joint = planted.check().joint
    assert (joint.mean, joint.precision) == (mean, precision)
    assert planted.stationary() == joint == sc.Model(joint.conditionals()).check().joint
    assert all(planted.scan().diagnose().reproduced.values())


def test_three_symbolic_variables_agree_with_numbers():
    three = model(
        "X | rest ~ Normal(1 + a Y + Z/(1 + t), var=1); Y | rest ~ Normal(b X - Z/3, var=t);"
        "Z | rest ~ Normal(a X + Y/5, var=2)"
    )
    point = dict(zip(symbols("a b t"), (S(1) / 3, -S(1) / 2, S(3)), strict=True))
    general, special = three.stationary(), three.subs(point).stationary()
    assert general.covariance.subs(point) == special.covariance
    assert general.mean.subs(point) == special.mean
    assert three.scan().converges.subs(point) is S.true
    assert three.scan().converges.subs({**point, a: 3}) is S.false


def test_symbolic_variances_with_rational_slopes():
    pair = model(GENERAL).subs(b="1/2", d="1/3")
    expected = [value.subs({proved.b: S.Half, proved.d: S(1) / 3}) for value in proved.STATIONARY]
    assert same(moments(pair.stationary()), expected)


def test_too_many_symbolic_slopes_are_refused():
    slopes = Matrix(6, 6, lambda i, j: sympy.Symbol(f"b_{i}{j}"))
    with pytest.raises(sc.TooLarge):
        regressions([0] * 6, slopes, [1] * 6).stationary()


def test_thirty_variables():
    parts = drawn(30, 0, 10)
    thirty = regressions(*parts)
    assert thirty.check().status == "incompatible"
    matrix, noise = np.eye(30), np.zeros((30, 30))
    for i in range(30):
        step = np.eye(30)
        step[i] = np.array(parts[1][i, :], float)
        matrix, noise = step @ matrix, step @ noise @ step.T
        noise[i, i] += parts[2][i]
    law = thirty.stationary()
    expected = linalg.solve_discrete_lyapunov(matrix, noise)
    assert np.allclose(np.array(law.covariance, float), expected, rtol=1e-10)
    tail = stats.norm.sf(0, float(law.mean[1]), expected[1, 1] ** 0.5)
    assert float(law.prob("X1 > 0", 12)) == pytest.approx(tail)


def test_specified_against_achieved():
    found = sc.load(PAIR).scan().diagnose()
    assert found.reproduced == {"Y": False, "X": True}
    assert same([found.achieved["Y"].linear[1]["X"]], [b * (1 + a**2) / (1 + b**2)])
    assert found.subs(a="1/2", b="1/2").reproduced == {"Y": True, "X": True}
    assert "achieved" in str(found)


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        ("X > 2", stats.norm.sf(2, 1, 2)),
        ("-1 <= 2X < 3", stats.norm.cdf(1.5, 1, 2) - stats.norm.cdf(-0.5, 1, 2)),
        ("Y < 0", stats.norm.cdf(0, 1, 5**0.5)),
        ("X < 0 | Y = 3", stats.norm.cdf(0, 2.6, 0.8**0.5)),
        ("X > 2 | X > 1", 2 * stats.norm.sf(2, 1, 2)),
        ("X > 41", stats.norm.sf(20)),
        ("X = 1", 0),
        ("X > 2, X < 1", 0),
        ("X > 0 | X = 1", 1),
    ],
)
def test_probabilities(event, expected):
    joint = model("X ~ Normal(1, sd=2); Y | X ~ Normal(X, var=1)").check().joint
    assert float(joint.prob(event)) == pytest.approx(expected, rel=1e-12, abs=0)
    assert float(joint.prob(event, digits=14)) == pytest.approx(expected, rel=1e-12, abs=0)


def test_covariates_shift_the_mean():
    pair = model("given age; X | Y ~ Normal(age + Y/2, var=1); Y | X ~ Normal(X/2, var=1)")
    assert list(pair.check().joint.subs(age=3).mean) == [4, 2]
    assert list(pair.stationary().mean) == [sympy.Symbol("age") * k / 3 for k in (4, 2)]


def test_a_conditional_that_leaves_variables_out():
    chain = (
        "X | Y ~ Normal(Y/2, var=1); "
        "Y | X, Z ~ Normal(X/2 + {} Z, var=1); "
        "Z | Y ~ Normal(Y/2, var=1)"
    )
    verdict = model(chain.format("0.5")).check()
    assert verdict.status == "compatible"
    assert verdict.example.conditional("X", "Y").arguments == (sympy.Symbol("Y") / 2, 1)
    with pytest.raises(sc.Unsupported, match="rest"):
        _ = verdict.joint
    other = model(chain.format("0.1")).check()
    assert (other.status, other.full_reading.status) == ("undecided", "incompatible")
    with pytest.raises(sc.NotUnique):
        _ = model("X ~ Normal(0, sd=1); Y ~ Normal(0, sd=1)").check().joint


def fitted(data, nudge=0.0):
    """Least squares of each column on the others, as estimates good to nine digits."""

    def estimate(value):
        return Estimate(Rational(value), abs(Rational(value)) / 10**9)

    rows, size = data.shape
    space, conditionals = Space(tuple(Variable.on(f"X{i}") for i in range(size))), []
    for i, name in enumerate(space.names):
        design = np.column_stack([np.ones(rows), np.delete(data, i, axis=1)])
        found, (squares,), *_ = np.linalg.lstsq(design, data[:, i], rcond=None)
        found[1] += nudge * (i == 0)
        others = space.without([name])
        mean = sum(
            estimate(c) * x for c, x in zip(found, [1, *(v.symbol for v in others)], strict=True)
        )
        conditionals.append(normal(name, others, mean, estimate(squares / (rows - size))))
    return sc.Model(Specification(space, tuple(conditionals)))


def test_least_squares_fits_of_one_data_set_are_approximate():
    random = np.random.default_rng(0)
    data = random.normal(size=(60, 5)) @ random.normal(size=(5, 5)) + 3
    verdict = fitted(data).check()
    assert verdict.status == "approximate"
    assert np.allclose(np.array(verdict.joint.mean, float).ravel(), data.mean(axis=0))
    assert np.allclose(np.array(verdict.joint.covariance, float), np.cov(data.T, ddof=5))
    assert fitted(data, 1e-6).check().status == "incompatible"


def test_the_handout_for_fits_speaks_of_their_precision():
    random = np.random.default_rng(0)
    data = random.normal(size=(60, 3)) @ random.normal(size=(3, 3)) + 3
    text = words(sc.report(fitted(data)))
    assert "reproduces 3 of the 3 regressions, within the precision" in text
    assert "As written, these are not exactly equal" in text
    assert not re.search(r"\d{13}", text.partition("Is there a joint")[2])
    assert "reproduces 1 of the 3" in words(fitted(data, 1e-3).scan().diagnose())


@pytest.mark.parametrize(("slope", "count"), [("0.671", 2), ("0.750", 1)])
def test_achieved_coefficients_are_compared_with_the_radii(slope, count):
    text = f"X | Y ~ Normal(0.33 Y, var=1.0); Y | X ~ Normal({slope} X, var=2.0)"
    d = float(slope)
    var_x = (1 + 2 * 0.33**2) / (1 - (0.33 * d) ** 2)
    assert (abs(d * var_x / (d**2 * var_x + 2) - 0.33) < 0.005) == (count == 2)
    assert f"reproduces {count} of" in words(model(text, rounded=True).scan().diagnose())


@pytest.mark.parametrize(
    ("slopes", "variances", "status"),
    [
        (("0.33", "0.67"), ("1", "2"), "approximate"),
        (("0.33", "0.69"), ("1", "2"), "incompatible"),
        (("0.330", "0.690"), ("1.0", "2.0"), "approximate"),
        (("0.3", "-0.3"), ("1.0", "1.0"), "incompatible"),
        (("1.5", "1.5"), ("1", "1"), "incompatible"),
        (("1.0", "1.0"), ("1", "1"), "undecided"),
    ],
)
def test_rounded_coefficients(slopes, variances, status):
    text = "X | Y ~ Normal({0} Y, var={2}); Y | X ~ Normal({1} X, var={3})"
    assert model(text.format(*slopes, *variances), rounded=True).check().status == status


def test_no_variances_reconcile_a_cycle_whose_pairs_each_agree():
    text = (
        "X | rest ~ Normal(0.10500 Y + 0.10000 Z, var=1.0); "
        "Y | rest ~ Normal(0.10000 X + 0.10500 Z, var=1.0);"
        "Z | rest ~ Normal(0.10500 X + 0.10000 Y, var=1.0)"
    )
    verdict = model(text, rounded=True).check()
    assert verdict.status == "incompatible"
    assert "No one choice of the variances" in verdict.finding.reason


def test_results_display_round_and_pickle():
    pair = model("X | Y ~ Normal(1 + Y/2, var=1); Y | X ~ Normal(X, var=1)")
    law = pair.stationary()
    assert str(law.evalf(5).covariance[0, 0]) == "1.6667"
    assert str(law.marginal("Y")).strip() == "Y ~ Normal(2, var=8/3)"
    for result in (pair, pair.check(), pair.scan(), law, law.evalf(5), pair.scan().diagnose()):
        assert str(pickle.loads(pickle.dumps(result))) == str(result)
        assert result.explain().latex() and result.markdown()


def test_errors_that_build_up_are_not_blamed_on_the_model():
    pair = model("X | Y ~ Normal(0.310 Y, var=1.0); Y | X ~ Normal(0.3 X, var=1.0)", rounded=True)
    assert pair.check().status == "approximate"
    assert "Even so, a compatible model" in words(pair.scan().diagnose())


def words(result):
    return " ".join(str(result).split())


def test_a_pair_is_derived_as_by_hand():
    text = words(model(GENERAL).stationary().marginal("X").explain())
    for step in (
        "r = b d",
        "E(X) = a + b E(Y)",
        "Var(X) = b^2 Var(Y) + s",
        "Cov(X, Y) = d Var(X)",
        "law is the normal distribution",
        "A marginal of a normal distribution is normal",
    ):
        assert step in text


@pytest.mark.parametrize("seed", range(12))
def test_every_step_of_a_derivation_is_proved(seed):
    size = 2 + seed % 3 // 2
    order = random.Random(seed).sample(range(size), size) + [0] * (seed % 4 == 0)
    scan = regressions(*drawn(size, seed, 120)).scan([f"X{i}" for i in order])
    text = words(scan.explain())
    assert "left out" not in text
    assert ("In the limit" in text) == bool(scan.converges)


def test_a_sweep_is_written_in_letters_that_are_free():
    three = model(
        "A | rest ~ Normal(1 + N/2, var=1); N | rest ~ Normal(A + C/3, var=1);"
        "C | rest ~ Normal(N/5, var=2)"
    )
    text = words(three.stationary().explain())
    assert "m = B m + c" in text and "S = B S B" in text and "c = [[1], [1], [1/5]]" in text


def test_a_pair_whose_names_are_those_of_the_working():
    pair = model("param e; E | r ~ Normal(e r, var=1); r | E ~ Normal(E/3, var=1)")
    text = words(pair.stationary().explain())
    assert "q = e/3" in text and "Var(E) = (e)^2 Var(r) + 1" in text


def test_the_precision_matrix_is_shown():
    pair = model("X | Y ~ Normal(b Y, var=2); Y | X ~ Normal(b X, var=2)")
    assert "Q = [[1/2, -b/2], [-b/2, 1/2]]" in words(pair.check().explain())
    singular = words(pair.subs(b=1).check())
    assert "Q = [[1/2, -1/2], [-1/2, 1/2]]" in singular and "on X and Y is zero" in singular


@pytest.mark.parametrize(
    "call",
    [
        lambda m: m.nearest(),
        lambda m: m.gaps(),
        lambda m: m.repaired(),
        lambda m: m.random_scan(),
        lambda m: m.shuffled_scan(),
        lambda m: m.compare_orders(),
        lambda m: m.check().certificate(),
        lambda m: m.stationary().cells,
        lambda m: m.stationary().to_pandas(),
        lambda m: m.stationary().prob("X > 0, Y > 0"),
        lambda m: m.stationary().prob("X > Y"),
        lambda m: m.scan().kernel,
        lambda m: m.scan().after(1, (0, 0)),
        lambda m: m.scan().limit("X=0, Y=0"),
        lambda m: m.conditionals[0].rows,
    ],
)
def test_what_needs_finite_states_is_refused(call):
    with pytest.raises(sc.Unsupported):
        call(sc.load(PAIR).subs(a="1/2", b="1/2"))


def test_command_line(tmp_path):
    def run(command, path):
        result = CliRunner().invoke(symcompat, [command, str(path), "--format", "json"])
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout)

    assert run("check", PAIR)["conditions"] == "Eq(a, b) & (Abs(a) < 1)"
    assert run("report", PAIR)["stationary"]["converges"] == "Abs(a*b) < 1"
    path = tmp_path / "pair.txt"
    path.write_text("X | Y ~ Normal(Y/2, var=1) \n Y | X ~ Normal(X, var=1)")
    assert run("stationary", path)["covariance"] == [["5/3", "5/3"], ["5/3", "8/3"]]
    path.write_text("X | Y ~ Normal(2Y, var=1) \n Y | X ~ Normal(X, var=1)")
    assert run("stationary", path) == {"converges": False}
