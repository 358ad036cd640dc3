"""The database under a store: making it, keeping it in one file, and checking its schema."""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing, suppress
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from mlflow import MlflowClient

SQLITE = "sqlite:///"
_DIALECTS = ("sqlite", "postgresql", "mysql", "mssql")
_POOL_SETTING = "MLFLOW_SQLALCHEMYSTORE_POOLCLASS"


class SchemaAge(Enum):
    """How a database's tables compare with those that the installed MLflow expects."""

    EMPTY = auto()
    OLDER = auto()
    CURRENT = auto()
    NEWER = auto()


class Schema(NamedTuple):
    age: SchemaAge
    revision: str | None = None
    """The id of the last migration that MLflow applied to the database."""


def sqlite_uri(path: Path) -> str:
    """Return the URI of an SQLite file, escaping the characters that mean something in a URI."""
    return SQLITE + path.as_posix().replace("%", "%25").replace("?", "%3F")


def is_database(uri: str) -> bool:
    """Return whether a tracking URI names a database directly, and not an MLflow server."""
    return uri.startswith(_DIALECTS)


def client_of_temporary_file(uri: str) -> "MlflowClient":
    """Return a client that closes its SQLite file after each query.

    MLflow otherwise keeps the file open for good, and Windows cannot delete an open file.
    """
    from mlflow import MlflowClient

    # MLflow takes this setting only from the environment, as it makes the client.
    users_setting = os.environ.get(_POOL_SETTING)
    os.environ[_POOL_SETTING] = "NullPool"
    try:
        return MlflowClient(uri)
    finally:
        if users_setting is None:
            del os.environ[_POOL_SETTING]
        else:
            os.environ[_POOL_SETTING] = users_setting


def create_database(path: Path) -> None:
    """Create an empty MLflow database in an SQLite file.

    It is built in a temporary folder and then put in place, so that neither a second command nor
    a kill can ever leave half of one at `path`.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".mlflow-", dir=path.parent, ignore_cleanup_errors=True
    ) as folder:
        draft = Path(folder, "draft.db")
        # The first query makes MLflow create its tables.
        client_of_temporary_file(sqlite_uri(draft)).search_experiments()
        # The copy has write-ahead logging turned on.
        ready = Path(folder, "ready.db")
        _copy_database(draft, ready)
        try:
            # Unlike a rename, a link never overwrites.
            os.link(ready, path)
        except OSError:
            # Another process was first, or this disk has no hard links.
            if not path.exists():
                ready.rename(path)


def checkpoint(path: Path) -> None:
    """Move what waits in SQLite's `-wal` file into the database, which can then be moved alone."""
    # On a full or read-only disk the runs stay in the `-wal` file, where they are still read.
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def schema_of(uri: str) -> Schema:
    """Return how the database's schema compares with that of the installed MLflow.

    MLflow migrates an older database as it opens it, so this must be asked first, and without it.
    """
    import sqlalchemy
    from alembic.migration import MigrationContext

    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision is None:
            # The first versions of MLflow had tables but no revisions.
            has_tables = sqlalchemy.inspect(connection).has_table("runs")
            return Schema(SchemaAge.OLDER if has_tables else SchemaAge.EMPTY)
    latest_revision, *earlier_revisions = _installed_revisions()
    if revision == latest_revision:
        return Schema(SchemaAge.CURRENT, revision)
    if revision in earlier_revisions:
        return Schema(SchemaAge.OLDER, revision)
    return Schema(SchemaAge.NEWER, revision)


@cache
def _installed_revisions() -> list[str]:
    """Return the ids of the installed MLflow's database migrations, newest first.

    MLflow has no public function for this, so its folder of Alembic scripts is read.
    """
    import mlflow
    from alembic.script import ScriptDirectory

    scripts = ScriptDirectory(str(Path(mlflow.__file__).parent / "store" / "db_migrations"))
    return [script.revision for script in scripts.walk_revisions()]


def has_our_runs(path: Path) -> bool:
    """Return whether an SQLite store has any run of ballotbench's.

    The table is read directly, since MLflow's client would migrate an older database.
    """
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT 1 FROM tags WHERE key = 'ballotbench.format' LIMIT 1"
        return bool(database.execute(query).fetchall())


def upgraded_copy(path: Path, folder: Path) -> str:
    """Copy an SQLite store into `folder`, migrate the copy, and return the copy's URI.

    The installed MLflow can then read runs that an older one stored, while the user's file stays as
    it is.
    """
    copy = folder / path.name
    _copy_database(path, copy)
    uri = sqlite_uri(copy)
    # With -P, no file in the current folder can be taken for a library.
    command = [sys.executable, "-P", "-m", "mlflow", "db", "upgrade", uri]
    upgrade = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    if upgrade.returncode != 0:
        last_line = upgrade.stderr.strip().rpartition("\n")[2]
        raise RuntimeError(last_line)
    return uri


def _copy_database(source_path: Path, target_path: Path) -> None:
    """Copy an SQLite database, even one that is open, and turn on write-ahead logging in the copy.

    With write-ahead logging, one command can read the store while another writes to it.
    """
    with (
        closing(sqlite3.connect(source_path)) as source,
        closing(sqlite3.connect(target_path)) as target,
    ):
        source.backup(target)
        target.execute("PRAGMA journal_mode=WAL")
