"""Exact algebra for conditional distributions.

Does one joint distribution have these conditionals, and where does a scan of them settle?

>>> import symcompat as sc
>>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.3 X")
>>> pair.check().status, pair.stationary().cells
('incompatible', (20/41, 5/41, 8/41, 8/41))
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symcompat.errors import ModelError, NotUnique, SymcompatError, TooLarge, Unsupported
from symcompat.limits import limits

if TYPE_CHECKING:
    from symcompat.chains.chain import Chain
    from symcompat.chains.matrix import chain
    from symcompat.checker import recheck
    from symcompat.compatibility.verdict import Verdict
    from symcompat.models import Model, model
    from symcompat.probability.conditional import Conditional
    from symcompat.probability.distribution import Distribution, joint
    from symcompat.probability.drafts import conditional, logit, table
    from symcompat.probability.infinite.gaussian import Gaussian
    from symcompat.probability.infinite.kernel_law import KernelLaw
    from symcompat.readers.files import load
    from symcompat.readers.regressions.fits import from_fits
    from symcompat.readers.tables.frames import from_data, from_table
    from symcompat.teaching.exercise import exercise
    from symcompat.teaching.plotting.plots import plot
    from symcompat.teaching.report import report
    from symcompat.teaching.verify import verify

# These are imported on first use, so that a command can prepare the interpreter before SymPy and
# NumPy load. No submodule may have one of these names: importing it would hide the name.
_LAZY = {
    "Chain": "chains.chain",
    "chain": "chains.matrix",
    "Conditional": "probability.conditional",
    "conditional": "probability.drafts",
    "Distribution": "probability.distribution",
    "exercise": "teaching.exercise",
    "from_data": "readers.tables.frames",
    "from_fits": "readers.regressions.fits",
    "from_table": "readers.tables.frames",
    "Gaussian": "probability.infinite.gaussian",
    "joint": "probability.distribution",
    "KernelLaw": "probability.infinite.kernel_law",
    "load": "readers.files",
    "logit": "probability.drafts",
    "Model": "models",
    "model": "models",
    "plot": "teaching.plotting.plots",
    "recheck": "checker",
    "report": "teaching.report",
    "table": "probability.drafts",
    "Verdict": "compatibility.verdict",
    "verify": "teaching.verify",
}

__all__ = [
    "Chain",
    "Conditional",
    "Distribution",
    "Gaussian",
    "KernelLaw",
    "Model",
    "ModelError",
    "NotUnique",
    "SymcompatError",
    "TooLarge",
    "Unsupported",
    "Verdict",
    "chain",
    "conditional",
    "exercise",
    "from_data",
    "from_fits",
    "from_table",
    "joint",
    "limits",
    "load",
    "logit",
    "model",
    "plot",
    "recheck",
    "report",
    "table",
    "verify",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'symcompat' has no attribute {name!r}")
    return getattr(import_module(f"symcompat.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return __all__
