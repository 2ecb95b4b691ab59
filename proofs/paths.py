"""Arguments that walk from state to state, changing one variable at a time."""

from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise

from sympy import Expr, Mul, S

from proofs.kernel import Fact, Step, each, eq, gt
from proofs.laws import (
    Model,
    State,
    Table,
    has_mass_one,
    line,
    move,
    normalised,
    positive,
    reproduces_at,
    same,
    sums_to_one,
    total,
)

Path = Sequence[State]


def changed(s: State, t: State) -> int:
    """The one variable in which two neighbours differ."""
    (i,) = (i for i in range(len(s)) if s[i] != t[i])
    return i


def ratio(model: Model, path: Path) -> Expr:
    """The product of the conditional odds along a path: p(end)/p(start), in any joint p."""
    return Mul(*(model[changed(s, t)][t] / model[changed(s, t)][s] for s, t in pairwise(path)))


def squares(model: Model) -> Iterator[Path]:
    """Each closed path in which two variables take two levels each and the rest stay fixed."""
    cells = model[0]
    for s in cells:
        for i, j in combinations(range(len(s)), 2):
            for t in (t for t in line(cells, i, s) if t > s):
                for u in (u for u in line(cells, j, t) if u > t):
                    yield s, t, u, move(s, j, u[j]), s


def from_origin(s: State) -> Path:
    """The path from (0, ..., 0) to s that sets the variables in order."""
    return list(dict.fromkeys(s[:k] + (0,) * (len(s) - k) for k in range(len(s) + 1)))


def brook(model: Model) -> Table:
    """Brook's product at each state."""
    return {s: ratio(model, from_origin(s)) for s in model[0]}


def balance(p: Table, model: Model, s: State, t: State) -> Fact:
    return eq(p[t], ratio(model, [s, t]) * p[s])


def balance_step(p: Table, model: Model, s: State, t: State) -> Step:
    """Neighbouring cells of a joint stand in the ratio of their conditionals."""
    i = changed(s, t)
    by = {
        reproduces_at(p, model, i, t): S.One,
        reproduces_at(p, model, i, s): -ratio(model, [s, t]),
    }
    return Step(balance(p, model, s, t), "Neighbours share a margin, which cancels", by)


def telescope(p: Table, model: Model, path: Path, scale: Expr = S.One) -> dict[Fact, Expr]:
    """The multipliers of the balances that add up to scale * (p(end) - ratio * p(start))."""
    return {
        balance(p, model, s, t): scale * ratio(model, path[k + 1 :])
        for k, (s, t) in enumerate(pairwise(path))
    }


def joint_is_brooks(p: Table, model: Model, also: Sequence[Path] = ()) -> list[Step]:
    """A joint p of positive conditionals is Brook's product, normalised, and so is positive.

    The balances along the paths in `also` are derived too.
    """
    w = brook(model)
    z, law = total(w), normalised(w)
    origin, *others = p
    edges = sorted({edge for path in (*map(from_origin, p), *also) for edge in pairwise(path)})
    chained = {s: eq(p[s], w[s] * p[origin]) for s in others}
    first, *rest = same(p, law)
    return [
        *(balance_step(p, model, s, t) for s, t in edges),
        *(
            Step(fact, "Chain these from the origin", telescope(p, model, from_origin(s)))
            for s, fact in chained.items()
        ),
        Step(first, "The cells sum to 1", {has_mass_one(p): 1 / z}, using=[*chained.values()]),
        *(
            Step(fact, "This fixes the other cells", {chained[s]: 1, first: w[s]})
            for s, fact in zip(others, rest, strict=True)
        ),
        *(
            Step(gt(p[s], 0), "So every cell is positive", {eq(p[s], law[s]): 1}, form=law[s])
            for s in p
        ),
    ]


def loop_closes(p: Table, model: Model, loop: Path, scale: Expr = S.One) -> dict[Fact, Expr]:
    """The multipliers of the balances that add up to scale * (ratio of a closed path - 1)."""
    return telescope(p, model, loop, -scale / p[loop[0]])


def brooks_is_joint(model: Model, unit: dict[Path, tuple[Fact, Expr]]) -> list[Step]:
    """Brook's product, normalised, is a joint of a generic model whose squares have ratio 1.

    `unit` gives for each square a known equation, and its multiplier that makes ratio - 1.
    """
    w = brook(model)
    z, law = total(w), normalised(w)
    edges = [(move(t, i, 0), t, i) for t in w for i in range(len(t)) if t[i]]
    on_path, off_path, joint = [], [], []
    for s, t, i in edges:
        fact = balance(w, model, s, t)
        k = max(k for k, level in enumerate(t) if level)
        if k == i:
            on_path.append(Step(fact, "The last move of a path balances by definition"))
            continue
        s0, t0 = move(s, k, 0), move(t, k, 0)
        equation, factor = unit[s0, t0, t, s, s0]
        by = {balance(w, model, s0, t0): ratio(model, [t0, t]), equation: factor * fact.rhs}
        off_path.append(Step(fact, "Any other move is one square from an earlier one", by))
    for i, table in enumerate(model):
        for s in w:
            base = move(s, i, 0)
            by = {sums_to_one(model, i, s): -law[base] * table[s] / table[base]}
            for t in line(w, i, s)[1:]:
                by[balance(w, model, base, t)] = (int(t == s) - table[s]) / z
            joint.append(Step(reproduces_at(law, model, i, s), "Sum along each variable", by))
    return [*on_path, *off_path, *joint, *is_positive_law(law)]


def is_positive_law(law: Table) -> list[Step]:
    return each([has_mass_one(law), *positive(law)], "The table is a positive law")
