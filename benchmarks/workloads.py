"""Seeded inputs of any size, each with the public calls that take it."""

from __future__ import annotations

import pickle
import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

import symcompat as sc
from symcompat.cli.commands import symcompat

Calls: TypeAlias = Mapping[str, Callable[[Any], object]]


@dataclass(frozen=True)
class Workload:
    """Calls on what `build` makes of a size. It may write files in the working directory."""

    name: str
    build: Callable[[int], Any]
    sizes: tuple[int, int]
    unit: str
    calls: Calls


def _rows(size: int, seed: int) -> list[list[Fraction]]:
    rng = random.Random(seed)
    counts = [[rng.randint(1, 50) for _ in range(size)] for _ in range(size)]
    return [[Fraction(count, sum(row)) for count in row] for row in counts]


def _pair(size: int) -> Any:
    return sc.Model([sc.table("X", "Y", _rows(size, 1)), sc.table("Y", "X", _rows(size, 2))])


def _joint(count: int) -> Any:
    rng = random.Random(3)
    return sc.joint(
        {f"X{k}": [0, 1] for k in range(count)}, [rng.randint(1, 99) for _ in range(2**count)]
    )


def _compatible(count: int) -> Any:
    return sc.Model(_joint(count).conditionals())


def _ring(count: int, line: str) -> str:
    """A model in which each variable depends on its two neighbours."""
    rng = random.Random(4)
    return "\n".join(
        line.format(*(f"X{(k + j) % count}" for j in (0, -1, 1)), *rng.sample(range(10, 30), 3))
        for k in range(count)
    )


_LINEAR = "P({0}=1 | rest) = 0.{3} + 0.{4} {1} + 0.{5} {2}"
_LOGISTIC = "logit P({0}=1 | rest) = -0.{3} + 0.{4} {1} + 0.{5} {2}"
_SYMBOLIC = "P({0}=1 | rest) = t + 0.{4} {1} + 0.{5} {2}"
_NORMAL = "{0} | rest ~ Normal(0.{4} {1} + 0.{5} {2}, var=1.{3})"


def _rings(line: str) -> Callable[[int], Any]:
    return lambda count: sc.model(_ring(count, line))


def _solved(model: Any) -> Any:
    law = model.stationary()
    law.total  # noqa: B018 - the solve is timed elsewhere
    return law


def _start(chain: Any) -> tuple[int, ...]:
    return (0,) * len(chain.space)


def _working(lines: int) -> str:
    page = _ring(3, _LINEAR).splitlines()
    steps = ("p{0} = {0}/41 + 0.2 (1 - {0}/41) ≈ 0.3", "P(X0=1 | X1=0) ≈ 0.{0}")
    return "\n".join(page + [steps[k % 2].format(k + 1) for k in range(lines)])


def _cases(count: int) -> Any:
    import pandas as pd

    return pd.DataFrame(np.random.default_rng(5).integers(0, 2, (count, 5)), columns=list("ABCDE"))


def _fits(count: int) -> list[Any]:
    import pandas as pd
    import statsmodels.formula.api as smf

    data = pd.DataFrame(np.random.default_rng(6).integers(0, 2, (500, count))).add_prefix("X")
    return [smf.logit(f"{x} ~ {' + '.join(data.columns.drop(x))}", data).fit(disp=0) for x in data]


def _files(size: int) -> Any:
    import pandas as pd

    Path("model.json").write_text(_pair(size).to_json())
    lines = [f"X, Y in {{0, 1, ..., {size - 1}}}"]
    for seed, (x, y) in enumerate([("X", "Y"), ("Y", "X")], 1):
        rows = enumerate(_rows(size, seed))
        lines += [f"P({x}={j} | {y}={i}) = {p}" for i, row in rows for j, p in enumerate(row)]
    Path("model.txt").write_text("\n".join(lines))
    counts = pd.DataFrame(np.random.default_rng(7).integers(1, 50, (size, size)))
    counts = counts.rename_axis(index="Y", columns="X")
    long = counts.stack().rename("count")
    long.to_csv("counts.csv")
    long.reset_index().to_excel("counts.xlsx", index=False)
    return counts


def _typed(count: int) -> None:
    Path("model.txt").write_text(_ring(count, _LINEAR))
    Path("working.txt").write_text(_working(10 * count))


def _command(line: str) -> Callable[[Any], object]:
    return lambda _: symcompat.main([*line.split(), "-o", "out"], standalone_mode=False)


_SHOWN: Calls = {
    "text": repr,
    "`.latex()`": lambda result: result.latex(),
    "`.markdown()`": lambda result: result.markdown(),
    "`.html()`": lambda result: result.html(),
}
_RESULT: Calls = {
    "text": repr,
    "`.explain()`": lambda result: repr(result.explain()),
    "pickle": lambda result: pickle.loads(pickle.dumps(result)),
}
_MODEL: Calls = {
    **_RESULT,
    "`.to_json()`": lambda model: model.to_json(),
    "`.check()`": lambda model: repr(model.check()),
    "`.check().explain()`": lambda model: repr(model.check().explain()),
    "`.stationary()`": lambda model: repr(model.stationary()),
    "`report`": lambda model: repr(sc.report(model)),
}
_CERTIFIED: Calls = {"`recheck(.certificate())`": lambda m: sc.recheck(m.check().certificate())}
_LAW: Calls = {
    **_SHOWN,
    **_RESULT,
    "`.cells`": lambda law: law.cells,
    "`.prob()`": lambda law: law.prob("X0=1 | X1=0"),
    "`.prob()` of a sum": lambda law: law.prob(" + ".join(law.variables) + " > 1"),
    "`.marginal()`": lambda law: law.marginal("X0", "X1").cells,
    "`.conditionals()`": lambda law: law.conditionals(),
    "`.odds_ratio()`": lambda law: law.odds_ratio("X0", "X1"),
    "`.exact()`": lambda law: repr(law.exact()),
    "`.to_matrix()`": lambda law: law.to_matrix(),
    "`.to_csv()`": lambda law: law.to_csv(),
    "`.to_pandas()`": lambda law: law.to_pandas(),
}
_NUMERIC_LAW: Calls = {
    **_LAW,
    "`.evalf(30)`": lambda law: law.evalf(30).cells,
    "`.formula`": lambda law: law.formula,
    "`.logit()`": lambda law: law.logit("X0").coefficients,
    "`.distance()`": lambda law: law.distance(_joint(len(law.variables))),
    "`np.asarray`": np.asarray,
}
_CHAIN: Calls = {
    **_RESULT,
    "`.kernel`": lambda chain: chain.kernel,
    "`.closed_classes`": lambda chain: chain.closed_classes,
    "`.limit()`": lambda chain: repr(chain.limit(_start(chain))),
    "`.after(100)`": lambda chain: repr(chain.after(100, _start(chain))),
    "`.rate`": lambda chain: chain.rate.evalf(),
    "`.distances()`": lambda chain: chain.distances(_start(chain), 10, 6),
    "`.sweeps_within()`": lambda chain: chain.sweeps_within("1e-6"),
    "`.simulate(10000)`": lambda chain: repr(chain.simulate(10_000)),
}
_SCAN: Calls = {
    **_CHAIN,
    "`.within_sweep()`": lambda scan: repr(scan.within_sweep()),
    "`.diagnose()`": lambda scan: repr(scan.diagnose()),
}
_ORDERS: Calls = {
    "`.random_scan()`": lambda model: repr(model.random_scan()),
    "`.shuffled_scan()`": lambda model: repr(model.shuffled_scan()),
    "`.compare_orders()`": lambda model: repr(model.compare_orders()),
    "`.nearest()`": lambda model: repr(model.nearest()),
    "`.after('k')`": lambda model: model.scan().after("k", _start(model.scan())).cells,
    "`plot`": lambda model: sc.plot(model.scan(), "X0=1").figure.canvas.draw(),
}
_JOINTS: Calls = {
    "`.joint`": lambda model: model.check().joint.cells,
    "`.bounds()`": lambda model: model.check().bounds("X0=1"),
}
_REGRESSIONS: Calls = {
    "`.gaps()`": lambda model: repr(model.gaps()),
    "`.repaired()`": lambda model: repr(model.repaired().check()),
}
_PARAMETER: Calls = {"`.subs()`": lambda result: repr(result.subs(t="1/5"))}
_FILES: Calls = {
    "`load` text": lambda _: sc.load("model.txt"),
    "`load` JSON": lambda _: sc.load("model.json"),
    "`load` CSV": lambda _: sc.load("counts.csv", target="X"),
    "`load` Excel": lambda _: sc.load("counts.xlsx", target="X"),
    "`from_table`": lambda counts: sc.from_table(counts, "X"),
}
_ROWS: Calls = {
    "`table`": lambda rows: sc.Model([sc.table("X", "Y", rows)]),
    "`chain`": lambda rows: sc.chain(rows).stationary().cells,
    "`conditional`": lambda rows: sc.Model(
        [sc.conditional("X", "Y", "1 + X Y", normalize=True)], dict.fromkeys("XY", range(len(rows)))
    ),
}
_COMMANDS = (
    "report model.txt",
    "report model.txt --format latex",
    "report model.txt --format json",
    "check model.txt --explain",
    "stationary model.txt --digits 20",
    "stationary model.txt --exact",
    "verify working.txt",
)

WORKLOADS = (
    Workload("Two tables", _pair, (3, 30), "levels", {**_SHOWN, **_MODEL, **_CERTIFIED}),
    Workload("Compatible", _compatible, (3, 10), "variables", {**_MODEL, **_CERTIFIED, **_JOINTS}),
    Workload(
        "Logits", _rings(_LOGISTIC), (3, 100), "variables", {**_MODEL, **_CERTIFIED, **_REGRESSIONS}
    ),
    Workload("Dozen logits", _rings(_LOGISTIC), (4, 12), "variables", _MODEL),
    Workload("Normals", _rings(_NORMAL), (3, 20), "variables", _MODEL),
    Workload("A parameter", _rings(_SYMBOLIC), (3, 5), "variables", {**_MODEL, **_PARAMETER}),
    Workload("Orders", _rings(_LINEAR), (3, 5), "variables", _ORDERS),
    Workload("Law", lambda n: _solved(_rings(_LINEAR)(n)), (3, 8), "variables", _NUMERIC_LAW),
    Workload("Joint", _joint, (3, 11), "variables", _NUMERIC_LAW),
    Workload(
        "Symbolic law",
        lambda count: _solved(_rings(_SYMBOLIC)(count)),
        (3, 5),
        "variables",
        {**_LAW, **_PARAMETER},
    ),
    Workload("Scan", lambda n: _rings(_LINEAR)(n).scan(), (3, 8), "variables", _SCAN),
    Workload("Logistic scan", lambda n: _rings(_LOGISTIC)(n).scan(), (3, 5), "variables", _SCAN),
    Workload("Handout", lambda n: sc.report(_rings(_LINEAR)(n)), (3, 6), "variables", _SHOWN),
    Workload("Rows", lambda size: _rows(size, 1), (10, 100), "levels", _ROWS),
    Workload("Files", _files, (10, 100), "levels", _FILES),
    Workload("Text", lambda n: _ring(n, _LOGISTIC), (10, 1000), "lines", {"`model`": sc.model}),
    Workload("Data", _cases, (1000, 1_000_000), "cases", {"`from_data`": sc.from_data}),
    Workload("Fits", _fits, (3, 30), "models", {"`from_fits`": lambda f: sc.from_fits(f).check()}),
    Workload("Working", _working, (10, 200), "lines", {"`verify`": lambda t: repr(sc.verify(t))}),
    Workload(
        "Sheet", int, (5, 100), "problems", {"`exercise`": lambda n: sc.exercise(count=n).latex()}
    ),
    Workload("Command", _typed, (3, 8), "variables", {f"`{c}`": _command(c) for c in _COMMANDS}),
)
