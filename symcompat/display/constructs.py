"""Syntax trees for the SymPy values that are not plain arithmetic."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symcompat.display.nodes import Cases, Iterated, Matrix, Phrase, Subscript
from symcompat.exact.expressions import Indicator
from symcompat.exact.spectrum import RootRadius
from symcompat.notation.syntax import (
    Bracket,
    Call,
    Group,
    Name,
    Negation,
    Node,
    Number,
    Power,
    Relation,
    Sum,
    Text,
    equation,
)

Convert = Callable[[Any], Node]

_CONSTANTS: dict[Any, Node] = {
    S.Exp1: Power(Name("e"), Number("1")),
    S.ImaginaryUnit: Name("i"),
    S.NegativeInfinity: Negation(Name("oo")),
    S.NaN: Text("undefined"),
    S.ComplexInfinity: Text("undefined"),
    S.true: Text("true"),
    S.false: Text("false"),
}
_FUNCTIONS = {"Abs": "abs", "Min": "min", "Max": "max", "binomial": "choose"}


def construct(expr: Any, node: Convert) -> Node:
    """A condition, a matrix, an integral or a call, whose parts are converted by `node`."""
    match expr:
        case sympy.MatrixBase():
            return Matrix(tuple(map(node, expr)), max(expr.cols, 1))
        case sympy.Rel():
            operator = "=" if expr.rel_op == "==" else expr.rel_op
            return Relation((node(expr.lhs), node(expr.rhs)), (operator,))
        case sympy.And() | sympy.Or():
            parts = tuple(map(node, sympy.ordered(expr.args)))
            return Relation(parts, (type(expr).__name__.lower(),) * (len(parts) - 1))
        case sympy.Not():
            return Phrase((Text("not "), Group(node(expr.args[0]))))
        case Indicator():
            return Bracket((equation(*map(node, expr.args[:2])),))
        case sympy.Piecewise():
            return _cases(expr, node)
        case sympy.Sum() | sympy.Product() | sympy.Integral():
            body = node(expr.function)
            for variable, *ends in expr.limits:
                limits = tuple(map(node, ends)) if len(ends) == 2 else ()
                body = Iterated(type(expr).__name__.lower(), body, node(variable), limits)
            return body
        case sympy.Interval():
            left, right = "[("[bool(expr.left_open)], "])"[bool(expr.right_open)]
            return Phrase((Text(left), node(expr.start), Text(", "), node(expr.end), Text(right)))
        case sympy.Indexed():
            first, *rest = map(node, expr.indices)
            index = Phrase((first, *(part for k in rest for part in (Text(","), k))))
            return Subscript(node(expr.base.label), index if rest else first)
        case sympy.CRootOf():
            # SymPy counts the real roots first, from the least.
            polynomial = _polynomial(expr.poly.all_coeffs(), node)[1]
            return Phrase((Text(f"root {expr.index + 1} of "), polynomial))
        case RootRadius():
            unknown, polynomial = _polynomial(expr.args, node)
            roots = equation(polynomial, Number("0"))
            return Phrase((Text("max{"), Call("abs", (unknown,)), Text(" : "), roots, Text("}")))
        case sympy.Poly():
            return node(expr.as_expr())
    if not expr.args:
        return _CONSTANTS.get(expr) or (Name if isinstance(expr, Expr) else Text)(str(expr))
    name, arguments = type(expr).__name__, tuple(map(node, expr.args))
    return Call(_FUNCTIONS.get(name, name), arguments)


def _cases(expr: sympy.Piecewise, node: Convert) -> Node:
    values, conditions = zip(*expr.args, strict=True)
    if values == (1, 0) and conditions[1] is S.true:
        return Bracket(tuple(map(node, sympy.ordered(sympy.And.make_args(conditions[0])))))
    return Cases(tuple(map(node, values)), tuple(node(c) for c in conditions if c is not S.true))


def _polynomial(coefficients: Any, node: Convert) -> tuple[Node, Node]:
    """An unused letter, and the polynomial in it with these coefficients, highest first."""
    names = {symbol.name for c in coefficients for symbol in c.free_symbols}
    x = Symbol(next(n for k in range(len(names) + 1) if (n := "x" + "'" * k) not in names))
    terms = [c * x**k for k, c in enumerate(reversed(coefficients)) if c != 0]
    parts = (node(term) for term in reversed(terms))
    return node(x), Sum(tuple(parts))
