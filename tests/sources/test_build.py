"""Building and exporting the tables, and the bundle against sources that it is not built from."""

import pandas as pd
import pytest
from reading import parse_unit

from ballotbench.cli import main
from ballotbench.core.calendar import election_day
from ballotbench.core.states import STATES
from ballotbench.data.bundle import DATA_DIR
from ballotbench.sources.build.days import on_campaign_days
from ballotbench.sources.build.polls import published_averages


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["data", *map(str, arguments)])
    return stop.value.code


def tables_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.csv")}


@pytest.fixture
def fetched(sources, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    return sources


@pytest.mark.parametrize("damaged", [False, True])
def test_a_missing_or_damaged_source_says_to_fetch_and_writes_nothing(
    damaged, tmp_path, monkeypatch, capsys
):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(tmp_path))
    if damaged:
        (tmp_path / "polls").mkdir()
        (tmp_path / "polls/avg_2020.csv").write_text("cycle\n")
    assert run("build", "--output", tmp_path / "out") == 1
    message = capsys.readouterr().err
    assert "ballotbench data fetch" in message
    assert ("checksum" in message) == damaged
    assert not (tmp_path / "out").exists()


def test_export_writes_every_table_with_its_credits_and_can_be_repeated(tmp_path):
    folder = tmp_path / "new/folder"
    assert run("export", folder) == run("export", folder) == 0
    assert tables_in(folder) == tables_in(DATA_DIR)
    assert "FiveThirtyEight" in (folder / "CREDITS.md").read_text()


def test_export_replaces_a_users_table_only_when_forced(tmp_path, capsys):
    (tmp_path / "results.csv").write_text("mine")
    assert run("export", tmp_path) == 1
    assert "results.csv" in capsys.readouterr().err
    assert tables_in(tmp_path) == {"results.csv": b"mine"}
    assert run("export", tmp_path, "--force") == 0
    assert tables_in(tmp_path) == tables_in(DATA_DIR)


def test_a_campaign_day_takes_the_last_row_on_or_before_it():
    dates = pd.to_datetime(["2024-10-23", "2024-10-30", "2024-11-04", "2024-11-05"])
    synthetic = pd.DataFrame({"election": 2024, "unit": "OH", "date": dates, "value": range(4)})
    kept = on_campaign_days(synthetic)
    assert kept["date"].dt.strftime("%m-%d").tolist() == ["10-29", "11-04"]
    assert kept["value"].tolist() == [0, 2]


def test_source_averages_have_the_reference_coverage_and_final_margins(fetched):
    rows = published_averages()
    days = (pd.to_datetime(rows["election"].map(election_day)) - rows["date"]).dt.days
    nation = rows[rows["unit"] == "US"].sort_values("date").groupby("election").last()
    assert (nation["dem"] - nation["rep"]).round(2).tolist() == [
        -8.65, -24.21, 0.59, -2.25, -17.97, -10.62, 7.30, 12.85, -3.62, -1.62, 7.17, 0.36, 3.95,
        8.41, 1.23,
    ]  # fmt: skip
    for horizon, counts in {
        0: [17, 26, 42, 30, 49, 51, 51, 51, 49, 50, 47, 51, 51, 27],
        60: [5, 8, 21, 20, 33, 43, 50, 44, 44, 50, 41, 50, 42, 12],
        90: [3, 4, 15, 16, 28, 41, 47, 44, 44, 50, 41, 44, 41, 5],
        120: [1, 0, 12, 14, 25, 39, 45, 44, 43, 50, 41, 43, 39, 11],
        180: [0, 0, 6, 9, 13, 33, 33, 42, 39, 50, 38, 38, 36, 10],
    }.items():
        known = (days == horizon) | ((days > horizon) & (rows["election"] < 2024))
        states = rows[known & rows["unit"].isin(STATES)].groupby("election")["unit"].nunique()
        assert states.reindex(range(1972, 2025, 4), fill_value=0).tolist() == counts


def test_results_agree_with_mits_independent_count(sources, data):
    mit = pd.read_csv(sources / "results/results_medsl_1976_2020.csv")
    by_name = mit.groupby(["year", "state_po", "candidate"])["candidatevotes"].sum()
    lines = mit.sort_values("candidatevotes").groupby(["party_simplified", "year", "state_po"])
    names = lines["candidate"].last()
    dem, rep = (
        by_name[[(*place, name) for place, name in names[party].items()]].droplevel("candidate")
        for party in ("DEMOCRAT", "REPUBLICAN")
    )
    share = (100 * dem / (dem + rep)).rename_axis(["election", "unit"])
    gap = (share - data.outcomes["actual"]).dropna().abs()
    assert len(gap) == 612
    assert (gap <= 0.05).sum() >= 603
    assert set(gap.nlargest(4).index) == {(1992, "SC"), (1976, "VT"), (2004, "MS"), (1984, "WA")}


def test_dates_and_incumbency_agree_with_an_independent_list(sources, data):
    listed = pd.read_csv(sources / "results/national_rieke_1948_2020.csv")
    ours = data["elections"].query("election <= 2020")
    running = data["nominees"].query("election <= 2020").groupby("election")["incumbent"].any()
    assert ours["date"].tolist() == pd.to_datetime(listed["election_date"]).tolist()
    assert ours["incumbent_party"].tolist() == listed["inc_party"].str[0].str.upper().tolist()
    assert running.tolist() == listed["inc_running"].astype(bool).tolist()


@pytest.mark.parametrize("census", [1990, 2010])
def test_a_recovered_census_is_the_same_from_the_following_decade(sources, data, census):
    rows = pd.read_csv(sources / "results/demographics.csv")
    black = rows.set_index(["year", rows["state"].map(parse_unit)])["black"]
    from_after = 1.5 * black[census + 2] - 0.5 * black[census + 6]
    ours = data["demographics"].set_index(["election", "unit"])["black"][census + 2]
    assert ours.to_dict() == pytest.approx(from_after.to_dict(), abs=0.006)
