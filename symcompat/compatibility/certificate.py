"""A verdict's proof as JSON data, in the format of docs/certificates.md."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
from sympy import Expr, Mul, Pow, S

from symcompat import checker
from symcompat.compatibility import coefficients, graph
from symcompat.compatibility.finding import Finding, Groups, Multipliers, Part, Place
from symcompat.compatibility.nearest import Nearest
from symcompat.compatibility.overlapping.parts import part, scope
from symcompat.compatibility.overlapping.product import Product
from symcompat.compatibility.parameters.points import Point, points
from symcompat.compatibility.routes import decide
from symcompat.compatibility.witnesses import Clashes, Loop, OneSidedZero
from symcompat.errors import SymcompatError, Unsupported
from symcompat.exact.numbers import centre
from symcompat.exact.sweep import Array
from symcompat.exact.weights import objects
from symcompat.probability.masses import Masses
from symcompat.probability.regression import Term
from symcompat.probability.result import Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.storage.stored import to_data
from symcompat.probability.storage.trees import TreeWriter, fraction_text, level_data
from symcompat.probability.variables import Space

if TYPE_CHECKING:
    from symcompat.compatibility.verdict import Verdict

ATTEMPTS = 8  # clashes, and then points, that are put to the checker

Data = dict[str, Any]
Attempt = tuple[Data, Sequence[Expr]]
"""A proof, and the formulas that must not be zero at the point that goes with it."""


def certificate(verdict: Verdict) -> Data:
    """The model and a proof of its status, which the checker has accepted.

    >>> import symcompat as sc
    >>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.6 X")
    >>> certificate(pair.check())["proof"]
    {'joint': ['4', '1', '1', '4']}
    """
    stated, status = verdict.specification, verdict.status
    if status not in ("compatible", "incompatible", "partial"):
        fix = " Give the parameters values with .subs()." * (status == "conditional")
        raise Unsupported(
            f"This verdict is {status!r}. Only compatible, incompatible and partial ones have "
            f"certificates.{fix}"
        )
    return _confirmed(stated, status, _attempts(stated, verdict.finding))


def nearest_certificate(nearest: Nearest) -> Data:
    """The model, a joint that misses by epsilon, and multipliers that show no joint does better."""
    stated, (low, high) = nearest.specification, nearest.interval
    if low != high:
        raise Unsupported(
            "A certificate needs an exact epsilon, and so entries that are fractions."
        )
    proof = {
        "epsilon": fraction_text(low.p, low.q),
        "joint": _joint(stated, nearest.joint.masses),
        "multipliers": _multipliers(stated, nearest.multipliers, range(len(stated.conditionals))),
    }
    return _confirmed(stated, "nearest", [(proof, ())])


def _confirmed(stated: Specification, status: str, attempts: Iterable[Attempt]) -> Data:
    head = {"format": checker.FORMAT, "version": checker.VERSION, "status": status}
    head["model"] = to_data(stated)
    pairs: Iterator[tuple[Data, Point]]
    pairs = ((proof, point) for proof, gaps in attempts for point in points(stated, gaps, ATTEMPTS))
    if status == "incompatible" and len(stated.covariates):
        pairs = _at_covariates(stated, pairs)
    reason = None
    for proof, point in pairs:
        values = {s.name: _value(stated, s.name, value) for s, value in point.items()}
        found = {**head, **({"point": values} if values else {}), "proof": proof}
        if (flaw := checker.flaw(found)) is None:
            return found
        reason = reason or flaw
    raise Unsupported(
        "There is no certificate, because the checker cannot confirm this result: "
        f"{reason or 'no proof of a kind that it knows was found'}."
        + " Giving the parameters values with .subs() may help."
        * bool(stated.free_symbols)
    )


def _at_covariates(
    stated: Specification, general: Iterable[tuple[Data, Point]]
) -> Iterator[tuple[Data, Point]]:
    """The `general` proofs, then some for single values of the covariates, as any one will do."""
    with suppress(Unsupported):  # a verdict by strata has no general proof
        yield from general
    for point in points(stated, (), ATTEMPTS):
        values = {v.symbol: point[v.symbol] for v in stated.covariates}
        with suppress(SymcompatError):  # another value may do
            there = stated.substituted(Substitution(values, {}))
            if (found := decide(there)).status == "incompatible":
                yield from ((proof, point) for proof, _ in _attempts(there, found))


def _attempts(stated: Specification, finding: Finding) -> Iterator[Attempt]:
    if finding.status == "compatible" and coefficients.applies(stated):
        yield {"terms": _terms(stated)}, ()
        return
    shown: Data = {}
    if finding.status != "incompatible":
        shown["joint"] = _joint(stated, finding.widest())
    if finding.status == "compatible":
        yield shown, ()
        return
    if finding.empty is not None:
        shown["condition"] = _condition(stated, *finding.empty)
    proof = finding.proof() if finding.proof else finding.witness
    numbers = range(len(stated.conditionals))
    for reasons, gaps in _reasons(stated, proof, numbers):
        yield shown | reasons, gaps
    if finding.status == "incompatible" and not stated.free_symbols:
        # The multipliers with the most room at the centres may hold within all the radii.
        if any(c.approximate for c in stated.conditionals):
            yield {"multipliers": _multipliers(stated, Nearest(stated).multipliers, numbers)}, ()


def _reasons(stated: Specification, proof: Any, numbers: Sequence[int]) -> Iterator[Attempt]:
    """Ways to say why states have no mass. `numbers` are the conditionals' in the whole model."""
    match proof:
        case Part(smaller, kept, inner):
            numbers = [numbers[k] for k in kept]
            about = {"variables": list(smaller.space.names), "conditionals": numbers}
            for reasons, gaps in _reasons(smaller, inner, numbers):
                yield {"part": about} | reasons, gaps
        case Multipliers(values):
            yield {"multipliers": _multipliers(stated, values, numbers)}, ()
        case Groups(obstacles):
            yield _obstacles(stated, list(obstacles), numbers)
        case Loop(smaller) if set(smaller.conditionals) <= set(stated.conditionals):
            # Any other is at one value of the covariates, where `_at_covariates` finds it again.
            numbers = [numbers[stated.conditionals.index(c)] for c in smaller.conditionals]
            yield _obstacles(smaller, [proof], numbers)
        case Clashes():
            yield from itertools.islice(_clashes(stated, proof, numbers), ATTEMPTS)
            # A clash that varies with a variable that has no model needs a loop at each level.
            if len({c.target for c in stated.conditionals}) < len(stated.space):
                if (found := graph.decide(stated)).proof is not None:
                    yield from _reasons(stated, found.proof(), numbers)


def _clashes(stated: Specification, found: Clashes, numbers: Sequence[int]) -> Iterator[Attempt]:
    responses = {c.target[0] for c in stated.conditionals}
    for clash in (c for c in found.clashes if responses.issuperset(dict(c.term))):
        for (j, left), (k, right) in itertools.combinations(clash.coefficients.items(), 2):
            if (gap := centre(left - right)) != 0:
                term = _term(stated, clash.term)
                yield {"clash": {"term": term, "conditionals": [numbers[j], numbers[k]]}}, [gap]


def _obstacles(
    stated: Specification, obstacles: Sequence[Loop | OneSidedZero], numbers: Sequence[int]
) -> Attempt:
    def state(index: int) -> list[Any]:
        return list(map(level_data, stated.space.label(index)))

    found, gaps = defaultdict(list), []
    for obstacle in obstacles:
        if isinstance(obstacle, Loop):
            states = [state(move.start) for move in obstacle.moves]
            conditionals = [numbers[move.conditional] for move in obstacle.moves]
            found["loops"].append({"states": states, "conditionals": conditionals})
            if len(stated.covariates):
                gaps.append(obstacle.values[0] - obstacle.values[1])
        else:
            entry = obstacle.forbidding
            zero = {"state": state(entry.state), "conditional": numbers[entry.conditional]}
            found["zeros"].append(zero)
    return dict(found), gaps


def _multipliers(
    stated: Specification, values: Mapping[Place, Any], numbers: Sequence[int]
) -> list[Data]:
    writer = TreeWriter(stated.space + stated.covariates)
    rows: dict[tuple[int, int], list[Any]] = {}
    for (k, row, column), value in sorted(values.items()):
        blank = ["0"] * stated.conditionals[k].targets.size
        rows.setdefault((k, row), blank)[column] = writer.tree(S(value))
    return [
        _condition(stated, k, row) | {"conditional": numbers[k], "values": listed}
        for (k, row), listed in rows.items()
    ]


def _condition(stated: Specification, k: int, row: int) -> Data:
    """A row of a completed table, by its condition."""
    conditional = stated.conditionals[k]
    given = conditional.predictors
    if conditional.full and len(given) + len(conditional.targets) < len(stated.space):
        given = stated.space.without(conditional.target)
    levels = map(level_data, given.label(row))
    return {"conditional": k, "given": dict(zip(given.names, levels, strict=True))}


def _terms(stated: Specification) -> list[Data]:
    writer = TreeWriter(stated.space + stated.covariates)
    return [
        {"term": _term(stated, term), "coefficient": writer.tree(centre(next(iter(c.values()))))}
        for term, c in coefficients.mates(stated).items()
    ]


def _term(stated: Specification, term: Term) -> Data:
    factors = sorted(term, key=lambda factor: stated.space.axis(factor[0]))
    return {name: level_data(stated.space[name].levels[place]) for name, place in factors}


def _joint(stated: Specification, masses: Masses) -> list[Any]:
    stated.space.require("states", "Cells in a certificate", "Use fewer variables")
    writer = TreeWriter(stated.space + stated.covariates)
    return [
        fraction_text(w) if isinstance(w, int) else writer.tree(w) for w in _weights(stated, masses)
    ]


def _weights(stated: Specification, masses: Masses) -> Sequence[Any]:
    """Weights in a form that shows their sign: formulas are left as products."""
    if isinstance(masses, Product) and not all(f.table.rational for f in masses.factors):
        space = masses.space
        space.require("formula_cells", "Cells with formulas", "Use fewer variables")
        core = set(masses.core.names)
        kept = [k for k in range(len(stated.conditionals)) if scope(stated, k) <= core]
        margin = _weights(part(stated, kept, core), masses.margin) if kept else [1]
        parts: list[tuple[Space, Sequence[Any]]] = [(masses.core, margin)]
        for table in (factor.table for factor in masses.factors):
            uniform = [S.One / table.targets.size] * table.targets.size
            entries = [entry for row in table.rows for entry in row or uniform]
            parts.append((table.predictors + table.targets, entries))
        arrays = (space.spread(objects(v).reshape(on.shape), on.names) for on, v in parts)
        columns = (np.broadcast_to(array, space.shape).flat for array in arrays)
        return [Mul(*factors, evaluate=False) for factors in zip(*columns, strict=True)]
    if masses.free_symbols and all(map(stated.is_full, stated.conditionals)):
        return _along_paths(graph.Graph(stated), masses.support)
    weights = masses.weights
    return list(weights.values if weights.rational else map(weights.expr, weights.values))


def _along_paths(found: graph.Graph, support: Array) -> list[Expr]:
    """Each weight as the ratios of entries that lead to its state, with nothing cancelled."""
    factors: list[list[Expr]] = [[] for _ in support]
    for k, states in found.forest.waves:
        layer = found.layers[k]
        for state, parent in zip(states, found.forest.parents[states], strict=True):
            after, before = (
                S(found.weights[k][layer.rows[s], layer.columns[s]]) for s in (state, parent)
            )
            ratio = [after] * (after != 1) + [Pow(before, -1, evaluate=False)] * (before != 1)
            factors[state] = factors[parent] + ratio
    return [
        Mul(*path, evaluate=False) if has_mass else S.Zero
        for path, has_mass in zip(factors, support, strict=True)
    ]


def _value(stated: Specification, name: str, value: Any) -> Any:
    if name in stated.covariates.names and (covariate := stated.covariates[name]).levels:
        return level_data(covariate.levels[covariate.values.index(value)])
    return fraction_text(value.p, value.q)
