"""Two positive tables have a joint iff their ratio matrix has rank one."""

from collections.abc import Callable, Sequence

from sympy import Expr

from proofs.kernel import Claim, Step, Theorem, eq
from proofs.laws import (
    Model,
    Table,
    checked_at,
    exactly_one,
    generic,
    is_joint,
    normalised,
    size,
    symbolic,
    total,
)
from proofs.paths import brook, brooks_is_joint, joint_is_brooks, loop_closes, squares

SHAPES = [(2, 3), (2, 2), (3, 2), (3, 3), (3, 4)]

STATEMENT = r"""
Let $A_{ij} = P(X=i \mid Y=j)$ and $B_{ij} = P(Y=j \mid X=i)$ be positive $I \times J$ tables. They
are compatible if and only if the matrix with entries $A_{ij}/B_{ij}$ has rank one. The joint is
then unique and positive, and $p_{ij}$ is proportional to $A_{i0} B_{ij}/B_{i0}$.
"""


def ratio_matrix(model: Model) -> Table:
    x_given_y, y_given_x = model
    return {s: x_given_y[s] / y_given_x[s] for s in x_given_y}


def minor(r: Table, rows: Sequence[int], columns: Sequence[int]) -> Expr:
    (i, k), (j, m) = rows, columns
    return r[i, j] * r[k, m] - r[i, m] * r[k, j]


def at_size(shape: Sequence[int], matrix: Callable[[Model], Table]) -> list[Claim]:
    model, given = generic(shape)
    p, r = symbolic("p", model[0]), matrix(model)
    # The minor on a square's corners is -scale * (the square's ratio - 1).
    minors, scale = {}, {}
    for square in squares(model):
        (i, j), _, (k, m), *_ = square
        minors[square] = eq(minor(r, (i, k), (j, m)), 0)
        scale[square] = r[i, j] * r[k, m]
    why = r"The odds around a rectangle multiply to 1, so its $2 \times 2$ minor vanishes"
    necessity = [
        *joint_is_brooks(p, model, also=list(minors)),
        *(Step(f, why, loop_closes(p, model, sq, -scale[sq])) for sq, f in minors.items()),
    ]
    sufficiency = brooks_is_joint(model, {sq: (f, -1 / scale[sq]) for sq, f in minors.items()})
    return exactly_one(
        size(shape),
        given,
        lambda law: is_joint(law, model),
        list(minors.values()),
        normalised(brook(model)),
        necessity,
        sufficiency,
    )


def theorem(matrix: Callable[[Model], Table] = ratio_matrix) -> Theorem:
    first, *others = SHAPES
    return Theorem(
        "Two positive tables",
        STATEMENT + checked_at(SHAPES),
        at_size(first, matrix),
        repeats=[claim for shape in others for claim in at_size(shape, matrix)],
        relies_on=r"A non-zero matrix has rank one exactly when its $2 \times 2$ minors vanish.",
        names={"Z": total(brook(generic(first)[0]))},
    )
