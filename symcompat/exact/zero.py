"""A sound zero test, with three answers.

An expression is put over one denominator, and its numerator is collected as a sum of
`polynomial * exp(exponent)`. Logarithms of fractions are reduced over a coprime base, and roots are
read as `exp(log(base) / n)`. If every coefficient cancels the expression is zero. It is not zero if
a ball excludes zero, or if Lindemann-Weierstrass shows that the remaining terms cannot cancel.
Any other algebraic number is zero if a ball shows it to be smaller than its height allows.
"""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache

import sympy
from flint import fmpz
from sympy import Add, Expr, Rational, S

from symcompat.errors import TooLarge
from symcompat.exact.balls import ball_sign, intervals
from symcompat.exact.expressions import Indicator, by_name, substitute
from symcompat.exact.polynomials import Ring, generators_of

PRECISIONS = (64, 512, 4096, 32768)
TRIED = 16  # configurations of levels, in the search for a value that is not zero


def is_zero(expr: Expr) -> bool | None:
    """Whether `expr` is zero at all real values of its symbols; None if neither is proved.

    >>> from sympy import exp, log, sqrt
    >>> is_zero(log(6) - log(2) - log(3)), is_zero((1 + sqrt(2)) ** 2 - 3 - 2 * sqrt(2))
    (True, True)
    >>> is_zero(exp(Rational(1, 10**50000)) - 1)
    False
    """
    if expr.is_Rational:
        return bool(expr.p == 0)
    generators = generators_of([expr])
    symbols = sorted({s for g in generators for s in g.free_symbols}, key=by_name)
    # A point at which the value is not zero is a proof. Any point will do.
    point = {s: Rational(k * k + 3 * k + 7, 4 * k * k + 23) / 3 for k, s in enumerate(symbols)}
    if ball_sign(expr, PRECISIONS[0], point):
        return False
    try:
        if (collected := _collected(expr)) is not None:
            return collected
    except (ZeroDivisionError, TooLarge):
        pass
    if (gap := _least_size(expr)) is not None:
        for ends in (intervals([expr], gap + bits)[0] for bits in PRECISIONS[:3]):
            if ends is not None and max(map(abs, ends)) * 2**gap < 1:
                return True
    if any(ball_sign(expr, PRECISIONS[1], point | levels) for levels in _levels(generators)):
        return False
    return False if any(ball_sign(expr, bits, point) for bits in PRECISIONS[1:]) else None


def equal(left: Expr, right: Expr) -> bool | None:
    """Whether two expressions are the same function of their symbols."""
    return True if left == right else is_zero(left - right)


def sign(expr: Expr) -> int | None:
    """The sign of a constant: -1, 0 or 1, or None if it is not proved.

    >>> sign(sympy.pi - Rational(355, 113))
    -1
    """
    if expr.is_Rational:
        return int(expr.p > 0) - int(expr.p < 0)
    if found := ball_sign(expr, PRECISIONS[0]):
        return found
    if is_zero(expr):
        return 0
    return next(filter(None, (ball_sign(expr, bits) for bits in PRECISIONS[1:])), None)


def _levels(generators: Iterable[Expr]) -> Iterator[dict[Expr, Expr]]:
    """Values of the indicators at a few levels that their variables are known to have."""
    found = {i for g in generators for i in g.atoms(Indicator) if i.args[0].is_Symbol}
    levels: dict[Expr, dict[Expr, None]] = defaultdict(dict)
    for symbol, level, names in (indicator.args for indicator in sympy.ordered(found)):
        levels[symbol] |= dict.fromkeys([level, *names])
    for values in itertools.islice(itertools.product(*levels.values()), TRIED if found else 0):
        point = dict(zip(levels, values, strict=True))
        yield point | {i: S(int(point[i.args[0]] == i.args[1])) for i in found}


def _collected(expr: Expr) -> bool | None:
    expr, base = _with_reduced_logs(expr)
    ring = Ring(generators_of([expr]))
    top, _ = ring.fraction(expr)
    if top.is_zero():
        return True
    exponents = [_exponent(generator, base) for generator in ring.generators]
    sums: dict[tuple[object, ...], Fraction] = defaultdict(Fraction)
    for powers, c in top.terms():
        coefficient = Fraction(int(c.p), int(c.q))
        total: dict[Expr, Fraction] = defaultdict(Fraction)
        for exponent, k in zip(exponents, powers, strict=False):
            if k and exponent is not None:
                for monomial, multiple in exponent.items():
                    total[monomial] += int(k) * multiple
        for number, logarithm in base.items():
            whole, total[logarithm] = divmod(total[logarithm], Fraction(1))
            coefficient *= Fraction(number) ** whole
        plain = (k for exponent, k in zip(exponents, powers, strict=False) if exponent is None)
        sums[(frozenset(item for item in total.items() if item[1]), *plain)] += coefficient
    if not any(sums.values()):
        return True
    # Distinct exponentials of polynomials, times distinct roots, are linearly independent.
    independent = all(
        generator.is_Symbol
        if exponent is None
        else all(m in base.values() or _is_monomial(m) for m in exponent)
        for generator, exponent in zip(ring.generators, exponents, strict=True)
    )
    return False if independent and _has_value(expr) else None


def _least_size(expr: Expr) -> int | None:
    """A k such that an algebraic number is 0 or at least `2**-k` in size, unless k is too large.

    By Liouville's inequality, its degree times its logarithmic height will do.
    """
    degrees: dict[Expr, int] = {}

    @cache
    def height(part: Expr) -> float:
        if part.is_Rational:
            return int(max(abs(part.p), part.q).bit_length())
        if part.is_Add or part.is_Mul:
            return sum(map(height, part.args)) + len(part.args).bit_length() * int(part.is_Add)
        if part.is_Pow and part.exp.is_Rational:
            degrees[part] = part.exp.q
            return height(part.base) * int(abs(part.exp).ceiling())
        if isinstance(part, sympy.CRootOf):
            degrees[part] = part.poly.degree()
            return int(sum(map(abs, part.poly.all_coeffs()))).bit_length()
        return math.inf

    bits = height(expr)
    degree = math.prod(degrees.values())
    return int(bits * degree) if bits <= PRECISIONS[-1] // degree else None


def _has_value(expr: Expr) -> bool:
    """Whether no denominator in `expr` is zero in disguise."""
    bases = (part.base for part in expr.atoms(sympy.Pow) if part.exp.is_negative)
    return all(is_zero(base) is False for base in bases)


def _is_monomial(expr: Expr) -> bool:
    return all(generator.is_Symbol for generator in generators_of([expr])) and not any(
        part.base.is_Add for part in expr.atoms(sympy.Pow)
    )


def _with_reduced_logs(expr: Expr) -> tuple[Expr, dict[int, Expr]]:
    """`expr` with the logarithm of each fraction written over a coprime base, and that base."""
    generators = generators_of([expr])
    parts = {part for g in generators for part in g.atoms(sympy.log, sympy.Pow)}
    logs = [part for part in parts if isinstance(part, sympy.log)]
    numbers = [p.args[0] for p in parts if p.args[0].is_Rational and p.args[0] > 0]
    base = {
        n: sympy.log(n, evaluate=False)
        for n in _coprime_base(k for r in numbers for k in (r.p, r.q))
    }
    values = {part: _logarithm(part.args[0], base) for part in logs}
    return substitute(expr, {old: new for old, new in values.items() if old != new}), base


def _logarithm(value: Expr, base: dict[int, Expr]) -> Expr:
    if value.is_Rational and value > 0:
        counts = (sympy.multiplicity(n, value.p) - sympy.multiplicity(n, value.q) for n in base)
        reduced = Add(*(k * logarithm for k, logarithm in zip(counts, base.values(), strict=True)))
        if math.prod(Rational(n) ** reduced.coeff(base[n]) for n in base) == value:
            return reduced
    elif value.is_Mul and all(_is_positive(factor) for factor in value.args):
        return Add(*(_logarithm(factor, base) for factor in value.args))
    elif value is S.Exp1 or isinstance(value, sympy.exp):
        return value.as_base_exp()[1]
    elif value.is_Pow and _is_positive(value.base):
        return value.exp * _logarithm(value.base, base)
    return sympy.log(value)


def _is_positive(expr: Expr) -> bool:
    return isinstance(expr, sympy.exp) or ball_sign(expr, PRECISIONS[0]) == 1


def _exponent(generator: Expr, base: dict[int, Expr]) -> dict[Expr, Fraction] | None:
    """The `u` of a generator that is `exp(u)`, as multiples of monomials."""
    root, exponent = generator.as_base_exp()
    if root is not S.Exp1:
        if not (generator.is_Pow and root.is_Rational and root > 0):
            return None
        exponent *= _logarithm(root, base)
    if not exponent.is_Rational:
        ring = Ring(generators_of([exponent]))
        top, bottom = ring.fraction(exponent)
        exponent = Add(*(term / ring.expr(bottom) for term in Add.make_args(ring.expr(top))))
    return {m: Fraction(c.p, c.q) for m, c in exponent.as_coefficients_dict().items()}


def _coprime_base(numbers: Iterable[int]) -> list[int]:
    """Pairwise coprime integers, none a perfect power, whose products give all of `numbers`."""
    base: list[int] = []
    pending = list(set(numbers))
    while pending:
        if (number := pending.pop()) == 1:
            continue
        other = next((known for known in base if math.gcd(known, number) > 1), None)
        if other is None:
            base.append(number)
        else:
            base.remove(other)
            common = math.gcd(other, number)
            pending += [
                common,
                *(n // common ** sympy.multiplicity(common, n) for n in (other, number)),
            ]
    return sorted(int(sympy.perfect_power(n)[0]) if fmpz(n).is_perfect_power() else n for n in base)
