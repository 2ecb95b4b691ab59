"""How a distribution is shown: a labelled table with margins, exactly and in decimals."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy
from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.display.blocks import Block, Equations, Grid, Inline, Paragraph, listing
from symcompat.display.formulas import PLACES, Style, decimal_node, is_long, readable
from symcompat.display.hints import Hint, hinted
from symcompat.errors import TooLarge, Unsupported
from symcompat.exact.digits import Rounding
from symcompat.exact.sweep import Array
from symcompat.exact.weights import summed, total
from symcompat.notation.syntax import (
    Call,
    Conditioned,
    Group,
    Name,
    Node,
    Number,
    Probability,
    Relation,
    equation,
)
from symcompat.probability.events import MARGIN_LEVELS, margin_entries
from symcompat.probability.masses import LogLinear, Masses, Ratios
from symcompat.probability.variables import Space

if TYPE_CHECKING:
    from symcompat.probability.distribution import Distribution

LISTED_STATES = 128
SHORT_POLYNOMIALS = 60  # terms in all the weights together
SHORT_CELL = 14  # nodes in a formula that fits in a table
SHOWN_TERMS = 40
SHOWN_CONDITIONS = 8
CELL_DIGITS = 30  # the most that fit in a table


def blocks(law: Distribution) -> list[Block]:
    """The exact cells if they are short, and their certified decimals if they have any."""
    masses, is_listed = law.masses, law.space.size <= LISTED_STATES
    shown = exact_cells(law) if law.digits is None and is_listed and masses.quick else []
    is_whole, is_formula = bool(shown), not shown and isinstance(masses, LogLinear)
    if not shown and isinstance(masses, LogLinear):
        shown += _log_linear(law, masses)
    is_wanted = masses.quick or law.digits is not None or not is_formula
    if is_wanted and not masses.free_symbols and not _in_decimals(law, is_whole):
        try:
            shown += _decimals(law)
        except (TooLarge, Unsupported) as error:
            if law.digits is not None:  # they were asked for, and are not just an aside
                raise
            shown.append(Paragraph(*hinted(str(error))))
    if not is_whole and not is_formula and law.digits is None:
        shown.append(_omission(law))
    return [*shown, *domain_blocks(law.domain, law.style)]


def _omission(law: Distribution) -> Paragraph:
    """Why the exact cells are not shown, and how to get them."""
    if not law.masses.quick:
        reason = "have not been computed, as that may be slow"
    elif law.space.size > LISTED_STATES:
        reason = "are too many to show"
    else:
        reason = "are too long to show"
    values = ", or give the parameters values with .subs()" * bool(law.masses.free_symbols)
    return Paragraph(
        f"The exact cells {reason}.", Hint(f" Ask for them with .exact() or .cells{values}.")
    )


def in_full(law: Distribution) -> list[Block]:
    """One line for each cell."""
    weights = law.masses.weights
    cells = weights.ratios(weights.values, total(weights.values))
    lines = (
        equation(Probability(law.space.nodes(k)), Style().node(c)) for k, c in enumerate(cells)
    )
    return [Equations(*lines, whole=True), *domain_blocks(law.domain, law.style)]


def domain_blocks(domain: Boolean, style: Style) -> list[Block]:
    """The sentence that says where formulas hold, if that is not everywhere."""
    parts = set(sympy.And.make_args(domain)) - {S.true}
    if not parts:
        return []
    strict = {(p.lts, p.gts) for p in parts if isinstance(p, sympy.Lt | sympy.Gt)}
    ends = {p for p in parts if isinstance(p, sympy.Le | sympy.Ge) and (p.lts, p.gts) in strict}
    parts -= ends
    nodes: list[Inline] = []
    listed = list(sympy.ordered(parts))
    below = {p.lhs: p for p in listed if isinstance(p, sympy.Lt) and p.rhs.is_number}
    for part in listed:
        if isinstance(part, sympy.Gt) and (upper := below.pop(part.lhs, None)) is not None:
            nodes.append(Relation(tuple(map(style.node, (part.rhs, *upper.args))), ("<", "<")))
            parts -= {part, upper}
    for part in (part for part in listed if part in parts):
        is_mixed = isinstance(part, sympy.Or) and domain is not part
        nodes.append(Group(style.node(part)) if is_mixed else style.node(part))
    rest = [Hint(", which are listed in .domain")] * (len(nodes) > SHOWN_CONDITIONS)
    if rest:
        nodes[3:] = [f"{len(nodes) - 3:,} more conditions"]
    boundary = [" The boundary is left out", Hint(": use .subs() for a point on it"), "."]
    return [Paragraph("This holds for ", *listing(nodes), *rest, ".", *boundary * bool(ends))]


def unused(names: set[str], candidates: str) -> str:
    """The first of some letters that is not already the start of a name."""
    stems = {name.rstrip("0123456789_") for name in names}
    primed = (candidates[0] + "'" * k for k in itertools.count(1))
    return next(c for c in itertools.chain(candidates, primed) if c not in stems)


def names_in(law: Distribution) -> set[str]:
    """The names of a distribution's variables and parameters."""
    return {*law.variables, *(symbol.name for symbol in law.parameters())}


def with_margins(space: Space) -> Ratios:
    """Takes weights to the entries of their table, row by row, and to their total."""

    def ratios(values: Array) -> tuple[Array, Any]:
        cells = values.reshape(-1, space.shape[-1])
        if len(space) > 1:
            cells = np.concatenate([cells, summed(cells, (1,))], axis=1)
            cells = np.concatenate([cells, summed(cells, (0,))], axis=0)
        return cells.ravel(), total(values)

    return ratios


def grid(space: Space, entries: Sequence[Inline]) -> Grid:
    """The table of the entries that `with_margins` lists."""
    last, others = space.only(space.names[-1:]), space.without(space.names[-1:])
    header: list[Inline] = [Conditioned(last.nodes(k)) for k in range(last.size)]
    if not len(others):
        return Grid(("", "probability"), tuple(zip(header, entries, strict=True)))
    labels: list[Inline] = [*(Conditioned(others.nodes(k)) for k in range(others.size)), "total"]
    width = last.size + 1
    rows = ((label, *entries[k * width : (k + 1) * width]) for k, label in enumerate(labels))
    return Grid(("", *header, "total"), tuple(rows), margins=True)


def _in_decimals(law: Distribution, is_whole: bool) -> bool:
    """Whether the exact cells are shown as decimals already, or are plainer than decimals."""
    if not (is_whole and law.masses.weights.rational):
        return False
    return law.total in (2, 4) or _decimal_places(law) is not None


def _decimal_places(law: Distribution) -> int | None:
    """The places that give every cell exactly, if the user typed decimals and a few will do."""
    typed = max((len(text.partition(".")[2]) for text in law.style.spellings.values()), default=9)
    places = (k for k in range(typed, PLACES + 1) if 10**k % law.total == 0)
    return 0 if law.total == 1 else next(places, None)


def exact_cells(law: Distribution) -> list[Block]:
    """The table of exact cells and margins, or nothing if they are too long for one."""
    weights, style = law.masses.weights, law.style
    tops, bottom = with_margins(law.space)(weights.values)
    if weights.rational:
        if is_long(S(bottom)):
            return []
        if (places := _decimal_places(law)) is not None:
            rounding = Rounding(places, fixed=True)
            return [
                grid(
                    law.space,
                    [
                        decimal_node(rounding.ratio(top, bottom)) if top else Number("0")
                        for top in tops
                    ],
                )
            ]
        return [grid(law.space, [_over(style.node(top), style.node(bottom)) for top in tops])]
    if weights.ring is not None:
        if sum(map(len, weights.values)) > SHORT_POLYNOMIALS:
            return []
        letters, parts = "pquv", [g for g in weights.ring.generators if not g.is_Symbol]
    elif any(map(is_long, weights.values)) or is_long(bottom):
        return []
    else:
        letters, parts = "rs", _roots(weights.values)
    taken = names_in(law)
    letter = unused(taken, letters)
    names = {part: Symbol(f"{letter}_{k}") for k, part in enumerate(parts, 1)}
    definitions = [style.valued(part, style.node(name)) for part, name in names.items()]

    def named(value: Any) -> Expr:
        if weights.ring is None:
            return value.xreplace(names)
        return weights.expr(value, [names.get(g, g) for g in weights.ring.generators])

    scale: Node = Name(unused(taken, "ZCKD"))
    if (divisor := named(bottom)).is_Rational:
        scale = style.node(divisor)
    else:
        definitions.insert(0, style.valued(divisor, scale))
    where: list[Block] = [Paragraph("where"), Equations(*definitions)] if definitions else []

    def entry(top: Any) -> Node:
        return Number("1") if top == bottom else _over(style.node(named(top)), scale)

    # The margins are only written out if the cells are short enough to have them.
    cells = list(map(entry, weights.values))
    if all(map(_fits, cells)):
        known = {k + k // law.space.shape[-1]: cell for k, cell in enumerate(cells)}
        entries = [known.get(k) or entry(top) for k, top in enumerate(tops)]
        if all(map(_fits, entries)):
            return [grid(law.space, entries), *where]
    lines = (equation(Probability(law.space.nodes(k)), cell) for k, cell in enumerate(cells))
    return [Equations(*lines), *where]


def _fits(entry: Node) -> bool:
    return next(itertools.islice(entry.walk(), SHORT_CELL, None), None) is None


def _roots(cells: Array) -> list[Expr]:
    """Roots of polynomials, which are long and recur: a chain's eigenvalues, for instance."""
    found = {part for cell in cells for part in cell.atoms(sympy.CRootOf, sympy.Pow)}
    bases = (p.base for p in found if p.is_Pow and p.base.is_Add and p.exp.free_symbols)
    roots = {*(p for p in found if not p.is_Pow), *(b for b in bases if not b.free_symbols)}
    return list(sympy.ordered(roots))


def _over(top: Node, bottom: Node) -> Node:
    if top == bottom:
        return Number("1")
    return top if top == Number("0") or bottom == Number("1") else top / bottom


def rounded(masses: Masses, ratios: Ratios, digits: int | None = None) -> list[Node]:
    """Certified decimals of some ratios: to `digits`, or to four places unless they are tiny."""
    if digits is not None:
        return list(map(decimal_node, masses.decimals(ratios, Rounding(digits))))
    fixed = masses.decimals(ratios, Rounding(PLACES, fixed=True))
    if min(fixed) < 0.001:
        fixed = list(map(readable, fixed, masses.decimals(ratios, Rounding(3))))
    return list(map(decimal_node, fixed))


def _decimals(law: Distribution) -> list[Block]:
    space = law.space
    if space.size > LISTED_STATES:
        space.require("states", "Cells of a joint table", "Use fewer variables")
        labels, ratios = margin_entries(space)
        entries = rounded(law.masses, ratios, law.digits)
        some = "Some of the" if max(space.shape) > MARGIN_LEVELS else "The"
        caption = f"There are {space.size:,} cells. {some} margins, to {_precision(law, entries)}:"
        return [
            Paragraph(caption),
            Grid(("", "probability"), tuple(zip(labels, entries, strict=True))),
        ]
    if law.digits is not None and law.digits > CELL_DIGITS:
        entries = rounded(law.masses, lambda values: (values, total(values)), law.digits)
        lines = (Relation((Probability(space.nodes(k)), e), ("≈",)) for k, e in enumerate(entries))
        return [Paragraph(f"To {_precision(law, entries)}:"), Equations(*lines, whole=True)]
    entries = rounded(law.masses, with_margins(space), law.digits)
    return [Paragraph(f"To {_precision(law, entries)}:"), grid(space, entries)]


def _precision(law: Distribution, entries: Sequence[Node]) -> str:
    if law.digits is not None:
        return f"{law.digits:,} significant digit{'s' * (law.digits > 1)}"
    is_tiny = any(isinstance(entry, Number) and "e" in entry.text for entry in entries)
    return "four places" + ", or three digits if tiny" * is_tiny


def _log_linear(law: Distribution, masses: LogLinear) -> list[Block]:
    terms, note = list(masses.terms), []
    if len(terms) > SHOWN_TERMS:
        # Interactions say more than main effects, so each order keeps its first few terms.
        orders = itertools.groupby(sorted(terms, key=len), key=len)
        terms = [term for _, group in orders for term in itertools.islice(group, 3)][:SHOWN_TERMS]
        count = f"The exponent has {len(masses.terms):,} terms."
        note = [Paragraph(count, Hint(" They are in .formula."))]
    exponent = law.style.node(LogLinear(law.space, {t: masses.terms[t] for t in terms}).exponent)
    if note:
        exponent += Name("...")
    names = law.variables if len(law.space) <= 8 else (*law.variables[:2], "...", law.variables[-1])
    formula = Relation((Probability(tuple(map(Name, names))), Call("exp", (exponent,))), ("∝",))
    return [Equations(formula), *note]
