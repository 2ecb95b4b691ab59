"""A transition kernel as a few sparse steps on an array with one axis per variable."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from numpy.typing import NDArray
from sympy import Expr

Array: TypeAlias = NDArray[Any]


@dataclass(frozen=True, eq=False)
class Step:
    """Redraw the variables on `axes` with probabilities `weights / totals`.

    Both arrays have one axis per variable, of length 1 where they do not depend on it, and
    `totals` is `weights` summed over `axes`. Rational steps hold integers (int64, or Python
    ints in an object array); the others hold SymPy expressions.
    """

    axes: tuple[int, ...]
    weights: Array
    totals: Array


@dataclass(frozen=True, eq=False)
class Sweep:
    """One transition of a chain on arrays of `shape`.

    A `fixed` sweep takes its steps in turn, a `shuffled` one takes them in a uniformly random
    order, and a `random` one takes a single step, with probability proportional to `mix`.
    A `matrix` sweep has one variable and one step, whose rows are the states it starts from.
    """

    shape: tuple[int, ...]
    steps: tuple[Step, ...]
    kind: Literal["fixed", "random", "shuffled", "matrix"] = "fixed"
    mix: tuple[Any, ...] = ()

    @property
    def rational(self) -> bool:
        """Whether every weight is an integer."""
        entries = [*(step.weights.flat[0] for step in self.steps), *self.mix]
        return not any(isinstance(entry, Expr) for entry in entries)
