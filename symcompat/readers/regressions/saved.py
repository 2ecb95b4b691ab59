"""The variables and the levels that the terms of several saved regressions imply together."""

from __future__ import annotations

import itertools
import re
import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from symcompat.errors import ModelError
from symcompat.notation.parser import blaming
from symcompat.probability.variables import Level, Space, Variable
from symcompat.readers.regressions.estimates import Row, Sheet, squeezed
from symcompat.readers.regressions.fitted import Column, Contrast, names_in
from symcompat.readers.regressions.labels import (
    YES,
    Vocabulary,
    ask_levels,
    is_recoded,
    level_from,
    marked,
    pieces,
)

Terms: TypeAlias = list[tuple[Row, Level, Column]]
"""For each coefficient: its row, the level of the response that it is for, and its column."""

_BASE = re.compile(r"[0-9]+bo?\..*")
_OMITTED = re.compile(r"[0-9]*(b|bo|o|co)\.[^\W\d]\w*")


@dataclass(frozen=True, eq=False)
class Saved:
    """The rows of one regression. `level` is the outcome of a binary model, if it was named."""

    sheet: Sheet
    rows: Sequence[Row]
    response: str
    level: Level | None = None

    @property
    def place(self) -> str:
        return f"{self.sheet.name}, the model for {self.response}"

    def level_of(self, row: Row) -> Level | None:
        """The level of the response that a row is for. Stata's logit puts the response there."""
        text = row.text("level")
        return self.level if text in ("", "NA", self.response) else level_from(text)

    @cached_property
    def levels(self) -> list[Level]:
        """The levels of the response that the rows name."""
        return [k for k in dict.fromkeys(map(self.level_of, self.rows)) if k is not None]

    @cached_property
    def pieces(self) -> set[str]:
        return {piece for row in self.rows for piece in pieces(row.text("term"))}

    @cached_property
    def used(self) -> list[Row]:
        """The rows that add something to a linear predictor."""
        kept = (row for row in self.rows if not row.dropped)
        return [row for row in kept if not (self.sheet.stata and _is_placeholder(row))]

    def marked(self, piece: str) -> tuple[str, Level | None] | None:
        try:
            return marked(piece, self.sheet.stata)
        except ModelError:  # reported later, with its row
            return None


def read_terms(
    models: Sequence[Saved], declared: Space, numeric: Collection[str], linear: Collection[str]
) -> tuple[dict[str, Variable], dict[Saved, Terms]]:
    """The responses and the categorical covariates, and the terms of each model."""
    vocabulary = _vocabulary(models, declared, numeric, linear)
    columns: dict[Saved, list[tuple[Row, Column]]] = {model: [] for model in models}
    for model in models:
        vocabulary = replace(vocabulary, stata=model.sheet.stata)
        for row in model.used:
            with blaming(f"{model.place}, row {row.line}"):
                columns[model].append((row, vocabulary.column(pieces(row.text("term")))))
    dummies = {model: _dummies(column for _, column in columns[model]) for model in models}
    names = [model.response for model in models] + [n for d in dummies.values() for n in d]
    variables = {}
    for name in dict.fromkeys(names):
        if name in linear:
            variables[name] = Variable.on(name)
        elif name in declared.names:
            variables[name] = declared[name]
        else:
            variables[name] = _inferred(name, models, dummies)
    terms = {}
    for model in models:
        with blaming(model.place):
            _require_codings(model, dummies[model], variables)
            response = variables[model.response]
            terms[model] = _terms(
                model, response, _outcome(model, response, models), columns[model]
            )
    _require_one_name_each(columns, {*numeric, *declared.names})
    return variables, terms


def _is_placeholder(row: Row) -> bool:
    """Whether Stata lists the term only to show that it is a base or was omitted."""
    marks = any(map(_OMITTED.fullmatch, pieces(row.text("term"))))
    return marks and float(row.numeral("estimate") or 0) in (0, 1)


def _vocabulary(
    models: Sequence[Saved], declared: Space, numeric: Collection[str], linear: Collection[str]
) -> Vocabulary:
    known: dict[str, Variable | None] = {model.response: None for model in models}
    for model in models:
        if len(model.levels) > 1:
            known[model.response] = Variable(model.response, tuple(model.levels))
    known |= {variable.name: variable for variable in declared}
    every = {piece for model in models for piece in model.pieces}
    apart_names = (model.marked(piece) for model in models for piece in model.pieces)
    unglued = {*every, *linear, *(found[0] for found in apart_names if found)}

    def apart(name: str, piece: str) -> bool:
        # R glues no level to a number, and a model has no dummy for its own response.
        return name in unglued or any(m.response == name and piece in m.pieces for m in models)

    return Vocabulary(known, numeric, glued=True, apart=apart)


def _dummies(columns: Iterable[Column]) -> dict[str, list[Level]]:
    """The levels of each variable that have a dummy."""
    found: dict[str, dict[Level, object]] = defaultdict(dict)
    for part in (part for column in columns for part in column):
        if isinstance(part, Contrast):
            found[part.name].update(part.weights)
    return {name: list(levels) for name, levels in found.items()}


def _inferred(
    name: str, models: Sequence[Saved], dummies: Mapping[Saved, Mapping[str, list[Level]]]
) -> Variable:
    """A variable whose levels were not declared, if the tables show them all."""
    own = [model for model in models if model.response == name]
    lists = [d[name] for d in dummies.values() if name in d]
    lists += [[m.level_of(row) for row in m.used] for m in own if m.levels]
    seen = list(dict.fromkeys(level for listed in lists for level in listed))
    bases = [base for model in models for base in _bases(model, name)]
    binary = bool(own) and not any(len(model.levels) > 1 for model in own)
    recoded = sorted(piece for m in models for piece in m.pieces if is_recoded(piece, name))
    if own and seen and recoded:
        advice = ask_levels(name, ["NEXT"], f"as levels({name}) gives them, before any relevel")
        raise ModelError(
            f"{recoded[0]} does not show which level the model for {name} is of. Please {advice}."
        )
    if bases:
        levels = list(dict.fromkeys(bases + seen))
        # Stata's logit models the value 1, whichever level other models take as their base.
        return Variable(name, (0, 1) if binary and set(levels) == {0, 1} else tuple(levels))
    if not seen or (seen == [1] and (binary or seen[0] is True)):
        return Variable(name, (False, True) if seen and seen[0] is True else (0, 1))
    if len(seen) == 1 and seen[0] in YES:
        return Variable(name, (YES[seen[0]], seen[0]))
    if not own and all(set(listed) == set(seen) for listed in lists) and "other" not in seen:
        return Variable(name, ("other", *seen))  # no answer depends on what this base is called
    raise ModelError(
        f"The tables do not name the base level of {name}. Please {ask_levels(name, seen)}."
    )


def _bases(model: Saved, name: str) -> list[Level]:
    """The levels that a table marks as the base of a variable."""
    found = []
    for row in model.rows:
        factors = pieces(row.text("term"))
        noted = len(factors) == 1 and "(base)" in (row.text("estimate"), row.text("error"))
        for piece in factors:
            if (noted or _BASE.fullmatch(piece)) and (pair := model.marked(piece)):
                found += [pair[1]] * (pair[0] == name)
    if model.response == name:
        found += [k for k in model.levels if all(model.level_of(r) != k for r in model.used)]
    return found


def _require_codings(
    model: Saved, dummies: Mapping[str, list[Level]], variables: Mapping[str, Variable]
) -> None:
    """Refuse R's dummies if they leave out a level but not the base, as its sum contrasts do."""
    for name, levels in dummies.items():
        variable = variables[name]
        if not variable.levels:
            raise ModelError(f"{name} is a factor here, but has a linear model. Code it one way.")
        places = {variable.index(level) for level in levels}
        pattern = re.compile(rf"((as.)?factor\()?{re.escape(name)}[^[]+$", re.IGNORECASE)
        glued = any(map(pattern.match, model.pieces))
        if glued and 0 in places and len(places) < len(variable):
            raise ModelError(
                f"there is a term for the level {variable.levels[0]} of {name}, so that is not its "
                "base. List the base first, and fit every model with the same treatment contrasts."
            )


def _outcome(model: Saved, response: Variable, models: Sequence[Saved]) -> Level | None:
    """The level whose probability a binary model gives, where its rows do not say."""
    name, every = response.name, {piece for other in models for piece in other.pieces}
    if model.levels and not response.levels:
        raise ModelError("the rows are for levels of the response, so the model is not linear.")
    if model.levels or not response.levels:
        return None
    if len(response) != 2:
        raise ModelError(
            f"{name} has the levels {list(response.levels)}, but the table does not say which one "
            "each row is for. Add a column headed y.level."
        )
    if any(piece.startswith(f"{name}[") for piece in every):
        either = " or ".join(f"{name}={level}" for level in response.levels)
        raise ModelError(
            "statsmodels' GLM models the first level of a response that is not a number, unlike "
            f"other software. Say which level the table is for: name its response {either}."
        )
    # R models a factor's second level. Numbers have no base, and there the outcome is 1.
    falses = {f"{name}0".casefold(), f"{name}FALSE".casefold()}
    is_number = set(response.levels) == {0, 1} and falses.isdisjoint(map(str.casefold, every))
    return response.levels[response.index(1) if is_number else 1]


def _terms(
    model: Saved, response: Variable, outcome: Level, columns: Sequence[tuple[Row, Column]]
) -> Terms:
    if not columns:
        raise ModelError("every estimate is missing. Fit the model again.")
    terms: Terms = []
    lines: dict[object, int] = {}
    for row, column in columns:
        level = model.level_of(row)
        if level is None and model.levels:
            raise ModelError(f"row {row.line} has no level of the response. Fill it in.")
        level = outcome if level is None else response.levels[response.index(level)]
        if (key := (level, *sorted(map(str, column)))) in lines:
            raise ModelError(
                f"rows {lines[key]} and {row.line} both give {row.text('term')}. Remove one, or "
                "tell the models apart with a column headed response."
            )
        if "|" in row.text("term") or re.match(r"/|cut[0-9]+$|sd_+\(", row.text("term")):
            raise ModelError(
                f"{row.text('term')} belongs to an ordered or mixed model, which a table cannot "
                "state. Write the conditional in the notation."
            )
        lines[key] = row.line
        terms.append((row, level, column))
    left = [k for k in response.levels if all(k != level for _, level, _ in terms)]
    if response.levels and len(left) != 1:
        raise ModelError(
            f"every level of {response.name} but the base needs coefficients, and those without "
            f"are {left}. Add the missing rows, or correct the levels."
        )
    return terms


def _require_one_name_each(
    columns: Mapping[Saved, Sequence[tuple[Row, Column]]], vouched: Collection[str]
) -> None:
    """Refuse what may be one variable under two names, which would be read as two variables."""
    names = {
        model: {name for _, column in listed for part in column for name in names_in(part)}
        for model, listed in columns.items()
    }
    used = set().union(*names.values())
    covariates = used - {model.response for model in columns} - set(vouched)
    every = sorted((used | {model.response for model in columns}) - set(vouched))
    # Dummies of one factor with two bases, as in sexmale and sexfemale, never share a table.
    modifiers = {
        name
        for listed in columns.values()
        for _, column in listed
        if len(column) > 1
        for part in column
        for name in names_in(part)
    }
    twins = [
        pair
        for pair in itertools.combinations(sorted(modifiers & covariates), 2)
        if pair[0][:3] == pair[1][:3] and not any(set(pair) <= seen for seen in names.values())
    ]
    spelled: dict[str, str] = {}
    twins += [(first, n) for n in every if (first := spelled.setdefault(squeezed(n) or n, n)) != n]
    if twins:
        raise ModelError(
            f"{' and '.join(twins[0])} may stand for one variable. If so, spell it in one way, and "
            f"give it the same base in every model. If not, say so: numeric={list(twins[0])}, or "
            f"--numeric {shlex.quote(twins[0][0])}."
        )
    for model in columns:
        others = sorted(covariates - names[model])
        if others and model.response not in used:
            raise ModelError(
                f"{model.place}: {model.response} is a predictor in no table, and {others[0]} has "
                f"no model. If they are one variable, name the response as the terms do. If not, "
                f"say so: numeric={others}, or "
                f"{' '.join(f'--numeric {shlex.quote(name)}' for name in others)}."
            )
