"""What all plots share: their axes, their colours, and labels that stay text."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sympy import Expr

from symcompat.display.formulas import Style
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, TooLarge, Unsupported
from symcompat.exact.digits import Rounding

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which colour-blind readers can tell apart. Yellow is too faint for lines.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
BLUE, VERMILION = COLOURS[:2]
GREY = "#666666"

LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
"""Keywords that stop Matplotlib from reading a user's `$` or `_` as markup."""


def axes(ax: Axes | None, width: float = 6, height: float = 3.8) -> Axes:
    """The user's axes, or those of a new figure of so many inches."""
    try:
        from matplotlib.axes import Axes
    except ImportError:
        raise Unsupported("Plots need Matplotlib: pip install 'symcompat[plot]'.") from None
    if ax is None:
        from matplotlib import pyplot

        return pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise ModelError(f"ax must be one Matplotlib Axes, not {type(ax).__name__}.")
    return ax


def colours(ax: Axes) -> Iterator[str]:
    """The colours for new curves, carrying on from those that are already drawn."""
    drawn = sum(line.get_linestyle() == "-" for line in ax.lines)
    return itertools.islice(itertools.cycle(COLOURS), drawn, None)


def caption(ax: Axes, x: str = "", y: str = "", title: str = "") -> None:
    ax.set_xlabel(clipped(x, 60), **LITERAL)
    ax.set_ylabel(clipped(y, 44), **LITERAL)
    ax.set_title(clipped(title, 60), fontsize="medium", **LITERAL)


def legend(ax: Axes, **placing: Any) -> None:
    for text in ax.legend(fontsize="small", **placing).get_texts():
        text.update(LITERAL)


def ticks(axis: Any, labels: Sequence[str], **style: Any) -> None:
    """Name the positions 0, 1, ... of an axis, or evenly spaced ones if there are many."""
    places = range(0, len(labels), -(-len(labels) // 32))
    axis.set_ticks(places, [labels[k] for k in places], **LITERAL, **style)


def clipped(text: str, length: int) -> str:
    """Text with its middle cut out if it is long, since names often differ only at the end."""
    half = (length - 1) // 2
    return text if len(text) <= length else f"{text[:half]}…{text[-half:]}"


def number(value: Expr, style: Style) -> str:
    """A short fraction or formula as it is, and any other number to three certified digits."""
    if value.free_symbols:
        return plain_text(style.node(value))
    if value.is_Rational and value.q < 1000:
        return str(value)
    return f"{Rounding(3).of(value):g}"


def require_room(count: int, most: int, what: str, instead: str) -> None:
    """Refuse a picture that nobody could read."""
    if count > most:
        raise TooLarge(f"{what}: {count:,} is more than the {most:,} that fit a plot. {instead}.")
