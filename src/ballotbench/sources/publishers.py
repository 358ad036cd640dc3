"""The catalogue of professional forecasters: which files are whose, and how each is read."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells.hints import Hints
from ballotbench.readers.forecasts.forecast_file import ForecastFile
from ballotbench.readers.forecasts.reader import open_sheet, read_forecast
from ballotbench.sources import statewide_forecasts as statewide
from ballotbench.sources.catalog import source
from ballotbench.sources.house import forecasts as house

Reader = Callable[[Dataset], ForecastFile]
"""A function that reads one fetched file, given the data of the office that it forecasts."""


class Publisher(NamedTuple):
    """A reader for each of a publisher's files, and the notes that qualify its scores."""

    readers: list[Reader]
    notes: tuple[str, ...]


def _file_reader(
    name: str, repair: Callable[[pd.DataFrame], pd.DataFrame] | None = None, **flags: Any
) -> Reader:
    """Return a function that reads a fetched forecast just as `ballotbench score` would.

    `repair` changes the file's cells first, and `flags` are those of the command.
    """

    def read(data: Dataset) -> ForecastFile:
        sheet = open_sheet(source(f"forecasts/{name}"), data, Hints())
        if repair:
            sheet.cells = repair(sheet.cells)
        return read_forecast(sheet, data, **flags)

    return read


def _final_rows_before_2016(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep FiveThirtyEight's probabilities of 2008 and 2012, since 2016 has fuller files.

    In 2012, Maine and Nebraska have several unlabelled rows. The last is taken as statewide.
    """
    rows = cells[cells["year"] != "2016"].drop_duplicates(["year", "state", "party"], keep="last")
    return rows[["year", "state", "forecast_date", "party", "probwin"]]


def _with_rescaled_probabilities(cells: pd.DataFrame) -> pd.DataFrame:
    """Multiply PollSavvy's probabilities by 100, since in its file a state's add up to 0.01."""
    return cells.assign(win_prob=(100 * cells["win_prob"].astype(float)).clip(upper=1))


def _read_data_diary(data: Dataset) -> ForecastFile:
    """Read The Data Diary's forecast of 2024, whose shares and probabilities are in two files."""
    shares = _file_reader("datadiary_2024_vote_share.csv")(data)
    probabilities = _file_reader("datadiary_2024_win_prob.csv")(data)
    table = shares.table.merge(probabilities.table.drop(columns="forecaster"), how="left")
    return replace(shares, table=table)


def _scraped_2024_reader(column: str) -> Reader:
    """Return a reader of one publisher's win probabilities for 2024.

    They come from a file that several publishers share, in which `column` is this one's.
    """

    def keep_column(cells: pd.DataFrame) -> pd.DataFrame:
        # The row without a state's abbreviation is the Electoral College's.
        return cells.dropna(subset="abbreviation").filter(["abbreviation", column.lower()])

    return _file_reader("multi_2024_win_prob.csv", keep_column, win_prob=column, election=2024)


def _scored_races_reader(read_table: Callable[[Dataset], pd.DataFrame]) -> Reader:
    """Wrap a function that reads a forecast of seats, to keep only the scored races.

    Those are the races that came down to a Democrat and a Republican. In the others, publishers
    differ on which candidate stands for the Democrats, so their figures cannot be compared.
    """

    def read(data: Dataset) -> ForecastFile:
        scored_races = data["races"].query("scored")[["election", "unit"]]
        table = read_table(data).merge(scored_races).assign(forecaster="")
        return ForecastFile("", data.races, table, [])

    return read


def _senate_2016_reader(publisher: str) -> Reader:
    """Return a reader of one publisher's Senate forecast in BuzzFeed's collection of 2016."""
    return _scored_races_reader(lambda _data: statewide.senate_2016(publisher))


_MARGIN_NOTE = "Its error is half the error in the margin of all votes."
_PRESIDENT = {
    "FiveThirtyEight": Publisher(
        [
            _file_reader("fte_2008_2016_final.csv", _final_rows_before_2016),
            _file_reader("fte_2016_states"),
            _file_reader("fte_2020_state_toplines.csv"),
            _file_reader("fte_2024_states_timeseries.json"),
        ],
        (
            "2008 and 2012 have probabilities only; 2016 is the polls-plus model.",
            "The 2012 rows for Maine and Nebraska are unlabelled: the last is taken as statewide.",
            "Intervals are of the share of all votes in 2016 and 2020, and taken as 95% in 2024.",
        ),
    ),
    "The Economist": Publisher(
        [_file_reader("economist_2020_oct04.csv"), _file_reader("economist_2020_final.csv")],
        ("Its intervals are taken as 95%.",),
    ),
    "Daily Kos": Publisher(
        [_file_reader("buzzfeed_2016_dailykos.csv")], ("It gave no share for DC.",)
    ),
    "NYT Upshot": Publisher(
        [_file_reader("buzzfeed_2016_nyt.csv")],
        (_MARGIN_NOTE,),
    ),
    "Princeton Election Consortium": Publisher(
        [_file_reader("buzzfeed_2016_pec.csv"), _file_reader("prob_2020_pec.csv")],
        (
            "In 2016 its error is half the error in the margin of all votes.",
            "2020 has probabilities only, rounded, some of them to 0 or 1.",
        ),
    ),
    "PollSavvy": Publisher(
        [_file_reader("buzzfeed_2016_pollsavvy.csv", _with_rescaled_probabilities)],
        ("The file's probabilities add up to 0.01: rescaled by 100.",),
    ),
    "The Data Diary": Publisher(
        [_read_data_diary], ("Its forecasts before 3 August 2024 were rerun later.",)
    ),
    "Decision Desk HQ": Publisher(
        [_file_reader("prob_2020_ddhq.csv"), _scraped_2024_reader("DDHQ")],
        ("Probabilities only, rounded.",),
    ),
    "JHK Forecasts": Publisher(
        [_scraped_2024_reader("Standard")], ("Probabilities only, rounded.",)
    ),
    "Race to the WH": Publisher([_scraped_2024_reader("RWH")], ("Probabilities only, rounded.",)),
}
_SENATE = {
    "FiveThirtyEight": Publisher(
        [
            _scored_races_reader(statewide.senate_to_2012),
            _scored_races_reader(statewide.senate_2018),
            _scored_races_reader(statewide.senate_2020),
            _scored_races_reader(statewide.senate_2022),
            _scored_races_reader(statewide.senate_2024),
        ],
        (
            "2008-2012 have probabilities only, rounded; 2018-2022 are the deluxe model.",
            "The probabilities of 2022 are inferred from its intervals, by a normal curve.",
            "Intervals are of the share of all votes in 2018 and 2020, and of the margin in 2022.",
        ),
    ),
    "Daily Kos": Publisher([_senate_2016_reader("dailykos")], ("Probabilities only.",)),
    "NYT Upshot": Publisher([_senate_2016_reader("nyt")], (_MARGIN_NOTE,)),
    "Princeton Election Consortium": Publisher(
        [_senate_2016_reader("pec")], (_MARGIN_NOTE, "It covers few races.")
    ),
}
_GOVERNOR = {
    "FiveThirtyEight": Publisher(
        [_scored_races_reader(statewide.governors)],
        ("2010 has probabilities only; 2018 and 2022 are the deluxe model.",),
    ),
}
_HOUSE = {
    "FiveThirtyEight": Publisher(
        [
            _scored_races_reader(house.final_2018),
            _scored_races_reader(house.final_2020),
            _scored_races_reader(house.final_2022),
        ],
        (
            "The deluxe model's final forecasts; 2020 has shares only.",
            "The probabilities of 2022 are inferred from its intervals, by a normal curve.",
            "Only 2022 has intervals, which are of the margin.",
        ),
    ),
}
PUBLISHERS = {"president": _PRESIDENT, "senate": _SENATE, "governor": _GOVERNOR, "house": _HOUSE}
"""The publishers by office and by name. An office that is not here has none."""
