"""Two linear Gaussian regressions: when they have a joint, and when their scan converges."""

from itertools import product
from typing import NamedTuple

from sympy import Add, And, Expr, Mul, S, Symbol, symbols

from proofs.kernel import Claim, Fact, Step, Theorem, direct, each, eq, ge, gt, iff, ne

#: X | Y ~ Normal(a + b Y, var=s) and Y | X ~ Normal(c + d X, var=t).
a, b, c, d, s, t = symbols("a b c d s t")
VARIANCES = {"The variances are positive": [gt(s, 0), gt(t, 0)]}


class Moments(NamedTuple):
    mean_x: Expr
    mean_y: Expr
    var_x: Expr
    var_y: Expr
    cov: Expr


RATE = b * d
BALANCE, PROPER = eq(b * t, d * s), gt(1, RATE)
CONDITION = And(BALANCE.as_relational(), PROPER.as_relational())
CONVERGES = RATE**2 < 1
_MEANS = (a + b * c) / (1 - RATE), (c + a * d) / (1 - RATE)
#: The joint, under CONDITION.
JOINT = Moments(*_MEANS, s / (1 - RATE), t / (1 - RATE), d * s / (1 - RATE))
_VAR_X, _VAR_Y = (s + b**2 * t) / (1 - RATE**2), (t + d**2 * s) / (1 - RATE**2)
#: The limit of the sweep that redraws X then Y, under CONVERGES.
STATIONARY = Moments(*_MEANS, _VAR_X, _VAR_Y, d * _VAR_X)

STATEMENT = r"""
Let $X \mid Y \sim N(a + bY, s)$ and $Y \mid X \sim N(c + dX, t)$, with variances $s, t > 0$.

(i) The pair is compatible if and only if $bt = ds$ and $bd < 1$. The joint is then normal, with
means $(a + bc, c + ad)/(1 - bd)$, variances $(s, t)/(1 - bd)$ and covariance $ds/(1 - bd)$.

(ii) Compatible or not, the scan that redraws $X$ and then $Y$ converges in law, from any starting
point, if and only if $|bd| < 1$. The limit is normal, with those means, variances
$(s + b^2 t, t + d^2 s)/(1 - b^2 d^2)$, and covariance $d$ times the variance of $X$. The scan of a
compatible pair converges, and its limit is the joint.
"""
RELIES_ON = r"""
The algebra is checked; this analysis is not. A joint of the pair has positive marginal densities
$e^{g(x)}$ and $e^{h(y)}$, and its two factorisations agree almost everywhere, so at the corners of
almost every rectangle. The function $e^{-ky^2 + ly}$ is integrable if and only if $k > 0$. A normal
margin and a linear normal conditional make a normal pair, with the moments used below; so from a
fixed start every sweep ends in a normal law. Normal laws converge if and only if their means and
covariances do. Lastly, $r^k \to 0$ when $|r| < 1$.
"""


def exponent(value: Expr, mean: Expr, variance: Expr) -> Expr:
    """The logarithm of a normal density, less its constant."""
    return -((value - mean) ** 2) / (2 * variance)


def sweep(mean_y: Expr, var_y: Expr) -> Moments:
    """The moments after redrawing X then Y, which depend on the start through Y alone."""
    mean_x, var_x = a + b * mean_y, s + b**2 * var_y
    return Moments(mean_x, c + d * mean_x, var_x, t + d**2 * var_x, d * var_x)


def compatibility(balanced: Fact, proper: Fact, joint: Moments) -> list[Claim]:
    xs, ys, g, h = (symbols(f"{letter}_0 {letter}_1") for letter in "xygh")
    corner = {
        (i, j): eq(
            exponent(xs[i], a + b * ys[j], s) + h[j], exponent(ys[j], c + d * xs[i], t) + g[i]
        )
        for i, j in product((0, 1), repeat=2)
    }
    dx, dy = xs[1] - xs[0], ys[1] - ys[0]
    k = Symbol("k")
    curvature = eq(k, (1 - RATE) / (2 * t))
    quadratic = eq(h[1] - h[0], -k * (ys[1] ** 2 - ys[0] ** 2) + (c + a * d) / t * dy)
    necessity = direct(
        "Necessity",
        {
            **VARIANCES,
            "Let": [curvature],
            "Take a rectangle": [ne(dx, 0), ne(dy, 0)],
            "At its corners, with constants absorbed in $g$, the log densities agree": [
                *corner.values()
            ],
        },
        [
            Step(
                balanced,
                "The mixed difference removes both margins",
                by={f: (-1) ** (i + j) * s * t / (dx * dy) for (i, j), f in corner.items()},
            ),
            Step(
                quadratic,
                "The log density of $Y$ is then a quadratic with leading coefficient $-k$",
                using=[curvature],
                by={
                    corner[0, 1]: 1,
                    corner[0, 0]: -1,
                    balanced: dy * (a - xs[0] + b * (ys[0] + ys[1]) / 2) / (s * t),
                },
            ),
        ],
    )
    integrable = iff(
        "That density is integrable",
        {**VARIANCES, "Let": [curvature]},
        [gt(k, 0)],
        [proper],
        [Step(proper, "Multiply by $2t$", by={curvature: -2 * t}, form=2 * t * k)],
        [Step(gt(k, 0), "Divide by $2t$", by={curvature: 1}, form=curvature.rhs)],
    )

    x, y = symbols("x y")
    solved = eq(b, d * s / t)
    through_y = exponent(x, a + b * y, s) + exponent(y, joint.mean_y, joint.var_y)
    through_x = exponent(y, c + d * x, t) + exponent(x, joint.mean_x, joint.var_x)
    solve = Step(solved, "Solve for $b$", by={balanced: 1 / t})
    sufficiency = direct(
        "Sufficiency",
        {**VARIANCES, "Suppose that": [balanced, proper]},
        [
            solve,
            *each([gt(joint.var_x, 0), gt(joint.var_y, 0)], "The stated margins are normal laws"),
            Step(eq(through_y, through_x), "Both factorisations have one exponent", using=[solved]),
            Step(eq(s * joint.var_y, t * joint.var_x), "They have one constant too"),
            Step(eq(joint.cov, d * joint.var_x), "The covariance is the slope times the variance"),
            Step(gt(1 + RATE, 0), "Also $|bd| < 1$", using=[solved], form=1 + d**2 * s / t),
            Step(gt(1, RATE**2), "Also $|bd| < 1$", form=(1 - RATE) * (1 + RATE)),
            *each(map(eq, STATIONARY, joint), "The limit below is this joint", [solved]),
        ],
    )
    return [necessity, *integrable, sufficiency]


def convergence(rate: Expr, limit: Moments) -> list[Claim]:
    m, v = Symbol("m"), Symbol("v")
    start = {**VARIANCES, "Before a sweep, $Y$ has mean $m$ and variance $v$": [ge(v, 0)]}
    after = sweep(m, v)
    errors = m - limit.mean_y, v - limit.var_y
    half_sum = Mul(S.Half, Add((1 - rate) ** 2, 1 - rate**2, evaluate=False), evaluate=False)
    converges = [
        Step(gt(1, rate), "The means' denominator is positive", form=half_sum),
        *each([gt(limit.var_x, 0), gt(limit.var_y, 0)], "The limit's variances are positive"),
        *each(
            [
                eq(after.mean_y - limit.mean_y, rate * errors[0]),
                eq(after.var_y - limit.var_y, rate**2 * errors[1]),
            ],
            "A sweep shrinks the errors in the mean and variance of $Y$",
        ),
        *each(
            [
                eq(after.mean_x - limit.mean_x, b * errors[0]),
                eq(after.var_x - limit.var_x, b**2 * errors[1]),
                eq(after.cov - limit.cov, b**2 * d * errors[1]),
            ],
            "The other moments follow them",
        ),
    ]
    diverges = Step(
        ge(after.var_y, v + t),
        "Every sweep adds at least $t$ to the variance of $Y$",
        form=(rate**2 - 1) * v + d**2 * s,
    )
    return [
        direct("Convergence: if", {**start, "Suppose that": [gt(1, rate**2)]}, converges),
        direct("Convergence: only if", {**start, "Suppose that": [ge(rate**2, 1)]}, [diverges]),
    ]


def theorem(
    balance: Fact = BALANCE,
    proper: Fact = PROPER,
    joint: Moments = JOINT,
    rate: Expr = RATE,
    limit: Moments = STATIONARY,
) -> Theorem:
    claims = [*compatibility(balance, proper, joint), *convergence(rate, limit)]
    return Theorem("The linear Gaussian pair", STATEMENT, claims, relies_on=RELIES_ON)
