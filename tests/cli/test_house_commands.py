"""Boards and comparisons of the House, as a user sees them."""

import pytest

import ballotbench as bb
from ballotbench.models import LastElection, PollAverage
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.runs.store.record import make_record
from ballotbench.runs.store.store import Store


@pytest.fixture(scope="module")
def backtests():
    """By office and name. `last_election` has fewer races, as it has in a full backtest."""
    return {
        office: {
            "poll_average": bb.backtest(PollAverage(), office=office, elections=[2016, 2020]),
            "last_election": bb.backtest(LastElection(), office=office, elections=[2020]),
        }
        for office in SHIPPED_OFFICES
    }


def test_the_commands_fit_four_offices_and_speak_of_districts(
    backtests, home, ballotbench, monkeypatch
):
    monkeypatch.setenv("COLUMNS", "80")
    store = Store()
    for office, by_name in backtests.items():
        for name, backtest in by_name.items():
            store.save(make_record(name, backtest, {}, name + office, {}, {}))

    lines = ballotbench("leaderboard", "--office=all").stdout.splitlines()
    assert max(map(len, lines)) <= 80
    assert list(SHIPPED_OFFICES) in [line.split()[-4:] for line in lines]
    assert any(line.startswith("   last_election ") for line in lines)

    comparison = ballotbench("compare", "poll_average", "last_election", "--office=house")
    assert "The districts that move the difference most" in comparison.stdout


def test_grouping_by_rating_reads_the_fetched_ratings(backtests, sources, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    house = backtests["house"]
    rows = bb.rank(house, by="rating").query("name == 'poll_average'")
    assert rows["group"].tolist() == ["low", "middle", "high"]
    assert rows["n"].sum() == house["poll_average"].metrics["n"]
