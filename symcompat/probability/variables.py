"""Variables, their levels, and the states that they make together."""

from __future__ import annotations

import itertools
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from sympy import Basic, Expr, Interval, Rational, S, Symbol, Tuple
from sympy.core.symbol import Str

from symcompat.display.formulas import Style
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, Unsupported, quoted
from symcompat.exact.expressions import Indicator
from symcompat.exact.numbers import centre
from symcompat.exact.printable import printable_integer
from symcompat.exact.sweep import Array
from symcompat.limits import limits
from symcompat.notation.characters import spelled
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import Levels, Name, Node, Range, Text, equation

Level: TypeAlias = Any  # an int, a bool, a SymPy Rational, or a name
MOST_AXES = 32


def as_level(value: Any) -> Level:
    """A level as it is stored: numbers are exact, and anything else is a name."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, int | np.integer):
        return printable_integer(int(value))
    if isinstance(value, numbers.Real):
        number = centre(Reader().value(value))
        return printable_integer(number.p) if number.q == 1 else number
    return str(value)


@dataclass(frozen=True)
class Support:
    """The real numbers strictly between two ends or, if `discrete`, the integers from `low` up."""

    low: Expr = S.NegativeInfinity
    high: Expr = S.Infinity
    discrete: bool = False

    def node(self, name: str) -> Node:
        """The formula `X in (0, 5)` or `X in {0, 1, ...}`."""
        low = _LEVELS.node(self.low)
        if self.discrete:
            return Levels((name,), (low, _LEVELS.node(self.low + 1), Name("...")))
        return Range((name,), low, _LEVELS.node(self.high), "()")


REALS = Support()
POSITIVES = Support(S.Zero)
COUNTS = Support(S.Zero, discrete=True)


@dataclass(frozen=True)
class Variable:
    """A name and its levels, or else an infinite `support`. A real covariate has neither."""

    name: str
    levels: tuple[Level, ...] = (0, 1)
    support: Support | None = None

    @classmethod
    def on(cls, name: str, support: Support = REALS) -> Variable:
        """A variable with infinitely many values."""
        return cls(name, (), support)

    @classmethod
    def of(cls, name: Any, levels: Any) -> Variable:
        """A variable from a user's name and list of levels, or SymPy interval."""
        if isinstance(levels, Interval) and not levels.free_symbols:
            ends = (e if e.is_infinite else centre(Reader().value(e)) for e in levels.args[:2])
            return cls.on(str(name), Support(*ends))
        if levels is S.Naturals0 or levels is S.Naturals:
            return cls.on(str(name), Support(levels.inf, discrete=True))
        if isinstance(levels, Basic) and getattr(levels, "is_finite_set", True) is not True:
            raise ModelError(f"{name} cannot range over {levels}. Give an Interval or Naturals0.")
        if isinstance(levels, str | set | frozenset) or not isinstance(levels, Iterable):
            raise ModelError(f"The levels of {name} must be a list in order, such as [0, 1].")
        if isinstance(levels, range):  # its length can be too large for `len`
            count = (levels.stop - levels.start) // levels.step
        else:
            count = len(levels := list(itertools.islice(levels, limits.states + 1)))
        limits.require("states", count, f"Levels of {name}", "Use fewer")
        variable = cls(str(name), tuple(map(as_level, levels)))
        if not variable.levels:
            raise ModelError(f"{name} has no levels. Give it at least one.")
        if len(variable._places) < len(variable.levels):
            twice = next(v for k, v in enumerate(variable.levels) if variable._places[v] != k)
            raise ModelError(f"{name} has the level {twice} twice. List each level once.")
        return variable

    def __len__(self) -> int:
        return len(self.levels)

    @cached_property
    def symbol(self) -> Symbol:
        return Symbol(self.name)

    @cached_property
    def numeric(self) -> bool:
        """Whether the levels are numbers, so that arithmetic on the variable has a meaning."""
        return not any(isinstance(level, str) for level in self.levels)

    @cached_property
    def values(self) -> tuple[Basic, ...]:
        """What replaces the variable's symbol in a formula, at each level."""
        return tuple(Str(v) if isinstance(v, str) else Rational(v + 0) for v in self.levels)

    @cached_property
    def _places(self) -> dict[Level, int]:
        return {level: k for k, level in enumerate(self.levels)}

    @cached_property
    def _spelled_places(self) -> dict[str, int]:
        return {spelled(str(level)): k for k, level in enumerate(self.levels)}

    def find(self, level: Level) -> int | None:
        """The position of a level, given as itself or as its text."""
        place = self._places.get(level)
        return self._spelled_places.get(spelled(str(level))) if place is None else place

    def index(self, level: Level) -> int:
        """The position of a level, which must exist."""
        if self.support is not None:
            raise ModelError(
                f"{self.name} has infinitely many values, so it cannot be set to one here. Write "
                f"a formula in {self.name}."
            )
        if (place := self.find(level)) is None:
            shown = ", ".join(map(str, self.levels[:12])) + ", ..." * (len(self) > 12)
            raise ModelError(
                f"{level} is not a level of {self.name}, whose levels are {shown}. Use one of "
                f"them, or declare others: {self.name} in {{...}}."
            )
        return place

    def indicator(self, place: int) -> Expr:
        """The formula that is 1 at this level and 0 at the others."""
        if self.levels == (0, 1):
            return self.symbol if place else 1 - self.symbol
        names = (v for v in self.values if isinstance(v, Str) and v.name != self.name)
        return Indicator(self.symbol, self.values[place], Tuple(*names))

    def level_node(self, place: int) -> Node:
        level = self.levels[place]
        return Text(str(level)) if isinstance(level, str | bool) else _LEVELS.node(level)

    def node(self) -> Node:
        """The declaration of the variable's values, with a long list of levels cut short."""
        if self.support is not None:
            return self.support.node(self.name)
        places = range(len(self)) if len(self) <= 12 else (0, 1, 2, None, len(self) - 1)
        return Levels(
            (self.name,), tuple(Name("...") if k is None else self.level_node(k) for k in places)
        )

    def at(self, place: int) -> Node:
        """The formula `X = level`."""
        return equation(Name(self.name), self.level_node(place))


_LEVELS = Style({Rational(1, 2): "0.5"})


@dataclass(frozen=True)
class Space:
    """Variables in order. A state is a position for each, and the last varies fastest."""

    variables: tuple[Variable, ...]

    @classmethod
    def of(cls, levels: Mapping[Any, Any]) -> Space:
        """A space from a mapping of names to lists of levels."""
        if not isinstance(levels, Mapping):
            raise ModelError("levels must map each name to a list, as in {'X': [0, 1]}.")
        return cls(tuple(Variable.of(name, values) for name, values in levels.items()))

    def __iter__(self) -> Iterator[Variable]:
        return iter(self.variables)

    def __len__(self) -> int:
        return len(self.variables)

    def __contains__(self, name: str) -> bool:
        return name in self._axes or spelled(name) in self._axes

    def __getitem__(self, name: str) -> Variable:
        return self.variables[self.axis(name)]

    def __add__(self, other: Space) -> Space:
        return Space(self.variables + other.variables)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(variable.name for variable in self)

    @cached_property
    def finite(self) -> bool:
        """Whether the states can be listed."""
        return all(variable.support is None for variable in self)

    def require_finite(self, what: str) -> None:
        """Refuse `what` if a variable has infinitely many values."""
        if not self.finite:
            name = next(variable.name for variable in self if variable.support)
            raise Unsupported(
                f"{what} needs a finite list of states, and {name} has infinitely many values. "
                "For such models use .check(), with its .joint, and .stationary(order), whose laws "
                "have .prob() and .marginal()."
            )

    @cached_property
    def shape(self) -> tuple[int, ...]:
        self.require_finite("This")
        return tuple(map(len, self))

    @cached_property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def levels(self) -> dict[str, tuple[Level, ...]]:
        return {variable.name: variable.levels for variable in self}

    @cached_property
    def _axes(self) -> dict[str, int]:
        exact = {name: axis for axis, name in enumerate(self.names)}
        return {spelled(name): axis for name, axis in exact.items()} | exact

    def axis(self, name: str) -> int:
        axis = self._axes.get(name, self._axes.get(spelled(name)))
        if axis is None:
            shown = ", ".join(self.names[:12]) + ", ..." * (len(self) > 12)
            raise ModelError(f"{name!r} is not a variable. The variables are {shown}.")
        return axis

    def axes(self, names: Iterable[str]) -> tuple[int, ...]:
        return tuple(map(self.axis, names))

    def only(self, names: Iterable[str]) -> Space:
        """The space of these variables, in this order."""
        return Space(tuple(self[name] for name in names))

    def without(self, names: Iterable[str]) -> Space:
        dropped = set(self.axes(names))
        return Space(tuple(v for axis, v in enumerate(self) if axis not in dropped))

    def require(self, limit: str, what: str, instead: str) -> None:
        """Refuse to list the states if there are more than the named limit."""
        size = self.size if len(self) <= MOST_AXES else max(self.size, 2 ** len(self))
        limits.require(limit, size, what, instead)

    def states(self) -> Iterator[tuple[int, ...]]:
        return itertools.product(*map(range, self.shape))

    def state(self, index: int) -> tuple[int, ...]:
        """The state with this number."""
        places = []
        for length in reversed(self.shape):
            index, place = divmod(int(index), length)
            places.append(place)
        return tuple(reversed(places))

    def number(self, state: Sequence[int]) -> int:
        """The number of a state."""
        index = 0
        for length, place in zip(self.shape, state, strict=True):
            index = index * length + place
        return index

    def label(self, index: int) -> tuple[Level, ...]:
        """The levels of the state with this number."""
        return tuple(v.levels[place] for v, place in zip(self, self.state(index), strict=True))

    def nodes(self, index: int) -> tuple[Node, ...]:
        """The formulas `X = 0`, `Y = 1`, ... of the state with this number."""
        return tuple(v.at(place) for v, place in zip(self, self.state(index), strict=True))

    def describe(self, index: int) -> str:
        """The state with this number in a message: `X=0, Y=1`."""
        return ", ".join(plain_text(node).replace(" = ", "=", 1) for node in self.nodes(index))

    def points(self) -> Iterator[dict[Symbol, Basic]]:
        """Each state as values for the variables' symbols."""
        symbols = [variable.symbol for variable in self]
        for values in itertools.product(*(variable.values for variable in self)):
            yield dict(zip(symbols, values, strict=True))

    def spread(self, array: Array, names: Sequence[str]) -> Array:
        """An array with one axis for each of `names`, made ready to broadcast over the states."""
        axes = self.axes(names)
        shape = [1] * len(self)
        for axis, length in zip(axes, array.shape, strict=True):
            shape[axis] = length
        return array.transpose(np.argsort(axes)).reshape(shape)

    def grouped(self, array: Array, given: Sequence[str], target: Sequence[str]) -> Array:
        """An array over the states as a matrix, with rows for `given` and columns for `target`.

        Any other axis must have length 1.
        """
        axes = self.axes([*given, *target])
        order = [*axes, *(axis for axis in range(len(self)) if axis not in axes)]
        shape = [length if axis in axes else 1 for axis, length in enumerate(self.shape)]
        spread = np.broadcast_to(array, shape).transpose(order)
        return spread.reshape(self.only(given).size, self.only(target).size)


def as_names(names: Any) -> tuple[str, ...]:
    """One name or a list of names, as text or SymPy symbols."""
    if isinstance(names, str | Symbol):
        return (str(names),)
    if names is None:
        return ()
    if isinstance(names, Iterable) and not isinstance(names, set | frozenset):
        listed = tuple(names)
        if all(isinstance(name, str | Symbol) for name in listed):
            return tuple(map(str, listed))
    raise ModelError(f"{quoted(names)} is not a name or a list of names. Write 'X' or ['X', 'Y'].")
