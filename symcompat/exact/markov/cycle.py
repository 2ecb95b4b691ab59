"""A rational sweep as a cycle of sparse integer maps.

A step only needs the mass of each *context*, a setting of the variables it keeps. Dividing that
mass by the step's total gives the context's *share*, and the shares of one step follow from
those of the step before by a linear equation in the tables' own small integers:

    totals * shares = link(shares before)

No two totals ever need a common multiple. A fixed sweep has one such stage per step. A random
sweep has two: the states, and the contexts of all its steps side by side.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from symcompat.exact.sweep import Array, Step, Sweep

# Totals up to this many bits (twelve decimals) are held in int64. That leaves residuals 23 bits of
# headroom; with 15, ill-conditioned chains were seen to overflow, and so lose their digits.
NARROW = 40
PAIRED = 32  # the widest totals that are worth the headroom they cost, to take two steps in one


@dataclass(frozen=True, eq=False)
class Link:
    """A sparse matrix. Each block is a pair of arrays, `(sources, weights)`, with one column for
    each entry of the result: that entry is the column's sum of `weights * vector[sources]`.
    """

    blocks: tuple[tuple[Array, Array], ...]

    @classmethod
    def joined(cls, blocks: Iterable[tuple[Array, Array]]) -> Link:
        """The same matrix in as few blocks as possible, since each costs several calls."""
        runs = (list(run) for _, run in itertools.groupby(blocks, lambda block: len(block[0])))
        return cls(
            tuple((np.hstack([s for s, _ in run]), np.hstack([w for _, w in run])) for run in runs)
        )

    def __call__(self, vector: Array) -> Array:
        """Multiply a vector, or each column of a matrix."""
        if len(self.blocks) == 1:
            return _product(*self.blocks[0], vector)
        return np.concatenate([_product(*block, vector) for block in self.blocks])

    def map(self, function: Callable[[Array], Array]) -> Link:
        """The same pattern, with `function` applied to the weights."""
        return Link(tuple((sources, function(weights)) for sources, weights in self.blocks))


@dataclass(frozen=True, eq=False)
class Cycle:
    """Stages in a ring: `links[k]` leads to stage k, of `totals[k]`, from the stage before it.

    The last stage is the smallest, and is called the *head*. Every total has exactly `width` bits,
    so that shares are as alike in size as masses. `law` leads from stage `end` to the states at
    the end of a sweep.
    """

    links: tuple[Link, ...]
    totals: tuple[Array, ...]
    width: int
    law: Link
    end: int


def cycle_of(sweep: Sweep) -> Cycle | None:
    """The stages of a fixed or random sweep of integer steps, or None for any other."""
    if sweep.kind == "shuffled" or not sweep.steps:
        return None
    tops = [int(step.totals.max()) for step in sweep.steps]
    chances = [operator.index(chance) for chance in sweep.mix]
    width = max(*tops, sum(chances)).bit_length()
    dtype = np.int64 if width <= NARROW else object
    steps = [_widened(step, width, dtype) for step in sweep.steps]
    if sweep.kind == "fixed":
        links, totals, law = _fixed_stages(sweep.shape, steps)
    else:
        mix = np.array(chances, dtype) << (width - sum(chances).bit_length())
        links, totals, law = _random_stages(sweep.shape, steps, mix)
    # Among stages of one size the last is the best head: it leads straight to the law.
    cut = min(range(len(totals), 0, -1), key=lambda k: len(totals[k - 1]))
    links, totals = links[cut:] + links[:cut], totals[cut:] + totals[:cut]
    return Cycle(tuple(links), tuple(totals), width, law, (-1 - cut) % len(links))


def shortened(cycle: Cycle) -> Cycle:
    """A ring with the same head and law, in which binary steps are taken two at a time.

    That takes no more multiplications, and half as many calls into NumPy.
    """
    is_binary = all(len(link.blocks) == 1 and len(link.blocks[0][0]) == 2 for link in cycle.links)
    if not is_binary or 3 * cycle.width > 62:
        return cycle
    stages: list[_Stage] = []
    end, is_open = 0, False
    for k, (link, totals) in enumerate(zip(cycle.links, cycle.totals, strict=True)):
        stage = _Stage(*link.blocks[0], totals)
        stages.append(stage.after(stages.pop()) if is_open else stage)
        is_open = not is_open and k != cycle.end
        end = len(stages) - 1 if k == cycle.end else end
    width = max(int(stage.totals.max()) for stage in stages).bit_length()
    if width > PAIRED:
        return cycle
    links, sums = zip(*(stage.widened(width) for stage in stages), strict=True)
    return Cycle(links, sums, width, cycle.law, end)


class _Stage(NamedTuple):
    sources: Array
    weights: Array
    totals: Array

    def after(self, earlier: _Stage) -> _Stage:
        """Both in one. Each share needs a common multiple of just the totals that it draws on."""
        divisors = earlier.totals[self.sources]
        common = np.lcm.reduce(divisors)
        weights = earlier.weights.take(self.sources, 1) * (self.weights * (common // divisors))
        sources, shape = earlier.sources.take(self.sources, 1), (-1, len(common))
        return _Stage(sources.reshape(shape), weights.reshape(shape), self.totals * common)

    def widened(self, width: int) -> tuple[Link, Array]:
        shifts = width - bit_lengths(self.totals)
        return Link(((self.sources, self.weights << shifts),)), self.totals << shifts


def bit_lengths(integers: Array) -> Array:
    """The length in bits of each of a cycle's integers."""
    if integers.dtype == object:
        return np.vectorize(int.bit_length, otypes=[np.int64])(integers)  # type: ignore[no-any-return]
    return np.frexp(integers)[1].astype(np.int64)


def _product(sources: Array, weights: Array, vector: Array) -> Array:
    terms: Array = vector.take(sources, 0)
    terms *= weights if vector.ndim == 1 else weights[..., None]
    # Either of these sums is twice as quick as the general one.
    if len(terms) == 2:
        return terms[0] + terms[1]  # type: ignore[no-any-return]
    is_floats = vector.ndim == 1 and terms.dtype.kind == "f"
    return _ones(len(terms)).dot(terms) if is_floats else np.add.reduce(terms)  # type: ignore[no-any-return]


_ones = lru_cache(np.ones)


def _widened(step: Step, width: int, dtype: type) -> Step:
    totals: Array = step.totals.astype(dtype)
    shifts: Array = (width - bit_lengths(totals)).astype(dtype)
    return Step(step.axes, step.weights.astype(dtype) << shifts, totals << shifts)


def _by_context(array: Array, shape: tuple[int, ...], axes: Sequence[int]) -> Array:
    """Spread `array` over the states, with a column for each context of a step on `axes`."""
    order = [*axes, *(axis for axis in range(len(shape)) if axis not in axes)]
    outcomes = math.prod(shape[axis] for axis in axes)
    return np.ascontiguousarray(
        np.broadcast_to(array, shape).transpose(order).reshape(outcomes, -1)
    )


def _contexts(shape: tuple[int, ...], step: Step) -> tuple[Array, Array]:
    """The number of each state's context, ready to broadcast, and each context's total."""
    kept = [1 if axis in step.axes else levels for axis, levels in enumerate(shape)]
    return np.arange(math.prod(kept)).reshape(kept), np.broadcast_to(step.totals, kept).flatten()


def _fixed_stages(
    shape: tuple[int, ...], steps: list[Step]
) -> tuple[list[Link], list[Array], Link]:
    numbers, totals = zip(*(_contexts(shape, step) for step in steps), strict=True)

    def link(k: int, axes: Sequence[int]) -> Link:
        block = _by_context(numbers[k], shape, axes), _by_context(steps[k].weights, shape, axes)
        return Link((block,))

    return [link(k - 1, step.axes) for k, step in enumerate(steps)], list(totals), link(-1, ())


def _random_stages(
    shape: tuple[int, ...], steps: list[Step], mix: Array
) -> tuple[list[Link], list[Array], Link]:
    states = np.arange(math.prod(shape)).reshape(shape)
    choices, sources, weights, totals = [], [], [], []
    offset = 0
    for step, chance in zip(steps, mix, strict=True):
        members = _by_context(states, shape, step.axes)
        choices.append((members, np.full(members.shape, chance, mix.dtype)))
        numbers, step_totals = _contexts(shape, step)
        sources.append(_by_context(numbers + offset, shape, ()))
        weights.append(_by_context(step.weights, shape, ()))
        totals.append(step_totals)
        offset += len(step_totals)
    redraw = Link(((np.concatenate(sources), np.concatenate(weights)),))
    stage_totals = [np.full(states.size, mix.sum(), mix.dtype), np.concatenate(totals)]
    return [redraw, Link.joined(choices)], stage_totals, redraw
