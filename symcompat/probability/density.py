"""Conditionals in which some variable has infinitely many values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sympy import Expr, Symbol

from symcompat.display.blocks import Block, Equations
from symcompat.exact.expressions import defined, substitute
from symcompat.exact.numbers import Estimate, centre
from symcompat.notation.parser import blaming
from symcompat.notation.syntax import Conditioned, Relation
from symcompat.probability.conditional import Conditional
from symcompat.probability.result import Substitution
from symcompat.probability.table import Table
from symcompat.probability.variables import Space, Variable

KERNEL = "kernel"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Density(Conditional):
    """One variable from a named `family`, truncated to the variable's support.

    The `arguments` are formulas in the predictors, in the order of `families.FAMILIES`, and may
    hold estimates. The family `"kernel"` has one argument, to which the density is proportional.
    """

    family: str
    arguments: tuple[Expr, ...]

    @property
    def response(self) -> Variable:
        return self.targets.variables[0]

    @cached_property
    def approximate(self) -> bool:
        return any(argument.has(Estimate) for argument in self.arguments)

    @cached_property
    def centred(self) -> tuple[Expr, ...]:
        """The arguments with each estimate at its value."""
        return tuple(map(centre, self.arguments)) if self.approximate else self.arguments

    @property
    def expr(self) -> Expr:
        from symcompat.probability.families import FAMILIES

        return FAMILIES[self.family].density(self.response.symbol, *self.centred)

    @property
    def table(self) -> Table:
        (self.targets + self.predictors).require_finite("A table")
        raise AssertionError("A conditional of finite variables is never a Density.")

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        symbols = set().union(*(argument.free_symbols for argument in self.centred))
        return symbols - {variable.symbol for variable in self.targets + self.predictors}

    def substituted(self, substitution: Substitution) -> Density:
        with blaming(f"The model for {self.response.name}"):
            arguments = tuple(defined(substitute(u, substitution.values)) for u in self.arguments)
        return replace(self, arguments=arguments, typed=())

    def blocks(self) -> Sequence[Block]:
        from symcompat.notation.syntax import Call

        left = Conditioned(self.heading.event, self.heading.given)
        call = Call(self.family, tuple(map(self.style.node, self.centred)))
        return [Equations(*(self.typed or [Relation((left, call), ("~",))]))]


def normal(target: str, predictors: Space, mean: Expr, variance: Expr, **fields: Any) -> Density:
    """The full conditional `target | rest ~ Normal(mean, var=variance)`.

    The mean is a formula in the `predictors` and in any covariates. Its coefficients and the
    variance may be estimates. A real predictor is `Variable.on(name)`.

    >>> from sympy import S
    >>> y = Variable.on("Y")
    >>> normal("X", Space((y,)), 1 + y.symbol / 2, S(3)).arguments
    (Y/2 + 1, 3)
    """
    return Density(
        targets=Space((Variable.on(target),)),
        predictors=predictors,
        full=True,
        family="Normal",
        arguments=(mean, variance),
        **fields,
    )
