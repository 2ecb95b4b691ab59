"""A seeded run of a chain, to set beside the exact answer."""

from __future__ import annotations

import bisect
import contextlib
import itertools
import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Expr, Symbol

from symcompat.chains.powers import Powers
from symcompat.display.blocks import Block, Grid, Paragraph
from symcompat.errors import NotUnique
from symcompat.exact.numbers import numeral
from symcompat.exact.sweep import Array
from symcompat.probability.distribution import Distribution, joint
from symcompat.probability.events import Event, margin_entries
from symcompat.probability.result import Result, Substitution
from symcompat.probability.tabulation import rounded
from symcompat.progress import progress

if TYPE_CHECKING:
    from symcompat.chains.chain import Chain

BITS = 60


@dataclass(frozen=True, eq=False, repr=False)
class Trace(Result):
    """The states of one run of a chain. The same seed gives the same run.

    >>> import symcompat as sc
    >>> trace = sc.chain([[0, 1], [1, 0]]).simulate(4, start=0)
    >>> trace.states.tolist(), trace.frequency("state=1")
    ([1, 0, 1, 0], 1/2)
    """

    chain: Chain
    sweeps: int
    start: Distribution
    seed: int

    @cached_property
    def states(self) -> Array:
        """The state after each sweep, as its position among a distribution's cells."""
        sweep, rng = self.chain.sweep, random.Random(self.seed)
        operator = Powers.below(sweep, BITS).operator
        steps = [_Draw(self.chain, k, weights) for k, weights in enumerate(operator.weights)]
        chances = list(itertools.accumulate(operator.mix[: len(steps)]))
        state = _pick(list(itertools.accumulate(self.start.masses.lower_bounds(BITS))), rng)
        states = np.empty(self.sweeps, np.int64)
        for n in progress(range(self.sweeps), "Simulating"):
            if sweep.kind == "shuffled":
                rng.shuffle(steps)
            for step in [steps[_pick(chances, rng)]] if chances else steps:
                state = step(state, rng)
            states[n] = state
        states.flags.writeable = False
        return states

    def running(self, event: Any) -> Array:
        """The share of sweeps so far that ended in an event; NaN before its condition occurs."""
        found = Event.of(event, self.chain.space)
        hits, chances = (np.cumsum(mask[self.states]) for mask in (found.states, found.condition))
        return np.divide(hits, chances, out=np.full(self.sweeps, np.nan), where=chances > 0)  # type: ignore[no-any-return]

    def frequency(self, event: Any) -> Expr:
        """The share of all the sweeps that ended in an event, as a fraction."""
        return self.empirical.prob(event)

    @cached_property
    def empirical(self) -> Distribution:
        """The share of the sweeps that ended in each state."""
        return joint(
            self.chain.space.levels, np.bincount(self.states, minlength=self.chain.space.size)
        )

    @cached_property
    def exact(self) -> Distribution:
        """The stationary law of the closed class that the run ends in."""
        if len(self.chain.periods) == 1:
            return self.chain.stationary()
        if (label := self.chain.classes.labels[self.states[-1]]) < 0:
            raise NotUnique("The run has not reached a closed class yet. Simulate more sweeps.")
        return self.chain.stationary_laws()[int(label)]

    @property
    def free_symbols(self) -> set[Symbol]:
        return set()

    def substituted(self, substitution: Substitution) -> Trace:
        return self

    def blocks(self) -> Sequence[Block]:
        labels, ratios = margin_entries(self.chain.space)
        columns = {"simulated": rounded(self.empirical.masses, ratios)}
        with contextlib.suppress(NotUnique):
            columns["stationary"] = rounded(self.exact.masses, ratios)
        rows = tuple(zip(labels, *columns.values(), strict=True))
        return [
            Paragraph(f"{self.sweeps:,} sweeps with seed {numeral(self.seed)}:"),
            Grid(("", *columns), rows),
        ]


class _Draw:
    """One step of a chain, as a move from one numbered state to a random one."""

    def __init__(self, chain: Chain, k: int, weights: Array) -> None:
        shape = chain.space.shape
        if chain.kind == "matrix":
            shape, given, drawn = (len(weights),), [0], [0]
        else:
            drawn = list(chain.sweep.steps[k].axes)
            given = [axis for axis, n in enumerate(weights.shape) if n > 1 and axis not in drawn]
            weights = np.moveaxis(weights, given + drawn, range(len(given + drawn)))
        # The stride and the number of levels of each variable that is read, or redrawn.
        self.given, self.drawn = (
            [(math.prod(shape[axis + 1 :]), shape[axis]) for axis in axes]
            for axes in (given, drawn)
        )
        runs = (range(0, stride * levels, stride) for stride, levels in self.drawn)
        self.offsets: list[int] = list(map(sum, itertools.product(*runs)))
        self.sums = np.cumsum(weights.reshape(-1, len(self.offsets)), axis=1).tolist()

    def __call__(self, state: int, rng: random.Random) -> int:
        row = 0
        for stride, levels in self.given:
            row = row * levels + state // stride % levels
        for stride, levels in self.drawn:
            state -= state // stride % levels * stride
        return state + self.offsets[_pick(self.sums[row], rng)]


def _pick(sums: Sequence[int], rng: random.Random) -> int:
    return bisect.bisect(sums, rng.randrange(sums[-1]))
