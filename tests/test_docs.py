"""The commands that the reference shows, run as a reader would. The guide's are in test_guide."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from forking import start_python
from guide_examples import BLOCK, is_excerpt
from support import finish

from ballotbench.data.bundle import CONF_DIR
from ballotbench.features.catalog import BUILT_IN
from examples import check_example, check_output

ROOT = CONF_DIR.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("experiments/**/*.md")])
# On these pages, as in the guide, a `text` block is what the command before it prints.
SHOW_OUTPUT = ("forecasting", "scoring")
NOTEBOOKS = ROOT / "docs/notebooks.md"  # test_example_notebook runs its Python.
# The lines of the manual that no test can run, by how they start, and why.
CANNOT_BE_RUN = {
    "python3 -m venv": "It installs the project.",
    "source .venv": "It needs that installation.",
    "py -3.13 -m venv": "It installs the project, in PowerShell.",
    r".venv\Scripts\Activate": "It needs that installation, and PowerShell.",
    "ballotbench data fetch": "It needs the network.",
    "ballotbench data build": "It needs what `fetch` downloads. tests/sources builds from a copy.",
}


def named(page):
    return str(page.relative_to(ROOT))


def blocks_of(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


def is_run(language, title):
    """Whether a block is run where it stands. One with a title is saved under that name."""
    return language in ("console", "python") and not title


PAGES_TO_RUN = [
    page
    for page in PAGES
    if page != NOTEBOOKS and any(is_run(language, title) for language, title, _ in blocks_of(page))
]


@pytest.fixture
def run_line(ballotbench, quick_programs, monkeypatch, request):
    """Run a line of a `console` block. One that needs what this computer lacks ends the page."""

    def run(line):
        program, *arguments = shlex.split(line.removeprefix("$ "))
        if program == "python":
            return finish(start_python(*arguments))
        assert program == "ballotbench"
        if "--published" in arguments:
            monkeypatch.setenv("BALLOTBENCH_SOURCES", str(request.getfixturevalue("sources")))
        if "Rscript" in line and not shutil.which("Rscript"):
            pytest.skip("needs Rscript: install R, such as Debian's r-base-core")
        return ballotbench(*arguments)

    return run


@pytest.mark.parametrize("page", PAGES_TO_RUN, ids=named)
def test_a_pages_commands_give_what_they_should_in_order(page, home, run_line, capsys):
    variables = {}
    for language, title, text in blocks_of(page):
        if title:
            (home / title).parent.mkdir(parents=True, exist_ok=True)
            (home / title).write_text(text)
        elif language == "python":
            exec(text, variables)
            done = subprocess.CompletedProcess(text, 0, *capsys.readouterr())
            check_output(f"{page.stem}: python block", done)
        for line in text.splitlines() if language == "console" else ():
            done = run_line(line)
            assert done.returncode == 0, f"{line}\n{done.stderr}"
            check_example(page, line, done)
        if language == "text" and page.stem in SHOW_OUTPUT:
            assert is_excerpt(text, done.stdout), f"{line}\nnow prints:\n{done.stdout}"


def lines_not_run(markdown, languages_run=("console", "python")):
    """Return the lines of a page's commands and code that its test would pass over."""
    # A block that is indented, or is fenced in another way, is not even found.
    missed = re.findall(r"(?m)^[ >]*(?:```|~~~).*", BLOCK.sub("", markdown))
    blocks = BLOCK.findall(markdown)
    for language, title, text in blocks:
        if title:
            # A saved file is read only if another block names it, or the folder that it is in.
            others = "".join(other for _, _, other in blocks if other != text)
            names = {Path(title).stem, Path(title).parts[0]} - {"conf"}
            if not languages_run or not any(name in others for name in names):
                missed.append(title)
        elif language == "text":
            missed += re.findall(r"(?m)^(?:\$|>>>|ballotbench|python|Rscript) .*", text)
        elif language not in languages_run:
            missed += text.splitlines()
    return missed


def test_every_command_and_code_block_in_the_manual_is_run():
    languages = dict.fromkeys([*PAGES_TO_RUN, *ROOT.glob("docs/guide/*.md")], ("console", "python"))
    languages[NOTEBOOKS] = ("python",)
    unexplained, reasons_used = [], set()
    for page in ROOT.glob("docs/**/*.md"):
        for line in lines_not_run(page.read_text(encoding="utf-8"), languages.get(page, ())):
            starts = {start for start in CANNOT_BE_RUN if line.startswith(start)}
            reasons_used |= starts
            if not starts:
                unexplained.append(f"{named(page)}: {line}")
    assert unexplained == [], "Put these in a `console` or `python` block, or in CANNOT_BE_RUN."
    assert reasons_used == set(CANNOT_BE_RUN), "Remove those that the manual no longer has."


@pytest.mark.parametrize(
    ("markdown", "missed"),
    [
        ("```console\n$ ballotbench run\n```\n```python\nx = 1\n```\n```text\n1\n```\n", []),
        ("```sh\nballotbench run\n```\n", ["ballotbench run"]),
        ("```\nx = 1\n```\n", ["x = 1"]),
        ("```text\n$ ballotbench run\n```\n", ["$ ballotbench run"]),
        ("- A list\n  ```python\n  x = 1\n  ```\n", ["  ```python", "  ```"]),
        ('```python title="unused.py"\nx = 1\n```\n', ["unused.py"]),
        ('```python title="used.py"\nx = 1\n```\n```console\n$ python used.py\n```\n', []),
    ],
)
def test_a_block_that_would_not_be_run_is_found(markdown, missed):
    assert lines_not_run(markdown) == missed


def test_the_readmes_tour_runs(home, ballotbench):
    blocks = blocks_of(ROOT / "README.md")
    (tour,) = [text for _, _, text in blocks if text.startswith("python run.py")]
    printed = []
    for line in tour.replace("python run.py", "ballotbench run").splitlines():
        done = ballotbench(*shlex.split(line, comments=True)[1:])
        assert done.returncode == 0, f"{line}\n{done.stderr}"
        printed.append(" ".join(done.stdout.split()))
    *_, board, explanation, _, forecast = printed
    assert "state_space leads" in board and "elastic_net" in board
    assert "Pennsylvania" in explanation and "too Democratic" in explanation
    assert "Given that PA goes Democratic" in forecast
    assert (home / "report.html").exists()


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("docs/guide/*.md"))], ids=named)
def test_a_pages_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_every_model_and_feature_is_in_the_manual():
    manual = "".join(page.read_text() for page in PAGES)
    names = [*BUILT_IN, *(path.stem for path in CONF_DIR.glob("model/*.yaml"))]
    assert [name for name in names if f"`{name}`" not in manual] == []
