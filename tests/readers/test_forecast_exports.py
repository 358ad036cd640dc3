"""Forecasts as models export them: nested JSON, a column for each day, votes and odd headers."""

import io
import json

import pandas as pd
import pytest

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.readers.forecasts.reader import read_forecast
from ballotbench.readers.offers import UnclearFile

STATES = [{"state": "OH", "prob": 0.3}, {"state": "VT", "prob": 0.99}]


def read(source, **flags):
    if isinstance(source, str):
        source = pd.read_csv(io.StringIO(source.replace("|", "\n")), dtype=str)
    return read_forecast(source, bundled("president"), election=2020, **flags)


def read_as_offered(source):
    with pytest.raises(UnclearFile) as refusal:
        read(source)
    return read(source, **refusal.value.offers[0].hints)


def saved(tmp_path, document):
    path = tmp_path / "forecast.json"
    path.write_text(json.dumps(document))
    return path


def by_unit(forecast, column):
    return dict(zip(forecast["unit"], forecast[column], strict=True))


def test_of_several_lists_the_states_are_read_with_the_date_of_the_file(tmp_path):
    document = {"date": "2020-10-01", "prob": 0.8, "trend": [{"day": "12"}], "races": STATES}
    table = read(saved(tmp_path, document)).table
    assert by_unit(table, "win_prob") == pytest.approx({"OH": 0.3, "VT": 0.99})
    assert set(table["date"]) == {pd.Timestamp("2020-10-01")}


def test_the_date_of_the_file_does_not_replace_those_of_its_rows(tmp_path):
    rows = [row | {"model_date": "2020-09-01"} for row in STATES]
    document = {"date": "2020-10-01", "trend": [{"day": 1}], "races": rows}
    assert set(read(saved(tmp_path, document)).table["date"]) == {pd.Timestamp("2020-09-01")}


def test_two_lists_of_states_are_refused(tmp_path):
    with pytest.raises(UserError, match="several lists of states: prior and final"):
        read(saved(tmp_path, {"prior": STATES, "final": STATES}))


def test_json_keyed_by_date_is_a_history_that_stops_on_election_day(tmp_path):
    ohio_by_time = {"2020-10-01T09": 0.4, "2020-11-03T09": 0.3, "2020-11-09T09": 0.01}
    document = {
        time: {"ohio": ohio, "vermont": 0.999, "idaho": 0.001}
        for time, ohio in ohio_by_time.items()
    }
    history = read_as_offered(saved(tmp_path, document))
    assert by_unit(history.forecast(), "win_prob")["OH"] == pytest.approx(0.3)
    assert by_unit(history.forecast(horizon=7), "win_prob")["OH"] == pytest.approx(0.4)


@pytest.mark.parametrize(
    "days", ["2020-10-01,2020-11-02,2020-11-09", "10/1/2020,11/2/2020,11/9/2020"]
)
def test_of_a_column_for_each_day_the_last_before_the_election_is_offered(days):
    text = f"state,{days}|OH,.4,.3,.01|VT,.98,.99,1|ID,.02,.01,0|WY,.02,.01,0|CA,.98,.99,1"
    assert by_unit(read_as_offered(text).table, "win_prob")["OH"] == pytest.approx(0.3)


@pytest.mark.parametrize("headers", ["trump,biden", "rep_share,dem_share"])
def test_numbers_of_votes_are_offered_as_a_forecast(headers):
    table = read_as_offered(f"state,{headers}|OH,3300000,2700000|VT,90000.3,210000.7").table
    assert by_unit(table, "share") == pytest.approx({"OH": 45, "VT": 70})


def test_the_unread_share_that_goes_with_the_chances_is_named():
    rows = "ID,.01,38,35|TX,.2,51,47|OH,.4,46,49|PA,.8,49,53|CO,.95,58,56|VT,.99,64,66"
    description = "\n".join(read(f"state,win_prob,baseline,blend|{rows}").description)
    assert "If blend is the Democratic share of the vote, name it with --share" in description


def test_an_odd_year_is_said_not_to_be_covered():
    table = pd.DataFrame({"state": ["KY"], "share": [49]})
    with pytest.raises(UserError, match="odd years are not covered"):
        read_forecast(table, bundled("governor"), election=2023)
