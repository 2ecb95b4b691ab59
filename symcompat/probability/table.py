"""Conditionals whose probabilities are listed."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Add, Eq, Expr, Mul, Piecewise, Rational, S, Symbol, preorder_traversal

from symcompat.display.blocks import Block, Equations, Grid, Inline, Paragraph
from symcompat.display.formulas import Style, approximation, decimal_node, exact_text
from symcompat.display.inline import plain_text
from symcompat.display.nodes import Phrase
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.expressions import defined, expit, exponent_of, substitute, sum_of
from symcompat.exact.numbers import Estimate, centre
from symcompat.exact.sweep import Array, Step
from symcompat.exact.weights import objects
from symcompat.exact.zero import equal, is_zero, sign
from symcompat.notation.parser import blaming
from symcompat.notation.syntax import Conditioned, Text, Unstated
from symcompat.probability.conditional import Conditional
from symcompat.probability.result import Substitution
from symcompat.probability.variables import Space

SHOWN_ROWS = 32
SHOWN_COLUMNS = 12
SHOWN_PARTS = 2000  # of the formula in one entry

Row = Sequence[Expr] | None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Table(Conditional):
    """Row `r` has the probabilities `weights[r] / totals[r]`, or total 0 if it is unstated.

    A rational table holds integers, in int64 where they fit. Any other holds SymPy expressions,
    among which a zero is always written as 0.
    """

    weights: Array
    totals: Array
    loose: tuple[Row, ...] | None = None
    """The rows as entered, if they hold estimates."""
    rescaled: bool = False
    """Whether a row of estimates was divided by a sum that was not quite 1."""
    formula: Expr | None = None

    @classmethod
    def of(cls, rows: Sequence[Row], normalize: bool = False, **fields: Any) -> Table:
        """A table of validated SymPy entries. With `normalize` they are only proportions."""
        spaces = fields["targets"], fields["predictors"]
        checked = [cls.validate(row, *spaces, k, normalize) for k, row in enumerate(rows)]
        return cls.validated(rows, checked, normalize, **fields)

    @classmethod
    def validated(
        cls,
        rows: Sequence[Row],
        checked: Sequence[tuple[list[Expr], Expr]],
        normalize: bool = False,
        **fields: Any,
    ) -> Table:
        """The same, given what `validate` returned for each row."""
        weights, totals = zip(*checked, strict=True)
        if any(map(_has_estimates, rows)):
            rescaled = not normalize and any(total not in (0, 1) for total in totals)
            fields.update(loose=tuple(row and tuple(row) for row in rows), rescaled=rescaled)
        return cls.unchecked(weights, totals, **fields)

    @staticmethod
    def validate(
        row: Row, targets: Space, predictors: Space, number: int, normalize: bool = False
    ) -> tuple[list[Expr], Expr]:
        """The weights and the total of row `number`, which must be a distribution or unstated."""
        if row is None:
            return [S.Zero] * targets.size, S.Zero
        try:
            # A bad entry that was typed is a better clue than the remainder that it leaves.
            entries = [_entry(row[k], normalize, targets, k) for k in reversed(range(len(row)))]
            return entries[::-1], _total(entries, row if _has_estimates(row) else None, normalize)
        except ModelError:
            with blaming(row_name(targets, predictors, number)):
                raise

    @classmethod
    def unchecked(
        cls, rows: Sequence[Sequence[Expr]], totals: Sequence[Expr], **fields: Any
    ) -> Table:
        """A table of SymPy weights that are known to be right."""
        if all(entry.is_Rational for row in rows for entry in row):
            scales = [math.lcm(*{entry.q for entry in row}) for row in rows]
            whole = [
                [e.p * (scale // e.q) for e in row] for row, scale in zip(rows, scales, strict=True)
            ]
            return cls.from_counts(np.array(whole, object), **fields)
        weights = objects([entry for row in rows for entry in row]).reshape(len(rows), -1)
        return cls(weights=weights, totals=objects(totals), **fields)

    @classmethod
    def from_counts(cls, counts: Array, **fields: Any) -> Table:
        """A table whose rows are in proportion to non-negative integers."""
        counts = narrowed(counts, counts.shape[1])
        divisors = np.gcd.reduce(counts, axis=1, keepdims=True)
        if (divisors > 1).any():
            counts = narrowed(counts // np.maximum(divisors, 1), counts.shape[1])
        return cls(weights=counts, totals=counts.sum(axis=1), **fields)

    def __post_init__(self) -> None:
        self.weights.flags.writeable = self.totals.flags.writeable = False

    @property
    def table(self) -> Table:
        return self

    @property
    def rational(self) -> bool:
        return not isinstance(self.weights.flat[0], Expr)

    @property
    def approximate(self) -> bool:
        return self.loose is not None

    @cached_property
    def stated(self) -> Array:
        """Which rows are stated."""
        return np.asarray(self.totals != 0)

    @cached_property
    def support(self) -> Array:
        """Which entries are stated and not zero."""
        return np.asarray(self.weights != 0)

    @property
    def positive(self) -> bool:
        return bool(self.support.all())

    def value(self, row: int, column: int) -> Expr:
        """One probability of a stated row."""
        return probability(self.weights[row, column], self.totals[row])

    @cached_property
    def rows(self) -> tuple[tuple[Expr, ...] | None, ...]:
        return tuple(
            tuple(probability(weight, total) for weight in row) if total != 0 else None
            for row, total in zip(self.weights.tolist(), self.totals.tolist(), strict=True)
        )

    @cached_property
    def expr(self) -> Expr:
        if self.formula is not None:
            return self.formula
        both = self.predictors + self.targets
        both.require("formula_cells", "Terms in a table's formula", "Use .rows")
        terms, unstated = [], []
        for number, row in enumerate(self.rows):
            if row is None:
                unstated.append(_indicator(self.predictors, number))
            for column, value in enumerate(row or ()):
                terms.append(value * _indicator(both, number * self.targets.size + column))
        return Piecewise((S.NaN, Eq(Add(*unstated), 1)), (Add(*terms), True))

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        return set() if self.rational else set().union(*(w.free_symbols for w in self.weights.flat))

    def constraints(self) -> Sequence[Expr]:
        if not self.free_symbols:
            return ()
        return [
            w for w in dict.fromkeys(self.weights.flat) if w.free_symbols and exponent_of(w) is None
        ]

    def step(self, space: Space) -> Step:
        """The table as arrays that broadcast over the states of `space`."""
        names, shape = self.given + self.target, self.predictors.shape + self.targets.shape
        weights = space.spread(self.weights.reshape(shape), names)
        totals = space.spread(self.totals.reshape(self.predictors.shape), self.given)
        return Step(space.axes(self.target), weights, totals)

    def substituted(self, substitution: Substitution) -> Table:
        if self.origin is not None:
            return self.origin.substituted(substitution)  # type: ignore[no-any-return]
        values = substitution.values
        entered = (entry.free_symbols for row in self.loose or () for entry in row or ())
        if self.free_symbols.union(*entered).isdisjoint(values):
            return self
        listed = [
            row if stated else None for row, stated in zip(self.weights, self.stated, strict=True)
        ]
        rows = [
            None if r is None else [substitute(e, values) for e in r] for r in self.loose or listed
        ]
        return Table.of(
            rows,
            normalize=not self.rescaled and any(total not in (0, 1) for total in self.totals),
            targets=self.targets,
            predictors=self.predictors,
            full=self.full,
            spellings={**substitution.spellings, **self.spellings},
            formula=None if self.formula is None else substitute(self.formula, values),
        )

    def blocks(self) -> Sequence[Block]:
        blocks: list[Block] = [Equations(*self.typed) if 0 < len(self.typed) <= 8 else self.grid()]
        if isinstance(blocks[0], Grid):
            rows, columns = self.weights.shape
            if rows > SHOWN_ROWS or columns > SHOWN_COLUMNS:
                blocks.append(
                    Paragraph(f"This is a corner of {rows:,} rows by {columns:,} columns.")
                )
        if self.rescaled:
            blocks.append(
                Paragraph("Rows that sum to 1 only within their precision were rescaled.")
            )
        return blocks

    def grid(self) -> Grid:
        """The first rows and columns, with their labels."""
        style = self.style
        columns = range(min(self.targets.size, SHOWN_COLUMNS))
        rows: list[tuple[Inline, ...]] = []
        for row in range(min(self.predictors.size, SHOWN_ROWS)):
            is_stated = self.stated[row]
            cells = (_cell(self.value(row, k), style) if is_stated else Unstated() for k in columns)
            rows.append((Conditioned(self.predictors.nodes(row)), *cells))
        return Grid(
            (self.heading, *(Conditioned(self.targets.nodes(k)) for k in columns)), tuple(rows)
        )

    def completed(self, space: Space) -> Table:
        """A full conditional with a row for each configuration of all the other variables."""
        rest = space.without(self.target)
        if not self.full or len(rest) == len(self.predictors):
            return self
        space.require("states", "States to list", "Use fewer variables")
        weights = space.grouped(self.step(space).weights, rest.names, self.target)
        totals = space.grouped(self.step(space).totals, rest.names, ()).ravel()
        return replace(self, predictors=rest, weights=weights, totals=totals, loose=None)


def probability(weight: Any, total: Any) -> Expr:
    """`weight / total`, with a logistic pair written through `expit`."""
    if not isinstance(weight, Expr):
        return Rational(int(weight), int(total))
    if total.is_Add and S.One in total.args:
        odds = Add._from_args([term for term in total.args if term is not S.One])
        if (u := exponent_of(odds)) is not None and weight in (S.One, odds):
            return expit(-u if weight is S.One else u)
    return weight if total == 1 else weight / total


def narrowed(integers: Array, terms: int = 1) -> Array:
    """Non-negative integers in int64 if a sum of so many `terms` fits, or else as Python's."""
    fits = int(integers.max(initial=0)) * terms < 2**62
    return integers.astype(np.int64 if fits else object, copy=False)


def row_name(targets: Space, predictors: Space, row: int) -> str:
    """A row in a message: `P(X | Y=0)`."""
    given = f" | {predictors.describe(row)}" if len(predictors) else ""
    return f"P({', '.join(targets.names)}{given})"


def shown(value: Expr) -> str:
    """A value in a message, as a decimal too if it is a short one."""
    text = exact_text(value)[:200]
    if value.is_Rational and value.q > 1 and 10**12 % value.q == 0:
        return f"{plain_text(Style({S.Half: '0.5'}).node(value))[:200]} ({text})"
    return text


def _cell(value: Expr, style: Style) -> Inline:
    """An entry, unless it is a formula of many pages, as those of a solved law can be."""
    if next(itertools.islice(preorder_traversal(value), SHOWN_PARTS, None), None) is None:
        return style.node(value)
    rounded = approximation(value)
    return "too long to show" if rounded is None else Phrase((Text("≈ "), decimal_node(rounded)))


def _indicator(space: Space, number: int) -> Expr:
    return Mul(*(v.indicator(k) for v, k in zip(space, space.state(number), strict=True)))


def _has_estimates(row: Row) -> bool:
    return any(not entry.is_Rational and entry.has(Estimate) for entry in row or ())


def _entry(value: Expr, normalize: bool, targets: Space, column: int) -> Expr:
    """A probability or weight at the centre of its estimates, once it is known to be in range."""
    if value.is_Rational and value.p >= 0 and (normalize or value.p <= value.q):
        return value
    value = defined(centre(value))
    if exponent_of(value) is not None and normalize:
        return value
    if value.free_symbols:
        return S.Zero if is_zero(value) else value
    low, high = sign(value), 1 if normalize else sign(1 - value)
    if low is None or high is None:
        raise Unsupported(
            f"{shown(value)} could not be proved to be a number from 0 to 1. Simplify it."
        )
    if low < 0 or high < 0:
        percent = " If it is a percentage, add a % sign." * (sign(value - 2) == 1)
        raise ModelError(
            f"the entry for {targets.describe(column)} is {shown(value)}, which is outside "
            f"[0, {'oo)' if normalize else '1]'}. Correct it.{percent}"
        )
    return value if low else S.Zero


def _total(entries: Sequence[Expr], loose: Row, normalize: bool) -> Expr:
    total = sum_of(entries)
    if normalize:
        if all(entry == 0 for entry in entries):
            raise ModelError(
                "every weight is 0. Give one a positive value, or leave the row out with ?."
            )
        return total
    if equal(total, S.One):
        return S.One
    if loose is not None and total.is_number and total != 0 and _within_radii(Add(*loose) - 1):
        return total
    fix = "Write the last entry as 1 minus the others" if total.free_symbols else "Correct an entry"
    if total.is_Rational and 0 < abs(total - 1) <= Rational(len(entries), 100):
        fix += ", use fractions such as 1/3, or say that the decimals are rounded (rounded=True)"
    raise ModelError(f"the row sums to {shown(total)}, not 1. {fix}.")


def _within_radii(excess: Expr) -> bool:
    """Whether a linear formula in estimates can be zero."""
    estimates = excess.atoms(Estimate)
    slopes = excess.as_coefficients_dict()
    reach = Add(*(abs(slopes[estimate]) * estimate.radius for estimate in estimates))
    return sign(reach - abs(centre(excess))) in (0, 1)
