"""The regressions that a scan was given, against those that its stationary law has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sympy import Expr, S, Symbol

from symcompat.chains.diagnosis import MARKS
from symcompat.display.blocks import Block, Grid, Inline, Paragraph
from symcompat.errors import Unsupported
from symcompat.exact.expressions import substitute
from symcompat.exact.numbers import Estimate, centre
from symcompat.exact.zero import equal, sign
from symcompat.notation.syntax import Name
from symcompat.probability.conditional import Conditional
from symcompat.probability.infinite.density import Density
from symcompat.probability.infinite.gaussian import Gaussian
from symcompat.probability.infinite.kernels import split
from symcompat.probability.infinite.wording import brief
from symcompat.probability.result import Result, Substitution
from symcompat.probability.tabulation import domain_blocks

if TYPE_CHECKING:
    from symcompat.chains.densities import DensityScan

SHOWN = 40  # coefficients
_WITHIN = "within precision"


@dataclass(frozen=True, eq=False, repr=False)
class RegressionDiagnosis(Result):
    """Specified against achieved full conditionals, for a scan of linear normal regressions.

    >>> import symcompat as sc
    >>> pair = sc.model("X | Y ~ Normal(Y/2, var=1) \\n Y | X ~ Normal(X, var=1)")
    >>> found = pair.scan().diagnose()
    >>> found.reproduced, found.achieved["X"].arguments
    ({'X': False, 'Y': True}, (5*Y/8, 5/8))
    """

    scan: DensityScan

    def __post_init__(self) -> None:
        linear = all(isinstance(c, Density) and c.linear for c in self.scan.updates)
        if not isinstance(self.law, Gaussian) or not linear:
            raise Unsupported(
                "Beyond tables, only linear normal regressions are compared coefficient by "
                "coefficient. For other families, compare the stationary law's own conditionals."
            )

    @cached_property
    def law(self) -> Any:
        """The stationary law."""
        return self.scan.stationary()

    @property
    def specified(self) -> dict[str, Conditional]:
        """Each conditional under its target."""
        return {conditional.target[0]: conditional for conditional in self.scan.updates}

    @cached_property
    def achieved(self) -> dict[str, Conditional]:
        """The regression of each variable on all the others, in the stationary law."""
        return {name: self.law.conditional(name) for name in self.specified}

    @cached_property
    def reproduced(self) -> dict[str, bool | None]:
        """Whether the law has each regression exactly as written, at all parameter values."""
        marks = {
            name: {equal(centre(a), b) for _, a, b in self._pairs(name)} for name in self.specified
        }
        return {
            name: False if False in s else None if None in s else True for name, s in marks.items()
        }

    def _pairs(self, name: str) -> Iterator[tuple[Inline, Expr, Expr]]:
        """Each term, its coefficient as specified with any estimates, and as achieved."""
        first, second = self.specified[name], self.achieved[name]
        assert isinstance(first, Density) and isinstance(second, Density) and second.linear
        mean, variance = first.arguments
        terms = split(mean, [variable.symbol for variable in first.predictors])
        yield "intercept", terms.get(S.One, S.Zero), second.linear[0]
        for other in second.predictors:
            slope = second.linear[1].get(other.name, S.Zero)
            yield Name(other.name), terms.get(other.symbol, S.Zero), slope
        yield "variance", variance, second.linear[2]

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.scan.free_symbols

    def substituted(self, substitution: Substitution) -> RegressionDiagnosis:
        stated = self.scan.specification.substituted(substitution)
        return RegressionDiagnosis(replace(self.scan, specification=stated))

    def blocks(self) -> Sequence[Block]:
        style, loose = self.scan.style, any(c.approximate for c in self.scan.updates)
        entries = [
            (name, term, centre(a), b, _mark(a, b))
            for name in self.specified
            for term, a, b in self._pairs(name)
        ]
        rows = tuple(
            (Name(name), term, *(brief(v, style) for v in [a, b] + [b - a] * loose), mark)
            for name, term, a, b, mark in entries[:SHOWN]
        )
        last = "always reproduced" if self.free_symbols else "reproduced"
        header = ("regression of", "term", "specified", "achieved", *["difference"] * loose, last)
        missed = {name for name, *_, mark in entries if mark not in (MARKS[True], _WITHIN)}
        size, how = len(self.specified), ", within the precision of the inputs" * loose
        words = f"Only the first {SHOWN} coefficients are listed. " * (len(entries) > SHOWN)
        words += (
            f"The stationary law reproduces {size - len(missed)} of the {size} regressions{how}."
        )
        if (
            missed
            and loose
            and self.scan.judge.verdict(self.scan.specification).status == "approximate"
        ):
            words += (
                " Even so, a compatible model lies within that precision: the scan uses the inputs "
                "as written, so their errors build up."
            )
        elif missed:
            words += " Settling is a property of the updates, and is no evidence of compatibility."
        return [Grid(header, rows, 2), Paragraph(words), *domain_blocks(self.law.domain, style)]


def _mark(specified: Expr, achieved: Expr) -> str:
    same, estimates = equal(centre(specified), achieved), specified.atoms(Estimate)
    if same or not estimates:
        return MARKS[same]
    # A polynomial takes every value between those at two corners of the box of its estimates.
    radii = {e: -e.radius if centre(specified.diff(e)).is_negative else e.radius for e in estimates}
    gaps = [
        substitute(specified, {e: e.value + side * radius for e, radius in radii.items()})
        - achieved
        for side in (1, -1)
    ]
    if specified.is_polynomial(*estimates) and not any(gap.free_symbols for gap in gaps):
        if sign(gaps[0] * gaps[1]) in (-1, 0):
            return _WITHIN
    return MARKS[same]
