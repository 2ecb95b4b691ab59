"""Scans of conditionals in which some variable has infinitely many values."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import methodcaller
from typing import Any

import sympy
from sympy import S
from sympy.logic.boolalg import Boolean

from symcompat.chains.explanations.normal import steps
from symcompat.chains.regressions import RegressionDiagnosis
from symcompat.chains.scan import Scan
from symcompat.display.blocks import Block, Equations, Paragraph
from symcompat.display.document import Displayed
from symcompat.display.hints import hinted
from symcompat.errors import ModelError, Unsupported
from symcompat.exact.markov.autoregression import Autoregression
from symcompat.probability.infinite.gaussian import Gaussian, Regressions
from symcompat.probability.infinite.region import comparison, legible, never
from symcompat.probability.infinite.wording import introduced
from symcompat.probability.result import Origin


@dataclass(frozen=True, eq=False, repr=False)
class DensityScan(Scan):
    """A fixed scan. Its law is known if it is linear and normal, or its conditionals compatible.

    >>> import symcompat as sc
    >>> scan = sc.model("Y | X ~ Normal(a X, var=1) \\n X | Y ~ Normal(b Y, var=1)").scan()
    >>> scan.converges, scan.stationary().subs(a=1, b="1/2").covariance[0, 0]
    (Abs(a*b) < 1, 8/3)
    """

    @cached_property
    def converges(self) -> Boolean:
        """Whether the law after k sweeps has a limit: true, false or a condition on parameters."""
        if self._regressions is None:
            self._joint  # noqa: B018 - refuses unless there is a joint to converge to
            return S.true
        domain, conditions = self.specification.parameter_domain, []
        domain.require_values()
        for minor in self._autoregression.minors():
            conditions.append(comparison(minor, [1], domain))
            if conditions[-1] is S.false:
                return S.false
            if conditions[-1] is not S.true and not minor.free_symbols:
                raise Unsupported("It could not be proved whether this scan converges.")
        condition = sympy.And(*conditions)
        return S.false if never(condition, domain) else legible(condition)

    @property
    def periods(self) -> tuple[int, ...]:
        return () if self.converges is S.false else (1,)

    def stationary(self) -> Any:
        """The law that the scan converges to, where `converges` holds."""
        if self.converges is S.false:
            raise ModelError(
                "This scan diverges, so it has no stationary law: a sweep has an eigenvalue of "
                "modulus 1 or more. Use smaller slopes, or try another order."
            )
        return self._stationary

    def stationary_laws(self) -> list[Any]:
        """The stationary law in a list, which is empty if the scan diverges."""
        return [self.stationary() for _ in self.periods]

    def diagnose(self) -> Any:
        """The specified conditionals against those of the stationary law."""
        return RegressionDiagnosis(self)

    def require_states(self) -> None:
        self.space.require_finite("This")

    @cached_property
    def _regressions(self) -> Regressions | None:
        return Regressions.of(dict.fromkeys(self.updates), self.space)

    @cached_property
    def _autoregression(self) -> Autoregression:
        assert self._regressions is not None
        order = self.space.axes(conditional.target[0] for conditional in self.updates)
        return Autoregression(self._regressions.slopes, self._regressions.variances, order)

    @cached_property
    def _stationary(self) -> Any:
        origin = Origin(self, methodcaller("stationary"), _explained)
        if self._regressions is None:
            return replace(self._joint, origin=origin)
        return Gaussian(
            space=self.space,
            origin=origin,
            domain=self.domain & self.converges,
            style=self.style,
            means=self._regressions.means(),
            covariances=self._autoregression.covariance(),
        )

    @cached_property
    def afresh(self) -> bool:
        """Whether a sweep draws each variable once, given only those that it has already drawn."""
        drawn: set[str] = set()
        for conditional in self.updates:
            if not drawn.issuperset(conditional.given) or not drawn.isdisjoint(conditional.target):
                return False
            drawn.update(conditional.target)
        return True

    @cached_property
    def _joint(self) -> Any:
        used = (replace(c, full=not self.afresh) for c in dict.fromkeys(self.updates))
        verdict = self.judge.verdict(replace(self.specification, conditionals=tuple(used)))
        if verdict.status != "compatible":
            raise Unsupported(
                "Beyond tables, an exact stationary law is known for linear normal regressions and "
                f"for compatible conditionals. As full conditionals these are {verdict.status}. "
                "For an exact law, give each variable a finite list of values."
            )
        return verdict.example

    def blocks(self) -> Sequence[Block]:
        try:
            return self.summary(self.stationary_laws())
        except Unsupported as error:  # the scan can still be looked at
            return [self.description(), Paragraph(*hinted(str(error)))]

    def summary(self, laws: Iterable[Displayed]) -> list[Block]:
        lead, shown = self.description().parts, [b for law in laws for b in law.blocks()]
        if self.converges is S.false:
            return [
                Paragraph(
                    *lead,
                    " It diverges: its variance grows without bound, and it has no stationary law.",
                )
            ]
        if self.converges is S.true:
            return introduced([*lead, " It converges to"], shown)
        conditions = map(self.style.node, sympy.ordered(sympy.And.make_args(self.converges)))
        return [
            Paragraph(*lead, " It converges if and only if"),
            Equations(*conditions),
            *introduced(["The limit is then"], shown),
        ]

    def derivation(self) -> Sequence[Block]:
        return [*self.method(), *self.summary(self.stationary_laws())]

    def method(self) -> list[Block]:
        """How the stationary law is found."""
        if self._regressions is None:
            words = (
                "A sweep draws each variable given those before it, and so forgets its start."
                if self.afresh
                else "The conditionals are positive and compatible, so a sweep keeps their joint."
            )
            return [Paragraph(words)]
        law = None if self.converges is S.false else self._stationary
        return steps(self.specification, self._regressions, self._autoregression, law)


def _explained(scan: DensityScan, law: Any) -> Sequence[Block]:
    return [*scan.method(), *introduced(["The stationary law is"], law.blocks())]
