"""What the order of a scan changes in a binary pair, and what it leaves alone."""

from collections.abc import Sequence

from proofs.binary_pair import CUBE, EQUAL_ODDS_RATIOS, MODEL, a, b, c, d
from proofs.kernel import Claim, Fact, Step, Theorem, direct, each, eq, iff
from proofs.laws import Table, marginal, reproduces, same
from proofs.stationary_law import DENOMINATOR, DENOMINATOR_IS_POSITIVE, LAW_XY, LAW_YX, NAMES

#: LAW_XY - LAW_YX is this on the diagonal, and its negative off the diagonal.
DISCREPANCY = (a * d * (1 - b) * (1 - c) - b * c * (1 - a) * (1 - d)) / DENOMINATOR

STATEMENT = r"""
For the binary pair, take the stationary laws of the two orders.
\begin{enumerate}
\item Each reproduces the conditional that its sweep uses last.
\item Each reproduces the other conditional if and only if the pair is compatible.
\item The two laws are equal if and only if the pair is compatible.
\item They have the same margins, compatible or not.
\end{enumerate}
"""


def theorem(odds: Fact = EQUAL_ODDS_RATIOS, xy: Table = LAW_XY, yx: Table = LAW_YX) -> Theorem:
    given = {**CUBE, "As shown above": [DENOMINATOR_IS_POSITIVE.fact]}
    factor = a * (1 - b) * c * (1 - d) / DENOMINATOR

    def iff_compatible(title: str, cells: Sequence[Fact], sign: int) -> list[Claim]:
        """Each equation is a non-zero multiple of the difference of the odds ratios."""
        factors = [sign * parity * factor for parity in (-1, 1, 1, -1)]
        only_if = [Step(odds, "One cell is enough", by={cells[0]: 1 / factors[0]})]
        if_ = [
            Step(cell, "Each cell is off by a multiple of the odds ratios' difference", {odds: m})
            for cell, m in zip(cells, factors, strict=True)
        ]
        return iff(title, given, cells, [odds], only_if, if_)

    always = [
        *each(reproduces(xy, MODEL, [1]), r"The order $X, Y$ reproduces $P(Y \mid X)$"),
        *each(reproduces(yx, MODEL, [0]), r"The order $Y, X$ reproduces $P(X \mid Y)$"),
        *each([eq(marginal(xy, i), marginal(yx, i)) for i in (0, 1)], "The margins agree"),
        *each(
            [eq(xy[s] - yx[s], (-1) ** sum(s) * DISCREPANCY) for s in xy],
            "The cells differ by one amount, in alternating signs",
        ),
    ]
    return Theorem(
        "The order of the scan",
        STATEMENT,
        [
            direct("Compatible or not", CUBE, [DENOMINATOR_IS_POSITIVE, *always]),
            *iff_compatible(r"$X, Y$ reproduces $P(X \mid Y)$", reproduces(xy, MODEL, [0]), 1),
            *iff_compatible("The orders agree", same(xy, yx), 1),
        ],
        repeats=iff_compatible(r"$Y, X$ reproduces $P(Y \mid X)$", reproduces(yx, MODEL, [1]), -1),
        relies_on="Theorem 2, by which compatible means equal odds ratios; Theorem 3, for the "
        "two laws.",
        names=NAMES,
    )
