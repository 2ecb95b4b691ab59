"""Overlapping conditionals whose entries are irrational constants, such as logistic ones.

A linear program on rounded entries proposes either multipliers or a positive joint, and exact signs
confirm it. Models on the border between the two are left open.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property, partial, reduce
from operator import mul

import numpy as np
from sympy import S

from symcompat.compatibility.finding import Finding, Multipliers, Place
from symcompat.compatibility.forest import Layer
from symcompat.compatibility.overlapping import program
from symcompat.compatibility.overlapping.constraints import Constraints, Point
from symcompat.compatibility.overlapping.product import as_polynomials
from symcompat.errors import Unsupported
from symcompat.exact.balls import intervals
from symcompat.exact.polynomials import Polynomial, Ring
from symcompat.exact.programs.lp import Constraint, Optimum, Program
from symcompat.exact.sweep import Array
from symcompat.exact.weights import Weights, total
from symcompat.exact.zero import sign
from symcompat.probability.masses import Known
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table

Vector = Sequence[Polynomial]

BITS = 60
MOST_STATES = 256  # for which multipliers are looked for
MOST_SOLVED = 64  # states for which a joint is
MOST_TERMS = 200  # in one polynomial during elimination


def decide(stated: Specification) -> Finding | None:
    """The verdict on a model without symbols, if it is clear of the border."""
    if stated.space.size > MOST_STATES or any(c.free_symbols for c in stated.conditionals):
        return None
    try:
        tables = [rounded(c.table, BITS)[0] for c in stated.conditionals]
    except Unsupported:
        return None
    multipliers = Constraints(stated.space, tables).closest().multipliers
    for short in _shortened(list(multipliers.values())):
        found = {place: y for place, y in zip(multipliers, short, strict=True) if y}
        witness = _Imbalance(stated, proposed=found)
        if all(sign(value) == 1 for value in witness.coefficients):
            return Finding("incompatible", witness=witness, proof=partial(Multipliers, found))
    return _positive_joint(stated) if stated.space.size <= MOST_SOLVED else None


def rounded(table: Table, bits: int) -> tuple[Table, Fraction]:
    """A rational table, and how far any entry of it can be from the one given."""
    if table.rational:
        return table, Fraction(0)
    counts, error = np.zeros(table.weights.shape, object), Fraction(0)
    for number, row in enumerate(table.rows):
        ends = [end for end in intervals(row or (), 2 * bits) if end is not None]
        if len(ends) < len(row or ()):
            raise Unsupported("An entry is too extreme to be bounded. For regressions use .gaps().")
        if ends:
            counts[number] = [math.ceil(max(low, Fraction(0)) * 2**bits) for low, _ in ends]
            near = [Fraction(count, sum(counts[number])) for count in counts[number]]
            pairs = zip(near, ends, strict=True)
            error = max(error, *(abs(value - end) for value, both in pairs for end in both))
    fields = {"targets": table.targets, "predictors": table.predictors, "full": table.full}
    return Table.from_counts(counts, **fields), error


@dataclass(frozen=True, repr=False)
class _Imbalance(program.Imbalance):
    proposed: Mapping[Place, int] = field(default_factory=dict)

    @cached_property
    def multipliers(self) -> dict[Place, int]:
        return dict(self.proposed)

    @cached_property
    def coefficients(self) -> Array:
        stated = self.specification
        layers = [Layer.of(c.table, stated.space) for c in stated.conditionals]
        found = np.full(stated.space.size, S.Zero)
        for (k, row, column), y in self.proposed.items():
            found += y * layers[k].gap(row, column)
        return found


def _shortened(values: Point) -> Iterator[list[int]]:
    """Integers roughly in the proportions of `values`, the smallest first."""
    largest = max(map(abs, values), default=0)
    for scale in (1, 2, 4, 10, 100, 10**4, 10**8, 10**16) if largest else ():
        yield [round(value * scale / largest) for value in values]


def _positive_joint(stated: Specification) -> Finding | None:
    """A joint that is positive at every state that no entry rules out."""
    layers = [Layer.of(c.table, stated.space) for c in stated.conditionals]
    possible = np.logical_and.reduce([layer.allowed for layer in layers])
    if any((la.table.stated & ~possible[la.states].any(axis=1)).any() for la in layers):
        return None
    places = [(la, r, row) for la in layers for r, row in enumerate(la.table.rows) if row]
    ring, entries = as_polynomials([[row] for _, _, row in places])
    equations = [
        [
            (sum(row) * (c == column) - row[column]) * (r == number)
            for r, c in zip(la.rows[possible].tolist(), la.columns[possible].tolist(), strict=True)
        ]
        for (la, number, _), row in zip(places, entries, strict=True)
        for column in range(1, len(row))
    ]
    if not (basis := _null_space(equations, int(possible.sum()), ring)):
        return None
    for mix in _shortened(_most_positive(basis, ring)):
        masses = [_dot(mix, column) for column in zip(*basis, strict=True)]
        if all(sign(ring.expr(mass)) == 1 for mass in masses):
            break
    else:
        return None
    values = [masses.pop(0) if is_possible else 0 * ring.one for is_possible in possible]
    weights = Weights.reduced(values, ring)
    is_negated = sign(weights.expr(total(weights.values))) == -1
    joint = Known(replace(weights, values=-weights.values) if is_negated else weights)
    joints = (lambda: [joint]) if len(basis) == 1 else partial(program.joints, stated)
    return Finding("compatible", joints, unique=len(basis) == 1, interior=lambda: joint)


def _null_space(equations: Sequence[Vector], size: int, ring: Ring) -> list[Vector] | None:
    """A basis of the solutions at the generators' values, or None if it is out of reach."""
    basis: list[Vector] = [[ring.one * (j == k) for j in range(size)] for k in range(size)]
    for equation in equations:
        products = [_dot(vector, equation) for vector in basis]
        if any(len(product) > MOST_TERMS for product in products):
            return None
        signs = [sign(ring.expr(product)) for product in products]
        if None in signs:
            return None
        if live := [k for k, side in enumerate(signs) if side]:
            pivot = min(live, key=lambda k: len(products[k]))
            for k in set(live) - {pivot}:
                pairs = zip(basis[k], basis[pivot], strict=True)
                vector = [products[pivot] * a - products[k] * b for a, b in pairs]
                common = reduce(lambda a, b: a.gcd(b), vector)
                basis[k] = [entry / common for entry in vector]
            del basis[pivot]
    return basis


def _dot(left: Vector, right: Vector) -> Polynomial:
    return sum(map(mul, left, right))


def _most_positive(basis: Sequence[Vector], ring: Ring) -> Point:
    """Multiples of the basis vectors whose sum seems to be well inside the cone of joints."""
    ends = intervals([ring.expr(entry) for vector in basis for entry in vector], 2 * BITS)
    near = np.array([end[0] if end else 0 for end in ends], object).reshape(len(basis), -1)
    count = len(basis)
    # Each multiple is a difference of two unknowns. Every mass is at least 1, and their sum least.
    rows = [dict(enumerate([*column, *-column])) for column in near.T]
    sums = near.sum(axis=1)
    found = Program(2 * count, [Constraint(row, ">=", 1) for row in rows]).minimize(
        dict(enumerate([*sums, *-sums]))
    )
    if not isinstance(found, Optimum):
        return []
    return [found.point[k] - found.point[k + count] for k in range(count)]
