"""The mark for one link, given all that was written before it.

Its right side is compared with the true value of its chain's first side. One that differs is
`rounded` if it shows that value's digits, and `carried` if it follows from what was written
before it. Nothing is excused for being merely close.
"""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Rational, Symbol

from symcompat.errors import ModelError
from symcompat.exact.polynomials import Ring, generators_of
from symcompat.exact.zero import sign
from symcompat.teaching.marking.comparisons import SIGNS, compared
from symcompat.teaching.marking.glossary import Glossary
from symcompat.teaching.marking.marks import GIVEN, Mark, Status
from symcompat.teaching.marking.memory import Memory
from symcompat.teaching.marking.sides import Step
from symcompat.teaching.marking.slips import ADVICE, likely_slip, misread
from symcompat.teaching.marking.unknowns import differs_below_zero, evaluated

FAR = Rational(1, 20)  # the relative gap past which ≈ between two formulas is wrong
NO_LAW = "With no whole model or law, this value of P(...) is taken as given."
_NO_ROOT = "It does not solve the equation above."
_NO_IDENTITY = (
    "It is not an identity, and does not follow from the lines above. If it is a new equation, "
    "begin it with 'assume'."
)


class Judge:
    """Marks links, and takes in those that define or assume something."""

    def __init__(self, glossary: Glossary, memory: Memory) -> None:
        self.glossary, self.memory = glossary, memory
        self.setting, self.known, self.reader = glossary.setting, glossary.known, glossary.reader
        self.assumptions: list[tuple[Expr, str]] = []
        self.defined_by: dict[Symbol, Expr] = {}
        """The names that were defined by `P(...)`."""

    def mark(self, step: Step, assumed: bool = False) -> Mark:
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
        """Whether a link says that some probabilities, not all known yet, sum to 1."""
        total, one = (step.left, step.right) if step.right.numeral else (step.right, step.left)
        if step.left is not step.head or not total.is_total or one.formula != 1:
            return False
        values = map(self.known.value, total.formula.free_symbols)
        return any(value.free_symbols - self.setting.parameters for value in values)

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
        if any(map(self.glossary.is_of_law, unknowns)):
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


def _collected(step: Step) -> Expr | None:
    """The left side multiplied out, if the link is a step of algebra on a short polynomial."""
    left, names = step.left.formula, step.right.formula.free_symbols
    if step.left.is_name or not names or set(generators_of([left])) != names:
        return None
    ring = Ring(generators_of([left]))
    top, bottom = ring.fraction(left)
    return ring.expr(top) if bottom.is_one() and len(top) <= 8 else None
