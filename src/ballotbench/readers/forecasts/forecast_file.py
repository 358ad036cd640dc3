"""Everything that a forecast file holds, and the choice of one date from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.errors import UserError, check_number
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws, Joint
from ballotbench.offices.races import Races
from ballotbench.readers.offers import Offer, UnclearFile

FORECAST_KEYS = ["forecaster", "election", "date"]
"""The columns that tell a file's forecasts apart. Each forecast has a row for each unit."""
ForecastKey: TypeAlias = tuple[Any, ...]
"""One forecast's values of `FORECAST_KEYS`."""

_DAYS_IN_FOUR_YEARS = 1461
_MAX_FORECASTERS_NAMED = 20


def forecast_key(forecaster: str, election: int, day: Any) -> ForecastKey:
    """Return the key of a forecast's draws. A missing date is always `NaT`, so that keys match."""
    return forecaster, election, pd.NaT if pd.isna(day) else day


class TableAndDraws(NamedTuple):
    """A file's forecasts with a row for each unit, and the draws of those that have any."""

    table: pd.DataFrame
    draws: dict[ForecastKey, Draws]


@dataclass(frozen=True, eq=False)
class ForecastFile:
    """All the forecasts in a file, which may cover several forecasters, elections and dates."""

    name: str
    races: Races
    table: pd.DataFrame
    """The figures, with a row for each `forecaster`, `election`, `date` and `unit`."""
    description: list[str]
    """How the file was read, with a line for each decision."""
    draws: dict[ForecastKey, Draws] = field(default_factory=dict)
    results: pd.DataFrame | None = None
    """The results to score it against, if the file has its own. See `Dataset.outcomes`."""
    publisher: str = ""
    """Whose forecasts these are, if the file's layout shows it."""

    def full_name(self, forecaster: str) -> str:
        """Name a forecaster for a reader, to whom a model's name such as "deluxe" says nothing."""
        if not self.publisher:
            return forecaster
        if forecaster in (self.publisher, Path(self.name).stem):
            return self.publisher
        return f"{self.publisher}'s {forecaster} model"

    def forecasts(
        self, date: date | str | None = None, horizon: int | None = None
    ) -> dict[str, Forecast]:
        """Return each forecaster's latest figures as of a `date`, or of a `horizon`.

        The horizon is in days before the election, and is 0 by default. Each row of the result
        keeps the date of its figures.
        """
        rows = self._rows_up_to(date, horizon).sort_values("date", kind="stable")
        latest = rows.drop_duplicates(["forecaster", "election", "unit"], keep="last")
        return {name: self._to_forecast(part) for name, part in latest.groupby("forecaster")}

    def forecast(self, date: date | str | None = None, horizon: int | None = None) -> Forecast:
        """Return the latest figures, as `forecasts` does, of a file that has one forecaster."""
        forecasts = self.forecasts(date, horizon)
        if len(forecasts) > 1:
            names = ", ".join(list(forecasts)[:_MAX_FORECASTERS_NAMED])
            raise UnclearFile(
                f"{self.name} holds several forecasters: {names}. Pick one with --forecaster.",
                [Offer({"forecaster": name}, f"Only {name} is scored.") for name in forecasts],
            )
        return next(iter(forecasts.values()))

    def series(self) -> Iterator[Forecast]:
        """Return the last figures of every day up to the election, to score them day by day.

        All days come in one `Forecast`, unless the file has draws. A `Forecast` holds only one
        set of draws for an election, so each day then comes separately.
        """
        if self.table["date"].isna().all():
            raise UserError(f"{self.name} has no dates to make a series of. Add a date column.")
        rows = self._rows_up_to(day=None, horizon=None).sort_values("date", kind="stable")
        daily_keys = rows[["forecaster", "election", "unit"]].assign(
            day=rows["date"].dt.normalize()
        )
        rows = rows[~daily_keys.duplicated(keep="last")]
        if self.draws:
            return (self._to_forecast(part) for _, part in rows.groupby(FORECAST_KEYS))
        return iter([Forecast(rows, races=self.races, check=False)])

    def _rows_up_to(self, day: date | str | None, horizon: int | None) -> pd.DataFrame:
        """Return the rows dated up to `day`, or up to `horizon` days before their election.

        A `day` also picks the election that it leads up to. No row from after an election is
        returned. A file without dates counts as a final forecast.
        """
        rows = self.table
        if day is not None and horizon is not None:
            raise UserError("--date and --horizon both pick a date. Give one of them.")
        horizon = horizon or 0
        check_number("--horizon", horizon, 0, _DAYS_IN_FOUR_YEARS, whole=True)
        if rows["date"].isna().all():
            if day is not None or horizon > 1:
                raise UnclearFile(
                    f"{self.name} has no dates to pick from. Add a date column, or leave out "
                    "--date and --horizon to score it as a final forecast.",
                    [Offer({"date" if day else "horizon": None}, "It is a final forecast.")],
                )
            return rows
        row_days = rows["date"].dt.normalize()
        in_time = row_days <= election_days(rows["election"]) - pd.Timedelta(days=horizon)
        if day is not None:
            last_day = pd.Timestamp(day)
            election = self.races.election_of(pd.Series([last_day])).iloc[0]
            in_time &= (row_days <= last_day) & (rows["election"] == election)
        if not in_time.any():
            when = f"for {day}" if day else f"{horizon} or more days before its election"
            first, last = (f"{end:%Y-%m-%d}" for end in (rows["date"].min(), rows["date"].max()))
            offer = Offer({"date": first, "horizon": None}, f"Its first day, {first}, is scored.")
            if day is not None and pd.Timestamp(day) > rows["date"].max():
                offer = Offer({"date": None}, "Its final forecast is scored.")
            raise UnclearFile(
                f"{self.name} has no forecast {when}. Its dates run from {first} to {last}.",
                [offer],
            )
        return rows[in_time]

    def _to_forecast(self, rows: pd.DataFrame) -> Forecast:
        """Make a `Forecast` of one forecaster's rows, which are in order of date.

        It is sorted by election and unit, and lacks the columns that this forecaster left empty.
        """
        # A series calls this for every day, and arrays are much quicker than small DataFrames.
        columns = {name: column.to_numpy() for name, column in rows.items()}
        order = np.lexsort([columns["unit"], columns["election"]])
        table = {
            name: column[order]
            for name, column in columns.items()
            if name == "date" or not pd.isna(column).all()
        }
        return Forecast(table, self._latest_draws(rows), self.races)

    def _latest_draws(self, rows: pd.DataFrame) -> dict[int, Joint]:
        """Return, by election, the simulations that belong to one forecaster's latest forecast.

        `rows` are in order of date, so an election's last row gives that forecast's date. A
        `Forecast` holds only one set of draws for an election. An election that has none is left
        out.
        """
        draws_by_election: dict[int, Joint] = {}
        if not self.draws:
            return draws_by_election
        last_rows = rows.drop_duplicates("election", keep="last")
        for forecaster, election, day in last_rows[FORECAST_KEYS].to_numpy():
            key = forecast_key(forecaster, election, day)
            if key in self.draws:
                draws_by_election[election] = self.draws[key]
        return draws_by_election
