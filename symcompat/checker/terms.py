"""Proofs about full logistic regressions, which list no states.

A positive joint has one expansion of its logarithm in products of indicators of levels other than
the first. The log odds of a variable are the terms of that expansion that involve the variable.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, TypeAlias

from symcompat.checker.algebra import Value
from symcompat.checker.data import fields, listed, mapping, require
from symcompat.checker.formulas import names_in
from symcompat.checker.model import Conditional, Reading

Term: TypeAlias = frozenset[tuple[str, int]]
Terms: TypeAlias = dict[Term, Value]


def check_terms(reading: Reading, data: Any) -> None:
    """The joint with these log-linear terms has every conditional."""
    responses = _responses(reading)
    joint: dict[str, Terms] = defaultdict(dict)
    for item in listed(data):
        term = _term(reading, fields(item, "term coefficient")["term"])
        coefficient = reading.value(item["coefficient"])
        require(any(name in responses for name, _ in term), "a term is in no regression")
        for name, _ in term:
            require(term not in joint[name], "a term is repeated")
            joint[name][term] = coefficient
    first: Terms = {}
    for conditional in reading.model.conditionals.values():
        terms = terms_of(reading, conditional)
        gaps = _gaps(reading, terms, joint[conditional.target[0]])
        # A coefficient in the proof could be 0/0 in disguise, and so equal anything.
        gaps |= _gaps(reading, terms, {t: first.setdefault(t, c) for t, c in terms.items()})
        require(not gaps, "a regression does not have the terms of the joint")


def check_clash(reading: Reading, data: Any) -> None:
    """Two regressions disagree on a term, so that there is no joint."""
    responses, model = _responses(reading), reading.model
    term = _term(reading, fields(data, "term conditionals")["term"])
    pair = [model.conditionals[model.number(k)] for k in listed(data["conditionals"], 2)]
    require(all(c.target[0] in dict(term) for c in pair), "a regression need not have the term")
    gaps = _gaps(reading, *(terms_of(reading, c) for c in pair))
    # A joint is positive across the responses, but can avoid levels of the other variables. So the
    # clash must be among responses, and be the same at all levels of the others.
    related = [t for t in gaps if term == {factor for factor in t if factor[0] in responses}]
    require(related == [term], "the term does not clash at all levels of the other variables")
    require(reading.signs.differ(gaps[term], 0), "the coefficients are not proved to differ")


def terms_of(reading: Reading, conditional: Conditional) -> Terms:
    """The terms of a regression, each with the level of the response."""
    base, *others = (_expanded(reading, tree) for tree in conditional.body)
    return {
        term | {(conditional.target[0], place)}: coefficient
        for place, logit in enumerate(others, 1)
        for term, coefficient in _gaps(reading, logit, base).items()
    }


def _responses(reading: Reading) -> set[str]:
    conditionals = reading.model.conditionals.values()
    require(all(c.kind == "logits" and c.full for c in conditionals), "not all are full logits")
    return {c.target[0] for c in conditionals}


def _term(reading: Reading, data: Any) -> Term:
    term = frozenset((n, reading.model.place(n, level)) for n, level in mapping(data).items())
    require(all(place for _, place in term), "a term has a first level")
    return term


def _gaps(reading: Reading, left: Terms, right: Terms) -> Terms:
    reading.budget.spend(len(left) + len(right))
    gaps = {t: reading.algebra.minus(left.get(t, 0), right.get(t, 0)) for t in left | right}
    return {term: gap for term, gap in gaps.items() if gap != 0}


def _expanded(reading: Reading, tree: Any) -> Terms:
    model = reading.model
    names = sorted(name for name in names_in(tree, reading.budget) if name in model.sizes)
    if not names:
        return {frozenset(): reading.value(tree)}
    if tree[0] == "+":
        return _sum(reading, (t for part in tree[1:] for t in _expanded(reading, part).items()))
    if tree[0] == "*":
        return _product(reading, (_expanded(reading, part) for part in tree[1:]))
    # Anything else is the sum, over the states of its variables, of its value times indicators.
    reading.budget.spend(model.size(names) * len(names))
    parts: list[tuple[Term, Value]] = []
    for levels in itertools.product(*(model.levels[name] for name in names)):
        state = dict(zip(names, levels, strict=True))
        if (value := reading.value(tree, state)) != 0:
            indicators = (_indicator(n, model.levels[n][state[n]], model.sizes[n]) for n in names)
            parts += _product(reading, [{frozenset(): value}, *indicators]).items()
    return _sum(reading, parts)


def _indicator(name: str, place: int, size: int) -> Terms:
    if place:
        return {frozenset({(name, place)}): 1}
    return {frozenset(): 1, **{frozenset({(name, k)}): -1 for k in range(1, size)}}


def _sum(reading: Reading, parts: Iterable[tuple[Term, Value]]) -> Terms:
    found = defaultdict(list)
    for term, value in parts:
        reading.budget.spend(1 + len(term))
        found[term].append(value)
    return {t: reading.algebra.total(v) if len(v) > 1 else v[0] for t, v in found.items()}


def _product(reading: Reading, factors: Iterable[Terms]) -> Terms:
    found, *others = factors
    for factor in others:
        reading.budget.spend(5 * len(found) * len(factor))
        pairs = ((s | t, a, b) for s, a in found.items() for t, b in factor.items())
        # Two levels of one variable never hold together.
        possible = (pair for pair in pairs if len(dict(pair[0])) == len(pair[0]))
        found = _sum(reading, [(t, reading.algebra.product(a, b)) for t, a, b in possible])
    return found
