"""The Senate and the governors, through the same harness as the president."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support import MODELS, model_of, plain_tipping

import ballotbench as bb
from ballotbench.backtesting.setting import data_for
from ballotbench.checks.scrambling import scramble
from ballotbench.data.bundle import DATA_DIR
from ballotbench.data.dataset import bundled
from ballotbench.features.panel import Panel
from ballotbench.models import Fundamentals, PollAverage, Regressor, StateSpace
from ballotbench.runs.store.store import Store

SHIPPED_OFFICES = ("senate", "governor")
WITHOUT_INPUTS = {
    "ensemble": "TimeForChange learns from the national vote",
    "time_for_change": "national vote",
    "national_polls": "national vote",
    "markets_only": "no market prices",
    "polls_markets": "no market prices",
}
RUNNING = [name for name in MODELS if name not in WITHOUT_INPUTS]


@cache
def backtest(name, office):
    return bb.backtest(model_of(name), office=office)


def shares_in(path):
    votes = pd.read_csv(DATA_DIR / path, index_col=["election", "unit"])
    return votes, 100 * votes["dem"] / (votes["dem"] + votes["rep"])


@pytest.mark.parametrize(("office", "races"), [("senate", 445), ("governor", 324)])
@pytest.mark.parametrize("name", RUNNING)
def test_a_model_scores_every_race_and_its_intervals_hold(name, office, races):
    result = backtest(name, office)
    assert result.metrics["n"] == races and "US" not in set(result.forecasts["unit"])
    assert list(result.forecasts) == list(bb.backtest(model_of(name), elections=2024).forecasts)
    if name != "classifier":
        assert 0.74 <= result.metrics["coverage_80"] <= 0.88
        assert 0.90 <= result.metrics["coverage_95"] <= 0.98


@pytest.mark.parametrize(("name", "reason"), WITHOUT_INPUTS.items())
def test_a_model_without_its_inputs_says_why(name, reason):
    with pytest.raises(bb.UserError, match=reason):
        backtest(name, "senate")


def test_lean_is_the_states_in_the_last_two_presidential_elections():
    votes, shares = shares_in("results.csv")
    nation = votes[votes.index.get_level_values("unit").str.len() == 2].groupby("election").sum()
    lean = shares - 100 * nation["dem"] / (nation["dem"] + nation["rep"])
    found = Panel(bundled("senate")).frame(["lean"])["lean"]
    for year, unit, last in [(2018, "OH", 2016), (2020, "GA-special", 2016), (2022, "GA", 2020)]:
        expected = 0.75 * lean[last, unit[:2]] + 0.25 * lean[last - 4, unit[:2]]
        assert found[year, unit] == pytest.approx(expected, abs=0.01)


def test_incumbency_follows_the_nominee_and_the_margin_the_seat():
    x = Panel(bundled("senate")).frame(["incumbency", "incumbent_margin", "lean"])
    ahead = shares_in("senate/results.csv")[1][2012] - x.loc[2018, "lean"]
    # An independent won these in 2012.
    ahead = ahead.drop(["ME", "VT"]).dropna()
    specials = shares_in("senate/results.csv")[1][2014][["MN", "MS"]] - x.loc[2018, "lean"]
    usual = pd.concat([ahead, specials.dropna()]).mean()
    assert x.loc[(2018, "WV"), "incumbency"] == 1 and x.loc[(2020, "ME"), "incumbency"] == -1
    assert x.loc[(2018, "WV"), "incumbent_margin"] == pytest.approx(ahead["WV"] - usual)
    x = x.drop(columns="lean")
    # Jones had won a special of 2017, which is no race of ours.
    assert x.loc[(2020, "AL")].tolist() == [1, 0]
    assert x.loc[(2024, "WV")].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("office", "slopes"), [("senate", [0.70, 0.75, 7.3]), ("governor", [0.35, 0.60, 8.1])]
)
def test_fundamentals_is_least_squares_near_the_independent_figures(office, slopes):
    panel = Panel(bundled(office))
    X, y = panel.frame(["lean", "generic_ballot", "incumbency"]), panel.actual.ravel()
    rows = X.notna().all(axis=1).to_numpy() & ~np.isnan(y)
    estimates = bb.backtest(Fundamentals(False), office=office).estimates["estimate"][1:]
    assert estimates.tolist() == pytest.approx(LinearRegression().fit(X[rows], y[rows]).coef_)
    assert estimates.tolist() == pytest.approx(slopes, abs=0.15, rel=0.05)


def test_a_few_like_generic_ballots_do_not_make_a_wave_absurd():
    run = bb.backtest(Fundamentals(), office="senate", validation="forward", horizon=30)
    assert run.coefficients.loc[2006, "generic_ballot"] > 5
    assert run.by_election.loc[2006, "rmse"] < 10


@cache
def scrambled(office, year, scheme):
    data = scramble(bundled(office), year, 1, later=scheme == "forward")
    assert year % 4 or not data["presidential_results"].equals(
        bundled(office)["presidential_results"]
    )
    return data


@pytest.mark.parametrize(
    ("office", "year", "scheme"),
    [("senate", 2012, "loeo"), ("governor", 2010, "loeo"), ("senate", 2016, "forward")],
)
def test_scrambling_a_cycle_in_every_office_moves_none_of_its_forecasts(office, year, scheme):
    for name in RUNNING:
        before, after = (
            bb.backtest(model_of(name), data, validation=scheme, elections=year).forecasts
            for data in (bundled(office), scrambled(office, year, scheme))
        )
        assert not before["actual"].equals(after["actual"])
        pd.testing.assert_frame_equal(
            before.drop(columns="actual"), after.drop(columns="actual"), rtol=0, atol=1e-9, obj=name
        )


def with_column(data, lag):
    """A careless user's column of the president's results, with no lag declared."""
    shares = data.presidential_outcomes["actual"]
    rows = data["races"].query("election >= 1998")[["election", "unit"]]
    year = (rows["election"] - 1) // 4 * 4 if lag else rows["election"]
    value = shares.reindex(pd.MultiIndex.from_arrays([year, rows["unit"].str[:2]])).to_numpy()
    rows = rows.assign(date=pd.Timestamp("1990-01-01"), name="mine", value=value).dropna()
    return data.replace(features=rows)


def test_a_users_column_of_presidential_results_is_purged_or_refused():
    model = Regressor(LinearRegression(), ["poll", "mine"])
    before, after = (
        bb.backtest(model, with_column(data, 1), elections=2012).forecasts["share"]
        for data in (bundled("senate"), scrambled("senate", 2012, "loeo"))
    )
    assert before.tolist() == pytest.approx(after.tolist(), abs=1e-9)
    with pytest.raises(bb.UserError, match="'mine' holds the result"):
        bb.backtest(model, with_column(bundled("senate"), 0))


def test_a_users_feature_reads_either_office_and_must_declare_which():
    @bb.feature(lags=[1], presidential_lags=[1])
    def gap(campaign):
        return (campaign.result(1) - campaign.result(1, "president")).fillna(0)

    senate, president = shares_in("senate/results.csv")[1], shares_in("results.csv")[1]
    found = Panel(bundled("senate")).frame([gap]).loc[(2018, "OH"), "gap"]
    assert found == pytest.approx(senate[2012, "OH"] - president[2016, "OH"])
    assert all(
        c.passed for c in bb.check_model(Regressor(LinearRegression(), [gap]), office="senate")
    )
    with pytest.raises(bb.UserError, match="presidential_lags"):
        Panel(bundled("senate")).block(bb.feature(lags=[1])(gap.compute))


def test_a_probability_is_scored_on_who_took_the_seat():
    rows = backtest("poll_average", "senate")
    chance = rows.forecasts.set_index(["election", "unit"]).loc[(2020, "GA")]
    scores = rows.scores.set_index(["election", "unit"])
    assert chance["actual"] < 50
    assert scores.loc[(2020, "GA"), "brier"] == pytest.approx((1 - chance["win_prob"]) ** 2)
    assert np.isnan(scores.loc[(2020, "GA-special"), "brier"])


def test_the_seats_that_were_won_are_the_senates():
    found = bb.joint_scores(backtest("poll_average", "senate"), draws=100)["electors_actual"]
    assert found.loc[2012:].tolist() == [55, 46, 48, 47, 50, 51, 47]


@pytest.mark.parametrize(("vice_president", "needed"), [("rep", 51), ("dem", 50)])
def test_control_and_the_tipping_point_are_counted_from_the_draws(vice_president, needed):
    outlook = bb.forecast_election(
        StateSpace(), office="senate", election=2020, vice_president=vice_president
    )
    draws = outlook.simulations().drop(columns=["election", "date", "draw"])
    # Arkansas had no Democrat, so it joins the 30 Republican seats that were not up.
    assert (outlook.college.fixed, draws.shape[1]) == ((35, 31), 34)
    seats = 35 + (draws > 50).sum(axis=1)
    assert outlook.summary["win_chance"] == pytest.approx((seats >= needed).mean())
    assert outlook.summary["electors"] == pytest.approx(seats.mean())
    assert outlook.college.win + outlook.college.loss == pytest.approx(1)
    few = draws.to_numpy()[:20_000]
    plain = plain_tipping(few, draws.columns, np.ones(34), needed - 35, 101 - needed - 31)
    for unit, chance in outlook.college.tipping.head(5).items():
        assert chance == pytest.approx(plain[unit], abs=0.015)


def test_two_races_in_a_state_err_together():
    for model in (PollAverage(), StateSpace()):
        draws = bb.forecast_election(model, office="senate", election=2022).simulations()
        together = draws.corr(numeric_only=True)["OK"].drop("OK")
        assert together.idxmax() == "OK-special"


def test_control_in_2028_needs_the_winners_of_2026():
    data = bundled("senate")
    unknown = bb.forecast_election(StateSpace(), data, election=2028)
    assert np.isnan(unknown.summary["win_chance"]) and "every winner of 2026" in unknown.notes[-1]
    synthetic = data["races"].query("election == 2026").assign(dem=55, rep=45)
    known = data.replace(results=pd.concat([data["results"], synthetic]))
    seats = bb.forecast_election(StateSpace(), known).college
    # Florida and Ohio are up again. The seats of 2024 went 19 to 14.
    assert (seats.fixed, seats.total) == ((33 + 19, 14), 100)


def test_governors_have_a_count_and_no_control():
    summary = bb.forecast_election(PollAverage(), office="governor", election=2022).summary
    assert 10 < summary["electors"] < 26 and np.isnan(summary["win_chance"])


def test_the_generic_ballot_moves_every_race():
    low, high = (
        bb.forecast_election(StateSpace(), office="senate", generic_ballot=lead).table["share"]
        for lead in (-4, 4)
    )
    assert (high - low).between(0.5, 4).all()


def test_ratings_are_read_once_fetched_and_only_on_the_eve(sources, monkeypatch, tmp_path):
    model = Regressor(LinearRegression(), ["rating"])
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(tmp_path))
    unfetched = bundled().replace(voters=bundled()["voters"][1:])
    with pytest.raises(bb.UserError, match="data fetch ratings"):
        bb.backtest(model, unfetched)
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    # DC has no rating in 2020, and is no toss-up.
    for office, known in {
        "president": {(2020, "DC"): 3, (2020, "WY"): -3, (2016, "PA"): 1},
        "senate": {(2018, "TX"): -1},
        "governor": {(2022, "CA"): 3},
    }.items():
        found = Panel(data_for(model, bundled(office))).frame(["rating"])["rating"]
        assert found[list(known)].to_dict() == known
    assert bb.backtest(model, office="senate").forecast.elections == [*range(2002, 2025, 2)]
    with pytest.raises(bb.UserError, match="no ratings"):
        bb.backtest(model, office="senate", horizon=2)
    with pytest.raises(bb.UserError, match="no ratings"):
        bb.forecast_election(StateSpace(ratings=True), office="senate", election=2026)


def test_state_space_beats_fivethirtyeights_rmse_on_its_198_races():
    years = {"senate": "2018-2024", "governor": [2018, 2022]}
    errors = pd.concat(
        bb.backtest(StateSpace(), office=office, validation="forward", elections=some).scores["mse"]
        for office, some in years.items()
    )
    assert errors.count() == 198 and errors.mean() ** 0.5 <= 2.91


def test_each_office_has_its_own_runs_and_board(home, ballotbench):
    done = ballotbench("run", "-m", "model=poll_average,markets_only", "office=senate,governor")
    assert done.returncode == 0 and "Left out: markets_only" in done.stderr
    assert ballotbench("run", "model=markets_only", "office=senate").returncode == 1
    assert "--office senate" in ballotbench("leaderboard").stderr
    ballotbench("run", "model=poll_average")
    for flags, targets in [
        ([], 714),
        (["--office", "senate"], 445),
        (["--office", "governor"], 324),
    ]:
        assert f"on {targets} races" in ballotbench("leaderboard", *flags).stdout
        assert f" {targets}\n" in ballotbench("show", "poll_average", *flags).stdout
    ids = [run.id for run in Store().runs()]
    assert ballotbench("compare", *ids[:2]).returncode == 1
    stored = Store().find("poll_average", "senate").load()[0]
    pd.testing.assert_frame_equal(stored.scores, backtest("poll_average", "senate").scores)


def test_a_stored_run_keeps_the_races_that_it_was_made_on():
    from ballotbench.runs.store.archive import pack, unpack

    data = bundled("senate")
    extra = pd.DataFrame([{"election": 2026, "unit": "AK-special", "seat": "AK-3", "scored": True}])
    made = bb.backtest(PollAverage(), data.replace(races=pd.concat([data["races"], extra])))
    back = unpack(pack(made, {}), data.races)[0]
    assert "AK-special" in back.forecast.races.units
    assert bb.simulate(back, 2020).win == bb.simulate(made, 2020).win
