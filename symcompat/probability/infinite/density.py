"""Conditionals in which some variable has infinitely many values."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sympy import Expr, S, Symbol

from symcompat.display.blocks import Block, Equations
from symcompat.display.formulas import Style
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, quoted
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import defined, substitute
from symcompat.exact.numbers import Estimate, centre
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.notation.syntax import Call, Conditioned, Name, Node, Relation, equation
from symcompat.probability.conditional import Conditional
from symcompat.probability.formula import variables_in
from symcompat.probability.infinite.families import FAMILIES
from symcompat.probability.infinite.integration import mass
from symcompat.probability.infinite.kernels import exp_of, joined, log_of, split
from symcompat.probability.infinite.region import Region, essential
from symcompat.probability.result import Substitution
from symcompat.probability.table import Table
from symcompat.probability.variables import REALS, Space, Support, Variable

KERNEL = "kernel"
PROBES = 60  # points at which an argument that is not proved positive is tried


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Density(Conditional):
    """One variable from a named `family`, truncated to the variable's support.

    The `arguments` are formulas in the predictors, in the order of `families.FAMILIES`, and may
    hold estimates. The family `"kernel"` has one argument, to which the density is proportional.

    >>> import symcompat as sc
    >>> sc.model("X ~ Exponential(scale=2)").conditionals[0].expr
    exp(-X/2)/2
    """

    family: str
    arguments: tuple[Expr, ...]
    spread: Expr = S.One
    """The `sd=` or `scale=` that was typed. It must be positive, which a variance cannot show."""

    def __post_init__(self) -> None:
        if self.family != KERNEL and self.family not in FAMILIES:
            raise ModelError(f"{quoted(self.family)} is not one of {', '.join(FAMILIES)}.")
        count = 1 if self.family == KERNEL else len(FAMILIES[self.family].arguments)
        if len(self.arguments) != count or len(self.targets) != 1:
            raise ModelError(f"{self.family} takes one target and {count} argument(s).")
        if self.family != KERNEL:
            require_within(self.response, natural(self.response.name, self.family, self.centred))
        with blaming(f"The model for {self.response.name}"):
            require_valid(self.family, self.centred, self.targets + self.predictors, self.spread)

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
    def truncated(self) -> bool:
        """Whether the variable has fewer values than the family gives it."""
        name = self.response.name
        return self.family != KERNEL and self.response != natural(name, self.family, self.centred)

    @cached_property
    def expr(self) -> Expr:
        """The probability of a count, or the density of a real variable."""
        x = self.response.symbol
        if self.family != KERNEL and not self.truncated:
            return FAMILIES[self.family].density(x, *self.centred)
        domain = Domain(need > 0 for need in self.constraints())
        region = Region(self.targets + self.predictors, domain)
        terms = split(self.log_kernel(region, self.centred), [x])
        log_kernel = joined({**terms, S.One: S.Zero})
        return exp_of(log_kernel) / mass(log_kernel, [self.response], region)

    def log_kernel(self, region: Region, arguments: Sequence[Expr]) -> Expr:
        """The log density at some arguments, up to terms that are free of the target."""
        if self.family == KERNEL:
            return log_of(arguments[0], region)
        return FAMILIES[self.family].log_kernel(region, self.response.symbol, *arguments)

    @property
    def table(self) -> Table:
        (self.targets + self.predictors).require_finite("A table")
        raise ModelError(
            "Every variable here is finite. State the conditional with sc.conditional."
        )

    @property
    def positive(self) -> bool:
        domain = Domain(need > 0 for need in self.constraints())
        return self.positive_in(Region(self.targets + self.predictors, domain))

    def positive_in(self, region: Region) -> bool:
        """Whether it is proved positive and continuous throughout a region."""
        smooth = self.family != "Normal" or region.continuous(self.centred[0])
        fixed = self.family != "Binomial" or self.centred[0].is_Integer
        positives = _positives(self.family, self.centred, self.spread)
        return smooth and fixed and all(map(region.positive, positives))

    def constraints(self) -> Sequence[Expr]:
        return self._constraints

    @cached_property
    def _constraints(self) -> Sequence[Expr]:
        region = Region(self.targets + self.predictors)
        found = map(region.requirements, _positives(self.family, self.centred, self.spread))
        return essential(need for needs in found for need in needs or ())

    @cached_property
    def linear(self) -> tuple[Expr, dict[str, Expr], Expr] | None:
        """The intercept, slopes and variance, if this is a normal regression on real variables."""
        if self.family != "Normal" or any(
            v.support != REALS for v in self.targets + self.predictors
        ):
            return None
        (mean, variance), symbols = self.centred, {v.symbol: v.name for v in self.predictors}
        terms = split(mean, symbols)
        intercept = terms.pop(S.One, S.Zero)
        if not terms.keys() <= symbols.keys() or not variance.free_symbols.isdisjoint(symbols):
            return None
        return intercept, {symbols[x]: slope for x, slope in terms.items()}, variance

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        symbols = set().union(*(argument.free_symbols for argument in self.centred))
        return symbols - {variable.symbol for variable in self.targets + self.predictors}

    def substituted(self, substitution: Substitution) -> Density:
        if self.origin is not None:
            return self.origin.substituted(substitution)  # type: ignore[no-any-return]
        if all(
            argument.free_symbols.isdisjoint(substitution.values) for argument in self.arguments
        ):
            return self
        with blaming(f"The model for {self.response.name}"):
            arguments = tuple(defined(substitute(u, substitution.values)) for u in self.arguments)
            spread = centre(substitute(self.spread, substitution.values))
        spellings = {**substitution.spellings, **self.spellings}
        return replace(self, arguments=arguments, spread=spread, typed=(), spellings=spellings)

    def blocks(self) -> Sequence[Block]:
        if self.typed:
            return [Equations(*self.typed)]
        if self.family == KERNEL:
            return [Equations(Relation((self.heading, self.style.node(self.centred[0])), ("∝",)))]
        left = Conditioned(self.heading.event, self.heading.given)
        return [Equations(Relation((left, call(self.family, self.centred, self.style)), ("~",)))]


def normal(target: str, predictors: Space, mean: Expr, variance: Expr, **fields: Any) -> Density:
    """The full conditional `target | rest ~ Normal(mean, var=variance)`.

    The mean is a formula in the `predictors` and in any covariates. Its coefficients and the
    variance may be estimates. A real predictor is `Variable.on(name)`.

    >>> y = Variable.on("Y")
    >>> normal("X", Space((y,)), 1 + y.symbol / 2, S(3))
        X | rest ~ Normal(1 + Y/2, var=3)
    """
    return Density(
        targets=Space((Variable.on(target),)),
        predictors=predictors,
        family="Normal",
        arguments=(mean, variance),
        **{"full": True, **fields},
    )


def call(family: str, arguments: Sequence[Expr], style: Style) -> Node:
    """The formula `Normal(0, var=1)`."""
    names, named = FAMILIES[family].arguments, FAMILIES[family].named
    pairs = zip(names, map(style.node, arguments), strict=True)
    return Call(family, tuple(equation(Name(k), v) if k == named else v for k, v in pairs))


def natural(name: str, family: str, arguments: Sequence[Expr]) -> Variable | None:
    """A variable with all the values that a family gives it, unless they depend on others."""
    if family == "Geometric":
        if arguments[1] not in (0, 1):
            raise ModelError("Geometric counts failures with start=0, or trials with start=1.")
        return Variable.on(name, Support(arguments[1], discrete=True))
    if family != "Binomial":
        return (
            Variable(name) if family == "Bernoulli" else Variable.on(name, FAMILIES[family].support)
        )
    if arguments[0].free_symbols:
        return None
    if not arguments[0].is_Integer or arguments[0] < 0:
        raise ModelError(f"Binomial takes a whole number of trials first, not {arguments[0]}.")
    limits.require("exponent", int(arguments[0]), "Trials of a binomial", "Use fewer")
    return Variable(name, tuple(range(int(arguments[0]) + 1)))


def require_within(variable: Variable, whole: Variable | None) -> None:
    """Refuse a variable with values that its family never takes."""
    if whole is None or variable == whole:
        return
    inner, outer = variable.support, whole.support
    if outer is None:
        inside = inner is None and variable.numeric and set(variable.values) <= set(whole.values)
    elif inner is None:
        inside = outer.discrete and variable.numeric
        inside = inside and all(v.is_Integer and v >= outer.low for v in variable.values)
    else:
        inside = inner.discrete == outer.discrete and outer.low <= inner.low
        inside = inside and inner.high <= outer.high
    if not inside:
        values = plain_text(outer.node(whole.name)) if outer else f"0 to {whole.levels[-1]}"
        raise ModelError(
            f"{variable.name} is given values that its family never takes, which are {values}. "
            "Declare a part of those, or use another family."
        )


def require_valid(
    family: str, arguments: Sequence[Expr], space: Space, spread: Expr = S.One
) -> None:
    """Refuse arguments that are found to be out of range at a point of the supports."""
    region = Region(space)
    # A probability or a Poisson mean of 0 is a point mass, and a kernel may vanish.
    least = 0 if family in ("Bernoulli", "Binomial", "Poisson", KERNEL) else 1
    for k, expr in enumerate(_positives(family, arguments, spread)):
        if region.requirements(expr) is not None:
            continue
        used = variables_in([expr], space)
        atomic = all(v.support is None or v.support.discrete for v in used)
        for point in region.points(PROBES if len(used) else 1, used):
            value = substitute(expr, point)
            if value.free_symbols or value.has(S.ComplexInfinity, S.NaN):
                continue
            found = sign(defined(value))
            if found == -1 or (found == 0 and least and atomic and (family, k) != ("Geometric", 1)):
                where = " at " * bool(point) + ", ".join(f"{x} = {v}" for x, v in point.items())
                what = "the kernel" if family == KERNEL else f"an argument of {family}"
                what += f" is out of range: {expr if point else 'it'}"
                if expr is spread:
                    what = "the sd" if family == "Normal" else "the scale"
                raise ModelError(
                    f"{what} must be positive, but is {value}{where}. "
                    "Correct it" + ", or narrow a support, as in X in (0, 5)" * bool(point) + "."
                )


def _positives(family: str, arguments: Sequence[Expr], spread: Expr) -> Iterator[Expr]:
    if spread != 1:
        yield spread
    if family == KERNEL:
        yield arguments[0]
    else:
        yield from FAMILIES[family].positives(*arguments)
