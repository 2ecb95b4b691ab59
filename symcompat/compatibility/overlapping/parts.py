"""Parts of a model, and how what is found about a part bears on the whole."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import sympy
from sympy import Expr

from symcompat.compatibility.finding import Finding, Part, Proof
from symcompat.compatibility.parameters.conditions import Equation, settle
from symcompat.compatibility.parameters.covariates import Covariates
from symcompat.compatibility.witnesses import Clashes
from symcompat.exact.weights import total
from symcompat.probability.masses import Masses
from symcompat.probability.specification import Specification

Route = Callable[[Specification], Finding]


def scope(stated: Specification, k: int) -> frozenset[str]:
    """The variables that a conditional says something about."""
    conditional = stated.conditionals[k]
    return frozenset(
        stated.space.names if conditional.full else conditional.target + conditional.given
    )


def part(stated: Specification, kept: Sequence[int], names: Collection[str]) -> Specification:
    """Some conditionals over some variables, with the parameters on the domain of the whole."""
    conditionals = tuple(stated.conditionals[k] for k in kept)
    space = stated.space.only(sorted(names, key=stated.space.axis))
    own = {entry for c in conditionals for entry in c.constraints()}
    symbols = set().union(*(c.free_symbols for c in conditionals))
    covariates = Covariates(stated.covariates)
    inherited = (
        sympy.Gt(entry, 0, evaluate=False)
        for entry in (stated.positives if symbols else ())
        if entry not in own and entry.free_symbols & symbols and not covariates.may_vanish(entry)
    )
    return Specification(space, conditionals, stated.covariates, (*stated.assumptions, *inherited))


def cells_of(masses: Masses) -> list[Expr]:
    """The probability of each state."""
    weights = masses.weights
    return weights.ratios(weights.values, total(weights.values))


def lifted(found: Finding, smaller: Specification, kept: Sequence[int]) -> Finding:
    """A finding about a part, with its proof and its empty row numbered as in the whole."""

    def proof() -> Proof:
        inner = found.proof() if found.proof else found.witness
        assert found.proof or isinstance(inner, Clashes)
        return Part(smaller, tuple(kept), inner)  # type: ignore[arg-type]

    return replace(
        found,
        proof=proof if found.proof or isinstance(found.witness, Clashes) else None,
        empty=found.empty and (kept[found.empty[0]], found.empty[1]),
    )


def provided(
    equations: Sequence[Equation], stated: Specification, found: Finding, everywhere: bool = True
) -> Finding:
    """What is `found`, provided that some `equations` hold as well as its own.

    `everywhere` says that a failing equation leaves no joint at all, rather than fewer.
    """
    if not equations or found.status in ("incompatible", "undecided"):
        return found
    equations = (*found.equations, *equations)
    whole = replace(found, status="compatible", conditions=sympy.true, witness=None, proof=None)
    settled = settle(equations, stated, whole, everywhere and (found.unique or not found.equations))
    if settled.status != "conditional":
        return found if (settled.status, found.status) == ("compatible", "partial") else settled
    return UNSETTLED if found.status == "partial" else replace(settled, equations=equations)


UNSETTLED = Finding(
    "undecided",
    reason="some row can never be met, and whether any joint is left depends on the parameters",
)
