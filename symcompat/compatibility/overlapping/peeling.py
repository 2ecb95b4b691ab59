"""Setting aside the conditionals whose targets occur nowhere else.

Such a conditional extends any joint of the other variables, so only the remaining core can clash.
A Bayesian network has no core at all. The entries may be anything, and positive ones are not even
listed.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.overlapping import multipliers, program
from symcompat.compatibility.overlapping.parts import UNSETTLED, Route, lifted, part, scope
from symcompat.compatibility.overlapping.product import Product
from symcompat.compatibility.witnesses import EmptyRow, row_node
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights
from symcompat.limits import limits
from symcompat.probability.masses import Known, LogLinear, Masses
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space

_NOTHING = Finding("compatible", lambda: [Known(Weights.coprime([1]))])


@dataclass(frozen=True)
class Peeling:
    """The conditionals of the `core`, and the `outer` ones in an order in which they extend it."""

    core: list[int]
    outer: list[int]
    names: frozenset[str]
    """The variables of the core."""

    @classmethod
    def of(cls, stated: Specification, kept: Collection[str] = ()) -> Peeling:
        """Peel all that can be, but leave the variables `kept` in the core."""
        scopes = {k: scope(stated, k) for k in range(len(stated.conditionals))}
        owners = {name: k for k, c in enumerate(stated.conditionals) for name in c.target}
        uses = Counter([*kept, *(name for names in scopes.values() for name in names)])
        pending, outer = list(scopes), []
        while pending:
            k = pending.pop()
            if k in scopes and all(uses[name] == 1 for name in stated.conditionals[k].target):
                outer.append(k)
                uses.subtract(names := scopes.pop(k))
                pending += sorted(owners[n] for n in names if uses[n] == 1 and n in owners)
        return cls(list(scopes), outer[::-1], frozenset(+uses))


def decide(stated: Specification, peeling: Peeling, route: Route) -> Finding:
    """The verdict on a model, from the one that `route` gives on its core."""
    found, core = _NOTHING, Space(())
    if peeling.core:
        smaller = part(stated, peeling.core, peeling.names)
        found, core = lifted(route(smaller), smaller, peeling.core), smaller.space
    if found.status in ("incompatible", "undecided"):
        return found
    factors = tuple(stated.conditionals[k] for k in peeling.outer)
    extend = partial(Product, stated.space, core, factors=factors)
    margin = found.widest()
    support = _FREE if _is_positive(margin) else _FREE.meet(core, margin.support)
    rigid, empty = _follow(stated, peeling.outer, support)
    is_small = stated.space.size <= limits.program_states and program.applies(stated)
    whole = replace(
        found,
        joints=(lambda: [*map(extend, found.joints())])
        if rigid
        else partial(program.joints, stated),
        unique=found.unique and rigid,
        interior=partial(extend, margin),
        extremes=partial(program.extremes, stated) if is_small or not rigid else None,
    )
    return with_empty_row(whole, stated, empty)


def with_empty_row(found: Finding, stated: Specification, empty: tuple[int, int] | None) -> Finding:
    """What is `found`, once it is known that no joint gives the row `empty` any mass."""
    if empty is None or found.status not in ("compatible", "conditional"):
        return found
    if found.status == "conditional":
        return UNSETTLED
    witness = EmptyRow(row_node(stated, *empty))
    proof = partial(multipliers.of_empty_row, stated, empty)
    return replace(found, status="partial", witness=witness, proof=proof, empty=empty)


@dataclass(frozen=True)
class _Support:
    """The states of `space` that can have mass, whatever the levels of the variables outside it.

    `ways` counts, up to 2, the configurations of forgotten variables that go with each state.
    """

    space: Space
    ways: Array

    def without(self, names: Collection[str]) -> _Support:
        """With some variables forgotten."""
        ways = self.ways.sum(self.space.axes(names))
        return _Support(self.space.without(names), np.asarray(np.minimum(ways, 2), np.int8))

    def meet(self, space: Space, mask: Array) -> _Support:
        """The states that a mask allows too."""
        both = self.space + Space(tuple(v for v in space if v.name not in self.space))
        both.require("states", "States to search for rows that cannot occur", "Use fewer zeros")
        ours, theirs = (
            both.spread(array.reshape(part.shape), part.names)
            for part, array in ((self.space, self.ways), (space, mask))
        )
        return _Support(both, np.asarray(ours * theirs))


_FREE = _Support(Space(()), np.ones((), np.int8))


def _is_positive(masses: Masses) -> bool:
    """Whether no state is ruled out, which for a large joint is seen without listing them."""
    if isinstance(masses, Product):
        return all(factor.positive for factor in masses.factors) and _is_positive(masses.margin)
    return isinstance(masses, LogLinear) or bool(masses.support.all())


def _follow(
    stated: Specification, outer: Sequence[int], support: _Support
) -> tuple[bool, tuple[int, int] | None]:
    """Whether each joint of the core extends in just one way, and a row that none can meet.

    The product has the widest support of all extensions, so it settles both. Within a row, the
    target can be coupled to the earlier variables in one way only if either of them is constant.
    """
    space, conditionals = stated.space, stated.conditionals
    drawn = {name for k in outer for name in conditionals[k].target}
    earlier = {v.name for v in space if v.name not in drawn and len(v) > 1}
    core = set(range(len(conditionals))).difference(outer)
    rigid = earlier <= set().union(*(scope(stated, k) for k in core))
    last_use = {name: step for step, k in enumerate(outer) for name in scope(stated, k)}
    empty = None
    for step, k in enumerate(outer):
        conditional = conditionals[k]
        if support is _FREE and conditional.positive:
            rigid = rigid and (conditional.targets.size == 1 or earlier <= scope(stated, k))
        else:
            table = conditional.table.completed(space)
            wide = support.meet(table.predictors, np.ones(table.predictors.size, bool))
            others = wide.space.without(table.given).names
            counts = wide.space.grouped(wide.ways, table.given, others).sum(axis=1)
            if not empty and len(rows := np.flatnonzero(table.stated & (counts == 0))):
                empty = (k, int(rows[0]))
            allowed = table.support | ~table.stated[:, None]
            is_constant = (counts == 1) & table.stated & earlier.issubset(wide.space.names)
            rigid = rigid and bool(((counts == 0) | (allowed.sum(axis=1) == 1) | is_constant).all())
            support = wide.meet(table.predictors + table.targets, allowed)
        earlier.update(v.name for v in conditional.targets if len(v) > 1)
        if support is not _FREE:
            forgotten = [name for name in support.space.names if last_use.get(name, 0) <= step]
            support = support.without(forgotten)
            earlier.difference_update(forgotten)
            support = _FREE if support.ways.all() and not rigid else support
    return rigid, empty
