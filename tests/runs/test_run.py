"""The main job, against a real MLflow store."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from mlflow import MlflowClient
from support import backtest

from ballotbench.core.states import STATES
from ballotbench.forecasts.seats import simulate
from ballotbench.runs.store.store import Store
from ballotbench.scoring.summary import HEADLINE


def names():
    return sorted(run.name for run in Store().runs())


def test_a_run_prints_its_table_and_stores_all_that_it_made(ballotbench, home, data):
    done = ballotbench("run", "model=polls_markets", "model.price=raw", "hydra.run.dir=out")
    expected = backtest("polls_markets", "model.price=raw")
    assert done.returncode == 0
    assert "Left out 1972-2004: no market prices" in done.stderr
    total = next(line.split() for line in done.stdout.splitlines() if line.startswith("all"))
    assert total[1:3] == [f"{expected.metrics['rmse']:.2f}", f"{expected.in_sample_rmse():.2f}"]

    table = pd.read_csv("out/forecasts.csv")
    assert " ".join(table.columns[:9]) == "election unit share lo80 hi80 lo95 hi95 win_prob actual"
    assert json.loads((home / "out/metrics.json").read_text())["n"] == 255

    client, (stored,) = MlflowClient(Store().uri), Store().runs()
    run = client.get_run(stored.id)
    assert run.info.run_name == "polls_markets price=raw"
    assert (run.data.params["model"], run.data.params["model.price"]) == ("polls_markets", "raw")
    assert [run.data.metrics[m] for m in HEADLINE] == pytest.approx(
        [expected.metrics[m] for m in HEADLINE]
    )
    history = {m.step: m.value for m in client.get_metric_history(stored.id, "by_election/rmse")}
    assert history == pytest.approx(expected.by_election["rmse"].to_dict())
    assert run.data.tags["ballotbench.data"] == data.fingerprint
    assert {"ballotbench.version", "ballotbench.format"} <= run.data.tags.keys()
    config = client.download_artifacts(stored.id, "config.yaml", str(home))
    assert yaml.safe_load((home / config).read_text())["model"]["price"] == "raw"


def test_the_number_of_polled_races_is_a_metric_and_in_metrics_json(ballotbench, home, data):
    ballotbench("run", "model=last_election", "elections=[1972,1976]", "hydra.run.dir=out")
    averages = data["poll_averages"].query("election in [1972, 1976]")
    averages = averages[averages["unit"].isin(STATES)]
    polled = len(averages.drop_duplicates(["election", "unit"]))
    logged = MlflowClient(Store().uri).get_run(Store().runs()[0].id).data.metrics
    written = json.loads((home / "out/metrics.json").read_text())
    assert 0 < logged["n_polled"] == written["n_polled"] == polled < written["n"]


@pytest.mark.parametrize("kind", ["correlated", "win_rate"])
def test_a_stored_run_draws_the_same_elections_without_refitting(ballotbench, home, kind):
    from support import backtester, model_of

    from ballotbench.uncertainty.settings import Uncertainty

    ballotbench("run", "model=polls_ols", f"uncertainty={kind}")
    loaded, config = Store().runs()[0].load()
    made = backtester().run(model_of("polls_ols"), Uncertainty(kind))
    pd.testing.assert_frame_equal(loaded.forecasts, made.forecasts)
    pd.testing.assert_frame_equal(loaded.coefficients, made.coefficients)
    assert loaded.baseline.metrics == made.baseline.metrics
    assert config["uncertainty"]["kind"] == kind
    first, second = (simulate(one.forecast, 2016, draws=500).chances for one in (loaded, made))
    assert (first == second).all()


def test_show_prints_a_run_by_its_name_or_its_id(ballotbench, home):
    ballotbench("run", "model=polls_ols", "elections=[2020,2024]", "name=<b>[red]=1+1 é")
    by_name = ballotbench("show", "<b>[red]=1+1 é", "-o", "tables", "--verbose").stdout
    assert by_name == ballotbench("show", Store().runs()[0].short_id, "--verbose").stdout
    brief = ballotbench("show", "<b>[red]=1+1 é").stdout
    assert "Over 2 elections: RMSE" in brief.splitlines()[1]
    assert "of 102 held the result" in brief and "variogram" not in brief
    for part in ("<b>[red]=1+1 é", "model.days: 1", "variogram", "Is it luck?", "intercept"):
        assert part in by_name
    assert len(pd.read_csv("tables/coefficients.csv")) == 2
    assert "Unknown run 'other'" in ballotbench("show", "other").stderr


@pytest.mark.parametrize(
    ("arguments", "fix"),
    [
        ("model=elasticnet", "Did you mean elastic_net?"),
        ("alpha=0.1", "Did you mean model.alpha?"),
        ("model.alpah=0.1", "Did you mean model.alpha?"),
        ("model.alpha=-1", "0 or more"),
        ("model.alpha=abc", "Give a number"),
        ("model.alpha=nan", "Give a number"),
        ("model.alpha=0.1,1", "Add -m"),
        ("model.positive=[pols]", "Unknown term"),
        ("+model.beta=1", "Unknown parameter"),
        ("horizon=-3", "from 1 to 365"),
        ("horizon=1.5", "whole number"),
        ("elections=[2018]", "2016, 2020"),
        ("elections=[]", "no election to score"),
        ("model=polls_markets elections=[2004,2008]", "cannot forecast 2004: no market prices"),
        ("model=poll_average model.train.window=3", "not trained"),
        ("model=polls_ols model.alpha=1", "Unknown key"),
        ("model=elastic_net_tuned model.alpha=1", "model.tune.alpha"),
        ("model.tune.alpha=1", "Give a list"),
        ("model=ensemble model.models=[blnd]", "Did you mean blend?"),
        ("validation=backward", "forward, loeo"),
        ("uncertainty.df=1", "from 2.5"),
        ("polls.decay=-1", "polls.decay"),
        ("data.dir=nowhere", "does not exist"),
        ("data=mine", "data.dir"),
        ("jobs=0", "jobs is 0"),
        ("elastic_net", "key=value"),
        ("--alpha 1", "key=value"),
        ("-m model=polls_ols,blend model.alpha=0.1,1", "Unknown key"),
        ("-m model.alpha=1,-1", "0 or more"),
        ("-m model.alpha=range(1,1000) model.decay=range(1,1000)", "limit is 100,000"),
    ],
)
def test_a_mistake_gets_one_message_and_leaves_nothing(
    ballotbench, tmp_path, monkeypatch, arguments, fix
):
    monkeypatch.chdir(tmp_path)
    done = ballotbench("run", *arguments.split())
    assert done.returncode == 1 and fix in done.stderr
    assert len(done.stderr.splitlines()) == 1 and not done.stdout
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and ".hydra" not in path.parts
    ]


def test_hydras_own_flags_print_the_config_and_run_nothing(ballotbench, home):
    done = ballotbench("run", "model.alpha=2", "--cfg", "job", "horizon=7")
    config = yaml.safe_load(done.stdout)
    assert (config["model"]["alpha"], config["horizon"]) == (2, 7)
    assert "polls_ols" in ballotbench("run", "--help").stdout
    assert not names()


def test_an_exported_folder_gives_the_bundles_forecasts_and_is_named_as_the_users(
    ballotbench, home
):
    ballotbench("data", "export", "mes données")
    done = ballotbench("run", "model=blend", "data.dir=mes données", "data.bundled=false")
    assert "Your results:" in done.stderr
    np.testing.assert_allclose(
        Store().runs()[0].load()[0].forecasts["share"], backtest("blend").forecasts["share"]
    )


def test_a_store_that_has_moved_still_opens_and_takes_runs(
    ballotbench, home, monkeypatch, tmp_path_factory
):
    ballotbench("run", "model=poll_average")
    moved = shutil.copytree(home, tmp_path_factory.mktemp("moved") / "50% why?")
    shutil.rmtree(home / "mlruns")
    monkeypatch.chdir(moved)
    ballotbench("run", "model=last_election")
    assert [run.load()[0].metrics["n"] for run in Store().runs()] == [714, 714]
    assert not (home / "mlruns").exists()
    assert [path.name for path in moved.parent.iterdir()] == ["50% why?"]


def test_a_run_whose_forecasts_were_deleted_is_made_again(ballotbench, home):
    ballotbench("run", "model=poll_average")
    shutil.rmtree(home / "mlruns")
    assert "Cannot read the forecasts" in ballotbench("show", "poll_average").stderr
    assert ballotbench("run", "model=poll_average").returncode == 0
    assert ballotbench("show", "poll_average").returncode == 0
    assert names() == ["poll_average"]


def test_a_folder_that_starts_in_2004_leaves_out_only_what_has_no_stand_in(ballotbench, home, data):
    (home / "mine").mkdir()
    for name in ("results", "poll_averages"):
        data[name].query("election >= 2004").to_csv(f"mine/{name}.csv", index=False)
    done = ballotbench("run", "model=polls_ols", "data.dir=mine", "data.bundled=false")
    assert "Left out 2004: no results of the previous election" in done.stderr
    assert Store().runs()[0].metrics["n"] == 5 * 51


def test_part_of_a_name_finds_the_one_run_that_it_fits(ballotbench, home):
    ballotbench("run", "-m", "model=polls_ols", "model.days=7,30", "elections=2016-2024")
    assert Store().find("polls_ols days=7").metrics["n"] == 3 * 51
    assert "fits 2 runs" in ballotbench("show", "polls_ols").stderr


def test_states_without_a_result_are_counted_in_a_note(ballotbench, home, data):
    (home / "mine").mkdir()
    partial = data["results"].query("election == 2024 and unit not in ['PA', 'GA']")
    partial.to_csv("mine/results.csv", index=False)
    for model in ("blend", "elastic_net"):
        assert (
            "2024: no result, and so no score, for 2 states"
            in ballotbench("run", f"model={model}", "data.dir=mine").stderr
        )
    assert [run.metrics["n"] for run in Store().runs()] == [712, 712]


def test_other_tools_runs_and_a_deleted_experiment_are_left_alone(ballotbench, home):
    ballotbench("run", "model=poll_average")
    client = MlflowClient(Store().uri)
    ours = client.get_experiment_by_name("ballotbench").experiment_id
    theirs = client.create_run(ours, run_name="poll_average").info.run_id
    client.set_terminated(theirs)
    before = client.get_run(theirs).to_dictionary()
    assert ballotbench("run", "model=last_election").returncode == 0
    assert names() == ["last_election", "poll_average"]
    assert client.get_run(theirs).to_dictionary() == before
    client.delete_experiment(ours)
    assert ballotbench("run", "model=poll_average").returncode == 0
    assert names() == ["poll_average"]


def test_names_stay_text_in_a_spreadsheet_and_in_markdown(ballotbench, home):
    (home / "odd.py").write_text('def named(campaign):\n    return {"=1+1\\x1b[2J": 1}\n')
    odd = ("model=sklearn", "model.features=[poll,odd.named]", "elections=[2024]")
    ballotbench("run", *odd, "name='_a_ ~b~'", "hydra.run.dir=out")
    assert list(pd.read_csv("out/coefficients.csv")) == ["election", "poll", "'=1+1\\x1b[2J"]
    assert r"| \_a\_ \~b\~ |" in ballotbench("leaderboard", "--format", "markdown").stdout
