"""Results as JSON data. Exact values are strings, which SymPy and `Fraction` can read."""

from __future__ import annotations

from typing import Any

from sympy import S

from symcompat.chains.chain import Chain
from symcompat.compatibility.verdict import Verdict
from symcompat.display.formulas import exact_text
from symcompat.errors import SymcompatError, TooLarge
from symcompat.model import Model
from symcompat.probability.distribution import Distribution


def law_data(law: Distribution) -> dict[str, Any]:
    """The levels and cells of a distribution, or its formula if the cells are too many."""
    levels = {name: list(map(str, levels)) for name, levels in law.levels.items()}
    data: dict[str, Any] = {"variables": list(law.variables), "levels": levels}
    try:
        data["cells"] = list(map(exact_text, law.cells))
    except TooLarge:
        data["formula"] = exact_text(law.formula)
    if law.digits is not None:
        data["digits"] = law.digits
    if law.domain is not S.true:
        data["domain"] = exact_text(law.domain)
    return data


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
        if verdict.finding.unique:
            data["joint"] = law_data(verdict.joint)
    return data


def chain_data(chain: Chain, laws: list[Distribution]) -> dict[str, Any]:
    """The periods of a chain, and its one law at the top level or else its several `laws`."""
    listed = list(map(law_data, laws))
    return {**(listed[0] if len(laws) == 1 else {"laws": listed}), "periods": list(chain.periods)}


def report_data(model: Model, order: Any) -> dict[str, Any]:
    """A verdict, with the stationary laws of a scan or the reason why there are none."""
    data = verdict_data(model.check())
    try:
        chain = model.scan(order)
        return {**data, "stationary": chain_data(chain, chain.stationary_laws())}
    except SymcompatError as error:
        return {**data, "stationary": {"refused": str(error)}}
