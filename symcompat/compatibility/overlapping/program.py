"""Compatibility of any rational conditionals, by linear programming."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key, partial

import numpy as np
from sympy import Expr, Rational, S

from symcompat.compatibility.finding import Finding, Multipliers, Place
from symcompat.compatibility.overlapping.constraints import Constraints, Point, whole
from symcompat.compatibility.overlapping.parts import scope
from symcompat.compatibility.witnesses import SHOWN, EmptyRow, Witness, row_node
from symcompat.display.blocks import Block, Equations, Grid, Paragraph
from symcompat.display.hints import Hint
from symcompat.errors import Unsupported
from symcompat.exact.programs.lp import Infeasible, Optimum
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights, objects
from symcompat.exact.zero import sign
from symcompat.notation.syntax import Name, Node, Number, Probability, Sum, equation
from symcompat.probability.events import Event
from symcompat.probability.masses import Known, Masses
from symcompat.probability.specification import Specification


def applies(stated: Specification) -> bool:
    """Whether every entry is a fraction."""
    return not any(c.free_symbols or not c.table.rational for c in stated.conditionals)


def constraints_of(stated: Specification) -> Constraints:
    """The linear equations of a model, which must be rational."""
    if not applies(stated):
        raise Unsupported(
            "This needs a linear program, and so entries that are fractions. Give parameters "
            "values with .subs(), and state logistic probabilities as decimals."
        )
    return Constraints(stated.space, (c.table for c in stated.conditionals))


def decide(stated: Specification) -> Finding:
    """The verdict on rational conditionals."""
    constraints = constraints_of(stated)
    vertex = constraints.program().feasible()
    if isinstance(vertex, Infeasible):
        return Finding("incompatible", witness=Imbalance(stated), proof=partial(proof, stated))
    widest = constraints.widest(vertex.point)
    support = np.array(widest, bool)
    # The masses that a vertex uses determine it, so any other joint would use more.
    unique = bool((support == np.array(vertex.point[: constraints.size], bool)).all())
    rows = (
        (k, int(row))
        for k, layer in enumerate(constraints.layers)
        for row in np.flatnonzero(layer.table.stated & ~support[layer.states].any(axis=1))
    )
    empty = next(rows, None)
    return Finding(
        "partial" if empty else "compatible",
        (lambda: [masses(widest)]) if unique else partial(joints, stated),
        unique,
        witness=empty and EmptyRow(row_node(stated, *empty), Imbalance(stated, empty)),
        proof=empty and partial(proof, stated, empty),
        interior=partial(masses, widest),
        empty=empty,
        extremes=partial(extremes, stated),
    )


def masses(point: Point) -> Masses:
    """Masses in the proportions of some fractions."""
    return Known(Weights(objects(whole(point))))


def joints(stated: Specification) -> list[Masses]:
    """The extreme joints."""
    return list(map(masses, constraints_of(stated).vertices()))


def extremes(stated: Specification, event: Event) -> list[Expr]:
    """The least and greatest probability of an event, or none if its condition never holds."""
    constraints = constraints_of(stated)
    # With the condition's mass scaled to 1, a conditional probability is linear too.
    program, objective = constraints.program(event.condition), constraints.mass(event.states)
    ends = program.minimize(objective), program.maximize(objective)
    return [Rational(end.value) for end in ends if isinstance(end, Optimum)]


def proof(stated: Specification, empty: tuple[int, int] | None = None) -> Multipliers:
    """Multipliers that rule out all the states, or those of the `empty` row."""
    constraints = constraints_of(stated)
    return Multipliers(constraints.refutation(_states_of(constraints, empty)))


def _states_of(constraints: Constraints, empty: tuple[int, int] | None) -> Array | None:
    return empty and np.asarray(constraints.layers[empty[0]].rows == empty[1])


@dataclass(frozen=True, repr=False)
class Imbalance(Witness):
    """Stated entries whose equations add up to one that no joint can meet.

    With an `empty` row, the sum leaves no mass for that row. The `values` are 0, which the sum
    must be, and the least coefficient of the cells that it rules out.
    """

    specification: Specification
    empty: tuple[int, int] | None = None

    @cached_property
    def multipliers(self) -> dict[Place, int]:
        """How many times each entry's equation is taken."""
        constraints = constraints_of(self.specification)
        return constraints.refutation(_states_of(constraints, self.empty))

    @cached_property
    def coefficients(self) -> Array:
        """The coefficient of each cell in the sum."""
        return constraints_of(self.specification).coefficients(self.multipliers)

    @cached_property
    def _sum(self) -> list[tuple[Probability, Expr]]:
        """The coefficient of each cell, over only the variables that take part."""
        stated, space = self.specification, self.specification.space
        names = set().union(*(scope(stated, place.conditional) for place in self.multipliers))
        kept = space.only(name for name in space.names if name in names)
        values = self.coefficients.reshape(space.shape)
        values = values[tuple(slice(None) if name in names else 0 for name in space.names)]
        return [(Probability(kept.nodes(k)), S(c)) for k, c in enumerate(values.flat) if c != 0]

    @property
    def values(self) -> tuple[Expr, ...]:
        return S.Zero, min((c for _, c in self._sum), key=cmp_to_key(_compared))

    def _equation(self, place: Place) -> Node:
        stated = self.specification
        table = stated.conditionals[place.conditional].table.completed(stated.space)
        event, given = table.targets.nodes(place.column), table.predictors.nodes(place.row)
        value = stated.style.node(table.value(place.row, place.column))
        gap = Probability(event + given) - (value * Probability(given) if given else value)
        return equation(gap, Number("0"))

    def blocks(self) -> Sequence[Block]:
        style, listed = self.specification.style, list(self.multipliers.items())
        rows = tuple((self._equation(place), style.node(y)) for place, y in listed[: 2 * SHOWN])
        more = [
            f" The first {len(rows)} of {len(listed):,} are shown",
            Hint("; see .multipliers"),
            ".",
        ]
        terms = [cell if c == 1 else style.node(c) * cell for cell, c in self._sum[: 2 * SHOWN]]
        terms += [Name("...")] * (len(terms) < len(self._sum))
        marginal = any(not self.specification.conditionals[k].given for (k, _, _), _ in listed)
        return [
            Paragraph(
                "A joint meets the equation of each stated entry.",
                *more * (len(rows) < len(listed)),
            ),
            Grid(("equation", "times"), rows),
            Paragraph(
                "Add them up, and write each probability"
                + ", and 1," * marginal
                + " as a sum of cells:"
            ),
            Equations(equation(Sum(tuple(terms)) if terms[1:] else terms[0], Number("0"))),
            Paragraph(
                "No cell is negative, so all of these are 0."
                if self.empty
                else "Every cell is here with a positive coefficient, so the sum cannot be 0."
            ),
        ]


def _compared(left: Expr, right: Expr) -> int:
    return sign(left - right) or 0
