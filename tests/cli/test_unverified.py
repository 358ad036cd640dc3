"""Only the catalog's publishers count as live, and a copy of the results wins nothing."""

import json
from pathlib import Path

import pytest
from support import backtest

import ballotbench as bb


def forecast_table(*elections, copied=()):
    """The poll average, with the results in its place in the `copied` elections."""
    rows = backtest("poll_average").forecast.of_units("states").of_elections(*elections).table
    rows["share"] = rows["share"].mask(rows["election"].isin(copied), rows["actual"])
    return rows[["election", "unit", "share"]]


@pytest.fixture
def out(home, ballotbench, monkeypatch):
    monkeypatch.setenv("COLUMNS", "1000")

    def out(*arguments):
        done = ballotbench(*arguments)
        assert done.returncode == 0, done.stderr
        return " ".join(done.stdout.split())

    out("run", "model=last_election", "elections=[2016,2020]", "name=mine")
    return out


def test_a_recorded_file_is_unverified_in_every_format_whatever_its_name(out):
    forecast_table(2016, 2020).to_csv("file.csv", index=False)
    out("score", "file.csv", "--name", "FiveThirtyEight")
    outputs = [out("leaderboard", "--format", name) for name in ("table", "markdown", "latex")]
    outputs += [out("leaderboard", "--horizon", "all"), out("show", "FiveThirtyEight")]
    outputs += [out("compare", "mine", "FiveThirtyEight")]
    for text in outputs:
        assert "unverified" in text and "published" not in text and "live" not in text
    rows = json.loads(out("leaderboard", "--format", "json"))
    facts = [(row["rank"], row["kind"], row["verified"]) for row in rows]
    assert facts == [(1, "published", False), (2, "backtest", None)]
    out("report")
    page = Path("report.html").read_text()
    assert "An unverified forecast" in page and "forecasts were live" not in page


def test_the_results_are_shown_but_not_ranked_or_tested(out):
    forecast_table(2016, 2020, copied=[2016, 2020]).to_csv("key.csv", index=False)
    out("score", "key.csv", "--name", "recorded")
    board = out("leaderboard", "key.csv", "--no-published", "--format", "json")
    rows = {row["name"]: row for row in json.loads(board)}
    assert rows["mine"]["rank"] == 1
    for row in (rows["recorded"], rows["key"]):
        assert (row["rank"], row["reason"], row["skill"]) == (None, "too good to be true", None)
        assert row["rmse"] == pytest.approx(0, abs=1e-6)
    pair = json.loads(out("compare", "recorded", "mine", "--format", "json"))
    assert (pair["winner"], pair["p_value"]) == (None, None)
    assert "too good to be true" in pair["verdict"]
    out("report")
    assert "unranked: too good to be true" in Path("report.html").read_text()


def test_python_does_not_rank_a_table_with_one_copied_election():
    table = forecast_table(2016, 2020, copied=[2020])
    entries = {"mine": backtest("poll_average"), "frame": table, "object": bb.Forecast(table)}
    board = bb.rank(entries, elections=[2016, 2020]).set_index("name")
    assert board["rank"].dropna().to_dict() == {"mine": 1}
    assert "too good to be true" in bb.to_latex(board)
    assert bb.compare({name: entries[name] for name in ("mine", "object")}).untested


def test_python_knows_a_publishers_figures_under_any_name_and_no_others(sources, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    whole = bb.published()["FiveThirtyEight"]
    part = whole.of_elections(2020)
    edited = part.assign(share=part["share"] - 1)
    entries = {"whole": whole, "part": part, "FiveThirtyEight": edited}
    board = bb.rank(entries | {"mine": backtest("poll_average")}, elections=2020)
    verified = board.set_index("name")["verified"].to_dict()
    assert verified == {"whole": True, "part": True, "FiveThirtyEight": False, "mine": None}
    assert any("were live" in caveat for caveat in board.attrs["caveats"])
