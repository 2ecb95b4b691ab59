"""The definitions that the theorems about finite tables share.

A table maps each state, a tuple of levels, to an expression, with the last variable fastest. A
model has one table per variable: `model[i][s]` is the probability that variable i takes its level
in s, given that the others take theirs.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product

from sympy import Add, Expr, S, Symbol, exp

from proofs.kernel import Claim, Fact, Step, eq, gt

State = tuple[int, ...]
Table = dict[State, Expr]
Model = Sequence[Table]


def states(shape: Sequence[int]) -> list[State]:
    return list(product(*map(range, shape)))


def symbolic(letter: str, cells: Iterable[State]) -> Table:
    """A table with a symbol in each cell: p_00, p_01 and so on."""
    return {s: Symbol(f"{letter}_{''.join(map(str, s))}") for s in cells}


def table(shape: Sequence[int], cells: Sequence[int], denominator: int = 1) -> Table:
    """A table of fractions with one denominator."""
    return {s: S(n) / denominator for s, n in zip(states(shape), cells, strict=True)}


def move(s: State, i: int, level: int) -> State:
    return (*s[:i], level, *s[i + 1 :])


def line(table: Table, i: int, s: State) -> list[State]:
    """The states that agree with s outside variable i."""
    return [t for t in table if move(t, i, s[i]) == s]


def line_sum(table: Table, i: int, s: State) -> Expr:
    return Add(*(table[t] for t in line(table, i, s)))


def total(table: Table) -> Expr:
    return Add(*table.values())


def normalised(weights: Table) -> Table:
    z = total(weights)
    return {s: weight / z for s, weight in weights.items()}


def marginal(law: Table, i: int) -> Expr:
    """The probability that variable i is 1."""
    return Add(*(cell for s, cell in law.items() if s[i] == 1))


def binary(ones: Sequence[Sequence[Expr]]) -> Model:
    """Binary variables, from P(variable i = 1) at each configuration of the others."""
    n = len(ones)
    model = []
    for i, row in enumerate(ones):
        one = dict(zip(states([2] * (n - 1)), row, strict=True))
        at = {s: one[s[:i] + s[i + 1 :]] for s in states([2] * n)}
        model.append({s: q if s[i] else 1 - q for s, q in at.items()})
    return model


def logistic(n: int, logit: Callable[[int, State], Expr]) -> Model:
    """Binary variables, from the log odds of variable i given the other entries of a state."""
    return [
        {s: exp(s[i] * logit(i, s)) / (1 + exp(logit(i, s))) for s in states([2] * n)}
        for i in range(n)
    ]


def generic(shape: Sequence[int]) -> tuple[Model, dict[str, list[Fact]]]:
    """A model with a symbol for each entry, and the hypotheses that make it a positive one."""
    model = [symbolic(letter, states(shape)) for letter in "ABCDEF"[: len(shape)]]
    sums = [sums_to_one(model, i, s) for i, table in enumerate(model) for s in table if not s[i]]
    return model, {
        "The entries are positive": [fact for table in model for fact in positive(table)],
        "Each conditional sums to 1": sums,
    }


def sweep(law: Table, model: Model, order: Iterable[int]) -> Table:
    """The law after redrawing each variable of `order` in turn."""
    for i in order:
        law = {s: model[i][s] * line_sum(law, i, s) for s in law}
    return law


def mixture(laws: Sequence[Table], weights: Sequence[Expr]) -> Table:
    return {s: Add(*(w * law[s] for w, law in zip(weights, laws, strict=True))) for s in laws[0]}


def random_update(law: Table, model: Model, weights: Sequence[Expr]) -> Table:
    """The law after redrawing one variable, chosen with the given probabilities."""
    return mixture([sweep(law, model, [i]) for i in range(len(model))], weights)


def same(left: Table, right: Table) -> list[Fact]:
    return [eq(left[s], right[s]) for s in left]


def positive(table: Table) -> list[Fact]:
    return [gt(cell, 0) for cell in table.values()]


def in_unit_interval(*entries: Expr) -> list[Fact]:
    return [fact for entry in entries for fact in (gt(entry, 0), gt(1, entry))]


def sums_to_one(model: Model, i: int, s: State) -> Fact:
    return eq(line_sum(model[i], i, s), 1)


def has_mass_one(law: Table) -> Fact:
    return eq(total(law), 1)


def reproduces_at(law: Table, model: Model, i: int, s: State) -> Fact:
    """Joint = conditional * margin, which has a meaning even where the margin is zero."""
    return eq(law[s], model[i][s] * line_sum(law, i, s))


def reproduces(law: Table, model: Model, variables: Iterable[int]) -> list[Fact]:
    return [reproduces_at(law, model, i, s) for i in variables for s in law]


def is_joint(law: Table, model: Model) -> list[Fact]:
    """The equations that a joint of the model satisfies."""
    return [has_mass_one(law), *reproduces(law, model, range(len(model)))]


def is_stationary(update: Callable[[Table], Table], law: Table) -> list[Fact]:
    """The equations that a stationary law satisfies, its mass first."""
    return [has_mass_one(law), *same(law, update(law))]


def exactly_one(
    title: str,
    given: Mapping[str, Sequence[Fact]],
    equations: Callable[[Table], list[Fact]],
    condition: Sequence[Fact],
    solution: Table,
    necessity: Sequence[Step],
    sufficiency: Sequence[Step],
) -> list[Claim]:
    """Some law solves `equations` iff `condition` holds, and then `solution` is the only one.

    Necessity assumes nothing of the signs of the unknown table p, and sufficiency must show that
    the solution is positive. So it makes no difference whether a law may have empty cells.
    """
    p = symbolic("p", solution)
    return [
        Claim(
            f"{title}: {'necessity and ' if condition else ''}uniqueness",
            {**given, "Let $p$ be any solution of": equations(p)},
            [*condition, *same(p, solution)],
            necessity,
        ),
        Claim(
            f"{title}: {'sufficiency' if condition else 'existence'}",
            {**given, "Suppose that": condition},
            [*equations(solution), *positive(solution)],
            sufficiency,
        ),
    ]


def size(shape: Sequence[int]) -> str:
    return "$" + r" \times ".join(map(str, shape)) + "$"


def checked_at(shapes: Iterable[Sequence[int]]) -> str:
    """The sentence of a statement that names its sizes, made from the list that is checked."""
    sizes = ", ".join(map(size, sorted(map(tuple, shapes), key=lambda s: (len(s), s))))
    return f"Checked, with a symbol for every entry, at these sizes only: {sizes}.\n"
