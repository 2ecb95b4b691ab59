"""The kinds of problem on an exercise sheet: what each asks, its answer, and how it is drawn."""

from __future__ import annotations

import itertools
import random
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeVar

import numpy as np
from sympy import Expr, Symbol

from symcompat.display.blocks import Block, Equations, Paragraph
from symcompat.display.formulas import Style
from symcompat.display.text import inline_text
from symcompat.exact.sweep import Array
from symcompat.models import Model
from symcompat.notation.syntax import Probability, equation
from symcompat.probability.distribution import Distribution
from symcompat.probability.result import Result, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table
from symcompat.probability.tabulation import exact_cells, in_full
from symcompat.probability.variables import Space

P = TypeVar("P", bound="Problem")

TRIES = 200  # draws for one problem, before the supply is taken to have run out
TRIALS = 12  # draws to see whether a kind of problem suits a model

_STYLE = Style()


class Dice:
    """Seeded choices. They use only `random()`, whose stream Python keeps across versions."""

    def __init__(self, seed: str) -> None:
        self._random = random.Random(seed).random

    def below(self, count: int) -> int:
        return int(self._random() * count)


@dataclass(frozen=True)
class Layout:
    """Variables, and the targets and predictors of each table: a model without its numbers."""

    space: Space
    heads: tuple[tuple[Space, Space], ...]

    @classmethod
    def of(cls, stated: Specification) -> Layout:
        space = stated.space
        heads = (
            (c.targets, space.without(c.target) if c.full else c.predictors)
            for c in stated.conditionals
        )
        return cls(space, tuple(heads))

    def model(self, counts: Sequence[Array]) -> Model:
        """The model whose rows are in proportion to counts. A row of zeros is unstated."""
        tables = (
            Table.from_counts(rows, targets=targets, predictors=predictors)
            for rows, (targets, predictors) in zip(counts, self.heads, strict=True)
        )
        return Model(Specification(self.space, tuple(tables)))

    def from_joint(self, dice: Dice) -> list[Array]:
        """Counts for each table, all read off one random joint of small positive counts."""
        space = self.space
        largest = 7 if space.size <= 4 else 4
        cells = np.reshape([1 + dice.below(largest) for _ in range(space.size)], space.shape)
        counts = []
        for targets, predictors in self.heads:
            others = space.axes(space.without(targets.names + predictors.names).names)
            margin = cells.sum(axis=others, keepdims=True)
            counts.append(space.grouped(margin, predictors.names, targets.names))
        return counts

    def unrelated(self, dice: Dice) -> list[Array]:
        """Positive counts for each table, whose rows have one small total."""
        counts = []
        for targets, predictors in self.heads:
            spare = 1 + dice.below(6 if self.space.size <= 4 else 3)
            rows = np.ones((predictors.size, targets.size), np.int64)
            for row in rows:
                bars = sorted(dice.below(spare + 1) for _ in range(targets.size - 1))
                row += np.diff([0, *bars, spare])
            counts.append(rows)
        return counts


@dataclass(frozen=True, eq=False, repr=False)
class Problem(Result):
    """A question about a model. It is shown without its answer, and `.explain()` solves it."""

    kind: ClassVar[str]
    model: Model

    @classmethod
    @abstractmethod
    def draw(cls, layout: Layout, dice: Dice, used: set[Any]) -> Problem | None:
        """A problem whose tables are not in `used`, and are added to it; None if none turns up."""

    @classmethod
    @abstractmethod
    def fault(cls, layout: Layout) -> str | None:
        """Why such problems cannot be set on a layout, if they cannot."""

    @abstractmethod
    def asked(self) -> Paragraph: ...

    @property
    @abstractmethod
    def answer(self) -> Any:
        """The exact answer: a status, a fraction or a distribution."""

    @abstractmethod
    def answered(self) -> Sequence[Block]:
        """The answer alone, for the key that a marker uses."""

    @abstractmethod
    def working(self) -> Sequence[Block]: ...

    @property
    def question(self) -> str:
        """What is asked, in plain text."""
        return "".join(map(inline_text, self.asked().parts))

    @property
    def free_symbols(self) -> set[Symbol]:
        return set()

    def substituted(self: P, substitution: Substitution) -> P:
        return self

    def blocks(self) -> Sequence[Block]:
        return [self.asked(), *(c.table.grid() for c in self.model.conditionals)]

    def derivation(self) -> Sequence[Block]:
        return [*self.blocks(), *self.working()]


@dataclass(frozen=True, eq=False, repr=False)
class Compatibility(Problem):
    """Are the tables compatible?"""

    kind = "compatible"

    @classmethod
    def fault(cls, layout: Layout) -> str | None:
        dice = Dice("trial")
        models = (layout.model(layout.unrelated(dice)) for _ in range(TRIALS))
        if any(model.check().status == "incompatible" for model in models):
            return None
        return "its conditionals do not clash, whatever numbers are drawn. Add another."

    @classmethod
    def draw(cls, layout: Layout, dice: Dice, used: set[Any]) -> Problem | None:
        wanted = ("compatible", "incompatible")[dice.below(2)]
        for _ in range(TRIES):
            counts = layout.from_joint(dice)
            if wanted == "incompatible":
                # The odd table comes from a joint too, so that its looks do not give it away.
                odd = dice.below(len(counts))
                counts[odd] = layout.from_joint(dice)[odd]
            if _is_fresh(model := layout.model(counts), used) and model.check().status == wanted:
                used.add(_key(model))
                return cls(model)
        return None

    def asked(self) -> Paragraph:
        return Paragraph(
            "Is there a joint distribution with these conditionals? Find one, or show that there "
            "is none."
        )

    @property
    def answer(self) -> str:
        return self.model.check().status

    def answered(self) -> Sequence[Block]:
        verdict = self.model.check()
        if verdict.status == "compatible" and verdict.finding.unique:
            return _tabled("Compatible, with the joint", verdict.joint)
        return [Paragraph(f"{self.answer.capitalize()}.")]

    def working(self) -> Sequence[Block]:
        return self.model.check().derivation()


@dataclass(frozen=True, eq=False, repr=False)
class MissingEntry(Problem):
    """One row of the table at position `table` is unstated, and the others determine it."""

    kind = "missing"
    table: int
    row: int
    column: int

    @classmethod
    def fault(cls, layout: Layout) -> str | None:
        if cls.draw(layout, Dice("trial"), set(), 2 * TRIALS):
            return None
        return "without one of its rows, the others do not fix the joint. Add a conditional."

    @classmethod
    def draw(cls, layout: Layout, dice: Dice, used: set[Any], tries: int = TRIES) -> Problem | None:
        for _ in range(tries):
            counts = layout.from_joint(dice)
            # The whole tables count as used: in another problem they would show this answer.
            if not _is_fresh(whole := layout.model(counts), used):
                continue
            table = dice.below(len(counts))
            row, column = map(dice.below, counts[table].shape)
            counts[table] = counts[table] * (np.arange(len(counts[table])) != row)[:, None]
            problem = cls(layout.model(counts), table, row, column)
            if any(rows.any() for rows in counts) and problem.model.check().finding.unique:
                used.add(_key(whole))
                return problem
        return None

    @property
    def entry(self) -> Probability:
        return self.model.conditionals[self.table].entry(self.row, self.column)

    def asked(self) -> Paragraph:
        return Paragraph(
            "These conditionals come from one joint distribution, but a row is missing. Find ",
            self.entry,
            ".",
        )

    @cached_property
    def _row(self) -> Sequence[Expr]:
        """The joint probabilities of the missing row's condition and each of its outcomes."""
        table = self.model.conditionals[self.table]
        cells = self.model.check().joint.marginal(table.given + table.target).cells
        return cells[self.row * table.targets.size :][: table.targets.size]

    @property
    def answer(self) -> Expr:
        return self._row[self.column] / sum(self._row)

    def answered(self) -> Sequence[Block]:
        return [Paragraph(equation(self.entry, _STYLE.node(self.answer)), ".")]

    def working(self) -> Sequence[Block]:
        entry, node = self.entry, _STYLE.node
        steps = [
            Probability(entry.event + entry.given) / Probability(entry.given),
            node(self._row[self.column]) / node(sum(self._row)),
        ]
        return [
            *self.model.check().derivation(),
            Paragraph("The missing entry is read off this joint:"),
            Equations(equation(entry, *steps * bool(entry.given), node(self.answer))),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class StationaryLaw(Problem):
    """Where does the scan settle that takes the tables at the positions `order`?"""

    kind = "stationary"
    order: tuple[int, ...]

    @classmethod
    def fault(cls, layout: Layout) -> str | None:
        targets = sorted(name for targets, _ in layout.heads for name in targets.names)
        if targets == sorted(layout.space.names):
            return None
        return "a sweep redraws each variable once. Give each variable one conditional."

    @classmethod
    def draw(cls, layout: Layout, dice: Dice, used: set[Any]) -> Problem | None:
        order = tuple(range(len(layout.heads)))[:: (1, -1)[dice.below(2)]]
        models = (layout.model(layout.unrelated(dice)) for _ in range(TRIES))
        fresh = (cls(model, order) for model in models if _is_fresh(model, used))
        if not (few := list(itertools.islice(fresh, 4 if layout.space.size <= 4 else 12))):
            return None
        problem = min(few, key=lambda p: _awkwardness(p.answer))
        used.add(_key(problem.model))
        return problem

    def asked(self) -> Paragraph:
        return Paragraph(
            "A chain redraws variables from these conditionals. ",
            *self.model.scan(self.order).description().parts,
            " Find its stationary law, read at the end of a sweep.",
        )

    @cached_property
    def answer(self) -> Distribution:
        return self.model.stationary(self.order)

    def answered(self) -> Sequence[Block]:
        return _tabled("The stationary law is", self.answer)

    def working(self) -> Sequence[Block]:
        return self.answer.derivation()


def _tabled(lead: str, law: Distribution) -> list[Block]:
    return [Paragraph(lead), *(exact_cells(law) or in_full(law))]


def _awkwardness(law: Distribution) -> tuple[bool, int]:
    """A good law is too lopsided to be guessed, and has a small denominator."""
    return 2 * len(set(law.weights)) <= len(law.weights), law.total


def _key(model: Model) -> Any:
    return tuple(c.table.weights.astype(np.int64).tobytes() for c in model.conditionals)


def _is_fresh(model: Model, used: set[Any]) -> bool:
    """Whether the tables are new, and none has rows all alike, which would leave nothing to do."""
    tables = (c.table.weights for c in model.conditionals)
    return _key(model) not in used and not any(len(t) > 1 and (t == t[0]).all() for t in tables)
