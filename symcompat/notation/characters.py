"""Unicode mathematics in its plain spelling."""

from __future__ import annotations

import re
import unicodedata

_LOWER = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
_UPPER = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
GREEK = dict(zip(f"{_LOWER} {_UPPER}".split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", strict=True))
_SPELLED = {letter: name for name, letter in GREEK.items()}

_SIGNS = str.maketrans(
    {
        **dict.fromkeys("−–‐‑", "-"),
        **dict.fromkeys("×·⋅∗∙", "*"),
        **dict.fromkeys("÷∕⁄", "/"),
        **dict.fromkeys("∣│｜", "|"),
        **dict.fromkeys("“”„", '"'),
        **dict.fromkeys("′’", "'"),
        **dict.fromkeys("\ufeff\u200b\u2061", ""),
        "≤": "<=",
        "≥": ">=",
        "≠": "!=",
        "∼": "~",
        "≃": "≈",
        "∈": " in ",
        "∞": " oo ",
        "√": " sqrt ",
        "…": "...",
        "ℙ": "P",
        "µ": "μ",
        "ϵ": "ε",
        "ϕ": "φ",
        "ϑ": "θ",
    }
)
QUOTED = r'"[^"]*"|`[^`]*`'


def plain(line: str) -> str:
    """A line with Unicode operators, superscripts and subscripts spelled in ASCII.

    >>> plain("−0.4 × β₁ y²")
    '-0.4 * β_1 y^(2)'
    """
    if line.isascii():
        return line
    parts = re.split(f"({QUOTED})", unicodedata.normalize("NFC", re.sub("[“”„]", '"', line)))
    parts[::2] = [_scripts(part).translate(_SIGNS) for part in parts[::2]]
    return "".join(parts)


def _scripts(text: str) -> str:
    text = re.sub("[⁺⁻⁰¹²³⁴-⁹]+", lambda m: f"^({unicodedata.normalize('NFKC', m[0])})", text)
    text = re.sub("[₀-₉]+", lambda m: f"_{unicodedata.normalize('NFKC', m[0])}", text)
    # Equation editors write with mathematical italics.
    return re.sub("[\U0001d400-\U0001d7ffℎ]", lambda m: unicodedata.normalize("NFKC", m[0]), text)


def spelled(name: str) -> str:
    """A name with a leading Greek letter spelled out, unless it begins a Greek word.

    >>> spelled("β_1"), spelled("βάρος")
    ('beta_1', 'βάρος')
    """
    if name[:1] in _SPELLED and name[1:].isascii():
        return _SPELLED[name[0]] + name[1:]
    return name
