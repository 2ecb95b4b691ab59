"""Rewriting conditionals so that more of them can be peeled.

`P(X, Y | Z)` says the same as `P(Y | Z)` with `P(X | Y, Z)`. Positive `P(X | Y, Z)` and
`P(Y | X, Z)`, if they agree, say the same as one `P(X, Y | Z)`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from sympy import Add, And, S

from symcompat.compatibility.finding import Finding
from symcompat.compatibility.overlapping import multipliers, program
from symcompat.compatibility.overlapping.parts import Route, part, provided, scope
from symcompat.compatibility.witnesses import EmptyRow, row_node
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects, summed
from symcompat.probability.conditional import Conditional
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table
from symcompat.probability.variables import Space

MOST = 100  # conditionals, since each round of rewriting is a level of recursion


def decide(stated: Specification, route: Route) -> Finding | None:
    """The verdict that `route` gives on the rewritten model, if there is a rewriting."""
    if len(stated.conditionals) > MOST:
        return None
    scopes = [scope(stated, k) for k in range(len(stated.conditionals))]
    uses = Counter(name for names in scopes for name in names)
    pieces = [
        (k, piece)
        for k, c in enumerate(stated.conditionals)
        for piece in _split(c, [name for name in c.target if uses[name] == 1])
    ]
    if len(pieces) > len(scopes):
        return _rewritten(stated, pieces, route)
    blocks = defaultdict(list)
    for k, names in enumerate(scopes):
        blocks[names].append(k)
    for names, block in blocks.items():
        members = [stated.conditionals[k] for k in block]
        targets = {name for c in members for name in c.target}
        if all(uses[name] == len(block) for name in targets) and all(c.positive for c in members):
            smaller = part(stated, block, names)
            if (found := route(smaller)).status in ("compatible", "conditional"):
                merged = _merged(smaller.space, smaller.space.without(targets), found)
                pieces = [*(pair for pair in pieces if pair[0] not in block), (block[0], merged)]
                rest = _rewritten(stated, pieces, route)
                return provided(found.equations, stated, rest, everywhere=targets == names)
    return None


def _split(conditional: Conditional, private: Sequence[str]) -> list[Conditional]:
    """The conditional of the shared targets, and that of the `private` ones given them."""
    if conditional.full or not 0 < len(private) < len(conditional.targets):
        return [conditional]
    table, predictors = conditional.table, conditional.predictors
    own, shared = table.targets.only(private), table.targets.without(private)
    both = predictors + table.targets
    rows = both.grouped(table.weights.reshape(both.shape), table.given + shared.names, own.names)
    return [
        _table(summed(rows, (1,)).reshape(predictors.size, shared.size), shared, predictors, table),
        _table(rows, own, predictors + shared, table),
    ]


def _merged(space: Space, predictors: Space, found: Finding) -> Table:
    """The conditional of the other variables in any of the joints that were found."""
    weights, targets = found.widest().weights, space.without(predictors.names)
    values = weights.values if weights.rational else objects([*map(weights.expr, weights.values)])
    rows = space.grouped(values.reshape(space.shape), predictors.names, targets.names)
    return _table(rows, targets, predictors)


def _table(rows: Array, targets: Space, predictors: Space, source: Table | None = None) -> Table:
    fields = {
        "targets": targets,
        "predictors": predictors,
        "spellings": source.spellings if source else {},
    }
    if isinstance(rows.flat[0], int | np.integer):
        return Table.from_counts(rows.copy(), **fields)
    return Table.unchecked(rows.tolist(), [Add(*row) for row in rows], **fields)


def _rewritten(
    stated: Specification, pieces: Sequence[tuple[int, Conditional]], route: Route
) -> Finding:
    """The verdict on new conditionals, each listed with the stated one that it stands for."""
    bounds = tuple(set(And.make_args(stated.domain)) - {S.true})
    found = route(replace(stated, conditionals=tuple(c for _, c in pieces), assumptions=bounds))
    if found.status == "incompatible":
        return replace(found, proof=partial(program.proof, stated))
    if found.empty is None:
        return found
    k, piece = pieces[found.empty[0]]
    # A piece's row has no mass only if the stated row that it comes from has none.
    given = piece.table.completed(stated.space).predictors
    places = dict(zip(given.names, given.state(found.empty[1]), strict=True))
    predictors = stated.conditionals[k].table.completed(stated.space).predictors
    empty = k, predictors.number([places.get(name, 0) for name in predictors.names])
    witness = EmptyRow(row_node(stated, *empty))
    proof = partial(multipliers.of_empty_row, stated, empty)
    return replace(found, witness=witness, empty=empty, proof=proof)
