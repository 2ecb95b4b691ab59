"""Marking a hand calculation."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sympy import Symbol

from symcompat.chains.chain import Chain
from symcompat.compatibility.verdict import Verdict
from symcompat.display.blocks import Block, Grid, Inline, Paragraph, listing
from symcompat.display.formulas import Style
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError
from symcompat.models import Model
from symcompat.notation.syntax import Declaration, Name, Node, Relation, Text, equation
from symcompat.probability.distribution import Distribution
from symcompat.probability.infinite.law import Law
from symcompat.probability.result import Result, Substitution
from symcompat.teaching.marking.instances import rebuilt
from symcompat.teaching.marking.judge import NO_LAW
from symcompat.teaching.marking.marker import UNREAD, Marker
from symcompat.teaching.marking.marks import STATUSES, Link, Mark, MarkedLine, Status, worst
from symcompat.teaching.marking.page import Statement, calculations
from symcompat.teaching.marking.prose import APPLIED_NAME
from symcompat.teaching.marking.setting import Setting, leading_model

WIDEST = 56  # characters of working in one row of the marked page

Source = Distribution | Law | Chain | Model | Verdict


@dataclass(frozen=True, eq=False, repr=False)
class Marking(Result):
    """A marked calculation. It shows as the page, with a mark beside each line."""

    lines: tuple[MarkedLine, ...]
    text: str
    law: Source | None
    order: Any
    style: Style

    @property
    def status(self) -> Status:
        """The worst of the lines' marks: exact, rounded, carried, undecided or wrong."""
        return worst(link.mark for line in self.lines for link in line.links).status

    @property
    def free_symbols(self) -> set[Symbol]:
        return set() if self.law is None else self.law.free_symbols

    def parameters(self) -> set[Symbol]:
        return set() if self.law is None else self.law.parameters()

    def substituted(self, substitution: Substitution) -> Marking:
        law = None if self.law is None else self.law.substituted(substitution)
        return verify(self.text, law, order=self.order)

    def blocks(self) -> Sequence[Block]:
        return self._page(("undecided", "wrong"))

    def derivation(self) -> Sequence[Block]:
        return self._page(STATUSES[1:])

    def _page(self, remarked: Sequence[Status]) -> list[Block]:
        rows = tuple(row for line in self.lines for row in _rows(line))
        remarks = []
        for line in self.lines:
            firsts = {link.mark: link for link in reversed(line.links)}
            links = (link for link in line.links if firsts[link.mark] is link)
            remarks += [self._remark(line, link) for link in links if link.mark.status in remarked]
        unchecked: list[Inline] = [
            str(line.number)
            for line in self.lines
            if any(k.mark.note == NO_LAW for k in line.links)
        ]
        if unchecked:
            lead = "With no whole model or law, P(...) is taken as given on line"
            remarks.append(
                Paragraph(lead, "s " if unchecked[1:] else " ", *listing(unchecked), ".")
            )
        counts = Counter(map(_word, self.lines))
        tally = ", ".join(f"{counts[word]} {word}" for word in ("given", *STATUSES) if counts[word])
        return [Grid(("Line", "Mark", "Working"), rows, 2), *remarks, Paragraph(f"Lines: {tally}.")]

    def _remark(self, line: MarkedLine, link: Link) -> Paragraph:
        mark = link.mark
        parts: list[Inline] = [f"Line {line.number} is {mark.status} at ", _node([link], True), "."]
        if mark.equation is not None:
            parts += [" It should be ", equation(*map(self.style.node, mark.equation)), "."]
        elif mark.collected is not None:
            parts += [" The left side is ", self.style.node(mark.collected), "."]
        elif mark.value is not None:
            parts += [" The right value is ", self.style.valued(mark.value), "."]
        if mark.slip:
            parts.append(f" Likely slip: {mark.slip}.")
        return Paragraph(*parts, f" {mark.note}" if mark.note else "")


def verify(text: str, law: Source | None = None, *, order: Any = None) -> Marking:
    """Mark each link of a calculation, written in the notation or in LaTeX.

    `P(...)` is a probability under `law`. For a chain that is its stationary law, and for a model
    that of its scan in `order`. For `model.check()` it is the model as specified. With no `law`,
    the text may begin with the lines of a model.

    >>> import symcompat as sc
    >>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.3 X")
    >>> sc.verify("P(X=1) = 16/41 ≈ 0.3902", pair).status
    'rounded'
    >>> (line,) = sc.verify("P(X=1 | Y=0) = 0.2", pair).lines
    >>> line.status, line.value, line.slip
    ('wrong', 2/7, 'specified taken for achieved')
    """
    links: dict[tuple[int, str], list[Link]] = {}
    spellings: dict[Any, str] = {}
    refusal = None
    given = None if law is None else Setting.of(law, order)
    for statements in calculations(text, [s.name for s in given.parameters] if given else ()):
        formal = [statement for statement in statements if not statement.is_prose]
        setting, count = _setting(formal, given, order)
        stated = {id(s) for s in formal[:count] if not isinstance(s.node, Declaration)}
        marker = Marker(setting, statements)
        for statement in statements:
            marks = marker.given(statement) if id(statement) in stated else marker.marks(statement)
            if marks[0].unread and refusal is None:
                refusal = statement.lines[0], marks[0].note.removeprefix(UNREAD)
            for line, link in zip(
                statement.lines[-len(marks) :], _links(statement, marks), strict=True
            ):
                links.setdefault((line.number, line.text), []).append(link)
        spellings |= marker.glossary.reader.spellings
    if refusal and all(link.mark.unread for found in links.values() for link in found):
        with refusal[0].blamed():
            raise ModelError(refusal[1])
    lines = tuple(MarkedLine(*line, tuple(found)) for line, found in sorted(links.items()))
    return Marking(lines, text, law, order, Style(spellings))


def _setting(
    statements: Sequence[Statement], given: Setting | None, order: Any
) -> tuple[Setting, int]:
    """The setting of a calculation, and how many of its first statements are the model."""
    model, count = leading_model(statements)
    if given:
        restated = model is not None and count < len(statements) and given.is_restated_by(model)
        return given, count if restated else 0
    setting = Setting.of(model, order)
    # Later lines may supply what a table leaves open.
    lack = str(setting.refusal) if setting.refusal and not setting.space.finite else ""
    return replace(setting, refusal=None, lack=lack), count


def _links(statement: Statement, marks: Sequence[Mark]) -> Iterator[Link]:
    sides = statement.sides
    if not statement.operators:
        yield Link(None, "", sides[0], marks[0])
    for k, operator in enumerate(statement.operators):
        yield Link(sides[k], operator, sides[k + 1], marks[k], continues=k > 0)


def _word(line: MarkedLine) -> str:
    return "given" if line.given else line.status


def _rows(line: MarkedLine) -> Iterator[tuple[Inline, ...]]:
    """A row for each statement on a line, and more for a long one."""
    runs: list[list[Link]] = []
    for link in line.links:
        if link.continues and runs and len(plain_text(_node([*runs[-1], link]))) <= WIDEST:
            runs[-1].append(link)
        else:
            runs.append([link])
    for k, run in enumerate(runs):
        yield "" if k else str(line.number), _word(replace(line, links=tuple(run))), _node(run)


def _node(run: Sequence[Link], whole: bool = False) -> Node:
    first = run[0]
    if first.left is None:
        return first.right
    left = Text("") if first.continues and not whole else first.left
    chain = Relation((left, *(link.right for link in run)), tuple(link.operator for link in run))
    return rebuilt(chain, _unquoted)


def _unquoted(node: Node) -> Node | None:
    """`E[X]` and `odds ratio` as they were written."""
    if isinstance(node, Name):
        if APPLIED_NAME.fullmatch(node.text) or re.fullmatch("[a-z]+( [a-z]+)+", node.text):
            return Text(node.text)
    return None
