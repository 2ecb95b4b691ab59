"""With zeros, neither the 2x2 tests nor compatibility in pairs gives a joint."""

from itertools import pairwise

from sympy import Mul, S, latex

from proofs.kernel import CONTRADICTION, Claim, Step, Theorem, direct, each, eq, ge, gt
from proofs.laws import (
    Model,
    Table,
    binary,
    has_mass_one,
    is_joint,
    line_sum,
    normalised,
    reproduces,
    reproduces_at,
    symbolic,
    table,
)
from proofs.paths import Path, balance_step, changed, ratio, squares, telescope

#: Arnold and Gokhale (1998), as given in Emerson (2026), arXiv:2608.31120, equations 6 and 7.
HEXAGON = [
    table((3, 3), [1, 2, 0, 0, 1, 2, 2, 0, 1], 3),
    table((3, 3), [1, 1, 0, 0, 1, 1, 1, 0, 1], 2),
]
HEXAGON_LOOP = [(0, 0), (0, 1), (1, 1), (1, 2), (2, 2), (2, 0), (0, 0)]

TRIPLE = binary([[S(n) / 6 for n in row] for row in ([6, 2, 3, 0], [6, 3, 3, 0], [6, 3, 3, 0])])
TRIPLE_LOOP = [(0, 0, 1), (1, 0, 1), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 1, 1), (0, 0, 1)]
#: For each two of the three conditionals, a law that has both.
PAIR_JOINTS = {
    (0, 1): normalised(table((2, 2, 2), [0, 2, 1, 2, 1, 1, 1, 0])),
    (0, 2): normalised(table((2, 2, 2), [0, 2, 1, 1, 1, 1, 1, 0])),
    (1, 2): normalised(table((2, 2, 2), [0, 1, 1, 1, 1, 1, 1, 0])),
}

STATEMENT = r"""
(i) With $X$ indexing rows and $Y$ columns, from 0, the tables of Arnold and Gokhale (1998; as
given in Emerson 2026, arXiv:2608.31120),
\[ P(X \mid Y) = \frac13 \begin{pmatrix} 1 & 2 & 0 \\ 0 & 1 & 2 \\ 2 & 0 & 1 \end{pmatrix}, \qquad
   P(Y \mid X) = \frac12 \begin{pmatrix} 1 & 1 & 0 \\ 0 & 1 & 1 \\ 1 & 0 & 1 \end{pmatrix}, \]
have the same zeros and pass every $2 \times 2$ test, cleared of fractions, yet have no joint.

(ii) Let three binary variables have these probabilities of being 1, when the other two, in
alphabetical order, are 00, 01, 10 and 11:
\[ X\colon (1, \tfrac13, \tfrac12, 0), \qquad Y\colon (1, \tfrac12, \tfrac12, 0), \qquad
   Z\colon (1, \tfrac12, \tfrac12, 0). \]
Any two of the conditionals have a joint under which all their conditions have positive
probability. The three together have no joint, even if conditions may have probability zero.
"""


def passes_2x2_tests(model: Model) -> Claim:
    a, b = model
    sums = [eq(line_sum(model[i], i, s), 1) for i in (0, 1) for s in a if not s[i]]
    zeros = [gt(a[s] * b[s], 0) if a[s] else eq(b[s], 0) for s in a]
    tests = [
        eq(
            Mul(*(model[changed(s, t)][t] for s, t in pairwise(square))),
            Mul(*(model[changed(s, t)][s] for s, t in pairwise(square))),
        )
        for square in squares(model)
    ]
    steps = [
        *each(sums, "Each conditional sums to 1"),
        *each(zeros, "In each cell, both tables are positive or both are zero"),
        *each(tests, "Around each square, the odds' numerators and denominators have one product"),
    ]
    return direct(r"The hexagon passes the $2 \times 2$ tests", {}, steps)


def no_joint(title: str, model: Model, loop: Path) -> Claim:
    """A loop whose ratio is not 1 passes through every cell that is not plainly empty."""
    p = symbolic("p", model[0])
    edges = [balance_step(p, model, s, t) for s, t in pairwise(loop)]
    empty = {s: eq(p[s], 0) for s in p}
    around = ratio(model, loop)
    steps = [
        *edges,
        Step(
            empty[loop[0]],
            f"Around this loop the odds multiply to ${latex(around)}$, so its first cell is empty",
            by=telescope(p, model, loop, scale=1 / (1 - around)),
        ),
        *(
            Step(empty[t], "So are its other cells", {edge.fact: 1}, using=[empty[s]])
            for edge, (s, t) in zip(edges, pairwise(loop[:-1]), strict=False)
        ),
        *(
            Step(empty[s], "The remaining cells are empty too", {reproduces_at(p, model, 0, s): 1})
            for s in p
            if s not in loop
        ),
        Step(CONTRADICTION, "But they sum to 1", {has_mass_one(p): 1}, using=[*empty.values()]),
    ]
    return Claim(title, {"Let $p$ be any solution of": is_joint(p, model)}, [CONTRADICTION], steps)


def pair_has_joint(model: Model, pair: tuple[int, int], law: Table) -> Claim:
    p = symbolic("p", law)
    values = [eq(p[s], law[s]) for s in p]
    conditions = [(i, s) for i in pair for s in p if not s[i]]
    steps = [
        Step(has_mass_one(p), "This is a law", using=values),
        *(Step(ge(p[s], 0), "This is a law", using=values, form=law[s]) for s in p),
        *each(reproduces(p, model, pair), "It has both conditionals", using=values),
        *(
            Step(
                gt(line_sum(p, i, s), 0),
                "Every condition has positive probability",
                using=values,
                form=line_sum(law, i, s),
            )
            for i, s in conditions
        ),
    ]
    first, second = ("XYZ"[i] for i in pair)
    return direct(f"The conditionals of ${first}$ and ${second}$", {"Take": values}, steps)


def theorem(hexagon: Model = HEXAGON, triple: Model = TRIPLE) -> Theorem:
    return Theorem(
        "Tables with zeros",
        STATEMENT,
        [
            passes_2x2_tests(hexagon),
            no_joint("The hexagon has no joint", hexagon, HEXAGON_LOOP),
            *(pair_has_joint(triple, pair, law) for pair, law in PAIR_JOINTS.items()),
            no_joint("The three have no joint", triple, TRIPLE_LOOP),
        ],
    )
