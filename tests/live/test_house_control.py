"""Control of the House, against plain arithmetic on the same draws."""

import json

import numpy as np
import pandas as pd
import pytest
from house import YEAR, drawn_shares, live_house, seats_in, uncontested

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.offices.house import HOUSE
from ballotbench.offices.races import Races


def test_the_seats_count_the_uncontested_districts():
    seats, counted = live_house().college, seats_in(drawn_shares())
    assert (seats.total, seats.needed, seats.tie) == (435, (218, 218), 0)
    assert sum(seats.fixed) == len(uncontested()) > 20
    np.testing.assert_allclose(seats.chances, np.bincount(counted, minlength=436) / len(counted))
    assert 0.1 < seats.win < 0.9 and seats.win == pytest.approx((counted >= 218).mean())


def test_the_tipping_point_is_the_median_of_all_435_districts():
    safe = uncontested().map({"D": 100.0, "R": 0.0})
    shares = np.hstack([drawn_shares(), np.tile(safe, (len(drawn_shares()), 1))])
    units = drawn_shares().columns.append(safe.index)
    expected = units[np.argsort(shares, axis=1)[:, 217]].value_counts(normalize=True)
    difference = live_house().college.tipping.sub(expected, fill_value=0)
    # Leads are sorted to a 30,000th of a point, so a draw in thousands may swap two districts.
    assert difference.abs().sum() < 0.003


def test_the_seats_follow_the_national_vote():
    seats, counted = live_house().college, seats_in(drawn_shares())
    groups = counted.groupby((2 * drawn_shares().mean(axis=1)).round() / 2)
    expected = pd.DataFrame(
        {
            "chance": groups.size() / len(counted),
            "seats": groups.mean(),
            "lo80": groups.agg(np.quantile, 0.1, method="inverted_cdf"),
            "hi80": groups.agg(np.quantile, 0.9, method="inverted_cdf"),
            "win_chance": groups.agg(lambda won: (won >= 218).mean()),
        }
    )[groups.size() >= 100]
    assert seats.by_vote.index.tolist() == expected.index.tolist()
    np.testing.assert_allclose(seats.by_vote, expected)
    is_near = (drawn_shares().mean(axis=1) - seats.break_even).abs() < 0.25
    assert (counted[is_near] >= 218).mean() == pytest.approx(0.5, abs=0.08)


def test_a_what_if_keeps_the_draws_in_which_it_comes_true():
    live = live_house().supposing({"CO08": "dem", "California 13th": "rep"}, shift=1)
    shifted = drawn_shares() + 1
    kept = shifted[(shifted["CO-8"] > 50) & (shifted["CA-13"] < 50)]
    assert live.condition_chance == len(kept) / len(shifted)
    assert live.college.mean == pytest.approx(seats_in(kept).mean())
    assert live.college.win == pytest.approx((seats_in(kept) >= 218).mean())
    np.testing.assert_allclose(live.table["win_prob"], (kept > 50).mean(), atol=0.001)


@pytest.mark.parametrize(
    ("unit", "message"),
    [
        ("AL-1", "AL-1 is not contested, and already counts as Republican"),
        ("TX", "Texas has 38 districts in 2022. Say which"),
        ("TX-39", "there is no TX-39"),
        ("Narnia 3", "is not a district"),
    ],
)
def test_a_what_if_names_a_contested_district(unit, message):
    with pytest.raises(UserError, match=message):
        live_house().supposing({unit: "dem"})


def test_stored_races_remember_the_uncontested_districts():
    stored = Races.from_json(bundled(HOUSE).races.as_json)
    assert stored.uncontested(YEAR) == uncontested().to_dict()


def test_the_command_fits_one_screen_and_json_has_the_rest(ballotbench, home):
    command = ["forecast", "office=house", "model=fundamentals", f"election={YEAR}", "draws=4000"]
    lines = ballotbench(*command).stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    answer = json.loads(ballotbench(*command, "--format", "json").stdout)
    by_vote = pd.DataFrame(answer["seats_by_vote"]).set_index("vote")
    votes, seats = (line.split()[1:] for line in lines if line.startswith(("  Vote", "  Seats")))
    assert seats == [f"{by_vote['seats'][float(vote)]:.0f}" for vote in votes]
    assert f"(even at {answer['break_even_vote']:.1f})" in "".join(lines)
