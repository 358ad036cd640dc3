"""The dependencies in pyproject.toml: all are listed, and their lowest versions work."""

import ast
import io
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import pandas as pd
import pytest
from support import MODELS

ROOT = Path(__file__).parents[1]

FETCH = """
import sys
from ballotbench.cli import main
from ballotbench.sources import catalog, fetch

catalog.catalog = lambda: [catalog.SourceFile("stalled.csv", sys.argv[1], "0" * 64)]
fetch._TIMEOUT, fetch._PAUSES = 0.2, (0,)
main(["data", "fetch"])
"""


def run(*command, status=0, timeout=120, **options):
    command = list(map(str, command))
    done = subprocess.run(command, capture_output=True, text=True, timeout=timeout, **options)
    assert done.returncode == status, done.stderr
    return done


@pytest.fixture(scope="module")
def lowest(tmp_path_factory):
    """Runs Python in an environment that has the lowest version of each direct dependency."""
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv, to install them")
    if sys.version_info[:2] != (3, 11):
        pytest.skip("needs Python 3.11: the lowest versions lack wheels for later ones")
    folder = tmp_path_factory.mktemp("lowest")
    run(uv, "venv", "--python", sys.executable, "env", cwd=folder)
    install = ["pip", "install", "--python", "env", "--resolution", "lowest-direct"]
    run(uv, *install, "--editable", ROOT, cwd=folder, timeout=600)
    environment = os.environ | {
        "PYTHONPATH": "",
        "PYTHONDONTWRITEBYTECODE": "",
        "BALLOTBENCH_SOURCES": str(folder),
        "no_proxy": "127.0.0.1",
    }

    def python(*arguments, cwd=folder, **options):
        return run(folder / "env/bin/python", *arguments, cwd=cwd, env=environment, **options)

    return python


def test_a_backtest_is_stored_and_reported(lowest, tmp_path):
    folder = tmp_path / "50% why?"  # SQLAlchemy 2.0 does not decode such a path.
    folder.mkdir()
    assert "714" in lowest("-m", "ballotbench", "run", "model=elastic_net", cwd=folder).stdout
    lowest("-m", "ballotbench", "report", cwd=folder)
    assert "elastic_net" in (folder / "report.html").read_text()
    assert list(tmp_path.iterdir()) == [folder]


def test_every_model_gets_the_same_figures(lowest, tmp_path, home, ballotbench):
    sweep = ("run", "experiment=all_models", "elections=[2020]", "validation=forward", "jobs=1")
    board = ("leaderboard", "--validation", "forward", "--format", "csv")
    (other_home := tmp_path / "lowest").mkdir()
    lowest("-m", "ballotbench", *sweep, cwd=other_home)
    assert ballotbench(*sweep).returncode == 0

    def figures(done):
        table = pd.read_csv(io.StringIO(done.stdout), index_col="name").sort_index()
        return table[["rmse", "bias", "brier", "crps", "coverage_80"]]

    expected = figures(ballotbench(*board))
    assert len(expected) == len(MODELS)
    found = figures(lowest("-m", "ballotbench", *board, cwd=other_home))
    pd.testing.assert_frame_equal(found, expected, rtol=0, atol=1e-6)


def test_draws_get_the_same_scores(lowest, tmp_path, ballotbench):
    (tmp_path / "draws.csv").write_text(
        "draw,state,share\n"
        + "".join(f"{i},{state},{45 + i / 10}\n" for i in range(100) for state in ("OH", "PA"))
    )
    score = ["score", tmp_path / "draws.csv", "--election", 2020, "--format", "json"]

    def scores(done):
        return json.loads(done.stdout, parse_float=lambda text: round(float(text), 6))

    found = lowest("-m", "ballotbench", *score)
    assert re.search(r'"crps": \d', found.stdout)
    assert scores(found) == scores(ballotbench(*score))


def test_a_stalled_download_times_out(lowest):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        assert "timed out" in lowest("-c", FETCH, address, status=1, timeout=20).stderr


def test_every_imported_library_is_listed():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    lines = sum(project["optional-dependencies"].values(), project["dependencies"])
    listed = {re.match(r"[\w-]+", line)[0] for line in lines}
    imported = set()
    for path in (ROOT / "src").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name.split(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                imported.add(node.module.split(".")[0])
    provided = {
        module
        for module, names in packages_distributions().items()
        if listed & {name.lower().replace("_", "-") for name in names}
    }
    assert imported - provided - sys.stdlib_module_names == {"ballotbench"}
