"""The errors of the store, and how a library's error is put into one line."""

import zipfile
import zlib

from ballotbench.core.errors import UserError
from ballotbench.runs.store.archive import ARCHIVE

_LONGEST_CAUSE = 300
"""In characters. A database error can quote a whole SQL statement."""


class StoreError(UserError):
    """The store cannot be read or written."""


class OtherSchema(UserError):
    """The store was made by another version of MLflow."""


class Unreadable(UserError):
    """One run's forecasts are lost or damaged."""


def root_cause(error: BaseException) -> str:
    """Return one line that describes the first error in a chain of errors.

    MLflow wraps the errors of the database and the network, and the innermost is the clearest.
    """
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    if isinstance(error, zipfile.BadZipFile | zlib.error):
        return f"{ARCHIVE} is damaged"
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    first_line = text.splitlines()[0]
    return first_line[:_LONGEST_CAUSE].rstrip(".")
