"""A search for values of the parameters and covariates at which a model makes sense."""

from __future__ import annotations

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress

from sympy import Basic, Expr, Rational, Symbol, check_assumptions

from symcompat.errors import SymcompatError
from symcompat.exact.expressions import by_name, defined, substitute
from symcompat.exact.factors import factored
from symcompat.exact.inequalities import NONZERO, ZERO, Fact, samples
from symcompat.exact.zero import sign
from symcompat.probability.specification import Specification

REPAIRS = 30  # changes of one value, beyond one for each fact, before starting afresh
DEGREE = 8  # the highest of a polynomial whose roots are looked for

Point = dict[Symbol, Basic]


def points(stated: Specification, nonzero: Sequence[Expr], starts: int) -> Iterator[Point]:
    """Points of a model's domain at which no `nonzero` formula is zero, from so many `starts`.

    The search is the same every time. It can miss, and it ignores assumptions with `or` or `not`.
    """
    levels = {v.symbol: v.values for v in stated.covariates if v.levels}
    may_vanish = {entry for entry in stated.positives if entry.free_symbols <= levels.keys()}
    facts = [
        Fact(expr, signs | ZERO if expr in may_vanish else signs)
        for expr, signs in (*stated.parameter_domain.facts, *stated.real_where)
    ]
    facts += [Fact(u, NONZERO) for u in nonzero]
    facts = [f for f in facts if set() < f.expr.free_symbols <= stated.free_symbols]
    symbols = sorted(stated.free_symbols | {v.symbol for v in stated.covariates}, key=by_name)
    about = {s: [fact for fact in facts if s in fact.expr.free_symbols] for s in symbols}
    rng = random.Random(0)

    def choices(symbol: Symbol, start: int) -> Sequence[Basic]:
        size = rng.randint(1, 9) * 10 ** rng.randint(0, min(start, 2))
        return levels.get(symbol) or [Rational(1, size + 1), Rational(size), Rational(-size)]

    for start in range(starts if symbols else 1):
        point = {s: rng.choice(_allowed(s, choices(s, start))[: start + 1]) for s in symbols}
        failing = [fact for fact in facts if not _holds(fact, point)]
        for _ in range(REPAIRS + len(facts)):
            if not failing:
                break
            symbol = rng.choice(sorted(rng.choice(failing).expr.free_symbols, key=by_name))
            near = [] if symbol in levels else _near_bounds(symbol, about[symbol], point)
            options = _allowed(symbol, [*near, *choices(symbol, start)])
            rng.shuffle(options)
            broken = {
                value: [f for f in about[symbol] if not _holds(f, point | {symbol: value})]
                for value in options
            }
            point[symbol] = min(options, key=lambda value: len(broken[value]))
            failing = [f for f in failing if f not in about[symbol]] + broken[point[symbol]]
        if not failing:
            yield point


def _holds(fact: Fact, point: Point) -> bool:
    try:
        return sign(defined(substitute(fact.expr, point))) in fact.signs
    except SymcompatError:
        return False


def _allowed(symbol: Symbol, values: Sequence[Basic]) -> list[Basic]:
    """The values that fit a symbol's own SymPy assumptions, or else zero."""
    if len(symbol.assumptions0) == 1:
        return list(values)
    return [value for value in values if check_assumptions(value, symbol)] or [Rational(0)]


def _near_bounds(symbol: Symbol, facts: Sequence[Fact], point: Point) -> list[Basic]:
    """Values at, between and beyond the zeros of the facts that are polynomials in a symbol."""
    others = {s: value for s, value in point.items() if s != symbol}
    factors = set()
    for fact in facts:
        with suppress(SymcompatError):
            found = (factor for factor, _ in factored(substitute(fact.expr, others))[1])
            factors |= {
                f for f in found if f.generators == (symbol,) and f.terms[0][0][0] <= DEGREE
            }
    return [Rational(value) for value, _ in samples(factors)] if factors else []
