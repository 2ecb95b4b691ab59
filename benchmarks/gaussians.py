"""Linear normal regressions with two-decimal slopes and unit variances."""

from __future__ import annotations

import random
from typing import Any

import sympy

import symcompat as sc
from benchmarks.measure import Stopwatch
from benchmarks.tables import residue


def _slopes(seed: int, size: int) -> sympy.Matrix:
    """No row's absolute values sum to 1, so that the scan converges."""
    source, top = random.Random(seed), 99 // (size - 1)
    return sympy.Matrix(size, size, lambda i, j: source.randint(-top, top) * (i != j)) / 100


def covariance(stopwatch: Stopwatch, seed: int, size: int) -> Any:
    """From the text to the verdict and the stationary covariance."""
    slopes = _slopes(seed, size)
    text = "\n".join(
        f"X{i} | rest ~ Normal("
        + " + ".join(f"({slopes[i, j]}) X{j}" for j in range(size) if j != i)
        + ", var=1)"
        for i in range(size)
    )
    with stopwatch:
        model = sc.model(text)
        _ = model.check().status
        law: Any = model.stationary()
        found = law.covariance
    return [int(residue(entry)) for entry in found]


def lyapunov(stopwatch: Stopwatch, seed: int, size: int) -> Any:
    """`Matrix.solve` on C = A C A' + N, with an unknown for each entry of C's upper triangle."""
    slopes = _slopes(seed, size)
    noise = (sympy.eye(size) - slopes.lower_triangular()).inv()
    sweep, noise = noise * slopes.upper_triangular(), noise * noise.T
    pairs = [(i, j) for i in range(size) for j in range(i, size)]
    system = sympy.eye(len(pairs)) - sympy.Matrix(
        [
            [sweep[i, k] * sweep[j, m] + sweep[i, m] * sweep[j, k] * int(k != m) for k, m in pairs]
            for i, j in pairs
        ]
    )
    side = sympy.Matrix([noise[pair] for pair in pairs])
    with stopwatch:
        found = dict(zip(pairs, system.solve(side), strict=True))
    return [int(residue(found[min(i, j), max(i, j)])) for i in range(size) for j in range(size)]
