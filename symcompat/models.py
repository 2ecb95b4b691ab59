"""The facade that puts both questions to a set of conditionals."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sympy import Symbol
from sympy.logic.boolalg import Boolean

from symcompat.chains.scan import Judge, Scan, as_mix, as_order
from symcompat.compatibility.routes import common_joint
from symcompat.compatibility.verdict import Verdict
from symcompat.display.blocks import Block
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.probability.drafts import specify
from symcompat.probability.result import Result, Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.stating.statements import read
from symcompat.probability.variables import Level
from symcompat.saving import saved

if TYPE_CHECKING:
    from symcompat.chains.orders import Comparison
    from symcompat.compatibility.gaps import Gaps
    from symcompat.compatibility.nearest import Nearest


def _verdict(stated: Specification) -> Verdict:
    if stated.space.finite:
        return Verdict(stated)
    from symcompat.compatibility.infinite.verdict import DensityVerdict

    return DensityVerdict(stated)


_JUDGE = Judge(_verdict, common_joint)


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Model(Result):
    """Conditional distributions of some variables.

    `levels` maps names to lists of levels, and fixes the order of the variables. `given` names
    covariates, and `assume` restricts parameters, with text or SymPy relations.

    >>> import symcompat as sc
    >>> x = sc.table("X", "Y", [[0.8, 0.2], [0.2, 0.8]])
    >>> y = sc.table("Y", "X", [[0.8, 0.2], [0.5, 0.5]])
    >>> pair = sc.Model([x, y])
    >>> pair.check().status, pair.stationary().weights
    ('incompatible', (20, 5, 8, 8))
    """

    specification: Specification

    def __init__(
        self,
        conditionals: Iterable[Conditional] | Specification,
        levels: Mapping[Any, Any] | None = None,
        *,
        given: Any = None,
        assume: Any = (),
    ) -> None:
        if not isinstance(conditionals, Specification):
            conditionals = specify(conditionals, levels, given, assume)
        object.__setattr__(self, "specification", conditionals)

    @property
    def conditionals(self) -> tuple[Conditional, ...]:
        """The conditionals, in the order of the default scan."""
        return self.specification.conditionals

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables, in the order of a distribution's cells."""
        return self.specification.space.names

    @property
    def levels(self) -> dict[str, tuple[Level, ...]]:
        """The levels of each variable."""
        return self.specification.space.levels

    @property
    def domain(self) -> Boolean:
        """The values of the parameters for which symbolic results hold."""
        return self.specification.domain

    def check(self) -> Verdict:
        """Whether one joint distribution has all the conditionals."""
        return self._verdict

    def nearest(self) -> Nearest:
        """The joint that comes closest to all the stated entries, and by how much it misses."""
        from symcompat.compatibility.nearest import nearest

        return nearest(self._finite(".nearest()"))

    def gaps(self) -> Gaps:
        """For regressions: how far apart the coefficients of each term are."""
        from symcompat.compatibility.gaps import gaps

        return gaps(self._finite(".gaps()"))

    def repaired(self) -> Model:
        """For regressions: the compatible model in which each term is the mean of its mates."""
        from symcompat.compatibility.gaps import repaired

        return Model(repaired(self._finite(".repaired()")))

    def to_json(self, path: Any = None) -> str:
        """The model as JSON, which `sc.load` reads back exactly. It is written to any `path`."""
        from symcompat.probability.storage.stored import to_json

        return saved(to_json(self.specification), path)

    def __eq__(self, other: object) -> bool:
        """Whether the variables and conditionals are the same, and in the same order and form."""
        from symcompat.probability.storage.stored import same

        return isinstance(other, Model) and same(self.specification, other.specification)

    def __hash__(self) -> int:
        return hash(self.variables)

    def compare_orders(self, orders: Any = None) -> Comparison:
        """The stationary laws of all update orders, or of the listed ones, side by side."""
        from symcompat.chains.orders import compare

        self._finite(".compare_orders()")
        return compare(self.scan(), orders)

    def scan(self, order: Any = None) -> Scan:
        """The chain that updates variables in a fixed order, by default that of the conditionals.

        An order is a list of variables, which may repeat. A block is a tuple of its variables.
        """
        positions = as_order(order, self.specification)
        if self.specification.space.finite:
            return Scan(self.specification, positions, _JUDGE)
        from symcompat.chains.densities import DensityScan

        return DensityScan(self.specification, positions, _JUDGE)

    def random_scan(self, weights: Any = None) -> Scan:
        """The chain whose sweep is one update, chosen with chances in proportion to `weights`.

        These are equal by default, or else a list in the order of the conditionals, or a mapping.
        """
        order, mix = as_mix(weights, self._finite("A random scan"))
        return Scan(self.specification, order, _JUDGE, "random", mix)

    def shuffled_scan(self) -> Scan:
        """The chain that makes every update once a sweep, in a fresh random order each time."""
        return Scan(
            self.specification, as_order(None, self._finite("A shuffled scan")), _JUDGE, "shuffled"
        )

    def stationary(self, order: Any = None) -> Distribution:
        """The stationary law of `scan(order)`."""
        return self.scan(order).stationary()

    def _finite(self, what: str) -> Specification:
        self.specification.space.require_finite(what)
        return self.specification

    @cached_property
    def _verdict(self) -> Verdict:
        return _verdict(self.specification)

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.specification.free_symbols

    def substituted(self, substitution: Substitution) -> Model:
        return Model(self.specification.substituted(substitution))

    def blocks(self) -> Sequence[Block]:
        return self.specification.blocks()


def model(text: str, *, rounded: bool = False) -> Model:
    """A model from the notation, one statement a line.

    With `rounded`, each decimal stands for any number within half of its last digit.

    >>> model('''
    ...     P(X=1 | Y) = 0.2 + 0.6 Y
    ...     P(Y=1 | X) = 0.2 + 0.3 X
    ... ''').stationary().prob("Y=1")
    13/41
    """
    return Model(read(text, rounded))
