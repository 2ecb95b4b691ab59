"""The stationary laws of different update orders, side by side."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter, methodcaller
from typing import Any, TypeAlias

from sympy import ImmutableMatrix, Rational, S, Symbol

from symcompat.chains.evolution import Pushed
from symcompat.chains.scan import Scan, as_order
from symcompat.display.blocks import Block, Grid, Inline, Paragraph
from symcompat.display.formulas import PLACES, Style, decimal_node
from symcompat.errors import ModelError, NotUnique
from symcompat.exact.digits import Rounding
from symcompat.exact.weights import total
from symcompat.limits import limits
from symcompat.notation.syntax import Conditioned, Group, Name, Text
from symcompat.probability.distance import distance, distance_digits
from symcompat.probability.distribution import Distribution
from symcompat.probability.entries import as_list
from symcompat.probability.events import margin_entries
from symcompat.probability.masses import Masses, Mixture
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.tabulation import domain_blocks, rounded
from symcompat.probability.variables import Variable
from symcompat.progress import progress

Order: TypeAlias = tuple[int, ...]
SHOWN = 24  # groups


def compare(scan: Scan, orders: Any = None) -> Comparison:
    """The comparison of the listed orders, or of all orders of a scan's updates."""
    if orders is None:
        count = math.factorial(min(len(scan.order), 25))
        limits.require("orders", count, "Update orders", "List the orders to compare")
        return Comparison(scan, tuple(itertools.permutations(scan.order)))
    if not (listed := as_list(orders)):
        raise ModelError("The orders must be a list of orders, such as [['X', 'Y'], ['Y', 'X']].")
    limits.require("orders", len(listed), "Update orders", "List fewer")
    return Comparison(scan, tuple(dict.fromkeys(as_order(o, scan.specification) for o in listed)))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """Update orders, grouped by equal stationary law. An order is a tuple of names.

    >>> import symcompat as sc
    >>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.3 X")
    >>> found = pair.compare_orders()
    >>> found.groups, found.distances[0, 1], found.average.weights
    (((('X', 'Y'),), (('Y', 'X'),)), 24/205, (106, 19, 34, 46))
    """

    scan: Scan
    positions: tuple[Order, ...]

    def __post_init__(self) -> None:
        self._laws  # noqa: B018 - an order with several laws is refused at once

    @property
    def laws(self) -> dict[tuple[Any, ...], Distribution]:
        """The stationary law of each order."""
        return {self._named(order): law for order, law in self._laws.items()}

    @property
    def groups(self) -> tuple[tuple[tuple[Any, ...], ...], ...]:
        """The orders, with those that have exactly the same law together."""
        return tuple(tuple(map(self._named, group)) for group in self._groups)

    @cached_property
    def distances(self) -> ImmutableMatrix:
        """The exact total-variation distance between each two groups."""
        masses = [self._laws[group[0]].masses for group in self._groups]
        limits.require(
            "terms",
            len(masses) ** 2 * self.scan.space.size * 10,
            "Work for all distances",
            "Use .distance() on two of the .laws",
        )
        pairs = list(itertools.combinations(range(len(masses)), 2))
        found = {(i, j): distance(masses[i], masses[j]) for i, j in progress(pairs, "Distances")}
        return ImmutableMatrix(
            len(masses), len(masses), lambda i, j: found.get((min(i, j), max(i, j)), S.Zero)
        )

    @cached_property
    def average(self) -> Distribution:
        """The mean of the laws of all the orders."""
        parts = [
            (Rational(len(g), len(self.positions)), self._laws[g[0]].masses) for g in self._groups
        ]
        return self.scan.law(Mixture.of(parts), Origin(self, attrgetter("average")))

    @cached_property
    def _laws(self) -> dict[Order, Distribution]:
        """An order's law is that of any rotation of it a few steps on, so they share a solve."""
        solved: dict[Order, tuple[Scan, int]] = {}
        masses: dict[Order, Masses] = {}
        laws = {}
        known = (
            self.scan.known_law()
            if all(set(o) == set(self.scan.order) for o in self.positions)
            else None
        )
        for order in progress(self.positions, "Update orders"):
            scan, key = replace(self.scan, order=order), self._canonical(order)
            if key not in solved:
                if len(scan.periods) > 1:
                    names = ", ".join(map(str, self._named(order)))
                    raise NotUnique(
                        f"The order {names} has several stationary laws. Use "
                        ".scan(order).stationary_laws()."
                    )
                for k in reversed(range(len(order))):
                    solved[self._canonical(order[k:] + order[:k])] = scan, k
            if key not in masses:
                base, steps = solved[key]
                law = known or base.stationary().masses
                masses[key] = Pushed(base, law, 0, steps) if steps and not known else law
            laws[order] = scan.law(masses[key], Origin(scan, methodcaller("stationary")))
        return laws

    def _canonical(self, order: Order) -> Order:
        """The first order with the same sweep, as updates that do not see each other can swap."""
        conditionals, remaining, ordered = self.scan.specification.conditionals, list(order), []
        touched = [{*c.target, *c.given} for c in conditionals]

        def commute(j: int, k: int) -> bool:
            return touched[j].isdisjoint(conditionals[k].target) and touched[k].isdisjoint(
                conditionals[j].target
            )

        while remaining:
            free = (k for n, k in enumerate(remaining) if all(commute(j, k) for j in remaining[:n]))
            ordered.append(min(free))
            remaining.remove(ordered[-1])
        return tuple(ordered)

    @cached_property
    def _groups(self) -> list[list[Order]]:
        groups: list[list[Order]] = []
        alike: dict[Any, list[list[Order]]] = {}
        for order, law in progress(self._laws.items(), "Comparing laws"):
            # Different certified digits prove two laws different. Equal ones prove nothing.
            digits = (
                ()
                if self.free_symbols
                else law.masses.decimals(lambda v: (v[:16], total(v)), Rounding(24))
            )
            candidates = alike.setdefault(tuple(digits), [])
            group = next((g for g in candidates if self._laws[g[0]] == law), None)
            if group is None:
                groups.append(group := [])
                candidates.append(group)
            group.append(order)
        return groups

    def _named(self, order: Order) -> tuple[Any, ...]:
        targets = (self.scan.specification.conditionals[k].target for k in order)
        return tuple(target[0] if len(target) == 1 else target for target in targets)

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.scan.free_symbols

    def substituted(self, substitution: Substitution) -> Comparison:
        return replace(self, scan=self.scan.substituted(substitution))

    def blocks(self) -> Sequence[Block]:
        groups, count = self._groups, len(self.positions)
        if len(groups) == 1:
            return [Paragraph("Every order has the same stationary law:"), *self.average.blocks()]
        first = f" The first {SHOWN} follow." * (len(groups) > SHOWN)
        lead = f"The {count:,} orders have {len(groups):,} different stationary laws.{first}"
        blocks: list[Block] = [Paragraph(lead)]
        if self.free_symbols:
            for group in groups[:4]:
                blocks += [
                    Paragraph("In the order ", self._label(group), ":"),
                    *self._laws[group[0]].blocks(),
                ]
            return blocks
        laws = [self._laws[group[0]] for group in groups[:SHOWN]]
        labels = [*map(self._label, groups[:SHOWN]), "average"]
        space = self.scan.space
        if space.size <= 8:
            header: Sequence[Inline] = [
                Group(Conditioned(tuple(map(Variable.level_node, space, state))))
                for state in space.states()
            ]
            names = Group(Conditioned(tuple(map(Name, space.names))))
            blocks[0] = Paragraph(lead, " The columns are the values of ", names, ".")
            rows = [self._cells(law) for law in (*laws, self.average)]
        else:
            header, ratios = margin_entries(space)
            rows = [[*rounded(law.masses, ratios)] for law in (*laws, self.average)]
        gaps = [self._distance(law.masses, laws[0].masses) for law in (*laws, self.average)]
        body = tuple((label, *row, gap) for label, row, gap in zip(labels, rows, gaps, strict=True))
        note = Paragraph(
            "The distance is the total variation from the first order's law. Decimals are rounded."
        )
        grid = Grid(("order", *header, "distance"), body)
        return [*blocks, grid, note, *domain_blocks(self.scan.domain, self.scan.style)]

    def _label(self, group: list[Order]) -> Inline:
        first = Conditioned(tuple(replace(self.scan, order=group[0]).names()))
        return (
            first
            if len(group) == 1
            else Conditioned((*first.event, Text(f"and {len(group) - 1} more")))
        )

    def _cells(self, law: Distribution) -> list[Inline]:
        if law.masses.quick and law.masses.weights.rational and law.total < 10**4:
            return [Style().node(cell) for cell in law.cells]
        return [*rounded(law.masses, lambda values: (values, total(values)))]

    def _distance(self, first: Masses, second: Masses) -> Inline:
        if first.quick and second.quick and first.weights.rational and second.weights.rational:
            if (exact := distance(first, second)).q < 10**4:
                return Style().valued(exact)
        return decimal_node(distance_digits(first, second, Rounding(PLACES, fixed=True)))
