"""A Markov chain on finitely many states, whatever it was built from."""

from __future__ import annotations

import math
import numbers
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from operator import methodcaller
from typing import Any

import numpy as np
from sympy import Add, Expr, ImmutableMatrix, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.chains.absorption import absorption
from symcompat.chains.classes import Classes
from symcompat.chains.operator import Operator
from symcompat.chains.starts import as_start
from symcompat.chains.stationary import Stationary
from symcompat.display.blocks import Block, Paragraph
from symcompat.display.document import Displayed
from symcompat.display.formulas import Style
from symcompat.errors import ModelError, NotUnique, Unsupported
from symcompat.exact.sweep import Sweep
from symcompat.exact.weights import Weights, total
from symcompat.exact.zero import equal
from symcompat.limits import limits
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import Known, Masses
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.variables import Level, Space
from symcompat.progress import progress


class Chain(Result):
    """A Markov chain whose transition is one sweep. Its laws are read at the end of a sweep.

    >>> import symcompat as sc
    >>> swap = sc.chain([[0, 1], [1, 0]])
    >>> swap.stationary().cells, swap.periods, swap.after(3, 0).cells
    ((1/2, 1/2), (2,), (0, 1))
    """

    kind: Any
    """`fixed`, `random`, `shuffled` or `matrix`."""

    @property
    @abstractmethod
    def space(self) -> Space: ...

    @property
    @abstractmethod
    def sweep(self) -> Sweep: ...

    @property
    @abstractmethod
    def positive(self) -> bool:
        """Whether no step has a zero, so that there is one class, of all states, with period 1."""

    @property
    @abstractmethod
    def domain(self) -> Boolean:
        """The values of the parameters for which symbolic results hold."""

    @property
    @abstractmethod
    def style(self) -> Style: ...

    @abstractmethod
    def description(self) -> Paragraph:
        """What one sweep does."""

    def require_states(self) -> None:
        self.space.require("states", "States of a chain", "Use fewer variables")

    @cached_property
    def classes(self) -> Classes:
        return Classes.of(self.sweep)

    @property
    def periods(self) -> tuple[int, ...]:
        """The period of each closed class."""
        return (1,) if self.positive else self.classes.periods

    @property
    def closed_classes(self) -> tuple[tuple[tuple[Level, ...], ...], ...]:
        """The states of each class that the chain never leaves, as tuples of levels."""
        found: list[list[tuple[Level, ...]]] = [[] for _ in self.periods]
        for state in np.flatnonzero(self.classes.labels >= 0).tolist():
            found[self.classes.labels[state]].append(self.space.label(state))
        return tuple(map(tuple, found))

    @property
    def transient_states(self) -> tuple[tuple[Level, ...], ...]:
        """The states that the chain leaves for good."""
        return (
            ()
            if self.positive
            else tuple(map(self.space.label, np.flatnonzero(self.classes.labels < 0).tolist()))
        )

    @cached_property
    def kernel(self) -> ImmutableMatrix:
        """The transition matrix of one sweep, with a row for each state that it starts from."""
        self.space.require(
            "kernel_states", "States of a written kernel", "Use .after(1, start) for one row"
        )
        operator, size = Operator.of(self.sweep), self.space.size
        operator.require_terms(size)
        entries = operator(operator.points(np.arange(size), self.space.shape)).ravel()
        return ImmutableMatrix(
            size, size, Weights(entries, operator.ring).ratios(entries, operator.scale)
        )

    def stationary(self) -> Distribution:
        """The one law that a sweep leaves unchanged. It is a limit only if the period is 1."""
        if len(self.periods) > 1:
            raise NotUnique(
                f"The chain has {len(self.periods):,} closed classes, and a stationary law on "
                "each. "
                "Use .stationary_laws() for them all, or .limit(start) for where it goes from a "
                "start."
            )
        return self.law(self._masses[0], Origin(self, methodcaller("stationary")))

    def stationary_laws(self) -> list[Distribution]:
        """The law of each closed class. Every stationary law is a mixture of them."""
        if len(self.periods) == 1:
            return [self.stationary()]
        firsts = np.unique(self.classes.labels, return_index=True)[1][-len(self.periods) :]
        origins = (Origin(self, partial(_law_reached, int(state))) for state in firsts)
        return list(map(self.law, self._masses, origins))

    def absorption(self, start: Any) -> tuple[Expr, ...]:
        """The probability of ending in each closed class.

        A start is a distribution, its cells, or a state such as `"X=0, Y=1"` or `(0, 1)`.
        """
        masses = as_start(start, self.space).masses
        if len(self.periods) == 1:
            return (S.One,)
        reachable = self.classes.reachable(np.flatnonzero(masses.support))
        chances = absorption(self.sweep, masses.weights, self.classes.labels, reachable)
        return tuple(chances.get(label, S.Zero) for label in range(len(self.periods)))

    def limit(self, start: Any) -> Distribution:
        """The law that the chain converges to from a start, unless it cycles for ever."""
        run = Run(self, as_start(start, self.space))
        if set(self.periods) != {1}:
            self._require_convergence(run.start.masses)
        parts = [
            (c, m) for c, m in zip(self.absorption(run.start), self._masses, strict=True) if c != 0
        ]
        masses = parts[0][1] if len(parts) == 1 else mixture(parts)
        return run.law(masses, _limit)

    def after(self, sweeps: Any, start: Any) -> Distribution:
        """The law after a number of sweeps from a start."""
        run = Run(self, as_start(start, self.space))
        if not isinstance(sweeps, numbers.Integral) or sweeps < 0:
            raise ModelError(
                f"{sweeps!r} is not a number of sweeps. Give a whole number, 0 or more."
            )
        limits.require("sweeps", int(sweeps), "Sweeps", "Use .limit(start)")
        operator = Operator.of(self.sweep, run.start.masses.weights)
        assert operator.start is not None
        operator.require_terms(1, int(sweeps))
        masses = operator.start.reshape(self.space.shape)
        for _ in progress(range(int(sweeps)), "Sweeping"):
            masses = operator(masses)
        return run.law(
            Known(Weights.reduced(list(masses.flat), operator.ring)), partial(_after, sweeps)
        )

    def law(self, masses: Masses, origin: Origin) -> Distribution:
        return Distribution(self.space, masses, origin, self.domain, self.style)

    def known_law(self) -> Masses | None:
        """The stationary law, if it can be had without a solve."""
        return None

    @cached_property
    def _masses(self) -> list[Masses]:
        known = self.known_law()
        return [known] if known else [Stationary(self, label) for label in range(len(self.periods))]

    def _require_convergence(self, start: Masses) -> None:
        """A periodic class converges only if each of its phases gets the same mass."""
        classes = self.classes
        reachable = classes.reachable(np.flatnonzero(start.support))
        labels = [k for k in np.unique(classes.labels[reachable]).tolist() if k >= 0]
        stride, widest = math.lcm(*(self.periods[k] for k in labels)), max(self.periods)
        if stride == 1:
            return
        phases = np.where(classes.labels >= 0, classes.labels * widest + classes.phases, -1)
        chances = absorption(self.sweep, start.weights, phases, reachable, stride)
        for label in labels:
            first, *others = (chances[label * widest + k] for k in range(self.periods[label]))
            if not all(same := [equal(first, other) for other in others]):
                if False not in same:
                    raise Unsupported(
                        "It could not be proved whether the chain cycles from this start."
                    )
                raise NotUnique(
                    f"From this start the chain cycles with period {self.periods[label]}, so it "
                    "has no "
                    "limit. Use .after(k, start), or .stationary_laws() for its long-run averages."
                )

    def blocks(self) -> Sequence[Block]:
        rest = Paragraph("The other laws are in .stationary_laws().")
        return self.summary(self.stationary_laws()[:4]) + [rest] * (len(self.periods) > 4)

    def summary(self, laws: Iterable[Displayed]) -> list[Block]:
        """What the chain does in the long run, with the laws of its classes shown as given."""
        count, period = len(self.periods), max(self.periods)
        if count > 1:
            cycling = f" Its periods are {', '.join(map(str, sorted(set(self.periods))))}." * (
                period > 1
            )
            words = (
                f"It has {count:,} closed classes, so where it ends up depends on where it "
                f"starts.{cycling}"
            )
        elif period > 1:
            words = (
                f"It cycles with period {period}. Its one stationary law is a long-run average, "
                "not a limit:"
            )
        else:
            words = "From every start it converges to one stationary law:"
        blocks: list[Block] = [Paragraph(*self.description().parts, " ", words)]
        for number, law in enumerate(laws, 1):
            blocks += [Paragraph(f"The stationary law of class {number}:")] * (count > 1) + [
                *law.blocks()
            ]
        return blocks


@dataclass(frozen=True, eq=False, repr=False)
class Run(Result):
    """A chain with a start, either of which can have parameters."""

    chain: Chain
    start: Distribution

    def law(self, masses: Masses, derive: Any) -> Distribution:
        domain = self.chain.domain & self.start.domain
        return Distribution(
            self.chain.space, masses, Origin(self, derive), domain, self.chain.style
        )

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.chain.free_symbols | self.start.parameters()

    def substituted(self, substitution: Substitution) -> Run:
        return Run(self.chain.substituted(substitution), self.start.substituted(substitution))

    def blocks(self) -> Sequence[Block]:
        return [self.chain.description(), Paragraph("It starts from"), *self.start.blocks()]


def mixture(parts: Sequence[tuple[Expr, Masses]]) -> Masses:
    """Distributions mixed with the given chances."""
    columns = [
        [chance * cell for cell in m.weights.ratios(m.weights.values, total(m.weights.values))]
        for chance, m in parts
    ]
    return Known(Weights.of([Add(*cells) for cells in zip(*columns, strict=True)]))


def _law_reached(state: int, chain: Chain) -> Distribution:
    chances = chain.absorption(chain.space.label(state))
    if 1 not in chances:
        raise NotUnique(
            "At these values this class splits. Substitute in the chain, then ask for its laws."
        )
    return chain.stationary_laws()[chances.index(1)]


def _limit(run: Run) -> Distribution:
    return run.chain.limit(run.start)


def _after(sweeps: Any, run: Run) -> Distribution:
    return run.chain.after(sweeps, run.start)
