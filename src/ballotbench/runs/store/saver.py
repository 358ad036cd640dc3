"""Getting finished runs into the store, or onto the disk while the store is failing."""

from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path

from ballotbench.runs.store.errors import StoreError
from ballotbench.runs.store.record import RunRecord
from ballotbench.runs.store.store import Store
from ballotbench.runs.store.stored_run import StoredRun
from ballotbench.runs.store.unsaved import FOLDER, UnsavedRuns, read_unsaved_run


class Saver:
    """Saves one command's runs so that none is lost: what the store will not take waits on disk.

    Args:
        store: Where the runs belong.
        working_folder: The folder in which `ballotbench-unsaved/` is made if it is needed.
        note: Prints a message for the user.
    """

    def __init__(self, store: Store, working_folder: Path, note: Callable[[str], None]) -> None:
        self.store = store
        self.note = note
        self._unsaved = UnsavedRuns(working_folder, store.location)
        self._unsaved_count = 0
        self._last_error: StoreError | None = None
        self._store_is_down = False
        self._has_looked_for_unsaved = False

    def reusable_runs(self, fingerprints: Collection[str]) -> dict[str, StoredRun]:
        """Return, by fingerprint, the stored runs that can stand in for running these configs.

        A fingerprint is a hash of a run's config, data and code. Runs that an earlier command left
        waiting on disk are stored first, so that they count. If the store is failing, nothing is
        reused, and the command goes on.
        """
        if self._store_is_down:
            return {}
        try:
            self.store.check_writable()
            if not self._has_looked_for_unsaved:
                self._has_looked_for_unsaved = True
                self._store_unsaved_runs()
            return self.store.reusable_runs(fingerprints)
        except StoreError as error:
            self._note_failure(error)
            return {}

    def save(self, record: RunRecord) -> None:
        """Save a run to the store or, if that fails, to the folder of unsaved runs."""
        if not self._store_is_down:
            try:
                self.store.save(record)
                return
            except StoreError as error:
                self._note_failure(error)
        try:
            self._unsaved.add(record)
        except OSError as error:
            raise StoreError(
                f"{self._last_error} Nor can {self._unsaved.folder} be written ({error.strerror}). "
                "Runs saved so far are kept: repeat the command to go on from them."
            ) from None
        self._unsaved_count += 1

    def confirm(self, run_id: str, checked_ms: int) -> None:
        """Record, if the store can be written, when a run's results were seen to hold still."""
        # Without this mark a run is at worst taken for outdated, so a read-only store may pass.
        with suppress(StoreError):
            self.store.confirm(run_id, checked_ms)

    def close(self) -> None:
        """End the saving, and raise if any of this command's runs did not reach the store."""
        if self._unsaved_count:
            raise StoreError(
                f"{self._last_error} Nothing is lost: {self._unsaved_count} finished run(s) wait "
                f"in {self._unsaved.folder}, and the next `run` from this folder with this store "
                "saves them."
            )

    def _note_failure(self, error: StoreError) -> None:
        """Tell the user of the store's first error, and stop using a store that does not answer."""
        if self._last_error is None:
            self.note(f"The store {self.store} is failing. Finished runs go to {FOLDER}/ for now.")
        self._last_error = error
        # A store that still answers may have refused only that one run.
        self._store_is_down = not self.store.is_reachable()

    def _store_unsaved_runs(self) -> None:
        """Move the runs that earlier commands left waiting for this store into it."""
        stored_count = 0
        other_store_count = 0
        for path in self._unsaved.paths():
            if not self._unsaved.is_for_this_store(path):
                other_store_count += 1
            elif self._store_unsaved_run(path):
                stored_count += 1
        if stored_count:
            self.note(f"Stored {stored_count:,} run(s) that were waiting in {FOLDER}/.")
            with suppress(OSError):  # The folder stays if it is not empty.
                self._unsaved.folder.rmdir()
        if other_store_count:
            self.note(f"{other_store_count:,} run(s) in {FOLDER}/ still wait for another store.")

    def _store_unsaved_run(self, path: Path) -> bool:
        """Move one waiting run from its file into the store, and return whether that was done.

        A file that is damaged, or that the store refuses, stays, and holds up no other.
        """
        try:
            self.store.save(read_unsaved_run(path), started=path.stat().st_mtime)
        except FileNotFoundError:
            return False  # Another command has just stored it.
        except (StoreError, ValueError, LookupError, TypeError) as error:
            if not self.store.is_reachable():
                raise
            self.note(f"{path} cannot be stored, and stays where it is. {error}")
            return False
        path.unlink(missing_ok=True)
        return True
