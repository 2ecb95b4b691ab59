"""From lines of notation to a specification."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from sympy import S
from sympy.logic.boolalg import Boolean

from symcompat.errors import ModelError
from symcompat.notation import syntax
from symcompat.notation.parser import Line, parse_lines
from symcompat.notation.syntax import Call, Name, Node, Probability, Relation
from symcompat.probability.conditional import REST
from symcompat.probability.scope import Scope, level_of
from symcompat.probability.specification import Specification
from symcompat.probability.stating.claims import Claim, assemble, claim_of
from symcompat.probability.stating.draws import drawn_variable, support_of
from symcompat.probability.variables import Level, Space, Support, Variable


def read(text: str, rounded: bool = False) -> Specification:
    """The specification that a text states."""
    declared: dict[str, Variable] = {}
    listed: dict[str, list[str]] = {"given": [], "param": []}
    assumed, statements = [], []
    for line in parse_lines(text):
        with line.blamed():
            match line.node:
                case syntax.Levels(names) | syntax.Range(names):
                    for name in names:
                        variable = _declared(name, line.node)
                        if declared.setdefault(name, variable) != variable:
                            raise ModelError(f"{name} already has other levels. Declare it once.")
                case syntax.Declaration("assume"):
                    assumed.append(line)
                case syntax.Declaration(keyword, items):
                    if not all(isinstance(item, Name) for item in items):
                        raise ModelError(f"{keyword} takes a list of names: {keyword} a, b")
                    listed[keyword] += [item.text for item in items if isinstance(item, Name)]
                case _:
                    statements.append(line)
    given = dict.fromkeys(listed["given"])
    covariates = Space(tuple(declared.pop(name, Variable(name, ())) for name in given))
    space = _with_supports(_space(statements, declared, covariates), statements, declared)
    _require_modelled(space, covariates, statements)
    if clash := [name for name in listed["param"] if name in space + covariates]:
        raise ModelError(f"{clash[0]} is declared as a parameter but is a variable. Rename one.")
    scope = Scope(space, covariates, set(listed["param"]), rounded=rounded)
    groups: dict[object, list[Claim]] = {}
    for line in statements:
        with line.blamed():
            claim = claim_of(line, scope, space)
        groups.setdefault(claim.subject, []).append(claim)
    conditionals = tuple(assemble(claims, space) for claims in groups.values())
    scope.bound, scope.rounded = {}, False
    assumptions: list[Boolean] = []
    for line in assumed:
        with line.blamed():
            assumptions += map(scope.condition, line.node.children())
    return Specification.assuming(space, conditionals, covariates, assumptions)


def _declared(name: str, node: syntax.Levels | syntax.Range) -> Variable:
    if isinstance(node, syntax.Range):
        return Variable.on(name, support_of(node))
    match list(map(level_of, node.levels)):
        case [int(first), *others, "..."] if others == [first + k + 1 for k in range(len(others))]:
            return Variable.on(name, Support(S(first), discrete=True))
    return Variable.of(name, _levels(node.levels))


def _with_supports(space: Space, lines: Sequence[Line], declared: dict[str, Variable]) -> Space:
    """The same variables, with the values that their `~` lines give them."""
    drawn: dict[str, Variable] = {}
    for line in lines:
        match line.node:
            case Relation((syntax.Conditioned(event), Call() as call), ("~",)):
                with line.blamed():
                    if len(event) != 1 or not isinstance(event[0], Name):
                        raise ModelError("one variable stands before the bar and ~, as in X | Y ~.")
                    name = space[event[0].text].name
                    variable = drawn_variable(name, call, declared.get(name))
                    if drawn.setdefault(name, variable) != variable:
                        raise ModelError(
                            f"another line gives {name} other values. Declare the values to use."
                        )
    return Space(tuple(drawn.get(variable.name, variable) for variable in space))


def _require_modelled(space: Space, covariates: Space, statements: Sequence[Line]) -> None:
    """`t in (0, 1)` for a parameter or a covariate would silently make it a variable."""
    subjects = [node for line in statements for node in _subjects(line)]
    named = {name for node in subjects for name in _mentioned((*node.event, *node.given))}
    for variable in space + covariates:
        if variable.support and (variable.name not in named or variable.name in covariates):
            raise ModelError(
                f"{variable.name} has a support but no conditional. Add one or, for a parameter or "
                f"a covariate, write its bounds as in: assume 0 < {variable.name} < 1"
            )


def _levels(nodes: Sequence[Node]) -> Sequence[Level]:
    levels = [level_of(node) for node in nodes]
    if "..." not in levels:
        return levels
    match levels:
        case [int(first), *middle, "...", int(last)] if all(isinstance(k, int) for k in middle):
            run = range(first, last + 1, (middle[0] - first if middle else 1) or 1)
            if run and run[-1] == last and list(run[1 : len(middle) + 1]) == middle:
                return run
    raise ModelError("'...' stands in a rising run of whole numbers, as in {1, 2, ..., 6}.")


def _space(statements: Sequence[Line], declared: dict[str, Variable], covariates: Space) -> Space:
    """The variables, by first appearance as a target unless all are declared."""
    targets, others = [], []
    for line in statements:
        for node in _subjects(line):
            targets += _mentioned(node.event)
            others += _mentioned(tuple(item for item in node.given if item != REST))
        if clash := [name for name in targets if name in covariates] if len(covariates) else []:
            with line.blamed():
                raise ModelError(f"{clash[0]} is declared as given, so it cannot have a model.")
    names = dict.fromkeys(name for name in targets + others if name not in covariates)
    order = declared if set(names) <= set(declared) else names | declared
    return Space(tuple(declared[name] if name in declared else Variable(name) for name in order))


def _subjects(line: Line) -> Iterator[Probability | syntax.Conditioned]:
    if isinstance(line.node, Relation):
        for node in line.node.operands[0].walk():
            if isinstance(node, Probability | syntax.Conditioned):
                yield node


def _mentioned(items: Sequence[Node]) -> list[str]:
    heads = (item.operands[0] if isinstance(item, Relation) else item for item in items)
    return [head.text for head in heads if isinstance(head, Name)]
