"""Numbers, the zero test and certified digits."""

import math
import pickle
import random
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import sympy
from sympy import E, Rational, exp, log, pi, sqrt
from sympy.abc import a, b
from sympy.core.symbol import Str

import symcompat as sc
from symcompat.exact import expressions
from symcompat.exact.digits import Rounding
from symcompat.exact.numbers import Estimate, decimal, from_float
from symcompat.exact.polynomials import Ring
from symcompat.exact.zero import is_zero, sign

HALF = Rational(1, 2)


@pytest.mark.parametrize(
    ("number", "value"),
    [
        (0.2, "1/5"),
        (1 - 0.8, "1/5"),
        (2 / 3, "2/3"),
        (0.1 + 0.2, "3/10"),
        (1e-17, "1e-17"),
        (-0.123456789012, "-0.123456789012"),
        (np.float64(0.7), "7/10"),
        (np.float32(0.1), "1/10"),
        (sympy.Float(2 / 3), "2/3"),
        (sympy.Float("0.2", 40), "1/5"),
    ],
)
def test_floats_that_are_exact(number, value):
    assert from_float(number) == Rational(value)


@pytest.mark.parametrize("number", [math.log(6), 1 - 2**-53, 2**-60, sympy.Float(math.pi), -math.e])
def test_floats_that_are_approximate(number):
    estimate = from_float(number)
    assert isinstance(estimate, Estimate)
    assert float(estimate.value) == float(number)
    assert estimate.radius == abs(estimate.value) / 10**12
    copy = pickle.loads(pickle.dumps(estimate))
    assert (copy, copy.radius) == (estimate, estimate.radius)
    assert from_float(number) != estimate


def test_long_numerals():
    assert decimal("0." + "3" * 6000) == Rational(10**6000 // 3, 10**6000)
    with pytest.raises(sc.TooLarge):
        decimal("1e999999999")


@pytest.mark.parametrize(
    "expr",
    [
        log(6) - log(2) - log(3),
        log(Rational(9, 4)) - 2 * log(Rational(3, 2)),
        log(10**40 + 10**20) - 20 * log(10) - log(10**20 + 1),
        exp(a + b) - exp(a) * exp(b),
        1 / (1 + exp(a)) + 1 / (1 + exp(-a)) - 1,
        (1 + exp(HALF)) ** 2 - 1 - 2 * exp(HALF) - E,
        (sqrt(2) + sqrt(3)) ** 2 - 5 - 2 * sqrt(6),
        exp(a * log(6)) - 2**a * 3**a,
        exp((a + b) ** 2) - exp(a**2) * exp(2 * a * b + b**2),
        (pi + 1) ** 2 - pi**2 - 2 * pi - 1,
        log(2 * exp(a)) - a - log(2),
        (a**2 - b**2) / (a - b) - a - b,
    ],
)
def test_zeros_in_disguise(expr):
    assert is_zero(expr) is True
    assert is_zero(expr + Rational(1, 10**60)) is False


def test_what_cannot_be_proved_is_not_guessed():
    assert is_zero(sympy.sin(1) ** 2 + sympy.cos(1) ** 2 - 1) is None
    assert is_zero(sqrt(a**2) - a) is not True
    assert is_zero(log(a**2) - 2 * log(a)) is not True
    assert is_zero(sqrt(3 + 2 * sqrt(2)) - 1 - sqrt(2)) is not False
    assert sign(exp(pi * sqrt(163)) - 640320**3 - 744) == -1


@pytest.mark.parametrize("seed", range(30))
def test_expanding_never_changes_a_value(seed):
    rng = random.Random(seed)
    atoms = [
        a,
        b,
        exp(a),
        exp(-a / 2),
        exp(Rational(1, 3)),
        sqrt(2),
        sqrt(6),
        log(4),
        log(6),
        2**a,
        pi,
    ]
    expr = math.prod(sum(rng.randint(1, 3) * x for x in rng.sample(atoms, 3)) for _ in range(3))
    assert is_zero(expr - sympy.expand(expr)) is True
    assert is_zero(expr - sympy.expand(expr) + rng.choice(atoms) / 10**30) is False


def test_rounding_of_fractions_agrees_with_decimal():
    rng = random.Random(0)
    for _ in range(2000):
        top, bottom = rng.randint(-(10**6), 10**6), rng.choice([2, 5, 7, 10]) ** rng.randint(0, 9)
        digits = rng.randint(1, 7)
        assert Rounding(digits).ratio(top, bottom) == Context(digits, ROUND_HALF_UP).divide(
            top, bottom
        )
    assert str(Rounding(3).ratio(9995, 10000)) == "1.00"
    assert str(Rounding(4, fixed=True).ratio(269, 1000)) == "0.2690"


def test_digits_agree_with_interval_arithmetic():
    digits = Rounding(60).of(1 / (1 + exp(Rational(2, 5))))
    mpmath.iv.dps = 80
    error = 1 / (1 + mpmath.iv.exp(mpmath.iv.mpf(2) / 5)) - mpmath.iv.mpf(str(digits))
    assert abs(error) < mpmath.iv.mpf("0.5e-60")


def test_a_tie_in_disguise():
    one = 1 / (1 + E) + 1 / (1 + exp(-1))
    assert Rounding(2).each([one / 8, -one / 8, one - 1]) == [Decimal("0.13"), Decimal("-0.13"), 0]
    assert Rounding(2).of(one / 8 - exp(-1000)) == Decimal("0.12")


def test_long_polynomials_are_ordinary_sympy_expressions():
    symbols = sympy.symbols("z y x_1 x_10 A")
    expr = (1 + sum(symbols) - Fraction(7, 3) * symbols[0]) ** 4
    ring = Ring(symbols)
    assert ring.expr(ring.fraction(expr)[0]) == sympy.expand(expr)


@pytest.mark.parametrize("seed", range(20))
def test_short_cuts_build_what_sympy_would(seed):
    rng = random.Random(seed)
    atoms = [a, b, sympy.Dummy("a"), sympy.Symbol("n", integer=True), a**2, log(3), HALF, -1, 3]
    for _ in range(10):
        terms = [sympy.Mul(*rng.choices(atoms, k=2)) for _ in range(rng.randint(1, 3))]
        total, ring = sympy.Add(*terms), Ring(rng.sample(atoms[:4], 4))
        assert expressions.exponential(total) == exp(total)
        assert expressions.log(terms[0]) == log(terms[0])
        assert expressions.sum_of(terms) == total
        assert expressions.product_of(terms) == sympy.Mul(*terms)
        if not total.has(log):
            polynomial, _ = ring.fraction(total)
            assert ring.expr(polynomial) == total == ring.unsimplified(polynomial).doit()


def test_algebraic_numbers_are_told_from_zero_however_close():
    root = sympy.CRootOf(a**5 - 3 * a + 1, 1)
    cube = sympy.cbrt(10 + sqrt(108)) - sympy.cbrt(sqrt(108) - 10) - 2  # Cardano's example
    for zero in (sqrt(5 + 2 * sqrt(6)) - sqrt(2) - sqrt(3), root**5 / (3 * root - 1) - 1, cube):
        assert is_zero(zero) is True
        assert sign(zero - Rational(1, 10**300)) == -1


def test_real_roots_are_numbered_as_sympy_numbers_them():
    for root in sympy.Poly(a**7 - 7 * a**5 + 11 * a**3 - 3 * a + HALF).real_roots():
        assert abs(float(Rounding(12).of(root)) - float(root.evalf(15))) < 1e-10


def test_indicators_are_tried_only_at_levels():
    w, names = sympy.Symbol("w"), sympy.Tuple(Str("m"), Str("f"))
    male, female = (expressions.Indicator(w, level, names) for level in names)
    assert is_zero(male * exp(a) - female) is False
    assert is_zero(male * female) is not False and is_zero(male + female - 1) is not False
