"""A page of working, as statements in the notation."""

from __future__ import annotations

import re
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, replace

from symcompat.errors import ModelError
from symcompat.limits import limits
from symcompat.notation import syntax
from symcompat.notation.characters import QUOTED, plain
from symcompat.notation.parser import Line, parse_lines
from symcompat.notation.pasted import is_latex, unbracketed
from symcompat.notation.syntax import Node, Relation

_CONNECTIVE = "(?i:and|so|then|thus|hence|therefore|let)"
_BREAK = re.compile(
    rf"""(?P<kept>{QUOTED}|\\[;&\#%])
    | (?P<blank>&|\\[,:!\ ]|\\(?:label|tag)\{{[^{{}}]*\}}|\\(?:nonumber|notag|displaystyle)\b)
    | \#.* | %\s*(?!\s|{_CONNECTIVE}\b)[^\W\d].*
    | \\\\(?:\[[^][]*\])? | \\[][()] | \\(?:begin|end)\{{[^{{}}]*\}} | [$;⇒⟹⇔∴] | <?=>
    | \\(?:q?quad|(?:Longr|R|Leftr)ightarrow|implies|iff|therefore)(?![a-zA-Z])
    | \\text\{{[\s,]*{_CONNECTIVE}\s*\}} | (?<![^\s,]){_CONNECTIVE}(?![^\s,])
    """,
    re.VERBOSE,
)
_RELATION = r"~=|[!<>=]?=|[<>≈]|\\(?:approx|simeq|neq?|[lg]eq?|[lg]t)(?![a-zA-Z])"
_OPERATOR = r"[-+*/]|\\(?:times|cdot)"
_RULE = re.compile(r"-{3,}")
_TABLE_RULE = re.compile(r"\|[-:| ]*")
# In LaTeX adjacent letters multiply, but nobody means O times R by `OR = ...`.
_NAMED = re.compile(r"(?:^|,)\s*([A-Z]{2,}|[A-Za-z]{3,})\s*(?:_\{\w*\}|_\w)?\s*(?:=|≈|\\approx)")


@dataclass(frozen=True)
class Statement:
    """A chain such as `q = 13/41 ≈ 0.3171`, with the line on which each side stands.

    Anything else, such as a declaration, is a chain of one side.
    """

    sides: tuple[Node, ...]
    operators: tuple[str, ...]
    lines: tuple[Line, ...]

    @property
    def node(self) -> Node:
        return Relation(self.sides, self.operators) if self.operators else self.sides[0]


def calculations(text: str) -> list[list[Statement]]:
    """The statements of each calculation on a page. A line of dashes starts a new one."""
    if not isinstance(text, str):
        raise ModelError(f"Expected the working as text, not {type(text).__name__}.")
    limits.require("working", len(text), "Characters of working", "Split it")
    typed = [line.strip() for line in text.splitlines()]
    rules = [number for number, line in enumerate(typed, 1) if _RULE.fullmatch(line)]
    found: list[list[Statement]] = [[] for _ in range(len(rules) + 1)]
    links = 0
    for line in parse_lines("\n".join(_rewritten(typed))):
        line = replace(line, text=typed[line.number - 1])
        if is_latex(line.text):
            line = replace(line, node=unbracketed(line.node))
        with line.blamed():
            for node in _listed(line.node):
                links += len(node.operators) if isinstance(node, Relation) else 1
                limits.require("links", links, "Links in the working", "Split it")
                _append(found[bisect(rules, line.number)], node, line)
    if not any(found):
        raise ModelError("There is no working to mark. Write a line such as 13/41 ≈ 0.3171.")
    return [statements for statements in found if statements]


def _listed(node: Node) -> tuple[Node, ...]:
    return node.event if isinstance(node, syntax.Conditioned) and not node.given else (node,)


def _append(statements: list[Statement], node: Node, line: Line) -> None:
    sides, operators = (
        (node.operands, node.operators) if isinstance(node, Relation) else ((node,), ())
    )
    lines = (line,) * len(sides)
    if operators and sides[0] == syntax.Unstated():
        if not statements:
            raise ModelError(f"nothing stands before the {operators[0]}. Add its left side.")
        above = statements.pop()
        sides, lines = above.sides + sides[1:], above.lines + lines[1:]
        operators = above.operators + operators
    statements.append(Statement(sides, operators, lines))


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
    names = {name for pieces in lines for piece in pieces for name in _NAMED.findall(piece)}
    for line, pieces in zip(typed, lines, strict=True):
        joined = ", ".join(pieces)
        if joined and is_latex(line):
            joined = re.sub(
                rf"{QUOTED}|\\(?:text|math|operator)\w*\{{[^{{}}]*\}}|\\?[A-Za-z]+",
                lambda word: rf"\mathrm{{{word[0]}}}" if word[0] in names else word[0],
                f"${joined}$",
            )
        yield joined


def _pieces(line: str) -> list[str]:
    """The parts of a line, without the punctuation and layout between them."""
    if _RULE.fullmatch(line) or _TABLE_RULE.fullmatch(line):
        return []
    line = re.sub(r"\s+", " ", plain(line))
    if line.startswith("|") and is_latex(line):  # a row of a table: the first cell is its label
        cells = re.findall(r"\\\((.{1,300}?)\\\)|\$([^$]+)\$", line)
        line = ";".join(cell for pair in cells for cell in pair if not _is_label(cell))
    line = _BREAK.sub(_broken, line)
    pieces = (piece.lstrip(" ,").rstrip(" ,.") for piece in line.split("\n"))
    return [piece for piece in pieces if piece]


def _broken(match: re.Match[str]) -> str:
    if match["kept"]:
        return " " if match["kept"] == r"\;" else match["kept"]
    if match[0][0] == "%" and match.string[match.start() - 1 : match.start()].isdigit():
        return match[0]
    return " " if match["blank"] else "\n"


def _is_label(cell: str) -> bool:
    return bool(re.fullmatch(r" ?[A-Z]'? ?= ?\d ?", cell))
