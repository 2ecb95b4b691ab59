"""Events such as `0 < X < 1, Y <= 3 | Z = 2`, which bound each variable on its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symcompat.display.formulas import Style
from symcompat.errors import ModelError, Unsupported, quoted
from symcompat.exact.inequalities import RELATIONS
from symcompat.exact.numbers import centre
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.notation import syntax
from symcompat.notation.parser import blaming
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import Conditioned, Name, Node, Relation, equation
from symcompat.probability.events import Event, tree_of
from symcompat.probability.infinite.kernels import split
from symcompat.probability.scope import Scope
from symcompat.probability.variables import REALS, Space, Support, Variable, as_level


@dataclass(frozen=True)
class Box:
    """Variables with narrowed supports, and others that are fixed at `points`."""

    variables: Mapping[str, Variable]
    points: Mapping[Symbol, Expr]

    def narrowed(self, variable: Variable) -> Box:
        return replace(self, variables={**self.variables, variable.name: variable})

    def among(self, name: str, levels: Sequence[Any]) -> Box | None:
        """The part where a finite variable is at one of some levels, if there is one."""
        allowed = set(levels)
        kept = tuple(level for level in self.variables[name].levels if level in allowed)
        return self.narrowed(Variable(name, kept)) if kept else None

    def fixed(self, variable: Variable, value: Expr) -> Box:
        others = {name: v for name, v in self.variables.items() if name != variable.name}
        return Box(others, {**self.points, variable.symbol: value})


def boxes(event: Any, space: Space, parameters: set[Symbol]) -> tuple[list[Box], list[Box]]:
    """Disjoint boxes with mass on which an event and its condition hold, and the condition's."""
    if isinstance(event, Mapping):
        event = Conditioned(tuple(_setting(space[str(k)], value) for k, value in event.items()))
    tree, scope = tree_of(event, space), Scope(space, symbols=parameters)
    with blaming(f"In {quoted(event)}" if isinstance(event, str) else "In P(...)"):
        condition = _within([Box({v.name: v for v in space}, {})], tree.given, scope)
        if not condition:
            raise ModelError("the condition is outside the support. Choose another.")
        found = _within(condition, tree.event, scope)
    reals = {v.symbol for v in space if v.support and not v.support.discrete}
    massless = reals - condition[0].points.keys()
    return [box for box in found if massless.isdisjoint(box.points)], condition


def _setting(variable: Variable, value: Any) -> Node:
    if variable.levels:
        return variable.at(variable.index(as_level(value)))
    return equation(Name(variable.name), Style().node(centre(Reader().value(value))))


def _within(found: list[Box], relations: Sequence[Node], scope: Scope) -> list[Box]:
    for node in relations:
        if isinstance(node, syntax.Range) and len(node.names) == 1:
            below, above = ("<" if bracket in "()" else "<=" for bracket in node.brackets)
            name, endless = Name(node.names[0]), Name("oo")
            sides = [Relation((node.low, name), (below,))] * (node.low != syntax.Negation(endless))
            sides += [Relation((name, node.high), (above,))] * (node.high != endless)
            if any(endless in side.walk() for side in sides):
                raise ModelError("an interval can start at -oo and end at oo. Correct its ends.")
            found = _within(found, sides, scope)
            continue
        texts = [part.text for part in node.walk() if isinstance(part, Name)]
        texts += node.names if isinstance(node, syntax.Levels) else ()
        used = [scope.known[text] for text in dict.fromkeys(texts) if text in scope.known]
        if texts and not used:
            scope.known.axis(texts[0])
        if len(used) != 1:
            raise _unsupported()
        (variable,) = used
        if variable.levels:
            kept = list(compress(variable.levels, Event.of(node, Space((variable,))).states))
            found = [part for box in found if (part := box.among(variable.name, kept))]
            continue
        for options in _clauses(node, variable, scope):
            parts = (_bounded(box, variable, option) for box in found for option in options)
            found = [part for part in parts if part]
            limits.require("exponent", len(found), "Parts of an event", "List fewer values")
    return found


def _clauses(node: Node, variable: Variable, scope: Scope) -> Iterator[list[Any]]:
    """Lists of comparisons that exclude each other, of which one in each list must hold."""
    x, discrete = variable.symbol, (variable.support or REALS).discrete
    if isinstance(node, syntax.Levels) and discrete:
        if Name("...") in node.levels:
            raise ModelError(f"list every value, or give bounds, as in 1 <= {x} <= 5.")
        values = dict.fromkeys(map(scope.formula, node.levels))
        if any(value.has(x) for value in values):  # the parts could then overlap
            raise _unsupported()
        yield [sympy.Eq(x, value) for value in values]
        return
    if not isinstance(node, Relation):
        raise _unsupported()
    condition = scope.condition(node)
    for unknown in sorted(map(str, condition.free_symbols - {x, *scope.symbols.values()})):
        scope.known.axis(unknown)
    for relation in sympy.And.make_args(condition):
        if isinstance(relation, sympy.Ne):
            yield [sympy.Lt(*relation.args), sympy.Gt(*relation.args)]
        else:
            yield [relation]


def _bounded(box: Box, whole: Variable, relation: Any) -> Box | None:
    if not relation.is_Relational:
        return box if relation is S.true else None
    x = whole.symbol
    terms = split(relation.lhs - relation.rhs, [x])
    if terms.keys() - {S.One} != {x} or not (side := sign(terms[x])):
        raise _unsupported()
    bound = -terms.get(S.One, S.Zero) / terms[x]
    signs = {side * s for s in RELATIONS[relation.rel_op]}
    if x in box.points:
        return box if _compared(box.points[x], bound) in signs else None
    variable = box.variables[whole.name]
    if (support := variable.support) is None:
        return box.among(
            whole.name, [k for k in variable.levels if _compared(S(k), bound) in signs]
        )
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
