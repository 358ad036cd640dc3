"""The commands that the reference shows, run as a reader would. The guide's are in test_guide."""

import re
import shlex
import subprocess
import sys

import pytest
from examples import check_example
from guide_examples import is_excerpt

from ballotbench.data.bundle import CONF_DIR
from ballotbench.features.catalog import BUILT_IN

ROOT = CONF_DIR.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("experiments/**/*.md")])
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.S | re.M)
# On these pages, as in the guide, a `text` block is what the command before it prints.
SHOW_OUTPUT = ("forecasting", "scoring")


def named(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [p for p in PAGES if "```console" in p.read_text()], ids=named)
def test_a_pages_commands_give_what_they_should_in_order(page, home, ballotbench):
    for language, title, text in BLOCK.findall(page.read_text()):
        if title:
            (home / title).parent.mkdir(parents=True, exist_ok=True)
            (home / title).write_text(text)
        for line in text.splitlines() if language == "console" else ():
            program, *arguments = shlex.split(line.removeprefix("$ "))
            if program == "python":
                done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True)
            else:
                assert program == "ballotbench"
                done = ballotbench(*arguments)
            assert done.returncode == 0, f"{line}\n{done.stderr}"
            check_example(page, line, done)
        if language == "text" and page.stem in SHOW_OUTPUT:
            assert is_excerpt(text, done.stdout), f"{line}\nnow prints:\n{done.stdout}"


def test_the_readmes_tour_runs(home, ballotbench):
    blocks = BLOCK.findall((ROOT / "README.md").read_text(encoding="utf-8"))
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
