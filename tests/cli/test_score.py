import json
import math
from pathlib import Path

import pytest

from ballotbench.cli import main
from ballotbench.runs.store.store import Store

FORECAST = """model,state,date,share,win_prob
A,PA,2020-10-04,55,0.9
A,WI,2020-10-04,56,0.9
A,PA,2020-11-02,51,0
A,WI,2020-11-02,53,0.8
B,PA,2020-11-02,50.5,0.6
"""


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("forecast.csv").write_text(FORECAST)
    Path("results.csv").write_text("state,dem,rep\nPA,1000,1000\nWisconsin,1040,960\n")


@pytest.fixture
def run(capsys):
    def run(*arguments, status=0):
        with pytest.raises(SystemExit) as stopped:
            main([*map(str, arguments)])
        out, err = capsys.readouterr()
        assert stopped.value.code == status, err
        return err if status else out

    return run


def test_json_is_one_object_with_null_for_what_the_file_cannot_support(run):
    found = json.loads(
        run("score", "forecast.csv", "--forecaster=A", "--results=results.csv", "--format=json")
    )
    assert (found["mae"], found["n"], found["crps"], found["coverage_80"]) == (1, 2, None, None)
    assert (found["targets"], found["partial"]) == (51, True)
    assert "Results: results.csv" in found["reading"]


def test_the_text_says_how_the_file_was_read_and_marks_a_partial_forecast(run):
    out = run("score", "forecast.csv", "--forecaster=A", "--verbose")
    for part in ("share: Democratic share", "2 of 51 states (partial", "Missed: 1", "Is it luck?"):
        assert part in out


def test_several_forecasters_get_a_line_each(run):
    lines = [line.split() for line in run("score", "forecast.csv").splitlines()]
    assert [(line[0], line[-3]) for line in lines if line[-2:] == ["of", "51"]] == [
        ("A", "2"),
        ("B", "1"),
    ]


def test_a_series_scores_each_date_as_picking_that_date_does(run):
    command = ("score", "forecast.csv", "--forecaster=A", "--format=json")
    series = json.loads(run(*command, "--series"))
    assert [day["date"] for day in series] == ["2020-10-04", "2020-11-02"]
    for day in series:
        alone = json.loads(run(*command, "--date", day["date"]))
        for name in ("rmse", "brier", "log_loss", "n"):
            assert day[name] == pytest.approx(alone[name])


def test_a_named_forecast_is_stored_as_published_with_its_text_and_its_infinite_loss(run):
    name, command = "<b>[red]=1+1", ("score", "forecast.csv", "--forecaster=A")
    assert name in run(*command, "--name", name)
    assert "\n'=1+1," in run(*command, "--name==1+1", "--horizon=30", "--format=csv")
    final, early = Store().find(name), Store().find("=1+1")
    assert (final.validation, final.horizon, early.horizon) == (None, 1, 30)
    assert final.metrics["log_loss"] == final.load()[0].metrics["log_loss"] == math.inf


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.csv"], "missing.csv does not exist"),
        (["forecast.csv"], "Pick one with --forecaster"),
        (["forecast.csv", "--forecaster=C"], "Choose from: A, B"),
        (["forecast.csv", "--share=shar"], "Did you mean share"),
        (["forecast.csv", "--forecaster=A", "--units=nation"], "--units states"),
        (["forecast.csv", "--date=2020-10-04", "--horizon=3"], "Give one of them"),
    ],
)
def test_bad_input_gets_one_message_and_records_nothing(run, arguments, message):
    assert message in run("score", *arguments, "--name=mine", status=1)
    assert not Path("mlflow.db").exists()


def test_a_runs_own_forecasts_get_that_runs_scores(run):
    run("run", "model=polls_ols", "hydra.run.dir=out")
    metrics = json.loads(Path("out/metrics.json").read_text())
    found = json.loads(run("score", "out/forecasts.csv", "--format=json"))
    for name in ("rmse", "bias", "brier", "crps", "coverage_80", "coverage_95", "n"):
        assert found[name] == pytest.approx(metrics[name], abs=1e-9)


@pytest.mark.parametrize(
    ("file", "name", "expected"),
    [
        ("fte_2016_states/PA.json", "n", 1),
        ("economist_2020_draws_nov01.csv", "n", 51),
        ("buzzfeed_2016_nyt.csv", "rmse", 3.51),
    ],
)
def test_a_publishers_file_needs_no_flag(run, sources, file, name, expected):
    found = json.loads(run("score", sources / "forecasts" / file, "--format=json"))
    assert round(found[name], 2) == expected


def test_pollsavvys_own_file_is_refused_with_the_sum(run, sources):
    path = sources / "forecasts" / "buzzfeed_2016_pollsavvy.csv"
    assert "add up to 0.01," in run("score", path, status=1)


@pytest.mark.parametrize(
    ("header", "figures", "line"),
    [
        ("dem_share,rep_share", "49,48", "On all votes, the Democrat beat the forecast in: GA"),
        ("share", "50.5", "On the two-party vote, the Democrat beat the forecast in: none"),
    ],
)
def test_the_states_that_beat_the_forecast_come_with_their_basis(run, header, figures, line):
    Path("georgia.csv").write_text(f"state,{header}\nGA,{figures}\n")
    assert line in run("score", "georgia.csv", "--election=2020", "--verbose")


def test_several_files_are_each_scored_as_alone_and_an_unreadable_one_is_named(ballotbench):
    for folder, share in (("ann", 53), ("bob", 47)):
        Path(folder).mkdir()
        Path(folder, "mine.csv").write_text(f"state,date,share\nPA,2020-11-01,{share}\n")
    Path("broken.csv").write_text("state,date,share\nPX,2020-11-01,50\n")
    files = ["ann/mine.csv", "broken.csv", "missing.csv", "bob/mine.csv"]
    for flags, key in (([], "name"), (["--series"], "forecaster")):
        done = ballotbench("score", *files, "--results=results.csv", "--format=json", *flags)
        assert [(one[key], one["bias"]) for one in json.loads(done.stdout)] == [
            ("mine (ann/mine.csv)", 3),
            ("mine (bob/mine.csv)", -3),
        ]
        error = done.stderr.partition("Error: 2 of 4 files")[2]
        assert done.returncode == 1 and "broken.csv" in error and "missing.csv" in error


def test_files_of_different_elections_get_a_table_each(run):
    Path("later.csv").write_text("election,state,share\n2024,PA,50\n")
    out = run("score", "forecast.csv", "later.csv")
    assert out.index("Scores in 2020") < out.index("Scores in 2024") < out.index("later")
    assert "Give one file" in run("score", "forecast.csv", "later.csv", "--name=x", status=1)


def test_a_partial_forecast_is_marked_in_mlflow_and_never_sorts_among_full_ones(run, data):
    from mlflow import MlflowClient

    states = sorted(data.races.targets[2020])
    Path("full.csv").write_text("state,share\n" + "".join(f"{unit},50.5\n" for unit in states))
    run("score", "full.csv", "--election=2020", "--name=full")
    run("score", "forecast.csv", "--forecaster=A", "--results=results.csv", "--name=two")
    client = MlflowClient(Store().uri)
    ids = [one.experiment_id for one in client.search_experiments()]
    full, two = (one.data for one in client.search_runs(ids, order_by=["metrics.rmse"]))
    assert "ballotbench.partial" not in full.tags and "rmse" not in two.metrics
    assert (two.tags["ballotbench.partial"], two.metrics["partial/rmse"]) == ("2 of 51", 1)
    assert "against results.csv" in two.tags["ballotbench.notes"]


def test_what_qualifies_the_scores_is_said_in_every_format(ballotbench):
    Path("results.csv").write_text("state,dem,rep\nPA,900,1000\nWI,1040,960\n")
    command = ("score", "forecast.csv", "--forecaster=A", "--horizon=20", "--results=results.csv")
    notes = [
        "This is the forecast of 2020-10-04, 30 days before the election.",
        "It is scored against results.csv, not the certified results.",
    ]
    assert json.loads(ballotbench(*command, "--format=json").stdout)["notes"] == notes
    assert all(text in ballotbench(*command).stdout for text in notes)
    assert all(text in ballotbench(*command, "--format=csv").stderr for text in notes)
    assert json.loads(ballotbench(*command[:3], "--format=json").stdout)["notes"] == []


@pytest.mark.parametrize("columns", ["dem_share,rep_share", "dem_share,note", "margin,note"])
def test_the_errors_of_a_forecast_of_all_votes_fit_a_terminal(run, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", "80")
    rows = f"election,state,{columns},win_prob\n2016,UT,38,52,0.1\n2020,UT,39,55,0.1\n"
    Path("utah.csv").write_text(rows)
    table = run("score", "utah.csv", "--basis=all-vote", "--verbose").partition("Largest errors")[2]
    header, _, *lines = table.splitlines()[1:5]
    assert "two-party result" in header and header.split()[-1] == "error"
    assert any({"2016", "UT", "37.62"} <= set(line.split()) for line in lines)
