"""A derivation as it is written, in which no equation is shown until it has been proved.

Each line is built as a syntax tree, and that same tree is read back and put to the zero test.
Letters and `P(...)` stand for values that the engine found by its own methods, so a line compares
two calculations: the engine's, and the one on the page.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from decimal import Decimal
from typing import TypeAlias

from sympy import Add, Basic, Expr, Rational, S, Symbol, log

from symcompat.display.blocks import Block, Equations, Inline, Paragraph, listing
from symcompat.display.formulas import PLACES, Style, approximation, decimal_node, is_long
from symcompat.display.hints import hinted
from symcompat.display.inline import plain_text
from symcompat.display.nodes import Subscript
from symcompat.errors import ModelError, TooLarge, Unsupported
from symcompat.exact.digits import Rounding
from symcompat.exact.expressions import Indicator, Undefined, defined, exponential, substitute
from symcompat.exact.weights import objects
from symcompat.exact.zero import equal
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import (
    Conditioned,
    Name,
    Negation,
    Node,
    Number,
    Probability,
    Relation,
    Sum,
)
from symcompat.probability.distribution import Distribution
from symcompat.probability.specification import Specification
from symcompat.probability.tabulation import unused
from symcompat.probability.variables import Space

SHORT = 30  # nodes in a formula that is worth writing at the end of a line
SHORT_POLYNOMIALS = 120  # terms in all the weights of a law that is worked with

ONE = Number("1")

Places: TypeAlias = Mapping[str, int]
Point: TypeAlias = Mapping[Symbol, Basic]
Source: TypeAlias = Callable[[Places, Places], Expr]
"""Gives `P(event | given)`, from the position of each variable's level on each side of the bar."""


class WrongStep(AssertionError):
    """A false equation in a derivation, which is a fault in symcompat."""


class Working(Reader):
    """Collects the `blocks` of a derivation about the variables of `space`.

    >>> from symcompat.notation.syntax import equation
    >>> work = Working(Space(()), Style())
    >>> q = work.let(work.letter("q"), S(1) / 3)
    >>> work.show(equation(q + q, ONE - q))
    >>> work.show(equation(q + q, ONE))
    Traceback (most recent call last):
    symcompat.probability.working.WrongStep: The step q + q = 1 is false.
    """

    def __init__(
        self, space: Space, style: Style, symbols: set[Symbol] | frozenset[Symbol] = frozenset()
    ) -> None:
        super().__init__(symbols)
        self.space, self.style = space, style
        self.blocks: list[Block] = []
        self.source: Source | None = None
        """What `P(...)` means, unless a step says otherwise."""
        self.supposed: dict[Symbol, Expr] = {}
        """Values of parameters under which the steps are claimed."""
        self.strata: Callable[[Sequence[Expr]], Iterable[Point]] = lambda _: ()
        """Gives the only values that the covariates in some formulas can take."""
        self._names = {*space.names, *(symbol.name for symbol in symbols)}
        self._stratified: set[str] = set()
        self._meanings: dict[Node, Expr] = {}

    def letter(self, candidates: str) -> Name:
        """A letter that is neither one of the user's names nor already in use."""
        self._names.add(name := unused(self._names, candidates))
        return Name(name)

    def let(self, node: Node, value: Expr) -> Node:
        """Give a letter the value that the steps are checked at."""
        self._meanings[node] = value
        return node

    def node(self, value: Expr) -> Node:
        """A value, with no fewer decimal places than the user typed."""
        for indicator in value.atoms(Indicator):
            self.let(self.style.node(indicator), indicator)
        node = self.style.node(value)
        if isinstance(node, Negation) and value.is_Rational:
            return Negation(self.node(-value))
        if isinstance(node, Number) and "." in node.text and value not in self.style.spellings:
            typed = (len(text.partition(".")[2]) for text in self.style.spellings.values())
            missing = min([PLACES, *typed]) - len(node.text.partition(".")[2])
            return Number(node.text + "0" * missing)
        return node

    def is_short(self, value: Expr) -> bool:
        """Whether a value is worth reading in exact form. A fitted coefficient's digits are not."""
        if is_long(value) or any(number.q > 10**12 for number in value.atoms(Rational)):
            return False
        return size(self.node(value)) <= SHORT

    def line(self, value: Expr, *before: Node, digits: bool = True, exact: bool = True) -> Node:
        """The chain `before = value ≈ decimal`, without the parts that repeat or are too long."""
        is_short = exact and self.is_short(value)
        rounded = approximation(value) if digits or not is_short else None
        is_needed = rounded is None and len(set(before)) < 2
        sides = [*before, self.node(value)] if is_short or is_needed else list(before)
        sides = [side for side, _ in itertools.groupby(sides)]
        operators = ["="] * (len(sides) - 1)
        is_decimal = value.is_Rational and 10**PLACES % value.q == 0
        if rounded is not None and not (is_short and (is_decimal or _is_numeral(sides[-1]))):
            sides.append(decimal_node(rounded))
            operators.append("≈")
        return Relation(tuple(sides), tuple(operators))

    def say(self, *parts: Inline) -> None:
        """Add a paragraph. What it claims about values goes through `proved` or `show`."""
        self.blocks.append(Paragraph(*parts))

    def show(self, *lines: Node, under: Source | None = None) -> None:
        """Add equations, once they are proved."""
        self.blocks.append(Equations(*(self.proved(line, under) for line in lines)))

    def proved(self, line: Node, under: Source | None = None) -> Node:
        """A chain of `=`, `!=` and `≈`, once each of its links is proved."""
        assert isinstance(line, Relation)
        usual, self.source = self.source, under or self.source
        try:
            values = [self.expr(side).xreplace(self.supposed) for side in line.operands]
        except ModelError as error:
            raise Unsupported("a step could not be read back to be checked") from error
        finally:
            self.source = usual
        for k, operator in enumerate(line.operators):
            if operator == "≈":
                # The sides so far are equal, but in some the parameters have yet to cancel.
                value = min(values[: k + 1], key=lambda side: len(side.free_symbols))
                holds = None if value.free_symbols else _rounds_to(value, line.operands[k + 1])
            elif (holds := self.same(values[k], values[k + 1])) is not None:
                holds = holds == (operator == "=")
            if holds is None:
                raise Unsupported("a step could not be proved")
            if not holds:
                raise WrongStep(f"The step {plain_text(line)[:500]} is false.")
        return line

    def same(self, left: Expr, right: Expr) -> bool | None:
        """Whether two values are equal as formulas, or at least in every stratum."""
        if found := _equal(left, right):
            return found
        for point in self.strata((left, right)):
            if not point:  # the values have no covariate with levels
                break
            try:
                found = _equal(*(defined(substitute(side, point)) for side in (left, right)))
            except Undefined:
                return None
            if not found:
                break
        if found:
            self._stratified |= {symbol.name for symbol in point}
        return found

    @contextmanager
    def passage(self) -> Iterator[None]:
        """Steps that give way to one line if they cannot be proved or are past a limit."""
        start = len(self.blocks)
        try:
            yield
        except (TooLarge, Unsupported) as error:
            words = f"The working is left out: {str(error).rstrip('.')}."
            self.blocks[start:] = [Paragraph(*hinted(words))]
        else:
            if names := listing([*map(Name, sorted(self._stratified))]):
                self.say("Some of these steps hold only at the levels of ", *names, ".")
        self._stratified.clear()

    def expr(self, node: Node) -> Expr:
        return self._meanings[node] if node in self._meanings else super().expr(node)

    def probability(self, node: Probability) -> Expr:
        assert self.source is not None
        return self.chance(node, self.source)

    def chance(self, node: Probability, source: Source) -> Expr:
        """The value of `P(...)` according to a source."""
        return source(self._places(node.event), self._places(node.given))

    def _places(self, settings: Sequence[Node]) -> Places:
        places = {}
        for setting in settings:
            assert isinstance(setting, Relation) and isinstance(setting.operands[0], Name)
            variable = self.space[setting.operands[0].text]
            places[variable.name] = next(
                k for k in range(len(variable)) if variable.at(k) == setting
            )
        return places


def stated_in(stated: Specification, *preferred: int) -> Source:
    """The probabilities that the conditionals state, or that the `preferred` ones do."""

    def source(event: Places, given: Places) -> Expr:
        for k in preferred or range(len(stated.conditionals)):
            conditional = stated.conditionals[k]
            names = set(conditional.given)
            is_row = names <= set(given) if conditional.full else names == set(given)
            if is_row and set(conditional.target) == set(event):
                table = conditional.table
                row = table.predictors.number([given[name] for name in table.given])
                return table.value(row, table.targets.number([event[n] for n in table.target]))
        raise WrongStep(f"No conditional states the probability of {event} given {given}.")

    return source


def held_by(space: Space, cells: Sequence[Expr]) -> Source:
    """The probabilities under a joint with these cells."""
    array = objects(cells).reshape(space.shape)

    def mass(places: Places) -> Expr:
        return Add(*array[(*(places.get(name, slice(None)) for name in space.names), ...)].flat)

    return lambda event, given: mass({**event, **given}) / (mass(given) if given else S.One)


def in_any_joint(event: Places, given: Places) -> Expr:
    """A probability as a ratio of unknown masses, for steps that hold in every joint."""
    top, bottom = (Symbol(repr(sorted(places.items()))) for places in ({**event, **given}, given))
    return top / bottom if given else top


def short_cells(law: Distribution, most: int) -> list[Expr] | None:
    """The exact cells, if there are at most so many and they are short enough to work with."""
    if law.space.size > most or not law.masses.quick:
        return None
    weights = law.masses.weights
    if weights.ring is not None and sum(map(len, weights.values)) > SHORT_POLYNOMIALS:
        return None
    cells = law.masses.cells()
    return None if any(map(is_long, cells)) else cells


def indexed(letter: Node, space: Space, state: int) -> Node:
    """A letter with the levels of a state below it: `w_01`, or `w_(no, yes)`."""
    levels = [v.level_node(place) for v, place in zip(space, space.state(state), strict=True)]
    if all(type(level) is int and 0 <= level <= 9 for v in space for level in v.levels):
        return Subscript(letter, Number("".join(map(str, space.label(state)))))
    return Subscript(letter, Conditioned(tuple(levels)))


def added(terms: Sequence[Node]) -> Node:
    """The sum of any number of terms."""
    return Sum(tuple(terms)) if len(terms) > 1 else terms[0] if terms else Number("0")


def times(*factors: Node) -> Node:
    """A product without its factors of 1, and with a leading sign in front of it all."""
    first, *others = [factor for factor in factors if factor != ONE] or [ONE]
    if isinstance(first, Negation):
        return Negation(times(first.operand, *others))
    for factor in others:
        first = first * factor
    return first


def size(node: Node) -> int:
    """How many parts a formula has."""
    return sum(1 for _ in node.walk())


def _equal(left: Expr, right: Expr) -> bool | None:
    """Whether two values are equal. Logarithms of formulas are compared by what is inside them."""
    if isinstance(left, log) or isinstance(right, log):
        return equal(exponential(left), exponential(right))
    return equal(left, right)


def _is_numeral(node: Node) -> bool:
    return isinstance(node.operand if isinstance(node, Negation) else node, Number)


def _rounds_to(value: Expr, shown: Node) -> bool:
    digits = shown.operand if isinstance(shown, Negation) else shown
    assert isinstance(digits, Number)
    number = Decimal(("-" if digits is not shown else "") + digits.text)
    return Rounding(-int(number.as_tuple().exponent), fixed=True).of(value) == number
