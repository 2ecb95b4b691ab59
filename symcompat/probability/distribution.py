"""A joint distribution on finitely many states."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from operator import methodcaller
from typing import Any

import numpy as np
import sympy
from sympy import Add, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.display.blocks import Block
from symcompat.display.document import Document
from symcompat.display.formulas import Style, is_long
from symcompat.errors import ModelError, Unsupported, quoted
from symcompat.exact.digits import Rounding, as_float
from symcompat.exact.expressions import logarithm, merged
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.printable import printable_integer
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights, summed, total
from symcompat.exact.zero import equal
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.probability import tabulation
from symcompat.probability.conditional import Conditional
from symcompat.probability.distance import distance, distance_digits
from symcompat.probability.entries import as_list, read_entries
from symcompat.probability.events import Event
from symcompat.probability.labelling.indexed import frame_cells, has_labels
from symcompat.probability.masses import Known, LogLinear, Marginal, Masses, Ratios
from symcompat.probability.regression import Regression, term_expr
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table
from symcompat.probability.variables import Level, Space, as_names
from symcompat.progress import progress


@dataclass(frozen=True, eq=False, repr=False)
class Distribution(Result):
    """A probability for each state of some variables, with the last variable varying fastest.

    >>> law = joint({"X": [0, 1], "Y": [0, 1]}, [20, 5, 8, 8])
    >>> law.cells, law.prob("X=1 | Y=0"), law.odds_ratio()
    ((20/41, 5/41, 8/41, 8/41), 2/7, 4)
    """

    space: Space
    masses: Masses
    origin: Origin
    domain: Boolean = S.true
    """The values of the parameters for which the formulas hold."""
    style: Style = field(default_factory=Style)
    digits: int | None = None
    """How many significant digits `evalf` asked for."""

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables, in order."""
        return self.space.names

    @property
    def levels(self) -> dict[str, tuple[Level, ...]]:
        """The levels of each variable."""
        return self.space.levels

    @cached_property
    def cells(self) -> tuple[Expr, ...]:
        """The probability of each state."""
        return tuple(self._ratios(lambda values: (values, total(values))))

    @cached_property
    def weights(self) -> tuple[Any, ...]:
        """The cells times `total`: coprime Python integers if the cells are fractions."""
        found = self.masses.weights
        return tuple(map(printable_integer if found.rational else found.expr, found.values))

    @cached_property
    def total(self) -> Any:
        """The sum of the `weights`."""
        found = self.masses.weights
        return (printable_integer if found.rational else found.expr)(total(found.values))

    @property
    def formula(self) -> Expr:
        """The weight of a state, as a formula in the variables.

        For a joint of regressions it is log-linear, and is found without listing any state.
        """
        if isinstance(self.masses, LogLinear):
            return sympy.exp(self.masses.exponent)
        return self.conditional(self.variables, ()).expr * self.total

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.masses.free_symbols

    def evalf(self, digits: int = 15) -> Distribution:
        """The same distribution, giving Floats with certified significant digits.

        It does not need the closed form, so it works where that is too large to build.

        >>> joint({"X": [0, 1]}, [1, 2]).evalf(4).cells
        (0.3333, 0.6667)
        """
        Rounding(digits)
        self.masses.require_values()
        return replace(self, digits=digits)

    def prob(self, event: Any, digits: int | None = None) -> Expr:
        """The probability of an event such as `"X=1 | Y=0"`, exactly or to certified `digits`.

        Commas join conditions, which can compare formulas: `"X + Y >= 1, Z != 2"`.
        """
        found = Event.of(event, self.space)
        if not found.condition.all() and not (found.condition & self.masses.support).any():
            raise ModelError(f"The condition in {quoted(event)} has probability 0. Choose another.")
        return (self if digits is None else self.evalf(digits))._ratios(found.ratio)[0]

    def marginal(self, *names: Any) -> Distribution:
        """The distribution of some of the variables, in the order given.

        >>> joint({"X": [0, 1], "Y": [0, 1]}, [20, 5, 8, 8]).marginal("Y").cells
        (28/41, 13/41)
        """
        kept = self._distinct([name for group in names for name in as_names(group)])
        origin = Origin(self, methodcaller("marginal", kept.names), partial(_explained, "marginal"))
        masses = Marginal(self.masses, self.space, kept.names)
        return replace(self, space=kept, masses=masses, origin=origin)

    def conditional(self, target: Any, given: Any = None) -> Conditional:
        """The exact conditional of `target`, by default given all the other variables.

        A row whose condition has probability zero is left unstated.
        """
        targets = self._distinct(as_names(target))
        predictors = (
            self.space.without(targets.names) if given is None else self.space.only(as_names(given))
        )
        weights = self.marginal(predictors.names + targets.names).masses.weights
        rows = weights.values.reshape(predictors.size, targets.size)
        derive = methodcaller("conditional", targets.names, predictors.names)
        origin = Origin(self, derive, partial(_explained, "conditional"))
        fields = {"targets": targets, "predictors": predictors, "origin": origin}
        if weights.rational:
            return Table.from_counts(rows, **fields)
        totals = summed(rows, (1,)).ravel()
        listed = [
            weights.ratios(row, mass) if mass != 0 else [S.Zero] * len(row)
            for row, mass in zip(rows, totals, strict=True)
        ]
        return Table.unchecked(listed, [S(int(mass != 0)) for mass in totals], **fields)

    def conditionals(self) -> list[Conditional]:
        """The full conditional of each variable."""
        is_large = isinstance(self.masses, LogLinear) and not self.masses.quick
        return [(self.logit if is_large else self.conditional)(name) for name in self.variables]

    def logit(self, target: Any) -> Regression:
        """The saturated logistic regression of one variable on the others: see `.coefficients`."""
        targets = self._distinct([str(target)])
        predictors, name = self.space.without(targets.names), targets.names[0]
        terms = self.masses.terms if isinstance(self.masses, LogLinear) else self._terms(name)
        logits = [
            Add(
                *(
                    v * term_expr(t - {(name, k)}, self.space)
                    for t, v in terms.items()
                    if (name, k) in t
                )
            )
            for k in range(targets.size)
        ]
        origin = Origin(self, methodcaller("logit", name), partial(_explained, "logit"))
        return Regression.of(
            logits,
            targets=targets,
            predictors=predictors,
            origin=origin,
            spellings=self.style.spellings,
        )

    def odds_ratio(self, first: Any = None, second: Any = None, given: Any = None) -> Expr:
        """The odds ratio of two binary variables, overall or `given` an event such as `"Z=1"`."""
        names = self.variables if first is None and second is None else (first, second)
        pair = self._distinct(as_names(list(names)))
        if pair.shape != (2, 2):
            raise ModelError(
                "An odds ratio is of two binary variables. Name them: odds_ratio('X', 'Y')."
            )
        within = Event.of({} if given is None else given, self.space).states
        masks = [
            Event.of(dict(zip(pair.names, pair.label(k), strict=True)), self.space)
            for k in range(4)
        ]
        return self._cross_ratio(
            *([masks[k].states & within for k in side] for side in ((0, 3), (1, 2)))
        )

    def distance(self, other: Any, digits: int | None = None) -> Expr:
        """The total-variation distance to a distribution or its cells, exactly or to `digits`.

        >>> joint({"X": [0, 1]}, [1, 1]).distance(joint({"X": [0, 1]}, [1, 2]))
        1/6
        """
        if not isinstance(other, Distribution):
            other = joint(self.levels, other)
        masses = self.masses, other.aligned(self.space).masses
        if (digits := digits or self.digits or other.digits) is None:
            return distance(*masses)
        return as_float(distance_digits(*masses, Rounding(digits)), digits)

    def aligned(self, space: Space) -> Distribution:
        """The distribution with its variables in the order of a space that has the same ones."""
        if set(self.space) != set(space):
            raise ModelError(
                f"The distribution must have the levels {space.levels}, not {self.levels}."
            )
        return self if self.space == space else self.marginal(space.names)

    def _cross_ratio(self, above: Sequence[Array], below: Sequence[Array]) -> Expr:
        weights = self.masses.weights
        if not all((mask & self.masses.support).any() for mask in below):
            raise ModelError(
                "The odds ratio divides by a cell that is 0, so it has no finite value."
            )
        top, bottom = (math.prod(total(weights.values[m]) for m in side) for side in (above, below))
        ratio = merged(_cancelled(weights.ratios([top], bottom)[0]))
        return (
            ratio if self.digits is None else as_float(Rounding(self.digits).of(ratio), self.digits)
        )

    def _terms(self, name: str) -> dict[Any, Expr]:
        """The log-linear terms that involve a variable, each the log of a ratio of cells."""
        if not self.masses.support.all():
            state = self.space.describe(int(self.masses.support.argmin()))
            raise ModelError(
                f"The cell {state} is 0, so the log odds are not finite. Use .conditional()."
            )
        self.space.require(
            "kernel_states", "Coefficients of a saturated model", "Take a marginal first"
        )
        weights = self.masses.weights
        ratios = np.array(weights.ratios(weights.values, weights.values[0]), object).reshape(
            self.space.shape
        )
        for axis in range(len(self.space)):
            moved = np.moveaxis(ratios, axis, 0)
            moved[1:] = moved[1:] / moved[:1]
        return {
            frozenset((n, k) for n, k in zip(self.variables, state, strict=True) if k): logarithm(
                ratios[state]
            )
            for state in self.space.states()
            if state[self.space.axis(name)]
        }

    def _distinct(self, names: Sequence[str]) -> Space:
        space = self.space.only(names)
        if not names or len(set(space.names)) < len(names):
            raise ModelError(
                f"Name one or more different variables, from {', '.join(self.variables)}."
            )
        return space

    def _ratios(self, ratios: Ratios) -> list[Expr]:
        if self.digits is not None:
            decimals = self.masses.decimals(ratios, Rounding(self.digits))
            return [as_float(d, self.digits) for d in progress(decimals, "Writing out digits")]
        return self.masses.weights.ratios(*ratios(self.masses.weights.values))

    def __getitem__(self, levels: Any) -> Expr:
        """The probability of the state with these levels: `law[1, 0]`."""
        levels = levels if isinstance(levels, tuple) else (levels,)
        if len(levels) != len(self.space):
            raise ModelError(
                f"Give one level for each of {', '.join(self.variables)}, or use .cells."
            )
        return self.prob(dict(zip(self.variables, levels, strict=True)))

    __iter__ = None  # a distribution is indexed by levels, so the default would mislead

    def __eq__(self, other: object) -> bool:
        """Whether the variables and the exact cells are the same."""
        if not isinstance(other, Distribution):
            return NotImplemented
        if self.space != other.space or self.masses is other.masses:
            return self.space == other.space
        ours, theirs = self.masses.weights, other.masses.weights
        if ours.rational and theirs.rational:
            return bool((ours.values == theirs.values).all())
        cells = (
            replace(law, digits=None).cells if law.digits else law.cells for law in (self, other)
        )
        undecided = False
        for same in map(equal, *cells):
            if same is False:
                return False
            undecided |= same is None
        if undecided:
            raise Unsupported("It could not be proved whether the two distributions are equal.")
        return True

    def __hash__(self) -> int:
        return hash(self.space)

    def parameters(self) -> set[Symbol]:
        return self.origin.source.parameters()

    def substituted(self, substitution: Substitution) -> Distribution:
        law: Distribution = self.origin.substituted(substitution)
        return law

    def derivation(self) -> Sequence[Block]:
        return self.origin.derivation(self)

    def blocks(self) -> Sequence[Block]:
        return tabulation.blocks(self)

    def to_pandas(self, wide: bool = False) -> Any:
        """The cells as a pandas series or, if `wide`, a frame with the last variable across."""
        from symcompat.probability.export import to_pandas

        return to_pandas(self, wide)

    def to_matrix(self) -> sympy.ImmutableMatrix:
        """The cells as a SymPy matrix, with a column for each level of the last variable."""
        return sympy.ImmutableMatrix(self.cells).reshape(
            self.space.size // self.space.shape[-1], self.space.shape[-1]
        )

    def to_csv(self, path: Any = None) -> str:
        """One line per cell, safe to open in a spreadsheet. It is also written to any `path`."""
        from symcompat.probability.export import to_csv

        return to_csv(self, path)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        from symcompat.probability.export import to_array

        return to_array(self, dtype)

    def exact(self) -> Document:
        """Every cell written out in full, however long that is."""
        return Document(tuple(tabulation.in_full(self)))


def joint(levels: Mapping[Any, Any], cells: Any) -> Distribution:
    """A distribution from integer counts, or from probabilities that sum to 1.

    The cells are flat, with the last variable fastest, or nested with one axis per variable.

    >>> joint({"X": ["no", "yes"]}, ["0.30", "0.70"]).prob("X=yes")
    7/10
    """
    space = Space.of(levels)
    with blaming("The cells"):
        cells = frame_cells(cells, space) if has_labels(cells) else cells
        flat = _flattened(cells, space.shape)
        if len(flat) != space.size or not len(space):
            raise ModelError(
                f"there are {len(flat)}, but the levels make {space.size} states. Give one each."
            )
        entries = read_entries([flat])
        if entries.parts is not None and (entries.parts[1] == 1).all():
            counts = entries.parts[0]
            if counts.min() < 0 or not counts.any():
                raise ModelError("counts cannot be negative, or all 0. Correct them.")
            table = Table.from_counts(counts, targets=space, predictors=Space(()))
        else:
            table = entries.table(targets=space, predictors=Space(()))
        if not table.stated.all():
            raise ModelError("a joint distribution cannot be unstated. Give every cell.")
    return _from_table(Specification(space, (table,)))


def _from_table(stated: Specification) -> Distribution:
    stated.require_domain()
    table = stated.conditionals[0].table
    row = table.weights[0].tolist()
    masses = Known(Weights.coprime(row) if table.rational else Weights.of(row))
    origin = Origin(stated, _from_table, _as_stated)
    return Distribution(stated.space, masses, origin, stated.domain, stated.style)


def _cancelled(ratio: Expr) -> Expr:
    """A ratio of logistic probabilities as a product of odds, where that is all it is."""
    if is_long(ratio) or not ratio.has(sympy.exp):
        return ratio
    ring = Ring(generators_of([ratio]))
    top, bottom = ring.fraction(ratio)
    return ring.expr(top) / ring.expr(bottom) if len(top) == len(bottom) == 1 else ratio


def _explained(step: str, law: Distribution, result: Result) -> Sequence[Block]:
    from symcompat.probability import derivations

    return getattr(derivations, f"of_{step}")(law, result)  # type: ignore[no-any-return]


def _as_stated(source: Specification, law: Distribution) -> Sequence[Block]:
    return law.blocks()


def _flattened(cells: Any, shape: tuple[int, ...], depth: int = 0) -> list[Any]:
    limits.require("nesting", depth, "Depth of the lists", "Flatten them")
    listed = as_list(cells)
    if listed is None:
        raise ModelError("give a list of counts or of probabilities, such as [30, 10, 20, 40].")
    if not listed or as_list(listed[0]) is None:
        return listed
    rows = [_flattened(row, shape[1:], depth + 1) for row in listed]
    is_line = len(rows) == 1 or all(len(row) == 1 for row in rows)
    if not is_line and (
        len(rows) not in itertools.accumulate(shape, int.__mul__) or len({*map(len, rows)}) > 1
    ):
        raise ModelError(
            f"their nesting does not fit the levels, whose counts are {shape}. Transpose them."
        )
    return [cell for row in rows for cell in row]
