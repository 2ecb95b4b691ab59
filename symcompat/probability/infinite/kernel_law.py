"""Distributions that are known as a kernel and the constant that normalises it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symcompat.display.blocks import Block, Equations, Paragraph
from symcompat.errors import Unsupported
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import substitute
from symcompat.exact.matrices import inverse, solution
from symcompat.exact.quadrature import Integral, Sum
from symcompat.exact.weights import Weights
from symcompat.notation.syntax import Call, Name, Node, Relation, equation
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.probability.infinite.boxes import Box
from symcompat.probability.infinite.density import KERNEL, Density, call
from symcompat.probability.infinite.families import UNIT, log_factorial
from symcompat.probability.infinite.gaussian import Gaussian, quadratic
from symcompat.probability.infinite.integration import eliminated, mass
from symcompat.probability.infinite.kernels import Terms, exp_of, joined, split
from symcompat.probability.infinite.law import Law
from symcompat.probability.infinite.region import Region
from symcompat.probability.masses import Known
from symcompat.probability.regression import Regression
from symcompat.probability.result import Origin
from symcompat.probability.tabulation import domain_blocks
from symcompat.probability.variables import COUNTS, POSITIVES, REALS, Space, Variable


def law_of(log_kernel: Expr, space: Space, **fields: Any) -> Law:
    """The distribution with a log kernel of finite mass, as a `Gaussian` if it is one."""
    if (form := quadratic(log_kernel, space)) is not None:
        return Gaussian(space=space, means=solution(*form), covariances=inverse(form[0]), **fields)
    terms = split(log_kernel, [variable.symbol for variable in space])
    return KernelLaw(space=space, log_kernel=joined({**terms, S.One: S.Zero}), **fields)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class KernelLaw(Law):
    """The distribution whose density is `kernel / normalizer`.

    >>> import symcompat as sc
    >>> pair = sc.model("Y | X ~ Binomial(16, X) \\n X | Y ~ Beta(Y + 2, 20 - Y)")
    >>> pair.check().joint.marginal("X")
        X ~ Beta(2, 4)
    """

    log_kernel: Expr

    @cached_property
    def kernel(self) -> Expr:
        """The density up to a constant, as a formula in the variables."""
        return exp_of(self.log_kernel)

    @cached_property
    def normalizer(self) -> Expr:
        """The mass of the kernel: a closed form where one is known, or a sum or an integral."""
        return self._rounded(self._mass, self.digits)

    @property
    def density(self) -> Expr:
        """The density of the real variables, which is the probability of the others."""
        return self.kernel / self.normalizer

    @property
    def certified(self) -> bool:
        """False after `evalf` if the digits come from a numerical sum or integral."""
        return self.digits is None or not self._mass.has(Sum, Integral)

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        return set(self.log_kernel.free_symbols - self._region.symbols)

    @cached_property
    def _region(self) -> Region:
        return Region(self.space, Domain([self.domain]))

    @cached_property
    def _mass(self) -> Expr:
        return mass(self.log_kernel, self.space.variables, self._region)

    def _rounded(self, value: Expr, digits: int | None) -> Expr:
        if digits is None or value.free_symbols or not value.has(Sum, Integral):
            return super()._rounded(value, digits)
        if self.certified:
            raise Unsupported(
                "This has no closed form here, so its digits cannot be certified. For digits that "
                "are not, use sympy.N(law.prob(event))."
            )
        return value.evalf(digits)

    def _prob(self, box: Box, condition: Box) -> Expr:
        top, bottom = self._mass_of(box), self._mass_of(condition)
        return sympy.factor_terms(top) / sympy.factor_terms(bottom) if top.is_Add else top / bottom

    def _mass_of(self, box: Box) -> Expr:
        variables = list(box.variables.values())
        region = Region(Space(tuple(variables)), self._region.domain)
        return mass(substitute(self.log_kernel, box.points), variables, region)

    def _marginal(self, kept: Space, origin: Origin) -> Law | Distribution:
        others = self.space.without(kept.names).variables
        if kept.finite:
            kept.require("formula_cells", "Cells of a marginal", "Keep fewer variables")
            cells = [
                mass(substitute(self.log_kernel, at), others, self._region) for at in kept.points()
            ]
            if not any(cell.has(Sum, Integral) for cell in cells):
                return Distribution(kept, Known(Weights.of(cells)), origin, self.domain, self.style)
        else:
            ordered = sorted(others, key=lambda variable: variable.support is None)
            log_kernel, left = eliminated(self.log_kernel, ordered, self._region)
            if not left:
                return law_of(log_kernel, kept, origin=origin, domain=self.domain, style=self.style)
        raise Unsupported(
            f"No closed form is known for the marginal of {', '.join(kept.names)}. Use .prob() for "
            "its probabilities, as sums or integrals."
        )

    def _conditional(self, **fields: Any) -> Conditional:
        (variable,) = fields["targets"]
        terms = split(self.log_kernel, [variable.symbol])
        terms.pop(S.One, None)
        if variable.support is None:
            return Regression.of(
                [substitute(joined(terms), at) for at in fields["targets"].points()], **fields
            )
        family, arguments = _recognised(terms, variable)
        return Density(family=family, arguments=tuple(arguments), **fields)

    def _blocks(self, whole: bool) -> list[Block]:
        style, names = self.style, tuple(map(Name, self.variables))
        domain = domain_blocks(self.domain, style)
        if len(names) == 1 and self.digits is None:
            (variable,) = self.space
            family, arguments = _recognised(split(self.log_kernel, [variable.symbol]), variable)
            if family != KERNEL:
                return [
                    Equations(Relation((names[0], call(family, arguments, style)), ("~",))),
                    *domain,
                ]
        taken = {*self.variables, *map(str, self.free_symbols)}
        constant = Name(
            next(z for k in range(len(taken) + 1) if (z := "Z" + f"_{k}" * (k > 0)) not in taken)
        )
        total: Node
        if self.digits is not None:
            total = Relation((constant, style.node(self.normalizer)), ("≈",))
        elif whole or self._mass.has(Sum, Integral):
            total = equation(constant, style.node(self._mass))
        else:
            total = style.valued(self._mass, constant)
        lines = [Relation((Call("p", names), style.node(self.kernel)), ("∝",)), total]
        note = (
            "" if self.certified else " Its digits are from a numerical method, and not certified."
        )
        return [
            Equations(*lines, *(v.node() for v in self.space), whole=whole),
            Paragraph("The density is this kernel divided by ", constant, f".{note}"),
            *domain,
        ]


def _recognised(terms: Terms, variable: Variable) -> tuple[str, Sequence[Expr]]:
    """The family and the arguments of a log kernel in one variable."""
    x, support = variable.symbol, variable.support
    slope, shape = terms.get(x, S.Zero), terms.get(sympy.log(x), S.Zero) + 1
    if support == REALS and terms.keys() <= {x, x**2}:
        return "Normal", (-slope / terms[x**2] / 2, -1 / terms[x**2] / 2)
    if support == POSITIVES and terms.keys() <= {x, sympy.log(x)}:
        return ("Exponential", (-slope,)) if shape == 1 else ("Gamma", (shape, -slope))
    if support == UNIT and terms.keys() <= {sympy.log(x), sympy.log(1 - x)}:
        return "Beta", (shape, terms.get(sympy.log(1 - x), S.Zero) + 1)
    if support == COUNTS and {**terms, x: 0} == {x: 0, log_factorial(x): -1}:
        return "Poisson", (exp_of(slope),)
    if support is not None and support.discrete and support.low in (0, 1) and terms.keys() == {x}:
        return "Geometric", (1 - exp_of(slope), support.low)
    return KERNEL, (exp_of(joined(terms)),)
