"""Building and substituting into SymPy expressions without setting off a huge computation."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any

import sympy
from sympy import Add, Basic, Expr, Function, Mul, S, Symbol, Tuple
from sympy.core.symbol import Str

from symcompat.errors import ModelError
from symcompat.exact.balls import ball_sign, rough_size
from symcompat.limits import limits


class Indicator(Function):  # type: ignore[misc]
    """1 if a variable is at a level, and otherwise 0.

    A named level is a `Str`. It can also be substituted as a symbol with one of the `names`.

    >>> smoker = Symbol("smoker")
    >>> is_yes = Indicator(smoker, Str("yes"), Tuple(Str("no"), Str("yes")))
    >>> is_yes, is_yes.subs(smoker, Symbol("no"))
    ([smoker=yes], 0)
    """

    is_commutative = True
    is_integer = True
    is_nonnegative = True

    @classmethod
    def eval(cls, value: Basic, level: Basic, names: Tuple) -> Expr | None:
        if value.is_Symbol and names and Str(value.name) in names:
            value = Str(value.name)
        if isinstance(value, Str) or value.is_Rational:
            return S.One if value == level else S.Zero
        return None

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _sympystr(self, printer: Any) -> str:
        return f"[{printer._print(self.args[0])}={printer._print(self.args[1])}]"

    def _latex(self, printer: Any, exp: str | None = None) -> str:
        return f"[{printer._print(self.args[0])}={printer._print(self.args[1])}]"


def power(base: Expr, exponent: Expr) -> Expr:
    """`base**exponent`, within the limits."""
    if base is S.Exp1:
        return exponential(exponent)
    if exponent is not S.NegativeOne:
        size = _largest_coefficient(exponent)
        numbers = [f.as_base_exp()[0] for f in Mul.make_args(base)]
        bits = sum(max(abs(n.p), n.q).bit_length() - 1 for n in numbers if n.is_Rational)
        limits.require("digits", size * bits * 0.302, "Digits in a power", "Use a smaller power")
        if not base.is_Rational:
            size *= max(_largest_coefficient(f.as_base_exp()[1]) for f in Mul.make_args(base))
            limits.require("exponent", size, "An exponent", "Use a smaller power")
        if exponent.is_Rational and exponent.q > 1:  # SymPy searches the base for exact roots
            limits.require("exponent", 10 * bits, "The size of a number under a root", "Round it")
    return base**exponent


def exponential(exponent: Expr) -> Expr:
    """`exp(exponent)`, within the limits."""
    if exponent.is_Rational and exponent.q > 1 and abs(exponent.p) < limits.exponent * exponent.q:
        return sympy.exp(exponent, evaluate=False)  # nothing would change, but only slowly
    limits.require("exponent", _largest_coefficient(exponent), "An exponent", "Rescale it")
    for term in Add.make_args(exponent):
        coefficient, rest = term.as_coeff_Mul()
        if isinstance(rest, sympy.log):
            power(rest.args[0], coefficient)  # SymPy is about to compute this
    return sympy.exp(exponent)


def expit(predictor: Expr) -> Expr:
    """The inverse of the logit."""
    return 1 / (1 + exponential(-predictor))


def logarithm(value: Expr) -> Expr:
    """The logarithm of a positive value, with the exponentials among its factors undone."""
    exponent, rest = _exponential_part(value)
    return exponent + sympy.log(rest)


def merged(value: Expr) -> Expr:
    """A product with its exponentials gathered into one."""
    exponent, rest = _exponential_part(value)
    return sympy.exp(exponent) * rest


def _exponential_part(value: Expr) -> tuple[Expr, Expr]:
    parts = [factor.as_base_exp() for factor in Mul.make_args(value)]
    rest = Mul(*(base**k for base, k in parts if base is not S.Exp1))
    return Add(*(k for base, k in parts if base is S.Exp1)), rest


def log_odds(probability: Expr) -> Expr | None:
    """The `u` of a probability that is written as `1/(1 + exp(-u))` or `exp(u)/(1 + exp(u))`."""
    factors = Mul.make_args(probability)
    for factor in factors:
        if factor.is_Pow and factor.exp is S.NegativeOne and factor.base.is_Add:
            odds = factor.base - 1
            if (u := exponent_of(odds)) is not None:
                rest = Mul(*(other for other in factors if other is not factor))
                return -u if rest is S.One else u if rest == odds else None
    return None


def exponent_of(expr: Expr) -> Expr | None:
    """The `u` of a product of exponentials that equals `exp(u)`."""
    parts = [factor.as_base_exp() for factor in Mul.make_args(expr)]
    return Add(*(u for _, u in parts)) if all(base is S.Exp1 for base, _ in parts) else None


def absolute(value: Expr) -> Expr:
    """The absolute value, where symbols are real."""
    exponent, rest = _exponential_part(value)
    return sympy.exp(exponent) * sympy.Abs(rest, evaluate=not rest.has(sympy.exp, sympy.Pow))


def _sum(*terms: Expr) -> Expr:
    _require_digits({number.q for number in _coefficients(terms)})
    return Add(*terms)


def _product(*factors: Expr) -> Expr:
    _require_digits([max(abs(number.p), number.q) for number in _coefficients(factors)])
    return Mul(*factors)


def _require_digits(factors: Collection[int]) -> None:
    if len(factors) > 1:
        digits = sum(factor.bit_length() - 1 for factor in factors) * 0.302
        limits.require("digits", digits, "Digits in a sum or product", "Use shorter numbers")


def _coefficients(parts: Iterable[Expr]) -> list[Expr]:
    return [c for part in parts if (c := part.as_coeff_Mul()[0]).is_Rational]


def _gamma_like(function: Callable[..., Expr]) -> Callable[..., Expr]:
    def guarded(*arguments: Expr) -> Expr:
        size = max(map(_largest_coefficient, arguments))
        limits.require("exponent", size, f"The argument of {function}", "Use a smaller number")
        return function(*arguments)

    return guarded


_GUARDED: dict[Any, Callable[..., Expr]] = {
    sympy.Pow: power,
    sympy.exp: exponential,
    sympy.Abs: absolute,
    Add: _sum,
    Mul: _product,
    **{f: _gamma_like(f) for f in (sympy.factorial, sympy.binomial, sympy.gamma)},
}


def apply(function: Any, *arguments: Basic) -> Any:
    """`function(*arguments)`, within the limits."""
    return _GUARDED.get(function, function)(*arguments)


def rebuilt(expr: Basic, arguments: tuple[Basic, ...]) -> Any:
    """`expr` with other arguments, within the limits."""
    try:
        return expr if arguments == expr.args else apply(expr.func, *arguments)
    except TypeError as error:  # SymPy's word for comparing what is not real
        raise ModelError(f"{expr} is not defined at these values.") from error


def substitute(expr: Basic, values: Mapping[Any, Basic]) -> Any:
    """Replace symbols all at once, within the limits, visiting a shared part only once."""
    done: dict[Basic, Basic] = dict(values)

    def visit(part: Basic) -> Basic:
        if not part.args:
            return done.get(part, part)
        if part not in done:
            done[part] = rebuilt(part, tuple(map(visit, part.args)))
        return done[part]

    return visit(expr)


def defined(expr: Expr) -> Expr:
    """`expr` itself, unless it is visibly infinite or not real."""
    if not expr.is_Rational and any(map(_is_undefined, sympy.preorder_traversal(expr))):
        raise ModelError(
            "the value is not a finite real number. Look for a division by zero, or a logarithm "
            "or root of a number that is not positive."
        )
    return expr


_UNDEFINED = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity, S.ImaginaryUnit)


def _is_undefined(part: Basic) -> bool:
    if not part.args:
        return any(part is value for value in _UNDEFINED)
    needs_positive = isinstance(part, sympy.log) or (part.is_Pow and part.exp.is_integer is False)
    return needs_positive and ball_sign(part.args[0], 64) == -1


def _largest_coefficient(expr: Expr) -> float:
    """About the size of the largest constant that a term of `expr` is a multiple of."""
    largest = 0.0
    for term in Add.make_args(expr):
        constant = (
            term if term.is_Rational else Mul(*(f for f in Mul.make_args(term) if f.is_number))
        )
        if constant.is_Rational:
            largest = max(largest, min(abs(constant.p), constant.q * 10**18) / constant.q)
        else:
            largest = max(largest, rough_size(constant))
    return largest


def by_name(symbol: Symbol) -> str:
    """A sort key for symbols."""
    return str(symbol.name)
