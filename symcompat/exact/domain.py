"""The values that parameters may take, and the signs that formulas can have there.

A sign is ruled out only by a proof, so every answer errs towards "it might".
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.errors import ModelError
from symcompat.exact.expressions import conjunction, defined, substitute
from symcompat.exact.factors import Factor, factored
from symcompat.exact.inequalities import (
    ANY,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    RELATIONS,
    ZERO,
    Fact,
    Signs,
    contradictory,
    has_room,
    signs_in_box,
    times,
)
from symcompat.exact.zero import sign

MOST_COMPARED = 64  # facts that are searched for ones that go without saying

_RELATIONS = {signs: sympy.Rel.ValidRelationOperator[name] for name, signs in RELATIONS.items()}


class Domain:
    """The real points at which some comparisons hold. Any other kind of condition is ignored.

    >>> from sympy.abc import a, b
    >>> square = Domain([a > 0, a < 1, b > 0, b < 1])
    >>> square.sign(1 - a * b), square.sign(a - b), square.given(a + b > 2).empty
    (1, None, True)
    """

    def __init__(self, conditions: Iterable[Boolean] = (), facts: Iterable[Fact] = ()) -> None:
        relations = [r for c in conditions for r in sympy.And.make_args(c) if r is not S.true]
        self.is_whole = all(r.is_Relational for r in relations)
        """Whether no condition was ignored."""
        self.assumed = [
            Fact(r.lhs - r.rhs, RELATIONS[r.rel_op]) if r.is_Relational else Fact(S.Zero, NONZERO)
            for r in relations
            if r.is_Relational or r is S.false
        ]
        self.facts = tuple(dict.fromkeys([*self.assumed, *facts]))
        self._signs: dict[Expr, Signs] = {}

    def given(self, *conditions: Boolean) -> Domain:
        """The part where more comparisons hold."""
        return Domain(conditions, self.facts)

    def defining(self, exprs: Iterable[Expr]) -> Domain:
        """The part where some formulas have real values."""
        facts = (*self.facts, *real_where(exprs))
        return Domain(facts=(fact for fact in facts if fact.expr.free_symbols))

    def about(self, symbols: Iterable[Symbol]) -> Domain:
        """The facts that bear on some symbols, directly or through others."""
        groups = sorted({self._group_of[s] for s in symbols if s in self._group_of})
        return Domain(facts=(fact for k in groups for fact in self._groups[k]))

    def ties(self, symbols: Iterable[Symbol]) -> set[Hashable]:
        """A key for each symbol, which those that the facts connect have in common."""
        return {self._group_of.get(symbol, symbol) for symbol in symbols}

    def at(self, values: Mapping[Symbol, Expr]) -> Domain:
        """What is asked of the other parameters once some have these values."""
        try:
            return Domain(facts=[Fact(defined(substitute(e, values)), s) for e, s in self.facts])
        except ModelError:
            return Domain([S.false])

    @cached_property
    def empty(self) -> bool:
        """Whether it is proved that there is no point."""
        return self._conflict is not None

    @property
    def has_interior(self) -> bool:
        """Whether it is proved that a whole box lies inside, which needs bounds on one symbol."""
        if not all(_is_bound(fact.expr) for fact in self.facts):
            return False
        return not Domain(facts=(Fact(e, signs - ZERO) for e, signs in self.facts)).empty

    def require_values(self) -> None:
        """Refuse a domain that is proved to be empty."""
        if self._conflict is not None:
            names = sorted({s.name for fact in self._conflict for s in fact.expr.free_symbols})
            raise ModelError(
                f"No value of {', '.join(names[:12]) or 'the parameters'} puts every symbolic "
                "probability strictly between 0 and 1, keeps every formula real and meets the "
                "assumptions. Correct an entry or an assumption, or write 0 for an entry that is 0."
            )

    def sign(self, expr: Expr) -> int | None:
        """The sign that a formula has at every point, or None if that is not proved."""
        signs = self.signs(expr)
        return min(signs) if len(signs) == 1 else None

    def signs(self, expr: Expr) -> Signs:
        """Those of -1, 0 and 1 that are not ruled out as the sign of a formula."""
        if expr not in self._signs:
            self._signs[expr] = signs = self._evident(expr)
            if len(signs) > 1 and expr.free_symbols:
                constant, factors = factored(expr)
                found = self._evident(constant)
                for factor, k in factors:
                    found = times(found, _raised(self._of_factor(factor), k))
                self._signs[expr] = signs & found
        return self._signs[expr]

    def shows_all_signs(self, factor: Factor) -> bool:
        """Whether a factor in several symbols really takes each of the signs not ruled out.

        That is so if it is linear in each of them, and they range over an open box.
        """
        is_simple = len(factor.generators) > 1 and factor.is_multilinear
        return is_simple and _is_open_box(self.about(factor.generators).facts)

    def _evident(self, expr: Expr) -> Signs:
        """The signs that the form of a formula and the stated facts allow."""
        if not expr.free_symbols:
            return ANY if (found := sign(expr)) is None else frozenset([found])
        signs = ANY
        if expr.is_Mul:
            signs = POSITIVE
            for part in expr.args:
                signs = times(signs, self.signs(part))
        elif expr.is_Add:
            parts = list(map(self._evident, expr.args))
            for side in (POSITIVE, NEGATIVE):
                if all(part <= side | ZERO for part in parts):
                    signs = side if side in parts else side | ZERO
        elif isinstance(expr, sympy.exp):
            signs = POSITIVE
        elif expr.is_Pow and expr.exp.is_Integer:
            signs = _raised(self.signs(expr.base), int(expr.exp))
        elif expr.is_Pow and (self.signs(expr.base) == POSITIVE or expr.exp.is_Rational):
            signs = self.signs(expr.base) - NEGATIVE
        elif isinstance(expr, sympy.Abs):
            signs = _raised(self.signs(expr.args[0]), 2)
        elif isinstance(expr, sympy.erf | sympy.log):
            signs = self.signs(expr.args[0] - int(isinstance(expr, sympy.log)))
        return signs & self._stated.get(expr, ANY)

    def _of_factor(self, factor: Factor) -> Signs:
        expr = factor.expr
        signs = self._evident(expr)
        facts = self.about(expr.free_symbols).facts
        if any(
            0 not in s and factor in dict(factored(e)[1]) for e, s in facts if not _is_linear(e)
        ):
            signs -= ZERO
        if len(signs) > 1:
            signs &= signs_in_box(factor, facts, self._evident)
        if len(signs) > 1 and not self.shows_all_signs(factor):
            signs = frozenset(
                s for s in signs if not contradictory([*facts, Fact(expr, frozenset([s]))])
            )
        return signs

    @cached_property
    def _stated(self) -> dict[Expr, Signs]:
        known: dict[Expr, Signs] = defaultdict(lambda: ANY)
        for expr, signs in self.facts:
            known[expr] &= signs
            known[-expr] &= times(signs, NEGATIVE)
        return dict(known)

    @cached_property
    def _groups(self) -> list[list[Fact]]:
        groups = linked([fact.expr.free_symbols for fact in self.facts])
        return [[self.facts[k] for k in group] for group in groups]

    @cached_property
    def _group_of(self) -> dict[Symbol, int]:
        groups = enumerate(self._groups)
        return {s: k for k, facts in groups for fact in facts for s in fact.expr.free_symbols}

    @cached_property
    def _conflict(self) -> list[Fact] | None:
        for facts in self._groups:
            if not facts[0].expr.free_symbols:
                if (found := sign(facts[0].expr)) is not None and found not in facts[0].signs:
                    return facts
                continue
            if _is_open_box(facts) and has_room(facts):
                continue
            if contradictory(facts):
                return facts
            # What the bounds on single symbols say of the other facts.
            box = Domain(facts=(fact for fact in facts if _is_bound(fact.expr)))
            if any(not box.signs(expr) & signs for expr, signs in facts if not _is_linear(expr)):
                return facts
        return None


def real_where(exprs: Iterable[Expr]) -> list[Fact]:
    """What the logarithms, roots and divisions in some formulas ask of their symbols."""
    facts = []
    for part in (part for expr in exprs for part in expr.atoms(sympy.Pow, sympy.log)):
        if isinstance(part, sympy.log):
            facts.append(Fact(part.args[0], POSITIVE))
        elif part.exp.is_Rational and (part.exp.q > 1 or part.exp < 0):
            signs = NONNEGATIVE if part.exp.q > 1 else ANY
            facts.append(Fact(part.base, signs - ZERO if part.exp < 0 else signs))
    return [fact for fact in dict.fromkeys(facts) if fact.expr.free_symbols]


def declared(symbols: Iterable[Symbol]) -> list[Fact]:
    """The signs that a user's own symbols allow themselves."""
    facts = []
    for symbol in (symbol for symbol in symbols if symbol.is_real):
        answers = {-1: symbol.is_negative, 0: symbol.is_zero, 1: symbol.is_positive}
        facts.append(Fact(symbol, frozenset(s for s in ANY if answers[s] is not False)))
    return [fact for fact in facts if fact.signs != ANY]


def described(facts: Iterable[Fact]) -> Boolean:
    """Some facts as a condition, without those that bounds on single symbols are seen to imply.

    >>> from sympy.abc import t
    >>> described(Fact(e, POSITIVE) for e in (t, 1 - t, 1 - 2 * t, t**2, sympy.exp(t)))
    (t > 0) & (t < 1/2)
    """
    ends: dict[tuple[Expr, int], tuple[Expr, bool]] = {}
    others = []
    for fact in dict.fromkeys(facts):
        if not _is_bound(fact.expr) or fact.signs in (ZERO, NONZERO):
            others.append(fact)
            continue
        constant, rest = fact.expr.as_coeff_Add()
        slope, symbol = rest.as_coeff_Mul()
        way = sum(fact.signs) * (1 if slope.p > 0 else -1)
        end = (-way * constant / slope, 0 not in fact.signs)  # `way * symbol` is above this
        ends[symbol, way] = max(end, ends.get((symbol, way), end))
    bounds = [
        _RELATIONS[frozenset([way] if strict else [way, 0])](symbol, way * end, evaluate=False)
        for (symbol, way), (end, strict) in ends.items()
    ]
    if 0 < len(others) <= MOST_COMPARED:
        box = Domain(bounds)
        implied = [fact for fact in others if box.signs(fact.expr) <= fact.signs]
        # A formula that has its sign wherever it is real must still be real.
        others += [f for f in real_where(e for e, _ in implied) if not box.signs(f.expr) <= f.signs]
        others = [fact for fact in others if fact not in implied]
    return conjunction(*bounds, *map(_comparison, others))


def _comparison(fact: Fact) -> Boolean:
    if fact.signs == POSITIVE and fact.expr.is_Add and 1 in fact.expr.args:
        return sympy.Lt(1 - fact.expr, 1, evaluate=False)
    return _RELATIONS[fact.signs](fact.expr, 0, evaluate=False)


def linked(sets: Sequence[Iterable[Hashable]]) -> list[list[int]]:
    """The positions of some sets, grouped so that sets with a common member are together.

    >>> linked([{"a"}, {"b"}, {"a", "c"}, set()])
    [[0, 2], [1], [3]]
    """
    holders = defaultdict(list)
    for k, members in enumerate(sets):
        for member in members:
            holders[member].append(k)
    groups, seen = [], set()
    for first in range(len(sets)):
        if first not in seen:
            group = [first]
            seen.add(first)
            for k in group:
                reached = {j for member in sets[k] for j in holders.pop(member, ())} - seen
                seen |= reached
                group += reached
            groups.append(sorted(group))
    return groups


def _is_linear(expr: Expr) -> bool:
    return all(monomial.is_Symbol or monomial is S.One for monomial in expr.as_coefficients_dict())


def _is_bound(expr: Expr) -> bool:
    return len(expr.free_symbols) == 1 and _is_linear(expr)


def _is_open_box(facts: Iterable[Fact]) -> bool:
    """Whether the facts are strict bounds, or rule out single values."""
    return all(signs and 0 not in signs and _is_bound(expr) for expr, signs in facts)


def _raised(signs: Signs, power: int) -> Signs:
    return frozenset(s ** abs(power) for s in signs if s or power > 0)
