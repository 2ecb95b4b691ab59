"""The checker: everything a reader must trust, besides SymPy's expansion of polynomials.

A proof is data. `check` replays a claim from its own hypotheses alone, and accepts a step when

    lhs - rhs = form + sum of multiplier * (an equation already known)

is an identity, every denominator in it is known to be non-zero, and the sign of `form` is the
one the step asserts. Symbols range over the reals. Expressions are built from symbols, rationals,
sums, products, integer powers and exp; anything else, a float included, is refused.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from typing import TypeAlias

from sympy import Add, Dummy, Expr, Mul, Pow, Rational, Rel, S, exp, sympify, together
from sympy.logic.boolalg import Boolean

Value: TypeAlias = Expr | int
Signs = frozenset[int]

#: The signs of lhs - rhs that each relation allows.
SIGNS: dict[str, Signs] = {
    "=": frozenset({0}),
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
    "!=": frozenset({-1, 1}),
}
ANY_SIGN = frozenset({-1, 0, 1})


class ProofError(Exception):
    """A step does not follow, or a conclusion was never reached."""


@dataclass(frozen=True)
class Fact:
    """A relation that stays as written, where SymPy's would collapse to True or False."""

    lhs: Expr
    relation: str
    rhs: Expr

    @property
    def gap(self) -> Expr:
        return self.lhs - self.rhs

    def as_relational(self) -> Boolean:
        """The same relation as SymPy's, which can be substituted into."""
        return Rel(self.lhs, self.rhs, "==" if self.relation == "=" else self.relation)

    def __str__(self) -> str:
        return f"{self.lhs} {self.relation} {self.rhs}"


def _fact(lhs: Value, relation: str, rhs: Value) -> Fact:
    return Fact(sympify(lhs, strict=True), relation, sympify(rhs, strict=True))


def eq(lhs: Value, rhs: Value) -> Fact:
    return _fact(lhs, "=", rhs)


def gt(lhs: Value, rhs: Value) -> Fact:
    return _fact(lhs, ">", rhs)


def ge(lhs: Value, rhs: Value) -> Fact:
    return _fact(lhs, ">=", rhs)


def ne(lhs: Value, rhs: Value) -> Fact:
    return _fact(lhs, "!=", rhs)


CONTRADICTION = eq(0, 1)
Denominators: TypeAlias = dict[Expr, Fact | None]


@dataclass(frozen=True)
class Step:
    """One deduction. `why` is for the reader; the other fields are what is checked."""

    fact: Fact
    why: str
    #: Known equations, each with its multiplier.
    by: Mapping[Fact, Value] = field(default_factory=dict)
    #: Known equations `symbol = value`, substituted all at once.
    using: Sequence[Fact] = ()
    #: For an inequality, lhs - rhs rewritten so that its sign is evident.
    form: Expr | None = None
    #: Argue about exp(lhs) and exp(rhs) instead, as exp is strictly increasing.
    exponentiate: bool = False


def each(facts: Iterable[Fact], why: str, using: Sequence[Fact] = ()) -> list[Step]:
    """Steps that share one reason."""
    return [Step(fact, why, using=using) for fact in facts]


@dataclass(frozen=True)
class Claim:
    """The hypotheses in `given`, grouped under their descriptions, imply every fact in `goal`."""

    title: str
    given: Mapping[str, Sequence[Fact]]
    goal: Sequence[Fact]
    steps: Sequence[Step]


def direct(title: str, given: Mapping[str, Sequence[Fact]], steps: Sequence[Step]) -> Claim:
    """The claim that concludes everything its steps assert."""
    return Claim(title, given, [step.fact for step in steps], steps)


def iff(
    title: str,
    given: Mapping[str, Sequence[Fact]],
    left: Sequence[Fact],
    right: Sequence[Fact],
    only_if: Sequence[Step],
    if_: Sequence[Step],
) -> list[Claim]:
    """Both directions of "`left` if and only if `right`"."""
    return [
        Claim(f"{title}: only if", {**given, "Suppose that": left}, right, only_if),
        Claim(f"{title}: if", {**given, "Suppose that": right}, left, if_),
    ]


@dataclass(frozen=True)
class Theorem:
    """A statement in LaTeX, and the claims that make it up."""

    title: str
    statement: str
    claims: Sequence[Claim]
    #: Checked like `claims`, but only listed in the document: other sizes, mirror images.
    repeats: Sequence[Claim] = ()
    #: What the statement takes from outside its claims, in LaTeX.
    relies_on: str = ""
    #: Abbreviations, for printing only.
    names: Mapping[str, Expr] = field(default_factory=dict)


def is_identically_zero(expr: Expr) -> bool:
    """Whether the numerator expands to 0. Sound wherever the denominators are non-zero."""
    # Most steps hold whatever their denominators stand for, and that is far quicker to see.
    opaque = {power.base: Dummy() for power in expr.atoms(Pow) if power.exp.is_negative}
    if expr.xreplace(opaque).expand() is S.Zero:
        return True
    numerator, _ = together(expr).as_numer_denom()
    return numerator.expand() is S.Zero


def _add(left: Signs, right: Signs) -> Signs:
    pairs = list(product(left, right))
    return ANY_SIGN if any(s * t < 0 for s, t in pairs) else frozenset(s or t for s, t in pairs)


def _multiply(left: Signs, right: Signs) -> Signs:
    return frozenset(s * t for s, t in product(left, right))


class _Context:
    """What is known at one point of one claim."""

    def __init__(self) -> None:
        self.facts: set[Fact] = set()
        self.inequalities: dict[Expr, Fact] = {}
        self.denominators: Denominators = {}
        self.evident: dict[Expr, Signs] = {}

    def learn(self, fact: Fact) -> None:
        self.facts.add(fact)
        if fact.relation != "=":
            self.inequalities[fact.gap] = fact
            self.evident.clear()

    def signs(self, expr: Expr) -> Signs:
        """The signs that `expr` may take. Raises unless it is defined."""
        if expr not in self.evident:
            signs = self._signs_from_shape(expr)
            if expr in self.inequalities:
                signs &= SIGNS[self.inequalities[expr].relation]
            self.evident[expr] = signs
        return self.evident[expr]

    def _signs_from_shape(self, expr: Expr) -> Signs:
        if expr.is_Symbol:
            return ANY_SIGN
        if isinstance(expr, Rational):
            return frozenset({(expr.p > 0) - (expr.p < 0)})
        if isinstance(expr, Add | Mul):
            return reduce(_add if expr.is_Add else _multiply, map(self.signs, expr.args))
        if isinstance(expr, exp):
            self.signs(expr.exp)
            return SIGNS[">"]
        if isinstance(expr, Pow) and expr.exp.is_Integer:
            signs = self.signs(expr.base)
            if expr.exp < 0:
                if 0 in signs:
                    raise ProofError(f"the denominator {expr.base} is not known to be non-zero")
                self.denominators.setdefault(expr.base, self.inequalities.get(expr.base))
            return frozenset(s ** abs(int(expr.exp)) for s in signs)
        raise ProofError(f"{expr} is not built from rationals, symbols, integer powers and exp")

    def require_defined(self, *exprs: Value) -> None:
        for expr in exprs:
            self.signs(sympify(expr, strict=True))

    def justify(self, step: Step) -> None:
        fact = step.fact
        self.require_defined(fact.lhs, fact.rhs, *step.by.values())
        for cited in (*step.by, *step.using):
            if cited not in self.facts or cited.relation != "=":
                raise ProofError(f"{cited} is not a known equation")
        if not all(cited.lhs.is_Symbol for cited in step.using):
            raise ProofError("only a symbol can be substituted for")

        gap = exp(fact.lhs) - exp(fact.rhs) if step.exponentiate else fact.gap
        default = S.Zero if fact.relation == "=" else gap
        form = default if step.form is None else step.form
        if not self.signs(form) <= SIGNS[fact.relation]:
            raise ProofError(f"it is not evident that {form} {fact.relation} 0")
        rest = gap - form - Add(*(factor * cited.gap for cited, factor in step.by.items()))
        if not is_identically_zero(rest.xreplace({f.lhs: f.rhs for f in step.using})):
            raise ProofError("the algebra does not hold identically")


def check(claim: Claim) -> Denominators:
    """Replay a claim, or raise ProofError.

    Returns every denominator met, with the inequality that keeps it from zero, or None where it
    is evident from its terms.

    >>> from sympy.abc import x
    >>> check(direct("Reciprocal", {"Let": [gt(x, 0)]}, [Step(gt(1 / (1 + x), 0), "Evident")]))
    {x + 1: None}
    """
    context = _Context()
    place = "the hypotheses"
    try:
        for fact in (fact for group in claim.given.values() for fact in group):
            context.require_defined(fact.lhs, fact.rhs)
            context.learn(fact)
        for step in claim.steps:
            place = f'"{step.why}"'
            context.justify(step)
            context.learn(step.fact)
        place = "the end"
        for fact in claim.goal:
            if fact not in context.facts:
                raise ProofError(f"{fact} was never shown")
        if not claim.goal:
            raise ProofError("nothing is claimed")
    except ProofError as error:
        raise ProofError(f"{claim.title}, at {place}: {error}") from None
    return context.denominators


def check_theorem(theorem: Theorem) -> list[Denominators]:
    """Check every claim, printed or not, and return the denominators of each."""
    return [check(claim) for claim in (*theorem.claims, *theorem.repeats)]
