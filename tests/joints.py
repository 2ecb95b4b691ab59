"""Random models with planted joints, and checks of a finding that use only the definitions."""

import itertools
from fractions import Fraction

import numpy as np
from scipy.optimize import linprog
from sympy import Add, Rational

import symcompat as sc
from symcompat.compatibility.finding import Groups, Multipliers, Part
from symcompat.compatibility.witnesses import Loop
from symcompat.exact.zero import equal, sign


def planted(rng, shape, zeros=0.0):
    """A joint with small counts, of which about the share `zeros` are 0."""
    counts = [0 if rng.random() < zeros else rng.randint(1, 6) for _ in np.ndindex(*shape)]
    counts[rng.randrange(len(counts))] += 1
    return sc.joint({name: range(n) for name, n in zip("WXYZ", shape, strict=False)}, counts)


def random_row(rng, width, zeros):
    counts = [0 if rng.random() < zeros else rng.randint(1, 4) for _ in range(width)]
    counts[rng.randrange(width)] += 1
    return [Rational(count, sum(counts)) for count in counts]


def random_model(rng, full_only=False):
    """Conditionals of any kind, read off a planted joint, with some rows replaced or unstated."""
    shape = rng.choice([(2, 2), (2, 3), (3, 3), (2, 2, 2), (2, 1, 2), (2, 3, 2), (2, 2, 2, 2)])
    zeros = rng.choice([0, 0, 0.3, 0.6])
    law, tables = planted(rng, shape, zeros), []
    for _ in range(rng.randint(1, 4)):
        names = rng.sample(law.variables, len(shape))
        cut = rng.choice([1, 1, 1, 2])
        end = len(shape) if full_only and rng.random() < 0.8 else rng.randint(cut, len(shape))
        table = law.conditional(names[:cut], names[cut:end])
        rows, width = list(table.rows), table.targets.size
        for k, row in enumerate(rows):
            if rng.random() < (0.06 if row else 0.3):
                rows[k] = random_row(rng, width, zeros)
            elif rng.random() < 0.05:
                rows[k] = None
        if any(rows):
            full = full_only or rng.random() < 0.1
            tables.append(sc.table(table.target, table.given, rows, full=full))
    return sc.Model(tables or law.conditionals(), law.levels)


def gaps(stated):
    """For each stated entry, the states of its row, and the coefficients of its equation."""
    space, found = stated.space, {}
    states = [dict(zip(space.names, state, strict=True)) for state in space.states()]
    for k, conditional in enumerate(stated.conditionals):
        table = conditional.table.completed(space)
        rows, columns = (
            [part.number([state[name] for name in part.names]) for state in states]
            for part in (table.predictors, table.targets)
        )
        for r, row in enumerate(table.rows):
            inside = [own == r for own in rows]
            for c, value in enumerate(row or ()):
                pairs = zip(inside, columns, strict=True)
                found[k, r, c] = inside, [int(own == c) - value if i else 0 for i, own in pairs]
    return found


def dot(left, right):
    return Add(*(a * b for a, b in zip(left, right, strict=True) if a and b))


def fits(stated, cells, strictly=False):
    """Whether cells meet every entry's equation and, if `strictly`, give every row some mass."""
    return all(
        equal(dot(gap, cells), Rational(0))
        and not (strictly and not any(itertools.compress(cells, inside)))
        for inside, gap in gaps(stated).values()
    )


def float_range(stated, objective, unit=None):
    """The least and greatest objective with `unit` scaled to 1, from HiGHS; None if infeasible."""
    rows = [gap for _, gap in gaps(stated).values()]
    matrix = np.array([*rows, [1] * stated.space.size if unit is None else unit], float)
    bounds, cost = [0] * len(rows) + [1], np.array(objective, float)
    low, high = (linprog(s * cost, A_eq=matrix, b_eq=bounds) for s in (1, -1))
    return None if low.status == 2 else (low.fun, -high.fun)


def proves(proof, stated, empty=None):
    """Whether a proof's parts are sound, and multipliers rule out all states or the `empty` row."""
    if isinstance(proof, Part):
        originals = tuple(stated.conditionals[k] for k in proof.conditionals)
        inner = empty and (proof.conditionals.index(empty[0]), empty[1])
        smaller = proof.specification
        return originals == smaller.conditionals and proves(proof.proof, smaller, inner)
    if isinstance(proof, Groups):
        return len(proof.obstacles) > 0 and all(map(_is_obstacle, proof.obstacles))
    assert isinstance(proof, Multipliers)
    equations = gaps(stated)
    ys = [Rational(y) if isinstance(y, Fraction) else y for y in proof.values.values()]
    columns = zip(*(equations[place][1] for place in proof.values), strict=True)
    signs = [sign(dot(ys, column)) for column in columns]
    needed = equations[(*empty, 0)][0] if empty else [True] * len(signs)
    return all(s == 1 or (s == 0 and not n) for s, n in zip(signs, needed, strict=True))


def _is_obstacle(obstacle):
    if not isinstance(obstacle, Loop):
        return obstacle.values[0] == 0 != obstacle.values[1]
    moves = obstacle.moves
    closes = all(a.end == b.start for a, b in zip(moves, moves[1:] + moves[:1], strict=True))
    return closes and equal(*obstacle.values) is False
