"""What the names in a calculation stand for when they are first met."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from sympy import Symbol

from symcompat.display.inline import plain_text
from symcompat.errors import ModelError, Unsupported
from symcompat.notation import syntax
from symcompat.notation.syntax import Name, Probability
from symcompat.teaching.marking.instances import names_in
from symcompat.teaching.marking.moments import moment
from symcompat.teaching.marking.page import Statement, Unread
from symcompat.teaching.marking.prose import APPLIED_NAME, MOMENTS, stray_words
from symcompat.teaching.marking.setting import Setting
from symcompat.teaching.marking.sides import Side, SideReader
from symcompat.teaching.marking.unknowns import Unknowns


class Glossary:
    """Reads sides, and adds to `known` the values that the setting gives to their names."""

    def __init__(self, setting: Setting, statements: Sequence[Statement], known: Unknowns) -> None:
        self.setting, self.known = setting, known
        self.reader = SideReader(setting.parameters)
        self.seen: set[Symbol] = set(setting.parameters)
        self.binary, self.declared = _binary_variables(statements)
        typed = "\n".join(dict.fromkeys(line.text for s in statements for line in s.lines))
        self.words = stray_words((s.node for s in statements if not s.is_prose), typed)
        self.complements: set[Symbol] = set()
        """The probabilities that were taken to be 1 minus another."""
        self.guesses: set[Symbol] = set()
        """Those of them whose variable is not declared, until the page gives them a value."""

    def is_of_law(self, symbol: Symbol) -> bool:
        """Whether a symbol is a probability or a moment, which other ones may determine."""
        match = APPLIED_NAME.fullmatch(symbol.name)
        return symbol in self.reader.events or bool(match and match[1] in MOMENTS)

    def side(self, node: syntax.Node, may_be_new: bool) -> Side:
        """A side, whose new names are looked up. One that cannot be read is refused."""
        side = self.reader.side(node)
        for symbol in sorted(side.formula.free_symbols - self.seen, key=str):
            name = symbol.name
            if symbol in self.reader.events:
                self._event(symbol)
            elif match := APPLIED_NAME.fullmatch(name):
                self._quantity(symbol, match[1], match[2])
            elif len(name) > 1 and not (may_be_new and side.is_name):
                if all(Symbol(letter) in self.seen for letter in name):
                    raise ModelError(
                        f"{name} is read as one name. Write {' '.join(name)} for a product, or "
                        f"declare it first: param {name}"
                    )
            if name in self.words:
                raise ModelError(
                    f"'{name}' may be a word or a factor. Put words after a #, or write * before "
                    "a factor."
                )
            self.seen.add(symbol)
        return side

    def _event(self, symbol: Symbol) -> None:
        node = self.reader.events[symbol]
        if (value := self.setting.probability(node)) is not None:
            self.known.add(symbol, value)
            return
        match node.event:
            case (syntax.Relation((Name(name) as x, syntax.Number(level)), ("=",)),):
                flipped = syntax.equation(x, syntax.Number("1" if level == "0" else "0"))
                other = self.reader.probability(replace(node, event=(flipped,)))
                if name in self.binary and other in self.seen:
                    self.known.add(symbol, 1 - other)
                    self.complements.add(symbol)
                    if name not in self.declared:
                        self.guesses.add(symbol)

    def _quantity(self, symbol: Symbol, function: str, inner: str) -> None:
        """Give `E[X]` its value. `OR(X|Y)` and `pi(0)` are names, but `f(x)` has no meaning."""
        law, space = self.setting.law, self.setting.space
        if function in MOMENTS and len(space):
            if law is None or (value := moment(law, function, inner)) is None:
                raise Unsupported(f"{symbol.name} could not be worked out from the model.")
            self.known.add(symbol, value)
        elif not re.search("[A-Z]", inner):
            if not (re.fullmatch(r"[\d,|]+", inner) and (function == "pi" or not function[1:])):
                raise ModelError(f"{function} is not a known function. Write * for a product.")


def _binary_variables(statements: Sequence[Statement]) -> tuple[set[str], set[str]]:
    """The variables in `P(...)` that a page gives no level but 0 and 1, and those declared so."""
    binary: set[str] = set()
    declared: set[str] = set()
    others: set[str] = set()
    for node in (part for statement in statements for part in statement.node.walk()):
        if isinstance(node, Probability):
            for item in node.children():
                name, _, level = plain_text(item).partition(" = ")
                if level in ("0", "1"):
                    binary.add(name)
                elif level != name.lower() and not isinstance(item, Name):
                    others.update(names_in(item))
        elif isinstance(node, syntax.Levels | syntax.Range | syntax.Conditioned | Unread):
            is_binary = (text := plain_text(node)).endswith(("{0, 1}", "{1, 0}"))
            (declared if is_binary else others).update(re.findall(r"\w+", text))
    return binary - others, declared
