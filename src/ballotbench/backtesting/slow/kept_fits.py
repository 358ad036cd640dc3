"""Finished fits on disk, so that a stopped run can go on where it was."""

import pickle
import shutil
import time
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from ballotbench.backtesting.slow.fingerprint import fingerprint
from ballotbench.backtesting.slow.single_fit import FinishedFit, Work
from ballotbench.core.files import write_whole

_SECONDS_KEPT = 30 * 24 * 3600
"""How long the fits of a run that is never finished are kept."""


def fits_folder() -> Path:
    return user_cache_path("ballotbench") / "fits"


class KeptFits:
    """The folder of one model's fits on one batch, named by a hash of all that they depend on."""

    def __init__(self, work: Work) -> None:
        batch, rows = work.batch, work.batch.rows
        data = rows.X, rows.y, rows.wanted, rows.cells, batch.weights, batch.sets
        settings = work.seed, batch.joint, batch.inner_from
        self.folder = fits_folder() / fingerprint([work.fit_set, data, settings])
        _remove_abandoned_folders()

    def load(self) -> dict[int, FinishedFit]:
        """Return the kept fits by their set's number, or none if a file that one read has changed.

        A model may read a file only once, and use it in every later fit.
        """
        fits = {}
        for path in self.folder.glob("*.pickle"):
            with suppress(Exception):  # A damaged file only means that its fit is made again.
                fits[int(path.stem)] = FinishedFit(*pickle.loads(path.read_bytes()))
        if any(fit.files.has_changed for fit in fits.values()):
            self.remove()
            return {}
        return fits

    def save(self, number: int, fit: FinishedFit) -> None:
        write_whole(self.folder / f"{number}.pickle", pickle.dumps(fit))

    def remove(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _remove_abandoned_folders() -> None:
    with suppress(OSError):
        for folder in fits_folder().iterdir():
            if time.time() - folder.stat().st_mtime > _SECONDS_KEPT:
                shutil.rmtree(folder, ignore_errors=True)
