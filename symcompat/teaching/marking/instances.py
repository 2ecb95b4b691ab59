"""A general statement, such as `p_xy = P(X=x, Y=y)`, as one statement for each level."""

from __future__ import annotations

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace

from symcompat.limits import limits
from symcompat.notation.syntax import Bracket, Name, Node, Number, Probability, Relation, Text
from symcompat.probability.conditional import REST
from symcompat.probability.scope import level_of
from symcompat.probability.variables import Space, Variable
from symcompat.teaching.marking.page import Statement

_INDEXED = re.compile(r"(\w+)_([a-z]{1,4})")


def instances(statement: Statement, space: Space) -> Iterator[Statement]:
    """The statement at each level of its indices. With no index, it is the statement itself."""
    sides = [rebuilt(side, lambda node: _without_rest(node, space)) for side in statement.sides]
    indices = _indices(sides, space)
    count = math.prod(map(len, indices.values())) * len(statement.operators)
    limits.require("links", count, "Links at all the levels", "Give the variables levels")
    for places in itertools.product(*(range(len(v)) for v in indices.values())):
        point = {n: (v, k) for (n, v), k in zip(indices.items(), places, strict=True)}
        yield replace(statement, sides=tuple(_at(side, point) for side in sides))


def rebuilt(node: Node, change: Callable[[Node], Node | None]) -> Node:
    """`node` with each outermost part replaced for which `change` gives a replacement."""
    if (changed := change(node)) is not None:
        return changed

    def part(value: object) -> object:
        if isinstance(value, tuple):
            return tuple(map(part, value))
        return rebuilt(value, change) if isinstance(value, Node) else value

    return type(node)(*(part(getattr(node, f.name)) for f in fields(node)))  # type: ignore[arg-type]


def names_in(*nodes: Node) -> list[str]:
    """The names in some formulas, in reading order."""
    return [part.text for node in nodes for part in node.walk() if isinstance(part, Name)]


def _without_rest(node: Node, space: Space) -> Node | None:
    if isinstance(node, Probability) and node.given == (REST,):
        targets = names_in(*node.event)
        return Probability(node.event, tuple(Name(n) for n in space.names if n not in targets))
    return None


def _indices(sides: list[Node], space: Space) -> dict[str, Variable]:
    """The names that range over levels, each with the variable whose levels they are."""
    found = {}
    for node in (part for side in sides for part in side.walk() if isinstance(part, Probability)):
        for item in node.children():
            match item:
                case Name(name) if name.rstrip("'") in space and space[name.rstrip("'")].levels:
                    found[name] = space[name.rstrip("'")]
                case Relation((Name(name), Name(index)), ("=",)) if index not in space:
                    name = name.rstrip("'")
                    variable = space[name] if name in space else Variable(name)
                    binds = index.rstrip("'") == name.lower() or (len(index) == 1 and name in space)
                    if binds and variable.levels and variable.find(index) is None:
                        found[index] = variable
    # Two names with the same letters below them, as in p_xy = w_xy / Z.
    matches = (_INDEXED.fullmatch(name) for name in dict.fromkeys(names_in(*sides)))
    for letters, count in Counter(match[2] for match in matches if match).items():
        if count > 1 and letters in ("xy", "yx", "xyz", "ij", "ji", "ijk"):
            for letter in letters:
                name = letter.upper()
                found.setdefault(letter, (name in space and space[name]) or Variable(name))
    return found


def _at(side: Node, point: Mapping[str, tuple[Variable, int]]) -> Node:
    def level(name: str) -> Node:
        node = point[name][0].level_node(point[name][1])
        return Name(node.text) if isinstance(node, Text) else node

    def item(node: Node) -> Node:
        if isinstance(node, Name) and node.text in point:
            return Relation((node, level(node.text)), ("=",))
        if isinstance(node, Relation):
            rest = (rebuilt(operand, change) for operand in node.operands[1:])
            return Relation((node.operands[0], *rest), node.operators)
        return node

    def change(node: Node) -> Node | None:
        match node:
            case Probability(event, given):
                return Probability(tuple(map(item, event)), tuple(map(item, given)))
            case Bracket((Relation((Name(name), other), ("=",)),)) if name in point:
                variable, place = point[name]
                return Number(str(int(variable.index(level_of(other)) == place)))
            case Name(name) if name in point:
                return level(name)
            case Name(name) if (match := _INDEXED.fullmatch(name)) and set(match[2]) <= set(point):
                levels = (point[letter][0].levels[point[letter][1]] for letter in match[2])
                return Name(f"{match[1]}_{''.join(map(str, levels))}")
        return None

    return rebuilt(side, change) if point else side
