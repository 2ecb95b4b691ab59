"""A set of conditionals over one space: what both questions are asked about."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy
from sympy import Basic, Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.display.blocks import Block, Equations
from symcompat.display.formulas import Style
from symcompat.display.messages import brief
from symcompat.errors import ModelError
from symcompat.exact.domain import Domain, declared, described, linked, real_where
from symcompat.exact.expressions import conjunction, substitute
from symcompat.exact.inequalities import NONZERO, POSITIVE, RELATIONS, Fact
from symcompat.exact.numbers import Estimate, centre, from_float
from symcompat.exact.zero import is_zero, sign
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.notation.syntax import Declaration, Name
from symcompat.probability.conditional import Conditional
from symcompat.probability.regression import Regression, terms_of
from symcompat.probability.result import Result, Substitution
from symcompat.probability.variables import Space

MOST_STRATA = 256  # that are taken one by one


@dataclass(frozen=True, eq=False, repr=False)
class Specification(Result):
    """Conditionals that are bound to the variables of `space`.

    `covariates` have no model, and stay in formulas as symbols. `assumptions` restrict parameters.
    """

    space: Space
    conditionals: tuple[Conditional, ...]
    covariates: Space = Space(())  # noqa: RUF009
    assumptions: tuple[Boolean, ...] = ()

    @classmethod
    def assuming(
        cls,
        space: Space,
        conditionals: tuple[Conditional, ...],
        covariates: Space,
        assumptions: Iterable[Boolean],
    ) -> Specification:
        """A specification in which an assumption `name = value` has been put to use."""
        parts = []
        for assumption in assumptions:
            if not isinstance(assumption, Boolean) or isinstance(assumption, Symbol):
                raise ModelError(f"{assumption!r} is not an assumption. Write one such as t > 0.")
            exact = {x: centre(from_float(x)) for x in assumption.atoms(sympy.Float)}
            parts += sympy.And.make_args(decided(assumption.xreplace(exact)))
        if S.false in parts:
            raise ModelError("An assumption can never hold. Correct it or remove it.")
        found = cls(space, conditionals, covariates, tuple(p for p in parts if p is not S.true))
        while equations := [a for a in found.assumptions if defined_by(a)]:
            found = found.substituted(Substitution(defined_by(equations[0]), {}))
        return found

    def __post_init__(self) -> None:
        if not self.conditionals:
            raise ModelError("There is no conditional. State one, such as P(X=1 | Y=0) = 0.2.")
        seen: dict[str, Symbol] = {}
        for symbol in self.free_symbols:
            if symbol.name in self.space:
                raise ModelError(
                    f"{symbol} is a variable, so it cannot also be a parameter. Rename one."
                )
            if symbol.is_real is False:
                raise ModelError(f"{symbol} is declared not to be real. Use a real symbol.")
            if seen.setdefault(symbol.name, symbol) != symbol:
                raise ModelError(
                    f"Two different SymPy symbols are both named {symbol}. Use one of them "
                    "throughout, with the same assumptions."
                )
        if len(strata := Space(tuple(v for v in self.covariates if v.levels))):
            for regression in (c for c in self.conditionals if isinstance(c, Regression)):
                with blaming(f"The model for {regression.response.name}"):
                    for logit in regression.centred:
                        terms_of(logit, strata)  # which refuses a level that gives it no value

    def require_domain(self) -> None:
        """Refuse parameters that are proved to have no values at which the model makes sense."""
        if self.free_symbols:
            self.parameter_domain.require_values()

    @cached_property
    def parameter_domain(self) -> Domain:
        """Where the assumptions hold, the formulas are real and the entries positive."""
        facts = [Fact(entry, POSITIVE) for entry in self.positives]
        covariates = {variable.symbol for variable in self.covariates}
        real = self.real_where + [f for f in real_where(self.positives) if f.signs != NONZERO]
        facts += [fact for fact in real if covariates.isdisjoint(fact.expr.free_symbols)]
        return Domain(self.assumptions, [*facts, *declared(self.free_symbols)])

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        return set().union(*(part.free_symbols for part in (*self.conditionals, *self.assumptions)))

    @cached_property
    def positives(self) -> tuple[Expr, ...]:
        """The formulas in parameters that are taken to be positive: the symbolic probabilities."""
        return tuple(dict.fromkeys(e for c in self.conditionals for e in c.constraints()))

    @cached_property
    def real_where(self) -> list[Fact]:
        """What it takes for the regressions' coefficients to be real numbers."""
        regressions = (c for c in self.conditionals if isinstance(c, Regression) and c.free_symbols)
        guarded = (c for c in regressions if real_where(c.centred))
        parts = (c.terms.values() if c.predictors.finite else c.logits for c in guarded)
        facts = real_where(centre(part) for found in parts for part in found)
        return [f for f in facts if not any(s.name in self.space for s in f.expr.free_symbols)]

    @cached_property
    def domain(self) -> Boolean:
        """The values of the parameters for which symbolic results hold."""
        return self._described(self._facts)

    @cached_property
    def domain_in_strata(self) -> Boolean:
        """The same for a result that holds at each level of the covariates, and only there."""
        if not any(covariate.levels for covariate in self.covariates):
            return self.domain
        facts = (there for fact in self._facts for there in self._in_strata(fact))
        return self._described(facts)

    def _in_strata(self, fact: Fact) -> list[Fact]:
        """What a fact asks of the parameters in the strata where its formula is not 0."""
        if fact.expr.free_symbols <= {v.symbol for v in self.covariates if v.levels}:
            return []
        if self.bearing_on([fact.expr]).size > MOST_STRATA:
            return [fact]
        values = dict.fromkeys(substitute(fact.expr, point) for point in self.strata([fact.expr]))
        return [Fact(v, fact.signs) for v in values if v.free_symbols and not is_zero(v)]

    def bearing_on(self, exprs: Iterable[Expr]) -> Space:
        """The categorical covariates in some formulas, and those that assumptions tie to them."""
        sets = [set().union(*(e.free_symbols for e in exprs))]
        sets += [assumption.free_symbols for assumption in self.assumptions]
        return self.categorical(set().union(*(sets[k] for k in linked(sets)[0])))

    def categorical(self, symbols: Collection[Symbol]) -> Space:
        """The covariates with levels that are among some symbols."""
        return Space(tuple(v for v in self.covariates if v.levels and v.symbol in symbols))

    def strata(self, exprs: Iterable[Expr]) -> Iterator[dict[Symbol, Basic]]:
        """The allowed configurations of the covariates that are `bearing_on` some formulas."""
        for count, point in enumerate(self.bearing_on(exprs).points(), 1):
            limits.require("formula_cells", count, "Strata", "Give some covariates values")
            if self.allows(point):
                yield point

    def allows(self, point: Mapping[Symbol, Basic]) -> bool:
        """Whether some values are not proved to break an assumption."""
        return all(decided(substitute(a, point)) is not S.false for a in self.assumptions)

    @property
    def _facts(self) -> list[Fact]:
        return [*(Fact(entry, POSITIVE) for entry in self.positives), *self.real_where]

    def _described(self, facts: Iterable[Fact]) -> Boolean:
        # An assumption that allows a boundary stays, to show that the entries leave it out.
        strict = [a for a in self.assumptions if isinstance(a, sympy.Lt | sympy.Gt)]
        others = (a for a in self.assumptions if a not in strict)
        return conjunction(*others, described([*Domain(strict).facts, *facts]))

    @cached_property
    def style(self) -> Style:
        spellings = {k: v for c in reversed(self.conditionals) for k, v in c.spellings.items()}
        variables = frozenset(self.space.names + self.covariates.names)
        parameters = {symbol.name for symbol in self.free_symbols} - variables
        lines = (line for c in self.conditionals for line in c.typed) if parameters else ()
        typed = (part.text for line in lines for part in line.walk() if isinstance(part, Name))
        order = dict.fromkeys(name for name in typed if name in parameters)
        return Style(spellings, variables, {name: k for k, name in enumerate(order)})

    def is_full(self, conditional: Conditional) -> bool:
        """Whether a conditional is given all the other variables."""
        mentioned = len(conditional.targets) + len(conditional.predictors)
        return conditional.full or mentioned == len(self.space)

    def substituted(self, substitution: Substitution) -> Specification:
        values = dict(substitution.values)
        for covariate in self.covariates:
            if covariate.levels and (value := values.get(covariate.symbol)) is not None:
                values[covariate.symbol] = covariate.values[covariate.index(value)]
        substitution = replace(substitution, values=values)
        assumptions = [(a, centre(decided(substitute(a, values)))) for a in self.assumptions]
        for old, new in assumptions:
            if new is S.false:
                raise ModelError(
                    f"These values break the assumption {brief(old, self.style)}. "
                    "Choose others, or drop the assumption."
                )
        return Specification(
            self.space,
            tuple(replace_origin(c).substituted(substitution) for c in self.conditionals),
            Space(tuple(v for v in self.covariates if v.symbol not in values)),
            tuple(new for _, new in assumptions if new is not S.true),
        )

    def blocks(self) -> Sequence[Block]:
        lines = [
            v.node()
            for v in self.space + self.covariates
            if v.support or v.levels != (() if v.name in self.covariates else (0, 1))
        ]
        if len(self.covariates):
            lines.append(Declaration("given", tuple(map(Name, self.covariates.names))))
        lines += [Declaration("assume", (self.style.node(a),)) for a in self.assumptions]
        blocks: list[Block] = [Equations(*lines)] if lines else []
        for block in (block for c in self.conditionals for block in c.blocks()):
            if blocks and isinstance(block, Equations) and isinstance(blocks[-1], Equations):
                block = Equations(*blocks.pop().lines, *block.lines)  # type: ignore[union-attr]
            blocks.append(block)
        return blocks


def replace_origin(conditional: Conditional) -> Conditional:
    """A conditional as a statement in its own right, apart from any law that it was read off."""
    return replace(conditional, origin=None) if conditional.origin else conditional


def decided(condition: Boolean) -> Boolean:
    """`condition`, with each comparison of constants settled exactly where that can be done.

    A comparison of estimates holds unless it fails throughout their radii.
    """
    settled = {}
    for relation in condition.atoms(sympy.Rel):
        if all(isinstance(symbol, Estimate) for symbol in relation.free_symbols):
            gap = relation.lhs - relation.rhs
            ends = (
                gap.xreplace({e: e.value + way * e.radius})
                for e in gap.free_symbols
                for way in (-1, 1)
            )
            signs = {sign(centre(value)) for value in (gap, *ends)}
            if None not in signs:
                signs |= {0} if signs >= NONZERO else set()
                settled[relation] = S(not signs.isdisjoint(RELATIONS[relation.rel_op]))
    return condition.xreplace(settled)


def defined_by(assumption: Boolean) -> dict[Symbol, Expr]:
    """The value that an equation gives to a parameter in which it is linear, if there is one."""
    if isinstance(assumption, sympy.Eq):
        difference = assumption.lhs - assumption.rhs
        for symbol in sorted(difference.free_symbols, key=lambda s: (s != assumption.lhs, s.name)):
            if (slope := difference.diff(symbol)).is_Rational and slope:
                return {symbol: sympy.expand(symbol - difference / slope)}
    return {}
