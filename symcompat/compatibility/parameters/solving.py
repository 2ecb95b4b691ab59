"""Which values of one parameter make the conditionals compatible."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.parameters.covariates import Covariates
from symcompat.compatibility.parameters.reduction import reduced
from symcompat.compatibility.parameters.roots import Sides, factor_roots, vanishing
from symcompat.display.messages import brief
from symcompat.errors import ModelError, NotUnique, Unsupported
from symcompat.exact.domain import Domain
from symcompat.exact.expressions import substitute
from symcompat.notation.characters import spelled
from symcompat.probability.specification import Specification, decided

if TYPE_CHECKING:
    from symcompat.compatibility.verdict import Verdict


def solve(verdict: Verdict, parameter: Any) -> list[Expr]:
    """The values of a parameter that make the conditionals compatible, numbers in rising order.

    A value that is proved to be outside the domain is left out. A formula in other parameters is a
    solution wherever it is defined, inside the domain and within any inequalities that are
    among the conditions.

    >>> import symcompat as sc
    >>> sc.model("logit P(X=1 | Y) = 2b Y \\n logit P(Y=1 | X) = (1 + d) X").check().solve("d")
    [2*b - 1]
    """
    stated = verdict.specification
    symbol = _parameter(stated, parameter)
    if verdict.conditions is None:
        raise Unsupported(f"The conditions are not known: {verdict.finding.reason}.")
    if verdict.status == "compatible":
        raise NotUnique(f"Every value of {symbol} in the .domain is compatible.")
    if verdict.conditions is S.false:
        return []
    # Finite mass adds inequalities, which can only rule out values that the equations give.
    bounds = [part for part in sympy.And.make_args(verdict.conditions) if not part.has(sympy.Eq)]
    parts = [part for part in sympy.And.make_args(verdict.conditions) if part not in bounds]
    if not any(part.has(symbol) for part in parts) and any(part.has(symbol) for part in bounds):
        raise NotUnique(f"A whole range of values of {symbol} is compatible. See .conditions.")
    if others := [part for part in parts if symbol not in part.free_symbols]:
        _refuse(symbol, sympy.And(*others), is_free=len(others) == len(parts))
    if not parts:
        _refuse(symbol, verdict.conditions, is_free=True)
    domain = stated.parameter_domain.defining(verdict.conditions.atoms(Expr))
    values = [
        value
        for case in _cases(sympy.And(*parts))
        for value in _values(case, symbol, domain)
        if decided(substitute(sympy.And(*bounds), {symbol: value})) is not S.false
    ]
    return sorted(set(values), key=_order)


def _parameter(stated: Specification, parameter: Any) -> Symbol:
    symbols = stated.free_symbols - Covariates(stated.covariates).symbols
    known = {spelled(symbol.name): symbol for symbol in symbols}
    if (name := spelled(str(parameter))) not in known:
        have = f"are {', '.join(sorted(known)[:12])}" if known else "all have values"
        raise ModelError(f"{name!r} is not a parameter here. The parameters {have}.")
    return known[name]


def _cases(condition: Boolean) -> list[list[Sides]]:
    """A condition as alternatives, each a list of equations."""
    if isinstance(condition, sympy.Eq):
        return [[(condition.lhs, condition.rhs)]]
    if isinstance(condition, sympy.Or):
        return [case for part in sympy.ordered(condition.args) for case in _cases(part)]
    if not isinstance(condition, sympy.And):
        raise Unsupported(f"{brief(condition)} is not an equation to solve. See .conditions.")
    cases: list[list[Sides]] = [[]]
    for part in sympy.ordered(condition.args):
        cases = [case + more for more in _cases(part) for case in cases]
    return cases


def _values(case: list[Sides], symbol: Symbol, domain: Domain) -> list[Expr]:
    """The values that meet all of some equations, whatever the other parameters are."""
    for left, right in case:
        if symbol not in (left - right).free_symbols:
            continue
        factors = vanishing(left - right, domain) or []
        found = [factor_roots(factor, symbol, domain, generic=True) for factor in factors]
        if None in found:
            continue
        rest, values = [equation for equation in case if equation != (left, right)], []
        for value in (value for some in found for value in some or ()):
            point = {symbol: value}
            there = [(substitute(a, point), substitute(b, point)) for a, b in rest]
            if (remaining := reduced(there, domain.at(point))) is S.true:
                values.append(value)
            elif remaining is not S.false:
                _refuse(symbol, remaining, is_free=False)
        return values
    condition = sympy.And(*(sympy.Eq(*equation, evaluate=False) for equation in case))
    if symbol not in condition.free_symbols:
        raise NotUnique(
            f"Where {brief(condition)}, every value of {symbol} is compatible. Give the other "
            "parameters values with .subs() first, or see .conditions."
        )
    raise Unsupported(
        f"No closed form for {symbol} was found from {brief(condition)}. Give the other parameters "
        "values with .subs(), or solve for one of them."
    )


def _refuse(symbol: Symbol, remaining: Boolean, is_free: bool) -> None:
    if is_free:
        raise NotUnique(
            f"{symbol} is free: compatibility depends only on whether {brief(remaining)}. Solve "
            "for a parameter in that."
        )
    raise ModelError(
        f"No value of {symbol} is enough alone: the model also needs {brief(remaining)}. Meet that "
        "with .subs() first, or see .conditions."
    )


def _order(value: Expr) -> tuple[Any, ...]:
    return (1, sympy.default_sort_key(value)) if value.free_symbols else (0, value.evalf(50))
