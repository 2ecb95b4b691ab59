"""Three ways to prove that inequalities have no solution, or that a polynomial has one sign."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import sympy
from sympy import Expr, Rational, S, Symbol

from symcompat.exact.factors import Factor, factored
from symcompat.exact.programs.lp import Constraint, Optimum, Program

Signs: TypeAlias = frozenset[int]

NEGATIVE, ZERO, POSITIVE = (frozenset([s]) for s in (-1, 0, 1))
NONNEGATIVE, NONZERO, ANY = ZERO | POSITIVE, NEGATIVE | POSITIVE, NEGATIVE | ZERO | POSITIVE
RELATIONS = {
    "==": ZERO,
    "!=": NONZERO,
    "<": NEGATIVE,
    "<=": NEGATIVE | ZERO,
    ">": POSITIVE,
    ">=": NONNEGATIVE,
}

MOST_FACTS = 200  # in a linear program
MOST_TERMS = 20_000  # of a polynomial over a box
HIGHEST_DEGREE = 60  # of the polynomials whose roots are isolated together


class Fact(NamedTuple):
    """The sign of `expr` is one of `signs`."""

    expr: Expr
    signs: Signs


def times(left: Signs, right: Signs) -> Signs:
    """The signs of a product."""
    return frozenset(a * b for a in left for b in right)


def contradictory(facts: Sequence[Fact]) -> bool:
    """Whether it is proved that no real point has all the facts.

    That is decided for rational functions of one symbol, and for linear facts.
    """
    symbols = set().union(*(fact.expr.free_symbols for fact in facts))
    if not all(fact.signs for fact in facts):
        return True
    if len(symbols) == 1 and (answer := _contradictory_on_a_line(facts, *symbols)) is not None:
        return answer
    if len(facts) > MOST_FACTS:
        return False
    # Finitely many hyperplanes cover a convex set only if one of them does, and never an open one.
    is_open = all(0 not in fact.signs for fact in facts)
    strict = {expr for expr, signs in facts if signs < NONZERO}
    unequal = (e for e, signs in facts if signs == NONZERO and not is_open and e not in strict)
    return _contradictory_as_linear(facts) or any(
        all(_contradictory_as_linear([*facts, Fact(expr, side)]) for side in (NEGATIVE, POSITIVE))
        for expr in unequal
    )


def _contradictory_on_a_line(facts: Sequence[Fact], symbol: Symbol) -> bool | None:
    """Try each root of a factor, and one point of each interval between them."""
    products = [factored(fact.expr) for fact in facts]
    factors = {factor for _, parts in products for factor, _ in parts}
    if any(factor.generators != (symbol,) for factor in factors):
        return None
    # Few enough terms and a low enough degree that the factors are irreducible, and so coprime.
    if sum(d for f in factors if (d := f.terms[0][0][0]) > 1) > HIGHEST_DEGREE:
        return None
    for point, vanishing in samples(factors):
        values = {f: sum(c * point**k for (k,), c in f.terms) * (f != vanishing) for f in factors}
        signs = {f: (value > 0) - (value < 0) for f, value in values.items()}
        if all(
            all(signs[f] or k > 0 for f, k in parts)
            and int(sympy.sign(c)) * math.prod(signs[f] ** abs(k) for f, k in parts) in fact.signs
            for fact, (c, parts) in zip(facts, products, strict=True)
        ):
            return False
    return True


def samples(factors: set[Factor]) -> list[tuple[Fraction, Factor | None]]:
    """Points that show every pattern of signs. A point that stands for a root names its factor."""
    for width in (Rational(1, 2**2**k) for k in itertools.count(3)):
        found = sorted((ends, f) for f in factors for ends in _isolated(f, width))
        edges = [end for ends, _ in found for end in ends]
        if all(a < b for a, b in zip(edges[1::2], edges[2::2], strict=False)):
            break
    edges = [min(edges, default=Fraction(0)) - 1, *edges, max(edges, default=Fraction(0)) + 1]
    gaps = [((a + b) / 2, None) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    return [*gaps, *((ends[0], factor) for ends, factor in found)]


def _isolated(factor: Factor, width: Rational) -> list[tuple[Fraction, Fraction]]:
    terms = {k: c for (k,), c in factor.terms}
    if max(terms) == 1:
        return [(Fraction(-terms.get(0, 0), terms[1]),) * 2]
    found = sympy.Poly(dict(factor.terms), sympy.Dummy()).intervals(eps=width)
    return [(Fraction(a.p, a.q), Fraction(b.p, b.q)) for (a, b), _ in found]


def _contradictory_as_linear(facts: Sequence[Fact]) -> bool:
    """Treat each distinct term as a free variable, and look for room in the strict inequalities."""
    rows = [(fact.expr.as_coefficients_dict(), fact.signs) for fact in facts]
    places: dict[Expr, int] = {}
    constraints = [Constraint({0: 1}, "<=", 1)]
    for terms, signs in rows:
        if signs >= NONZERO:
            continue
        way, row = -1 if -1 in signs else 1, {0: Fraction(-(0 not in signs))}
        for term, c in terms.items():
            if term is not S.One:  # a free variable is the difference of two that are not negative
                j = places.setdefault(term, 2 * len(places) + 1)
                row[j], row[j + 1] = Fraction(way * c.p, c.q), Fraction(-way * c.p, c.q)
        constant = S(terms.get(S.One, 0))
        sense = "==" if signs == ZERO else ">="
        constraints.append(Constraint(row, sense, Fraction(-way * constant.p, constant.q)))  # type: ignore[arg-type]
    # A variable that only one fact mentions can always meet that fact.
    while True:
        uses = defaultdict(list)
        for k, constraint in enumerate(constraints):
            for j in constraint.row:
                uses[j].append(k)
        if not (met := {found[0] for j, found in uses.items() if j and len(found) == 1}):
            break
        constraints = [c for k, c in enumerate(constraints) if k not in met]
    if len(constraints) == 1:
        return False
    best = Program(2 * len(places) + 1, constraints).maximize({0: 1})
    return not (isinstance(best, Optimum) and best.value > 0)


def signs_in_box(factor: Factor, facts: Sequence[Fact], known: Callable[[Expr], Signs]) -> Signs:
    """The signs of a polynomial while each generator keeps to its own open interval.

    The interval is the image of u > 0 under `(low + high u) / (1 + u)`, `low + u` or `high - u`. A
    polynomial in the u whose coefficients have one sign has that sign.
    """
    terms: dict[tuple[int, ...], Fraction] = {m: Fraction(c) for m, c in factor.terms}
    box, may_vanish = _box(facts), set()
    for j, generator in enumerate(factor.generators):
        low, high = box.get(generator, (None, None))
        if isinstance(generator, sympy.erf):
            low, high = Fraction(-1), Fraction(1)
        elif low is None and known(generator) == POSITIVE:
            low = Fraction(0)
        degree = max(powers[j] for powers in terms) if terms else 0
        if low is not None:
            top, bottom = ((low, 1), (1, 0)) if high is None else ((low, high), (1, 1))
        elif high is not None:
            top, bottom = (high, -1), (1, 0)
        elif not any(powers[j] % 2 for powers in terms):
            may_vanish.add(j)
            continue
        else:
            return ANY
        if degree > HIGHEST_DEGREE or len(terms) * (degree + 1) > MOST_TERMS:
            return ANY
        images = [_expanded([top] * k + [bottom] * (degree - k)) for k in range(degree + 1)]
        mapped: dict[tuple[int, ...], Fraction] = defaultdict(Fraction)
        for powers, c in terms.items():
            for k, multiple in enumerate(images[powers[j]]):
                mapped[(*powers[:j], k, *powers[j + 1 :])] += c * multiple
        terms = {powers: c for powers, c in mapped.items() if c}
    signs = frozenset(1 if c > 0 else -1 for c in terms.values())
    if len(signs) != 1:
        return ANY
    return signs | ZERO if all(any(powers[j] for j in may_vanish) for powers in terms) else signs


def _expanded(linear: Sequence[tuple[Fraction | int, Fraction | int]]) -> list[Fraction]:
    """The coefficients of a product of factors `a + b u`."""
    found, zero = [Fraction(1)], Fraction(0)
    for a, b in linear:
        found = [a * x + b * y for y, x in itertools.pairwise([zero, *found, zero])]
    return found


def has_room(bounds: Sequence[Fact]) -> bool:
    """Whether strict bounds on single symbols leave each an interval."""
    return all(low is None or high is None or low < high for low, high in _box(bounds).values())


def _box(facts: Sequence[Fact]) -> dict[Expr, tuple[Fraction | None, Fraction | None]]:
    """Strict bounds on terms: each strict fact is read with the bounds on its other terms."""
    lows: dict[Expr, Fraction] = {}
    highs: dict[Expr, Fraction] = {}
    strict = [e * min(signs) for e, signs in facts if signs in (POSITIVE, NEGATIVE)]
    rows = [{m: Fraction(c.p, c.q) for m, c in e.as_coefficients_dict().items()} for e in strict]
    for row in sorted(rows, key=lambda row: len(row.keys() - {S.One})):
        constant = row.pop(S.One, Fraction(0))
        ends = {term: (highs if c > 0 else lows).get(term) for term, c in row.items()}
        unbounded = {term for term, end in ends.items() if end is None}
        most = constant + sum(row[term] * end for term, end in ends.items() if end is not None)
        for term, c in row.items():
            if unbounded <= {term}:
                bound = (ends[term] or 0) - most / c
                side, tighter = (lows, max) if c > 0 else (highs, min)
                side[term] = tighter(side.get(term, bound), bound)
    return {term: (lows.get(term), highs.get(term)) for term in lows | highs}
