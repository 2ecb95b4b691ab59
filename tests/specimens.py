"""Small random models, as plain data that can be typed in, or tabulated without the engine."""

import math
from dataclasses import dataclass, field, replace
from fractions import Fraction

import mpmath
import sympy
from sympy import Rational, S, Symbol, log

import symcompat as sc

from oracle import number, random_row, states

NAMES = "XYZW"
SHAPES = [(2, 2)] * 4 + [(2, 3), (3, 2), (3, 3), (2, 1, 2), (2, 3, 2)] + [(2, 2, 2)] * 3
LEVELS = [(0, 1, 2)] * 3 + [(1, 2, 4), (1, -1, 0), ("no", "yes", "maybe")]
PARAMETERS, COVARIATE = sympy.symbols("s t u"), Symbol("age")
CENTRE = dict.fromkeys([*PARAMETERS, COVARIATE], S.Half)

# Every algebraic identity in the root of e holds for this fraction too, so tables stay exact.
with mpmath.workdps(30):
    ROOT_E = Fraction(int(mpmath.exp(0.5) * 10**20), 10**20)


@dataclass
class Stated:
    """A conditional on axes. It has `rows`, or `logits`: for each level but the first, a mapping
    to coefficients from terms, which are tuples of (axis, position of a level)."""

    target: list
    given: list
    full: bool
    rows: list | None = None
    logits: list | None = None

    def table(self, shape, point):
        """Target axes, given axes and rows of fractions. The given of a full one is all others."""
        given = self.given
        if self.full:
            given = [axis for axis in range(len(shape)) if axis not in self.target]
        rows = []
        for levels in states(shape[axis] for axis in given):
            state = dict(zip(given, levels, strict=True))
            if self.logits is None:
                row = self.rows[number(state, self.given, shape)]
                rows.append(row and [Fraction(entry.xreplace(point)) for entry in row])
            else:
                odds = [1, *(weight(terms, state, point) for terms in self.logits)]
                rows.append([Fraction(value) / sum(odds) for value in odds])
        return self.target, given, rows


def weight(terms, state, point):
    """The exponential of a sum of halves and logarithms of fractions."""
    found = Fraction(1)
    for term, coefficient in terms.items():
        if all(state[axis] == level for axis, level in term):
            for part, k in coefficient.xreplace(point).as_coefficients_dict().items():
                found *= ROOT_E ** int(2 * k) if part == 1 else Fraction(part.args[0]) ** int(k)
    return found


@dataclass
class Specimen:
    """Conditionals, with `points` at which to compare, and the `ages` that test a covariate."""

    shape: tuple
    levels: list
    conditionals: list
    points: list = field(default_factory=lambda: [{}])
    ages: tuple = ()
    real_age: bool = False
    exact: bool = True
    assumptions: tuple = ()

    def tables(self, point):
        return [conditional.table(self.shape, point) for conditional in self.conditionals]

    def allows(self, point, strictly=()):
        """Whether the model is sound at a point, and entries in the `strictly` are positive."""
        rows = (row for c in self.conditionals for row in c.rows or () if row)
        loose = {s: value for s, value in point.items() if s not in strictly}
        entries = (entry.xreplace(loose) for row in rows for entry in row)
        return all(assumption.xreplace(point) for assumption in self.assumptions) and all(
            entry.xreplace(point) > 0 if entry.free_symbols else entry >= 0 for entry in entries
        )

    def fixed(self, axes, positions):
        return [f"{NAMES[a]}={self.levels[a][k]}" for a, k in zip(axes, positions, strict=True)]

    def text(self):
        lines = [f"{NAMES[a]} in {{{', '.join(map(str, ls))}}}" for a, ls in enumerate(self.levels)]
        lines += [f"assume {assumption}" for assumption in self.assumptions]
        lines += ["given age"] * bool(self.ages)
        lines += [f"age in {set(self.ages)}"] * bool(self.ages and not self.real_age)
        for c in self.conditionals:
            lines += self._row_lines(c) if c.logits is None else self._logit_lines(c)
        return "\n".join(lines).replace("**", "^")

    def _row_lines(self, c):
        columns = [self.fixed(c.target, ks) for ks in states(self.shape[a] for a in c.target)]
        for ks, row in zip(states(self.shape[a] for a in c.given), c.rows, strict=True):
            bar = _bar(self.fixed(c.given, ks) + ["rest"] * c.full)
            if row is None:
                yield f"P({', '.join(NAMES[a] for a in c.target)}{bar}) = ?"
                continue
            left_over = sum(ks) % (len(row) + 1) if len(row) > 1 else None
            for k, (column, entry) in enumerate(zip(columns, row, strict=True)):
                if k != left_over:
                    yield f"P({', '.join(column)}{bar}) = {entry}"

    def _logit_lines(self, c):
        bar = _bar(["rest"] if c.full else [NAMES[a] for a in c.given])
        base, *others = (
            f"P({self.fixed(c.target, [k])[0]}{bar})" for k in range(len(c.logits) + 1)
        )
        for other, terms in zip(others, c.logits, strict=True):
            formula = " + ".join(
                f"({value})" + "".join(f"*[{self.fixed([a], [k])[0]}]" for a, k in term)
                for term, value in terms.items()
            )
            if len(others) > 1:
                yield f"log({other}/{base}) = {formula}"
            elif len(terms) % 3:
                yield f"logit {other} = {formula}"
            else:
                yield f"logit {base} = -({formula})"

    def model(self, typed):
        """The engine's model, from text if `typed` and the notation can say it."""
        targets = [frozenset(c.target) for c in self.conditionals]
        named = any(isinstance(levels[0], str) for levels in self.levels)
        if len(set(targets)) == len(targets) and typed:
            return sc.model(self.text())
        levels = dict(zip(NAMES, self.levels, strict=False))
        if self.ages and not self.real_age:
            levels["age"] = self.ages
        conditionals = [self._python(c, named) for c in self.conditionals]
        return sc.Model(
            conditionals, levels, given="age" if self.ages else None, assume=self.assumptions
        )

    def _python(self, c, named):
        target, given = ([NAMES[a] for a in axes] for axes in (c.target, c.given))
        if c.logits is None:
            return sc.table(target, given, c.rows, full=c.full)

        def indicator(axis, k):
            name, levels = NAMES[axis], self.levels[axis]
            if named:
                return f"[{name}={levels[k]}]"
            return "*".join(
                f"(({name} - ({v}))/({levels[k] - v}))" for v in levels if v != levels[k]
            )

        def formula(terms):
            return " + ".join(
                "*".join([f"({value})", *(indicator(*pair) for pair in term)])
                for term, value in terms.items()
            )

        read = str if named else lambda text: sympy.parse_expr(text)
        if c.full and len(c.logits) == 1:
            return sc.logit(target, read(formula(c.logits[0])))
        parts = (f"{indicator(*c.target, k)}*({formula(ts)})" for k, ts in enumerate(c.logits, 1))
        kernel = read(f"exp({' + '.join(parts)})")
        return sc.conditional(target, given, kernel, normalize=True, full=c.full)


def _bar(items):
    return f" | {', '.join(items)}" * bool(items)


def _levels(rng, shape):
    return [rng.choice(LEVELS)[:size] for size in shape]


def _frames(rng, shape):
    """Targets and givens: usually one conditional for each variable, so that it can be scanned."""
    axes = rng.sample(range(len(shape)), len(shape))
    targets = [[axis] for axis in axes]
    if rng.random() < 0.15:
        targets = [axes[:2], *targets[rng.choice([1, 2]) :]]
    if rng.random() < 0.15:
        targets.append(rng.sample(axes, rng.choice([1, 1, 2])))
    if rng.random() < 0.12 and len(targets) > 1:
        targets.pop(0)
    short = rng.choice([0, 0, 0.4, 0.8])
    for target in targets:
        others = [axis for axis in rng.sample(axes, len(axes)) if axis not in target]
        is_short = others and rng.random() < short
        given = others[: rng.randrange(len(others))] if is_short else others
        yield Stated(target, given, full=rng.random() < 0.25)


def _read_off(rng, shape, counts, frame, zeros, noise, unstated):
    """The conditional of a planted joint, with some rows replaced or left unstated."""
    height, width = (math.prod(shape[a] for a in axes) for axes in (frame.given, frame.target))
    sums = [[0] * width for _ in range(height)]
    for state, count in zip(states(shape), counts, strict=True):
        sums[number(state, frame.given, shape)][number(state, frame.target, shape)] += count
    rows = [
        [S(Fraction(count) / sum(row)) for count in row]
        if any(row) and rng.random() >= noise
        else list(map(S, random_row(rng, width, zeros)))
        for row in sums
    ]
    for k in rng.sample(range(height), height - 1):
        if rng.random() < unstated * (1 if any(sums[k]) else 4):
            rows[k] = None
    return replace(frame, rows=rows)


def _tables(rng, shape, frames, zeros):
    counts = random_row(rng, math.prod(shape), zeros)
    noise, unstated = rng.choice([0, 0, 0.15, 0.5]), rng.choice([0, 0, 0, 0.2])
    return [_read_off(rng, shape, counts, frame, zeros, noise, unstated) for frame in frames]


def tables(rng):
    """Tables of fractions."""
    shape = (2, 2, 2, 2) if rng.random() < 0.02 else rng.choice(SHAPES)
    zeros = rng.choice([0, 0.2, 0.4, 0.6, 0.8])
    return Specimen(
        shape, _levels(rng, shape), _tables(rng, shape, list(_frames(rng, shape)), zeros)
    )


def symbols(rng):
    """Tables in which parameters move mass within rows, and are planted at 1/2."""
    shape = rng.choice(SHAPES[:7] + SHAPES[-1:])
    conditionals = _tables(rng, shape, list(_frames(rng, shape)), rng.choice([0, 0, 0.3, 0.5]))
    return _with_parameters(rng, Specimen(shape, _levels(rng, shape), conditionals))


def _with_parameters(rng, specimen):
    rows = [row for c in specimen.conditionals for row in c.rows if row and len(row) > 1]
    for row in rng.sample(rows, min(len(rows), rng.randint(1, 3))):
        i, j = sorted(rng.sample(range(len(row)), 2), key=lambda k: row[k].subs(CENTRE))
        p, q = rng.choices(PARAMETERS[:2], k=2)
        shift = rng.choice([2 * p - 1, 1 - 2 * p, 4 * p * q - 1, p - q, (2 * p - 1) ** 2])
        shift *= row[i] or row[j] / 2
        row[i], row[j] = sympy.expand(row[i] + shift), sympy.expand(row[j] - shift)
    values = [Rational(k, 4) for k in (0, 0, 1, 2, 3, 4, 4)] + [Rational(3, 5), Rational(-1, 2)]
    used = [s for s in PARAMETERS if any(entry.has(s) for row in rows for entry in row)]
    points = [dict.fromkeys(used, S.Half), dict.fromkeys(used, Rational(3, 5))]
    points += [{symbol: rng.choice(values) for symbol in used} for _ in range(2)]
    specimen.points = points if used else [{}]
    if used and rng.random() < 0.3:
        p, q = rng.choices(used, k=2)
        specimen.assumptions = [rng.choice([p >= S.Half, p > S.Half, p + q <= 1, p * q < 1 - p])]
    return specimen


def strata(rng):
    """Tables that differ between the two levels of a covariate."""
    shape = rng.choice(SHAPES[:6] + SHAPES[-1:])
    frames, zeros = list(_frames(rng, shape)), rng.choice([0, 0, 0.3])
    young, old = (_tables(rng, shape, frames, zeros) for _ in range(2))
    for first, second in zip(young, old, strict=True):
        for row, other in zip(first.rows, second.rows, strict=True):
            if row and other:
                row[:] = [a + (b - a) * COVARIATE for a, b in zip(row, other, strict=True)]
    specimen = Specimen(shape, _levels(rng, shape), young, ages=(0, 1))
    return _with_parameters(rng, specimen) if rng.random() < 0.3 else specimen


def logits(rng):
    """Regressions read off a log-linear joint. Some coefficients are changed, or are symbols."""
    shape = rng.choice([(2, 2)] * 4 + [(2, 3), (2, 2, 2), (2, 2, 2)])
    exact, ages = rng.random() < 0.6, (0, 1, 3) * (rng.random() < 0.2)

    def value():
        if not exact and rng.random() < 0.7:
            return Rational(rng.randint(-3, 3), 2)
        return rng.choice([1, -1]) * log(rng.choice([1, 2, 3, 4, 6]))

    def coefficient():
        return value() + (value() * COVARIATE if ages and rng.random() < 0.4 else 0)

    terms = [tuple((a, k) for a, k in enumerate(state) if k) for state in states(shape)[1:]]
    planted = {term: coefficient() * int(len(term) == 1 or rng.random() < 0.6) for term in terms}
    noise, free = rng.choice([0, 0.1, 0.3]), rng.choice([0, 0, 0.3])
    on, conditionals = {}, []
    for frame in _frames(rng, shape):
        if len(frame.target) > 1 or rng.random() < 0.1:
            point = {COVARIATE: S.Zero}
            joint = [weight(planted, s, point) if exact else 1 + sum(s) for s in states(shape)]
            conditionals.append(_read_off(rng, shape, joint, frame, 0.3, noise, 0))
            continue
        found = [{} for _ in range(shape[frame.target[0]] - 1)]
        for term, c in planted.items():
            own = dict(term)
            if (level := own.pop(frame.target[0], 0)) and set(own) <= set(frame.given):
                c = coefficient() if rng.random() < noise else c
                if rng.random() < free:
                    symbol = rng.choice(PARAMETERS)
                    on.setdefault(symbol, c.xreplace({COVARIATE: S.Zero}))
                    c = rng.choice([symbol, symbol, symbol + value()]) + c - c.subs(COVARIATE, 0)
                found[level - 1][tuple(own.items())] = c
        conditionals.append(replace(frame, full=frame.full or rng.random() < 0.5, logits=found))
    off = [
        {s: rng.choice([v, value(), S.Zero]) for s, v in on.items()} for _ in range(2 * bool(on))
    ]
    specimen = Specimen(shape, _levels(rng, shape), conditionals, [on, *off], ages, exact=exact)
    specimen.real_age = rng.random() < 0.5
    return specimen


KINDS = [tables] * 6 + [symbols, symbols, logits, logits, logits, strata]
