"""An independent check of certificates, which docs/certificates.md describes.

Nothing here comes from the rest of the package, or from SymPy. Fractions need only the standard
library. The sign of an irrational number is proved with mpmath's intervals.
"""

from __future__ import annotations

from typing import Any

from symcompat.checker.data import Budget, Flaw, fields, loaded, position, require
from symcompat.checker.model import Model, Reading
from symcompat.checker.states import States
from symcompat.checker.terms import check_clash, check_terms, terms_of

FORMAT = "symcompat certificate"
VERSION = 1

_REASONS = "part zeros loops multipliers"


def recheck(certificate: Any) -> bool:
    """Whether a certificate, as data or as JSON text, proves its status for the model in it.

    Anything else gives False, whether it is wrong, malformed or too large.

    >>> import symcompat as sc
    >>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.5")
    >>> certificate = pair.check().certificate()
    >>> certificate["status"], sc.recheck(certificate)
    ('incompatible', True)
    >>> sc.recheck({**certificate, "status": "compatible"})
    False
    """
    return flaw(certificate) is None


def flaw(certificate: Any) -> str | None:
    """Why `recheck` refuses a certificate, or None if it accepts it.

    >>> flaw("[]")
    'an object was expected'
    """
    try:
        _check(loaded(certificate) if isinstance(certificate, str | bytes) else certificate)
    except Flaw as error:
        return str(error)
    except (ArithmeticError, LookupError, RecursionError, TypeError, ValueError) as error:
        return f"the certificate is malformed ({type(error).__name__})"
    return None


def _readings(model: Model, point: Any) -> tuple[Reading, Reading]:
    """The reading in which a joint must exist, and the one in which it must be ruled out.

    A joint is needed at every value of the covariates, so one value, that of `point`, can rule it
    out. It is needed only at the values of the estimates, but ruled out within all their radii.
    """
    values, general = model.point(point), Reading(model, {})
    # A claim about an empty domain would be idle, so the model must make sense at the point.
    example = Reading(model, values) if values else general
    for conditional in model.conditionals.values():
        if conditional.kind == "logits":
            terms_of(example, conditional)
    if not model.covariates and not model.estimates:
        return general, general
    return general, Reading(model, {name: values[name] for name in model.covariates}, loose=True)


def _check(data: Any) -> None:
    fields(data, "format version status model proof", "point")
    require(data["format"] == FORMAT, "the format is unknown")
    require(position(data["version"], VERSION + 1) == VERSION, "the version is unknown")
    model = Model(data["model"], Budget(data))
    general, refuting = _readings(model, data.get("point", {}))
    if model.covariates and data["status"] != "incompatible":
        general.require_same_zeros()
    match data["status"], data["proof"]:
        case "compatible", {"terms": terms, **others} if not others:
            check_terms(general, terms)
        case "compatible", {"joint": joint, **others} if not others:
            States(general).check_joint(joint, everywhere=True)
        case "incompatible", {"clash": clash} as proof:
            check_clash(refuting.within(fields(proof, "clash", "part")), clash)
        case "incompatible", proof:
            states = States(refuting.within(fields(proof, "", _REASONS)))
            states.check_empty(proof, range(states.size))
        case "partial", proof:
            fields(proof, "joint condition", _REASONS)
            states = States(general)
            states.check_joint(proof["joint"], everywhere=False)
            states.condition(fields(proof["condition"], "conditional given"))
            states = States(refuting.within(proof))
            states.check_empty(proof, states.members(proof["condition"]))
        case "nearest", proof:
            States(general).check_nearest(fields(proof, "epsilon joint multipliers"))
        case _:
            raise Flaw("the status is unknown, or the proof is not one for it")
