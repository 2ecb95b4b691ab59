"""One formula as plain text or as LaTeX."""

from __future__ import annotations

import re
from dataclasses import dataclass

from symcompat.display.escapes import latex_words, portable, visible
from symcompat.display.pieces import Row
from symcompat.display.plain import PlainWriter
from symcompat.display.typeset import LETTERS, Typesetter

_OPERATORS = {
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
    **{operator: operator for operator in "+-=<>"},
}
_MARKS = {",": ", ", " ": r"\,", "{": r"\{", "}": r"\}", "′": r"\prime", "|": r"\vert"}
_LETTERS = {"oo": r"\infty", "...": r"\dots", "epsilon": r"\varepsilon"}
_SHAPES = {
    "digits": "%s",
    "fraction": r"\frac{%s}{%s}",
    "power": "%s^{%s}",
    "index": "%s_{%s}",
    "sqrt": r"\sqrt{%s}",
    "choose": r"\binom{%s}{%s}",
    "sum": r"\sum_{%s}^{%s} ",
    "product": r"\prod_{%s}^{%s} ",
    "integral": r"\int_{%s}^{%s} ",
}
_COMMAND = re.compile(r"\\[A-Za-z]+$")


@dataclass(frozen=True, eq=False)
class LatexWriter(Typesetter):
    """Writes only what pdflatex, KaTeX and MathJax all accept."""

    unicode: bool = False
    """Whether a browser will set the formula, and so has every script."""

    @property
    def hyphen(self) -> str:
        return r"\backslash"

    def line(self, row: Row) -> str:
        parts = [""]
        for markup in filter(None, (piece.markup for piece in row)):
            if markup[0].isalpha() and _COMMAND.search(parts[-1][-16:]):
                parts.append(" ")
            if markup.startswith(r"\text{") and re.fullmatch(
                r"\\text\{[^{}]*[^-,'{}]\}", parts[-1]
            ):
                markup = parts.pop()[:-1] + markup.removeprefix(r"\text{")
            parts.append(markup)
        return "".join(parts)

    def readable(self, text: str) -> str:
        return visible(text) if self.unicode else portable(visible(text))

    def shape(self, shape: str, *parts: str) -> str:
        if shape in ("power", "index") and ("^" if shape == "power" else "_") in parts[0]:
            parts = (f"{{{parts[0]}}}", *parts[1:])
        return _SHAPES[shape] % parts

    def stretched(self, inner: str, brackets: str) -> str:
        left, right = map(self.mark, brackets)
        return rf"\left{left} {inner} \right{right}"

    def large(self, bracket: str) -> str:
        return r"\bigg" + self.mark(bracket)

    def array(self, rows: list[list[str]], alignment: str) -> str:
        newline = r" \\[0.3em] " if any(r"\frac" in cell for r in rows for cell in r) else r" \\ "
        # Without the braces, a leading [ would be taken for an option.
        body = newline.join("{}" * row[0].startswith("[") + " & ".join(row) for row in rows)
        return rf"\begin{{array}}{{{alignment * len(rows[0])}}} {body} \end{{array}}"

    def letter(self, name: str) -> str:
        return _LETTERS.get(name, "\\" + name) if name in LETTERS else name

    def upright(self, name: str) -> str:
        is_plain = name.isascii() and name.isalnum()
        return rf"\operatorname{{{name}}}" if is_plain else self.words(name)

    def words(self, text: str) -> str:
        return latex_words(text)

    def mark(self, sign: str) -> str:
        return _MARKS.get(sign, sign)

    def between(self, operator: str) -> str:
        return f" {_OPERATORS.get(operator) or self.words(self.readable(f' {operator} '))} "


plain_text = PlainWriter().write
latex_math = LatexWriter().write
