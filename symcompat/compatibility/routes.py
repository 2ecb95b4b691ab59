"""Which decision procedure a model takes."""

from __future__ import annotations

from symcompat.compatibility import coefficients, graph
from symcompat.compatibility.approximate import precision
from symcompat.compatibility.finding import Finding
from symcompat.compatibility.overlapping import (
    factoring,
    irrational,
    margins,
    peeling,
    program,
    strata,
)
from symcompat.compatibility.pieces import vanishes_on_a_piece
from symcompat.compatibility.witnesses import first_square
from symcompat.errors import TooLarge
from symcompat.exact.numbers import centre
from symcompat.exact.zero import equal
from symcompat.limits import limits
from symcompat.probability.masses import LogLinear, Masses
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table

_SYMBOLIC = (
    "conditionals that are not full overlap, which takes a linear program on numbers. "
    "Give the parameters and covariates values with .subs()"
)
_IRRATIONAL = (
    "conditionals that are not full overlap, and with irrational entries neither a joint nor a "
    "contradiction was proved. State the probabilities as decimals or fractions"
)
_PIECEWISE = (
    "an entry that is defined by cases is 0 in one of them, and a verdict takes formulas to "
    "be positive. Give the parameters and covariates values with .subs()"
)


def decide(stated: Specification) -> Finding:
    """Whether one joint distribution has all the conditionals."""
    stated.require_domain()
    if any(c.approximate for c in stated.conditionals):
        return precision.decide(stated, exact_route)
    return exact_route(stated)


def exact_route(stated: Specification) -> Finding:
    """The verdict with each estimate at its value, by the cheapest procedure that applies."""
    if strata.are_needed(stated) and (found := strata.decide(stated, exact_route)):
        return found
    if any(map(vanishes_on_a_piece, stated.positives)):
        return Finding("undecided", reason=_PIECEWISE)
    if coefficients.applies(stated):
        return coefficients.decide(stated)
    if all(map(stated.is_full, stated.conditionals)):
        return graph.decide(stated)
    peeled = peeling.Peeling.of(stated)
    if len(peeled.names) < len(stated.space):
        return peeling.decide(stated, peeled, exact_route)
    if found := margins.decide(stated, exact_route):
        return found
    if stated.space.size > limits.program_states or not program.applies(stated):
        if found := factoring.decide(stated, exact_route) or strata.decide(stated, exact_route):
            return found
    if program.applies(stated):
        return program.decide(stated)
    if found := irrational.decide(stated):
        return found
    return Finding("undecided", reason=_SYMBOLIC if stated.free_symbols else _IRRATIONAL)


def common_joint(stated: Specification) -> Masses | None:
    """The joint of positive full conditionals, one for each variable, if they always have one.

    Every scan of such conditionals settles on it.
    """
    if not all(stated.is_full(c) and c.positive for c in stated.conditionals):
        return None
    if coefficients.applies(stated):
        terms = {}
        for term, found in coefficients.mates(stated).items():
            terms[term], *others = map(centre, found.values())
            if not all(equal(terms[term], other) for other in others):
                return None
        return LogLinear(stated.space, terms)
    # Most tables fail on any one odds ratio, which spares the graph.
    are_tables = all(isinstance(c, Table) for c in stated.conditionals[:2])
    if are_tables and (square := first_square(stated)) and equal(*square.values) is False:
        return None
    try:
        candidates = graph.Graph(stated)
    except TooLarge:
        return None
    return candidates.joint(0) if candidates.consistent else None
