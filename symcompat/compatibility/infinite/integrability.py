"""Whether a joint kernel has finite mass, by known criteria alone."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sympy
from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.infinite.tails import finite_at_ends
from symcompat.compatibility.witnesses import Witness
from symcompat.display.blocks import Block, Equations, Inline, Paragraph, listing
from symcompat.display.formulas import Style
from symcompat.exact.domain import linked
from symcompat.exact.expressions import substitute
from symcompat.exact.matrices import Rows, leading_minors
from symcompat.notation.syntax import Name, Relation
from symcompat.probability.formula import variables_in
from symcompat.probability.infinite.families import log_factorial
from symcompat.probability.infinite.gaussian import quadratic
from symcompat.probability.infinite.integration import without
from symcompat.probability.infinite.kernels import Terms, exp_of, joined, split
from symcompat.probability.infinite.region import LISTED, Region, comparison
from symcompat.probability.variables import REALS, Space, Variable

MOST_ELIMINATED = 4  # variables among which every order of integration is tried


class Criterion(NamedTuple):
    """When the mass is finite, or None if that is not known, and the sentence that says why."""

    condition: Boolean | None
    reason: Sequence[Inline] = ()


@dataclass(frozen=True, repr=False)
class InfiniteMass(Witness):
    """The conditionals share a kernel, but no constant makes it a distribution."""

    log_kernel: Expr
    reason: Sequence[Inline]
    style: Style

    def blocks(self) -> Sequence[Block]:
        kernel = self.style.node(exp_of(self.log_kernel))
        return [
            Paragraph("The conditionals allow only one joint kernel, and it has infinite mass."),
            Equations(Relation((Name("p"), kernel), ("∝",))),
            Paragraph(*self.reason),
        ]


class Integrability:
    """The criteria, for kernels in which the full conditionals of `proper` have finite mass."""

    def __init__(self, region: Region, proper: Collection[str], style: Style) -> None:
        self.region, self.proper, self.style = region, proper, style

    def of(self, log_kernel: Expr, space: Space) -> Criterion:
        """When the kernel has finite mass over `space`, at all levels of any finite covariates."""
        infinite = Space(tuple(v for v in space if v.support))
        terms = split(log_kernel, [v.symbol for v in infinite])
        terms.pop(S.One, None)
        # Variables that share no term are independent, given the finite ones.
        holders = [{a for a in terms if v.symbol in a.free_symbols} for v in infinite]
        parts = []
        for group in linked(holders):
            part = Space(tuple(infinite.variables[k] for k in group))
            atoms = set().union(*(holders[k] for k in group))
            parts.append(self._connected({a: c for a, c in terms.items() if a in atoms}, part))
        return _all(parts)

    def definite(self, rows: Rows, space: Space) -> Criterion:
        """For a matrix that is the precision matrix, but for a positive multiple of each row."""
        conditions = []
        for size, minor in enumerate(leading_minors(rows), 1):
            conditions.append(comparison(minor, [1], self.region.domain))
            if conditions[-1] is S.false:
                names: list[Inline] = [*map(Name, space.names[:size])]
                names = listing(names) if size <= 12 else [f"the first {size} variables"]
                lead = "The precision matrix is not positive definite: its determinant on "
                return Criterion(
                    S.false, (lead, *names, " has the sign of ", self.style.valued(minor), ".")
                )
        words = (
            "A normal kernel has finite mass just when its precision matrix is positive definite."
        )
        return Criterion(sympy.And(*conditions), (words,))

    def _connected(self, terms: Terms, space: Space) -> Criterion:
        if len(space) == 1 and space.names[0] in self.proper:
            return Criterion(
                S.true,
                ("It is a finite sum of the masses of proper conditionals.",),
            )
        log_kernel = joined(terms)
        form = quadratic(log_kernel, space)
        varying = [entry for row in form[0] for entry in row] if form else [log_kernel]
        finite = Space(tuple(v for v in variables_in(varying, self.region.space) if v.levels))
        if len(finite):
            if finite.size > LISTED:
                return Criterion(None)
            kernels = dict.fromkeys(substitute(log_kernel, point) for point in finite.points())
            return _all(self.of(kernel, space) for kernel in kernels)
        if form is not None:
            return self.definite(form[0], space)
        for criterion in (
            self._auto_poisson,
            self._truncated_normal,
            self._dominated,
            self._by_marginal,
        ):
            if (found := criterion(terms, space)).condition is not None:
                return found
        return Criterion(None)

    def _auto_poisson(self, terms: Terms, space: Space) -> Criterion:
        xs = [v.symbol for v in space]
        products = {x * y for x in xs for y in xs if x != y}
        own = {atom: c for atom, c in terms.items() if atom not in products and atom not in xs}
        if own != {log_factorial(x): -1 for x in xs} or not all(
            (v.support or REALS).discrete for v in space
        ):
            return Criterion(None)
        slopes = (terms[atom] for atom in terms if atom in products)
        condition = sympy.And(*(comparison(b, [-1, 0], self.region.domain) for b in slopes))
        words = "Poisson conditionals have a kernel of finite mass just when no slope is positive."
        return Criterion(condition, (words,))

    def _truncated_normal(self, terms: Terms, space: Space) -> Criterion:
        whole = Space(tuple(Variable.on(name) for name in space.names))
        form = quadratic(joined(terms), whole)
        if form is None or self.definite(form[0], whole).condition is not S.true:
            return Criterion(None)
        return Criterion(S.true, ("The kernel is part of a normal density.",))

    def _dominated(self, terms: Terms, space: Space) -> Criterion:
        own: dict[str, Terms] = {name: {} for name in space.names}
        for atom, coefficient in terms.items():
            used = variables_in([atom], space)
            ends = [end for v in used if v.support for end in (v.support.low, v.support.high)]
            rises = isinstance(atom, sympy.log) and self.region.signs(coefficient) <= {0, 1}
            inner = atom.args[0] if rises and len(used) > 1 else atom
            if inner.is_polynomial(*self.region.symbols) and all(end.is_finite for end in ends):
                continue
            if len(used) == 1:
                own[used.names[0]][atom] = coefficient
            elif 1 in self.region.signs(coefficient * atom):
                return Criterion(None)
        if any(
            self._tails(joined(own[name]), space.only([name])).condition is not S.true
            for name in own
        ):
            return Criterion(None)
        words = "The kernel is at most a multiple of a product of kernels, each of finite mass."
        return Criterion(S.true, (words,))

    def _by_marginal(self, terms: Terms, space: Space) -> Criterion:
        if len(space) == 1:
            return self._tails(joined(terms), space)
        for variable in space if len(space) <= MOST_ELIMINATED else ():
            if (marginal := without(joined(terms), variable, self.region)) is not None:
                rest = Integrability(self.region, (), self.style)
                found = rest.of(marginal, space.without([variable.name]))
                if found.condition is not None:
                    verb = "Summing" if (variable.support or REALS).discrete else "Integrating"
                    kernel = self.style.node(exp_of(marginal))
                    lead = (f"{verb} out ", Name(variable.name), " leaves ", kernel, ". ")
                    return Criterion(found.condition, (*lead, *found.reason))
        return Criterion(None)

    def _tails(self, log_kernel: Expr, space: Space) -> Criterion:
        (variable,) = space
        ends = finite_at_ends(log_kernel, variable, self.region.domain)
        for end, condition in ends.items():
            if condition is S.false:
                where = (Name(variable.name), " tends to ", self.style.node(end), ".")
                return Criterion(S.false, ("The mass is infinite as ", *where))
        if None in ends.values():
            return Criterion(None)
        words = (
            "Its growth at the ends of the support of ",
            Name(variable.name),
            " decides whether the mass is finite.",
        )
        return Criterion(sympy.And(*ends.values()), words)


def _all(criteria: Iterable[Criterion]) -> Criterion:
    """The criterion for a sum or a product of masses."""
    found = list(criteria)
    for failure in (S.false, None):
        for criterion in found:
            if criterion.condition is failure:
                return criterion
    reason = next((c for c in found if c.condition is not S.true), found[0]).reason if found else ()
    return Criterion(sympy.And(*(criterion.condition for criterion in found)), reason)
