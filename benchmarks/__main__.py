"""Print the table of docs/performance.md."""

import platform
import tempfile
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import click

from benchmarks.measure import measure
from benchmarks.report import HEADER, line
from benchmarks.targets import GROUPS


@click.command()
@click.argument("groups", nargs=-1, type=click.Choice(list(GROUPS)))
@click.option("--seed", type=click.IntRange(0), default=0, help="Of the random models.")
@click.option(
    "--cap",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=20,
    show_default=True,
    help="Seconds after which one measurement is stopped.",
)
def main(groups: tuple[str, ...], seed: int, cap: float) -> None:
    """Time symcompat beside its peers, on the named groups of work or on all of them."""
    libraries = (f"{name} {version(name)}" for name in ("sympy", "numpy", "python-flint"))
    click.echo(
        f"Seed {seed}, cap {cap:g} s. Python {platform.python_version()}, "
        f"{', '.join(libraries)}.\n\n{HEADER}"
    )
    with tempfile.TemporaryDirectory() as scratch:
        run = cache(partial(measure, seed=seed, cap=cap, scratch=Path(scratch)))
        try:
            for group in groups or GROUPS:
                for row in GROUPS[group](run):
                    click.echo(line(row, run))
        except RuntimeError as error:
            raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
