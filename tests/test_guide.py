"""The guide, followed page by page in an empty folder, as a newcomer would follow it.

A block with a title is saved under that name, and `console` and other `python` blocks are run.
A `text` block shows what the last thing before it printed, with `...` for any lines left out.
"""

import re
import runpy
import shlex
import shutil
import subprocess
import sys

import pytest
from guide_examples import BLOCK, CHECKS, is_excerpt

from ballotbench.data.bundle import CONF_DIR
from ballotbench.scoring.metrics import METRICS

GUIDE = CONF_DIR.parent / "docs" / "guide"
PAGES = sorted(GUIDE.glob("*.md"))


def steps_of(page):
    """Return [kind, text, shown output] for each file to save, command, and piece of Python."""
    steps = []
    for language, title, text in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            steps.append(["file", (title, text), None])
        elif language == "console":
            steps += [["command", line.removeprefix("$ "), None] for line in text.splitlines()]
        elif language == "python":
            steps.append(["python", text, None])
        else:
            assert language == "text", f"A block of '{language}' would not be run."
            assert steps[-1][0] != "file" and steps[-1][2] is None, f"Nothing prints:\n{text}"
            steps[-1][2] = text
    return steps


@pytest.fixture
def run_command(home, ballotbench, quick_programs, capsys, monkeypatch):
    """Run a line of a `console` block, in this process unless it is R's."""
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(home / "nothing fetched"))

    def run(line):
        program, *arguments = shlex.split(line)
        if program == "Rscript":
            return subprocess.run([program, *arguments], capture_output=True, text=True)
        if program == "python":
            (script,) = arguments
            sys.path.insert(0, str(home))
            runpy.run_path(script, run_name="__main__")
            return subprocess.CompletedProcess(line, 0, *capsys.readouterr())
        assert program == "ballotbench"
        if arguments[0] == "export":
            arguments.append("--no-check")  # Its slow check is `verify`, the page's next command.
        return ballotbench(*arguments)

    # Other tests have modules of the same names as the tutorial's.
    names = ("my_models", "my_features")
    for name in names:
        sys.modules.pop(name, None)
    yield run
    for name in names:
        sys.modules.pop(name, None)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page_runs_and_prints_what_it_shows(page, home, run_command, capsys):
    if "Rscript" in page.read_text(encoding="utf-8") and not shutil.which("Rscript"):
        pytest.skip("needs Rscript: install R, such as Debian's r-base-core")
    variables, wrong = {}, []
    checks = dict(CHECKS.get(page.stem, {}))
    for kind, text, shown in steps_of(page):
        if kind == "file":
            name, content = text
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(content, encoding="utf-8")
            continue
        if kind == "python":
            exec(text, variables)
            printed = capsys.readouterr().out
        else:
            done = run_command(text)
            refused = shown is not None and shown.startswith("Error:")
            assert done.returncode == (1 if refused else 0), f"{text}\n{done.stderr}"
            printed = done.stderr if refused else done.stdout
            for start in [start for start in checks if text.startswith(start)]:
                checks.pop(start)(done)
        if shown is not None and not is_excerpt(shown, printed):
            wrong.append(f"{text}\nnow prints:\n{printed}")
    assert not wrong, "\n".join(wrong)
    assert not checks, "These commands are no longer on the page."


def test_an_excerpt_must_mark_what_it_leaves_out():
    printed = "one  \ntwo\nthree\n"
    assert is_excerpt("one\ntwo\nthree\n", printed) and is_excerpt("...\ntwo\n...\n", printed)
    for shown in ("one\nthree\n", "one\ntwo\n", "...\ntw\n...\n", "...\nthree\n...\none\n"):
        assert not is_excerpt(shown, printed)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_commands_hold_nothing_that_a_shell_would_change(page):
    """Brackets are patterns in zsh, and commas make lists in PowerShell."""
    for kind, text, _ in steps_of(page):
        if kind == "command":
            assert re.fullmatch(r'(?:[\w ./=-]|"[^"$`!\\]*")+', text)


def test_the_glossary_has_every_score():
    glossary = (GUIDE / "ideas.md").read_text(encoding="utf-8").split("## Glossary")[1]
    assert [metric.name for metric in METRICS if f"`{metric.name}`" not in glossary] == []
