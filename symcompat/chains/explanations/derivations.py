"""The steps from a chain to its stationary laws, its limits and its law after some sweeps."""

from __future__ import annotations

import itertools

import numpy as np
from sympy import Expr

from symcompat.chains.chain import Chain, Run
from symcompat.chains.explanations import balance, pair
from symcompat.chains.explanations.balance import Transitions
from symcompat.chains.scan import Scan
from symcompat.display.blocks import Block, Inline, listing
from symcompat.display.hints import Hint
from symcompat.display.nodes import Subscript
from symcompat.notation.syntax import Conditioned, Group, Node, Number, Probability
from symcompat.probability.derivations import Cells
from symcompat.probability.distribution import Distribution
from symcompat.probability.tabulation import domain_blocks
from symcompat.probability.working import (
    Working,
    added,
    held_by,
    indexed,
    short_cells,
    times,
)

CLASSES = 4  # that are worked through
LISTED = 6  # states of a class
SWEEPS = 3  # that are followed one at a time
DIAGNOSED = 2**12  # states, past which the diagnosis is left to be asked for


def of_chain(chain: Chain) -> list[Block]:
    """The closed classes, the law of each, and what a scan makes of its conditionals."""
    work = _begun(chain)
    _solve(work, chain, chain.stationary_laws()[:CLASSES])
    if len(chain.periods) > CLASSES:
        work.say(Hint("The other laws are in .stationary_laws()."))
    return [*work.blocks, *achieved(chain)]


def of_stationary(chain: Chain, law: Distribution) -> list[Block]:
    """The same, for one of the stationary laws."""
    work = _begun(chain)
    _solve(work, chain, [law])
    return [*work.blocks, *achieved(chain)]


def settling(chain: Chain, shown: bool = False) -> list[Block]:
    """The steps to the stationary laws alone. A common joint that is `shown` is not repeated."""
    work = _begun(chain)
    if shown and chain.known_law():
        work.say(_KEPT, " So the stationary law is the joint above, in this or any other order.")
    else:
        _solve(work, chain, chain.stationary_laws()[:CLASSES])
    return work.blocks


def achieved(chain: Chain) -> list[Block]:
    """The specified conditionals against those of the stationary law, if there is just one."""
    if not isinstance(chain, Scan) or len(chain.periods) > 1 or chain.known_law():
        return []
    work = _working(chain)
    if chain.space.size > (4 if chain.free_symbols else DIAGNOSED):
        work.say(_OWN, Hint(" To compare them, use .diagnose()."))
        return work.blocks
    with work.passage():
        diagnosis = chain.diagnose()
        values = short_cells(diagnosis.law, 16) if chain.sweep.rational else None
        cells = values and Cells(work, chain.space, values)
        if cells and (entry := _telling_entry(chain, cells)):
            work.say(_OWN, " From its cells, for example,")
            work.show(work.line(cells.value(entry), entry, cells.ratio(entry)), under=cells.source)
        else:
            work.say(_OWN)
        if not chain.sweep.rational:
            _odds_ratio(work, chain, diagnosis.law)
        if chain.free_symbols and not pair.is_plain(chain):  # the formulas would swamp a table
            work.blocks.append(diagnosis.statement())
        else:
            work.blocks += diagnosis.blocks()
    return work.blocks


def _telling_entry(scan: Scan, cells: Cells) -> Probability | None:
    """An entry worth working out: one that the law misses if there is any, and not a 0."""
    tables = (update.table.completed(scan.space) for update in scan.updates)
    fallback = None
    for table in (table for table in tables if table.given):
        for row, column in itertools.product(
            range(len(table.weights)), range(table.targets.size)[::-1]
        ):
            entry = table.entry(row, column)
            if table.stated[row] and cells.value(Probability(entry.event + entry.given)) != 0:
                if cells.value(entry) != table.value(row, column):
                    return entry
                fallback = fallback or entry
    return fallback


def _odds_ratio(work: Working, scan: Scan, law: Distribution) -> None:
    if pair.applies(scan) and scan.positive and (cells := short_cells(law, 4)):
        a, b, c, d = (Probability(scan.space.nodes(k)) for k in range(4))
        work.say("Its odds ratio is that of the last update, ", scan.updates[1].heading, ":")
        work.show(work.line(law.odds_ratio(), d * a / (b * c)), under=held_by(scan.space, cells))


def of_limit(run: Run, law: Distribution) -> list[Block]:
    """The limit as a mixture of the laws of the closed classes."""
    chain = run.chain
    work = _begun(chain, run)
    if len(chain.periods) == 1:
        if chain.periods != (1,):
            work.say("This start gives each phase of the cycle the same mass, so it has a limit.")
        _solve(work, chain, [law])
        return work.blocks
    laws, chances = chain.stationary_laws(), chain.absorption(run.start)
    _solve(work, chain, laws[:CLASSES])
    with work.passage():
        _absorb(work, run, chances)
    work.say("The limit mixes the laws of the classes with the chances of ending in them:")
    return [*work.blocks, *law.blocks()]


def of_after(run: Run, law: Distribution) -> list[Block]:
    """The law after some sweeps, as the start times a power of the matrix."""
    chain, work = run.chain, _working(run.chain, run)
    work.blocks += run.blocks()
    if run.sweeps == 0:
        work.say("No sweep has been made, so that is still the law.")
        return work.blocks
    if balance.applies(chain):
        with work.passage():
            moves = Transitions(chain)
            if moves.write(work) and not run.sweeps.is_Symbol:
                _follow(work, run, moves)
    if run.sweeps.is_Symbol:
        work.say(
            "Each sweep multiplies the law by the transition matrix. Split the start along the "
            "matrix's eigenvalues, and each part is multiplied by its own eigenvalue every sweep. "
            "After ",
            work.node(run.sweeps),
            " sweeps the law is",
        )
    else:
        count = f"{int(run.sweeps):,} sweep" + "s" * (run.sweeps != 1)
        work.say(f"Each sweep acts in the same way on the law before it. After {count} the law is")
    return [*work.blocks, *law.blocks()]


def of_update(step: int, scan: Scan, law: Distribution) -> list[Block]:
    """The law part of the way through a sweep."""
    work = _begun(scan)
    _solve(work, scan, [scan.stationary()])
    work.say(
        "That is the law between sweeps. An update keeps the margin of the other variables, and "
        "multiplies it by its own conditional. Updating ",
        *listing([*scan.names()[: step + 1]], "and then"),
        " gives",
    )
    return [*work.blocks, *law.blocks()]


_OWN = "The law has conditionals of its own, which need not be the specified ones."
_KEPT = (
    "These conditionals all belong to one joint distribution. Redrawing a variable from its own "
    "conditional leaves a joint as it was, and so does a whole sweep."
)


def _working(chain: Chain, run: Run | None = None) -> Working:
    return Working(chain.space, chain.style, (run or chain).free_symbols)


def _begun(chain: Chain, run: Run | None = None) -> Working:
    """What a sweep does, and what its zeros say about the long run."""
    work, periods = _working(chain, run), chain.periods
    work.blocks += run.blocks() if run else []
    lead = () if run else (*chain.description().parts, " ")
    if chain.positive:
        work.say(
            *lead,
            "No probability is 0, so every state can be reached from every other. The chain "
            "therefore has one stationary law, and converges to it from any start.",
        )
        return work
    parts: list[Inline] = [*lead, "Some probabilities are 0, so see which states lead to which. "]
    labels = chain.classes.labels
    if len(periods) > 1:
        parts.append(
            f"There are {len(periods):,} closed classes, which the chain never leaves. Each has "
            "its own stationary law, and where the chain ends up depends on where it starts."
        )
    elif labels.min() == 0:
        parts.append("Every state leads to every other, so there is one stationary law.")
    else:
        parts.append("There is one closed class of states, and so one stationary law.")
    if labels.min() < 0:
        parts += [" The chain leaves ", *_states(chain, -1), " for good."]
    if periods == (1,):
        parts.append(" It does not cycle, so it converges to that law from any start.")
    elif len(periods) == 1:
        parts.append(_cycling(periods[0]))
    work.say(*parts)
    return work


def _cycling(period: int) -> str:
    return (
        f" A state can recur only after a multiple of {period} sweeps, so the law is a long-run "
        "average, and need not be a limit."
    ) * (period > 1)


def _states(chain: Chain, label: int) -> list[Inline]:
    states = np.flatnonzero(chain.classes.labels == label)
    shown: list[Inline] = [Group(Conditioned(chain.space.nodes(k))) for k in states[:LISTED]]
    return listing(shown + [f"{len(states) - LISTED:,} more"] * (len(states) > LISTED))


def _solve(work: Working, chain: Chain, laws: list[Distribution]) -> None:
    """Write the steps to some stationary laws, and the laws."""
    if chain.known_law():
        work.say(_KEPT, " So the stationary law is that joint, whatever the order:")
        work.blocks += laws[0].blocks()
        return
    if isinstance(chain, Scan) and pair.applies(chain) and (cells := short_cells(laws[0], 4)):
        is_written = False
        with work.passage():
            is_written = pair.solve(work, chain, cells) and laws[0].digits is None
        if is_written:  # a table of the cells would only bring in other names for the entries
            work.blocks += domain_blocks(laws[0].domain, chain.style)
        else:
            work.say("As a table, with its margins:")
            work.blocks += laws[0].blocks()
        return
    moves, is_exact = Transitions(chain), False
    if balance.applies(chain):
        with work.passage():
            is_exact = moves.write(work)
    letter = work.letter("pqrs")
    for law in laws:
        if len(chain.periods) > 1:
            label = int(chain.classes.labels[law.masses.support.argmax()])
            cycling = _cycling(chain.periods[label])
            work.say(f"Class {label + 1} is ", *_states(chain, label), ".", cycling)
        if moves.kept.size == 1:
            work.say("The first update overwrites everything, so one sweep gives the law:")
        elif not chain.positive and law.masses.support.sum() == 1:
            work.say("All the mass ends on one state:")
        elif is_exact:
            with work.passage():
                moves.balance(work, law, letter)
        elif balance.applies(chain):
            work.say(balance.UNSOLVED)
        else:
            work.say(_in_outline(chain, moves.kept.size))
        work.blocks += law.blocks()


def _in_outline(chain: Chain, unknowns: int) -> str:
    how = {
        "fixed": "The matrix of a sweep is the product of those of its updates, in order. ",
        "random": "The matrix of a step is the weighted mean of those of the updates. ",
        "shuffled": "The matrix of a sweep is the mean of those of all the orders. ",
        "matrix": "",
    }[chain.kind]
    forgets = ", since a sweep forgets what it first overwrites" * (unknowns < chain.space.size)
    count = f"{unknowns:,}" if unknowns < 10**15 else "over 10^15"
    return (
        f"{how}A stationary law is unchanged by the matrix, and adds up to 1. That is a linear "
        f"system in {count} unknowns{forgets}. It is too long to write out."
    )


def _absorb(work: Working, run: Run, chances: tuple[Expr, ...]) -> None:
    """The first-step equations for ending in the first class, and the chances from the start."""
    chain, space = run.chain, run.chain.space
    start, labels = short_cells(run.start, balance.STATES), chain.classes.labels
    letter = work.letter("acgm")
    names = [work.let(Subscript(letter, Number(str(k + 1))), c) for k, c in enumerate(chances)]
    lines = [work.line(c, name) for name, c in zip(names[:CLASSES], chances, strict=False)]
    if start is not None and chain.sweep.rational:
        h, states = work.letter("hgf"), np.flatnonzero(labels <= 0).tolist()
        ends = {
            k: work.let(indexed(h, space, k), chain.absorption(space.label(k))[0]) for k in states
        }

        def mean(weights: list[Expr]) -> Node:
            return added([times(work.node(weights[k]), ends[k]) for k in states if weights[k] != 0])

        work.say(
            "Write ",
            h,
            " for the chance of ending in class 1 from a state. It is 1 in that class and 0 in the "
            "others. From anywhere else it is the mean of its values one sweep later",
            ":" if labels.min() < 0 else ".",
        )
        if transient := np.flatnonzero(labels < 0).tolist():
            rows = chain.kernel.tolist()
            work.show(*(work.line(work.expr(ends[k]), ends[k], mean(rows[k])) for k in transient))
        lines[0] = work.line(chances[0], names[0], mean(start))
    work.say("From this start, the chances of ending in each class are")
    work.show(*lines)


def _follow(work: Working, run: Run, moves: Transitions) -> None:
    """One probability after each of the first few sweeps, from the law a sweep before."""
    kept, lines = moves.kept, []
    laws = [run.chain.after(k, run.start) for k in range(min(int(run.sweeps), SWEEPS) + 1)]
    margins = [short_cells(law.marginal(kept.names), balance.STATES) for law in laws]
    last, letter = kept.size - 1, work.letter("pqrs")
    for k, (before, after) in enumerate(itertools.pairwise(margins), 1):
        if before is None or after is None:
            break
        terms = [
            work.node(mass) * work.node(row[last])
            for mass, row in zip(before, moves.rows, strict=True)
            if mass != 0
        ]
        name = work.let(Subscript(letter, Number(str(k))), after[last])
        lines.append(work.line(after[last], name, added(terms)))
    if lines:
        work.say(
            "Multiply the law by a column of the matrix to get that state's probability a sweep "
            "later. Writing ",
            letter,
            " for ",
            Probability(kept.nodes(last)),
            ", marked with the number of sweeps:",
        )
        work.show(*lines)
