import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.data.control import ChamberResult
from ballotbench.data.dataset import bundled
from ballotbench.live.dates import forecast_date
from ballotbench.models import Fundamentals, StateSpace
from ballotbench.offices.races import Races
from ballotbench.render.pages import write_forecast_page


def senate(election, **keywords):
    return bb.forecast_election(
        StateSpace(), office="senate", election=election, draws=2000, **keywords
    )


def test_a_tie_in_a_presidential_year_is_its_own_outcome(tmp_path):
    live = senate(2020)
    seats = live.college
    assert seats.needed == (51, 51) and seats.tie == seats.chances[50] > 0.02
    assert live.result == ChamberResult(50, 50, "D")
    write_forecast_page("2020", live, tmp_path / "page.html")
    assert "The Democrats took control, 50-50" in (tmp_path / "page.html").read_text()

    supposed = senate(2020, vice_president="rep")
    assert supposed.college.loss == pytest.approx(seats.loss + seats.tie)
    assert supposed.supposed == ["It supposes that a Republican vice president breaks a tie."]
    assert supposed.result == live.result
    assert Races.from_json(supposed.forecast.races.as_json).needed(2020, 100) == (51, 50)


def test_the_sitting_vice_president_breaks_a_tie_at_a_midterm():
    races = bundled("senate").races
    assert [races.needed(year, 100) for year in (2022, 2026)] == [(50, 51), (51, 50)]


def test_the_command_gives_the_tie_and_who_took_control(ballotbench):
    keys = ("forecast", "office=senate", "election=2020", "draws=500")
    text = ballotbench(*keys).stdout
    assert "Tie, 50-50" in text and "The Democrats took control" in text
    figures = json.loads(ballotbench(*keys, "vice_president=dem", "--format", "json").stdout)
    assert (figures["took_control"], figures["tie_chance"]) == ("D", 0)
    assert "Democratic vice president" in figures["supposed"][0]


def test_a_supposed_figure_says_how_far_it_moved_the_forecast():
    def forecast(**figures):
        return bb.forecast_election(StateSpace(), as_of="2027-01-04", draws=10, **figures)

    plain, supposed = forecast(), forecast(approval=-40, growth=-8)
    moved = supposed.summary["national_share"] - plain.summary["national_share"]
    assert sum(supposed.effects.values()) == pytest.approx(moved, abs=0.01)
    assert f"by {moved:+.1f} points" in supposed.supposed[1]
    assert f"counts for {np.exp(-672 / 500):.0%}" in supposed.supposed[2]


def test_a_model_that_needs_the_supposed_figure_says_so():
    live = bb.forecast_election(Fundamentals(), office="senate", generic_ballot=4, draws=10)
    assert np.isnan(live.effects["generic_ballot"]) and "no forecast without" in live.supposed[1]


def test_only_the_users_rows_set_the_forecast_date():
    data = bundled("senate")
    assert forecast_date(data, 2026, None) == min(date.today(), date(2026, 11, 2))
    synthetic = {"election": 2026, "date": pd.Timestamp("2026-02-01"), "dem": [48], "rep": [47]}
    polled = data.replace(polls=pd.DataFrame(synthetic).assign(unit="OH"))
    assert forecast_date(polled, 2026, None) == date(2026, 2, 1)


def test_an_empty_forecast_has_no_page(tmp_path):
    with pytest.raises(bb.UserError, match="no rows"):
        write_forecast_page("empty", bb.Forecast({"election": [], "unit": []}), tmp_path / "a.html")
