"""Where a chain starts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from symcompat.errors import ModelError, quoted
from symcompat.probability.distribution import Distribution, joint
from symcompat.probability.entries import as_list
from symcompat.probability.events import Event
from symcompat.probability.variables import Space


def as_start(start: Any, space: Space) -> Distribution:
    """A distribution from itself, its cells, or a state.

    A state is text such as `"X=0, Y=1"`, a mapping, or a level for each variable in order.
    """
    if isinstance(start, Distribution):
        return start.aligned(space)
    listed = as_list(start)
    if listed is not None and len(listed) == len(space) and as_list(listed[0]) is None:
        start = dict(zip(space.names, listed, strict=True))
    elif listed is not None:
        return joint(space.levels, listed)
    elif len(space) == 1 and not isinstance(start, Mapping):
        if not isinstance(start, str) or space.variables[0].find(start) is not None:
            start = {space.names[0]: start}
    states = Event.of(start, space).states
    if states.sum() != 1:
        raise ModelError(
            f"The start {quoted(start)} is not one state. Give every variable a level: "
            f"{space.describe(0)}."
        )
    return joint(space.levels, states.astype(np.int64))
