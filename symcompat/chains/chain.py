"""A Markov chain on finitely many states, whatever it was built from."""

from __future__ import annotations

import math
import numbers
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import methodcaller
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from sympy import Expr, ImmutableMatrix, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.chains.absorption import absorption
from symcompat.chains.classes import Classes
from symcompat.chains.evolution import Pushed, first_within
from symcompat.chains.operator import Operator
from symcompat.chains.powers import Powers
from symcompat.chains.starts import as_start
from symcompat.chains.stationary import Stationary
from symcompat.display.blocks import Block, Paragraph
from symcompat.display.document import Displayed
from symcompat.display.formulas import Style
from symcompat.display.hints import Hint
from symcompat.errors import ModelError, NotUnique, Unsupported, quoted
from symcompat.exact.balls import require_numbers
from symcompat.exact.numbers import centre
from symcompat.exact.sweep import Sweep
from symcompat.exact.weights import Weights
from symcompat.exact.zero import equal
from symcompat.limits import limits
from symcompat.notation.reading import Reader
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import Known, Masses, Mixture
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.variables import Level, Space
from symcompat.progress import progress

if TYPE_CHECKING:
    from symcompat.chains.simulation import Trace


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
                "each. Use .stationary_laws() for them all, or .limit(start) for where it goes "
                "from a start."
            )
        return self.law(self._masses[0], Origin(self, methodcaller("stationary"), _STATIONARY))

    def stationary_laws(self) -> list[Distribution]:
        """The law of each closed class. Every stationary law is a mixture of them."""
        if len(self.periods) == 1:
            return [self.stationary()]
        firsts = np.unique(self.classes.labels, return_index=True)[1][-len(self.periods) :]
        origins = (Origin(self, partial(_law_reached, int(state)), _STATIONARY) for state in firsts)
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
        chances = self.absorption(run.start)
        return run.law(Mixture.of(zip(chances, self._masses, strict=True)), _limit, "limit")

    def after(self, sweeps: Any, start: Any) -> Distribution:
        """The law after a number of sweeps from a start. A symbol or a name gives a closed form.

        >>> import symcompat as sc
        >>> sc.chain([[0.9, 0.1], [0.5, 0.5]]).after("k", 0).prob("state=1")
        1/6 - (2/5)**k/6
        """
        run = Run(self, as_start(start, self.space), _count(sweeps))
        if not run.sweeps.is_Symbol:
            return run.law(Pushed(self, run.start.masses, int(run.sweeps)), _after, "after")
        from symcompat.chains.spectrum import closed_form

        if run.sweeps.name in {
            *self.space.names,
            *(s.name for s in replace(run, sweeps=S.Zero).free_symbols),
        }:
            raise ModelError(
                f"{run.sweeps} is already a name in the model. Count the sweeps with another."
            )
        cells, divisors = closed_form(self.sweep, run.start.masses.weights, run.sweeps)
        law = run.law(Known(cells), _after, "after")
        return replace(
            law, domain=sympy.And(law.domain, *(sympy.Ne(d, 0, evaluate=False) for d in divisors))
        )

    @cached_property
    def rate(self) -> Expr:
        """The factor by which the distance to the limit shrinks each sweep, in the long run.

        It is the largest modulus of an eigenvalue other than 1, and so is 1 if the chain can cycle.
        """
        from symcompat.chains.spectrum import rate

        return rate(self.sweep, len(self.periods)) if set(self.periods) == {1} else S.One

    def distances(self, start: Any, sweeps: int, digits: int | None = None) -> tuple[Expr, ...]:
        """The total-variation distance to the stationary law after 0, 1, ..., `sweeps` sweeps.

        With several closed classes it is the distance to the limit from that start.
        """
        first = as_start(start, self.space)
        end = self.stationary() if len(self.periods) == 1 else self.limit(first)
        limits.require(
            "sweeps", 100 * _whole(sweeps), "Distances, at 100 sweeps each", "Ask for fewer"
        )
        found, masses = [], first.masses
        for k in progress(range(_whole(sweeps) + 1), "Distances"):
            found.append(replace(first, masses=masses, digits=None).distance(end, digits))
            is_known = "weights" in vars(masses) and masses.weights.rational
            masses = (
                Pushed(self, Known(masses.weights), 1)
                if is_known
                else Pushed(self, first.masses, k + 1)
            )
        return tuple(found)

    def sweeps_within(self, tolerance: Any, start: Any = None) -> int:
        """The first sweep whose law is within a total-variation `tolerance` of the limit.

        Without a start, it is the first at which that is so from every start.
        """
        bound = centre(Reader().value(tolerance))
        if not bound.is_Rational or bound <= 0:
            raise ModelError(
                f"The tolerance {quoted(tolerance)} must be a positive fraction or decimal."
            )
        self._require_values()
        if start is None:
            self.space.require("kernel_states", "Starts to try", "Give a start")
            if (period := max(self.periods)) > 1:
                raise NotUnique(
                    f"From some starts the chain cycles with period {period}. Give a start."
                )
        starts = [
            as_start(s, self.space)
            for s in (map(self.space.label, range(self.space.size)) if start is None else [start])
        ]
        return first_within(self, [(s.masses, self.limit(s).masses) for s in starts], bound)

    def simulate(self, sweeps: int, start: Any = None, seed: int = 0) -> Trace:
        """A seeded run, by default from the first state."""
        from symcompat.chains.simulation import Trace

        limits.require("sweeps", _whole(sweeps), "Sweeps", "Simulate fewer")
        if not sweeps or not isinstance(seed, numbers.Integral):
            raise ModelError(
                "A simulation needs at least one sweep, and a whole number for its seed."
            )
        first = as_start(self.space.label(0) if start is None else start, self.space)
        self._require_values()
        first.masses.require_values()
        return Trace(self, int(sweeps), first, int(seed))

    def law(self, masses: Masses, origin: Origin) -> Distribution:
        return Distribution(self.space, masses, origin, self.domain, self.style)

    def known_law(self) -> Masses | None:
        """The stationary law, if it can be had without a solve."""
        return None

    @cached_property
    def _masses(self) -> list[Masses]:
        known = self.known_law()
        return [known] if known else [Stationary(self, label) for label in range(len(self.periods))]

    def _require_values(self) -> None:
        """Refuse to work in digits if any probability of a move depends on a parameter."""
        if self.free_symbols:  # which may all cancel, or be in no step
            try:
                Powers.below(self.sweep, 1)
            except ModelError:
                require_numbers(self.free_symbols)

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
                    "has no limit. Use .after(k, start), or .stationary_laws() for its long-run "
                    "averages."
                )

    def blocks(self) -> Sequence[Block]:
        rest = Paragraph(Hint("The other laws are in .stationary_laws()."))
        return self.summary(self.stationary_laws()[:4]) + [rest] * (len(self.periods) > 4)

    def derivation(self) -> Sequence[Block]:
        return explained("chain", self)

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
    """A chain with a start and a number of sweeps, any of which can have parameters."""

    chain: Chain
    start: Distribution
    sweeps: Expr = S.Zero

    def law(self, masses: Masses, derive: Any, step: str) -> Distribution:
        domain = self.chain.domain & self.start.domain
        origin = Origin(self, derive, partial(explained, step))
        return Distribution(self.chain.space, masses, origin, domain, self.chain.style)

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.chain.free_symbols | self.start.parameters() | set(self.sweeps.free_symbols)

    def substituted(self, substitution: Substitution) -> Run:
        chain, start = self.chain.substituted(substitution), self.start.substituted(substitution)
        return Run(chain, start, substitution.values.get(self.sweeps, self.sweeps))

    def blocks(self) -> Sequence[Block]:
        return [self.chain.description(), Paragraph("It starts from"), *self.start.blocks()]


def explained(step: str, *arguments: Any) -> Sequence[Block]:
    """The steps that `derivations.of_<step>` writes. That module is loaded on first use."""
    from symcompat.chains.explanations import derivations

    return getattr(derivations, f"of_{step}")(*arguments)  # type: ignore[no-any-return]


_STATIONARY = partial(explained, "stationary")


def _count(sweeps: Any) -> Expr:
    if isinstance(sweeps, str) and sweeps.isidentifier():
        return Symbol(sweeps)
    return sweeps if isinstance(sweeps, Symbol) else S(_whole(sweeps))


def _whole(sweeps: Any) -> int:
    if not isinstance(sweeps, numbers.Integral) or int(sweeps) < 0:
        raise ModelError(
            f"{quoted(sweeps)} is not a number of sweeps. Give a whole number, 0 or more."
        )
    limits.require("sweeps", int(sweeps) >> 100, "Sweeps, in units of 2^100", "Use .limit(start)")
    return int(sweeps)


def _law_reached(state: int, chain: Chain) -> Distribution:
    chances = chain.absorption(chain.space.label(state))
    if 1 not in chances:
        raise NotUnique(
            "At these values this class splits. Substitute in the chain, then ask for its laws."
        )
    return chain.stationary_laws()[chances.index(1)]


def _limit(run: Run) -> Distribution:
    return run.chain.limit(run.start)


def _after(run: Run) -> Distribution:
    return run.chain.after(run.sweeps, run.start)
