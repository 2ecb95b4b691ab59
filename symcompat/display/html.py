"""Blocks as one HTML page that needs no network and runs no scripts."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

from symcompat.display.blocks import Block, Equations, Grid, Heading, Inline, Numbered, Paragraph
from symcompat.display.escapes import prose
from symcompat.display.layout import Panel, aligned, panels
from symcompat.display.mathml import MathMLWriter
from symcompat.display.pieces import Row, segments
from symcompat.display.typeset import ROOM

WRITER = MathMLWriter(ROOM + 4, abridged=True)
STYLE = """
:root { color-scheme: light dark; }
body { font: 17px/1.45 "Latin Modern Roman", Cambria, Georgia, serif; max-width: 39em;
  margin: 2.5em auto; padding: 0 1em; overflow-wrap: break-word; }
h1, h2, h3 { line-height: 1.2; margin: 1.4em 0 0.5em; break-after: avoid; }
h1 { font-size: 1.6em; } h2 { font-size: 1.25em; } h3 { font-size: 1.05em; }
math { font-family: "Latin Modern Math", "STIX Two Math", "Cambria Math", math; }
mtd.left { text-align: left; text-align: -webkit-left; }
.display { overflow: auto hidden; margin: 0.5em 0; padding: 0.3em 0; }
table { border-collapse: collapse; margin: 0 auto; }
th, td { font-weight: normal; vertical-align: baseline; white-space: nowrap; }
tr { break-inside: avoid; }
.equations td { padding: 0.25em 0; }
.equations td:first-child { text-align: right; }
.equations .indented { padding-left: 1em; }
.grid th, .grid td { padding: 0.35em 0.6em; text-align: center; }
.grid .flush { text-align: left; }
.grid .rule { border-left: 1px solid; }
.grid tr.ruled { border-top: 1px solid; }
@media print { body { font-size: 11pt; margin: 0 auto; } .display { overflow: visible; } }
"""


def as_html(blocks: Sequence[Block]) -> str:
    """A whole page, whose title is its first heading."""
    title = next((block.text for block in blocks if isinstance(block, Heading)), "symcompat")
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8"/>\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1"/>\n'
        f"<title>{_words(title)}</title>\n<style>{STYLE}</style>\n</head>\n"
        f"<body>\n{_blocks(blocks)}\n</body>\n</html>"
    )


def _blocks(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_block, blocks))


def _block(block: Block) -> str:
    match block:
        case Heading(text, level, new_page):
            style = ' style="break-before: page"' * new_page
            return f"<h{level}{style}>{_words(text)}</h{level}>"
        case Paragraph(parts):
            return f"<p>{''.join(map(_inline, parts))}</p>"
        case Equations():
            rows = (
                f"<tr><td>{_math(left)}</td>{_tag('td', indented=indented)}{_math(right)}</td></tr>"
                for left, right, indented in aligned(block, WRITER, 1)
            )
            return _display('class="equations" role="presentation"', rows)
        case Grid():
            return "\n".join(map(_panel, panels(block, WRITER, 1.2)))
        case Numbered(items, start):
            entries = "".join(f"<li>\n{_blocks(item)}\n</li>\n" for item in items)
            return f'<ol start="{start}">\n{entries}</ol>'


def _panel(panel: Panel) -> str:
    def row(place: int) -> str:
        cells = (
            _tag(name, flush=panel.flush[k], rule=k in panel.rules)
            + "<br/>".join(map(_math, cell))
            + f"</{name}>"
            for k, cell in enumerate(panel.rows[place])
            for name in ["th" if place == 0 or k < min(panel.rules, default=0) else "td"]
        )
        return f"{_tag('tr', ruled=panel.is_ruled(place))}{''.join(cells)}</tr>"

    body = map(row, range(1, len(panel.rows)))
    return _display('class="grid"', [f"<thead>{row(0)}</thead>", "<tbody>", *body, "</tbody>"])


def _display(attributes: str, rows: Iterable[str]) -> str:
    return "\n".join([f'<div class="display"><table {attributes}>', *rows, "</table></div>"])


def _tag(name: str, **classes: bool) -> str:
    chosen = " ".join(key for key, wanted in classes.items() if wanted)
    return f'<{name} class="{chosen}">' if chosen else f"<{name}>"


def _inline(part: Inline) -> str:
    if isinstance(part, str):
        return _words(part)
    rows = segments(WRITER.row(part), WRITER.room / 2)
    return "<wbr/>".join(f"<math>{WRITER.line(row)}</math>" for row in rows)


def _math(row: Row) -> str:
    return f'<math displaystyle="true">{WRITER.line(row)}</math>' if row else ""


def _words(text: str) -> str:
    return escape(prose(text), quote=False)
