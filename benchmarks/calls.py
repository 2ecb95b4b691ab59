"""The cost of each public call and command, on a small input and on a large one.

Run `python -m benchmarks.calls`, with words to choose some rows. Memory is what a call adds to the
peak of its process, and a command's time leaves out starting Python.
"""

from __future__ import annotations

import multiprocessing
import os
import resource
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import redirect_stderr
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import symcompat as sc
from benchmarks.measure import Stopwatch
from benchmarks.workloads import WORKLOADS, Workload

CAP = 15  # seconds
LIBRARIES = ("pandas", "scipy.sparse.csgraph", "highspy", "matplotlib.pyplot", "openpyxl")


def measured(workload: Workload, size: int, call: Callable[[Any], object]) -> str:
    """The time and memory of a call, in a copy of this process so that nothing stays cached."""
    context = multiprocessing.get_context("fork")
    reader, writer = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as scratch:
        process = context.Process(target=_run, args=(workload, size, call, scratch, writer))
        process.start()
        process.join()
    if process.exitcode == -signal.SIGALRM:
        return f"over {CAP} s"
    if process.exitcode:
        raise RuntimeError(f"A call on {workload.name} failed.")
    return str(reader.recv())


def _run(
    workload: Workload, size: int, call: Callable[[Any], object], scratch: str, results: Connection
) -> None:
    os.chdir(scratch)
    with open(os.devnull, "w") as silence, redirect_stderr(silence):  # no progress bars
        given, stopwatch = workload.build(size), Stopwatch(CAP)
        before = _peak()
        try:
            with stopwatch:
                call(given)
            note = ""
        except sc.TooLarge:
            note = ", refused"
    results.send(f"{stopwatch.laps[0] * 1000:,.0f} ms, {_peak() - before:,.0f} MB{note}")


def _peak() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6


def main(words: list[str]) -> None:
    """Print a Markdown table for each workload."""
    for library in LIBRARIES:
        import_module(library)
    repr(sc.report(sc.model("P(X=1 | Y) = 1/3 \n P(Y=1 | X) = 1/2")))  # warms the imports
    for workload in WORKLOADS:
        names = [n for n in workload.calls if all(w in f"{workload.name} {n}" for w in words)]
        if names:
            sizes = " | ".join(f"{size:,} {workload.unit}" for size in workload.sizes)
            print(f"\n| {workload.name} | {sizes} |\n|---|---|---|")
        for name in names:
            costs = (measured(workload, size, workload.calls[name]) for size in workload.sizes)
            print(f"| {name} | {' | '.join(costs)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
