"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from symcompat.errors import ModelError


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
