"""Stationary laws of finite chains. Our time runs from the tables; a peer is given the kernel."""

from __future__ import annotations

from fractions import Fraction
from typing import Any

import numpy as np
import sympy
from flint import fmpq, fmpq_mat
from sympy.polys.matrices import DomainMatrix

from benchmarks.measure import Stopwatch
from benchmarks.tables import Tables, fingerprint, residue


def weights(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    tables = case.draw(seed)
    with stopwatch:
        law = case.law(tables)
        found, _ = law.weights, law.total
    return _checked(case, tables, map(residue, found))


def cells(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    tables = case.draw(seed)
    with stopwatch:
        found = case.law(tables).cells
    return _checked(case, tables, map(residue, found))


def polynomials(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    """A symbolic law, solved but not yet converted to SymPy."""
    tables = case.draw(seed)
    with stopwatch:
        found: Any = case.law(tables).masses.weights
    point = [fmpq(int(residue(symbol))) for symbol in found.ring.generators]
    return _checked(case, tables, (residue(weight(*point)) for weight in found.values))


def digits(stopwatch: Stopwatch, seed: int, case: Tables, count: int) -> None:
    tables = case.draw(seed)
    with stopwatch:
        _ = case.law(tables).evalf(count).cells


def _checked(case: Tables, tables: list[Any], residues: Any) -> list[int]:
    """The fingerprint of a law, which must survive a sweep: a peer may not finish to confirm it."""
    law = fingerprint(residues)
    if fingerprint(case.swept(tables, np.array(law, object), residue)[0]) != law:
        raise AssertionError("The law is not stationary.")
    return law


def markov_chain(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    from sympy.stats import DiscreteMarkovChain

    kernel = sympy.Matrix(case.kernel(seed, sympy.S))
    with stopwatch:
        law = DiscreteMarkovChain("X", trans_probs=kernel).stationary_distribution()
    return fingerprint(map(residue, law))


def domain_matrix(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    system = DomainMatrix.from_Matrix(sympy.Matrix(_balance(case.kernel(seed, sympy.S))))
    with stopwatch:
        tops, bottom = system[:, :-1].solve_den(system[:, -1:])
        law = tops.to_Matrix() / system.domain.to_sympy(bottom)
    return fingerprint(map(residue, law))


def flint(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    system = _balance(case.kernel(seed, lambda p: fmpq(p.numerator, p.denominator)))
    matrix, side = fmpq_mat(system[:, :-1].tolist()), fmpq_mat(system[:, -1:].tolist())
    with stopwatch:
        law = matrix.solve(side)
    return fingerprint(map(residue, law.entries()))


def _balance(kernel: Any) -> Any:
    """The augmented matrix of the balance equations, of which the last says that the sum is 1."""
    size = len(kernel)
    system = np.hstack([kernel.T - np.identity(size, object), np.zeros((size, 1), object)])
    system[-1] = 1
    return system


def storm_exact(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    import stormpy

    kernel = case.kernel(seed, lambda p: stormpy.Rational(str(p)))
    parts = _storm_parts(kernel, stormpy.ExactSparseMatrixBuilder())
    chain = stormpy.SparseExactDtmc(stormpy.SparseExactModelComponents(*parts))
    with stopwatch:
        law = stormpy.compute_steady_state_distribution(stormpy.Environment(), chain)
    return fingerprint(residue(Fraction(str(cell))) for cell in law.get_values())


def storm_parametric(stopwatch: Stopwatch, seed: int, case: Tables) -> Any:
    """Storm has no parametric steady state, so this asks for each state's long-run average."""
    import stormpy
    from stormpy import pycarl

    names = sorted(sympy.Array(case.draw(seed)).free_symbols, key=str)
    variables = {name: pycarl.Variable(str(name)) for name in names}
    cache = pycarl.cln.factorization_cache

    def function(entry: Any) -> Any:
        polynomial = stormpy.Polynomial(0)
        for name, coefficient in sympy.S(entry).as_coefficients_dict().items():
            term = stormpy.Polynomial(variables.get(name, 1))
            polynomial += term * stormpy.RationalRF(str(coefficient))
        return stormpy.FactorizedRationalFunction(stormpy.FactorizedPolynomial(polynomial, cache))

    kernel = case.kernel(seed, function)
    parts = _storm_parts(kernel, stormpy.ParametricSparseMatrixBuilder())
    chain = stormpy.SparseParametricDtmc(stormpy.SparseParametricModelComponents(*parts))
    questions = [stormpy.parse_properties(f'LRA=? ["s{k}"]')[0] for k in range(len(kernel))]
    with stopwatch:
        law = [stormpy.model_checking(chain, question, True).at(0) for question in questions]
    point = {variables[name]: stormpy.RationalRF(str(residue(name))) for name in names}
    return fingerprint(residue(Fraction(str(cell.evaluate(point)))) for cell in law)


def _storm_parts(kernel: Any, builder: Any) -> tuple[Any, Any]:
    import stormpy

    for (row, column), entry in np.ndenumerate(kernel):
        builder.add_next_value(row, column, entry)
    labels = stormpy.StateLabeling(len(kernel))
    for state, label in [(0, "init"), *((k, f"s{k}") for k in range(len(kernel)))]:
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    return builder.build(), labels
