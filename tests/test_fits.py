"""Fits of the real libraries, against their own predictions."""

import math
import pickle
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import patsy
import pytest
import statsmodels
import statsmodels.api as sm
import statsmodels.formula.api as smf
import sympy
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from statsmodels.imputation.mice import MICEData
from statsmodels.miscmodels.ordinal_model import OrderedModel

import symcompat as sc
from symcompat.exact.numbers import Estimate, centre

LINKS = sm.families.links


def sample(n=400):
    rng = np.random.default_rng(7)
    shared = rng.normal(size=n)

    def noisy():
        return shared + rng.normal(size=n)

    frame = pd.DataFrame({name: (noisy() > 0).astype(int) for name in "xyzw"})
    frame["smoke"] = np.where(noisy() > 0.3, "yes", "no")
    frame["flag"] = noisy() > -0.2
    frame["grade"] = np.digitize(noisy(), [-0.5, 0.7]) + 1
    frame["colour"] = np.array(["red", "blue", "green"])[np.digitize(noisy(), [-0.6, 0.4])]
    frame["age"] = 3 + rng.random(n) + 0.1 * shared
    frame["body mass"] = noisy()
    return frame.assign(u=noisy(), v=2 * noisy() + 5, t=noisy() / 3)


DATA = sample()
PAIR = pd.DataFrame(30 * [(0, 0)] + 10 * [(0, 1)] + 20 * [(1, 0)] + 40 * [(1, 1)], columns=[*"xy"])
ROWS = DATA.head(10)


def logit(formula, data=DATA, **options):
    return smf.logit(formula, data, **options).fit(disp=0)


def glm(formula, link=None, data=DATA, **options):
    return smf.glm(formula, data, family=sm.families.Binomial(link), **options).fit()


def evaluated(model, formula, rows=ROWS, **fixed):
    """A formula of the model at each row of the data."""
    stated, values = model.specification, []
    for row in rows.to_dict("records"):
        row |= fixed
        point = {
            v.symbol: v.values[v.index(row[v.name])]
            if v.levels
            else sympy.Float(float(row[v.name]))
            for v in (*stated.space, *stated.covariates)
        }
        values.append(float(formula.xreplace(point)))
    return np.array(values)


def chances(model, *levels, rows=ROWS, k=0):
    """The probabilities that conditional `k` gives to some levels, at each row."""
    law = model.conditionals[k]
    found = [evaluated(model, law.expr, rows, **{law.target[0]: level}) for level in levels]
    return pytest.approx(np.column_stack(found).squeeze(), abs=1e-10)


def estimates(law):
    return sorted(set().union(*(u.atoms(Estimate) for u in law.logits)), key=lambda e: e.value)


@pytest.fixture(params=["patsy", "formulaic"])
def engine(request, monkeypatch):
    if hasattr(statsmodels.formula, "options"):
        monkeypatch.setattr(statsmodels.formula.options, "formula_engine", request.param)
    elif request.param != "patsy":
        pytest.skip("this statsmodels only has patsy")
    return request.param


@pytest.mark.parametrize(
    "terms",
    [
        "1",
        "y * z + age",
        "smoke * flag + colour:age",
        "C(y) * C(grade)",
        "0 + colour + smoke:colour",
        "C(colour, Sum) * C(grade, Helmert)",
        "C(grade, Poly) + C(colour, Diff):y",
        "C(smoke, Treatment(reference='yes')) + C(colour, levels=['red', 'green', 'blue'])",
        "I(age ** 2) + np.log(age + 1):y + I(y * z) + np.sqrt(grade) + Q('body mass')",
    ],
)
def test_formulas_give_the_predictions_of_the_fit(terms, engine):
    fit = logit(f"x ~ {terms}")
    others = [logit("y ~ x"), sm.MNLogit(DATA.grade, DATA[["x"]]).fit(disp=0)]
    for fits in ([fit], [fit, *others]):
        assert fit.predict()[: len(ROWS)] == chances(sc.from_fits(fits), 1)


@pytest.mark.parametrize("link", [LINKS.Logit, LINKS.Probit, LINKS.CLogLog])
def test_links(link):
    fit = glm("x ~ y * smoke + age", link())
    model = sc.from_fits([fit, logit("y ~ x")])
    assert fit.predict(ROWS).to_numpy() == chances(model, 1)
    assert f"{link.__name__.lower()} P(x=1 | rest)" in str(model)


def test_probit():
    fit = smf.probit("x ~ y + z", DATA).fit(disp=0)
    assert fit.predict(ROWS).to_numpy() == chances(sc.from_fits([fit, logit("y ~ x")]), 1)


@pytest.mark.parametrize("link", [LINKS.Logit, LINKS.CLogLog])
def test_a_glm_of_text_models_the_first_level(link):
    fit = glm("smoke ~ x", link())
    model = sc.from_fits([fit, logit("x ~ smoke")])
    assert fit.predict(ROWS).to_numpy() == chances(model, "no")
    share = (DATA.smoke[DATA.x == 1] == "yes").mean()
    assert float(model.conditionals[0].rows[1][1]) == pytest.approx(share)


def test_a_glm_of_booleans(engine):
    model = sc.from_fits([glm("flag ~ x"), logit("x ~ flag")])
    assert float(model.conditionals[0].rows[1][1]) == pytest.approx(DATA.flag[DATA.x == 1].mean())
    assert model.check().status in ("approximate", "compatible")


def test_multinomial_columns_are_not_levels():
    fit = smf.mnlogit("grade ~ x * smoke + age", DATA).fit(disp=0)
    assert fit.predict(ROWS).to_numpy() == chances(sc.from_fits([fit]), 1, 2, 3)
    colour = DATA.colour.astype(pd.CategoricalDtype(["red", "green", "blue"]))
    fit = sm.MNLogit(colour, sm.add_constant(DATA[["x"]])).fit(disp=0)
    model = sc.from_fits([fit, logit("x ~ colour")])
    assert model.levels["colour"] == ("red", "green", "blue")
    assert fit.predict()[:10] == chances(model, "red", "green", "blue")
    errors = sorted(float(e.error) for e in estimates(model.conditionals[0]))
    assert errors == sorted(fit.bse.to_numpy().flat)


@pytest.mark.parametrize("distr", ["logit", "probit"])
def test_ordered_models(distr):
    data = DATA.assign(colour=pd.Categorical(DATA.colour, ["red", "blue", "green"], ordered=True))
    fit = OrderedModel.from_formula("colour ~ x + smoke", data, distr=distr)
    fit = fit.fit(method="newton", disp=0)
    model = sc.from_fits([fit, logit("x ~ colour")])
    assert fit.predict()[:10] == chances(model, "red", "blue", "green")


def test_arrays_with_dummies_and_products():
    design = pd.get_dummies(DATA[["y", "colour", "age"]], drop_first=True, dtype=float)
    design = design.assign(ones=1.0, **{"y:age": DATA.y * DATA.age})
    fit = sm.Logit(DATA.x, design).fit(disp=0)
    model = sc.from_fits([fit, sm.MNLogit(DATA.colour, DATA[["x"]]).fit(disp=0), logit("y ~ x")])
    assert fit.predict()[:10] == chances(model, 1)
    assert model.conditionals[0].given == ("colour", "y")
    assert model.specification.covariates.names == ("age",)


def test_bare_arrays_need_names():
    fit = sm.Logit(DATA.x.to_numpy(), sm.add_constant(DATA[["y", "z"]].to_numpy())).fit(disp=0)
    with pytest.raises(sc.ModelError, match="name of its response"):
        sc.from_fits([fit])
    with pytest.raises(sc.ModelError, match=r"3 column.* need names"):
        sc.from_fits({"x": fit})
    model = sc.from_fits({"x": fit}, columns={"x": ["const", "y", "z"]})
    assert fit.predict()[:10] == chances(model, 1)


def test_grouped_counts_and_frequency_weights():
    counts = pd.DataFrame({"y": [0, 1, 0, 1], "ill": [10, 25, 10, 15], "well": [20, 5, 10, 5]})
    fit = glm("ill + well ~ y", data=counts)
    with pytest.raises(sc.ModelError, match="name of its response"):
        sc.from_fits([fit])
    cells = PAIR.value_counts().reset_index()
    model = sc.from_fits({"x": fit, "y": glm("y ~ x", data=cells, freq_weights=cells["count"])})
    slopes = [float(c.coefficients[sympy.Symbol(c.given[0])]) for c in model.conditionals]
    assert slopes == pytest.approx([math.log(6)] * 2)


def test_coefficients_are_estimates_with_errors():
    fit = logit("x ~ y", PAIR)
    found = estimates(sc.from_fits([fit]).conditionals[0])
    assert [(float(e.value), float(e.error)) for e in found] == [
        *zip(fit.params, fit.bse, strict=True)
    ]
    assert {e.radius for e in found} == {sympy.Rational(1, 10**6)}
    found = estimates(sc.from_fits([fit], precision=0.01).conditionals[0])
    assert {e.radius for e in found} == {sympy.Rational(1, 100)}


def test_saturated_fits_agree_and_main_effects_do_not():
    model = sc.from_fits([logit("x ~ y", PAIR), glm("y ~ x", data=PAIR)])
    verdict = pickle.loads(pickle.dumps(model)).check()
    assert verdict.status == "approximate"
    assert [*map(float, verdict.joint.cells)] == pytest.approx([0.3, 0.1, 0.2, 0.4], abs=1e-5)
    fits = [logit(f"{name} ~ {' + '.join(n for n in 'xyzw' if n != name)}") for name in "xyzw"]
    assert sc.from_fits(fits).check().status == "incompatible"


@pytest.mark.parametrize("method", ["bfgs", "nm"])
def test_coarse_optimisers_get_a_radius_that_holds_the_optimum(method):
    fits = [smf.logit(f, PAIR).fit(method=method, maxiter=500, disp=0) for f in ("x ~ y", "y ~ x")]
    model = sc.from_fits(fits)
    slope = estimates(model.conditionals[0])[1]
    assert 1e-6 < abs(slope.value - math.log(6)) < slope.radius <= 0.01
    assert model.check().status == "approximate"


@pytest.mark.parametrize("kind", ["matrix", "dataframe"])
def test_matrices_from_patsy(kind):
    matrices = patsy.dmatrices("smoke ~ C(colour, Sum) * x", DATA, return_type=kind)
    fit = sm.GLM(*matrices, family=sm.families.Binomial()).fit()
    assert fit.predict()[:10] == chances(sc.from_fits([fit]), "no")


def test_codings_of_one_saturated_model_agree():
    fits = [
        glm("smoke ~ C(grade, Sum) * flag"),
        glm("flag ~ C(smoke, Treatment('yes')) * C(grade, Poly)"),
        smf.mnlogit("grade ~ 0 + smoke:flag", DATA).fit(disp=0),
    ]
    model = sc.from_fits(fits, levels={"grade": [3, 1, 2], "smoke": ["yes", "no"], "flag": [0, 1]})
    assert model.variables == ("grade", "smoke", "flag")
    assert model.check().status == "approximate"
    assert float(model.check().joint.prob("grade=3")) == pytest.approx((DATA.grade == 3).mean())


def test_constrained_and_penalised_fits():
    model = smf.glm("x ~ y + z", DATA, family=sm.families.Binomial())
    for fit in (model.fit_constrained("y = z"), model.fit_regularized(alpha=0.01)):
        read = sc.from_fits([fit])
        assert fit.predict(ROWS).to_numpy() == chances(read, 1)
        assert {e.radius for e in estimates(read.conditionals[0])} == {sympy.Rational(1, 10**6)}


def test_contrasts_are_shown_in_decimals():
    assert "/" not in str(sc.from_fits([logit("x ~ C(y, Poly)")]))


def test_covariates_and_base_levels_are_shown():
    shown = str(sc.from_fits([glm("smoke ~ x + colour + age"), logit("x ~ smoke")]))
    for line in ("smoke in {no, yes}", "colour in {blue, green, red}", "given colour, age"):
        assert line in shown


def least_squares(data=DATA):
    return [smf.ols(f"{n} ~ {' + '.join(k for k in 'uvt' if k != n)}", data).fit() for n in "uvt"]


def test_least_squares_gives_normal_laws():
    fit = smf.ols("u ~ v + smoke * age", DATA).fit()
    model = sc.from_fits([fit, smf.glm("v ~ u", DATA).fit()])
    mean, variance = map(centre, model.conditionals[0].arguments)
    assert evaluated(model, mean) == pytest.approx(fit.predict()[:10])
    assert float(variance) == fit.scale


@pytest.mark.parametrize("units", [1, 1e-5, 1e5])
def test_least_squares_on_complete_data_is_compatible(units):
    fits = least_squares(DATA[[*"uvt"]] * units)
    assert sc.from_fits(fits).check().status in ("approximate", "compatible")
    other = least_squares(DATA[[*"uvt"]].head(200) * units)
    assert sc.from_fits([*fits[:2], other[2]]).check().status == "incompatible"


def imputer():
    data = DATA[["x", "y", "z"]].astype(float)
    data.loc[:39, "x"] = data.loc[100:109, "y"] = np.nan
    return MICEData(data)


def test_mice_is_read_in_its_visit_order():
    mice = imputer()
    mice.set_imputer("x", "y * z", model_class=sm.GLM, init_kwds={"family": sm.families.Binomial()})
    mice.set_imputer("y", "C(x) + z", model_class=sm.Logit, fit_kwds={"disp": 0})
    with pytest.raises(sc.ModelError, match="update_all"):
        sc.from_fits(mice)
    mice.update_all()
    model = sc.from_fits(mice)
    assert [c.target for c in model.conditionals] == [("y",), ("x",)]
    rows = mice.data.iloc[mice.ix_obs["x"][:10]]
    assert mice.results["x"].predict()[:10] == chances(model, 1, rows=rows, k=1)


def test_mice_fits_least_squares_to_binary_columns():
    mice = imputer()
    mice.update_all()
    with pytest.raises(sc.ModelError, match=r"y holds only 0 and 1.*set_imputer"):
        sc.from_fits(mice)
    model = sc.from_fits(mice, levels={"x": [0, 1], "y": [0, 1]})
    rows = mice.data.iloc[mice.ix_obs["x"][:10]]
    assert mice.results["x"].predict()[:10] == chances(model, 1, rows=rows, k=1)
    assert sc.from_fits(mice, numeric=["x", "y"]).conditionals[0].family == "Normal"


def test_scikit_learn_binary_and_multiclass():
    design = DATA[["x", "age"]]
    fits = {name: LogisticRegression().fit(design, DATA[name]) for name in ("smoke", "colour")}
    dummies = pd.get_dummies(DATA[["smoke", "colour"]])
    fits["x"] = LogisticRegression(fit_intercept=False).fit(dummies, DATA.x)
    model = sc.from_fits(fits)
    for k, (fit, columns) in enumerate(zip(fits.values(), (design, design, dummies), strict=True)):
        assert fit.predict_proba(columns)[:10] == chances(model, *fit.classes_, k=k)
    assert {e.radius for e in estimates(model.conditionals[1])} == {sympy.Rational(5, 1000)}


def test_scikit_learn_polynomial_features():
    expand = PolynomialFeatures(include_bias=False).set_output(transform="pandas")
    design = expand.fit_transform(DATA[["y", "age"]])
    fit = LogisticRegression().fit(design, DATA.x)
    model = sc.from_fits({"x": fit, "y": logit("y ~ x")})
    assert fit.predict_proba(design)[:10] == chances(model, 0, 1)
    assert model.specification.covariates.names == ("age",)


def test_scikit_learn_stops_short_of_its_optimum():
    fits = {a: LogisticRegression().fit(PAIR[[b]], PAIR[a]) for a, b in ("xy", "yx")}
    assert sc.from_fits(fits).check().status == "approximate"
    assert sc.from_fits(fits, precision=1e-9).check().status == "incompatible"


def test_scikit_learn_linear_regression_needs_a_variance():
    fits = {a: LinearRegression().fit(DATA[[b]], DATA[a]) for a, b in ("uv", "vu")}
    with pytest.raises(sc.ModelError, match="variance="):
        sc.from_fits(fits)
    squares = {a: ((DATA[a] - fits[a].predict(DATA[[b]])) ** 2).mean() for a, b in ("uv", "vu")}
    model = sc.from_fits(fits, variance=squares)
    mean = centre(model.conditionals[0].arguments[0])
    assert evaluated(model, mean) == pytest.approx(fits["u"].predict(ROWS[["v"]]))
    assert model.check().status in ("approximate", "compatible")


def test_frames_of_coefficients():
    fits = {"x": logit("x ~ smoke * age + y"), "y": logit("y ~ x")}
    tables = {name: fit.summary2().tables[1] for name, fit in fits.items()}
    series = {name: fit.params for name, fit in fits.items()}
    for model in (sc.from_fits(tables), sc.from_fits(series, link="logit")):
        assert fits["x"].predict()[:10] == chances(model, 1)


def with_y(*fits):
    return [*fits, logit("y ~ x")]


REFUSED = {
    "offset": lambda: [glm("x ~ y", offset=DATA.age)],
    "var_weights": lambda: [smf.glm("u ~ v", DATA, var_weights=DATA.age).fit()],
    "WLS": lambda: [smf.wls("u ~ v", DATA, weights=DATA.age).fit()],
    "Poisson GLM": lambda: [smf.glm("grade ~ x", DATA, family=sm.families.Poisson()).fit()],
    "Cauchy link": lambda: [glm("x ~ y", LINKS.Cauchy())],
    r"bs\(age, df=3\) cannot be read": lambda: [logit("x ~ bs(age, df=3)")],
    r"center\(y\) cannot be read": lambda: [logit("x ~ center(y)")],
    r"np.floor\(age\).* cannot be read": lambda: [logit("x ~ I(np.floor(age) > 2)")],
    r"response is np.log\(age\)": lambda: [smf.ols("np.log(age) ~ x", DATA).fit()],
    "did not converge": lambda: [smf.logit("x ~ y", DATA).fit(maxiter=1, disp=0)],
    "empty cell": lambda: [glm("x ~ y", data=PAIR[PAIR.x >= PAIR.y])],
    "its .fit": lambda: [smf.logit("x ~ y", DATA)],
    "listed as y": lambda: {"y": logit("x ~ z")},
    "y holds 2": lambda: with_y(logit("x ~ y", DATA.assign(y=DATA.y + 1))),
    "is y times z": lambda: with_y(logit("x ~ y + z + both", DATA.assign(both=DATA.y * DATA.z))),
    "made from y": lambda: with_y(logit("x ~ scaled_y", DATA.assign(scaled_y=DATA.y - 0.5))),
    "same way": lambda: with_y(logit("x ~ y", DATA.assign(y=DATA.smoke))),
    "coding is unknown": lambda: [glm("smoke ~ x"), logit("x ~ smoke", DATA.assign(smoke=DATA.y))],
    "name of its response": lambda: [LogisticRegression().fit(DATA[["y"]], DATA.x)],
    "own predictors": lambda: {"y": LogisticRegression().fit(DATA[["y"]], DATA.x)},
    "not been fitted": lambda: {"x": LogisticRegression()},
    "Pipeline": lambda: {"x": make_pipeline(StandardScaler(), LogisticRegression())},
    "sc.load": lambda: "fit.csv",
    "no fit": list,
}


@pytest.mark.filterwarnings("ignore:Maximum Likelihood")
@pytest.mark.parametrize("message", REFUSED)
def test_refusals(message):
    with pytest.raises((sc.ModelError, sc.Unsupported), match=message):
        sc.from_fits(REFUSED[message]())


@pytest.mark.parametrize(
    "options",
    [
        {"precision": 0},
        {"precision": "tight"},
        {"levels": {"x": [1, 2]}},
        {"levels": {"q": [0, 1]}},
        {"variance": {"q": 1}},
        {"variance": {"x": 1}},
        {"link": "probit"},
    ],
)
def test_bad_options(options):
    with pytest.raises(sc.ModelError):
        sc.from_fits([logit("x ~ y", PAIR)], **options)


def test_no_library_is_imported():
    code = "import sys, symcompat.readers.regressions.fits; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"statsmodels", "sklearn", "pandas", "patsy", "formulaic"} & set(loaded)


@pytest.mark.parametrize(
    "term",
    [
        "I(age > 3.5)",
        'I(colour == "red")',
        'I(colour != "red"):u',
        "np.power(age, 2)",
        "I(grade >= 2)",
    ],
)
def test_comparisons_and_powers(engine, term):
    fit = logit(f"x ~ {term}")
    levels = {"colour": ["blue", "green", "red"]} if "colour" in term else None
    model = sc.from_fits([fit], levels=levels)
    assert fit.predict(ROWS).to_numpy() == chances(model, 1)


def test_stata_prefixes_are_part_of_a_name():
    data = DATA.assign(**{"b.u": DATA.v, "c.peptide": DATA.t})
    columns = data[["b.u", "u", "c.peptide"]]
    fit = logit('x ~ Q("b.u") + u + Q("c.peptide")', data)
    learnt = LogisticRegression().fit(columns, data.x)
    assert fit.predict().ravel()[:10] == chances(sc.from_fits([fit]), 1, rows=data[:10])
    expected = learnt.predict_proba(columns)[:10, 1]
    assert expected == chances(sc.from_fits({"x": learnt}), 1, rows=data[:10])


def test_dummies_without_a_prefix_are_questioned():
    def fits(**options):
        dummies = pd.get_dummies(DATA.colour, drop_first=True, **options)
        return {
            "x": LogisticRegression().fit(dummies, DATA.x),
            "colour": LogisticRegression().fit(DATA[["x"]], DATA.colour),
        }

    with pytest.raises(sc.ModelError, match=r"green .* dummy for that level of colour"):
        sc.from_fits(fits())
    assert not sc.from_fits(fits(prefix="colour")).free_symbols
    assert len(sc.from_fits(fits(), numeric=["green", "red"]).free_symbols) == 2


def test_a_fractional_response_is_not_binary():
    fit = logit("share ~ y", DATA.assign(share=DATA.age % 1))
    for fits in ([fit], {"share": fit}):
        with pytest.raises(sc.ModelError, match="share has values between 0 and 1"):
            sc.from_fits(fits)
    assert sc.from_fits({"sick": fit}).variables == ("sick",)


def test_each_term_shows_one_coefficient_with_enough_digits():
    fit = LogisticRegression().fit(DATA[["x", "u"]], DATA.colour)
    fit.intercept_ = np.array([0.5, -0.111, 0.25])
    fit.coef_ = np.array([[1.0, 0.001], [-0.927, 0.005123], [0.5, 0.0002]])
    assert [line.split(" = ")[1] for line in str(sc.from_fits({"c": fit})).splitlines()[2:]] == [
        "-0.61 + 0.0041u - 1.93x",
        "-0.25 - 0.0008u - 0.5x",
    ]
    plain = str(sc.from_fits([logit("x ~ C(grade)")]))
    for contrast in ("Poly", "Sum", "Treatment(3)"):
        assert str(sc.from_fits([logit(f"x ~ C(grade, {contrast})")])) == plain


def test_fits_come_back_from_json_as_they_were_shown(tmp_path):
    ordered = OrderedModel(DATA.grade, DATA[["x", "age"]]).fit(method="newton", disp=0)
    for fits in (
        [smf.probit("x ~ smoke + age", DATA).fit(disp=0), glm("smoke ~ x", LINKS.CLogLog())],
        [ordered, logit("x ~ C(grade, Poly)")],
        [smf.ols("u ~ x", DATA).fit(), logit("x ~ u")],
    ):
        model = sc.from_fits(fits)
        model.to_json(path := tmp_path / "model.json")
        again = sc.load(path)
        assert again == model == pickle.loads(pickle.dumps(model))
        assert str(again) == str(model) and not re.search(r"\d{8}", str(model))


@pytest.mark.filterwarnings("ignore")
def test_refusals_give_the_real_cause():
    penalised = smf.ols("u ~ x + age", DATA).fit_regularized(alpha=0.01, maxiter=1)
    with pytest.raises(sc.ModelError, match="fit_regularized stopped"):
        sc.from_fits([penalised])
    aliased = glm("x ~ y + twin", data=DATA.assign(twin=DATA.y))
    aliased._results.converged = False  # whether it does is down to rounding
    with pytest.raises(sc.ModelError, match="twin is a combination"):
        sc.from_fits([aliased])
    bare = {"x": LogisticRegression().fit(DATA[["y"]].to_numpy(), DATA.x)}
    with pytest.raises(sc.ModelError, match=r"1 column.* names 2.* none for the intercept"):
        sc.from_fits(bare, columns={"x": ["const", "y"]})
    imputer = MICEData(DATA[["u", "v"]].assign(u=DATA.u.mask(DATA.x > 0)))
    imputer.update_all()
    with pytest.raises(sc.ModelError, match="pass the MICEData itself"):
        sc.from_fits(imputer.results)


def test_saved_summaries(tmp_path):
    def saved(fit, **options):
        (path := tmp_path / "fit.csv").write_text(fit.summary().as_csv())
        return sc.load(path, **options)

    data = DATA.assign(b=DATA.x)
    for fit in (
        logit("b ~ y", data),
        smf.probit("b ~ y", data).fit(disp=0),
        glm("x ~ y", LINKS.CLogLog()),
    ):
        (law,) = saved(fit).conditionals
        chance = law.expr.subs({law.target[0]: 1, "y": 1})
        assert float(chance) == pytest.approx(fit.predict(pd.DataFrame({"y": [1]}))[0], abs=1e-4)
    assert saved(smf.ols("u ~ y", data).fit(), variance={"u": 2}).variables == ("u",)
    counts = smf.glm("grade ~ y", data, family=sm.families.Poisson())
    for fit in (counts.fit(), smf.poisson("grade ~ y", data).fit(disp=0)):
        with pytest.raises(sc.ModelError, match="the model is Poisson"):
            saved(fit)


def test_a_mixed_report_sets_gaps_beside_standard_errors():
    logit, line = smf.logit("x ~ u", DATA).fit(disp=0), smf.ols("u ~ x", DATA).fit()
    text = str(sc.report(sc.from_fits([logit, line])))
    gap = abs(logit.params["u"] - line.params["x"] / line.scale)
    errors = logit.bse["u"], line.bse["x"] / line.scale
    assert re.search(rf"{errors[0]:.4f} +≈ {gap:.4f}\n.*{errors[1]:.4f}", text)
    assert "not a test of the population" in text
