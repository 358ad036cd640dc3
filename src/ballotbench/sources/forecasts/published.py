"""The professional forecasts among the source files, one entry for each publisher."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ballotbench.data.dataset import bundled
from ballotbench.data.dates import election_days
from ballotbench.data.sheet import Sheet
from ballotbench.errors import check_number
from ballotbench.forecast.forecast import Forecast
from ballotbench.sources.catalog import MissingSourceError, source
from ballotbench.sources.forecasts.forecast_file import ForecastFile
from ballotbench.sources.forecasts.options import Options
from ballotbench.sources.forecasts.reader import open_sheet, read_forecast

_FRESH = pd.Timedelta(days=7)
"""How much older than the horizon a forecast may be and still stand for it."""


@dataclass(frozen=True)
class Published:
    """All of one publisher's years, with the bundled results beside them."""

    name: str
    forecast: Forecast
    notes: tuple[str, ...]


def published_forecasts(horizon: int = 1) -> list[Published]:
    """Every publisher with a forecast at this horizon. A final forecast counts as horizon 1."""
    check_number("horizon", horizon, 0, 1461, whole=True)
    entries = []
    for name, files, notes in _fetched():
        tables = [_at(file, horizon) for file in files]
        table = pd.concat(tables).sort_values("date", kind="stable")
        table = table.drop_duplicates(["election", "unit"], keep="last")
        if len(table):
            table = table.drop(columns=["forecaster", "date"]).dropna(axis="columns", how="all")
            forecast = Forecast(table.sort_values(["election", "unit"], ignore_index=True))
            entries.append(Published(name, forecast.with_results(bundled()), notes))
    return entries


def _fetched() -> list[tuple[str, list[ForecastFile], tuple[str, ...]]]:
    """The name, files and notes of each publisher whose files are all there."""
    found, missing = [], {}
    for name, (read, notes) in _PUBLISHERS.items():
        try:
            found.append((name, read(), notes))
        except MissingSourceError as error:
            missing[name] = error
    if not found:
        raise next(iter(missing.values()))
    for name, reason in missing.items():
        logging.getLogger("ballotbench").warning(f"{name} is left out. {reason}")
    return found


def _at(file: ForecastFile, horizon: int) -> pd.DataFrame:
    if horizon <= 1:
        return file.forecast().table
    rows = file.table
    age = election_days(rows["election"]) - pd.Timedelta(days=horizon) - rows["date"].dt.normalize()
    return rows[(age >= pd.Timedelta(0)) & (age < _FRESH)]


def _sheet(name: str) -> Sheet:
    return open_sheet(source(f"forecasts/{name}"), Options())


def _read(name: str, **options: Any) -> ForecastFile:
    return read_forecast(source(f"forecasts/{name}"), **options)


def _fivethirtyeight() -> list[ForecastFile]:
    early = _sheet("fte_2008_2016_final.csv")
    rows = early.cells[early.cells["year"] != "2016"]
    rows = rows.drop_duplicates(["year", "state", "party"], keep="last")
    early.cells = rows[["year", "state", "forecast_date", "party", "probwin"]]
    later = ("fte_2016_states", "fte_2020_state_toplines.csv", "fte_2024_states_timeseries.json")
    return [read_forecast(early), *map(_read, later)]


def _pollsavvy() -> list[ForecastFile]:
    sheet = _sheet("buzzfeed_2016_pollsavvy.csv")
    sheet.cells["win_prob"] = (100 * sheet.cells["win_prob"].astype(float)).clip(upper=1)
    return [read_forecast(sheet)]


def _data_diary() -> list[ForecastFile]:
    shares, chances = _read("datadiary_2024_vote_share.csv"), _read("datadiary_2024_win_prob.csv")
    both = shares.table.merge(chances.table.drop(columns="forecaster"), how="left")
    return [replace(shares, table=both)]


def _scraped_2024(column: str) -> ForecastFile:
    sheet = _sheet("multi_2024_win_prob.csv")
    sheet.cells = sheet.cells.dropna(subset="abbreviation")  # The row of the Electoral College.
    return read_forecast(sheet, win_prob=column, unit_column="abbreviation", election=2024)


_PUBLISHERS: dict[str, tuple[Callable[[], list[ForecastFile]], tuple[str, ...]]] = {
    "FiveThirtyEight": (
        _fivethirtyeight,
        (
            "2008 and 2012 have probabilities only; 2016 is the polls-plus model.",
            "The 2012 rows for Maine and Nebraska are unlabelled: the last is taken as statewide.",
            "Intervals are of the share of all votes in 2016 and 2020, and taken as 95% in 2024.",
        ),
    ),
    "The Economist": (
        lambda: [_read("economist_2020_oct04.csv"), _read("economist_2020_final.csv")],
        ("Its intervals are taken as 95%.",),
    ),
    "Daily Kos": (lambda: [_read("buzzfeed_2016_dailykos.csv")], ("It gave no share for DC.",)),
    "NYT Upshot": (
        lambda: [_read("buzzfeed_2016_nyt.csv")],
        ("Its error is half the error in the margin of all votes.",),
    ),
    "Princeton Election Consortium": (
        lambda: [_read("buzzfeed_2016_pec.csv"), _read("prob_2020_pec.csv")],
        (
            "In 2016 its error is half the error in the margin of all votes.",
            "2020 has probabilities only, rounded, some of them to 0 or 1.",
        ),
    ),
    "PollSavvy": (_pollsavvy, ("The file's probabilities add up to 0.01: rescaled by 100.",)),
    "The Data Diary": (_data_diary, ("Its forecasts before 3 August 2024 were rerun later.",)),
    "Decision Desk HQ": (
        lambda: [_read("prob_2020_ddhq.csv"), _scraped_2024("DDHQ")],
        ("Probabilities only, rounded.",),
    ),
    "JHK Forecasts": (lambda: [_scraped_2024("Standard")], ("Probabilities only, rounded.",)),
    "Race to the WH": (lambda: [_scraped_2024("RWH")], ("Probabilities only, rounded.",)),
}
