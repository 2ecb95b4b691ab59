"""A page of working, as statements in the notation."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, quoted
from symcompat.limits import limits
from symcompat.notation import syntax
from symcompat.notation.characters import QUOTED, plain
from symcompat.notation.parser import Line, parse
from symcompat.notation.pasted import is_latex, unbracketed, whole_names
from symcompat.notation.syntax import Negation, Node, Number, Power, Product, Relation
from symcompat.teaching.marking import prose
from symcompat.teaching.marking.prose import CONNECTIVE

_BREAK = re.compile(
    rf"""(?P<kept>{QUOTED}|\\[;&\#%])
    | (?P<blank>&|\\[,:!\ ]|\\(?:label|tag)\{{[^{{}}]*\}}|\\(?:nonumber|notag|displaystyle)\b)
    | %\s*(?!\s|{CONNECTIVE}\b)[^\W\d].*
    | \\\\(?:\[[^][]*\])? | \\[][()] | \\(?:begin|end)\{{[^{{}}]*\}} | [$;⇒⟹⇔∴] | <?=>
    | \\(?:q?quad|(?:Longr|R|Leftr)ightarrow|implies|iff|therefore)(?![a-zA-Z])
    | \\text\{{[\s,]*{CONNECTIVE}\s*\}} | (?<![^\s,]){CONNECTIVE}(?![^\s,])
    """,
    re.VERBOSE,
)
_RELATION = r"~=|[!<>=]?=|[<>≈]|\\(?:approx|simeq|neq?|[lg]eq?|[lg]t)(?![a-zA-Z])"
_OPERATOR = r"[-+*/]|\\(?:times|cdot)"
_RULE = re.compile(r"-{3,}")
_TABLE_RULE = re.compile(r"\|[-:| ]*")
# In LaTeX adjacent letters multiply, but nobody means O times R by `OR = ...`.
_NAMED = re.compile(r"(?:^|,)\s*([A-Z]{2,}|[A-Za-z]{3,})\s*(?:_\{\w*\}|_\w)?\s*(?:=|≈|\\approx)")
_WORD = re.compile(r"(?<=[\d})] )[a-z]{4,}|^[A-Z][a-z]{2,}(?= )")


@dataclass(frozen=True, slots=True)
class Unread(syntax.Text):
    """A line that is not in the notation, as it was typed."""

    reason: str


@dataclass(frozen=True)
class Statement:
    """A chain such as `q = 13/41 ≈ 0.3171`, with the line on which each side stands.

    Anything else, such as a declaration, is a chain of one side.
    """

    sides: tuple[Node, ...]
    operators: tuple[str, ...]
    lines: tuple[Line, ...]
    is_ambiguous: bool = False
    """Whether it begins with what may be a bullet or a label, and is read as a formula."""

    @property
    def is_prose(self) -> bool:
        """Whether it neither relates nor declares anything."""
        if isinstance(node := self.node, Unread):
            return not re.search(f"{_RELATION}|[~∝{{]", node.text)
        return not isinstance(node, Relation | syntax.Declaration | syntax.Levels | syntax.Range)

    @property
    def node(self) -> Node:
        return Relation(self.sides, self.operators) if self.operators else self.sides[0]


def calculations(text: str, parameters: Collection[str] = ()) -> list[list[Statement]]:
    """The statements of each calculation on a page. A line of dashes starts a new one."""
    if not isinstance(text, str):
        raise ModelError(f"Expected the working as text, not {type(text).__name__}.")
    limits.require("working", len(text), "Characters of working", "Split it")
    typed = [line.strip() for line in text.splitlines()]
    rules = [number for number, line in enumerate(typed, 1) if _RULE.fullmatch(line)]
    found: list[list[Statement]] = [[] for _ in range(len(rules) + 1)]
    links = 0
    bare, ambiguous = zip(*prose.without_labels(map(_tidied, typed or [""])), strict=True)
    formulas = list(_rewritten(prose.with_shorthand_read(list(bare), parameters)))
    names = whole_names(formulas) if any(map(is_latex, formulas)) else set()
    for number, formula in enumerate(formulas, 1):
        if not formula:
            continue
        line = Line(number, typed[number - 1], syntax.Unstated())
        with line.blamed():
            for node in _listed(_parsed(formula, names, line.text)):
                links += len(node.operators) if isinstance(node, Relation) else 1
                limits.require("links", links, "Links in the working", "Split it")
                _append(found[bisect(rules, number)], node, line, ambiguous[number - 1])
    if not any(found):
        raise ModelError("There is no working to mark. Write a line such as 13/41 ≈ 0.3171.")
    return [statements for statements in found if statements]


def _parsed(formula: str, names: Collection[str], typed: str) -> Node:
    try:
        node = parse(formula, names)
    except ModelError as error:
        return Unread(typed, str(error).removeprefix(f"In {quoted(formula)}: "))
    return _scientific(unbracketed(node) if is_latex(formula) else node)


def _scientific(node: Node) -> Node:
    """A formula with `3.33 * 10^-4` as the one number `3.33e-4`, whose digits can be counted."""
    match node:
        case Product((Negation(first), Power(Number("10"), _) as scale)):
            if isinstance(size := _scientific(first * scale), Number):
                return Negation(size)
        case Product((Number(digits), Power(Number("10"), exponent), *rest)):
            text = f"{digits}e{plain_text(syntax.ungrouped(exponent))}"
            if re.fullmatch(r"[1-9](\.\d+e-?|e-)\d+", text):
                return Product((Number(text), *map(_scientific, rest))) if rest else Number(text)
    return node.mapped(_scientific)


def _listed(node: Node) -> tuple[Node, ...]:
    return node.event if isinstance(node, syntax.Conditioned) and not node.given else (node,)


def _append(statements: list[Statement], node: Node, line: Line, is_ambiguous: bool) -> None:
    sides, operators = (
        (node.operands, node.operators) if isinstance(node, Relation) else ((node,), ())
    )
    lines = (line,) * len(sides)
    if operators and sides[0] == syntax.Unstated():
        if not statements:
            reason = f"nothing stands before the {operators[0]}. Add its left side."
            above = Statement((Unread("", reason),), (), lines[:1])
        elif isinstance(statements[-1].node, Unread):
            above = Statement(
                (Unread("", "it continues a line that was not read."),), (), lines[:1]
            )
        else:
            above = statements.pop()
        sides, lines = above.sides + sides[1:], above.lines + lines[1:]
        operators, is_ambiguous = above.operators + operators, above.is_ambiguous
    statements.append(Statement(sides, operators, lines, is_ambiguous))


def _rewritten(typed: list[str]) -> Iterator[str]:
    """Each line as a list of statements. One that continues another begins with `?`."""
    lines: list[list[str]] = []
    last: list[str] = []
    for line in typed:
        lines.append(pieces := [])
        for piece in _pieces(line):
            end = last[-1][-10:] if last else ""
            if match := re.search(f"(?:{_RELATION})$", end):
                last[-1], piece = last[-1].removesuffix(match[0]).strip(), f"{match[0]} {piece}"
                if last[-1] == "?":
                    last.pop()
            elif last and (piece[0] == "+" or re.search(f"(?:{_OPERATOR})$", end)):
                last[-1] += f" {piece}"
                continue
            pieces.append(f"? {piece}" if re.match(_RELATION, piece) else piece)
            last = pieces
    every = [piece for pieces in lines for piece in pieces]
    names = {name for piece in every for name in _NAMED.findall(piece) + _WORD.findall(piece)}
    phrases = "|".join(sorted(prose.phrases(every), key=len, reverse=True))
    for line, pieces in zip(typed, lines, strict=True):
        joined = ", ".join(pieces)
        if phrases:
            joined = re.sub(
                rf"{QUOTED}|\\\w+\{{[\w ]*\}}|\b({phrases})\b",
                lambda match: f'"{match[1].lower()}"' if match[1] else match[0],
                joined,
            )
        if joined and is_latex(line):
            joined = re.sub(
                rf"{QUOTED}|\\(?:text|math|operator)\w*\{{[^{{}}]*\}}|\\?[A-Za-z]+",
                lambda word: rf"\mathrm{{{word[0]}}}" if word[0] in names else word[0],
                f"${joined}$",
            )
        yield joined


def _tidied(line: str) -> str:
    """A line in plain characters, without its comment."""
    if _RULE.fullmatch(line) or _TABLE_RULE.fullmatch(line):
        return ""
    line = re.sub(rf"({QUOTED}|\\#)|#.*|\\(?:left|right)(?=[][()])", r"\1", plain(line))
    # In quotes, the dots of 0.666... are not taken for punctuation.
    line = re.sub(r"(\d\.\d+) ?(?:\.{3,}|\\[lc]?dots\b)", r'\1 "..."', line)
    return " ".join(line.split())


def _pieces(line: str) -> list[str]:
    """The parts of a line, without the punctuation, layout and remarks between them."""
    if line.startswith("|") and is_latex(line):  # a row of a table: the first cell is its label
        cells = re.findall(r"\\\((.{1,300}?)\\\)|\$([^$]+)\$", line)
        line = ";".join(cell for pair in cells for cell in pair if not _is_label(cell))
    line = _BREAK.sub(_broken, line)
    pieces = (_trimmed(prose.without_remarks(_trimmed(piece))) for piece in line.split("\n"))
    return [piece for piece in pieces if piece]


def _trimmed(piece: str) -> str:
    return " ".join(piece.split()).lstrip(" ,").rstrip(" ,.")


def _broken(match: re.Match[str]) -> str:
    if match["kept"]:
        return " " if match["kept"] == r"\;" else match["kept"]
    if match[0][0] == "%" and match.string[match.start() - 1 : match.start()].isdigit():
        return match[0]
    return " " if match["blank"] else "\n"


def _is_label(cell: str) -> bool:
    return bool(re.fullmatch(r" ?[A-Z]'? ?= ?\d ?", cell))
