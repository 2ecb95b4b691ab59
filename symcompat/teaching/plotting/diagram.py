"""The transition diagram of a small chain."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from symcompat.chains.chain import Chain
from symcompat.exact.sweep import Array
from symcompat.exact.zero import is_zero
from symcompat.probability.variables import Space
from symcompat.teaching.plotting import canvas
from symcompat.teaching.plotting.canvas import BLUE, GREY, LITERAL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STATES = 16
LABELLED = 16  # arrows, or else two for each state
LABEL_LENGTH = 18
LABEL_POINTS = (9, 8, 7, 6)  # the sizes to try

_STOPS = np.linspace(0, 1, 41)[:, None]
_BEZIER = np.array([1, 3, 3, 1]) * _STOPS ** np.arange(4) * (1 - _STOPS) ** np.arange(4)[::-1]
"""Takes the control points of a cubic curve to points along it."""


def diagram(chain: Chain, ax: Axes | None) -> Axes:
    """States round a circle, with an arrow for each move that one sweep can make."""
    space, size = chain.space, chain.space.size
    canvas.require_room(size, STATES, "States", "Plot its convergence, with sweeps=10")
    moves = {move: p for move, p in sorted(chain.kernel.todok().items()) if not is_zero(p)}
    ax = canvas.axes(ax, 5.5, 3 if size <= 2 else 5.5)
    from matplotlib.patches import Circle, FancyArrowPatch
    from matplotlib.path import Path

    # Points are complex numbers. The states run clockwise, with the first two level at the top.
    centres = np.exp(1j * (np.pi / 2 + np.pi / size * (1 - 2 * np.arange(size))))
    radius = min(0.24, 2 / size)
    reach = 3.4 * radius
    ax.set_xlim(centres.real.min() - reach, centres.real.max() + reach)
    ax.set_ylim(centres.imag.min() - reach, centres.imag.max() + reach)
    ax.set_aspect("equal")
    ax.set_axis_off()
    # Type is sized in points, so what fits depends on how many of them make a unit.
    scale = 72 / ax.figure.dpi * np.divide(ax.bbox.size, ax.viewLim.size).min()

    names, points = _state_names(chain.space, radius * scale)
    transient = set(chain.transient_states)
    for state, (centre, name) in enumerate(zip(centres, names, strict=True)):
        fill = "white" if space.label(state) in transient else "#D6E9F5"
        ax.add_patch(Circle(_xy(centre), radius, facecolor=fill, edgecolor=GREY, zorder=2))
        ax.text(*_xy(centre), name, size=points, ha="center", va="center", **LITERAL)
    curves = [_arrow(centres[source], centres[target], radius) for source, target in moves]
    for ((source, target), chance), curve in zip(moves.items(), curves, strict=True):
        width = 1.0 if chain.free_symbols else 0.4 + 2.6 * float(chance.evalf())
        path = Path(np.column_stack([curve.real, curve.imag]), [Path.MOVETO] + [Path.CURVE4] * 3)
        arrow = FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=12, linewidth=width)
        arrow.set(color=BLUE, gid=f"{source}-{target}")
        ax.add_patch(arrow)
    is_labelled = False
    if len(moves) <= max(LABELLED, 2 * size):
        labels = [canvas.number(chance, chain.style) for chance in moves.values()]
        tracks = [_BEZIER @ curve for curve in curves]
        # A label sits on its arrow, clear of the ends, or just outside a loop.
        sites = [
            track[20] + centres[source] * radius * np.linspace(0.2, 1.6, 8)
            if source == target
            else track[6:33]
            for (source, target), track in zip(moves, tracks, strict=True)
        ]
        rims = centres[:, None] + radius * np.exp(2j * np.pi * _STOPS.T)
        is_labelled = _label(ax, labels, sites, tracks, rims.ravel(), scale)
    note = "" if is_labelled or chain.free_symbols else "; wider is likelier"
    subject = "" if chain.kind == "matrix" else f" of ({', '.join(space.names)})"
    canvas.caption(ax, title=f"One sweep{subject}{note}")
    return ax


def _state_names(space: Space, radius: float) -> tuple[list[str], float]:
    """The text for each state, and one size of type at which all fit a radius in points."""
    levels = [[canvas.clipped(str(x), 12) for x in space.label(k)] for k in range(space.size)]
    separator = ", " if all(len(", ".join(names)) <= 10 for names in levels) else "\n"
    texts = [separator.join(names) for names in levels]
    return texts, min(11, 1.9 * radius / max(abs(_extent(text)) for text in texts))


def _extent(text: str) -> complex:
    """The width and the height of some text, in ems."""
    from matplotlib.font_manager import FontProperties
    from matplotlib.textpath import text_to_path

    font, lines = FontProperties(size=1), text.split("\n")
    widths = (text_to_path.get_text_width_height_descent(x, font, ismath=False)[0] for x in lines)
    return complex(max(widths), 1.1 * len(lines))


def _label(
    ax: Axes,
    labels: Sequence[str],
    sites: Sequence[Array],
    tracks: Sequence[Array],
    rims: Array,
    scale: float,
) -> bool:
    """Label the arrows in the largest type that covers no state or label, if there is any."""
    if max(map(len, labels)) > LABEL_LENGTH:
        return False
    extents = np.array([_extent(label) + 0.4 + 0.2j for label in labels])
    for points in LABEL_POINTS:
        if places := _places(extents * points / scale / 2, sites, tracks, rims):
            box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
            for label, place in zip(labels, places, strict=True):
                ax.text(
                    *_xy(place), label, size=points, ha="center", va="center", bbox=box, **LITERAL
                )
            return True
    return False


def _places(
    halves: Array, sites: Sequence[Array], tracks: Sequence[Array], rims: Array
) -> list[complex]:
    """One of its sites for each box of these half sizes, or nothing if two would have to meet."""

    def gaps(k: int, others: Array, their_halves: Array | int = 0) -> Array:
        """How far box `k` would be from the nearest of some points or boxes, at each site."""
        apart, needed = sites[k][:, None] - others, halves[k] + their_halves
        clear = np.maximum(abs(apart.real) - needed.real, abs(apart.imag) - needed.imag)
        return np.asarray(clear.min(axis=1, initial=np.inf))

    places: dict[int, complex] = {}
    for k in np.argsort(-halves.real, kind="stable").tolist():
        placed = gaps(k, np.array([*places.values()]), halves[[*places]])
        if not (is_free := np.minimum(placed, gaps(k, rims)) > 0).any():
            return []
        # Away from the other arrows it is plain whose label it is. Then the centre is best.
        crossing = gaps(k, np.array([*tracks[:k], *tracks[k + 1 :]]).ravel())
        merit = np.minimum(crossing, 0.03) - 0.01 * abs(sites[k] - tracks[k][20])
        places[k] = sites[k][np.where(is_free, merit, -np.inf).argmax()]
    return [places[k] for k in sorted(places)]


def _arrow(source: complex, target: complex, radius: float) -> Array:
    """The control points of a cubic curve from one rim to another."""
    if source == target:
        turns = np.exp(1j * np.array([0.45, 0.45, -0.45, -0.45]))
        return np.asarray(source * (1 + radius * np.array([1, 3, 3, 1]) * turns))
    # Every arrow bends to its left, so that it misses the one coming back.
    step, bend = target - source, np.exp(0.3j)
    heading, pull = step / abs(step), (abs(step) - 2 * radius) / 3
    leaving, arriving = heading * bend, heading / bend
    first, last = source + radius * leaving, target - radius * arriving
    return np.array([first, first + pull * leaving, last - pull * arriving, last])


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
