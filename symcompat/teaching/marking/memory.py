"""What a student has written so far, right or not, and so what later lines may be built on."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from sympy import Expr, Rational, S, Symbol, Tuple

from symcompat.errors import ModelError
from symcompat.exact.zero import sign
from symcompat.notation.syntax import Negation, Number, Quotient, ungrouped
from symcompat.teaching.marking.comparisons import SIGNS, compared
from symcompat.teaching.marking.sides import Numeral, Side, SideReader, Step, parts
from symcompat.teaching.marking.unknowns import Unknowns, evaluated, same, solution

RECALLED = 100  # statements
READINGS = 32  # of one side
COMPLEMENTS = 10  # that are recalled


@dataclass(frozen=True)
class Claim:
    """What a chain says of its subject: at its end, and before any rounding at its end."""

    subject: Expr
    last: Expr
    unrounded: Expr


@dataclass(frozen=True)
class Copy:
    """What a number may stand for when it is met again."""

    true: Expr
    is_wrong: bool
    is_telling: bool
    """Whether it is unlikely to be met again by chance, as 0.3 or a number of the model is."""


@dataclass
class Memory:
    """The claims on a page, newest last, and the numbers in it that stand for other values."""

    reader: SideReader
    known: Unknowns
    data: set[Expr]
    claims: dict[object, Claim] = field(default_factory=dict)
    inexact: dict[tuple[Expr, Expr | None], list[Copy]] = field(default_factory=dict)
    """What a number, or a numerator over a denominator, was written for. The newest is first."""
    complements: list[tuple[Expr, Expr]] = field(default_factory=list)
    """The true and the believed complement of each recent probability."""

    def claim(self, key: object, claim: Claim) -> None:
        self.claims.pop(key, None)
        self.claims[key] = claim
        if len(self.claims) > RECALLED:
            del self.claims[next(iter(self.claims))]

    def note(self, side: Side, true: Expr, wrong: bool) -> None:
        """Remember that a side, if it is a number or a fraction, was written for `true`."""
        if true.free_symbols or not side.formula.is_Rational or true == side.formula:
            return
        size, true = abs(side.formula), -true if side.formula < 0 else true
        node, bottom = ungrouped(side.node), None
        node = ungrouped(node.operand) if isinstance(node, Negation) else node
        if isinstance(node, Quotient) and Numeral.of(node.top):
            if not (below := Numeral.of(node.bottom)):
                return
            bottom = abs(below.value)
        elif not side.numeral:
            return
        # A denominator that rounds a value will be read as that value, so the numerator suits it.
        below_copies = self.inexact.get((bottom, None), [])
        scale = next((c.true for c in below_copies if c.is_telling and not c.is_wrong), bottom or 1)
        pairs = [(true, size)]
        if 0 < side.formula < 1 and sign(true * (1 - true)) == 1:
            pairs.append((1 - true, 1 - size))
            self.complements = [pairs[1], *self.complements[: COMPLEMENTS - 1]]
        for value, written in pairs:
            number = side.numeral and replace(side.numeral, value=written)
            is_telling = not number or (
                number.significant > 1 and not number.whole and written not in self.data
            )
            key, copy = (written * (bottom or 1), bottom), Copy(value * scale, wrong, is_telling)
            self.inexact[key] = [copy, *(c for c in self.inexact.get(key, [])[:2] if c != copy)]

    def has_a_mistake(self, side: Side) -> bool:
        """Whether a number in a formula may be a wrong answer from above."""
        return any(copy.is_wrong for _, copy in self._copies(side))

    def corrected(self, side: Side) -> Expr | None:
        """The right value of a formula, if a number in it was a wrong answer above."""
        found = {n: c.true for n, c in self._copies(side) if c.is_wrong and c.is_telling}
        return next((value for (value,) in self.evaluated([side], found)), None) if found else None

    def unrounded(self, side: Side) -> Expr:
        """A formula with each rounded number that it has copied replaced by the true value."""
        copies = self._copies(side, alone=bool(side.numeral and side.numeral.significant > 2))
        found = {n: c.true for n, c in copies[::-1] if c.is_telling and not c.is_wrong}
        return self.reader.restored(side, found)

    def carries(self, step: Step) -> bool:
        """Whether a link is right, given the values that were written before it."""
        for left in dict.fromkeys([step.left, step.head]):
            copied = self._stands_for(left, step.right) | self._stands_for(step.right, step.left)
            for value, written in self._readings([left, step.right], copied, bool(step.shown)):
                if step.operator in SIGNS:
                    if compared(value - written, step.operator):
                        return True
                elif same(value, written) or (step.shown and step.shown.rounds(value)):
                    return True
        return False

    def collected(self, step: Step) -> tuple[Expr, Expr] | None:
        """`a q = b` from a true line such as `q = b + c q`, for a link of the same form."""
        if len(names := step.left.formula.free_symbols) != 1 or step.right.formula.free_symbols:
            return None
        (name,) = names
        if step.left.is_name or not (step.left.formula / name).is_Rational:
            return None
        if (claim := self.claims.get(name)) is None or claim.last.free_symbols != names:
            return None
        constant, slope = claim.last.xreplace({name: S.Zero}), claim.last.diff(name)
        if not (constant.is_Rational and slope.is_Rational and slope != 1):
            return None
        sides = (1 - slope) * name, constant
        return sides if same(self.known.value(sides[0]), constant) else None

    def has_rounded_parts(self, step: Step, true: Expr, cells: Sequence[Expr]) -> bool:
        """Whether a formula is exact once its decimals are read as the values that they round."""
        decimals = [n for n in step.right.numerals() if not n.whole and n.significant > 1]
        if step.right.numeral or not decimals:
            return False
        left = self.known.value(step.left.formula)
        values = [*cells, *list(self.known.values.values())[-30:], *true.atoms(Rational)]
        values += self._parts(step.left, step.head)
        values = [v for value in dict.fromkeys(values) if value.is_number for v in (value, -value)]
        options = self._stands_for(step.right, step.left)
        for number in decimals[:12]:
            found = [v for v in values if v != number.value and number.rounds(v)]
            options[number.value] = [*options.get(number.value, []), *found[:3], number.value]
        return any(
            same(true, written) or same(left, written)
            for choice in choices(options)
            for (written,) in self.evaluated([step.right], choice)
        )

    def _parts(self, *sides: Side) -> Iterator[Expr]:
        for part in list(dict.fromkeys(p for side in sides for p in parts(side.node)))[:60]:
            with suppress(ModelError):
                yield self.known.value(self.reader.formula(part))

    def _copies(self, side: Side, alone: bool = False) -> list[tuple[Expr, Copy]]:
        """The numbers that a formula, or with `alone` a lone number, may have copied from above."""
        numbers = {n.value for n in side.numerals()} if alone or not side.numeral else set()
        return [
            (top, copy)
            for (top, bottom), copies in self.inexact.items()
            if top in numbers and (bottom is None or bottom in numbers)
            for copy in copies
        ]

    def _stands_for(self, side: Side, other: Side) -> dict[Expr, list[Expr]]:
        """The true values of the numbers that a side has copied, in a link with `other`.

        Rounded operands may be shown with a result from the unrounded ones. Any other number
        stands for a value only where it replaces it, so false arithmetic stays false.
        """
        found: dict[Expr, list[Expr]] = {}
        copies = self._copies(side)
        replaced = set(self._parts(other)) if copies and not other.numeral else set()
        for number, copy in copies:
            is_rounded = copy.is_telling and not copy.is_wrong
            if is_rounded or other.formula.free_symbols or copy.true in replaced - {other.formula}:
                found.setdefault(number, []).append(copy.true)
        return found

    def _readings(
        self, sides: Sequence[Side], copied: dict[Expr, list[Expr]], to_round: bool
    ) -> Iterator[list[Expr]]:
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
            true = self.known.value(symbol)
            others = (believed for value, believed in self.complements if same(value, true))
            options[symbol] = list(dict.fromkeys([true, *(b[symbol] for b in beliefs), *others]))
        if not to_round:
            ways = [{n: [*values, n] for n, values in copied.items()}]
            if repeated := _one_at_a_time(sides[-1], copied):
                ways.append(ways[0] | repeated)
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


def _one_at_a_time(side: Side, copied: Mapping[Expr, list[Expr]]) -> dict[Expr, list[Expr]]:
    """Options for a number that is copied in just one of its places, as in `0.3 * 0.3`."""
    numbers = (Numeral.of(part) for part in parts(side.node) if isinstance(part, Number))
    counts = Counter(number.value for number in numbers if number)
    return {
        n: [
            Tuple(*[n] * k, v, *[n] * (counts[n] - k - 1)) for v in values for k in range(counts[n])
        ]
        for n, values in copied.items()
        if 1 < counts[n] <= 4
    }


def choices(options: Mapping[Expr, Sequence[Expr]]) -> Iterator[dict[Expr, Expr]]:
    """A limited number of ways to take one option for each key, first options first."""
    for values in itertools.islice(itertools.product(*options.values()), READINGS):
        yield dict(zip(options, values, strict=True))
