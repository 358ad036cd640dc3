"""What was known of one election on the forecast date, and features, which are functions of it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array
from ballotbench.core.calendar import election_day
from ballotbench.core.errors import UserError, check_number
from ballotbench.data.last_winners import LastWinner
from ballotbench.features.aggregator import Averaging
from ballotbench.offices.races import Races

MAX_HORIZON = 365
WEEKS = 36
"""How many weeks before the election the weekly polling features reach back."""
Lag = int | tuple[str, int]
"""Which earlier race a feature reads: 2 is the same seat's race before last, and
`("president", 2)` is the presidential election before last in the same state."""
_DAYS_PER_UNIT = 10**6
"""The room that each unit has in `Campaign.latest`'s sort key: far more than any span of days."""


class PastDistricts(NamedTuple):
    """The presidential vote that goes with the earlier races at one lag, for each district."""

    lean: Array
    """The share less the nation's, where the earlier race was held and as it was known after it."""
    state_lean: Array
    """The same for the whole state."""
    is_on_old_lines: Array
    """Whether the district has been redrawn since, and its vote on the new lines is not known."""


@dataclass(frozen=True, eq=False)
class Past:
    """The earlier races at one lag. The arrays have an entry for each unit.

    Attributes:
        shares: The Democratic two-party share in the unit's earlier race.
        nation: The nation's share in the election of that race. For an office with no national
            vote, it is the mean share of that election's races.
        nominees: The rows of the `nominees` table for the nation's election at this lag.
        election: The year of the earlier races, or None unless all were held in the same year.
        years: The year of the unit's earlier race, or NaN if it had none.
        units: The position among the units of that race, which a special election may change.
        winners: At lag 1, each seat's last winner, or None if none is known. Empty at other lags.
        districts: What more is known if the races are held in districts, and else None.
    """

    shares: Array
    nation: Array
    nominees: pd.DataFrame
    election: int | None
    years: Array
    units: Array
    winners: Sequence[LastWinner | None] = ()
    districts: PastDistricts | None = None


class PollArchive(Protocol):
    """Where a campaign finds the polls of earlier races. `EarlierPolls` is the one there is."""

    def figures(self, past: Past, horizon: int) -> Array: ...

    def table(self, past: Past, name: str) -> pd.DataFrame: ...


@dataclass(frozen=True, eq=False)
class Campaign:
    """One election as it stood on the forecast date. A feature is given this and nothing else.

    Attributes:
        election: The year.
        day: The forecast date.
        horizon: The days from then to the election.
        races: The races, whose `units` give the order of any array.
        averaging: How individual polls are averaged.
        table: `table("markets")` gives this election's rows up to `day`. Never `results`.
        poll_archive: The polls of earlier races. Read them with `earlier_poll`.
        earlier: The earlier races that the feature declared, by lag. Read them with `result`.
        memo: Work that built-in features share. Nothing made from `earlier` may be kept here.
    """

    election: int
    day: pd.Timestamp
    horizon: int
    races: Races = field(repr=False)
    averaging: Averaging = field(repr=False)
    table: Callable[[str], pd.DataFrame] = field(repr=False)
    poll_archive: PollArchive = field(repr=False)
    earlier: Mapping[Lag, Past] = field(default_factory=dict, repr=False)
    memo: dict[str, Any] = field(default_factory=dict, repr=False)

    def result(self, lag: int, office: str | None = None) -> pd.Series:
        """Return each unit's Democratic two-party share `lag` races ago, with the nation as `US`.

        With `office="president"`, return its state's share `lag` presidential elections ago.
        """
        past = self.past(lag, office)
        return pd.Series(past.shares, self.races.units, name=past.election, copy=True)

    def earlier_poll(self, lag: int, horizon: int = 1) -> pd.Series:
        """Return each unit's poll figure `lag` races ago, or NaN if that race had no poll.

        It is the figure of `horizon` days before that election, by default the final one. The lag
        must be declared, as for `result`.
        """
        check_number("The horizon of earlier_poll", horizon, 1, MAX_HORIZON, whole=True)
        past = self.past(lag)
        figures = self.poll_archive.figures(past, horizon)
        return pd.Series(figures, self.races.units, name=past.election)

    def earlier_table(self, name: str, lag: int) -> pd.DataFrame:
        """Return the `polls`, `poll_averages` or `poll_pools` of each unit's race `lag` races ago.

        The lag must be declared, as for `result`.
        """
        return self.poll_archive.table(self.past(lag), name)

    def past(self, lag: int, office: str | None = None) -> Past:
        """Return the results from `lag` races ago, for the forecast's office or the one named.

        The feature must have declared the lag in `@feature`. A backtest relies on those
        declarations to drop the training rows whose features contain the result that is being
        forecast.
        """
        resolved_lag = resolve_lag((office or self.races.office.name, lag), self.races)
        if resolved_lag not in self.earlier:
            argument = "presidential_lags" if isinstance(resolved_lag, tuple) else "lags"
            raise UserError(
                f"A feature reads the result at lag {lag} without declaring it. "
                f"List the lags, each 1 or more, as in @feature({argument}=[1, 2])."
            )
        return self.earlier[resolved_lag]

    @property
    def weeks(self) -> Array:
        """The weeks, counted back from election day, that lie before the forecast date.

        At a horizon of 30 days they are 5, 6, ... up to `WEEKS`.
        """
        return np.arange(self.horizon // 7 + 1, WEEKS + 1)

    @property
    def days_to_election(self) -> int:
        """The days from the forecast date to election day.

        It exceeds `horizon` for a live forecast that is made more than a year ahead.
        """
        return int((pd.Timestamp(election_day(self.election)) - self.day).days)

    def days_ago(self, dates: pd.Series) -> Array:
        """Return how many whole days before the forecast date each of the dates lies."""
        days: Array = (self.day.to_datetime64() - dates.to_numpy()) // np.timedelta64(1, "D")
        return days

    def latest(self, table: pd.DataFrame, values: Any, ago: Any = 0, units: Any = None) -> Array:
        """Return each unit's most recent value as it stood `ago` days before the forecast date.

        This is `pd.merge_asof` on the date, by unit, in NumPy, since every feature of every
        election calls it on a small table.

        Args:
            table: Rows with a `unit` and a `date`.
            values: A number for each row of the table.
            ago: A number of days, or several.
            units: The unit codes to look up. By default, those of the races.

        Returns:
            An array of units by `ago`, with NaN where the unit had no row yet.
        """
        unit_codes = (self.races.units if units is None else units).tolist()
        unit_numbers = {code: number for number, code in enumerate(unit_codes)}
        wanted_units = np.array([unit_numbers[code] for code in unit_codes])[:, None]
        not_wanted = len(unit_codes)
        row_units = np.array(
            [unit_numbers.get(code, not_wanted) for code in table["unit"].tolist()], int
        )
        if len(row_units) == 0:
            return np.full((len(unit_codes), np.size(ago)), np.nan)

        # One key sorts the rows by unit and then by date, so one binary search serves all units.
        row_keys = row_units * _DAYS_PER_UNIT - self.days_ago(table["date"])
        wanted_keys = wanted_units * _DAYS_PER_UNIT - np.atleast_1d(ago)
        order = np.argsort(row_keys, kind="stable")
        rows_up_to_key = np.searchsorted(row_keys[order], wanted_keys, side="right")
        last_row = order[rows_up_to_key - 1]
        has_row = (rows_up_to_key > 0) & (row_units[last_row] == wanted_units)
        return np.where(has_row, np.asarray(values, float)[last_row], np.nan)


def resolve_lag(lag: Lag, races: Races) -> Lag:
    """Decide whose earlier results a feature gets when it asks for a past election.

    A lag counts races back. The number 2 means this seat's race before last, and the pair
    ("president", 2) means the presidential election before last. Features ask for the president's
    results to measure partisan lean, and what they get depends on the office being forecast:

    - Senate or governor: the state's presidential results, so the pair is returned unchanged.
    - President, or an office that measures lean by its own results: that office's own earlier
      races, so the pair is reduced to the number 2.

    One feature can thus serve every office, and each set of results has just one lookup key.
    """
    if not isinstance(lag, tuple):
        return lag
    office_name, races_ago = lag
    if office_name == races.office.name or not races.office.lean_from_president:
        return races_ago
    return lag


ValuesByUnit = Callable[[Campaign], Array]
"""A function that returns an array with an entry for each of a campaign's units."""


@dataclass(frozen=True)
class Feature:
    """A function of a campaign, together with the earlier results that it reads.

    `compute` returns one number for all units, a Series or DataFrame indexed by unit, an array
    in the order of the units, or a dict of such columns. The decorator `feature` describes the
    other fields.
    """

    name: str
    compute: Callable[[Campaign], Any]
    lags: tuple[Lag, ...] = ()
    needs: str = ""
    reading: ValuesByUnit | None = None
    gap: ValuesByUnit | None = None


def feature(
    *,
    lags: Any = (),
    presidential_lags: Any = (),
    needs: str = "",
    reading: ValuesByUnit | None = None,
    gap: ValuesByUnit | None = None,
) -> Callable[[Callable[[Campaign], Any]], Feature]:
    """Turn a function of a `Campaign` into a feature that models can name.

    A feature declares the earlier results that it reads, so that a backtest can drop the training
    rows that contain the result being forecast.

    Args:
        lags: The earlier races whose results or polls it reads: 1 is the race before.
        presidential_lags: The same for the president's results, whatever the office.
        needs: The input to name when an election has no value at all.
        reading: A function that returns a mask of the units whose values use those earlier
            results, if not all do. The other units' rows need not be dropped from training.
        gap: A function that says how far each unit's value is a substitute for missing data,
            from 0 (observed) to 1 (wholly imputed). Such units can then get wider intervals.

    Returns:
        A decorator. The function gives a number, or a Series or DataFrame indexed by unit.
    """
    for declared in (lags, presidential_lags):
        if any(not isinstance(lag, int) or lag < 1 for lag in declared):
            raise UserError(f"A feature's lags are {declared}. Give whole numbers of 1 or more.")
    all_lags: list[Lag] = list(lags)
    all_lags += [("president", lag) for lag in presidential_lags]

    def decorate(compute: Callable[[Campaign], Any]) -> Feature:
        return Feature(compute.__name__, compute, tuple(all_lags), needs, reading, gap)

    return decorate


def local_units(campaign: Campaign) -> Array:
    """Return a mask of the units that are states or districts, which is all but the nation."""
    return campaign.races.group("all")
