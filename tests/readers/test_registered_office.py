"""A data folder for an office that a user has registered. Its figures are synthetic."""

import pandas as pd
import pytest

from ballotbench import load_data, offices
from ballotbench.core.errors import UserError
from ballotbench.offices import register_office
from ballotbench.offices.office import Control, Office, Words
from ballotbench.offices.races import Races


def auditor_races(office, tables):
    states = ["MN", "OH", "VT"]
    calendar = pd.DataFrame([(y, s, s) for y in (2018, 2022, 2026) for s in states])
    return Races(calendar.set_axis(["election", "unit", "state"], axis=1), office)


def register(**properties):
    words = Words.plain("state_auditor")
    defaults = {"has_national_vote": False, "control": Control.NONE, "make_races": auditor_races}
    register_office(Office("state_auditor", words, **(defaults | properties)))


@pytest.fixture(autouse=True)
def forget_registered_offices(monkeypatch):
    monkeypatch.setattr(offices, "_registered", {})


def write(folder, **files):
    folder.mkdir(exist_ok=True)
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text.replace("|", "\n"))


LIKE_GOVERNOR = {"nominees_by_race": True, "named_by_state": True, "has_midterms": True}


@pytest.mark.parametrize("properties", [{}, LIKE_GOVERNOR])
def test_the_subfolder_of_its_name_is_read(tmp_path, properties):
    register(**properties)
    write(tmp_path, polls="state,date,dem,rep|PA,2024-10-01,48,47")
    write(
        tmp_path / "state_auditor",
        results="year,state,dem,rep|2022,Minnesota,550,450|2022,Ohio,400,600",
        polls="state,date,dem,rep|Ohio,2026-10-01,44,50",
    )
    data = load_data(tmp_path, office="state_auditor")
    assert data.outcomes.loc[2022, "actual"].to_dict() == {"MN": 55, "OH": 40}
    assert data["polls"][["election", "unit", "dem"]].to_numpy().tolist() == [[2026, "OH", 44]]
    assert load_data(tmp_path / "state_auditor", office="state_auditor") == data
    assert load_data(tmp_path).own_rows == {"polls": {2024: 1}}


def test_its_name_is_found_in_an_office_column(tmp_path):
    register(**LIKE_GOVERNOR)
    rows = "2022,OH,State Auditor,400,600|2022,OH,Governor,300,700"
    write(tmp_path, results=f"year,state,race,dem,rep|{rows}")
    assert load_data(tmp_path, office="state_auditor").outcomes["actual"].tolist() == [40]
    assert load_data(tmp_path, office="governor").outcomes["actual"][2022].tolist() == [30]


def test_its_nominees_pick_the_poll_questions(tmp_path):
    register(**LIKE_GOVERNOR)
    answers = ["1,First,D,45", "1,Rival,R,48", "2,Second,D,40", "2,Rival,R,50"]
    polls = "|".join(f"OH,2026-05-01,{answer}" for answer in answers)
    write(
        tmp_path / "state_auditor",
        nominees="state,dem,rep|OH,Second,Rival",
        polls=f"state,date,question_id,candidate,party,pct|{polls}",
    )
    assert load_data(tmp_path, office="state_auditor")["polls"]["dem"].tolist() == [40]


def test_its_calendar_can_come_from_the_folder(tmp_path):
    register(**LIKE_GOVERNOR, make_races=offices.find_office("governor").make_races)
    write(
        tmp_path / "state_auditor",
        races="election,unit,seat,scored|2022,OH,OH,true|2026,OH,OH,true",
        results="year,state,dem,rep|2022,Ohio,400,600",
    )
    data = load_data(tmp_path, office="state_auditor")
    assert data.races.targets == {2022: {"OH"}, 2026: {"OH"}}
    assert data.outcomes["actual"].tolist() == [40]


def test_messages_name_it(tmp_path):
    register(**LIKE_GOVERNOR)
    write(tmp_path / "state_auditor", results="year,state,dem,rep|2022,Texas,400,600")
    with pytest.raises(UserError, match="Texas has no state_auditor race in 2022"):
        load_data(tmp_path, office="state_auditor")
    with pytest.raises(UserError, match="or give office=state_auditor"):
        load_data(tmp_path)
