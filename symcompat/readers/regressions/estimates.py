"""The rows of a saved coefficient table."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from unicodedata import normalize

from sympy import Rational

from symcompat.errors import ModelError
from symcompat.exact.numbers import SHORT_FLOAT, decimal, last_place
from symcompat.notation.parser import blaming
from symcompat.readers.regressions.labels import NUMERAL, pieces

# Headings in lower case, with everything but letters and digits dropped.
RATIOS = ("or", "oddsratio", "oddsratios", "rrr", "expcoef", "expb")
RATES = ("irr", "rr", "hr", "hazratio", "hazardratio", "rateratio", "riskratio", "relativerisk")
LOGS = ("coef", "coeff", "coefficient", "coefficients", "logodds", "logor")
_HEADINGS = {
    "term": "term terms variable parameter parm predictor var rowname rownames",
    "response": "response outcome depvar dependent dependentvariable target",
    "level": "ylevel level eq equation",
    "estimate": " ".join(["estimate estimates est b beta value", *LOGS, *RATIOS, *RATES]),
    "error": "stderror stderr se standarderror robuststderr bse",
    "statistic": "statistic z t zvalue tvalue tstat zstat",
    "p": "p pvalue pval prz prt pz pt",
    "low": "conflow ll lower cilower min95 95confinterval 95conf 25 0025",
    "high": "confhigh ul upper ciupper max95 interval 975 0975",
    "link": "link",
    "family": "family",
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings.split()}
_NOTES = ("(omitted)", "(base)", "(empty)", "(dropped)")
_INTERCEPTS = ("(intercept)", "intercept", "_cons")
_VECTOR = ["", "x"]  # how R heads a named vector
_SUMMARIES = re.compile(r"n|nobs|observations|[ab]ic|(adj|pseudo)?rsquared|loglik.*")
TITLE_ROWS = 20
RESPONSE = "depvariable"  # among the facts of a summary from statsmodels


@dataclass(frozen=True)
class Row:
    """The cells of one coefficient by their role, with its line's number in the sheet."""

    line: int
    cells: Mapping[str, str]

    def text(self, role: str) -> str:
        return normalize("NFC", self.cells.get(role, ""))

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
        return self.numeral("estimate") is None or bool(notes & set(_NOTES))


@dataclass(frozen=True)
class Sheet:
    """A coefficient table. `headings` gives the heading of the column that has each role."""

    name: str
    headings: Mapping[str, str]
    rows: Sequence[Row]
    corner: str = ""
    """The heading over the terms, where Stata prints the response."""
    facts: Mapping[str, str] = field(default_factory=dict)
    """The rows above the header: the second cell of each by its squeezed first, as in `Model:`."""
    title: str = ""
    """The text of those rows, but for the name of the response."""

    @cached_property
    def stata(self) -> bool:
        """Whether the terms are spelled as Stata does. Elsewhere `c.peptide` is just a name."""
        terms = [row.text("term") for row in self.rows]
        if any(not pieces(term) and term != "_cons" for term in terms):
            return False
        return any(re.search(r"^_cons$|^o\._cons$|#|^[0-9]+(bn|b)?o?\.[^\W\d]", t) for t in terms)


def header(rows: Sequence[Sequence[str]]) -> int | None:
    """The position of the header, if the rows are a coefficient table."""
    for position, row in enumerate(map(_trimmed, rows[:TITLE_ROWS])):
        if row and squeezed(row[0]) == RESPONSE and row[0].endswith(":"):
            continue  # the response may be named b or beta
        roles = [_ROLES.get(squeezed(cell)) for cell in row]
        below = (cell for later in rows[position + 1 :] for cell in later[:4])
        if "estimate" in roles or row[-2:] == _VECTOR:
            plain = not {"b", "beta", "or", "est", "value"}.isdisjoint(map(squeezed, row))
            if "error" in roles or ("term" in roles and ("low" in roles or not plain)):
                return position
            if any(cell.casefold().endswith(_INTERCEPTS) for cell in below):
                return position
        if any(cell.casefold() in _INTERCEPTS for cell in row[1:]) and _is_wide(rows, position):
            return position
    return None


def intercept_row(rows: Sequence[Sequence[str]]) -> int | None:
    """The first line with a term that only a regression has, whatever the layout."""
    marks = re.compile(r'(=")?(_cons|\(Intercept\))"?')
    return next((k for k, row in enumerate(rows, 1) if any(map(marks.fullmatch, row[:2]))), None)


def read_sheet(name: str, rows: Sequence[Sequence[str]]) -> Sheet:
    """The coefficients in a grid of text."""
    if (start := header(rows)) is None:
        if line := intercept_row(rows):
            raise ModelError(
                f"row {line} is the intercept of a regression, but no column is headed estimate or "
                "coef. Give each term one row, with plain numbers under those headings. In Stata, "
                "use regsave or parmest, since esttab puts statistics under the estimates."
            )
        raise ModelError("this is not a coefficient table. It needs the columns term and estimate.")
    filled = [(line, row) for line, row in enumerate(rows, 1) if line > start and any(row)]
    above = [cells for row in rows[:start] if (cells := [cell for cell in row if cell])]
    facts = {squeezed(cells[0]): cells[1] for cells in above if cells[1:]}
    if RESPONSE in facts:  # statsmodels ends its summary with tests and notes
        filled = list(itertools.takewhile(lambda item: not item[1][0].endswith(":"), filled))
    margin = min(next(k for k, cell in enumerate(row) if cell) for _, row in filled)
    (_, top), *body = ((line, _trimmed(row[margin:])) for line, row in filled)
    if top == _VECTOR:
        top = ["term", "estimate"]
    elif _ROLES.get(squeezed(top[-1])) == "low":
        top.append("upper")  # Stata has one heading over both ends of an interval
    if not body:
        raise ModelError("the table has no coefficients. Save it again with its rows.")
    named = "term" in map(_ROLES.get, map(squeezed, top))
    if all(len(row) == len(top) + 1 and (row[0].isdecimal() or not named) for _, row in body):
        top = ["", *top] if top[0] else top  # R's write.table gives the row names no heading
    if _is_wide(rows, start):
        return _wide(name, top, body)
    columns = _columns(top, [row for _, row in body])
    found = []
    for line, cells in body:
        if cells == top:
            continue
        row = Row(line, {role: cells[k] for role, k in columns.items() if k < len(cells)})
        with blaming(f"row {line}"):
            if len(cells) > len(top):
                raise ModelError(f"it has {len(cells)} cells, under {len(top)} headings. Mend it.")
            found.append(_checked(row))
    _require_no_total(found)
    if any(row.text("term").endswith(":_cons") for row in found):
        found = list(map(_without_equation, found))
    headings = {role: squeezed(top[k]) for role, k in columns.items()}
    if headings["estimate"] in RATES:
        raise ModelError(
            f"the heading {top[columns['estimate']]} gives ratios of rates, risks or hazards, "
            "not of odds. Only logit, probit, cloglog and linear tables are read. Write "
            "others in the notation, as in N | X ~ Poisson(exp(0.2 + 0.7X))."
        )
    corner = "" if headings["term"] in _ROLES else top[columns["term"]]
    title = " ".join(" ".join(cells) for cells in above if squeezed(cells[0]) != RESPONSE)
    return Sheet(name, headings, found, corner, facts, title)


def _require_no_total(rows: Sequence[Row]) -> None:
    """Tell a spreadsheet's sum of the estimates from a predictor that is named total."""
    values = [float(row.numeral("estimate") or 0) for row in rows]
    for row, value in zip(rows, values, strict=True):
        if squeezed(row.text("term")) in ("total", "grandtotal", "sum"):
            if abs(sum(values) - 2 * value) <= 0.01 * max(map(abs, values)):
                raise ModelError(f"row {row.line} is a total, not a coefficient. Remove it.")


def _trimmed(row: Sequence[str]) -> list[str]:
    return list(row[: max((k + 1 for k, cell in enumerate(row) if cell), default=0)])


def _without_equation(row: Row) -> Row:
    """A row whose term Stata has put after its equation, as in `smoke:_cons`."""
    equation, _, term = row.text("term").rpartition(":")
    return Row(row.line, {**row.cells, "level": equation, "term": term})


def _is_wide(rows: Sequence[Sequence[str]], start: int) -> bool:
    """Whether the terms run across, as in R's `coef(multinom(...))`."""
    return any(cell.casefold() in _INTERCEPTS for cell in rows[start]) and not any(
        _ROLES.get(squeezed(cell)) == "estimate" and len(cell) > 4 for cell in rows[start]
    )


def _wide(name: str, top: list[str], body: list[tuple[int, list[str]]]) -> Sheet:
    found = []
    for line, cells in body:
        with blaming(f"row {line}"):
            if len(cells) != len(top) or top[0].casefold() in _INTERCEPTS:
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
        role = _ROLES.get(squeezed(heading))
        if role is None:
            continue
        first = squeezed(top[columns.setdefault(role, k)])
        if role == "estimate" and first in RATIOS:
            columns[role] = k  # the logs are the fit's own numbers
        elif columns[role] != k and role in ("term", "response", "estimate"):
            if squeezed(heading) not in RATIOS:
                raise ModelError(
                    f"the columns {top[columns[role]]} and {heading} could both be the {role}. "
                    "Remove one, and give each model its own rows."
                )
    if "term" not in columns:
        labelled = [
            k
            for k in range(len(top))
            if k not in columns.values()
            and any(row[k] and not NUMERAL.fullmatch(row[k]) for row in body if k < len(row))
        ]
        labelled = [k for k in labelled if k < columns["estimate"]] or labelled
        if len(labelled) != 1:
            raise ModelError(
                "it is not clear which column has the terms. Head it term, and head any column of "
                "responses response."
            )
        columns["term"] = labelled[0]
    return columns


def _checked(row: Row) -> Row:
    text = row.text("estimate")
    if (term := row.text("term")) and sum(map(bool, row.cells.values())) == 1:
        raise ModelError(
            f"{term} has no estimate. If it heads a factor, as in Stata's output, remove the row "
            f"and name the levels under it in full, as in 1.{term} (Stata's option nofvlabel) or "
            f"{term}[yes]. If it is a note, remove it. For a term that was left out, write NA."
        )
    if row.numeral("estimate") is None and text.casefold() not in (".", "na", *_NOTES):
        raise ModelError(
            f"the estimate of {row.text('term') or 'this row'} is {text!r}, which is not a number. "
            "Give a number, or NA for a term that was left out. Remove any rows of notes."
        )
    if _SUMMARIES.fullmatch(squeezed(row.text("term"))) and not row.numeral("statistic"):
        raise ModelError(
            f"{row.text('term')} looks like a summary of the fit. Remove the row, or if it is a "
            "predictor, rename it."
        )
    if not all(row.text(role).isprintable() for role in ("term", "response", "level")):
        raise ModelError("a name holds a line break or a control character. Remove that.")
    if not row.text("term"):
        raise ModelError(f"the estimate {text} has no term. Name it, or remove the row.")
    return row


def squeezed(name: str) -> str:
    """A name without its case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", normalize("NFKC", name).casefold())


def is_dump(rows: Sequence[Row]) -> bool:
    """Whether the estimates were written with more digits than any fit is good to."""
    numerals = (text for row in rows if (text := row.numeral("estimate")))
    return any(abs(decimal(text)) >= last_place(text) * 10**SHORT_FLOAT for text in numerals)


def half_digit(text: str) -> Rational:
    """How far a printed number can be from the one that was rounded."""
    return last_place(text) / 2
