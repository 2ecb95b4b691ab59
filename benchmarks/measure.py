"""One measurement, in a process of its own.

A *job* is a function of a `Stopwatch` and a seed. It prepares its input, does the work inside
`with stopwatch:`, and returns an answer that can be compared with another job's.
"""

from __future__ import annotations

import gc
import os
import pickle
import resource
import signal
import subprocess
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sympy.core.cache import clear_cache

import symcompat as sc
from symcompat.exact.factors import factored

REPEATS = 20  # the most runs of a job, of which the quickest counts
PATIENCE = 2.0  # seconds after which a job is not run again


class Job:
    """A function with all its arguments but the first two. Equal jobs are measured once."""

    def __init__(self, function: Any, *arguments: Any) -> None:
        self.function, self.arguments = function, arguments

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Job) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash((self.function, self.arguments))


@dataclass(frozen=True)
class Measurement:
    """The time that a job took or, if it is `capped`, the time that it did not finish in."""

    seconds: float
    capped: bool = False
    megabytes: float = 0
    answer: Any = None


@dataclass
class Stopwatch:
    """Records processor time with no formula remembered, and ends the process at the `cap`."""

    cap: float
    laps: list[float] = field(default_factory=list)

    def __enter__(self) -> None:
        clear_cache()
        factored.cache_clear()
        gc.collect()
        # With no handler the signal is fatal, so it also stops a peer that is deep in C. A timer
        # of processor time would coarsen that clock to whole ticks on Linux.
        signal.setitimer(signal.ITIMER_REAL, self.cap)
        self._started = _processor_time()

    def __exit__(self, *_: object) -> None:
        self.laps.append(_processor_time() - self._started)
        signal.setitimer(signal.ITIMER_REAL, 0)


def measure(job: Job, seed: int, cap: float, scratch: Path) -> Measurement:
    """Run a job in a new interpreter. `scratch` is a private directory."""
    # An installation without bytecode would spend its time compiling, SymPy most of all.
    environment = {**os.environ, "PYTHONPYCACHEPREFIX": str(scratch), "OPENBLAS_NUM_THREADS": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    result = scratch / "measurement.pickle"
    process = subprocess.run(
        [sys.executable, "-c", "from benchmarks.measure import serve; serve()"],
        input=pickle.dumps((job, seed, cap, result)),
        cwd=Path(__file__).parent.parent,
        env=environment,
        capture_output=True,
    )
    if process.returncode == -signal.SIGALRM:
        return Measurement(cap, capped=True)
    if process.returncode:
        raise RuntimeError(f"{job.function.__name__} failed:\n{process.stderr.decode()}")
    measurement: Measurement = pickle.loads(result.read_bytes())
    return measurement


def serve() -> None:
    """The other end of `measure`."""
    job, seed, cap, result = pickle.load(sys.stdin.buffer)
    sc.model("P(X=1 | Y) = 1/3 \n P(Y=1 | X) = 1/2").stationary().latex()  # warms the imports
    stopwatch, deadline = Stopwatch(cap), time.monotonic() + PATIENCE
    for _ in range(REPEATS):
        answer = job.function(stopwatch, seed, *job.arguments)
        if time.monotonic() > deadline:
            break
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    result.write_bytes(pickle.dumps(Measurement(min(stopwatch.laps), False, megabytes, answer)))


def _processor_time() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime
