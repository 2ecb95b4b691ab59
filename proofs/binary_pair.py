"""Two binary conditionals have a joint iff their odds ratios agree."""

from sympy import symbols

from proofs.kernel import Fact, Step, Theorem, each, eq
from proofs.laws import (
    binary,
    exactly_one,
    in_unit_interval,
    is_joint,
    normalised,
    reproduces,
    symbolic,
    total,
)
from proofs.paths import brook, is_positive_law, joint_is_brooks, loop_closes, squares

a, b, c, d = symbols("a b c d")

MODEL = binary([(a, b), (c, d)])
CUBE = {"The entries lie in the open cube": in_unit_interval(a, b, c, d)}
ODDS_RATIO_X = b * (1 - a) / (a * (1 - b))
ODDS_RATIO_Y = d * (1 - c) / (c * (1 - d))
EQUAL_ODDS_RATIOS = eq(ODDS_RATIO_X, ODDS_RATIO_Y)
CONDITION = EQUAL_ODDS_RATIOS.as_relational()
WEIGHTS = brook(MODEL)
JOINT = normalised(WEIGHTS)

STATEMENT = r"""
Let $a, b, c, d$ lie strictly between 0 and 1, and let binary $X$ and $Y$ have
\begin{align*} P(X=1 \mid Y=0) &= a, & P(Y=1 \mid X=0) &= c, \\
               P(X=1 \mid Y=1) &= b, & P(Y=1 \mid X=1) &= d. \end{align*}
The pair is compatible if and only if the two odds ratios are equal:
\[ \frac{b(1-a)}{a(1-b)} = \frac{d(1-c)}{c(1-d)}. \]
The joint is then unique and positive:
\[ (p_{00}, p_{01}, p_{10}, p_{11})
   = \Bigl(1, \frac{c}{1-c}, \frac{a}{1-a}, \frac{ad}{(1-a)(1-d)}\Bigr) \Big/ Z. \]
"""


def theorem(odds: Fact = EQUAL_ODDS_RATIOS) -> Theorem:
    p = symbolic("p", JOINT)
    (square,) = squares(MODEL)
    necessity = [
        *joint_is_brooks(p, MODEL, also=[square]),
        Step(
            odds,
            "Around the four cells the odds multiply to the quotient of the odds ratios, and to 1",
            by=loop_closes(p, MODEL, square, scale=-ODDS_RATIO_X),
        ),
    ]
    x00, x01, x10, x11 = reproduces(JOINT, MODEL, [0])
    factor = a * (1 - b) / (1 - a) * JOINT[0, 1]
    why = r"It has $P(X \mid Y=1)$ because the odds ratios agree"
    sufficiency = [
        *each(reproduces(JOINT, MODEL, [1]), r"The table always has $P(Y \mid X)$"),
        *each([x00, x10], r"It always has $P(X \mid Y=0)$"),
        Step(x01, why, by={odds: factor}),
        Step(x11, why, by={odds: -factor}),
        *is_positive_law(JOINT),
    ]
    claims = exactly_one(
        "A joint", CUBE, lambda law: is_joint(law, MODEL), [odds], JOINT, necessity, sufficiency
    )
    return Theorem("The binary pair", STATEMENT, claims, names={"Z": total(WEIGHTS)})
