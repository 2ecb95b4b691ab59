"""The known answers in data/, as models."""

import json
from pathlib import Path

from sympy import Rational

import symcompat as sc

DATA = Path(__file__).parent / "data"
CONDITIONALS = json.loads((DATA / "conditionals.json").read_text("utf-8"))["cases"]
CHAINS = json.loads((DATA / "chains.json").read_text("utf-8"))["cases"]

STABLE_CHAIN = """
    P(X=1 | Y=0) = 0.20
    P(X=1 | Y=1) = 0.80
    P(Y=1 | X=0) = 0.20
    P(Y=1 | X=1) = 0.50
"""
SYMBOLIC_CHAIN = "P(X=1|Y=0) = a \n P(X=1|Y=1) = b \n P(Y=1|X=0) = c \n P(Y=1|X=1) = d"
LOGISTIC_PAIR = "logit P(X=1 | Y) = a + b*Y \n logit P(Y=1 | X) = c + d*X"


def model_of(case, full=False):
    tables = [sc.table(c["target"], c["given"], c["rows"], full=full) for c in case["conditionals"]]
    return sc.Model(tables, case["levels"])


def case_named(name):
    return next(case for case in CONDITIONALS if case["id"] == name)


def laws(listed):
    """Laws written as text, as a set of tuples of fractions."""
    return {tuple(map(Rational, law)) for law in listed}
