"""Compatibility of full conditionals, as a potential on a graph.

Each row fixes the ratios of the masses of its states. Carrying those ratios along a spanning tree
gives the only candidate for each connected group of states. A group is ruled out by a row that
disagrees with its candidate, which closes a loop, or by a zero on one of its states. The joints are
the mixtures of the groups that survive.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import overload

import numpy as np
from sympy import Expr, Rational, S

from symcompat.compatibility.finding import Finding, Groups
from symcompat.compatibility.forest import Forest, Layer, components, tidied
from symcompat.compatibility.overlapping.parts import provided
from symcompat.compatibility.parameters.conditions import Equation
from symcompat.compatibility.witnesses import (
    EmptyRow,
    Entry,
    Loop,
    Move,
    Obstacles,
    OneSidedZero,
    row_node,
)
from symcompat.exact.expressions import merged
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights, objects
from symcompat.exact.zero import equal
from symcompat.limits import limits
from symcompat.probability.events import Event
from symcompat.probability.masses import Masses
from symcompat.probability.specification import Specification
from symcompat.probability.table import narrowed


class Graph:
    """The candidate masses of all states, and the entries that disagree with them."""

    def __init__(self, stated: Specification) -> None:
        stated.space.require(
            "states", "States to list", "State the conditionals as logistic models"
        )
        entries = stated.space.size * len(stated.conditionals)
        limits.require("transitions", entries, "States times conditionals", "Use logistic models")
        self.stated = stated
        self.layers = [Layer.of(c.table, stated.space) for c in stated.conditionals]
        self.rational = all(layer.table.rational for layer in self.layers)
        if not self.rational:
            stated.space.require("formula_cells", "States with formulas", "Use fewer variables")
        links = [layer.table.support for layer in self.layers]
        self.forest = Forest.grow(self.layers, links, np.zeros(1, np.int64))
        self.groups = np.zeros(stated.space.size, np.int64)
        """The number of each state's connected group."""
        if self.forest.depths.min() < 0:
            self.groups = components(self.layers)
            self.forest = Forest.grow(
                self.layers, links, np.unique(self.groups, return_index=True)[1]
            )

    @cached_property
    def weights(self) -> list[Array]:
        tables = [layer.table for layer in self.layers]
        if self.rational:
            return [table.weights for table in tables]
        return [t.weights.astype(object) * S.One if t.rational else t.weights for t in tables]

    @cached_property
    def candidate(self) -> tuple[Array, Array]:
        """Each state's mass relative to its root, as a numerator and a denominator."""
        tops = (
            np.ones(len(self.groups), np.int64)
            if self.rational
            else np.full(len(self.groups), S.One)
        )
        bottoms = np.ones(len(self.groups), np.int64)
        for k, states in self.forest.waves:
            layer, parents = self.layers[k], self.forest.parents[states]
            after, before = (
                self.weights[k][layer.rows[states], layer.columns[s]] for s in (states, parents)
            )
            if not self.rational:
                tops[states] = tops[parents] * after / before
                continue
            top, bottom = _times(tops[parents], after), _times(bottoms[parents], before)
            common = np.gcd(top, bottom)
            top, bottom = narrowed(top // common), narrowed(bottom // common)
            if object in (top.dtype, bottom.dtype):
                tops, bottoms = tops.astype(object, copy=False), bottoms.astype(object, copy=False)
            tops[states], bottoms[states] = top, bottom
        return tops, bottoms

    @cached_property
    def agreements(self) -> list[Array]:
        """Which entries of each layer are links that provably agree with the candidate."""
        return [self._agreement(k) for k in range(len(self.layers))]

    @property
    def consistent(self) -> bool:
        """Whether every link agrees, found without looking past the first layer that does not."""
        # The last layer is the least used by the forest, so the likeliest to disagree.
        layers = reversed(list(enumerate(self.layers)))
        return all((self._agreement(k) == layer.table.support).all() for k, layer in layers)

    def _agreement(self, k: int) -> Array:
        (tops, bottoms), layer, weights = self.candidate, self.layers[k], self.weights[k]
        entrances = self.forest.entrances[k][:, None]
        first = np.take_along_axis(weights, layer.columns[entrances], axis=1)
        if self.rational:
            left = _times(tops[layer.states], _times(bottoms[entrances], first))
            right = _times(_times(bottoms[layer.states], weights), tops[entrances])
            return layer.table.support & np.asarray(left == right)  # type: ignore[no-any-return]
        agrees = layer.table.support & (
            (layer.states == entrances) | (self.forest.through[layer.states] == k)
        )
        for row, column in np.argwhere(layer.table.support & ~agrees):
            ratio = tops[layer.states[row, column]] / tops[entrances[row, 0]]
            agrees[row, column] = bool(equal(ratio * first[row, 0] / weights[row, column], S.One))
        return agrees  # type: ignore[no-any-return]

    @cached_property
    def doubts(self) -> tuple[Array, Array]:
        """The layers and states of the other links, those nearest to a root first."""
        pairs = zip(self.layers, self.agreements, strict=True)
        found = [layer.states[layer.table.support & ~agrees] for layer, agrees in pairs]
        states = np.concatenate(found)
        order = np.argsort(self.forest.depths[states], kind="stable")
        return np.repeat(np.arange(len(found)), list(map(len, found)))[order], states[order]

    @cached_property
    def forbidden(self) -> Array:
        """For each state, a layer that gives it probability zero, or else -1."""
        layers = np.full(len(self.groups), -1)
        for k, layer in enumerate(self.layers):
            layers[layer.states[layer.table.stated[:, None] & ~layer.table.support]] = k
        return layers

    def loop(self, k: int, state: int, shortest: bool = False) -> Loop:
        """The loop that a doubtful link closes: through the forest, or as short as can be."""
        k, state = int(k), int(state)
        entrance = int(self.forest.entrances[k][self.layers[k].rows[state]])
        forest = (
            Forest.grow(self.layers, self.agreements, np.array([state]))
            if shortest
            else self.forest
        )
        return Loop(self.stated, tidied([*forest.path(state, entrance), Move(k, entrance, state)]))

    def zero(self, state: int) -> OneSidedZero | None:
        """A forbidden state, with a conditional that allows it, if any does."""
        state = int(state)
        for k, layer in enumerate(self.layers):
            if layer.table.support[layer.rows[state], layer.columns[state]]:
                forbidding = Entry(self.stated, int(self.forbidden[state]), state)
                return OneSidedZero(forbidding, Entry(self.stated, k, state))
        return None

    def joint(self, *groups: int) -> Masses:
        """The candidate on some groups."""
        return _Candidate(*self.candidate, self.groups, groups)

    def joints(self, groups: Sequence[int]) -> list[Masses]:
        """The candidate on each of some groups."""
        limits.require("joints", len(groups), "Extreme joints", "Ask for .bounds() instead")
        return [self.joint(group) for group in groups]

    def probabilities(self, is_live: Array, event: Event) -> list[Expr]:
        """The probability of an event in each live group that meets its condition."""
        masses = self.joint(*np.flatnonzero(is_live).tolist()).weights.values
        tops, bottoms = np.zeros((2, len(is_live)), object)
        for sums, states in ((tops, event.states), (bottoms, event.condition)):
            np.add.at(sums, self.groups[states], masses[states])
        return [Rational(*pair) for pair in set(zip(tops, bottoms, strict=True)) if pair[1]]


@dataclass(frozen=True, eq=False)
class _Candidate(Masses):
    """A joint that lives on the `chosen` groups of states."""

    tops: Array
    bottoms: Array
    groups: Array
    chosen: tuple[int, ...]

    @cached_property
    def support(self) -> Array:
        return np.isin(self.groups, self.chosen)

    def solve(self) -> Weights:
        if isinstance(self.tops[0], Expr):
            return Weights.of(list(map(merged, np.where(self.support, self.tops, S.Zero))))
        bottoms = np.where(self.support, self.bottoms, 1)
        scale = narrowed(objects([math.lcm(*np.unique(bottoms).tolist())]))
        # A root's mass is 1 and the others are in lowest terms, so no factor is common to all.
        return Weights(
            _times(np.where(self.support, self.tops, 0), scale // bottoms).astype(object)
        )


@dataclass(frozen=True)
class Ruling(Sequence[Loop | OneSidedZero]):
    """Why each of some groups is ruled out: a forbidden state, or a layer's link at a state."""

    graph: Graph
    obstacles: Sequence[tuple[int | None, int]]

    def __len__(self) -> int:
        return len(self.obstacles)

    @overload
    def __getitem__(self, index: int) -> Loop | OneSidedZero: ...
    @overload
    def __getitem__(self, index: slice) -> Ruling: ...
    def __getitem__(self, index: int | slice) -> Loop | OneSidedZero | Ruling | None:
        if isinstance(index, slice):
            return Ruling(self.graph, self.obstacles[index])
        k, state = self.obstacles[index]
        return self.graph.zero(state) if k is None else self.graph.loop(k, state, shortest=True)


def decide(stated: Specification) -> Finding:
    """The verdict on conditionals that are all full."""
    graph = Graph(stated)
    groups = graph.groups
    obstacles, equations = _obstacles(graph)
    is_live = np.ones(groups.max() + 1, bool)
    is_live[list(obstacles)] = False
    is_linked = np.zeros_like(is_live)
    for entrances in graph.forest.entrances:
        is_linked[groups[entrances[entrances >= 0]]] = True
    empty = [group for group in obstacles if is_linked[group]]
    live = np.flatnonzero(is_live).tolist()
    ruling = Ruling(graph, [obstacles[group] for group in empty])
    if not live:
        witness = ruling[0] if len(ruling) == 1 else Obstacles(ruling)
        return Finding("incompatible", witness=witness, proof=partial(Groups, ruling))
    found = Finding(
        "compatible",
        partial(graph.joints, live),
        unique=len(live) == 1,
        interior=partial(graph.joint, *live),
        extremes=partial(graph.probabilities, is_live) if graph.rational else None,
    )
    if empty:
        cause = ruling[0]
        entry = cause.allowing if isinstance(cause, OneSidedZero) else cause.sides[0][0][0]
        row = entry.conditional, int(graph.layers[entry.conditional].rows[entry.state])
        named = EmptyRow(row_node(stated, *row), cause)
        found = replace(
            found, status="partial", witness=named, proof=partial(Groups, ruling), empty=row
        )
    pending = [equation for group in live for equation in equations.get(group, ())]
    found = provided(pending, stated, found, everywhere=len(live) == 1)
    if found.status == "incompatible" and isinstance(loop := found.witness, Loop):
        return replace(found, proof=lambda: Groups([loop, *ruling]))
    return found


def _obstacles(graph: Graph) -> tuple[dict[int, tuple[int | None, int]], dict[int, list[Equation]]]:
    """What rules out each group that is ruled out, and what the others need of the parameters."""
    groups = graph.groups
    forbidden = np.flatnonzero(graph.forbidden >= 0)
    dead, first = np.unique(groups[forbidden], return_index=True)
    obstacles: dict[int, tuple[int | None, int]] = {
        group: (None, state)
        for group, state in zip(dead.tolist(), forbidden[first].tolist(), strict=True)
    }
    layers, states = graph.doubts
    if graph.rational:
        first = np.unique(groups[states], return_index=True)[1]
        layers, states = layers[first], states[first]
    equations: dict[int, list[Equation]] = {}
    for k, state in zip(layers.tolist(), states.tolist(), strict=True):
        if (group := int(groups[state])) in obstacles:
            continue
        if not graph.rational:
            loop = graph.loop(k, state)
            left, right = loop.values
            ratio = left / right
            if ratio.free_symbols or equal(ratio, S.One) is None:
                equations.setdefault(group, []).append(Equation(left, right, loop))
                continue
        obstacles[group] = k, state
    return obstacles, equations


def _times(left: Array, right: Array) -> Array:
    """The product of arrays of non-negative integers, in int64 only if it fits."""
    if object not in (left.dtype, right.dtype) and int(left.max()) * int(right.max()) >= 2**63:
        left = left.astype(object)
    return left * right
