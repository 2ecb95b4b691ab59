"""A model as JSON, written and read back exactly. docs/certificates.md describes the format."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from sympy import Add, Basic, S, Symbol
from sympy.core.assumptions import _assume_defined

from symcompat.display.blocks import Equations
from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, SymcompatError, Unsupported
from symcompat.exact.numbers import Estimate, centre, decimal
from symcompat.exact.zero import equal, sign
from symcompat.notation.functions import INVERSES
from symcompat.notation.parser import blaming
from symcompat.probability.conditional import Conditional
from symcompat.probability.entries import read_entries
from symcompat.probability.infinite.density import KERNEL, Density
from symcompat.probability.infinite.families import FAMILIES
from symcompat.probability.regression import Regression
from symcompat.probability.specification import Specification
from symcompat.probability.storage.lines import Linked, fitted_lines, linked, reread
from symcompat.probability.storage.records import (
    described,
    each,
    laid_out,
    listed,
    loaded,
    one_of,
    require_distinct,
    require_keys,
    typed,
)
from symcompat.probability.storage.trees import (
    DECIMAL,
    TreeReader,
    TreeWriter,
    fraction_text,
    level_data,
    level_from,
    number_of,
)
from symcompat.probability.table import Row, Table
from symcompat.probability.variables import Space, Support, Variable

FORMAT = "symcompat model"
VERSION = 1

_VALUES = ("levels", "interval", "from")
_BODIES = ("rows", "weights", "logits", "link", "family", "kernel")


def to_json(stated: Specification) -> str:
    """The model and how it is shown, with a line for each variable and for each row."""
    return laid_out(to_data(stated, shown=True)) + "\n"


def from_json(text: str) -> Specification:
    """The model that `to_json` wrote.

    >>> import symcompat as sc
    >>> from_json(sc.model("P(X=1) = 1/3").to_json()).conditionals[0].rows
    ((2/3, 1/3),)
    """
    return from_data(loaded(text))


def same(first: Specification, second: Specification) -> bool:
    """Whether two models have the same parts in the same order, however they are shown."""

    def parts(stated: Specification) -> list[Any]:
        writer = _Comparer(stated.space)
        listed = [_numbers(conditional, writer) for conditional in stated.conditionals]
        # An estimate that is used twice differs from two that are equal.
        shared = len(writer.estimates)
        return [stated.space, stated.covariates, set(stated.assumptions), listed, shared]

    return parts(first) == parts(second)


class _Comparer(TreeWriter):
    """Leaves formulas as they are, but for estimates, which are known by their numbers."""

    def tree(self, expr: Basic) -> Any:
        found = expr.atoms(Estimate)
        self.estimates.update(dict.fromkeys(found, 0))
        plain = TreeWriter(self.known)
        return expr.xreplace({e: Symbol(str(_estimate_data(e, plain))) for e in found})


def to_data(stated: Specification, shown: bool = False) -> dict[str, Any]:
    """The model as dictionaries, lists and strings. If `shown`, it keeps its lines and links."""
    writer = TreeWriter(stated.space + stated.covariates)
    conditionals = [_conditional_data(c, writer, shown) for c in stated.conditionals]
    optional = {
        "covariates": [_variable_data(v, writer) for v in stated.covariates],
        "parameters": [
            {"name": symbol.name, "is": dict(sorted(facts.items()))}
            for symbol in sorted(stated.free_symbols, key=str)
            if (facts := {k: v for k, v in symbol._assumptions_orig.items() if k != "commutative"})
        ],
        "assumptions": list(map(writer.tree, stated.assumptions)),
        "estimates": [_estimate_data(estimate, writer) for estimate in writer.estimates],
    }
    return {
        "format": FORMAT,
        "version": VERSION,
        "variables": [_variable_data(v, writer) for v in stated.space],
        **{key: value for key, value in optional.items() if value},
        "conditionals": conditionals,
    }


def from_data(data: Any) -> Specification:
    """The model that `to_data` described, validated like any other."""
    if not isinstance(data, dict) or data.get("format") != FORMAT:
        raise ModelError(f'This JSON is not a model, which would have "format": "{FORMAT}".')
    if type(version := data.get("version")) is not int or version != VERSION:
        raise ModelError(
            f"version: only version {VERSION} of the format is known. Correct it, or upgrade "
            "symcompat if the file is newer."
        )
    require_keys(
        data,
        "format version variables conditionals",
        "covariates parameters assumptions estimates",
    )
    space = Space(each(data, "variables", _variable))
    covariates = Space(each(data, "covariates", _covariate))
    symbols = each(data, "parameters", _parameter)
    with blaming("variables, covariates and parameters"):
        require_distinct([part.name for part in (*space, *covariates, *symbols)])
    reader = TreeReader(
        space + covariates, {s.name: s for s in symbols}, each(data, "estimates", _estimate)
    )
    conditionals = each(data, "conditionals", lambda part: _shown(part, space, reader))
    assumptions = each(data, "assumptions", reader.condition)
    return Specification.assuming(space, conditionals, covariates, assumptions)


def _variable_data(variable: Variable, writer: TreeWriter) -> dict[str, Any]:
    if (support := variable.support) is not None:
        if support.discrete:
            return {"name": variable.name, "from": writer.tree(support.low)}
        ends = [writer.tree(end) if end.is_finite else None for end in (support.low, support.high)]
        return {"name": variable.name, "interval": ends}
    levels = {"levels": list(map(level_data, variable.levels))} if variable.levels else {}
    return {"name": variable.name, **levels}


def _estimate_data(estimate: Estimate, writer: TreeWriter) -> dict[str, Any]:
    parts = {"value": estimate.value, "radius": estimate.radius, "error": estimate.error}
    return {key: writer.tree(S(part)) for key, part in parts.items() if part is not None}


def _conditional_data(conditional: Conditional, writer: TreeWriter, shown: bool) -> dict[str, Any]:
    # A table that was rearranged has no lines, and its link no longer applies.
    data = _numbers(conditional, writer, links=shown and bool(conditional.typed))
    if decimals := [text for text in conditional.spellings.values() if DECIMAL.fullmatch(text)]:
        data["decimals"] = decimals
    if shown and conditional.typed not in ((), fitted_lines(conditional, writer.known)):
        if isinstance(conditional.blocks()[0], Equations):  # many lines are shown as a table
            data["lines"] = list(map(plain_text, conditional.typed))
    return data


def _numbers(conditional: Conditional, writer: TreeWriter, links: bool = False) -> dict[str, Any]:
    data: dict[str, Any] = {
        "target": list(conditional.target),
        "given": list(conditional.given),
        "full": bool(conditional.full),
    }
    if isinstance(conditional, Regression):
        data["logits"] = list(map(writer.tree, conditional.logits))
    elif isinstance(conditional, Linked) and links:
        (response,) = conditional.targets
        data["link"] = {
            "name": conditional.link,
            "levels": [level_data(response.levels[k]) for k in conditional.places],
            "predictors": list(map(writer.tree, conditional.arguments)),
        }
    elif isinstance(conditional, Table):
        data |= _table_data(conditional, writer)
    elif isinstance(conditional, Density):
        trees = list(map(writer.tree, conditional.arguments))
        if conditional.family == KERNEL:
            data["kernel"] = trees[0]
        else:
            arguments = zip(FAMILIES[conditional.family].arguments, trees, strict=True)
            data["family"] = {"name": conditional.family, **dict(arguments)}
            if conditional.spread.free_symbols:
                data["family"]["spread"] = writer.tree(conditional.spread)
    else:
        raise Unsupported(f"The conditional of {conditional.target[0]} cannot be stored.")
    return data


def _table_data(table: Table, writer: TreeWriter) -> dict[str, Any]:
    rows: list[Any]
    if table.loose is not None:
        rows = list(table.loose)
        sums = (centre(Add(*row)) for row in rows if row)
        is_kernel = not table.rescaled and not all(equal(total, S.One) for total in sums)
    elif table.rational:
        totals = np.maximum(table.totals, 1)[:, None]
        common = np.gcd(table.weights, totals)
        parts = (table.weights // common).tolist(), (totals // common).tolist(), table.stated
        rows = [
            list(map(fraction_text, tops, bottoms)) if stated else None
            for tops, bottoms, stated in zip(*parts, strict=True)
        ]
        return {"rows": rows}
    else:
        rows = [row if s else None for row, s in zip(table.weights, table.stated, strict=True)]
        is_kernel = any(total not in (0, 1) for total in table.totals)
    trees = [None if row is None else list(map(writer.tree, row)) for row in rows]
    return {"weights" if is_kernel else "rows": trees}


def _variable(data: Any) -> Variable:
    require_keys(data, "name", " ".join(_VALUES))
    key, constants = one_of(data, _VALUES), TreeReader(Space(()), {}, ())
    if key == "levels":
        return Variable.of(_name(data), each(data, key, level_from))
    if key == "from":
        with blaming(key):
            if not (first := number_of(data[key])).is_Integer:
                raise ModelError("a count starts at a whole number. Correct it.")
        return Variable.on(_name(data), Support(first, discrete=True))
    ends = each(data, key, lambda tree: None if tree is None else constants.formula(tree), 2)
    low, high = (
        S.Infinity * way if end is None else end for end, way in zip(ends, (-1, 1), strict=True)
    )
    if low.free_symbols or high.free_symbols or (None not in ends and sign(high - low) != 1):
        raise ModelError("interval: the ends must be numbers, with the lower first. Correct one.")
    return Variable.on(_name(data), Support(low, high))


def _covariate(data: Any) -> Variable:
    require_keys(data, "name", "levels")
    return _variable(data) if "levels" in data else Variable(_name(data), ())


def _name(data: dict[str, Any]) -> str:
    if not isinstance(name := data["name"], str) or not name:
        raise ModelError(f'name: {described(name)} is not a name. Write one in quotes, as "X".')
    return name


def _parameter(data: Any) -> Symbol:
    require_keys(data, "name is")
    with blaming("is"):
        facts = {key: typed(fact, bool) for key, fact in typed(data["is"], dict).items()}
        if unknown := [key for key in facts if key not in _assume_defined]:
            raise ModelError(f'{described(unknown[0])} is not a SymPy assumption like "positive".')
    try:
        return Symbol(_name(data), **facts)
    except ValueError:
        raise ModelError("is: these facts contradict each other. Remove one.") from None


def _estimate(data: Any) -> Estimate:
    require_keys(data, "value radius", "error")
    numbers = {}
    for key, text in data.items():
        with blaming(key):
            numbers[key] = number_of(text)
            if key != "value" and numbers[key] < 0:
                raise ModelError("it cannot be negative. Remove the sign.")
    return Estimate(**numbers)


def _shown(data: Any, space: Space, reader: TreeReader) -> Conditional:
    """A conditional, with its stored lines only if reading them gives the same numbers."""
    stored = _conditional(data, space, reader)
    if lines := each(data, "lines", lambda line: typed(line, str)):
        with suppress(SymcompatError):
            again = reread(lines, stored, space, reader.known.without(space.names))
            if _numbers(again, _Centrer(space)) == _numbers(stored, _Centrer(space)):
                return replace(stored, typed=again.typed)
    return replace(stored, typed=fitted_lines(stored, reader.known))


class _Centrer(TreeWriter):
    """Leaves formulas as they are, with each estimate at its value."""

    def tree(self, expr: Basic) -> Any:
        return centre(expr)


def _conditional(data: Any, space: Space, reader: TreeReader) -> Conditional:
    require_keys(data, "target given full", " ".join(("decimals", "lines", *_BODIES)))
    targets, predictors = (
        Space(each(data, key, lambda name: space[typed(name, str)])) for key in ("target", "given")
    )
    require_distinct([*targets.names, *predictors.names])
    if not len(targets):
        raise ModelError("target: the list is empty. Name a variable.")
    body = one_of(data, _BODIES)
    with blaming("full"):
        fields = {"targets": targets, "predictors": predictors, "full": typed(data["full"], bool)}
    spellings = dict(each(data, "decimals", _spelling))
    is_finite = (predictors + targets).finite
    if not (
        targets.finite if body == "logits" else is_finite == (body not in ("family", "kernel"))
    ):
        raise ModelError(
            f"{body}: this does not suit the variables. With levels alone, use rows, weights or "
            "logits. Otherwise use a family or a kernel, or logits for a target with levels."
        )
    readers = {"logits": _regression, "link": _link, "family": _family, "kernel": _kernel}
    read = readers.get(body, _table)
    conditional = read(data, reader, spellings=spellings, **fields)
    if stray := sorted(s.name for s in conditional.free_symbols if s.name in space):
        raise ModelError(
            f"{body}: the variable {stray[0]} cannot be in these formulas. A table uses none, and "
            'other conditionals use those under "given".'
        )
    return conditional


def _spelling(text: Any) -> tuple[Any, str]:
    if not DECIMAL.fullmatch(typed(text, str)):
        raise ModelError(f'{described(text)} is not a decimal without a sign, such as "0.20".')
    return decimal(text), text


def _regression(data: dict[str, Any], reader: TreeReader, **fields: Any) -> Conditional:
    if len(fields["targets"]) > 1:
        raise ModelError("logits: they are for one target. Use rows for several.")
    return Regression.of(each(data, "logits", reader.formula, fields["targets"].size), **fields)


def _link(data: dict[str, Any], reader: TreeReader, **fields: Any) -> Conditional:
    with blaming("link"):
        require_keys(link := data["link"], "name levels predictors")
        if link["name"] not in list(INVERSES):
            raise ModelError(f"its name must be one of {', '.join(INVERSES)}.")
        response, *others = fields["targets"]
        places = each(link, "levels", lambda level: response.index(level_from(level)))
        if others or not fields["full"] or sorted(places) != list(range(len(response))):
            raise ModelError("it is for the full conditional of one target. List each level once.")
        arguments = each(link, "predictors", reader.formula, len(places) - 1)
        if any(response.symbol in argument.free_symbols for argument in arguments):
            raise ModelError("the target is in its own predictors. Take it out.")
        return linked(link["name"], places, arguments, **fields)


def _family(data: dict[str, Any], reader: TreeReader, **fields: Any) -> Conditional:
    with blaming("family"):
        name = typed(family := data["family"], dict).get("name")
        if name not in list(FAMILIES):
            raise ModelError(f"its name must be one of {', '.join(FAMILIES)}.")
        require_keys(family, " ".join(("name", *FAMILIES[name].arguments)), "spread")
        arguments = tuple(reader.formula(family[key]) for key in FAMILIES[name].arguments)
        if any(v.symbol in u.free_symbols for u in arguments for v in fields["targets"]):
            raise ModelError("the target is in its own arguments. Take it out.")
        spread = reader.formula(family.get("spread", 1))
        return Density(family=name, arguments=arguments, spread=spread, **fields)


def _kernel(data: dict[str, Any], reader: TreeReader, **fields: Any) -> Conditional:
    with blaming("kernel"):
        return Density(family=KERNEL, arguments=(reader.formula(data["kernel"]),), **fields)


def _table(data: dict[str, Any], reader: TreeReader, **fields: Any) -> Conditional:
    targets, predictors = fields["targets"], fields["predictors"]
    (predictors + targets).require("states", "Entries of a table", "Use fewer levels")
    key, number = "rows" if "rows" in data else "weights", cache(number_of)

    def entry(tree: Any) -> Any:
        return number(tree) if isinstance(tree, str) else reader.formula(tree)

    def row(trees: Any) -> Row:
        return None if trees is None else listed(trees, "", entry, targets.size)

    rows = each(data, key, row, predictors.size)
    with blaming(key):
        if key == "rows" and all(r and all(e.is_Rational for e in r) for r in rows):
            entries = read_entries(rows)
            return replace(entries, spellings=fields.pop("spellings")).table(**fields)
        return Table.of(rows, normalize=key == "weights", **fields)
