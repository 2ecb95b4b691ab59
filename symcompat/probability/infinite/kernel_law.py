"""Distributions that are known as a kernel and the constant that normalises it."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy
from sympy import Add, Expr, ImmutableMatrix, Rational, S, Symbol

from symcompat.display.blocks import Block, Equations, Paragraph, listing
from symcompat.display.nodes import Iterated
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import defined, substitute
from symcompat.exact.matrices import inverse, reduced, solution
from symcompat.exact.weights import Weights
from symcompat.notation.syntax import Call, Name, Node, Relation, equation
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.probability.infinite.boxes import Box
from symcompat.probability.infinite.density import KERNEL, Density, call
from symcompat.probability.infinite.families import UNIT, log_factorial
from symcompat.probability.infinite.gaussian import Gaussian, quadratic
from symcompat.probability.infinite.integration import eliminated, is_closed, mass, moment
from symcompat.probability.infinite.kernels import (
    Terms,
    common_factor,
    exp_of,
    joined,
    proportional,
    split,
)
from symcompat.probability.infinite.law import Law
from symcompat.probability.infinite.region import HIGHEST_DEGREE, Region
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
    parent: tuple[KernelLaw, Expr] | None = None
    """For a marginal: the joint, and the constant by which its mass exceeds this kernel's."""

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

    @cached_property
    def mean(self) -> ImmutableMatrix:
        """The means, as a column. Unless a variable is bounded, its mean needs a closed form."""
        return ImmutableMatrix([self._rounded(self._mean(v), self.digits) for v in self.space])

    @property
    def certified(self) -> bool:
        """False after `evalf` if the digits come from a numerical sum or integral."""
        return self.digits is None or is_closed(self._mass)

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        return set(self.log_kernel.free_symbols - self._region.symbols)

    @cached_property
    def _region(self) -> Region:
        return Region(self.space, Domain([self.domain]))

    @cached_property
    def _mass(self) -> Expr:
        return self._mass_of(Box({v.name: v for v in self.space}, {}))

    def _mean(self, variable: Variable) -> Expr:
        if self.parent is not None:
            return self.parent[0]._mean(variable)
        if not variable.numeric:
            raise ModelError(f"The levels of {variable.name} are names, so it has no mean.")
        if (total := moment(self.log_kernel, variable, self._region)) is None:
            raise Unsupported(
                f"No closed form is known for the mean of {variable.name}, and so it is not proved "
                "finite. Use .prob() for its probabilities."
            )
        return _cancelled(total, self._mass)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, KernelLaw) or other.space != self.space:
            return False
        kernels, domain = (self.log_kernel, other.log_kernel), self.domain & other.domain
        same = proportional(*kernels, self.space, Region(self.space, Domain([domain])))
        if same is not None:
            return same
        # With parameters, a difference at any one point of both domains is enough.
        names = sorted(self.free_symbols | other.free_symbols | domain.free_symbols, key=str)
        for scale in (1, -1, 30, -30):
            point = {name: scale * Rational(k + 2, 2 * k + 7) for k, name in enumerate(names)}
            with suppress(ModelError):
                if substitute(domain, point) is S.true:
                    first, second = (defined(substitute(kernel, point)) for kernel in kernels)
                    if proportional(first, second, self.space, Region(self.space)) is False:
                        return False
        raise Unsupported("It could not be proved whether the two distributions are equal.")

    def __hash__(self) -> int:
        return hash(self.space)

    def _rounded(self, value: Expr, digits: int | None) -> Expr:
        if digits is None or value.free_symbols or is_closed(value):
            return super()._rounded(value, digits)
        if self.certified:
            raise Unsupported(
                "This has no closed form here, so its digits cannot be certified. For digits that "
                "are not, apply sympy.N to the exact value, as in sympy.N(law.prob(event))."
            )
        return value.evalf(digits)

    def _prob(self, event: Sequence[Box], condition: Sequence[Box]) -> Expr:
        return _ratio(*(Add(*map(self._mass_of, boxes)) for boxes in (event, condition)))

    def _mass_of(self, box: Box) -> Expr:
        variables = list(box.variables.values())
        region = Region(Space(tuple(variables)), self._region.domain)
        found = mass(substitute(self.log_kernel, box.points), variables, region)
        if is_closed(found) or self.parent is None:
            return found
        joint, constant = self.parent
        others = {v.name: v for v in joint.space.without(self.variables)}
        whole = joint._mass_of(Box({**box.variables, **others}, box.points))
        return whole / constant if is_closed(whole) else found

    def _marginal_steps(self, marginal: Any) -> list[Block]:
        others, body = self.space.without(marginal.variables), self.style.node(self.kernel)
        if not len(others):
            return []
        for v in others:
            operator = "integral" if v.support and not v.support.discrete else "sum"
            ends = map(self.style.node, (v.support.low, v.support.high)) if v.support else ()
            body = Iterated(operator, body, Name(v.name), tuple(ends))
        sides = [Call("p", tuple(map(Name, marginal.variables))), body]
        sides += [self.style.node(marginal.kernel)] if isinstance(marginal, KernelLaw) else []
        return [
            Paragraph("Total the kernel over ", *listing([*map(Name, others.names)]), ":"),
            Equations(Relation(tuple(sides), ("∝",) * (len(sides) - 1))),
        ]

    def _marginal(self, kept: Space, origin: Origin) -> Law | Distribution:
        others = self.space.without(kept.names).variables
        if kept.finite:
            kept.require("formula_cells", "Cells of a marginal", "Keep fewer variables")
            cells = [
                mass(substitute(self.log_kernel, at), others, self._region) for at in kept.points()
            ]
            if all(map(is_closed, cells)):
                common = common_factor(cells)
                weights = Weights.of([cell / common for cell in cells])
                return Distribution(kept, Known(weights), origin, self.domain, self.style)
        else:
            ordered = sorted(others, key=lambda variable: variable.support is None)
            log_kernel, left = eliminated(self.log_kernel, ordered, self._region)
            if not left:
                law = law_of(log_kernel, kept, origin=origin, domain=self.domain, style=self.style)
                constant = exp_of(split(log_kernel, self._region.symbols).get(S.One, S.Zero))
                return replace(law, parent=(self, constant)) if isinstance(law, KernelLaw) else law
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
        density, supports = Call("p", names), [v.node() for v in self.space]
        if self._mass == 1:
            return [Equations(equation(density, style.node(self.kernel)), *supports), *domain]
        taken = {*self.variables, *map(str, self.free_symbols)}
        constant = Name(
            next(z for k in range(len(taken) + 1) if (z := "Z" + f"_{k}" * (k > 0)) not in taken)
        )
        total: Node
        if self.digits is not None:
            total = Relation((constant, style.node(self.normalizer)), ("≈",))
        elif whole or not is_closed(self._mass):
            total = equation(constant, style.node(self._mass))
        else:
            total = style.valued(self._mass, constant)
        lines = [Relation((density, style.node(self.kernel)), ("∝",)), total]
        note = (
            "" if self.certified else " Its digits are from a numerical method, and not certified."
        )
        return [
            Equations(*lines, *supports, whole=whole),
            Paragraph("The density is this kernel divided by ", constant, f".{note}"),
            *domain,
        ]


def _ratio(top: Expr, bottom: Expr) -> Expr:
    return sympy.factor_terms(top) / sympy.factor_terms(bottom) if top.is_Add else top / bottom


def _cancelled(top: Expr, bottom: Expr) -> Expr:
    """A ratio in which powers and gamma functions have cancelled, as they do in a/(a + b)."""
    ratio = (top / bottom).replace(sympy.factorial, lambda n: sympy.gamma(n + 1))
    shifts = (abs(part.args[0].as_coeff_Add()[0]) for part in ratio.atoms(sympy.gamma))
    if not is_closed(ratio) or max(shifts, default=0) > HIGHEST_DEGREE:
        return _ratio(top, bottom)
    ratio = ratio.replace(sympy.gamma, lambda z: sympy.expand_func(sympy.gamma(z)))
    return (
        reduced(sympy.powsimp(ratio, combine="exp"))
        if ratio.free_symbols
        else _ratio(*ratio.as_numer_denom())
    )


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
