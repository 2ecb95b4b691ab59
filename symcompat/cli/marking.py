"""The command that marks a hand calculation."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symcompat.cli.options import answering, order_option
from symcompat.cli.output import Output
from symcompat.display.formulas import exact_text
from symcompat.errors import ModelError
from symcompat.notation.parser import blaming
from symcompat.readers.files import load, read_text

if TYPE_CHECKING:
    from symcompat.teaching.verify import Marking

_FILE = click.Path(path_type=Path)


@click.command()
@answering
@click.argument("work", type=_FILE)
@click.argument("files", nargs=-1, type=_FILE, metavar="[MODEL]...")
@click.option("--model", "more", multiple=True, type=_FILE, help="A file of the model.")
@order_option
@click.option("--specified", is_flag=True, help="Take P(...) as the MODEL specifies it.")
@click.option("--explain", is_flag=True, help="Give the right value of rounded links too.")
def verify(
    work: Path,
    files: tuple[Path, ...],
    more: tuple[Path, ...],
    order: str | None,
    specified: bool,
    explain: bool,
    output: Output,
) -> None:
    """Mark a hand calculation line by line.

    P(...) is a probability under the stationary law of the MODEL, or of the model that WORK
    begins with. The exit status is 1 if a line is wrong.
    """
    from symcompat.teaching.verify import verify

    model = load(*files, *more) if files or more else None
    if specified and (model is None or order is not None):
        raise ModelError(
            "--specified needs a MODEL file, and has no scan. Give one, and no --order."
        )
    law = model.check() if specified and model is not None else model
    with blaming(str(work)):
        marking = verify(read_text(work), law, order=order)
    output.write(lambda: marking.explain() if explain else marking, lambda: marking_data(marking))
    if marking.status == "wrong":
        click.get_current_context().exit(1)


def marking_data(marking: Marking) -> dict[str, Any]:
    """The status of a calculation and of each line. Exact values are strings."""
    lines = [
        {
            "number": line.number,
            "text": line.text,
            "status": line.status,
            "given": line.given,
            "value": None if line.value is None else exact_text(line.value),
            "slip": line.slip,
            "note": line.note,
        }
        for line in marking.lines
    ]
    return {"status": marking.status, "lines": lines}
