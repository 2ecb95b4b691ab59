"""Events such as `0 < X < 1, Y <= 3 | Z = 2`, which bound each variable on its own."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symcompat.display.formulas import Style
from symcompat.errors import ModelError, Unsupported, quoted
from symcompat.exact.numbers import centre
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.notation import syntax
from symcompat.notation.parser import blaming, parse
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import Conditioned, Name, Node, Probability, Relation, equation
from symcompat.probability.events import Event
from symcompat.probability.infinite.kernels import split
from symcompat.probability.scope import Scope
from symcompat.probability.variables import Space, Support, Variable, as_level

_SIGNS = {"==": {0}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}


@dataclass(frozen=True)
class Box:
    """Variables with narrowed supports, and others that are fixed at `points`."""

    variables: Mapping[str, Variable]
    points: Mapping[Symbol, Expr]

    def narrowed(self, variable: Variable) -> Box:
        return replace(self, variables={**self.variables, variable.name: variable})

    def fixed(self, variable: Variable, value: Expr) -> Box:
        others = {name: v for name, v in self.variables.items() if name != variable.name}
        return Box(others, {**self.points, variable.symbol: value})


def boxes(event: Any, space: Space, parameters: set[Symbol]) -> tuple[Box | None, Box]:
    """Where an event and its condition hold, or None if that has no mass; and the condition."""
    if isinstance(event, Mapping):
        event = Conditioned(tuple(_setting(space[str(k)], value) for k, value in event.items()))
    if not isinstance(event, str | Node):
        raise ModelError(f"{quoted(event)} is not an event. Write one as text: 'X > 1 | Y = 0'.")
    tree = parse(event, set(space.names)) if isinstance(event, str) else event
    if not isinstance(tree, Conditioned | Probability):
        tree = Conditioned((tree,))
    scope = Scope(space, symbols=parameters)
    with blaming(f"In {quoted(event)}" if isinstance(event, str) else "In P(...)"):
        condition = _within(Box({v.name: v for v in space}, {}), tree.given, scope)
        if condition is None:
            raise ModelError("the condition is outside the support. Choose another.")
        box = _within(condition, tree.event, scope)
    new = box.points.keys() - condition.points.keys() if box else ()
    supports = (space[x.name].support for x in new)
    return (box if all(s is not None and s.discrete for s in supports) else None), condition


def _setting(variable: Variable, value: Any) -> Node:
    if variable.levels:
        return variable.at(variable.index(as_level(value)))
    return equation(Name(variable.name), Style().node(centre(Reader().value(value))))


def _within(box: Box | None, relations: Sequence[Node], scope: Scope) -> Box | None:
    for node in relations:
        if isinstance(node, syntax.Range) and len(node.names) == 1:
            below, above = ("<" if bracket in "()" else "<=" for bracket in node.brackets)
            sides = [
                (node.low, Name(node.names[0]), below),
                (Name(node.names[0]), node.high, above),
            ]
            bounded = (
                side for side in sides if Name("oo") not in Relation(side[:2], ("<",)).walk()
            )
            box = _within(box, [Relation((a, b), (op,)) for a, b, op in bounded], scope)
            continue
        texts = [part.text for part in node.walk() if isinstance(part, Name)]
        texts += node.names if isinstance(node, syntax.Levels) else ()
        used = [scope.known[text] for text in dict.fromkeys(texts) if text in scope.known]
        if texts and not used:
            scope.known.axis(texts[0])
        if len(used) != 1 or (used[0].support and not isinstance(node, Relation)):
            raise _unsupported()
        (variable,) = used
        if variable.levels and box is not None:
            kept = compress(variable.levels, Event.of(node, Space((variable,))).states)
            levels = tuple(v for v in kept if v in box.variables[variable.name].levels)
            box = box.narrowed(Variable(variable.name, levels)) if levels else None
        elif not variable.levels:
            condition, known = scope.condition(node), {variable.symbol, *scope.symbols.values()}
            for unknown in sorted(map(str, condition.free_symbols - known)):
                scope.known.axis(unknown)
            for relation in sympy.And.make_args(condition):
                box = _bounded(box, variable, relation) if box and relation is not S.false else None
    return box


def _bounded(box: Box, whole: Variable, relation: Any) -> Box | None:
    if relation is S.true:
        return box
    x = whole.symbol
    terms = split(relation.lhs - relation.rhs, [x])
    if terms.keys() - {S.One} != {x} or relation.rel_op == "!=" or not (side := sign(terms[x])):
        raise _unsupported()
    bound = -terms.get(S.One, S.Zero) / terms[x]
    signs = {side * s for s in _SIGNS[relation.rel_op]}
    if x in box.points:
        return box if _compared(box.points[x], bound) in signs else None
    variable = box.variables[whole.name]
    if (support := variable.support) is None:
        levels = tuple(k for k in variable.levels if _compared(S(k), bound) in signs)
        return box.narrowed(Variable(whole.name, levels)) if levels else None
    low, high = support.low, support.high
    if support.discrete:
        return _counts(box, variable, low, bound, signs)
    if signs == {0}:
        inside = _compared(low, bound) < 0 < _compared(high, bound)
        return box.fixed(variable, bound) if inside else None
    if 1 in signs:
        low = bound if _compared(low, bound) < 0 else low
    else:
        high = bound if _compared(high, bound) > 0 else high
    return (
        box.narrowed(Variable.on(x.name, Support(low, high))) if _compared(low, high) < 0 else None
    )


def _counts(box: Box, variable: Variable, low: Expr, bound: Expr, signs: set[int]) -> Box | None:
    if not bound.is_Rational:
        raise Unsupported(f"{variable.name} is a count, so compare it with a number such as 3.")
    if signs == {0}:
        return box.fixed(variable, bound) if bound.is_Integer and bound >= low else None
    if 1 in signs:
        first = sympy.ceiling(bound) if 0 in signs else sympy.floor(bound) + 1
        return box.narrowed(Variable.on(variable.name, Support(max(low, first), discrete=True)))
    limits.require("exponent", int(bound - low), "Counts to sum over", "Ask for the other tail")
    levels = range(low, sympy.floor(bound) + 1 if 0 in signs else sympy.ceiling(bound))
    return box.narrowed(Variable(variable.name, tuple(levels))) if levels else None


def _compared(left: Expr, right: Expr) -> int:
    if left.is_infinite or right.is_infinite:
        return -1 if left is S.NegativeInfinity or right is S.Infinity else 1
    if (left - right).free_symbols or (found := sign(left - right)) is None:
        raise Unsupported(f"It is not known whether {left} is below {right}. Give values first.")
    return found


def _unsupported() -> Unsupported:
    return Unsupported(
        "With infinitely many values, an event compares each variable with a number, as in "
        "0 < X < 1, Y >= 2 | Z = 1."
    )
