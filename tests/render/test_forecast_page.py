from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pages import page_data

from ballotbench.core.errors import UserError
from ballotbench.core.states import STATES
from ballotbench.core.text import percent
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws
from ballotbench.forecasts.seats import simulate
from ballotbench.offices.president import DISTRICTS
from ballotbench.render.pages import write_forecast_page
from ballotbench.render.pages.entry_views import EntryViews
from ballotbench.render.pages.files import write_images
from ballotbench.render.pages.tiles import layout
from ballotbench.render.pages.view import round_for_page
from ballotbench.scoring.joint import joint_scores


@pytest.fixture
def forecast(backtest):
    return backtest.forecast.of_elections(2020)


def made_up(data, **columns):
    """A synthetic forecast of 2020, in which the Democrat won PA and NE-2 and lost FL and OH."""
    table = pd.DataFrame({"election": 2020, "unit": ["PA", "FL", "OH", "NE-2"], **columns})
    return EntryViews(
        "mine", Forecast(table, races=data.races).with_results(data.outcomes)
    ).election(2020)


def drawn(view):
    return {name for name, caption in view.captions.items() if caption.chart}


def units(view):
    return pd.DataFrame(view.tables["units"]).set_index("unit")


def test_every_state_and_district_has_a_tile_of_its_own(data):
    laid = pd.DataFrame(layout(data.races, 2020, frozenset()).tables["tiles"])
    assert sorted(laid["unit"]) == sorted(STATES + DISTRICTS)
    assert not laid.duplicated(["x", "y"]).any()


def test_a_shortened_figure_rounds_as_the_full_one_does():
    values = np.append(np.random.default_rng(0).uniform(-9, 99, 20_000), [50 - 1e-7, 50, 1e-9])
    short = round_for_page(values, 3)
    assert np.abs(short - values).max() <= 0.001 and (short == short.round(3)).all()
    for form in ".1f", ".2f":
        assert [format(one, form) for one in short] == [format(one, form) for one in values]
    assert short[-3:].tolist() == [49.999, 50, 0.001]


def test_the_headline_figures_cover_the_states_and_not_the_districts(forecast):
    states = forecast.table[forecast.table["unit"].isin(STATES)]
    miss = states["share"] - states["actual"]
    brier = np.mean((states["win_prob"] - (states["actual"] > 50)) ** 2)
    inside = states["actual"].between(states["lo80"], states["hi80"]).sum()
    view = EntryViews("mine", forecast).election(2020)
    assert [value for value, _ in view.figures[:3]] == [
        f"{np.sqrt(np.mean(miss**2)):.2f}",
        f"{miss.mean():+.2f}",
        f"{brier:.4f}",
    ]
    assert view.captions["intervals"].title.startswith(f"{inside} of 51 results")
    assert view.captions["error_map"].title == f"Too Democratic in {(miss > 0).sum()} of 51 states"


def test_the_histogram_splits_at_270_and_agrees_with_the_terminal(forecast):
    tables = EntryViews("mine", forecast, seed=3).election(2020).tables
    bins = pd.DataFrame(tables["electors"]).groupby("winner")
    terminal = joint_scores(forecast, seed=3).loc[2020]
    assert bins["chance"].sum()["Democratic win"] == pytest.approx(terminal["win_chance"])
    assert bins["chance"].sum().sum() == pytest.approx(1)
    assert bins["first"].min().to_dict() == {
        "Republican win": 0,
        "Tie": 269,
        "Democratic win": 270,
    }
    assert tables["marks"]["label"] == ["270 needed", "Result: 306"]


def test_misses_are_named_and_a_toss_up_is_no_call(data):
    view = made_up(data, win_prob=[0.5, 0.7, 0.1, 0.2])
    calls = units(view)["call"].to_dict()
    assert calls == {"PA": "No call", "FL": "Missed", "OH": "Right", "NE-2": "Missed"}
    assert view.captions["calls_map"].title == "It missed Florida"
    assert "29 electors. Outside the scores, it missed NE-2" in view.captions["calls_map"].note
    counts = pd.DataFrame(view.tables["confidence"]).query("calls > 0")[["band", "call", "units"]]
    assert counts.to_numpy().tolist() == [["70-80%", "Missed", "FL"], ["90-99%", "Right", "OH"]]


@pytest.mark.parametrize(
    ("column", "values", "charts"),
    [
        ("win_prob", [0.9, 0.6, 0.4, 0.7], "chance_map calls_map confidence expected_calls"),
        ("share", [52, 51, 49, 53], "share_map error_map calls_map scatter"),
        ("margin", [4, 2, -2, 6], "share_map error_map calls_map scatter"),
        ("dem_share", [51, 49, 48, 52], "error_map scatter"),
    ],
)
def test_a_forecast_gets_only_the_charts_that_it_can_support(data, column, values, charts):
    view = made_up(data, **{column: values})
    assert drawn(view) == set(charts.split())
    assert len(view.captions) == 9


def test_intervals_of_all_votes_meet_the_result_of_all_votes(data):
    view = made_up(data, dem_share=[49.0] * 4, lo90=[47.0] * 4, hi90=[50.3] * 4)
    pennsylvania = units(view).loc["PA"]
    assert pennsylvania["actual"] > 50.3 > pennsylvania["own_actual"]
    assert pennsylvania["covered"] == "Inside"
    assert '"datum":50' not in view.captions["intervals"].chart
    assert "share of all votes" in view.captions["intervals"].note
    titles = {column["key"]: column["title"] for column in view.columns}
    assert (titles["actual"], titles["low"]) == ("Result, two-party", "90% low, all votes")


def test_a_chance_is_never_rounded_to_certainty():
    chances = [0, 0.004, 0.5, 0.996, 1]
    assert list(map(percent, chances)) == ["0%", "<1%", "50%", ">99%", "100%"]


def test_a_forecast_without_results_shows_its_odds_and_no_scores(forecast, tmp_path):
    ahead = Forecast(forecast.table.assign(actual=np.nan), forecast.joint, forecast.races)
    notes = ["As of 2020-11-02.", "<b>No polls</b> & $x </script>"]
    write_forecast_page("ahead", ahead, tmp_path / "page.html", seed=1, notes=notes)
    page, seats = page_data(tmp_path / "page.html"), simulate(ahead, 2020, seed=1)
    view = page["entries"][0]["elections"]["2020"]
    assert set(view["captions"]) == {"share_map", "chance_map", "intervals", "electors", "tipping"}
    assert (page["figures"][0][0], view["figures"], page["notes"]) == (
        f"{seats.mean:.0f}",
        [],
        notes,
    )
    assert (
        f"Democrats are favoured to win in 2020, with a chance of {seats.win:.1%}" in page["lede"]
    )


def test_calls_alone_get_a_map_and_a_count(data, tmp_path):
    table = {"election": [2028] * 3, "unit": ["PA", "FL", "OH"], "call": [0, -1, -1]}
    calls = Forecast(table, races=data.races).with_results(data.outcomes)
    write_forecast_page("calls", calls, tmp_path / "page.html")
    page = page_data(tmp_path / "page.html")
    assert "favoured in 0 of 3 races in 2028, and the Republicans in 2" in page["lede"]
    assert page["entries"][0]["elections"]["2028"]["captions"]["favourite_map"]["chart"]


def test_a_failed_write_keeps_the_old_page_and_leaves_nothing(forecast, tmp_path, monkeypatch):
    def fill_the_disk(path, contents):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    (page := tmp_path / "page.html").write_text("old")
    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(UserError, match=r"page\.html: No space left"):
        write_forecast_page("mine", forecast, page)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_page_never_replaces_a_file_of_another_kind(forecast, tmp_path):
    (store := tmp_path / "mlflow.db").write_text("runs")
    with pytest.raises(UserError, match=r"does not end in \.html"):
        write_forecast_page("mine", forecast, store)
    assert store.read_text() == "runs"


def test_a_saved_image_holds_its_figures_and_the_name_as_typed(data, tmp_path):
    view = made_up(data, share=[52.3, 51, 49, 53])
    paths = write_images(view, "<b>[red]=1+1\x07", tmp_path, "svg")
    assert {path.stem for path in paths} == drawn(view)
    words = set(ElementTree.parse(tmp_path / "share_map.svg").getroot().itertext())
    assert {"52.3", "NE-2"} <= words and any(one.startswith("<b>[red]=1+1 ") for one in words)


def test_a_forecasters_own_draws_give_the_histogram_even_with_the_nation_among_them(data):
    units = (*STATES, "US")
    joint = Draws(units, np.repeat([[60.0], [60.0], [60.0], [40.0]], len(units), axis=1))
    table = pd.DataFrame({"election": 2020, "unit": units, "share": 55.0})
    view = EntryViews(
        "mine", Forecast(table, {2020: joint}, data.races).with_results(data.outcomes)
    ).election(2020)
    assert view.captions["electors"].title.endswith("was 75.0%")


def test_a_forecast_that_knows_no_electors_still_has_every_state_on_its_map(tmp_path):
    table = {"election": [2020] * 2, "unit": ["PA", "FL"], "share": [52, 51], "actual": [51, 48]}
    write_forecast_page("bare", Forecast(table), tmp_path / "page.html")
    view = page_data(tmp_path / "page.html")["entries"][0]["elections"]["2020"]
    assert set(view["tables"]["tiles"]["unit"]) >= set(STATES)
    assert view["captions"]["calls_map"]["title"] == "It missed Florida"
    assert view["notes"][0].startswith("Scored on 2 of 51 states (partial")
