from math import isnan, nan

import pytest

from ballotbench.forecasts.origin import Origin
from ballotbench.leaderboard.comparison import compare
from ballotbench.leaderboard.ranking import rank

YEARS = range(1972, 1996, 4)


def test_two_runs_of_the_baseline_are_measured_against_one(entry):
    def run(name, error, data):
        return entry(name, [[error]] * 2, [[error]] * 2, {"origin": Origin(data)})

    entries = [run("poll_average", 4, "bundled"), run("poll_average data.dir=mine", 3, "mine")]
    partial = entry("partial", [[1, 1], [nan, nan]], [[2, 2]] * 2, {"origin": Origin("mine")})
    for order in (entries, entries[::-1]):
        board = rank(order)
        assert [row.skill for row in board.rows] == [0.25, 0]
        assert "other data" in board.caveat
    wide = entry("poll_average", [[4] * 3] * 2, [[4] * 3] * 2, {"origin": Origin("bundled")})
    assert isnan(rank([wide, partial]).rows[1].skill)


def test_elections_that_every_run_left_out_are_still_named(entry):
    facts = {"left_out": {"no polls": [1980, 1984]}}
    pair = entry("A", [[1], [2]], facts=facts), entry("B", [[2], [1]], facts=facts)
    assert rank(pair).caveat == compare(*pair).notes[0] == "A and B left out 1980, 1984: no polls."
    assert rank(pair, elections=[1972]).caveat == ""


@pytest.mark.parametrize(
    ("origin", "overrides", "commands"),
    [
        (Origin("a", YEARS), [], []),
        (Origin("a", YEARS[2:]), [], ["run model=m model.train.since=1980 name=A_like_B"]),
        (Origin("a", YEARS, {"window": 3}), [], ["run model=m model.train.window=3 name=A_like_B"]),
        (
            Origin("b", YEARS),
            ["data.dir=my polls"],
            ["run model=m 'data.dir=my polls' name=A_like_B"],
        ),
        (Origin("b"), [], None),
    ],
)
def test_a_difference_in_training_or_data_comes_with_its_remedy(entry, origin, overrides, commands):
    a = entry("A", [[1], [2]], facts={"origin": Origin("a", YEARS), "overrides": ["model=m"]})
    b = entry("B", [[2], [1]], facts={"origin": origin, "overrides": ["model=n", *overrides]})
    for pair in ((a, b), (b, a)):
        runs = "".join(compare(*pair).notes).split("\n  ballotbench ")[1:-1]
        if commands is None:
            # The files changed between the runs, so both are made again.
            assert sorted(line.split()[1] for line in runs) == ["model=m", "model=n"]
        else:
            assert runs == commands
