import json
import re
import urllib.request
from contextlib import ExitStack

import numpy as np
import pytest
from browsing import check_page_shows
from support import BIN, backtest, finish, free_port, mlflow_server, serving, start

from ballotbench.features.panel import Panel
from ballotbench.runs.configs.composer import Composer
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.viewer import viewer_hint
from ballotbench.runs.sweep.code import user_files
from ballotbench.runs.sweep.jobs import make_jobs

GRID = ("model=elastic_net", "model.alpha=0.01,0.1,1", "model.decay=0.005,0.01")

OWN_MODEL = """
from ballotbench import Model
from own_constants import SHIFT

class Shifted(Model):
    features = ["poll"]
    def __init__(self, extra=0):
        self.extra = extra
    def predict(self, X):
        if self.extra == 13:
            raise KeyError("unlucky")
        shares = (X["poll"] + SHIFT + self.extra).clip(0, 100)
        return shares * float("nan") if self.extra == 7 else shares
"""


@pytest.fixture
def own_model(home):
    (home / "conf/model").mkdir(parents=True)
    (home / "conf/model/mine.yaml").write_text("_target_: own_model.Shifted\nextra: 0\n")
    (home / "own_model.py").write_text(OWN_MODEL)
    (home / "own_constants.py").write_text("SHIFT = 1\n")
    return "model=mine", "--config-dir", "conf"


def expand(*arguments):
    return Composer().expand(arguments, sweep=True).configs


def assert_same_as_alone(runs, data):
    from support import model_of

    from ballotbench.backtesting.backtester import Backtester

    for run in runs:
        loaded, config = run.load()
        settings = (f"model.{key}={config['model'][key]}" for key in ("alpha", "decay"))
        alone = Backtester(Panel(data, run.horizon)).run(model_of("elastic_net", *settings))
        for column in ("share", "lo95", "win_prob"):
            np.testing.assert_allclose(
                loaded.forecasts[column], alone.forecasts[column], atol=1e-8, rtol=0
            )


def test_six_configs_give_six_runs_on_the_board_and_in_the_mlflow_ui(ballotbench, home, data):
    done = ballotbench("run", GRID[0], "-m", *GRID[1:], "hydra.job.chdir=true")
    assert done.returncode == 0
    expected = {f"elastic_net alpha={a} decay={d}" for a in (0.01, 0.1, 1) for d in (0.005, 0.01)}
    board = json.loads(ballotbench("leaderboard", "--format", "json").stdout)
    assert {row["name"] for row in board} == expected
    assert [path.parent for path in home.rglob("mlflow.db")] == [home]
    assert_same_as_alone(Store().runs(), data)

    port = free_port()
    with mlflow_server("ui", port, home):
        search = urllib.request.Request(
            f"http://127.0.0.1:{port}/ajax-api/2.0/mlflow/runs/search",
            json.dumps({"experiment_ids": ["1"]}).encode(),
            {"Content-Type": "application/json"},
        )
        runs = json.load(urllib.request.urlopen(search))["runs"]
        assert {run["info"]["run_name"] for run in runs} == expected
        assert len(Store(f"http://127.0.0.1:{port}").runs()) == 6
        hint = viewer_hint(Store().location, Store().runs()[0].experiment_id)
        link = hint.split()[-1].replace(":5000", f":{port}")
        check_page_shows(link, expected, home)


def test_a_parameter_applies_to_the_models_that_have_it():
    configs = expand("model=polls_ols,elastic_net", "model.alpha=0.1,1")
    assert [c.name for c in configs] == [
        "polls_ols",
        "elastic_net alpha=0.1",
        "elastic_net alpha=1",
    ]


def test_hydras_sweep_syntax_gives_tidy_values_and_names():
    configs = expand("horizon=1,30", "model.alpha=range(0.1,0.35,0.1)", "validation=loeo", "jobs=2")
    assert [c.values["model"]["alpha"] for c in configs[:3]] == [0.1, 0.2, 0.3]
    assert (configs[0].name, configs[-1].name) == (
        "elastic_net alpha=0.1",
        "elastic_net alpha=0.3 horizon=30",
    )
    assert [c.name for c in expand("model=glob(polls_*)", "name=trial")] == [
        "trial polls_markets",
        "trial polls_ols",
    ]
    assert len(expand("experiment=alpha_decay", "model.decay=0.01")) == 7


def test_an_interpolation_sees_the_swept_value_and_hydras_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert expand("data.dir=${hydra:runtime.cwd}/x")[0].values["data"]["dir"] == f"{tmp_path}/x"
    configs = expand("model.alpha=1,2", "model.lean.alpha=${model.alpha}")
    assert [c.values["model"]["lean"]["alpha"] for c in configs] == [1, 2]


def test_a_horizon_gives_the_same_forecast_after_another_horizon(ballotbench, home, data):
    ballotbench("run", "-m", "horizon=60,1")
    assert_same_as_alone(Store().runs(), data)


def test_a_repeated_sweep_computes_only_what_is_new(ballotbench, home):
    ballotbench("run", "-m", "model.alpha=0.1,1")
    first = {run.id for run in Store().runs()}
    done = ballotbench("run", "-m", "model.alpha=0.1,1.0,2", "jobs=1")
    assert "2 of 3 configs are already stored" in done.stderr
    assert len(list(home.glob("mlruns/*/*"))) == 3 and first < {run.id for run in Store().runs()}
    assert "Already stored as 'elastic_net alpha=2'" in ballotbench("run", "model.alpha=2").stderr


def test_the_score_without_hindsight_is_that_of_tuning_in_the_fold(ballotbench, home):
    done = ballotbench("run", "-m", "model.alpha=0.1,0.3,1,3", "model.decay=0.003,0.03")
    best, honest = map(float, re.findall(r"([\d.]+) (?:chosen with|when each)", done.stdout))
    assert best == round(min(run.metrics["rmse"] for run in Store().runs()), 3)
    assert honest == round(backtest("elastic_net_tuned").metrics["rmse"], 3) > best


def test_failing_configs_are_named_and_an_edit_to_imported_code_recomputes(home, own_model):
    done = finish(start("run", "-m", *own_model, "model.extra=0,7,13,2", "jobs=2"))
    assert done.returncode == 1 and "Traceback" not in done.stderr
    assert (
        "mine extra=13: The model mine raised KeyError: 'unlucky' (own_model.py, line 11)"
        in done.stderr
    )
    assert "mine extra=7: Shifted.predict gave no number" in done.stderr
    before = {run.name: run.metrics["bias"] for run in Store().runs()}
    assert sorted(before) == ["mine extra=0", "mine extra=2"]

    (home / "own_constants.py").write_text("SHIFT = -1\n")
    assert finish(start("run", *own_model, "model.extra=0")).returncode == 0
    assert len(Store().runs()) == 3
    assert Store().find("mine extra=0").metrics["bias"] == pytest.approx(before["mine extra=0"] - 2)


def test_reverting_an_edit_makes_the_old_version_the_newest_run_again(ballotbench, home):
    for alpha in (1, 2, 1):
        ballotbench("run", "name=mine", f"model.alpha={alpha}")
    assert Store().find("mine").params["model.alpha"] == "1"
    assert len(Store().runs()) == 2


def test_a_whole_number_and_its_float_are_two_configs_of_another_librarys_estimator():
    configs = expand("model=gradient_boosting", "+model.estimator.max_features=1,1.0")
    assert len(make_jobs(configs)) == 2
    assert len(make_jobs(expand("model.alpha=1,1.0"))) == 1


def test_a_module_imported_inside_a_function_counts_as_the_models_code(tmp_path, monkeypatch):
    (tmp_path / "lazy_model.py").write_text("import numpy\ndef predict():\n    import lazy_help\n")
    (tmp_path / "lazy_help.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)
    assert list(user_files(frozenset(["lazy_model"]))) == ["lazy_help", "lazy_model"]


def test_a_config_with_a_built_ins_name_is_refused(ballotbench, home, own_model):
    (home / "conf/model/mine.yaml").rename(home / "conf/model/blend.yaml")
    for way in (["--config-dir", "conf"], ["hydra.searchpath=[file://conf]"]):
        done = ballotbench("run", "model=blend", *way)
        assert done.returncode == 1 and "name of a built-in" in done.stderr


def test_local_workers_give_the_same_forecasts(home, data):
    assert finish(start("run", "-m", *GRID, "jobs=2")).returncode == 0
    assert len(Store().runs()) == 6
    assert_same_as_alone(Store().runs()[::2], data)


def test_a_dask_cluster_and_a_remote_server_give_the_same_forecasts(
    home, own_model, data, tmp_path_factory, monkeypatch
):
    tracking, elsewhere = free_port(), tmp_path_factory.mktemp("cluster")
    (home / "mlflow.db").rename(elsewhere / "mlflow.db")
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:
        # It starts first, since Dask takes ports of its own choosing.
        stack.enter_context(mlflow_server("server", tracking, elsewhere))
        scheduler = free_port()
        address = f"tcp://127.0.0.1:{scheduler}"
        dask = [BIN / "dask", "scheduler", "--port", scheduler, *local]
        stack.enter_context(serving(dask, scheduler, cwd=elsewhere))
        for _ in range(2):
            worker = [BIN / "dask", "worker", address, "--nthreads", 1, "--no-nanny", *local]
            stack.enter_context(serving(worker, cwd=elsewhere))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{tracking}")
        sweep = ["model=elastic_net,mine", *GRID[1:], *own_model[1:], f"cluster={address}"]
        done = finish(start("run", "-m", *sweep))
        assert done.returncode == 0, done.stderr
        runs = Store().runs()
        assert len(runs) == 7
        assert_same_as_alone([run for run in runs if run.model == "elastic_net"][::2], data)
    assert not (home / "mlflow.db").exists()


def test_a_standard_launcher_runs_the_jobs_and_reports_the_failures(home, own_model):
    launcher = "hydra/launcher=submitit_local"
    done = finish(start("run", "-m", *own_model, "model.extra=1,13", launcher))
    assert done.returncode == 1 and "Failed: mine extra=13" in done.stderr, done.stderr
    assert [run.name for run in Store().runs()] == ["mine extra=1"]
    assert "mine extra=1" in done.stdout


def test_hydras_basic_sweeper_works_too(ballotbench, home):
    done = ballotbench(
        "run",
        "-m",
        "hydra/sweeper=basic",
        "model=poll_average,last_election",
        "hydra.job.chdir=true",
    )
    assert done.returncode == 0
    assert sorted(run.name for run in Store().runs()) == ["last_election", "poll_average"]
