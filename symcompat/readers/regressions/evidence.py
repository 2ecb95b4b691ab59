"""What the other columns of a coefficient table show about its estimates.

This only tells kinds of table apart, so floats will do: no number from here reaches a model.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from symcompat.errors import ModelError
from symcompat.exact.numbers import decimal
from symcompat.readers.regressions.estimates import LOGS, RATIOS, Row, Sheet

_LINKS = {"logit": "logit|logistic", "probit": "probit", "cloglog": "cloglog|complementary log"}
_OTHERS = r"\b(quasi)?(poisson|negative ?binomial|nbreg|cox|tobit|gamma regression|log-binomial)"


def named_link(sheet: Sheet, rows: Sequence[Row]) -> str:
    """The link that a column or the title names, if any does."""
    family = rows[0].text("family") or sheet.facts.get("modelfamily", "")
    other = re.search(_OTHERS, sheet.title, re.IGNORECASE)
    if other or not re.search("(?i)^$|^(quasi)?binomial|gaussian|multinomial", family):
        raise ModelError(
            f"the table says that the model is {other[0] if other else family}. Only logit, "
            "probit, cloglog and linear tables are read: if it is one, give its link (link=, or "
            "--link). Write others in the notation, as in N | X ~ Poisson(exp(0.2 + 0.7X))."
        )
    if link := (rows[0].text("link") or sheet.facts.get("linkfunction", "")).casefold():
        return "linear" if (family.casefold(), link) == ("gaussian", "identity") else link
    named = [k for k, words in _LINKS.items() if re.search(rf"(?i)\b({words})\b", sheet.title)]
    if len(named) > 1:
        raise ModelError(f"the title names {' and '.join(named)}. Say which (link=, or --link).")
    return "".join(named)


def are_ratios(sheet: Sheet, rows: Sequence[Row]) -> bool | None:
    """Whether the estimates are exponentiated, if the table shows it."""
    values = (row.numeral(role) for row in rows for role in ("estimate", "low"))
    if any(text is not None and decimal(text) < 0 for text in values):
        return False
    if sheet.headings["estimate"] in RATIOS:
        return True
    logs, ratios = (all(_agrees(row, ratio) for row in rows) for ratio in (False, True))
    if logs != ratios:
        return ratios
    return False if sheet.headings["estimate"] in LOGS else None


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
