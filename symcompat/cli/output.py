"""Where a command's answer goes, and in what form."""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

from symcompat.display.document import Displayed
from symcompat.errors import ModelError
from symcompat.saving import save

FORMATS = ("text", "latex", "markdown", "html", "json")
SUFFIXES = {".tex": "latex", ".md": "markdown", ".html": "html", ".json": "json"}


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

    def write(self, result: Callable[[], Displayed], data: Callable[[], Any]) -> None:
        """Write a result or, as JSON, its `data`. Only the one that is needed is computed."""
        match self.format or SUFFIXES.get(self.path.suffix.lower() if self.path else ""):
            case "json":
                text = json.dumps(data(), indent=2, ensure_ascii=False)
            case "latex":
                text = result().latex(document=not self.fragment)
            case "markdown":
                text = result().markdown()
            case "html":
                text = result().html()
            case _:
                text = str(result())
        content = f"{text}\n".encode(errors="backslashreplace")
        if self.path is None:
            click.echo(content, nl=False)
        else:
            save(self.path, content)
