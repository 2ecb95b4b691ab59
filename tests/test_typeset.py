"""What is written compiles with pdflatex, fits the page, and parses in KaTeX and as HTML."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from symcompat.display.blocks import Equations, Heading
from symcompat.display.document import Document
from symcompat.notation.syntax import Number

import gallery

KATEX = """
const katex = require("katex"), formulas = JSON.parse(require("fs").readFileSync(0, "utf8"));
// Scripts that KaTeX has no metrics for are left to the browser's fonts.
const strict = code => /^(unknownSymbol|unicodeTextInMathMode)$/.test(code) ? "ignore" : "error";
console.warn = () => {};
console.log(JSON.stringify(formulas.flatMap(formula => {
    try { katex.__parse(formula, {displayMode: true, strict, maxExpand: Infinity}); return []; }
    catch (error) { return [error.message]; }
})));
"""
NAMES = [*(make.__name__ for make in gallery.HARD), *(path.name for path in gallery.MODELS)]


def require(is_present, reason):
    if not is_present:
        (pytest.fail if os.environ.get("SYMCOMPAT_REQUIRE_TYPESETTERS") else pytest.skip)(reason)


@pytest.fixture
def pdflatex(tmp_path):
    """Compiles a document, and gives its errors, overfull boxes and missing characters."""
    require(shutil.which("pdflatex"), "pdflatex is not installed")

    def faults(source):
        (tmp_path / "page.tex").write_text(source, "utf-8")
        command = ["pdflatex", "-interaction=batchmode", "-no-shell-escape", "-draftmode", "page"]
        subprocess.run(command, cwd=tmp_path, capture_output=True, timeout=300, check=False)
        log = (tmp_path / "page.log").read_text("latin-1")
        return re.findall(r"^(?:! |Overfull |Missing character).*", log, re.MULTILINE)

    return faults


@pytest.fixture(scope="module")
def katex():
    """Parses formulas, and gives the errors."""
    require(shutil.which("node"), "Node.js is not installed")
    found = subprocess.run(["node", "-e", "require('katex')"], capture_output=True, check=False)
    require(found.returncode == 0, "the npm package katex is not on NODE_PATH")

    def faults(formulas):
        text = json.dumps(formulas)
        return json.loads(subprocess.check_output(["node", "-e", KATEX], input=text, text=True))

    return faults


def everything():
    parts = ((Heading(name, 1), *page.blocks()) for name, page in gallery.documents().items())
    return Document(tuple(block for part in parts for block in part))


def formulas_in(markdown):
    return [a or b for a, b in re.findall(r"(?s)\$\$\n(.*?)\n *\$\$|\$([^$\n]+)\$", markdown)]


def test_documents_compile_and_fit(pdflatex):
    assert pdflatex(everything().latex(document=True)) == []


def test_fragments_fit_a_standard_article(pdflatex):
    preamble = r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern}"
    body = rf"\begin{{document}}\sloppy {everything().latex()} \end{{document}}"
    assert pdflatex(preamble + r"\usepackage{amsmath,longtable}" + body) == []


def test_notebook_latex_compiles_and_wraps(pdflatex):
    # Each is one formula, which no page break can divide: only its width is ours to keep.
    names = ("stable-chain.txt", "awkward_model", "sheet", "alphabet")
    body = "\n\n".join(gallery.documents()[name]._repr_latex_() for name in names)
    page = Document(()).latex(document=True).replace(r"\end{document}", body + r"\end{document}")
    assert [fault for fault in pdflatex(page) if r"\vbox" not in fault] == []


def test_faults_in_latex_are_noticed(pdflatex):
    page = Document((Equations(Number("7")),)).latex(document=True)
    assert "Overfull" in pdflatex(page.replace("\n7\n", "7" * 200))[0]
    assert "Undefined" in pdflatex(page.replace("\n7\n", r"\seven"))[0]


def test_formulas_parse_in_katex(katex):
    pages = gallery.documents().values()
    formulas = formulas_in(everything().markdown()) + [page._repr_latex_()[2:-2] for page in pages]
    assert len(formulas) > 150
    assert katex(formulas) == []


def test_faults_in_katex_are_noticed(katex):
    assert len(katex([r"\text{R&D}", r"\mbox{a}", "x^2^3", "x"])) == 3


def test_inline_formulas_survive_a_markdown_renderer():
    """GitHub renders Markdown first, and looks for formulas in what comes out."""
    prose = re.sub(r"(?s)\$\$\n.*?\n *\$\$", "", everything().markdown())
    lines = [line for line in prose.splitlines() if re.search(r"\$[^$]+\$", line)]
    assert len(lines) > 20
    for line in lines:
        rendered = MarkdownIt().render(line.strip())
        assert [f for f in formulas_in(line) if f"${f}$" not in rendered] == []


@pytest.mark.parametrize("name", NAMES)
def test_pages_are_well_formed_and_self_contained(name):
    page = gallery.documents()[name].html()
    elements = list(ElementTree.fromstring(page).iter())
    assert "math" in {element.tag for element in elements}
    assert not {element.tag for element in elements} & {"script", "link", "img", "iframe", "a", "b"}
    assert not re.search(r"url\(|@import|src=|href=", page)
    for element in elements:
        children = {"mfrac": 2, "msup": 2, "msub": 2, "msubsup": 3, "munderover": 3}
        assert len(element) == children.get(element.tag, len(element))
