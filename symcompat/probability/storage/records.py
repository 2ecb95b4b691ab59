"""JSON text in and out, and errors that name the place in it."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

from symcompat.errors import ModelError, SymcompatError, quoted
from symcompat.exact.numbers import integer
from symcompat.limits import limits
from symcompat.notation.parser import blaming

T = TypeVar("T")

_KINDS = {list: "a list", dict: "an object", str: "text in quotes", bool: "true or false"}


def loaded(text: str) -> Any:
    """The data in JSON text, whose objects may not repeat a field."""
    limits.require("characters", len(text), "Characters of JSON", "Use a smaller model")
    try:
        return json.loads(text, object_pairs_hook=_without_repeats, parse_int=_integer)
    except json.JSONDecodeError as error:
        raise ModelError(
            f"Line {error.lineno}, column {error.colno}: this is not JSON ({error.msg}). Repair "
            "it, or save the model again."
        ) from None
    except RecursionError:
        raise ModelError("The JSON is nested too deeply to be a model.") from None


def laid_out(data: Any, indent: str = "") -> str:
    """JSON that is broken into lines down to the rows of a table."""
    inner = indent + "  "
    if isinstance(data, dict) and not data.keys().isdisjoint(("format", "target")):
        lines = [f'{inner}"{key}": {laid_out(value, inner)}' for key, value in data.items()]
        return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    if isinstance(data, list) and data and not isinstance(data[0], str):
        lines = [inner + (laid_out(p, inner) if isinstance(p, dict) else _line(p)) for p in data]
        return "[\n" + ",\n".join(lines) + f"\n{indent}]"
    return _line(data)


def _line(data: Any) -> str:
    return json.dumps(data, ensure_ascii=False)


def described(data: Any) -> str:
    """A piece of JSON data in a message."""
    if isinstance(data, str | float | bool):
        return quoted(data)
    return {list: "this list", dict: "this object", type(None): "null"}.get(type(data), "this")


def each(
    data: dict[str, Any], key: str, read: Callable[[Any], T], count: int | None = None
) -> tuple[T, ...]:
    """The items of the list under `key`, which counts as empty if it is absent."""
    return listed(data.get(key, []), key, read, count)


def listed(items: Any, key: str, read: Callable[[Any], T], count: int | None) -> tuple[T, ...]:
    with blaming(key or "the row"):
        if len(typed(items, list)) != count and count is not None:
            raise ModelError(f"the levels call for {count} item(s), not {len(items)}.")
    found: list[T] = []
    try:
        for item in items:
            found.append(read(item))
    except SymcompatError:
        with blaming(f"{key or 'entry'}[{len(found)}]"):
            raise
    return tuple(found)


def typed(data: Any, kind: type[T]) -> T:
    if not isinstance(data, kind):
        raise ModelError(f"{described(data)} should be {_KINDS[kind]}.")
    return data


def require_keys(data: Any, needed: str, optional: str = "") -> None:
    allowed = needed.split() + optional.split()
    if unknown := [key for key in typed(data, dict) if key not in allowed]:
        raise ModelError(f"{described(unknown[0])} is not a field here. Use {', '.join(allowed)}.")
    if missing := [key for key in needed.split() if key not in data]:
        raise ModelError(f"the field {missing[0]!r} is missing. Add it.")


def one_of(data: dict[str, Any], keys: tuple[str, ...]) -> str:
    """The only one of some fields that an object has."""
    if len(found := [key for key in keys if key in data]) != 1:
        raise ModelError(f"give exactly one of the fields {', '.join(keys)}.")
    return found[0]


def require_distinct(names: list[str]) -> None:
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise ModelError(f"{described(twice[0])} is there twice. Give it once.")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    with blaming("The fields of an object"):
        require_distinct([key for key, _ in pairs])
    return dict(pairs)


def _integer(text: str) -> int:
    limits.require("digits", len(text), "Digits in an integer", "Use a shorter number")
    return integer(text)
