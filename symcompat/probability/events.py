"""Events such as `X=1, Y>0 | Z=yes`, as sets of states."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from symcompat.errors import ModelError, quoted
from symcompat.exact.sweep import Array
from symcompat.exact.tabulating import tabulate
from symcompat.exact.weights import summed, total
from symcompat.notation.characters import QUOTED, plain
from symcompat.notation.parser import blaming, parse
from symcompat.notation.pasted import is_latex
from symcompat.notation.syntax import Conditioned, Levels, Name, Node, Probability, Relation
from symcompat.probability.formula import variables_in
from symcompat.probability.masses import Ratios
from symcompat.probability.scope import Scope, level_of
from symcompat.probability.variables import Space, as_level

MARGIN_LEVELS = 8
_MEMBER = re.compile(
    rf"(?:{QUOTED}|(?<![\w.])[\w.]+) +in *(?:{{[^{{}}]*}}|[(\[][^][()]*[)\]])(?= *([,|)]|$))"
)
_CONNECTIVE = re.compile(rf"{QUOTED}|&&?|(?<![^\s)])(?:and|or)(?![^\s(])")


@dataclass(frozen=True, eq=False)
class Event:
    """Flat masks: the states where the `condition` holds, and those where the event does too."""

    states: Array
    condition: Array
    node: Probability

    @classmethod
    def of(cls, event: Any, space: Space) -> Event:
        """An event from text, from its syntax tree, or from a mapping of variables to levels."""
        space.require("states", "States to sum over", "Use fewer variables")
        if isinstance(event, Mapping):
            places = {str(name): space[str(name)].index(as_level(v)) for name, v in event.items()}
            node = Probability(tuple(space[name].at(place) for name, place in places.items()))
            states = np.zeros(space.shape, bool)
            by_axis = {space.axis(name): place for name, place in places.items()}
            states[tuple(by_axis.get(axis, slice(None)) for axis in range(len(space)))] = True
            return cls(states.ravel(), np.ones(space.size, bool), node)
        tree = tree_of(event, space)
        with blaming(f"In {quoted(event)}" if isinstance(event, str) else "In P(...)"):
            condition = _mask(tree.given, space)
            return cls(
                _mask(tree.event, space) & condition, condition, Probability(tree.event, tree.given)
            )

    def ratio(self, values: Array) -> tuple[list[Any], Any]:
        """The weight of the event, in a list, and the weight of its condition."""
        zero = values[0] * 0
        top, bottom = (total(values[m]) if m.any() else zero for m in (self.states, self.condition))
        return [top], bottom


def tree_of(event: Any, space: Space) -> Conditioned | Probability:
    """The syntax tree of an event, in which sets and intervals may stand among the conditions."""
    if not isinstance(event, str | Node):
        raise ModelError(f"{quoted(event)} is not an event. Write one as text: 'X=1 | Y=0'.")
    if isinstance(tree := event, str):
        words = {*space.names, *(k for v in space for k in v.levels if isinstance(k, str))}
        members: dict[Node, Node] = {}

        def set_aside(match: re.Match[str]) -> str:
            name = match[0].replace("`", "'")
            members[Name(name)] = parse(match[0], words)
            return f"`{name}`"

        text = _with_commas(tree, words)
        tree = parse(text if is_latex(text) else _MEMBER.sub(set_aside, plain(text)), words)
        tree = members.get(tree) or tree.mapped(lambda part: members.get(part, part))
    return tree if isinstance(tree, Conditioned | Probability) else Conditioned((tree,))


def margin_entries(space: Space) -> tuple[list[Probability], Ratios]:
    """The marginal probabilities of the first few levels of each variable, and how to find them.

    Only the second level of a binary variable is listed.
    """
    places = [range(1, 2) if len(v) == 2 else range(min(len(v), MARGIN_LEVELS)) for v in space]

    def ratios(values: Array) -> tuple[list[Any], Any]:
        array, axes = values.reshape(space.shape), range(len(space))
        sums = (summed(array, tuple(k for k in axes if k != axis)).ravel() for axis in axes)
        return [s[k] for s, shown in zip(sums, places, strict=True) for k in shown], total(values)

    labels = [
        Probability((v.at(k),)) for v, shown in zip(space, places, strict=True) for k in shown
    ]
    return labels, ratios


def _with_commas(event: str, names: Collection[str]) -> str:
    """The text of an event with a comma for each `and` or `&`."""

    def comma(match: re.Match[str]) -> str:
        if match[0] in names or match[0][0] in '"`':
            return match[0]
        if match[0] == "or":
            raise ModelError(
                f"In {quoted(event)}: 'or' is not part of the notation. Write X in {{1, 3}} for "
                "one variable, or [X=1] + [Y=1] >= 1 for several."
            )
        return ","

    return event if is_latex(event) else _CONNECTIVE.sub(comma, event)


def _mask(relations: Sequence[Node], space: Space) -> Array:
    mask = np.ones(space.shape, bool)
    for relation in relations:
        mask &= _holds(relation, space)
    return mask.ravel()


def _holds(relation: Node, space: Space) -> Array:
    match relation:
        case Relation((Name(name), Name() as other), ("=",)) if (
            other.text in space and space[name].find(other.text) is None
        ):
            pass
        case Relation((Name(name), level), ("=",)) if not any(
            isinstance(part, Name) and part.text in space and part is not level
            for part in level.walk()
        ):
            return _at_levels(name, [level], space)
        case Levels((name,), levels):
            return _at_levels(name, levels, space)
        case Relation():
            pass
        case _:
            raise ModelError(
                "an event gives levels, as in X=1 | Y=0. For a whole table use .marginal()."
            )
    indicator = Scope(space).indicator(relation)
    if unknown := sorted(str(s) for s in indicator.free_symbols if s.name not in space):
        space.axis(unknown[0])
    used = variables_in([indicator], space)
    places, values = tabulate(indicator, {variable.symbol: variable.values for variable in used})
    return space.spread(np.array([value == 1 for value in values])[places], used.names)


def _at_levels(name: str, levels: Sequence[Node], space: Space) -> Array:
    holds = np.zeros(len(space[name]), bool)
    holds[[space[name].index(level_of(level)) for level in levels]] = True
    return space.spread(holds, [name])
