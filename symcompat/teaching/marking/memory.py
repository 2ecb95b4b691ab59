"""What a student has written so far, right or not, and so what later lines may be built on."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sympy import Expr, Rational, Symbol

from symcompat.errors import ModelError
from symcompat.notation.syntax import Negation, Quotient, ungrouped
from symcompat.teaching.marking.comparisons import SIGNS, compared
from symcompat.teaching.marking.sides import Numeral, Side, SideReader, Step, parts
from symcompat.teaching.marking.unknowns import Unknowns, evaluated, same, solution

RECALLED = 100  # statements
READINGS = 32  # of one side


@dataclass(frozen=True)
class Claim:
    """What a chain says of its subject: at its end, and before any rounding at its end."""

    subject: Expr
    last: Expr
    unrounded: Expr


@dataclass
class Memory:
    """The claims on a page, newest last, and the numbers in it that stand for other values."""

    reader: SideReader
    known: Unknowns
    claims: dict[object, Claim] = field(default_factory=dict)
    inexact: dict[tuple[Expr, Expr | None], list[Expr]] = field(default_factory=dict)
    """The true values of a number, or of a numerator over a denominator."""
    mistaken: set[tuple[Expr, Expr | None]] = field(default_factory=set)

    def claim(self, key: object, claim: Claim) -> None:
        self.claims.pop(key, None)
        self.claims[key] = claim
        if len(self.claims) > RECALLED:
            del self.claims[next(iter(self.claims))]

    def note(self, side: Side, true: Expr, wrong: bool) -> None:
        """Remember that a side, if it is a number or a fraction, was written for `true`."""
        if true.free_symbols or not side.formula.is_Rational or true == side.formula:
            return
        node, true = ungrouped(side.node), -true if side.formula < 0 else true
        node = ungrouped(node.operand) if isinstance(node, Negation) else node
        if isinstance(node, Quotient):
            top, bottom = Numeral.of(node.top), Numeral.of(node.bottom)
            if not (top and bottom):
                return
            key, true = (abs(top.value), abs(bottom.value)), true * abs(bottom.value)
        elif side.numeral:
            key = (abs(side.formula), None)
        else:
            return
        self.inexact[key] = [true, *(v for v in self.inexact.get(key, [])[:2] if v != true)]
        if wrong:
            self.mistaken.add(key)

    def reuses_a_mistake(self, side: Side) -> bool:
        """Whether a formula has a decimal or a fraction in it that was a wrong answer above."""
        if side.numeral:
            return False
        numbers = {n.value for n in side.numerals()}
        return any(
            top in numbers and (bottom in numbers if bottom else not top.is_Integer)
            for top, bottom in self.mistaken
        )

    def carries(self, step: Step) -> bool:
        """Whether a link is right, given the values that were written before it."""
        for left in dict.fromkeys([step.left, step.head]):
            for value, written in self.readings([left, step.right], bool(step.shown)):
                if step.operator in SIGNS:
                    if compared(value - written, step.operator):
                        return True
                elif same(value, written) or (step.shown and step.shown.rounds(value)):
                    return True
        return False

    def has_rounded_parts(self, step: Step, true: Expr, cells: Sequence[Expr]) -> bool:
        """Whether a formula is exact once its decimals are read as the values that they round."""
        decimals = [n for n in step.right.numerals() if not n.whole and n.significant > 1]
        if step.right.numeral or not decimals:
            return False
        left = self.known.value(step.left.formula)
        values = [*cells, *list(self.known.values.values())[-30:]]
        values += true.atoms(Rational)
        for part in list(dict.fromkeys([*parts(step.left.node), *parts(step.head.node)]))[:60]:
            with suppress(ModelError):
                values.append(self.known.value(self.reader.formula(part)))
        values = [v for value in dict.fromkeys(values) if value.is_number for v in (value, -value)]
        options = self.stands_for(step.right)
        for number in decimals[:12]:
            found = [v for v in values if v != number.value and number.rounds(v)]
            options[number.value] = [*options.get(number.value, []), *found[:3], number.value]
        return any(
            same(true, written) or same(left, written)
            for choice in choices(options)
            for (written,) in self.evaluated([step.right], choice)
        )

    def stands_for(self, side: Side) -> dict[Expr, list[Expr]]:
        """The true values of the numbers that a formula has copied from above."""
        numbers = dict.fromkeys([] if side.numeral else [n.value for n in side.numerals()])
        found: dict[Expr, list[Expr]] = {}
        for (top, bottom), values in self.inexact.items():
            if top in numbers and (bottom is None or bottom in numbers):
                found.setdefault(top, []).extend(values)
        return found

    def readings(self, sides: Sequence[Side], to_round: bool) -> Iterator[list[Expr]]:
        """The values that some sides may have had for the student.

        A name may have any value that was written for it, and a number that was copied from
        above may be meant as the value that it was written for. A value `to_round` could
        come right by chance, so its copied numbers are all meant that way or none is.
        """
        symbols = set().union(*(side.formula.free_symbols for side in sides))
        beliefs = self._beliefs(symbols)
        for belief in beliefs:
            yield from self.evaluated(sides, belief)
        options: dict[Expr, list[Expr]] = {}
        for symbol in sorted(symbols, key=str):
            options[symbol] = list(
                dict.fromkeys([self.known.value(symbol), *(b[symbol] for b in beliefs)])
            )
        copied = {n: values for side in sides for n, values in self.stands_for(side).items()}
        if not to_round:
            ways = [{n: [*values, n] for n, values in copied.items()}]
        elif copied and not self._has_stray_decimal(sides[0], copied):
            ways = [copied, {}]
        else:
            ways = [{}]
        for way in ways:
            for choice in choices(way | options):
                yield from self.evaluated(sides, choice)

    def _has_stray_decimal(self, side: Side, copied: Mapping[Expr, object]) -> bool:
        """Whether a decimal looks as rounded as the copied ones, but was not written above."""
        numbers = [n for n in side.numerals() if not n.whole and n.significant > 2]
        units = {n.unit for n in numbers if n.value in copied}
        return any(n.unit in units and n.value not in copied for n in numbers)

    def evaluated(self, sides: Iterable[Side], choice: Mapping[Expr, Expr]) -> Iterator[list[Expr]]:
        """The values of some sides, with other values for names and numbers, if they have any."""
        numbers = {old: new for old, new in choice.items() if old.is_Rational and old != new}
        with suppress(ModelError):
            formulas = [self.reader.restored(side, numbers) for side in sides]
            yield [
                evaluated(f, {s: choice.get(s, self.known.value(s)) for s in f.free_symbols})
                for f in formulas
            ]

    def _beliefs(self, symbols: set[Symbol]) -> list[dict[Symbol, Expr]]:
        """Values for the symbols that follow from the newest claims."""
        claims, beliefs = list(self.claims.values())[::-1], []
        for equations in dict.fromkeys(
            [
                tuple((claim.subject, claim.last) for claim in claims),
                tuple((claim.subject, claim.unrounded) for claim in claims),
                tuple((c.subject, c.unrounded) for c in claims if c.subject in symbols),
            ]
        ):
            with suppress(ModelError):
                beliefs.append(solution(equations, symbols, self.known))
        return beliefs


def choices(options: Mapping[Expr, Sequence[Expr]]) -> Iterator[dict[Expr, Expr]]:
    """A limited number of ways to take one option for each key, first options first."""
    for values in itertools.islice(itertools.product(*options.values()), READINGS):
        yield dict(zip(options, values, strict=True))
