"""Fetching, from a server on loopback."""

import hashlib
import re
import socket
import threading
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from ballotbench.cli import main
from ballotbench.core.errors import UserError
from ballotbench.sources import catalog
from ballotbench.sources.catalog import SourceFile, source, sources_dir

BODY = b"synthetic,file\n" * 1000


class Origin(BaseHTTPRequestHandler):
    """Acts out the server's `faults` in turn, and after them the fault that the path names."""

    def do_GET(self):
        self.server.asked.append(self.path)
        fault = self.server.faults.pop(0) if self.server.faults else self.path[1:]
        status, _, retry_after = fault.partition(" ")
        if fault not in ("silent", "dropped"):
            self.send_response(int(status) if status.isdigit() else 200)
            self.send_header("Content-Length", str(len(BODY)))
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.end_headers()
            bodies = {"cut": BODY[:100], "stalled": BODY[:100], "changed": BODY.upper()}
            self.wfile.write(bodies.get(fault, BODY))
        if fault in ("silent", "stalled"):
            self.rfile.read()  # Until the client hangs up.

    def log_message(self, *_):
        pass


@pytest.fixture
def origin():
    with ThreadingHTTPServer(("127.0.0.1", 0), Origin) as server:
        server.asked, server.faults = [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def waits(monkeypatch):
    """The seconds of each sleep, none of which is slept."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(tmp_path))
    return tmp_path


@pytest.fixture
def fetch(folder, origin, waits, monkeypatch):
    """Runs the command on a catalog of these names, and gives its exit code."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def run(*names, port=origin.server_port):
        digest = hashlib.sha256(BODY).hexdigest()
        files = [
            SourceFile(f"a/{name}", f"http://127.0.0.1:{port}/{name}", digest) for name in names
        ]
        monkeypatch.setattr(catalog, "catalog", lambda: files)
        with pytest.raises(SystemExit) as stop:
            main(["data", "fetch"])
        return stop.value.code

    return run


def test_a_second_fetch_asks_only_for_what_is_missing_or_damaged(fetch, folder, origin, capsys):
    assert fetch("one", "two") == 0
    output = capsys.readouterr()
    assert "100%" in output.err and not output.out
    (folder / "a/two").write_text("damaged")
    assert fetch("one", "two", "three") == 0
    assert origin.asked == ["/one", "/two", "/two", "/three"]
    assert [path.read_bytes() for path in source("a").iterdir()] == [BODY] * 3


@pytest.mark.parametrize(
    ("name", "cause", "tries"),
    [("404", "404", 1), ("changed", "checksum", 1), ("cut", "broke off", 4), ("500", "500", 4)],
)
def test_a_bad_download_is_named_leaves_no_file_and_spares_the_rest(
    fetch, folder, origin, capsys, name, cause, tries
):
    assert fetch(name, "good") == 1
    assert re.search(f"a/{name}: .*{cause}", capsys.readouterr().err)
    assert [path.name for path in (folder / "a").iterdir()] == ["good"]
    assert origin.asked == [f"/{name}"] * tries + ["/good"]


@pytest.mark.parametrize(
    "fault", ["408", "429", "500", "502", "503", "504", "429 soon", "503 -5", "cut", "dropped"]
)
def test_a_passing_fault_is_retried_after_growing_pauses(fetch, folder, origin, waits, fault):
    origin.faults = [fault] * 3
    assert fetch("one", "two") == 0
    assert waits == [1, 2, 4]
    assert [path.read_bytes() for path in (folder / "a").iterdir()] == [BODY] * 2


@pytest.mark.parametrize("fault", ["silent", "stalled"])
def test_a_stall_times_out_and_is_retried(fetch, folder, origin, monkeypatch, caplog, fault):
    monkeypatch.setattr("ballotbench.sources.fetch._TIMEOUT", 0.5)
    origin.faults = [fault]
    assert fetch("one") == 0
    assert "a/one: the connection failed or timed out. Trying again in 1 s." in caplog.text
    assert (folder / "a/one").read_bytes() == BODY


@pytest.mark.parametrize("status", [403, 429, 503])
@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_honoured(fetch, origin, waits, status, as_date):
    origin.faults = [f"{status} {formatdate(time.time() + 90, usegmt=True) if as_date else 90}"]
    assert fetch("one") == 0
    assert waits == [pytest.approx(90, abs=5 * as_date)]


@pytest.mark.parametrize(
    ("fault", "tries", "advice"),
    [
        ("429", 4, "a few minutes"),
        ("429 60", 4, "at least 60 s"),
        ("429 3600", 1, "at least 60 minutes"),
        ("503 Fri, 01 Jan 2100 00:00:00 GMT", 1, "at least"),
    ],
)
def test_a_long_or_lasting_limit_stops_all_requests(
    fetch, folder, origin, waits, capsys, fault, tries, advice
):
    origin.faults = ["none"] + [fault] * 20
    assert fetch("one", "two", "three", "four") == 1
    assert origin.asked == ["/one"] + ["/two"] * tries
    assert len(waits) == tries - 1
    error = capsys.readouterr().err.partition("Error: ")[2]
    assert error.startswith(f"The server is limiting requests. Wait {advice}")
    assert [path.name for path in (folder / "a").iterdir()] == ["one"]


def test_an_outage_stops_at_the_second_file_in_a_row(fetch, origin, capsys):
    assert fetch("500", "good", "502", "503", "unasked") == 1
    assert origin.asked == ["/500"] * 4 + ["/good"] + ["/502"] * 4 + ["/503"] * 4
    assert "seems to be down" in capsys.readouterr().err


def test_no_connection_stops_with_one_message(fetch, folder, capsys):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert fetch("one", "two", port=deaf.getsockname()[1]) == 1
    assert capsys.readouterr().err.count("Check your connection") == 1
    assert not list((folder / "a").iterdir())


@pytest.mark.parametrize("name", ["polls/avg_2020.csv", "markets/polymarket_2024_daily"])
def test_an_absent_file_or_incomplete_folder_says_to_fetch(folder, name):
    (folder / "markets/polymarket_2024_daily").mkdir(parents=True)
    (folder / "markets/polymarket_2024_daily/AK_daily.csv").touch()
    with pytest.raises(UserError, match="ballotbench data fetch"):
        source(name)


def test_without_the_variable_sources_live_in_a_cache_folder(monkeypatch):
    monkeypatch.delenv("BALLOTBENCH_SOURCES", raising=False)
    assert "ballotbench" in sources_dir().parts
    assert "cache" in str(sources_dir()).lower()


def test_every_address_is_pinned_to_a_commit():
    pinned = r"https://raw\.githubusercontent\.com/[^/]+/[^/]+/[0-9a-f]{40}/\S+"
    assert all(re.fullmatch(pinned, file.url) for file in catalog.catalog())


def test_every_checksum_matches_its_fetched_file(sources):
    assert [file.name for file in catalog.catalog() if not file.is_intact(sources)] == []
