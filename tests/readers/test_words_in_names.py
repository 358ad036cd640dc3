"""A word that has a meaning in a table is not found inside a name. The figures are made up."""

import pandas as pd
import pytest

import ballotbench as bb


def table_of(tmp_path, name, text):
    (tmp_path / "senate").mkdir()
    (tmp_path / f"senate/{name}.csv").write_text(text.replace("|", "\n"))
    return bb.load_data(tmp_path, office="senate")[name].query("election == 2026")


@pytest.mark.parametrize(
    "row", ["Ann Blankenship,Democrat", "Ann Voidel,Democrat", 'Ann Blue,"Write-In,Democratic"']
)
def test_a_nominees_votes_count_whatever_their_name_or_their_other_lines(tmp_path, row):
    rows = [f"{row},2600000", "Bob Red,Republican,2400000", "Blank votes,,90000"]
    text = "|".join(["year,state,candidate,party,votes", *(f"2026,OH,{each}" for each in rows)])
    results = table_of(tmp_path, "results", text)
    assert results[["dem", "rep"]].to_numpy().tolist() == [[2_600_000, 2_400_000]]


def test_a_column_of_names_such_as_steven_and_katie_holds_no_figures():
    table = pd.DataFrame(
        {"state": ["AL", "PA"], "D": ["Katie Blue", "Al Ames"], "R": ["Steven Red", "Bo Bell"]}
    )
    table = table.assign(dem_share=[35, 52], rep_share=[65, 48])
    scored = bb.score(table, office="senate", election=2022)
    assert scored.forecast["share"].tolist() == [35, 52]


@pytest.mark.parametrize("header", ["subpopulation", "pop"])
def test_likely_voters_are_a_whole_sample_and_one_partys_are_not(tmp_path, header):
    groups = ["Likely Voters", "Registered Voters", "Likely Voters", "Likely Voters - Democrat"]
    rows = [f"2026,OH,2026-10-0{day},4{day},45,{group}" for day, group in enumerate(groups, 1)]
    polls = table_of(tmp_path, "polls", "|".join([f"year,state,date,dem,rep,{header}", *rows]))
    assert polls["dem"].tolist() == [41, 42, 43]
    assert polls["population"].tolist() == groups[:3]
