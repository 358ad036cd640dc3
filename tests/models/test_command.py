"""A model that is a program: what it gets, what it may give, and how it fails."""

import os
import pickle
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.base import clone
from support import model_of, wait_for

import ballotbench as bb
from ballotbench.backtesting.model_parts import runs_user_code
from ballotbench.core.errors import UserError
from ballotbench.data.bundle import CONF_DIR
from ballotbench.data.dataset import bundled
from ballotbench.models import Command
from ballotbench.models.command.output import read_output
from ballotbench.models.prediction import check_prediction
from ballotbench.runs.configs.composer import Composer
from ballotbench.runs.sweep.code import code_files

DOCS = CONF_DIR.parent / "docs"
PYTHON = [sys.executable, "-S"]  # Without its libraries, Python starts in a few milliseconds.
needs_r = pytest.mark.skipif(
    not shutil.which("Rscript"), reason="needs Rscript: install R, such as Debian's r-base-core"
)
SCRIPT = """
import os, sys
train, test, out = sys.argv[-3:]
rows = [line.split(",") for line in open(test).read().splitlines()[1:]]
shift = 0
{extra}
with open(out, "w") as file:
    print("unit,share,sd", file=file)
    for _, unit, poll in rows:
        print(f"{{unit}},{{float(poll) + shift}},3", file=file)
"""


def rows_of(year, units, **columns):
    index = pd.MultiIndex.from_product([[year], units], names=["election", "unit"])
    return pd.DataFrame(columns, index)


TRAIN = rows_of(2016, ["OH", "PA"], poll=[48.0, 52.0])
TEST = rows_of(2020, ["PA", "OH"], poll=[53.0, 49.0])


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    """The current folder and the temporary one, both with spaces in their names."""
    for name in ("my project", "temporary files"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "my project")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary files"))
    monkeypatch.setenv("R_DEFAULT_PACKAGES", "stats,utils")  # R then starts in half the time.


def script(extra="", name="fit.py", **settings):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(SCRIPT.format(extra=extra))
    return Command([*PYTHON, name], ["poll"], **settings)


def shift_of(model):
    fitted = clone(model).fit(TRAIN, TRAIN["poll"] + 1)
    (shift,) = set(fitted.predict(TEST).columns["share"] - TEST["poll"])
    return shift


class LeastSquares(bb.Model):
    """The example's regression, by the textbook's formulas."""

    features = ("poll", "lean")

    def fit(self, X, y, sample_weight=None):
        design, weights = np.c_[np.ones(len(X)), X], sample_weight / sample_weight.mean()
        self.inverse_ = np.linalg.inv(design.T @ (weights[:, None] * design))
        self.beta_ = self.inverse_ @ design.T @ (weights * y)
        self.variance_ = weights @ (y - design @ self.beta_) ** 2 / (len(X) - 3)
        return self

    def predict(self, X):
        design = np.c_[np.ones(len(X)), X]
        leverage = ((design @ self.inverse_) * design).sum(axis=1)
        sd = np.sqrt(self.variance_ * (1 + leverage))
        return {"share": (design @ self.beta_).clip(0, 100), "sd": sd}


def test_the_manual_shows_the_whole_example():
    assert (DOCS / "examples/fit.R").read_text() in (DOCS / "guide/using-r.md").read_text()


@needs_r
def test_the_r_example_equals_the_same_regression_in_python():
    in_r = Command(["Rscript", DOCS / "examples/fit.R"])
    forecasts = [
        bb.backtest(model.with_params({"train.decay": 0.3}), elections=[2012]).forecasts
        for model in (in_r, LeastSquares())
    ]
    assert len(forecasts[0]) > 51
    pd.testing.assert_frame_equal(*forecasts, atol=1e-9, rtol=0, check_like=True)


@needs_r
def test_the_r_example_passes_check_model(data):
    few_elections = data.replace(poll_averages=data["poll_averages"].query("election >= 2016"))
    checks = bb.check_model(Command(["Rscript", DOCS / "examples/fit.R"]), few_elections)
    assert [check.problem for check in checks] == [None] * 8


def test_the_script_gets_the_fold_the_seed_and_nothing_else(tmp_path):
    model = script(f"""
import shutil
assert os.listdir() == ["fit.py"] and sys.stdin.read() == ""
assert os.environ["BALLOTBENCH_SEED"] == "7"
open("left_behind", "w")
if ",share,weight" in open(train).readline() and "\\n2020," not in open(train).read():
    if rows[0][0] == "2020":
        shutil.copy(train, {str(tmp_path)!r})
        shutil.copy(test, {str(tmp_path)!r})
""")
    bb.backtest(model, office="senate", elections=[2020], validation="forward", seed=7)
    train, test = (pd.read_csv(tmp_path / name) for name in ("train.csv", "test.csv"))
    assert list(train) == ["election", "unit", "poll", "share", "weight"]
    assert train["election"].max() == 2018 and set(train["weight"]) == {1}
    assert list(test) == ["election", "unit", "poll"] and "GA-special" in set(test["unit"])
    assert os.listdir() == ["fit.py"] and not os.listdir(tempfile.gettempdir())  # noqa: PTH208


def test_a_command_is_a_users_code_and_so_is_guarded_and_never_cached(data):
    assert runs_user_code(bb.models.Ensemble({"mine": script()}), data)


@pytest.mark.parametrize(("office", "year"), [("president", 2028), ("senate", 2020)])
def test_every_kind_of_forecast_is_read_in_the_order_of_the_rows(office, year):
    races, random = bundled(office).races, np.random.default_rng(0)
    units = races.table.query("election == @year and unit != 'US'")["unit"].tolist()
    X = rows_of(year, units, price=0.9, last_share=20.0)
    share = random.uniform(30, 70, len(X))

    def read(table):
        table.to_csv("out.csv", index=False)
        return check_prediction(read_output(Path("out.csv"), X, races), X, "Command")

    for columns in (
        {"share": 100 - share, "sd": share / 10, "df": np.full(len(X), 5)},
        {"q10": share - 3, "q50": share, "q90": share + 4, "share": share + 1},
        {"win_prob": share / 100},
    ):
        given = read(X.assign(**columns).reset_index()[::-1]).columns
        pd.testing.assert_frame_equal(
            pd.DataFrame(given), pd.DataFrame(columns, dtype=float), check_like=True
        )
    draws = pd.DataFrame(random.normal(share, 2, (9, len(X))), columns=units)
    as_r_writes = draws.iloc[:, ::-1].rename(columns=lambda unit: unit.replace("-", "."))
    long = draws.reset_index(names="draw").melt("draw", var_name="unit", value_name="share")
    np.testing.assert_allclose(read(as_r_writes).draws, draws)
    np.testing.assert_allclose(read(long).draws, draws)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ("print('x\\n' * 10**6); 1 / 0", "(?s)status 1.*last lines.*ZeroDivisionError"),
        ("input()", "EOFError"),
        ("import helpers", "(?s)list that in model.files.*No module named 'helpers'"),
        ("sys.exit()", "wrote no forecast"),
        ("rows.pop()", "no forecast for OH"),
        ("rows.append([0, 'TX', 45])", "forecast for TX, which TEST does not have"),
        ("shift = 50", "(?s)out of range.*within 0-100"),
        ("open(out, 'w').write('year,unit,share\\n2016,PA,50'); sys.exit()", "rows for 2016"),
    ],
)
def test_a_failure_names_the_fold_and_keeps_the_inputs(extra, message):
    Path("helpers.py").touch()
    with pytest.raises(UserError, match=message) as failure:
        shift_of(script(extra))
    text = str(failure.value)
    assert "forecasts 2020 from 2016" in text and len(text.splitlines()) < 25
    kept = Path(re.search("kept in (.+)", text)[1])
    assert pd.read_csv(kept / "train.csv")["share"].tolist() == [49, 53]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"command": None}, "needs a program"),
        ({"command": "Rscript fit.R"}, "Give a list"),
        ({"command": ["no-such-program", "fit.py"]}, "No program no-such-program was found"),
        ({"command": ["fit.py"]}, "Put the program that runs it first"),
        ({"command": ["Rscript", "absent.R"]}, "absent.R was not found"),
        ({"files": ["*.stan"]}, "no such file"),
    ],
)
def test_a_wrong_setting_is_explained(settings, message):
    with pytest.raises(UserError, match=message):
        bb.backtest(script().with_params(settings), elections=[2020])


def test_listed_files_keep_their_places_and_count_as_code(tmp_path):
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared/a.txt").write_text("1")
    extra = "import helpers; shift = helpers.B + int(open('../shared/a.txt').read())"
    model = script(extra, "my model/fit.py", files=["../shared", "my model/h*.py"])
    Path("my model/helpers.py").write_text("import os; B = int(os.environ['B'])")
    assert shift_of(model.with_params({"env": {"B": 2}})) == 3
    assert code_files(bb.models.Ensemble({"mine": model}), frozenset()) == {
        tmp_path / "shared/a.txt": "../shared/a.txt",
        Path.cwd() / "my model/fit.py": "my model/fit.py",
        Path.cwd() / "my model/helpers.py": "my model/helpers.py",
    }


def test_a_notebook_sees_an_edit_and_a_sweep_or_a_worker_keeps_the_script_that_it_began_with():
    model = script("shift = 1", "edited.py")
    copied, sent = deepcopy(model), pickle.dumps(model)
    of_a_sweep = model_of("command", f"model.command=['{sys.executable}',edited.py]")
    script("shift = 2", "edited.py")
    assert [shift_of(model), shift_of(copied), shift_of(of_a_sweep)] == [2, 2, 1]
    Path("edited.py").unlink()
    assert shift_of(pickle.loads(sent)) == 1


def test_a_glob_passes_over_the_config_that_needs_a_command():
    configs = Composer().expand(["model=glob(c*)"], sweep=True).configs
    assert [config.model for config in configs] == ["classifier"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell and signals")
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_program_and_its_children_end_with_their_caller(how, tmp_path):
    caller = subprocess.Popen(
        [
            sys.executable,
            "-c",
            "import pathlib, signal, sys\n"
            "from ballotbench.models.command.process import run_program\n"
            "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
            "here = pathlib.Path.cwd()\n"
            "run_program(['sh', '-c', 'sleep 60 & echo $!; wait'], here, {}, here / 'log')",
        ],
        cwd=tempfile.gettempdir(),
        stderr=subprocess.DEVNULL,
    )
    log = Path(tempfile.gettempdir(), "log")
    wait_for(lambda: log.exists() and log.read_text())
    wait_for(lambda: len(psutil.Process(caller.pid).children()) == 2)
    child = psutil.Process(int(log.read_text()))
    caller.send_signal(how)
    caller.wait()

    def has_ended():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended, 30)


def test_a_script_that_loads_its_saved_fit_is_stopped(tmp_path):
    saved = tmp_path / "fit.txt"
    learn = f"""
saved = {str(saved)!r}
if ALWAYS or not os.path.exists(saved):
    past = [line.split(",") for line in open(train).read().splitlines()[1:]]
    open(saved, "w").write(str(sum(float(row[3]) - float(row[2]) for row in past) / len(past)))
shift = float(open(saved).read())
"""
    model = Command([*PYTHON, "fit.py"], ["poll"], folder=tmp_path)
    (tmp_path / "fit.py").write_text(SCRIPT.format(extra=learn.replace("ALWAYS", "False")))
    with pytest.raises(UserError, match=r"does not change with the results.*fit\.txt"):
        bb.backtest(model, elections=[2020, 2024], jobs=1)
    (tmp_path / "fit.py").write_text(SCRIPT.format(extra=learn.replace("ALWAYS", "True")))
    assert bb.backtest(model, elections=[2020, 2024], jobs=1).metrics["n"] == 102
