"""Results as JSON data. Exact values are strings, which SymPy and `Fraction` can read."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sympy import S

from symcompat.chains.chain import Chain
from symcompat.compatibility.verdict import Verdict
from symcompat.display.formulas import exact_text
from symcompat.errors import SymcompatError, TooLarge, Unsupported
from symcompat.models import Model
from symcompat.probability.distribution import Distribution
from symcompat.probability.variables import Variable

if TYPE_CHECKING:
    from symcompat.probability.infinite.gaussian import Gaussian
    from symcompat.probability.infinite.kernel_law import KernelLaw


def law_data(law: Distribution | Gaussian | KernelLaw) -> dict[str, Any]:
    """The cells of a distribution or, if they are too many, its moments or its formula."""
    from symcompat.probability.infinite.gaussian import Gaussian
    from symcompat.probability.infinite.kernel_law import KernelLaw

    data: dict[str, Any] = {"variables": list(law.variables)}
    if isinstance(law, Gaussian):
        data["mean"] = list(map(exact_text, law.mean))
        data["covariance"] = [list(map(exact_text, row)) for row in law.covariance.tolist()]
    elif isinstance(law, KernelLaw):
        data["supports"] = {v.name: _support_data(v) for v in law.space}
        data |= {"kernel": exact_text(law.kernel), "normalizer": exact_text(law.normalizer)}
        if law.digits is not None:
            data["certified"] = law.certified
    else:
        data["levels"] = {name: list(map(str, levels)) for name, levels in law.levels.items()}
        try:
            data["cells"] = list(map(exact_text, law.cells))
        except TooLarge:
            data["formula"] = exact_text(law.formula)
    if law.digits is not None:
        data["digits"] = law.digits
    if law.domain is not S.true:
        data["domain"] = exact_text(law.domain)
    return data


def _support_data(variable: Variable) -> Any:
    if (support := variable.support) is None:
        return list(map(str, variable.levels))
    low, high = map(exact_text, (support.low, support.high))
    return {"low": low, "high": high, "discrete": support.discrete}


def verdict_data(verdict: Verdict) -> dict[str, Any]:
    """The status of a verdict, and whichever of its other parts it has."""
    data: dict[str, Any] = {"status": verdict.status}
    if verdict.status == "undecided":
        return {**data, "reason": verdict.finding.reason}
    if verdict.status == "conditional":
        data["conditions"] = exact_text(verdict.conditions)
    if verdict.domain is not S.true:
        data["domain"] = exact_text(verdict.domain)
    if (witness := verdict.witness) is not None:
        data["witness"] = {"text": str(witness), "values": list(map(exact_text, witness.values))}
    if verdict.status != "incompatible":
        data["unique"] = verdict.finding.unique
        with suppress(Unsupported):  # a joint can exist without a formula
            key = "joint" if verdict.finding.unique else "example"
            data[key] = law_data(getattr(verdict, key))
    return data


def chain_data(chain: Chain, laws: list[Distribution]) -> dict[str, Any]:
    """The periods of a chain, and its one law at the top level or else its several `laws`."""
    from symcompat.chains.densities import DensityScan

    listed = list(map(law_data, laws))
    if isinstance(chain, DensityScan):
        converges = chain.converges
        known = converges in (S.true, S.false)
        return {
            **(listed or [{}])[0],
            "converges": bool(converges) if known else exact_text(converges),
        }
    return {**(listed[0] if len(laws) == 1 else {"laws": listed}), "periods": list(chain.periods)}


def report_data(model: Model, order: Any) -> dict[str, Any]:
    """A verdict, with the stationary laws of a scan or the reason why there are none."""
    data = verdict_data(model.check())
    try:
        chain = model.scan(order)
        return {**data, "stationary": chain_data(chain, chain.stationary_laws())}
    except SymcompatError as error:
        return {**data, "stationary": {"refused": str(error)}}
