"""Small models, where what matters is the overhead."""

from __future__ import annotations

import os
import subprocess
import sys
from pathlib import Path

import symcompat as sc
from benchmarks.measure import Stopwatch

_CHAIN = "P(X=1 | Y=0) = {}\nP(X=1 | Y=1) = {}\nP(Y=1 | X=0) = {}\nP(Y=1 | X=1) = {}"
_LOGITS = "logit P(X=1 | Y) = {} + {} Y\nlogit P(Y=1 | X) = {} + {} X"

TUTORIALS = {
    "stable chain": _CHAIN.format("0.20", "0.80", "0.20", "0.50"),
    "stable chain in symbols": _CHAIN.format(*"abcd"),
    "logits in symbols": _LOGITS.format(*"abcd"),
    "compatible logits": _LOGITS.format(-0.4, 0.7, 0.2, 0.7),
    "incompatible logits": _LOGITS.format(-0.4, 0.7, 0.2, 0.2),
    "logits of a joint": _LOGITS.format("log(2/3)", "log(6)", "log(1/3)", "log(6)"),
}

SMALL_FILE = Path(__file__).parent.parent / "notebooks" / "models" / "stable-chain.txt"


def tutorial(stopwatch: Stopwatch, seed: int, name: str) -> None:
    """From a model's text to its verdict and its stationary law, both in LaTeX."""
    with stopwatch:
        model = sc.model(TUTORIALS[name])
        model.check().latex()
        model.stationary().latex()


def python(stopwatch: Stopwatch, seed: int, *arguments: str) -> None:
    """A whole process, with threads left as a user would have them."""
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_NUM_THREADS"}
    with stopwatch:
        subprocess.run([sys.executable, *arguments], env=environment, check=True)
