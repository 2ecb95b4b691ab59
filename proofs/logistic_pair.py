"""Two logistic regressions have a joint iff their slopes agree."""

from sympy import S, exp, symbols

from proofs.kernel import Fact, Step, Theorem, direct, each, eq
from proofs.laws import (
    Table,
    exactly_one,
    is_joint,
    logistic,
    normalised,
    reproduces,
    same,
    symbolic,
    total,
)
from proofs.paths import brook, is_positive_law, joint_is_brooks, loop_closes, squares

a, b, c, d = symbols("a b c d")

MODEL = logistic(2, lambda i, s: (a + b * s[1], c + d * s[0])[i])
EQUAL_SLOPES = eq(b, d)
CONDITION = EQUAL_SLOPES.as_relational()
WEIGHTS: Table = {(0, 0): S.One, (0, 1): exp(c), (1, 0): exp(a), (1, 1): exp(a + b + c)}
JOINT = normalised(WEIGHTS)

STATEMENT = r"""
Let $a, b, c, d$ be real, and let binary $X$ and $Y$ have
\[ \operatorname{logit} P(X=1 \mid Y) = a + bY, \qquad
   \operatorname{logit} P(Y=1 \mid X) = c + dX. \]
The pair is compatible if and only if $b = d$. The joint is then unique and positive:
\[ (p_{00}, p_{01}, p_{10}, p_{11}) = (1, e^c, e^a, e^{a+b+c})/Z. \]
The intercepts are free: any $a$ and $c$ will do, and different ones give different joints.
"""


def theorem(slopes: Fact = EQUAL_SLOPES, weights: Table = WEIGHTS) -> Theorem:
    joint = normalised(weights)
    p = symbolic("p", joint)
    (square,) = squares(MODEL)
    forced = same(p, normalised(brook(MODEL)))
    necessity = [
        *joint_is_brooks(p, MODEL, also=[square]),
        Step(
            slopes,
            "Around the four cells the odds multiply to $e^{d-b}$, and also to 1",
            by=loop_closes(p, MODEL, square, scale=-exp(b)),
            exponentiate=True,
        ),
        *(
            Step(fact, "Hence the joint is the stated one", {known: 1}, using=[slopes])
            for fact, known in zip(same(p, joint), forced, strict=True)
        ),
    ]
    sufficiency = [
        *each(reproduces(joint, MODEL, [0]), r"The table has the first conditional"),
        *each(reproduces(joint, MODEL, [1]), r"It has the second", using=[slopes]),
        *is_positive_law(joint),
    ]
    values = same(p, joint)
    intercepts = each(
        [eq(p[1, 0], exp(a) * p[0, 0]), eq(p[0, 1], exp(c) * p[0, 0])],
        "The joint determines both intercepts",
        using=values,
    )
    claims = exactly_one(
        "A joint", {}, lambda law: is_joint(law, MODEL), [slopes], joint, necessity, sufficiency
    )
    return Theorem(
        "The logistic pair",
        STATEMENT,
        [*claims, direct("The intercepts", {"Take": values}, intercepts)],
        names={"Z": total(weights), "W": total(brook(MODEL))},
    )
