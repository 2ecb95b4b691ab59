"""Saved coefficient tables.

Those in coefficients/ were written by R, with its own predictions: see make.R there. The Stata
tables are typed in Stata's layout, with the exact slope log 6 of the counts 30, 10, 20, 40.
"""

import csv
import itertools
import math
import random
from pathlib import Path

import pytest
import sympy
from click.testing import CliRunner

import symcompat as sc
from symcompat.cli.commands import symcompat
from symcompat.exact.numbers import Estimate
from symcompat.readers.regressions.coefficients import is_coefficient_table, read_coefficients

FOLDER = Path(__file__).parent / "coefficients"
AGES = {"age": ["young", "30+", "old"]}


def load(*names, **options):
    return sc.load(*(FOLDER / f"{name}.csv" for name in names), **options)


def records(name):
    return list(csv.DictReader((FOLDER / f"{name}.csv").read_text().splitlines()))


def grid(text):
    return [[cell.strip() for cell in line.split(",")] for line in text.strip().splitlines()]


def read(*texts, **options):
    sheets = [(f"table{k}", grid(text)) for k, text in enumerate(texts, 1)]
    return sc.Model(read_coefficients(sheets, **options))


def long(*rows, **options):
    return read("\n".join(["response,term,coef", *rows]), **{"link": "logit"} | options)


def lines(model):
    return [" ".join(line.split()) for line in str(model).splitlines() if line.strip()]


def estimates(law):
    return sorted(set().union(*(u.atoms(Estimate) for u in law.logits)), key=lambda e: e.value)


def chance(model, name, level, row):
    (law,) = (c for c in model.conditionals if c.target == (name,))
    row = row | {"essential": row["essential"] == "TRUE", name: level}
    point = {
        v.symbol: v.values[v.index(row[v.name])] if v.levels else sympy.Float(row[v.name])
        for v in (*model.specification.space, *model.specification.covariates)
    }
    return pytest.approx(float(law.expr.xreplace(point)), abs=1e-9)


@pytest.mark.parametrize(
    ("essential", "age"),
    [
        ("essential", "age"),
        ("essential-tidy", "age-tidy"),
        ("essential-ratios", "age"),
        ("essential-vector", "age"),
    ],
)
def test_tables_give_the_predictions_of_r(essential, age):
    names = ["smoke", "essential", "age"]
    model = load("smoke", essential, age, response=names, levels=AGES, link="logit")
    assert model.levels == {"smoke": ("no", "yes"), "essential": (0, 1), "age": (*AGES["age"],)}
    assert model.specification.covariates.names == ("Height",)
    for row in records("predictions"):
        assert float(row["p.smoke"]) == chance(model, "smoke", "yes", row)
        assert float(row["p.essential"]) == chance(model, "essential", True, row)
        for level in AGES["age"]:
            assert float(row[f"p.{level}"]) == chance(model, "age", level, row)


def test_errors_are_those_of_the_logs_on_either_scale():
    logs, ratios = (
        estimates(load(name, response="essential").conditionals[0])
        for name in ("essential", "essential-ratios")
    )
    assert [float(e.error) for e in ratios] == pytest.approx([float(e.error) for e in logs])


def test_files_named_after_variables_need_only_the_base():
    with pytest.raises(sc.ModelError, match=r"--levels age=BASE,30\+,old"):
        load("smoke", "essential", "age", response=["smoke", "essential", "age"])
    assert load("smoke", "essential").variables == ("smoke", "essential")


def test_fifteen_digits_are_not_all_believed():
    assert load("pair").check().status == "approximate"
    assert load("pair", precision="1e-30").check().status == "incompatible"


def test_linear_models_need_their_variances():
    with pytest.raises(sc.ModelError, match=r"logistic or linear.*--variance Height="):
        load("linear")
    with pytest.raises(sc.ModelError, match="residual standard error"):
        load("linear", link="linear")
    variances = {row[""]: row["x"] for row in records("variances")}
    assert load("linear", variance=variances).check().status == "approximate"
    assert load("linear", variance=variances | {"Weight": "60.0"}).check().status == "incompatible"


def test_the_radius_is_half_the_last_digit():
    rows = ["x,_cons,-.405", "x,y,1.79", "y,_cons,-1.1e+00"]
    assert [float(e.radius) for e in estimates(long(*rows).conditionals[0])] == [0.0005, 0.005]
    widened = long(*rows, precision=0.001)
    assert [float(e.radius) for e in estimates(widened.conditionals[0])] == [0.001, 0.005]
    assert long(*rows, "y,x,1.794").check().status == "approximate"
    assert long(*rows, "y,x,1.796").check().status == "incompatible"


@pytest.mark.parametrize("seed", range(10))
def test_rounding_a_compatible_model_never_makes_it_incompatible(seed):
    rng, names = random.Random(seed), ["smoke", "drink", "sick"]
    terms = [term for size in (1, 2, 3) for term in itertools.combinations(names, size)]
    truth = {term: rng.uniform(-2, 2) for term in terms}
    dummy, times, one = rng.choice([("{}yes", ":", "(Intercept)"), ("1.{}", "#", "_cons")])

    def table(name, shift=0):
        ratios, places = rng.random() < 0.5, rng.randint(2, 6)
        rows = ["term,Odds ratio,z" if ratios else "term,Coef.,z"]
        for term in (term for term in terms if name in term):
            value = truth[term] + shift * (len(term) == 3)
            label = times.join(dummy.format(other) for other in term if other != name) or one
            rows.append(f"{label},{math.exp(value) if ratios else value:.{places}f},")
        return "\n".join(rows)

    tables = [table(name) for name in names]
    assert read(*tables, response=names).check().status in ("approximate", "compatible")
    assert read(*tables[:2], table("sick", 0.2), response=names).check().status == "incompatible"


STATA = """
    sick,Coefficient,Std. err.,z,P>|z|
    1b.agegrp,0,(base),,
    2.agegrp,.5,.25,2.00,0.046
    3.agegrp,-.25,.25,-1.00,0.317
    0b.sex,0,(base),,
    1.sex,1.791759,.4564355,3.93,0.000
    0b.sex#2o.agegrp,0,(base),,
    1.sex#2.agegrp,.125,.25,0.50,0.617
    1o.sex#3o.agegrp,0,(omitted),,
    o.twice,0,(omitted),,
    c.bmi#c.bmi,.01,.01,1.00,0.317
    _cons,-.4054651,.2886751,-1.40,0.160
"""


def test_stata_factors_bases_and_omissions():
    model = read(STATA, response="sick")
    assert "agegrp in {1, 2, 3}" in lines(model)
    stated, point = model.specification, {"agegrp": 2, "sex": 1, "bmi": 3}
    assert set(stated.covariates.names) == set(point)
    logit = model.subs(point).conditionals[0].centred[1]
    assert logit == sympy.Rational("2.1012939")  # -.4054651 + .5 + 1.791759 + .125 + .09


def test_stata_equations():
    mlogit = """
        var,coef,stderr
        1:o.x,0,0
        1:o._cons,0,0
        2:x,-.5,.1
        2:_cons,.25,.1
        3:x,.75,.1
        3:_cons,.5,.1
    """
    logit = "var,coef,stderr\n x:1b.g,0,0\n x:2.g,-.5,.1\n x:3.g,.75,.1\n x:_cons,.1,.1"
    model = read(mlogit, logit, response=["g", "x"], link="logit")
    assert model.levels == {"g": (1, 2, 3), "x": (0, 1)}
    assert model.check().status == "compatible"


@pytest.mark.parametrize(
    ("heading", "slope", "intercept"),
    [
        ("Odds ratio", "6.000", "2.000"),
        ("estimate,std.error,statistic", "6.000,0.456,3.93", "2.000,0.289,2.40"),
        ("b,se,z", "6.000,2.739,3.93", "2.000,0.577,2.40"),
        ("estimate,conf.low,conf.high", "6.000,2.45,14.68", "2.000,1.14,3.52"),
        ("estimate,std.error,statistic", "1.7918,0.456,3.93", "0.6931,0.289,2.40"),
        ("estimate,conf.low,conf.high", "1.7918,0.90,2.69", "0.6931,0.13,1.26"),
        ("OR,estimate,se,z", "6.0,1.7918,0.456,3.93", "2.0,0.6931,0.289,2.40"),
    ],
)
def test_other_columns_show_the_scale(heading, slope, intercept):
    model = read(f"term,{heading}\ny,{slope}\n_cons,{intercept}", response="x", link="logit")
    found = [float(e.value) for e in estimates(model.conditionals[0])]
    assert found == pytest.approx([math.log(2), math.log(6)], abs=1e-4)


def test_a_table_that_cannot_show_its_scale():
    table, options = "term,estimate\n(Intercept),2.0\ny,6.0", {"response": "x", "link": "logit"}
    with pytest.raises(sc.ModelError, match="--odds-ratios"):
        read(table, **options)
    assert "logit P(x=1 | rest) = 2 + 6y" in lines(read(table, odds_ratios=False, **options))
    slope = estimates(read(table, odds_ratios=True, **options).conditionals[0])[1]
    assert float(slope.value) == pytest.approx(math.log(6))
    assert 0 < float(slope.radius) - math.log(6 / 5.95) < 1e-6
    with pytest.raises(sc.ModelError, match="not odds ratios"):
        load("pair", odds_ratios=True)


def test_x1_is_a_level_or_a_variable():
    rows = ["x,(Intercept),-0.4", "x,y,0.7", "y,(Intercept),-0.1", "y,x1,0.7"]
    with pytest.raises(
        sc.ModelError, match=r"x1 may be the level 1 of x.*--levels x=.*--numeric x1"
    ):
        long(*rows)
    assert long(*rows, levels={"x": ["0", "1"]}).check().status == "compatible"
    assert long(*rows, numeric="x1").check().status == "incompatible"
    # A variable that enters as a number has no dummies.
    assert long(*rows, "y,x,0.7").specification.covariates.names == ("x1",)


def test_names_that_begin_with_other_names():
    model = long(
        "x1,x10,0.1", "x1,smokeryes,-0.2", "x10,x1,0.1", "smoker,x1,-0.2", "smoke,smokeyears,-0.3"
    , numeric="smokeyears")  # fmt: skip
    assert model.levels["smoker"] == ("no", "yes")
    assert model.check().status == "compatible"


def test_the_outcome_can_be_named():
    rows = ["x,_cons,-0.4", "x,smoke[T.yes],0.7"]
    with pytest.raises(sc.ModelError, match="smoke=no or smoke=yes"):
        long(*rows, "smoke,x,-0.7")
    levels = {"smoke": ["no", "yes"]}
    assert long(*rows, "smoke=no,x,-0.7", levels=levels).check().status == "compatible"
    assert long(*rows, "smoke=yes,x,-0.7").check().status == "incompatible"


def test_the_order_of_numeric_levels_flips_no_sign():
    model = long("x,y,-0.7", "y,x,-0.7", levels={"x": [1, 0], "y": [0, 1]})
    assert model.check().status == "compatible"


def test_other_links():
    model = long("x,_cons,-0.5", "x,y,1.5", "y,x,0.7", link=["logit", "x=probit"])
    assert float(model.conditionals[0].rows[1][1]) == pytest.approx(0.8413447460685429)


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        (["x,y,-0.1", "x,y,0.2"], {}, "rows 2 and 3 both give y"),
        (["x,y:z,-0.1", "x,z:y,0.2"], {}, "both give"),
        (["x,y,n/a"], {}, "row 2.*'n/a'"),
        (["x,y,Inf"], {}, "not a number"),
        (["x,y,"], {}, "not a number"),
        (["x,y,NA"], {}, "every estimate is missing"),
        (["x,y,0,5"], {}, "4 cells"),
        ([",y,0.5"], {}, "no response"),
        (["x,,0.5"], {}, "no term"),
        (["x,y,-0.5", "x,N,200"], {}, "summary"),
        (["x,y,-0.5", "x,z,0.2", "x,Total,-0.3"], {}, "row 4 is a total"),
        (["x,y,NaN"], {}, "not a number"),
        (["x,y\tz,-0.5"], {}, "control character"),
        (["x,<b>(Intercept)</b>,-0.5"], {}, "not the name"),
        (["x,<b>smokeyes</b>,-0.5", "smoke,x,0.5"], {}, "made from smoke"),
        (["x,y,-0.5", "x.,z,0.5"], {}, "one variable"),
        (["x,smokeyes,-0.5", "cigs,x,0.5"], {}, "cigs is a predictor in no table"),
        (["x,x,-0.5"], {}, "own predictors"),
        (["x,Y,-0.5", "y,x,0.5"], {}, "is y in another letter case"),
        (["x,log_y,-0.5", "y,x,0.5"], {}, "made from y"),
        (["x,y.L,-0.5", "y,x,0.5"], {}, "treatment"),
        (["x,C(y)[S.0],-0.5", "y,x,0.5"], {}, "treatment"),
        (["x,ns(age),-0.5"], {}, "cannot be read"),
        (["x,I(__import__('os')),-0.5"], {}, "cannot be read"),
        (["x,low|high,-0.5"], {}, "ordered"),
        (["x,sexmale,-0.5", "sex,x,0.5"], {}, "--levels sex=BASE,male"),
        (["x,sexmale,-0.5", "sex,x,0.5"], {"levels": {"sex": ["male", "f"]}}, "not its base"),
        (["x,factor(g)1,-0.5", "x,factor(g)2,1"], {"levels": {"g": [1, 2, 3]}}, "not its base"),
        (["x,gb,-0.5", "g,x,0.5"], {"levels": {"g": [*"abc"]}}, "y.level"),
        (["x,y:sexmale,-0.5", "y,x:sexfemale,0.5"], {}, "same base"),
        (["x,y,-0.5"], {"link": "log"}, "link log"),
        (["x,y,-0.5"], {"link": None}, "logistic or linear"),
        (["x,y,-0.5"], {"response": "x"}, "for 0 table"),
        (["x,y,-0.5"], {"precision": "-1"}, "positive"),
        (["x,y,-0.5"], {"variance": {"x": 1}}, "no variance"),
    ],
)
def test_refusals(rows, options, message):
    with pytest.raises(sc.ModelError, match=message):
        long(*rows, **options)


@pytest.mark.parametrize(
    "text",
    [
        "Model for x\n\nTERM,Estimate\n(Intercept),-0.4\n\ny,0.7***",
        ",,term,estimate,,\n,,(Intercept),−0.4,,\n,,y,0.7,,",
        "Estimate,Std. Error\n(Intercept),-0.4,0.1\ny,0.7,0.1",
        "x,Coef.,Std. Err.,[95% Conf. Interval],\n_cons,-.4,.1,-.6,-.2\ny,.7,.1,.5,.9",
        "Coef.,Std. Err.,x\n-.4,.1,_cons\n.7,.1,y",
    ],
)
def test_layouts(text):
    assert is_coefficient_table(grid(text))
    model = read(text, response="x", link="logit")
    assert lines(model) == ["given y", "logit P(x=1 | rest) = -0.4 + 0.7y"]


def test_refusals_of_r_files():
    with pytest.raises(sc.ModelError, match=r"which variable is its response.*--response"):
        load("essential")
    with pytest.raises(sc.ModelError, match="cigs is a predictor in no table"):
        load("smoke", "essential", response=["cigs", "essential"])
    with pytest.raises(sc.ModelError, match="age1 may be the level 1 of age"):
        load("sum", response="essential", levels=AGES)


@pytest.mark.parametrize(
    "text", ["X,Y,count\n0,0,3", "P(X | Y),0,1\n0,0.2,0.8", "a,b,t\n1,0,1", "variable,b\n0,1", ""]
)
def test_other_tables_are_left_alone(text):
    assert not is_coefficient_table(grid(text))


def test_the_command_line_can_answer():
    files = [str(FOLDER / f"{name}.csv") for name in ("essential-ratios", "age")]
    refusal = CliRunner().invoke(symcompat, ["check", *files])
    assert refusal.exit_code == 2 and "--response" in refusal.output
    answers = ["--response", "essential", "--response", "age", "--levels", "age=young,30+,old"]
    answered = CliRunner().invoke(symcompat, ["check", *files, *answers, "--format", "json"])
    assert '"status": "incompatible"' in answered.output


def test_stata_prefixes_mean_nothing_in_other_tables():
    model = long("x,(Intercept),-0.5", "x,c.peptide,0.3", "x,o.level,1", "x,b.w,0.2", "x,w,0.4")
    assert {s.name for s in model.free_symbols} == {"c.peptide", "o.level", "b.w", "w"}
    with pytest.raises(sc.ModelError, match=r"b\.y has no model"):
        long("x,(Intercept),-0.5", "x,b.y,0.3", "y,(Intercept),-0.5", "y,x,0.3")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('="",="(1)"\n="1.y",="0.731***"\n="",="(3.66)"\n="_cons",="-0.5*"', "row 4 .* esttab"),
        (
            "x,IRR,Std. err.,z\n1.y,2.077,.415,3.66\n_cons,.599,.12,-2.56",
            "IRR gives ratios of rates",
        ),
        ("term,OR,2.5 %,97.5 %\nyyes,2.077,1.40,3.07", "no intercept"),
        ("x,Coefficient,Std. err.,z\ny,,,\nyes,.73,.2,3.6\n_cons,-.5,.2,-2.5", r"row 2: .* 1\.y"),
        ("Poisson regression\nx,Coefficient,Std. err.,z\n_cons,-.5,.2,-2.5", "model is Poisson"),
        ("term,estimate,z,family\n(Intercept),-0.5,-2.5,poisson", "model is poisson"),
        ("Logit and probit\nterm,estimate,z\n(Intercept),-0.5,-2.5", "names logit and probit"),
    ],
)
def test_other_layouts_and_models_are_refused_by_cause(tmp_path, text, cause):
    (path := tmp_path / "fit.csv").write_text(text)
    with pytest.raises(sc.ModelError, match=cause):
        sc.load(path, response="x")


@pytest.mark.parametrize(
    "text",
    [
        "var,coef\nx:0b.y,0\nx:1.y,.73\nx:_cons,-.51",
        "eq,parm,coef\nx,0b.y,0\nx,1.y,.73\nx,_cons,-.51",
    ],
)
def test_a_lone_equation_names_the_response(text):
    expected = ["y in {0, 1}", "given y", "logit P(x=1 | rest) = -0.51 + 0.73y"]
    assert lines(read(text, link="logit")) == expected


@pytest.mark.parametrize(
    "term", ['relevel(y, ref = "yes")no', 'I(y == "no")TRUE', 'I(y != "no")FALSE']
)
def test_a_recoded_dummy_does_not_set_the_outcome(term):
    rows = [["response", "term", "coef"], ["x", term, "-0.7"], ["y", "x", "0.7"]]
    with pytest.raises(sc.ModelError, match=r"as levels\(y\) gives them"):
        read_coefficients([("fit", rows)], link="logit", odds_ratios=False)
    options = {"link": "logit", "odds_ratios": False, "levels": {"y": ["no", "yes"]}}
    assert lines(read_coefficients([("fit", rows)], **options))[1:] == [
        "logit P(x=1 | rest) = -0.7 + 0.7 [y=yes]",
        "logit P(y=yes | rest) = 0.7x",
    ]


def test_a_dummy_in_another_letter_case():
    assert long("x,Hypyes,-0.5", "hyp,x,-0.5").levels == {"x": (0, 1), "hyp": ("no", "yes")}


def test_advice_can_be_pasted_into_a_shell():
    with pytest.raises(sc.ModelError, match="--numeric 'y at entry'"):
        long("x,y at entry,-0.5", "y,x,-0.5")
