"""The notebooks run from top to bottom, and their saved outputs are fit to publish.

To refresh the saved outputs: python tests/test_notebooks.py
"""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).parent.parent / "notebooks"
PATHS = sorted(FOLDER.glob("*.ipynb"))


@pytest.fixture(params=PATHS, ids=lambda path: path.stem)
def notebook(request):
    return nbformat.read(request.param, as_version=4)


def run(notebook):
    return NotebookClient(notebook, timeout=120, record_timing=False).execute(cwd=FOLDER)


def code(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook):
    return [output for cell in code(notebook) for output in cell.outputs]


def complaints(notebook):
    return [o for o in outputs(notebook) if o.output_type == "error" or o.get("name") == "stderr"]


def test_it_runs_and_its_assertions_hold(notebook):
    assert any(re.search(r"^assert ", cell.source, re.MULTILINE) for cell in code(notebook))
    assert not complaints(run(notebook))


def test_it_was_saved_after_one_clean_run(notebook):
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in code(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert outputs(notebook)
    assert not complaints(notebook)
    assert not any("execution" in cell.metadata for cell in notebook.cells)  # time stamps
    assert len(nbformat.writes(notebook)) < 300_000


def test_its_links_lead_somewhere(notebook):
    prose = "\n".join(cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    links = re.findall(r"\]\((?!https:)([^)]+)\)", prose)
    assert [link for link in links if not (FOLDER / link).exists()] == []


if __name__ == "__main__":
    for path in PATHS:
        nbformat.write(run(nbformat.read(path, as_version=4)), path)
