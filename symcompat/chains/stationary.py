"""The stationary law of one closed class: exactly, or to certified digits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Symbol

from symcompat.chains.operator import Operator, require_transitions
from symcompat.chains.powers import iterated
from symcompat.exact.markov.determinants import principal_minors
from symcompat.exact.markov.enclosure import enclose
from symcompat.exact.markov.lifting import fixed_point
from symcompat.exact.markov.linear import null_vector
from symcompat.exact.markov.perturbation import rational_neighbour
from symcompat.exact.sweep import Array, Sweep
from symcompat.exact.weights import Weights, objects, summed
from symcompat.limits import limits
from symcompat.probability.masses import Masses

if TYPE_CHECKING:
    from symcompat.chains.chain import Chain

SPARSE_FROM = 64  # states, from which lifting beats a dense solve
QUICK = 256  # states of a rational chain whose exact law takes no time
DIGITS = (
    "Ask for certified digits with .evalf(digits) or .prob(event, digits), which need no closed "
    "form"
)


@dataclass(frozen=True, eq=False)
class Stationary(Masses):
    """The law of closed class number `label` of a chain."""

    chain: Chain
    label: int = 0
    enclosures: dict[int, tuple[Array, int]] = field(default_factory=dict)

    @property
    def support(self) -> Array:
        self.chain.require_states()
        if self.chain.positive:
            return np.ones(self.chain.space.size, bool)
        return np.asarray(self.chain.classes.labels == self.label)

    @property
    def free_symbols(self) -> set[Symbol]:
        symbols = self.chain.free_symbols
        return self.weights.free_symbols if symbols and self.quick else symbols

    @property
    def quick(self) -> bool:
        size, kind = self.chain.space.size, self.chain.kind
        if "weights" in vars(self) or size <= (8 if kind == "fixed" else 4):
            return True
        if size > QUICK // (4 if kind == "shuffled" else 1):
            return False
        return self.chain.sweep.rational or Reduction.of(self.chain.sweep, self.support).size <= 3

    def solve(self) -> Weights:
        size = int(self.support.sum())
        limits.require("solve_states", size, "States to solve for exactly", DIGITS)
        return solve(self.chain.sweep, self.support, alone=len(self.chain.periods) == 1)

    def enclosure(self, bits: int) -> tuple[Array, int] | None:
        if self.quick or ("weights" in vars(self) and self.weights.rational):
            return None
        if (known := max(self.enclosures, default=0)) >= bits:
            return self.enclosures[known]
        bits = max(bits, 64)  # so that the roundings of one display share a solve
        sweep, alone = self.chain.sweep, len(self.chain.periods) == 1
        require_transitions(sweep)
        if sweep.kind == "shuffled" and self.chain.positive and (swept := iterated(sweep, bits)):
            return self.enclosures.setdefault(bits, swept)
        near = sweep if sweep.rational else rational_neighbour(sweep, bits)
        found = enclose(near, bits) if alone and near.kind in ("fixed", "random") else None
        if found is None and sweep.rational:
            return None
        if found is None:
            limits.require(
                "kernel_states",
                self.support.sum(),
                "States of a dense solve",
                "Use fewer variables",
            )
        weights, error = found or (solve(near, self.support, alone).values.tolist(), 0)
        self.enclosures[bits] = (
            objects(weights),
            error + (0 if sweep.rational else (sum(weights) >> bits) + 1),
        )
        return self.enclosures[bits]


@dataclass(frozen=True, eq=False)
class Reduction:
    """A chain watched just before its step `first`, when the values it redraws no longer matter.

    Its states are the `contexts` that can occur then, as flat indices into an array of `shape`.
    """

    sweep: Sweep
    first: int
    shape: tuple[int, ...]
    contexts: Array

    @classmethod
    def of(cls, sweep: Sweep, members: Array) -> Reduction:
        """The smallest reduction of a closed set of states."""
        if sweep.kind != "fixed":
            return cls(sweep, 0, sweep.shape, np.flatnonzero(members))
        support, states, options = Operator.of_support(sweep), members.reshape(sweep.shape), []
        for k, step in enumerate(sweep.steps):
            contexts = states.any(step.axes, keepdims=True)
            options.append(cls(sweep, k, contexts.shape, np.flatnonzero(contexts)))
            states = support.step(states, k)
        return min(options, key=lambda option: option.size)

    @property
    def size(self) -> int:
        return len(self.contexts)

    def kernel(self, operator: Operator) -> Array:
        """The transition matrix between the contexts, times `operator.scale`."""
        limits.require("kernel_states", self.size, "States of a dense solve", DIGITS)
        operator.require_terms(self.size)
        points = operator.points(self.contexts, self.shape)
        if self.sweep.kind != "fixed":
            return operator(points).reshape(self.size, -1)[:, self.contexts]
        count = len(self.sweep.steps)
        images = operator.steps(points, ((self.first + k) % count for k in range(count)))
        forgotten = tuple(axis + 1 for axis in self.sweep.steps[self.first].axes)
        return summed(images, forgotten).reshape(self.size, -1)[:, self.contexts]

    def extended(self, masses: Sequence[Any], operator: Operator) -> Array:
        """Masses on the contexts, carried on to the states at the end of the sweep."""
        array = operator.points(self.contexts[:1], self.shape).ravel()
        array[self.contexts] = objects(masses)
        remaining = range(self.first, len(self.sweep.steps) if self.sweep.kind == "fixed" else 0)
        return operator.steps(array.reshape(self.shape), remaining).ravel()


def solve(sweep: Sweep, members: Array, alone: bool) -> Weights:
    """The law of the closed class `members`, which may be `alone` in its chain."""
    is_sparse = sweep.kind in ("fixed", "random") and math.prod(sweep.shape) >= SPARSE_FROM
    if alone and is_sparse and sweep.rational and (law := fixed_point(sweep)) is not None:
        return Weights(objects(law))
    reduction = Reduction.of(sweep, members)
    if not sweep.rational:  # before converting the entries, which can take a while
        limits.require("terms", reduction.size**3, "Terms in the closed form", DIGITS)
    operator = Operator.of(sweep)
    if operator.nested:
        require_nested(reduction.size)
    masses = balance(reduction.kernel(operator), operator)
    return Weights.reduced(list(reduction.extended(masses, operator)), operator.ring)


def balance(rates: Array, operator: Operator) -> list[Any]:
    """Masses that an irreducible matrix of rates leaves unchanged. Its diagonal is not used."""
    if operator.nested:
        return principal_minors(rates.tolist())
    rows = rates.tolist()
    for k, row in enumerate(rows):
        row[k] = row[k] - sum(row)
    return null_vector(rows) if len(rows) > 1 else [operator.scales[0] ** 0]


def require_nested(size: int) -> None:
    """Refuse determinants for this many states if, written out, they would be too long."""
    limits.require("terms", size**6, "Terms in the closed form", DIGITS)
