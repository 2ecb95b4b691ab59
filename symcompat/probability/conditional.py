"""What every conditional distribution offers, however it was entered."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sympy import Expr, Symbol

from symcompat.display.blocks import Block
from symcompat.display.formulas import Style
from symcompat.notation.syntax import Name, Node, Probability
from symcompat.probability.result import Origin, Result
from symcompat.probability.variables import Space

if TYPE_CHECKING:
    from symcompat.probability.table import Table

REST = Name("rest")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Conditional(Result):
    """The distribution of some variables, the target, given others.

    A `full` conditional is given all the other variables, and ignores those that are not among
    its `predictors`. Otherwise those variables are summed out.

    >>> import symcompat as sc
    >>> x_given_y = sc.table("X", "Y", [["4/5", "1/5"], ["1/5", "4/5"]])
    >>> x_given_y.target, x_given_y.given, x_given_y.expr.subs({"X": 1, "Y": 0})
    (('X',), ('Y',), 1/5)
    """

    targets: Space
    predictors: Space
    full: bool = False
    typed: tuple[Node, ...] = ()
    """The lines of notation that stated it, if there were any."""
    spellings: Mapping[Any, str] = field(default_factory=dict)
    origin: Origin | None = None

    @property
    def target(self) -> tuple[str, ...]:
        """The names before the bar."""
        return self.targets.names

    @property
    def given(self) -> tuple[str, ...]:
        """The names behind the bar."""
        return self.predictors.names

    @property
    @abstractmethod
    def expr(self) -> Expr:
        """The probability of the target's value, as a formula in the variables.

        It is `nan` in a row that is unstated.
        """

    @property
    @abstractmethod
    def table(self) -> Table:
        """The conditional with its probabilities listed."""

    @property
    def rows(self) -> tuple[tuple[Expr, ...] | None, ...]:
        """The probabilities, with one row for each configuration of `given`; None if unstated."""
        return self.table.rows

    @property
    def approximate(self) -> bool:
        """Whether any input is only known to within a radius."""
        return False

    @property
    def positive(self) -> bool:
        """Whether every row is stated and no probability in it is zero."""
        return self.table.positive

    def constraints(self) -> Sequence[Expr]:
        """The formulas in parameters that are taken to be positive."""
        return ()

    @property
    def style(self) -> Style:
        return Style(self.spellings, frozenset(self.target + self.given))

    @property
    def heading(self) -> Probability:
        """The formula `P(X | Y)`."""
        return self.probability(tuple(map(Name, self.target)))

    def probability(self, event: tuple[Node, ...]) -> Probability:
        """The formula `P(event | Y)`."""
        return Probability(event, (REST,) if self.full else tuple(map(Name, self.given)))

    def entry(self, row: int, column: int) -> Probability:
        """The formula `P(X=1 | Y=0)` for one entry of the table."""
        return Probability(self.targets.nodes(column), self.predictors.nodes(row))

    def parameters(self) -> set[Symbol]:
        return self.origin.source.parameters() if self.origin else self.free_symbols

    def derivation(self) -> Sequence[Block]:
        return self.origin.derivation(self) if self.origin else self.blocks()
