"""What the fits of statsmodels and scikit-learn hold. Neither library is imported for this."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Rational

from symcompat.errors import ModelError, Unsupported
from symcompat.exact.sweep import Array
from symcompat.probability.variables import Level, Variable
from symcompat.readers.regressions.fitted import CONVERGED
from symcompat.readers.regressions.labels import factor_name, level_from

SKLEARN_PRECISION = Rational(5, 1000)
"""Its `tol` bounds the gradient, and coefficients were seen to be 0.0033 from their optimum."""

_UNCONVERGED = (
    "the fit did not converge. Allow more iterations, or look for an empty cell that sends a "
    "coefficient to infinity"
)
_LINKS = ("logit", "probit", "cloglog", "log", "identity")
_OPTIMISERS = ("IRLS", "newton", "nm", "bfgs", "lbfgs", "powell", "cg", "ncg", "minimize")
_DISTRIBUTIONS = {"norm": "probit", "logistic": "logit"}
_LINEAR = {
    "LinearRegression",
    "Ridge",
    "RidgeCV",
    "Lasso",
    "LassoCV",
    "ElasticNet",
    "BayesianRidge",
}


@dataclass(frozen=True)
class Live:
    """The numbers in a fit. Row `k` of `coefficients` is the predictor of `outcomes[k]`."""

    response: Variable
    link: str
    outcomes: Sequence[Level]
    coefficients: Array
    errors: Array
    precision: Rational
    labels: Sequence[str] | None
    spec: Any = None
    """What patsy or formulaic recorded about the formula."""
    data: Array | None = None
    observed: Array | None = None
    """The values of the response of a linear model."""
    intercept: bool = False
    """Whether the first coefficient is an intercept that has no label."""
    cuts: Sequence[float] = ()
    variance: Any = None
    doubt: str = ""
    """Why the coefficients may be further than `precision` from their optimum, and the fix."""


def library(thing: Any) -> str | None:
    """The library that defines an object's class, or a class that it derives from."""
    roots = [kind.__module__.partition(".")[0] for kind in type(thing).__mro__]
    return next((root for root in roots if root in ("statsmodels", "sklearn", "pandas")), None)


def from_statsmodels(result: Any, name: str | None, spec: Any = None) -> Live:
    """The result of a model's `fit()`. `spec` is its formula's, if the fit does not hold that."""
    if not hasattr(result, "params") or not hasattr(result, "model"):
        raise ModelError(f"{type(result).__name__} is not a fit. Pass the result of its .fit().")
    model, kind = result.model, type(result.model).__name__
    if getattr(model, "endog", None) is None:
        raise ModelError("its data were removed, and with them its coding. Pass the whole fit.")
    link = _link(model)
    _require_plain(model, link)
    spec = spec or _spec(model.data) or _spec(model.data.orig_exog)
    width = model.exog.shape[1]
    values, errors = np.asarray(result.params, float), _errors(result)
    response, outcomes = _response(model, link, name)
    labels = list(map(str, model.exog_names[:width]))
    if isinstance(model.data.orig_exog, np.ndarray | list):
        labels = list(spec.column_names) if spec else []
    solved = getattr(result, "results_constrained", result)
    stopped = getattr(solved, "mle_retvals", None) or {}
    converged = stopped.get("converged", getattr(solved, "converged", True))
    radius = CONVERGED if link == "linear" else max(CONVERGED, _shortfall(result))
    return Live(
        response,
        link,
        outcomes,
        values[:width].reshape(width, -1).T,
        errors[:width].reshape(width, -1).T,
        radius,
        labels or None,
        spec,
        data=model.exog,
        observed=model.endog if link == "linear" else None,
        cuts=[*model.transform_threshold_params(values)[1:-1]] if kind == "OrderedModel" else [],
        variance=getattr(result, "scale", None) if link == "linear" else None,
        # Where the data separate the outcomes, a GLM reports success on its way to infinity.
        doubt="" if converged and radius < 1 else _doubt(result, labels),
    )


def _doubt(result: Any, labels: Sequence[str]) -> str:
    """Why a fit did not settle."""
    if type(result).__name__.startswith(("Regularized", "L1")):
        return (
            "fit_regularized stopped before it met its own tolerance. Raise its maxiter, or loosen "
            "the tolerance"
        )
    data = result.model.exog
    for k in range(1, data.shape[1]):
        if np.linalg.matrix_rank(data[:, : k + 1]) <= k:
            return (
                f"the column {labels[k] if labels else k + 1} is a combination of those before it, "
                "so the coefficients are not determined. Fit the model without it"
            )
    return _UNCONVERGED


def _spec(data: Any) -> Any:
    # statsmodels renamed this in 0.15.
    return getattr(data, "model_spec", None) or getattr(data, "design_info", None)


def _shortfall(result: Any) -> Rational:
    """A power of ten above twice the Newton step that the optimiser left untaken."""
    optimizer = (getattr(result, "mle_settings", None) or {}).get("optimizer")
    if optimizer not in _OPTIMISERS or hasattr(result, "constraints"):
        return CONVERGED  # a penalty or a constraint holds the fit off the likelihood's peak
    at = np.asarray(result.params, float).ravel(order="F")
    hessian, score = result.model.hessian(at), result.model.score(at)
    if not (np.isfinite(hessian).all() and np.isfinite(score).all()):
        return Rational(1)
    step = np.linalg.lstsq(hessian, score)[0]
    return Rational(10) ** math.ceil(math.log10(max(2 * np.abs(step).max(), 1e-12)))


def _link(model: Any) -> str:
    kind = type(model).__name__
    link = {"Logit": "logit", "MNLogit": "logit", "Probit": "probit", "OLS": "linear"}.get(kind)
    if kind == "OrderedModel":
        link, kind = _DISTRIBUTIONS.get(model.distr.name), f"{kind} of {model.distr.name} errors"
    elif kind == "GLM":
        family, function = type(model.family).__name__, type(model.family.link).__name__
        # Matching whole names keeps out the links that statsmodels derives from these.
        link = next((k for k in _LINKS if k == function.lower()), None)
        if family != "Binomial":
            link = "linear" if (family, link) == ("Gaussian", "identity") else None
        kind = f"{family} GLM with the {function} link"
    if link is None:
        raise Unsupported(
            f"A fit of {kind} cannot be read. Those that can are Logit, Probit, MNLogit, "
            "OrderedModel, OLS and binomial or Gaussian GLM. Write others in the notation."
        )
    return link


def _require_plain(model: Any, link: str) -> None:
    """Refuse what would make the conditional differ from row to row of the data."""
    if np.any(getattr(model, "offset", None)) or np.any(getattr(model, "exposure", None)):
        raise ModelError(
            "it has an offset, and the fit does not record what that is made from. Fit it as a "
            "predictor, or write the conditional in the notation."
        )
    if link == "linear" and np.any(np.asarray(getattr(model, "var_weights", 1)) != 1):
        raise ModelError("with var_weights it has no one residual variance. Fit it without them.")


def _errors(result: Any) -> Array:
    try:
        return np.asarray(result.bse, float)
    except (AttributeError, NotImplementedError, ValueError):  # penalised fits have none
        return np.full(np.shape(result.params), np.nan)


def _response(model: Any, link: str, given: str | None) -> tuple[Variable, list[Level]]:
    """The response, and the levels that have a linear predictor."""
    kind, endog = type(model).__name__, model.data.orig_endog
    labels = [*map(str, getattr(endog, "columns", [getattr(endog, "name", None) or ""]))]
    if hasattr(endog, "design_info"):  # from patsy's dmatrices
        labels = endog.design_info.column_names
    dummies = [re.fullmatch(r"(.+?)\[(.*)\]", label) for label in labels]
    levels: list[Level] = [False, True] if np.asarray(endog).dtype == bool else [0, 1]
    own = labels[0] if len(labels) == 1 else ""
    if coded := len(labels) > 1 and all(dummies):
        own = dummies[0][1] if dummies[0] else ""
        levels = [level_from(match[2]) for match in dummies if match]
    if own and (getattr(model, "formula", None) or _spec(endog)):
        if (plain := own if own in getattr(model.data, "frame", ()) else factor_name(own)) is None:
            raise ModelError(f"its response is {own}. Make that a column with a plain name.")
        own = plain
    if kind in ("GLM", "Logit", "Probit") and link != "linear":
        if coded:
            # A binomial GLM counts the first column as the success: of no and yes, that is no.
            return Variable.of(_named(own, given), levels), levels[:1]
        if not np.isin(model.endog, (0, 1)).all():
            _require_trials(model, own, given)
            own = ""  # counts or shares of successes, whose column is not the variable itself
        return Variable.of(_named(own, given), levels), levels[1:]
    if link == "linear":
        return Variable.on(_named(own, given)), [None]
    if kind == "OrderedModel":
        return Variable.of(_named(own, given), list(model.labels)), [None]
    if not coded:
        levels = [level_from(str(model._ynames_map[k])) for k in range(model.J)]
    return Variable.of(_named(own, given), levels), levels[1:]


def _require_trials(model: Any, own: str, given: str | None) -> None:
    """Refuse a response between 0 and 1, unless it is the share of a binary variable."""
    weights = [getattr(model, name, 1) for name in ("n_trials", "var_weights", "freq_weights")]
    has_trials = any(np.any(np.asarray(weight) != 1) for weight in weights)
    if not has_trials and (not own or given in (None, own)):
        raise ModelError(
            f"its response{f' {own}' * bool(own)} has values between 0 and 1, so the fit gives a "
            "mean and not a distribution. If they are the shares in which a binary variable is 1, "
            "fit a named column, and pass the fit under that variable's own name: {'sick': fit}."
        )


def _named(own: str, given: str | None) -> str:
    if own and given not in (None, own):
        raise ModelError(f"it is listed as {given}, but its response is {own}. Use that name.")
    if not (name := own or given):
        raise ModelError(
            "it does not record the name of its response. Pass a mapping from names to fits, as "
            "in from_fits({'X': fit})."
        )
    return name


def from_mice(imputer: Any) -> list[tuple[str, Any, Any]]:
    """The name, latest fit and design of each imputed column, in the order of the visits."""
    if not imputer._cycle_order:
        raise ModelError("No column has missing values, so MICEData fits no model.")
    if any(name not in imputer.results for name in imputer._cycle_order):
        raise ModelError("MICEData has not fitted its models yet. Call its update_all() first.")
    found = []
    for name in imputer._cycle_order:
        # The imputer fits bare arrays, so its formula is read again for what they stand for.
        formula = imputer.conditional_formula[name]
        model = imputer.results[name].model
        data = _design(formula, imputer.data)
        if data.orig_endog.shape[1] > 1 or data.orig_exog.shape[1] != model.exog.shape[1]:
            raise ModelError(
                f"The formula {formula} is not that of the last fit of a numeric column. Code "
                f"{name} with numbers, and call update_all() again."
            )
        found.append((name, imputer.results[name], _spec(data)))
    return found


def _design(formula: str, frame: Any) -> Any:
    from statsmodels.regression.linear_model import OLS

    return OLS.from_formula(formula, frame, eval_env=0).data


def from_sklearn(estimator: Any, name: str | None) -> Live:
    """A fitted logistic or linear regression."""
    kinds = {kind.__name__ for kind in type(estimator).__mro__}
    if kinds.isdisjoint({"LogisticRegression", *_LINEAR}):
        raise Unsupported(
            f"A {type(estimator).__name__} cannot be read. Pass a LogisticRegression or a "
            "LinearRegression that was fitted to the variables themselves, with no scaling."
        )
    if not hasattr(estimator, "coef_"):
        raise ModelError("it has not been fitted. Call its fit() first.")
    slopes = estimator.coef_
    slopes = np.atleast_2d(slopes.toarray() if hasattr(slopes, "toarray") else slopes)
    values = np.column_stack([np.broadcast_to(estimator.intercept_, len(slopes)), slopes])
    if "LogisticRegression" in kinds:
        link, response = "logit", Variable.of(_named("", name), list(estimator.classes_))
        outcomes = list(response.levels[-len(values) :])
        _require_softmax(estimator, values)
    elif len(values) == 1:
        link, response, outcomes = "linear", Variable.on(_named("", name)), [None]
    else:
        raise ModelError("it has several responses. Fit one model for each.")
    labels = [*map(str, getattr(estimator, "feature_names_in_", ()))]
    intercept = bool(estimator.fit_intercept)
    values = values if intercept else values[:, 1:]
    return Live(
        response,
        link,
        outcomes,
        values,
        np.full(values.shape, np.nan),
        SKLEARN_PRECISION,
        labels or None,
        intercept=intercept,
        doubt=_UNCONVERGED
        * bool(link != "linear" and np.max(estimator.n_iter_) >= estimator.max_iter),
    )


def _require_softmax(estimator: Any, values: Array) -> None:
    """Refuse the one-against-rest fits of older versions, whose probabilities are not these."""
    points = np.eye(values.shape[1])[:, 1:]
    logits = values[:, 0] + points @ values[:, 1:].T
    if len(values) == 1:
        logits = np.column_stack([np.zeros(len(points)), logits])
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        own = estimator.predict_proba(points)
    if not np.allclose(own, weights / weights.sum(axis=1, keepdims=True), atol=1e-6):
        raise ModelError(
            "its probabilities are not those of one logistic model. Fit it again without "
            "multi_class, and with a solver other than liblinear."
        )
