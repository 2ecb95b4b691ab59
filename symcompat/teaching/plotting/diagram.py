"""The transition diagram of a small chain."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from symcompat.chains.chain import Chain
from symcompat.exact.sweep import Array
from symcompat.exact.zero import is_zero
from symcompat.teaching.plotting import canvas
from symcompat.teaching.plotting.canvas import BLUE, GREY, LITERAL

if TYPE_CHECKING:
    from matplotlib.axes import Axes

STATES = 16
LABELLED = 16  # arrows, or else two for each state
LABEL_LENGTH = 18


def diagram(chain: Chain, ax: Axes | None) -> Axes:
    """States round a circle, with an arrow for each move that one sweep can make."""
    space, size = chain.space, chain.space.size
    canvas.require_room(size, STATES, "States", "Plot its convergence, with sweeps=10")
    moves = {move: p for move, p in sorted(chain.kernel.todok().items()) if not is_zero(p)}
    labels = {move: canvas.number(p, chain.style) for move, p in moves.items()}
    is_sparse = len(moves) <= max(LABELLED, 2 * size)
    is_labelled = is_sparse and max(map(len, labels.values())) <= LABEL_LENGTH
    ax = canvas.axes(ax, 5.5, 3 if size <= 2 else 5.5)
    from matplotlib.patches import Circle, FancyArrowPatch
    from matplotlib.path import Path

    # Points are complex numbers. The states run clockwise, with the first two level at the top.
    centres = np.exp(1j * (np.pi / 2 + np.pi / size * (1 - 2 * np.arange(size))))
    radius = min(0.24, 2 / size)
    transient = set(chain.transient_states)
    for state, centre in enumerate(centres):
        levels = space.label(state)
        fill = "white" if levels in transient else "#D6E9F5"
        ax.add_patch(Circle(_xy(centre), radius, facecolor=fill, edgecolor=GREY, zorder=2))
        names = [canvas.clipped(str(level), 12) for level in levels]
        lines = [", ".join(names)] if len(", ".join(names)) <= 10 else names
        points = min(11, 420 * radius / max(*map(len, lines), 2 * len(lines)) * 0.72)
        ax.text(*_xy(centre), "\n".join(lines), size=points, ha="center", va="center", **LITERAL)
    for (source, target), chance in moves.items():
        curve, place = _arrow(centres[source], centres[target], radius)
        width = 1.0 if chain.free_symbols else 0.4 + 2.6 * float(chance.evalf())
        path = Path(np.column_stack([curve.real, curve.imag]), [Path.MOVETO] + [Path.CURVE4] * 3)
        arrow = FancyArrowPatch(path=path, arrowstyle="-|>", mutation_scale=12, linewidth=width)
        arrow.set(color=BLUE, gid=f"{source}-{target}")
        ax.add_patch(arrow)
        if is_labelled:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            text = labels[source, target]
            ax.text(*_xy(place), text, size=9, ha="center", va="center", bbox=box, **LITERAL)
    reach = 3.4 * radius
    ax.set_xlim(centres.real.min() - reach, centres.real.max() + reach)
    ax.set_ylim(centres.imag.min() - reach, centres.imag.max() + reach)
    ax.set_aspect("equal")
    ax.set_axis_off()
    note = "" if is_labelled or chain.free_symbols else "; wider is likelier"
    subject = "" if chain.kind == "matrix" else f" of ({', '.join(space.names)})"
    canvas.caption(ax, title=f"One sweep{subject}{note}")
    return ax


def _arrow(source: complex, target: complex, radius: float) -> tuple[Array, complex]:
    """The control points of a cubic curve from one rim to another, and a place for its label."""
    if source == target:
        turns = np.exp(1j * np.array([0.45, 0.45, -0.45, -0.45]))
        curve = source * (1 + radius * np.array([1, 3, 3, 1]) * turns)
        return curve, source * (1 + 2.7 * radius)
    # Every arrow bends to its left, so that it misses the one coming back.
    step, bend = target - source, np.exp(0.3j)
    heading, pull = step / abs(step), (abs(step) - 2 * radius) / 3
    leaving, arriving = heading * bend, heading / bend
    first, last = source + radius * leaving, target - radius * arriving
    curve = np.array([first, first + pull * leaving, last - pull * arriving, last])
    # Long arrows cross near their middles, so their labels go nearer the tail.
    t = 0.25 if abs(step) > 1.8 and abs(source.imag - target.imag) > 0.1 else 0.5
    return curve, curve @ [(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3]


def _xy(point: complex) -> tuple[float, float]:
    return point.real, point.imag
