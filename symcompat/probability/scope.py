"""What the names in a formula mean, and the slips that could change that silently."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from sympy import Expr, Symbol

from symcompat.errors import ModelError
from symcompat.exact.numbers import decimal
from symcompat.notation import syntax
from symcompat.notation.characters import GREEK
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import Name, Negation, Node, Number, Quotient, Relation
from symcompat.probability.formula import arithmetic_error
from symcompat.probability.variables import Level, Space, Variable

_LETTER = re.compile(rf"(?:{'|'.join(GREEK)}|[^\W\d_])(?:_?\d+)?")


@dataclass(frozen=True)
class Setting:
    """`X`, `X=1` or `X=x` inside `P(...)`: a variable, with a level or a name bound to it."""

    variable: Variable
    place: int | None = None
    bound: str | None = None


class Scope(Reader):
    """Reads formulas in variables, covariates, bound names and parameters."""

    def __init__(
        self,
        space: Space,
        covariates: Space = Space(()),  # noqa: B008
        parameters: Collection[str] = (),
        symbols: Iterable[Symbol] = (),
        rounded: bool = False,
    ) -> None:
        super().__init__(symbols, rounded)
        self.known = space + covariates
        self.parameters = parameters
        self.bound: dict[str, Variable] = {}
        self._folded = {name.casefold(): name for name in self.known.names}

    def setting(self, node: Node) -> Setting:
        """One item inside `P(...)`. A declared level wins, and any other name binds."""
        match node:
            case Name(name):
                return Setting(self.known[name])
            case Relation((Name(name), value), ("=",)):
                variable = self.known[name]
                if isinstance(value, Name) and variable.find(value.text) is None:
                    return Setting(variable, bound=self._bind(value.text, variable))
                return Setting(variable, variable.index(level_of(value)))
        raise ModelError("inside P(...) write variables or their levels, as in P(X=1 | Y=0, Z).")

    def _bind(self, name: str, variable: Variable) -> str:
        if name in self.known or name in self.parameters:
            raise ModelError(
                f"{name} is already in use, so it cannot stand for {variable.name}'s value."
            )
        if self.bound.setdefault(name, variable) != variable:
            raise ModelError(f"{name} stands for two variables. Give each a name of its own.")
        return name

    def claims(self, name: str) -> bool:
        return name in self.bound or name in self.known or name in self.parameters

    def variable(self, node: Node) -> Variable | None:
        """The variable that a name stands for, if any."""
        if not isinstance(node, Name):
            return None
        return self.known[node.text] if node.text in self.known else self.bound.get(node.text)

    def name(self, name: str) -> Expr:
        if (variable := self.variable(Name(name))) is not None:
            if not variable.numeric:
                raise arithmetic_error(variable)
            return variable.symbol
        if name not in self.parameters and name not in self.symbols:
            self._require_no_slip(name)
        return super().name(name)

    def _require_no_slip(self, name: str) -> None:
        declare = f"If it is a parameter, declare it: param {name}"
        if meant := self._folded.get(name.casefold()):
            raise ModelError(
                f"{name} is not bound, but looks like the variable {meant}. Write {meant}, or bind "
                f"it with {meant}={name} inside P(...). {declare}"
            )
        if factors := self._as_product(name):
            raise ModelError(
                f"{name} is read as one name, but looks like a product. Write "
                f"{'*'.join(factors)}. {declare}"
            )

    def _as_product(self, name: str) -> list[str] | None:
        """The factors of a name such as `by` or `bYZ`: a letter, joined to variables."""
        if _LETTER.fullmatch(name):
            return None
        splits: dict[int, list[str]] = {0: []}
        for cut in range(1, min(len(name), 200)):
            for letter, rest in ((name[:cut], name[cut:]), (name[cut:], name[:cut])):
                meant = rest if rest in self.bound else self._folded.get(rest.casefold())
                if meant and _LETTER.fullmatch(letter):
                    return [letter, meant]
            if _LETTER.fullmatch(name[:cut]):
                splits[cut] = [name[:cut]]
        # Several variables count only in their own case, or many words would be products.
        for start, end in itertools.combinations(range(min(len(name), 200) + 1), 2):
            if start in splits and self.variable(Name(name[start:end])) is not None:
                splits.setdefault(end, [*splits[start], name[start:end]])
        return splits.get(len(name))

    def indicator(self, relation: Node) -> Expr:
        match relation:
            case Relation((left, right), ("=" | "!=" as operator,)):
                variable, other = self.variable(left), self.variable(right)
                if variable is not None and variable.levels:
                    equal = self._equality(variable, right, other)
                    if equal is not None:
                        return equal if operator == "=" else 1 - equal
        return super().indicator(relation)

    def _equality(self, variable: Variable, right: Node, other: Variable | None) -> Expr | None:
        if isinstance(right, Name) and variable.find(right.text) is not None:
            return variable.indicator(variable.index(right.text))
        if other is not None and not (variable.numeric and other.numeric):
            pairs = ((k, other.find(level)) for k, level in enumerate(variable.levels))
            return sum(
                variable.indicator(k) * other.indicator(j) for k, j in pairs if j is not None
            )
        if other is None and all(self.variable(part) is None for part in right.walk()):
            return variable.indicator(variable.index(level_of(right)))
        return None

    @staticmethod
    def require_behind_bar(used: Space, allowed: Space) -> None:
        for name in used.names:
            if name not in allowed:
                raise ModelError(
                    f"{name} is in the formula but is not free behind the bar. Put it there, as in "
                    f"P(... | {name}), or take it out of the formula."
                )

    @staticmethod
    def require_binary(targets: Space) -> None:
        if targets.shape != (2,):
            name, (base, *_, level) = targets.names[0], targets.variables[0].levels * 2
            raise ModelError(
                f"logit needs one target with two levels. For more, write a line for each level "
                f"but the base: log(P({name}={level} | rest)/P({name}={base} | rest)) = ..."
            )


def level_of(node: Node) -> Level:
    """The level that a number or a name stands for."""
    match syntax.ungrouped(node):
        case Name(text) | syntax.Text(text):
            return text
        case Number(text):
            number = decimal(text)
        case Negation(Number() | Quotient() as operand):
            number = -Reader().formula(operand)
        case Quotient() as quotient:
            number = Reader().formula(quotient)
        case _:
            number = None
    if number is None or not number.is_Rational:
        raise ModelError('a level is a number or a name. Put any other in quotes: "30+".')
    return number.p if number.q == 1 else number
