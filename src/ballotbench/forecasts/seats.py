"""Seats or electors, simulated from one set of draws for both parties."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ballotbench.core.arrays import Array, filled
from ballotbench.core.errors import UserError, check_number
from ballotbench.forecasts.forecast import Forecast
from ballotbench.forecasts.seats_by_vote import break_even_vote, count_draws, vote_table

DRAWS = 100_000
_SMALL_TIPPING_CHANCE = 0.05


@dataclass(frozen=True, eq=False, repr=False)
class Seats:
    """What a joint forecast says of the seats or electors, from the Democrats' side.

    Attributes:
        chances: The probability of each count, from none to `total`. `mean` is their mean.
        needed: The seats that the Democrats need (their `majority`), and the Republicans. With
            None, as for governors, nobody wins overall, and those chances are missing.
        split: The chance that the loser of the popular vote wins. Missing without shares.
        find_tipping: Computes `tipping`, once it is read. `win`, `loss` and `tie` sum to 1.
        fixed: The Democrats' and the Republicans' seats that are counted without a race.
        by_vote: For an office with districts, a row for each national `vote`, in steps of half a
            point: its `chance`, and with it the mean `seats`, their `lo80` and `hi80`, and the
            `win_chance`. The vote is the Democratic share of the average contested district.
    """

    chances: Array
    needed: tuple[int, int] | None
    split: float
    find_tipping: Callable[[], pd.Series] = pd.Series
    fixed: tuple[int, int] = (0, 0)
    by_vote: pd.DataFrame = field(default_factory=pd.DataFrame)

    def __repr__(self) -> str:
        majority = f", majority {self.win:.1%}" if self.needed else ""
        return f"<Seats: {self.mean:.1f} of {self.total} expected{majority}>"

    @cached_property
    def tipping(self) -> pd.Series:
        """Each unit's chance of giving the winner the deciding elector, highest first."""
        # It takes as long as all the rest, so the same draws are gone over again only if asked.
        return self.find_tipping()

    @property
    def tipping_digits(self) -> int:
        """The decimals to show `tipping` with, in per cent. Among 435 races no chance is large."""
        return 1 if self.tipping.max() < _SMALL_TIPPING_CHANCE else 0

    @property
    def break_even(self) -> float:
        """The national vote, as in `by_vote`, that gives each party an even chance of control."""
        return np.nan if self.by_vote.empty else break_even_vote(self.by_vote)

    @property
    def total(self) -> int:
        return len(self.chances) - 1

    @property
    def majority(self) -> int | None:
        return self.needed[0] if self.needed else None

    @property
    def win(self) -> float:
        """The chance that the Democrats reach their majority."""
        return self._chance_between(self.needed[0], self.total) if self.needed else np.nan

    @property
    def loss(self) -> float:
        """The chance that the Republicans reach theirs."""
        return self._chance_between(0, self.total - self.needed[1]) if self.needed else np.nan

    @property
    def tie(self) -> float:
        """The chance that neither party does."""
        if not self.needed:
            return np.nan
        return self._chance_between(self.total - self.needed[1] + 1, self.needed[0] - 1)

    @property
    def can_tie(self) -> bool:
        """Whether some count gives neither party its majority, as 269 of 538 electors does."""
        return self.needed is not None and sum(self.needed) > self.total + 1

    def _chance_between(self, fewest: int, most: int) -> float:
        return float(self.chances[fewest : most + 1].sum())

    @property
    def mean(self) -> float:
        return float(self.chances @ np.arange(self.total + 1))

    def interval(self, level: float = 80) -> tuple[int, int]:
        """Return the central interval of the Democrats' seats, at this level in per cent."""
        tail = (1 - level / 100) / 2
        low, high = np.searchsorted(self.chances.cumsum(), [tail, 1 - tail])
        return int(low), int(high)


def simulate(forecast: Forecast, election: int, *, draws: int = DRAWS, seed: int = 0) -> Seats:
    """Draw the election many times, and count the seats. Memory does not grow with `draws`."""
    check_number("draws", draws, 1, 1e9, whole=True)
    if election not in forecast.joint:
        raise UserError(f"This forecast holds no joint distribution for {election} to draw from.")
    simulation = _Simulation(forecast, election, draws, seed)
    draws_by_seats, splits = np.zeros(simulation.contested + 1), 0
    tracks_vote = forecast.races.office.has_districts and not simulation.joint.winners_only
    draws_by_vote: Array = np.zeros((1, 1), int)
    for chunk in simulation.chunks():
        if tracks_vote:
            votes = 50 + chunk.lead @ simulation.seats / simulation.contested
            draws_by_vote = draws_by_vote + count_draws(
                votes, chunk.seats_won, simulation.contested
            )
        draws_by_seats += np.bincount(chunk.seats_won, minlength=simulation.contested + 1)
        national_lead = chunk.lead @ simulation.voters
        # A split is an overall win for the party that lost the popular vote.
        splits += int((chunk.winner * national_lead < 0).sum())
    has_popular_vote = simulation.voters.any() and not simulation.joint.winners_only
    split = splits / draws_by_seats.sum() if has_popular_vote else np.nan
    # The seats that are not contested move the count up, and leave the highest counts impossible.
    chances = np.pad(draws_by_seats / draws_by_seats.sum(), simulation.fixed)
    seats = Seats(chances, simulation.needed, split, simulation.tipping_chances, simulation.fixed)
    if not tracks_vote:
        return seats
    return replace(seats, by_vote=vote_table(draws_by_vote, seats.fixed[0], seats.majority))


class _Chunk(NamedTuple):
    lead: Array
    """Draws by units: the Democratic share less 50."""
    seats_won: Array
    """By draw: the contested seats that the Democrats win."""
    winner: Array
    """By draw: 1 if the Democrats win overall, -1 if the Republicans do, and 0 for a tie."""


class _Simulation:
    """One election's joint forecast, with the seats at stake and those that each party needs."""

    def __init__(self, forecast: Forecast, election: int, draws: int, seed: int) -> None:
        races, rows = forecast.races, forecast.of_elections(election)
        self.joint, self.draws, self.seed = forecast.joint[election], draws, seed
        drawn = races.positions(self.joint.units)
        self.units = races.units[drawn]
        self.seats = np.nan_to_num(rows.by_unit(rows["electors"])[drawn]).astype(np.float32)
        self.voters = np.nan_to_num(rows.by_unit(rows["voters"])[drawn]).astype(np.float32)
        self.contested = int(self.seats.sum())
        self.needed = races.needed(election, self.contested + sum(races.fixed(election)))
        # Where nobody can win overall, only the contested seats are counted.
        self.fixed = races.fixed(election) if self.needed else (0, 0)
        self.dem_needs, self.rep_needs = np.subtract(self.needed or (0, 0), self.fixed)

    def chunks(self) -> Iterator[_Chunk]:
        """Yield the simulated elections. The same seed gives the same ones each time."""
        for shares in self.joint.chunks(self.draws, self.seed):
            lead = (shares - 50).astype(np.float32, copy=False)
            seats_won = ((lead > 0) @ self.seats).astype(np.intp)
            dem_wins = seats_won >= self.dem_needs
            rep_wins = self.contested - seats_won >= self.rep_needs
            yield _Chunk(lead, seats_won, dem_wins.astype(int) - rep_wins)

    def tipping_chances(self) -> pd.Series:
        """Return each unit's chance of being the tipping point, highest first.

        With the units ordered from the winner's safest down, the tipping point is the one that
        completes the majority. The result is empty if nobody can win overall, or if the draws have
        no margins to order by.
        """
        times_tipping, draws = np.zeros(len(self.units)), 0
        if self.needed and not self.joint.winners_only:
            for chunk in self.chunks():
                winner_needs = np.where(chunk.winner > 0, self.dem_needs, self.rep_needs)
                tipping = _tipping_points(chunk, self.seats, winner_needs)
                times_tipping += np.bincount(tipping, minlength=len(self.units))
                draws += len(chunk.winner)
        chances = pd.Series(times_tipping / max(draws, 1), self.units, name="tipping")
        return chances[chances > 0].sort_values(ascending=False, kind="stable")


def _tipping_points(chunk: _Chunk, seats: Array, winner_needs: Array) -> Array:
    """Return the position of the tipping-point unit in each simulated election.

    The units are ordered from the winner's largest lead down, and their `seats` added up. The
    tipping point brings the sum to `winner_needs`. Ties are left out, and so are draws in which the
    uncontested seats already give a majority.
    """
    winners_lead = chunk.lead * chunk.winner[:, None].astype(np.float32)
    order = _descending_order(winners_lead)
    if (seats == 1).all():
        place = (winner_needs - 1).clip(0, len(seats) - 1)
    else:
        # Multiplying by a triangle of ones gives the running totals, faster than `cumsum` does.
        running_total = seats.take(order, mode="clip") @ np.tri(len(seats), dtype=np.float32).T
        place = (running_total >= winner_needs[:, None].astype(np.float32)).argmax(axis=1)
    tipping = order[np.arange(len(order)), place]
    return np.asarray(tipping[(chunk.winner != 0) & (winner_needs > 0)])


def _descending_order(leads: Array) -> Array:
    """Return what `argsort(-leads, axis=1)` would, several times faster, for leads within 128.

    Each lead is rounded to an integer whose lowest bits are then filled with its column's number.
    Sorting these plain integers orders the columns, and their numbers are read back off the bits.
    """
    column_count = leads.shape[1]
    bits = column_count.bit_length()
    keys = (leads * np.float32(-(2.0 ** (24 - bits)))).astype(np.int32)
    keys <<= bits
    keys |= np.arange(column_count, dtype=np.int32)
    keys.sort(axis=1)
    keys &= 2**bits - 1
    return keys


def seats_won(forecast: Forecast) -> float:
    """Return the seats that the Democrats really won in one election, for scoring.

    It is NaN if a result is missing. The uncontested seats are added where there is a majority to
    win, as `simulate` adds them.
    """
    races, year = forecast.races, forecast.elections[0]
    seats = np.nan_to_num(forecast["electors"])
    led = np.where(np.isnan(forecast["actual"]), np.nan, forecast["actual"] > 50)
    # A run-off can overturn November's lead, so a recorded winner (`won`) comes before `led`.
    # A district with no result of its own goes with its state.
    won = races.inherited(forecast.by_unit(filled(forecast["won"], led)))[forecast.units]
    if np.isnan(won[seats > 0]).any():
        return np.nan
    contested_won = int(seats[seats > 0] @ won[seats > 0])
    fixed_dem, fixed_rep = races.fixed(year)
    if races.needed(year, int(seats.sum()) + fixed_dem + fixed_rep) is None:
        return contested_won
    return contested_won + fixed_dem
