"""What `P(...)` means in a calculation, and what a student may have taken it to mean."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from sympy import Add, Expr, Integral, Sum, Symbol

from symcompat.chains.chain import Chain
from symcompat.chains.scan import Scan
from symcompat.compatibility.verdict import Verdict
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, NotUnique, SymcompatError, TooLarge, Unsupported
from symcompat.exact.expressions import defined
from symcompat.exact.numbers import centre
from symcompat.models import Model, model
from symcompat.notation import syntax
from symcompat.notation.syntax import Name, Node, Probability, Relation
from symcompat.probability.distribution import Distribution
from symcompat.probability.events import Event
from symcompat.probability.infinite.law import Law
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space
from symcompat.teaching.marking.instances import names_in, rebuilt
from symcompat.teaching.marking.page import Statement

SMALL = 64  # states, up to which other laws and the kernel are worked out
ATTEMPTS = 6  # at finding where a model ends and the working begins
SPECIFIED = "specified taken for achieved"

Meaning = Callable[[Probability], Expr | None]


@dataclass(frozen=True)
class Setting:
    """The law that a calculation is about, with its chain and its model where it has them.

    If a model has no one law, `refusal` says why. It is raised when the law is needed.
    """

    law: Distribution | Law | None = None
    chain: Chain | None = None
    stated: Specification | None = None
    refusal: SymcompatError | None = None
    lack: str = ""
    """Why there is no law, where a link that needs one is undecided."""

    @classmethod
    def of(cls, source: Any, order: Any = None) -> Setting:
        """The setting of a distribution, a chain, a model or a verdict."""
        if isinstance(source, Model):
            return _of_model(source, order)
        if order is not None:
            raise ModelError("An order needs a model. Give one, or begin the working with it.")
        if source is None:
            return cls()
        if isinstance(source, Verdict):
            return _of_verdict(source)
        law = source.stationary() if isinstance(source, Chain) else source
        if not isinstance(law, Distribution | Law):
            raise ModelError(
                f"The law must be a distribution, a chain, a model or a verdict, not "
                f"{type(law).__name__}. Give one such as model.stationary()."
            )
        chain = law.origin.source if isinstance(law.origin.source, Chain) else None
        stated = chain.specification if isinstance(chain, Scan) else None
        return cls(replace(law, digits=None), chain, stated)

    @property
    def space(self) -> Space:
        source = self.law or self.stated
        return Space(()) if source is None else source.space

    @cached_property
    def parameters(self) -> set[Symbol]:
        source = self.law or self.stated
        return set() if source is None else source.parameters() | source.free_symbols

    def probability(self, node: Probability) -> Expr | None:
        """The value of `P(...)`, if the setting gives it one. A prime means after a sweep."""
        if self.law is None:
            if (value := self.specified(node)) is None and self.refusal:
                raise self.refusal
            if value is None and self.lack:
                raise Unsupported(self.lack)
            return value
        names = [name for name in names_in(node) if name.rstrip("'") in self.space]
        if self.chain is not None and len({name in self.space for name in names}) > 1:
            return self._across_a_sweep(node, self.law, self.chain)
        if len({name in self.space for name in names}) > 1:
            raise ModelError("a prime means after a sweep, and this law has no chain. Drop it.")
        return self._of(self.law, node)

    def specified(self, node: Probability) -> Expr | None:
        """The value of `P(...)` in the model's own table, if it is an entry of one."""
        node = self._unprimed(node)
        event, given = (
            {name for name in names_in(*side) if name in self.space}
            for side in (node.event, node.given)
        )
        for conditional in self.stated.conditionals if self.stated else ():
            both = conditional.predictors + conditional.targets
            if both.finite and (event, given) == (set(conditional.target), set(conditional.given)):
                found = Event.of(node, both)
                width = conditional.targets.size
                rows = np.flatnonzero(found.condition[::width])
                if len(rows) == 1 and (row := conditional.rows[rows[0]]) is not None:
                    return centre(Add(*(row[k % width] for k in np.flatnonzero(found.states))))
        return None

    def is_restated_by(self, other: Model) -> bool:
        """Whether a model has the same tables as the setting's own."""
        if self.stated is None or self.stated.space != other.specification.space:
            return False
        ours, theirs = (
            {
                (c.target, c.given): c.rows if stated.space.finite else c.expr
                for c in stated.conditionals
            }
            for stated in (self.stated, other.specification)
        )
        return ours == theirs

    def cells(self) -> list[Expr]:
        """The cells of a small law, which a student may have read off a rounded table."""
        law = self.law if isinstance(self.law, Distribution) else None
        return list(law.cells) if law and law.space.size <= SMALL and not law.free_symbols else []

    def data(self) -> set[Expr]:
        """The decimals in the model and their complements, which anyone may quote."""
        typed = [n for c in (self.stated.conditionals if self.stated else ()) for n in c.spellings]
        return {*typed, *(1 - number for number in typed)}

    def misreadings(self) -> Iterator[tuple[str, Meaning]]:
        """Other meanings of `P(...)`, each with the name of the slip."""
        yield SPECIFIED, self.specified
        yield "the conditional reversed", self._reversed
        for law in self._other_orders:
            yield "the other scan order", partial(self._of, law)
        yield "the joint taken for the conditional", self._joint

    def _reversed(self, node: Probability) -> Expr | None:
        return self.probability(Probability(node.given, node.event)) if node.given else None

    def _joint(self, node: Probability) -> Expr | None:
        return self.probability(Probability(node.event + node.given))

    @cached_property
    def _other_orders(self) -> list[Distribution]:
        scan, laws = self.chain, []
        if not isinstance(scan, Scan) or scan.kind != "fixed":
            return []
        if scan.space.finite and scan.space.size <= SMALL:
            orders = [scan.order[::-1]]
            if len(scan.order) == 3 and not scan.free_symbols:
                orders = list(itertools.permutations(scan.order))[1:]
            for order in orders:
                with suppress(NotUnique):
                    laws.append(replace(scan, order=order).stationary())
        return laws

    def _of(self, law: Distribution | Law, node: Probability) -> Expr:
        node = self._unprimed(node)
        if isinstance(law, Law):
            if (value := law.prob(node)).has(Sum, Integral):
                raise Unsupported(f"The digits of {plain_text(node)} cannot be certified.")
            return value
        if not (Event.of(node, law.space).condition & law.masses.support).any():
            raise ModelError(f"the condition in {plain_text(node)} has probability 0.")
        return law.prob(node)

    def _unprimed(self, node: Probability) -> Probability:
        def change(part: Node) -> Node | None:
            if isinstance(part, Name) and part.text not in self.space:
                return Name(name) if (name := part.text.removesuffix("'")) in self.space else None
            return None

        return Probability(
            *(tuple(rebuilt(p, change) for p in s) for s in (node.event, node.given))
        )

    def _across_a_sweep(self, node: Probability, law: Distribution | Law, chain: Chain) -> Expr:
        """A probability about the states before and after one sweep from the law."""
        if isinstance(law, Law):
            raise Unsupported("Primed and unprimed variables can be mixed only in a finite law.")
        if (size := law.space.size) > SMALL:
            raise TooLarge(
                f"primed and unprimed variables can be mixed on up to {SMALL} states. Use one kind."
            )
        after = Space(tuple(replace(v, name=v.name + "'") for v in law.space))
        event = Event.of(node, law.space + after)
        top, bottom = (
            Add(*(law.cells[k // size] * chain.kernel[k] for k in np.flatnonzero(mask).tolist()))
            for mask in (event.states, event.condition)
        )
        return defined(top / bottom)


def _of_model(source: Model, order: Any) -> Setting:
    stated = source.specification
    scan = None if order is None else source.scan(order)
    try:
        # A scan ignores what a conditional sums out, so it need not settle at such a joint.
        if scan is None and not all(map(stated.is_full, stated.conditionals)):
            if (verdict := source.check()).status == "compatible":
                return Setting(verdict.joint, None, stated)
        return Setting.of(scan or source.scan())
    except (ModelError, NotUnique, Unsupported) as error:
        return Setting(stated=stated, refusal=error)


def _of_verdict(verdict: Verdict) -> Setting:
    """The model as it is specified: its one joint if it has one, and otherwise only its entries."""
    if verdict.status == "compatible":
        with suppress(NotUnique):
            return Setting(verdict.joint, None, verdict.specification)
    lack = "This P(...) is not an entry of the model, and the model has no one joint to give it."
    return Setting(stated=verdict.specification, lack=lack)


def leading_model(statements: Sequence[Statement]) -> tuple[Model | None, int]:
    """The model that a calculation begins with, and the number of its statements."""
    seen: set[Node] = set()
    subjects: dict[str, tuple[frozenset[str], ...]] = {}
    lines: list[str] = []
    first_bar = None
    for statement in statements:
        if not isinstance(statement.node, syntax.Levels | syntax.Range | syntax.Declaration):
            if (node := _subject(statement)) is None or statement.sides[0] in seen:
                break
            sides = tuple(frozenset(map(_variable, side)) for side in (node.event, node.given))
            if any(subjects.setdefault(name, sides) != sides for name in sides[0]):
                break
            seen.add(statement.sides[0])
            if (node.given or statement.operators == ("~",)) and first_bar is None:
                first_bar = len(lines)
        lines.append(plain_text(statement.node))
    if first_bar is not None:
        for count in range(len(lines), first_bar, -1)[:ATTEMPTS]:
            with suppress(ModelError):
                return model("\n".join(lines[:count])), count
    return None, 0


def _subject(statement: Statement) -> Probability | syntax.Conditioned | None:
    """What a line of a model is about."""
    if statement.operators not in (("=",), ("∝",), ("~",)):
        return None
    left, right = statement.sides
    if any(isinstance(part, Probability) for part in right.walk()):
        return None
    if any(name.endswith("'") for name in names_in(left)):
        return None
    if not isinstance(left, Probability | syntax.Conditioned | syntax.Call):
        return None
    return next((p for p in left.walk() if isinstance(p, Probability | syntax.Conditioned)), None)


def _variable(item: Node) -> str:
    return plain_text(item.operands[0] if isinstance(item, Relation) else item)
