"""Users' own code gives no stale result and no leak, with nothing asked of them."""

import os
import signal
import sys

import psutil
import pytest
from support import finish, start, statuses, wait_for

from ballotbench.runs.store.store import Store

YEARS = "elections=[2012,2016]"
CODE = """
import os
import time
from pathlib import Path

from ballotbench import Model, feature

def shifted(weight):
    @feature(lags=[1])
    def mix(campaign):
        return (weight * campaign.result(1) + (1 - weight) * 50).fillna(50)
    return mix

mix = shifted(float(os.environ.get("WEIGHT", 1)))
_seen = {}

def latest_poll(campaign):
    if campaign.election not in _seen:
        rows = campaign.table("poll_averages")
        _seen[campaign.election] = rows.groupby("unit")["dem"].last()
    return _seen[campaign.election]

class FromFile(Model):
    features = ["poll"]
    def __init__(self, extra=0):
        self.extra = extra
    def predict(self, X):
        with open("calls", "a") as calls:
            calls.write(".")
        return X["poll"] + float(Path(f"shift {self.extra % 2}").read_text())

class Slow(FromFile):
    def predict(self, X):
        Path(f"worker {os.getpid()}").touch()
        time.sleep(600)

class Remembering(Model):
    features = ["poll"]
    bias = {}
    def fit(self, X, y):
        self.bias.update((y - X["poll"]).groupby("election").mean())
        return self
    def predict(self, X):
        return X["poll"] + self.bias.get(X.index[0][0], 0)

class Ensemble(Model):
    features = ["poll"]
    def __init__(self, models=2):
        self.models = models
    def predict(self, X):
        return X["poll"]
"""
REGRESSOR = """
_target_: ballotbench.models.Regressor
features: [own.{0}]
estimator:
  _target_: sklearn.pipeline.make_pipeline
  _args_: [_target_: sklearn.impute.SimpleImputer, _target_: sklearn.linear_model.{1}]
"""
CONFIGS = {
    "mixed": "_target_: ballotbench.models.Regressor\nfeatures: [own.mix]\noffset: mix\n"
    "estimator: {_target_: sklearn.dummy.DummyRegressor}",
    "cached": REGRESSOR.format("latest_poll", "Ridge"),
    "from_file": "_target_: own.FromFile\nextra: 0",
    "slow": "_target_: own.Slow\nextra: 0",
    "remembering": "_target_: own.Remembering",
    "own_ensemble": "_target_: own.Ensemble\nmodels: 3",
}


@pytest.fixture
def run(ballotbench, home):
    (home / "conf/model").mkdir(parents=True)
    (home / "own.py").write_text(CODE)
    for name, text in CONFIGS.items():
        (home / f"conf/model/{name}.yaml").write_text(text)
    for name in ("shift 0", "shift 1"):
        (home / name).write_text("0")

    def run(*arguments):
        sys.modules.pop("own", None)
        return ballotbench("run", *arguments, YEARS, "--config-dir", "conf")

    return run


def scores(metric):
    return {run.name.replace(f" {YEARS}", ""): run.metrics[metric] for run in Store().runs()[::-1]}


def test_a_variable_that_a_feature_was_made_from_is_not_taken_from_the_store(home, run):
    for weight in ("0.9", "0.1"):
        command = ("run", "model=mixed", "--config-dir", "conf")
        done = finish(start(*command, env=os.environ | {"WEIGHT": weight}))
    assert "Already stored" not in done.stderr
    assert Store().find("mixed").metrics["rmse"] == pytest.approx(10.54, abs=0.005)


def test_a_sweep_computes_again_just_the_configs_whose_file_changed(home, run):
    run("-m", "model=from_file", "model.extra=0,1,2")
    before, whole = scores("bias"), len((home / "calls").read_text())
    assert (
        "3 of 3 configs are already stored"
        in run("-m", "model=from_file", "model.extra=0,1,2").stderr
    )
    assert len(statuses(home)) == 3
    assert len((home / "calls").read_text()) - whole < whole / 2
    (home / "shift 1").write_text("2")
    assert (
        "1 stored run(s) were out of date"
        in run("-m", "model=from_file", "model.extra=0,1,2").stderr
    )
    assert len(statuses(home)) == 4
    assert scores("bias") == pytest.approx(
        before | {"from_file extra=1": before["from_file extra=0"] + 2}
    )


def test_resume_false_computes_again_and_lists_the_run_once(home, run):
    for _ in range(2):
        done = run("model=poll_average", "resume=false")
    assert done.returncode == 0 and len(statuses(home)) == 2
    assert list(scores("rmse")) == ["poll_average"]


@pytest.mark.parametrize("library", ["numpy", "scipy", "pandas"])
def test_another_version_of_a_library_computes_again(home, run, library):
    run("model=poll_average")
    (home / f"fake/{library}-99.dist-info").mkdir(parents=True)
    (home / f"fake/{library}-99.dist-info/METADATA").write_text(f"Name: {library}\nVersion: 99\n")
    upgraded = os.environ | {"PYTHONPATH": f"{home}/fake:{os.environ.get('PYTHONPATH', '')}"}
    assert finish(start("run", "model=poll_average", YEARS, env=upgraded)).returncode == 0
    assert len(statuses(home)) == 2


def test_a_cache_that_forgets_the_horizon_gives_each_horizon_its_own_figures(run):
    run("model=cached", "horizon=120", "name=alone")
    run("-m", "model=cached", "horizon=1,120")
    rmse = scores("rmse")
    assert rmse["cached horizon=120"] == pytest.approx(rmse["alone"]) != rmse["cached"]


@pytest.mark.parametrize("sweep", [(), ("-m", "horizon=1,2")])
def test_a_model_that_remembers_other_folds_is_stopped_with_the_cause(home, run, sweep):
    done = run("model=remembering", *sweep)
    assert done.returncode == 1 and "Remembering.bias" in done.stderr
    assert not statuses(home)


def test_a_users_class_may_be_called_ensemble(run):
    assert run("model=own_ensemble").returncode == 0


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("way", [["jobs=2"], ["hydra/launcher=joblib", "hydra.launcher.n_jobs=2"]])
def test_workers_end_quietly_with_their_command(home, run, how, way):
    sweep = ("run", "-m", "model=slow", "model.extra=0,1,2", *way, "--config-dir", "conf")
    process = start(*sweep, as_in_a_terminal=True)
    try:
        wait_for(lambda: len(list(home.glob("worker *"))) == 2)
        workers = [psutil.Process(int(path.name.split()[1])) for path in home.glob("worker *")]
        (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)

        def gone(worker):
            try:
                return worker.status() == psutil.STATUS_ZOMBIE
            except psutil.NoSuchProcess:
                return True

        wait_for(lambda: all(map(gone, workers)), seconds=15)
        assert "Traceback" not in finish(process).stderr
    except BaseException:
        os.killpg(process.pid, signal.SIGKILL)
        raise


def test_a_worker_that_dies_ends_the_sweep_with_one_message(home, run):
    process = start("run", "-m", "model=slow", "model.extra=0,1", "jobs=2", "--config-dir", "conf")
    try:
        wait_for(lambda: len(list(home.glob("worker *"))) == 2)
        worker_id = int(next(home.glob("worker *")).name.split()[1])
        os.kill(worker_id, signal.SIGKILL)
    finally:
        done = finish(process)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert "A worker process died" in done.stderr.splitlines()[-1]


def test_ctrl_c_while_the_workers_start_prints_no_traceback(run):
    sweep = ("run", "-m", "model=slow", "model.extra=0,1,2", "jobs=2", "--config-dir", "conf")
    process = start(*sweep, as_in_a_terminal=True)

    def importing():
        children = psutil.Process(process.pid).children()
        return sum(child.memory_info().rss > 40e6 for child in children) >= 2

    wait_for(importing)
    os.killpg(process.pid, signal.SIGINT)
    done = finish(process)
    assert done.returncode == 1 and "Traceback" not in done.stderr
