"""The whole job on synthetic races, through the public names alone."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from pages import page_data
from support import plain_tipping

import ballotbench as bb
from ballotbench import models

YEARS, MAJORITY = list(range(1954, 2025, 2)), 50
STATES = sorted(set(bb.load_data()["voters"]["unit"]) - {"DC", "US"})
UNITS = [*STATES, *(f"{state}-special" for state in STATES[:30])]
MODELS = ["PollAverage", "LastElection", "UniformSwing", "PollsOLS", "Blend", "ElasticNet"]
RECENT = [2016, 2018, 2020]


@cache
def synthetic(staggered=False):
    """80 races every two years or, if staggered, a third of them each time."""
    random = np.random.default_rng(0)
    rows = pd.MultiIndex.from_product([YEARS, UNITS], names=["election", "unit"])
    rows = rows.to_frame(index=False)
    cycle, seat = np.divmod(rows.index, len(UNITS))
    nation, miss = random.normal(50, 3, len(YEARS)), random.normal(0, 1.5, len(YEARS))
    share = nation[cycle] + random.normal(0, 7, len(UNITS))[seat] + random.normal(0, 2, len(rows))
    rows = rows.assign(
        state=rows["unit"].str[:2],
        share=share,
        poll=share + miss[cycle] + random.normal(0, 1.5, len(rows)),
    )
    rows = rows[cycle % 3 == seat % 3] if staggered else rows
    national = pd.DataFrame({"election": YEARS, "unit": "US", "poll": nation + miss})
    polls = pd.concat([rows, national], ignore_index=True)
    polls = polls.assign(dem=polls["poll"], rep=100 - polls["poll"])
    polls["date"] = polls["election"].astype(str) + "-09-15"
    later = polls.assign(date=polls["election"].astype(str) + "-10-25", dem=polls["dem"] + 0.2)
    tables = {
        "results": rows.assign(dem=1e4 * rows["share"], rep=1e4 * (100 - rows["share"]), total=1e6),
        "poll_averages": pd.concat([polls, later]),
        "elections": pd.DataFrame({"election": YEARS, "terms": 1}).assign(
            incumbent_party=random.choice(["D", "R"], len(YEARS))
        ),
    }
    majority = None if staggered else {2020: MAJORITY}
    return bb.Dataset(tables, bb.Races(rows[["election", "unit", "state"]], "council", majority))


@cache
def backtest(name, staggered=False):
    return bb.backtest(getattr(models, name)(), synthetic(staggered), elections=RECENT, horizon=30)


def by_race(table, column):
    return table[table["unit"] != "US"].set_index(["election", "unit"])[column].sort_index()


def shares(data):
    return by_race(data["results"], "dem") / 1e4


@pytest.mark.parametrize("staggered", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_a_shipped_model_forecasts_every_race_and_is_scored_on_them(name, staggered):
    result, actual = backtest(name, staggered), shares(synthetic(staggered)).loc[RECENT]
    forecast = by_race(result.forecasts, "share")
    assert forecast.index.equals(actual.index)
    rmse = np.sqrt(np.mean((forecast - actual) ** 2))
    found = bb.score(result)
    assert [result.metrics["rmse"], found.scores["rmse"]] == pytest.approx([rmse, rmse])
    assert (found.scores["n"], found.partial) == (80 if staggered else 240, False)
    # Guessing 50 everywhere misses by 8.
    assert rmse < (6 if name == "LastElection" else 3.5)


def test_all_36_elections_are_backtested_and_ranked():
    data = synthetic()
    entries = {name: bb.backtest(getattr(models, name)(), data) for name in MODELS[:2]}
    polls = by_race(data["poll_averages"].drop_duplicates(["election", "unit"], keep="last"), "dem")
    assert entries["PollAverage"].forecast.elections == YEARS
    board = bb.rank(entries, common=True)
    assert (board["name"].tolist(), board["n"].tolist()) == (MODELS[:2], [35 * 80] * 2)
    errors = (100 * polls / 100.2 - shares(data)).loc[1956:]
    assert board["rmse"][0] == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert bb.compare(entries).winner == "PollAverage"


def test_the_report_has_a_tile_for_each_race(tmp_path):
    bb.write_report({name: backtest(name) for name in MODELS[:2]}, tmp_path / "page.html")
    view = page_data(tmp_path / "page.html")["entries"][0]["elections"]["2020"]
    assert sorted(view["tables"]["tiles"]["unit"]) == sorted(UNITS)
    assert "Georgia special" in view["tables"]["tiles"]["name"]


@pytest.mark.parametrize(("year", "needed"), [(2018, (41, 41)), (2020, (MAJORITY, 31))])
def test_the_seats_and_the_tipping_point_equal_a_plain_count(year, needed):
    result = backtest("PollsOLS")
    seats, joint = bb.simulate(result, year, draws=500), result.forecast.joint[year]
    draws = np.concatenate([*joint.chunks(500, 0)])
    won = (draws > 50).sum(axis=1)
    assert (seats.total, seats.needed) == (80, needed)
    assert [seats.win, seats.loss, seats.mean] == pytest.approx(
        [(won >= needed[0]).mean(), (80 - won >= needed[1]).mean(), won.mean()]
    )
    expected = plain_tipping(draws, joint.units, np.ones(80), *needed)
    assert seats.tipping.to_dict() == pytest.approx(expected)


def test_two_races_in_one_state_err_together_more_than_distant_ones():
    random, data = np.random.default_rng(1), synthetic()
    results = data["results"]
    noise = results.groupby(["election", results["unit"].str[:2]]).ngroup()
    noise = 3e4 * random.normal(size=noise.max() + 1)[noise]
    data = data.replace(results=results.eval("dem = dem + @noise\nrep = rep - @noise"))
    joint = bb.backtest(models.PollAverage(), data, elections=2020).forecast.joint[2020]
    together = pd.DataFrame(next(joint.chunks(2000, 0)), columns=joint.units).corr()
    assert together.loc["GA", "GA-special"] > together.loc["GA", "CA-special"]


def test_a_lag_follows_the_race_before_when_races_are_staggered():
    before = shares(synthetic(True)).groupby("unit").shift().loc[RECENT]
    forecast = by_race(backtest("LastElection", True).forecasts, "share")
    np.testing.assert_allclose(forecast, before)


@cache
def scrambled(staggered):
    """With noise for the results of 2018, and for its polls of the last 30 days."""
    data, random = synthetic(staggered), np.random.default_rng(2)
    results, polls = data["results"], data["poll_averages"]
    late = polls["date"].between("2018-10-08", "2018-12-31")
    for table, rows in ((results, results["election"] == 2018), (polls, late)):
        table.loc[rows, "dem"] *= random.uniform(0.5, 1, rows.sum())
    return data.replace(results=results, poll_averages=polls)


@pytest.mark.parametrize("staggered", [False, True])
@pytest.mark.parametrize("name", MODELS)
def test_the_guarantee_holds(name, staggered):
    before = backtest(name, staggered).forecasts.query("election == 2018").reset_index(drop=True)
    model = getattr(models, name)()
    after = bb.backtest(model, scrambled(staggered), elections=2018, horizon=30).forecasts
    assert not np.allclose(before.pop("actual"), after.pop("actual"))
    pd.testing.assert_frame_equal(before, after, rtol=0, atol=1e-9)
