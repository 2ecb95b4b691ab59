"""Equations in parameters, reduced to a condition that is equivalent on a domain and easy to read.

Every step is an equivalence, so an equation that cannot be made simpler is just kept.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TypeAlias

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.parameters.dependence import Span, additive, is_linear
from symcompat.compatibility.parameters.roots import Sides, factor_roots, sides, vanishing
from symcompat.errors import ModelError
from symcompat.exact.domain import Domain, linked
from symcompat.exact.expressions import by_name, conjunction, defined, exponent_of, substitute
from symcompat.exact.factors import Factor, factored
from symcompat.exact.polynomials import generators_of
from symcompat.exact.zero import is_zero

Case: TypeAlias = list[Sides]
"""Equations that hold together."""

FEW_SYMBOLS = 4  # up to which an unknown is eliminated although its value is not linear
MOST_WORK = 3000  # equations times symbols, up to which any unknown is eliminated
MOST_CASES = 16


def reduced(equations: Sequence[Sides], domain: Domain) -> Boolean:
    """A condition that holds just where all the equations do, at every point of the domain.

    >>> from sympy.abc import a, b, t
    >>> reduced([(sympy.exp(a), sympy.exp(b)), (t**3, t / 4)], Domain([t > 0]))
    Eq(a, b) & Eq(t, 1/2)
    """
    parts = []
    for group in separated(equations, domain):
        parts.append(condition([equations[k] for k in group], domain))
        if parts[-1] is S.false:
            return S.false
    return sympy.And(*parts)


def separated(equations: Sequence[Sides], domain: Domain) -> list[list[int]]:
    """The positions of equations, in groups that have no bearing on each other."""
    return linked([domain.ties(_symbols([equation])) for equation in equations])


def condition(equations: Sequence[Sides], domain: Domain) -> Boolean:
    """The reduced form of one such group."""
    domain = domain.about(_symbols(equations)).defining(side for e in equations for side in e)
    if any(0 in fact.signs for fact in domain.facts):
        equations = [(a, b) for a, b in equations if domain.sign(a - b) != 0]
    span, kept = Span(), []
    # Logarithms tie an equation to others, or undo its functions. Without either they add nothing.
    is_lone = len(equations) == 1 and all(g.is_Symbol for g in generators_of(equations[0]))
    for equation in dict.fromkeys(map(_without_exponentials, equations)):
        left_over = span.add(equation[0] - equation[1] if is_lone else additive(equation, domain))
        if left_over is None or (is_met := is_zero(left_over)) is None:
            kept.append(equation)
        elif not is_met:
            return S.false
    if all(is_linear(left - right) for left, right in kept):
        relations = [_relation(_plain(equation)) for equation in kept]
        if domain.facts and domain.given(*relations).empty:
            return S.false
        symbols = _symbols(kept)
        needs_values = len(kept) > 1 or any(symbol.is_integer for symbol in symbols)
        if needs_values and len(symbols) == len(kept) and _is_light(kept):
            return _written(_cases(kept, domain, MOST_CASES))
        return conjunction(*relations)
    return _written(_cases(kept, domain, MOST_CASES))


def _cases(pending: Sequence[Sides], domain: Domain, room: int) -> list[Case]:
    """Systems whose solutions together are those of the equations, about `room` of them at most."""
    kept: Case = []
    seen: list[set[Factor]] = []
    pending = sorted(pending, key=lambda equation: len(_symbols([equation])))
    for k, equation in enumerate(pending):
        factors = vanishing(equation[0] - equation[1], domain)
        if factors is None or any(earlier <= set(factors) for earlier in seen):
            continue
        if not factors:
            return []
        seen.append(set(factors))
        rest = [*kept, *pending[k + 1 :]]
        if 1 < len(factors) <= room:
            branches = ([_plain(sides(factor)), *rest] for factor in factors)
            return [case for b in branches for case in _cases(b, domain, room // len(factors))]
        if len(factors) == 1 and (solved := _solutions(factors[0], rest, domain)):
            # A value at a root may not show that another multiple of the factor is zero.
            rest = [e for e in rest if dict(factored(e[0] - e[1])[1]).get(factors[0], 0) <= 0]
            return _eliminated(*solved, _readable(equation, factors), rest, domain, room)
        kept.append(_readable(equation, factors))
    return [kept]


def _eliminated(
    symbol: Symbol,
    values: Sequence[Expr],
    shown: Sides,
    rest: Sequence[Sides],
    domain: Domain,
    room: int,
) -> list[Case]:
    """The cases of the `rest` at each of the values that the equation `shown` gives a symbol."""
    cases = []
    for value in values:
        there = domain.at({symbol: value})
        try:
            others = [_at(equation, {symbol: value}) for equation in rest]
        except ModelError:
            continue
        for case in _cases(others, there, max(1, room // len(values))):
            fixed = {s: v for s, v in case if s.is_Symbol and not v.free_symbols}
            known = substitute(value, fixed)
            cases.append([shown if known.free_symbols else (symbol, known), *case])
    return cases


def _solutions(
    factor: Factor, rest: Sequence[Sides], domain: Domain
) -> tuple[Symbol, list[Expr]] | None:
    """A symbol that a factor can be solved for, and its values, if that is worth doing."""
    symbols = factor.expr.free_symbols
    if not rest and domain.shows_all_signs(factor) and not any(s.is_integer for s in symbols):
        return None  # it is known to have solutions, and there is nothing to put them into
    everything = symbols | _symbols(rest)
    is_simple = is_linear(factor.expr) or len(symbols) == 1
    if not (len(everything) <= FEW_SYMBOLS or (is_simple and _is_light(rest))):
        return None
    for symbol in sorted(symbols, key=by_name, reverse=True):
        values = factor_roots(factor, symbol, domain)
        if values is not None and (len(values) <= 1 or len(symbols) == 1):
            if not any(_adds_roots(rest, {symbol: value}) for value in values):
                return symbol, values
    return None


def _adds_roots(equations: Sequence[Sides], values: dict[Symbol, Expr]) -> bool:
    """Whether values would put parameters under new roots, which stop any further reduction."""

    def count(exprs: Iterable[Expr]) -> int:
        powers = {power for expr in exprs for power in expr.atoms(sympy.Pow)}
        return sum(p.exp.is_integer is False and bool(p.base.free_symbols) for p in powers)

    both = [side for equation in equations for side in equation]
    with suppress(ModelError):
        return count(substitute(side, values) for side in both) > count(both)
    return False


def _is_light(equations: Sequence[Sides]) -> bool:
    return len(equations) * len(_symbols(equations)) <= MOST_WORK


def _readable(equation: Sides, factors: Sequence[Factor]) -> Sides:
    """The equation as it was, such as one between odds ratios, unless a factor is simpler."""
    if len(factors) > 1:
        return equation
    (factor,) = factors
    if is_linear(equation[0] - equation[1]):
        return _plain(equation)
    is_whole = [f for f, k in factored(equation[0] - equation[1])[1] if k > 0] == [factor]
    if is_whole and len(factor.terms) > 3:
        generators = generators_of(equation)
        # Fewer generators mean that some have cancelled, as in the odds of an expit.
        if len(generators) <= len(factor.generators) or len(factor.terms) > len(generators) + 2:
            return equation
    return _plain(sides(factor))


def _plain(equation: Sides) -> Sides:
    """An equation without the terms that its sides share, and solved if it is linear in one."""
    left, right = equation
    if left.is_Add and right == 0:
        right = -sympy.Add(*(term for term in left.args if term.as_coeff_Mul()[0] < 0))
        left, right = sorted([left + right, right], key=sympy.default_sort_key)
    if left.is_Add or right.is_Add:
        shared = sympy.Add(*set(sympy.Add.make_args(left)) & set(sympy.Add.make_args(right)))
        left, right = left - shared, right - shared
    if len(symbols := _symbols([(left, right)])) == 1 and is_linear(gap := left - right):
        (symbol,) = symbols
        if slope := gap.coeff(symbol):
            return symbol, symbol - gap / slope
    (a, first), (b, second) = left.as_coeff_Mul(), right.as_coeff_Mul()
    if a == b != 0 and first != 1:
        return first, second
    return (left, right) if left.free_symbols else (right, left)


def _without_exponentials(equation: Sides) -> Sides:
    left, right = (S.Zero if side == 1 else exponent_of(side) for side in equation)
    return equation if left is None or right is None else (left, right)


def _written(cases: Sequence[Case]) -> Boolean:
    """The cases as one condition, without any that another one includes."""
    sets = list(dict.fromkeys(frozenset(map(_relation, case)) for case in cases))
    sets = [case for case in sets if not any(other < case for other in sets)]
    shared = frozenset.intersection(*sets) if sets else frozenset()
    return conjunction(*shared, sympy.Or(*(conjunction(*(case - shared)) for case in sets)))


def _relation(equation: Sides) -> Boolean:
    return sympy.Eq(*equation, evaluate=False)


def _at(equation: Sides, values: dict[Symbol, Expr]) -> Sides:
    return defined(substitute(equation[0], values)), defined(substitute(equation[1], values))


def _symbols(equations: Sequence[Sides]) -> set[Symbol]:
    return set().union(*(side.free_symbols for equation in equations for side in equation))
