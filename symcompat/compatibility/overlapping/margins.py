"""Margins that some of the conditionals determine, and what follows for the others.

Conditionals that are full on a set of variables can clash there. If instead they leave just one
margin, every other conditional within those variables can be read off it and compared, and then
has nothing more to say. This needs no linear program, so the entries may be anything.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
from sympy import Expr

from symcompat.compatibility.finding import Finding, Place
from symcompat.compatibility.overlapping import multipliers
from symcompat.compatibility.overlapping.parts import Route, lifted, part, provided
from symcompat.compatibility.overlapping.peeling import with_empty_row
from symcompat.compatibility.parameters.conditions import Equation
from symcompat.compatibility.witnesses import SHOWN, Witness
from symcompat.display.blocks import Block, Equations, Paragraph, listing
from symcompat.errors import TooLarge
from symcompat.exact.weights import summed
from symcompat.exact.zero import equal
from symcompat.notation.syntax import Name, Probability
from symcompat.probability.masses import Marginal, Masses
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table
from symcompat.probability.variables import Space

Names = frozenset[str]


@dataclass(frozen=True, repr=False)
class Forced(Witness):
    """An `entry` whose `stated` value is not the one `implied` by other conditionals."""

    others: Specification
    entry: Probability
    implied: Expr
    stated: Expr

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.implied, self.stated

    def blocks(self) -> Sequence[Block]:
        style, conditionals = self.others.style, self.others.conditionals
        headings = [c.heading for c in conditionals[:SHOWN]]
        return [
            Paragraph(
                "From ",
                *listing([*headings, *[Name("...")] * (len(conditionals) > SHOWN)]),
                " it follows that",
            ),
            Equations(style.valued(self.implied, self.entry)),
            Paragraph("but the model has"),
            Equations(style.valued(self.stated, self.entry)),
        ]


def decide(stated: Specification, route: Route) -> Finding | None:
    """The verdict, by way of the one that `route` gives on fewer conditionals, if any can go."""
    search = _Search(stated, route)
    for names in search.scopes:
        with suppress(TooLarge):  # a smaller margin may still settle it
            if clash := search.clash(names) or search.compare(names):
                return clash
    if not search.dropped:
        return None
    kept = [k for k in range(len(stated.conditionals)) if k not in search.dropped]
    smaller = part(stated, kept, stated.space.names)
    found = with_empty_row(lifted(route(smaller), smaller, kept), stated, search.empty)
    return provided(search.equations, stated, found)


def determined(
    stated: Specification, names: Collection[str], route: Route
) -> tuple[Specification, Finding] | None:
    """A part that has the variables `names` and just one joint, if one is easily found."""
    search = _Search(stated, route)
    for scope in search.scopes[:-1]:
        for basis in search.bases(scope) if scope.issuperset(names) else ():
            smaller, found = search.decided(basis, scope)
            if found.status != "undecided" and found.unique:
                return smaller, found
    return None


class _Search:
    """Goes through sets of variables, smallest first, and drops the conditionals it can compare."""

    def __init__(self, stated: Specification, route: Route) -> None:
        self.stated, self.route = stated, route
        self.mentions = [frozenset(c.target + c.given) for c in stated.conditionals]
        everything = frozenset(stated.space.names)
        self.scopes = sorted(dict.fromkeys([*self.mentions, everything]), key=len)
        self.dropped: set[int] = set()
        self.equations: list[Equation] = []
        self.empty: tuple[int, int] | None = None
        self._found: dict[tuple[tuple[int, ...], Names], tuple[Specification, Finding]] = {}

    def within(self, names: Names) -> list[int]:
        return [k for k, own in enumerate(self.mentions) if own <= names and k not in self.dropped]

    def full_on(self, names: Names) -> list[int]:
        conditionals = self.stated.conditionals
        return [k for k in self.within(names) if conditionals[k].full or self.mentions[k] == names]

    def decided(self, kept: Sequence[int], names: Names) -> tuple[Specification, Finding]:
        if (key := (tuple(kept), names)) not in self._found:
            smaller = part(self.stated, kept, names)
            self._found[key] = smaller, lifted(self.route(smaller), smaller, kept)
        return self._found[key]

    def clash(self, names: Names) -> Finding | None:
        """The finding that the conditionals that are full on these variables are incompatible."""
        if len(kept := self.full_on(names)) < 2:
            return None
        _, found = self.decided(kept, names)
        return found if found.status == "incompatible" else None

    def bases(self, names: Names) -> Iterator[list[int]]:
        """Sets of conditionals that have enough targets to determine the margin of `names`."""
        full, conditionals = self.full_on(names), self.stated.conditionals
        if len(full) > 1 and names == {name for k in full for name in conditionals[k].target}:
            yield full
        for k in full:
            given = names.difference(conditionals[k].target)
            if (inner := next(self.bases(given), None) if given else []) is not None:
                yield sorted({*inner, k})

    def compare(self, names: Names) -> Finding | None:
        """Drop what a determined margin implies, or find that it contradicts something."""
        stated = self.stated
        # A full conditional says more than its margin does, unless that margin is the joint.
        is_whole = len(names) == len(stated.space)
        inside = [k for k in self.within(names) if is_whole or not stated.conditionals[k].full]
        for basis in self.bases(names):
            if not (others := [k for k in inside if k not in basis]):
                continue
            smaller, found = self.decided(basis, names)
            if found.status == "incompatible":
                return found
            if found.status != "undecided" and found.unique:
                return self._compare(basis, smaller, found.widest(), others)
        return None

    def _compare(
        self, basis: list[int], smaller: Specification, margin: Masses, others: list[int]
    ) -> Finding | None:
        for k in others:
            table = self.stated.conditionals[k].table.completed(smaller.space)
            empty, differences = _differences(table, smaller.space, margin)
            for row, column, implied, given in differences:
                witness = Forced(smaller, table.entry(row, column), implied, given)
                if not (implied - given).free_symbols and equal(implied, given) is False:
                    both = part(self.stated, kept := sorted([*basis, k]), smaller.space.names)
                    place = Place(kept.index(k), row, column)
                    proof = partial(multipliers.of_contradiction, both, place, margin)
                    return lifted(Finding("incompatible", witness=witness, proof=proof), both, kept)
                self.equations.append(Equation(implied, given, witness))
            self.empty = self.empty or next(((k, row) for row in empty), None)
            self.dropped.add(k)
        return None


def _differences(
    table: Table, space: Space, margin: Masses
) -> tuple[list[int], Iterator[tuple[int, int, Expr, Expr]]]:
    """The stated rows without mass, and the entries of the others that may not fit the margin."""
    weights = Marginal(margin, space, table.given + table.target).weights
    cells = weights.values.reshape(table.weights.shape)
    masses = summed(cells, (1,))
    is_met = np.asarray(masses != 0)
    doubtful = np.broadcast_to(is_met & table.stated[:, None], cells.shape).copy()
    if weights.rational and table.rational:
        doubtful &= np.asarray(cells * table.totals[:, None] != masses * table.weights, bool)
    doubtful[:, 0] = False  # it follows from the rest of its row
    places = np.argwhere(doubtful).tolist()
    implied = (weights.ratios([cells[row, column]], masses[row, 0])[0] for row, column in places)
    found = (
        (r, c, value, table.value(r, c)) for (r, c), value in zip(places, implied, strict=True)
    )
    empty = np.flatnonzero(table.stated & ~is_met[:, 0]).tolist()
    return empty, (entry for entry in found if not equal(*entry[2:]))
