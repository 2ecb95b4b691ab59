"""Arrays of exact values that only matter up to a common factor."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
from flint import fmpq_mpoly, fmpz
from sympy import Add, Expr, Integer, Mul, Pow, S

from symcompat.exact.expressions import by_name
from symcompat.exact.polynomials import COMPACT, Ring, generators_of, lowest_terms
from symcompat.exact.printable import printable_fraction
from symcompat.exact.reduction import reduced
from symcompat.exact.sweep import Array
from symcompat.limits import limits
from symcompat.progress import progress

FEW_SYMBOLS = 16  # up to which fractions in symbols are put over one denominator


def objects(values: Sequence[Any]) -> Array:
    """A flat array that holds `values` as they are."""
    return np.fromiter(values, object, len(values))


def summed(array: Array, axes: tuple[int, ...] | None = None) -> Array:
    """The sum over `axes` (all by default), which stay with length 1."""
    axes = tuple(range(array.ndim)) if axes is None else axes
    if not (array.size and isinstance(array.flat[0], Expr)):
        return array.sum(axes, keepdims=True)  # type: ignore[no-any-return]
    # Adding SymPy terms one at a time takes quadratic time.
    shape = [1 if axis in axes else length for axis, length in enumerate(array.shape)]
    rows = np.moveaxis(array, axes, range(-len(axes), 0)).reshape(math.prod(shape), -1)
    return objects([Add(*row) for row in rows]).reshape(shape)


def total(array: Array) -> Any:
    """The sum of all entries."""
    return summed(array.ravel())[0]


@dataclass(frozen=True, eq=False)
class Weights:
    """A flat array of Python integers, of polynomials in `ring`, or of SymPy expressions.

    Sums of entries are taken in the array's own type, and become SymPy values last of all.

    >>> weights = Weights.of([S(1) / 2, S(1) / 3])
    >>> weights.values.tolist(), weights.ratios(weights.values, 5)
    ([3, 2], [3/5, 2/5])
    """

    values: Array
    ring: Ring | None = None

    @classmethod
    def of(cls, exprs: Sequence[Expr]) -> Weights:
        """Weights in the proportions of `exprs`, as integers if they can be."""
        if all(expr.is_Rational for expr in exprs):
            denominator = math.lcm(*{expr.q for expr in exprs})
            return cls.coprime([expr.p * (denominator // expr.q) for expr in exprs])
        generators = generators_of(exprs)
        if len(generators) > FEW_SYMBOLS or not all(g.is_Symbol for g in generators):
            return cls(objects(exprs))
        ring = Ring(sorted(generators, key=by_name))
        return cls.reduced(ring.over_common_denominator(exprs)[0], ring)

    @classmethod
    def reduced(cls, values: Sequence[Any], ring: Ring | None = None) -> Weights:
        """Weights in the proportions of `values`, which are in the arithmetic of `ring`."""
        if ring is None:
            is_integer = all(isinstance(value, int) for value in values)
            return cls.coprime(values) if is_integer else cls.of([S(value) for value in values])
        common = ring.one * 0
        for value in sorted(values, key=len):
            if (common := common.gcd(value)).is_one():
                break
        values = [value / common for value in values]
        if all(value.is_constant() for value in values):
            return cls.of([ring.expr(value / sum(values)) for value in values])
        *rest, scale = total(objects(values)).coeffs()  # 1 - (b - a)(d - c) reads best as a total
        if rest and sum(map(len, values)) <= COMPACT:  # and 3 + b better than 1 + b/3
            scale /= math.lcm(*(int((c / scale).q) for value in values for c in value.coeffs()))
        return cls(objects([value / scale for value in values]), ring)

    @classmethod
    def coprime(cls, integers: Sequence[int]) -> Weights:
        """Weights in the proportions of `integers`, with no common factor."""
        if max(integers).bit_length() < 4096:
            common = math.gcd(*integers)
        else:  # Python's own gcd takes quadratic time
            common = int(reduce(fmpz.gcd, map(fmpz, integers)))
        return cls(objects([n // common for n in integers] if common > 1 else integers))

    def __reduce__(self) -> tuple[Any, ...]:
        if self.ring is None:
            return Weights, (self.values,)
        # FLINT writes and reads a polynomial five times as fast as Python can list its terms.
        return _from_text, (list(map(str, self.values)), self.ring)

    @property
    def rational(self) -> bool:
        return isinstance(self.values[0], int)

    @property
    def free_symbols(self) -> set[Any]:
        if self.rational:
            return set()
        parts = self.ring.generators if self.ring else generators_of(self.values)
        return {symbol for part in parts for symbol in part.free_symbols}

    def within(self, ring: Ring) -> Array:
        """Weights in the same proportions, in a ring that has generators for all of them."""
        if self.ring is None:
            return objects(ring.over_common_denominator(map(self.expr, self.values))[0])
        if self.ring.generators == ring.generators:
            return self.values
        images = [ring.fraction(generator)[0] for generator in self.ring.generators]
        return objects([value.compose(*images, ctx=ring.context) for value in self.values])

    def expr(self, value: Any, names: Sequence[Expr] | None = None) -> Expr:
        """An entry or a sum of entries in SymPy, with other `names` for a ring's generators."""
        if isinstance(value, int):
            return Integer(value)
        return self.ring.compact(value, names) if self.ring else value

    def unsimplified(self, tops: Iterable[Any], bottom: Any) -> list[Expr]:
        """The `ratios` for digits or a zero test, which need no tidy formula."""
        convert = self.ring.unsimplified if self.ring else S
        inverse = Pow(convert(bottom), -1, evaluate=False)
        return [Mul(convert(top), inverse, evaluate=False) for top in tops]

    def ratios(self, tops: Any, bottom: Any) -> list[Expr]:
        """Each of `tops` over `bottom`, in SymPy."""
        if self.rational:
            return [printable_fraction(*parts) for parts in reduced(list(tops), bottom)]
        if self.ring is None:
            inverse = 1 / bottom
            return [S.One if top == bottom else top * inverse for top in tops]
        size = sum(len(top) for top in tops) + len(bottom)
        limits.require("terms", 5 * size, "Cost of writing out the terms", "Give parameters values")
        inverse = 1 / self.ring.compact(bottom)
        ratios = []
        for top in progress(tops, "Writing out formulas"):
            if top.gcd(bottom).is_one():
                ratios.append(Mul(self.ring.compact(top), inverse))
            else:
                above, below = map(self.ring.compact, lowest_terms(top, bottom))
                ratios.append(above / below)
        return ratios


def _from_text(polynomials: list[str], ring: Ring) -> Weights:
    return Weights(objects([fmpq_mpoly(text, ring.context) for text in polynomials]), ring)
