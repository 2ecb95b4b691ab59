"""Words that stay words, whatever characters they hold."""

from __future__ import annotations

import re
import unicodedata

from symcompat.notation.characters import GREEK

# Characters that are written in math mode, where pdflatex, KaTeX and MathJax agree on them.
_SYMBOLS = {
    **{char: "\\" + char for char in "&%#$_{}"},
    **{letter: "\\" + name for name, letter in GREEK.items()},
    **{
        g: rf"\mathrm{{{latin}}}" for g, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)
    },
    "ο": "o",
    "ς": r"\varsigma",
    "µ": r"\mu",
    "ε": r"\varepsilon",
    "\\": r"\backslash",
    "^": r"\hat{\ }",
    "~": r"\sim",
    "`": r"\grave{\ }",
    "*": r"\ast",
    "<": "<",
    ">": ">",
    "|": r"\vert",
    "−": "-",
    "×": r"\times",
    "·": r"\cdot",
    "±": r"\pm",
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "≈": r"\approx",
    "∝": r"\propto",
    "∈": r"\in",
    "→": r"\to",
    "←": r"\leftarrow",
    "∞": r"\infty",
    "…": r"\ldots",
    "√": r"\surd",
    "°": r"{}^{\circ}",
    "²": "{}^{2}",
    "³": "{}^{3}",
    "⋮": r"\vdots",
}
_SYMBOLS |= {
    accented: rf"\acute{{{_SYMBOLS[bare]}}}"
    for accented in "άέήίόύώΆΈΉΊΌΎΏ"
    if (bare := unicodedata.normalize("NFD", accented)[0])
}
_SYMBOL = re.compile(f"([{re.escape(''.join(_SYMBOLS))}])")
_IN_PROSE = str.maketrans(
    {
        **{char: f"${{{symbol}}}$" for char, symbol in _SYMBOLS.items()},
        **{char: "\\" + char for char in "&%#$_{}"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "*": "*",
        "`": r"\textasciigrave{}",
        "[": "{[}",
    }
)
_LIGATURE = re.compile(r"([-,'])(?=\1)")
_LONG_WORD = re.compile("([^ ]{25,})")
# What pdflatex has no glyph for: all but Latin letters, the symbols above and some punctuation.
_UNKNOWN = re.compile(
    f"[^ -~À-ÖØ-öø-ž£§–—‘’“”{re.escape(''.join(_SYMBOLS))}]|[ĦħĸĿŀŉŦŧ]",
)


def visible(text: str) -> str:
    r"""`text` with control characters spelled out, so that they cannot act.

    >>> print(visible("a\tb\x1b"))
    a\tb\x1b
    """
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def prose(text: str) -> str:
    """Running text, in which a line break is a space."""
    return visible(text.replace("\n", " "))


def portable(text: str) -> str:
    """`text` with code points in place of the characters that pdflatex cannot set.

    >>> portable("größe 年")
    'größe [U+5E74]'
    """
    composed = unicodedata.normalize("NFC", text)
    return _UNKNOWN.sub(lambda match: f"[U+{ord(match[0]):04X}]", composed)


def latex_prose(text: str) -> str:
    r"""Words for a LaTeX paragraph.

    >>> print(latex_prose("R&D, 5%"))
    R\&D, 5\%
    """
    parts = _LONG_WORD.split(portable(prose(text)))
    parts[::2] = [part.translate(_IN_PROSE) for part in parts[::2]]
    parts[1::2] = [
        r"\allowbreak{}".join(word[k : k + 8].translate(_IN_PROSE) for k in range(0, len(word), 8))
        for word in parts[1::2]
    ]
    return _unligatured("".join(parts))


def latex_words(text: str) -> str:
    r"""Words for a LaTeX formula.

    >>> print(latex_words("R&D"))
    \text{R}{\&}\text{D}
    """
    return "".join(
        f"{{{_SYMBOLS[part]}}}" if k % 2 else rf"\text{{{_unligatured(part)}}}"
        for k, part in enumerate(_SYMBOL.split(text))
        if part
    )


def markdown_prose(text: str) -> str:
    """Words for a Markdown paragraph.

    >>> markdown_prose("<b>")
    '&#60;b&#62;'
    """

    def entity(match: re.Match[str]) -> str:
        # Notebooks look for formulas again once entities are decoded, but never across a tag.
        code = f"&#{ord(match[0])};"
        return f"<span>{code}</span>" if match[0] in "$\\" else code

    return re.sub(r"[\\`*_\[\]<>&$#|~@]|:(?=\S)|(?<=www)\.", entity, prose(text))


def columns(text: str) -> int:
    """How many columns of a terminal `text` takes."""
    if text.isascii():
        return len(text)
    spacing = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in spacing)


def _unligatured(text: str) -> str:
    return _LIGATURE.sub(lambda match: match[0] + "{}", text)
