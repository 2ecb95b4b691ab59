"""Models from files."""

from __future__ import annotations

import os
from pathlib import Path

from symcompat.errors import ModelError
from symcompat.limits import limits
from symcompat.model import Model, model
from symcompat.notation.parser import blaming


def load(*paths: str | os.PathLike[str], rounded: bool = False) -> Model:
    """One model from one or more files of notation.

    >>> load("notebooks/models/stable-chain.txt").stationary().prob("Y=1")
    13/41
    """
    with blaming(", ".join(map(str, paths))):
        return model("\n".join(map(read_text, paths)), rounded=rounded)


def read_text(path: str | os.PathLike[str]) -> str:
    """The text of a UTF-8 file."""
    try:
        limits.require("characters", Path(path).stat().st_size, "Bytes in the file", "Split it")
        return Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ModelError("the file is not UTF-8 text. Save it again as UTF-8.") from None
    except OSError as error:
        raise ModelError(f"the file cannot be read: {error.strerror}.") from None
