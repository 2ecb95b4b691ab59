"""The model in a certificate, validated, and read with or without values for its symbols."""

from __future__ import annotations

import copy
import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

from symcompat.checker.algebra import Formula, Value
from symcompat.checker.data import Budget, Rational, fields, listed, mapping, position, require
from symcompat.checker.formulas import ESTIMATE, Evaluator, Level, level_of, names_in

Row: TypeAlias = list[Value] | None
"""Weights in the proportions of a row's probabilities, or None if it is unstated."""

_TYPED = re.compile(r"([0-9]+(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?( ?%)?")

# What SymPy can assume of a parameter, as a test of a fraction.
_FACTS: dict[str, Callable[[Rational], bool]] = {
    "positive": lambda x: x > 0,
    "negative": lambda x: x < 0,
    "nonnegative": lambda x: x >= 0,
    "nonpositive": lambda x: x <= 0,
    "zero": lambda x: x == 0,
    "nonzero": lambda x: x != 0,
    "integer": lambda x: x.denominator == 1,
    **dict.fromkeys(("real", "rational", "finite", "complex"), lambda x: True),
}
_RELATIONS = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


@dataclass(frozen=True)
class Conditional:
    """`kind` is the field that `body` came from: rows, weights or logits."""

    target: list[str]
    given: list[str]
    full: bool
    kind: str
    body: list[Any]


class Model:
    """The structure of a model, with its formulas still as trees."""

    def __init__(self, data: Any, budget: Budget) -> None:
        optional = "covariates parameters assumptions estimates"
        fields(data, "format version variables conditionals", optional)
        require(data["format"] == "symcompat model", "the model has an unknown format")
        require(position(data["version"], 2), "the model has an unknown version")
        self.budget = budget
        variables = [fields(v, "name levels") for v in listed(data["variables"])]
        covariates = [fields(v, "name", "levels") for v in listed(data.get("covariates", []))]
        parameters = [fields(v, "name is") for v in listed(data.get("parameters", []))]
        names = [part["name"] for part in variables + covariates + parameters]
        require(all(type(name) is str and name for name in names), "a name was expected")
        require(len(set(names)) == len(names), "a name is declared twice")
        self.levels = {v["name"]: self._levels(v) for v in variables + covariates if "levels" in v}
        self.sizes = {v["name"]: len(v["levels"]) for v in variables}
        self.covariates = {v["name"] for v in covariates}
        self.facts = {v["name"]: mapping(v["is"]) for v in parameters}
        self.estimates = list(map(self._estimate, listed(data.get("estimates", []))))
        self.assumptions = listed(data.get("assumptions", []))
        self.symbols = self.covariates | self.facts.keys()
        """The names of the covariates and parameters."""
        self._note(self.assumptions, ())
        self.conditionals = dict(enumerate(map(self._conditional, listed(data["conditionals"]))))
        require(self.conditionals, "the model has no conditional")

    def size(self, names: Iterable[str]) -> int:
        """The number of configurations of some variables, which is charged for."""
        size = 1
        for name in names:
            size *= self.sizes[name]
            require(size <= self.budget.left, "there are too many states to list")
        self.budget.spend(size)
        return size

    def number(self, data: Any) -> int:
        """The number of one of the conditionals."""
        require(type(data) is int and data in self.conditionals, "there is no such conditional")
        return int(data)

    def part(self, data: Any) -> Model:
        """Some conditionals over some variables. The margin of any joint is a joint of these."""
        part = copy.copy(self)
        names = listed(fields(data, "variables conditionals")["variables"])
        part.sizes, part.conditionals = {name: self.sizes[name] for name in names}, {}
        for k in map(self.number, listed(data["conditionals"])):
            c = self.conditionals[k]
            require(part.sizes.keys() >= {*c.target, *c.given}, "a part leaves out a variable")
            is_full = c.full or len(c.target + c.given) == len(part.sizes)
            part.conditionals[k] = replace(c, full=is_full)
        return part

    def place(self, name: str, level: Any) -> int:
        require(name in self.sizes, "a variable was expected")
        return self.levels[name][level_of(level, self.budget)]

    def point(self, data: Any) -> dict[str, Level]:
        """A value for each parameter and covariate, of the kind that was declared."""
        require(mapping(data).keys() == self.symbols, "the point does not give each symbol a value")
        point = {}
        for name, value in data.items():
            if name in self.levels:
                point[name] = level_of(value, self.budget)
                require(point[name] in self.levels[name], "a covariate is not at one of its levels")
            else:
                point[name] = self.budget.number(value)
            for fact, holds in self.facts.get(name, {}).items():
                require(_FACTS[fact](point[name]) is holds, "the point is outside the domain")
        return point

    def _levels(self, variable: dict[str, Any]) -> dict[Level, int]:
        places = {level_of(v, self.budget): k for k, v in enumerate(listed(variable["levels"]))}
        require(0 < len(places) == len(variable["levels"]), "levels are missing or repeated")
        return places

    def _estimate(self, data: Any) -> tuple[Rational, Rational]:
        fields(data, "value radius", "error")
        value, radius, error = (
            self.budget.number(data.get(key, 0)) for key in ("value", "radius", "error")
        )
        require(radius >= 0 and error >= 0, "a radius or a standard error is negative")
        return value, radius

    def _conditional(self, data: Any) -> Conditional:
        kind = next((key for key in ("logits", "weights") if key in data), "rows")
        fields(data, f"target given full {kind}", "decimals")
        target, given = listed(data["target"]), listed(data["given"])
        named = {name for name in target + given if name in self.sizes}
        require(target and len(named) == len(target + given), "a conditional misnames variables")
        require(type(data["full"]) is bool, "full must be true or false")
        require(all(map(_TYPED.fullmatch, listed(data.get("decimals", [])))), "a decimal is wrong")
        if kind == "logits":
            require(len(target) == 1, "logits are for one variable")
            self._note(listed(data[kind], self.size(target)), given)
        else:
            width = self.size(target)
            for row in listed(data[kind], self.size(given)):
                self.budget.spend(width)
                self._note([] if row is None else listed(row, width), ())
        full = data["full"] or len(named) == len(self.sizes)
        return Conditional(target, given, full, kind, data[kind])

    def _note(self, trees: list[Any], allowed: Iterable[str]) -> None:
        """Record the symbols in formulas, which may use only the `allowed` variables."""
        if trees := [tree for tree in trees if type(tree) is list]:
            names = names_in(["+", *trees], self.budget) - {ESTIMATE, *allowed}
            require(names.isdisjoint(self.sizes.keys()), "a formula uses a variable it may not")
            self.symbols |= names


class Reading(Evaluator):
    """The values in a model, with the symbols in `fixed` at those values.

    The other symbols range over the domain, on which the assumptions hold and each entry with a
    symbol is positive. An estimate is at its value or, if `loose`, anywhere within its radius.
    """

    def __init__(self, model: Model, fixed: Mapping[str, Level], loose: bool = False) -> None:
        super().__init__(model.budget, model.levels, fixed)
        self.model, self.loose = model, loose
        self._ranges = [self._range(k, *estimate) for k, estimate in enumerate(model.estimates)]
        self.estimates = self._ranges if loose else [value for value, _ in model.estimates]
        for name, facts in model.facts.items():
            for fact in facts.keys() & _RELATIONS.keys():
                self._assume([_RELATIONS[fact], ["symbol", name], 0] if facts[fact] else True)
        for assumption in model.assumptions:
            self._assume(assumption)
        self.tables = {
            k: [None if row is None else self._row(row, c.kind) for row in c.body]
            for k, c in model.conditionals.items()
            if c.kind != "logits"
        }

    def within(self, proof: dict[str, Any]) -> Reading:
        """The same values, for the part of the model that a proof is about."""
        reading = copy.copy(self)
        reading.model = self.model.part(proof["part"]) if "part" in proof else self.model
        return reading

    def require_same_zeros(self) -> None:
        """No level of a covariate makes an entry zero or negative, as one joint formula needs."""
        tables = (c.body for c in self.model.conditionals.values() if c.kind != "logits")
        for tree in (t for rows in tables for row in rows for t in row or () if type(t) is list):
            if names := sorted(n for n in names_in(tree, self.budget) if n in self.levels):
                for levels in itertools.product(*(self.levels[name] for name in names)):
                    value = self.value(tree, dict(zip(names, levels, strict=True)))
                    is_positive = not self.algebra.is_constant(value) or self.signs.sign(value) == 1
                    require(is_positive, "an entry is not positive at every level of a covariate")

    def _range(self, number: int, value: Rational, radius: Rational) -> Value:
        if not radius:
            return value
        atom = self.algebra.atom("estimate", number, constant=False)
        self.signs.lows[len(self.algebra.atoms) - 1] = self.budget.paid(value - radius)
        self.signs.highs[len(self.algebra.atoms) - 1] = self.budget.paid(value + radius)
        return atom

    def _assume(self, tree: Any) -> None:
        names = names_in(tree, self.budget)
        if not isinstance(truth := self.truth(tree), Formula) or names & self.fixed.keys():
            require(truth == 1, "an assumption is not proved to hold")
        elif tree[0] in (">", ">=", "!=", "<", "<=") and ESTIMATE not in names:
            left, right = map(self.value, tree[:0:-1] if "<" in tree[0] else tree[1:])
            self.signs.assume(self.algebra.minus(left, right), tree[0].replace("<", ">"))

    def _row(self, trees: list[Any], kind: str) -> Row:
        row = list(map(self._entry, trees))
        if not any(isinstance(entry, Formula) for entry in row):
            scale = 1
            for bottom in {entry.denominator for entry in row}:  # type: ignore[union-attr]
                scale = int(self.budget.paid(math.lcm(scale, bottom)))
            # Integers are far quicker than fractions.
            row = [self.budget.paid(e.numerator * (scale // e.denominator)) for e in row]  # type: ignore[union-attr]
        else:
            scale = 1
        total = self.algebra.total(row)
        require(total != 0, "a row has no positive entry")
        if kind == "rows" and total != scale and not self.loose:
            require(self.algebra.is_constant(total), "a row does not sum to 1")
            require(self._may_sum_to_one(trees), "a row does not sum to 1")
        return row

    def _entry(self, tree: Any) -> Value:
        value = self.value(tree)
        names = names_in(tree, self.budget) if type(tree) is list else set()
        # At a level of a covariate an entry is like any other, and so it may be zero.
        if not (names - self.levels.keys()).isdisjoint(self.fixed.keys()):
            require(self.signs.sign(value) == 1, "an entry is not proved positive at the point")
        elif self.loose and ESTIMATE in names:
            pass  # its sign may vary within the radii, and a proof must then do without it
        elif self.algebra.is_constant(value):
            require(self.signs.sign(value) in (0, 1), "an entry is not proved to be a probability")
        else:
            self.signs.assume(value, ">")
        return value

    def _may_sum_to_one(self, trees: list[Any]) -> bool:
        """Whether a row is one of estimates, which is rescaled if its sum is 1 within the radii."""
        values, self.estimates = self.estimates, self._ranges
        excess = self.value(["+", -1, *trees])
        self.estimates = values
        return not self.algebra.is_constant(excess) and self.signs.sign(excess) is None
