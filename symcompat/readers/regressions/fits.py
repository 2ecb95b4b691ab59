"""Models from fitted regressions."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Rational

from symcompat.errors import ModelError
from symcompat.exact.numbers import Estimate
from symcompat.models import Model
from symcompat.notation.parser import blaming
from symcompat.probability.variables import Space, Variable, as_names
from symcompat.readers.regressions import designs, libraries
from symcompat.readers.regressions.coefficients import read_coefficients
from symcompat.readers.regressions.fitted import (
    Column,
    Fit,
    by_response,
    estimate,
    positive,
    specification,
)
from symcompat.readers.regressions.labels import Vocabulary
from symcompat.readers.regressions.libraries import Live, library

_Entry = tuple[str | None, Any]


def from_fits(
    fits: Any,
    *,
    precision: Any = None,
    levels: Mapping[Any, Any] | None = None,
    columns: Mapping[str, Sequence[str]] | None = None,
    numeric: Any = (),
    variance: Mapping[str, Any] | None = None,
    link: Any = None,
    odds_ratios: bool | None = None,
) -> Model:
    """The full conditionals that fitted regressions state, in the order of the fits.

    `fits` is a list of statsmodels results, a mapping from responses to results or scikit-learn
    estimators, or a `MICEData`. Predictors with no fit of their own are covariates. Each
    coefficient is good to within `precision`: by default 1e-6, or 5e-3 for scikit-learn.

    `levels` orders variables and their levels. `columns` names the columns of bare arrays, and
    `variance` gives the residual variances that scikit-learn does not keep, both by response.
    Names in `numeric` are real variables of their own, whatever they look like.

    The fits can also be pandas tables of coefficients. These are read as `load` reads saved ones,
    and only they take `link` and `odds_ratios`.

    >>> import pandas as pd
    >>> import statsmodels.formula.api as smf
    >>> rows = 30 * [(0, 0)] + 10 * [(0, 1)] + 20 * [(1, 0)] + 40 * [(1, 1)]
    >>> data = pd.DataFrame(rows, columns=["x", "y"])
    >>> from_fits([smf.logit(formula, data).fit(disp=0) for formula in ("x ~ y", "y ~ x")])
        logit P(x=1 | rest) = -0.405465 + 1.791759y
        logit P(y=1 | rest) = -1.098612 + 1.791759x
    """
    entries = _entries(fits)
    if all(library(fit) == "pandas" for _, fit in entries):
        stated = read_coefficients(
            [(name or f"Table {k}", _grid(fit)) for k, (name, fit) in enumerate(entries, 1)],
            response=[name for name, _ in entries if name],
            levels=levels,
            numeric=numeric,
            link=link,
            odds_ratios=odds_ratios,
            variance=variance,
            precision=precision,
        )
        return Model(stated)
    if link is not None or odds_ratios is not None:
        raise ModelError("A fit knows its own link and scale. Drop link= and odds_ratios=.")
    declared, numeric = Space.of({} if levels is None else levels), as_names(numeric)
    radius = None if precision is None else positive(precision, "The precision")
    found = [_discrete(live, declared, numeric) for live in _lives(entries)]
    responses = [live.response.name for live in found]
    labels = by_response(columns or {}, "list of columns", responses)
    variances = by_response(variance or {}, "variance", responses)
    known = {variable.name: variable for variable in (*declared, *(f.response for f in found))}
    read = []
    for live, name in zip(found, responses, strict=True):
        with blaming(f"The model for {name}"):
            if name in labels:
                live = replace(live, labels=as_names(labels[name]), spec=None)
            if name in variances:
                if live.link != "linear":
                    raise ModelError("it is not linear, so it has no variance. Drop that option.")
                live = replace(live, variance=variances[name])
            read.append(_fit(live, Vocabulary(known, numeric), radius))
    return Model(specification(read, declared))


def _entries(fits: Any) -> list[_Entry]:
    """Each fit, with the name that the user gave its response."""
    entries: list[_Entry] = [(None, fits)]
    if isinstance(fits, Mapping):
        entries = [(str(name), fit) for name, fit in fits.items()]
    elif isinstance(fits, list | tuple) or not (library(fits) or isinstance(fits, str)):
        entries = [(None, fit) for fit in fits] if hasattr(fits, "__iter__") else entries
    if not entries:
        raise ModelError("There is no fit. Pass a list of fitted regressions.")
    return entries


def _lives(entries: Sequence[_Entry]) -> list[Live]:
    found = []
    for number, (name, fit) in enumerate(entries, 1):
        if library(fit) == "statsmodels" and hasattr(fit, "conditional_formula"):
            for column, result, spec in libraries.from_mice(fit):
                with blaming(f"The imputer for {column}"):
                    found.append(libraries.from_statsmodels(result, column, spec))
            continue
        with blaming(f"The fit for {name}" if name else f"Fit {number}"):
            if library(fit) == "statsmodels":
                found.append(libraries.from_statsmodels(fit, name))
            elif library(fit) == "sklearn":
                found.append(libraries.from_sklearn(fit, name))
            else:
                raise ModelError(
                    f"a {type(fit).__name__} is not a fit of statsmodels or scikit-learn. Pass "
                    "only those, or only pandas tables of coefficients. For files, use sc.load."
                )
    return found


def _discrete(live: Live, declared: Space, numeric: Collection[str]) -> Live:
    """A least-squares fit of a 0/1 column as a model of its probability, if the user says so."""
    name = live.response.name
    if live.link != "linear" or name in numeric:
        return live
    if name in declared.names and set(declared[name].levels) == {0, 1}:
        if live.observed is None or np.isin(live.observed, (0, 1)).all():
            return replace(live, response=Variable(name), link="identity", outcomes=[1])
    elif live.observed is not None and np.isin(live.observed, (0, 1)).all():
        raise ModelError(
            f"{name} holds only 0 and 1, but was fitted by least squares, as MICEData does by "
            f"default. Fit a logistic model (for MICEData, set_imputer({name!r}, model_class="
            f"sm.Logit)). Or read the fit as a probability, with levels={{{name!r}: [0, 1]}}, or "
            f"as a normal law, with numeric=[{name!r}]."
        )
    return live


def _fit(live: Live, vocabulary: Vocabulary, precision: Rational | None) -> Fit:
    if precision is None and live.doubt:
        raise ModelError(f"{live.doubt}. To use it as it is, say how good it is with precision=.")
    radius = precision or live.precision

    columns, factors = _columns(live, vocabulary)
    predictors = {
        level: [
            (c, estimate(b, radius, e)) for c, b, e in zip(columns, values, errors, strict=True)
        ]
        for level, values, errors in zip(live.outcomes, live.coefficients, live.errors, strict=True)
    }
    variance = _variance(live, radius) if live.link == "linear" else None
    cuts = [estimate(cut, radius) for cut in live.cuts]
    return Fit(live.response, live.link, predictors, factors, cuts, variance)


def _columns(live: Live, vocabulary: Vocabulary) -> tuple[list[Column], list[Variable]]:
    width = live.coefficients.shape[1] - live.intercept
    if live.labels is None:
        raise ModelError(
            f"its {width} column(s) need names. Fit it to a data frame, or list them in order: "
            f"columns={{{live.response.name!r}: [...]}}, with const for a column of ones. For the "
            "results of a MICEData, pass the MICEData itself."
        )
    if len(live.labels) != width:
        raise ModelError(
            f"it has {width} column(s), but columns= names {len(live.labels)}. Give one name each"
            + (", and none for the intercept, which is not a column." if live.intercept else ".")
        )
    factors: list[Variable] = []
    if live.spec is None:
        columns = designs.from_labels(live.labels, vocabulary)
    else:
        coded, factors = designs.from_formula(live.spec, vocabulary)
        columns = [coded[label] for label in live.labels]
    if live.data is not None:
        columns = designs.checked(columns, live.labels, live.data, vocabulary)
    return [()] * live.intercept + columns, factors


def _variance(live: Live, radius: Rational) -> Estimate:
    """A variance has the units of a square, so its radius is in proportion to it."""
    if live.variance is None:
        raise ModelError(
            "the fit keeps no residual variance. Give the mean squared residual, with the same "
            f"divisor for every model: variance={{{live.response.name!r}: 1.5}}."
        )
    if isinstance(live.variance, float) and 0 < live.variance < np.inf:
        value = estimate(live.variance, radius).value
    else:
        value = positive(live.variance, "the residual variance")
    return Estimate(value, value * radius / (1 + radius))


def _grid(table: Any) -> list[list[str]]:
    """A series or a frame of coefficients as the text that it would be saved as."""
    frame = table.to_frame("coef") if table.ndim == 1 else table
    if frame.index.dtype.kind not in "iu":
        frame = frame.reset_index(allow_duplicates=True)
    rows = frame.astype(object).where(frame.notna(), "NA").to_numpy().tolist()
    return [[str(cell).strip() for cell in row] for row in (frame.columns, *rows)]
