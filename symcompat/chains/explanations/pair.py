"""The stationary law of a fixed scan of two binary variables, from two equations."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr

from symcompat.chains.scan import Scan
from symcompat.display.nodes import Subscript
from symcompat.notation.syntax import Group, Name, Node, Number, Probability, equation
from symcompat.probability.conditional import Conditional
from symcompat.probability.working import ONE, Working, added, held_by, stated_in, times


def applies(scan: Scan) -> bool:
    """Whether a sweep draws each of two binary variables once, given the other."""
    return (
        scan.kind == "fixed"
        and scan.space.shape == (2, 2)
        and [(len(c.target), len(c.given)) for c in scan.updates] == [(1, 1)] * 2
        and len(scan.periods) == 1
    )


def is_plain(scan: Scan) -> bool:
    """Whether each probability of a second level is a number or a letter, and needs no name."""
    entries = (row[-1] for conditional in scan.updates for row in conditional.rows if row)
    return all(entry.is_Rational or entry.is_Symbol for entry in entries)


def solve(work: Working, scan: Scan, cells: Sequence[Expr]) -> bool:
    """Write the steps to the `cells`, and say whether any entry had to be given a name."""
    first, second = scan.updates
    x, y = first.targets.variables[0], second.targets.variables[0]
    law = work.source = held_by(scan.space, cells)
    p, q = (
        work.let(work.letter(letters), law({v.name: 1}, {}))
        for letters, v in (("prst", x), ("qstr", y))
    )
    entries = [c.table.value(row, 1) for c in scan.updates for row in (0, 1)]
    is_named = not is_plain(scan)
    if is_named:
        work.say("Give the four specified probabilities short names:")
        u, v = _named(work, first, "uagk"), _named(work, second, "vbhm")
        lines = (
            work.line(work.expr(name), name, c.entry(row, 1))
            for c, names in ((first, u), (second, v))
            for row, name in enumerate(names)
        )
        work.show(*lines, under=stated_in(scan.specification, *scan.order))
    else:
        u, v = ([work.node(entry) for entry in entries[k : k + 2]] for k in (0, 2))
    work.say(
        "Let ",
        work.proved(equation(q, Probability((y.at(1),)))),
        " when a sweep starts, and ",
        work.proved(equation(p, Probability((x.at(1),)))),
        " once ",
        Name(x.name),
        " has been redrawn. The first update averages ",
        first.heading,
        " over ",
        Name(y.name),
        ", and the second averages ",
        second.heading,
        " over the new ",
        Name(x.name),
        ". In a stationary law that must bring back ",
        q,
        ":",
    )
    is_numeric = all(entry.is_Rational for entry in entries) and not is_named
    b, d = (
        work.node(work.expr(high - low))
        if work.expr(high - low).is_Rational and not is_named
        else Group(high - low)
        for low, high in (u, v)
    )
    forward, back = _affine(u[0], b, q), _affine(v[0], d, p)
    work.show(_chain(p, _averaged(u, q), forward), _chain(q, _averaged(v, p), back))
    work.say("Put the first equation into the second, and solve:")
    constant, slope = _affine(v[0], d, u[0]), times(b, d)
    if is_numeric:
        constant, slope = work.node(work.expr(constant)), work.node(work.expr(slope))
    rest = work.node(work.expr(ONE - slope)) if is_numeric else Group(ONE - slope)
    work.show(
        _chain(q, _affine(v[0], d, forward), _affine(constant, slope, q)),
        equation(times(rest, q), constant),
        work.line(work.expr(q), q) if is_numeric else _valued(work, q, constant / (ONE - slope)),
        _valued(work, p, _affine(u[0], b, work.node(work.expr(q)) if is_numeric else q)),
    )
    work.say(
        "A sweep ends with the draw of ",
        Name(y.name),
        ", so each cell is a probability for ",
        Name(x.name),
        " times the specified ",
        second.heading,
        ":",
    )
    rows = []
    for state, cell in enumerate(cells):
        row, column = (scan.space.state(state)[scan.space.axis(z.name)] for z in (x, y))
        factors = [_share(p, row), _share(v[row], column)]
        if is_numeric:
            factors = [work.node(work.expr(factor)) for factor in factors]
        event = Probability(scan.space.nodes(state))
        rows.append(_valued(work, event, factors[0] * factors[1], digits=not cell.is_Rational))
    work.show(*rows)
    return is_named


def _named(work: Working, conditional: Conditional, candidates: str) -> list[Node]:
    letter = work.letter(candidates)
    return [
        work.let(Subscript(letter, Number(str(row))), conditional.table.value(row, 1))
        for row in (0, 1)
    ]


def _valued(work: Working, name: Node, formula: Node, digits: bool = True) -> Node:
    value = work.expr(name)
    return work.line(value, name, formula, digits=digits, exact=value.is_Rational)


def _share(chance: Node, level: int) -> Node:
    return chance if level else Group(ONE - chance)


def _averaged(entries: Sequence[Node], chance: Node) -> Node:
    return added([entry * _share(chance, level) for level, entry in enumerate(entries)])


def _affine(constant: Node, slope: Node, value: Node) -> Node:
    """`constant + slope * value`, without a part that is 0."""
    zero = Number("0")
    terms = [constant] * (constant != zero)
    if zero not in (slope, value):
        terms.append(times(slope, value))
    return added(terms)


def _chain(*sides: Node) -> Node:
    return equation(sides[0], *dict.fromkeys(sides[1:]))
