"""Whatever goes wrong, finished results are kept and the store opens."""

import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from support import finish, free_port, mlflow_server, start, statuses, wait_for

from ballotbench.runs.store.store import Store
from ballotbench.runs.store.unsaved import FOLDER

SWEEP = ("run", "-m", "model.alpha=range(1,121)")


def assert_one_message(done, cause):
    assert done.returncode == 1 and "Traceback" not in done.stderr, done.stderr
    assert cause in done.stderr.splitlines()[-1]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_sweep_keeps_its_runs_and_resumes(ballotbench, home, how):
    process = start(*SWEEP, as_in_a_terminal=True)
    wait_for(lambda: statuses(home).count("FINISHED") >= 3)
    # Ctrl-C reaches every process of the command. A kill reaches one, and the rest must follow.
    (os.killpg if how == signal.SIGINT else os.kill)(process.pid, how)
    done = finish(process)
    assert done.returncode != 0 and "Traceback" not in done.stderr
    assert ("Repeat the command" in done.stderr) == (how == signal.SIGINT)
    kept = Store().runs()
    assert 3 <= len(kept) == statuses(home).count("FINISHED") < 120
    assert all(run.load()[0].metrics["n"] == 714 for run in kept)
    assert f"{len(kept)} of 120 configs are already stored" in ballotbench(*SWEEP).stderr
    assert statuses(home).count("FINISHED") == 120


def test_an_unfinished_run_is_on_no_board(ballotbench, home):
    ballotbench("run", "-m", "model=poll_average,last_election")
    with closing(sqlite3.connect(home / "mlflow.db")) as database, database:
        database.execute("UPDATE runs SET status = 'RUNNING' WHERE name = 'last_election'")
    assert "last_election" not in ballotbench("leaderboard").stdout


def test_a_kill_while_the_store_is_made_leaves_no_broken_one(tmp_path):
    process = start("run", "model=last_election", cwd=tmp_path)
    wait_for(lambda: any(path.stat().st_size for path in tmp_path.glob(".mlflow-*/draft.db")))
    process.kill()
    finish(process)
    assert not (tmp_path / "mlflow.db").exists()


def test_two_first_sweeps_at_once_share_one_store_and_list_each_config_once(tmp_path):
    processes = [
        start("run", "-m", f"model.alpha={alphas}", cwd=tmp_path) for alphas in ("1,2,3", "3,4")
    ]
    assert [finish(process).returncode for process in processes] == [0, 0]
    runs = Store(f"sqlite:///{tmp_path}/mlflow.db").runs()
    assert sorted(run.name for run in runs) == [f"elastic_net alpha={n}" for n in (1, 2, 3, 4)]


def test_when_the_database_cannot_grow_the_runs_wait_on_disk_for_the_next_command(
    ballotbench, home
):
    # A limit on file size fails a write as a full disk does, and needs no privilege.
    done = finish(start("run", "-m", "model.alpha=range(1,13)", largest_file=900_000))
    assert_one_message(done, "Nothing is lost")
    assert len(Store().runs()) + len(list((home / FOLDER).iterdir())) == 12
    assert (
        "12 of 12 configs are already stored"
        in ballotbench("run", "-m", "model.alpha=range(1,13)").stderr
    )
    assert not (home / FOLDER).exists()


def test_when_nothing_can_be_written_the_table_is_still_printed(ballotbench, home):
    ballotbench("run", "model=poll_average")
    done = finish(start("run", "model=last_election", largest_file=40_000))
    assert_one_message(done, "free space")
    assert "7.63" in done.stdout
    assert [run.name for run in Store().runs()] == ["poll_average"]


def test_a_read_only_folder_gets_a_message(tmp_path):
    tmp_path.chmod(0o555)
    # Root ignores permissions unless it gives up that capability.
    drop = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    command = [*drop, sys.executable, "-m", "ballotbench", "run", "model=last_election"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert_one_message(done, "Permission denied")


def test_a_file_that_is_no_database_gets_a_message_and_is_kept(ballotbench, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mlflow.db").write_text("my notes\n" * 100)
    assert_one_message(ballotbench("leaderboard"), "not a database")
    assert (tmp_path / "mlflow.db").read_text() == "my notes\n" * 100


def test_an_unreachable_server_loses_nothing_and_its_password_is_written_nowhere(tmp_path):
    address = f"http://ana:hunter2@127.0.0.1:{free_port()}/?token=sesame"
    environment = os.environ | {"MLFLOW_TRACKING_URI": address}
    done = finish(start("run", "model=last_election", cwd=tmp_path, env=environment, afresh=True))
    assert_one_message(done, "server is running")
    assert len(list((tmp_path / FOLDER).iterdir())) == 1
    files = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for text in [done.stdout.encode(), done.stderr.encode(), *files]:
        assert b"hunter2" not in text and b"sesame" not in text


def test_a_server_that_restarts_in_mid_sweep_ends_up_with_every_run_once(
    ballotbench, home, monkeypatch
):
    port = free_port()
    sweep = ("run", "-m", "model.alpha=range(1,16)")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ana:hunter2@127.0.0.1:{port}")
    with mlflow_server("server", port, home):
        process = start(*sweep)
        wait_for(lambda: statuses(home).count("FINISHED") >= 2)
    assert_one_message(finish(process), "Nothing is lost")
    with mlflow_server("server", port, home):
        assert "15 of 15 configs are already stored" in ballotbench(*sweep).stderr
        assert len(Store().runs()) == 15
        assert ballotbench("report").returncode == 0
    assert not any(b"hunter2" in path.read_bytes() for path in home.rglob("*") if path.is_file())


def test_telemetry_is_off_unless_the_user_turns_it_on():
    script = "import ballotbench.runs.store, os; print(os.environ['MLFLOW_DISABLE_TELEMETRY'])"
    bare = {k: v for k, v in os.environ.items() if k != "MLFLOW_DISABLE_TELEMETRY"}
    for environment, setting in (
        (bare, "true"),
        (bare | {"MLFLOW_DISABLE_TELEMETRY": "false"}, "false"),
    ):
        assert (
            subprocess.check_output(
                [sys.executable, "-c", script], env=environment, text=True
            ).strip()
            == setting
        )
