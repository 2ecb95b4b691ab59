"""Exact algebra for conditional distributions.

Does one joint distribution have these conditionals, and where does a scan of them settle?

>>> import symcompat as sc
>>> pair = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y \\n P(Y=1 | X) = 0.2 + 0.3 X")
>>> pair.check().status, pair.stationary().cells
('incompatible', (20/41, 5/41, 8/41, 8/41))
"""

from symcompat.chains.chain import Chain
from symcompat.chains.matrix import chain
from symcompat.compatibility.verdict import Verdict
from symcompat.errors import ModelError, NotUnique, SymcompatError, TooLarge, Unsupported
from symcompat.limits import limits
from symcompat.model import Model, model
from symcompat.probability.conditional import Conditional
from symcompat.probability.distribution import Distribution, joint
from symcompat.probability.drafts import conditional, logit, table
from symcompat.readers.files import load
from symcompat.teaching.report import report

__all__ = [
    "Chain",
    "Conditional",
    "Distribution",
    "Model",
    "ModelError",
    "NotUnique",
    "SymcompatError",
    "TooLarge",
    "Unsupported",
    "Verdict",
    "chain",
    "conditional",
    "joint",
    "limits",
    "load",
    "logit",
    "model",
    "report",
    "table",
]
