"""What every displayed thing can do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from symcompat.display.blocks import Block
from symcompat.display.html import as_html
from symcompat.display.latex import as_latex, as_latex_document, as_math
from symcompat.display.markdown import as_markdown
from symcompat.display.text import as_text


class Displayed(ABC):
    """Shows itself in a terminal, in a notebook and in LaTeX."""

    @abstractmethod
    def blocks(self) -> Sequence[Block]:
        """The headings, paragraphs, equations and tables to show."""

    def latex(self, document: bool = False) -> str:
        r"""LaTeX for a document that loads `amsmath` and `longtable`, or a whole `document`.

        >>> import symcompat as sc
        >>> print(sc.model("P(X=1) = 1/3").latex())
        \[
        P(X = 1) = \frac{1}{3}
        \]
        """
        return (as_latex_document if document else as_latex)(self.blocks())

    def markdown(self) -> str:
        """Markdown, with formulas between dollar signs."""
        return as_markdown(self.blocks())

    def html(self) -> str:
        """A whole page, which needs no network and runs no scripts.

        >>> import symcompat as sc
        >>> "<mfrac>" in sc.model("P(X=1) = 1/3").html()
        True
        """
        return as_html(self.blocks())

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_markdown_(self) -> str:
        return self.markdown()

    def _repr_latex_(self) -> str:
        return f"$${as_math(self.blocks())}$$"

    def _latex(self, printer: Any) -> str:
        return as_math(self.blocks())

    def _sympystr(self, printer: Any) -> str:
        return repr(self)


@dataclass(frozen=True, repr=False)
class Document(Displayed):
    """A derivation or a handout."""

    content: tuple[Block, ...]

    def blocks(self) -> Sequence[Block]:
        return self.content
