"""Results are checked by what their cells hold. The counts are made up."""

import pytest

import ballotbench as bb
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.readers.elections.results import read_results

COUNTIES = "state,county,candidate,party,votes|OH,N,Ann Blue,DEM,1200000|OH,N,Bo Red,REP,900000|"
WITHOUT_A_CITY = "state,county,dem,rep|PA,Rest,2850000,3400000|GA,All,2548000,2663000"


@pytest.fixture
def read(tmp_path):
    def read_shares(text, office="senate", year=2026, **hints):
        path = tmp_path / "count.csv"
        path.write_text(text.replace("|", "\n"))
        hints = {name.removeprefix("results_"): hint for name, hint in hints.items()}
        outcomes, notes = read_results(path, bundled(office), [year], **hints)
        return outcomes["actual"].droplevel("election").round(2).to_dict(), " ".join(notes)

    return read_shares


@pytest.mark.parametrize(
    "spelling",
    ["Ann B. Blue,DEM", '"BLUE, ANN",', "Blue Ann,Democrat", ",DEM", "Ann Blue / Al Mate,DEM"],
)
def test_one_persons_spellings_are_added_up(read, spelling):
    shares, _ = read(f"{COUNTIES}OH,S,{spelling},800000|OH,S,Bo Red,REP,1100000")
    assert shares == {"OH": 50}


@pytest.mark.parametrize(
    ("office", "year", "right", "wrong"),
    [("senate", 2026, "Ann Blue", "Ann Bleu"), ("president", 2024, "Harris", "Haris")],
)
def test_a_name_that_is_nearly_the_nominees_is_refused(read, office, year, right, wrong):
    text = (
        f"state,county,candidate,party,votes|OH,N,{right},DEM,1800000|OH,N,Trump,REP,2000000|"
        f"OH,S,{wrong},DEM,750000|OH,S,Trump,REP,1150000"
    )
    with pytest.raises(UserError, match=f"'{wrong}' has votes only where '{right}'") as refusal:
        read(text, office, year)
    assert refusal.value.offers[0].hints == {"results_rename": {wrong: right}}


def test_namesakes_on_one_ballot_are_two_people(read):
    assert read(COUNTIES + "OH,N,Bo J. Red,REP,600000|OH,N,Al Gray,LIB,90000")[0] == {"OH": 57.14}


def test_a_place_with_the_votes_of_all_others_is_their_total(read):
    text = "state,county,dem,rep|OH,N,1200000,900000|OH,S,800000,1100000|OH,Ohio,2000000,2000000"
    shares, notes = read(text)
    assert shares == {"OH": 50}
    assert "Totals stand for their parts by county" in notes


def test_a_count_below_the_certified_one_is_not_scored(read):
    shares, notes = read(WITHOUT_A_CITY, "president", 2024)
    assert shares == {"GA": 48.9}
    assert "PA 2024 has 89.7% of the certified vote" in notes


def test_an_incomplete_count_that_is_asked_for_is_marked(home, ballotbench):
    (home / "mine.csv").write_text("state,share\nPA,49.6\n")
    (home / "count.csv").write_text(WITHOUT_A_CITY.replace("|", "\n"))
    scored = bb.score("mine.csv", election=2024, results="count.csv", results_keep_incomplete=True)
    assert scored.scores["rmse"] == pytest.approx(4)
    assert "an incomplete count in PA 2024" in str(scored.scope) + str(scored.notes)


def test_an_incomplete_count_does_not_enter_a_data_folder(tmp_path):
    text = WITHOUT_A_CITY.replace("state,", "election,state,").replace("|", "\n2024,")
    (tmp_path / "results.csv").write_text(text)
    assert list(bb.load_data(tmp_path).outcomes.loc[2024].index) == ["GA"]
    (tmp_path / "reading.yaml").write_text("results.csv: {keep_incomplete: true}")
    assert list(bb.load_data(tmp_path).outcomes.loc[2024].index) == ["GA", "PA"]


@pytest.mark.parametrize(
    "text",
    [
        "state,dem,rep,% reporting|OH,2000000,2000000,71|NH,300000,300000,>95%",
        "state,dem,rep,pct_in|OH,50,50,0.71|NH,50,50,1",
        "state,dem,rep,precincts_reporting,precincts_total|OH,50,50,60,90|NH,50,50,30,30",
        "state,dem,rep|OH,700000,700000|NH,300000,300000",
        COUNTIES + "OH,S,Bo Red,REP,1100000|NH,N,Cy Blue,DEM,300000|NH,N,Di Red,REP,300000",
    ],
)
def test_without_a_certified_count_other_evidence_decides(read, text):
    shares, notes = read(text)
    assert shares == {"NH": 50}
    assert "not a complete count: OH 2026" in notes


def test_a_file_with_no_complete_count_is_refused_with_the_way_on(read):
    with pytest.raises(UserError, match="no count is complete") as refusal:
        read("state,dem,rep|OH,700000,700000")
    assert read("state,dem,rep|OH,700000,700000", **refusal.value.offers[0].hints)[0] == {"OH": 50}


@pytest.mark.parametrize(
    "text",
    [
        "state,margin|CA,D+20|WY,R+46",
        "state,margin|CA,Harris +20|WY,Trump +46",
        "state,margin|CA,20|WY,-46",
        "state,Trump margin|CA,-20%|WY,46%",
        "state,winner,margin|CA,Harris,20|WY,Trump,46",
    ],
)
def test_results_may_be_margins(read, text):
    assert read(text, "president", 2024)[0] == {"CA": 60, "WY": 27}


def test_margins_that_seem_mirrored_are_refused(read):
    text = "state,margin|CA,-20|WY,46"
    with pytest.raises(UserError, match="safe states to the other party") as refusal:
        read(text, "president", 2024)
    assert read(text, "president", 2024, **refusal.value.offers[0].hints)[0]["CA"] == 60


@pytest.mark.parametrize("cells", [",", "No race,", "0,0"])
def test_a_blank_row_for_a_state_with_no_race_is_set_aside(read, cells):
    shares, notes = read(f"state,dem,rep|OH,2000000,2000000|CA,{cells}")
    assert shares == {"OH": 50}
    assert "blank, for a state with no race" in notes


def test_a_round_called_pre_is_novembers(read):
    text = (
        "year,state,stage,party,votes|2026,GA,pre,D,1900000|2026,GA,pre,R,2100000|"
        "2026,GA,gen,D,1600000|2026,GA,gen,R,1500000"
    )
    assert read(text)[0] == {"GA": 47.5}


def test_the_nominees_names_show_the_state_of_a_file_without_one(read):
    with pytest.raises(UserError, match="no column names the states") as refusal:
        read("county,candidate,votes|N,Sherrod Brown,5|N,Bernie Moreno,6", year=2024)
    assert refusal.value.offers[0].hints == {"results_value": {"state": "OH"}}


def test_a_column_of_nominees_names_is_found_under_any_header(read):
    text = (
        "state,who,party,votes|NY,Gillibrand,DEM,4300000|NY,Gillibrand,WFP,400000|"
        "NY,Sapraicone,REP,2900000|NY,Sapraicone,CON,350000"
    )
    assert read(text, year=2024)[0] == {"NY": 59.12}


def test_a_folder_that_stands_alone_is_not_compared_with_the_bundle(tmp_path):
    (tmp_path / "results.csv").write_text("election,state,dem,rep\n2024,WY,6000,4000\n")
    assert bb.load_data(tmp_path, bundled=False).outcomes.loc[(2024, "WY"), "actual"] == 60


def test_an_unreadable_part_reporting_is_refused(read):
    with pytest.raises(UserError, match="row 2: reporting 'half' is not a number"):
        read("state,dem,rep,reporting|OH,50,50,half|NH,50,50,99|TX,50,50,Final")
