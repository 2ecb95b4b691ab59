"""The marking of one calculation: its statements in order, and each chain link by link."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Symbol

from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.expressions import Undefined
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.notation import syntax
from symcompat.teaching.marking.comparisons import SIGNS
from symcompat.teaching.marking.doubts import Doubts
from symcompat.teaching.marking.glossary import Glossary
from symcompat.teaching.marking.instances import instances
from symcompat.teaching.marking.judge import Judge
from symcompat.teaching.marking.marks import GIVEN, Mark, worst
from symcompat.teaching.marking.memory import Claim, Memory
from symcompat.teaching.marking.page import Statement, Unread
from symcompat.teaching.marking.setting import Setting
from symcompat.teaching.marking.sides import Side, Step
from symcompat.teaching.marking.unknowns import Unknowns

UNREAD = "It could not be read: "
_AMBIGUOUS = Mark(
    "undecided", note="It is false if it begins with a sign or a factor, but that may be a label."
)
_MORE_LEVELS = Mark(
    "undecided",
    note="It is false if the variable is only 0 or 1. Declare its levels, as in X in {0, 1}.",
)


class Marker:
    """Marks statements in order, and learns from each."""

    def __init__(self, setting: Setting, statements: Sequence[Statement]) -> None:
        self.setting = setting
        self.known = Unknowns()
        self.glossary = Glossary(setting, statements, self.known)
        self.memory = Memory(self.glossary.reader, self.known, setting.data())
        self.judge = Judge(self.glossary, self.memory)
        self.doubts = Doubts()
        self.slipped = False
        self.links = 0
        self.evaluated: set[Symbol] = set()
        """The names whose values have been written."""

    def given(self, statement: Statement) -> list[Mark]:
        """The mark for a line of the model, whose last word may be a remark and no parameter."""
        line = statement.lines[-1]
        if (last := re.findall(r"\w+", line.text)[-1]) in self.glossary.words:
            self.doubts.add(last, line.number)
        return [GIVEN]

    def marks(self, statement: Statement) -> list[Mark]:
        """One mark for each link, or a single one for a statement that has no link."""
        if statement.is_ambiguous:
            self._doubt(statement)
        with statement.lines[0].blamed():
            try:
                if {"∝", "~"} & set(statement.operators):
                    raise ModelError("this is a line of a model. Put the whole model first.")
                if not statement.operators:
                    return [self._declaration(statement)]
                cases = list(instances(statement, self.setting.space))
            except (ModelError, Unsupported) as error:
                return [self._unread(statement, error)] * (len(statement.operators) or 1)
            self.links += len(cases) * len(statement.operators)
            limits.require("links", self.links, "Links at all the levels", "Split the working")
        marks = [worst(marks) for marks in zip(*map(self._chain, cases), strict=True)]
        if statement.is_ambiguous:
            marks = [_AMBIGUOUS if mark.status == "wrong" else mark for mark in marks]
        return marks

    def _doubt(self, statement: Statement) -> None:
        for side, line in zip(statement.sides, statement.lines, strict=True):
            text = side.text if isinstance(side, Unread) else plain_text(side)
            self.doubts.add(text, line.number, statement.is_prose)

    def _unread(self, statement: Statement, error: Exception) -> Mark:
        """The mark for a link with a side that has no value."""
        if error is self.setting.refusal:
            raise error
        if isinstance(error, Undefined):
            return Mark("wrong", note="A side is not a finite real number.")
        if not statement.is_prose or re.search(r"\d", statement.lines[0].text):
            self._doubt(statement)
        if isinstance(error, Unsupported):
            return Mark("undecided", note=str(error))
        return Mark("undecided", note=f"{UNREAD}{error}", unread=True)

    def _declaration(self, statement: Statement) -> Mark:
        if isinstance(node := statement.node, Unread):
            raise ModelError(node.reason)
        if statement.is_prose:
            return self._unread(statement, Unsupported("There is no = or other relation to check."))
        marks = [GIVEN]
        for item in node.items if isinstance(node, syntax.Declaration) else ():
            if isinstance(item, syntax.Relation):
                sides = [self.glossary.side(operand, True) for operand in item.operands]
                for left, operator, right in zip(sides, item.operators, sides[1:], strict=False):
                    step = Step(left, left, operator, right)
                    marks.append(self._link(step, assumed=True))
                    self._remember(step, marks[-1], left.formula)
            else:
                self.glossary.side(item, True)
        return worst(marks)

    def _read(self, statement: Statement, place: int) -> Side | Mark:
        """A side of a chain, or else the mark for its links."""
        node = statement.sides[place]
        with statement.lines[place].blamed():
            try:
                return self.glossary.side(node, not place or isinstance(node, syntax.Name))
            except (ModelError, Unsupported) as error:
                return self._unread(statement, error)

    def _chain(self, statement: Statement) -> list[Mark]:
        """The marks of a chain, which starts afresh after a side that has no value."""
        marks: list[Mark] = []
        while (place := len(marks)) < len(statement.operators):
            if isinstance(head := self._read(statement, place), Side):
                self._run(statement, head, marks)
            else:
                marks.append(head)
        return marks

    def _run(self, statement: Statement, head: Side, marks: list[Mark]) -> None:
        left, unrounded = head, head.formula
        names = [head] if head.is_name else []
        for place in range(len(marks) + 1, len(statement.sides)):
            operator, line = statement.operators[place - 1], statement.lines[place]
            if not isinstance(right := self._read(statement, place), Side):
                marks.append(right)
                return
            with line.blamed():
                step = Step(head, left, operator, right, self._is_algebra(left, operator, right))
                mark = self._link(step)
                if left is head:
                    mark = self._with_more_levels(step, mark)
                else:
                    mark = self._arithmetic(step, marks[-1], mark)
                marks.append(mark)
                if mark.given and head.is_name:
                    self.doubts.settle(plain_text(head.node))
                if mark.given and right.numeral and right.numeral.dotted:
                    self.doubts.add(plain_text(head.node), line.number)
                if operator in SIGNS or (mark.status == "rounded" and _is_rounding(head, mark)):
                    head, names = right, []
                    unrounded = right.formula
                else:
                    if not step.shown or mark.status == "wrong" or left.is_name:
                        unrounded = right.formula
                    self._remember(step, mark, unrounded)
                    for name in names:
                        if name.formula != head.formula:
                            self._remember(replace(step, head=name), mark, unrounded)
                names = [*names[-2:], right] if right.is_name else names
                if any(side.formula.free_symbols <= self.evaluated for side in (head, right)):
                    self.evaluated.update(name.formula for name in names)
            left = right

    def _arithmetic(self, step: Step, before: Mark, mark: Mark) -> Mark:
        """A false sum is excused neither by its right answer nor by an undecided link before it."""
        left = step.left
        if left.formula.free_symbols or step.right.formula.free_symbols:
            return mark
        is_excused = (
            before.status == "carried"
            and mark.status in ("exact", "rounded")
            and step.right.numeral
            and not left.numeral
            and self.memory.has_a_mistake(left)
        )
        if is_excused or mark.status == "undecided":
            if (alone := self._link(replace(step, head=left))).status == "wrong":
                return alone
        return mark

    def _with_more_levels(self, step: Step, mark: Mark) -> Mark:
        """The first value of `P(X=0)` need not be `1 - P(X=1)`, since X may be a count."""
        if step.operator in SIGNS or step.head.formula not in self.glossary.guesses:
            return mark
        symbol = step.head.formula
        self.glossary.guesses.remove(symbol)
        if mark.status != "wrong" or re.fullmatch(r"1 - [\d./]+", plain_text(step.right.node)):
            return mark
        left_over = self.known.value(symbol - step.right.formula)
        if not left_over.free_symbols and sign(left_over) == -1:
            return replace(mark, note="With its complement above, it sums to more than 1.")
        self.known.forget(symbol)
        self.glossary.complements.remove(symbol)
        return worst([_MORE_LEVELS, self._link(step)])

    def _is_algebra(self, left: Side, operator: str, right: Side) -> bool:
        """Whether a link such as `0.82q = 0.26` is an equation for a name with no value yet.

        Two digits of its right side cannot tell it from `0.83q = 0.26`, so it must hold exactly.
        """
        sought = left.formula.free_symbols - self.evaluated - set(self.glossary.reader.events)
        is_short = operator == "=" and (shown := right.numeral) and shown.significant < 3
        return bool(sought and is_short and not all(n.whole for n in left.numerals()))

    def _remember(self, step: Step, mark: Mark, unrounded: Expr) -> None:
        subject, right = step.head.formula, step.right.formula
        if step.operator not in SIGNS and subject.free_symbols | right.free_symbols:
            # A second equation for one subject adds to the first; a restatement replaces it.
            adds = mark.given and step.right.is_name
            self.memory.claim(
                (subject, right) if adds else subject, Claim(subject, right, unrounded)
            )
        self.slipped |= mark.status == "wrong"
        if mark.value is not None:
            self.memory.note(step.right, mark.value, self.slipped and mark.status != "rounded")

    def _link(self, step: Step, assumed: bool = False) -> Mark:
        mark = self.judge.mark(step, assumed)
        if mark.status != "wrong":
            return mark
        sides = step.head, step.left, step.right
        symbols = set().union(*(side.formula.free_symbols for side in sides))
        if symbols & self.glossary.complements:
            mark = replace(mark, note=mark.note or "A variable is 0 or 1 unless it is declared.")
        # False arithmetic is false whatever came before it.
        if not (step.left.formula.free_symbols or step.right.formula.free_symbols):
            return mark
        symbols |= set().union(*(self.known.values.get(s, s).free_symbols for s in symbols))
        texts = [*(plain_text(side.node) for side in sides), *sorted(s.name for s in symbols)]
        if number := self.doubts.about(texts):
            return Mark("undecided", note=f"It may rest on line {number}, which is not certain.")
        return mark


def _is_rounding(head: Side, mark: Mark) -> bool:
    """Whether the first side of a chain is the rounded one, as in `0.3171 ≈ 13/41`."""
    return bool(head.numeral and mark.value is not None and mark.value != head.formula)
