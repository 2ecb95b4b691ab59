"""Every calculation in two tutorials passes, and a change to one is caught where it is made.

The calculations are those of "Why a Pair of Logistic Models Needs a Compatibility Check" and
"A Stable Chain With Incompatible Conditionals", in their order. A step that the tutorials give in
words, such as the sum Z, is written as a formula.
"""

import re
from fractions import Fraction

import mpmath
import pytest

import symcompat as sc

CHAIN = """\
P(X=1 | Y=0) = 0.20
P(X=1 | Y=1) = 0.80
P(Y=1 | X=0) = 0.20
P(Y=1 | X=1) = 0.50
"""

LATEX = {
    "necessity": r"""
        \(p_{xy}=P(X=x,Y=y)\), \(p_{xy}>0\)
        $$ \operatorname{OR}=\frac{p_{11}p_{00}}{p_{10}p_{01}}. $$
        $$ \frac{p_{11}/p_{01}}{p_{10}/p_{00}} =\frac{p_{11}p_{00}}{p_{10}p_{01}}
           =\operatorname{OR}. $$
        \(\operatorname{OR}=e^b\)
        $$ \frac{p_{11}/p_{10}}{p_{01}/p_{00}} =\frac{p_{11}p_{00}}{p_{10}p_{01}}
           =\operatorname{OR} =e^d. $$
        \(e^b=e^d\)
        \(b=d\)
    """,
    "sufficiency": r"""
        \(b=d\)
        $$ w_{00}=1,\qquad w_{10}=e^a,\qquad w_{01}=e^c,\qquad w_{11}=e^{a+c+b}. $$
        \(p_{xy}=w_{xy}/Z\)
        \(w_{10}/w_{00}=e^a\); \(w_{11}/w_{01}=e^{a+b}\)
        \(w_{01}/w_{00}=e^c\); \(w_{11}/w_{10}=e^{c+b}=e^{c+d}\)
    """,
    "joint": r"""
        \(\operatorname{logit}P(X=1\mid Y=y)=-0.4+0.7y\)
        \(\operatorname{logit}P(Y=1\mid X=x)=0.2+0.7x\)
        \(w_{00}=1\), \(w_{10}=e^{-0.4}=0.6703\), \(w_{01}=e^{0.2}=1.2214\), and
        \(w_{11}=e^{-0.4+0.2+0.7}=e^{0.5}=1.6487\).
        \(Z=w_{00}+w_{10}+w_{01}+w_{11}\)
        \(Z=4.5404\)
        \(p_{xy}=w_{xy}/Z\)
        | \(Y=0\) | \(Y=1\) | |
        |---|---|---|
        | \(X=0\) | \(p_{00}=0.2202\) | \(p_{01}=0.2690\) |
        | \(X=1\) | \(p_{10}=0.1476\) | \(p_{11}=0.3631\) |
        \(0.2202+0.2690+0.1476+0.3631\approx1.000\)
        \(P(X=1\mid Y=0)=0.1476/(0.2202+0.1476)\approx0.4013\)
        \(\operatorname{expit}(-0.4)=1/(1+e^{0.4})\approx0.4013\)
        \(\operatorname{expit}(0.3)\approx0.5744\)
        \(e^{0.7}\approx2.014\)
    """,
    "mismatch": r"""
        \(\operatorname{logit}P(X=1\mid Y=y)=-0.4+0.7y\)
        \(\operatorname{logit}P(Y=1\mid X=x)=0.2+0.2x\)
        \(e^{0.7}\approx2.014\)
        \(e^{0.2}\approx1.221\)
        \(2.014\ne1.221\), \(0.7\ne0.2\)
        \(a=-0.4\), \(c=0.2\)
    """,
    "slopes": r"""
        \(p_{00}=0.30\), \(p_{10}=0.20\), \(p_{01}=0.10\), and \(p_{11}=0.40\).
        \(a=\log(p_{10}/p_{00})=\log(0.20/0.30)=\log(2/3)\approx-0.4055\)
        \(b=\log\{(p_{11}/p_{01})/(p_{10}/p_{00})\}
           =\log\{(0.40/0.10)/(0.20/0.30)\}=\log(6)\approx1.792\)
        \(c=\log(p_{01}/p_{00})=\log(0.10/0.30)=\log(1/3)\approx-1.099\)
        \(d=\log\{(p_{11}/p_{10})/(p_{01}/p_{00})\}
           =\log\{(0.40/0.20)/(0.10/0.30)\}=\log(6)\approx1.792\)
        \(b=d\)
    """,
    "solutions": r"""
        \(\operatorname{logit}P(X=1\mid Y=y)=0.3-0.5y\)
        \(\operatorname{logit}P(Y=1\mid X=x)=-0.1-0.5x\)
        \(e^{-0.5}\approx0.6065\)
        \(e^{0.4}\approx1.492\) and \(e^{0.6}\approx1.822\)
        \(a=\log\{P(X=1\mid Y=0)/P(X=0\mid Y=0)\}\)
        \(\log(3)\approx1.099\)
    """,
    "chain": r"""
        \(a=P(X=1\mid Y=0)\), \(b=P(X=1\mid Y=1)\), \(c=P(Y=1\mid X=0)\), and \(d=P(Y=1\mid X=1)\)
        \(q=P(Y=1)\)
        \(p=P(X'=1)\)
        \(p=0.20(1-q)+0.80q\)
        \(P(Y'=1)=0.20(1-p)+0.50p\)
        \(P(Y'=1)=q\)
        \(q=0.20+0.30(0.20+0.60q)=0.26+0.18q\)
        \(0.82q=0.26\), so \(q=13/41\approx0.3171\)
        \(p=0.20+0.60(13/41)=16/41\approx0.3902\)
        \(P(X'=1)=16/41\)
        \(P(X'=1,Y'=1)=(16/41)(0.50)=8/41\)
        \(41/41=1\)
        \((8+5)/41=13/41=q\)
        \((8+8)/41=16/41=p\)
    """,
}


def typed(latex):
    """The same lines as they would be typed without LaTeX."""
    for pattern, plain in [
        (r"(?m)^ *\| (\\\(Y.*|\\\(X=.\\\) \|)|\|---.*", ""),
        (r"\\\) \| \\\(", ", "),
        (r"(?m)\\[()]( \|$)?|\$\$|\\qquad", ""),
        (r"\\operatorname\{(\w+)\}", r"\1 "),
        (r"_\{(\w+)\}", r"_\1 "),
        (r"\\frac\{(.*?)\}\{(.*?)\}", r"(\1)/(\2)"),
        (r"\\?\{(.*?)\\?\}", r"(\1)"),
        (r"\\mid", " |"),
        (r"\\approx", " ≈ "),
        (r"\\ne", " ≠ "),
        (r"\\log", "log"),
    ]:
        latex = re.sub(pattern, plain, latex)
    assert "\\" not in latex
    return latex


@pytest.mark.parametrize("form", [str, typed], ids=["latex", "plain"])
@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("necessity", "exact"),
        ("sufficiency", "exact"),
        ("joint", "carried"),
        ("mismatch", "rounded"),
        ("slopes", "rounded"),
        ("solutions", "rounded"),
        ("chain", "rounded"),
    ],
)
def test_tutorials_pass(name, status, form):
    marking = sc.verify(form(LATEX[name]))
    assert marking.status == status, marking
    assert not marking.lines[-1].given or name == "mismatch"


@pytest.mark.parametrize("form", [str, typed], ids=["latex", "plain"])
def test_the_chain_passes_against_its_law(form):
    for marking in (
        sc.verify(form(LATEX["chain"]), sc.model(CHAIN).stationary()),
        sc.verify(CHAIN + form(LATEX["chain"])),
    ):
        assert marking.status == "rounded", marking
        assert not any(line.given for line in marking.lines[-11:])


def test_all_on_one_page():
    assert sc.verify("\n---\n".join(LATEX.values())).status == "carried"


# Each line is a chain of sides in Python's syntax, so that mpmath can judge a changed one.
PAGES = {
    "chain": (
        CHAIN,
        "q = P(Y=1), p = P(X=1)",
        {"q": "13/41", "p": "16/41"},
        [
            "p = 0.20*(1-q)+0.80*q",
            "q = 0.20*(1-p)+0.50*p",
            "q = 0.20+0.30*(0.20+0.60*q) = 0.26+0.18*q",
            "0.82*q = 0.26",
            "q = 13/41 ≈ 0.3171",
            "p = 0.20+0.60*(13/41) = 16/41 ≈ 0.3902",
            "(16/41)*(0.50) = 8/41",
            "(8+5)/41 = 13/41 = q",
        ],
    ),
    "pair": (
        "",
        "u = exp(-0.4), v = exp(0.2), w = exp(0.5), Z = 1 + u + v + w",
        {"u": "exp(-0.4)", "v": "exp(0.2)", "w": "exp(0.5)", "Z": "1+u+v+w"},
        [
            "u = exp(-0.4) = 0.6703",
            "w = exp(-0.4+0.2+0.7) = exp(0.5) = 1.6487",
            "Z = 4.5404",
            "1/Z = 0.2202",
            "u/Z = 0.1476",
            "0.1476/(0.2202+0.1476) ≈ 0.4013",
            "1/(1+exp(0.4)) ≈ 0.4013",
            "log((0.40/0.10)/(0.20/0.30)) = log(6) ≈ 1.792",
        ],
    ),
}


def mutants(line):
    for match in re.finditer(r"\d|[-+]|[*/]", line):
        old = match[0]
        swaps = {"+": "-", "-": "+", "*": "/", "/": "*"}
        for new in swaps.get(old) or {str((int(old) + k) % 10) for k in (1, 9)}:
            yield line[: match.start()] + new + line[match.end() :]


def number(formula, names):
    return eval(re.sub(r"[\d.]+", r'mpf("\g<0>")', formula), {**vars(mpmath), **names})


def is_false(line, names):
    """Whether some link is false, even when a decimal is allowed half of its last digit."""
    sides = re.split(" [=≈] ", line)
    is_equation = re.fullmatch(r"[\d.]+[*/]q = [\d.]+", line)  # for q, so nothing is rounded
    with mpmath.workdps(40):
        values = [number(side, names) for side in sides]
        slack = [
            Fraction(1, 2 * 10 ** len(side.partition(".")[2]))
            if re.fullmatch(r"-?\d+\.\d+", side) and not is_equation
            else 0
            for side in sides
        ]
        return any(
            abs(values[k] - values[k - 1]) > float(slack[k]) + 1e-30 for k in range(1, len(sides))
        )


@pytest.mark.parametrize("page", PAGES)
def test_a_change_is_caught_at_its_line(page):
    model, definitions, formulas, lines = PAGES[page]
    law, names, caught = sc.model(model).stationary() if model else None, {}, 0
    with mpmath.workdps(40):
        for name, formula in formulas.items():
            names[name] = number(formula, names)
    for k, line in enumerate(lines):
        assert not is_false(line, names)
        for mutant in mutants(line):
            try:
                false = is_false(mutant, names) or mpmath.im(
                    number(mutant.split(" =")[0].split(" ≈")[0], names)
                )
            except ZeroDivisionError:
                continue
            text = "\n".join([definitions, *lines[:k], mutant, *lines[k + 1 :]])
            wrong = [line.number for line in sc.verify(text, law).lines if line.status == "wrong"]
            assert wrong == ([k + 2] if false else []), mutant
            caught += bool(false)
    assert caught > 150


@pytest.mark.parametrize("model", [CHAIN, ""], ids=["law", "no law"])
def test_one_slip_is_wrong_once_and_then_carried(model):
    marking = sc.verify(
        """
        p = P(X=1), q = P(Y=1)
        p = 0.20(1-q) + 0.80q
        q = 0.20(1-p) + 0.50p
        q = 0.20 + 0.30(0.20 + 0.60q) = 0.26 + 0.28q
        0.72q = 0.26
        q = 0.26/0.72 = 13/36 ≈ 0.3611
        p = 0.20 + 0.60(13/36) = 5/12 ≈ 0.4167
        P(X=1) = 0.20 + 0.60q = 5/12
        P(X=1, Y=1) = (5/12)(0.50) = 5/24
        1 - p = 0.6833
        """,
        sc.model(model) if model else None,
    )
    statuses = [line.status for line in marking.lines]
    assert statuses == ["exact"] * 3 + ["wrong"] + ["carried"] * 5 + ["wrong"], marking
