"""Plots of a probability or a distance, against sweeps or against a parameter."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Expr, Rational

from symcompat.chains.chain import Chain
from symcompat.chains.simulation import Trace
from symcompat.chains.starts import as_start
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, NotUnique, quoted
from symcompat.exact.numbers import centre
from symcompat.notation.characters import spelled
from symcompat.notation.parser import blaming
from symcompat.notation.reading import Reader
from symcompat.probability.distribution import Distribution
from symcompat.probability.entries import as_list
from symcompat.probability.events import Event
from symcompat.probability.variables import Space
from symcompat.progress import progress
from symcompat.teaching.plotting import canvas
from symcompat.teaching.plotting.canvas import COLOURS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DIGITS = 12
SWEEPS = 1000
STEPS = 100  # of a parameter's range
TRACE_POINTS = 5000


def convergence(chain: Chain, event: Any, start: Any, sweeps: Any, ax: Axes | None) -> Axes:
    """The distance to the limit after each sweep or, given events, their probabilities."""
    first = as_start(chain.space.label(0) if start is None else start, chain.space)
    if not isinstance(sweeps, int | np.integer):
        raise ModelError(f"{quoted(sweeps)} is not a number of sweeps. Give a whole number.")
    canvas.require_room(int(sweeps), SWEEPS, "Sweeps", "Ask for fewer")
    chain.after(sweeps, first).masses.require_values()
    counts, marker = range(sweeps + 1), "o" if sweeps <= 40 else ""
    states = np.flatnonzero(first.masses.support)
    title = f"From {chain.space.describe(states[0]) if len(states) == 1 else 'the given start'}"
    if event is None:
        distances = chain.distances(first, int(sweeps), DIGITS)
        # A distance too small for a float is left out, rather than drawn as 0.
        heights = [math.nan if 0 < d < 1e-200 else float(d) for d in distances]
        ax = canvas.axes(ax)
        colour, label = next(canvas.colours(ax)), canvas.clipped(title, 48)
        ax.plot(counts, heights, marker=marker, markersize=4, color=colour, label=label)
        if min(distances) > 0 and min(distances) < max(distances) / 10:
            ax.set_yscale("log")
        ax.update_datalim([(0, 1)])
        canvas.caption(ax, "sweep", "total-variation distance")
        canvas.legend(ax, loc="upper right")
    else:
        events = _events(event, chain.space)
        laws = [chain.after(k, first) for k in counts]
        rows = [_chances(law, events) for law in progress(laws, "Sweeps")]
        limit = None
        with contextlib.suppress(NotUnique):  # a chain that cycles has no limit to draw
            limit = chain.limit(first)
        ax = canvas.axes(ax)
        _lines(ax, counts, rows, events, limit, "limit", marker=marker, markersize=4)
        canvas.caption(ax, "sweep", _quantity(ax, events), title)
    ax.locator_params("x", integer=True)
    return ax


def running(trace: Trace, event: Any, ax: Axes | None) -> Axes:
    """The share of the sweeps so far that ended in each event, against its exact probability."""
    events = _events(event, trace.chain.space)
    kept = np.linspace(0, trace.sweeps - 1, min(trace.sweeps, TRACE_POINTS)).round().astype(int)
    rows = np.transpose([trace.running(item)[kept] for item in events.values()])
    exact = trace.exact
    ax = canvas.axes(ax)
    _lines(ax, kept + 1, rows, events, exact, "exact", marker="o" * (len(kept) <= 40), markersize=4)
    ax.locator_params("x", integer=True, nbins=6)
    canvas.caption(ax, "sweep", "share of the sweeps so far", f"Simulated with seed {trace.seed}")
    return ax


def varied(law: Distribution, event: Any, over: Any, ax: Axes | None) -> Axes:
    """Probabilities against a parameter. The law is derived again at each value."""
    if not isinstance(over, Mapping) or len(over) != 1:
        raise ModelError("over maps one parameter to its range, as in over={'t': (0, 1)}.")
    ((parameter, span),) = over.items()
    name = spelled(str(parameter))
    values, events = _values(parameter, span), _events(event, law.space)
    if others := ", ".join(sorted({*map(spelled, map(str, law.free_symbols))} - {name})):
        raise ModelError(f"Varying {name} leaves {others} without values. Give them with .subs().")
    rows, refusals = [], []
    for value in progress(values, "Parameter values"):
        try:
            rows.append(_chances(law.subs({parameter: value}), events))
        except (ModelError, NotUnique) as error:  # no one law at this value: a gap in the curve
            rows.append([math.nan] * len(events))
            refusals.append(error)
    if len(refusals) == len(values):
        raise refusals[len(values) // 2]
    ax = canvas.axes(ax)
    marker = "" if isinstance(span, tuple) else "o"
    _lines(ax, list(map(float, values)), rows, events, marker=marker, markersize=4)
    ax.update_datalim([(float(values[0]), 0), (float(values[-1]), 0)], updatey=False)
    canvas.caption(ax, str(parameter), _quantity(ax, events))
    return ax


def _values(parameter: Any, span: Any) -> list[Expr]:
    """Even steps between a pair of ends, or the values in a list."""
    listed = as_list(span) or []
    canvas.require_room(len(listed), SWEEPS, f"Values of {parameter}", "Give fewer")
    with blaming(f"The range of {parameter}"):
        values = [centre(Reader().value(value)) for value in listed]
        if not values or not all(v.is_number and math.isfinite(v) for v in values):
            raise ModelError("give a pair of numbers such as (0, 1), or a list of numbers.")
        if not isinstance(span, tuple):
            return sorted(values, key=float)
        if len(values) != 2 or not values[0] < values[1]:
            raise ModelError("a pair is (low, high), with low < high. Put single values in a list.")
    low, high = values
    return [low + (high - low) * Rational(k, STEPS) for k in range(STEPS + 1)]


def _events(event: Any, space: Space) -> dict[str, Any]:
    """Events by their labels. By default they are the last levels of the first few variables."""
    if event is None:
        event = [{v.name: v.levels[-1]} for v in space][: len(COLOURS)]
    listed = list(event) if isinstance(event, list | tuple) else [event]
    if not listed:
        raise ModelError("There is no event to plot. Give one, such as 'X=1'.")
    canvas.require_room(len(listed), len(COLOURS), "Events", "Make several plots")
    return {plain_text(Event.of(item, space).node): item for item in listed}


def _quantity(ax: Axes, events: dict[str, Any]) -> str:
    """The name of the vertical axis: the event, if all the curves on it are of one."""
    names = {*events, ax.get_ylabel()} - {""}
    return names.pop() if len(names) == 1 else "probability"


def _chances(law: Distribution, events: dict[str, Any]) -> list[float]:
    """The probability of each event, or NaN if its condition cannot occur."""
    digits, support = law.evalf(DIGITS), law.masses.support
    return [
        float(digits.prob(e)) if (Event.of(e, law.space).condition & support).any() else math.nan
        for e in events.values()
    ]


def _lines(
    ax: Axes,
    places: Any,
    rows: Any,
    events: dict[str, Any],
    target: Distribution | None = None,
    word: str = "",
    **style: Any,
) -> None:
    """A curve for each event, and a dashed line at its probability under any `target`."""
    levels = [math.nan] * len(events) if target is None else _chances(target, events)
    for (label, event), heights, level, colour in zip(
        events.items(), np.transpose(rows), levels, canvas.colours(ax), strict=False
    ):
        ax.plot(places, heights, color=colour, label=canvas.clipped(label, 48), **style)
        if target is not None and not math.isnan(level):
            shown = f"{word} ≈ {target.prob(event, 4)!s}"
            ax.axhline(level, color=colour, linestyle="--", linewidth=1, label=shown)
    canvas.legend(ax, loc="best", ncols=1 + (len(ax.lines) > 7))
