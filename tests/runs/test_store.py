"""A store that is moved, damaged, served, shared or made by another MLflow loses no run."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import zipfile
from contextlib import closing
from pathlib import Path

import mlflow
import pytest
from alembic import command
from alembic.config import Config
from support import BIN, finish, free_port, mlflow_server, serving, start, statuses, wait_for

QUICK = "elections=[2020,2024]"


def board(ballotbench):
    done = ballotbench("leaderboard", "--format", "json")
    assert done.returncode == 0, done.stderr
    return sorted(row["name"].split()[0] for row in json.loads(done.stdout))


def finished_in_the_file_alone(home):
    (home / "moved").mkdir(exist_ok=True)
    shutil.copy(home / "mlflow.db", home / "moved")
    return statuses(home / "moved").count("FINISHED")


@pytest.mark.parametrize("count", [2, 40])
def test_the_database_alone_holds_every_run_of_a_command(home, count):
    assert finish(start("run", "-m", f"model.alpha=range(0,{count})", QUICK)).returncode == 0
    assert finished_in_the_file_alone(home) == count


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_the_database_alone_holds_every_run_of_a_stopped_command(home, how):
    process = start("run", "-m", "model.alpha=range(1,300)", as_in_a_terminal=True)
    # An open connection keeps SQLite from tidying up when this test looks in.
    with closing(sqlite3.connect(home / "mlflow.db")) as watcher:
        watcher.execute("SELECT 1 FROM runs")
        wait_for(lambda: statuses(home).count("FINISHED") >= 3)
        os.killpg(process.pid, how)
        finish(process)
        assert finished_in_the_file_alone(home) == statuses(home).count("FINISHED")


def test_runs_in_a_side_file_are_read_and_moved_into_the_database(ballotbench, home):
    ballotbench("run", "model=poll_average", QUICK)
    with closing(sqlite3.connect(home / "mlflow.db")) as killed:
        with killed:
            killed.execute("UPDATE runs SET status = 'RUNNING'")
        killed.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        with killed:
            killed.execute("UPDATE runs SET status = 'FINISHED'")
        assert finished_in_the_file_alone(home) == 0
        assert board(ballotbench) == ["poll_average"]
        assert finished_in_the_file_alone(home) == 1


def as_an_older_mlflow_left_it(path):
    config = Config()
    scripts = Path(mlflow.__file__).parent / "store/db_migrations"
    config.set_main_option("script_location", str(scripts))
    config.set_main_option("sqlalchemy.url", f"sqlite:///{path}")
    command.downgrade(config, "-6")


def schema(path):
    with closing(sqlite3.connect(path)) as database:
        return list(database.iterdump())


def test_another_mlflows_store_is_never_migrated_unasked(ballotbench, home):
    as_an_older_mlflow_left_it(home / "mlflow.db")
    before = schema(home / "mlflow.db")
    for words in (["leaderboard"], ["run", "model=poll_average"], ["compare", "a", "b"]):
        done = ballotbench(*words)
        assert done.returncode == 1 and "an older MLflow" in done.stderr
        assert "mlflow db upgrade" in done.stderr and not done.stdout
    assert schema(home / "mlflow.db") == before


def test_a_newer_mlflows_store_gets_its_own_advice(ballotbench, home):
    with closing(sqlite3.connect(home / "mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'f00000000000'")
    done = ballotbench("leaderboard")
    assert done.returncode == 1 and "a newer MLflow" in done.stderr
    assert "pip install -U mlflow" in done.stderr


def test_our_store_is_read_after_an_upgrade_of_mlflow_and_written_once_migrated(
    ballotbench, tmp_path, monkeypatch
):
    zipfile.ZipFile(Path(__file__).with_name("format_1.zip")).extractall(tmp_path)
    monkeypatch.chdir(tmp_path)
    as_an_older_mlflow_left_it(tmp_path / "mlflow.db")
    before = schema("mlflow.db")
    assert board(ballotbench) == ["poll_average", "polls_ols", "synthetic"]
    assert "2.36" in ballotbench("show", "polls_ols").stdout
    advice = ballotbench("run", "model=last_election", QUICK).stderr
    assert schema("mlflow.db") == before
    subprocess.run(advice.split("`")[1], shell=True, check=True, env={"PATH": str(BIN)} | OFFLINE)
    assert ballotbench("run", "model=last_election", QUICK).returncode == 0
    assert len(board(ballotbench)) == 4


OFFLINE = {"MLFLOW_DISABLE_TELEMETRY": "true"}


@pytest.mark.parametrize(
    "damage", [lambda data: data[:5000], lambda data: data[:3000] + bytes(100) + data[3100:]]
)
def test_a_damaged_run_holds_up_no_other_and_is_computed_again(ballotbench, home, damage):
    ballotbench("run", "model=poll_average", QUICK)
    (archive,) = home.rglob("run.zip")
    archive.write_bytes(damage(archive.read_bytes()))
    ballotbench("run", "model=last_election", QUICK)
    for words in (["report"], ["leaderboard", "--swing"]):
        done = ballotbench(*words)
        assert done.returncode == 0 and "run.zip is damaged" in done.stderr
    assert "last_election" in done.stdout and "poll_average elec" in Path("report.html").read_text()
    again = ballotbench("run", "model=poll_average", QUICK)
    assert again.returncode == 0 and "Already stored" not in again.stderr
    assert ballotbench("show", "poll_average").returncode == 0


def test_a_store_that_is_moved_and_then_served_keeps_its_files_on_the_server(
    ballotbench, home, tmp_path_factory, monkeypatch
):
    ballotbench("run", "model=poll_average", QUICK)
    server, port = tmp_path_factory.mktemp("server"), free_port()
    for path in [*home.glob("mlflow.db*"), home / "mlruns"]:
        shutil.move(path, server)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
    with mlflow_server("server", port, server):
        assert ballotbench("run", "model=poll_average", QUICK).returncode == 0
        assert not (home / "mlruns").exists()
        assert ballotbench("show", "poll_average").returncode == 0
    # And without the server again.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{server}/mlflow.db")
    assert ballotbench("show", "poll_average").returncode == 0


def test_runs_wait_for_their_own_store(ballotbench, home, monkeypatch, empty_database):
    other = home / "other.db"
    other.write_text("not a database yet" * 100)
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{other}")
        assert ballotbench("run", "model=last_election", QUICK).returncode == 1
    assert "wait for another store" in ballotbench("run", "model=poll_average", QUICK).stderr
    assert board(ballotbench) == ["poll_average"]
    shutil.copy(empty_database, other)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{other}")
    assert "Already stored" in ballotbench("run", "model=last_election", QUICK).stderr


def test_a_run_that_the_store_refuses_blocks_no_other(ballotbench, home):
    refuse = """CREATE TRIGGER picky BEFORE INSERT ON runs WHEN NEW.name LIKE 'last%'
        BEGIN SELECT RAISE(ABORT, 'not this one'); END"""
    with closing(sqlite3.connect(home / "mlflow.db")) as database:
        database.execute(refuse)
    assert ballotbench("run", "-m", "model=last_election,poll_average", QUICK).returncode == 1
    (home / "ballotbench-unsaved/cut short.json").write_text('{"tags": {"ballotb')
    done = ballotbench("run", "model=uniform_swing", QUICK)
    assert done.returncode == 0 and done.stderr.count("cannot be stored") == 2
    assert board(ballotbench) == ["poll_average", "uniform_swing"]


@pytest.fixture
def postgres(tmp_path_factory, monkeypatch):
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin")) or pytest.skip("needs PostgreSQL")
    # It will not run as root, and nobody else can enter pytest's folder.
    user = {"user": "nobody"} if os.geteuid() == 0 else {}
    folder = Path(subprocess.check_output(["mktemp", "-d"], text=True, **user).strip())
    initdb = [programs[-1] / "initdb", "-A", "trust", "-U", "tester", "-E", "UTF8", "-N", folder]
    subprocess.run(initdb, check=True, capture_output=True, cwd=folder, **user)
    port = free_port()
    server = [programs[-1] / "postgres", "-D", folder, "-h", "127.0.0.1", "-p", port, "-k", folder]
    with serving(server, port, cwd=folder, **user):
        ready = [programs[-1] / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(port)]
        wait_for(lambda: subprocess.run(ready).returncode == 0)
        address = f"postgresql+psycopg2://tester@127.0.0.1:{port}/postgres"
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        yield
    shutil.rmtree(folder)


def test_postgresql_takes_a_long_name_and_follows_a_moved_folder(postgres, tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    long = f"model.positive=[{','.join(['approval'] * 900)}]"
    done = finish(start("run", long, QUICK, "hydra.run.dir=out", cwd=first))
    assert done.returncode == 0, done.stderr[-500:]
    first.rename(second)
    assert finish(start("run", "model=poll_average", QUICK, cwd=second)).returncode == 0
    assert not first.exists()
    done = finish(start("compare", "elastic_net", "poll_average", "--format", "json", cwd=second))
    assert len(json.loads(done.stdout)["a"]) > 8000
