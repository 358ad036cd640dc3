"""Lists of polls that were scraped, pasted or kept for several offices. All are made up."""

import json

import pandas as pd
import pytest

from ballotbench.data.dataset import bundled
from ballotbench.readers.folder import read_folder


@pytest.fixture
def read(tmp_path):
    def read_polls(text, office="senate", name="polls.csv", hints=None):
        (tmp_path / name).write_text(text)
        if hints:
            (tmp_path / "reading.yaml").write_text(f"{name}: {hints}")
        return read_folder(tmp_path, bundled(office))

    return read_polls


TABLE = ["B,10/1 - 10/3,600 LV", "C,6/1 - 6/3,700 LV", "D,2/1 - 2/3,800 LV", "E,12/1 - 12/3,900 LV"]
NEWER_TABLE = ["A,10/8 - 10/9,500 LV", *TABLE]


@pytest.mark.parametrize("rows", [TABLE + NEWER_TABLE, NEWER_TABLE + TABLE])
def test_a_table_that_was_pasted_twice_does_not_move_to_an_earlier_year(read, rows):
    lines = [f"{number},OH,2018,{row},50,40\n" for number, row in enumerate(rows)]
    polls = read("id,state,year,poll,date,sample,dem,rep\n" + "".join(lines)).tables["polls"]
    years = set(zip(polls["pollster"], polls["end_date"].dt.year, strict=True))
    assert years == {("A", 2018), ("B", 2018), ("C", 2018), ("D", 2018), ("E", 2017)}


def test_no_year_is_offered_for_a_list_that_shows_none(read):
    folder = read("state,date,dem,rep,spread\nOH,10/1 - 10/3,50,40,Brown +10\n")
    assert "election: YEAR" in folder.problems[0]
    assert folder.advice == ""


def test_the_year_of_a_pair_of_nominees_is_offered(read):
    folder = read(
        "state,date,dem,rep,spread\nOH,10/1 - 10/3,50,40,Brown +10\nOH,9/1 - 9/3,44,45,Renacci +1\n"
    )
    assert "value: {election: 2018}" in folder.advice


@pytest.mark.parametrize("header", ["election", "type", "ElectionType"])
@pytest.mark.parametrize(("office", "share"), [("senate", 48), ("governor", 39)])
def test_a_column_of_offices_is_known_by_its_cells(read, header, office, share):
    text = (
        f"{header},state,date,dem,rep\nSen,OH,2022-10-01,48,47\nGov,OH,2022-10-01,39,55\n"
        "generic-ballot,,2022-10-01,45,45\n"
    )
    assert read(text, office).tables["polls"]["dem"].tolist() == [share]


def test_a_column_headed_election_without_years_can_be_ignored(read):
    folder = read("Election,state,date,dem,rep\nOhio,OH,2022-10-01,48,47\n")
    assert "ignore: [Election]" in folder.advice


def test_the_office_is_offered_for_a_file_of_a_presidential_year(read):
    text = "state,date,dem,rep\nOH,2024-10-01,48,47\n"
    assert "value: {office: senate}" in read(text).advice
    assert read(text, hints="{value: {office: senate}}").tables["polls"]["dem"].tolist() == [48]


def test_every_row_of_a_race_that_was_not_held_is_named(read):
    rows = [f"{state},2018-10-0{day},48,47\n" for state in ("OH", "IL") for day in (1, 2)]
    assert "skip_rows: [4, 5]" in read("state,date,dem,rep\n" + "".join(rows)).advice


def question(dem, rep, rival="Renacci"):
    answers = [
        {"choice": rival, "party": "Rep", "pct": rep},
        {"choice": "Brown", "party": "Dem", "pct": dem},
        {"choice": "Other", "pct": 2},
    ]
    return {"state": "Ohio", "endDate": "2018-10-01", "pollster": "A", "answers": answers}


def test_nested_answers_are_read_question_by_question(read):
    questions = [question(50, 40), question("51.5", "42"), question(55, 35, rival="Gibbons")]
    polls = read(json.dumps(questions), name="polls.json").tables["polls"]
    assert polls[["dem", "rep"]].to_numpy().tolist() == [[50, 40], [51.5, 42]]


def test_a_question_without_answers_is_refused_by_its_row(read):
    questions = [question(50, 40), question(51, 41) | {"answers": []}]
    assert "row 2: answers" in read(json.dumps(questions), name="polls.json").problems[0]


def test_stray_numbers_beside_a_workbooks_table_cost_no_poll(tmp_path):
    rows = [["state", "date", "dem", "rep", None], ["OH", "2022-10-01", 48, 47, 95]]
    pd.DataFrame(rows).to_excel(tmp_path / "polls.xlsx", header=False, index=False)
    assert "ignore: [column 5]" in read_folder(tmp_path, bundled("senate")).advice


def test_many_late_polls_get_one_note(read):
    rows = [f"OH,2022-11-{day:02},48,47\n" for day in (1, 20, 21, 22, 23)]
    folder = read("state,date,dem,rep\n" + "".join(rows))
    assert len(folder.tables["polls"]) == 1
    late = [note for note in folder.notes if "after the election" in note]
    assert len(late) == 1
    assert "4 rows (3-6)" in late[0]
