import shutil

import pytest
from reading import poll_faults

from ballotbench import load_data
from ballotbench.cli import main
from ballotbench.core.errors import UserError
from ballotbench.data.bundle import DATA_DIR
from ballotbench.sources.polls import fetched_polls

POLLS = "unit,date,dem,rep\nPA,2024-10-01,48,47\n"


@pytest.fixture
def folder(tmp_path):
    def write(**files):
        for name, text in files.items():
            (tmp_path / f"{name}.csv").write_text(text, encoding="utf-8")
        return tmp_path

    return write


def test_no_folder_gives_the_bundle_itself(data):
    assert load_data() is data


def test_a_copy_of_the_bundle_has_its_fingerprint(tmp_path, data):
    shutil.copytree(DATA_DIR, tmp_path / "copy")
    assert load_data(tmp_path / "copy", bundled=False).fingerprint == data.fingerprint


def test_a_table_replaces_only_the_elections_that_it_holds(folder, data, caplog):
    own = load_data(folder(results="Year;State;Dem votes;Rep votes\n2024;Ohio;1.500;500\n"))
    assert own.outcomes.loc[2024, "actual"].to_dict() == {"OH": 75}
    assert own.outcomes.loc[2020].equals(data.outcomes.loc[2020])
    assert own["markets"].equals(data["markets"])
    assert own.own_rows == {"results": {2024: 1}}
    assert "hold 1 of its 51 states" in caplog.text


def test_without_the_bundle_only_the_folder_is_used(folder):
    own = load_data(folder(results="election,unit,dem,rep\n2028,OH,300,100\n"), bundled=False)
    assert own.elections == (2028,)
    assert own["poll_averages"].empty


def test_a_poll_dated_after_its_election_is_named_and_never_used(folder, caplog):
    own = load_data(folder(polls="unit,date,dem,rep\nOH,2008-11-01,50,46\nOH,2008-12-17,52,47\n"))
    assert own["polls"]["dem"].tolist() == [50]
    assert "polls.csv, row 3: 2008-12-17 is after the election of 2008" in caplog.text


def test_grades_may_be_letters_or_points(folder):
    polls = 'unit,date,dem,rep,grade\nOH,2024-10-01,44,50,A+\nPA,2024-10-01,48,47,"1,5"\n'
    assert load_data(folder(polls=polls))["polls"]["grade"].tolist() == [3, 1.5]


def test_polls_with_a_row_for_each_candidate_become_one_row(folder):
    polls = (
        "State;End date;Created at;Party;Candidate name;Pct\n"
        ";20.10.2024;22.10.2024;DEM;Kamala Harris;48,5\n"
        ";20.10.2024;22.10.2024;REP;Donald Trump;47\n"
    )
    row = load_data(folder(polls=polls))["polls"].iloc[0]
    assert (row["unit"], str(row["date"].date()), row["dem"]) == ("US", "2024-10-22", 48.5)


def test_a_feature_files_remarks_and_blanks_are_named_and_not_used(folder, caplog):
    text = "state,date,ads,remarks\nPA,2024-10-01,2.5,checked\nGA,2024-10-01,,\n"
    assert load_data(folder(features=text))["features"]["value"].tolist() == [2.5]
    assert (
        "remarks is not used. It has no numbers" in caplog.text
        and "1 row(s) give no value" in caplog.text
    )


def test_wide_feature_files_become_one_long_table(folder):
    own = load_data(
        folder(
            features="state,date,Ad spend,rating\nPA,2024-10-01,2.5,\nPA,2024-12-01,1,-2\n",
            features_jobs="election,unit,date,jobless\n2020,US,2020-09-01,7.8\n",
        )
    )
    assert own["features"][["election", "name", "value"]].to_numpy().tolist() == [
        [2020, "jobless", 7.8],
        [2024, "ad_spend", 2.5],
        [2028, "ad_spend", 1],
        [2028, "rating", -2],
    ]


def test_an_economic_series_in_capitals_is_the_one_that_models_read(folder):
    own = load_data(folder(economy="date,series,value\n2028-07-30,GDP,2.5\n"))
    assert own["economy"]["series"].iloc[-1] == "gdp"


def test_small_groups_in_demographics_are_not_taken_for_fractions(folder):
    own = load_data(folder(demographics="unit,date,white,black\nMT,2028-01-01,85,0.5\n"))
    assert own["demographics"]["black"].iloc[-1] == 0.5


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no table"),
        ({"pols": POLLS}, "Did you mean polls.csv"),
        ({"surveys": POLLS}, "surveys.csv is not the name of a table"),
        ({"polls": POLLS.replace("dem", "demm")}, "no column is the Democratic share"),
        ({"polls": "unit,date,dem,rep,sample_sise\nPA,2024-10-01,48,47,9\n"}, "mean sample_size"),
        ({"polls": POLLS + ",2024-10-02,48,47\n"}, "row 3: unit is blank"),
        ({"polls": POLLS + "OH,2024-10-02,58,57\n"}, "row 3: dem and rep add up to 115"),
        ({"results": "election,unit,dem,rep,total\n2024,OH,5,6,7\n"}, "less than the two"),
        ({"results": "election,unit,dem,rep\n2024,OH,440.1,552\n"}, "not a whole number"),
        (
            {"polls": "unit,date,end_date,dem,rep\nPA,2024-10-01,2024-10-09,48,47\n"},
            "is after date",
        ),
        ({"economy": "date,series,value\nsoon,gdp,2\n"}, "row 2: date 'soon'"),
        ({"markets": "unit,date,price\nPA,soon,0.5\n"}, "row 2: date 'soon'"),
        ({"markets": "year,unit,date,price\n2021,PA,2021-10-01,0.5\n"}, "row 2: year '2021'"),
        ({"features": POLLS, "features_more": POLLS}, "both give the feature dem"),
    ],
)
def test_a_faulty_folder_is_refused_with_the_cause(folder, files, message):
    with pytest.raises(UserError, match=message):
        load_data(folder(**files))


def test_check_lists_every_problem_of_every_file_at_once(folder, capsys):
    directory = folder(
        polls=POLLS + "Pensylvania,2024-10-02,48,47\nOH,soon,44,x\n",
        markets="unit,date,price\nPA,2024-10-01,0.5\nPA,2024-10-01,0.6\n",
        result="election,unit,dem,rep\n2028,OH,1,2\n",
        voters="election,unit,eligible,source\n2028,OH,9000000,mine\n",
    )
    with pytest.raises(SystemExit, match="1"):
        main(["data", "check", str(directory)])
    out, err = capsys.readouterr()
    for problem in (
        "polls.csv, row 3: 'Pensylvania'",
        "polls.csv, row 4: date 'soon'",
        "polls.csv, row 4: rep 'x'",
        "markets.csv, row 3: 2024 PA 2024-10-01 is also in row 2",
        "Did you mean results.csv",
        "voters.csv: Not used: source",
    ):
        assert problem in err
    assert out.split()[-4:] == ["voters", "1", "2028", "1"]


def test_check_of_a_sound_folder_says_what_it_covers(folder, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["data", "check", str(folder(polls=POLLS))])
    assert "2024-10-01 to 2024-10-01" in capsys.readouterr().out


@pytest.mark.parametrize("table", ["polls", "poll_averages"])
@pytest.mark.parametrize(
    "row", ["2028,US,2028-10-01,49,4.6", "2032,TX,2032-10-01,4.4,52", "2020,PA,2020-10-01,50,4.5"]
)
def test_a_slipped_decimal_point_in_a_poll_is_refused_by_row(folder, table, row):
    text = f"election,unit,date,dem,rep\n2028,DC,2028-10-01,90,4.6\n{row}\n"
    with pytest.raises(UserError, match=r"row 3: dem .* of the two-party vote") as refused:
        load_data(folder(**{table: text}))
    assert "row 2" not in str(refused.value)


def test_every_fetched_poll_is_accepted(data, sources, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(sources))
    problems, _notes = poll_faults(fetched_polls(data))
    assert problems == []


def test_a_note_names_the_bundled_rows_that_a_table_replaces(folder, data, caplog):
    own = folder(polls=POLLS, markets="unit,date,price\nPA,2020-10-01,0.6\nPA,2028-10-01,0.5\n")
    load_data(own)
    assert "For 2024, your polls table replaces the bundled poll_averages" in caplog.text
    lost = len(data["markets"].query("election == 2020"))
    assert "For 2020, your markets table" in caplog.text
    assert f"bundled markets (rows: 1 in place of {lost:,})" in caplog.text
