"""Three variables whose random scan settles on no mixture of the fixed orders' laws."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import permutations

from sympy import Add, S, Symbol, linear_eq_to_matrix

from proofs.kernel import CONTRADICTION, Claim, Step, direct, each, eq, gt
from proofs.laws import (
    Model,
    Table,
    binary,
    is_stationary,
    mixture,
    random_update,
    same,
    sweep,
    symbolic,
)

#: X leans to "Y and Z"; Y and Z each lean to X.
MODEL = binary([[S(n) / 4 for n in row] for row in ([1, 1, 1, 3], [1, 1, 3, 3], [1, 1, 3, 3])])
#: P(X=1) under every fixed order, and under the random scan with equal weights.
P_X_FIXED, P_X_RANDOM = S(3) / 8, S(11) / 30

STATEMENT = r"""
(iii) For three variables it need not be any mixture. Let $X, Y, Z$ be binary. Let
$P(X=1 \mid Y, Z)$ be $3/4$ if $Y = Z = 1$ and $1/4$ otherwise, and let $Y$ and $Z$ each copy $X$
with probability $3/4$. Each of the six orders has one stationary law, with $P(X=1) = 3/8$. The
random scan with equal weights has one, with $P(X=1) = 11/30$.
"""


def solve_scan(title: str, update: Callable[[Table], Table]) -> tuple[Table, list[Claim]]:
    """The one stationary law of a numeric scan. The inverse only proposes what is then checked."""
    p = symbolic("p", MODEL[0])
    # The last cell's equation follows from the others.
    rows = is_stationary(update, p)[:-1]
    gaps = [row.gap for row in rows]
    matrix, _ = linear_eq_to_matrix(gaps, [*p.values()])  # type: ignore[no-untyped-call, unused-ignore]
    multipliers = dict(zip(p, matrix.inv().tolist(), strict=True))
    law = {s: row[0] for s, row in multipliers.items()}
    uniqueness = [
        Step(eq(p[s], law[s]), "Solve the linear equations", dict(zip(rows, row, strict=True)))
        for s, row in multipliers.items()
    ]
    values = same(p, law)
    checks = is_stationary(update, p)
    signs = [Step(gt(p[s], 0), "It is positive", using=values, form=law[s]) for s in p]
    existence = direct(
        f"{title}: existence", {"Take": values}, [*each(checks, "It is stationary", values), *signs]
    )
    given = {"Let $p$ be any solution of": checks}
    return law, [Claim(f"{title}: uniqueness", given, values, uniqueness), existence]


def no_mixture(fixed: Sequence[Table], random: Table) -> Claim:
    weights = [Symbol(f"lambda_{k + 1}") for k in range(len(fixed))]
    mass, cells = eq(Add(*weights), 1), same(mixture(fixed, weights), random)
    mixed = eq(P_X_FIXED * Add(*weights), P_X_RANDOM)
    ones = {fact: 1 for s, fact in zip(random, cells, strict=True) if s[0]}
    gap = P_X_FIXED - P_X_RANDOM
    return Claim(
        "Three variables, no mixture",
        {"Suppose that weights, of any signs, mix the six laws into that one": [mass, *cells]},
        [CONTRADICTION],
        [
            Step(mixed, "Add the cells where $X = 1$", ones),
            Step(
                CONTRADICTION, "But the weights sum to 1", {mixed: -1 / gap, mass: P_X_FIXED / gap}
            ),
        ],
    )


def counterexample(model: Model) -> tuple[list[Claim], list[Claim]]:
    """The claims about the random scan, and those that solve the six orders."""
    orders = [
        solve_scan(
            f"Three variables, order ${', '.join('XYZ'[i] for i in order)}$",
            partial(sweep, model=model, order=order),
        )
        for order in permutations(range(3))
    ]
    update = partial(random_update, model=model, weights=[S(1) / 3] * 3)
    random, claims = solve_scan("Three variables, random scan", update)
    claims.append(no_mixture([law for law, _ in orders], random))
    return claims, [claim for _, pair in orders for claim in pair]
