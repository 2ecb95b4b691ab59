"""Documents that are hard to typeset, and the reports of the example models."""

import random
import string
from functools import cache
from pathlib import Path

import sympy
from sympy import Rational, oo
from sympy.abc import a, b, k, t, x, y

import symcompat as sc
from symcompat.display.blocks import Equations, Grid, Heading, Numbered, Paragraph
from symcompat.display.document import Document
from symcompat.display.formulas import Style
from symcompat.display.nodes import Phrase
from symcompat.exact.spectrum import RootRadius
from symcompat.notation.characters import GREEK
from symcompat.notation.parser import parse
from symcompat.notation.syntax import Call, Name, Negation, Probability, Text, equation

MODELS = sorted((Path(__file__).parent.parent / "notebooks" / "models").iterdir())
NAMES = [
    *("medical", "R&D", "pct%", "a_b", "größe", "<b>", "$x$", "a|b", r"\input{x}", "βάρος"),
    *("年齢", "возраст", "a\x00\x1b[2Jb", "two\nlines", "x\u202ey", "#1", "~^", "[1](x)", "*a*"),
    *("`c`", "a--b", "}{", "$$", "&amp;", "</math><script>", "😀", "e\u0301", "\ud800", "M" * 90),
]
WEATHER = """
    weather in {sun, cloud, rain}
    mode in {walk, bike, bus}
    P(mode=walk | weather=sun) = 0.5 \n P(mode=bike | weather=sun) = 0.5
    P(mode=walk | weather=cloud) = 0 \n P(mode=bike | weather=cloud) = 0.25
    P(mode=walk | weather=rain) = 0.1 \n P(mode=bike | weather=rain) = 0
    P(weather=sun | mode=walk) = 2/3 \n P(weather=cloud | mode=walk) = 0
    P(weather=sun | mode=bike) = 0.6 \n P(weather=rain | mode=bike) = 0
    P(weather=sun | mode=bus) = 0 \n P(weather=cloud | mode=bus) = 0.3
"""


def names():
    """Each name in every place that words can go."""
    blocks = []
    for name in NAMES:
        event = Probability((equation(Name(name), Text(name)),))
        blocks += [
            Heading(name, 3),
            Paragraph(name, " has ", event, "."),
            Equations(equation(event, Name(name) / Name("Z")), equation(Name(name), Text(name))),
            Grid((name, Name(name)), ((Text(name), name),)),
        ]
    return blocks


def alphabet():
    """Every character up to the end of Greek, and common punctuation."""
    text = "".join(map(chr, [*range(0x180), *range(0x386, 0x3CF), *range(0x2010, 0x2027)]))
    return [Paragraph(text), Equations(Text(text))]


def constructs():
    values = [
        sympy.Sum(t**k / sympy.factorial(k), (k, 0, oo)),
        2 * sympy.Integral(sympy.exp(-x * y - x**2 / 2) / (1 + x), (x, 0, oo), (y, -oo, a)),
        sympy.Product(1 - t**k, (k, 1, 5)),
        sympy.Matrix([[Rational(1, 3), Rational(2, 3)], [t, 1 - t]]),
        sympy.Matrix(20, 20, lambda i, j: Rational(i + 1, j + 7)),
        sympy.CRootOf(x**5 - x - 1, 0),
        RootRadius(1, 0, -t, -2),
        sympy.Piecewise((1 / t, t > 1), (t**2, t > 0), (0, True)),
        sympy.Not(sympy.And(a > 0, sympy.Or(b < 1, sympy.Ne(a, b)))),
        sympy.gamma(a + 1) / sympy.beta(a, b) * sympy.binomial(k, 2),
        (1 + sympy.erf((a + b * y) / sympy.sqrt(2))) / 2,
        sympy.sqrt(1 + t / 2) * sympy.Abs(t - 1) * sympy.Max(a, b, t) * (a / b + 1) ** 2,
        sympy.Interval.Lopen(0, 1),
        sympy.E + 2 * sympy.I + sympy.pi * sympy.IndexedBase("w")[1, k],
    ]
    nodes = list(map(Style().node, values))
    typed = [
        "0.7y + b Y + c (b - a) - 1e-3 beta_1 age [smoker=yes]",
        "x'^2 + theta2 e^(-x/2) * 20%",
    ]
    nodes += map(parse, typed)
    return [*(Equations(equation(Name("f"), node)) for node in nodes), Paragraph("So ", nodes[1])]


def long_formulas():
    ps = sympy.symbols("p_1:41")
    total, style = sympy.Add(*(j * p for j, p in enumerate(ps, 2))), Style()
    values = [
        total,
        total / (1 + sympy.Mul(*ps)),
        sympy.exp(total) / 3,
        sympy.sqrt(total) + t**total,
        t * sympy.log(sympy.Add(*(p / (1 + p) for p in ps[:16]))),
        Rational(3**200, 7**150),
        Rational(3**20000, 7**15000),
    ]
    nodes = list(map(style.node, values))
    chain = equation(Name("q"), *(style.node(sympy.Add(*ps[j : j + 5])) for j in range(6)))
    return [
        *(Equations(equation(Name("Z"), node)) for node in nodes),
        Equations(chain, equation(Name("p"), style.node(t / 2))),
        Equations(equation(nodes[0], nodes[1])),
        Equations(style.node(7**1000), whole=True),
        Paragraph("In a sentence, ", nodes[1], " and ", nodes[5], " are broken too. " * 6),
        Grid(("", "value", "again"), tuple((f"row {j}", n, n) for j, n in enumerate(nodes))),
    ]


def tables():
    rng = random.Random(6)

    def law(**sizes):
        levels = {name: list(range(size)) for name, size in sizes.items()}
        return sc.joint(levels, [rng.randint(1, 99) for _ in range(sympy.prod(sizes.values()))])

    remark = "The other scan order gives this number, so the order may have been reversed. "
    marks = tuple((str(j), parse("q = 13/41 ≈ 0.3171"), "wrong", remark * j) for j in range(3))
    return [
        *law(X=2, Y=19).blocks(),
        *law(X=40, Y=2).blocks(),
        *law(**{f"long_variable_{j}": 2 for j in range(5)}).blocks(),
        *law(X=2, Y=2).evalf(100).blocks(),
        *law(X=12, Y=12).blocks(),
        *law(X=8, Y=8).exact().blocks(),
        Grid(("line", "claim", "mark", "remark"), marks),
    ]


def sheet():
    model = sc.model("P(X=1 | Y) = 0.2 + 0.6 Y\nP(Y=1 | X) = 0.2 + 0.3 X")
    problem = (Paragraph("Find the stationary law of"), *model.blocks())
    return [Heading("Exercises", 1), Numbered((problem, tuple(model.stationary().blocks())), 9)]


def awkward_model():
    text = """
        "R&D" in {"<b>", "50%"}
        größe in {klein, "$x$"}
        logit P("R&D"="50%" | größe) = -0.4 + 0.7 [größe="$x$"]
        logit P(größe="$x$" | "R&D") = -log(3) + 0.9 ["R&D"="50%"]
    """
    return sc.report(sc.model(text)).blocks()


def named_levels():
    model = sc.model(WEATHER)
    return [*sc.report(model).blocks(), *sc.exercise(model, count=3).solutions().blocks()]


def full_lines():
    """Lines of one repeated glyph, and fractions of every width, which test the estimates."""
    glyphs = [*map(Name, [*string.ascii_letters, *GREEK]), *map(Text, string.printable[:94])]
    fractions = (Name("t") / Text("n " * size + "n") for size in range(28, 42))
    return [
        *(Equations(Phrase((Phrase((glyph,) * 5), Text(" .")) * 20)) for glyph in glyphs),
        *(Equations(equation(Name("q"), f - Call("expit", (f,)), Negation(f))) for f in fractions),
    ]


HARD = [
    names,
    alphabet,
    constructs,
    long_formulas,
    tables,
    sheet,
    awkward_model,
    named_levels,
    full_lines,
]


@cache
def documents():
    """The documents by name."""
    hard = {make.__name__: Document(tuple(make())) for make in HARD}
    return hard | {path.name: sc.report(sc.load(path)) for path in MODELS}
