"""Jobs on a part of the source files: one fetched group, or all but a file."""

import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest
from support import finish, start

import ballotbench as bb
from ballotbench.core.errors import UserError
from ballotbench.data.bundle import DATA_DIR
from ballotbench.sources import catalog

JOBS = {
    "published": ["leaderboard", "--published", "--elections", "2020"],
    "polls": ["run", "model=poll_average", "data.fetched_polls=true"],
    "build": ["data", "build", "--output", "tables"],
}


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture
def folder(home, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(home / "fetched"))
    return home / "fetched"


@pytest.fixture
def mirror(sources, monkeypatch):
    """Points the catalog at the real files, served on loopback."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), partial(Files, directory=sources)) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        files = [replace(file, url=f"{address}/{file.name}") for file in catalog.catalog()]
        monkeypatch.setattr(catalog, "catalog", lambda: files)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield files
        server.shutdown()


def copy_without_nyt(sources, folder):
    ignore = shutil.ignore_patterns("buzzfeed_2016_nyt.csv")
    shutil.copytree(sources / "forecasts", folder / "forecasts", ignore=ignore)
    return folder


@pytest.fixture(scope="module")
def without_nyt(sources, tmp_path_factory):
    return copy_without_nyt(sources, tmp_path_factory.mktemp("fetched"))


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}


def tables_in(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*.csv")}


@pytest.mark.parametrize("group", JOBS)
def test_a_job_without_its_files_names_its_group(group, folder, ballotbench):
    done = ballotbench(*JOBS[group])
    assert done.returncode == 1
    assert done.stderr.count(f"`ballotbench data fetch {group}`") == 1


@pytest.mark.parametrize("group", JOBS)
def test_a_group_suffices_for_its_job_and_a_rebuild_gives_the_bundled_bytes(
    group, mirror, folder, ballotbench, caplog
):
    assert ballotbench("data", "fetch", group).returncode == 0
    fetched = [group, "polls"] if group == "build" else [group]
    assert files_in(folder) == {file.name for file in mirror if file.group in fetched}
    done = ballotbench(*JOBS[group])
    assert done.returncode == 0, done.stderr
    assert "left out" not in caplog.text
    if group == "build":
        assert tables_in(Path("tables")) == tables_in(DATA_DIR)


def test_groups_add_up_and_no_group_means_every_file(mirror, folder, ballotbench):
    assert "Fetched 112 of 112" in ballotbench("data", "fetch", "polls", "published").stderr
    assert ballotbench("data", "fetch").returncode == 0
    assert files_in(folder) == {file.name for file in mirror}


def test_a_failed_fetch_names_the_same_group(mirror, folder, ballotbench):
    mirror[:] = [replace(mirror[0], url=f"{mirror[0].url}.gone", group="polls")]
    assert (
        "Run `ballotbench data fetch polls` again" in ballotbench("data", "fetch", "polls").stderr
    )


def test_an_unknown_group_gets_the_choices(folder, ballotbench, monkeypatch):
    monkeypatch.setattr(catalog, "catalog", list)
    done = ballotbench("data", "fetch", "poll")
    assert done.returncode == 2 and all(group in done.stderr for group in JOBS)


@pytest.mark.parametrize(
    "command",
    [JOBS["published"], ["report", "--published"], ["compare", "FiveThirtyEight", "Daily Kos"]],
    ids=lambda command: command[0],
)
def test_a_command_notes_a_missing_publisher_and_goes_on(
    without_nyt, command, home, ballotbench, monkeypatch
):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(without_nyt))
    # `leaderboard` reads the files in a second process, which must not print the note too.
    done = finish(start(*command)) if command[0] == "leaderboard" else ballotbench(*command)
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("NYT Upshot is left out") == 1
    assert "`ballotbench data fetch published`" in done.stderr
    assert "NYT" not in done.stdout


def test_a_file_that_is_edited_or_removed_after_a_reading_is_noticed(sources, folder):
    shutil.copytree(sources / "forecasts", folder / "forecasts", copy_function=shutil.copyfile)
    before = bb.published(office="senate")
    file = folder / "forecasts/buzzfeed_2016_nyt.csv"
    file.write_text("".join(row for row in file.read_text().splitlines(True) if ",PA," not in row))
    assert len(bb.published(office="senate")["NYT Upshot"]) == len(before["NYT Upshot"]) - 1
    file.unlink()
    assert set(bb.published(office="senate")) == set(before) - {"NYT Upshot"}


def test_python_warns_of_missing_publishers_and_needs_at_least_one(sources, folder, caplog):
    copy_without_nyt(sources, folder)
    (folder / "forecasts/fte_2016_states/OH.json").unlink()
    found = bb.published()
    assert len(found) == 8 and not {"FiveThirtyEight", "NYT Upshot"} & set(found)
    assert [(note.name, note.levelname) for note in caplog.records] == [
        ("ballotbench", "WARNING")
    ] * 2
    caplog.clear()
    shutil.rmtree(folder)
    with pytest.raises(UserError, match="`ballotbench data fetch published`"):
        bb.published()
    assert not caplog.records
