"""What a joint distribution would need of the conditionals, and where they fall short of it."""

from __future__ import annotations

import itertools
from collections.abc import Mapping

import sympy
from sympy import Add, Dummy, Expr, S

from symcompat.compatibility import coefficients
from symcompat.compatibility.explanations import construction, loops
from symcompat.compatibility.explanations.construction import working
from symcompat.compatibility.overlapping import strata
from symcompat.compatibility.overlapping.margins import Forced
from symcompat.compatibility.overlapping.peeling import Peeling
from symcompat.compatibility.overlapping.program import Imbalance
from symcompat.compatibility.parameters.conditions import Conflict
from symcompat.compatibility.routes import exact_route
from symcompat.compatibility.verdict import Verdict
from symcompat.compatibility.witnesses import (
    SHOWN,
    Clashes,
    EmptyRow,
    Loop,
    Obstacles,
    OneSidedZero,
    Witness,
    term_node,
    told_apart,
)
from symcompat.display.blocks import Block, Equations, Grid, Inline, Paragraph, listing
from symcompat.display.nodes import Subscript
from symcompat.exact.expressions import substitute
from symcompat.exact.numbers import centre
from symcompat.notation.syntax import (
    Conditioned,
    Group,
    Name,
    Negation,
    Node,
    Number,
    Probability,
    Relation,
    Sum,
    equation,
)
from symcompat.probability.derivations import Cells, named
from symcompat.probability.distribution import Distribution
from symcompat.probability.regression import Regression, Term
from symcompat.probability.specification import Specification
from symcompat.probability.working import Working, added, held_by, short_cells, stated_in

REASONS = 3  # that are worked through, where there are several


def steps(verdict: Verdict, law: Distribution | None = None) -> list[Block]:
    """The argument for a verdict: what a joint needs and then, if there is one, how to build it."""
    stated, work = verdict.specification, working(verdict.specification)
    if verdict.status != "undecided" and strata.are_needed(stated):
        return _by_stratum(verdict)
    with work.passage():
        _necessity(work, verdict)
    if verdict.status in ("compatible", "conditional", "partial"):
        return [*work.blocks, *construction.steps(verdict, law or verdict.example)]
    if verdict.status == "approximate":
        work.say(
            "That takes the inputs as exact. Each may move within its precision, and the same test "
            "is passed exactly by a model that stays that close to all of them."
        )
    elif verdict.status == "incompatible" and any(c.approximate for c in stated.conditionals):
        work.say("Moving the inputs within their precision does not mend this.")
    return work.blocks


def _by_stratum(verdict: Verdict) -> list[Block]:
    """The argument in each stratum, beginning with those that have the verdict's own status."""
    stated = verdict.specification
    space = stated.categorical(stated.free_symbols)
    found = {k: Verdict(model) for k, model in strata.models_of(stated).items()}
    alike = [k for k in found if found[k].status == verdict.status]
    is_refuted = verdict.status == "incompatible" and bool(alike)
    order = alike[:1] if is_refuted else [*alike, *(k for k in found if k not in alike)]
    blocks: list[Block] = [
        Paragraph(
            "Some entries are 0 at only some levels of ",
            *named(space.names),
            ", so each stratum is a model of its own.",
            " One with no joint is enough." * is_refuted,
        )
    ]
    for k in order[:REASONS]:
        blocks += [Paragraph("Take ", Conditioned(space.nodes(k)), "."), *found[k].derivation()]
    more = f"There are {len(order) - REASONS:,} more strata. " * (len(order) > REASONS)
    end = "So, for the whole model:" if is_refuted else "Now take all the strata together."
    return [*blocks, Paragraph(more, end)]


def _necessity(work: Working, verdict: Verdict) -> None:
    stated, finding = verdict.specification, verdict.finding
    witness = exact_route(stated).witness if verdict.status == "approximate" else finding.witness
    if (square := loops.only_square(stated)) is not None:
        _conclude(work, *loops.compare(work, square), verdict.status == "conditional")
        if verdict.status == "incompatible" and isinstance(witness, Clashes):
            work.say("The intercepts cancel from both ratios, so no choice of them can help.")
    elif witness is not None:
        if verdict.status == "incompatible":
            _set_aside(work, stated)
        _refute(work, witness)
    elif coefficients.applies(stated):
        shared = {t: found for t, found in coefficients.mates(stated).items() if len(found) > 1}
        _coefficients(work, stated, shared)
    elif finding.equations:
        count = len(finding.equations)
        for _, _, reason in finding.equations[:REASONS]:
            if isinstance(reason, Loop):
                _conclude(work, *loops.compare(work, reason), True)
            elif isinstance(reason, Forced):
                _forced(work, reason)
            else:
                work.blocks += reason.blocks()
        if count > REASONS:
            work.say(f"There are {count - REASONS:,} more such equations.")
    if verdict.status == "conditional":
        conditions = sympy.ordered(sympy.And.make_args(finding.conditions))
        needed: list[Inline] = [*map(stated.style.node, itertools.islice(conditions, REASONS + 1))]
        needed[REASONS:] = ["the other conditions below"] * (len(needed) > REASONS)
        if not any(needed == [*b.parts[1:2]] for b in work.blocks if isinstance(b, Paragraph)):
            work.say("So a joint can exist only if ", *listing(needed), ".")


def _conclude(work: Working, left: Node, right: Node, is_open: bool = False) -> None:
    """What follows from two values that a joint makes equal."""
    first, second = work.expr(left), work.expr(right)
    if (same := work.same(first, second)) is True:
        work.say("The two agree, as they must if there is to be a joint.")
    elif is_open or same is None or (first - second).free_symbols:
        work.say("A joint gives both one value, so it needs ", equation(left, right), ".")
    else:
        differs = work.proved(Relation((left, right), ("!=",)))
        work.say("A joint would give both one value, but ", differs, ".")


def _set_aside(work: Working, stated: Specification) -> None:
    if not all(map(stated.is_full, stated.conditionals)):
        if outer := Peeling.of(stated).outer:
            names = [name for k in outer for name in stated.conditionals[k].target]
            work.say(
                "Any joint of the other variables can be extended by drawing ",
                *named(names),
                " afterwards, so only the remaining conditionals can clash.",
            )


def _refute(work: Working, witness: Witness, is_first: bool = True) -> None:
    """Write out the reason that a witness stands for."""
    match witness:
        case Loop(stated):
            _conclude(work, *loops.compare(work, witness))
            if not all(conditional.positive for conditional in stated.conditionals):
                work.say("So these cells are 0 in a joint, as is any that a row links to them.")
        case OneSidedZero():
            _zero(work, witness, is_first)
        case Obstacles(reasons):
            work.say(
                "Call two cells linked if one row gives both positive probability. The links split "
                f"the cells into groups, and each of the {len(reasons):,} that could carry a joint "
                "is ruled out." + f" Here are the first {REASONS}." * (len(reasons) > REASONS)
            )
            for k in range(min(REASONS, len(reasons))):
                _refute(work, reasons[k], is_first=k == 0)
        case Conflict(reasons):
            for reason in reasons[:REASONS]:
                _refute(work, reason)
            work.say(f"No values of the parameters meet all {len(reasons):,} such requirements.")
        case EmptyRow(row, cause):
            if cause is not None:
                _refute(work, cause)
            work.say(
                "So every joint gives " if cause else "The stated zeros give ",
                Conditioned(row.given),
                " probability 0, and no joint has the row ",
                row,
                ".",
            )
        case Clashes(stated, clashes):
            _coefficients(work, stated, {clash.term: clash.coefficients for clash in clashes})
        case Forced():
            _forced(work, witness)
        case Imbalance():
            _imbalance(work, witness)
        case _:
            work.blocks += witness.blocks()


def _zero(work: Working, zero: OneSidedZero, is_first: bool) -> None:
    forbidding, allowing = zero.forbidding, zero.allowing
    stated = allowing.specification
    cell = Probability(stated.space.nodes(allowing.state))
    zero_entry, other = (
        work.proved(
            work.line(e.value, e.node, digits=False), under=stated_in(stated, e.conditional)
        )
        for e in (forbidding, allowing)
    )
    work.say(
        "A cell is a conditional probability times the probability of its condition. " * is_first,
        "Since ",
        zero_entry,
        ", the cell ",
        cell,
        " is 0. But ",
        other,
        *(
            [", so that cell is 0 only if ", Probability(allowing.node.given), " is 0 too."]
            if allowing.node.given
            else [", which is not 0."]
        ),
        " A row with no mass empties each of its cells, and so every row that is linked to them."
        * is_first,
    )


def _forced(work: Working, forced: Forced) -> None:
    """An entry that the joint of other conditionals determines."""
    others, entry = Verdict(forced.others), forced.entry
    values = short_cells(others.example, 16) if others.status == "compatible" else None
    if values is None:
        work.blocks += forced.blocks()
        return
    headings: list[Inline] = [c.heading for c in forced.others.conditionals]
    space = forced.others.space
    work.say("Between them, ", *listing(headings), " fix the joint of ", *named(space.names), ":")
    work.blocks += others.example.blocks()
    cells = Cells(work, space, values)
    work.say("That leaves no choice for")
    work.show(work.line(forced.implied, entry, cells.ratio(entry)), under=cells.source)
    work.say("The model states ", work.node(forced.stated), " for it.")
    _conclude(work, work.node(forced.implied), work.node(forced.stated))


def _imbalance(work: Working, imbalance: Imbalance) -> None:
    """The witness's own sum of equations, once it is proved for any cells that add up to 1."""
    blocks, space = imbalance.blocks(), imbalance.specification.space
    (grid,) = (block for block in blocks if isinstance(block, Grid))
    (total,) = (block.lines[0] for block in blocks if isinstance(block, Equations))
    is_whole = len(grid.rows) == len(imbalance.multipliers) and Name("...") not in total.walk()
    if is_whole and space.size <= 256:
        cells = [Dummy() for _ in range(space.size - 1)]
        terms = [times * Group(_left(line)) for line, times in grid.rows if isinstance(times, Node)]
        source = held_by(space, [1 - Add(*cells), *cells])
        work.proved(equation(added(terms), _left(total)), under=source)
    work.say("Each stated probability is a linear equation in the cells of a joint.")
    work.blocks += blocks


def _left(line: Inline) -> Node:
    assert isinstance(line, Relation)
    return line.operands[0]


def _coefficients(
    work: Working, stated: Specification, terms: Mapping[Term, Mapping[int, Expr]]
) -> None:
    """The table of the coefficients that some terms have in each model that must share them."""
    work.say(
        "The logarithm of a positive joint is a sum of terms, each a coefficient times a product "
        "of variables. The log odds of a variable keep just the terms that contain it. So a term "
        "must have one coefficient in the models of all its variables, where an absent term counts "
        "as 0."
    )
    if not terms:
        work.say("No term here is shared by two models, so there is nothing to clash.")
        return
    same = {
        term: all(work.same(*map(centre, pair)) for pair in itertools.pairwise(found.values()))
        for term, found in terms.items()
    }
    shown = sorted(terms, key=same.__getitem__)[:SHOWN]
    if len(shown[0]) <= 3 and not any(c.approximate for c in stated.conditionals):
        _differences(work, stated, shown[0], terms[shown[0]])
    rows: list[tuple[Inline, ...]] = []
    for term in shown:
        is_open = any(centre(value).free_symbols for value in terms[term].values())
        mark = "yes" if same[term] else "not always" if is_open else "no"
        written = told_apart(terms[term].values(), stated)
        for place, (k, value) in enumerate(zip(terms[term], written, strict=True)):
            response = Name(stated.conditionals[k].target[0])
            label = "" if place else term_node(term, stated)
            rows.append((label, response, value, "" if place else mark))
    count = sum(not agrees for agrees in same.values())
    summary = (
        f"The models differ on {count:,} term{'s' * (count > 1)}"
        if count
        else "Every shared term agrees"
    )
    work.say(summary, f". Here are {SHOWN} of {len(terms):,}:" if len(terms) > SHOWN else ":")
    work.blocks.append(Grid(("term", "model for", "coefficient", "equal"), tuple(rows), labels=2))


def _differences(
    work: Working, stated: Specification, term: Term, found: Mapping[int, Expr]
) -> None:
    """One term's coefficients, as differences of the log odds that each model gives."""
    letter, lines = work.letter("bcgk"), []
    responses = [stated.conditionals[k].target[0] for k in found]
    for place, (k, coefficient) in enumerate(found.items()):
        regression = stated.conditionals[k]
        assert isinstance(regression, Regression)
        others = dict(sorted(term))
        logit = regression.centred[others.pop(regression.response.name)]
        base = {variable.symbol: variable.values[0] for variable in regression.predictors}
        corners: list[Node] = []
        for moved in itertools.product((True, False), repeat=len(others)):
            levels = {n: others[n] for n in itertools.compress(others, moved)}
            point = {stated.space[n].symbol: stated.space[n].values[at] for n, at in levels.items()}
            value = work.node(S(substitute(logit, base | point)))
            value = Group(value) if isinstance(value, Sum | Negation) else value
            corners.append(Negation(value) if (len(others) - len(levels)) % 2 else value)
        label: Node = Name(response := responses[place])
        if responses.count(response) > 1:  # the models of one variable are numbered
            label = Conditioned((label, Number(str(responses[: place + 1].count(response)))))
        name = work.let(Subscript(letter, label), centre(coefficient))
        lines.append(work.line(centre(coefficient), name, added(corners)))
    work.say(
        "Take the term ",
        term_node(term, stated),
        ". In each model its coefficient is ",
        "the change in the log odds" if len(term) <= 2 else "a difference of changes in log odds",
        " when the term's other variables are switched on, with the rest at their first levels:",
    )
    work.show(*lines)
