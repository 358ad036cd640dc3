import pandas as pd
import pytest
from pages import MARKUP

import ballotbench as bb
from ballotbench.data.dataset import bundled
from ballotbench.models import StateSpace
from ballotbench.offices import find_office


def track(office, units, path):
    """Write the page of three synthetic polls of 2028. The last is of the last week."""
    days = pd.to_datetime(["2026-12-14", "2026-12-18", "2026-12-27"])
    polls = pd.DataFrame({"election": 2028, "unit": units, "date": days, "dem": [44, 46, 55]})
    data = bundled(find_office(office)).replace(polls=polls.assign(rep=45, pollster=MARKUP))
    tracker = bb.track_campaign(StateSpace(), 2028, data, draws=500)
    tracker.write_page(path)
    return tracker, path


@pytest.fixture(scope="module")
def president(tmp_path_factory):
    return track("president", ["US", "PA", "PA"], tmp_path_factory.mktemp("track") / "page.html")


@pytest.fixture(scope="module")
def governors(tmp_path_factory):
    return track("governor", ["NC"] * 3, tmp_path_factory.mktemp("track") / "page.html")


def test_a_reader_follows_a_race_and_saves_the_table(reader, president):
    tracker, path = president
    reader.open(path)
    assert f"is {tracker.latest.college.win:.1%}" in reader.text("[data-chart=chance] h3")
    assert "since 2026-12-20" in reader.text("#moved") and "Pennsylvania" in reader.text("#moved")
    assert MARKUP in reader.text("#credits")

    reader.click("#race-table a", "Pennsylvania")
    share = tracker.latest.figure("PA", "share")
    assert reader.address["race"] == "PA" and f"{share:.1f}%" in reader.text("#one-race h3")
    assert len(reader.texts("[data-chart=share] [aria-roledescription=point]")) == 2

    [saved] = [row for row in reader.save_csv("#races") if row["Unit"] == "PA"]
    moved = share - tracker.change.before.figure("PA", "share")
    assert float(saved["Share, change"]) == pytest.approx(moved, abs=0.05)
    assert (saved["Forecast"], saved["As of"]) == ("The 2028 presidential forecast", "2026-12-27")


def test_an_office_with_no_majority_to_win_draws_its_seats_on_a_phone(reader, governors):
    reader.open(governors[1], 390, race="ZZ")
    [title] = reader.texts("#overall h3")
    assert "of 11 governorships" in title
    assert reader.text("#chosen") == "North Carolina" and "ZZ" in reader.text("#stale")
    assert reader.run("return document.documentElement.scrollWidth") == 390
