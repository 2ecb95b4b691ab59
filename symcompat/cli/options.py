"""The options that commands share, and the way that they all refuse."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from symcompat.cli.advice import reworded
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
        "-o", "--output", "path", type=click.Path(path_type=Path), help="A file, or - for stdout."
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
            raise Refusal(reworded(str(error))) from None

    return wrapper


# What a file may not say about itself. Each is a keyword of `load`, passed only if it is given.
_READING: dict[str, dict[str, Any]] = {
    "--rounded": {"is_flag": True, "help": "Decimals are only good to their last digit."},
    "--encoding": {"help": "The encoding of text that is not UTF-8."},
    "--levels": {
        "multiple": True,
        "metavar": "NAME=A,B",
        "help": "A variable's levels, base first.",
    },
    "--target": {"multiple": True, "metavar": "NAME", "help": "Tables: a variable before the bar."},
    "--given": {"multiple": True, "metavar": "NAME", "help": "Tables: a variable behind the bar."},
    "--counts": {"is_flag": True, "help": "Tables: the entries are counts."},
    "--totals/--no-totals": {"help": "Tables: whether a last row or column holds totals."},
    "--data": {"is_flag": True, "help": "Tables: each row is one observation."},
    "--dropna": {"is_flag": True, "help": "Tables: skip observations with missing values."},
    "--response": {
        "multiple": True,
        "metavar": "NAME",
        "help": "Coefficients: each file's response.",
    },
    "--numeric": {"multiple": True, "metavar": "NAME", "help": "Coefficients: a term is a number."},
    "--link": {"multiple": True, "help": "Coefficients: logit, probit, cloglog or linear."},
    "--odds-ratios/--no-odds-ratios": {"help": "Coefficients: whether they are exponentiated."},
    "--variance": {
        "multiple": True,
        "metavar": "NAME=V",
        "help": "Coefficients: a residual variance.",
    },
    "--precision": {"help": "Coefficients: how far each may be from the true estimate."},
}


def on_model(command: Command) -> Command:
    """Give a command the `model` in its files."""

    @functools.wraps(command)
    def wrapper(files: tuple[Path, ...], values: tuple[str, ...], **options: Any) -> Any:
        names = (flag.split("/")[0][2:].replace("-", "_") for flag in _READING)
        reading = {name: v for name in names if (v := options.pop(name)) not in (None, ())}
        if "levels" in reading:
            reading["levels"] = {k: v.split(",") for k, v in map(pair, reading["levels"])}
        if "variance" in reading:
            reading["variance"] = dict(map(pair, reading["variance"]))
        model = load(*files, **reading).subs(dict(map(pair, values)))
        return command(model=model, **options)

    decorated: Command = wrapper
    for flag, settings in reversed(_READING.items()):
        decorated = click.option(flag, default=None, **settings)(decorated)
    setting = {"multiple": True, "metavar": "NAME=VALUE", "help": "Give a parameter a value."}
    decorated = click.option("--set", "values", **setting)(decorated)  # type: ignore[arg-type]
    files = click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
    return files(decorated)


def pair(text: str) -> tuple[str, str]:
    """The two sides of `NAME=VALUE`."""
    name, sign, value = text.partition("=")
    if not sign:
        raise ModelError(f"{text!r} has no value. Write NAME=VALUE.")
    return name.strip(), value.strip()


def _set_limits(settings: tuple[str, ...]) -> None:
    names = [field.name for field in dataclasses.fields(limits)]
    for name, value in map(pair, settings):
        if re.fullmatch(r"\d{1,3}([,_]\d{3})+", value):
            value = re.sub("[,_]", "", value)
        if name not in names or not (value.isdecimal() and len(value) < 30):
            raise ModelError(
                f"--limit takes NAME=N, with a whole number and one of {', '.join(names)}."
            )
        setattr(limits, name, int(value))
