"""How a joint distribution is built from conditionals that have one, and checked against them."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import sympy
from sympy import Add, Expr, S

from symcompat.compatibility import coefficients
from symcompat.compatibility.graph import Graph
from symcompat.compatibility.overlapping.parts import part
from symcompat.compatibility.overlapping.peeling import Peeling
from symcompat.compatibility.verdict import Verdict
from symcompat.compatibility.witnesses import Entry
from symcompat.display.blocks import Block, Equations, Inline, Paragraph, listing
from symcompat.display.formulas import product
from symcompat.exact.expressions import merged
from symcompat.notation.syntax import Name, Node, Power, Probability
from symcompat.probability.derivations import Cells, named
from symcompat.probability.distribution import Distribution
from symcompat.probability.masses import LogLinear
from symcompat.probability.specification import Specification, defined_by
from symcompat.probability.working import (
    Working,
    added,
    indexed,
    short_cells,
    stated_in,
    times,
)

WEIGHTS = 12  # that are written one by one
CELLS = 64  # of a joint that is checked on the page
CHECKS = 3


def working(stated: Specification) -> Working:
    """An empty derivation about a model."""
    style = stated.style
    if any(c.approximate for c in stated.conditionals):  # an estimate is a decimal
        style = replace(style, spellings=style.spellings or {S.Zero: "0"})
    work = Working(stated.space, style, stated.free_symbols)
    work.strata = stated.strata
    return work


def steps(verdict: Verdict, law: Distribution) -> list[Block]:
    """The steps to one of a verdict's joints."""
    stated, work = verdict.specification, working(verdict.specification)
    with work.passage():
        if verdict.status == "conditional":
            work.say("That is also enough. Suppose that it holds, and build the joint.")
        can_check = _suppose(work, verdict)
        if isinstance(law.masses, LogLinear) and coefficients.applies(stated):
            _log_linear(work, stated, law, can_check)
        elif len(stated.conditionals) > 1 and all(map(stated.is_full, stated.conditionals)):
            _along_links(work, verdict, law, can_check)
        else:
            _in_turn(work, verdict, law, can_check)
    return work.blocks


def _suppose(work: Working, verdict: Verdict) -> bool:
    """Put the conditions to use, and say whether each could be solved for a parameter."""
    supposed: dict[sympy.Symbol, Expr] = {}
    for condition in sympy.And.make_args(verdict.finding.conditions):
        if (condition := condition.xreplace(supposed)) is S.true:
            continue
        if verdict.specification.space.size > CELLS or not (solved := defined_by(condition)):
            return False
        supposed = {name: value.xreplace(solved) for name, value in supposed.items()} | solved
    work.supposed = supposed
    return True


def _log_linear(work: Working, stated: Specification, law: Distribution, can_check: bool) -> None:
    masses, space = law.masses, stated.space
    assert isinstance(masses, LogLinear)
    words = (
        "Give each cell a weight whose logarithm is the sum of the coefficients of the terms that "
        "are switched on there, with a shared term counted once"
    )
    if space.size > WEIGHTS:
        work.say(
            words,
            ". In the odds of a variable, the terms that lack it cancel and those of its own model "
            "remain. So the weights, divided by their sum, have every conditional.",
        )
        return
    work.say(words, ".")
    weights = list(map(masses.weights.expr, masses.weights.values))
    letter = work.letter("wvum")
    names = {
        k: work.let(indexed(letter, space, k), merged(w / weights[0]))
        for k, w in enumerate(weights)
    }
    lines = []
    for state, name in names.items():
        places = set(zip(space.names, space.state(state), strict=True))
        terms = sorted((t for t in masses.terms if t <= places), key=len)
        exponent = added([work.node(masses.terms[term]) for term in terms])
        power = [Power(Name("e"), exponent)] * (
            len(terms) > 1 and all(work.is_short(masses.terms[t]) for t in terms)
        )
        value = work.expr(name)
        lines.append(work.line(value, name, *power, exact=not (power and value.free_symbols)))
    _marked(work, letter, stated)
    work.show(*lines)
    _normalise(work, stated, law, names, can_check)


def _along_links(work: Working, verdict: Verdict, law: Distribution, can_check: bool) -> None:
    stated, space = verdict.specification, verdict.specification.space
    work.say(
        "Within a row, a conditional fixes the ratio of any two cells. So give one cell the weight "
        "1, and carry it from cell to cell along the rows.",
        " The rows do not link all the cells, and each linked group that survives may have any "
        "share of the mass." * (not verdict.finding.unique),
    )
    if (cells := short_cells(law, WEIGHTS)) is None:
        work.say(
            "Every other route to a cell that keeps its mass gives the same weight, so the "
            "weights, divided by their sum, are a joint."
        )
        return
    forest, letter = Graph(stated).forest, work.letter("wvum")
    states = sorted(np.flatnonzero(law.masses.support).tolist(), key=forest.depths.__getitem__)
    weights = law.masses.weights
    ratios = weights.ratios(weights.values, weights.values[states[0]])
    names = {k: work.let(indexed(letter, space, k), merged(ratios[k])) for k in states}
    lines, carried = [], {}
    for state, name in names.items():
        if (parent := int(forest.parents[state])) < 0:
            carried[state] = work.expr(name)
            lines.append(work.proved(work.line(carried[state], name, digits=False)))
            continue
        k = int(forest.through[state])
        after, before = (Entry(stated, k, s) for s in (state, parent))
        sides = [times(names[parent], after.node / before.node)]
        if after.value.is_Rational and work.expr(names[parent]).is_Rational:
            filled = work.node(after.value) / work.node(before.value)
            sides.append(times(work.node(work.expr(names[parent])), filled))
        carried[state] = merged(carried[parent] * after.weight / before.weight)
        line = work.line(carried[state], name, *sides, digits=not cells[state].is_Rational)
        lines.append(work.proved(line, under=stated_in(stated, k)))
    _marked(work, letter, stated)
    work.blocks.append(Equations(*lines))
    if len(states) < space.size:
        work.say("The other cells have weight 0.")
    _normalise(work, stated, law, dict(sorted(names.items())), can_check)


def _marked(work: Working, letter: Node, stated: Specification) -> None:
    """End the last paragraph by saying how the weights are marked."""
    last = work.blocks.pop()
    assert isinstance(last, Paragraph)
    marks = (" The weights ", letter, " are marked with the levels of ", *named(stated.space.names))
    work.say(*last.parts, *marks, ":")


def _normalise(
    work: Working, stated: Specification, law: Distribution, names: dict[int, Node], can_check: bool
) -> None:
    """The sum of the weights, and a stated entry of each conditional found again from them."""
    total, weights = Add(*map(work.expr, names.values())), law.masses.weights
    # The table of the joint calls its own total Z.
    is_same = weights.rational or weights.expr(weights.values.sum()) == total
    letter = work.let(work.letter("ZCKD" if is_same else "WST"), total)
    work.say("Each cell is its weight divided by the sum")
    work.show(work.line(total, letter, added(list(names.values())), exact=total.is_Rational))
    if not can_check:
        work.say("The ratios that were not used give the same weights when the conditions hold.")
        return
    lines = []
    for k, entry, value in _entries(stated, law):
        top, bottom = (
            added([n for s, n in names.items() if set(settings) <= set(law.space.nodes(s))])
            for settings in (entry.event + entry.given, entry.given)
        )
        lines.append(work.proved(work.line(value, entry, top / bottom), stated_in(stated, k)))
    if lines:
        work.say("The sum cancels from any conditional, and the stated values come back, as in")
        work.blocks.append(Equations(*lines))


def _in_turn(work: Working, verdict: Verdict, law: Distribution, can_check: bool) -> None:
    """A joint of conditionals that are not all full."""
    stated, peeling = verdict.specification, Peeling.of(verdict.specification)
    headings: list[Inline] = [stated.conditionals[k].heading for k in peeling.outer]
    headings = headings if len(headings) <= 6 else [*headings[:3], f"{len(headings) - 3:,} more"]
    if not peeling.core:
        work.say(
            "No variable is drawn twice, or needed before it is drawn. So use ",
            *listing(headings, "and then"),
            ", and multiply: the product is a joint with those conditionals.",
        )
    elif peeling.outer:
        work.say(
            "Any joint of ",
            *named(sorted(peeling.names, key=stated.space.axis)),
            " can be multiplied by ",
            *listing(headings, "and then"),
            " to give a joint of all the variables. So only the other conditionals can clash.",
        )
        core = Verdict(part(stated, peeling.core, peeling.names))
        if core.status == "compatible":
            work.blocks += steps(core, core.example)
    else:
        work.say(
            "Each stated probability is a linear equation in the cells: the mass of its event and "
            "condition together is that share of the mass of its condition. A joint is a solution "
            "with no negative cell and a total of 1."
        )
    if not can_check or (values := short_cells(law, CELLS)) is None:
        return
    cells = Cells(work, stated.space, values)
    if not peeling.core and law.masses is verdict.example.masses:
        _one_cell(work, stated, peeling, law, cells)
    lines = []
    for k, entry, value in _entries(stated, law):
        work.proved(work.line(value, entry), stated_in(stated, k))
        lines.append(work.line(value, entry, cells.ratio(entry)))
    if lines:
        work.say("The cells of the joint below give back the stated values, as in")
        work.show(*lines, under=cells.source)


def _one_cell(
    work: Working, stated: Specification, peeling: Peeling, law: Distribution, cells: Cells
) -> None:
    drawn = [stated.conditionals[k] for k in peeling.outer]
    if sum(len(c.target) for c in drawn) < len(stated.space):
        return
    state = int(np.flatnonzero(law.masses.support)[-1])
    places = dict(zip(stated.space.names, stated.space.state(state), strict=True))
    entries, values = [], []
    for table in (conditional.table for conditional in drawn):
        row, column = (
            side.number([places[name] for name in side.names])
            for side in (table.predictors, table.targets)
        )
        if not table.stated[row]:
            return
        entries.append(table.entry(row, column))
        values.append(work.node(table.value(row, column)))
    cell = Probability(stated.space.nodes(state))
    work.say("For example,")
    line = work.line(cells.value(cell), cell, product([*entries]), product(values))
    work.show(line, under=cells.source)


def _entries(stated: Specification, law: Distribution) -> list[tuple[int, Probability, Expr]]:
    """The last entry with mass of each of the last conditionals: the least used in building."""
    found = []
    for k in range(len(stated.conditionals))[-CHECKS:]:
        table = stated.conditionals[k].table.completed(stated.space)
        support = law.marginal(table.given + table.target).masses.support
        places = np.argwhere(support.reshape(table.weights.shape) & table.support).tolist()
        found += [(k, table.entry(*place), table.value(*place)) for place in places[-1:]]
    return found
