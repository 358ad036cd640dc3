import html
import json
import re
from dataclasses import replace

import altair as alt
import numpy as np
import pytest
from pages import page_data, run_command, shifted

from ballotbench.cli import main
from ballotbench.core.states import STATES
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.board import LINE
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ranking import rank
from ballotbench.render.pages import Report, assets
from ballotbench.render.pages.overview import overview


@pytest.fixture
def in_store(store, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    monkeypatch.chdir(tmp_path)


def test_every_chart_is_valid_vega_lite(report):
    page = page_data(report)
    views = [page["overview"], *(board["view"] for board in page["boards"])]
    views += [
        view for one in page["entries"] for view in (one["overall"], *one["elections"].values())
    ]
    charts = {
        name: one["chart"]
        for view in views
        for name, one in view["captions"].items()
        if one["chart"]
    }
    assert len(charts) == 16
    for chart in charts.values():
        alt.Root.validate(chart)


def test_charts_are_saved_for_the_chosen_entry_and_election(in_store, tmp_path):
    run_command("report", "--entry", "off a=10 b=1", "--election", 2016, "--charts", "pictures")
    assert [path.name for path in tmp_path.iterdir()] == ["pictures"]
    pictures = {path.name: path.read_bytes()[:4] for path in tmp_path.glob("pictures/*")}
    assert pictures["sweep.png"] == pictures["error_map.png"] == b"\x89PNG"
    assert "electors.png" not in pictures


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--election", "2012"], "polls_ols has no forecast of 2012.*2016, 2020, 2024"),
        (["-o", "mlflow.db"], r"does not end in \.html"),
        (["--model", "polls_ol"], "Did you mean polls_ols"),
        (["--chart-format", "svg"], "--charts DIR"),
    ],
)
def test_a_mistake_gets_its_fix_and_writes_nothing(in_store, tmp_path, capsys, arguments, message):
    with pytest.raises(SystemExit, match="1"):
        main(["report", *arguments])
    assert re.search(message, capsys.readouterr().err)
    assert not list(tmp_path.iterdir())


def test_an_empty_folder_is_told_to_make_a_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="1"):
        main(["report"])
    assert "ballotbench run" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_every_row_of_a_board_opens_and_a_thousand_entries_stay_small(backtest, tmp_path):
    one = Entry.of("", backtest.forecast, validation="loeo")
    entries = [
        replace(one, name=f"run {number:03}", model=f"{number % 20}", stored_tally=one.tally)
        for number in range(1000)
    ]
    Report(entries, featured=entries[-1:]).write(path := tmp_path / "report.html")
    page = page_data(path)
    (board,), names = page["boards"], [entry["name"] for entry in page["entries"]]
    assert len(board["unfolded"]["rows"]) == 1000
    assert names == ["run 999", *(row.label for row in rank(entries).rows)]
    assert [names[row["entry"]] for row in board["rows"]] == [
        row["cells"][1] for row in board["rows"]
    ]
    assert len(board["rows"]) == 20 and path.stat().st_size < 1.5e6


def test_the_board_marks_the_rows_below_the_line(data, tmp_path):
    table = data.outcomes["actual"].loc[1972:].reset_index()
    table = table[table["unit"].isin(STATES)]
    table = table.assign(electors=3, actual=table["actual"].clip(30, 70))
    entries = [
        Entry.of(
            name,
            Forecast(table.assign(share=table["actual"] + miss), races=data.races),
            validation="loeo",
        )
        for name, miss in {"best": 1, "same": -1, "bad": 9}.items()
    ]
    Report(entries).write(tmp_path / "report.html")
    (board,) = page_data(tmp_path / "report.html")["boards"]
    assert [row["kind"] for row in board["rows"]] == ["level", "level", "worse"]
    assert (board["line"], board["verdict"]) == (LINE, rank(entries).verdict)


def test_entries_without_a_share_still_get_a_report(backtest, tmp_path):
    table = backtest.forecasts[["election", "unit", "win_prob", "actual", "electors"]]
    Report([Entry.of("odds", Forecast(table))]).write(path := tmp_path / "report.html")
    boards = page_data(path)["boards"]
    assert boards[0]["rows"][0]["kind"] == "unranked"
    assert boards[1]["title"] == "2024 by Brier score, 1 day out"


def test_horizons_and_schemes_are_compared_on_the_elections_that_they_share(backtest):
    wide = shifted(backtest, np.where(backtest.forecast["election"] == 2016, 22, 2))
    narrow = shifted(backtest, 3, 2020, 2024)
    tables = overview(
        [
            Entry.of("mine", wide, validation="loeo"),
            Entry.of("mine horizon=30", narrow, validation="loeo", horizon=30),
            Entry.of("mine validation=forward", narrow, validation="forward"),
        ]
    ).tables
    assert tables["by_horizon"]["rmse"].tolist() == pytest.approx([2, 3])
    pair = tables["schemes"].iloc[0]
    assert (pair["loeo"], pair["forward"]) == pytest.approx((2, 3))
    assert pair["elections"] == "2020, 2024"


def test_a_sweep_of_three_settings_shows_its_best_slice_without_strays(backtest):
    settings = [(a, b, c) for a in (2, 10, 30) for b in (1, 2, 3) for c in (4, 0)] + [(7, 5, 0)]
    entries = [
        Entry.of(
            f"m {a} {b} {c}",
            shifted(backtest, a + b + c, 2020),
            validation="loeo",
            params={"a": str(a), "b": str(b), "c": str(c)},
        )
        for a, b, c in settings
    ]
    cells = overview(entries).tables["sweep"].sort_values(["x_order", "y_order"])
    assert cells["x"].unique().tolist() == ["2", "10", "30"]
    assert cells["rmse"].tolist() == pytest.approx([3, 4, 5, 11, 12, 13, 31, 32, 33])
    assert cells["best"].tolist() == [True] + [False] * 8


def test_score_writes_a_page_against_the_users_own_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("state,share\nPA,53\nGA,46\n")
    (tmp_path / "count.csv").write_text("state,dem,rep\nPA,5200,4800\nGA,5300,4700\n")
    run_command(
        "score", "mine.csv", "--election", 2024, "--results", "count.csv", "--page", "p.html"
    )
    view = page_data(tmp_path / "p.html")["entries"][0]["elections"]["2024"]
    assert view["figures"][0] == ["5.00", "RMSE, in points"]
    assert view["captions"]["calls_map"]["title"] == "It missed Georgia"


def test_a_superseded_run_is_listed_but_does_not_lead(backtest, tmp_path):
    runs = [
        Entry.of("mine", shifted(backtest, miss), validation="loeo", id=name, started=started)
        for started, (name, miss) in enumerate([("leaky", 0.1), ("mended", 3)])
    ]
    Report(runs).write(tmp_path / "report.html")
    page = page_data(tmp_path / "report.html")
    assert page["boards"][0]["lede"].startswith("mine (mended) typically misses a state by 3.0")
    assert [row["remark"] for row in page["boards"][0]["rows"]] == [
        "",
        "unranked: superseded by a newer run of this name",
    ]


def test_named_models_are_the_lines_of_every_chart_even_with_fewer_elections(backtest, tmp_path):
    def run(model, miss, horizon, *years):
        forecast = shifted(backtest, miss, *years)
        name = f"{model} horizon={horizon}"
        return Entry.of(name, forecast, validation="loeo", horizon=horizon, model=model)

    entries = [run(f"m{n}", n, horizon) for n in range(1, 9) for horizon in (1, 30)]
    entries += [run("short", 20, 1), run("short", 21, 30, 2020, 2024), run("once", 30, 1)]
    Report(entries, models="m8,short,once").write(path := tmp_path / "report.html")
    page = page_data(path)
    lines = page["overview"]["tables"]["by_horizon"]
    assert set(zip(lines["entry"], lines["rmse"], strict=True)) == {
        ("m8", 8), ("short", 20), ("short", 21), ("once", 30)
    }  # fmt: skip
    assert "2020, 2024" in page["overview"]["captions"]["by_horizon"]["note"]
    assert set(page["boards"][0]["view"]["tables"]["by_election"]["rmse"]) == {8, 20, 30}
    assert len(page["boards"][0]["rows"]) == 10


def test_a_race_that_is_not_scored_counts_nowhere_even_on_all_votes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("state,date,dem_share\nME,2020-11-02,45\nLA,2020-11-02,15\n")
    command = ("score", "mine.csv", "--office=senate", "--basis=all-vote", "--format=json")
    maine = json.loads(run_command(*command, "--page=p.html"))["largest_errors"][0]
    miss = 45 - maine["own_actual"]
    view = page_data("p.html")["entries"][0]["elections"]["2020"]
    assert (
        view["figures"][0][0] == f"{miss:.2f}" and view["tables"]["units"]["error"].count(None) == 1
    )
    assert json.loads(run_command(*command, "--series"))[0]["rmse"] == pytest.approx(miss)


def test_both_kinds_of_page_carry_the_whole_notices(report):
    page = " ".join(html.unescape(report.read_text(encoding="utf-8")).split())
    assert " ".join(assets.licences().split()) in page
    for words in ("Interactive Data Lab", "Mike Bostock", "Redistributions in binary form must"):
        assert words in page
    assert "<pre>$licences</pre>" in assets.template("tracker.html")
