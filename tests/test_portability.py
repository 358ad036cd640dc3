"""What differs on Windows and macOS, and between shells, as far as Linux can show it."""

import ast
import io
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from ballotbench.cli import main
from ballotbench.cli import run as run_module
from ballotbench.cli.output import note, print_records
from ballotbench.cli.portability import print_any_character
from ballotbench.core.files import write_whole
from ballotbench.core.shell import command_line
from ballotbench.offices import SHIPPED_OFFICES

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def syntax():
    """The calls, imports, statements and constants of the package's code, each with its place."""
    kinds = (ast.Call, ast.Import, ast.ImportFrom, ast.Expr, ast.Constant)
    nodes = []
    for path in (ROOT / "src").rglob("*.py"):
        tree, file = ast.parse(path.read_bytes()), str(path)
        nodes += [((file, one.lineno), one) for one in ast.walk(tree) if isinstance(one, kinds)]
    return nodes


@pytest.mark.parametrize("output_format", ["table", "csv", "markdown"])
def test_a_pipe_in_cp1252_gets_any_name(output_format, monkeypatch):
    pipes = {name: io.TextIOWrapper(io.BytesIO(), "cp1252") for name in ("stdout", "stderr")}
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    for name, pipe in pipes.items():
        monkeypatch.setattr(sys, name, pipe)
    with pytest.raises(SystemExit):
        main(["--help"])
    print_records([{"name": "Łukasz", "rmse": 2.5}], output_format)
    note("Recorded as Łukasz.")
    for pipe in pipes.values():
        pipe.flush()
        assert "Łukasz" in pipe.buffer.getvalue().decode("utf-8")
    assert os.environ["PYTHONIOENCODING"].startswith("utf-8")


def test_a_terminal_keeps_its_encoding_and_escapes_what_it_lacks(monkeypatch):
    terminal = io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True)
    terminal.isatty = lambda: True
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    monkeypatch.setattr(sys, "stdout", terminal)
    print_any_character()
    print("José Łukasz")
    assert terminal.buffer.getvalue() == b"Jos\xe9 \\u0141ukasz\n"


def test_on_windows_files_are_expanded_and_overrides_are_not(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("seed", "7")
    monkeypatch.setenv("HOME", "/home/ana")
    for name in ("b.csv", "a.csv", "name=x"):
        (tmp_path / name).touch()
    overrides = ["~model.alpha", "~root", "model.alpha=${seed}", "name=*", "none*.csv"]
    received = []
    monkeypatch.setattr(
        run_module.command, "callback", lambda arguments: received.extend(arguments)
    )
    monkeypatch.setattr(sys, "argv", ["ballotbench", "run", *overrides, "*.csv", "~/polls"])
    with monkeypatch.context() as windows, pytest.raises(SystemExit):
        windows.setattr(sys, "platform", "win32")
        windows.setattr(os, "name", "nt")
        main()
    assert received == [*overrides, "a.csv", "b.csv", "/home/ana/polls"]


def test_making_a_store_leaves_no_file_open_that_windows_could_not_delete(empty_database):
    folder = empty_database.parent
    # Linux lists a process's open files here, even those that were deleted.
    opened = [os.path.realpath(link) for link in Path("/proc/self/fd").glob("*")]
    assert [path for path in opened if path.startswith(str(folder))] == []
    assert list(folder.iterdir()) == [empty_database]
    assert "MLFLOW_SQLALCHEMYSTORE_POOLCLASS" not in os.environ


def test_a_file_that_is_open_elsewhere_is_kept_and_the_cure_is_named(tmp_path, monkeypatch):
    def refuse(draft, target):
        raise PermissionError(13, "Access is denied", str(draft), None, str(target))

    (path := tmp_path / "draws.csv").write_text("old")
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(PermissionError, match="open in another program"):
        write_whole(path, b"new")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "old"


def test_no_text_is_read_or_written_in_the_systems_own_encoding(syntax):
    def lacks_encoding(call):
        name = getattr(call.func, "attr", getattr(call.func, "id", ""))
        keywords = {keyword.arg for keyword in call.keywords}
        literals = [one.value for one in call.args if isinstance(one, ast.Constant)]
        is_binary = {"rb", "wb", "ab"} & set(literals) or ast.unparse(call.func) == "Image.open"
        if "encoding" in keywords or is_binary:
            return False
        # With an argument, `read_text` is that of a library's metadata, which is always UTF-8.
        is_text_file = name in ("open", "write_text") or (name == "read_text" and not call.args)
        return is_text_file or (name in ("run", "Popen", "check_output") and "text" in keywords)

    calls = [(place, node) for place, node in syntax if isinstance(node, ast.Call)]
    assert [place for place, call in calls if lacks_encoding(call)] == []


def test_nothing_is_imported_that_windows_lacks(syntax):
    lacking = {"fcntl", "resource", "pwd", "grp", "termios", "tty", "pty", "readline", "curses"}
    for place, node in syntax:
        if isinstance(node, ast.Import):
            assert not lacking & {alias.name for alias in node.names}, place
        elif isinstance(node, ast.ImportFrom):
            assert node.module not in lacking, place
        elif isinstance(node, ast.Constant):
            assert node.value not in ("fork", "forkserver"), place


def test_no_message_shows_a_list_without_quotation_marks(syntax):
    docstrings = {node.value for _, node in syntax if isinstance(node, ast.Expr)}
    # zsh takes the brackets of `as in key=[1,2]` for a pattern of file names.
    bare_list = re.compile(r" [\w.+]+=\[")
    texts = [(place, node) for place, node in syntax if isinstance(node, ast.Constant)]
    messages = [(place, str(node.value)) for place, node in texts if node not in docstrings]
    assert [place for place, message in messages if bare_list.search(message)] == []


def test_the_manuals_commands_quote_what_a_shell_would_expand():
    commands = []
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md")]:
        text = page.read_text(encoding="utf-8")
        commands += re.findall(r"(?m)^(?:\$ )?((?:ballotbench|python run\.py) [^#\n]*)", text)
    commands = [command for command in commands if not re.search(r"\. |\.$", command)]  # Prose.
    assert len(commands) > 50
    unquoted = {command: re.sub(r"'[^']*'|\"[^\"]*\"", "", command) for command in commands}
    assert [command for command, rest in unquoted.items() if re.search(r"[\[({]| ~\w", rest)] == []


@pytest.mark.parametrize("shell", ["bash", "zsh", "pwsh"])
def test_a_hint_reaches_the_program_as_it_was_meant(shell, tmp_path):
    if not shutil.which(shell):
        pytest.skip(f"needs {shell}")
    arguments = [
        "-m", "--win-prob", "model.tune.alpha=[0.1,1]", "~model.alpha", "model=glob(polls*)",
        "+model.env.A=1,2", "name='a b'", "O'Rourke (D)", "Łukasz; $5 #1", "=x", "@a", "50%",
        "C:\\My polls\\a.csv", "a=${seed}", "1.10", "sqlite:///a?b&c", "Beto\u2019s", "--shift",
    ]  # fmt: skip
    script = tmp_path / "hint.ps1"
    script.write_text(f"/usr/bin/printf '%s\\n' {command_line(arguments)}", encoding="utf-8")
    options = ["-NoProfile", "-File"] if shell == "pwsh" else []
    quiet = os.environ | {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    printed = subprocess.check_output([shell, *options, script], encoding="utf-8", env=quiet)
    assert printed.splitlines() == arguments


@pytest.mark.parametrize(
    ("platform", "wheel_tag"),
    [
        ("x86_64-pc-windows-msvc", "win_amd64"),
        ("x86_64-apple-darwin", "macosx.*(x86_64|universal2)"),
        ("aarch64-apple-darwin", "macosx.*(arm64|universal2)"),
    ],
)
def test_the_locked_environment_needs_no_compiler(platform, wheel_tag, tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv")
    command = [uv, "sync", "--frozen", "--dry-run", "--all-groups", "--python", sys.executable]
    plan = subprocess.run(
        [*command, "--python-platform", platform, "--offline", "--color", "never"],
        cwd=ROOT,
        env=os.environ | {"UV_PROJECT_ENVIRONMENT": str(tmp_path / "env")},
        capture_output=True,
        text=True,
    )
    planned = set(re.findall(r"\+ (\S+)==(\S+)", plan.stderr))
    assert plan.returncode == 0 and len(planned) > 100, plan.stderr
    # A dry run is content with source code, so each package's wheels are looked up.
    fitting = re.compile(rf"(none-any|(none|abi3|cp3{sys.version_info.minor})-{wheel_tag})\S*whl")
    from_source = [
        package["name"]
        for package in tomllib.loads((ROOT / "uv.lock").read_text())["package"]
        if (package["name"], package["version"]) in planned
        and "registry" in package["source"]  # ballotbench itself comes from this folder.
        and not any(fitting.search(wheel["url"]) for wheel in package.get("wheels", []))
    ]
    assert from_source == ["antlr4-python3-runtime"]  # It is pure Python.


def test_the_description_and_the_help_name_every_office(ballotbench):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    for text in (project["description"], ballotbench("--help").stdout.partition("Options:")[0]):
        assert all(office in text.lower() for office in SHIPPED_OFFICES)
