"""Models whose only symbols are categorical covariates, decided one stratum at a time."""

from __future__ import annotations

from dataclasses import replace
from typing import NoReturn

from sympy import Mul

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.parts import Route, cells_of
from symcompat.errors import Unsupported
from symcompat.exact.weights import Weights, objects
from symcompat.probability.masses import Known, Masses
from symcompat.probability.result import Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space

MOST = 256  # strata
_WORST_FIRST = ("incompatible", "undecided", "partial", "compatible")


def decide(stated: Specification, route: Route) -> Finding | None:
    """The worst of the verdicts that `route` gives on the strata, if they cover the model."""
    symbols = stated.free_symbols
    strata = Space(tuple(v for v in stated.covariates if v.levels and v.symbol in symbols))
    if not 0 < len(strata) == len(symbols) or strata.size > MOST or stated.assumptions:
        return None
    points = (
        {v.symbol: level for v, level in zip(strata, strata.label(k), strict=True)}
        for k in range(strata.size)
    )
    findings = [route(stated.substituted(Substitution(point, {}))) for point in points]
    worst = min(range(strata.size), key=lambda k: _WORST_FIRST.index(findings[k].status))
    found = findings[worst]
    if found.status == "undecided":
        return found

    def widest() -> Masses:
        first, *others = (objects(cells_of(finding.widest())) for finding in findings)
        cells = first
        for number, other in enumerate(others, 1):
            places = zip(strata, strata.state(number), strict=True)
            cells = cells + (other - first) * Mul(*(v.indicator(k) for v, k in places))
        return Known(Weights(cells))

    def refuse() -> NoReturn:
        raise Unsupported(f"This differs by stratum. Give {strata.names[0]} a value with .subs().")

    if found.status != "compatible":
        found = replace(found, reason=f"That is so at {strata.describe(worst)}", proof=refuse)
    if found.status == "incompatible":
        return found
    unique = all(finding.unique for finding in findings)
    joints = (lambda: [widest()]) if unique else refuse
    return replace(found, joints=joints, unique=unique, interior=widest, extremes=None)
