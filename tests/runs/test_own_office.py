"""An office that only this file defines is backtested, stored, reopened, ranked and reported."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from forking import start_afresh, start_python
from support import finish

from ballotbench.offices import office_names
from ballotbench.runs.store.store import Store

STATES = ["AZ", "CO", "GA", "MI", "NC", "NV", "OH", "PA", "TX", "WI"]
YEARS = list(range(2000, 2025, 4))
SCORED_RACES = len(STATES) * (len(YEARS) - 1)
OFFICE = """
import os
from pathlib import Path

import ballotbench as bb

def make_races(office, tables):
    races = tables["results"][["election", "unit"]]
    first_scored = int(os.environ.get("FIRST_SCORED", 2004))
    return bb.Races(races.assign(state=races["unit"]), office, backtested_from=first_scored)

BELLRINGER = bb.Office(
    "bellringer",
    bb.Words("bellringer", "the races for bellringer", "races for bellringer", seats="belfries"),
    has_national_vote=False,
    control="none",
    data_folder=Path(__file__).parent / "synthetic",
    make_races=make_races,
)
"""
COMMAND_LINE = """
import ballotbench as bb
from ballotbench.cli import main
from bellringer import BELLRINGER

if __name__ == "__main__":
    bb.register_office(BELLRINGER)
    main()
"""


def synthetic_races():
    """Each race's result, and the poll average that it has a week before its election."""
    random = np.random.default_rng(0)
    races = pd.MultiIndex.from_product([YEARS, STATES], names=["election", "unit"]).to_frame(False)
    lean = np.tile(np.linspace(40, 60, len(STATES)), len(YEARS))
    races["actual"] = (lean + random.normal(0, 4, len(races))).round(1)
    races["poll"] = (races["actual"] + random.normal(0, 2, len(races))).round(1)
    return races


def with_the_office(folder, *arguments, start=start_python):
    """Run a command in a process of its own, which alone has the office registered."""
    done = finish(start("with_bellringer.py", *arguments, cwd=folder))
    assert done.returncode == 0, done.stderr
    return done


@pytest.fixture(scope="module")
def project(tmp_path_factory, empty_database):
    """A folder with the office, its tables, and a store of three runs that workers made."""
    folder = tmp_path_factory.mktemp("bellringer")
    (folder / "mlflow.db").write_bytes(empty_database.read_bytes())
    (folder / "bellringer.py").write_text(OFFICE)
    (folder / "with_bellringer.py").write_text(COMMAND_LINE)
    (folder / "synthetic").mkdir()
    races = synthetic_races()
    keys = races[["election", "unit"]]
    results = keys.assign(dem=races["actual"], rep=100 - races["actual"], total=100)
    results.to_csv(folder / "synthetic/results.csv", index=False)
    dates = races["election"].astype(str) + "-10-26"
    polls = keys.assign(date=dates, dem=races["poll"], rep=100 - races["poll"])
    polls.to_csv(folder / "synthetic/poll_averages.csv", index=False)
    models = "model=poll_average,polls_ols,last_election"
    with_the_office(folder, "run", "-m", "office=bellringer", models, "jobs=2")
    return folder


@pytest.fixture
def copy(project, tmp_path, monkeypatch):
    """A copy of the project as the current folder. This process does not know the office."""
    assert "bellringer" not in office_names()
    shutil.copytree(project, tmp_path / "copy")
    monkeypatch.chdir(tmp_path / "copy")
    return tmp_path / "copy"


def rmse_of_the_polls():
    scored = synthetic_races().query("election >= 2004")
    return np.sqrt(np.mean((scored["poll"] - scored["actual"]) ** 2))


def test_its_runs_reopen_whole_where_it_is_not_registered(copy):
    stored = Store().find("poll_average")
    backtest, config = stored.load()
    assert stored.office == config["office"] == "bellringer"
    assert stored.races.office.words.seats == "belfries"
    assert list(stored.races.units[stored.races.whole_states]) == STATES
    assert backtest.forecast.races.fingerprint == stored.races.fingerprint
    for metrics in (stored.metrics, backtest.metrics):
        assert metrics["n"] == SCORED_RACES
        assert metrics["rmse"] == pytest.approx(rmse_of_the_polls())


def test_a_name_in_a_shipped_office_goes_first(copy, ballotbench):
    ballotbench("run", "model=poll_average", "elections=[2024]", "name=poll_average")
    assert Store().find("poll_average").office == "president"
    assert Store().find("poll_average", "bellringer").office == "bellringer"


def test_a_run_is_reused_until_the_office_makes_other_races(copy, monkeypatch):
    single_run = ("run", "office=bellringer", "model=poll_average")
    # A new interpreter hashes text in another way, which must not change a run's fingerprint.
    assert "Already stored" in with_the_office(copy, *single_run, start=start_afresh).stderr
    monkeypatch.setenv("FIRST_SCORED", "2008")
    assert "Already stored" not in with_the_office(copy, *single_run).stderr
    assert Store().find("poll_average").metrics["n"] == SCORED_RACES - len(STATES)


def test_a_run_whose_archive_is_lost_takes_its_races_from_another(copy):
    lost = Store().find("polls_ols")
    (archive,) = copy.glob(f"mlruns/*/{lost.id}/artifacts/run.zip")
    archive.write_text("damaged")
    assert "run.zip is damaged" in lost.problem
    assert lost.races.office.name == "bellringer"


def test_the_commands_show_and_compare_it_where_it_is_not_registered(copy, ballotbench):
    shown = ballotbench("show", "poll_average")
    assert shown.returncode == 0, shown.stderr
    assert "the races for bellringer" in shown.stdout
    assert f"{rmse_of_the_polls():.2f}" in shown.stdout
    compared = ballotbench("compare", "poll_average", "last_election")
    assert compared.returncode == 0, compared.stderr
    assert f"{rmse_of_the_polls():.2f}" in compared.stdout


def test_the_commands_rank_and_report_it(copy):
    board = with_the_office(copy, "leaderboard", "--office", "bellringer", "--format", "json")
    rows = {row["name"]: row for row in json.loads(board.stdout)}
    assert rows["poll_average"]["rmse"] == pytest.approx(rmse_of_the_polls())
    assert rows["last_election"]["rank"] == 3

    with_the_office(copy, "report", "--office", "bellringer")
    page = (copy / "report.html").read_text()
    assert "bellringer" in page and all(name in page for name in rows)
