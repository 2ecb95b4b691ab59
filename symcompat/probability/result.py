"""What all results have in common, and how a result remembers what made it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypeAlias, TypeVar

from sympy import Basic, Expr, Symbol, check_assumptions

from symcompat.display.blocks import Block
from symcompat.display.document import Displayed, Document
from symcompat.errors import ModelError
from symcompat.exact.numbers import centre
from symcompat.notation.characters import spelled
from symcompat.notation.parser import blaming
from symcompat.notation.reading import Reader

R = TypeVar("R", bound="Result")


@dataclass(frozen=True)
class Substitution:
    """Values for parameters, and how their decimals were typed."""

    values: Mapping[Symbol, Expr]
    spellings: Mapping[Any, str]


class Result(Displayed):
    """An immutable answer. Subclasses are frozen dataclasses."""

    @property
    @abstractmethod
    def free_symbols(self) -> set[Symbol]:
        """The parameters that the result depends on."""

    @abstractmethod
    def substituted(self: R, substitution: Substitution) -> R:
        """The result, derived again with these values."""

    def parameters(self) -> set[Symbol]:
        """The parameters that can be given values: those of whatever the result came from."""
        return self.free_symbols

    def derivation(self) -> Sequence[Block]:
        """The steps that lead to the result."""
        return self.blocks()

    def explain(self) -> Document:
        """The derivation, step by step."""
        return Document(tuple(self.derivation()))

    def subs(self: R, /, *pairs: Any, **named: Any) -> R:
        """The result at other values of its parameters, which are all replaced at once.

        It is derived again, so it is right even where a general formula would not be. Give
        keywords, a mapping, a list of pairs, or a parameter and its value.

        >>> import symcompat as sc
        >>> sc.model("P(X=1) = t").stationary().subs(t="1/4").cells
        (3/4, 1/4)
        """
        known = self.parameters()
        reader = Reader(known)
        values = {}
        for key, value in [*_pairs(pairs), *named.items()]:
            name = spelled(key.name if isinstance(key, Symbol) else str(key))
            if name not in reader.symbols:
                have = f"are {', '.join(sorted(reader.symbols))}" if known else "all have values"
                raise ModelError(f"{name!r} is not a parameter here. The parameters {have}.")
            with blaming(f"The value of {name}"):
                new = reader.value(value)
            # SymPy has already simplified by what the symbol declares about itself.
            if check_assumptions(centre(new), reader.symbols[name]) is False:
                raise ModelError(
                    f"The symbol {name} was declared with assumptions that exclude this value. "
                    "Choose another value, or declare the symbol without them."
                )
            # One name is one parameter, whatever assumptions its symbol carries.
            same = {s: reader.symbols.get(spelled(s.name), s) for s in new.free_symbols}
            values[reader.symbols[name]] = new.xreplace(same)
        return self.substituted(Substitution(values, reader.spellings)) if values else self

    def __getstate__(self) -> dict[str, Any]:
        # Cached values can hold FLINT objects, which do not pickle.
        return {field.name: getattr(self, field.name) for field in fields(self)}  # type: ignore[arg-type]


Explainer: TypeAlias = Callable[[Any, Any], Sequence[Block]]


@dataclass(frozen=True)
class Origin:
    """A result is `derive(source)`, and `explainer(source, result)` gives its steps.

    Both functions must pickle, so they are module-level functions, `partial`s or `methodcaller`s.
    """

    source: Result
    derive: Callable[[Any], Any]
    explainer: Explainer | None = None

    def substituted(self, substitution: Substitution) -> Any:
        return self.derive(self.source.substituted(substitution))

    def derivation(self, result: Result) -> Sequence[Block]:
        if self.explainer is None:
            return [*self.source.derivation(), *result.blocks()]
        return self.explainer(self.source, result)


def _pairs(arguments: tuple[Any, ...]) -> Iterable[tuple[Any, Any]]:
    match arguments:
        case ():
            return ()
        case (str() | Basic() as key, value):
            return [(key, value)]
        case (Mapping() as mapping,):
            return mapping.items()
        case (list() | tuple() | zip() as given,):
            pairs = list(given)
            if all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in pairs):
                return pairs
    raise ModelError("subs takes keywords or a mapping, as in subs(a=0.2) or subs({a: 0.2}).")
