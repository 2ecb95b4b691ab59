"""What the label of a coefficient means, in the spellings of R, Stata, patsy and pandas."""

from __future__ import annotations

import ast
import operator
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from unicodedata import normalize

import sympy
from sympy import Expr, S, Symbol

from symcompat.errors import ModelError
from symcompat.exact.expressions import defined, exponential, power
from symcompat.exact.numbers import centre, decimal
from symcompat.limits import limits
from symcompat.notation.reading import RELATIONS, Reader
from symcompat.probability.variables import Level, Variable, as_level
from symcompat.readers.regressions.fitted import Column, Contrast

NUMERAL = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
LONGEST_LABEL = 500

_INTERCEPTS = ("(intercept)", "intercept", "const", "constant", "_cons", "1")
_STATA = re.compile(r"(?P<level>[0-9]*)(?P<marks>bn|b|c|)o?\.(?P<name>[^\W\d]\w*)")
_FACTOR = re.compile(r"(?:as\.factor|factor|C)\((?P<name>[\w.]+)(?:,.*)?\)(?P<level>[^[].*)")
_RELEVELLED = re.compile(r"relevel\((?:(?:as\.)?factor\()?(?P<name>[\w.]+)\)?,[^)]*\)(?P<level>.+)")
_TESTED = re.compile(r"(?P<code>I\(.*\))(?:(?P<r>TRUE|FALSE)|\[(?:T\.)?(?P<patsy>True|False)\])")
_BRACKETED = re.compile(r"(?P<code>.+?)\[(?:T\.)?(?P<level>.+)\]")
_OPERATORS: dict[type, Callable[..., Expr]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: power,
}
_COMPARISONS = {
    ast.Eq: "=",
    ast.NotEq: "!=",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_FUNCTIONS: dict[str, Callable[[Expr], Expr]] = {
    "I": lambda x: x,
    "abs": sympy.Abs,
    "exp": exponential,
    "log": sympy.log,
    "log1p": lambda x: sympy.log(1 + x),
    "log2": lambda x: sympy.log(x, 2),
    "log10": lambda x: sympy.log(x, 10),
    "sqrt": lambda x: power(x, S.Half),
    "square": lambda x: x**2,
}


def level_from(text: Any) -> Level:
    """The level that some software printed.

    >>> level_from("2.0"), level_from("TRUE"), level_from("30+")
    (2, True, '30+')
    """
    if not isinstance(text, str):
        return as_level(text)
    if text.casefold() in ("false", "true"):
        return text.casefold() == "true"
    return as_level(decimal(text)) if NUMERAL.fullmatch(text) else text


def pieces(label: str) -> list[str]:
    """The factors of a term.

    >>> pieces("Height:Smokeyes"), pieces("1.sex#c.age"), pieces("(Intercept)")
    (['Height', 'Smokeyes'], ['1.sex', 'c.age'], [])
    """
    if len(label) > LONGEST_LABEL:
        raise ModelError(f"the term {label[:30]}... is too long. Shorten the variables' names.")
    if label.casefold() in _INTERCEPTS:
        return []
    found, depth = [""], 0
    for character in label.replace("`", ""):
        # Levels from R's cut() are intervals such as (20,30], so brackets need not match in kind.
        depth += (character in "([") - (character in ")]")
        if character in ":#*×" and depth <= 0:
            found.append("")
        else:
            found[-1] += character
    return [piece.strip() for piece in found]


def marked(piece: str, stata: bool = False) -> tuple[str, Level | None] | None:
    """The variable and the level in a factor that sets them apart.

    >>> marked("2.agegrp", True), marked("c.age", True), marked("c.peptide")
    (('agegrp', 2), ('age', None), None)
    >>> marked("factor(x)b"), marked("C(x)[T.1]")
    (('x', 'b'), ('x', 1))
    """
    if match := (_STATA.fullmatch(piece) if stata else None) or _FACTOR.fullmatch(piece):
        return match["name"], level_from(match["level"]) if match["level"] else None
    if (match := _BRACKETED.fullmatch(piece)) and (name := factor_name(match["code"])):
        if re.search(r"\[([SHD]\.|\.|mean\])", piece):
            raise _other_contrast(piece)
        if not re.fullmatch(r"[^,]+,[^,]+", match["level"]) or "[T." in piece:  # R's [20,30]
            return name, level_from(match["level"])
    return None


def is_recoded(piece: str, name: str) -> bool:
    """Whether a factor is a dummy of `name` that says nothing about the order of its levels."""
    return bool(re.match(rf"(relevel|I)\(((as\.)?factor\()?{re.escape(name)}\b", piece))


def factor_name(code: str) -> str | None:
    """The variable in `x`, `Q("x")` or `C(x, ...)`, if the code is no more than that."""
    node = _parsed(code)
    if isinstance(node, ast.Call) and _called(node) == "C" and node.args:
        node = node.args[0]
    return _name(node)


def transform(code: str) -> Expr:
    """The value of arithmetic in a model formula. The code is parsed, and never run.

    >>> transform("I(age ** 2)"), transform("np.log(dose + 1)")
    (age**2, log(dose + 1))
    """

    def value(node: ast.AST | None) -> Expr:
        if (name := _name(node)) is not None:
            return Symbol(name)
        match node:
            case ast.Constant(int() | float() as number):
                return centre(Reader().value(number))
            case ast.UnaryOp(ast.USub(), operand):
                return -value(operand)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return _OPERATORS[type(sign)](value(left), value(right))
            case ast.Call(_, [argument], []) if _called(node) in _FUNCTIONS:
                return _FUNCTIONS[_called(node)](value(argument))
            case ast.Call(_, [base, exponent], []) if _called(node) in ("power", "pow"):
                return power(value(base), value(exponent))
            case ast.Compare(left, [sign], [right]) if type(sign) in _COMPARISONS:
                if defined(value(left) - value(right)).free_symbols:
                    holds = RELATIONS[_COMPARISONS[type(sign)]](value(left), value(right))
                    return sympy.Piecewise((1, holds), (0, True))
        raise unreadable(code)

    limits.require("nesting", code.count("("), "Brackets in a term", "Simplify it")
    return defined(value(_parsed(code)))


def unreadable(code: str) -> ModelError:
    """The error for a term that is more than arithmetic."""
    return ModelError(
        f"the term {code} cannot be read: only arithmetic, comparisons, log, exp, sqrt and abs are "
        "understood. Compute it as a column of the data, under a plain name, and fit again."
    )


@dataclass(frozen=True)
class Vocabulary:
    """The variables against which labels are read.

    `known` has the responses and the variables with declared levels; its value is None where the
    levels are not known. Names in `numeric` stand for themselves. R's tables are `glued`: they
    join a level to its variable, as in `smokeyes`, unless the pair is among those kept `apart`.
    Only in a table from `stata` is the `c.` of `c.age` a prefix.
    """

    known: Mapping[str, Variable | None]
    numeric: Collection[str] = ()
    glued: bool = False
    stata: bool = False
    apart: Callable[[str, str], bool] = field(default=lambda name, piece: False)

    def column(self, factors: Iterable[str]) -> Column:
        """The product that a term's factors stand for."""
        return tuple(map(self.factor, factors))

    def factor(self, piece: str) -> Contrast | Expr:
        """One factor: a dummy for a level, or a formula in numbers."""
        if piece in self.numeric:
            return Symbol(piece)
        if match := _TESTED.fullmatch(piece):
            is_true = level_from(match["r"] or match["patsy"])
            return self.tested(match["code"], S(int(not is_true)), S(int(is_true)))
        if match := _RELEVELLED.fullmatch(piece):
            return Contrast(match["name"], {level_from(match["level"]): S.One})
        if piece not in self.known and (found := marked(piece, self.stata)):
            name, level = found
            return self.number(name) if level is None else Contrast(name, {level: S.One})
        splits = [
            (name, rest)
            for name in self.known
            if piece.startswith(name) and not self.apart(name, piece)
            if (rest := piece[len(name) :]) and (self.glued or rest[0] in "_=")
        ]
        dummies = [
            Contrast(name, {level: S.One})
            for name, rest in splits
            if (level := self._level(name, rest)) is not None
        ]
        if self.glued and not splits and piece not in self.known:
            dummies = [
                Contrast(name, {level: S.One})
                for name in self.known
                if piece.lower().startswith(name.lower()) and not self.apart(name, piece)
                if (rest := piece[len(name) :]) and (level := self._level(name, rest)) is not None
            ]
        if piece in self.known and not (self.glued and self._open(splits, dummies)):
            return Symbol(piece)
        if len(dummies) == 1 and piece not in self.known:
            return dummies[0]
        if splits and not re.fullmatch(r"[\w.]+\^[0-9]+|[\w.]+\(.*\)", piece):
            raise self._ambiguous(piece, *max(splits, key=lambda split: len(split[0])))
        if re.fullmatch(r"[\w.]+\^[0-9]+|[\w.]+\(.*\)[0-9]*", piece):
            return self.formula(piece.replace("^", "**"))
        return self.number(piece)

    def formula(self, code: str) -> Contrast | Expr:
        """The value of arithmetic, or of a comparison that enters as 0 or 1."""
        match _parsed(code):
            case ast.Call(ast.Name("I"), [ast.Compare()]):
                return self.tested(code, S.Zero, S.One)
        return self._arithmetic(code)

    def _arithmetic(self, code: str) -> Expr:
        formula = transform(code)
        return formula.xreplace({s: self.number(s.name) for s in formula.free_symbols})

    def tested(self, code: str, false: Expr, true: Expr) -> Contrast | Expr:
        """A comparison such as `I(age > 50)` or `I(g == "hi")`, with a code for each outcome."""
        match _parsed(code):
            case ast.Call(ast.Name("I" | "C"), [ast.Compare(left, [sign], [right]) as test, *_]):
                match _name(left), sign, right:
                    case str(name), ast.Eq(), ast.Constant(str(level)):
                        return Contrast(name, {level_from(level): true}, false)
                    case str(name), ast.NotEq(), ast.Constant(str(level)):
                        return Contrast(name, {level_from(level): false}, true)
                return false + (true - false) * self._arithmetic(ast.unparse(test))
        raise unreadable(code)

    def _open(self, splits: list[tuple[str, str]], dummies: list[Contrast]) -> bool:
        """Whether a variable's own name could also be another's with a level."""
        return bool(dummies) or any(self.known[n] is None and r.isdecimal() for n, r in splits)

    def _level(self, name: str, rest: str) -> Level | None:
        variable = self.known[name]
        for level in map(level_from, (rest, rest[1:]) if rest[0] in "_=" else (rest,)):
            if variable is None:
                if isinstance(level, bool) or level in YES:
                    return level
            elif (place := variable.find(level)) is not None:
                return variable.levels[place]
        return None

    def number(self, piece: str) -> Expr:
        """A variable that enters as a number, unless it looks like a disguise of another."""
        if piece in self.known or piece in self.numeric:
            return Symbol(piece)
        words = f"_{_words(piece)}_"
        if not piece or NUMERAL.fullmatch(piece) or re.search(r"(?i)\b_cons\b|\(intercept", piece):
            raise ModelError(f"{piece!r} is not the name of a variable. Correct the term.")
        for name, variable in self.known.items():
            if piece in YES if variable is None else variable.find(level_from(piece)) is not None:
                raise ModelError(
                    f"{piece} has no model, but may be the dummy for that level of {name}. If so, "
                    f"name it {name}_{piece}, as pd.get_dummies(..., prefix={name!r}) does. If it "
                    f"is a covariate of its own, {_numeric(piece)}."
                )
            if piece.casefold() == name.casefold():
                raise ModelError(
                    f"{piece} has no model, and is {name} in another letter case. Spell it one "
                    f"way. If it is a covariate of its own, {_numeric(piece)}."
                )
            begins = f"_{_words(name)}" in words and not self.apart(name, piece)
            if f"_{_words(name)}_" in words or (self.glued and begins):
                raise ModelError(
                    f"{piece} has no model, but looks as if it were made from {name}. If so, write "
                    f"it in terms of {name}, as in {name}:other or I({name}**2). If it is a "
                    f"covariate of its own, {_numeric(piece)}."
                )
        return Symbol(piece)

    def _ambiguous(self, piece: str, name: str, rest: str) -> ModelError:
        if re.fullmatch(r"\.[LQC]|\^[0-9]+", rest):
            return _other_contrast(piece)
        variable, level = self.known[name], rest.lstrip("_=")
        if variable is None:
            advice = ask_levels(name, [level])
        elif piece in self.known:
            advice = "rename one of the two"
        else:
            advice = f"it must be one of {list(variable.levels)}"
        return ModelError(
            f"{piece} may be the level {level} of {name}, or a variable of its own. If it is a "
            f"level, {advice}. If it is a variable, {_numeric(piece)}."
        )


YES = {"yes": "no", "Yes": "No", "YES": "NO"}
"""The levels whose base goes without saying, besides True."""


def ask_levels(name: str, seen: Iterable[Level], order: str = "with the base first") -> str:
    """Advice on how to declare levels."""
    listed = ["BASE", *map(str, seen)]
    setting = shlex.quote(f"{name}={','.join(listed)}")
    return f"list the levels {order}: levels={{{name!r}: {listed}}}, or --levels {setting}"


def _numeric(piece: str) -> str:
    return f"say so: numeric=[{piece!r}], or --numeric {shlex.quote(piece)}"


def _other_contrast(piece: str) -> ModelError:
    return ModelError(
        f"{piece} is a contrast whose coding a label does not record. Fit again with treatment "
        "(dummy) contrasts."
    )


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", "_", normalize("NFKC", name).casefold())


def _parsed(code: str) -> ast.expr | None:
    try:
        return ast.parse(code.strip(), mode="eval").body
    except (SyntaxError, ValueError):
        return None


def _called(node: ast.Call) -> str:
    return re.sub(r"^(np|numpy)\.", "", ast.unparse(node.func))


def _name(node: ast.AST | None) -> str | None:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, attribute) if (name_before := _name(owner)) is not None:
            return f"{name_before}.{attribute}"  # R's names can hold dots
        case ast.Call(ast.Name("Q"), [ast.Constant(str(name))]):
            return name
    return None
