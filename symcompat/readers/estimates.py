"""The rows of a saved coefficient table, and what its columns prove about them."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sympy import Rational

from symcompat.errors import ModelError
from symcompat.exact.numbers import SHORT_FLOAT, decimal, last_place
from symcompat.notation.parser import blaming
from symcompat.readers.labels import NUMERAL

# Headings in lower case, with everything but letters and digits dropped.
_RATIOS = "or oddsratio oddsratios rrr expcoef expb"
_LOGS = "coef coeff coefficient coefficients logodds logor"
_HEADINGS = {
    "term": "term terms variable parameter parm predictor var rowname rownames",
    "response": "response outcome depvar dependent dependentvariable target",
    "level": "ylevel level eq equation",
    "estimate": f"estimate estimates est b beta {_LOGS} {_RATIOS}",
    "error": "stderror stderr se standarderror robuststderr bse",
    "statistic": "statistic z t zvalue tvalue tstat zstat",
    "p": "p pvalue pval prz prt pz pt",
    "low": "conflow ll lower cilower min95 95confinterval 95conf 25 0025",
    "high": "confhigh ul upper ciupper max95 interval 975 0975",
    "link": "link",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_MISSING = ("", ".", "na", "nan", "(omitted)", "(base)", "(empty)", "(dropped)")
_INTERCEPTS = ("(intercept)", "intercept", "_cons")
TITLE_ROWS = 20


@dataclass(frozen=True)
class Row:
    """The cells of one coefficient by their role, with its line's number in the sheet."""

    line: int
    cells: Mapping[str, str]

    def text(self, role: str) -> str:
        return self.cells.get(role, "")

    def numeral(self, role: str) -> str | None:
        """The number in a cell, without any stars for significance."""
        text = self.text(role).rstrip("* ").replace("−", "-")
        return text if NUMERAL.fullmatch(text) else None

    def span(self, role: str) -> tuple[float, float] | None:
        """The least and the greatest value that a cell could have been rounded from."""
        if (text := self.numeral(role)) is None or not 1e-100 < abs(float(text)) < 1e100:
            return None
        half = float(last_place(text)) / 2 + 1e-9 * abs(float(text))
        return float(text) - half, float(text) + half

    @property
    def dropped(self) -> bool:
        """Whether the term was aliased, omitted or a base, so that it adds exactly nothing."""
        notes = {self.text(role).casefold() for role in ("estimate", "error")}
        return self.numeral("estimate") is None or bool(notes & set(_MISSING[4:]))


@dataclass(frozen=True)
class Sheet:
    """A coefficient table. `headings` gives the heading of the column that has each role."""

    name: str
    headings: Mapping[str, str]
    rows: Sequence[Row]
    corner: str = ""
    """The heading over the terms, where Stata prints the response."""


def header(rows: Sequence[Sequence[str]]) -> int | None:
    """The position of the header, if the rows are a coefficient table."""
    for position, row in enumerate(rows[:TITLE_ROWS]):
        roles = [_ROLES.get(_squeezed(cell)) for cell in row]
        below = (cell for later in rows[position + 1 :] for cell in later[:4])
        if "estimate" in roles:
            plain = not {"b", "beta", "or", "est"}.isdisjoint(map(_squeezed, row))
            if not plain and ("term" in roles or "error" in roles):
                return position
            if any(cell.casefold().endswith(_INTERCEPTS) for cell in below):
                return position
        if any(cell.casefold() in _INTERCEPTS for cell in row[1:]) and _is_wide(rows, position):
            return position
    return None


def read_sheet(name: str, rows: Sequence[Sequence[str]]) -> Sheet:
    """The coefficients in a grid of text."""
    if (start := header(rows)) is None:
        raise ModelError("this is not a coefficient table. It needs the columns term and estimate.")
    top = list(rows[start])
    body = [(line, list(row)) for line, row in enumerate(rows, 1) if line > start + 1 and any(row)]
    if not body:
        raise ModelError("the table has no coefficients. Save it again with its rows.")
    if all(len(row) == len(top) + 1 and row[-1] for _, row in body):
        top.insert(0, "")  # R's write.table leaves out the heading of the row names
    if _is_wide(rows, start):
        return _wide(name, top, body)
    columns = _columns(top, [row for _, row in body])
    found = []
    for line, cells in body:
        if cells == top:
            continue
        row = Row(line, {role: cells[k] for role, k in columns.items() if k < len(cells)})
        with blaming(f"row {line}"):
            if any(cells[len(top) :]) or len(cells) <= columns["estimate"]:
                raise ModelError(f"it has {len(cells)} cells, under {len(top)} headings. Mend it.")
            found.append(_checked(row))
    headings = {role: _squeezed(top[k]) for role, k in columns.items()}
    return Sheet(name, headings, found, "" if headings["term"] in _ROLES else top[columns["term"]])


def _is_wide(rows: Sequence[Sequence[str]], start: int) -> bool:
    """Whether the terms run across, as in R's `coef(multinom(...))`."""
    return any(cell.casefold() in _INTERCEPTS for cell in rows[start]) and not any(
        _ROLES.get(_squeezed(cell)) == "estimate" and len(cell) > 4 for cell in rows[start]
    )


def _wide(name: str, top: list[str], body: list[tuple[int, list[str]]]) -> Sheet:
    found = []
    for line, cells in body:
        with blaming(f"row {line}"):
            if len(cells) < len(top) or any(cells[len(top) :]) or top[0].casefold() in _INTERCEPTS:
                raise ModelError("it needs a level of the response, then a number for each term.")
            found += [
                _checked(Row(line, {"level": cells[0], "term": term, "estimate": cell}))
                for term, cell in zip(top[1:], cells[1:], strict=False)
                if term or cell
            ]
    return Sheet(name, {"level": "", "estimate": "estimate"}, found)


def _columns(top: Sequence[str], body: Sequence[Sequence[str]]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for k, heading in enumerate(top):
        role = _ROLES.get(_squeezed(heading))
        if role is None:
            continue
        first = _squeezed(top[columns.setdefault(role, k)])
        if role == "estimate" and first in _RATIOS.split():
            columns[role] = k  # the logs are the fit's own numbers
        elif columns[role] != k and role in ("term", "response", "estimate"):
            if _squeezed(heading) not in _RATIOS.split():
                raise ModelError(
                    f"the columns {top[columns[role]]} and {heading} could both be the {role}. "
                    "Remove one, and give each model its own rows."
                )
    if "term" not in columns:
        labelled = [
            k
            for k in range(columns["estimate"])
            if k not in columns.values()
            and any(row[k] and not NUMERAL.fullmatch(row[k]) for row in body if k < len(row))
        ]
        if len(labelled) != 1:
            raise ModelError(
                "it is not clear which column has the terms. Head it term, and head any column of "
                "responses response."
            )
        columns["term"] = labelled[0]
    return columns


def _checked(row: Row) -> Row:
    text = row.text("estimate")
    if row.numeral("estimate") is None and (not text or text.casefold() not in _MISSING):
        raise ModelError(
            f"the estimate of {row.text('term') or 'this row'} is {text!r}, which is not a number. "
            "Give a number, or NA for a term that was left out. Remove any rows of notes."
        )
    if not row.text("term"):
        raise ModelError(f"the estimate {text} has no term. Name it, or remove the row.")
    return row


def _squeezed(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def is_dump(rows: Sequence[Row]) -> bool:
    """Whether the estimates were written with more digits than any fit is good to."""
    numerals = (text for row in rows if (text := row.numeral("estimate")))
    return any(abs(decimal(text)) >= last_place(text) * 10**SHORT_FLOAT for text in numerals)


def half_digit(text: str) -> Rational:
    """How far a printed number can be from the one that was rounded."""
    return last_place(text) / 2


# What follows only tells kinds of table apart. No number from it reaches a model.


def are_ratios(sheet: Sheet, rows: Sequence[Row]) -> bool | None:
    """Whether the estimates are exponentiated, if the table shows it."""
    values = (row.numeral(role) for row in rows for role in ("estimate", "low"))
    if any(text is not None and decimal(text) < 0 for text in values):
        return False
    if sheet.headings["estimate"] in _RATIOS.split():
        return True
    logs, ratios = (all(_agrees(row, ratio) for row in rows) for ratio in (False, True))
    if logs != ratios:
        return ratios
    return False if sheet.headings["estimate"] in _LOGS.split() else None


def _agrees(row: Row, ratio: bool) -> bool:
    """Whether the statistic, or else the interval, is what this scale would give."""
    value, error, statistic, low, high = map(
        row.span, ("estimate", "error", "statistic", "low", "high")
    )
    if value is None:
        return not (ratio and decimal(row.numeral("estimate") or "1") == 0)
    logs = [math.log(v) for v in value] if ratio else list(value)
    if error and statistic:
        # Beside an odds ratio, broom keeps the error of its log, and Stata multiplies that by it.
        return any(
            _meet([b * s / e for b in logs for e in error for s in scales], statistic)
            for scales in ([(1.0,), value] if ratio else [(1.0,)])
        )
    if low and high:
        ends = zip(low, high, strict=True)
        return _meet([math.log(a * b) / 2 if ratio else (a + b) / 2 for a, b in ends], logs)
    return True


def _meet(these: Sequence[float], those: Sequence[float]) -> bool:
    return min(these) <= max(those) and min(those) <= max(these)


def has_z_tests(sheet: Sheet, rows: Sequence[Row]) -> bool | None:
    """Whether the tests are normal, as in a logistic model, or t tests, if the table shows it."""
    headings = {sheet.headings.get(role) for role in ("statistic", "p")}
    if headings & {"z", "zvalue", "zstat", "prz", "pz"}:
        return True
    if headings & {"t", "tvalue", "tstat", "prt", "pt"}:
        return False
    answers = [
        _meet([math.erfc(abs(z) / math.sqrt(2)) for z in statistic], p)
        for row in rows
        if (statistic := row.span("statistic")) and (p := row.span("p"))
        # With fewer digits, a t test on many observations looks the same.
        if p[1] - p[0] < 1e-6 * p[0] and statistic[1] - statistic[0] < 1e-6
    ]
    return all(answers) if answers else None
