"""The cells of CSV files and workbooks, as text."""

from __future__ import annotations

import csv
import datetime
import io
import re
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TypeAlias

from symcompat.errors import ModelError, SymcompatError
from symcompat.limits import limits

Grid: TypeAlias = list[list[str]]
"""Rows of cells. Empty rows are kept, so that messages can count them."""

# Full-width forms, and marks that have no width.
_PLAIN = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys([0xFEFF, 0x200B])


def delimited(text: str) -> Grid:
    """The cells of text that is separated by tabs, semicolons or commas.

    >>> delimited("Y;P(X=1 | Y, Z)\\n0; 0,25")
    [['Y', 'P(X=1 | Y, Z)'], ['0', '0,25']]
    """
    if "\0" in text:
        raise ModelError("this is not text: it has NUL bytes. Save it again as CSV in UTF-8.")
    if hint := re.match(r'"?sep=(.)"?\n', text):
        separator, text = hint[1], text[hint.end() - 1 :]
    else:
        lines = re.sub(r'"[^"]*"', "", text[:100_000]).split("\n")
        count = {mark: sum(mark in line.strip(" ") for line in lines) for mark in "\t;,"}
        separator = next((mark for mark in "\t;" if 2 * count[mark] > count[","]), ",")
    limits.require("states", text.count(separator) + text.count("\n"), "Cells", "Split the file")
    # The limit on a field belongs to the process, so it is put back.
    longest = csv.field_size_limit(len(text) + 1)
    try:
        rows = list(csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    except (csv.Error, ValueError) as error:
        raise ModelError(f"this is not CSV ({error}). Save it again as CSV.") from None
    finally:
        csv.field_size_limit(longest)
    return [list(map(_tidied, _rejoined(row, separator))) for row in rows]


def _tidied(text: str) -> str:
    """A cell without the differences that cannot be seen, unless quotes protect them."""
    if (text := text.strip()).startswith('"'):
        return text
    return " ".join(unicodedata.normalize("NFC", text).translate(_PLAIN).split())


def _rejoined(row: list[str], separator: str) -> Iterator[str]:
    """The cells, with a heading such as P(X | Y, Z) whole even if it was typed without quotes."""
    start = 0
    while start < len(row):
        stop = start
        if re.fullmatch(r"\w+\s*\([^()]*", row[start]):
            ends = (k for k in range(start, min(start + 64, len(row))) if ")" in row[k])
            stop = next(ends, start)
        yield separator.join(row[start : stop + 1])
        start = stop + 1


def workbook(content: bytes) -> dict[str, Grid]:
    """The visible sheets of an xlsx file, by name. A formula gives the value last calculated."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        limits.require("characters", unpacked, "Bytes in the unpacked workbook", "Split it")
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            values, formulas = (
                openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=calculated)
                for calculated in (True, False)
            )
            return _grids(values, formulas)
    except SymcompatError:
        raise
    except Exception as error:  # a damaged file fails in the zip, XML or spreadsheet library
        raise ModelError(
            f"this is not a workbook that can be read ({error!s:.100}). Save it again as xlsx, "
            "with no password."
        ) from None


def _grids(values: Any, formulas: Any) -> dict[str, Grid]:
    grids: dict[str, Grid] = {}
    cells = characters = 0
    for sheet, source in zip(values.worksheets, formulas.worksheets, strict=True):
        if sheet.sheet_state != "visible":
            continue
        # The size that a sheet declares can be too small, or a billion empty cells.
        sheet.reset_dimensions()
        source.reset_dimensions()
        grid = grids[sheet.title] = []
        for row, typed in zip(sheet.iter_rows(), source.iter_rows(), strict=True):
            cells += len(row) + 1
            limits.require("states", cells, "Cells in the workbook", "Split it")
            # Cells can share one long string, which the file holds once.
            characters += sum(len(cell.value) for cell in row if isinstance(cell.value, str))
            limits.require("characters", characters, "Characters in the workbook", "Split it")
            grid.append(list(map(_text, row, typed)))
    return grids


def _text(cell: Any, typed: Any) -> str:
    value = cell.value
    if value is None:
        is_pending = typed.data_type == "f" and cell.data_type != "str"
        return str(getattr(typed.value, "text", typed.value)) if is_pending else ""
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, float) or type(value) is int:
        # Trailing zeros that the sheet shows are part of a rounded number's precision.
        if shown := re.fullmatch(r"0\.(0{1,12})", cell.number_format):
            if Decimal(padded := f"{value:.{len(shown[1])}f}") == Decimal(repr(value)):
                return padded
    return _tidied(str(value))
