"""How the stationary law of linear normal regressions is found, as a person would find it."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Expr, ImmutableMatrix

from symcompat.display.blocks import Block, Equations, listing
from symcompat.display.formulas import is_long
from symcompat.errors import Unsupported
from symcompat.exact.markov.autoregression import Autoregression
from symcompat.exact.zero import is_zero
from symcompat.notation.syntax import (
    Call,
    Group,
    Name,
    Node,
    Number,
    Power,
    Relation,
    Text,
    equation,
)
from symcompat.probability.infinite.gaussian import Gaussian, Regressions
from symcompat.probability.infinite.wording import stating
from symcompat.probability.specification import Specification
from symcompat.probability.working import ONE, Working, WrongStep, added, times

SHOWN = 6  # variables of a sweep whose matrices are written out


def steps(
    stated: Specification, model: Regressions, sweep: Autoregression, law: Gaussian | None
) -> list[Block]:
    """The working that leads to a `law`, or to there being none."""
    work = Working(stated.space, stated.style, stated.free_symbols)
    inputs = (e for row in (model.intercepts, model.variances, *model.slopes) for e in row)
    with work.passage():
        if len(sweep.order) == len(stated.space) == 2 and all(map(work.is_short, inputs)):
            _pair(work, model, sweep.order, law)
        else:
            _general(work, model, sweep, law)
    return work.blocks


def _pair(work: Working, model: Regressions, order: Sequence[int], law: Gaussian | None) -> None:
    i, j = order
    x, y = (Name(work.space.names[k]) for k in order)
    (a, c), (s, t) = ([row[k] for k in order] for row in (model.intercepts, model.variances))
    b, d, node = model.slopes[i][j], model.slopes[j][i], work.node
    r = work.let(work.letter("rqk"), b * d)
    work.say(
        *("A sweep draws ", x, " from ", y, ", and then ", y, " from ", x, ". Apart from a shift "),
        *("and noise, that multiplies ", y, " by the product of the two slopes:"),
    )
    work.show(work.line(b * d, r, *[node(b) * node(d)] * (b.is_number and d.is_number)))
    settles = Relation((Call("abs", (r,)), ONE), ("<",))
    if law is None:
        work.say("The scan converges just when ", settles, ", which is not so.")
        return
    mean_x, mean_y = (work.let(Call("E", (z,)), law.means[k]) for z, k in ((x, i), (y, j)))
    var_x, var_y = (work.let(Call("Var", (z,)), law.covariances[k][k]) for z, k in ((x, i), (y, j)))
    covariance = work.let(Call("Cov", (x, y)), law.covariances[i][j])

    def scaled(slope: Expr, part: Node, power: int = 1) -> list[Node]:
        factor = node(slope) if power == 1 or slope == 1 else _squared(node(slope))
        return [times(factor, part)] if slope != 0 else []

    def mean(intercept: Expr, slope: Expr, other: Node | None) -> Node:
        return added([node(intercept)] * (intercept != 0) + (scaled(slope, other) if other else []))

    def variance(noise: Expr, slope: Expr, other: Node) -> Node:
        return added([*scaled(slope, other, 2), node(noise)])

    work.say(
        *("The scan converges just when ", settles, ". In the limit a sweep changes no mean or "),
        "variance, and each draw adds noise that is independent of the other variable:",
    )
    work.show(
        equation(mean_x, mean(a, b, mean_y)),
        equation(mean_y, mean(c, d, mean_x)),
        equation(var_x, variance(s, b, var_y)),
        equation(var_y, variance(t, d, var_x)),
    )
    work.say("Put each equation of a pair into the other, and solve:")
    tops = mean(a, b, node(c) if c != 0 else None), mean(c, d, node(a) if a != 0 else None)
    work.show(
        *(
            work.line(law.means[k], name, *[top / (ONE - r)] * (top != Number("0")))
            for k, name, top in zip(order, (mean_x, mean_y), tops, strict=True)
        ),
        work.line(law.covariances[i][i], var_x, variance(s, b, node(t)) / (ONE - _squared(r))),
        work.line(law.covariances[j][j], var_y, variance(t, d, node(s)) / (ONE - _squared(r))),
    )
    work.say(y, " is drawn last, so its slope on ", x, " is the stated one:")
    work.show(work.line(law.covariances[i][j], covariance, added(scaled(d, var_x))))


def _general(
    work: Working, model: Regressions, sweep: Autoregression, law: Gaussian | None
) -> None:
    a, c, n, m, v = map(work.letter, ("ABM", "chg", "NRW", "muw", "CSV"))
    size = len(work.space)
    names = [" ", *listing([*map(Name, work.space.names)])] if size <= SHOWN else [" the variables"]
    work.say(
        *("Put each update into the next. A sweep then multiplies the column of", *names),
        *(" by a matrix ", a, ", adds a shift ", c, ", and adds normal noise with covariance ", n),
        ".",
    )
    if size <= SHOWN:
        step, noise = map(ImmutableMatrix, sweep.matrices())
        shift = ImmutableMatrix(model.shift(sweep.order))
        if not any(e.free_symbols and is_long(e) for e in (*step, *shift, *noise)):
            pairs = ((a, step), (c, shift), (n, noise))
            work.blocks.append(Equations(*(stating(*pair, work.style) for pair in pairs)))
            if law is not None:
                _require_fixed(law, step, shift, noise)
    words = " is inside the unit circle. The Schur-Cohn test decides that"
    end = ", and here one is not." if law is None else " from its characteristic polynomial."
    work.say("The scan converges just when every eigenvalue of ", a, words, end)
    if law is not None:
        work.say("In the limit a sweep keeps the mean ", m, " and the covariance ", v, ":")
        lines = equation(m, a * m + c), equation(v, a * v * Power(a, Text("T")) + n)
        work.blocks.append(Equations(*lines))
        work.say("These equations are linear, and have one solution.")


def _require_fixed(
    law: Gaussian, step: ImmutableMatrix, shift: ImmutableMatrix, noise: ImmutableMatrix
) -> None:
    """Prove the two matrix equations, which the engine solves by another route."""
    mean, covariance = ImmutableMatrix(law.means), ImmutableMatrix(law.covariances)
    gaps = (*(step * mean + shift - mean), *(step * covariance * step.T + noise - covariance))
    found = set(map(is_zero, gaps))
    if False in found:
        raise WrongStep("A sweep does not keep the mean and the covariance.")
    if None in found:
        raise Unsupported("a step could not be proved")


def _squared(node: Node) -> Node:
    # A parameter that is called e must not read as an exponential.
    return Power(Group(node) if node == Name("e") else node, Number("2"))
