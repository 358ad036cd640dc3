"""The pages as a reader meets them. They are in one file so that each browser starts once."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from browsing import read_csv
from house import drawn_shares, live_house, seats_in
from pages import MARKUP, run_command
from selenium.webdriver import Keys

import ballotbench as bb
from ballotbench.cli.entries import stored_entries
from ballotbench.core.states import STATES
from ballotbench.leaderboard.ranking import rank
from ballotbench.render.pages import write_forecast_page
from ballotbench.render.pages.report_page import Report

PHONE = 390


def tile(chart, unit):
    return f"[data-chart={chart}] [data-unit={unit}]"


def words_in(image):
    return " ".join(ElementTree.parse(image).getroot().itertext())


def cut_off_labels(reader):
    """The texts that stick out of their chart's sides."""
    return reader.run(
        """return [...document.querySelectorAll(".plot text")].filter((text) => {
          const own = text.getBoundingClientRect();
          const chart = text.closest("svg").getBoundingClientRect();
          return own.width && (own.left < chart.left - 1 || own.right > chart.right + 1);
        }).map((text) => text.textContent)"""
    )


def rmse(backtest, *elections):
    table = backtest.forecasts
    table = table[table["unit"].isin(STATES) & table["election"].isin(elections)]
    return f"{np.sqrt(np.mean((table['share'] - table['actual']) ** 2)):.2f}"


def rows_of(backtest, election):
    return backtest.forecast.of_elections(election).of_units("all").table.set_index("unit")


def test_the_first_screen_of_a_phone_explains_the_board(reader, report, store):
    reader.open(report, PHONE)
    board = rank(stored_entries(store.runs(), "loeo"))
    assert reader.run("return document.documentElement.scrollWidth") == PHONE
    assert reader.text("#lede").startswith("The leader, polls_ols, typically misses a state by")
    assert "Least squares of the result on the poll figure" in reader.text("#evidence")
    assert "could be luck" in reader.text("#shading")
    assert reader.box("#shading")["bottom"] < 844
    assert reader.text("#verdict") == board.verdict and len(board.caveats) > 1
    assert sorted(reader.texts("#caveat, #caveats p")) == sorted(board.caveats)
    level = [row.label for row in board.ranked if row.tied_with_leader]
    assert reader.texts("#standings .level a") == level
    assert reader.texts("#standings a") == [row.label for row in board.rows]

    reader.tap("[data-chart=sweep] .mark-rect path")
    assert re.fullmatch(r"Settings a=\d+, b=\d RMSE [\d.]+", reader.text("#tooltip"))
    reader.tap("[data-chart=by_election] .mark-symbol path[aria-label*='[red]']")
    assert MARKUP in reader.text("#tooltip")

    reader.choose("#board", "2020 by Brier score, 1 day out")
    assert reader.box("#standings th", "Brier score")["right"] < PHONE

    reader.tap(tile("share_map", "OH"))
    assert reader.text("#card h3") == "Ohio" and reader.terms("#card")["Electors"] == "17"
    assert reader.box("#card")["bottom"] <= 844
    reader.tap("#card button")
    assert not reader.texts("#card")

    def colours():
        return reader.run(
            "return [getComputedStyle(document.body).backgroundColor, "
            "document.querySelector('#maps .role-legend text').getAttribute('fill')]"
        )

    light = colours()
    reader.tap("#theme")
    assert light == ["rgb(255, 255, 255)", "#5c636e"]
    assert colours() == ["rgb(21, 23, 28)", "#a3aab5"] and reader.address["theme"] == "dark"


def test_every_view_has_an_address_that_back_and_reload_keep_to(reader, report, backtest):
    def shown():
        pickers = [reader.chosen(name) for name in ("#board", "#entry", "#election")]
        assert reader.text("#chosen") == f"{pickers[1]} in {pickers[2]}"
        year = re.match(r"\d*", pickers[0])[0] or "2016-2024"
        assert reader.text("#lede").endswith(f"out in {year}.")
        assert f"states of {year}" in reader.text("#scope")
        return [*pickers, reader.texts("#figures dd")[0]]

    first, yearly = "Leave-one-election-out, 1 day out", "2020 by RMSE, 1 day out"
    reader.open(report)
    assert shown() == [first, "polls_ols", "2024", rmse(backtest, 2024)]
    assert len(reader.texts("figure svg.marks")) == 16
    reader.choose("#board", yearly).click("#standings a", "Pundit")
    assert shown() == [yearly, "Pundit", "2020", rmse(backtest, 2020)]
    assert abs(reader.box("#detail")["top"]) < 5
    reader.choose("#entry", MARKUP)
    assert reader.address["entry"] == MARKUP
    reader.reload()
    assert shown() == [yearly, MARKUP, "2020", "1.00"]
    assert list(reader.tiles("error_map").values()).count("Ohio: +1.0") == 1
    reader.back()
    assert shown() == [yearly, "Pundit", "2020", rmse(backtest, 2020)]
    reader.back().back()
    assert shown() == [first, "polls_ols", "2024", rmse(backtest, 2024)]

    ranked = [rmse(backtest, 2016, 2020, 2024), "5.00", "6.00", "11.00", "12.00"]
    unranked = ["1.00", rmse(backtest, 2020, 2024)]
    assert [row["RMSE"] for row in reader.table("#standings")] == ranked + unranked
    reader.click("#standings button", "RMSE").press(Keys.ENTER)
    assert [row["RMSE"] for row in reader.table("#standings")] == ranked[::-1] + unranked
    reader.choose("#board", yearly).click("#standings button", "Entry")
    assert reader.texts("#standings a")[-5:] == [
        "off a=4 b=2", "off a=10 b=1", "off a=10 b=2", "polls_ols", "Pundit"
    ]  # fmt: skip


def test_a_state_is_reached_by_keyboard_and_its_table_sorts_and_saves(reader, report, backtest):
    reader.open(report, election=2016, versus="gone", at="detail")
    assert "asks for “versus=gone”" in reader.text("#stale")
    rows = rows_of(backtest, 2016)
    assert reader.tiles("share_map")["NE-2"] == f"Nebraska CD-2: {rows['share']['NE-2']:.1f}"
    reader.run("document.querySelector('#versus').focus()")
    reader.press(Keys.TAB, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert reader.text("#card h3") == "Idaho" and "ID" not in reader.address.values()
    idaho = rows.loc["ID"]
    expected = {"Forecast": "share", "Result": "actual", "80% low": "lo80", "95% high": "hi95"}
    assert reader.terms("#card").items() >= {(k, f"{idaho[v]:.2f}") for k, v in expected.items()}
    reader.press(Keys.ESCAPE)
    assert not reader.texts("#card")

    reader.click("#race-table button", "Error")
    order = (rows["share"] - rows["actual"]).sort_values().index
    names = [backtest.forecast.races.name(unit) for unit in order]
    assert [row["State"] for row in reader.table("#race-table")] == names
    saved = pd.DataFrame(reader.save_csv("#races")).set_index("Unit")
    assert saved.index.tolist() == order.tolist()
    assert set(zip(saved["Entry"], saved["Election"], strict=True)) == {("polls_ols", "2016")}
    for title, key in (expected | {"Chance": "win_prob", "Electors": "electors"}).items():
        np.testing.assert_allclose(saved[title].astype(float), rows[key][order], atol=0.00501)


def test_two_entries_stand_side_by_side_and_saved_files_name_them(reader, report, backtest):
    reader.open(report, entry=MARKUP, election=2020).choose("#versus", "polls_ols")
    rows = rows_of(backtest, 2020)
    gaps = rows["actual"] + 1 - rows["share"]
    differ = rows.index[(rows["actual"] + 1 > 50) != (rows["win_prob"] > 0.5)]
    name = backtest.forecast.races.name
    assert f"call {len(differ)} of 56 races differently" in reader.text("#differences")
    assert len(differ) and all(name(unit) in reader.text("#differences") for unit in differ)
    assert reader.texts("#sides .figures div:first-child dd") == ["1.00", rmse(backtest, 2020)]
    assert reader.tiles("gap_map")["WI"] == f"Wisconsin: {gaps['WI']:+.1f}".replace("-", "\u2212")
    assert reader.table("#gaps")[0]["Race"] == name(gaps.abs().idxmax())
    assert reader.save_csv("#pair")[0]["A"] == f"'{MARKUP}"

    image = reader.save("#maps [data-chart=error_map] button", "Save SVG")
    drawing = ElementTree.parse(image).getroot()
    assert f"{MARKUP} in 2020." in " ".join(drawing.itertext())
    assert (
        image.name.endswith("2020-error_map.svg") and list(drawing.itertext()).count("+1.0") == 56
    )
    assert reader.save("[data-chart=gap_map] button", "Save PNG").read_bytes()[:4] == b"\x89PNG"

    reader.choose("#entry", "polls_ols").choose("#versus", MARKUP).choose("#election", "2016")
    assert reader.text("#differences") == f"{MARKUP} has no forecast of 2016, only of 2020."


def test_a_link_or_a_reload_keeps_the_place_and_a_mistyped_link_is_named(reader, report):
    def is_at_top(chart):
        """Whether it starts near the top of the window, and clear of the pinned bar."""
        bar = reader.box(".pinned")
        return (bar["bottom"] if bar["top"] < 1 else 0) <= reader.box(chart)["top"] < 90

    sweep, calls = "[data-chart=sweep]", "[data-chart=calls_map]"
    assert reader.open(report, PHONE, at="sweep") and is_at_top(sweep)
    assert reader.reload() and is_at_top(sweep)
    reader.scroll_to(calls, 150).reload()
    assert reader.box(calls)["top"] == pytest.approx(150, abs=2)
    assert reader.paste("sweep") and is_at_top(sweep)
    assert reader.back().box(calls)["top"] == pytest.approx(150, abs=2)
    reader.tap(f"{calls} a", "Link")
    assert reader.address == {"at": "calls_map"} and is_at_top(calls)
    assert not reader.text("#stale")

    mistakes = ["at=swep", "entyr=Pundit", "sort=rsme", "given=PA.dem", "theme=drak"]
    reader.paste("&".join([*mistakes, "order=-error"]))
    assert re.findall("“(.*?)”", reader.text("#stale")) == mistakes
    assert 0 < reader.box("#stale")["top"] < 200
    reader.tap("#standings button", "RMSE")
    assert reader.address == {"order": "-error", "sort": "rmse", "at": "leaderboard"}
    assert not reader.text("#stale")


def test_every_run_has_its_own_verdict_and_nothing_hides_what_is_read(
    reader, store, tmp_path, monkeypatch
):
    monkeypatch.setattr("ballotbench.leaderboard.ordering.MOST_CONFIGS_UNFOLDED", 3)
    entries = stored_entries(store.runs(), "loeo")
    Report(entries).write(page := tmp_path / "folded.html")
    folded = reader.open(page, PHONE).text("#verdict")
    assert folded == rank(entries).verdict
    assert reader.tap("#unfold").text("#verdict") == rank(entries, fold=False).verdict != folded

    assert "Scroll sideways" in reader.text("#leaderboard .sideways")

    reader.tap(tile("share_map", "FL"))
    card, drawing = reader.box("#card"), reader.box("[data-chart=share_map] .plot")
    assert reader.box(".pinned")["bottom"] - 1 <= drawing["top"]
    assert drawing["bottom"] <= card["top"] < 700

    # The tile above the focused one is under the pinned bar.
    reader.press(Keys.ESCAPE).scroll_to(tile("share_map", "ID"), 62)
    reader.run("arguments[0].focus()", reader.find(tile("share_map", "ID")))
    reader.press(Keys.LEFT, Keys.UP)
    assert reader.run("return document.activeElement.dataset.unit") == "AK"
    assert reader.box(tile("share_map", "AK"))["top"] >= reader.box(".pinned")["bottom"]


SCORED = {
    "partial": (
        "state,dem_share,win_prob\nPennsylvania,50.2,0.54\nGeorgia,48.893,0.36",
        "--election=2024",
    ),
    "dated, own count": (
        "state,date,share,lo80,hi80,lo95,hi95\nPA,2024-07-01,51,47,55,45,57\n"
        "GA,2024-07-02,49,48.5,52,44,54\nPA,2024-11-04,50,48,52,47,53",
        "--horizon=120 --results=count.csv",
    ),
    "units, two elections": (
        "election,state,win_prob\n2020,PA,0.8\n2020,ME-2,0.6\n2024,PA,0.4\n2024,NE-2,0.9",
        "--units=all",
    ),
    "all votes": ("state,margin\nUT,-16\nPA,4", "--election=2016 --basis=all-vote"),
}


@pytest.fixture(scope="session")
def scored(tmp_path_factory):
    """For each case, its page, and what the terminal and the JSON say."""
    folder, found = tmp_path_factory.mktemp("scored"), {}
    (folder / "count.csv").write_text("state,dem,rep\nPA,49,51\nGA,48,52\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        for number, (case, (rows, flags)) in enumerate(SCORED.items()):
            (folder / "mine.csv").write_text(rows)
            command, page = ("score", "mine.csv", *flags.split()), folder / f"{number}.html"
            text = run_command(*command, "--page", page, "--verbose")
            found[case] = page, text, json.loads(run_command(*command, "--format=json"))
    return found


@pytest.mark.parametrize("case", SCORED)
def test_a_scored_page_says_all_that_the_terminal_says(reader, scored, case):
    page, terminal, found = scored[case]
    reader.open(page, PHONE).tap("summary")
    assert reader.run("return document.documentElement.scrollWidth") == PHONE
    reading, _, rest = terminal.partition("\n\nmine: ")
    words = [word for word in rest.split() if set(word) != {"─"}]
    shown = f"{reader.text('#lede')[:-1]} {reader.text('#notices, #account .columns')}"
    assert shown.replace("Scroll sideways for more →", "").split() == words
    assert reader.text("#asides p") == " ".join(reading.partition("\n")[2].split())
    assert reader.texts("#notices p") == found["notes"]
    assert re.fullmatch(r"How good .* presidential forecast.*\? Partial", reader.text("h1"))
    assert "50 states" not in reader.text("main")

    table = {row.get("State"): row for row in reader.table("#race-table")}
    if case == "partial":
        assert "2 of 51 states (partial" in reader.text("#lede")
        # It misses by less than 0.005, on the Republican side.
        assert table["Georgia"]["Error"] == "0.00"
        assert reader.tiles("error_map").items() >= {
            ("GA", "Georgia: 0.0"),
            ("OH", "Ohio: no figure"),
        }
        image = reader.save("[data-chart=share_map] button", "Save SVG")
        assert "partial" in words_in(image)
    elif case == "dated, own count":
        assert "126 days before" in reader.text("#notices") and "count.csv" in reader.text(
            "#notices"
        )
        figures = reader.terms("#figures")
        assert figures["inside the 80% interval"] == "50.0%" and "coverage_80 1 of 2" in shown
        assert figures["inside the 95% interval"] == "100.0%"
        saved = reader.save_csv("#races")[0]
        assert saved["As of"] == "2024-07-02" and "count.csv" in saved["Notes"]
    elif case == "units, two elections":
        assert reader.terms("#headline")["Brier score"] == f"{(0.04 + 0.36 + 0.16 + 0.01) / 4:.4f}"
        assert reader.terms("#figures")["Brier score"] == f"{(0.16 + 0.01) / 2:.4f}"
    else:
        assert table["Utah"].items() >= {
            ("Result, two-party", "37.62"),
            ("Actual margin in all votes", "-18.08"),
            ("Forecast margin in all votes", "-16.00"),
        }


def test_a_publishers_model_is_named_with_its_publisher(reader, tmp_path):
    (file := tmp_path / "record.csv").write_text(
        "year,office,state,special,forecast_type,party,projected_voteshare,probwin,probwin_outcome\n"
        "2018,Senate,OH,false,deluxe,D,55,0.9,1\n"
        "2018,Senate,OH,false,deluxe,R,45,0.1,0\n"
    )
    run_command("score", file, "--office", "senate", "--page", page := tmp_path / "page.html")
    reader.open(page)
    assert reader.text("h1") == "How good was this 2018 Senate forecast? Partial"
    assert "FiveThirtyEight's deluxe model" in reader.text("#byline")
    saved = reader.save_csv("#races")[0]
    assert (saved["Office"], saved["Entry"]) == ("senate", "FiveThirtyEight's deluxe model")


@pytest.fixture(scope="session")
def offices(tmp_path_factory):
    """The Senate and the governors in 2020: each one's page and outlook."""
    found, folder = {}, tmp_path_factory.mktemp("offices")
    for office in ("senate", "governor"):
        data = bb.load_data(office=office)
        outlook = bb.forecast_election(bb.models.PollAverage(), data, election=2020)
        write_forecast_page("mine", outlook, page := folder / f"{office}.html")
        found[office] = page, outlook
    return found


def test_the_senate_has_a_tile_for_each_race_and_speaks_of_control(reader, offices):
    page, outlook = offices["senate"]
    reader.open(page, PHONE)
    tiles = reader.tiles("chance_map")
    assert len(tiles) == 34 and "CA" not in tiles
    assert tiles["GA-special"].startswith("Georgia special: ")
    sizes = reader.run(
        "return [...document.querySelectorAll('[data-chart=chance_map] .mark-text text')]"
        ".map((one) => parseFloat(one.getAttribute('font-size')))"
    )
    assert len(sizes) > 2 * 34 and min(sizes) >= 9
    assert reader.box(tile("chance_map", "GA-special"))["height"] > 30
    dem, rep = outlook.college.fixed
    ahead = (outlook.table["win_prob"] > 0.5).sum()
    counts = reader.texts("[data-chart=chamber] .role-mark text")[:4]
    assert counts == [str(count) for count in (dem, ahead, 34 - ahead, rep)]
    label = f"seats not up or uncontested: {dem} Democratic and {rep} Republican"
    assert reader.terms("#headline")[label] == "66"
    text = reader.text("main")
    assert "to control the Senate" in reader.text("#lede") and "of 100 seats" in text
    assert "In Georgia, the leader of the vote did not take the seat" in text
    assert not re.search(r"elector|popular vote|national two-party|\bnan\b", text, re.IGNORECASE)

    reader.tap(tile("what_if_map", "GA-special"))
    given = outlook.supposing({"GA-special": "dem"}).college
    chances = (given.win, given.tie, given.loss)
    assert reader.texts("#given-bar b") == [f"{chance:.1%}" for chance in chances]
    assert f"average {given.mean:.1f} seats" in reader.text("#what-if h3")


def test_side_by_side_shows_a_race_that_only_one_side_forecast(reader, offices, tmp_path):
    whole = offices["senate"][1].forecast
    without_special = whole.take(whole["unit"] != "GA-special")
    bb.write_report({"most": without_special, "all": whole}, page := tmp_path / "senate.html")
    reader.open(page, entry="most", versus="all")
    assert not reader.texts("#leaderboard .sideways")
    assert re.match(r"Scored on the \d+ Senate races that can be", reader.text("#qualifiers"))
    assert "Not scored" not in reader.text("main")

    reader.run("arguments[0].focus()", reader.find(tile("gap_map", "GA-special")))
    facts = reader.press(Keys.ENTER).terms("#tooltip")
    assert facts["Forecast by"] == "B only"
    assert facts["B: share"] == f"{offices['senate'][1].figure('GA-special', 'share'):.2f}"
    assert not reader.press(Keys.ESCAPE).texts("#tooltip")

    reader.click(f"#maps {tile('chance_map', 'GA')}")
    assert reader.box("#card")["right"] < reader.box("#maps [data-chart=chance_map]")["left"]
    image = reader.save("#maps [data-chart=share_map] button", "Save SVG")
    assert image.name.startswith("senate-most-2020") and "US Senate elections." in words_in(image)


def test_governors_have_a_count_and_no_majority(reader, offices):
    page, outlook = offices["governor"]
    reader.open(page, given="MT.dem")
    ahead = (outlook.table["win_prob"] > 0.5).sum()
    assert f"favoured in {ahead} of 11 races" in reader.text("#lede") and not reader.texts(".bar")
    assert len(reader.tiles("share_map")) == 11
    mean = outlook.supposing({"MT": "dem"}).college.mean
    assert f"average {mean:.1f} governorships" in reader.text("#what-if h3")
    assert not re.search(r"elector|control|needed|tipping|\bnan\b", reader.text("main"), re.I)


LIVE = ("forecast", "model=poll_average", "election=2024", "as_of=2024-10-07", "--shift=-0.5")


@pytest.fixture(scope="session")
def live(tmp_path_factory):
    page = tmp_path_factory.mktemp("live") / "live.html"
    calls = {"": [], "PA": ["--given=PA=dem"], "both": ["--given=PA=dem", "--given=GA=rep"]}
    found = {
        name: json.loads(
            run_command(*LIVE, *given, "--format=json", *["--page", page] * (not given))
        )
        for name, given in calls.items()
    }
    return page, found


def test_a_live_card_shows_parts_that_add_up_and_splits_the_miss(reader, live):
    page, found = live
    states = pd.DataFrame(found[""]["units"]).set_index("unit").filter(regex="^(?!US)..$", axis=0)
    share = states.loc["PA", "share"]
    reader.open(page, PHONE).tap(tile("share_map", "PA"))
    assert reader.terms("#card .summed") == {
        "Starting point": "50.00",
        "The race's polling average": f"{share + 0.5 - 50:+.2f}",
        "What was supposed": "-0.50",
        "Forecast": f"{share:.2f}",
    }
    errors = states["share"] - bb.load_data().outcomes.loc[2024, "actual"][states.index]
    assert reader.terms("#card")["Shared by all races"] == f"{errors.mean():+.2f}"
    assert reader.terms("#card")["This race's own"] == f"{errors['PA'] - errors.mean():+.2f}"


def test_a_live_page_leads_with_the_favourite_and_follows_a_readers_calls(reader, live):
    page, found = live
    outlook = found[""]

    def chances(figures):
        return [f"{figures[f'{name}_chance']:.1%}" for name in ("win", "tie", "loss")]

    def check(figures):
        assert reader.texts("#given-bar b") == chances(figures)
        assert f"average {figures['electors']:.0f} electors" in reader.text("#what-if h3")
        said = reader.tiles("what_if_map")
        open_races = [one for one in figures["units"] if 0.01 < one["win_prob"] < 0.99]
        for one in (one for one in open_races if one["unit"] != "US"):
            assert said[one["unit"]].endswith(f": {one['win_prob']:.0%}")

    reader.open(page, PHONE)
    party, key = max(
        ("Democrats", "win_chance"), ("Republicans", "loss_chance"), key=lambda one: outlook[one[1]]
    )
    assert re.match(f"The {party} are .* {outlook[key]:.1%}", reader.text("#lede"))
    assert reader.texts("#bar b") == chances(outlook)
    assert f"{outlook['national_share']:.1f}" in reader.texts("#headline dd")
    assert f"29 days before the election. {outlook['evidence']}" in reader.text("#evidence")
    assert reader.box("#evidence")["top"] < 844
    assert reader.texts("#notices p") == ["Every unit is shifted by -0.5 points."]
    assert "(s)" not in reader.run("return document.querySelector('header').textContent")
    units = pd.DataFrame(outlook["units"]).set_index("unit").drop("US")
    name = reader.tiles("share_map")
    assert reader.text("[data-chart=tipping] h3").startswith(
        name[units["tipping"].idxmax()].split(":")[0]
    )
    closest = (units["win_prob"] - 0.5).abs().nsmallest(5).index
    assert reader.texts("#race-table td.name")[:5] == [name[unit].split(":")[0] for unit in closest]

    reader.tap(tile("what_if_map", "PA"))
    check(found["PA"])
    reader.tap(tile("what_if_map", "GA")).run(
        "arguments[0].focus()", reader.find(tile("what_if_map", "GA"))
    )
    reader.press(Keys.ENTER).reload()
    check(found["both"])
    assert f"{round(1e5 * found['both']['condition_chance']):,} of 100,000" in reader.text("#given")
    reader.tap(tile("what_if_map", "WY"))
    assert "too few" in reader.text("#given") and reader.texts("#given-bar b") == ["?", "?"]
    assert reader.tiles("what_if_map")["MI"] == "Michigan: no figure"
    reader.back()
    check(found["both"])
    reader.tap("#reset")
    assert reader.texts("#given-bar b") == chances(outlook) == reader.texts("#bar b")


def test_files_saved_from_an_early_what_if_say_so_and_keep_small_chances(reader, live):
    page, found = live
    reader.open(page, PHONE)
    assert reader.text("h1") == "The 2024 presidential forecast What-if"
    assert cut_off_labels(reader) == []
    assert "model poll_average. The latest poll figure" in reader.text("#byline")
    shifted = "Every unit is shifted by -0.5 points."
    stem = "president-poll_average-2024-as-of-2024-10-07-what-if"

    def check(section, name, units, tolerance):
        file = reader.save(f"{section} button", "Save CSV")
        saved = pd.DataFrame(read_csv(file)).set_index("Unit")
        chances = saved["Chance"].astype(float)
        expected = pd.DataFrame(units).set_index("unit")["win_prob"][saved.index]
        np.testing.assert_allclose(chances, expected, atol=tolerance)
        assert file.name == name and len(saved) == 56
        assert 0 < chances["WY"] < 0.0005 and 0.9995 < chances["DC"] < 1
        [facts] = saved[["Office", "As of", "What if"]].drop_duplicates().to_numpy().tolist()
        return facts

    facts = check("#races", f"{stem}.csv", found[""]["units"], 1e-6)
    assert facts == ["president", "2024-10-07", shifted]
    assert reader.tap(tile("share_map", "MI")).texts("#card")
    assert not reader.tap(tile("what_if_map", "PA")).texts("#card")
    facts = check("#what-if", f"{stem}-PA-dem.csv", found["PA"]["units"], 2e-5)
    assert facts[2].startswith(f"{shifted} Given that Pennsylvania goes Democratic")
    assert "without your calls" in reader.tap(tile("share_map", "MI")).text("#card")
    assert reader.address == {"given": "PA.dem", "at": "what-if"}


def test_a_district_is_found_by_name_and_called_on_a_phone(reader, tmp_path, monkeypatch):
    # A report of many elections carries its values compressed, so this page is made to as well.
    monkeypatch.setattr("ballotbench.render.pages.files._LARGEST_PLAIN_POOL", 0)
    write_forecast_page("House", live_house(), tmp_path / "house.html")
    reader.open(tmp_path / "house.html", PHONE)
    shares, tiles = drawn_shares(), reader.tiles("share_map")
    assert reader.run("return document.documentElement.scrollWidth") == PHONE
    assert len(tiles) == 435 and tiles["AL-1"] == "Alabama 1: only a Republican can win"

    def search(box, text):
        reader.run(
            "arguments[0].value = arguments[1]; arguments[0].oninput()", reader.find(box), text
        )

    for text, units in {
        "tx07": ["TX-7"],
        "AK-AL": ["AK-1"],
        "West Virginia": ["WV-1", "WV-2"],
        "Virginia's 2nd district": ["VA-2"],
        "TX-99": [],
    }.items():
        search("#find", text)
        assert reader.texts("#found button") == units
    search("#find", "Colorado 8")
    assert reader.text("#card h3") == "Colorado 8"
    assert reader.terms("#card")["Forecast"] == f"{shares['CO-8'].mean():.2f}"
    search("#find", "")

    closest = ((shares > 50).mean() - 0.5).abs().nsmallest(3).index
    assert reader.box(f"#call-{closest[0]}-dem")["height"] >= 44
    reader.tap(f"#call-{closest[0]}-dem")
    search("#find-call", "PA 7")
    reader.tap("#call-PA-7-rep")
    kept = shares[(shares[closest[0]] > 50) & (shares["PA-7"] < 50)]
    assert reader.address["given"] == f"{closest[0]}.dem PA-7.rep"
    assert f"{(seats_in(kept) >= 218).mean():.1%}" in reader.text("#given-bar")
    assert f"{len(kept):,} of {len(shares):,}" in reader.text("#what-if")
    assert reader.tiles("what_if_map")[closest[2]].endswith(f"{(kept[closest[2]] > 50).mean():.0%}")
