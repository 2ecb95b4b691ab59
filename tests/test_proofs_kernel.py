"""The checker accepts sound steps, and refuses each kind of unsound one."""

import pytest
from sympy import Float, exp, log, sqrt
from sympy.abc import x, y

from proofs.kernel import Claim, ProofError, Step, check, direct, eq, ge, gt, ne


def replay(given, *steps):
    return check(direct("Claim", {"Let": given}, steps))


@pytest.mark.parametrize(
    ("given", "step"),
    [
        ([], Step(eq((x + y) ** 2, x**2 + 2 * x * y + y**2), "")),
        ([], Step(eq(exp(x + y), exp(x) * exp(y)), "")),
        ([], Step(ge(x**2 + y**2, 2 * x * y), "", form=(x - y) ** 2)),
        ([ne(x, 0)], Step(gt(x**2, 0), "")),
        ([ne(x, 1)], Step(eq((x**2 - 1) / (x - 1), x + 1), "")),
        ([gt(x, 0), eq(x * y, 0)], Step(eq(y, 0), "", {eq(x * y, 0): 1 / x})),
        ([eq(exp(x), exp(y))], Step(eq(x, y), "", {eq(exp(x), exp(y)): 1}, exponentiate=True)),
    ],
)
def test_sound_steps(given, step):
    replay(given, step)
    wrong = type(step.fact)(step.fact.lhs - 1, step.fact.relation, step.fact.rhs)
    with pytest.raises(ProofError):
        replay(given, Step(**{**vars(step), "fact": wrong}))


@pytest.mark.parametrize(
    ("given", "step", "message"),
    [
        ([], Step(eq((x + y) ** 2, x**2 + y**2), ""), "does not hold"),
        ([gt(x, 0), gt(y, 0)], Step(eq(1 / (1 + x), 1 / (1 + y)), ""), "does not hold"),
        ([], Step(eq((x**2 - 1) / (x - 1), x + 1), ""), "denominator x - 1"),
        ([eq(x * y, 0)], Step(eq(y, 0), "", {eq(x * y, 0): 1 / x}), "denominator x"),
        ([ge(x, 0)], Step(gt(exp(1 / x), 0), ""), "denominator x"),
        ([gt(1 / x, 0)], Step(eq(x, x), ""), "the hypotheses: the denominator"),
        ([], Step(eq(x, 1), "", {eq(x, 1): 1}), "not a known equation"),
        ([], Step(eq(x, 1), "", using=[eq(x, 1)]), "not a known equation"),
        ([gt(x, 1)], Step(eq(x, 1), "", {gt(x, 1): 1}), "not a known equation"),
        ([eq(x**2, 1)], Step(eq(x**2, 1), "", using=[eq(x**2, 1)]), "only a symbol"),
        ([], Step(gt(x**2, 0), ""), "not evident"),
        ([gt(x, 0), gt(y, 0)], Step(gt(x, y), ""), "not evident"),
        ([ne(x, 0), ne(y, 0)], Step(ne(x + y, 0), ""), "not evident"),
        ([ne(x, 0)], Step(gt(x**3, 0), ""), "not evident"),
        ([], Step(eq(x, y), "", form=x - y), "not evident"),
        ([], Step(gt(x, 0), "", form=1 + x**2), "does not hold"),
        ([], Step(eq(Float(0.5) * x, x / 2), ""), "not built from"),
        ([], Step(ge(sqrt(x), 0), ""), "not built from"),
        ([], Step(eq(log(x), log(x)), ""), "not built from"),
    ],
)
def test_unsound_steps(given, step, message):
    with pytest.raises(ProofError, match=message):
        replay(given, step)


@pytest.mark.parametrize(("goal", "message"), [([gt(x, 1)], "never shown"), ([], "nothing")])
def test_the_goal_must_be_reached(goal, message):
    with pytest.raises(ProofError, match=message):
        check(Claim("Claim", {"Let": [gt(x, 0)]}, goal, [Step(gt(2 * x, 0), "")]))


def test_denominators_come_with_their_reasons():
    met = replay([ne(x, 0)], Step(gt(1 / x**2 + 1 / (1 + y**2), 0), ""))
    assert met == {x: ne(x, 0), 1 + y**2: None}
