"""The least and greatest probability of an event over all the joints."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

from sympy import Expr, Max, Min

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.overlapping.margins import determined
from symcompat.compatibility.overlapping.parts import part
from symcompat.compatibility.overlapping.peeling import Peeling
from symcompat.compatibility.routes import exact_route
from symcompat.errors import ModelError, quoted
from symcompat.exact.zero import equal, sign
from symcompat.notation.syntax import Name
from symcompat.probability.events import Event, tree_of
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space


def bounds(stated: Specification, found: Finding, event: Any) -> tuple[Expr, Expr]:
    """The range of an event's probability, over the joints that meet its condition."""
    if not any(c.approximate for c in stated.conditionals):
        stated, found = _narrowed(stated, found, _variables(event, stated.space))
    states = Event.of(event, stated.space)
    if found.extremes and not found.unique:
        values = found.extremes(states)
    else:
        # A mixture's ratio lies between those of its parts.
        met = [m.weights for m in found.joints() if (m.support & states.condition).any()]
        values = [weights.ratios(*states.ratio(weights.values))[0] for weights in met]
    if not values:
        raise ModelError(
            f"The condition in {quoted(event)} has probability 0 in every joint. Choose another."
        )
    return _extreme(values, Min, -1), _extreme(values, Max, 1)


def _narrowed(
    stated: Specification, found: Finding, names: Sequence[str]
) -> tuple[Specification, Finding]:
    """A part of the model, often smaller, that allows the same margins of some variables."""
    peeling = Peeling.of(stated, names)
    if peeling.core and peeling.outer:  # what is drawn afterwards has no bearing on them
        smaller = part(stated, peeling.core, peeling.names)
        if (simpler := exact_route(smaller)).status != "undecided":
            stated, found = smaller, simpler
    return (not found.unique and determined(stated, names, exact_route)) or (stated, found)


def _variables(event: Any, space: Space) -> Sequence[str]:
    """The variables that an event might name."""
    if isinstance(event, Mapping):
        return space.only(map(str, event)).names
    if not isinstance(event, str):
        return space.names
    words = {*space.names, *(level for v in space for level in v.levels if isinstance(level, str))}
    nodes = list(tree_of(event, space).walk())
    names = [node.text for node in nodes if isinstance(node, Name)]
    names += [name for node in nodes for name in getattr(node, "names", ())]
    # An unknown name is for the event to refuse, with all the variables to choose from.
    known = all(name in space or name in words for name in names)
    return space.only(name for name in names if name in space).names if known else space.names


def _extreme(values: Sequence[Expr], function: Any, side: int) -> Expr:
    """`function(*values)`, without SymPy's comparisons, which rest on floating point."""

    def keep(rivals: list[Expr], value: Expr) -> list[Expr]:
        orders = [_order(value, rival) for rival in rivals]
        if 0 in orders or -side in orders:
            return rivals
        return [*(r for r, order in zip(rivals, orders, strict=True) if order is None), value]

    rivals = reduce(keep, values, list[Expr]())
    return function(*rivals, evaluate=False) if rivals[1:] else rivals[0]


def _order(left: Expr, right: Expr) -> int | None:
    """How two probabilities compare at all values of the parameters. A tie may go either way."""
    if not (left - right).free_symbols:
        return sign(left - right)
    if left == 0 or right == 1:
        return -1
    return 1 if left == 1 or right == 0 else 0 if equal(left, right) else None
