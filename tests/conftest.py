import gc
import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

import pytest
from hypothesis import settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
# A request to a server that is down is tried again, but without the pauses.
os.environ["MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR"] = "0"
os.environ["MLFLOW_HTTP_REQUEST_BACKOFF_JITTER"] = "0"
# The arrays are small, and the tests already use every core.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

# A worker holds large libraries and cached backtests, which are slow to search for garbage.
gc.set_threshold(100_000, 50, 100)

settings.register_profile("quick", derandomize=True, max_examples=30, deadline=None)
settings.load_profile("quick")

ROOT = Path(__file__).parents[1]
SLOW_FOLDERS = ("runs", "render", "tests", "sources", "features", "uncertainty", "models")
QUICK_FOLDERS = ("checks", "core", "explaining", "forecasts", "offices", "scoring")


def pytest_xdist_auto_num_workers():
    """One more than there are cores, since many tests wait for a server or a browser."""
    return os.cpu_count() + 1


def pytest_collection_modifyitems(items):
    """Start the slow files first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.parent.name not in SLOW_FOLDERS)
    items.sort(key=lambda item: item.path.parent.name in QUICK_FOLDERS)


def pytest_sessionfinish():
    """What is left is about to end with the process, so it need not be searched for garbage."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def shared_work():
    """The commands that run in this process share two slow steps, whose results are the same."""
    from composing import compose_each_config_once

    def call_later(function, *arguments):
        return partial(resolve_name(function), *arguments)

    with pytest.MonkeyPatch.context() as patch:
        compose_each_config_once(patch)
        # A second process would read the publishers' files again, which this one has cached.
        patch.setattr("ballotbench.cli.leaderboard.meanwhile", call_later)
        yield


@pytest.fixture(scope="session")
def sources():
    """The folder of publishers' files, which are not part of the repository."""
    folder = Path(os.environ.get("BALLOTBENCH_SOURCES", ROOT.parent / "shared" / "data"))
    if not (folder / "results").is_dir():
        pytest.skip("needs the source files: run `ballotbench data fetch`, set BALLOTBENCH_SOURCES")
    return folder


@pytest.fixture(scope="session")
def data():
    from ballotbench.data.dataset import bundled

    return bundled()


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    from ballotbench.runs.store.database import create_database

    path = tmp_path_factory.mktemp("template") / "mlflow.db"
    create_database(path)
    return path


@pytest.fixture
def home(tmp_path, monkeypatch, empty_database):
    """A current folder with an empty store, copied to save the seconds that making one takes."""
    shutil.copy(empty_database, tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture
def quick_programs(monkeypatch):
    """Settings under which the manual's small examples take less time, with the same results."""
    # Workers take longer to start than these runs take.
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    # R then starts in less than half the time.
    monkeypatch.setenv("R_DEFAULT_PACKAGES", "stats,utils")
    monkeypatch.setenv("R_ENABLE_JIT", "0")


@pytest.fixture
def ballotbench(capsys):
    """Run a command in this process, and give its exit code and its output."""
    from ballotbench.cli import main

    def run(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return subprocess.CompletedProcess(arguments, stopped.value.code or 0, *capsys.readouterr())

    return run
