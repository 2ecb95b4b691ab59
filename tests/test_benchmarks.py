"""The benchmarks' smallest case. No test here depends on how long anything takes."""

from contextlib import nullcontext

import pytest

pytest.importorskip("resource", reason="The benchmarks need a Unix system.")

from benchmarks import chains
from benchmarks.measure import Job, Measurement
from benchmarks.report import line
from benchmarks.tables import Tables
from benchmarks.targets import Row


def untimed(job):
    """The job's real answer, as if we took one second and each peer took ten."""
    answer = job.function(nullcontext(), 0, *job.arguments)
    return Measurement(1 if job.function is chains.cells else 10, answer=answer)


@pytest.mark.parametrize(("target", "result"), [(5, "met"), (20, "**missed**")])
def test_the_smallest_case_agrees_with_its_peers(target, result):
    pair = Tables(2)
    peers = {"A": Job(chains.flint, pair), "B": Job(chains.domain_matrix, pair), "C": None}
    assert line(Row("Pair", Job(chains.cells, pair), target, peers), untimed) == (
        f"| Pair | 1 s | A: 10 s; B: 10 s; C: not installed | 10x faster | {target}x faster "
        f"| {result} |"
    )


def test_another_answer_stops_the_run():
    other = {"FLINT": Job(chains.flint, Tables(2, scan="random"))}
    with pytest.raises(RuntimeError, match="differs"):
        line(Row("Pair", Job(chains.cells, Tables(2)), 1, other), untimed)
