"""The mass of a kernel, from a table of closed forms. Nothing here searches for an integral."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

import sympy
from sympy import Add, Dummy, Expr, Mul, S, Symbol

from symcompat.errors import ModelError
from symcompat.exact.expressions import apply, defined, power, substitute
from symcompat.exact.quadrature import Integral, Sum
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.probability.infinite.families import UNIT, beta_function, log_factorial
from symcompat.probability.infinite.kernels import (
    Terms,
    common_factor,
    exp_of,
    joined,
    log_of,
    split,
)
from symcompat.probability.infinite.region import HIGHEST_DEGREE, Region
from symcompat.probability.variables import REALS, Space, Support, Variable

EXPANDED = 200  # terms of a finite sum that stands for a truncated series or a beta integral
MULTIPLIED = 500  # terms of a polynomial that is integrated one term at a time
REORDERED = 3  # variables among which every order of integration is tried
FAR = 12  # a Poisson tail past this is not left as a difference, whose digits could all cancel


def mass(log_kernel: Expr, variables: Sequence[Variable], region: Region) -> Expr:
    """The sum or integral of a kernel over some variables, given that it is finite.

    >>> from symcompat.probability.variables import POSITIVES
    >>> x = Variable.on("X", POSITIVES)
    >>> mass(2 * sympy.log(x.symbol) - 3 * x.symbol, [x], Region(Space((x,))))
    2/27
    """
    if (closed := _bilinear(log_kernel, variables)) is not None:
        return closed
    infinite = [variable for variable in variables if variable.support]
    # The binomial theorem leaves one term where a sum over the levels would leave many.
    if all(v.support or _is_binomial(split(log_kernel, [v.symbol]), v) for v in variables):
        if 0 < len(infinite) < len(variables):
            ordered = sorted(variables, key=lambda v: v.support is not None)
            summed, left = eliminated(log_kernel, ordered, region, reorder=False)
            if not left:
                return exp_of(summed)
    log_kernel, left = eliminated(log_kernel, infinite, region)
    finite = Space(tuple(variable for variable in variables if not variable.support))
    if len(finite):
        limits.require("exponent", finite.size, "States to sum over", "Use fewer finite variables")
        parts = [mass(substitute(log_kernel, at), left, region) for at in finite.points()]
        common = common_factor(parts) or S.One
        return common * Add(*(part / common for part in parts))
    terms = split(log_kernel, [variable.symbol for variable in left])
    constant = exp_of(terms.pop(S.One, S.Zero))
    total = exp_of(joined(terms))
    for variable in sorted(left, key=lambda v: (v.support or REALS).discrete):
        support = variable.support or REALS
        kind = Sum if support.discrete else Integral
        total = kind(total, (variable.symbol, support.low, support.high))
    return constant * total


def moment(log_kernel: Expr, variable: Variable, region: Region) -> Expr | None:
    """The mass of a kernel times one of its variables, if that is proved finite.

    The table proves the convergence of each of its closed forms.
    """
    x, support, variables = variable.symbol, variable.support, region.space.variables
    if support is None:
        others = region.space.without([variable.name]).variables
        parts = (k * mass(substitute(log_kernel, {x: k}), others, region) for k in variable.values)
        return Add(*parts)
    found = None
    if support.low.is_finite and not support.discrete:
        # From 0 the factor x keeps a gamma or a beta kernel in its family.
        start = min(support.low, S.Zero)
        above = mass(log_kernel + sympy.log(x - start), variables, region)
        if is_closed(above) or support.high.is_finite:
            found = above + start * mass(log_kernel, variables, region)
            if is_closed(above):
                return found
    # The slope of the generating function from below 1, where it is finite more often.
    u = Dummy("u")
    below = Region(region.space, region.domain.given(u > 0, u < 1))
    tilted = mass(log_kernel + x * sympy.log(u), variables, below)
    if is_closed(tilted):
        with suppress(ModelError):
            return defined(substitute(tilted.diff(u), {u: S.One}))
    return found


def is_closed(value: Expr) -> bool:
    """Whether a value is free of sums and integrals."""
    return not value.has(Sum, Integral)


def eliminated(
    log_kernel: Expr, variables: Sequence[Variable], region: Region, reorder: bool = True
) -> tuple[Expr, list[Variable]]:
    """A log kernel without those of `variables` that have closed forms, and the rest of them."""
    tried = []
    for variable in variables:
        if (found := without(log_kernel, variable, region)) is not None:
            rest = [v for v in variables if v != variable]
            tried.append(eliminated(found, rest, region, reorder))
            if not tried[-1][1] or not reorder or len(variables) > REORDERED:
                return tried[-1]
    return tried[0] if tried else (log_kernel, list(variables))


def without(log_kernel: Expr, variable: Variable, region: Region) -> Expr | None:
    """The log kernel of the other variables, if it is known and is finite everywhere."""
    x, support = variable.symbol, variable.support
    terms = split(log_kernel, [x])
    rest = terms.pop(S.One, S.Zero)
    if support is None:
        total = _finite(terms, variable)
    else:
        total = (_series if support.discrete else _integral)(terms, x, support, region)
    return None if total is None else rest + log_of(total, region)


def _is_binomial(terms: Terms, variable: Variable) -> bool:
    x, n = variable.symbol, len(variable) - 1
    form = {S.One: 1, x: 1, sympy.log(sympy.binomial(n, x)): 1}
    return variable.levels == tuple(range(n + 1)) and {**terms, S.One: 1, x: 1} == form


def _finite(terms: Terms, variable: Variable) -> Expr:
    x = variable.symbol
    if _is_binomial(terms, variable):
        return (1 + exp_of(terms.get(x, S.Zero))) ** (len(variable) - 1)
    return Add(*(exp_of(substitute(joined(terms), {x: value})) for value in variable.values))


def _series(terms: Terms, x: Symbol, support: Support, region: Region) -> Expr | None:
    others = dict(terms)
    slope = others.pop(x, S.Zero)
    ratio = exp_of(slope)
    falls = region.positive(-slope) or region.positive(1 - ratio)
    if not others:
        return ratio**support.low / (1 - ratio) if falls else None
    if others == {log_factorial(x): -1} and support.low > FAR and not ratio.free_symbols:
        tail = sympy.lowergamma(support.low, ratio, evaluate=False)
        return sympy.exp(ratio) * tail / apply(sympy.gamma, support.low)
    if others.pop(log_factorial(x), None) != -1 or not 0 <= support.low <= EXPANDED:
        return None
    if support.low > FAR and region.varies(ratio):
        return None
    if not others:
        whole = sympy.exp(ratio)
    elif (size := _rising(others, x)) is not None and falls and region.positive(size):
        whole = apply(sympy.gamma, size) * (1 - ratio) ** -size
    else:
        return None
    return whole - Add(*(exp_of(substitute(joined(terms), {x: S(k)})) for k in range(support.low)))


def _rising(terms: Terms, x: Symbol) -> Expr | None:
    """The r of the one term `log gamma(x + r)`."""
    (atom, coefficient), *others = terms.items()
    if others or coefficient != 1 or not isinstance(atom, sympy.log):
        return None
    inner = atom.args[0]
    return (
        inner.args[0] - x if inner.func is sympy.gamma and not (inner.args[0] - x).has(x) else None
    )


def _integral(terms: Terms, x: Symbol, support: Support, region: Region) -> Expr | None:
    low, high = support.low, support.high
    rate, shape = -terms.get(x, S.Zero), terms.get(sympy.log(x), S.Zero) + 1
    if not terms:
        return high - low if (high - low).is_finite else None
    if terms.keys() == {x}:
        for near, far, side in ((low, high, 1), (high, low, -1)):
            if near.is_finite and region.positive(side * rate):
                beyond = sympy.exp(-rate * far) if far.is_finite else 0
                return (sympy.exp(-rate * near) - beyond) / (side * rate)
    elif terms.keys() <= {x, x**2}:
        if region.positive(curvature := -terms[x**2]):
            mean, root = -rate / (2 * curvature), sympy.sqrt(curvature)
            ends = [
                sympy.erf((e - mean) * root) if e.is_finite else sympy.sign(e) for e in (low, high)
            ]
            peak = sympy.exp((-rate) ** 2 / (4 * curvature))
            return sympy.sqrt(S.Pi) / root * peak * (ends[1] - ends[0]) / 2
    elif terms.keys() == {x, sympy.log(x)}:
        if region.positive(rate) and region.positive(shape):
            return (_upper(shape, rate, low) - _upper(shape, rate, high)) / power(rate, shape)
    elif terms.keys() <= {sympy.log(x), sympy.log(1 - x)} and sympy.log(1 - x) in terms:
        other = terms[sympy.log(1 - x)] + 1
        if support == UNIT and region.positive(shape) and region.positive(other):
            return beta_function(shape, other)
        if low.is_finite and all(k.is_Integer and 0 < k < EXPANDED for k in (shape, other)):
            primitive = sympy.Poly(x ** (shape - 1) * (1 - x) ** (other - 1), x).integrate()
            return primitive.eval(high) - primitive.eval(low)
        if low >= 0 and all(not region.varies(k) and region.positive(k) for k in (shape, other)):
            return sympy.betainc(shape, other, low, high)
    if not all(isinstance(atom, sympy.log) for atom in terms):
        return None
    powers = {atom.args[0]: k for atom, k in terms.items()}
    return _polynomial(powers, x, support) or _linear_power(powers, x, support, region)


def _polynomial(powers: Terms, x: Symbol, support: Support) -> Expr | None:
    """The integral of a product of powers that is a polynomial, over a bounded interval."""
    low, high = support.low, support.high
    whole = all(k.is_Integer and 0 < k <= HIGHEST_DEGREE for k in powers.values())
    if not whole or not (high - low).is_finite or not all(u.is_polynomial(x) for u in powers):
        return None
    product = Mul(*(u**k for u, k in powers.items()))
    if _most_terms(product) > MULTIPLIED:
        return None
    terms = split(sympy.expand(product, power_exp=False, power_base=False, log=False), [x])
    degrees = {monomial: monomial.as_coeff_exponent(x)[1] + 1 for monomial in terms}
    return Add(*(terms[m] * (power(high, k) - power(low, k)) / k for m, k in degrees.items()))


def _most_terms(expr: Expr) -> int:
    """A bound on the number of terms of a formula once it is multiplied out."""
    if expr.is_Add or expr.is_Mul:
        counts = map(_most_terms, expr.args)
        return sum(counts) if expr.is_Add else math.prod(counts)
    if expr.is_Pow and expr.exp.is_Rational:
        count = min(_most_terms(expr.base), MULTIPLIED + 1)
        return math.comb(count + abs(int(expr.exp)) - 1, count - 1)
    return max(map(_most_terms, expr.args), default=1)


def _linear_power(powers: Terms, x: Symbol, support: Support, region: Region) -> Expr | None:
    """The integral of `(c + d x)^k`."""
    (base, k), *others = powers.items()
    line, shape = split(base, [x]), k + 1
    if others or line.keys() - {S.One} != {x}:
        return None
    if not any(region.positive(side * line[x]) for side in (1, -1)):
        return None
    rises, falls, ends = region.positive(shape), region.positive(-shape), []
    for end in (support.low, support.high):
        value = None if end.is_infinite else substitute(base, {x: end})
        if (value is None and falls) or (value == 0 and rises):
            ends.append(S.Zero)
        elif value is not None and region.positive(value) and (rises or falls or shape == 0):
            ends.append(power(value, shape) / shape if shape != 0 else sympy.log(value))
        else:
            return None
    return (ends[1] - ends[0]) / line[x]


def _upper(shape: Expr, rate: Expr, end: Expr) -> Expr:
    if end.is_infinite:
        return S.Zero
    if end == 0:
        return apply(sympy.gamma, shape)
    short = not shape.is_Rational or shape < EXPANDED  # SymPy writes out a term for each unit
    return sympy.uppergamma(shape, rate * end, evaluate=bool(short))


def _bilinear(log_kernel: Expr, variables: Sequence[Variable]) -> Expr | None:
    """The integral of `exp(-b (x + p)(y + q))` over a rectangle, by the exponential integral."""
    supports = [v.support for v in variables if v.support and not v.support.discrete]
    if not len(variables) == len(supports) == 2:
        return None
    x, y = (variable.symbol for variable in variables)
    terms = split(log_kernel, [x, y])
    b = -terms.get(x * y, S.Zero)
    if (
        not terms.keys() <= {S.One, x, y, x * y}
        or log_kernel.free_symbols != {x, y}
        or sign(b) != 1
    ):
        return None
    p, q = (-terms.get(other, S.Zero) / b for other in (y, x))
    (u0, u1), (v0, v1) = ((s.low + k, s.high + k) for s, k in zip(supports, (p, q), strict=True))
    lows = [None if end.is_infinite else sign(end) for end in (u0, v0)]
    if not set(lows) <= {0, 1} or (0 in lows and (u1 + v1).is_infinite):
        return None

    def primitive(u: Expr, v: Expr) -> Expr:
        if (u + v).is_infinite or sign(u * v) == 0:
            return S.Zero
        # The logarithms cancel unless a corner is on an axis.
        return sympy.expint(1, b * u * v) + (S.EulerGamma + sympy.log(b * u * v)) * int(0 in lows)

    corners = primitive(u1, v1) - primitive(u0, v1) - primitive(u1, v0) + primitive(u0, v0)
    return exp_of(terms.get(S.One, S.Zero) + b * p * q) * corners / b
