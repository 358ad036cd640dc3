"""The package as a user gets it."""

import os
import shutil
import subprocess
import sys
import sysconfig

import pytest

from ballotbench.data.bundle import CONF_DIR

ROOT = CONF_DIR.parent


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_wheel_does_the_whole_job_outside_the_checkout(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv, to build the wheel")
    folder, environment = tmp_path / "mes élections", tmp_path / "env"
    folder.mkdir()
    run(uv, "build", "--wheel", "--out-dir", tmp_path, ROOT)
    run(uv, "venv", "--python", sys.executable, environment)
    run(uv, "pip", "install", "--no-deps", "--python", environment, *tmp_path.glob("*.whl"))
    # The libraries are borrowed from this environment. Its link to the checkout is not.
    (packages,) = environment.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    where = "import ballotbench; print(ballotbench.__file__)"
    assert run(environment / "bin/python", "-c", where, cwd=folder).startswith(str(environment))

    def ballotbench(*arguments):
        return run(environment / "bin/ballotbench", *arguments, cwd=folder)

    assert "714" in ballotbench("run", "model=elastic_net", "hydra.run.dir=résultats 1")
    assert "with hindsight" in ballotbench("run", "-m", "model.alpha=0.1,1")
    assert "714" in ballotbench("score", "résultats 1/forecasts.csv", "--format", "csv")
    ballotbench("report")
    assert "elastic_net alpha=0.1" in (folder / "report.html").read_text()


def test_run_py_is_the_run_command():
    assert "alpha: 7" in run(sys.executable, ROOT / "run.py", "model.alpha=7", "--cfg", "job")


def loaded_by(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules))"
    return set(run(sys.executable, "-c", f"{report}; {code}").split())


def test_help_loads_no_heavy_library():
    loaded = loaded_by("from ballotbench.cli import main; main(['--help'])")
    assert "leaderboard" in loaded and not loaded & {"numpy", "pandas", "mlflow", "hydra"}


def test_the_python_interface_needs_neither_hydra_nor_mlflow():
    loaded = loaded_by("import ballotbench as bb; bb.backtest(bb.models.PollAverage())")
    assert "sklearn" in loaded and not loaded & {"mlflow", "hydra"}


def test_the_baseline_loads_only_the_base_of_scikit_learn():
    loaded = loaded_by(
        "import ballotbench.api.bundles as e; e.poll_average(1, 'loeo', 'president')"
    )
    assert "sklearn.base" in loaded and not loaded & {"sklearn.linear_model", "sklearn.metrics"}
