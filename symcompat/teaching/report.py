"""The whole analysis of a model, as a handout."""

from __future__ import annotations

from typing import Any

from symcompat.display.blocks import Block, Heading, Paragraph
from symcompat.display.document import Document
from symcompat.errors import SymcompatError
from symcompat.models import Model


def report(model: Model, order: Any = None) -> Document:
    """The model, its verdict, and where a scan in `order` settles."""
    blocks: list[Block] = [Heading("The model"), *model.blocks()]
    blocks += [Heading("Is there a joint distribution?"), *model.check().derivation()]
    blocks.append(Heading("Where does the scan go?"))
    try:
        blocks += model.scan(order).derivation()
    except SymcompatError as error:
        if order is not None:
            raise
        blocks.append(Paragraph(str(error)))
    return Document(tuple(blocks))
