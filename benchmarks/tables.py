"""Random full conditionals, and their transition kernels worked out without symcompat."""

from __future__ import annotations

import itertools
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import nmod

import symcompat as sc

PRIME = 2**61 - 1


@dataclass(frozen=True)
class Tables:
    """A full conditional for each of some `variables`, with rows of one `kind`.

    The kinds are decimals with `size` places, counts of up to `size`, symbols, and mixtures of
    two-decimal rows whose proportions are `size` parameters that all rows share.
    """

    variables: int
    kind: str = "decimals"
    size: int = 2
    levels: int = 2
    scan: str = "fixed"

    def draw(self, seed: int) -> list[list[list[Any]]]:
        """The rows of each table."""
        source, count = random.Random(seed), self.levels ** (self.variables - 1)
        return [
            [self._row(source, f"p{k}_{row}") for row in range(count)]
            for k in range(self.variables)
        ]

    def _row(self, source: random.Random, name: str) -> list[Any]:
        if self.kind == "decimals":
            return _decimals(source, self.levels, self.size)
        if self.kind == "counts":
            counts = [source.randint(1, self.size) for _ in range(self.levels)]
            return [Fraction(count, sum(counts)) for count in counts]
        if self.kind == "symbols":
            free = sympy.symbols(f"{name}_1:{self.levels}")
            return [1 - sum(free), *free]
        first, *others = (np.array(_decimals(source, self.levels, 2)) for _ in range(self.size + 1))
        shares = sympy.symbols(f"t:{self.size}")
        return list(first + sum((row - first) * t for row, t in zip(others, shares, strict=True)))

    def law(self, tables: list[Any]) -> sc.Distribution:
        """The stationary law, by the public API."""
        model = model_of(tables)
        return (model.random_scan() if self.scan == "random" else model.scan()).stationary()

    def swept(self, tables: list[Any], masses: Any, number: Callable[[Any], Any]) -> Any:
        """Each row of `masses` after one sweep, in the arithmetic of `number`."""
        shape = (self.levels,) * self.variables
        masses, moves = masses.reshape(-1, *shape), 0
        for k, rows in enumerate(tables):
            table = np.moveaxis(np.frompyfunc(number, 1, 1)(rows).reshape(shape), -1, k)
            moved = masses.sum(k + 1, keepdims=True) * table
            if self.scan == "random":
                moves += moved
            else:
                masses = moved
        masses = moves / self.variables if self.scan == "random" else masses
        return masses.reshape(len(masses), -1)

    def kernel(self, seed: int, number: Callable[[Any], Any]) -> Any:
        """The transition matrix, in the arithmetic of `number`."""
        units = np.array([number(0), number(1)], object)
        identity = units[np.identity(self.levels**self.variables, int)]
        return self.swept(self.draw(seed), identity, number)


def model_of(tables: list[Any]) -> sc.Model:
    """The model in which each table is conditional on the variables of all the others."""
    names = [f"X{k}" for k in range(len(tables))]
    return sc.Model(
        [sc.table(names[k], names[:k] + names[k + 1 :], rows) for k, rows in enumerate(tables)]
    )


def residue(value: Any) -> nmod:
    """A fraction modulo `PRIME`, or a formula there with each symbol at a random point."""
    if isinstance(value, sympy.Basic) and not value.is_Rational:
        if value.is_Symbol:
            return nmod(random.Random(value.name).randrange(PRIME), PRIME)
        if value.is_Pow:
            return residue(value.base) ** int(value.exp)
        return (np.sum if value.is_Add else np.prod)(list(map(residue, value.args)))
    return nmod(int(value.numerator), PRIME) / nmod(int(value.denominator), PRIME)


def fingerprint(weights: Iterable[nmod]) -> list[int]:
    """The residues of a law's cells. Different laws all but never share them."""
    weights = list(weights)
    total = sum(weights)
    return [int(weight / total) for weight in weights]


def _decimals(source: random.Random, levels: int, places: int) -> list[Fraction]:
    cuts = [0, *sorted(source.sample(range(1, 10**places), levels - 1)), 10**places]
    return [Fraction(high - low, 10**places) for low, high in itertools.pairwise(cuts)]
