"""A model as JSON, written and read back exactly. docs/certificates.md describes the format."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, TypeVar

import numpy as np
from sympy import Add, S, Symbol
from sympy.core.assumptions import _assume_defined

from symcompat.errors import ModelError, SymcompatError, Unsupported
from symcompat.exact.numbers import Estimate, centre, decimal, integer
from symcompat.exact.zero import equal
from symcompat.limits import limits
from symcompat.notation.parser import blaming
from symcompat.probability.conditional import Conditional
from symcompat.probability.entries import read_entries
from symcompat.probability.regression import Regression
from symcompat.probability.specification import Specification
from symcompat.probability.table import Row, Table
from symcompat.probability.trees import (
    DECIMAL,
    TreeReader,
    TreeWriter,
    fraction_text,
    level_data,
    level_from,
    number_of,
    quoted,
)
from symcompat.probability.variables import Space, Variable

FORMAT = "symcompat model"
VERSION = 1

T = TypeVar("T")

_BODIES = ("rows", "weights", "logits")
_KINDS = {list: "a list", dict: "an object", str: "text in quotes", bool: "true or false"}


def to_json(stated: Specification) -> str:
    """The text of `to_data(stated)`, with a line for each variable and for each row."""
    return _laid_out(to_data(stated), "") + "\n"


def from_json(text: str) -> Specification:
    """The model that `to_json` wrote.

    >>> import symcompat as sc
    >>> from_json(sc.model("P(X=1) = 1/3").to_json()).conditionals[0].rows
    ((2/3, 1/3),)
    """
    limits.require("characters", len(text), "Characters of JSON", "Use a smaller model")
    try:
        data = json.loads(text, object_pairs_hook=_without_repeats, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise ModelError(
            f"Line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}). Repair "
            "it, or save the model again."
        ) from None
    except RecursionError:
        raise ModelError("The JSON is nested too deeply to be a model.") from None
    return from_data(data)


def to_data(stated: Specification) -> dict[str, Any]:
    """The model as dictionaries, lists and strings."""
    writer = TreeWriter(stated.space + stated.covariates)
    conditionals = [_conditional_data(c, writer) for c in stated.conditionals]
    optional = {
        "covariates": list(map(_variable_data, stated.covariates)),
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
        "variables": list(map(_variable_data, stated.space)),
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
    _require_keys(
        data,
        "format version variables conditionals",
        "covariates parameters assumptions estimates",
    )
    space = Space(_each(data, "variables", _variable))
    covariates = Space(_each(data, "covariates", _covariate))
    symbols = _each(data, "parameters", _parameter)
    with blaming("variables, covariates and parameters"):
        _require_distinct([part.name for part in (*space, *covariates, *symbols)])
    reader = TreeReader(
        space + covariates, {s.name: s for s in symbols}, _each(data, "estimates", _estimate)
    )
    conditionals = _each(data, "conditionals", lambda part: _conditional(part, space, reader))
    assumptions = _each(data, "assumptions", reader.condition)
    return Specification.assuming(space, conditionals, covariates, assumptions)


def _variable_data(variable: Variable) -> dict[str, Any]:
    levels = {"levels": list(map(level_data, variable.levels))} if variable.levels else {}
    return {"name": variable.name, **levels}


def _estimate_data(estimate: Estimate, writer: TreeWriter) -> dict[str, Any]:
    parts = {"value": estimate.value, "radius": estimate.radius, "error": estimate.error}
    return {key: writer.tree(S(part)) for key, part in parts.items() if part is not None}


def _conditional_data(conditional: Conditional, writer: TreeWriter) -> dict[str, Any]:
    data: dict[str, Any] = {
        "target": list(conditional.target),
        "given": list(conditional.given),
        "full": bool(conditional.full),
    }
    if isinstance(conditional, Regression):
        data["logits"] = list(map(writer.tree, conditional.logits))
    elif isinstance(conditional, Table):
        data |= _table_data(conditional, writer)
    else:
        raise Unsupported(f"The conditional of {conditional.target[0]} cannot be stored.")
    if decimals := [text for text in conditional.spellings.values() if DECIMAL.fullmatch(text)]:
        data["decimals"] = decimals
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


def _laid_out(data: Any, indent: str) -> str:
    """JSON that is broken into lines down to the rows of a table."""
    inner = indent + "  "
    if isinstance(data, dict) and not data.keys().isdisjoint(("format", "target")):
        lines = [f'{inner}"{key}": {_laid_out(value, inner)}' for key, value in data.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(data, list) and not all(isinstance(part, str) for part in data):
        lines = [inner + (_laid_out(p, inner) if isinstance(p, dict) else _line(p)) for p in data]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return _line(data)


def _line(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def _variable(data: Any) -> Variable:
    _require_keys(data, "name levels")
    return Variable.of(_name(data), _each(data, "levels", level_from))


def _covariate(data: Any) -> Variable:
    _require_keys(data, "name", "levels")
    return _variable(data) if "levels" in data else Variable(_name(data), ())


def _name(data: dict[str, Any]) -> str:
    if not isinstance(name := data["name"], str) or not name:
        raise ModelError(f'name: {quoted(name)} is not a name. Write one in quotes, such as "X".')
    return name


def _parameter(data: Any) -> Symbol:
    _require_keys(data, "name is")
    with blaming("is"):
        facts = {key: _typed(fact, bool) for key, fact in _typed(data["is"], dict).items()}
        if unknown := [key for key in facts if key not in _assume_defined]:
            raise ModelError(f'{quoted(unknown[0])} is not a SymPy assumption, as "positive" is.')
    try:
        return Symbol(_name(data), **facts)
    except ValueError:
        raise ModelError("is: these facts contradict each other. Remove one.") from None


def _estimate(data: Any) -> Estimate:
    _require_keys(data, "value radius", "error")
    numbers = {}
    for key, text in data.items():
        with blaming(key):
            numbers[key] = number_of(text)
            if key != "value" and numbers[key] < 0:
                raise ModelError("it cannot be negative. Remove the sign.")
    return Estimate(**numbers)


def _conditional(data: Any, space: Space, reader: TreeReader) -> Conditional:
    _require_keys(data, "target given full", " ".join(("decimals", *_BODIES)))
    targets, predictors = (
        Space(_each(data, key, lambda name: space[_typed(name, str)]))
        for key in ("target", "given")
    )
    _require_distinct([*targets.names, *predictors.names])
    if not len(targets):
        raise ModelError("target: the list is empty. Name a variable.")
    if len(bodies := [key for key in _BODIES if key in data]) != 1:
        raise ModelError(f"give exactly one of the fields {', '.join(_BODIES)}.")
    with blaming("full"):
        fields = {"targets": targets, "predictors": predictors, "full": _typed(data["full"], bool)}
    spellings = dict(_each(data, "decimals", _spelling))
    read = _regression if bodies == ["logits"] else _table
    conditional = read(data, reader, spellings=spellings, **fields)
    if stray := sorted(s.name for s in conditional.free_symbols if s.name in space):
        raise ModelError(
            f"{bodies[0]}: the variable {stray[0]} cannot be in these formulas. Only logits can "
            'use variables, and only those under "given".'
        )
    return conditional


def _spelling(text: Any) -> tuple[Any, str]:
    if not DECIMAL.fullmatch(_typed(text, str)):
        raise ModelError(f'{quoted(text)} is not a decimal without a sign, such as "0.20".')
    return decimal(text), text


def _regression(data: dict[str, Any], reader: TreeReader, **fields: Any) -> Conditional:
    if len(fields["targets"]) > 1:
        raise ModelError("logits: they are for one target. Use rows for several.")
    return Regression.of(_each(data, "logits", reader.formula, fields["targets"].size), **fields)


def _table(data: dict[str, Any], reader: TreeReader, **fields: Any) -> Conditional:
    targets, predictors = fields["targets"], fields["predictors"]
    (predictors + targets).require("states", "Entries of a table", "Use fewer levels")
    key, number = "rows" if "rows" in data else "weights", cache(number_of)

    def entry(tree: Any) -> Any:
        return number(tree) if isinstance(tree, str) else reader.formula(tree)

    def row(trees: Any) -> Row:
        return None if trees is None else _listed(trees, "", entry, targets.size)

    rows = _each(data, key, row, predictors.size)
    with blaming(key):
        if key == "rows" and all(r and all(e.is_Rational for e in r) for r in rows):
            entries = read_entries(rows)
            return replace(entries, spellings=fields.pop("spellings")).table(**fields)
        return Table.of(rows, normalize=key == "weights", **fields)


def _each(
    data: dict[str, Any], key: str, read: Callable[[Any], T], count: int | None = None
) -> tuple[T, ...]:
    """The items of the list under `key`, which counts as empty if it is absent."""
    return _listed(data.get(key, []), key, read, count)


def _listed(items: Any, key: str, read: Callable[[Any], T], count: int | None) -> tuple[T, ...]:
    with blaming(key or "the row"):
        if len(_typed(items, list)) != count and count is not None:
            raise ModelError(f"the levels call for {count} item(s), not {len(items)}.")
    found: list[T] = []
    try:
        for item in items:
            found.append(read(item))
    except SymcompatError:
        with blaming(f"{key or 'entry'}[{len(found)}]"):
            raise
    return tuple(found)


def _typed(data: Any, kind: type[T]) -> T:
    if not isinstance(data, kind):
        raise ModelError(f"{quoted(data)} should be {_KINDS[kind]}.")
    return data


def _require_keys(data: Any, needed: str, optional: str = "") -> None:
    allowed = needed.split() + optional.split()
    if unknown := [key for key in _typed(data, dict) if key not in allowed]:
        raise ModelError(f"{quoted(unknown[0])} is not a field here. Use {', '.join(allowed)}.")
    if missing := [key for key in needed.split() if key not in data]:
        raise ModelError(f"the field {missing[0]!r} is missing. Add it.")


def _require_distinct(names: list[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ModelError(f"{quoted(twice[0])} is there twice. Give it once.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    with blaming("The fields of an object"):
        _require_distinct([key for key, _ in pairs])
    return dict(pairs)


def _integer(text: str) -> int:
    limits.require("digits", len(text), "Digits in an integer", "Use a shorter number")
    return integer(text)
