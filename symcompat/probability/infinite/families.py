"""The named families of distributions, each written once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy
from sympy import Expr, S, Symbol

from symcompat.exact.expressions import apply, power
from symcompat.probability.infinite.kernels import log_of, logit_of
from symcompat.probability.infinite.region import Region
from symcompat.probability.variables import COUNTS, POSITIVES, REALS, Support

UNIT = Support(S.Zero, S.One)


@dataclass(frozen=True)
class Family:
    """A family, with its arguments under one convention."""

    arguments: tuple[str, ...]
    support: Support
    """Before the bounds that `n` and `start` set."""
    log_kernel: Callable[..., Expr]
    """From a region, the variable and the arguments: the terms of the log density that vary."""
    density: Callable[..., Expr]
    """From the variable and the arguments."""
    positives: Callable[..., tuple[Expr, ...]]
    """From the arguments: what must be positive for the density to be positive throughout."""
    named: str = ""
    """The argument on which conventions differ, so that it is always written by name."""


def log_factorial(x: Expr) -> Expr:
    """The logarithm of `x!`, as it stands in a log kernel."""
    return sympy.log(sympy.gamma(x + 1))


def beta_function(a: Expr, b: Expr) -> Expr:
    """The mass of the beta kernel."""
    return apply(sympy.gamma, a) * apply(sympy.gamma, b) / apply(sympy.gamma, a + b)


def _log_normal(region: Region, x: Symbol, mean: Expr, var: Expr) -> Expr:
    return (
        x * (sympy.factor_terms(mean / var) if region.varies(var) else mean / var) - x**2 / var / 2
    )


def _gamma(x: Expr, shape: Expr, rate: Expr) -> Expr:
    kernel = power(x, shape - 1) * sympy.exp(-rate * x)
    return kernel * power(rate, shape) / apply(sympy.gamma, shape)


FAMILIES = {
    "Bernoulli": Family(
        ("p",),
        COUNTS,
        lambda region, x, p: x * logit_of(p, region),
        lambda x, p: p**x * (1 - p) ** (1 - x),
        lambda p: (p, 1 - p),
    ),
    "Binomial": Family(
        ("n", "p"),
        COUNTS,
        lambda region, x, n, p: x * logit_of(p, region) + sympy.log(sympy.binomial(n, x)),
        lambda x, n, p: sympy.binomial(n, x) * p**x * (1 - p) ** (n - x),
        lambda n, p: (p, 1 - p),
    ),
    "Poisson": Family(
        ("mean",),
        COUNTS,
        lambda region, x, mean: x * log_of(mean, region) - log_factorial(x),
        lambda x, mean: mean**x * sympy.exp(-mean) / sympy.factorial(x),
        lambda mean: (mean,),
    ),
    "Geometric": Family(
        ("p", "start"),
        COUNTS,
        lambda region, x, p, start: x * log_of(1 - p, region),
        lambda x, p, start: p * (1 - p) ** (x - start),
        lambda p, start: (p, 1 - p),
        "start",
    ),
    "Exponential": Family(
        ("rate",),
        POSITIVES,
        lambda region, x, rate: -rate * x,
        lambda x, rate: _gamma(x, S.One, rate),
        lambda rate: (rate,),
        "rate",
    ),
    "Gamma": Family(
        ("shape", "rate"),
        POSITIVES,
        lambda region, x, shape, rate: (shape - 1) * sympy.log(x) - rate * x,
        _gamma,
        lambda shape, rate: (shape, rate),
        "rate",
    ),
    "Beta": Family(
        ("a", "b"),
        UNIT,
        lambda region, x, a, b: (a - 1) * sympy.log(x) + (b - 1) * sympy.log(1 - x),
        lambda x, a, b: power(x, a - 1) * power(1 - x, b - 1) / beta_function(a, b),
        lambda a, b: (a, b),
    ),
    "Normal": Family(
        ("mean", "var"),
        REALS,
        _log_normal,
        lambda x, mean, var: sympy.exp(-((x - mean) ** 2) / var / 2) / sympy.sqrt(2 * S.Pi * var),
        lambda mean, var: (var,),
        "var",
    ),
}
