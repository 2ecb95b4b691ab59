"""The command that sets exercises."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symcompat.cli.data import law_data
from symcompat.cli.options import answering
from symcompat.cli.output import Output
from symcompat.display.formulas import exact_text
from symcompat.errors import ModelError
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution
from symcompat.readers.files import load

if TYPE_CHECKING:
    from symcompat.teaching.exercise import Sheet
    from symcompat.teaching.problems import Problem


@click.command()
@answering
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[MODEL]...")
@click.option("--seed", default=0, show_default=True, help="The same seed gives the same sheet.")
@click.option("--count", default=5, show_default=True, help="Problems in each variant.")
@click.option("--variants", default=1, show_default=True, help="Sheets that share no problem.")
@click.option(
    "--kind",
    "kinds",
    multiple=True,
    help="compatible, missing or stationary. Several are taken in turn. Default: all.",
)
@click.option("--title", default="Exercises", help="The heading of each variant.")
@click.option("--solutions", type=click.Path(), help="Write the worked solutions to this file.")
def exercise(
    files: tuple[Path, ...],
    kinds: tuple[str, ...],
    solutions: str | None,
    output: Output,
    **options: Any,
) -> None:
    """Set problems with small fractions, and solve them on a separate sheet.

    They are on a binary pair, or on the variables, levels and conditionals of the MODEL.
    """
    from symcompat.teaching.exercise import exercise

    answers = None
    if solutions is not None:
        if output.path and output.path.resolve() == Path(solutions).resolve():
            raise ModelError(f"-o and --solutions are both {solutions}. Give each its own file.")
        answers = replace(output, path=Path(solutions))
    names = [name.strip() for kind in kinds for name in kind.split(",")]
    sheet = exercise(load(*files) if files else None, kind=names or None, **options)
    if answers:
        answers.write(sheet.solutions, lambda: {"seed": sheet.seed, **sheet_data(sheet, True)})
    output.write(lambda: sheet, lambda: sheet_data(sheet, False))


def sheet_data(sheet: Sheet, solved: bool) -> dict[str, Any]:
    """The problems of each variant and, only if `solved`, their answers and working."""
    variants = [[_problem_data(p, solved) for p in problems] for problems in sheet.variants]
    return {"title": sheet.title, "variants": variants}


def _problem_data(problem: Problem, solved: bool) -> dict[str, Any]:
    data: dict[str, Any] = {
        "kind": problem.kind,
        "question": problem.question,
        "levels": {name: list(map(str, levels)) for name, levels in problem.model.levels.items()},
        "tables": list(map(_table_data, problem.model.conditionals)),
    }
    if solved:
        answer = problem.answer
        data["answer"] = law_data(answer) if isinstance(answer, Distribution) else str(answer)
        data["solution"] = str(problem.explain())
    return data


def _table_data(table: Conditional) -> dict[str, Any]:
    rows = [row and list(map(exact_text, row)) for row in table.rows]
    return {"target": table.target, "given": table.given, "rows": rows}
