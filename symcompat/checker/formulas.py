"""The values of formulas, which are trees of data. No text is evaluated."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from symcompat.checker.algebra import HIGHEST_POWER, Algebra, Formula, Value
from symcompat.checker.data import Budget, Flaw, fields, listed, position, require
from symcompat.checker.signs import Signs

Level: TypeAlias = Any  # a name or a number
Levels: TypeAlias = Mapping[str, Mapping[Level, int]]
"""For each name, the position of each of its levels."""

COMPARISONS = {"=": {0}, "!=": {-1, 1}, "<": {-1}, "<=": {-1, 0}, ">": {1}, ">=": {0, 1}}
ESTIMATE = ""  # stands for any estimate among the names in a formula


def level_of(data: Any, budget: Budget) -> Level:
    if type(data) in (str, int, bool):
        return data
    return budget.number(fields(data, "number")["number"])


def names_in(tree: Any, budget: Budget) -> set[str]:
    budget.spend(1)
    if type(tree) is not list:
        return set()
    if tree[0] in ("symbol", "indicator"):
        require(type(tree[1]) is str and tree[1], "a name was expected")
        return {tree[1]}
    if tree[0] == "estimate":
        return {ESTIMATE}
    return set().union(*(names_in(part, budget) for part in tree[1:]))


class Evaluator:
    """Gives trees their values, with the names in `fixed` at those levels or numbers.

    A constant is proved to be defined. Anything else is taken where it is defined.
    """

    def __init__(self, budget: Budget, levels: Levels, fixed: Mapping[str, Level]) -> None:
        self.budget, self.levels, self.fixed = budget, levels, fixed
        self.algebra = Algebra(budget)
        self.signs = Signs(self.algebra)
        self.estimates: Sequence[Value] = ()

    def value(self, tree: Any, state: Mapping[str, Level] = {}) -> Value:
        if type(tree) is not list:
            return self.budget.number(tree)
        self.budget.spend(5 + len(tree))
        algebra = self.algebra
        match tree:
            case ["symbol", str(name)]:
                return self._symbol(name, state)
            case ["estimate", number]:
                return self.estimates[position(number, len(self.estimates))]
            case ["indicator", str(name), level]:
                return self._indicator(name, level_of(level, self.budget), state)
            case ["cases", first, condition, *others]:
                truth = self.truth(condition, state)
                if not isinstance(truth, Formula):
                    return self.value(first if truth else ["cases", *others], state)
                branches = self.value(first, state), self.value(["cases", *others], state)
                return algebra.atom("cases", truth, *branches)
            case [str(head), *parts]:
                return self._applied(head, [self.value(part, state) for part in parts])
        raise Flaw("a formula was expected")

    def truth(self, tree: Any, state: Mapping[str, Level] = {}) -> Value:
        """1 where a condition holds, and 0 elsewhere."""
        self.budget.spend(5)
        algebra = self.algebra
        if type(tree) is bool:
            return int(tree)
        match listed(tree):
            case [str(head), left, right] if head in COMPARISONS:
                gap = algebra.minus(self.value(left, state), self.value(right, state))
                if algebra.is_constant(gap):
                    return int(self._sign(gap) in COMPARISONS[head])
                return algebra.atom("truth", head, gap, constant=False)
            case ["not", part]:
                return algebra.minus(1, self.truth(part, state))
            case ["and", *parts] if parts:
                return algebra.product(*(self.truth(part, state) for part in parts))
            case ["or", *parts] if parts:
                return self.truth(["not", ["and", *(["not", part] for part in parts)]], state)
        raise Flaw("a comparison was expected")

    def _symbol(self, name: str, state: Mapping[str, Level]) -> Value:
        at, algebra = state.get(name, self.fixed.get(name)), self.algebra
        if at is None and name not in self.levels:
            return algebra.atom("symbol", name, constant=False)
        levels = list(self.levels[name]) if at is None else [at]
        require(str not in map(type, levels), "a named level is used as a number")
        if at is not None:
            return self.budget.paid(at + 0)
        return algebra.total(algebra.product(v, self._indicator(name, v, state)) for v in levels)

    def _indicator(self, name: str, level: Level, state: Mapping[str, Level]) -> Value:
        place, algebra = self.levels[name][level], self.algebra
        if (at := state.get(name, self.fixed.get(name))) is not None:
            return int(at == level)
        places = [place] if place else range(1, len(self.levels[name]))
        self.budget.spend(5 * len(places))
        total = algebra.total(algebra.atom("indicator", name, k, constant=False) for k in places)
        return total if place else algebra.minus(1, total)

    def _applied(self, head: str, values: list[Value]) -> Value:
        algebra = self.algebra
        is_constant = head not in ("+", "*") and all(map(algebra.is_constant, values))
        match head, values:
            case "+", [_, *_]:
                return algebra.total(values)
            case "*", [_, *_]:
                return algebra.product(*values)
            case "^", [base, exponent]:
                return self._power(base, exponent)
            case "e", []:
                return algebra.exp(1)
            case "pi", []:
                return algebra.atom("pi")
            case "exp", [x]:
                return algebra.exp(x)
            case "log", [x]:
                require(not is_constant or self._sign(x) > 0, "a logarithm is not defined")
                return algebra.log(x)
            case "erf", [x]:
                sign = self.signs.sign(x.top[0][1] if isinstance(x, Formula) else x) or 0
                return algebra.product(sign, algebra.atom("erf", algebra.product(sign, x)))
            case "abs", [x]:
                return algebra.product(self._sign(x), x) if is_constant else algebra.atom(head, x)
            case "min" | "max", [x, *others]:
                for other in others:
                    gap = self._applied("abs", [algebra.minus(x, other)])
                    twice = algebra.total([x, other, algebra.product(gap, (head == "max") * 2 - 1)])
                    x = algebra.product(twice, algebra.power(2, -1))
                return x
            case "factorial", [int(n)] if 0 <= n <= HIGHEST_POWER:
                return self.budget.paid(math.factorial(n))
            case "choose", [int(n), int(k)] if 0 <= n <= HIGHEST_POWER and k >= 0:
                return self.budget.paid(math.comb(n, k))
        raise Flaw(f"the checker does not know {head[:20]!r} with these arguments")

    def _power(self, base: Value, exponent: Value) -> Value:
        algebra = self.algebra
        if isinstance(exponent, int):
            if exponent < 0 and algebra.is_constant(base):
                self._sign(base)  # a zero in disguise has no proved sign
            return algebra.power(base, exponent)
        if not algebra.is_constant(base):
            return algebra.atom("^", base, exponent)
        if base == 0 and algebra.is_constant(exponent) and self._sign(exponent) > 0:
            return 0
        return algebra.exp(algebra.product(exponent, self._applied("log", [base])))

    def _sign(self, constant: Value) -> int:
        if (sign := self.signs.sign(constant)) is None:
            raise Flaw("the sign of a constant could not be proved")
        return sign
