"""Compatibility of logistic regressions, by comparing coefficients.

A positive joint has one log-linear expansion, and the log odds of a variable are the terms of it
that involve that variable. So regressions are compatible exactly when each term has the same
coefficient in the models of all the variables in it. No state is ever listed.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from sympy import Expr, S

from symcompat.compatibility import graph
from symcompat.compatibility.conditions import Equation, settle
from symcompat.compatibility.finding import Finding
from symcompat.compatibility.witnesses import Clash, Clashes
from symcompat.exact.numbers import centre
from symcompat.exact.zero import equal
from symcompat.probability.masses import LogLinear, Masses
from symcompat.probability.regression import Regression, Term
from symcompat.probability.specification import Specification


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
    terms, clashes, equations = {}, [], []
    approximate = any(c.approximate for c in stated.conditionals)
    for term, coefficients in mates(stated).items():
        values = dict.fromkeys(
            map(centre, coefficients.values()) if approximate else coefficients.values()
        )
        if len(values) == 1:
            (terms[term],) = values
            continue
        # Where the mates are equal, the joint may as well have the plainest.
        terms[term] = first = min(values, key=lambda value: len(value.free_symbols))
        clash = Clash(term, coefficients)
        others = [value for value in values if value is not first]
        if any(not (first - v).free_symbols and equal(first, v) is False for v in others):
            clashes.append(clash)
        else:
            witness = Clashes(stated, (clash,))
            equations += [Equation(first, other, witness) for other in others]
    if clashes:
        # Terms with parameters or covariates can clash as well.
        more = settle(equations, stated, Finding("compatible")).witness if equations else None
        clashes += more.clashes if isinstance(more, Clashes) else ()
        return Finding("incompatible", witness=Clashes(stated, tuple(clashes)))
    unique = stated.space.without({c.target[0] for c in stated.conditionals}).size == 1

    def joints() -> Sequence[Masses]:
        return [LogLinear(stated.space, terms)] if unique else graph.decide(stated).joints()

    whole = Finding(
        "compatible", joints, unique=unique, interior=lambda: LogLinear(stated.space, terms)
    )
    return settle(equations, stated, whole) if equations else whole
