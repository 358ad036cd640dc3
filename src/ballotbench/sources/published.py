"""The professional forecasts among the source files, one entry for each publisher."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.errors import check_number
from ballotbench.data.dataset import Dataset, bundled
from ballotbench.forecasts.forecast import Forecast
from ballotbench.readers.cells.sheet import Hints
from ballotbench.readers.forecasts.forecast_file import ForecastFile
from ballotbench.readers.forecasts.reader import open_sheet, read_forecast
from ballotbench.sources import statewide_forecasts as statewide
from ballotbench.sources.catalog import MissingSourceError, source

_FRESH = pd.Timedelta(days=7)
"""How much older than the horizon a forecast may be and still stand for it."""


@dataclass(frozen=True)
class Published:
    """All of one publisher's years, with the bundled results beside them."""

    name: str
    forecast: Forecast
    notes: tuple[str, ...]


@dataclass(frozen=True)
class PublishersFiles:
    """The publishers' files as they were read, with all their dates."""

    found: list[tuple[str, list[ForecastFile], tuple[str, ...]]]
    """The name, files and notes of each publisher whose files are all there."""
    missing: dict[str, MissingSourceError]


def published_forecasts(
    data: Dataset, horizon: int = 1, fetched: PublishersFiles | None = None
) -> list[Published]:
    """Every publisher with a forecast at this horizon. A final forecast counts as horizon 1."""
    check_number("horizon", horizon, 0, 1461, whole=True)
    fetched, entries = fetched or _fetched(data), []
    for name, reason in fetched.missing.items():
        logging.getLogger("ballotbench").warning(f"{name} is left out. {reason}")
    for name, files, notes in fetched.found:
        tables = [_at(file, horizon) for file in files]
        table = pd.concat(tables).sort_values("date", kind="stable")
        table = table.drop_duplicates(["election", "unit"], keep="last")
        if len(table):
            table = table.drop(columns=["forecaster", "date"]).dropna(axis="columns", how="all")
            forecast = Forecast(table.sort_values(["election", "unit"]), races=data.races)
            entries.append(Published(name, forecast.with_results(data.outcomes), notes))
    return entries


def read_published(office: str) -> PublishersFiles:
    """Reading is nearly all of the work, and serves every horizon."""
    return _fetched(bundled(office))


def _fetched(data: Dataset) -> PublishersFiles:
    found, missing = [], {}
    for name, (files, notes) in _PUBLISHERS.get(data.races.office.name, {}).items():
        try:
            found.append((name, [read(data) for read in files], notes))
        except MissingSourceError as error:
            missing[name] = error
    if missing and not found:
        raise next(iter(missing.values()))
    return PublishersFiles(found, missing)


def _at(file: ForecastFile, horizon: int) -> pd.DataFrame:
    if horizon <= 1:
        return file.forecast().table
    rows = file.table
    age = election_days(rows["election"]) - pd.Timedelta(days=horizon) - rows["date"].dt.normalize()
    return rows[(age >= pd.Timedelta(0)) & (age < _FRESH)]


Reader = Callable[[Dataset], ForecastFile]


def _file(
    name: str, mend: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame, **options: Any
) -> Reader:
    def read(data: Dataset) -> ForecastFile:
        sheet = open_sheet(source(f"forecasts/{name}"), data, Hints())
        sheet.cells = mend(sheet.cells)
        return read_forecast(sheet, data, **options)

    return read


def _before_2016(cells: pd.DataFrame) -> pd.DataFrame:
    rows = cells[cells["year"] != "2016"].drop_duplicates(["year", "state", "party"], keep="last")
    return rows[["year", "state", "forecast_date", "party", "probwin"]]


def _rescaled(cells: pd.DataFrame) -> pd.DataFrame:
    return cells.assign(win_prob=(100 * cells["win_prob"].astype(float)).clip(upper=1))


def _data_diary(data: Dataset) -> ForecastFile:
    shares, chances = (_file(f"datadiary_2024_{n}.csv")(data) for n in ("vote_share", "win_prob"))
    return replace(
        shares, table=shares.table.merge(chances.table.drop(columns="forecaster"), "left")
    )


def _scraped_2024(column: str) -> Reader:
    # The row without an abbreviation is the Electoral College's.
    return _file(
        "multi_2024_win_prob.csv",
        lambda c: c.dropna(subset="abbreviation").filter(["abbreviation", column.lower()]),
        win_prob=column,
        election=2024,
    )


def _scored(table_of: Callable[[Dataset], pd.DataFrame]) -> Reader:
    """Only the scored races: in the others, publishers differ on who stands for the Democrats."""

    def read(data: Dataset) -> ForecastFile:
        scored = data["races"].query("scored")[["election", "unit"]]
        return ForecastFile("", data.races, table_of(data).merge(scored).assign(forecaster=""), [])

    return read


def _senate_2016(publisher: str) -> Reader:
    return _scored(lambda _: statewide.senate_2016(publisher))


Publishers = dict[str, tuple[list[Reader], tuple[str, ...]]]
"""By name, a publisher's files and the notes that qualify its scores."""

_MARGIN = "Its error is half the error in the margin of all votes."
_PRESIDENT: Publishers = {
    "FiveThirtyEight": (
        [
            _file("fte_2008_2016_final.csv", _before_2016),
            *map(_file, ("fte_2016_states", "fte_2020_state_toplines.csv")),
            _file("fte_2024_states_timeseries.json"),
        ],
        (
            "2008 and 2012 have probabilities only; 2016 is the polls-plus model.",
            "The 2012 rows for Maine and Nebraska are unlabelled: the last is taken as statewide.",
            "Intervals are of the share of all votes in 2016 and 2020, and taken as 95% in 2024.",
        ),
    ),
    "The Economist": (
        [_file("economist_2020_oct04.csv"), _file("economist_2020_final.csv")],
        ("Its intervals are taken as 95%.",),
    ),
    "Daily Kos": ([_file("buzzfeed_2016_dailykos.csv")], ("It gave no share for DC.",)),
    "NYT Upshot": (
        [_file("buzzfeed_2016_nyt.csv")],
        (_MARGIN,),
    ),
    "Princeton Election Consortium": (
        [_file("buzzfeed_2016_pec.csv"), _file("prob_2020_pec.csv")],
        (
            "In 2016 its error is half the error in the margin of all votes.",
            "2020 has probabilities only, rounded, some of them to 0 or 1.",
        ),
    ),
    "PollSavvy": (
        [_file("buzzfeed_2016_pollsavvy.csv", _rescaled)],
        ("The file's probabilities add up to 0.01: rescaled by 100.",),
    ),
    "The Data Diary": ([_data_diary], ("Its forecasts before 3 August 2024 were rerun later.",)),
    "Decision Desk HQ": (
        [_file("prob_2020_ddhq.csv"), _scraped_2024("DDHQ")],
        ("Probabilities only, rounded.",),
    ),
    "JHK Forecasts": ([_scraped_2024("Standard")], ("Probabilities only, rounded.",)),
    "Race to the WH": ([_scraped_2024("RWH")], ("Probabilities only, rounded.",)),
}
_SENATE: Publishers = {
    "FiveThirtyEight": (
        [
            _scored(statewide.senate_to_2012),
            _scored(statewide.senate_2018),
            _scored(statewide.senate_2020),
            _scored(statewide.senate_2022),
            _scored(statewide.senate_2024),
        ],
        (
            "2008-2012 have probabilities only, rounded; 2018-2022 are the deluxe model.",
            "The probabilities of 2022 are inferred from its intervals, by a normal curve.",
            "Intervals are of the share of all votes in 2018 and 2020, and of the margin in 2022.",
        ),
    ),
    "Daily Kos": ([_senate_2016("dailykos")], ("Probabilities only.",)),
    "NYT Upshot": ([_senate_2016("nyt")], (_MARGIN,)),
    "Princeton Election Consortium": ([_senate_2016("pec")], (_MARGIN, "It covers few races.")),
}
_GOVERNOR: Publishers = {
    "FiveThirtyEight": (
        [_scored(statewide.governors)],
        ("2010 has probabilities only; 2018 and 2022 are the deluxe model.",),
    ),
}
_PUBLISHERS = {"president": _PRESIDENT, "senate": _SENATE, "governor": _GOVERNOR}
