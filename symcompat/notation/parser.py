"""Text to syntax trees."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from symcompat.errors import ModelError, TooLarge, quoted
from symcompat.limits import limits
from symcompat.notation import pasted, syntax
from symcompat.notation.characters import QUOTED, plain, spelled
from symcompat.notation.functions import FOREIGN, FUNCTIONS, LINKS
from symcompat.notation.syntax import Call, Group, Name, Negation, Node, Number, Power, Relation

_CALLED = "|".join(sorted({*FUNCTIONS, *LINKS}, key=len, reverse=True))

GRAMMAR = rf"""
?start: conditioned
      | conditioned "~" NAME "(" items ")"       -> drawn
      | items _IN "{{" items "}}"                -> levels
      | items _IN OPEN sum "," sum closing       -> range
      | KEYWORD items                            -> declaration

!closing: ")" | "]"
conditioned: items ("|" items)?
items: relation | items "," relation
?relation: sum | relation RELATION sum
?sum: product | sum SIGN product
?product: signed
        | product TIMES signed
        | product power                          -> juxtaposed
?signed: power | SIGN signed
?power: atom | atom _POWER signed
?atom: NUMBER                                    -> number
     | NAME                                      -> name
     | "?"                                       -> unstated
     | "(" items ")"                             -> group
     | "{{" items "}}"                           -> group
     | "[" items "]"                             -> bracket
     | _P conditioned ")"                        -> probability
     | FUNCTION atom                             -> call
     | atom _FACTORIAL                           -> factorial

KEYWORD.3: /^(given|param|assume)\s+(?!in\s*[{{(\[])(?![|~=])/
_IN.3: /in(?=\s*[{{(\[])/
_P.2: /Pr?\s*\(/
FUNCTION.2: /({_CALLED})(?=\s*[({{\[]|\s+(?!in\b)[\w.\"])/
RELATION.2: /==?|!=|<=?|>=?|≈|~=|∝|propto\b/
_POWER.2: "^" | "**"
_FACTORIAL: /!(?!=)/
SIGN: /[-+]/
TIMES: /[*\/]/
OPEN: /[(\[]/
NUMBER: /([0-9]+\.[0-9]*(?!\.)|\.?[0-9]+)([eE][-+]?[0-9]+)?(\s*%)?/
NAME: /[^\W\d]\w*(\.[^\W\d]\w*)*'*|{QUOTED}|\.\.\./
%ignore /\s+/
"""


@dataclass(frozen=True)
class Line:
    """A statement, with where it came from."""

    number: int
    text: str
    node: Node

    def blamed(self) -> Any:
        """A context in which errors name this line."""
        return blaming(_place(self.number, self.text))


@contextmanager
def blaming(place: str | Callable[[], str]) -> Iterator[None]:
    """Put `place` before the message of any refusal of input. A function gives it only then."""
    try:
        yield
    except (ModelError, TooLarge) as error:
        raise type(error)(f"{place() if callable(place) else place}: {error}") from None


def parse_lines(text: str) -> list[Line]:
    """The statements of a text, without its blank lines and comments."""
    if not isinstance(text, str):
        raise ModelError(f"Expected text with one statement a line, not {type(text).__name__}.")
    limits.require("characters", len(text), "Characters of text", "Give large tables as arrays")
    typed = [_uncommented(plain(line)) for line in text.splitlines()]
    names = pasted.whole_names(typed) if any(map(pasted.is_latex, typed)) else set()
    lines = []
    for number, line in enumerate(typed, 1):
        with blaming(_place(number, line)):
            if statement := _translated(line, names):
                lines.append(Line(number, line, _parsed(statement)))
    return lines


def parse(text: str, names: Collection[str] = ()) -> Node:
    """One formula or statement. In LaTeX, `names` are not split into letters.

    >>> parse("0.2 + 0.6 Y")
    Sum(terms=(Number(text='0.2'), Product(factors=(Number(text='0.6'), Name(text='Y')))))
    """
    limits.require("characters", len(text), "Characters of text", "Use a shorter formula")
    with blaming(f"In {quoted(text)}"):
        return _parsed(_translated(plain(text).strip(), names))


def _place(number: int, text: str) -> str:
    return f"Line {number} ({_short(text)})"


def _short(text: str) -> str:
    return text if len(text) <= 70 else text[:67] + "..."


def _uncommented(line: str) -> str:
    if "#" in line:
        line = re.sub(rf"({QUOTED}|\\#)|#.*", lambda match: match[1] or "", line)
    return line.strip()


def _translated(line: str, names: Collection[str]) -> str:
    depth = 0
    for mark in re.findall(r"[][(){}]", line):
        depth += 1 if mark in "([{" else -1
        _require_depth(depth)
    if pasted.is_latex(line):
        return pasted.translated(line, names)
    return re.sub(r"(?<=\w)_\{(\w+)\}", r"_\1 ", line)


def _require_depth(depth: int) -> None:
    limits.require("nesting", depth, "Depth of nesting", "Write the formula more flatly")


@cache
def _parser() -> Lark:
    return Lark(GRAMMAR, parser="lalr", transformer=_Builder())


def _parsed(text: str) -> Node:
    try:
        node: Node = _parser().parse(text)  # type: ignore[assignment]
    except (UnexpectedCharacters, UnexpectedToken) as error:
        raise ModelError(_syntax_error(text, error)) from None
    if isinstance(node, syntax.Conditioned) and not node.given:
        if len(node.event) == 1:
            node = node.event[0]
        elif match := re.search(r"(\d+),(\d+)\s*%?$", text):
            if isinstance(node.event[-1], Number):
                raise ModelError(f"write {match[0]} with a point: {match[1]}.{match[2]}.")
    if len(text) > limits.nesting:
        layer, depth = [node], 0
        while layer := [child for part in layer for child in part.children()]:
            # One pair of brackets can hold a sum of products of powers.
            _require_depth((depth := depth + 1) // 3)
    return node


def _syntax_error(text: str, error: UnexpectedCharacters | UnexpectedToken) -> str:
    for opening, closing in ("()", "[]", "{}"):
        if (excess := text.count(opening) - text.count(closing)) and " in " not in text:
            lone, mate = (opening, closing) if excess > 0 else (closing, opening)
            return f"syntax error: a {lone} has no matching {mate}. Add it."
    if isinstance(error, UnexpectedToken) and error.token.type == "$END":
        return "syntax error: it ends too soon. Finish the formula."
    rest = text[error.pos_in_stream or 0 :]
    return (
        f"syntax error at {quoted(rest)}. A statement looks like P(X=1 | Y=0) = 0.2, one to a "
        'line, and a name with other characters goes in quotes: "R&D".'
    )


@dataclass(frozen=True, slots=True)
class _Several(Node):
    """A bracketed list, which only a call may take."""

    items: tuple[Node, ...]


@dataclass(frozen=True, slots=True)
class _Chain(Node):
    """A sum or list under construction: appending to a tuple would take quadratic time."""

    parts: list[Node]


def _done(node: Node) -> Node:
    if isinstance(node, _Several):
        raise ModelError(
            "a list in brackets is not a formula. Decimals take a point, and the functions are "
            f"{', '.join(FUNCTIONS)}."
        )
    return syntax.Sum(tuple(node.parts)) if isinstance(node, _Chain) else node


def _names(items: list[Node]) -> tuple[str, ...]:
    if not all(isinstance(item, Name) for item in items):
        raise ModelError("only names can stand before 'in'. Write X in {0, 1, 2}.")
    return tuple(item.text for item in items if isinstance(item, Name))


@v_args(inline=True)
class _Builder(Transformer[Token, Node]):
    def number(self, token: Token) -> Node:
        return Number(str(token).replace(" ", ""))

    def name(self, token: Token) -> Node:
        if token[0] in '"`':
            return Name(token[1:-1])
        if not token.isascii() and not re.sub("[.']", "", token).isidentifier():
            raise ModelError(f"{str(token)!r} is not a name or a number. Write fractions as 1/2.")
        return Name(spelled(str(token)))

    def unstated(self) -> Node:
        return syntax.Unstated()

    def group(self, items: list[Node]) -> Node:
        return Group(items[0]) if len(items) == 1 else _Several(tuple(items))

    def bracket(self, items: list[Node]) -> Node:
        if all(isinstance(item, Relation) for item in items):
            return syntax.Bracket(tuple(items))
        return self.group(items)

    def probability(self, inside: syntax.Conditioned) -> Node:
        return syntax.Probability(inside.event, inside.given)

    def call(self, function: Token, argument: Node) -> Node:
        if isinstance(argument, _Several):
            return Call(str(function), argument.items)
        return Call(str(function), (argument,))

    def factorial(self, operand: Node) -> Node:
        if isinstance(operand, Call) and operand.function == "factorial":
            raise ModelError("!! is ambiguous. Add brackets.")
        return Call("factorial", (_done(operand),))

    def power(self, base: Node, exponent: Node) -> Node:
        if _is_bare_call(base):
            raise ModelError(
                "a power of a function's argument is ambiguous. Write log(x^2) or log(x)^2."
            )
        return Power(_done(base), _done(exponent))

    def signed(self, sign: Token, operand: Node) -> Node:
        return Negation(_done(operand)) if sign == "-" else operand

    def product(self, left: Node, operator: Token, right: Node) -> Node:
        left, right = _done(left), _done(right)
        if operator == "*":
            return left * right
        if _is_bare_call(_last_factor(left)) and not _is_bare_call(right):
            raise ModelError("log a/b is ambiguous. Write log(a/b) or log(a)/b.")
        return left / right

    def juxtaposed(self, left: Node, right: Node) -> Node:
        last = _last_factor(left)
        if isinstance(last, syntax.Quotient):
            raise ModelError("a/b c is ambiguous, as in 1/2 Y. Write (1/2) Y or 1/(2 Y).")
        if isinstance(first := right.base if isinstance(right, Power) else right, Number):
            raise ModelError("a number follows a value with no sign between them. Add * or +.")
        if isinstance(last, Name) and last.text.lower() in FOREIGN and isinstance(first, Group):
            raise ModelError(
                f"{last.text} is not a function here. Use one of {', '.join(FUNCTIONS)}, or write "
                f"{last.text}*(...) for a product."
            )
        if _is_bare_call(last) and not isinstance(right, Call):
            raise ModelError("log a b is ambiguous. Write log(a b) or log(a) b.")
        if isinstance(last, Power) and last.base == Name("e") and not isinstance(right, Power):
            if not isinstance(last.exponent, Group):
                raise ModelError("e^a b is ambiguous. Write e^(a b) or e^(a) b.")
        return _done(left) * _done(right)

    def sum(self, left: Node, sign: Token, right: Node) -> Node:
        chain = left if isinstance(left, _Chain) else _Chain([_done(left)])
        chain.parts.append(self.signed(sign, _done(right)))
        return chain

    def relation(self, left: Node, token: Token, right: Node) -> Node:
        operator = {"==": "=", "~=": "≈", "propto": "∝"}.get(token, str(token))
        if isinstance(left, Relation):
            return Relation((*left.operands, _done(right)), (*left.operators, operator))
        return Relation((_done(left), _done(right)), (operator,))

    def items(self, first: Any, last: Node | None = None) -> list[Node]:
        if last is None:
            return [_done(first)]
        first.append(_done(last))
        return first  # type: ignore[no-any-return]

    def conditioned(self, event: list[Node], given: list[Node] | None = None) -> Node:
        return syntax.Conditioned(tuple(event), tuple(given or ()))

    def drawn(self, left: Node, family: Token, arguments: list[Node]) -> Node:
        return Relation((left, Call(str(family), tuple(arguments))), ("~",))

    def levels(self, names: list[Node], levels: list[Node]) -> Node:
        return syntax.Levels(_names(names), tuple(levels))

    def range(self, names: list[Node], opening: str, low: Node, high: Node, closing: str) -> Node:
        return syntax.Range(_names(names), _done(low), _done(high), opening + closing)

    def closing(self, token: Token) -> str:
        return str(token)

    def declaration(self, keyword: Token, items: list[Node]) -> Node:
        return syntax.Declaration(keyword.strip(), tuple(items))


def _last_factor(node: Node) -> Node:
    while isinstance(node, syntax.Product | Negation):
        node = node.operand if isinstance(node, Negation) else node.factors[-1]
    return node


def _is_bare_call(node: Node) -> bool:
    """Whether `node` is a call without brackets, such as `log 6`."""
    return (
        isinstance(node, Call)
        and node.function != "factorial"
        and len(node.arguments) == 1
        and isinstance(node.arguments[0], Name | Number)
    )
