"""How `state_space` reads ratings of House races. The ratings here are synthetic."""

import numpy as np
import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.core.calendar import election_days
from ballotbench.data.dataset import bundled
from ballotbench.models import StateSpace
from ballotbench.models.state_space import ratings
from ballotbench.models.state_space.components import Covariance


def rated_by_lean(days_before):
    """The House with ratings that follow each district's lean, all made on one day."""
    rows = bb.feature_table(["lean"], office="house").reset_index()
    rows = rows.query("2002 <= election <= 2006 and unit != 'US'")
    table = rows[["election", "unit"]].assign(
        date=election_days(rows["election"]) - pd.Timedelta(days=days_before),
        rating=(rows["lean"] / 4).round().clip(-3, 3),
    )
    return bundled("house").replace(ratings=table)


def test_only_races_in_play_are_read_and_they_share_the_drift_since_the_later_rating():
    drift = Covariance(np.full(4, 0.1), np.ones((4, 1)), np.array([[0.01]]))
    readings = ratings.as_readings(
        rating=np.array([0, 3, -1, np.nan]),
        incumbency=np.array([1, 1, 0, 0]),
        days_before=np.array([100, 1, 10, 365]),
        daily_drift=drift,
    )
    assert readings.measures.argmax(axis=1).tolist() == [0, 2]
    assert readings.leads.tolist() == [-2, -4.5]
    by_hand = [[4 + 25 + 100 * 0.11, 4 + 10 * 0.01], [4 + 10 * 0.01, 4 + 25 + 10 * 0.11]]
    assert readings.covariance == pytest.approx(np.array(by_hand))


def test_an_old_rating_makes_a_race_less_sure_and_the_parts_still_add_up():
    fresh, old = (
        bb.explain(
            StateSpace(ratings=True), rated_by_lean(days), election=2006, validation="forward"
        )
        for days in (1, 200)
    )
    races, with_old = (one.forecast.table.set_index("unit") for one in (fresh, old))
    in_play = rated_by_lean(1)["ratings"].query("election == 2006 and abs(rating) < 3")["unit"]
    in_play = races.index.intersection(in_play)
    assert len(in_play) > 100
    assert (races["sd"] < with_old["sd"])[in_play].all()

    parts = fresh.by_race.drop(columns="forecast")
    assert parts.sum(axis=1)[in_play].to_numpy() == pytest.approx(races["share"][in_play], abs=1e-6)
    assert parts["rating"].abs().max() > 1


def test_one_surprising_rating_moves_its_own_race_and_not_the_chamber():
    earlier = rated_by_lean(1)["ratings"].query("election < 2006")

    def shares(rating):
        row = {"election": 2006, "unit": "TX-13", "date": pd.Timestamp("2006-11-01")}
        table = pd.concat([earlier, pd.DataFrame([row | {"rating": rating}])])
        data = bundled("house").replace(ratings=table)
        run = bb.backtest(StateSpace(ratings=True), data, validation="forward", elections=2006)
        return run.forecasts.set_index("unit")["share"]

    moves = (shares(2) - shares(-3)).abs()
    assert moves["TX-13"] > 1 and moves.drop("TX-13").max() < 0.1
