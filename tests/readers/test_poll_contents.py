"""Polls are checked by what their cells hold, whatever the headers say. All are made up."""

import pytest

from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.elections.tables import parse_table
from ballotbench.readers.formats.files import read_sheet


@pytest.fixture
def read(tmp_path):
    def read_polls(text, office="senate", **hints):
        path = tmp_path / "polls.csv"
        path.write_text(text)
        sheet = read_sheet(path, bundled(office), Hints(**hints))
        polls = parse_table(sheet, "polls")
        sheet.check()
        return polls, " ".join(sheet.notes)

    return read_polls


def offers_for(read, text, office="senate"):
    with pytest.raises(UserError) as refusal:
        read(text, office)
    offers = [offer for offer in refusal.value.offers if not offer.last_resort]
    return str(refusal.value), [offer.hints for offer in offers]


@pytest.mark.parametrize(
    ("headers", "real", "hypothetical"),
    [
        ("dem_candidate,rep_candidate", "Sherrod Brown,Bernie Moreno", "Sherrod Brown,Matt Dolan"),
        ("Democrat,Republican", "Brown,Moreno", "Brown,Dolan"),
        ("x,y", "Moreno,Brown", "Brown,Dolan"),
        ("x", "Moreno vs. Brown", "Dolan vs. Brown"),
        ("race", "Ohio Senate: Brown vs. Moreno", "Ohio Senate: Brown vs. Dolan"),
        ("versus", "Moreno", "Dolan"),
    ],
)
def test_the_nominees_pick_the_match_up_under_any_header(read, headers, real, hypothetical):
    text = (
        f"state,date,{headers},dem_pct,rep_pct\n"
        f"OH,2024-02-01,{real},44,42\nOH,2024-02-01,{hypothetical},40,45\n"
    )
    polls, notes = read(text)
    assert polls["dem"].tolist() == [44]
    assert "Set aside 1 poll question" in notes


def test_the_presidential_nominees_pick_the_match_up(read):
    text = "state,date,who,dem,rep\nPA,2024-10-01,Trump,48,47\nPA,2024-10-02,Haley,44,49\n"
    assert read(text, "president")[0]["dem"].tolist() == [48]


def test_match_ups_without_nominees_are_listed_and_each_is_offered(read):
    text = (
        "state,date,matchup,dem,rep\n"
        "NH,2026-03-01,Blue vs Early,50,40\nNH,2026-09-01,Blue vs Late,47,45\n"
    )
    message, offers = offers_for(read, text)
    assert "Blue v Early" in message
    assert "Blue v Late" in message
    assert offers == [
        {"drop": {"matchup": ["Blue vs Early"]}},
        {"drop": {"matchup": ["Blue vs Late"]}},
    ]


@pytest.mark.parametrize(
    ("header", "first", "second"),
    [("leader", "Brown", "Tie"), ("incumbent", "Brown", "Portman"), ("dem_status", "up", "down")],
)
def test_other_columns_of_words_pick_no_match_up(read, header, first, second):
    text = f"state,date,{header},dem,rep\nOH,2024-10-01,{first},48,47\n"
    assert len(read(text + f"OH,2024-10-02,{second},47,47\n")[0]) == 2


def test_a_header_with_another_candidate_is_not_the_nominees(read):
    text = "state,date,Sherrod Brown (D),Bernie Moreno (R),Matt Dolan (R)\n"
    polls, _ = read(text + "OH,2024-02-01,44,42,\nOH,2024-02-02,40,,45\n")
    assert polls["rep"].tolist() == [42]


def test_a_misspelt_nominee_is_refused_beside_the_right_spelling(read):
    text = "state,date,opponent,dem,rep\nOH,2024-10-01,Bernie Moreno,48,47\n"
    _, offers = offers_for(read, text + "OH,2024-10-02,Bernie Morena,47,47\n")
    assert offers == [{"rename": {"Bernie Morena": "Bernie Moreno"}}]


def test_primaries_in_an_unused_column_are_refused(read):
    text = "state,date,kind,dem,rep\nOH,2024-10-01,general,48,47\nOH,2024-02-02,primary,47,47\n"
    assert offers_for(read, text)[1][0] == {"drop": {"kind": ["primary"]}}


@pytest.mark.parametrize("size", ["0", "LV", ""])
def test_a_sample_without_a_size_is_unknown(read, size):
    text = f"state,date,sample,dem,rep\nPA,2024-10-01,700 LV,48,47\nPA,2024-10-02,{size},47,47\n"
    sizes = read(text, "president")[0]["sample_size"]
    assert sizes.fillna(-1).tolist() == [700, -1]


@pytest.mark.parametrize(
    ("header", "poll"),
    [
        ("state,date,dem,rep\n", "PA,2028-10-01,50,45\n"),
        ("state,date,party,pct\n", "PA,2028-10-01,D,50\nPA,2028-10-01,R,45\n"),
    ],
)
def test_identical_rows_are_one_poll(read, header, poll):
    polls, notes = read(header + 3 * poll, "president")
    assert polls["dem"].tolist() == [50]
    assert "the same as an earlier row" in notes


def test_a_poll_of_the_year_before_is_for_the_next_election(read):
    text = "year,state,end_date,dem,rep\n2025,OH,2025-08-01,44,49\n2025,VA,2025-08-01,50,42\n"
    polls, _ = read(text, "governor")
    assert polls[["election", "unit"]].to_numpy().tolist() == [[2026, "OH"]]


def test_the_latest_election_is_offered_for_a_poll_of_years_before(read):
    text = "state,end_date,dem,rep\nAK,2023-05-01,44,44\nAK,2026-02-01,46,47\n"
    _, [hints] = offers_for(read, text)
    assert read(text, **hints)[0]["election"].tolist() == [2026, 2026]


def test_a_blank_row_for_a_state_with_no_race_is_set_aside(read):
    polls, notes = read("state,date,dem,rep\nOH,2024-10-01,48,47\nIowa,,No race,\n")
    assert len(polls) == 1
    assert "row 3" in notes


def test_unknown_headers_get_offers_by_their_cells(read):
    text = "state,date,moe,blue,red\nOH,2024-10-01,3.5,48,47\n"
    assert offers_for(read, text)[1] == [
        {"column": {"dem": "blue", "rep": "red"}},
        {"column": {"dem": "red", "rep": "blue"}},
    ]


@pytest.mark.parametrize(
    ("headers", "ohio", "montana"),
    [
        ("party_a,pct_a,party_b,pct_b", "D,51,R,49", "R,54,D,46"),
        ("margin", "Brown +2", "Sheehy +8"),
    ],
)
def test_the_democrat_need_not_have_a_column(read, headers, ohio, montana):
    polls, _ = read(f"state,date,{headers}\nOH,2024-10-01,{ohio}\nMT,2024-10-01,{montana}\n")
    assert polls[["dem", "rep"]].to_numpy().tolist() == [[51, 49], [46, 54]]


def test_the_nominees_show_the_state_and_the_year_of_a_list(read):
    _, offers = offers_for(read, "Poll,Date,Moreno (R),Brown (D)\nA,10/1 - 10/3,48,47\n")
    assert offers == [{"value": {"state": "OH", "election": 2024}}]
