"""What one line of notation claims, and the conditional that several lines make together."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from sympy import Add, Expr, Mul, S, Tuple

from symcompat.errors import ModelError, Unsupported
from symcompat.exact.expressions import defined, expit, exponential, log_odds, substitute, sum_of
from symcompat.notation import syntax
from symcompat.notation.functions import INVERSES, LINKS
from symcompat.notation.parser import Line, blaming
from symcompat.notation.syntax import Call, Probability, Quotient, Relation, ungrouped
from symcompat.probability.conditional import REST, Conditional
from symcompat.probability.formula import variables_in
from symcompat.probability.regression import Regression
from symcompat.probability.scope import Scope, Setting
from symcompat.probability.stating.draws import arguments_of, drawn, family_of, stated
from symcompat.probability.table import Row, Table, row_name
from symcompat.probability.variables import Space

Kind = Literal["probability", "kernel", "odds", "cumulative", "draw"]

_GAMMA = re.compile(r"\b([Gg]amma)(\\left)?\(")


@dataclass(frozen=True)
class Claim:
    """One line: the probability, the kernel or the log odds of `event`, given `given`.

    Log odds are against the level `base`, and a cumulative probability is up to the level. A
    `value` of None leaves the rows unstated. A draw's is the `Tuple` of its `family`'s arguments.
    """

    line: Line
    kind: Kind
    event: tuple[Setting, ...]
    given: tuple[Setting, ...]
    full: bool
    value: Expr | None
    spellings: dict[Any, str]
    base: int = 0
    family: str = ""

    @property
    def subject(self) -> object:
        """Lines with the same subject belong to one conditional."""
        event, given = (
            frozenset(s.variable.name for s in side) for side in (self.event, self.given)
        )
        return event, REST if self.full else given


def claim_of(line: Line, scope: Scope, space: Space) -> Claim:
    """Read one statement about a probability."""
    node = line.node
    match node:
        case Relation((syntax.Conditioned() as subject, Call() as call), ("~",)):
            scope.bound, scope.spellings = {}, {}
            event, given, full = _settings(Probability(subject.event, subject.given), scope, space)
            arguments = Tuple(*arguments_of(call, scope))
            if event[0].variable.symbol in arguments.free_symbols:
                raise ModelError(f"{event[0].variable.name} is in its own arguments. Take it out.")
            _require_meaning(arguments, event, given, full, scope, space)
            return Claim(
                line, "draw", event, given, full, arguments, scope.spellings, family=family_of(call)
            )
    if not isinstance(node, Relation) or node.operators not in (("=",), ("∝",)):
        raise ModelError("this is not a statement. Write one such as P(X=1 | Y=0) = 0.2.")
    (left, right), link, base = map(ungrouped, node.operands), None, None
    if isinstance(left, Call) and len(left.arguments) == 1 and node.operators == ("=",):
        link, left = left.function, ungrouped(left.arguments[0])
    if link in ("log", "ln") and isinstance(left, Quotient):
        link, base, left = "logit", ungrouped(left.bottom), ungrouped(left.top)
    if not isinstance(left, Probability) or link not in (None, "logit", *LINKS):
        raise ModelError(
            "the left side must be P(...), logit P(...) or log(P(...)/P(...)). To give a parameter "
            "a value, write the value in its place."
        )
    scope.bound, scope.spellings = {}, {}
    side = ""
    match left.event:
        case (Relation(operands, ("<" | "<=" | ">" | ">=" as side,)),) if base is None:
            left = Probability((Relation(operands, ("=",)),), left.given)
    event, given, full = _settings(left, scope, space)
    if side:
        event = (_last_below(event[0], side),)
        if len(variable := event[0].variable) == 2:  # then each side of the cut is one level
            event, side = (Setting(variable, int(">" in side)),), ""
    if node.operators == ("∝",) and (named := _GAMMA.search(line.text)):
        if not scope.claims(named[1]):  # as a factor of a kernel, it would cancel unseen
            raise ModelError(
                f"{named[1]} is not a function here. Write factorial(x - 1) for the gamma "
                f"function, or {named[1]}*(...) for a product."
            )
    value = None if isinstance(right, syntax.Unstated) else scope.formula(right)
    if value is not None:
        _require_meaning(value, event, given, full, scope, space)
    kind: Kind = "kernel" if node.operators == ("∝",) else "probability"
    place = 0
    if side:
        if kind == "kernel" or value is None:
            raise ModelError("a cumulative line gives a probability. Write = and a formula.")
        value = INVERSES[link or "identity"](value)
        kind, value = "cumulative", 1 - value if ">" in side else value
    elif link == "logit":
        kind, place = "odds", _base(base, left, event, scope)
    elif link is not None and value is not None:
        value = LINKS[link](value)
    elif kind == "probability" and value is not None and _is_one_of_two(event):
        if (predictor := log_odds(value)) is not None:
            kind, value, place = "odds", predictor, 1 - (event[0].place or 0)
    return Claim(line, kind, event, given, full, value, scope.spellings, place)


def assemble(claims: Sequence[Claim], space: Space) -> Conditional:
    """The conditional that lines with one subject state."""
    first = claims[0]
    targets = Space(tuple(setting.variable for setting in first.event))
    named = dict.fromkeys(setting.variable.name for claim in claims for setting in claim.given)
    if first.full:
        used = variables_in((c.value for c in claims if c.value is not None), space)
        named |= dict.fromkeys(name for name in used.names if name not in targets)
    fields: dict[str, Any] = {
        "targets": targets,
        "predictors": space.only(named),
        "full": first.full,
        "typed": tuple(claim.line.node for claim in claims),
        "spellings": {k: v for claim in reversed(claims) for k, v in claim.spellings.items()},
    }
    if any(claim.kind == "draw" for claim in claims):
        with first.line.blamed():
            return drawn(first.family, _arguments(claims, fields["predictors"]), **fields)
    if all(claim.kind == "odds" and claim.value is not None for claim in claims):
        if (logits := _logits(claims, targets)) is not None:
            return Regression.of(logits, **fields)
    if len(claims) == 1 and first.value is not None and first.kind != "odds":
        if all(setting.place is None for setting in first.event + first.given):
            with first.line.blamed():
                return stated(first.value, first.kind == "kernel", **fields)
    if not (targets + fields["predictors"]).finite:
        with first.line.blamed():
            return _binary(claims, fields)
    return _tabulated(claims, fields)


def _arguments(claims: Sequence[Claim], predictors: Space) -> tuple[Expr, ...]:
    """The arguments of a family, from one line or from one line for each level of a predictor."""
    if len({claim.family for claim in claims}) > 1:
        raise ModelError("the lines of this conditional are of different kinds. Use one family.")
    rows = [{s.variable.name: s.place for s in c.given if s.place is not None} for c in claims]
    fixed = predictors.only(dict.fromkeys(name for row in rows for name in row))
    fixed.require("formula_cells", "Rows stated in text", "Write one formula")
    parts = []
    for index, point in enumerate(fixed.points()):
        state = dict(zip(fixed.names, fixed.state(index), strict=True))
        found = [c for c, row in zip(claims, rows, strict=True) if row.items() <= state.items()]
        if len(found) != 1:
            raise ModelError(
                f"{len(found)} lines give this conditional"
                f"{' at ' * bool(state)}{fixed.describe(index)}. Give exactly one."
            )
        indicator = Mul(*(fixed[name].indicator(place) for name, place in state.items()))
        parts.append((indicator, substitute(found[0].value, point)))
    return tuple(
        values[0]
        if len(set(values)) == 1
        else Add(*(indicator * value for (indicator, _), value in zip(parts, values, strict=True)))
        for values in zip(*(arguments for _, arguments in parts), strict=True)
    )


def _binary(claims: Sequence[Claim], fields: dict[str, Any]) -> Conditional:
    """A line such as `P(Y=1 | X) = X`, in which X has infinitely many values."""
    claim, (target, *_) = claims[0], fields["targets"]
    if len(claims) == 1 and claim.kind == "probability" and claim.value is not None:
        if _is_one_of_two(claim.event) and all(s.place is None for s in claim.given):
            chance = claim.value if claim.event[0].place else 1 - claim.value
            if target.levels == (0, 1):
                return drawn("Bernoulli", (chance,), **fields)
            second = target.indicator(1)
            return stated(chance**second * (1 - chance) ** (1 - second), True, **fields)
    raise Unsupported(
        "A predictor has infinitely many values, so this conditional cannot be listed row by row. "
        "Give it as one formula, with indicators such as [Z=1] for finite predictors."
    )


def _settings(
    node: Probability, scope: Scope, space: Space
) -> tuple[tuple[Setting, ...], tuple[Setting, ...], bool]:
    event = tuple(map(scope.setting, node.event))
    given = [scope.setting(item) for item in node.given if item != REST]
    names = [setting.variable.name for setting in (*event, *given)]
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ModelError(f"{twice} is named twice in one P(...). Name it once.")
    for setting in given:
        if setting.variable.name not in space and setting.place is not None:
            name = setting.variable.name
            raise ModelError(f"{name} is a covariate. Use it in the formula, as in [{name}=...].")
    return event, tuple(s for s in given if s.variable.name in space), REST in node.given


def _require_meaning(
    value: Expr,
    event: Sequence[Setting],
    given: Sequence[Setting],
    full: bool,
    scope: Scope,
    space: Space,
) -> None:
    used = variables_in([value], space)
    free = [s.variable for s in event if s.place is None] + [s.variable for s in given]
    if full:
        free += [v for v in used if all(v != setting.variable for setting in event)]
    scope.require_behind_bar(used, Space(tuple(free)))
    for setting in (*event, *given):
        # `Y=yse` would otherwise bind a name, and state the line for every level of Y.
        variable, name = setting.variable, setting.bound
        if (
            name
            and variable.name not in used
            and len(name) > 1
            and name.lower() != variable.name.lower()
        ):
            variable.index(name)


def _last_below(setting: Setting, side: str) -> Setting:
    """The last level before the cut that an event such as `Y >= 2` makes."""
    variable = setting.variable
    if variable.numeric and list(variable.levels) != sorted(variable.levels):
        raise ModelError(f"the levels of {variable.name} do not rise. Declare them in order.")
    place = -1 if setting.place is None else setting.place - (side in ("<", ">="))
    if not 0 <= place < len(variable) - 1:
        raise ModelError(
            f"a cumulative line cuts the levels of {variable.name} in two, as in "
            f"P({variable.name} <= {variable.levels[0]} | ...). Name a level that does."
        )
    return Setting(variable, place)


def _is_one_of_two(event: Sequence[Setting]) -> bool:
    return len(event) == 1 and len(event[0].variable) == 2 and event[0].place is not None


def _base(
    base: syntax.Node | None, top: Probability, event: Sequence[Setting], scope: Scope
) -> int:
    """The level that log odds are against."""
    if base is None:
        scope.require_binary(Space(tuple(setting.variable for setting in event)))
    if len(event) > 1 or (place := event[0].place) is None:
        raise ModelError("log odds are of one level. Name it, as in logit P(X=1 | Y).")
    if base is None:
        return 1 - place
    if isinstance(base, Probability) and len(base.event) == 1 and set(base.given) == set(top.given):
        setting = scope.setting(base.event[0])
        if setting.variable == event[0].variable and setting.place not in (None, place):
            return setting.place or 0
    raise ModelError(
        "the ratio must be of two levels of one variable with the same condition, as in "
        "log(P(C=b | rest)/P(C=a | rest))."
    )


def _logits(claims: Sequence[Claim], targets: Space) -> list[Expr] | None:
    """The log odds of each level, if the lines give each once and for every row."""
    if any(setting.place is not None for claim in claims for setting in claim.given):
        return None
    logits = {claims[0].base: S.Zero}
    for claim in claims:
        if claim.base != claims[0].base or claim.event[0].place in logits:
            with claim.line.blamed():
                raise ModelError(
                    f"this repeats line {claims[0].line.number}'s conditional, or changes its "
                    "base. Give one line for each level but the base."
                )
        logits[claim.event[0].place or 0] = claim.value
    for place in range(targets.size):
        if place not in logits:
            with claims[0].line.blamed():
                raise ModelError(
                    f"no line gives the log odds of {targets.describe(place)}. Add one."
                )
    return [logits[place] for place in range(targets.size)]


def _tabulated(claims: Sequence[Claim], fields: dict[str, Any]) -> Table:
    targets, predictors = fields["targets"], fields["predictors"]
    both = predictors + targets
    with claims[0].line.blamed():
        both.require("formula_cells", "Entries stated in text", "Give the table as an array")
    stated: dict[int, dict[int, tuple[Claim, Expr | None]]] = {}
    for claim in claims:
        with claim.line.blamed():
            for index, value in _entries(claim, both):
                row, column = divmod(index, targets.size)
                earlier, _ = stated.setdefault(row, {}).setdefault(column, (claim, value))
                if earlier is not claim:
                    raise ModelError(
                        f"the entry for {targets.describe(column)} in "
                        f"{row_name(targets, predictors, row)} "
                        f"is repeated: line {earlier.line.number} already states it. Remove one."
                    )
    rows, checked = [], []
    for row in range(predictors.size):
        if row not in stated:
            with claims[0].line.blamed():
                name = row_name(targets, predictors, row)
                raise ModelError(
                    f"the row {name} is missing. State it, or leave it open: {name} = ?"
                )
        lines = (claim.line for claim, _ in stated[row].values())
        with max(lines, key=lambda line: line.number).blamed():
            with blaming(partial(row_name, targets, predictors, row)):
                rows.append(_row(stated[row], targets))
            checked.append(Table.validate(rows[-1], targets, predictors, row))
    return Table.validated(rows, checked, **fields)


def _entries(claim: Claim, both: Space) -> list[tuple[int, Expr | None]]:
    """The number and the value of each entry that a line covers."""
    fixed = {s.variable.name: s.place for s in claim.event + claim.given if s.place is not None}
    indices: list[tuple[int, dict[Any, Any]]] = [(0, {})]
    for variable in both:
        places = [fixed[variable.name]] if variable.name in fixed else range(len(variable))
        indices = [
            (index * len(variable) + k, {**point, variable.symbol: variable.values[k]})
            for index, point in indices
            for k in places
        ]
    if claim.value is None or claim.value.is_Rational:
        return [(index, claim.value) for index, _ in indices]
    return [(index, defined(substitute(claim.value, point))) for index, point in indices]


def _row(stated: dict[int, tuple[Claim, Expr | None]], targets: Space) -> Row:
    values = {column: value for column, (_, value) in stated.items() if value is not None}
    kinds = {(claim.kind, claim.base) for claim, _ in stated.values()}
    if not values:
        return None
    if len(values) < len(stated):
        raise ModelError("only a whole row can be unstated. Give all its entries or none.")
    if len(kinds) > 1:
        raise ModelError("the lines of this row are of different kinds. Write them all one way.")
    (kind, base), columns = kinds.pop(), range(targets.size)
    missing = [column for column in columns if column not in values]
    if len(missing) > (kind != "kernel"):
        names = "; ".join(targets.describe(column) for column in missing[:6])
        raise ModelError(
            f"nothing is stated for {names}. Only one level of a row can be left over."
        )
    if kind == "probability":
        remainder = 1 - sum_of(values.values())
        return [values.get(column, remainder) for column in columns]
    if kind == "cumulative":
        sums = [S.Zero, *(values[column] for column in columns[:-1]), S.One]
        return [high - low for low, high in itertools.pairwise(sums)]
    if kind == "odds":
        if targets.size == 2:
            return [expit(values[1 - base] * (-1 if k == base else 1)) for k in columns]
        values = {base: S.One} | {column: exponential(u) for column, u in values.items()}
    elif any(value.is_negative for value in values.values()) or not any(values.values()):
        raise ModelError("the weights of a row cannot be negative, or all 0. Correct them.")
    total = Add(*values.values())
    return [Mul(values[column], 1 / total) for column in columns]
