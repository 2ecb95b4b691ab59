"""The examples in the README and the manual run, and print what they show."""

import dataclasses
import doctest
import re
from pathlib import Path

import pytest

import symcompat as sc

ROOT = Path(__file__).parent.parent
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if ">>>" in page.read_text("utf-8")
]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    text = re.sub(r"^```.*$", "", page.read_text("utf-8"), flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    failed, attempted = runner.run(examples)
    assert attempted and not failed


def test_the_manual_lists_each_limit_with_its_default():
    text = (ROOT / "docs" / "meanings.md").read_text("utf-8")
    listed = {
        name: int(n.replace(",", ""))
        for name, n in re.findall(r"^\| `(\w+)` \| ([\d,]+) \|", text, re.MULTILINE)
    }
    assert listed == dataclasses.asdict(type(sc.limits)())


def test_the_manual_lists_each_public_name():
    text = (ROOT / "docs" / "api.md").read_text("utf-8") + (
        ROOT / "docs" / "meanings.md"
    ).read_text("utf-8")
    assert [name for name in sc.__all__ if f"`{name}" not in text] == []
    assert all(getattr(sc, name).__doc__ for name in sc.__all__)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([\w./-]+\.\w+)(?:#[\w-]+)?\)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
