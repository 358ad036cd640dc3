"""Results show themselves in a notebook, and draw the report's charts."""

import io
import json
import pickle
import re
from base64 import b64decode
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.axes import Axes
from matplotlib.image import imread
from sklearn.linear_model import Ridge

import ballotbench as bb
from ballotbench.models import PollAverage, PollsOLS, Regressor
from ballotbench.models.description import describe_model

YEARS = [2016, 2020, 2024]
HOSTILE = '<img src=x onerror="alert(1)"> $5 & $6'


@pytest.fixture(scope="module")
def runs():
    models = {"ols": PollsOLS(), "polls": PollAverage()}
    return {name: bb.backtest(model, elections=YEARS) for name, model in models.items()}


@pytest.fixture(scope="module")
def live():
    what_if = {"given": {"PA": "dem"}, "shift": -1, "draws": 4000}
    return bb.forecast_election(
        PollAverage(), office="senate", election=2022, as_of="2022-10-01", **what_if
    )


def shown(result):
    """Parse a result's HTML strictly, as XML."""
    return ElementTree.fromstring(result._repr_html_().replace("<br>", "<br/>"))


def words(element):
    return "".join(element.itertext())


def rows(result):
    return [[words(cell) for cell in row] for row in shown(result).iter("tr")]


def saved_words(chart, folder):
    chart.save(folder / "chart.svg")
    return " ".join(" ".join(ElementTree.parse(folder / "chart.svg").getroot().itertext()).split())


def points(chart, key):
    return {(row["entry"], row[key]): row["score"] for row in chart.spec["datasets"][chart.name]}


def test_each_summary_has_the_results_own_figures(runs, live):
    ols = runs["ols"]
    rmse = f"{ols.metrics['rmse']:.2f}"
    board, comparison = bb.rank(runs), bb.compare(runs)
    for result in (ols, bb.score(ols), comparison):
        assert ["all", rmse] in [row[:2] for row in rows(result)]
    assert any("ols" in row and rmse in row for row in rows(board))
    assert board.attrs["verdict"] in words(shown(board))
    assert comparison.verdict in words(shown(comparison))
    closest = (live.table["win_prob"] - 0.5).abs().idxmin()
    assert rows(live)[1][:2] == [closest, f"{live.table.loc[closest, 'share']:.1f}"]
    assert all(note in words(shown(live)) for note in live.notes)


def test_users_text_stays_text(runs, tmp_path):
    named = {HOSTILE: runs["ols"], "polls": runs["polls"]}
    for result in (bb.rank(named), bb.compare(named), bb.rank(named, by="region")):
        assert HOSTILE in words(shown(result)) and not list(shown(result).iter("img"))
        assert not any(text.count("$") > 1 for text in shown(result).itertext())
    assert HOSTILE in saved_words(runs["ols"].plot("error_map", model=HOSTILE), tmp_path)


def test_a_saved_chart_names_its_office_election_model_date_and_suppositions(runs, live, tmp_path):
    for chart in (live.plot(), live.plot("seats"), bb.score(live).plot()):
        text = saved_words(chart, tmp_path)
        for fact in ("Senate, 2022", "PollAverage", "2022-10-01", "PA goes", "shifted by -1"):
            assert fact in text
    text = saved_words(runs["ols"].plot(election=2016), tmp_path)
    assert "President, 2016. PollsOLS. As of 2016-11-07" in text


def test_a_replay_and_a_changed_setting_are_named_on_the_chart(live, tmp_path):
    assert "Made after the election, from the data dated" in saved_words(live.plot(), tmp_path)
    assert "seats" in live.charts and live.plot("electors").name == "seats"
    settings = {"uncertainty": "independent", "polls": bb.Averaging(trend=False)}
    replay = bb.forecast_election(
        PollAverage(), election=2020, validation="loeo", draws=1000, **settings
    )
    text = saved_words(replay.plot(), tmp_path)
    for fact in ("uncertainty.kind=independent", "polls.trend=False", "learnt from any later"):
        assert fact in text


def test_a_boards_charts_carry_its_caveats(runs, tmp_path):
    few = runs["ols"].forecasts.query("unit in ['PA', 'GA']")[["election", "unit", "share"]]
    board = bb.rank({"mine": bb.Forecast(few), "polls": runs["polls"]}, fill="polls")
    for name in board.charts:
        text = saved_words(board.plot(name), tmp_path)
        assert "mine is unverified" in text and "scored on the forecasts of polls" in text


def test_a_track_shows_its_weeks_and_draws_any_race(tmp_path):
    track = bb.track_campaign(PollAverage(), 2020, as_of="2020-03-17", unit="PA", draws=1000)
    last_week = track.weeks.iloc[-1]
    assert rows(track)[-1][0] == "2020-03-17" and f"{last_week['share']:.1f}" in rows(track)[-1]
    assert " ".join(track.what_moved) in words(shown(track))
    assert track.charts == ["chance", "seats", "share", "race_chance"]
    assert track.plot("share").title.startswith("Pennsylvania")

    georgia = track.plot(unit="Georgia")
    drawn = [week["share"] for week in georgia.spec["datasets"]["weeks"]]
    assert drawn == pytest.approx(list(track.races.query("unit == 'GA'")["share"]), abs=0.051)
    text = saved_words(georgia, tmp_path)
    assert "President, 2020. PollAverage. As of 2020-03-17" in text and "made after" in text
    with pytest.raises(bb.UserError, match="Atlantis"):
        track.plot(unit="Atlantis")


def test_a_notebook_gets_the_image_that_is_saved(runs, tmp_path):
    chart = runs["ols"].plot()
    data, metadata = chart._repr_mimebundle_(include=None, exclude=None)
    chart.save(tmp_path / "new folder/chart.PNG")
    image = b64decode(data["image/png"])
    assert image == (tmp_path / "new folder/chart.PNG").read_bytes()
    assert imread(io.BytesIO(image)).shape[1] == 2 * metadata["image/png"]["width"]
    with pytest.raises(bb.UserError, match=r"\.png or \.svg"):
        chart.save(tmp_path / "chart.csv")
    assert not (tmp_path / "chart.csv").exists()


def test_a_backtests_charts_are_the_reports(runs, tmp_path):
    bb.write_report({"ols": runs["ols"]}, None, charts=tmp_path, chart_format="svg", election=2020)

    def marks(path):
        return re.findall(r'aria-label="([^"]*)"[^>]*role="button"', path.read_text())

    assert {path.stem for path in tmp_path.iterdir()} == set(runs["ols"].charts)
    runs["ols"].plot("error_map", election=2020).save(tmp_path / "mine.svg")
    assert marks(tmp_path / "mine.svg") == marks(tmp_path / "error_map.svg") != []


def test_a_wrong_name_or_option_lists_the_right_ones(runs):
    ols = runs["ols"]
    for result in (ols, bb.rank(runs), bb.compare(runs), bb.score(ols)):
        with pytest.raises(bb.UserError, match=", ".join(result.charts)):
            result.plot("pie")
        assert result.plot().name == result.charts[0]
    with pytest.raises(bb.UserError, match="2016, 2020, 2024"):
        ols.plot("error_map", election=2012)
    with pytest.raises(bb.UserError, match="election="):
        ols.plot("error_map", year=2020)
    shares = bb.score(pd.DataFrame({"state": ["PA"], "dem_share": [50.2]}), election=2024)
    with pytest.raises(bb.UserError, match=r"gives no odds.*error_map"):
        shares.plot("chance_map")


@pytest.mark.parametrize("options", [{}, {"swing": True}, {"elections": [2016, 2024]}])
@pytest.mark.parametrize("metric", ["rmse", "brier"])
def test_a_boards_lines_are_of_its_own_races(runs, metric, options):
    table = bb.compare(runs, metric, **options).by_election
    expected = {("ols", year): score for year, score in table["a"].items()}
    expected |= {("polls", year): score for year, score in table["b"].items()}
    drawn = points(bb.rank(runs, metric, **options).plot(), "election")
    assert drawn == pytest.approx(expected, abs=1e-6)


def test_a_comparisons_map_shows_a_less_b(runs):
    a, b = (run.forecasts.set_index(["election", "unit"])["share"] for run in runs.values())
    units = bb.compare(runs).plot("gap_map", election=2020).spec["datasets"]["units"]
    gaps = {row["unit"]: row["gap"] for row in units}
    assert gaps == pytest.approx((a - b)[2020].drop("US").to_dict(), abs=1e-6)


def test_a_board_is_still_a_dataframe(runs, monkeypatch):
    monkeypatch.setenv("MPLBACKEND", "agg")
    board = bb.rank(runs)
    for axes in (board.plot(x="name", y="rmse"), board.plot("name", "rmse")):
        assert list(axes.lines[0].get_ydata()) == list(board["rmse"])
    assert isinstance(board.plot.bar(), Axes) and isinstance(board.plot(kind="bar"), Axes)
    reopened = pickle.loads(pickle.dumps(board))
    assert reopened.equals(board) and reopened.attrs == board.attrs
    for made in (board[:1], board.merge(board, on="name"), pd.concat([board, board]), reopened):
        assert type(made) is pd.DataFrame
    board.loc[0, "rmse"] = 99.0
    assert board._repr_html_() == pd.DataFrame(board)._repr_html_() and board.charts == []


def test_the_other_tables_have_a_summary_and_a_chart(runs, tmp_path):
    month = bb.backtest(PollsOLS(), elections=YEARS, horizon=30)
    horizons = bb.by_horizon({"ols": [runs["ols"], month]})
    expected = {("ols", days): horizons.loc["ols", days] for days in (1, 30)}
    assert points(horizons.plot(), "horizon") == pytest.approx(expected, abs=1e-6)
    groups = bb.rank(runs, by="region")
    expected = groups.set_index(["name", "group"])["rmse"].to_dict()
    assert points(groups.plot(), "group") == pytest.approx(expected, abs=1e-6)
    ablation = bb.ablate(Regressor(Ridge(), ["poll", "lean"]), elections=YEARS)
    drawn = {row["label"]: row["value"] for row in ablation.plot().spec["datasets"]["dots"]}
    assert drawn == pytest.approx(ablation.set_index("without")["change"].to_dict(), abs=1e-6)
    one_year = bb.rank(runs, elections=2024)
    for result in (horizons, groups, ablation, one_year, bb.compare(runs, by="region")):
        assert len(rows(result)) > 1
        assert "President" in saved_words(result.plot(), tmp_path)


def test_results_still_pickle_and_keep_their_json(runs, live):
    for result in (runs["ols"], live, bb.compare(runs), bb.score(live)):
        assert pickle.loads(pickle.dumps(result))._repr_html_() == result._repr_html_()
    assert not {"caption", "forecasts"} & set(bb.compare(runs).to_dict())
    json.dumps(live.plot().spec, allow_nan=False)


def test_a_model_is_named_as_it_was_when_it_ran():
    @bb.feature()
    def mine(campaign):
        return 1

    model = Regressor(Ridge(alpha=3), ["poll", mine]).with_params({"train.window": 4})
    described = "Regressor(estimator=Ridge(alpha=3), features=[poll, mine]), train.window=4"
    assert describe_model(model) == described
    made = bb.backtest(model, elections=2024, without="mine")
    model.estimator.alpha = 5
    assert made.model == f"{described}, without mine"
