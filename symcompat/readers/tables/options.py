"""What a user can say about tables that do not say it themselves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from symcompat.probability.labelling.indexed import label_level
from symcompat.probability.variables import Level, Space, as_names


@dataclass(frozen=True)
class Options:
    """The keywords of `load`, `from_table` and `from_data`. None is what was left unsaid."""

    target: tuple[str, ...] = ()
    given: tuple[str, ...] | None = None
    levels: Mapping[str, Sequence[Level]] = field(default_factory=dict)
    counts: bool | None = None
    totals: bool | None = None
    rounded: bool = False
    data: bool = False
    dropna: bool = False

    @classmethod
    def of(cls, target: Any = None, given: Any = None, levels: Any = None, **flags: Any) -> Options:
        declared = Space.of({} if levels is None else levels).levels
        return cls(
            as_names(target),
            None if given is None else as_names(given),
            {name: list(map(label_level, listed)) for name, listed in declared.items()},
            **flags,
        )

    @property
    def names(self) -> tuple[str, ...]:
        return (self.given or ()) + self.target
