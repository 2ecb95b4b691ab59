"""Distributions leave as arrays, frames and CSV with their values intact."""

import csv
import io
import random
import re
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from sympy import Rational as R

import symcompat as sc
from symcompat.saving import save

LAW = sc.joint({"X": [0, 1], "Y": ["a", "b", "c"]}, [1, 2, 3, 4, 0, 11])
ODD = ["=cmd|' /C calc'!A0", "+1", "-x", "@a", "1-2", "1/3", "Mar1", "007", "2", "TRUE", "Total"]
ODD += ["NA", "", " a", 'say "hi"', "a,b", "a;b", "a\nb", "größe", "X=1", "P(X | Y)", "'", "count"]


def test_arrays_have_an_axis_per_variable():
    assert np.asarray(LAW).tolist() == [[1 / 21, 2 / 21, 3 / 21], [4 / 21, 0, 11 / 21]]
    assert np.asarray(LAW, dtype=object)[1, 2] == R(11, 21)
    assert np.asarray(LAW.evalf(2))[0, 0] == 0.048
    with pytest.raises(sc.ModelError, match="do not fit"):
        np.asarray(LAW, dtype=int)


def test_floats_are_correctly_rounded():
    rng = random.Random(1)
    lists = [[rng.getrandbits(rng.choice([8, 70, 900])) + 1 for _ in range(5)] for _ in range(40)]
    # These lie on, and a hair to each side of, the midpoint between two doubles.
    lists += [
        [top := (2**53 + k << 300) + hair, 2**354 - top] for k in (1, 3) for hair in (-1, 0, 1)
    ]
    for counts in lists:
        law = sc.joint({"X": range(len(counts))}, counts)
        assert np.asarray(law).tolist() == [float(Fraction(n, sum(counts))) for n in counts]
    with mpmath.workdps(60):
        expected = float(1 / (1 + mpmath.exp(mpmath.mpf(-7) / 10)))
    assert np.asarray(sc.model("logit P(X=1) = 0.7").stationary())[1] == expected


def test_parameters_need_values_or_exact_cells():
    law = sc.model("P(X=1) = t").stationary()
    assert tuple(np.asarray(law, dtype=object)) == law.cells
    with pytest.raises(sc.ModelError, match="values for t"):
        np.asarray(law)


def test_pandas_both_ways():
    series, wide = LAW.to_pandas(), LAW.to_pandas(wide=True)
    assert series[1, "c"] == wide.loc[1, "c"] == R(11, 21)
    assert sc.from_table(series) == sc.from_table(wide) == LAW
    assert LAW.evalf(3).to_pandas().dtype == float
    assert LAW.marginal("X").to_pandas(wide=True).to_numpy().tolist() == [[R(2, 7), R(5, 7)]]


@pytest.mark.parametrize(
    "law",
    [
        LAW,
        sc.joint({"X": ODD}, range(1, len(ODD) + 1)),
        sc.joint({name: [0, 1] for name in ("=a", "p", "count", "decimal", "a b")}, range(32)),
        sc.joint({"X": [-1, R(1, 3), R(1, 2), 10**20], "B": [False, True], "K": [7]}, range(8)),
        sc.joint({"X": [2, 0, 1], "S": ["yes", "no"]}, range(6)),
        sc.joint({"X": [0, 1]}, [1, 7**6000]),
        sc.joint({"X": [0, 1]}, [0, 1]),
        sc.model("logit P(X=1 | Y) = -0.4 + 0.7 Y\nlogit P(Y=1 | X) = 0.2 + 0.3 X").stationary(),
        sc.model("P(X=1 | Y) = a + b Y\nP(Y=1 | X) = 1/2").stationary(),
    ],
    ids=lambda law: ",".join(law.variables),
)
def test_csv_is_safe_and_reads_back(law, tmp_path):
    text = law.to_csv(path := tmp_path / "law.csv")
    assert path.read_text("utf-8-sig") == text
    for cell in (cell for row in csv.reader(text.splitlines(True)) for cell in row):
        is_number = re.fullmatch(r"\d{1,15}|\d\.\d+(e-\d+)?", cell)
        assert is_number or cell[0] in "'\"" or re.fullmatch(r"[^\W\d_]+|joint probability", cell)
    (stated,) = sc.load(path).conditionals
    assert sc.joint(stated.targets.levels, stated.rows[0]) == law


def test_csv_of_digits():
    assert LAW.marginal("X").evalf(3).to_csv() == "X,joint probability\n0,0.286\n1,0.714\n"


def test_a_file_is_replaced_whole_or_not_at_all(tmp_path):
    resource = pytest.importorskip("resource")
    (path := tmp_path / "law.csv").write_text("before")
    path.chmod(0o600)
    bounds = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, bounds[1]))
    try:
        with pytest.raises(sc.ModelError, match="cannot be written"):
            save(path, b"x" * 1000)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, bounds)
    assert [p.read_text() for p in tmp_path.iterdir()] == ["before"]
    LAW.to_csv(path)
    assert path.stat().st_mode & 0o777 == 0o600
    with pytest.raises(sc.ModelError, match="cannot be written"):
        LAW.to_csv(tmp_path / "absent" / "law.csv")


def test_csv_goes_to_an_open_file():
    text, binary = io.StringIO(), io.BytesIO()
    assert LAW.to_csv(text) == LAW.to_csv(binary) == text.getvalue() == binary.getvalue().decode()
    text.close()
    for path, cause in ((text, "cannot be written"), (3, "3 is not a path")):
        with pytest.raises(sc.ModelError, match=cause):
            LAW.to_csv(path)
