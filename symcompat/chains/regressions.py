"""The regressions that a scan was given, against those that its stationary law has."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

from sympy import Expr, S, Symbol

from symcompat.display.blocks import Block, Grid, Inline, Paragraph
from symcompat.errors import Unsupported
from symcompat.exact.zero import equal
from symcompat.notation.syntax import Name
from symcompat.probability.conditional import Conditional
from symcompat.probability.infinite.density import Density
from symcompat.probability.infinite.gaussian import Gaussian
from symcompat.probability.result import Result, Substitution
from symcompat.probability.tabulation import domain_blocks

if TYPE_CHECKING:
    from symcompat.chains.densities import DensityScan

SHOWN = 40  # coefficients
_MARKS = {True: "yes", False: "no", None: "undecided"}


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
                "coefficient. See .stationary().conditionals() for the achieved conditionals."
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
        """Whether the law has each regression, for all values of any parameters."""
        marks = {name: {equal(a, b) for _, a, b in self._pairs(name)} for name in self.specified}
        return {
            name: False if False in s else None if None in s else True for name, s in marks.items()
        }

    def _pairs(self, name: str) -> Iterator[tuple[Inline, Expr, Expr]]:
        first, second = self.specified[name], self.achieved[name]
        assert isinstance(first, Density) and first.linear
        assert isinstance(second, Density) and second.linear
        yield "intercept", first.linear[0], second.linear[0]
        for other in second.given:
            yield (
                Name(other),
                first.linear[1].get(other, S.Zero),
                second.linear[1].get(other, S.Zero),
            )
        yield "variance", first.linear[2], second.linear[2]

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.scan.free_symbols

    def substituted(self, substitution: Substitution) -> RegressionDiagnosis:
        stated = self.scan.specification.substituted(substitution)
        return RegressionDiagnosis(replace(self.scan, specification=stated))

    def blocks(self) -> Sequence[Block]:
        valued = self.scan.style.valued
        rows = (
            (Name(name), term, valued(a), valued(b), _MARKS[equal(a, b)])
            for name in self.specified
            for term, a, b in self._pairs(name)
        )
        last = "always reproduced" if self.free_symbols else "reproduced"
        grid = Grid(
            ("regression of", "term", "specified", "achieved", last), tuple(islice(rows, SHOWN)), 2
        )
        count, size = sum(map(bool, self.reproduced.values())), len(self.specified)
        words = (
            f"Only the first {SHOWN} coefficients are listed. "
            * (size * (size + 1) > SHOWN)
            + f"The stationary law reproduces {count} of the {size} regressions. Settling is a "
            "property of the updates, and is no evidence of compatibility."
        )
        return [grid, Paragraph(words), *domain_blocks(self.law.domain, self.scan.style)]
