"""Downloading the publishers' files."""

from collections.abc import Iterable
from pathlib import Path

import pooch
import requests

from ballotbench.errors import UserError
from ballotbench.sources.catalog import SourceFile

_LISTED_FAILURES = 5


def fetch(files: Iterable[SourceFile], folder: Path) -> None:
    """Download files into a folder. Each takes its name only once its checksum is right.

    A file that its origin has lost or changed does not hold up the others.
    """
    pooch.get_logger().setLevel("WARNING")
    failures = []
    for file in files:
        target = folder / file.name
        try:
            pooch.retrieve(file.url, file.sha256, fname=target.name, path=target.parent)
        except (requests.ConnectionError, requests.Timeout) as error:
            raise UserError(
                f"Could not reach {file.url}. Check your connection and run "
                "`ballotbench data fetch` again: it keeps the files that it already has."
            ) from error
        except (requests.RequestException, ValueError) as error:
            failures.append(f"{file.name}: {_cause(error)} ({file.url})")
    if failures:
        listed = failures[:_LISTED_FAILURES] + ["..."] * (len(failures) > _LISTED_FAILURES)
        raise UserError(
            f"{len(failures)} of the files could not be fetched. Run `ballotbench data fetch` "
            f"again to retry them, or put copies in {folder}.\n  " + "\n  ".join(listed)
        )


def _cause(error: Exception) -> str:
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "the download broke off"
    return "the download does not match its checksum"
