"""Whether some joint has conditionals within the precision of some tables.

A joint p is within bounds when `low * p(b) <= p(a, b) <= high * p(b)` for every entry, which is a
linear program. Two cheaper tries come first: the joint that a spanning tree suggests, and the loop
on which that joint fails worst.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
from sympy import S

from symcompat.compatibility.approximate.bounds import ZERO, Bounds, Loose
from symcompat.compatibility.approximate.radii import Route, confirmed, unsettled
from symcompat.compatibility.approximate.recentring import recentred
from symcompat.compatibility.finding import Finding
from symcompat.compatibility.graph import Graph
from symcompat.compatibility.witnesses import Loop, OneSidedZero, Witness
from symcompat.display.blocks import Block, Paragraph
from symcompat.errors import ModelError
from symcompat.exact.programs.lp import Constraint, Infeasible, Program
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects
from symcompat.probability.conditional import Conditional
from symcompat.probability.result import Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table
from symcompat.probability.variables import Space

MOST_STATES = 4096  # of a linear program, which then takes some 5 s
DIGITS = 10**16  # the least weight of a rounded joint

_logarithms = np.vectorize(lambda n: math.log(n) if n else math.nan, otypes=[float])


@dataclass(frozen=True, repr=False)
class OutOfReach(Witness):
    """The multiples `farkas` of the bounds on the entries, which add up to a contradiction."""

    farkas: tuple[int, ...]

    def blocks(self) -> Sequence[Block]:
        words = "No joint has every row to within its precision, by an exact linear program."
        return [Paragraph(words)]


def decide(stated: Specification, central: Finding, exact_route: Route) -> Finding:
    """The verdict on conditionals that are not compatible at their centres."""
    if stated.free_symbols:
        return _at_a_point(stated, central, exact_route)
    stated.space.require("states", "States to list", "State the conditionals as logistic models")
    loose = list(map(Loose.of, stated.conditionals))
    inner, outer = _inner(loose), [each.outer for each in loose]

    def exhibited(weights: Array, inner: Sequence[Bounds | None] = inner) -> Finding | None:
        nearby = _nearby(stated, inner, weights)
        return None if nearby is None else confirmed(nearby, exact_route)

    def programmed(inner: Sequence[Bounds | None]) -> Finding | None:
        joint = _program(stated, [a or b for a, b in zip(inner, outer, strict=True)], True)
        return None if isinstance(joint, Infeasible) else exhibited(joint, inner)

    # The first conditional is the one that a spanning tree follows most.
    full = [k for k, c in enumerate(stated.conditionals) if stated.is_full(c)]
    if full := sorted(full, key=lambda k: inner[k] is not None):
        tables = tuple(_rational(stated.conditionals[k].table, outer[k]) for k in full)
        graph = Graph(replace(stated, conditionals=tables))
        part = replace(stated, conditionals=tuple(stated.conditionals[k] for k in full))
        if (witness := _obstacle(graph, part, [outer[k] for k in full])) is not None:
            return Finding("incompatible", witness=witness)
        if found := next(
            filter(None, map(exhibited, _suggestions(graph, [inner[k] for k in full]))), None
        ):
            return found
    if (product := _chained(stated, outer)) is not None and (found := exhibited(product)):
        return found
    if stated.space.size > MOST_STATES:
        return unsettled(central)
    if found := programmed(inner):
        return found
    # Unless the model as written is known to be partial or to have no joint, it must be shown now.
    if isinstance(refuted := _program(stated, outer, central.status != "undecided"), Infeasible):
        if central.status == "partial":
            return central
        return Finding("incompatible", witness=OutOfReach(refuted.farkas))
    if any(bounds and not part.is_plain for bounds, part in zip(inner, loose, strict=True)):
        states = [_states(stated.space, conditional) for conditional in stated.conditionals]
        if narrow := recentred(loose, states, stated.space.size):
            return programmed(_inner(narrow)) or unsettled(central)
    return unsettled(central)


def _inner(loose: Sequence[Loose]) -> list[Bounds | None]:
    """Inner bounds, for the conditionals that share no estimate with another."""
    owners = Counter(estimate for part in loose for estimate in set(part.estimates))
    return [None if any(owners[e] > 1 for e in part.estimates) else part.inner for part in loose]


def _at_a_point(stated: Specification, central: Finding, exact_route: Route) -> Finding:
    """One value of the covariates at which nothing is compatible settles the question."""
    for place in range(2):
        point = {v.symbol: v.values[-place] if v.levels else S(place) for v in stated.covariates}
        if not stated.free_symbols <= set(point):
            break
        try:
            there = stated.substituted(Substitution(point, {}))
        except ModelError:
            continue
        if (found := decide(there, unsettled(central), exact_route)).status == "incompatible":
            where = ", ".join(f"{symbol} = {value}" for symbol, value in point.items())
            return replace(found, reason=f"That is so at {where}")
    return unsettled(central)


def _rational(table: Table, outer: Bounds) -> Table:
    """The table itself if its entries are fractions, or else fractions close to them."""
    if table.rational:
        return table
    rows = (row or [(ZERO, ZERO)] * table.targets.size for row in outer)
    counts = [[math.ceil((low + high) * DIGITS**2) for low, high in row] for row in rows]
    return _like(table, np.array(counts, object))


def _like(conditional: Conditional, counts: Array) -> Table:
    fields = {name: getattr(conditional, name) for name in ("targets", "predictors", "full")}
    return Table.from_counts(counts, **fields)


def _suggestions(graph: Graph, inner: Sequence[Bounds | None]) -> Iterator[Array]:
    """The candidate of a spanning forest: rounded, which is quicker to confirm, and then exact."""
    tops, bottoms = (part.astype(object) for part in graph.candidate)
    tops = np.where(graph.forbidden < 0, tops, 0)
    if tops.any():
        scale = DIGITS * (1 + max(bottoms[tops > 0] // tops[tops > 0]))
        yield _pinned(tops * scale // bottoms, graph.stated, inner)
        yield tops * (math.lcm(*set(bottoms)) // bottoms)


def _chained(stated: Specification, outer: Sequence[Bounds]) -> Array | None:
    """The rounded product of conditionals that make a joint by the chain rule, if some do."""
    weights, left = np.ones(stated.space.size, object), set(stated.space.names)
    while left:
        named = (k for k, c in enumerate(stated.conditionals) if {*c.target, *c.given} == left)
        if (k := next(named, None)) is None:
            return None
        conditional = stated.conditionals[k]
        table = _rational(conditional.table, outer[k])
        shares = table.weights.astype(object) * DIGITS**2 // np.maximum(table.totals, 1)[:, None]
        weights[_states(stated.space, conditional)] *= shares[:, None, :]
        left = set(conditional.given)
    return weights


def _pinned(weights: Array, stated: Specification, inner: Sequence[Bounds | None]) -> Array:
    """Weights, changed only at the few entries that are exact among estimates, to meet those."""
    pins = [
        (states[row, copy], column, low)
        for conditional, bounds in zip(stated.conditionals, inner, strict=True)
        for states in [_states(stated.space, conditional)]
        for row, limits in enumerate(bounds or ())
        for column, (low, high) in enumerate(limits or ())
        if low and low == high
        for copy in range(states.shape[1])
    ]
    if not 0 < len(pins) <= MOST_STATES:
        return weights
    moving = list(dict.fromkeys(int(row[column]) for row, column, _ in pins))
    places, constraints = {state: j for j, state in enumerate(moving)}, []
    for row, column, value in pins:
        shares = {places[s]: int(s == row[column]) - value for s in row.tolist() if s in places}
        others = sum(weights[s] for s in row.tolist() if s not in places)
        constraints.append(Constraint(shares, "==", value * others))
    if isinstance(found := Program(len(moving), constraints).feasible(), Infeasible):
        return weights
    scale = math.lcm(*(x.denominator for x in found.point))
    weights = weights * scale
    weights[moving] = [int(x * scale) for x in found.point]
    return weights


def _nearby(
    stated: Specification, inner: Sequence[Bounds | None], weights: Array
) -> Specification | None:
    """The model with the conditionals of a joint, if these are within the inner bounds."""
    conditionals = []
    for conditional, bounds in zip(stated.conditionals, inner, strict=True):
        if bounds is not None:
            counts = weights[_states(stated.space, conditional)].sum(axis=1)
            for row, limits in zip(counts, bounds, strict=True):
                if limits is None:
                    row[:] = 0
                elif not _is_within(row.tolist(), limits):
                    return None
            conditional = _like(conditional, counts)
        conditionals.append(conditional)
    return replace(stated, conditionals=tuple(conditionals))


def _is_within(counts: Sequence[int], limits: Sequence[tuple[Fraction, Fraction]]) -> bool:
    total = sum(counts)
    return total > 0 and all(
        low.numerator * total <= count * low.denominator
        and count * high.denominator <= high.numerator * total
        for count, (low, high) in zip(counts, limits, strict=True)
    )


def _states(space: Space, conditional: Conditional) -> Array:
    """The states by row, by configuration of the variables that are not named, and by column."""
    rest = space.without(conditional.given + conditional.target)
    numbers = np.arange(space.size).reshape(space.shape)
    states = space.grouped(numbers, conditional.given + rest.names, conditional.target)
    return states.reshape(conditional.predictors.size, rest.size, -1)


def _obstacle(graph: Graph, stated: Specification, outer: Sequence[Bounds]) -> Witness | None:
    """A zero or a loop that rules out the states, if entries that cannot be 0 link all of them.

    A state that is not linked has no mass either, since the rest of its row has none.
    """
    linked = np.concatenate([layer.states[layer.table.support] for layer in graph.layers])
    is_apart = ~np.isin(np.arange(stated.space.size), linked)
    if len(np.unique(graph.groups[linked])) != 1 or (graph.forbidden[is_apart] < 0).any():
        return None
    for conditional, bounds in zip(graph.stated.conditionals, outer, strict=True):
        for links, row in zip(conditional.table.support.tolist(), bounds, strict=True):
            if any(link and not low for link, (low, _) in zip(links, row or (), strict=False)):
                return None
    for state in np.flatnonzero((graph.forbidden >= 0) & ~is_apart)[:1].tolist():
        k, zero = graph.forbidden[state], graph.zero(state)
        if zero is not None and not _bound(stated, k, outer[k], state)[1]:
            entries = (zero.forbidding, zero.allowing)
            return OneSidedZero(*(replace(entry, specification=stated) for entry in entries))
    return _failing_loop(graph, stated, outer)


def _failing_loop(graph: Graph, stated: Specification, outer: Sequence[Bounds]) -> Loop | None:
    """The loop on which the candidate fails worst, if its ratios cannot multiply to 1."""
    masses = _logarithms(graph.candidate[0]) - _logarithms(graph.candidate[1])
    worst = []
    for k, layer in enumerate(graph.layers):
        logs = masses[layer.states] - _logarithms(layer.table.weights)
        totals = logs[layer.rows, layer.columns]
        misses = np.nan_to_num(abs(totals - totals[graph.forest.entrances[k][layer.rows]]))
        worst.append((misses.max(), k, int(misses.argmax())))
    miss, k, state = max(worst)
    if miss < 1e-13:
        return None
    loop, least, most = graph.loop(k, state), Fraction(1), Fraction(1)
    for k, start, end in loop.moves:
        before, after = (_bound(stated, k, outer[k], state) for state in (start, end))
        least, most = least * after[0] / before[1], most * after[1] / before[0]
    return None if least <= 1 <= most else Loop(stated, loop.moves)


def _bound(stated: Specification, k: int, bounds: Bounds, state: int) -> tuple[Fraction, Fraction]:
    row, _, column = np.argwhere(_states(stated.space, stated.conditionals[k]) == state)[0]
    return (bounds[row] or [])[column]  # type: ignore[no-any-return]


def _program(
    stated: Specification, bounds: Sequence[Bounds], every_row: bool
) -> Array | Infeasible:
    """The weights of a joint within the bounds, with mass on `every_row` or at least somewhere."""
    size = count = stated.space.size
    constraints = [Constraint(dict.fromkeys(range(size), 1), ">=", 1)]
    for conditional, rows in zip(stated.conditionals, bounds, strict=True):
        for states, limits in zip(_states(stated.space, conditional), rows, strict=True):
            if limits is None:
                continue
            for cells in states[:, :, None] if conditional.full else [states.T]:
                # The variable `count` is the mass of the row.
                mass = dict.fromkeys(cells.ravel().tolist(), 1)
                constraints.append(Constraint({**mass, count: -1}, "==", 0))
                constraints += [Constraint({count: 1}, ">=", 1)] * every_row
                for cell, (low, high) in zip(cells.tolist(), limits, strict=True):
                    entry = dict.fromkeys(cell, 1)
                    constraints += [Constraint({**entry, count: -low}, ">=", 0)] * (low > 0)
                    constraints += [Constraint({**entry, count: -high}, "<=", 0)] * (high < 1)
                count += 1
    if isinstance(found := Program(count, constraints).feasible(), Infeasible):
        return found
    scale = math.lcm(*{x.denominator for x in found.point[:size]})
    return objects([int(x * scale) for x in found.point[:size]])
