"""A fitted regression as plain data, whatever made it, and the conditionals that several state."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Context
from typing import Any, TypeAlias

import sympy
from sympy import Add, Expr, Mul, Rational, S

from symcompat.errors import ModelError, Unsupported
from symcompat.exact.numbers import FLOAT_RADIUS, Estimate, centre, decimal
from symcompat.notation.parser import blaming
from symcompat.notation.reading import Reader
from symcompat.probability.conditional import Conditional
from symcompat.probability.formula import variables_in
from symcompat.probability.infinite.density import normal
from symcompat.probability.regression import Regression
from symcompat.probability.specification import Specification
from symcompat.probability.storage.lines import fitted_lines, linked
from symcompat.probability.variables import Level, Space, Variable

CONVERGED = Rational(1, 10**6)
"""How close to its optimum a fit by Newton's method is taken to be."""
_DIGITS = Context(prec=50)


@dataclass(frozen=True)
class Contrast:
    """The number that codes each level of a categorical predictor; `other` for any not listed."""

    name: str
    weights: Mapping[Level, Expr]
    other: Expr = S.Zero


Column: TypeAlias = tuple[Contrast | Expr, ...]
"""A column of a design matrix, as a product. The intercept has no factors."""
Predictor: TypeAlias = Sequence[tuple[Column, Estimate]]


@dataclass(frozen=True)
class Fit:
    """One regression, with a linear predictor for each level of the response but the base.

    A linear model has a `variance`, and its one predictor under the key None. So has an ordered
    model, with `cuts` between its levels. `factors` are the categorical predictors.
    """

    response: Variable
    link: str
    predictors: Mapping[Level, Predictor]
    factors: Sequence[Variable] = ()
    cuts: Sequence[Estimate] = ()
    variance: Estimate | None = None
    spellings: Mapping[Rational, str] = field(default_factory=dict)

    @property
    def parts(self) -> list[Contrast | Expr]:
        """Every factor of every term."""
        return [f for terms in self.predictors.values() for column, _ in terms for f in column]


def estimate(value: Any, radius: Rational, error: Any = None) -> Estimate:
    """A float from a fit, as the decimal that it prints as."""
    known = error is not None and 0 < error < float("inf")
    if not abs(value) < float("inf"):
        raise ModelError(f"a coefficient is {value}, so the fit failed. Fit the model again.")
    exact = decimal(repr(float(value)))
    radius = max(radius, abs(exact) * FLOAT_RADIUS)
    return Estimate(exact, radius, decimal(repr(float(error))) if known else None)


def positive(value: Any, what: str) -> Rational:
    """An option that must be a positive number."""
    with blaming(what):
        number = centre(Reader().value(value))
    if not (number.is_Rational and number > 0):
        raise ModelError(f"{what} is {value}, but must be a positive number, such as 0.001.")
    return number


def by_response(option: Any, what: str, responses: Sequence[str]) -> dict[str, Any]:
    """An option that maps some of the responses to values."""
    if not isinstance(option, Mapping) or not set(option) <= set(responses):
        raise ModelError(
            f"A {what} must be given for a response by name, one of {', '.join(responses)}."
        )
    return dict(option)


def specification(fits: Sequence[Fit], declared: Space) -> Specification:
    """The full conditionals that the fits state. Predictors with no fit are covariates."""
    known = _variables(fits, declared)
    responses = dict.fromkeys(fit.response.name for fit in fits)
    order = declared.names if all(name in declared.names for name in responses) else responses
    space = Space(tuple(known[name] for name in order if name in responses))
    covariates = Space(tuple(v for name, v in known.items() if name not in responses))
    if unused := [name for name in declared.names if name not in known]:
        raise ModelError(
            f"Levels are given for {unused[0]}, which is in no model. The variables are "
            f"{', '.join(known)}."
        )
    conditionals = []
    for fit in fits:
        with blaming(f"The model for {fit.response.name}"):
            read = _conditional(fit, space, known)
            conditionals.append(replace(read, typed=fitted_lines(read, space + covariates)))
    return Specification(space, tuple(conditionals), covariates)


def _variables(fits: Sequence[Fit], declared: Space) -> dict[str, Variable]:
    """Each variable, with the levels on which all the fits must agree."""
    known: dict[str, Variable] = {}
    for seen in [fit.response for fit in fits] + [v for fit in fits for v in fit.factors]:
        first = declared[seen.name] if seen.name in declared.names else seen
        variable = known.setdefault(seen.name, first)
        if len(seen) != len(variable) or any(variable.find(k) is None for k in seen.levels):
            raise ModelError(
                f"{seen.name} {_described(variable)} in one place and {_described(seen)} in "
                "another. Code it in the same way for every model."
            )
    for part in (part for fit in fits for part in fit.parts):
        for name in names_in(part):
            known.setdefault(name, declared[name] if name in declared.names else Variable(name, ()))
    return known


def names_in(part: Contrast | Expr) -> list[str]:
    """The variables in one factor of a term."""
    return [part.name] if isinstance(part, Contrast) else sorted(map(str, part.free_symbols))


def _described(variable: Variable) -> str:
    return f"has the levels {list(variable.levels)}" if variable.levels else "is continuous"


def _conditional(fit: Fit, space: Space, known: Mapping[str, Variable]) -> Conditional:
    response = known[fit.response.name]
    if any(response.name in names_in(part) for part in fit.parts):
        raise ModelError(
            f"{response.name} is among its own predictors. Check which response the model has."
        )
    formulas = {level: _formula(terms, known) for level, terms in fit.predictors.items()}
    fields: dict[str, Any] = {
        "targets": Space((response,)),
        "predictors": variables_in(formulas.values(), space),
        "full": True,
        "spellings": _spellings(formulas.values()) | dict(fit.spellings),
    }
    if fit.variance is not None:
        spellings = _spellings([fit.variance]) | fields["spellings"]
        return normal(
            response.name, fields["predictors"], formulas[None], fit.variance, spellings=spellings
        )
    if fit.link == "logit" and not fit.cuts:
        logits = {response.index(level): formula for level, formula in formulas.items()}
        return Regression.of([logits.get(k, S.Zero) for k in range(len(response))], **fields)
    if real := [variable.name for variable in fields["predictors"] if not variable.levels]:
        raise Unsupported(
            f"The predictor {real[0]} has a linear model, so {response.name} needs a plain "
            f"logistic one. Fit that, or leave out the model for {real[0]} to make it a covariate."
        )
    ((level, formula),) = formulas.items()
    if fit.cuts:
        places = [response.index(k) for k in fit.response.levels]
        return linked(fit.link, places, [cut - formula for cut in fit.cuts], **fields)
    return linked(fit.link, [place := response.index(level), 1 - place], [formula], **fields)


def _formula(terms: Predictor, known: Mapping[str, Variable]) -> Expr:
    summands = []
    for column, coefficient in terms:
        product = sympy.expand_mul(Mul(*(_factor(part, known) for part in column)))
        summands += [coefficient * summand for summand in Add.make_args(product)]
    return Add(*summands)


def _factor(part: Contrast | Expr, known: Mapping[str, Variable]) -> Expr:
    if not isinstance(part, Contrast):
        for variable in (known[name] for name in names_in(part)):
            if not variable.numeric:
                raise ModelError(
                    f"{variable.name} enters as a number, but {_described(variable)}, so its "
                    "coding is unknown. Use numbers for it in every model, or name the column "
                    f"after its level, as in {variable.name}_{variable.levels[-1]}."
                )
        return part
    variable = known[part.name]
    if not variable.levels:
        raise ModelError(
            f"{part.name} enters by its levels, which the fit does not list. Give them: "
            f"levels={{{part.name!r}: [...]}}."
        )
    weights = {variable.index(level): weight for level, weight in part.weights.items()}
    base, *codes = (weights.get(k, part.other) for k in range(len(variable)))
    return Add(base, *((code - base) * variable.indicator(k) for k, code in enumerate(codes, 1)))


def _spellings(formulas: Collection[Expr]) -> dict[Rational, str]:
    """Coefficients are written as decimals, however many places they have."""
    numbers = {e.value for formula in formulas for e in formula.atoms(Estimate)}
    # A contrast makes sums of coefficients.
    numbers |= {t.as_coeff_Mul()[0] for f in formulas for t in Add.make_args(centre(f))}
    texts = {abs(n): str(_DIGITS.divide(abs(n.p), n.q)).lower() for n in sorted(numbers)}
    return {size: text for size, text in texts.items() if decimal(text) == size}
