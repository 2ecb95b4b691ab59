"""The graph that full conditionals draw on the states, and spanning forests of it.

A row of a conditional is linked to each state to which it gives positive probability. The search
runs a whole level at a time, on arrays.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sympy import S

from symcompat.compatibility.witnesses import Move
from symcompat.exact.sweep import Array
from symcompat.probability.table import Table
from symcompat.probability.variables import Space


@dataclass(frozen=True, eq=False)
class Layer:
    """A conditional laid over the states.

    If it is full, `states[row, column]` is the state of an entry. Otherwise each entry has a run of
    states in its row.
    """

    table: Table
    states: Array
    rows: Array
    """The row that each state falls in."""
    columns: Array

    @classmethod
    def of(cls, table: Table, space: Space) -> Layer:
        table = table.completed(space)
        rest = space.without(table.given + table.target)
        states = space.grouped(
            np.arange(space.size).reshape(space.shape), table.given, table.target + rest.names
        )
        places = np.empty(space.size, np.int64)
        places[states.ravel()] = np.arange(space.size)
        return cls(table, states, *np.divmod(places // rest.size, table.targets.size))

    @property
    def allowed(self) -> Array:
        """Which states are not given probability zero."""
        entries = self.table.support | ~self.table.stated[:, None]
        return np.asarray(entries[self.rows, self.columns])

    def gap(self, row: int, column: int) -> Array:
        """The coefficient of each state's mass in `p(a, b) - P(a | b) p(b)`, in SymPy."""
        value = self.table.value(row, column)
        inside = np.where(self.columns == column, 1 - value, -value)
        return np.asarray(np.where(self.rows == row, inside, S.Zero))


@dataclass(frozen=True, eq=False)
class Forest:
    """A breadth-first forest.

    `parents[state]` is the state that it was reached from, through a row of the conditional
    `through[state]`, and `entrances[k][row]` is the state that a row was reached from. These and
    `depths` are -1 where there is none. `waves` lists the states as they were reached, in batches
    that share a conditional.
    """

    parents: Array
    through: Array
    depths: Array
    entrances: list[Array]
    waves: list[tuple[int, Array]]

    @classmethod
    def grow(cls, layers: Sequence[Layer], links: Sequence[Array], roots: Array) -> Forest:
        """Search from `roots`, along the entries that `links` marks in each layer."""
        parents, through, depths = np.full((3, len(layers[0].rows)), -1)
        entrances = [np.full(len(layer.states), -1) for layer in layers]
        depths[roots], frontier, waves = 0, roots, []
        while len(frontier):
            depth, reached = depths[frontier[0]] + 1, []
            for k, (layer, link, entrance) in enumerate(zip(layers, links, entrances, strict=True)):
                rows = layer.rows[frontier]
                is_new = (entrance[rows] < 0) & link[rows, layer.columns[frontier]]
                rows, first = np.unique(rows[is_new], return_index=True)
                entrance[rows] = frontier[is_new][first]
                states = layer.states[rows]
                states = states[link[rows] & (depths[states] < 0)]
                if len(states):
                    parents[states], through[states] = entrance[layer.rows[states]], k
                    depths[states] = depth
                    waves.append((k, states))
                    reached.append(states)
            frontier = np.concatenate(reached) if reached else frontier[:0]
        return cls(parents, through, depths, entrances, waves)

    def path(self, start: int, end: int) -> list[Move]:
        """The moves between two states of one tree."""
        rising: list[Move] = []
        falling: list[Move] = []
        while start != end:
            if self.depths[start] >= self.depths[end]:
                rising.append(Move(int(self.through[start]), start, int(self.parents[start])))
                start = rising[-1].end
            else:
                falling.append(Move(int(self.through[end]), int(self.parents[end]), end))
                end = falling[-1].start
        return rising + falling[::-1]


def components(layers: Sequence[Layer]) -> Array:
    """A number for each state, shared by the states that rows link, in order of first state."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size, starts, ends = len(layers[0].rows), [], []
    for layer in layers:
        rows, columns = np.nonzero(layer.table.support)
        starts.append(layer.states[rows, layer.table.support.argmax(axis=1)[rows]])
        ends.append(layer.states[rows, columns])
    edges = np.concatenate(starts), np.concatenate(ends)
    graph = coo_array((np.ones(len(edges[0]), bool), edges), (size, size))
    return connected_components(graph, directed=False)[1]  # type: ignore[no-any-return]


def tidied(moves: list[Move]) -> tuple[Move, ...]:
    """A loop with successive moves in one row joined, turned so that odds ratios read as usual."""
    joined: list[Move] = []
    for move in moves:
        if joined and joined[-1].conditional == move.conditional:
            move = move._replace(start=joined.pop().start)
        joined.append(move)
    if len(joined) > 1 and joined[0].conditional == joined[-1].conditional:
        joined[0] = joined[0]._replace(start=joined.pop().start)
    backwards = [Move(k, end, start) for k, start, end in reversed(joined)]
    first = min(move.conditional for move in joined)
    # Start with the first conditional's move into the lowest state, which puts that state on top.
    _, way, k = min(
        (move.end, way, k)
        for way, loop in enumerate((joined, backwards))
        for k, move in enumerate(loop)
        if move.conditional == first
    )
    loop = (joined, backwards)[way]
    return tuple(loop[k:] + loop[:k])
