"""The whole analysis of a model, as a handout."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sympy import Symbol

from symcompat.chains.explanations.balance import remembered
from symcompat.chains.explanations.derivations import achieved, settling
from symcompat.chains.orders import compare
from symcompat.chains.scan import Scan
from symcompat.compatibility import coefficients
from symcompat.display.blocks import Block, Equations, Grid, Heading, Paragraph
from symcompat.display.formulas import PLACES, decimal_node
from symcompat.display.hints import hinted, without_hints
from symcompat.errors import ModelError, SymcompatError, quoted
from symcompat.exact.digits import Rounding
from symcompat.models import Model
from symcompat.notation.syntax import Conditioned, Name
from symcompat.probability.distance import distance_digits
from symcompat.probability.result import Result, Substitution
from symcompat.probability.tabulation import unused

# The most for which a part that nobody asked for by name is still quick.
NEAREST_STATES = 64
RATE_STATES = 16
COMPARED_STATES = 32
COMPARED_UPDATES = 3
REPAIRED_MODELS = 12

_SETTLING = "Where does the scan settle?"


@dataclass(frozen=True, eq=False, repr=False)
class Report(Result):
    """The handout on a model, and on its scan in an `order`."""

    model: Model
    order: Any
    content: tuple[Block, ...]

    @property
    def free_symbols(self) -> set[Symbol]:
        return self.model.free_symbols

    def substituted(self, substitution: Substitution) -> Report:
        return report(self.model.substituted(substitution), self.order)

    def blocks(self) -> Sequence[Block]:
        return self.content


def report(model: Model, order: Any = None) -> Report:
    """A handout: the model, whether it has a joint, and where a scan in `order` settles.

    A part that cannot be had says why in a line. Only a bad `order` is an error.

    >>> import symcompat as sc
    >>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.3 X")
    >>> "q = 13/41" in str(sc.report(pair))
    True
    """
    if not isinstance(model, Model):
        raise ModelError(f"{quoted(model)} is not a model. Give one from sc.model or sc.load.")
    scan = None if order is None else model.scan(order)
    blocks: list[Block] = [Heading(_title(model), 1), Heading("The model"), *model.blocks()]
    blocks += _section("Is there a joint distribution?", lambda: model.check().derivation())
    try:
        status = model.check().status
    except SymcompatError:  # the section above has said why
        status = "undecided"
    try:
        blocks += _scan_sections(model, scan or model.scan(), status)
    except SymcompatError as error:
        blocks += [Heading(_SETTLING), _refusal(error)]
    if status == "incompatible" and model.specification.space.finite:
        blocks += _section("How far is it from compatible?", lambda: _distance(model))
    return Report(model, order, without_hints(blocks))


def _scan_sections(model: Model, scan: Scan, status: str) -> list[Block]:
    return [
        Heading(_SETTLING),
        *_settling(scan, status),
        *_section("How fast does it settle?", lambda: _rate(scan)),
        *_section("Does it keep the conditionals?", lambda: _diagnosis(scan, status)),
        *_section("Does the order matter?", lambda: _orders(model, scan)),
    ]


def _title(model: Model) -> str:
    names = model.variables
    if len(names) > 4:
        return f"Conditionals for {len(names):,} variables"
    return "Conditionals for " + " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _section(heading: str, content: Callable[[], Sequence[Block]]) -> list[Block]:
    """A heading with its content or the reason why there is none, or nothing if it is empty."""
    try:
        blocks = content()
    except SymcompatError as error:
        blocks = [_refusal(error)]
    return [Heading(heading), *blocks] if blocks else []


def _refusal(error: SymcompatError) -> Paragraph:
    return Paragraph("This is not worked out. ", *hinted(str(error)))


def _distance(model: Model) -> list[Block]:
    stated = model.specification
    if coefficients.applies(stated):
        lead = "A gap is the largest of a term's coefficients less the smallest."
        blocks: list[Block] = [Paragraph(lead), *model.gaps().blocks()]
        words = "Giving each term the mean of its coefficients makes the models compatible"
        if len(stated.conditionals) > REPAIRED_MODELS:
            return [*blocks, Paragraph(f"{words}.")]
        return [*blocks, Paragraph(f"{words}:"), *model.repaired().blocks()]
    if stated.space.size > NEAREST_STATES:
        return [Paragraph("The nearest joint takes a large linear program, and is left out.")]
    return list(model.nearest().derivation())


def _settling(scan: Scan, status: str) -> Sequence[Block]:
    lead = Paragraph(
        "A scan redraws each variable in turn from its conditional, and keeps the others. That "
        "is a Markov chain whether or not there is a joint, so where it settles is a separate "
        "question."
    )
    if not scan.space.finite:
        return [lead, *scan.derivation()]
    return [lead, *settling(scan, shown=status == "compatible")]


def _rate(scan: Scan) -> list[Block]:
    if not scan.space.finite or set(scan.periods) != {1} or scan.space.size > RATE_STATES**2:
        return []
    if remembered(scan).size > (RATE_STATES if scan.sweep.rational else 2):
        return []
    if scan.rate == 0:
        return [Paragraph("The chain reaches its limit exactly, after finitely many sweeps.")]
    names = {*scan.space.names, *(symbol.name for symbol in scan.free_symbols)}
    return [
        Paragraph(
            "In the long run, each sweep multiplies the distance to the limit by the largest "
            "modulus of an eigenvalue of the transition matrix, other than 1:"
        ),
        Equations(scan.style.valued(scan.rate, Name(unused(names, "rst")))),
    ]


def _diagnosis(scan: Scan, status: str) -> Sequence[Block]:
    if len(scan.periods) != 1:
        return []
    if not scan.space.finite:
        return [] if status == "compatible" else scan.diagnose().blocks()
    if scan.known_law():
        return [
            Paragraph(
                "Yes: the stationary law has every conditional that the scan uses. That is because "
                "they share a joint. A chain can settle just as well when they do not."
            )
        ]
    return achieved(scan)


def _orders(model: Model, scan: Scan) -> Sequence[Block]:
    if not scan.space.finite or len(scan.periods) > 1 or scan.known_law():
        return []
    if not 1 < len(scan.order) == len(model.conditionals) <= COMPARED_UPDATES:
        return []
    if scan.space.size > COMPARED_STATES or scan.free_symbols:
        return [Paragraph("It can: without a common joint, each order may have its own law.")]
    comparison = compare(scan)
    if scan.space.size <= 4:
        return comparison.blocks()
    laws, rounding = comparison.laws, Rounding(PLACES, fixed=True)
    first = next(iter(laws.values())).masses
    rows = tuple(
        (
            Conditioned(tuple(replace(scan, order=order).names())),
            decimal_node(distance_digits(law.masses, first, rounding)),
        )
        for order, law in zip(comparison.positions, laws.values(), strict=True)
    )
    return [
        Paragraph(
            "Each order has a stationary law. Their total-variation distances from the law above "
            "are, to four places:"
        ),
        Grid(("order", "distance"), rows),
    ]
