"""Multipliers for what was decided without a linear program, whatever the entries are."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from sympy import Expr, S

from symcompat.compatibility.finding import Multipliers, Place
from symcompat.compatibility.forest import Forest, Layer
from symcompat.compatibility.overlapping import program
from symcompat.compatibility.overlapping.parts import cells_of, scope
from symcompat.errors import Unsupported
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects, total
from symcompat.exact.zero import sign
from symcompat.limits import limits
from symcompat.probability.masses import Masses
from symcompat.probability.specification import Specification


def of_empty_row(stated: Specification, empty: tuple[int, int]) -> Multipliers:
    """A proof that a row has no mass: if it can be, that some entry is 0 at each of its states."""
    stated.space.require("states", "States in a proof", "Use fewer variables")
    layers = _layers(stated)
    waiting, values = layers[empty[0]].rows == empty[1], {}
    for k, layer in enumerate(layers):
        hit = waiting & ~layer.allowed
        entries = zip(layer.rows[hit].tolist(), layer.columns[hit].tolist(), strict=True)
        values.update({Place(k, row, column): 1 for row, column in entries})
        waiting &= ~hit
    return program.proof(stated, empty) if waiting.any() else Multipliers(values)


def of_contradiction(stated: Specification, place: Place, joint: Masses) -> Multipliers:
    """A proof that an entry is not that of the `joint` that the other conditionals determine.

    The entry's gap is its mean under that joint, which is not 0, plus multiples of their gaps.
    """
    if stated.space.size <= limits.program_states and program.applies(stated):
        return program.proof(stated)
    stated.space.require("formula_cells", "States in a proof", "Use fewer variables")
    layers = _layers(stated)
    gap = layers[place.conditional].gap(place.row, place.column)
    mean = total(gap * objects(cells_of(joint)))
    if not (side := sign(mean)):
        raise Unsupported("The size of the contradiction could not be bounded away from 0.")
    others = [k for k in range(len(layers)) if k != place.conditional]
    values = _expanded(stated, layers, others, (mean - gap) * side)
    return Multipliers({place: side, **{where: y for where, y in values.items() if y != 0}})


def _layers(stated: Specification) -> list[Layer]:
    return [Layer.of(c.table, stated.space) for c in stated.conditionals]


def _expanded(
    stated: Specification, layers: Sequence[Layer], basis: list[int], values: Array
) -> dict[Place, Expr]:
    """A function with mean 0 under the joint of `basis`, as a sum of multiples of their gaps."""
    found: dict[Place, Expr] = defaultdict(lambda: S.Zero)
    # Average out the variables that are drawn last, one conditional at a time.
    basis = sorted(basis, key=lambda k: len(scope(stated, k)))
    while len(basis) == 1 or (basis and scope(stated, basis[-1]) != scope(stated, basis[-2])):
        layer = layers[k := basis.pop()]
        entries = values[_representatives(layer)]
        found.update({Place(k, *where): y for where, y in np.ndenumerate(entries)})
        rows = [row or (S.Zero,) * entries.shape[1] for row in layer.table.rows]
        values = (entries * np.array(rows, object)).sum(axis=1)[layer.rows]
    if basis:
        _pass_to_root([layers[k] for k in basis], basis, values.copy(), found)
    return found


def _representatives(layer: Layer) -> Array:
    """One state for each entry: that with all other variables at their first level."""
    return layer.states.reshape(*layer.table.weights.shape, -1)[..., 0]


def _pass_to_root(
    layers: Sequence[Layer], numbers: Sequence[int], values: Array, found: dict[Place, Expr]
) -> None:
    """Move each state's value to its parent in a spanning tree, at the cost of two gaps."""
    if not all(layer.table.positive for layer in layers):
        raise Unsupported("No certificate is known for irrational tables with zeros like these.")
    links = [layer.table.support for layer in layers]
    firsts = [
        Layer(layer.table, _representatives(layer), layer.rows, layer.columns) for layer in layers
    ]
    forest = Forest.grow(firsts, links, np.zeros(1, np.int64))
    for k, states in reversed(forest.waves):
        layer = layers[k]
        for state, parent in zip(states.tolist(), forest.parents[states].tolist(), strict=True):
            row, own, other = map(int, (layer.rows[state], *layer.columns[[state, parent]]))
            moved = (
                values[state] * S(layer.table.weights[row, own]) / layer.table.weights[row, other]
            )
            found[Place(numbers[k], row, own)] += values[state]
            found[Place(numbers[k], row, other)] -= moved
            values[parent] += moved
