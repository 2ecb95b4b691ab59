"""What some equations say about their unknowns."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress

import sympy
from sympy import Expr, S, Symbol

from symcompat.errors import ModelError
from symcompat.exact.expressions import by_name, defined, exponential, logarithm, substitute
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.zero import equal, is_zero, sign
from symcompat.limits import limits

HIGHEST_DEGREE = 12  # of an equation whose roots are counted
DEEPEST = 20  # equations that are followed back to explain one value


class Unknowns:
    """Equations, each solved for an unknown where that has one answer and otherwise kept.

    >>> from sympy.abc import p, q
    >>> known = Unknowns()
    >>> known.add(p, (1 + 3 * q) / 5), known.add(q, (2 + 3 * p) / 10), known.value(q)
    (True, True, 13/41)
    """

    def __init__(self) -> None:
        self.values: dict[Symbol, Expr] = {}
        self.unsolved: list[Expr] = []
        """Formulas that are known to be zero."""
        self._waiting: dict[Symbol, set[Symbol]] = {}

    def value(self, formula: Expr) -> Expr:
        """`formula` in terms of the unknowns that are left."""
        used = {s: self.values[s] for s in formula.free_symbols if s in self.values}
        return evaluated(formula, used)

    def add(self, left: Expr, right: Expr, last: Iterable[Symbol] = ()) -> bool:
        """Learn that `left = right`, unless that contradicts the rest or adds nothing.

        The symbols in `last` are solved for only if no other will do.
        """
        left, right, last = self.value(left), self.value(right), set(last)
        symbols = left.free_symbols | right.free_symbols
        if not symbols:
            return False
        for symbol in sorted(symbols, key=lambda s: (s in last, s != left, s != right, by_name(s))):
            if (value := _solved(left, right, symbol)) is not None:
                return self._assign(symbol, value)
        ring = Ring(generators_of([left - right]))
        if (top := ring.fraction(left - right)[0]).is_constant():
            return False
        self.unsolved.append(ring.expr(top))
        return True

    def solves(self, left: Expr, right: Expr) -> bool:
        """Whether an equation gives an unknown just one value, other than 0 as `0.9q = q` does."""
        return any(_solved(left, right, s) for s in (left - right).free_symbols)

    def forget(self, symbol: Symbol) -> None:
        """Make a symbol unknown again. Values that were worked out from it stay."""
        self.values.pop(symbol, None)
        for waiting in self._waiting.values():
            waiting.discard(symbol)

    def implies(self, left: Expr, right: Expr) -> bool | None:
        """Whether two values must be equal, must not be or, with None, neither is proved."""
        if (found := same(left, right)) or not (tied := self.tied(left - right)):
            return found
        ring = Ring(generators_of([left - right, *tied]))
        top = ring.fraction(left - right)[0]
        if any((top % ring.fraction(zero)[0]).is_zero() for zero in tied):
            return True
        return False if top.is_constant() else None

    def tied(self, value: Expr) -> list[Expr]:
        """The unsolved equations that have an unknown in common with `value`."""
        return [zero for zero in self.unsolved if zero.free_symbols & value.free_symbols]

    def has_root(self, symbol: Symbol, low: Expr, high: Expr) -> bool | None:
        """Whether the one unsolved equation in `symbol` has a root between two fractions."""
        tied = self.tied(symbol)
        if len(tied) != 1 or generators_of(tied) != [symbol]:
            return None
        if Ring([symbol]).fraction(tied[0])[0].total_degree() > HIGHEST_DEGREE:
            return None
        return bool(sympy.Poly(tied[0], symbol).count_roots(low, high))

    def _assign(self, symbol: Symbol, value: Expr) -> bool:
        point = {symbol: value}
        unsolved = [evaluated(zero, point) for zero in self.unsolved]
        if any(not zero.free_symbols and is_zero(zero) is False for zero in unsolved):
            return False
        changed = {s: evaluated(self.values[s], point) for s in self._waiting.get(symbol, ())}
        self._waiting.pop(symbol, None)
        self.values |= point | changed
        self.unsolved = [zero for zero in unsolved if zero.free_symbols]
        for other in value.free_symbols:
            self._waiting.setdefault(other, set()).update(point, changed)
        return True


def evaluated(formula: Expr, values: dict[Symbol, Expr]) -> Expr:
    """`formula` at some values. Names can double its size at each line, so that is limited."""
    if not values:
        return formula
    _require_small(values.values())
    value = defined(substitute(formula, values))
    _require_small([value])
    return value


def _require_small(values: Iterable[Expr]) -> None:
    stack, parts, bits = list(values), 0, 0
    while stack and parts <= limits.working:
        part, parts = stack.pop(), parts + 1
        stack.extend(part.args)
        bits += max(abs(part.p), part.q).bit_length() if part.is_Rational else 0
    limits.require("working", parts, "Parts in a value", "Give some names values")
    limits.require("digits", bits * 0.302, "Digits in a value", "Use smaller numbers")


def same(left: Expr, right: Expr) -> bool | None:
    """Whether two values are the same function of their unknowns."""
    found = equal(left, right)
    if found is None and (left - right).has(sympy.log):
        return equal(exponential(left), exponential(right))
    return found


def differs_below_zero(gap: Expr) -> bool:
    """Whether a formula is not zero at some negative point, as `sqrt(x^2) - x` is not."""
    symbols = sorted(gap.free_symbols, key=by_name)
    with suppress(ModelError, ZeroDivisionError):
        return bool(sign(evaluated(gap, {s: -S(k) / 7 for k, s in enumerate(symbols, 2)})))
    return False


def solution(
    equations: Sequence[tuple[Expr, Expr]], wanted: set[Symbol], otherwise: Unknowns
) -> dict[Symbol, Expr]:
    """The `wanted` symbols by equations that may conflict, when earlier ones overrule later ones.

    What the equations leave open has the value that it has in `otherwise`.
    """
    known, reached = Unknowns(), set(wanted)
    pending = [(left.free_symbols | right.free_symbols, left, right) for left, right in equations]
    for _ in range(DEEPEST):
        place = next((k for k, (symbols, *_) in enumerate(pending) if symbols & reached), None)
        if place is None or not any(known.value(symbol).free_symbols for symbol in wanted):
            break
        symbols, left, right = pending.pop(place)
        reached |= symbols
        known.add(left, right)
    return {symbol: otherwise.value(known.value(symbol)) for symbol in wanted}


def _solved(left: Expr, right: Expr, symbol: Symbol) -> Expr | None:
    """The one value of `symbol` at which the sides agree, through linear steps, exp and log."""
    for one, other in ((left, right), (right, left)):
        if one == symbol and symbol not in other.free_symbols:
            return other
    ring = Ring(generators_of([left - right]))
    top = ring.fraction(left - right)[0]
    degrees = zip(ring.generators, top.degrees(), strict=False)
    places = [k for k, (g, degree) in enumerate(degrees) if degree > 0 and symbol in g.free_symbols]
    if len(places) != 1 or top.degrees()[places[0]] != 1:
        return None
    slope, constant = top.derivative(places[0]), top.subs({places[0]: 0})
    if ring.expr(slope.gcd(constant)).free_symbols or is_zero(ring.expr(slope)) is not False:
        return None  # a common factor could be what is zero
    limits.require("working", len(top), "Terms in an equation", "Give names values")
    part, value = ring.generators[places[0]], -ring.expr(constant) / ring.expr(slope)
    if isinstance(part, sympy.exp):
        return _solved(part.args[0], defined(logarithm(value)), symbol)
    if isinstance(part, sympy.log):
        return _solved(part.args[0], exponential(value), symbol)
    return value if part == symbol else None
