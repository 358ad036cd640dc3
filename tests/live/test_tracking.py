"""A track reuses work between its weeks, which must never change a figure."""

import json

import numpy as np
import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.features.aggregator import Averaging, average_polls, averages, pool_polls
from ballotbench.features.panel import Panel
from ballotbench.models import PollAverage, StateSpace

FIGURES = ["share", "lo80", "hi80", "win_prob"]
SYNTHETIC_POLLS = pd.DataFrame(
    [
        ("US", "2026-12-12", 47, 44, "A"),
        ("PA", "2026-12-18", 41, 52, "A"),
        ("US", "2026-12-22", 52, 41, "B"),
        ("PA", "2027-01-01", 49, 44, "B"),
    ],
    columns=["unit", "date", "dem", "rep", "pollster"],
).assign(election=2028, sample_size=900, date=lambda polls: pd.to_datetime(polls["date"]))


def switch_off_the_caches(monkeypatch):
    for name in ("read_questions", "_average_by_unit", "_pools_of_week"):
        monkeypatch.setattr(averages, name, getattr(averages, name).__wrapped__)


@pytest.mark.parametrize("model", [StateSpace, PollAverage])
def test_a_week_is_the_plain_forecast_of_its_day(data, model, monkeypatch):
    data = data.replace(polls=SYNTHETIC_POLLS)
    track = bb.track_campaign(model(), 2028, data, draws=500)
    assert track.weeks["as_of"].tolist() == ["2026-12-15", "2026-12-22", "2026-12-29", "2027-01-01"]
    assert str(track.change.before.as_of) == "2026-12-25"

    switch_off_the_caches(monkeypatch)
    plain = bb.forecast_election(model(), data, as_of="2026-12-29", draws=500)
    week = track.races.query("as_of == '2026-12-29'").set_index("unit")
    np.testing.assert_array_equal(week[FIGURES], plain.table[FIGURES])
    assert track.weeks.loc[2, list(plain.summary)].to_dict() == plain.summary


def test_a_moved_panel_is_the_panel_of_the_new_day(data):
    features, early, late = ["poll", "lean"], pd.Timestamp("2020-04-01"), pd.Timestamp("2020-10-01")
    panel = Panel(data, 60, upcoming={2020: early})
    before = panel.frame(features)
    moved = panel.with_date(2020, late).frame(features)
    assert moved.equals(Panel(data, 60, upcoming={2020: late}).frame(features))
    assert not moved.equals(before) and panel.frame(features).equals(before)


def test_a_corrected_poll_or_another_setting_is_never_answered_from_memory(monkeypatch):
    days = [pd.Timestamp("2027-01-05")]
    changes = {"dem": 60, "sample_size": 90, "pollster": "C", "unit": "GA", "partisan": "D"}

    def all_answers():
        polls, answers = SYNTHETIC_POLLS.copy(), []
        for column, value in changes.items():
            polls.loc[1, column] = value  # In place, so that only its contents tell it apart.
            for settings in (Averaging(), Averaging(house_effects=False)):
                answers.append(average_polls(polls, days, settings))
                answers.append(pool_polls(polls, 2028, days, settings))
        return answers

    remembered = all_answers()
    switch_off_the_caches(monkeypatch)
    assert all(one.equals(other) for one, other in zip(remembered, all_answers(), strict=True))


def test_the_command_has_a_row_for_each_week_since_the_first_poll(ballotbench, tmp_path):
    SYNTHETIC_POLLS.to_csv(tmp_path / "polls.csv", index=False)
    done = ballotbench("campaign", f"data.dir={tmp_path}", "draws=500", "--format", "json")
    assert [week["horizon"] for week in json.loads(done.stdout)] == [693, 686, 679, 676]

    refused = ballotbench("campaign", f"data.dir={tmp_path}", "--page", tmp_path / "polls.csv")
    assert refused.returncode == 1 and "does not end in .html" in refused.stderr
    refused = ballotbench("campaign", f"data.dir={tmp_path}", "--since", "2027-06-01")
    assert refused.returncode == 1 and "the last forecast is of 2027-01-01" in refused.stderr
