"""Downloading the publishers' files."""

import logging
import math
import time
from collections.abc import Iterable
from http import HTTPStatus
from pathlib import Path

import pooch
import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from ballotbench.core.errors import UserError
from ballotbench.sources.catalog import SourceFile

_BYTES_PER_WRITE = 65_536
_TIMEOUT = 30
"""Seconds of silence after which a download has stalled."""
_PAUSES = (1, 2, 4)
"""Seconds before each retry, unless the server asks for more."""
_LONGEST_WAIT = 120
"""Seconds. If the server asks for a longer pause, we stop and tell the user."""
_FAILURES_OF_AN_OUTAGE = 2
"""So many files in a row that fail for a passing reason mean that the server is down."""
_LISTED_FAILURES = 5


def fetch(files: Iterable[SourceFile], folder: Path, command: str) -> None:
    """Download files into a folder. Each takes its name only once its checksum is right.

    One bad file does not hold up the others, but a rate limit or an outage stops them all.
    `command` is what the messages tell the user to run again.
    """
    pooch.get_logger().setLevel("WARNING")
    again = f"`{command}` again: it keeps the files that it already has."
    failures = []
    transient_failures_in_a_row = 0
    for file in files:
        error = _download(file, folder)
        if error and _is_transient(error):
            transient_failures_in_a_row += 1
        else:
            transient_failures_in_a_row = 0
        if error is None:
            continue
        failure = f"{file.name}: {_cause(error)} ({file.url})"
        wait = _retry_after(error)
        if wait or _status(error) == HTTPStatus.TOO_MANY_REQUESTS:
            span = f"at least {_duration(wait)}" if wait else "a few minutes"
            raise UserError(
                f"The server is limiting requests. Wait {span}, then run {again}\n  {failure}"
            )
        if transient_failures_in_a_row == _FAILURES_OF_AN_OUTAGE:
            raise UserError(
                "Two files in a row kept failing, so the server seems to be down or out of reach. "
                f"Check your connection, then run {again}\n  {failure}"
            )
        failures.append(failure)
    if failures:
        listed = failures[:_LISTED_FAILURES]
        if len(failures) > _LISTED_FAILURES:
            listed.append("...")
        raise UserError(
            f"{len(failures)} of the files could not be fetched. Run `{command}` "
            f"again to retry them, or put copies in {folder}.\n  " + "\n  ".join(listed)
        )


def _download(file: SourceFile, folder: Path) -> Exception | None:
    """Download one file, with retries. Return None on success, or else the last error.

    Only an error that may pass, such as a timeout, is retried. The error is returned and not
    raised, so that the caller can go on with the other files.
    """
    # urllib3's retries end with the headers, so they would miss a body that stalls or breaks off.
    target = folder / file.name
    pauses = list(_PAUSES)
    downloader = pooch.HTTPDownloader(timeout=_TIMEOUT, chunk_size=_BYTES_PER_WRITE)
    while True:
        try:
            pooch.retrieve(file.url, file.sha256, target.name, target.parent, downloader=downloader)
            return None
        except (requests.RequestException, ValueError) as error:
            if not pauses or not _is_transient(error) or _retry_after(error) > _LONGEST_WAIT:
                return error
            wait = max(pauses.pop(0), _retry_after(error))
            logging.getLogger("ballotbench").warning(
                f"{file.name}: {_cause(error)}. Trying again in {_duration(wait)}."
            )
            time.sleep(wait)


def _is_transient(error: Exception) -> bool:
    """Return whether the error may pass, so that the same request is worth trying again."""
    if status := _status(error):
        is_busy = status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)
        return is_busy or status >= HTTPStatus.INTERNAL_SERVER_ERROR or _retry_after(error) > 0
    return isinstance(error, requests.RequestException)


def _response(error: Exception) -> requests.Response | None:
    """Return the server's response if the error is an HTTP error, and else None."""
    return error.response if isinstance(error, requests.HTTPError) else None


def _status(error: Exception) -> int | None:
    """Return the HTTP status code behind a failed download, or None if there is none."""
    response = _response(error)
    return None if response is None else response.status_code


def _retry_after(error: Exception) -> int:
    """Return the seconds that the server's Retry-After header asks us to wait, or 0."""
    response = _response(error)
    if response is None:
        return 0
    header = response.headers.get("Retry-After", "0")
    try:
        return math.ceil(Retry().parse_retry_after(header))
    except (InvalidHeader, ValueError, OverflowError):
        return 0


def _duration(seconds: int) -> str:
    """Put a wait into words: in seconds if it is short, and else in minutes, rounded up."""
    return f"{seconds} s" if seconds <= _LONGEST_WAIT else f"{math.ceil(seconds / 60)} minutes"


def _cause(error: Exception) -> str:
    """Say in a few words why a download failed."""
    if status := _status(error):
        return f"the server answered {status}"
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "the connection failed or timed out"
    if isinstance(error, requests.RequestException):
        return "the download broke off"
    return "the download does not match its checksum"
