"""Backtests, published forecasts and files, as entries to rank."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ballotbench.api.scoring import Made, forecast_of, open_forecast
from ballotbench.core.errors import UserError
from ballotbench.core.text import listed
from ballotbench.data.dataset import bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.origin import by_reason
from ballotbench.leaderboard.entry import Entry
from ballotbench.leaderboard.skill import BASELINE
from ballotbench.leaderboard.trust import why_excluded
from ballotbench.offices import SHIPPED_OFFICES
from ballotbench.readers.formats.files import Source
from ballotbench.readers.formats.grids import SUFFIXES
from ballotbench.scoring.postmortem import with_checked_results
from ballotbench.sources.catalog import MissingSourceError
from ballotbench.sources.published import Fetched, published_forecasts, read_published

_handed_out: dict[tuple[str, int, str], Forecast] = {}
"""The publishers' forecasts that Python has been given, by office, horizon and name."""


def hand_out_published(horizon: int, office: str) -> dict[str, Forecast]:
    """The publishers' forecasts by name. They are remembered, so as to be known on their return."""
    found = {one.name: one.forecast for one in published_forecasts(bundled(office), horizon)}
    _handed_out.update({(office, horizon, name): one for name, one in found.items()})
    return found


def _is_a_publishers(forecast: Forecast) -> bool:
    """Whether every row is, figure for figure, one of a single publisher's. A name is no proof."""
    return any(
        set(forecast.columns) <= set(original.columns)
        and len(forecast.table.merge(original.table)) == len(forecast)
        for (office, _, _), original in _handed_out.items()
        if office == forecast.races.office.name
    )


@cache
def poll_average(horizon: int, validation: str, office: str) -> Forecast | None:
    """What a published forecast's skill is measured against."""
    from ballotbench.backtesting.setting import MAX_HORIZON, Setting  # type: ignore[attr-defined]

    if horizon > MAX_HORIZON or office not in SHIPPED_OFFICES:
        return None
    baseline = Setting(bundled(office), horizon, validation=validation).backtester().baseline
    return baseline.forecast if baseline else None


def published_entries(
    horizons: Sequence[int] = (1,),
    validation: str = "loeo",
    office: str = "president",
    read: Callable[[], Fetched] | None = None,
) -> list[Entry]:
    """`read` gives the files, if their reading has been started elsewhere."""
    baselines = {horizon: poll_average(horizon, validation, office) for horizon in horizons}
    fetched = read() if read else read_published(office)
    return [
        Entry.of(one.name, one.forecast, baseline, horizon=horizon, notes=one.notes, verified=True)
        for horizon, baseline in baselines.items()
        for one in published_forecasts(bundled(office), horizon, fetched)
    ]


def forecast_parts(made: Made, forecast: Forecast) -> tuple[Forecast, Forecast | None, Any]:
    """What `Entry.load` gives for a backtest. Its forecast carries the in-sample shares."""
    if made.in_sample is not None:
        forecast = forecast.assign(in_sample=np.array(made.in_sample))
    return forecast, made.baseline and made.baseline.forecast, made.coefficients


def made_entries(named: Iterable[tuple[str, Made]]) -> tuple[list[Entry], dict[str, Any]]:
    """The entries, and the first backtest's scheme and horizon, which published ones take."""
    named = list(named)
    backtests = (one for _, one in named if hasattr(one, "baseline"))
    validation, horizon = next(
        ((b.validation or "loeo", b.horizon) for b in backtests), ("loeo", 1)
    )
    entries = []
    for name, one in named:
        if np.isnan((forecast := forecast_of(one))["actual"]).all():
            raise UserError(f"{name} has no results to be judged by. Leave it out.")
        if hasattr(one, "baseline"):
            facts = {key: getattr(one, key) for key in ("validation", "horizon", "origin")}
            facts["left_out"] = by_reason(one.left_out)
            entries.append(Entry.of(name, *forecast_parts(one, forecast), **facts))
        else:
            baseline = poll_average(horizon, validation, forecast.races.office.name)
            verified = _is_a_publishers(forecast)
            entries.append(Entry.of(name, forecast, baseline, horizon=horizon, verified=verified))
    return entries, {"validation": validation, "horizon": horizon}


def filler(
    name: str, entries: Sequence[Entry], horizon: int, validation: str, office: str
) -> Entry:
    """The newest entry of this name on the board. The baseline need not be among them."""
    here = [e for e in entries if e.horizon == horizon and e.validation in (None, validation)]
    named = [entry for entry in here if name in (entry.name, entry.family)]
    newest = max(named, key=lambda entry: entry.started, default=None)
    if newest and not newest.exclusion:
        return newest
    if name == BASELINE and (baseline := poll_average(horizon, validation, office)):
        return Entry.of(name, baseline, horizon=horizon, validation=validation)
    if newest:
        raise UserError(f"Cannot fill from '{name}'. {why_excluded(newest, newest.name)}")
    names = listed(sorted({BASELINE, *(entry.family for entry in here)}), 8)
    raise UserError(f"There is no '{name}' on this board to fill from. Choose from {names}.")


@dataclass
class Contest:
    """Users' forecast files. All are scored against the certified results, whatever they hold."""

    elections: Sequence[int] | None = None
    """If just one is given, it is that of a file that names none."""
    horizons: Sequence[int] = (1,)
    validation: str = "loeo"
    units: str = "states"
    office: str = "president"
    entries: list[Entry] = field(default_factory=list)
    reading: list[str] = field(default_factory=list)
    """How each file was read, and which were passed over."""
    unread: list[str] = field(default_factory=list)
    """Why each file that has no entry has none."""

    def add_paths(self, paths: Iterable[str | Path]) -> None:
        """Files, and the tables in folders and their subfolders. One bad file stops no other."""
        files: dict[Path, tuple[Path, str]] = {}
        for path in (Path(one).expanduser() for one in paths):
            for file in self._tables(path) if path.is_dir() else [path]:
                name = file.relative_to(path if path.is_dir() else path.parent).with_suffix("")
                files.setdefault(file.resolve(), (file, name.as_posix()))
        for file, stem in sorted(files.values()):
            try:
                self.add(stem, file)
            except (UserError, OSError) as error:
                self.unread.append(str(error) if str(file) in str(error) else f"{file}: {error}")
        if not self.entries:
            raise UserError("\n".join(["No file could be read.", *self.unread]))

    def add(self, name: str, source: Source) -> None:
        """An entry for each forecaster and horizon. A file of one forecaster takes the `name`."""
        year = self.elections[0] if self.elections and len(self.elections) == 1 else None
        read = open_forecast(source, election=year, office=self.office)
        entries, errors, outcomes = [], [], bundled(self.office).outcomes
        for horizon in self.horizons:
            try:
                forecasts = read.forecasts(horizon=horizon if horizon > 1 else None)
            except UserError as error:
                errors.append(error)
                continue
            for forecaster, forecast in forecasts.items():
                scored = with_checked_results(forecast, outcomes)
                # One whose states cannot be added up is unranked, and says so.
                with suppress(UserError):
                    if self.units == "nation":
                        scored = with_checked_results(forecast, outcomes, "nation")
                own = name if len(forecasts) == 1 else forecaster
                baseline = poll_average(horizon, self.validation, self.office)
                entries.append(Entry.of(own, scored, baseline, horizon=horizon, file=read.name))
        if not entries:
            raise errors[0]
        self.entries += entries
        how = [line for line in read.description if not line.startswith("Results:")]
        self.reading.append("\n  ".join([f"Read {read.name}", *how]))

    @property
    def years(self) -> Sequence[int]:
        """The elections to rank on: those given, or else those of most files."""
        counts = Counter(tuple(entry.forecast.elections) for entry in self.entries)
        return self.elections or max(counts, key=lambda years: (counts[years], years))

    def professionals(self, read: Callable[[], Fetched] | None = None) -> list[Entry]:
        """The publishers that forecast these elections, if their files have been fetched."""
        try:
            found = published_entries(self.horizons, self.validation, self.office, read)
        except MissingSourceError:
            self.reading.append("To add the professionals, run `ballotbench data fetch published`.")
            return []
        return [entry for entry in found if set(entry.forecast.elections) & set(self.years)]

    def _tables(self, folder: Path) -> list[Path]:
        seen = [
            path
            for path in sorted(folder.rglob("*"))
            if not path.is_dir()
            and not any(
                part.startswith((".", "~$", "__")) for part in path.relative_to(folder).parts
            )
        ]
        if not (tables := [path for path in seen if path.suffix.lower() in SUFFIXES]):
            raise UserError(
                f"{folder} holds no table. Put the forecasts in it, as CSV or Excel files."
            )
        if others := [str(path) for path in seen if path not in tables]:
            self.reading.append(f"Passed over, as not tables: {', '.join(others)}.")
        return tables
