"""Models from coefficient tables saved by R, broom or Stata."""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from sympy import Rational

from symcompat.errors import ModelError
from symcompat.exact.numbers import Estimate, decimal
from symcompat.notation.parser import blaming
from symcompat.probability.specification import Specification
from symcompat.probability.variables import Level, Space, Variable, as_names
from symcompat.readers.regressions import estimates, evidence
from symcompat.readers.regressions.estimates import Row, Sheet
from symcompat.readers.regressions.fitted import (
    CONVERGED,
    Column,
    Fit,
    by_response,
    estimate,
    positive,
    specification,
)
from symcompat.readers.regressions.labels import level_from, pieces
from symcompat.readers.regressions.saved import Saved, read_terms

LINKS = ("logit", "probit", "cloglog", "linear")


def is_coefficient_table(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a grid of text holds the coefficients of regressions.

    >>> is_coefficient_table([["term", "estimate"], ["(Intercept)", "-0.41"]])
    True
    """
    return estimates.header(rows) is not None or estimates.intercept_row(rows) is not None


def read_coefficients(
    sheets: Sequence[tuple[str, Sequence[Sequence[str]]]],
    *,
    response: Any = (),
    levels: Mapping[Any, Any] | None = None,
    numeric: Any = (),
    link: Any = None,
    odds_ratios: bool | None = None,
    variance: Mapping[str, Any] | None = None,
    precision: Any = None,
) -> Specification:
    """The full conditionals in some named grids of text.

    The options say what a table cannot. `response` has a name for each table that lacks one,
    `levels` lists levels with the base first, and names in `numeric` are variables of their own.
    `link` is one of logit, probit, cloglog and linear, or maps responses to these. `variance` maps
    the responses of linear models to residual variances. `precision` is the least radius.

    >>> rows = [["", "Estimate", "z value"], ["(Intercept)", "-0.41", "-1"], ["age", "0.10", "2"]]
    >>> read_coefficients([("fit.csv", rows)], response="sick")
        given age
        logit P(sick=1 | rest) = -0.41 + 0.10 age
    """
    tables = []
    for name, rows in sheets:
        with blaming(name):
            tables.append(estimates.read_sheet(name, rows))
    models = _models(tables, list(as_names(response)))
    declared = Space.of(_as_levels(levels))
    options = _Options(
        _links(link, [model.response for model in models]),
        odds_ratios,
        by_response(variance or {}, "variance", [model.response for model in models]),
        None if precision is None else positive(precision, "The precision"),
    )
    links, fits = {}, []
    for model in models:
        with blaming(model.place):
            links[model] = options.link(model, declared)
    linear = {model.response for model in models if links[model] == "linear"}
    variables, columns = read_terms(models, declared, as_names(numeric), linear)
    for model in models:
        with blaming(model.place):
            fits.append(options.fit(model, links[model], variables, columns[model]))
    return specification(fits, declared)


def _as_levels(levels: Any) -> Any:
    if not isinstance(levels, Mapping):
        return {} if levels is None else levels
    return {
        name: [*map(level_from, listed)] if isinstance(listed, list | tuple) else listed
        for name, listed in levels.items()
    }


def _models(sheets: Sequence[Sheet], named: list[str]) -> list[Saved]:
    """The rows of each response."""
    unnamed = [sheet for sheet in sheets if "response" not in sheet.headings]
    if named and len(named) != len(unnamed):
        raise ModelError(
            f"{len(named)} response(s) are named, for {len(unnamed)} table(s) without a response "
            "column. Name one for each, in the order of the tables."
        )
    given, models = iter(named), []
    for sheet in sheets:
        groups: dict[str, list[Row]] = defaultdict(list)
        if "response" in sheet.headings:
            for row in sheet.rows:
                if not row.text("response"):
                    raise ModelError(f"{sheet.name}: row {row.line} has no response. Fill it in.")
                groups[row.text("response")].append(row)
        else:
            groups[next(given) if named else _evident(sheet, sheets)] += sheet.rows
        for text, rows in groups.items():
            name, _, level = (part.strip() for part in text.partition("="))
            models.append(Saved(sheet, rows, name, level_from(level) if level else None))
    return models


def _evident(sheet: Sheet, sheets: Sequence[Sheet]) -> str:
    """The response, if the table's corner, equation or name is a predictor only of the others."""
    if (stated := sheet.facts.get(estimates.RESPONSE, "")).isidentifier():
        return stated
    equation = sheet.rows[0].text("level")
    for name in (sheet.corner, equation, PurePath(sheet.name).stem):
        pattern = re.compile(rf"(?i)([0-9a-z]+\.)?({re.escape(name)})(|yes|TRUE|\[T\..*)")
        uses = [
            (other, match[2])
            for other in sheets
            for row in other.rows
            for match in map(pattern.fullmatch, pieces(row.text("term")))
            if match and (other.stata or not match[1])
        ]
        if name and uses and all(other is not sheet for other, _ in uses):
            return name if any(spelled == name for _, spelled in uses) else uses[0][1]
    # Stata names a model's only equation after its response.
    if sheet.stata and equation.isidentifier():
        if all(row.text("level") == equation for row in sheet.rows):
            return equation
    raise ModelError(
        f"{sheet.name}: the table does not say which variable is its response. Name one for each "
        "table, in order: response=['X', 'Y'], or --response X --response Y. Or add a column "
        "headed response."
    )


def _links(link: Any, responses: Sequence[str]) -> dict[str, str]:
    if not isinstance(link, Mapping):
        pairs = [text.rpartition("=") for text in as_names(link)]
        shared = {name: kind for one, _, kind in pairs if not one for name in responses}
        link = shared | {one: kind for one, _, kind in pairs if one}
    return by_response(link, "link", responses)


@dataclass(frozen=True)
class _Options:
    """What the user says about the tables, and how each is read in that light."""

    links: Mapping[str, str]
    odds_ratios: bool | None
    variances: Mapping[str, Any]
    precision: Rational | None

    def link(self, model: Saved, declared: Space) -> str:
        name, rows = model.response, model.rows
        if link := self.links.get(name) or evidence.named_link(model.sheet, rows):
            if link not in LINKS:
                raise ModelError(f"the link {link} is not known. Use one of {', '.join(LINKS)}.")
            if link != "linear" and name in self.variances:
                raise ModelError(f"a {link} model has no variance. Drop one of the two options.")
            return link
        if name in self.variances:
            return "linear"
        tests = evidence.has_z_tests(model.sheet, rows)
        if tests or self.odds_ratios or model.levels or evidence.are_ratios(model.sheet, rows):
            return "logit"
        if tests is None and (name in declared.names or model.level is not None):
            return "logit"
        raise ModelError(
            f"the table does not show whether the model is logistic or linear. If it is logistic, "
            f"say link='logit', or --link logit. If it is linear, give its residual variance: "
            f"variance={{{name!r}: 1.5}}, or --variance {name}=1.5."
        )

    def fit(
        self,
        model: Saved,
        link: str,
        variables: Mapping[str, Variable],
        columns: Sequence[tuple[Row, Level, Column]],
    ) -> Fit:
        rows = [row for row, _, _ in columns]
        ratios = link == "logit" and self._are_ratios(model, rows)
        if ratios and all(pieces(row.text("term")) for row in model.rows):
            raise ModelError(
                "the odds ratios have no intercept, and give no probabilities without one. Add "
                "the row (Intercept) with the baseline odds, or with NA if the model had none."
            )
        dump = estimates.is_dump(rows)
        predictors: dict[Level, list[tuple[Column, Estimate]]] = {k: [] for _, k, _ in columns}
        for row, level, column in columns:
            with blaming(f"row {row.line}"):
                predictors[level].append((column, self._estimate(row, ratios, dump)))
        texts = [] if ratios else [(row.numeral("estimate") or "").lstrip("+-") for row in rows]
        return Fit(
            variables[model.response],
            link,
            predictors,
            factors=list(variables.values()),
            variance=self._variance(model.response) if link == "linear" else None,
            spellings={decimal(t): "0" * t.startswith(".") + t.lower() for t in texts},
        )

    def _are_ratios(self, model: Saved, rows: Sequence[Row]) -> bool:
        shown = evidence.are_ratios(model.sheet, rows)
        if shown is None and self.odds_ratios is None:
            raise ModelError(
                "no estimate is negative, and no other column shows whether they are odds ratios "
                "or their logarithms. Say odds_ratios=True or False (--odds-ratios or "
                "--no-odds-ratios)."
            )
        if shown is not None and self.odds_ratios not in (None, shown):
            raise ModelError(
                f"the table's own columns show that its estimates are {'' if shown else 'not '}"
                "odds ratios. Drop the option that says otherwise, or save all the tables alike."
            )
        return bool(self.odds_ratios if shown is None else shown)

    def _estimate(self, row: Row, ratios: bool, dump: bool) -> Estimate:
        text, error = row.numeral("estimate") or "", row.numeral("error")
        value = decimal(text)
        half = Rational(0) if dump else estimates.half_digit(text)
        least = self.precision or (CONVERGED if dump else 0)
        if not ratios:
            known = decimal(error) if error and decimal(error) > 0 else None
            return Estimate(value, max(half, least), known)
        if not 1e-300 < value < 1e300:
            raise ModelError(f"the odds ratio {text} has no usable logarithm. Save the log odds.")
        # The log of the interval is lopsided, and its longer side is the lower one.
        radius = decimal(f"{-math.log1p(-half / value) * 1.00001 + 1e-14:.5e}")
        # An error beside an odds ratio is on either scale, but the statistic is always the log's.
        statistic = float(row.numeral("statistic") or 0)
        logarithm = math.log(value)
        return estimate(
            logarithm, max(radius, least), abs(logarithm / statistic) if statistic else None
        )

    def _variance(self, name: str) -> Estimate:
        if name not in self.variances:
            raise ModelError(
                "a linear model needs its residual variance, the square of R's residual standard "
                f"error or Stata's root MSE: variance={{{name!r}: 1.5}}, or --variance {name}=1.5."
            )
        given = self.variances[name]
        value = positive(given, f"The variance of {name}")
        printed = Row(0, {"estimate": str(given)}).numeral("estimate")
        half = estimates.half_digit(printed) if printed else 0
        return Estimate(value, max(half, value * (self.precision or CONVERGED)))
