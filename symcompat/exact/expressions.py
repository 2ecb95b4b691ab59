"""Building and substituting into SymPy expressions without setting off a huge computation."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import lru_cache
from typing import Any

import sympy
from flint import fmpz
from sympy import Add, Basic, Expr, Function, Mul, S, Symbol, Tuple
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symcompat.errors import ModelError
from symcompat.exact.balls import ball_sign, rough_size
from symcompat.exact.numbers import fraction
from symcompat.limits import limits

LAYERS_OF_A_CALL = 4  # in SymPy's tree, for one level of nesting in the notation


class Undefined(ModelError):
    """A formula has no finite real value."""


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
    if base.is_Rational and exponent.is_Integer and exponent.p > 0:  # SymPy would look for a gcd
        return fraction(base.p**exponent.p, base.q**exponent.p)
    return base**exponent


def exponential(exponent: Expr) -> Expr:
    """`exp(exponent)`, within the limits."""
    if exponent.is_Rational and abs(exponent.p) < limits.exponent * exponent.q:
        return _exp(exponent)
    _require_low(exponent)
    limits.require("exponent", _largest_coefficient(exponent), "An exponent", "Rescale it")
    for term in Add.make_args(exponent):
        coefficient, rest = term.as_coeff_Mul()
        if isinstance(rest, sympy.log):
            power(rest.args[0], coefficient)  # SymPy is about to compute this
    return _exp(exponent)


def _exp(exponent: Expr) -> Expr:
    if exponent is S.Zero or exponent is S.One:
        return S.Exp1 if exponent else S.One
    if _is_polynomial(exponent):
        return sympy.exp(exponent, evaluate=False)  # nothing would change, but only slowly
    found = sympy.exp(exponent)
    # SymPy leaves exp(0) behind when logarithms cancel.
    return S.One if isinstance(found, sympy.exp) and found.args[0] is S.Zero else found


def _is_polynomial(expr: Expr) -> bool:
    factors = (factor for term in Add.make_args(expr) for factor in Mul.make_args(term))
    return all(factor.is_Rational or factor.is_Symbol for factor in factors)


def expit(predictor: Expr) -> Expr:
    """The inverse of the logit."""
    total = 1 + exponential(-predictor)
    return sympy.Pow(total, -1, evaluate=not total.is_Add)  # nothing would change, but only slowly


def logit(probability: Expr) -> Expr:
    """The log odds. They hold the probability twice, so nesting doubles the formula each time."""
    parts = itertools.islice(sympy.preorder_traversal(probability), limits.terms // 1000 + 1)
    limits.require("terms", 1000 * len(list(parts)), "Work on a logit", "Use a shorter formula")
    return sympy.log(probability / (1 - probability))


def erf(value: Expr) -> Expr:
    """The error function, within the limits."""
    _require_low(value)
    return sympy.erf(value)


def _require_low(argument: Expr) -> None:
    """SymPy's time on a constant doubles with each `exp` or `erf` that is inside another."""
    if (height := _height(argument)) > 1 and argument.is_number:
        what = "Depth of a constant, at 10 for each function inside another"
        limits.require("nesting", 10 * height, what, "Round the inner part")


@lru_cache(maxsize=1024)
def _height(expr: Basic) -> int:
    inner = max((_height(part) for part in expr.args if part.args), default=0)
    return inner + isinstance(expr, sympy.exp | sympy.erf)


def require_shallow(expr: Basic) -> None:
    """Refuse an expression so deep that SymPy's own recursion would fail on it."""
    layer, depth = [expr], 0
    while layer := list({id(child): child for part in layer for child in part.args}.values()):
        depth += 1
        limits.require("nesting", depth // LAYERS_OF_A_CALL, "Depth of a formula", "Simplify it")


def log(value: Expr) -> Expr:
    """`sympy.log`, which is slow to find that it leaves most fractions as they are."""
    return sympy.log(value, evaluate=not (value.is_Rational and value.p > 1))


def sum_of(terms: Collection[Expr]) -> Expr:
    """`Add(*terms)`, which is slow for fractions."""
    return sum(terms, S.Zero) if all(term.is_Rational for term in terms) else Add(*terms)


def product_of(factors: Collection[Expr]) -> Expr:
    """`Mul(*factors)`, which is slow for fractions."""
    return math.prod(factors, start=S.One) if all(f.is_Rational for f in factors) else Mul(*factors)


def conjunction(*conditions: Boolean) -> Boolean:
    """`And(*conditions)`, which would sort and compare the parts of even a single one again."""
    kept = [condition for condition in conditions if condition is not S.true]
    return kept[0] if len(kept) == 1 else sympy.And(*kept) if kept else S.true


def logarithm(value: Expr) -> Expr:
    """The logarithm of a positive value, with the exponentials among its factors undone."""
    exponent, rest = _exponential_part(value)
    return exponent + log(rest)


def merged(value: Expr) -> Expr:
    """A product with its exponentials gathered into one."""
    if all(factor.as_base_exp()[0] is not S.Exp1 for factor in Mul.make_args(value)):
        return value
    exponent, rest = _exponential_part(value)
    return _exp(exponent) * rest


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
    return _exp(exponent) * sympy.Abs(rest, evaluate=not rest.has(sympy.exp, sympy.Pow))


def _sum(*terms: Expr) -> Expr:
    _require_digits({number.q for number in _coefficients(terms)})
    return sum_of(terms)


def _product(*factors: Expr) -> Expr:
    _require_digits([max(abs(number.p), number.q) for number in _coefficients(factors)])
    return product_of(factors)


def _require_digits(factors: Collection[int]) -> None:
    if len(factors) > 1:
        digits = sum(factor.bit_length() - 1 for factor in factors) * 0.302
        limits.require("digits", digits, "Digits in a sum or product", "Use shorter numbers")


def _coefficients(parts: Iterable[Expr]) -> list[Expr]:
    return [c for part in parts if (c := part.as_coeff_Mul()[0]).is_Rational]


def _choose(n: Expr, k: Expr) -> Expr:
    if n.is_Integer and k.is_Integer and 0 <= k.p <= n.p:  # SymPy multiplies one factor at a time
        return sympy.Integer(int(fmpz.bin_uiui(n.p, k.p)))
    return sympy.binomial(n, k)


def _gamma_like(function: Callable[..., Expr], name: str) -> Callable[..., Expr]:
    def guarded(*arguments: Expr) -> Expr:
        size = max(map(_largest_coefficient, arguments))
        limits.require("exponent", size, f"The argument of {name}", "Use a smaller number")
        return function(*arguments)

    return guarded


_GUARDED: dict[Any, Callable[..., Expr]] = {
    sympy.Pow: power,
    sympy.exp: exponential,
    sympy.erf: erf,
    sympy.Abs: absolute,
    Add: _sum,
    Mul: _product,
    sympy.binomial: _gamma_like(_choose, "choose"),
    **{f: _gamma_like(f, str(f)) for f in (sympy.factorial, sympy.gamma)},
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
        raise Undefined(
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
        numbers = [factor for factor in Mul.make_args(term) if factor.is_number]
        constant = numbers[0] if len(numbers) == 1 else Mul(*numbers)
        if constant.is_Rational:
            largest = max(largest, min(abs(constant.p), constant.q * 10**18) / constant.q)
        else:
            largest = max(largest, rough_size(constant))
    return largest


def by_name(symbol: Symbol) -> str:
    """A sort key for symbols."""
    return str(symbol.name)
