"""Frames, arrays, CPDs and raw data are read by their labels, or refused."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
import sympy
from sympy import Rational as R

import symcompat as sc

LEVELS = {"X": [0, 1], "Y": ["no", "yes"]}
LAW = sc.joint(LEVELS, [30, 10, 20, 40])
CASES = pd.DataFrame(
    [(0, "no")] * 30 + [(0, "yes")] * 10 + [(1, "no")] * 20 + [(1, "yes")] * 40, columns=["X", "Y"]
)
X_GIVEN_Y = ((R(3, 5), R(2, 5)), (R(1, 5), R(4, 5)))
Y_GIVEN_X = ((R(3, 4), R(1, 4)), (R(1, 3), R(2, 3)))


def crosstab(**options):
    return pd.crosstab(CASES.X, CASES.Y, **options)


@pytest.mark.parametrize("margins", [False, True])
def test_crosstabs_of_every_normalisation(margins):
    for normalize in (False, "all"):
        table = crosstab(normalize=normalize, margins=margins)
        assert sc.from_table(table) == LAW
        assert sc.from_table(table, "X").rows == X_GIVEN_Y
        assert sc.from_table(table, given="X").rows == Y_GIVEN_X
        assert sc.from_table(table, "X", []).rows == ((R(2, 5), R(3, 5)),)
    across = sc.from_table(crosstab(normalize="index", margins=margins))
    down = sc.from_table(crosstab(normalize="columns", margins=margins))
    assert (across.target, across.rows) == (("Y",), Y_GIVEN_X)
    assert (down.target, down.rows) == (("X",), X_GIVEN_Y)
    assert sc.Model([down, across]).check().joint == LAW


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("margins", [False, True])
def test_three_variables_against_a_direct_count(seed, margins):
    rng = np.random.default_rng(seed)
    cases = pd.DataFrame(
        {
            "A": rng.choice(["u", "v", "w"], 300),
            "B": rng.random(300) < 0.4,
            "C": rng.integers(3, size=300),
        }
    )
    levels = {"A": ["u", "v", "w"], "B": [False, True], "C": [0, 1, 2]}
    listed = list(cases.itertuples(index=False, name=None))
    law = sc.joint(levels, [listed.count(state) for state in itertools.product(*levels.values())])
    assert sc.from_data(cases) == law
    assert sc.from_table(cases.value_counts(), levels=levels) == law
    assert sc.from_table(pd.crosstab([cases.A, cases.B], cases.C, margins=margins)) == law
    assert sc.from_table(pd.crosstab(cases.A, [cases.B, cases.C], margins=margins)) == law
    rows = pd.crosstab([cases.A, cases.B], cases.C, normalize="index", margins=margins)
    assert sc.from_table(rows).rows == law.conditional("C").rows
    assert sc.from_table(rows, "C", ["B", "A"]).rows == law.conditional("C", ["B", "A"]).rows
    block = sc.from_table(pd.crosstab(cases.A, [cases.B, cases.C], normalize="index"))
    assert block.rows == law.conditional(["B", "C"]).rows
    block = sc.from_table(pd.crosstab([cases.A, cases.B], cases.C, normalize="columns"))
    assert block.rows == law.conditional(["A", "B"]).rows


def frame(rows, index=(0, 1), columns=(0, 1), names=("Y", "X")):
    return pd.DataFrame(rows, pd.Index(index, name=names[0]), pd.Index(columns, name=names[1]))


@pytest.mark.parametrize(
    ("table", "names", "message"),
    [
        (frame([[0.8, 0.2], [0.2, 0.8]]), (), "could be"),
        (frame([[1.0, 0.0], [0.0, 1.0]]), (), "could be"),
        (frame([[80, 20], [50, 50]]), (), "could be"),
        (frame([[0.8, 0.3], [0.5, 0.5]]), (), "do not sum to 1"),
        (frame([[0.8, 0.2], [0.5, 0.5]]), ("Y",), "sums to"),
        (frame([[0.8, 0.2], [0.5, 0.5]]), ("Z",), "not a variable"),
        (frame([[0.8, np.nan], [0.5, 0.5]]), ("X",), "partly stated"),
        (frame([[3, 1], [2, 4]], index=(0, 0)), (), "repeated"),
        (frame([[3, 1], [2, 4]], index=(0, np.nan)), (), "missing"),
        (frame([[3, 1], [2, 4]], names=(None, None)), ("X", "Y"), "across or down"),
        (frame([[3, 1], [2, 4]], names=(None, None)), (), "name them all"),
        (crosstab(margins=True, margins_name="Alle"), (), "sum of the others"),
        ([[3, 1], [2, 4]], (), "no labels"),
        ([[3, -1], [2, 4]], ("X", "Y"), "negative"),
    ],
)
def test_doubts_are_not_guessed(table, names, message):
    with pytest.raises(sc.ModelError, match=message):
        sc.from_table(table, *names)


def test_other_shapes_of_frame():
    assert sc.from_table(CASES.value_counts()) == LAW
    assert sc.from_table(CASES.value_counts().reset_index()) == LAW
    assert sc.from_table(CASES.groupby("Y").X.value_counts(normalize=True)).rows == X_GIVEN_Y
    assert sc.from_table(crosstab(margins=True, margins_name="Alle"), totals=True) == LAW
    unnamed = pd.crosstab(CASES.X.to_numpy(), CASES.Y.to_numpy(), normalize="columns")
    assert sc.from_table(unnamed, "X", "Y").rows == X_GIVEN_Y
    labelled = pd.DataFrame([[0.4, 0.6], [0.8, 0.2]], ["Y=no", "Y=yes"], ["X=1", "X=0"])
    assert sc.from_table(labelled).rows == X_GIVEN_Y
    assert sc.from_table(labelled.astype("float32")).rows == X_GIVEN_Y
    assert sc.from_table(labelled.reset_index(), "X").rows == X_GIVEN_Y
    assert sc.from_table(frame([[0.8, 0.2], [np.nan, np.nan]]), "X").rows[1] is None
    assert sc.from_table(frame([[0], [0.5]], columns=[1]), "X").rows[0] == (1, 0)
    amounts = frame([[0.9, 0.1], [0.1, 0.9], [0.5, 0.5]], index=["None", "Some", "All"])
    assert len(sc.from_table(amounts, "X").rows) == 3


def test_frames_go_straight_into_table_and_joint():
    down = crosstab(normalize="columns")
    for table in (
        down,
        down.T,
        down.iloc[::-1, ::-1],
        down.T.rename_axis(index=None, columns=None),
    ):
        assert sc.table("X", "Y", table).rows == X_GIVEN_Y
    assert sc.table("X", "Y", pd.DataFrame([[0.6, 0.4], [0.2, 0.8]])).rows == X_GIVEN_Y
    for table in (
        crosstab(),
        crosstab().T,
        crosstab(margins=True).iloc[::-1],
        CASES.value_counts(),
    ):
        assert sc.joint(LEVELS, table) == LAW
    assert sc.joint(LEVELS, crosstab(normalize="all").T) == LAW
    with pytest.raises(sc.ModelError, match="sums to"):
        sc.table("Y", "X", down)
    with pytest.raises(sc.ModelError, match="labels name X, Y"):
        sc.table("A", "B", down)
    with pytest.raises(sc.ModelError, match="not a level"):
        sc.joint({"X": [0, 1], "Y": [0, 1]}, crosstab())


def test_a_model_matches_levels_by_label():
    x = sc.from_table(crosstab(), "X")
    y = sc.from_table(crosstab(), "Y", levels={"Y": ["yes", "no"]})
    assert y.rows[0] == (R(1, 4), R(3, 4))
    assert sc.Model([x, y]).check().joint == LAW
    model = sc.Model([x, y], {"Y": ["yes", "no"], "X": [1, 0]})
    assert pickle.loads(pickle.dumps(model)).check().joint.weights == (4, 1, 2, 3)


@pytest.mark.parametrize("kind", [list, np.array, sympy.Matrix, pd.DataFrame])
def test_rows_with_no_labels(kind):
    assert sc.from_table(kind([[30, 20], [10, 40]]), "X", "Y").rows == X_GIVEN_Y
    assert sc.from_table(kind([[0.6, 0.4], [0.2, 0.8]]), "X", "Y").rows == X_GIVEN_Y
    assert sc.table("X", "Y", kind([[0.6, 0.4], [0.2, 0.8]])).rows == X_GIVEN_Y
    assert sc.joint(LEVELS, kind([[30, 10], [20, 40]])) == LAW
    assert sc.from_table(kind([[3, 1], [0, 0]]), "X", "Y").rows == ((R(3, 4), R(1, 4)), None)


def test_pgmpy_gives_its_own_probabilities():
    discrete = pytest.importorskip("pgmpy.factors.discrete")
    states = {"G": ["low", "high"], "D": ["hard", "easy", "fair"], "I": ["yes", "no"]}
    low = [0.1, 0.2, 0.3, 0.4, 0.6, 0.75]
    cpd = discrete.TabularCPD("G", 2, [low, [1 - p for p in low]], ["D", "I"], [3, 2], states)
    parents = discrete.TabularCPD("I", 2, [[0.3], [0.7]], state_names={"I": ["no", "yes"]})
    for found in (sc.from_table(cpd), sc.Model([parents, cpd]).conditionals[1]):
        assert (found.target, found.given) == (("G",), ("D", "I"))
        for row, column in itertools.product(range(6), range(2)):
            (d, i), (g,) = found.predictors.label(row), found.targets.label(column)
            assert float(found.rows[row][column]) == pytest.approx(cpd.get_value(G=g, D=d, I=i))
    with pytest.raises(sc.ModelError, match="This CPD is of G"):
        sc.from_table(cpd, "D")
    with pytest.raises(sc.ModelError, match="CPD"):
        sc.table("G", ["D", "I"], cpd)


def test_raw_data():
    for cases in (CASES, CASES[::-1], CASES.to_dict("records"), CASES.to_dict("list")):
        assert sc.from_data(cases) == LAW
        assert sc.from_data(cases, "Y").rows == Y_GIVEN_X
    assert sc.from_data(CASES.assign(note=np.nan), "X", "Y").rows == X_GIVEN_Y
    ordered = CASES.assign(Y=pd.Categorical(CASES.Y, ["yes", "no", "maybe"]))
    assert sc.from_data(ordered, "X").rows == (*X_GIVEN_Y[::-1], None)
    assert sc.from_data({"C": ["NA", "EU"]}, levels={"C": ["NA", "EU"]}).weights == (1, 1)
    genotypes = {"G": ["aa", "AA", "Aa", "aa"]}
    with pytest.raises(sc.ModelError, match="one level or two"):
        sc.from_data(genotypes)
    assert sc.from_data(genotypes, levels={"G": ["AA", "Aa", "aa"]}).weights == (1, 1, 2)
    for bad in ([], [[0, 1]], {"X": [0], "Y": [0, 1]}, "X", CASES.X):
        with pytest.raises(sc.ModelError, match="give a pandas frame"):
            sc.from_data(bad)


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, ""])
def test_missing_values_are_dropped_only_on_request(missing):
    cases = [*CASES.to_dict("records"), {"X": missing, "Y": "no"}]
    for rows in (cases, pd.DataFrame(cases)):
        with pytest.raises(sc.ModelError, match="row 101 has no value for X"):
            sc.from_data(rows)
        assert sc.from_data(rows, dropna=True) == LAW


def three_way():
    rng = np.random.default_rng(1)
    choices = {"g": ["hi", "lo", "mid"], "a": [0, 1], "b": ["u", "v"], "yn": ["no", "yes"]}
    return pd.DataFrame({name: rng.choice(levels, 400) for name, levels in choices.items()})


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("margins", [False, True])
@pytest.mark.parametrize(
    ("down", "across"), [("g a", "yn"), ("yn", "g a"), ("b yn", "g a"), ("yn", "b g a")]
)
def test_saved_crosstabs_of_several_variables(tmp_path, suffix, margins, down, across):
    cases, path = three_way(), tmp_path / f"table.{suffix}"
    sides = ([cases[name] for name in side.split()] for side in (down, across))
    table = pd.crosstab(*sides, margins=margins)
    table.to_csv(path) if suffix == "csv" else table.to_excel(path)
    options = {"target": "yn"}
    if across == "yn":
        with pytest.raises(sc.ModelError, match=r"given=\['g', 'a'\], or --given g --given a"):
            sc.load(path, **options)
        options["given"] = ["g", "a"]
    (read,) = sc.load(path, **options).conditionals
    assert set(read.given) == {*down.split(), *across.split()} - {"yn"}
    assert read.rows == sc.from_data(cases, "yn", read.given).rows


@pytest.mark.parametrize("target", [None, "yn"])
def test_crosstabs_in_percent_and_in_single_precision(target):
    cases = three_way()
    shares = pd.crosstab(cases.g, cases.yn, normalize="index")
    for table in (shares * 100, shares.astype("float32")):
        read = sc.from_table(table, target)
        assert read.target == ("yn",)
        assert np.allclose(np.array(read.rows, float), shares, rtol=1e-6, atol=0)
    assert sc.from_table(shares * 100, target).rows == sc.from_table(shares).rows


def test_a_frame_of_counts_with_percentages_is_refused():
    table = crosstab().map(lambda count: f"{count} ({count}%)")
    with pytest.raises(sc.ModelError, match=r"entry at 0, no: '30 \(30%\)' holds more than one"):
        sc.from_table(table, "X")
