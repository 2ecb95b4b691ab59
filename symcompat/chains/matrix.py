"""Chains that are given by their transition matrix."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sympy import Symbol
from sympy.logic.boolalg import Boolean

from symcompat.chains.chain import Chain
from symcompat.display.blocks import Paragraph
from symcompat.display.formulas import Style
from symcompat.errors import ModelError
from symcompat.exact.sweep import Step, Sweep
from symcompat.notation.parser import blaming
from symcompat.probability.entries import read_entries
from symcompat.probability.result import Substitution
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Space, Variable


def chain(matrix: Any, states: Any = None) -> Chain:
    """The chain with this transition matrix, whose rows are the states that it moves from.

    The matrix is a list of lists, an array or a SymPy matrix. Its one variable is called `state`,
    with the levels `states`, or 0, 1, ... by default.

    >>> chain([[0.9, 0.1], [0.5, 0.5]], ["dry", "wet"]).stationary().prob("state=wet")
    1/6
    """
    with blaming("The transition matrix"):
        entries = read_entries(matrix)
        rows, columns = entries.shape
        levels = Variable.of("state", range(rows) if states is None else states).levels
        if not rows == columns == len(levels):
            raise ModelError(
                f"it is {rows} by {columns}, for {len(levels)} states. Give a row and a column "
                "for each."
            )
        before, after = (Space((Variable(name, levels),)) for name in ("state", "next"))
        table = entries.table(targets=after, predictors=before)
        if not table.stated.all():
            raise ModelError(f"row {table.stated.argmin() + 1} is unstated. State every row.")
    return MatrixChain(Specification(before + after, (table,)))


@dataclass(frozen=True, eq=False, repr=False)
class MatrixChain(Chain):
    """A chain stated as one conditional, of the next state given the present one."""

    specification: Specification
    kind = "matrix"

    def __post_init__(self) -> None:
        self.specification.require_domain()

    @cached_property
    def space(self) -> Space:
        return self.specification.conditionals[0].predictors

    @cached_property
    def sweep(self) -> Sweep:
        table = self.specification.conditionals[0].table
        return Sweep(
            self.space.shape, (Step((1,), table.weights, table.totals[:, None]),), "matrix"
        )

    @property
    def positive(self) -> bool:
        return self.specification.conditionals[0].positive

    @property
    def domain(self) -> Boolean:
        return self.specification.domain

    @property
    def style(self) -> Style:
        return self.specification.style

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.specification.free_symbols

    def substituted(self, substitution: Substitution) -> MatrixChain:
        return MatrixChain(self.specification.substituted(substitution))

    def description(self) -> Paragraph:
        return Paragraph(f"The chain has {self.space.size:,} states.")
