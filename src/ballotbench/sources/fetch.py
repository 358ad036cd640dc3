"""Downloading the publishers' files."""

import logging
import math
import time
from collections.abc import Iterable
from pathlib import Path

import pooch
import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from ballotbench.core.errors import UserError
from ballotbench.sources.catalog import SourceFile

_TIMEOUT = 30
"""Seconds of silence after which a download has stalled."""
_PAUSES = (1, 2, 4)
"""Seconds before each retry, unless the server asks for more."""
_LONGEST_WAIT = 120
_LISTED_FAILURES = 5


def fetch(files: Iterable[SourceFile], folder: Path, command: str) -> None:
    """Download files into a folder. Each takes its name only once its checksum is right.

    One bad file does not hold up the others, but a rate limit or an outage stops them all.
    `command` is what the messages tell the user to run again.
    """
    pooch.get_logger().setLevel("WARNING")
    again = f"`{command}` again: it keeps the files that it already has."
    failures = []
    outages = 0
    for file in files:
        error = _download(file, folder)
        outages = outages + 1 if error and _may_pass(error) else 0
        if error is None:
            continue
        failure = f"{file.name}: {_cause(error)} ({file.url})"
        if (wait := _retry_after(error)) or _status(error) == 429:
            span = f"at least {_duration(wait)}" if wait else "a few minutes"
            raise UserError(
                f"The server is limiting requests. Wait {span}, then run {again}\n  {failure}"
            )
        if outages == 2:
            raise UserError(
                "Two files in a row kept failing, so the server seems to be down or out of reach. "
                f"Check your connection, then run {again}\n  {failure}"
            )
        failures.append(failure)
    if failures:
        listed = failures[:_LISTED_FAILURES] + ["..."] * (len(failures) > _LISTED_FAILURES)
        raise UserError(
            f"{len(failures)} of the files could not be fetched. Run `{command}` "
            f"again to retry them, or put copies in {folder}.\n  " + "\n  ".join(listed)
        )


def _download(file: SourceFile, folder: Path) -> Exception | None:
    """Download one file, with retries. Gives the last error if none succeeds."""
    # urllib3's retries end with the headers, so they would miss a body that stalls or breaks off.
    target, pauses = folder / file.name, list(_PAUSES)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT)
    while True:
        try:
            pooch.retrieve(file.url, file.sha256, target.name, target.parent, downloader=downloader)
            return None
        except (requests.RequestException, ValueError) as error:
            if not pauses or not _may_pass(error) or _retry_after(error) > _LONGEST_WAIT:
                return error
            wait = max(pauses.pop(0), _retry_after(error))
            logging.getLogger("ballotbench").warning(
                f"{file.name}: {_cause(error)}. Trying again in {_duration(wait)}."
            )
            time.sleep(wait)


def _may_pass(error: Exception) -> bool:
    """Whether the same request could succeed later."""
    if status := _status(error):
        return status in (408, 429) or status >= 500 or _retry_after(error) > 0
    return isinstance(error, requests.RequestException)


def _answer(error: Exception) -> requests.Response | None:
    return error.response if isinstance(error, requests.HTTPError) else None


def _status(error: Exception) -> int | None:
    return None if (answer := _answer(error)) is None else answer.status_code


def _retry_after(error: Exception) -> int:
    """The seconds that the server asks us to wait, or 0."""
    header = "0" if (answer := _answer(error)) is None else answer.headers.get("Retry-After", "0")
    try:
        return math.ceil(Retry().parse_retry_after(header))
    except (InvalidHeader, ValueError, OverflowError):
        return 0


def _duration(seconds: int) -> str:
    return f"{seconds} s" if seconds <= _LONGEST_WAIT else f"{math.ceil(seconds / 60)} minutes"


def _cause(error: Exception) -> str:
    if status := _status(error):
        return f"the server answered {status}"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the connection failed or timed out"
    if isinstance(error, requests.RequestException):
        return "the download broke off"
    return "the download does not match its checksum"
