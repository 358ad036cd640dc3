"""Fetching, from a server on loopback."""

import hashlib
import re
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from ballotbench.cli import main
from ballotbench.errors import UserError
from ballotbench.sources import catalog
from ballotbench.sources.catalog import SourceFile, source, sources_dir

BODY = b"synthetic,file\n" * 1000


class Origin(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.send_response(404 if self.path == "/gone" else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"/cut": BODY[:100], "/changed": BODY.upper()}.get(self.path, BODY))

    def log_message(self, *_):
        pass


@pytest.fixture
def origin():
    with HTTPServer(("127.0.0.1", 0), Origin) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("BALLOTBENCH_SOURCES", str(tmp_path))
    return tmp_path


@pytest.fixture
def fetch(folder, origin, monkeypatch):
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
    ("name", "cause"), [("gone", "404"), ("cut", "broke off"), ("changed", "checksum")]
)
def test_a_bad_download_is_named_leaves_no_file_and_spares_the_rest(
    fetch, folder, capsys, name, cause
):
    assert fetch(name, "good") == 1
    assert re.search(f"a/{name}: .*{cause}", capsys.readouterr().err)
    assert [path.name for path in (folder / "a").iterdir()] == ["good"]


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
