"""Writing a file whole or not at all."""

from __future__ import annotations

import io
import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from symcompat.errors import ModelError, quoted


def saved(text: str, path: Any, encoding: str = "utf-8") -> str:
    """`text`, after writing it to any `path`, which may be an open file."""
    if isinstance(path, str | os.PathLike):
        save(path, text.encode(encoding, "backslashreplace"))
    elif hasattr(path, "write"):
        is_binary = isinstance(path, io.RawIOBase | io.BufferedIOBase)
        is_binary |= "b" in str(getattr(path, "mode", ""))
        try:
            path.write(text.encode(encoding, "backslashreplace") if is_binary else text)
        except (OSError, ValueError) as error:
            raise ModelError(f"The file cannot be written: {error}. Open it to write.") from None
    elif path is not None:
        raise ModelError(f"{quoted(path)} is not a path or an open file. Give one of those.")
    return text


def save(path: str | os.PathLike[str], content: bytes) -> None:
    """Write `content` to `path`. A file that is there is replaced only by a complete one."""
    try:
        place = Path(path)
        if place.exists() and not place.is_file():
            place.write_bytes(content)  # a device or a pipe must not be replaced
            return
        place = place.resolve()
        with TemporaryDirectory(dir=place.parent) as folder:
            (draft := Path(folder, place.name)).write_bytes(content)
            if place.exists():
                shutil.copymode(place, draft)
            draft.replace(place)
    except OSError as error:
        raise ModelError(f"{path} cannot be written: {error.strerror}.") from None
