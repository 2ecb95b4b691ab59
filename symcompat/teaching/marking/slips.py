"""The likely slip behind a wrong number."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress

import sympy
from sympy import Expr, Symbol

from symcompat.errors import SymcompatError
from symcompat.exact.expressions import defined
from symcompat.exact.zero import sign
from symcompat.notation.syntax import Probability
from symcompat.teaching.marking.setting import SPECIFIED, Setting
from symcompat.teaching.marking.sides import Numeral
from symcompat.teaching.marking.unknowns import Unknowns, evaluated, same

Pair = tuple[Expr, Expr]
ADVICE = {
    SPECIFIED: "To mark against the model as specified, give model.check() as the law, or use "
    "--specified."
}


def likely_slip(
    true: Expr, written: Expr, shown: Numeral | None, misread: list[tuple[str, Pair]]
) -> str | None:
    """The first slip that gives exactly what was written, or else gives it to its digits."""
    others = [*misread, *((slip, (value, written)) for slip, value in _mistakes(true))]
    for slip, (value, other) in others:
        if same(value, other):
            return slip
    if shown and shown.truncates(true):
        return "truncation"
    if shown and shown.significant > 1:  # one digit agrees with too much by chance
        return next((s for s, (v, other) in others if other == written and shown.rounds(v)), None)
    return None


def misread(
    formulas: Pair, events: Mapping[Symbol, Probability], setting: Setting, known: Unknowns
) -> Iterator[tuple[str, Pair]]:
    """The values of two sides under each other meaning of the `P(...)` in them."""
    used = [s for formula in formulas for s in formula.free_symbols if s in events]
    for slip, meaning in setting.misreadings() if used else ():
        with suppress(SymcompatError):
            values = {s: v for s in used if (v := meaning(events[s])) is not None}
            left, right = (known.value(evaluated(formula, values)) for formula in formulas)
            yield slip, (left, right)


def _mistakes(true: Expr) -> Iterator[tuple[str, Expr]]:
    if not true.free_symbols and sign(true) == 1:
        if sign(1 - true) == 1:
            yield "odds for probability", true / (1 - true)
            yield "the complement", 1 - true
        yield "probability for odds", true / (1 + true)
    if true.has(sympy.log):
        yield "a logarithm to base 10", true / sympy.log(10)
    yield "the sign", -true
    with suppress(SymcompatError):
        yield "the ratio upside down", defined(1 / true)
    yield "a percentage for a proportion", 100 * true
    yield "a proportion for a percentage", true / 100
