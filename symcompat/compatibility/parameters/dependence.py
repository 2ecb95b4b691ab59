"""Equations that follow from earlier ones, or contradict them, by linear combination."""

from __future__ import annotations

from collections import defaultdict
from fractions import Fraction

import sympy
from sympy import Add, Expr, Mul, S

from symcompat.compatibility.parameters.roots import Sides
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import exponent_of, logarithm
from symcompat.exact.factors import factored


class Span:
    """The combinations of some formulas, in which each distinct term is an unknown of its own.

    Rows are kept fully reduced, and a pivot is the unknown in fewest rows, so that equations with
    two unknowns each take time in proportion to their number.

    >>> from sympy.abc import a, b, c
    >>> span = Span()
    >>> span.add(a - b), span.add(b - c - 1), span.add(a - c)
    (None, None, 1)
    """

    def __init__(self) -> None:
        self._rows: dict[Expr, dict[Expr, Fraction]] = {}
        """What each pivot equals."""
        self._holders: dict[Expr, set[Expr]] = defaultdict(set)

    def add(self, expr: Expr) -> Expr | None:
        """Take `expr` to be 0, unless earlier formulas make it a constant, which is returned."""
        row: dict[Expr, Fraction] = {}
        for term, c in expr.as_coefficients_dict().items():
            _add_multiple(row, self._rows.get(term, {term: Fraction(1)}), Fraction(c.p, c.q))
        if not (unknowns := [term for term in row if term.free_symbols]):
            return Add(*(sympy.Rational(c) * term for term, c in row.items()))
        pivot = min(unknowns, key=lambda term: len(self._holders[term]))
        scale = -row.pop(pivot)
        self._rows[pivot] = value = {term: c / scale for term, c in row.items()}
        holders = self._holders.pop(pivot)
        for holder in holders:
            _add_multiple(self._rows[holder], value, self._rows[holder].pop(pivot, Fraction(0)))
        for term in value:
            self._holders[term] |= {pivot, *holders}
        return None


def _add_multiple(row: dict[Expr, Fraction], other: dict[Expr, Fraction], times: Fraction) -> None:
    for term, c in other.items():
        if total := row.pop(term, 0) + times * c:
            row[term] = total


def additive(equation: Sides, domain: Domain) -> Expr:
    """A formula that is 0 just where an equation holds: a sum of logarithms if it has products."""
    left, right = equation
    if is_linear(gap := left - right):
        return gap
    logs = [log for log in gap.as_coefficients_dict() if isinstance(log, sympy.log)]
    if logs or left == 0 or right == 0:
        sums = ((log, _logarithm(log.args[0], domain)) for log in logs)
        return gap.xreplace({log: found for log, found in sums if found is not None})
    found = _logarithm(left / right, domain)
    return gap if found is None or 0 in domain.signs(right) else found


def _logarithm(value: Expr, domain: Domain) -> Expr | None:
    """A sum with a term for each factor, if they all have known signs and a positive product."""
    parts = Mul.make_args(value)
    terms = [u for part in parts if (u := exponent_of(part)) is not None]
    constant, factors = factored(Mul(*(part for part in parts if exponent_of(part) is None)))
    for factor, k in factors:
        if not (sign := domain.sign(factor.expr)):
            return None
        constant *= S(sign) ** k
        u = exponent_of(factor.expr)
        terms.append(k * (sympy.log(sign * factor.expr, evaluate=False) if u is None else u))
    return Add(*terms, logarithm(constant)) if constant > 0 else None


def is_linear(expr: Expr) -> bool:
    """Whether a formula is a constant plus fractional multiples of symbols."""
    terms = (term.as_coeff_Mul()[1] for term in Add.make_args(expr))
    return all(term.is_Symbol or not term.free_symbols for term in terms)
