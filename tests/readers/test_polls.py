import pandas as pd
import pytest
from reading import grade_points, read_long_polls

from ballotbench.core.errors import UserError


def question(number, dem="Ann Blue", rep="Bob Red", **changes):
    """A synthetic question, with every cell as text."""
    shared = {
        "poll_id": "7", "question_id": str(number), "cycle": "2028", "pollster": "Acme",
        "state": "", "end_date": "10/1/28", "created_at": "10/4/28 09:30", "fte_grade": "A+",
        "sample_size": "1,200", "population": "lv",
    }  # fmt: skip
    answers = [("REP", rep, "44"), ("DEM", dem, "47.5"), ("LIB", "Cy Gold", "2")]
    return [
        shared | {"party": party, "candidate_name": name, "pct": pct} | changes
        for party, name, pct in answers
    ]


def read(*questions, nominees=()):
    frame = pd.DataFrame([row for rows in questions for row in rows])
    frame.index += 2
    table = pd.DataFrame(list(nominees), columns=["party", "name", "date"])
    table = table.assign(election=2028, office="president", date=pd.to_datetime(table["date"]))
    return read_long_polls(frame.mask(frame == ""), table)


def test_each_question_becomes_a_row_dated_by_its_release():
    polls, notes = read(question(1), question(2, state="Maine CD-2"))
    assert polls.loc[3].dropna().to_dict() == {
        "election": 2028, "unit": "US", "date": pd.Timestamp("2028-10-04"), "dem": 47.5, "rep": 44,
        "end_date": pd.Timestamp("2028-10-01"), "pollster": "Acme", "sample_size": 1200,
        "population": "lv", "grade": 3, "poll_id": "7",
    }  # fmt: skip
    assert polls["unit"].to_dict() == {3: "US", 6: "ME-2"}
    assert notes == []


def test_rows_sorted_by_candidate_still_pair_within_their_question():
    first, second = question(1), question(2, pct="30")
    polls, _ = read([first[1], second[1], second[0], first[0]])
    assert polls[["dem", "rep"]].to_numpy().tolist() == [[47.5, 44], [30, 30]]


@pytest.mark.parametrize("end", ["10/1/28", "10/01/2028", "2028-10-01", "2028-10-01 00:00:00"])
def test_a_poll_with_no_release_date_is_known_two_days_after_its_fieldwork(end):
    polls, notes = read(question(1, end_date=end, created_at="", cycle=""))
    assert polls[["election", "date"]].iloc[0].tolist() == [2028, pd.Timestamp("2028-10-03")]
    assert "2 days after" in notes[0]


def test_several_match_ups_without_nominees_are_refused_by_name():
    with pytest.raises(UserError, match=r"Ann Blue v Bob Red; Di Teal v Bob Red.*nominees\.csv"):
        read(question(1), question(2, dem="Di Teal"))


def test_nominees_pick_the_match_up_and_the_rest_is_reported():
    polls, notes = read(
        question(1, dem="Ann B. Blue Jr."),
        question(2, dem="Di Teal"),
        question(3, dem="Ann B. Blue Jr.", rep="Bob Red Jr."),
        nominees=[("D", "Annie Blue", "2028-11-01"), ("R", "Bob Red", "2028-07-01")],
    )
    assert polls.index.tolist() == [3]
    assert "2 poll questions on candidates who were not then the nominees" in notes[0]


def test_a_surname_that_fits_two_candidates_is_refused():
    with pytest.raises(UserError, match="could be Bob Red or Eve Red"):
        read(question(1), question(2, rep="Eve Red"), nominees=[("R", "Red", "2028-07-01")])


def test_after_a_change_of_nominee_only_new_fieldwork_on_the_new_one_counts():
    before = {"end_date": "7/1/28", "created_at": "7/2/28"}
    polls, _ = read(
        question(1, **before),
        question(2, dem="Di Teal", **before),
        question(3, dem="Di Teal", end_date="7/1/28"),
        question(4, end_date="7/1/28"),
        question(5, dem="Di Teal"),
        nominees=[("D", "Ann Blue", "2028-03-01"), ("D", "Di Teal", "2028-08-01")],
    )
    assert polls.index.tolist() == [3, 15]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"office_type": "U.S. Senate"}, "another office"),
        ({"stage": "primary"}, "a primary"),
        ({"subpopulation": "d"}, "a subgroup"),
        ({"ranked_choice_reallocated": "TRUE"}, "ranked-choice"),
        ({"party": "DEM"}, "exactly one Democrat"),
    ],
)
def test_a_question_on_something_else_is_set_aside_with_its_row(change, reason):
    polls, notes = read(question(1), question(2, **change))
    assert polls.index.tolist() == [3]
    assert reason in notes[0]
    assert "row 5" in notes[0]


@pytest.mark.parametrize(
    "change",
    [
        {"pct": ""},
        {"pct": "most"},
        {"end_date": "31/10/28"},
        {"created_at": "soon"},
        {"state": "Ohoi"},
        {"fte_grade": "Z"},
        {"sample_size": "many"},
    ],
)
def test_a_bad_cell_is_refused_with_its_row(change):
    with pytest.raises(UserError, match=r"row 6|rows \(6 and 7\)"):
        read(question(1), question(2, **change))


def test_a_file_with_no_usable_question_is_refused():
    with pytest.raises(UserError, match="on a primary"):
        read(question(1, stage="primary"))


def test_a_missing_column_is_named():
    with pytest.raises(UserError, match="Check the parties"):
        read([{key: row[key] for key in row if key != "party"} for row in question(1)])


def test_grades_run_from_0_to_3():
    grades = ["F", "C+", " a+", "A/B°", "2.9", 3.0, "", None]
    expected = [0, 1.5, 3, 2.375, 2.9, 3, None, None]
    assert list(map(grade_points, grades)) == pytest.approx(expected, nan_ok=True)
    assert grade_points("3.5") is None
