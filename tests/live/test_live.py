import json

import numpy as np
import pandas as pd
import pytest
from support import backtest

import ballotbench as bb
from ballotbench.backtesting.setting import Setting
from ballotbench.live.forecaster import Forecaster
from ballotbench.models import PollAverage, StateSpace

SYNTHETIC_POLLS = """election,unit,date,dem,rep,sample_size
2028,US,2028-10-01,49,46,1000
2028,PA,2028-06-01,40,56,800
2028,PA,2028-10-10,49,47,800
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/polls.csv").write_text(SYNTHETIC_POLLS)
    return "data.dir=mine"


@pytest.mark.parametrize("model", ["blend", "elastic_net", "polls_markets", "state_space"])
def test_2024_without_its_results_equals_the_forward_backtest(ballotbench, tmp_path, model):
    ballotbench("data", "export", tmp_path)
    results = pd.read_csv(tmp_path / "results.csv")
    results.query("election < 2024").to_csv(tmp_path / "results.csv", index=False)
    settings = f"model={model}", "election=2024", f"data.dir={tmp_path}", "data.bundled=false"
    printed = json.loads(ballotbench("forecast", *settings, "--format", "json").stdout)
    assert printed["as_of"] == "2024-11-04"
    columns = ["share", "lo80", "hi80", "lo95", "hi95", "win_prob"]
    expected = backtest(model, validation="forward").forecast.of_elections(2024).table
    np.testing.assert_allclose(
        pd.DataFrame(printed["units"])[columns], expected[columns], atol=1e-9
    )


def test_a_few_polls_give_every_unit_the_chances_and_what_was_missing(ballotbench, mine):
    done = ballotbench("forecast", mine, "--format", "json")
    printed = json.loads(done.stdout)
    assert (printed["election"], printed["as_of"]) == (2028, "2028-10-10")
    assert sum(row["electors"] or 0 for row in printed["units"]) == 538
    assert sum(printed[f"{end}_chance"] for end in ("win", "loss", "tie")) == pytest.approx(1)
    for missing in ("approval.csv", "economy.csv", "nominees.csv"):
        assert missing in done.stderr
    assert "3 polls" in printed["evidence"] and "1 state covered" in printed["evidence"]
    assert "50 states not polled" in ballotbench("forecast", mine, "model=blend").stderr
    assert "Democrats win" in ballotbench("forecast", mine).stdout


def test_the_saved_table_and_the_page_keep_the_date_and_the_caveats(ballotbench, mine, tmp_path):
    done = ballotbench("forecast", mine, "--format", "csv", "--page", "page.html")
    assert done.stdout.splitlines()[1].endswith(",2028-10-10")
    page = (tmp_path / "page.html").read_text()
    assert "As of 2028-10-10" in page and "1 state covered" in page and "nominees.csv" in page


def test_as_of_hides_later_polls_and_a_recent_poll_outweighs_an_old_one(ballotbench, mine):
    def pennsylvania(day):
        done = ballotbench(
            "forecast", mine, "model=poll_average", f"as_of={day}", "--format", "json"
        )
        return next(row["share"] for row in json.loads(done.stdout)["units"] if row["unit"] == "PA")

    old, new = 100 * 40 / 96, 100 * 49 / 96
    assert pennsylvania("2028-07-01") == pytest.approx(old, abs=0.01)
    assert (old + new) / 2 < pennsylvania("2028-11-01") <= new + 1


def test_a_poll_from_the_year_before_is_said_to_be_old(ballotbench, mine, tmp_path):
    (tmp_path / "mine/polls.csv").write_text(
        "election,unit,date,dem,rep\n2028,US,2027-01-01,48,44\n"
    )
    done = ballotbench("forecast", mine, "as_of=2028-01-01")
    assert done.returncode == 0 and "the newest is 365 days old" in " ".join(done.stdout.split())


@pytest.mark.parametrize(
    ("override", "named"),
    [
        ("model=polls_markets", "markets.csv"),
        ("model=time_for_change", "approval.csv"),
        ("as_of=2028-11-07", "up to 2028-11-06"),
        ("as_of=soon", "2028-10-15"),
        ("election=2030", "no election for president"),
        ("horizon=30", "as_of"),
    ],
)
def test_a_forecast_that_cannot_be_made_names_the_cause(ballotbench, mine, override, named):
    done = ballotbench("forecast", mine, override)
    assert done.returncode == 1 and named in done.stderr


def test_a_campaigns_weeks_are_the_backtests_at_those_horizons(data):
    days = {"since": "2024-06-01", "as_of": "2024-07-30"}
    weeks = bb.follow_campaign(PollAverage(), 2024, unit="PA", draws=1000, **days)
    weeks = weeks.set_index("horizon")
    assert weeks.index.tolist() == list(range(154, 97, -7))
    # No average existed two days after the change of nominee.
    assert weeks["reason"].dropna().index.tolist() == [105]
    expected = backtest("poll_average", validation="forward", horizon=98)
    assert weeks.loc[98, "rmse"] == pytest.approx(expected.by_election.loc[2024, "rmse"])


def test_a_model_that_needs_no_past_campaign_of_that_day_forecasts_the_same_without(data):
    outlook = Forecaster(StateSpace(), Setting(data, validation="forward")).forecast(
        2020, "2020-09-04"
    )
    expected = backtest("state_space", validation="forward", horizon=60).forecast.of_elections(2020)
    pd.testing.assert_frame_equal(
        outlook.forecast.table, expected.table.drop(columns=["polled", "poll"]), atol=1e-9, rtol=0
    )
