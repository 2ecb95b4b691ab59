"""Input that is too large is refused, and input near it is not. No test here measures time."""

import dataclasses
import functools
import itertools
from fractions import Fraction

import pytest
import sympy
from click.testing import CliRunner

import symcompat as sc
from symcompat.cli.commands import symcompat

PAIR = "P(X=1 | Y) = 0.2 + 0.6 Y \n P(Y=1 | X) = 0.2 + 0.3 X"
LINEAR = "P({}=1 | rest) = 0.1 + 0.2 {} + 0.3 {}"
LOGISTIC = "logit P({}=1 | rest) = -0.2 + 0.5 {} + 0.3 {}"
COPYING = "P({}=1 | rest) = {} {}"


@pytest.fixture(autouse=True)
def _restored_limits():
    before = dataclasses.asdict(sc.limits)
    yield
    for name, value in before.items():
        setattr(sc.limits, name, value)


def entry(formula):
    return f"P(X=1 | Y) = {formula} \n P(Y=1 | X) = 1/3"


def nested(opening, inner, depth):
    return opening * depth + inner + ")" * depth


def ring(count, line=LINEAR):
    names = ([f"X{(k + j) % count}" for j in (0, -1, 1)] for k in range(count))
    return sc.model("\n".join(line.format(*three) for three in names))


def scan():
    return sc.model(PAIR).scan()


def continued_fraction(depth):
    value = sympy.Symbol("a")
    for _ in range(depth):
        value = sympy.Add(2, sympy.Pow(value, -1, evaluate=False), evaluate=False)
    return value


def deep_list(depth):
    return functools.reduce(lambda inner, _: [inner], range(depth), [1, 2])


TEXTS = {
    "power": ("digits", entry("9^9^9")),
    "numeral": ("digits", entry("1e999999999")),
    "tiny numeral": ("digits", entry("1e-999999999")),
    "long numeral": ("digits", entry("0." + "3" * 200_000)),
    "tower": ("exponent", entry("exp(-exp(exp(exp(exp(5)))))")),
    "factorial": ("exponent", entry("1/(9!)!")),
    "power of a symbol": ("exponent", entry("t^(10^9)")),
    "expansion": ("terms", entry("(a + b + c + d)^5000")),
    "brackets": ("nesting", entry(nested("(", "t", 1000))),
    "constant expits": ("nesting", entry(nested("expit(", "1", 40))),
    "constant probits": ("nesting", entry(nested("Phi(", "1", 40))),
    "logits of logits": ("terms", entry(nested("logit(", "t", 40))),
    "levels": ("states", "X in {1, ..., 1000000000} \n P(X) ∝ X"),
    "entries": ("formula_cells", "X, Y in {1, ..., 1000} \n P(X, Y) ∝ X + Y"),
    "trials": ("exponent", "X ~ Binomial(10^9, p)"),
}
CALLS = {
    "endless levels": ("states", lambda: sc.joint({"X": itertools.count()}, [1])),
    "deep SymPy": ("nesting", lambda: sc.Model([sc.logit("X", continued_fraction(400))])),
    "cells": ("states", lambda: ring(40, LOGISTIC).stationary().cells),
    "event": ("states", lambda: ring(40, LOGISTIC).stationary().prob("X0=1")),
    "kernel": ("kernel_states", lambda: ring(40).scan().kernel),
    "closed form": ("solve_states", lambda: ring(17, LOGISTIC).stationary().cells),
    "symbolic answer": ("terms", lambda: ring(6, LOGISTIC).stationary().cells),
    "large verdict": ("transitions", lambda: ring(22).check()),
    "large digits": ("transitions", lambda: repr(ring(21, LOGISTIC).stationary().evalf(4))),
    "large classes": ("transitions", lambda: ring(22, COPYING).scan().periods),
    "orders": ("orders", lambda: ring(8).compare_orders()),
    "long order": ("updates", lambda: sc.model(PAIR).scan(["X", "Y"] * 10**5)),
    "deep cells": ("nesting", lambda: sc.joint({"X": [0, 1]}, deep_list(5000))),
    "shuffles": ("terms", lambda: ring(14).shuffled_scan().after(1, (0,) * 14).cells),
    "program": ("program_states", lambda: ring(13).nearest()),
    "rate": ("eigenvalues", lambda: ring(10).scan().rate),
    "symbolic sweeps": ("closed_form", lambda: ring(8).scan().after("k", (0,) * 8)),
    "digits": ("digits", lambda: scan().stationary().evalf(10**9)),
    "exact sweeps": ("digits", lambda: scan().after(10**30, (0, 0)).cells),
    "tolerance": ("digits", lambda: scan().sweeps_within("1e-99999")),
    "simulation": ("sweeps", lambda: scan().simulate(10**9)),
    "working": ("working", lambda: sc.verify("x = 1\n" * 10**5)),
    "links": ("links", lambda: sc.verify("x = 1\n" * 1000)),
    "problems": ("problems", lambda: sc.exercise(count=10**9)),
}


@pytest.mark.parametrize(("limit", "text"), TEXTS.values(), ids=TEXTS)
def test_large_text_is_refused_in_python_and_on_the_command_line(limit, text, tmp_path):
    with pytest.raises(sc.TooLarge, match=rf"symcompat\.limits\.{limit}\b"):
        sc.model(text).stationary().exact()
    (path := tmp_path / "model.txt").write_text(text, "utf-8")
    result = CliRunner().invoke(symcompat, ["stationary", str(path), "--exact"])
    assert result.exit_code == 2
    assert f"--limit {limit}=N" in result.output


@pytest.mark.parametrize(("limit", "call"), CALLS.values(), ids=CALLS)
def test_large_work_is_refused(limit, call):
    with pytest.raises(sc.TooLarge, match=rf"symcompat\.limits\.{limit}\b"):
        call()


def test_a_limit_can_be_raised(tmp_path):
    text = entry(nested("(", "1/2", 60))
    (path := tmp_path / "model.txt").write_text(text)
    assert CliRunner().invoke(symcompat, ["check", str(path)]).exit_code == 2
    assert CliRunner().invoke(symcompat, ["check", str(path), "--limit=nesting=70"]).exit_code == 0
    sc.limits.nesting = 70
    assert sc.model(text).stationary().prob("X=1") == Fraction(1, 2)


def test_integers_too_long_for_str_are_shown():
    with pytest.raises(sc.ModelError, match="not a level of X"):
        scan().stationary()[10**5000, 1]
    with pytest.raises(sc.ModelError, match="not a number of sweeps"):
        scan().after(-(10**5000), (0, 0))
    assert "1" + "0" * 5000 in repr(scan().simulate(5, seed=10**5000))


def test_a_range_of_levels_counts_its_steps():
    assert sc.joint({"X": range(0, 10**9, 5 * 10**8)}, [1, 3]).prob("X>0") == Fraction(3, 4)


def test_very_many_sweeps_still_have_digits():
    assert scan().after(10**30, (0, 0)).prob("Y=1", 20) == scan().stationary().prob("Y=1", 20)


def test_an_event_can_sum_more_variables_than_a_formula_can_list():
    sc.limits.formula_cells = 100
    law = sc.joint({f"X{k}": [0, 1] for k in range(10)}, [1] * 1024)
    assert law.prob(" + ".join(law.variables) + " >= 8") == Fraction(45 + 10 + 1, 1024)


def test_the_slowest_start_decides_the_sweeps_needed():
    chain = ring(4).scan()
    starts = itertools.product((0, 1), repeat=4)
    firsts = [sum(bool(500 * d > 1) for d in chain.distances(s, 12)) for s in starts]
    assert min(firsts) < max(firsts) == chain.sweeps_within("1/500") < 12


def test_and_joins_conditions():
    law = scan().stationary()
    assert law.prob("X=1 and Y=1") == law.prob("X=1 & Y=1") == Fraction(8, 41)
    with pytest.raises(sc.ModelError, match=r"\[X=1\] \+ \[Y=1\] >= 1"):
        law.prob("X=1 or Y=1")
    assert law.prob("[X=1] + [Y=1] >= 1") == Fraction(21, 41)
