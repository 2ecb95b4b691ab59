"""Random small models through the public API, against brute force in fractions.

    python tests/differential.py --models 10000 --seed 0

Model k of a run depends only on seed + k, so `--models 1` repeats any one of them.
"""

import argparse
import json
import random
import sys
import traceback
from collections import Counter
from contextlib import contextmanager
from fractions import Fraction
from itertools import permutations

import mpmath
import sympy
from sympy import S

import symcompat as sc

import oracle
from specimens import COVARIATE, KINDS, NAMES

TOLERANCE = Fraction(1, 10**14)  # for irrational values, which the oracle has to 20 digits


def equations(shape, tables):
    """For each stated entry, which states are in its row, and the coefficients of its gap."""
    states = oracle.states(shape)
    for target, given, rows in tables:
        for r, row in enumerate(rows):
            inside = [oracle.number(state, given, shape) == r for state in states]
            for c, value in enumerate(row or ()):
                own = (oracle.number(state, target, shape) == c for state in states)
                yield inside, [(o - value) * i for o, i in zip(own, inside, strict=True)]


def dot(left, right):
    return sum(a * b for a, b in zip(left, right, strict=True) if a and b)


def extreme_joints(shape, tables):
    """Cut the simplex by one hyperplane at a time. A vertex is a point of minimal support."""
    size = len(oracle.states(shape))
    vertices = [tuple(Fraction(i == j) for j in range(size)) for i in range(size)]
    for _, gap in equations(shape, tables):
        sides = [(dot(gap, vertex), vertex) for vertex in vertices]
        points = [vertex for side, vertex in sides if side == 0] + [
            tuple((a * y - b * x) / (a - b) for x, y in zip(above, below, strict=True))
            for a, above in sides
            for b, below in sides
            if a > 0 > b
        ]
        found = {frozenset(i for i, cell in enumerate(p) if cell): p for p in points}
        vertices = [p for support, p in found.items() if not any(s < support for s in found)]
    return vertices


def status_of(shape, tables, joints):
    if not joints:
        return "incompatible"
    met = (any(dot(inside, joint) for joint in joints) for inside, _ in equations(shape, tables))
    return "compatible" if all(met) else "partial"


def least_gap(gaps):
    """With no joint, 1/epsilon is the most mass whose gaps are within 1. By Bland's simplex."""
    size = len(gaps[0])
    rows = [[way * g for g in gap] + [Fraction(1)] for gap in gaps for way in (1, -1)]
    rows = [*map(list, dict.fromkeys(map(tuple, rows))), [Fraction(-1)] * size + [0]]
    free, basic = list(range(size)), list(range(size, size + len(rows) - 1))
    while entering := [j for j in range(size) if rows[-1][j] < 0]:
        j = min(entering, key=free.__getitem__)
        *_, i = min((r[-1] / r[j], basic[i], i) for i, r in enumerate(rows[:-1]) if r[j] > 0)
        pivot, rows[i][j] = rows[i][j], 1
        rows[i] = [entry / pivot for entry in rows[i]]
        for row in rows:
            if row is not rows[i] and (factor := row[j]):
                row[j] = 0
                row[:] = [a - factor * b if b else a for a, b in zip(row, rows[i], strict=True)]
        free[j], basic[i] = basic[i], free[j]
    return 1 / rows[-1][-1]


def value_at(expr, point):
    value = S(expr).xreplace(point)
    return Fraction(value if value.is_Rational else sympy.Rational(value.evalf(40)))


def holds(condition, point):
    if isinstance(condition, sympy.And | sympy.Or):
        join = all if isinstance(condition, sympy.And) else any
        return join(holds(part, point) for part in condition.args)
    if condition.is_Relational:
        gap = value_at(condition.lhs, point) - value_at(condition.rhs, point)
        return bool(condition.func(S(gap if abs(gap) > TOLERANCE else 0), 0))
    return bool(condition)


class Trial:
    """The comparisons for one seed. Each adds to `counts`, and a disagreement to `faults`."""

    def __init__(self, seed, counts):
        self.rng, self.counts, self.faults = random.Random(seed), counts, []
        kind = self.rng.choice(KINDS)
        self.specimen = kind(self.rng)
        self.shape = self.specimen.shape
        counts[f"models: {kind.__name__}"] += 1

    @contextmanager
    def comparing(self, what, *refusals):
        try:
            yield
        except refusals:
            self.counts[f"refused: {what}"] += 1
        except Exception:
            self.faults.append(f"{what}: {traceback.format_exc(-3)}")
        else:
            self.counts[f"agreed: {what}"] += 1

    def same(self, values, expected, point):
        slack = 0 if self.specimen.exact and all(S(v).is_Rational for v in values) else TOLERANCE
        pairs = zip(values, expected, strict=True)
        return all(abs(value_at(value, point) - other) <= slack for value, other in pairs)

    def run(self):
        specimen = self.specimen
        ages = [{COVARIATE: S(age)} for age in specimen.ages] or [{}]
        points = [point | age for point in specimen.points for age in ages]
        inner = [p for p in points if specimen.allows(p, strictly=p)]
        valid = [p for p in points if specimen.allows(p)]
        general = [p for p in specimen.points if all(specimen.allows(p | a, p) for a in ages)]
        with self.comparing("whole model", *[sc.ModelError] * (not general)):
            model = specimen.model(typed=self.rng.random() < 0.5)
            verdict = model.check()
            self.counts[f"status: {verdict.status}"] += 1
            self.certificate(verdict)
            with self.comparing("derivation"):  # which proves each of its steps as it goes
                verdict.explain().latex()
            for point in general:
                with self.comparing("verdict"):
                    self.verdict(verdict, [point | age for age in ages])
            if model.free_symbols:
                for point in self.rng.sample(valid, min(len(valid), 2)):
                    self.substituted(verdict, point, "inside" if point in inner else "boundary")
            elif inner:
                self.nearest(model, inner[0])
            self.chain(model, inner, valid)
        return self.faults

    def certificate(self, result):
        if getattr(result, "status", None) not in ("conditional", "undecided"):
            is_plain = self.specimen.exact and not result.free_symbols
            with self.comparing("certificate", *[sc.Unsupported] * (not is_plain)):
                assert sc.recheck(json.loads(json.dumps(result.certificate())))

    def substituted(self, verdict, point, where):
        with self.comparing(f"verdict after subs, {where}"):
            there = verdict.subs({s: v for s, v in point.items() if s in verdict.free_symbols})
            self.counts[f"status after subs: {there.status}"] += 1
            self.verdict(there, [point])
            self.certificate(there)

    def verdict(self, verdict, points):
        """The `points` differ only in the covariate, and the verdict is the worst of theirs."""
        if verdict.status == "undecided":
            return
        if not self.specimen.real_age:
            assert all(holds(verdict.domain, point) for point in points), points
        tables = [self.specimen.tables(point) for point in points]
        joints = [extreme_joints(self.shape, some) for some in tables]
        found = {status_of(self.shape, *pair) for pair in zip(tables, joints, strict=True)}
        status = min(found, key=["incompatible", "partial", "compatible"].index)
        if verdict.status == "conditional":
            assert holds(verdict.conditions, points[0]) == (status == "compatible"), points
            if status != "compatible":
                return
        else:
            assert verdict.status == status, (verdict.status, status, points)
        if status != "incompatible":
            for point, some, extreme in zip(points, tables, joints, strict=True):
                self.joints(verdict, point, some, extreme, alone=len(points) == 1)

    def joints(self, verdict, point, tables, joints, alone):
        plain = all(
            cell.denominator < 10**15 for _, _, rows in tables for r in rows for cell in r or ()
        )
        refusals = [sc.Unsupported] * (bool(verdict.free_symbols) or not plain)
        with self.comparing("uniqueness", *refusals):
            try:
                assert self.same(verdict.joint.cells, joints[0], point), point
                assert len(joints) == 1, point
            except sc.NotUnique:
                assert len(joints) > 1 or not alone, point
        with self.comparing("example", *refusals):
            cells = [value_at(cell, point) for cell in verdict.example.cells]
            assert abs(sum(cells) - 1) < TOLERANCE, point
            assert [cell > 0 for cell in cells] == list(map(any, zip(*joints, strict=True))), point
            assert all(abs(dot(g, cells)) < TOLERANCE for _, g in equations(self.shape, tables))
        with self.comparing("extreme joints", *refusals):
            found = [joint.cells for joint in verdict.joints]
            assert len(found) == len(joints), point
            assert all(any(self.same(cells, j, point) for cells in found) for j in joints), point
        text, event, condition = self.event()
        ratios = [dot(event, j) / dot(condition, j) for j in joints if dot(condition, j)]
        if ratios:
            with self.comparing("bounds", *refusals):
                bounds = verdict.bounds(text)
                assert self.same(bounds, (min(ratios), max(ratios)), point), (text, point, bounds)

    def event(self):
        """Its text, and the indicators of both its parts and of its condition."""
        axes = self.rng.sample(range(len(self.shape)), self.rng.randint(1, len(self.shape)))
        levels, cut = [self.rng.randrange(self.shape[a]) for a in axes], self.rng.randint(1, 2)
        parts, pairs = self.specimen.fixed(axes, levels), list(zip(axes, levels, strict=True))
        return " | ".join(filter(None, map(", ".join, (parts[:cut], parts[cut:])))), *(
            [all(state[a] == k for a, k in some) for state in oracle.states(self.shape)]
            for some in (pairs, pairs[cut:])
        )

    def nearest(self, model, point):
        tables = self.specimen.tables(point)
        gaps = [gap for _, gap in equations(self.shape, tables)]
        if len(gaps[0]) > (9 if self.specimen.exact else 4):
            return
        with self.comparing("nearest"):
            near = model.nearest()
            least = 0 if extreme_joints(self.shape, tables) else least_gap(gaps)
            cells = [value_at(cell, {}) for cell in near.joint.cells]
            reached = max(abs(dot(gap, cells)) for gap in gaps)
            slack = 0 if self.specimen.exact else Fraction(1, 10**9)
            assert abs(value_at(near.epsilon, {}) - least) <= slack, (near.epsilon, least)
            assert abs(reached - least) <= slack and abs(sum(cells) - 1) <= slack
            assert min(cells) >= 0
            self.certificate(near)

    def scan(self, model):
        """A fixed, random or shuffled scan, and what makes its kernel from those of the updates."""
        rng, stated = self.rng, self.specimen.conditionals
        count, distinct = len(stated), len({frozenset(c.target) for c in stated})
        if count == distinct and rng.random() < 0.25:
            weights = [rng.choice([0, 1, 1, 2, 5]) + (k == 0) for k in range(count)]
            return model.random_scan(weights), lambda steps: oracle.blend(steps, weights)
        if count == distinct <= 3 and rng.random() < 0.1:
            return model.shuffled_scan(), lambda steps: oracle.blend(
                products := [oracle.product(*p) for p in permutations(steps)], [1] * len(products)
            )
        order = rng.sample(range(count), count)
        if rng.random() < 0.3:
            order.insert(rng.randrange(count + 1), rng.randrange(count))
        named = [tuple(NAMES[axis] for axis in stated[k].target) for k in order]
        chain = model.scan(named if count == distinct else order)
        return chain, lambda steps: oracle.product(*(steps[k] for k in order))

    def chain(self, model, inner, valid):
        stated = self.specimen.conditionals
        if any(None in (c.rows or ()) for c in stated):
            return
        if len({axis for c in stated for axis in c.target}) < len(self.shape):
            return
        chain, combine = self.scan(model)
        size = len(oracle.states(self.shape))
        is_short = size <= 4 or not any(c.logits for c in stated)
        if not (self.specimen.exact or size <= 6):
            return
        for point in self.rng.sample(valid, min(len(valid), 2)):
            steps = [oracle.update(self.shape, table) for table in self.specimen.tables(point)]
            kernel = combine(steps)
            values = {s: v for s, v in point.items() if s in model.free_symbols}
            with self.comparing("chain"):
                self.laws(chain.subs(values) if values else chain, kernel, point)
            if values and is_short and point in inner:
                with self.comparing("symbolic chain", sc.Unsupported, sc.TooLarge):
                    self.laws(chain, kernel, point)
            elif values and is_short and len(chain.periods) == 1:
                classes = oracle.closed_classes(kernel)
                with self.comparing("law after subs", *[sc.NotUnique] * (len(classes) > 1)):
                    cells = chain.stationary().subs(values).cells
                    assert len(classes) == 1, point
                    assert self.same(cells, oracle.stationary(kernel, classes[0]), point), point

    def laws(self, chain, kernel, point):
        classes, states = oracle.closed_classes(kernel), oracle.states(self.shape)
        labels = [
            tuple(ls[k] for ls, k in zip(self.specimen.levels, s, strict=True)) for s in states
        ]
        found = [tuple(map(labels.index, members)) for members in chain.closed_classes]
        assert sorted(found) == classes, point
        assert chain.periods == tuple(oracle.period(kernel, members) for members in found), point
        laws = [oracle.stationary(kernel, members) for members in found]
        for law, expected in zip(chain.stationary_laws(), laws, strict=True):
            if not law.free_symbols:
                digits = zip(law.evalf(12).cells, expected, strict=True)
                assert all(abs(value_at(a, {}) - b) <= b * 6 / 10**12 for a, b in digits), point
            assert self.same(law.cells, expected, point), point
        start, sweeps = self.rng.randrange(len(states)), self.rng.randint(1, 2)
        if set(chain.periods) == {1} and len(found) > 1:
            chances = [oracle.absorption(kernel, start, members) for members in found]
            (limit,) = oracle.product([chances], laws)
            assert self.same(chain.limit(labels[start]).cells, limit, point), (start, point)
        if not chain.free_symbols and len(states) <= 6 and self.rng.random() < 0.3:
            self.late_digits(chain, kernel, start, labels[start])
        (after,) = oracle.product([kernel[start]], *[kernel] * (sweeps - 1))
        assert self.same(chain.after(sweeps, labels[start]).cells, after, point), (start, point)

    def late_digits(self, chain, kernel, start, label):
        """After so many sweeps the engine carries bounds, and not the exact law."""
        with mpmath.workdps(40):
            matrix = mpmath.matrix(
                [[mpmath.mpf(e.numerator) / e.denominator for e in row] for row in kernel]
            )
            pairs = zip(
                chain.after(129, label).evalf(10).cells, (matrix**129)[start, :], strict=True
            )
            assert all(abs(cell - other) <= other * 6e-10 for cell, other in pairs), start


def disagreements(seeds, counts):
    """A description of each model on which the engine and the oracle differ."""
    for seed in seeds:
        trial = Trial(seed, counts)
        if faults := trial.run():
            counts["models with a disagreement"] += 1
            yield "\n".join([f"Seed {seed}", trial.specimen.text(), *faults[:2]])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    options, counts = parser.parse_args(), Counter({"models with a disagreement": 0})
    for found in disagreements(range(options.seed, options.seed + options.models), counts):
        print(found, flush=True)
    for what, count in sorted(counts.items()):
        print(f"{count:>8,}  {what}")
    return min(counts["models with a disagreement"], 1)


if __name__ == "__main__":
    sys.exit(main())
