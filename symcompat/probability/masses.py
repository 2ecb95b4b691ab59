"""The weights of a distribution, which are only computed when they are needed."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from sympy import Add, Expr, Symbol

from symcompat.exact.balls import floors, require_numbers
from symcompat.exact.digits import Rounding
from symcompat.exact.expressions import exponential
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights, objects, summed, total
from symcompat.probability.regression import Term, tabulated_terms, term_expr
from symcompat.probability.variables import Space
from symcompat.progress import progress

Ratios: TypeAlias = Callable[[Array], tuple[Any, Any]]
"""Takes weights to numerators and one denominator, each a sum of distinct weights."""


class Masses(ABC):
    """Weights over the states of a space, in order."""

    @abstractmethod
    def solve(self) -> Weights:
        """Compute the exact weights."""

    @cached_property
    def weights(self) -> Weights:
        return self.solve()

    @property
    def quick(self) -> bool:
        """Whether the exact weights are cheap enough to be computed just for display."""
        return True

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.weights.free_symbols

    @property
    def support(self) -> Array:
        """Which weights are not zero."""
        return np.asarray(self.weights.values != 0)

    def enclosure(self, bits: int) -> tuple[Array, int] | None:
        """Integers, and a bound on their L1 distance from one multiple of the weights.

        The bound is about `2**-bits` of their sum. None means that exact weights are no dearer.
        """
        return None

    def cells(self) -> list[Expr]:
        """The exact probabilities."""
        return self.weights.ratios(self.weights.values, total(self.weights.values))

    def lower_bounds(self, bits: int) -> Array:
        """The probabilities in units of `2**-bits`, each rounded down by a unit or two."""
        self.require_values()
        enclosed = self.enclosure(bits + 4)
        if enclosed is None and not self.weights.rational:
            values = self.weights.values
            return objects(floors(self.weights.unsimplified(values, total(values)), bits))
        values, error = enclosed or (self.weights.values, 0)
        return (np.maximum(values - error, 0) << bits) // (values.sum() + error)  # type: ignore[no-any-return]

    def require_values(self) -> None:
        """Refuse to give digits while there are parameters."""
        require_numbers(self.free_symbols)

    def decimals(self, ratios: Ratios, rounding: Rounding) -> list[Decimal]:
        """Certified digits of some ratios, without the exact weights if that can be managed."""
        self.require_values()
        for doublings in range(6):
            if (enclosed := self.enclosure(rounding.bits << doublings)) is None:
                break
            (tops, bottom), error = ratios(enclosed[0]), enclosed[1]
            if bottom <= error:
                continue
            counts, _ = ratios(self.support.astype(np.int64))
            found = []
            for top, count in zip(progress(tops, "Rounding"), counts, strict=True):
                low = rounding.ratio(max(top - error, 0) if count else 0, bottom + error)
                if count and low != rounding.ratio(top + error, bottom - error):
                    break
                found.append(low)
            else:
                return found
        tops, bottom = ratios(self.weights.values)
        if self.weights.rational:
            return [rounding.ratio(top, bottom) for top in tops]
        return rounding.each(self.weights.unsimplified(tops, bottom))


@dataclass(frozen=True, eq=False)
class Known(Masses):
    """Weights that are already at hand."""

    known: Weights

    def solve(self) -> Weights:
        return self.known


@dataclass(frozen=True, eq=False)
class Marginal(Masses):
    """The weights of `whole` over `space`, with all but the variables `names` summed out."""

    whole: Masses
    space: Space
    names: tuple[str, ...]

    def _summed(self, values: Array) -> Array:
        dropped = self.space.axes(self.space.without(self.names).names)
        array = summed(values.reshape(self.space.shape), dropped)
        return self.space.grouped(array, (), self.names).ravel()

    def solve(self) -> Weights:
        weights = self.whole.weights
        return Weights.reduced(list(self._summed(weights.values)), weights.ring)

    @property
    def quick(self) -> bool:
        return self.whole.quick

    @property
    def free_symbols(self) -> set[Symbol]:
        symbols = self.whole.free_symbols
        return self.weights.free_symbols if symbols and self.quick else symbols

    @property
    def support(self) -> Array:
        return np.asarray(self._summed(self.whole.support) > 0)

    def enclosure(self, bits: int) -> tuple[Array, int] | None:
        enclosed = self.whole.enclosure(bits)
        return enclosed and (self._summed(enclosed[0]), enclosed[1])


@dataclass(frozen=True, eq=False)
class Mixture(Masses):
    """Distributions mixed with positive chances."""

    parts: Sequence[tuple[Expr, Masses]]

    @classmethod
    def of(cls, parts: Iterable[tuple[Expr, Masses]]) -> Masses:
        used = tuple((chance, masses) for chance, masses in parts if chance != 0)
        return used[0][1] if len(used) == 1 else cls(used)

    def solve(self) -> Weights:
        if all(chance.is_Rational and masses.weights.rational for chance, masses in self.parts):
            shares = Weights.of([c / total(m.weights.values) for c, m in self.parts]).values
            arrays = (
                m.weights.values * share for share, (_, m) in zip(shares, self.parts, strict=True)
            )
            return Weights.coprime(list(sum(arrays, np.zeros(1, object))))
        columns = ([chance * cell for cell in masses.cells()] for chance, masses in self.parts)
        return Weights.of([Add(*cells) for cells in zip(*columns, strict=True)])

    @property
    def quick(self) -> bool:
        return len(self.parts) <= 24 and all(masses.quick for _, masses in self.parts)

    @property
    def free_symbols(self) -> set[Symbol]:
        return set().union(*(c.free_symbols | masses.free_symbols for c, masses in self.parts))

    @property
    def support(self) -> Array:
        return np.any([masses.support for _, masses in self.parts], axis=0)  # type: ignore[no-any-return]

    def enclosure(self, bits: int) -> tuple[Array, int] | None:
        if self.quick:
            return None
        bits += (4 * len(self.parts) * len(self.support)).bit_length()
        chances = floors([chance for chance, _ in self.parts], bits)
        arrays = (m.lower_bounds(bits) * c for c, (_, m) in zip(chances, self.parts, strict=True))
        masses = sum(arrays, np.zeros(1, object))
        return masses, (1 << 2 * bits) - masses.sum()


@dataclass(frozen=True, eq=False)
class LogLinear(Masses):
    """Weights whose logarithms are a sum of terms."""

    space: Space
    terms: Mapping[Term, Expr]

    @cached_property
    def exponent(self) -> Expr:
        """The logarithm of the weight, as a formula in the variables."""
        return Add(*(value * term_expr(term, self.space) for term, value in self.terms.items()))

    def solve(self) -> Weights:
        self.space.require("formula_cells", "Cells of a log-linear joint", "Use its .formula")
        return Weights.of(list(map(exponential, tabulated_terms(self.terms, self.space).flat)))

    @property
    def quick(self) -> bool:
        return self.space.size <= 256

    @property
    def free_symbols(self) -> set[Symbol]:
        return set().union(*(value.free_symbols for value in self.terms.values()))

    @property
    def support(self) -> Array:
        self.space.require("states", "Cells of a joint table", "Use its .formula")
        return np.ones(self.space.size, bool)
