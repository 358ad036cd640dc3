"""Folders for the Senate and for governors. Their figures are synthetic."""

import shutil

import pytest

from ballotbench import load_data
from ballotbench.core.errors import UserError
from ballotbench.core.names import alike
from ballotbench.data.bundle import DATA_DIR
from ballotbench.data.dataset import bundled
from ballotbench.sources.polls import fetched_polls

PLAIN = "state,date,dem,rep|GA,{0}-10-01,48,47|US,{0}-10-02,49,44"
NOMINEES = "state,party,name|GA,D,Jon Ossoff|GA,R,Mike Collins|NE,D,Dan Osborn|NE,R,Pete Ricketts"
QUESTIONS = {
    "GA": ("Jon Ossoff,DEM,50 & Mike Collins,REP,44", "Jon Ossoff,DEM,46 & Brian Kemp,REP,47"),
    "NE": (
        "Dan Osborn,IND,45 & Pete Ricketts,REP,46 & Cindy Burbank,DEM,3",
        "Cindy Burbank,DEM,38 & Pete Ricketts,REP,52",
        "William J. Forbes,DEM,35 & Pete Ricketts,REP,53",
    ),
    "AK": (
        "Mary Peltola,DEM,48 & Dan Sullivan,REP,47",
        "Generic Democrat,DEM,40 & Dan Sullivan,REP,49",
    ),
}
LIST = "state,question_id,office_type,cycle,date,candidate_name,party,pct|" + "|".join(
    f"{state},{state}{number},U.S. Senate,2026,2026-05-01,{answer}"
    for state, questions in QUESTIONS.items()
    for number, question in enumerate(questions)
    for answer in question.split(" & ")
)


@pytest.fixture
def folder(tmp_path):
    def write(**files):
        for name, text in files.items():
            path = tmp_path / f"{name.replace('__', '/')}.csv"
            path.parent.mkdir(exist_ok=True)
            path.write_text(text.replace("|", "\n"), encoding="utf-8")
        return tmp_path

    return write


def polls_of(data):
    return data["polls"][["election", "unit", "dem"]].to_numpy().tolist()


def test_a_file_is_of_the_office_of_its_folder_its_column_or_its_midterm(folder):
    home = folder(polls=PLAIN.format(2020), senate__polls=PLAIN.format(2022))
    assert polls_of(load_data(home)) == [[2020, "GA", 48], [2020, "US", 49]]
    assert polls_of(load_data(home, office="senate")) == [[2022, "GA", 48], [2022, "US", 49]]
    assert load_data(home / "senate", office="senate").own_rows == {"polls": {2022: 2}}
    with pytest.raises(UserError, match="office=senate"):
        load_data(home / "senate")
    with pytest.raises(UserError, match=r"no table for office=governor\. Put the files in"):
        load_data(home, office="governor")
    folder(polls=PLAIN.format(2026))
    assert load_data(home, office="governor").own_rows == {"polls": {2026: 2}}
    # Without an office it is still what it always was: early polls for president.
    assert load_data(home).own_rows == {"polls": {2028: 2}}
    offices = ("President,51", "U.S. Senate,52", "Governor,53", "Lt. Governor,4", "State Senate,5")
    folder(polls="office,dem,rep,state,date|" + "|".join(f"{o},45,NC,2020-10-01" for o in offices))
    for office, share in (("president", 51), ("senate", 52), ("governor", 53)):
        assert polls_of(load_data(home, office=office))[0] == [2020, "NC", share]


def test_national_tables_and_the_presidents_results_serve_every_office(folder):
    home = folder(
        approval="election,date,approve,disapprove|2026,2026-05-01,40,55|2028,2028-05-01,41,54",
        generic_ballot="Date,Democrats,Republicans|2026-05-01,48,43",
        results="year,state,dem,rep|2024,Ohio,1500,500",
    )
    senate = load_data(home, office="senate")
    assert senate.own_rows == {
        "presidential_results": {2024: 1},
        "approval": {2026: 1, 2028: 1},
        "generic_ballot": {2026: 1},
    }
    assert senate.presidential_outcomes.loc[(2024, "OH"), "actual"] == 75
    assert senate.outcomes.equals(bundled("senate").outcomes)
    assert load_data(home).own_rows["approval"] == {2028: 1}


def test_a_generic_ballot_goes_before_national_polls(folder):
    home = folder(polls=PLAIN.format(2026), generic_ballot="date,dem,rep|2026-10-20,48,43")
    assert polls_of(load_data(home, office="senate")) == [[2026, "GA", 48]]


def test_results_of_two_offices_fill_both_tables(folder):
    home = folder(
        results="year,state,office,dem,rep|2024,OH,President,300,700|2024,OH,Senate,400,600"
    )
    data = load_data(home, office="senate")
    shares = data.presidential_outcomes["actual"], data.outcomes["actual"]
    assert [share[2024, "OH"] for share in shares] == [30, 40]


def test_an_export_reads_back_as_the_bundle():
    own = load_data(DATA_DIR, office="governor", bundled=False)
    assert own.fingerprint == bundled("governor").fingerprint


def test_the_calendar_changes_of_side_and_ratings_are_read(folder):
    calendar = bundled("senate")["races"].query("election == 2026").to_csv(index=False)
    home = folder(
        races=calendar + "2026,Texas (special),TX-S1,true,,2024,TX",
        seat_changes="election,seat,party|2026,PA-3,Republican",
        ratings="state,date,rating|TX,2026-09-01,Lean R|TX-S1,2026-09-01,Toss-up|OH,2026-09-01,0.5",
    )
    data = load_data(home, office="senate")
    rated = data["ratings"].set_index("unit")["rating"].to_dict()
    assert rated == {"OH": 0.5, "TX": -1, "TX-special": 0}
    dem, rep = bundled("senate").races.fixed(2026)
    assert data.races.fixed(2026) == (dem - 1, rep)


@pytest.mark.parametrize(
    "nominees", [NOMINEES, 'State,Dem,Rep|Georgia,Ossoff,Collins|Neb.,Osborn,"RICKETTS, PETE"']
)
def test_the_questions_with_both_nominees_are_kept(folder, nominees, caplog):
    data = load_data(folder(polls=LIST, nominees=nominees), office="senate")
    assert polls_of(data) == [[2026, "AK", 48], [2026, "GA", 50], [2026, "NE", 45]]
    assert "3 poll questions on other match-ups" in caplog.text
    named = data["nominees"].query("election == 2026 and incumbent")
    assert named[["unit", "party"]].to_numpy().tolist() == [["GA", "D"], ["NE", "R"]]


def test_all_races_that_need_names_are_listed_at_once(folder):
    with pytest.raises(UserError, match=r"(?s)GA 2026: .*Brian Kemp.*NE 2026: .*Forbes") as error:
        load_data(folder(polls=LIST), office="senate")
    assert "AK" not in str(error.value).partition("match-ups")[2]
    with pytest.raises(UserError, match="If that is Jon Ossoff, spell it so"):
        load_data(folder(nominees=NOMINEES.replace("Ossoff", "Osoff")), office="senate")


def test_nominees_replace_only_their_own_office(folder):
    home = folder(senate__nominees="year,state,dem,rep|2024,OH,Sherrod Brown,Bernie Moreno")
    own, base = load_data(home, office="senate")["nominees"], bundled("senate")["nominees"]
    assert own.query("election == 2024 and office == 'senate'")["unit"].tolist() == ["OH", "OH"]
    assert (own["office"] != "senate").sum() == (base["office"] != "senate").sum()


def test_names_are_told_apart_by_more_than_the_surname():
    assert alike("Bob Casey", "Robert P. Casey Jr.") and alike("LUJAN, BEN RAY", "Ben Ray Luján")
    assert alike("Jon Ossoff - Incumbent", "Ossoff (D)")
    assert not alike("Chris Sununu", "John E. Sununu")


def test_a_poll_far_from_all_that_the_state_has_done_is_refused(folder):
    with pytest.raises(UserError, match="row 2: dem 70 and rep 20"):
        load_data(folder(polls="state,date,dem,rep|WY,2026-10-01,70,20"), office="senate")


@pytest.mark.parametrize(
    ("office", "name"), [("senate", "senate_538_2018_2022"), ("governor", "governor_538_2018_2024")]
)
def test_fivethirtyeights_lists_give_the_fetched_polls(
    sources, tmp_path, monkeypatch, office, name
):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    shutil.copy(sources / "polls" / f"{name}.csv", tmp_path / "polls.csv")
    data, key = load_data(tmp_path, office=office), ["election", "unit", "end_date", "dem", "rep"]
    own, fetched = (
        {
            row
            for row in polls[key].itertuples(index=False)
            if row.unit in data.races.targets[row[0]]
        }
        for polls in (data["polls"], fetched_polls(bundled(office)))
    )
    assert own == {row for row in fetched if row.election in data.own_rows["polls"]}
