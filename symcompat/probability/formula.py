"""Conditionals from a formula in the variables."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Symbol
from sympy.core.symbol import Str

from symcompat.errors import ModelError
from symcompat.exact.expressions import Indicator, defined, exponent_of, substitute
from symcompat.exact.numbers import Estimate, centre
from symcompat.notation.parser import blaming
from symcompat.probability.conditional import Conditional
from symcompat.probability.regression import Regression
from symcompat.probability.table import Table, row_name
from symcompat.probability.variables import Space, Variable


def from_formula(expr: Expr, normalize: bool, **fields: Any) -> Conditional:
    """The conditional whose probability, or with `normalize` whose kernel, is `expr`."""
    targets, predictors = fields["targets"], fields["predictors"]
    exponent = exponent_of(expr) if normalize and len(targets) == 1 else None
    if exponent is not None:
        return Regression.of([substitute(exponent, at) for at in targets.points()], **fields)
    (predictors + targets).require("formula_cells", "Entries from one formula", "Give a table")
    rows = []
    for number, context in enumerate(predictors.points()):
        with blaming(row_name(targets, predictors, number)):
            given = substitute(expr, context)
            rows.append([defined(substitute(given, at)) for at in targets.points()])
    if normalize:
        expr /= Add(*(substitute(expr, at) for at in targets.points()))
    return Table.of(rows, normalize, formula=centre(expr), **fields)


def matched(expr: Expr, known: Iterable[Variable]) -> Expr:
    """A user's expression with its symbols matched to variables by name.

    An equation between a variable and a symbol that names one of its levels is an indicator.
    """
    variables = {variable.name: variable for variable in known}
    symbols = (s for s in expr.free_symbols if isinstance(s, Symbol) and s.name in variables)
    expr = expr.xreplace({symbol: variables[symbol.name].symbol for symbol in symbols})
    tests = {}
    for test in expr.atoms(sympy.Eq, sympy.Ne, sympy.KroneckerDelta):
        for name, level in (test.args[:2], test.args[1::-1]):
            variable = variables.get(name.name) if name.is_Symbol else None
            if variable is not None and not variable.numeric and isinstance(level, Symbol | Str):
                indicator = variable.indicator(variable.index(level.name))
                tests[test] = test.func(indicator, 1)
                break
    expr = expr.xreplace(tests)
    named = {variable.symbol for variable in variables.values() if not variable.numeric}
    if named and (symbol := _in_arithmetic(expr, named)) is not None:
        raise arithmetic_error(variables[symbol.name])
    return expr


def arithmetic_error(variable: Variable) -> ModelError:
    """The error for a variable with named levels that is used as a number."""
    return ModelError(
        f"the levels of {variable.name} are not numbers, so it cannot be part of a formula. "
        f"Write an indicator such as [{variable.name}={variable.levels[-1]}]."
    )


def variables_in(exprs: Iterable[Expr], space: Space) -> Space:
    """The variables of `space` that the formulas mention, in its order."""
    names = {s.name for expr in exprs for s in expr.free_symbols if not isinstance(s, Estimate)}
    return space.only(sorted((name for name in names if name in space), key=space.axis))


def _in_arithmetic(expr: Basic, symbols: set[Symbol]) -> Symbol | None:
    walk = sympy.preorder_traversal(expr)
    for part in walk:
        if isinstance(part, Indicator):
            walk.skip()
        elif part in symbols:
            return part
    return None
