"""Hydra's grammar means here what it means there."""

import pytest
import yaml
from support import finish, start

from ballotbench.runs.store.store import Store

QUICK = "elections=[2024]"


def params(name):
    return Store().find(name).params


def test_a_member_of_an_ensemble_sees_the_runs_settings(ballotbench, home):
    (home / "conf/model").mkdir(parents=True)
    (home / "conf/model/timed.yaml").write_text(
        "defaults: [elastic_net, _self_]\nalpha: ${horizon}\nlean:\n  alpha: ${model.alpha}\n"
    )
    members = ("model=ensemble", "model.models=[timed,poll_average]")
    ballotbench("run", "-m", *members, "horizon=7,30", QUICK, "--config-dir", "conf")
    for horizon in ("7", "30"):
        used = params(f"horizon={horizon}")
        assert used["model.models.timed.alpha"] == used["model.models.timed.lean.alpha"] == horizon


def test_each_job_of_a_sweep_has_its_own_hydra_values(ballotbench, home):
    named = "name=${hydra:runtime.choices.model}-${hydra:job.num}"
    ballotbench("run", "-m", "model=poll_average,last_election", named, QUICK)
    assert sorted(run.params["name"] for run in Store().runs()) == [
        "last_election-1",
        "poll_average-0",
    ]


def test_the_config_of_a_sweep_can_be_printed(ballotbench, home):
    done = ballotbench("run", "-m", "model.alpha=2,3", "--cfg", "job")
    assert yaml.safe_load(done.stdout)["model"]["alpha"] == 2


@pytest.mark.parametrize(
    "key", ["name", "data.dir", "cluster", "model.tune", "model.train.window", "model.alpha"]
)
def test_a_deleted_key_takes_its_default(ballotbench, home, key):
    assert ballotbench("run", f"~{key}", QUICK).returncode == 0
    assert Store().runs()[0].metrics["n"] == 51


@pytest.mark.parametrize(
    "words",
    [
        *(
            f"~{key}"
            for key in ["horizon", "seed", "jobs", "data", "data.bundled", "polls", "polls.decay"]
        ),
        *(f"~{key}" for key in ["model", "model._target_", "validation", "uncertainty", "nothing"]),
        "-m hydra.run.dir=a,b",
        "-m model.alpha=interval(0.1,1)",
        "-m --run",
        "--resolve",
    ],
)
def test_what_cannot_be_done_gets_one_message(ballotbench, home, words):
    done = ballotbench("run", *words.split())
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("values", ["1,2", "'1,2'"])
def test_the_sweepers_params_can_be_given_on_the_command_line(ballotbench, home, values):
    ballotbench("run", "-m", "model=poll_average", f"+hydra.sweeper.params.horizon={values}", QUICK)
    assert sorted(run.horizon for run in Store().runs()) == [1, 2]


def test_optuna_searches_an_interval(home):
    search = ("hydra/sweeper=optuna", "hydra.sweeper.n_trials=3", "hydra.sweeper.n_jobs=1")
    done = finish(start("run", "-m", *search, "model.alpha=interval(0.1,1)", QUICK))
    assert done.returncode == 0, done.stderr
    alphas = {float(run.params["model.alpha"]) for run in Store().runs()}
    assert len(alphas) == 3 and min(alphas) >= 0.1 and max(alphas) <= 1
