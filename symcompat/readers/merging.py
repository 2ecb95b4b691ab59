"""One model from the parts that several files state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from symcompat.errors import ModelError
from symcompat.notation.parser import blaming
from symcompat.probability.conditional import Conditional
from symcompat.probability.labelling.labelled import aligned
from symcompat.probability.labelling.labels import matching
from symcompat.probability.specification import Specification
from symcompat.probability.table import Table
from symcompat.probability.variables import Level, Space, Variable


def variables_of(tables: Sequence[Conditional], first: Sequence[Variable] = ()) -> Space:
    """The variables of some tables, each as it is first met, whatever its letter case later."""
    found = {variable.name: variable for variable in first}
    for table in tables:
        own = table.targets + table.predictors
        for variable in own:
            known = matching(variable.name, found)
            if known is None or (known != variable.name and known in own.names):
                found[variable.name] = variable
    return Space(tuple(found.values()))


def merged(
    parts: Sequence[tuple[str, Conditional]],
    wholes: Sequence[Specification],
    levels: Mapping[str, Sequence[Level]],
) -> Specification:
    """The model of some conditionals, each with the place that it came from.

    `wholes` are the models that some of them belong to. Their variables keep their levels in
    order, and tables are rearranged to suit.
    """
    stated = [variable for whole in reversed(wholes) for variable in whole.space]
    known = variables_of([part for _, part in parts], stated)
    covariates = {v.name: v for whole in wholes for v in whole.covariates}
    if clash := [name for name in covariates if name in known]:
        raise ModelError(
            f"{clash[0]} is a covariate in one file and a variable in another. Make it one or the "
            "other."
        )
    conditionals = []
    for place, part in parts:
        with blaming(place):
            conditionals.append(_within(part, known))
    names = [name for part in conditionals for name in part.target]
    names += [name for part in conditionals for name in part.given]
    declared = [name for name in (matching(name, known.names) for name in levels) if name]
    order = declared if set(known.names) <= set(declared) else [*names, *known.names]
    return Specification.assuming(
        known.only(dict.fromkeys(order)),
        tuple(conditionals),
        Space(tuple(covariates.values())),
        [assumption for whole in wholes for assumption in whole.assumptions],
    )


def _within(part: Conditional, space: Space) -> Conditional:
    odd = [v for v in part.targets + part.predictors if v not in space.variables]
    if not odd:
        return part
    if isinstance(part, Table):
        return replace(aligned(part, space), typed=())
    other = space[matching(odd[0].name, space.names) or odd[0].name]
    raise ModelError(
        f"{odd[0].name} has the levels {list(odd[0].levels)} here and {list(other.levels)} in "
        "another file. Use the same, in the same order."
    )
