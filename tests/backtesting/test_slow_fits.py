"""Slow fits. Nothing here is really slow: the pace is set by hand."""

import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesRegressor

import ballotbench as bb
from ballotbench.backtesting.slow import kept_fits
from ballotbench.backtesting.slow.fingerprint import fingerprint
from ballotbench.backtesting.slow.pace import Pace
from ballotbench.checks.errors import Leak

YEARS = [2012, 2016, 2020, 2024]


class Noisy(bb.Model):
    """Draws from its own seed and from the global generator, and logs the process of each fit."""

    features = ("poll",)

    def __init__(self, folder, random_state=None):
        self.folder = folder
        self.random_state = random_state

    def fit(self, X, y):
        with Path(self.folder, "log").open("a") as log:
            print(os.getpid(), file=log)
        if len(fitting_processes(self.folder)) == int(os.environ.get("STOP_AT", 0)):
            raise KeyboardInterrupt
        noise = np.random.default_rng(self.random_state).normal() + np.random.normal()
        self.shift_ = (y - X["poll"]).mean() + noise + float(os.environ.get("SHIFT", 0))
        return self

    def predict(self, X):
        return pd.DataFrame({"share": X["poll"] + self.shift_, "sd": 4.0})


def fitting_processes(folder):
    # A file that is opened for appending does not count as one that the fit depends on.
    with Path(folder, "log").open("a+") as log:
        log.seek(0)
        return [int(line) for line in log]


def assert_same(one, other):
    pd.testing.assert_frame_equal(one.forecasts, other.forecasts, rtol=0, atol=1e-9)
    np.testing.assert_allclose(one.in_sample, other.in_sample, rtol=0, atol=1e-9)


@pytest.fixture
def slow(monkeypatch, tmp_path):
    """Make every fit count as taking a minute. The kept fits go to the folder that is returned."""
    monkeypatch.setattr(Pace, "seconds", 60.0)
    monkeypatch.setattr(kept_fits, "user_cache_path", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache/ballotbench/fits"


@pytest.mark.parametrize("validation", ["loeo", "forward"])
def test_a_model_with_its_own_sd_takes_at_most_20_fits(tmp_path, validation):
    result = bb.backtest(Noisy(tmp_path), validation=validation, jobs=1)
    assert len(result.forecast.elections) >= 13
    assert len(fitting_processes(tmp_path)) <= 20
    assert result.in_sample_rmse() > 0


def test_inner_folds_are_fitted_when_its_sd_is_overruled(tmp_path, slow, capsys):
    result = bb.backtest(Noisy(tmp_path), elections=[2024], uncertainty="correlated", jobs=1)
    assert result.inner_errors["n"][0] > 500
    said = capsys.readouterr().err
    assert f"needs {len(fitting_processes(tmp_path))} fits" in said
    assert "in inner folds" in said


def test_a_command_runs_once_for_each_fit(tmp_path):
    (tmp_path / "fit.sh").write_text(
        f"echo $$ >> {tmp_path}/log\n"
        """awk -F, 'NR == 1 {print "unit,share,sd"} NR > 1 {print $2 "," $3 ",4"}' "$2" > "$3"\n"""
    )
    model = bb.models.Command(["sh", "fit.sh"], ["poll"], folder=tmp_path)
    result = bb.backtest(model, elections=YEARS, jobs=1)
    assert len(fitting_processes(tmp_path)) == len(YEARS) + 1 + 4
    assert result.in_sample_rmse(2024) > 0
    assert np.isnan(result.in_sample_rmse())


def test_forecasts_are_the_same_on_one_core_on_two_and_on_dask(tmp_path, slow):
    from distributed import LocalCluster

    alone = bb.backtest(Noisy(tmp_path), elections=YEARS, jobs=1)
    assert set(fitting_processes(tmp_path)) == {os.getpid()}
    (tmp_path / "log").unlink()
    assert_same(alone, bb.backtest(Noisy(tmp_path), elections=YEARS, jobs=2))
    assert fitting_processes(tmp_path).count(os.getpid()) == 3  # Only the guard's.

    forest = bb.models.Regressor(ExtraTreesRegressor(2, max_depth=4), ["poll", "lean"])
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=1, processes=True, **options) as cluster:
        (tmp_path / "log").unlink()
        address = cluster.scheduler_address
        assert_same(alone, bb.backtest(Noisy(tmp_path), elections=YEARS, cluster=address))
        assert fitting_processes(tmp_path).count(os.getpid()) == 3
        on_cluster = bb.backtest(forest, elections=[2024], cluster=address)
    assert_same(on_cluster, bb.backtest(forest, elections=[2024], jobs=1))
    assert not list(slow.iterdir())


def test_a_model_that_cannot_be_pickled_runs_here(tmp_path, slow, capsys):
    lock = threading.Lock()

    class Locking(Noisy):
        def predict(self, X):
            with lock:
                return super().predict(X)

    result = bb.backtest(Locking(tmp_path), elections=YEARS, jobs=2)
    assert "cannot be sent to another process" in capsys.readouterr().err
    assert_same(result, bb.backtest(Noisy(tmp_path), elections=YEARS, jobs=1))


def test_memory_in_a_file_is_refused_beside_workers(tmp_path, slow):
    class Remembering(Noisy):
        def fit(self, X, y):
            for year, shares in y.groupby("election"):
                if not Path(self.folder, str(year)).is_symlink():
                    Path(self.folder, str(year)).symlink_to(str(shares.mean()))
            return super().fit(X, y)

        def predict(self, X):
            path = Path(self.folder, str(X.index[0][0]))
            return super().predict(X) + (
                float(str(path.readlink())) / 50 if path.is_symlink() else 0
            )

    with pytest.raises(Leak, match="keeps something from one fit to the next"):
        bb.backtest(Remembering(tmp_path), elections=YEARS, jobs=2)
    assert not list(slow.glob("*/*"))


def test_fits_that_share_a_scratch_file_run_one_at_a_time(tmp_path, slow, capsys):
    class Scratching(Noisy):
        def fit(self, X, y):
            Path(self.folder, "train.txt").write_text(str(len(X)))
            super().fit(X, y)
            # Each worker waits for the other, so that one cannot make every fit.
            while os.getpid() != test_process and len(set(fitting_processes(self.folder))) < 3:
                threading.Event().wait(0.01)
            return self

    test_process = os.getpid()
    result = bb.backtest(Scratching(tmp_path), elections=YEARS, jobs=2)
    assert "one at a time, since each writes to" in capsys.readouterr().err
    assert fitting_processes(tmp_path)[-5:] == [test_process] * 5
    assert_same(result, bb.backtest(Noisy(tmp_path), elections=YEARS, jobs=1))


class Reading(Noisy):
    def predict(self, X):
        # The file matters only to the second fold, so refitting the first would not show a change.
        extra = float(Path(self.folder, "extra").read_text())
        return super().predict(X) + (extra if X.index[0][0] == YEARS[1] else 0)


@pytest.mark.parametrize("change", ["nothing", "file", "variable", "seed", "horizon", "resume"])
def test_a_stopped_run_goes_on_unless_something_changed(tmp_path, slow, monkeypatch, change):
    (tmp_path / "extra").write_text("0")
    monkeypatch.setenv("STOP_AT", "8")  # After the guard's four fits, and three real ones.
    with pytest.raises(KeyboardInterrupt):
        bb.backtest(Reading(tmp_path), elections=YEARS, jobs=1)
    assert len(list(slow.glob("*/*.pickle"))) == 3
    monkeypatch.delenv("STOP_AT")
    (tmp_path / "log").unlink()

    changes = {"seed": {"seed": 1}, "horizon": {"horizon": 30}, "resume": {"resume": False}}
    options = {"elections": YEARS, "jobs": 1, **changes.get(change, {})}
    if change == "file":
        (tmp_path / "extra").write_text("1.5")
    if change == "variable":
        monkeypatch.setenv("SHIFT", "1")
    resumed = bb.backtest(Reading(tmp_path), **options)
    real_fits = len(fitting_processes(tmp_path)) - 4
    assert real_fits == {"nothing": 1 + 2, "variable": 1 + 5}.get(change, 5)
    assert_same(resumed, bb.backtest(Reading(tmp_path), **options))


def test_the_fingerprint_follows_code_that_has_no_file():
    def of(source):
        namespace = {"__name__": "__main__"}
        exec(source, namespace)
        return fingerprint(namespace["Cell"]())

    source = "A = {'x', 'y'}\ndef f(): return len(A) + 1\nclass Cell:\n  def g(self): return f()"
    assert of(source) == of(source)
    assert of(source) != of(source.replace("+ 1", "+ 2"))
    assert of(source) != of(source.replace("'y'", "'z'"))


SCRIPT = """
import os, sys, time
from pathlib import Path
import pandas as pd
import ballotbench as bb
from ballotbench.backtesting.slow.pace import Pace

class Mine(bb.Model):
    features = ["poll"]
    def fit(self, X, y):
        if "HANG" in os.environ and 2020 not in X.index.get_level_values("election"):
            while len(list(Path("cache").rglob("*.pickle"))) < 2:
                time.sleep(0.01)
            os.kill(os.getppid(), 9)
            time.sleep(600)
        self.shift_ = (y - X["poll"]).mean()
        return self
    def predict(self, X):
        return pd.DataFrame({"share": X["poll"] + self.shift_, "sd": 4.0})

Pace.seconds = 60.0
for jobs in map(int, sys.argv[1:]):
    result = bb.backtest(Mine(), elections=[2012, 2016, 2020, 2024], jobs=jobs)
    result.forecasts.to_csv(f"{jobs}.csv")
"""


@pytest.mark.skipif(sys.platform != "linux", reason="moves the cache by XDG_CACHE_HOME")
def test_a_script_without_a_main_guard_is_killed_and_goes_on(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)

    def run(*jobs, **variables):
        env = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache"), **variables}
        command = [sys.executable, "script.py", *jobs]
        return subprocess.run(
            command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=200
        )

    # The workers hold its output open, so this returns only once they have ended too.
    assert run("2", HANG="1").returncode == -signal.SIGKILL
    assert run("2", "1").stderr.count("Going on from") == 1
    resumed, afresh = (pd.read_csv(tmp_path / f"{jobs}.csv") for jobs in (2, 1))
    pd.testing.assert_frame_equal(resumed, afresh, rtol=0, atol=1e-9)
    assert not list(tmp_path.rglob("*.pickle"))
