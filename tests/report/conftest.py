import json
import re
import shutil

import pytest

_QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@pytest.fixture(scope="session")
def contents():
    """Read the data that a page carries."""

    def read(path):
        page = path.read_text(encoding="utf-8")
        return json.loads(re.search(r'id="data">(.*?)</script>', page, re.DOTALL)[1])

    return read


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_QUIET)


@pytest.fixture
def visit(browser):
    """Open a file. The test fails if the page requests anything else or logs an error."""
    faults = []

    def open_page(path, width=1200):
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True)
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.on("console", lambda line: line.type != "error" or faults.append(line.text))
        page.on("pageerror", lambda error: faults.append(error))
        page.goto(path.as_uri())
        page.wait_for_selector("main[aria-busy=false]")
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert faults == []


@pytest.fixture(scope="session")
def backtest(data):
    from ballotbench.backtesting.backtest import Backtester
    from ballotbench.features.panel import Panel
    from ballotbench.models import PollsOLS

    return Backtester(Panel(data), elections=[2016, 2020, 2024]).run(PollsOLS())
