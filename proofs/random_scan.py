"""A random scan mixes the fixed orders of two variables, but need not mix those of three."""

from collections.abc import Sequence
from functools import partial

from sympy import S, Symbol

from proofs import three_variables
from proofs.binary_pair import CUBE, MODEL, a, b, c, d
from proofs.kernel import Claim, Step, Theorem, each, eq, ge
from proofs.laws import (
    Model,
    Table,
    checked_at,
    exactly_one,
    generic,
    has_mass_one,
    in_unit_interval,
    is_stationary,
    line,
    line_sum,
    marginal,
    mixture,
    random_update,
    same,
    size,
    sums_to_one,
    sweep,
    symbolic,
)
from proofs.paths import is_positive_law
from proofs.stationary_law import (
    DENOMINATOR,
    DENOMINATOR_IS_POSITIVE,
    LAW_XY,
    LAW_YX,
    NAMES,
    P_X,
    P_Y,
)

#: The probability that a step redraws X.
w = Symbol("w")
WEIGHT = {"Both variables are redrawn": in_unit_interval(w)}
NUMERATORS = mixture([LAW_YX, LAW_XY], [w * DENOMINATOR, (1 - w) * DENOMINATOR])
#: w * LAW_YX + (1 - w) * LAW_XY, over their one denominator.
LAW: Table = {s: cell / DENOMINATOR for s, cell in NUMERATORS.items()}
SHAPES = [(2, 3), (2, 2), (3, 3)]

STATEMENT = r"""
Let each step of a random scan redraw $X$ with probability $w$, and otherwise $Y$, with $0 < w < 1$.

(i) For the binary pair the scan has exactly one stationary law, $w \pi^{YX} + (1-w) \pi^{XY}$,
where $\pi^{YX}$ is the stationary law of the order that ends in $X$, and $\pi^{XY}$ of the other.
Its cells are $m_{xy}/D$.

(ii) For positive $I \times J$ tables $A = P(X \mid Y)$ and $B = P(Y \mid X)$, any stationary law of
the random scan is $wq + (1-w)r$, where $q$ is stationary for the order that ends in $X$, and $r$
for the other.
"""


def binary_mixture(law: Table) -> list[Claim]:
    equations = partial(is_stationary, lambda p: random_update(p, MODEL, [w, 1 - w]))
    p = symbolic("p", law)
    mass, *rows = equations(p)
    fixed = dict(zip(p, rows, strict=True))
    x, y = marginal(p, 0), marginal(p, 1)
    x_by_y, y_by_x = eq(x, a + (b - a) * y), eq(y, c + (d - c) * x)
    margins = eq(x, P_X), eq(y, P_Y)
    why = "The weight cancels from the equation of each margin"
    solve = "So the margins are those of the fixed orders"
    uniqueness = [
        DENOMINATOR_IS_POSITIVE,
        Step(x_by_y, why, {fixed[1, 0]: 1 / w, fixed[1, 1]: 1 / w, mass: a}),
        Step(y_by_x, why, {fixed[0, 1]: 1 / (1 - w), fixed[1, 1]: 1 / (1 - w), mass: c}),
        Step(margins[0], solve, {x_by_y: 1 / DENOMINATOR, y_by_x: (b - a) / DENOMINATOR}),
        Step(margins[1], solve, {y_by_x: 1, margins[0]: d - c}),
    ]
    for s in p:
        via_x, via_y = w * MODEL[0][s], (1 - w) * MODEL[1][s]
        by = {
            mass: (1 - s[1]) * via_x + (1 - s[0]) * via_y,
            margins[0]: (2 * s[0] - 1) * via_y,
            margins[1]: (2 * s[1] - 1) * via_x,
        }
        reason = "A step depends on its start through the margins alone"
        uniqueness.append(Step(eq(p[s], law[s]), reason, {fixed[s]: 1, **by}))
    existence = [
        DENOMINATOR_IS_POSITIVE,
        *each(equations(law)[1:], "A step leaves the mixture as it was"),
        *is_positive_law(law),
    ]
    given = {**CUBE, **WEIGHT}
    return exactly_one("The binary pair", given, equations, [], law, uniqueness, existence)


def general_mixture(shape: Sequence[int]) -> Claim:
    model, given = generic(shape)
    p, q, r = (symbolic(letter, model[0]) for letter in "pqr")
    after, weights = (q, r), (w, 1 - w)
    mass, *fixed = is_stationary(lambda law: random_update(law, model, weights), p)
    defined = [{s: eq(after[i][s], sweep(p, model, [i])[s]) for s in p} for i in (0, 1)]
    mixed = {s: eq(p[s], w * q[s] + (1 - w) * r[s]) for s in p}
    swapped = [{s: eq(after[i][s], sweep(after[1 - i], model, [i])[s]) for s in p} for i in (0, 1)]

    mixes = [
        Step(mixed[s], "So $p$ is their mixture", {f: 1, defined[0][s]: -w, defined[1][s]: w - 1})
        for s, f in zip(p, fixed, strict=True)
    ]
    signs = [
        Step(ge(law[s], 0), "Neither has a negative cell", {rows[s]: 1}, form=rows[s].rhs)
        for law, rows in zip(after, defined, strict=True)
        for s in p
    ]
    keeps, shares, masses, swaps, sweeps = [], [], [], [], []
    for i, own, other in (0, q, r), (1, r, q):
        kept = []
        for s in (s for s in p if not s[i]):
            cells, margin = line(p, i, s), line_sum(p, i, s)
            keep, share = eq(line_sum(own, i, s), margin), eq(line_sum(other, i, s), margin)
            kept.append(keep)
            by = {**{defined[i][t]: S.One for t in cells}, sums_to_one(model, i, s): margin}
            keeps.append(Step(keep, "A redraw keeps the other variable's margin", by))
            scale = -1 / weights[1 - i]
            by = {**{mixed[t]: scale for t in cells}, keep: scale * weights[i]}
            shares.append(Step(share, "By the mixture, the other law has that margin too", by))
            for t in cells:
                by = {defined[i][t]: S.One, share: -model[i][t]}
                swaps.append(Step(swapped[i][t], "So one redraw turns each into the other", by))
        masses.append(Step(has_mass_one(own), "Both have mass 1", dict.fromkeys([mass, *kept], 1)))
        for s, fact in zip(p, same(own, sweep(own, model, [1 - i, i])), strict=True):
            by = {swapped[i][s]: S.One, **{swapped[1 - i][t]: model[i][s] for t in line(p, i, s)}}
            sweeps.append(Step(fact, "And a sweep turns each into itself", by))
    return Claim(
        f"Two tables, {size(shape)}",
        {
            **given,
            **WEIGHT,
            "Let $p$ be stationary for the random scan": [mass, *fixed, *(ge(p[s], 0) for s in p)],
            "Let $q$ be $p$ after redrawing $X$": [*defined[0].values()],
            "Let $r$ be $p$ after redrawing $Y$": [*defined[1].values()],
        },
        [step.fact for step in (*mixes, *signs, *masses, *sweeps)],
        [*mixes, *signs, *keeps, *shares, *masses, *swaps, *sweeps],
    )


def theorem(law: Table = LAW, triple: Model = three_variables.MODEL) -> Theorem:
    shape, *shapes = SHAPES
    shown, orders = three_variables.counterexample(triple)
    return Theorem(
        "The random scan",
        STATEMENT + checked_at(SHAPES) + three_variables.STATEMENT,
        [*binary_mixture(law), general_mixture(shape), *shown],
        repeats=[*map(general_mixture, shapes), *orders],
        relies_on="Theorem 3, for the laws of the two orders.",
        names={**NAMES, **{f"m_{x}{y}": cell for (x, y), cell in NUMERATORS.items()}},
    )
