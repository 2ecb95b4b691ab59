"""One formula as plain text or as LaTeX."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable

from symcompat.notation import syntax
from symcompat.notation.characters import GREEK
from symcompat.notation.syntax import (
    Call,
    Name,
    Negation,
    Node,
    Number,
    Power,
    Product,
    Quotient,
    Sum,
    Text,
    ungrouped,
)


class Writer(ABC):
    """Decides where brackets and signs go. A subclass says how each piece is spelled."""

    def write(self, node: Node) -> str:
        match node:
            case Number(text):
                return self.number(text)
            case Name(text):
                return self.name(text)
            case Text(text):
                return self.text(text)
            case syntax.Unstated():
                return self.sign("?")
            case syntax.Group(inner):
                return self.fenced(self.write(inner), "()")
            case Negation(operand):
                return self.sign("-") + self.within(operand, (Sum, Negation))
            case Sum((first, *rest)):
                return self.write(first) + "".join(map(self.term, rest))
            case Product(factors):
                return self.product(factors)
            case Quotient(top, bottom):
                return self.quotient(top, bottom)
            case Power(base, exponent):
                compound = (Sum, Negation, Product, Quotient, Power)
                return self.power(self.within(base, compound), exponent)
            case Call("factorial", (operand,)):
                compound = (Sum, Negation, Product, Quotient, Power)
                return self.within(ungrouped(operand), compound) + self.sign("!")
            case Call(function, arguments):
                return self.call(function, tuple(map(ungrouped, arguments)))
            case syntax.Relation(operands, operators):
                sides = [self.side(operand, operators[0]) for operand in operands]
                links = zip(operators, sides[1:], strict=True)
                return sides[0] + "".join(self.operator(op) + side for op, side in links)
            case syntax.Bracket(relations):
                return self.fenced(self.listed(relations), "[]")
            case syntax.Conditioned(event, given):
                return self.operator("|").join(self.listed(side) for side in (event, given) if side)
            case syntax.Probability(event, given):
                inside = self.write(syntax.Conditioned(event, given))
                return self.name("P") + self.fenced(inside, "()")
            case syntax.Levels(names, levels):
                return self.member(names, self.fenced(self.listed(levels), "{}"))
            case syntax.Range(names, low, high, brackets):
                return self.member(names, self.fenced(self.listed((low, high)), brackets))
            case syntax.Declaration(keyword, items):
                return self.text(keyword + " ") + self.listed(items)
        raise TypeError(node)

    def within(self, node: Node, compound: tuple[type, ...]) -> str:
        """`node`, in brackets if it is of one of the `compound` kinds."""
        text = self.write(node)
        return self.fenced(text, "()") if isinstance(node, compound) else text

    def term(self, node: Node) -> str:
        """A term of a sum, with the sign before it."""
        if isinstance(node, Negation):
            return self.operator("-") + self.within(node.operand, (Sum, Negation))
        if isinstance(node, Product) and isinstance(node.factors[0], Negation):
            return self.operator("+") + self.fenced(self.write(node), "()")
        return self.operator("+") + self.write(node)

    def side(self, node: Node, operator: str) -> str:
        mixed = isinstance(node, syntax.Relation) and operator == "or" and "and" in node.operators
        return self.within(node, (syntax.Relation,) if mixed else ())

    def listed(self, nodes: Iterable[Node]) -> str:
        return self.sign(",").join(map(self.item, nodes))

    def item(self, node: Node) -> str:
        return self.write(node)

    def member(self, names: Iterable[str], collection: str) -> str:
        return self.listed(map(Name, names)) + self.operator("in") + collection

    def product(self, factors: tuple[Node, ...]) -> str:
        first, *rest = factors
        text = self.factor(first, leads=True)
        for before, factor in zip(factors, rest, strict=False):
            text += self.gap(before, factor) + self.factor(factor, leads=False)
        return text

    def factor(self, node: Node, leads: bool) -> str:
        return self.within(node, (Sum,) if leads else (Sum, Negation))

    def gap(self, before: Node, after: Node) -> str:
        """What stands between two factors: a sign where two numbers would run together."""
        while isinstance(after, Power | Product):
            after = after.base if isinstance(after, Power) else after.factors[0]
        if isinstance(after, Number | Quotient):
            return self.operator("*")
        before = before.operand if isinstance(before, Negation) else before
        is_letter = isinstance(after, Name) and len(after.text) == 1 and after.text not in "eE"
        if isinstance(after, Sum | syntax.Group):
            return "" if isinstance(before, Number | Sum | syntax.Group) else self.sign(" ")
        return "" if isinstance(before, Number) and is_letter else self.sign(" ")

    @abstractmethod
    def number(self, text: str) -> str: ...
    @abstractmethod
    def name(self, text: str) -> str: ...
    @abstractmethod
    def text(self, text: str) -> str: ...
    @abstractmethod
    def sign(self, sign: str) -> str: ...
    @abstractmethod
    def operator(self, operator: str) -> str: ...
    @abstractmethod
    def fenced(self, inner: str, brackets: str) -> str: ...
    @abstractmethod
    def quotient(self, top: Node, bottom: Node) -> str: ...
    @abstractmethod
    def power(self, base: str, exponent: Node) -> str: ...
    @abstractmethod
    def call(self, function: str, arguments: tuple[Node, ...]) -> str: ...


class PlainWriter(Writer):
    """Writes the notation, so that what is shown can be typed back in."""

    def number(self, text: str) -> str:
        return text

    def name(self, text: str) -> str:
        if re.fullmatch(r"[^\W\d]\w*(\.[^\W\d]\w*)*'*|\.\.\.", text):
            return text
        return f"`{text}`" if '"' in text else f'"{text}"'

    def text(self, text: str) -> str:
        return text

    def sign(self, sign: str) -> str:
        return ", " if sign == "," else sign

    def operator(self, operator: str) -> str:
        return f" {operator} "

    def fenced(self, inner: str, brackets: str) -> str:
        return brackets[0] + inner + brackets[1]

    def item(self, node: Node) -> str:
        if isinstance(node, syntax.Relation) and node.operators == ("=",):
            sides = (Name(s.text) if isinstance(s, Text) else s for s in node.operands)
            return "=".join(map(self.write, sides))
        return self.write(node)

    def factor(self, node: Node, leads: bool) -> str:
        is_exponential = isinstance(node, Power) and node.base == Name("e")
        if is_exponential and isinstance(node, Power):
            return f"e^({self.write(ungrouped(node.exponent))})"
        return self.within(node, (Sum, Quotient) if leads else (Sum, Quotient, Negation))

    def gap(self, before: Node, after: Node) -> str:
        return " " if isinstance(after, Quotient) else super().gap(before, after)

    def quotient(self, top: Node, bottom: Node) -> str:
        below = self.within(bottom, (Sum, Negation, Product, Quotient))
        return f"{self.within(top, (Sum, Quotient))}/{below}"

    def power(self, base: str, exponent: Node) -> str:
        return f"{base}^{self.within(exponent, (Sum, Negation, Product, Quotient, Power))}"

    def call(self, function: str, arguments: tuple[Node, ...]) -> str:
        if len(arguments) == 1 and isinstance(arguments[0], syntax.Probability):
            return f"{function} {self.write(arguments[0])}"
        return f"{function}({self.listed(arguments)})"


_LATEX_SIGNS = {
    "*": r"\times",
    "|": r"\mid",
    "!=": r"\ne",
    "<=": r"\le",
    ">=": r"\ge",
    "≈": r"\approx",
    "∝": r"\propto",
    "~": r"\sim",
    "in": r"\in",
    "→": r"\to",
    **{word: rf"\ \text{{ {word} }}\ " for word in ("and", "or")},
}
_LATEX_TEXT = {
    **{char: "\\" + char for char in "&%#$_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}
_LATEX_NAMES = {**{name: "\\" + name for name in GREEK}, "oo": r"\infty", "...": r"\dots"}


class LatexWriter(Writer):
    """Writes only what pdflatex, KaTeX and MathJax all accept."""

    def number(self, text: str) -> str:
        mantissa, _, exponent = text.lower().rstrip("%").partition("e")
        scale = rf" \times 10^{{{int(exponent)}}}" if exponent else ""
        return mantissa + scale + r"\%" * text.endswith("%")

    def name(self, text: str) -> str:
        if match := re.fullmatch(r"([A-Za-z]+|\.\.\.)(?:_?([0-9]+))?('*)", text):
            stem, index, primes = match.groups()
            if len(stem) == 1 or stem in _LATEX_NAMES:
                letter = "{" + _LATEX_NAMES[stem] + "}" if stem in _LATEX_NAMES else stem
                return letter + (f"_{{{index}}}" if index else "") + primes
        if re.fullmatch(r"[A-Za-z0-9_]+", text):
            return rf"\mathrm{{{escaped(text)}}}"
        return self.text(text)

    def text(self, text: str) -> str:
        return rf"\text{{{escaped(text)}}}"

    def sign(self, sign: str) -> str:
        return {",": ", ", " ": r"\,"}.get(sign, sign)

    def operator(self, operator: str) -> str:
        return f" {_LATEX_SIGNS.get(operator, operator)} "

    def fenced(self, inner: str, brackets: str) -> str:
        left, right = ("\\" + mark if mark in "{}" else mark for mark in brackets)
        return rf"\left{left}{inner}\right{right}" if r"\frac" in inner else left + inner + right

    def quotient(self, top: Node, bottom: Node) -> str:
        return rf"\frac{{{self.write(ungrouped(top))}}}{{{self.write(ungrouped(bottom))}}}"

    def power(self, base: str, exponent: Node) -> str:
        exponent = ungrouped(exponent)
        base = f"{{{base}}}" if base.endswith("'") or "^" in base else base
        return f"{base}^{{{self.write(exponent)}}}"

    def call(self, function: str, arguments: tuple[Node, ...]) -> str:
        parts = [self.write(argument) for argument in arguments]
        if function in ("sqrt", "choose"):
            return (r"\sqrt" if function == "sqrt" else r"\binom") + "".join(
                f"{{{p}}}" for p in parts
            )
        if function == "abs":
            return rf"\left|{parts[0]}\right|"
        name = r"\Phi" if function == "Phi" else rf"\operatorname{{{escaped(function)}}}"
        if len(arguments) == 1 and isinstance(arguments[0], syntax.Probability):
            return f"{name} {parts[0]}"
        return name + self.fenced(self.listed(arguments), "()")


def escaped(text: str) -> str:
    r"""Words that stay words in LaTeX.

    >>> print(escaped("R&D, 5%"))
    R\&D, 5\%
    """
    return "".join(_LATEX_TEXT.get(char, char) for char in text)


plain_text = PlainWriter().write
latex_math = LatexWriter().write
