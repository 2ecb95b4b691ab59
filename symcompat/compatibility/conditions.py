"""From the equations that a joint needs to conditions on the parameters."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import sympy
from sympy import Expr

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.witnesses import Witness
from symcompat.exact.expressions import exponent_of, logarithm
from symcompat.probability.specification import Specification


class Equation(NamedTuple):
    """`left = right`, which is not known to be an identity, and the witness if it fails."""

    left: Expr
    right: Expr
    witness: Witness


def settle(
    equations: Sequence[Equation], stated: Specification, whole: Finding, everywhere: bool = True
) -> Finding:
    """The verdict on a model that is compatible, as in `whole`, just when all `equations` hold.

    `everywhere` says that a failing equation leaves no joint at all, rather than fewer.
    """
    conditions = []
    for left, right, _ in equations:
        if not (left - right).free_symbols:
            return Finding("undecided", reason=f"it is not proved whether {left} equals {right}")
        if exponent_of(left) is not None and exponent_of(right) is not None:
            left, right = logarithm(left), logarithm(right)
        conditions.append(sympy.Eq(left, right, evaluate=False))
    return replace(whole, status="conditional", conditions=sympy.And(*conditions))
