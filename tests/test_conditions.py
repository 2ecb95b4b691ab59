"""Conditions on parameters, the sign test on their domain, and solving for one of them."""

import itertools
import math
import pickle
import random
from statistics import NormalDist

import pytest
import sympy
from sympy import Eq, Rational, S, exp, log, sqrt
from sympy.abc import a, b, c, d, g, h, t

import symcompat as sc
from symcompat.compatibility.parameters.reduction import reduced
from symcompat.exact.domain import Domain

from cases import LOGISTIC_PAIR, SYMBOLIC_CHAIN


def check(*lines):
    return sc.model("\n".join(lines)).check()


def pair(*entries):
    return "P(X=1|Y=0) = {} \n P(X=1|Y=1) = {} \n P(Y=1|X=0) = {} \n P(Y=1|X=1) = {}".format(
        *entries
    )


def logits(x, y, link="logit"):
    return f"{link} P(X=1 | Y) = {x} \n {link} P(Y=1 | X) = {y}"


def holds(condition, point):
    """The truth of a condition at a point, by SymPy alone."""
    if condition.is_Relational:
        return bool(condition.func(sympy.expand((condition.lhs - condition.rhs).subs(point)), 0))
    if not condition.args:
        return bool(condition)
    return bool(condition.func(*(holds(part, point) for part in condition.args)))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (LOGISTIC_PAIR, Eq(b, d)),
        (SYMBOLIC_CHAIN, Eq(b * (1 - a) / (a * (1 - b)), d * (1 - c) / (c * (1 - d)))),
        (pair(0.2, 0.8, 0.2, "t"), Eq(t, Rational(4, 5))),
        (pair("t", "1 - t", 0.2, 0.5), Eq(t, Rational(1, 3))),  # t = -1 is outside
        (pair("t", "t^2", "t/3", 0.1), Eq(t, (1 + sqrt(31)) / 10)),
        (pair("a", "b", 0.5, 0.5), Eq(a, b)),
        (pair("a", "b", "a", "c"), Eq(b, c)),
        (pair("expit(a)", 0.8, 0.5, 0.75), Eq(a, log(Rational(4, 3)))),
        (pair("expit(a)", "expit(a + b)", "expit(c)", "expit(c + d)"), Eq(b, d)),
        (logits("b^2 Y", "4X"), Eq(b, -2) | Eq(b, 2)),
        (logits("b^2 Y", "4X") + "\n assume b > 0", Eq(b, 2)),
        (logits("a b Y", "0"), Eq(a, 0) | Eq(b, 0)),
        (logits("a b Y", "a d X") + "\n assume a != 0", Eq(b, d)),
        (logits("(b/a) Y", "(d/a) X"), Eq(b, d)),
        (logits("log(t^2) Y", "log(t + 2) X"), Eq(t, -1) | Eq(t, 2)),
        (logits("log(t) Y", "log(2 - t^2) X"), Eq(t, 1)),  # log(-2) is not real
        (pair("sqrt(t)", 0.8, 0.2, 0.5), Eq(t, Rational(1, 4))),
        (logits("abs(b) Y", "2X"), Eq(b, -2) | Eq(b, 2)),
        (logits("b Y", "d X", "probit"), Eq(b, d)),
        (logits("0.2 + 0.5Y", "0.2 + d X", "cloglog"), Eq(d, S.Half)),
    ],
)
def test_conditions_are_reduced(text, expected):
    verdict = check(text)
    assert (verdict.status, verdict.conditions) == ("conditional", expected)
    assert pickle.loads(pickle.dumps(verdict)).conditions == expected
    assert "if and only if" in " ".join(str(verdict).split())


@pytest.mark.parametrize(
    "text",
    [
        pair("t", "t/2", 0.2, 0.5),
        pair("a", "a b", 0.2, 0.5) + "\n assume 0 < b < 1",
        logits("b^2 Y", "-X"),
        logits("exp(b) Y", "0"),
        LOGISTIC_PAIR + "\n assume b > 0 \n assume d <= 0",
        "logit P(X=1|rest) = a Y + a Z \n logit P(Y=1|rest) = X \n logit P(Z=1|rest) = 2X",
    ],
)
def test_conditions_that_never_hold(text):
    verdict = check(text)
    assert verdict.status == "incompatible"
    assert len(set(verdict.witness.values)) > 1
    assert "all values of the parameters" in " ".join(str(verdict).split())


def test_conflicting_loops_are_all_shown():
    x = sc.table("X", "Y", [["1/2", "1/2"], ["1 - t", "t"], ["1 - t", "t"]])
    y = sc.table("Y", "X", [["1/3", "1/3", "1/3"], ["1/6", "1/3", "1/2"]])
    verdict = sc.Model([x, y]).check()
    assert verdict.status == "incompatible"
    assert len(verdict.witness.reasons) == 2


def test_conditions_that_always_hold():
    assert check(logits("(a + 1)^2 Y", "(a^2 + 2a + 1) X")).status == "compatible"
    assert check(logits("a^2 Y", "X"), "assume a^2 = 1").status == "compatible"


@pytest.mark.parametrize(
    "text", [pair("t", "-t", 0.2, 0.5), pair("a", "b", 0.2, 0.5) + "\n assume a + b > 2"]
)
def test_an_empty_domain_is_refused(text):
    with pytest.raises(sc.ModelError, match="No value of"):
        check(text)


def test_no_equation_is_redundant():
    chain = [(exp(a), exp(b)), (b, c), (a, c), (2 * a, 2 * b)]
    assert reduced(chain, Domain()) == Eq(a, b) & Eq(b, c)
    positive = Domain([s > 0 for s in (a, b, c, d, g, h)])
    products = [(a * b, c * d), (c * d, g * h), (a * b, g * h)]
    assert len(reduced(products, positive).args) == 2


def test_two_equations_in_two_parameters():
    found = reduced([(a * b, S(6)), (a + b, S(5))], Domain())
    assert found == (Eq(a, 2) & Eq(b, 3)) | (Eq(a, 3) & Eq(b, 2))
    assert reduced([(a * b, S(7)), (a + b, S(5))], Domain()) is S.false


def test_a_shared_root_with_no_radicals():
    quintic = t**5 - t - 1
    found = reduced([(quintic * (t - 3), S.Zero), (quintic * t, quintic)], Domain())
    assert found.lhs == t
    assert found.rhs.evalf(8) == pytest.approx(1.1673040)


GRID = [Rational(k, 2) for k in range(-2, 4)]
DOMAINS = [[], [a > 0], [a > 0, a < 1, b > 0, b < 1], [a + b < 1, b >= 0], [a * b > 0], [a <= b]]


def polynomial(rng):
    def factor():
        terms = rng.sample([1, a, b, a * b, a**2, S.Half], rng.randint(1, 3))
        return sum(rng.choice([-1, 1, 1, 2]) * term for term in terms)

    return S(factor()) * (factor() if rng.random() < 0.5 else 1)


def points(conditions):
    grid = ({a: x, b: y} for x, y in itertools.product(GRID, GRID))
    return [p for p in grid if all(condition.xreplace(p) for condition in conditions)]


@pytest.mark.parametrize("seed", range(60))
def test_reduction_keeps_the_solutions(seed):
    rng = random.Random(seed)
    conditions = rng.choice(DOMAINS)
    inside = points(conditions)
    planted, equations = rng.choice(inside), []
    for _ in range(rng.randint(1, 3)):
        left, right = polynomial(rng), polynomial(rng)
        equations.append((left, right + (left - right).xreplace(planted) * int(seed % 4 > 0)))
    found = reduced(equations, Domain(conditions))
    for point in inside:
        expected = all(x.xreplace(point) == y.xreplace(point) for x, y in equations)
        assert holds(found, point) == expected, (equations, found, point)


@pytest.mark.parametrize("seed", range(6))
def test_no_sign_that_occurs_is_ruled_out(seed):
    rng, domain, decided = random.Random(seed), Domain(DOMAINS[seed]), 0
    for _ in range(25):
        expr = polynomial(rng)
        seen = {int(sympy.sign(expr.xreplace(point))) for point in points(DOMAINS[seed])}
        assert seen <= domain.signs(expr), expr
        decided += len(domain.signs(expr)) < 3
    assert decided


@pytest.mark.parametrize("seed", range(20))
def test_a_multilinear_polynomial_takes_the_signs_of_the_corners_of_a_box(seed):
    rng, symbols = random.Random(seed), (a, b, t)
    box = Domain([a > 0, a < 1, b > -1, b < 2, t > 1, t < 3])
    monomials = [math.prod(some) for k in range(4) for some in itertools.combinations(symbols, k)]
    expr = a * b * t + sum(rng.randint(-4, 4) * m for m in rng.sample(monomials[:-1], 3))
    corners = itertools.product((0, 1), (-1, 2), (1, 3))
    seen = {int(sympy.sign(expr.subs(zip(symbols, c, strict=True)))) for c in corners} - {0}
    assert box.signs(expr) == (seen if len(seen) == 1 else {-1, 0, 1}), expr


def test_bounds_that_leave_no_room_are_empty():
    assert Domain([t > 1, t < 1]).empty and Domain([t > 0, 2 * t > 3, t < 1]).empty
    assert not Domain([t > 0, t < 1, sympy.Ne(2 * t, 1)]).empty
    assert Domain([t > 0, t < 1, sympy.Ne(2 * t, 1)]).signs(2 * t - 1) == {-1, 1}


def test_signs():
    simplex = Domain([a > 0, b > 0, a + b < 1])
    assert [simplex.sign(e) for e in (1 - a, a * b - 1, 2 - a - 2 * b, a - b)] == [1, -1, 1, None]
    assert Domain().sign(t**2 - t + 1) == Domain().sign(1 + exp(t) - sympy.erf(a)) == 1
    assert Domain([t**2 < 2, t > 0]).sign(2 * t - 3) == -1
    assert Domain([t >= 0]).signs(t) == {0, 1}
    assert Domain([t**2 < 2, t**3 > 3]).empty
    assert not Domain([t**2 <= 2, t**4 >= 4]).empty


@pytest.mark.parametrize("seed", range(12))
def test_conditions_agree_with_numeric_verdicts(seed):
    """Some entries of a planted joint's conditionals become parameters."""
    rng = random.Random(seed)
    levels = rng.choice([{"X": [0, 1], "Y": [0, 1, 2]}, {name: [0, 1] for name in "XYZ"}])
    law = sc.joint(levels, [rng.randint(1, 9) for _ in itertools.product(*levels.values())])
    tables = [[list(row) for row in part.rows] for part in law.conditionals()]
    planted = {}
    for symbol, row in zip(
        (a, b, c), rng.sample([*itertools.chain(*tables)], 1 + seed % 3), strict=False
    ):
        planted[symbol] = row[0]
        row[:2] = symbol, row[0] + row[1] - symbol
    parts = zip(law.conditionals(), tables, strict=True)
    model = sc.Model([sc.table(p.target, p.given, rows) for p, rows in parts], levels)
    verdict = model.check()
    assert holds(verdict.conditions, planted)
    assert tuple(cell.subs(planted) for cell in verdict.joint.cells) == law.cells
    for symbol in planted:
        point = {**planted, symbol: planted[symbol] * Rational(9, 10)}
        assert holds(verdict.conditions, point) == bool(model.subs(point).check())
    assert model.subs(dict(list(planted.items())[1:])).check().solve(a) == [planted[a]]


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["given age", logits("a + age + (b + g age) Y", "(d + h age) X")], Eq(b, d) & Eq(g, h)),
        (["given age", logits("b (age - 1)^2 Y", "(age^2 + d age + 1) X")], Eq(b, 1) & Eq(d, -2)),
        (["given age", logits("b log(age) Y", "d age X")], Eq(b, 0) & Eq(d, 0)),
        (["given age", "assume age >= 18", logits("b age Y", "d age X")], Eq(b, d)),
        (
            ["s in {u, v, w}", "given s", logits("(b + g [s=v]) Y", "(d + h [s=w]) X")],
            Eq(b, d) & Eq(g, 0) & Eq(h, 0),
        ),
        # On two levels a square is not a new feature.
        (["s in {0, 1}", "given s", logits("b s^2 Y", "d s X")], Eq(b, d)),
        (
            ["given age", pair(0.5, "expit(a + b age)", 0.5, "expit(c + d age)")],
            Eq(a, c) & Eq(b, d),
        ),
        (
            ["s in {u, v}", "given s", pair(0.5, "a + b [s=v]", 0.5, "1/4")],
            Eq(a, S(1) / 4) & Eq(b, 0),
        ),
        (["given age", logits("age Y", "X")], S.false),
        (["given age", logits("abs(age) Y", "age X")], S.false),
        (["given age", logits("[age > 65] Y", "2[age > 65] X")], S.false),
        (["given age", logits("age + Y", "X", "probit")], S.false),
        (["given age", logits("age + 2Y", "2X - age")], S.true),
    ],
)
def test_a_verdict_holds_at_every_value_of_the_covariates(lines, expected):
    assert check(*lines).conditions == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["given age", "assume age > 0", logits("abs(age) Y", "age X")],
        ["given age", "assume 1 <= age <= 1", logits("age Y", "X")],
        ["s in {0, 1, 2}", "given s", "assume s < 2", logits("s^2 Y", "s X")],
    ],
)
def test_values_that_are_assumed_away_are_no_witness(lines):
    assert check(*lines).status in ("compatible", "undecided")


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        (LOGISTIC_PAIR, "d", [b]),
        (pair(0.2, 0.8, 0.2, "t"), t, [Rational(4, 5)]),
        (logits("b^2 Y", "4X"), "b", [-2, 2]),
        (logits("b^2 Y", "d X"), "b", [-sqrt(d), sqrt(d)]),
        (logits("exp(b) Y", "d X"), "b", [log(d)]),
        (logits("b^2 Y", "-X"), "b", []),
    ],
)
def test_solve(text, name, expected):
    found = check(text).solve(name)
    assert len(found) == len(expected)
    assert set(found) == set(expected)


def test_a_solution_makes_the_model_compatible():
    model = sc.model(SYMBOLIC_CHAIN)
    (value,) = model.check().solve("d")
    assert model.subs(d=value).check().status == "compatible"
    assert value.subs({a: S(1) / 5, b: S(4) / 5, c: S(1) / 5}) == S(4) / 5


@pytest.mark.parametrize(
    ("text", "name", "error", "words"),
    [
        (LOGISTIC_PAIR, "a", sc.NotUnique, "a is free.*b = d"),
        (LOGISTIC_PAIR, "q", sc.ModelError, "not a parameter"),
        (logits("b Y", "b X"), "b", sc.NotUnique, "Every value"),
        (logits("a b Y", "0"), "a", sc.NotUnique, "Where b = 0"),
        (logits("(b + exp(b)) Y", "3X"), "b", sc.Unsupported, "No closed form"),
        ("given u \n" + logits("(b + g u) Y", "(d + h u) X"), "d", sc.ModelError, "needs g = h"),
    ],
)
def test_solve_says_why_not(text, name, error, words):
    with pytest.raises(error, match=words):
        check(text).solve(name)


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        (logits("log(b) Y", "log(d) X"), (b > 0) & (d > 0)),
        (logits("sqrt(b) Y", "X/d"), (b >= 0) & sympy.Ne(d, 0)),
        (logits("log(b + Y)", "X"), b > 0),
        (logits("a + b Y", "c X", "probit"), S.true),
        (pair("1/2", "2t", "t^2", "1 - t"), (t > 0) & (t < S.Half)),
        (pair("expit(sqrt(t))", "1/2", "1/2", "1/2"), t >= 0),
        (pair("t", "1/2", "1/2", "1/2") + "\n assume 1/4 < t < 2", (t > S(1) / 4) & (t < 1)),
    ],
)
def test_the_domain_is_where_the_model_makes_sense_and_says_it_once(text, domain):
    model = sc.model(text)
    assert model.check().domain == model.stationary().domain == domain


@pytest.mark.parametrize(
    "text", [logits("log(b) Y", "log(b) X"), logits("sqrt(b)", "0"), pair(*["expit(sqrt(b))"] * 4)]
)
def test_formulas_that_are_nowhere_real_are_refused(text):
    with pytest.raises(sc.ModelError, match="No value of b"):
        check(text, "assume b < 0")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("log(b d)", "log(b) + log(d)"),
        ("log(b^2)", "2 log(b)"),
        ("logit(b) - logit(a)", "log(b (1 - a)/(a (1 - b)))"),
        ("sqrt(2) + sqrt(3)", "sqrt(5 + 2 sqrt(6))"),
    ],
)
def test_slopes_that_are_equal_in_disguise(first, second):
    bounds = "assume 0 < a < 1, 0 < b < 1"
    assert check(logits(f"({first}) Y", f"({second}) X"), bounds).status == "compatible"
    assert check(logits(f"({first}) Y", f"({second} + 1) X"), bounds).status == "incompatible"


def test_the_logarithm_of_a_square_is_not_halved_where_its_root_may_be_negative():
    verdict = check(logits("log(b^2) Y", "2 log(d) X"))
    assert sympy.simplify(verdict.conditions.subs({b: -3, d: 3})) is S.true


def test_a_root_without_radicals_makes_the_model_compatible():
    model = sc.model(pair("1/2", "2t", "t^2", "1 - t"))
    (root,) = model.check().solve("t")
    assert isinstance(root, sympy.CRootOf)
    assert model.subs(t=root).check().status == "compatible"
    assert model.subs(t=root + Rational(1, 10**40)).check().status == "incompatible"


def test_elimination_brings_in_no_roots():
    ordered = "Y in {1, 2, 3} \n logit P(Y<=1 | X) = -1 - b X \n logit P(Y<=2 | X) = 1 - b X"
    conditions = check(ordered, "logit P(X=1 | Y) = c Y").conditions
    assert all(power.exp.is_Integer for power in conditions.atoms(sympy.Pow))
    assert all(sympy.cancel((e.lhs - e.rhs).subs({b: 0, c: 0})) == 0 for e in conditions.args)


def test_a_high_power_is_not_multiplied_out():
    found = check(logits("(a + b + c + d + g + h + Y)^30", "X")).conditions
    assert sympy.count_ops(found) < 20
    assert found.subs({a: 0, b: 0, c: 0, d: 0, g: 0, h: 0}) is S.true


def test_a_witness_is_a_result_like_any_other():
    verdict = check(logits("b Y", "(b + 1) X"))
    witness = pickle.loads(pickle.dumps(verdict.witness))
    assert witness.free_symbols == {b}
    assert witness.subs(b=2).values == verdict.subs(b=2).witness.values == (exp(2), exp(3))
    assert str(witness.explain()) == str(verdict.explain())


@pytest.mark.parametrize(
    "lines",
    [
        ["logit P(X=1|Y) = Y", "probit P(Y=1|X) = b X", "assume b > 5"],
        ["given w", "w in {0, 1}", "logit P(X=1|Y) = Y", "probit P(Y=1|X) = b X + w X"],
        [
            *("given w", "w in {m, f}", "cloglog P(X=0|Y) = -0.4 + 0.5 Y"),
            "cloglog P(Y=0|X) = 0.3 + b X + 0.52 [w=m] X",
        ],
    ],
)
def test_a_solution_that_fails_another_requirement_is_no_solution(lines):
    assert check(*lines).status == "incompatible"


def test_a_probit_slope_is_solved_for_inside_its_domain():
    (slope,) = check("logit P(X=1|Y) = Y", "probit P(Y=1|X) = b X", "assume b < 5").solve("b")
    assert float(slope) == pytest.approx(NormalDist().inv_cdf(1 / (1 + math.exp(-1))))


def test_an_equation_between_constants_is_never_a_condition():
    unknown = sympy.zeta(3)  # which no ball encloses
    x, y = sympy.symbols("X Y")
    pair = [sc.logit("X", b * y), sc.logit("Y", unknown * x), sc.logit("Y", x)]
    assert sc.Model(pair).check().status == "undecided"
