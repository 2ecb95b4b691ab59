"""Syntax trees and Python values as exact SymPy expressions."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np
import sympy
from sympy import Add, Expr, Float, Mul, Rational, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.errors import ModelError, quoted
from symcompat.exact.expressions import (
    apply,
    defined,
    exponential,
    power,
    require_shallow,
    substitute,
)
from symcompat.exact.numbers import Estimate, decimal, from_float, last_place
from symcompat.notation import syntax
from symcompat.notation.characters import spelled
from symcompat.notation.functions import FUNCTIONS
from symcompat.notation.parser import blaming, parse
from symcompat.notation.syntax import Name, Node

RELATIONS = {
    "=": sympy.Eq,
    "!=": sympy.Ne,
    "<": sympy.Lt,
    "<=": sympy.Le,
    ">": sympy.Gt,
    ">=": sympy.Ge,
}
_NUMERAL = re.compile(r"[0-9]*\.?[0-9]+")
_FRACTION = re.compile(r"([0-9]{1,600})/([1-9][0-9]{0,600})")


class Reader:
    """Gives formulas their values. A subclass says what names, brackets and probabilities mean.

    Names are plain symbols, or those of `symbols` that have the same name. With `rounded`, a
    decimal is an estimate, good to half of its last digit. `spellings` remembers how each decimal
    was typed.

    >>> reader = Reader()
    >>> reader.value("0.20 + e^a"), reader.spellings
    (exp(a) + 1/5, {1/5: '0.20'})
    """

    def __init__(self, symbols: Iterable[Symbol] = (), rounded: bool = False) -> None:
        self.symbols = {spelled(symbol.name): symbol for symbol in symbols}
        self.rounded = rounded
        self.spellings: dict[Rational, str] = {}

    def value(self, value: Any) -> Expr:
        """A number, a SymPy expression or the text of a formula."""
        if isinstance(value, str):
            if _NUMERAL.fullmatch(value):
                return self.number(value)
            if match := _FRACTION.fullmatch(value):
                return Rational(int(match[1]), int(match[2]))
            node = parse(value)
            with blaming(f"In {quoted(value)}"):
                return self.formula(node)
        if isinstance(value, Expr) and not value.is_Matrix:
            if value.is_Rational:
                return value
            require_shallow(value)
            return defined(substitute(value, {x: self.float(x) for x in value.atoms(Float)}))
        if isinstance(value, numbers.Rational):
            return Rational(int(value.numerator), int(value.denominator))
        if isinstance(value, np.bool_):
            return Rational(int(value))
        if isinstance(value, Decimal) and value.is_finite():
            return self.value(str(value))
        if isinstance(value, numbers.Real):
            return self.float(value)
        raise ModelError(
            f"{quoted(value)} is not a number. Give a number, a SymPy expression or text such as "
            "'1/3'."
        )

    def float(self, number: Any) -> Expr:
        value = from_float(number)
        if value.is_Rational and value.q > 1 and value == decimal(text := str(number)):
            text = text.rstrip("0") if "e" not in text else text
            return -self.number(text[1:]) if value < 0 else self.number(text)
        return value

    def formula(self, node: Node) -> Expr:
        """The value of a whole formula, which must be finite and real."""
        return defined(self.expr(node))

    def expr(self, node: Node) -> Expr:
        match node:
            case syntax.Number(text):
                return self.number(text)
            case Name("pi"):
                return self.name("pi") if self.claims("pi") else S.Pi
            case Name(text):
                return self.name(text)
            case syntax.Group(inner):
                return self.expr(inner)
            case syntax.Negation(operand):
                return -self.expr(operand)
            case syntax.Sum(terms):
                return apply(Add, *map(self.expr, terms))
            case syntax.Product(factors):
                return apply(Mul, *map(self.expr, factors))
            case syntax.Quotient(top, bottom):
                return apply(Mul, self.expr(top), defined(1 / self.expr(bottom)))
            case syntax.Power(Name("e"), exponent):
                return exponential(self.expr(exponent))
            case syntax.Power(base, exponent):
                return defined(power(self.expr(base), self.expr(exponent)))
            case syntax.Call(function, arguments):
                return self.call(function, arguments)
            case syntax.Bracket(relations):
                return Mul(*map(self.indicator, relations))
            case syntax.Probability():
                return self.probability(node)
            case syntax.Unstated():
                raise ModelError("? stands for a whole row, and cannot be part of a formula.")
        raise ModelError("a formula was expected here. An indicator takes square brackets: [Y=1].")

    def number(self, text: str) -> Expr:
        value = decimal(text)
        if not text.isdigit():
            self.spellings.setdefault(value, text)
            if self.rounded:
                return Estimate(value, last_place(text) / 2)
        return value

    def claims(self, name: str) -> bool:
        """Whether `name` already stands for something."""
        return name in self.symbols

    def name(self, name: str) -> Expr:
        if name == "...":
            raise ModelError("'...' cannot be part of a formula. Write out every term.")
        return self.symbols.get(spelled(name)) or Symbol(name)

    def call(self, function: str, arguments: tuple[Node, ...]) -> Expr:
        if function not in FUNCTIONS:
            raise ModelError(f"{function} can only stand before P(...), on the left of a line.")
        build, count = FUNCTIONS[function]
        if len(arguments) != count:
            raise ModelError(f"{function} takes {count} argument(s), not {len(arguments)}.")
        values = [self.formula(argument) for argument in arguments]
        try:
            return defined(build(*values))
        except ValueError:  # SymPy's word for ordering what is not real
            raise ModelError(f"the arguments of {function} must be real numbers.") from None

    def indicator(self, relation: Node) -> Expr:
        return sympy.Piecewise((1, self.condition(relation)), (0, True))

    def probability(self, node: syntax.Probability) -> Expr:
        raise ModelError("P(...) cannot be part of a formula here. Write its value.")

    def condition(self, node: Node) -> Boolean:
        """A chain of equations or inequalities."""
        node = syntax.ungrouped(node)
        if not isinstance(node, syntax.Relation) or not set(node.operators) <= set(RELATIONS):
            raise ModelError("a comparison was expected, such as 0 < t < 1.")
        sides = [self.formula(operand) for operand in node.operands]
        links = zip(node.operators, sides, sides[1:], strict=False)
        try:
            return sympy.And(*(RELATIONS[operator](left, right) for operator, left, right in links))
        except TypeError:
            raise ModelError("only real numbers can be compared.") from None
