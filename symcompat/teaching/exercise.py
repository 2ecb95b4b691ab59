"""Seeded problem sheets, and their worked solutions."""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sympy import Symbol

from symcompat.display.blocks import Block, Heading, Numbered, Paragraph
from symcompat.display.document import Document
from symcompat.display.hints import without_hints
from symcompat.errors import ModelError, quoted
from symcompat.limits import limits
from symcompat.models import Model
from symcompat.probability.result import Result, Substitution
from symcompat.probability.variables import Space
from symcompat.progress import progress
from symcompat.teaching.problems import (
    Compatibility,
    Dice,
    Layout,
    MissingEntry,
    Problem,
    StationaryLaw,
)

KINDS: dict[str, type[Problem]] = {
    kind.kind: kind for kind in (Compatibility, MissingEntry, StationaryLaw)
}

_X, _Y = Space.of({"X": [0, 1]}), Space.of({"Y": [0, 1]})
_PAIR = Layout(_X + _Y, ((_X, _Y), (_Y, _X)))


@dataclass(frozen=True, eq=False, repr=False)
class Sheet(Result):
    """The problems of each variant. It is shown without the answers or the seed that gives them."""

    variants: tuple[tuple[Problem, ...], ...]
    seed: int
    title: str

    @property
    def problems(self) -> tuple[Problem, ...]:
        """All the problems, variant by variant."""
        return tuple(itertools.chain.from_iterable(self.variants))

    def solutions(self) -> Document:
        """The worked solutions, as a separate sheet."""
        return self.explain()

    @property
    def free_symbols(self) -> set[Symbol]:
        return set()

    def substituted(self, substitution: Substitution) -> Sheet:
        return self

    def blocks(self) -> Sequence[Block]:
        blocks: list[Block] = []
        for heading, problems in self._pages(self.title):
            items = tuple(tuple(problem.blocks()) for problem in problems)
            blocks += [heading, Paragraph("Give exact fractions."), Numbered(items)]
        return blocks

    def derivation(self) -> Sequence[Block]:
        blocks: list[Block] = []
        for heading, problems in self._pages(f"{self.title}: solutions"):
            blocks += [
                heading,
                Paragraph(f"The problems were drawn with seed {self.seed}."),
                Heading("Answers"),
                Numbered(tuple(tuple(problem.answered()) for problem in problems)),
                Heading("Working"),
                Numbered(tuple(tuple(problem.derivation()) for problem in problems)),
            ]
        return without_hints(blocks)

    def _pages(self, title: str) -> Iterator[tuple[Heading, Sequence[Problem]]]:
        for number, problems in enumerate(progress(self.variants, "Writing"), 1):
            name = f"{title}, variant {number}" if len(self.variants) > 1 else title
            yield Heading(name, 1, new_page=number > 1), problems


def exercise(
    model: Model | None = None,
    *,
    seed: int = 0,
    count: int = 5,
    variants: int = 1,
    kind: Any = None,
    title: str = "Exercises",
) -> Sheet:
    """A sheet of `count` problems with small fractions, in `variants` that share no problem.

    A `kind` is `compatible`, `missing` or `stationary`. A list of kinds is taken in turn, and the
    default is all that suit the model. A `model` lends its variables, their levels and what each
    conditional is given, but not its numbers; the default is a binary pair.

    >>> sheet = exercise(seed=1, count=3, variants=2)
    >>> [problem.kind for problem in sheet.variants[1]]
    ['compatible', 'missing', 'stationary']
    >>> sheet.problems[0].answer == sheet.problems[0].model.check().status
    True
    """
    if isinstance(seed, bool) or not isinstance(seed, numbers.Integral) or abs(int(seed)) >> 256:
        raise ModelError("The seed must be a whole number of at most 77 digits, such as 1.")
    for name, value in (("count", count), ("variants", variants)):
        if not isinstance(value, numbers.Integral) or value < 1:
            raise ModelError(f"{name} is {quoted(value)}. Give a whole number, 1 or more.")
    limits.require("problems", int(count) * int(variants), "Problems", "Ask for fewer")
    layout = _PAIR if model is None else _layout(model)
    kinds = list(itertools.islice(itertools.cycle(_kinds(kind, layout)), count))
    used: set[Any] = set()
    drawn = []
    for variant in progress(range(variants), "Variants"):
        problems = []
        for number, each in enumerate(kinds):
            if not (problem := each.draw(layout, Dice(f"{seed} {variant} {number}"), used)):
                raise ModelError(
                    f"Distinct {each.kind!r} problems with small fractions ran out in variant "
                    f"{variant + 1}. Ask for fewer, or give a model with more levels."
                )
            problems.append(problem)
        drawn.append(tuple(problems))
    return Sheet(tuple(drawn), int(seed), str(title))


def _layout(model: Any) -> Layout:
    if not isinstance(model, Model):
        raise ModelError(
            f"{quoted(model)} is not a model. Give one from sc.model(...), or name the option, as "
            "in exercise(seed=1)."
        )
    space = model.specification.space
    if not space.finite:
        raise ModelError("Exercises are tables of fractions. Give each variable a list of levels.")
    space.require("exercise_states", "States to work through by hand", "Use a smaller model")
    if constant := [variable.name for variable in space if len(variable) == 1]:
        raise ModelError(f"{constant[0]} has only one level. Remove it, or give it another.")
    return Layout.of(model.specification)


def _kinds(kind: Any, layout: Layout) -> list[type[Problem]]:
    """The kinds that were asked for, which must suit the layout, or else all that do."""
    names = list(KINDS) if kind is None else kind if isinstance(kind, list | tuple) else [kind]
    if not names or not all(isinstance(name, str) and name in KINDS for name in names):
        raise ModelError(
            f"{quoted(kind)} is not a kind of problem. Choose from {', '.join(KINDS)}."
        )
    faults = {name: KINDS[name].fault(layout) for name in dict.fromkeys(names)}
    suitable = [KINDS[name] for name in names if not faults[name]]
    if not suitable or (kind is not None and len(suitable) < len(names)):
        raise ModelError(
            " ".join(
                f"No {name!r} problem suits this model: {f}" for name, f in faults.items() if f
            )
        )
    return suitable
