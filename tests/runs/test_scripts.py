"""A command's files count as its code."""

import json
import sys

import pytest

from ballotbench.runs.store.store import Store

SCRIPT = """
import sys
from helpers import SHIFT
rows = [line.split(",") for line in open(sys.argv[2]).read().splitlines()[1:]]
lines = [f"{unit},{float(poll) + SHIFT},3" for _, unit, poll in rows]
open(sys.argv[3], "w").write("\\n".join(["unit,share,sd", *lines]))
"""


def test_an_edit_outdates_a_run_which_is_then_repeated_from_another_folder(
    home, ballotbench, monkeypatch
):
    def run(name, *overrides):
        command = f"model.command=['{sys.executable}',-S,fit.py]"
        settings = command, "model.files=[helpers.py]", "model.features=[poll]", "elections=2024"
        done = ballotbench("run", "model=command", *settings, f"name={name}", *overrides)
        assert done.returncode == 0, done.stderr

    def outdated():
        rows = json.loads(ballotbench("leaderboard", "--format", "json").stdout)
        return {r["name"] for r in rows if r["outdated"] and "superseded" not in str(r["reason"])}

    def bias(name):
        return Store().find(name).load()[0].metrics["bias"]

    (home / "fit.py").write_text(SCRIPT)
    (home / "helpers.py").write_text("SHIFT = 2")
    run("first")
    (home / "helpers.py").write_text("SHIFT = 0")
    run("second", "seed=1")
    assert outdated() == {"first"}
    assert bias("first") == pytest.approx(bias("second") + 2)

    (home / "elsewhere").mkdir()
    (home / "elsewhere/fit.py").write_text("raise SystemExit('Another project has this name.')")
    monkeypatch.chdir(home / "elsewhere")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{home}/mlflow.db")
    done = ballotbench("rerun")
    assert done.returncode == 0, done.stderr
    assert outdated() == set()
    assert bias("first") == pytest.approx(bias("second"))
