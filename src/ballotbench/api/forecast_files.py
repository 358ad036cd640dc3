"""Users' forecast files, and folders of them, as entries to rank."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from ballotbench.api.bundles import poll_average
from ballotbench.api.refusals import offering_command
from ballotbench.api.scoring import score_forecasters
from ballotbench.core.errors import UserError
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.leaderboard.entry import Entry
from ballotbench.offices import DEFAULT_OFFICE
from ballotbench.readers.cells.notes import Routine
from ballotbench.readers.forecasts.reader import read_forecast
from ballotbench.readers.formats.files import Source
from ballotbench.readers.formats.grids import SUFFIXES
from ballotbench.readers.offers import UnclearFile
from ballotbench.scoring.targets import with_checked_results

_HIDDEN_PREFIXES = (".", "~$", "__")
"""Those of hidden files, of Excel's lock files, and of folders such as `__MACOSX`."""


@dataclass
class FileEntries:
    """Collects the entries of forecast files, and what happened as they were read.

    Every file is scored against the certified results, even if it holds results of its own.
    """

    office: str
    validation: str
    horizons: Sequence[int]
    units: str
    elections: Sequence[int] | None
    """The elections that the user asked for. A single one is also that of a file without any."""
    hints: Mapping[str, Any] = field(default_factory=dict)
    """How to read every one of the files. See `Hints`."""
    verbose: bool = True
    """Whether `reading` also has the lines that report nothing guessed or left out."""
    entries: list[Entry] = field(default_factory=list)
    reading: list[str] = field(default_factory=list)
    """How each file was read, and which files were passed over."""
    unread: list[str] = field(default_factory=list)
    """The error of each file that could not be read."""

    def add_paths(self, paths: Iterable[str | Path]) -> None:
        """Add files, and the tables in folders and their subfolders.

        A file that cannot be read is listed in `unread`, and does not stop the others.
        """
        for file, name in self._named_files(paths):
            try:
                self.add_file(name, file)
            except (UserError, OSError) as error:
                message = self._with_advice(error, file, name)
                self.unread.append(message if str(file) in message else f"{file}: {message}")
        if not self.entries:
            raise UserError("\n".join(["No file could be read.", *self.unread]))

    def add_file(self, name: str, source: Source) -> None:
        """Add a leaderboard entry for each forecaster in a file, at each horizon that it covers.

        The entry is called `name` if the file has one forecaster, and else after the forecaster. A
        horizon for which the file has no figures is skipped, and is an error only if all of them
        are.
        """
        file = read_forecast(source, bundled(self.office), election=self._election, **self.hints)
        entries, errors = [], []
        for horizon in self.horizons:
            try:
                # A horizon of 1 means the final forecast, which may be dated on election day.
                forecasts = file.forecasts(horizon=horizon if horizon > 1 else None)
            except UserError as error:
                errors.append(error)
                continue
            for forecaster, forecast in forecasts.items():
                entry = Entry.of(
                    name if len(forecasts) == 1 else forecaster,
                    self._with_certified_results(forecast),
                    poll_average(horizon, self.validation, self.office),
                    horizon=horizon,
                    file=file.name,
                )
                entries.append(entry)
        if not entries:
            raise errors[0]
        self.entries += entries
        lines = [line for line in file.description if self.verbose or not isinstance(line, Routine)]
        self.reading.append("\n  ".join([f"Read {file.name}", *lines]))

    def elections_to_rank(self) -> Sequence[int]:
        """Return the elections that the user asked for, or else those that most files cover.

        If two sets of elections are equally common, the later one is taken.
        """
        if self.elections:
            return self.elections
        counts = Counter(tuple(entry.forecast.elections) for entry in self.entries)
        return max(counts, key=lambda years: (counts[years], years))

    @property
    def _election(self) -> int | None:
        """The election of a file that names none, if the user asked for just one."""
        return self.elections[0] if self.elections and len(self.elections) == 1 else None

    def _with_advice(self, error: Exception, file: Path, name: str) -> str:
        """Return why a file was refused, with a command that records it for the leaderboard.

        The leaderboard's own hints would also apply to all the other files.
        """
        if isinstance(error, UnclearFile) and error.offers:
            office = None if self.office == DEFAULT_OFFICE else self.office
            keywords = {"office": office, "election": self._election, **self.hints}
            score = partial(score_forecasters, file, only_one=True)
            try:
                offering_command(score, keywords, str(file), {"name": name})
            except UnclearFile as refusal:
                return str(refusal)
        return str(error)

    def _with_certified_results(self, forecast: Forecast) -> Forecast:
        """Attach the official results to a file's forecast, so that all files are judged alike.

        If national forecasts are being ranked, the states' forecasts are added up to make one.
        """
        outcomes = bundled(self.office).outcomes
        scored = with_checked_results(forecast, outcomes)
        if self.units == "nation":
            # A forecast whose states cannot be added up stays on the board, unranked.
            with suppress(UserError):
                scored = with_checked_results(forecast, outcomes, "nation")
        return scored

    def _named_files(self, paths: Iterable[str | Path]) -> list[tuple[Path, str]]:
        """Return each file once, in order, with its entry's name, such as `late/ana`.

        The name is the file's path inside the folder that was given, without its suffix.
        """
        by_real_path: dict[Path, tuple[Path, str]] = {}
        for path in paths:
            path = Path(path).expanduser()
            if path.is_dir():
                folder, files = path, self._tables_in(path)
            else:
                folder, files = path.parent, [path]
            for file in files:
                name = file.relative_to(folder).with_suffix("").as_posix()
                by_real_path.setdefault(file.resolve(), (file, name))
        return sorted(by_real_path.values())

    def _tables_in(self, folder: Path) -> list[Path]:
        """Return the tables in a folder and its subfolders, and note the files of other kinds."""
        tables, other_files = [], []
        for path in sorted(folder.rglob("*")):
            parts = path.relative_to(folder).parts
            if path.is_dir() or any(part.startswith(_HIDDEN_PREFIXES) for part in parts):
                continue
            if path.suffix.lower() in SUFFIXES:
                tables.append(path)
            else:
                other_files.append(str(path))
        if not tables:
            raise UserError(
                f"{folder} holds no table. Put the forecasts in it, as CSV or Excel files."
            )
        if other_files:
            self.reading.append(f"Passed over, as not tables: {', '.join(other_files)}.")
        return tables
