"""Reading the professionals' fetched files into one forecast for each publisher."""

import logging
from dataclasses import dataclass
from functools import lru_cache

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.errors import check_number
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.readers.forecasts.forecast_file import ForecastFile
from ballotbench.sources.catalog import MissingSourceError, SourcesStamp, sources_stamp
from ballotbench.sources.publishers import PUBLISHERS

_STALE_AFTER = pd.Timedelta(days=7)
"""A forecast that is this much older than a horizon no longer stands for that horizon."""
_DAYS_IN_A_TERM = 1461


@dataclass(frozen=True)
class Published:
    """One publisher's forecasts of all its elections, with the bundled results beside them."""

    name: str
    forecast: Forecast
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PublishersFiles:
    """The publishers' files as they were read, with all their dates."""

    files: dict[str, list[ForecastFile]]
    """By name, the files of each publisher whose files have all been fetched."""
    missing: dict[str, MissingSourceError]
    """By name, the error that says which file another publisher lacks."""


def published_forecasts(
    data: Dataset, horizon: int = 1, already_read: PublishersFiles | None = None
) -> list[Published]:
    """Return what each professional forecaster had published `horizon` days before elections.

    Each race has its latest figures from the week up to that day, with its result beside them,
    ready to be scored. A final forecast counts as horizon 1. A publisher with nothing from that
    week is left out. Pass `already_read` to save reading the files again.
    """
    check_number("horizon", horizon, 0, _DAYS_IN_A_TERM, whole=True)
    fetched = already_read or _read_files(data)
    for name, error in fetched.missing.items():
        logging.getLogger("ballotbench").warning(f"{name} is left out. {error}")
    forecasts = []
    for name, files in fetched.files.items():
        table = pd.concat([_rows_at_horizon(file, horizon) for file in files])
        if table.empty:
            continue
        table = table.sort_values("date", kind="stable")
        latest = table.drop_duplicates(["election", "unit"], keep="last")
        latest = latest.drop(columns=["forecaster", "date"]).dropna(axis="columns", how="all")
        forecast = Forecast(latest.sort_values(["election", "unit"]), races=data.races)
        notes = PUBLISHERS[data.races.office.name][name].notes
        forecasts.append(Published(name, forecast.with_results(data.outcomes), notes))
    return forecasts


def read_published(office: str) -> PublishersFiles:
    """Read the files of an office's publishers. That is the slow part, and serves every horizon."""
    return _read_files(bundled(office))


def _read_files(data: Dataset) -> PublishersFiles:
    """Read the downloaded forecasts of each publisher for the dataset's office.

    A publisher with a file that has not been fetched is set aside with its error, so that the
    others can still be ranked. If that is so of all of them, the first error is raised.

    Reading takes seconds, so it is repeated only when the data or a fetched file has changed.
    """
    return _read_files_once(data, sources_stamp())


@lru_cache(8)
def _read_files_once(data: Dataset, _stamp: SourcesStamp) -> PublishersFiles:
    files, missing = {}, {}
    for name, publisher in PUBLISHERS.get(data.races.office.name, {}).items():
        try:
            files[name] = [read(data) for read in publisher.readers]
        except MissingSourceError as error:
            missing[name] = error
    if missing and not files:
        raise next(iter(missing.values()))
    return PublishersFiles(files, missing)


def _rows_at_horizon(file: ForecastFile, horizon: int) -> pd.DataFrame:
    """Return a publisher's rows from the week that ends `horizon` days before their election.

    A later row would know too much, and an older one is too stale to stand for that horizon. For a
    horizon of 1 or less, return the final forecast, whatever its date.
    """
    if horizon <= 1:
        return file.forecast().table
    rows = file.table
    forecast_day = election_days(rows["election"]) - pd.Timedelta(days=horizon)
    age = forecast_day - rows["date"].dt.normalize()
    return rows[(age >= pd.Timedelta(0)) & (age < _STALE_AFTER)]
