"""Everything that a forecast file holds, and the choice of one date from it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ballotbench.core.calendar import election_days
from ballotbench.core.errors import UserError, check_number
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.joint import Draws, Joint
from ballotbench.offices.races import Races

ISSUE = ["forecaster", "election", "date"]
"""What tells one issue of a forecast from another."""
Issue: TypeAlias = tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class ForecastFile:
    """A file's forecasts, by `forecaster`, `election`, `date` and `unit`."""

    name: str
    races: Races
    table: pd.DataFrame
    description: list[str]
    """How the file was read, a line for each decision."""
    draws: dict[Issue, Draws] = field(default_factory=dict)
    results: pd.DataFrame | None = None
    """Those to score it against, as a backtest's `forecasts.csv` has. See `Dataset.outcomes`."""

    def forecasts(
        self, date: date | str | None = None, horizon: int | None = None
    ) -> dict[str, Forecast]:
        """Each forecaster's latest figures by a date, or by `horizon` days before the election.

        By default, the last ones before the polls closed. The table keeps each row's `date`.
        """
        rows = self._until(date, horizon).sort_values("date", kind="stable")
        rows = rows.drop_duplicates(["forecaster", "election", "unit"], keep="last")
        return {name: self._forecast(part) for name, part in rows.groupby("forecaster")}

    def forecast(self, date: date | str | None = None, horizon: int | None = None) -> Forecast:
        """The same, for a file with one forecaster."""
        forecasts = self.forecasts(date, horizon)
        if len(forecasts) > 1:
            raise UserError(
                f"{self.name} holds several forecasters: {', '.join(list(forecasts)[:20])}. "
                "Pick one with --forecaster."
            )
        return next(iter(forecasts.values()))

    def series(self) -> Iterator[Forecast]:
        """The last figures of every day, in as few tables as their draws allow."""
        if self.table["date"].isna().all():
            raise UserError(f"{self.name} has no dates to make a series of. Add a date column.")
        rows = self._until(None, None).sort_values("date", kind="stable")
        days = rows[["forecaster", "election", "unit"]].assign(day=rows["date"].dt.normalize())
        rows = rows[~days.duplicated(keep="last")]
        if self.draws:
            return (self._forecast(part) for _, part in rows.groupby(ISSUE))
        return iter([Forecast(rows, races=self.races, check=False)])

    def _until(self, day: date | str | None, horizon: int | None) -> pd.DataFrame:
        rows = self.table
        if day is not None and horizon is not None:
            raise UserError("--date and --horizon both pick a date. Give one of them.")
        check_number("--horizon", horizon or 0, 0, 1461, whole=True)
        if rows["date"].isna().all():
            if day is not None or (horizon or 0) > 1:
                raise UserError(
                    f"{self.name} has no dates to pick from. Add a date column, or leave out "
                    "--date and --horizon to score it as a final forecast."
                )
            return rows
        last = election_days(rows["election"]) - pd.Timedelta(days=horizon or 0)
        if day is not None:
            chosen = pd.Series([pd.Timestamp(day)])
            last = last.clip(upper=chosen[0]).where(
                rows["election"] == self.races.election_of(chosen)[0]
            )
        early = rows[rows["date"].dt.normalize() <= last]
        if early.empty:
            when = f"for {day}" if day else f"{horizon or 0} or more days before its election"
            raise UserError(
                f"{self.name} has no forecast {when}. Its dates run from "
                f"{rows['date'].min():%Y-%m-%d} to {rows['date'].max():%Y-%m-%d}."
            )
        return early

    def _forecast(self, rows: pd.DataFrame) -> Forecast:
        joint: dict[int, Joint] = {}
        latest = (
            rows.drop_duplicates("election", keep="last")[ISSUE].to_numpy() if self.draws else ()
        )
        for name, election, day in latest:
            draws = self.draws.get((name, election, pd.NaT if pd.isna(day) else day))
            if draws is not None:
                joint[election] = draws
        columns = {name: column.to_numpy() for name, column in rows.items()}
        order = np.lexsort([columns["unit"], columns["election"]])
        table = {
            name: column[order]
            for name, column in columns.items()
            if name == "date" or not pd.isna(column).all()
        }
        return Forecast(table, joint, self.races)
