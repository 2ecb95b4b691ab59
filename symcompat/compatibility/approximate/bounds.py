"""Bounds on the probabilities of a conditional whose inputs are approximate.

Outer bounds hold wherever the estimates are within their radii, and so can rule a joint out.
Inner bounds enclose only rows that some such estimates give, and so can exhibit one.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import TypeAlias

import sympy
from sympy import Add, Dummy, Expr, Rational, S

from symcompat.compatibility.approximate.radii import Affine, as_fraction, estimates_in, reach
from symcompat.exact.balls import Interval
from symcompat.exact.expressions import exponential, substitute
from symcompat.exact.numbers import Estimate, centre
from symcompat.exact.zero import equal
from symcompat.probability.conditional import Conditional
from symcompat.probability.regression import Regression, tabulated
from symcompat.probability.table import Row

Bounds: TypeAlias = list[list[Interval] | None]
"""An interval for each entry of each stated row."""

MOST_FORMULAS = 32  # entries in shared estimates that are solved for those estimates
ZERO, ONE = Fraction(0), Fraction(1)


@dataclass(frozen=True)
class Loose:
    """The `rows` of a conditional as formulas in estimates, or their `proportions`."""

    rows: Sequence[Row]
    proportions: bool = False
    whole: bool = False
    """Whether the rows are known to sum to 1 at all values of the estimates."""

    @classmethod
    def of(cls, conditional: Conditional) -> Loose:
        if isinstance(conditional, Regression):
            both = conditional.predictors + conditional.targets
            both.require("formula_cells", "Entries of a logistic table", "Use fewer predictors")
            columns = [tabulated(u, conditional.predictors).flat for u in conditional.logits]
            rows = [
                [1 / Add(*(exponential(v - u) for v in row)) for u in row]
                for row in zip(*columns, strict=True)
            ]
            return cls(rows, whole=True)
        table = conditional.table
        if table.loose is None:
            return cls(table.rows)
        totals = {centre(Add(*row)) for row in table.loose if row}
        # A kernel's weights may sum to 1 at their centres, and yet not at other values.
        is_kernel = table.formula is not None and any(Add(*r) != 1 for r in table.loose if r)
        return cls(
            table.loose,
            not table.rescaled and (is_kernel or not all(equal(t, S.One) for t in totals)),
        )

    @cached_property
    def estimates(self) -> list[Estimate]:
        """The estimates of each row, one row after another."""
        return [e for row in self.rows for e in set().union(*map(estimates_in, row or ()))]

    @cached_property
    def outer(self) -> Bounds:
        return [self._outer(row) if row else None for row in self.rows]

    def _outer(self, row: Sequence[Expr]) -> list[Interval]:
        found = list(map(reach, row))
        if not self.proportions:
            return [(max(b[0], ZERO), min(b[1], ONE)) if b else (ZERO, ONE) for b in found]
        known = [(max(b[0], ZERO), b[1]) for b in found if b]
        least, most = sum(low for low, _ in known), sum(high for _, high in known)
        if len(known) < len(row) or not least:
            return [(ZERO, ONE)] * len(row)
        return [(low / (low + most - high), high / (high + least - low)) for low, high in known]

    @cached_property
    def is_plain(self) -> bool:
        """Whether each row lists numbers and estimates of its own, and perhaps their remainder."""
        is_unshared = len(set(self.estimates)) == len(self.estimates)
        return is_unshared and all(self._is_plain(row) for row in self.rows if row)

    def _is_plain(self, row: Sequence[Expr]) -> bool:
        listed = [entry for entry in row if isinstance(entry, Estimate)]
        others = [e for e in row if not (e.is_Rational or isinstance(e, Estimate))]
        is_remainder = len(others) == 1 and not self.proportions and Add(*row) == 1
        return len(set(listed)) == len(listed) and (not others or is_remainder)

    @cached_property
    def inner(self) -> Bounds | None:
        """None if no room to move was found, so that the conditional must stay as written."""
        if not self.estimates:
            return None
        if self.is_plain:
            return list(map(_scaled, self.rows)) if self.proportions else self.outer
        return None if self.proportions else self._solved()

    def _solved(self) -> Bounds | None:
        """Inner bounds where each entry but a row's first is a function of its own predictor.

        If the predictors are linearly independent, they can all move at once by some distance. By
        continuity an entry then takes every value between those at the two ends.
        """
        stated = [row for row in self.rows if row]
        entries = [entry for row in stated for entry in row[1:] if estimates_in(entry)]
        if not 0 < len(entries) <= MOST_FORMULAS or not all(map(reach, entries)):
            return None
        predictors = [_affine_parts(entry) for entry in entries]
        is_whole = self.whole or all(Add(*row) == 1 for row in stated)
        if not is_whole or any(len(parts) != 1 for parts in predictors):
            return None
        estimates = list(dict.fromkeys(self.estimates))
        design = sympy.Matrix([[u.coeff(e) * e.radius for e in estimates] for (u,) in predictors])
        if design.rank() < len(entries):
            return None
        inverse = design.T * (design * design.T).inv()
        step = 1 / max(sum(map(abs, row)) for row in inverse.tolist())
        moving = {e: _between(e, u, step) for e, (u,) in zip(entries, predictors, strict=True)}
        fixed = {e: reach(e) for row in stated for e in row if e.is_Rational}
        known = {entry: ends for entry, ends in (moving | fixed).items() if ends}
        if not all(entry in known for row in stated for entry in row[1:]):
            return None
        return [[(ZERO, ONE), *(known[e] for e in row[1:])] if row else None for row in self.rows]


def _scaled(row: Row) -> list[Interval] | None:
    """The probabilities that weights can have while their sum stays as it is."""
    if row is None:
        return None
    total = sum(as_fraction(centre(entry)) for entry in row)
    return [(max(b[0], ZERO) / total, b[1] / total) for b in map(reach, row) if b]


def _affine_parts(expr: Expr) -> set[Expr]:
    """The largest parts of a formula that are affine in estimates."""
    if (form := Affine.of(expr)) is not None:
        return {expr} if form.slopes else set()
    return set().union(*map(_affine_parts, expr.args))


def _between(entry: Expr, predictor: Expr, step: Rational) -> Interval | None:
    """Values that an entry surely takes as its predictor moves by up to `step`."""
    place = Dummy()
    shape = entry.xreplace({predictor: place})
    ends = [reach(substitute(shape, {place: centre(predictor) + way * step})) for way in (-1, 1)]
    if ends[0] is None or ends[1] is None:
        return None
    (_, low), (high, _) = sorted([ends[0], ends[1]])
    return (max(low, ZERO), min(high, ONE)) if low <= high else None
