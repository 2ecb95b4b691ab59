"""The commands."""

from __future__ import annotations

from dataclasses import replace

import click

from symcompat.cli.data import chain_data, report_data, verdict_data
from symcompat.cli.marking import verify
from symcompat.cli.options import answering, on_model, order_option
from symcompat.cli.output import Output
from symcompat.cli.sheets import exercise
from symcompat.display.blocks import Paragraph
from symcompat.display.document import Displayed, Document
from symcompat.errors import ModelError, TooLarge
from symcompat.models import Model
from symcompat.probability.distribution import Distribution


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symcompat")
def symcompat() -> None:
    """Exact answers about conditional distributions.

    The exit status is 0 for any answer, 1 if verify finds a wrong line, and 2 for a refusal.
    """


symcompat.add_command(verify)
symcompat.add_command(exercise)


@symcompat.command()
@answering
@on_model
@order_option
def report(model: Model, order: str | None, output: Output) -> None:
    """The whole analysis of a model, as a handout."""
    from symcompat.teaching.report import report as handout

    output.write(lambda: handout(model, order), lambda: report_data(model, order))


@symcompat.command()
@answering
@on_model
@click.option("--explain", is_flag=True, help="Show the derivation.")
@click.option("--certificate", is_flag=True, help="Write a proof of the verdict, as JSON.")
def check(model: Model, explain: bool, certificate: bool, output: Output) -> None:
    """Whether one joint distribution has all the conditionals."""
    verdict = model.check()
    if certificate:
        if explain or output.format not in (None, "json"):
            raise ModelError("A certificate is JSON. Drop --format and --explain.")
        replace(output, format="json").write(lambda: verdict, verdict.certificate)
        return

    def joint() -> object:
        if verdict.status != "compatible":  # a table of cells could not say so
            raise ModelError(
                f"The verdict is {verdict.status}, which CSV cannot say. Use another format."
            )
        return verdict.joint

    output.write(
        lambda: verdict.explain() if explain else verdict, lambda: verdict_data(verdict), joint
    )


@symcompat.command()
@answering
@on_model
@order_option
@click.option("--scan", type=click.Choice(["fixed", "random", "shuffled"]), default="fixed")
@click.option("--weights", help="The weights of a random scan, as in 1/3,2/3.")
@click.option(
    "--digits", type=int, help="Give this many certified digits, without the closed form."
)
@click.option("--exact", is_flag=True, help="Write every cell in full, however long.")
@click.option("--explain", is_flag=True, help="Show the derivation.")
def stationary(
    model: Model,
    order: str | None,
    scan: str,
    weights: str | None,
    digits: int | None,
    exact: bool,
    explain: bool,
    output: Output,
) -> None:
    """Where a scan of the conditionals settles."""
    if (order and (weights or scan != "fixed")) or (weights and scan == "shuffled"):
        raise ModelError(
            "--order is for a fixed scan, and --weights for a random one. Drop one option."
        )
    if sum((digits is not None, exact, explain)) > 1:
        raise ModelError("--digits, --exact and --explain are alternatives. Choose one.")
    if weights or scan == "random":
        chain = model.random_scan(weights.split(",") if weights else None)
    else:
        chain = model.shuffled_scan() if scan == "shuffled" else model.scan(order)
    laws = [law if digits is None else law.evalf(digits) for law in chain.stationary_laws()]
    shown = (law.exact() if exact else law.explain() if explain else _answer(law) for law in laws)
    output.write(
        lambda: Document(tuple(chain.summary(shown))),
        lambda: chain_data(chain, laws),
        lambda: laws[0] if len(laws) == 1 else None,
    )


def _answer(law: Displayed) -> Document:
    """A law as it shows itself, unless that is only the reason why it cannot."""
    blocks = tuple(law.blocks())
    if isinstance(law, Distribution) and all(isinstance(block, Paragraph) for block in blocks):
        raise TooLarge(" ".join(str(Document(blocks[:1])).split()))
    return Document(blocks)
