"""Real browsers, driven as a reader would drive them, with nothing to reach but the page's file."""

import csv
import shutil
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.action_builder import ActionBuilder
from selenium.webdriver.common.actions.pointer_input import PointerInput
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

_CHROMIUM = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--hide-scrollbars",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
_FIREFOX = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "toolkit.telemetry.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
    "browser.download.viewableInternally.enabledTypes": "",
    "layout.css.prefers-color-scheme.content-override": 1,
    "ui.useOverlayScrollbars": 1,
}
# What the page's policy blocks is never requested, so it has to be heard of this way.
_WATCH = "() => addEventListener('securitypolicyviolation', (e) => console.error(e.blockedURI))"

# An earlier scroll may be noted late, so a change in the note is not enough.
_IS_PLACE_NOTED = """
    const place = history.state?.place;
    const noted = place && document.querySelector(`[data-chart=${place.name}], #${place.name}`);
    return Boolean(noted) && Math.abs(noted.getBoundingClientRect().top - place.top) < 1;
"""


def _program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"needs {names[0]}")


def _chromium(downloads):
    options = webdriver.ChromeOptions()
    options.binary_location, options.enable_bidi = _program("chromium", "chromium-browser"), True
    for argument in _CHROMIUM:
        options.add_argument(argument)
    saving = {"download.default_directory": str(downloads)}
    saving["profile.default_content_setting_values.automatic_downloads"] = 1
    options.add_experimental_option("prefs", saving)
    return webdriver.Chrome(options, webdriver.ChromeService(_program("chromedriver")))


def _firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location, options.enable_bidi = _program("firefox-esr", "firefox"), True
    options.add_argument("-headless")
    for name, value in (_FIREFOX | {"browser.download.dir": str(downloads)}).items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver")))


BROWSERS = {"chromium": _chromium, "firefox": _firefox}


def check_page_shows(address, texts, downloads):
    """Open a page of a server on this machine in Chromium, and wait until it shows these texts."""
    with _chromium(downloads) as driver:
        driver.set_window_size(1400, 900)
        driver.get(address)

        def shows_all(_):
            shown = driver.execute_script("return document.body.innerText")
            return all(text in shown for text in texts)

        WebDriverWait(driver, 120).until(shows_all, f"{address} does not show {texts}")


class Reader:
    """Every action waits until the page has drawn. `faults` holds its warnings and requests."""

    def __init__(self, browser, downloads):
        self.driver, self.downloads, self.faults = BROWSERS[browser](downloads), downloads, []
        script = self.driver.script
        script.add_console_message_handler(lambda entry: self.faults.append(entry.text))
        script.add_javascript_error_handler(lambda entry: self.faults.append(entry.text))
        script.add_preload_script(_WATCH)
        self.driver.network.add_event_handler("before_request_sent", self._requested)
        self.path = None

    def _requested(self, event):
        url = (event if isinstance(event, dict) else vars(event))["request"]["url"]
        if not url.startswith((self.path.as_uri(), "data:", "blob:")):
            self.faults.append(url)

    def open(self, path, width=1280, **choices):
        self.path, self.width = path, width
        self.driver.get("about:blank")
        size = {"width": width, "height": 844}
        self.driver.browsing_context.set_viewport(self.driver.current_window_handle, size)
        self.driver.get(path.as_uri() + f"#{urlencode(choices)}" * bool(choices))
        return self.settled()

    def settled(self):
        _until(lambda: self.run("return document.querySelector('main').ariaBusy") == "false")
        return self

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def find(self, selector, text=None):
        """The first that matches and, if given, has this text."""
        found = self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".find((one) => arguments[1] === null || one.textContent === arguments[1])",
            selector,
            text,
        )
        assert found, f"no {selector} {text or ''}"
        return found

    def texts(self, selector):
        """Of all that match and can be seen."""
        return self.run(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter((one) => one.checkVisibility())"
            ".map((one) => one.innerText ?? one.textContent)",
            selector,
        )

    def text(self, selector):
        return " ".join(" ".join(self.texts(selector)).split())

    def table(self, selector):
        """Its rows, by their headings."""
        titles, cells = self.texts(f"{selector} th"), self.texts(f"{selector} td")
        return [
            dict(zip(titles, cells[at:], strict=False)) for at in range(0, len(cells), len(titles))
        ]

    def terms(self, selector):
        return dict(zip(self.texts(f"{selector} dt"), self.texts(f"{selector} dd"), strict=True))

    def tiles(self, chart):
        """What a screen reader says of each tile, by unit."""
        return dict(
            self.run(
                "return [...document.querySelectorAll(arguments[0])]"
                ".map((one) => [one.dataset.unit, one.getAttribute('aria-label')])",
                f"[data-chart={chart}] [role=button]",
            )
        )

    def box(self, selector, text=None):
        """Where it is in the window."""
        return self.run("return arguments[0].getBoundingClientRect()", self.find(selector, text))

    def tap(self, selector, text=None, pointer="touch"):
        target = self.find(selector, text)
        self.run("arguments[0].scrollIntoView({block: 'center', inline: 'nearest'})", target)
        time.sleep(0.05)
        actions = ActionBuilder(self.driver, PointerInput(pointer, pointer), duration=0)
        actions.pointer_action.move_to(target).pointer_down().pointer_up()
        actions.perform()
        time.sleep(0.1)
        return self.settled()

    def click(self, selector, text=None):
        return self.tap(selector, text, "mouse")

    def press(self, *keys):
        # A scroll is announced in the next frame, and would close whatever these keys open.
        self.driver.execute_async_script(
            "requestAnimationFrame(() => requestAnimationFrame(arguments[0]))"
        )
        ActionChains(self.driver, duration=0).send_keys(*keys).perform()
        return self.settled()

    def choose(self, selector, label):
        Select(self.find(selector)).select_by_visible_text(label)
        return self.settled()

    def chosen(self, selector):
        return self.run("return arguments[0].selectedOptions[0].text", self.find(selector))

    def back(self):
        before = self.address
        self.driver.back()
        _until(lambda: self.address != before)
        return self.settled()

    def reload(self):
        self.driver.refresh()
        return self.settled()

    def paste(self, address):
        """Put this after the # in the address bar of the open page."""
        self.driver.get(f"{self.path.as_uri()}#{address}")
        _until(lambda: self.run("return location.hash") == f"#{address}")
        time.sleep(0.1)
        return self.settled()

    def scroll_to(self, selector, top):
        """Scroll until it is this far below the window's top, and the page has noted that."""
        self.run("scrollBy(0, arguments[0])", self.box(selector)["top"] - top)
        _until(lambda: self.run(_IS_PLACE_NOTED))
        return self

    @property
    def address(self):
        return dict(parse_qsl(urlsplit(self.run("return location.href")).fragment))

    def save(self, selector, text):
        """Press a button, and give the file that it saved."""
        for old in self.downloads.iterdir():
            old.unlink()
        self.click(selector, text)

        def saved():
            files = list(self.downloads.iterdir())
            whole = len(files) == 1 and files[0].suffix == f".{text[-3:].lower()}"
            return whole and files[0].stat().st_size and files[0]

        return _until(saved)

    def save_csv(self, section):
        return read_csv(self.save(f"{section} button", "Save CSV"))


def read_csv(path):
    with path.open(encoding="utf-8-sig") as lines:
        return list(csv.DictReader(lines))


def _until(ready, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := ready()):
        assert time.monotonic() < deadline, "the page never got there"
        time.sleep(0.05)
    return result
