"""Lines such as `X | Y ~ Normal(b Y, var=1)`: the supports they set, and their conditionals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import sympy
from sympy import Expr, S

from symcompat.errors import ModelError, Unsupported
from symcompat.exact.expressions import exponent_of, log_odds, substitute
from symcompat.exact.numbers import centre
from symcompat.exact.zero import sign
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import Call, Name, Negation, Node, Range, Relation, ungrouped
from symcompat.probability.conditional import Conditional
from symcompat.probability.formula import from_formula
from symcompat.probability.infinite.density import (
    KERNEL,
    Density,
    natural,
    require_valid,
    require_within,
)
from symcompat.probability.infinite.families import FAMILIES
from symcompat.probability.regression import Regression
from symcompat.probability.variables import Space, Support, Variable

_ALTERNATIVES = {"var": "sd", "rate": "scale"}
_CHOICES = {
    "var": "var=... or sd=...",
    "rate": "rate=... or scale=...",
    "start": "start=0 to count failures, or start=1 to count trials",
}


def family_of(node: Call) -> str:
    """The family that a call names."""
    if node.function not in FAMILIES:
        raise ModelError(
            f"{node.function} is not a family. Use one of {', '.join(FAMILIES)}, or give a kernel: "
            "P(X | Y) ∝ ..."
        )
    return node.function


def arguments_of(node: Call, reader: Reader) -> tuple[Expr, ...]:
    """The arguments of a call, in its family's own order and convention, and then its spread."""
    values, spread = [], S.One
    for keyword, argument in _matched(node):
        value = reader.formula(argument)
        if keyword in _ALTERNATIVES.values():
            if not (middle := centre(value)).free_symbols and sign(middle) != 1:
                raise ModelError(f"{keyword} must be positive, but is {middle}. Correct it.")
            spread = middle
            value = value**2 if keyword == "sd" else 1 / value
        values.append(value)
    return (*values, spread)


def drawn_variable(name: str, node: Call, declared: Variable | None) -> Variable:
    """The variable that a `~` line makes, truncated by what is `declared` of it."""
    family = family_of(node)
    sizes = [Reader().formula(a) if k in ("n", "start") else S.One for k, a in _matched(node)]
    whole = natural(name, family, sizes)
    if whole is None:
        if declared is None or declared.support is not None:
            raise Unsupported(
                f"The number of trials is not a number, so the values of {name} are not known. "
                f"If it is a finite variable, declare them: {name} in {{0, 1, ..., 10}}"
            )
        return declared
    if declared is None:
        return whole
    if declared.support is not None and whole.support is not None:
        if declared.support.discrete == whole.support.discrete:
            low = max(declared.support.low, whole.support.low)
            high = min(declared.support.high, whole.support.high)
            if low < high:
                return Variable.on(name, Support(low, high, whole.support.discrete))
    if declared.support and not declared.support.discrete and (whole.support or Support()).discrete:
        raise ModelError(f"{name} is a count. Truncate it with a list: {name} in {{0, 1, ..., 5}}")
    require_within(declared, whole)
    return declared


def support_of(node: Range) -> Support:
    """The interval of a line such as `X in (0, 5)`. Its ends have no mass, so are left out."""
    low, high = _end(node.low), _end(node.high)
    finite = low.is_finite and high.is_finite
    if not (sign(high - low) == 1 if finite else low < high):
        raise ModelError("the first end of an interval must be below the second. Correct one.")
    return Support(low, high)


def drawn(family: str, arguments: tuple[Expr, ...], **fields: Any) -> Conditional:
    """The conditional of a family, which is a table or a regression if it is finite.

    The family's own `arguments` may be followed by a spread, as `arguments_of` gives them.
    """
    both: Space = fields["targets"] + fields["predictors"]
    count = len(FAMILIES[family].arguments)
    arguments, spread = arguments[:count], sympy.Mul(*arguments[count:])
    if not both.finite:
        return Density(family=family, arguments=arguments, spread=spread, **fields)
    target = both.variables[0]
    require_valid(family, tuple(map(centre, arguments)), both)
    x, whole = target.symbol, natural(target.name, family, arguments)
    if whole is not None and (exponent := _log_linear(family, arguments, x)) is not None:
        return Regression.of([substitute(exponent, {x: v}) for v in target.values], **fields)
    if whole is None:
        return from_formula(_binomial_of(arguments[0], arguments[1], both), True, **fields)
    kernel = FAMILIES[family].density(x, *arguments)
    if family == "Poisson":
        kernel *= sympy.exp(arguments[0])
    return from_formula(kernel, target != whole, **fields)


def stated(expr: Expr, normalize: bool, **fields: Any) -> Conditional:
    """The conditional whose probability, or with `normalize` whose kernel, is `expr`."""
    targets: Space = fields["targets"]
    if (targets + fields["predictors"]).finite:
        return from_formula(expr, normalize, **fields)
    if not normalize or len(targets) > 1:
        raise Unsupported(
            "With a variable that has infinitely many values, give one target at a time: as a "
            "family, X | Y ~ Normal(Y, var=1), or as a kernel, P(X | Y) ∝ ... (normalize=True)."
        )
    return Density(family=KERNEL, arguments=(expr,), **fields)


def _log_linear(family: str, arguments: Sequence[Expr], x: Expr) -> Expr | None:
    """The log kernel of a logit or a log link, whose coefficients can then be compared."""
    if family == "Poisson" and (u := exponent_of(arguments[0])) is not None:
        return x * u - sympy.log(sympy.factorial(x))
    if family in ("Bernoulli", "Binomial") and (u := log_odds(arguments[-1])) is not None:
        return x * u + sympy.log(sympy.binomial(arguments[0] if family == "Binomial" else 1, x))
    return None


def _binomial_of(n: Expr, p: Expr, both: Space) -> Expr:
    """The probabilities of a binomial whose number of trials is a formula in finite variables."""
    target, *predictors = both
    counts = {substitute(n, point) for point in Space(tuple(predictors)).points()}
    if not all(count.is_Integer and count >= 0 for count in counts):
        raise ModelError(f"the number of trials, {n}, must be a whole number in every row.")
    require_within(target, natural(target.name, "Binomial", [max(counts)]))
    x = target.symbol
    return sympy.binomial(n, x) * p**x * (1 - p) ** sympy.Max(n - x, 0)


def _matched(node: Call) -> list[tuple[str, Node]]:
    """Each argument with the keyword that it has, or that its position gives it."""
    name, family = node.function, FAMILIES[node.function]
    found: dict[str, tuple[str, Node]] = {}
    spelled = {k: k for k in family.arguments}
    spelled |= {_ALTERNATIVES[k]: k for k in family.arguments if k in _ALTERNATIVES}
    shown = [f"{k}=..." if k == family.named else k for k in family.arguments]
    usage = f"Write {name}({', '.join(shown)})."
    for position, argument in enumerate(node.arguments):
        match argument:
            case Relation((Name(keyword), value), ("=",)):
                if keyword not in spelled:
                    raise ModelError(f"{name} has no argument named {keyword}. {usage}")
            case _ if position >= len(family.arguments):
                raise ModelError(f"{name} has too many arguments. {usage}")
            case value:
                keyword = family.arguments[position]
                if keyword == family.named:
                    raise ModelError(
                        f"conventions for {name} differ, so name the argument: {_CHOICES[keyword]}"
                    )
        if spelled[keyword] in found:
            raise ModelError(f"{name} is given {spelled[keyword]} twice. {usage}")
        found[spelled[keyword]] = keyword, value
    for keyword in family.arguments:
        if keyword not in found:
            raise ModelError(f"{name} needs {_CHOICES.get(keyword, keyword)}. {usage}")
    return [found[keyword] for keyword in family.arguments]


def _end(node: Node) -> Expr:
    match ungrouped(node):
        case Name("oo" | "inf"):
            return S.Infinity
        case Negation(Name("oo" | "inf")):
            return S.NegativeInfinity
    if (value := Reader().formula(node)).free_symbols:
        raise ModelError(f"the ends of an interval are numbers or oo, not {value}.")
    return value
