import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ballotbench as bb
from ballotbench.forecasts.joint import Draws
from ballotbench.offices.president import PRESIDENTIAL_CALENDAR

TWO = {"election": [2020, 2020], "unit": ["PA", "OH"]}


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"share": [0.51, 0.46]}, "No share is above 1. Give it in points"),
        ({"share": [51, 46], "actual": [0.5, 0.4]}, "No actual is above 1"),
        ({"lo80": [0.4, 0.4], "hi80": [0.6, 0.6]}, "No hi80 is above 1"),
        ({"q10": [0.4, 0.4], "q90": [0.6, 0.6]}, "No q90 is above 1"),
        ({"win_prob": [0.5, 30]}, "OH in 2020 has a win_prob outside 0 to 1"),
        ({"share": [51, 101]}, "OH in 2020 has a share outside 0 to 100"),
        ({"share": [51, 46], "sd": [-1, 3]}, "PA in 2020 has a sd outside"),
        ({"share": [51, 46], "sd": [3, 3], "df": [5, 2]}, "OH in 2020 has a df"),
        ({"share": [51, "high"]}, "share is not all numbers"),
        ({"share": [51, 46], "unit": ["PA", "Ohio"]}, "Unknown unit 'Ohio'. Write it as OH"),
        ({"share": [51, 46], "unit": ["PA", "Guam"]}, "Unknown unit 'Guam'"),
        ({"share": [51, 46], "unit": ["PA", "PA"]}, "PA in 2020 is there twice"),
        ({"share": [51, 46], "election": [2020, 2022]}, "2022 has no election"),
        ({"lo80": [48, 49], "hi80": [54, 43]}, "OH in 2020 has its lo80 above its hi80"),
        (
            {"lo80": [48, 43], "hi80": [54, 49], "lo95": [49, 40], "hi95": [56, 52]},
            "PA in 2020 has its lo95 above its lo80",
        ),
        ({"lo80": [48, 43]}, "has one end"),
        ({"q5": [45, 47], "q10": [46, 44]}, "OH in 2020 has its q5 above its q10"),
        ({"notes": ["a", "b"]}, "holds no forecast"),
    ],
)
def test_a_faulty_forecast_is_refused_with_its_cause(columns, message):
    with pytest.raises(bb.UserError, match=message):
        bb.Forecast(pd.DataFrame(TWO | columns))


def test_a_forecast_cannot_be_edited():
    shares = np.array([51.0, 46.0])
    forecast = bb.Forecast(TWO | {"share": shares}, {2020: Draws(("PA",), np.ones((2, 1)))})
    shares[0] = 0
    table = forecast.table
    table.loc[0, "share"] = 0
    forecast.joint.clear()
    for one in (forecast, forecast.of_units("states"), forecast.assign(share=np.ones(2))):
        with pytest.raises(ValueError, match="read-only"):
            one["share"][0] = 0
    with pytest.raises(TypeError):
        forecast["share"] = shares
    with pytest.raises(AttributeError):
        forecast.table = table
    assert (forecast["share"].tolist(), list(forecast.joint)) == ([51, 46], [2020])


@pytest.mark.parametrize(
    ("columns", "kinds", "metrics"),
    [
        ({"share": [51, 46]}, "shares calls", "rmse accuracy"),
        ({"win_prob": [0.6, 0.2]}, "probabilities calls", "brier log_loss accuracy"),
        ({"call": [1, -1]}, "calls", "accuracy"),
        ({"share": [51, 46], "sd": [3, 3]}, "shares student_t calls", "rmse crps accuracy"),
        ({"lo80": [48, 43], "hi80": [54, 49]}, "intervals", "coverage_80"),
        ({"q10": [48, 43], "q90": [54, 49]}, "quantiles", "wis"),
    ],
)
def test_the_kinds_pick_the_metrics(columns, kinds, metrics):
    forecast = bb.Forecast(TWO | columns)
    assert forecast.kinds == set(kinds.split())
    own = bb.Metric("own", lambda rows: np.ones(len(rows)), needs=["probabilities"])
    scores = bb.score(forecast, metrics=[own]).scores
    names = ("rmse", "brier", "log_loss", "crps", "coverage_80", "wis", "accuracy")
    assert [name for name in names if np.isfinite(scores.get(name, np.nan))] == metrics.split()
    assert np.isfinite(scores["own"]) == ("probabilities" in kinds)


@pytest.mark.parametrize("winners_only", [False, True])
def test_only_draws_of_shares_have_a_crps(winners_only):
    draws = Draws(("PA", "OH"), np.array([[48.0, 44], [52, 48]]), winners_only)
    forecast = bb.Forecast(TWO | {"share": [50, 46], "actual": [50, 46]}, {2020: draws})
    assert ("draws" in forecast.kinds) != winners_only
    expected = pytest.approx(np.nan if winners_only else 1, nan_ok=True)
    assert bb.score(forecast).scores["crps"] == expected


ROWS = st.dictionaries(
    st.tuples(
        st.sampled_from([2016, 2020, 2024]), st.sampled_from(list(PRESIDENTIAL_CALENDAR.units))
    ),
    st.floats(2, 100),
    min_size=1,
).map(lambda rows: pd.DataFrame([(*key, share) for key, share in rows.items()]))
TABLES = ROWS.map(lambda table: table.set_axis(["election", "unit", "share"], axis=1))


@given(TABLES)
def test_a_valid_table_comes_back_whole_and_splits_without_loss(table):
    forecast = bb.Forecast(table)
    assert forecast.table.to_numpy().tolist() == table.to_numpy().tolist()
    nation, district = table["unit"] == "US", table["unit"].str.contains("-")
    groups = {"states": ~nation & ~district, "districts": district, "nation": nation}
    for name, rows in groups.items():
        part = forecast.of_units(name)
        assert part["share"].tolist() == table["share"][rows].tolist()
        assert PRESIDENTIAL_CALENDAR.units[part.units].tolist() == table["unit"][rows].tolist()
    for year, rows in table.groupby("election"):
        assert forecast.of_elections(year)["share"].tolist() == rows["share"].tolist()


@given(TABLES, st.integers(0))
def test_any_table_is_refused_with_a_row_repeated_or_in_fractions(table, row):
    with pytest.raises(bb.UserError, match="twice"):
        bb.Forecast(pd.concat([table, table.iloc[[row % len(table)]].assign(share=50.0)]))
    with pytest.raises(bb.UserError, match="in points"):
        bb.Forecast(table.assign(share=table["share"] / 100))
