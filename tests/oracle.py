"""Brute force in fractions, sharing nothing with the engine.

A table is `(target axes, given axes, rows)`, over a `shape` of level counts.
"""

import itertools
import math
from fractions import Fraction

import symcompat as sc


def states(shape):
    return list(itertools.product(*map(range, shape)))


def number(state, axes, shape):
    index = 0
    for axis in axes:
        index = index * shape[axis] + state[axis]
    return index


def random_row(rng, size, zeros=0.0):
    counts = [0 if rng.random() < zeros else rng.randint(1, 9) for _ in range(size)]
    counts[rng.randrange(size)] += not any(counts)
    return [Fraction(count, sum(counts)) for count in counts]


def random_table(rng, shape, target, given=None, zeros=0.0):
    if given is None:
        given = [axis for axis in range(len(shape)) if axis not in target]
    rows, columns = (math.prod(shape[axis] for axis in axes) for axes in (given, target))
    return list(target), list(given), [random_row(rng, columns, zeros) for _ in range(rows)]


def model_of(shape, tables):
    def names(axes):
        return [f"V{axis}" for axis in axes]

    conditionals = [sc.table(names(target), names(given), rows) for target, given, rows in tables]
    return sc.Model(conditionals, {f"V{axis}": range(size) for axis, size in enumerate(shape)})


def update(shape, table):
    """The transition matrix of one update."""
    target, given, rows = table
    kept = [axis for axis in range(len(shape)) if axis not in target]
    return [
        [
            rows[number(old, given, shape)][number(new, target, shape)]
            * all(old[axis] == new[axis] for axis in kept)
            for new in states(shape)
        ]
        for old in states(shape)
    ]


def product(*matrices):
    result = matrices[0]
    for matrix in matrices[1:]:
        columns = list(zip(*matrix, strict=True))
        result = [
            [sum(a * b for a, b in zip(r, c, strict=True) if a) for c in columns] for r in result
        ]
    return result


def blend(matrices, weights):
    total = sum(weights)
    return [
        [
            sum(w * Fraction(e) for w, e in zip(weights, entries, strict=True)) / total
            for entries in zip(*rows, strict=True)
        ]
        for rows in zip(*matrices, strict=True)
    ]


def reachable(kernel, state):
    seen, stack = {state}, [state]
    while stack:
        new = {j for j, entry in enumerate(kernel[stack.pop()]) if entry} - seen
        seen |= new
        stack += new
    return seen


def closed_classes(kernel):
    reach = [reachable(kernel, i) for i in range(len(kernel))]
    closed = {tuple(sorted(r)) for i, r in enumerate(reach) if all(i in reach[j] for j in r)}
    return sorted(closed)


def period(kernel, members):
    here, returns = {members[0]}, []
    for time in range(1, 3 * len(members) + 1):
        here = {j for i in here for j, entry in enumerate(kernel[i]) if entry}
        returns += [time] * (members[0] in here)
    return math.gcd(*returns)


def solve(rows):
    """Gauss-Jordan elimination on an augmented square system."""
    rows = [list(map(Fraction, row)) for row in rows]
    for k in range(len(rows)):
        pivot = next(i for i in range(k, len(rows)) if rows[i][k])
        rows[k], rows[pivot] = rows[pivot], rows[k]
        rows[k] = [entry / rows[k][k] for entry in rows[k]]
        for i in range(len(rows)):
            if i != k and (factor := rows[i][k]):
                rows[i] = [a - factor * b for a, b in zip(rows[i], rows[k], strict=True)]
    return [row[-1] for row in rows]


def stationary(kernel, members):
    rows = [[kernel[i][j] - (i == j) for i in members] + [0] for j in members[1:]]
    law = dict(zip(members, solve([*rows, [1] * (len(members) + 1)]), strict=True))
    return tuple(law.get(i, Fraction(0)) for i in range(len(kernel)))


def absorption(kernel, start, members):
    closed = {i for found in closed_classes(kernel) for i in found}
    if start in closed:
        return Fraction(start in members)
    others = [i for i in range(len(kernel)) if i not in closed]
    rows = [
        [(i == j) - kernel[i][j] for j in others] + [sum(kernel[i][j] for j in members)]
        for i in others
    ]
    return solve(rows)[others.index(start)]


def fractions(values):
    return tuple(Fraction(int(value.p), int(value.q)) for value in values)
