"""Check every theorem, and optionally write them as one LaTeX document."""

from pathlib import Path

import click

from proofs import (
    binary_pair,
    full_conditionals,
    gaussian_pair,
    logistic_pair,
    random_scan,
    rank_one,
    scan_order,
    stationary_law,
    zeros,
)
from proofs.document import document
from proofs.kernel import ProofError, check_theorem

#: In the order of their numbers, by which the statements cite each other.
MODULES = (
    logistic_pair,
    binary_pair,
    stationary_law,
    scan_order,
    random_scan,
    rank_one,
    full_conditionals,
    zeros,
    gaussian_pair,
)


@click.command()
@click.option(
    "--latex",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the theorems and their proofs to this file, for pdflatex.",
)
def main(latex: Path | None) -> None:
    """Check every theorem. Exit with status 1, and write nothing, if a step fails."""
    checked = []
    for number, module in enumerate(MODULES, start=1):
        theorem = module.theorem()
        try:
            checked.append((theorem, check_theorem(theorem)))
        except ProofError as error:
            raise click.ClickException(f"Theorem {number}, {error}") from None
        claims = [*theorem.claims, *theorem.repeats]
        steps = sum(len(claim.steps) for claim in claims)
        click.echo(f"{number}. {theorem.title}: {len(claims)} claims, {steps} steps checked")
    if latex:
        try:
            latex.write_text(document(checked), encoding="utf-8")
        except OSError as error:
            raise click.ClickException(f"cannot write {latex}: {error.strerror}") from None


if __name__ == "__main__":
    main()
