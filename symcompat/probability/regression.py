"""Binary and multinomial logistic models, kept as coefficients."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import sympy
from sympy import Add, Expr, Mul, S, Symbol

from symcompat.display.blocks import Block, Equations
from symcompat.exact.expressions import Indicator, defined, exponential, substitute
from symcompat.exact.numbers import Estimate, centre
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects
from symcompat.notation.parser import blaming
from symcompat.notation.syntax import Call, Node, equation
from symcompat.probability.conditional import Conditional
from symcompat.probability.result import Substitution
from symcompat.probability.table import Table
from symcompat.probability.variables import Space, Variable

Term: TypeAlias = frozenset[tuple[str, int]]
"""A product of indicators: each is a variable's name and the position of a level but the first."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Regression(Conditional):
    """One variable, with `logits[k]` the log odds of level `k` against the first level.

    The logits are formulas in the predictors, and may hold estimates.

    >>> import symcompat as sc
    >>> sc.joint({"X": [0, 1], "Y": [0, 1]}, [3, 1, 2, 4]).logit("X").coefficients
    {1: log(2/3), Y: log(6)}
    """

    logits: tuple[Expr, ...]

    @classmethod
    def of(cls, logits: Sequence[Expr], **fields: Any) -> Regression:
        """A regression from log odds against any base."""
        return cls(logits=tuple(defined(logit - logits[0]) for logit in logits), **fields)

    @property
    def response(self) -> Variable:
        return self.targets.variables[0]

    @cached_property
    def approximate(self) -> bool:
        return any(logit.has(Estimate) for logit in self.logits)

    @property
    def positive(self) -> bool:
        return True

    @cached_property
    def centred(self) -> tuple[Expr, ...]:
        """The logits with each estimate at its value."""
        return tuple(map(centre, self.logits)) if self.approximate else self.logits

    @cached_property
    def expr(self) -> Expr:
        chosen = Add(*(self.response.indicator(k) * u for k, u in enumerate(self.centred) if k))
        return sympy.exp(chosen) / Add(*map(sympy.exp, self.centred))

    @cached_property
    def free_symbols(self) -> set[Symbol]:
        symbols = set().union(*(logit.free_symbols for logit in self.centred))
        return symbols - {variable.symbol for variable in self.predictors}

    @cached_property
    def terms(self) -> Mapping[Term, Expr]:
        """The coefficients of the log odds, in the one coding that makes them unique.

        Each term includes the response's own level, so that it reads as a term of a joint
        log-linear model. Coefficients may hold estimates, parameters and covariates.
        """
        with blaming(f"The model for {self.response.name}"):
            return {
                term | {(self.response.name, place)}: coefficient
                for place, logit in enumerate(self.logits)
                for term, coefficient in terms_of(logit, self.predictors).items()
            }

    @property
    def coefficients(self) -> dict[Any, Expr]:
        """Each term's coefficient, under `(level, term)` if the response has over two levels."""
        found = {}
        for term, coefficient in sorted(self.terms.items(), key=self._term_order):
            others = dict(term)
            level = self.response.levels[others.pop(self.response.name)]
            key = term_expr(frozenset(others.items()), self.predictors)
            found[key if len(self.response) == 2 else (level, key)] = centre(coefficient)
        return found

    def _term_order(self, item: tuple[Term, Expr]) -> tuple[Any, ...]:
        others = dict(item[0])
        place = others.pop(self.response.name)
        return place, len(others), sorted((self.predictors.axis(n), k) for n, k in others.items())

    @cached_property
    def table(self) -> Table:
        both = self.predictors + self.targets
        both.require("formula_cells", "Entries of a logistic table", "Use fewer predictors")
        with blaming(f"The model for {self.response.name}"):
            columns = [tabulated(logit, self.predictors).flat for logit in self.centred]
            rows = [list(map(exponential, row)) for row in zip(*columns, strict=True)]
        return Table.unchecked(
            rows,
            [Add(*row) for row in rows],
            targets=self.targets,
            predictors=self.predictors,
            full=self.full,
            spellings=self.spellings,
        )

    def substituted(self, substitution: Substitution) -> Regression:
        if self.origin is not None:
            return self.origin.substituted(substitution)  # type: ignore[no-any-return]
        # A term whose estimate is 0 is not in the centred logits, but has its symbols all the same.
        if all(logit.free_symbols.isdisjoint(substitution.values) for logit in self.logits):
            return self
        with blaming(f"The model for {self.response.name}"):
            logits = tuple(defined(substitute(u, substitution.values)) for u in self.logits)
        spellings = {**substitution.spellings, **self.spellings}
        return replace(self, logits=logits, typed=(), spellings=spellings)

    def left_side(self, place: int) -> Node:
        """The formula for the log odds of a level."""
        level, base = (self.probability((self.response.at(k),)) for k in (place, 0))
        return Call("logit", (level,)) if len(self.response) == 2 else Call("log", (level / base,))

    def blocks(self) -> Sequence[Block]:
        style = self.style
        lines = (equation(self.left_side(k), style.node(u)) for k, u in enumerate(self.logits) if k)
        return [Equations(*(self.typed or lines))]


def terms_of(formula: Expr, space: Space) -> dict[Term, Expr]:
    """A formula in variables as a sum of products of indicators.

    >>> from sympy.abc import X, a
    >>> terms_of(a * (1 - X) ** 2, Space((Variable("X"),)))
    {frozenset(): a, frozenset({('X', 1)}): -a}
    """
    parts: dict[Term, list[Expr]] = defaultdict(list)
    pending = list(Add.make_args(formula))
    while pending:
        summand = pending.pop()
        term: set[tuple[str, int]] = set()
        constant, varying = [], []
        for factor in Mul.make_args(summand):
            if factor.is_Rational or not any(s.name in space for s in factor.free_symbols):
                constant.append(factor)
            elif (indicator := _as_indicator(factor, space)) and indicator[0] not in dict(term):
                term.add(indicator)
            else:
                varying.append(factor)
        if not varying:
            parts[frozenset(term)].append(Mul(*constant))
        elif len(varying) == 1 and varying[0].is_Add:
            pending += [summand / varying[0] * part for part in varying[0].args]
        else:
            coefficient = Mul(*constant)
            for found, value in _differenced(summand / coefficient, space).items():
                parts[found].append(coefficient * value)
    sums = {term: Add(*parts[term]) for term in sorted(parts, key=len)}
    return {term: coefficient for term, coefficient in sums.items() if coefficient != 0}


def term_expr(term: Term, space: Space) -> Expr:
    """A term as a formula."""
    return Mul(*(space[name].indicator(place) for name, place in term))


def tabulated(formula: Expr, space: Space) -> Array:
    """The value of a formula at every state."""
    return tabulated_terms(terms_of(formula, space), space)


def tabulated_terms(terms: Mapping[Term, Expr], space: Space) -> Array:
    """The value of a sum of terms at every state."""
    rational = all(coefficient.is_Rational for coefficient in terms.values())
    # Fractions add far more quickly as integers over one denominator.
    scale = math.lcm(*(c.q for c in terms.values())) if rational else 1
    values = np.full(space.shape, 0 if rational else S.Zero, object)
    for term, coefficient in terms.items():
        places = dict(term)
        where = (*(places.get(name, slice(None)) for name in space.names), ...)
        values[where] += int(coefficient * scale) if rational else coefficient
    if rational:
        return objects([sympy.Rational(v, scale) for v in values.flat]).reshape(space.shape)
    return values


def _as_indicator(factor: Expr, space: Space) -> tuple[str, int] | None:
    if factor.is_Symbol and (variable := space[factor.name]).levels == (0, 1):
        return variable.name, 1
    if isinstance(factor, Indicator) and factor.args[0].is_Symbol:
        variable = space[factor.args[0].name]
        if factor.args[1] in variable.values[1:]:
            return variable.name, variable.values.index(factor.args[1])
    return None


def _differenced(formula: Expr, space: Space) -> dict[Term, Expr]:
    """The terms of any formula, by Möbius inversion over the variables in it."""
    names = {symbol.name for symbol in formula.free_symbols}
    used = space.only(sorted(name for name in names if name in space))
    used.require("formula_cells", "Values of one term", "Write it as a sum of smaller terms")
    listed = []
    for index, point in enumerate(used.points()):
        with blaming(f"at {used.describe(index)}"):
            listed.append(defined(substitute(formula, point)))
    values = objects(listed).reshape(used.shape)
    for axis in range(len(used)):
        moved = np.moveaxis(values, axis, 0)
        moved[1:] = moved[1:] - moved[:1]
    return {
        frozenset((name, k) for name, k in zip(used.names, state, strict=True) if k): values[state]
        for state in used.states()
    }
