"""The example notebook, run in a real Jupyter kernel, and the examples of its manual page."""

import re
from base64 import b64decode
from copy import deepcopy
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[1]
SAVED = nbformat.read(ROOT / "examples/new_feature.ipynb", as_version=4)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("notebook")


@pytest.fixture(scope="module")
def rerun(folder):
    with pytest.MonkeyPatch.context() as patch:
        # The developer's own kernels and start-up files must play no part.
        patch.setenv("JUPYTER_DATA_DIR", str(folder / "jupyter"))
        patch.setenv("IPYTHONDIR", str(folder / "ipython"))
        client = NotebookClient(deepcopy(SAVED), timeout=300)
        return client.execute(cwd=str(folder))


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def shown_by(notebook, last_line):
    """Return what the cell that ends in this line shows, by its MIME type."""
    (cell,) = [cell for cell in notebook.cells if cell.source.splitlines()[-1] == last_line]
    (output,) = cell.outputs
    return output.data


def table_rows(html):
    rows = re.findall(r"<tr.*?</tr>", html, re.S)
    return [re.findall(r"<t[dh][^>]*>(.*?)</t[dh]>", row) for row in rows]


def test_it_runs_without_a_warning_and_shows_only_what_needs_no_script(rerun):
    for notebook in (rerun, SAVED):
        assert {output.output_type for output in outputs(notebook)} == {"execute_result"}
        kinds = [set(output.data) - {"text/plain"} for output in outputs(notebook)]
        html, png = {"text/html"}, {"image/png"}
        assert kinds == [html, html, png, html, png, png]
        for output in outputs(notebook):
            assert not re.search("<script|https?:", output.data.get("text/html", ""))


def test_the_map_that_it_saves_is_the_one_that_it_shows(rerun, folder):
    image = b64decode(shown_by(rerun, "misses")["image/png"])
    assert image.startswith(b"\x89PNG") and image == (folder / "misses_2020.png").read_bytes()


def test_its_text_and_its_saved_figures_are_still_true(rerun):
    board = shown_by(rerun, "board")["text/html"]
    assert table_rows(board)[-1][:2] == ["3", "with drift"]
    assert "poll average leads" in board
    assert "significantly beats without drift and with drift" in board
    for result in ("board", "why"):
        now, saved = (
            re.findall(r"\d+\.\d+", str(table_rows(shown_by(notebook, result)["text/html"])))
            for notebook in (rerun, SAVED)
        )
        assert now and now == saved, "Run the notebook again, and save it."


def test_the_examples_of_the_manual_page_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / "docs/notebooks.md").read_text(), re.S)
    exec("\n".join(blocks), {})
    assert (tmp_path / "misses.png").read_bytes().startswith(b"\x89PNG")
    assert "President, 2020. Our model." in (tmp_path / "misses.svg").read_text()
