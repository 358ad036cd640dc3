"""The hints that any file takes, and the tried command with which a refusal ends."""

import json
import logging
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import pandas as pd
import pytest

import ballotbench as bb
from ballotbench.core.errors import UserError
from ballotbench.core.shell import command_line
from ballotbench.readers import trials

FORECAST = "state,election,win_prob|OH,2024,0.1|NV,2024,0.4|CO,2024,0.9|TX,2024,0.2"
BRIER = (0.1**2 + 0.4**2 + 0.1**2 + 0.2**2) / 4
POLLS = "state,date,dem,rep|OH,2024-10-01,44,52|NV,2024-10-02,47,48"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(text, name="f.csv", encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(text.replace("|", "\n"), encoding=encoding)
    return name


def refusal(*arguments, **keywords):
    with pytest.raises(UserError) as raised:
        bb.score(*arguments, **keywords)
    return str(raised.value)


def run(arguments, capsys):
    """The scores that a command prints as JSON, or else its refusal."""
    from ballotbench.cli import cli

    try:
        cli.main(arguments, standalone_mode=False)
    except UserError as error:
        return str(error)
    return json.loads(capsys.readouterr().out)


def commands_in(message):
    return [shlex.split(line)[1:] for line in re.findall("(?m)^  ballotbench .*", message)]


@pytest.mark.parametrize(
    ("text", "hints", "note"),
    [
        (FORECAST + "|Mars,2024,0.5|,,7", {"skip_rows": "6,7"}, "Left out 2 rows (6 and 7)"),
        (FORECAST + "|Mars,2024,0.5", {"drop": {"state": "mars"}}, "Left out row 6"),
        (FORECAST + "|UT,2024,", {"drop": {"win_prob": ""}}, "win_prob is blank"),
        (FORECAST.replace("OH", "Buckeye"), {"rename": {"Buckeye": "OH"}}, "1 cell of state"),
        (FORECAST.replace("win_prob", "x"), {"rename": {"x": "win_prob"}}, "the header"),
        (FORECAST.replace("|", ",county|") + ",A", {"ignore": "county"}, "Ignored"),
    ],
)
def test_a_hint_gives_the_clean_result_and_says_what_it_did(text, hints, note):
    scored = bb.score(write(text), **hints)
    assert scored.scores["brier"] == pytest.approx(BRIER)
    assert note in "\n".join(scored.reading)


@pytest.mark.parametrize(
    ("hints", "named"),
    [
        ({"skip_rows": [1, 9]}, "cannot skip 2 rows (1 and 9)"),
        ({"skip_rows": "x"}, "Cannot read the rows"),
        ({"drop": {"state": "UT"}}, "no row's state is 'UT'"),
        ({"rename": {"UT": "OH"}}, "no cell or header is 'UT'"),
        ({"ignore": ["notes"]}, "Unknown column 'notes'"),
        ({"encoding": "klingon"}, "Unknown encoding"),
    ],
)
def test_a_hint_that_matches_nothing_is_an_error(hints, named):
    assert named in refusal(write(FORECAST), **hints)


def test_a_chain_of_refusals_ends_in_one_command_that_works(capsys):
    text = FORECAST.replace("NV", "Nevadá's x") + "|UT,2024,soon"
    write(text, "my file.csv", "cp1252")
    [command] = commands_in(run(["score", "my file.csv", "--format", "json"], capsys))
    assert {"--encoding", "--rename", "--skip-rows"} <= set(command)
    assert run(command, capsys)["brier"] == pytest.approx(BRIER)


def test_two_readings_are_both_offered_with_what_each_supposes(capsys):
    message = run(["score", write(FORECAST + "|OH,2024,0.3"), "--format", "json"], capsys)
    assert "The first of the repeats" in message
    assert "The last of the repeats" in message
    briers = [run(command, capsys)["brier"] for command in commands_in(message)]
    assert briers == pytest.approx([BRIER, BRIER + (0.3**2 - 0.1**2) / 4])


def test_python_is_offered_keywords_and_the_results_their_own():
    results = write(
        "state,dem,rep,note|OH,45,55,é|NV,48,52,|CO,56,44,|TX,43,57,", "r.csv", "cp1252"
    )
    message = refusal(write(FORECAST), results=results, election=2024)
    assert message.endswith("\n  results_encoding='cp1252'")


def test_a_kind_of_problem_is_said_once_and_dropped_by_its_value():
    states = ["OH", "NV", "CO", "TX", "UT", "CA", "NY", "WA", "OR", "ID", "AL", "FL"]
    table = pd.DataFrame({"state": [*states, "GA", "NC", "PA", "WI"], "election": 2024})
    table["margin"] = [*["1"] * 12, *["TBD 1"] * 4]
    message = refusal(table, party="dem")
    assert message.count("'TBD 1'") == 2
    assert "3 rows (14-16)" in message
    assert message.endswith("drop={'margin': ['TBD 1']}")


def test_most_of_a_file_is_never_offered_to_be_skipped():
    assert "skip" not in refusal(write(FORECAST + "|A,2024,1" * 5))


def test_an_offer_that_fails_is_not_shown():
    message = refusal(write(FORECAST + "|UT,2024,soon"), horizon=-1)
    assert "skip_rows" not in message


def test_an_offer_that_the_file_was_too_large_to_try_says_so(monkeypatch):
    monkeypatch.setattr(trials, "MAX_CELLS", 10)
    assert "untried" not in refusal(write(FORECAST + "|UT,2024,soon"))
    assert "untried" in refusal(write(FORECAST + "|Nevda,2024,soon"))


def test_a_folder_is_offered_a_whole_reading_yaml_that_keeps_its_hints():
    write(POLLS.replace("dem", "blue") + "|WI,2024-10-03,,48", "mine/polls.csv")
    write("state,election,rating|OH,2024,Safe R", "mine/ratings.csv")
    write("polls.csv: {column: {dem: blue}}", "mine/reading.yaml")
    advice = bb.check_data("mine").advice
    Path("mine/reading.yaml").write_text(textwrap.dedent(advice.partition("save this:\n")[2]))
    checked = bb.check_data("mine")
    assert checked.problems == []
    assert {table["table"]: table["rows"] for table in checked.coverage} == {
        "polls": 2,
        "ratings": 1,
    }


@pytest.mark.parametrize("day", ["2024-10-30", "Oct 30", "10/30", "30-Oct"])
def test_the_only_column_of_dates_is_the_date_and_needs_no_year(day):
    text = f"state,when,win_prob|OH,{day},0.1|NV,{day},0.4"
    assert "2024-10-30" in " ".join(bb.score(write(text), election=2024).notes)


def test_the_start_of_fieldwork_is_not_taken_for_a_polls_date():
    write(POLLS.replace("date", "field_start"), "mine/polls.csv")
    assert "no column holds the dates" in bb.check_data("mine").problems[0]


def test_json_may_hold_its_races_under_a_key():
    races = {"OH": {"win_prob": 0.1}, "NV": {"win_prob": 0.4}}
    name = write(json.dumps({"run_date": "2024-11-01", "races": races}), "f.json")
    assert bb.score(name).scores["brier"] == pytest.approx((0.1**2 + 0.4**2) / 2)


def test_only_guesses_and_omissions_are_printed_by_default(ballotbench, caplog):
    text = "State,Year,Trump chance,notes|OH,2024,0.9,a"
    write(POLLS.replace("date", "poll_date"), "mine/polls.csv")
    with caplog.at_level(logging.INFO):
        bb.load_data("mine")
    assert "poll_date" not in caplog.text
    brief = ballotbench("score", write(text)).stdout
    assert "Trump chance: Republican" in brief
    assert "Not used: notes" in brief
    assert "State: unit" not in brief
    assert "State: unit" in ballotbench("score", "f.csv", "--verbose").stdout


@pytest.mark.parametrize("shell", ["bash", "zsh", "pwsh"])
def test_a_command_survives_the_shell(shell):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed.")
    words = [
        "4,17",
        "OK*=OK-special",
        "My Odds (%)",
        "O'Rourke=D",
        "$x;`y`",
        "=a",
        "@a",
        "a=",
        "é#",
    ]
    line = command_line(["/usr/bin/printf", "%s\\n", *words])
    printed = subprocess.run([shell, "-c", line], capture_output=True, text=True, check=True)
    assert printed.stdout.splitlines() == words


def test_a_leaderboard_of_files_takes_hints_and_offers_a_command_for_a_refused_file():
    write(FORECAST + "|Overseas,2024,0.5")
    board = bb.rank(["f.csv"], "brier", published=False, drop={"state": "Overseas"})
    assert board["brier"].tolist() == pytest.approx([BRIER])
    with pytest.raises(UserError, match=r"ballotbench score f\.csv --skip-rows 6 --name f$"):
        bb.rank(["f.csv"], "brier", published=False)
