"""Models with categorical covariates, decided one stratum at a time."""

from __future__ import annotations

from dataclasses import replace
from typing import NoReturn

from sympy import Mul

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.overlapping.parts import Route, cells_of, provided
from symcompat.compatibility.parameters.covariates import Covariates
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.weights import Weights, objects
from symcompat.probability.masses import Known, Masses
from symcompat.probability.result import Substitution
from symcompat.probability.specification import MOST_STRATA, Specification

_WORST_FIRST = ("incompatible", "undecided", "partial", "conditional", "compatible")
_TOO_MANY = (
    "an entry is not positive at every level of the covariates, and there are too many strata to "
    "try. Give the covariates values with .subs()"
)


def are_needed(stated: Specification) -> bool:
    """Whether an entry fails to be positive at some level, so that the strata differ in zeros."""
    return any(map(Covariates(stated.covariates).may_vanish, stated.positives))


def models_of(stated: Specification) -> dict[int, Specification]:
    """The model in each stratum that meets the assumptions, by the stratum's number."""
    strata = stated.categorical(stated.free_symbols)
    return {
        k: stated.substituted(Substitution(dict(zip(point, strata.label(k), strict=True)), {}))
        for k, point in enumerate(strata.points())
        if stated.allows(point)
    }


def decide(stated: Specification, route: Route) -> Finding | None:
    """The worst of the verdicts that `route` gives on the strata, if there are any to try."""
    if not len(strata := stated.categorical(stated.free_symbols)):
        return None
    if strata.size > MOST_STRATA:
        return Finding("undecided", reason=_TOO_MANY) if are_needed(stated) else None
    if not (models := models_of(stated)):
        raise ModelError(f"No level of {strata.names[0]} meets the assumptions. Correct them.")
    # The parameters must suit all the strata at once.
    together = Specification(
        stated.space,
        tuple(c for model in models.values() for c in model.conditionals),
        stated.covariates.without(strata.names),
        tuple(a for model in models.values() for a in model.assumptions),
    )
    together.parameter_domain.require_values()
    findings = {k: route(model) for k, model in models.items()}
    worst = min(findings, key=lambda k: _WORST_FIRST.index(findings[k].status))
    found = findings[worst]
    if found.status == "undecided":
        return found

    def widest() -> Masses:
        first = cells = objects(cells_of(found.widest()))
        for number in findings.keys() - {worst}:
            other = objects(cells_of(findings[number].widest()))
            places = zip(strata, strata.state(number), strict=True)
            cells = cells + (other - first) * Mul(*(v.indicator(k) for v, k in places))
        return Known(Weights(cells))

    def refuse() -> NoReturn:
        raise Unsupported(f"This differs by stratum. Give {strata.names[0]} a value with .subs().")

    if found.status in ("incompatible", "partial"):
        found = replace(found, reason=f"That is so at {strata.describe(worst)}", proof=refuse)
    if found.status == "incompatible":
        return found
    unique = all(finding.unique for finding in findings.values())
    joints = (lambda: [widest()]) if unique else refuse
    whole = replace(
        found, joints=joints, unique=unique, interior=widest, extremes=None, equations=()
    )
    equations = [equation for finding in findings.values() for equation in finding.equations]
    return provided(equations, together, whole, everywhere=False)
