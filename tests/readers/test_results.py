import pandas as pd
import pytest
from reading import read_results

from ballotbench.core.errors import UserError


def read(tmp_path, text, election=2020):
    (tmp_path / "results.csv").write_text(text)
    return read_results(tmp_path / "results.csv", election)


@pytest.mark.parametrize(
    "text",
    [
        'state,dem,rep\nNew York,"6,000","4,000"\n',
        "state;d_votes;r_votes;total_votes\nNY;6.300;4.200;11.000\n",
        "FIPS,Joseph R. Biden Jr.,Donald J. Trump,Jo Jorgensen\n36,6000,4000,100\n",
        "unit,dem,rep\nNY,90,60\n",
        "unit,actual\nNY,60\n",
        "unit,dem,rep\nNY,57%,38%\n",
        "unit,dem_share\nNY,0.6\n",
    ],
)
def test_votes_or_shares_give_the_same_result(tmp_path, text):
    assert read(tmp_path, text)["actual"].to_dict() == {(2020, "NY"): 60}


@pytest.mark.parametrize(("year", "dem", "rep"), [(2020, "Biden", "Trump"), (2028, "One", "Two")])
def test_a_nominee_on_two_party_lines_has_the_votes_of_both(year, dem, rep):
    lines = pd.DataFrame(
        {
            "state": "NY",
            "candidate": [dem, dem, rep, rep, "Other"],
            "party": ["Democrat", "Working Families", "Conservative", "Republican", "Green"],
            "votes": [500, 100, 50, 350, 200],
        }
    )
    result = read_results(lines, year).loc[year, "NY"]
    assert result[["actual", "dem_share"]].tolist() == [60, 50]


def test_two_results_for_one_target_are_refused_with_both_rows(tmp_path):
    with pytest.raises(UserError, match="row 4: 2020 PA D is also in row 2"):
        read(tmp_path, "election,unit,actual\n2020,PA,50.6\n2020,WI,50.3\n2020,Pennsylvania,50.0\n")


def test_results_of_no_known_election_are_refused(tmp_path):
    with pytest.raises(UserError, match="which election"):
        read(tmp_path, "state,dem,rep\nNY,600,400\n", election=None)
