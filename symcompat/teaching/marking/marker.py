"""The marking of one calculation, link by link.

Every side of a chain is compared with the true value of its first side. One that differs is
`rounded` if it shows that value's digits, and `carried` if it follows from what was written
before it. Nothing is excused for being merely close.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Rational, Symbol

from symcompat.errors import ModelError
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.notation import syntax
from symcompat.teaching.marking.comparisons import SIGNS, compared
from symcompat.teaching.marking.instances import instances
from symcompat.teaching.marking.marks import Mark, Status, worst
from symcompat.teaching.marking.memory import Claim, Memory
from symcompat.teaching.marking.page import Statement
from symcompat.teaching.marking.setting import Setting
from symcompat.teaching.marking.sides import Side, SideReader, Step
from symcompat.teaching.marking.slips import likely_slip, misread
from symcompat.teaching.marking.unknowns import Unknowns, evaluated

GIVEN = Mark("exact", given=True)
NO_LAW = "With no whole model or law, this value of P(...) is taken as given."
FAR = Rational(1, 20)  # the relative gap past which ≈ between two formulas is wrong


class Marker:
    """Marks statements in order, and learns from each."""

    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.reader = SideReader(setting.parameters)
        self.known = Unknowns()
        self.memory = Memory(self.reader, self.known)
        self.assumptions: list[tuple[Expr, str]] = []
        self.slipped = False
        self.links = 0
        self.seen: set[Symbol] = set(setting.parameters)
        self.evaluated: set[Symbol] = set()
        """The names whose values have been written."""
        self.defined_by: dict[Symbol, Expr] = {}
        """The names that were defined by `P(...)`."""

    def marks(self, statement: Statement) -> list[Mark]:
        """One mark for each link, or a single one for a statement that has no link."""
        with statement.lines[0].blamed():
            if {"∝", "~"} & set(statement.operators):
                raise ModelError("this is a line of a model. Put the whole model first.")
            if not statement.operators:
                return [self._declaration(statement.sides[0])]
            cases = list(instances(statement, self.setting.space))
            self.links += len(cases) * len(statement.operators)
            limits.require("links", self.links, "Links at all the levels", "Split the working")
        return [worst(marks) for marks in zip(*map(self._chain, cases), strict=True)]

    def _declaration(self, node: syntax.Node) -> Mark:
        if not isinstance(node, syntax.Declaration | syntax.Levels | syntax.Range):
            return Mark("undecided", note="There is no = or other relation here to check.")
        marks = [GIVEN]
        for item in node.items if isinstance(node, syntax.Declaration) else ():
            if isinstance(item, syntax.Relation):
                sides = [self._side(operand, True) for operand in item.operands]
                for left, operator, right in zip(sides, item.operators, sides[1:], strict=False):
                    step = Step(left, left, operator, right)
                    marks.append(self._link(step, assumed=True))
                    self._remember(step, marks[-1], left.formula)
            else:
                self._side(item, True)
        return worst(marks)

    def _chain(self, statement: Statement) -> list[Mark]:
        marks = []
        with statement.lines[0].blamed():
            head = left = self._side(statement.sides[0], True)
        unrounded = head.formula
        names = [head] if head.is_name else []
        links = zip(statement.operators, statement.sides[1:], statement.lines[1:], strict=True)
        for operator, node, line in links:
            with line.blamed():
                right = self._side(node, isinstance(node, syntax.Name))
                step = Step(head, left, operator, right, self._is_algebra(left, operator, right))
                marks.append(mark := self._link(step))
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
        return marks

    def _is_algebra(self, left: Side, operator: str, right: Side) -> bool:
        """Whether a link such as `0.82q = 0.26` is an equation for a name with no value yet.

        Two digits of its right side cannot tell it from `0.83q = 0.26`, so it must hold exactly.
        """
        sought = left.formula.free_symbols - self.evaluated - set(self.reader.events)
        is_short = operator == "=" and (shown := right.numeral) and shown.significant < 3
        return bool(sought and is_short and not all(n.whole for n in left.numerals()))

    def _side(self, node: syntax.Node, may_be_new: bool) -> Side:
        side = self.reader.side(node)
        for symbol in sorted(side.formula.free_symbols - self.seen, key=str):
            if symbol in self.reader.events:
                if (value := self.setting.probability(self.reader.events[symbol])) is not None:
                    self.known.add(symbol, value)
            elif len(name := symbol.name) > 1 and not (may_be_new and side.is_name):
                if all(Symbol(letter) in self.seen for letter in name):
                    raise ModelError(
                        f"{name} is read as one name. Write {' '.join(name)} for a product, or "
                        f"declare it first: param {name}"
                    )
            self.seen.add(symbol)
        return side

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
        if unknowns and (assumed or self._defines(step, true, written)):
            if mark := self._definition(step, true, written):
                return mark
        if not unknowns:
            if step.shown and (rounds := step.shown.rounds(true)) is not False:
                if rounds and holds is not None:
                    return Mark("rounded", true)
                holds = holds if rounds else None
            elif step.left is step.head and (shown := step.left.shown(step.operator)):
                if (step.operator == "≈" or not step.right.numeral) and shown.rounds(written):
                    self.memory.note(step.left, written, False)
                    return Mark("rounded", written)
        if holds is None and not self.known.tied(true - written):
            return Mark(
                "undecided", note="The two sides could be proved neither equal nor unequal."
            )
        if self.memory.carries(step):
            return Mark("carried", true)
        if self.memory.has_rounded_parts(step, true, self.setting.cells()):
            return Mark("rounded", true)
        return self._failure(step, true, written, holds)

    def _defines(self, step: Step, true: Expr, written: Expr) -> bool:
        """Whether a link reads `name = ...` and says something new, so that it is no claim."""
        for side, value, other_side, other in (
            (step.left, true, step.right, written),
            (step.right, written, step.head, true),
        ):
            if not side.is_subject or not side.formula.free_symbols:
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
        if not self.known.add(true, written, self.setting.parameters):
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
        if self.memory.reuses_a_mistake(step.right):
            return Mark("carried", note="It uses a number that was wrong above.")
        if is_probability and self.setting.law is None and not is_root:
            return replace(GIVEN, note=NO_LAW)
        return Mark("exact", given=not is_root)

    def _failure(self, step: Step, true: Expr, written: Expr, holds: bool | None) -> Mark:
        unknowns = (true - written).free_symbols
        if holds is None:
            return Mark("undecided", note="An equation above ties these names, and is not solved.")
        if unknowns & set(self.reader.events) and len(unknowns) > 1:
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
        return Mark("wrong", true, slip, note, collected=_collected(step))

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
