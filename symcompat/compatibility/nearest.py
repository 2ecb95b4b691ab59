"""The joint that comes closest to all the stated entries."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr, Rational, S, Symbol

from symcompat.compatibility.finding import Place
from symcompat.compatibility.overlapping.constraints import Closest, Constraints, whole
from symcompat.compatibility.overlapping.irrational import rounded
from symcompat.compatibility.overlapping.program import masses
from symcompat.compatibility.routes import exact_route
from symcompat.display.blocks import Block, Equations, Paragraph
from symcompat.display.formulas import decimal_node
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.digits import Rounding, as_float
from symcompat.notation.syntax import Call, Name, Probability, Relation
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import Masses
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.specification import Specification

DIGITS = 10  # of epsilon, when entries are irrational
PRECISIONS = (60, 120, 240, 480)  # bits to which such entries are rounded


class _Solution(NamedTuple):
    low: Fraction
    high: Fraction
    joint: Masses
    multipliers: Mapping[Place, Fraction]


@dataclass(frozen=True, eq=False, repr=False)
class Nearest(Result):
    """The joint p whose largest gap `|p(a, b) - P(a | b) p(b)|` over the stated entries is least.

    >>> import symcompat as sc
    >>> near = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.3 X").nearest()
    >>> near.epsilon
    6/205
    """

    specification: Specification

    def __post_init__(self) -> None:
        self._solution  # noqa: B018 - a refusal belongs to nearest(), not to a later look

    @cached_property
    def _solution(self) -> _Solution:
        stated = self.specification
        symbols = set().union(*(c.free_symbols for c in stated.conditionals))
        if names := ", ".join(sorted(map(str, symbols))):
            raise ModelError(f"The nearest joint needs values for {names}. Give them with .subs().")
        found = exact_route(stated)
        if found.status in ("compatible", "partial"):
            return _Solution(Fraction(0), Fraction(0), found.widest(), {})
        stated.space.require(
            "program_states", "States in a linear program", "For regressions use .gaps()"
        )
        for bits in PRECISIONS:
            tables, errors = zip(
                *(rounded(c.table, bits) for c in stated.conditionals), strict=True
            )
            # No gap moves by more than its entry does, and so neither does the least largest gap.
            best, error = _verified(Constraints(stated.space, tables)), max(errors)
            low, high = best.epsilon - error, best.epsilon + error
            if len(set(Rounding(DIGITS).ends((low, high)))) == 1:
                return _Solution(low, high, masses(best.point), best.multipliers)
        raise Unsupported(
            "The entries are irrational, and the digits of epsilon could not be proved. "
            "For regressions use .gaps() or .repaired()."
        )

    @property
    def epsilon(self) -> Expr:
        """The least largest gap: a fraction or, for irrational entries, ten certified digits."""
        low, high = self.interval
        return low if low == high else as_float(Rounding(DIGITS).of(low), DIGITS)

    @property
    def interval(self) -> tuple[Rational, Rational]:
        """Bounds on epsilon, which `multipliers` and `joint` prove. They meet for fractions."""
        return Rational(self._solution.low), Rational(self._solution.high)

    @cached_property
    def joint(self) -> Distribution:
        """A joint with no gap above the upper bound. Others may do as well."""
        stated, origin = self.specification, Origin(self, attrgetter("joint"), _explained)
        return Distribution(stated.space, self._solution.joint, origin, style=stated.style)

    @property
    def multipliers(self) -> dict[Place, Rational]:
        """The proof that no joint does better, by `(conditional, row, column)`.

        Their absolute values sum to at most 1. In the sum of these multiples of the gaps, every
        cell has a coefficient of at least the lower bound.
        """
        return {place: Rational(y) for place, y in self._solution.multipliers.items()}

    def certificate(self) -> dict[str, Any]:
        """JSON data with the model, the joint and the multipliers, which `sc.recheck` checks."""
        from symcompat.compatibility.certificate import nearest_certificate

        return nearest_certificate(self)

    @property
    def free_symbols(self) -> set[Symbol]:
        return set()

    def substituted(self, substitution: Substitution) -> Nearest:
        return Nearest(self.specification.substituted(substitution))

    def derivation(self) -> Sequence[Block]:
        from symcompat.compatibility.explanations.approach import steps

        return steps(self)

    def blocks(self) -> Sequence[Block]:
        (low, high), name = self.interval, Name("epsilon")
        if high == S.Zero:
            words = Paragraph("A joint fits every stated entry, so epsilon is 0:")
            return [words, *self.joint.blocks()]
        a, b = Name("a"), Name("b")
        gap = Call("abs", (Call("p", (a, b)) - Probability((a,), (b,)) * Call("p", (b,)),))
        value = (
            self.specification.style.valued(low, name)
            if low == high
            else Relation((name, decimal_node(Rounding(DIGITS).of(low))), ("≈",))
        )
        return [
            Paragraph("In every joint, some stated entry has a gap ", gap, " of at least"),
            Equations(value),
            Paragraph("This joint has no larger gap" + ", to that precision" * (low != high) + ":"),
            *(self.joint if low == high else self.joint.evalf(DIGITS)).blocks(),
        ]


def nearest(specification: Specification) -> Nearest:
    """The nearest joint, with each estimate at its value."""
    return Nearest(specification)


def _explained(nearest: Nearest, joint: Distribution) -> Sequence[Block]:
    return nearest.derivation()


def _verified(constraints: Constraints) -> Closest:
    """The optimum, once both of its halves are checked against the tables themselves."""
    best = constraints.closest()
    counts = np.array(whole(best.point), object)
    gaps = []
    for layer in constraints.layers:
        table = layer.table
        cells = counts[layer.states].reshape(*table.weights.shape, -1).sum(axis=2)
        scaled = abs(cells * table.totals[:, None] - table.weights * cells.sum(1, keepdims=True))
        pairs = zip(scaled.max(axis=1).tolist(), table.totals.tolist(), strict=True)
        gaps += [Fraction(gap, total) for gap, total in pairs if total]
    proved = constraints.coefficients(best.multipliers).min()
    one, *multipliers = whole([Fraction(1), *best.multipliers.values()])
    if not (
        counts.min() >= 0
        and max(gaps) / counts.sum() == best.epsilon == proved
        and sum(map(abs, multipliers)) <= one
    ):
        raise AssertionError("The linear program's answer failed its own certificate.")
    return best
