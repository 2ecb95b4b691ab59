"""Multivariate normal distributions, and the linear regressions that go with them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import sympy
from sympy import Add, Expr, ImmutableMatrix, S, Symbol

from symcompat.display.blocks import Block, Equations, Grid, Inline, Paragraph, listing
from symcompat.display.formulas import is_long
from symcompat.errors import Unsupported
from symcompat.exact.expressions import substitute
from symcompat.exact.matrices import Rows, inverse, reduced, solution
from symcompat.exact.zero import equal
from symcompat.notation.syntax import Name, Relation
from symcompat.probability.conditional import Conditional
from symcompat.probability.infinite.boxes import Box
from symcompat.probability.infinite.density import Density, call
from symcompat.probability.infinite.kernels import split
from symcompat.probability.infinite.law import Law
from symcompat.probability.infinite.wording import brief, shortened
from symcompat.probability.result import Origin
from symcompat.probability.tabulation import domain_blocks
from symcompat.probability.variables import REALS, Space

SHOWN = 12  # variables whose covariances are listed


class Regressions(NamedTuple):
    """One linear normal regression for each variable of a space, in its order."""

    intercepts: Sequence[Expr]
    slopes: Rows
    variances: Sequence[Expr]

    @classmethod
    def of(cls, conditionals: Iterable[Conditional], space: Space) -> Regressions | None:
        """The coefficients, if the conditionals are of that kind."""
        listed = list(conditionals)
        found = {c.target[0]: c.linear for c in listed if isinstance(c, Density) and c.linear}
        if not len(found) == len(listed) == len(space):
            return None
        intercepts, slopes, variances = zip(*(found[name] for name in space.names), strict=True)
        rows = [[row.get(name, S.Zero) for name in space.names] for row in slopes]
        return cls(intercepts, rows, variances)

    @property
    def complement(self) -> Rows:
        """The identity less the slopes. Each row over its variance is a row of the precision."""
        return [[int(i == j) - b for j, b in enumerate(row)] for i, row in enumerate(self.slopes)]

    def means(self) -> Sequence[Expr]:
        """The point at which each variable equals its regression."""
        return solution(self.complement, self.intercepts)

    def shift(self, order: Sequence[int]) -> Sequence[Expr]:
        """Where updates in some order, without their noise, take the origin."""
        point = [S.Zero] * len(self.intercepts)
        for i in order:
            point[i] = reduced(Add(self.intercepts[i], *map(sympy.Mul, self.slopes[i], point)))
        return point


def quadratic(log_kernel: Expr, space: Space) -> tuple[Rows, Sequence[Expr]] | None:
    """The Q and h of a log kernel `-x'Qx/2 + h'x` on real variables, if it is one."""
    if any(variable.support != REALS for variable in space):
        return None
    xs = [variable.symbol for variable in space]
    terms = split(log_kernel, xs)
    if not terms.keys() <= {S.One, *xs, *(x * y for x in xs for y in xs)}:
        return None
    precision = [[-terms.get(x * y, S.Zero) * (1 + (x == y)) for y in xs] for x in xs]
    return precision, [terms.get(x, S.Zero) for x in xs]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Gaussian(Law):
    """A multivariate normal distribution.

    >>> import symcompat as sc
    >>> pair = sc.model("X | Y ~ Normal(1 + Y/2, var=1) \\n Y | X ~ Normal(X/2, var=1)")
    >>> joint = pair.check().joint
    >>> list(joint.mean), joint.covariance.tolist(), joint.prob("X > 2 | Y = 2")
    ([4/3, 2/3], [[4/3, 2/3], [2/3, 4/3]], 1/2)
    """

    means: Sequence[Expr]
    covariances: Rows

    @cached_property
    def mean(self) -> ImmutableMatrix:
        """The means, as a column."""
        return ImmutableMatrix([self._rounded(value, self.digits) for value in self.means])

    @cached_property
    def covariance(self) -> ImmutableMatrix:
        """The covariance matrix."""
        return ImmutableMatrix(
            [[self._rounded(v, self.digits) for v in r] for r in self.covariances]
        )

    @cached_property
    def precision(self) -> ImmutableMatrix:
        """The inverse of the covariance matrix."""
        return ImmutableMatrix([[self._rounded(v, self.digits) for v in r] for r in self._inverse])

    @cached_property
    def _inverse(self) -> Rows:
        return inverse(self.covariances)

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        return set().union(
            *(v.free_symbols for row in (self.means, *self.covariances) for v in row)
        )

    def _marginal(self, kept: Space, origin: Origin) -> Gaussian:
        axes = self.space.axes(kept.names)
        return replace(
            self,
            space=kept,
            origin=origin,
            means=[self.means[i] for i in axes],
            covariances=[[self.covariances[i][j] for j in axes] for i in axes],
        )

    def _conditional(self, **fields: Any) -> Density:
        i = self.space.axis(fields["targets"].names[0])
        row = self._inverse[i]
        slopes = {j: reduced(-q / row[i]) for j, q in enumerate(row) if j != i}
        intercept = reduced(self.means[i] - Add(*(b * self.means[j] for j, b in slopes.items())))
        mean = Add(intercept, *(b * self.space.variables[j].symbol for j, b in slopes.items()))
        return Density(family="Normal", arguments=(mean, reduced(1 / row[i])), **fields)

    def _marginal_steps(self, marginal: Any) -> list[Block]:
        words = (
            "A marginal of a normal distribution is normal, and keeps the means and covariances of "
        )
        return [Paragraph(words, *listing([*map(Name, marginal.variables)]), ".")]

    def _prob(self, event: Sequence[Box], condition: Sequence[Box]) -> Expr:
        box = event[0]  # all the boxes fix the same variables, and bound the same ones
        bounded = [name for name, v in box.variables.items() if v.support != REALS]
        if len(bounded) > 1:
            raise Unsupported(
                "A normal probability has a closed form when it bounds one variable, as in "
                "0 < X < 1 | Y = 2. For others, use .mean and .covariance with scipy.stats."
            )
        regression = self.conditional(bounded, [x.name for x in box.points])
        assert isinstance(regression, Density)
        mean, variance = (substitute(u, box.points) for u in regression.arguments)

        def chance(part: Box) -> Expr:
            support = part.variables[bounded[0]].support or REALS
            if support.low.is_infinite:
                return S.One if support == REALS else _tail(mean - support.high, variance)
            beyond = 0 if support.high.is_infinite else _tail(support.high - mean, variance)
            return _tail(support.low - mean, variance) - beyond

        return Add(*map(chance, event)) / Add(*map(chance, condition))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Gaussian) or other.space != self.space:
            return False
        rows = zip((self.means, *self.covariances), (other.means, *other.covariances), strict=True)
        return all(equal(a, b) for pair in rows for a, b in zip(*pair, strict=True))

    def __hash__(self) -> int:
        return hash(self.space)

    def _blocks(self, whole: bool) -> list[Block]:
        domain, names = domain_blocks(self.domain, self.style), list(map(Name, self.variables))

        def shown(value: Expr) -> Inline:
            if whole or self.digits is not None:
                return self.style.node(self._rounded(value, self.digits))
            return (
                "a long formula"
                if value.free_symbols and is_long(value)
                else brief(value, self.style)
            )

        moments = (self.means[0], self.covariances[0][0])
        if len(names) == 1 and not any(is_long(v) or shortened(v) != v for v in moments):
            law = call("Normal", [self.mean[0], self.covariance[0]], self.style)
            return [Equations(Relation((names[0], law), ("~",))), *domain]
        listed = whole or len(names) <= SHOWN
        rows = (
            (name, *map(shown, [self.means[i], *(row if listed else [row[i]])]))
            for i, (name, row) in enumerate(zip(names, self.covariances, strict=True))
        )
        lead = "covariances" if listed else "variances (the covariances are too many to list)"
        return [
            Paragraph(f"The normal distribution with these means and {lead}:"),
            Grid(("", "mean", *(names if listed else ["variance"])), tuple(rows)),
            *domain,
        ]


def _tail(distance: Expr, variance: Expr) -> Expr:
    """The chance that a normal variable exceeds its mean by more than `distance`."""
    if variance.is_Rational and is_long(
        variance
    ):  # SymPy would spend seconds seeking square factors
        scale = sympy.Pow(2 * variance, -S.Half, evaluate=False)
        return sympy.erfc(sympy.Mul(distance, scale, evaluate=False), evaluate=False) / 2
    return sympy.erfc(distance / sympy.sqrt(2 * variance)) / 2
