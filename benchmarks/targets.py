"""What is compared with what, and the ratio that each comparison aims for."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TypeAlias

from benchmarks import chains, examples, gaussians, verdicts
from benchmarks.measure import Job, Measurement
from benchmarks.tables import Tables

Run: TypeAlias = Callable[[Job], Measurement]


@dataclass(frozen=True)
class Row:
    """Our job should be `speedup` times as fast as the fastest of its `peers`.

    A peer solves the same problem, and its answer must agree. A `yardstick` is other work, which
    only gives a time to aim for. A peer of None is not installed.
    """

    work: str
    ours: Job
    speedup: float | None = None
    peers: Mapping[str, Job | None] = field(default_factory=dict)
    yardstick: bool = False
    megabytes: float | None = None
    scale: float = 1
    """What the peers' times are multiplied by."""


def _storm(job: Job) -> Job | None:
    return job if find_spec("stormpy") else None


def rational(run: Run) -> Iterator[Row]:
    seven, ten = Tables(7), Tables(10)
    work, ours = "7 binary variables, to `.cells`", Job(chains.cells, seven)
    yield Row(work, ours, 100, {"`DiscreteMarkovChain`": Job(chains.markov_chain, seven)})
    peers = {
        "FLINT": Job(chains.flint, seven),
        "`DomainMatrix`": Job(chains.domain_matrix, seven),
        "Storm": _storm(Job(chains.storm_exact, seven)),
    }
    yield Row(work, ours, None, peers)

    flint = Job(chains.flint, ten)
    yield Row("10 binary variables, to `.weights`", Job(chains.weights, ten), 20, {"FLINT": flint})
    yield Row("10 binary variables, to `.cells`", Job(chains.cells, ten), 8, {"FLINT": flint})
    for work, ours, megabytes in (
        ("12 binary variables, to `.weights`", Job(chains.weights, Tables(12)), 2000),
        ("16 binary variables, to 30 digits", Job(chains.digits, Tables(16), 30), None),
    ):
        yield Row(work, ours, 1, {"FLINT on 10 variables": flint}, True, megabytes)


def variants(run: Run) -> Iterator[Row]:
    for work, case in {
        "10 binary variables, counts up to 100": Tables(10, "counts", 100),
        "10 binary variables, four decimals": Tables(10, size=4),
        "6 variables of 3 levels": Tables(6, levels=3),
        "5 variables of 4 levels": Tables(5, levels=4),
        "10 binary variables, random scan": Tables(10, scan="random"),
    }.items():
        yield Row(work, Job(chains.weights, case), 5, {"FLINT": Job(chains.flint, case)})


def symbolic(run: Run) -> Iterator[Row]:
    twelve = Tables(3, "symbols")
    markov_chain = Job(chains.markov_chain, twelve)
    peers = {
        "`DiscreteMarkovChain`": markov_chain,
        "`DomainMatrix`": Job(chains.domain_matrix, twelve),
        "Storm": _storm(Job(chains.storm_parametric, twelve)),
    }
    yield Row("3 binary variables, 12 symbols, to `.cells`", Job(chains.cells, twelve), 30, peers)
    yardstick = {"`DiscreteMarkovChain` on 12 symbols": markov_chain}
    for work, case, speedup in (
        ("5x5 pair, 40 symbols", Tables(2, "symbols", levels=5), 1),
        ("4 binary variables, 32 symbols", Tables(4, "symbols"), 1 / 3),
        ("6 binary variables, 1 parameter", Tables(6, "mixtures", 1), 1),
        ("5 binary variables, 2 parameters", Tables(5, "mixtures", 2), 1 / 3),
    ):
        yield Row(work, Job(chains.polynomials, case), speedup, yardstick, True)


def small(run: Run) -> Iterator[Row]:
    four = {"`DiscreteMarkovChain` on 4 symbols": Job(chains.markov_chain, Tables(2, "symbols"))}
    for name in examples.TUTORIALS:
        yield Row(f"Text to LaTeX: {name}", Job(examples.tutorial, name), 10, four, True)
    command = Job(examples.python, "-m", "symcompat", "check", examples.SMALL_FILE)
    bare = {"`import sympy`": Job(examples.python, "-c", "import sympy")}
    yield Row("`symcompat check`, whole process", command, 1 / 1.5, bare, True)


def compatibility(run: Run) -> Iterator[Row]:
    pair = Job(verdicts.joint, (300, 300))
    loop = {"`Fraction` loop": Job(verdicts.rank_one, (300, 300))}
    yield Row("300x300 pair, to the joint's `.weights`", pair, 3, loop)
    # Time counts as linear if its rate at most doubles over ten or more times the input.
    for work, ours, name, smaller, scale in (
        ("1000x1000 pair", Job(verdicts.joint, (1000, 1000)), "300x300, per entry", pair, 100 / 9),
        (
            "16 binary variables, to the joint's `.weights`",
            Job(verdicts.joint, (2,) * 16),
            "12 variables, per entry",
            Job(verdicts.joint, (2,) * 12),
            16 * 2**16 / (12 * 2**12),
        ),
        (
            "1,000 logistic regressions",
            Job(verdicts.regressions, 1000),
            "100 regressions, per term",
            Job(verdicts.regressions, 100),
            10,
        ),
    ):
        yield Row(work, ours, 1 / 2, {f"scaled from {name}": smaller}, True, scale=scale)
    for levels, speedup, name, peer in (
        (5, 100, "SymPy's `linprog`", verdicts.sympy_linprog),
        (30, 1 / 5, "HiGHS in floats", verdicts.highs),
    ):
        case = Tables(2, "counts", 100, levels)
        work = f"`nearest()`, {levels}x{levels} pair"
        yield Row(work, Job(verdicts.nearest, case), speedup, {name: Job(peer, case)})


def gaussian(run: Run) -> Iterator[Row]:
    yield Row("30 normal variables, checked and solved", Job(gaussians.covariance, 30))
    size = 8
    while size < 30 and not run(Job(gaussians.lyapunov, size + 2)).capped:
        size += 2
    peers = {"`Matrix.solve`": Job(gaussians.lyapunov, size)}
    work = f"{size} normal variables, the most that the peer finishes"
    yield Row(work, Job(gaussians.covariance, size), 10, peers)


GROUPS = {g.__name__: g for g in (rational, variants, symbolic, small, compatibility, gaussian)}
