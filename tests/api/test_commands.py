"""Each command gives what its Python function does."""

import inspect
import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pages import page_data

import ballotbench as bb
from ballotbench import offices
from ballotbench.api.data_check import check_data
from ballotbench.cli import compare, data_check, leaderboard, report, score
from ballotbench.core.text import jsonable
from ballotbench.models import LastElection, PollAverage, PollsOLS


@pytest.fixture
def printed(ballotbench, home):
    def run(*arguments):
        done = ballotbench(*arguments, "--format", "json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


def flat(value, path=""):
    """Every leaf by its path, since `approx` does not look inside nested values."""
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {at: leaf for key, part in parts for at, leaf in flat(part, f"{path}/{key}").items()}


def assert_same(command, python):
    assert flat(command) == pytest.approx(flat(jsonable(python)), abs=1e-9)


def test_a_backtest_equals_the_commands(ballotbench, home):
    settings = "validation=forward", "horizon=30", "elections=2000-2024", "uncertainty.df=5"
    done = ballotbench("run", "model=polls_ols", "model.days=14", *settings, "hydra.run.dir=out")
    assert done.returncode == 0, done.stderr
    result = bb.backtest(
        PollsOLS(days=14),
        validation="forward",
        horizon=30,
        elections="2000-2024",
        uncertainty=bb.Uncertainty(df=5),
    )
    pd.testing.assert_frame_equal(
        pd.read_csv("out/forecasts.csv"), result.forecasts, check_dtype=False, rtol=0, atol=1e-9
    )
    metrics = json.loads((home / "out/metrics.json").read_text())
    beside_scores = {"in_sample_rmse": result.in_sample_rmse(), "n_polled": result.polled()}
    assert_same(metrics, result.metrics | beside_scores)
    assert bb.score(result.forecast).scores["crps"] == pytest.approx(result.metrics["crps"])


def test_score_equals_the_command(printed, home):
    (home / "synthetic.csv").write_text(
        "state,date,share,sd,win_prob\nPA,2024-10-01,51,3,0.6\nPA,2024-11-04,49,2,0.3\n"
        "GA,2024-10-01,48,3,0.2\nME-2,2024-10-01,46,4,0.1\n"
    )
    found = bb.score("synthetic.csv", horizon=30, units="all")
    command = printed("score", "synthetic.csv", "--horizon", 30, "--units", "all")
    assert_same(command, {"name": "synthetic"} | found.to_dict())
    assert command["n"] == 3


def test_rank_and_compare_equal_the_commands(ballotbench, printed):
    ballotbench("run", "-m", "model=polls_ols,last_election")
    entries = {"polls_ols": bb.backtest(PollsOLS()), "last_election": bb.backtest(LastElection())}
    options = "--metric", "brier", "--elections", "1992-2024"
    table = bb.rank(entries, "brier", elections="1992-2024")
    # Only a stored run has these.
    columns = table.columns.drop(["id", "model"], errors="ignore")
    board = [{key: row[key] for key in columns} for row in printed("leaderboard", *options)]
    assert_same(board, table[columns].to_dict("records"))
    found = bb.compare(entries, "brier", elections="1992-2024")
    assert_same(printed("compare", *entries, *options), found.to_dict())
    assert found.n == 9 * 51


def test_a_forecast_equals_the_commands(printed):
    outlook = bb.forecast_election(PollsOLS(), election=2020, as_of="2020-09-01", seed=3)
    command = printed("forecast", "model=polls_ols", "election=2020", "as_of=2020-09-01", "seed=3")
    assert_same({key: command[key] for key in outlook.summary}, outlook.summary)
    np.testing.assert_allclose(command["electors_chances"], outlook.college.chances)
    units = pd.DataFrame(command["units"]).set_index("unit").drop(columns="date")
    pd.testing.assert_frame_equal(units, outlook.table[units.columns], check_dtype=False)
    assert command["notes"] == list(outlook.notes)


ONLY_PRINT_OR_WRITE = {"output_format", "page", "name", "verbose"}
# Each command, its function, and the function's name for any option that it calls otherwise.
FUNCTIONS = {
    "rank": (
        leaderboard.command,
        bb.rank,
        {"paths": "entries", "horizons": "horizon", "all_configs": "fold"},
    ),
    "by_horizon": (leaderboard.command, bb.by_horizon, {"paths": "entries", "all_configs": "fold"}),
    # All four only find the two entries in the store.
    "compare": (
        compare.command,
        bb.compare,
        dict.fromkeys(["a", "b", "horizon", "office"], "entries"),
    ),
    "score": (score.command, bb.score, {"files": "forecast"}),
    "report": (report.command, bb.write_report, {}),
    "data check": (data_check.check, check_data, {}),
}


def takes(function, keyword):
    """Whether the function takes the keyword. Some hand those they do not name to a reader."""
    if keyword in inspect.signature(function).parameters:
        return True
    if function not in (bb.score, bb.rank, bb.by_horizon):
        return False
    table = pd.DataFrame({"state": ["PA"], "election": [2024], "dem_share": [51.0]})
    options = {"horizons": [1]} if function is bb.by_horizon else {}
    try:
        function(table if function is bb.score else {"mine": table}, **options, **{keyword: None})
    except bb.UserError:
        return False
    return True


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_every_option_of_its_command(name):
    command, function, renamed = FUNCTIONS[name]
    options = {option.name for option in command.params} - ONLY_PRINT_OR_WRITE
    if function is bb.by_horizon:
        # The command refuses these with several horizons.
        options -= {"each_election", "by", "data"}
    assert {
        option for option in options if not takes(function, renamed.get(option, option))
    } == set()
    assert not takes(function, "an_option_added_later")


def assert_same_board(rows, table):
    # Only a stored run has these.
    columns = table.columns.drop(["id", "model"])
    board = [{key: row[key] for key in columns} for row in rows]
    assert_same(board, table[columns].to_dict("records"))


def test_the_swing_states_and_a_choice_of_runs_equal_the_commands(ballotbench, printed):
    ballotbench("run", "-m", "model=polls_ols,last_election,poll_average")
    pair = {"polls_ols": bb.backtest(PollsOLS()), "last_election": bb.backtest(LastElection())}
    entries = pair | {
        "poll_average": bb.backtest(PollAverage()),
        "early": bb.backtest(PollAverage(), horizon=30),
    }
    table = bb.rank(entries, swing=True, models="polls_ols,last_election", horizon=1)
    assert_same_board(printed("leaderboard", "--swing", "--model", ",".join(pair)), table)
    assert 0 < table["n"][0] < bb.rank(pair)["n"][0]
    assert_same(printed("compare", *pair, "--swing"), bb.compare(pair, swing=True).to_dict())
    assert bb.rank(entries, horizon=30)["name"].tolist() == ["early"]
    with pytest.raises(bb.UserError, match="No backtest has that validation"):
        bb.rank(entries, validation="forward")


def test_a_board_for_each_election_equals_the_commands(printed, sources, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    table = bb.rank({}, published=True, each_election=True, office="governor", metric="brier")
    rows = printed(
        "leaderboard", "--published", "--each-election", "--office=governor", "--metric=brier"
    )
    assert table["election"].tolist() == [2010, 2018, 2022]
    assert_same_board(rows, table)


def test_python_folds_a_sweep_only_when_asked():
    polls = bb.backtest(PollAverage(), elections=[2020, 2024])
    entries = {f"polls copy={number}": polls for number in range(11)}
    assert len(bb.rank(entries)) == 11
    assert bb.rank(entries, fold=True)["best_of"].tolist() == [11]


@pytest.fixture
def dated_file(home):
    """Two synthetic forecasters, of whom only one covers Georgia."""
    (home / "dated.csv").write_text(
        "forecaster,state,date,share\n"
        "wide,PA,2024-10-01,52\nwide,GA,2024-10-01,47\nwide,PA,2024-11-04,50\n"
        "narrow,PA,2024-10-01,53\nnarrow,PA,2024-11-04,48\n"
    )
    return "dated.csv"


def test_filled_horizons_equal_the_commands(printed, dated_file):
    table = bb.by_horizon(dated_file, horizons=[1, 30], fill="poll_average", published=False)
    flags = "--horizon", "1,30", "--fill", "poll_average", "--no-published"
    rows = printed("leaderboard", dated_file, *flags)
    assert {(row["name"], row["horizon"]): row["rmse"] for row in rows} == pytest.approx(
        table.stack().to_dict()
    )
    assert table.shape == (2, 2)


def test_one_forecasters_series_equals_the_commands(printed, dated_file):
    series = bb.score(dated_file, series=True, forecaster="narrow")
    rows = printed("score", dated_file, "--series", "--forecaster", "narrow")
    assert [row["date"] for row in rows] == ["2024-10-01", "2024-11-04"]
    assert [row["bias"] for row in rows] == pytest.approx(series["bias"].tolist())
    assert series["bias"][0] - series["bias"][1] == pytest.approx(5)
    with pytest.raises(bb.UserError, match="Leave out date"):
        bb.score(dated_file, series=True, horizon=30)


def test_a_report_opens_on_the_entry_and_the_election_asked_for(home):
    entries = {
        name: bb.backtest(model, elections=[2020, 2024])
        for name, model in {"polls": PollAverage(), "last": LastElection()}.items()
    }
    bb.write_report(entries, "page.html", featured="last", election=2020)
    page = page_data(home / "page.html")
    assert (page["entries"][0]["name"], page["election"]) == ("last", 2020)
    with pytest.raises(bb.UserError, match="nobody"):
        bb.write_report(entries, featured="nobody")


@pytest.fixture
def registered_office(home, monkeypatch):
    """An office of the user's, which borrows the governors' tables, and two synthetic files."""
    monkeypatch.setattr(offices, "_registered", {})
    governor = offices.find_office("governor")
    bb.register_office(replace(governor, name="auditor", words=bb.Words.plain("auditor")))
    data = bb.load_data(office="auditor")
    actual = data.outcomes["actual"][2022][sorted(data.races.targets[2022])].rename_axis("state")
    for name, error in {"near": 4, "far": 6}.items():
        # With all of these states, it would pass for a file of the governors'.
        table = (actual[::2] + error).rename("dem_share")
        table.to_csv(home / f"{name}.csv")
    return data


def test_a_registered_office_is_scored_ranked_compared_and_reported(registered_office, home):
    assert bb.published(office="auditor") == {}
    near = bb.score("near.csv", office="auditor", election=2022)
    assert near.scores["bias"] == pytest.approx(4)
    board = bb.rank(["near.csv", "far.csv"], office="auditor", elections=2022)
    assert board["name"].tolist() == ["near", "far"]
    assert board["skill"].notna().all()
    polls = bb.backtest(PollAverage(), registered_office, elections=2022)
    entries = {"near": near.forecast, "polls": polls}
    assert bb.compare(entries).a_score == pytest.approx(4)
    bb.write_report(entries, published=True)
    assert len(page_data(home / "report.html")["entries"]) == 2


def test_the_commands_take_a_registered_office(registered_office, ballotbench, printed, home):
    office = "--office", "auditor"
    for name in ("near", "far"):
        printed("score", f"{name}.csv", "--election", 2022, "--name", name, *office)
    rows = printed("leaderboard", "--published", *office)
    assert [(row["name"], row["rank"]) for row in rows] == [("near", 1), ("far", 2)]
    assert printed("compare", "near", "far", *office)["difference"] == pytest.approx(-2)
    assert ballotbench("report", *office).returncode == 0
    assert len(page_data(home / "report.html")["entries"]) == 2
