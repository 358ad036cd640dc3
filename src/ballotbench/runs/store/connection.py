"""Opening a store, without ever migrating one that another version of MLflow made."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ballotbench.core.errors import UserError
from ballotbench.core.shell import command_line
from ballotbench.runs.store import database
from ballotbench.runs.store.artifacts import Artifacts
from ballotbench.runs.store.database import Schema, SchemaAge
from ballotbench.runs.store.errors import OtherSchema, StoreError, root_cause
from ballotbench.runs.store.location import Location

if TYPE_CHECKING:
    from mlflow import MlflowClient


class Connection:
    """MLflow's client for one store. MLflow is slow to import, so it is opened on first use."""

    def __init__(self, location: Location) -> None:
        self.location = location

    @cached_property
    def client(self) -> "MlflowClient":
        """The client of the store, which is created first if it is a missing SQLite file.

        If an older MLflow made the file and it holds runs of ours, the client reads a migrated
        temporary copy. Callers that write must therefore call `check_writable` first.
        """
        from mlflow import MlflowClient

        path = self.location.sqlite_file
        if self._schema.age is SchemaAge.OLDER and path and database.has_our_runs(path):
            logging.getLogger("ballotbench").warning(f"Reading a copy: {self._schema_error()}")
            # The folder is deleted when this attribute is, so it lasts as long as the client.
            self._copy_folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            copy_uri = database.upgraded_copy(path, Path(self._copy_folder.name))
            return database.client_of_temporary_file(copy_uri)
        self.check_writable()
        if path and not path.exists():
            database.create_database(path)
        return MlflowClient(self.location.uri)

    @cached_property
    def artifacts(self) -> Artifacts:
        """The reader and writer of the runs' files."""
        is_server = not database.is_database(self.location.uri)
        return Artifacts(self.client, self.location.home, is_server)

    def check_writable(self) -> None:
        """Raise if the database has the schema of another MLflow than the installed one."""
        if self._schema.age in (SchemaAge.OLDER, SchemaAge.NEWER):
            raise self._schema_error()

    def checkpoint(self) -> None:
        """If the store is SQLite, move recent writes from its `-wal` file into the database."""
        path = self.location.sqlite_file
        if path and path.exists():
            database.checkpoint(path)

    @contextmanager
    def reporting_errors(self, action: str) -> Iterator[None]:
        """Turn whatever MLflow, its database or the network raises into one `StoreError`.

        The `action`, "read" or "write to", completes the message "Cannot ... the store".
        """
        try:
            yield
        except UserError:
            raise
        except Exception as error:
            cause = self.location.without_secrets(root_cause(error))
            if self.location.sqlite_file:
                fix = (
                    "Check that the file is an MLflow database, on a writable disk with free space."
                )
            else:
                fix = "Check MLFLOW_TRACKING_URI, and that the server is running."
            raise StoreError(f"Cannot {action} the store {self.location}: {cause}. {fix}") from None

    @cached_property
    def _schema(self) -> Schema:
        """Whether the database's tables are older or newer than the installed MLflow expects.

        It is found out before MLflow opens the database, since MLflow would migrate an older one,
        and the user's other tools might then be unable to read it.
        """
        if not database.is_database(self.location.uri):
            # A server looks after its own database.
            return Schema(SchemaAge.CURRENT)
        if self.location.is_missing_file:
            return Schema(SchemaAge.EMPTY)
        # A killed command, or an earlier release, may have left runs in the `-wal` file.
        self.checkpoint()
        with self.reporting_errors("read"):
            return database.schema_of(self.location.uri)

    def _schema_error(self) -> OtherSchema:
        """Return the error that explains what to do with an older or a newer MLflow's store."""
        from mlflow import __version__

        if self._schema.age is SchemaAge.OLDER:
            maker = "an older MLflow"
            uri = self.location.without_secrets(self.location.uri)
            command = command_line(["mlflow", "db", "upgrade", uri])
            fix = (
                f"To migrate it, back it up and run `{command}`, "
                "after which the older MLflow cannot open it"
            )
        else:
            maker = "a newer MLflow"
            fix = "To use it, upgrade MLflow (pip install -U mlflow)"
        return OtherSchema(
            f"{self.location} has the schema of {maker} (revision {self._schema.revision}) than "
            f"the installed {__version__}, and was left unchanged. {fix}. "
            "Or keep new runs apart: set MLFLOW_TRACKING_URI=sqlite:///ballotbench.db."
        )
