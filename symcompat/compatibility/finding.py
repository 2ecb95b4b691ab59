"""What a decision procedure reports, and what proves it.

A *joint* here has `p(a, b) = P(a | b) p(b)` at every stated entry, so it may give a stated
condition probability zero. Rows and columns are those of `conditional.table.completed(space)`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias

from sympy import Expr, S
from sympy.logic.boolalg import Boolean

from symcompat.compatibility.witnesses import Clashes, Loop, OneSidedZero, Witness
from symcompat.probability.events import Event
from symcompat.probability.masses import Masses
from symcompat.probability.specification import Specification

if TYPE_CHECKING:
    from symcompat.compatibility.parameters.conditions import Equation

Status: TypeAlias = Literal[
    "compatible", "incompatible", "partial", "conditional", "approximate", "undecided"
]


class Place(NamedTuple):
    """An entry of a conditional."""

    conditional: int
    row: int
    column: int


@dataclass(frozen=True)
class Groups:
    """For full conditionals: an obstacle in each connected group of states that is ruled out.

    A state to which no row gives positive probability, and some row zero, needs none.
    """

    obstacles: Sequence[Loop | OneSidedZero]


@dataclass(frozen=True)
class Multipliers:
    """A multiple of `p(a, b) - P(a | b) p(b)` for some entries. Their sum is 0 in a joint.

    In that sum no state has a negative coefficient. It is positive at every state if the status is
    `incompatible`, and at every state of the `empty` row if it is `partial`.
    """

    values: Mapping[Place, int | Fraction | Expr]


@dataclass(frozen=True)
class Part:
    """A proof about some of the `conditionals`, over some of the variables.

    The margin of a joint is a joint of that smaller `specification`, which the `proof` numbers its
    conditionals and states by. A `full` conditional is full there too.
    """

    specification: Specification
    conditionals: tuple[int, ...]
    proof: Proof


Proof: TypeAlias = Groups | Multipliers | Part | Clashes


@dataclass(frozen=True)
class Finding:
    """A status, and what there is to show for it. What can be dear is a function."""

    status: Status
    joints: Callable[[], Sequence[Masses]] = tuple
    """Lists the extreme joints."""
    unique: bool = True
    conditions: Boolean = S.true
    witness: Witness | None = None
    reason: str = ""
    """Why the status is `undecided`."""
    proof: Callable[[], Proof] | None = None
    """Proves `incompatible`, or that the `empty` row has no mass. Without one, `Clashes` do."""
    interior: Callable[[], Masses] | None = None
    """Gives the `widest` joint where there are several."""
    empty: tuple[int, int] | None = None
    """For `partial`, the conditional and the row that the witness names."""
    equations: Sequence[Equation] = ()
    """What the `conditions` were reduced from."""
    extremes: Callable[[Event], Sequence[Expr]] | None = None
    """Probabilities of an event that include the least and greatest, without listing joints."""

    def widest(self) -> Masses:
        """A joint that is positive wherever any joint is, so on every condition that can be met."""
        return self.interior() if self.interior else self.joints()[0]
