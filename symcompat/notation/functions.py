"""The names that are calls when a bracket follows them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import sympy
from sympy import Expr, S

from symcompat.exact.expressions import absolute, apply, erf, expit, exponential, log, logit, power


def _normal_cdf(z: Expr) -> Expr:
    return (1 + erf(z / sympy.sqrt(2))) / 2


# Each function with its number of arguments.
FUNCTIONS: dict[str, tuple[Callable[..., Expr], int]] = {
    "exp": (exponential, 1),
    "log": (log, 1),
    "ln": (log, 1),
    "sqrt": (lambda x: power(x, S.Half), 1),
    "expit": (expit, 1),
    "logistic": (expit, 1),
    "logit": (logit, 1),
    "Phi": (_normal_cdf, 1),
    "erf": (erf, 1),
    "tanh": (lambda x: 2 * expit(2 * x) - 1, 1),
    "abs": (absolute, 1),
    "min": (sympy.Min, 2),
    "max": (sympy.Max, 2),
    "factorial": (partial(apply, sympy.factorial), 1),
    "choose": (partial(apply, sympy.binomial), 2),
}

# Links that stand to the left of a probability, each with its inverse. The logit is special.
LINKS: dict[str, Callable[[Expr], Expr]] = {
    "probit": _normal_cdf,
    "cloglog": lambda x: 1 - exponential(-exponential(x)),
    "log": exponential,
    "ln": exponential,
}

INVERSES = LINKS | {"logit": expit, "identity": lambda u: u}

# Functions of other languages, which would be read here as a parameter times a bracket.
FOREIGN = {
    *("invlogit", "inv_logit", "inv.logit", "ilogit", "plogis", "qlogis", "sigmoid", "softplus"),
    *("lgamma", "loggamma", "gammaln", "lbeta", "lchoose", "lfactorial"),
    *("pnorm", "qnorm", "dnorm", "erfc", "log2", "log10", "log1p", "expm1", "pow", "poly"),
    *("sin", "cos", "tan", "arctan", "atan", "sinh", "cosh", "floor", "ceil", "round", "sign"),
    *FUNCTIONS,  # in another letter case
    *LINKS,
}

# These are calls only to the right of `~`.
FAMILIES = (
    "Bernoulli",
    "Binomial",
    "Poisson",
    "Geometric",
    "Exponential",
    "Gamma",
    "Beta",
    "Normal",
)
