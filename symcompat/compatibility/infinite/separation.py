"""Whether the log kernels of full conditionals are parts of one log density.

Each log kernel is multiplied out into terms. A joint's log density has the terms in X of X's
conditional, so it is enough that a term has the same coefficient in the conditionals of all the
variables in it. That is also needed if the terms' mixed differences are linearly independent.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import sympy
from sympy import Add, Basic, Expr, Mul, S, Symbol

from symcompat.compatibility.approximate.radii import standard_error
from symcompat.compatibility.witnesses import SHOWN, Witness
from symcompat.display.blocks import Block, Equations, Grid, Inline, Paragraph, listing
from symcompat.exact.balls import has_independent_columns
from symcompat.exact.expressions import Indicator, substitute
from symcompat.exact.zero import sign
from symcompat.notation.syntax import Call, Name, equation
from symcompat.probability.conditional import Conditional
from symcompat.probability.formula import variables_in
from symcompat.probability.infinite.density import Density
from symcompat.probability.infinite.kernels import Terms, joined, log_of, split, with_factorials
from symcompat.probability.infinite.region import Region
from symcompat.probability.infinite.wording import brief
from symcompat.probability.regression import Regression, term_expr, terms_of
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space

Mates = Mapping[Expr, Mapping[str, Expr]]
"""The coefficient of each term in the conditional of each variable in it."""
Point = Mapping[Symbol, Basic]

RECTANGLES = 24
MOST_TERMS = 12  # whose independence is tested
BITS = 256


def log_kernel(conditional: Conditional, region: Region, centred: bool = True) -> Expr:
    """The log density of a positive conditional, up to terms that are free of its target."""
    if isinstance(conditional, Density):
        return conditional.log_kernel(
            region, conditional.centred if centred else conditional.arguments
        )
    if isinstance(conditional, Regression):
        logits = conditional.centred if centred else conditional.logits
        return Add(*(conditional.response.indicator(k) * u for k, u in enumerate(logits) if k))
    both = conditional.predictors + conditional.targets
    both.require("formula_cells", "Entries of a table beside a density", "Use a regression")
    entries = (entry for row in conditional.rows for entry in row or ())
    return Add(
        *(
            Mul(*(v.indicator(k) for v, k in zip(both, state, strict=True)), log_of(entry, region))
            for state, entry in zip(both.states(), entries, strict=True)
        )
    )


class Expansion:
    """The terms of one log kernel for each variable. Covariates count as part of a term."""

    def __init__(self, stated: Specification, kernels: Mapping[str, Expr]) -> None:
        self.stated, self.kernels = stated, kernels
        self.everything = stated.space + stated.covariates
        self.region = Region(self.everything, stated.parameter_domain)

    @classmethod
    def of(cls, stated: Specification, region: Region, centred: bool = True) -> Expansion:
        """The expansion of the conditionals as they are stated."""
        kernels = {c.target[0]: log_kernel(c, region, centred) for c in stated.conditionals}
        return cls(stated, kernels)

    @cached_property
    def mates(self) -> Mates:
        """Each term's coefficients, with terms in fewer variables first."""
        own = {name: self._own(kernel, name) for name, kernel in self.kernels.items()}
        # A finite variable has many spellings, such as Y and Y^2 for a binary one. Settle on one.
        shared = [atom for terms in own.values() for atom in terms if len(self.names(atom)) > 1]
        factors = {factor for atom in shared for factor in Mul.make_args(atom)}
        used = variables_in((f for f in factors if not f.is_Symbol), self.everything)
        finite = Space(
            tuple(v for v in self.everything if len(v) == 1 or (v.levels and v.name in used))
        )
        if len(finite):
            own = {name: self._own(self._coded(terms, finite), name) for name, terms in own.items()}
        atoms = dict.fromkeys(atom for terms in own.values() for atom in sympy.ordered(terms))
        return {
            atom: {name: own[name].get(atom, S.Zero) for name in self.names(atom)}
            for atom in sorted(atoms, key=lambda atom: len(self.names(atom)))
        }

    def names(self, atom: Expr) -> tuple[str, ...]:
        """The variables in a term."""
        return variables_in([atom], self.stated.space).names

    def joint(self) -> Expr:
        """The log kernel of the joint, if there is one."""
        return joined({atom: next(iter(found.values())) for atom, found in self.mates.items()})

    def independent(self, mates: Mates) -> bool:
        """Whether it is proved that the coefficients of these terms have to agree."""
        if all(self._is_plain(f) for atom in mates for f in Mul.make_args(atom)):
            return True
        if any(not atom.free_symbols <= self.region.symbols for atom in mates):
            return False
        for pair, atoms in _by_pair(mates).items():
            if len(atoms) > MOST_TERMS:
                return False
            rows = [[_difference(a, *r) for a in atoms] for r in self._rectangles(pair, atoms)]
            if not has_independent_columns(rows, BITS):
                return False
        return True

    def rectangle(self, mates: Mates) -> Rectangle | None:
        """Four points whose cross ratio two conditionals disagree on, whatever the parameters."""
        for pair in _by_pair(mates):
            sides = [
                joined({a: c[name] for a, c in self.mates.items() if set(pair) <= c.keys()})
                for name in pair
            ]
            for point, moves in self._rectangles(pair, sides):
                first, second = (_difference(side, point, moves) for side in sides)
                gap = first - second
                if self.region.domain.signs(gap) <= {-1, 1} if gap.free_symbols else sign(gap):
                    return Rectangle(self.stated, pair, point, moves, (first, second))
        return None

    def _rectangles(
        self, pair: Sequence[str], exprs: Sequence[Expr]
    ) -> Iterator[tuple[Point, Point]]:
        moved = [self.everything[name].symbol for name in pair]
        points = list(
            self.region.points(4 * RECTANGLES, variables_in([*exprs, *moved], self.everything))
        )
        found = (
            (point, {x: other[x] for x in moved})
            for k, point in enumerate(points)
            for other in points[k + 1 : k + 3]
            if all(point[x] != other[x] for x in moved)
        )
        return itertools.islice(found, 2 * RECTANGLES)

    def _own(self, kernel: Expr, name: str) -> Terms:
        x = self.everything[name].symbol
        return {a: c for a, c in split(kernel, self.region.symbols).items() if x in a.free_symbols}

    def _coded(self, terms: Terms, finite: Space) -> Expr:
        shared = {atom: c for atom, c in terms.items() if len(self.names(atom)) > 1}
        coded = terms_of(joined(shared), finite)
        alone = joined({atom: c for atom, c in terms.items() if atom not in shared})
        return Add(alone, *(term_expr(term, finite) * c for term, c in coded.items()))

    def _is_plain(self, factor: Expr) -> bool:
        """Whether a factor is a power or an indicator, products of which are independent."""
        base, k = factor.as_base_exp()
        if isinstance(factor, Indicator):
            return bool(factor.args[0] in self.region.symbols)
        return bool(base in self.region.symbols and k.is_Integer and k > 0)


@dataclass(frozen=True, repr=False)
class TermClashes(Witness):
    """Terms of the log density to which two conditionals give different coefficients."""

    specification: Specification
    mates: Mates

    @property
    def values(self) -> tuple[Expr, ...]:
        return tuple(next(iter(self.mates.values())).values())

    def blocks(self) -> Sequence[Block]:
        words = (
            "A joint has one log density, in which each term has one coefficient. The conditionals "
            "disagree on it:"
        )
        return [Paragraph(words), *coefficient_blocks(self.specification, self.mates)]


@dataclass(frozen=True, repr=False)
class Rectangle(Witness):
    """Two conditionals that give different log cross ratios to the corners of a rectangle."""

    specification: Specification
    pair: tuple[str, str]
    point: Point
    moves: Point
    ratios: tuple[Expr, Expr]

    @property
    def values(self) -> tuple[Expr, ...]:
        return self.ratios

    def blocks(self) -> Sequence[Block]:
        node = self.specification.style.node
        (a, b), (c, d) = ([node(at[x]) for x in self.moves] for at in (self.point, self.moves))
        ratio = (Call("p", (a, b)) * Call("p", (c, d))) / (Call("p", (a, d)) * Call("p", (c, b)))
        held: list[Inline] = [
            equation(node(x), node(v)) for x, v in self.point.items() if x not in self.moves
        ]
        density = Call("p", tuple(map(Name, self.pair)))
        parts: list[Inline] = [
            part
            for name, value in zip(self.pair, self.ratios, strict=True)
            for part in (
                " The conditional of ",
                Name(name),
                " makes it ",
                self.specification.style.valued(value),
                ".",
            )
        ]
        return [
            Paragraph(
                "A joint density ",
                density,
                *[", at ", *listing(held), ","] * bool(held),
                " has one value of",
            ),
            Equations(Call("log", (ratio,))),
            Paragraph(parts[0].lstrip() if isinstance(parts[0], str) else parts[0], *parts[1:]),
        ]


def coefficient_blocks(stated: Specification, mates: Mates, apart: bool = True) -> list[Block]:
    """A table of the coefficient that each conditional gives to each of some terms.

    With `apart`, long coefficients that differ are not rounded until they look the same.
    """
    style = stated.style

    def written(value: Expr, others: Collection[Expr]) -> Inline:
        if value.is_Rational and value.q < 1000:
            return style.node(value)
        blurred = apart and len({brief(other, style) for other in others}) < len(set(others))
        return style.valued(value) if blurred else brief(value, style)

    errors = _errors(stated) if apart else {}
    rows = []
    for atom, found in itertools.islice(mates.items(), SHOWN):
        values = list(found.values())
        gap = max(values) - min(values) if all(value.is_Rational for value in values) else None
        for k, (name, coefficient) in enumerate(found.items()):
            extras = (errors.get((atom, name)), None if k else gap) if errors else ()
            cells = ("" if extra is None else brief(extra, style) for extra in extras)
            term = style.node(with_factorials(atom))
            rows.append((term, Name(name), written(coefficient, values), *cells))
    header = ("term", "conditional of", "coefficient", *["standard error", "gap"] * bool(errors))
    more = Paragraph(f"These are the first {SHOWN} of {len(mates):,} terms.")
    note = Paragraph("A standard error takes the variance of its regression as known.")
    return [Grid(header, tuple(rows), 2), *[more] * (len(mates) > SHOWN), *[note] * bool(errors)]


def _errors(stated: Specification) -> dict[tuple[Expr, str], Expr]:
    """The standard error of a term's coefficient in a variable's conditional, where it is known."""
    if not any(c.approximate for c in stated.conditionals):
        return {}
    region = Region(stated.space + stated.covariates, stated.parameter_domain)
    return {
        (atom, name): error
        for atom, found in Expansion.of(stated, region, centred=False).mates.items()
        for name, coefficient in found.items()
        if (error := standard_error(coefficient)) is not None
    }


def _by_pair(mates: Mates) -> dict[tuple[str, str], list[Expr]]:
    atoms = defaultdict(list)
    for atom, found in mates.items():
        for pair in itertools.combinations(found, 2):
            atoms[pair].append(atom)
    return atoms


def _difference(expr: Expr, point: Point, moves: Point) -> Expr:
    """The mixed second difference over a rectangle."""
    (x, a), (y, b) = moves.items()
    corners: Sequence[tuple[int, Point]] = ((1, {}), (-1, {x: a}), (-1, {y: b}), (1, moves))
    return Add(*(side * substitute(expr, {**point, **move}) for side, move in corners))
