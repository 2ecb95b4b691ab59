"""The words, labels and shorthand that surround formulas on a student's page.

Only words that cannot change a formula's meaning are dropped. "Twice 0.2" is not "0.2", so any
other word stays, and its link is left undecided.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from symcompat.notation.characters import GREEK, QUOTED, spelled
from symcompat.notation.functions import FAMILIES, FUNCTIONS, LINKS
from symcompat.notation.syntax import Group, Name, Node, Product

MOMENTS = ("E", "Var", "var", "Cov", "cov", "SD", "sd")
CONNECTIVE = "(?i:and|so|then|thus|hence|therefore|let|gives|giving)"
APPLIED_NAME = re.compile(r"(\w+)[(\[](.*)[])]")
_KEYWORDS = {"P", "Pr", "in", "given", "param", "assume", "propto", *FAMILIES}
_CALLS = {*FUNCTIONS, *LINKS}

_OPENING = (
    "(?i:we|it|this|that|which|the|now|next|also|finally|clearly|here|find|get|have|obtain|see|"
    r"know|yields|means|follows|shows|note|recall|check|answer|result|is|solving|substituting|"
    r"rearranging|simplifying|similarly|by symmetry|by independence|by definition|i\.e\.)"
)
_REASON = "(?i:by|as|since|because|using|from|which)"
_CLAUSE = rf"{_REASON} (?:[^\W\d_]{{2}}|\(\d+\))(?:(?!per ?cent)[\w '.()]|\b-\b){{0,80}}?"
_CLOSING = rf"(?:{_CLAUSE}|(?i:here|again|too|exactly|approx|approximately|rounded|QED))\.?"
_PLACES = r"(?:correct )?(?:to )?\d+ ?(?:d\.? ?p|s\.? ?f|decimal places?|sig\w*\.? fig\w*)\.?"
_REMARK = rf"(?:{_CLOSING}|\({_CLOSING}\)|\(given\)|[✓✔∎□]|\\checkmark)"
_AROUND = re.compile(
    rf"^(?:{_REASON}|{_OPENING}) [\w ']*,(?= |$)"
    r"|^(?i:the) [A-Za-z ']{1,60}? (?:is|are) (?=[\d(].*[=≈])(?![\d.%]+ ?[=≈])"
    rf"|^(?:{_OPENING}(?:,? (?![-+*/^=≈<>!~|]|in\b|\\(?:approx|times|cdot))|$))+"
    rf"|(?:^|(?<![-+*/^=≈<>|]) ){_REMARK}$"
)
_PRECISION = re.compile(rf"(\.\d+ ?(?:\\?%)?)(?:\\q?quad|\\?[ ,;$)])+\(?{_PLACES}\)?(?=[ .,;$]*$)")
_TEXT = re.compile(r"\\(?:text|textrm|textit|mbox)\{([^{}]*)\}")
_HARMLESS = re.compile(rf"[ ,]*(?:{_REMARK}|\(?{_PLACES}\)?|(?:{_OPENING}[ ,]*)+|[\w ]+:)[ ,.]*")

_COUNTER = r"(?:\d{1,2}[a-z]?|[a-z]|[ivx]{2,4})"
_LABEL = re.compile(
    rf"^(?:[*•◦] |\\item\b ?|(?:\d(?=\([a-h]\) P))?\(?{_COUNTER}\) (?![+*/^=≈<>]|- )|{_COUNTER}\. "
    r"|[^\W\d]\w[\w '().]*:(?: |$))+"
)
_BULLET = re.compile(r"- (?:[$\\(]*Pr?\([^()]*\)|[^\W\d]\w*'?|[A-Za-z]{2,}[ :][^=≈]*) ?[=≈] ?[^- ]")
_FACTOR = re.compile(r"\(\d+\) \(|\([a-z]\) \([a-z]\) ?[^\w ]")

_NAME = r"[^\W\d]\w*"
_APPLIED = re.compile(
    rf"{QUOTED}|(?:\\(?:math\w+|operatorname|text)\{{(\w+)\}}|(?<![^\W\d])(?<!\\)(?!e\d)({_NAME}|\\pi))"
    r"( ?)(\((?:[^()]|\([^()]*\))*\)|\[[^][]*\])"
)
_PHRASE = re.compile(r"^(?:[A-Za-z]{2,}[ -])+[A-Za-z]{2,}(?= ?(?:=|≈|\\approx))")
_TIMES = re.compile(r"(?<=[\d)%]) x (?=[\d(]|P\()")


def without_labels(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line without its number, bullet or heading, and whether its start can be misread."""
    lines = list(lines)
    has_bullets = any(map(_BULLET.match, lines))
    for line in lines:
        line = _TEXT.sub(lambda m: f" {m[1]} " if _HARMLESS.fullmatch(m[1]) else m[0], line)
        line = _PRECISION.sub(r"\1", " ".join(line.split()))
        line = line.removeprefix("- ") if has_bullets else line
        if line.startswith("- ") or _FACTOR.match(line):
            yield line, True
        else:
            yield _LABEL.sub("", line), False


def without_remarks(piece: str) -> str:
    """A statement without the words that lead up to it or comment on it.

    >>> without_remarks("We find that q = 1/4 (by symmetry)")
    'q = 1/4'
    """
    return _AROUND.sub("", piece).strip()


def with_shorthand_read(lines: list[str], parameters: Collection[str]) -> list[str]:
    """The lines with `x` and `∩` as operators, and `E[X]` or `OR(X|Y)` quoted as one name."""
    rest = _TIMES.sub(" * ", " ".join(lines))
    alone = {*parameters, *re.findall(rf"(?<![^\W\d]){_NAME}\b(?!\}}?(?: ?\[|\())", rest)}

    def applied(match: re.Match[str]) -> str:
        if not match[4]:
            return match[0]
        head, inner = spelled((match[1] or match[2]).lstrip("\\")), match[4][1:-1]
        if head in MOMENTS:
            is_name = bool(re.search("[A-Z]", inner)) and (head not in alone or head != "E")
        else:
            is_name = not (match[3] or head in alone or re.search(r"[-+[]", match[4]))
        if not is_name or head in _KEYWORDS | _CALLS or '"' in inner:
            return match[0].replace(inner, _APPLIED.sub(applied, inner))
        inner = re.sub(r" ?([^\w ]) ?", r"\1", inner.replace(r"\mid", "|")).strip()
        return f' "E[{inner}]" ' if head == "E" else f' "{head}({inner})" '

    def read(line: str) -> str:
        line = re.sub(r"(?<=[\d)%]) x (?=\d)|(?<=\d)x(?=\d+\.\d|10\^)", " * ", line)
        line = line if "x" in alone else _TIMES.sub(" * ", line)
        return _APPLIED.sub(applied, re.sub(r"∩|\\cap\b", ",", line)).strip()

    return list(map(read, lines))


def phrases(pieces: Collection[str]) -> set[str]:
    """The names of several words that are defined in some statements, as in `odds ratio = 3.5`."""
    names = {*GREEK, *(n for piece in pieces for n in re.findall(r"(?:^|, )(\w+) ?[=≈]", piece))}
    found = set()
    for match in filter(None, map(_PHRASE.match, pieces)):
        first, *_, last = words = re.split("[ -]", match[0])
        is_formula = first in _KEYWORDS or last in names or (first in _CALLS and len(words) == 2)
        if not is_formula and max(map(len, words)) > 3:
            found.add(match[0])
    return found


def stray_words(nodes: Iterable[Node], text: str) -> set[str]:
    """The words that only ever stand next to a value, so that they may be no names at all."""
    beside: set[str] = set()
    alone: set[str] = set()
    stack = [(node, False) for node in nodes]
    while stack:
        node, is_factor = stack.pop()
        if isinstance(node, Name):
            (beside if is_factor else alone).add(node.text)
        is_factor = isinstance(node, Product) or (is_factor and isinstance(node, Group))
        stack.extend((child, is_factor) for child in node.children())
    alone.update(*re.findall(rf'(?:\* ?|\d)({_NAME})|\b(\w+) ?\*|"([^"]*)"', text), GREEK)
    words = (word for word in beside - alone if word[1:] and not word.isupper())
    return {word for word in words if word.isalpha() or (" " in word and word[-1] not in "])")}
