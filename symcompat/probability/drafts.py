"""Conditionals given from Python, before a model binds them to its variables."""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy
from sympy import Expr, S, Symbol

from symcompat.display.blocks import Block, Paragraph
from symcompat.errors import ModelError
from symcompat.notation.parser import blaming, parse
from symcompat.notation.reading import Reader
from symcompat.probability.conditional import Conditional
from symcompat.probability.entries import Entries, read_entries
from symcompat.probability.formula import matched, variables_in
from symcompat.probability.labelling.indexed import frame_table, from_cpd, has_labels, is_cpd
from symcompat.probability.labelling.labelled import aligned
from symcompat.probability.regression import Regression
from symcompat.probability.result import Substitution
from symcompat.probability.scope import Scope
from symcompat.probability.specification import Specification, replace_origin
from symcompat.probability.stating.draws import stated
from symcompat.probability.table import Table
from symcompat.probability.variables import Space, Variable, as_names


def table(
    target: Any, given: Any, rows: Any, *, full: bool = False, rounded: bool = False
) -> Conditional:
    """A conditional with a row per configuration of `given`, and a column per level of `target`.

    Each is a name or a list of names, and the last name varies fastest. An entry is a number, a
    SymPy expression or text; a row of None is left unstated. A `full` conditional ignores the
    variables that it does not name. With `rounded`, decimals are good to half their last digit.

    >>> table("X", "Y", [[0.8, 0.2], ["1/3", "2/3"]])
        P(X | Y) | X=0  X=1
        ---------+---------
        Y=0      | 0.8  0.2
        Y=1      | 1/3  2/3
    """
    targets, predictors = _spaces(target, given)
    with blaming(f"The table for {', '.join(targets.names)}"):
        if has_labels(rows):
            return replace(frame_table(rows, targets.names, predictors.names, rounded), full=full)
        entries = read_entries(rows, rounded)
    return _TableDraft(targets=targets, predictors=predictors, full=full, entries=entries)


def logit(target: Any, predictor: Any) -> Conditional:
    """The full conditional of a binary variable, from the log odds of its second level.

    Symbols match variables by name. The predictor can also be text in the notation.

    >>> from sympy.abc import Y, a, b
    >>> logit("X", a + b * Y).expr
    exp(X*(Y*b + a))/(exp(Y*b + a) + 1)
    """
    targets, predictors = _spaces(target, None)
    if len(targets) > 1:
        raise ModelError("A logit has one target. Use sc.conditional for several.")
    return _FormulaDraft(
        targets=targets, predictors=predictors, full=True, source=_source(predictor)
    )


def conditional(
    target: Any, given: Any, expr: Any, *, normalize: bool = False, full: bool = False
) -> Conditional:
    """A conditional from its probability as a function of the target's value.

    With `normalize` the formula is a kernel, and is divided by its sum over the target.

    >>> from sympy.abc import X, Y
    >>> conditional("X", "Y", 1 + X + X * Y, normalize=True).rows
    ((1/3, 2/3), (1/4, 3/4))
    """
    targets, predictors = _spaces(target, given)
    return _FormulaDraft(
        targets=targets, predictors=predictors, full=full, source=_source(expr), normalize=normalize
    )


def specify(
    conditionals: Any,
    levels: Mapping[Any, Any] | None = None,
    given: Any = None,
    assume: Any = (),
) -> Specification:
    """Bind conditionals to variables, whose levels are declared, inferred, or 0 and 1."""
    if isinstance(conditionals, Conditional) or is_cpd(conditionals):
        conditionals = [conditionals]
    listed = list(conditionals) if isinstance(conditionals, Iterable) else [conditionals]
    listed = [from_cpd(c) if is_cpd(c) else c for c in listed]
    if not all(isinstance(part, Conditional) for part in listed):
        raise ModelError(
            "A Model takes a list of conditionals from sc.table, sc.logit or sc.conditional. "
            "For text, use sc.model."
        )
    known = {variable.name: variable for variable in Space.of({} if levels is None else levels)}
    covariates = Space(tuple(known.pop(name, Variable(name, ())) for name in as_names(given)))
    space = _inferred(listed, known, covariates)
    bound = [
        c.bind(space, covariates) if isinstance(c, Draft) else _checked(c, space) for c in listed
    ]
    reader = Reader(symbol for part in bound for symbol in part.free_symbols)
    assumed = [assume] if isinstance(assume, str | sympy.Basic) else assume or ()
    conditions = [reader.condition(parse(a)) if isinstance(a, str) else a for a in assumed]
    return Specification.assuming(space, tuple(bound), covariates, conditions)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Draft(Conditional):
    """A conditional that knows the names of its variables, but not yet their levels.

    On its own it behaves as it would in a model with no other conditional.
    """

    @abstractmethod
    def bind(self, space: Space, covariates: Space) -> Conditional:
        """The validated conditional."""

    def sizes(self) -> Iterable[tuple[Sequence[str], int]]:
        """Groups of variables, each with the number of configurations that it must have."""
        return ()

    @cached_property
    def _alone(self) -> Conditional:
        return specify([self]).conditionals[0]

    @property
    def expr(self) -> Expr:
        return self._alone.expr

    @property
    def table(self) -> Table:
        return self._alone.table

    @property
    def free_symbols(self) -> set[Symbol]:
        return self._alone.free_symbols

    def substituted(self, substitution: Substitution) -> Any:
        return _Substituted(
            targets=self.targets,
            predictors=self.predictors,
            full=self.full,
            draft=self,
            substitution=substitution,
        )

    def blocks(self) -> Sequence[Block]:
        try:
            return self._alone.blocks()
        except ModelError as error:  # other conditionals, or declared levels, may yet settle it
            return [Paragraph(self.heading, f" cannot be read without a Model's levels. {error}")]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _TableDraft(Draft):
    entries: Entries

    def sizes(self) -> Iterable[tuple[Sequence[str], int]]:
        rows, columns = self.entries.shape
        return [(self.target, columns)] * bool(columns) + [(self.given, rows)]

    def bind(self, space: Space, covariates: Space) -> Conditional:
        targets, predictors = space.only(self.target), space.only(self.given)
        for (names, size), part, kind in zip(
            reversed(list(self.sizes())), (predictors, targets), ("row", "column"), strict=False
        ):
            if size != part.size:
                lacking = f" Nothing is given for {part.describe(size)}." * (size < part.size)
                raise ModelError(
                    f"The table for {', '.join(self.target)} has {size} {kind}(s), but needs "
                    f"{part.size}: one for each configuration of {', '.join(names) or 'nothing'}."
                    f"{lacking if size < part.size else ''} Give each {kind} once, with None for a "
                    "row that is unstated, or declare other levels with Model(..., levels=...)."
                )
        return self.entries.table(targets=targets, predictors=predictors, full=self.full)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _FormulaDraft(Draft):
    source: Any
    normalize: bool | None = None  # None for a logit

    def bind(self, space: Space, covariates: Space) -> Conditional:
        targets, is_logit = space.only(self.target), self.normalize is None
        with blaming(f"The formula for {', '.join(self.target)}"):
            scope = Scope(space, covariates)
            expr = matched(scope.value(self.source), space + covariates)
            used = variables_in([expr], space)
            others = used.without(name for name in self.target if name in used)
            predictors = others if self.full else space.only(self.given)
            scope.require_behind_bar(used, predictors if is_logit else predictors + targets)
            fields = {"targets": targets, "predictors": predictors, "full": self.full}
            if self.normalize is not None:
                return stated(expr, self.normalize, spellings=scope.spellings, **fields)
            scope.require_binary(targets)
            return Regression.of([S.Zero, expr], spellings=scope.spellings, **fields)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Substituted(Draft):
    draft: Draft
    substitution: Substitution

    def sizes(self) -> Iterable[tuple[Sequence[str], int]]:
        return self.draft.sizes()

    def bind(self, space: Space, covariates: Space) -> Conditional:
        for symbol in self.substitution.values:
            if symbol.name in space:
                raise ModelError(f"{symbol} is a variable here, so .subs() cannot give it a value.")
        return self.draft.bind(space, covariates).substituted(self.substitution)


def _source(formula: Any) -> Any:
    if isinstance(formula, str):
        parse(formula)
    else:
        Reader().value(formula)
    return formula


def _spaces(target: Any, given: Any) -> tuple[Space, Space]:
    targets, predictors = as_names(target), as_names(given)
    if not targets:
        raise ModelError("A conditional needs a target. Name a variable.")
    for name in targets + predictors:
        if (targets + predictors).count(name) > 1:
            raise ModelError(f"{name} is named twice in one conditional. Name it once.")
    return Space(tuple(map(Variable, targets))), Space(tuple(map(Variable, predictors)))


def _checked(conditional: Conditional, space: Space) -> Conditional:
    variables = conditional.targets + conditional.predictors
    if isinstance(conditional, Table) and any(v != space[v.name] for v in variables):
        return aligned(conditional, space)
    for variable in variables:
        if variable != space[variable.name]:
            raise ModelError(
                f"{variable.name} has the levels {list(variable.levels)} in one place and "
                f"{list(space[variable.name].levels)} in another. Use the same, in the same order."
            )
    return replace_origin(conditional)


def _inferred(
    conditionals: Sequence[Conditional], declared: dict[str, Variable], covariates: Space
) -> Space:
    names = [name for c in conditionals for name in c.target]
    names = list(dict.fromkeys(names + [name for c in conditionals for name in c.given]))
    if clash := [name for name in names if name in covariates]:
        raise ModelError(
            f"{clash[0]} is a covariate, so it cannot be a table's variable or a target."
        )
    ready = [c for c in reversed(conditionals) if not isinstance(c, Draft)]
    bound = (v for c in ready for v in c.targets + c.predictors)
    known = {variable.name: variable for variable in bound} | declared
    groups = [group for c in conditionals if isinstance(c, Draft) for group in c.sizes()]
    while True:
        # A group with one variable of unknown size settles that size.
        for group, size in groups:
            unknown = [name for name in group if name not in known]
            count, left = divmod(size, math.prod(len(known[n]) for n in group if n in known))
            if len(unknown) == 1 and count and not left:
                known[unknown[0]] = Variable(unknown[0], tuple(range(count)))
                break
        else:
            break
    order = declared if set(names) <= set(declared) else dict.fromkeys([*names, *declared])
    return Space(tuple(known[name] if name in known else Variable(name) for name in order))
