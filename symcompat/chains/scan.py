"""Gibbs and chained-equations scans: chains that redraw variables from their conditionals."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import sympy
from sympy import Add, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.chains.chain import Chain, explained
from symcompat.chains.evolution import Pushed
from symcompat.display.blocks import Inline, Paragraph, listing
from symcompat.display.formulas import Style
from symcompat.errors import ModelError, Unsupported, quoted
from symcompat.exact.expressions import conjunction, defined, substitute
from symcompat.exact.numbers import centre
from symcompat.exact.sweep import Sweep
from symcompat.exact.weights import Weights
from symcompat.exact.zero import is_zero, sign
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import Conditioned, Group, Name, Node
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.probability.entries import as_list
from symcompat.probability.masses import Masses
from symcompat.probability.result import Origin, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table, row_name
from symcompat.probability.variables import Space, as_names

if TYPE_CHECKING:
    from symcompat.chains.diagnosis import Diagnosis


class Judge(NamedTuple):
    """What a scan may ask about compatibility, which is another package's question."""

    verdict: Callable[[Specification], Any]
    common_joint: Callable[[Specification], Masses | None]
    """The joint of compatible positive conditionals, which spares the solve."""


@dataclass(frozen=True, eq=False, repr=False)
class Scan(Chain):
    """A chain whose steps are the conditionals at the positions `order`.

    A `random` scan takes one of them, with chances in proportion to `mix`.
    """

    specification: Specification
    order: tuple[int, ...]
    judge: Judge
    kind: Literal["fixed", "random", "shuffled"] = "fixed"
    mix: tuple[Expr, ...] = ()

    def __post_init__(self) -> None:
        self.specification.require_domain()
        updated = {name for conditional in self.updates for name in conditional.target}
        modelled = {
            name for conditional in self.specification.conditionals for name in conditional.target
        }
        for name in self.space.names:
            if name not in modelled:
                raise ModelError(
                    f"{name} has no conditional, so a scan cannot update it. Add one, such as "
                    f"P({name} | rest) = ..., or declare it a covariate: given {name}"
                )
            if name not in updated:
                fix = "Give it a weight" if self.kind == "random" else "Add it to the order"
                raise ModelError(f"The scan never updates {name}. {fix}.")
        for table in self.updates:
            if isinstance(table, Table) and not table.stated.all():
                row = row_name(table.targets, table.predictors, int(table.stated.argmin()))
                raise ModelError(
                    f"The row {row} is unstated, and a scan needs every row. State it."
                )
        for conditional, chance in zip(self.updates, self.mix, strict=False):
            if not chance.free_symbols and sign(chance) not in (0, 1):
                raise ModelError(
                    f"The weight of {', '.join(conditional.target)} is {chance}. Make it 0 or more."
                )
        if self.mix and is_zero(Add(*self.mix)):
            raise ModelError("The weights of a random scan sum to 0. Make them positive.")

    @property
    def updates(self) -> list[Conditional]:
        """The conditionals that a sweep draws from."""
        return [self.specification.conditionals[k] for k in self.order]

    @property
    def space(self) -> Space:
        return self.specification.space

    @cached_property
    def sweep(self) -> Sweep:
        self.require_states()
        steps = tuple(conditional.table.step(self.space) for conditional in self.updates)
        mix = tuple(S.Zero if is_zero(chance) else chance for chance in self.mix)
        if mix and all(chance.is_Rational for chance in mix):
            mix = tuple(Weights.of(mix).values)
        return Sweep(self.space.shape, steps, self.kind, mix)

    @cached_property
    def positive(self) -> bool:
        return all(c.positive for c in self.updates) and not any(map(is_zero, self.mix))

    @cached_property
    def domain(self) -> Boolean:
        chances = (
            sympy.Gt(chance, 0, evaluate=False) for chance in self.mix if chance.free_symbols
        )
        return conjunction(self.specification.domain, *chances)

    @property
    def style(self) -> Style:
        return self.specification.style

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.specification.free_symbols.union(*(chance.free_symbols for chance in self.mix))

    def within_sweep(self) -> list[Distribution]:
        """The law after each update of a settled fixed scan. The last is the stationary law."""
        self.space.require_finite("The law within a sweep")
        if self.kind != "fixed":
            raise Unsupported(
                "Only a fixed scan has the same updates in every sweep. Use .stationary()."
            )
        law = self.stationary()
        return [
            self.law(
                law.masses if self.known_law() else Pushed(self, law.masses, 0, k + 1),
                Origin(self, partial(_after_update, k), partial(explained, "update", k)),
            )
            for k in range(len(self.order) - 1)
        ] + [law]

    def diagnose(self) -> Diagnosis:
        """The specified conditionals against those of the stationary law."""
        from symcompat.chains.diagnosis import Diagnosis

        return Diagnosis(self)

    def known_law(self) -> Masses | None:
        return self._common_joint

    @cached_property
    def _common_joint(self) -> Masses | None:
        if not self.positive:
            return None
        used = tuple(self.specification.conditionals[k] for k in sorted(set(self.order)))
        return self.judge.common_joint(replace(self.specification, conditionals=used))

    def substituted(self, substitution: Substitution) -> Scan:
        mix = tuple(defined(centre(substitute(chance, substitution.values))) for chance in self.mix)
        return replace(self, specification=self.specification.substituted(substitution), mix=mix)

    def names(self) -> list[Node]:
        """What each step redraws."""
        targets = [tuple(map(Name, conditional.target)) for conditional in self.updates]
        return [names[0] if len(names) == 1 else Group(Conditioned(names)) for names in targets]

    def description(self) -> Paragraph:
        names: list[Inline] = [*self.names()]
        names = names if len(names) <= 12 else [*names[:3], "...", names[-1]]
        if self.kind == "fixed":
            return Paragraph("Each sweep updates ", *listing(names, "and then"), ".")
        if self.kind == "shuffled":
            return Paragraph("Each sweep updates ", *listing(names), " in a fresh random order.")
        lead = ("Each step updates one of ", *listing(names))
        if len(set(self.mix)) == 1:
            return Paragraph(*lead, ", chosen with equal probabilities.")
        chances: list[Inline] = [self.style.node(chance / Add(*self.mix)) for chance in self.mix]
        return Paragraph(*lead, ", chosen with probabilities ", *listing(chances), ".")


def _after_update(k: int, scan: Scan) -> Distribution:
    return scan.within_sweep()[k]


def as_order(order: Any, stated: Specification) -> tuple[int, ...]:
    """The positions of the conditionals that an order names.

    An item is a variable, the variables of a block, or a position. Text is split at commas.
    """
    if order is None:
        seen = set()
        for conditional in stated.conditionals:
            if (target := frozenset(conditional.target)) in seen:
                raise ModelError(
                    f"Two conditionals have the target {', '.join(conditional.target)}, so there "
                    "is no default scan. Remove one, or give an order of positions, such as [0, 2]."
                )
            seen.add(target)
        return tuple(range(len(stated.conditionals)))
    if isinstance(order, str) and order not in stated.space:
        order = [[name.strip() for name in item.split("+")] for item in order.split(",")]
    items = [order] if isinstance(order, str) else as_list(order)
    if not items:
        raise ModelError(
            f"{quoted(order)} is not an order. Give a list of variables, such as "
            f"{list(stated.space.names[:3])}."
        )
    limits.require("updates", len(items), "Updates in an order", "Use .after(k, start) to repeat")
    targets: dict[frozenset[str], list[int]] = {}
    for k, conditional in enumerate(stated.conditionals):
        targets.setdefault(frozenset(conditional.target), []).append(k)
    with blaming("In the order"):
        return tuple(_position(item, stated, targets) for item in items)


def as_mix(weights: Any, stated: Specification) -> tuple[tuple[int, ...], tuple[Expr, ...]]:
    """The steps of a random scan and their weights, from a list or a mapping; equal by default."""
    order = as_order(list(weights) if isinstance(weights, Mapping) else None, stated)
    listed = (
        [1] * len(order)
        if weights is None
        else as_list(weights.values() if isinstance(weights, Mapping) else weights)
    )
    if listed is None or len(listed) != len(order):
        raise ModelError(
            f"A random scan needs {len(order)} weights, one for each conditional, or a mapping "
            "from variables."
        )
    reader = Reader(stated.free_symbols)
    with blaming("In the weights"):
        return order, tuple(centre(reader.value(weight)) for weight in listed)


def _position(
    item: Any, stated: Specification, targets: Mapping[frozenset[str], Sequence[int]]
) -> int:
    if isinstance(item, int):
        if not 0 <= item < len(stated.conditionals):
            raise ModelError(f"there is no conditional at position {item}. Positions start at 0.")
        return item
    names = frozenset(stated.space.only(as_names(item)).names)
    found = targets.get(names) or [
        k for target, ks in targets.items() if names < target for k in ks
    ]
    if len(found) != 1:
        what = "several conditionals" if found else "no conditional"
        fix = (
            f"Give the position of one instead: {' or '.join(map(str, found))}"
            if found
            else "Add one"
        )
        raise ModelError(f"{', '.join(sorted(names))} has {what}. {fix}.")
    return found[0]
