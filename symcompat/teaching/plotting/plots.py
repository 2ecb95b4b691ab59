"""Pictures of results. Every value is found exactly or to certified digits, and then drawn."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from symcompat.chains.chain import Chain
from symcompat.chains.diagnosis import Diagnosis
from symcompat.chains.simulation import Trace
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError
from symcompat.probability.distribution import Distribution
from symcompat.probability.infinite.law import Law
from symcompat.probability.variables import Space
from symcompat.teaching.plotting import canvas, curves
from symcompat.teaching.plotting.canvas import BLUE, GREY, LITERAL, VERMILION
from symcompat.teaching.plotting.diagram import diagram

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CELLS = 2**14
WRITTEN = 10  # rows or columns of a heat map whose cells show their values
NAMED = 24  # entries of conditionals that get a line each


def plot(
    result: Any,
    event: Any = None,
    *,
    start: Any = None,
    sweeps: int | None = None,
    over: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw a result on `ax`, or on a new figure, and return the Matplotlib axes.

    - `plot(law)`: a heat map of the cells.
    - `plot(law, event, over={"t": (0, 1)})`: a probability against a parameter.
    - `plot(chain)`: the transition diagram.
    - `plot(chain, start=..., sweeps=...)`: the distance to the limit or, with an `event`, its
      probability, after each sweep.
    - `plot(scan.diagnose())`: specified against achieved conditionals.
    - `plot(chain.simulate(1000), event)`: the running share against the exact probability.

    An `event` can be a list of events.

    >>> import symcompat as sc
    >>> from matplotlib.figure import Figure
    >>> ax = plot(sc.joint({"X": [0, 1], "Y": [0, 1]}, [20, 5, 8, 8]), ax=Figure().subplots())
    >>> [text.get_text() for text in ax.texts]
    ['20/41', '5/41', '8/41', '8/41']
    """
    options = {"event": event, "start": start, "sweeps": sweeps, "over": over}
    given = {name for name, value in options.items() if value is not None}
    if isinstance(result, Chain | Law):
        result.space.require_finite("A plot")
    match result:
        case Distribution() if not given:
            return _heat_map(result, ax)
        case Distribution() if given - {"event"} == {"over"}:
            return curves.varied(result, event, over, ax)
        case Distribution():
            advice = "Write plot(law), or plot(law, event, over={'t': (0, 1)})"
        case Chain() if not given:
            return diagram(result, ax)
        case Chain() if over is None:
            return curves.convergence(result, event, start, 10 if sweeps is None else sweeps, ax)
        case Chain():
            advice = "To vary a parameter, plot its .stationary()"
        case Diagnosis() if not given:
            return _comparison(result, ax)
        case Diagnosis():
            advice = "Write plot(diagnosis)"
        case Trace() if given <= {"event"}:
            return curves.running(result, event, ax)
        case Trace():
            advice = "Give the start and the sweeps to .simulate()"
        case _:
            raise ModelError(
                f"There is no plot of a {type(result).__name__}. Plot a distribution such as "
                "model.stationary(), a chain such as model.scan(), or a chain's .diagnose() or "
                ".simulate(1000)."
            )
    raise ModelError(f"This result has no plot with {' and '.join(sorted(given))}. {advice}.")


def _heat_map(law: Distribution, ax: Axes | None) -> Axes:
    """The first half of the variables run down, and the others across."""
    space = law.space
    canvas.require_room(space.size, CELLS, "Cells", "Plot a .marginal()")
    down, across = (
        Space(space.variables[: len(space) // 2]),
        Space(space.variables[len(space) // 2 :]),
    )
    cells = np.asarray(law.evalf(curves.DIGITS)).reshape(down.size, across.size)
    width, height = (min(0.8 * length, 5) for length in cells.shape[::-1])
    ax = canvas.axes(ax, width + 3, height + 1.6)
    image = ax.imshow(cells, cmap="Blues", vmin=0, aspect="auto", interpolation="nearest")
    ax.figure.colorbar(image, ax=ax, label="probability")
    columns = _states(across)
    is_crowded = max(map(len, columns)) * len(columns) > 9 * (width + 1)
    canvas.ticks(ax.xaxis, columns, rotation=90 * is_crowded)
    canvas.ticks(ax.yaxis, _states(down))
    if max(cells.shape) > 16:
        ax.tick_params(labelsize="x-small")
    ax.tick_params(length=0)
    canvas.caption(ax, ", ".join(across.names), ", ".join(down.names))
    if max(cells.shape) <= WRITTEN:
        size = "medium" if across.size <= 6 else "x-small"
        for ((row, column), cell), text in zip(np.ndenumerate(cells), _written(law), strict=True):
            ink = "white" if cell > 0.6 * cells.max() else "black"
            ax.text(column, row, text, color=ink, size=size, ha="center", va="center", **LITERAL)
    return ax


def _states(space: Space) -> list[str]:
    labels = (", ".join(map(str, space.label(k))) for k in range(space.size))
    return [canvas.clipped(label, 24) for label in labels]


def _written(law: Distribution) -> list[str]:
    """The cells over one small denominator, or else to three certified digits."""
    if law.digits is None and law.masses.quick and law.masses.weights.rational and law.total < 1000:
        return [f"{w}/{law.total}" if 0 < w < law.total else str(min(w, 1)) for w in law.weights]
    return [f"{float(cell):#.3g}" if cell else "0" for cell in law.evalf(3).cells]


def _comparison(diagnosis: Diagnosis, ax: Axes | None) -> Axes:
    """A line for each entry of the conditionals or, if they are many, a point for each."""
    tables = diagnosis.specified.values()
    canvas.require_room(sum(t.weights.size for t in tables), 4 * CELLS, "Entries", "Print it")
    if names := ", ".join(sorted(map(str, diagnosis.free_symbols))):
        raise ModelError(f"A plot needs values for {names}. Give them with .subs().")
    law, entries, pairs = diagnosis.law.evalf(curves.DIGITS), [], []
    for table in tables:
        cells = np.asarray(law.marginal(table.given + table.target)).reshape(table.weights.shape)
        first = int(table.targets.size == 2)  # the other entry of a binary row adds nothing
        for row in np.flatnonzero(table.stated).tolist():
            mass = cells[row].sum() or np.nan  # a row that is never visited has no achieved value
            for column in range(first, table.targets.size):
                entries.append((table, row, column))
                pairs.append((float(table.value(row, column)), cells[row, column] / mass))
    specified, achieved = np.reshape(pairs, (-1, 2)).T
    if len(pairs) > NAMED:
        ax = canvas.axes(ax, 4.5, 4.5)
        ax.plot(specified, achieved, "o", color=BLUE, markersize=3, alpha=0.6)
        ax.axline((0, 0), (1, 1), color=GREY, linestyle="--", linewidth=1, label="reproduced")
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
        canvas.caption(ax, "specified", "achieved")
        canvas.legend(ax, loc="upper left")
        return ax
    ax, places = canvas.axes(ax, 7, 1.3 + 0.32 * len(pairs)), range(len(pairs))
    ax.plot(specified, places, "o", color=BLUE, markersize=10, fillstyle="none", label="specified")
    ax.plot(achieved, places, "D", color=VERMILION, markersize=5, label="achieved")
    ax.hlines(places, specified, achieved, color=GREY, linewidth=1, zorder=1)
    labels = [canvas.clipped(plain_text(t.entry(row, column)), 48) for t, row, column in entries]
    canvas.ticks(ax.yaxis, labels)
    ax.set(xlim=(-0.03, 1.03), ylim=(len(pairs) - 0.5, -0.5))
    canvas.caption(ax, "probability")
    canvas.legend(ax, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax
