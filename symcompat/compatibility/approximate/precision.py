"""Verdicts on inputs that are only known to within a radius.

A model is `approximate` when a compatible one is exhibited inside the radii, and `incompatible`
when it is proved that there is none. The searches here only propose: the exact procedure confirms.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction

from sympy import Expr, Rational

from symcompat.compatibility import coefficients
from symcompat.compatibility.approximate import regressions as loose_regressions
from symcompat.compatibility.approximate import tables as loose_tables
from symcompat.compatibility.approximate.radii import Route, estimates_in
from symcompat.compatibility.finding import Finding
from symcompat.exact.digits import Rounding
from symcompat.exact.numbers import FLOAT_RADIUS, Estimate
from symcompat.probability.conditional import Conditional
from symcompat.probability.infinite.density import Density
from symcompat.probability.regression import Regression
from symcompat.probability.specification import Specification


def decide(stated: Specification, exact_route: Route) -> Finding:
    """The verdict on a model with estimates, given the procedure for their central values.

    Its `reason` states the precision.
    """
    found = exact_route(stated)
    if found.status == "conditional":
        return replace(found, reason="Approximate inputs are taken exactly as written here")
    if found.status != "compatible":
        search = loose_regressions if coefficients.applies(stated) else loose_tables
        found = search.decide(stated, found, exact_route)
    return replace(found, reason=". ".join(filter(None, [found.reason, statement(stated)])))


def statement(stated: Specification) -> str:
    """The precision of the inputs, as a sentence without its full stop.

    >>> import symcompat as sc
    >>> statement(sc.model("P(X=1) = 0.333", rounded=True).specification)
    'Approximate inputs are taken to be good to ±0.0005'
    """
    radii, relative = set(), False
    for estimate in _estimates(stated):
        value, radius = estimate.value, estimate.radius
        if radius.p * value.q * FLOAT_RADIUS.q == abs(value.p) * radius.q * FLOAT_RADIUS.p:
            relative = True
        else:
            radii.add(Fraction(radius.p, radius.q))
    ends = dict.fromkeys(f"±{_digits(end(radii))}" for end in (min, max) if radii)
    parts = [f"their own radii, from {' to '.join(ends)}"] if len(ends) > 1 else list(ends)
    parts += [f"{_digits(FLOAT_RADIUS)} of their size if they are floats"] * relative
    return f"Approximate inputs are taken to be good to {', or to '.join(parts)}"


def _estimates(stated: Specification) -> Iterator[Estimate]:
    for conditional in stated.conditionals:
        if conditional.approximate:
            yield from (e for formula in _formulas(conditional) for e in estimates_in(formula))


def _formulas(conditional: Conditional) -> Iterable[Expr]:
    if isinstance(conditional, Regression):
        return conditional.logits
    if isinstance(conditional, Density):
        return conditional.arguments
    return (entry for row in conditional.table.loose or () for entry in row or ())


def _digits(radius: Fraction | Rational) -> str:
    return f"{Rounding(3).ratio(radius.numerator, radius.denominator).normalize():g}"
