"""Total-variation distance: half the sum of the absolute differences between cells."""

from __future__ import annotations

from decimal import Decimal
from fractions import Fraction

import numpy as np
from sympy import Add, Expr

from symcompat.exact.balls import Interval
from symcompat.exact.digits import Rounding
from symcompat.exact.spectrum import magnitude
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights, objects, total
from symcompat.probability.masses import Masses

MULTIPLIED_OUT = 5000  # pairs of terms, up to which a common denominator shortens a distance


def distance(first: Masses, second: Masses) -> Expr:
    """The exact distance."""
    ours, theirs = first.weights, second.weights
    if ours.rational and theirs.rational:
        mine, other = total(ours.values), total(theirs.values)
        gaps = np.abs(ours.values * other - theirs.values * mine)
        return ours.ratios([gaps.sum()], 2 * mine * other)[0]
    if ours.ring and theirs.ring and ours.ring.generators == theirs.ring.generators:
        if sum(map(len, ours.values)) * sum(map(len, theirs.values)) <= MULTIPLIED_OUT:
            mine, other = total(ours.values), total(theirs.values)
            pairs = zip(ours.values, theirs.values, strict=True)
            gaps = objects([p * other - q * mine for p, q in pairs])
            return Add(*map(magnitude, Weights(gaps, ours.ring).ratios(gaps, mine * other))) / 2
    return Add(*(magnitude(p - q) for p, q in zip(first.cells(), second.cells(), strict=True))) / 2


def distance_digits(first: Masses, second: Masses, rounding: Rounding) -> Decimal:
    """Certified digits of the distance, without exact weights if that can be managed."""
    if first is not second:
        for bits in (rounding.bits + 32, 4 * rounding.bits + 256):
            bounds = distance_between(first.lower_bounds(bits), second.lower_bounds(bits), bits)
            if len(ends := set(rounding.ends(bounds))) == 1:
                return ends.pop()
    return rounding.ratio(0, 1) if first is second else rounding.of(distance(first, second))


def distance_between(first: Array, second: Array, bits: int) -> Interval:
    """Bounds on the distance, from lower bounds on the cells in units of `2**-bits`."""
    gap, missing = np.abs(first - second).sum(), (2 << bits) - first.sum() - second.sum()
    return Fraction(max(gap - missing, 0), 2 << bits), Fraction(gap + missing, 2 << bits)
