"""What is known about a forecast file once each row has been tied to its race and date."""

from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from ballotbench.data.dataset import Dataset
from ballotbench.readers.cells import values
from ballotbench.readers.cells.sheet import Sheet, first_rows
from ballotbench.readers.cells.vocabulary import Kind, Nominees, Role, nominees_of, rating_of
from ballotbench.readers.elections import contests, row_parties
from ballotbench.readers.forecasts.options import ALL_VOTE, Options

_FLOAT_ERROR = 1e-9


@dataclass
class Context:
    """A forecast file part-way through reading: its sheet, its options and each row's keys."""

    sheet: Sheet
    options: Options
    keys: pd.DataFrame
    """Each row's `forecaster`, `election`, `date` and, unless the states are columns, `unit`."""
    roles: list[Role] = field(default_factory=list)
    """What the columns of figures were read as, once that is settled."""
    side_column: str | None = None
    """The column that was taken to say whose figures each row holds."""

    def columns_of(self, *kinds: Kind) -> list[str]:
        """Return the columns that were read as these kinds of figure, the Democrat's first."""
        roles = sorted(self.roles, key=lambda role: role.party != "D")
        return [role.column for role in roles if role.kind in kinds]

    @property
    def elections(self) -> list[int]:
        """The years of the elections that the file forecasts."""
        return sorted(self.keys["election"].unique().tolist())

    @property
    def nominees(self) -> Nominees:
        """The party of each nominee's surname, in the elections that the file forecasts."""
        return nominees_of(self.sheet.data, *self.elections)

    @property
    def default_party(self) -> str:
        """The party of a column whose header names none: "D", unless the user said `rep`."""
        return "R" if self.options.party == "rep" else "D"

    @property
    def needs_a_side(self) -> pd.Series:
        """For each row, whether a winner that it names has to be the Democrat or the Republican.

        Any other name is then reported as a mistake. The exception is a race that is not scored,
        for an office such as the Senate, where the favourite may really be an independent.
        """
        races = self.sheet.data.races
        cycles = races.cycles(self.keys["election"])
        units = races.positions(self.keys["unit"])
        if races.office.nominees_by_race:
            return pd.Series(races.scored[cycles, units], self.keys.index)
        return pd.Series(True, self.keys.index)

    def race_nominee_parties(self, names: pd.Series) -> pd.Series:
        """Return "D" or "R" for each name that is a nominee's in its own row's race.

        The result is all missing for an office whose one ticket runs in every race.
        """
        if not self.sheet.data.races.office.nominees_by_race or "unit" not in self.keys:
            return pd.Series(None, names.index, "str")
        return contests.nominated(self.sheet, self.keys.loc[names.index], names.astype("str"))

    def parties_named(self, sheet: Sheet, column: str) -> pd.Series:
        """Return "D" or "R" for each cell of a column that names a party or its nominee."""
        # Where nominees differ by race, a surname shows a party only in that nominee's race.
        national_nominees = {} if sheet.data.races.office.nominees_by_race else self.nominees
        by_race = self.race_nominee_parties(sheet.cells[column])
        return by_race.fillna(row_parties.sides(sheet, column, national_nominees))

    def sides_favoured(self, column: str) -> pd.Series:
        """Return "D" or "R" for each cell that names a side, or gives a rating such as Lean D."""
        to_rating = partial(rating_of, nominees=self.nominees)
        ratings = values.each_distinct(self.sheet.cells[column], to_rating).astype(float)
        by_rating = np.sign(ratings).map({1: "D", -1: "R"}).astype("str")
        return self.parties_named(self.sheet, column).fillna(by_rating)

    def assume_all_vote_basis(self) -> None:
        """Take the shares to be of all votes, unless the user has stated their basis."""
        if not self.options.basis:
            self.options = replace(self.options, basis=ALL_VOTE)

    def merge_rows(self, parts: list[pd.DataFrame]) -> pd.DataFrame:
        """Merge the rows that make up one forecast of one race into a single row, with its keys.

        A file may spread a forecast over a row for each party or each level of interval. `parts`
        are tables of the figures read from those rows, indexed by the row's number in the file.
        Rows that give different values for one figure are recorded as a problem.
        """
        figures = pd.concat(parts)
        groups = figures.groupby(first_rows(self.keys)[figures.index].to_numpy())
        disagree = (groups.max() - groups.min() > _FLOAT_ERROR).any(axis="columns")
        fault = "the rows of this state's intervals disagree on the forecast. Make them the same."
        self.sheet.problems += self.sheet.by_row(disagree, fault)
        return self.keys.join(groups.first(), how="right")


def benchmark_shares(data: Dataset, rows: pd.DataFrame) -> pd.Series:
    """Return a real Democratic two-party share for each row's `election` and `unit`.

    It shows which states are safe, which helps to tell what a file's columns mean, and it is never
    used in a score. It is the race's own result. For an election that has no results, it is the
    state's latest presidential result if the office's forecasts build on those, and otherwise the
    office's own result in the nearest election.
    """
    results = data.outcomes["actual"]
    if not data.races.office.lean_from_president:
        nearest_years = rows["election"].clip(data.elections[0], data.elections[-1])
        races = pd.MultiIndex.from_arrays([nearest_years, rows["unit"]])
        return results.reindex(races).set_axis(rows.index)
    races = pd.MultiIndex.from_frame(rows[["election", "unit"]])
    race_results = results.reindex(races).set_axis(rows.index)
    if rows["election"].isin(data.elections).all():
        return race_results
    latest_presidential = data.presidential_outcomes["actual"].groupby("unit").last()
    state_results = rows["unit"].str[:2].map(latest_presidential)
    return race_results.where(rows["election"].isin(data.elections), state_results)
