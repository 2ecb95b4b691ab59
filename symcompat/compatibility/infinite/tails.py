"""Whether a continuous kernel in one variable has finite mass, from its growth at each end.

An end is moved to infinity, where the log kernel is written as multiples of `e^(kt) t^p log(t)^q`
and a bounded remainder. The mass is finite just when the fastest of them has a negative multiple,
counting `log t` as one more than it is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import TypeAlias

import sympy
from sympy import Add, Dummy, Expr, Mul, Poly, S
from sympy.logic.boolalg import Boolean

from symcompat.exact.domain import Domain
from symcompat.exact.expressions import substitute
from symcompat.probability.infinite.kernels import split
from symcompat.probability.infinite.region import HIGHEST_DEGREE, comparison
from symcompat.probability.variables import REALS, Variable

Scale: TypeAlias = tuple[Expr | int, Expr | int, int]  # k, p and q
LOG: Scale = (0, 0, 1)

_T = Dummy("t")


class _Unknown(Exception):
    """The growth of a term is not known."""


def finite_at_ends(
    log_kernel: Expr, variable: Variable, domain: Domain
) -> dict[Expr, Boolean | None]:
    """For each end of the support, when the mass near it is finite; None if that is not known.

    >>> from symcompat.probability.variables import POSITIVES
    >>> x, a = Variable.on("X", POSITIVES), sympy.Symbol("a")
    >>> finite_at_ends(a * sympy.log(x.symbol) - x.symbol, x, Domain())
    {0: a + 1 > 0, oo: True}
    """
    support, found = variable.support or REALS, {}
    for end, side in ((support.low, -1), (support.high, 1))[support.discrete :]:
        moved = side * _T if end.is_infinite else end - side / _T
        multiples: dict[Scale, list[Expr]] = defaultdict(list)
        multiples[LOG].append(S.One if end.is_infinite else S.NegativeOne)  # 1 - 2, for dx/dt
        condition: Boolean | None = S.false
        try:
            for atom, coefficient in split(log_kernel, [variable.symbol]).items():
                for scale, multiple in _growth(substitute(atom, {variable.symbol: moved}), domain):
                    multiples[scale].append(coefficient * multiple)
        except _Unknown:
            condition = None
        for scale in sorted(multiples) if condition is not None else ():
            total = Add(*multiples[scale])
            falls, level = (comparison(total, signs, domain) for signs in ([-1], [0]))
            condition = (
                comparison(total, [-1, 0], domain)
                if condition is S.true
                else falls | (level & condition)
            )
        found[end] = condition
    return found


def _growth(term: Expr, domain: Domain) -> Iterator[tuple[Scale, Expr]]:
    term = term.replace(
        lambda e: isinstance(e, sympy.Abs) and e.has(_T), lambda e: _absolute(e.args[0], domain)
    )
    special = Mul(*(f for f in Mul.make_args(term) if not f.is_rational_function(_T)))
    top, bottom = _fraction(term / special, domain)
    quotient = top.quo(bottom) if top.degree() >= bottom.degree() else Poly(0, _T)
    powers = [(k, c) for (k,), c in quotient.terms() if c != 0]
    constant = top.degree() <= 0 and bottom.degree() == 0
    if special == 1:
        yield from (((0, k, 0), c) for k, c in powers if k)
    elif special.is_Pow and special.exp.is_Rational and constant:
        degree, lead = _leading(special.base, domain)
        if degree * special.exp > 1:
            raise _Unknown
        if degree * special.exp > 0:  # the next term is smaller by a factor t, and so bounded
            yield (0, degree * special.exp, 0), top.LC() / bottom.LC() * lead**special.exp
    elif isinstance(special, sympy.exp):
        yield from _exponential(special.args[0], top, bottom, domain)
    elif isinstance(special, sympy.log) and constant and _levels_off(special.args[0], domain):
        return
    elif isinstance(special, sympy.log) and top.degree() < bottom.degree():
        _leading(special.args[0], domain)  # a power outweighs the logarithm of a rational function
    elif isinstance(special, sympy.log) and bottom.degree() == 0 and top.degree() <= 1:
        inner = special.args[0]
        if isinstance(inner, sympy.gamma) and constant:
            yield from ((scale, c * quotient.LC()) for scale, c in _stirling(inner.args[0], domain))
        else:
            degree, lead = _leading(inner, domain)
            yield from (((0, k, 1), c * degree) for k, c in powers)
            yield from (((0, k, 0), c * sympy.log(lead)) for k, c in powers if k)
    else:
        raise _Unknown


def _exponential(
    exponent: Expr, top: Poly, bottom: Poly, domain: Domain
) -> Iterator[tuple[Scale, Expr]]:
    """The growth of `exp(exponent) top / bottom`."""
    above, below = _fraction(exponent, domain)
    constant = top.degree() <= 0 and bottom.degree() == 0
    if above.degree() <= below.degree():
        if top.degree() > bottom.degree():
            raise _Unknown
    elif domain.sign(rate := above.LC() / below.LC()) != -1:
        if not (constant and rate.is_Rational and (above.degree(), below.degree()) == (1, 0)):
            raise _Unknown
        yield (rate, 0, 0), top.LC() / bottom.LC() * sympy.exp(above.eval(0) / below.LC())


def _levels_off(expr: Expr, domain: Domain) -> bool:
    """Whether a formula such as `1 - 2^-t` is a positive constant and falling exponentials."""
    terms = split(expr, [_T])
    if domain.sign(terms.pop(S.One, S.Zero)) != 1:
        return False
    slopes = [(sympy.log(base) * k).diff(_T) for base, k in (atom.as_base_exp() for atom in terms)]
    return all(not slope.has(_T) and domain.sign(slope) == -1 for slope in slopes)


def _stirling(argument: Expr, domain: Domain) -> Iterator[tuple[Scale, Expr]]:
    degree, slope = _leading(argument, domain)
    if degree == 0:
        return
    if (shift := sympy.expand(argument - slope * _T)).has(_T):
        raise _Unknown
    yield (0, 1, 1), slope
    yield (0, 1, 0), slope * sympy.log(slope) - slope
    yield LOG, shift - S.Half


def _absolute(expr: Expr, domain: Domain) -> Expr:
    top, bottom = _fraction(expr, domain)
    if not (side := domain.sign(top.LC() / bottom.LC())):
        raise _Unknown
    return side * expr


def _leading(expr: Expr, domain: Domain) -> tuple[int, Expr]:
    """The d and c > 0 of a rational function that behaves as `c t^d`."""
    top, bottom = _fraction(expr, domain)
    if domain.sign(lead := top.LC() / bottom.LC()) != 1:
        raise _Unknown
    return top.degree() - bottom.degree(), lead


def _fraction(expr: Expr, domain: Domain) -> tuple[Poly, Poly]:
    """A rational function whose denominator has the same degree throughout the domain."""
    high = any(p.exp.is_Integer and abs(p.exp) > HIGHEST_DEGREE for p in expr.atoms(sympy.Pow))
    if high or not expr.is_rational_function(_T):
        raise _Unknown
    top, bottom = (Poly(part, _T, field=True) for part in expr.as_numer_denom())
    if 0 in domain.signs(bottom.LC()):
        raise _Unknown
    return top, bottom
