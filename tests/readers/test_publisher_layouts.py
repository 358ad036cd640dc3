"""Inputs in real publishers' layouts, written without sight of the reader."""

import pytest
import yaml
from publisher_layouts import FORECASTS, POLLS, RESULTS
from reading import read_forecast, read_results

import ballotbench as bb

# What a file does not say, which its refusal must ask for.
TOLD = {
    "openelections_20201103__mi__general__precinct.csv": {"value": {"state": "MI"}},
    "pennsylvania_dos_official.csv": {"value": {"state": "PA"}},
    "north_carolina_sbe_results_pct.tsv": {"value": {"state": "NC"}},
    "virginia_historical_elections_2020.csv": {"value": {"state": "VA"}},
    "student_r_write_csv.csv": {"level": 80},
}
# These have no column of states: they are inside a question, or under their rating.
REFUSED = [
    "cook_ratings_2024.csv",
    "polymarket_gamma_markets.json",
    "predictit_market_prices.csv",
]


def saved(tmp_path, name, text, stem="file"):
    path = tmp_path / f"{stem}.{name.rpartition('.')[2]}"
    path.write_text(text)
    return path


def read(tmp_path, name, **hints):
    text, year, _ = (RESULTS | FORECASTS)[name]
    path = saved(tmp_path, name, text)
    if name in RESULTS:
        # Each example has only a few of its state's counties.
        return read_results(path, year, keep_incomplete=True, **hints).loc[year]
    return read_forecast(path, election=year, **hints).forecast().table.set_index("unit")


@pytest.mark.parametrize("name", [*TOLD, *REFUSED])
def test_a_refusal_says_what_is_missing(tmp_path, name):
    wanted = "--level" if "level" in TOLD.get(name, {}) else "no column names the states"
    with pytest.raises(bb.UserError, match=wanted):
        read(tmp_path, name)


@pytest.mark.parametrize("name", [name for name in RESULTS if name not in REFUSED])
def test_results(tmp_path, name):
    found = read(tmp_path, name, **TOLD.get(name, {}))["actual"]
    assert found.drop("US", errors="ignore").to_dict() == pytest.approx(RESULTS[name][2], abs=0.002)


@pytest.mark.parametrize("name", POLLS)
def test_polls(tmp_path, name):
    text, given, expected = POLLS[name]
    path = saved(tmp_path, name, text, "polls")
    (tmp_path / "reading.yaml").write_text(yaml.safe_dump({path.name: {"value": given}}))
    polls = bb.load_data(tmp_path)["polls"]
    days = polls["end_date"].fillna(polls["date"]).dt.strftime("%Y-%m-%d")
    found = zip(polls["unit"], days, polls["dem"], polls["rep"], strict=True)
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("name", [name for name in FORECASTS if name not in REFUSED])
def test_forecasts(tmp_path, name):
    table, expected = read(tmp_path, name, **TOLD.get(name, {})), FORECASTS[name][2]
    assert set(table.index) - {"US"} == set(expected) - {"US"}
    for unit, figures in expected.items():
        assert table.loc[unit, list(figures)].to_dict() == pytest.approx(figures, abs=0.002)
