"""Where a store is, and how to name it without giving away a password."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from ballotbench.runs.store.database import SQLITE, sqlite_uri

# In "http://ana:pw@host/?token=x", the login is "ana:pw" and the query is "token=x".
_URI_SECRETS = re.compile(r"[^:]+://(?:(?P<login>[^?]*)@)?[^?]*(?:\?(?P<query>.*))?")
# Removing these from "http://ana:pw@host/?token=x" leaves "http://host".
_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^?]*@|/*(\?.*)?$")
# The "ana:pw@" of any address inside a longer text.
_LOGIN_IN_TEXT = re.compile(r"(?<=://)[^/\s]*@")


@dataclass(frozen=True)
class Location:
    """The place of an MLflow store: an SQLite file, another database or a server.

    Attributes:
        uri: The tracking URI for MLflow. It may hold a password.
        sqlite_file: The absolute path of the database, or None if the store is not SQLite.
        working_folder: The folder in which the command started.
    """

    uri: str
    sqlite_file: Path | None
    working_folder: Path

    @classmethod
    def resolve(cls, uri: str | None) -> "Location":
        """Locate the store at `uri`, or else at `MLFLOW_TRACKING_URI`, or else in `mlflow.db`.

        An SQLite path is made absolute at once, since Hydra may later change the current folder.
        """
        uri = uri or os.environ.get("MLFLOW_TRACKING_URI") or f"{SQLITE}mlflow.db"
        if not uri.startswith(SQLITE):
            return cls(uri, None, Path.cwd())
        path, question_mark, options = uri.removeprefix(SQLITE).partition("?")
        sqlite_file = Path(unquote(path)).absolute()
        return cls(sqlite_uri(sqlite_file) + question_mark + options, sqlite_file, Path.cwd())

    def __str__(self) -> str:
        return str(self.sqlite_file or self.without_secrets(self.uri))

    @property
    def home(self) -> Path:
        """The folder that holds `mlruns/`: that of the SQLite file, or else the command's."""
        return self.sqlite_file.parent if self.sqlite_file else self.working_folder

    @property
    def is_missing_file(self) -> bool:
        """Whether the store is an SQLite file that has not been created yet."""
        return self.sqlite_file is not None and not self.sqlite_file.exists()

    @property
    def identity(self) -> str:
        """Text that tells this store from others, holds no secret, and survives a moved project.

        Runs that could not be saved are marked with it, so that they later go to the right store.
        """
        if self.sqlite_file is None:
            return _LOGIN_OR_QUERY.sub("", self.uri)
        if self.sqlite_file.is_relative_to(self.working_folder):
            return str(self.sqlite_file.relative_to(self.working_folder))
        return str(self.sqlite_file)

    def without_secrets(self, text: str) -> str:
        """Return the text with `***` in place of the login and the query of the store's URI."""
        secrets = _URI_SECRETS.match(self.uri)
        if secrets and self.sqlite_file is None:
            for secret in (secrets["login"], secrets["query"]):
                if secret:
                    text = text.replace(secret, "***")
        return _LOGIN_IN_TEXT.sub("***@", text)
