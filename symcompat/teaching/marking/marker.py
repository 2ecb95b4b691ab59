"""The marking of one calculation, link by link.

Every side of a chain is compared with the true value of its first side. One that differs is
`rounded` if it shows that value's digits, and `carried` if it follows from what was written
before it. Nothing is excused for being merely close.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from sympy import Expr, Rational, Symbol

from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.expressions import Undefined
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.notation import syntax
from symcompat.teaching.marking.comparisons import SIGNS, compared
from symcompat.teaching.marking.doubts import Doubts
from symcompat.teaching.marking.glossary import Glossary
from symcompat.teaching.marking.instances import instances
from symcompat.teaching.marking.marks import Mark, Status, worst
from symcompat.teaching.marking.memory import Claim, Memory
from symcompat.teaching.marking.page import Statement, Unread
from symcompat.teaching.marking.setting import Setting
from symcompat.teaching.marking.sides import Side, Step
from symcompat.teaching.marking.slips import ADVICE, likely_slip, misread
from symcompat.teaching.marking.unknowns import Unknowns, differs_below_zero, evaluated

GIVEN = Mark("exact", given=True)
NO_LAW = "With no whole model or law, this value of P(...) is taken as given."
UNREAD = "It could not be read: "
FAR = Rational(1, 20)  # the relative gap past which ≈ between two formulas is wrong


class Marker:
    """Marks statements in order, and learns from each."""

    def __init__(self, setting: Setting, statements: Sequence[Statement]) -> None:
        self.setting = setting
        self.known = Unknowns()
        self.glossary = Glossary(setting, statements, self.known)
        self.reader = self.glossary.reader
        self.memory = Memory(self.reader, self.known, setting.data())
        self.doubts = Doubts()
        self.assumptions: list[tuple[Expr, str]] = []
        self.slipped = False
        self.links = 0
        self.evaluated: set[Symbol] = set()
        """The names whose values have been written."""
        self.defined_by: dict[Symbol, Expr] = {}
        """The names that were defined by `P(...)`."""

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
            self.doubts.add(
                side.text if isinstance(side, Unread) else plain_text(side), line.number
            )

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
                if left is not head and marks[-1].status == "carried":
                    mark = self._arithmetic(step, mark)
                marks.append(mark)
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

    def _arithmetic(self, step: Step, mark: Mark) -> Mark:
        """The right answer does not excuse a sum of wrong numbers that comes to something else."""
        left = step.left
        if mark.status in ("exact", "rounded") and step.right.numeral and not left.numeral:
            if not left.formula.free_symbols and self.memory.has_a_mistake(left):
                if (alone := self._link(replace(step, head=left))).status == "wrong":
                    return alone
        return mark

    def _is_algebra(self, left: Side, operator: str, right: Side) -> bool:
        """Whether a link such as `0.82q = 0.26` is an equation for a name with no value yet.

        Two digits of its right side cannot tell it from `0.83q = 0.26`, so it must hold exactly.
        """
        sought = left.formula.free_symbols - self.evaluated - set(self.reader.events)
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
        mark = self._judged(step, assumed)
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

    def _judged(self, step: Step, assumed: bool) -> Mark:
        try:
            true, written = (self.known.value(side.formula) for side in (step.head, step.right))
            if step.operator in SIGNS:
                return self._comparison(step, true, written, assumed)
            return self._equation(step, true, written, assumed)
        except (ModelError, ZeroDivisionError):
            if self.memory.carries(step):
                return Mark("carried")
            # A law's general formula can fail at a point where the law itself has a value.
            status: Status = "undecided" if self.setting.parameters else "wrong"
            return Mark(status, note="With the values above, a side is not a finite real number.")

    def _equation(self, step: Step, true: Expr, written: Expr, assumed: bool) -> Mark:
        holds = self.known.implies(true, written)
        if holds:
            return Mark("exact")
        unknowns = (true - written).free_symbols
        if unknowns and (assumed or self._normalises(step) or self._defines(step, true, written)):
            if mark := self._definition(step, true, written):
                return mark
        if not unknowns:
            if step.shown and (rounds := step.shown.rounds(true)) is not False:
                if rounds and holds is not None:
                    return Mark("rounded", true)
                holds = holds if rounds else None
            elif step.left is step.head and (shown := step.left.shown(step.operator)):
                may_round = step.operator == "≈" or shown.dotted or not step.right.numeral
                if may_round and shown.rounds(written):
                    self.memory.note(step.left, written, False)
                    return Mark("rounded", written)
        elif holds is None and not self.known.tied(true - written):
            is_free = unknowns.isdisjoint({*self.reader.events, *self.setting.parameters})
            holds = False if is_free and differs_below_zero(true - written) else None
        if holds is None and not self.known.tied(true - written):
            return Mark(
                "undecided", note="The two sides could be proved neither equal nor unequal."
            )
        if self.memory.carries(step):
            return Mark("carried", true)
        if self.memory.has_rounded_parts(step, true, self.setting.cells()):
            return Mark("rounded", true)
        return self._failure(step, true, written, holds)

    def _normalises(self, step: Step) -> bool:
        """Whether a link says that some probabilities, all still unknown, sum to 1."""
        total, one = (step.left, step.right) if step.right.numeral else (step.right, step.left)
        if step.left is not step.head or not total.is_total or one.formula != 1:
            return False
        values = map(self.known.value, total.formula.free_symbols)
        return all(value.free_symbols - self.setting.parameters for value in values)

    def _defines(self, step: Step, true: Expr, written: Expr) -> bool:
        """Whether a link reads `name = ...` and says something new, so that it is no claim."""
        for side, value, other_side, other in (
            (step.left, true, step.right, written),
            (step.right, written, step.head, true),
        ):
            if not side.is_subject or not side.formula.free_symbols:
                continue
            # Read backwards, `sqrt(x^2) = x` is a claim, but `0.2 + 0.6q = q` gives q its value.
            if side is step.right and value.free_symbols & other.free_symbols:
                if not self.known.solves(value, other):
                    continue
            parameters = self.setting.parameters
            if side.formula in parameters:
                from_law = self._traced(other_side.formula).free_symbols & set(self.reader.events)
                if value.is_Symbol and not from_law:
                    return True
            elif (
                (side.formula.free_symbols - set(self.known.values))
                or (value.is_Symbol and value not in parameters)
                or (side is step.left and other.free_symbols - value.free_symbols - parameters)
                or (
                    side is step.left and not other.free_symbols and value.free_symbols - parameters
                )
            ):
                return True
        return False

    def _definition(self, step: Step, true: Expr, written: Expr) -> Mark | None:
        """Take a link as given, unless it conflicts with what is known."""
        if true.is_Symbol and self.known.tied(true) and (shown := step.shown):
            low, high = written - shown.unit / 2, written + shown.unit / 2
            if not self.known.has_root(true, written, written):
                found = self.known.has_root(true, low, high)
                if found is None:
                    return Mark("undecided", note="The equation above could not be solved.")
                return Mark("rounded") if found else Mark("wrong", note=_NO_ROOT)
        is_root = bool(self.known.tied(true)) and not written.free_symbols
        exact = (self.known.value(self.memory.unrounded(side)) for side in (step.head, step.right))
        left, right = (true, written) if is_root else exact
        if not self.known.add(left, right, self.setting.parameters):
            return Mark("wrong", note=_NO_ROOT) if is_root else None
        for one, other in ((step.head, step.right), (step.right, step.head)):
            if one.is_name and one.formula not in self.reader.events:
                if (traced := self._traced(other.formula)).free_symbols & set(self.reader.events):
                    self.defined_by.setdefault(one.formula, traced)
        for gap, operator in self.assumptions:
            if not (value := self.known.value(gap)).free_symbols:
                self.assumptions = [pair for pair in self.assumptions if pair != (gap, operator)]
                if sign(value) not in (None, *SIGNS[operator]):
                    return Mark("wrong", note="It breaks an inequality that was assumed above.")
        is_probability = step.head.formula in self.reader.events and not written.free_symbols
        if is_probability and sign(written * (1 - written)) == -1:
            return Mark("wrong", note="A probability lies between 0 and 1.")
        if (corrected := self.memory.corrected(step.right)) is not None:
            return Mark("carried", corrected, note="It uses a number that was wrong above.")
        if is_probability and self.setting.law is None and not is_root:
            return replace(GIVEN, note=NO_LAW)
        return Mark("exact", given=not is_root)

    def _failure(self, step: Step, true: Expr, written: Expr, holds: bool | None) -> Mark:
        unknowns = (true - written).free_symbols
        if holds is None:
            return Mark("undecided", note="An equation above ties these names, and is not solved.")
        if any(unknowns & gap.free_symbols for gap, _ in self.assumptions):
            if not (true - written).is_rational_function():
                return Mark("undecided", note="It may hold within the bounds assumed above.")
        if any(map(self.glossary.is_of_law, unknowns)) and len(unknowns) > 1:
            if not (step.left.is_name or step.right.is_name):
                return Mark("undecided", note="It depends on P(...). Give a model or a law.")
        if step.operator == "≈" and not step.right.numeral and not step.left.numeral:
            if unknowns or sign(abs(true - written) - FAR * abs(true)) != 1:
                note = "≈ between formulas claims no digits that could be checked. Write a decimal."
                return Mark("undecided", true, note=note)
        shown, formulas = step.shown, (step.head.formula, step.right.formula)
        if step.head.numeral and step.left is step.head and not step.right.numeral:
            true, written, formulas = written, true, formulas[::-1]
            shown = step.head.shown(step.operator)
        if self.known.tied(true) or (true.is_Symbol and true not in self.setting.parameters):
            return Mark("wrong", note=_NO_IDENTITY)
        traced = self._traced(formulas[0]), self._traced(formulas[1])
        others = list(misread(traced, self.reader.events, self.setting, self.known))
        note = _NO_IDENTITY if unknowns - self.setting.parameters else ""
        slip = likely_slip(true, written, shown, others)
        note = ADVICE.get(slip or "", note)
        equation = self.memory.collected(step)
        return Mark("wrong", true, slip, note, collected=_collected(step), equation=equation)

    def _comparison(self, step: Step, true: Expr, written: Expr, assumed: bool) -> Mark:
        gap = self.known.value(step.left.formula) - written
        holds = compared(gap, step.operator)
        if holds is None and gap.free_symbols and not self.known.tied(gap):
            if (gap, step.operator) in self.assumptions:
                return Mark("exact")
            free = (
                s.is_name and s.formula not in self.known.values for s in (step.left, step.right)
            )
            if assumed or any(free):
                self.assumptions.append((gap, step.operator))
                return GIVEN
        if holds and (step.left is step.head or compared(true - written, step.operator)):
            return Mark("exact")
        if holds is None:
            return Mark("undecided", note="The comparison could be neither proved nor refuted.")
        if self.memory.carries(step):
            return Mark("carried")
        return Mark("wrong", note="The comparison does not hold.")

    def _traced(self, formula: Expr) -> Expr:
        """A formula with the `P(...)` that defined its names written back in."""
        used = formula.free_symbols & set(self.defined_by)
        return evaluated(formula, {symbol: self.defined_by[symbol] for symbol in used})


_AMBIGUOUS = Mark(
    "undecided", note="It is false if it begins with a sign or a factor, but that may be a label."
)
_NO_ROOT = "It does not solve the equation above."
_NO_IDENTITY = (
    "It is not an identity, and does not follow from the lines above. If it is a new equation, "
    "begin it with 'assume'."
)


def _is_rounding(head: Side, mark: Mark) -> bool:
    """Whether the first side of a chain is the rounded one, as in `0.3171 ≈ 13/41`."""
    return bool(head.numeral and mark.value is not None and mark.value != head.formula)


def _collected(step: Step) -> Expr | None:
    """The left side multiplied out, if the link is a step of algebra on a short polynomial."""
    left, names = step.left.formula, step.right.formula.free_symbols
    if step.left.is_name or not names or set(generators_of([left])) != names:
        return None
    ring = Ring(generators_of([left]))
    top, bottom = ring.fraction(left)
    return ring.expr(top) if bottom.is_one() and len(top) <= 8 else None
