import re
from dataclasses import replace

import numpy as np
import pytest

from ballotbench.cli import main
from ballotbench.core.forecast import Forecast
from ballotbench.core.states import STATES
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.ranking import rank
from ballotbench.report import Report
from ballotbench.report.overview import overview
from ballotbench.report.pages import DETAILED
from ballotbench.runs.store.record import make_record, published_record
from ballotbench.runs.store.store import Store

MARKUP = "<b>[red]=1+1</script><!--$x"


def shifted(backtest, points, *elections):
    """A synthetic forecast that misses every result by the same number of points."""
    table = backtest.forecast.of_elections(*elections or backtest.forecast.elections).table
    table = table[["election", "unit", "actual", "electors"]]
    # Unchecked, since the same miss everywhere takes DC past 100.
    table = table.assign(share=table["actual"] + points)
    return Forecast(table, races=backtest.forecast.races, check=False)


def rmse(backtest, *elections):
    table = backtest.forecasts
    table = table[table["unit"].isin(STATES) & table["election"].isin(elections)]
    return f"{np.sqrt(np.mean((table['share'] - table['actual']) ** 2)):.2f}"


@pytest.fixture(scope="module")
def store(backtest, tmp_path_factory):
    store = Store(f"sqlite:///{tmp_path_factory.mktemp('store')}/mlflow.db")

    def save(name, run, **params):
        params |= {"model": (model := name.split()[0])}
        store.save(make_record(name, run, {}, name, {"model": model}, params))

    save("polls_ols", backtest)
    save("polls_ols horizon=30", replace(backtest, horizon=30))
    save("polls_ols validation=forward", replace(backtest, validation="forward"))
    for a, b in [(4, 1), (4, 2), (10, 1), (10, 2)]:
        off = backtest.forecasts.assign(share=backtest.forecasts["actual"] + a + b)
        off = Forecast(off, races=backtest.forecast.races, check=False)
        save(f"off a={a} b={b}", replace(backtest, forecast=off), a=a, b=b)
    store.save(published_record(MARKUP, shifted(backtest, 1, 2020), 1))
    return store


@pytest.fixture
def in_store(store, monkeypatch, tmp_path):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", store.uri)
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def report(store, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", store.uri)
        main_ok("report", "-o", path := tmp_path_factory.mktemp("page") / "report.html")
    return path


def main_ok(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(map(str, arguments)))
    assert stop.value.code == 0


def choose(page, menu, label):
    page.select_option(menu, label=label)
    page.wait_for_selector("main[aria-busy=false]")


def test_a_reader_can_sort_and_switch_entry_and_election_offline(report, visit, backtest):
    page = visit(report)
    errors = page.locator("tbody td:nth-child(3)")
    ranked = [rmse(backtest, 2016, 2020, 2024), "5.00", "6.00", "11.00", "12.00"]
    assert errors.all_inner_texts() == [*ranked, "1.00"]
    assert page.locator("figure svg.marks").count() == 15

    for _ in range(2):
        page.get_by_role("button", name="RMSE").click()
    assert errors.all_inner_texts() == [*reversed(ranked), "1.00"]

    headline = page.locator("#figures dd").first
    assert headline.inner_text() == rmse(backtest, 2024)
    choose(page, "#election", "2016")
    assert headline.inner_text() == rmse(backtest, 2016)
    choose(page, "#entry", "off a=4 b=2")
    assert page.inner_text("#chosen") == "off a=4 b=2 in 2016"
    assert page.locator("[data-chart=error_map] text", has_text="+6.0").count() == 56
    assert "no distribution of electors" in page.inner_text("[data-chart=electors]")

    choose(page, "#board", "2020 by RMSE, 1 day out")
    assert "were live" in page.inner_text("#caveat")


def test_on_a_phone_nothing_overflows_and_markup_is_shown_as_typed(report, visit):
    page = visit(report, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(f'[data-chart=by_election] path[aria-label*="{MARKUP}"]').last.hover(force=True)
    assert MARKUP in page.inner_text("#vg-tooltip-element.visible")
    page.get_by_role("button", name=MARKUP).click()
    assert page.inner_text("#chosen") == f"{MARKUP} in 2020"


def test_charts_are_saved_for_the_chosen_entry_and_election(in_store, tmp_path):
    main_ok("report", "--entry", "off a=10 b=1", "--election", 2016, "--charts", "pictures")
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


def test_a_thousand_entries_stay_under_ten_megabytes(backtest, tmp_path, contents):
    one = Entry.of("", backtest.forecast, validation="loeo")
    entries = [
        replace(one, name=f"run {number:03}", model=f"{number % 20}", stored_tally=one.tally)
        for number in range(1000)
    ]
    Report(entries, featured=entries[-1:]).write(path := tmp_path / "report.html")
    page = contents(path)
    assert len(page["boards"][0]["unfolded"]) == 1000
    assert [entry["name"] for entry in page["entries"]] == [
        "run 999",
        *(row.label for row in rank(entries).rows[:DETAILED]),
    ]
    # These entries have 3 elections, so even at 14 the page would be under the limit.
    size, per_election = path.stat().st_size, len(str(page["entries"])) / 3
    assert size + 11 * per_election < 10e6


def test_entries_without_a_share_still_get_a_report(backtest, tmp_path, contents):
    table = backtest.forecasts[["election", "unit", "win_prob", "actual", "electors"]]
    Report([Entry.of("odds", Forecast(table))]).write(path := tmp_path / "report.html")
    boards = contents(path)["boards"]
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


def test_score_writes_a_page_against_the_users_own_results(tmp_path, monkeypatch, contents):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("state,share\nPA,53\nGA,46\n")
    (tmp_path / "count.csv").write_text("state,dem,rep\nPA,5200,4800\nGA,5300,4700\n")
    main_ok("score", "mine.csv", "--election", 2024, "--results", "count.csv", "--page", "p.html")
    view = contents(tmp_path / "p.html")["entries"][0]["elections"]["2024"]
    assert view["figures"][0] == ["5.00", "RMSE, in points"]
    assert view["captions"]["calls_map"]["title"] == "It missed Georgia"


def test_a_superseded_run_is_listed_but_does_not_lead(backtest, tmp_path, contents):
    runs = [
        Entry.of("mine", shifted(backtest, miss), validation="loeo", id=name, started=started)
        for started, (name, miss) in enumerate([("leaky", 0.1), ("mended", 3)])
    ]
    Report(runs).write(tmp_path / "report.html")
    page = contents(tmp_path / "report.html")
    assert page["lede"].startswith("mine (mended) typically misses a state by 3.0")
    assert [row["remark"] for row in page["boards"][0]["rows"]] == [
        "",
        "unranked: superseded by a newer run of this name",
    ]


def test_named_models_are_the_lines_of_every_chart_even_with_fewer_elections(
    backtest, tmp_path, contents
):
    def run(model, miss, horizon, *years):
        forecast = shifted(backtest, miss, *years)
        name = f"{model} horizon={horizon}"
        return Entry.of(name, forecast, validation="loeo", horizon=horizon, model=model)

    entries = [run(f"m{n}", n, horizon) for n in range(1, 9) for horizon in (1, 30)]
    entries += [run("short", 20, 1), run("short", 21, 30, 2020, 2024), run("once", 30, 1)]
    Report(entries, models="m8,short,once").write(path := tmp_path / "report.html")
    page = contents(path)
    lines = page["overview"]["tables"]["by_horizon"]
    assert set(zip(lines["entry"], lines["rmse"], strict=True)) == {
        ("m8", 8), ("short", 20), ("short", 21), ("once", 30)
    }  # fmt: skip
    assert "2020, 2024" in page["overview"]["captions"]["by_horizon"]["note"]
    assert set(page["boards"][0]["view"]["tables"]["by_election"]["rmse"]) == {8, 20, 30}
    assert len(page["boards"][0]["rows"]) == 10
