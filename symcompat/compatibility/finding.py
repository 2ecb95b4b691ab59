"""What a decision procedure reports."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from sympy import S
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.witnesses import Witness
from symcompat.probability.masses import Masses

Status: TypeAlias = Literal[
    "compatible", "incompatible", "partial", "conditional", "approximate", "undecided"
]


@dataclass(frozen=True)
class Finding:
    """A status, and what there is to show for it."""

    status: Status
    joints: Callable[[], Sequence[Masses]] = tuple
    """Lists the extreme joints, which can be dear."""
    unique: bool = True
    conditions: Boolean = S.true
    witness: Witness | None = None
    reason: str = ""
    """Why the status is `undecided`."""
    proof: Any = None
    """What the procedure keeps for a certificate."""
