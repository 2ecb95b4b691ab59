"""The options that commands share, and the way that they all refuse."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from symcompat.cli.output import FORMATS, Output
from symcompat.errors import ModelError, SymcompatError
from symcompat.limits import limits
from symcompat.readers.files import load

Command = Callable[..., Any]

order_option = click.option("--order", help="The order of updates, as in Y,X. A block is X+Y.")


class Refusal(click.ClickException):
    exit_code = 2


def answering(command: Command) -> Command:
    """Give a command an `output`, and turn its refusals into a message and exit status 2."""

    @click.option(
        "--format", "form", type=click.Choice(FORMATS), help="Default: by -o's suffix, or text."
    )
    @click.option(
        "-o", "--output", "path", type=click.Path(path_type=Path), help="Write to this file."
    )
    @click.option("--fragment", is_flag=True, help="LaTeX without a preamble.")
    @click.option("--limit", "raised", multiple=True, metavar="NAME=N", help="Change a size limit.")
    @functools.wraps(command)
    def wrapper(
        form: str | None, path: Path | None, fragment: bool, raised: tuple[str, ...], **options: Any
    ) -> Any:
        try:
            _set_limits(raised)
            values = (
                v
                for value in options.values()
                for v in (value if isinstance(value, tuple) else [value])
            )
            inputs = [value for value in values if isinstance(value, Path)]
            return command(output=Output(form, path, fragment, inputs), **options)
        except SymcompatError as error:
            raise Refusal(str(error)) from None

    return wrapper


def on_model(command: Command) -> Command:
    """Give a command the `model` in its files."""

    @click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
    @click.option(
        "--set", "values", multiple=True, metavar="NAME=VALUE", help="Give a parameter a value."
    )
    @click.option("--rounded", is_flag=True, help="Decimals are only good to their last digit.")
    @functools.wraps(command)
    def wrapper(
        files: tuple[Path, ...], values: tuple[str, ...], rounded: bool, **options: Any
    ) -> Any:
        return command(model=load(*files, rounded=rounded).subs(dict(map(pair, values))), **options)

    return wrapper


def pair(text: str) -> tuple[str, str]:
    """The two sides of `NAME=VALUE`."""
    name, sign, value = text.partition("=")
    if not sign:
        raise ModelError(f"{text!r} has no value. Write NAME=VALUE.")
    return name.strip(), value.strip()


def _set_limits(settings: tuple[str, ...]) -> None:
    names = [field.name for field in dataclasses.fields(limits)]
    for name, value in map(pair, settings):
        if name not in names or not (value.isdecimal() and len(value) < 30):
            raise ModelError(
                f"--limit takes NAME=N, with a whole number and one of {', '.join(names)}."
            )
        setattr(limits, name, int(value))
