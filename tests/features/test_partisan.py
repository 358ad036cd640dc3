"""Partisan polls, on synthetic data: reading their marks, treating them, and learning how."""

import numpy as np
import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.data.sponsors import marks_in_names, sponsors
from ballotbench.features.aggregator import Averaging, average_polls, pool_polls
from ballotbench.features.aggregator.partisan import (
    PartisanEffect,
    learn_partisan_effects,
    partisan_effect,
)

DAY = pd.Timestamp("2026-10-20")
LEARNT = pd.DataFrame({"through": [2024, 2026], "shift": [2.0, 9.0], "weight": [0.5, 0.1]})


def polls(dem, partisan):
    rows = pd.DataFrame({"dem": dem, "partisan": partisan, "unit": "TX", "date": DAY})
    return rows.assign(rep=100 - rows["dem"])


def pool(rows, **settings):
    return pool_polls(rows, 2026, [DAY], Averaging(**settings), learnt=LEARNT).iloc[0]


def cycle(election, lean, seed=0):
    """Forty spells of polling, each with six public polls and one that leans to each side."""
    random = np.random.default_rng(seed)
    sides = np.tile([1, -1, 0, 0, 0, 0, 0, 0], 40)
    dem = np.repeat(random.uniform(40, 60, 40), 8) + lean * sides + random.normal(0, 2.5, 320)
    # The partisan polls come first, since a poll is compared with those that follow it.
    spell, day = np.divmod(np.arange(320), 8)
    dates = pd.Timestamp(election, 1, 1) + pd.to_timedelta(25 * (spell // 4) + day, "D")
    return polls(dem, pd.Series(sides).map({1: "D", -1: "R"})).assign(
        election=election, unit=spell % 4, date=dates
    )


def test_marks_are_read_as_publishers_spell_them():
    sides = {
        "D": ["DEM", "d", "Democratic", " Dem "],
        "R": ["REP", "r", "GOP", "REP,REF"],
        "other": ["IND", "LIB", "true", "Sponsor", "1.0"],
        "none": ["", "NO", "False", "0", "Nonpartisan", "non-partisan", "None", "REP,DEM", None],
    }
    for side, marks in sides.items():
        assert set(sponsors(pd.Series(marks)).fillna("none")) == {side}


def test_only_a_party_in_brackets_marks_a_pollsters_name():
    names = ["A (D)", "B (R)[a]", "C (R-Smith)", "A (D)/B (R)", "E (MRG)", "F (R.L. Gray)", None]
    marked = sponsors(marks_in_names(pd.Series(names))).fillna("").tolist()
    assert marked == ["D", "R", "R", "", "", "", ""]


@pytest.mark.parametrize(("mark", "share"), [("D", 53), ("REP", 57), ("other", 55)])
def test_a_partisan_poll_is_shifted_against_its_sponsor_and_counts_for_less(mark, share):
    plain, marked = pool(polls([55], None)), pool(polls([55], mark))
    assert marked["dem"] == pytest.approx(share)
    assert marked["precision"] == pytest.approx(plain["precision"] / 2)
    assert pool(polls([55], mark), partisan=False).equals(plain)


def test_a_poll_with_half_its_races_weight_gets_half_the_shift_in_averages_and_pools():
    rows = polls([58, 50], ["D", None])
    average = average_polls(rows, [DAY], Averaging(), learnt=LEARNT)["dem"].item()
    assert average == pytest.approx((0.5 * 57 + 50) / 1.5)
    assert pool(rows)["dem"] == pytest.approx(average)


def test_a_planted_lean_is_learnt_and_none_is_invented():
    leaning = learn_partisan_effects([cycle(2010, 3)]).iloc[0]
    assert leaning["polls"] == 80
    assert leaning["shift"] == pytest.approx(3 * 80 / 90, abs=0.5)
    assert 0.3 < leaning["weight"] < 0.7
    fair = learn_partisan_effects([cycle(2010, 0)]).iloc[0]
    assert abs(fair["shift"]) < 0.5
    assert fair["weight"] > 0.8


def test_the_public_polls_before_a_partisan_one_do_not_measure_its_lean():
    rows = cycle(2010, 3)
    public = rows[rows["partisan"].isna()]
    before = public.assign(date=public["date"] - pd.Timedelta(days=8), dem=30, rep=70)
    with_them = learn_partisan_effects([pd.concat([rows, before])])
    assert with_them["shift"].item() == learn_partisan_effects([rows])["shift"].item()


def test_a_cycle_learns_nothing_from_itself_or_from_later_ones():
    one, other = (
        learn_partisan_effects([pd.concat([cycle(2010, 3), cycle(2012, lean), cycle(2014, lean)])])
        for lean in (0, 8)
    )
    assert partisan_effect(2010, one) == PartisanEffect()
    assert partisan_effect(2012, one) == partisan_effect(2012, other) != PartisanEffect()
    assert partisan_effect(2014, one).shift < partisan_effect(2014, other).shift


def senate_folder(folder, text):
    (folder / "senate").mkdir(parents=True)
    (folder / "senate/polls.csv").write_text(text)
    return bb.load_data(folder, office="senate")


def test_every_kind_of_mark_in_a_users_file_is_read(tmp_path, caplog):
    data = senate_folder(
        tmp_path,
        "state,date,dem,rep,pollster,partisan,internal,sponsor_candidate_party\n"
        "TX,2026-10-01,48,47,A,DEM,true,\n"
        "TX,2026-10-02,48,47,B,,true,REP\n"
        "TX,2026-10-03,48,47,C (R),,,\n"
        "TX,2026-10-04,48,47,D,,true,\n"
        "TX,2026-10-05,48,47,E,,false,\n",
    )
    assert data["polls"]["partisan"].fillna("").tolist() == ["D", "R", "R", "other", ""]
    assert "from row 5, are partisan or internal, but not marked D or R" in caplog.text


def test_a_live_forecast_shifts_a_partisan_poll_and_says_so(tmp_path):
    text = "state,date,dem,rep,partisan\nTX,2026-10-20,50,50,DEM\nOH,2026-10-20,50,50,\n"
    data = senate_folder(tmp_path, text)
    live = bb.forecast_election(bb.models.PollAverage(), data, election=2026, draws=100)
    effect = partisan_effect(2026)
    shares = live.table["share"]
    assert shares[["TX", "OH"]].tolist() == pytest.approx([50 - effect.shift, 50])
    assert [note for note in live.notes if "partisan" in note] == [
        f"1 partisan or internal poll: given {effect.weight:.0%} of the usual weight, "
        f"and shifted up to {effect.shift:.1f} points against the sponsor."
    ]
