"""Inequalities between values that may have unknowns in them."""

from __future__ import annotations

from collections.abc import Iterator

import sympy
from sympy import Expr

from symcompat.exact.zero import sign
from symcompat.teaching.marking.unknowns import same

SIGNS = {"!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}


def compared(gap: Expr, operator: str) -> bool | None:
    """Whether `gap operator 0`, at all real values of its unknowns."""
    signs = set(_signs(gap))
    return True if signs <= SIGNS[operator] else None if signs & SIGNS[operator] else False


def _signs(value: Expr) -> Iterator[int]:
    """The signs that a value is not proved to avoid."""
    if not value.free_symbols:
        found = sign(value)
        yield from (-1, 0, 1) if found is None else (found,)
    elif same(value, sympy.S.Zero):
        yield 0
    else:
        yield from _form_signs(value)


def _form_signs(value: Expr) -> set[int]:
    """The signs that the form of a value allows: exponentials and squares are not negative."""
    if not value.free_symbols:
        return set(_signs(value))
    if isinstance(value, sympy.exp):
        return {1}
    if value.is_Pow and value.exp.is_Integer:
        signs = _form_signs(value.base) - ({0} if value.exp < 0 else set())
        return {s * s if value.exp.is_even else s for s in signs}
    if not (value.is_Add or value.is_Mul):
        return {-1, 0, 1}
    signs, *rest = map(_form_signs, value.args)
    for other in rest:
        pairs = [(s, t) for s in signs for t in other]
        if value.is_Mul:
            signs = {s * t for s, t in pairs}
        else:
            signs = {u for s, t in pairs for u in ((-1, 0, 1) if s * t < 0 else (s or t,))}
    return signs
