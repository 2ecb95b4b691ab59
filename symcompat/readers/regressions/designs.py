"""The columns of a design matrix: from what patsy or formulaic recorded, or from their labels."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symcompat.errors import ModelError
from symcompat.exact.numbers import centre, from_float
from symcompat.exact.sweep import Array
from symcompat.probability.variables import Variable
from symcompat.readers.regressions.fitted import Column, Contrast, names_in
from symcompat.readers.regressions.labels import (
    Vocabulary,
    factor_name,
    pieces,
    unreadable,
)

_Coded = tuple[str, Sequence[Any] | None, Any]
"""A factor's code, with its levels and their contrast matrix if it is categorical."""


def from_formula(spec: Any, vocabulary: Vocabulary) -> tuple[dict[str, Column], list[Variable]]:
    """Each column of a formula's design by its label, and the categorical variables in them."""
    columns: list[Column] = []
    variables = []
    for term in _patsy(spec) if hasattr(spec, "term_codings") else _formulaic(spec):
        choices: list[Sequence[Contrast | Expr]] = []
        for code, levels, matrix in term:
            name = factor_name(code)
            if levels is None:
                choices.append([vocabulary.factor(name) if name else vocabulary.formula(code)])
                continue
            codings = [[centre(from_float(float(w))) for w in c] for c in np.asarray(matrix).T]
            if name is not None:
                variables.append(variable := Variable.of(name, list(levels)))
                weights = (dict(zip(variable.levels, c, strict=True)) for c in codings)
                choices.append([Contrast(name, coding) for coding in weights])
            elif list(levels) == [False, True]:
                choices.append([vocabulary.tested(code, *coding) for coding in codings])
            else:
                raise unreadable(code)
        # In both libraries the first factor of an interaction varies fastest.
        columns += [product[::-1] for product in itertools.product(*reversed(choices))]
    if len(columns) != len(spec.column_names):
        raise ModelError("a variable of the formula has several columns. Give each its own name.")
    return dict(zip(spec.column_names, columns, strict=True)), variables


def _patsy(info: Any) -> Iterator[list[_Coded]]:
    for subterm in itertools.chain(*info.term_codings.values()):
        matrices = {f: contrast.matrix for f, contrast in subterm.contrast_matrices.items()}
        yield [(f.code, info.factor_infos[f].categories, matrices.get(f)) for f in subterm.factors]


def _formulaic(spec: Any) -> Iterator[list[_Coded]]:
    states = {factor.expr: state for factor, state in spec.factor_contrasts.items()}
    for term in (term for row in spec.structure for term in row.scoped_terms):
        coded: list[_Coded] = [] if term.scale == 1 else [(repr(term.scale), None, None)]
        for scoped in term.factors:
            if (state := states.get(code := scoped.factor.expr)) is not None:
                coded.append((code, state.levels, state.get_coding_matrix(scoped.reduced)))
            else:
                is_quoted = scoped.factor.factor.eval_method.value == "lookup"
                coded.append((f"Q({code!r})" if is_quoted else code, None, None))
        yield coded


def from_labels(labels: Sequence[str], vocabulary: Vocabulary) -> list[Column]:
    """The columns of a matrix that the user built, such as `const`, `y:z` and `smoke_yes`."""
    columns = []
    for label in labels:
        if label in vocabulary.known or label in vocabulary.numeric:
            factors = [label]
        elif all(word.partition("^")[0] in labels for word in label.split(" ")):
            factors = [f for word in label.split(" ") for f in pieces(word)]  # PolynomialFeatures
        else:
            factors = pieces(label)
        columns.append(vocabulary.column(factors))
    return columns


def checked(
    columns: Sequence[Column], labels: Sequence[str], data: Array, vocabulary: Vocabulary
) -> list[Column]:
    """The columns, unless their values show that they are not what their labels say."""
    values = np.asarray(data, float).T
    modelled, covariates = [], {}
    for k, column in enumerate(columns):
        names = [name for part in column for name in names_in(part)]
        if any(name in vocabulary.known for name in names):
            modelled.append(k)
        if not column and (values[k] != 1).any():
            raise ModelError(f"the column {labels[k]} is not all ones. Give it another name.")
        if len(column) != 1:
            continue
        if (variable := vocabulary.known.get(names[0] if names else "")) is None:
            if set(names).isdisjoint(vocabulary.numeric) and np.ptp(values[k]):
                covariates[(values[k] + 0.0).tobytes()] = k
        elif variable.levels and (allowed := _values(column[0], variable)):
            if not (inside := np.isin(values[k], allowed)).all():
                raise ModelError(
                    f"the column {labels[k]} holds {values[k][~inside][0]:g}, but {variable.name} "
                    f"has the levels {list(variable.levels)}. Code it the same in every model."
                )
    for j, k in itertools.product(modelled, range(len(columns))):
        if (found := covariates.get((values[j] * values[k] + 0.0).tobytes(), k)) != k:
            raise ModelError(
                f"the column {labels[found]} has no model, but is {labels[j]} times {labels[k]} in "
                f"every row. Write it as {labels[j]}:{labels[k]}. If it is a covariate of its own, "
                f"say so: numeric=[{labels[found]!r}]."
            )
    # A column of ones is the intercept, whatever it is called.
    ones = {k for k in range(len(columns)) if k not in modelled and (values[k] == 1).all()}
    is_plain = [all(isinstance(part, Symbol) for part in column) for column in columns]
    return [() if k in ones and is_plain[k] and all(columns) else c for k, c in enumerate(columns)]


def _values(part: Contrast | Expr, variable: Variable) -> list[float]:
    """The values that a column of one factor can take, where that is plain."""
    if isinstance(part, Contrast):
        return [*map(float, (part.other, *part.weights.values()))] if len(part.weights) == 1 else []
    return [*map(float, variable.levels)] if isinstance(part, Symbol) and variable.numeric else []
