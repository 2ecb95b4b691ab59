"""The named families of distributions, each written once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import sympy
from sympy import Expr, S

from symcompat.exact.expressions import apply, power
from symcompat.probability.variables import COUNTS, POSITIVES, REALS, Support


@dataclass(frozen=True)
class Family:
    """A family, with its arguments under one convention.

    `density(x, *arguments)` is the probability or density of `x`, and `positives(*arguments)`
    lists what must be positive for it to be positive on the whole `support`.
    """

    arguments: tuple[str, ...]
    support: Support
    density: Callable[..., Expr]
    positives: Callable[..., tuple[Expr, ...]]
    named: tuple[str, ...] = ()
    """The arguments on which conventions differ, so that they are always written by name."""


def _normal(x: Expr, mean: Expr, var: Expr) -> Expr:
    return sympy.exp(-((x - mean) ** 2) / (2 * var)) / sympy.sqrt(2 * S.Pi * var)


def _gamma(x: Expr, shape: Expr, rate: Expr) -> Expr:
    kernel = power(x, shape - 1) * sympy.exp(-rate * x)
    return kernel * power(rate, shape) / apply(sympy.gamma, shape)


def beta_function(a: Expr, b: Expr) -> Expr:
    """The mass of the beta kernel."""
    return apply(sympy.gamma, a) * apply(sympy.gamma, b) / apply(sympy.gamma, a + b)


def _beta(x: Expr, a: Expr, b: Expr) -> Expr:
    return power(x, a - 1) * power(1 - x, b - 1) / beta_function(a, b)


def _binomial(x: Expr, n: Expr, p: Expr) -> Expr:
    return sympy.binomial(n, x) * power(p, x) * power(1 - p, n - x)


FAMILIES = {
    "Bernoulli": Family(
        ("p",), Support(S.Zero, S.One, True), lambda x, p: p**x * (1 - p) ** (1 - x),
        lambda p: (p, 1 - p),
    ),
    "Binomial": Family(("n", "p"), COUNTS, _binomial, lambda n, p: (p, 1 - p)),
    "Poisson": Family(
        ("mean",), COUNTS, lambda x, mean: mean**x * sympy.exp(-mean) / sympy.factorial(x),
        lambda mean: (mean,),
    ),
    "Geometric": Family(
        ("p", "start"), COUNTS, lambda x, p, start: p * (1 - p) ** (x - start),
        lambda p, start: (p, 1 - p), ("start",),
    ),
    "Exponential": Family(
        ("rate",), POSITIVES, lambda x, rate: _gamma(x, S.One, rate), lambda rate: (rate,),
        ("rate",),
    ),
    "Gamma": Family(
        ("shape", "rate"), POSITIVES, _gamma, lambda shape, rate: (shape, rate), ("rate",)
    ),
    "Beta": Family(("a", "b"), Support(S.Zero, S.One), _beta, lambda a, b: (a, b)),
    "Normal": Family(("mean", "var"), REALS, _normal, lambda mean, var: (var,), ("var",)),
}  # fmt: skip
