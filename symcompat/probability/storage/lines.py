"""The lines that show a conditional. They are made from its numbers, or checked against them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from sympy import Add, Expr, Mul, Rational, S

from symcompat.display.formulas import Style
from symcompat.exact.numbers import Estimate, first_place
from symcompat.notation.functions import INVERSES
from symcompat.notation.parser import parse_lines
from symcompat.notation.syntax import (
    Call,
    Conditioned,
    Name,
    Node,
    Probability,
    Relation,
    equation,
)
from symcompat.probability.conditional import REST, Conditional
from symcompat.probability.formula import from_formula
from symcompat.probability.infinite.density import Density, call
from symcompat.probability.regression import Regression
from symcompat.probability.scope import Scope
from symcompat.probability.stating.claims import assemble, claim_of
from symcompat.probability.table import Table
from symcompat.probability.variables import Space

SIGNIFICANT = 2  # digits of a coefficient that are shown even if its radius hides them
NEGLIGIBLE = 12  # places past the radius, from which a coefficient is rounding error


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Linked(Table):
    """A binary or ordered model, in which a link turns linear predictors into probabilities.

    `arguments[k]` is the link of the probability of the levels at `places[: k + 1]`.
    """

    link: str
    places: tuple[int, ...]
    arguments: tuple[Expr, ...]


def linked(link: str, places: Sequence[int], arguments: Sequence[Expr], **given: Any) -> Linked:
    """The table of a model with a link. `given` has the fields of a conditional."""
    (response,) = given["targets"]
    below = [S.Zero, *map(INVERSES[link], arguments), S.One]
    expr = Add(*(response.indicator(k) * (below[j + 1] - below[j]) for j, k in enumerate(places)))
    table = from_formula(expr, False, **given)
    parts = {field.name: getattr(table, field.name) for field in fields(table)}
    return Linked(link=link, places=tuple(places), arguments=tuple(arguments), **parts)


def fitted_lines(conditional: Conditional, known: Space) -> tuple[Node, ...]:
    """The lines of a fitted model, with one rounded coefficient for each term; none for others."""
    style = Style(conditional.spellings, frozenset(known.names))
    lines: list[Node] = []
    if isinstance(conditional, Linked):
        (response,), link = conditional.targets, conditional.link
        for place, argument in zip(conditional.places, conditional.arguments, strict=False):
            sides = Name(response.name), response.level_node(place)
            left = Probability((Relation(sides, ("=" if len(response) == 2 else "<=",)),), (REST,))
            left_side = left if link == "identity" else Call(link, (left,))
            lines.append(equation(left_side, style.node(_collected(argument))))
    elif isinstance(conditional, Regression) and conditional.approximate:
        for place, logit in list(enumerate(conditional.logits))[1:]:
            lines.append(equation(conditional.left_side(place), style.node(_collected(logit))))
    elif isinstance(conditional, Density) and conditional.approximate:
        if conditional.family == "Normal":
            subject = Conditioned(conditional.heading.event, conditional.heading.given)
            law = call("Normal", list(map(_collected, conditional.arguments)), style)
            lines.append(Relation((subject, law), ("~",)))
    return tuple(lines)


def _collected(formula: Expr) -> Expr:
    """A formula to show. Its estimates are new, and their radii only say where to round."""
    parts: dict[Expr, list[tuple[Rational, Estimate]]] = defaultdict(list)
    shown = []
    for term in Add.make_args(formula):
        weight, rest = term.as_coeff_Mul()
        if len(found := [f for f in Mul.make_args(rest) if isinstance(f, Estimate)]) == 1:
            parts[rest / found[0]].append((weight, found[0]))
        else:
            shown.append(term)
    for rest, listed in parts.items():
        value = Add(*(weight * estimate.value for weight, estimate in listed))
        places = max(first_place(estimate.radius) for _, estimate in listed)
        if value and first_place(abs(value)) < places + NEGLIGIBLE:
            leading = first_place(abs(value))
            places = max(
                places, leading + int(bool(abs(value) * 10**leading < 1)) + SIGNIFICANT - 1
            )
        is_exact = not any(estimate.radius for _, estimate in listed)
        shown.append(Estimate(value, S.Zero if is_exact else Rational(1, 10**places)) * rest)
    return Add(*shown)


def reread(
    lines: Sequence[str], stored: Conditional, space: Space, covariates: Space
) -> Conditional:
    """What some lines state, among the variables and parameters of a stored conditional."""
    known = space + covariates
    parameters = [symbol for symbol in stored.free_symbols if symbol.name not in known]
    names = {symbol.name for symbol in parameters}
    scope = Scope(space, covariates, names, parameters, rounded=stored.approximate)
    claims = [claim_of(line, scope, space) for line in parse_lines("\n".join(lines))]
    if len({claim.subject for claim in claims}) != 1:
        return replace(stored, typed=())
    return assemble(claims, space)
