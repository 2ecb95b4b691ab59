"""Formulas as MathML, which browsers set without scripts or downloads."""

from __future__ import annotations

from html import escape

from symcompat.display.typeset import LETTERS, Typesetter

_SIGNS = {"-": "−", "*": "×", "!=": "≠", "<=": "≤", ">=": "≥", "~": "∼", "in": "∈"}
_SHAPES = {
    "fraction": "<mfrac>%s%s</mfrac>",
    "power": "<msup>%s%s</msup>",
    "index": "<msub>%s%s</msub>",
    "sqrt": "<msqrt>%s</msqrt>",
    "choose": '<mrow><mo>(</mo><mfrac linethickness="0">%s%s</mfrac><mo>)</mo></mrow>',
    "sum": "<munderover><mo>∑</mo>%s%s</munderover>",
    "product": "<munderover><mo>∏</mo>%s%s</munderover>",
    "integral": "<msubsup><mo>∫</mo>%s%s</msubsup>",
}


class MathMLWriter(Typesetter):
    """Writes the inside of a `math` element, in MathML Core."""

    @property
    def hyphen(self) -> str:
        return "<mtext>\\</mtext>"

    def shape(self, shape: str, *parts: str) -> str:
        if shape == "digits":
            return f"<mn>{escape(parts[0])}</mn>"
        return _SHAPES[shape] % tuple(f"<mrow>{part}</mrow>" for part in parts)

    def stretched(self, inner: str, brackets: str) -> str:
        left, right = ("" if mark == "." else f"<mo>{mark}</mo>" for mark in brackets)
        return f"<mrow>{left}<mrow>{inner}</mrow>{right}</mrow>"

    def large(self, bracket: str) -> str:
        return f'<mrow><mo minsize="2.2em" maxsize="2.2em">{bracket}</mo><mspace></mspace></mrow>'

    def array(self, rows: list[list[str]], alignment: str) -> str:
        cell = '<mtd class="left">' if alignment == "l" else "<mtd>"
        lines = ("".join(f"{cell}{entry}</mtd>" for entry in row) for row in rows)
        return f"<mtable>{''.join(f'<mtr>{line}</mtr>' for line in lines)}</mtable>"

    def letter(self, name: str) -> str:
        is_upright = name in LETTERS and not LETTERS[name].islower()
        return f"""<mi{' mathvariant="normal"' * is_upright}>{LETTERS.get(name, name)}</mi>"""

    def upright(self, name: str) -> str:
        return f'<mi mathvariant="normal">{escape(name)}</mi>'

    def words(self, text: str) -> str:
        return f"<mtext>{escape(text).replace(' ', '&#160;')}</mtext>"

    def mark(self, sign: str) -> str:
        if sign == " ":
            return '<mspace width="0.17em"></mspace>'
        after = "0.17em" if sign == "," else "0"
        return f'<mo stretchy="false" lspace="0" rspace="{after}">{_SIGNS.get(sign, sign)}</mo>'

    def between(self, operator: str) -> str:
        sign = escape(self.readable(_SIGNS.get(operator, operator)))
        if self.flat:
            return f'<mo lspace="0" rspace="0">{sign}</mo>'
        return f'<mo form="infix" stretchy="false">{sign}</mo>'
