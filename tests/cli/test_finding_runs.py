"""A name means the same run whatever MLflow calls it, and `--horizon` picks among horizons."""

import json

from mlflow import MlflowClient

from ballotbench.runs.store.store import Store


def test_compare_takes_the_runs_of_the_horizon_or_refuses(home, ballotbench):
    ballotbench("run", "-m", "model=poll_average,last_election", "horizon=1,30")
    ballotbench("run", "-m", "model=poll_average,last_election", "horizon=7", "office=senate")
    pair = "compare", "poll_average", "last_election"
    found = json.loads(ballotbench(*pair, "--horizon", 30, "--format", "json").stdout)
    assert (found["a"], found["b"]) == ("poll_average horizon=30", "last_election horizon=30")
    refused = ballotbench(*pair, "--horizon", 7)
    assert refused.returncode == 1 and "only at 1 and 30" in refused.stderr
    by_id = Store().find("poll_average").short_id
    assert ballotbench("compare", by_id, "last_election", "--horizon", 30).returncode == 1


def test_a_run_that_was_renamed_in_mlflow_answers_to_both_names(home, ballotbench):
    ballotbench("run", "-m", "model=last_election", "office=president,senate")
    run = Store().find("last_election")
    MlflowClient(Store().uri).update_run(run.id, name="my favourite")
    for name in ("last_election", "my favourite"):
        assert f"Run {run.short_id}" in ballotbench("show", name).stdout


def test_runs_are_found_and_stored_after_the_experiment_is_renamed(home, ballotbench):
    ballotbench("run", "model=last_election")
    client = MlflowClient(Store().uri)
    client.rename_experiment(client.get_experiment_by_name("ballotbench").experiment_id, "thesis")
    assert "Already stored" in ballotbench("run", "model=last_election").stderr
    assert ballotbench("run", "model=poll_average").returncode == 0
    rows = json.loads(ballotbench("leaderboard", "--format", "json").stdout)
    assert [row["name"] for row in rows] == ["poll_average", "last_election"]
    assert ballotbench("compare", "poll_average", "last_election").returncode == 0


def test_a_whole_name_is_found_without_listing_unless_it_may_be_outdated(home, ballotbench):
    for name, model in [("a_b", "last_election"), ("A b", "poll_average"), ("old", "poll_average")]:
        ballotbench("run", f"model={model}", f"name={name}", "elections=[2024]")
    store = Store()
    listed = {run.name: run.id for run in store.history()}
    assert {name: store.find_without_listing(name).id for name in listed} == listed
    assert store.find_without_listing("a_b", "senate") is store.find_without_listing("a") is None

    client = MlflowClient(store.uri)
    client.set_tag(listed["old"], "ballotbench.code", "other")
    client.set_tag(listed["old"], "ballotbench.code_parts", '{"ballotbench": "other"}')
    assert store.find_without_listing("A b") is None and store.find("A b").outdated
    assert store.find_without_listing("a_b").id == listed["a_b"]
