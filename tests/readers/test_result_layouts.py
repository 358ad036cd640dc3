"""Results that leave out their year or state, or have an unusual layout. Splits are made up."""

import pytest

from ballotbench.api.data_check import check_data
from ballotbench.data.dataset import bundled
from ballotbench.readers.elections.results import read_results
from ballotbench.readers.offers import UnclearFile


@pytest.fixture
def read(tmp_path):
    def read_shares(text, office="senate", years=(2026,), **hints):
        path = tmp_path / "count.csv"
        path.write_text(text.replace("|", "\n"))
        outcomes, notes = read_results(path, bundled(office), years, **hints)
        return outcomes["actual"].droplevel("election").round(2).to_dict(), " ".join(notes)

    return read_shares


def certified(office, year, unit):
    return bundled(office).outcomes.loc[(year, unit), ["dem", "rep"]].astype(int)


def offers_of(read, *arguments, **hints):
    with pytest.raises(UnclearFile) as refusal:
        read(*arguments, **hints)
    return [offer.hints for offer in refusal.value.offers]


def test_finishing_places_are_not_votes(read):
    text = "state,D,R,total|OH,2,1,5700000|PA,1,2,7000000|GA,2,1,5200000"
    with pytest.raises(UnclearFile, match="no column holds the result"):
        read(text, "president", [2028])


def test_votes_are_found_beside_places_and_shares_under_shortened_headers(read):
    text = (
        "state,D,R,Democr.,Republ.,Democr.,Republ.|OH,2,1,40%,60%,1600000,2400000|"
        "MI,1,2,55%,45%,2200000,1800000|GA,2,1,45%,55%,1800000,2200000"
    )
    assert read(text)[0] == {"OH": 40, "MI": 55, "GA": 45}


def test_the_election_whose_count_a_file_holds_is_offered(read):
    dem, rep = certified("president", 2016, "OH")
    text = f"state,county,dem,rep|OH,N,{dem - 5000},{rep - 7000}|OH,S,5000,7000"
    assert offers_of(read, text, "president", []) == [{"results_value": {"election": 2016}}]


@pytest.mark.parametrize("with_totals", [False, True])
def test_the_race_whose_count_a_file_holds_is_offered(read, with_totals):
    dem, rep = certified("senate", 2018, "OH")
    text = f"county,party,votes|N,D,{dem - 5000}|N,R,{rep - 7000}|S,D,5000|S,R,7000"
    if with_totals:
        text += f"|All,D,{dem}|All,R,{rep}"
    hints = {"results_value": {"election": 2018, "state": "OH"}}
    assert offers_of(read, text, "senate", []) == [hints]
    assert offers_of(read, text, "senate", [2018]) == [{"results_value": {"state": "OH"}}]


def test_a_folders_offer_of_a_presidential_year_keeps_the_office(tmp_path):
    dem, rep = certified("senate", 2016, "OH")
    (tmp_path / "results.csv").write_text(f"state,dem,rep\nOH,{dem},{rep}")
    assert "{election: 2016, office: senate}" in check_data(tmp_path, office="senate").advice


def test_only_this_offices_columns_are_offered(read):
    text = "state,gov_dem,gov_rep,sen_dem,sen_rep,ag_dem,ag_rep|OH,1900,2100,2200,1800,2000,2001"
    assert offers_of(read, text) == [{"results_column": {"dem": "sen_dem", "rep": "sen_rep"}}]


def test_a_filter_that_loses_votes_is_not_offered_as_an_incomplete_count(read):
    text = "state,county,dem,rep,led|OH,N,1200000,900000,D|OH,S,800000,1100000,R"
    assert offers_of(read, text, "senate", [2018], where={"led": "D"}) == []


def test_repeats_under_a_total_do_no_harm(read):
    text = "state,county,dem,rep|OH,N,1200000,900000|OH,N,300,400|OH,All,2000000,2000000"
    assert read(text)[0] == {"OH": 50}


@pytest.mark.parametrize("between", ["|", "; ", ", ", " "])
def test_candidates_that_are_listed_in_one_cell(read, between):
    ohio = ["Ann Blue (Democratic) 57%", "Bo Red, Jr. (Republican) 38.0%[a]", "None of these 5%"]
    maine = ["Cy Rose (R) 60%", "Di Teal (D) 40%", "Al Gray (Green)"]
    shares, notes = read(f'state,results|OH,"{between.join(ohio)}"|ME,"{between.join(maine)}"')
    assert shares == {"OH": 60, "ME": 40}
    assert "row 3: a candidate is listed without a share" in notes


@pytest.mark.parametrize(
    ("last", "fault"), [("Di Teal (D) 4O%", "is not a list"), ("Di Teal (D)", "is blank")]
)
def test_a_nominee_without_a_share_in_a_list_is_refused(read, last, fault):
    text = f"state,results|OH,Ann Blue (D) 57%; Bo Red (R) 43%|ME,Cy (R) 60%; Al (L) 1%; {last}"
    with pytest.raises(UnclearFile, match=f"row 3: .*{fault}"):
        read(text)
