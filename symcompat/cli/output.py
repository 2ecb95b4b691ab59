"""Where a command's answer goes, and in what form."""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from symcompat.display.document import Displayed
from symcompat.errors import ModelError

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
                text = result().html()  # type: ignore[attr-defined]
            case _:
                text = str(result())
        self.write_text(text)

    def write_text(self, text: str) -> None:
        """Write the whole text or nothing: a file is replaced only once it is complete."""
        if self.path is None:
            click.echo(text.encode(errors="backslashreplace"))
            return
        content, path = f"{text}\n".encode(errors="backslashreplace"), self.path.resolve()
        try:
            if path.exists() and not path.is_file():
                path.write_bytes(content)  # a device or a pipe must not be replaced
                return
            with TemporaryDirectory(dir=path.parent) as folder:
                (draft := Path(folder, path.name)).write_bytes(content)
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path)
        except OSError as error:
            raise ModelError(f"{self.path} cannot be written: {error.strerror}.") from None
