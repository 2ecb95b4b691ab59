"""What the text in a header says about a table."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from symcompat.errors import ModelError, quoted
from symcompat.notation.characters import plain
from symcompat.probability.export import JOINT
from symcompat.probability.labelling.labels import items_in, settings_in, unquoted
from symcompat.probability.variables import Level

PROBABILITIES = {JOINT, "probability", "probabilities", "prob", "pr", "p", "proportion", "prop"}
PROBABILITIES |= {"percent", "percentage", "percentages", "pct", "%"}
COUNTS = {"count", "counts", "frequency", "n"}
MEASURES = {*PROBABILITIES, *COUNTS, "freq"}
"""The headers of a column of entries."""

_CALL = r"(?P<name>p|pr|prob|n|counts?)\s*[(\[](?P<inside>[^()\[\]]*)[)\]]"
_PERCENT = r"(%|\b(per ?cent(age)?s?|pct)\b)"
_UNIT = re.compile(rf"[,;]? ?(?:[(\[](in )?{_PERCENT}[)\]]|(in )?{_PERCENT})$", re.I)
_PLAIN_UNIT = re.compile(
    rf"[(\[](in )?{_PERCENT}[)\]](?!: ?\d)|\b(in|as|as a) {_PERCENT}($|[,;:.)])"
    rf"|(^|[,;:@]|\b(row|column|are)) ?{_PERCENT}$",
    re.IGNORECASE,
)
_SCALE_OF_ITS_OWN = re.compile(
    r"\bper (10{3,}|10{0,2}([,. ]000)+|mille|thousand|million)\b|‰"
    r"|(^|: ?)((log.?)?odds|logits?)($| (of|for|by)\b)",
    re.IGNORECASE,
)
_OTHER_SCALE = re.compile(
    r"\b(log\w{0,2}|logarithms?|ln|probits?|cloglog|odds|ratios?|complements?|cumulative|se|sd"
    r"|differences?|(standard|std\.?) errors?|variances?|sqrt|minus|per \d[\d,.]*)\b"
    r"(?! (model|regression))"
    r"|(^|[:(] ?)1 ?- ?\(?@|\d ?[*x×] ?@|@\)? ?[+*x×/^] ?\d|@\)? ?/",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Heading:
    """`P(X | Y)`, `P(X=1 | Y)`, `n(X, Y)` or `X | Y`. Any levels in it are its `settings`."""

    target: tuple[str, ...]
    given: tuple[str, ...] = ()
    full: bool = False
    counts: bool | None = None
    settings: Mapping[str, Level] = field(default_factory=dict, compare=False)

    @property
    def names(self) -> tuple[str, ...]:
        return self.given + self.target


@lru_cache(maxsize=1024)
def heading_in(text: str) -> Heading | None:
    """The heading that a cell holds, if it holds one.

    >>> heading_in("Pr(X = 1 | Y, Z)")
    Heading(target=('X',), given=('Y', 'Z'), full=False, counts=False, settings={'X': 1})
    """
    text = _plain(text)
    call = re.fullmatch(_CALL, text, re.IGNORECASE)
    sides = re.split(r"\||\sgiven\s" if call else r"\|", call["inside"] if call else text)
    if len(sides) > 2 or (not call and (len(sides) < 2 or re.search(r'[(:>]|^".*"$', text))):
        return None
    target, given = items_in(sides[0]), items_in(sides[1]) if sides[1:] else {}
    if target is None or given is None:
        return None
    rest = [name for name in given if name.casefold() == "rest" and given[name] is None]
    return Heading(
        tuple(target),
        tuple(name for name in given if name not in rest),
        full=bool(rest),
        counts=call["name"][0] not in "pP" if call else None,
        settings={name: level for name, level in (given | target).items() if level is not None},
    )


def heading_within(title: str) -> Heading | None:
    """The one heading in a title such as `Table 2: P(X | Y)`."""
    found = list(re.finditer(rf"\b{_CALL}", _plain(title), re.IGNORECASE))
    if len(found) == 1:
        return heading_in(found[0][0])
    return (
        heading_in(title) if re.fullmatch(r"\w+ *(, *\w+ *)*\| *\w+ *(, *\w+ *)*", title) else None
    )


def says_percent(text: str) -> bool:
    """Whether a title or a header speaks of percentages.

    >>> says_percent("Risk (%)"), says_percent("A 10% sample")
    (True, False)
    """
    return bool(re.search(rf"(?<![\d_])(?<!\d ){_PERCENT}(?!\W?=)", _outside(text), re.IGNORECASE))


def is_in_percent(text: str) -> bool:
    """Whether a title or a note plainly gives percent as the unit, and does not just mention it.

    >>> is_in_percent("Values are in %."), is_in_percent("Percent body fat study")
    (True, False)
    """
    return says_percent(text) and bool(_PLAIN_UNIT.search(_outside(text).rstrip(". ")))


def ends_in_percent(note: str) -> bool:
    """Whether the last word of a note under a table is percent."""
    return says_percent(end := note.rstrip(". ")[-200:]) and bool(_UNIT.search(end))


def without_percent(cell: str) -> str:
    """A header such as `P(X | Y) (%)` or `X=1 (%)`, less its unit. Any other is left alone."""
    if len(cell) > 2000 or not says_percent(cell):
        return cell
    bare = _UNIT.sub("", cell)
    is_known = heading_in(bare) or settings_in(bare) or bare.casefold() in PROBABILITIES
    return bare if is_known else cell


def require_plain_scale(text: str, beside_heading: bool = True) -> None:
    """Refuse rates and odds, and words around a heading that change its meaning."""
    words = _outside(text)
    if _SCALE_OF_ITS_OWN.search(words) or (beside_heading and _OTHER_SCALE.search(words)):
        raise ModelError(
            f"{quoted(text)} says that the entries are not plain probabilities or counts. Convert "
            "them, or write lines such as logit P(X=1 | Y=0) = -0.4 in a .txt file. If they are "
            "plain, leave only the heading."
        )


def axes_in(text: str) -> tuple[str, str] | None:
    r"""The variables down and across, from a corner such as `Y\X`."""
    match = re.fullmatch(r"([^\W\d][^\\]*?) ?\\ ?([^\W\d][^\\]*)", " ".join(text[:200].split()))
    return (match[1], match[2]) if match else None


def name_in(text: str) -> str:
    """The variable that a column is headed with."""
    return str(unquoted(text)) if text.startswith('"') else " ".join(text.split())


def measures_in(header: Sequence[str]) -> list[int]:
    """The columns that are headed as entries. A variable can be named N, so words come first."""
    found = [k for k, cell in enumerate(header) if cell.casefold() in MEASURES]
    return [k for k in found if not re.fullmatch("(?i)[np]", header[k])] or found


def _outside(text: str) -> str:
    """A title with @ for each heading, so that no variable's name is taken for a word of it."""
    return re.sub(rf"\b{_CALL}|^[\w, ]+\|[\w, ]+$", "@", _plain(text), flags=re.IGNORECASE)


def _plain(text: str) -> str:
    return unicodedata.normalize("NFKC", plain(text[:2000]))
