"""Runs of an earlier version of a model are not ranked, and `rerun` brings them up to date."""

import json
import shutil
import sys
import zipfile
from pathlib import Path

import pytest
from mlflow import MlflowClient
from support import statuses

from ballotbench.runs.configs.build import load_target
from ballotbench.runs.store.store import Store

YEARS = "elections=[2012,2016,2020]"
MODEL = """
from pathlib import Path

from ballotbench import Model

BUG = {bug}

class Mine(Model):
    features = ["poll", "uniform_swing"]
    def __init__(self, trust=0.8):
        self.trust = trust
    def predict(self, X):
        shift = float(Path("shift").read_text()) if Path("shift").exists() else 0
        return self.trust * X["poll"] + (1 - self.trust) * X["uniform_swing"] + BUG + shift
"""
FEATURE = """
from ballotbench import feature

@feature(lags=[1])
def last(campaign):
    return campaign.result(1).fillna({value})
"""


class Project:
    """A user's folder. Each command starts as a new process would, without the user's modules."""

    def __init__(self, home, ballotbench):
        self.home, self.ballotbench, self.path = home, ballotbench, list(sys.path)
        self.write_model(bug=3)

    def write_model(self, bug, folder="code", config="mine"):
        (self.home / folder / "conf/model").mkdir(parents=True, exist_ok=True)
        (self.home / folder / "versioned.py").write_text(MODEL.format(bug=bug))
        yaml = "_target_: versioned.Mine\ntrust: 0.8"
        (self.home / folder / f"conf/model/{config}.yaml").write_text(yaml)

    def __call__(self, *arguments, fails=False):
        sys.path[:] = self.path
        sys.path_importer_cache.clear()
        load_target.cache_clear()
        for name in ("versioned", "versioned_features"):
            sys.modules.pop(name, None)
        done = self.ballotbench(*arguments)
        assert done.returncode == int(fails), done.stderr
        return done

    def run(self, name, *overrides, model="mine", folder="code"):
        settings = f"model={model}", f"name={name}", YEARS, *overrides
        return self("run", *settings, "--config-dir", f"{folder}/conf")

    def board(self, *options):
        """By name, the rows that are not superseded."""
        rows = json.loads(self("leaderboard", "--format", "json", *options).stdout)
        return {row["name"]: row for row in rows if "superseded" not in str(row["reason"])}

    def outdated(self):
        return {name for name, row in self.board().items() if row["outdated"]}


@pytest.fixture
def project(home, ballotbench, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setenv("COLUMNS", "1000")
    return Project(home, ballotbench)


@pytest.fixture
def mended(project):
    """`first` was run with a bug, and `second` without."""
    project.run("first")
    project.write_model(bug=0)
    project.run("second", "model.trust=0.2")
    return project


def edit_tags(name, **tags):
    """Make a run look as if another release had stored it. None removes a tag."""
    client, run = MlflowClient(Store().uri), Store().find(name)
    for key, value in tags.items():
        if value is not None:
            client.set_tag(run.id, f"ballotbench.{key}", value)
        elif f"ballotbench.{key}" in run.tags:
            client.delete_tag(run.id, f"ballotbench.{key}")


def as_in_format_2(name, **tags):
    edit_tags(name, code_parts=None, module_folders=None, checked=None, folder=None, **tags)


def test_an_outdated_run_is_shown_everywhere_and_ranked_or_tested_nowhere(mended):
    rows = mended.board()
    assert (rows["first"]["rank"], rows["second"]["rank"]) == (None, 1)
    assert rows["first"]["outdated"] and rows["first"]["rmse"] > 3
    assert [rows["first"][key] for key in ("p_value", "skill_low", "won")] == [None] * 3
    for options in (["--format", "markdown"], ["--format", "latex"], ["--horizon", "all"]):
        assert "outdated" in mended("leaderboard", *options).stdout
    table = mended("leaderboard").stdout
    assert "first [outdated]" in table and "ballotbench rerun" in table
    assert "ballotbench rerun" in mended("show", "first").stdout
    assert "outdated" not in mended("show", "second").stdout

    pair = json.loads(mended("compare", "first", "second", "--format", "json").stdout)
    assert (pair["winner"], pair["p_value"], pair["outdated"]) == (None, None, [True, False])
    assert "ballotbench rerun" in mended("compare", "first", "second").stdout
    assert "outdated" in mended("leaderboard", "--fill", "first", fails=True).stderr
    mended("report")
    assert "unranked: outdated" in Path("report.html").read_text()


def test_rerun_repeats_just_the_outdated_run_in_a_project_that_has_moved(mended, monkeypatch):
    bias = mended.board()["first"]["bias"]
    moved = mended.home.with_name(f"{mended.home.name} moved")
    monkeypatch.chdir(mended.home.rename(moved))
    mended("rerun")
    rows = mended.board()
    assert rows["first"]["bias"] == pytest.approx(bias - 3)
    assert rows["first"]["rank"] and rows["second"]["rank"]
    assert "up to date" in mended("rerun").stderr
    assert "Already stored" in mended.run("first").stderr
    assert len(statuses(moved)) == 3


@pytest.mark.parametrize("elsewhere", ["horizon=30", "validation=forward", "office=senate"])
def test_the_newest_run_may_be_on_another_board(project, elsewhere):
    project.run("first")
    project.write_model(bug=0)
    project.run("second", elsewhere)
    assert project.board()["first"]["rank"] is None
    assert "No entry here can be ranked" in project("leaderboard").stdout
    assert "outdated" in project("leaderboard", "--horizon", "all").stdout
    project("report")


def test_rerun_notices_an_edit_that_no_run_shows_yet(project):
    project.run("first")
    bias = project.board()["first"]["bias"]
    project.write_model(bug=1)
    project("rerun")
    assert project.board()["first"]["bias"] == pytest.approx(bias - 2)


def test_code_that_is_changed_back_counts_again(mended):
    mended.write_model(bug=3)
    mended.run("first")
    assert mended.outdated() == {"second"}


def test_a_class_links_the_configs_and_ensembles_that_use_it(project):
    project.run("together", "model.models=[mine,poll_average]", model="ensemble")
    project.run("first")
    project.run("shipped", model="poll_average")
    project.write_model(bug=0, config="twin")
    project.run("second", model="twin")
    assert project.outdated() == {"together", "first"}


def test_a_namesake_in_another_folder_is_another_model_and_is_never_run_in_its_place(project):
    project.run("first")
    project.write_model(bug=1, folder="other", config="theirs")
    project.run("second", model="theirs", folder="other")
    assert project.outdated() == set()
    assert "up to date" in project("rerun").stderr
    assert "Repeat it alone" in project("rerun", "first", "second", fails=True).stderr
    assert len(statuses(project.home)) == 2


@pytest.mark.parametrize("old_format", [False, True])
def test_only_the_runs_that_use_a_changed_module_are_outdated(project, old_format):
    source, features = (
        Path("versioned_features.py"),
        "model.features=[poll,versioned_features.last]",
    )
    source.write_text(FEATURE.format(value=1))
    project.run("plain", "model.features=[poll]", model="sklearn")
    project.run("featured", features, model="sklearn")
    source.write_text(FEATURE.format(value=2))
    project.run("later", features, "seed=1", model="sklearn")
    if old_format:
        for name in ("plain", "featured", "later"):
            as_in_format_2(name)
    assert project.outdated() == {"featured"}


def test_a_file_that_the_code_reads_outdates_the_runs_that_were_not_checked_since(project):
    project.run("first")
    project.run("second", "model.trust=0.2")
    Path("shift").write_text("-2")
    project.run("first")
    assert project.outdated() == {"second"}
    project("rerun")
    assert project.outdated() == set()
    Path("shift").write_text("-1")
    project("rerun", "first", "second")
    assert project.outdated() == set()


def test_an_upgrade_outdates_a_shipped_model_and_its_part_as_filler(project):
    project.run("poll_average", model="poll_average")
    as_in_format_2("poll_average", code="0" * 16 + "e3b0c44298fc1c14", fingerprint="old")
    project.run("polls_ols", model="polls_ols")
    assert "different versions of ballotbench" in project("leaderboard").stdout
    project.run("early", "horizon=30", model="poll_average")
    rows = project.board("--fill", "poll_average")
    assert (rows["poll_average"]["rank"], rows["polls_ols"]["rank"]) == (None, 1)


def test_two_names_for_one_config_are_both_brought_up_to_date(project):
    settings = "model=mine", YEARS, "--config-dir", "code/conf"
    project("run", *settings, "model.trust=0.8")
    project.write_model(bug=0)
    project("run", *settings)
    project("rerun")
    assert [row["rank"] for row in project.board().values()] == [1, 1]


def test_a_run_that_cannot_be_repeated_stops_no_other(mended):
    Path("mine").mkdir()
    Path("mine/polls.csv").write_text("state,date,dem,rep\nPA,2020-10-20,50,46\n")
    mended.run("own_data", "data.dir=mine", model="poll_average")
    mended.run("shipped", model="polls_ols")
    for name in ("own_data", "shipped"):
        as_in_format_2(name, code="0" * 32, fingerprint=name)
    shutil.rmtree("mine")
    Path("code").rename("elsewhere")
    message = mended("rerun", fails=True).stderr
    assert "Failed: first: Its module versioned was not found" in message
    assert "Failed: own_data" in message and "Failed: shipped" not in message
    assert len(statuses(mended.home)) == 5

    mended("rerun", "first", "--config-dir", "elsewhere/conf")
    assert mended.outdated() == set()
    source = Path("elsewhere/versioned.py")
    source.write_text(source.read_text().replace("trust", "faith"))
    assert "Unknown parameter of Mine 'trust'" in mended("rerun", "first", fails=True).stderr


@pytest.mark.parametrize(("number", "backtests"), [(1, 2), (2, 3)])
def test_rerun_brings_a_released_store_up_to_date(
    number, backtests, tmp_path, monkeypatch, ballotbench
):
    zipfile.ZipFile(Path(__file__).with_name(f"format_{number}.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    before = Store().runs()
    done = ballotbench("rerun")
    assert done.returncode == 0, done.stderr
    after = Store().runs()
    assert len(after) == len(before) + backtests
    for old in (run for run in before if run.validation):
        new = Store().find(old.name, old.office)
        assert new.id != old.id and not new.outdated
        assert (new.targets, new.params["model"]) == (old.targets, old.params["model"])
    assert "up to date" in ballotbench("rerun").stderr
    assert ballotbench("report").returncode == 0
