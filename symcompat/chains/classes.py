"""Closed classes and periods, which depend only on where the probabilities are zero."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from symcompat.chains.operator import Operator, require_transitions
from symcompat.exact.sweep import Array, Sweep
from symcompat.limits import limits


@dataclass(frozen=True, eq=False)
class Classes:
    """The closed classes of a sweep, in order of their first states.

    `labels` gives each state's class, or -1 if it is transient, and `phases` gives its place in
    the cycle of that class. `graph` leads from the states back to them in a fixed number of hops.
    """

    labels: Array
    phases: Array
    periods: tuple[int, ...]
    graph: Any

    @classmethod
    def of(cls, sweep: Sweep) -> Classes:
        from scipy.sparse import csgraph

        size = math.prod(sweep.shape)
        graph, hops = _graph(sweep)
        _, parts = csgraph.connected_components(graph, connection="strong")
        starts, ends = graph.nonzero()
        is_closed = np.ones(parts.max() + 1, bool)
        is_closed[parts[starts[parts[starts] != parts[ends]]]] = False
        found, firsts = np.unique(parts[:size], return_index=True)
        roots = np.sort(firsts[is_closed[found]])
        numbers = np.full(len(is_closed), -1)
        numbers[parts[roots]] = np.arange(len(roots))
        # The period divides the gap between any two path lengths from the root to one place.
        depths = csgraph.dijkstra(graph, indices=roots, unweighted=True, min_only=True)
        depths = np.where(np.isfinite(depths), depths, 0).astype(np.int64)
        inside = numbers[parts[starts]] >= 0
        periods = np.zeros(len(roots), np.int64)
        gaps = (depths[starts] + 1 - depths[ends])[inside] // hops
        np.gcd.at(periods, numbers[parts[starts[inside]]], gaps)
        labels = numbers[parts[:size]]
        return cls(labels, depths[:size] // hops % periods[labels], tuple(periods.tolist()), graph)

    def reachable(self, states: Array) -> Array:
        """Which states can be reached from any of `states`."""
        from scipy.sparse import csgraph

        depths = csgraph.dijkstra(self.graph, indices=states, unweighted=True, min_only=True)
        return np.isfinite(depths[: len(self.labels)])  # type: ignore[no-any-return]


def _graph(sweep: Sweep) -> tuple[Any, int]:
    """A sparse graph whose first nodes are the states, and the hops that make one sweep."""
    from scipy.sparse import csr_array

    size, support = math.prod(sweep.shape), Operator.of_support(sweep)
    if sweep.kind == "matrix":
        return csr_array(support.weights[0]), 1
    if sweep.kind == "shuffled":
        limits.require(
            "kernel_states", size, "States of a shuffled scan with zeros", "Use a fixed order"
        )
        support.require_terms(size)
        return csr_array(
            support(support.points(np.arange(size), sweep.shape)).reshape(size, size)
        ), 1
    require_transitions(sweep)
    # A step leads from a state to its context, the values that it keeps, and on to a new state.
    is_fixed, count = sweep.kind == "fixed", len(sweep.steps)
    states, nodes = np.arange(size).reshape(sweep.shape), size * (count if is_fixed else 1)
    starts, ends = [], []
    for k, step in enumerate(sweep.steps):
        if not is_fixed and not support.mix[k]:
            continue
        kept = [1 if axis in step.axes else length for axis, length in enumerate(sweep.shape)]
        contexts = np.broadcast_to(nodes + np.arange(math.prod(kept)).reshape(kept), sweep.shape)
        nodes += math.prod(kept)
        before, after = (size * k, size * ((k + 1) % count)) if is_fixed else (0, 0)
        possible = np.broadcast_to(support.weights[k], sweep.shape)
        starts += [before + states.ravel(), contexts[possible]]
        ends += [contexts.ravel(), after + states[possible]]
    edges = tuple(np.concatenate(side).astype(np.int32) for side in (starts, ends))
    return csr_array(
        (np.ones(len(edges[0]), bool), edges), (nodes, nodes)
    ), 2 * count if is_fixed else 2
