"""Proofs that list the states.

A joint p has a stated row when p(a, b) = P(a | b) p(b) for each a. Those equations are all that is
used here, so every step also holds where p(b) is zero.
"""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from symcompat.checker.algebra import Formula, Value, quotient
from symcompat.checker.data import Flaw, fields, listed, mapping, require
from symcompat.checker.model import Model, Reading, Row


class Layer:
    """A conditional laid over the states.

    A condition is a configuration of the variables `behind` the bar, which for a full conditional
    are all the others. Each state is in one of the `conditions`, and in one of the `columns`.
    """

    def __init__(self, reading: Reading, number: int) -> None:
        model = reading.model
        conditional = model.conditionals[number]
        self.full, self.width = conditional.full, model.size(conditional.target)
        rest = [name for name in model.sizes if name not in conditional.target]
        self.behind = rest if self.full else conditional.given
        self.conditions = _numbers(model, self.behind, list(model.sizes))
        self.columns = _numbers(model, conditional.target, list(model.sizes))
        table = reading.tables.get(number) or list(_logistic_rows(reading, number))
        self.rows = [table[k] for k in _numbers(model, conditional.given, self.behind)]
        """The row that is stated for each condition."""
        self.members: list[list[int]] = [[] for _ in self.rows]
        """The states in each condition."""
        for state, condition in enumerate(self.conditions):
            self.members[condition].append(state)

    def entry(self, state: int) -> Value | None:
        row = self.rows[self.conditions[state]]
        return None if row is None else row[self.columns[state]]


class States:
    """The checks, on one reading of a model."""

    def __init__(self, reading: Reading) -> None:
        self.reading, self.model = reading, reading.model
        self.algebra, self.signs = reading.algebra, reading.signs
        self.size = self.model.size(self.model.sizes)
        reading.budget.spend((self.size + len(self.model.sizes)) * len(self.model.conditionals))
        self.layers = {k: Layer(reading, k) for k in self.model.conditionals}

    def check_joint(self, data: Any, everywhere: bool) -> None:
        """These weights have every stated row and, if `everywhere`, give its condition mass."""
        algebra = self.algebra
        for row, masses in self._masses(self._joint(data)):
            require(not everywhere or any(masses), "a stated condition has no mass")
            pivot = next(k for k, weight in enumerate(row) if weight != 0)
            for weight, mass in zip(row, masses, strict=True):
                sides = algebra.product(mass, row[pivot]), algebra.product(masses[pivot], weight)
                require(algebra.minus(*sides) == 0, "the joint does not have a stated row")

    def check_empty(self, proof: dict[str, Any], states: Sequence[int]) -> None:
        """Every joint gives these states no mass."""
        seeds = [self._zero(zero) for zero in listed(proof.get("zeros", []))]
        seeds += [self._loop(loop) for loop in listed(proof.get("loops", []))]
        if "multipliers" in proof:
            # The equations add up to sum(slack * p) = 0, in which no term is negative.
            signs = list(map(self.signs.sign, self._slacks(proof["multipliers"])))
            require(set(signs) <= {0, 1}, "the multipliers leave a slack that may be negative")
            seeds += [state for state, sign in enumerate(signs) if sign]
        empty = self._spread(seeds)
        for state in states:
            is_empty = state in empty or any(
                layer.entry(state) == 0 for layer in self.layers.values()
            )
            require(is_empty, "a state is not ruled out")

    def check_nearest(self, proof: dict[str, Any]) -> None:
        """The joint misses no entry by more than epsilon, and every joint misses one by as much."""
        algebra, epsilon = self.algebra, self.reading.budget.number(proof["epsilon"])
        weights = self._joint(proof["joint"])
        allowed = algebra.product(epsilon, algebra.total(weights))
        for row, masses in self._masses(weights):
            scale = algebra.product(algebra.total(masses), algebra.power(algebra.total(row), -1))
            for weight, mass in zip(row, masses, strict=True):
                miss = algebra.minus(mass, algebra.product(weight, scale))
                self._require_at_least(allowed, miss, "the joint misses by more than epsilon")
                self._require_at_least(miss, algebra.product(-1, allowed), "the joint misses more")
        # For any joint, min(slack) <= sum(slack * p) <= sum(abs(multiplier)) * its largest miss.
        slacks = self._slacks(proof["multipliers"])
        number = self.reading.budget.number
        values = [number(y) for item in proof["multipliers"] for y in item["values"]]
        norm = algebra.total(max(y, -y) for y in values)
        require(epsilon == 0 or (epsilon > 0 and norm != 0), "nothing bounds epsilon from below")
        for slack in slacks:
            self._require_at_least(slack, algebra.product(epsilon, norm), "the bound is too low")

    def condition(self, data: dict[str, Any]) -> tuple[Layer, int]:
        """The layer and the condition of the stated row that `data` names."""
        layer, given = self._layer(data["conditional"]), mapping(data["given"])
        require(given.keys() == set(layer.behind), "a condition names the wrong variables")
        condition = self._number(layer.behind, [given[name] for name in layer.behind])
        require(layer.rows[condition], "the row is not stated")
        return layer, condition

    def members(self, data: dict[str, Any]) -> list[int]:
        """The states in a condition of the whole model, as far as they are in this part of it."""
        given = {name: level for name, level in data["given"].items() if name in self.model.sizes}
        layer, condition = self.condition({**data, "given": given})
        return layer.members[condition]

    def _loop(self, data: Any) -> int:
        """A state whose mass, carried round a loop, is not 1 times itself, and so is zero."""
        states = list(map(self._state, listed(fields(data, "states conditionals")["states"])))
        layers = map(self._layer, listed(data["conditionals"], len(states)))
        befores, afters = [], []
        for layer, start, end in zip(layers, states, states[1:] + states[:1], strict=True):
            is_move = layer.full and layer.conditions[start] == layer.conditions[end]
            require(is_move, "a move is not within a row of a full conditional")
            befores.append(self._positive(layer.entry(start)))
            afters.append(self._positive(layer.entry(end)))
        sides = self.algebra.product(*befores), self.algebra.product(*afters)
        require(self.signs.differ_in_ratio(*sides), "a loop is not proved to fail")
        return states[0]

    def _zero(self, data: Any) -> int:
        state = self._state(fields(data, "state conditional")["state"])
        require(self._layer(data["conditional"]).entry(state) == 0, "an entry is not zero")
        return state

    def _spread(self, seeds: list[int]) -> set[int]:
        """A state with no mass and a positive entry leaves no mass for the rest of its row."""
        empty, pending = set(seeds), list(set(seeds))
        layers = [(layer, set[int]()) for layer in self.layers.values() if layer.full]
        while pending:
            state = pending.pop()
            for layer, done in layers:
                condition = layer.conditions[state]
                if condition not in done and self.signs.sign(layer.entry(state) or 0) == 1:
                    done.add(condition)
                    pending += [other for other in layer.members[condition] if other not in empty]
                    empty.update(layer.members[condition])
        return empty

    def _slacks(self, data: Any) -> list[Value]:
        """Each state's coefficient in the sum of y(a, b) (p(a, b) - P(a | b) p(b))."""
        algebra, seen = self.algebra, set()
        parts: list[list[Value]] = [[] for _ in range(self.size)]
        for item in listed(data):
            layer, condition = self.condition(fields(item, "conditional given values"))
            require((layer, condition) not in seen, "a row has two sets of multipliers")
            seen.add((layer, condition))
            row = layer.rows[condition] or []
            values = list(map(self._multiplier, listed(item["values"], layer.width)))
            inverse = algebra.power(algebra.total(row), -1)
            mean = algebra.product(algebra.total(map(algebra.product, values, row)), inverse)
            centred = [algebra.minus(value, mean) for value in values]
            for state in layer.members[condition]:
                parts[state].append(centred[layer.columns[state]])
        return list(map(algebra.total, parts))

    def _multiplier(self, tree: Any) -> Value:
        bottom = Formula(quotient(value := self.reading.value(tree))[1])
        require(self.signs.sign(self.algebra.product(bottom)), "a multiplier may be infinite")
        return value

    def _joint(self, data: Any) -> list[Value]:
        weights = list(map(self.reading.value, listed(data, self.size)))
        signs = set(map(self.signs.sign, weights))
        require(signs in ({1}, {0, 1}), "the weights are not proved to be those of a joint")
        return weights

    def _masses(self, weights: list[Value]) -> Iterator[tuple[list[Value], list[Value]]]:
        """Each stated row, with the masses of its cells."""
        for layer in self.layers.values():
            for row, members in zip(layer.rows, layer.members, strict=True):
                if row is not None:
                    cells = defaultdict(list)
                    for state in members:
                        cells[layer.columns[state]].append(weights[state])
                    total = (lambda cell: cell[0]) if layer.full else self.algebra.total
                    yield row, [total(cells[column]) for column in range(layer.width)]

    def _positive(self, entry: Value | None) -> Value:
        if entry is None or self.signs.sign(entry) != 1:
            raise Flaw("an entry in a loop is not proved to be positive")
        return entry

    def _require_at_least(self, high: Value, low: Value, otherwise: str) -> None:
        require(self.signs.sign(self.algebra.minus(high, low)) in (0, 1), otherwise)

    def _layer(self, data: Any) -> Layer:
        return self.layers[self.model.number(data)]

    def _state(self, data: Any) -> int:
        return self._number(list(self.model.sizes), listed(data, len(self.model.sizes)))

    def _number(self, names: list[str], levels: list[Any]) -> int:
        self.reading.budget.spend(len(names))
        number = 0
        for name, level in zip(names, levels, strict=True):
            number = number * self.model.sizes[name] + self.model.place(name, level)
        return number


def _numbers(model: Model, part: list[str], whole: list[str]) -> list[int]:
    """For each configuration of the variables `whole`, the number of that of `part`."""
    strides, stride = {}, 1
    for name in reversed(part):
        strides[name], stride = stride, stride * model.sizes[name]
    numbers = [0]
    for name in whole:
        if (size := model.sizes[name]) > 1:
            steps = [k * strides.get(name, 0) for k in range(size)]
            numbers = [number + step for number in numbers for step in steps]
    return numbers


def _logistic_rows(reading: Reading, number: int) -> Iterator[Row]:
    conditional, algebra = reading.model.conditionals[number], reading.algebra
    for levels in itertools.product(*(reading.levels[name] for name in conditional.given)):
        reading.budget.spend(len(levels))
        state = dict(zip(conditional.given, levels, strict=True))
        yield [algebra.exp(reading.value(tree, state)) for tree in conditional.body]
