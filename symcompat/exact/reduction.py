"""Many fractions over one denominator, in lowest terms."""

from __future__ import annotations

import math
from collections.abc import Sequence

from flint import fmpz

from symcompat.progress import progress

SHORT = 256  # bits of a total below which a gcd for each weight takes only microseconds


def reduced(weights: Sequence[int], total: int) -> list[tuple[int, int]]:
    """The numerator and denominator of each `weight / total`, for a positive `total`.

    >>> reduced([0, 2, 3, 7], 12)
    [(0, 1), (1, 6), (1, 4), (7, 12)]
    """
    if total.bit_length() <= SHORT:
        return [(w // (g := math.gcd(w, total)), total // g) for w in weights]
    # Whatever one weight shares with the total, their product shares too; and that is seldom much.
    modulus, product = fmpz(total), fmpz(1)
    for weight in progress(weights, "Reducing fractions"):
        if weight:
            product = product * weight % modulus
    shared = product.gcd(modulus)
    fractions = []
    denominators = {1: total}
    for weight in progress(weights, "Reducing fractions"):
        divisor = int(shared.gcd(weight)) if weight else total
        if divisor not in denominators:
            denominators[divisor] = total // divisor
        fractions.append((weight if divisor == 1 else weight // divisor, denominators[divisor]))
    return fractions
