"""The database under a store: making it, keeping it in one file, and checking its schema."""

import os
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

SQLITE = "sqlite:///"
_DIALECTS = ("sqlite", "postgresql", "mysql", "mssql")

Schema = Literal["none", "older", "current", "newer"]


def sqlite_uri(path: Path) -> str:
    return SQLITE + path.as_posix().replace("%", "%25").replace("?", "%3F")


def is_database(uri: str) -> bool:
    return uri.startswith(_DIALECTS)


def create_database(path: Path) -> None:
    """Build the database under a private name, so that nobody ever sees half of one."""
    from mlflow import MlflowClient

    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=".mlflow-", dir=path.parent, ignore_cleanup_errors=True
    ) as folder:
        draft, ready = Path(folder, "draft.db"), Path(folder, "ready.db")
        MlflowClient(sqlite_uri(draft)).search_experiments()
        # MLflow keeps the draft open, so a copy is published.
        _copy(draft, ready)
        try:
            os.link(ready, path)
        except OSError:
            # Another process was first, or this disk has no hard links.
            if not path.exists():
                ready.rename(path)


def checkpoint(path: Path) -> None:
    """Move what waits in SQLite's `-wal` file into the database, which can then be moved alone."""
    # On a full or read-only disk the runs stay in the side file, where they are still read.
    with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def sync_only_at_checkpoints() -> None:
    """In this process, stop SQLite from waiting for the disk at each of a run's six commits.

    With a `-wal` file that risks no damage: a power cut can only lose the last runs.
    """
    import sqlalchemy

    @sqlalchemy.event.listens_for(sqlalchemy.Engine, "connect")
    def relax(connection: object, _record: object) -> None:
        if isinstance(connection, sqlite3.Connection):
            with suppress(sqlite3.Error):  # MLflow reports a damaged file itself.
                if connection.execute("PRAGMA journal_mode").fetchone() == ("wal",):
                    connection.execute("PRAGMA synchronous=NORMAL")


def schema_of(uri: str) -> tuple[Schema, str | None]:
    """How the schema stands to the installed MLflow's, and its revision.

    MLflow migrates an older one as it opens it, so this must be asked first.
    """
    import mlflow
    import sqlalchemy
    from alembic.migration import MigrationContext
    from alembic.script import ScriptDirectory

    with sqlalchemy.create_engine(uri, poolclass=sqlalchemy.NullPool).connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
        if revision is None:
            return "older" if sqlalchemy.inspect(connection).has_table("runs") else "none", None
    scripts = ScriptDirectory(str(Path(mlflow.__file__).parent / "store" / "db_migrations"))
    latest, *earlier = (script.revision for script in scripts.walk_revisions())
    return (
        "current" if revision == latest else "older" if revision in earlier else "newer",
        revision,
    )


def has_our_runs(path: Path) -> bool:
    with closing(sqlite3.connect(path)) as database:
        query = "SELECT 1 FROM tags WHERE key = 'ballotbench.format' LIMIT 1"
        return bool(database.execute(query).fetchall())


def upgraded_copy(path: Path, folder: Path) -> str:
    """The address of a copy in `folder`, migrated to the installed MLflow's schema."""
    from mlflow.db import upgrade

    _copy(path, folder / path.name)
    upgrade.main([uri := sqlite_uri(folder / path.name)], standalone_mode=False)
    return uri


def _copy(path: Path, target: Path) -> None:
    with closing(sqlite3.connect(path)) as source, closing(sqlite3.connect(target)) as copy:
        source.backup(copy)
        copy.execute("PRAGMA journal_mode=WAL")
