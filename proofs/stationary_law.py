"""Where the fixed-order scan of a binary pair settles, and how fast."""

from collections.abc import Sequence
from functools import partial

from sympy import Add, Expr, S

from proofs.binary_pair import CUBE, MODEL, a, b, c, d
from proofs.kernel import Claim, Fact, Step, Theorem, Value, direct, each, eq, gt
from proofs.laws import Table, exactly_one, is_stationary, marginal, sweep, symbolic
from proofs.paths import is_positive_law

RATE = (b - a) * (d - c)
DENOMINATOR = 1 - RATE
#: The stationary margins of X and of Y at levels 0 and 1, times the denominator.
U = ((1 - a) * (1 - d) + (1 - b) * d, a * (1 - c) + b * c)
V = ((1 - b) * (1 - c) + b * (1 - d), (1 - a) * c + a * d)
P_X, P_Y = U[1] / DENOMINATOR, V[1] / DENOMINATOR
#: The laws at the end of a sweep that redraws X then Y, and of one that redraws Y then X.
LAW_XY: Table = {(x, y): U[x] * MODEL[1][x, y] / DENOMINATOR for x, y in MODEL[1]}
LAW_YX: Table = {(x, y): V[y] * MODEL[0][x, y] / DENOMINATOR for x, y in MODEL[0]}
INSTANCE = {a: S(1) / 5, b: S(4) / 5, c: S(1) / 5, d: S(1) / 2}

NAMES = {"D": DENOMINATOR, "u_0": U[0], "u_1": U[1], "v_0": V[0], "v_1": V[1]}
DENOMINATOR_IS_POSITIVE = Step(
    gt(DENOMINATOR, 0), "The denominator is a sum of positive terms", form=V[0] + V[1]
)

STATEMENT = r"""
For the binary pair, compatible or not, the sweep that redraws $X$ and then $Y$ has exactly one
stationary law, $\pi_{xy} = u_x P(y \mid x)/D$, where $D = 1 - (b-a)(d-c)$ is positive. Under it
$P(X=1) = u_1/D$ and $P(Y=1) = v_1/D$. The other order has exactly one, $v_y P(x \mid y)/D$.

Every sweep multiplies the error in $P(Y=1)$ by $(b-a)(d-c)$, which lies strictly between $-1$ and
1, and every sweep after the first does the same to each cell. So the law converges to $\pi$ from
any start.

At $(a, b, c, d) = (1/5, 4/5, 1/5, 1/2)$, $\pi = (20, 5, 8, 8)/41$, $P(X=1) = 16/41$ and
$P(Y=1) = 13/41$.
"""


def cells_with(facts: Sequence[Fact], i: int, factor: Expr) -> dict[Fact, Value]:
    """Of one equation per cell, add up those where variable i is 1."""
    return {fact: factor for s, fact in zip(LAW_XY, facts, strict=True) if s[i]}


def stationary(order: tuple[int, int], law: Table) -> list[Claim]:
    """The sweep in this order has `law` as its only stationary law."""
    first, last = order
    equations = partial(is_stationary, lambda p: sweep(p, MODEL, order))
    p = symbolic("p", law)
    mass, *fixed = equations(p)
    margin = eq(marginal(p, last), (P_X, P_Y)[last])
    # The sweep forgets the variable it redraws first: these are its two possible outcomes.
    from_0, from_1 = (
        sweep({s: S.One if (s[first], s[last]) == (0, level) else S.Zero for s in p}, MODEL, order)
        for level in (0, 1)
    )
    uniqueness = [
        DENOMINATOR_IS_POSITIVE,
        Step(
            margin,
            "The margin of the variable redrawn last solves one linear equation",
            by={**cells_with(fixed, last, 1 / DENOMINATOR), mass: margin.rhs},
        ),
        *(
            Step(
                eq(p[s], law[s]),
                "A sweep depends on its start through that margin alone",
                by={fact: 1, mass: from_0[s], margin: from_1[s] - from_0[s]},
            )
            for s, fact in zip(p, fixed, strict=True)
        ),
    ]
    existence = [
        DENOMINATOR_IS_POSITIVE,
        *each(equations(law)[1:], "A sweep leaves the table as it was"),
        *is_positive_law(law),
    ]
    title = f"The order ${'XY'[first]}, {'XY'[last]}$"
    return exactly_one(title, CUBE, equations, [], law, uniqueness, existence)


def contraction(law: Table, rate: Expr) -> Claim:
    p = symbolic("p", law)
    start = eq(p[0, 0], 1 - Add(*list(p.values())[1:]))
    once = sweep(p, MODEL, [0, 1])
    twice = sweep(once, MODEL, [0, 1])
    stays = (1 - a) * (1 - c) + a * (1 - d) + (1 - b) * c + b * d
    steps = [
        DENOMINATOR_IS_POSITIVE,
        Step(gt(1, rate), "The rate is less than 1 in absolute value", form=V[0] + V[1]),
        Step(gt(rate, -1), "The rate is less than 1 in absolute value", form=stays),
        *each([eq(marginal(law, 0), P_X), eq(marginal(law, 1), P_Y)], "The margins are as stated"),
        Step(
            eq(marginal(once, 1) - P_Y, rate * (marginal(p, 1) - P_Y)),
            "One sweep multiplies the error in $P(Y=1)$ by the rate",
            using=[start],
        ),
        *each(
            [eq(twice[s] - law[s], rate * (once[s] - law[s])) for s in p],
            "A further sweep multiplies the error in each cell by the rate",
            using=[start],
        ),
    ]
    return direct(
        "Contraction",
        {**CUBE, "Start from any law $p$, which one sweep turns into $q$": [start]},
        steps,
    )


def instance(law: Table) -> Claim:
    point = [eq(*item) for item in INSTANCE.items()]
    values = zip([*law.values(), P_X, P_Y], [20, 5, 8, 8, 16, 13], strict=True)
    steps = each([eq(expr, S(n) / 41) for expr, n in values], "Substitute", using=point)
    return direct("The instance", {**CUBE, "Take": point}, [DENOMINATOR_IS_POSITIVE, *steps])


def theorem(law: Table = LAW_XY, rate: Expr = RATE) -> Theorem:
    once = sweep(symbolic("p", law), MODEL, [0, 1])
    return Theorem(
        "The stationary law of the binary pair",
        STATEMENT,
        [*stationary((0, 1), law), contraction(law, rate), instance(law)],
        repeats=stationary((1, 0), LAW_YX),
        relies_on=r"$r^k \to 0$ when $|r| < 1$.",
        names={**NAMES, **{f"q_{x}{y}": cell for (x, y), cell in once.items()}},
    )
