"""Checked theorems as one LaTeX document, printed from the very steps that were checked."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, groupby

from sympy import Expr, Symbol
from sympy.printing.latex import LatexPrinter

from proofs.kernel import Claim, Denominators, Fact, Theorem

#: A list of facts is cut short after this many characters of LaTeX, about three lines.
BUDGET = 600
RELATIONS = {"=": "=", ">": ">", ">=": r"\ge", "!=": r"\ne"}

PREAMBLE = r"""\documentclass{article}
\usepackage[margin=25mm]{geometry}
\usepackage{amsmath, amsthm}
\newtheorem{theorem}{Theorem}
\setlength{\parindent}{0pt}
\setlength{\parskip}{4pt}
\newenvironment{facts}
  {\par\raggedright\hangindent=2em\lineskiplimit=4pt\lineskip=4pt
   \relpenalty=5000\binoppenalty=9000\relax}{\par}
\title{Compatible conditionals and Gibbs scans: checked proofs}
\author{symcompat}
\date{}
\begin{document}
\maketitle

A \emph{joint} of some conditionals is a law $p$ in which each cell is its conditional probability
times the margin of its condition; $p_{xy}$ is $P(X=x, Y=y)$, and levels count from 0. Positive
conditionals are \emph{compatible} if they have a joint. A stationary law is read at the end of a
sweep.

Each claim lists its hypotheses (H1, H2, \dots) and then its steps (1, 2, \dots). A step is an
identity over real symbols, given multiples of the equations cited in brackets. SymPy has checked
each by expansion, with no sampling and no floating point. The multipliers are in the source, as are
the facts left out of long lists. An inequality is shown in a form whose sign is evident from its
terms and the inequalities before it. What a theorem takes on trust is listed under its statement.

\tableofcontents
\clearpage
"""


class Printer(LatexPrinter):  # type: ignore[misc, unused-ignore]
    """Writes b - a, where SymPy's alphabetical order would write -a + b."""

    def _as_ordered_terms(self, expr: Expr, order: str | None = None) -> list[Expr]:
        terms = super()._as_ordered_terms(expr, order)  # type: ignore[no-untyped-call, unused-ignore]
        return sorted(terms, key=lambda term: bool(term.could_extract_minus_sign()))


def formula(expr: Expr, names: Mapping[str, Expr]) -> str:
    short = expr.xreplace({value: Symbol(name) for name, value in names.items()})
    return str(Printer().doprint(short))  # type: ignore[no-untyped-call, unused-ignore]


def relation(fact: Fact, names: Mapping[str, Expr], form: Expr | None = None) -> str:
    """A fact, and for an inequality the form of lhs - rhs that shows its sign."""
    lhs, rhs, sign = formula(fact.lhs, names), formula(fact.rhs, names), RELATIONS[fact.relation]
    if form is None or formula(form, names) == rhs:
        return f"{lhs} {sign} {rhs}"
    if fact.rhs != 0:
        return rf"{lhs} {sign} {rhs} \text{{, the difference being }} {formula(form, names)}"
    return " = ".join(dict.fromkeys([lhs, formula(form, names)])) + f" {sign} 0"


def listing(lead: str, formulas: Sequence[str], budget: int = BUDGET) -> str:
    """A paragraph whose formulas flow as text, so that long ones break across lines."""
    distinct = list(dict.fromkeys(formulas))
    starts = accumulate(map(len, distinct), initial=0)
    shown = [item for item, start in zip(distinct, starts, strict=False) if start < budget]
    items = [rf"$\displaystyle {item}$" for item in shown]
    if len(shown) < len(distinct):
        items.append(rf"\mbox{{and {len(distinct) - len(shown)} more}}")
    text = f"{lead}:\\quad\n" + ",\\quad\n".join(items) if items else lead
    return rf"\begin{{facts}}{text}.\end{{facts}}"


def reasons(denominators: Denominators, names: Mapping[str, Expr]) -> Iterator[str]:
    """Why no division is by zero."""
    known = [relation(fact, names) for fact in denominators.values() if fact]
    evident = [formula(base, names) for base, fact in denominators.items() if not fact]
    if known:
        yield listing(r"\emph{Denominators are non-zero, as assumed or shown}", known)
    if evident:
        yield listing(r"\emph{Denominators that are sums of terms of one strict sign}", evident)


def citations(facts: Sequence[Fact], labels: Mapping[Fact, str]) -> str:
    cited = {labels[fact] for fact in facts if fact in labels}
    ordered = [label for label in dict.fromkeys(labels.values()) if label in cited]
    return f" [{', '.join(ordered)}]" if ordered else ""


def proof(claim: Claim, denominators: Denominators, names: Mapping[str, Expr]) -> Iterator[str]:
    yield rf"\subsection*{{\normalsize\boldmath {claim.title}}}"
    labels: dict[Fact, str] = {}
    hypotheses = [(text, facts) for text, facts in claim.given.items() if facts]
    for number, (text, facts) in enumerate(hypotheses, start=1):
        labels |= dict.fromkeys(facts, f"H{number}")
        yield listing(f"H{number}. {text}", [relation(fact, names) for fact in facts])
    for number, (why, group) in enumerate(groupby(claim.steps, lambda step: step.why), start=1):
        steps = list(group)
        cited = citations([fact for step in steps for fact in (*step.by, *step.using)], labels)
        # SymPy's arithmetic may already have made the two sides the same.
        shown = [relation(s.fact, names, s.form) for s in steps if s.fact.lhs != s.fact.rhs]
        yield listing(f"{number}. {why}{cited}", shown)
        labels = {**labels, **{s.fact: str(number) for s in steps if s.fact not in labels}}
    yield from reasons(denominators, names)
    yield listing(f"This proves the claim{citations(claim.goal, labels)}", [])


def section(theorem: Theorem, denominators: Sequence[Denominators]) -> Iterator[str]:
    yield rf"\section{{{theorem.title}}}"
    yield rf"\begin{{theorem}}{theorem.statement}\end{{theorem}}"
    if theorem.relies_on:
        yield rf"\textbf{{Relies on.}} {theorem.relies_on.strip()}" + "\n"
    if theorem.names:
        entries = list(theorem.names.items())
        names = [
            f"{formula(Symbol(name), {})} = {formula(value, dict(entries[:k]))}"
            for k, (name, value) in enumerate(entries)
        ]
        yield listing(r"\textbf{Notation}", names, budget=sum(map(len, names)))
    for claim, met in zip(theorem.claims, denominators, strict=False):
        yield from proof(claim, met, theorem.names)
    if theorem.repeats:
        yield r"\subsection*{\normalsize Checked in the same way}"
        yield r"{\raggedright " + "; ".join(claim.title for claim in theorem.repeats) + r".\par}"


def document(checked: Sequence[tuple[Theorem, Sequence[Denominators]]]) -> str:
    """The document for these theorems, each with what `check_theorem` returned for it."""
    body = [line for theorem, denominators in checked for line in section(theorem, denominators)]
    return "\n".join([PREAMBLE, *body, "\\end{document}\n"])
