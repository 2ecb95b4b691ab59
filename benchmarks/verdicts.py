"""Compatibility and the nearest joint. Our time includes reading the input."""

from __future__ import annotations

import random
from fractions import Fraction
from typing import Any

import numpy as np

import symcompat as sc
from benchmarks.measure import Stopwatch
from benchmarks.tables import Tables, fingerprint, model_of, residue


def _planted(seed: int, shape: tuple[int, ...]) -> tuple[Any, list[Any]]:
    """A joint of random counts, and its full conditionals as lists of fractions."""
    counts = np.random.default_rng(seed).integers(1, 100, shape).astype(object)
    moved = (np.moveaxis(counts, k, -1).reshape(-1, levels) for k, levels in enumerate(shape))
    return counts, [list(map(_proportions, rows.tolist())) for rows in moved]


def _proportions(counts: list[int]) -> list[Fraction]:
    total = sum(counts)
    return [Fraction(count, total) for count in counts]


def joint(stopwatch: Stopwatch, seed: int, shape: tuple[int, ...]) -> Any:
    counts, tables = _planted(seed, shape)
    with stopwatch:
        weights = model_of(tables).check().joint.weights
    if list(weights) != (counts // np.gcd.reduce(counts, None)).ravel().tolist():
        raise AssertionError("The joint is not the one that was planted.")
    return fingerprint(map(residue, weights[:1000]))


def rank_one(stopwatch: Stopwatch, seed: int, shape: tuple[int, int]) -> Any:
    """The textbook test: the ratio of the two tables is a product u(x) v(y)."""
    _, (x_given, y_given) = _planted(seed, shape)
    xs, ys = map(range, shape)
    with stopwatch:
        u = [x_given[0][x] / y_given[x][0] for x in xs]
        v = [x_given[y][0] / y_given[0][y] / u[0] for y in ys]
        if not all(x_given[y][x] / y_given[x][y] == u[x] * v[y] for x in xs for y in ys):
            raise AssertionError("The planted tables are not compatible.")
        weights = [u[x] * y_given[x][y] for x in xs for y in ys]
    return fingerprint(map(residue, weights[:1000]))


def regressions(stopwatch: Stopwatch, seed: int, count: int) -> None:
    """Logistic regressions round a ring, each on its four nearest neighbours."""
    source = random.Random(seed)
    slopes = {(k, gap): source.randint(1, 99) / 100 for k in range(count) for gap in (0, 1, 2)}
    text = "\n".join(
        f"logit P(X{k}=1 | rest) = {slopes[k, 0]}"
        + "".join(
            f" + {slopes[min(k, k + gap) % count, abs(gap)]} X{(k + gap) % count}"
            for gap in (-2, -1, 1, 2)
        )
        for k in range(count)
    )
    with stopwatch:
        status = sc.model(text).check().status
    if status != "compatible":
        raise AssertionError(f"Equal slopes were found {status}.")


def nearest(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    import highspy  # noqa: F401 - imports are not timed

    tables = case.draw(seed)
    with stopwatch:
        return model_of(tables).nearest().epsilon


def _program(seed: int, case: Tables) -> tuple[Any, ...]:
    """`linprog`'s arguments, with an unknown for each cell of a pair's joint and then epsilon."""
    cells, gaps = np.arange(case.levels**2).reshape(case.levels, -1), []
    for table, groups in zip(case.draw(seed), (cells.T, cells), strict=True):
        for row, group in zip(table, groups, strict=True):
            for probability, cell in zip(row, group, strict=True):
                gaps.append(np.zeros(cells.size, object))
                gaps[-1][group] = -probability
                gaps[-1][cell] += 1
    bounds = [[*(sign * gap), -1] for gap in gaps for sign in (1, -1)]
    return [0] * cells.size + [1], bounds, [0] * len(bounds), [[1] * cells.size + [0]], [1]


def sympy_linprog(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    from sympy.solvers.simplex import linprog

    program = _program(seed, case)
    with stopwatch:
        return linprog(*program)[0]


def highs(stopwatch: Stopwatch, seed: int, case: Tables) -> float:
    """The same program with an unknown for each margin too, which makes it sparse and quicker."""
    from scipy import sparse
    from scipy.optimize import linprog

    size, ones, eye = case.levels, np.ones((1, case.levels)), sparse.eye_array(case.levels)
    sums = sparse.vstack([sparse.kron(ones, eye), sparse.kron(eye, ones)])  # of Y, then of X
    cells = np.arange(size**2).reshape(size, size)
    own = sparse.eye_array(size**2).tocsr()[np.concatenate([cells.T.ravel(), cells.ravel()])]
    rows = [row for table in case.draw(seed) for row in np.array(table, float)]
    gaps = sparse.hstack([own, -sparse.block_diag([row[:, None] for row in rows])])
    bounds = sparse.hstack([sparse.vstack([gaps, -gaps]), -np.ones((4 * size**2, 1))])
    margins = sparse.hstack([sums, -sparse.eye_array(2 * size, 2 * size + 1)])
    equations = sparse.vstack([margins, [[1] * size**2 + [0] * (2 * size + 1)]])
    cost, totals = [0] * (size**2 + 2 * size) + [1], [0] * 2 * size + [1]
    with stopwatch:
        return float(linprog(cost, bounds, np.zeros(4 * size**2), equations, totals).fun)
