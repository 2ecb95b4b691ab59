"""The command, as a user runs it."""

import dataclasses
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

import symcompat as sc
from symcompat.cli.commands import symcompat

ROOT = Path(__file__).parent.parent
MODELS = ROOT / "notebooks" / "models"
STABLE, PAIR = MODELS / "stable-chain.txt", MODELS / "logistic-pair.txt"


@pytest.fixture(autouse=True)
def restored_limits():
    before = dataclasses.asdict(sc.limits)
    yield
    for name, value in before.items():
        setattr(sc.limits, name, value)


def run(*arguments):
    return CliRunner().invoke(symcompat, list(map(str, arguments)), catch_exceptions=False)


def data(*arguments):
    return json.loads(run(*arguments, "--format", "json").stdout)


def test_the_readme_command_in_a_process_of_its_own():
    (arguments,) = re.findall(
        r"^python3 -m venv .*/symcompat (.*)$",
        (ROOT / "README.md").read_text("utf-8"),
        re.MULTILINE,
    )
    command = [sys.executable, "-m", "symcompat", *shlex.split(arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=True)
    assert "Incompatible" in done.stdout and "13/41" in done.stdout
    assert not done.stderr


@pytest.mark.parametrize("path", sorted(MODELS.iterdir()), ids=lambda path: path.name)
@pytest.mark.parametrize("form", ["text", "latex", "markdown", "html", "json"])
def test_every_example_in_every_format(path, form):
    for command in ("check", "report"):
        result = run(command, path, "--format", form)
        assert (result.exit_code, result.stderr) == (0, "")
        if form == "json":
            assert json.loads(result.stdout)["status"] == sc.load(path).check().status
        assert (r"\documentclass" in result.stdout) == (form == "latex")


def test_json_holds_exact_values():
    assert data("check", STABLE)["witness"]["values"] == ["16", "4"]
    assert data("check", PAIR)["conditions"] == "Eq(b, d)"
    assert data("check", PAIR, "--set", "d=b")["status"] == "compatible"
    assert data("stationary", STABLE)["cells"] == ["20/41", "5/41", "8/41", "8/41"]
    assert data("stationary", STABLE, "--order", "Y,X")["cells"][0] == "112/205"
    assert data("stationary", STABLE, "--scan", "random")["cells"][0] == "106/205"
    assert data("stationary", STABLE, "--weights", "1,1")["cells"][0] == "106/205"
    assert data("stationary", STABLE, "--digits", 6)["cells"][0] == "0.487805"


def test_a_certificate_goes_out_and_comes_back(tmp_path):
    path = tmp_path / "proof.json"
    assert run("check", STABLE, "--certificate", "-o", path).exit_code == 0
    assert sc.recheck(path.read_text("utf-8"))


def test_a_fragment_has_no_preamble():
    text = run("stationary", STABLE, "--format", "latex", "--fragment").stdout
    assert r"\frac{20}{41}" in text and "documentclass" not in text


def test_an_output_file_takes_its_format_from_its_suffix(tmp_path):
    assert run("report", STABLE, "-o", tmp_path / "a.tex").stdout == ""
    assert (tmp_path / "a.tex").read_text("utf-8").rstrip().endswith(r"\end{document}")
    assert [path.name for path in tmp_path.iterdir()] == ["a.tex"]


def test_an_input_is_never_overwritten(tmp_path):
    path, link = tmp_path / "model.txt", tmp_path / "link.txt"
    path.write_text("P(X=1) = 1/2")
    link.symlink_to(path)
    for target in (path, link):
        result = run("check", path, "-o", target)
        assert result.exit_code == 2 and "is an input" in result.stderr
    assert path.read_text() == "P(X=1) = 1/2"


def test_a_refusal_leaves_the_old_output(tmp_path):
    (old := tmp_path / "out.txt").write_text("kept")
    assert run("stationary", PAIR, "--digits", 5, "-o", old).exit_code == 2
    assert old.read_text() == "kept"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("P(X=1) = 1/2\nP(Y=1 | X) = 1.2", [], r"Line 2.*1\.2"),
        ("P(X=1 | Y) = 1/2", [], "Y has no conditional"),
        ("P(X=1) = 9^9^9", [], "--limit digits=N"),
        ("P(X=1) = 1/2", ["--limit", "solve_states=x"], "whole number"),
        ("P(X=1) = ((1/2))", ["--limit", "nesting=1"], "past the limit of 1"),
        ("P(X=1) = t", ["--set", "s=1"], "not a parameter"),
        ("P(X=1) = 1/2", ["--order", "Q"], "not a variable"),
        ("P(X=1) = 1/2", ["-o", "no/such/folder/out.txt"], "cannot be written"),
        (None, [], "cannot be read"),
    ],
)
def test_refusals_exit_2_with_a_reason(tmp_path, text, options, message):
    path = tmp_path / "model.txt"
    if text is not None:
        path.write_text(text)
    result = run("stationary", path, *options)
    assert (result.exit_code, result.stdout) == (2, "")
    assert re.search(message, result.stderr)


def test_a_law_or_a_joint_as_csv(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    law = sc.load(STABLE).stationary()
    assert run("stationary", STABLE, "-o", "law.csv").exit_code == 0
    assert sc.load("law.csv").check().joint == law
    for command, path in (("stationary", STABLE), ("check", "law.csv")):
        assert run(command, path, "--format", "csv", "-o", "-").stdout == law.to_csv()
    assert [path.name for path in tmp_path.iterdir()] == ["law.csv"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("stationary -o law.xlsx", ".xlsx files are not written"),
        ("report --format latex -o law.pdf", "pdflatex"),
        ("stationary -o law.dat", ".dat files are not written"),
        ("stationary --format json -o law.csv", "not CSV"),
        ("check -o law.csv", "incompatible"),
        ("report -o law.csv", "one finite law"),
    ],
)
def test_a_misleading_suffix_is_refused(tmp_path, monkeypatch, arguments, cause):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments.split(), STABLE)
    assert result.exit_code == 2 and cause in result.stderr and not list(tmp_path.iterdir())


def test_advice_names_flags_and_no_answer_is_a_refusal(tmp_path):
    def ring(size):
        lines = (f"logit P(X{k}=1 | rest) = 0.{k + 1} X{(k + 1) % size}" for k in range(size))
        (path := tmp_path / "ring.txt").write_text("\n".join(lines))
        return path

    assert "Give them with --set NAME=VALUE." in run("stationary", PAIR, "--digits", 3).stderr
    assert "Ask for them with --exact." in run("stationary", ring(5)).stdout
    result = run("stationary", ring(40), "--limit", "states=10,000,000")
    assert (result.exit_code, result.stdout) == (2, "")
    assert "limit of 10,000,000" in result.stderr and "with --limit states=N" in result.stderr
