"""Measurements as the lines of a Markdown table."""

from __future__ import annotations

import math
from typing import Any

from benchmarks.measure import Measurement
from benchmarks.targets import Row, Run

HEADER = "| Work | symcompat | Beside | Ratio | Target | Result |\n|---|---|---|---|---|---|"


def line(row: Row, run: Run) -> str:
    """Measure a row. An answer that differs from a peer's is an error."""
    ours = run(row.ours)
    peers = {name: run(job) for name, job in row.peers.items() if job}
    for name, peer in peers.items():
        if not (row.yardstick or ours.capped or peer.capped or _agree(ours.answer, peer.answer)):
            raise RuntimeError(f"{row.work}: the answer differs from that of {name}.")
    beside = [
        f"{name}: {_time(peers[name], row.scale) if job else 'not installed'}"
        for name, job in row.peers.items()
    ]
    own, ratio, target, result = _time(ours), "", "", ""
    if peers:
        best = min(peers.values(), key=lambda peer: peer.seconds)
        speedup = best.seconds * row.scale / ours.seconds
        ratio = "" if ours.capped else ("at worst " if best.capped else "") + _ratio(speedup)
        if row.speedup is not None:
            target = ("at most " if row.speedup < 1 else "") + _ratio(row.speedup)
            fits = row.megabytes is None or ours.megabytes < row.megabytes
            met = speedup >= row.speedup and fits and not ours.capped
            result = "met" if met else "not shown" if best.capped and fits else "**missed**"
    if row.megabytes is not None and not ours.capped:
        own += f", {ours.megabytes:.0f} MB"
        target += f", under {row.megabytes:,} MB"
    return f"| {row.work} | {own} | {'; '.join(beside)} | {ratio} | {target} | {result} |"


def _agree(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, float):
        return math.isclose(ours, theirs, rel_tol=1e-5)
    return ours is not None and bool(ours == theirs)


def _time(measurement: Measurement, scale: float = 1) -> str:
    seconds = measurement.seconds * scale
    text = f"{_figure(seconds)} s" if seconds >= 1 else f"{_figure(seconds * 1000)} ms"
    return f"over {text}" if measurement.capped else text


def _ratio(speedup: float) -> str:
    if speedup == 1:
        return "no slower"
    return f"{_figure(speedup)}x faster" if speedup > 1 else f"{_figure(1 / speedup)}x slower"


def _figure(number: float) -> str:
    """Three significant digits, with no exponent."""
    return f"{float(f'{number:.3g}'):,g}"
