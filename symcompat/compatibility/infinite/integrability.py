"""Whether a joint kernel has finite mass, by known criteria alone."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sympy
from sympy import Expr, ImmutableMatrix, S
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.infinite.tails import finite_at_ends
from symcompat.compatibility.witnesses import Witness
from symcompat.display.blocks import Block, Equations, Inline, Paragraph, listing
from symcompat.display.formulas import Style, is_long
from symcompat.display.nodes import Phrase
from symcompat.exact.domain import linked
from symcompat.exact.expressions import substitute
from symcompat.exact.matrices import Rows, leading_minors
from symcompat.notation.syntax import Name, Relation, Text
from symcompat.probability.formula import variables_in
from symcompat.probability.infinite.families import log_factorial
from symcompat.probability.infinite.gaussian import quadratic
from symcompat.probability.infinite.integration import without
from symcompat.probability.infinite.kernels import Terms, exp_of, joined, split
from symcompat.probability.infinite.region import LISTED, Region, comparison
from symcompat.probability.infinite.wording import shortened, stating
from symcompat.probability.specification import Specification
from symcompat.probability.tabulation import unused
from symcompat.probability.variables import REALS, Space, Variable

SHOWN = 6  # variables whose precision matrix is written out
MOST_ELIMINATED = 4  # variables among which every order of integration is tried


class Criterion(NamedTuple):
    """When the mass is finite, or None if that is not known, and the sentence that says why."""

    condition: Boolean | None
    reason: Sequence[Inline] = ()
    precision: Rows = ()
    """The matrix that the reason speaks of, if it is small enough to show."""

    def blocks(self, stated: Specification, *lead: str) -> list[Block]:
        matrix = ImmutableMatrix(self.precision)
        if not self.precision or any(is_long(entry) for entry in matrix if entry.free_symbols):
            return [Paragraph(*lead, *self.reason)]
        names = {*stated.space.names, *(symbol.name for symbol in stated.free_symbols)}
        return [
            Paragraph(*lead, "Its terms of second degree give the precision matrix"),
            Equations(stating(Name(unused(names, "QKW")), matrix, stated.style)),
            Paragraph(*self.reason),
        ]


@dataclass(frozen=True, repr=False)
class InfiniteMass(Witness):
    """The conditionals share a kernel, but no constant makes it a distribution."""

    log_kernel: Expr
    criterion: Criterion
    specification: Specification

    def blocks(self) -> Sequence[Block]:
        kernel = self.specification.style.node(shortened(exp_of(self.log_kernel)))
        return [
            Paragraph("The conditionals allow only one joint kernel, and it has infinite mass."),
            Equations(Relation((Name("p"), kernel), ("∝",))),
            *self.criterion.blocks(self.specification),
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

    def definite(self, rows: Rows, space: Space, variances: Sequence[Expr] = ()) -> Criterion:
        """For the precision matrix, or for one whose rows have yet to be divided by `variances`."""
        conditions = []
        shown = (
            zip(rows, variances or [S.One] * len(rows), strict=True) if len(rows) <= SHOWN else ()
        )
        precision = [[entry / variance for entry in row] for row, variance in shown]
        for size, minor in enumerate(leading_minors(rows), 1):
            conditions.append(comparison(minor, [1], self.region.domain))
            if conditions[-1] is S.false:
                names: list[Inline] = [*map(Name, space.names[:size])]
                names = listing(names) if size <= 12 else [f"the first {size} variables"]
                lead = "The precision matrix is not positive definite: its "
                lead += "determinant on " if size > 1 else "diagonal entry for "
                value = {0: "zero", -1: "negative", None: "not positive"}
                found = value[self.region.domain.sign(minor)]
                return Criterion(S.false, (lead, *names, f" is {found}."), precision)
        words = (
            "A normal kernel has finite mass just when its precision matrix is positive definite, "
            "which is when its leading minors are all positive."
        )
        return Criterion(sympy.And(*conditions), (words,), precision)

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
            self._escaping,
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
        if len(space) == 1:
            words = "That has finite mass near each end of the support."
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

    def _escaping(self, terms: Terms, space: Space) -> Criterion:
        """Endless steps along which the kernel stops falling carry endless copies of some mass."""

        def change(expr: Expr, step: Sequence[Expr]) -> Expr:
            moved = {v.symbol: v.symbol + k for v, k in zip(space, step, strict=True)}
            return joined(split(substitute(expr, moved) - expr, self.region.symbols))

        for step in _directions(terms, space):
            first = change(joined(terms), step)
            if self.region.signs(first) <= {0, 1}:
                how = "does not change" if first == 0 else "never falls"
            elif not self.region.varies(second := change(first, step)) and self.region.positive(
                second
            ):
                how = "in the end grows"
            else:
                continue
            moves: list[Inline] = [
                Phrase((Name(v.name), Text(" by "), self.style.node(k)))
                for v, k in zip(space, step, strict=True)
                if k
            ]
            words = f", again and again, stays in the supports, and the kernel {how} on the way."
            return Criterion(S.false, ("Shifting ", *listing(moves), words))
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


def _directions(terms: Terms, space: Space) -> Iterator[Sequence[Expr]]:
    """Whole steps that can be repeated within the supports: short ones, and those along a ridge."""
    if len(space) > MOST_ELIMINATED:
        return
    steps = list(itertools.product((S.Zero, S.One, S.NegativeOne), repeat=len(space)))
    xs, supports = [v.symbol for v in space], [v.support or REALS for v in space]
    for x, y in itertools.permutations(xs, 2):
        if x**2 in terms and (slope := -terms.get(x * y, S.Zero) / terms[x**2] / 2).is_Rational:
            ridge = {x: slope.p, y: slope.q}
            steps += [tuple(S(side * ridge.get(z, 0)) for z in xs) for side in (1, -1)]
    for step in dict.fromkeys(steps):
        ends = [s.high if k > 0 else s.low for s, k in zip(supports, step, strict=True) if k]
        if ends and all(end.is_infinite for end in ends):
            yield step


def _all(criteria: Iterable[Criterion]) -> Criterion:
    """The criterion for a sum or a product of masses."""
    found = list(criteria)
    if len(found) == 1:
        return found[0]
    for failure in (S.false, None):
        for criterion in found:
            if criterion.condition is failure:
                return criterion
    reason = next((c for c in found if c.condition is not S.true), found[0]).reason if found else ()
    return Criterion(sympy.And(*(criterion.condition for criterion in found)), reason)
