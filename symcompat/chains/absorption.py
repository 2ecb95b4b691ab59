"""Which closed class a chain ends in."""

from __future__ import annotations

import numpy as np
from sympy import Expr, S

from symcompat.chains.operator import Operator
from symcompat.chains.stationary import balance, require_nested
from symcompat.exact.sweep import Array, Sweep
from symcompat.exact.weights import Weights, objects, summed, total
from symcompat.limits import limits


def absorption(
    sweep: Sweep, start: Weights, targets: Array, reachable: Array, stride: int = 1
) -> dict[int, Expr]:
    """The chance of ending in each reachable target, for a chain watched every `stride` sweeps.

    `targets` numbers the closed sets of states of that chain, with -1 for the other states. If
    every arrival is sent back to the start, the stationary masses of the targets are in proportion
    to the chances, so that one solver serves for both.
    """
    labels = np.unique(targets[reachable & (targets >= 0)]).tolist()
    if len(labels) == 1:
        return {labels[0]: S.One}
    transient = np.flatnonzero(reachable & (targets < 0))
    size = len(transient) + len(labels)
    limits.require("kernel_states", size, "Transient states and classes", "Start nearer to a class")
    limits.require("sweeps", stride * size, "Sweeps in one joint cycle", "Start inside one class")
    operator = Operator.of(sweep, start)
    assert operator.start is not None
    if operator.nested:
        require_nested(size)
    operator.require_terms(len(transient), stride)
    rows = operator.points(transient, sweep.shape)
    for _ in range(stride if len(transient) else 0):
        rows = operator(rows)
    rows = np.concatenate(
        [rows.reshape(-1, len(targets)), np.tile(operator.start, (len(labels), 1))]
    )
    rates = np.concatenate(
        [rows[:, transient], *(summed(rows[:, targets == k], (1,)) for k in labels)], axis=1
    )
    # A stride can skip states, and those must not be kept in a chain that has to be irreducible.
    used = _visited(np.asarray(rates != 0), size - 1)
    masses = objects([rates[0, 0] * 0] * size)
    masses[used] = objects(balance(rates[np.ix_(used, used)], operator))
    chances = Weights.reduced(list(masses[len(transient) :]), operator.ring)
    return dict(zip(labels, chances.ratios(chances.values, total(chances.values)), strict=True))


def _visited(links: Array, node: int) -> Array:
    """The nodes that can be reached from `node` in one or more hops."""
    seen = links[node]
    while (more := seen | links[seen].any(axis=0)).sum() > seen.sum():
        seen = more
    return seen  # type: ignore[no-any-return]
