"""An export verifies somewhere else, and stops verifying when a result or its model is changed."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from contextlib import chdir
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import ballotbench as bb
from ballotbench.cli import main
from ballotbench.runs.export.results import compare_files
from ballotbench.runs.export.user_files import UserFiles, without_folders
from ballotbench.runs.store.store import Store
from ballotbench.sources.catalog import SourceFile

MODEL = """
from pathlib import Path

import numpy as np
import yaml

from ballotbench import Model, Prediction
from exported_tools.noise import noise

class Drawn(Model):
    features = ["poll", "synthetic_lead"]

    def __init__(self, shift_file=None, random_state=None):
        self.shift_file = shift_file
        self.random_state = random_state

    def fit(self, X, y, sample_weight=None):
        self.shift_ = yaml.safe_load(Path(self.shift_file).read_text())
        self.shift_ += float(Path("opened.txt").read_text())
        return self

    def predict(self, X):
        centre = X["poll"].to_numpy() + X["synthetic_lead"].to_numpy() + self.shift_
        return Prediction(draws=np.clip(centre + noise(len(X), self.random_state), 0, 100))
"""
NOISE = """
import numpy as np

def noise(units, seed):
    random = np.random.default_rng(seed)
    return random.normal(0, 2, (40, 1)) + random.normal(0, 2, (40, units))
"""
FEATURES = "election,unit,date,synthetic_lead\n" + "".join(
    f"{year},US,{year}-09-01,{lead}\n" for year, lead in [(2016, 0.5), (2020, -1), (2024, 0.2)]
)
POLLS = "runs/2-polls"


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new, 1))


def succeed(*arguments):
    with pytest.raises(SystemExit) as stopped:
        main(list(map(str, arguments)))
    assert not stopped.value.code


@pytest.fixture(scope="module")
def project(tmp_path_factory, empty_database):
    """A store with a user's model of draws on data from far away, a shipped model and a file."""
    folder = tmp_path_factory.mktemp("author") / "study"
    far_away = tmp_path_factory.mktemp("private") / "tables"
    write(far_away, {"features.csv": FEATURES, "diary.md": "unrelated"})
    config = f"_target_: exported_model.Drawn\nshift_file: {folder / 'shift.yaml'}\n"
    write(
        folder,
        {
            "conf/exported_model.py": MODEL,
            "conf/model/drawn.yaml": config,
            "exported_tools/__init__.py": "from exported_tools import settings\n",
            "exported_tools/settings.py": "",
            "exported_tools/noise.py": NOISE,
            "exported_tools/unrelated.py": "",
            "shift.yaml": "0.25",
            "opened.txt": "0.5",
            "guess.csv": "state,share\nPA,50.2\nGA,49.3\n",
            ".env": "TOKEN=unrelated",
        },
    )
    shutil.copy(empty_database, folder)
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "path", list(sys.path))
        drawn = ["model=drawn", "-cd", "conf", f"data.dir={far_away}", "hydra.run.dir=out"]
        succeed("run", *drawn, "elections=2024", "name=drawn")
        succeed("run", "model=polls_ols", "elections=2020", "name=polls")
        succeed("score", "guess.csv", "--election", 2024, "--name", "guess")
    return folder


@pytest.fixture(scope="module")
def exported(project, tmp_path_factory):
    output = tmp_path_factory.mktemp("sent")
    with chdir(project):
        bb.export(["drawn", "polls", "guess"], output=output, include="opened.txt", check=False)
    return output


def test_it_holds_what_the_runs_need_and_nothing_else(project, exported):
    files = exported / "files"
    assert {str(path.relative_to(files)) for path in files.rglob("*") if path.is_file()} == {
        "project/conf/exported_model.py",
        "project/exported_tools/__init__.py",
        "project/exported_tools/noise.py",
        "project/exported_tools/settings.py",
        "project/shift.yaml",
        "project/opened.txt",
        "elsewhere-1/tables/features.csv",
    }
    for path in exported.rglob("*.*"):
        assert path.is_dir() or str(project.parents[1]).encode() not in path.read_bytes(), path
    requirements = (exported / "requirements.txt").read_text().splitlines()
    assert f"numpy=={np.__version__}" in requirements
    (ours,) = [line for line in requirements if "ballotbench" in line]
    assert zipfile.is_zipfile(exported / ours)


def test_it_verifies_with_its_own_wheel_and_the_original_gone(project, exported, tmp_path):
    uv = os.environ.get("UV") or shutil.which("uv") or pytest.skip("needs uv, to install it")
    environment = tmp_path / "env"
    (wheel,) = exported.glob("wheels/*.whl")
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, environment], check=True)
    subprocess.run([uv, "pip", "install", "-q", "--no-deps", "-p", environment, wheel], check=True)
    # The libraries are borrowed from this environment. Its link to the checkout is not.
    (packages,) = environment.glob("lib/*/site-packages")
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "ballotbench" not in library.name and not (packages / library.name).exists():
            (packages / library.name).symlink_to(library)
    variables = {"PYTHONPATH": "", "MLFLOW_TRACKING_URI": f"sqlite:///{tmp_path}/theirs.db"}
    before = sorted(exported.rglob("*"))

    away = project.rename(project.with_name("gone"))
    try:
        command = [environment / "bin/ballotbench", "verify", exported, "--format", "json"]
        done = subprocess.run(
            command, cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True
        )
    finally:
        away.rename(project)
    assert done.returncode == 0, done.stdout + done.stderr
    found = json.loads(done.stdout)
    assert found["notes"] == []
    assert [run["has_model"] for run in found["runs"]] == [True, True, False]
    assert found["runs"][0]["figures"] > 40 * 51
    assert list(tmp_path.iterdir()) == [environment] and sorted(exported.rglob("*")) == before


def test_a_changed_result_and_a_changed_model_are_found(exported, tmp_path, ballotbench):
    folder = shutil.copytree(exported, tmp_path / "copy")
    edit(folder / "files/project/conf/exported_model.py", "+ self.shift_", "+ self.shift_ - 1")
    forecasts = pd.read_csv(folder / POLLS / "forecasts.csv")
    forecasts.loc[forecasts["unit"] == "PA", "share"] += 0.01
    forecasts.to_csv(folder / POLLS / "forecasts.csv", index=False)
    # The forged result comes with a forged hash, so only computing it again can find it.
    manifest = json.loads((folder / "manifest.json").read_text())
    forged = (folder / POLLS / "forecasts.csv").read_bytes()
    manifest["files"][f"{POLLS}/forecasts.csv"] = hashlib.sha256(forged).hexdigest()
    (folder / "manifest.json").write_text(json.dumps(manifest))

    done = ballotbench("verify", folder)
    text = " ".join(done.stdout.split())
    assert done.returncode == 1 and len(done.stdout.splitlines()) <= 24
    assert "exported_model.py: it was changed" in text and ", 1 apart" in text
    assert "1 figure changed. share for 2020 PA" in text and "0.01 apart" in text
    assert "2 of 3 runs came out differently, and 1 file changed" in text


def test_an_export_that_would_not_verify_is_not_written(project, ballotbench):
    before = sorted(project.iterdir())
    with chdir(project):
        done = ballotbench("export", "drawn", "-o", "new/folder")
    assert done.returncode == 1
    assert "opened.txt" in done.stderr and "--include" in done.stderr
    assert sorted(project.iterdir()) == before


@pytest.mark.parametrize(
    ("added_line", "message"),
    [
        ("# A comment.", "your code changed.*ballotbench rerun"),
        ("STORE = 'https://ana:secret@example.invalid'", "Line 7 .* password"),
        ("TABLE = '{project}/opened.txt'", "Line 7 .* Make the path relative"),
    ],
)
def test_code_that_must_not_be_sent_is_refused(project, tmp_path, added_line, message):
    module = project / "exported_tools/noise.py"
    module.write_text(NOISE + added_line.format(project=project))
    try:
        with chdir(project), pytest.raises(bb.UserError, match=message):
            bb.export("drawn", output=tmp_path, check=False)
    finally:
        module.write_text(NOISE)
    assert list(tmp_path.iterdir()) == []


def test_runs_of_an_earlier_release_must_be_repeated_first(tmp_path, monkeypatch):
    zipfile.ZipFile(Path(__file__).with_name("format_1.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(bb.UserError, match=r"ballotbench or a library .* `ballotbench rerun"):
        bb.export("polls_ols", output="sent", check=False)
    bb.export("synthetic draws", output="sent", check=False)
    # The two draws lie 2 points either side of each result.
    assert bb.score("sent/runs/1-synthetic-draws/forecasts.csv").scores["crps"] == pytest.approx(1)


def test_a_folder_in_use_and_a_backtest_in_memory_are_refused(project, tmp_path):
    with chdir(project), pytest.raises(bb.UserError, match="not empty"):
        bb.export(output=project)
    with pytest.raises(bb.UserError, match="in memory"):
        bb.export({"mine": object()}, output=tmp_path)


def test_a_publishers_file_is_named_and_not_copied(project, tmp_path, monkeypatch):
    sha256 = hashlib.sha256(FEATURES.encode()).hexdigest()
    source = SourceFile("polls/synthetic.csv", "https://example.invalid/a.csv", sha256, "polls")
    monkeypatch.setattr("ballotbench.runs.export.draft.catalog", lambda: [source])
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(tmp_path / "nothing fetched"))
    with chdir(project):
        written = bb.export(output=tmp_path / "sent", check=False)
    assert sorted(written.runs.values()) == ["drawn", "polls"] and "guess" in written.notes[0]
    assert not list(written.folder.rglob("features.csv"))
    assert sha256 in (written.folder / "README.md").read_text()
    with pytest.raises(bb.UserError, match="ballotbench data fetch polls"):
        bb.verify(written.folder)


def test_a_commands_scripts_go_along_under_relative_paths(home, tmp_path_factory):
    script = 'awk -F, \'NR == 1 {print "unit,share"} NR > 1 {print $2 "," $3}\' "$2" > "$3"\n'
    folder = tmp_path_factory.mktemp("far") / "scripts"
    write(folder, {"fit.sh": script, "tools/a.txt": "", "unrelated.txt": ""})
    command = f"model.command=[{shutil.which('sh')},{folder}/fit.sh]"
    settings = [f"model.files=[{folder}/tools]", "model.features=[poll]", "model.train.since=2016"]
    succeed("run", "model=command", command, *settings, "elections=2024")
    written = bb.export(output="sent", check=False)
    (run_folder,) = written.runs
    model = yaml.safe_load(Path("sent", run_folder, "config.yaml").read_text())["model"]
    assert model["command"] == ["sh", f"../{folder.parent.name}/scripts/fit.sh"]
    assert [Path(path).name for path in written.files] == ["fit.sh", "a.txt"]
    for path in [model["command"][1], *model["files"]]:
        assert Path(os.path.normpath(f"sent/files/project/{path}")).is_file()


@pytest.mark.parametrize("damage", ['{"format": 1', '"../../outside"'])
def test_a_damaged_manifest_is_refused(exported, tmp_path, damage):
    text = (exported / "manifest.json").read_text()
    (tmp_path / "manifest.json").write_text(text.replace(f'"{POLLS}"', damage))
    with pytest.raises(bb.UserError, match="is damaged"):
        bb.verify(tmp_path)


@pytest.mark.parametrize(
    ("saved_row", "expected"),
    [
        ("2020,PA,50.0000001,inf,Democrat", None),
        ("2020,PA,50.001,inf,Democrat", "0.001 apart"),
        ("2020,PA,,inf,Democrat", "saved as blank"),
        ("2020,PA,fifty,inf,Democrat", "saved as fifty"),
        ("2020,PA,50,10,Democrat", "is now inf"),
        ("2020,PA,50,inf,Republican", "saved as Republican"),
        ("", "computed but not saved: 2020 PA"),
        ("2020,GA,49,,Republican", "cannot be read"),
    ],
)
def test_every_kind_of_change_to_a_table_is_a_difference(tmp_path, saved_row, expected):
    start = "election,unit,share,df,call\n2020,GA,49,,Republican\n"
    computed = start + "2020,PA,50,inf,Democrat"
    write(tmp_path, {"a/forecasts.csv": start + saved_row, "b/forecasts.csv": computed})
    _, found = compare_files(tmp_path / "a/forecasts.csv", tmp_path / "b/forecasts.csv", 1e-6)
    assert [expected in str(difference) for difference in found] == ([True] if expected else [])


def test_names_and_places_do_not_tell_where_files_were():
    name = "sklearn data.dir=/home/ana/polls files=['/home/ana/my work/a.R',b/c.R] alpha=1/2"
    assert without_folders(name) == "sklearn data.dir=polls files=['a.R',b/c.R] alpha=1/2"
    files = UserFiles(Path.home().parent / "study")
    assert Path.home().name not in files.place_of_folder(Path.home() / "polls").parts


def test_a_run_stores_its_libraries_and_those_of_its_model(project):
    with chdir(project):
        tags = {run.name: run.tags["ballotbench.libraries"].split() for run in Store().runs()}
    assert all(f"scikit-learn=={version('scikit-learn')}" in pins for pins in tags.values())
    assert [name for name in tags if f"PyYAML=={yaml.__version__}" in tags[name]] == ["drawn"]


def test_a_run_of_draws_is_scored_again_from_its_files(project, tmp_path, ballotbench):
    with chdir(project):
        backtest, _ = Store().find("drawn").load()
    scores = ["win_chance", "electors_crps", "energy", "variogram"]
    expected = bb.joint_scores(backtest).loc[2024, scores]
    for file in ("forecasts.csv", "draws.parquet"):
        scored = bb.score(project / "out" / file)
        assert scored.scores["crps"] == pytest.approx(backtest.metrics["crps"], abs=1e-9)
        found = bb.joint_scores(scored.forecast).loc[2024, scores]
        pd.testing.assert_series_equal(found, expected, rtol=0, atol=1e-9)

    # Another run's forecasts, written over these, must not be scored with the draws left behind.
    folder = shutil.copytree(project / "out", tmp_path / "out")
    with chdir(project):
        assert ballotbench("show", "polls", "-o", folder).returncode == 0
    assert "draws.parquet is not used" in ballotbench("score", folder / "forecasts.csv").stdout
