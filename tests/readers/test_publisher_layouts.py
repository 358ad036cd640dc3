"""Inputs in real publishers' layouts, written without sight of the reader."""

import pytest
import yaml
from publisher_layouts import FORECASTS, POLLS, RESULTS
from reading import read_forecast, read_results

import ballotbench as bb


def saved(tmp_path, name, text, stem="file"):
    path = tmp_path / f"{stem}.{name.rpartition('.')[2]}"
    path.write_text(text)
    return path


@pytest.mark.parametrize("name", RESULTS)
def test_results(tmp_path, name):
    text, year, expected = RESULTS[name]
    found = read_results(saved(tmp_path, name, text), year).loc[year, "actual"]
    assert found.drop("US", errors="ignore").to_dict() == pytest.approx(
        {unit: share for unit, share in expected.items() if unit != "US"}, abs=0.002
    )


@pytest.mark.parametrize("name", POLLS)
def test_polls(tmp_path, name):
    text, given, expected = POLLS[name]
    path = saved(tmp_path, name, text, "polls")
    (tmp_path / "reading.yaml").write_text(yaml.safe_dump({path.name: {"value": given}}))
    polls = bb.load_data(tmp_path)["polls"]
    days = polls["end_date"].fillna(polls["date"]).dt.strftime("%Y-%m-%d")
    assert sorted(zip(polls["unit"], days, polls["dem"], polls["rep"], strict=True)) == sorted(
        expected
    )


@pytest.mark.parametrize("name", FORECASTS)
def test_forecasts(tmp_path, name):
    text, year, expected = FORECASTS[name]
    table = (
        read_forecast(saved(tmp_path, name, text), election=year).forecast().table.set_index("unit")
    )
    assert set(table.index) - {"US"} == set(expected) - {"US"}
    for unit, figures in expected.items():
        assert table.loc[unit, list(figures)].to_dict() == pytest.approx(figures, abs=0.002)
