"""Adding a forecast of the states up to the nation, checked against the bundle's raw tables."""

import json

import numpy as np
import pandas as pd
import pytest
from support import backtest

import ballotbench as bb
from ballotbench.core.states import STATES

SHARES = pd.Series(np.linspace(35, 65, 51), STATES)


def weights(data, year):
    if year >= 1980:
        sizes = data["voters"].query("election == @year").set_index("unit")["eligible"]
    else:
        sizes = data["results"].query("election == @year - 4").set_index("unit").eval("dem + rep")
    sizes = sizes[list(STATES)].astype(float)
    return sizes / sizes.sum()


def result(data, year):
    votes = data["results"].query("election == @year and unit in @STATES")
    return 100 * votes["dem"].sum() / (votes["dem"].sum() + votes["rep"].sum())


def states(year=2020, **columns):
    return pd.DataFrame({"election": year, "state": STATES, "share": SHARES.to_numpy(), **columns})


@pytest.mark.parametrize(("year", "by"), [(2020, "eligible voters"), (1976, "election's votes")])
def test_the_states_are_weighed_by_turnout_known_beforehand(data, year, by):
    found = bb.score(states(year, sd=3.0, win_prob=SHARES.to_numpy() / 100), units="nation")
    assert found.scores["bias"] == pytest.approx(SHARES @ weights(data, year) - result(data, year))
    assert found.scores["n"] == found.targets == 1
    assert np.isnan([found.scores[name] for name in ("brier", "crps", "coverage_80")]).all()
    assert f"{by} ({year})" in found.reading[-1]


def test_it_gives_the_backtesters_own_nation():
    made = backtest("poll_average")
    table = made.forecasts.query("unit != 'US'")[["election", "unit", "share"]]
    found = bb.score(bb.Forecast(table), units="nation").forecast.of_units("nation")
    np.testing.assert_allclose(found["share"], made.forecast.of_units("nation")["share"])


def test_a_us_row_stands_and_the_other_elections_are_added_up(data):
    own = pd.DataFrame({"election": [2016], "state": "US", "share": 51.5})
    found = bb.score(pd.concat([states(2016), own, states(2020)]), units="nation")
    shares = found.forecast.of_units("nation")["share"]
    assert shares == pytest.approx([51.5, SHARES @ weights(data, 2020)])


def test_margins_are_added_up_as_margins(data):
    table = states(margin=2 * SHARES.to_numpy() - 100).drop(columns="share")
    nation = bb.score(table, units="nation", basis="all-vote").forecast.of_units("nation")
    assert nation["margin"] == pytest.approx([2 * SHARES @ weights(data, 2020) - 100])


def test_joint_draws_give_the_national_spread(data):
    random = np.random.default_rng(0)
    draws = SHARES.to_numpy() + random.normal(0, 2, (200, 1)) + random.normal(0, 2, (200, 51))
    found = bb.score(pd.DataFrame(draws, columns=list(STATES)), election=2020, units="nation")
    drawn, actual = draws @ weights(data, 2020).to_numpy(), result(data, 2020)
    crps = np.abs(drawn - actual).mean() - np.abs(drawn[:, None] - drawn).mean() / 2
    assert found.scores["crps"] == pytest.approx(crps)
    assert found.scores["brier"] == pytest.approx((drawn <= 50).mean() ** 2)
    assert found.scores["width_80"] == pytest.approx(np.ptp(np.percentile(drawn, [10, 90])))


def test_draws_of_each_state_alone_give_no_spread():
    rows = pd.concat([states(share=SHARES.to_numpy() + shift) for shift in (-2, 0, 2)])
    found = bb.score(rows.assign(draw=range(len(rows))), units="nation")
    assert np.isnan([found.scores["crps"], found.scores["brier"]]).all()


@pytest.mark.parametrize(
    ("table", "lacks"),
    [
        (states().query("state not in ['OH', 'TX']"), "OH and TX"),
        (states(win_prob=SHARES.to_numpy() / 100).drop(columns="share"), "any state"),
    ],
)
def test_a_forecast_that_lacks_states_is_refused(table, lacks):
    with pytest.raises(bb.UserError, match=f"no share for {lacks} .* --units states"):
        bb.score(table, units="nation")


def test_the_command_adds_up_each_day_says_so_and_records_it(home, ballotbench, data):
    early = states(date="2020-10-01", share=SHARES.to_numpy() + 3)
    pd.concat([early, states(date="2020-11-02")]).to_csv("mine.csv", index=False)
    miss = SHARES @ weights(data, 2020) - result(data, 2020)
    series = ballotbench("score", "mine.csv", "--units=nation", "--series", "--format=json")
    assert [row["bias"] for row in json.loads(series.stdout)] == pytest.approx([miss + 3, miss])
    assert "added up by eligible voters" in series.stderr

    done = ballotbench("score", "mine.csv", "--units=nation", "--name=Mine")
    assert "added up by eligible voters" in done.stdout
    assert "electors\n" not in done.stdout
    (row,) = json.loads(ballotbench("leaderboard", "--units=nation", "--format=json").stdout)
    assert (row["rank"], row["bias"]) == (1, pytest.approx(miss))
