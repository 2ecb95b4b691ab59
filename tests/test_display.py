"""Formulas, tables and words are shown as a person would write them."""

import html
import pickle
import random
import re
import time
from xml.etree import ElementTree

import pytest
import sympy
from markdown_it import MarkdownIt
from sympy import Rational, Symbol, exp, log, oo
from sympy.abc import X, Y, a, b, c, k, t, x, y

import symcompat as sc
from symcompat.display.blocks import Equations, Grid, Numbered, Paragraph
from symcompat.display.document import Document
from symcompat.display.escapes import columns, visible
from symcompat.display.formulas import Style
from symcompat.display.inline import latex_math, plain_text
from symcompat.exact.numbers import Estimate, numeral
from symcompat.exact.spectrum import RootRadius
from symcompat.notation import syntax
from symcompat.notation.parser import parse
from symcompat.notation.reading import Reader
from symcompat.notation.syntax import Name, Number, equation

import gallery

PLAIN = Style(last=frozenset("XYy"))
DECIMAL = Style({Rational(7, 10): "0.7"}, frozenset("XYy"))


def page(*blocks):
    return Document(blocks)


@pytest.mark.parametrize(
    ("style", "value", "text", "latex"),
    [
        (DECIMAL, 7 * y / 10 - Rational(2, 5), "-0.4 + 0.7y", "-0.4 + 0.7y"),
        (PLAIN, b * Y - a, "-a + b Y", "-a + bY"),
        (PLAIN, 2 * Y - 1, "-1 + 2Y", "-1 + 2Y"),
        (PLAIN, Y - 1, "Y - 1", "Y - 1"),
        (PLAIN, Y - log(3), "log(1/3) + Y", r"\operatorname{log}\left( \frac{1}{3} \right) + Y"),
        (PLAIN, b - log(3), "b - log(3)", r"b - \operatorname{log}(3)"),
        (PLAIN, log(X) * Y, "Y log(X)", r"Y\,\operatorname{log}(X)"),
        (PLAIN, (a - 1) * log(X), "(a - 1) log(X)", None),
        (PLAIN, sympy.sqrt(2 * sympy.pi * t), "sqrt(2 pi t)", r"\sqrt{2\pi t}"),
        (PLAIN, 1 / sympy.sqrt(2 * sympy.pi * t), "1/sqrt(2 pi t)", None),
        (PLAIN, sympy.sqrt(a) * sympy.sqrt(b), "sqrt(a) sqrt(b)", None),  # both may be negative
        (
            Style({Rational(9, 50): "0.18"}),
            224 * Rational(9, 50) ** k / 123,
            "(224/123) * 0.18^k",
            r"\frac{224}{123} \times 0.18^{k}",
        ),
        (PLAIN, -3 * t / (t - 1), "3t/(1 - t)", None),
        (PLAIN, (a - 1) / (t - 1), "(1 - a)/(1 - t)", None),
        (PLAIN, (1 - a) * -t / (t - 1) ** 2, "-t(1 - a)/(t - 1)^2", None),
        (PLAIN, -(a * (b - 1) / (t - 1)), "a(b - 1)/(1 - t)", None),
        (PLAIN, Symbol("gamma") + Symbol("delta"), "gamma + delta", r"\gamma + \delta"),
        (PLAIN, c * (b - a), "c(b - a)", "c(b - a)"),
        (PLAIN, exp(a + b + c) / Symbol("Z"), "e^(a + b + c)/Z", r"\frac{e^{a + b + c}}{Z}"),
        (PLAIN, exp(a / 2) * t, "e^(a/2) t", "e^{a/2}t"),
        (PLAIN, Symbol("e") ** 2, "(e)^2", "(e)^{2}"),
        (PLAIN, Symbol("beta_1") * X, "beta_1 X", r"\beta_{1}X"),
        (PLAIN, Symbol("beta") * X, "beta X", r"\beta X"),
        (PLAIN, Symbol("medical") * X, "medical X", r"\text{medical}\,X"),
        (PLAIN, Symbol("p10") + Symbol("p2"), "p2 + p10", "p_{2} + p_{10}"),
        (PLAIN, 1 / (1 + exp(-a)), "expit(a)", r"\operatorname{expit}(a)"),
        (PLAIN, exp(a) / (1 + 3 * exp(a)) * 3, "expit(log(3) + a)", None),
        (PLAIN, (1 + sympy.erf(a / sympy.sqrt(2))) / 2, "Phi(a)", r"\Phi(a)"),
        (PLAIN, a + Y * Estimate(Rational(-3, 10), Rational(1, 20)), "a - 0.3Y", "a - 0.3Y"),
        (PLAIN, sympy.gamma(a) * 2 * sympy.I, "2i gamma(a)", r"2i\,\Gamma(a)"),
        (
            PLAIN,
            sympy.Sum(t**k, (k, 0, oo)),
            "sum(t^k, k from 0 to oo)",
            r"\sum_{k = 0}^{\infty} t^{k}",
        ),
        (
            PLAIN,
            sympy.Integral(1 + x, (x, 0, 1)),
            "integral(1 + x, x from 0 to 1)",
            r"\int_{0}^{1} (1 + x)\,dx",
        ),
        (PLAIN, sympy.Matrix([[1, 2], [3, t]]), "[[1, 2], [3, t]]", None),
        (PLAIN, sympy.Piecewise((t, t > 0), (2, True)), "{t if t > 0; 2 otherwise}", None),
        (PLAIN, sympy.CRootOf(x**5 - x - 1, 0), "root 1 of x^5 - x - 1", None),
        (PLAIN, RootRadius(1, 0, -x), "max{abs(x') : x'^2 - x = 0}", None),
        (PLAIN, ~((a > 0) & ((b < 1) | (c < 1))), "not (a > 0 and (b < 1 or c < 1))", None),
    ],
)
def test_formulas(style, value, text, latex):
    assert plain_text(style.node(value)) == text
    assert latex is None or latex_math(style.node(value)) == latex


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (Rational(5, 41), "q = 5/41 ≈ 0.1220"),
        (Rational(1, 8), "q = 1/8 = 0.125"),
        (Rational(3), "q = 3"),
        (exp(-30), "q = e^(-30) ≈ 9.36e-14"),
        (Rational(3**500 + 1, 3**501), "q ≈ 0.3333"),
        (1 - t, "q = 1 - t"),
    ],
)
def test_exact_value_beside_its_decimal(value, text):
    assert plain_text(Style().valued(value, Name("q"))) == text


def test_a_lone_decimal_says_that_it_is_rounded():
    assert plain_text(Style().valued(Rational(3**500 + 1, 3**501))) == "≈ 0.3333"


SYMBOLS = sympy.symbols("a e E P log in beta_1 größe _ R&D x²", positive=True)


def random_tree(rng, depth):
    """A formula with no brackets of its own, so that the writer must supply them all."""
    if not depth:
        numbers = [Number(text) for text in ("2", "7", "0.25", "1e-1", "30%")]
        return rng.choice([*numbers, *(Name(symbol.name) for symbol in SYMBOLS)])
    u, v, w = (random_tree(rng, rng.randrange(depth)) for _ in range(3))
    small = rng.choice(
        [Number("2"), syntax.Negation(Number("1")), Name("P"), Name("a") / Name("E")]
    )
    return rng.choice(
        [
            *(syntax.Sum((u, v, w)), u - v, syntax.Product((u, v, w)), u * v, u / v),
            *(syntax.Negation(u), syntax.Power(u, small), syntax.Power(Name("e"), small)),
            *(syntax.Call(f, (u,)) for f in ("expit", "abs", "Phi")),
            syntax.Call("factorial", (Number("3"),)) * u,
            u * syntax.Call("factorial", (Number("3"),)),
        ]
    )


@pytest.mark.parametrize("seed", range(6))
def test_plain_text_reads_back_to_the_same_value(seed):
    rng, compared = random.Random(seed), 0
    point = {symbol: sympy.Float(rng.uniform(0.3, 1.3), 40) for symbol in SYMBOLS}
    for _ in range(40):
        tree, reader = random_tree(rng, 3), Reader(SYMBOLS)
        try:
            value = reader.formula(tree)
        except sc.ModelError:  # such as a division by zero
            continue
        wanted = value.xreplace(point).evalf(30)
        for node in (tree, Style().node(value), Style(reader.spellings).node(value)):
            found = reader.value(plain_text(node)).xreplace(point).evalf(30)
            assert abs(found - wanted) <= 1e-20 * (1 + abs(wanted)), plain_text(node)
        compared += 1
    assert compared > 30


@pytest.mark.parametrize(
    "line",
    [
        "logit P(X=1 | Y=y) = -0.4 + 0.7y",
        "log(P(C=b | rest)/P(C=a | rest)) = 1 + X",
        'P("R&D"="50%" | größe) = 0.20',
        "X | Y ~ Normal(b Y, var=1)",
        'X in {no, "<b>", 2}',
        "assume 0 < t < 1",
    ],
)
def test_statements_are_shown_as_typed(line):
    assert plain_text(parse(line)) == line


@pytest.mark.parametrize("name", gallery.NAMES, ids=ascii)
def test_words_stay_words(name):
    shown = visible(name.replace("\n", " "))
    document = page(Paragraph(name))
    assert str(document) == shown and shown.isprintable()
    rendered = MarkdownIt().render(document.markdown())
    assert set(re.findall(r"</?(\w+)", rendered)) <= {"p", "span"}
    assert html.unescape(re.sub(r"<[^>]*>", "", rendered)).strip() == shown
    assert ElementTree.fromstring(document.html()).find("body/p").text == shown
    formula = ElementTree.fromstring(page(Equations(syntax.Text(name[:20]))).html())
    words = "".join(element.text for element in formula.iter("mtext"))
    assert words.replace("\xa0", " ") == visible(name[:20])


@pytest.mark.parametrize("start", ["1. one", "2) two", "- dash", "+ plus", "---", "# hash", "> q"])
def test_a_paragraph_is_not_taken_for_other_markdown(start):
    rendered = MarkdownIt().render(page(Paragraph(start)).markdown())
    assert html.unescape(rendered) == f"<p>{start}</p>\n"


def test_text_fits_a_terminal():
    for make in (gallery.long_formulas, gallery.tables, gallery.constructs):
        assert max(map(columns, str(gallery.documents()[make.__name__]).splitlines())) <= 88


def test_broken_formulas_lose_nothing():
    total = sympy.Add(*(j * p for j, p in enumerate(sympy.symbols("p_1:40"), 2)))
    value = exp(total) * sympy.Mul(*sympy.symbols("q_1:40")) / (total + Rational(3**200, 7**150))
    lines = str(page(Equations(Style().node(value))))
    assert lines.count("\n") > 8
    assert Reader().value(re.sub(r"\\\n *", "", lines).replace("\n", " ")) == value


def test_split_tables_keep_every_cell_and_repeat_their_labels():
    header, row = (tuple(f"{letter}{j:02}" for j in range(60)) for letter in "h0")
    text = str(page(Grid(("", *header), (("label", *row),))))
    assert re.findall(r"\b0\d\d", text) == list(row)
    assert text.count("label") == text.count("\n\n") + 1 > 1


def test_remarks_wrap_beside_the_rest_of_their_row():
    text = str(page(Grid(("line", "mark", "remark"), (("1", "wrong", "A long remark. " * 12),))))
    assert re.match(r" +line \| mark +remark\n.*\n +1 +\| wrong +A long", text)
    assert text.count("remark.") == 12


def test_a_table_names_its_variable_once_rather_than_split():
    levels = {"weather": ["sun", "rain"], "way_to_work": ["walk", "bike", "bus", "tram"]}
    law = sc.joint(levels, range(1, 9))
    header = str(law).splitlines()[0].split()
    assert header == ["|", "way_to_work=walk", "bike", "bus", "tram", "|", "total"]
    assert law.latex(document=True).count(r"\begin{array}") == law.html().count("<table") == 2


def test_decimals_go_below_their_fractions_rather_than_split_a_table():
    entry = Style().valued(Rational(10605750, 12913019))
    table = page(Grid(("", *"abcd"), (("X", *[entry] * 4),)))
    assert [line.split()[-1] for line in str(table).splitlines()][2:] == [
        "10605750/12913019",
        "0.8213",
    ]
    assert table.latex().count(r"\begin{array}") == 1
    assert table.latex().count(r"\frac{10605750}{12913019}") == 4


def test_labels_and_numbers_stay_whole_beside_a_column_of_marks():
    number, label = Number("0.7193346548679931"), parse("P(A=1 | B=0, C=0)")
    entry = Style().valued(Rational(10605750, 12913019))
    latex = page(
        Grid(("", "specified", "achieved", "equal"), ((label, number, entry, "no"),))
    ).latex()
    assert all(latex_math(node) in latex for node in (number, label, entry.operands[0]))


def test_a_page_never_ends_inside_a_row():
    entry = Style().valued(Rational(10605750, 12913019))
    latex = page(Grid(("", *"abcd"), (("X", *[entry] * 4),) * 20)).latex()
    assert latex.count("\\\\*\n") == 20


@pytest.mark.parametrize(
    ("x", "y", "count"), [("smoker", "medical", 1), ("hypertension", "medication", 2)]
)
def test_an_odds_ratio_stays_stacked(x, y, count):
    a, b, c, d = (parse(f"P({x}={i}, {y}={j})") for i in (0, 1) for j in (0, 1))
    latex = page(Equations(equation(syntax.Text("OR"), d * a / (b * c)))).latex()
    assert latex.count(r"\frac") == count and "/" not in latex


def test_wide_characters_keep_columns_straight():
    lines = str(page(Grid(("年齢", "a"), (("e\u0301", "1"), ("abc", "2"))))).splitlines()
    assert {columns(re.split(r"[|+]", line)[0]) for line in lines} == {9}


def test_numbered_lists():
    sheet = page(Numbered(((Paragraph("Find"), Equations(Name("q"))), (Paragraph("Why?"),)), 9))
    assert str(sheet) == "9. Find\n\n       q\n\n10. Why?"
    assert MarkdownIt().render(sheet.markdown()).count("<li>") == 2
    assert pickle.loads(pickle.dumps(sheet)) == sheet


def test_huge_numbers_are_shortened_unless_asked_for():
    number = 7**20000
    line = equation(Name("n"), Style().node(number))
    for text in (str(short := page(Equations(line))), short.latex(), short.markdown()):
        assert "(16,902 digits)" in text and len(text) < 200
    assert re.sub(r"\D", "", str(page(Equations(line, whole=True)))) == numeral(number)
    law = sc.joint({"X": [0, 1]}, [1, number - 1])
    assert "too long to show" in str(law)
    assert numeral(number) in re.sub(r"\\\n *", "", str(law.exact()))


def test_huge_formulas_are_shortened_quickly():
    names = tuple(Name(f"X{j}") for j in range(1000))
    line = equation(syntax.Probability(names[:1], names[1:]), syntax.Sum(names))
    document, start = page(Equations(*[line] * 1000)), time.process_time()
    for text in (str(document), document.latex(), document.markdown(), document.html()):
        assert "984" in text and len(text) < 50_000
    assert time.process_time() - start < 5


def test_a_large_law_shows_its_margins():
    text = str(sc.joint({f"X{j}": [0, 1] for j in range(12)}, [1] * 4095 + [4097]))
    assert "There are 4,096 cells" in text and "too many to show" in text
    assert re.search(r"P\(X11=1\) \| 0\.7500", text)


def test_captions_state_the_precision_that_is_shown():
    assert "To four places:" in str(sc.joint({"X": [0, 1]}, [1, 2]))
    tiny = str(sc.joint({"X": [0, 1]}, [1, 3 * 10**9 - 1]))
    assert "three digits if tiny" in tiny and "3.33e-10" in tiny
    assert "To 1 significant digit:" in str(sc.joint({"X": [0, 1]}, [1, 2]).evalf(1))
    long = str(sc.joint({"X": [0, 1]}, [1, 2]).evalf(400))
    assert "0." + "6" * 399 + "7" in re.sub(r"\\\n *", "", long)


def test_a_shortened_log_linear_joint_shows_its_interactions():
    lines = (f"logit P(X{j}=1 | rest) = -1 + X{(j - 1) % 50} + X{(j + 1) % 50}" for j in range(50))
    text = str(sc.model("\n".join(lines)).check().joint)
    assert "X0 X1" in text and "100 terms" in text and len(text) < 300
