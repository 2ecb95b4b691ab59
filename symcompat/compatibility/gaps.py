"""How far regressions are from compatible, term by term, and the model that closes the gaps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import sympy
from sympy import Add, Expr, S, Symbol

from symcompat.compatibility.approximate.radii import standard_error
from symcompat.compatibility.coefficients import applies, mates
from symcompat.compatibility.parameters.covariates import Covariates
from symcompat.display.blocks import Block, Grid, Inline, Paragraph
from symcompat.display.formulas import approximation, decimal_node
from symcompat.display.hints import Hint
from symcompat.errors import Unsupported
from symcompat.exact.numbers import Estimate, centre
from symcompat.exact.zero import equal, sign
from symcompat.notation.syntax import Name
from symcompat.probability.formula import variables_in
from symcompat.probability.regression import Regression, term_expr
from symcompat.probability.result import Result, Substitution
from symcompat.probability.specification import Specification

SHOWN = 30


class Mate(NamedTuple):
    """A term's coefficient in the model for `response`, with its standard error if known."""

    response: str
    coefficient: Expr
    error: Expr | None


class Gap(NamedTuple):
    """A term of the joint, its `mates`, and the greatest of their coefficients less the least."""

    term: Expr
    mates: tuple[Mate, ...]
    gap: Expr


@dataclass(frozen=True, eq=False, repr=False)
class Gaps(Result):
    """The gap of each term that two or more regressions must share.

    >>> import symcompat as sc
    >>> found = sc.model("logit P(X=1 | Y) = 1 + 3Y \\n logit P(Y=1 | X) = X").gaps()
    >>> found.largest, [(gap.term, gap.gap) for gap in found.terms]
    (2, [(X*Y, 2)])
    """

    specification: Specification

    @cached_property
    def terms(self) -> tuple[Gap, ...]:
        """The terms, lowest orders first. One that varies with covariates is listed in parts."""
        return tuple(_gaps(self.specification))

    @property
    def largest(self) -> Expr:
        """The greatest gap."""
        return _greatest([term.gap for term in self.terms if term.gap != 0] or [S.Zero])

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.specification.free_symbols

    def substituted(self, substitution: Substitution) -> Gaps:
        return Gaps(self.specification.substituted(substitution))

    def blocks(self) -> Sequence[Block]:
        apart = [term for term in self.terms if term.gap != 0]
        if not apart:
            return [Paragraph("No gaps: each term has one coefficient in all the models.")]
        apart.sort(key=lambda term: -(approximation(term.gap) or 0))
        has_errors = any(mate.error is not None for term in apart for mate in term.mates)
        rows: list[tuple[Inline, ...]] = []
        for term, found, gap in apart[:SHOWN]:
            for k, (response, coefficient, error) in enumerate(found):
                label = "" if k else self.specification.style.node(term)
                cells = [coefficient, *[error] * has_errors, None if k else gap]
                rows.append((label, Name(response), *map(self._cell, cells)))
        header = ("term", "model for", "coefficient", *["standard error"] * has_errors, "gap")
        largest = [f" The {SHOWN} largest are shown", Hint("; see .terms"), "."]
        blocks: list[Block] = [
            Paragraph(
                f"Shared terms with a gap: {len(apart):,} of {len(self.terms):,}. An absent term "
                "counts as 0.",
                *largest * (len(apart) > SHOWN),
            ),
            Grid(header, tuple(rows), labels=2),
        ]
        if self._approximate:
            blocks.append(
                Paragraph(
                    "Estimates that differ are not a test of the population: fits to a sample "
                    "differ even where the true conditionals are compatible, and estimates from "
                    "the same data are correlated."
                )
            )
        return blocks

    @cached_property
    def _approximate(self) -> bool:
        return any(c.approximate for c in self.specification.conditionals)

    def _cell(self, value: Expr | None) -> Inline:
        if value is None:
            return ""
        digits = approximation(value) if self._approximate and value else None
        return self.specification.style.node(value) if digits is None else decimal_node(digits)


def gaps(stated: Specification) -> Gaps:
    """How far apart the coefficients of each term are."""
    _regressions(stated)
    return Gaps(stated)


def repaired(stated: Specification) -> Specification:
    """The compatible regressions in which each term is the mean of its mates.

    An absent term counts as 0, and a mean of estimates is an estimate.
    """
    regressions = _regressions(stated)
    summands = defaultdict(list)
    for term, coefficients in mates(stated).items():
        mean = Add(*map(centre, coefficients.values())) / len(coefficients)
        radii = [estimate.radius for c in coefficients.values() for estimate in c.atoms(Estimate)]
        if radii and mean.is_Rational and mean:  # one estimate, which all the mates share
            mean = Estimate(mean, max(radii))
        for factor in term:
            summands[factor].append(mean * term_expr(term - {factor}, stated.space))
    found = []
    for regression in regressions:
        name = regression.response.name
        logits = tuple(Add(*summands[name, k]) for k in range(len(regression.response)))
        used = variables_in(logits, stated.space)
        is_covered = set(used.names) <= set(regression.given)
        predictors = regression.predictors if is_covered else used
        found.append(replace(regression, logits=logits, predictors=predictors, typed=()))
    return replace(stated, conditionals=tuple(found))


def _regressions(stated: Specification) -> list[Regression]:
    if not applies(stated):
        raise Unsupported(
            "Gaps are between the coefficients of logistic regressions, each given all the other "
            "variables, as in logit P(X=1 | rest). For other conditionals, use .nearest()."
        )
    return [c for c in stated.conditionals if isinstance(c, Regression)]


def _gaps(stated: Specification) -> Iterator[Gap]:
    covariates = Covariates(stated.covariates)
    for term, coefficients in mates(stated).items():
        if len(coefficients) > 1:
            responses = [stated.conditionals[k].target[0] for k in coefficients]
            for feature, values in covariates.aligned(list(coefficients.values())).items():
                centres = list(map(centre, values))
                found = tuple(map(Mate, responses, centres, map(standard_error, values)))
                yield Gap(term_expr(term, stated.space) * feature, found, _spread(centres))


def _spread(values: Sequence[Expr]) -> Expr:
    if all(equal(values[0], value) for value in values):
        return S.Zero
    if len(values) == 2 and (gap := values[0] - values[1]).free_symbols:
        return sympy.Abs(-gap if gap.could_extract_minus_sign() else gap, evaluate=False)
    return _greatest(values) + _greatest([-value for value in values])


def _greatest(values: Sequence[Expr]) -> Expr:
    """The maximum, left unevaluated among values whose order is not proved."""
    best: list[Expr] = []
    for value in dict.fromkeys(values):
        order = None if value.free_symbols or not best else sign(value - best[0])
        if order is None:
            best.insert(len(best) if value.free_symbols else 0, value)
        elif order > 0:
            best[0] = value
    return best[0] if len(best) == 1 else sympy.Max(*best, evaluate=False)
