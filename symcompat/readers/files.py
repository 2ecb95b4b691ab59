"""Models from files."""

from __future__ import annotations

import io
import os
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symcompat.errors import ModelError, SymcompatError
from symcompat.limits import limits
from symcompat.models import Model
from symcompat.notation.parser import blaming
from symcompat.probability.specification import Specification
from symcompat.probability.stating.statements import read

if TYPE_CHECKING:
    from symcompat.readers.tables.sheets import Grid

DELIMITED = {".csv", ".tsv", ".tab"}
WORKBOOKS = {".xlsx", ".xlsm"}
UNREAD = {".xls", ".xlsb", ".ods", ".numbers", ".dta", ".sav", ".rds", ".rdata", ".parquet"}


def load(
    *paths: str | os.PathLike[str],
    rounded: bool = False,
    encoding: str = "utf-8-sig",
    **options: Any,
) -> Model:
    """One model from files of notation, CSV, TSV, xlsx or JSON, told apart by their suffixes.

    With `rounded`, each decimal stands for any number within half of its last digit. The options
    say what a file cannot, and an error asks for one when it is needed. For tables they are
    `target`, `given`, `levels`, `counts`, `totals`, `data` and `dropna`. For coefficients they are
    `response`, `levels`, `numeric`, `link`, `odds_ratios`, `variance` and `precision`.

    >>> load("notebooks/models/stable-chain.txt").stationary().prob("Y=1")
    13/41
    >>> load("notebooks/models/stable-chain.csv").stationary().prob("Y=1")
    13/41
    """
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise ModelError("load takes one or more paths, as in load('x.csv', 'y.csv').")
    files = []
    for path in paths:
        with blaming(str(path)):
            files.append((str(path), _contents(Path(path), encoding)))
    texts = [(name, content) for name, content in files if isinstance(content, str)]
    if len(texts) == len(files) and not options:
        return Model(read_notation(texts, rounded))
    from symcompat.readers.assembly import assembled

    return Model(assembled(files, rounded, options, read_notation))


def read_text(path: str | os.PathLike[str], encoding: str = "utf-8-sig") -> str:
    """The text of a file, by default UTF-8 with or without a byte-order mark."""
    content = _read_bytes(path)
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding).read()
    except UnicodeError:
        raise ModelError(
            f"the file is not {encoding.upper().removesuffix('-SIG')} text. Save it again as "
            "UTF-8, or name its encoding (encoding=, or --encoding), such as cp1252 or utf-16."
        ) from None
    except LookupError:
        raise ModelError(f"{encoding} is not an encoding. Try cp1252 or utf-16.") from None


def _read_bytes(path: str | os.PathLike[str]) -> bytes:
    try:
        limits.require("characters", Path(path).stat().st_size, "Bytes in the file", "Split it")
        with Path(path).open("rb") as file:
            content = file.read(limits.characters + 1)  # a pipe has no size
    except (OSError, ValueError) as error:
        raise ModelError(f"the file cannot be read: {getattr(error, 'strerror', error)}.") from None
    limits.require("characters", len(content), "Bytes in the file", "Split it")
    return content


def _contents(path: Path, encoding: str) -> str | Specification | Mapping[str, Grid]:
    """Notation, a stored model, or sheets by name."""
    suffix = path.suffix.lower()
    if suffix in UNREAD:
        raise ModelError(f"{suffix} files are not read. Save it as CSV or xlsx.")
    if suffix in WORKBOOKS:
        from symcompat.readers.tables.sheets import workbook

        return workbook(_read_bytes(path))
    # What is copied from Markdown can come with its fence.
    text = re.sub(r"(?m)^```\w* *$", "", read_text(path, encoding))
    if suffix == ".json":
        from symcompat.probability.storage.stored import from_json

        return from_json(text)
    if suffix in DELIMITED:
        from symcompat.readers.tables.sheets import delimited

        return {"": delimited(text)}
    return text


def read_notation(texts: Sequence[tuple[str, str]], rounded: bool) -> Specification:
    """What some named texts state together. A message counts lines within each text."""
    lines = [text.splitlines() for _, text in texts]
    ends = list(accumulate(map(len, lines)))

    def renumbered(match: re.Match[str]) -> str:
        if (k := bisect_left(ends, int(match[2]))) == len(texts):
            return match[0]
        name, number = texts[k][0], int(match[2]) - ends[k] + len(lines[k])
        if not match.start():
            return f"{name}: Line {number}"
        return f"{match[1]} {number}" + f" of {name}" * (len(texts) > 1)

    try:
        return read("\n".join(line for part in lines for line in part), rounded)
    except SymcompatError as error:
        message = re.sub(r"\b([Ll]ine) (\d{1,9})\b", renumbered, str(error))
        if not str(error).startswith("Line "):
            message = f"{', '.join(name for name, _ in texts)}: {message}"
        raise type(error)(message) from None
