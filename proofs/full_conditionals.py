"""Positive full conditionals have a joint iff every square closes; logistic ones, iff symmetric."""

from collections.abc import Callable, Sequence
from itertools import combinations

from sympy import Add, Expr, S, Symbol, exp

from proofs.kernel import Claim, Fact, Step, Theorem, each, eq
from proofs.laws import (
    Model,
    State,
    Table,
    checked_at,
    exactly_one,
    generic,
    is_joint,
    logistic,
    move,
    normalised,
    reproduces,
    same,
    size,
    states,
    symbolic,
    total,
)
from proofs.paths import (
    brook,
    brooks_is_joint,
    changed,
    is_positive_law,
    joint_is_brooks,
    loop_closes,
    ratio,
    squares,
)

SHAPES = [(2, 2, 2), (2, 3, 2), (2, 2, 2, 2)]
LOGISTIC_SIZES = [3, 2, 4]

STATEMENT = r"""
(i) Let $P_i(s)$, written $A_s, B_s, C_s$ below, be the positive probability that variable $i$
takes its level in the state $s$, given the rest of $s$. A move from $s$ to $t$ that changes only
variable $i$ has odds $P_i(t)/P_i(s)$. A \emph{square} is a closed path of four moves in two
variables, and its ratio is the product of their odds. The conditionals are compatible if and only
if every square has ratio 1. The joint is then unique and positive, and is proportional to Brook's
product,
\[ \prod_i \frac{P_i(s_1, \dots, s_{i-1}, s_i, 0, \dots, 0)}
                {P_i(s_1, \dots, s_{i-1}, 0, 0, \dots, 0)}. \]
"""
LOGISTIC_STATEMENT = r"""
(ii) Let $X_1, \dots, X_n$ be binary, with
\[ \operatorname{logit} P(X_i = 1 \mid \text{rest})
   = \sum_{T \ni i} \beta^i_T \prod_{j \in T,\ j \ne i} X_j, \]
where $T$ runs over the sets of variables that contain $i$. The models are compatible if and only
if the coefficients, interactions included, are symmetric: $\beta^i_T$ is the same $\beta_T$ for
every $i$ in $T$. The joint is then unique and positive, and is proportional to
$\exp \sum_T \beta_T \prod_{j \in T} X_j$.
"""

Term = tuple[int, ...]


def by_squares(shape: Sequence[int], joint: Callable[[Model], Table]) -> list[Claim]:
    model, given = generic(shape)
    p = symbolic("p", model[0])
    closed = {square: eq(ratio(model, square), 1) for square in squares(model)}
    why = "A square leads from a positive cell back to itself"
    necessity = [
        *joint_is_brooks(p, model, also=list(closed)),
        *(Step(fact, why, loop_closes(p, model, square)) for square, fact in closed.items()),
    ]
    return exactly_one(
        f"Squares, {size(shape)}",
        given,
        lambda law: is_joint(law, model),
        list(closed.values()),
        normalised(joint(model)),
        necessity,
        brooks_is_joint(model, {square: (fact, S.One) for square, fact in closed.items()}),
    )


def coefficient(i: int, term: Term) -> Symbol:
    """In the model for variable i, the coefficient of the product of the others in `term`."""
    return Symbol(f"beta^{i + 1}_{''.join(str(j + 1) for j in term)}")


def terms(s: State) -> list[Term]:
    """The non-empty sets of variables whose product is 1 at s, smallest first."""
    ones = [i for i, level in enumerate(s) if level]
    return [term for k in range(len(ones)) for term in combinations(ones, k + 1)]


def logit(i: int, s: State) -> Expr:
    return Add(*(coefficient(i, term) for term in terms(move(s, i, 1)) if i in term))


def symmetry(n: int) -> dict[Symbol, Symbol]:
    """Each coefficient that must equal another, with the one it must equal."""
    return {coefficient(i, t): coefficient(t[0], t) for t in terms((1,) * n) for i in t[1:]}


def log_linear(n: int) -> Table:
    """The weights of the joint of n symmetric logistic models."""
    return {s: exp(Add(*(coefficient(t[0], t) for t in terms(s)))) for s in states([2] * n)}


def by_symmetry(n: int, equal: dict[Symbol, Symbol]) -> list[Claim]:
    model, joint = logistic(n, logit), normalised(log_linear(n))
    p = symbolic("p", joint)
    symmetric = [eq(*pair) for pair in equal.items()]

    # Each coefficient is the newest term on one square, where the rest of its set is held at 1.
    logs: list[Step] = []
    peeled: list[Step] = []
    loops = []
    for square in sorted(squares(model), key=lambda square: sum(square[0])):
        s, t, top, u, _ = square
        i, j, term = changed(s, t), changed(s, u), terms(top)[-1]
        if i != term[0]:
            continue
        loops.append(square)
        sides: Fact = eq(logit(j, t) - logit(j, s), logit(i, u) - logit(i, s))
        by = loop_closes(p, model, square, scale=exp(sides.rhs))
        logs.append(Step(sides, "A square has ratio 1; take logarithms", by, exponentiate=True))
        peeled.append(
            Step(
                eq(coefficient(j, term), coefficient(i, term)),
                "Cancel the terms of lower order, which are symmetric by induction",
                by={sides: 1},
                using=[step.fact for step in peeled],
            )
        )
    forced = same(p, normalised(brook(model)))
    necessity = [
        *joint_is_brooks(p, model, also=loops),
        *logs,
        *peeled,
        *(
            Step(fact, "Hence the joint is the log-linear one", {known: 1}, using=symmetric)
            for fact, known in zip(same(p, joint), forced, strict=True)
        ),
    ]
    sufficiency = [
        *each(reproduces(joint, model, range(n)), "The table has each conditional", symmetric),
        *is_positive_law(joint),
    ]
    return exactly_one(
        f"Logistic models, $n = {n}$",
        {},
        lambda law: is_joint(law, model),
        symmetric,
        joint,
        necessity,
        sufficiency,
    )


def theorem(
    product: Callable[[Model], Table] = brook,
    equal: Callable[[int], dict[Symbol, Symbol]] = symmetry,
) -> Theorem:
    shape, *shapes = SHAPES
    n, *sizes = LOGISTIC_SIZES
    return Theorem(
        "Full conditionals",
        STATEMENT
        + checked_at(SHAPES)
        + LOGISTIC_STATEMENT
        + checked_at([2] * k for k in LOGISTIC_SIZES),
        [*by_squares(shape, product), *by_symmetry(n, equal(n))],
        repeats=[
            *(claim for other in shapes for claim in by_squares(other, product)),
            *(claim for k in sizes for claim in by_symmetry(k, equal(k))),
        ],
        names={
            "Z": total(brook(generic(shape)[0])),
            "W": total(brook(logistic(n, logit))),
            "L": total(log_linear(n)),
        },
    )
