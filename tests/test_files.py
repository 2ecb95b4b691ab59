"""Files as people save them give the clean file's model, or a message that names the cause."""

import datetime
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sympy import Rational as R
from sympy import Symbol

import symcompat as sc

MODELS = Path(__file__).parent.parent / "notebooks" / "models"
X_GIVEN_Y = ((R(4, 5), R(1, 5)), (R(1, 4), R(3, 4)))
COUNTS = (30, 10, 20, 40)
WIDE = "P(X | Y),X=0,X=1\nY=0,0.8,0.2\nY=1,0.25,0.75\n"


@pytest.fixture
def load(tmp_path):
    def load(*contents, suffix=".csv", **options):
        paths = []
        for name, content in zip("abcd", contents, strict=False):
            ending, content = content if isinstance(content, tuple) else (suffix, content)
            paths.append(path := tmp_path / f"{name}{ending}")
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return sc.load(*paths, **options)

    return load


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize(
    "text",
    [
        WIDE,
        "\ufeff" + WIDE.replace("\n", "\r\n"),
        WIDE.replace("\n", "\r"),
        WIDE.replace("0", "０").replace("Y=1", "\u200bY\u00a0=\u00a01"),
        WIDE.replace(",", "\t"),
        WIDE.replace(",", ";").replace(".", ","),
        "sep=;\n" + WIDE.replace(",", ";"),
        "```csv\n" + WIDE + "```\n",
        "Results of the survey\nExported,2024-05-01\n\n" + WIDE + "\nSource: the survey\n",
        WIDE.replace("Y=1", "\n,,\nY=1"),
        WIDE + "Total,1.05,0.95\n",
        "P(X | Y),X=0,X=1,Total\nY=0,0.8,0.2,1\nY=1,0.25,0.75,1\n",
        "P(X | Y),X=0,X=1,note\nY=0,0.8,0.2,checked\nY=1,0.25,0.75,\n",
        ",,,\n, Pr( X|Y ) , x = 1 , X=0 \n, y=1 , 75% , 25 %\n, Y=0, 20%, 80%\n",
        "P(X | Y),X=0,X=1\nY=0,'4/5,=1/5\nY=1,2.5e-1,.75\n",
        "P(X | Y),0,1\n0,0.8,0.2\n1,0.25,0.75\n",
        "P(X | Y),0,1\n0,0.8,0.25\n1,0.2,0.75\n",
        "P(X | Y),Y=0,Y=1\nX=0,0.8,0.25\nX=1,0.2,0.75\n",
        "Y\\X,0,1\n0,0.8,0.2\n1,0.25,0.75\n",
        "X \\ Y,0,1\n0,0.8,0.25\n1,0.2,0.75\n",
        ",X=0,X=1\nY=0,0.8,0.2\nY=1,0.25,0.75\n",
        ",X,\nY,0,1\n0,0.8,0.2\n1,0.25,0.75\n",
        "Table 1: P(X | Y)\nY,0,1\n0,0.8,0.2\n1,0.25,0.75\n",
        "P(X | Y)\n,0,1\n0,0.8,0.2\n1,0.25,0.75\n",
        "Y,P(X=0 | Y),P(X=1 | Y)\n0,0.8,0.2\n1,0.25,0.75\n",
        "Y,P(X=1 | Y)\n0,0.2\n1,0.75\n",
        ",Y=0,Y=1\nP(X=1 | Y),0.2,0.75\n",
        "P(X=1 | Y=0),0.2\nP(X=1 | Y=1),0.75\n",
        "X,Y,probability\n0,0,0.8\n1,0,0.2\n0,1,0.25\n1,1,0.75\n",
        '"","X","Y","p"\n"1",0,0,0.8\n"2",1,0,0.2\n"3",0,1,0.25\n"4",1,1,0.75\n',
        "P(X | Y),Y,X\n0.75,1,1\n0.8,0,0\n0.2,0,1\n0.25,1,0\n",
        "Y,X,P(X | Y)\n0,0,0.8\n,1,0.2\n1,0,0.25\n,1,0.75\n",
        "target,given,probability\nX=1,Y=0,0.2\nX=1,Y=1,0.75\n",
        "n(X | Y),X=0,X=1\nY=0,8,2\nY=1,5,15\n",
        "X | Y,X=0,X=1\nY=0,8,2\nY=1,5,15\n",
        "n(X | Y);X=0;X=1\nY=0;8 000;2 000\nY=1;1.000.000;3.000.000\n",
    ],
)
def test_layouts_of_one_conditional(load, text):
    (found,) = load(text).conditionals
    assert (found.target, found.given, found.rows) == (("X",), ("Y",), X_GIVEN_Y)


@pytest.mark.parametrize(
    "text",
    [
        "X,Y,count\n0,0,30\n0,1,10\n1,0,20\n1,1,40\n",
        "X,Y,Freq\n1,1,40.0\n0,1,10.0\n1,0,20.0\n0,0,30.0\nTotal,,100\n",
        "X,Y,probability\n0,0,.3\n0,1,.1\n1,0,.2\n1,1,.4\n",
        "X,Y,P(X, Y)\n0,0,30%\n0,1,10%\n1,0,20%\n1,1,40%\n",
        "X,Y,percent\n0,0,30.0\n0,1,10.0\n1,0,20.0\n1,1,40.0\n",
        "X\\Y,0,1,All\n0,30,10,40\n1,20,40,60\nAll,50,50,100\n",
        "X,Y\n" + "0,0\n" * 3 + "0,1\n" + "1,0\n" * 2 + "1,1\n" * 4,
        ",X,Y\n"
        + "".join(
            f"{k},{x},{y}\n"
            for k, (x, y) in enumerate(zip("0000111111", "0001001111", strict=True))
        ),
    ],
)
def test_layouts_of_one_joint(load, text):
    assert load(text).check().joint == sc.joint({"X": [0, 1], "Y": [0, 1]}, COUNTS)


@pytest.mark.parametrize(
    "text",
    [
        "P(X | Y, Z),X=0,X=1\n"
        + '"Y=0, Z=0",.9,.1\n"Y=0, Z=1",.8,.2\n"Y=1, Z=0",.7,.3\n"Y=1, Z=1",.6,.4\n',
        "Z,Y,P(X=1 | Y, Z)\n0,0,.1\n0,1,.3\n1,0,.2\n1,1,.4\n",
        "P(X | Y, Z),Z=0,,Z=1,\n,X=0,X=1,X=0,X=1\nY=0,.9,.1,.8,.2\nY=1,.7,.3,.6,.4\n",
        "P(X | Y, Z)\nY,Z,0,1\n0,0,.9,.1\n,1,.8,.2\n1,0,.7,.3\n,1,.6,.4\n",
    ],
)
def test_two_given_variables(load, text):
    (found,) = load(text).conditionals
    assert found.given == ("Y", "Z")
    assert [row[1] for row in found.rows] == [R(k, 10) for k in (1, 2, 3, 4)]


@pytest.mark.parametrize(
    "text",
    [
        (MODELS / "stable-chain.csv").read_text(),
        "P(X | Y),X=0,X=1,,P(Y | X),Y=0,Y=1\nY=0,.8,.2,,X=0,.8,.2\nY=1,.2,.8,,X=1,.5,.5\n",
        "X,Y,P(X | Y),P(Y | X)\n0,0,.8,.8\n0,1,.2,.2\n1,0,.2,.5\n1,1,.8,.5\n",
        "target,given,p\nX=1,Y=0,.2\nX=1,Y=1,.8\nY=1,X=0,.2\nY=1,X=1,.5\n",
        "P(X | Y)\nY,0,1\n0,.8,.2\n1,.2,.8\nP(Y | X)\nX,0,1\n0,.8,.2\n1,.5,.5\n",
    ],
)
def test_several_tables_in_a_file(load, text):
    assert load(text).stationary().weights == (20, 5, 8, 8)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("P(X | Y),X=0,X=1\n", "no rows"),
        (WIDE.replace("0.8", ""), "row 2, column 2: the cell is empty"),
        (WIDE.replace("0.8", "n/a"), "n/a is not a number"),
        (WIDE.replace("0.8", "#DIV/0!"), "not a number"),
        (WIDE.replace("0.8", "about 0.8"), "not a number"),
        (WIDE.replace("0.8", "04-May"), "is a date"),
        (WIDE.replace("0.8", "4/5/2024"), "is a date"),
        (WIDE.replace("0.8", "=1-C2"), "formula"),
        (WIDE.replace("0.8", "0.7"), r"P\(X \| Y=0\).*sums to 0.9"),
        (WIDE.replace("0.", "0,"), "decimal commas"),
        (WIDE.replace("Y=1", "Y=0"), "repeated"),
        ("P(X | Y),X=0,X=1\nY=0,8,2\nY=1,5,15\n", "outside"),
        ("P(X | Y),X=0,X=1\nY=0,.3,.1\nY=1,.2,.4\n", "sums to"),
        ("X | Y,0,1\n0,8,2\n1,5,15\n", "across or down"),
        ("Y\\X,0,1\n0,.8,.2\n1,.2,.8\n", r"could be P\(Y \| X\) or P\(X \| Y\)"),
        ("Y\\X,0,1\n0,80,20\n1,25,75\n", "could be"),
        ("Y,no,yes\nno,30,10\nyes,20,40\n", "does not say"),
        ("Y,X,probability\n0,1,0.25\n1,1,0.75\n", "variable or only a note"),
        ("X,Y,id,count\n0,0,a,3\n0,1,b,1\n1,0,c,2\n1,1,d,4\n", "id may be"),
        ("X,Y,count,percent\n0,0,3,75\n0,1,1,25\n", "both count and percent"),
        ('X,count\n0,"1,200"\n1,300\n', "1200 or 1.2"),
        ("X;count\n0;1.200\n1;300\n", "1200 or 1.2"),
        ("X,Y,n\n0,0,3\n0,1,1\n1,0,2\nl,1,4\n", "'l' labels only one entry"),
        ("Y,X,P(X | Y)\n0,0,.8\n0,1,.2\n1,0,.25\n2,1,.75\n", "sums to 0.25"),
        ("Y\\X,a,b,note\n0,3,1,good\n1,2,4,bad\n", "'good' is not a number"),
        (WIDE + "\nP(Y=1 | X) = 0.5\n", "row 5 is notation"),
        ("X,count\nTotal,5\n", "only totals"),
        ("X,count\n0,-1\n1,3\n", "negative"),
        ("X,count\n0,many\n1,3\n", "not a number"),
        ("X,count\n0,1\n1,3\nTotal,5\n", "not the sum"),
        ("X,count\n02-Jan,1\n3+,3\n", "is a date"),
        ("Y\\X,0,1\na,3,1\nb,2,4\nSumme,5,5\n", "sum of the others"),
        ("Y,P(X=red | Y)\n0,.2\n1,.75\n", "other level has no name"),
        ("Y,Z,P(X=1 | Y, Z)\n0,0,.1\n0,1,.3\n1,0,.2\n", r"P\(X \| Y=1, Z=1\) is missing"),
        ("Y,0,1\n0,.8,.2\n1,.3,.7\n\n" + WIDE, "above the header"),
        ("X,Y\n0,0\n0,0\n1,NA\n", "row 4 has no value for Y"),
        ("X,Y\nno,0\nno,0\nNo,1\n", "one level or two"),
        ("no,yes\nno,no\nno,no\n", "not the name of a variable"),
        ("X,Y\n0,0\n0,0\n1,1\n1,0\nTotal,1\n", "row 6 does not look like a case"),
        ("Größe,count\n0,1\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_refusals_name_the_file_and_the_cause(load, text, message):
    with pytest.raises(sc.ModelError, match=rf"a\.csv: .*{message}"):
        load(text)


def test_options_say_what_a_file_cannot(load):
    assert load("Y,0,1\n0,8,2\n1,5,15\n", target="X").conditionals[0].rows == X_GIVEN_Y
    assert load("Y\\X,0,1\n0,80,20\n1,25,75\n", target="X").conditionals[0].rows == X_GIVEN_Y
    assert load("Y\\X,0,1\n0,80,20\n1,25,75\n", counts=True).check().joint.weights == (16, 4, 5, 15)
    totalled = "Y\\X,0,1\na,3,1\nb,2,4\nSumme,5,5\n"
    assert load(totalled, totals=True).levels["Y"] == ("a", "b")
    assert load(totalled, totals=False).levels["Y"] == ("a", "b", "Summe")
    cases = "id,X,Y\n1,0,0\n2,1,0\n3,1,1\n4,,1\n"
    found = load(cases, data=True, target="X", given="Y", dropna=True).conditionals[0]
    assert found.rows == ((R(1, 2), R(1, 2)), (0, 1))
    red = load("Y,P(X=red | Y)\n0,.2\n1,.75\n", levels={"X": ["blue", "red"]})
    assert red.conditionals[0].rows == X_GIVEN_Y
    assert load("Größe,n\n0,1\n1,2\n".encode("cp1252"), encoding="cp1252").variables == ("Größe",)
    with pytest.raises(sc.ModelError, match="no option targt"):
        load(WIDE, targt="X")
    with pytest.raises(sc.ModelError, match="option for tables"):
        load("P(X=1) = 0.5", suffix=".txt", target="X")


def test_levels_that_only_look_special(load):
    assert load("G,count\nAA,1\nAa,2\naa,3\n").levels == {"G": ("AA", "Aa", "aa")}
    assert load("A,count\nnone,1\nsome,2\nall,7\n").levels == {"A": ("none", "some", "all")}
    for levels in (("good", "marginal", "poor"), ("none", "partial", "total")):
        text = "A,P(X=1 | A)\n{},.1\n{},.5\n{},.3\n".format(*levels)
        assert load(text).levels["A"] == levels
    assert load("N,count\n0,1\n1,2\n").variables == ("N",)
    assert load("A,B\ny,n\ny,n\nn,y\nn,y\n").check().joint.weights == (0, 1, 1, 0)
    mixed = load("S,X,count\nyes,0,1\nYes ,1,2\nno,0,3\nNO,1,4\n")
    assert mixed.levels["S"] == ("no", "yes")
    assert mixed.check().joint.weights == (3, 4, 1, 2)


def test_entries_of_every_kind(load):
    a = Symbol("a")
    assert load("P(X | Y),X=0,X=1\nY=0,a,1-a\nY=1,?,?\n").conditionals[0].rows == ((a, 1 - a), None)
    printed = load("X,p\n0,0.3333333333333333\n1,0.6666666666666666\n")
    assert printed.conditionals[0].rows == ((R(1, 3), R(2, 3)),)
    thirds = "X,p\n0,0.333\n1,0.333\n2,0.333\n"
    assert load(thirds, rounded=True).conditionals[0].approximate
    with pytest.raises(sc.ModelError, match="rounded"):
        load(thirds)
    assert load(WIDE.replace("X | Y", "X | rest")).conditionals[0].full


def test_files_are_matched_by_label(load):
    first = "P(X | colour),X=0,X=1\ncolour=red,.8,.2\ncolour=blue,.2,.8\n"
    second = "P(Colour | X),Colour=Blue,Colour=Red\nX=1,.5,.5\nX=0,.2,.8\n"
    model = load(first, second)
    assert model.levels == {"X": (0, 1), "colour": ("red", "blue")}
    assert model.stationary().weights == (20, 5, 8, 8)
    with pytest.raises(sc.ModelError, match=r"b\.csv: Colour has the levels"):
        load(first, second.replace("Blue", "Green"))


def test_formats_mix_in_the_order_of_the_files(load):
    table = "P(X | colour),X=0,X=1\ncolour=red,.8,.2\ncolour=blue,.2,.8\n"
    text = (".txt", "P(colour=blue | X) = 0.2 + 0.3 X")
    assert load(table, text).stationary().weights == (20, 5, 8, 8)
    assert [c.target for c in load(text, table).conditionals] == [("colour",), ("X",)]
    stored = (".json", sc.model("colour in {blue, red}\n" + text[1]).to_json())
    assert load(table, stored).stationary().weights == (5, 20, 8, 8)
    assert load(stored).levels["colour"] == ("blue", "red")


def test_coefficient_tables_with_decimal_commas(load):
    text = "term;estimate;std.error\n(Intercept);-0,405;0,1\nage;1,792;0,2\n"
    clean = text.replace(",", ".").replace(";", ",")
    options = {"response": "sick", "odds_ratios": False, "link": "logit"}
    assert str(load(text, **options)) == str(load(clean, **options))
    assert "1.792" in str(load(text, **options))


def test_messages_count_lines_within_each_file(load):
    first = "# one\nP(X=1 | Y=0) = 0.2\nP(X=1 | Y=1) = 0.8\n"
    with pytest.raises(sc.ModelError, match=r"^\S*b\.txt: Line 2 \(P\(Y=1\) = \)"):
        load(first, "\nP(Y=1) = \n".replace("= \n", "= )\n"), suffix=".txt")
    with pytest.raises(sc.ModelError, match=r"^\S*b\.txt: Line 1 .*line 3 of \S*a\.txt already"):
        load(first, "P(X=1 | Y=1) = 0.7", suffix=".txt")


def test_workbooks(tmp_path):
    path = workbook(
        tmp_path / "model.XLSX",
        notes=[["Both tables are from the survey."]],
        x=[
            ["Survey"],
            [],
            [None, "P(X | Y)", "X=0", "X=1"],
            [None, "Y=0", 0.8, 1 - 0.8],
            [None, "Y=1", 0.2, "=4/5"],
        ],
        y=[["X\\Y", 0, 1], [0, 0.8, 0.2], [1, 0.5, 0.5], ["Total", "=SUM(B2:B3)", "=SUM(C2:C3)"]],
    )
    assert sc.load(path).stationary().weights == (20, 5, 8, 8)


@pytest.mark.parametrize(
    ("cell", "message"), [(datetime.date(2024, 1, 3), "is a date"), ("=1-B2", "no saved value")]
)
def test_workbook_cells_that_hold_no_number(tmp_path, cell, message):
    path = workbook(tmp_path / "a.xlsx", x=[["P(X)", "X=0", "X=1"], [None, 0.5, cell]])
    with pytest.raises(sc.ModelError, match=f"sheet x: row 2, column 3: .*{message}"):
        sc.load(path)


def rewritten(path, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members["xl/worksheets/sheet1.xml"] = change(members["xl/worksheets/sheet1.xml"])
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def test_formulas_give_their_saved_values(tmp_path):
    path = workbook(tmp_path / "a.xlsx", x=[["X", "p"], [0, 0.25], [1, "=1-B2"]])
    rewritten(
        path, lambda xml: xml.replace(b"<v />", b"<v>0.75</v>").replace(b"<v></v>", b"<v>0.75</v>")
    )
    assert sc.load(path).conditionals[0].rows == ((R(1, 4), R(3, 4)),)


def test_size_limits(tmp_path, load, monkeypatch):
    monkeypatch.setattr(sc.limits, "characters", 100_000)
    path = rewritten(workbook(tmp_path / "z.xlsx", x=[[1]]), lambda xml: xml + b" " * 10**6)
    assert path.stat().st_size < 100_000
    with pytest.raises(sc.TooLarge, match="unpacked"):
        sc.load(path)
    with pytest.raises(sc.TooLarge, match="Bytes in the file"):
        load("#" * 100_001, suffix=".txt")
    many = ",".join(f"V{k}" for k in range(40)) + "\n" + ("0," * 40 + "\n" + "1," * 40 + "\n") * 2
    with pytest.raises(sc.TooLarge, match="Cells of the table"):
        load(many)


def test_files_that_cannot_be_read(tmp_path, load):
    with pytest.raises(sc.ModelError, match="cannot be read"):
        sc.load(tmp_path / "absent.csv")
    with pytest.raises(sc.ModelError, match="not a workbook"):
        load(WIDE, suffix=".xlsx")
    with pytest.raises(sc.ModelError, match="Save it as CSV or xlsx"):
        load(WIDE, suffix=".xls")


def test_notation_loads_without_spreadsheet_code():
    code = (
        f"import sys, symcompat as sc; sc.load({str(MODELS / 'stable-chain.txt')!r});"
        "print([m for m in sys.modules if m.endswith(('openpyxl', 'pandas', 'layouts'))])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


CELLS = [
    *("P(X | Y)", "P(X=1 | Y)", "P(X=1 | Y=0)", "n(X, Y)", "X | Y", "P(X | rest)", "P(X)", "Y\\X"),
    *("X", "Y", "x", "X=0", "X=1", "Y=0", "Y=1", "X=0, Y=1", "target", "given", "count", "p"),
    *("0", "1", "2", "0.5", "0,5", "50%", "-1", "1/0", "1e999", "a", "1-a", "?", "", "", "NA"),
    *("yes", "Yes", "TRUE", "All", "Total", "joint probability", '"', "=", "\0", "٣", "1.000"),
]
SEEDS = [
    [["P(X | Y)", "X=0", "X=1"], ["Y=0", "0.5", "0.5"], ["Y=1", "1", "0"]],
    [["X", "Y", "count"], ["0", "0", "2"], ["0", "1", "1"], ["1", "0", "1"], ["1", "1", "2"]],
    [["Y\\X", "0", "1", "All"], ["0", "1", "2", "3"], ["1", "2", "2", "4"]],
    [["target", "given", "p"], ["X=1", "Y=0", "0.5"], ["X=1", "Y=1", "1"]],
    [["P(X | Y)", "", ""], ["", "0", "1"], ["0", "0.5", "0.5"], ["1", "1", "0"]],
    [["X", "Y"], ["0", "1"], ["0", "1"], ["yes", "0"]],
]


@st.composite
def damaged(draw):
    rows = [list(row) for row in draw(st.sampled_from(SEEDS))]
    for _ in range(draw(st.integers(0, 5))):
        row = draw(st.sampled_from(rows))
        start = draw(st.integers(0, len(row)))
        cells = st.lists(st.sampled_from(CELLS) | st.text(max_size=3), max_size=2)
        row[start : start + draw(st.integers(0, 2))] = draw(cells)
    return "\n".join(map(draw(st.sampled_from(",;\t")).join, rows))


OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "target": st.sampled_from(["X", "Y", ["X", "Y"]]),
        "given": st.sampled_from(["Y", []]),
        "totals": st.booleans(),
        "counts": st.booleans(),
        "data": st.booleans(),
        "rounded": st.booleans(),
    },
)


@settings(suppress_health_check=list(HealthCheck))
@given(damaged(), OPTIONS)
def test_damaged_tables_give_a_model_or_a_refusal(load, text, options):
    try:
        model = load(text, **options)
    except sc.SymcompatError:
        return
    for row in (row for part in model.conditionals for row in part.rows if row):
        assert sum(row).equals(1)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        *((cell, "more than one number") for cell in ("8 (80%)", "8(80)", "8/10 (80%)", "80% (8)")),
        *((cell, "more than one number") for cell in ("0.3 (0.02)", "0.3 [0.2; 0.4]", "0.30²")),
        *((cell, "more than one number") for cell in ("0.3-0.2", "30–20%", "0.3 +- 0.02")),
        ("0.3 (SE 0.02)", "more than one number"),
        *((cell, r"0\.3\*a") for cell in ("0.30a", "0.30 a", "0.30 (a)", "0.30^a", "30%a")),
        *((cell, "backquotes") for cell in ("missing", "NR", "not known")),
    ],
)
def test_a_cell_with_a_note_is_no_formula(load, tmp_path, cell, cause):
    rows = [["Y", "P(X=1 | Y)"], ["0", cell], ["1", "0.75"]]
    with pytest.raises(sc.ModelError, match=f"row 2, column 2: .*{cause}"):
        load("\n".join(map("\t".join, rows)))
    with pytest.raises(sc.ModelError, match=f"row 2, column 2: .*{cause}"):
        sc.load(workbook(tmp_path / "a.xlsx", one=rows))


@pytest.mark.parametrize(
    ("first", "second", "value"),
    [
        ("1-0.8", "0.75", R(1, 5)),
        ("=0.3-0.2", "0.75", R(1, 10)),
        ("2e-1", "0.75", R(1, 5)),
        ("0.5(1 - 0.2)", "0.75", R(2, 5)),
        ("0.3*a", "0.75", R(3, 10) * Symbol("a")),
        ("0.3a", "a", R(3, 10) * Symbol("a")),
        ("theta", "0.75", Symbol("theta")),
        ("`sens`", "0.75", Symbol("sens")),
        ("sens", "spec", Symbol("sens")),
    ],
)
def test_formulas_that_leave_no_doubt(load, first, second, value):
    assert load(f"Y,P(X=1 | Y)\n0,{first}\n1,{second}").conditionals[0].rows[0][1] == value


@pytest.mark.parametrize(
    "head",
    [
        "P(X=1 | Y)\nY,percent",
        "P(X=1 | Y)\nY,%",
        "P(X=1 | Y)\nY,Risk (%)",
        "P(X=1 | Y) (%)\nY,probability",
        "Risk in per cent\nY,P(X=1 | Y)",
        "Y,P(X=1 | Y) (%)",
        "Y,P(X=1 | Y) in %",
        "P(X | Y)\nY,X=1 (%)",
    ],
)
@pytest.mark.parametrize("sign", ["", "%"])
def test_small_percentages(load, head, sign):
    (table,) = load(f"{head}\n0,0.2{sign}\n1,0.75{sign}").conditionals
    assert [row[1] for row in table.rows] == [R(2, 1000), R(75, 10000)]


def test_a_percent_heading_does_not_override_sums_of_one(load):
    text = "X,Y,percent\n0,0,0.8\n1,0,0.2\n0,1,0.25\n1,1,0.75"
    assert load(text).conditionals[0].rows == X_GIVEN_Y
    assert load("A 10% sample\nY,P(X=1 | Y)\n0,0.2\n1,0.75").conditionals[0].rows == X_GIVEN_Y
    with pytest.raises(sc.ModelError, match=r"0\.75 has no % sign"):
        load("Y,P(X=1 | Y) (%)\n0,0.2%\n1,0.75")


@pytest.mark.parametrize(
    "title",
    ["log odds of @", "odds @", "logit(@)", "1 - @", "@ per 1000", "SE of @", "100 × @", "@ x 100"],
)
def test_a_title_that_changes_the_scale_is_refused(load, title):
    with pytest.raises(sc.ModelError, match=r"row 1: .* not plain probabilities"):
        load(title.replace("@", "P(X=1 | Y)") + "\nY,value\n0,0.2\n1,0.75")


@pytest.mark.parametrize(
    "title",
    [
        "Table 1 - P(X=1 | odds)",
        "Estimated P(X=1 | odds) - 2024",
        "Error rates P(X=1 | odds)",
        "P(X=1 | odds) under the logit model",
    ],
)
def test_other_words_in_a_title_are_ignored(load, title):
    assert load(f"{title}\nodds,value\n0,0.2\n1,0.75").conditionals[0].rows == X_GIVEN_Y


@pytest.mark.parametrize(
    "page",
    [
        "Percent body fat study\n@",
        "Response rate (%): 80\n@",
        "PCT trial\n@",
        "@\n\nRounded to the nearest percent.",
    ],
)
def test_a_mention_of_percent_is_no_unit(tmp_path, page):
    path = tmp_path / "table.csv"
    path.write_text(page.replace("@", "Y,P(X=1 | Y)\n0,0.2\n1,0.75"))
    with pytest.raises(sc.ModelError, match="may or may not mean that the entries are percentages"):
        sc.load(path)
    for table in ("Y,P(X=1 | Y)\n0,20\n1,75", "P(X | Y),X=0,X=1\nY=0,0.8,0.2\nY=1,0.25,0.75"):
        path.write_text(page.replace("@", table))
        assert sc.load(path).conditionals[0].rows == X_GIVEN_Y


@pytest.mark.parametrize("title", ["Deaths per 1000", "Log odds", "Table 2: odds of relapse"])
def test_a_title_that_gives_another_scale_is_refused(load, title):
    with pytest.raises(sc.ModelError, match=r"row 1: .* not plain probabilities"):
        load(title + "\nY,P(X=1 | Y)\n0,0.2\n1,0.75")


def test_a_closing_note_can_say_that_entries_are_percentages(tmp_path):
    table = "Y,P(X=1 | Y)\n0,0.5\n1,0.9\n\n"
    for note, scale in (("Values are in %.", 100), ("The percent missing was small.", 1)):
        (path := tmp_path / "rare.csv").write_text(table + note)
        assert sc.load(path).conditionals[0].rows[0][1] * scale * 2 == 1
