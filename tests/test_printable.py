"""Answers of more than 4,300 digits print, and are otherwise ordinary numbers."""

import pickle

import sympy

import symcompat as sc
from symcompat.exact.printable import printable_integer

BIG = 10**5000
DIGITS = "1" + "0" * 5000
LAW = sc.joint({"X": [0, 1]}, [BIG, 2 * BIG + 1])


def test_a_long_probability_prints_in_full():
    cell, total = LAW.prob("X=0"), "3" + "0" * 4999 + "1"
    assert str(cell) == repr(cell) == sympy.pretty(cell, wrap_line=False) == f"{DIGITS}/{total}"
    assert sympy.latex(cell) == rf"\frac{{{DIGITS}}}{{{total}}}"
    assert str(pickle.loads(pickle.dumps(LAW.cells))).startswith(f"({DIGITS}/{total}, ")


def test_a_notebook_shows_certified_decimals():
    assert LAW.cells[1]._repr_latex_().startswith(r"$\approx 0.666666666666667 \quad")
    tiny = sc.joint({"X": [0, 1]}, [1, BIG]).cells[0]
    assert tiny._repr_latex_().startswith(r"$\approx 1.00000000000000 \cdot 10^{-5000} \quad")


def test_a_long_probability_is_the_plain_fraction():
    cell, plain, x = LAW.cells[0], sympy.Rational(BIG, 3 * BIG + 1), sympy.Symbol("x")
    assert {cell} == {plain}
    assert (cell * x + cell) - (plain * x + plain) == 0
    assert sum(LAW.cells) == 1
    assert sc.joint(LAW.levels, LAW.cells) == LAW
    assert LAW.to_matrix() == sympy.Matrix([[plain, 1 - plain]])


def test_a_long_integer_prints_in_full():
    number = pickle.loads(pickle.dumps(printable_integer(BIG)))
    assert number == BIG
    assert f"{number} {[number]}" == f"{DIGITS} [{DIGITS}]"
