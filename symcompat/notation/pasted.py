"""Lines pasted from LaTeX, rewritten in the plain notation."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from symcompat.errors import ModelError
from symcompat.notation.characters import GREEK, QUOTED
from symcompat.notation.functions import FAMILIES, FUNCTIONS
from symcompat.notation.syntax import Group, Node, Power, Quotient, ungrouped

_WORDS = {
    "P",
    "Pr",
    "rest",
    "in",
    "given",
    "param",
    "assume",
    "propto",
    "oo",
    *FUNCTIONS,
    *FAMILIES,
}
_WORDS |= {"var", "sd", "rate", "scale", "start"}
_FONTS = {"text", "textrm", "textit", "mathrm", "mathit", "mathsf", "mathtt", "mathbb", "mathbf"}
_FONTS |= {"mathcal", "operatorname", "mbox"}
_COMMANDS = {
    **dict.fromkeys([*",;:! ()[]\\", "quad", "qquad", "displaystyle", "nonumber", "notag"], " "),
    **dict.fromkeys(["left", "right", "big", "Big", "bigl", "bigr", "Bigl", "Bigr", "middle"], ""),
    **dict.fromkeys(["mid", "vert", "|"], "|"),
    **dict.fromkeys(["cdot", "times", "ast"], "*"),
    **dict.fromkeys(["approx", "simeq"], "≈"),
    **dict.fromkeys(["dots", "ldots", "cdots"], "..."),
    "le": "<=",
    "leq": "<=",
    "ge": ">=",
    "geq": ">=",
    "ne": "!=",
    "neq": "!=",
    "lt": "<",
    "gt": ">",
    "propto": "∝",
    "sim": "~",
    "in": " in ",
    "infty": " oo ",
    "div": "/",
    "{": "{",
    "}": "}",
    "%": "%",
    "Pr": " P",
    "prime": "'",
    **{name: f" {name} " for name in ("exp", "log", "ln", "min", "max", "tanh", "logit", "expit")},
    **{name: f" {name}" for name in GREEK},
    **{f"var{name}": f" {name}" for name in ("epsilon", "phi", "theta", "rho")},
}
_WORD = r"[^\W\d_][^\W_]*"
_TOKEN = re.compile(rf"{QUOTED}|\\[a-zA-Z]+|\\.|\d*\.?\d+(?:[eE][-+]?\d+)?|{_WORD}|.")
_FURNITURE = re.compile(r"\\(?:begin|end|label|tag)\{[^{}]*\}|(?<!\\)%\s*[^\W\d].*")


def is_latex(line: str) -> bool:
    """Whether a line has a LaTeX command or a dollar sign outside quotes."""
    return ("\\" in line or "$" in line) and bool(re.search(r"[\\$]", re.sub(QUOTED, "", line)))


def whole_names(lines: Iterable[str]) -> set[str]:
    """The words that stay whole in LaTeX: those that stand where only a name or a level can."""
    places = r"(?:P|Pr)\s*(?:\\left)?\(([^()]*)\)|(?<!\\)\[([^][]*=[^][]*)\]|^(.*?)(?:~|\\sim\b)"
    declared = r"^\W*(?:given|param)\s(.*)|^(.*?(?:\sin\s*|\\in\s*)\\?\{.*)"
    return {
        word
        for line in lines
        for groups in re.findall(f"{declared}|{places}", line)
        for word in re.findall(rf"{_WORD}(?:_\w+)?", re.sub(r"\\[a-zA-Z]+", " ", " ".join(groups)))
    }


def translated(line: str, names: Collection[str]) -> str:
    r"""The plain form of a LaTeX line. Adjacent letters multiply unless they spell one of `names`.

    >>> translated(r"$\operatorname{logit}P(X=1\mid Y)=\frac12+bY$", {"X", "Y"}).split()
    ['logit', 'P(', 'X=1|', 'Y)=((1)/(2))+', 'b', 'Y']
    """
    line = _FURNITURE.sub(" ", line)
    for name in names:
        if "_" in name:
            line = re.sub(rf"(?<![\w\\\"]){re.escape(name)}(?!\w)", f'"{name}"', line)
    tokens = _TOKEN.findall(line)[::-1]
    return "".join(_pieces(tokens, names)).strip().rstrip(".,;")


def unbracketed(node: Node) -> Node:
    """The tree of a translated line, without the brackets that only stood for braces."""
    match node:
        case Group(Quotient(Group(top), Group(bottom))):
            node = Quotient(top, bottom)
        case Power(base, exponent):
            node = Power(base, ungrouped(exponent))
    return node.mapped(unbracketed)


def _pieces(tokens: list[str], names: Collection[str]) -> Iterator[str]:
    while tokens:
        token = tokens.pop()
        command = token[1:] if token[0] == "\\" else None
        if command in ("frac", "dfrac", "tfrac", "binom"):
            top, bottom = ("".join(_pieces(_argument(tokens), names)) for _ in range(2))
            yield f" choose({top},{bottom})" if command == "binom" else f"(({top})/({bottom}))"
        elif command in ("sqrt", "boxed") and tokens[-1:] != ["["]:
            inner = "".join(_pieces(_argument(tokens), names))
            yield f" sqrt({inner})" if command == "sqrt" else inner
        elif command in _FONTS:
            word = re.sub(r"\\([_&%#$ ])", r"\1", "".join(_argument(tokens)[::-1])).strip()
            yield f" {word}" if word.isidentifier() or not word else f' "{word}"'
        elif command is not None:
            if command not in _COMMANDS:
                raise ModelError(
                    f"the LaTeX command {token} is not known. Write it out in plain text."
                )
            yield _COMMANDS[command]
        elif token == "_":
            yield "_" + re.sub(r"\W", "", "".join(_pieces(_argument(tokens), _Anything())))
        elif token == "^":
            exponent = "".join(_pieces(_argument(tokens), names))
            yield "'" if exponent == "'" else f"^({exponent})"
        elif token[0].isalpha():
            whole = token in names or token in _WORDS
            yield " " + (token if whole else " ".join(re.findall(r"\D\d*", token)))
        elif token[0].isdigit():
            yield token if not tokens or tokens[-1] != "e" else token + " "
        elif token not in "$&":
            yield token


class _Anything(frozenset[str]):
    def __contains__(self, _: object) -> bool:
        return True


def _argument(tokens: list[str]) -> list[str]:
    """Take a braced group, or else one character or command, off the end of `tokens`."""
    while tokens and tokens[-1].isspace():
        tokens.pop()
    if not tokens:
        raise ModelError("a LaTeX command lacks its argument. Add it in braces.")
    first = tokens.pop()
    if first != "{":
        if first[0] != "\\" and len(first) > 1:
            tokens.extend(_TOKEN.findall(first[1:])[::-1])
            return [first[0]]
        return [first]
    group: list[str] = []
    depth = 1
    while tokens:
        depth += {"{": 1, "}": -1}.get(token := tokens.pop(), 0)
        if not depth:
            return group[::-1]
        group.append(token)
    raise ModelError("a { is never closed. Add the }.")
