"""A sweep as a linear map on masses, in the cheapest arithmetic that is exact for it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Expr, S

from symcompat.exact.expressions import by_name
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.sweep import Array, Sweep
from symcompat.exact.weights import Weights, objects, summed
from symcompat.limits import limits
from symcompat.probability.table import probability

FEW_NAMES = 12  # named entries, up to which polynomials in them are shorter than nested formulas


@dataclass(frozen=True, eq=False)
class Operator:
    """Step `k` of `sweep` has the probabilities `weights[k] / scales[k]`.

    These are integers, polynomials in `ring`, or SymPy expressions. In a ring an entry such as
    `expit(0.7)` is a generator of its own, so that solving never looks inside it. `start` is a
    distribution in the same arithmetic, if one was given.
    """

    sweep: Sweep
    weights: tuple[Array, ...]
    scales: tuple[Any, ...]
    mix: tuple[Any, ...]
    ring: Ring | None = None
    start: Array | None = None

    @classmethod
    def of(cls, sweep: Sweep, start: Weights | None = None) -> Operator:
        if sweep.rational and (start is None or start.rational):
            return cls._of_integers(sweep, start.values if start else None)
        tables = [np.frompyfunc(probability, 2, 1)(s.weights, s.totals) for s in sweep.steps]
        mix = tuple(map(S, sweep.mix))
        begun = start or Weights(objects([1]))
        extras = [*mix, *(begun.ring.generators if begun.ring else map(begun.expr, begun.values))]
        rows = (row for t, s in zip(tables, sweep.steps, strict=True) for row in _rows(t, s.axes))
        names = {name: None for row in rows for name in _named(row)}
        names |= {entry: None for entry in extras if not _is_rational_function([entry])}
        if len(names) > FEW_NAMES:
            masses = objects(list(map(begun.expr, begun.values)))
            return cls(sweep, tuple(tables), (S.One,) * len(tables), mix, None, masses)
        entries = [*extras, *(entry for table in tables for entry in table.flat)]
        symbols = generators_of(entry for entry in entries if _is_rational_function([entry]))
        ring = Ring([*sorted(symbols, key=by_name), *names])
        converted = (_in_ring(t, s.axes, ring) for t, s in zip(tables, sweep.steps, strict=True))
        weights, scales = zip(*converted, strict=True)
        chances = tuple(ring.over_common_denominator(mix)[0])
        return cls(sweep, weights, scales, chances, ring, begun.within(ring))

    @classmethod
    def _of_integers(cls, sweep: Sweep, start: Array | None) -> Operator:
        scales = tuple(math.lcm(*set(step.totals.ravel().tolist())) for step in sweep.steps)
        weights = tuple(
            step.weights.astype(object) * (scale // step.totals.astype(object))
            for step, scale in zip(sweep.steps, scales, strict=True)
        )
        return cls(sweep, weights, scales, sweep.mix, None, start)

    @classmethod
    def of_support(cls, sweep: Sweep) -> Operator:
        """The map on Boolean arrays that says where the chain can go."""
        weights = tuple(np.asarray(step.weights != 0) for step in sweep.steps)
        return cls(
            sweep, weights, (np.True_,) * len(weights), tuple(np.bool_(c != 0) for c in sweep.mix)
        )

    @property
    def nested(self) -> bool:
        """Whether the arithmetic is that of unexpanded SymPy expressions."""
        return isinstance(self.scales[0], Expr)

    @property
    def scale(self) -> Any:
        """What one sweep multiplies the total mass by."""
        ways = (
            math.factorial(len(self.scales))
            if self.sweep.kind == "shuffled"
            else sum(self.mix) or 1
        )
        return math.prod(self.scales) * ways

    def step(self, masses: Array, k: int) -> Array:
        """One step, on an array whose last axes are the variables."""
        if self.sweep.kind == "matrix":
            return masses @ self.weights[k]
        axes = tuple(
            axis + masses.ndim - len(self.sweep.shape) for axis in self.sweep.steps[k].axes
        )
        kept = masses.any(axes, keepdims=True) if masses.dtype == bool else summed(masses, axes)
        return kept * self.weights[k]

    def steps(self, masses: Array, order: Iterable[int]) -> Array:
        for k in order:
            masses = self.step(masses, k)
        return masses

    def __call__(self, masses: Array) -> Array:
        """One sweep."""
        indices = range(len(self.weights))
        if self.sweep.kind == "random":
            shares = (
                math.prod((*self.scales[:k], *self.scales[k + 1 :]), start=self.mix[k])
                for k in indices
            )
            return _added(self.step(masses, k) * _scalar(share) for k, share in enumerate(shares))
        if self.sweep.kind == "shuffled":
            self._require_orders(masses.size)
            # Sum over the orders of each subset of the steps, rather than over all orders.
            sums: dict[tuple[int, ...], Array] = {(): masses}
            for count in indices:
                sums = {
                    subset: _added(
                        self.step(sums[subset[:j] + subset[j + 1 :]], k)
                        for j, k in enumerate(subset)
                    )
                    for subset in itertools.combinations(indices, count + 1)
                }
            return sums.popitem()[1]
        return self.steps(masses, indices)

    def points(self, states: Array, shape: Sequence[int]) -> Array:
        """A unit mass on each of `states`, in arrays of `shape` stacked along a new first axis."""
        is_support = self.weights[0].dtype == bool
        zero, one = (
            (np.False_, np.True_) if is_support else (self.scales[0] * 0, self.scales[0] ** 0)
        )
        masses = np.full((len(states), math.prod(shape)), _scalar(zero))
        masses[np.arange(len(states)), states] = _scalar(one)
        return masses.reshape(-1, *shape)

    @property
    def work(self) -> int:
        """The steps that are taken to compute one sweep."""
        count = len(self.weights)
        return count << count - 1 if self.sweep.kind == "shuffled" else count

    def _require_orders(self, masses: int) -> None:
        work = (masses << len(self.weights)) // 8
        limits.require(
            "terms", work, "Work for all orders of a sweep", "Use a fixed or random scan"
        )

    def require_terms(self, sources: int, sweeps: int = 1) -> None:
        """Refuse to push this many masses through if the formulas would grow too large."""
        states, kind = math.prod(self.sweep.shape), self.sweep.kind
        if kind == "shuffled":
            self._require_orders(sources * states)
        if self.ring is None:
            return
        degree = sweeps * sum(max(w.total_degree() for w in table.flat) for table in self.weights)
        longest = [max(map(len, table.flat)) for table in self.weights]
        paths = math.prod(longest) * (math.factorial(len(longest)) if kind == "shuffled" else 1)
        terms = min(
            math.comb(int(degree) + len(self.ring.generators), int(degree)),
            (paths * states) ** min(sweeps, 64) // states,
        )
        limits.require(
            "terms",
            sources * states * terms // 8,
            "Terms in the chain's formulas",
            "Give parameters values",
        )


def require_transitions(sweep: Sweep) -> None:
    """Refuse to list every update of every state if that would fill the memory."""
    size = math.prod(sweep.shape) * len(sweep.steps)
    limits.require("transitions", size, "States times updates", "Use .simulate(sweeps)")


def _scalar(value: Any) -> Array:
    """A value that NumPy will not look inside."""
    return np.array([value]) if isinstance(value, np.bool_) else objects([value])


def _added(arrays: Iterable[Array]) -> Array:
    first, *others = arrays
    return sum(others, first)


def _rows(table: Array, axes: tuple[int, ...]) -> Array:
    moved = np.moveaxis(table, axes, range(-len(axes), 0))
    return moved.reshape(-1, math.prod(table.shape[axis] for axis in axes))


def _is_rational_function(entries: Iterable[Expr]) -> bool:
    return all(generator.is_Symbol for generator in generators_of(entries))


def _named(row: Array) -> list[Expr]:
    """The entries of a row that get names. The first of their kind is 1 minus all the others."""
    return [entry for entry in row if not _is_rational_function([entry])][1:]


def _in_ring(table: Array, axes: tuple[int, ...], ring: Ring) -> tuple[Array, Any]:
    entries, remainders = list(table.flat), []
    for row in _rows(np.arange(table.size).reshape(table.shape), axes):
        if named := [k for k in row if not _is_rational_function([entries[k]])]:
            remainders.append((named[0], row))
            entries[named[0]] = S.Zero
    weights, scale = ring.over_common_denominator(entries)
    for place, row in remainders:
        weights[place] = scale - sum(weights[k] for k in row)
    return objects(weights).reshape(table.shape), scale
