"""Compatibility of logistic regressions, by comparing coefficients.

A positive joint has one log-linear expansion, and the log odds of a variable are the terms of it
that involve that variable. So regressions are compatible exactly when each term has the same
coefficient in the models of all the variables in it. No state is ever listed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sympy import Expr, S

from symcompat.compatibility import graph
from symcompat.compatibility.finding import Finding
from symcompat.compatibility.parameters.conditions import Equation, settle
from symcompat.compatibility.witnesses import Clash, Clashes, Witness
from symcompat.errors import TooLarge
from symcompat.exact.numbers import centre
from symcompat.exact.zero import equal
from symcompat.probability.masses import LogLinear, Masses
from symcompat.probability.regression import Regression, Term
from symcompat.probability.specification import Specification

_TOO_MANY = (
    "no joint has every row, and there are too many states to search for one that leaves out some "
    "levels of the variables that have no model. If those are covariates, declare them with `given`"
)


def applies(stated: Specification) -> bool:
    """Whether every conditional is a full logistic regression."""
    return all(isinstance(c, Regression) and stated.is_full(c) for c in stated.conditionals)


def mates(stated: Specification) -> dict[Term, dict[int, Expr]]:
    """Each term's coefficient in each regression that must have it, lowest orders first."""
    regressions = [c for c in stated.conditionals if isinstance(c, Regression)]
    models = defaultdict(list)
    for k, regression in enumerate(regressions):
        models[regression.response.name].append(k)
    terms = dict.fromkeys(term for regression in regressions for term in regression.terms)
    return {
        term: {
            k: regressions[k].terms.get(term, S.Zero)
            for k in sorted(k for name, _ in term for k in models[name])
        }
        for term in sorted(terms, key=len)
    }


def decide(stated: Specification) -> Finding:
    """The verdict on full logistic regressions, with each estimate at its value."""
    terms, differing = {}, {}
    approximate = any(c.approximate for c in stated.conditionals)
    for term, coefficients in mates(stated).items():
        values = dict.fromkeys(
            map(centre, coefficients.values()) if approximate else coefficients.values()
        )
        # Where the mates are equal, the joint may as well have the plainest.
        first, *others = sorted(values, key=lambda value: len(value.free_symbols))
        terms[term] = first
        if others := [other for other in others if not equal(first, other)]:
            witness = Clashes(stated, (Clash(term, coefficients),))
            differing[term] = [Equation(first, other, witness) for other in others]
    responses = {c.target[0] for c in stated.conditionals}
    unique = stated.space.without(responses).size == 1

    def joints() -> Sequence[Masses]:
        return [LogLinear(stated.space, terms)] if unique else graph.decide(stated).joints()

    def modelled(term: Term) -> Term:
        return frozenset(factor for factor in term if factor[0] in responses)

    whole = Finding(
        "compatible", joints, unique=unique, interior=lambda: LogLinear(stated.space, terms)
    )
    # A difference that varies with a variable that has no model may vanish at some of its levels,
    # and a joint can keep to those.
    varying = {modelled(term) for term in differing if modelled(term) != term}
    if not varying:
        return _settled(differing, stated, whole)
    fixed = {term: found for term, found in differing.items() if modelled(term) not in varying}
    if _settled(fixed, stated, whole).status == "incompatible":
        return _settled(fixed | differing, stated, whole)
    if (found := _settled(differing, stated, whole)).status != "incompatible":
        return found
    try:
        return graph.decide(stated)
    except TooLarge:
        return replace(found, status="undecided", reason=_TOO_MANY)


def _settled(
    differing: Mapping[Term, Sequence[Equation]], stated: Specification, whole: Finding
) -> Finding:
    """`whole` if the equations of all the terms hold, or else every term that clashes."""
    clashes: list[Witness | None] = []
    pending: list[Equation] = []
    for equations in differing.values():
        if any(not (a - b).free_symbols and equal(a, b) is False for a, b, _ in equations):
            clashes.append(equations[0].witness)
        else:
            pending += equations
    found = settle(pending, stated, whole) if pending else whole
    if not clashes:
        return found
    witnesses = (w for w in [*clashes, found.witness] if isinstance(w, Clashes))
    listed = {clash.term: clash for witness in witnesses for clash in witness.clashes}
    ordered = tuple(listed[term] for term in differing if term in listed)
    return Finding("incompatible", witness=Clashes(stated, ordered))
