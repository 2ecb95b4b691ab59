"""Where a command's answer goes, and in what form."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from symcompat.cli.advice import advised
from symcompat.display.document import Displayed, Document
from symcompat.errors import ModelError
from symcompat.probability.distribution import Distribution
from symcompat.saving import save

FORMATS = ("text", "latex", "markdown", "html", "json", "csv")
SUFFIXES = {".tex": "latex", ".md": "markdown", ".html": "html", ".htm": "html", ".json": "json"}
SUFFIXES |= {".csv": "csv"} | dict.fromkeys(["", ".txt", ".text", ".log", ".out"], "text")
UNWRITTEN = {".pdf", ".xlsx", ".xls", ".ods", ".docx", ".doc", ".odt", ".rtf", ".png", ".svg"}
STANDARD = Path("-")


@dataclass(frozen=True)
class Output:
    """Standard output, or a file that is not one of the `inputs`."""

    format: str | None
    path: Path | None
    fragment: bool
    inputs: Sequence[Path] = ()

    def __post_init__(self) -> None:
        path = self.path
        if path and path.exists() and any(p.exists() and path.samefile(p) for p in self.inputs):
            raise ModelError(f"{path} is an input, and would be overwritten. Choose another path.")
        if self._suffix in UNWRITTEN or not (self.format or self._suffix in SUFFIXES):
            raise ModelError(
                f"{path}: {self._suffix} files are not written. Use .txt, .md, .html, .json, .tex "
                "(which pdflatex makes a PDF of) or, for a spreadsheet, .csv."
            )
        if self._suffix == ".csv" and self.format not in (None, "csv"):
            raise ModelError(f"{path} would hold {self.format}, not CSV. Choose another suffix.")

    @property
    def _suffix(self) -> str:
        return self.path.suffix.lower() if self.path else ""

    def write(
        self,
        result: Callable[[], Displayed],
        data: Callable[[], Any],
        law: Callable[[], object] = lambda: None,
    ) -> None:
        """Write a result, its `data` as JSON, or its `law` as CSV. Only that one is computed."""
        path = None if self.path == STANDARD else self.path
        match form := self.format or SUFFIXES[self._suffix]:
            case "csv":
                if not isinstance(cells := law(), Distribution):
                    raise ModelError(
                        "CSV holds the cells of one finite law: the only one of stationary, or the "
                        "only joint of check. There is none here, so use another format."
                    )
                text = cells.to_csv(path).removesuffix("\n")
                if path:
                    return
            case "json":
                text = json.dumps(data(), indent=2, ensure_ascii=False)
            case _:
                text = self._typeset(Document(advised(result().blocks())), form)
        content = f"{text}\n".encode(errors="backslashreplace")
        if path is None:
            click.echo(content, nl=False)
        else:
            save(path, content)

    def _typeset(self, document: Document, form: str) -> str:
        if form == "latex":
            return document.latex(document=not self.fragment)
        return {"markdown": document.markdown, "html": document.html}.get(form, document.__repr__)()
