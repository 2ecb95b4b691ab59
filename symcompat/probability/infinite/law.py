"""What the distributions on infinitely many states have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from operator import methodcaller
from typing import TYPE_CHECKING, Any, TypeVar

from sympy import Expr, S, Symbol
from sympy.logic.boolalg import Boolean

from symcompat.display.blocks import Block
from symcompat.display.document import Document
from symcompat.display.formulas import Style
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.digits import Rounding, as_float
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.probability.infinite.boxes import Box, boxes
from symcompat.probability.infinite.wording import introduced
from symcompat.probability.result import Origin, Result, Substitution
from symcompat.probability.variables import Space, as_names

L = TypeVar("L", bound="Law")


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Law(Result):
    """A joint distribution in which some variable has infinitely many values."""

    space: Space
    origin: Origin
    domain: Boolean = S.true
    """The values of the parameters for which it holds."""
    style: Style = field(default_factory=Style)
    digits: int | None = None

    @property
    def variables(self) -> tuple[str, ...]:
        """The names of the variables."""
        return self.space.names

    def prob(self, event: Any, digits: int | None = None) -> Expr:
        """The probability of an event such as `"0 < X < 1 | Y = 2"`, or its certified `digits`."""
        found, condition = boxes(event, self.space, self.parameters())
        value = (
            S.Zero if not found else S.One if found == condition else self._prob(found, condition)
        )
        return self._rounded(value, self.digits if digits is None else digits)

    def marginal(self, *names: Any) -> Any:
        """The distribution of some of the variables."""
        listed = [name for group in names for name in as_names(group)]
        kept = self.space.only(listed)
        if not listed or len(set(kept.names)) < len(listed):
            raise ModelError("Name each variable of the marginal once, as in .marginal('X').")
        law = self._marginal(kept, Origin(self, methodcaller("marginal", listed), _marginalised))
        return law if self.digits is None else law.evalf(self.digits)

    def conditionals(self) -> list[Conditional]:
        """The full conditional of each variable."""
        return list(map(self.conditional, self.variables))

    def conditional(self, target: Any, given: Any = None) -> Conditional:
        """The distribution of one variable given others, by default all the rest."""
        if len(names := as_names(target)) != 1:
            raise Unsupported("Here a conditional has one target. Ask for them one at a time.")
        if given is not None:
            return self.marginal(names, as_names(given)).conditional(target)  # type: ignore[no-any-return]
        origin = Origin(self, methodcaller("conditional", names))
        targets, predictors = self.space.only(names), self.space.without(names)
        return self._conditional(
            targets=targets, predictors=predictors, origin=origin, spellings=self.style.spellings
        )

    def evalf(self: L, digits: int = 15) -> L:
        """The same distribution, with its numbers given to that many significant digits."""
        Rounding(digits)
        if names := ", ".join(sorted(map(str, self.free_symbols))):
            raise ModelError(f"Digits need values for {names}. Give them with .subs().")
        return replace(self, digits=digits)

    def exact(self) -> Document:
        """The distribution with every number written in full, however long."""
        return Document(tuple(self._blocks(whole=True)))

    def blocks(self) -> Sequence[Block]:
        return self._blocks(whole=False)

    def parameters(self) -> set[Symbol]:
        return self.origin.source.parameters()

    def substituted(self, substitution: Substitution) -> Any:
        law = self.origin.substituted(substitution)
        return law if self.digits is None else law.evalf(self.digits)

    def derivation(self) -> Sequence[Block]:
        return self.origin.derivation(self)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        self.space.require_finite("An array of cells")

    def _rounded(self, value: Expr, digits: int | None) -> Expr:
        return value if digits is None else as_float(Rounding(digits).of(value), digits)

    @abstractmethod
    def _prob(self, event: Sequence[Box], condition: Sequence[Box]) -> Expr: ...

    @abstractmethod
    def _marginal(self, kept: Space, origin: Origin) -> Any: ...

    @abstractmethod
    def _marginal_steps(self, marginal: Any) -> list[Block]: ...

    @abstractmethod
    def _conditional(self, **fields: Any) -> Conditional: ...

    @abstractmethod
    def _blocks(self, whole: bool) -> list[Block]: ...

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if not name.startswith("_") and name in vars(Distribution):
                self.space.require_finite(f".{name}")
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


def _marginalised(law: Law, marginal: Any) -> Sequence[Block]:
    steps = law._marginal_steps(marginal)
    return [*law.derivation(), *steps, *introduced(["The marginal is"], marginal.blocks())]
